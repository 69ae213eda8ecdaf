/* One value as text. */
#include "base/decimal.h"
#include "store/store.h"

#include <stdio.h>

#define LONGEST (TW_MAX_NAME + 2 * NUMBER_TEXT) /* of any value but a symbol */

static size_t print_signed(int64_t value, char *out) {
    *out = '-';
    return value < 0 ? 1 + tw_print_unsigned(0 - (uint64_t)value, out + 1) : tw_print_unsigned((uint64_t)value, out);
}

static size_t print_word(const char *word, char *out) {
    size_t length = strlen(word);
    memcpy(out, word, length + 1);
    return length;
}

static size_t print_bits(uint64_t bits, char *out) {
    return (size_t)snprintf(out, LONGEST, "#%016llx", (unsigned long long)bits);
}

static size_t print_entity(const tw_world *w, tw_entity entity, char *out) {
    const Table *table = w ? table_by_id(w, tw_table_of(entity).id) : NULL;
    if (!table) return tw_is_null(entity) ? print_word("null", out) : print_bits(entity.bits, out);
    size_t length = print_word(table->info.name, out);
    out[length++] = ':';
    length += tw_print_unsigned(tw_slot_of(entity), out + length);
    out[length++] = ':';
    return length + tw_print_unsigned(tw_generation_of(entity), out + length);
}

size_t tw_format_value(const tw_world *w, tw_type type, const void *value, char *out, size_t size) {
    union {
#define MEMBER(suffix, T, unused) T suffix;
        TW_NUMBER_TYPES(MEMBER)
#undef MEMBER
    } v = {.u64 = 0};
    char buffer[LONGEST];
    const char *text = buffer;
    size_t length = 0;
    if (value) copy_value(&v, value, tw_type_size(type));
    switch (value ? type : 0) {
    case TW_I8: length = print_signed(v.i8, buffer); break;
    case TW_I16: length = print_signed(v.i16, buffer); break;
    case TW_I32: length = print_signed(v.i32, buffer); break;
    case TW_I64: length = print_signed(v.i64, buffer); break;
    case TW_U8: length = tw_print_unsigned(v.u8, buffer); break;
    case TW_U16: length = tw_print_unsigned(v.u16, buffer); break;
    case TW_U32: length = tw_print_unsigned(v.u32, buffer); break;
    case TW_U64: length = tw_print_unsigned(v.u64, buffer); break;
    case TW_F32:
    case TW_F64: length = tw_print_float(type, &v, buffer); break;
    case TW_BOOL: length = print_word(v.u8 ? "true" : "false", buffer); break;
    case TW_ENTITY: length = print_entity(w, (tw_entity){v.u64}, buffer); break;
    case TW_SYMBOL:
        text = tw_symbol_text(w, (tw_symbol){v.u64});
        length = text ? strlen(text) : print_bits(v.u64, buffer);
        break;
    default: break;
    }
    if (out && size) {
        size_t kept = MIN(length, size - 1);
        memcpy(out, text ? text : buffer, kept);
        out[kept] = '\0';
    }
    return length;
}
