/* Systems that are replaced, removed, disabled and put in phases, and what that does to logs and to history. */
#include "fixture.h"

#include <stdio.h>
#include <string.h>

static int digits[] = {0, 1, 2, 3, 4, 5};

/* Appends the digit that is its context, so that a value spells the order of its writers. */
static void append_digit(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] = hp[i] * 10 + *(const int *)b->context;
}

#define WRITER(w, called, digit, ...)                                                                                  \
    TW_SYSTEM(w, .name = called, .run = append_digit, .context = &digits[digit], .writes = "hp", __VA_ARGS__)
#define IDLE(w, called, ...) TW_SYSTEM(w, .name = called, .run = idle, .kind = TW_TABLE_SYSTEM, __VA_ARGS__)
#define PLAIN .every = 1

static void expect_order(tw_world *w, const char *wanted) {
    char order[200] = "";
    const tw_system_info *system;
    expect_ok(w, tw_build(w));
    for (int32_t i = 0; (system = tw_system_at(w, i)) && tw_system_at(w, i + 1); i++)
        (void)snprintf(order + strlen(order), sizeof order - strlen(order), "%s%s", i ? " " : "", system->name);
    assert_string_equal(order, wanted);
}

static int32_t after_a_tick(tw_world *w, tw_entity unit) {
    set_value(w, unit, "hp", 0);
    expect_ok(w, tw_step(w, 1));
    return value_of(w, unit, "hp");
}

static void number(tw_batch *b) {
    int32_t *id = tw_write_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) id[i] = 42;
}

static void a_replacement_keeps_the_place_and_may_change_the_access(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 0);
    tw_system first = WRITER(w, "a", 1, PLAIN);
    IDLE(w, "z", PLAIN);
    assert_int_equal(after_a_tick(w, unit), 1);
    expect_refused(w, WRITER(w, "a", 2, PLAIN), TW_ERR_INVALID, "\"a\"", "replace");
    assert_int_equal(WRITER(w, "a", 2, .replace = true).id, first.id);
    assert_int_equal(after_a_tick(w, unit), 2);
    TW_SYSTEM(w, .name = "a", .run = number, .writes = "id", .replace = true);
    WRITER(w, "b", 3, .replace = true);
    assert_int_equal(after_a_tick(w, unit), 3);
    assert_int_equal(value_of(w, unit, "id"), 42);
    expect_order(w, "a z b");
    tw_commit_point(w, "settle");
    expect_refused(w, IDLE(w, "settle", .replace = true), TW_ERR_INVALID, "commit point");
}

static void mods_take_over_without_knowing_each_other(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 0);
    WRITER(w, "base", 1, PLAIN);
    WRITER(w, "frost", 2, .takes_over = "base");
    WRITER(w, "poison", 3, .takes_over = "base");
    assert_int_equal(after_a_tick(w, unit), 123);
    expect_ok(w, tw_disable_system(w, "base"));
    assert_int_equal(after_a_tick(w, unit), 23);
    WRITER(w, "intruder", 4, PLAIN);
    expect_error(w, tw_build(w), TW_ERR_OWNERSHIP, "take over from \"base\"");
    tw_clear_error(w);
    expect_ok(w, tw_remove_system(w, "frost"));
    expect_ok(w, tw_enable_system(w, "base"));
    assert_int_equal(after_a_tick(w, unit), 13);
    WRITER(w, "frost", 2, .takes_over = "base");
    assert_int_equal(after_a_tick(w, unit), 132);

    expect_ok(w, tw_remove_system(w, "base"));
    expect_error(w, tw_build(w), TW_ERR_NOT_FOUND, "\"poison\" takes over", "(withdrawn: the removal of \"base\")");
    tw_clear_error(w);
    assert_int_equal(after_a_tick(w, unit), 132);
    tw_remove_system(w, "base");
    tw_remove_system(w, "frost");
    tw_remove_system(w, "poison");
    assert_int_equal(after_a_tick(w, unit), 0);
}

