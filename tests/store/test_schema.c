/* The syntax of definitions, their limits, and the refusal of each malformed one. */
#include "fixture.h"

#include <stdio.h>

static void every_type_takes_a_default(tw_world *w) {
    struct {
        int8_t a;
        int16_t b;
        int32_t c;
        int64_t d;
        uint8_t e;
        uint16_t f[3];
        uint32_t g;
        uint64_t h;
        float i;
        double j;
        bool k;
        tw_entity l;
        tw_symbol m;
    } all;
    tw_layout layout = tw_component(w, "all",
                                    "a:i8=-128 b:i16=-32768, c:i32=2147483647 d:i64=-9223372036854775808 e:u8=255 "
                                    "f:u16[3]=65535 g:u32=4294967295 h:u64=18446744073709551615 i:f32=0.1 "
                                    "j:f64=-1.25e-3 k:bool=true l:entity m:symbol=wolf");
    tw_entity entity = spawn_one(w, TW_TABLE(w, .name = "t", .components = "id,all"), 0);
    expect_ok(w, tw_get(w, entity, layout, &all));
    assert_true(all.a == INT8_MIN && all.b == INT16_MIN && all.c == INT32_MAX && all.d == INT64_MIN);
    assert_true(all.e == UINT8_MAX && all.f[0] == UINT16_MAX && all.f[2] == UINT16_MAX);
    assert_true(all.g == UINT32_MAX && all.h == UINT64_MAX);
    assert_true(all.i == 0.1f && all.j == -1.25e-3 && all.k && tw_is_null(all.l));
    assert_string_equal(tw_symbol_text(w, all.m), "wolf");
    assert_int_equal(tw_component_at(w, 4)->stride, sizeof all);
}

static void a_malformed_field_is_refused_by_name(tw_world *w) {
    static const char *const fields[] = {
        "odd",
        "odd:",
        "odd:f33",
        "odd:f32[",
        "odd:f32[0]x",
        "odd:f32[0]",
        "odd:f32[-1]",
        "odd:f32[2]x",
        "odd:f32=",
        "odd:f32=abc",
        "odd:f32=1.5x",
        "odd:f32=1e99",
        "odd:i32=1.5",
        "odd:i8=128",
        "odd:i8=-129",
        "odd:u8=256",
        "odd:u32=-1",
        "odd:bool=maybe",
        "odd:entity=5",
        "odd:f32@rest",
        "1odd:f32",
        "odd.x:f32",
        "odd:f32 odd:i8",
        "odd:u64=-1",
        "odd:i64=9223372036854775808",
        "odd:u64=18446744073709551616",
    };
    for (int i = 0; i < LENGTH(fields); i++) {
        if (tw_component(w, "thing", fields[i]).id) fail_msg("%s was accepted", fields[i]);
        expect_error(w, tw_world_status(w), TW_ERR_INVALID, "thing", "odd");
        tw_clear_error(w);
    }
    assert_int_equal(tw_find_layout(w, "thing").id, 0);
    assert_int_not_equal(tw_component(w, "thing", "x:f32").id, 0);
}

static void names_are_checked_and_unique(tw_world *w) {
    static const char *const names[] = {NULL, "", "9lives", "two words", "a.b", "a:b", "caf\xC3\xA9"};
    for (int i = 0; i < LENGTH(names); i++) {
        expect_refused(w, tw_component(w, names[i], ""), TW_ERR_INVALID, "name");
        expect_refused(w, tw_resource(w, names[i], "v:i32"), TW_ERR_INVALID, "name");
        expect_refused(w, TW_TABLE(w, .name = names[i], .components = "id"), TW_ERR_INVALID, "name");
        expect_refused(w, TW_SYSTEM(w, .name = names[i], .run = idle), TW_ERR_INVALID, "name");
    }
    define_units(w);
    tw_resource(w, "clock", "t:f64");
    expect_refused(w, tw_component(w, "hp", ""), TW_ERR_INVALID, "hp");
    expect_refused(w, tw_component(w, "clock", ""), TW_ERR_INVALID, "clock");
    expect_refused(w, tw_resource(w, "hp", "v:i32"), TW_ERR_INVALID, "hp");
    expect_refused(w, tw_resource(w, "units", "v:i32"), TW_ERR_INVALID, "units");
    expect_refused(w, TW_TABLE(w, .name = "units", .components = "id"), TW_ERR_INVALID, "units");
    expect_refused(w, TW_TABLE(w, .name = "clock", .components = "id"), TW_ERR_INVALID, "clock");
    assert_int_equal(tw_find_layout(w, "units").id, 0);
    assert_int_equal(TW_TABLE(w, .name = "hp", .components = "hp").id, 3);
}

