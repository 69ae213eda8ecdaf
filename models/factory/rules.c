/* The factory's systems, in the order that they run. Goods count from 1, and a total's index is one less. */
#include "rules.h"

/* Flows are only for looking at, and reading them costs more than moving the fluid. */
enum { METER_EVERY = 10 };

tw_status tw_factory_link(tw_pipes *pipes, tw_entity box, tw_entity neighbour, int way, int32_t rate,
                          int32_t neighbour_rate) {
    if (way == IN) return TW_PIPES_LINK(pipes, neighbour, box, .one_way = true, .rate = neighbour_rate);
    return TW_PIPES_LINK(pipes, box, neighbour, .one_way = way == OUT, .rate = rate);
}

/* Columns can come from a file, so a number that is no good's must not index past the totals. */
static size_t index_of(uint8_t good) { return (good - 1u) % MAX_GOODS; }

static void rejoin(tw_batch *b, tw_pipes *pipes, tw_entity box, tw_row row) {
    const int32_t *rate = tw_read_i32(b, "boxes:box.rate");
    const tw_entity *neighbours = tw_read_entity(b, "boxes:sides.neighbour") + (int64_t)row * SIDES;
    const uint8_t *ways = tw_read_u8(b, "boxes:sides.way") + (int64_t)row * SIDES;
    tw_status status = TW_PIPES_ADD(pipes, box, .capacity = tw_read_i32(b, "boxes:box.capacity")[row],
                                    .base = tw_read_i32(b, "boxes:box.base")[row]);
    for (int side = 0; side < SIDES && status == TW_OK; side++) {
        tw_row beside = tw_row_of(b, "boxes", neighbours[side]);
        /* A neighbour that is cut makes this link when its own turn comes. */
        if (beside == TW_NO_ROW || !tw_pipes_box(pipes, neighbours[side]).capacity) continue;
        status = tw_factory_link(pipes, box, neighbours[side], ways[side], rate[row], rate[beside]);
    }
    if (status != TW_OK) tw_fail_with(b, status, "%s", tw_pipes_error(pipes));
}

/* A cut takes the box out of the network, and leaves its row as the plan to build it again. */
static void edit(tw_batch *b) {
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    const int64_t *tick = tw_read_i64(b, "edit.tick");
    const tw_entity *box = tw_read_entity(b, "edit.box");
    const bool *cuts = tw_read_bool(b, "edit.cuts");
    for (int64_t i = 0; i < b->count; i++) {
        tw_row row = tick[i] == b->tick ? tw_row_of(b, "boxes", box[i]) : TW_NO_ROW;
        if (row == TW_NO_ROW) continue;
        if (cuts[i]) tw_pipes_remove(pipes, box[i]);
        else rejoin(b, pipes, box[i], row);
        tw_write_bool(b, "boxes:box.cut")[row] = cuts[i];
    }
}

/* What a well could have drawn before a tick. Counting from tick 0 loses no fraction. */
static int64_t offered_before(const Site *site, double yield, int64_t tick) {
    return tw_f64_to_i64(yield * TW_PIPE_UNIT * (double)tick / site->hz);
}

static void draw(tw_batch *b) {
    const tw_config *rules = tw_read_config(b, "rules");
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    const int32_t *prototype = tw_read_i32(b, "well.prototype");
    const tw_entity *box = tw_read_entity(b, "well.box");
    const uint8_t *good = tw_read_u8(b, "well.good");
    int64_t *drawn = tw_write_i64(b, "totals.drawn");
    for (int64_t i = 0; i < b->count; i++) {
        double yield = rules_yield(rules, prototype[i]);
        int64_t offer = offered_before(b->context, yield, b->tick + 1) - offered_before(b->context, yield, b->tick);
        int32_t moved = 0;
        tw_pipes_put(pipes, box[i], offer < INT32_MAX ? (int32_t)offer : INT32_MAX, (tw_symbol){0}, &moved);
        drawn[index_of(good[i])] += moved;
    }
}

/* One machine's slots. The stock of an input is what it has gathered, and of an output what it has yet to pass on. */
typedef struct Slots {
    const uint8_t *good; /* 0 ends the inputs, or the outputs */
    const tw_entity *box;
    int32_t *stock;
} Slots;

/* Returns whether the machine has all that one craft needs, and how much that is. */
static bool gather(tw_pipes *pipes, const tw_config *rules, int32_t recipe, Slots slots, int32_t *needs) {
    bool enough = true;
    for (int k = 0; k < MAX_PARTS && slots.good[k]; k++) {
        int32_t moved = 0;
        needs[k] = fixed_point(rules_input_amount(rules, recipe, k + 1));
        if (slots.stock[k] < needs[k]) tw_pipes_take(pipes, slots.box[k], needs[k] - slots.stock[k], &moved);
        slots.stock[k] += moved;
        enough &= slots.stock[k] >= needs[k];
    }
    return enough;
}

