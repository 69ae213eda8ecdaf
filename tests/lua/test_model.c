/* The loader of Lua models, as a host other than the command uses it. It runs in the repository's root. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "expect.h"

#include <tickwork/lua_model.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tw_lua_model *open_wolf_sheep(void) {
    tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = "models/lua/wolf_sheep.lua");
    assert_non_null(lua);
    assert_null(lua->error);
    return lua;
}

static tw_world *world_of(const tw_lua_model *lua, int64_t sheep) {
    tw_world *w = TW_WORLD(.seed = 1);
    tw_setting count = {.key = "sheep.count", .kind = TW_SETTING_INTEGER, .integer = sheep};
    TW_LOAD_MODEL(w, .model = lua->model, .settings = &count, .count = 1);
    return w;
}

static void worlds_share_nothing_and_outlive_the_model(void **state) {
    (void)state;
    tw_lua_model *lua = open_wolf_sheep();
    assert_string_equal(lua->model->name, "wolf_sheep");
    assert_int_equal(lua->ticks, 100);
    assert_int_equal(lua->seed, -1);
    tw_world *first = world_of(lua, 30), *refused = world_of(lua, -1), *other = world_of(lua, 50);
    tw_world *twin = world_of(lua, 30);
    expect_error(refused, tw_world_status(refused), TW_ERR_INVALID, "sheep.count");
    tw_world_free(refused);
    tw_lua_model_free(lua);

    expect_ok(first, tw_step(first, 5));
    expect_ok(other, tw_step(other, 5));
    uint64_t hash = tw_hash(first);
    assert_int_not_equal(tw_hash(other), hash);
    tw_world_free(first);
    expect_ok(twin, tw_step(twin, 5));
    assert_int_equal(tw_hash(twin), hash);
    tw_world_free(twin);
    tw_world_free(other);
}

static void math_random_survives_a_rollback(void **state) {
    (void)state;
    tw_lua_model *lua = open_wolf_sheep();
    tw_world *w = world_of(lua, 60);
    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, tw_step(w, 6));
    uint64_t hash = tw_hash(w);
    for (int64_t back = 1; back <= 3; back++) {
        expect_ok(w, tw_rollback(w, 6 - back));
        expect_ok(w, tw_step(w, back));
        assert_int_equal(tw_hash(w), hash);
    }
    tw_lua_model_interrupt(lua);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "interrupted");
    tw_world_free(w);
    tw_lua_model_free(lua);
}

static tw_lua_model *open_text(const char *text, void (*print)(void *, const char *), void *context) {
    char path[] = "/tmp/tickwork-model-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
    tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = path, .print = print, .print_context = context);
    assert_int_equal(remove(path), 0);
    assert_null(lua->error);
    return lua;
}

static void a_rollback_brings_back_the_models_variables(void **state) {
    (void)state;
    tw_lua_model *lua = open_text("local calls, seen = 0, { {} }\n"
                                  "return { name = 'm', set_up = function(w)\n"
                                  "  local r = w:resource('r', 'n:i64')\n"
                                  "  w:system { name = 's', writes = 'r', run = function()\n"
                                  "    calls = calls + 1 table.insert(seen[1], calls) r.n = r.n + calls * #seen[1]\n"
                                  "  end }\n"
                                  "end }",
                                  NULL, NULL);
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = lua->model));
    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, tw_step(w, 3));
    uint64_t hash = tw_hash(w);
    for (int64_t tick = 2; tick >= 0; tick--) {
        expect_ok(w, tw_rollback(w, tick));
        expect_ok(w, tw_step(w, 3 - tick));
        assert_int_equal(tw_hash(w), hash);
    }
    tw_world_free(w);
    tw_lua_model_free(lua);
}

static void a_rollback_keeps_a_table_that_a_variable_and_a_field_share(void **state) {
    (void)state;
    tw_lua_model *lua = open_text("local log = { { 0 } }\n"
                                  "return { name = 'm', set_up = function(w)\n"
                                  "  local r = w:resource('r', 'log:lua own:lua')\n"
                                  "  r.log, r.own = log, {}\n"
                                  "  w:system { name = 's', writes = 'r', run = function(b)\n"
                                  "    assert(r.log == log and #r.own == b.tick and #log[1] == (b.tick + 3) // 2)\n"
                                  "    table.insert(r.own, #log[1])\n"
                                  "    if b.tick % 2 == 0 then log[1] = { 0, table.unpack(log[1]) } end\n"
                                  "  end }\n"
                                  "end }",
                                  NULL, NULL);
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = lua->model));
    expect_ok(w, tw_keep_ticks(w, 6));
    expect_ok(w, tw_step(w, 4));
    uint64_t hash = tw_hash(w);
    for (int64_t tick = 3; tick >= 0; tick--) {
        expect_ok(w, tw_rollback(w, tick));
        expect_ok(w, tw_step(w, 4 - tick));
        assert_int_equal(tw_hash(w), hash);
    }
    tw_world_free(w);
    tw_lua_model_free(lua);
}

static void what_set_up_drew_from_another_seed_is_refused(void **state) {
    (void)state;
    tw_lua_model *lua = open_text("return { name = 'm', set_up = function(w)\n"
                                  "  local r, height = w:resource('r', 'n:f64'), math.random()\n"
                                  "  w:system { name = 's', writes = 'r', run = function() r.n = height end }\n"
                                  "end }",
                                  NULL, NULL);
    tw_world *saved = TW_WORLD(.seed = 1), *other = TW_WORLD(.seed = 2);
    expect_ok(saved, TW_LOAD_MODEL(saved, .model = lua->model));
    expect_ok(other, TW_LOAD_MODEL(other, .model = lua->model));
    char path[] = "/tmp/tickwork-save-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    expect_ok(saved, tw_save(saved, path));
    expect_ok(other, tw_load(other, path));
    assert_int_equal(remove(path), 0);
    expect_error(other, tw_step(other, 1), TW_ERR_FAILED, "\"height\"", "another seed");
    tw_world_free(saved);
    tw_world_free(other);
    tw_lua_model_free(lua);
}

static void count_lines_in_c_locale(void *count, const char *line) {
    (void)line;
    *(int *)count += MB_CUR_MAX == 1;
}

/* C.UTF-8 is the one other locale that every system has, and it differs in the width of a character. */
static void a_model_runs_in_the_c_locale(void **state) {
    (void)state;
    assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
    int count = 0;
    tw_lua_model *lua = open_text("print() return { name = 'm', set_up = function(w)\n"
                                  "  print() w:system { name = 's', run = function() print() end }\n"
                                  "end }",
                                  count_lines_in_c_locale, &count);
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = lua->model));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(count, 3);
    assert_true(MB_CUR_MAX > 1);
    assert_non_null(setlocale(LC_ALL, "C"));
    tw_world_free(w);
    tw_lua_model_free(lua);
}

