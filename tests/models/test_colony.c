/* The colony of scenarios/colony.lua: its books, its bits, and two peers that play it with both mods. */
#include "expect.h"

#include <colony/colony.h>
#include <scenario.h>
#include <stdlib.h>

enum { SIDE = 32, TILES = SIDE * SIDE, WALL = 1000 };

/* Small, crowded and quick, so that a few hundred ticks have every kind of event. */
static simulation *start(int32_t threads, bool checked, size_t mod_count) {
    const char *sets[] = {"map.side=32", "colonists.count=96", "hz=15", "lifetime=20"};
    const char *mods[] = {SCENARIOS "/mods/weather.lua", SCENARIOS "/mods/hunger.lua"};
    const request wanted = {.file = SCENARIOS "/colony.lua",
                            .sets = {sets, LENGTH(sets)},
                            .mods = {mods, mod_count},
                            .ticks = -1,
                            .seed = -1,
                            .threads = threads,
                            .checked = checked};
    simulation *sim = malloc(sizeof *sim);
    assert_non_null(sim);
    if (tw_scenario_set_up(&wanted, sim) != TW_OK) fail_msg("%s", sim->error);
    return sim;
}

static void finish(simulation *sim) {
    tw_scenario_free(sim);
    free(sim);
}

static int64_t rows_of(tw_world *w, const char *table) { return tw_rows(w, tw_find_table(w, table)); }

typedef struct Books {
    int32_t ground[TILES]; /* without buildings */
    bool has_ground;
    int64_t doing[4]; /* by task, over all ticks */
} Books;

static int tile_of(float x, float y) { return (int)(x + 0.5f) + SIDE * (int)(y + 0.5f); }

static void check_ground(tw_batch *b) {
    Books *books = b->context;
    int32_t bare[TILES];
    memcpy(bare, tw_lookup_i32(b, "map:ground.cost"), sizeof bare);
    const float *x = tw_lookup_f32(b, "buildings:pos.x"), *y = tw_lookup_f32(b, "buildings:pos.y");
    const int32_t *cost = tw_lookup_i32(b, "buildings:plan.cost");
    for (int64_t i = 0; i < tw_batch_rows(b, "buildings"); i++) bare[tile_of(x[i], y[i])] -= cost[i];
    if (!books->has_ground) memcpy(books->ground, bare, sizeof bare);
    books->has_ground = true;
    require(b, memcmp(bare, books->ground, sizeof bare) == 0);
}

static void check_colonists(tw_batch *b) {
    Books *books = b->context;
    const tw_entity *site = tw_read_entity(b, "job.site"), *stack = tw_read_entity(b, "job.stack");
    const uint8_t *task = tw_read_u8(b, "job.task"), *faction = tw_read_u8(b, "side.faction");
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    for (int64_t i = 0; i < b->count; i++) {
        uint8_t owner;
        books->doing[task[i]]++;
        require(b, books->ground[tile_of(x[i], y[i])] < WALL);
        require(b, !tw_peek_u8(b, "sites:side.faction", site[i], &owner) || owner == faction[i]);
        for (int64_t k = 0; k < i; k++)
            require(b, (tw_is_null(site[i]) || !tw_same(site[i], site[k])) &&
                           (tw_is_null(stack[i]) || !tw_same(stack[i], stack[k])));
    }
}

static void each_job_has_one_worker_and_the_ground_is_right(void **unused) {
    (void)unused;
    simulation *sim = start(1, false, 0);
    tw_world *w = sim->world;
    static Books books;
    for (int tick = 0; tick < 400; tick++) {
        expect_ok(w, TW_QUERY(w, .run = check_ground, .context = &books));
        expect_ok(w, TW_QUERY(w, .run = check_colonists, .context = &books, .tables = "colonists"));
        expect_ok(w, tw_step(w, 1));
    }
    for (int task = 0; task < LENGTH(books.doing); task++) assert_true(books.doing[task] > 1000);
    assert_true(rows_of(w, "buildings") > 40 && rows_of(w, "corpses") > 5);

    const tw_system_info *system;
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++)
        assert_true(system->kind != TW_TABLE_SYSTEM || strcmp(system->name, "replenish") == 0);
    finish(sim);
}

static void threads_and_checks_change_no_bit(void **unused) {
    (void)unused;
    simulation *plain = start(1, false, 2), *other = start(3, true, 2);
    expect_ok(plain->world, tw_step(plain->world, 100));
    expect_ok(other->world, tw_step(other->world, 100));
    assert_int_equal(tw_hash(plain->world), tw_hash(other->world));
    finish(plain);
    finish(other);
}