static void what_cannot_be_changed_is_named(tw_world *w) {
    IDLE(w, "hunger", PLAIN);
    tw_commit_point(w, "settle");
    expect_error(w, tw_remove_system(w, "hungr"), TW_ERR_NOT_FOUND, "hungr", "\"hunger\"");
    expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "hungr");
    tw_clear_error(w);
    expect_error(w, tw_enable_system(w, NULL), TW_ERR_NOT_FOUND, "no system");
    tw_clear_error(w);
    expect_error(w, tw_remove_system(w, "commit"), TW_ERR_INVALID, "every tick");
    tw_clear_error(w);
    expect_error(w, tw_disable_system(w, "settle"), TW_ERR_INVALID, "commit point");
    tw_clear_error(w);
    expect_ok(w, tw_remove_system(w, "settle"));
    tw_disable_system(w, "hunger");
    IDLE(w, "hunger", .replace = true);
    expect_order(w, "hunger");
    assert_true(tw_system_at(w, 0)->disabled && tw_system_at(w, 0)->wave == -1);
}

static void phases_gather_their_systems(tw_world *w) {
    IDLE(w, "first", PLAIN);
    IDLE(w, "walk", .in_phase = "act");
    TW_PHASE(w, .name = "think");
    tw_commit_point(w, "settle");
    TW_PHASE(w, .name = "act");
    IDLE(w, "last", PLAIN);
    IDLE(w, "plan", .in_phase = "think");
    IDLE(w, "look", .in_phase = "think", .before = "plan");
    expect_order(w, "first look plan settle walk last");
    TW_PHASE(w, .name = "doubt", .after = "think");
    TW_PHASE(w, .name = "brace", .before = "act");
    TW_PHASE(w, .name = "empty", .before = "act");
    IDLE(w, "grip", .in_phase = "brace");
    IDLE(w, "fret", .in_phase = "doubt");
    IDLE(w, "sneak", .before = "empty");
    IDLE(w, "first", .after = "doubt", .replace = true);
    expect_order(w, "look plan fret first settle grip sneak walk last");
    assert_string_equal(tw_phase_at(w, 1), "doubt");
    assert_string_equal(tw_system_at(w, 2)->in_phase, "doubt");
    assert_true(tw_system_at(w, 1)->wave < tw_system_at(w, 2)->wave);
    /* One that has to wait holds up the later phases. */
    IDLE(w, "fret", .in_phase = "doubt", .after = "last", .replace = true);
    expect_order(w, "look plan settle last fret first grip sneak walk");
}

static void a_fault_of_phases_is_named(tw_world *w) {
    TW_PHASE(w, .name = "think");
    TW_PHASE(w, .name = "act");
    IDLE(w, "plan", .in_phase = "think");
    IDLE(w, "walk", .in_phase = "act");
    expect_ok(w, tw_build(w));
    static const struct {
        tw_system_desc desc;
        const char *words;
    } cases[] = {{{.in_phase = "thinc"}, "\"think\""},
                 {{.in_phase = "think", .after = "walk"}, "comes before \"act\""},
                 {{.in_phase = "act", .before = "think"}, "comes after \"think\""},
                 {{.after = "walk", .before = "plan"}, "of an earlier phase"},
                 {{.takes_over = "act"}, "not defined"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const tw_system_desc *d = &cases[i].desc;
        IDLE(w, "late", .in_phase = d->in_phase, .after = d->after, .before = d->before, .takes_over = d->takes_over);
        assert_int_not_equal(tw_build(w), TW_OK);
        expect_error(w, TW_OK, TW_OK, cases[i].words, "(withdrawn: \"late\")");
        tw_clear_error(w);
    }
    expect_refused(w, IDLE(w, "act", PLAIN), TW_ERR_INVALID, "phase");
    expect_error(w, TW_PHASE(w, .name = "plan"), TW_ERR_INVALID, "has that name");
    tw_clear_error(w);
    expect_error(w, TW_PHASE(w, .name = "rest", .after = "akt"), TW_ERR_NOT_FOUND, "\"act\"");
    tw_clear_error(w);
    expect_order(w, "plan walk");
}

#define READER(w, seen, ...)                                                                                           \
    TW_SYSTEM(w, .name = "reader", .run = count_rows, .context = seen, .kind = TW_TABLE_SYSTEM, .replace = true,       \
              __VA_ARGS__)

static void a_log_reader_keeps_its_place(tw_world *w) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_TABLE(w, .name = "other", .components = "id", .policy = TW_APPEND);
    const uint64_t unread = (emit_numbered(w, log, 3), tw_hash(w));
    int64_t seen = 0;
    READER(w, &seen, .tables = "log");
    assert_int_equal(tw_hash(w), unread);
    expect_ok(w, tw_step(w, 1));
    emit_numbered(w, log, 2);
    READER(w, &seen, .tables = "other log");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 5);

    READER(w, &seen, .tables = "other", .reads = "typo");
    expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "(withdrawn: the new \"reader\")");
    tw_clear_error(w);
    emit_numbered(w, log, 1);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 6);

    /* One that leaves the log gives up its place, in the hash too and at once. */
    READER(w, &seen, .tables = "other");
    const uint64_t without = tw_hash(w);
    expect_ok(w, tw_build(w));
    assert_int_equal(tw_hash(w), without);
    tw_remove_system(w, "reader");
    assert_int_equal(tw_hash(w), without);
    READER(w, &seen, .tables = "log");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 12);
}

