/* Seeded random networks, with loops and edits: against a slow twin of the solver, and against another build order. */
#include "plant.h"

#include <stdio.h>

enum { N = 20 };

/* ---- The twin. It has matrices, keeps nothing between updates, and never rests. ---- */

#define ONE ((int64_t)1 << 30)
#define RATIO(above, below) ((ONE * (above) + (below)-1) / (below))

typedef struct twin {
    tw_pipe_box box[N];
    int64_t push[N][N], gain[N][N]; /* from, to; the ask is push - gain * the target's pressure */
    bool feeds[N][N], reaches[N][N], solved[N];
    int64_t start[N], flow[N][N];
} twin;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t pressure(const tw_pipe_box *box) {
    return box->base + RATIO(box->height, box->capacity) * box->amount / ONE;
}

static int64_t gain_of(const tw_pipe_box *box) {
    int64_t gain = RATIO(4, 10) * 2 / (box->links > 2 ? box->links : 2);
    return least(gain, gain * box->capacity / box->height);
}

static void copy_link(twin *t, int i, int j, tw_pipe_link link, bool forward) {
    if (link.off || (link.one_way && !forward)) return;
    int64_t last = forward ? link.flow : -link.flow;
    int64_t momentum = last > 0 ? least(last * RATIO(59, 100), t->box[j].capacity * RATIO(1, 10))
                                : -least(-last * RATIO(59, 100), t->box[i].capacity * RATIO(1, 10));
    t->gain[i][j] = link.rate ? 0 : least(gain_of(&t->box[i]), gain_of(&t->box[j]));
    t->push[i][j] = link.rate ? link.rate * ONE : t->gain[i][j] * pressure(&t->box[i]) + momentum;
    t->reaches[i][j] = t->feeds[i][j] = t->push[i][j] > t->gain[i][j] * pressure(&t->box[j]);
}

static void copy_state(twin *t, const tw_pipes *pipes, const tw_entity *boxes) {
    memset(t, 0, sizeof *t);
    for (int i = 0; i < N; i++) t->start[i] = (t->box[i] = tw_pipes_box(pipes, boxes[i])).amount;
    for (int i = 0; i < N; i++)
        for (int k = 0; k < t->box[i].links; k++) {
            tw_pipe_link link = tw_pipes_link_at(pipes, boxes[i], k);
            bool forward = tw_same(link.source, boxes[i]);
            for (int j = 0; j < N; j++)
                if (tw_same(boxes[j], forward ? link.target : link.source)) copy_link(t, i, j, link, forward);
        }
    for (int k = 0; k < N; k++)
        for (int i = 0; i < N; i++)
            for (int j = 0; t->reaches[i][k] && j < N; j++) t->reaches[i][j] |= t->reaches[k][j];
}

static bool together(const twin *t, int i, int j) { return i == j || (t->reaches[i][j] && t->reaches[j][i]); }

static void grant(twin *t, int j, bool on_cycle) {
    int64_t ask[N] = {0}, sum = 0, space = t->box[j].capacity - t->box[j].amount;
    for (int i = 0; i < N; i++)
        if (t->feeds[i][j] && together(t, i, j) == on_cycle)
            sum += ask[i] = -least(0, t->gain[i][j] * pressure(&t->box[j]) - t->push[i][j]) / ONE;
    for (int i = 0; i < N; i++)
        if (ask[i]) t->flow[i][j] = sum > space ? ask[i] * space / sum : ask[i];
}

static void drain(twin *t, int i) {
    int64_t sum = 0;
    for (int j = 0; j < N; j++) sum += t->flow[i][j];
    for (int j = 0; j < N; j++) {
        if (sum > t->start[i]) t->flow[i][j] = t->flow[i][j] * t->start[i] / sum;
        t->box[i].amount -= (int32_t)t->flow[i][j];
        t->box[j].amount += (int32_t)t->flow[i][j];
    }
}

static bool is_ready(const twin *t, int i) {
    for (int j = 0; j < N; j++)
        if (t->reaches[i][j] && !together(t, i, j) && !t->solved[j]) return false;
    return !t->solved[i];
}

static void solve(twin *t) {
    for (int pass = 0; pass < N * N; pass++) {
        if (!is_ready(t, pass % N)) continue;
        int group[N], count = 0;
        for (int j = 0; j < N; j++)
            if (together(t, pass % N, j)) t->solved[group[count++] = j] = true;
        for (int k = 0; k < count; k++) grant(t, group[k], true);
        for (int k = 0; k < count; k++) drain(t, group[k]);
        for (int k = 0; k < count; k++) grant(t, group[k], false);
    }
}

/* ---- Random networks ---- */

