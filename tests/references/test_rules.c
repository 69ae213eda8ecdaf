/* @clear, @destroy and @index: declarations, shapes of dependence, observers, systems, history and memory. */
#include "configurations.h"
#include "disk.h"
#include "fixture.h"

#include <tickwork/binding.h>

static tw_table define_things(tw_world *w) {
    tw_component(w, "aim", "to:entity@clear");
    tw_component(w, "owner", "to:entity@destroy");
    return TW_TABLE(w, .name = "things", .components = "id hp aim owner", .optional = "hungry");
}

static void point(tw_world *w, tw_entity holder, const char *component, tw_entity target) {
    expect_ok(w, tw_set(w, holder, layout_of(w, component), &target));
}

static void what_cannot_have_a_rule_is_refused(tw_world *w) {
    tw_table things = define_things(w);
    expect_refused(w, tw_component(w, "a", "v:i32@clear"), TW_ERR_INVALID, "@clear is for a field of type entity");
    expect_refused(w, tw_component(w, "a", "v:entity[2]@destroy"), TW_ERR_INVALID, "an array");
    expect_refused(w, tw_component(w, "a", "v:entity@clear@destroy"), TW_ERR_INVALID, "only one of");
    expect_refused(w, tw_component(w, "a", "v:entity@cascade"), TW_ERR_INVALID, "can follow '@'");
    expect_refused(w, tw_resource(w, "a", "v:entity@destroy"), TW_ERR_INVALID, "a resource is no entity");
    for (tw_policy policy = TW_APPEND; policy <= TW_CONSTANT; policy++)
        expect_refused(w, TW_TABLE(w, .name = "a", .components = "aim", .policy = policy), TW_ERR_INVALID, "aim.to");
    int64_t count;
    expect_error(w, tw_referrers(w, "id.v", TW_NULL, 0, NULL, &count), TW_ERR_INVALID, "id.v has no index");
    expect_error(w, tw_referrers(w, "aim.ti", TW_NULL, 0, NULL, &count), TW_ERR_NOT_FOUND, "\"to\"");
    expect_error(w, tw_referrers(w, "aim.to", TW_NULL, 1, NULL, &count), TW_ERR_INVALID, "an array");
    assert_int_equal(tw_column_at(w, things, column_named(w, things, "aim.to"))->on_death, TW_CLEAR_FIELD);
    assert_int_equal(tw_column_at(w, things, column_named(w, things, "owner.to"))->on_death, TW_DESTROY_HOLDER);
    assert_false(tw_column_at(w, things, column_named(w, things, "id.v"))->indexed);
}

enum { LONG = 1000000 };

static void a_ring_of_a_million_dies_with_one_of_them(tw_world *w) {
    tw_layout owner = tw_component(w, "owner", "to:entity@destroy");
    tw_table ring = TW_TABLE(w, .name = "ring", .components = "owner");
    tw_entity *all = tw_world_alloc(w, (LONG + 1) * sizeof *all);
    expect_ok(w, tw_spawn_many(w, ring, LONG, TW_NO_LAYOUT, NULL, all));
    all[LONG] = all[0];
    expect_ok(w, tw_copy_in(w, ring, 0, LONG, owner, all + 1));
    expect_ok(w, tw_destroy(w, all[LONG / 2]));
    assert_int_equal(tw_rows(w, ring), 0);
}

static void spawn_doomed_chain(tw_batch *b) {
    tw_batch *rows = tw_batch_spawn_many(b, "things", 3 * (int64_t)PAGE);
    const tw_entity *born = tw_entities(rows);
    tw_entity *owner = tw_write_entity(rows, "owner.to"), *aim = tw_write_entity(rows, "aim.to");
    for (int64_t i = 2; i < rows->count; i++) owner[i] = born[i - 1];
    aim[0] = born[rows->count - 1];
    tw_batch_destroy(b, born[1]);
}

static void the_newborn_follow_the_rules_before_they_have_rows(tw_world *w) {
    tw_table things = define_things(w);
    tw_table born = TW_OBSERVER(w, .name = "born", .table = "things", .event = TW_SPAWNED, .copy = "aim");
    TW_SYSTEM(w, .name = "spawn", .run = spawn_doomed_chain, .kind = TW_TABLE_SYSTEM, .spawns = "things",
              .destroys = "things");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_rows(w, things), 1);
    assert_int_equal(tw_rows(w, born), 1);
    assert_true(tw_is_null(*(const tw_entity *)column_copy(w, born, "aim.to")));
}

