/* The colony: two factions that haul, build and fight on a map of tiles. See docs/tutorials/mods.md. */
#ifndef COLONY_H
#define COLONY_H

#include <tickwork/model.h>

TW_BEGIN_C

const tw_model *tw_colony_model(void);

TW_END_C
#endif
