/* Values in and out of the host's structs: layouts, templates and resources. */
#include "fixture.h"

static void a_layout_pads_as_a_compiler_does(tw_world *w) {
    enum { ROWS = PAGE + 3 };
    typedef struct row {
        uint8_t flag;
        double mass;
        uint16_t slots[3];
        int32_t id, shield;
        int8_t last;
    } row;
    tw_component(w, "body", "mass:f64 flag:u8 slots:u16[3] last:i8 other:i32=4");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id body", .optional = "shield hungry");
    tw_layout layout = TW_LAYOUT(w, .fields = "body.flag body.mass hungry body.slots id shield body.last");
    row *in = tw_world_alloc(w, ROWS * sizeof *in), *out = tw_world_alloc(w, ROWS * sizeof *out);
    for (int i = 0; i < ROWS; i++) {
        in[i].flag = (uint8_t)i;
        in[i].mass = i * 0.5;
        in[i].slots[i % 3] = (uint16_t)i;
        in[i].id = in[i].shield = -i;
        in[i].last = (int8_t)(i % 100);
    }
    expect_ok(w, tw_spawn_many(w, units, ROWS, layout, in, NULL));
    expect_ok(w, tw_copy_out(w, units, 0, ROWS, layout, out));
    assert_memory_equal(in, out, ROWS * sizeof *in);
    assert_true(((const double *)column_copy(w, units, "body.mass"))[9] == 4.5);
    assert_int_equal(((const int32_t *)column_copy(w, units, "body.other"))[ROWS - 1], 4);
    assert_true(tw_has(w, entity_at(w, units, ROWS - 1), layout_of(w, "hungry")));
    expect_ok(w, tw_copy_in(w, units, PAGE - 2, 4, layout, in));
    expect_ok(w, tw_copy_out(w, units, PAGE - 2, 5, layout, out));
    assert_memory_equal(out, in, 4 * sizeof *in);
    assert_memory_equal(&out[4], &in[PAGE + 2], sizeof *in);
}

static void a_layout_takes_offsets_and_leaves_the_rest_alone(tw_world *w) {
    tw_table units = define_units(w);
    tw_layout unaligned = TW_LAYOUT(w, .fields = "id hp", .offsets = (size_t[]){6, 1}, .stride = 11);
    unsigned char bytes[22];
    int32_t id;
    memset(bytes, 0xEE, sizeof bytes);
    spawn_numbered(w, units, 2, NULL);
    expect_ok(w, tw_copy_out(w, units, 0, 2, unaligned, bytes));
    memcpy(&id, bytes + 11 + 6, sizeof id);
    assert_int_equal(id, 1);
    assert_true(bytes[0] == 0xEE && bytes[1] == 0 && bytes[5] == 0xEE && bytes[10] == 0xEE && bytes[21] == 0xEE);
}

static void a_malformed_layout_is_refused(tw_world *w) {
    expect_refused(w, TW_LAYOUT(w, .fields = "id nothing"), TW_ERR_NOT_FOUND, "nothing");
    expect_refused(w, TW_LAYOUT(w, .fields = "id.z"), TW_ERR_NOT_FOUND, "id", "z");
    expect_refused(w, TW_LAYOUT(w, .fields = "id hp", .stride = 7), TW_ERR_INVALID, "stride");
    expect_refused(w, TW_LAYOUT(w, .fields = "id", .offsets = (size_t[]){SIZE_MAX - 1}, .stride = 8), TW_ERR_LIMIT,
                   "offset");
}

