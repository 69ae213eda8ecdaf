/* A value is read as its text in a CSV would be, and there is one slow way to do that: read_one. The loops in front of
 * it take only what cannot fail. Numbers are cast a block at a time, and the block is read again slowly if any did not
 * fit. Texts and the entries of a dictionary are read once, and remembered. */
#include "arrow_values.h"

#include "sheet.h"
#include "values.h"

#include <tickwork/text.h>

#include <float.h>
#include <math.h>

enum { BLOCK = 512, REMEMBERED_TEXTS = 1024, WIDEST = 8 };

typedef struct Value {
    char bytes[WIDEST];
    enum { UNREAD, GIVEN, MISSING } state;
} Value;

typedef struct Converter {
    ArrowType type, index_type; /* of the values; of a dictionary's indices */
    size_t size;                /* of an element */
    Bytes spare;
    Bytes entries;                /* a Value for each of `dictionary` */
    const ArrowArray *dictionary; /* the latest */
    struct {
        Text text;
        Value value;
    } texts[REMEMBERED_TEXTS];
} Converter;

static bool is_enum(const Elements *to) { return to->column && to->column->info.name_count; }

tw_status tw_csv_start_elements(Elements *to) {
    const ArrowSchema *values = to->schema->dictionary ? to->schema->dictionary : to->schema;
    ArrowType type = tw_csv_arrow_type(values), index_type = tw_csv_arrow_type(to->schema);
    bool indexed = values == to->schema || (index_type.kind == ARROW_NUMBER && !values->dictionary);
    if (!indexed || type.kind == ARROW_OTHER || type.kind >= ARROW_LIST)
        return tw_csv_fail(to->job, TW_ERR_INVALID, "it holds %s, which cannot be read as %s; convert it, or ignore it",
                           tw_csv_arrow_words(values), is_enum(to) ? "an enum" : tw_type_name(to->type));
    Converter *converter = to->converter = tw_csv_alloc(to->job, 1, sizeof *converter);
    if (!converter) return tw_csv_no_memory(to->job, "reading a frame");
    converter->type = type;
    converter->index_type = index_type;
    converter->size = tw_type_size(to->type);
    return TW_OK;
}

/* ---- One value ---- */

static tw_status read_text(const Elements *to, const char *text, Marks marks, Value *out) {
    int32_t code = is_enum(to) ? tw_csv_enum_value(to->column, text) : -1;
    *out = (Value){.bytes = {(char)code}, .state = GIVEN};
    if (code >= 0) return TW_OK;
    uint64_t bits = 0;
    if (to->type == TW_SYMBOL) {
        tw_symbol symbol;
        if (!tw_is_utf8(text)) return tw_csv_fail(to->job, TW_ERR_INVALID, "its text is not UTF-8");
        TRY(tw_csv_intern(to->job, text, &symbol));
        bits = symbol.id;
    } else if (tw_csv_means_missing(text) && !(is_float(to->type) && strcmp(text, "NaN") == 0)) {
        out->state = MISSING;
    } else if (is_enum(to)) {
        return tw_csv_refuse_name(to->job, to->column, text);
    } else if (to->type == TW_ENTITY && (is_digit(*text) || *text == '-')) {
        TRY(tw_csv_parse(to->job, TW_U64, text, marks, &bits));
        if (bits == LABEL_ZERO) return tw_csv_fail(to->job, TW_ERR_INVALID, "%s is too large for a handle", text);
        if (!bits) bits = LABEL_ZERO;
    } else {
        TRY(tw_csv_parse(to->job, to->type, text, marks, &bits));
    }
    memcpy(out->bytes, &bits, sizeof bits);
    return TW_OK;
}

static tw_status read_bytes(const Elements *to, Text text, Value *out) {
    if (memchr(text.bytes, '\0', text.length)) return tw_csv_fail(to->job, TW_ERR_INVALID, "its text holds a NUL");
    char *copy = tw_csv_room(to->job, &to->converter->spare, text.length + 1);
    if (!copy) return tw_csv_no_memory(to->job, "reading a frame");
    memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    return read_text(to, copy, (Marks){.usual = '.'}, out);
}

