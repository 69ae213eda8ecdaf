/* The ecosystem's systems, in the order that they run. */
#include "rules.h"

/* The pieces that a spawner has dropped before a tick. Counting from tick 0 loses no fraction. */
static int64_t dropped_before(const Land *land, double rate, int64_t tick) {
    return tw_f64_to_i64(rate * (double)tick / land->hz);
}

/* Uniform numbers in [0, 1] that come out in rising order, because the gaps between such numbers are exponential. */
TW_INLINE void sorted_uniforms(tw_batch *b, uint64_t first_key, int64_t count, float *out) {
    for (int64_t i = 0; i < count; i++) out[i] = 1 - tw_random_f32(b->random, first_key + (uint64_t)i, 1);
    tw_log_many_f32(b->isa, count, out, out);
    double sum = 0;
    for (int64_t i = 0; i < count; i++) out[i] = (float)(sum -= out[i]);
    float scale = (float)(1 / (sum - tw_log_f64(1 - tw_random_f64(b->random, first_key, 2))));
    for (int64_t i = 0; i < count; i++) out[i] *= scale;
}

/* What a region has of a spawner's side, which may go round the torus: from `start` on for `length`, going round within
 * the region. */
typedef struct Share {
    float low, side, start, length;
    double fraction;
} Share;

/* How much of the region lies between 0 and `v`. */
static double covered(const tw_region *region, int axis, double v) {
    const double turns = floor(v / region->extent[axis]), side = region->high[axis] - region->low[axis];
    return turns * side + fmin(fmax(v - turns * region->extent[axis] - region->low[axis], 0), side);
}

static Share share_of(const tw_region *region, int axis, float start, float length) {
    const double low = region->low[axis], high = region->high[axis];
    if (region->along[axis] == 1) return (Share){0, (float)high, start, length, 1};
    const double first = covered(region, axis, start), own = covered(region, axis, (double)start + length) - first;
    const double point = tw_wrap_f64(start, region->extent[axis]);
    return (Share){(float)low, (float)(high - low), (float)tw_wrap_f64(first, high - low), (float)own,
                   length > 0 ? own / length : point >= low && point < high};
}

/* Pieces are dropped from top to bottom. The commit then keeps food roughly in that order, at no cost, and what is near
 * in the world is near in memory. Each region drops its own share. */
TW_VECTORISED(food_spawn, b) {
    const Land land = *(const Land *)b->context;
    const float *left = tw_read_f32(b, "region.x"), *width = tw_read_f32(b, "region.width");
    const float *top = tw_read_f32(b, "region.y"), *height = tw_read_f32(b, "region.height");
    const double *whole_rate = tw_read_f64(b, "supply.rate");
    for (int64_t s = 0; s < b->count; s++) {
        const Share across = share_of(tw_batch_region(b), 0, left[s], width[s]);
        const Share down = share_of(tw_batch_region(b), 1, top[s], height[s]);
        const double rate = whole_rate[s] * across.fraction * down.fraction;
        int64_t count = dropped_before(&land, rate, b->tick + 1) - dropped_before(&land, rate, b->tick);
        tw_batch *food = tw_batch_spawn_many(b, "food", count);
        float *x = tw_write_f32(food, "pos.x"), *y = tw_write_f32(food, "pos.y");
        const uint64_t spawner = (uint64_t)(b->first + s) << 32;
        sorted_uniforms(b, spawner, food->count, y);
        TW_FOR_ROWS (i, food->count) {
            const float u = tw_random_f32(b->random, spawner + (uint64_t)i, 0);
            x[i] = across.low + tw_wrap_f32(across.start + across.length * u, across.side);
            y[i] = down.low + tw_wrap_f32(down.start + down.length * y[i], down.side);
            x[i] = x[i] < land.width ? x[i] : 0;
            y[i] = y[i] < land.height ? y[i] : 0;
        }
    }
}

