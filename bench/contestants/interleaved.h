/* The frame's loops for flecs and EnTT, which keep a component's x and y together. They take flat arrays of floats,
 * which vectorise best. `count` is of entities. */
#ifndef BENCH_INTERLEAVED_H
#define BENCH_INTERLEAVED_H

#include "rules.h"

RULE void advance_all(int64_t count, float *__restrict value, const float *__restrict rate) {
    for (int64_t i = 0; i < 2 * count; i++) value[i] = advanced(value[i], rate[i]);
}

RULE void drag_all(int64_t count, float *vel) {
    for (int64_t i = 0; i < 2 * count; i++) vel[i] = dragged(vel[i]);
}

RULE void wrap_all(int64_t count, float *pos) {
    for (int64_t i = 0; i < 2 * count; i++) pos[i] = wrapped(pos[i]);
}

RULE void drain_all(int64_t count, float *__restrict energy, const float *__restrict vel) {
    for (int64_t i = 0; i < count; i++) energy[i] = drained(energy[i], vel[2 * i], vel[2 * i + 1]);
}

RULE void age_all(int64_t count, float *age) {
    for (int64_t i = 0; i < count; i++) age[i] = aged(age[i]);
}

#endif