static tw_status read_number(const Elements *to, tw_type type, const void *bytes, Value *out) {
    union {
        float narrow;
        double wide;
        int64_t whole;
        uint64_t natural;
    } number = {.wide = 0};
    memcpy(&number, bytes, tw_type_size(type));
    if (is_float(type)) {
        double value = type == TW_F32 ? (double)number.narrow : number.wide;
        /* pandas makes floats of integers, and even of texts, that have gaps. */
        if (isnan(value) && !is_float(to->type)) {
            out->state = MISSING;
            return TW_OK;
        }
        if (to->type == TW_F64 || (to->type == TW_F32 && !isinf((float)value) == !isinf(value))) {
            out->state = GIVEN;
            if (to->type == TW_F64) memcpy(out->bytes, &value, sizeof value);
            else memcpy(out->bytes, &(float){(float)value}, sizeof(float));
            return TW_OK;
        }
        if (to->type == TW_ENTITY && fabs(value) >= (type == TW_F32 ? 0x1p24 : 0x1p53))
            return tw_csv_fail(to->job, TW_ERR_INVALID,
                               "it is a float, which cannot hold a handle; keep them as integers");
        /* A whole number is spelt with all of its digits. */
        if (value >= 0x1p63 && value < 0x1p64) {
            number.natural = (uint64_t)value;
            type = TW_U64;
        } else if (value >= -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value) {
            number.whole = (int64_t)value;
            type = TW_I64;
        } else if (fabs(value) >= 0x1p63 && to->column && holds_numbers(to->column)) {
            return tw_csv_fail(to->job, TW_ERR_INVALID, "it is outside the range of %s", tw_type_name(to->type));
        }
    }
    char text[LONGEST_DECIMAL];
    tw_format_value(NULL, type, &number, text, sizeof text);
    return read_text(to, text, (Marks){.point = true}, out);
}

static tw_status read_one(const Elements *to, const ArrowArray *array, int64_t index, Value *out) {
    ArrowType type = to->converter->type;
    char text[LONGEST_DECIMAL];
    if (type.kind == ARROW_NULL || (validity_of(array) && !bit_at(array->buffers[0], index))) {
        out->state = MISSING;
        return TW_OK;
    }
    switch (type.kind) {
    case ARROW_NUMBER:
        return read_number(to, type.number, (const char *)array->buffers[1] + (size_t)index * tw_type_size(type.number),
                           out);
    case ARROW_HALF: return read_number(to, TW_F32, &(float){tw_csv_half_at(array, index)}, out);
    case ARROW_BITS:
        if (to->column && holds_numbers(to->column))
            return read_number(to, TW_U8, &(uint8_t){bit_at(array->buffers[1], index)}, out);
        return read_text(to, bit_at(array->buffers[1], index) ? "true" : "false", (Marks){0}, out);
    case ARROW_DECIMAL:
        tw_csv_spell_decimal(type, array, index, text);
        return read_text(to, text, (Marks){.point = true}, out);
    default: return read_bytes(to, text_at(type, array, index), out);
    }
}

tw_status tw_csv_skip_elements(Elements *to, int64_t count) {
    if (!to->missing && !(to->missing = tw_csv_alloc(to->job, to->capacity, sizeof(bool))))
        return tw_csv_no_memory(to->job, "reading a frame");
    memset(to->missing + to->count, true, (size_t)count);
    to->count += count;
    return TW_OK;
}

static inline tw_status append(Elements *to, const Value *value) {
    if (value->state == MISSING) return tw_csv_skip_elements(to, 1);
    size_t size = to->converter->size;
    char *out = to->values + (size_t)to->count++ * size;
    if (size == 1) *out = *value->bytes;
    else if (size == WIDEST) memcpy(out, value->bytes, WIDEST);
    else memcpy(out, value->bytes, size);
    return TW_OK;
}

static tw_status read_slowly(Elements *to, const ArrowArray *array, int64_t first, int64_t count) {
    for (int64_t index = first; index < first + count; index++) {
        Value value = {0};
        TRY(read_one(to, array, index, &value));
        TRY(append(to, &value));
    }
    return TW_OK;
}

/* ---- A block of numbers ---- */

typedef union Wide {
    int64_t integers[BLOCK];
    double reals[BLOCK];
} Wide;

