/* Reading CSV as other programs write it, and refusing what is wrong or unclear. */
#include "expect.h"
#include "sheets.h"

#include <stdio.h>

/* The values of a column of "units", joined by '|'. */
static const char *values_of(tw_world *w, const char *name) {
    static char joined[1000];
    tw_table units = tw_find_table(w, "units");
    int32_t index = 0;
    while (strcmp(tw_column_at(w, units, index)->name, name) != 0) index++;
    size_t used = 0;
    joined[0] = '\0';
    for (int64_t row = 0; row < tw_rows(w, units); row++) {
        uint64_t value[2];
        expect_ok(w, tw_copy_column(w, units, index, row, 1, value));
        if (row) joined[used++] = '|';
        used += tw_format_value(w, tw_column_at(w, units, index)->type, value, joined + used, sizeof joined - used);
    }
    return joined;
}

static void expect_bytes(const char *bytes, size_t size, const char *column, const char *wanted) {
    tw_world *w = with_tables(tw_world_new(NULL));
    if (tw_read_csv(w, 1, &(tw_csv){.table = "units", .bytes = bytes, .size = size}) != TW_OK)
        fail_msg("%s\n%s", bytes, tw_error(w));
    assert_string_equal(tw_error(w), "");
    assert_string_equal(values_of(w, column), wanted);
    tw_world_free(w);
}
#define expect_read(literal, column, wanted) expect_bytes(literal, sizeof(literal) - 1, column, wanted)

#define expect_fault(literal, ...)                                                                                     \
    do {                                                                                                               \
        tw_world *world = with_tables(tw_world_new(NULL));                                                             \
        uint64_t before = tw_hash(world);                                                                              \
        const tw_csv file = {.table = "units", .bytes = literal, .size = sizeof(literal) - 1, .source = "in.csv"};     \
        expect_error(world, tw_read_csv(world, 1, &file), TW_ERR_INVALID, "in.csv: ", __VA_ARGS__);                    \
        assert_int_equal(tw_hash(world), before);                                                                      \
        tw_world_free(world);                                                                                          \
    } while (0)

static void dialects(void **state) {
    (void)state;
    static const char *const files[] = {
        "pos.x,hp.value\n1.5,1\n-2,2",
        "\xEF\xBB\xBFpos.x,hp.value\r\n1.5,1\r\n-2,2\r\n",
        "hp.value,pos.x\r1,1.5\r2,-2\r",
        "pos.x;hp.value\n1,5;1\n-2;2\n",
        "pos.x\thp.value\n1,5\t1\n\342\210\2222\t2\n",
        "pos.x|hp.value\n1.5|1\n-2|2\n",
        "\"pos.x\",\"hp.value\"\n\"1,5\",\"1\"\n\"\",\"\"\n\"-2\",\"2\"\n",
        " POS.X , Hp \n 1.5 , 1\n \"-2\" ,2\n",
        "\n\nUnits, \"as of May,,\n\"a \"title\n,,\npos_x,hp.value,\n\n1.5,1,\n,,\n \n-2,2\n\n",
        "sep=:\npos.x:hp.value\n1.5:1\n-2:2\n",
        "\"sep=;\"\r\npos.x;hp.value\r\n1.5;1\r\n-2;2\r\n",
        ",pos.x\n0,1.5\n1,-2.0\n",
        ",Unnamed: 0,pos.x\n0,0,1.5\n1,1,-2.0\n",
        "\"\",\"X\",\"handle\",\"pos.x\"\n\"1\",1,NA,1.5\n\"2\",2,NA,-2\n",
        "\"pos.x\"\t\"hp.value\"\n\"1\"\t1.5\t1\n\"2\"\t-2\t2\n",
        "pos.x\n1,5\n-2\n",
        "pos.x,kind.name\n1.5,pos.x\n-2,hp\n",
    };
    for (int i = 0; i < LENGTH(files); i++) expect_bytes(files[i], strlen(files[i]), "pos.x", "1.5|-2");
    expect_read("pos.x\n", "pos.x", "");
    expect_read("\"bag.slots.0.\",\"has.shield.\"\n9,TRUE\n", "bag.slots", "9");
}

