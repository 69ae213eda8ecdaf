/* List and enum fields between ticks. tests/schedule/test_roster.c changes lists at random. */
#include "fixture.h"

static tw_table define_walkers(tw_world *w) {
    tw_component(w, "path", "steps:i32[] speed:f32=2");
    return TW_TABLE(w, .name = "walkers", .components = "id path");
}

#define expect_list(w, ref, e, ...)                                                                                    \
    do {                                                                                                               \
        int32_t wanted[] = {__VA_ARGS__}, got[LENGTH(wanted)];                                                         \
        assert_int_equal(tw_ref_length(ref, e), LENGTH(wanted));                                                       \
        expect_ok(w, tw_ref_elements(ref, e, 0, LENGTH(wanted), got));                                                 \
        assert_memory_equal(got, wanted, sizeof wanted);                                                               \
    } while (0)

static void the_verbs_of_a_list(tw_world *w) {
    tw_entity e = spawn_one(w, define_walkers(w), 0);
    tw_ref path = tw_ref_to(w, "path.steps");
    int32_t last;
    expect_error(w, tw_ref_pop(path, e, &last), TW_ERR_INVALID, "path.steps", "none to pop");
    for (int32_t i = 1; i <= 3; i++) expect_ok(w, tw_ref_push(path, e, &i));
    expect_ok(w, tw_ref_insert(path, e, 1, &(int32_t){9}));
    expect_ok(w, tw_ref_remove(path, e, 0));
    expect_ok(w, tw_ref_put(path, e, 1, &(int32_t){8}));
    expect_ok(w, tw_ref_pop(path, e, &last));
    assert_int_equal(last, 3);
    expect_error(w, tw_ref_remove(path, e, 2), TW_ERR_INVALID, "2 elements", "index 2");
    expect_error(w, tw_ref_remove(path, e, -1), TW_ERR_INVALID, "index -1");
    expect_error(w, tw_ref_insert(path, e, 3, &last), TW_ERR_INVALID, "index 3");
    expect_error(w, tw_ref_elements(path, e, 1, 2, &last), TW_ERR_INVALID, "2 elements");
    expect_error(w, tw_ref_push(path, e, &(double){1}), TW_ERR_INVALID, "list of i32", "8 bytes");
    expect_error(w, tw_ref_push(tw_ref_to(w, "path"), e, &last), TW_ERR_INVALID, "not to one list field");
    expect_list(w, path, e, 9, 8);
    float speed;
    expect_ok(w, tw_get(w, e, layout_of(w, "path"), &speed));
    assert_true(speed == 2);

    tw_resource(w, "queue", "jobs:i32[]");
    expect_ok(w, tw_ref_push(tw_ref_to(w, "queue.jobs"), TW_NULL, &last));
    expect_list(w, tw_ref_to(w, "queue.jobs"), TW_NULL, 3);
}

/* After the first push, a list has room, and later ones take a shorter way. */
static void later_pushes_and_pops_are_checked_and_kept(tw_world *w) {
    tw_component(w, "path", "steps:i32[] turns:enum(left,right)[]");
    tw_table walkers = TW_TABLE(w, .name = "walkers", .components = "id", .optional = "path");
    tw_entity e = spawn_one(w, walkers, 0), other = spawn_one(w, walkers, 1);
    tw_ref steps = tw_ref_to(w, "path.steps"), turns = tw_ref_to(w, "path.turns");
    int32_t step = 5;
    expect_ok(w, tw_attach(w, e, layout_of(w, "path"), NULL));
    expect_ok(w, tw_ref_push(turns, e, &(uint8_t){1}));
    expect_error(w, tw_ref_push(turns, e, &(uint8_t){2}), TW_ERR_INVALID, "path.turns");
    expect_ok(w, tw_ref_push(steps, e, &step));
    expect_error(w, tw_ref_push(steps, other, &step), TW_ERR_ABSENT, "attach it first");
    expect_error(w, tw_ref_pop(steps, e, &(int8_t){0}), TW_ERR_INVALID, "1 bytes");
    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_ref_pop(steps, e, &step));
    expect_error(w, tw_ref_pop(steps, e, &step), TW_ERR_INVALID, "none to pop");
    expect_ok(w, tw_ref_push(steps, e, &(int32_t){6}));
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_rollback(w, 0));
    expect_list(w, steps, e, 5);
}