static tw_pipe_box_desc random_box(uint64_t *seed, int32_t scale) {
    tw_pipe_box_desc desc = {.size = sizeof desc, .capacity = scale, .height = scale};
    if (!roll(seed, 3)) desc.capacity = 1 + roll(seed, scale);
    if (!roll(seed, 3)) desc.height = 1 + roll(seed, scale);
    if (!roll(seed, 4)) desc.base = (roll(seed, 3) - 1) * scale;
    return desc;
}

static tw_pipe_link_desc random_link(uint64_t *seed, int32_t scale) {
    tw_pipe_link_desc desc = {.size = sizeof desc, .one_way = !roll(seed, 6)};
    if (!roll(seed, 5)) desc.rate = roll(seed, scale);
    return desc;
}

/* `ledger` is what each fluid should come to. */
static void edit(const plant *p, tw_entity *boxes, int64_t *ledger, uint64_t *seed, int32_t scale) {
    int i = roll(seed, N), j = roll(seed, N), kind = roll(seed, 16), oil = !roll(seed, 8);
    tw_pipe_link link = tw_pipes_link_at(p->pipes, boxes[i], roll(seed, 2));
    tw_pipe_box box = tw_pipes_box(p->pipes, boxes[i]);
    tw_pipe_box_desc box_desc = random_box(seed, scale);
    tw_pipe_link_desc link_desc = random_link(seed, scale);
    int32_t moved;
    if (kind < 7) {
        tw_pipes_link(p->pipes, boxes[i], boxes[j], &link_desc);
    } else if (kind < 11) {
        tw_pipes_put(p->pipes, boxes[i], roll(seed, scale), oil ? p->oil : p->water, &moved);
        ledger[oil] += moved;
    } else if (kind < 12) {
        tw_pipes_take(p->pipes, boxes[i], roll(seed, scale), &moved);
        ledger[box.fluid.id == p->oil.id] -= moved;
    } else if (kind < 13) {
        tw_pipes_unlink(p->pipes, link.source, link.target);
    } else if (kind < 15) {
        tw_pipes_switch(p->pipes, link.target, link.source, roll(seed, 3));
    } else {
        expect_ok(p->w, tw_destroy(p->w, boxes[i]));
        boxes[i] = add_box(p, &box_desc);
    }
}

/* Moves a box's entity, or replaces it with one that is born in another table and then comes for a box. */
static void wander(const plant *p, const tw_table *tables, tw_entity *boxes, uint64_t *seed, int32_t scale) {
    tw_entity *box = &boxes[roll(seed, N)];
    if (!roll(seed, 4)) {
        tw_pipe_box_desc desc = random_box(seed, scale);
        expect_ok(p->w, tw_destroy(p->w, *box));
        expect_ok(p->w, tw_spawn(p->w, tables[1 + roll(seed, 2)], TW_NO_LAYOUT, NULL, box));
        expect_error(p->w, tw_pipes_add(p->pipes, *box, &desc), TW_ERR_ABSENT, "another table", "boxes");
        expect_ok(p->w, tw_move(p->w, *box, p->table));
        expect_ok(p->w, tw_pipes_add(p->pipes, *box, &desc));
    }
    expect_ok(p->w, tw_move(p->w, *box, tables[roll(seed, 3)]));
}

static void save_and_load(const plant *p) {
    uint64_t hash = tw_hash(p->w);
    expect_ok(p->w, tw_save(p->w, "pipes_random.save"));
    expect_ok(p->w, tw_load(p->w, "pipes_random.save"));
    assert_int_equal(remove("pipes_random.save"), 0);
    assert_int_equal(tw_hash(p->w), hash);
}

/* A change that the module's version missed would survive the rollback, and show in the ledger. */
static void edit_and_roll_back(const plant *p, const tw_entity *boxes, uint64_t *seed, int32_t scale) {
    tw_entity others[N];
    int64_t ledger[2] = {0};
    memcpy(others, boxes, sizeof others);
    expect_ok(p->w, tw_keep_ticks(p->w, 3));
    uint64_t hash = tw_hash(p->w);
    if (roll(seed, 2)) edit(p, others, ledger, seed, scale);
    step(p, 2);
    expect_ok(p->w, tw_rollback(p->w, tw_tick(p->w) - 2));
    assert_int_equal(tw_hash(p->w), hash);
}

