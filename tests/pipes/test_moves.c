/* Boxes whose entities come from other tables: many of them, in files, and in the levels. */
#include "plant.h"

#include <stdio.h>

enum { OWN = 1500, GUESTS = 200 };

/* A line in which guests from two tables lie between the table's own boxes. */
static void lay_line(const plant *p, const tw_table *others, tw_entity *line) {
    for (int i = 0; i < OWN + GUESTS; i++) {
        bool guest = i >= OWN - GUESTS && i % 2;
        expect_ok(p->w, tw_spawn(p->w, guest ? others[i / 2 % 2] : p->table, TW_NO_LAYOUT, NULL, &line[i]));
        expect_ok(p->w, tw_move(p->w, line[i], p->table));
        expect_ok(p->w, TW_PIPES_ADD(p->pipes, line[i], .fluid = p->water, .amount = i * 7919 % FULL));
        if (i) join(p, line[i - 1], line[i]);
    }
}

static void expect_levels(const plant *p) {
    for (int64_t row = 0; row < tw_rows(p->w, p->table); row++) {
        tw_entity entity;
        int32_t level;
        expect_ok(p->w, tw_copy_entities(p->w, p->table, row, 1, &entity));
        expect_ok(p->w, tw_get(p->w, entity, tw_find_layout(p->w, "level"), &level));
        assert_int_equal(level, amount_in(p, entity));
    }
}

static void check_batch(tw_batch *b) {
    const tw_pipes *pipes = tw_read_pipes(b, "pipes");
    int32_t levels[TW_MAX_BATCH];
    tw_pipes_read_levels(pipes, b, levels);
    for (int64_t i = 0; i < b->count; i++) require(b, levels[i] == tw_pipes_box(pipes, tw_entities(b)[i]).amount);
}

static void levels_of_part_of_a_table(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_layout hidden = tw_component(w, "hidden", NULL);
    plant p = {.w = w, .table = TW_TABLE(w, .name = "boxes", .optional = "hidden"), .water = tw_intern(w, "water")};
    p.pipes = TW_PIPES(w, .name = "pipes", .table = "boxes");
    TW_SYSTEM(w, .name = "all", .run = check_batch, .tables = "boxes", .reads = "pipes");
    TW_SYSTEM(w, .name = "some", .run = check_batch, .tables = "boxes", .without = "hidden", .reads = "pipes");
    for (int i = 0; i < 5000; i++) {
        tw_entity box = BOX(&p, .fluid = p.water, .amount = i);
        if (i < 256 || i == 3000) expect_ok(w, tw_attach(w, box, hidden, NULL));
        if (i % 1000 == 999) step(&p, 2);
    }
    tw_entity gone;
    expect_ok(w, tw_copy_entities(w, p.table, 600, 1, &gone));
    expect_ok(w, tw_destroy(w, gone));
    step(&p, 2);
    tw_world_free(w);
}

static void guests_flow_as_the_tables_own_do_and_levels_follow_the_rows(tw_world *w, tw_world *plain) {
    plant p = plant_in(w), q = plant_in(plain);
    tw_table others[] = {TW_TABLE(w, .name = "plans"), TW_TABLE(w, .name = "ruins")};
    static tw_entity line[OWN + GUESTS], plain_line[OWN + GUESTS];
    lay_line(&p, others, line);
    lay_line(&q, (tw_table[]){q.table, q.table}, plain_line);
    for (int tick = 0; tick < 12; tick++) {
        if (tick % 3 == 2) expect_ok(w, tw_move(w, line[100 * tick], others[0]));
        step(&p, 1);
        step(&q, 1);
        expect_levels(&p);
        for (int i = 0; i < OWN + GUESTS; i++) assert_int_equal(amount_in(&p, line[i]), amount_in(&q, plain_line[i]));
    }
}

static void a_load_follows_guests_into_tables_of_another_order(tw_world *w, tw_world *again) {
    plant p = plant_in(w);
    static tw_entity line[OWN + GUESTS];
    tw_table plans = TW_TABLE(w, .name = "plans"), ruins = TW_TABLE(w, .name = "ruins");
    lay_line(&p, (tw_table[]){plans, ruins}, line);
    step(&p, 2);
    expect_ok(w, tw_save(w, "pipes_moves.save"));
    TW_TABLE(again, .name = "ruins");
    TW_TABLE(again, .name = "plans");
    plant q = plant_in(again);
    expect_ok(again, tw_load(again, "pipes_moves.save"));
    assert_int_equal(remove("pipes_moves.save"), 0);
    step(&p, 3);
    step(&q, 3);
    for (int i = 0; i < OWN + GUESTS; i++) {
        uint64_t id = tw_find_table(again, tw_table_about(w, tw_table_of(line[i]))->name).id;
        assert_int_equal(amount_in(&q, (tw_entity){id << 52 | line[i].bits << 12 >> 12}), amount_in(&p, line[i]));
    }
}

#define IN_TWO_WORLDS(name, test)                                                                                      \
    static void name(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        tw_world *one = tw_world_new(NULL), *other = tw_world_new(NULL);                                               \
        test(one, other);                                                                                              \
        tw_world_free(one);                                                                                            \
        tw_world_free(other);                                                                                          \
    }
IN_TWO_WORLDS(guests_flow, guests_flow_as_the_tables_own_do_and_levels_follow_the_rows)
IN_TWO_WORLDS(guests_load, a_load_follows_guests_into_tables_of_another_order)

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(guests_flow), cmocka_unit_test(guests_load),
                                       cmocka_unit_test(levels_of_part_of_a_table)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