static void a_host_loads_a_lua_mod(void **unused) {
    (void)unused;
    simulation *sim = malloc(sizeof *sim);
    assert_int_equal(tw_scenario_read(&(request){.file = SCENARIOS "/colony.lua", .ticks = -1, .seed = -1}, sim),
                     TW_OK);
    tw_world *w = sim->world = tw_world_new(NULL);
    tw_settings *settings = sim->settings;
    const char *path = SCENARIOS "/mods/hunger.lua";

    tw_lua_model *hunger = TW_LUA_MODEL_OPEN(.path = path, .mod = true);
    if (!hunger || hunger->error) fail_msg("%s", hunger ? hunger->error : "out of memory");
    tw_status status = TW_LOAD_MODEL(w, .model = tw_colony_model(), .tree = settings,
                                     .host_keys = "model seed ticks hz", .mods = &hunger->model, .mod_count = 1);
    tw_lua_model_free(hunger);

    expect_ok(w, status);
    expect_ok(w, tw_step(w, 20));
    assert_true(tw_table_lists(w, tw_find_table(w, "colonists"), "belly"));
    assert_int_equal(tw_find_members(w, "items")->count, 3);
    finish(sim);
}

enum { PLAYERS = 2, TICKS = 120, MOST_DELAY = 8 };

static uint32_t draw(const char *what, int player, int64_t tick, uint32_t bound) {
    return tw_random_below(tw_random_stream(1, tick, what), (uint64_t)player, 0, bound);
}

static bool orders(int player, int64_t tick) { return tick < TICKS && draw("orders", player, tick, 6) == 0; }
static int64_t arrival(int player, int64_t tick) { return tick + 1 + draw("delay", player, tick, MOST_DELAY); }

/* One tick, in which each player whose input has reached `me` by `now` may order a larder, which is a mod's plan. */
static void play(tw_world *w, int me, int64_t now) {
    const int64_t tick = tw_tick(w);
    for (int player = 0; player < PLAYERS; player++) {
        if (!orders(player, tick) || (player != me && arrival(player, tick) > now)) continue;
        const struct {
            tw_symbol kind;
            float x, y;
            uint8_t faction;
        } site = {tw_symbol_of("larder"), (float)draw("x", player, tick, SIDE), (float)draw("y", player, tick, SIDE),
                  (uint8_t)player};
        expect_ok(w, tw_spawn(w, tw_find_table(w, "sites"), TW_LAYOUT(w, .fields = "plan.kind pos side"), &site, NULL));
    }
    expect_ok(w, tw_step(w, 1));
}

static uint64_t hash_of_peer(int me) {
    simulation *sim = start(1 + me, false, 2);
    tw_world *w = sim->world;
    int rollbacks = 0;
    expect_ok(w, tw_keep_ticks(w, MOST_DELAY));
    for (int64_t now = 0; now < TICKS + MOST_DELAY; now++) {
        for (int64_t sent = now > MOST_DELAY ? now - MOST_DELAY : 0; sent < tw_tick(w); sent++) {
            if (!orders(1 - me, sent) || arrival(1 - me, sent) != now) continue;
            expect_ok(w, tw_rollback(w, sent));
            rollbacks++;
        }
        while (tw_tick(w) <= now) play(w, me, now);
    }
    assert_true(rollbacks > 5);
    const uint64_t hash = tw_hash(w);
    finish(sim);
    return hash;
}

static void two_peers_with_rollback_end_on_one_hash(void **unused) {
    (void)unused;
    simulation *undelayed = start(1, false, 2), *unplayed = start(1, false, 2);
    while (tw_tick(undelayed->world) < TICKS + MOST_DELAY) play(undelayed->world, 0, INT64_MAX);
    expect_ok(unplayed->world, tw_step(unplayed->world, TICKS + MOST_DELAY));
    assert_int_not_equal(tw_hash(unplayed->world), tw_hash(undelayed->world));
    for (int me = 0; me < PLAYERS; me++) assert_int_equal(hash_of_peer(me), tw_hash(undelayed->world));
    finish(undelayed);
    finish(unplayed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_has_one_worker_and_the_ground_is_right),
        cmocka_unit_test(threads_and_checks_change_no_bit),
        cmocka_unit_test(a_host_loads_a_lua_mod),
        cmocka_unit_test(two_peers_with_rollback_end_on_one_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
