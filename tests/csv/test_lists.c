/* Lists, enums and entities that have moved, in CSV. */
#include "expect.h"
#include "sheets.h"

#include <math.h>
#include <stdio.h>

static tw_world *camp(void) {
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "mind", "mood:enum(calm,angry,NA,-,Total)");
    tw_component(w, "path", "steps:i32[]");
    tw_component(w, "odd", "reals:f32[] words:symbol[] moods:enum(calm,angry)[] flags:bool[]");
    tw_component(w, "bag", "items:entity[]");
    TW_TABLE(w, .name = "units", .components = "mind path odd", .optional = "bag");
    TW_TABLE(w, .name = "corpses", .optional = "bag");
    tw_resource(w, "plan", "goals:u8[] stage:enum(early,late)=late");
    expect_ok(w, tw_world_status(w));
    return w;
}

/* The caller frees it. */
static char *written(tw_world *w, const char *table) {
    text out = {0};
    expect_ok(w, TW_WRITE_CSV(w, .table = table, .write = append_text, .context = &out));
    return out.bytes;
}

static void expect_written(tw_world *w, const char *table, const char *part) {
    char *csv = written(w, table);
    if (!strstr(csv, part)) fail_msg("%s lacks %s", csv, part);
    free(csv);
}

static void expect_read(const char *csv, const char *part) {
    tw_world *w = camp();
    expect_ok(w, read_text(w, "units", csv));
    expect_written(w, "units", part);
    tw_world_free(w);
}

static void expect_fault(const char *csv, const char *words) {
    tw_world *w = camp();
    assert_int_equal(read_text(w, "units", csv), TW_ERR_INVALID);
    if (!strstr(tw_error(w), words)) fail_msg("%s lacks %s", tw_error(w), words);
    assert_int_equal(tw_rows(w, tw_find_table(w, "units")), 0);
    tw_world_free(w);
}

static void expect_round_trip(tw_world *w) {
    char *csv = written(w, "units");
    tw_world *copy = camp();
    expect_ok(copy, read_text(copy, "units", csv));
    tw_difference found = {.size = sizeof found};
    if (tw_diff(w, copy, &found) != TW_OK) fail_msg("%s", found.text);
    free(csv);
    tw_world_free(copy);
}

static void every_value_reads_back(void **state) {
    (void)state;
    tw_world *w = camp();
    tw_entity e[5];
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "units"), 5, TW_NO_LAYOUT, NULL, e));
    for (uint8_t i = 0; i < 5; i++) expect_ok(w, tw_set(w, e[i], tw_find_layout(w, "mind"), &i));
    const char *words[] = {"",  "a, b", "\"", "'",  "\\",  "]",           "\n\t", "é;|", "#0123456789abcdef",
                           " ", "=1",   "'=", "NA", "...", "np.str_('x')"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        tw_symbol word = tw_intern(w, words[i]);
        expect_ok(w, tw_ref_push(tw_ref_to(w, "odd.words"), e[0], &word));
    }
    expect_ok(w, tw_ref_push(tw_ref_to(w, "odd.words"), e[1], &(tw_symbol){42}));
    const float reals[] = {NAN, INFINITY, -INFINITY, -0.0F, 1.234F, 7.0385307e-26F};
    expect_ok(w, tw_ref_assign(tw_ref_to(w, "odd.reals"), e[1], 6, reals));
    expect_ok(w, tw_ref_push(tw_ref_to(w, "odd.moods"), e[1], &(uint8_t){1}));
    expect_ok(w, tw_ref_push(tw_ref_to(w, "odd.flags"), e[1], &(bool){true}));
    for (int i = 2; i < 4; i++) expect_ok(w, tw_attach(w, e[i], tw_find_layout(w, "bag"), NULL));
    const tw_entity items[] = {e[4], TW_NULL};
    expect_ok(w, tw_ref_assign(tw_ref_to(w, "bag.items"), e[2], 2, items));
    expect_written(w, "units", "angry,[],\"[NaN, Infinity, -Infinity, -0, 1.234, 7.0385307e-26]\"");
    expect_written(w, "units", ",true,\"[\"\"units:4:1\"\", null]\"\nunits:3:1,'-,[],[],[],[],[],true,[]\n");
    expect_round_trip(w);
    tw_world_free(w);
}

static void long_lists_are_written_in_several_blocks(void **state) {
    (void)state;
    enum { LENGTH = 400000 }; /* three of them pass a block's 4 MiB */
    tw_world *w = camp();
    tw_entity e[4];
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "units"), 4, TW_NO_LAYOUT, NULL, e));
    int32_t *steps = calloc(LENGTH, sizeof *steps);
    for (int i = 0; i < 3; i++) {
        steps[LENGTH - 1] = i + 1;
        expect_ok(w, tw_ref_assign(tw_ref_to(w, "path.steps"), e[i], LENGTH, steps));
    }
    free(steps);
    expect_round_trip(w);
    tw_world_free(w);
}