static void what_is_no_model_says_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"absent.lua", "absent.lua: No such file"}, {"models", "directory"}, {"scenarios/meadow.lua", "is a scenario"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = cases[i][0]);
        assert_non_null(strstr(lua->error, cases[i][1]));
        tw_world *w = world_of(lua, 1);
        assert_int_not_equal(tw_world_status(w), TW_OK);
        tw_world_free(w);
        tw_lua_model_free(lua);
    }
    assert_null(tw_lua_model_open(NULL));
}

static void write_counter(const char *path, const char *body) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fprintf(file,
                        "local calls = 0\n"
                        "return { name = 'counter', settings = { step = 1 }, set_up = function(w, settings)\n"
                        "  local r = w:resource('r', 'n:i64')\n"
                        "  w:component('note', 'text:lua')\n"
                        "  w:table { name = 'notes', components = 'note' }\n"
                        "  if not w:reloading() then w:spawn('notes', { note = { text = { 'kept' } } }) end\n"
                        "  w:system { name = 's', writes = 'r', run = function(b) calls = calls + 1 %s end }\n"
                        "end }",
                        body) > 0);
    assert_int_equal(fclose(file), 0);
}

static int64_t count_after_a_tick(tw_world *w) {
    int64_t count = 0;
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_get_resource(w, tw_find_layout(w, "r"), &count));
    return count;
}

static void a_reload_takes_the_new_body_and_keeps_variables(void **state) {
    (void)state;
    char path[] = "/tmp/tickwork-model-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    write_counter(path, "r.n = calls");
    tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = path);
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = lua->model));
    assert_int_equal(count_after_a_tick(w), 1);

    static const char *const broken[][2] = {{"r.n = = 1", "near '='"}, {"error 'no'", "fails in its first tick"}};
    for (int i = 0; i < LENGTH(broken); i++) {
        write_counter(path, broken[i][0]);
        assert_int_not_equal(tw_lua_model_reload(&lua, &w, NULL), TW_OK);
        assert_non_null(strstr(tw_error(w), broken[i][1]));
        assert_int_equal(count_after_a_tick(w), 2 + i);
    }

    write_counter(path, "r.n = calls * settings.step");
    uint64_t hash = tw_hash(w);
    const tw_setting step = {.key = "step", .kind = TW_SETTING_INTEGER, .integer = 100};
    assert_int_equal(TW_LUA_MODEL_RELOAD(&lua, &w, .settings = &step, .count = 1), TW_OK);
    assert_int_equal(tw_hash(w), hash);
    assert_int_equal(count_after_a_tick(w), 400);
    assert_int_equal(tw_lua_model_reload(NULL, &w, NULL), TW_ERR_INVALID);
    assert_int_equal(remove(path), 0);
    tw_world_free(w);
    tw_lua_model_free(lua);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(worlds_share_nothing_and_outlive_the_model),
                                       cmocka_unit_test(math_random_survives_a_rollback),
                                       cmocka_unit_test(a_rollback_brings_back_the_models_variables),
                                       cmocka_unit_test(a_rollback_keeps_a_table_that_a_variable_and_a_field_share),
                                       cmocka_unit_test(what_set_up_drew_from_another_seed_is_refused),
                                       cmocka_unit_test(a_model_runs_in_the_c_locale),
                                       cmocka_unit_test(a_reload_takes_the_new_body_and_keeps_variables),
                                       cmocka_unit_test(what_is_no_model_says_why)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
