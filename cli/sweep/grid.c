/* Reads --vary. Each value is evaluated as --set would, so one that is malformed or repeated is refused at once. */
#include "grid.h"

#include "record.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CHOICES = 10000 };

/* The key of KEY=..., spelt with dots alone: "spawners[1].rate" is "spawners.1.rate". The caller frees it. */
static char *key_of(const char *assignment) {
    char *key = tw_cli_must(calloc(strlen(assignment) + 1, 1)), *end = key;
    for (const char *at = assignment + strspn(assignment, " "); *at && *at != '='; at++)
        if (*at != ']') *end++ = *at == '[' ? '.' : *at;
    while (end > key && end[-1] == ' ') *--end = '\0';
    return key;
}

static bool covers(const char *outer, const char *inner) {
    size_t length = strlen(outer);
    return strncmp(outer, inner, length) == 0 && (!inner[length] || inner[length] == '.');
}

static outcome check_key(const grid *g, const axis *a) {
    if (strcmp(a->key, "seed") == 0)
        return tw_cli_fail(BAD_INPUT, "--vary does not take the seed; use --seeds N, and --seed for the first");
    if (strcmp(a->key, "ticks") == 0 && g->given->ticks >= 0)
        return tw_cli_fail(BAD_INPUT, "--ticks would replace --vary ticks; leave out one");
    for (const axis *other = g->axes; other < a; other++)
        if (covers(other->key, a->key) || covers(a->key, other->key))
            return tw_cli_fail(BAD_INPUT, "--vary %s overlaps --vary %s; give each key one list", a->key, other->key);
    outcome result = DONE;
    for (size_t i = 0; i < g->given->sets.count && result == DONE; i++) {
        char *key = key_of(g->given->sets.words[i]);
        if (covers(a->key, key))
            result = tw_cli_fail(BAD_INPUT, "--vary %s would replace --set %s; leave out one", a->key, key);
        free(key);
    }
    return result;
}

/* The comma or the NUL after a value. Only in one that starts as Lua does can quotes and braces hide a comma. */
static const char *end_of_value(const char *at) {
    if (!*at || !strchr("{\"'", *at)) return at + strcspn(at, ",");
    char quote = 0;
    for (int depth = 0; *at && (quote || depth > 0 || *at != ','); at++) {
        if (quote && *at == '\\' && at[1]) at++;
        else if (quote) quote = *at == quote ? 0 : quote;
        else if (*at == '"' || *at == '\'') quote = *at;
        else depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
    }
    return at;
}

static uint64_t digest_text(uint64_t digest, const char *text) { return tw_cli_digest(digest, text, strlen(text)); }

static uint64_t meaning_of(tw_setting s) {
    bool whole = s.kind == TW_SETTING_NUMBER && fabs(s.number) < 0x1p63 && s.number == (double)(int64_t)s.number;
    if (whole && (s.number != 0 || !signbit(s.number))) /* a model can tell -0.0 from 0 */
        s = (tw_setting){.key = s.key, .kind = TW_SETTING_INTEGER, .integer = (int64_t)s.number};
    uint64_t digest = digest_text(digest_text(s.kind, s.key), s.string ? s.string : "");
    return tw_cli_digest(tw_cli_digest(digest, &s.integer, sizeof s.integer), &s.number, sizeof s.number);
}

static char *cell_of(const char *typed, const tw_setting *s) {
    if (*typed == '{') return tw_cli_text_cell(typed);
    if (s->kind == TW_SETTING_STRING) return tw_cli_text_cell(s->string);
    if (s->kind == TW_SETTING_INTEGER) return tw_cli_format("%" PRId64, s->integer);
    if (s->kind != TW_SETTING_NUMBER) return tw_cli_text_cell(typed);
    return tw_cli_format("%s", tw_cli_exact(s->number).text);
}

static outcome evaluate(choice *c, const char *key) {
    simulation sim = {.settings = tw_cli_must(tw_settings_new(NULL))};
    outcome result = DONE;
    if (tw_scenario_assign(&(request){0}, &sim, c->assignment, "--vary") == TW_OK) {
        /* A sum, since the order of a table's keys means nothing. Journals hold it, with this first term. */
        c->meaning = meaning_of((tw_setting){.key = "model", .kind = TW_SETTING_STRING, .string = "--vary"});
        for (const tw_setting *s = NULL; (s = tw_settings_next(sim.settings, s));) c->meaning += meaning_of(*s);
        c->cell = cell_of(c->assignment + strlen(key) + 1, tw_settings_next(sim.settings, NULL));
    } else {
        const char *cause = strstr(sim.error, ": ");
        result = tw_cli_fail(BAD_INPUT, "--vary %s: %s", c->assignment, cause ? cause + 2 : sim.error);
    }
    tw_scenario_free(&sim);
    return result;
}

