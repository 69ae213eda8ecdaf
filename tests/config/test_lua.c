/* A config over Lua tables. */
#include "expect.h"
#include "game.h"

#include <tickwork/lua.h>

#include <lauxlib.h>
#include <lualib.h>

#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { PROTOTYPES = 40, COSTS = 3, THREADS = 4 };

#define OTHER_KEYS(K)                                                                                                  \
    TW_KEY_1(K, name, unit, "units.*")                                                                                 \
    TW_KEY_1(K, int, hp, "units.*.hp")                                                                                 \
    TW_KEY(K, member, boss, "boss", TW_ONE_OF("units.*"))
TW_CONFIG_KEYS(other, OTHER_KEYS)

/* Every other prototype inherits its speed, and labels are long strings that only the cache keeps alive. */
static const char DESIGN[] =
    "function design(n)\n"
    "  local t = { player = { lives = -n }, world = { physics = { gravity = n / 3 }, rate = n / 7 },\n"
    "              hard = n % 2 == 0, title = 'edition ' .. n, prototypes = {} }\n"
    "  for i = 1, 40 do\n"
    "    local base = { max_speed = n + i / 10 }\n"
    "    t.prototypes[i] = setmetatable({ costs = { i, n, i * n }, max_speed = i % 2 == 0 and -i or nil }, {\n"
    "      __index = function(_, key) return key == 'label' and ('x'):rep(50) .. n .. ':' .. i or base[key] end })\n"
    "  end\n"
    "  return t\n"
    "end\n"
    "t = design(1)";

static void run(lua_State *L, const char *code) {
    if (luaL_dostring(L, code) != LUA_OK) fail_msg("%s", lua_tostring(L, -1));
    lua_settop(L, 0);
}

static tw_config_source *source_of(lua_State *L) {
    lua_getglobal(L, "t");
    tw_config_source *source = tw_lua_config_source(L, -1);
    lua_pop(L, 1);
    return source;
}

static void expect_fault(tw_config *c, tw_status status, const char *words) {
    if (!strstr(tw_config_error(c), words)) fail_msg("\"%s\" lacks \"%s\"", tw_config_error(c), words);
    assert_int_equal(tw_config_status(c), status);
    tw_config_clear_error(c);
}

/* What plain calls of Lua's API read. */
typedef struct direct {
    int32_t lives, costs[PROTOTYPES + 1][COSTS + 1];
    float gravity, speeds[PROTOTYPES + 1];
    double rate;
    bool hard;
    char title[32], labels[PROTOTYPES + 1][80];
} direct;

static lua_State *evaluated(lua_State *L, const char *format, int i, int j) {
    char code[80];
    snprintf(code, sizeof code, format, i, j);
    lua_settop(L, 0);
    assert_int_equal(luaL_dostring(L, code), LUA_OK);
    return L;
}

static void read_directly(lua_State *L, direct *d) {
    d->lives = (int32_t)lua_tointeger(evaluated(L, "return t.player.lives", 0, 0), 1);
    d->gravity = (float)lua_tonumber(evaluated(L, "return t.world.physics.gravity", 0, 0), 1);
    d->rate = lua_tonumber(evaluated(L, "return t.world.rate", 0, 0), 1);
    d->hard = lua_toboolean(evaluated(L, "return t.hard", 0, 0), 1);
    snprintf(d->title, sizeof d->title, "%s", lua_tostring(evaluated(L, "return t.title", 0, 0), 1));
    for (int i = 1; i <= PROTOTYPES; i++) {
        d->speeds[i] = (float)lua_tonumber(evaluated(L, "return t.prototypes[%d].max_speed", i, 0), 1);
        snprintf(d->labels[i], 80, "%s", lua_tostring(evaluated(L, "return t.prototypes[%d].label", i, 0), 1));
        for (int j = 1; j <= COSTS; j++)
            d->costs[i][j] = (int32_t)lua_tointeger(evaluated(L, "return t.prototypes[%d].costs[%d]", i, j), 1);
    }
    lua_settop(L, 0);
}

