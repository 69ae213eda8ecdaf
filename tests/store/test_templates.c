/* Templates with bases, lists and children; replacing them; and templates from settings. */
#include "allocator.h"
#include "configurations.h"
#include "expect.h"

#include <stdio.h>

#define CHILDREN(...)                                                                                                  \
    .children = (const tw_template_child[]){__VA_ARGS__},                                                              \
    .child_count = LENGTH(((const tw_template_child[]){__VA_ARGS__}))
#define STRING(name, value)                                                                                            \
    { .key = (name), .kind = TW_SETTING_STRING, .string = (value) }

static void define_tables(tw_world *w, int64_t most_gems) {
    tw_component(w, "unit", "title:symbol health:i32=100");
    tw_component(w, "path", "steps:i16[] tint:f32[2]");
    tw_component(w, "shield", "left:i32=4 most:i32=4");
    tw_component(w, "held", "by:entity@destroy");
    TW_TABLE(w, .name = "units", .components = "unit", .optional = "path shield held");
    TW_TABLE(w, .name = "gems", .components = "held", .capacity = most_gems,
             .when_full = most_gems ? TW_REFUSE : TW_GROW);
}

/* A pyro has two imps in its own table, each with three gems. */
static void define_army(tw_world *w, int64_t most_gems) {
    define_tables(w, most_gems);
    TW_TEMPLATE(w, .name = "gem", .table = "gems");
    TW_TEMPLATE(w, .name = "mage", .table = "units",
                .values = "unit.health=60 shield.left=9 path.steps.2=8 path.steps.1=7");
    TW_TEMPLATE(w, .name = "imp", .base = "mage", .values = "shield=false", CHILDREN({"gem", "held.by", 3}));
    TW_TEMPLATE(w, .name = "Mad Pyro", .base = "mage", .values = "unit.title=\"The \"\"Mad\"\", Pyro\" shield.most=20",
                CHILDREN({"imp", "held.by", 2}));
}

static tw_status spawn(tw_world *w, const char *name, int64_t count, tw_entity *out) {
    return tw_spawn_from(w, tw_find_template(w, name), count, TW_NO_LAYOUT, NULL, out);
}

static int32_t number_of(tw_world *w, tw_entity entity, const char *field) {
    int32_t value = -1;
    expect_ok(w, tw_ref_get(tw_ref_to(w, field), entity, &value));
    return value;
}

static int64_t rows_of(tw_world *w, const char *table) { return tw_rows(w, tw_find_table(w, table)); }

static void values_come_from_the_nearest_base(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_entity pyros[2], imp;
    tw_symbol title;
    int16_t step;
    define_army(w, 0);
    expect_ok(w, spawn(w, "Mad Pyro", 2, pyros));
    expect_ok(w, spawn(w, "imp", 1, &imp));
    expect_ok(w, tw_ref_get(tw_ref_to(w, "unit.title"), pyros[1], &title));
    assert_string_equal(tw_symbol_text(w, title), "The \"Mad\", Pyro");
    assert_true(number_of(w, pyros[1], "shield.left") == 9 && number_of(w, pyros[1], "shield.most") == 20);
    assert_true(number_of(w, imp, "unit.health") == 60 && !tw_has(w, imp, tw_find_layout(w, "shield")));

    tw_ref steps = tw_ref_to(w, "path.steps");
    expect_ok(w, tw_ref_pop(steps, pyros[0], &step));
    assert_true(step == 8 && tw_ref_length(steps, pyros[0]) == 1 && tw_ref_length(steps, pyros[1]) == 2);

    assert_true(rows_of(w, "units") == 7 && rows_of(w, "gems") == 15);
    expect_ok(w, tw_destroy(w, pyros[1]));
    assert_true(rows_of(w, "units") == 4 && rows_of(w, "gems") == 9);
    tw_world_free(w);
}

static void summon(tw_batch *b) {
    int32_t *health = tw_write_i32(tw_batch_spawn_many(b, b->context, 2), "unit.health");
    health[0] = health[1] = 5;
}

static void add_summoning(tw_world *w, const char *name, tw_system_kind kind) {
    TW_SYSTEM(w, .name = "summon", .run = summon, .context = (void *)name, .kind = kind, .spawns = "units",
              .tables = kind == TW_ROW_SYSTEM ? "gems" : NULL);
}

static void summon_by_system(tw_world *w, const void *context) {
    (void)context;
    define_army(w, 0);
    add_summoning(w, "Mad Pyro", TW_TABLE_SYSTEM);
    expect_ok(w, tw_step(w, 3));
    assert_true(rows_of(w, "units") == 18 && rows_of(w, "gems") == 36);
}

