/* The ecosystem's tables and its first rows. */
#include "ecosystem.h"

#include "rules.h"

#define MOST_A_TICK 1e8      /* pieces from one spawner */
#define LOG_SECONDS 2        /* that the event logs keep in memory */
#define PER_BLOCK 64         /* creatures in a square of the sort order */
#define LEAST_BYTES_A_ROW 40 /* a handle and a place, in a rank's share and in a region, and a record */
#define ROWS_AT_ONCE 1024    /* of the first rows */

static void check_rates(tw_settings *s, const tw_config *start, double hz) {
    for (int32_t i = 1; i <= start_spawners(start); i++)
        if (start_spawner_rate(start, i) > MOST_A_TICK * hz)
            tw_reject(tw_list_item(s, "spawners", i - 1), "rate", "must be a number from 0 to %.10g, not %.15g",
                      MOST_A_TICK * hz, start_spawner_rate(start, i));
}

static Land land_of(tw_world *w, const tw_config *start) {
    float width = start_width(start), height = start_height(start);
    return (Land){.hz = tw_world_about(w)->hz,
                  .width = width,
                  .height = height,
                  .block = sqrtf(PER_BLOCK * width * height / (float)(start_creatures(start) + 1)),
                  .split = tw_intern(w, "split"),
                  .starved = tw_intern(w, "starved"),
                  .has_regions = start_regions_x(start) > 1 || start_regions_y(start) > 1};
}