static void observers_see_the_clearing_in_row_order(tw_world *w) {
    tw_table things = define_things(w), plain = define_units(w);
    tw_entity e[4], target = spawn_one(w, plain, 0);
    spawn_numbered(w, things, 4, e);
    int64_t count;
    for (int i = 4; i-- > 0;) {
        point(w, e[i], "aim", target);
        expect_ok(w, tw_referrers(w, "things:aim.to", target, 0, NULL, &count));
        assert_int_equal(count, 4 - i);
    }
    point(w, e[1], "owner", target);
    tw_table changed =
        TW_OBSERVER(w, .name = "changed", .table = "things", .event = TW_CHANGED, .column = "aim.to", .copy = "id aim");
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "things", .event = TW_DIED, .copy = "id aim");
    expect_ok(w, tw_clear(w, plain));
    expect_column(w, changed, "id.v", 0, 2, 3);
    expect_column(w, died, "id.v", 1);
    assert_true(tw_is_null(*(const tw_entity *)column_copy(w, changed, "aim.to")));
    assert_true(tw_same(*(const tw_entity *)column_copy(w, died, "aim.to"), target));
}

static void a_dead_handle_gets_its_rule_at_the_next_commit(tw_world *w) {
    tw_table things = define_things(w);
    tw_entity e[4], aim;
    spawn_numbered(w, things, 4, e);
    point(w, e[1], "aim", e[0]);
    expect_ok(w, tw_destroy(w, e[0]));
    point(w, e[1], "aim", e[0]);
    point(w, e[2], "owner", e[0]);
    point(w, e[3], "owner", (tw_entity){UINT64_MAX});
    assert_int_equal(tw_rows(w, things), 3);
    expect_ok(w, tw_step(w, 1));
    expect_column(w, things, "id.v", 1);
    expect_ok(w, tw_get(w, e[1], layout_of(w, "aim"), &aim));
    assert_true(tw_is_null(aim));
}

/* ---- A model of row systems ---- */

static void retarget(tw_batch *b) {
    tw_entity *aim = tw_write_entity(b, "aim.to");
    const tw_entity *all = tw_lookup_entities(b, "things"), *own = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++)
        if (tw_is_null(aim[i])) aim[i] = all[(int)(tw_random_f64(b->random, own[i].bits, 0) * 8)];
}

static void count_admirers(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    const tw_entity *own = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++) {
        tw_entity first;
        hp[i] = (int32_t)tw_batch_referrers(b, "aim.to", own[i], 1, &first);
        if (hp[i] && (own[i].bits + (uint64_t)b->tick) % 3 == 0) tw_batch_destroy(b, own[i]);
        if (hp[i]) tw_claim(b, "claim", first, own[i], 0);
    }
}

static void compare_with_a_scan(tw_batch *b) {
    const tw_entity *own = tw_entities(b);
    const char *const fields[] = {"aim.to", "claim.by"};
    for (int field = 0; field < LENGTH(fields); field++) {
        const tw_entity *to = tw_read_entity(b, fields[field]);
        tw_entity *listed = tw_scratch(b, (size_t)b->count * sizeof *listed);
        for (int64_t target = 0; listed && target < 8; target++) {
            int64_t count = tw_batch_referrers(b, fields[field], own[target], b->count, listed), found = 0;
            if (tw_batch_failure(b)) return;
            for (int64_t i = 0; i < b->count; i++)
                if (tw_same(to[i], own[target])) require(b, found < count && tw_same(listed[found++], own[i]));
            require(b, found == count && (field || count == tw_read_i32(b, "hp.v")[target]));
        }
    }
}

static tw_status define_admirers(tw_world *w, int64_t count) {
    tw_component(w, "id", "v:i32");
    tw_component(w, "hp", "v:i32");
    tw_component(w, "aim", "to:entity@clear");
    tw_component(w, "owner", "to:entity@destroy");
    tw_component(w, "claim", "by:entity@index key:f32");
    tw_table things = TW_TABLE(w, .name = "things", .components = "id hp claim", .optional = "aim owner");
    TW_OBSERVER(w, .name = "changed", .table = "things", .event = TW_CHANGED, .column = "aim.to");
    TW_SYSTEM(w, .name = "retarget", .run = retarget, .writes = "aim");
    TW_SYSTEM(w, .name = "count", .run = count_admirers, .writes = "hp", .looks_up = "aim.to", .claims = "claim",
              .destroys = "things");
    TW_SYSTEM(w, .name = "compare", .run = compare_with_a_scan, .kind = TW_INSPECTOR, .tables = "things");
    tw_status status = tw_build(w);
    tw_entity last = TW_NULL;
    for (int64_t i = 0; i < count && !status; i++) {
        tw_entity owner = i % 4 ? last : TW_NULL;
        status = tw_spawn(w, things, tw_find_layout(w, "owner"), &owner, &last);
        if (!status && i % 5) status = tw_attach(w, last, tw_find_layout(w, "aim"), NULL);
    }
    return status;
}

