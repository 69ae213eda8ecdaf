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
    bool is_replay;
    Arena arena;
    TableMatch *tables;       /* by the world's index */
    const Module **modules;   /* the same: the file's, or NULL */
    uint32_t *ids;            /* by the file's table id: the world's, or zero */
    const Module *lua_values; /* the file's, if the world has no such module */
    bool renumbers;           /* some recycle table has another id, and so its handles change */
    Map dropped_guests;       /* living entities that were born in a table that is loaded, and are in one that is not */
} Match;

/* Fills in the rest from the first five members. The caller frees the arena and the map whatever this returns. */
tw_status tw_match_schema(Match *match);
/* The world's name for one of the file's. */
Word tw_renamed(const Match *match, const char *name);

/* The same, or false if it has no rename. */
bool tw_find_rename(const Match *match, const char *name, Word *out);
/* The same for a name of an enum, or the text of a symbol, in a column of the file. False if it has no rename. */
bool tw_find_renamed_value(const Match *match, const Column *old, const char *name, Word *out);

bool tw_allows_loss(const Match *match, const char *name);
/* By any of the column's names, or those of its component or table. */
bool tw_allows_loss_of_column(const Match *match, const Column *old);
/* TW_OK if that is allowed; otherwise "FILE has WHAT "NAME", WHY allow the loss of "NAME"". */
tw_status tw_lose(const Match *match, const char *what, const char *name, const char *why);
/* Refuses two names of the file that have one name in the world. */
tw_status tw_collide(const Match *match, const char *a, const char *b, const char *target);

/* The handle of an entity that was born in a table that was dropped, or that lived in one, becomes null. */
TW_INLINE tw_entity renumbered(const Match *match, tw_entity entity) {
    uint64_t id = match->ids[tw_table_of(entity).id];
    if (UNLIKELY(match->dropped_guests.count) && map_get(&match->dropped_guests, tw_mix(entity.bits))) id = 0;
    return (tw_entity){id ? id << 52 | (entity.bits & low_bits(52)) : 0};
}

/* ---- load_column.c ---- */

/* The keyframe that the file last read, on its way into a snapshot. */
typedef struct Load {
    tw_file *file;
    Match *match;
    tw_snapshot *snapshot;
    Tasks *tasks;
    Shares *shares; /* on several ranks, they get the entities; otherwise NULL */
} Load;

/* The file's rows from `first` up to `end` become a twin's from `at`. */
typedef struct Window {
    int64_t first, end, at;
} Window;

TW_INLINE tw_status no_memory_to_load(const Load *load) {
    return tw_out_of_memory(load->file->disk.world, "loading", load->file->disk.path);
}
void tw_renumber(const Match *match, char *handles, int64_t count);
/* Fills a column of a twin, which has its rows. A presence comes before its fields. */
tw_status tw_load_column(const Load *load, const StoredTable *stored, Column *column, Source source, Window window);
/* load.c: gives the rows of a twin the handles of the file's from `first`. */
tw_status tw_load_handles(const Load *load, const StoredTable *stored, Table *twin, int64_t first);

/* ---- load_share.c ---- */

/* For a twin that has its count, and no pages yet. */
tw_status tw_load_log_share(const Load *load, const StoredTable *stored, Table *log);
tw_status tw_load_shares(const Load *load);

/* ---- match_enum.c ---- */

#define NO_NAME (-1)

/* How the values of a column of the file become those of an enum of the world. */
typedef struct EnumMatch {
    const Match *match;
    const Column *old, *column;
    int16_t by_number[TW_MAX_ENUM]; /* for an old enum or number: the new value, or NO_NAME */
    Map by_symbol;                  /* for an old symbol: those met so far, to their places in `values` */
    uint8_t values[TW_MAX_ENUM];    /* each is its index */
} EnumMatch;

/* The caller frees `by_symbol`. */
void tw_match_enum(EnumMatch *out, const Match *match, const Column *old, const Column *column);
/* Converts one value. `fallback` is for one that has no name in the world, which is refused unless its loss is allowed
 * or it is not `in_use`. The message goes to the file's world. */
tw_status tw_convert_to_enum(EnumMatch *names, const char *value, uint8_t fallback, bool in_use, uint8_t *out);

/* ---- match_members.c ---- */

/* An integer field may have held the numbers that a config gave the members. */
TW_INLINE bool numbers_members(const tw_column_info *from, const tw_column_info *to) {
    return to->members && from->type <= TW_U64 && !from->name_count && (to->list || from->length >= to->length);
}
/* For a member column of a twin that has the values of `old`, from the row `first` up to `end`; numbers are there as
 * 64 bits. The message goes to the file's
 * world. */
tw_status tw_match_members(const Load *load, const Column *old, Column *column, int64_t first, int64_t end,
                           bool *changed);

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
