/* Sums, least, greatest and counts over neighbours.
 *
 * Runs hold handles, and columns go by row. For one node, each handle's row is looked up. For a whole table, the
 * columns are first laid out by slot, so that a term costs one cache miss, which is prefetched. Whatever that copy
 * lacks is NaN there, and a node that meets a NaN is done again the first way; so both ways give the same bits. */
#include "graph.h"

#include <math.h>
#include <tickwork/binding.h>
#include <tickwork/system.h>

#define TASK_ROWS 16384

typedef enum Verb { SUM, LEAST, GREATEST, COUNT } Verb;

TW_INLINE double start_of(Verb verb) {
    return verb == LEAST ? (double)INFINITY : verb == GREATEST ? -(double)INFINITY : 0;
}

TW_INLINE double fold(Verb verb, double total, double term) {
    if (verb == SUM) return total + term;
    if (verb == COUNT) return total + (term != 0);
    return isnan(term) || (verb == LEAST ? term < total : term > total) ? term : total;
}

TW_INLINE double number_at(const void *column, tw_type type, int64_t row) {
#define CASE(suffix, T, id)                                                                                            \
    case id: return (double)((const T *)column)[row];
    switch (type) {
        TW_NUMBER_TYPES(CASE)
    default: return ((const uint8_t *)column)[row] != 0;
    }
#undef CASE
}

static bool is_numbers(const void *column, tw_type type) { return !column || (type >= TW_I8 && type <= TW_BOOL); }
static bool are_numbers(const tw_network_terms *terms) {
    return terms && !terms->value_name && !terms->weight_name && is_numbers(terms->values, terms->value_type) &&
           is_numbers(terms->weights, terms->weight_type);
}

/* ---- One node ---- */

/* False if an edge has no row to give its weight. */
TW_INLINE bool reduce(const tw_network *n, Verb verb, tw_entity node, const tw_network_terms *terms, double *out) {
    const Graph *g = n->graph;
    tw_adjacent near = adjacent_to(n->adjacency, node);
    double total = start_of(verb);
    for (int64_t k = 0; k < near.count; k++) {
        double term = 1;
        if (terms->values) {
            tw_row row = row_in(g, g->info.nodes, near.nodes[k]);
            if (row == TW_NO_ROW) continue;
            term = number_at(terms->values, terms->value_type, row);
        }
        if (terms->weights) {
            tw_row row = row_in(g, g->info.edges, near.edges[k]);
            if (row == TW_NO_ROW) return false;
            term *= number_at(terms->weights, terms->weight_type, row);
        }
        total = fold(verb, total, term);
    }
    *out = total;
    return true;
}

TW_INLINE double reduce_one(const tw_network *n, Verb verb, tw_entity node, const tw_network_terms *terms) {
    double total = start_of(verb);
    if (ready(n) != TW_OK) return total;
    return are_numbers(terms) && reduce(n, verb, node, terms, &total) ? total : verb == COUNT ? -1 : (double)NAN;
}

double tw_network_sum(const tw_network *n, tw_entity node, const tw_network_terms *terms) {
    return reduce_one(n, SUM, node, terms);
}
double tw_network_min(const tw_network *n, tw_entity node, const tw_network_terms *terms) {
    return reduce_one(n, LEAST, node, terms);
}
double tw_network_max(const tw_network *n, tw_entity node, const tw_network_terms *terms) {
    return reduce_one(n, GREATEST, node, terms);
}
int64_t tw_network_count(const tw_network *n, tw_entity node, const tw_network_terms *terms) {
    return (int64_t)reduce_one(n, COUNT, node, terms);
}

/* ---- A column by slot ---- */

typedef struct BySlot {
    const double *numbers;
    uint64_t slots; /* 0 if there is no such copy */
    tw_table table;
} BySlot;

typedef struct Spread {
    tw_table table;
    int64_t rows;
    const tw_entity *handles;
    const void *column;
    tw_type type;
    int64_t *ends; /* for each task: past its highest slot, or 0 if each of its rows is its slot */
    double *numbers;
} Spread;

static int32_t tasks_for(int64_t rows) { return (int32_t)((rows + TASK_ROWS - 1) / TASK_ROWS); }
static int64_t first_of(int32_t task) { return (int64_t)task * TASK_ROWS; }
static int64_t end_of(int32_t task, int64_t rows) { return first_of(task + 1) < rows ? first_of(task + 1) : rows; }

