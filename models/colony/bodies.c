/* Finding the way, walking, fighting and dying. */
#include "rules.h"

#define FIGHT_EVERY 16 /* ticks */
#define DETOUR 8       /* what a path may cost beyond twice the straight way */

static void find_paths(tw_batch *b) {
    const tw_lattice *map = tw_read_lattice(b, "map");
    tw_terrain terrain = {.type = TW_I32, .costs = tw_lookup_i32(b, "ground.cost")};
    tw_pathfinder *finder = tw_lattice_pathfinder(map, b);
    const tw_entity *self = tw_entities(b);
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    const tw_cell *goal = tw_read_i32(b, "job.goal");
    tw_cell *planned = tw_write_i32(b, "route.goal"), *next = tw_write_i32(b, "route.next");
    int32_t *taken = tw_write_i32(b, "route.taken");
    bool *blocked = tw_write_bool(b, "route.blocked");
    tw_ref steps = tw_batch_ref(b, "route.steps");
    for (int64_t i = 0; i < b->count; i++) {
        if (goal[i] == planned[i]) continue;
        const tw_cell here = tile_at(map, x[i], y[i]);
        tw_path path = {.found = true};
        terrain.limit = fmin(2 * tw_lattice_distance(map, here, goal[i]) + DETOUR, WALL - 1);
        if (goal[i] != TW_NO_CELL) path = tw_lattice_path(finder, &terrain, here, goal[i]);
        tw_ref_assign(steps, self[i], path.length, path.cells);
        planned[i] = goal[i];
        next[i] = path.length ? path.cells[0] : TW_NO_CELL;
        taken[i] = 0;
        blocked[i] = !path.found;
    }
}

static void walk(tw_batch *b) {
    const tw_lattice *map = tw_read_lattice(b, "map");
    const int32_t *cost = tw_lookup_i32(b, "ground.cost");
    const tw_entity *self = tw_entities(b);
    const float *speed = tw_read_f32(b, "pace.speed");
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    tw_cell *next = tw_write_i32(b, "route.next");
    int32_t *taken = tw_write_i32(b, "route.taken");
    bool *blocked = tw_write_bool(b, "route.blocked");
    tw_ref steps = tw_batch_ref(b, "route.steps");
    for (int64_t i = 0; i < b->count; i++) {
        const tw_coordinates to = tw_lattice_coordinates(map, next[i]);
        if (to.x < 0 || cost[next[i]] >= WALL) { /* it stands, or a wall has gone up */
            blocked[i] |= to.x >= 0;
            next[i] = TW_NO_CELL;
            continue;
        }
        const float dx = (float)to.x - x[i], dy = (float)to.y - y[i], left = sqrtf(dx * dx + dy * dy);
        const float stride = speed[i] > 0 ? speed[i] * b->dt / (float)cost[next[i]] : 0;
        if (stride < left) {
            x[i] += dx * stride / left;
            y[i] += dy * stride / left;
            continue;
        }
        x[i] = (float)to.x;
        y[i] = (float)to.y;
        next[i] = TW_NO_CELL;
        if (++taken[i] < tw_ref_length(steps, self[i])) tw_ref_elements(steps, self[i], taken[i], 1, &next[i]);
    }
}

/* Each strikes one enemy within reach, and goes on with its job. */
static void fight(tw_batch *b) {
    const tw_config *rules = tw_read_config(b, "rules");
    const float blow = -rules_damage(rules) * b->dt;
    const uint8_t *own = tw_read_u8(b, "side.faction"), *faction = tw_lookup_u8(b, "colonists:side.faction");
    const tw_neighbours near = tw_within(b, "colonist_grid", rules_reach(rules), NULL);
    for (int64_t i = 0; i < b->count; i++) {
        int64_t k = near.start[i];
        while (k < near.start[i + 1] && faction[near.row[k]] == own[i]) k++;
        if (k < near.start[i + 1]) tw_add_f32(b, "life.health", tw_entity_at(b, "colonists", near.row[k]), blow);
    }
}

/* A corpse keeps the colonist's handle, place, side and bag. */
static void die(tw_batch *b) {
    const tw_entity *self = tw_entities(b);
    const float *health = tw_read_f32(b, "life.health");
    for (int64_t i = 0; i < b->count; i++)
        if (health[i] <= 0) tw_batch_move(b, self[i], "corpses");
}

static void spill(tw_batch *b) {
    const tw_entity *self = tw_entities(b);
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    tw_ref bag = tw_batch_ref(b, "bag.items");
    for (int64_t i = 0; i < b->count; i++) {
        if (tw_ref_length(bag, self[i]) <= 0) continue;
        tw_batch *stack = tw_batch_spawn(b, "stacks");
        *tw_write_f32(stack, "pos.x") = x[i];
        *tw_write_f32(stack, "pos.y") = y[i];
        tw_ref_pop(bag, self[i], tw_write_symbol(stack, "item.kind"));
    }
}

void tw_colony_define_bodies(tw_world *w) {
    TW_PHASE(w, .name = "act");
    /* A tick after the decisions, which spreads the load. */
    TW_SYSTEM(w, .name = "find_paths", .run = find_paths, .in_phase = "act", .reads = "map pos job.goal",
              .writes = "route", .looks_up = "ground.cost", .every = THINK_EVERY, .phase = 1);
    TW_SYSTEM(w, .name = "walk", .run = walk, .in_phase = "act", .reads = "map pace route.steps",
              .writes = "pos route.next route.taken route.blocked", .looks_up = "ground.cost",
              .takes_over = "find_paths");
    TW_SYSTEM(w, .name = "fight", .run = fight, .in_phase = "act", .tables = "colonists",
              .reads = "rules colonist_grid pos side", .looks_up = "colonists:side.faction", .adds = "life.health",
              .every = FIGHT_EVERY, .phase = 2);
    TW_SYSTEM(w, .name = "die", .run = die, .in_phase = "act", .reads = "life", .moves = "colonists corpses",
              .every = THINK_EVERY, .phase = 2);
    TW_SYSTEM(w, .name = "spill", .run = spill, .in_phase = "act", .tables = "corpses", .reads = "pos", .writes = "bag",
              .spawns = "stacks", .every = FIGHT_EVERY, .phase = 3);
}
