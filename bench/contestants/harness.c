#define _POSIX_C_SOURCE 200809L
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MOST_ENTITIES 1000000000
#define MOST_THREADS 256
#define MOST_ROUNDS 1000000000
#define SAMPLES 16        /* groups of rounds; the clock is read only between groups */
#define MOST_RUNS 101     /* of a model, which are timed one by one */
#define PAUSE_NS 16000000 /* between the frames of "idle" */

typedef enum Measure {
    MEDIAN_TIME, /* of the groups after the first, which warms up */
    LATER_TIME,  /* the mean over the second half of the rounds, for work that differs from round to round */
    MEDIAN_RUN,  /* in ms, of rounds that are each a whole run, up to its stop_clock */
    RESIDENT_BYTES,
    IDLE_CPU
} Measure;

typedef struct Workload {
    const char *name;
    Measure measure;
    double visits;   /* rounds times entities, which sets the default number of rounds; 0 for a single round */
    int32_t percent; /* of the entities that a round is divided by; 0 leaves it whole */
    bool filtered;   /* by the tag, which about `percent` have */
} Workload;

static const Workload WORKLOADS[] = {
    {"move", MEDIAN_TIME, 3e8, 100, false},
    {"frame", MEDIAN_TIME, 1e8, 100, false},
    {"spawn", MEDIAN_TIME, 0, 100, false},
    {"spawn-bulk", MEDIAN_TIME, 0, 100, false},
    {"destroy", MEDIAN_TIME, 0, 100, false},
    {"churn", MEDIAN_TIME, 1.6e7, 10, false},
    {"lookup", MEDIAN_TIME, 6e6, 100, false},
    {"toggle", MEDIAN_TIME, 1.6e7, 10, false},
    {"change-table", MEDIAN_TIME, 6e6, 10, false},
    {"list-push-pop", MEDIAN_TIME, 6e5, 100 * LIST_PUSHES, false},
    {"list-memory", RESIDENT_BYTES, 0, 100, false},
    {"filter-50", MEDIAN_TIME, 3.2e7, 50, true},
    {"filter-1", MEDIAN_TIME, 2.56e8, 1, true},
    {"tree", MEDIAN_TIME, 6.4e7, 100, false},
    {"reparent", MEDIAN_TIME, 6e6, 1, false},
    {"transforms-root", MEDIAN_TIME, 1.6e7, 100, false},
    {"transforms-leaf", MEDIAN_TIME, 1.6e7, 100, false},
    {"memory", RESIDENT_BYTES, 0, 100, false},
    {"small-tables", MEDIAN_TIME, 2e7, 100, false},
    {"small-shared", MEDIAN_TIME, 1e6, 100, false},
    {"idle", IDLE_CPU, 3e7, 100, false},
    {"ecosystem", LATER_TIME, 9.6e7, 100, false},
    {"ecosystem-split", LATER_TIME, 9.6e7, 100, false},
    {"ecosystem-patch", LATER_TIME, 9.6e6, 100, false},
    {"snapshot", MEDIAN_TIME, 1.6e7, 0, false},
    {"rollback", MEDIAN_TIME, 3.2e6, 0, false},
    {"colony", LATER_TIME, 1.2e6, 0, false},
    {"still-keep", MEDIAN_TIME, 6.4e7, 0, false},
    {"still-hash", MEDIAN_TIME, 6.4e7, 0, false},
    {"still-keyframe", LATER_TIME, 3.2e7, 0, false},
    {"still-lua-keep", MEDIAN_TIME, 2.4e6, 0, false},
    {"still-lua-hash", MEDIAN_TIME, 2.4e6, 0, false},
    {"save", MEDIAN_TIME, 6e6, 0, false},
    {"load", MEDIAN_TIME, 6e6, 0, false},
    {"columns", MEDIAN_TIME, 0, 0, false},
    {"group-sums", MEDIAN_TIME, 8e6, 100, false},
    {"group-changes", MEDIAN_TIME, 1e8, 0, false},
    {"timers-tick", MEDIAN_TIME, 5e9, 0, false},
    {"timers-kept", MEDIAN_TIME, 5e9, 0, false},
    {"timers-due", MEDIAN_TIME, 1e8, 1, false},
    {"reload-lua", MEDIAN_RUN, 4e6, 0, false},
    {"pipes-line", MEDIAN_TIME, 1.6e7, 100, false},
    {"pipes-grid", MEDIAN_TIME, 1.6e7, 100, false},
    {"pipes-lines", MEDIAN_TIME, 3.2e7, 100, false},
    {"pipes-rest", MEDIAN_TIME, 1e10, 0, false},
    {"pipes-edit", MEDIAN_TIME, 1.6e5, 100, false},
    {"pipes-reversal", MEDIAN_TIME, 1.6e5, 100, false},
    {"pipes-levels", MEDIAN_TIME, 3.2e8, 100, false},
    {"lattice-step", MEDIAN_TIME, 3e6, 100, false},
    {"lattice-pick", MEDIAN_TIME, 3e6, 100, false},
    {"lattice-empty", MEDIAN_TIME, 3e6, 100, false},
    {"lua-wolf-sheep", MEDIAN_TIME, 4e3, 0, false},
    {"lua-schelling", MEDIAN_TIME, 6.4e4, 0, false},
    {"abm-wolf-sheep-small", MEDIAN_RUN, 1e6, 0, false},
    {"abm-wolf-sheep-large", MEDIAN_RUN, 1e6, 0, false},
    {"abm-flocking-small", MEDIAN_RUN, 1e6, 0, false},
    {"abm-flocking-large", MEDIAN_RUN, 1e6, 0, false},
    {"abm-schelling-small", MEDIAN_RUN, 1e6, 0, false},
    {"abm-schelling-large", MEDIAN_RUN, 1e6, 0, false},
    {"rule-branching", MEDIAN_TIME, 4e7, 100, false},
    {"network-sum", MEDIAN_TIME, 1.28e8, 100, false},
    {"network-edit", MEDIAN_TIME, 6.4e7, 100, false},
    {"network-build", MEDIAN_TIME, 0, 100, false},
    {"config-read", MEDIAN_TIME, 1.6e7, 100, false},
    {"config-prototype", MEDIAN_TIME, 1.6e7, 100, false},
    {"destroys-recorded", MEDIAN_TIME, 0, 100, false},
    {"nearest-diagonal", MEDIAN_TIME, 0, 100, false},
    {"nearest-ring", MEDIAN_TIME, 0, 100, false},
    {"search-all", MEDIAN_TIME, 2e6, 100, false},
    {"search-tenth", MEDIAN_TIME, 2e6, 100, false},
    {"search-hundredth", MEDIAN_TIME, 2e6, 100, false},
    {"forget-ticks", MEDIAN_TIME, 0, 100, false},
    {"evicting-spawns", MEDIAN_TIME, 0, 100, false},
    {"log-hashes", MEDIAN_TIME, 0, 100, false},
    {"extend-narrow", MEDIAN_TIME, 0, 100, false},
    {"extend-wide", MEDIAN_TIME, 0, 100, false},
    {"layouts", MEDIAN_TIME, 0, 100, false},
    {"notes", MEDIAN_TIME, 0, 100, false},
    {"symbols", MEDIAN_TIME, 0, 100, false},
};

