/* Each value is evaluated as --set would, so one that is malformed or repeated is refused at once. */
#include "axis.h"

#include "range.h"
#include "simulation.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CHOICES = 10000 };

char *tw_cli_key_of(const char *assignment) {
    char *key = tw_cli_must(calloc(strlen(assignment) + 1, 1)), *end = key;
    for (const char *at = assignment + strspn(assignment, " "); *at && *at != '='; at++)
        if (*at != ']') *end++ = *at == '[' ? '.' : *at;
    while (end > key && end[-1] == ' ') *--end = '\0';
    return key;
}

bool tw_cli_covers(const char *outer, const char *inner) {
    size_t length = strlen(outer);
    return strncmp(outer, inner, length) == 0 && (!inner[length] || inner[length] == '.');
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

static uint64_t meaning_of(tw_setting s) {
    bool whole = s.kind == TW_SETTING_NUMBER && fabs(s.number) < 0x1p63 && s.number == (double)(int64_t)s.number;
    if (whole && (s.number != 0 || !signbit(s.number))) /* a model can tell -0.0 from 0 */
        s = (tw_setting){.key = s.key, .kind = TW_SETTING_INTEGER, .integer = (int64_t)s.number};
    uint64_t digest = tw_cli_digest_text(tw_cli_digest_text(s.kind, s.key), s.string ? s.string : "");
    return tw_cli_digest(tw_cli_digest(digest, &s.integer, sizeof s.integer), &s.number, sizeof s.number);
}

static char *cell_of(const char *typed, const tw_setting *s) {
    if (*typed == '{') return tw_cli_text_cell(typed);
    if (s->kind == TW_SETTING_STRING) return tw_cli_text_cell(s->string);
    if (s->kind == TW_SETTING_INTEGER) return tw_cli_format("%" PRId64, s->integer);
    if (s->kind != TW_SETTING_NUMBER) return tw_cli_text_cell(typed);
    return tw_cli_format("%s", tw_cli_exact(s->number).text);
}

static cell_type type_of(const char *typed, const tw_setting *s) {
    if (*typed == '{' || s->kind == TW_SETTING_STRING) return TEXT_CELLS;
    return s->kind == TW_SETTING_INTEGER ? INTEGER_CELLS : s->kind == TW_SETTING_NUMBER ? FLOAT_CELLS : BOOL_CELLS;
}

outcome tw_cli_add_choice(axis *a, const char *value, const char *source) {
    if (!(a->count & (a->count - 1))) /* at each power of two */
        a->choices = tw_cli_must(realloc(a->choices, (size_t)(2 * a->count + 1) * sizeof *a->choices));
    choice *c = &a->choices[a->count++];
    *c = (choice){.assignment = tw_cli_format("%s=%s", a->key, value)};
    simulation sim = {.settings = tw_cli_must(tw_settings_new(NULL))};
    outcome result = DONE;
    if (tw_scenario_assign(&(request){0}, &sim, c->assignment, "--vary") == TW_OK) {
        /* A sum, since the order of a table's keys means nothing. Journals hold it, with this first term. */
        c->meaning = meaning_of((tw_setting){.key = "model", .kind = TW_SETTING_STRING, .string = "--vary"});
        for (const tw_setting *s = NULL; (s = tw_settings_next(sim.settings, s));) c->meaning += meaning_of(*s);
        const tw_setting *first = tw_settings_next(sim.settings, NULL);
        c->cell = cell_of(value, first);
        a->type = tw_cli_common_type(a->type, type_of(value, first));
    } else {
        const char *cause = strstr(sim.error, ": ");
        result = tw_cli_fail(BAD_INPUT, "%s %s: %s", source, c->assignment, cause ? cause + 2 : sim.error);
    }
    tw_scenario_free(&sim);
    return result;
}

static outcome add_new_choice(axis *a, const char *value) {
    if (tw_cli_add_choice(a, value, "--vary") != DONE) return BAD_INPUT;
    const choice *c = &a->choices[a->count - 1];
    for (const choice *other = a->choices; other < c; other++)
        if (other->meaning == c->meaning)
            return tw_cli_fail(BAD_INPUT, "--vary %s repeats %s; list each value once, and use --seeds for more runs",
                               c->assignment, other->assignment);
    return DONE;
}

static outcome add_item(axis *a, const char *item) {
    range r;
    bool is_range = tw_cli_read_range(item, &r);
    if (is_range && r.fault) return tw_cli_fail(BAD_INPUT, "--vary %s=%s %s", a->key, item, r.fault);
    if ((is_range ? r.count : 1) > MAX_CHOICES - a->count)
        return tw_cli_fail(BAD_INPUT, "--vary %s has more than the limit of %s values", a->key,
                           tw_cli_count(MAX_CHOICES).text);
    if (!is_range) return add_new_choice(a, item);
    for (int64_t i = 0; i < r.count; i++)
        if (add_new_choice(a, tw_cli_range_value(&r, i).text) != DONE) return BAD_INPUT;
    return DONE;
}

outcome tw_cli_add_choices(axis *a, const char *list) {
    outcome result = DONE;
    for (const char *at = list; result == DONE && *at;) {
        const char *start = at + 1 + strspn(at + 1, " "), *end = at = end_of_value(start);
        while (end > start && end[-1] == ' ') end--;
        if (end == start)
            return tw_cli_fail(BAD_INPUT,
                               "--vary %s has an empty %s; list values as in %s=1,2,3, and empty text as \"\"", a->key,
                               a->count || *end ? "value" : "list", a->key);
        char *item = tw_cli_must(strndup(start, (size_t)(end - start)));
        result = add_item(a, item);
        free(item);
    }
    return result;
}

void tw_cli_free_axis(axis *a) {
    for (int64_t i = 0; i < a->count; i++) {
        free(a->choices[i].assignment);
        free(a->choices[i].cell);
    }
    free(a->choices);
    free(a->key);
}
