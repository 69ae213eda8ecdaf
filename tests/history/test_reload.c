/* One world taking the state of another, and the reload that is built on that. */
#include "past.h"

enum { PEOPLE = 40 };

/* A save is the slow, obvious twin of a load from a world. */
static void a_world_loads_as_its_save_does(stage *s) {
    tw_world *from = new_town(s, PAGE + 100);
    for (int64_t tick = 0; tick <= 12; tick += 6) {
        play_until(from, tick, 5, NULL);
        uint64_t hash = tw_hash(from);
        tw_world *direct = new_town(s, PAGE), *saved = new_town(s, PAGE);
        expect_ok(direct, TW_LOAD_STATE(direct, .world = from));
        expect_ok(from, tw_save(from, "town.tws"));
        expect_ok(saved, tw_load(saved, "town.tws"));
        assert_int_equal(tw_hash(from), hash);
        assert_int_equal(tw_hash(direct), hash);
        play_until(direct, tick + 3, 9, NULL);
        play_until(saved, tick + 3, 9, NULL);
        assert_int_equal(tw_hash(direct), tw_hash(saved));
    }
    expect_error(from, TW_LOAD_STATE(from, .world = from), TW_ERR_INVALID, "its own state");
    expect_error(from, TW_LOAD_STATE(from, .world = new_world(s), .path = "town.tws"), TW_ERR_INVALID, "not both");
}

static void reloading_in_every_tick_changes_no_result(stage *s) {
    tw_world *steady = new_town(s, PEOPLE), *w = new_town(s, PEOPLE), **place = &s->worlds[1];
    for (int64_t tick = 1; tick <= 25; tick++) {
        play_until(steady, tick, 3, NULL);
        play_until(w, tick, 3, NULL);
        tw_world *next = tw_begin_reload(w, 0);
        assert_true(tw_reloading(next) && !tw_reloading(w));
        expect_ok(next, village_set_up(next, PEOPLE));
        expect_ok(next, village_grow(next));
        expect_ok(w, tw_finish_reload(next, w, TW_DESC(tw_load_model_desc, .model = NULL)));
        tw_world_free(w);
        *place = w = next;
        assert_false(tw_reloading(w));
        assert_int_equal(tw_hash(w), tw_hash(steady));
    }
}

static void the_new_world_has_threads_of_its_own(stage *s) {
    tw_world *steady = new_town(s, 3 * PAGE), *old = TW_WORLD(.seed = 1, .threads = 2, .always_split = true);
    expect_ok(old, village_set_up(old, 3 * PAGE));
    expect_ok(old, village_grow(old));
    expect_ok(old, TW_LOAD_STATE(old, .world = steady));
    tw_world *next = tw_begin_reload(old, tw_world_about(steady)->hz);
    expect_ok(next, village_set_up(next, 3 * PAGE));
    expect_ok(next, village_grow(next));
    expect_ok(old, tw_finish_reload(next, old, TW_DESC(tw_load_model_desc, .model = NULL)));
    tw_world_free(old);
    play_until(steady, 3, 3, NULL);
    play_until(next, 3, 3, NULL);
    assert_int_equal(tw_hash(next), tw_hash(steady));
    tw_world_free(next);
}

/* The editions of one model. */
typedef struct edition {
    const char *component, *fields;
    int32_t pace;
    bool has_pets, fails_to_set_up;
} edition;

#define RULE_KEYS(K) TW_KEY(K, int, bonus, "bonus", TW_OR(0))
TW_CONFIG_KEYS(rules, RULE_KEYS)

static void grow(tw_batch *b) {
    const edition *code = b->context;
    if (code->pace < 0) tw_fail(b, "the pace is negative");
    int32_t *age = tw_write_i32(b, "age.v"), bonus = rules_bonus(tw_read_config(b, "rules"));
    for (int64_t i = 0; i < b->count; i++) age[i] += code->pace + bonus;
}

static void set_up(tw_world *w, tw_settings *settings) {
    edition *code = tw_model_context(settings);
    tw_live_config(settings, rules_keys());
    if (tw_settings_done(settings) != TW_OK) return;
    if (code->fails_to_set_up) tw_setup_error(w, TW_ERR_INVALID, "no such luck");
    tw_component(w, "age", "v:i32");
    tw_component(w, code->component, code->fields);
    if (code->has_pets) TW_TABLE(w, .name = "pets");
    tw_table units = TW_TABLE(w, .name = "units", .components = "age", .optional = code->component);
    TW_SYSTEM(w, .name = "grow", .run = grow, .context = code, .reads = "rules", .writes = "age");
    if (!tw_reloading(w)) tw_spawn_many(w, units, 3, TW_NO_LAYOUT, NULL, NULL);
}

#define EDITION(...) (&(const tw_model)TW_MODEL(.name = "m", .set_up = set_up, .context = &(edition){__VA_ARGS__}))
#define HP .component = "hp", .fields = "v:i32=7"

static tw_entity start(stage *s, const tw_model *model) {
    tw_world *w = new_world(s);
    expect_ok(w, TW_LOAD_MODEL(w, .model = model));
    expect_ok(w, tw_step(w, 2));
    tw_entity unit = entity_at(w, tw_find_table(w, "units"), 1);
    attach_value(w, unit, "hp", 5);
    return unit;
}

