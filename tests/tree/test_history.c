/* A tree that keeps changing: one hash however it is run, rolled back, replayed or starved of memory. */
#include "allocator.h"
#include "configurations.h"
#include "thicket.h"

#include <stdio.h>

static void every_configuration_gives_one_hash(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_wide, NULL), WIDE_THICKET_HASH);
}

static void play(tw_world *w, int64_t until) {
    tw_table nodes = tw_find_table(w, "nodes");
    while (tw_tick(w) < until) {
        tw_entity e[3];
        expect_ok(w, tw_copy_entities(w, nodes, tw_rows(w, nodes) - 3 - tw_tick(w), 3, e));
        tw_set_parent(w, SCENE, e[0], e[1]);
        if (tw_tick(w) % 3 == 0) expect_ok(w, tw_destroy(w, e[1]));
        tw_set_parent(w, SCENE, e[2], TW_NULL);
        expect_ok(w, tw_step(w, 1));
    }
}

static void rollback_and_replay_repeat_the_run(void **state) {
    (void)state;
    const char *path = "tree_history.recording";
    tw_world *w = TW_WORLD(.seed = 5), *again = TW_WORLD(.seed = 5, .threads = 2, .always_split = true);
    expect_ok(w, sow(w, 500));
    expect_ok(w, tw_keep_ticks(w, 16));
    expect_ok(w, TW_RECORD(w, .path = path));
    play(w, 30);
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_rollback(w, 18));
    play(w, 30);
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_stop_recording(w));
    tw_file *file;
    define_thicket(again);
    expect_ok(again, tw_file_open(again, path, &file));
    expect_ok(again, tw_replay(again, file, 0, 30));
    assert_int_equal(tw_hash(again), hash);
    tw_file_close(file);
    tw_world_free(w);
    tw_world_free(again);
    assert_int_equal(remove(path), 0);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (int64_t refused = 1;; refused++) {
        test_allocator allocator = {.refuse_at = refused};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
        tw_status status = sow(w, 200);
        if (tw_world_status(w) != TW_OK) status = tw_world_status(w);
        if (status == TW_OK) status = tw_step(w, 3);
        if (status != TW_OK) assert_int_equal(status, TW_ERR_MEMORY);
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (allocator.refusals) continue;
        assert_int_equal(status, TW_OK);
        return;
    }
}

static void a_warm_tick_allocates_nothing(void **state) {
    (void)state;
    test_allocator allocator = {0};
    tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
    expect_ok(w, sow(w, 3000));
    expect_ok(w, tw_step(w, 30));
    int64_t requests = allocator.requests;
    expect_ok(w, tw_step(w, 12));
    assert_int_equal(allocator.requests, requests);
    tw_world_free(w);
}

/* Each node is a generation, a parent and a next sibling. */
static void save_words(const void *words, tw_sink_fn *write, void *sink) {
    for (const char *digit = words; *digit; digit++)
        if (*digit != ' ') write(sink, (unsigned char[]){(unsigned char)(*digit - '0'), 0, 0, 0}, 4);
}

static bool load_nothing(void *state, const void *bytes, size_t size) { return (void)state, (void)bytes, !size; }

static void links_that_are_no_forest_do_not_load(void **state) {
    (void)state;
    const char *path = "tree_history.save";
    char *forests[] = {"000 013 010", "00",          "010",         "020 010",         "000 090",    "002 000",
                       "000 010 010", "000 013 012", "000 013 020", "000 014 014 010", "000 010 013"};
    for (int i = 0; i < LENGTH(forests); i++) {
        tw_world *writer = TW_WORLD(.seed = 1), *w = TW_WORLD(.seed = 1);
        tw_entity e[4];
        expect_ok(writer, tw_spawn_many(writer, TW_TABLE(writer, .name = "nodes"), 4, TW_NO_LAYOUT, NULL, NULL));
        TW_MODULE(writer, .name = SCENE, .kind = "tree", .state = forests[i], .save = save_words, .load = load_nothing);
        expect_ok(writer, tw_save(writer, path));
        expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "nodes"), 4, TW_NO_LAYOUT, NULL, e));
        TW_TREE(w, .name = SCENE, .table = "nodes");
        expect_ok(w, tw_set_parent(w, SCENE, e[0], e[3]));
        tw_load(w, path);
        assert_int_equal(strstr(tw_error(w), "refused its saved state") != NULL, i > 0);
        if (i > 0) assert_same(family_of(w, e[0]).parent, e[3]);
        tw_world_free(writer);
        tw_world_free(w);
    }
    assert_int_equal(remove(path), 0);
}

static void give_up(tw_batch *b) { tw_fail(b, "no more"); }

static void after_a_failed_tick_the_host_can_look_but_not_change(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_entity e[2];
    expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "nodes"), 2, TW_NO_LAYOUT, NULL, e));
    TW_TREE(w, .name = SCENE, .table = "nodes");
    TW_SYSTEM(w, .name = "quit", .run = give_up, .kind = TW_TABLE_SYSTEM);
    expect_ok(w, tw_set_parent(w, SCENE, e[0], e[1]));
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    expect_error(w, tw_set_parent(w, SCENE, e[0], TW_NULL), TW_ERR_STATE, "failed tick");
    assert_same(family_of(w, e[0]).parent, e[1]);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_configuration_gives_one_hash),
                                       cmocka_unit_test(rollback_and_replay_repeat_the_run),
                                       cmocka_unit_test(any_allocation_may_fail),
                                       cmocka_unit_test(a_warm_tick_allocates_nothing),
                                       cmocka_unit_test(links_that_are_no_forest_do_not_load),
                                       cmocka_unit_test(after_a_failed_tick_the_host_can_look_but_not_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
