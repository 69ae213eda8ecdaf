/* The inspector inside a game. This thread is the game's, and clients ask from others. */
#include "client.h"
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Visit {
    tw_inspector *in;
    const char *request;
    int status, times;
    atomic_bool done;
    pthread_t thread;
    char body[1 << 17];
} Visit;

static void *visit(void *context) {
    Visit *v = context;
    v->status = 200;
    for (int i = 0; i < v->times && v->status == 200; i++)
        v->status = ask_inspector(v->in, v->request, v->body, sizeof v->body);
    atomic_store(&v->done, true);
    return NULL;
}

static void start_visit(Visit *v, tw_inspector *in, const char *request, int times) {
    *v = (Visit){.in = in, .request = request, .times = times};
    assert_int_equal(pthread_create(&v->thread, NULL, visit, v), 0);
}

/* The body of an answer that must be good. The game polls meanwhile, and steps if `w` is given and it is told to. */
static const char *answer_while_stepping(tw_inspector *in, tw_world *w, const char *request) {
    static Visit v;
    start_visit(&v, in, request, 1);
    while (!atomic_load(&v.done))
        if (tw_inspector_poll(in) && w) tw_step(w, 1);
    pthread_join(v.thread, NULL);
    if (v.status != 200) fail_msg("%s gave %d: %s", request, v.status, v.body);
    return v.body;
}

static const char *answer(tw_inspector *in, const char *request) { return answer_while_stepping(in, NULL, request); }

static void expect_holds(const char *body, const char *part) {
    if (!strstr(body, part)) fail_msg("%.600s lacks %s", body, part);
}

static void heal(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i]++;
}

static tw_table define_game(tw_world *w) {
    tw_table units = define_units(w);
    TW_SYSTEM(w, .name = "heal", .writes = "hp.v", .run = heal);
    return units;
}

/* Each tick has `births` more units than the one before. */
static void play(tw_world *w, tw_inspector *in, int ticks, int births) {
    for (int i = 0; i < ticks; i++) {
        if (in) assert_true(tw_inspector_poll(in));
        spawn_numbered(w, tw_find_table(w, "units"), births, NULL);
        expect_ok(w, tw_step(w, 1));
    }
}

static void a_watched_game_ends_on_the_same_hash(tw_world *w) {
    static const char *const requests[] = {"GET /api/status",
                                           "GET /api/schema",
                                           "GET /api/rows?table=units&sort=hp.v",
                                           "GET /api/entity?id=units:0:1",
                                           "GET /api/series?table=units",
                                           "GET /api/systems",
                                           "POST /api/mark"};
    static Visit visits[LENGTH(requests)];
    spawn_numbered(w, define_game(w), 100, NULL);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    for (int i = 0; i < LENGTH(requests); i++) start_visit(&visits[i], in, requests[i], 3);
    for (int i = 0; i < LENGTH(requests); i++) {
        while (!atomic_load(&visits[i].done))
            if (tw_inspector_poll(in)) tw_step(w, 1);
        pthread_join(visits[i].thread, NULL);
    }
    tw_inspector_free(in);
    for (int i = 0; i < LENGTH(requests); i++) assert_int_equal(visits[i].status, 200);
    assert_false(tw_world_about(w)->profiling);

    tw_world *alone = with_components(tw_world_new(NULL));
    spawn_numbered(alone, define_game(alone), 100, NULL);
    expect_ok(alone, tw_step(alone, tw_tick(w)));
    assert_int_equal(tw_hash(w), tw_hash(alone));
    tw_world_free(alone);
}

static void the_page_pauses_steps_and_sets_the_speed(tw_world *w) {
    define_game(w);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .paused = true, .title = "a \"b\"\n\xC3\xA9\xFF\xED\xA0\x80");
    assert_false(tw_inspector_poll(in));
    expect_holds(answer(in, "GET /api/status"), "\"a \\\"b\\\"\\u000a\xC3\xA9\\ufffd\\ufffd\\ufffd\\ufffd\"");
    answer_while_stepping(in, w, "POST /api/step?ticks=3");
    while (tw_inspector_poll(in)) tw_step(w, 1);
    assert_int_equal(tw_tick(w), 3);
    answer(in, "POST /api/speed?times=2.5");
    assert_true(tw_inspector_speed(in) == 2.5);
    answer(in, "POST /api/resume");
    assert_true(tw_inspector_poll(in));
    tw_inspector_finish(in);
    assert_false(tw_inspector_wait(in));
    tw_inspector_free(in);
}

static void the_timeline_forgets_an_abandoned_future(tw_world *w) {
    define_game(w);
    expect_ok(w, tw_keep_ticks(w, 8));
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    tw_snapshot *abandoned = NULL;
    play(w, in, 4, 1);
    expect_ok(w, tw_snapshot_take(w, &abandoned));

    /* It is past the old present by the time that it polls again. */
    expect_ok(w, tw_rollback(w, 2));
    play(w, NULL, 3, 10);
    const char *series = answer(in, "GET /api/series?table=units");
    expect_holds(series, "\"ticks\":[0,1,2,5]");
    expect_holds(series, "\"values\":[0,1,2,32]");

    expect_ok(w, tw_restore(w, abandoned));
    expect_holds(answer(in, "GET /api/series?table=units"), "\"ticks\":[4]");
    tw_inspector_free(in);
}

