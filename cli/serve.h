/* The inspector, for the command. In a build without it, starting one fails and says what is missing. */
#ifndef TICKWORK_CLI_SERVE_H
#define TICKWORK_CLI_SERVE_H

#include "fail.h"
#include "options.h"

#include <tickwork/inspector.h>

/* Refuses in the name of `what` if this build has no inspector. */
outcome tw_cli_need_inspector(const char *what);
/* Starts it, and prints its address on standard error. `file` is NULL for a live run. */
outcome tw_cli_serve(tw_world *w, tw_file *file, const char *path, const options *given, tw_inspector **out);
/* Waits until the next tick is due. False if it is not yet. */
bool tw_cli_tick_is_due(tw_inspector *in);
/* For a run that has no tick to offer, and for one that has a new world. NULL is fine. */
void tw_cli_serve_idly(tw_inspector *in);
void tw_cli_serve_instead(tw_inspector *in, tw_world *w);
/* Serves the world as it is, until an interrupt. */
void tw_cli_stay_up(tw_inspector *in);
/* NULL is fine. */
void tw_cli_stop_serving(tw_inspector *in);

#endif
