#include "network_workloads.h"

#include "ecosystem_workloads.h"

/* python_scipy.py makes the same edges and values. */
#define EDGES_A_NODE 4
#define VALUES 1024

typedef struct Web {
    tw_world *w;
    tw_network *network;
    tw_table table;
    int64_t node_count;
    tw_entity *nodes, *sources, *targets, *edges;
} Web;

static void add_up(tw_batch *b) {
    tw_network_sum_many(tw_read_network(b, "links"), b, b->count, NULL, &(tw_network_terms){.value_name = "node.value"},
                        tw_write_f64(b, "node.total"));
}

static tw_entity any_node(const Web *web, int64_t edge, int64_t draw) {
    return web->nodes[(uint64_t)scramble((uint32_t)edge, (uint32_t)draw) * (uint64_t)web->node_count >> 32];
}

static Web new_web(const Job *job) {
    Web web = {.w = TW_WORLD(.threads = job->threads), .node_count = job->count / EDGES_A_NODE + 1};
    tw_component(web.w, "node", "value:f64 total:f64");
    web.table = TW_TABLE(web.w, .name = "nodes", .components = "node");
    web.network = TW_NETWORK(web.w, .name = "links", .table = "nodes", .directed = true);
    TW_SYSTEM(web.w, .name = "add_up", .run = add_up, .kind = TW_TABLE_SYSTEM, .tables = "nodes",
              .reads = "links node.value", .writes = "node.total");
    double *values = allocate(web.node_count, sizeof *values);
    for (int64_t i = 0; i < web.node_count; i++) values[i] = (double)(i % VALUES);
    web.nodes = allocate(web.node_count, sizeof(tw_entity));
    check(web.w, tw_add_rows(web.w, web.table, web.node_count, (const void *[]){values, NULL}, web.nodes));
    web.sources = allocate(job->count, sizeof(tw_entity));
    web.targets = allocate(job->count, sizeof(tw_entity));
    web.edges = allocate(job->count, sizeof(tw_entity));
    for (int64_t i = 0; i < job->count; i++)
        web.sources[i] = any_node(&web, i, 1), web.targets[i] = any_node(&web, i, 2);
    return web;
}

/* The question brings the index up to date, so that this is timed too. */
static void link_all(const Web *web, int64_t count) {
    check(web->w, tw_network_link_many(web->network, count, web->sources, web->targets, NULL, web->edges));
    require(tw_network_degree(web->network, web->sources[0]) > 0, "an edge is missing");
}

static void answer_with_totals(Job *job, const Web *web) {
    double *totals = allocate(web->node_count, sizeof *totals);
    check(web->w, tw_step(web->w, 1));
    check(web->w, tw_copy_column(web->w, web->table, 1, 0, web->node_count, totals));
    for (int64_t i = 0; i < web->node_count; i++) {
        uint32_t pair[] = {(uint32_t)i, (uint32_t)totals[i]};
        answer_with(job, pair, sizeof pair);
    }
}

void run_network_sum(Job *job) {
    Web web = new_web(job);
    link_all(&web, job->count);
    while (next_round(job)) check(web.w, tw_step(web.w, 1));
    answer_with_totals(job, &web);
}

/* Each round replaces a random hundredth of the edges. Its time is divided by all of them, as that of a build is. */
void run_network_edit(Job *job) {
    Web web = new_web(job);
    link_all(&web, job->count);
    const int32_t *order = shuffled(job->count);
    int64_t count = job->count / 100 + 1;
    tw_entity *all = web.edges;
    web.edges = allocate(count, sizeof(tw_entity));
    while (next_round(job)) {
        for (int64_t i = 0; i < count; i++) {
            web.edges[i] = all[order[(job->round * count + i) % job->count]];
            web.sources[i] = any_node(&web, i, 3 + 2 * job->round);
            web.targets[i] = any_node(&web, i, 4 + 2 * job->round);
        }
        check(web.w, tw_destroy_many(web.w, count, web.edges));
        link_all(&web, count);
        for (int64_t i = 0; i < count; i++) all[order[(job->round * count + i) % job->count]] = web.edges[i];
    }
    answer_with_totals(job, &web);
}

void run_network_build(Job *job) {
    Web web = new_web(job);
    while (next_round(job)) link_all(&web, job->count);
    answer_with_totals(job, &web);
}
