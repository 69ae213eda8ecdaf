/* Notices when files change, by asking the file system about each. */
#ifndef TICKWORK_CLI_WATCH_H
#define TICKWORK_CLI_WATCH_H

#include <tickwork/base.h>

/* All zero is empty. */
typedef struct watchlist {
    struct watched_file *files;
    size_t count;
    int64_t looked_ns, settled_ns; /* of tw_now_ns: the last look, and when what has changed counts as whole */
    int64_t round_began_ns;        /* of the time of day */
    const char *changed;           /* the path of a file that has changed in this round, or NULL */
} watchlist;

/* Call it before the files are read: changes count from now on, and those that are still wanted are added again. */
void tw_cli_begin_round(watchlist *w);
/* Watches a file, which need not exist, and may have been read already. `context` is the watch. */
void tw_cli_watch_file(void *context, const char *path);
/* Stops watching those that were not added in this round. */
void tw_cli_drop_unwanted(watchlist *w);
/* Whether a file has changed in this round, as of now. */
bool tw_cli_has_changed(watchlist *w);
/* The same, once the writing seems to be over. It is cheap enough for every tick, and waits a few ms at most. */
bool tw_cli_has_settled(watchlist *w);
void tw_cli_free_watch(watchlist *w);

void tw_cli_sleep(int64_t ns);

#endif
