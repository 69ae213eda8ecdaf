/* What tools can learn of the plan, and of where its time goes. */
#include "fixture.h"

static tw_system_info system_named(tw_world *w, const char *name) {
    for (int32_t i = 0; tw_system_at(w, i); i++)
        if (strcmp(tw_system_at(w, i)->name, name) == 0) return *tw_system_at(w, i);
    fail_msg("no system is named %s: %s", name, tw_error(w));
    return (tw_system_info){0};
}

static void define_chain(tw_world *w) {
    spawn_numbered(w, define_units(w), 3000, NULL);
    TW_SYSTEM(w, .name = "first", .run = idle, .writes = "id");
    TW_SYSTEM(w, .name = "second", .run = idle, .reads = "id", .writes = "hp");
    TW_SYSTEM(w, .name = "looker", .run = idle, .looks_up = "hp", .with = "hungry", .every = 2, .phase = 1);
}

static void row_systems_fuse_but_not_across_a_lookup_or_a_fold(tw_world *w) {
    define_chain(w);
    TW_SYSTEM(w, .name = "adder", .run = idle, .tables = "units", .adds = "max(hp.v)");
    TW_SYSTEM(w, .name = "reader", .run = idle, .reads = "hp");
    tw_system_info first = system_named(w, "first"), second = system_named(w, "second");
    tw_system_info looker = system_named(w, "looker");
    assert_true(first.table_count == 1 && first.tables[0].id == tw_find_table(w, "units").id);
    assert_true(first.fused_with[0].id == first.system.id && second.fused_with[0].id == first.system.id);
    assert_true(second.wave == first.wave && looker.wave > second.wave && looker.fused_with[0].id == looker.system.id);
    assert_true(system_named(w, "reader").wave > system_named(w, "adder").wave);
    assert_true(looker.filtered && !first.filtered && looker.every == 2 && looker.phase == 1 && first.every == 1);
    assert_int_equal(tw_system_at(w, 5)->kind, TW_COMMIT_POINT);
    assert_true(!tw_system_at(w, 6) && !tw_system_at(w, -1));
}

static void checked_mode_fuses_nothing(tw_world *w) {
    define_chain(w);
    assert_int_equal(system_named(w, "second").fused_with[0].id, system_named(w, "second").system.id);
}

static void note_width(tw_batch *b) { *(int32_t *)b->context = tw_parallel_width(b); }

static void a_system_that_is_alone_has_a_wave_and_the_threads_to_itself(tw_world *w) {
    int32_t width = 0;
    define_units(w);
    TW_SYSTEM(w, .name = "a", .run = idle, .kind = TW_TABLE_SYSTEM, .writes = "id");
    TW_SYSTEM(w, .name = "script", .run = note_width, .context = &width, .kind = TW_TABLE_SYSTEM, .alone = true);
    TW_SYSTEM(w, .name = "b", .run = idle, .kind = TW_TABLE_SYSTEM, .writes = "hp");
    expect_ok(w, tw_step(w, 1));
    assert_true(system_named(w, "a").wave < system_named(w, "script").wave);
    assert_true(system_named(w, "script").wave < system_named(w, "b").wave);
    assert_int_equal(width, tw_world_about(w)->threads);
    assert_int_equal(TW_SYSTEM(w, .name = "rows", .run = idle, .reads = "hp", .alone = true).id, 0);
}

static void disjoint_systems_share_a_wave(tw_world *w) {
    define_units(w);
    TW_SYSTEM(w, .name = "a", .run = idle, .kind = TW_TABLE_SYSTEM, .writes = "id");
    TW_SYSTEM(w, .name = "b", .run = idle, .kind = TW_TABLE_SYSTEM, .writes = "hp");
    TW_SYSTEM(w, .name = "c", .run = idle, .kind = TW_TABLE_SYSTEM, .reads = "hp");
    TW_SYSTEM(w, .name = "d", .run = idle, .kind = TW_TABLE_SYSTEM, .after = "c");
    assert_int_equal(system_named(w, "a").wave, system_named(w, "b").wave);
    assert_true(system_named(w, "c").wave > system_named(w, "b").wave);
    assert_true(system_named(w, "d").wave > system_named(w, "c").wave);
}

