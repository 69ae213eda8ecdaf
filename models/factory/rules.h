/* What the factory's systems are given, and what its set-up shares with them. Amounts are in TW_PIPE_UNITs. */
#ifndef FACTORY_RULES_H
#define FACTORY_RULES_H

#include "keys.h"

#include <tickwork/pipes.h>
#include <tickwork/tickwork.h>

#include <math.h>

enum { NORTH, EAST, SOUTH, WEST, SIDES };
/* How fluid may cross a side of a box. */
enum { IN = 1, OUT = 2, BOTH_WAYS = IN | OUT };
/* A machine has a slot for each input of its recipe, and from MAX_PARTS on, for each output. */
enum { SLOTS = 2 * MAX_PARTS };

/* What is fixed at set-up. */
typedef struct Site {
    double hz;
    int64_t log_every; /* ticks */
    int32_t goods;
    struct {
        tw_symbol name;
        char rate_field[TW_MAX_NAME + sizeof "rate."];
    } good[MAX_GOODS];
} Site;

static inline int opposite(int side) { return (side + 2) % SIDES; }
static inline int32_t fixed_point(double amount) { return (int32_t)llround(fmin(amount * TW_PIPE_UNIT, INT32_MAX)); }

/* Links a box to its neighbour. `way` is as the box sees it, and a rate above 0 is that of a pump. */
tw_status tw_factory_link(tw_pipes *pipes, tw_entity box, tw_entity neighbour, int way, int32_t rate,
                          int32_t neighbour_rate);

void tw_factory_define_systems(tw_world *w, Site *site);

#endif
