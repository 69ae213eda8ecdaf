/* Each call of the file system and each allocation fails in turn, and the disk fills at each size. */
#include "past.h"

enum { PEOPLE = 8, TICKS = 6 };

typedef enum fault { IO_ERROR, KILLED, DISK_FULL, NO_MEMORY_ONCE, NO_MEMORY, FAULTS } fault;

static int64_t bytes_of(stage *s, const char *path) { return disk_find(&s->disk, path)->size; }

/* Makes the nth chance of that fault from now on happen. */
static void arm(stage *s, fault kind, int64_t n) {
    s->disk.calls = s->disk.faults = s->allocator.requests = s->allocator.refusals = 0;
    s->disk.keep_failing = kind == KILLED;
    s->allocator.keep_refusing = kind == NO_MEMORY;
    if (kind <= KILLED) s->disk.fail_at = n;
    if (kind >= NO_MEMORY_ONCE) s->allocator.refuse_at = n;
    for (int i = 0; kind == DISK_FULL && i < LENGTH(s->disk.files); i++) s->disk.room += s->disk.files[i].size;
    if (kind == DISK_FULL) s->disk.room += 61 * n;
}

/* Returns whether it happened. A call that failed must say why. */
static bool disarm(stage *s, fault kind, tw_world *w, tw_status status) {
    s->disk.fail_at = s->disk.room = s->allocator.refuse_at = 0;
    bool happened = s->disk.faults || s->allocator.refusals;
    if (!happened) expect_ok(w, status);
    else if (status != TW_OK && kind >= NO_MEMORY_ONCE) expect_error(w, status, TW_ERR_MEMORY, "memory");
    else if (status != TW_OK) expect_error(w, status, TW_ERR_IO, "target", kind == DISK_FULL ? "space" : "error");
    expect_ok(w, tw_world_status(w));
    return happened;
}

static void record(stage *s, const char *path, uint64_t *hashes) {
    tw_world *w = new_town(s, PEOPLE);
    hashes[0] = tw_hash(w);
    expect_ok(w, TW_RECORD(w, .path = path, .keyframe_every = 4));
    play_until(w, TICKS, 1, hashes);
    free_world(s, w);
}

static void put_previous(stage *s) { disk_put(&s->disk, "target", "previous", 8); }

static bool is_previous(stage *s) {
    return bytes_of(s, "target") == 8 && memcmp(disk_find(&s->disk, "target")->bytes, "previous", 8) == 0;
}

/* Only a process that was killed may leave a temporary file. */
static void sweep(stage *s, fault kind) {
    for (int i = 0; i < LENGTH(s->disk.files); i++) {
        disk_file *file = &s->disk.files[i];
        assert_int_equal(file->opened, 0);
        if (!file->path[0] || strcmp(file->path, "target") == 0 || strcmp(file->path, "source") == 0) continue;
        if (kind != KILLED) fail_msg("%s was left behind", file->path);
        disk_remove(file);
    }
}

static void a_failed_save_leaves_the_previous_file(stage *s) {
    for (fault kind = 0; kind < FAULTS; kind++) {
        int failures = 0;
        for (int64_t n = 1, more = true; more; n++) {
            tw_world *w = new_town(s, PEOPLE);
            play_until(w, TICKS, 1, NULL);
            uint64_t hash = tw_hash(w);
            put_previous(s);
            arm(s, kind, n);
            tw_status status = tw_save(w, "target");
            more = disarm(s, kind, w, status);
            failures += status != TW_OK;
            assert_int_equal(is_previous(s), status != TW_OK);
            sweep(s, kind);
            if (status != TW_OK) expect_ok(w, tw_save(w, "target"));
            assert_int_equal(tw_hash(w), hash);
            expect_ok(w, tw_load(w, "target"));
            assert_int_equal(tw_hash(w), hash);
            free_world(s, w);
        }
        assert_true(failures > 0);
    }
}

static void a_failed_load_leaves_the_world(stage *s) {
    uint64_t hashes[TICKS + 1], others[4];
    record(s, "target", hashes);
    tw_world *steady = new_town(s, PEOPLE);
    play_until(steady, 3, 2, others);
    for (fault kind = 0; kind < FAULTS; kind++) {
        for (int64_t n = 1, more = true; more; n++) {
            tw_world *w = new_town(s, PEOPLE);
            expect_ok(w, tw_keep_ticks(w, 2));
            play_until(w, 2, 2, NULL);
            arm(s, kind, n);
            tw_status status = TW_LOAD_STATE(w, .path = "target", .tick = 4);
            more = disarm(s, kind, w, status);
            assert_int_equal(tw_hash(w), status == TW_OK ? hashes[4] : others[2]);
            if (status != TW_OK) expect_ok(w, tw_rollback(w, 1));
            play_until(w, status == TW_OK ? 5 : 3, status == TW_OK ? 1 : 2, NULL);
            assert_int_equal(tw_hash(w), status == TW_OK ? hashes[5] : others[3]);
            sweep(s, kind);
            free_world(s, w);
        }
    }
}

