/* Refs inside callbacks: what each declaration allows, and that they agree with arrays. */
#include "fixture.h"

enum { UNITS = 3 * PAGE };

typedef struct cast {
    tw_entity first, last, gone;
} cast;

static cast define_cast(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, UNITS + 1, NULL);
    cast c = {entity_at(w, units, 0), entity_at(w, units, UNITS - 1), entity_at(w, units, UNITS)};
    expect_ok(w, tw_destroy(w, c.gone));
    attach_value(w, c.last, "shield", 40);
    return c;
}

static void look_at_others(tw_batch *b) {
    const cast *c = b->context;
    tw_ref id = tw_batch_ref(b, "id"), shield = tw_batch_ref(b, "units:shield.v"), both = tw_batch_ref(b, "shield id");
    int32_t value, pair[2], many[3] = {0};
    for (int round = 0; round < 2; round++) { /* the second is inline */
        require(b, tw_ref_get(id, c->last, &value) == TW_OK && value == UNITS - 1);
        require(b, tw_ref_get(shield, c->last, &value) == TW_OK && value == 40);
        require(b, tw_ref_get(both, c->last, &pair) == TW_OK && pair[0] == 40 && pair[1] == UNITS - 1);
        require(b, tw_ref_get(shield, c->first, &value) == TW_ERR_ABSENT && !tw_ref_has(shield, c->first));
        require(b, tw_ref_get(id, c->gone, &value) == TW_ERR_STALE && tw_ref_get(id, TW_NULL, &value) == TW_ERR_NULL);
    }
    require(b, id.state->tables[b->table.id].readable && !id.state->tables[b->table.id].writable);
    bool found[3];
    const tw_entity asked[] = {c->last, c->gone, c->first};
    require(b, tw_ref_get_many(id, 3, asked, many, found) == TW_OK);
    require(b, found[0] && !found[1] && found[2] && many[0] == UNITS - 1);
}

static void what_is_looked_up_is_read_in_any_entity(tw_world *w) {
    cast c = define_cast(w);
    TW_SYSTEM(w, .name = "look", .run = look_at_others, .tables = "units", .looks_up = "id shield", .context = &c);
    TW_SYSTEM(w, .name = "inspect", .run = look_at_others, .tables = "units", .kind = TW_INSPECTOR, .context = &c);
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, TW_QUERY(w, .run = look_at_others, .tables = "units", .context = &c));
}

/* Each way of writing is seen by the other, whichever was asked for first. */
static void mix_with_arrays(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    tw_ref hp = tw_batch_ref(b, "hp");
    int32_t value = 1;
    for (int64_t i = 0; i < b->count; i++) tw_ref_set(hp, entities[i], &value);
    const int32_t *read = tw_read_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        tw_ref_set(hp, entities[i], &(int32_t){read[i] + 10});
        require(b, read[i] == 11);
    }
    int32_t *written = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        written[i] += 100;
        require(b, tw_ref_get(hp, entities[i], &value) == TW_OK && value == 111);
        tw_ref_set(hp, entities[i], &(int32_t){value + 1000});
    }
}

static void expect_agreement(tw_world *w, tw_system_kind kind, int hungry_every) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, UNITS, NULL);
    for (int i = 0; hungry_every && i < UNITS; i += hungry_every)
        expect_ok(w, tw_attach(w, entity_at(w, units, i), layout_of(w, "hungry"), NULL));
    TW_SYSTEM(w, .name = "mix", .run = mix_with_arrays, .kind = kind, .writes = "hp",
              .with = hungry_every ? "hungry" : NULL);
    expect_ok(w, tw_step(w, 1));
    const int32_t *hp = column_copy(w, units, "hp.v");
    for (int i = 0; i < UNITS; i++) assert_int_equal(hp[i], !hungry_every || i % hungry_every == 0 ? 1111 : 0);
}
static void refs_agree_with_whole_columns(tw_world *w) { expect_agreement(w, TW_TABLE_SYSTEM, 0); }
static void refs_agree_with_a_batch(tw_world *w) { expect_agreement(w, TW_ROW_SYSTEM, 0); }
static void refs_agree_with_packed_rows(tw_world *w) { expect_agreement(w, TW_ROW_SYSTEM, 2); }
static void refs_agree_with_listed_rows(tw_world *w) { expect_agreement(w, TW_ROW_SYSTEM, 97); }

