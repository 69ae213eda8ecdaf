/* A grid's memory: each allocation may fail, a warm tick makes none, and the amount follows the points. */
#include "allocator.h"
#include "scene.h"

#define COUNT 9000

/* A third of the points lie in small heaps, which get nodes of their own, and some need wrapping. */
static scene heaps_in_a_field(float side) {
    static point points[COUNT];
    for (uint64_t i = 0; i < COUNT; i++)
        for (uint32_t axis = 0; axis < 2; axis++)
            points[i].at[axis] = i % 3 ? tw_random_f32(1, i, axis) * side * 1.1f
                                       : tw_random_f32(2, i % 15, axis) * side + tw_random_f32(1, i, axis) / 100;
    return (scene){.dims = 2, .wrap = true, .extent = {side, side}, .count = COUNT, .points = points};
}

/* The rows of the heaps have hundreds of neighbours each, so the list of hits has to grow. */
static void search_some(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    const tw_probes *probes = TW_PROBES(.count = b->count < 60 ? b->count : 60, .x = x, .y = y);
    tw_nearest_rows nearest = tw_nearest(b, "grid", INFINITY, TW_PROBES(.skip_self = true));
    tw_neighbours within = tw_within(b, "grid", 1, probes);
    int64_t *total = b->context;
    if (b->count > 0) *total = within.start[within.count] + nearest.row[COUNT - 1];
}

static void nudge(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += 0.125f;
}

static tw_status set_up(tw_world *w, const scene *s, int64_t *total) {
    tw_status status = load_scene(w, s, NULL);
    TW_SYSTEM(w, .name = "nudge", .writes = "pos.x", .run = nudge);
    TW_SYSTEM(w, .name = "search", .kind = TW_TABLE_SYSTEM, .reads = "pos grid", .run = search_some, .context = total);
    return status;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    scene s = heaps_in_a_field(100);
    for (int32_t threads = 1; threads <= 2; threads++) {
        int failures_in_the_grid = 0;
        for (int64_t nth = 1;; nth++) {
            test_allocator heap = {.refuse_at = nth};
            int64_t total = 0;
            tw_world *w =
                TW_WORLD(.threads = threads, .always_split = true, .resize = test_resize, .resize_context = &heap);
            tw_status status = set_up(w, &s, &total);
            if (status == TW_OK) status = tw_step(w, 1);
            bool in_the_grid = strstr(tw_error(w), "grid \"grid\": out of memory for") != NULL;
            failures_in_the_grid += in_the_grid;
            tw_world_free(w);
            expect_all_freed(&heap);
            assert_int_equal(status, !heap.refusals ? TW_OK : TW_ERR_MEMORY);
            if (heap.refusals) continue;
            assert_true(total > 4096);
            break;
        }
        assert_true(failures_in_the_grid >= 6);
    }
}

static void a_warm_tick_allocates_nothing(void **state) {
    (void)state;
    scene s = heaps_in_a_field(100);
    int64_t total = 0;
    tw_world *w = tw_world_new(NULL);
    assert_ok(w, set_up(w, &s, &total));
    assert_ok(w, tw_step(w, 5));
    int64_t allocations = tw_world_about(w)->allocations;
    assert_ok(w, tw_step(w, 20));
    assert_int_equal(tw_world_about(w)->allocations, allocations);
    tw_world_free(w);
}

static void memory_follows_the_points_and_not_the_area(void **state) {
    (void)state;
    int64_t bytes[2], total = 0;
    for (int huge = 0; huge < 2; huge++) {
        scene s = heaps_in_a_field(huge ? 1e9f : 100);
        s.cell = 0.001f;
        tw_world *w = tw_world_new(NULL);
        assert_ok(w, set_up(w, &s, &total));
        assert_ok(w, tw_step(w, 1));
        bytes[huge] = tw_world_about(w)->bytes;
        tw_world_free(w);
    }
    assert_true(bytes[1] < bytes[0] + bytes[0] / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_warm_tick_allocates_nothing),
        cmocka_unit_test(memory_follows_the_points_and_not_the_area),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
