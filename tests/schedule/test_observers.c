/* Logs of births, deaths and changes, which the engine fills. */
#include "fixture.h"

static void turn_over(tw_batch *b) {
    tw_write_i32(b, "hp.v")[0] = 40;
    tw_batch_destroy(b, tw_entities(b)[0]);
    *tw_write_i32(tw_batch_spawn(b, "units"), "id.v") = 100 + (int32_t)b->tick;
}

static void births_and_deaths_are_logged_whoever_causes_them(tw_world *w) {
    tw_table units = define_units(w);
    tw_table born = TW_OBSERVER(w, .name = "born", .table = "units", .event = TW_SPAWNED, .copy = "id", .keep = 9);
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED, .copy = "id hp", .keep = 9);
    tw_entity e[3];
    int64_t births_seen = 0;
    spawn_numbered(w, units, 3, e);
    expect_ok(w, tw_destroy(w, e[1]));
    TW_SYSTEM(w, .name = "turn_over", .run = turn_over, .writes = "hp", .spawns = "units", .destroys = "units");
    TW_SYSTEM(w, .name = "count", .run = count_rows, .tables = "born", .context = &births_seen);
    expect_ok(w, tw_step(w, 2));
    expect_column(w, born, "id.v", 0, 1, 2, 100, 101);
    expect_column(w, died, "id.v", 1, 0, 100);
    expect_column(w, died, "hp.v", 0, 40, 40);
    assert_memory_equal(column_copy(w, born, "event.entity"), e, sizeof e);
    assert_memory_equal(column_copy(w, died, "event.entity"), ((tw_entity[]){e[1], e[0]}), 2 * sizeof *e);
    assert_int_equal(births_seen, 4);
    assert_int_equal(tw_table_about(w, born)->observes.id, units.id);
}

enum { ROWS = 2 * PAGE + 77, STEP = 1000 };

/* Writes every row, but changes only each STEPth. */
static void mark_some(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] = id[i] % STEP == 0;
}

static void add_to_two(tw_batch *b) {
    const tw_entity *units = tw_lookup_entities(b, "units");
    if (b->tick == 0)
        tw_add_many_i32(b, "hp.v", 4, (tw_entity[]){units[9], units[5], units[9], units[3]}, (int32_t[]){1, 0, 1, 4});
}

static void a_change_is_logged_in_row_order_when_its_system_ends(tw_world *w) {
    tw_table units = define_units(w);
    tw_table changed = TW_OBSERVER(w, .name = "changed", .table = "units", .event = TW_CHANGED, .column = "hp.v",
                                   .copy = "id hp", .keep = 9);
    int64_t seen = 0;
    spawn_numbered(w, units, ROWS, NULL);
    TW_SYSTEM(w, .name = "mark", .run = mark_some, .reads = "id", .writes = "hp");
    TW_SYSTEM(w, .name = "count", .run = count_rows, .tables = "changed", .context = &seen);
    TW_SYSTEM(w, .name = "add", .run = add_to_two, .kind = TW_TABLE_SYSTEM, .adds = "hp.v");
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 5);
    expect_ok(w, tw_step(w, 2));
    set_value(w, entity_at(w, units, 7), "hp", 0);
    set_value(w, entity_at(w, units, 8), "hp", 6);
    expect_column(w, changed, "id.v", 0, 1000, 2000, 3000, 4000, 3, 9, 3, 9, 8);
    expect_column(w, changed, "hp.v", 1, 1, 1, 1, 1, 4, 2, 0, 0, 6);
}

static void swap_shields(tw_batch *b) {
    bool *has = tw_write_bool(b, "has(shield)");
    has[0] = false;
    has[2] = true;
}

static void wear_shields(tw_batch *b) {
    int32_t *shield = tw_write_i32(b, "shield.v");
    for (int64_t i = 0; i < b->count; i++) shield[i] = shield[i] > 5 ? 5 : shield[i];
}

static void an_optional_component_is_observed_coming_going_and_changing(tw_world *w) {
    tw_table units = define_units(w);
    tw_table moved = TW_OBSERVER(w, .name = "moved", .table = "units", .event = TW_CHANGED, .column = "shield",
                                 .copy = "id", .keep = 9);
    tw_table worn = TW_OBSERVER(w, .name = "worn", .table = "units", .event = TW_CHANGED, .column = "shield.v",
                                .copy = "id", .keep = 9);
    tw_entity e[4];
    spawn_numbered(w, units, 4, e);
    for (int i = 0; i < 2; i++) expect_ok(w, tw_attach(w, e[i], layout_of(w, "shield"), NULL));
    expect_ok(w, tw_attach(w, e[1], layout_of(w, "shield"), NULL));
    expect_ok(w, tw_detach(w, e[3], layout_of(w, "shield")));
    TW_SYSTEM(w, .name = "swap", .run = swap_shields, .writes = "has(shield)");
    TW_SYSTEM(w, .name = "wear", .run = wear_shields, .writes = "shield.v");
    expect_ok(w, tw_step(w, 2));
    expect_column(w, moved, "id.v", 0, 1, 0, 2);
    expect_column(w, worn, "id.v", 1, 2);
}