/* How many of `count` seeded reads are wrong. Half are of two prototypes, so that there are hits too. */
static int wrong_reads(const tw_config *c, const direct *d, uint64_t seed, int count) {
    int wrong = 0;
    uint64_t stream = tw_random_stream(seed, 0, "reads");
    for (int n = 0; n < count; n++) {
        int i = 1 + (int)(tw_random_f32(stream, (uint64_t)n, 0) * (n % 2 ? PROTOTYPES : 2));
        int j = 1 + (int)(tw_random_f32(stream, (uint64_t)n, 1) * COSTS);
        switch ((int)(tw_random_f32(stream, (uint64_t)n, 2) * 10)) {
        case 0: wrong += game_lives(c) != d->lives; break;
        case 1: wrong += game_gravity(c) != d->gravity; break;
        case 2: wrong += game_hard(c) != d->hard; break;
        case 3: wrong += strcmp(game_title(c), d->title) != 0; break;
        case 4: wrong += game_rate(c) != d->rate; break;
        case 5: wrong += game_max_speed(c, i) != d->speeds[i]; break;
        case 6: wrong += strcmp(game_label(c, i), d->labels[i]) != 0; break;
        case 7: wrong += strcmp(label_elsewhere(c, i), d->labels[i]) != 0; break;
        case 8: wrong += game_prototypes(c) != PROTOTYPES || game_costs(c, i) != COSTS || game_level(c) != 3; break;
        default: wrong += game_cost(c, i, j) != d->costs[i][j];
        }
    }
    return wrong;
}

static void a_tiny_cache_agrees_with_direct_reads_through_reloads(void **state) {
    lua_State *L = *state;
    direct d;
    for (int32_t slots = 2; slots <= 4096; slots *= slots < 16 ? 2 : 256) {
        tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .slots = slots);
        for (int round = 0; round < 5; round++) {
            read_directly(L, &d);
            assert_int_equal(wrong_reads(c, &d, (uint64_t)slots + (uint64_t)round, 4000), 0);
            assert_string_equal(tw_config_error(c), "");
            run(L, "t = design(1 - t.player.lives); collectgarbage()");
            assert_int_equal(tw_config_reload(c, source_of(L)), TW_OK);
        }
        tw_config_free(c);
    }
}

typedef struct reader {
    pthread_t thread;
    const tw_config *config;
    const direct *expected;
    uint64_t seed;
    int wrong;
} reader;

static void *read_much(void *context) {
    reader *r = context;
    r->wrong = wrong_reads(r->config, r->expected, r->seed, 30000) + (game_max_speed(r->config, 99) != 0);
    return NULL;
}

static void threads_share_a_tiny_frozen_cache(void **state) {
    lua_State *L = *state;
    direct d;
    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .slots = 4, .frozen = true);
    for (int round = 0; round < 2; round++) {
        reader readers[THREADS];
        read_directly(L, &d);
        run(L, "t.title = 'changed since'; t = design(9); collectgarbage()");
        for (int i = 0; i < THREADS; i++) {
            readers[i] = (reader){.config = c, .expected = &d, .seed = (uint64_t)i};
            assert_int_equal(pthread_create(&readers[i].thread, NULL, read_much, &readers[i]), 0);
        }
        for (int i = 0; i < THREADS; i++) pthread_join(readers[i].thread, NULL);
        for (int i = 0; i < THREADS; i++) assert_int_equal(readers[i].wrong, 0);
        expect_fault(c, TW_ERR_NOT_FOUND, "prototypes.99.max_speed");
        assert_int_equal(tw_config_reload(c, source_of(L)), TW_OK);
    }
    tw_config_free(c);
}