/* Returns whether nothing is left to pass on. */
static bool deliver(tw_pipes *pipes, Slots slots) {
    bool clear = true;
    for (int k = MAX_PARTS; k < SLOTS && slots.good[k]; k++) {
        int32_t moved = 0;
        if (slots.stock[k]) tw_pipes_put(pipes, slots.box[k], slots.stock[k], (tw_symbol){0}, &moved);
        slots.stock[k] -= moved;
        clear &= !slots.stock[k];
    }
    return clear;
}

static void use_inputs(Slots slots, const int32_t *needs, int64_t *used) {
    for (int k = 0; k < MAX_PARTS && slots.good[k]; k++) {
        slots.stock[k] -= needs[k];
        used[index_of(slots.good[k])] += needs[k];
    }
}

/* An item has no box, and is only counted. */
static void make_outputs(const tw_config *rules, int32_t recipe, Slots slots, int64_t *made) {
    for (int k = MAX_PARTS; k < SLOTS && slots.good[k]; k++) {
        int32_t amount = fixed_point(rules_output_amount(rules, recipe, k - MAX_PARTS + 1));
        if (!tw_is_null(slots.box[k])) slots.stock[k] = amount;
        made[index_of(slots.good[k])] += amount;
    }
}

/* `left` is the ticks until a craft ends. What is over at its end, as a `left` below zero, goes to the next craft if
 * that starts at once, so that a recipe need not take a whole number of ticks. */
static void craft(tw_batch *b) {
    const Site *site = b->context;
    const tw_config *rules = tw_read_config(b, "rules");
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    const int32_t *prototype = tw_read_i32(b, "machine.prototype"), *recipe = tw_read_i32(b, "machine.recipe");
    const Slots all = {tw_read_u8(b, "slots.good"), tw_read_entity(b, "slots.box"), tw_write_i32(b, "work.stock")};
    double *left = tw_write_f64(b, "work.left");
    bool *busy = tw_write_bool(b, "work.busy");
    int64_t *crafts = tw_write_i64(b, "work.crafts");
    int64_t *used = tw_write_i64(b, "totals.used"), *made = tw_write_i64(b, "totals.made");
    for (int64_t i = 0; i < b->count; i++) {
        Slots slots = {all.good + i * SLOTS, all.box + i * SLOTS, all.stock + i * SLOTS};
        int32_t needs[MAX_PARTS] = {0};
        bool supplied = gather(pipes, rules, recipe[i], slots, needs), clear = deliver(pipes, slots);
        if (!busy[i] && supplied && clear) {
            use_inputs(slots, needs, used);
            left[i] += rules_seconds(rules, recipe[i]) * site->hz / rules_speed(rules, prototype[i]);
            busy[i] = true;
        }
        left[i] = busy[i] ? left[i] - 1 : 0;
        if (!busy[i] || left[i] > 0) continue;
        make_outputs(rules, recipe[i], slots, made);
        deliver(pipes, slots);
        busy[i] = false;
        crafts[i]++;
    }
}

static int number_of(const tw_symbol *goods, tw_symbol name) {
    for (int i = 0; i < MAX_GOODS && goods[i].id; i++)
        if (goods[i].id == name.id) return i + 1;
    return 0;
}

static void flow(tw_batch *b) {
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    const tw_symbol *goods = tw_read_symbol(b, "totals.good");
    int64_t *spilled = tw_write_i64(b, "totals.spilled");
    tw_pipes_info about = *tw_pipes_about(pipes);
    for (int64_t i = 0; i < about.spill_count; i++) {
        int good = number_of(goods, about.spills[i].fluid);
        if (good) spilled[good - 1] += about.spills[i].amount;
    }
    tw_status status = tw_pipes_update(pipes);
    if (status != TW_OK) tw_fail_with(b, status, "%s", tw_pipes_error(pipes));
}

static void gauge(tw_batch *b) { tw_pipes_read_levels(tw_read_pipes(b, "pipes"), b, tw_write_i32(b, "level.amount")); }

/* The mean of what crosses two opposite sides, so a straight pipe shows what it carries. */
static void meter(tw_batch *b) {
    const tw_pipes *pipes = tw_read_pipes(b, "pipes");
    const tw_entity *self = tw_entities(b), *neighbours = tw_read_entity(b, "sides.neighbour");
    float *x = tw_write_f32(b, "flow.x"), *y = tw_write_f32(b, "flow.y");
    const float scale = (float)(((const Site *)b->context)->hz / TW_PIPE_UNIT / 2);
    for (int64_t i = 0; i < b->count; i++) {
        float out[SIDES];
        for (int side = 0; side < SIDES; side++) {
            tw_entity neighbour = neighbours[i * SIDES + side];
            out[side] = tw_is_null(neighbour) ? 0 : (float)tw_pipes_flow(pipes, self[i], neighbour);
        }
        x[i] = (out[EAST] - out[WEST]) * scale;
        y[i] = (out[SOUTH] - out[NORTH]) * scale;
    }
}

