/* Measures of a split world: against the world that is not split, and the same bits on any number of ranks. */
#include "expect.h"
#include "ranks.h"

#include <math.h>
#include <stdio.h>
#include <tickwork/probe.h>

enum { MOTES = 1500, SIDE = 60, TICKS = 3, MOST_ROWS = 2000 };

typedef struct Mote {
    int32_t id, house;
    double mass;
    tw_symbol colour;
    tw_entity friend;
    float x, y;
    uint8_t stage;
} Mote;

/* The masses are whole numbers of eighths, so their sums are exact in any order. */
static void drift(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    const int32_t *id = tw_read_i32(b, "mote.id");
    double *mass = tw_write_f64(b, "mote.mass"), *third = tw_write_f64(b, "rough.third");
    for (int64_t i = 0; i < b->count; i++) {
        const uint64_t draw = tw_mix((uint64_t)(id[i] * 100 + b->tick));
        x[i] = tw_wrap_f32(x[i] + (float)(draw % 3), SIDE);
        mass[i] += (double)(draw >> 8 & 1023) / 8 - 64;
        third[i] = id[i] == 7 && b->tick == 1 ? (double)NAN : mass[i] / 3;
        if (draw >> 32 & 31) continue;
        tw_batch_destroy(b, tw_entities(b)[i]);
        tw_batch_emit(b, "losses");
        tw_add_i64(b, "lost.count", TW_NULL, 1);
    }
}

static void share_lost(tw_batch *b) {
    tw_report(b, NULL, (double)*tw_lookup_i64(b, "lost.count") / (double)tw_batch_rows(b, "motes"));
}
static void look_at_rows(tw_batch *b) { tw_lookup_f64(b, "motes:mote.mass"); }
static void search(tw_batch *b) { tw_read_grid(b, "air"); }
static void gather(tw_batch *b) {
    double mass;
    if (b->tick) tw_batch_gather(b, tw_name_of("mote.mass"), TW_F64, 1, tw_lookup_entity(b, "lost.leader"), &mass);
}

static void define_measures(tw_world *w) {
    TW_MEASURE(w, .name = "all", .count = "motes");
    TW_MEASURE(w, .name = "stages", .count = "motes", .by = "mote.stage", .where = "pos.x > lost.count / 4");
    TW_MEASURE(w, .name = "colours", .mean = "mote.mass", .by = "mote.colour");
    TW_MEASURE(w, .name = "houses", .sum = "mote.mass", .by = "mote.house", .where = "mote.colour == red");
    TW_MEASURE(w, .name = "least", .quantile = "mote.mass", .q = 0);
    TW_MEASURE(w, .name = "most", .quantile = "rough.third", .q = 1, .by = "mote.stage");
    TW_MEASURE(w, .name = "tied", .quantile = "pos.y", .q = 0.37, .where = "pos.x < 9");
    TW_MEASURE(w, .name = "medians", .quantile = "mote.mass", .q = 0.5, .by = "mote.house", .every = 2);
    TW_MEASURE(w, .name = "nobody", .quantile = "mote.mass", .by = "mote.house", .where = "mote.id < 0");
    TW_MEASURE(w, .name = "lost", .sum = "lost.count", .where = "lost.count > 0");
    TW_MEASURE(w, .name = "losses", .count = "losses");
    TW_MEASURE(w, .name = "share", .run = share_lost);
    TW_MEASURE(w, .name = "rough", .sum = "rough.third");
}

static tw_world *make(const tw_ranks *ranks, int32_t across, int32_t down) {
    tw_world *w = TW_WORLD(.ranks = ranks);
    tw_component(w, "mote", "id:i32 house:i32 mass:f64 colour:symbol friend:entity stage:enum(a,b,c,unused)");
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "rough", "third:f64");
    tw_component(w, "loss", "n:i32");
    tw_layout lost = tw_resource(w, "lost", "count:i64 leader:entity");
    tw_table motes = TW_TABLE(w, .name = "motes", .components = "mote pos rough");
    TW_TABLE(w, .name = "losses", .components = "loss", .policy = TW_APPEND);
    TW_GRID(w, .name = "air", .table = "motes", .wrap = true, .extent = {SIDE, SIDE});
    TW_REGIONS(w, .along = {across, down}, .wrap = true, .extent = {SIDE, SIDE}, .reach = 3, .logs = "losses");
    TW_SYSTEM(w, .name = "drift", .run = drift, .writes = "pos mote rough", .destroys = "motes", .emits = "losses",
              .adds = "lost.count");
    const tw_layout layout =
        TW_LAYOUT(w, .fields = "mote.id mote.house mote.mass mote.colour mote.friend pos mote.stage");
    struct {
        int64_t count;
        tw_entity leader;
    } start = {0};
    for (int32_t id = 0; id < MOTES; id++) {
        const int32_t draw = (int32_t)(tw_mix((uint64_t)id) >> 40);
        const Mote mote = {id,
                           draw % 150 - 70,
                           draw % 41,
                           tw_intern(w, id % 3 ? "red" : "blue"),
                           TW_NULL,
                           (float)(draw / 7 % SIDE),
                           (float)(draw / 1000 % SIDE),
                           (uint8_t)(draw / 11 % 3)};
        tw_spawn_many(w, motes, 1, layout, &mote, &start.leader);
    }
    tw_set_resource(w, lost, &start);
    return w;
}