static void a_hit_leaves_lua_alone_and_half_a_pair_is_a_miss(void **state) {
    lua_State *L = *state;
    assert_int_equal(label_id_elsewhere(), game_label_id);
    for (int half = 0; half < 2; half++) {
        run(L, "t.title = 'old'");
        tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .slots = 2);
        assert_string_equal(game_title(c), "old");
        run(L, "t.title = 'new'");
        assert_string_equal(game_title(c), "old");
        int i = 1;
        while (tw_config_slot(c, game_max_speed_id, tw_config_tag(game_max_speed_id, 1, i, 0), false) !=
               c->slots + half)
            i++;
        uint64_t other_half = c->slots[!half];
        assert_true(game_max_speed(c, i) != 0 && c->slots[!half] == other_half);
        assert_string_equal(game_title(c), "new");
        tw_config_free(c);
    }
}

static void a_float_rounds_to_nearest_in_any_mode_of_the_host(void **state) {
    lua_State *L = *state;
    run(L, "t.world.physics.gravity = 0.1");
    for (int frozen = 0; frozen < 2; frozen++) {
        fesetround(FE_DOWNWARD);
        tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .frozen = frozen);
        float gravity = game_gravity(c);
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        assert_true(gravity == 0.1f && mode == FE_DOWNWARD);
        tw_config_free(c);
    }
}

static void an_error_names_the_path_and_leaves_the_cache(void **state) {
    lua_State *L = *state;
    static const struct {
        const char *change, *words;
        tw_status status;
    } cases[] = {
        {"p.costs[2] = nil", " is missing; set it to an integer", TW_ERR_NOT_FOUND},
        {"t.prototypes[17] = nil", " is missing", TW_ERR_NOT_FOUND},
        {"p.costs[2] = 1 << 31", " must be an integer from -2147483648 to 2147483647, not 2147483648", TW_ERR_INVALID},
        {"p.costs[2] = math.mininteger", "not -9.2", TW_ERR_INVALID},
        {"p.costs[2] = 2.5", "not 2.5", TW_ERR_INVALID},
        {"p.costs[2] = 0/0", "not NaN", TW_ERR_INVALID},
        {"p.costs[2] = '7'", "not the string \"7\"", TW_ERR_INVALID},
        {"p.costs[2] = false", "not false", TW_ERR_INVALID},
        {"p.costs[2] = print", "not a function", TW_ERR_INVALID},
        {"p.costs[2] = 'a\\0b'", "zero byte", TW_ERR_FAILED},
        {"p.costs = 'cheap'", "prototypes.17.costs must be a table, not a string", TW_ERR_FAILED},
        {"p.costs = setmetatable({}, { __index = function() error 'no design' end })", "no design", TW_ERR_FAILED},
        {"p.costs = setmetatable({}, { __index = function() error {} end })", "a table was raised", TW_ERR_FAILED},
        {"p.costs = setmetatable({}, { __index = coroutine.yield })", "yield", TW_ERR_FAILED},
        {"p.costs = setmetatable({}, { __index = function(c, k) return c[k] end })", "overflow", TW_ERR_FAILED},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        run(L, "t = design(1); p = t.prototypes[17]");
        run(L, cases[i].change);
        tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .slots = 2);
        assert_string_equal(game_title(c), "edition 1");
        const uint64_t before[] = {c->slots[0], c->slots[1]};
        assert_int_equal(game_cost(c, 17, 2), 0);
        assert_memory_equal(c->slots, before, sizeof before);
        assert_int_equal(lua_gettop(L), 0);
        assert_memory_equal(tw_config_error(c), "prototypes.17.costs.2 ", 22);
        expect_fault(c, cases[i].status, cases[i].words);
        tw_config_free(c);
    }
}

