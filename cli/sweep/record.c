#include "record.h"

#include "text.h"

#include <tickwork/csv.h>
#include <tickwork/reflect.h>

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { DIGEST_BLOCK = 1 << 16 };

void tw_cli_extend_record(record *r, const void *bytes, size_t size) {
    if (!size) return;
    r->bytes = tw_cli_must(realloc(r->bytes, r->size + size));
    memcpy(r->bytes + r->size, bytes, size);
    r->size += size;
}

void tw_cli_add_text_fact(record *r, fact_kind kind, const char *name, const char *value) {
    tw_cli_extend_record(r, &(char){(char)kind}, 1);
    tw_cli_extend_record(r, name, strlen(name) + 1);
    tw_cli_extend_record(r, value, strlen(value) + 1);
}

void tw_cli_add_fact(record *r, fact_kind kind, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *value = tw_cli_format_list(format, arguments);
    va_end(arguments);
    tw_cli_add_text_fact(r, kind, name, value);
    free(value);
}

void tw_cli_add_measure(record *r, const char *heading, cell_type type, const char *cell) {
    tw_cli_add_text_fact(r, FACT_TYPE, "", (char[]){(char)type, '\0'});
    tw_cli_add_text_fact(r, FACT_MEASURE, heading, cell);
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

uint64_t tw_cli_digest_text(uint64_t digest, const char *text) { return tw_cli_digest(digest, text, strlen(text)); }

uint64_t tw_cli_digest_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return 0;
    char block[DIGEST_BLOCK];
    uint64_t digest = 1;
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        digest = tw_cli_digest(digest, block, size);
    }
    if (ferror(file)) digest = 0;
    fclose(file);
    return digest;
}

uint64_t tw_cli_digest_as_file(const char *bytes, size_t size) {
    uint64_t digest = 1;
    for (size_t at = 0; at <= size; at += DIGEST_BLOCK)
        digest = tw_cli_digest(digest, bytes + at, size - at < DIGEST_BLOCK ? size - at : DIGEST_BLOCK);
    return digest;
}

char *tw_cli_text_cell(const char *text) {
    size_t size = tw_format_csv_text(text, NULL, 0) + 1;
    char *cell = tw_cli_must(malloc(size));
    tw_format_csv_text(text, cell, size);
    return cell;
}

char *tw_cli_column_heading(tw_world *w, tw_table table, int32_t column) {
    const tw_table_info *about = tw_table_about(w, table);
    if (column < 0) return tw_cli_format("rows(%s)", about->name);
    const char *name = tw_column_at(w, table, column)->name;
    return about->policy == TW_RESOURCE ? tw_cli_format("%s", name) : tw_cli_format("%s:%s", about->name, name);
}

bool tw_cli_is_run_heading(const char *name) {
    return strcmp(name, "seed") == 0 || strcmp(name, "ticks") == 0 || strcmp(name, "hash") == 0 ||
           strcmp(name, "error") == 0;
}

static bool is_number(cell_type type) { return type == INTEGER_CELLS || type == UNSIGNED_CELLS || type == FLOAT_CELLS; }

cell_type tw_cli_common_type(cell_type a, cell_type b) {
    if (!a || a == b || a == UNKNOWN_CELLS) return b;
    if (b == UNKNOWN_CELLS) return a;
    if (is_number(a) && is_number(b)) return FLOAT_CELLS;
    return TEXT_CELLS;
}
