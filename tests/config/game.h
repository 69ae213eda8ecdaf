/* The keys of the tests that read Lua. */
#ifndef TESTS_GAME_H
#define TESTS_GAME_H

#include <tickwork/config.h>

#define GAME_KEYS(K)                                                                                                   \
    TW_KEY(K, int, lives, "player.lives")                                                                              \
    TW_KEY(K, float, gravity, "world.physics.gravity")                                                                 \
    TW_KEY(K, bool, hard, "hard")                                                                                      \
    TW_KEY(K, string, title, "title")                                                                                  \
    TW_KEY(K, double, rate, "world.rate")                                                                              \
    TW_KEY(K, int, level, "player.level", TW_BETWEEN(1, 9), TW_OR(3))                                                  \
    TW_KEY(K, count, prototypes, "prototypes.#")                                                                       \
    TW_KEY_1(K, float, max_speed, "prototypes.#.max_speed")                                                            \
    TW_KEY_1(K, string, label, "prototypes.#.label")                                                                   \
    TW_KEY_1(K, count, costs, "prototypes.#.costs.#")                                                                  \
    TW_KEY_2(K, int, cost, "prototypes.#.costs.#")
TW_CONFIG_KEYS(game, GAME_KEYS)

/* From a file that used __COUNTER__ before it included this. */
int label_id_elsewhere(void);
const char *label_elsewhere(const tw_config *c, int64_t prototype);

#endif
