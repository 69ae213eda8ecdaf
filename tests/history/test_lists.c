/* Lists in saves and recordings. */
#include "past.h"

static tw_world *with_bags(stage *s, const char *fields) {
    tw_world *w = new_world(s);
    tw_component(w, "bag", fields);
    TW_TABLE(w, .name = "units", .optional = "bag");
    expect_ok(w, tw_world_status(w));
    return w;
}

static tw_entity spawn_with_bag(tw_world *w) {
    tw_entity unit;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "units"), TW_NO_LAYOUT, NULL, &unit));
    expect_ok(w, tw_attach(w, unit, layout_of(w, "bag"), NULL));
    return unit;
}

#define expect_list(w, field, entity, T, ...)                                                                          \
    do {                                                                                                               \
        const T wanted[] = {__VA_ARGS__};                                                                              \
        T held[LENGTH(wanted)];                                                                                        \
        assert_int_equal(tw_ref_length(tw_ref_to(w, field), entity), LENGTH(wanted));                                  \
        expect_ok(w, tw_ref_elements(tw_ref_to(w, field), entity, 0, LENGTH(wanted), held));                           \
        assert_memory_equal(held, wanted, sizeof wanted);                                                              \
    } while (0)

static void any_rows_of_many_lists_are_read_and_loaded(stage *s) {
    enum { ROWS = 2 * LARGE + 10 };
    static int64_t offsets[ROWS + 1], got_offsets[ROWS + 1];
    static int32_t elements[3 * ROWS], got[3 * ROWS];
    static bool present[ROWS];
    for (int i = 0; i < ROWS; i++) offsets[i + 1] = offsets[i] + ((present[i] = i % 7) ? i % 4 : 0);
    for (int i = 0; i < LENGTH(elements); i++) elements[i] = i;
    tw_world *w = with_bags(s, "items:i32[]"), *again = with_bags(s, "items:i32[]");
    tw_table units = tw_find_table(w, "units");
    expect_ok(w, tw_add_rows(w, units, ROWS, (const void *[]){present, &(tw_lists){offsets, elements}}, NULL));
    expect_ok(w, tw_save(w, "save"));
    expect_ok(again, tw_load(again, "save"));
    assert_int_equal(tw_hash(again), tw_hash(w));

    tw_file *file = open_file(w, "save");
    assert_true(tw_column_at(tw_file_world(file), units, 1)->list);
    const int64_t ranges[][2] = {{0, ROWS}, {5, 0}, {LARGE - 3, 9}, {LARGE + 1, LARGE + 9}};
    for (int i = 0; i < LENGTH(ranges); i++) {
        int64_t first = ranges[i][0], count = ranges[i][1];
        expect_ok(w, tw_file_read_lists(file, 0, units, 1, first, count, got_offsets, NULL));
        for (int64_t k = 0; k <= count; k++) assert_int_equal(got_offsets[k], offsets[first + k] - offsets[first]);
        expect_ok(w, tw_file_read_lists(file, 0, units, 1, first, count, got_offsets, got));
        assert_memory_equal(got, elements + offsets[first], (size_t)got_offsets[count] * sizeof *got);
    }
    expect_error(w, tw_file_read(file, 0, units, 1, 0, 1, got), TW_ERR_INVALID, "bag.items", "read it as lists");
    expect_error(w, tw_file_read_lists(file, 0, units, 0, 0, 1, got_offsets, got), TW_ERR_INVALID, "no list");
    expect_error(w, tw_file_read_lists(file, 0, units, 1, ROWS, 1, got_offsets, got), TW_ERR_INVALID, "rows");
    tw_file_close(file);
}

static void elements_widen_and_narrow_as_numbers_do(stage *s) {
    tw_world *w = with_bags(s, "items:i16[]"), *wide = with_bags(s, "items:f64[]"),
             *narrow = with_bags(s, "items:u8[]");
    tw_entity unit = spawn_with_bag(w);
    expect_ok(w, tw_ref_assign(tw_ref_to(w, "bag.items"), unit, 3, ((const int16_t[]){-4, 5, 600})));
    expect_ok(w, tw_save(w, "save"));
    expect_ok(wide, tw_load(wide, "save"));
    expect_list(wide, "bag.items", unit, double, -4, 5, 600);
    expect_error(narrow, tw_load(narrow, "save"), TW_ERR_MISMATCH, "units:bag.items", "i16", "u8");
    expect_ok(narrow, TW_LOAD_STATE(narrow, .path = "save", .allow_loss = "bag.items"));
    expect_list(narrow, "bag.items", unit, uint8_t, 0, 5, 255);
}

