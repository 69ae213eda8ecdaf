/* See swarm.h. */
#include "swarm.h"

#define SIGHT 4.0f
#define STEP 1

static uint32_t draw(const tw_batch *b, uint64_t id, uint32_t which, uint32_t bound) {
    return tw_random_below((uint64_t)b->tick, id, which, bound);
}

static float stepped(const swarm *s, float v, uint32_t way) {
    const float to = v + (float)way - STEP;
    return s->wrap ? tw_wrap_f32(to, SWARM_SIDE) : fminf(fmaxf(to, -3), SWARM_SIDE + 3);
}

static void tell_time(tw_batch *b) { ++*tw_write_i64(b, "clock.ticks"); }

/* Every region goes through all of the tick's crumbs, and keeps its own. */
static void drop_crumbs(tw_batch *b) {
    const tw_region *region = tw_batch_region(b);
    for (uint64_t i = 0; i < (uint64_t)*tw_read_i32(b, "supply.count"); i++) {
        const float x = (float)draw(b, i, 7, SWARM_SIDE), y = (float)draw(b, i, 8, SWARM_SIDE);
        if (x < region->low[0] || x >= region->high[0] || y < region->low[1] || y >= region->high[1]) continue;
        tw_batch *crumb = tw_batch_spawn(b, "crumbs");
        *tw_write_f32(crumb, "pos.x") = x;
        *tw_write_f32(crumb, "pos.y") = y;
        *tw_write_u64(crumb, "id.v") = tw_mix(i << 32 | (uint64_t)*tw_read_i64(b, "clock.ticks"));
    }
}

static void wander(tw_batch *b) {
    const swarm *s = b->context;
    const uint64_t *id = tw_read_u64(b, "id.v");
    const tw_entity *self = tw_entities(b);
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    const tw_ref trail = tw_batch_ref(b, "trail.xs");
    for (int64_t i = 0; i < b->count; i++) {
        x[i] = stepped(s, x[i], draw(b, id[i], 0, 3));
        y[i] = stepped(s, y[i], draw(b, id[i], 1, 3));
        if (tw_ref_length(trail, self[i]) > (int64_t)(id[i] % 7)) tw_ref_remove(trail, self[i], 0);
        tw_ref_push(trail, self[i], &(int32_t){(int32_t)x[i]});
        if (s->fails_at && b->tick == s->fails_at && (x[i] == 7 || x[i] == 100))
            tw_fail(b, "an ant is at %g", (double)x[i]);
    }
}

/* The keys tell all claimants apart, since a tie would go by handle. */
static void reach_for_crumbs(tw_batch *b) {
    const tw_neighbours near = tw_within(b, "floor", 2, NULL);
    const uint64_t *id = tw_read_u64(b, "id.v");
    for (int64_t i = 0; i < b->count; i++)
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++)
            tw_claim(b, "crumbs:claim", tw_entity_at(b, "crumbs", near.row[k]), tw_entities(b)[i],
                     (float)(id[i] >> 40));
}

static void eat(tw_batch *b) {
    const tw_entity *winner = tw_read_entity(b, "claim.by");
    for (tw_row i = 0; i < b->count; i++) {
        if (tw_is_null(winner[i])) continue;
        tw_add_i64(b, "ants:food.v", winner[i], 3);
        tw_add_i64(b, "tally.meals", TW_NULL, 1);
        tw_add_f64(b, "tally.weight", TW_NULL, 0.25);
        tw_batch_destroy_at(b, 1, &i);
        *tw_write_u64(tw_batch_emit(b, "meals"), "id.v") = tw_read_u64(b, "id.v")[i];
    }
}

static void meet(tw_batch *b) {
    const tw_neighbours near = tw_within(b, "crowd", SIGHT, TW_PROBES(.skip_self = true));
    const uint64_t *id = tw_read_u64(b, "id.v"), *ids = tw_lookup_u64(b, "ants:id.v");
    const int32_t *marks = tw_lookup_i32(b, "ants:mark.v");
    const tw_entity *others = tw_lookup_entities(b, "ants");
    tw_entity *friend = tw_write_entity(b, "friend.v");
    int64_t *seen = tw_write_i64(b, "seen.v");
    for (int64_t i = 0; i < b->count; i++) {
        uint64_t lowest = UINT64_MAX;
        friend[i] = TW_NULL;
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++) {
            const tw_row row = near.row[k];
            seen[i] += marks[row] + (int64_t)near.distance2[k];
            if (ids[row] < lowest) lowest = ids[row], friend[i] = others[row];
            if (draw(b, id[i] ^ ids[row], 2, 40) == 0) tw_batch_attach(b, "mark", others[row], &(int32_t){5});
            if (draw(b, id[i] + 3 * ids[row], 3, 250) == 0) tw_batch_destroy(b, others[row]);
        }
        tw_add_i64(b, "tally.most", TW_NULL, seen[i]);
    }
}

