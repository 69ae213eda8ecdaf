/* Pipes: boxes of fluid, joined by links, and solved as a whole outside the tables.
 *
 * A box (a pipe, a tank, a machine's inlet) is given to an entity of one table, and the handle is its id. If the entity
 * moves to another table, it keeps the box and its links, and fluid goes on flowing through. Each tick a
 * table system that `writes` the module puts and takes what machines made and used, calls tw_pipes_update, and reads
 * the levels back into a column. When the entity dies its box and links go, and what it held is a spill.
 *
 * Amounts are integers, and none is lost or made. No result depends on the order of building or on the threads.
 *
 * The same calls serve the host and systems. One that is refused changes nothing, returns why, and leaves a message for
 * tw_pipes_error; it does not fail the tick. A handle is refused with TW_ERR_NULL, TW_ERR_STALE, or TW_ERR_ABSENT if it
 * has no box. Every call takes NULL for the pipes and does nothing, so a system's body needs no checks. */
#ifndef TICKWORK_PIPES_H
#define TICKWORK_PIPES_H

#include "batch.h"

TW_BEGIN_C

#define TW_PIPE_UNIT 10000            /* amounts, heights and rates are fixed-point: this is 1 */
#define TW_MAX_PIPE_AMOUNT 1000000000 /* a capacity, height or rate, and the magnitude of a base */
#define TW_MAX_PIPE_LINKS 64          /* links of one box */
#define TW_MAX_PIPE_SLOTS 16777216    /* a box's entity has a slot below this, or is one of this many born elsewhere */
#define TW_PIPES_KIND "pipes"         /* the `kind` of the module */

typedef struct tw_pipes tw_pipes;

typedef struct tw_pipes_desc {
    size_t size;
    const char *name;  /* of the module, for `reads` and `writes` */
    const char *table; /* the recycle table whose entities may have a box */
} tw_pipes_desc;

/* Defines the module, and returns it for the host's use between ticks; the world owns it. Failures are set-up errors,
 * and return NULL. */
TW_API tw_pipes *tw_define_pipes(tw_world *w, const tw_pipes_desc *desc);
#define TW_PIPES(w, ...) tw_define_pipes(w, TW_DESC(tw_pipes_desc, __VA_ARGS__))
/* The same pointer by name, between ticks; NULL, with a message for tw_error, if there is none. */
TW_API tw_pipes *tw_find_pipes(tw_world *w, const char *name);
/* The module inside a callback, until it returns. If it was not declared, the tick fails and these return NULL. */
TW_API const tw_pipes *tw_read_pipes(tw_batch *b, const char *name);
TW_API tw_pipes *tw_write_pipes(tw_batch *b, const char *name);
/* The message of the last refusal, or "", for whoever made the call. tw_write_pipes clears it. The host's refusals
 * reach tw_error too. */
TW_API const char *tw_pipes_error(const tw_pipes *p);

/* ---- Building, at any time ---- */

/* A box's pressure is base + height * amount / capacity. */
typedef struct tw_pipe_box_desc {
    size_t size;
    int32_t capacity; /* default 100 * TW_PIPE_UNIT */
    int32_t height;   /* default 100 * TW_PIPE_UNIT, so that a tank is as full as the pipes beside it */
    int32_t base;     /* negative for a box that fills first, such as an inlet; positive for one that empties */
    int32_t amount;   /* at the start; it needs a `fluid` */
    tw_symbol fluid;  /* for good. Default: the first that is linked to it or put into its network. */
} tw_pipe_box_desc;

/* Gives a box to an entity that lives in the module's table, or which a system may have just spawned. `desc` may be
 * NULL. */
TW_API tw_status tw_pipes_add(tw_pipes *p, tw_entity entity, const tw_pipe_box_desc *desc);
#define TW_PIPES_ADD(p, entity, ...) tw_pipes_add(p, entity, TW_DESC(tw_pipe_box_desc, __VA_ARGS__))
/* Removes the box as its entity's death would, but at once. */
TW_API tw_status tw_pipes_remove(tw_pipes *p, tw_entity box);