/* Few creatures cross the edge of the world, and looking for one is quicker than wrapping. */
TW_INLINE void wrap_all(float *v, int64_t count, float width) {
    int32_t inside = 0;
    for (int64_t i = 0; i < count; i++) inside += (v[i] >= 0) & (v[i] < width);
    if (inside < count)
        TW_FOR_ROWS (i, count) v[i] = tw_wrap_f32(v[i], width);
}

TW_VECTORISED(motion, b) {
    const Land land = *(const Land *)b->context;
    const tw_config *rules = tw_read_config(b, "rules");
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    float *vx = tw_write_f32(b, "vel.x"), *vy = tw_write_f32(b, "vel.y");
    float *energy = tw_write_f32(b, "energy.value");
    const float dt = b->dt, turn = rules_turn(rules), burn = rules_burn(rules);

    enum { GROUP = 128 }; /* few enough that memory is read while the angles are worked out */
    for (int64_t first = 0; first < b->count; first += GROUP) {
        const int64_t count = b->count - first < GROUP ? b->count - first : GROUP;
        float angle[GROUP], sine[GROUP], cosine[GROUP];
        TW_FOR_ROWS (k, count)
            angle[k] = (2 * tw_random_f32(b->random, (uint32_t)(b->first + first + k), 0) - 1) * turn;
        tw_sincos_many_f32(b->isa, count, angle, sine, cosine);

        TW_FOR_ROWS (k, count) {
            const int64_t i = first + k;
            float turned_x = cosine[k] * vx[i] - sine[k] * vy[i], turned_y = sine[k] * vx[i] + cosine[k] * vy[i];
            vx[i] = turned_x;
            vy[i] = turned_y;
            x[i] += turned_x * dt;
            y[i] += turned_y * dt;
            energy[i] -= burn * dt;
        }
        wrap_all(x + first, count, land.width);
        wrap_all(y + first, count, land.height);
    }
}

static void forage(tw_batch *b) {
    tw_nearest_rows food = tw_nearest(b, "food_grid", rules_reach(tw_read_config(b, "rules")), NULL);
    tw_claim_rows(b, "food:claim", food.row, food.distance2);
}

static void stamp(tw_batch *rows, double seconds) {
    double *t = tw_write_f64(rows, "time.seconds");
    TW_FOR_ROWS (i, rows->count) t[i] = seconds;
}

static double end_of_tick(const tw_batch *b) { return b->time + b->dt64; }

TW_VECTORISED(apply_eat, b) {
    const tw_entity *self = tw_entities(b), *winner = tw_read_entity(b, "claim.by");
    const float value = rules_food_value(tw_read_config(b, "rules"));

    bool claimed[TW_MAX_BATCH];
    tw_row pieces[TW_MAX_BATCH];
    TW_FOR_ROWS (i, b->count) claimed[i] = !tw_is_null(winner[i]);
    tw_batch *meals = tw_batch_emit_many(b, "eaten", tw_select(b, b->count, claimed, pieces));

    tw_entity *eater = tw_write_entity(meals, "meal.creature"), *piece = tw_write_entity(meals, "meal.food");
    float *gain = tw_write_f32(meals, "meal.value");
    TW_FOR_ROWS (k, meals->count) {
        eater[k] = winner[pieces[k]];
        piece[k] = self[pieces[k]];
        gain[k] = value;
    }
    stamp(meals, end_of_tick(b));
    tw_add_many_f32(b, "creatures:energy.value", meals->count, eater, gain);
    tw_batch_destroy_at(b, meals->count, pieces);
}

