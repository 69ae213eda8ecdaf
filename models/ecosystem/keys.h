/* The ecosystem's settings. docs/tools/scenarios.md says what each means. */
#ifndef ECOSYSTEM_KEYS_H
#define ECOSYSTEM_KEYS_H

#include <tickwork/config.h>
#include <tickwork/regions.h>

#include <math.h>

#define MOST 1e9   /* of any length, speed or energy */
#define LEAST 1e-6 /* of those that cannot be zero */

/* What the systems read, and a reload can change. */
#define RULE_KEYS(K)                                                                                                   \
    TW_KEY(K, float, speed, "creature.speed", TW_BETWEEN(0, MOST))                                                     \
    TW_KEY(K, float, turn, "creature.turn", TW_BETWEEN(0, MOST))                                                       \
    TW_KEY(K, float, burn, "creature.burn", TW_BETWEEN(0, MOST))                                                       \
    TW_KEY(K, float, reach, "creature.reach", TW_BETWEEN(0, MOST))                                                     \
    TW_KEY(K, float, split_at, "creature.split_at", TW_BETWEEN(LEAST, MOST))                                           \
    TW_KEY(K, float, hungry_below, "creature.hungry_below", TW_BETWEEN(0, MOST))                                       \
    TW_KEY(K, float, food_value, "food.value", TW_BETWEEN(0, MOST))
TW_CONFIG_KEYS(rules, RULE_KEYS)

/* What shapes the world and its first rows. */
#define START_KEYS(K)                                                                                                  \
    TW_KEY(K, float, width, "world.width", TW_BETWEEN(LEAST, MOST))                                                    \
    TW_KEY(K, float, height, "world.height", TW_BETWEEN(LEAST, MOST))                                                  \
    TW_KEY(K, int, regions_x, "regions.x", TW_BETWEEN(1, TW_MAX_REGIONS), TW_OR(1))                                    \
    TW_KEY(K, int, regions_y, "regions.y", TW_BETWEEN(1, TW_MAX_REGIONS), TW_OR(1))                                    \
    TW_KEY(K, int, creatures, "creature.count", TW_BETWEEN(0, TW_MAX_ROWS))                                            \
    TW_KEY(K, int, food, "food.count", TW_BETWEEN(0, TW_MAX_ROWS))                                                     \
    TW_KEY(K, count, spawners, "spawners.#", TW_BETWEEN(0, 100000))                                                    \
    TW_KEY_1(K, float, spawner_x, "spawners.#.x", TW_BETWEEN(-MOST, MOST))                                             \
    TW_KEY_1(K, float, spawner_y, "spawners.#.y", TW_BETWEEN(-MOST, MOST))                                             \
    TW_KEY_1(K, float, spawner_width, "spawners.#.width", TW_BETWEEN(0, MOST))                                         \
    TW_KEY_1(K, float, spawner_height, "spawners.#.height", TW_BETWEEN(0, MOST))                                       \
    TW_KEY_1(K, double, spawner_rate, "spawners.#.rate", TW_BETWEEN(0, INFINITY))
TW_CONFIG_KEYS(start, START_KEYS)

#endif