static void names_and_arrays_have_limits(tw_world *w) {
    char name[TW_MAX_NAME + 2] = {0};
    memset(name, 'n', TW_MAX_NAME + 1);
    expect_refused(w, tw_component(w, name, ""), TW_ERR_LIMIT, "63");
    name[TW_MAX_NAME] = 0;
    assert_int_not_equal(tw_component(w, name, "").id, 0);
    expect_refused(w, tw_component(w, "wide", "v:u8[4097]"), TW_ERR_LIMIT, "wide", "4096");
    assert_int_not_equal(tw_component(w, "wide", "v:u8[4096]").id, 0);
}

static void columns_have_a_limit(tw_world *w) {
    char *fields = tw_world_alloc(w, (size_t)16 * (TW_MAX_COLUMNS + 1)), *end = fields, *last = fields;
    for (int i = 0; i <= TW_MAX_COLUMNS; i++) {
        last = end;
        end += snprintf(end, 16, "f%d:u8 ", i);
    }
    expect_refused(w, tw_component(w, "wide", fields), TW_ERR_LIMIT, "wide", "4096");
    *last = 0;
    assert_int_not_equal(tw_component(w, "wide", fields).id, 0);
    expect_refused(w, TW_TABLE(w, .name = "t", .components = "wide id"), TW_ERR_LIMIT, "4096");
    assert_int_not_equal(TW_TABLE(w, .name = "t", .components = "wide").id, 0);
}

static void tables_have_a_limit(tw_world *w) {
    tw_table last = {0};
    for (int i = 1; i <= TW_MAX_TABLES; i++) {
        char name[16];
        snprintf(name, sizeof name, "t%d", i);
        last = TW_TABLE(w, .name = name, .components = "id");
        assert_int_equal(last.id, i);
    }
    expect_refused(w, TW_TABLE(w, .name = "more", .components = "id"), TW_ERR_LIMIT, "4095");
    expect_refused(w, tw_resource(w, "more", "v:i32"), TW_ERR_LIMIT, "4095");
    assert_int_equal(tw_find_layout(w, "more").id, 0);
    assert_int_equal(value_of(w, spawn_one(w, last, 5), "id"), 5);
}

