/* The rules of an arena shooter. Nothing here knows of SDL, so a server or a test can run them too. */
#ifndef GAME_RULES_H
#define GAME_RULES_H

#include <tickwork/tickwork.h>

enum { ARENA_WIDTH = 960, ARENA_HEIGHT = 600, TICKS_A_SECOND = 60, REWIND_TICKS = 5 * TICKS_A_SECOND };
enum { SHIP_HEALTH = 100, ENEMY_HEALTH = 30, BULLET_DAMAGE = 10, BLAST_DAMAGE = 1, RAM_DAMAGE = 2 };
enum { BODY_RADIUS = 12, BLAST_RADIUS = 60, BLAST_TICKS = 20 };

typedef struct Point {
    float x, y;
} Point;

/* All that the player gives to a tick. */
typedef struct Input {
    Point move; /* each from -1 to 1 */
    Point aim;  /* a place in the arena */
    bool fire;
} Input;

typedef struct Game {
    tw_world *w;
    tw_layout input, score, pos, health;
    tw_table enemies;
    tw_entity ship;     /* older than any tick that is kept, so it needs no weak reference */
    tw_snapshot *start; /* for playing again */
} Game;

/* The caller frees `game->w`, whatever the status. */
tw_status game_open(Game *game, uint64_t seed);
tw_status game_step(Game *game, Input input);
/* Goes back one tick, unless that is further than is kept. */
tw_status game_rewind(Game *game);
int32_t game_score(Game *game);
/* 0 once the ship is destroyed. */
int32_t game_health(Game *game);
/* The enemy nearest to the ship, or null. */
tw_entity game_nearest_enemy(Game *game);

#endif
