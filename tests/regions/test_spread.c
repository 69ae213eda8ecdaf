/* A world that is spread over ranks: its files, its set-up, and regions that move. One process is the oracle. */
#include "disk.h"
#include "expect.h"
#include "ranks.h"
#include "swarm.h"

#include <ecosystem/ecosystem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEED = 7, MOST_RESULTS = 32 };

/* ---- Running a story on ranks ---- */

typedef struct actor {
    tw_world *w;
    int32_t rank, ranks;
    const void *setting;
    test_disk disk; /* each has its own, so the others need a copy of what rank 0 wrote */
    int64_t bytes, peak;
    size_t largest_block;           /* that it gets, if not 0 */
    uint64_t results[MOST_RESULTS]; /* which must be those of one process */
    int result_count;
    int64_t measures[4];
    char messages[4096]; /* which must be those of every other rank */
    char failure[1200];
} actor;

typedef struct cast {
    void (*story)(actor *a);
    actor actors[MOST_TEST_RANKS];
} cast;

static void check_at(actor *a, bool holds, int line) {
    if (!holds && !a->failure[0])
        (void)snprintf(a->failure, sizeof a->failure, "rank %d, line %d: %.1000s", a->rank, line, tw_error(a->w));
}

static void refused_at(actor *a, tw_status got, tw_status wanted, const char *words, int line) {
    const size_t used = strlen(a->messages);
    check_at(a, got == wanted && strstr(tw_error(a->w), words), line);
    (void)snprintf(a->messages + used, sizeof a->messages - used, "%.300s\n", tw_error(a->w));
}

#define CHECK(a, condition) check_at(a, condition, __LINE__)
#define OK(a, call) check_at(a, (call) == TW_OK, __LINE__)
#define REFUSED(a, call, status, words) refused_at(a, call, status, words, __LINE__)

static void note(actor *a, uint64_t result) {
    CHECK(a, result != 0);
    a->results[a->result_count++] = result;
}

static void *count_bytes(void *context, void *block, size_t old_size, size_t new_size) {
    actor *a = context;
    if (a->largest_block && new_size > a->largest_block) return NULL;
    /* Blocks are aligned, and start with how far that has moved them. */
    char *made = new_size ? malloc(new_size + TW_ALIGNMENT) : NULL;
    if (new_size && !made) return NULL;
    if (made) {
        const size_t shift = TW_ALIGNMENT - (uintptr_t)made % TW_ALIGNMENT;
        (made += shift)[-1] = (char)shift;
        if (block) memcpy(made, block, old_size < new_size ? old_size : new_size);
    }
    if (block) free((char *)block - ((unsigned char *)block)[-1]);
    a->bytes += (int64_t)new_size - (int64_t)old_size;
    if (a->bytes > a->peak) a->peak = a->bytes;
    return made;
}

static void act(const tw_ranks *ranks, void *context) {
    cast *c = context;
    actor *a = &c->actors[ranks->rank];
    a->rank = ranks->rank;
    a->ranks = ranks->count;
    a->w = TW_WORLD(.seed = SEED, .ranks = ranks, .threads = 1, .memory_limit = 1000000000, .resize = count_bytes,
                    .resize_context = a);
    OK(a, use_disk(a->w, &a->disk));
    c->story(a);
    tw_world_free(a->w);
}

static void end_cast(cast *c) {
    for (int i = 0; i < MOST_TEST_RANKS; i++) assert_int_equal(disk_wipe(&c->actors[i].disk), 0);
    free(c);
}

/* Each rank starts with the files that rank 0 of `earlier` has left. */
static cast *perform(int32_t ranks, void (*story)(actor *a), const void *setting, const cast *earlier) {
    cast *c = calloc(1, sizeof *c);
    assert_non_null(c);
    c->story = story;
    for (actor *a = c->actors; a < c->actors + ranks; a++) {
        a->setting = setting;
        for (int i = 0; earlier && i < LENGTH(a->disk.files); i++) {
            const disk_file *file = &earlier->actors->disk.files[i];
            if (file->path[0]) disk_put(&a->disk, file->path, file->bytes, file->size);
        }
    }
    assert_int_equal(run_on_ranks(ranks, act, c), 0);
    for (const actor *a = c->actors; a < c->actors + ranks; a++) {
        assert_string_equal(a->failure, "");
        assert_string_equal(a->messages, c->actors->messages);
        assert_memory_equal(a->results, c->actors->results, sizeof a->results);
        assert_int_equal(a->bytes, 0);
    }
    return c;
}