static void edited_networks_conserve_and_match_the_twin(void **state) {
    (void)state;
    static const int32_t scales[] = {7, 1000, FULL, TW_MAX_PIPE_AMOUNT};
    int64_t on_cycles = 0, at_rest = 0, spills = 0;
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t seed = round << 32;
        int32_t scale = scales[round % 4];
        plant p = new_plant();
        tw_entity boxes[N];
        tw_table tables[] = {p.table, TW_TABLE(p.w, .name = "ruins", .components = "level"),
                             TW_TABLE(p.w, .name = "plans", .components = "level")};
        int64_t ledger[2] = {0};
        for (int i = 0; i < N; i++) boxes[i] = BOX(&p, .capacity = scale, .height = scale);
        for (int tick = 0; tick < 300; tick++) {
            for (int edits = roll(&seed, 4) ? 0 : roll(&seed, 6); edits > 0; edits--)
                edit(&p, boxes, ledger, &seed, scale);
            if (round % 3 == 0 && !roll(&seed, 4)) wander(&p, tables, boxes, &seed, scale);
            if (round % 6 == 0 && tick % 100 == 60) save_and_load(&p);
            if (tick % 10 == 5) edit_and_roll_back(&p, boxes, &seed, scale);
            assert_int_equal(tw_pipes_about(p.pipes)->boxes, N);
            tw_pipes_info info = *tw_pipes_about(p.pipes);
            for (int64_t i = 0; i < info.spill_count; i++, spills++)
                ledger[info.spills[i].fluid.id == p.oil.id] -= info.spills[i].amount;
            twin t;
            copy_state(&t, p.pipes, boxes);
            solve(&t);
            step(&p, 1);
            assert_int_equal(tw_pipes_held(p.pipes, p.water), ledger[0]);
            assert_int_equal(tw_pipes_held(p.pipes, p.oil), ledger[1]);
            for (int i = 0; i < N; i++) {
                int32_t level;
                expect_ok(p.w, tw_get(p.w, boxes[i], tw_find_layout(p.w, "level"), &level));
                if (tw_current_table(p.w, boxes[i], NULL).id != p.table.id) level = amount_in(&p, boxes[i]);
                assert_in_range(level, 0, t.box[i].capacity);
                assert_int_equal(level, t.box[i].amount);
                for (int j = 0; j < i; j++)
                    assert_int_equal(tw_pipes_flow(p.pipes, boxes[i], boxes[j]), t.flow[i][j] - t.flow[j][i]);
                on_cycles += t.reaches[i][i];
            }
            at_rest += N - tw_pipes_about(p.pipes)->solved;
        }
        tw_world_free(p.w);
    }
    assert_true(on_cycles > 1000 && at_rest > 1000 && spills > 100);
}

static void shuffle(int *order, int count, uint64_t *seed) {
    for (int i = 0; i < count; i++) order[i] = i;
    for (int i = 1; i < count; i++) {
        int j = roll(seed, i + 1), swapped = order[j];
        order[j] = order[i];
        order[i] = swapped;
    }
}

/* The network depends on `design` alone. `box_order` picks the slots, and `link_order` the rest. */
static plant build(uint64_t design, uint64_t box_order, uint64_t link_order, tw_entity *boxes) {
    plant p = new_plant();
    int order[N * N];
    shuffle(order, N, &box_order);
    for (int k = 0; k < N; k++) {
        uint64_t seed = design + 100 * (uint64_t)order[k];
        tw_pipe_box_desc desc = random_box(&seed, FULL);
        desc.fluid = p.water;
        desc.amount = roll(&seed, desc.capacity);
        boxes[order[k]] = add_box(&p, &desc);
    }
    shuffle(order, N * N, &link_order);
    for (int k = 0; k < N * N; k++) {
        uint64_t seed = design + 100 * (uint64_t)(N + order[k]);
        int i = order[k] / N, j = order[k] % N;
        if (i >= j || roll(&seed, 5)) continue;
        tw_pipe_link_desc desc = random_link(&seed, FULL / 5);
        bool turned = roll(desc.one_way || desc.rate ? &seed : &link_order, 2);
        expect_ok(p.w, tw_pipes_link(p.pipes, boxes[turned ? j : i], boxes[turned ? i : j], &desc));
    }
    return p;
}

static void any_build_order_gives_the_same_flows(void **state) {
    (void)state;
    for (uint64_t round = 1; round <= 20; round++) {
        tw_entity first[N], second[N], third[N];
        plant a = build(round << 32, 0, 0, first), b = build(round << 32, round << 20, round << 21, second);
        plant same_slots = build(round << 32, 0, round << 22, third);
        for (int tick = 0; tick < 100; tick++) {
            step(&a, 1);
            step(&b, 1);
            step(&same_slots, 1);
            for (int i = 0; i < N * N; i++)
                assert_int_equal(tw_pipes_flow(a.pipes, first[i / N], first[i % N]),
                                 tw_pipes_flow(b.pipes, second[i / N], second[i % N]));
        }
        assert_int_equal(tw_hash(a.w), tw_hash(same_slots.w));
        tw_world_free(a.w);
        tw_world_free(b.w);
        tw_world_free(same_slots.w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edited_networks_conserve_and_match_the_twin),
        cmocka_unit_test(any_build_order_gives_the_same_flows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
