/* Notes, symbols, deaths and slots cost what the job needs, and no more. */
#include "past.h"
#include "reseal.h"

#include <stdio.h>
#ifdef __linux__
#include <sys/resource.h>
#endif

static void replacing_a_note_frees_the_old_one(stage *s) {
    tw_world *w = new_world(s);
    expect_ok(w, tw_set_note(w, "progress", "half"));
    int64_t bytes = s->allocator.bytes;
    for (int i = 0; i < 10000; i++) {
        expect_ok(w, tw_set_note(w, tw_note_key_at(w, 0), tw_note(w, "progress")));
        expect_ok(w, tw_set_note(w, "passing", i % 2 ? NULL : "text"));
    }
    assert_string_equal(tw_note(w, "progress"), "half");
    assert_int_equal(s->allocator.bytes, bytes);
}

static tw_world *with_names(stage *s) {
    tw_world *w = new_world(s);
    tw_component(w, "label", "text:symbol=nobody");
    TW_TABLE(w, .name = "named", .components = "label");
    TW_TABLE(w, .name = "ends", .components = "label");
    expect_ok(w, tw_world_status(w));
    assert_non_null(TW_PIPES(w, .name = "pipes", .table = "ends"));
    return w;
}

static void a_save_has_only_the_symbols_that_its_state_holds(stage *s) {
    tw_world *w = with_names(s);
    tw_snapshot *snapshot = NULL;
    tw_entity named, end;
    tw_symbol early = tw_intern(w, "early"), late = tw_intern(w, "late"), oil = tw_intern(w, "oil");
    expect_ok(w, tw_spawn(w, tw_find_table(w, "named"), layout_of(w, "label"), &early, &named));
    expect_ok(w, tw_spawn(w, tw_find_table(w, "ends"), TW_NO_LAYOUT, NULL, &end));
    expect_ok(w, tw_pipes_add(tw_find_pipes(w, "pipes"), end, TW_DESC(tw_pipe_box_desc, .fluid = oil)));
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_set(w, named, layout_of(w, "label"), &late));
    expect_ok(w, tw_save(w, "now"));
    expect_ok(w, tw_save_snapshot(w, snapshot, "then"));
    for (int now = 0; now < 2; now++) {
        tw_file *file = open_file(w, now ? "now" : "then");
        const tw_world *bare = tw_file_world(file);
        assert_string_equal(tw_symbol_text(bare, now ? late : early), now ? "late" : "early");
        assert_null(tw_symbol_text(bare, now ? early : late));
        assert_string_equal(tw_symbol_text(bare, oil), "oil");
        assert_string_equal(tw_symbol_text(bare, tw_symbol_of("nobody")), "nobody");
        tw_file_close(file);
    }
}

static void a_recording_keeps_its_symbols_while_the_world_forgets_them(stage *s) {
    enum { TICKS = 40, A_TICK = 500 };
    tw_world *w = with_names(s), *again = with_names(s);
    tw_entity named;
    char text[32];
    expect_ok(w, tw_spawn(w, tw_find_table(w, "named"), TW_NO_LAYOUT, NULL, &named));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    for (int i = 1; i <= TICKS * A_TICK; i++) {
        snprintf(text, sizeof text, "name %d", i);
        tw_symbol symbol = tw_intern_while_used(w, text);
        if (i % A_TICK) continue;
        expect_ok(w, tw_set(w, named, layout_of(w, "label"), &symbol));
        expect_ok(w, tw_step(w, 1));
    }
    expect_ok(w, tw_stop_recording(w));
    assert_null(tw_symbol_text(w, tw_symbol_of("name 500")));
    tw_file *file = open_file(again, "run");
    expect_ok(again, tw_replay(again, file, 0, 0));
    for (int tick = 1; tick <= TICKS; tick++) {
        for (int i = 0; i < A_TICK; i++) {
            snprintf(text, sizeof text, "other %d", tick * A_TICK + i);
            tw_intern_while_used(again, text);
        }
        expect_ok(again, tw_replay_on(again, file, tick));
        snprintf(text, sizeof text, "name %d", tick * A_TICK);
        assert_non_null(tw_symbol_text(again, tw_symbol_of(text)));
    }
    tw_file_close(file);
}

