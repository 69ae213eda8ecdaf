#include "record.h"

#include "text.h"

#include <tickwork/csv.h>

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void tw_cli_extend_record(record *r, const void *bytes, size_t size) {
    if (!size) return;
    r->bytes = tw_cli_must(realloc(r->bytes, r->size + size));
    memcpy(r->bytes + r->size, bytes, size);
    r->size += size;
}

void tw_cli_add_fact(record *r, fact_kind kind, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *value = tw_cli_format_list(format, arguments), letter = (char)kind;
    va_end(arguments);
    tw_cli_extend_record(r, &letter, 1);
    tw_cli_extend_record(r, name, strlen(name) + 1);
    tw_cli_extend_record(r, value, strlen(value) + 1);
    free(value);
}

bool tw_cli_next_fact(record r, size_t *at, fact *out) {
    if (*at >= r.size) return false;
    const char *name = r.bytes + *at + 1, *end = r.bytes + r.size;
    const char *name_end = memchr(name, '\0', (size_t)(end - name));
    const char *value_end = name_end ? memchr(name_end + 1, '\0', (size_t)(end - name_end - 1)) : NULL;
    if (!value_end) return false;
    *out = (fact){(fact_kind)r.bytes[*at], name, name_end + 1};
    *at = (size_t)(value_end + 1 - r.bytes);
    return true;
}

const char *tw_cli_find_fact(record r, fact_kind kind) {
    fact f;
    for (size_t at = 0; tw_cli_next_fact(r, &at, &f);)
        if (f.kind == kind) return f.value;
    return NULL;
}

uint64_t tw_cli_digest(uint64_t digest, const void *bytes, size_t size) {
    return XXH64(bytes ? bytes : "", size, digest);
}

uint64_t tw_cli_digest_stream(FILE *file) {
    if (fseek(file, 0, SEEK_SET) != 0) return 0;
    char block[1 << 16];
    uint64_t digest = 1;
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        digest = tw_cli_digest(digest, block, size);
    }
    return ferror(file) ? 0 : digest;
}

uint64_t tw_cli_digest_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return 0;
    uint64_t digest = tw_cli_digest_stream(file);
    fclose(file);
    return digest;
}

char *tw_cli_text_cell(const char *text) {
    size_t size = tw_format_csv_text(text, NULL, 0) + 1;
    char *cell = tw_cli_must(malloc(size));
    tw_format_csv_text(text, cell, size);
    return cell;
}