/* Returns false for a u64 that no i64 holds. */
static bool widen(tw_type type, const char *from, int64_t count, Wide *out) {
    switch (type) {
#define WIDEN(suffix, T, code)                                                                                         \
    case code:                                                                                                         \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            T value;                                                                                                   \
            memcpy(&value, from + (size_t)i * sizeof value, sizeof value);                                             \
            if (is_float(code)) out->reals[i] = (double)value;                                                         \
            else out->integers[i] = (int64_t)value;                                                                    \
        }                                                                                                              \
        break;
        TW_NUMBER_TYPES(WIDEN) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c): an i8 is a number */
#undef WIDEN
    default: break;
    }
    int64_t signs = 0;
    for (int64_t i = 0; type == TW_U64 && i < count; i++) signs |= out->integers[i];
    return signs >= 0;
}

/* Each of these returns false if a value may not be what it was. */
static bool narrow_integers(tw_type type, const int64_t *from, int64_t count, void *out) {
    uint64_t lost = 0;
    switch (type) {
#define NARROW(suffix, T, code)                                                                                        \
    case code:                                                                                                         \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            ((T *)out)[i] = (T)from[i];                                                                                \
            if (!is_float(code))                                                                                       \
                lost |= (code) == TW_U64 ? (uint64_t)from[i] >> 63 : (uint64_t)((int64_t)(T)from[i] ^ from[i]);        \
        }                                                                                                              \
        return !lost;
        TW_NUMBER_TYPES(NARROW)
#undef NARROW
    case TW_BOOL:
        for (int64_t i = 0; i < count; i++) {
            ((bool *)out)[i] = from[i];
            lost |= (uint64_t)from[i] >> 1;
        }
        return !lost;
    default:
        for (int64_t i = 0; i < count; i++) {
            ((uint64_t *)out)[i] = from[i] ? (uint64_t)from[i] : LABEL_ZERO;
            lost |= (uint64_t)from[i] >> 63;
        }
        return !lost;
    }
}

/* `exact` bounds the integers that the floats can have held. */
static bool narrow_reals(tw_type type, Wide *from, double exact, int64_t count, void *out) {
    if (type == TW_F64) return memcpy(out, from->reals, (size_t)count * sizeof(double));
    if (type == TW_F32) {
        int overflows = 0;
        for (int64_t i = 0; i < count; i++) overflows |= fabsf(((float *)out)[i] = (float)from->reals[i]) > FLT_MAX;
        return !overflows;
    }
    for (int64_t i = 0; i < count; i++) {
        double value = from->reals[i];
        if (!(fabs(value) < exact) || value != (double)(int64_t)value) return false;
        from->integers[i] = (int64_t)value;
    }
    return narrow_integers(type, from->integers, count, out);
}

static bool cast_block(const Elements *to, const ArrowArray *array, int64_t first, int64_t count) {
    ArrowType type = to->converter->type;
    char *out = to->values + (size_t)to->count * to->converter->size;
    Wide wide;
    if (type.kind == ARROW_BITS && to->type != TW_ENTITY) {
        for (int64_t i = 0; i < count; i++) wide.integers[i] = bit_at(array->buffers[1], first + i);
        return narrow_integers(to->type, wide.integers, count, out);
    }
    if (type.kind != ARROW_NUMBER) return false;
    const char *from = (const char *)array->buffers[1] + (size_t)first * tw_type_size(type.number);
    if (type.number == to->type) return memcpy(out, from, (size_t)count * to->converter->size);
    if (!widen(type.number, from, count, &wide)) return false;
    /* Anything may lie under a null. */
    for (int64_t i = 0; validity_of(array) && i < count; i++)
        if (!bit_at(array->buffers[0], first + i)) wide.integers[i] = 0;
    if (!is_float(type.number)) return narrow_integers(to->type, wide.integers, count, out);
    return narrow_reals(to->type, &wide, type.number == TW_F32 ? 0x1p24 : 0x1p53, count, out);
}

