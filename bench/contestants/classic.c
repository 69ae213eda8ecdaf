/* The three models of the ABM framework comparison in plain C: one agent at a time, in a new random order each step,
 * with no handles and no checks. python_classic.py has the same sizes and statistics. */
#include "harness.h"

#include <math.h>
#include <stdlib.h>

#define MOST_AGENTS 10000000
#define ROOM 20        /* for animals of a kind, for each cell */
#define MOST_BIRDS 400 /* so few are fastest with no index, and more would need one */
#define DEAD (-1.0)    /* the energy of an animal that is dead, and not yet removed */

static uint64_t state;

RULE uint64_t next(void) {
    uint64_t z = state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return z ^ z >> 31;
}
RULE int below(int bound) { return (int)((next() >> 32) * (uint64_t)bound >> 32); }
RULE double unit(void) { return (double)(next() >> 11) * 0x1p-53; }

static void shuffle(int *order, int count) {
    for (int i = 0; i < count; i++) {
        int other = below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void *must(void *block) {
    require(block != NULL, "out of memory; try fewer agents");
    return block;
}

static bool next_seed(Job *job) {
    require(job->count >= 10 && job->count <= MOST_AGENTS, "this program takes from 10 to 10 million agents");
    state = (uint64_t)(job->round + 1) << 32;
    return next_round(job);
}

static int side_for(const Job *job, int usual_agents, int usual_side) {
    return (int)lround(usual_side * sqrt((double)job->count / usual_agents));
}

/* ---- Schelling ---- */

/* Of the pairs of agents that live side by side in a row, the share that are of one group. */
static double share_alike(const uint8_t *town, int houses) {
    int pairs = 0, alike = 0;
    for (int at = 1; at < houses; at++) {
        pairs += town[at] && town[at - 1];
        alike += town[at] && town[at] == town[at - 1];
    }
    return (double)alike / pairs;
}

/* The town has an empty border as wide as the radius, so that counting needs no test for the edge. */
RULE void schelling(Job *job, int side, int radius, int wanted) {
    const int agents = (int)job->count, houses = side * side, wide = side + 2 * radius;
    double statistic = 0;
    while (next_seed(job)) {
        uint8_t *town = must(calloc((size_t)wide, (size_t)wide));
        int *house = must(calloc((size_t)houses, sizeof *house)), *order = must(calloc((size_t)agents, sizeof *order));
        shuffle(house, houses); /* agent i lives in house[i], and the rest are empty */
        for (int i = 0; i < houses; i++) house[i] = (house[i] / side + radius) * wide + house[i] % side + radius;
        for (int i = 0; i < agents; i++) town[house[i]] = (uint8_t)(1 + (i & 1));
        for (int step = 0; step < 20; step++) {
            shuffle(order, agents);
            for (int turn = 0; turn < agents; turn++) {
                int i = order[turn], at = house[i], group = 1 + (i & 1), alike = -1;
                for (int dy = -radius; dy <= radius; dy++)
                    for (int dx = -radius; dx <= radius; dx++) alike += town[at + dy * wide + dx] == group;
                if (alike >= wanted) continue;
                int empty = agents + below(houses - agents);
                town[at] = 0, town[house[empty]] = (uint8_t)group;
                house[i] = house[empty], house[empty] = at;
            }
        }
        stop_clock(job);
        statistic += share_alike(town, wide * wide);
        free(town), free(house), free(order);
    }
    report(job, "alike", statistic / (double)job->rounds);
}

/* ---- Wolves and sheep ---- */

typedef struct Animal {
    int x, y;
    int next; /* sheep in its cell, or -1 */
    double energy;
} Animal;

RULE Animal stray(int side, int most_energy) {
    int x = below(side), y = below(side);
    return (Animal){x, y, -1, 1 + below(most_energy)};
}

RULE void walk(Animal *animal, int side) {
    static const int dx[] = {-1, -1, -1, 0, 0, 1, 1, 1}, dy[] = {-1, 0, 1, -1, 1, -1, 0, 1};
    int way;
    do way = below(8);
    while ((unsigned)(animal->x + dx[way]) >= (unsigned)side || (unsigned)(animal->y + dy[way]) >= (unsigned)side);
    animal->x += dx[way], animal->y += dy[way], animal->energy -= 1;
}

/* Returns how many are left. */
static int remove_dead(Animal *animals, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        animals[kept] = animals[i];
        kept += animals[i].energy >= 0;
    }
    return kept;
}

RULE void wolf_sheep(Job *job, int side, int first_wolves, int regrowth, double lambs, double cubs) {
    const size_t cells = (size_t)side * (size_t)side, room = ROOM * cells;
    double statistic = 0;
    while (next_seed(job)) {
        int sheep_count = (int)job->count - first_wolves, wolf_count = first_wolves;
        Animal *sheep = must(malloc(room * sizeof *sheep)), *wolves = must(malloc(room * sizeof *wolves));
        int *grown_at = must(malloc(cells * sizeof *grown_at)), *first = must(malloc(cells * sizeof *first));
        int *order = must(malloc(room * sizeof *order));
        for (size_t cell = 0; cell < cells; cell++) grown_at[cell] = below(2) ? 0 : 1 + below(regrowth);
        for (int i = 0; i < sheep_count; i++) sheep[i] = stray(side, 10);
        for (int i = 0; i < wolf_count; i++) wolves[i] = stray(side, 26);
        for (int step = 0; step < 100; step++) {
            require((size_t)sheep_count + (size_t)wolf_count <= room / 2, "the animals have no room to breed");
            shuffle(order, sheep_count);
            for (int turn = 0, turns = sheep_count; turn < turns; turn++) {
                Animal *ewe = &sheep[order[turn]];
                walk(ewe, side);
                int *grass = &grown_at[ewe->y * side + ewe->x];
                if (*grass <= step) *grass = step + regrowth, ewe->energy += 5;
                if (ewe->energy < 1) ewe->energy = DEAD;
                else if (unit() < lambs) ewe->energy /= 2, sheep[sheep_count++] = *ewe;
            }
            sheep_count = remove_dead(sheep, sheep_count);
            memset(first, 0xFF, cells * sizeof *first);
            for (int i = 0; i < sheep_count; i++) {
                int *head = &first[sheep[i].y * side + sheep[i].x];
                sheep[i].next = *head, *head = i;
            }
            shuffle(order, wolf_count);
            for (int turn = 0, turns = wolf_count; turn < turns; turn++) {
                Animal *wolf = &wolves[order[turn]];
                walk(wolf, side);
                int *prey = &first[wolf->y * side + wolf->x];
                if (*prey >= 0) sheep[*prey].energy = DEAD, *prey = sheep[*prey].next, wolf->energy += 13;
                if (wolf->energy >= 0 && unit() < cubs) wolf->energy /= 2, wolves[wolf_count++] = *wolf;
            }
            sheep_count = remove_dead(sheep, sheep_count), wolf_count = remove_dead(wolves, wolf_count);
        }
        stop_clock(job);
        statistic += sheep_count + wolf_count;
        free(sheep), free(wolves), free(grown_at), free(first), free(order);
    }
    report(job, "animals", statistic / (double)job->rounds);
}

/* ---- Flocking ---- */

static struct {
    double x[MOST_BIRDS], y[MOST_BIRDS], vx[MOST_BIRDS], vy[MOST_BIRDS];
    double distance2[MOST_BIRDS]; /* from the bird that last looked, */
    int seen[MOST_BIRDS + 1];     /* and those that it saw */
} sky;

RULE double short_way(double way, double side) {
    return way > side / 2 ? way - side : way < -side / 2 ? way + side : way;
}

/* Returns how many it sees. */
RULE int look(int bird, int birds, double side, double sight) {
    const double x = sky.x[bird], y = sky.y[bird];
    for (int other = 0; other < birds; other++) {
        double dx = fabs(sky.x[other] - x), dy = fabs(sky.y[other] - y);
        dx = dx < side - dx ? dx : side - dx, dy = dy < side - dy ? dy : side - dy;
        sky.distance2[other] = dx * dx + dy * dy;
    }
    sky.distance2[bird] = INFINITY;
    int count = 0;
    for (int other = 0; other < birds; other++) {
        sky.seen[count] = other;
        count += sky.distance2[other] <= sight * sight;
    }
    return count;
}

RULE void fly(int bird, int seen, double side) {
    double x = 0, y = 0;
    for (int i = 0; i < seen; i++) {
        int other = sky.seen[i];
        double pull = sky.distance2[other] < 1 ? 0.03 - 0.015 : 0.03;
        x += short_way(sky.x[other] - sky.x[bird], side) * pull + sky.vx[other] * 0.05;
        y += short_way(sky.y[other] - sky.y[bird], side) * pull + sky.vy[other] * 0.05;
    }
    x = sky.vx[bird] + x / (seen ? seen : 1), y = sky.vy[bird] + y / (seen ? seen : 1);
    double length = sqrt(x * x + y * y);
    sky.vx[bird] = x / length, sky.vy[bird] = y / length;
    x = sky.x[bird] + sky.vx[bird], y = sky.y[bird] + sky.vy[bird];
    sky.x[bird] = x - floor(x / side) * side, sky.y[bird] = y - floor(y / side) * side;
}

RULE void flocking(Job *job, double side, double sight) {
    require(job->count <= MOST_BIRDS, "these birds have no index; try at most 400");
    const int birds = (int)job->count;
    int order[MOST_BIRDS] = {0};
    double neighbours = 0, aligned = 0;
    while (next_seed(job)) {
        for (int i = 0; i < birds; i++)
            sky.x[i] = unit() * side, sky.y[i] = unit() * side, sky.vx[i] = 2 * unit() - 1, sky.vy[i] = 2 * unit() - 1;
        for (int step = 0; step < 100; step++) {
            shuffle(order, birds);
            for (int turn = 0; turn < birds; turn++) fly(order[turn], look(order[turn], birds, side, sight), side);
        }
        stop_clock(job);
        int seen = 0, alike = 0;
        for (int bird = 0; bird < birds; bird++)
            for (int i = 0, count = look(bird, birds, side, sight); i < count; i++, seen++)
                alike += sky.vx[bird] * sky.vx[sky.seen[i]] + sky.vy[bird] * sky.vy[sky.seen[i]] > 0;
        neighbours += (double)seen / birds, aligned += (double)alike / (seen ? seen : 1);
    }
    report(job, "neighbours", neighbours / (double)job->rounds);
    report(job, "aligned", aligned / (double)job->rounds);
}

static void run_wolf_sheep_small(Job *job) {
    wolf_sheep(job, side_for(job, 100, 25), (int)(job->count * 2 / 5), 20, 0.2, 0.1);
}
static void run_wolf_sheep_large(Job *job) {
    wolf_sheep(job, side_for(job, 1500, 100), (int)(job->count / 3), 10, 0.4, 0.2);
}
static void run_flocking_small(Job *job) { flocking(job, side_for(job, 200, 100), 5); }
static void run_flocking_large(Job *job) { flocking(job, side_for(job, 400, 150), 15); }
static void run_schelling_small(Job *job) { schelling(job, side_for(job, 1000, 40), 1, 3); }
static void run_schelling_large(Job *job) { schelling(job, side_for(job, 8000, 100), 2, 8); }

int main(int argc, char **argv) {
    static const Entry entries[] = {{"abm-wolf-sheep-small", run_wolf_sheep_small},
                                    {"abm-wolf-sheep-large", run_wolf_sheep_large},
                                    {"abm-flocking-small", run_flocking_small},
                                    {"abm-flocking-large", run_flocking_large},
                                    {"abm-schelling-small", run_schelling_small},
                                    {"abm-schelling-large", run_schelling_large},
                                    {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
