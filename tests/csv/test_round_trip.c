/* What is written as CSV, and that it reads back as the same state. */
#include "allocator.h"
#include "expect.h"
#include "sheets.h"

#include <math.h>
#include <stdio.h>

enum { MOST_ROWS = 40, MOST_COLUMNS = 32 };

static text written(tw_world *w, const char *table) {
    text out = {0};
    expect_ok(w, TW_WRITE_CSV(w, .table = table, .write = append_text, .context = &out));
    return out;
}

static void expect_written(tw_world *w, const char *table, const char *wanted) {
    text out = written(w, table);
    assert_string_equal(out.bytes, wanted);
    free(out.bytes);
}

static tw_symbol random_symbol(tw_world *w, uint64_t bits) {
    static const char *const pieces[] = {
        "",   "'",  "=",   "-",  " ",    "\"",       ",",        ";",     "\t",   "\n",
        "\r", "NA", "NaN", "@x", "null", "\xC2\xA0", "\xC3\xB6", "pos.x", "#N/A", "#00000000000000ff"};
    char joined[100];
    if (bits % 17 == 0) return (tw_symbol){bits}; /* never interned */
    snprintf(joined, sizeof joined, "%s%s%s", pieces[bits % 20], bits >> 8 & 1 ? pieces[(bits >> 16) % 20] : "",
             bits >> 9 & 1 ? pieces[(bits >> 32) % 20] : "");
    return tw_intern(w, joined);
}

static void random_value(tw_world *w, tw_type type, uint64_t bits, int64_t rows, void *out) {
    static const double edges[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1.234, 1234, 1e-40};
    double edge = edges[bits >> 8 & 7];
    uint64_t units = 1, slot = (bits >> 16) % (uint64_t)rows;
    if (type == TW_BOOL) bits &= 1;
    else if (type == TW_SYMBOL) bits = random_symbol(w, bits).id;
    else if (type == TW_ENTITY) bits = bits % 4 ? units << 52 | (uint64_t)1 << 32 | slot : 0;
    else if (type == TW_F64 && bits % 3 == 0) memcpy(&bits, &edge, sizeof edge);
    else if (type == TW_F32 && bits % 3 == 0) memcpy(&bits, &(float){(float)edge}, sizeof(float));
    else if (type <= TW_U64) bits >>= tw_mix(bits) % 64 * (bits & 1);
    memcpy(out, &bits, tw_type_size(type));
}

static void add_random_rows(tw_world *w, const char *name, uint64_t stream, int64_t rows) {
    static uint64_t values[MOST_COLUMNS][2 * MOST_ROWS];
    const void *columns[MOST_COLUMNS];
    const tw_column_info *column;
    tw_table table = tw_find_table(w, name);
    for (int32_t c = 0; (column = tw_column_at(w, table, c)); c++) {
        tw_type type = column->type;
        for (int64_t i = 0, count = rows * column->length; i < count; i++)
            random_value(w, type, tw_random_u64(stream, (uint64_t)i, (uint32_t)c), rows,
                         (char *)values[c] + (size_t)i * tw_type_size(type));
        columns[c] = values[c];
    }
    expect_ok(w, tw_add_rows(w, table, rows, columns, NULL));
}

static void random_tables_come_back_with_the_same_hash(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        tw_world *from = with_tables(tw_world_new(NULL)), *to = with_tables(tw_world_new(NULL));
        add_random_rows(from, "units", tw_random_stream(seed, 0, "units"), 1 + (int64_t)seed % MOST_ROWS);
        add_random_rows(from, "events", tw_random_stream(seed, 0, "events"), 1 + (int64_t)seed % MOST_ROWS);
        text units = written(from, "units"), events = written(from, "events");
        const tw_csv files[] = {{.table = "events", .bytes = events.bytes, .size = events.size},
                                {.table = "units", .bytes = units.bytes, .size = units.size}};
        expect_ok(to, tw_read_csv(to, 2, files));
        expect_written(to, "units", units.bytes);
        assert_int_equal(tw_hash(to), tw_hash(from));
        free(units.bytes);
        free(events.bytes);
        tw_world_free(from);
        tw_world_free(to);
    }
}

