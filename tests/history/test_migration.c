/* Saves outlive the schema. */
#include "past.h"

#include <stdio.h>

/* The file is refused with these words, and the world is as it was. */
#define expect_mismatch(w, call, ...)                                                                                  \
    do {                                                                                                               \
        uint64_t before = tw_hash(w);                                                                                  \
        expect_error(w, call, TW_ERR_MISMATCH, __VA_ARGS__);                                                           \
        assert_int_equal(tw_hash(w), before);                                                                          \
    } while (0)

/* A world whose one table, "units", has the component "c" of these fields and one row. */
static tw_world *with_fields(stage *s, const char *fields) {
    tw_world *w = new_world(s);
    tw_component(w, "c", fields);
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "units", .components = "c"), TW_NO_LAYOUT, NULL, NULL));
    return w;
}

static void save_fields(stage *s, const char *fields) {
    tw_world *w = with_fields(s, fields);
    expect_ok(w, tw_save(w, "old"));
    free_world(s, w);
}

static tw_status load_losing(tw_world *w, const char *loss) {
    return TW_LOAD_STATE(w, .path = "old", .allow_loss = loss);
}

/* Loads a row of the fields `from` into a world that has `to`, and compares it with a row of `wanted`. */
static void convert(stage *s, const char *from, const char *to, const char *wanted, const char *lost) {
    save_fields(s, from);
    tw_world *w = with_fields(s, to), *expected = with_fields(s, wanted);
    if (lost) expect_mismatch(w, tw_load(w, "old"), lost, "units");
    if (lost) expect_mismatch(w, load_losing(w, "c.other"), lost);
    expect_ok(w, load_losing(w, lost));
    if (tw_hash(w) != tw_hash(expected)) fail_msg("%s did not become %s", from, wanted);
    free_world(s, w);
    free_world(s, expected);
}

static void fields_match_by_name_and_new_ones_take_their_defaults(stage *s) {
    convert(s, "a:i32=1 b:f32=2", "new:u8[2]=9 b:f32 a:i32", "new:u8[2]=9 b:f32=2 a:i32=1", NULL);
    convert(s, "a:i32=1 b:f32=2", "b:f32", "b:f32=2", "c.a");
}

static void a_wider_type_converts(stage *s) {
    static const char *const cases[][3] = {
        {"i8", "i16", "-128"},        {"i16", "i64", "-32768"}, {"u8", "i16", "255"},    {"u32", "i64", "4294967295"},
        {"u32", "u64", "4294967295"}, {"i16", "f32", "-32768"}, {"f32", "f64", "0.375"}, {"i32", "f64", "2147483647"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        char from[64], to[64], wanted[64];
        snprintf(from, sizeof from, "v:%s[2]=%s", cases[i][0], cases[i][2]);
        snprintf(to, sizeof to, "v:%s[2]", cases[i][1]);
        snprintf(wanted, sizeof wanted, "v:%s[2]=%s", cases[i][1], cases[i][2]);
        convert(s, from, to, wanted, NULL);
    }
}

static void a_narrower_type_is_refused_unless_allowed_and_then_saturates(stage *s) {
    static const char *const cases[][3] = {
        {"v:i32=300", "v:i8", "v:i8=127"},
        {"v:i32=-300", "v:i8", "v:i8=-128"},
        {"v:i8=-1", "v:u64=5", "v:u64=0"},
        {"v:u64=18446744073709551615", "v:i64", "v:i64=9223372036854775807"},
        {"v:f64=1e30", "v:i64", "v:i64=9223372036854775807"},
        {"v:f64=1e30", "v:u64", "v:u64=18446744073709551615"},
        {"v:f32=-1e30", "v:i32", "v:i32=-2147483648"},
        {"v:i32=16777217", "v:f32", "v:f32=16777216"},
        {"v:f64=0.1", "v:f32", "v:f32=0.1"},
        {"v:i32[3]=4", "v:i32[2]", "v:i32[2]=4"},
        {"v:symbol=wolf", "v:i64=3", "v:i64=3"},
        {"v:u64=4503599627370496", "v:entity", "v:entity"},
    };
    for (int i = 0; i < LENGTH(cases); i++) convert(s, cases[i][0], cases[i][1], cases[i][2], "c.v");
}

static void nan_becomes_zero_and_a_longer_array_is_padded(stage *s) {
    tw_world *old = with_fields(s, "v:f32 list:i16[2]=3"), *w = with_fields(s, "v:i32=5 list:i32[3]=8");
    tw_table units = tw_find_table(w, "units");
    expect_ok(old, tw_write_rows(old, units, 0, 1, (const void *[]){&(float){NAN}, NULL}));
    expect_ok(old, tw_save(old, "old"));
    expect_ok(w, load_losing(w, "units:c.v"));
    expect_column(w, units, "c.v", 0);
    assert_memory_equal(column_copy(w, units, "c.list"), ((int32_t[]){3, 3, 8}), 3 * sizeof(int32_t));
}

static void save_number(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(int32_t)); }

