/* The pipes in a world: refusals, deaths, systems, history and memory. */
#include "allocator.h"
#include "configurations.h"
#include "disk.h"
#include "works.h"

#include <stdlib.h>

static void a_link_that_would_mix_is_refused(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity line[4], well = BOX(&p, .fluid = p.water, .amount = FULL), drum = BOX(&p, .fluid = p.oil);
    add_grid(&p, line, 4, 1);
    expect_error(p.w, tw_pipes_put(p.pipes, line[0], 1, (tw_symbol){0}, NULL), TW_ERR_INVALID, "no fluid yet");
    join(&p, line[0], well);
    uint64_t before = tw_hash(p.w);
    expect_error(p.w, tw_pipes_link(p.pipes, line[3], drum, NULL), TW_ERR_MISMATCH, "mix water with oil");
    expect_error(p.w, tw_pipes_put(p.pipes, line[3], 1, p.oil, NULL), TW_ERR_MISMATCH, "for water", "take oil");
    assert_non_null(strstr(tw_pipes_error(p.pipes), "take oil"));
    assert_int_equal(tw_hash(p.w), before);
    tw_world_free(p.w);
}

static void bad_calls_are_named_and_change_nothing(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity a = BOX(&p, .fluid = p.water), b = add_box(&p, NULL), gone = add_box(&p, NULL), stranger;
    tw_destroy(p.w, gone);
    tw_entity heir = add_box(&p, NULL), bare = new_entity(&p);
    assert_int_equal(tw_slot_of(heir), tw_slot_of(gone));
    tw_spawn(p.w, TW_TABLE(p.w, .name = "others"), TW_NO_LAYOUT, NULL, &stranger);
    join(&p, a, b);
    for (int i = 1; i < TW_MAX_PIPE_LINKS; i++) join(&p, a, add_box(&p, NULL));
    uint64_t before = tw_hash(p.w);
    expect_error(p.w, tw_pipes_link(p.pipes, a, heir, NULL), TW_ERR_LIMIT, "64 links");
    expect_error(p.w, tw_pipes_link(p.pipes, b, a, NULL), TW_ERR_INVALID, "linked already");
    expect_error(p.w, tw_pipes_link(p.pipes, b, b, NULL), TW_ERR_INVALID, "itself");
    expect_error(p.w, tw_pipes_link(p.pipes, b, gone, NULL), TW_ERR_STALE, "is gone");
    expect_error(p.w, TW_PIPES_LINK(p.pipes, b, heir, .rate = -1), TW_ERR_INVALID, "`rate`");
    expect_error(p.w, tw_pipes_link(p.pipes, b, heir, &(tw_pipe_link_desc){0}), TW_ERR_INVALID, "`size`");
    expect_error(p.w, tw_pipes_unlink(p.pipes, b, heir), TW_ERR_NOT_FOUND, "not linked");
    expect_error(p.w, tw_pipes_remove(p.pipes, TW_NULL), TW_ERR_NULL, "null");
    expect_error(p.w, tw_pipes_take(p.pipes, bare, 1, NULL), TW_ERR_ABSENT, "has no box");
    expect_error(p.w, tw_pipes_take(p.pipes, stranger, 1, NULL), TW_ERR_ABSENT, "another table");
    expect_error(p.w, tw_pipes_take(p.pipes, a, -1, NULL), TW_ERR_INVALID, "-1");
    expect_error(p.w, tw_pipes_add(p.pipes, gone, NULL), TW_ERR_STALE, "is gone");
    expect_error(p.w, tw_pipes_add(p.pipes, a, NULL), TW_ERR_INVALID, "has a box already");
    expect_error(p.w, TW_PIPES_ADD(p.pipes, bare, .capacity = -1), TW_ERR_INVALID, "`capacity`");
    expect_error(p.w, TW_PIPES_ADD(p.pipes, bare, .amount = 1), TW_ERR_INVALID, "needs a `fluid`");
    expect_error(p.w, TW_PIPES_ADD(p.pipes, bare, .amount = FULL + 1, .fluid = p.oil), TW_ERR_INVALID, "`amount`");
    assert_int_equal(tw_pipes_box(p.pipes, gone).capacity, 0);
    assert_int_equal(tw_pipes_update(NULL), TW_ERR_INVALID);
    assert_int_equal(tw_hash(p.w), before);

    assert_ptr_equal(tw_find_pipes(p.w, "pipes"), p.pipes);
    assert_null(tw_find_pipes(p.w, "tubes"));
    assert_non_null(strstr(tw_error(p.w), "tubes"));
    assert_null(TW_PIPES(p.w, .name = "more", .table = "nowhere"));
    expect_error(p.w, tw_world_status(p.w), TW_ERR_NOT_FOUND, "nowhere");
    tw_world_free(p.w);
}