static outcome add_choice(axis *a, const char *start, const char *end) {
    while (end > start && end[-1] == ' ') end--;
    if (end == start)
        return tw_cli_fail(BAD_INPUT, "--vary %s has an empty %s; list values as in %s=1,2,3, and empty text as \"\"",
                           a->key, a->count || *end ? "value" : "list", a->key);
    if (a->count == MAX_CHOICES)
        return tw_cli_fail(BAD_INPUT, "--vary %s has more than the limit of %s values", a->key,
                           tw_cli_count(MAX_CHOICES).text);
    a->choices = tw_cli_must(realloc(a->choices, (size_t)(a->count + 1) * sizeof *a->choices));
    choice *c = &a->choices[a->count++];
    *c = (choice){.assignment = tw_cli_format("%s=%.*s", a->key, (int)(end - start), start)};
    if (evaluate(c, a->key) != DONE) return BAD_INPUT;
    for (const choice *other = a->choices; other < c; other++)
        if (other->meaning == c->meaning)
            return tw_cli_fail(BAD_INPUT, "--vary %s repeats %s; list each value once, and use --seeds for more runs",
                               c->assignment, other->assignment);
    return DONE;
}

static outcome read_axis(const grid *g, axis *a, const char *word) {
    const char *at = strchr(word, '=');
    a->key = key_of(word);
    if (!at || !*a->key)
        return tw_cli_fail(BAD_INPUT, "--vary takes KEY=A,B,..., such as creature.speed=2,4,8, not \"%s\"", word);
    outcome result = check_key(g, a);
    while (result == DONE && *at) {
        const char *start = at + 1 + strspn(at + 1, " ");
        at = end_of_value(start);
        result = add_choice(a, start, at);
    }
    return result;
}

/* Journals hold this, and the keys of runs, so neither may change. */
uint64_t tw_cli_family(const grid *g, int numerics) {
    const options *given = g->given;
    uint64_t keys = 0; /* a sum, so that the axes may come in any order */
    for (size_t i = 0; i < g->axis_count; i++) keys += digest_text(0, g->axes[i].key);
    const uint64_t numbers[] = {(uint64_t)numerics, (uint64_t)given->ticks, given->sets.count, keys};
    uint64_t digest = tw_cli_digest(0, numbers, sizeof numbers);
    for (size_t i = 0; i < given->sets.count; i++) digest = digest_text(digest, given->sets.words[i]);
    for (size_t i = 0; i < given->loads.count; i++)
        digest = tw_cli_digest(digest, given->loads.words[i], strcspn(given->loads.words[i], "="));
    return digest;
}

static uint64_t digest_runs(const grid *g) {
    const int64_t seeds[] = {g->given->seed, g->seeds};
    uint64_t digest =
        digest_text(tw_cli_digest(tw_cli_family(g, TW_NUMERICS_VERSION), seeds, sizeof seeds), TW_VERSION);
    for (const axis *a = g->axes; a < g->axes + g->axis_count; a++)
        for (int64_t i = 0; i < a->count; i++) digest = digest_text(digest, a->choices[i].assignment);
    return digest;
}

outcome tw_cli_make_grid(const options *given, grid *out) {
    int64_t seeds = given->seeds ? given->seeds : 1;
    *out = (grid){.given = given, .seeds = seeds, .runs = seeds, .first_seed = given->seed};
    out->axes = tw_cli_must(calloc(given->varies.count + 1, sizeof *out->axes));
    for (size_t i = 0; i < given->varies.count; i++)
        if (read_axis(out, &out->axes[out->axis_count++], given->varies.words[i]) != DONE) return BAD_INPUT;
    for (size_t i = out->axis_count; i-- > 0;) {
        out->axes[i].stride = out->runs;
        out->runs *= out->axes[i].count;
        if (out->runs > MAX_SWEEP_RUNS)
            return tw_cli_fail(BAD_INPUT, "the sweep has more than the limit of %s runs; use fewer values or seeds",
                               tw_cli_count(MAX_SWEEP_RUNS).text);
    }
    out->digest = digest_runs(out);
    return DONE;
}

void tw_cli_free_grid(grid *g) {
    for (size_t a = 0; a < g->axis_count; a++) {
        for (int64_t i = 0; i < g->axes[a].count; i++) {
            free(g->axes[a].choices[i].assignment);
            free(g->axes[a].choices[i].cell);
        }
        free(g->axes[a].choices);
        free(g->axes[a].key);
    }
    free(g->axes);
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
    describe_list(&text, "--vary", g->given->varies);
    describe_list(&text, "--set", g->given->sets);
    describe_list(&text, "--load", g->given->loads);
    if (g->given->ticks >= 0) tw_cli_append(&text, " ", "--ticks %" PRId64, g->given->ticks);
    tw_cli_append(&text, " ", "--seed %" PRId64 " --seeds %" PRId64, g->first_seed, g->seeds);
    return text;
}
