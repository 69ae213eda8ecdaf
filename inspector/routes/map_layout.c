/* Places the nodes of a network that have no position, so that an edge is about 1 long.
 *
 * The method is stress majorisation by stochastic gradient descent (Zheng, Pawar and Goodman, 2019), on the pairs that
 * a search from one node at a time gives, so that its time and memory are bounded. A layout is kept from request to
 * request. When the network changes, it goes on gently from there, so that the picture does not jump. */
#include "map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES = 5000,
    MOST_LINKS = 50000,
    MOST_LAYOUTS = 8,
    FIRST_WORK = 12000000,
    LATER_WORK = 600000,
    SWEEPS = 15
};

typedef struct Node {
    tw_entity entity;
    double x, y;
} Node;

typedef struct Layout {
    tw_table table;
    uint64_t shape; /* a hash of the nodes and edges that it is of */
    int32_t count;
    Node *nodes; /* by row */
} Layout;

/* The neighbours of row i are from starts[i] to starts[i + 1]. */
typedef struct Graph {
    int32_t count;
    int32_t *starts, *neighbours;
    tw_entity *entities;
    uint64_t shape;
} Graph;

static void free_layouts(void *kept) {
    for (int i = 0; i < MOST_LAYOUTS; i++) free(((Layout *)kept)[i].nodes);
}

static uint64_t mixed(uint64_t hash, uint64_t value) { return (hash ^ hash >> 29 ^ value) * 0x9E3779B97F4A7C15u; }

static bool read_graph(Request *r, tw_world *w, const Layer *layer, Graph *g) {
    const Drawing *d = &layer->drawing;
    const int32_t count = g->count = (int32_t)layer->all_rows;
    const int64_t edges = tw_rows(w, d->other);
    tw_entity *ends = tw_in_alloc(r, 2 * edges, sizeof *ends);
    int32_t *rows = tw_in_alloc(r, 2 * edges, sizeof *rows), *starts = tw_in_alloc(r, count + 2, sizeof *starts);
    g->starts = starts;
    g->neighbours = tw_in_alloc(r, 2 * edges, sizeof *g->neighbours);
    g->entities = tw_in_alloc(r, count, sizeof *g->entities);
    if (tw_in_refused(r) || !tw_in_worked(r, w, tw_copy_entities(w, layer->table, 0, count, g->entities)) ||
        !tw_in_worked(r, w, tw_copy_column(w, d->other, d->columns.x, 0, edges, ends)) ||
        !tw_in_worked(r, w, tw_copy_column(w, d->other, d->columns.y, 0, edges, ends + edges)))
        return false;
    for (int32_t i = 0; i < count; i++) g->shape = mixed(g->shape, g->entities[i].bits);
    int64_t links = 0;
    for (int64_t i = 0; i < edges; i++) {
        tw_row from, to;
        if (tw_current_table(w, ends[i], &from).id != layer->table.id ||
            tw_current_table(w, ends[edges + i], &to).id != layer->table.id)
            continue;
        starts[(rows[links++] = (int32_t)from) + 2]++;
        starts[(rows[links++] = (int32_t)to) + 2]++;
        g->shape = mixed(g->shape, (uint64_t)from << 32 | (uint64_t)to);
    }
    for (int32_t i = 0; i < count; i++) starts[i + 2] += starts[i + 1];
    for (int64_t i = 0; i < links; i++) g->neighbours[starts[rows[i] + 1]++] = rows[i ^ 1];
    return true;
}

/* Sets how many edges away each node is, or -1, and returns the most. */
static int32_t search(const Graph *g, int32_t source, int32_t *hops, int32_t *queue) {
    memset(hops, -1, (size_t)g->count * sizeof *hops);
    hops[queue[0] = source] = 0;
    int32_t end = 1;
    for (int32_t next = 0; next < end; next++)
        for (int32_t at = queue[next], i = g->starts[at]; i < g->starts[at + 1]; i++)
            if (hops[g->neighbours[i]] < 0) hops[queue[end++] = g->neighbours[i]] = hops[at] + 1;
    return hops[queue[end - 1]];
}

/* Moves `a` a share of the way to that distance from `b`. */
static void approach(Node *a, const Node *b, double distance, double share) {
    double dx = a->x - b->x, dy = a->y - b->y, now = sqrt(dx * dx + dy * dy);
    if (now < 1e-9) dx = now = 1e-9;
    a->x += share * (distance - now) * dx / now;
    a->y += share * (distance - now) * dy / now;
}