static void use_the_hosts_pointer(tw_batch *b) { require(b, tw_pipes_update(b->context) == TW_ERR_STATE); }
static void read_undeclared(tw_batch *b) { tw_pipes_update(tw_write_pipes(b, "pipes")); }

static void a_system_must_declare_the_pipes(void **state) {
    (void)state;
    plant p = new_plant();
    TW_SYSTEM(p.w, .name = "sly", .run = use_the_hosts_pointer, .context = p.pipes, .kind = TW_TABLE_SYSTEM);
    step(&p, 1);
    TW_SYSTEM(p.w, .name = "rude", .run = read_undeclared, .kind = TW_TABLE_SYSTEM, .reads = "pipes");
    expect_error(p.w, tw_step(p.w, 1), TW_ERR_ACCESS, "rude", "pipes");
    tw_world_free(p.w);
}

static void be_refused(tw_batch *b) {
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    require(b, !*tw_pipes_error(pipes));
    require(b, tw_pipes_remove(pipes, TW_NULL) == TW_ERR_NULL && strstr(tw_pipes_error(pipes), "null"));
}

static void a_system_sees_only_its_own_refusals(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    TW_TABLE(w, .name = "boxes");
    tw_pipes *pipes = TW_PIPES(w, .name = "pipes", .table = "boxes");
    TW_SYSTEM(w, .name = "try", .run = be_refused, .kind = TW_TABLE_SYSTEM, .writes = "pipes");
    expect_error(w, tw_pipes_remove(pipes, TW_NULL), TW_ERR_NULL, "null");
    expect_ok(w, tw_step(w, 2));
    tw_world_free(w);
}

static void a_full_pipe_that_is_replaced_spills(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity line[3];
    add_grid(&p, line, 3, 1);
    for (int i = 0; i < 3; i++) fill(&p, line[i]);
    step(&p, 5);
    expect_ok(p.w, tw_destroy(p.w, line[1]));
    tw_entity heir = add_box(&p, NULL);
    assert_int_equal(tw_pipes_box(p.pipes, heir).links, 0);
    join(&p, line[0], heir);
    join(&p, heir, line[2]);
    tw_pipes_info info = *tw_pipes_about(p.pipes);
    assert_int_equal(info.spill_count, 1);
    assert_true(tw_same(info.spills[0].box, line[1]) && info.spills[0].fluid.id == p.water.id);
    assert_int_equal(info.spills[0].amount, FULL);
    step(&p, 50);
    info = *tw_pipes_about(p.pipes);
    assert_true(info.spill_count == 0 && info.boxes == 3 && info.links == 2 && amount_in(&p, heir) > FULL / 2);
    assert_int_equal(tw_pipes_held(p.pipes, p.water) + info.spilled, 3 * FULL);
    tw_world_free(p.w);
}

/* ---- The works ---- */

static void every_configuration_gives_one_hash(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_works, NULL), WORKS_HASH);
}

static void meddle(const plant *p) {
    tw_entity rows[2];
    expect_ok(p->w, tw_copy_entities(p->w, p->table, tw_tick(p->w), 2, rows));
    tw_pipes_switch(p->pipes, rows[0], rows[1], false);
    fill(p, rows[0]);
    expect_ok(p->w, tw_destroy(p->w, rows[1]));
    step(p, 5);
}

