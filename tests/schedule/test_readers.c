/* What lasts one tick must be produced before its readers, and `before` is the way to that. */
#include "fixture.h"

#define SYSTEM(called, ...)                                                                                            \
    { .size = sizeof(tw_system_desc), .name = (called), .run = idle, __VA_ARGS__ }
#define WHOLE(called, ...) SYSTEM(called, .kind = TW_TABLE_SYSTEM, __VA_ARGS__)
#define ADDER(...) WHOLE("adder", .adds = "hurt.v", __VA_ARGS__)
#define READER(called, ...) SYSTEM(called, .reads = "hurt.v", __VA_ARGS__)
#define PLAIN .every = 1

typedef struct plan {
    const char *refusal; /* NULL if it builds */
    tw_system_desc systems[5];
} plan;

static tw_world *world_with(const tw_system_desc *systems) {
    tw_world *w = with_components(tw_world_new(NULL));
    tw_component(w, "hurt", "v:i32@reset");
    tw_component(w, "pos", "x:f32@reset y:f32");
    tw_component(w, "bid", "by:entity key:f32");
    tw_component(w, "marks", "observed:i32@reset sorted:i32@reset evicted:i32@reset");
    tw_resource(w, "tally", "v:i32@reset");
    TW_TABLE(w, .name = "orcs", .components = "hp hurt bid pos marks", .sort_by = "marks.sorted", .sort_every = 1,
             .capacity = 9, .when_full = TW_EVICT, .evict_by = "marks.evicted");
    TW_TABLE(w, .name = "elves", .components = "hp hurt");
    TW_TABLE(w, .name = "mail", .components = "id", .policy = TW_SCRATCH);
    TW_TABLE(w, .name = "log", .components = "hurt", .policy = TW_APPEND);
    TW_OBSERVER(w, .name = "changes", .table = "orcs", .event = TW_CHANGED, .column = "marks.observed");
    TW_GRID(w, .name = "map", .table = "orcs");
    for (; systems->name; systems++) tw_define_system(w, systems);
    return w;
}

static void expect_plans(const plan *plans, int count) {
    for (int i = 0; i < count; i++) {
        tw_world *w = world_with(plans[i].systems);
        if (plans[i].refusal) expect_error(w, tw_build(w), TW_ERR_INVALID, plans[i].refusal);
        else expect_ok(w, tw_build(w));
        tw_world_free(w);
    }
}

static void output_after_the_last_reader_is_refused(void **state) {
    (void)state;
    const plan plans[] = {
        {"system \"adder\" adds to hurt.v of \"orcs\", which each tick resets, after its last reader, so that is lost; "
         "give \"adder\" before = \"b\"",
         {READER("a", PLAIN), READER("b", PLAIN), ADDER(PLAIN)}},
        {"before = \"a\"", {WHOLE("a", .looks_up = "hurt"), ADDER(PLAIN)}},
        {"before = \"a\"", {READER("a", PLAIN), ADDER(PLAIN), SYSTEM("check", .kind = TW_INSPECTOR)}},
        {"of \"elves\"", {READER("a", PLAIN), ADDER(PLAIN), READER("b", .tables = "orcs")}},
        {"\"b\" writes hurt.v", {READER("a", PLAIN), SYSTEM("b", .writes = "hurt")}},
        {"\"b\" writes pos.x", {WHOLE("a", .reads = "map"), SYSTEM("b", .writes = "pos")}},
        {"\"b\" adds to tally.v", {WHOLE("a", .reads = "tally"), WHOLE("b", .adds = "max(tally.v)")}},
        {"\"b\" claims bid of", {SYSTEM("a", .reads = "bid.key"), WHOLE("b", .claims = "bid")}},
        {"\"b\" emits to \"mail\"", {SYSTEM("a", .tables = "mail"), WHOLE("b", .emits = "mail")}},
        {"\"b\" emits to \"mail\"", {WHOLE("a", .looks_up = "mail:id"), WHOLE("b", .emits = "mail")}},
        {"\"b\" emits", {SYSTEM("a", .kind = TW_INSPECTOR, .tables = "mail"), WHOLE("b", .emits = "mail")}},
        {"its own output", {READER("a", .adds = "hurt")}},
        {"its own output", {SYSTEM("a", .tables = "mail", .emits = "mail")}},
    };
    expect_plans(plans, LENGTH(plans));
}

static void output_in_ticks_that_the_readers_skip_is_refused(void **state) {
    (void)state;
    const plan plans[] = {
        {"reader \"a\" skips, such as 1,", {ADDER(PLAIN), READER("a", .every = 2)}},
        {"such as 0,", {ADDER(.every = 2), READER("a", .every = 2, .phase = 1)}},
        {"such as 5,", {ADDER(.every = 4, .phase = 1), READER("a", .every = 6, .phase = 1)}},
        {"such as 3,", {ADDER(PLAIN), READER("a", .every = 2), READER("b", .every = 4, .phase = 1)}},
        {"such as 1,", {ADDER(PLAIN), READER("a", .every = INT64_MAX), READER("b", .every = INT64_MAX - 1)}},
        {"before = \"a\"", {READER("a", PLAIN), ADDER(PLAIN), READER("b", .every = 2)}},
        {"such as 1,", {WHOLE("a", .emits = "mail"), SYSTEM("b", .tables = "mail", .every = 3)}},
        {NULL, {ADDER(.every = 6, .phase = 5), READER("a", .every = 3, .phase = 2)}},
        {NULL,
         {ADDER(PLAIN), READER("a", .every = 2), READER("b", .every = 4, .phase = 1),
          READER("c", .every = 4, .phase = 3)}},
    };
    expect_plans(plans, LENGTH(plans));
}

