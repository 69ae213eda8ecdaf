/* Who is next to whom. */
#include "graph.h"

#include <tickwork/ref.h>

static tw_entity edge_between(const tw_network *n, tw_entity source, tw_entity target) {
    tw_adjacent found = tw_adjacency_between(n->adjacency, source, target);
    return found.count ? found.edges[0] : TW_NULL;
}

/* The top half of random * count, as in tw_random_below. */
static tw_entity pick_among(tw_adjacent near, uint64_t random) {
    uint64_t count = (uint64_t)near.count;
    return count ? near.nodes[((random >> 32) * count + (((random & UINT32_MAX) * count) >> 32)) >> 32] : TW_NULL;
}

tw_adjacent tw_network_neighbours(const tw_network *n, tw_entity node) {
    return ready(n) == TW_OK ? adjacent_to(n->adjacency, node) : (tw_adjacent){0};
}

void tw_network_prefetch(const tw_network *n, int64_t count, const tw_entity *nodes) {
    if (ready(n) != TW_OK) return;
    const Adjacency *a = n->adjacency;
    for (int64_t i = 0; i < count; i++)
        if (tw_slot_of(nodes[i]) < a->by_slot.count) TW_REF_PREFETCH(&a->by_slot.items[tw_slot_of(nodes[i])]);
    for (int64_t i = 0; i < count; i++) {
        const tw_adjacent near = adjacent_to(a, nodes[i]);
        if (!near.count) continue;
        TW_REF_PREFETCH(near.nodes);
        TW_REF_PREFETCH(near.nodes + near.count - 1);
    }
}

int64_t tw_network_degree(const tw_network *n, tw_entity node) { return tw_network_neighbours(n, node).count; }

tw_entity tw_network_edge(const tw_network *n, tw_entity source, tw_entity target) {
    return ready(n) == TW_OK ? edge_between(n, source, target) : TW_NULL;
}

tw_entity tw_network_pick(const tw_network *n, tw_entity node, uint64_t random) {
    return pick_among(tw_network_neighbours(n, node), random);
}

tw_status tw_network_degree_many(const tw_network *n, int64_t count, const tw_entity *nodes, int64_t *out) {
    tw_status status = ready(n);
    for (int64_t i = 0; i < count && status == TW_OK; i++) out[i] = adjacent_to(n->adjacency, nodes[i]).count;
    return status;
}

tw_status tw_network_edge_many(const tw_network *n, int64_t count, const tw_entity *sources, const tw_entity *targets,
                               tw_entity *out) {
    tw_status status = ready(n);
    for (int64_t i = 0; i < count && status == TW_OK; i++) out[i] = edge_between(n, sources[i], targets[i]);
    return status;
}

tw_status tw_network_pick_many(const tw_network *n, int64_t count, const tw_entity *nodes, const uint64_t *random,
                               tw_entity *out) {
    tw_status status = ready(n);
    for (int64_t i = 0; i < count && status == TW_OK; i++)
        out[i] = pick_among(adjacent_to(n->adjacency, nodes[i]), random[i]);
    return status;
}

tw_status tw_network_neighbours_many(const tw_network *n, int64_t count, const tw_entity *nodes, tw_entity *neighbours,
                                     tw_entity *edges) {
    tw_status status = ready(n);
    for (int64_t i = 0, at = 0; i < count && status == TW_OK; i++) {
        tw_adjacent near = adjacent_to(n->adjacency, nodes[i]);
        for (int64_t k = 0; k < near.count; k++, at++) {
            if (neighbours) neighbours[at] = near.nodes[k];
            if (edges) edges[at] = near.edges[k];
        }
    }
    return status;
}