typedef struct Trial {
    Job job; /* first, so that a contestant's Job leads back here */
    const Workload *workload;
    int64_t group; /* rounds in a sample */
    int64_t mark;  /* the clock, or the resident bytes, when this sample began */
    int64_t cpu_mark;
    int64_t stopped; /* the clock at stop_clock */
    int32_t sampled;
    double samples[MOST_RUNS]; /* each for one round */
    uint64_t answer;
    char extras[256];
} Trial;

void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

void *allocate(int64_t count, size_t size) {
    size_t bytes = (size_t)count * size + 1;
    char *block = calloc(bytes, 1);
    require(block != NULL, "out of memory; try fewer entities");
    for (size_t at = 0; at < bytes; at += 4096) ((volatile char *)block)[at] = 0;
    return block;
}

const int32_t *shuffled(int64_t count) {
    int32_t *order = allocate(count, sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        uint64_t other = (uint64_t)scramble((uint32_t)i, 0) * (uint64_t)(i + 1) >> 32;
        order[i] = order[other];
        order[other] = (int32_t)i;
    }
    return order;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t now_ns(void) { return read_clock(CLOCK_MONOTONIC); }

static int64_t resident_bytes(void) {
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(line, sizeof line, file), "cannot read /proc/self/statm; the memory workload needs Linux");
    fclose(file);
    return strtoll(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* The kernel counts a running thread's time late, so the pause is not read by itself: this is the processor time of the
 * frame and the pause, less the most that the frame can have taken. */
static double idle_cpu(const Trial *trial) {
    int64_t working = (now_ns() - trial->mark) * trial->job.threads;
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    int64_t idle = read_clock(CLOCK_PROCESS_CPUTIME_ID) - trial->cpu_mark - working;
    return idle > 0 ? (double)idle : 0;
}

static void begin_sample(Trial *trial) {
    if (trial->workload->measure == IDLE_CPU) trial->cpu_mark = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    trial->mark = trial->workload->measure == RESIDENT_BYTES ? resident_bytes() : now_ns();
}

static double end_sample(const Trial *trial) {
    switch (trial->workload->measure) {
    case RESIDENT_BYTES: return (double)(resident_bytes() - trial->mark);
    case IDLE_CPU: return idle_cpu(trial);
    case MEDIAN_RUN: return (double)(trial->stopped - trial->mark) / 1e6;
    default: return (double)(now_ns() - trial->mark);
    }
}

/* Groups are counted back from the last round, so that only the first can be short. */
bool next_round(Job *job) {
    Trial *trial = (Trial *)job;
    int64_t left = job->rounds - ++job->round;
    if (job->round > 0 && left % trial->group == 0)
        trial->samples[trial->sampled++] = end_sample(trial) / (double)at_most(job->round, trial->group);
    if (job->round == 0 || left % trial->group == 0) begin_sample(trial);
    return left > 0;
}

void stop_clock(Job *job) { ((Trial *)job)->stopped = now_ns(); }

void answer_with(Job *job, const void *values, size_t bytes) {
    uint64_t hash = bytes;
    for (size_t at = 0; at + sizeof(uint32_t) <= bytes; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)values + at, sizeof word);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
        hash ^= hash >> 32;
    }
    ((Trial *)job)->answer += hash;
}

