/* Ctrl-C and SIGTERM during a run. */
#ifndef TICKWORK_CLI_INTERRUPT_H
#define TICKWORK_CLI_INTERRUPT_H

#include <scenario.h>

/* From now on a signal only asks the run to stop; a second gives up. */
void tw_cli_catch_interrupts(void);
bool tw_cli_interrupted(void);

/* Names what this thread is stepping, or NULL. If it is in Lua or Python, a second request to stop fails its tick. */
void tw_cli_watch_script(const simulation *sim);

#endif