typedef struct Result {
    tw_status status;
    char message[400];
    int64_t count;
    tw_measure_row rows[MOST_ROWS];
} Result;

typedef struct Trial {
    int32_t across, down;
    const tw_measure_desc *measure; /* or NULL for all that work */
    Result results[8];
} Trial;

static void run(const tw_ranks *ranks, void *context) {
    Trial *trial = context;
    Result *result = &trial->results[ranks ? ranks->rank : 0];
    tw_world *w = make(ranks, trial->across, trial->down);
    if (trial->measure) tw_define_measure(w, trial->measure);
    else define_measures(w);
    result->status = tw_step(w, TICKS);
    (void)snprintf(result->message, sizeof result->message, "%s", tw_error(w));
    result->count = tw_measures_count(w);
    if (result->count <= MOST_ROWS) tw_measures_read(w, 0, result->count, result->rows);
    tw_world_free(w);
}

static void assert_same(const Result *a, const Result *b) {
    assert_string_equal(a->message, b->message);
    assert_int_equal(a->status, b->status);
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->rows, b->rows, (size_t)a->count * sizeof *a->rows);
}

static Trial whole, alone, spread;

static void run_everywhere(const tw_measure_desc *measure) {
    alone.across = spread.across = 3;
    alone.down = spread.down = 2;
    alone.measure = spread.measure = measure;
    run(NULL, &alone);
    static const int32_t counts[] = {1, 2, 3, 8}; /* of eight, two have no region */
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        assert_int_equal(run_on_ranks(counts[i], run, &spread), 0);
        for (int32_t rank = 0; rank < counts[i]; rank++) assert_same(alone.results, &spread.results[rank]);
    }
}

static void results_are_those_of_the_whole_world_on_any_ranks(void **state) {
    (void)state;
    run(NULL, &whole);
    assert_string_equal(whole.results->message, "");
    assert_in_range(whole.results->count, 800, MOST_ROWS);
    run_everywhere(NULL);
    for (int64_t i = 0; i < whole.results->count; i++) {
        tw_measure_row *row = &whole.results->rows[i];
        const double split = alone.results->rows[i].value;
        if (row->name.id == tw_symbol_of("rough").id && fabs(row->value - split) < 1e-8) row->value = split;
    }
    assert_same(whole.results, alone.results);
}

static void assert_refused(const tw_measure_desc *measure, tw_status status, const char *words) {
    run_everywhere(measure);
    if (!strstr(alone.results->message, words) || !strstr(alone.results->message, "measure \"m\""))
        fail_msg("%s", alone.results->message);
    assert_int_equal(alone.results->status, status);
}
#define MEASURE(...) TW_DESC(tw_measure_desc, .name = "m", __VA_ARGS__)

static void what_needs_all_rows_in_one_place_is_refused_everywhere(void **state) {
    (void)state;
    assert_refused(MEASURE(.run = look_at_rows), TW_ERR_UNSUPPORTED, "the whole of \"motes\"");
    assert_refused(MEASURE(.run = search), TW_ERR_UNSUPPORTED, "the whole of \"motes\"");
    assert_refused(MEASURE(.run = gather), TW_ERR_UNSUPPORTED, "cannot reach an entity");
    assert_refused(MEASURE(.sum = "loss.n"), TW_ERR_UNSUPPORTED, "the log \"losses\" is split");
    assert_refused(MEASURE(.count = "motes", .where = "mote.friend.pos.x > 1"), TW_ERR_UNSUPPORTED, "a reference");
    assert_refused(MEASURE(.sum = "lost.count", .where = "alive(lost.leader)"), TW_ERR_UNSUPPORTED, "a reference");
}

static void a_failure_in_one_region_reaches_every_rank(void **state) {
    (void)state;
    assert_refused(
        MEASURE(.quantile = "mote.mass", .where = "pos.x > 50 and pos.y > 50 and mote.id * 9223372036854775807 > 0"),
        TW_ERR_INVALID, "does not fit");
}

static void count_in_regions(void *context, tw_world *w, const tw_stage *stage) {
    int64_t rows = 0;
    for (int32_t i = 0; i < 6; i++) rows += tw_rows(tw_region_world(w, i), tw_find_table(w, "motes"));
    assert_int_equal(rows, tw_rows(w, tw_find_table(w, "motes")));
    *(int *)context += stage->kind == TW_STAGE_INPUT;
}

static void a_probe_reads_the_regions_before_the_first_tick_too(void **state) {
    (void)state;
    tw_world *w = make(NULL, 3, 2);
    int inputs = 0;
    tw_set_probe(w, count_in_regions, &inputs);
    assert_int_equal(tw_step(w, 2), TW_OK);
    tw_clear(w, tw_find_table(w, "motes"));
    assert_int_equal(tw_step(w, 1), TW_OK);
    assert_int_equal(inputs, 2);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_are_those_of_the_whole_world_on_any_ranks),
                                       cmocka_unit_test(what_needs_all_rows_in_one_place_is_refused_everywhere),
                                       cmocka_unit_test(a_failure_in_one_region_reaches_every_rank),
                                       cmocka_unit_test(a_probe_reads_the_regions_before_the_first_tick_too)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