static int count_accesses(tw_world *w, tw_system system, tw_access access, tw_table table, int32_t column,
                          tw_fold fold) {
    int count = 0;
    const tw_access_info *info;
    for (int32_t i = 0; (info = tw_access_at(w, system, i)); i++)
        count += info->access == access && info->table.id == table.id && info->column == column && info->fold == fold &&
                 (table.id ? !info->module : strcmp(info->module, "solver") == 0);
    return count;
}

static void a_system_lists_what_it_declared(tw_world *w) {
    tw_table units = define_units(w), log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_MODULE(w, .name = "solver", .kind = "solver");
    tw_system s = TW_SYSTEM(w, .name = "s", .run = idle, .reads = "id solver", .writes = "hp", .without = "hungry",
                            .looks_up = "log:id", .adds = "min(shield.v)", .emits = "log", .spawns = "units",
                            .destroys = "units");
    assert_int_equal(count_accesses(w, s, TW_READS, units, column_named(w, units, "id.v"), TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_READS, (tw_table){0}, -1, TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_WRITES, units, column_named(w, units, "hp.v"), TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_FILTERS, units, column_named(w, units, "hungry"), TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_LOOKS_UP, log, 0, TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_ADDS, units, column_named(w, units, "shield.v"), TW_MIN), 1);
    assert_int_equal(count_accesses(w, s, TW_EMITS, log, -1, TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_SPAWNS, units, -1, TW_SUM), 1);
    assert_int_equal(count_accesses(w, s, TW_DESTROYS, units, -1, TW_SUM), 1);
    assert_true(!tw_access_at(w, s, -1) && !tw_access_at(w, (tw_system){0}, 0) && !tw_access_at(w, (tw_system){9}, 0));
}

static void a_profile_counts_runs_rows_and_bytes_while_it_is_on(tw_world *w) {
    static const char *const names[] = {"(tick start)", "first", "second", "looker", "commit"};
    define_chain(w);
    expect_ok(w, tw_step(w, 2));
    tw_set_profiling(w, true);
    expect_ok(w, tw_step(w, 4));
    tw_set_profiling(w, false);
    expect_ok(w, tw_step(w, 2));
    for (int i = 0; i < LENGTH(names); i++) assert_string_equal(tw_profile_at(w, i)->name, names[i]);
    assert_null(tw_profile_at(w, LENGTH(names)));
    tw_profile_info second = *tw_profile_at(w, 2);
    assert_true(second.runs == 4 && second.rows == 4 * 3000 && second.bytes == 4 * 3000 * 8 && second.nanoseconds > 0);
    assert_int_equal(tw_profile_at(w, 3)->rows, 0);
    tw_set_profiling(w, true);
    assert_int_equal(tw_profile_at(w, 2)->runs, 0);
}

typedef struct trace {
    int64_t since;
    int spans, fused[2], disordered;
} trace;

static void record_span(void *context, const tw_span *span) {
    trace *seen = context;
    seen->spans++;
    seen->disordered += span->start_ns < seen->since || span->end_ns < span->start_ns || span->end_ns > tw_now_ns();
    if (strcmp(span->name, "first+second") == 0) seen->fused[span->tick == 1]++;
}

static void a_trace_reports_each_task_until_it_is_stopped(tw_world *w) {
    trace seen = {.since = tw_now_ns()};
    define_chain(w);
    tw_set_trace(w, record_span, &seen);
    expect_ok(w, tw_step(w, 2));
    assert_true(seen.fused[0] > 0 && seen.fused[1] > 0 && seen.disordered == 0);
    int spans = seen.spans;
    tw_set_trace(w, NULL, NULL);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen.spans, spans);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(row_systems_fuse_but_not_across_a_lookup_or_a_fold),
        CHECKED_TEST(checked_mode_fuses_nothing),
        THREADED_TEST(disjoint_systems_share_a_wave),
        THREADED_TEST(a_system_that_is_alone_has_a_wave_and_the_threads_to_itself),
        WORLD_TEST(a_system_lists_what_it_declared),
        EVERY_MODE_TEST(a_profile_counts_runs_rows_and_bytes_while_it_is_on),
        WORLD_TEST(a_trace_reports_each_task_until_it_is_stopped),
        THREADED_TEST(a_trace_reports_each_task_until_it_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