static bool load_number(void *state, const void *bytes, size_t size) {
    memcpy(state, bytes, size);
    return true;
}

static int32_t *define_counter(tw_world *w, const char *name, int32_t value) {
    int32_t *state = tw_world_alloc(w, sizeof *state);
    *state = value;
    TW_MODULE(w, .name = name, .kind = "counter", .state = state, .save = save_number, .load = load_number);
    return state;
}

static void save_mobs(stage *s) {
    tw_world *w = new_world(s);
    tw_component(w, "hp", "v:i32=11");
    tw_component(w, "pos", "x:i32=1 h:i32=2");
    tw_resource(w, "clock", "t:i32=33");
    define_counter(w, "tally", 44);
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "mobs", .components = "hp pos"), TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_save(w, "old"));
}

static void everything_can_be_renamed(stage *s) {
    save_mobs(s);
    tw_world *w = new_world(s);
    tw_component(w, "health", "v:i32");
    tw_component(w, "place", "x:i32 y:i32");
    tw_resource(w, "time", "t:i32");
    const int32_t *score = define_counter(w, "score", 0);
    tw_table units = TW_TABLE(w, .name = "units", .components = "place health");
    expect_mismatch(
        w, TW_LOAD_STATE(w, .path = "old", .renames = "hp=health pos=place pos.h=place.y clock=time tally=score"),
        "mobs");
    expect_mismatch(w,
                    TW_LOAD_STATE(w, .path = "old", .renames = "mobs=units hp=health pos=place clock=time tally=score"),
                    "pos.h");
    expect_error(w, TW_LOAD_STATE(w, .path = "old", .renames = "mobs"), TW_ERR_INVALID, "mobs");
    expect_error(w, TW_LOAD_STATE(w, .path = "old", .renames = "mobs=unitz", .allow_loss = "*"), TW_ERR_NOT_FOUND,
                 "unitz", "\"units\"");
    expect_ok(w, TW_LOAD_STATE(w, .path = "old",
                               .renames = "mobs=units hp=health pos=place pos.h=place.y clock=time tally=score"));
    expect_column(w, units, "health.v", 11);
    expect_column(w, units, "place.x", 1);
    expect_column(w, units, "place.y", 2);
    expect_column(w, tw_find_table(w, "time"), "time.t", 33);
    assert_int_equal(*score, 44);
}

static void two_fields_can_swap_names_but_not_share_one(stage *s) {
    save_fields(s, "a:i32=1 b:i32=2");
    tw_world *w = with_fields(s, "a:i32 b:i32"), *swapped = with_fields(s, "a:i32=2 b:i32=1");
    assert_int_not_equal(TW_LOAD_STATE(w, .path = "old", .renames = "c.a=c.b"), TW_OK);
    assert_non_null(strstr(tw_error(w), "c.b"));
    expect_ok(w, TW_LOAD_STATE(w, .path = "old", .renames = "c.a=c.b c.b=c.a"));
    assert_int_equal(tw_hash(w), tw_hash(swapped));
}