static void a_malformed_table_is_refused_with_its_cause(tw_world *w) {
    static const struct {
        tw_table_desc desc;
        tw_status status;
        const char *word;
    } cases[] = {
        {{.components = "id sheild"}, TW_ERR_NOT_FOUND, "shield"},
        {{.optional = "nothing"}, TW_ERR_NOT_FOUND, "nothing"},
        {{.components = "id id"}, TW_ERR_INVALID, "id"},
        {{.components = "id", .optional = "id"}, TW_ERR_INVALID, "id"},
        {{.components = "clock"}, TW_ERR_INVALID, "clock"},
        {{.policy = TW_RESOURCE}, TW_ERR_INVALID, "policy"},
        {{.policy = (tw_policy)9}, TW_ERR_INVALID, "policy"},
        {{.when_full = (tw_when_full)9, .capacity = 1}, TW_ERR_INVALID, "when_full"},
        {{.policy = TW_APPEND, .optional = "hp"}, TW_ERR_INVALID, "recycle"},
        {{.policy = TW_SCRATCH, .components = "id", .sort_by = "id.v"}, TW_ERR_INVALID, "recycle"},
        {{.keep = 3}, TW_ERR_INVALID, "keep"},
        {{.policy = TW_APPEND, .keep = -2}, TW_ERR_INVALID, "keep"},
        {{.policy = TW_APPEND, .keep = TW_MAX_KEEP + 1}, TW_ERR_LIMIT, "keep"},
        {{.capacity = -1}, TW_ERR_INVALID, "capacity"},
        {{.capacity = (int64_t)TW_MAX_ROWS + 1}, TW_ERR_LIMIT, "capacity"},
        {{.when_full = TW_REFUSE}, TW_ERR_INVALID, "capacity"},
        {{.when_full = TW_EVICT, .capacity = 4}, TW_ERR_INVALID, "evict_by"},
        {{.components = "id", .evict_by = "id.v"}, TW_ERR_INVALID, "evict_by"},
        {{.optional = "hp", .when_full = TW_EVICT, .capacity = 4, .evict_by = "hp.v"}, TW_ERR_INVALID, "hp.v"},
        {{.components = "odd", .sort_by = "odd.pair"}, TW_ERR_INVALID, "odd.pair"},
        {{.components = "odd", .sort_by = "odd.who"}, TW_ERR_INVALID, "odd.who"},
        {{.components = "id", .sort_every = 2}, TW_ERR_INVALID, "sort_by"},
        {{.components = "id", .sort_by = "id.v", .sort_every = -1}, TW_ERR_INVALID, "sort_every"},
    };
    tw_resource(w, "clock", "t:f64");
    tw_component(w, "odd", "pair:i32[2] who:entity");
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_table_desc desc = cases[i].desc;
        desc.size = sizeof desc;
        desc.name = "things";
        if (tw_define_table(w, &desc).id) fail_msg("case %d was accepted", i);
        expect_error(w, tw_world_status(w), cases[i].status, "things", cases[i].word);
        tw_clear_error(w);
    }
    assert_int_equal(tw_find_table(w, "things").id, 0);
}

static void a_descriptor_carries_its_size(tw_world *w) {
    expect_refused(w, tw_define_table(w, NULL), TW_ERR_INVALID, "");
    expect_refused(w, tw_define_table(w, &(tw_table_desc){.name = "t"}), TW_ERR_INVALID, "size");
    tw_table_desc older = {offsetof(tw_table_desc, keep), "t", "id", .capacity = -1};
    assert_int_equal(tw_define_table(w, &older).id, 1);
}

static void a_definition_copies_its_strings(tw_world *w) {
    char name[] = "things", list[] = "id", key[] = "id.v";
    tw_table table = TW_TABLE(w, .name = name, .components = list, .sort_by = key);
    TW_SYSTEM(w, .name = name, .run = idle, .writes = key);
    name[0] = list[0] = key[0] = '?';
    expect_ok(w, tw_build(w));
    assert_string_equal(tw_table_about(w, table)->name, "things");
    assert_string_equal(tw_table_about(w, table)->sort_by, "id.v");
}

static void a_layout_that_is_defined_again_costs_nothing(tw_world *w) {
    tw_layout first = TW_LAYOUT(w, .fields = "id hp");
    int64_t bytes = tw_world_about(w)->bytes;
    for (int i = 0; i < 10000; i++) assert_int_equal(TW_LAYOUT(w, .fields = "id.v, hp").id, first.id);
    assert_int_equal(tw_world_about(w)->bytes, bytes);
    assert_int_not_equal(TW_LAYOUT(w, .fields = "hp id").id, first.id);
    assert_int_not_equal(TW_LAYOUT(w, .fields = "id hp", .stride = 12).id, first.id);
    assert_int_not_equal(TW_LAYOUT(w, .fields = "id hp", .offsets = (size_t[]){4, 0}).id, first.id);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_type_takes_a_default),
        WORLD_TEST(a_malformed_field_is_refused_by_name),
        WORLD_TEST(names_are_checked_and_unique),
        WORLD_TEST(names_and_arrays_have_limits),
        WORLD_TEST(columns_have_a_limit),
        WORLD_TEST(tables_have_a_limit),
        WORLD_TEST(a_malformed_table_is_refused_with_its_cause),
        WORLD_TEST(a_descriptor_carries_its_size),
        WORLD_TEST(a_definition_copies_its_strings),
        WORLD_TEST(a_layout_that_is_defined_again_costs_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
