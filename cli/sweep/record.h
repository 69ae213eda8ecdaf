/* What one run gave, in the form in which it goes from a worker to rank 0 and into the journal. */
#ifndef TICKWORK_CLI_SWEEP_RECORD_H
#define TICKWORK_CLI_SWEEP_RECORD_H

#include "fail.h"

#include <stdio.h>

enum { MAX_RECORD_BYTES = 1 << 26 };

typedef enum fact_kind {
    FACT_SEED = 's',
    FACT_INPUT = 'i', /* a file that was read, and the digest of its bytes */
    FACT_TICKS = 't',
    FACT_ROWS = 'r',
    FACT_MEASURE = 'm', /* its value is a finished CSV cell */
    FACT_RETRY = 'a',   /* it was killed from outside, or lacked a file or memory: the next sweep tries it again */
    FACT_HASH = 'h',    /* the last fact of a run that ended well */
    FACT_ERROR = 'e',   /* the last of any other */
    /* A journal's own notes. */
    FACT_FLAGS = 'f', /* those of the sweep that added the next runs */
    FACT_CSV = 'c'    /* the digest of a CSV that was made from the journal */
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
/* Reads the fact at offset `*at`, and steps over it. False if no whole one is left. */
bool tw_cli_next_fact(record r, size_t *at, fact *out);
/* The value of the first fact of a kind, or NULL. */
const char *tw_cli_find_fact(record r, fact_kind kind);

/* Folds bytes into a running digest. */
uint64_t tw_cli_digest(uint64_t digest, const void *bytes, size_t size);
/* The digest of a whole file, from its start; 0 if it cannot be read. */
uint64_t tw_cli_digest_stream(FILE *file);
uint64_t tw_cli_digest_file(const char *path);
/* A new string: the text as a CSV cell. */
char *tw_cli_text_cell(const char *text);

#endif
