/* The ecosystem's rules as a plain C program: arrays of structs, a grid rebuilt in each tick, and no handles or logs.
 * It draws its own random numbers, so only its population can be compared with Tickwork's. */
#include "harness.h"

#include <math.h>
#include <stdlib.h>

#define TICK (1.0f / 30)
#define SPEED 8.0f
#define BURN 10.0f
#define REACH 0.5f
#define SPLIT_AT 10.0f
#define FOOD 5.0f
#define TURN 0.3f
#define CELL 2.0f
#define SORT_EVERY 8 /* ticks */
#define ROOM 8       /* times the first population */

typedef struct Creature {
    float x, y, vx, vy, energy;
} Creature;

typedef struct Meadow {
    int creature_count, food_count, cells;
    Creature *creatures, *next_creatures;
    Vec2 *food, *food_by_cell;
    int *start;       /* of each cell's rows, in the array that was last sorted */
    int *claim;       /* for each of food_by_cell: the nearest creature that wants it, or -1 */
    float *claim_gap; /* and the square of its distance */
} Meadow;

static uint64_t random_state = 1;
static float side, per_cell;
static int cols;

static float unit(void) {
    uint64_t z = random_state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (float)((z ^ z >> 31) >> 40) / 16777216.0f;
}

static float wrap(float v) { return v < 0 ? v + side : v >= side ? v - side : v; }

static float gap(float d) {
    d = fabsf(d);
    return d > side / 2 ? side - d : d;
}

static int axis(float v) {
    int c = (int)(v * per_cell);
    return c < cols ? c : cols - 1;
}

static int cell(float x, float y) { return axis(y) * cols + axis(x); }

static Creature hatch(float x, float y, float energy) {
    float a = unit() * 6.2831853f;
    return (Creature){x, y, SPEED * cosf(a), SPEED * sinf(a), energy};
}

static Vec2 anywhere(void) {
    float x = unit() * side;
    return (Vec2){x, unit() * side};
}

RULE void *room_for(int count, size_t size) {
    void *block = malloc((size_t)count * size);
    require(block != NULL, "out of memory; try fewer entities");
    return block;
}

RULE Meadow new_meadow(int count) {
    side = sqrtf(4.0f * (float)count);
    cols = (int)(side / CELL);
    per_cell = (float)cols / side;
    Meadow m = {.creature_count = count,
                .food_count = count,
                .cells = cols * cols,
                .creatures = room_for(count * ROOM, sizeof(Creature)),
                .next_creatures = room_for(count * ROOM, sizeof(Creature)),
                .food = room_for(count * ROOM, sizeof(Vec2)),
                .food_by_cell = room_for(count * ROOM, sizeof(Vec2)),
                .start = room_for(cols * cols + 2, sizeof(int)),
                .claim = room_for(count * ROOM, sizeof(int)),
                .claim_gap = room_for(count * ROOM, sizeof(float))};
    for (int i = 0; i < count; i++) {
        float energy = 1 + 8 * unit(), y = unit() * side, x = unit() * side;
        m.creatures[i] = hatch(x, y, energy);
    }
    for (int i = 0; i < count; i++) m.food[i] = anywhere();
    return m;
}

RULE void swap_creatures(Meadow *m) {
    Creature *old = m->creatures;
    m->creatures = m->next_creatures;
    m->next_creatures = old;
}

RULE void sort_creatures(Meadow *m) {
    const Creature *c = m->creatures;
    int *start = m->start;
    memset(start, 0, (size_t)(m->cells + 2) * sizeof *start);
    for (int i = 0; i < m->creature_count; i++) start[cell(c[i].x, c[i].y) + 1]++;
    for (int i = 0; i < m->cells; i++) start[i + 1] += start[i];
    for (int i = 0; i < m->creature_count; i++) m->next_creatures[start[cell(c[i].x, c[i].y)]++] = c[i];
    swap_creatures(m);
}