static void lists_as_others_write_them(void **state) {
    (void)state;
    const char *cells[] = {"[1,20,3]",
                           "[ 1 20\n  3]",
                           "(1, 20, 3,)",
                           "c(1, 20, 3)",
                           "{1,20,3}",
                           "1 20 3",
                           "1,20,3",
                           "1; 20; 3",
                           "1|20|3",
                           "[1. 20. 3.]",
                           "[np.int32(1), np.int32(20), np.int32(3)]"};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        char csv[200];
        snprintf(csv, sizeof csv, "mind,path\ncalm,\"%s\"\n", cells[i]);
        expect_read(csv, "calm,\"[1, 20, 3]\",");
    }
    expect_read("mind,path\nangry,\nNA,7\n", "angry,[],[],[],[],[],false,\nunits:1:1,\"NA\",[7],");
    expect_read("mind;odd.reals\ncalm;\"1,5; 2,25\"\ncalm;[1.234, None]\n", "\"[1.5, 2.25]\"");
    expect_read("odd.reals\n[1.234, None]\n", "\"[1.234, NaN]\"");
    expect_read("odd.words\n['a b' \"it's\" '\\xe9\\ud83d\\ude00']\n", "[\"\"a b\"\", \"\"it's\"\", \"\"é😀\"\"]");
    expect_read("odd.words\nred fox, it's\n", "[\"\"red fox\"\", \"\"it's\"\"]");
    expect_read("odd.moods,odd.flags\nangry calm,\"[np.True_, False]\"\n",
                "[\"\"angry\"\", \"\"calm\"\"]\",\"[true, false]");
    expect_read("odd.words\n['a',\xC2\xA0'b']\n", "[\"\"a\"\", \"\"b\"\"]");
    expect_read("bag.items\n[None]\n", "true,[null]");

    tw_world *w = camp();
    expect_ok(w, read_text(w, "plan", "plan.goals,plan.stage\n4 5,\n"));
    expect_written(w, "plan", "0,\"[4, 5]\",late\n");
    expect_ok(w, read_text(w, "plan", "plan.stage\nearly\n"));
    expect_written(w, "plan", "0,[],early\n");
    tw_world_free(w);
}

static void what_is_wrong_or_unclear_is_refused(void **state) {
    (void)state;
    expect_fault(
        "mind\ncalm\ncross\n",
        "line 3, column 1 (mind.mood): \"cross\" is not one of its names, which are calm, angry, NA, -, Total");
    expect_fault("mind\n1\n", "\"1\" is not one of its names");
    expect_fault("mind,path\n,1\n", "its value is missing");
    expect_fault("odd.moods\ncalm cross\n", "element 2: \"cross\" is not one of its names, which are calm, angry");
    expect_fault("path\n[1, 2.5]\n", "element 2: \"2.5\" is not a whole number");
    expect_fault("path\n[1, 2 345]\n", "element 2: \"2 345\" is not one number");
    expect_fault("path\n[1,,2]\n", "element 2: it is empty");
    expect_fault("path\n[1 2 ... 9]\n", "left out");
    expect_fault("path\n1,234\n", "is ambiguous");
    expect_fault("mind;odd.reals\ncalm;1,5\n", "is ambiguous");
    expect_fault("odd.words\nred fox\n", "is ambiguous");
    expect_fault("path,odd.reals\n[1,2]\n", "does not end with ]");
    expect_fault("odd.words\n[[a], [b]]\n", "lists do not nest");
    expect_fault("odd.words\n['a]\n", "no closing quote");
    expect_fault("odd.words\n['\\ud83d']\n", "no valid escape");
    expect_fault("has(bag),bag.items\nfalse,[null]\n", "has(bag) is false");
    expect_fault("bag.items\n[corpses:0:1]\n", "line 2, column 1 (bag.items): no file says who corpses:0:1 was");
}

static void do_nothing(tw_batch *b) { (void)b; }

static void references_follow_an_entity_that_had_moved(void **state) {
    (void)state;
    const char *units = "handle,bag.items\nunits:7:1,units:0:1 corpses:0:1 units:3:1 units:7:1\n";
    const char *corpses = "handle\ncorpses:0:1\nunits:0:1\n";
    const tw_csv files[] = {{.table = "units", .bytes = units, .size = strlen(units)},
                            {.table = "corpses", .bytes = corpses, .size = strlen(corpses)}};
    tw_world *w = camp();
    TW_SYSTEM(w, .name = "reap", .tables = "units", .moves = "units corpses", .run = do_nothing);
    const char *alone = "handle,bag.items\nunits:7:1,units:0:1\n";
    assert_int_equal(read_text(w, "units", alone), TW_ERR_INVALID);
    assert_non_null(strstr(tw_error(w), "no file says who units:0:1 was"));
    assert_non_null(strstr(tw_error(w), "one for \"corpses\""));
    expect_ok(w, tw_read_csv(w, 2, files));
    expect_written(w, "units", "[\"\"corpses:1:1\"\", \"\"corpses:0:1\"\", null, \"\"units:0:1\"\"]");
    tw_entity unit;
    expect_ok(w, tw_copy_entities(w, tw_find_table(w, "units"), 0, 1, &unit));
    expect_ok(w, tw_move(w, unit, tw_find_table(w, "corpses")));
    expect_written(w, "corpses", "\nunits:0:1,true,\"[");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_reads_back),
        cmocka_unit_test(long_lists_are_written_in_several_blocks),
        cmocka_unit_test(lists_as_others_write_them),
        cmocka_unit_test(what_is_wrong_or_unclear_is_refused),
        cmocka_unit_test(references_follow_an_entity_that_had_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
