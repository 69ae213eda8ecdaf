/* Reading a file without its model, and cutting a recording. */
#include "past.h"

static void expect_same_schema(tw_world *a, tw_world *b, tw_table table) {
    const tw_table_info *x = tw_table_about(a, table), *y = tw_table_about(b, table);
    assert_string_equal(x->name, y->name);
    assert_true(x->policy == y->policy && x->columns == y->columns && x->keep == y->keep);
    for (int32_t i = 0; i < x->columns; i++) {
        const tw_column_info *p = tw_column_at(a, table, i), *q = tw_column_at(b, table, i);
        assert_string_equal(p->name, q->name);
        assert_true(p->type == q->type && p->length == q->length && p->optional == q->optional && p->reset == q->reset);
        assert_memory_equal(p->default_value, q->default_value, (size_t)p->length * tw_type_size(p->type));
    }
}

/* The file's rows [first, end) of each column are those of the world. */
static void expect_rows(tw_world *w, tw_file *file, tw_table table, int64_t first, int64_t end) {
    const tw_table_info *info = tw_table_about(w, table);
    for (int32_t i = info->policy == TW_RECYCLE ? TW_HANDLES_COLUMN : 0, columns = info->columns; i < columns; i++) {
        const tw_column_info *column = tw_column_at(w, table, i);
        size_t bytes = (size_t)(end - first) * (column ? (size_t)column->length * tw_type_size(column->type) : 8);
        void *wanted = test_malloc(bytes + 8), *got = test_malloc(bytes + 8);
        expect_ok(w, column ? tw_copy_column(w, table, i, first, end - first, wanted)
                            : tw_copy_entities(w, table, first, end - first, wanted));
        expect_ok(w, tw_file_read(file, tw_tick(w), table, i, first, end - first, got));
        assert_memory_equal(got, wanted, bytes);
        test_free(wanted);
        test_free(got);
    }
}

static void a_file_gives_the_schema_and_every_column(stage *s) {
    tw_world *w = new_village(s, 2 * PAGE);
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 6));
    play_until(w, 12, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_save(w, "save"));
    for (int recording = 0; recording < 2; recording++) {
        tw_file *file = open_file(w, recording ? "run" : "save");
        const tw_file_info *about = tw_file_about(file);
        tw_world *shell = tw_file_world(file);
        assert_true(about->recording == recording && about->finished && about->seed == 7 && about->hz == 60);
        assert_true(about->format == TW_FORMAT_VERSION && about->numerics == TW_NUMERICS_VERSION);
        assert_true(about->first_tick == (recording ? 0 : 12) && about->last_tick == 12);
        for (tw_table table = {1}; tw_table_about(w, table); table.id++) {
            int64_t first, end, held = tw_table_about(w, table)->first_row;
            expect_same_schema(w, shell, table);
            expect_ok(w, tw_file_rows(file, 12, table, &first, &end));
            assert_true(first == (recording ? 0 : held) && end == tw_rows(w, table));
            expect_rows(w, file, table, held, end);
            expect_rows(w, file, table, held + (end - held) / 3, end - (end - held) / 3);
        }
        assert_string_equal(tw_module_at(shell, 0)->name, "ledger");
        expect_ok(shell, TW_LOAD_STATE(shell, .file = file, .tick = tw_file_keyframe(file, TW_LAST_TICK)));
        tw_table people = tw_find_table(shell, "people");
        tw_entity someone = entity_at(w, people, PAGE);
        assert_int_equal(value_of(shell, someone, "hp"), value_of(w, someone, "hp"));
        tw_file_close(file);
    }
}

static void what_a_file_lacks_is_an_error(stage *s) {
    tw_world *w = new_village(s, 10);
    tw_table people = tw_find_table(w, "people"), deeds = tw_find_table(w, "deeds");
    int64_t first, end;
    uint64_t out[64];
    tw_file *file = NULL;
    expect_error(w, tw_file_open(w, "nowhere", &file), TW_ERR_IO, "nowhere");
    assert_null(file);
    tw_file_close(file);
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_stop_recording(w));
    file = open_file(w, "run");
    assert_int_equal(tw_file_keyframe(file, 1), -1);
    assert_int_equal(tw_file_keyframe(file, 3), 2);
    assert_int_equal(tw_file_keyframe(file, TW_LAST_TICK), 4);
    expect_error(w, tw_file_hash(file, 1, out), TW_ERR_NOT_FOUND, "1");
    expect_error(w, tw_file_hash(file, 5, out), TW_ERR_NOT_FOUND, "5");
    expect_error(w, tw_file_row_counts(file, 5, (int64_t *)out), TW_ERR_NOT_FOUND, "5");
    expect_error(w, tw_file_rows(file, 3, people, &first, &end), TW_ERR_NOT_FOUND, "keyframe");
    expect_error(w, tw_file_rows(file, 2, (tw_table){99}, &first, &end), TW_ERR_NOT_FOUND, "99");
    expect_error(w, tw_file_cut(file, 1, "cut"), TW_ERR_NOT_FOUND, "1");
    expect_error(w, TW_LOAD_STATE(w, .file = file, .tick = 1), TW_ERR_NOT_FOUND, "1");
    expect_error(w, TW_LOAD_STATE(w, .tick = 1), TW_ERR_INVALID, "path");
    expect_ok(w, tw_file_rows(file, 2, people, &first, &end));
    const int64_t ranges[][2] = {{-1, 1}, {0, -1}, {1, end}, {1, INT64_MAX}, {INT64_MAX, 1}};
    for (int i = 0; i < LENGTH(ranges); i++)
        expect_error(w, tw_file_read(file, 2, people, 0, ranges[i][0], ranges[i][1], out), TW_ERR_INVALID,
                     ranges[i][1] < 0 ? "negative" : "people");
    assert_int_not_equal(tw_file_read(file, 2, people, 99, 0, 1, out), TW_OK);
    assert_int_not_equal(tw_file_read(file, 2, people, 0, 0, 1, NULL), TW_OK);
    assert_int_not_equal(tw_file_read(file, 4, deeds, TW_HANDLES_COLUMN, 0, 1, out), TW_OK);
    tw_file_close(file);
}