static void a_system_spawns_what_the_host_does(void **state) {
    (void)state;
    expect_one_hash(summon_by_system, NULL);
    tw_world *w = tw_world_new(NULL), *twin = tw_world_new(NULL);
    summon_by_system(w, NULL);
    define_army(twin, 0);
    tw_layout health = TW_LAYOUT(twin, .fields = "unit.health");
    for (int tick = 0; tick < 3; tick++) {
        expect_ok(twin, tw_spawn_from(twin, tw_find_template(twin, "Mad Pyro"), 2, health, (int32_t[]){5, 5}, NULL));
        expect_ok(twin, tw_step(twin, 1));
    }
    assert_int_equal(tw_hash(w), tw_hash(twin));
    tw_world_free(w);
    tw_world_free(twin);
}

static void a_row_system_spawns_lists_but_no_children(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_entity mage;
    define_army(w, 0);
    add_summoning(w, "mage", TW_ROW_SYSTEM);
    expect_ok(w, spawn(w, "gem", 1, NULL));
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_copy_entities(w, tw_find_table(w, "units"), 1, 1, &mage));
    assert_int_equal(tw_ref_length(tw_ref_to(w, "path.steps"), mage), 2);
    TW_TEMPLATE(w, .name = "mage", .replace = true, CHILDREN({"gem", "held.by", 1}));
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "summon", "\"mage\", whose children need its handle");
    tw_world_free(w);
}

static void a_full_table_refuses_the_whole_family(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    define_army(w, 10);
    expect_error(w, spawn(w, "Mad Pyro", 2, NULL), TW_ERR_FULL, "gems");
    assert_true(rows_of(w, "units") == 0 && rows_of(w, "gems") == 0);
    add_summoning(w, "Mad Pyro", TW_TABLE_SYSTEM);
    expect_ok(w, tw_step(w, 1));
    assert_true(rows_of(w, "units") == 6 && rows_of(w, "gems") == 10);
    tw_world_free(w);
}

static void mistakes_are_refused_and_change_nothing(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"unit.title=\"Mad", "not closed"},         {"path.steps=1", "it is a list"},
        {"path.steps.2=1", "lacks element 1 of 2"}, {"path.steps.99999999999999999999=1", "at most 1000000"},
        {"path.tint.1=1", "lacks element 2 of 2"},  {"path.tint.3=1", "at most 2"},
        {"unit.health.1=1", "not a list"},          {"shield=false shield.left=1", "both given and taken away"}};
    tw_world *w = tw_world_new(NULL);
    tw_entity pyro;
    define_army(w, 0);
    for (int i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(TW_TEMPLATE(w, .name = "mage", .replace = true, .values = cases[i][0]).id, 0);
        assert_non_null(strstr(tw_error(w), cases[i][1]));
        tw_clear_error(w);
    }
    expect_refused(w, TW_TEMPLATE(w, .name = "mag", .replace = true), TW_ERR_NOT_FOUND, "did you mean \"mage\"");
    expect_refused(w, TW_TEMPLATE(w, .name = "mage", .replace = true, .table = "gems"), TW_ERR_INVALID,
                   "cannot change");
    expect_refused(w, TW_TEMPLATE(w, .name = "mage", .replace = true, .base = "imp"), TW_ERR_LIMIT, "bases go over");
    expect_refused(w, TW_TEMPLATE(w, .name = "gem", .replace = true, CHILDREN({"gem", "held.by", 1})), TW_ERR_LIMIT,
                   "children go over");
    expect_refused(w, TW_TEMPLATE(w, .name = "host", .table = "units", CHILDREN({"imp", "held.by", INT32_MAX})),
                   TW_ERR_LIMIT, "over 65536 entities");
    expect_refused(w, TW_TEMPLATE(w, .name = "host", .table = "units", CHILDREN({"imp", "unit.health", 1})),
                   TW_ERR_INVALID, "holds one entity");
    expect_ok(w, spawn(w, "Mad Pyro", 1, &pyro));
    assert_true(number_of(w, pyro, "unit.health") == 60 && rows_of(w, "gems") == 6);
    tw_world_free(w);
}

