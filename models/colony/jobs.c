/* Hauling and building. There is no list of jobs: a colonist has a site, or a stack, for as long as it wins the claim
 * on it each time. So one that dies or gives up leaves nothing to tidy. Colonists think only while they stand still. */
#include "rules.h"

#define HELD (-1.0f) /* the key of a claim that is renewed, which beats any distance */
#define STROLL 3     /* tiles */

static void renew(tw_batch *b, const tw_entity *held, const char *table, const char *claim) {
    const tw_name name = tw_name_of(table);
    tw_row rows[TW_MAX_BATCH];
    float keys[TW_MAX_BATCH];
    for (int64_t i = 0; i < b->count; i++) {
        rows[i] = tw_batch_row_of(b, name, held[i]);
        keys[i] = HELD;
    }
    tw_claim_rows(b, claim, rows, keys);
}

static void hold(tw_batch *b) {
    renew(b, tw_read_entity(b, "job.site"), "sites", "sites:claim");
    renew(b, tw_read_entity(b, "job.stack"), "stacks", "stacks:claim");
}

/* Those of a batch who look for one kind of thing. Each wants a site of its faction, or a stack of an item. */
typedef struct Seekers {
    int64_t count;
    tw_row row[TW_MAX_BATCH];
    float x[TW_MAX_BATCH], y[TW_MAX_BATCH];
    uint64_t wanted[TW_MAX_BATCH];
} Seekers;

static void join(Seekers *seekers, int64_t row, float x, float y, uint64_t wanted) {
    const int64_t k = seekers->count++;
    seekers->row[k] = (tw_row)row, seekers->x[k] = x, seekers->y[k] = y, seekers->wanted[k] = wanted;
}

/* Each claims the nearest that suits it and that nobody holds. Of several who claim one, the nearest wins. */
static void claim_nearest(tw_batch *b, const Seekers *seekers, bool sites) {
    const tw_neighbours seen = tw_within(b, sites ? "site_grid" : "stack_grid", rules_sight(tw_read_config(b, "rules")),
                                         TW_PROBES(.count = seekers->count, .x = seekers->x, .y = seekers->y));
    const tw_entity *self = tw_entities(b), *holder = tw_lookup_entity(b, sites ? "sites:claim.by" : "stacks:claim.by");
    const uint8_t *faction = tw_lookup_u8(b, "sites:side.faction");
    const tw_symbol *kind = tw_lookup_symbol(b, "item.kind");
    tw_entity *wish = tw_write_entity(b, "wish.target");
    for (int64_t k = 0; k < seen.count; k++) {
        int64_t best = -1;
        for (int64_t n = seen.start[k]; n < seen.start[k + 1]; n++) {
            const tw_row row = seen.row[n];
            const bool suits = (sites ? faction[row] : kind[row].id) == seekers->wanted[k] && tw_is_null(holder[row]);
            if (suits && (best < 0 || seen.distance2[n] < seen.distance2[best])) best = n;
        }
        if (best < 0) continue;
        const tw_row i = seekers->row[k];
        wish[i] = tw_entity_at(b, sites ? "sites" : "stacks", seen.row[best]);
        tw_claim(b, sites ? "sites:claim" : "stacks:claim", wish[i], self[i], seen.distance2[best]);
    }
}

/* The idle look for a site, and those who fetch for a stack of what their site wants. */
static void seek(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    const uint8_t *task = tw_read_u8(b, "job.task"), *faction = tw_read_u8(b, "side.faction");
    const tw_entity *site = tw_read_entity(b, "job.site"), *stack = tw_read_entity(b, "job.stack");
    const tw_cell *next = tw_read_i32(b, "route.next");
    Seekers *idle = tw_scratch(b, sizeof *idle), *fetching = tw_scratch(b, sizeof *fetching);
    if (!idle || !fetching) return;
    idle->count = fetching->count = 0;
    for (int64_t i = 0; i < b->count; i++) {
        tw_symbol item;
        if (next[i] != TW_NO_CELL) continue;
        if (task[i] == IDLE) join(idle, i, x[i], y[i], faction[i]);
        if (task[i] == FETCH && tw_is_null(stack[i]) && tw_peek_symbol(b, "wants.item", site[i], &item))
            join(fetching, i, x[i], y[i], item.id);
    }
    claim_nearest(b, idle, true);
    claim_nearest(b, fetching, false);
}

/* One colonist, for `work`. */
typedef struct Worker {
    tw_batch *b;
    const tw_lattice *map;
    tw_ref bag;
    tw_entity self, site, stack;
    tw_cell here;
} Worker;

/* The item's place in the bag, or -1. */
static int64_t find_in_bag(const Worker *w, tw_symbol item) {
    tw_symbol each;
    int64_t place = tw_ref_length(w->bag, w->self) - 1;
    while (place >= 0 && tw_ref_elements(w->bag, w->self, place, 1, &each) == TW_OK && each.id != item.id) place--;
    return place;
}

