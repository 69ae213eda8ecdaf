#include "grid.h"

#include "design.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static outcome check_key(const grid *g, const axis *a) {
    if (strcmp(a->key, "seed") == 0)
        return tw_cli_fail(BAD_INPUT, "%s does not take the seed; use --seeds N, and --seed for the first", a->flag);
    if (strcmp(a->key, "ticks") == 0 && g->given->ticks >= 0)
        return tw_cli_fail(BAD_INPUT, "--ticks would replace %s ticks; leave out one", a->flag);
    for (const axis *other = g->axes; other < a; other++)
        if (tw_cli_covers(other->key, a->key) || tw_cli_covers(a->key, other->key))
            return tw_cli_fail(BAD_INPUT, "%s %s overlaps %s %s; give each key one list", a->flag, a->key, other->flag,
                               other->key);
    outcome result = DONE;
    for (size_t i = 0; i < g->given->sets.count && result == DONE; i++) {
        char *key = tw_cli_key_of(g->given->sets.words[i]);
        if (tw_cli_covers(a->key, key))
            result = tw_cli_fail(BAD_INPUT, "%s %s would replace --set %s; leave out one", a->flag, a->key, key);
        free(key);
    }
    return result;
}

static outcome read_vary(grid *g, const char *word) {
    g->axes = tw_cli_must(realloc(g->axes, (g->axis_count + 1) * sizeof *g->axes));
    axis *a = &g->axes[g->axis_count++];
    *a = (axis){.flag = "--vary", .key = tw_cli_key_of(word)};
    const char *list = strchr(word, '=');
    if (!list || !*a->key)
        return tw_cli_fail(BAD_INPUT, "--vary takes KEY=A,B,..., such as creature.speed=2,4,8, not \"%s\"", word);
    return check_key(g, a) == DONE ? tw_cli_add_choices(a, list) : BAD_INPUT;
}

/* A row that repeats another is a run of its own, so it needs a key of its own. */
static void tell_repeats_apart(axis *columns, size_t count) {
    size_t rows = (size_t)columns->count;
    keyed *sorted = tw_cli_must(calloc(rows, sizeof *sorted));
    for (size_t row = 0; row < rows; row++) {
        sorted[row].index = (int64_t)row;
        for (size_t i = 0; i < count; i++) sorted[row].key += columns[i].choices[row].meaning;
    }
    qsort(sorted, rows, sizeof *sorted, tw_cli_by_key);
    for (size_t at = 0, end = 0; at < rows; at = end) {
        while (end < rows && sorted[end].key == sorted[at].key) end++;
        for (uint64_t repeat = 1; repeat < end - at; repeat++)
            columns->choices[sorted[at + repeat].index].meaning += tw_cli_digest(0, &repeat, sizeof repeat);
    }
    free(sorted);
}

static outcome read_design(grid *g) {
    outcome result = tw_cli_read_design(g->given->design, &g->axes, &g->axis_count);
    for (size_t i = 0; i < g->axis_count && result == DONE; i++) result = check_key(g, &g->axes[i]);
    if (result == DONE) tell_repeats_apart(g->axes, g->axis_count);
    return result;
}

static uint64_t digest_words(uint64_t digest, word_list list) {
    for (size_t i = 0; i < list.count; i++) digest = tw_cli_digest_text(digest, list.words[i]);
    return digest;
}

/* Journals hold this, and the keys of runs, so neither may change. */
uint64_t tw_cli_family(const grid *g, int numerics) {
    const options *given = g->given;
    uint64_t keys = 0; /* a sum, so that the axes may come in any order */
    for (size_t i = 0; i < g->axis_count; i++) keys += tw_cli_digest_text(0, g->axes[i].key);
    const uint64_t numbers[] = {(uint64_t)numerics, (uint64_t)given->ticks, given->sets.count, keys};
    uint64_t digest = tw_cli_digest(0, numbers, sizeof numbers);
    digest = digest_words(digest, given->sets);
    for (size_t i = 0; i < given->loads.count; i++)
        digest = tw_cli_digest(digest, given->loads.words[i], strcspn(given->loads.words[i], "="));
    digest = digest_words(digest, given->ignores);
    if (given->mods.count) digest = digest_words(tw_cli_digest_text(digest, "--mod"), given->mods);
    if (!given->from) return digest;
    digest = digest_words(tw_cli_digest_text(digest, "--from"), given->renames);
    return digest_words(tw_cli_digest_text(digest, "--allow-loss"), given->losses);
}