static void history_gives_the_same_future(void **state) {
    (void)state;
    test_disk disk = {0};
    plant p = build_works(TW_WORLD(.seed = 5));
    use_disk(p.w, &disk);
    step(&p, 4);
    tw_snapshot *snapshot = NULL;
    expect_ok(p.w, tw_snapshot_take(p.w, &snapshot));
    expect_ok(p.w, tw_save(p.w, "works.save"));
    expect_ok(p.w, tw_keep_ticks(p.w, 12));
    expect_ok(p.w, tw_record(p.w, TW_DESC(tw_record_desc, .path = "works.recording")));
    for (int i = 0; i < 2; i++) meddle(&p);
    expect_ok(p.w, tw_stop_recording(p.w));
    uint64_t future = tw_hash(p.w);

    expect_ok(p.w, tw_rollback(p.w, 9));
    meddle(&p);
    assert_int_equal(tw_hash(p.w), future);
    expect_ok(p.w, tw_restore(p.w, snapshot));
    for (int i = 0; i < 2; i++) meddle(&p);
    assert_int_equal(tw_hash(p.w), future);

    plant other = define_works(TW_WORLD(.threads = 3, .always_split = true));
    use_disk(other.w, &disk);
    expect_ok(other.w, tw_load(other.w, "works.save"));
    for (int i = 0; i < 2; i++) meddle(&other);
    assert_int_equal(tw_hash(other.w), future);
    tw_file *file;
    expect_ok(other.w, tw_file_open(other.w, "works.recording", &file));
    expect_ok(other.w, tw_replay(other.w, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(other.w), future);
    tw_file_close(file);
    tw_world_free(other.w);
    tw_world_free(p.w);
    disk_wipe(&disk);
}

/* ---- Forged saves, made by a module of the same name that writes what it is given ---- */

typedef struct forgery {
    uint32_t words[40];
    size_t count;
} forgery;

static void save_forgery(const void *state, tw_sink_fn *write, void *sink) {
    const forgery *forged = state;
    for (size_t i = 0; i < forged->count * 4; i++) write(sink, &(uint8_t){forged->words[i / 4] >> i % 4 * 8 & 255}, 1);
}
static bool load_nothing(void *state, const void *bytes, size_t size) { return state && bytes && !size; }

static tw_status load_forgery(const plant *p, test_disk *disk, forgery forged) {
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "level", "amount:i32");
    tw_spawn_many(w, TW_TABLE(w, .name = "boxes", .components = "level"), 2, TW_NO_LAYOUT, NULL, NULL);
    TW_MODULE(w, .name = "pipes", .kind = TW_PIPES_KIND, .state = &forged, .save = save_forgery, .load = load_nothing);
    use_disk(w, disk);
    expect_ok(w, tw_save(w, "forged"));
    tw_world_free(w);
    return tw_load(p->w, "forged");
}

static void a_forged_state_is_refused_or_sound(void **state) {
    (void)state;
    test_disk disk = {0};
    plant p = new_plant();
    use_disk(p.w, &disk);
    uint32_t high = (uint32_t)(new_entity(&p).bits >> 32);
    /* A spill and two linked boxes: modules/pipes/saved.c has the layout. */
    const forgery sound = {{1,   9, 0, 1,    0, 2, 5,  high, 7,   0, 9, high, 7, 0, 50, 100,
                            100, 0, 0, high, 7, 0, 10, 100,  100, 0, 1, 0,    0, 0, 3},
                           31};
    expect_ok(p.w, load_forgery(&p, &disk, sound));
    assert_int_equal(tw_pipes_held(p.pipes, (tw_symbol){7}), 60);
    static const uint32_t values[] = {0, 1, 2, 5, 65, 101, TW_MAX_PIPE_AMOUNT, INT32_MAX, 1u << 31, UINT32_MAX};
    int refused = 0;
    for (size_t i = 0; i < sound.count; i++)
        for (int k = -1; k < LENGTH(values); k++) {
            forgery forged = sound;
            if (k < 0) forged.count = i;
            else forged.words[i] = values[k];
            uint64_t before = tw_hash(p.w);
            if (load_forgery(&p, &disk, forged) != TW_OK) {
                assert_int_equal(tw_hash(p.w), before);
                refused++;
                continue;
            }
            assert_true(k >= 0);
            int64_t held = tw_pipes_held(p.pipes, (tw_symbol){0});
            step(&p, 3);
            assert_int_equal(tw_pipes_held(p.pipes, (tw_symbol){0}), held);
            assert_in_range(held, 0, 200);
        }
    assert_true(refused > 200);
    tw_world_free(p.w);
    disk_wipe(&disk);
}