/* Rows that do not compress, of eight columns, each value of which follows from its row and column. */
static tw_world *with_noise(stage *s, tw_policy policy) {
    tw_world *w = new_world(s);
    tw_component(w, "n", "a:u64 b:u64 c:u64 d:u64 e:u64 f:u64 g:u64 h:u64");
    TW_TABLE(w, .name = "noise", .components = "n", .policy = policy, .keep = policy == TW_APPEND);
    return w;
}

static void add_noise(tw_world *w, int64_t rows) {
    const tw_table noise = {1};
    uint64_t *values = test_malloc((size_t)rows * 64), start = (uint64_t)tw_rows(w, noise);
    const void *columns[8];
    for (int64_t i = 0; i < 8 * rows; i++)
        values[i] = tw_mix((start + (uint64_t)(i % rows)) * 8 + (uint64_t)(i / rows));
    for (int i = 0; i < 8; i++) columns[i] = values + i * rows;
    expect_ok(w, tw_add_rows(w, noise, rows, columns, NULL));
    test_free(values);
}

static void expect_noise(tw_world *w, tw_file *file, int64_t tick, int32_t column, int64_t first, int64_t count) {
    uint64_t *values = test_malloc((size_t)count * 8);
    expect_ok(w, tw_file_read(file, tick, (tw_table){1}, column, first, count, values));
    for (int64_t i = 0; i < count; i++) assert_int_equal(values[i], tw_mix((uint64_t)((first + i) * 8 + column)));
    test_free(values);
}

static void one_column_is_read_without_the_rest(stage *s) {
    enum { ROWS = 150000 };
    tw_world *w = with_noise(s, TW_RECYCLE);
    add_noise(w, ROWS);
    expect_ok(w, tw_save(w, "save"));
    assert_true(disk_find(&s->disk, "save")->size > 64 * ROWS);
    tw_file *file = open_file(w, "save");
    assert_in_range(s->disk.bytes_read, 1, 8192);
    expect_noise(w, file, 0, 5, 0, ROWS);
    assert_in_range(s->disk.bytes_read, 8 * ROWS, 8 * ROWS + 16384);
    expect_noise(w, file, 0, 2, ROWS - 3, 3);
    tw_file_close(file);
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_load(w, "save"));
    assert_int_equal(tw_hash(w), hash);
}

static void a_log_streams_to_disk_in_bounded_memory_and_is_read_by_number(stage *s) {
    enum { ROWS = 100, TICKS = 1000 };
    tw_world *w = with_noise(s, TW_APPEND);
    int64_t warm = 0, first, end;
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 100));
    while (tw_tick(w) < TICKS) {
        add_noise(w, ROWS);
        expect_ok(w, tw_step(w, 1));
        if (tw_tick(w) == 200) warm = s->allocator.bytes;
    }
    assert_in_range(s->allocator.bytes, 0, warm + 4096);
    assert_int_equal(tw_table_about(w, (tw_table){1})->first_row, ROWS * (TICKS - 1));
    expect_ok(w, tw_stop_recording(w));
    tw_file *file = open_file(w, "run");
    expect_ok(w, tw_file_rows(file, 333, (tw_table){1}, &first, &end));
    assert_true(first == 0 && end == 333 * ROWS);
    s->disk.bytes_read = 0;
    expect_noise(w, file, TICKS, 3, 54321, 1);
    assert_in_range(s->disk.bytes_read, 8, 16384);
    expect_noise(w, file, TW_LAST_TICK, 7, 0, ROWS * TICKS);
    tw_file_close(file);
}

static void a_cut_recording_starts_at_a_later_keyframe(stage *s) {
    tw_world *w = new_village(s, 200);
    tw_table deeds = tw_find_table(w, "deeds"), annals = tw_find_table(w, "annals");
    int64_t first, end;
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 10));
    play_until(w, 35, 1, NULL);
    expect_ok(w, host_call(w, 0, 1));
    expect_ok(w, tw_stop_recording(w));
    for (int64_t tick = 15; tick <= 35; tick += 10) {
        tw_world *again = new_village(s, 200);
        int64_t size = disk_find(&s->disk, "run")->size;
        tw_file *file = open_file(again, "run");
        expect_ok(again, tw_file_cut(file, tick, "run"));
        tw_file_close(file);
        assert_true(disk_find(&s->disk, "run")->size < size && disk_file_count(&s->disk) == 1);
        file = open_file(again, "run");
        const tw_file_info *about = tw_file_about(file);
        assert_true(about->first_tick == tick - 5 && about->last_tick == 35 && about->finished);
        expect_ok(again, tw_replay(again, file, tick - 5, 35));
        expect_ok(again, tw_file_rows(file, 35, deeds, &first, &end));
        assert_true(first > 0 && end == tw_rows(again, deeds));
        expect_rows(again, file, annals, 0, 35);
        expect_ok(again, tw_replay_on(again, file, TW_LAST_TICK));
        assert_int_equal(tw_hash(again), tw_hash(w));
        tw_file_close(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_file_gives_the_schema_and_every_column),
        STAGE_TEST(what_a_file_lacks_is_an_error),
        STAGE_TEST(one_column_is_read_without_the_rest),
        STAGE_TEST(a_log_streams_to_disk_in_bounded_memory_and_is_read_by_number),
        STAGE_TEST(a_cut_recording_starts_at_a_later_keyframe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
