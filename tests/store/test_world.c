/* A world's options, its errors, its symbols and its memory. */
#include "fixture.h"

#include <math.h>
#include <stdio.h>

static void a_world_needs_no_descriptor(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    const tw_world_info *info = tw_world_about(w);
    assert_true(info->hz == 60 && info->threads == 1 && info->isa == tw_isa_best() && !info->checked);
    assert_string_equal(tw_error(w), "");
    expect_ok(w, tw_step(w, 3));
    expect_ok(w, tw_step(w, 0));
    expect_error(w, tw_step(w, -1), TW_ERR_INVALID, "-1");
    assert_int_equal(tw_tick(w), 3);
    tw_world_free(w);
}

static void a_bad_option_is_a_set_up_error(void **state) {
    (void)state;
    const struct {
        tw_world *w;
        tw_status status;
        const char *word;
    } cases[] = {
        {TW_WORLD(.hz = -1), TW_ERR_INVALID, "hz"},
        {TW_WORLD(.hz = NAN), TW_ERR_INVALID, "hz"},
        {TW_WORLD(.hz = INFINITY), TW_ERR_INVALID, "hz"},
        {TW_WORLD(.threads = -1), TW_ERR_INVALID, "threads"},
        {TW_WORLD(.threads = TW_MAX_THREADS + 1), TW_ERR_LIMIT, "threads"},
        {TW_WORLD(.isa = tw_isa_supported(TW_ISA_NEON) ? TW_ISA_AVX2 : TW_ISA_NEON), TW_ERR_UNSUPPORTED, ""},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        expect_error(cases[i].w, tw_step(cases[i].w, 1), cases[i].status, cases[i].word);
        /* A world that did not get what was asked for must not run as something else. */
        tw_clear_error(cases[i].w);
        assert_int_equal(tw_step(cases[i].w, 1), cases[i].status);
        tw_world_free(cases[i].w);
    }
}

static void a_null_world_reports_no_memory(void **state) {
    (void)state;
    tw_table table = {1};
    tw_layout layout = {1};
    tw_entity e = {1};
    const tw_status statuses[] = {
        tw_world_status(NULL),
        tw_build(NULL),
        tw_step(NULL, 1),
        tw_setup_error(NULL, TW_ERR_INVALID, "lost"),
        tw_spawn(NULL, table, layout, &e, NULL),
        tw_spawn_from(NULL, (tw_template){1}, 1, layout, &e, NULL),
        tw_emit(NULL, table, layout, &e),
        tw_destroy(NULL, e),
        tw_get(NULL, e, layout, &e),
        tw_set(NULL, e, layout, &e),
        tw_get_many(NULL, 1, &e, layout, &e, NULL),
        tw_attach(NULL, e, layout, NULL),
        tw_detach(NULL, e, layout),
        tw_copy_out(NULL, table, 0, 1, layout, &e),
        tw_copy_in(NULL, table, 0, 1, layout, &e),
        tw_copy_entities(NULL, table, 0, 1, &e),
        tw_copy_column(NULL, table, 0, 0, 1, &e),
        tw_get_resource(NULL, layout, &e),
        tw_set_resource(NULL, layout, &e),
        tw_sort(NULL, table),
        TW_QUERY(NULL, .run = idle),
        TW_MODULE(NULL, .name = "m"),
    };
    for (int i = 0; i < LENGTH(statuses); i++) expect_error(NULL, statuses[i], TW_ERR_MEMORY, "memory");
    assert_false(tw_component(NULL, "c", "").id || tw_resource(NULL, "r", "").id || TW_TABLE(NULL, .name = "t").id);
    assert_false(TW_LAYOUT(NULL, .fields = "c").id || TW_TEMPLATE(NULL, .name = "t").id);
    assert_false(TW_OBSERVER(NULL, .name = "o").id || TW_SYSTEM(NULL, .name = "s").id || tw_commit_point(NULL, "c").id);
    assert_false(tw_find_table(NULL, "t").id || tw_find_layout(NULL, "c").id || tw_find_template(NULL, "t").id);
    assert_false(tw_alive(NULL, e) || tw_has(NULL, e, layout) || tw_rows(NULL, table) || tw_tick(NULL));
    assert_false(tw_hash(NULL) || tw_intern(NULL, "a").id || tw_world_alloc(NULL, 1) || tw_table_at(NULL, 0));
    assert_false(tw_world_about(NULL) || tw_column_at(NULL, table, 0) || tw_system_at(NULL, 0));
    assert_false(tw_component_at(NULL, 0) || tw_field_at(NULL, 0, 0) || tw_template_at(NULL, 0));
    assert_false(tw_module_at(NULL, 0) || tw_profile_at(NULL, 0) || tw_table_lists(NULL, table, "c"));
    assert_false(tw_symbol_text(NULL, (tw_symbol){1}) || tw_world_resize(NULL, NULL, 0, 1));
    tw_set_profiling(NULL, true);
    tw_set_trace(NULL, NULL, NULL);
    tw_clear_error(NULL);
    tw_world_free(NULL);
}

