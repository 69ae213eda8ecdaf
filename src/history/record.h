/* What record.c and record_modules.c share. */
#ifndef TW_RECORD_H
#define TW_RECORD_H

#include "history/format.h"

/* How far a recording has been written. */
typedef struct Progress {
    int64_t end;     /* of the file */
    int64_t symbols; /* the world's `symbols_interned` */
    int64_t last_keyframe;
} Progress;

typedef struct Recorder {
    Output output;
    Writer journal;
    int64_t keyframe_every;
    int64_t first_tick, last_tick, last_keyframe;
    int64_t symbols;       /* the world's `symbols_interned`, when the file had them all */
    VEC(int64_t) log_rows; /* by table: the rows that the file has */
    Progress opening;      /* just after the first keyframe */
    uint64_t first_hash;

    Words module_hashes; /* by module: as a replay would have them now */
    int64_t death_calls; /* of the host, since the modules were last settled */
    bool deaths_told;    /* so the modules have changed in a way that a replay repeats */
    /* While deaths are listed: the world's own `tell_deaths`, and the journal's length before the first list. */
    tw_status (*tell_deaths)(tw_world *w);
    int64_t first_list_at;
} Recorder;

/* Makes a replay's modules what the world's are now. Without `journals`, they are known to be that already. */
void tw_settle_modules(tw_world *w, bool journals);
/* Bracket a call of the host that destroys. */
void tw_before_hosts_deaths(tw_world *w);
void tw_after_hosts_change(tw_world *w);
/* For a world whose modules can no longer be settled: takes out of the journal what depends on that. */
void tw_drop_listed_deaths(tw_world *w);

#endif