static void a_field_or_array_becomes_a_list_and_the_way_back_is_a_loss(stage *s) {
    tw_world *plain = with_bags(s, "one:i16=3 two:i16[2]=9"), *lists = with_bags(s, "one:i32[] two:i16[] new:u8[]");
    tw_entity unit = spawn_with_bag(plain);
    int16_t got[3];
    expect_ok(plain, tw_save(plain, "save"));
    expect_ok(lists, tw_load(lists, "save"));
    expect_list(lists, "bag.one", unit, int32_t, 3);
    expect_list(lists, "bag.two", unit, int16_t, 9, 9);
    assert_int_equal(tw_ref_length(tw_ref_to(lists, "bag.new"), unit), 0);
    expect_ok(lists, tw_ref_insert(tw_ref_to(lists, "bag.one"), unit, 0, &(int32_t){1}));
    expect_ok(lists, tw_ref_assign(tw_ref_to(lists, "bag.two"), unit, 1, &(int16_t){2}));
    expect_ok(lists, tw_save(lists, "save"));
    expect_error(plain, TW_LOAD_STATE(plain, .path = "save", .allow_loss = "bag.one bag.new"), TW_ERR_MISMATCH,
                 "units:bag.two", "is a list");
    expect_ok(plain, TW_LOAD_STATE(plain, .path = "save", .allow_loss = "bag"));
    expect_ok(plain, tw_get(plain, unit, layout_of(plain, "bag"), got));
    assert_memory_equal(got, ((int16_t[]){1, 2, 9}), sizeof got);
}

static void handles_in_lists_follow_their_tables_and_symbols_keep_their_texts(stage *s) {
    tw_world *w = with_bags(s, "mates:entity[] words:symbol[]"), *other = new_world(s);
    tw_entity unit = spawn_with_bag(w), ghost, earlier;
    tw_symbol word = tw_intern(w, "hello");
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "ghosts"), TW_NO_LAYOUT, NULL, &ghost));
    expect_ok(w, tw_ref_assign(tw_ref_to(w, "bag.mates"), unit, 2, ((const tw_entity[]){ghost, unit})));
    expect_ok(w, tw_ref_push(tw_ref_to(w, "bag.words"), unit, &word));
    expect_ok(w, tw_save(w, "save"));

    tw_resource(other, "queue", "who:entity[] turns:i32[]");
    tw_component(other, "bag", "mates:entity[] words:symbol[]");
    tw_table units = TW_TABLE(other, .name = "units", .optional = "bag");
    earlier = spawn_with_bag(other);
    expect_ok(other, tw_ref_push(tw_ref_to(other, "queue.who"), TW_NULL, &earlier));
    expect_ok(other, tw_ref_push(tw_ref_to(other, "queue.turns"), TW_NULL, &(int32_t){4}));
    expect_ok(other, TW_LOAD_STATE(other, .path = "save", .allow_loss = "ghosts"));
    unit = entity_at(other, units, 0);
    expect_list(other, "bag.mates", unit, tw_entity, {0}, unit);
    expect_list(other, "bag.words", unit, tw_symbol, word);
    assert_string_equal(tw_symbol_text(other, word), "hello");
    expect_list(other, "queue.who", TW_NULL, tw_entity, {0});
    expect_list(other, "queue.turns", TW_NULL, int32_t, 4);
}

static void a_recorded_push_costs_one_element(stage *s) {
    enum { PUSHES = 3000 };
    tw_world *w = with_bags(s, "items:u64[]"), *again = with_bags(s, "items:u64[]");
    tw_entity unit = spawn_with_bag(w);
    tw_ref items = tw_ref_to(w, "bag.items");
    expect_ok(w, TW_RECORD(w, .path = "run"));
    int64_t before = s->allocator.bytes;
    for (uint64_t i = 0; i < PUSHES; i++) expect_ok(w, tw_ref_push(items, unit, &i));
    assert_in_range(s->allocator.bytes - before, 1, 200 * PUSHES);
    expect_ok(w, tw_ref_remove(items, unit, 5));
    expect_ok(w, tw_stop_recording(w));
    tw_file *file = open_file(again, "run");
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    tw_file_close(file);
    assert_int_equal(tw_ref_length(tw_ref_to(again, "bag.items"), unit), PUSHES - 1);
    assert_int_equal(tw_hash(again), tw_hash(w));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(any_rows_of_many_lists_are_read_and_loaded),
        STAGE_TEST(elements_widen_and_narrow_as_numbers_do),
        STAGE_TEST(a_field_or_array_becomes_a_list_and_the_way_back_is_a_loss),
        STAGE_TEST(handles_in_lists_follow_their_tables_and_symbols_keep_their_texts),
        STAGE_TEST(a_recorded_push_costs_one_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