static void expect_same_results(const cast *one, const cast *other) {
    assert_int_not_equal(one->actors->result_count, 0);
    for (int i = 0; i < MOST_RESULTS; i++) assert_int_equal(one->actors->results[i], other->actors->results[i]);
}

static void expect_same_file(cast *one, cast *other, const char *path) {
    const disk_file *a = disk_find(&one->actors->disk, path), *b = disk_find(&other->actors->disk, path);
    assert_true(a && b);
    assert_int_equal(a->size, b->size);
    assert_true(memcmp(a->bytes, b->bytes, (size_t)a->size) == 0);
}

static void expect_as_in_one_process(int32_t ranks, void (*story)(actor *a), const void *setting, const cast *earlier) {
    cast *one = perform(1, story, setting, earlier), *many = perform(ranks, story, setting, earlier);
    expect_same_results(one, many);
    end_cast(one);
    end_cast(many);
}

/* ---- The swarm's files ---- */

static const swarm tiles = {4, 3, true, 0}, strips = {1, 5, true, 0}, whole = {1, 1, true, 0};

static tw_world *start_swarm(actor *a) {
    define_swarm(a->w, a->setting);
    populate_swarm(a->w);
    return a->w;
}

static void write_files(actor *a) {
    tw_world *w = start_swarm(a);
    OK(a, tw_emit(w, tw_find_table(w, "meals"), tw_find_layout(w, "id"), &(uint64_t){77}));
    OK(a, tw_emit(w, tw_find_table(w, "gifts"), tw_find_layout(w, "friend"), &TW_NULL));
    OK(a, tw_save(w, "start"));
    OK(a, tw_step(w, 5));
    OK(a, tw_save(w, "save"));
    OK(a, TW_RECORD(w, .path = "run", .keyframe_every = 4));
    OK(a, tw_step(w, 2));
    OK(a, tw_set_resource(w, tw_find_layout(w, "clock"), &(int64_t){1000}));
    OK(a, tw_step(w, 3));
    OK(a, tw_stop_recording(w));
    note(a, tw_hash(w));
}

static void load_the_start(actor *a) {
    tw_world *w = start_swarm(a);
    OK(a, tw_load(w, "start"));
    OK(a, tw_step(w, 5));
    OK(a, tw_save(w, "save"));
}

static void ranks_write_the_bytes_of_one_process(void **state) {
    (void)state;
    const int32_t counts[] = {2, 5, 14};
    cast *one = perform(1, write_files, &tiles, NULL);
    for (int i = 0; i < LENGTH(counts); i++) {
        cast *many = perform(counts[i], write_files, &tiles, NULL), *again = perform(1, load_the_start, &tiles, many);
        expect_same_results(one, many);
        expect_same_file(one, many, "save");
        expect_same_file(one, many, "run");
        expect_same_file(one, again, "save");
        assert_int_equal(disk_file_count(&many->actors[1].disk), 0);
        end_cast(many);
        end_cast(again);
    }
    end_cast(one);
}

static void load_and_go_on(actor *a) {
    tw_world *w = start_swarm(a);
    for (int i = 0; i < 2; i++) {
        OK(a, tw_load(w, i ? "start" : "save"));
        note(a, tw_hash(w));
        note(a, (uint64_t)tw_rows(w, tw_find_table(w, "ants")));
        OK(a, tw_save(w, i ? "at once" : "at once too"));
        OK(a, tw_step(w, 4));
        note(a, tw_hash(w));
        OK(a, tw_save(w, "later"));
    }
}

static void load_what_was_saved_at_once(actor *a) {
    tw_world *w = start_swarm(a);
    OK(a, tw_load(w, "at once too"));
    note(a, tw_hash(w));
    OK(a, tw_step(w, 4));
    note(a, tw_hash(w));
}

static void ranks_load_a_save_of_any_split(void **state) {
    (void)state;
    const swarm *splits[] = {&tiles, &strips, &whole};
    for (int i = 0; i < LENGTH(splits); i++) {
        cast *files = perform(1, write_files, splits[i], NULL);
        cast *one = perform(1, load_and_go_on, &tiles, files), *many = perform(3 + i, load_and_go_on, &tiles, files);
        cast *again = perform(1, load_what_was_saved_at_once, &tiles, many);
        expect_same_results(one, many);
        expect_same_file(one, many, "later");
        assert_int_equal(again->actors->results[0], one->actors->results[0]);
        assert_int_equal(again->actors->results[1], one->actors->results[2]);
        end_cast(files);
        end_cast(one);
        end_cast(many);
        end_cast(again);
    }
}

