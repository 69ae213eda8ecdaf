/* A model that uses every kind of table, system and access at once, with sums of floats whose order matters. Its
 * population stays near where it starts. */
#ifndef TESTS_COLONY_H
#define TESTS_COLONY_H

#include <tickwork/tickwork.h>

/* Defines the model and spawns `ants` ants. Returns the first failure, and asserts nothing. */
tw_status colony_set_up(tw_world *w, int64_t ants);

/* The hash after so many ticks of so many ants, for every compiler and platform. Changing it means raising
 * TW_NUMERICS_VERSION. */
enum { GOLDEN_ANTS = 60, GOLDEN_COLONY_TICKS = 40 };
#define COLONY_HASH 0x8938A7B539A23E5Bu

#endif