RULE void wander(const Meadow *m) {
    Creature *c = m->creatures;
    for (int i = 0; i < m->creature_count; i++) {
        float a = (unit() * 2 - 1) * TURN, a2 = a * a;
        float co = 1 - a2 / 2 + a2 * a2 / 24, si = a * (1 - a2 / 6 + a2 * a2 / 120);
        float vx = co * c[i].vx - si * c[i].vy, vy = si * c[i].vx + co * c[i].vy;
        c[i] = (Creature){wrap(c[i].x + vx * TICK), wrap(c[i].y + vy * TICK), vx, vy, c[i].energy - BURN * TICK};
    }
}

RULE void sort_food(const Meadow *m) {
    const Vec2 *f = m->food;
    int *start = m->start;
    memset(start, 0, (size_t)(m->cells + 2) * sizeof *start);
    for (int i = 0; i < m->food_count; i++) start[cell(f[i].x, f[i].y) + 2]++;
    for (int i = 0; i < m->cells; i++) start[i + 2] += start[i + 1];
    for (int i = 0; i < m->food_count; i++) m->food_by_cell[start[cell(f[i].x, f[i].y) + 1]++] = f[i];
}

RULE void claim_food(const Meadow *m) {
    const Creature *c = m->creatures;
    const Vec2 *f = m->food_by_cell;
    memset(m->claim, -1, (size_t)m->food_count * sizeof *m->claim);
    for (int i = 0; i < m->creature_count; i++) {
        int x0 = axis(wrap(c[i].x - REACH)), x1 = axis(wrap(c[i].x + REACH));
        int y0 = axis(wrap(c[i].y - REACH)), y1 = axis(wrap(c[i].y + REACH)), best = -1;
        float best_gap = REACH * REACH;
        for (int y = y0;; y = y1) {
            for (int x = x0;; x = x1) {
                for (int k = m->start[y * cols + x]; k < m->start[y * cols + x + 1]; k++) {
                    float dx = gap(f[k].x - c[i].x), dy = gap(f[k].y - c[i].y), d = dx * dx + dy * dy;
                    if (d <= best_gap) best_gap = d, best = k;
                }
                if (x == x1) break;
            }
            if (y == y1) break;
        }
        if (best >= 0 && (m->claim[best] < 0 || best_gap < m->claim_gap[best]))
            m->claim[best] = i, m->claim_gap[best] = best_gap;
    }
}

RULE void eat(Meadow *m) {
    int left = 0;
    for (int k = 0; k < m->food_count; k++) {
        if (m->claim[k] < 0) m->food[left++] = m->food_by_cell[k];
        else m->creatures[m->claim[k]].energy += FOOD;
    }
    m->food_count = left;
}

RULE void split_or_starve(Meadow *m) {
    const Creature *c = m->creatures;
    int next = 0;
    for (int i = 0; i < m->creature_count; i++) {
        if (c[i].energy >= SPLIT_AT) {
            m->next_creatures[next++] = hatch(c[i].x, c[i].y, c[i].energy / 2);
            m->next_creatures[next++] = hatch(c[i].x, c[i].y, c[i].energy / 2);
        } else if (c[i].energy > 0) {
            m->next_creatures[next++] = c[i];
        }
    }
    swap_creatures(m);
    m->creature_count = next;
}

static void run_ecosystem(Job *job) {
    require(job->count <= INT32_MAX / ROOM, "this program counts in 32 bits; try fewer entities");
    Meadow m = new_meadow((int)job->count);
    int64_t half = job->rounds / 2;
    double owed = 0, creatures = 0, food = 0;
    while (next_round(job)) {
        owed += 2.0 * (double)job->count * TICK;
        int due = (int)owed;
        owed -= due;
        for (int i = 0; i < due; i++) m.food[m.food_count++] = anywhere();
        if (job->round % SORT_EVERY == 0) sort_creatures(&m);
        wander(&m);
        sort_food(&m);
        claim_food(&m);
        eat(&m);
        split_or_starve(&m);
        if (job->round >= half) creatures += m.creature_count, food += m.food_count;
    }
    report(job, "creatures", creatures / (double)(job->rounds - half));
    report(job, "food", food / (double)(job->rounds - half));
    free(m.creatures), free(m.next_creatures), free(m.food), free(m.food_by_cell);
    free(m.start), free(m.claim), free(m.claim_gap);
}

int main(int argc, char **argv) {
    static const Entry entries[] = {{"ecosystem", run_ecosystem}, {"ecosystem-split", run_ecosystem}, {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
