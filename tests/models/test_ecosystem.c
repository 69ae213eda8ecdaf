/* The ecosystem keeps its rules and gives one hash. */
#include "configurations.h"
#include "fixture.h"
#include "meadow.h"

#include <stdlib.h>

static int by_bits(const void *a, const void *b) {
    uint64_t x = ((const tw_entity *)a)->bits, y = ((const tw_entity *)b)->bits;
    return (x > y) - (x < y);
}

static const void *column(tw_world *w, const char *table, const char *name) {
    return column_copy(w, tw_find_table(w, table), name);
}

static void expect_the_books_to_balance(tw_world *w, meadow m) {
    load_meadow(w, m);
    expect_ok(w, tw_step(w, 50));
    size_t born = (size_t)rows_of(w, "born"), dead = (size_t)rows_of(w, "dead"),
           living = (size_t)rows_of(w, "creatures");
    assert_true(dead > 3000);
    assert_int_equal(living + dead, born);
    tw_entity *ever = tw_world_alloc(w, 2 * born * sizeof *ever), *accounted = ever + born;
    memcpy(ever, column(w, "born", "birth.child"), born * sizeof *ever);
    memcpy(accounted, column(w, "dead", "death.creature"), dead * sizeof *ever);
    expect_ok(w, tw_copy_entities(w, tw_find_table(w, "creatures"), 0, (int64_t)living, accounted + dead));
    qsort(ever, born, sizeof *ever, by_bits);
    qsort(accounted, born, sizeof *ever, by_bits);
    assert_memory_equal(ever, accounted, born * sizeof *ever);

    const tw_entity *parent = column(w, "born", "birth.parent");
    for (size_t i = 0; i < born; i++) assert_int_equal(tw_is_null(parent[i]), i < 3000);
}

static void the_living_are_the_born_less_the_dead(void **state) {
    expect_the_books_to_balance(*state, MEADOW_OF(3000));
}

static void so_they_are_in_regions_and_no_food_is_eaten_twice(void **state) {
    tw_world *w = *state;
    expect_the_books_to_balance(w, SPLIT_MEADOW(3000, 9, 7));
    const size_t meals = (size_t)rows_of(w, "eaten");
    tw_entity *eaten =
        memcpy(tw_world_alloc(w, meals * sizeof *eaten), column(w, "eaten", "meal.food"), meals * sizeof *eaten);
    qsort(eaten, meals, sizeof *eaten, by_bits);
    for (size_t i = 1; i < meals; i++) assert_false(tw_same(eaten[i - 1], eaten[i]));
    const tw_table_info *food = tw_table_about(w, tw_find_table(w, "food"));
    assert_true(meals > 5000);
    assert_int_equal(food->destroyed, meals);
    assert_int_equal(food->spawned, food->rows + food->destroyed);
    assert_in_range(food->spawned, 3000 + 10000 - 9 * 7, 3000 + 10000);
}

static void each_tick_keeps_the_rules(void **state) {
    tw_world *w = *state;
    load_meadow(w, MEADOW_OF(1000));
    for (int64_t tick = 0, seen = 0; tick < 40; tick++) {
        expect_ok(w, tw_step(w, 1));
        const float *energy = column(w, "creatures", "energy.value"), *vx = column(w, "creatures", "vel.x");
        const float *vy = column(w, "creatures", "vel.y");
        const bool *hungry = column(w, "creatures", "hungry");
        for (int64_t i = 0; i < rows_of(w, "creatures"); i++) {
            assert_true(energy[i] > 0 && energy[i] < 10);
            assert_int_equal(hungry[i], energy[i] < 2);
            expect_near(sqrtf(vx[i] * vx[i] + vy[i] * vy[i]), 8, 1e-5);
        }
        const double *died = column(w, "dead", "time.seconds");
        const tw_symbol *cause = column(w, "dead", "death.cause");
        for (; seen < rows_of(w, "dead"); seen++) {
            double share = died[seen] * HZ - (double)tick;
            if (cause[seen].id == tw_symbol_of("split").id) expect_near(share, 1, 1e-9);
            else assert_true(cause[seen].id == tw_symbol_of("starved").id && share > -1e-9 && share < 1 + 1e-9);
        }
        assert_int_equal(((const int64_t *)column(w, "population", "census.food"))[tick], rows_of(w, "food"));
    }
}

static void a_slow_spawner_loses_no_fraction_and_drops_uniformly(void **state) {
    tw_world *w = *state;
    meadow empty = {.creatures = 1, .rate = 70, .value = 0, .burn = 1e9};
    load_meadow(w, empty);
    expect_ok(w, tw_step(w, 100 * HZ));
    assert_int_equal(rows_of(w, "food") + rows_of(w, "eaten"), 1 + 7000);
    const float *y = column(w, "food", "pos.y");
    double fifths[5] = {0};
    for (int64_t i = 0; i < rows_of(w, "food"); i++) fifths[(int)(y[i] / 2.001 * 5)]++;
    for (int i = 0; i < 5; i++) expect_near(fifths[i], 1400, 0.1);
}

static void memory_stays_flat(void **state) {
    tw_world *w = *state;
    load_meadow(w, MEADOW_OF(2000));
    expect_ok(w, tw_step(w, 1000));
    int64_t warm = tw_world_about(w)->bytes - tw_table_about(w, tw_find_table(w, "population"))->bytes;
    expect_ok(w, tw_step(w, 9000));
    expect_near((double)(tw_world_about(w)->bytes - tw_table_about(w, tw_find_table(w, "population"))->bytes),
                (double)warm, 0.05);
}

static void a_reload_takes_effect_and_is_rolled_back(void **state) {
    tw_world *w = *state;
    meadow harsh = MEADOW_OF(1000);
    load_meadow(w, harsh);
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, tw_step(w, 6));
    uint64_t undisturbed = tw_hash(w);
    expect_ok(w, tw_rollback(w, 3));
    harsh.burn = 1e6;
    give_meadow(tw_reload_model, w, harsh);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(rows_of(w, "creatures"), 0);
    expect_ok(w, tw_rollback(w, 3));
    expect_ok(w, tw_step(w, 3));
    assert_int_equal(tw_hash(w), undisturbed);
}

static void it_has_one_hash(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_meadow, &long_meadow), LONG_MEADOW_HASH);
    assert_int_equal(expect_one_hash(run_meadow, &large_meadow), LARGE_MEADOW_HASH);
    assert_int_equal(expect_one_hash(run_meadow, &split_meadow), SPLIT_MEADOW_HASH);
}

static int make_world(void **state) { return !(*state = TW_WORLD(.seed = 1, .hz = HZ)); }
static int free_world(void **state) {
    tw_world_free(*state);
    return 0;
}
#define MEADOW_TEST(test) cmocka_unit_test_setup_teardown(test, make_world, free_world)

int main(void) {
    const struct CMUnitTest tests[] = {MEADOW_TEST(the_living_are_the_born_less_the_dead),
                                       MEADOW_TEST(so_they_are_in_regions_and_no_food_is_eaten_twice),
                                       MEADOW_TEST(each_tick_keeps_the_rules),
                                       MEADOW_TEST(a_slow_spawner_loses_no_fraction_and_drops_uniformly),
                                       MEADOW_TEST(memory_stays_flat),
                                       MEADOW_TEST(a_reload_takes_effect_and_is_rolled_back),
                                       cmocka_unit_test(it_has_one_hash)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