static void mix_presence(tw_batch *b) {
    const tw_entity *e = tw_entities(b);
    tw_ref shield = tw_batch_ref(b, "shield");
    int32_t value;
    for (int i = 0; i < 2; i++) tw_ref_attach(shield, e[i], &(int32_t){20 + i});
    bool *has = tw_write_bool(b, "has(shield)");
    int32_t *values = tw_write_i32(b, "shield.v");
    require(b, has[0] && has[1] && values[1] == 21);
    tw_ref_detach(shield, e[1]);
    require(b, !has[1] && values[1] == 7);
    has[2] = true, values[2] = 22, has[0] = false;
    require(b, tw_ref_get(shield, e[2], &value) == TW_OK && value == 22);
    tw_ref_attach_default(shield, e[0]);
    require(b, has[0] && values[0] == 7);
    tw_ref_attach(shield, e[3], &(int32_t){23});
}

static void refs_agree_with_presence_columns(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 5, NULL);
    TW_SYSTEM(w, .name = "mix", .run = mix_presence, .kind = TW_TABLE_SYSTEM, .writes = "shield has(shield)");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "shield.v", 7, 7, 22, 23, 7);
    assert_memory_equal(column_copy(w, units, "has(shield)"), ((bool[]){1, 0, 1, 1, 0}), 5);
}

static void attach_through_adds(tw_batch *b) {
    const cast *c = b->context;
    tw_ref shield = tw_batch_ref(b, "shield");
    require(b, tw_ref_attach(shield, c->first, &(int32_t){9}) == TW_OK && !tw_ref_has(shield, c->first));
    require(b, tw_ref_detach(shield, c->last) == TW_OK && tw_ref_has(shield, c->last));
    require(b, tw_ref_attach_default(shield, c->gone) == TW_OK && tw_ref_detach(shield, TW_NULL) == TW_OK);
    tw_ref_attach(shield, tw_entities(tw_batch_spawn(b, "units"))[0], &(int32_t){5});
}

static void attachments_under_adds_wait_for_the_fold(tw_world *w) {
    cast c = define_cast(w);
    TW_SYSTEM(w, .name = "arm", .run = attach_through_adds, .kind = TW_TABLE_SYSTEM, .adds = "has(shield)",
              .looks_up = "has(shield)", .spawns = "units", .context = &c);
    expect_ok(w, tw_step(w, 1));
    tw_table units = tw_find_table(w, "units");
    assert_int_equal(value_of(w, c.first, "shield"), 9);
    assert_int_equal(value_of(w, entity_at(w, units, UNITS), "shield"), 5);
    assert_false(tw_has(w, c.last, layout_of(w, "shield")));
    assert_int_equal(tw_table_about(w, units)->dropped_adds, 1);
}

static void set_around_a_spawn(tw_batch *b) {
    const cast *c = b->context;
    tw_ref hp = tw_batch_ref(b, "hp");
    tw_ref_set(hp, c->first, &(int32_t){1});
    tw_batch_spawn_many(b, "units", 20 * UNITS);
    require(b, !hp.state->tables[b->table.id].readable);
    tw_ref_set(hp, c->last, &(int32_t){2});
    require(b, hp.state->tables[b->table.id].writable);
}

static void a_ref_outlasts_a_spawn_that_moves_the_records(tw_world *w) {
    cast c = define_cast(w);
    TW_SYSTEM(w, .name = "set", .run = set_around_a_spawn, .kind = TW_TABLE_SYSTEM, .writes = "hp", .spawns = "units",
              .context = &c);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(value_of(w, c.last, "hp"), 2);
}

static void set_twice(tw_batch *b) {
    const cast *c = b->context;
    tw_ref hp = tw_batch_ref(b, "hp");
    tw_ref_set(hp, c->first, &(int32_t){0});
    tw_ref_set(hp, c->last, &(int32_t){3});
}