static void whole_columns_of_lists_go_in_and_out(tw_world *w) {
    tw_table walkers = define_walkers(w);
    int32_t column = column_named(w, walkers, "path.steps"), got[5];
    int64_t offsets[4];
    tw_lists lists = {(int64_t[]){1, 3, 3, 4}, (int32_t[]){0, 1, 2, 3}};
    expect_ok(w, tw_add_rows(w, walkers, 3, (const void *[]){NULL, &lists, NULL}, NULL));
    lists = (tw_lists){(int64_t[]){0, 2}, (int32_t[]){7, 8}};
    expect_ok(w, tw_write_rows(w, walkers, 1, 1, (const void *[]){NULL, &lists, NULL}));
    expect_ok(w, tw_copy_lists(w, walkers, column, 0, 3, offsets, got));
    assert_memory_equal(offsets, ((int64_t[]){0, 2, 4, 5}), sizeof offsets);
    assert_memory_equal(got, ((int32_t[]){1, 2, 7, 8, 3}), sizeof got);
    lists.offsets = (int64_t[]){2, 1};
    expect_error(w, tw_add_rows(w, walkers, 1, (const void *[]){NULL, &lists, NULL}, NULL), TW_ERR_INVALID, "offsets");
    expect_error(w, tw_copy_column(w, walkers, column, 0, 1, got), TW_ERR_INVALID, "read it as lists");
    expect_refused(w, TW_TABLE(w, .name = "log", .components = "path", .policy = TW_APPEND), TW_ERR_INVALID,
                   "path.steps", "log");
    expect_refused(w, tw_component(w, "bad", "x:i32[]=1"), TW_ERR_INVALID, "starts empty");
    expect_refused(w, tw_component(w, "bad", "x:entity[]@clear"), TW_ERR_INVALID, "list");
}

static void the_hash_has_the_elements_and_not_their_place(tw_world *w) {
    tw_entity e[2];
    spawn_numbered(w, define_walkers(w), 2, e);
    tw_ref path = tw_ref_to(w, "path.steps");
    int32_t steps[100] = {1, 2};
    expect_ok(w, tw_ref_assign(path, e[0], 2, steps));
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_ref_assign(path, e[0], 1, steps));
    expect_ok(w, tw_ref_push(path, e[1], steps + 1));
    assert_int_not_equal(tw_hash(w), hash);
    expect_ok(w, tw_ref_assign(path, e[0], 100, steps));
    expect_ok(w, tw_ref_assign(path, e[0], 2, steps));
    expect_ok(w, tw_ref_remove(path, e[1], 0));
    assert_int_equal(tw_hash(w), hash);
}

static void memory_follows_the_live_elements(tw_world *w) {
    enum { ROWS = 200, LONG = 1000 };
    tw_table walkers = define_walkers(w);
    tw_ref path = tw_ref_to(w, "path.steps");
    tw_entity e[ROWS];
    spawn_numbered(w, walkers, ROWS, e);
    int64_t empty = tw_table_about(w, walkers)->bytes, full = (int64_t)ROWS * LONG * 4;
    expect_ok(w, tw_keep_ticks(w, 2));
    for (int32_t step = 0; step < LONG; step++)
        for (int i = 0; i < ROWS; i++) expect_ok(w, tw_ref_push(path, e[i], &step));
    assert_true(tw_table_about(w, walkers)->bytes < empty + 6 * full);
    expect_ok(w, tw_step(w, 1));
    uint64_t hash = tw_hash(w);

    expect_ok(w, tw_destroy_many(w, ROWS / 2, e));
    for (int i = ROWS / 2; i < ROWS; i++) expect_ok(w, tw_ref_splice(path, e[i], 1, TW_LIST_END, NULL, 0, NULL, 0));
    assert_true(tw_table_about(w, walkers)->bytes < empty + full / 8);
    expect_list(w, path, e[ROWS - 1], 0);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_rollback(w, 1));
    assert_int_equal(tw_hash(w), hash);
    assert_int_equal(tw_ref_length(path, e[0]), LONG);
}