static void encodings(void **state) {
    (void)state;
    expect_read("\xFF\xFEk\0i\0n\0d\0.\0n\0a\0m\0e\0\r\0\n\0\xF6\0\xAC\x20\x3D\xD8\x3A\xDC", "kind.name",
                "\xC3\xB6\xE2\x82\xAC\xF0\x9F\x90\xBA");
    expect_read("\xFE\xFF\0h\0p\0\n\0"
                "7",
                "hp.value", "7");
    expect_fault("h\0p\0\n\0", "byte-order mark", "CSV UTF-8");
    expect_read("L\xF6wen\nhp\n7\n", "hp.value", "7");
    expect_fault("\xFF\xFEh\0p\0\n\0"
                 "7",
                 "UTF-16");
    expect_fault("\xFF\xFEh\0p\0\n\0\x3D\xD8", "UTF-16");
    expect_fault("kind.name\nL\xF6we\n", "line 2, column 1", "CSV UTF-8");
    expect_fault("PK\3\4abc", "workbook");
    expect_fault("hp\n1\0\n", "not text");
}

static void values(void **state) {
    (void)state;
    expect_read("kind.tame\nTRUE\nFalse\nT\n0\n1.0\nWAHR\n", "kind.tame", "true|false|true|false|true|true");
    expect_read("hp\n3.0\n1e+05\n+4\n007\n-0\nNA\n\"\"\n<NA>\n1 000\n1.5e3\n", "hp.value",
                "3|100000|4|7|0|100|100|100|1000|1500");
    expect_read("pos.y\nnan\n-inf\nInfinity\n.5\n5.\n1E-3\nNA\n", "pos.y", "NaN|-Inf|Inf|0.5|5|0.001|7");
    expect_read("ints.c\n9007199254740993\n", "ints.c", "9007199254740993");
    expect_read("kind.name,hp\nNA,1\n\"NA\",1\n,1\n\"\",1\n\" a,\"\"\",1\n b\"c ,1\n'=1,1\n=1,1\n", "kind.name",
                "NA|NA|wolf|| a,\"|b\"c|=1|=1");
    expect_read("pos.x\n1\n", "hp.value", "100");
    expect_read("shield.power,hp\n5,1\n,1\nNA,1\n", "has(shield)", "true|false|false");
    expect_read("has(shield),shield.power\ntrue,\nfalse,5\n,2\n", "has(shield)", "true|false|true");
    expect_read("shield.maker,shield.power,has(shield),link.to\n\"\",NaN,False,NaN\nNaN,NaN,True,NaN\n", "shield.power",
                "5|NaN");
}

static void a_missing_value_is_never_a_zero_that_nobody_chose(void **state) {
    (void)state;
    expect_read("pos.x,pos.y\n,1\nNA,\n#N/A,2\n", "pos.x", "NaN|NaN|NaN");
    expect_read("pos.x,pos.y\n,1\nNA,\n", "pos.y", "1|7");
    expect_read("kind.name\nNA\nNaN\n#N/A\n", "kind.name", "NA|NaN|#N/A");
    expect_fault("hp,ints.d\n1,2\n1,\n", "line 3, column 2 (ints.d)", "missing", "\"d:u8=0\"");
    expect_fault("ints.c\nNA\n", "line 2", "missing");
    expect_fault("ints.c\nNaN\n", "line 2", "missing");
    expect_fault("hp,kind.tame\n1,\n", "column 2 (kind.tame)", "missing", "\"tame:bool=false\"");

    tw_world *w = tw_world_new(NULL);
    tw_component(w, "age", "years:u8=0");
    tw_component(w, "job", "grade:i32 pay:f32 title:symbol");
    TW_TABLE(w, .name = "units", .components = "age", .optional = "job");
    expect_error(w, read_text(w, "units", "job.grade,job.pay\n,2\n"), TW_ERR_INVALID, "(job.grade)", "missing");
    expect_ok(w, read_text(w, "units", "age,job.pay,job.title,job.grade\n,,,3\n4,,,\n"));
    assert_string_equal(values_of(w, "age.years"), "0|4");
    assert_string_equal(values_of(w, "has(job)"), "true|false");
    assert_string_equal(values_of(w, "job.pay"), "NaN|0");
    assert_string_equal(values_of(w, "job.title"), "|");
    tw_world_free(w);
}

