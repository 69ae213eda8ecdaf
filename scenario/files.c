/* Reads a scenario's text, and the files of its starting rows. */
#include "parts.h"

#include <tickwork/text.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { FIRST_ROOM = 65536, MAX_TEXT_MIB = 16 };

tw_status tw_scenario_check_file(simulation *sim, const char *path, bool from_scenario) {
    struct stat about;
    int error = stat(path, &about) == 0 ? 0 : errno;
    if (!error && S_ISREG(about.st_mode)) return TW_OK;
    return REFUSE(sim, "%s cannot be read: %s%s", path, error ? strerror(error) : "it is not a file",
                  from_scenario ? " (its path is relative to the scenario file)" : "");
}

/* A file may be a pipe, so its size is found by reading. There is room for a NUL after the bytes. One that is larger
 * than `limit` is not read to its end, and gets a `size` above that. */
static tw_status read_file(simulation *sim, const char *path, size_t limit, char **bytes, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return REFUSE(sim, "cannot read %s: %s", path, strerror(errno));
    struct stat about;
    *size = fstat(fileno(file), &about) == 0 && about.st_size > (off_t)limit ? limit + 1 : 0;
    tw_status status = TW_OK;
    for (size_t room = FIRST_ROOM; status == TW_OK && *size <= limit; room *= 2) {
        char *grown = realloc(*bytes, room);
        if (!grown) {
            status = OUT_OF_MEMORY(sim);
            break;
        }
        *bytes = grown;
        *size += fread(grown + *size, 1, room - *size, file);
        if (ferror(file)) status = REFUSE(sim, "cannot read %s: %s", path, strerror(errno));
        if (*size < room) break;
    }
    (void)fclose(file);
    return status;
}

static tw_status convert(simulation *sim, const char *encoding, char **text, size_t *size) {
    char *converted = malloc(*size / 2 * 3 + 1);
    tw_status status = converted ? tw_wide_to_utf8(*text, *size, converted, size) : TW_ERR_MEMORY;
    free(*text);
    *text = converted;
    if (status == TW_OK) return TW_OK;
    if (status == TW_ERR_MEMORY) return OUT_OF_MEMORY(sim);
    return REFUSE(sim, "%s: %s %s; save it as UTF-8", sim->path,
                  status == TW_ERR_INVALID ? "is cut short or is not valid" : "this system cannot convert", encoding);
}

tw_status tw_scenario_read_text(simulation *sim, char **text) {
    const size_t limit = (size_t)MAX_TEXT_MIB << 20;
    size_t size = 0, marks = 0;
    tw_status status = read_file(sim, sim->path, limit, text, &size);
    if (size > limit) return REFUSE(sim, "%s: is larger than the limit of %d MiB", sim->path, MAX_TEXT_MIB);
    const char *wide = status == TW_OK ? tw_wide_encoding(*text, size) : NULL;
    if (wide) status = convert(sim, wide, text, &size);
    if (status != TW_OK || !*text) return status;
    if (memchr(*text, '\0', size))
        return REFUSE(sim,
                      "%s: is a binary file, not text, or is UTF-16 without a byte-order mark; a scenario is Lua "
                      "source, saved as UTF-8",
                      sim->path);
    (*text)[size] = '\0';
    while (strncmp(*text + marks, "\xEF\xBB\xBF", 3) == 0) marks += 3;
    memmove(*text, *text + marks, size - marks + 1);
    return TW_OK;
}

/* The bytes before the '=', or 0 if either side of it is empty. */
static size_t table_length(const char *assignment) {
    const char *equals = strchr(assignment, '=');
    return equals && equals[1] ? (size_t)(equals - assignment) : 0;
}

static bool same_table(const char *a, const char *b) { return strncmp(a, b, table_length(a) + 1) == 0; }

tw_status tw_scenario_check_ignores(const request *given, simulation *sim) {
    for (size_t i = 0; i < given->ignores.count; i++) {
        const char *word = given->ignores.words[i];
        if (!table_length(word))
            return REFUSE(sim, "--ignore needs TABLE=COLUMN,..., such as people=id,notes, not \"%s\"", word);
        bool loaded = false;
        for (size_t k = 0; k < given->loads.count; k++) loaded |= same_table(word, given->loads.words[k]);
        if (!loaded) return REFUSE(sim, "--ignore %s: no --load gives that table", word);
    }
    return TW_OK;
}

/* One block: the pointers, and then the names. A backslash keeps a comma in a name. */
static const char **ignored_columns(const request *given, const char *load) {
    size_t bytes = 1, count = 0;
    for (size_t i = 0; i < given->ignores.count; i++) bytes += strlen(given->ignores.words[i]);
    const char **names = (const char **)calloc(bytes, sizeof *names + 1);
    char *out = names ? (char *)(names + bytes) : NULL;
    for (size_t i = 0; names && i < given->ignores.count; i++) {
        const char *word = given->ignores.words[i];
        for (const char *at = word + table_length(word); same_table(word, load) && *at; out++) {
            names[count++] = out;
            for (at++; *at && *at != ','; at++) {
                at += at[0] == '\\' && at[1] == ',';
                *out++ = *at;
            }
        }
    }
    return names;
}

static bool is_parquet(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && (strcasecmp(ending, ".parquet") == 0 || strcasecmp(ending, ".pq") == 0);
}

static tw_status read_parquet(const request *given, simulation *sim, tw_csv *out) {
    if (!given->parquet)
        return REFUSE(sim,
                      "%s: this command cannot read Parquet; run  pip install . pyarrow  in Tickwork's "
                      "folder and use the command that it installs, or save the rows as CSV",
                      out->source);
    char error[1000];
    if (given->parquet->read(out->source, &out->frame, error, sizeof error)) return TW_OK;
    return REFUSE(sim, "cannot read %s: %s", out->source, error);
}

tw_status tw_scenario_read_rows(const request *given, simulation *sim, const char *assignment, tw_csv *out) {
    size_t length = table_length(assignment);
    if (!length) return REFUSE(sim, "--load needs TABLE=FILE, such as creatures=start.csv, not \"%s\"", assignment);
    char *table = strdup(assignment);
    if (table) table[length] = '\0';
    *out = (tw_csv){.table = table, .source = assignment + length + 1, .ignore = ignored_columns(given, assignment)};
    if (!out->table || !out->ignore) return OUT_OF_MEMORY(sim);
    if (is_parquet(out->source)) return read_parquet(given, sim, out);
    char *bytes = NULL;
    tw_status status = read_file(sim, out->source, TW_MAX_CSV_BYTES, &bytes, &out->size);
    out->bytes = bytes;
    if (out->size <= TW_MAX_CSV_BYTES) return status;
    return REFUSE(sim, "%s: is larger than the limit of %.2f GB", out->source, TW_MAX_CSV_BYTES / 1e9);
}

void tw_scenario_free_rows(const request *given, tw_csv *rows) {
    if (rows->frame.schema) given->parquet->free(&rows->frame);
    free((void *)rows->table);
    free((void *)rows->bytes);
    free((void *)rows->ignore);
}
