/* The ecosystem's settings, its tables and its first rows. */
#include "ecosystem.h"

#include "rules.h"

#define MOST 1e9   /* of any length, speed or energy */
#define LEAST 1e-6 /* of those that cannot be zero */
#define MOST_SPAWNERS 100000
#define MOST_A_TICK 1e8   /* pieces from one spawner */
#define LOG_SECONDS 2     /* that the event logs keep in memory */
#define PER_BLOCK 64      /* creatures in a square of the sort order */
#define ROWS_AT_ONCE 1024 /* of the first rows */

typedef struct Spawner {
    float x, y, width, height;
    double rate;
} Spawner;

typedef struct Start {
    int64_t creatures, food, spawner_count;
    Spawner *spawners;
} Start;

static float read_amount(tw_settings *s, const char *key, double least) {
    return (float)tw_need_number(s, key, least, MOST);
}

static Spawner read_spawner(tw_settings *s, const Rules *rules) {
    Spawner spawner;
    spawner.x = read_amount(s, "x", -MOST);
    spawner.y = read_amount(s, "y", -MOST);
    spawner.width = read_amount(s, "width", 0);
    spawner.height = read_amount(s, "height", 0);
    spawner.rate = tw_need_number(s, "rate", 0, MOST_A_TICK * rules->hz);
    return spawner;
}

static void read_settings(tw_world *w, tw_settings *s, Rules *rules, Start *start) {
    rules->hz = tw_world_about(w)->hz;
    rules->width = read_amount(s, "world.width", LEAST);
    rules->height = read_amount(s, "world.height", LEAST);
    start->creatures = tw_need_integer(s, "creature.count", 0, TW_MAX_ROWS);
    rules->speed = read_amount(s, "creature.speed", 0);
    rules->turn = read_amount(s, "creature.turn", 0);
    rules->burn = read_amount(s, "creature.burn", 0);
    rules->reach = read_amount(s, "creature.reach", 0);
    rules->split_at = read_amount(s, "creature.split_at", LEAST);
    rules->hungry_below = read_amount(s, "creature.hungry_below", 0);
    start->food = tw_need_integer(s, "food.count", 0, TW_MAX_ROWS);
    rules->food_value = read_amount(s, "food.value", 0);
    start->spawner_count = tw_list_length(s, "spawners", 0, MOST_SPAWNERS);
    start->spawners = tw_world_alloc(w, (size_t)start->spawner_count * sizeof *start->spawners);
    for (int64_t i = 0; start->spawners && i < start->spawner_count; i++)
        start->spawners[i] = read_spawner(tw_list_item(s, "spawners", i), rules);

    rules->block = sqrtf(PER_BLOCK * rules->width * rules->height / (float)(start->creatures + 1));
    rules->split = tw_intern(w, "split");
    rules->starved = tw_intern(w, "starved");
}

static void define_tables(tw_world *w, const Rules *rules) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "vel", "x:f32 y:f32");
    tw_component(w, "energy", "value:f32");
    tw_component(w, "birth_t", "seconds:f64");
    tw_component(w, "block", "key:u32");
    tw_component(w, "hungry", NULL);
    TW_TABLE(w, .name = "creatures", .components = "pos vel energy birth_t block", .optional = "hungry",
             .sort_by = "block.key", .sort_every = SORT_EVERY);

    tw_component(w, "claim", "by:entity distance2:f32");
    TW_TABLE(w, .name = "food", .components = "pos claim");
    TW_GRID(w, .name = "food_grid", .table = "food", .wrap = true, .extent = {rules->width, rules->height});

    tw_component(w, "region", "x:f32 y:f32 width:f32 height:f32");
    tw_component(w, "supply", "rate:f64");
    TW_TABLE(w, .name = "food_spawner", .components = "region supply", .policy = TW_CONSTANT);

    tw_component(w, "fate", "creature:entity cause:symbol energy:f32");
    TW_TABLE(w, .name = "pending_event", .components = "fate", .policy = TW_SCRATCH);

    int64_t keep = tw_f64_to_i64(fmin(ceil(LOG_SECONDS * rules->hz), TW_MAX_KEEP));
    tw_component(w, "time", "seconds:f64");
    tw_component(w, "birth", "child:entity parent:entity");
    tw_component(w, "meal", "creature:entity food:entity value:f32");
    tw_component(w, "death", "creature:entity cause:symbol");
    tw_component(w, "census", "creatures:i64 food:i64");
    TW_TABLE(w, .name = "born", .components = "time birth", .policy = TW_APPEND, .keep = keep);
    TW_TABLE(w, .name = "eaten", .components = "time meal", .policy = TW_APPEND, .keep = keep);
    TW_TABLE(w, .name = "dead", .components = "time death", .policy = TW_APPEND, .keep = keep);
    TW_TABLE(w, .name = "population", .components = "time census", .policy = TW_APPEND);
}

