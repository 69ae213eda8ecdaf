/* The files of --load. One may be a pipe, so its size is found by reading. */
#include "rows.h"

#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FIRST_ROOM 65536

static outcome too_large(const tw_csv *csv) {
    return tw_cli_fail(BAD_INPUT, "%s: is larger than the limit of %s", csv->source,
                       tw_cli_bytes(TW_MAX_CSV_BYTES).text);
}

static outcome read_stream(FILE *file, tw_csv *csv) {
    struct stat about;
    if (fstat(fileno(file), &about) == 0 && about.st_size > TW_MAX_CSV_BYTES) return too_large(csv);
    for (size_t room = FIRST_ROOM;; room *= 2) {
        char *bytes = tw_cli_must(realloc((void *)csv->bytes, room));
        csv->bytes = bytes;
        csv->size += fread(bytes + csv->size, 1, room - csv->size, file);
        if (ferror(file)) return tw_cli_fail(BAD_INPUT, "cannot read %s: %s", csv->source, strerror(errno));
        if (csv->size > TW_MAX_CSV_BYTES) return too_large(csv);
        if (csv->size < room) return DONE;
    }
}

static outcome read_one(const char *word, tw_csv *csv) {
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || !equals[1])
        return tw_cli_fail(BAD_INPUT, "--load needs TABLE=FILE.csv, such as creatures=start.csv, not \"%s\"", word);
    csv->table = tw_cli_format("%.*s", (int)(equals - word), word);
    csv->source = equals + 1;
    FILE *file = fopen(csv->source, "rb");
    if (!file) return tw_cli_fail(BAD_INPUT, "cannot read %s: %s", csv->source, strerror(errno));
    outcome result = read_stream(file, csv);
    fclose(file);
    return result;
}

outcome tw_cli_read_rows(const word_list *loads, given_rows *out) {
    *out = (given_rows){.files = tw_cli_must(calloc(loads->count + 1, sizeof *out->files))};
    outcome result = DONE;
    for (size_t i = 0; i < loads->count && result == DONE; i++)
        result = read_one(loads->words[i], &out->files[out->count++]);
    return result;
}

void tw_cli_free_rows(given_rows *rows) {
    for (int32_t i = 0; i < rows->count; i++) {
        free((void *)rows->files[i].table);
        free((void *)rows->files[i].bytes);
    }
    free(rows->files);
}
