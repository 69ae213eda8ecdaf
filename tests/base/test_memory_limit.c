/* A world's memory limit. */
#include "allocator.h"
#include "expect.h"

#include <string.h>

#define MB INT64_C(1000000)

static tw_table define_wide_rows(tw_world *w) {
    tw_component(w, "wide", "a:f64 b:f64 c:f64 d:f64");
    return TW_TABLE(w, .name = "rows", .components = "wide");
}

static void the_columns_are_refused_together_before_any_grows(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.memory_limit = 20 * MB);
    tw_table table = define_wide_rows(w);
    int64_t before = tw_world_about(w)->bytes;
    expect_error(w, tw_spawn_many(w, table, MB, TW_NO_LAYOUT, NULL, NULL), TW_ERR_MEMORY, "\"rows\"", "MB more",
                 "memory limit of 20.0 MB", "raise memory_limit");
    assert_in_range(tw_world_about(w)->bytes, before, before + 10000);
    assert_null(strstr(strstr(tw_error(w), "raise") + 1, "raise"));
    expect_ok(w, tw_spawn_many(w, table, 1000, TW_NO_LAYOUT, NULL, NULL));
    tw_world_free(w);
}

static void a_table_can_grow_to_near_the_limit(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.memory_limit = 20 * MB);
    tw_table table = define_wide_rows(w);
    int64_t rows = 0;
    while (tw_spawn_many(w, table, 1000, TW_NO_LAYOUT, NULL, NULL) == TW_OK) rows += 1000;
    assert_in_range(rows * 44, 17 * MB, 20 * MB); /* 32 bytes of values, a handle and a slot */
    assert_in_range(tw_world_about(w)->bytes, 0, 20 * MB);
    tw_world_free(w);
}

static void take_scratch(tw_batch *b) { tw_scratch(b, 30 * MB); }

static void a_failed_tick_names_the_limit(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.memory_limit = 20 * MB);
    expect_ok(w, tw_spawn_many(w, define_wide_rows(w), 1, TW_NO_LAYOUT, NULL, NULL));
    TW_SYSTEM(w, .name = "greedy", .reads = "wide", .run = take_scratch);
    expect_error(w, tw_step(w, 1), TW_ERR_MEMORY, "greedy", "memory limit of 20.0 MB");
    tw_world_free(w);
}

static void the_default_follows_the_machine(void **state) {
    (void)state;
    test_allocator heap = {0};
    tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &heap);
    assert_in_range(tw_default_memory_limit(), 100 * MB, INT64_C(1) << 50);
    assert_null(tw_world_alloc(w, (size_t)tw_default_memory_limit()));
    expect_error(w, tw_world_status(w), TW_ERR_MEMORY, "memory limit", "90% of");
    tw_world_free(w);
    expect_all_freed(&heap);
}

static void another_refusal_is_not_blamed_on_the_limit(void **state) {
    (void)state;
    test_allocator heap = {0};
    tw_world *w = TW_WORLD(.memory_limit = 20 * MB, .resize = test_resize, .resize_context = &heap);
    assert_null(tw_world_resize(w, NULL, 0, 30 * MB));
    heap.refuse_at = tw_world_about(w)->allocations + 1;
    assert_null(tw_world_alloc(w, MB));
    assert_null(strstr(tw_error(w), "limit"));
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_columns_are_refused_together_before_any_grows),
        cmocka_unit_test(a_table_can_grow_to_near_the_limit),
        cmocka_unit_test(a_failed_tick_names_the_limit),
        cmocka_unit_test(the_default_follows_the_machine),
        cmocka_unit_test(another_refusal_is_not_blamed_on_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
