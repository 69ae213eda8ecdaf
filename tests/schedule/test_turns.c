/* The order in which a table system's entities take their turns, and who takes none. */
#include "configurations.h"
#include "fixture.h"

#include <math.h>

enum { MOST = 16 };

typedef struct roll {
    const char *order;
    int32_t count, ids[MOST];
} roll;

static void call_roll(tw_batch *b) {
    roll *r = b->context;
    const int32_t *id = tw_read_i32(b, "id.v");
    tw_turns turns = tw_batch_turns(b, r->order);
    r->count = 0;
    for (tw_row i; (i = tw_next_turn(&turns)) != TW_NO_ROW;) r->ids[r->count++] = id[i];
}

static void define_roll(tw_world *w, roll *r, const char *reads) {
    TW_SYSTEM(w, .name = "roll", .run = call_roll, .kind = TW_TABLE_SYSTEM, .reads = reads, .context = r);
}

#define expect_roll(w, r, in_order, ...)                                                                               \
    do {                                                                                                               \
        const int32_t wanted[] = {__VA_ARGS__};                                                                        \
        (r)->order = in_order;                                                                                         \
        expect_ok(w, tw_step(w, 1));                                                                                   \
        assert_int_equal((r)->count, LENGTH(wanted));                                                                  \
        assert_memory_equal((r)->ids, wanted, sizeof wanted);                                                          \
    } while (0)

static tw_table define_six(tw_world *w) {
    const tw_table units = define_units(w);
    const int32_t hp[] = {5, -2, 5, 9, -2, 0};
    for (int32_t i = 0; i < LENGTH(hp); i++) set_value(w, spawn_one(w, units, i), "hp", hp[i]);
    return units;
}

static void ties_go_by_row_whether_rising_or_falling(tw_world *w) {
    roll r;
    define_six(w);
    define_roll(w, &r, "id hp");
    expect_roll(w, &r, "row", 0, 1, 2, 3, 4, 5);
    expect_roll(w, &r, "hp.v", 1, 4, 5, 0, 2, 3);
    expect_roll(w, &r, "-hp.v", 3, 0, 2, 5, 1, 4);
}

static void floats_and_enums_give_an_order(tw_world *w) {
    roll r;
    const tw_layout speed = tw_component(w, "speed", "v:f64"), rank = tw_component(w, "rank", "v:enum(low,mid,high)");
    const tw_table runners = TW_TABLE(w, .name = "runners", .components = "id speed rank");
    const double speeds[] = {0.0, NAN, -1.5, -0.0, INFINITY};
    const uint8_t ranks[] = {2, 0, 1, 0, 2};
    for (int32_t i = 0; i < LENGTH(speeds); i++) {
        const tw_entity runner = spawn_one(w, runners, i);
        expect_ok(w, tw_set(w, runner, speed, &speeds[i]));
        expect_ok(w, tw_set(w, runner, rank, &ranks[i]));
    }
    define_roll(w, &r, "id speed rank");
    expect_roll(w, &r, "speed.v", 2, 0, 3, 4, 1);
    expect_roll(w, &r, "-speed.v", 1, 4, 0, 3, 2);
    expect_roll(w, &r, "-rank.v", 0, 4, 2, 1, 3);
}

static void invert_then_call_roll(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] = -hp[i];
    call_roll(b);
}

static void a_field_counts_as_the_system_has_just_written_it(tw_world *w) {
    roll r;
    define_six(w);
    TW_SYSTEM(w, .name = "roll", .run = invert_then_call_roll, .kind = TW_TABLE_SYSTEM, .reads = "id", .writes = "hp",
              .context = &r);
    expect_roll(w, &r, "hp.v", 3, 0, 2, 5, 1, 4);
}

/* Each kills the one in the next row, and has a child. */
static void kill_and_bear(tw_batch *b) {
    roll *r = b->context;
    const int32_t *id = tw_read_i32(b, "id.v");
    const tw_entity *units = tw_entities(b);
    tw_turns turns = tw_batch_turns(b, r->order);
    r->count = 0;
    for (tw_row i; (i = tw_next_turn(&turns)) != TW_NO_ROW;) {
        r->ids[r->count++] = id[i];
        tw_batch_destroy(b, units[(i + 1) % b->count]);
        for (int child = 0; child < 100; child++) tw_batch_clone(b, units[i]);
    }
}

static void neither_the_killed_nor_the_newborn_take_a_turn(tw_world *w) {
    roll r;
    const tw_table units = define_six(w);
    TW_SYSTEM(w, .name = "roll", .run = kill_and_bear, .kind = TW_TABLE_SYSTEM, .reads = "id", .destroys = "units",
              .clones = "units", .context = &r);
    expect_roll(w, &r, "row", 0, 2, 4);
    assert_int_equal(tw_rows(w, units), 303);
}

static void kill_the_weak(tw_batch *b) {
    const int32_t *hp = tw_read_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++)
        if (hp[i] < 0) tw_batch_destroy(b, tw_entities(b)[i]);
}

static void expect_no_turn_for_those_killed_by(tw_world *w, tw_system_kind killer) {
    roll r;
    define_six(w);
    TW_SYSTEM(w, .name = "kill", .run = kill_the_weak, .kind = killer, .reads = "hp", .destroys = "units");
    define_roll(w, &r, "id");
    expect_roll(w, &r, "row", 0, 2, 3, 5);
}