static void replay(actor *a) {
    tw_world *w = start_swarm(a);
    tw_file *file;
    OK(a, tw_file_open(w, "run", &file));
    for (int64_t start = 5; start < 10; start += 3) {
        OK(a, tw_replay(w, file, start, TW_LAST_TICK));
        note(a, tw_hash(w));
    }
    tw_file_close(file);
    OK(a, TW_LOAD_STATE(w, .path = "run", .tick = 7));
    note(a, tw_hash(w));
}

static void ranks_replay_a_recording(void **state) {
    (void)state;
    cast *files = perform(1, write_files, &tiles, NULL);
    expect_as_in_one_process(3, replay, &tiles, files);
    end_cast(files);
}

/* ---- Failures ---- */

static void fail_on_one_rank(actor *a) {
    tw_world *w = start_swarm(a);
    OK(a, tw_step(w, 2));
    const uint64_t hash = tw_hash(w);
    for (int loads = 0; loads < 2; loads++) {
        tw_status status = TW_ERR_IO;
        int64_t call = 1;
        for (; status != TW_OK && call < 1000; call += loads ? 5 : 1) {
            CHECK(a, tw_hash(w) == hash);
            a->disk.fail_at = a->rank == (loads ? 2 : 0) ? a->disk.calls + call : 0;
            status = loads ? tw_load(w, "save") : tw_save(w, "other");
            if (status != TW_OK) REFUSED(a, status, TW_ERR_IO, "cannot");
        }
        CHECK(a, status == TW_OK && call > 4);
    }
    a->disk.fail_at = 0;
    a->messages[0] = '\0';
    if (a->rank == 1) disk_remove(disk_find(&a->disk, "start"));
    REFUSED(a, tw_load(w, "start"), TW_ERR_IO, "cannot open start");
    OK(a, tw_save(w, "run"));
    REFUSED(a, tw_load(w, "run"), TW_ERR_DIFFERENT, "not the same file on every rank");
    OK(a, TW_RECORD(w, .path = "new"));
    OK(a, tw_step(w, 1));
    a->disk.fail_at = a->disk.calls + 1;
    REFUSED(a, tw_step(w, 3), TW_ERR_IO, "the recording ends at tick 6");
    CHECK(a, !tw_world_about(w)->recording);
    OK(a, tw_step(w, 1));
}

static void recover_from_a_failed_tick(actor *a) {
    tw_world *w = start_swarm(a);
    OK(a, TW_RECORD(w, .path = "failed"));
    REFUSED(a, tw_step(w, 9), TW_ERR_FAILED, "an ant is at");
    REFUSED(a, tw_save(w, "other"), TW_ERR_STATE, "failed tick");
    OK(a, tw_stop_recording(w));
    OK(a, tw_load(w, "save"));
    OK(a, tw_step(w, 2));
    note(a, tw_hash(w));
}

static void one_ranks_failure_is_that_of_all(void **state) {
    (void)state;
    cast *files = perform(1, write_files, &tiles, NULL);
    end_cast(perform(3, fail_on_one_rank, &tiles, files));
    expect_as_in_one_process(3, recover_from_a_failed_tick, &(swarm){4, 3, true, 2}, files);
    end_cast(files);
}

static void ask_for_too_much(actor *a) {
    tw_world *w = start_swarm(a);
    const tw_table ants = tw_find_table(w, "ants");
    const tw_layout id = tw_find_layout(w, "id");
    tw_snapshot *snapshot = NULL;
    REFUSED(a, tw_copy_in(w, ants, 0, 1, id, &(uint64_t){1}), TW_ERR_UNSUPPORTED, "spawn before defining the regions");
    tw_entity first = TW_NULL;
    OK(a, tw_copy_entities(w, ants, 0, 1, &first));
    CHECK(a, strstr(tw_explain_death(w, first).text, "spread over the ranks") != NULL);
    for (int tick = 0; tick < 2; tick++) {
        REFUSED(a, tw_snapshot_take(w, &snapshot), TW_ERR_UNSUPPORTED, "no snapshots");
        REFUSED(a, tw_keep_ticks(w, 3), TW_ERR_UNSUPPORTED, "kept ticks");
        REFUSED(a, tw_rollback(w, 0), TW_ERR_UNSUPPORTED, "kept ticks");
        OK(a, tw_step(w, 1));
    }
    REFUSED(a, tw_spawn(w, ants, id, &(uint64_t){1}, NULL), TW_ERR_UNSUPPORTED, "spread over 2 ranks");
    REFUSED(a, tw_spawn_from(w, tw_find_template(w, "larva"), 1, id, &(uint64_t){1}, NULL), TW_ERR_UNSUPPORTED, "ants");
    REFUSED(a, tw_emit(w, tw_find_table(w, "meals"), id, &(uint64_t){1}), TW_ERR_UNSUPPORTED, "meals");
    OK(a, tw_step(w, 1));
}

