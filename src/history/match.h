/* Matching a file's schema to a world's, by name. */
#ifndef TW_MATCH_H
#define TW_MATCH_H

#include "history/format.h"

/* Where one column of the world gets its values. */
typedef struct Source {
    const Column *column; /* of the file; NULL for the default */
    bool always;          /* for a presence: every row of the file has the component */
} Source;

typedef struct TableMatch {
    const Table *table; /* of the file, or NULL */
    Source *sources;
} TableMatch;

typedef struct Match {
    tw_world *world;
    const tw_file *file;
    const char *renames, *allow_loss;
    Arena arena;
    TableMatch *tables;       /* by the world's index */
    const Module **modules;   /* the same: the file's, or NULL */
    uint32_t *ids;            /* by the file's table id: the world's, or zero */
    const Module *lua_values; /* the file's, if the world has no such module */
    bool renumbers;           /* some recycle table has another id, and so its handles change */
} Match;

/* Fills in the rest from the first four members. The caller frees the arena whatever this returns. */
tw_status tw_match_schema(Match *match);
/* The world's name for one of the file's. */
Word tw_renamed(const Match *match, const char *name);

bool tw_allows_loss(const Match *match, const char *name);
/* TW_OK if that is allowed; otherwise "FILE has WHAT "NAME", WHY allow the loss of "NAME"". */
tw_status tw_lose(const Match *match, const char *what, const char *name, const char *why);
/* Refuses two names of the file that have one name in the world. */
tw_status tw_collide(const Match *match, const char *a, const char *b, const char *target);

/* A handle of a table that was dropped becomes null. */
TW_INLINE tw_entity renumbered(const Match *match, tw_entity entity) {
    uint64_t id = match->ids[tw_table_of(entity).id];
    return (tw_entity){id ? id << 52 | (entity.bits & low_bits(52)) : 0};
}

/* ---- migrate.c ---- */

/* `states` has the file's bytes for each of the world's modules. Rewrites them for the world, and says in `loads` which
 * modules must load theirs. */
tw_status tw_migrate_modules(const Match *match, Bytes *states, bool *loads);
/* Whether the bytes of a file's `lua_values` name a column that is loaded. */
bool tw_names_a_kept_column(const Match *match, const Bytes *state);

/* ---- readers.c ---- */

/* Gives the snapshot the places of the logs' readers in the keyframe that the file last read. */
tw_status tw_match_readers(const Match *match, tw_snapshot *snapshot);

/* ---- convert.c ---- */

/* Whether any value of one type is a value of the other; and whether it at least has a nearest one. */
bool tw_widens(tw_type from, tw_type to);
bool tw_converts(tw_type from, tw_type to);
void tw_convert(tw_type from, const char *value, tw_type to, char *out);

#endif