static void a_disabled_reader_misses_nothing(tw_world *w) {
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND, .keep = 1);
    int64_t seen = 0;
    READER(w, &seen, .tables = "log");
    tw_disable_system(w, "reader");
    for (int tick = 0; tick < 5; tick++) {
        emit_numbered(w, log, PAGE);
        expect_ok(w, tw_step(w, 1));
    }
    assert_int_equal(seen, 0);
    tw_enable_system(w, "reader");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 5 * PAGE);
}

static void no_rollback_goes_past_a_change(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 0);
    WRITER(w, "a", 1, PLAIN);
    expect_ok(w, tw_keep_ticks(w, 10));
    expect_ok(w, tw_step(w, 2));
    /* Neither one that is withdrawn nor one that is undone is a change. */
    WRITER(w, "a", 2, .replace = true, .reads = "typo");
    expect_error(w, tw_build(w), TW_ERR_NOT_FOUND, "typo");
    tw_clear_error(w);
    tw_disable_system(w, "a");
    tw_enable_system(w, "a");
    expect_ok(w, tw_rollback(w, 1));
    tw_snapshot *snapshot = NULL;
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_step(w, 1));

    WRITER(w, "a", 2, .replace = true);
    assert_int_equal(tw_oldest_tick(w), 2);
    expect_ok(w, tw_step(w, 2));
    const uint64_t hash = tw_hash(w);
    expect_error(w, tw_rollback(w, 1), TW_ERR_STATE, "\"a\"", "at tick 2");
    expect_ok(w, tw_rollback(w, 2));
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(tw_hash(w), hash);
    assert_int_equal(value_of(w, unit, "hp"), 1122);
    tw_disable_system(w, "a");
    expect_error(w, tw_rollback(w, 3), TW_ERR_STATE, "\"a\"", "at tick 4");

    tw_enable_system(w, "a");
    expect_ok(w, tw_restore(w, snapshot));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, unit, "hp"), 12);
    expect_ok(w, tw_rollback(w, 1));
}

static void changing_systems_takes_no_more_memory(tw_world *w) {
    spawn_one(w, define_units(w), 0);
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    int64_t seen = 0, bytes = 0;
    for (int round = 0; round < 600; round++) {
        WRITER(w, "a", 0, .replace = true);
        WRITER(w, "a", 0, .replace = true, .reads = "id");
        READER(w, &seen, .tables = "log");
        expect_ok(w, tw_step(w, 1));
        tw_remove_system(w, "reader");
        WRITER(w, "a", 0, .replace = true, .reads = "typo");
        assert_int_equal(tw_build(w), TW_ERR_NOT_FOUND);
        tw_clear_error(w);
        if (round == 5) bytes = tw_world_about(w)->bytes;
    }
    assert_int_equal(tw_world_about(w)->bytes, bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(a_replacement_keeps_the_place_and_may_change_the_access),
        EVERY_MODE_TEST(mods_take_over_without_knowing_each_other),
        WORLD_TEST(what_cannot_be_changed_is_named),
        WORLD_TEST(phases_gather_their_systems),
        WORLD_TEST(a_fault_of_phases_is_named),
        WORLD_TEST(a_log_reader_keeps_its_place),
        WORLD_TEST(a_disabled_reader_misses_nothing),
        WORLD_TEST(no_rollback_goes_past_a_change),
        WORLD_TEST(changing_systems_takes_no_more_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
