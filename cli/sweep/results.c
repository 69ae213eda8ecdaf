/* Settings may change the schema, so the columns are those of all runs, in the order in which the rows first have them.
 */
#include "results.h"

#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The columns of one kind of fact. */
typedef struct columns {
    fact_kind kind;
    struct column {
        char *name;
        const char *cell; /* of the row in hand */
        cell_type type;
    } * all;
    size_t count;
} columns;

/* Its index, or `count`. Most runs have the same columns in the same order, so the search starts at a guess. */
static size_t find(const columns *group, const char *name, size_t guess) {
    for (size_t i = 0; i < group->count; i++)
        if (strcmp(group->all[(guess + i) % group->count].name, name) == 0) return (guess + i) % group->count;
    return group->count;
}

static void take_row(columns *group, record r) {
    for (size_t i = 0; i < group->count; i++) group->all[i].cell = "";
    fact f;
    cell_type type = group->kind == FACT_ROWS ? INTEGER_CELLS : UNKNOWN_CELLS;
    for (size_t at = 0, index = 0; tw_cli_next_fact(r, &at, &f);) {
        if (f.kind == FACT_TYPE && group->kind == FACT_MEASURE) type = (cell_type)*f.value;
        if (f.kind != group->kind) continue;
        index = find(group, f.name, index);
        if (index >= group->count) {
            group->all = tw_cli_must(realloc(group->all, ++group->count * sizeof *group->all));
            group->all[index] = (struct column){.name = tw_cli_format("%s", f.name)};
        }
        group->all[index].type = tw_cli_common_type(group->all[index].type, type);
        group->all[index++].cell = f.value;
    }
}

static void put_text(FILE *out, const char *text, char after) {
    char *cell = tw_cli_text_cell(text);
    fprintf(out, "%s%c", cell, after);
    free(cell);
}

/* Where a header goes. */
typedef struct header {
    FILE *out;
    record *types;
} header;

static void put_heading(header h, const char *name, cell_type type, char after) {
    put_text(h.out, name, after);
    tw_cli_extend_record(h.types, &(char){(char)type}, 1);
}

static void put_key(header h, const axis *a, bool taken) {
    char *name = taken ? tw_cli_format("set(%s)", a->key) : tw_cli_format("%s", a->key);
    put_heading(h, name, a->type, ',');
    free(name);
}

static void put_header(header h, const grid *g, const columns groups[2]) {
    for (size_t i = 0; i < g->axis_count; i++) {
        const char *key = g->axes[i].key;
        put_key(h, &g->axes[i], tw_cli_is_run_heading(key) || find(&groups[1], key, 0) < groups[1].count);
    }
    put_heading(h, "seed", INTEGER_CELLS, ',');
    put_heading(h, "ticks", INTEGER_CELLS, ',');
    put_heading(h, "hash", TEXT_OR_NO_CELLS, ',');
    for (const columns *group = groups; group < groups + 2; group++)
        for (size_t i = 0; i < group->count; i++) {
            cell_type type = group->all[i].type;
            put_heading(h, group->all[i].name, type == TEXT_CELLS ? TEXT_OR_NO_CELLS : type, ',');
        }
    put_heading(h, "error", TEXT_OR_NO_CELLS, '\n');
}

static void put_row(FILE *out, const grid *g, int64_t run, record r, const columns groups[2]) {
    const char *ticks = tw_cli_find_fact(r, FACT_TICKS), *hash = tw_cli_find_fact(r, FACT_HASH);
    const char *error = tw_cli_find_fact(r, FACT_ERROR);
    for (size_t i = 0; i < g->axis_count; i++) fprintf(out, "%s,", choice_of(&g->axes[i], run)->cell);
    fprintf(out, "%" PRId64 ",%s,%s,", seed_of(g, run), ticks ? ticks : "", hash ? hash : "");
    for (const columns *group = groups; group < groups + 2; group++)
        for (size_t i = 0; i < group->count; i++) fprintf(out, "%s,", group->all[i].cell);
    if (error) put_text(out, error, '\n');
    else fputc('\n', out);
}

outcome tw_cli_write_runs(FILE *out, const journal *j, record *types) {
    columns groups[2] = {{.kind = FACT_ROWS}, {.kind = FACT_MEASURE}};
    record r = {0};
    outcome result = DONE;
    /* The first pass only finds the columns. */
    for (int writing = 0; writing < 2 && result == DONE; writing++) {
        if (writing) put_header((header){out, types}, j->grid, groups);
        for (int64_t run = 0; run < j->grid->runs; run++) {
            if (!j->offsets[run]) continue;
            if ((result = tw_cli_read_journal(j, run, &r)) != DONE) break;
            take_row(&groups[0], r);
            take_row(&groups[1], r);
            if (writing) put_row(out, j->grid, run, r, groups);
        }
    }
    for (columns *group = groups; group < groups + 2; group++) {
        for (size_t i = 0; i < group->count; i++) free(group->all[i].name);
        free(group->all);
    }
    free(r.bytes);
    return result;
}

static void put_series_header(header h, const grid *g) {
    static const char *const names[] = {"seed", "tick", "measure", "group", "value"};
    static const cell_type types[] = {INTEGER_CELLS, INTEGER_CELLS, TEXT_CELLS, TEXT_CELLS, FLOAT_CELLS};
    enum { COUNT = sizeof types / sizeof *types };
    put_heading(h, "run", INTEGER_CELLS, ',');
    for (size_t i = 0; i < g->axis_count; i++) {
        bool taken = tw_cli_is_run_heading(g->axes[i].key) || strcmp(g->axes[i].key, "run") == 0;
        for (int n = 0; n < COUNT; n++) taken |= strcmp(g->axes[i].key, names[n]) == 0;
        put_key(h, &g->axes[i], taken);
    }
    for (int n = 0; n < COUNT; n++) put_heading(h, names[n], types[n], n + 1 < COUNT ? ',' : '\n');
}

/* Starts each line with the same cells. A line break between quotes ends none. */
static void put_lines(FILE *out, const char *start, const char *lines) {
    char block[1 << 16];
    size_t size = 0, start_size = strlen(start);
    for (const char *end = lines; *lines; lines = end) {
        for (bool quoted = false; *end && (quoted || *end != '\n'); end++) quoted ^= *end == '"';
        end += *end != '\0';
        size_t length = (size_t)(end - lines);
        if (size + start_size + length < sizeof block) {
            memcpy(stpcpy(block + size, start), lines, length);
            size += start_size + length;
            continue;
        }
        fwrite(block, 1, size, out);
        fputs(start, out);
        fwrite(lines, 1, length, out);
        size = 0;
    }
    fwrite(block, 1, size, out);
}

outcome tw_cli_write_series(FILE *out, const journal *j, record *types) {
    const grid *g = j->grid;
    put_series_header((header){out, types}, g);
    record r = {0};
    outcome result = DONE;
    for (int64_t run = 0, row = 0; run < g->runs; run++) {
        if (!j->offsets[run]) continue;
        if ((result = tw_cli_read_journal(j, run, &r)) != DONE) break;
        char *start = tw_cli_format("%" PRId64, row++);
        for (size_t i = 0; i < g->axis_count; i++) tw_cli_append(&start, ",", "%s", choice_of(&g->axes[i], run)->cell);
        tw_cli_append(&start, ",", "%" PRId64 ",", seed_of(g, run));
        const char *lines = tw_cli_find_fact(r, FACT_SERIES);
        if (lines) put_lines(out, start, lines);
        free(start);
    }
    free(r.bytes);
    return result;
}