static void every_kind_of_column_has_its_spelling(void **state) {
    (void)state;
    tw_world *w = with_tables(tw_world_new(NULL));
    expect_ok(w, read_text(w, "units", "pos.x,shield.power\n0.1,\n0,2\n"));
    expect_written(
        w, "units",
        "handle,pos.x,pos.y,hp.value,ints.a,ints.b,ints.c,ints.d,ints.e,ints.f,ints.g,kind.name,kind.tame,link.to,"
        "bag.slots[0],bag.slots[1],bag.friends[0],bag.friends[1],has(shield),shield.power,shield.maker,hungry,has("
        "handle)\n"
        "units:0:1,0.1,7,100,0,0,0,0,0,0,0,wolf,false,null,3,3,null,null,false,,,false,false\n"
        "units:1:1,0,7,100,0,0,0,0,0,0,0,wolf,false,null,3,3,null,null,true,2,smith,false,false\n");
    expect_written(w, "clock", "row,clock.t,clock.day\n0,0,1\n");
    expect_written(w, "pens", "handle,hp.value,link.to\n");
    tw_world_free(w);
}

static void a_formula_stays_text(void **state) {
    (void)state;
    static const char *const symbols[] = {"=1+1", "+a",   "-b",  "@c", "\t=d", " =e",
                                          "'=f",  "'tis", "a=b", "",   "NA",   "g;=h"};
    tw_world *w = tw_world_new(NULL);
    tw_layout note = tw_component(w, "note", "text:symbol");
    tw_table notes = TW_TABLE(w, .name = "notes", .components = "note", .policy = TW_APPEND);
    for (int i = 0; i < LENGTH(symbols); i++)
        expect_ok(w, tw_emit(w, notes, note, &(tw_symbol){tw_intern(w, symbols[i]).id}));
    expect_written(w, "notes",
                   "row,note.text\n0,'=1+1\n1,'+a\n2,'-b\n3,'@c\n4,\"'\t=d\"\n5,\"' "
                   "=e\"\n6,''=f\n7,'tis\n8,a=b\n9,\"\"\n10,\"NA\"\n11,\"g;=h\"\n");
    tw_world_free(w);
}

static void references_follow_their_rows(void **state) {
    (void)state;
    const char *pens = "handle,link.to\npens:9:3,units:8:8\npens:0:1,pens:9:3\n";
    const char *units = "handle\nunits:5:5\nunits:8:8\n";
    const char *events = "link.to\npens:0:1\nunits:5:5\nunits:0:1\n";
    const tw_csv files[] = {{.table = "events", .bytes = events, .size = strlen(events)},
                            {.table = "pens", .bytes = pens, .size = strlen(pens)},
                            {.table = "units", .bytes = units, .size = strlen(units)}};
    tw_world *w = with_tables(tw_world_new(NULL));
    tw_entity gone;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "units"), TW_NO_LAYOUT, NULL, &gone));
    expect_ok(w, tw_destroy(w, gone));
    expect_ok(w, tw_read_csv(w, 3, files));
    expect_written(w, "pens", "handle,hp.value,link.to\npens:0:1,100,units:1:1\npens:1:1,100,pens:0:1\n");
    expect_written(w, "events",
                   "row,pos.x,pos.y,kind.name,kind.tame,link.to\n0,0,7,wolf,false,pens:1:1\n1,0,7,wolf,false,units:0:"
                   "2\n2,0,7,wolf,false,null\n");

    expect_ok(w, read_text(w, "units", "handle,link.to\nunits:1:1,\nunits:1:1,\n"));
    expect_error(w, read_text(w, "units", "handle,link.to\nunits:1:1,\nunits:1:1,units:1:1\n"), TW_ERR_INVALID,
                 "link.to", "units:1:1", "several rows");
    tw_world_free(w);
}

