/* Files that are cut short, corrupt or of another kind. */
#include "past.h"
#include "reseal.h"

enum { PEOPLE = 4, TICKS = 5, LARGEST_BLOCK = 1 << 21 };

/* The plain builds try every byte. */
#ifdef __SANITIZE_ADDRESS__
#define STRIDE 11
#else
#define STRIDE 1
#endif

typedef struct scene {
    tw_world *reader;
    const disk_file *save, *run;
    uint64_t hashes[TICKS + 1];
} scene;

static scene set_scene_in(stage *s, tw_world *(*new_model)(stage *, int64_t)) {
    tw_world *w = new_model(s, PEOPLE);
    scene made = {.reader = new_model(s, PEOPLE), .hashes = {tw_hash(w)}};
    expect_ok(w, TW_RECORD(w, .path = "run", .keyframe_every = 3));
    play_until(w, TICKS, 1, made.hashes);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(w, tw_save(w, "save"));
    made.save = disk_find(&s->disk, "save");
    made.run = disk_find(&s->disk, "run");
    s->allocator.largest = 0;
    return made;
}

/* Damage that a checksum finds is the same whatever the file holds, so most tests take the smaller model. */
static scene set_scene(stage *s) { return set_scene_in(s, new_village); }

static void a_save_cut_at_any_length_is_refused(stage *s) {
    scene c = set_scene(s);
    for (int64_t size = 0; size < c.save->size; size += STRIDE) {
        disk_put(&s->disk, "bad", c.save->bytes, size);
        expect_error(c.reader, tw_load(c.reader, "bad"), TW_ERR_DAMAGED, "bad");
        assert_int_equal(tw_hash(c.reader), c.hashes[0]);
    }
}

static void a_recording_cut_at_any_length_opens_up_to_its_last_whole_tick(stage *s) {
    scene c = set_scene(s);
    int64_t reached = -1;
    for (int64_t size = c.run->size % STRIDE; size <= c.run->size; size += STRIDE) {
        tw_file *file = NULL;
        disk_put(&s->disk, "bad", c.run->bytes, size);
        tw_status status = tw_file_open(c.reader, "bad", &file);
        if (status != TW_OK) {
            expect_error(c.reader, status, TW_ERR_DAMAGED, "bad");
            assert_int_equal(reached, -1);
            continue;
        }
        const tw_file_info *about = tw_file_about(file);
        assert_false(about->damaged);
        assert_int_equal(about->finished, size == c.run->size);
        assert_true(about->last_tick == reached || about->last_tick == reached + 1);
        if (about->last_tick > reached || size % 16 == 0) {
            reached = about->last_tick;
            expect_ok(c.reader, tw_replay(c.reader, file, reached, TW_LAST_TICK));
            assert_int_equal(tw_hash(c.reader), c.hashes[reached]);
        }
        tw_file_close(file);
    }
    assert_int_equal(reached, TICKS);
}

static void put_flipped(stage *s, const disk_file *file, int64_t at) {
    disk_put(&s->disk, "bad", file->bytes, file->size)->bytes[at] ^= (unsigned char)(1 << at % 8);
}

static void a_save_with_any_byte_changed_is_refused(stage *s) {
    scene c = set_scene(s);
    for (int64_t at = 0; at < c.save->size; at += STRIDE) {
        put_flipped(s, c.save, at);
        tw_status status = tw_load(c.reader, "bad");
        if (status != TW_ERR_DAMAGED && status != TW_ERR_UNSUPPORTED)
            fail_msg("byte %d gave status %d: %s", (int)at, (int)status, tw_error(c.reader));
        assert_int_equal(tw_hash(c.reader), c.hashes[0]);
    }
    assert_in_range(s->allocator.largest, 1, LARGEST_BLOCK);
}

