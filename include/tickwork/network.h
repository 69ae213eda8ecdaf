/* Networks: entities joined by edges, which are the rows of a table. docs/modules/networks.md has the rules.
 *
 * An edge is an entity with the fields edge.source and edge.target, and dies with either end. A pair may have several
 * edges, and each counts. An edge from a node to itself makes it its own neighbour, once. A node's neighbours come by
 * rising slot, those born in other tables last, so their order does not depend on how the network was built.
 *
 * The same calls serve the host and systems. Every call takes NULL for the network and does nothing, so a system's body
 * needs no checks. */
#ifndef TICKWORK_NETWORK_H
#define TICKWORK_NETWORK_H

#include "batch.h"

TW_BEGIN_C

#define TW_NETWORK_KIND "network" /* the `kind` of the module */

typedef struct tw_network tw_network;

typedef struct tw_network_desc {
    size_t size;
    const char *name;       /* of the module, for `reads` and `writes`, and of the new table of edges */
    const char *table;      /* the recycle table of the nodes, whose columns are summed */
    const char *components; /* what every edge has besides `edge` */
    bool directed;          /* an edge makes its target a neighbour of its source, and not the other way */
} tw_network_desc;

/* Defines the table and the module, and returns the network for the host's use between ticks; the world owns it.
 * Failures are set-up errors, and return NULL. */
TW_API tw_network *tw_define_network(tw_world *w, const tw_network_desc *desc);
#define TW_NETWORK(w, ...) tw_define_network(w, TW_DESC(tw_network_desc, __VA_ARGS__))
/* The same pointer by name, between ticks; NULL, with a message for tw_error, if there is none. */
TW_API tw_network *tw_find_network(tw_world *w, const char *name);
/* The network inside a callback, until it returns. If it was not declared, the tick fails and these return NULL. A
 * system that writes it may also spawn and destroy in the table of edges. */
TW_API const tw_network *tw_read_network(tw_batch *b, const char *name);
TW_API tw_network *tw_write_network(tw_batch *b, const char *name);
/* The same network with every edge turned round, to look at: a node's neighbours are those that link to it. */
TW_API const tw_network *tw_network_reversed(const tw_network *n);

typedef struct tw_network_info {
    tw_table nodes, edges;
    bool directed;
} tw_network_info;

/* The world owns it. Members may be appended. */
TW_API const tw_network_info *tw_network_about(const tw_network *n);

/* ---- Changing it ----
 *
 * The calls below see a change at once, though in a system the edge's row comes or goes at the commit. A change that is
 * refused changes nothing, returns why, and leaves a message for tw_network_error; it does not fail the tick. An end is
 * refused with TW_ERR_NULL or TW_ERR_STALE. It may be an entity that the system has just spawned. */

/* Adds an edge. `edge` gets its handle, and may be NULL. */
TW_API tw_status tw_network_link(tw_network *n, tw_entity source, tw_entity target, tw_entity *edge);
/* `columns` has the edges' other values, as for tw_add_rows, or is NULL for their defaults. */
TW_API tw_status tw_network_link_many(tw_network *n, int64_t count, const tw_entity *sources, const tw_entity *targets,
                                      const void *const *columns, tw_entity *edges);
/* Removes every edge that makes `target` a neighbour of `source`. TW_ERR_NOT_FOUND if there is none. */
TW_API tw_status tw_network_unlink(tw_network *n, tw_entity source, tw_entity target);
/* A pair that is given twice counts once. */
TW_API tw_status tw_network_unlink_many(tw_network *n, int64_t count, const tw_entity *sources,
                                        const tw_entity *targets);
/* The message of the last refused change, or "". tw_write_network clears it. The host's reach tw_error too. */
TW_API const char *tw_network_error(const tw_network *n);

/* ---- Looking at one node ----
 *
 * A handle that is null or dead has no neighbours. In a system these write nothing, so any number of threads may call
 * them. Between ticks they first catch up with the table of edges; if that fails, they find nothing and leave a message
 * for tw_error. */

