#include "design.h"

#include "options.h"
#include "text.h"

#include <tickwork/csv.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_COLUMNS = 1000, MAX_DESIGN_MIB = 256 };

typedef struct reader {
    const char *path;
    axis *axes;
    size_t count; /* 0 until the header is read */
    outcome result;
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
    return DONE;
}

static outcome refuse(const reader *r, int64_t line, const char *why) {
    return tw_cli_fail(BAD_INPUT, "--design: %s: line %" PRId64 " %s", r->path, line, why);
}

static outcome read_header(reader *r, int64_t line, int64_t count, const char *const *names) {
    if (count > MAX_COLUMNS) return refuse(r, line, "has more than the limit of 1,000 columns");
    for (int64_t i = 0; i < count; i++) {
        if (strchr(names[i], '=')) return refuse(r, line, "must be the names of settings, with no values");
        r->axes[r->count++] = (axis){.flag = "--design", .key = tw_cli_key_of(names[i])};
    }
    return DONE;
}

/* Spreadsheets and R write TRUE, and pandas True. */
static const char *as_for_set(const char *cell) {
    return strcasecmp(cell, "true") == 0 ? "true" : strcasecmp(cell, "false") == 0 ? "false" : cell;
}

static outcome read_row(const reader *r, int64_t line, const char *const *cells) {
    if (r->axes->count == MAX_SWEEP_RUNS) return refuse(r, line, "is past the limit of 1,000,000 runs");
    char source[1024];
    snprintf(source, sizeof source, "--design: %.900s: line %" PRId64 ":", r->path, line);
    for (size_t i = 0; i < r->count; i++) {
        if (!*cells[i]) return tw_cli_fail(BAD_INPUT, "%s %s has no value; empty text is ''", source, r->axes[i].key);
        if (tw_cli_add_choice(&r->axes[i], as_for_set(cells[i]), source) != DONE) return BAD_INPUT;
    }
    return DONE;
}

static bool take_line(void *context, int64_t line, int64_t count, const char *const *cells) {
    reader *r = context;
    r->result = r->count ? read_row(r, line, cells) : read_header(r, line, count, cells);
    return r->result == DONE;
}

outcome tw_cli_read_design(const char *path, axis **out, size_t *count) {
    record text = {0};
    reader r = {.path = path, .axes = tw_cli_must(calloc(MAX_COLUMNS, sizeof(axis))), .result = read_text(path, &text)};
    tw_world *scratch = tw_cli_must(TW_WORLD(.threads = 1));
    if (r.result == DONE && tw_split_csv(scratch, text.bytes, text.size, take_line, &r) != TW_OK)
        r.result = tw_cli_fail(BAD_INPUT, "--design: %s: %s", path, tw_error(scratch));
    tw_world_free(scratch);
    free(text.bytes);
    *out = r.axes;
    *count = r.count;
    return r.result != DONE || r.axes->count ? r.result : tw_cli_fail(BAD_INPUT, "--design: %s has no rows", path);
}
