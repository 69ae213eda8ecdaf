/* A C host that hands its world to Lua. */
#include "expect.h"

#include <tickwork/binding.h>
#include <tickwork/lua.h>

#include <lauxlib.h>
#include <lualib.h>

static void move(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    const float *vx = tw_read_f32(b, "vel.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += vx[i];
}

static int hand_over(lua_State *L) {
    tw_lua_push_world(L, lua_touserdata(L, 1));
    lua_setglobal(L, "w");
    return 0;
}

static int give(lua_State *L, tw_world *w) {
    lua_pushcfunction(L, hand_over);
    lua_pushlightuserdata(L, w);
    return lua_pcall(L, 1, 0, 0);
}

static void run(lua_State *L, const char *script) {
    if (luaL_loadbuffer(L, script, strlen(script), "@game.lua") || lua_pcall(L, 0, 0, 0))
        fail_msg("%s", lua_tostring(L, -1));
}

static void run_to_error(lua_State *L, const char *script, const char *words) {
    assert_true(luaL_dostring(L, script));
    if (!strstr(lua_tostring(L, -1), words)) fail_msg("%s", lua_tostring(L, -1));
    lua_pop(L, 1);
}

typedef struct Game {
    tw_world *w;
    lua_State *L;
} Game;

/* C owns pos.x, and Lua vel.x. */
static Game start(int32_t threads) {
    Game game = {TW_WORLD(.threads = threads, .always_split = true), luaL_newstate()};
    tw_component(game.w, "pos", "x:f32");
    tw_component(game.w, "vel", "x:f32=1");
    tw_table things = TW_TABLE(game.w, .name = "things", .components = "pos vel");
    expect_ok(game.w, tw_spawn_many(game.w, things, 5000, TW_NO_LAYOUT, NULL, NULL));
    TW_SYSTEM(game.w, .name = "move", .writes = "pos", .reads = "vel", .run = move);
    luaL_openlibs(game.L);
    assert_int_equal(give(game.L, game.w), LUA_OK);
    run(game.L, "w:system { name = 'steer', reads = 'pos', writes = 'vel', run = function(b)\n"
                "  assert(b.tick < 5, 'too late')\n"
                "  b:each('pos:in vel:out', function(x) return x end)\n"
                "end }\n"
                "first = w:spawn 'things'");
    return game;
}

static void end(Game game) {
    tw_world_free(game.w);
    lua_close(game.L);
}

static void c_and_lua_share_one_schedule(void **state) {
    (void)state;
    Game one = start(1), two = start(2);
    expect_ok(one.w, tw_step(one.w, 4));
    run(two.L, "w:step(4) assert(first.pos.x == 8)");
    assert_int_equal(tw_hash(one.w), tw_hash(two.w));
    expect_error(one.w, tw_step(one.w, 2), TW_ERR_FAILED, "tick 5", "system \"steer\"", "game.lua:2: too late");
    end(one);
    end(two);
}

static void the_ownership_rule_holds_across_languages(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "w:system { name = 'jump', writes = 'pos.x', run = print }");
    expect_error(game.w, tw_build(game.w), TW_ERR_OWNERSHIP, "\"jump\"", "\"move\"", "pos.x");
    end(game);
}

static void the_hosts_rollback_and_deaths_reach_lua(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "w:component('mind', 'state:lua') w:table { name = 'minds', components = 'mind' }\n"
                "old = w:spawn('minds', { mind = { state = { 1 } } })");
    expect_ok(game.w, tw_keep_ticks(game.w, 4));
    expect_ok(game.w, tw_step(game.w, 1));
    run(game.L, "young = w:spawn('minds', { mind = { state = print } }) old.mind.state[1] = 2");
    assert_int_equal(tw_hash(game.w), 0);
    expect_error(game.w, tw_error_status(game.w), TW_ERR_UNSUPPORTED, "mind.state of minds:1:1 is a function");
    expect_ok(game.w, tw_rollback(game.w, 0));
    run(game.L, "w:spawn 'minds' assert(not young:alive() and old.mind.state[1] == 1) old.mind.state = print");
    expect_ok(game.w, tw_clear(game.w, tw_find_table(game.w, "minds")));
    assert_int_not_equal(tw_hash(game.w), 0);
    end(game);
}

