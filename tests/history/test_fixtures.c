/* Files of each format, which every later release must open. With --write, this writes the files of the present
 * format; add those, and never replace one. */
#include "past.h"

#include <stdio.h>

enum { PEOPLE = 4, TICKS = 5, GIFT = 77 };

static const sample letter = {INT8_MIN,   INT16_MIN,  INT32_MIN, INT64_MIN, UINT8_MAX, {1, 2, UINT16_MAX},
                              UINT32_MAX, UINT64_MAX, 0x1p-149f, -0.1,      true,      {0},
                              {0}};

static const int16_t last_steps[] = {INT16_MIN, 0, INT16_MAX};

static const char *path_of(int format, const char *kind) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", FIXTURES, format, kind);
    return path;
}

static tw_world *model_of(stage *s, int format) {
    tw_world *w = (format == 1 ? new_village : new_town)(s, PEOPLE);
    expect_ok(w, tw_set_file_system(w, NULL));
    return w;
}

/* Born a guest, and first in the queue. */
static void add_last_lodger(tw_world *w) {
    tw_entity lodger;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "guests"), TW_NO_LAYOUT, NULL, &lodger));
    expect_ok(w, tw_ref_set(tw_ref_to(w, "trip.mood"), lodger, &(uint8_t){tw_enum_value(w, "trip.mood", "cross")}));
    expect_ok(w, tw_ref_assign(tw_ref_to(w, "trip.steps"), lodger, LENGTH(last_steps), last_steps));
    expect_ok(w, tw_move(w, lodger, tw_find_table(w, "lodgers")));
    expect_ok(w, tw_ref_insert(tw_ref_to(w, "queue.who"), TW_NULL, 0, &lodger));
}

static void expect_last_lodger(tw_world *w) {
    tw_entity lodger;
    int16_t steps[LENGTH(last_steps)];
    uint8_t mood = 0;
    expect_ok(w, tw_ref_elements(tw_ref_to(w, "queue.who"), TW_NULL, 0, 1, &lodger));
    assert_int_equal(tw_table_of(lodger).id, tw_find_table(w, "guests").id);
    assert_int_equal(tw_current_table(w, lodger, NULL).id, tw_find_table(w, "lodgers").id);
    expect_ok(w, tw_ref_get(tw_ref_to(w, "trip.mood"), lodger, &mood));
    assert_int_equal(mood, tw_enum_value(w, "trip.mood", "cross"));
    expect_ok(w, tw_ref_elements(tw_ref_to(w, "trip.steps"), lodger, 0, LENGTH(steps), steps));
    assert_memory_equal(steps, last_steps, sizeof steps);
}

static void write_fixtures(stage *s) {
    tw_world *w = model_of(s, TW_FORMAT_VERSION);
    expect_ok(w, TW_RECORD(w, .path = path_of(TW_FORMAT_VERSION, "recording"), .keyframe_every = 3));
    for (int kind = 0; kind < HOST_CALL_KINDS; kind++) {
        expect_ok(w, host_call(w, kind, tw_mix((uint64_t)kind)));
        expect_ok(w, town_call(w, kind % TOWN_CALL_KINDS, tw_mix((uint64_t)kind)));
        if (kind % 4 == 3) expect_ok(w, tw_step(w, 1));
    }
    sample last = letter;
    last.about = entity_at(w, tw_find_table(w, "people"), 1);
    last.word = tw_intern(w, "farewell");
    expect_ok(w, tw_spawn(w, tw_find_table(w, "letters"), layout_of(w, "sample"), &last, NULL));
    expect_ok(w, tw_attach(w, last.about, layout_of(w, "crown"), &(int16_t){18}));
    village_ledger(w)->gift = GIFT;
    add_last_lodger(w);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_save(w, path_of(TW_FORMAT_VERSION, "save")));
}

