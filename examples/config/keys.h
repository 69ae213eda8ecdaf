/* All that C reads of the game's design. */
#ifndef GAME_KEYS_H
#define GAME_KEYS_H

#include <tickwork/config.h>

#define GAME_KEYS(K)                                                                                                   \
    TW_KEY(K, string, title, "title")                                                                                  \
    TW_KEY(K, int, lives, "player.lives", TW_BETWEEN(1, 9), TW_OR(3))                                                  \
    TW_KEY_1(K, float, max_speed, "prototypes.#.max_speed")
TW_CONFIG_KEYS(game, GAME_KEYS)

#endif