static void measure(void *context, int32_t task) {
    const Spread *s = context;
    int64_t first = first_of(task), end = end_of(task, s->rows), slots = 1;
    uint64_t differs = 0, table = (uint64_t)s->table.id << 52;
    for (int64_t row = first; row < end; row++) differs |= s->handles[row].bits ^ (table | (uint64_t)row);
    differs &= ~((uint64_t)TW_MAX_GENERATION << 32);
    for (int64_t row = first; differs && row < end; row++)
        if (tw_table_of(s->handles[row]).id == s->table.id && tw_slot_of(s->handles[row]) >= slots)
            slots = (int64_t)tw_slot_of(s->handles[row]) + 1;
    s->ends[task] = differs ? slots : 0;
}

static void spread(void *context, int32_t task) {
    const Spread s = *(const Spread *)context;
    for (int64_t row = first_of(task), end = end_of(task, s.rows); row < end; row++)
        if (tw_table_of(s.handles[row]).id == s.table.id)
            s.numbers[tw_slot_of(s.handles[row])] = number_at(s.column, s.type, row);
}

static BySlot by_slot(tw_batch *b, tw_table table, const char *name, const void *column, tw_type type) {
    if (!column) return (BySlot){0};
    Spread s = {table, tw_batch_rows(b, name), tw_lookup_entities(b, name), column, type, NULL, NULL};
    int32_t tasks = tasks_for(s.rows);
    if (!tasks || tw_batch_failure(b) || !(s.ends = tw_scratch(b, (size_t)tasks * sizeof *s.ends))) return (BySlot){0};
    tw_parallel(b, measure, &s, tasks);
    int64_t slots = 0;
    for (int32_t task = 0; task < tasks; task++) slots = s.ends[task] > slots ? s.ends[task] : slots;
    bool in_order = !slots;
    if (slots < s.rows) slots = s.rows;
    if (in_order && type == TW_F64) return (BySlot){column, (uint64_t)slots, table};
    /* With few rows among many slots, looking each up costs less than the copy. */
    if (slots / 16 > s.rows || !(s.numbers = tw_scratch(b, (size_t)slots * sizeof(double)))) return (BySlot){0};
    if (!in_order) memset(s.numbers, 0xFF, (size_t)slots * sizeof(double));
    tw_parallel(b, spread, &s, tasks);
    return (BySlot){s.numbers, (uint64_t)slots, table};
}

TW_INLINE void fetch_number(BySlot column, tw_entity entity) {
    TW_REF_PREFETCH(column.numbers + (tw_slot_of(entity) < column.slots ? tw_slot_of(entity) : 0));
}

/* The number for the entity at `at`, past which LOOK_AHEAD others can be read. */
TW_INLINE double number_for(BySlot column, const tw_entity *at) {
    fetch_number(column, at[LOOK_AHEAD]);
    if (TW_UNLIKELY(tw_table_of(*at).id != column.table.id || tw_slot_of(*at) >= column.slots)) return (double)NAN;
    return column.numbers[tw_slot_of(*at)];
}

/* ---- Many nodes ---- */

typedef struct Job {
    const tw_network *network;
    Verb verb;
    int64_t count;
    const tw_entity *nodes;
    const tw_network_terms *given;
    tw_network_terms terms; /* with columns in place of names */
    void *out;              /* of int64_t for a count, and otherwise of double */
    BySlot values, weights;
    bool *lacks_weight; /* for each task */
} Job;

TW_INLINE void store(const Job *job, Verb verb, int64_t i, double total) {
    if (verb == COUNT) ((int64_t *)job->out)[i] = (int64_t)total;
    else ((double *)job->out)[i] = total;
}

static bool reduce_by_row(const Job *job, int64_t first, int64_t end) {
    bool whole = true;
    for (int64_t i = first; i < end; i++) {
        double total = 0;
        whole &= reduce(job->network, job->verb, job->nodes[i], &job->terms, &total);
        store(job, job->verb, i, total);
    }
    return whole;
}

/* A loop over a short run ends with a branch that the processor cannot foresee. So the short runs of a block of nodes
 * are laid end to end, by copies of one size, and a single loop goes over all of their terms. */
enum { BLOCK_NODES = 256, SHORT_RUN = 8, MOST_TERMS = BLOCK_NODES * SHORT_RUN, LATER_BYTES = 3072 };

