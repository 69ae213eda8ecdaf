/* The ecosystem settles where its energy balances. */
#include "meadow.h"

typedef struct means {
    double creatures, food, born, starved, eaten;
} means;

/* Over `ticks` ticks, after as many. */
static means settle(meadow m, int ticks) {
    tw_world *w = TW_WORLD(.seed = 1, .hz = HZ);
    load_meadow(w, m);
    expect_ok(w, tw_step(w, ticks));
    int64_t born = rows_of(w, "born"), dead = rows_of(w, "dead"), eaten = rows_of(w, "eaten");
    means mean = {0};
    for (int i = 0; i < ticks; i++) {
        expect_ok(w, tw_step(w, 1));
        mean.creatures += (double)rows_of(w, "creatures") / ticks;
        mean.food += (double)rows_of(w, "food") / ticks;
    }
    double seconds = (double)ticks / HZ;
    mean.born = (double)(rows_of(w, "born") - born) / seconds;
    mean.starved = (double)(rows_of(w, "dead") - dead) / seconds - mean.born / 2;
    mean.eaten = (double)(rows_of(w, "eaten") - eaten) / seconds;
    tw_world_free(w);
    return mean;
}

static void the_meadow_settles_at_its_five_figures(void **state) {
    means mean = settle(*(const meadow *)*state, 600);
    expect_near(mean.creatures, 101300, 0.02);
    expect_near(mean.food, 91900, 0.02);
    expect_near(mean.born, 148200, 0.02);
    expect_near(mean.starved, 74100, 0.02);
    expect_near(mean.eaten, 200000, 0.02);
}

static void other_settings_settle_where_energy_balances(void **state) {
    (void)state;
    const meadow meadows[] = {{5000, 4, 5, 10, 1, 1}, {5000, 2, 3, 10, 1, 1}, {5000, 2, 5, 5, 2, 3}};
    for (const meadow *m = meadows; m < meadows + LENGTH(meadows); m++) {
        means mean = settle(*m, 900);
        /* A starving creature overdraws half a tick, on average. */
        expect_near(mean.creatures, m->rate * m->creatures * m->value / m->burn + mean.starved / HZ / 2, 0.02);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_meadow_settles_at_its_five_figures, &MEADOW_OF(100000)),
        cmocka_unit_test_prestate(the_meadow_settles_at_its_five_figures, &SPLIT_MEADOW(100000, 4, 3)),
        cmocka_unit_test(other_settings_settle_where_energy_balances)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