typedef struct Creature {
    float x, y, vx, vy, energy;
} Creature;

static Creature random_creature(const Rules *rules, uint64_t stream, uint64_t key) {
    float sine, cosine;
    tw_sincos_f32(FULL_TURN * tw_random_f32(stream, key, 0), &sine, &cosine);
    return (Creature){.x = tw_wrap_f32(rules->width * tw_random_f32(stream, key, 1), rules->width),
                      .y = tw_wrap_f32(rules->height * tw_random_f32(stream, key, 2), rules->height),
                      .vx = rules->speed * cosine,
                      .vy = rules->speed * sine,
                      .energy = rules->split_at * (0.1f + 0.8f * tw_random_f32(stream, key, 3))};
}

/* Spawns `count` rows with those `fields` of a random creature. */
static void scatter(tw_world *w, const Rules *rules, const char *name, const char *fields, int64_t count) {
    tw_table table = tw_find_table(w, name);
    tw_layout layout = TW_LAYOUT(w, .fields = fields, .stride = sizeof(Creature));
    uint64_t stream = tw_random_stream(tw_world_about(w)->seed, 0, name);
    for (int64_t done = 0; done < count && tw_error_status(w) == TW_OK; done += ROWS_AT_ONCE) {
        Creature rows[ROWS_AT_ONCE];
        int64_t now = count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE;
        for (int64_t i = 0; i < now; i++) rows[i] = random_creature(rules, stream, (uint64_t)(done + i));
        tw_spawn_many(w, table, layout, rows, now, NULL);
    }
}

/* The first creatures are born too, wherever they came from. */
static void log_founders(tw_world *w) {
    tw_table creatures = tw_find_table(w, "creatures"), born = tw_find_table(w, "born");
    tw_layout child = TW_LAYOUT(w, .fields = "birth.child");
    for (int64_t done = 0, count = tw_rows(w, creatures); done < count; done += ROWS_AT_ONCE) {
        tw_entity handles[ROWS_AT_ONCE];
        int64_t now = count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE;
        if (tw_copy_entities(w, creatures, done, now, handles) == TW_OK) tw_emit(w, born, child, handles, now);
    }
}

/* Rows from outside in any of these would break the rule that the living are `born` less `dead`. */
static void keep_the_books(tw_world *w, const tw_settings *s) {
    static const char books[][16] = {"born", "dead", "pending_event"};
    for (size_t i = 0; i < sizeof books / sizeof *books; i++)
        if (tw_rows_are_given(s, books[i]))
            tw_setup_error(w, TW_ERR_INVALID, "the ecosystem fills \"%s\" from its creatures; load those instead",
                           books[i]);
}

static void set_up(tw_world *w, tw_settings *s) {
    Rules *rules = tw_world_alloc(w, sizeof *rules);
    Start start;
    if (!rules) return;
    read_settings(w, s, rules, &start);
    if (tw_settings_done(s) != TW_OK) return;
    define_tables(w, rules);
    tw_ecosystem_define_systems(w, rules);
    tw_emit(w, tw_find_table(w, "food_spawner"), TW_LAYOUT(w, .fields = "region supply"), start.spawners,
            start.spawner_count);
    if (!tw_rows_are_given(s, "creatures")) scatter(w, rules, "creatures", "pos vel energy", start.creatures);
    if (!tw_rows_are_given(s, "food")) scatter(w, rules, "food", "pos", start.food);
    keep_the_books(w, s);
    if (tw_load_given_rows(s) == TW_OK) log_founders(w);
}

const tw_model *tw_ecosystem_model(void) {
    static const tw_model model =
        TW_MODEL(.name = "ecosystem", .set_up = set_up, .plot = "population:census.creatures population:census.food");
    return &model;
}