static void each_thing_that_would_be_dropped_is_named(stage *s) {
    save_mobs(s);
    tw_world *w = new_world(s);
    tw_component(w, "pos", "x:i32");
    tw_table mobs = TW_TABLE(w, .name = "mobs", .components = "pos");
    expect_mismatch(w, load_losing(w, "pos.h clock tally"), "hp");
    expect_mismatch(w, load_losing(w, "hp clock tally other:pos.h"), "pos.h");
    expect_mismatch(w, load_losing(w, "hp pos.h tally"), "clock");
    expect_mismatch(w, load_losing(w, "hp pos.h clock"), "tally");
    expect_ok(w, load_losing(w, "hp mobs:pos.h clock tally"));
    expect_column(w, mobs, "pos.x", 1);
    tw_world *bare = new_world(s);
    expect_mismatch(bare, load_losing(bare, "clock tally"), "mobs");
    expect_ok(bare, load_losing(bare, "*"));
}

static void what_the_file_lacks_is_emptied_or_left(stage *s) {
    save_fields(s, "v:i32=1");
    tw_world *w = with_components(with_fields(s, "v:i32"));
    tw_table extra = TW_TABLE(w, .name = "extra", .components = "id");
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    tw_table fixed = TW_TABLE(w, .name = "fixed", .components = "id", .policy = TW_CONSTANT);
    tw_layout clock = tw_resource(w, "clock", "t:i32");
    const int32_t *tally = define_counter(w, "tally", 6);
    int64_t seen = 0;
    TW_SYSTEM(w, .name = "read", .run = count_rows, .tables = "log", .reads = "id", .context = &seen);
    tw_entity e = spawn_one(w, extra, 1);
    emit_numbered(w, log, 2);
    emit_numbered(w, fixed, 2);
    expect_ok(w, tw_set_resource(w, clock, &(int32_t){5}));
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_load(w, "old"));
    assert_false(tw_alive(w, e));
    assert_int_equal(tw_rows(w, extra) + tw_rows(w, log), 0);
    expect_column(w, fixed, "id.v", 0, 1);
    expect_column(w, tw_find_table(w, "clock"), "clock.t", 5);
    assert_int_equal(*tally, 6);
    emit_numbered(w, log, 1);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(seen, 3);
}

static tw_world *with_shields(stage *s, const char *required, const char *optional) {
    tw_world *w = with_components(new_world(s));
    TW_TABLE(w, .name = "units", .components = required, .optional = optional);
    return w;
}

static void a_component_may_become_optional_or_required(stage *s) {
    tw_world *a = with_shields(s, "id shield hungry", NULL), *b = with_shields(s, "id", "shield hungry hp");
    tw_table units = tw_find_table(a, "units");
    tw_entity e[2];
    spawn_numbered(a, units, 2, e);
    set_value(a, e[1], "shield", 3);
    expect_ok(a, tw_save(a, "old"));
    expect_ok(b, tw_load(b, "old"));
    assert_true(tw_has(b, e[0], layout_of(b, "shield")) && tw_has(b, e[0], layout_of(b, "hungry")));
    assert_false(tw_has(b, e[0], layout_of(b, "hp")));
    expect_column(b, units, "shield.v", 7, 3);

    attach_value(b, e[0], "shield", 4);
    expect_ok(b, tw_detach(b, e[1], layout_of(b, "shield")));
    expect_ok(b, tw_save(b, "old"));
    expect_ok(a, load_losing(a, "*"));
    expect_column(a, units, "shield.v", 4, 7);
}

static tw_world *with_tables(stage *s, const char *const *names) {
    tw_world *w = with_components(new_world(s));
    tw_component(w, "link", "to:entity[2]");
    for (; *names; names++) {
        if (strcmp(*names, "log") == 0) TW_TABLE(w, .name = "log", .components = "link", .policy = TW_APPEND);
        else if (strcmp(*names, "chief") == 0) tw_resource(w, "chief", "who:entity");
        else TW_TABLE(w, .name = *names, .components = "id", .optional = "link");
    }
    return w;
}