TW_VECTORISED(next_event, b) {
    const Land land = *(const Land *)b->context;
    const float split_at = rules_split_at(tw_read_config(b, "rules"));
    const tw_entity *self = tw_entities(b);
    const float *energy = tw_read_f32(b, "energy.value");

    bool due[TW_MAX_BATCH];
    tw_row rows[TW_MAX_BATCH];
    TW_FOR_ROWS (i, b->count) due[i] = (energy[i] >= split_at) | (energy[i] <= 0);
    tw_batch *events = tw_batch_emit_many(b, "pending_event", tw_select(b, b->count, due, rows));

    tw_entity *creature = tw_write_entity(events, "fate.creature");
    tw_symbol *cause = tw_write_symbol(events, "fate.cause");
    float *left = tw_write_f32(events, "fate.energy");
    TW_FOR_ROWS (k, events->count) {
        creature[k] = self[rows[k]];
        left[k] = energy[rows[k]];
    }
    /* In a loop of its own it is a vector's choice, and not a branch that nothing can predict. */
    const uint64_t split = land.split.id, starved = land.starved.id;
    TW_FOR_ROWS (k, events->count) cause[k].id = left[k] > 0 ? split : starved;
}

/* Destroys the creatures whose event in this batch has the cause, and gives each a row in `dead`, which it returns.
 * `events` gets their indices. */
TW_INLINE tw_batch *bury(tw_batch *b, tw_symbol wanted, bool *mask, tw_row *events) {
    const tw_entity *creature = tw_read_entity(b, "fate.creature");
    const tw_symbol *cause = tw_read_symbol(b, "fate.cause");
    TW_FOR_ROWS (i, b->count) mask[i] = cause[i].id == wanted.id;
    tw_batch *dead = tw_batch_emit_many(b, "dead", tw_select(b, b->count, mask, events));

    tw_entity *who = tw_write_entity(dead, "death.creature");
    tw_symbol *why = tw_write_symbol(dead, "death.cause");
    TW_FOR_ROWS (k, dead->count) {
        who[k] = creature[events[k]];
        why[k] = wanted;
    }
    tw_batch_destroy_many(b, dead->count, who);
    return dead;
}

/* A table system, because `born` needs the handles of the young. */
TW_VECTORISED(apply_reproduce, b) {
    const Land *land = b->context;
    const float speed = rules_speed(tw_read_config(b, "rules"));
    bool *mask = tw_scratch(b, (size_t)b->count * sizeof *mask);
    tw_row *events = tw_scratch(b, (size_t)b->count * sizeof *events);
    if (!mask || !events) return;
    tw_batch *dead = bury(b, land->split, mask, events);
    stamp(dead, end_of_tick(b));

    const tw_entity *parent = tw_read_entity(dead, "death.creature");
    const float *parent_energy = tw_read_f32(b, "fate.energy");
    float *parent_x = tw_scratch(b, 2 * (size_t)dead->count * sizeof *parent_x);
    if (!parent_x) return;
    float *parent_y = parent_x + dead->count;
    tw_gather_f32(b, "creatures:pos.x", dead->count, parent, parent_x);
    tw_gather_f32(b, "creatures:pos.y", dead->count, parent, parent_y);

    tw_batch *young = tw_batch_spawn_many(b, "creatures", 2 * dead->count),
             *born = tw_batch_emit_many(b, "born", young->count);
    const tw_entity *child = tw_entities(young);
    tw_entity *born_child = tw_write_entity(born, "birth.child"), *born_parent = tw_write_entity(born, "birth.parent");
    float *x = tw_write_f32(young, "pos.x"), *y = tw_write_f32(young, "pos.y");
    float *energy = tw_write_f32(young, "energy.value");
    double *birth_t = tw_write_f64(young, "birth_t.seconds");
    TW_FOR_ROWS (i, born->count) {
        x[i] = parent_x[i / 2];
        y[i] = parent_y[i / 2];
        energy[i] = parent_energy[events[i / 2]] / 2;
        birth_t[i] = end_of_tick(b);
        born_child[i] = child[i];
        born_parent[i] = parent[i / 2];
    }
    stamp(born, end_of_tick(b));

    float *vx = tw_write_f32(young, "vel.x"), *vy = tw_write_f32(young, "vel.y");
    const uint64_t *key = tw_random_keys(young);
    TW_FOR_ROWS (i, young->count) vx[i] = FULL_TURN * tw_random_f32(b->random, key[i], 0);
    tw_sincos_many_f32(b->isa, young->count, vx, vy, vx);
    TW_FOR_ROWS (i, young->count) {
        vx[i] *= speed;
        vy[i] *= speed;
    }
}

