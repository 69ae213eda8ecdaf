/* Reads a text file. It may be a pipe, so its size is found by reading. The result holds no NUL. */
#include "source.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct encoding {
    const char *name;
    const char *mark;
    size_t width;
    const char *ascii; /* a character of ASCII, with 'x' for its one byte that is not zero */
} encoding;

/* UTF-32 comes first, since its little-endian mark starts with that of UTF-16. */
static const encoding wide_encodings[] = {
    {"UTF-32LE", "\xFF\xFE\0\0", 4, "x\0\0\0"},
    {"UTF-32BE", "\0\0\xFE\xFF", 4, "\0\0\0x"},
    {"UTF-16LE", "\xFF\xFE", 2, "x\0"},
    {"UTF-16BE", "\xFE\xFF", 2, "\0x"},
};

/* Goes by the mark or, without one, by the zero bytes of a first character that is ASCII. */
static const encoding *wide_encoding_of(const char *bytes, size_t size) {
    for (size_t i = 0; i < sizeof wide_encodings / sizeof *wide_encodings; i++) {
        const encoding *e = &wide_encodings[i];
        if (size < e->width) continue;
        size_t alike = 0;
        while (alike < e->width && !bytes[alike] == !e->ascii[alike]) alike++;
        if (alike == e->width || memcmp(bytes, e->mark, e->width) == 0) return e;
    }
    return NULL;
}

static outcome convert(const char *path, const encoding *from, char **text, size_t *size) {
    iconv_t converter = iconv_open("UTF-8", from->name);
    if ((intptr_t)converter == -1)
        return tw_cli_fail(BAD_INPUT, "%s: this system cannot convert %s; save it as UTF-8", path, from->name);
    size_t unread = *size, room = *size * 2;
    char *in = *text, *converted = tw_cli_must(malloc(room + 1)), *out = converted;
    iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);
    free(*text);
    *text = converted;
    *size = (size_t)(out - converted);
    return unread ? tw_cli_fail(BAD_INPUT, "%s: is cut short or is not valid %s; save it as UTF-8", path, from->name)
                  : DONE;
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
    const encoding *wide = wide_encoding_of(*text, *size);
    if (wide && convert(path, wide, text, size) != DONE) return BAD_INPUT;
    if (memchr(*text, '\0', *size))
        return tw_cli_fail(BAD_INPUT, "%s: is a binary file, not text; a scenario is Lua source", path);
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
