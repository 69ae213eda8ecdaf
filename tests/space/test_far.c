/* The nearest from far away, on shapes that the cells do not suit, against brute force. */
#include "allocator.h"
#include "scene.h"

#define COUNT 6000
#define PROBES 6000
#define CHECKED 150 /* the last probes, which the tree answers */

typedef enum shape { DIAGONAL, RING, SHEET, HEAPS, SHAPES } shape;

/* Heaps have equal points, and the lattice of the diagonal gives ties too. */
static point point_of(shape kind, uint64_t i) {
    float t = tw_random_f32(1, i, 0), u = tw_random_f32(1, i, 1), step = floorf(t * 4000) / 4,
          heap = floorf(t * 40) * 25;
    switch (kind) {
    case DIAGONAL: return (point){{step, step, step}};
    case RING: return (point){{500 + 450 * cosf(t * 6.3f), 500 + 450 * sinf(t * 6.3f), 500 + 300 * cosf(t * 6.3f)}};
    case SHEET: return (point){{t * 1000, 999 - t * 900 - u, u * 1000}};
    default: return (point){{heap, heap + (i % 9 ? 0 : u), heap}};
    }
}

typedef struct trial {
    scene scene;
    float radius, at[3][PROBES];
} trial;

static void compare(tw_batch *b) {
    static neighbour expected[COUNT];
    const trial *t = b->context;
    /* With a probe for each row, each skips that row. */
    tw_nearest_rows got = tw_nearest(b, "grid", t->radius,
                                     TW_PROBES(.count = PROBES, .x = t->at[0], .y = t->at[1],
                                               .z = t->scene.dims == 3 ? t->at[2] : NULL, .skip_self = true));
    for (int i = PROBES - CHECKED; i < got.count; i++) {
        point probe = {{t->at[0][i], t->at[1][i], t->at[2][i]}};
        if (!nearest_agrees(&got, i, expected, brute_force(&t->scene, probe, t->radius, i, expected)))
            tw_fail(b, "nearest differs at probe %d", i);
    }
}

static void turn(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] = 1000 - x[i];
}

static trial *make_trial(shape kind, int form) {
    static point points[COUNT];
    static trial t;
    t.scene = (scene){.dims = 2 + form % 2, .wrap = form & 2, .count = COUNT, .points = points};
    t.radius = form == 4 ? 300 : INFINITY;
    for (uint64_t i = 0; i < COUNT; i++) points[i] = point_of(kind, i);
    for (int axis = 0; axis < t.scene.dims; axis++) {
        t.scene.extent[axis] = t.scene.wrap ? 1001 : 0;
        for (uint64_t i = 0; i < PROBES; i++)
            t.at[axis][i] = i % 8 ? floorf(tw_random_f32(2, i, (uint32_t)axis) * 1200) - 100 : points[i].at[axis];
    }
    return &t;
}

static tw_world *world_for(trial *t, tw_world *w) {
    assert_ok(w, load_scene(w, &t->scene, NULL));
    TW_SYSTEM(w, .name = "compare", .kind = TW_TABLE_SYSTEM, .tables = "points", .reads = "grid", .run = compare,
              .context = t);
    return w;
}

static void far_probes_agree_before_and_after_a_move(void **state) {
    (void)state;
    for (shape kind = 0; kind < SHAPES; kind++) {
        for (int form = 0; form < 5; form++) {
            trial *t = make_trial(kind, form);
            tw_world *w = world_for(t, TW_WORLD(.isa = (kind + form) % 2 ? TW_ISA_SCALAR : TW_ISA_AUTO));
            TW_SYSTEM(w, .name = "turn", .writes = "pos.x", .run = turn);
            for (int tick = 0; tick < (form ? 1 : 2); tick++) {
                if (tw_step(w, 1) != TW_OK) fail_msg("shape %d, form %d: %s", (int)kind, form, tw_error(w));
                for (int i = 0; i < COUNT; i++) t->scene.points[i].at[0] = 1000 - t->scene.points[i].at[0];
            }
            tw_world_free(w);
        }
    }
}

/* The tree's last growth is a tick's last allocation, so this also shows that these probes have it built. */
static void the_tree_may_run_out_of_memory(void **state) {
    (void)state;
    trial *t = make_trial(DIAGONAL, 0);
    test_allocator roomy = {0};
    tw_world *w = world_for(t, TW_WORLD(.resize = test_resize, .resize_context = &roomy));
    assert_ok(w, tw_step(w, 1));
    test_allocator tight = {.refuse_at = tw_world_about(w)->allocations};
    tw_world_free(w);
    w = world_for(t, TW_WORLD(.resize = test_resize, .resize_context = &tight));
    assert_int_equal(tw_step(w, 1), TW_ERR_MEMORY);
    assert_error_says(w, "far from");
    tw_world_free(w);
    expect_all_freed(&tight);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_probes_agree_before_and_after_a_move),
        cmocka_unit_test(the_tree_may_run_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