static void define_tables(tw_world *w, const Land *land) {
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
    TW_LOOK(w, .table = "creatures", .by = "energy.value");
    TW_LOOK(w, .table = "food", .colour = "green");
    TW_GRID(w, .name = "food_grid", .table = "food", .wrap = true, .extent = {land->width, land->height});

    tw_component(w, "region", "x:f32 y:f32 width:f32 height:f32");
    tw_component(w, "supply", "rate:f64");
    TW_TABLE(w, .name = "food_spawner", .components = "region supply", .policy = TW_CONSTANT);

    tw_component(w, "fate", "creature:entity cause:symbol energy:f32");
    TW_TABLE(w, .name = "pending_event", .components = "fate", .policy = TW_SCRATCH);

    int64_t keep = tw_f64_to_i64(fmin(ceil(LOG_SECONDS * land->hz), TW_MAX_KEEP));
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

/* A creature takes a step, and then looks for food. The step has some room for rounding. */
static void define_regions(tw_world *w, const Land *land, const tw_config *start, const tw_config *rules) {
    TW_REGIONS(w, .along = {start_regions_x(start), start_regions_y(start)}, .extent = {land->width, land->height},
               .wrap = true, .reach = 1.01 * rules_speed(rules) / land->hz + rules_reach(rules),
               .logs = "pending_event born eaten dead");
}

typedef struct Spawner {
    float x, y, width, height;
    double rate;
} Spawner;

static void place_spawners(tw_world *w, const tw_config *start) {
    tw_table spawners = tw_find_table(w, "food_spawner");
    tw_layout layout = TW_LAYOUT(w, .fields = "region supply");
    for (int32_t i = 1; i <= start_spawners(start); i++) {
        Spawner spawner = {start_spawner_x(start, i), start_spawner_y(start, i), start_spawner_width(start, i),
                           start_spawner_height(start, i), start_spawner_rate(start, i)};
        tw_emit(w, spawners, layout, &spawner);
    }
}

typedef struct Creature {
    float x, y, vx, vy, energy;
} Creature;

static Creature random_creature(const Land *land, const tw_config *rules, uint64_t stream, uint64_t key) {
    float sine, cosine;
    tw_sincos_f32(FULL_TURN * tw_random_f32(stream, key, 0), &sine, &cosine);
    return (Creature){.x = tw_wrap_f32(land->width * tw_random_f32(stream, key, 1), land->width),
                      .y = tw_wrap_f32(land->height * tw_random_f32(stream, key, 2), land->height),
                      .vx = rules_speed(rules) * cosine,
                      .vy = rules_speed(rules) * sine,
                      .energy = rules_split_at(rules) * (0.1f + 0.8f * tw_random_f32(stream, key, 3))};
}

/* Fills an empty table with `count` rows that have those `fields` of a random creature. */
/* Every rank has the same answer, if they have the same limit. */
static void check_share(tw_world *w, const char *name, int64_t count, int32_t ranks) {
    const int64_t given = tw_world_about(w)->memory_limit, limit = given ? given : tw_default_memory_limit();
    if (count > TW_MAX_ROWS)
        tw_setup_error(w, TW_ERR_LIMIT, "table \"%s\" would pass the limit of %d rows", name, TW_MAX_ROWS);
    else if (count / ranks > limit / LEAST_BYTES_A_ROW)
        tw_setup_error(w, TW_ERR_MEMORY, "%lld rows of \"%s\" do not fit in the memory of %d ranks; use more ranks",
                       (long long)count, name, ranks);
}

static void scatter(tw_world *w, const Land *land, const tw_config *rules, const char *name, const char *fields,
                    int64_t count) {
    tw_table table = tw_find_table(w, name);
    tw_layout layout = TW_LAYOUT(w, .fields = fields, .stride = sizeof(Creature));
    uint64_t stream = tw_random_stream(tw_world_about(w)->seed, 0, name);
    /* A count that cannot fit is refused before memory fills. Ranks get blocks with places, and each keeps its own. */
    const tw_regions_info *regions = tw_regions_about(w);
    const bool is_spread = regions->count > 1 && regions->ranks > 1;
    if (is_spread) check_share(w, name, count, regions->ranks);
    else tw_spawn_many(w, table, count, TW_NO_LAYOUT, NULL, NULL);
    for (int64_t done = 0; done < count && tw_error_status(w) == TW_OK; done += ROWS_AT_ONCE) {
        Creature rows[ROWS_AT_ONCE];
        int64_t now = count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE;
        for (int64_t i = 0; i < now; i++) rows[i] = random_creature(land, rules, stream, (uint64_t)(done + i));
        if (is_spread) tw_spawn_many(w, table, now, layout, rows, NULL);
        else tw_copy_in(w, table, done, now, layout, rows);
    }
}

/* The first creatures are born too, wherever they came from. */
static void log_founders(tw_world *w) {
    tw_table creatures = tw_find_table(w, "creatures"), born = tw_find_table(w, "born");
    tw_layout child = TW_LAYOUT(w, .fields = "birth.child");
    for (int64_t done = 0, count = tw_rows(w, creatures); done < count; done += ROWS_AT_ONCE) {
        tw_entity handles[ROWS_AT_ONCE];
        int64_t now = count - done < ROWS_AT_ONCE ? count - done : ROWS_AT_ONCE;
        if (tw_copy_entities(w, creatures, done, now, handles) == TW_OK) tw_emit_many(w, born, now, child, handles);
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
    const tw_config *start = tw_set_up_config(s, start_keys()), *rules = tw_live_config(s, rules_keys());
    check_rates(s, start, tw_world_about(w)->hz);
    Land *land = tw_world_alloc(w, sizeof *land);
    if (tw_settings_done(s) != TW_OK || !land) return;
    *land = land_of(w, start);
    define_tables(w, land);
    define_regions(w, land, start, rules);
    tw_ecosystem_define_systems(w, land);
    place_spawners(w, start);
    if (!tw_rows_are_given(s, "creatures"))
        scatter(w, land, rules, "creatures", "pos vel energy", start_creatures(start));
    if (!tw_rows_are_given(s, "food")) scatter(w, land, rules, "food", "pos", start_food(start));
    keep_the_books(w, s);
    if (tw_load_given_rows(s) == TW_OK) log_founders(w);
}

const tw_model *tw_ecosystem_model(void) {
    static const tw_model model =
        TW_MODEL(.name = "ecosystem", .set_up = set_up, .plot = "population:census.creatures population:census.food");
    return &model;
}