static void stored_handles_follow_their_tables(stage *s) {
    tw_world *old = with_tables(s, (const char *[]){"cats", "dogs", "gone", "log", "chief", NULL});
    tw_world *w = with_tables(s, (const char *[]){"chief", "new", "log", "dogs", "cats", NULL});
    tw_table dogs = tw_find_table(old, "dogs");
    tw_entity cat = spawn_one(old, tw_find_table(old, "cats"), 1), dead = spawn_one(old, dogs, 2);
    tw_entity dog = spawn_one(old, dogs, 3), gone = spawn_one(old, tw_find_table(old, "gone"), 4), links[2];
    tw_layout link = layout_of(old, "link");
    expect_ok(old, tw_destroy(old, dead));
    expect_ok(old, tw_attach(old, cat, link, (tw_entity[]){dog, TW_NULL}));
    expect_ok(old, tw_attach(old, dog, link, (tw_entity[]){dead, gone}));
    expect_ok(old, tw_emit(old, tw_find_table(old, "log"), link, (tw_entity[]){cat, dog}));
    expect_ok(old, tw_set_resource(old, layout_of(old, "chief"), &cat));
    expect_ok(old, tw_save(old, "old"));
    expect_ok(w, load_losing(w, "gone"));

    dogs = tw_find_table(w, "dogs");
    expect_ok(w, tw_get_resource(w, layout_of(w, "chief"), &cat));
    assert_int_equal(value_of(w, cat, "id"), 1);
    expect_ok(w, tw_get(w, cat, link, links));
    assert_int_equal(value_of(w, dog = links[0], "id"), 3);
    assert_true(tw_is_null(links[1]));
    expect_ok(w, tw_copy_out(w, tw_find_table(w, "log"), 0, 1, link, links));
    assert_true(tw_same(links[0], cat) && tw_same(links[1], dog));
    tw_entity heir = spawn_one(w, dogs, 5);
    spawn_one(w, tw_find_table(w, "new"), 6);
    assert_true(tw_table_of(heir).id == dogs.id && tw_slot_of(heir) == 0 && tw_generation_of(heir) == 2);
    expect_ok(w, tw_get(w, dog, link, links));
    assert_false(tw_alive(w, links[0]) || tw_alive(w, links[1]));
}

static void a_module_is_not_trusted_with_handles_whose_tables_moved(stage *s) {
    tw_world *old = with_tables(s, (const char *[]){"cats", "dogs", NULL});
    tw_world *w = with_tables(s, (const char *[]){"dogs", "cats", NULL});
    define_counter(old, "tally", 5);
    const int32_t *tally = define_counter(w, "tally", 0);
    expect_ok(old, tw_save(old, "old"));
    expect_mismatch(w, tw_load(w, "old"), "tally", "handles");
    expect_mismatch(w, load_losing(w, "*"), "tally", "migrate");
    expect_ok(w, load_losing(w, "tally"));
    assert_int_equal(*tally, 5);
}

static void save_handle(const void *state, tw_sink_fn *write, void *sink) { write(sink, state, sizeof(tw_entity)); }

static bool migrate_handle(const void *state, const void *bytes, size_t size, tw_migration *m) {
    (void)state;
    tw_entity pet;
    if (size != sizeof pet) return false;
    memcpy(&pet, bytes, size);
    pet = tw_migrate_handle(m, pet);
    tw_migration_write(m, &pet, sizeof pet);
    return true;
}

/* A module that holds the handle of a new dog, whose id is 9. */
static tw_entity *define_pet(tw_world *w, bool migrates) {
    tw_entity *pet = tw_world_alloc(w, sizeof *pet);
    *pet = spawn_one(w, tw_find_table(w, "dogs"), 9);
    TW_MODULE(w, .name = "pet", .kind = "pet", .state = pet, .save = save_handle, .load = load_number,
              .migrate = migrates ? migrate_handle : NULL);
    return pet;
}

static void a_module_migrates_its_handles(stage *s) {
    tw_world *old = with_tables(s, (const char *[]){"cats", "dogs", NULL});
    tw_world *w = with_tables(s, (const char *[]){"dogs", "cats", NULL});
    tw_world *catless = with_tables(s, (const char *[]){"dogs", NULL});
    *define_pet(old, true) = spawn_one(old, tw_find_table(old, "cats"), 1);
    const tw_entity *pet = define_pet(w, true), *no_pet = define_pet(catless, true);
    expect_ok(old, tw_save(old, "old"));
    expect_ok(w, tw_load(w, "old"));
    assert_int_equal(value_of(w, *pet, "id"), 1);
    expect_ok(catless, load_losing(catless, "*"));
    assert_true(tw_is_null(*no_pet));
}