/* Where a site or a stack is; no tile if it is gone, or is not this worker's. */
static tw_cell tile_of_own(const Worker *w, tw_entity thing) {
    tw_entity holder;
    float x, y;
    if (!tw_peek_entity(w->b, "claim.by", thing, &holder) || !tw_same(holder, w->self)) return TW_NO_CELL;
    tw_peek_f32(w->b, "pos.x", thing, &x);
    tw_peek_f32(w->b, "pos.y", thing, &y);
    return tile_at(w->map, x, y);
}

/* Does what can be done here. Returns the next task, and gives the tile to go to for it, if that is known. */
static uint8_t carry_on(Worker *w, tw_cell *goal) {
    tw_symbol item;
    *goal = tile_of_own(w, w->site);
    if (*goal == TW_NO_CELL || !tw_peek_symbol(w->b, "wants.item", w->site, &item)) return IDLE;
    if (!item.id) {
        if (*goal == w->here) tw_add_f32(w->b, "progress.work", w->site, w->b->dt);
        return BUILD;
    }
    const int64_t place = find_in_bag(w, item);
    if (place >= 0) {
        if (*goal != w->here) return DELIVER;
        tw_ref_remove(w->bag, w->self, place);
        tw_add_i32(w->b, "progress.delivered", w->site, 1);
        return DELIVER;
    }
    *goal = tile_of_own(w, w->stack);
    if (*goal != w->here || !tw_peek_symbol(w->b, "item.kind", w->stack, &item)) return FETCH;
    tw_ref_push(w->bag, w->self, &item);
    tw_batch_destroy(w->b, w->stack);
    return DELIVER;
}

static void work(tw_batch *b) {
    Worker w = {.b = b, .map = tw_read_lattice(b, "map"), .bag = tw_batch_ref(b, "bag.items")};
    const tw_entity *self = tw_entities(b), *wish = tw_read_entity(b, "wish.target");
    const uint64_t *key = tw_random_keys(b);
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    const tw_cell *next = tw_read_i32(b, "route.next");
    const bool *blocked = tw_read_bool(b, "route.blocked");
    tw_entity *site = tw_write_entity(b, "job.site"), *stack = tw_write_entity(b, "job.stack");
    uint8_t *task = tw_write_u8(b, "job.task");
    tw_cell *goal = tw_write_i32(b, "job.goal");
    for (int64_t i = 0; i < b->count; i++) {
        if (next[i] != TW_NO_CELL) continue;
        if (!tw_is_null(wish[i])) *(task[i] == IDLE ? &site[i] : &stack[i]) = wish[i];
        w.self = self[i], w.site = blocked[i] ? TW_NULL : site[i], w.stack = stack[i],
        w.here = tile_at(w.map, x[i], y[i]);
        const uint8_t before = task[i];
        task[i] = carry_on(&w, &goal[i]);
        if (task[i] == IDLE) site[i] = TW_NULL;
        if (task[i] != FETCH || goal[i] == TW_NO_CELL) stack[i] = TW_NULL;
        /* With a new task it waits for `seek`. If that has found nothing, or the way is barred, it tries elsewhere. */
        if (goal[i] == TW_NO_CELL && (task[i] == before || blocked[i]))
            goal[i] = tw_lattice_random_around(w.map, w.here, STROLL, tw_random_u64(b->random, key[i], 0));
    }
}

/* Mods take over from this, to hasten or slow a colonist. */
static void set_pace(tw_batch *b) {
    const float usual = rules_speed(tw_read_config(b, "rules"));
    float *speed = tw_write_f32(b, "pace.speed");
    for (int64_t i = 0; i < b->count; i++) speed[i] = usual;
}

void tw_colony_define_jobs(tw_world *w) {
    TW_PHASE(w, .name = "think");
    TW_SYSTEM(w, .name = "hold", .run = hold, .in_phase = "think", .reads = "job.site job.stack",
              .claims = "sites:claim stacks:claim", .every = THINK_EVERY);
    TW_SYSTEM(w, .name = "seek", .run = seek, .in_phase = "think",
              .reads = "rules site_grid stack_grid pos side job.task job.site job.stack route.next", .writes = "wish",
              .looks_up = "sites:claim.by sites:side.faction wants.item stacks:claim.by item.kind",
              .claims = "sites:claim stacks:claim", .every = THINK_EVERY);
    TW_SYSTEM(w, .name = "work", .run = work, .in_phase = "think", .reads = "map pos wish route.next route.blocked",
              .writes = "job bag", .looks_up = "claim.by pos wants.item item.kind", .adds = "progress",
              .destroys = "stacks", .every = THINK_EVERY);
    TW_SYSTEM(w, .name = "set_pace", .run = set_pace, .in_phase = "think", .reads = "rules", .writes = "pace");
}