static void new_code_and_settings_take_effect(stage *s) {
    tw_entity unit = start(s, EDITION(HP, .pace = 1)), before = unit;
    tw_world **w = &s->worlds[0];
    expect_ok(*w, tw_keep_ticks(*w, 3));
    expect_ok(*w, tw_reseed(*w, 99));
    expect_ok(*w, tw_set_note(*w, "player", "Ada"));
    const tw_setting bonus = {.key = "bonus", .number = 100};
    const tw_model *model = EDITION(.component = "health", .fields = "v:i32", .pace = 10, .has_pets = true);
    assert_int_equal(TW_RELOAD_MODEL(*w, .model = model, .new_world = w, .renames = "hp=health age=years",
                                     .settings = &bonus, .count = 1, .handles = &unit, .handle_count = 1),
                     TW_OK);
    assert_false(tw_same(unit, before));
    assert_int_equal(tw_tick(*w), 2);
    assert_int_equal(value_of(*w, unit, "health"), 5);
    expect_ok(*w, tw_step(*w, 1));
    assert_int_equal(value_of(*w, unit, "age"), 112);
    expect_ok(*w, tw_rollback(*w, 2));
    assert_int_equal(value_of(*w, unit, "age"), 2);
    assert_int_equal(tw_world_about(*w)->seed, 99);
    assert_int_equal(tw_world_about(*w)->first_seed, 7);
    assert_string_equal(tw_note(*w, "player"), "Ada");
    expect_ok(*w, tw_save(*w, "on the host's disk"));
    tw_file_close(open_file(new_world(s), "on the host's disk"));
}

static void a_failure_changes_nothing(stage *s) {
    const tw_model *sound = EDITION(HP, .pace = 1);
    tw_entity unit = start(s, sound), held = unit;
    tw_world *w = s->worlds[0], *next = NULL;
    uint64_t hash = tw_hash(w);
#define RELOAD(which, ...) TW_RELOAD_MODEL(w, .model = which, .new_world = &next, __VA_ARGS__)
    expect_error(w, RELOAD(EDITION(HP, .fails_to_set_up = true), .count = 0), TW_ERR_INVALID, "no such luck");
    expect_error(w, RELOAD(EDITION(.component = "hp", .fields = "v:i8"), .count = 0), TW_ERR_MISMATCH, "units:hp.v");
    expect_error(w, RELOAD(EDITION(.component = "health", .fields = "v:i32"), .renames = "hp=helth", .allow_loss = "*"),
                 TW_ERR_NOT_FOUND, "helth");
    expect_error(w, RELOAD(EDITION(HP, .pace = -1, .has_pets = true), .handles = &held, .handle_count = 1),
                 TW_ERR_FAILED, "first tick", "the pace is negative");
    expect_error(w, RELOAD(sound, .handle_count = 1), TW_ERR_INVALID, "handles at NULL");
    expect_ok(w, TW_RECORD(w, .path = "run.twr"));
    expect_error(w, RELOAD(sound, .count = 0), TW_ERR_STATE, "stop recording");
    assert_null(next);
    assert_true(tw_same(held, unit));
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, unit, "age"), 3);
}

static void each_allocation_may_fail(stage *s) {
    const tw_model *model = EDITION(HP, .pace = 1);
    start(s, model);
    tw_world **w = &s->worlds[0];
    uint64_t hash = tw_hash(*w);
    for (int64_t nth = 1;; nth++) {
        s->allocator.refusals = 0;
        s->allocator.refuse_at = s->allocator.requests + nth;
        tw_status status = TW_RELOAD_MODEL(*w, .model = model, .new_world = w);
        s->allocator.refuse_at = 0;
        assert_int_equal(tw_hash(*w), hash);
        if (s->allocator.refusals) continue;
        assert_int_equal(status, TW_OK);
        assert_true(nth > 10);
        return;
    }
}

static void a_thousand_reloads_hold_no_more_memory(stage *s) {
    const tw_model *model = EDITION(HP, .pace = 1);
    tw_entity unit = start(s, model);
    tw_world **w = &s->worlds[0];
    int64_t bytes = 0;
    for (int i = 0; i < 1000; i++) {
        tw_intern_while_used(*w, (char[]){(char)('a' + i % 26), (char)('a' + i / 26 % 26), '\0'});
        assert_int_equal(TW_RELOAD_MODEL(*w, .model = model, .new_world = w), TW_OK);
        expect_ok(*w, tw_step(*w, 1));
        if (!i) bytes = s->allocator.bytes;
    }
    assert_int_equal(s->allocator.bytes, bytes);
    assert_int_equal(value_of(*w, unit, "age"), 1002);
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGE_TEST(a_world_loads_as_its_save_does),
                                       STAGE_TEST(reloading_in_every_tick_changes_no_result),
                                       STAGE_TEST(new_code_and_settings_take_effect),
                                       STAGE_TEST(a_failure_changes_nothing),
                                       STAGE_TEST(each_allocation_may_fail),
                                       STAGE_TEST(a_thousand_reloads_hold_no_more_memory),
                                       STAGE_TEST(the_new_world_has_threads_of_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