uint64_t tw_cli_digest_flags(const options *given) {
    const int64_t numbers[] = {given->seed, given->seeds, given->time_limit_ns, !given->series, !given->design};
    uint64_t digest = tw_cli_family(&(grid){.given = given}, TW_NUMERICS_VERSION);
    return digest_words(tw_cli_digest_text(tw_cli_digest(digest, numbers, sizeof numbers), TW_VERSION), given->varies);
}

outcome tw_cli_make_grid(const options *given, grid *out) {
    int64_t seeds = given->seeds ? given->seeds : 1;
    *out = (grid){.given = given, .seeds = seeds, .runs = seeds, .first_seed = given->seed};
    if (given->design && read_design(out) != DONE) return BAD_INPUT;
    size_t columns = out->axis_count;
    for (size_t i = 0; i < given->varies.count; i++)
        if (read_vary(out, given->varies.words[i]) != DONE) return BAD_INPUT;
    for (size_t i = out->axis_count; i-- > 0;) {
        out->axes[i].stride = out->runs;
        if (i == 0 || i >= columns) out->runs *= out->axes[i].count; /* a design's columns change together */
        if (out->runs > MAX_SWEEP_RUNS)
            return tw_cli_fail(BAD_INPUT, "the sweep has more than the limit of %s runs; use fewer values or seeds",
                               tw_cli_count(MAX_SWEEP_RUNS).text);
    }
    return DONE;
}

void tw_cli_free_grid(grid *g) {
    for (size_t i = 0; i < g->axis_count; i++) tw_cli_free_axis(&g->axes[i]);
    free(g->axes);
}

int tw_cli_by_key(const void *a, const void *b) {
    uint64_t one = ((const keyed *)a)->key, other = ((const keyed *)b)->key;
    return (one > other) - (one < other);
}

record tw_cli_settings_of(const grid *g, int64_t run) {
    record r = {0};
    for (size_t i = 0; i < g->axis_count; i++)
        tw_cli_add_text_fact(&r, FACT_SET, "", choice_of(&g->axes[i], run)->assignment);
    return r;
}

uint64_t tw_cli_run_key(const grid *g, uint64_t family, int64_t run) {
    uint64_t parts[2] = {(uint64_t)seed_of(g, run)};
    for (size_t i = 0; i < g->axis_count; i++) parts[1] += choice_of(&g->axes[i], run)->meaning;
    return tw_cli_digest(family, parts, sizeof parts) | 1;
}

char *tw_cli_describe_run(const grid *g, int64_t run) {
    char *text = NULL;
    for (size_t i = 0; i < g->axis_count; i++) tw_cli_append(&text, " ", "%s", choice_of(&g->axes[i], run)->assignment);
    tw_cli_append(&text, " ", "seed=%" PRId64, seed_of(g, run));
    return text;
}

static void describe_list(char **text, const char *flag, word_list list) {
    for (size_t i = 0; i < list.count; i++) tw_cli_append(text, " ", "%s %s", flag, list.words[i]);
}

char *tw_cli_describe_grid(const grid *g) {
    char *text = NULL;
    if (g->given->design) tw_cli_append(&text, " ", "--design %s", g->given->design);
    if (g->given->from) tw_cli_append(&text, " ", "--from %s", g->given->from);
    describe_list(&text, "--rename", g->given->renames);
    describe_list(&text, "--allow-loss", g->given->losses);
    describe_list(&text, "--vary", g->given->varies);
    describe_list(&text, "--set", g->given->sets);
    describe_list(&text, "--mod", g->given->mods);
    describe_list(&text, "--load", g->given->loads);
    describe_list(&text, "--ignore", g->given->ignores);
    if (g->given->ticks >= 0) tw_cli_append(&text, " ", "--ticks %" PRId64, g->given->ticks);
    tw_cli_append(&text, " ", "--seed %" PRId64 " --seeds %" PRId64, g->first_seed, g->seeds);
    return text;
}