static void a_malformed_observer_is_refused(tw_world *w) {
    define_units(w);
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    expect_refused(w, TW_OBSERVER(w, .name = "o", .table = "unit", .event = TW_DIED), TW_ERR_NOT_FOUND, "units");
    expect_refused(w, TW_OBSERVER(w, .name = "o", .table = "log", .event = TW_DIED), TW_ERR_INVALID, "recycle");
    tw_component(w, "spare", NULL);
    expect_refused(w, TW_OBSERVER(w, .name = "o", .table = "units"), TW_ERR_INVALID, "event");
    expect_refused(w, TW_OBSERVER(w, .name = "o", .table = "units", .event = TW_CHANGED), TW_ERR_INVALID, "column");
    expect_refused(w, TW_OBSERVER(w, .name = "o", .table = "units", .event = TW_DIED, .copy = "spare"), TW_ERR_ABSENT,
                   "spare");
    tw_table died = TW_OBSERVER(w, .name = "o", .table = "units", .event = TW_DIED);
    expect_error(w, tw_emit(w, died, TW_NO_LAYOUT, NULL), TW_ERR_INVALID, "observer");
}

static void expect_flags(tw_world *w, tw_table log, const char *name, const char *wanted) {
    const bool *flags = column_copy(w, log, name);
    assert_int_equal(tw_rows(w, log), strlen(wanted));
    for (size_t i = 0; wanted[i]; i++) assert_int_equal(flags[i], wanted[i] == 'y');
}

static void an_optional_component_is_copied_as_it_goes(tw_world *w) {
    tw_table units = define_units(w);
    tw_table shields = TW_OBSERVER(w, .name = "shields", .table = "units", .event = TW_CHANGED, .column = "shield",
                                   .copy = "shield id", .stamp = true);
    tw_table died = TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED, .copy = "hungry id shield");
    tw_entity e[3];
    spawn_numbered(w, units, 3, e);
    attach_value(w, e[0], "shield", 20);
    attach_value(w, e[1], "shield", 30);
    set_value(w, e[0], "shield", 21);
    expect_ok(w, tw_detach(w, e[0], layout_of(w, "shield")));
    expect_ok(w, tw_attach(w, e[2], layout_of(w, "hungry"), NULL));
    expect_ok(w, tw_destroy_many(w, 3, e));
    expect_column(w, shields, "shield.v", 20, 30, 21);
    expect_flags(w, shields, "has_shield.value", "yyn");
    expect_column(w, died, "shield.v", 7, 30, 7);
    expect_flags(w, died, "has_shield.value", "nyn");
    expect_flags(w, died, "has_hungry.value", "nny");
}

/* Each takes 1 from every shield, and detaches those whose id is a multiple of STEP. */
static void wear_by_arrays(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    int32_t *shield = tw_write_i32(b, "shield.v");
    bool *has = tw_write_bool(b, "has(shield)");
    for (int64_t i = 0; i < b->count; i++) {
        shield[i] -= has[i];
        has[i] &= id[i] % STEP != 0;
    }
}

static void wear_by_ref(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    int32_t *shield = tw_write_i32(b, "shield.v");
    tw_ref ref = tw_batch_ref(b, "shield");
    for (int64_t i = 0; i < b->count; i++) {
        if (!tw_ref_has(ref, tw_entities(b)[i])) continue;
        shield[i]--;
        if (id[i] % STEP == 0) tw_ref_detach(ref, tw_entities(b)[i]);
    }
}

static void the_copy_has_what_the_detaching_system_last_wrote(tw_world *unused) {
    for (int way = 0; way < 4; way++) {
        const tw_world_info *like = tw_world_about(unused);
        tw_world *w =
            with_components(TW_WORLD(.checked = like->checked, .threads = like->threads, .always_split = true));
        tw_table units = define_units(w);
        spawn_numbered(w, units, ROWS, NULL);
        for (int32_t row = 0; row < ROWS; row += row < PAGE ? 1 : 4)
            attach_value(w, entity_at(w, units, row), "shield", row);
        tw_table gone =
            TW_OBSERVER(w, .name = "gone", .table = "units", .event = TW_CHANGED, .column = "shield", .copy = "shield");
        TW_SYSTEM(w, .name = "wear", .run = way % 2 ? wear_by_ref : wear_by_arrays,
                  .kind = way / 2 ? TW_TABLE_SYSTEM : TW_ROW_SYSTEM, .reads = "id", .writes = "shield has(shield)");
        expect_ok(w, tw_step(w, 1));
        expect_column(w, gone, "shield.v", -1, 999, 1999, 2999, 3999);
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(births_and_deaths_are_logged_whoever_causes_them),
        EVERY_MODE_TEST(a_change_is_logged_in_row_order_when_its_system_ends),
        EVERY_MODE_TEST(an_optional_component_is_observed_coming_going_and_changing),
        WORLD_TEST(an_optional_component_is_copied_as_it_goes),
        EVERY_MODE_TEST(the_copy_has_what_the_detaching_system_last_wrote),
        WORLD_TEST(a_malformed_observer_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
