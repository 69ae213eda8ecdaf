/* The files of --load. */
#ifndef TICKWORK_CLI_ROWS_H
#define TICKWORK_CLI_ROWS_H

#include "request.h"

#include <tickwork/csv.h>

typedef struct given_rows {
    tw_csv *files;
    int32_t count;
} given_rows;

/* Reads the bytes of each TABLE=FILE. The caller frees `out`, whatever the outcome. */
outcome tw_cli_read_rows(const word_list *loads, given_rows *out);
void tw_cli_free_rows(given_rows *rows);

#endif