static void a_row_of_totals_is_no_entity(void **state) {
    (void)state;
    expect_fault("kind.name,hp\na,1\nb,2\nTotal,3\n", "line 4", "\"Total\"", "remove it");
    expect_fault("kind.name;pos.x;ints.d\na;0,33;1\nb;0,33;1\n;;\nGrand total:;0,665;\n", "line 5", "totals");
    expect_fault("kind.name,hp\ntotal,5\nsum,1\nSubtotal,6\nc,4\n", "line 4", "totals");
    expect_fault(",hp\n0,1\n1,2\nTOTAL,1.5\n", "line 4", "totals");
    expect_fault("handle,hp\nunits:0:1,1\nTotal,1\n", "line 3", "totals");
    expect_fault("pos.x,hp\n1,1\nTotal,1\n", "line 3", "totals");
    expect_read("kind.name,hp,pos.x\nShell,1,0\nBP,2,0\nTotal,9,0\n", "kind.name", "Shell|BP|Total");
    expect_read("kind.name,hp\na,1\nb,2\nc,3\n", "hp.value", "1|2|3");
    expect_read("handle,kind.name,hp\nunits:0:1,a,1\nunits:1:1,Total,1\n", "kind.name", "a|Total");

    tw_world *w = with_tables(tw_world_new(NULL));
    expect_ok(w, read_text(w, "events", "row,kind.name,pos.x\n0,a,1\n1,total,1\n"));
    tw_world_free(w);
}

static void the_file_settles_its_decimal_mark(void **state) {
    (void)state;
    expect_read("pos.y,hp\n1.234,1\n", "pos.y", "1.234");
    expect_read("pos.y;hp\n1,234;1\n", "pos.y", "1.234");
    expect_read("pos.y;hp\n1.234;1\n0.5;1\n", "pos.y", "1.234|0.5");
    expect_read("pos.y;hp\n1.234;1\n1.000,5;1\n", "pos.y", "1234|1000.5");
    expect_read("pos.y,hp\n\"1,234\",1\n\"1,234,567.5\",1\n", "pos.y", "1234|1234567.5");
    expect_fault("pos.y;hp\n1.234;1\n", "line 2, column 1 (pos.y)", "ambiguous", "do not say");
    expect_fault("pos.y,hp\n\"1,234\",1\n", "ambiguous");
    expect_fault("pos.y;hp\n0.5;1\n0,5;1\n1,234;1\n", "line 4", "use both");
}

static void a_fault_names_its_place_and_loads_nothing(void **state) {
    (void)state;
    expect_fault("title\n\nkind.name,pos.x\n\"a\r\nb\",1\n\nc,1.5 m\n", "line 7, column 2 (pos.x)",
                 "\"1.5 m\" is not a number");
    expect_fault("pos.x\n1,2,3\n", "not a number");
    expect_fault("pos.x\n0x10\n", "not a number");
    expect_fault("pos.x\n1e39\n", "range of f32");
    expect_fault("ints.a\n128\n", "range of i8");
    expect_fault("ints.g\n-1\n", "range of u64");
    expect_fault("ints.g\n1e999999999999\n", "range of u64");
    expect_fault("hp\n1.5\n", "whole number");
    expect_fault("hp\n1e-9\n", "whole number");
    expect_fault("ints.c\n1.23457E+17\n", "lost its last digits");
    expect_fault("hungry\n2\n", "neither true nor false");
    expect_fault("link.to\n12\n", "not a handle");
    expect_fault("link.to\nunits:1:1048576\n", "not a handle");
    expect_fault("has(shield),shield.power\nfalse,2\n", "column 2 (shield.power)", "has(shield) is false");
    expect_fault("pos.x,hp\n1,2\n1\n", "line 3 ends after column 1 of 2");
    expect_fault("pos.x,hp\n1,5,2\n", "line 2, column 3", "needs quotes");
    expect_fault("pos.x,,hp\n1,5,2\n", "line 2, column 2", "no name");
    expect_fault("hp,kind.name\n1,\"a\n2,b\n", "line 2, column 2", "never closed");
    expect_fault("hp,kind.name\n1,\"a\"b\n", "line 2, column 2", "closing quote");
}

