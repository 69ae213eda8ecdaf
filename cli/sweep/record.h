/* What one run gave, in the form in which it goes from a worker to rank 0 and into the journal. */
#ifndef TICKWORK_CLI_SWEEP_RECORD_H
#define TICKWORK_CLI_SWEEP_RECORD_H

#include "fail.h"

#include <stdio.h>

enum { MAX_RECORD_BYTES = 1 << 27, MAX_SERIES_BYTES = 1 << 26 };

/* What a column holds, which CSV cannot say. Journals and Python know these letters. */
typedef enum cell_type {
    INTEGER_CELLS = 'i',
    UNSIGNED_CELLS = 'u',
    FLOAT_CELLS = 'f',
    BOOL_CELLS = 'b',
    TEXT_CELLS = 't',
    TEXT_OR_NO_CELLS = 'n', /* an empty one is a missing value */
    UNKNOWN_CELLS = '?'     /* an older journal does not say */
} cell_type;

typedef enum fact_kind {
    FACT_SEED = 's',
    FACT_INPUT = 'i', /* a file that was read, and the digest of its bytes */
    FACT_TICKS = 't',
    FACT_ROWS = 'r',
    FACT_MEASURE = 'm', /* its value is a finished CSV cell */
    FACT_TYPE = 'y',    /* the cell_type of the next measure */
    FACT_SERIES = 'p',  /* lines of CSV: tick, measure, group and value */
    FACT_REMARK = 'n',  /* for the user, from a rehearsal */
    FACT_RETRY = 'a',   /* it was killed, or lacked a file, time or memory: the next sweep tries it again */
    FACT_HASH = 'h',    /* the last fact of a run that ended well */
    FACT_ERROR = 'e',   /* the last of any other */
    FACT_SET = 'k',     /* in a task: KEY=VALUE */
    /* A journal's own notes. */
    FACT_FLAGS = 'f', /* those of the sweep that added the next runs */
    FACT_RESULT = 'c' /* the digest of a file that was made from the journal */
} fact_kind;

typedef struct fact {
    fact_kind kind;
    const char *name, *value;
} fact;

/* Facts one after another, each a letter, a name, a NUL, a value and a NUL. Zero is empty; the owner frees `bytes`. */
typedef struct record {
    char *bytes;
    size_t size;
} record;

void tw_cli_extend_record(record *r, const void *bytes, size_t size);
void tw_cli_add_fact(record *r, fact_kind kind, const char *name, const char *format, ...) TW_PRINTF(4, 5);
void tw_cli_add_text_fact(record *r, fact_kind kind, const char *name, const char *value);
void tw_cli_add_measure(record *r, const char *heading, cell_type type, const char *cell);
/* Reads the fact at offset `*at`, and steps over it. False if no whole one is left. */
bool tw_cli_next_fact(record r, size_t *at, fact *out);
/* The value of the first fact of a kind, or NULL. */
const char *tw_cli_find_fact(record r, fact_kind kind);

/* Folds bytes into a running digest. */
uint64_t tw_cli_digest(uint64_t digest, const void *bytes, size_t size);
uint64_t tw_cli_digest_text(uint64_t digest, const char *text);
/* The digest of a whole file; 0 if it cannot be read. */
uint64_t tw_cli_digest_file(const char *path);
/* The same for a file that would have these bytes. */
uint64_t tw_cli_digest_as_file(const char *bytes, size_t size);

/* A new string: the text as a CSV cell. */
char *tw_cli_text_cell(const char *text);
/* A new string: the heading of a table's column, or with -1 of its number of rows. */
char *tw_cli_column_heading(tw_world *w, tw_table table, int32_t column);
/* Whether the runs of every sweep have a column of this name. */
bool tw_cli_is_run_heading(const char *name);
/* The type of a column with cells of both. The first may be 0, for none yet. */
cell_type tw_cli_common_type(cell_type a, cell_type b);

#endif
