/* What the colony's files share. scenarios/colony.lua says what each setting means. */
#ifndef COLONY_RULES_H
#define COLONY_RULES_H

#include <tickwork/tickwork.h>

#define WALL 1000     /* the cost of a tile that nobody can enter; open ground costs 1 */
#define THINK_EVERY 4 /* ticks between decisions */
#define MOST 1000000  /* of any count, speed or time */

/* What the systems read, and a reload can change. */
#define RULE_KEYS(K)                                                                                                   \
    TW_KEY(K, int, colonists, "colonists.count", TW_BETWEEN(0, MOST))                                                  \
    TW_KEY(K, float, speed, "colonists.speed", TW_BETWEEN(0, MOST))                                                    \
    TW_KEY(K, float, sight, "colonists.sight", TW_BETWEEN(0, 100))                                                     \
    TW_KEY(K, float, reach, "colonists.reach", TW_BETWEEN(0, 100))                                                     \
    TW_KEY(K, float, damage, "colonists.damage", TW_BETWEEN(0, MOST))                                                  \
    TW_KEY(K, float, stacks_each, "stacks_each", TW_BETWEEN(0, 100))                                                   \
    TW_KEY(K, float, sites_each, "sites_each", TW_BETWEEN(0, 100))                                                     \
    TW_KEY(K, float, lifetime, "lifetime", TW_BETWEEN(1, MOST))                                                        \
    TW_KEY_1(K, name, item, "items.*")                                                                                 \
    TW_KEY_1(K, float, item_share, "items.*.share", TW_BETWEEN(0, MOST))                                               \
    TW_KEY_1(K, name, plan, "plans.*")                                                                                 \
    TW_KEY_1(K, float, plan_share, "plans.*.share", TW_BETWEEN(0, MOST))                                               \
    TW_KEY_1(K, float, work, "plans.*.work", TW_BETWEEN(0, MOST))                                                      \
    TW_KEY_1(K, int, cost, "plans.*.cost", TW_BETWEEN(0, WALL))                                                        \
    TW_KEY_1(K, count, needs, "plans.*.needs.#", TW_BETWEEN(0, 100))                                                   \
    TW_KEY_2(K, member, need, "plans.*.needs.#", TW_ONE_OF("items.*"))                                                 \
    TW_KEY(K, count, items, "items.*")                                                                                 \
    TW_KEY(K, count, plans, "plans.*")
TW_CONFIG_KEYS(rules, RULE_KEYS)

/* As in the fields side.faction and job.task. */
enum { RED, BLUE };
enum { IDLE, FETCH, DELIVER, BUILD };

/* The middle of a tile is at whole coordinates. */
TW_INLINE tw_cell tile_at(const tw_lattice *map, float x, float y) {
    return tw_lattice_cell(map, tw_f64_to_i64(x + 0.5), tw_f64_to_i64(y + 0.5), 0);
}

/* Each defines the systems of its phases. */
void tw_colony_define_upkeep(tw_world *w);
void tw_colony_define_jobs(tw_world *w);
void tw_colony_define_bodies(tw_world *w);

#endif
