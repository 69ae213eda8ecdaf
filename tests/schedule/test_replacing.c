/* Attachments that replace what an entity already has. */
#include "fixture.h"

enum { ROWS = 3 * PAGE };

/* Every row gives its id to the shield of the entity that is the context. */
static void bless(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) tw_batch_attach(b, "shield", *(tw_entity *)b->context, &id[i]);
}

static void renew(tw_batch *b) { tw_ref_attach_default(tw_batch_ref(b, "shield"), *(tw_entity *)b->context); }

static void the_last_attachment_replaces_and_a_plain_one_does_not(tw_world *w) {
    tw_entity e[ROWS];
    spawn_numbered(w, define_units(w), ROWS, e);
    for (int i = 0; i < 3; i++) attach_value(w, e[i], "shield", -1);
    TW_SYSTEM(w, .name = "keep", .run = bless, .context = &e[0], .reads = "id", .adds = "has(shield)");
    TW_SYSTEM(w, .name = "bless", .run = bless, .context = &e[1], .reads = "id", .adds = "replace(shield)");
    TW_SYSTEM(w, .name = "first", .run = bless, .context = &e[2], .reads = "id", .adds = "replace(shield)");
    TW_SYSTEM(w, .name = "later", .run = renew, .context = &e[2], .kind = TW_TABLE_SYSTEM, .adds = "replace(shield)");
    expect_ok(w, tw_keep_ticks(w, 2));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, e[0], "shield"), -1);
    assert_int_equal(value_of(w, e[1], "shield"), ROWS - 1);
    assert_int_equal(value_of(w, e[2], "shield"), 7);
    expect_ok(w, tw_rollback(w, 0));
    assert_int_equal(value_of(w, e[1], "shield"), -1);
}

static void observers_and_groups_see_the_new_value(tw_world *w) {
    tw_entity e[3];
    spawn_numbered(w, define_units(w), 3, e);
    attach_value(w, e[0], "shield", 50);
    tw_table changes = TW_OBSERVER(w, .name = "changes", .table = "units", .event = TW_CHANGED, .column = "shield.v",
                                   .copy = "shield", .keep = 9);
    tw_table comings = TW_OBSERVER(w, .name = "comings", .table = "units", .event = TW_CHANGED, .column = "shield");
    TW_GROUPS(w, .name = "by_shield", .table = "units", .by = "shield.v");
    TW_SYSTEM(w, .name = "bless", .run = bless, .context = e, .reads = "id", .adds = "replace(shield)");
    assert_int_equal(tw_groups_count(tw_find_groups(w, "by_shield"), 50), 1);
    expect_ok(w, tw_step(w, 2)); /* the second tick ends on the value that it started with */
    expect_column(w, changes, "shield.v", 2);
    assert_int_equal(tw_rows(w, comings), 0);
    assert_int_equal(tw_groups_count(tw_find_groups(w, "by_shield"), 2), 1);
}

static void spawn_shielded(tw_batch *b) {
    tw_batch *born = tw_batch_spawn(b, "units");
    *tw_write_i32(born, "shield.v") = 1;
    tw_batch_attach(b, "shield", *tw_entities(born), &(int32_t){9});
}

static void a_newborn_is_reached_too(tw_world *w) {
    tw_table units = define_units(w);
    TW_SYSTEM(w, .name = "spawn", .run = spawn_shielded, .kind = TW_TABLE_SYSTEM, .spawns = "units",
              .adds = "replace(shield)");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 9);
}

static void what_cannot_be_replaced_is_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"replace(shield.v)", "takes an optional component"},
                                           {"replace(units:hp)", "list it as optional"},
                                           {"replace(shield) has(shield)", "has() and replace()"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = with_components(tw_world_new(NULL));
        define_units(w);
        TW_SYSTEM(w, .name = "s", .run = idle, .tables = "units", .adds = cases[i][0]);
        assert_int_equal(tw_build(w), TW_ERR_INVALID);
        assert_non_null(strstr(tw_error(w), cases[i][1]));
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(the_last_attachment_replaces_and_a_plain_one_does_not),
        EVERY_MODE_TEST(observers_and_groups_see_the_new_value),
        WORLD_TEST(a_newborn_is_reached_too),
        cmocka_unit_test(what_cannot_be_replaced_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