static void share(tw_batch *b) {
    const tw_entity *friend = tw_read_entity(b, "friend.v");
    for (int64_t i = 0; i < b->count; i++) {
        int64_t seen;
        if (!tw_peek_i64(b, "ants:seen.v", friend[i], &seen) || seen % 3) continue;
        tw_add_i64(b, "ants:food.v", friend[i], 2);
        tw_add_i64(b, "ants:food.v", tw_entities(b)[i], -1);
        *tw_write_entity(tw_batch_emit(b, "gifts"), "friend.v") = friend[i];
    }
}

static void thank(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) tw_add_i64(b, "ants:thanks.v", tw_read_entity(b, "friend.v")[i], 1);
}

static void breed_or_dry(tw_batch *b) {
    const uint64_t *id = tw_read_u64(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        if (draw(b, id[i], 4, 60) == 0) tw_batch_move(b, tw_entities(b)[i], "husks");
        if (draw(b, id[i], 5, 30)) continue;
        tw_batch *young = tw_batch_spawn(b, "larva");
        *tw_write_u64(young, "id.v") = tw_mix(id[i] + (uint64_t)b->tick);
        *tw_write_f32(young, "pos.x") = stepped(b->context, tw_read_f32(b, "pos.x")[i], 2);
        *tw_write_f32(young, "pos.y") = tw_read_f32(b, "pos.y")[i];
    }
}

static void crumble(tw_batch *b) {
    for (tw_row i = 0; i < b->count; i++)
        if (draw(b, tw_read_u64(b, "id.v")[i], 6, 5) == 0) tw_batch_destroy_at(b, 1, &i);
}

static void read_log(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) tw_add_u64(b, "tally.read", TW_NULL, tw_read_u64(b, "id.v")[i]);
}

static void count_heads(tw_batch *b) {
    *tw_write_u64(tw_batch_emit(b, "census"), "id.v") =
        (uint64_t)(tw_batch_rows(b, "ants") + 10000 * *tw_read_i64(b, "tally.meals"));
}

static void define_tables(tw_world *w, const swarm *s) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "id", "v:u64");
    tw_component(w, "food", "v:u32=1000");
    tw_component(w, "thanks", "v:i64");
    tw_component(w, "seen", "v:i64");
    tw_component(w, "mark", "v:i32");
    tw_component(w, "friend", "v:entity");
    tw_component(w, "trail", "xs:i32[]");
    tw_component(w, "claim", "by:entity key:f32");
    tw_component(w, "supply", "count:i32");
    tw_resource(w, "clock", "ticks:i64");
    tw_resource(w, "tally", "meals:i64 most:i64 weight:f64 read:u64");
    TW_TABLE(w, .name = "ants", .components = "pos id food thanks seen friend trail", .optional = "mark",
             .sort_by = "pos.x", .sort_every = 5);
    TW_TABLE(w, .name = "husks", .components = "pos id food");
    TW_TABLE(w, .name = "crumbs", .components = "pos id claim");
    TW_TABLE(w, .name = "supplies", .components = "supply", .policy = TW_CONSTANT);
    TW_TABLE(w, .name = "gifts", .components = "friend", .policy = TW_SCRATCH);
    TW_TABLE(w, .name = "meals", .components = "id", .policy = TW_APPEND, .keep = 4);
    TW_TABLE(w, .name = "census", .components = "id", .policy = TW_APPEND);
    TW_OBSERVER(w, .name = "fallen", .table = "ants", .event = TW_DIED, .copy = "id", .keep = TW_KEEP_ALL);
    TW_TEMPLATE(w, .name = "larva", .table = "ants", .values = "food.v=500 trail.xs.1=9");
    TW_GRID(w, .name = "floor", .table = "crumbs", .wrap = s->wrap, .extent = {SWARM_SIDE, SWARM_SIDE});
    TW_GRID(w, .name = "crowd", .table = "ants", .wrap = s->wrap, .extent = {SWARM_SIDE, SWARM_SIDE});
}