static void an_observer_hears_of_a_changed_cell(tw_world *w) {
    cast c = define_cast(w);
    tw_table log = TW_OBSERVER(w, .name = "hurt", .table = "units", .event = TW_CHANGED, .column = "hp.v", .copy = "id",
                               .keep = 9);
    TW_SYSTEM(w, .name = "set", .run = set_twice, .kind = TW_TABLE_SYSTEM, .writes = "hp", .context = &c);
    expect_ok(w, tw_step(w, 2));
    expect_column(w, log, "id.v", UNITS - 1);
}

typedef struct misuse {
    cast cast;
    int which;
} misuse;

static void misuse_a_ref(tw_batch *b) {
    const misuse *m = b->context;
    int32_t value = 0;
    switch (m->which) {
    case 0: tw_ref_get(tw_batch_ref(b, "hq"), m->cast.first, &value); break;
    case 1: tw_ref_get(tw_batch_ref(b, "shield"), m->cast.first, &value); break;
    case 2: tw_ref_get(tw_batch_ref(b, "hp"), m->cast.last, &value); break;
    case 3: tw_ref_set(tw_batch_ref(b, "hp"), m->cast.last, &value); break;
    case 4: tw_ref_set(tw_batch_ref(b, "id"), m->cast.first, &value); break;
    case 5: tw_ref_get(tw_batch_ref(b, "id"), m->cast.first, &(int64_t){0}); break;
    case 6: tw_ref_set(tw_batch_ref(b, "hp"), m->cast.gone, &value); break;
    case 7: tw_ref_attach_default(tw_batch_ref(b, "hungry"), m->cast.first); break;
    case 8: tw_ref_detach(tw_batch_ref(b, "hp"), m->cast.first); break;
    default: tw_ref_push(tw_batch_ref(b, "hp"), m->cast.first, &value);
    }
}

static void a_misuse_fails_the_tick_by_name(tw_world *w) {
    static const char *const words[][2] = {{"\"hq\"", "\"hp\""},
                                           {"reads shield", "looks_up"},
                                           {"reads hp", "not in its batch"},
                                           {"changes hp", "not in its batch"},
                                           {"changes id", "writes"},
                                           {"\"id\"", "8 bytes"},
                                           {"changes hp", "gone"},
                                           {"has(hungry)", "adds or writes"},
                                           {"detaches \"hp\"", "optional"},
                                           {"\"hp\"", "list"}};
    misuse m = {define_cast(w), 0};
    tw_snapshot *start = NULL;
    TW_SYSTEM(w, .name = "wrong", .run = misuse_a_ref, .writes = "hp", .looks_up = "id", .context = &m);
    expect_ok(w, tw_snapshot_take(w, &start));
    for (; m.which < LENGTH(words); m.which++) {
        expect_error(w, tw_step(w, 1), m.which == 6 ? TW_ERR_STALE : TW_ERR_ACCESS, "\"wrong\"", words[m.which][0],
                     words[m.which][1]);
        expect_ok(w, tw_restore(w, start));
    }
    expect_error(w, TW_QUERY(w, .run = set_twice, .context = &m.cast), TW_ERR_ACCESS, "hp", "may only read");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(what_is_looked_up_is_read_in_any_entity),
        EVERY_MODE_TEST(refs_agree_with_whole_columns),
        EVERY_MODE_TEST(refs_agree_with_a_batch),
        EVERY_MODE_TEST(refs_agree_with_packed_rows),
        EVERY_MODE_TEST(refs_agree_with_listed_rows),
        EVERY_MODE_TEST(refs_agree_with_presence_columns),
        EVERY_MODE_TEST(attachments_under_adds_wait_for_the_fold),
        EVERY_MODE_TEST(a_ref_outlasts_a_spawn_that_moves_the_records),
        EVERY_MODE_TEST(an_observer_hears_of_a_changed_cell),
        EVERY_MODE_TEST(a_misuse_fails_the_tick_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
