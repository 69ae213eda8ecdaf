/* See colony.h. */
#include "colony.h"

TW_VECTORISED(wander, b) {
    const uint64_t *key = tw_random_keys(b);
    float *restrict speed = tw_write_f32(b, "body.speed");
    for (int64_t i = 0; i < b->count; i++) speed[i] = speed[i] * 0.9f + tw_random_f32(b->random, key[i], 0);
}

TW_VECTORISED(walk, b) {
    const float *restrict speed = tw_read_f32(b, "body.speed");
    float *restrict x = tw_write_f32(b, "body.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += speed[i] * b->dt;
}

static void wear_load(tw_batch *b) {
    double *weight = tw_write_f64(b, "load.weight");
    const float *speed = tw_read_f32(b, "body.speed");
    for (int64_t i = 0; i < b->count; i++) weight[i] = weight[i] * 0.5 + speed[i];
}

static void seek(tw_batch *b) {
    const tw_entity *ants = tw_entities(b);
    const tw_entity *crumbs = tw_lookup_entities(b, "crumbs");
    const float *x = tw_read_f32(b, "body.x");
    uint32_t crumb_count = (uint32_t)tw_batch_rows(b, "crumbs");
    for (int64_t i = 0; crumb_count && i < b->count; i++) {
        tw_entity crumb = crumbs[tw_random_below(b->random, tw_random_keys(b)[i], 0, crumb_count)];
        tw_claim(b, "bid", crumb, ants[i], x[i]);
        tw_add_f32(b, "crumb.scent", crumb, x[i]);
    }
    tw_add_many_f32(b, "nest.distance", b->count, NULL, x);
}

static void carry(tw_batch *b) {
    const tw_entity *winners = tw_read_entity(b, "bid.by");
    const float *scent = tw_read_f32(b, "crumb.scent");
    for (int64_t i = 0; i < b->count; i++) {
        double weight = scent[i];
        if (tw_is_null(winners[i])) continue;
        tw_batch_attach(b, "has(load)", winners[i], &weight);
        tw_batch_destroy(b, tw_entities(b)[i]);
        *tw_write_f32(tw_batch_emit(b, "finds"), "crumb.scent") = scent[i];
    }
}

static void unload(tw_batch *b) {
    const tw_entity *ants = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++)
        if (tw_random_below(b->random, tw_random_keys(b)[i], 0, 4) == 0) tw_batch_detach(b, "has(load)", ants[i]);
}

static void renew(tw_batch *b) {
    const tw_entity *ants = tw_entities(b);
    const float *x = tw_read_f32(b, "body.x");
    for (int64_t i = 0; i < b->count; i++) {
        uint32_t fate = tw_random_below(b->random, tw_random_keys(b)[i], 0, 32);
        if (fate == 0) tw_batch_destroy(b, ants[i]);
        if (fate == 1 || fate == 2) *tw_write_f32(tw_batch_spawn(b, fate == 1 ? "ants" : "porter"), "body.x") = x[i];
    }
}

static void drop_crumbs(tw_batch *b) {
    tw_batch *crumbs = tw_batch_spawn_many(b, "crumbs", *tw_read_i32(b, "source.rate"));
    float *scent = tw_write_f32(crumbs, "crumb.scent");
    for (int64_t i = 0; i < crumbs->count; i++) scent[i] = tw_random_f32(b->random, (uint64_t)i, 0);
}

static void record_finds(tw_batch *b) {
    const float *scent = tw_read_f32(b, "crumb.scent");
    tw_batch *rows = tw_batch_emit_many(b, "history", b->count);
    float *copy = tw_write_f32(rows, "crumb.scent");
    for (int64_t i = 0; i < rows->count; i++) copy[i] = scent[i];
}

static void sum_history(tw_batch *b) {
    tw_add_many_f32(b, "nest.stock", b->count, NULL, tw_read_f32(b, "crumb.scent"));
}

static void count_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    uint64_t *tally = b->context;
    for (int64_t i = 0; i < count; i++) *tally = tw_mix(*tally + dying[i].bits);
}

static uint64_t hash_tally(const void *state) { return *(const uint64_t *)state; }

static void save_tally(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(uint64_t)); }

static bool load_tally(void *state, const void *bytes, size_t size) {
    if (size == sizeof(uint64_t)) memcpy(state, bytes, size);
    return size == sizeof(uint64_t);
}

static void check_capacity(tw_batch *b) {
    if (tw_batch_rows(b, "crumbs") > *(const int64_t *)b->context) tw_fail(b, "more crumbs than the table holds");
}