static void what_the_file_lacks_keeps_no_handle(stage *s) {
    tw_world *old = with_tables(s, (const char *[]){"dogs", NULL});
    tw_world *w = with_tables(s, (const char *[]){"dogs", "chief", NULL});
    tw_world *unaware = with_tables(s, (const char *[]){"dogs", NULL});
    spawn_one(old, tw_find_table(old, "dogs"), 1);
    expect_ok(old, tw_save(old, "old"));
    tw_table fixed = TW_TABLE(w, .name = "fixed", .components = "link", .policy = TW_CONSTANT);
    tw_entity *pet = define_pet(w, true), chief = *pet, links[2] = {*pet, *pet};
    expect_ok(w, tw_set_resource(w, layout_of(w, "chief"), &chief));
    expect_ok(w, tw_emit(w, fixed, layout_of(w, "link"), links));
    expect_ok(w, tw_load(w, "old"));
    expect_ok(w, tw_get_resource(w, layout_of(w, "chief"), &chief));
    expect_ok(w, tw_copy_out(w, fixed, 0, 1, layout_of(w, "link"), links));
    assert_true(tw_is_null(*pet) && tw_is_null(chief) && tw_is_null(links[0]) && tw_is_null(links[1]));

    define_pet(unaware, false);
    expect_mismatch(unaware, load_losing(unaware, "*"), "lacks", "\"pet\"", "migrate");
}

typedef struct Badge {
    tw_entity owner;
    tw_layout link;
} Badge;

static void save_if_linked(const void *state, tw_sink_fn *write, void *sink) {
    const Badge *badge = state;
    write(sink, &(bool){tw_saving_has(sink, badge->owner, badge->link)}, 1);
}

static void a_save_callback_can_ask_for_a_component(stage *s) {
    tw_world *w = with_tables(s, (const char *[]){"dogs", NULL});
    Badge *badge = tw_world_alloc(w, sizeof *badge);
    tw_entity linked = spawn_one(w, tw_find_table(w, "dogs"), 1), plain = spawn_one(w, tw_find_table(w, "dogs"), 2);
    *badge = (Badge){linked, layout_of(w, "link")};
    TW_MODULE(w, .name = "badge", .kind = "badge", .state = badge, .save = save_if_linked, .load = load_number);
    expect_ok(w, tw_attach(w, linked, badge->link, NULL));
    uint64_t with = tw_hash(w);
    badge->owner = plain;
    assert_int_not_equal(tw_hash(w), with);
}

/* A world whose systems of these names read the log, and add the rows that they see to `seen`. */
static tw_world *with_readers(stage *s, const char *const *names, int64_t *seen) {
    tw_world *w = with_components(new_world(s));
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    for (; *names; names++)
        TW_SYSTEM(w, .name = *names, .run = count_rows, .tables = "log", .reads = "id", .context = seen++);
    return w;
}

static void a_reader_that_may_have_been_renamed_is_refused_until_that_is_settled(stage *s) {
    int64_t saved[2] = {0}, renamed[2] = {0}, more[3] = {0}, fewer[1] = {0};
    tw_world *old = with_readers(s, (const char *[]){"tally", "audit", NULL}, saved);
    emit_numbered(old, tw_find_table(old, "log"), 5);
    expect_ok(old, tw_step(old, 1));
    expect_ok(old, tw_save(old, "old"));

    tw_world *w = with_readers(s, (const char *[]){"book", "audit", NULL}, renamed);
    expect_mismatch(w, tw_load(w, "old"), "\"log\"", "tally=book");
    expect_mismatch(w, TW_LOAD_STATE(w, .path = "old", .renames = "tally=audit"), "both");
    expect_ok(w, load_losing(w, "tally"));
    expect_ok(w, tw_step(w, 1));
    assert_true(renamed[0] == 5 && renamed[1] == 0);

    w = with_readers(s, (const char *[]){"tally", "book", "audit", NULL}, more);
    expect_ok(w, tw_load(w, "old"));
    expect_ok(w, tw_step(w, 1));
    assert_true(more[0] == 0 && more[1] == 5 && more[2] == 0);

    w = with_readers(s, (const char *[]){"audit", NULL}, fewer);
    expect_ok(w, tw_load(w, "old"));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(fewer[0], 0);
}