static void an_enum_goes_by_its_names(tw_world *w) {
    tw_layout ill = tw_component(w, "ill", "stage:enum(S, E,I,R)=E, past:enum(0-17,65+)[2] seen:enum(a,b)[]");
    tw_table people = TW_TABLE(w, .name = "people", .components = "ill");
    tw_template patient = TW_TEMPLATE(w, .name = "patient", .table = "people", .values = "ill.stage=I");
    const tw_column_info *info = tw_column_at(w, people, 0);
    assert_true(info->type == TW_U8 && info->name_count == 4 && strcmp(info->names[3], "R") == 0);
    assert_int_equal(tw_enum_value(w, "ill.past", "65+"), 1);
    tw_entity e;
    expect_ok(w, tw_spawn(w, people, TW_NO_LAYOUT, NULL, &e));
    expect_ok(w, tw_spawn_from(w, patient, 1, TW_NO_LAYOUT, NULL, NULL));
    assert_memory_equal(column_copy(w, people, "ill.stage"), ((uint8_t[]){1, 2}), 2);

    uint8_t right[3] = {3, 1, 1}, wrong[3] = {0, 0, 2}, four = 4;
    for (int round = 0; round < 2; round++) {
        expect_ok(w, tw_spawn(w, people, ill, right, NULL));
        expect_ok(w, tw_ref_set(tw_ref_to(w, "ill.stage"), e, right));
        expect_error(w, tw_ref_set(tw_ref_to(w, "ill.stage"), e, &four), TW_ERR_INVALID, "ill.stage", "4 names");
        expect_error(w, tw_spawn(w, people, ill, wrong, NULL), TW_ERR_INVALID, "ill.past", "hold 2");
    }
    expect_error(w, tw_copy_in(w, people, 0, 1, ill, wrong), TW_ERR_INVALID, "ill.past");
    expect_error(w, tw_write_rows(w, people, 0, 1, (const void *[]){&four, NULL, NULL}), TW_ERR_INVALID, "ill.stage");
    expect_error(w, tw_ref_push(tw_ref_to(w, "ill.seen"), e, &four), TW_ERR_INVALID, "ill.seen");
    tw_enum_value(w, "ill.stage", "X");
    expect_error(w, tw_world_status(w), TW_ERR_NOT_FOUND, "\"X\"", "S, E, I, R");
    tw_clear_error(w);
    expect_refused(w, tw_component(w, "bad", "x:enum()"), TW_ERR_INVALID, "needs names");
    expect_refused(w, tw_component(w, "bad", "x:enum(a,a)"), TW_ERR_INVALID, "twice");
    expect_refused(w, tw_component(w, "bad", "x:enum(a,b"), TW_ERR_INVALID, "not a type");
    expect_refused(w, tw_component(w, "bad", "x:enum(a,b)=c"), TW_ERR_NOT_FOUND, "a, b");
    expect_refused(w, TW_TEMPLATE(w, .name = "t", .table = "people", .values = "ill.stage=2"), TW_ERR_NOT_FOUND,
                   "S, E");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(the_verbs_of_a_list),
        WORLD_TEST(whole_columns_of_lists_go_in_and_out),
        WORLD_TEST(the_hash_has_the_elements_and_not_their_place),
        WORLD_TEST(memory_follows_the_live_elements),
        WORLD_TEST(later_pushes_and_pops_are_checked_and_kept),
        WORLD_TEST(an_enum_goes_by_its_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