static void what_needs_all_rows_is_refused(void **state) {
    (void)state;
    end_cast(perform(2, ask_for_too_much, &tiles, NULL));
}

static void a_spawn_from_a_template_joins_the_rows_first(void **state) {
    (void)state;
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        tw_world *w = TW_WORLD(.seed = SEED);
        define_swarm(w, i ? &tiles : &whole);
        populate_swarm(w);
        expect_ok(w, tw_step(w, 2));
        expect_ok(w, tw_spawn_from(w, tw_find_template(w, "larva"), 1, tw_find_layout(w, "id"), &(uint64_t){1}, NULL));
        expect_ok(w, tw_step(w, 2));
        digests[i] = swarm_digest(w);
        tw_world_free(w);
    }
    assert_int_equal(digests[0], digests[1]);
}

/* ---- Many dots, which fill several blocks of a file ---- */

enum { SIDE = 64, AT_ONCE = 1000 };

typedef struct dots {
    int64_t count;
    float side; /* of the corner that they start in */
    bool is_read, is_changed, is_wide;
} dots;

static void drift(tw_batch *b) {
    float *y = tw_write_f32(b, "pos.y");
    for (tw_row i = 0; i < b->count; i++) {
        y[i] = tw_wrap_f32(y[i] + 0.5f, SIDE);
        if (tw_mix(tw_entities(b)[i].bits + (uint64_t)b->tick) % 500) continue;
        tw_batch_destroy_at(b, 1, &i);
        tw_batch *young = tw_batch_spawn(b, "dots");
        *tw_write_f32(young, "pos.x") = tw_read_f32(b, "pos.x")[i];
        *tw_write_f32(young, "pos.y") = y[i];
    }
}

static void read_births(tw_batch *b) {
    const uint64_t region = (uint64_t)tw_batch_region(b)->index;
    for (int64_t i = 0; i < b->count; i++)
        tw_add_u64(b, "sum.v", TW_NULL, tw_mix(tw_read_entity(b, "event.entity")[i].bits + region));
}

static void spawn_dots(actor *a, tw_table table, int64_t first) {
    const dots *d = a->setting;
    float x[AT_ONCE], y[AT_ONCE];
    tw_symbol names[AT_ONCE];
    bool tagged[AT_ONCE];
    int16_t tags[AT_ONCE], notes[AT_ONCE];
    int64_t offsets[AT_ONCE + 1] = {0};
    tw_entity handles[AT_ONCE], next, last;
    for (int i = 0; i < AT_ONCE; i++) {
        x[i] = (float)tw_random_below(1, (uint64_t)(first + i), 0, 1000) * d->side / 1000;
        y[i] = (float)tw_random_below(1, (uint64_t)(first + i), 1, 1000) * d->side / 1000;
        names[i] = y[i] > SIDE - 2 ? tw_intern(a->w, "north") : (tw_symbol){0};
        notes[i] = (int16_t)i;
        tags[i] = (int16_t)((tagged[i] = i % 7 == 0) ? i : 0);
        offsets[i + 1] = offsets[i] + (i % 5 ? 0 : i % 3);
    }
    const void *columns[] = {x, y, names, &(tw_lists){offsets, notes}, NULL, tagged, tags};
    OK(a, tw_next_entities(a->w, table, 1, &next));
    OK(a, tw_add_rows(a->w, table, AT_ONCE, columns, handles));
    CHECK(a, tw_same(next, handles[0]));
    OK(a, tw_copy_entities(a->w, table, first + AT_ONCE - 1, 1, &last));
    CHECK(a, last.bits == handles[AT_ONCE - 1].bits && tw_slot_of(last) == first + AT_ONCE - 1);
}

