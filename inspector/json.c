/* Writes JSON into a buffer that grows. */
#include "json.h"

#include <tickwork/reflect.h>
#include <tickwork/text.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 4096, LONGEST_VALUE = TW_MAX_NAME + 64 };

void tw_json_raw(Json *j, const void *bytes, size_t size) {
    if (size > LARGEST_ANSWER - j->size) j->fault = TW_ERR_LIMIT;
    if (j->fault || !size) return;
    if (size > j->capacity - j->size) {
        size_t capacity = j->capacity ? j->capacity : FIRST_CAPACITY;
        while (capacity < j->size + size) capacity *= 2;
        char *grown = realloc(j->bytes, capacity);
        if (!grown) {
            j->fault = TW_ERR_MEMORY;
            return;
        }
        j->bytes = grown;
        j->capacity = capacity;
    }
    memcpy(j->bytes + j->size, bytes, size);
    j->size += size;
}

static void put(Json *j, const char *text) { tw_json_raw(j, text, strlen(text)); }

/* The bytes in the character at `s`; 0 if it needs an escape, or is not UTF-8. */
static size_t plain_length(const unsigned char *s) {
    if (*s < 0x80) return *s >= ' ' && *s != '"' && *s != '\\';
    return (size_t)tw_utf8_character((const char *)s, NULL);
}

static void put_quoted(Json *j, const char *text) {
    put(j, "\"");
    for (const unsigned char *s = (const unsigned char *)text; *s; s++) {
        const unsigned char *start = s;
        for (size_t length; (length = plain_length(s));) s += length;
        tw_json_raw(j, start, (size_t)(s - start));
        if (!*s) break;
        char escape[8];
        if (*s == '"' || *s == '\\') snprintf(escape, sizeof escape, "\\%c", *s);
        else snprintf(escape, sizeof escape, "\\u%04x", *s < 0x80 ? *s : 0xFFFDU);
        put(j, escape);
    }
    put(j, "\"");
}

static void begin_value(Json *j, const char *key) {
    if (j->after_value) put(j, ",");
    j->after_value = true;
    if (!key) return;
    put_quoted(j, key);
    put(j, ":");
}

static void put_word(Json *j, const char *key, const char *word) {
    begin_value(j, key);
    put(j, word);
}

static void open_with(Json *j, const char *key, const char *bracket) {
    put_word(j, key, bracket);
    j->after_value = false;
}

static void close_with(Json *j, const char *bracket) {
    put(j, bracket);
    j->after_value = true;
}

void tw_json_object(Json *j, const char *key) { open_with(j, key, "{"); }
void tw_json_end_object(Json *j) { close_with(j, "}"); }
void tw_json_list(Json *j, const char *key) { open_with(j, key, "["); }
void tw_json_end_list(Json *j) { close_with(j, "]"); }
void tw_json_null(Json *j, const char *key) { put_word(j, key, "null"); }
void tw_json_bool(Json *j, const char *key, bool value) { put_word(j, key, value ? "true" : "false"); }
void tw_json_number(Json *j, const char *key, double value) { tw_json_value(j, key, NULL, TW_F64, &value); }

void tw_json_integer(Json *j, const char *key, int64_t value) {
    char text[LONGEST_VALUE];
    tw_format_value(NULL, TW_I64, &value, text, sizeof text);
    put_word(j, key, text);
}

void tw_json_text(Json *j, const char *key, const char *text) {
    begin_value(j, key);
    if (text) put_quoted(j, text);
    else put(j, "null");
}

static bool is_quoted(tw_type type, const void *value) {
    union {
        float f32;
        double f64;
        tw_entity entity;
    } as = {.entity = {0}};
    memcpy(&as, value, tw_type_size(type));
    switch (type) {
    case TW_F32: return !isfinite(as.f32);
    case TW_F64: return !isfinite(as.f64);
    case TW_ENTITY: return !tw_is_null(as.entity);
    default: return type == TW_I64 || type == TW_U64 || type == TW_SYMBOL;
    }
}

void tw_json_value(Json *j, const char *key, const tw_world *w, tw_type type, const void *value) {
    const char *text = NULL;
    if (type == TW_SYMBOL && w) {
        tw_symbol symbol;
        memcpy(&symbol, value, sizeof symbol);
        text = tw_symbol_text(w, symbol);
    }
    char formatted[LONGEST_VALUE];
    if (!text) {
        tw_format_value(w, type, value, formatted, sizeof formatted);
        text = formatted;
    }
    if (is_quoted(type, value)) tw_json_text(j, key, text);
    else put_word(j, key, text);
}
