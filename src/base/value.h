/* Single values of the column types: reading them from text, ordering them and copying them. */
#ifndef TW_VALUE_H
#define TW_VALUE_H

#include "base/error.h"

#include <string.h>

/* 0 if no type has that name. */
tw_type tw_type_named(const char *name);
TW_INLINE bool is_number(tw_type type) { return type >= TW_I8 && type <= TW_F64; }

/* Reads one element, whatever the locale. A symbol is hashed, not interned; the only entity is "null". */
tw_status tw_parse_value(Error *error, tw_type type, const char *text, void *out);

/* Integers that order as the numbers do, with -0 equal to 0 and NaN last. Those of a type of up to 32 bits fit 32. */
void tw_order_keys(tw_type type, const void *values, int64_t count, uint64_t *keys);

/* memcpy for one value, without a call for the usual widths. */
TW_INLINE void copy_value(void *to, const void *from, size_t width) {
    if (LIKELY(width == 4)) memcpy(to, from, 4);
    else if (width == 8) memcpy(to, from, 8);
    else if (width == 1) memcpy(to, from, 1);
    else if (width == 2) memcpy(to, from, 2);
    else memcpy(to, from, width);
}

/* Runs the statement with `W` a constant for the usual widths, so that its memcpy becomes one move. */
#define WITH_WIDTH(width, ...)                                                                                         \
    do {                                                                                                               \
        if ((width) == 4) {                                                                                            \
            const size_t W = 4;                                                                                        \
            __VA_ARGS__;                                                                                               \
        } else if ((width) == 8) {                                                                                     \
            const size_t W = 8;                                                                                        \
            __VA_ARGS__;                                                                                               \
        } else if ((width) == 1) {                                                                                     \
            const size_t W = 1;                                                                                        \
            __VA_ARGS__;                                                                                               \
        } else if ((width) == 2) {                                                                                     \
            const size_t W = 2;                                                                                        \
            __VA_ARGS__;                                                                                               \
        } else {                                                                                                       \
            const size_t W = (width);                                                                                  \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    } while (0)

/* Arrays of `count` values that are `width` bytes each. */
void tw_fill_values(void *to, const void *value, int64_t count, size_t width);
void tw_copy_strided(void *to, size_t to_stride, const void *from, size_t from_stride, int64_t count, size_t width);
/* to[i] = from[rows[i]] */
void tw_gather_values(void *to, const void *from, const tw_row *rows, int64_t count, size_t width);
/* to[rows[i]] = from[i], where the values of `from` are `stride` bytes apart */
void tw_scatter_values(void *to, const void *from, size_t stride, const tw_row *rows, int64_t count, size_t width);
/* values[to[i]] = values[from[i]] */
void tw_move_values(void *values, const tw_row *to, const tw_row *from, int64_t count, size_t width);

#endif