static void each_type_refuses_what_is_not_its_own(void **state) {
    lua_State *L = *state;
    run(L, "t.world.physics.gravity = 1e39; t.hard = 1; t.title = 7; t.player.level = 10; t.prototypes[50] = {}");
    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L));
    assert_true(game_gravity(c) == 0 && !game_hard(c));
    expect_fault(c, TW_ERR_INVALID, "world.physics.gravity must be a number that fits a float, not 1e+39");
    assert_false(game_hard(c));
    expect_fault(c, TW_ERR_INVALID, "hard must be true or false, not 1");
    assert_string_equal(game_title(c), "");
    expect_fault(c, TW_ERR_INVALID, "title must be a string, not 7");
    assert_int_equal(game_level(c), 0);
    expect_fault(c, TW_ERR_INVALID, "player.level must be an integer from 1 to 9, not 10");
    assert_int_equal(game_prototypes(c), 0);
    expect_fault(c, TW_ERR_FAILED, "it has [50] and no item 41");
    assert_int_equal(game_lives(c), -1);
    assert_string_equal(other_unit(c, 0), "");
    expect_fault(c, TW_ERR_INVALID, "another key list");
    tw_config_free(c);
}

static void any_integer_can_number_a_prototype(void **state) {
    lua_State *L = *state;
    run(L, "t.prototypes = setmetatable({}, { __index = function(_, i) return { label = tostring(i) } end })");
    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L));
    const int64_t numbers[] = {0, 1, -1, (1 << 22) - 1, 1 << 22, (1 << 22) + 1, (INT64_C(1) << 32) + 1, INT64_MIN};
    for (int i = 0; i < 2 * LENGTH(numbers); i++)
        assert_true(strtoll(game_label(c, numbers[i % LENGTH(numbers)]), NULL, 10) == numbers[i % LENGTH(numbers)]);
    assert_int_equal(tw_config_status(c), TW_OK);
    tw_config_free(c);
}

static void strings_outlive_collection_and_eviction_until_a_reload(void **state) {
    lua_State *L = *state, *coroutine = lua_newthread(L);
    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(coroutine), .slots = 2);
    const char *labels[PROTOTYPES + 1];
    for (int i = 1; i <= PROTOTYPES; i++) labels[i] = game_label(c, i);
    run(L, "old = setmetatable({ t }, { __mode = 'v' }); t = design(2); collectgarbage()\n"
           "for i = 1, 1000 do local _ = ('y'):rep(54) .. i end; collectgarbage(); assert(old[1])");
    for (int i = 1; i <= PROTOTYPES; i++) {
        assert_int_equal(strtol(labels[i] + 52, NULL, 10), i);
        assert_ptr_equal(game_label(c, i), labels[i]);
    }
    assert_int_equal(tw_config_reload(c, source_of(L)), TW_OK);
    run(L, "collectgarbage(); assert(not old[1])");
    assert_string_equal(game_label(c, PROTOTYPES) + 50, "2:40");
    tw_config_free(c);
}

static void a_failed_reload_changes_nothing(void **state) {
    lua_State *L = *state;
    tw_config *lazy = TW_CONFIG(.keys = game_keys(), .source = source_of(L));
    tw_config *frozen = TW_CONFIG(.keys = game_keys(), .source = source_of(L), .frozen = true);
    const char *title = game_title(frozen);
    run(L, "t = design(2); t.prototypes[40].costs[3] = 'much'");
    assert_int_equal(tw_config_reload(frozen, source_of(L)), TW_ERR_INVALID);
    expect_fault(frozen, TW_ERR_INVALID, "prototypes.40.costs.3 must be an integer");
    assert_true(game_title(frozen) == title && game_lives(frozen) == -1);
    assert_int_equal(tw_config_reload(lazy, tw_lua_config_source(L, -1)), TW_ERR_INVALID);
    expect_fault(lazy, TW_ERR_INVALID, "must be a table, not nil");
    assert_int_equal(game_lives(lazy), -1);
    tw_config_free(lazy);
    tw_config_free(frozen);
}

static int call_back(lua_State *L) {
    tw_config *c = lua_touserdata(L, lua_upvalueindex(1));
    bool refused = tw_config_reload(c, source_of(L)) == TW_ERR_STATE;
    lua_pushinteger(L, refused ? 5 * game_cost(c, 1, 1) : 0);
    return 1;
}

