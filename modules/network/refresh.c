/* Bringing the runs into line with the table of edges, and with the edits that wait for the commit. */
#include "graph.h"

#include <tickwork/binding.h>
#include <tickwork/references.h>

/* Building afresh costs about as much as editing one edge in this many, or as shifting this many entries for each. */
#define EDITS_TO_A_REBUILD 4
#define SHIFTS_TO_A_REBUILD 256

typedef struct Refresh {
    Graph *graph;
    tw_batch *batch;
    int64_t rows;
    const tw_entity *handles, *sources, *targets;
    tw_stamps source_stamps, target_stamps;
} Refresh;

static Adjacency *other_way(Graph *g) { return g->info.directed ? &g->backward : &g->forward; }
static bool goes_back(const Graph *g, Edge edge) { return g->info.directed || !tw_same(edge.source, edge.target); }

bool tw_graph_add(Graph *g, Edge edge) {
    return tw_adjacency_add(&g->forward, edge.source, edge.target, edge.handle) &&
           tw_adjacency_add(other_way(g), edge.target, edge.source, edge.handle);
}

void tw_graph_remove(Graph *g, Edge edge) {
    tw_adjacency_remove(&g->forward, edge.source, edge.target, edge.handle);
    tw_adjacency_remove(other_way(g), edge.target, edge.source, edge.handle);
}

static bool exists(const Refresh *r, tw_entity node) {
    return tw_current_table(r->graph->world, node, NULL).id || tw_batch_alive(r->batch, node);
}

/* All null if an end is null, or was dead when it was written. */
static Edge edge_in(const Refresh *r, int64_t row) {
    if (row >= r->rows || !exists(r, r->sources[row]) || !exists(r, r->targets[row])) return (Edge){0};
    return (Edge){r->handles[row], r->sources[row], r->targets[row]};
}

static bool is_in_row(const Refresh *r, Edge edge, int64_t row) {
    return row != TW_NO_ROW && row < r->rows && tw_same(edge.handle, r->handles[row]) &&
           tw_same(edge.source, r->sources[row]) && tw_same(edge.target, r->targets[row]);
}

static bool is_in_table(const Refresh *r, Edge edge) {
    return is_in_row(r, edge, row_in(r->graph, r->graph->info.edges, edge.handle));
}

static bool rebuild(const Refresh *r) {
    Graph *g = r->graph;
    tw_adjacency_clear(&g->forward);
    tw_adjacency_clear(&g->backward);
    for (int64_t row = 0; row < g->seen_room; row++) g->seen[row] = edge_in(r, row);
    for (const Edge *edge = g->seen; edge < g->seen + r->rows; edge++) {
        if (tw_is_null(edge->handle)) continue;
        if (!tw_adjacency_expect(&g->forward, edge->source)) return false;
        if (goes_back(g, *edge) && !tw_adjacency_expect(other_way(g), edge->target)) return false;
    }
    if (!tw_adjacency_lay_out(&g->forward) || !tw_adjacency_lay_out(&g->backward)) return false;
    for (const Edge *edge = g->seen; edge < g->seen + r->rows; edge++) {
        if (tw_is_null(edge->handle)) continue;
        tw_adjacency_put(&g->forward, edge->source, edge->target, edge->handle);
        if (goes_back(g, *edge)) tw_adjacency_put(other_way(g), edge->target, edge->source, edge->handle);
    }
    tw_adjacency_sort(&g->forward);
    tw_adjacency_sort(&g->backward);
    return true;
}

/* Lists the rows that differ from the copy, and returns how many; or -1 if there are more than `most`. */
static int64_t list_changes(const Refresh *r, int64_t most, tw_row *changed) {
    const Graph *g = r->graph;
    int64_t both = r->rows < g->seen_count ? r->rows : g->seen_count, all = r->rows + g->seen_count - both, count = 0;
    for (int64_t first = 0; first < all; first += TW_STAMP_ROWS) {
        int64_t end = first + TW_STAMP_ROWS < all ? first + TW_STAMP_ROWS : all;
        if (end <= both && r->source_stamps.blocks[first / TW_STAMP_ROWS] <= g->source_stamp &&
            r->target_stamps.blocks[first / TW_STAMP_ROWS] <= g->target_stamp)
            continue;
        for (int64_t row = first; row < end; row++) {
            if (is_in_row(r, g->seen[row], row)) continue;
            if (count == most) return -1;
            changed[count++] = (tw_row)row;
        }
    }
    return count;
}

