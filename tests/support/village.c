/* See village.h. */
#include "village.h"

static void save_ledger(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(ledger)); }

static bool load_ledger(void *state, const void *bytes, size_t size) {
    if (size == sizeof(ledger)) memcpy(state, bytes, size);
    return size == sizeof(ledger);
}

/* Some deaths take a spark along, so that replaying a host's call must not do that twice. */
static void mourn(tw_batch *b, int64_t count, const tw_entity *dying) {
    ledger *book = b->context;
    for (int64_t i = 0; i < count; i++) book->deaths = tw_mix(book->deaths + book->gift + dying[i].bits);
    if (book->deaths % 2 && tw_batch_rows(b, "sparks")) tw_batch_destroy(b, tw_lookup_entities(b, "sparks")[0]);
}

static void stroll(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    for (int64_t i = 0; i < b->count; i++) {
        x[i] = tw_wrap_f32(x[i] + 9 * tw_random_f32(b->random, tw_random_keys(b)[i], 0), 100);
        y[i] = tw_wrap_f32(y[i] + 9 * tw_random_f32(b->random, tw_random_keys(b)[i], 1), 100);
    }
    tw_add_many_f32(b, "clock.moved", b->count, NULL, x);
}

static void befriend(tw_batch *b) {
    const tw_entity *people = tw_lookup_entities(b, "people");
    tw_entity *friends = tw_write_entity(b, "kin.friend");
    tw_nearest_rows nearest = tw_nearest(b, "map", 30, TW_PROBES(.skip_self = true));
    for (int64_t i = 0; i < b->count; i++) friends[i] = nearest.row[i] == TW_NO_ROW ? TW_NULL : people[nearest.row[i]];
}

static void live(tw_batch *b) {
    const tw_entity *people = tw_entities(b), *friends = tw_read_entity(b, "kin.friend");
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        uint32_t fate = tw_random_below(b->random, tw_random_keys(b)[i], 0, 12);
        if (fate == 0) tw_batch_destroy(b, people[i]);
        if (fate == 1) *tw_write_f32(tw_batch_spawn_many(b, "people", 1), "pos.x") = (float)(i % 100);
        if (fate == 2) tw_batch_attach(b, "has(pack)", people[i], NULL);
        if (fate == 3) tw_batch_detach(b, "has(pack)", people[i]);
        if (fate == 4) *tw_write_i32(tw_batch_spawn_many(b, "sparks", 1), "hp.v") = (int32_t)b->tick;
        if (fate < 8) continue;
        hp[i] = (hp[i] % 50) + 1;
        tw_batch *order = tw_batch_emit_many(b, "orders", 1);
        *tw_write_entity(order, "deed.who") = friends[i];
        *tw_write_i32(order, "deed.amount") = hp[i];
    }
}

static void fill_pack(tw_batch *b) {
    double *weight = tw_write_f64(b, "pack.weight");
    const float *x = tw_read_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) weight[i] = weight[i] / 2 + x[i];
}

static void obey(tw_batch *b) {
    tw_batch *done = tw_batch_emit_many(b, "deeds", b->count);
    for (int64_t i = 0; i < done->count; i++) {
        tw_write_entity(done, "deed.who")[i] = tw_read_entity(b, "deed.who")[i];
        tw_write_i32(done, "deed.amount")[i] = tw_read_i32(b, "deed.amount")[i];
    }
}

static void spring_trap(tw_batch *b) {
    if (*tw_read_bool(b, "trap.set")) tw_fail(b, "the trap was set");
}

static void hear_deeds(tw_batch *b) {
    tw_add_many_i32(b, "clock.heard", b->count, NULL, tw_read_i32(b, "deed.amount"));
}

static void hear_events(tw_batch *b) {
    const tw_entity *subjects = tw_read_entity(b, "event.entity");
    for (int64_t i = 0; i < b->count; i++) tw_add_u64(b, "clock.seen", TW_NULL, tw_mix(subjects[i].bits));
}