static tw_status read_numbers(Elements *to, const ArrowArray *array, int64_t first, int64_t count) {
    if (is_enum(to) || to->type == TW_SYMBOL || !cast_block(to, array, first, count))
        return read_slowly(to, array, first, count);
    if (!validity_of(array)) {
        to->count += count;
        return TW_OK;
    }
    TRY(tw_csv_skip_elements(to, 0));
    for (int64_t i = 0; i < count; i++) to->missing[to->count + i] = !bit_at(array->buffers[0], first + i);
    to->count += count;
    return TW_OK;
}

/* ---- A block of texts, or of indices into a dictionary ---- */

static tw_status read_texts(Elements *to, const ArrowArray *array, int64_t first, int64_t count) {
    Converter *converter = to->converter;
    const void *valid = validity_of(array);
    for (int64_t index = first; index < first + count; index++) {
        if (valid && !bit_at(valid, index)) {
            TRY(tw_csv_skip_elements(to, 1));
            continue;
        }
        Text text = text_at(converter->type, array, index);
        size_t place = text.length;
        if (place) {
            const uint8_t *bytes = (const uint8_t *)text.bytes;
            place = ((place * 31 + bytes[0]) * 31 + bytes[place / 2]) * 31 + bytes[place - 1];
        }
        Text *known = &converter->texts[place % REMEMBERED_TEXTS].text;
        Value *value = &converter->texts[place % REMEMBERED_TEXTS].value;
        if (!known->bytes || known->length != text.length || memcmp(known->bytes, text.bytes, text.length) != 0) {
            TRY(read_bytes(to, text, value));
            *known = text;
        }
        TRY(append(to, value));
    }
    return TW_OK;
}

/* The batches of a frame often share one. */
static bool same_dictionary(const ArrowArray *a, const ArrowArray *b) {
    return a == b || (a && a->length == b->length && a->offset == b->offset && a->buffer_count == b->buffer_count &&
                      (!a->buffer_count ||
                       memcmp((void *)a->buffers, (void *)b->buffers, (size_t)a->buffer_count * sizeof(void *)) == 0));
}

/* An entry that no row uses is never read, and so is no fault. */
static tw_status read_indices(Elements *to, const ArrowArray *array, int64_t first, int64_t count) {
    Converter *converter = to->converter;
    const ArrowArray *dictionary = array->dictionary;
    if (!same_dictionary(converter->dictionary, dictionary)) {
        size_t size = (size_t)dictionary->length * sizeof(Value);
        if (!tw_csv_room(to->job, &converter->entries, size)) return tw_csv_no_memory(to->job, "reading a frame");
        memset(converter->entries.items, 0, size);
        converter->dictionary = dictionary;
    }
    Wide wide = {0};
    tw_type type = converter->index_type.number;
    widen(type, (const char *)array->buffers[1] + (size_t)first * tw_type_size(type), count, &wide);
    Value *entries = (Value *)(void *)converter->entries.items;
    const void *valid = validity_of(array);
    for (int64_t i = 0; i < count; i++) {
        int64_t entry = wide.integers[i];
        if (valid && !bit_at(valid, first + i)) {
            TRY(tw_csv_skip_elements(to, 1));
            continue;
        }
        if (entry < 0 || entry >= dictionary->length)
            return tw_csv_fail(to->job, TW_ERR_INVALID, "its dictionary has no entry %lld", (long long)entry);
        if (entries[entry].state == UNREAD) TRY(read_one(to, dictionary, dictionary->offset + entry, &entries[entry]));
        TRY(append(to, &entries[entry]));
    }
    return TW_OK;
}

tw_status tw_csv_read_elements(Elements *to, const ArrowArray *array, Span span) {
    if (span.count && (span.first < 0 || span.first + span.count > array->length))
        return tw_csv_fail(to->job, TW_ERR_INVALID, "its Arrow array is shorter than it should be");
    ArrowKind kind = to->converter->type.kind;
    for (int64_t done = 0; done < span.count; done += BLOCK) {
        int64_t first = array->offset + span.first + done, count = least(span.count - done, BLOCK);
        if (to->schema->dictionary) TRY(read_indices(to, array, first, count));
        else if (kind == ARROW_TEXT || kind == ARROW_TEXT_VIEW) TRY(read_texts(to, array, first, count));
        else TRY(read_numbers(to, array, first, count));
    }
    return TW_OK;
}
