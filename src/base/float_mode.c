/* The engine's floating-point mode, for code that is built on the public API. */
#include "base/platform.h"

#include <tickwork/maths.h>

uint64_t tw_float_mode_enter(void) { return float_mode_enter(); }
void tw_float_mode_leave(uint64_t mode) { float_mode_leave(mode); }
