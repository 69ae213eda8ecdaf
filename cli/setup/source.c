/* Reads a text file. It may be a pipe, so its size is found by reading. The result holds no NUL. */
#include "source.h"

#include <tickwork/text.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static outcome convert(const char *path, const char *encoding, char **text, size_t *size) {
    char *converted = tw_cli_must(malloc(*size / 2 * 3 + 1));
    tw_status status = tw_wide_to_utf8(*text, *size, converted, size);
    free(*text);
    *text = converted;
    if (status == TW_OK) return DONE;
    return tw_cli_fail(BAD_INPUT, "%s: %s %s; save it as UTF-8", path,
                       status == TW_ERR_INVALID ? "is cut short or is not valid" : "this system cannot convert",
                       encoding);
}

static outcome read_bytes(const char *path, char **bytes, size_t *size) {
    const size_t limit = (size_t)MAX_SOURCE_MIB << 20;
    *bytes = tw_cli_must(malloc(limit + 1));
    FILE *file = fopen(path, "rb");
    if (!file) return tw_cli_fail(BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    *size = fread(*bytes, 1, limit + 1, file);
    outcome result = ferror(file) ? tw_cli_fail(BAD_INPUT, "cannot read %s: %s", path, strerror(errno)) : DONE;
    fclose(file);
    if (*size > limit) return tw_cli_fail(BAD_INPUT, "%s: is larger than the limit of %d MiB", path, MAX_SOURCE_MIB);
    return result;
}

static outcome decode(const char *path, char **text, size_t *size) {
    const char *wide = tw_wide_encoding(*text, *size);
    if (wide && convert(path, wide, text, size) != DONE) return BAD_INPUT;
    if (memchr(*text, '\0', *size))
        return tw_cli_fail(BAD_INPUT,
                           "%s: is a binary file, not text, or is UTF-16 without a byte-order mark; a scenario is Lua "
                           "source, saved as UTF-8",
                           path);
    (*text)[*size] = '\0';
    size_t marks = 0;
    while (strncmp(*text + marks, "\xEF\xBB\xBF", 3) == 0) marks += 3;
    memmove(*text, *text + marks, *size - marks + 1);
    return DONE;
}

outcome tw_cli_read_source(const char *path, char **out) {
    size_t size = 0;
    if (read_bytes(path, out, &size) == DONE && decode(path, out, &size) == DONE) return DONE;
    free(*out);
    *out = NULL;
    return BAD_INPUT;
}