static void a_mark_and_a_death_in_an_abandoned_future_are_forgotten(tw_world *w) {
    tw_entity unit;
    spawn_numbered(w, define_game(w), 1, &unit);
    expect_ok(w, tw_keep_ticks(w, 8));
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    expect_holds(answer(in, "GET /api/entity?id=units:0:1"), "\"died\":null");
    play(w, in, 3, 0);
    assert_true(tw_inspector_poll(in));
    expect_ok(w, tw_destroy(w, unit));
    play(w, NULL, 1, 0);
    play(w, in, 1, 0);
    expect_holds(answer(in, "GET /api/entity?id=units:0:1"), "\"tick\":4,\"after\":3,\"by\":4}");
    expect_holds(answer(in, "POST /api/mark"), "\"mark\":5");

    expect_ok(w, tw_rollback(w, 1));
    expect_ok(w, tw_destroy(w, unit));
    play(w, NULL, 6, 0);
    expect_holds(answer(in, "GET /api/entity?id=units:0:1"), "\"tick\":null,\"after\":null,\"by\":7}");
    const char *status = answer(in, "GET /api/status");
    expect_holds(status, "\"mark\":null");
    expect_holds(status, "\"rewinds\":1");
    tw_inspector_free(in);
}

static void a_long_timeline_keeps_its_ends_and_takes_a_new_table(tw_world *w) {
    define_game(w);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    play(w, in, 20000, 0);
    spawn_numbered(w, TW_TABLE(w, .name = "late", .components = "id"), 7, NULL);
    play(w, in, 1, 0);
    const char *series = answer(in, "GET /api/series?table=late");
    expect_holds(series, "\"ticks\":[0,");
    expect_holds(series, ",20001]");
    expect_holds(series, "\"values\":[0,");
    expect_holds(series, ",7]");
    tw_inspector_free(in);
}

static void the_game_s_own_profile_is_left_alone(tw_world *w) {
    spawn_numbered(w, define_game(w), 10, NULL);
    tw_set_profiling(w, true);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    play(w, in, 5, 0);
    expect_holds(answer(in, "GET /api/systems"), "\"profiled_ticks\":5");
    play(w, in, 5, 0);
    tw_inspector_free(in);
    assert_true(tw_world_about(w)->profiling);
    assert_int_equal(tw_profile_at(w, 0)->runs, 10);
}

static void profiling_starts_only_once_it_is_asked_for(tw_world *w) {
    define_game(w);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    play(w, in, 50, 0);
    assert_int_equal(tw_profile_at(w, 0)->runs, 0);
    expect_holds(answer(in, "GET /api/systems"), "\"profiled_ticks\":0");
    play(w, in, 50, 0);
    assert_int_equal(tw_profile_at(w, 0)->runs, 1);
    tw_inspector_free(in);
}

/* A game that draws more often than it ticks polls without stepping. */
static void the_first_tick_is_profiled_however_many_polls_precede_it(tw_world *w) {
    define_game(w);
    for (int polls = 0; polls < 8; polls++) {
        tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
        answer(in, "GET /api/systems");
        for (int i = 0; i < polls; i++) assert_true(tw_inspector_poll(in));
        play(w, in, 1, 0);
        expect_holds(answer(in, "GET /api/systems"), "\"profiled_ticks\":1,");
        tw_inspector_free(in);
    }
}

static void a_system_added_while_watched_is_profiled_in_its_first_tick(tw_world *w) {
    define_game(w);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    for (int i = 0; i < 8; i++) {
        char name[32];
        answer(in, "GET /api/systems");
        snprintf(name, sizeof name, "watch%d", i);
        TW_SYSTEM(w, .name = name, .reads = "hp.v", .run = idle);
        play(w, in, 1, 0);
        expect_holds(answer(in, "GET /api/systems"), "\"profiled_ticks\":1,");
    }
    tw_inspector_free(in);
}

static void the_status_follows_a_reseed(tw_world *w) {
    define_game(w);
    tw_inspector *in = TW_INSPECTOR_OPEN(w, .port = 0);
    play(w, in, 2, 1);
    expect_ok(w, tw_reseed(w, 4711));
    play(w, in, 1, 1);
    expect_holds(answer(in, "GET /api/status"), "\"seed\":\"4711\"");
    tw_inspector_free(in);
}

static void a_bad_port_is_an_error_that_does_not_stick(tw_world *w) {
    tw_inspector *in = tw_inspector_open(w, NULL);
    int32_t port = (int32_t)strtol(strrchr(tw_inspector_address(in), ':') + 1, NULL, 10);
    assert_null(TW_INSPECTOR_OPEN(w, .port = port));
    expect_error(w, tw_error_status(w), TW_ERR_IO, "another program");
    assert_null(TW_INSPECTOR_OPEN(w, .port = 65536));
    expect_error(w, tw_error_status(w), TW_ERR_INVALID, "65536");
    expect_ok(w, tw_step(w, 1));
    tw_inspector_free(in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_watched_game_ends_on_the_same_hash),
        THREADED_TEST(a_watched_game_ends_on_the_same_hash),
        WORLD_TEST(the_page_pauses_steps_and_sets_the_speed),
        WORLD_TEST(the_timeline_forgets_an_abandoned_future),
        WORLD_TEST(a_mark_and_a_death_in_an_abandoned_future_are_forgotten),
        WORLD_TEST(a_long_timeline_keeps_its_ends_and_takes_a_new_table),
        WORLD_TEST(the_game_s_own_profile_is_left_alone),
        WORLD_TEST(profiling_starts_only_once_it_is_asked_for),
        WORLD_TEST(the_first_tick_is_profiled_however_many_polls_precede_it),
        WORLD_TEST(a_system_added_while_watched_is_profiled_in_its_first_tick),
        WORLD_TEST(the_status_follows_a_reseed),
        WORLD_TEST(a_bad_port_is_an_error_that_does_not_stick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