typedef struct Block {
    double totals[BLOCK_NODES];
    tw_entity nodes[MOST_TERMS + LOOK_AHEAD], edges[MOST_TERMS + LOOK_AHEAD];
    uint16_t owners[MOST_TERMS]; /* the total that each term belongs to */
} Block;

/* Inlining fixes all of it but the columns. */
typedef struct Form {
    Verb verb;
    bool has_values, has_weights;
    BySlot values, weights;
} Form;

TW_INLINE double with_term(Form form, double total, const tw_entity *nodes, const tw_entity *edges, int64_t k) {
    double term = form.has_values ? number_for(form.values, nodes + k) : 1;
    if (form.has_weights) term *= number_for(form.weights, edges + k);
    return form.verb == COUNT && isnan(term) ? term : fold(form.verb, total, term);
}

/* Of an array that is read in order. The processor stops doing this by itself among so many scattered reads. The
 * address may lie past the array's end, which a prefetch allows. */
TW_INLINE void fetch_later(const void *at) {
    TW_REF_PREFETCH((const void *)((uintptr_t)at + LATER_BYTES)); /* NOLINT(performance-no-int-to-ptr) */
}

TW_INLINE void reduce_block(const Adjacency *adjacency, Form form, const tw_entity *nodes, int64_t count,
                            Block *block) {
    int64_t terms = 0;
    for (int64_t i = 0; i < count; i++) {
        const Run *run = run_of(adjacency, nodes[i]);
        double total = start_of(form.verb);
        if (run) fetch_later(run);
        if (run && form.has_values) fetch_later(adjacency->nodes + run->first);
        if (run && form.has_weights) fetch_later(adjacency->edges + run->first);
        fetch_later(nodes + i);
        if (run && run->count <= SHORT_RUN) {
            int64_t first = run->first, length = run->count;
            if (form.has_values) memcpy(block->nodes + terms, adjacency->nodes + first, SHORT_RUN * sizeof(tw_entity));
            if (form.has_weights) memcpy(block->edges + terms, adjacency->edges + first, SHORT_RUN * sizeof(tw_entity));
            for (int k = 0; k < SHORT_RUN; k++) block->owners[terms + k] = (uint16_t)i;
            terms += length;
        } else if (run) {
            for (int64_t k = run->first; k < run->first + run->count; k++)
                total = with_term(form, total, adjacency->nodes, adjacency->edges, k);
        }
        block->totals[i] = total;
    }
    memset(block->nodes + terms, 0, LOOK_AHEAD * sizeof(tw_entity));
    memset(block->edges + terms, 0, LOOK_AHEAD * sizeof(tw_entity));
    for (int64_t k = 0; k < LOOK_AHEAD; k++) {
        if (form.has_values) fetch_number(form.values, block->nodes[k]);
        if (form.has_weights) fetch_number(form.weights, block->edges[k]);
    }
    for (int64_t k = 0; k < terms; k++) {
        double *total = &block->totals[block->owners[k]];
        *total = with_term(form, *total, block->nodes, block->edges, k);
    }
}

TW_INLINE bool reduce_by_slot(const Job *job, int32_t task, Verb verb, bool has_values, bool has_weights) {
    const Adjacency adjacency = *job->network->adjacency;
    const Form form = {verb, has_values, has_weights, job->values, job->weights};
    Block block;
    bool whole = true;
    for (int64_t first = first_of(task), end = end_of(task, job->count); first < end; first += BLOCK_NODES) {
        int64_t count = end - first < BLOCK_NODES ? end - first : BLOCK_NODES;
        reduce_block(&adjacency, form, job->nodes + first, count, &block);
        for (int64_t i = 0; i < count; i++) {
            fetch_later((const double *)job->out + first + i);
            if (TW_UNLIKELY(isnan(block.totals[i]))) whole &= reduce_by_row(job, first + i, first + i + 1);
            else store(job, verb, first + i, block.totals[i]);
        }
    }
    return whole;
}

TW_INLINE bool reduce_with(const Job *job, int32_t task, Verb verb) {
    if (!job->terms.weights) return reduce_by_slot(job, task, verb, true, false);
    return reduce_by_slot(job, task, verb, job->terms.values != NULL, true);
}

