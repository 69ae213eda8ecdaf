#include "design.h"

#include "options.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 1000, MAX_DESIGN_MIB = 256 };

typedef struct reader {
    const char *path;
    char *at; /* cells are unquoted where they lie */
    int64_t line;
    bool row_ended;
} reader;

static outcome read_text(const char *path, record *out) {
    FILE *file = fopen(path, "rb");
    if (!file) return tw_cli_fail(BAD_INPUT, "--design: cannot read %s: %s", path, strerror(errno));
    const size_t limit = (size_t)MAX_DESIGN_MIB << 20;
    char block[1 << 16];
    for (size_t size = sizeof block; size == sizeof block && out->size <= limit;) {
        size = fread(block, 1, sizeof block, file);
        tw_cli_extend_record(out, block, size);
    }
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error) return tw_cli_fail(BAD_INPUT, "--design: cannot read %s: %s", path, strerror(error));
    if (out->size > limit)
        return tw_cli_fail(BAD_INPUT, "--design: %s is larger than the limit of %d MiB", path, MAX_DESIGN_MIB);
    tw_cli_extend_record(out, "", 1);
    if (strlen(out->bytes) + 1 == out->size) return DONE;
    return tw_cli_fail(BAD_INPUT, "--design: %s is not text; save it as CSV in UTF-8", path);
}

static outcome refuse(const reader *r, const char *why) {
    return tw_cli_fail(BAD_INPUT, "--design: %s: line %" PRId64 " %s", r->path, r->line, why);
}

/* Without the spaces around it. NULL if its quotes are wrong. */
static char *next_cell(reader *r) {
    char *cell = r->at + strspn(r->at, " "), *at = cell, *end = cell;
    if (*at == '"') {
        for (at++; *at && (*at != '"' || at[1] == '"'); at++) {
            at += *at == '"';
            r->line += *at == '\n';
            *end++ = *at;
        }
        if (!*at++) return NULL;
        at += strspn(at, " ");
        if (*at && !strchr(",\r\n", *at)) return NULL;
    } else {
        end = at += strcspn(at, ",\r\n");
    }
    r->row_ended = *at != ',';
    r->at = at + (*at != '\0') + (*at == '\r' && at[1] == '\n');
    while (end > cell && end[-1] == ' ') end--;
    *end = '\0';
    return cell;
}

#define BAD_QUOTES "has a quote that is not closed, or text after one"

static outcome read_header(reader *r, axis *axes, size_t *count) {
    do {
        const char *name = next_cell(r);
        if (!name) return refuse(r, BAD_QUOTES);
        if (!*name) return refuse(r, "has a column with no name; from pandas, write it with index=False");
        if (strpbrk(name, "=;\t")) return refuse(r, "must be the names of settings, with commas between them");
        if (*count == MAX_COLUMNS) return refuse(r, "has more than the limit of 1,000 columns");
        axes[(*count)++] = (axis){.flag = "--design", .key = tw_cli_key_of(name)};
    } while (!r->row_ended);
    return DONE;
}

static outcome read_row(reader *r, axis *axes, size_t count) {
    if (axes->count == MAX_SWEEP_RUNS) return refuse(r, "is past the limit of 1,000,000 runs");
    char source[1024];
    snprintf(source, sizeof source, "--design: %.900s: line %" PRId64 ":", r->path, r->line);
    for (size_t i = 0; i < count; i++) {
        const char *cell = next_cell(r);
        if (!cell) return refuse(r, BAD_QUOTES);
        if (r->row_ended != (i + 1 == count))
            return refuse(r, r->row_ended ? "has fewer cells than the header" : "has more cells than the header");
        if (!*cell) return tw_cli_fail(BAD_INPUT, "%s %s has no value; empty text is ''", source, axes[i].key);
        if (tw_cli_add_choice(&axes[i], cell, source) != DONE) return BAD_INPUT;
    }
    return DONE;
}

outcome tw_cli_read_design(const char *path, axis **out, size_t *count) {
    axis *axes = *out = tw_cli_must(calloc(MAX_COLUMNS, sizeof *axes));
    *count = 0;
    record text = {0};
    outcome result = read_text(path, &text);
    reader r = {.path = path, .at = text.bytes, .line = 1};
    if (result == DONE && r.at) {
        if (strncmp(r.at, "\xEF\xBB\xBF", 3) == 0) r.at += 3;
        result = *r.at ? read_header(&r, axes, count) : DONE;
        for (r.line++; result == DONE && r.at[strspn(r.at, " \r\n")]; r.line++) result = read_row(&r, axes, *count);
    }
    free(text.bytes);
    return result != DONE || axes->count ? result : tw_cli_fail(BAD_INPUT, "--design: %s has no rows", path);
}