typedef struct tw_pipe_link_desc {
    size_t size;
    bool one_way; /* fluid passes only from `source` to `target` */
    int32_t
        rate; /* above 0, a pump: it moves up to this much an update from `source` to `target`, whatever the pressure */
    bool off; /* starts switched off */
} tw_pipe_link_desc;

/* Links two boxes that have no link yet; `desc` may be NULL. TW_ERR_MISMATCH if that would mix two fluids. */
TW_API tw_status tw_pipes_link(tw_pipes *p, tw_entity source, tw_entity target, const tw_pipe_link_desc *desc);
#define TW_PIPES_LINK(p, source, target, ...) tw_pipes_link(p, source, target, TW_DESC(tw_pipe_link_desc, __VA_ARGS__))
/* These two take the ends in either order, and fail with TW_ERR_NOT_FOUND if they are not linked. */
TW_API tw_status tw_pipes_unlink(tw_pipes *p, tw_entity a, tw_entity b);
/* Switches a pump, or any other link as a valve. Nothing passes while it is off. */
TW_API tw_status tw_pipes_switch(tw_pipes *p, tw_entity a, tw_entity b, bool on);

/* ---- Each tick ---- */

/* Puts in as much of `amount` as fits. `moved` gets how much, and may be NULL. A zero `fluid` means the box's own;
 * another than that is TW_ERR_MISMATCH. */
TW_API tw_status tw_pipes_put(tw_pipes *p, tw_entity box, int32_t amount, tw_symbol fluid, int32_t *moved);
/* Takes out as much of `amount` as there is. */
TW_API tw_status tw_pipes_take(tw_pipes *p, tw_entity box, int32_t amount, int32_t *moved);
/* Moves the fluid by one step, and forgets the spills. It allocates nothing, and skips networks that are at rest. In a
 * system, separate networks run in parallel. A second update in one tick from another table fails the tick, since it
 * comes of a system that runs on more tables than was meant. */
TW_API tw_status tw_pipes_update(tw_pipes *p);
/* Writes the amount of each of the batch's rows, which are of the module's table; 0 for a row with no box. */
TW_API void tw_pipes_read_levels(const tw_pipes *p, tw_batch *b, int32_t *amounts);

/* ---- Looking. These change nothing and leave no message, so any number of threads may call them. ---- */

typedef struct tw_pipe_box {
    int32_t amount, capacity, height, base;
    int32_t links;
    tw_symbol fluid;
} tw_pipe_box;

typedef struct tw_pipe_link {
    tw_entity source, target; /* of a two-way link, `source` is first in the order of tw_pipes_link_at */
    int32_t flow;             /* in the last update; negative from `target` to `source` */
    int32_t rate;
    bool one_way, off; /* a pump is one-way */
} tw_pipe_link;

typedef struct tw_pipe_spill {
    tw_entity box;
    tw_symbol fluid;
    int32_t amount;
} tw_pipe_spill;

typedef struct tw_pipes_info {
    tw_table table;
    int64_t boxes, links;
    int64_t spilled; /* ever, of all fluids */
    /* The boxes removed with something in them since the last update, in order. */
    int64_t spill_count;
    const tw_pipe_spill *spills;
    int64_t solved; /* boxes that the last update worked on. It is not state: no result may depend on it. */
} tw_pipes_info;

/* Never NULL, and lent until the next change. Members may be appended. */
TW_API const tw_pipes_info *tw_pipes_about(const tw_pipes *p);
/* All zeros if the entity has no box. */
TW_API tw_pipe_box tw_pipes_box(const tw_pipes *p, tw_entity box);
/* The box's link number `index`, by rising slot of the other end; those born in other tables come last, by handle. All
 * zeros past the last. */
TW_API tw_pipe_link tw_pipes_link_at(const tw_pipes *p, tw_entity box, int32_t index);
/* What went from `source` to `target` in the last update; negative for the other way, and 0 if they are not linked. */
TW_API int32_t tw_pipes_flow(const tw_pipes *p, tw_entity source, tw_entity target);
/* The sum over all boxes of one fluid, or of all for a zero symbol. It visits every box. */
TW_API int64_t tw_pipes_held(const tw_pipes *p, tw_symbol fluid);

TW_END_C
#endif
