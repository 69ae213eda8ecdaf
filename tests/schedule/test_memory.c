/* Running out of memory is an error and never a leak; a warm tick needs none. */
#include "colony.h"
#include "configurations.h"
#include "fixture.h"

static void read_loads(tw_batch *b) {
    const double *weight = tw_read_f64(b, "load.weight");
    for (int64_t i = 0; i < b->count; i++) *(double *)b->context += weight[i];
}

static void ignore_span(void *context, const tw_span *span) {
    (void)context;
    (void)span;
}

/* A world's whole life. Gives the first failure, or the final hash. */
static tw_status live(tw_world *w, uint64_t *hash) {
    double weight = 0;
    tw_status status = colony_set_up(w, 200);
    tw_set_profiling(w, true);
    tw_set_trace(w, ignore_span, NULL);
    if (!status) status = tw_step(w, 5);
    if (!status) status = TW_QUERY(w, .run = read_loads, .with = "load", .context = &weight);
    if (!status && !(*hash = tw_hash(w))) status = TW_ERR_MEMORY;
    return status;
}

static void fail_each_allocation(tw_world_desc desc, bool keep_refusing) {
    uint64_t wanted = 0;
    desc.size = sizeof desc;
    desc.resize = test_resize;
    for (int64_t refuse_at = 0;; refuse_at++) {
        test_allocator allocator = {.refuse_at = refuse_at, .keep_refusing = keep_refusing};
        uint64_t hash = 0;
        desc.resize_context = &allocator;
        tw_world *w = tw_world_new(&desc);
        tw_status status = live(w, &hash);
        if (refuse_at == 0) wanted = hash;
        /* A world may do without what it was refused, but then its result must be the same. */
        if (status == TW_OK ? hash != wanted : status != TW_ERR_MEMORY || !allocator.refusals || !tw_error(w)[0])
            fail_msg("refusing request %d gave status %d: %s", (int)refuse_at, (int)status, tw_error(w));
        allocator.paused = true;
        if (w && tw_check_whole(w, "hash it") == TW_OK) assert_int_not_equal(tw_hash(w), 0);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (refuse_at > allocator.requests) break;
    }
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    fail_each_allocation((tw_world_desc){0}, false);
    fail_each_allocation((tw_world_desc){0}, true);
    fail_each_allocation((tw_world_desc){.checked = true}, false);
    fail_each_allocation((tw_world_desc){.threads = 3, .always_split = true}, false);
}

enum { HOST_CALLS = 10, ROWS = PAGE + 10 };

static tw_status host_call(tw_world *w, int which) {
    static int32_t values[ROWS];
    tw_table units = tw_find_table(w, "units");
    tw_layout id = layout_of(w, "id"), shield = layout_of(w, "shield");
    tw_entity e[3] = {0};
    for (int i = 0; i < ROWS; i++) values[i] = ROWS - i;
    if (which > 0) expect_ok(w, tw_copy_entities(w, units, 0, 3, e));
    switch (which) {
    case 0: return tw_spawn_many(w, units, ROWS, id, values, NULL);
    case 1: return tw_spawn(w, units, shield, values, NULL);
    case 2: return tw_destroy(w, e[0]);
    case 3: return tw_attach(w, e[1], shield, values);
    case 4: return tw_copy_in(w, units, 0, ROWS, layout_of(w, "hp"), values);
    case 5: return tw_sort(w, units);
    case 6: return tw_destroy_many(w, 3, e);
    case 7: return tw_spawn_many(w, units, ROWS, shield, values, NULL); /* evicts */
    case 8: return tw_emit_many(w, tw_find_table(w, "log"), ROWS, id, values);
    default: return tw_set(w, e[2], layout_of(w, "hp"), &(int32_t){-1});
    }
}

static uint64_t hash_unrefused(tw_world *w, test_allocator *allocator) {
    allocator->paused = true;
    uint64_t hash = tw_hash(w);
    allocator->paused = false;
    return hash;
}

static void a_host_call_that_runs_out_changes_nothing_and_can_be_repeated(void **state) {
    uint64_t wanted = 0;
    (void)state;
    for (int64_t refuse_at = 0;; refuse_at++) {
        test_allocator allocator = {.refuse_at = refuse_at, .paused = true};
        tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
        TW_TABLE(w, .name = "units", .components = "id hp", .optional = "shield", .sort_by = "id.v",
                 .capacity = ROWS + 100, .when_full = TW_EVICT, .evict_by = "hp.v");
        TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
        TW_OBSERVER(w, .name = "born", .table = "units", .event = TW_SPAWNED);
        TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED);
        TW_OBSERVER(w, .name = "hurt", .table = "units", .event = TW_CHANGED, .column = "hp.v");
        TW_OBSERVER(w, .name = "armed", .table = "units", .event = TW_CHANGED, .column = "shield");
        for (int which = 0; which < HOST_CALLS; which++) {
            uint64_t before = hash_unrefused(w, &allocator);
            tw_status status = host_call(w, which);
            if (status == TW_OK) continue;
            expect_error(w, status, TW_ERR_MEMORY, "memory");
            if (hash_unrefused(w, &allocator) != before) fail_msg("call %d failed, but changed the world", which);
            expect_ok(w, host_call(w, which));
        }
        if (refuse_at == 0) wanted = hash_unrefused(w, &allocator);
        assert_int_equal(hash_unrefused(w, &allocator), wanted);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (refuse_at > allocator.requests) break;
    }
}

static void a_warm_tick_allocates_nothing(tw_world *w) {
    expect_ok(w, colony_set_up(w, 3000));
    /* The model is random, so its buffers meet new records for a while. */
    for (int64_t before = 0; before != tw_world_about(w)->allocations;) {
        assert_true(tw_tick(w) < 1000);
        before = tw_world_about(w)->allocations;
        expect_ok(w, tw_step(w, 100));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_host_call_that_runs_out_changes_nothing_and_can_be_repeated),
        WORLD_TEST(a_warm_tick_allocates_nothing),
        WORLD_TEST_WITH(a_warm_tick_allocates_nothing, " (reverse)", .threads = 4, .always_split = true,
                        .run_tasks = run_tasks_in_reverse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