static void a_wrong_header_says_what_would_do(void **state) {
    (void)state;
    expect_fault("pos.y,psos.x\n1,2\n", "line 1, column 2", "did you mean \"pos.x\"");
    expect_fault("title\nposs.x;poss.y\n1;2\n", "line 2, column 1", "did you mean \"pos.x\"");
    expect_fault("1,2\n3,4\n", "no column \"1\"", "handle, pos.x, pos.y");
    expect_fault("X,pos.y\n1,2\n", "no column \"X\"");
    expect_fault("pos.x,POS.X\n1,2\n", "column 2", "column 1 too");
    expect_fault("", "no header");
    expect_fault("\n,,\n", "no header");

    tw_world *w = tw_world_new(NULL);
    tw_component(w, "body", "r:f32 R:f32");
    TW_TABLE(w, .name = "units", .components = "body");
    expect_error(w, read_text(w, "units", "BODY.R\n1\n"), TW_ERR_INVALID, "\"body.r\" or \"body.R\"");
    expect_ok(w, read_text(w, "units", "body.R,body.r\n1,2\n"));
    assert_string_equal(values_of(w, "body.r"), "2");
    tw_world_free(w);
}

static void tables_that_cannot_take_the_rows(void **state) {
    (void)state;
    tw_world *w = with_tables(tw_world_new(NULL));
    TW_OBSERVER(w, .name = "births", .table = "units", .event = TW_SPAWNED);
    uint64_t before = tw_hash(w);
    expect_error(w, read_text(w, "unit", "hp\n1\n"), TW_ERR_NOT_FOUND, "did you mean \"units\"");
    expect_error(w, read_text(w, "pens", "hp\n1\n2\n3\n"), TW_ERR_FULL, "3 rows", "room for 2");
    expect_error(w, read_text(w, "births", "row\n1\n"), TW_ERR_INVALID, "observer");
    expect_error(w, read_text(w, "clock", "clock.t\n1\n2\n"), TW_ERR_INVALID, "one row");
    const tw_csv good = {.table = "units", .bytes = "hp\n1", .size = 4},
                 bad = {.table = "pens", .bytes = "hp\nx", .size = 4, .source = "pens.csv"};
    expect_error(w, tw_read_csv(w, 2, (tw_csv[]){good, bad}), TW_ERR_INVALID, "pens.csv: line 2");
    expect_error(w, tw_read_csv(w, 2, (tw_csv[]){good, good}), TW_ERR_INVALID, "two files");
    expect_error(w, tw_read_csv(w, 1, NULL), TW_ERR_INVALID, "NULL");
    assert_int_equal(tw_hash(w), before);

    struct {
        double t;
        int32_t day;
    } clock;
    expect_ok(w, read_text(w, "clock", "clock.day\n9\n"));
    expect_ok(w, read_text(w, "clock", "clock.t\n2.5\n"));
    expect_ok(w, tw_get_resource(w, tw_find_layout(w, "clock"), &clock));
    assert_true(clock.t == 2.5 && clock.day == 1);
    tw_world_free(w);
}

static void limits(void **state) {
    (void)state;
    static char csv[TW_MAX_CSV_COLUMNS + 10] = "hp\n";
    tw_world *w = with_tables(tw_world_new(NULL));
    memset(csv + 3, '1', 400);
    expect_error(w, read_text(w, "units", csv), TW_ERR_LIMIT, "line 2", "digits");
    memset(csv + 2, ',', TW_MAX_CSV_COLUMNS);
    expect_error(w, read_text(w, "units", csv), TW_ERR_LIMIT, "line 1", "65536 columns");
    expect_error(w, tw_read_csv(w, 1, &(tw_csv){.table = "units", .bytes = csv, .size = TW_MAX_CSV_BYTES + 1}),
                 TW_ERR_LIMIT, "bytes");
    tw_world_free(w);
}

