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
    TableMatch *tables;     /* by the world's index */
    const Module **modules; /* the same: the file's, or NULL */
    uint32_t *ids;          /* by the file's table id: the world's, or zero */
    bool renumbers;         /* some recycle table has another id, and so its handles change */
} Match;

/* Fills in the rest from the first four members. The caller frees the arena whatever this returns. */
tw_status tw_match_schema(Match *match);
/* The world's name for one of the file's. */
Word tw_renamed(const Match *match, const char *name);

/* ---- convert.c ---- */

/* Whether any value of one type is a value of the other; and whether it at least has a nearest one. */
bool tw_widens(tw_type from, tw_type to);
bool tw_converts(tw_type from, tw_type to);
void tw_convert(tw_type from, const char *value, tw_type to, char *out);

#endif