static void a_renamed_reader_keeps_its_place_and_a_new_one_starts_at_the_oldest_row(stage *s) {
    tw_world *old = with_components(new_world(s)), *w = with_components(new_world(s));
    int64_t seen_before = 0, seen = 0, seen_by_new = 0;
    tw_table log = TW_TABLE(old, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_SYSTEM(old, .name = "read", .run = count_rows, .tables = "log", .reads = "id", .context = &seen_before);
    TW_SYSTEM(w, .name = "new", .run = count_rows, .tables = "log", .reads = "id", .context = &seen_by_new);
    TW_SYSTEM(w, .name = "scan", .run = count_rows, .tables = "log", .reads = "id", .context = &seen);
    emit_numbered(old, log, 5);
    expect_ok(old, tw_step(old, 1));
    emit_numbered(old, log, 2);
    expect_ok(old, tw_save(old, "old"));
    expect_ok(w, TW_LOAD_STATE(w, .path = "old", .renames = "read=scan"));
    expect_ok(w, tw_step(w, 1));
    assert_true(seen_before == 5 && seen == 2 && seen_by_new == 7);
}

/* Enough rows for many blocks of each column, so that threads share the work. */
static tw_world *with_many_rows(stage *s, int32_t threads, const char *fields, bool filled) {
    enum { ROWS = 300000 };
    static bool present[ROWS];
    static int32_t numbers[ROWS];
    static double reals[ROWS];
    tw_world *w = s->worlds[threads] = TW_WORLD(.threads = threads, .always_split = true);
    expect_ok(w, use_disk(w, &s->disk));
    tw_component(w, "a", fields);
    tw_component(w, "b", fields);
    tw_table units = TW_TABLE(w, .name = "units", .components = "a", .optional = "b");
    tw_table log = TW_TABLE(w, .name = "log", .components = "a", .policy = TW_APPEND);
    for (int32_t i = 0; i < ROWS; i++) {
        reals[i] = numbers[i] = (int32_t)tw_random_u32(1, (uint64_t)i, 0);
        present[i] = i / PAGE % 3 && numbers[i] % 2;
    }
    const void *values = tw_column_at(w, log, 0)->type == TW_I32 ? (void *)numbers : reals;
    const void *columns[] = {values, present, values};
    expect_ok(w, tw_add_rows(w, units, filled ? ROWS : 0, columns, NULL));
    expect_ok(w, tw_add_rows(w, log, filled ? ROWS : 0, columns, NULL));
    return w;
}

static void large_tables_are_saved_and_converted_by_several_threads(stage *s) {
    tw_world *old = with_many_rows(s, 4, "v:i32", true), *wanted = with_many_rows(s, 1, "v:f64", true);
    tw_world *same = with_many_rows(s, 2, "v:i32", false), *wider = with_many_rows(s, 3, "v:f64", false);
    expect_ok(old, tw_save(old, "old"));
    expect_ok(same, tw_load(same, "old"));
    expect_ok(wider, tw_load(wider, "old"));
    assert_int_equal(tw_hash(same), tw_hash(old));
    assert_int_equal(tw_hash(wider), tw_hash(wanted));
}

static void a_table_that_cannot_hold_the_rows_is_refused(stage *s) {
    tw_world *old = with_components(new_world(s));
    spawn_numbered(old, TW_TABLE(old, .name = "units", .components = "id"), 5, NULL);
    expect_ok(old, tw_save(old, "old"));
    const tw_table_desc changed[] = {
        {sizeof *changed, "units", "id", .capacity = 4, .when_full = TW_REFUSE},
        {sizeof *changed, "units", "id", .capacity = 4, .when_full = TW_EVICT, .evict_by = "id.v"},
        {sizeof *changed, "units", "id", .policy = TW_APPEND},
    };
    for (int i = 0; i < LENGTH(changed); i++) {
        tw_world *w = with_components(new_world(s));
        tw_define_table(w, &changed[i]);
        expect_mismatch(w, tw_load(w, "old"), "units");
    }
}

static void a_log_may_change_its_window_and_its_fields(stage *s) {
    enum { ROWS = PAGE / 2 + 1 };
    const int64_t windows[] = {0, 1, 3, 8};
    for (int i = 0; i < 16; i++) {
        tw_world *old = with_components(new_world(s)), *w = with_components(new_world(s));
        tw_table log = TW_TABLE(old, .name = "log", .components = "id", .policy = TW_APPEND, .keep = windows[i / 4]);
        TW_TABLE(w, .name = "log", .components = "shield id", .policy = TW_APPEND, .keep = windows[i % 4]);
        for (tw_world *running = old; tw_tick(w) < 15; running = tw_tick(old) < 5 ? old : w) {
            emit_numbered(running, log, ROWS);
            expect_ok(running, tw_step(running, 1));
            if (running == old) expect_ok(old, tw_save(old, "old"));
            if (running == old) expect_ok(w, tw_load(w, "old"));
            int64_t first = tw_table_about(w, log)->first_row;
            const int32_t *ids = column_copy(w, log, "id.v"), *shields = column_copy(w, log, "shield.v");
            for (int64_t row = first; row < tw_rows(w, log); row++)
                assert_true(ids[row - first] == row && shields[row - first] == 7);
        }
        if (i % 4) assert_int_equal(tw_table_about(w, log)->first_row, (15 - windows[i % 4]) * ROWS);
        free_world(s, old);
        free_world(s, w);
    }
}

static void symbols_and_notes_go_into_the_file(stage *s) {
    tw_world *old = with_fields(s, "v:symbol"), *w = with_fields(s, "v:symbol");
    tw_symbol word = tw_intern(old, "gr\xC3\xBC\xC3\x9F dich");
    expect_ok(old, tw_set(old, entity_at(old, tw_find_table(old, "units"), 0), layout_of(old, "c"), &word));
    expect_ok(old, tw_set_note(old, "gone", "soon"));
    expect_ok(old, tw_set_note(old, "level", "first"));
    expect_ok(old, tw_set_note(old, "level", "second"));
    expect_ok(old, tw_set_note(old, "gone", NULL));
    expect_ok(old, tw_save(old, "old"));
    expect_ok(w, tw_load(w, "old"));
    assert_string_equal(tw_symbol_text(w, word), tw_symbol_text(old, word));
    tw_file *file = open_file(w, "old");
    assert_string_equal(tw_note_key_at(tw_file_world(file), 0), "level");
    assert_null(tw_note_key_at(tw_file_world(file), 1));
    assert_string_equal(tw_note(tw_file_world(file), "level"), "second");
    tw_file_close(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(fields_match_by_name_and_new_ones_take_their_defaults),
        STAGE_TEST(a_wider_type_converts),
        STAGE_TEST(a_narrower_type_is_refused_unless_allowed_and_then_saturates),
        STAGE_TEST(nan_becomes_zero_and_a_longer_array_is_padded),
        STAGE_TEST(everything_can_be_renamed),
        STAGE_TEST(two_fields_can_swap_names_but_not_share_one),
        STAGE_TEST(each_thing_that_would_be_dropped_is_named),
        STAGE_TEST(what_the_file_lacks_is_emptied_or_left),
        STAGE_TEST(a_component_may_become_optional_or_required),
        STAGE_TEST(stored_handles_follow_their_tables),
        STAGE_TEST(a_module_is_not_trusted_with_handles_whose_tables_moved),
        STAGE_TEST(a_module_migrates_its_handles),
        STAGE_TEST(a_save_callback_can_ask_for_a_component),
        STAGE_TEST(what_the_file_lacks_keeps_no_handle),
        STAGE_TEST(a_reader_that_may_have_been_renamed_is_refused_until_that_is_settled),
        STAGE_TEST(a_renamed_reader_keeps_its_place_and_a_new_one_starts_at_the_oldest_row),
        STAGE_TEST(large_tables_are_saved_and_converted_by_several_threads),
        STAGE_TEST(a_table_that_cannot_hold_the_rows_is_refused),
        STAGE_TEST(a_log_may_change_its_window_and_its_fields),
        STAGE_TEST(symbols_and_notes_go_into_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