static void a_value_goes_when_c_detaches_its_component(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "w:component('note', 'text:lua') w:table { name = 'notes', optional = 'note' }\n"
                "e = w:spawn 'notes'");
    uint64_t hash = tw_hash(game.w);
    run(game.L, "e.note = { text = print }");
    tw_entity entity;
    expect_ok(game.w, tw_copy_entities(game.w, tw_find_table(game.w, "notes"), 0, 1, &entity));
    expect_ok(game.w, tw_detach(game.w, entity, tw_find_layout(game.w, "note")));
    assert_int_equal(tw_hash(game.w), hash);
    end(game);
}

static void a_changed_variable_is_refused_after_the_hosts_rollback(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L,
        "local tally = w:resource('tally', 'n:i32') calls = 0\n"
        "w:system { name = 'count', writes = 'tally', run = function() calls = calls + 1 tally.n = calls end }");
    expect_ok(game.w, tw_keep_ticks(game.w, 4));
    expect_ok(game.w, tw_step(game.w, 2));
    expect_ok(game.w, tw_rollback(game.w, 1));
    expect_error(game.w, tw_step(game.w, 1), TW_ERR_FAILED, "variable \"calls\"");
    expect_ok(game.w, tw_rollback(game.w, 1));
    run(game.L, "calls = 1");
    expect_ok(game.w, tw_step(game.w, 3));
    run(game.L, "assert(w:resource('tally').n == 4)");
    end(game);
}

static void snapshots_that_are_collected_in_a_tick_are_freed(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "w:system { name = 'sweep', run = function() collectgarbage() end }\n"
                "start = w:snapshot()\n"
                "function churn() for _ = 1, 20 do w:snapshot() w:step() w:restore(start) end end churn()");
    int64_t bytes = tw_world_about(game.w)->bytes;
    run(game.L, "churn()");
    assert_in_range(tw_world_about(game.w)->bytes, 1, bytes + 5000 * 8);
    end(game);
}

static void values_follow_the_hosts_moves_and_clones(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "w:component('note', 'text:lua') w:table { name = 'notes', components = 'note' }\n"
                "w:table { name = 'blanks' } e = w:spawn('notes', { note = { text = { { print } } } })");
    tw_entity entity, clone;
    expect_ok(game.w, tw_copy_entities(game.w, tw_find_table(game.w, "notes"), 0, 1, &entity));
    expect_ok(game.w, tw_clone(game.w, entity, &clone));
    run(game.L, "for row in w:select 'note:in' do copy = row.note.text[1] end\n"
                "assert(copy ~= e.note.text[1] and copy[1] == print) copy[1] = 1");
    assert_int_equal(tw_hash(game.w), 0);
    expect_ok(game.w, tw_move(game.w, entity, tw_find_table(game.w, "blanks")));
    assert_int_not_equal(tw_hash(game.w), 0);
    end(game);
}

static void the_world_may_end_first(void **state) {
    (void)state;
    Game game = start(1);
    run(game.L, "same, snapshot = w, w:snapshot()");
    assert_int_equal(give(game.L, game.w), LUA_OK);
    run(game.L, "assert(w == same)");
    run_to_error(game.L, "w:close()", "belongs to the host");
    tw_world_free(game.w);
    run_to_error(game.L, "w:step()", "closed");
    run_to_error(game.L, "return first.pos.x", "closed");
    game.w = tw_world_new(NULL);
    assert_int_equal(give(game.L, game.w), LUA_OK);
    run(game.L, "assert(w ~= same) w:step() same, snapshot, first = nil collectgarbage()");
    end(game);
}

static void lua_may_end_first(void **state) {
    (void)state;
    Game game = start(1);
    lua_State *other = luaL_newstate();
    assert_int_equal(give(other, game.w), LUA_ERRRUN);
    lua_close(other);
    tw_clear_error(game.w);
    lua_close(game.L);
    expect_error(game.w, tw_step(game.w, 1), TW_ERR_STATE, "\"steer\"", "Lua state is closed");
    tw_world_free(game.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_and_lua_share_one_schedule),
        cmocka_unit_test(the_ownership_rule_holds_across_languages),
        cmocka_unit_test(the_hosts_rollback_and_deaths_reach_lua),
        cmocka_unit_test(a_value_goes_when_c_detaches_its_component),
        cmocka_unit_test(a_changed_variable_is_refused_after_the_hosts_rollback),
        cmocka_unit_test(snapshots_that_are_collected_in_a_tick_are_freed),
        cmocka_unit_test(values_follow_the_hosts_moves_and_clones),
        cmocka_unit_test(the_world_may_end_first),
        cmocka_unit_test(lua_may_end_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
