/* Totals: exact or refused for integers, and with no small part lost for floats. */
#include "fixture.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 3 * PAGE + 5 };

/* Row i of "units" adds parts[i], of `type`, to the field v of `name`. */
typedef struct adder {
    const char *name;
    tw_type type;
    const void *parts;
    tw_entity target;
} adder;

static void add_parts(tw_batch *b) {
    const adder *self = b->context;
    const char *parts = self->parts;
    for (int64_t i = b->first; i < b->first + b->count; i++)
        tw_batch_add(b, tw_name_of(self->name), self->type, 1, &self->target,
                     parts + (size_t)i * tw_type_size(self->type));
}

/* Sums the parts onto an entity or a resource with the one `field`, in a world like `like`. Returns the error, or "".
 */
static const char *sum(tw_world *like, bool resource, const char *field, const char *adds, tw_type type, int64_t count,
                       const void *parts, void *out) {
    const tw_world_info *info = tw_world_about(like);
    tw_world *w = with_components(TW_WORLD(.threads = info->threads, .always_split = true, .checked = info->checked));
    adder self = {"total.v", type, parts, TW_NULL};
    tw_layout total = (resource ? tw_resource : tw_component)(w, "total", field);
    if (!resource) {
        tw_entity both[2];
        expect_ok(w,
                  tw_spawn_many(w, TW_TABLE(w, .name = "sinks", .components = "total"), 2, TW_NO_LAYOUT, NULL, both));
        self.target = both[1];
    }
    spawn_numbered(w, define_units(w), count, NULL);
    TW_SYSTEM(w, .name = "giver", .run = add_parts, .tables = "units", .adds = adds, .context = &self);
    char *error = tw_world_alloc(like, 1024);
    if (tw_step(w, 1) != TW_OK) (void)snprintf(error, 1024, "%s", tw_error(w));
    else expect_ok(w, resource ? tw_get_resource(w, total, out) : tw_get(w, self.target, total, out));
    tw_world_free(w);
    return error;
}

#define PARTS(T, ...) LENGTH(((T[]){__VA_ARGS__})), ((T[]){__VA_ARGS__})
#define expect_total(T, wanted, field, adds, type, ...)                                                                \
    for (int resource = 0; resource < 2; resource++) {                                                                 \
        T got = 0;                                                                                                     \
        assert_string_equal(sum(w, resource, field, adds, type, __VA_ARGS__, &got), "");                               \
        assert_true(got == (wanted));                                                                                  \
    }
#define expect_no_total(words, field, adds, type, ...)                                                                 \
    for (int resource = 0; resource < 2; resource++)                                                                   \
    assert_non_null(strstr(sum(w, resource, field, adds, type, __VA_ARGS__, &(int64_t){0}), words))

static void a_total_that_does_not_fit_fails_the_tick(tw_world *w) {
    assert_string_equal(
        sum(w, false, "v:u8=200", "total", TW_U8, PARTS(uint8_t, 56), &(uint8_t){0}),
        "tick 0: system \"giver\": its adds take total.v above the range of u8, for the entity of slot 1, "
        "generation 1 in table \"sinks\"; use a type that holds the total, or declare wrap(total.v) if it "
        "should wrap");
    expect_no_total("above the range of u8", "v:u8", "total", TW_U8, PARTS(uint8_t, 128, 128, 128, 128));
    expect_no_total("below the range of i16", "v:i16=-32768", "total", TW_I16, PARTS(int16_t, -1));
    expect_no_total("above the range of i32", "v:i32=1", "total", TW_I32, PARTS(int32_t, INT32_MAX));
    expect_no_total("below the range of i64", "v:i64", "total", TW_I64, PARTS(int64_t, INT64_MIN, INT64_MIN));
    expect_no_total("above the range of u64", "v:u64=1", "total", TW_U64, PARTS(uint64_t, UINT64_MAX));
    expect_no_total("above the range of f32", "v:f32", "total", TW_F32, PARTS(float, FLT_MAX, FLT_MAX));
    expect_no_total("below the range of f64", "v:f64", "total", TW_F64, PARTS(double, -DBL_MAX, -DBL_MAX));
}

static void only_the_exact_total_counts(tw_world *w) {
    expect_total(uint8_t, 255, "v:u8=200", "total", TW_U8, PARTS(uint8_t, 55));
    expect_total(int8_t, -128, "v:i8=100", "total", TW_I8, PARTS(int8_t, 100, -128, -128, -72));
    expect_total(int64_t, -2, "v:i64", "total", TW_I64, PARTS(int64_t, INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN));
    expect_total(float, FLT_MAX, "v:f32", "total", TW_F32, PARTS(float, FLT_MAX, FLT_MAX, -FLT_MAX));
}

static void an_unsigned_field_takes_signed_parts(tw_world *w) {
    expect_total(uint8_t, 200, "v:u8=200", "total", TW_I64, PARTS(int64_t, 100, -100));
    expect_total(uint16_t, 1, "v:u16", "total", TW_I64, PARTS(int64_t, -65535, 65535, 1));
    expect_total(uint64_t, 0, "v:u64=1", "total", TW_I64, PARTS(int64_t, INT64_MIN, INT64_MAX));
    expect_total(uint32_t, 3, "v:u32=9", "min(total.v)", TW_I64, PARTS(int64_t, 3, 4));
    expect_no_total("below the range of u32", "v:u32=5", "total", TW_I64, PARTS(int64_t, -6));
    expect_no_total("adds 256 to total.v", "v:u8", "total", TW_I64, PARTS(int64_t, 256));
    expect_no_total("adds -256 to total.v", "v:u8", "total", TW_I64, PARTS(int64_t, -256));
    expect_no_total("adds -1 to total.v", "v:u8", "min(total.v)", TW_I64, PARTS(int64_t, -1));
    expect_no_total("as i64, but it is i32", "v:i32", "total", TW_I64, PARTS(int64_t, 1));
}