static void log_production(tw_batch *b) {
    const Site *site = b->context;
    const tw_symbol *goods = tw_read_symbol(b, "totals.good");
    const int64_t *drawn = tw_read_i64(b, "totals.drawn"), *made = tw_read_i64(b, "totals.made");
    int64_t *logged = tw_write_i64(b, "totals.logged");
    tw_batch *row = tw_batch_emit(b, "production");
    if (!row->count) return;
    *tw_write_f64(row, "time.seconds") = (double)(b->tick + 1) / site->hz;
    for (int i = 0; i < site->goods; i++) {
        /* A save from a scenario with other goods numbers them its own way. */
        int k = number_of(goods, site->good[i].name) - 1;
        if (k < 0) continue;
        *tw_write_f64(row, site->good[i].rate_field) =
            (double)(drawn[k] + made[k] - logged[k]) / TW_PIPE_UNIT / b->dt64;
        logged[k] = drawn[k] + made[k];
    }
}

/* `held` is counted where it lies, not worked out from the rest, so the ledger would show a leak. */
static void log_ledger(tw_batch *b) {
    const tw_pipes *pipes = tw_read_pipes(b, "pipes");
    const tw_symbol *goods = tw_read_symbol(b, "totals.good");
    const uint8_t *good = tw_read_u8(b, "slots.good");
    const int32_t *stock = tw_read_i32(b, "work.stock");
    int64_t in_machines[MAX_GOODS] = {0}, count = 0;
    for (int64_t i = 0; i < b->count * SLOTS; i++) in_machines[index_of(good[i])] += stock[i];
    while (count < MAX_GOODS && goods[count].id) count++;

    tw_batch *rows = tw_batch_emit_many(b, "ledger", count);
    for (int64_t i = 0; i < rows->count; i++) {
        tw_write_f64(rows, "time.seconds")[i] = (double)(b->tick + 1) / ((const Site *)b->context)->hz;
        tw_write_symbol(rows, "account.good")[i] = goods[i];
        tw_write_i64(rows, "account.drawn")[i] = tw_read_i64(b, "totals.drawn")[i];
        tw_write_i64(rows, "account.made")[i] = tw_read_i64(b, "totals.made")[i];
        tw_write_i64(rows, "account.used")[i] = tw_read_i64(b, "totals.used")[i];
        tw_write_i64(rows, "account.spilled")[i] = tw_read_i64(b, "totals.spilled")[i];
        tw_write_i64(rows, "account.held")[i] = in_machines[i] + tw_pipes_held(pipes, goods[i]);
    }
}

void tw_factory_define_systems(tw_world *w, Site *site) {
    const int64_t every = site->log_every;
    TW_SYSTEM(w, .name = "edit", .run = edit, .kind = TW_TABLE_SYSTEM, .tables = "edits",
              .reads = "edit boxes:sides boxes:box.capacity boxes:box.base boxes:box.rate",
              .writes = "pipes boxes:box.cut");
    TW_SYSTEM(w, .name = "draw", .run = draw, .context = site, .kind = TW_TABLE_SYSTEM, .tables = "wells",
              .reads = "well rules", .writes = "pipes totals.drawn", .takes_over = "edit");
    TW_SYSTEM(w, .name = "craft", .run = craft, .context = site, .kind = TW_TABLE_SYSTEM, .tables = "machines",
              .reads = "machine slots rules", .writes = "pipes work totals.used totals.made", .takes_over = "draw");
    TW_SYSTEM(w, .name = "flow", .run = flow, .kind = TW_TABLE_SYSTEM, .reads = "totals.good",
              .writes = "pipes totals.spilled", .takes_over = "craft");
    TW_SYSTEM(w, .name = "gauge", .run = gauge, .tables = "boxes", .reads = "pipes", .writes = "level");
    TW_SYSTEM(w, .name = "meter", .run = meter, .context = site, .tables = "boxes", .reads = "pipes sides.neighbour",
              .writes = "flow", .every = METER_EVERY);
    TW_SYSTEM(w, .name = "log_production", .run = log_production, .context = site, .kind = TW_TABLE_SYSTEM,
              .reads = "totals.good totals.drawn totals.made", .writes = "totals.logged", .emits = "production",
              .every = every, .phase = every - 1);
    TW_SYSTEM(w, .name = "log_ledger", .run = log_ledger, .context = site, .kind = TW_TABLE_SYSTEM,
              .tables = "machines", .reads = "pipes slots.good work.stock totals", .emits = "ledger", .every = every,
              .phase = every - 1);
}