static void a_replacement_is_right_or_refused_in_history(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL), *again = tw_world_new(NULL);
    tw_entity before, after;
    tw_file *file;
    for (int i = 0; i < 2; i++) {
        define_army(i ? again : w, 0);
        add_summoning(i ? again : w, "imp", TW_TABLE_SYSTEM);
    }
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, TW_RECORD(w, .path = "templates.twr"));
    expect_ok(w, spawn(w, "Mad Pyro", 1, &before));
    expect_ok(w, tw_step(w, 2));
    expect_refused(w, TW_TEMPLATE(w, .name = "mage", .replace = true), TW_ERR_STATE, "\"mage\"", "recording");
    assert_true(TW_TEMPLATE(w, .name = "gem", .replace = true).id == 1 && tw_oldest_tick(w) == 0);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_file_open(w, "templates.twr", &file));
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);

    TW_TEMPLATE(w, .name = "mage", .replace = true, .values = "unit.health=80");
    expect_ok(w, tw_step(w, 2));
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_rollback(w, 1), TW_ERR_STATE, "the template \"mage\" was replaced at tick 2");
    expect_ok(w, tw_rollback(w, tw_oldest_tick(w)));
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(tw_hash(w), hash);

    expect_ok(w, TW_LOAD_STATE(w, .path = "templates.twr", .tick = TW_TICK_ZERO));
    expect_ok(w, spawn(w, "Mad Pyro", 1, &after));
    assert_true(number_of(w, after, "unit.health") == 80 && number_of(w, after, "shield.left") == 4);
    tw_world_free(w);
    tw_world_free(again);
    remove("templates.twr");
}

static void set_up(tw_world *w, tw_settings *s) {
    tw_settings *templates = tw_read_templates(s, "kinds");
    if (tw_settings_done(s) != TW_OK) return;
    define_tables(w, 0);
    tw_define_templates(w, templates);
}

static const tw_model model = TW_MODEL(.name = "army", .set_up = set_up);
static const tw_setting kinds[] = {STRING("kinds.Mad Pyro.base", "mage"),
                                   STRING("kinds.Mad Pyro.children.1.name", "ruby"),
                                   STRING("kinds.Mad Pyro.children.1.link", "held.by"),
                                   STRING("kinds.ruby.table", "gems"),
                                   STRING("kinds.mage.table", "units"),
                                   {.key = "kinds.mage.values.path.steps.1", .number = 3},
                                   {.key = "kinds.mage.values.unit.health", .number = 60},
                                   STRING("kinds.mage.base", "Mad Pyro")};

static void templates_come_from_settings(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL), *looped = tw_world_new(NULL);
    tw_entity pyro;
    expect_ok(w, TW_LOAD_MODEL(w, .model = &model, .settings = kinds, .count = 7));
    expect_ok(w, spawn(w, "Mad Pyro", 1, &pyro));
    assert_true(number_of(w, pyro, "unit.health") == 60 && rows_of(w, "gems") == 1);
    expect_ok(w, TW_RELOAD_MODEL(w, .model = &model, .settings = kinds, .count = 7));
    expect_error(w, TW_RELOAD_MODEL(w, .model = &model, .settings = kinds, .count = 6), TW_ERR_INVALID,
                 "kinds.mage.values is read only at set-up");
    expect_error(looped, TW_LOAD_MODEL(looped, .model = &model, .settings = kinds, .count = 8), TW_ERR_LIMIT,
                 "kinds.Mad Pyro", "lead back");
    tw_world_free(w);
    tw_world_free(looped);
}

static void memory_may_run_out_anywhere(void **state) {
    (void)state;
    for (int64_t at = 1, refusals = 1; refusals; at++) {
        test_allocator memory = {.refuse_at = at};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &memory);
        tw_status status = TW_LOAD_MODEL(w, .model = &model, .settings = kinds, .count = 7);
        if (status == TW_OK) {
            status = spawn(w, "Mad Pyro", 3, NULL);
            assert_int_equal(rows_of(w, "units") + rows_of(w, "gems"), status == TW_OK ? 6 : 0);
        }
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        tw_world_free(w);
        expect_all_freed(&memory);
        refusals = memory.refusals;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_come_from_the_nearest_base),
                                       cmocka_unit_test(a_system_spawns_what_the_host_does),
                                       cmocka_unit_test(a_row_system_spawns_lists_but_no_children),
                                       cmocka_unit_test(a_full_table_refuses_the_whole_family),
                                       cmocka_unit_test(mistakes_are_refused_and_change_nothing),
                                       cmocka_unit_test(a_replacement_is_right_or_refused_in_history),
                                       cmocka_unit_test(templates_come_from_settings),
                                       cmocka_unit_test(memory_may_run_out_anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
