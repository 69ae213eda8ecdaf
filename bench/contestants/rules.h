/* The seeded data and the arithmetic of the workloads. Every contestant inlines these, so all get the same bits. */
#ifndef BENCH_RULES_H
#define BENCH_RULES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HZ 64
#define DT (1.0f / HZ)
#define SIDE 1024.0f /* of the square that positions wrap in */
#define CHUNK 4096   /* entities made at once while a world is filled */
#define SMALL_TABLES 50
#define SMALL_SYSTEMS 200
#define SMALL_KINDS 4 /* of system: the first four of the frame */

#define RULE static inline __attribute__((always_inline, unused))

typedef struct Vec2 {
    float x, y;
} Vec2;

typedef struct Motion {
    Vec2 pos, vel;
} Motion;

/* The five components of the frame. It starts like a Motion. */
typedef struct Body {
    Vec2 pos, vel, acc;
    float energy, age;
} Body;

RULE uint32_t scramble(uint32_t key, uint32_t draw) {
    uint32_t z = (key + draw * 0x9E3779B9u) * 0x85EBCA6Bu;
    z = (z ^ (z >> 15)) * 0xC2B2AE35u;
    return z ^ (z >> 16);
}

/* Each range is a power of two wide, so the product is exact: gcc 12 fuses alternating adds and subtracts with their
 * products even under -ffp-contract=off. */
RULE float uniform(uint32_t key, uint32_t draw, float low, float high) {
    return low + (high - low) * ((float)(int32_t)(scramble(key, draw) >> 8) / 16777216.0f);
}

RULE Motion motion_at(int64_t index) {
    uint32_t key = (uint32_t)index;
    Motion motion = {{uniform(key, 1, 0, SIDE), uniform(key, 2, 0, SIDE)},
                     {uniform(key, 3, -8, 8), uniform(key, 4, -8, 8)}};
    return motion;
}

RULE Body body_at(int64_t index) {
    uint32_t key = (uint32_t)index;
    Motion motion = motion_at(index);
    Body body = {motion.pos, motion.vel, {uniform(key, 5, 1, 5), uniform(key, 6, -5, -1)}, uniform(key, 7, 32, 96), 0};
    return body;
}

RULE bool is_tagged(int64_t index, int32_t percent) { return scramble((uint32_t)index, 8) % 100 < (uint32_t)percent; }
RULE int64_t toggled_of(int64_t count) { return count / 10; }
RULE int64_t at_most(int64_t count, int64_t limit) { return count < limit ? count : limit; }

/* ---- The frame ---- */

RULE float advanced(float value, float rate) { return value + rate * DT; }
RULE float dragged(float speed) { return speed * 0.99f; }
RULE float wrapped(float place) { return place + (place < 0 ? SIDE : 0.0f) - (place >= SIDE ? SIDE : 0.0f); }
RULE float drained(float energy, float vx, float vy) { return energy - 0.001f * (vx * vx + vy * vy); }
RULE float aged(float age) { return age + DT; }

/* ---- Lists ---- */

#define LIST_PUSHES 8 /* onto each list in a round, and then as many pops */
#define LIST_PEAK 16  /* the length that lists reach before their memory is measured, */
#define LIST_LEFT 4   /* and their length when it is */

RULE int32_t element_at(int64_t index, int32_t step) { return (int32_t)index ^ step << 24; }
RULE uint32_t folded(uint32_t sum, uint32_t element) { return sum * 33 + element + (sum >> 31); }

/* ---- Trees. Node 0 is the root, and parents come before their children. ---- */

#define FAN_OUT 8

typedef struct Move {
    int64_t leaf, parent;
} Move;

RULE int64_t parent_at(int64_t index) { return (index - 1) / FAN_OUT; }
RULE Vec2 offset_at(int64_t index) { return motion_at(index).vel; }
RULE int64_t moves_of(int64_t count) { return count / 100; }

/* A random leaf goes under a random inner node, so its depth may change. */
RULE Move move_at(int64_t count, int64_t round, int64_t index) {
    uint64_t inner = (uint64_t)parent_at(count - 1) + 1;
    uint32_t key = scramble((uint32_t)index, (uint32_t)round + 9);
    Move move = {(int64_t)(inner + (scramble(key, 1) * ((uint64_t)count - inner) >> 32)),
                 (int64_t)(scramble(key, 2) * inner >> 32)};
    return move;
}

/* ---- Churn. Who dies and who is born depend on values alone, since each contestant has its own row order. ---- */

RULE uint32_t fate_of(float x, int64_t round) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return scramble(bits, (uint32_t)round + 9);
}
RULE bool is_doomed(float x, int64_t round) { return fate_of(x, round) < UINT32_MAX / 10; }
RULE Motion heir_of(float x, int64_t round) { return motion_at(fate_of(x, round)); }

/* Lists the doomed among `count` values that are `stride` floats apart, without a branch, and returns how many. */
RULE int64_t list_doomed(const float *x, int64_t stride, int64_t count, int64_t round, int32_t *rows) {
    int64_t found = 0;
    for (int64_t first = 0; first < count; first += CHUNK) {
        bool doomed[CHUNK];
        int64_t now = at_most(count - first, CHUNK);
        for (int64_t i = 0; i < now; i++) doomed[i] = is_doomed(x[(first + i) * stride], round);
        for (int64_t i = 0; i < now; i++) {
            rows[found] = (int32_t)(first + i);
            found += doomed[i];
        }
    }
    return found;
}

#endif