static void wrapping_is_asked_for_by_name(tw_world *w) {
    expect_total(uint8_t, 44, "v:u8=200", "wrap(total.v)", TW_U8, PARTS(uint8_t, 100));
    expect_total(uint16_t, 65535, "v:u16", "wrap(total)", TW_I64, PARTS(int64_t, -65537));
    expect_total(int32_t, INT32_MIN, "v:i32=1", "wrap(total.v)", TW_I32, PARTS(int32_t, INT32_MAX));
    expect_total(int64_t, 0, "v:i64", "wrap(total.v)", TW_I64, PARTS(int64_t, INT64_MIN, INT64_MIN));
    expect_no_total("only sums of integers wrap", "v:f32", "wrap(total.v)", TW_F32, PARTS(float, 1));
    expect_no_total("in two ways", "v:u8", "total.v wrap(total.v)", TW_U8, PARTS(uint8_t, 1));
}

/* The running total is far out of range wherever threads cut the rows. */
static void carries_cancel_across_batches(tw_world *w) {
    int64_t *parts = tw_world_alloc(w, ROWS * sizeof *parts);
    for (int i = 0; i < ROWS / 2; i++) parts[ROWS - 1 - i] = -(parts[i] = tw_random_below(1, (uint64_t)i, 0, 256));
    parts[ROWS / 2] = 248;
    expect_total(uint8_t, 255, "v:u8=7", "total", TW_I64, ROWS, parts);
    expect_no_total("above the range of u8", "v:u8=8", "total", TW_I64, ROWS, parts);
}

static void small_parts_are_not_lost_on_a_large_total(tw_world *w) {
    float *narrow = tw_world_alloc(w, ROWS * sizeof *narrow);
    double *wide = tw_world_alloc(w, ROWS * sizeof *wide);
    for (int i = 1; i < ROWS; i++) wide[i] = narrow[i] = 1;
    expect_total(float, 0x1p24f + (ROWS - 1), "v:f32=16777216", "total", TW_F32, ROWS, narrow);
    wide[0] = 0x1p53;
    expect_total(double, 0x1p53 + (ROWS - 1), "v:f64", "total", TW_F64, ROWS, wide);
    expect_total(float, 1, "v:f32", "total", TW_F32, PARTS(float, 1e30f, 1, -1e30f));
    expect_total(float, INFINITY, "v:f32", "total", TW_F32, PARTS(float, 1, INFINITY, 1));
}

static void a_resource_is_rounded_once(tw_world *w) {
    float *parts = tw_world_alloc(w, ROWS * sizeof *parts), got = 0;
    double exact = 0, wide = 0; /* the parts are multiples of 2^-24 */
    for (int i = 0; i < ROWS; i++) exact += parts[i] = tw_random_f32(1, (uint64_t)i, 0);
    assert_string_equal(sum(w, true, "v:f32", "total", TW_F32, ROWS, parts, &got), "");
    assert_true(got == (float)exact);
    assert_string_equal(sum(w, true, "v:f64=1", "total", TW_F64, PARTS(double, 1e100, -1e100), &wide), "");
    assert_true(wide == 1);
}

/* Two newborn and a row, each with a remainder of its own, and a null handle among them. */
static void spawn_and_add(tw_batch *b) {
    const tw_entity *young = tw_entities(tw_batch_spawn_many(b, "jars", 2)), old = tw_entities(b)[0];
    const tw_entity to[] = {young[0], TW_NULL, old, young[1], young[0], old, young[1]};
    tw_add_many_i64(b, "jar.v", LENGTH(to), to, (int64_t[]){200, -1, -200, 255, -199, 202, b->tick ? -99 : -252});
}

static void the_newborn_have_totals_too(tw_world *w) {
    tw_component(w, "jar", "v:u8=100");
    tw_table jars = TW_TABLE(w, .name = "jars", .components = "jar");
    expect_ok(w, tw_spawn(w, jars, TW_NO_LAYOUT, NULL, NULL));
    TW_SYSTEM(w, .name = "s", .run = spawn_and_add, .kind = TW_TABLE_SYSTEM, .tables = "jars", .spawns = "jars",
              .adds = "jar");
    expect_ok(w, tw_step(w, 1));
    assert_memory_equal(column_copy(w, jars, "jar.v"), ((uint8_t[]){102, 101, 103}), 3);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "jar.v above", "slot 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_total_that_does_not_fit_fails_the_tick),
        WORLD_TEST(only_the_exact_total_counts),
        WORLD_TEST(an_unsigned_field_takes_signed_parts),
        WORLD_TEST(wrapping_is_asked_for_by_name),
        EVERY_MODE_TEST(carries_cancel_across_batches),
        EVERY_MODE_TEST(small_parts_are_not_lost_on_a_large_total),
        EVERY_MODE_TEST(a_resource_is_rounded_once),
        EVERY_MODE_TEST(the_newborn_have_totals_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