TW_VECTORISED(apply_starve, b) {
    const Land *land = b->context;
    const float burn = rules_burn(tw_read_config(b, "rules"));
    bool mask[TW_MAX_BATCH];
    tw_row events[TW_MAX_BATCH];
    tw_batch *dead = bury(b, land->starved, mask, events);

    /* What a creature overdrew says how long before the end of the tick it ran out. */
    const float *energy = tw_read_f32(b, "fate.energy");
    double *t = tw_write_f64(dead, "time.seconds");
    TW_FOR_ROWS (k, dead->count) {
        double ran_out = end_of_tick(b) + (double)energy[events[k]] / burn;
        t[k] = ran_out > b->time ? ran_out : b->time;
    }
}

TW_VECTORISED(classify_hunger, b) {
    const float below = rules_hungry_below(tw_read_config(b, "rules"));
    const float *energy = tw_read_f32(b, "energy.value");
    bool *hungry = tw_write_bool(b, "hungry");
    TW_FOR_ROWS (i, b->count) hungry[i] = energy[i] < below;
}

static void census(tw_batch *b) {
    tw_batch *row = tw_batch_emit(b, "population");
    *tw_write_i64(row, "census.creatures") = tw_batch_rows(b, "creatures");
    *tw_write_i64(row, "census.food") = tw_batch_rows(b, "food");
    stamp(row, end_of_tick(b));
}

/* No rule of the model: it gives the key that the table is sorted by. Regions sort in turn. */
static void locate(tw_batch *b) {
    const Land *land = b->context;
    if (b->tick && (b->tick + tw_batch_region(b)->index) % SORT_EVERY) return;
    tw_locality_keys(b, tw_read_f32(b, "pos.x"), tw_read_f32(b, "pos.y"), NULL, land->block,
                     tw_write_u32(b, "block.key"));
}

void tw_ecosystem_define_systems(tw_world *w, Land *land) {
    TW_SYSTEM(w, .name = "food_spawn", .run = food_spawn, .context = land, .tables = "food_spawner",
              .reads = "region supply", .spawns = "food", .in_regions = true);
    tw_commit_point(w, "food_lands");
    TW_SYSTEM(w, .name = "motion", .run = motion, .context = land, .reads = "rules", .writes = "pos vel energy");
    TW_SYSTEM(w, .name = "forage", .run = forage, .tables = "creatures", .reads = "pos food_grid rules",
              .claims = "food:claim");
    TW_SYSTEM(w, .name = "apply_eat", .run = apply_eat, .reads = "claim.by rules", .adds = "creatures:energy",
              .destroys = "food", .emits = "eaten");
    TW_SYSTEM(w, .name = "next_event", .run = next_event, .context = land, .reads = "energy rules",
              .emits = "pending_event");
    TW_SYSTEM(w, .name = "apply_reproduce", .run = apply_reproduce, .context = land, .kind = TW_TABLE_SYSTEM,
              .tables = "pending_event", .reads = "fate rules", .looks_up = "creatures:pos", .destroys = "creatures",
              .spawns = "creatures", .emits = "born dead");
    TW_SYSTEM(w, .name = "apply_starve", .run = apply_starve, .context = land, .tables = "pending_event",
              .reads = "fate rules", .destroys = "creatures", .emits = "dead");
    tw_commit_point(w, "births_and_deaths");
    /* After the commit, so that the tag is right for the young too. */
    TW_SYSTEM(w, .name = "classify_hunger", .run = classify_hunger, .reads = "energy rules", .writes = "hungry");
    TW_SYSTEM(w, .name = "census", .run = census, .kind = TW_TABLE_SYSTEM, .looks_up = "creatures:pos.x food:pos.x",
              .emits = "population");
    TW_SYSTEM(w, .name = "locate", .run = locate, .context = land, .reads = "pos", .writes = "block",
              .every = land->has_regions ? 1 : SORT_EVERY);
}
