/* How fluid moves: the reference figures, fairness, pumps and rest. */
#include "plant.h"

#include <stdlib.h>

static void a_line_carries_the_reference_flow(void **state) {
    (void)state;
    static const int reference[][2] = {{2, 3000},  {3, 2250},   {7, 1500},   {17, 1200},
                                       {50, 1067}, {100, 1033}, {200, 1004}, {1000, 230}};
    for (int i = 0; i < LENGTH(reference); i++) {
        plant p = new_plant();
        tw_entity line[1000];
        int n = reference[i][0], ticks = 3000 + 20 * n;
        add_grid(&p, line, n, 1);
        int64_t last_second = 0;
        for (int tick = 0; tick < ticks; tick++) {
            fill(&p, line[0]);
            tw_pipes_update(p.pipes);
            int32_t out = empty(&p, line[n - 1]);
            if (tick >= ticks - 60) last_second += out;
        }
        print_message("%d boxes: %.1f a second\n", n, (double)last_second / UNIT);
        assert_in_range(last_second, reference[i][1] * (UNIT / 100 * 98), reference[i][1] * (UNIT / 100 * 102));
        tw_world_free(p.w);
    }
}

static void a_grid_is_symmetric_about_its_diagonal(void **state) {
    (void)state;
    enum { SIDE = 9 };
    plant p = new_plant();
    tw_entity grid[SIDE * SIDE];
    add_grid(&p, grid, SIDE, SIDE);
    int32_t out = 0;
    for (int tick = 0; tick < 300; tick++) {
        fill(&p, grid[0]);
        step(&p, 1);
        out = empty(&p, grid[SIDE * SIDE - 1]);
        for (int y = 0; y < SIDE; y++)
            for (int x = 1; x < SIDE; x++)
                assert_int_equal(tw_pipes_flow(p.pipes, grid[y * SIDE + x - 1], grid[y * SIDE + x]),
                                 tw_pipes_flow(p.pipes, grid[(x - 1) * SIDE + y], grid[x * SIDE + y]));
    }
    assert_true(out > UNIT);
    tw_world_free(p.w);
}

static void pumps_share_a_scarce_supply_by_their_rates(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity supply = add_box(&p, NULL), tanks[3];
    for (int i = 0; i < 3; i++) {
        tanks[i] = BOX(&p, .capacity = 25000 * UNIT);
        expect_ok(p.w, TW_PIPES_LINK(p.pipes, supply, tanks[i], .rate = (i + 1) * 10 * UNIT));
    }
    for (int tick = 0; tick < 100; tick++) {
        expect_ok(p.w, tw_pipes_put(p.pipes, supply, 6 * UNIT + 1, p.water, NULL));
        step(&p, 1);
    }
    for (int i = 0; i < 3; i++)
        assert_in_range(amount_in(&p, tanks[i]), (i + 1) * 100 * UNIT, (i + 1) * 100 * UNIT + 100);
    tw_world_free(p.w);
}

static void a_pump_lifts_at_its_rate_while_it_is_on(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity low = BOX(&p, .fluid = p.water, .amount = FULL), high = BOX(&p, .base = 5 * FULL, .capacity = 25 * UNIT);
    expect_ok(p.w, TW_PIPES_LINK(p.pipes, low, high, .rate = 10 * UNIT, .off = true));
    step(&p, 5);
    assert_int_equal(amount_in(&p, high), 0);
    expect_ok(p.w, tw_pipes_switch(p.pipes, high, low, true));
    step(&p, 2);
    assert_int_equal(amount_in(&p, high), 20 * UNIT);
    assert_int_equal(tw_pipes_flow(p.pipes, high, low), -10 * UNIT);
    expect_ok(p.w, tw_pipes_switch(p.pipes, low, high, false));
    step(&p, 5);
    assert_int_equal(amount_in(&p, high), 20 * UNIT);
    expect_ok(p.w, tw_pipes_switch(p.pipes, low, high, true));
    step(&p, 5);
    assert_int_equal(amount_in(&p, high), 25 * UNIT);
    tw_world_free(p.w);
}

static void a_one_way_link_passes_nothing_back(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity a = add_box(&p, NULL), b = BOX(&p, .fluid = p.water, .amount = FULL / 2);
    expect_ok(p.w, TW_PIPES_LINK(p.pipes, a, b, .one_way = true));
    step(&p, 10);
    assert_int_equal(amount_in(&p, a), 0);
    fill(&p, a);
    step(&p, 10);
    assert_true(amount_in(&p, b) >= FULL * 3 / 4);
    tw_world_free(p.w);
}