static void a_failed_snapshot_restore_or_rollback_leaves_the_world(stage *s) {
    for (int call = 0; call < 4; call++) {
        for (int64_t n = 1, more = true; more; n++) {
            tw_world *w = new_town(s, PEOPLE);
            tw_snapshot *snapshot = NULL, *fresh = NULL;
            expect_ok(w, tw_save(w, "source"));
            expect_ok(w, tw_keep_ticks(w, 3));
            play_until(w, 2, 1, NULL);
            uint64_t then = tw_hash(w);
            tw_weak weak = tw_weak_new(w, entity_at(w, tw_find_table(w, "people"), 0));
            expect_ok(w, tw_snapshot_take(w, &snapshot));
            /* A load gives the world small tables, which a restore must grow. */
            if (call == 1) expect_ok(w, tw_load(w, "source"));
            else play_until(w, 4, 1, NULL);
            uint64_t now = tw_hash(w);
            arm(s, NO_MEMORY, n);
            tw_status status = call == 0   ? tw_snapshot_take(w, &fresh)
                               : call == 1 ? tw_restore(w, snapshot)
                               : call == 2 ? tw_rollback(w, 2)
                                           : tw_keep_ticks(w, 9);
            more = disarm(s, NO_MEMORY, w, status);
            assert_int_equal(tw_hash(w), status == TW_OK && (call == 1 || call == 2) ? then : now);
            assert_int_equal(fresh != NULL, status == TW_OK && call == 0);
            expect_ok(w, tw_step(w, 1));
            expect_ok(w, tw_restore(w, snapshot));
            assert_int_equal(tw_hash(w), then);
            assert_int_equal(tw_is_null(tw_weak_get(w, weak)), call == 1);
            free_world(s, w);
        }
    }
}

/* Replays all that the file has, and returns its last tick. */
static int64_t replay_target(tw_world *w, const uint64_t *hashes, bool *finished) {
    tw_file *file = open_file(w, "target");
    tw_file_info about = *tw_file_about(file);
    expect_ok(w, tw_replay(w, file, about.first_tick, about.last_tick));
    assert_int_equal(tw_hash(w), hashes[about.last_tick]);
    tw_file_close(file);
    *finished = about.finished;
    return about.last_tick;
}

/* Each tick is run, rolled back and run again. Returns the first failure. */
static tw_status record_with_rollbacks(tw_world *w, bool *started) {
    tw_status status = TW_RECORD(w, .path = "target", .keyframe_every = 4);
    *started = status == TW_OK;
    while (status == TW_OK && tw_tick(w) < TICKS) {
        int64_t tick = tw_tick(w);
        meddle(w, 1);
        status = tw_step(w, 1);
        assert_int_equal(tw_tick(w), tick + 1);
        if (status == TW_OK) status = tw_rollback(w, tick);
        if (status != TW_OK) break;
        meddle(w, 1);
        status = tw_step(w, 1);
    }
    return status == TW_OK ? tw_stop_recording(w) : status;
}

static void a_recording_that_fails_or_is_killed_keeps_its_whole_ticks(stage *s) {
    uint64_t hashes[TICKS + 1];
    record(s, "source", hashes);
    tw_world *again = new_town(s, PEOPLE);
    for (fault kind = 0; kind <= DISK_FULL; kind++) {
        unsigned endings = 0;
        for (int64_t n = 1, more = true; more; n++) {
            tw_world *w = new_town(s, PEOPLE);
            bool started, finished;
            expect_ok(w, tw_keep_ticks(w, 1));
            put_previous(s);
            arm(s, kind, n);
            tw_status status = record_with_rollbacks(w, &started);
            more = disarm(s, kind, w, status);
            sweep(s, kind);
            assert_int_equal(is_previous(s), !started);
            if (started) {
                int64_t last = replay_target(again, hashes, &finished);
                assert_in_range(last + 1, tw_tick(w), tw_tick(w) + 2);
                assert_true(status != TW_OK || (finished && last == TICKS));
                endings |= 1u << last;
            }
            play_until(w, TICKS, 1, NULL);
            assert_int_equal(tw_hash(w), hashes[TICKS]);
            free_world(s, w);
        }
        assert_int_equal(endings, (2u << TICKS) - 1);
    }
}

