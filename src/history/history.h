/* What a world keeps of its past, and the pieces that snapshots, rollback and files share. */
#ifndef TW_HISTORY_H
#define TW_HISTORY_H

#include "regions/spread.h"
#include "schedule/schedule.h"
#include "store/host.h"

#include <tickwork/file.h>
#include <tickwork/snapshot.h>

/* Snapshots are numbered as they are taken. A lineage is the numbers of those that a state descends from. */
typedef struct Span {
    int64_t first, last;
} Span;
typedef VEC(Span) Lineage;

typedef struct SavedCursor {
    Cursor *cursor;
    int64_t next;
} SavedCursor;

struct tw_snapshot {
    tw_world *world;
    tw_snapshot *next, **link; /* in the world's list: the next, and what points at this one */
    Arena arena;
    TableList tables;            /* twins */
    VEC(Bytes) modules;          /* what each saved */
    VEC(uint64_t) module_hashes; /* of those with their own `hash`, for a save. Only with `has_rows`. */
    VEC(SavedCursor) cursors;
    int64_t tick;
    int64_t extensions, shortenings; /* the world's */
    uint64_t seed;
    uint64_t split_hash; /* of a split world, whose hash only its regions can work out; otherwise 0 */
    bool stopped;
    bool whole;
    bool has_rows;   /* a kept tick has only counts, */
    Undo undo;       /* and this, which leads back to it from the next */
    Bytes mark;      /* where a recording stood */
    Lineage lineage; /* ends with its own number; empty if it came from a file */
};

typedef struct Weak {
    tw_entity entity;    /* null once it is dead for good */
    int64_t known_in;    /* a snapshot of the lineage, perhaps yet to be taken, in which the entity had been born */
    uint32_t generation; /* odd while in use */
    uint32_t next_free;  /* an index plus 1 */
} Weak;

typedef struct Note {
    char *key; /* its block has the value too */
    const char *value;
} Note;

typedef struct History {
    tw_snapshot *snapshots;
    Lineage lineage;
    int64_t taken;
    VEC(Bytes) saved; /* the modules' states, while they are written or others are loaded */

    VEC(tw_snapshot *) ring; /* by tick, modulo its size */
    Undo undo;               /* of what has changed since the newest */
    int64_t oldest, newest;  /* ticks; the ring is empty if oldest > newest */

    VEC(Weak) weaks;
    uint32_t free_weak;

    VEC(Note) notes;
    tw_file_system files;
    bool reloading; /* from tw_begin_reload until it has the state of the world that it replaces */
    struct Recorder *recorder;
    const struct ListedDeaths *listed_deaths; /* while a replay repeats a change that they belong to */
} History;

/* TW_OK if the host may call now, and the world has its history. */
tw_status tw_history_enter(tw_world *w);
/* The same in a tick too. */
tw_status tw_history_start(tw_world *w);
/* The same, and the state is whole and has its plan, so that it can be saved. */
tw_status tw_history_enter_whole(tw_world *w);
/* The same, and the state can be replaced, even if a tick has failed. */
tw_status tw_history_enter_to_replace(tw_world *w);
/* Those two refuse a world that is spread over ranks. These are the same for files, and every rank calls them. */
tw_status tw_history_enter_to_write(tw_world *w);
tw_status tw_history_enter_to_load(tw_world *w);

/* ---- notes.c ---- */

/* Adds a note without looking for its key. False if memory runs out. */
bool tw_add_note(tw_world *w, const char *key, const char *value);
void tw_free_notes(tw_world *w);

/* ---- snapshot.c ---- */

/* Into the history's `saved`. */
tw_status tw_save_modules(tw_world *w);
tw_snapshot *tw_snapshot_new(tw_world *w);
/* Gives it a twin of each table and room for each module. False if memory runs out. */
bool tw_snapshot_fit(tw_snapshot *snapshot);
bool tw_snapshot_add_cursor(tw_snapshot *snapshot, Cursor *cursor, int64_t next);
tw_status tw_snapshot_fill(tw_snapshot *snapshot, bool has_rows);
/* TW_OK if the host's snapshot is this world's, and whole. */
tw_status tw_check_snapshot(tw_world *w, const tw_snapshot *snapshot);
/* Bracket the replacing of the tables, which cannot fail. Modules whose `loads` is false are left alone; NULL loads
 * all. */
tw_status tw_begin_restore(const tw_snapshot *snapshot, const bool *loads);
void tw_end_restore(const tw_snapshot *snapshot);
/* Refuses one from before a table or module was defined, or a table extended. */
tw_status tw_check_definitions(const tw_snapshot *snapshot);
/* Restores one that is no longer needed. */
tw_status tw_snapshot_swap_in(tw_snapshot *snapshot, const bool *loads);

/* ---- rollback.c ---- */

/* `by_host`: the host may have changed the world since its last tick. */
tw_status tw_ring_keep(tw_world *w, bool by_host);
/* Forgets the kept ticks, and keeps the present if the ring is in use. */
void tw_ring_restart(tw_world *w);

/* ---- weak.c ---- */

/* Kills the references that may not be to the same entity in the snapshot's state, which the world now has. The world's
 * lineage is still the old one. Returns whether that descends from the snapshot. */
bool tw_sift_weaks(tw_world *w, const tw_snapshot *snapshot);

/* ---- record.c ---- */

void tw_record_change(tw_world *w, const Change *change);
/* The host has changed the seed. */
void tw_record_seed(tw_world *w);
void tw_record_stopped(tw_world *w);
void tw_record_before_tick(tw_world *w);
tw_status tw_record_tick(tw_world *w);
/* Notes where the recording stands. False if memory runs out. */
bool tw_record_mark(tw_world *w, Bytes *mark, bool by_host);
/* Makes the recording end at the world's tick, to which it has gone back. */
tw_status tw_record_rewind(tw_world *w, const Bytes *mark);

/* system_files_*.c: the operating system's, which is the default. It cannot create, rename or remove. */
tw_file_system tw_system_files(void);

#endif
