#include "lattice_workloads.h"

#include "ecosystem_workloads.h"

#include <tickwork/lua_model.h>

static void step_each(tw_batch *b) {
    tw_lattice *map = tw_write_lattice(b, "map");
    const tw_entity *walkers = tw_entities(b);
    const uint64_t *keys = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++)
        require(tw_lattice_step_randomly(map, walkers[i], tw_random_u64(b->random, keys[i], 0)) == TW_OK,
                "a step failed");
}

static void pick_for_each(tw_batch *b) {
    const tw_lattice *map = tw_read_lattice(b, "map");
    const tw_entity *walkers = tw_entities(b);
    const uint64_t *keys = tw_random_keys(b);
    tw_entity *met = tw_write_entity(b, "meeting.other");
    for (int64_t i = 0; i < b->count; i++)
        met[i] = tw_lattice_pick(map, b->table, tw_lattice_cell_of(map, walkers[i]), 1, walkers[i],
                                 tw_random_u64(b->random, keys[i], 0));
}

static void rehouse_each(tw_batch *b) {
    tw_lattice *map = tw_write_lattice(b, "map");
    const tw_entity *walkers = tw_entities(b);
    const uint64_t *keys = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++) {
        tw_cell empty = tw_lattice_random_empty(map, tw_random_u64(b->random, keys[i], 0));
        require(tw_lattice_move(map, walkers[i], empty) == TW_OK, "a move failed");
    }
}

/* The walkers start in random cells, and take four fifths of them. */
static void run_on_lattice(Job *job, bool single, const tw_system_desc *system) {
    int32_t side = 2;
    while ((int64_t)side * side * 4 < job->count * 5) side++;
    tw_world *w = TW_WORLD(.threads = job->threads);
    tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    tw_component(w, "meeting", "other:entity");
    tw_table table = TW_TABLE(w, .name = "walkers", .components = "pos meeting");
    tw_lattice *map = TW_LATTICE(w, .name = "map", .width = side, .height = side, .wrap = "x y", .tables = "walkers",
                                 .single = single);
    tw_define_system(w, system);
    tw_entity *walkers = allocate(job->count, sizeof *walkers);
    check(w, tw_spawn_many(w, table, job->count, TW_NO_LAYOUT, NULL, walkers));
    check(w, tw_lattice_move_many(map, job->count, walkers, shuffled((int64_t)side * side)));
    while (next_round(job)) check(w, tw_step(w, 1));
    uint64_t hash = tw_hash(w);
    answer_with(job, &hash, sizeof hash);
}

#define ON_WALKERS(...) TW_DESC(tw_system_desc, .name = "act", .tables = "walkers", __VA_ARGS__)

void run_lattice_step(Job *job) {
    run_on_lattice(job, false, ON_WALKERS(.run = step_each, .kind = TW_TABLE_SYSTEM, .writes = "map"));
}

void run_lattice_pick(Job *job) {
    run_on_lattice(job, false, ON_WALKERS(.run = pick_for_each, .reads = "map", .writes = "meeting"));
}

void run_lattice_empty(Job *job) {
    run_on_lattice(job, true, ON_WALKERS(.run = rehouse_each, .kind = TW_TABLE_SYSTEM, .writes = "map"));
}

#define INTEGER(name, value)                                                                                           \
    { .key = (name), .kind = TW_SETTING_INTEGER, .integer = (value) }
#define NUMBER(name, value)                                                                                            \
    { .key = (name), .kind = TW_SETTING_NUMBER, .number = (value) }

/* Each round has a seed of its own. */
static void run_model(Job *job, const char *path, int64_t ticks, int64_t count, const tw_setting *settings) {
    tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = path);
    require(lua && !lua->error, "the model did not open");
    while (next_round(job)) {
        tw_world *w = TW_WORLD(.seed = (uint64_t)job->round, .threads = job->threads);
        check(w, TW_LOAD_MODEL(w, .model = lua->model, .count = count, .settings = settings));
        check(w, tw_step(w, ticks));
        uint64_t hash = tw_hash(w);
        answer_with(job, &hash, sizeof hash);
        tw_world_free(w);
    }
    tw_lua_model_free(lua);
}

void run_lua_wolf_sheep(Job *job) {
    const tw_setting settings[] = {
        INTEGER("sheep.count", job->count),      INTEGER("side", 100),           INTEGER("regrowth", 10),
        INTEGER("wolves.count", job->count / 2), NUMBER("sheep.fertility", 0.4), NUMBER("wolves.fertility", 0.2)};
    run_model(job, LUA_MODELS "/wolf_sheep.lua", 100,
              job->count < 1000 ? 1 : (int64_t)(sizeof settings / sizeof *settings), settings);
}

void run_lua_schelling(Job *job) {
    const tw_setting settings[] = {INTEGER("agents", job->count), INTEGER("side", 100), INTEGER("radius", 2),
                                   INTEGER("wanted", 8)};
    run_model(job, LUA_MODELS "/schelling.lua", 20,
              job->count <= 1000 ? 1 : (int64_t)(sizeof settings / sizeof *settings), settings);
}
