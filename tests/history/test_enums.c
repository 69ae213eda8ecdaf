/* A load matches the values of enums by name. */
#include "past.h"
#include "reseal.h"

static tw_world *with_field(stage *s, const char *field, tw_policy policy) {
    tw_world *w = new_world(s);
    tw_component(w, "ill", field);
    TW_TABLE(w, .name = "rows", .components = "ill", .policy = policy);
    expect_ok(w, tw_world_status(w));
    return w;
}

static void add(tw_world *w, int64_t count, const void *values) {
    expect_ok(w, tw_add_rows(w, tw_find_table(w, "rows"), count, &values, NULL));
}

static tw_world *save_field(stage *s, const char *field, int64_t count, const void *values) {
    tw_world *w = with_field(s, field, TW_RECYCLE);
    add(w, count, values);
    expect_ok(w, tw_save(w, "save"));
    return w;
}

static const void *stages_of(tw_world *w) { return column_copy(w, tw_find_table(w, "rows"), "ill.stage"); }
#define expect_stages(w, ...)                                                                                          \
    assert_memory_equal(stages_of(w), ((uint8_t[]){__VA_ARGS__}), sizeof((uint8_t[]){__VA_ARGS__}))

static void names_may_be_reordered_added_and_if_unused_removed(stage *s) {
    save_field(s, "stage:enum(S,E,I,R)[2]=E", 2, (uint8_t[]){0, 2, 3, 0});
    tw_world *w = with_field(s, "stage:enum(R,new,I,S)[3]=new", TW_RECYCLE);
    expect_ok(w, tw_load(w, "save"));
    expect_stages(w, 3, 2, 1, 0, 3, 1);
    tw_file *file = open_file(w, "save");
    const tw_column_info *saved = tw_column_at(tw_file_world(file), (tw_table){1}, 0);
    assert_true(saved->name_count == 4 && *(const uint8_t *)saved->default_value == 1);
    assert_string_equal(saved->names[3], "R");
    tw_file_close(file);
}

static void a_name_that_is_used_and_gone_needs_a_rename_or_an_allowed_loss(stage *s) {
    save_field(s, "stage:enum(well,sick,dead)", 3, (uint8_t[]){0, 1, 2});
    tw_world *w = with_field(s, "stage:enum(dead,ill,well)=well", TW_RECYCLE);
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "\"sick\"", "rows:ill.stage", "ill.stage:sick=");
    assert_int_equal(tw_rows(w, tw_find_table(w, "rows")), 0);
    expect_error(w, TW_LOAD_STATE(w, .path = "save", .renames = "ill.stage:sick=il", .allow_loss = "*"),
                 TW_ERR_NOT_FOUND, "\"il\"", "no enum");
    expect_error(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "ill.stage:dead"), TW_ERR_MISMATCH, "\"sick\"");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .renames = "ill.stage:sick=ill"));
    expect_stages(w, 2, 1, 0);
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "ill.stage:sick"));
    expect_stages(w, 2, 2, 0);
}

static void the_default_of_an_absent_row_is_not_in_use(stage *s) {
    tw_world *both[] = {new_world(s), new_world(s)};
    for (int i = 0; i < 2; i++) {
        tw_component(both[i], "ill", i ? "stage:enum(b,c)" : "stage:enum(a,b)");
        TW_TABLE(both[i], .name = "rows", .optional = "ill");
    }
    expect_ok(both[0],
              tw_add_rows(both[0], (tw_table){1}, 2, (const void *[]){(bool[]){0, 1}, (uint8_t[]){0, 1}}, NULL));
    expect_ok(both[0], tw_save(both[0], "save"));
    expect_ok(both[1], tw_load(both[1], "save"));
    expect_stages(both[1], 0, 0);
}

static void lists_of_enums_are_matched_too(stage *s) {
    save_field(s, "stage:enum(a,b,c)[]", 2, &(tw_lists){(int64_t[]){0, 1, 3}, (uint8_t[]){2, 0, 2}});
    tw_world *w = with_field(s, "stage:enum(c,a)[]", TW_RECYCLE), *poor = with_field(s, "stage:enum(a)[]", TW_RECYCLE);
    int64_t offsets[3];
    uint8_t got[3];
    expect_ok(w, tw_load(w, "save"));
    expect_ok(w, tw_copy_lists(w, (tw_table){1}, 0, 0, 2, offsets, got));
    assert_memory_equal(got, ((uint8_t[]){0, 1, 0}), sizeof got);
    expect_error(poor, tw_load(poor, "save"), TW_ERR_MISMATCH, "\"c\"");
}

