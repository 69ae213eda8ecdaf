/* Loops over arrays for the engine's inline functions, which have no symbol to call. */
#ifndef TICKWORK_PYTHON_NUMBERS_H
#define TICKWORK_PYTHON_NUMBERS_H

#include <tickwork/base.h>

/* tw_random_f64 for each key. NULL stands for the keys 1 to `count`, which are Lua's row numbers. */
void tw_py_randoms(uint64_t stream, uint32_t draw, int64_t count, const uint64_t *keys, double *out);
/* The same for tw_child_key. */
void tw_py_child_keys(uint64_t stream, uint32_t draw, int64_t count, const uint64_t *keys, uint64_t *out);
/* tw_entity_key for each entity. */
void tw_py_entity_keys(const tw_world *w, int64_t count, const tw_entity *entities, uint64_t *out);

void tw_py_wrap_f32(int64_t count, const float *values, float width, float *out);
void tw_py_wrap_f64(int64_t count, const double *values, double width, double *out);
/* tw_wrap_f64, but a result that would not be below the width as an f32 is 0. Lua's tw.wrap has the same rule. */
void tw_py_wrap_for_f32_f64(int64_t count, const double *values, double width, double *out);
void tw_py_short_way_f32(int64_t count, const float *values, float width, float *out);
void tw_py_short_way_f64(int64_t count, const double *values, double width, double *out);

#endif
