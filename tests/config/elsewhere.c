/* A second user of the keys, whose __COUNTER__ does not start at 0. */
enum { FIRST = __COUNTER__, SECOND = __COUNTER__, THIRD = __COUNTER__ };

#include "game.h"

_Static_assert((int)game_counted > (int)THIRD && game_lives_id == 0,
               "ids are constants, and count from the list's start");

int label_id_elsewhere(void) { return game_label_id; }
const char *label_elsewhere(const tw_config *c, int64_t prototype) { return game_label(c, prototype); }