static void a_metamethod_may_read_the_config_but_not_reload_it(void **state) {
    lua_State *L = *state;
    tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L));
    lua_pushlightuserdata(L, c);
    lua_pushcclosure(L, call_back, 1);
    lua_setglobal(L, "call_back");
    run(L, "setmetatable(t.player, { __index = call_back })");
    assert_int_equal(game_level(c), 5);
    tw_config_free(c);
}

static void names_are_inherited_and_need_a_frozen_config(void **state) {
    lua_State *L = *state;
    run(L, "local base = { orc = { hp = 1 }, elf = { hp = 2 } }\n"
           "t = { boss = 'orc', units = setmetatable({ orc = { hp = 3 }, imp = { hp = 4 } }, { __index = base }) }");
    tw_config *c = TW_CONFIG(.keys = other_keys(), .source = source_of(L), .frozen = true);
    assert_string_equal(other_unit(c, 2), "imp");
    assert_true(other_boss(c) == 3 && other_hp(c, 3) == 3 && other_hp(c, 1) == 2);
    run(L, "t.units[1] = { hp = 1 }");
    tw_config_reload(c, source_of(L));
    expect_fault(c, TW_ERR_FAILED, "must be a table of names, but it has [1]");
    tw_config_free(c);
    c = TW_CONFIG(.keys = other_keys(), .source = source_of(L));
    assert_int_equal(other_hp(c, 1), 0);
    expect_fault(c, TW_ERR_STATE, "frozen");
    tw_config_free(c);
}

static void *allocate_while_allowed(void *allowed, void *block, size_t old_size, size_t new_size) {
    if (!new_size) {
        free(block);
        return NULL;
    }
    return (block && new_size <= old_size) || (*(int *)allowed)-- > 0 ? realloc(block, new_size) : NULL;
}

static void lua_may_run_out_of_memory_anywhere(void **state) {
    lua_State *L = *state;
    void *context = NULL;
    lua_Alloc usual = lua_getallocf(L, &context);
    int failures = 0;
    for (tw_status status = TW_ERR_MEMORY; status != TW_OK; failures++) {
        int allowed = failures;
        lua_setallocf(L, allocate_while_allowed, &allowed);
        tw_config *c = TW_CONFIG(.keys = game_keys(), .source = source_of(L));
        size_t length = strlen(game_label(c, 7));
        status = tw_config_status(c);
        assert_true(status == TW_OK ? length == 53 : !length && strstr(tw_config_error(c), "memory"));
        tw_config_free(c);
        lua_setallocf(L, usual, context);
    }
    assert_true(failures > 5);
}

static int open_lua(void **state) {
    lua_State *L = *state = luaL_newstate();
    luaL_openlibs(L);
    return luaL_dostring(L, DESIGN);
}
static int close_lua(void **state) {
    lua_close(*state);
    return 0;
}
#define LUA_TEST(test) cmocka_unit_test_setup_teardown(test, open_lua, close_lua)

int main(void) {
    const struct CMUnitTest tests[] = {LUA_TEST(a_tiny_cache_agrees_with_direct_reads_through_reloads),
                                       LUA_TEST(threads_share_a_tiny_frozen_cache),
                                       LUA_TEST(a_hit_leaves_lua_alone_and_half_a_pair_is_a_miss),
                                       LUA_TEST(a_float_rounds_to_nearest_in_any_mode_of_the_host),
                                       LUA_TEST(an_error_names_the_path_and_leaves_the_cache),
                                       LUA_TEST(each_type_refuses_what_is_not_its_own),
                                       LUA_TEST(any_integer_can_number_a_prototype),
                                       LUA_TEST(strings_outlive_collection_and_eviction_until_a_reload),
                                       LUA_TEST(a_failed_reload_changes_nothing),
                                       LUA_TEST(a_metamethod_may_read_the_config_but_not_reload_it),
                                       LUA_TEST(names_are_inherited_and_need_a_frozen_config),
                                       LUA_TEST(lua_may_run_out_of_memory_anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