void define_swarm(tw_world *w, const swarm *s) {
    void *context = (void *)s;
    define_tables(w, s);
    TW_REGIONS(w, .along = {s->across, s->down}, .extent = {SWARM_SIDE, SWARM_SIDE}, .wrap = s->wrap,
               .reach = SIGHT + STEP, .logs = "gifts meals");
    TW_SYSTEM(w, .name = "tell_time", .run = tell_time, .kind = TW_TABLE_SYSTEM, .writes = "clock");
    TW_SYSTEM(w, .name = "read_meals", .run = read_log, .tables = "meals", .reads = "id", .adds = "wrap(tally.read)",
              .every = 3);
    TW_SYSTEM(w, .name = "drop_crumbs", .run = drop_crumbs, .tables = "supplies", .reads = "supply clock",
              .spawns = "crumbs", .in_regions = true);
    tw_commit_point(w, "crumbs_land");
    TW_SYSTEM(w, .name = "wander", .run = wander, .context = context, .reads = "id", .writes = "pos trail");
    TW_SYSTEM(w, .name = "reach_for_crumbs", .run = reach_for_crumbs, .tables = "ants", .reads = "pos id floor",
              .claims = "crumbs:claim");
    TW_SYSTEM(w, .name = "eat", .run = eat, .reads = "claim.by id", .adds = "ants:food tally.meals tally.weight",
              .destroys = "crumbs", .emits = "meals");
    TW_SYSTEM(w, .name = "meet", .run = meet, .reads = "pos id crowd", .writes = "friend seen", .tables = "ants",
              .looks_up = "ants:id ants:mark", .adds = "has(mark) max(tally.most)", .destroys = "ants");
    TW_SYSTEM(w, .name = "share", .run = share, .tables = "ants", .reads = "friend", .looks_up = "ants:seen",
              .adds = "ants:food", .emits = "gifts");
    TW_SYSTEM(w, .name = "thank", .run = thank, .tables = "gifts", .reads = "friend", .adds = "ants:thanks");
    TW_SYSTEM(w, .name = "breed_or_dry", .run = breed_or_dry, .context = context, .tables = "ants", .reads = "id pos",
              .spawns = "ants", .moves = "ants husks");
    TW_SYSTEM(w, .name = "crumble", .run = crumble, .tables = "husks", .reads = "id", .destroys = "husks");
    tw_commit_point(w, "fates");
    TW_SYSTEM(w, .name = "read_fallen", .run = read_log, .tables = "fallen", .reads = "id", .adds = "wrap(tally.read)");
    TW_SYSTEM(w, .name = "count_heads", .run = count_heads, .kind = TW_TABLE_SYSTEM, .reads = "tally.meals",
              .looks_up = "ants:id", .emits = "census");
}

void populate_swarm(tw_world *w) {
    const tw_layout layout = TW_LAYOUT(w, .fields = "pos id");
    tw_emit(w, tw_find_table(w, "supplies"), tw_find_layout(w, "supply"), &(int32_t){60});
    for (uint64_t i = 0; i < SWARM_ANTS; i++) {
        const struct {
            float x, y;
            uint64_t id;
        } ant = {(float)tw_random_below(1, i, 0, SWARM_SIDE), (float)tw_random_below(1, i, 1, SWARM_SIDE),
                 tw_mix(i + 1)};
        tw_spawn(w, tw_find_table(w, "ants"), layout, &ant, NULL);
    }
}

/* A handle counts as the id of its entity. */
static uint64_t digest_cell(tw_world *w, const tw_table_info *table, int32_t index, int64_t row) {
    const tw_column_info *column = tw_column_at(w, table->table, index);
    uint64_t cell = 0, id = 0;
    if (column->list) {
        int64_t offsets[2];
        int32_t xs[16];
        tw_copy_lists(w, table->table, index, row, 1, offsets, xs);
        for (int64_t i = 0; i < offsets[1]; i++) cell = tw_mix(cell + (uint64_t)xs[i] + 1);
        return cell;
    }
    tw_copy_column(w, table->table, index, row, 1, &cell);
    if (column->type != TW_ENTITY) return cell;
    if (tw_alive(w, (tw_entity){cell})) tw_get(w, (tw_entity){cell}, tw_find_layout(w, "id"), &id);
    return id;
}

uint64_t swarm_digest(tw_world *w) {
    uint64_t sum = 0;
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(w, t)) != NULL; t++) {
        sum = tw_mix(sum + (uint64_t)(table->spawned + 3 * table->destroyed + 5 * table->dropped_adds));
        for (int64_t row = table->first_row; row < table->rows; row++) {
            uint64_t own = 0;
            for (int32_t column = 0; column < table->columns; column++)
                own = tw_mix(own + 1 + digest_cell(w, table, column, row));
            sum += own;
        }
    }
    return sum;
}