typedef struct tally {
    int64_t deaths, *saves;
} tally;

static void save_tally(const void *state, tw_sink_fn *write, void *sink) {
    const tally *own = state;
    ++*own->saves;
    write(sink, &own->deaths, sizeof own->deaths);
}

static bool load_tally(void *state, const void *bytes, size_t size) {
    return size == sizeof(int64_t) && memcpy(&((tally *)state)->deaths, bytes, size);
}

static void count_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    (void)dying;
    ((tally *)b->context)->deaths += count;
}

static void single_destroys_do_not_each_save_the_modules(stage *s) {
    int64_t saves[2] = {0};
    for (int large = 0; large < 2; large++) {
        tw_world *w = with_components(new_world(s));
        tw_table units = define_units(w);
        tally state = {.saves = &saves[large]};
        expect_ok(w, TW_MODULE(w, .name = "tally", .kind = "tally", .state = &state, .save = save_tally,
                               .load = load_tally, .watches = "units", .on_deaths = count_deaths));
        spawn_numbered(w, units, large ? 1000 : 100, NULL);
        expect_ok(w, TW_RECORD(w, .path = "run"));
        while (tw_rows(w, units)) expect_ok(w, tw_destroy(w, entity_at(w, units, 0)));
        expect_ok(w, tw_step(w, 1));
        free_world(s, w);
    }
    assert_int_equal(saves[1], saves[0]);
}

/* Makes a save of one entity claim that many retired slots as well. */
static void add_retired_slots(disk_file *save, int64_t retired) {
    /* The rows, the seven totals, the slots and the free slots. */
    int64_t numbers[] = {1, 1, 0, 1, 0, 0, 0, 0, 1, 0}, at = 0;
    while (memcmp(save->bytes + at, numbers, sizeof numbers) != 0)
        assert_true(++at + (int64_t)sizeof numbers <= save->size);
    numbers[2] = numbers[4] = retired;
    numbers[3] = numbers[8] = retired + 1;
    memcpy(save->bytes + at, numbers, sizeof numbers);
    reseal(save->bytes, (size_t)save->size);
}

/* 0 where retired slots do take memory. */
static int64_t most_memory_used(void) {
#ifdef __linux__
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return (int64_t)usage.ru_maxrss * 1024;
#else
    return 0;
#endif
}

static void retired_slots_are_not_written_and_count_against_the_limit(stage *s) {
    enum { RETIRED = 20000000 };
    tw_world *w = with_components(new_world(s));
    tw_entity only = spawn_one(w, define_units(w), 5);
    expect_ok(w, tw_save(w, "few"));
    expect_ok(w, tw_save(w, "many"));
    add_retired_slots(disk_find(&s->disk, "few"), RETIRED);
    add_retired_slots(disk_find(&s->disk, "many"), 1900000000);

    int64_t before = most_memory_used();
    tw_world *reader = TW_WORLD(.memory_limit = 256 << 20);
    expect_ok(reader, use_disk(reader, &s->disk));
    tw_file *file = open_file(reader, "many");
    expect_error(tw_file_world(file), TW_LOAD_STATE(tw_file_world(file), .file = file), TW_ERR_MEMORY, "many", "limit");
    tw_file_close(file);

    file = open_file(reader, "few");
    tw_world *bare = tw_file_world(file);
    expect_ok(bare, TW_LOAD_STATE(bare, .file = file));
    assert_true(tw_alive(bare, only) && !tw_alive(bare, (tw_entity){only.bits + RETIRED}));
    assert_in_range(most_memory_used() - before, 0, RETIRED * 8 / 2);
    tw_file_close(file);
    tw_world_free(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(replacing_a_note_frees_the_old_one),
        STAGE_TEST(a_save_has_only_the_symbols_that_its_state_holds),
        STAGE_TEST(a_recording_keeps_its_symbols_while_the_world_forgets_them),
        STAGE_TEST(single_destroys_do_not_each_save_the_modules),
        STAGE_TEST(retired_slots_are_not_written_and_count_against_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