static tw_world *start_dots(actor *a, int64_t count) {
    const dots *d = a->setting;
    tw_world *w = a->w;
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "name", d->is_changed ? "v:symbol notes:i32[] age:u8=3" : "v:symbol notes:i16[]");
    tw_component(w, "tag", d->is_changed ? "v:i64" : "v:i16");
    tw_component(w, "load", d->is_wide ? "v:u32[25]" : "v:u8[3]");
    if (d->is_changed) TW_TABLE(w, .name = "stones", .components = "pos");
    tw_resource(w, "sum", "v:u64");
    const tw_table table = TW_TABLE(w, .name = "dots", .components = "pos name load", .optional = "tag");
    TW_REGIONS(w, .along = {8, 8}, .extent = {SIDE, SIDE}, .wrap = true, .reach = 1);
    TW_OBSERVER(w, .name = "born", .table = "dots", .event = TW_SPAWNED, .copy = "tag", .keep = TW_KEEP_ALL);
    tw_intern(w, "unused");
    for (int64_t first = 0; first < count; first += AT_ONCE) spawn_dots(a, table, first);
    TW_SYSTEM(w, .name = "drift", .run = drift, .tables = "dots", .writes = "pos", .destroys = "dots",
              .spawns = "dots");
    if (d->is_read)
        TW_SYSTEM(w, .name = "read_births", .run = read_births, .tables = "born", .reads = "event", .every = 2,
                  .adds = "wrap(sum.v)");
    return w;
}

static int64_t take_peak(actor *a) {
    const int64_t peak = a->peak;
    a->peak = a->bytes;
    return peak;
}

static void save_dots(actor *a) {
    tw_world *w = start_dots(a, ((const dots *)a->setting)->count);
    note(a, tw_hash(w));
    OK(a, tw_step(w, 1));
    a->measures[0] = take_peak(a);
    OK(a, tw_save(w, "dots"));
    a->measures[1] = take_peak(a);
}

static void load_dots(actor *a) {
    tw_world *w = start_dots(a, 0);
    OK(a, tw_load(w, "dots"));
    OK(a, tw_step(w, 2));
    a->measures[0] = take_peak(a);
    note(a, tw_hash(w));
    CHECK(a, tw_symbol_text(w, tw_symbol_of("north")) != NULL);
}

static void run_short_of_memory(actor *a) {
    tw_world *w = start_dots(a, AT_ONCE);
    OK(a, tw_step(w, 1));
    const uint64_t hash = tw_hash(w);
    a->largest_block = a->rank == 1 ? 600000 : 0;
    REFUSED(a, tw_load(w, "dots"), TW_ERR_MEMORY, "out of memory");
    CHECK(a, tw_hash(w) == hash);
    OK(a, tw_step(w, 1));
}

static void large_files_are_the_same_and_migrate(void **state) {
    (void)state;
    const dots old = {140000, SIDE, .is_read = true}, changed = {0, SIDE, .is_read = true, .is_changed = true};
    cast *one = perform(1, save_dots, &old, NULL), *many = perform(3, save_dots, &old, NULL);
    expect_same_results(one, many);
    expect_same_file(one, many, "dots");
    expect_as_in_one_process(4, load_dots, &changed, many);
    end_cast(perform(2, run_short_of_memory, &old, many));
    end_cast(one);
    end_cast(many);
}

static void a_ranks_memory_follows_its_share(void **state) {
    (void)state;
    const dots wide = {500000, SIDE, .is_wide = true};
    const int64_t one_copy = wide.count * (8 + 8 + 16 + 100 + 8 + 8 + 11); /* with handles, records and the log */
    cast *saving = perform(16, save_dots, &wide, NULL), *loading = perform(16, load_dots, &wide, saving);
    for (int rank = 0; rank < 16; rank++) {
        assert_in_range(saving->actors[rank].measures[0], one_copy / 16, one_copy / 4);
        assert_in_range(saving->actors[rank].measures[1], one_copy / 16, one_copy / 4);
        assert_in_range(loading->actors[rank].measures[0], one_copy / 16, one_copy / 3);
    }
    end_cast(saving);
    end_cast(loading);
}