static void output_that_the_host_or_something_later_reads_is_allowed(void **state) {
    (void)state;
    const plan plans[] = {
        {NULL, {WHOLE("a", .adds = "hurt tally", .claims = "bid", .emits = "mail")}},
        {NULL, {SYSTEM("check", .kind = TW_INSPECTOR), ADDER(PLAIN)}},
        {NULL, {READER("a", PLAIN), ADDER(PLAIN), READER("b", PLAIN)}},
        {NULL, {SYSTEM("a", .writes = "hurt"), ADDER(PLAIN)}},
        {NULL, {READER("a", .writes = "hurt")}},
        {NULL, {READER("a", .tables = "orcs"), WHOLE("b", .adds = "elves:hurt")}},
        {NULL, {SYSTEM("a", .reads = "hp marks"), WHOLE("b", .adds = "hp marks")}},
        {NULL, {READER("a", .tables = "log"), WHOLE("b", .emits = "log")}},
    };
    expect_plans(plans, LENGTH(plans));
}

static void take_hurt(tw_batch *b) { *tw_write_i32(b, "hp.v") -= *tw_read_i32(b, "hurt.v"); }
static void poison(tw_batch *b) { tw_add_i32(b, "hurt.v", *tw_entities(b), 5); }

static void before_gets_the_parts_to_their_reader(tw_world *w) {
    tw_component(w, "hurt", "v:i32@reset");
    tw_entity orc = spawn_one(w, TW_TABLE(w, .name = "orcs", .components = "id hp hurt"), 0);
    TW_SYSTEM(w, .name = "take", .run = take_hurt, .reads = "hurt", .writes = "hp");
    TW_SYSTEM(w, .name = "poison", .run = poison, .tables = "orcs", .adds = "hurt", .before = "take");
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(value_of(w, orc, "hp"), -10);
}

static void before_moves_only_the_system_that_says_it(void **state) {
    (void)state;
    const struct {
        const char *order;
        tw_system_desc systems[5];
    } cases[] = {
        {"adbc", {WHOLE("a", PLAIN), WHOLE("b", PLAIN), WHOLE("c", PLAIN), WHOLE("d", .before = "c b")}},
        {"cdab", {WHOLE("a", PLAIN), WHOLE("b", PLAIN), WHOLE("c", .before = "a"), WHOLE("d", .before = "a")}},
        {"dcab", {WHOLE("a", PLAIN), WHOLE("b", PLAIN), WHOLE("c", .before = "a"), WHOLE("d", .before = "c")}},
        {"bcda", {WHOLE("a", .after = "d"), WHOLE("b", PLAIN), WHOLE("c", .before = "a"), WHOLE("d", PLAIN)}},
        {"bdac", {WHOLE("a", PLAIN), WHOLE("b", PLAIN), WHOLE("c", PLAIN), WHOLE("d", .after = "b", .before = "a")}},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = world_with(cases[i].systems);
        char order[5] = {0};
        expect_ok(w, tw_build(w));
        for (int32_t at = 0; at < 4; at++) order[at] = tw_system_at(w, at)->name[0];
        assert_string_equal(order, cases[i].order);
        tw_world_free(w);
    }
}

/* Table systems may act through their context, so only an order that was asked for keeps them apart. */
static void before_keeps_table_systems_in_separate_waves(tw_world *w) {
    TW_SYSTEM(w, .name = "a", .run = idle, .kind = TW_TABLE_SYSTEM, .before = "b");
    TW_SYSTEM(w, .name = "b", .run = idle, .kind = TW_TABLE_SYSTEM);
    TW_SYSTEM(w, .name = "c", .run = idle, .kind = TW_TABLE_SYSTEM);
    assert_true(tw_system_at(w, 0)->wave == 0 && tw_system_at(w, 1)->wave == 1 && tw_system_at(w, 2)->wave == 1);
}

static void a_cycle_or_an_unknown_name_in_before_is_refused(tw_world *w) {
    const plan cycles[] = {{"cycle: \"a\" after \"a\"", {WHOLE("a", .before = "a")}},
                           {"cycle", {WHOLE("a", .before = "b"), WHOLE("b", .before = "a")}},
                           {"cycle", {WHOLE("a", PLAIN), WHOLE("b", .before = "a", .after = "a")}}};
    expect_plans(cycles, LENGTH(cycles));
    TW_SYSTEM(w, .name = "march", .run = idle, .kind = TW_TABLE_SYSTEM);
    TW_SYSTEM(w, .name = "rest", .run = idle, .kind = TW_TABLE_SYSTEM, .before = "marsh");
    expect_error(w, tw_build(w), TW_ERR_NOT_FOUND, "\"rest\" runs before \"marsh\"", "march");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_after_the_last_reader_is_refused),
        cmocka_unit_test(output_in_ticks_that_the_readers_skip_is_refused),
        cmocka_unit_test(output_that_the_host_or_something_later_reads_is_allowed),
        EVERY_MODE_TEST(before_gets_the_parts_to_their_reader),
        cmocka_unit_test(before_moves_only_the_system_that_says_it),
        WORLD_TEST(before_keeps_table_systems_in_separate_waves),
        WORLD_TEST(a_cycle_or_an_unknown_name_in_before_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