static void a_handle_of_another_world_reaches_nobody(void **state) {
    (void)state;
    tw_world *w = with_tables(tw_world_new(NULL));
    expect_ok(w, read_text(w, "units", "hp\n1\n"));
    uint64_t before = tw_hash(w);
    expect_error(w, read_text(w, "pens", "hp,link.to\n1,null\n2,units:0:1\n"), TW_ERR_INVALID,
                 "line 3, column 2 (link.to)", "units:0:1", "together with one for \"units\"", "existing(link.to)");
    expect_error(w, read_text(w, "units", "link.to\nunits:1:1\n"), TW_ERR_INVALID, "handle column");
    expect_error(w, read_text(w, "units", "handle,link.to\n,units:1:1\n"), TW_ERR_INVALID, "handle column");
    assert_int_equal(tw_hash(w), before);

    const tw_csv all_dead[] = {{.table = "pens", .bytes = "link.to\nunits:0:1", .size = 17},
                               {.table = "units", .bytes = "handle", .size = 6}};
    expect_ok(w, tw_read_csv(w, 2, all_dead));
    expect_ok(w, read_text(w, "pens", "link.to\n#0010000100000000\n"));
    expect_written(w, "pens", "handle,hp.value,link.to\npens:0:1,100,null\npens:1:1,100,null\n");
    tw_world_free(w);
}

static void existing_handles_are_kept_while_they_live(void **state) {
    (void)state;
    tw_world *w = with_tables(tw_world_new(NULL));
    expect_ok(w, read_text(w, "units", "hp\n1\n"));
    expect_ok(w, read_text(w, "pens", "existing(link.to)\nunits:0:1\nunits:1:1\n"));
    expect_written(w, "pens", "handle,hp.value,link.to\npens:0:1,100,units:0:1\npens:1:1,100,null\n");
    expect_error(w, read_text(w, "units", "link.to,existing(link.to)\n"), TW_ERR_INVALID, "column 1 too");
    tw_world_free(w);
}

static void give_up(tw_batch *b) { tw_fail(b, "no more"); }

static void half_a_tick_is_neither_written_nor_added_to(void **state) {
    (void)state;
    tw_world *w = with_tables(tw_world_new(NULL));
    TW_SYSTEM(w, .name = "give_up", .kind = TW_TABLE_SYSTEM, .writes = "clock", .run = give_up);
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    text out = {0};
    assert_int_equal(TW_WRITE_CSV(w, .table = "clock", .write = append_text, .context = &out), TW_ERR_STATE);
    assert_int_equal(out.size, 0);
    assert_int_equal(read_text(w, "units", "hp\n1\n"), TW_ERR_STATE);
    free(out.bytes);
    tw_world_free(w);
}

static int refuse(void *context, const void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    ++*(int *)context;
    return ENOSPC;
}

