/* Wrapping, the short way, and locality keys. */
#include "scene.h"

#include <float.h>

static void the_edges_wrap_into_the_width(void **state) {
    (void)state;
    assert_true(tw_wrap_f32(-1e-17f, 10) == 0);
    assert_true(tw_wrap_f64(-1e-17, 10) == 0);
    assert_true(tw_wrap_f32(10, 10) == 0);
    assert_true(tw_wrap_f64(10, 10) == 0);
    assert_true(tw_wrap_f32(-10, 10) == 0);
    assert_true(tw_wrap_f32(-0.25f, 10) == 9.75f);
    assert_true(tw_wrap_f32(10002.5f, 10) == 2.5f);
    assert_true(tw_wrap_f64(-1e12 - 2.5, 10) == 7.5);
    assert_true(isnan(tw_wrap_f32(NAN, 10)) && isnan(tw_wrap_f32(INFINITY, 10)) && isnan(tw_wrap_f64(-INFINITY, 10)));
}

static void any_value_wraps_to_its_remainder(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 200000; i++) {
        float width = ldexpf(1 + tw_random_f32(1, i, 0), (int)tw_random_below(1, i, 1, 40) - 20);
        float v = ldexpf(2 * tw_random_f32(1, i, 2) - 1, (int)tw_random_below(1, i, 3, 250) - 123);
        if (i % 2) v = nextafterf(width * (float)((int)tw_random_below(1, i, 4, 9) - 4), i % 4 == 1 ? 0 : v);
        float got = tw_wrap_f32(v, width);
        assert_true(got >= 0 && got < width);
        if (v >= 0 && v < width) assert_true(got == v);
        double error = fabs(remainder((double)got - fmodf(v, width), width));
        assert_true(error <= FLT_EPSILON * ((double)fabsf(v) + width));
        double wide = tw_wrap_f64(v, width);
        assert_true(wide >= 0 && wide < width);
    }
}

static void the_short_way_is_at_most_half(void **state) {
    (void)state;
    assert_true(tw_short_way_f32(9, 10) == -1);
    assert_true(tw_short_way_f32(-9, 10) == 1);
    assert_true(tw_short_way_f32(4, 10) == 4);
    assert_true(tw_short_way_f32(5, 10) == 5);
    assert_true(tw_short_way_f64(-5, 10) == -5);
    assert_true(tw_short_way_f64(5.5, 10) == -4.5);
}

typedef struct keyed {
    float side;
    bool deep;
    uint32_t keys[7];
} keyed;

static void take_keys(tw_batch *b) {
    keyed *k = b->context;
    const float *z = k->deep ? tw_read_f32(b, "pos.z") : NULL;
    tw_locality_keys(b, tw_read_f32(b, "pos.x"), tw_read_f32(b, "pos.y"), z, k->side, k->keys + b->first);
}

static void keys_number_blocks_along_x_first(void **state) {
    (void)state;
    point points[] = {{{1, 1, 0}}, {{7, 7, 7}},  {{9, 1, 0}},      {{900, 1, 0}},
                      {{1, 9, 0}}, {{-1, 1, 9}}, {{NAN, 1e30f, 0}}};
    for (tw_isa isa = TW_ISA_SCALAR; isa <= TW_ISA_NEON; isa++) {
        if (!tw_isa_supported(isa)) continue;
        tw_world *w = TW_WORLD(.isa = isa);
        assert_ok(w, load_scene(w, &(scene){.dims = 3, .count = 7, .points = points}, NULL));
        keyed flat = {.side = 8}, deep = {.side = 8, .deep = true}, bad = {.side = 0};
        assert_ok(w, TW_QUERY(w, .tables = "points", .run = take_keys, .context = &flat));
        assert_ok(w, TW_QUERY(w, .tables = "points", .run = take_keys, .context = &deep));
        const uint32_t flat_keys[] = {0, 0, 1, 112, 1 << 16, 0xFFFF, 0};
        const uint32_t deep_keys[] = {0, 0, 1, 112, 1 << 11, 1 << 22 | 0x7FF, 0};
        assert_memory_equal(flat.keys, flat_keys, sizeof flat_keys);
        assert_memory_equal(deep.keys, deep_keys, sizeof deep_keys);
        assert_int_equal(TW_QUERY(w, .tables = "points", .run = take_keys, .context = &bad), TW_ERR_FAILED);
        assert_error_says(w, "the side is 0");
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_edges_wrap_into_the_width),
        cmocka_unit_test(any_value_wraps_to_its_remainder),
        cmocka_unit_test(the_short_way_is_at_most_half),
        cmocka_unit_test(keys_number_blocks_along_x_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
