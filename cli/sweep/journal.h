/* The finished runs of a sweep, in a file beside its CSV. Whoever has it open holds its lock. */
#ifndef TICKWORK_CLI_SWEEP_JOURNAL_H
#define TICKWORK_CLI_SWEEP_JOURNAL_H

#include "grid.h"
#include "record.h"

#define JOURNAL_ENDING ".journal"

typedef struct journal {
    const grid *grid;
    char *path;
    int file;
    int numerics;     /* the TW_NUMERICS_VERSION of its runs */
    uint64_t family;  /* the grid's, under those numerics */
    bool closed;      /* it takes no more runs: it has older numerics, or was opened with --finished */
    int64_t *offsets; /* of each run's entry; 0 until it has finished */
    int64_t end;
    int64_t finished, failed; /* of this grid's runs */
    int64_t others;           /* runs that it holds for other grids of the family */
    int64_t lacking_series;   /* of the finished runs, if it is closed; otherwise those are done again */
    bool flags_noted;
    record results; /* the digests of the files that earlier sweeps made from it */
    int64_t synced_ns, synced_end;
    record inputs; /* the files that runs have read, as they first were */
} journal;

/* Opens or starts the journal of the CSV at `target`. `rehearsal` is the record of a set-up that has just been made.
 * The caller closes the journal, whatever the outcome; one that is all zero may be closed too. */
outcome tw_cli_open_journal(const grid *g, const char *target, record rehearsal, journal *out);
/* Once this returns, no kill loses the run. */
outcome tw_cli_write_journal(journal *j, int64_t run, record result);
/* Once this has written, no power cut loses a run. Unless `now`, it writes only once a second, for short runs to share.
 */
outcome tw_cli_sync_journal(journal *j, bool now);
/* Notes a result before it is put in place, so that a later sweep knows that it may replace it. */
outcome tw_cli_note_result(journal *j, uint64_t digest);
bool tw_cli_made_result(const journal *j, uint64_t digest);
/* Replaces `*out` with the record of a finished run. */
outcome tw_cli_read_journal(const journal *j, int64_t run, record *out);
/* A journal that holds no run is removed. */
void tw_cli_close_journal(journal *j);

#endif