static void a_bad_argument_changes_nothing(tw_world *w) {
    tw_table units = TW_TABLE(w, .name = "units", .components = "id");
    tw_layout id = layout_of(w, "id");
    tw_entity entity = spawn_one(w, units, 1);
    int32_t v[2] = {0};
    uint64_t before = tw_hash(w);
    expect_error(w, tw_spawn(w, (tw_table){0}, id, v, NULL), TW_ERR_NOT_FOUND, "table");
    expect_error(w, tw_spawn(w, (tw_table){9}, id, v, NULL), TW_ERR_NOT_FOUND, "table");
    expect_error(w, tw_spawn(w, units, (tw_layout){99}, v, NULL), TW_ERR_NOT_FOUND, "layout");
    expect_error(w, tw_spawn_from(w, (tw_template){1}, 1, id, v, NULL), TW_ERR_NOT_FOUND, "template");
    expect_error(w, tw_spawn(w, units, layout_of(w, "hp"), v, NULL), TW_ERR_ABSENT, "units", "hp");
    expect_error(w, tw_spawn(w, units, id, NULL, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w, tw_spawn_many(w, units, -1, id, v, NULL), TW_ERR_INVALID, "-1");
    expect_error(w, tw_emit(w, units, id, v), TW_ERR_INVALID, "units");
    expect_error(w, tw_get(w, entity, id, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w, tw_set(w, entity, id, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w, tw_destroy_many(w, 1, NULL), TW_ERR_INVALID, "NULL");
    expect_error(w, tw_copy_column(w, units, 1, 0, 1, v), TW_ERR_NOT_FOUND, "units");
    const int64_t ranges[][2] = {{0, 2}, {1, 1}, {-1, 1}, {1, INT64_MAX}, {INT64_MAX, 1}, {0, -1}};
    for (int i = 0; i < LENGTH(ranges); i++) {
        expect_error(w, tw_copy_out(w, units, ranges[i][0], ranges[i][1], id, v), TW_ERR_INVALID, "");
        expect_error(w, tw_copy_in(w, units, ranges[i][0], ranges[i][1], id, v), TW_ERR_INVALID, "");
        expect_error(w, tw_copy_entities(w, units, ranges[i][0], ranges[i][1], &entity), TW_ERR_INVALID, "");
    }
    expect_ok(w, tw_copy_out(w, units, 1, 0, id, NULL));
    expect_ok(w, tw_spawn_many(w, units, 0, id, NULL, NULL));
    assert_int_equal(tw_rows(w, (tw_table){9}), 0);
    assert_int_equal(tw_hash(w), before);
}

static void spawn_knights(tw_batch *b) { tw_write_i32(tw_batch_spawn_many(b, "knight", 2), "id.v")[1] = 5; }

static void a_template_gives_other_defaults_and_components(tw_world *w) {
    tw_table units = define_units(w);
    tw_template knight =
        TW_TEMPLATE(w, .name = "knight", .table = "units", .values = "id.v=1 hp.v=90 shield.v=3 hungry");
    assert_int_equal(tw_find_template(w, "knight").id, knight.id);
    expect_ok(w, tw_spawn_from(w, knight, 2, layout_of(w, "id"), (int32_t[]){10, 11}, NULL));
    spawn_one(w, units, 12);
    TW_SYSTEM(w, .name = "s", .run = spawn_knights, .kind = TW_TABLE_SYSTEM, .spawns = "units");
    expect_ok(w, tw_step(w, 1));
    expect_column(w, units, "id.v", 10, 11, 12, 1, 5);
    expect_column(w, units, "hp.v", 90, 90, 0, 90, 90);
    expect_column(w, units, "shield.v", 3, 3, 7, 3, 3);
    assert_memory_equal(column_copy(w, units, "hungry"), ((bool[]){true, true, false, true, true}), 5);
}

static void a_malformed_template_is_refused(tw_world *w) {
    TW_TABLE(w, .name = "units", .components = "id");
    TW_TEMPLATE(w, .name = "plain", .table = "units");
    expect_refused(w, TW_TEMPLATE(w, .name = "plain", .table = "units"), TW_ERR_INVALID, "plain");
    expect_refused(w, TW_TEMPLATE(w, .name = "units", .table = "units"), TW_ERR_INVALID, "units");
    expect_refused(w, TW_TABLE(w, .name = "plain", .components = "id"), TW_ERR_INVALID, "plain");
    expect_refused(w, TW_TEMPLATE(w, .name = "t", .table = "unit"), TW_ERR_NOT_FOUND, "unit");
    expect_refused(w, TW_TEMPLATE(w, .name = "t", .table = "units", .values = "id.v=x"), TW_ERR_INVALID, "id.v");
    expect_refused(w, TW_TEMPLATE(w, .name = "t", .table = "units", .values = "hp.v=1"), TW_ERR_ABSENT, "hp");
}

static void advance_clock(tw_batch *b) { *tw_write_i32(b, "clock.now") += *tw_read_i32(b, "clock.step"); }

static void stamp(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v"), now = *tw_read_i32(b, "clock.now");
    for (int64_t i = 0; i < b->count; i++) hp[i] = now;
}

static void a_resource_is_one_set_of_values(tw_world *w) {
    tw_layout clock = tw_resource(w, "clock", "now:i32=100 step:i32=1");
    tw_table units = define_units(w), row = tw_find_table(w, "clock");
    int32_t values[2];
    spawn_numbered(w, units, 2, NULL);
    expect_ok(w, tw_set_resource(w, TW_LAYOUT(w, .fields = "clock.step"), &(int32_t){5}));
    TW_SYSTEM(w, .name = "advance", .run = advance_clock, .kind = TW_TABLE_SYSTEM, .reads = "clock.step",
              .writes = "clock.now");
    TW_SYSTEM(w, .name = "stamp", .run = stamp, .reads = "clock", .writes = "hp");
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_get_resource(w, clock, values));
    assert_true(values[0] == 110 && values[1] == 5);
    expect_column(w, units, "hp.v", 110, 110);
    assert_int_equal(tw_table_about(w, row)->policy, TW_RESOURCE);
    expect_error(w, tw_emit(w, row, clock, values), TW_ERR_INVALID, "clock");
    expect_error(w, tw_spawn(w, row, clock, values, NULL), TW_ERR_INVALID, "clock");
    expect_error(w, tw_get_resource(w, layout_of(w, "id"), values), TW_ERR_INVALID, "resource");
    assert_int_equal(tw_rows(w, row), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_layout_pads_as_a_compiler_does),
        WORLD_TEST(a_layout_takes_offsets_and_leaves_the_rest_alone),
        WORLD_TEST(a_malformed_layout_is_refused),
        WORLD_TEST(a_bad_argument_changes_nothing),
        EVERY_MODE_TEST(a_template_gives_other_defaults_and_components),
        WORLD_TEST(a_malformed_template_is_refused),
        EVERY_MODE_TEST(a_resource_is_one_set_of_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