static void expect_last_state(tw_world *w) {
    tw_table letters = tw_find_table(w, "letters");
    sample got;
    float wells[4];
    int16_t carats = 0;
    memset(&got, 0, sizeof got);
    assert_int_equal(tw_tick(w), TICKS);
    assert_int_equal(tw_world_about(w)->seed, 7);
    assert_int_equal(village_ledger(w)->gift, GIFT);
    expect_ok(w, tw_copy_out(w, letters, tw_rows(w, letters) - 1, 1, layout_of(w, "sample"), &got));
    assert_memory_equal(&got, &letter, offsetof(sample, about));
    assert_string_equal(tw_symbol_text(w, got.word), "farewell");
    expect_ok(w, tw_get(w, got.about, layout_of(w, "crown"), &carats));
    assert_int_equal(carats, 18);
    expect_ok(w, tw_copy_out(w, tw_find_table(w, "wells"), 0, 2, layout_of(w, "pos"), wells));
    assert_memory_equal(wells, ((float[]){10, 20, 30, 40}), sizeof wells);
    assert_memory_equal(column_copy(w, tw_find_table(w, "annals"), "sample.i64"), ((int64_t[]){0, 1, 2, 3, 4}),
                        TICKS * sizeof(int64_t));
    if (tw_find_table(w, "lodgers").id) expect_last_lodger(w);
}

static void the_save_of_each_format_loads(stage *s) {
    for (int format = 1; format <= TW_FORMAT_VERSION; format++) {
        tw_world *w = model_of(s, format);
        tw_file *file = open_file(w, path_of(format, "save"));
        uint64_t hash;
        assert_int_equal(tw_file_about(file)->format, format);
        assert_string_equal(tw_note(tw_file_world(file), "model"), "village");
        expect_ok(w, TW_LOAD_STATE(w, .file = file));
        expect_last_state(w);
        expect_ok(w, tw_file_hash(file, TICKS, &hash));
        if (tw_file_about(file)->numerics == TW_NUMERICS_VERSION) assert_int_equal(tw_hash(w), hash);
        tw_file_close(file);
    }
}

static void the_recording_of_each_format_is_read_and_replays(stage *s) {
    for (int format = 1; format <= TW_FORMAT_VERSION; format++) {
        tw_world *w = model_of(s, format);
        tw_file *file = open_file(w, path_of(format, "recording"));
        const tw_file_info *about = tw_file_about(file);
        tw_table annals = tw_find_table(w, "annals");
        int64_t ticks[TICKS];
        assert_true(about->format == format && about->finished && about->first_tick == 0 && about->last_tick == TICKS);
        expect_ok(w, tw_file_read(file, TICKS, annals, column_named(w, annals, "sample.i64"), 0, TICKS, ticks));
        assert_memory_equal(ticks, ((int64_t[]){0, 1, 2, 3, 4}), sizeof ticks);
        for (int64_t from = 0; from <= 3; from += 3) {
            bool replays = about->numerics == TW_NUMERICS_VERSION;
            expect_ok(w, TW_LOAD_STATE(w, .file = file, .tick = from));
            assert_int_equal(tw_replay(w, file, from, TW_LAST_TICK), replays ? TW_OK : TW_ERR_MISMATCH);
            if (replays) expect_last_state(w);
        }
        tw_file_close(file);
    }
}

static void the_recording_of_each_format_can_be_cut(stage *s) {
    static char bytes[1 << 16];
    for (int format = 1; format <= TW_FORMAT_VERSION; format++) {
        FILE *fixture = fopen(path_of(format, "recording"), "rb");
        assert_non_null(fixture);
        disk_put(&s->disk, "run", bytes, (int64_t)fread(bytes, 1, sizeof bytes, fixture));
        fclose(fixture);
        tw_world *w = model_of(s, format);
        expect_ok(w, use_disk(w, &s->disk));
        tw_file *file = open_file(w, "run");
        expect_ok(w, tw_file_cut(file, 4, "rest"));
        expect_ok(w, TW_LOAD_STATE(w, .file = file, .tick = 3));
        tw_file_close(file);
        uint64_t hash = tw_hash(w);
        file = open_file(w, "rest");
        assert_true(tw_file_about(file)->format == format && tw_file_about(file)->first_tick == 3);
        expect_ok(w, tw_file_verify(file));
        expect_ok(w, TW_LOAD_STATE(w, .file = file));
        assert_int_equal(tw_hash(w), hash);
        tw_file_close(file);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest writing[] = {STAGE_TEST(write_fixtures)};
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_save_of_each_format_loads),
        STAGE_TEST(the_recording_of_each_format_is_read_and_replays),
        STAGE_TEST(the_recording_of_each_format_can_be_cut),
    };
    if (argc > 1 && strcmp(argv[1], "--write") == 0) return cmocka_run_group_tests(writing, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