static void record_roll_back_and_replay(tw_world *w, const void *context) {
    test_disk disk = {0};
    tw_file *file;
    (void)context;
    expect_ok(w, define_admirers(w, 3 * (int64_t)PAGE));
    expect_ok(w, use_disk(w, &disk));
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    uint64_t hashes[2];
    for (int pass = 0; pass < 2; pass++) {
        expect_ok(w, pass ? tw_rollback(w, 3) : tw_step(w, 3));
        expect_ok(w, tw_destroy(w, entity_at(w, tw_find_table(w, "things"), 4)));
        expect_ok(w, tw_step(w, 4));
        hashes[pass] = tw_hash(w);
    }
    assert_int_equal(hashes[0], hashes[1]);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_keep_ticks(w, 0));
    expect_ok(w, tw_file_open(w, "run", &file));
    expect_ok(w, tw_replay(w, file, 0, 7));
    assert_int_equal(tw_hash(w), hashes[0]);
    tw_file_close(file);
    disk_wipe(&disk);
}

static void row_systems_ask_and_history_repeats_them(void **state) {
    (void)state;
    expect_one_hash(record_roll_back_and_replay, NULL);
}

static void ask(tw_batch *b) { tw_batch_referrers(b, b->context, TW_NULL, 0, NULL); }

static void asking_must_be_declared(tw_world *w) {
    define_things(w);
    TW_SYSTEM(w, .name = "ask", .run = ask, .context = "aim.to", .kind = TW_TABLE_SYSTEM, .looks_up = "owner");
    expect_error(w, TW_QUERY(w, .run = ask, .context = "id.v"), TW_ERR_ACCESS, "id.v has no index");
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "aim.to", "looks_up");
}

static void each_allocation_may_fail(void **state) {
    uint64_t wanted = 0;
    (void)state;
    for (int64_t refuse_at = 0;; refuse_at++) {
        test_allocator allocator = {.refuse_at = refuse_at};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
        tw_status status = define_admirers(w, 600);
        if (!status) status = tw_step(w, 3);
        allocator.paused = true;
        if (!refuse_at) wanted = tw_hash(w);
        if (status || !refuse_at) assert_int_equal(status, refuse_at ? TW_ERR_MEMORY : TW_OK);
        if (!status) assert_int_equal(tw_hash(w), wanted);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (refuse_at > allocator.requests) break;
    }
}

static void a_host_destroy_that_runs_out_changes_nothing(void **state) {
    (void)state;
    for (int64_t refuse_at = 1;; refuse_at++) {
        test_allocator allocator = {.refuse_at = refuse_at, .paused = true};
        tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
        tw_table things = define_things(w);
        tw_entity e[400];
        spawn_numbered(w, things, LENGTH(e), e);
        for (int i = 1; i < LENGTH(e); i++) point(w, e[i], i < 200 ? "owner" : "aim", e[i < 100 ? 0 : (i - 1) % 200]);
        tw_table log = TW_OBSERVER(w, .name = "log", .table = "things", .event = TW_CHANGED, .column = "aim.to");
        uint64_t before = tw_hash(w);
        allocator.paused = false;
        tw_status status = tw_destroy(w, e[0]);
        allocator.paused = true;
        if (status) {
            expect_error(w, status, TW_ERR_MEMORY, "memory");
            assert_int_equal(tw_hash(w), before);
            expect_ok(w, tw_destroy(w, e[0]));
        }
        assert_int_equal(tw_rows(w, things), 200);
        assert_int_equal(tw_rows(w, log), 200);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (refuse_at > allocator.requests) break;
    }
}

static void renew(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        if (tw_is_null(tw_read_entity(b, "owner.to")[i])) tw_batch_destroy(b, tw_entities(b)[i]);
    tw_entity owner = *tw_entities(tw_batch_spawn(b, "things"));
    *tw_write_entity(tw_batch_spawn(b, "things"), "owner.to") = owner;
}

static void a_warm_tick_allocates_nothing(tw_world *w) {
    spawn_one(w, define_things(w), 0);
    TW_SYSTEM(w, .name = "renew", .run = renew, .kind = TW_TABLE_SYSTEM, .reads = "owner", .spawns = "things",
              .destroys = "things");
    expect_ok(w, tw_step(w, 10));
    int64_t before = tw_world_about(w)->allocations;
    expect_ok(w, tw_step(w, 200));
    assert_int_equal(tw_world_about(w)->allocations, before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_cannot_have_a_rule_is_refused),
        WORLD_TEST(a_ring_of_a_million_dies_with_one_of_them),
        EVERY_MODE_TEST(the_newborn_follow_the_rules_before_they_have_rows),
        WORLD_TEST(observers_see_the_clearing_in_row_order),
        WORLD_TEST(a_dead_handle_gets_its_rule_at_the_next_commit),
        cmocka_unit_test(row_systems_ask_and_history_repeats_them),
        WORLD_TEST(asking_must_be_declared),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_host_destroy_that_runs_out_changes_nothing),
        WORLD_TEST(a_warm_tick_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