static void spawn_without_places(actor *a) {
    tw_world *w = start_dots(a, 0);
    const tw_table table = tw_find_table(w, "dots");
    OK(a, tw_spawn_many(w, table, 2, TW_NO_LAYOUT, NULL, NULL));
    spawn_dots(a, table, 2);
    OK(a, tw_copy_in(w, table, 0, 2, tw_find_layout(w, "pos"), (float[]){1, 1, 60, 60}));
    OK(a, tw_save(w, "dots"));
    OK(a, tw_step(w, 2));
    note(a, tw_hash(w));
}

static void rows_without_places_stay_with_every_rank(void **state) {
    (void)state;
    expect_as_in_one_process(3, spawn_without_places, &(dots){.side = SIDE, .is_read = true}, NULL);
}

static void spawn_nowhere(actor *a) {
    tw_world *w = start_dots(a, AT_ONCE);
    OK(a, tw_spawn(w, tw_find_table(w, "dots"), tw_find_layout(w, "pos"), (float[]){NAN, 1}, NULL));
    REFUSED(a, tw_step(w, 1), TW_ERR_FAILED, "in no region");
}

static void a_row_with_no_place_is_refused_on_every_rank(void **state) {
    (void)state;
    end_cast(perform(3, spawn_nowhere, &(dots){.side = SIDE}, NULL));
}

static void spawn_in_other_places(actor *a) {
    tw_world *w = a->w;
    const bool splits_first = *(const bool *)a->setting;
    const tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    const tw_table table = TW_TABLE(w, .name = "dots", .components = "pos");
    for (int i = 0; i < 2; i++) {
        if (splits_first == !i) OK(a, TW_REGIONS(w, .along = {1, 3}, .extent = {SIDE, SIDE}, .reach = 1));
        else OK(a, tw_spawn(w, table, pos, (float[]){1, a->rank == 2 ? SIDE - 1 : 1}, NULL));
    }
    REFUSED(a, tw_save(w, "save"), TW_ERR_DIFFERENT, "different starting rows");
    REFUSED(a, tw_step(w, 1), TW_ERR_DIFFERENT, "different starting rows");
}

static void ranks_with_other_starting_rows_are_refused(void **state) {
    (void)state;
    end_cast(perform(3, spawn_in_other_places, &(bool){true}, NULL));
    end_cast(perform(3, spawn_in_other_places, &(bool){false}, NULL));
}

/* ---- The ecosystem ---- */

static tw_status load_ecosystem(actor *a, double creatures, const tw_csv *rows) {
    const tw_setting settings[] = {{.key = "world.width", .number = 100},
                                   {.key = "world.height", .number = 100},
                                   {.key = "regions.x", .number = 2},
                                   {.key = "regions.y", .number = 3},
                                   {.key = "creature.count", .number = creatures},
                                   {.key = "creature.speed", .number = 8},
                                   {.key = "creature.turn", .number = 0.3},
                                   {.key = "creature.burn", .number = 10},
                                   {.key = "creature.reach", .number = 0.5},
                                   {.key = "creature.split_at", .number = 10},
                                   {.key = "creature.hungry_below", .number = 2},
                                   {.key = "food.count", .number = 2500},
                                   {.key = "food.value", .number = 5}};
    return tw_load_model(a->w, TW_DESC(tw_load_model_desc, .model = tw_ecosystem_model(), .settings = settings,
                                       .count = LENGTH(settings), .rows = rows, .rows_count = rows != NULL));
}

static void graze(actor *a) {
    OK(a, load_ecosystem(a, 2500, a->setting));
    note(a, (uint64_t)tw_rows(a->w, tw_find_table(a->w, "born")));
    note(a, tw_hash(a->w));
    OK(a, tw_step(a->w, 20));
    note(a, tw_hash(a->w));
}

static void overgraze(actor *a) {
    REFUSED(a, load_ecosystem(a, 2e9, NULL), TW_ERR_MEMORY, "use more ranks");
    CHECK(a, a->peak < 10000000);
}

static void the_ecosystem_is_dealt_out_as_it_is_set_up(void **state) {
    (void)state;
    const char rows[] = "pos.x,pos.y\n1,2\n70,90\n40,50\n";
    expect_as_in_one_process(3, graze, NULL, NULL);
    expect_as_in_one_process(3, graze, &(tw_csv){.table = "creatures", .bytes = rows, .size = strlen(rows)}, NULL);
    expect_as_in_one_process(3, graze, &(tw_csv){.table = "food", .bytes = rows, .size = strlen(rows)}, NULL);
    end_cast(perform(2, overgraze, NULL, NULL));
}

/* ---- Balance ---- */

