/* What a system declares: order, ownership, and the refusal of what is malformed or was never declared. */
#include "fixture.h"

static tw_world *new_world(void) {
    tw_world *w = with_components(tw_world_new(NULL));
    tw_component(w, "bid", "by:entity key:f32");
    tw_component(w, "unused", "v:i32");
    tw_resource(w, "clock", "now:i32");
    spawn_numbered(w, define_units(w), 3, NULL);
    TW_TABLE(w, .name = "lots", .components = "bid");
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_TABLE(w, .name = "rules", .components = "id", .policy = TW_CONSTANT);
    TW_OBSERVER(w, .name = "died", .table = "units", .event = TW_DIED);
    TW_MODULE(w, .name = "solver", .kind = "solver");
    expect_ok(w, tw_world_status(w));
    return w;
}

static void define(tw_world *w, const char *name, tw_system_desc desc) {
    desc.size = sizeof desc;
    if (!desc.name) desc.name = name;
    if (!desc.run) desc.run = idle;
    tw_define_system(w, &desc);
}

static void a_malformed_system_is_refused_with_its_cause(void **state) {
    static const struct {
        tw_system_desc desc;
        tw_status status;
        const char *word;
    } cases[] = {
        {{.reads = "hpp.v"}, TW_ERR_NOT_FOUND, "\"hp\""},
        {{.reads = "hp.w"}, TW_ERR_NOT_FOUND, "\"w\""},
        {{.reads = "id", .tables = "unit"}, TW_ERR_NOT_FOUND, "\"units\""},
        {{.reads = "id", .looks_up = "nowhere:hp"}, TW_ERR_NOT_FOUND, "nowhere"},
        {{.reads = "id", .with = "hungri"}, TW_ERR_NOT_FOUND, "hungry"},
        {{.reads = "id", .after = "nobody"}, TW_ERR_NOT_FOUND, "nobody"},
        {{.writes = "id", .takes_over = "nobody"}, TW_ERR_NOT_FOUND, "nobody"},
        {{.reads = "hp", .tables = "lots"}, TW_ERR_ABSENT, "lots"},
        {{.reads = "id", .after = "faulty"}, TW_ERR_INVALID, ""},
        {{.reads = "id", .every = -1}, TW_ERR_INVALID, "every"},
        {{.reads = "id", .every = 2, .phase = 2}, TW_ERR_INVALID, "phase"},
        {{.reads = "id", .kind = TW_COMMIT_POINT}, TW_ERR_INVALID, "kind"},
        {{.writes = "id", .tables = "log"}, TW_ERR_INVALID, "log"},
        {{.writes = "id", .tables = "rules"}, TW_ERR_INVALID, "rules"},
        {{.reads = "id", .adds = "log:id.v"}, TW_ERR_INVALID, "log"},
        {{.reads = "id", .adds = "bid.by"}, TW_ERR_INVALID, "bid.by"},
        {{.reads = "id", .claims = "hp"}, TW_ERR_INVALID, "hp"},
        {{.reads = "id", .emits = "units"}, TW_ERR_INVALID, "units"},
        {{.reads = "id", .emits = "rules"}, TW_ERR_INVALID, "rules"},
        {{.reads = "id", .emits = "died"}, TW_ERR_INVALID, "died"},
        {{.reads = "id", .spawns = "log"}, TW_ERR_INVALID, "log"},
        {{.reads = "id", .destroys = "log"}, TW_ERR_INVALID, "log"},
        {{.reads = "id", .with = "hungry", .kind = TW_TABLE_SYSTEM}, TW_ERR_INVALID, "with"},
        {{.writes = "hp", .kind = TW_INSPECTOR}, TW_ERR_INVALID, "inspector"},
        {{.writes = "hp", .looks_up = "hp"}, TW_ERR_OWNERSHIP, "hp.v"},
        {{.reads = "id", .writes = "clock"}, TW_ERR_OWNERSHIP, "clock"},
        {{.reads = "id", .writes = "solver"}, TW_ERR_OWNERSHIP, "solver"},
        {{.reads = "id", .writes = "lots:bid.key"}, TW_ERR_OWNERSHIP, "bid.key"},
    };
    (void)state;
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = new_world();
        define(w, "faulty", cases[i].desc);
        if (tw_build(w) != cases[i].status || !strstr(tw_error(w), cases[i].word) || !strstr(tw_error(w), "faulty"))
            fail_msg("case %d gave status %d: %s", i, (int)tw_world_status(w), tw_error(w));
        assert_int_equal(tw_step(w, 1), cases[i].status);
        tw_clear_error(w);
        expect_ok(w, tw_step(w, 1));
        assert_string_equal(tw_system_at(w, 0)->name, "commit");
        tw_world_free(w);
    }
}

