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
    for (size_t at = 0, index = 0; tw_cli_next_fact(r, &at, &f);) {
        if (f.kind != group->kind) continue;
        index = find(group, f.name, index);
        if (index >= group->count) {
            group->all = tw_cli_must(realloc(group->all, ++group->count * sizeof *group->all));
            group->all[index].name = tw_cli_format("%s", f.name);
        }
        group->all[index++].cell = f.value;
    }
}

static void put_text(FILE *out, const char *text, char after) {
    char *cell = tw_cli_text_cell(text);
    fprintf(out, "%s%c", cell, after);
    free(cell);
}

static void put_header(FILE *out, const grid *g, const columns groups[2]) {
    for (size_t i = 0; i < g->axis_count; i++) {
        const char *key = g->axes[i].key;
        bool taken = strcmp(key, "ticks") == 0 || strcmp(key, "hash") == 0 || strcmp(key, "error") == 0 ||
                     find(&groups[1], key, 0) < groups[1].count;
        char *name = taken ? tw_cli_format("set(%s)", key) : tw_cli_format("%s", key);
        put_text(out, name, ',');
        free(name);
    }
    fputs("seed,ticks,hash,", out);
    for (const columns *group = groups; group < groups + 2; group++)
        for (size_t i = 0; i < group->count; i++) put_text(out, group->all[i].name, ',');
    fputs("error\n", out);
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

outcome tw_cli_write_results(FILE *out, const journal *j) {
    columns groups[2] = {{.kind = FACT_ROWS}, {.kind = FACT_MEASURE}};
    record r = {0};
    outcome result = DONE;
    /* The first pass only finds the columns. */
    for (int writing = 0; writing < 2 && result == DONE; writing++) {
        if (writing) put_header(out, j->grid, groups);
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
