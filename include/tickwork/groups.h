/* Groups: the rows of a table that share the value of one field, such as a household or a faction.
 *
 * A group is named by that value, as a uint64_t: an integer, the number of an enum, a handle's `bits` or a symbol's
 * `id`. A null handle, the empty symbol and a row without the field's component are in no group. A stale handle is a
 * value like any other, so its holders stay a group; mark the field @clear to end that.
 *
 * Members are in row order. Rows come and go at the commit, so the newborn are not yet members, and the killed still
 * are. The field is the only state: the module is an index of it, and follows whatever changes it.
 *
 * The same calls serve the host and systems. In a system, those that only look may be called from any number of
 * threads. Every call takes NULL for the groups, and finds nothing. */
#ifndef TICKWORK_GROUPS_H
#define TICKWORK_GROUPS_H

#include "batch.h"

TW_BEGIN_C

#define TW_GROUPS_KIND "groups" /* the `kind` of the module */

typedef struct tw_groups tw_groups;

typedef struct tw_groups_desc {
    size_t size;
    const char *name;  /* of the module, for `reads` and `writes` */
    const char *table; /* a recycle table */
    const char *by;    /* one of its fields, such as "home.house": an integer, bool, enum, symbol or entity */
} tw_groups_desc;

/* Defines the module, and returns it for the host's use between ticks; the world owns it. Failures are set-up errors,
 * and return NULL. */
TW_API tw_groups *tw_define_groups(tw_world *w, const tw_groups_desc *desc);
#define TW_GROUPS(w, ...) tw_define_groups(w, TW_DESC(tw_groups_desc, __VA_ARGS__))
/* The same pointer by name, between ticks; NULL, with a message for tw_error, if there is none. */
TW_API tw_groups *tw_find_groups(tw_world *w, const char *name);
/* The module inside a callback, until it returns. If it was not declared, the tick fails and these return NULL. A table
 * system that writes the module owns the field, and changes it only through tw_groups_move. */
TW_API const tw_groups *tw_read_groups(tw_batch *b, const char *name);
TW_API tw_groups *tw_write_groups(tw_batch *b, const char *name);

typedef struct tw_groups_info {
    tw_table table;
    const char *by;
    tw_type type;   /* of that field */
    int64_t rows;   /* of the table */
    int64_t groups; /* that have members */
} tw_groups_info;

/* Lent until the next change. Members may be appended. NULL, with a message for tw_error, if the host's groups cannot
 * be brought up to date: memory has run out, or a tick is running. The host's other calls then find nothing too. */
TW_API const tw_groups_info *tw_groups_about(const tw_groups *g);

/* ---- Looking. The `_many` forms take `groups` as an array of the field's type, such as its own column. ---- */

/* Writes the first `room` groups that have members, as the field's type and in the order of their first members.
 * Returns how many there are. */
TW_API int64_t tw_groups_list(const tw_groups *g, int64_t room, void *out);

TW_API int64_t tw_groups_count(const tw_groups *g, uint64_t group);
TW_API void tw_groups_count_many(const tw_groups *g, int64_t count, const void *groups, int64_t *out);

/* Writes the first `room` members, and returns how many there are. */
TW_API int64_t tw_groups_members(const tw_groups *g, uint64_t group, int64_t room, tw_entity *out);
/* A hint that calls about these entities' own groups are coming. It starts to bring those into the cache. */
TW_API void tw_groups_prefetch(const tw_groups *g, int64_t count, const tw_entity *entities);

/* A member other than `other_than`, which may be null, chosen evenly by the random `bits`; null if there is none. */
TW_API tw_entity tw_groups_pick(const tw_groups *g, uint64_t group, tw_entity other_than, uint64_t bits);
/* `other_than` may be NULL. */
TW_API void tw_groups_pick_many(const tw_groups *g, int64_t count, const void *groups, const tw_entity *other_than,
                                const uint64_t *bits, tw_entity *out);

/* Reductions over the members. `values` is a whole column: a number or bool of `type` for each row of the table. A
 * result is a double for floats, and otherwise an int64_t, so the sum of bools counts them. Floats are added in row
 * order, and a NaN gives NaN. The min or max of an empty group leaves its `out` as it was.
 *
 * They return TW_ERR_LIMIT if an integer result does not fit, TW_ERR_INVALID for another type, and the `_many` forms
 * TW_ERR_MEMORY. They leave no message, and do not fail the tick. One call takes time in proportion to the group, and a
 * `_many` at most one pass over the table. */
TW_API tw_status tw_groups_sum(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out);
TW_API tw_status tw_groups_min(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out);
TW_API tw_status tw_groups_max(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out);
TW_API tw_status tw_groups_sum_many(const tw_groups *g, int64_t count, const void *groups, tw_type type,
                                    const void *values, void *out);
TW_API tw_status tw_groups_min_many(const tw_groups *g, int64_t count, const void *groups, tw_type type,
                                    const void *values, void *out);
TW_API tw_status tw_groups_max_many(const tw_groups *g, int64_t count, const void *groups, tw_type type,
                                    const void *values, void *out);

/* ---- Changing ---- */

/* Sets the entity's field, and the next call sees that. It refuses a value that the field cannot hold, and an entity
 * that has no row in the table or lacks the component. The host gets a message for tw_error, and in a system a refusal
 * fails the tick. The `_many` form checks every move before it makes any. */
TW_API tw_status tw_groups_move(tw_groups *g, tw_entity entity, uint64_t group);
TW_API tw_status tw_groups_move_many(tw_groups *g, int64_t count, const tw_entity *entities, const void *groups);

TW_END_C
#endif
