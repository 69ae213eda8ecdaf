/* See pipe_workloads.h and pipe_shapes.h. */
#include "pipe_workloads.h"

#include "pipe_shapes.h"

#include <tickwork/tickwork.h>

#define FULL (200 * TW_PIPE_UNIT)
#define LINE 10000 /* the longest; more pipes make several */
#define TRIES 3    /* of each event whose worst is wanted: the fastest counts, since a pause is not the solver's */

typedef struct Works {
    tw_world *w;
    tw_table table;
    tw_pipes *pipes;
    tw_symbol water;
    tw_entity *boxes;
    int64_t count, width;
    bool grid;        /* or else each row is a line by itself */
    int32_t capacity; /* twice the height */
    bool sloping;
} Works;

static void check(const Works *s, tw_status status) { require(status == TW_OK, tw_error(s->w)); }

static void add_pipe(const Works *s, int64_t i) {
    int32_t base = s->sloping ? line_base(i % s->width, s->width) * TW_PIPE_UNIT : 0;
    check(s, TW_PIPES_ADD(s->pipes, s->boxes[i], .fluid = s->water, .capacity = s->capacity, .height = s->capacity / 2,
                          .amount = s->capacity / 2, .base = base));
}

/* Links pipe i to those before it. */
static void link_back(const Works *s, int64_t i) {
    if (i % s->width) check(s, tw_pipes_link(s->pipes, s->boxes[i - 1], s->boxes[i], NULL));
    if (s->grid && i >= s->width) check(s, tw_pipes_link(s->pipes, s->boxes[i - s->width], s->boxes[i], NULL));
}

static Works build(const Job *job, Works s) {
    s.w = TW_WORLD(.threads = job->threads);
    s.count = job->count;
    s.width = s.grid ? grid_width(s.count) : s.width ? s.width : s.count;
    s.capacity = s.capacity ? s.capacity : FULL;
    tw_component(s.w, "level", "amount:i32 other:i32");
    s.table = TW_TABLE(s.w, .name = "boxes", .components = "level");
    s.pipes = TW_PIPES(s.w, .name = "pipes", .table = "boxes");
    s.water = tw_intern(s.w, "water");
    s.boxes = allocate(s.count, sizeof *s.boxes);
    check(&s, tw_spawn_many(s.w, s.table, s.count, TW_NO_LAYOUT, NULL, s.boxes));
    for (int64_t i = 0; i < s.count; i++) {
        add_pipe(&s, i);
        link_back(&s, i);
    }
    return s;
}

static void finish(Job *job, const Works *s) {
    int64_t pipes = tw_pipes_about(s->pipes)->boxes;
    answer_with(job, &pipes, sizeof pipes);
    tw_world_free(s->w);
}

static void refill(tw_batch *b) {
    const Works *s = b->context;
    tw_pipes *pipes = tw_write_pipes(b, "pipes");
    int64_t length = s->grid ? s->count : s->width;
    for (int64_t first = 0; first < s->count; first += length) {
        tw_pipes_put(pipes, s->boxes[first], FULL, s->water, NULL);
        tw_pipes_take(pipes, s->boxes[at_most(first + length, s->count) - 1], FULL, NULL);
    }
    tw_pipes_update(pipes);
}

static void start_flowing(Works *s) {
    TW_SYSTEM(s->w, .name = "flow", .run = refill, .context = s, .kind = TW_TABLE_SYSTEM, .writes = "pipes");
    check(s, tw_step(s->w, pipe_warm_up(s->count)));
}

/* The share of the links within rows whose last flow has this sign; either, for 0. */
static double share_flowing(const Works *s, int sign) {
    int64_t links = 0, flowing = 0;
    for (int64_t i = 1; i < s->count; i++) {
        if (i % s->width == 0) continue;
        int32_t flow = tw_pipes_flow(s->pipes, s->boxes[i - 1], s->boxes[i]);
        links++;
        flowing += sign ? flow * sign > 0 : flow != 0;
    }
    return links ? (double)flowing / (double)links : 1;
}

static void flow(Job *job, Works s) {
    start_flowing(&s);
    while (next_round(job)) check(&s, tw_step(s.w, 1));
    report(job, "flowing", share_flowing(&s, 0));
    require(share_flowing(&s, 0) > 0.5, "most of the pipes stand still");
    finish(job, &s);
}

void run_pipes_line(Job *job) { flow(job, build(job, (Works){.sloping = true})); }
void run_pipes_grid(Job *job) { flow(job, build(job, (Works){.grid = true})); }
void run_pipes_lines(Job *job) { flow(job, build(job, (Works){.sloping = true, .width = LINE})); }

void run_pipes_rest(Job *job) {
    Works s = build(job, (Works){.grid = true});
    for (int i = 0; i < 3; i++) tw_pipes_update(s.pipes);
    while (next_round(job)) tw_pipes_update(s.pipes);
    finish(job, &s);
}

/* ---- The worst update, reported as "worst", beside the mean of the steady ones ---- */