static bool has_shifted_too_much(const Refresh *r) {
    return r->graph->forward.shifted + r->graph->backward.shifted > SHIFTS_TO_A_REBUILD * r->rows;
}

/* False if a rebuild is needed after all. Removals go first, so that a slot's run is empty for its next node. */
static bool follow_changes(const Refresh *r) {
    Graph *g = r->graph;
    if (r->rows == g->seen_count && r->source_stamps.latest == g->source_stamp &&
        r->target_stamps.latest == g->target_stamp)
        return true;
    int64_t most = r->rows / EDITS_TO_A_REBUILD + TW_STAMP_ROWS;
    tw_row *changed = tw_scratch(r->batch, (size_t)most * sizeof *changed);
    int64_t count = changed ? list_changes(r, most, changed) : -1;
    g->forward.shifted = g->backward.shifted = 0;
    for (int64_t i = 0; i < count; i++) {
        Edge old = g->seen[changed[i]];
        if (!tw_is_null(old.handle) && !is_in_table(r, old)) tw_graph_remove(g, old);
        if (has_shifted_too_much(r)) return false;
    }
    for (int64_t i = 0; i < count; i++) {
        Edge edge = g->seen[changed[i]] = edge_in(r, changed[i]);
        if ((!tw_is_null(edge.handle) && !tw_graph_add(g, edge)) || has_shifted_too_much(r)) return false;
    }
    return count >= 0;
}

/* A link waits while its edge is alive without a row, and an unlink while it has a row and is killed. Once an edit has
 * been committed, or a failed tick has been undone, the table decides. */
static bool is_waiting(const Refresh *r, const Edit *edit) {
    bool has_row = row_in(r->graph, r->graph->info.edges, edit->edge.handle) != TW_NO_ROW;
    return has_row != edit->links && tw_batch_alive(r->batch, edit->edge.handle) == edit->links;
}

static void take_back_links(const Refresh *r) {
    for (int64_t i = 0; i < r->graph->edit_count; i++) {
        const Edit *edit = &r->graph->edits[i];
        if (edit->links && !is_waiting(r, edit) && !is_in_table(r, edit->edge)) tw_graph_remove(r->graph, edit->edge);
    }
}

static bool apply_edits(const Refresh *r) {
    Graph *g = r->graph;
    int64_t kept = 0;
    bool fits = true;
    for (int64_t i = 0; i < g->edit_count; i++) {
        Edit edit = g->edits[i];
        bool waits = is_waiting(r, &edit);
        if (waits) g->edits[kept++] = edit;
        if (waits && !edit.links) tw_graph_remove(g, edit.edge);
        else if (waits || (!edit.links && is_in_table(r, edit.edge))) fits = fits && tw_graph_add(g, edit.edge);
    }
    g->edit_count = kept;
    return fits;
}

void tw_graph_refresh(tw_batch *b) {
    Graph *g = b->context;
    Refresh r = {.graph = g, .batch = b, .rows = b->count};
    r.handles = tw_entities(b);
    r.sources = tw_read_entity(b, SOURCE_FIELD);
    r.targets = tw_read_entity(b, TARGET_FIELD);
    r.source_stamps = tw_field_stamps(b, SOURCE_FIELD);
    r.target_stamps = tw_field_stamps(b, TARGET_FIELD);
    if (tw_batch_failure(b)) return;
    Edge *seen = tw_network_grow(g->world, g->seen, &g->seen_room, r.rows, sizeof *seen);
    if (seen) g->seen = seen;
    take_back_links(&r);
    g->sound = seen && ((g->sound && follow_changes(&r)) || rebuild(&r)) && apply_edits(&r);
    g->seen_count = r.rows;
    g->source_stamp = r.source_stamps.latest;
    g->target_stamp = r.target_stamps.latest;
    if (!g->sound) tw_fail_with(b, TW_ERR_MEMORY, "out of memory for the neighbours of %lld edges", (long long)r.rows);
}