/* Loads each keyframe, replays the file, and reads every column of every log. */
static tw_status read_everything(scene *c, tw_file *file) {
    static uint64_t rows[1024];
    tw_world *w = c->reader;
    int64_t last = tw_file_about(file)->last_tick, first, end;
    tw_status status = TW_LOAD_STATE(w, .file = file, .tick = tw_file_keyframe(file, 3));
    if (status == TW_OK) status = TW_LOAD_STATE(w, .file = file, .tick = tw_file_keyframe(file, TW_LAST_TICK));
    if (status == TW_OK) status = tw_replay(w, file, 0, TW_LAST_TICK);
    if (status == TW_OK) assert_int_equal(tw_hash(w), c->hashes[last]);
    for (tw_table table = {1}; status == TW_OK && tw_table_about(w, table); table.id++) {
        if (tw_table_about(w, table)->policy != TW_APPEND) continue;
        status = tw_file_rows(file, last, table, &first, &end);
        for (int32_t i = 0; status == TW_OK && tw_column_at(w, table, i); i++)
            status = tw_file_read(file, last, table, i, first, end - first, rows);
    }
    return status;
}

static void a_recording_with_any_byte_changed_is_refused_or_ends_early(stage *s) {
    scene c = set_scene(s);
    for (int64_t at = 0; at < c.run->size; at += STRIDE) {
        tw_file *file = NULL;
        put_flipped(s, c.run, at);
        tw_status status = tw_file_open(c.reader, "bad", &file);
        if (status == TW_OK) status = read_everything(&c, file);
        if (status == TW_OK ? tw_file_about(file)->finished && !tw_file_about(file)->damaged
                            : status != TW_ERR_DAMAGED && status != TW_ERR_UNSUPPORTED)
            fail_msg("byte %d gave status %d: %s", (int)at, (int)status, tw_error(c.reader));
        tw_file_close(file);
    }
    assert_in_range(s->allocator.largest, 1, LARGEST_BLOCK);
}

static void zeros_anywhere_in_a_recording_are_damage_and_no_kill(stage *s) {
    scene c = set_scene(s);
    for (int64_t at = 0; at < c.run->size; at += 7 * STRIDE) {
        tw_file *file = NULL;
        disk_file *bad = disk_put(&s->disk, "bad", c.run->bytes, c.run->size);
        int64_t size = at % 2 ? 512 : 8;
        memset(bad->bytes + at, 0, (size_t)(at + size < bad->size ? size : bad->size - at));
        if (memcmp(bad->bytes, c.run->bytes, (size_t)bad->size) == 0) continue;
        tw_status status = tw_file_open(c.reader, "bad", &file);
        if (status == TW_OK) {
            assert_true(tw_file_about(file)->finished || tw_file_about(file)->damaged);
            if (read_everything(&c, file) == TW_OK) assert_int_equal(tw_tick(c.reader), TICKS);
            status = tw_file_verify(file);
        }
        expect_error(c.reader, status, TW_ERR_DAMAGED, "bad");
        tw_file_close(file);
    }
}

/* A recording of 12 ticks with the frames of ticks 5 and 6 zeroed, and with them the text of a symbol. */
static tw_file *record_with_a_gap(stage *s, tw_world *w, uint64_t *hashes) {
    expect_ok(w, TW_RECORD(w, .path = "bad", .keyframe_every = 4));
    play_until(w, 4, 1, hashes);
    int64_t start = disk_find(&s->disk, "bad")->size;
    tw_intern(w, "lost");
    play_until(w, 6, 1, hashes);
    int64_t end = disk_find(&s->disk, "bad")->size;
    play_until(w, 12, 1, hashes);
    expect_ok(w, tw_stop_recording(w));
    memset(disk_find(&s->disk, "bad")->bytes + start, 0, (size_t)(end - start));
    return open_file(w, "bad");
}

