#include "neighbours.h"

#include <math.h>

/* `next` is an expression of `total` and `value`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): Total is a type */
#define FOLD(Total, next)                                                                                              \
    for (int64_t probe = 0; probe < probes; probe++) {                                                                 \
        int64_t first = start[probe], end = start[probe + 1];                                                          \
        Total total = first < end ? (Total)entries[first] : empty;                                                     \
        for (int64_t k = first + 1; k < end; k++) {                                                                    \
            Total value = (Total)entries[k];                                                                           \
            total = (next);                                                                                            \
        }                                                                                                              \
        out[probe] = total;                                                                                            \
    }

#define FOLD_FLOATS(suffix, T)                                                                                         \
    void tw_py_fold_##suffix(tw_fold fold, int64_t probes, const int64_t *start, const T *entries, double empty,       \
                             double *out) {                                                                            \
        switch (fold) {                                                                                                \
        default: FOLD(double, total + value) break;                                                                    \
        case TW_MIN: FOLD(double, isnan(value) ? value : value < total ? value : total) break;                         \
        case TW_MAX: FOLD(double, isnan(value) ? value : value > total ? value : total) break;                         \
        }                                                                                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
FOLD_FLOATS(f32, float)
FOLD_FLOATS(f64, double)

void tw_py_fold_i64(tw_fold fold, int64_t probes, const int64_t *start, const int64_t *entries, int64_t empty,
                    int64_t *out) {
    switch (fold) {
    default: FOLD(int64_t, (int64_t)((uint64_t)total + (uint64_t)value)) break;
    case TW_MIN: FOLD(int64_t, value < total ? value : total) break;
    case TW_MAX: FOLD(int64_t, value > total ? value : total) break;
    }
}

void tw_py_count_true(int64_t probes, const int64_t *start, const uint8_t *mask, int64_t *out) {
    for (int64_t probe = 0; probe < probes; probe++) {
        int64_t count = 0;
        for (int64_t k = start[probe], end = start[probe + 1]; k < end; k++) count += mask[k] != 0;
        out[probe] = count;
    }
}