static void a_system_needs_a_new_name_and_a_body(tw_world *w) {
    assert_int_equal(TW_SYSTEM(w, .name = "first", .run = idle, .kind = TW_TABLE_SYSTEM).id, 1);
    expect_refused(w, TW_SYSTEM(w, .name = "first", .run = idle), TW_ERR_INVALID, "first");
    expect_refused(w, tw_commit_point(w, "first"), TW_ERR_INVALID, "first");
    expect_refused(w, tw_commit_point(w, "commit"), TW_ERR_INVALID, "commit");
    expect_refused(w, TW_SYSTEM(w, .name = "second"), TW_ERR_INVALID, "second", "run");
    expect_refused(w, TW_SYSTEM(w, .run = idle), TW_ERR_INVALID, "name");
    expect_refused(w, tw_define_system(w, NULL), TW_ERR_INVALID, "system");
    expect_error(w, tw_step(w, -1), TW_ERR_INVALID, "-1");
    expect_ok(w, tw_step(w, 0));
    assert_int_equal(tw_tick(w), 0);
}

static void a_column_has_one_writer(void **state) {
    static const struct {
        tw_system_desc first, second;
        const char *contested; /* NULL if the pair is fine */
    } cases[] = {
        {{.writes = "hp.v"}, {.writes = "hp"}, "hp.v"},
        {{.writes = "hp.v"}, {.writes = "hp.v", .after = "first"}, "hp.v"},
        {{.writes = "hp.v", .with = "hungry"}, {.writes = "hp.v", .without = "hungry"}, "hp.v"},
        {{.writes = "hp.v", .every = 2}, {.writes = "hp.v", .every = 2, .phase = 1}, "hp.v"},
        {{.writes = "hp.v"}, {.writes = "units:hp.v", .kind = TW_TABLE_SYSTEM}, "hp.v"},
        {{.writes = "hungry"}, {.writes = "has(hungry)"}, "hungry"},
        {{.writes = "clock", .kind = TW_TABLE_SYSTEM}, {.writes = "clock.now", .kind = TW_TABLE_SYSTEM}, "clock.now"},
        {{.writes = "solver", .kind = TW_TABLE_SYSTEM}, {.writes = "solver", .kind = TW_TABLE_SYSTEM}, "solver"},
        {{.writes = "hp.v"}, {.writes = "hp.v", .takes_over = "first"}, NULL},
        {{.writes = "hp.v"}, {.reads = "id", .adds = "hp.v"}, NULL},
        {{.writes = "bid.by"}, {.writes = "bid.key"}, NULL},
        {{.writes = "shield.v"}, {.writes = "has(shield)"}, NULL},
        {{.writes = "hp.v", .tables = "units"}, {.writes = "hp.v", .tables = "walls"}, NULL},
    };
    (void)state;
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = new_world();
        TW_TABLE(w, .name = "walls", .components = "hp");
        define(w, "first", cases[i].first);
        define(w, "second", cases[i].second);
        if (!cases[i].contested) expect_ok(w, tw_step(w, 1));
        else expect_error(w, tw_build(w), TW_ERR_OWNERSHIP, "first", "second", cases[i].contested, "take over");
        tw_world_free(w);
    }
}

static void a_table_defined_later_is_checked_for_a_second_writer(tw_world *w) {
    define_units(w);
    TW_SYSTEM(w, .name = "a", .run = idle, .writes = "hp", .reads = "id");
    tw_component(w, "stone", NULL);
    TW_TABLE(w, .name = "walls", .components = "hp stone");
    TW_SYSTEM(w, .name = "b", .run = idle, .writes = "hp", .with = "stone");
    expect_ok(w, tw_step(w, 1));
    TW_TABLE(w, .name = "golems", .components = "id hp stone");
    expect_error(w, tw_step(w, 1), TW_ERR_OWNERSHIP, "golems", "hp.v");
}

/* Appends the digit that is its context, so that a value spells the order of its writers. */
static void append_digit(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] = hp[i] * 10 + *(const int *)b->context;
}

static void taking_over_fixes_the_order(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 2, NULL);
    TW_SYSTEM(w, .name = "c", .run = append_digit, .context = &(int){3}, .writes = "hp", .takes_over = "b");
    TW_SYSTEM(w, .name = "b", .run = append_digit, .context = &(int){2}, .writes = "hp", .takes_over = "a");
    TW_SYSTEM(w, .name = "a", .run = append_digit, .context = &(int){1}, .writes = "hp");
    expect_ok(w, tw_step(w, 2));
    expect_column(w, units, "hp.v", 123123, 123123);
    TW_SYSTEM(w, .name = "bystander", .run = idle, .reads = "hp");
    TW_SYSTEM(w, .name = "rival", .run = idle, .writes = "hp", .takes_over = "bystander");
    expect_error(w, tw_build(w), TW_ERR_OWNERSHIP, "rival", "hp.v");
}