static void what_is_whole_on_both_sides_of_damage_can_be_read(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    uint64_t hashes[13], hash;
    tw_file *file = record_with_a_gap(s, w, hashes);
    assert_true(tw_file_about(file)->damaged && tw_file_about(file)->last_tick == 12);
    expect_error(w, tw_file_verify(file), TW_ERR_DAMAGED, "at tick 5", "ask for tick 4", "from tick 8");
    expect_error(w, tw_replay(w, file, 0, TW_LAST_TICK), TW_ERR_DAMAGED, "at tick 5");
    expect_error(w, tw_file_hash(file, 6, &hash), TW_ERR_DAMAGED, "ask for tick 4");
    expect_error(w, tw_file_cut(file, 4, "rest"), TW_ERR_DAMAGED, "from tick 8");
    expect_ok(w, tw_replay(w, file, 0, 4));
    assert_int_equal(tw_hash(w), hashes[4]);
    expect_ok(w, tw_file_cut(file, 8, "rest"));
    tw_file_close(file);
    file = open_file(w, "rest");
    expect_ok(w, tw_file_verify(file));
    expect_ok(w, tw_replay(w, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(w), hashes[12]);
    tw_file_close(file);
}

static void a_symbol_whose_text_was_lost_is_not_read(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    uint64_t hashes[13];
    tw_symbol lost = tw_symbol_of("lost");
    expect_ok(w, tw_set_resource(w, tw_resource(w, "motto", "text:symbol"), &lost));
    tw_file *file = record_with_a_gap(s, w, hashes);
    expect_error(w, TW_LOAD_STATE(w, .file = file, .tick = 8), TW_ERR_DAMAGED, "symbols");
    expect_error(w, tw_file_cut(file, 8, "rest"), TW_ERR_DAMAGED, "symbols");
    tw_file_close(file);
}

static void a_symbol_in_a_list_whose_text_was_lost_is_not_read(stage *s) {
    tw_world *w = new_village(s, PEOPLE);
    uint64_t hashes[13];
    tw_symbol lost = tw_symbol_of("lost");
    tw_resource(w, "mottoes", "texts:symbol[]");
    expect_ok(w, tw_ref_push(tw_ref_to(w, "mottoes.texts"), TW_NULL, &lost));
    tw_file *file = record_with_a_gap(s, w, hashes);
    expect_error(w, TW_LOAD_STATE(w, .file = file, .tick = 8), TW_ERR_DAMAGED, "symbols");
    expect_error(w, tw_file_cut(file, 8, "rest"), TW_ERR_DAMAGED, "symbols");
    tw_file_close(file);
}

static void a_foreign_file_is_refused(stage *s) {
    static const char *const texts[] = {"", "return {model = 'ecosystem'}\n", "\x89PNG\r\n\x1A\n", "PK\x03\x04"};
    static uint64_t noise[512];
    scene c = set_scene(s);
    for (int i = 0; i < LENGTH(texts) + 3; i++) {
        for (int k = 0; k < LENGTH(noise); k++)
            noise[k] = i % 3 == 0 ? tw_mix((uint64_t)k + 1) : i % 3 == 1 ? 0 : UINT64_MAX;
        if (i < LENGTH(texts)) disk_put(&s->disk, "bad", texts[i], (int64_t)strlen(texts[i]));
        else disk_put(&s->disk, "bad", noise, sizeof noise);
        expect_error(c.reader, tw_load(c.reader, "bad"), TW_ERR_DAMAGED, "bad", "Tickwork");
        assert_int_equal(tw_hash(c.reader), c.hashes[0]);
    }
}

/* A copy of the file with one word of its header changed, and checksums to match. */
static void put_with_version(stage *s, const disk_file *file, size_t offset, uint32_t version) {
    disk_file *copy = disk_put(&s->disk, "other", file->bytes, file->size);
    memcpy(copy->bytes + offset, &version, sizeof version);
    reseal(copy->bytes, (size_t)copy->size);
}

static void a_later_format_is_refused_and_other_numerics_only_stop_a_replay(stage *s) {
    scene c = set_scene(s);
    int64_t first, end;
    put_with_version(s, c.save, FORMAT_OFFSET, TW_FORMAT_VERSION + 1);
    expect_error(c.reader, tw_load(c.reader, "other"), TW_ERR_UNSUPPORTED, "other", "later release");
    put_with_version(s, c.run, NUMERICS_OFFSET, TW_NUMERICS_VERSION + 1);
    tw_file *file = open_file(c.reader, "other");
    assert_int_equal(tw_file_about(file)->numerics, TW_NUMERICS_VERSION + 1);
    expect_error(c.reader, tw_replay(c.reader, file, 0, TW_LAST_TICK), TW_ERR_MISMATCH, "numerics");
    expect_ok(c.reader, TW_LOAD_STATE(c.reader, .file = file, .tick = 3));
    assert_int_equal(tw_hash(c.reader), c.hashes[3]);
    expect_ok(c.reader, tw_file_rows(file, TICKS, tw_find_table(c.reader, "annals"), &first, &end));
    assert_int_equal(end - first, TICKS);
    expect_ok(c.reader, tw_file_cut(file, 4, "other"));
    tw_file_close(file);
    file = open_file(c.reader, "other");
    expect_error(c.reader, tw_replay(c.reader, file, 3, TW_LAST_TICK), TW_ERR_MISMATCH, "numerics");
    tw_file_close(file);
}

/* The fuzzer gets past the checksums only if this holds. */
static void resealing_mends_each_checksum_and_nothing_else(stage *s) {
    scene c = set_scene_in(s, new_town);
    int mended = 0;
    disk_file *copy = disk_put(&s->disk, "bad", c.run->bytes, c.run->size);
    reseal(copy->bytes, (size_t)copy->size);
    assert_memory_equal(copy->bytes, c.run->bytes, (size_t)copy->size);
    for (int64_t at = 0; at < c.save->size; at += 7) {
        put_flipped(s, c.save, at);
        copy = disk_find(&s->disk, "bad");
        reseal(copy->bytes, (size_t)copy->size);
        if (tw_load(c.reader, "bad") != TW_OK || tw_hash(c.reader) == c.hashes[TICKS]) continue;
        mended++;
        tw_step(c.reader, 1);
    }
    assert_true(mended > 20);
}

static void a_count_that_the_file_does_not_back_up_is_never_allocated(stage *s) {
    scene c = set_scene_in(s, new_town);
    const int64_t counts[] = {TW_MAX_ROWS, INT64_MAX, -1};
    for (int64_t at = 0; at + 8 <= c.save->size; at += STRIDE) {
        uint64_t old;
        memcpy(&old, c.save->bytes + at, sizeof old);
        if (old > 4096 || (old % 256 == 0 && old)) continue;
        disk_file *copy = disk_put(&s->disk, "bad", c.save->bytes, c.save->size);
        memcpy(copy->bytes + at, &counts[old ? 0 : at % 3], sizeof old);
        reseal(copy->bytes, (size_t)copy->size);
        assert_int_not_equal(TW_LOAD_STATE(c.reader, .path = "bad", .allow_loss = "*"), TW_ERR_MEMORY);
    }
    assert_in_range(s->allocator.largest, 1, LARGEST_BLOCK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_save_cut_at_any_length_is_refused),
        STAGE_TEST(a_recording_cut_at_any_length_opens_up_to_its_last_whole_tick),
        STAGE_TEST(a_save_with_any_byte_changed_is_refused),
        STAGE_TEST(a_recording_with_any_byte_changed_is_refused_or_ends_early),
        STAGE_TEST(zeros_anywhere_in_a_recording_are_damage_and_no_kill),
        STAGE_TEST(what_is_whole_on_both_sides_of_damage_can_be_read),
        STAGE_TEST(a_symbol_whose_text_was_lost_is_not_read),
        STAGE_TEST(a_symbol_in_a_list_whose_text_was_lost_is_not_read),
        STAGE_TEST(a_foreign_file_is_refused),
        STAGE_TEST(a_later_format_is_refused_and_other_numerics_only_stop_a_replay),
        STAGE_TEST(resealing_mends_each_checksum_and_nothing_else),
        STAGE_TEST(a_count_that_the_file_does_not_back_up_is_never_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