static void write_annals(tw_batch *b) {
    const ledger *book = tw_read_module(b, "ledger", "ledger");
    tw_batch *entry = tw_batch_emit_many(b, "annals", 1);
    *tw_write_i64(entry, "sample.i64") = b->tick;
    *tw_write_u64(entry, "sample.u64") = book->gift;
    *tw_write_f32(entry, "sample.f32") = *tw_read_f32(b, "clock.moved");
}

static void define_tables(tw_world *w, int64_t people) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "kin", "friend:entity clan:symbol=oak");
    tw_component(w, "hp", "v:i32=20");
    tw_component(w, "pack", "weight:f64=1 tools:u8[2]=4");
    tw_component(w, "native", NULL);
    tw_component(w, "asleep", NULL);
    tw_component(w, "crown", "carats:i16=24");
    tw_component(w, "deed", "who:entity amount:i32");
    tw_component(w, "sample",
                 "i8:i8=-8 i16:i16 i32:i32 i64:i64 u8:u8 u16:u16[3] u32:u32 u64:u64 f32:f32 f64:f64=0.5 flag:bool "
                 "about:entity word:symbol");
    tw_resource(w, "clock", "moved:f32@reset heard:i32 seen:u64");
    tw_resource(w, "chief", "who:entity");
    tw_resource(w, "trap", "set:bool");
    TW_TABLE(w, .name = "people", .components = "pos kin hp native", .optional = "pack asleep crown",
             .capacity = people + people / 4 + 6, .when_full = TW_REFUSE, .sort_by = "pos.x", .sort_every = 5);
    TW_TABLE(w, .name = "sparks", .components = "hp", .capacity = 5, .when_full = TW_EVICT, .evict_by = "hp.v");
    TW_TABLE(w, .name = "letters", .components = "sample", .never_reuse = true);
    TW_TABLE(w, .name = "ghosts", .components = "native", .optional = "crown");
    TW_TABLE(w, .name = "wells", .components = "pos", .policy = TW_CONSTANT);
    TW_TABLE(w, .name = "orders", .components = "deed", .policy = TW_SCRATCH);
    TW_TABLE(w, .name = "deeds", .components = "deed", .policy = TW_APPEND, .keep = 2);
    TW_TABLE(w, .name = "annals", .components = "sample", .policy = TW_APPEND);
    TW_TEMPLATE(w, .name = "pedlar", .table = "people", .values = "kin.clan=road pack.weight=9 asleep");
    TW_OBSERVER(w, .name = "born", .table = "people", .event = TW_SPAWNED, .copy = "hp");
    TW_OBSERVER(w, .name = "died", .table = "people", .event = TW_DIED, .copy = "hp");
    TW_OBSERVER(w, .name = "hurt", .table = "people", .event = TW_CHANGED, .column = "hp.v");
    TW_OBSERVER(w, .name = "packed", .table = "people", .event = TW_CHANGED, .column = "pack", .keep = 4);
    TW_MODULE(w, .name = "ledger", .kind = "ledger", .state = tw_world_alloc(w, sizeof(ledger)), .save = save_ledger,
              .load = load_ledger, .watches = "people", .on_deaths = mourn);
    TW_GRID(w, .name = "map", .table = "people", .wrap = true, .extent = {100, 100});
}