static void define_tables(tw_world *w, int64_t ants, int64_t crumbs) {
    tw_component(w, "body", "x:f32 speed:f32 caste:symbol=worker");
    tw_component(w, "load", "weight:f64=1");
    tw_component(w, "crumb", "scent:f32");
    tw_component(w, "bid", "by:entity key:f32");
    tw_component(w, "source", "rate:i32");
    tw_resource(w, "nest", "distance:f32@reset stock:f32");
    TW_TABLE(w, .name = "ants", .components = "body", .optional = "load", .capacity = ants, .when_full = TW_REFUSE,
             .sort_by = "body.x", .sort_every = 4);
    TW_TABLE(w, .name = "crumbs", .components = "crumb bid", .capacity = crumbs, .when_full = TW_EVICT,
             .evict_by = "crumb.scent");
    TW_TABLE(w, .name = "sources", .components = "source", .policy = TW_CONSTANT);
    TW_TABLE(w, .name = "finds", .components = "crumb", .policy = TW_SCRATCH);
    TW_TABLE(w, .name = "history", .components = "crumb", .policy = TW_APPEND, .keep = 2);
    TW_TEMPLATE(w, .name = "porter", .table = "ants", .values = "body.caste=porter load.weight=3");
    TW_OBSERVER(w, .name = "hatched", .table = "ants", .event = TW_SPAWNED, .copy = "body");
    TW_OBSERVER(w, .name = "buried", .table = "ants", .event = TW_DIED, .copy = "body");
    TW_OBSERVER(w, .name = "loaded", .table = "ants", .event = TW_CHANGED, .column = "load");
    TW_OBSERVER(w, .name = "scented", .table = "crumbs", .event = TW_CHANGED, .column = "crumb.scent");
    TW_MODULE(w, .name = "tally", .kind = "tally", .state = tw_world_alloc(w, sizeof(uint64_t)), .hash = hash_tally,
              .save = save_tally, .load = load_tally, .watches = "ants crumbs", .on_deaths = count_deaths);
}

static void define_systems(tw_world *w, int64_t *crumbs) {
    TW_SYSTEM(w, .name = "wander", .run = wander, .writes = "body.speed");
    TW_SYSTEM(w, .name = "walk", .run = walk, .reads = "body.speed", .writes = "body.x");
    TW_SYSTEM(w, .name = "wear_load", .run = wear_load, .reads = "body.speed", .writes = "load.weight");
    TW_SYSTEM(w, .name = "seek", .run = seek, .reads = "body.x", .without = "load", .claims = "bid",
              .adds = "crumb.scent nest.distance");
    TW_SYSTEM(w, .name = "carry", .run = carry, .reads = "bid.by crumb.scent", .adds = "has(load)",
              .destroys = "crumbs", .emits = "finds");
    tw_commit_point(w, "carried");
    TW_SYSTEM(w, .name = "unload", .run = unload, .with = "load", .adds = "has(load)", .every = 2);
    TW_SYSTEM(w, .name = "renew", .run = renew, .reads = "body.x", .spawns = "ants", .destroys = "ants");
    TW_SYSTEM(w, .name = "drop_crumbs", .run = drop_crumbs, .kind = TW_TABLE_SYSTEM, .tables = "sources",
              .reads = "source.rate", .spawns = "crumbs");
    TW_SYSTEM(w, .name = "record_finds", .run = record_finds, .tables = "finds", .reads = "crumb.scent",
              .emits = "history");
    TW_SYSTEM(w, .name = "sum_history", .run = sum_history, .tables = "history", .reads = "crumb.scent",
              .adds = "nest.stock", .every = 3);
    TW_SYSTEM(w, .name = "check_capacity", .run = check_capacity, .kind = TW_INSPECTOR, .context = crumbs);
}

tw_status colony_set_up(tw_world *w, int64_t ants) {
    int64_t *crumbs = tw_world_alloc(w, sizeof *crumbs);
    if (!crumbs) return tw_world_status(w);
    *crumbs = ants / 4;
    define_tables(w, ants, *crumbs);
    define_systems(w, crumbs);
    int32_t rate = (int32_t)*crumbs;
    tw_status status = tw_build(w);
    if (!status) status = tw_emit(w, tw_find_table(w, "sources"), tw_find_layout(w, "source"), &rate);
    if (!status) status = tw_spawn_many(w, tw_find_table(w, "ants"), ants, TW_NO_LAYOUT, NULL, NULL);
    return status;
}