void report(Job *job, const char *name, double value) {
    Trial *trial = (Trial *)job;
    size_t used = strlen(trial->extras);
    snprintf(trial->extras + used, sizeof trial->extras - used, ", \"%s\": %.9g", name, value);
}

static int ascending(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double figure_of(Trial *trial) {
    const Workload *workload = trial->workload;
    int32_t first = trial->sampled > 1 && workload->measure != MEDIAN_RUN, kept = trial->sampled - first;
    qsort(trial->samples + first, (size_t)kept, sizeof(double), ascending);
    double round = trial->samples[first + kept / 2];
    if (workload->measure == IDLE_CPU) return round;
    int64_t operations = workload->filtered ? 0 : trial->job.count * workload->percent / 100;
    for (int64_t i = 0; workload->filtered && i < trial->job.count; i++) operations += is_tagged(i, workload->percent);
    return round / (double)(operations ? operations : 1);
}

static void plan_rounds(Trial *trial, int64_t asked) {
    const Workload *workload = trial->workload;
    int64_t rounds = asked ? asked : at_most((int64_t)(workload->visits / (double)trial->job.count), 100000);
    if (!asked && rounds < 6) rounds = 6;
    if (workload->visits == 0) rounds = 1;
    if (workload->measure == IDLE_CPU) rounds = at_most(rounds, SAMPLES);
    if (workload->measure == MEDIAN_RUN) rounds = at_most(rounds, MOST_RUNS);
    int64_t samples = workload->measure == LATER_TIME ? 2 : workload->measure == MEDIAN_RUN ? rounds : SAMPLES;
    trial->job.rounds = rounds;
    trial->group = (rounds + samples - 1) / samples;
}

/* A positive number, which may end in k or m; 0 if it is none, or above `most`. */
static int64_t parse_number(const char *text, int64_t most) {
    char *end;
    int64_t number = strtoll(text, &end, 10);
    int64_t unit = !strcmp(end, "k") ? 1000 : !strcmp(end, "m") ? 1000000 : !*end;
    return number > 0 && unit && number <= most / unit ? number * unit : 0;
}

static const Workload *workload_of(const Entry *entry) {
    size_t length = strcspn(entry->name, ":");
    for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++)
        if (strlen(WORKLOADS[i].name) == length && !strncmp(WORKLOADS[i].name, entry->name, length))
            return &WORKLOADS[i];
    return NULL;
}

static int usage(const char *program, const Entry *entries) {
    fprintf(stderr, "usage: %s WORKLOAD ENTITIES [THREADS [ROUNDS]]\n", program);
    fprintf(stderr, "Numbers are positive and may end in k or m: at most %d entities and rounds, and %d threads.\n",
            MOST_ENTITIES, MOST_THREADS);
    fputs("Workloads:", stderr);
    for (; entries->name; entries++) fprintf(stderr, " %s", entries->name);
    fputs("\n", stderr);
    return 2;
}

int run_contestant(int argc, char **argv, const Entry *entries) {
    if (argc < 3 || argc > 5) return usage(argv[0], entries);
    const Entry *entry = entries;
    while (entry->name && strcmp(entry->name, argv[1]) != 0) entry++;
    Trial trial = {.job = {.count = parse_number(argv[2], MOST_ENTITIES), .round = -1},
                   .workload = entry->name ? workload_of(entry) : NULL};
    trial.job.threads = argc > 3 ? (int32_t)parse_number(argv[3], MOST_THREADS) : 1;
    int64_t rounds = argc > 4 ? parse_number(argv[4], MOST_ROUNDS) : 0;
    if (!trial.workload || !trial.job.count || !trial.job.threads || (argc > 4 && !rounds))
        return usage(argv[0], entries);
    trial.job.percent = trial.workload->percent;
    plan_rounds(&trial, rounds);

    entry->run(&trial.job);
    require(trial.job.round == trial.job.rounds, "the workload did not run all of its rounds");
    printf("{\"figure\": %.6g, \"answer\": \"%016" PRIx64 "\", \"rounds\": %" PRId64 "%s}\n", figure_of(&trial),
           trial.answer, trial.job.rounds, trial.extras);
    return 0;
}
