/* Stepping a world whose Lua model or compiled rules may hold a loop that does not end. */
#ifndef TICKWORK_PY_SCRIPT_H
#define TICKWORK_PY_SCRIPT_H

#include "serving.h"

#include <tickwork/lua_model.h>
#include <tickwork/world.h>

/* Runs at least one tick and at most `ticks`, and stops early after a few hundredths of a second. On Python's main
 * thread, Ctrl-C also stops it at the end of a tick, and a second one interrupts the rules, and the NULL-ended
 * `models` if there are any. With a `page`, each tick waits until that lets it run, so there may be none. */
tw_status tw_py_step(tw_world *w, int64_t ticks, tw_lua_model *const *models, struct tw_inspector *page,
                     bool on_main_thread);
/* False once the first Ctrl-C has come in such a step. */
bool tw_py_may_wait(const tw_world *w);
/* Whether the world is being stepped in that way, and the second Ctrl-C has come. */
bool tw_py_is_interrupted(const tw_world *w);
/* Makes that true of every world from now on: for the command, which has handlers of its own. Any of them may call it.
 */
void tw_py_interrupt_rules(void);

#endif