static void a_recording_gives_every_row_of_a_log(void **state) {
    (void)state;
    enum { TICKS = 20, A_TICK = 10000 };
    const char *path = "csv_round_trip.recording";
    tw_world *w = with_tables(tw_world_new(NULL));
    expect_ok(w, TW_RECORD(w, .path = path));
    for (int tick = 0; tick < TICKS; tick++) {
        char csv[64];
        snprintf(csv, sizeof csv, "kind.name,pos.x\nname%d,%d\n", tick, tick);
        expect_ok(w, tw_emit_many(w, tw_find_table(w, "events"), A_TICK - 1, TW_NO_LAYOUT, NULL));
        expect_ok(w, read_text(w, "events", csv));
        expect_ok(w, tw_step(w, 1));
    }
    expect_ok(w, tw_stop_recording(w));
    text held = written(w, "events"), all = {0}, early = {0};
    assert_non_null(strstr(held.bytes, "link.to\n190000,"));
    tw_world_free(w);

    tw_file *file;
    w = tw_world_new(NULL);
    expect_ok(w, tw_file_open(w, path, &file));
    expect_ok(w, TW_WRITE_CSV(w, .table = "events", .write = append_text, .context = &all, .file = file,
                              .tick = TW_LAST_TICK));
    expect_ok(w, TW_WRITE_CSV(w, .table = "events", .write = append_text, .context = &early, .file = file, .tick = 2));
    assert_non_null(strstr(all.bytes, "link.to\n0,0,7,wolf,"));
    assert_string_equal(strstr(all.bytes, "\n190000,"), strstr(held.bytes, "\n190000,"));
    assert_string_equal(strstr(early.bytes, "\n19999,"), "\n19999,1,7,name1,false,null\n");
    assert_true(all.largest_write < all.size / 20);

    int calls = 0;
    expect_error(w, TW_WRITE_CSV(w, .table = "events", .write = refuse, .context = &calls, .file = file, .tick = 9),
                 TW_ERR_IO, "events");
    assert_int_equal(calls, 1);
    expect_error(w, TW_WRITE_CSV(w, .table = "event", .write = refuse, .file = file), TW_ERR_NOT_FOUND,
                 "did you mean \"events\"");
    expect_error(w, TW_WRITE_CSV(w, .table = "events"), TW_ERR_INVALID, "write function");
    tw_file_close(file);
    tw_world_free(w);
    remove(path);
    free(held.bytes);
    free(all.bytes);
    free(early.bytes);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    tw_world *from = with_tables(tw_world_new(NULL));
    add_random_rows(from, "units", 1, MOST_ROWS);
    text csv = written(from, "units");
    for (int64_t refuse_at = 1, refusals = 1; refusals; refuse_at++) {
        test_allocator allocator = {.paused = true};
        tw_world *w = with_tables(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
        uint64_t empty = tw_hash(w);
        text out = {0};
        allocator.paused = false;
        allocator.refuse_at = refuse_at;
        tw_status read = read_text(w, "units", csv.bytes);
        tw_status status = read ? read : TW_WRITE_CSV(w, .table = "units", .write = append_text, .context = &out);
        allocator.paused = true;
        refusals = allocator.refusals;
        if (status == TW_OK) assert_string_equal(out.bytes, csv.bytes);
        else expect_error(w, status, TW_ERR_MEMORY, "memory");
        assert_int_equal(tw_hash(w), read == TW_OK ? tw_hash(from) : empty);
        assert_true(refusals || refuse_at > 10);
        free(out.bytes);
        tw_world_free(w);
        expect_all_freed(&allocator);
    }
    free(csv.bytes);
    tw_world_free(from);
}

static void text_becomes_a_cell_in_any_room(void **unused) {
    (void)unused;
    char cell[16];
    assert_int_equal(tw_format_csv_text("=a,\"b", cell, sizeof cell), 9);
    assert_string_equal(cell, "\"'=a,\"\"b\"");
    assert_int_equal(tw_format_csv_text("plain", cell, 3), 5);
    assert_string_equal(cell, "pl");
    assert_int_equal(tw_format_csv_text("", NULL, 0), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_a_cell_in_any_room),
        cmocka_unit_test(random_tables_come_back_with_the_same_hash),
        cmocka_unit_test(every_kind_of_column_has_its_spelling),
        cmocka_unit_test(a_formula_stays_text),
        cmocka_unit_test(references_follow_their_rows),
        cmocka_unit_test(a_handle_of_another_world_reaches_nobody),
        cmocka_unit_test(existing_handles_are_kept_while_they_live),
        cmocka_unit_test(half_a_tick_is_neither_written_nor_added_to),
        cmocka_unit_test(a_recording_gives_every_row_of_a_log),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