static void define_systems(tw_world *w) {
    /* First, so that it reads the grid as a restore left it. */
    TW_SYSTEM(w, .name = "befriend", .run = befriend, .reads = "pos map", .writes = "kin.friend");
    TW_SYSTEM(w, .name = "stroll", .run = stroll, .tables = "people", .without = "asleep", .writes = "pos",
              .adds = "clock.moved");
    TW_SYSTEM(w, .name = "live", .run = live, .reads = "kin.friend", .writes = "hp.v", .adds = "has(pack)",
              .spawns = "people sparks", .destroys = "people", .emits = "orders");
    TW_SYSTEM(w, .name = "fill_pack", .run = fill_pack, .reads = "pos.x", .writes = "pack.weight");
    TW_SYSTEM(w, .name = "obey", .run = obey, .tables = "orders", .reads = "deed", .emits = "deeds");
    TW_SYSTEM(w, .name = "spring_trap", .run = spring_trap, .kind = TW_INSPECTOR);
    TW_SYSTEM(w, .name = "hear_deeds", .run = hear_deeds, .tables = "deeds", .reads = "deed.amount",
              .adds = "clock.heard", .every = 7, .phase = 2);
    TW_SYSTEM(w, .name = "hear_lives", .run = hear_events, .tables = "born died", .reads = "event.entity",
              .adds = "wrap(clock.seen)", .every = 3);
    TW_SYSTEM(w, .name = "hear_changes", .run = hear_events, .tables = "hurt packed", .reads = "event.entity",
              .adds = "wrap(clock.seen)");
    TW_SYSTEM(w, .name = "write_annals", .run = write_annals, .kind = TW_TABLE_SYSTEM, .reads = "ledger clock.moved",
              .emits = "annals");
}

static void set_up(tw_world *w, tw_settings *s) {
    int64_t people = tw_need_integer(s, "people", 0, 1000000);
    if (tw_settings_done(s) != TW_OK) return;
    define_tables(w, people);
    define_systems(w);
    if (tw_build(w) != TW_OK) return;
    tw_layout pos = tw_find_layout(w, "pos");
    tw_status status = tw_emit_many(w, tw_find_table(w, "wells"), 2, pos, (const float[]){10, 20, 30, 40});
    for (int64_t i = 0; i < people && status == TW_OK; i++) {
        const float place[] = {100 * tw_random_f32(1, (uint64_t)i, 0), 100 * tw_random_f32(1, (uint64_t)i, 1)};
        status = tw_spawn(w, tw_find_table(w, "people"), pos, place, NULL);
    }
}

tw_status village_set_up(tw_world *w, int64_t people) {
    static const tw_model model = TW_MODEL(.name = "village", .set_up = set_up);
    const tw_setting setting = {.key = "people", .kind = TW_SETTING_INTEGER, .integer = people};
    return TW_LOAD_MODEL(w, .model = &model, .settings = &setting, .count = 1);
}

static void note_departures(tw_batch *b, int64_t count, const tw_entity *dying) {
    ledger *book = b->context;
    for (int64_t i = 0; i < count; i++) book->deaths = tw_mix(book->deaths + dying[i].bits);
}

static void note_moves(tw_batch *b, int64_t count, const tw_moved *moves) {
    ledger *book = b->context;
    for (int64_t i = 0; i < count; i++) book->gift = tw_mix(book->gift + moves[i].entity.bits + moves[i].to.id);
}

static void note_clone(tw_batch *b, tw_entity original, tw_entity clone) {
    ledger *book = b->context;
    book->gift = tw_mix(book->gift + original.bits + 3 * clone.bits);
}

tw_status village_grow(tw_world *w) {
    tw_component(w, "trip", "days:i32 mood:enum(calm,cross,glad)=glad steps:i16[] mates:entity[]");
    tw_component(w, "diary", "words:symbol[] skies:enum(sun,rain)[]");
    tw_resource(w, "queue", "who:entity[]");
    TW_TABLE(w, .name = "guests", .components = "trip", .optional = "diary");
    TW_TABLE(w, .name = "lodgers", .components = "trip", .capacity = 2, .when_full = TW_EVICT, .evict_by = "trip.days");
    TW_MODULE(w, .name = "register", .kind = "register", .state = tw_world_alloc(w, sizeof(ledger)),
              .save = save_ledger, .load = load_ledger, .watches = "guests", .on_deaths = note_departures,
              .on_moves = note_moves, .on_clone = note_clone);
    return tw_build(w);
}

static void find_ledger(tw_batch *b) { *(const void **)b->context = tw_read_module(b, "ledger", "ledger"); }

ledger *village_ledger(tw_world *w) {
    void *state = NULL;
    TW_QUERY(w, .run = find_ledger, .context = &state);
    return state;
}
