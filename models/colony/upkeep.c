/* What comes and goes by itself: recruits, stacks of items and building sites, and their decay. */
#include "rules.h"

#define DECAY_EVERY 30 /* ticks */
#define TRIES 8        /* to find a tile that is no wall */

/* Spawns the rows that a table lacks, on open tiles. Those with a side go to its part of the map; the parts overlap. */
static tw_batch *top_up(tw_batch *b, const char *table, double wanted, bool has_side) {
    const tw_lattice *map = tw_read_lattice(b, "map");
    const int32_t *cost = tw_lookup_i32(b, "ground.cost");
    const int32_t side = tw_lattice_about(map)->width, part = has_side ? side - side * 9 / 20 : side;
    const int64_t lacking = tw_f64_to_i64(wanted) - tw_batch_rows(b, table);
    tw_batch *rows = tw_batch_spawn_many(b, table, lacking > 0 ? lacking : 0);
    const uint64_t *key = tw_random_keys(rows);
    float *x = tw_write_f32(rows, "pos.x"), *y = tw_write_f32(rows, "pos.y");
    uint8_t *faction = has_side ? tw_write_u8(rows, "side.faction") : NULL;
    for (int64_t i = 0; i < rows->count; i++) {
        if (faction) faction[i] = tw_random_below(b->random, key[i], 0, 2) ? BLUE : RED;
        const int32_t left = faction && faction[i] == BLUE ? side - part : 0;
        for (uint32_t draw = 2; draw <= 2 * TRIES; draw += 2) {
            x[i] = (float)(left + (int32_t)tw_random_below(b->random, key[i], draw, (uint32_t)part));
            y[i] = (float)tw_random_below(b->random, key[i], draw + 1, (uint32_t)side);
            if (cost[tile_at(map, x[i], y[i])] < WALL) break;
        }
    }
    return rows;
}

static float share_of(const tw_config *rules, bool plans, int32_t n) {
    return plans ? rules_plan_share(rules, n) : rules_item_share(rules, n);
}

/* Gives each new site a plan, or each new stack an item, as likely as its share. */
static void draw_kinds(tw_batch *b, tw_batch *rows, bool plans) {
    const tw_config *rules = tw_read_config(b, "rules");
    const int32_t count = plans ? rules_plans(rules) : rules_items(rules);
    const uint64_t *key = tw_random_keys(rows);
    tw_symbol *kind = tw_write_symbol(rows, plans ? "plan.kind" : "item.kind");
    double total = 0;
    for (int32_t n = 1; n <= count; n++) total += share_of(rules, plans, n);
    for (int64_t i = 0; i < rows->count && total > 0; i++) {
        double left = total * tw_random_f64(b->random, key[i], 1);
        int32_t n = 1;
        while (n < count && (left -= share_of(rules, plans, n)) >= 0) n++;
        kind[i] = tw_symbol_of(plans ? rules_plan(rules, n) : rules_item(rules, n));
    }
}

/* It has no rows of its own: after the first tick it spawns a handful. */
static void replenish(tw_batch *b) {
    const tw_config *rules = tw_read_config(b, "rules");
    const double colonists = rules_colonists(rules);
    top_up(b, "colonists", colonists, true);
    draw_kinds(b, top_up(b, "stacks", colonists * rules_stacks_each(rules), false), false);
    draw_kinds(b, top_up(b, "sites", colonists * rules_sites_each(rules), true), true);
}

static void choose_decayed(tw_batch *b, bool *decayed) {
    const float chance = b->dt / rules_lifetime(tw_read_config(b, "rules"));
    const uint64_t *key = tw_random_keys(b);
    for (int64_t i = 0; i < b->count; i++) decayed[i] = tw_random_f32(b->random, key[i], 0) < chance;
}

static void decay(tw_batch *b) {
    bool decayed[TW_MAX_BATCH] = {0};
    choose_decayed(b, decayed);
    tw_batch_destroy_where(b, decayed);
}

static void add_to_ground(tw_batch *b, const tw_lattice *map, int64_t row, int32_t cost) {
    tw_cell tile = tile_at(map, tw_read_f32(b, "pos.x")[row], tw_read_f32(b, "pos.y")[row]);
    tw_add_i32(b, "ground.cost", tw_entity_at(b, "map", tile), cost);
}

/* A building takes back the cost that it added, whatever its plan says by now. */
static void crumble(tw_batch *b) {
    const tw_lattice *map = tw_read_lattice(b, "map");
    const int32_t *cost = tw_read_i32(b, "plan.cost");
    bool decayed[TW_MAX_BATCH] = {0};
    choose_decayed(b, decayed);
    for (int64_t i = 0; i < b->count; i++)
        if (decayed[i]) add_to_ground(b, map, i, -cost[i]);
    tw_batch_destroy_where(b, decayed);
}

/* A site wants the next item of its plan, and then work. Once it has had both, it is a building. */
static void survey(tw_batch *b) {
    const tw_config *rules = tw_read_config(b, "rules");
    const tw_lattice *map = tw_read_lattice(b, "map");
    const tw_entity *self = tw_entities(b);
    const tw_symbol *kind = tw_read_symbol(b, "plan.kind");
    const int32_t *delivered = tw_read_i32(b, "progress.delivered");
    const float *work = tw_read_f32(b, "progress.work");
    tw_symbol *wants = tw_write_symbol(b, "wants.item");
    int32_t *cost = tw_write_i32(b, "plan.cost");
    for (int64_t i = 0; i < b->count; i++) {
        const int32_t plan = tw_member_number(rules, rules_plan_id, kind[i]);
        wants[i] = (tw_symbol){0};
        if (!plan) {
            tw_batch_destroy(b, self[i]); /* its plan went with a mod */
        } else if (delivered[i] < rules_needs(rules, plan)) {
            wants[i] = tw_symbol_of(rules_item(rules, rules_need(rules, plan, delivered[i] + 1)));
        } else if (work[i] >= rules_work(rules, plan)) {
            cost[i] = rules_cost(rules, plan);
            add_to_ground(b, map, i, cost[i]);
            tw_batch_move(b, self[i], "buildings");
        }
    }
}

void tw_colony_define_upkeep(tw_world *w) {
    TW_SYSTEM(w, .name = "survey", .run = survey, .tables = "sites", .reads = "rules map pos plan.kind progress",
              .writes = "wants plan.cost", .adds = "ground.cost", .destroys = "sites", .moves = "sites buildings",
              .every = THINK_EVERY);
    /* On odd ticks, so that no site both decays and adds its cost to the ground. */
    TW_SYSTEM(w, .name = "decay", .run = decay, .tables = "stacks sites corpses", .reads = "rules",
              .destroys = "stacks sites corpses", .every = DECAY_EVERY, .phase = 1);
    TW_SYSTEM(w, .name = "crumble", .run = crumble, .tables = "buildings", .reads = "rules map pos plan.cost",
              .adds = "ground.cost", .destroys = "buildings", .every = DECAY_EVERY, .phase = 1);
    TW_SYSTEM(w, .name = "replenish", .run = replenish, .kind = TW_TABLE_SYSTEM, .reads = "rules map",
              .looks_up = "ground.cost", .spawns = "colonists stacks sites", .every = THINK_EVERY);
}