static void set_up_five(tw_world *w, tw_settings *s) {
    *(bool *)tw_model_context(s) = tw_rows_are_given(s, "units") && !tw_rows_are_given(s, "pens");
    with_tables(w);
    tw_spawn_many(w, tw_find_table(w, "units"), 5, TW_NO_LAYOUT, NULL, NULL);
    tw_spawn_many(w, tw_find_table(w, "pens"), 2, TW_NO_LAYOUT, NULL, NULL);
    tw_emit_many(w, tw_find_table(w, "events"), 5, TW_NO_LAYOUT, NULL);
}

static void given_rows_replace_those_of_any_model(void **state) {
    (void)state;
    bool told = false;
    const tw_model model = TW_MODEL(.name = "five", .set_up = set_up_five, .context = &told);
    tw_csv files[] = {{.table = "units", .bytes = "hp\n1\n2", .size = 6},
                      {.table = "events", .bytes = "pos.x\n1", .size = 7},
                      {.table = "clock", .bytes = "clock.t\n1", .size = 9, .source = "t.csv"}};
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = &model, .rows = files, .rows_count = 3));
    assert_true(told);
    assert_string_equal(values_of(w, "hp.value"), "1|2");
    assert_int_equal(tw_rows(w, tw_find_table(w, "events")), 1);
    assert_int_equal(tw_rows(w, tw_find_table(w, "pens")), 2);
    tw_world_free(w);

    w = tw_world_new(NULL);
    files[2].bytes = "clock.t\nx";
    expect_error(w, TW_LOAD_MODEL(w, .model = &model, .rows = files, .rows_count = 3), TW_ERR_INVALID, "t.csv: line 2");
    assert_int_equal(tw_step(w, 1), TW_ERR_INVALID);
    tw_world_free(w);
}

enum { HEARD = 200 };

static bool hear_row(void *heard, int64_t line, int64_t count, const char *const *cells) {
    for (int64_t i = 0; i < count; i++) {
        size_t used = strlen(heard);
        (void)snprintf((char *)heard + used, HEARD - used, "%d:%s ", (int)line, cells[i]);
    }
    return strcmp(cells[0], "stop") != 0;
}

static void a_file_of_no_table_is_split(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    char heard[HEARD] = "";
    const char file[] = "Title\n;a;;b;\n0;1.200;;x,y\n\n1;-2,50e3;;007;\n2;stop;;\n3;4;;5\n";
    expect_ok(w, tw_split_csv(w, file, sizeof file - 1, hear_row, heard));
    assert_string_equal(heard, "2:a 2:b 3:1200 3:x,y 5:-2.50e3 5:007 6:stop 6: ");
    *heard = '\0';
    expect_ok(w, tw_split_csv(w, NULL, 0, hear_row, heard));
    expect_error(w, tw_split_csv(w, "a,b\n1,2\n3", 9, hear_row, heard), TW_ERR_INVALID, "line 3 has fewer cells");
    assert_string_equal(heard, "");
    expect_error(w, tw_split_csv(w, "a", 1, NULL, NULL), TW_ERR_INVALID, "a function for their rows");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialects),
        cmocka_unit_test(encodings),
        cmocka_unit_test(values),
        cmocka_unit_test(a_missing_value_is_never_a_zero_that_nobody_chose),
        cmocka_unit_test(a_row_of_totals_is_no_entity),
        cmocka_unit_test(the_file_settles_its_decimal_mark),
        cmocka_unit_test(a_fault_names_its_place_and_loads_nothing),
        cmocka_unit_test(a_wrong_header_says_what_would_do),
        cmocka_unit_test(tables_that_cannot_take_the_rows),
        cmocka_unit_test(limits),
        cmocka_unit_test(a_file_of_no_table_is_split),
        cmocka_unit_test(given_rows_replace_those_of_any_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
