/* What the files of a network share.
 *
 * The state is the table of edges, so the hash, saves and rollback need nothing from here. The rest is an index that
 * follows the table: a refresh compares the rows that may have changed with a copy, and edits the runs where they
 * differ. A system's links and unlinks reach the runs at once, and are listed until the table shows them. */
#ifndef TW_NETWORK_GRAPH_H
#define TW_NETWORK_GRAPH_H

#include "adjacency.h"

#include <tickwork/host.h>

#define SOURCE_FIELD "edge.source"
#define TARGET_FIELD "edge.target"

typedef struct Edge {
    tw_entity handle, source, target;
} Edge;

typedef struct Edit {
    Edge edge;
    bool links;
} Edit;

typedef struct Graph Graph;

struct tw_network {
    Graph *graph;
    const Adjacency *adjacency;
    const tw_network *reversed;
    bool for_host; /* each call catches up first */
};

struct Graph {
    tw_world *world;
    tw_network_info info;
    char name[TW_MAX_NAME + 1], nodes_name[TW_MAX_NAME + 1];
    int32_t source_column, target_column, column_count;

    Adjacency forward, backward; /* an undirected edge is in `forward` both ways */
    bool sound;                  /* if not, the next refresh starts again */
    Edge *seen;                  /* by row; all null for a row that lacks an end */
    int64_t seen_count, seen_room;
    uint64_t source_stamp, target_stamp;
    Edit *edits;
    int64_t edit_count, edit_room;

    tw_network for_host[2], for_systems[2]; /* each and its reverse */
    tw_batch *writer;
    char error[512];
};

/* ---- refresh.c ---- */

void tw_graph_refresh(tw_batch *b);
/* These change the runs alone. False means that memory ran out. */
bool tw_graph_add(Graph *g, Edge edge);
void tw_graph_remove(Graph *g, Edge edge);

/* ---- names.c ---- */

/* Puts columns in place of the names. A failure fails the tick. */
tw_status tw_graph_find_terms(const Graph *g, tw_batch *b, tw_network_terms *terms);

/* ---- module.c ---- */

/* Brings the host's network up to date. */
tw_status tw_graph_catch_up(Graph *g);

TW_INLINE tw_status ready(const tw_network *n) {
    if (TW_UNLIKELY(!n)) return TW_ERR_INVALID;
    return TW_UNLIKELY(n->for_host) ? tw_graph_catch_up(n->graph) : TW_OK;
}

/* The entity's row in that table, or TW_NO_ROW. */
TW_INLINE tw_row row_in(const Graph *g, tw_table table, tw_entity entity) {
    tw_row row;
    return tw_current_table(g->world, entity, &row).id == table.id ? row : TW_NO_ROW;
}

#endif