static void those_that_a_row_system_killed_take_no_turn(tw_world *w) {
    expect_no_turn_for_those_killed_by(w, TW_ROW_SYSTEM);
}
static void those_that_a_table_system_killed_take_no_turn(tw_world *w) {
    expect_no_turn_for_those_killed_by(w, TW_TABLE_SYSTEM);
}

static void an_empty_table_has_no_turns(tw_world *w) {
    roll r = {.order = "shuffled"};
    define_units(w);
    define_roll(w, &r, "id");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(r.count, 0);
}

/* With 23 degrees of freedom, a fair shuffle passes 60 once in 25,000 seeds. */
static void every_order_of_four_is_as_likely(tw_world *w) {
    enum { EACH = 200, ORDERS = 24 };
    roll r = {.order = "shuffled"};
    int seen[256] = {0}, orders = 0;
    spawn_numbered(w, define_units(w), 4, NULL);
    define_roll(w, &r, "id");
    for (int tick = 0; tick < EACH * ORDERS; tick++) {
        expect_ok(w, tw_step(w, 1));
        assert_int_equal(1 << r.ids[0] | 1 << r.ids[1] | 1 << r.ids[2] | 1 << r.ids[3], 15);
        seen[r.ids[0] << 6 | r.ids[1] << 4 | r.ids[2] << 2 | r.ids[3]]++;
    }
    double chi2 = 0;
    for (int i = 0; i < LENGTH(seen); i++) {
        orders += seen[i] > 0;
        if (seen[i]) chi2 += (double)(seen[i] - EACH) * (seen[i] - EACH) / EACH;
    }
    assert_int_equal(orders, ORDERS);
    assert_true(chi2 < 60);
}

static void number_the_turns(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v"), taken = 0;
    tw_turns turns = tw_batch_turns(b, "shuffled");
    for (tw_row i; (i = tw_next_turn(&turns)) != TW_NO_ROW;) hp[i] = taken++;
    require(b, taken == b->count);
}

static void shuffle_many(tw_world *w, const void *context) {
    (void)context;
    spawn_numbered(w, define_units(with_components(w)), 3 * PAGE, NULL);
    TW_SYSTEM(w, .name = "number", .run = number_the_turns, .kind = TW_TABLE_SYSTEM, .writes = "hp");
    expect_ok(w, tw_step(w, 2));
}

static void a_shuffle_is_the_same_however_the_world_runs(void **state) {
    (void)state;
    expect_one_hash(shuffle_many, NULL);
}

static void bad_orders_fail_the_tick_and_give_no_turns(void **state) {
    (void)state;
    const struct {
        const char *order;
        tw_status status;
        const char *says;
    } cases[] = {{"random", TW_ERR_INVALID, "\"shuffled\""},
                 {NULL, TW_ERR_INVALID, "\"shuffled\""},
                 {"-", TW_ERR_INVALID, "\"-\""},
                 {"-row", TW_ERR_INVALID, "\"-row\""},
                 {"hp.v", TW_ERR_ACCESS, "hp.v"},
                 {"kit.pair", TW_ERR_INVALID, "one number"},
                 {"kit.owner", TW_ERR_INVALID, "one number"},
                 {"kit.steps", TW_ERR_INVALID, "one number"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = with_components(TW_WORLD(.seed = 1));
        roll r = {.order = cases[i].order};
        tw_component(w, "kit", "pair:i32[2] owner:entity steps:i32[]");
        spawn_one(w, TW_TABLE(w, .name = "units", .components = "id hp kit"), 1);
        define_roll(w, &r, "id kit");
        expect_error(w, tw_step(w, 1), cases[i].status, "roll", cases[i].says);
        assert_int_equal(r.count, 0);
        tw_world_free(w);
    }
}

static void a_row_system_has_no_turns(tw_world *w) {
    roll r = {.order = "row"};
    define_six(w);
    TW_SYSTEM(w, .name = "roll", .run = call_roll, .reads = "id", .context = &r);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "roll", "table system");
}

static void a_log_has_no_turns(tw_world *w) {
    roll r = {.order = "row"};
    emit_numbered(w, TW_TABLE(w, .name = "news", .components = "id", .policy = TW_APPEND), 3);
    TW_SYSTEM(w, .name = "roll", .run = call_roll, .kind = TW_TABLE_SYSTEM, .tables = "news", .reads = "id",
              .context = &r);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "roll", "recycle table");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(ties_go_by_row_whether_rising_or_falling),
        EVERY_MODE_TEST(floats_and_enums_give_an_order),
        EVERY_MODE_TEST(a_field_counts_as_the_system_has_just_written_it),
        EVERY_MODE_TEST(neither_the_killed_nor_the_newborn_take_a_turn),
        EVERY_MODE_TEST(those_that_a_row_system_killed_take_no_turn),
        EVERY_MODE_TEST(those_that_a_table_system_killed_take_no_turn),
        EVERY_MODE_TEST(an_empty_table_has_no_turns),
        WORLD_TEST(every_order_of_four_is_as_likely),
        cmocka_unit_test(a_shuffle_is_the_same_however_the_world_runs),
        cmocka_unit_test(bad_orders_fail_the_tick_and_give_no_turns),
        WORLD_TEST(a_row_system_has_no_turns),
        WORLD_TEST(a_log_has_no_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
