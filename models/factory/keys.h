/* The factory's settings and limits. docs/tutorials/factory.md says what each means. */
#ifndef FACTORY_KEYS_H
#define FACTORY_KEYS_H

#include <tickwork/config.h>

#define MAX_GOODS 64
#define MAX_SYMBOLS 255
#define MAX_PARTS 4 /* inputs of a recipe, and outputs */
#define MAX_EDITS 10000
#define MAX_SIDE 4096 /* lines of a map, and columns */
#define MAX_BOXES 2000000

#define AN_AMOUNT TW_BETWEEN(1e-3, 1e5)
#define A_RATE TW_BETWEEN(0, 1e6)
#define A_GOOD TW_ONE_OF("goods.*")

/* What the systems read, and a reload can change. */
#define RULE_KEYS(K)                                                                                                   \
    TW_KEY_1(K, name, prototype, "prototypes.*")                                                                       \
    TW_KEY_1(K, double, yield, "prototypes.*.yield", A_RATE, TW_OR(1200))                                              \
    TW_KEY_1(K, double, speed, "prototypes.*.speed", TW_BETWEEN(1e-3, 1e3), TW_OR(1))                                  \
    TW_KEY_1(K, name, recipe, "recipes.*")                                                                             \
    TW_KEY_1(K, double, seconds, "recipes.*.seconds", TW_BETWEEN(1e-3, 1e6))                                           \
    TW_KEY_2(K, double, input_amount, "recipes.*.inputs.#.amount", AN_AMOUNT)                                          \
    TW_KEY_2(K, double, output_amount, "recipes.*.outputs.#.amount", AN_AMOUNT)
TW_CONFIG_KEYS(rules, RULE_KEYS)

/* What is built into the tables and the network. At set-up, both lists give a name the same number. */
#define PLAN_KEYS(K)                                                                                                   \
    TW_KEY(K, string, map, "map")                                                                                      \
    TW_KEY(K, double, log_seconds, "log_seconds", TW_BETWEEN(0, 1e6), TW_OR(1))                                        \
    TW_KEY_1(K, name, good, "goods.*")                                                                                 \
    TW_KEY(K, count, goods, "goods.*", TW_BETWEEN(1, MAX_GOODS))                                                       \
    TW_KEY_1(K, string, good_kind, "goods.*")                                                                          \
    TW_KEY_1(K, name, prototype, "prototypes.*")                                                                       \
    TW_KEY(K, count, prototypes, "prototypes.*")                                                                       \
    TW_KEY_1(K, string, kind, "prototypes.*.kind")                                                                     \
    TW_KEY_1(K, double, capacity, "prototypes.*.capacity", AN_AMOUNT, TW_OR(100))                                      \
    TW_KEY_1(K, double, rate, "prototypes.*.rate", A_RATE, TW_OR(1200))                                                \
    TW_KEY_1(K, name, recipe, "recipes.*")                                                                             \
    TW_KEY(K, count, recipes, "recipes.*")                                                                             \
    TW_KEY_1(K, count, inputs, "recipes.*.inputs.#", TW_BETWEEN(0, MAX_PARTS))                                         \
    TW_KEY_2(K, member, input, "recipes.*.inputs.#.good", A_GOOD)                                                      \
    TW_KEY_1(K, count, outputs, "recipes.*.outputs.#", TW_BETWEEN(0, MAX_PARTS))                                       \
    TW_KEY_2(K, member, output, "recipes.*.outputs.#.good", A_GOOD)                                                    \
    TW_KEY(K, count, symbols, "legend.#", TW_BETWEEN(1, MAX_SYMBOLS))                                                  \
    TW_KEY_1(K, string, symbol, "legend.#.symbol")                                                                     \
    TW_KEY_1(K, member, symbol_prototype, "legend.#.prototype", TW_ONE_OF("prototypes.*"))                             \
    TW_KEY_1(K, string, sides, "legend.#.sides", TW_OR_TEXT("nesw"))                                                   \
    TW_KEY_1(K, string, facing, "legend.#.facing", TW_OR_TEXT("east"))                                                 \
    TW_KEY_1(K, member, fluid, "legend.#.fluid", A_GOOD, TW_OR(0))                                                     \
    TW_KEY_1(K, member, symbol_recipe, "legend.#.recipe", TW_ONE_OF("recipes.*"), TW_OR(0))                            \
    TW_KEY_1(K, member, north, "legend.#.north", A_GOOD, TW_OR(0))                                                     \
    TW_KEY_1(K, member, east, "legend.#.east", A_GOOD, TW_OR(0))                                                       \
    TW_KEY_1(K, member, south, "legend.#.south", A_GOOD, TW_OR(0))                                                     \
    TW_KEY_1(K, member, west, "legend.#.west", A_GOOD, TW_OR(0))                                                       \
    TW_KEY(K, count, edits, "edits.#", TW_BETWEEN(0, MAX_EDITS))                                                       \
    TW_KEY_1(K, double, edit_at, "edits.#.at", TW_BETWEEN(0, 1e9))                                                     \
    TW_KEY_1(K, string, edit_action, "edits.#.action")                                                                 \
    TW_KEY_1(K, int, edit_line, "edits.#.line", TW_BETWEEN(1, MAX_SIDE))                                               \
    TW_KEY_1(K, int, edit_column, "edits.#.column", TW_BETWEEN(1, MAX_SIDE))
TW_CONFIG_KEYS(plan, PLAN_KEYS)

#endif