/* Such a frame is written in pieces, and its header last. */
static void a_recording_killed_inside_a_large_frame_keeps_its_whole_ticks(stage *s) {
    enum { ROWS = 180000 };
    static uint64_t noise[ROWS];
    int most_writes = 0;
    for (int i = 0; i < ROWS; i++) noise[i] = tw_mix((uint64_t)i);
    for (int64_t n = 1, more = true; more; n++) {
        tw_world *w = new_world(s);
        tw_layout number = tw_component(w, "number", "v:u64");
        tw_table log = TW_TABLE(w, .name = "log", .components = "number", .policy = TW_APPEND);
        expect_ok(w, TW_RECORD(w, .path = "target"));
        expect_ok(w, tw_emit_many(w, log, ROWS, number, noise));
        arm(s, KILLED, n);
        tw_status status = tw_step(w, 1);
        more = disarm(s, KILLED, w, status);
        most_writes = (int)s->disk.calls;
        tw_file *file = open_file(w, "target");
        assert_false(tw_file_about(file)->damaged);
        assert_int_equal(tw_file_about(file)->last_tick, status == TW_OK);
        tw_file_close(file);
        free_world(s, w);
    }
    assert_true(most_writes > 2);
}

static void a_recording_that_runs_out_of_memory_misses_nothing_silently(stage *s) {
    tw_world *again = new_town(s, PEOPLE);
    for (int64_t n = 1, more = true; more; n++) {
        tw_world *w = new_town(s, PEOPLE);
        uint64_t hashes[HOST_CALL_KINDS + 1] = {tw_hash(w)};
        bool finished;
        put_previous(s);
        arm(s, NO_MEMORY_ONCE, n);
        tw_status status = TW_RECORD(w, .path = "target", .keyframe_every = 8), start = status;
        for (int kind = 0; kind < HOST_CALL_KINDS && status == TW_OK; kind++) {
            status = host_call(w, kind, tw_mix((uint64_t)kind));
            if (status == TW_OK) status = tw_step(w, 1);
            s->allocator.paused = true;
            if (tw_tick(w) > kind) hashes[kind + 1] = tw_hash(w);
            s->allocator.paused = false;
        }
        if (status == TW_OK) status = tw_stop_recording(w);
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        more = s->allocator.refusals;
        s->allocator.refuse_at = 0;
        free_world(s, w);
        sweep(s, NO_MEMORY_ONCE);
        assert_int_equal(is_previous(s), start != TW_OK);
        if (start != TW_OK) continue;
        int64_t last = replay_target(again, hashes, &finished);
        assert_true(status != TW_OK || (finished && last == HOST_CALL_KINDS));
    }
}

static void a_failed_replay_says_why_and_can_be_repeated(stage *s) {
    uint64_t hashes[TICKS + 1];
    record(s, "target", hashes);
    for (fault kind = 0; kind < FAULTS; kind++) {
        for (int64_t n = 1, more = true; more; n++) {
            tw_world *w = new_town(s, PEOPLE);
            tw_file *file = open_file(w, "target");
            deed row;
            arm(s, kind, n);
            tw_status status = tw_file_read(file, TICKS, tw_find_table(w, "deeds"), 1, 0, 1, &row.amount);
            if (status == TW_OK) status = tw_replay(w, file, 0, TICKS);
            /* A tick that runs out of memory fails the world, until the next load. */
            if (tw_world_status(w) == TW_ERR_MEMORY) s->allocator.refuse_at = 0;
            else more = disarm(s, kind, w, status);
            if (status != TW_OK) expect_ok(w, tw_replay(w, file, 0, TICKS));
            assert_int_equal(tw_hash(w), hashes[TICKS]);
            tw_file_close(file);
            free_world(s, w);
        }
    }
}

static void a_failed_cut_leaves_the_recording(stage *s) {
    uint64_t hashes[TICKS + 1];
    record(s, "source", hashes);
    const disk_file *source = disk_find(&s->disk, "source");
    tw_world *w = new_town(s, PEOPLE);
    for (fault kind = 0; kind < FAULTS; kind++) {
        for (int64_t n = 1, more = true; more; n++) {
            bool finished;
            disk_put(&s->disk, "target", source->bytes, source->size);
            tw_file *file = open_file(w, "target");
            arm(s, kind, n);
            tw_status status = tw_file_cut(file, 5, "target");
            more = disarm(s, kind, w, status);
            tw_file_close(file);
            sweep(s, kind);
            assert_int_equal(bytes_of(s, "target") == source->size, status != TW_OK);
            assert_int_equal(replay_target(w, hashes, &finished), TICKS);
            assert_true(finished);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_failed_save_leaves_the_previous_file),
        STAGE_TEST(a_failed_load_leaves_the_world),
        STAGE_TEST(a_failed_snapshot_restore_or_rollback_leaves_the_world),
        STAGE_TEST(a_recording_that_fails_or_is_killed_keeps_its_whole_ticks),
        STAGE_TEST(a_recording_killed_inside_a_large_frame_keeps_its_whole_ticks),
        STAGE_TEST(a_recording_that_runs_out_of_memory_misses_nothing_silently),
        STAGE_TEST(a_failed_replay_says_why_and_can_be_repeated),
        STAGE_TEST(a_failed_cut_leaves_the_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
