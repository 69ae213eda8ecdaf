/* Reducing the entries of each probe of a search. Probe i has the entries [start[i], start[i + 1]). */
#ifndef TICKWORK_PYTHON_NEIGHBOURS_H
#define TICKWORK_PYTHON_NEIGHBOURS_H

#include <tickwork/reflect.h>

/* Each folds a probe's entries in their order, and gives `empty` if it has none. Floats are folded as f64, and a NaN
 * wins; integer sums wrap, which the caller checks. */
void tw_py_fold_f32(tw_fold fold, int64_t probes, const int64_t *start, const float *entries, double empty,
                    double *out);
void tw_py_fold_f64(tw_fold fold, int64_t probes, const int64_t *start, const double *entries, double empty,
                    double *out);
void tw_py_fold_i64(tw_fold fold, int64_t probes, const int64_t *start, const int64_t *entries, int64_t empty,
                    int64_t *out);
/* How many of each probe's bytes are not zero. */
void tw_py_count_true(int64_t probes, const int64_t *start, const uint8_t *mask, int64_t *out);

#endif