static int64_t time_tick(const Works *s) {
    int64_t start = now_ns();
    check(s, tw_step(s->w, 1));
    return now_ns() - start;
}

/* `event` makes its change, and returns how long a steady tick took before that. */
static void time_events(Job *job, Works *s, int64_t (*event)(Works *s, int64_t round), bool reverses) {
    int64_t steady_sum = 0, worst = 0;
    while (next_round(job)) {
        int64_t steady = INT64_MAX, after = INT64_MAX;
        for (int i = 0; i < TRIES; i++) {
            steady = at_most(steady, event(s, job->round));
            after = at_most(after, time_tick(s));
        }
        require(!reverses || share_flowing(s, -1) > 0.9, "the flow did not turn");
        steady_sum += steady;
        worst = after > worst ? after : worst;
    }
    report(job, "steady", (double)steady_sum / (double)job->rounds);
    report(job, "worst", (double)worst);
    finish(job, s);
}

/* Demolishes a pipe and builds it again. */
static int64_t replace_pipe(Works *s, int64_t round) {
    check(s, tw_step(s->w, 3));
    int64_t steady = time_tick(s), i = scramble((uint32_t)round, 0) % s->count;
    tw_entity others[4];
    int links = tw_pipes_box(s->pipes, s->boxes[i]).links;
    for (int k = 0; k < links; k++) {
        tw_pipe_link link = tw_pipes_link_at(s->pipes, s->boxes[i], k);
        others[k] = tw_same(link.source, s->boxes[i]) ? link.target : link.source;
    }
    check(s, tw_destroy(s->w, s->boxes[i]));
    check(s, tw_spawn(s->w, s->table, TW_NO_LAYOUT, NULL, &s->boxes[i]));
    add_pipe(s, i);
    for (int k = 0; k < links; k++) check(s, tw_pipes_link(s->pipes, s->boxes[i], others[k], NULL));
    return steady;
}

static void edits(Job *job, Works s) {
    start_flowing(&s);
    time_events(job, &s, replace_pipe, false);
}

void run_pipes_edit_line(Job *job) { edits(job, build(job, (Works){.sloping = true})); }
void run_pipes_edit_grid(Job *job) { edits(job, build(job, (Works){.grid = true})); }

/* Sets each level to `drop` below those before it; or for 0, empties all, which ends any momentum. */
static void tilt(const Works *s, int32_t drop) {
    for (int64_t i = 0; i < s->count; i++) {
        tw_pipes_take(s->pipes, s->boxes[i], s->capacity, NULL);
        int32_t level = s->capacity / 2 - drop * (int32_t)(i % s->width + i / s->width);
        if (drop) check(s, tw_pipes_put(s->pipes, s->boxes[i], level, s->water, NULL));
    }
}

static int64_t reverse(Works *s, int64_t round) {
    (void)round;
    int64_t steady = 0;
    for (int i = 0; i < 3; i++) {
        tilt(s, i ? 100 : 0);
        steady = time_tick(s);
    }
    tilt(s, -400);
    return steady;
}

static void update(tw_batch *b) { tw_pipes_update(tw_write_pipes(b, "pipes")); }

static void reversals(Job *job, bool grid) {
    Works s = build(job, (Works){.grid = grid, .capacity = TW_MAX_PIPE_AMOUNT});
    TW_SYSTEM(s.w, .name = "flow", .run = update, .kind = TW_TABLE_SYSTEM, .writes = "pipes");
    time_events(job, &s, reverse, true);
}

void run_pipes_reversal_line(Job *job) { reversals(job, false); }
void run_pipes_reversal_grid(Job *job) { reversals(job, true); }

/* ---- Reading back ---- */

static void read_levels(tw_batch *b) {
    tw_pipes_read_levels(tw_read_pipes(b, "pipes"), b, tw_write_i32(b, "level.amount"));
}

static void copy_column(tw_batch *b) {
    memcpy(tw_write_i32(b, "level.amount"), tw_read_i32(b, "level.other"), (size_t)b->count * sizeof(int32_t));
}

static void levels(Job *job, tw_system_fn *run) {
    Works s = build(job, (Works){0});
    int32_t *column = allocate(s.count, sizeof *column);
    for (int64_t i = 0; i < s.count; i++) column[i] = FULL / 2;
    check(&s, tw_copy_in(s.w, s.table, 0, s.count, TW_LAYOUT(s.w, .fields = "level.other"), column));
    TW_SYSTEM(s.w, .name = "levels", .run = run, .kind = TW_TABLE_SYSTEM, .reads = "pipes level.other",
              .writes = "level.amount");
    while (next_round(job)) check(&s, tw_step(s.w, 1));
    check(&s, tw_copy_out(s.w, s.table, 0, s.count, TW_LAYOUT(s.w, .fields = "level.amount"), column));
    answer_with(job, column, (size_t)s.count * sizeof *column);
    finish(job, &s);
}

void run_pipes_levels_read(Job *job) { levels(job, read_levels); }
void run_pipes_levels_copy(Job *job) { levels(job, copy_column); }
