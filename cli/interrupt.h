/* Ctrl-C and SIGTERM during a run. */
#ifndef TICKWORK_CLI_INTERRUPT_H
#define TICKWORK_CLI_INTERRUPT_H

#include <tickwork/lua_model.h>

/* From now on a signal only asks the run to stop. */
void tw_cli_catch_interrupts(void);
bool tw_cli_interrupted(void);

/* Names the Lua model that this thread is stepping, or NULL. A tick of it that outlasts a request to stop is failed. */
void tw_cli_watch_script(tw_lua_model *model);
/* Tells how long a tick took, so that a slow model is not taken for a stuck one. */
void tw_cli_note_tick(int64_t ns);

#endif