static void relax(Request *r, const Graph *g, Node *nodes, bool first) {
    int32_t *hops = tw_in_alloc(r, g->count, sizeof *hops), *queue = tw_in_alloc(r, g->count, sizeof *queue);
    if (!hops || !queue) return;
    const int64_t rounds = least((first ? FIRST_WORK : LATER_WORK) / (g->count + g->starts[g->count]) + 1,
                                 (int64_t)(first ? SWEEPS : 1) * g->count + 100);
    int32_t widest = 2;
    for (int32_t i = 0; i < g->count; i += g->count / 8 + 1) {
        int32_t most = search(g, i, hops, queue);
        if (most > widest) widest = most;
    }
    /* A node meets `rounds` others in place of all, so each of its edges counts for that much less. */
    const double hot = first ? (double)widest * widest : 0.3, cold = 0.02, edge_weight = 1.0 / g->count;
    const double apart = fmax(0.5 * widest, 0.25 * sqrt(g->count - 0.5 * fmin(g->starts[g->count], 2.0 * g->count)));
    for (int64_t round = 0; round < rounds; round++) {
        const double rate = hot * pow(cold / hot, (double)round / (double)rounds);
        const int32_t source = (int32_t)((mixed(mixed(1, (uint64_t)round), 1) >> 32) % (uint64_t)g->count);
        search(g, source, hops, queue);
        for (int32_t i = 0; i < g->count; i++) {
            const double distance = hops[i] < 0 ? 1 + apart : hops[i];
            if (i != source) approach(&nodes[i], &nodes[source], distance, fmin(0.5, rate / (distance * distance)));
            for (int32_t k = g->starts[i]; round % 8 == 7 && k < g->starts[i + 1]; k++)
                if (g->neighbours[k] != i)
                    approach(&nodes[i], &nodes[g->neighbours[k]], 1, fmin(0.5, fmax(8 * edge_weight * rate, 0.01)));
        }
    }
}

static bool lay_out(Request *r, tw_world *w, const Layer *layer, const Graph *g, Layout *layout) {
    Node *nodes = calloc((size_t)g->count, sizeof *nodes);
    if (!nodes) {
        tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory");
        return false;
    }
    int32_t kept = 0;
    for (int32_t i = 0; i < layout->count; i++) {
        tw_row row;
        if (tw_current_table(w, layout->nodes[i].entity, &row).id == layer->table.id)
            nodes[row] = layout->nodes[i], kept++;
    }
    for (int32_t i = 0; i < g->count; i++) {
        if (!tw_is_null(nodes[i].entity)) continue;
        /* Beside a neighbour that has a place, or else as the seeds of a sunflower. */
        Node beside = {0};
        for (int32_t k = g->starts[i]; kept && k < g->starts[i + 1] && tw_is_null(beside.entity); k++)
            beside = nodes[g->neighbours[k]];
        double radius = tw_is_null(beside.entity) ? 0.3 * sqrt(i + 0.5) : 0.5, angle = 2.39996 * i;
        nodes[i] = (Node){g->entities[i], beside.x + radius * cos(angle), beside.y + radius * sin(angle)};
    }
    if (g->starts[g->count]) relax(r, g, nodes, 2 * kept < g->count || !layout->shape);
    free(layout->nodes);
    *layout = (Layout){layer->table, g->starts[g->count] ? g->shape : 0, g->count, nodes};
    return !tw_in_refused(r);
}

bool tw_map_is_laid_out(tw_world *w, const Layer *layer) {
    return layer->drawing.form == NODES && layer->all_rows <= MOST_NODES &&
           tw_rows(w, layer->drawing.other) <= MOST_LINKS;
}

bool tw_map_lay_out(Request *r, tw_world *w, const Layer *layer, double *x, double *y) {
    Layout *layout = tw_in_kept(r, MOST_LAYOUTS * sizeof *layout, free_layouts);
    Graph g = {0};
    if (!layout || !layer->rows || !read_graph(r, w, layer, &g)) return !tw_in_refused(r);
    for (int i = 1; i < MOST_LAYOUTS && layout->table.id && layout->table.id != layer->table.id; i++) layout++;
    bool current = layout->table.id == layer->table.id && layout->shape == g.shape && layout->count == g.count;
    if (!current && !lay_out(r, w, layer, &g, layout)) return false;
    for (int64_t i = 0; i < layer->rows; i++) {
        x[i] = layout->nodes[row_of(layer, i)].x;
        y[i] = layout->nodes[row_of(layer, i)].y;
    }
    return true;
}