static void after_moves_a_system_and_no_other(tw_world *w) {
    static const char *const order[] = {"b", "c", "a", "d", "commit"};
    define(w, "a", (tw_system_desc){.kind = TW_TABLE_SYSTEM, .after = "c"});
    for (const char *const *name = (const char *const[]){"b", "c", "d", NULL}; *name; name++)
        define(w, *name, (tw_system_desc){.kind = TW_TABLE_SYSTEM});
    for (int i = 0; i < LENGTH(order); i++) assert_string_equal(tw_system_at(w, i)->name, order[i]);
    define(w, "hen", (tw_system_desc){.kind = TW_TABLE_SYSTEM, .after = "egg"});
    define(w, "egg", (tw_system_desc){.kind = TW_TABLE_SYSTEM, .after = "a hen"});
    expect_error(w, tw_build(w), TW_ERR_INVALID, "hen", "egg");
}

typedef struct trespass {
    int which;
    bool defused; /* the batch was emptied, and the memory is zero */
} trespass;

static void commit_trespass(tw_batch *b) {
    trespass *self = b->context;
    tw_entity first = tw_entities(b)[0];
    const int32_t *lent = NULL;
    switch (self->which) {
    case 0: lent = tw_read_i32(b, "hp.v"); break;
    case 1: lent = tw_write_i32(b, "id.v"); break;
    case 2: lent = tw_lookup_i32(b, "id.v"); break;
    case 3: tw_read_f32(b, "id.v"); break;
    case 4: lent = tw_read_i32(b, "id.w"); break;
    case 5: tw_add_i32(b, "hp.v", first, 1); break;
    case 6: tw_batch_attach(b, "hungry", first, NULL); break;
    case 7: tw_claim(b, "bid", first, first, 0); break;
    case 8: lent = tw_write_i32(tw_batch_spawn_many(b, "units", 3), "id.v"); break;
    case 9: lent = tw_write_i32(tw_batch_emit_many(b, "log", 3), "id.v"); break;
    case 10: tw_batch_destroy(b, first); break;
    case 11: tw_batch_destroy_at(b, 1, &(tw_row){0}); break;
    case 12: tw_batch_rows(b, "lots"); break;
    case 13: tw_read_module(b, "solver", "solver"); break;
    case 14: lent = tw_read_i32(b, "clock.now"); break;
    case 15: lent = tw_read_i32(b, NULL); break;
    }
    self->defused = b->count == 0 && (!lent || (lent[0] == 0 && lent[2] == 0));
}

static void what_was_not_declared_fails_the_tick(void **state) {
    static const char *const words[] = {"hp.v",  "id.v", "id.v",  "f32",   "id.w", "hp.v",   "hungry",    "bid",
                                        "units", "log",  "units", "units", "lots", "solver", "clock.now", ""};
    (void)state;
    for (int i = 0; i < 2 * LENGTH(words); i++) {
        tw_world *w = new_world();
        trespass attempt = {.which = i / 2};
        TW_SYSTEM(w, .name = "intruder", .run = commit_trespass, .reads = "id.v", .context = &attempt,
                  .kind = i % 2 ? TW_TABLE_SYSTEM : TW_ROW_SYSTEM);
        expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "intruder", words[i / 2]);
        if (!attempt.defused) fail_msg("case %d left the batch live", i / 2);
        expect_column(w, tw_find_table(w, "units"), "id.v", 0, 1, 2);
        tw_world_free(w);
    }
}

static void an_inspector_changes_nothing(void **state) {
    static const int changes[] = {1, 5, 6, 7, 8, 9, 10, 11};
    (void)state;
    for (int i = 0; i < LENGTH(changes); i++) {
        tw_world *w = new_world();
        trespass attempt = {.which = changes[i]};
        TW_SYSTEM(w, .name = "audit", .run = commit_trespass, .kind = TW_INSPECTOR, .tables = "units",
                  .context = &attempt);
        expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "audit");
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_malformed_system_is_refused_with_its_cause),
        WORLD_TEST(a_system_needs_a_new_name_and_a_body),
        cmocka_unit_test(a_column_has_one_writer),
        WORLD_TEST(a_table_defined_later_is_checked_for_a_second_writer),
        EVERY_MODE_TEST(taking_over_fixes_the_order),
        WORLD_TEST(after_moves_a_system_and_no_other),
        cmocka_unit_test(what_was_not_declared_fails_the_tick),
        cmocka_unit_test(an_inspector_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