static void pumps_keep_a_ring_turning(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity ring[4];
    for (int i = 0; i < 4; i++) ring[i] = BOX(&p, .fluid = p.water, .amount = 97 * UNIT);
    for (int i = 0; i < 4; i++) expect_ok(p.w, TW_PIPES_LINK(p.pipes, ring[i], ring[(i + 1) % 4], .rate = 10 * UNIT));
    step(&p, 20);
    for (int i = 0; i < 4; i++) assert_int_equal(tw_pipes_flow(p.pipes, ring[i], ring[(i + 1) % 4]), 3 * UNIT);
    tw_world_free(p.w);
}

static void run_until_rest(const plant *p) {
    int ticks = 0;
    do tw_pipes_update(p->pipes);
    while (tw_pipes_about(p->pipes)->solved && ++ticks < 100000);
    assert_int_equal(tw_pipes_about(p->pipes)->solved, 0);
}

static void a_closed_grid_levels_out_and_is_skipped_until_touched(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity grid[36], line[50], tank = BOX(&p, .capacity = 10 * FULL, .fluid = p.water, .amount = 10 * FULL);
    add_grid(&p, grid, 6, 6);
    add_grid(&p, line, 50, 1);
    join(&p, tank, grid[7]);
    for (int i = 0; i < 10; i++) fill(&p, line[i]);
    run_until_rest(&p);
    for (int i = 0; i < 36; i++) assert_true(abs(amount_in(&p, grid[i]) - 10 * FULL / 46) < UNIT / 100);
    for (int i = 0; i < 50; i++) assert_true(abs(amount_in(&p, line[i]) - FULL / 5) < UNIT / 100);

    empty(&p, line[49]);
    step(&p, 1);
    assert_int_equal(tw_pipes_about(p.pipes)->solved, 50);
    run_until_rest(&p);
    /* The half that is cut off rests, while the other is kept busy. */
    expect_ok(p.w, tw_pipes_unlink(p.pipes, line[19], line[20]));
    for (int tick = 0; tick < 10; tick++) {
        empty(&p, line[0]);
        step(&p, 1);
    }
    assert_int_equal(tw_pipes_about(p.pipes)->solved, 20);
    tw_world_free(p.w);
}

static void random_closed_networks_come_to_rest(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round << 32;
        plant p = new_plant();
        tw_entity boxes[24];
        int count = 2 + roll(&seed, LENGTH(boxes) - 1);
        for (int i = 0; i < count; i++) {
            int32_t capacity = roll(&seed, 3) ? FULL : (20 + roll(&seed, 500)) * UNIT;
            int32_t base = roll(&seed, 5) ? 0 : (roll(&seed, 3) - 1) * FULL, amount = roll(&seed, capacity);
            boxes[i] = BOX(&p, .capacity = capacity, .base = base, .amount = amount, .fluid = p.water);
            if (i) join(&p, boxes[i], boxes[roll(&seed, 2) ? i - 1 : roll(&seed, i)]);
        }
        for (int loops = roll(&seed, count); loops > 0; loops--) {
            int from = roll(&seed, count), to = roll(&seed, count);
            TW_PIPES_LINK(p.pipes, boxes[from], boxes[to], .one_way = !roll(&seed, 4));
        }
        run_until_rest(&p);
        tw_world_free(p.w);
    }
}

/* Built against the flow, so the search is a million deep. */
static void a_million_pipes_in_one_line(void **state) {
    (void)state;
    enum { COUNT = 1000000 };
    plant p = new_plant();
    tw_entity *line = malloc(COUNT * sizeof *line);
    expect_ok(p.w, tw_spawn_many(p.w, p.table, COUNT, TW_NO_LAYOUT, NULL, line));
    for (int i = 0; i < COUNT; i++) {
        TW_PIPES_ADD(p.pipes, line[i], .fluid = p.water, .amount = FULL / 2, .base = -1000 * i);
        if (i) tw_pipes_link(p.pipes, line[i - 1], line[i], NULL);
    }
    step(&p, 1);
    assert_int_equal(tw_pipes_about(p.pipes)->solved, COUNT);
    assert_int_equal(tw_pipes_held(p.pipes, p.water), (int64_t)COUNT * (FULL / 2));
    assert_in_range(tw_pipes_flow(p.pipes, line[0], line[1]), 665, 667); /* f = 0.4 * (1000 + f) */
    free(line);
    tw_world_free(p.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_carries_the_reference_flow),
        cmocka_unit_test(a_grid_is_symmetric_about_its_diagonal),
        cmocka_unit_test(pumps_share_a_scarce_supply_by_their_rates),
        cmocka_unit_test(a_pump_lifts_at_its_rate_while_it_is_on),
        cmocka_unit_test(a_one_way_link_passes_nothing_back),
        cmocka_unit_test(pumps_keep_a_ring_turning),
        cmocka_unit_test(a_closed_grid_levels_out_and_is_skipped_until_touched),
        cmocka_unit_test(random_closed_networks_come_to_rest),
        cmocka_unit_test(a_million_pipes_in_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