static void run_task(void *context, int32_t task) {
    const Job *job = context;
    bool has_values = job->values.slots, has_weights = job->weights.slots, whole;
    if (!(has_values || has_weights) || has_values == !job->terms.values || has_weights == !job->terms.weights)
        whole = reduce_by_row(job, first_of(task), end_of(task, job->count));
    else if (job->verb == SUM) whole = reduce_with(job, task, SUM);
    else if (job->verb == LEAST) whole = reduce_with(job, task, LEAST);
    else if (job->verb == GREATEST) whole = reduce_with(job, task, GREATEST);
    else whole = reduce_with(job, task, COUNT);
    job->lacks_weight[task] = !whole;
}

/* False if a weight is missing. */
static bool reduce_table(Job *job, tw_batch *b) {
    const Graph *g = job->network->graph;
    int64_t rows = tw_batch_rows(b, g->nodes_name);
    if (rows != job->count)
        tw_fail_with(b, TW_ERR_INVALID, "network \"%s\": the count is %lld, but \"%s\" has %lld rows; give the nodes",
                     g->name, (long long)job->count, g->nodes_name, (long long)rows);
    if (!rows || rows != job->count) return true;
    int32_t tasks = tasks_for(rows);
    job->nodes = tw_lookup_entities(b, g->nodes_name);
    job->values = by_slot(b, g->info.nodes, g->nodes_name, job->terms.values, job->terms.value_type);
    job->weights = by_slot(b, g->info.edges, g->name, job->terms.weights, job->terms.weight_type);
    if (!(job->lacks_weight = tw_scratch(b, (size_t)tasks * sizeof(bool)))) return true;
    tw_parallel(b, run_task, job, tasks);
    return !memchr(job->lacks_weight, true, (size_t)tasks);
}

/* Whether the results would be written over a column that later ones are made from. */
static bool overwrites_terms(const Job *job) {
    return job->count && (job->out == job->terms.values || job->out == job->terms.weights);
}

static tw_status run_job(Job *job, tw_batch *b) {
    tw_network_terms terms = job->given ? *job->given : (tw_network_terms){0};
    tw_status status = tw_graph_find_terms(job->network->graph, b, &terms);
    if (status != TW_OK) return status;
    job->terms = terms;
    const char *fault = NULL;
    if (!are_numbers(&job->terms)) fault = "values and weights must be numbers or bools; give the type of each";
    else if (job->count < 0 || (job->count && !job->out)) fault = "give a count of 0 or more, and room for the results";
    else if (overwrites_terms(job)) fault = "the results would overwrite the values; write them to another column";
    else if (!(job->nodes ? reduce_by_row(job, 0, job->count) : reduce_table(job, b)))
        fault = "an edge that was linked in this tick has no row to give its weight; put a commit point first";
    if (fault) tw_fail_with(b, TW_ERR_INVALID, "network \"%s\": %s", job->network->graph->name, fault);
    return fault ? TW_ERR_INVALID : job->nodes && !job->lacks_weight ? TW_OK : tw_batch_status(b);
}

static void run_in_query(tw_batch *b) {
    Job *job = b->context;
    if (tw_read_network(b, job->network->graph->name)) run_job(job, b);
}

static tw_status reduce_many(const tw_network *n, tw_batch *b, Job job) {
    if (!(job.network = n)) return TW_ERR_INVALID;
    if (!b) return TW_QUERY(n->graph->world, .run = run_in_query, .context = &job);
    if (!n->for_host) return run_job(&job, b);
    tw_fail_with(b, TW_ERR_STATE, "network \"%s\": this is the host's; in a system, ask the batch for the network",
                 n->graph->name);
    return TW_ERR_STATE;
}

tw_status tw_network_sum_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                              const tw_network_terms *terms, double *out) {
    return reduce_many(n, b, (Job){.verb = SUM, .count = count, .nodes = nodes, .given = terms, .out = out});
}
tw_status tw_network_min_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                              const tw_network_terms *terms, double *out) {
    return reduce_many(n, b, (Job){.verb = LEAST, .count = count, .nodes = nodes, .given = terms, .out = out});
}
tw_status tw_network_max_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                              const tw_network_terms *terms, double *out) {
    return reduce_many(n, b, (Job){.verb = GREATEST, .count = count, .nodes = nodes, .given = terms, .out = out});
}
tw_status tw_network_count_many(const tw_network *n, tw_batch *b, int64_t count, const tw_entity *nodes,
                                const tw_network_terms *terms, int64_t *out) {
    return reduce_many(n, b, (Job){.verb = COUNT, .count = count, .nodes = nodes, .given = terms, .out = out});
}
