#include "numbers.h"

#include <float.h>
#include <tickwork/random.h>
#include <tickwork/space.h>

void tw_py_randoms(uint64_t stream, uint32_t draw, int64_t count, const uint64_t *keys, double *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_random_f64(stream, keys ? keys[i] : (uint64_t)i + 1, draw);
}

void tw_py_child_keys(uint64_t stream, uint32_t draw, int64_t count, const uint64_t *keys, uint64_t *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_child_key(stream, keys ? keys[i] : (uint64_t)i + 1, draw);
}

void tw_py_entity_keys(const tw_world *w, int64_t count, const tw_entity *entities, uint64_t *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_entity_key(w, entities[i]);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define OVER_ARRAY(function, T)                                                                                        \
    void tw_py_##function(int64_t count, const T *values, T width, T *out) {                                           \
        for (int64_t i = 0; i < count; i++) out[i] = tw_##function(values[i], width);                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
OVER_ARRAY(wrap_f32, float)
OVER_ARRAY(wrap_f64, double)
OVER_ARRAY(short_way_f32, float)
OVER_ARRAY(short_way_f64, double)

void tw_py_wrap_for_f32_f64(int64_t count, const double *values, double width, double *out) {
    tw_py_wrap_f64(count, values, width, out);
    if (width < FLT_MIN || width > FLT_MAX) return;
    for (int64_t i = 0; i < count; i++) out[i] = (float)out[i] >= (float)width ? 0 : out[i];
}
