/* Stepping a world whose model is in Lua, and so may hold a loop that does not end. */
#ifndef TICKWORK_PY_SCRIPT_H
#define TICKWORK_PY_SCRIPT_H

#include <tickwork/lua_model.h>
#include <tickwork/world.h>

/* tw_step, during which a second Ctrl-C interrupts the model. Only Python's main thread may call it. */
tw_status tw_py_step_script(tw_world *w, int64_t ticks, tw_lua_model *model);

#endif