/* Edge i leads to node i. The arrays are lent until the next change to the world or the network. */
typedef struct tw_adjacent {
    int64_t count;
    const tw_entity *nodes, *edges;
} tw_adjacent;

TW_API tw_adjacent tw_network_neighbours(const tw_network *n, tw_entity node);
/* A hint that calls about these nodes are coming. It starts to bring their neighbours into the cache. */
TW_API void tw_network_prefetch(const tw_network *n, int64_t count, const tw_entity *nodes);
TW_API int64_t tw_network_degree(const tw_network *n, tw_entity node);
/* The first edge that makes `target` a neighbour of `source`, or null. */
TW_API tw_entity tw_network_edge(const tw_network *n, tw_entity source, tw_entity target);
/* The neighbour along an edge that is chosen evenly by 64 random bits, or null if there is none. */
TW_API tw_entity tw_network_pick(const tw_network *n, tw_entity node, uint64_t random);

/* What each neighbour stands for: its value times its edge's weight, as a double. Both are whole columns of numbers or
 * bools, such as tw_lookup_T gives; NULL is 1 for all. With `values`, a neighbour that has no row in the table of nodes
 * is left out. */
typedef struct tw_network_terms {
    const void *values; /* by row of the nodes */
    tw_type value_type;
    const void *weights; /* by row of the edges */
    tw_type weight_type;
    /* For the `_many` calls alone: a column's name in place of either, such as "ill.days" or "has(ill)". A system has
     * it in `looks_up`; a table system may read or write it instead. */
    const char *value_name, *weight_name;
} tw_network_terms;

/* These take the terms in the order of the neighbours. With none they give 0, infinity and minus infinity. The result
 * is NaN if a term is, if a type is no number, if a name is given, or if a weight is needed of an edge that has no row
 * yet. */
TW_API double tw_network_sum(const tw_network *n, tw_entity node, const tw_network_terms *terms);
TW_API double tw_network_min(const tw_network *n, tw_entity node, const tw_network_terms *terms);
TW_API double tw_network_max(const tw_network *n, tw_entity node, const tw_network_terms *terms);
/* How many terms are not zero; -1 for a wrong type, a name or a missing weight. */
TW_API int64_t tw_network_count(const tw_network *n, tw_entity node, const tw_network_terms *terms);

/* ---- Looking at many ----
 *
 * Each gives what a loop over `nodes` would. `b` is the running batch, or NULL between ticks. With NULL for `nodes`
 * they take every row of the table of nodes, and `count` must be how many there are; in a table system or between
 * ticks, that is the fastest way, and uses all threads. A wrong type or a missing weight is TW_ERR_INVALID. A failure
 * fails the tick, or between ticks leaves a message for tw_error. */
TW_API tw_status tw_network_sum_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                                     const tw_network_terms *terms, double *out);
TW_API tw_status tw_network_min_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                                     const tw_network_terms *terms, double *out);
TW_API tw_status tw_network_max_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                                     const tw_network_terms *terms, double *out);
TW_API tw_status tw_network_count_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                                       const tw_network_terms *terms, int64_t *out);

/* These are plain loops, and need their `nodes`. They fail only between ticks, if catching up does. */
TW_API tw_status tw_network_degree_many(const tw_network *n, int64_t count, const tw_entity *nodes, int64_t *out);
TW_API tw_status tw_network_edge_many(const tw_network *n, int64_t count, const tw_entity *sources,
                                      const tw_entity *targets, tw_entity *out);
TW_API tw_status tw_network_pick_many(const tw_network *n, int64_t count, const tw_entity *nodes,
                                      const uint64_t *random, tw_entity *out);
/* Writes one node's after another's. Each array has room for the sum of the degrees, or is NULL. */
TW_API tw_status tw_network_neighbours_many(const tw_network *n, int64_t count, const tw_entity *nodes,
                                            tw_entity *neighbours, tw_entity *edges);

TW_END_C
#endif