static void the_first_set_up_error_sticks_until_cleared(tw_world *w) {
    assert_int_equal(tw_setup_error(w, TW_ERR_INVALID, "width is %d", -4), TW_ERR_INVALID);
    assert_int_equal(tw_setup_error(w, TW_ERR_LIMIT, "a later one"), TW_ERR_INVALID);
    assert_int_equal(tw_component(w, "fine", "").id, 0);
    assert_int_equal(tw_destroy(w, TW_NULL) == TW_OK, false);
    expect_error(w, tw_build(w), TW_ERR_INVALID, "width is -4");
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "width is -4");
    assert_int_equal(tw_tick(w), 0);
    tw_clear_error(w);
    assert_int_equal(tw_find_layout(w, "fine").id, 0);
    expect_ok(w, tw_step(w, 1));
}

static void a_symbol_comes_from_its_text(tw_world *w) {
    assert_null(tw_symbol_text(w, tw_symbol_of("wolf")));
    assert_int_equal(tw_intern(w, "").id, 0);
    assert_string_equal(tw_symbol_text(w, (tw_symbol){0}), "");
    const char *first = tw_symbol_text(w, tw_intern(w, "any text, even \"this\""));
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 1000; i++) {
            char text[16];
            snprintf(text, sizeof text, "s%d", i);
            if (pass == 0) assert_int_equal(tw_intern(w, text).id, tw_symbol_of(text).id);
            else assert_string_equal(tw_symbol_text(w, tw_symbol_of(text)), text);
        }
    }
    assert_string_equal(first, "any text, even \"this\"");
}

static void the_world_counts_what_it_holds(void **state) {
    (void)state;
    test_allocator allocator = {0};
    tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
    spawn_numbered(w, define_units(w), 1000, NULL);
    const char zeros[100] = {0};
    assert_memory_equal(tw_world_alloc(w, sizeof zeros), zeros, sizeof zeros);
    char *block = tw_world_resize(w, NULL, 0, 10);
    block[9] = 'z';
    block = tw_world_resize(w, block, 10, 5000);
    assert_true(block[9] == 'z' && (uintptr_t)block % TW_ALIGNMENT == 0);
    assert_int_equal(tw_world_about(w)->bytes, allocator.bytes);
    assert_int_equal(tw_world_about(w)->allocations, allocator.requests);
    tw_world_resize(w, block, 5000, 0);
    assert_null(tw_world_alloc(w, SIZE_MAX));
    expect_error(w, tw_world_status(w), TW_ERR_MEMORY, "memory");
    tw_world_free(w);
    expect_all_freed(&allocator);
}

static void enums_have_names(void **state) {
    (void)state;
    assert_string_equal(tw_type_name((tw_type)0), "unknown");
    assert_int_equal(tw_type_size((tw_type)99), 0);
#define CHECK_TYPE(suffix, T, type)                                                                                    \
    assert_string_equal(tw_type_name(type), #suffix);                                                                  \
    assert_int_equal(tw_type_size(type), sizeof(T));
    TW_VALUE_TYPES(CHECK_TYPE)
}

static void name_distance_counts_edits(void **state) {
    (void)state;
    assert_int_equal(tw_name_distance("Energy", "energy"), 0);
    assert_int_equal(tw_name_distance("enrgy", "energy"), 1);
    assert_int_equal(tw_name_distance("kitten", "sitting"), 3);
    assert_int_equal(tw_name_distance("", "abc"), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_world_needs_no_descriptor),
        cmocka_unit_test(a_bad_option_is_a_set_up_error),
        cmocka_unit_test(a_null_world_reports_no_memory),
        WORLD_TEST(the_first_set_up_error_sticks_until_cleared),
        WORLD_TEST(a_symbol_comes_from_its_text),
        cmocka_unit_test(the_world_counts_what_it_holds),
        cmocka_unit_test(enums_have_names),
        cmocka_unit_test(name_distance_counts_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