static int64_t own_dots(actor *a) {
    const tw_regions_info *about = tw_regions_about(a->w);
    int64_t rows = 0;
    for (int32_t i = about->first; i < about->end; i++)
        rows += tw_rows(tw_region_world(a->w, i), tw_find_table(a->w, "dots"));
    return rows;
}

static void leave_the_corner(actor *a) {
    const dots *d = a->setting;
    tw_world *w = start_dots(a, d->count);
    a->measures[0] = own_dots(a);
    OK(a, tw_step(w, 1));
    a->measures[1] = own_dots(a);
    a->measures[2] = tw_regions_about(w)->first;
    OK(a, tw_step(w, 64));
    a->measures[3] = own_dots(a);
    note(a, tw_hash(w));
    OK(a, tw_save(w, "dots"));
    OK(a, tw_step(w, 2));
    note(a, tw_hash(w));
}

static void regions_move_to_even_out_the_rows(void **state) {
    (void)state;
    const dots corner = {4000, SIDE / 2.0f, .is_read = true};
    cast *one = perform(1, leave_the_corner, &corner, NULL), *many = perform(4, leave_the_corner, &corner, NULL);
    expect_same_results(one, many);
    expect_same_file(one, many, "dots");
    assert_int_equal(many->actors[2].measures[0] + many->actors[3].measures[0], 0);
    for (int rank = 0; rank < 4; rank++) {
        assert_in_range(many->actors[rank].measures[1], corner.count / 10, corner.count / 3);
        assert_in_range(many->actors[rank].measures[3], corner.count / 10, corner.count / 3);
    }
    end_cast(one);
    end_cast(many);
}

static void an_even_world_keeps_its_ranges(void **state) {
    (void)state;
    cast *many = perform(4, leave_the_corner, &(dots){.count = 2000, .side = SIDE}, NULL);
    for (int rank = 0; rank < 4; rank++) assert_int_equal(many->actors[rank].measures[2], 16 * rank);
    end_cast(many);
}

static void crowd_the_swarm(actor *a) {
    tw_world *w = start_swarm(a);
    for (uint64_t i = 0; i < 1500; i++) {
        const struct {
            float x, y;
            uint64_t id;
        } ant = {(float)(i % SWARM_SIDE), (float)(i % 37), tw_mix(~i)};
        OK(a, tw_spawn(w, tw_find_table(w, "ants"), TW_LAYOUT(w, .fields = "pos id"), &ant, NULL));
    }
    OK(a, tw_step(w, 1));
    a->measures[0] = tw_regions_about(w)->end;
    OK(a, tw_step(w, 36));
    a->measures[1] = tw_regions_about(w)->end;
    note(a, tw_hash(w));
    OK(a, tw_save(w, "save"));
}

static void regions_move_with_all_that_they_hold(void **state) {
    (void)state;
    const swarm fine = {4, 6, true, 0};
    cast *one = perform(1, crowd_the_swarm, &fine, NULL), *many = perform(3, crowd_the_swarm, &fine, NULL);
    expect_same_results(one, many);
    expect_same_file(one, many, "save");
    assert_true(many->actors->measures[0] < 8);
    assert_true(many->actors->measures[1] > many->actors->measures[0]);
    end_cast(one);
    end_cast(many);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_write_the_bytes_of_one_process),
                                       cmocka_unit_test(ranks_load_a_save_of_any_split),
                                       cmocka_unit_test(ranks_replay_a_recording),
                                       cmocka_unit_test(one_ranks_failure_is_that_of_all),
                                       cmocka_unit_test(what_needs_all_rows_is_refused),
                                       cmocka_unit_test(a_spawn_from_a_template_joins_the_rows_first),
                                       cmocka_unit_test(large_files_are_the_same_and_migrate),
                                       cmocka_unit_test(a_ranks_memory_follows_its_share),
                                       cmocka_unit_test(rows_without_places_stay_with_every_rank),
                                       cmocka_unit_test(a_row_with_no_place_is_refused_on_every_rank),
                                       cmocka_unit_test(ranks_with_other_starting_rows_are_refused),
                                       cmocka_unit_test(the_ecosystem_is_dealt_out_as_it_is_set_up),
                                       cmocka_unit_test(regions_move_to_even_out_the_rows),
                                       cmocka_unit_test(an_even_world_keeps_its_ranges),
                                       cmocka_unit_test(regions_move_with_all_that_they_hold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