/* ---- Memory ---- */

/* Makes the call with its first allocation refused, and again if that stopped it. */
#define DESPITE_REFUSAL(call)                                                                                          \
    do {                                                                                                               \
        uint64_t before = tw_hash(p.w);                                                                                \
        memory.refuse_at = memory.requests + 1;                                                                        \
        tw_status status = (call);                                                                                     \
        memory.refuse_at = 0;                                                                                          \
        if (status == TW_OK) break;                                                                                    \
        assert_int_equal(status, TW_ERR_MEMORY);                                                                       \
        assert_int_equal(tw_hash(p.w), before);                                                                        \
        expect_ok(p.w, call);                                                                                          \
    } while (0)

static void edits_survive_a_refusal_and_updates_allocate_nothing(void **state) {
    (void)state;
    test_allocator memory = {0};
    plant p = plant_in(TW_WORLD(.resize = test_resize, .resize_context = &memory));
    tw_entity line[150];
    for (int i = 0; i < LENGTH(line); i++) {
        line[i] = new_entity(&p);
        DESPITE_REFUSAL(TW_PIPES_ADD(p.pipes, line[i], .fluid = p.water, .amount = 1 + i % 2 * UNIT));
        if (i) DESPITE_REFUSAL(tw_pipes_link(p.pipes, line[i - 1], line[i], NULL));
    }
    DESPITE_REFUSAL(tw_pipes_remove(p.pipes, line[70]));
    assert_true(memory.refusals >= 7);
    step(&p, 2);
    int64_t requests = memory.requests;
    for (int i = 0; i < 50; i++) {
        fill(&p, line[i % 2 * 149]);
        expect_ok(p.w, tw_pipes_unlink(p.pipes, line[i], line[i + 1]));
        step(&p, 1);
    }
    assert_int_equal(memory.requests, requests);
    tw_world_free(p.w);
    expect_all_freed(&memory);
}

static void give_up(tw_batch *b) { tw_fail(b, "no more"); }

static void after_a_failed_tick_the_host_can_look_but_not_change(void **state) {
    (void)state;
    plant p = new_plant();
    tw_entity box = BOX(&p, .fluid = p.water, .amount = 5);
    TW_SYSTEM(p.w, .name = "quit", .run = give_up, .kind = TW_TABLE_SYSTEM);
    assert_int_equal(tw_step(p.w, 1), TW_ERR_FAILED);
    expect_error(p.w, tw_pipes_take(p.pipes, box, 1, NULL), TW_ERR_STATE, "failed tick");
    assert_int_equal(amount_in(&p, box), 5);
    tw_world_free(p.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_that_would_mix_is_refused),
        cmocka_unit_test(bad_calls_are_named_and_change_nothing),
        cmocka_unit_test(a_system_must_declare_the_pipes),
        cmocka_unit_test(after_a_failed_tick_the_host_can_look_but_not_change),
        cmocka_unit_test(a_system_sees_only_its_own_refusals),
        cmocka_unit_test(a_full_pipe_that_is_replaced_spills),
        cmocka_unit_test(every_configuration_gives_one_hash),
        cmocka_unit_test(history_gives_the_same_future),
        cmocka_unit_test(a_forged_state_is_refused_or_sound),
        cmocka_unit_test(edits_survive_a_refusal_and_updates_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