static void a_symbol_becomes_an_enum_by_its_text_and_back(stage *s) {
    tw_world *old = with_field(s, "stage:symbol", TW_RECYCLE), *w = with_field(s, "stage:enum(I,S)", TW_RECYCLE);
    add(old, 3, (tw_symbol[]){tw_intern(old, "S"), tw_intern(old, "I"), {0}});
    expect_ok(old, tw_save(old, "save"));
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "has \"\"", "ill.stage:=");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .renames = "ill.stage:=S"));
    expect_stages(w, 1, 0, 1);
    expect_ok(w, tw_save(w, "save"));
    tw_world *back = with_field(s, "stage:symbol", TW_RECYCLE);
    expect_ok(back, tw_load(back, "save"));
    assert_string_equal(tw_symbol_text(back, ((const tw_symbol *)stages_of(back))[1]), "I");
}

static void an_integer_becomes_an_enum_if_it_is_in_range(stage *s) {
    tw_world *w = with_field(s, "stage:enum(S,I,R)=I", TW_RECYCLE);
    save_field(s, "stage:u8", 2, (uint8_t[]){2, 0});
    expect_ok(w, tw_load(w, "save"));
    expect_stages(w, 2, 0);
    save_field(s, "stage:u8", 1, (uint8_t[]){3});
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "value 3", "rows:ill.stage", "3 names");
    save_field(s, "stage:i32", 3, (int32_t[]){2, 256, -1});
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "value 256");
    expect_ok(w, TW_LOAD_STATE(w, .path = "save", .allow_loss = "ill.stage"));
    expect_stages(w, 2, 1, 1);
    save_field(s, "stage:f32", 1, (float[]){1});
    expect_error(w, tw_load(w, "save"), TW_ERR_MISMATCH, "f32", "enum");
}

static void a_log_with_other_names_hashes_as_if_the_world_had_written_it(stage *s) {
    enum { ROWS = 2 * PAGE + 5 };
    uint8_t stages[ROWS];
    tw_world *both[] = {with_field(s, "stage:enum(a,b)", TW_APPEND), with_field(s, "stage:enum(b,a)", TW_APPEND)};
    for (int i = 0; i < 2; i++) {
        for (int row = 0; row < ROWS; row++) stages[row] = (row % 3 == 0) != i;
        add(both[i], ROWS, stages);
        expect_ok(both[i], tw_step(both[i], 1));
    }
    uint64_t hash = tw_hash(both[1]);
    expect_ok(both[0], tw_save(both[0], "save"));
    expect_ok(both[1], tw_load(both[1], "save"));
    assert_memory_equal(stages_of(both[1]), stages, ROWS);
    assert_int_equal(tw_hash(both[1]), hash);
}

static void a_value_that_has_no_name_in_its_own_file_is_damage(stage *s) {
    const uint8_t stages[] = {1, 2, 0, 2, 1, 1, 0};
    tw_world *w = save_field(s, "stage:enum(a,b,c)", LENGTH(stages), stages);
    disk_file *save = disk_find(&s->disk, "save");
    int64_t at = 0;
    /* So few bytes are stored as they are. */
    while (memcmp(save->bytes + at, stages, sizeof stages) != 0) assert_true(++at + LENGTH(stages) <= save->size);
    for (uint8_t value = 2; value <= 3; value++) {
        save->bytes[at] = value;
        reseal(save->bytes, (size_t)save->size);
        assert_int_equal(TW_LOAD_STATE(w, .path = "save", .allow_loss = "*"), value == 2 ? TW_OK : TW_ERR_DAMAGED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(names_may_be_reordered_added_and_if_unused_removed),
        STAGE_TEST(a_name_that_is_used_and_gone_needs_a_rename_or_an_allowed_loss),
        STAGE_TEST(the_default_of_an_absent_row_is_not_in_use),
        STAGE_TEST(lists_of_enums_are_matched_too),
        STAGE_TEST(a_symbol_becomes_an_enum_by_its_text_and_back),
        STAGE_TEST(an_integer_becomes_an_enum_if_it_is_in_range),
        STAGE_TEST(a_log_with_other_names_hashes_as_if_the_world_had_written_it),
        STAGE_TEST(a_value_that_has_no_name_in_its_own_file_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
