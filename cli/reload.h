/* What --watch adds to a run: real time, and a new simulation whenever a file of the old one changes. */
#ifndef TICKWORK_CLI_RELOAD_H
#define TICKWORK_CLI_RELOAD_H

#include "options.h"
#include "series.h"
#include "watch.h"

#include <tickwork/inspector.h>

typedef struct reloader {
    const options *given;
    simulation *sim;         /* the run's, which a reload replaces, */
    history **plot;          /* with this unless it points at NULL */
    tw_inspector *inspector; /* or NULL */
    watchlist files;
    int64_t due_ns;     /* of the next tick, without an inspector */
    bool awaits_repair; /* a tick has failed, and has been undone */
    bool has_advised;
} reloader;

/* Has the set-up that is about to be made from `wanted` tell of its files. */
void tw_cli_watch_set_up(reloader *r, request *wanted);
/* After the first set-up. */
outcome tw_cli_start_reloading(reloader *r);
/* Waits until the next tick is due, but not for long, and reloads if a file has changed. False if it is not yet due. */
bool tw_cli_reload_until_due(reloader *r);
/* Reports that this tick has failed, and goes back to its start to wait for an edit. False if that cannot be done. */
bool tw_cli_await_repair(reloader *r, int64_t tick);

#endif
