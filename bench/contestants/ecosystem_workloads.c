#include "ecosystem_workloads.h"

#include "ecosystem/ecosystem.h"

#include <math.h>
#include <stdlib.h>

/* The settings of scenarios/million.lua, for `count` creatures on a square of this `side` that starts at `corner`. */
static void load(tw_world *w, double count, double side, double corner, bool split) {
    const double across = split ? ceil(side / 2500) : 1;
    const tw_setting settings[] = {
        {.key = "world.width", .number = side + 2 * corner},
        {.key = "world.height", .number = side + 2 * corner},
        {.key = "regions.x", .number = across},
        {.key = "regions.y", .number = split ? ceil(count / 31250 / across) : 1},
        {.key = "creature.count", .number = count},
        {.key = "creature.speed", .number = 8},
        {.key = "creature.turn", .number = 0.3},
        {.key = "creature.burn", .number = 10},
        {.key = "creature.reach", .number = 0.5},
        {.key = "creature.split_at", .number = 10},
        {.key = "creature.hungry_below", .number = 2},
        {.key = "food.count", .number = count},
        {.key = "food.value", .number = 5},
        {.key = "spawners.1.x", .number = corner},
        {.key = "spawners.1.y", .number = corner},
        {.key = "spawners.1.width", .number = side},
        {.key = "spawners.1.height", .number = side},
        {.key = "spawners.1.rate", .number = 2 * count},
    };
    check(w, TW_LOAD_MODEL(w, .model = tw_ecosystem_model(), .settings = settings,
                           .count = sizeof settings / sizeof *settings));
}

/* The model scatters its first rows over the whole world; this draws them into the square. */
static void huddle(tw_world *w, const char *name, double side, double corner) {
    tw_table table = tw_find_table(w, name);
    tw_layout pos = tw_find_layout(w, "pos");
    int64_t count = tw_rows(w, table);
    float *places = allocate(count, sizeof(Vec2));
    check(w, tw_copy_out(w, table, 0, count, pos, places));
    for (int64_t i = 0; i < 2 * count; i++) places[i] = (float)(corner + places[i] * side / (side + 2 * corner));
    check(w, tw_copy_in(w, table, 0, count, pos, places));
}

static int ascending(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* The first tick stands apart: it sorts rows that are in no order, and makes every buffer. */
static void report_ticks(Job *job, int64_t *ns) {
    report(job, "first_tick", (double)ns[0]);
    int64_t first = job->rounds > 1, count = job->rounds - first;
    qsort(ns + first, (size_t)count, sizeof *ns, ascending);
    int64_t median = ns[first + count / 2];
    report(job, "median_tick", (double)median);
    report(job, "slowest_tick", (double)ns[job->rounds - 1]);
}

static tw_world *new_world(const Job *job, double world_sides, bool split, const tw_ranks *ranks) {
    tw_world *w = TW_WORLD(.seed = 1, .hz = 30, .threads = job->threads, .ranks = ranks);
    double side = sqrt(4.0 * (double)job->count), corner = side * (world_sides - 1) / 2;
    load(w, (double)job->count, side, corner, split);
    if (corner > 0) {
        huddle(w, "creatures", side, corner);
        huddle(w, "food", side, corner);
    }
    return w;
}

tw_world *new_meadow(const Job *job) { return new_world(job, 1, false, NULL); }

void answer_with_hash(Job *job, tw_world *w) {
    uint64_t hash = tw_hash(w);
    answer_with(job, &hash, sizeof hash);
}

static void step_and_report(Job *job, tw_world *w) {
    tw_table creatures = tw_find_table(w, "creatures");
    int64_t *ns = allocate(job->rounds, sizeof *ns), half = job->rounds / 2, population = 0;
    int64_t total = 0, parallel = 0, slowest = 0;
    while (next_round(job)) {
        int64_t shared = tw_regions_about(w)->parallel_ns, start = now_ns();
        check(w, tw_step(w, 1));
        ns[job->round] = now_ns() - start;
        if (job->round < half) continue;
        population += tw_rows(w, creatures);
        total += ns[job->round];
        parallel += tw_regions_about(w)->parallel_ns - shared;
        slowest = ns[job->round] > slowest ? ns[job->round] : slowest;
    }
    report(job, "creatures", (double)population / (double)(job->rounds - half));
    report(job, "serial_percent", 100 * (double)(total - parallel) / (double)total);
    report(job, "slowest_later_tick", (double)slowest);
    report_ticks(job, ns);
    answer_with_hash(job, w);
}

void run_ecosystem(Job *job) { step_and_report(job, new_meadow(job)); }
void run_ecosystem_patch(Job *job) { step_and_report(job, new_world(job, 100, false, NULL)); }
void run_ecosystem_on_ranks(Job *job, const tw_ranks *ranks) { step_and_report(job, new_world(job, 1, true, ranks)); }
void run_ecosystem_split(Job *job) { run_ecosystem_on_ranks(job, NULL); }
