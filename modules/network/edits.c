/* Linking and unlinking. The host changes only the table, and the next refresh follows. A system's rows wait for the
 * commit, so it changes the runs too. */
#include "graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <tickwork/binding.h>
#include <tickwork/reflect.h>

typedef struct Pairs {
    int64_t count;
    const tw_entity *sources, *targets;
} Pairs;

const char *tw_network_error(const tw_network *n) { return n ? n->graph->error : ""; }

TW_PRINTF(3, 4) static tw_status refuse(tw_network *n, tw_status status, const char *format, ...) {
    Graph *g = n->graph;
    int length = snprintf(g->error, sizeof g->error, "network \"%s\": ", g->name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(g->error + length, sizeof g->error - (size_t)length, format, arguments);
    va_end(arguments);
    return n->for_host ? tw_call_error(g->world, status, "%s", g->error) : status;
}

/* For the status of one of the host's calls, which has left its own message. */
static tw_status pass_on(tw_network *n, tw_status status) {
    if (status != TW_OK) (void)snprintf(n->graph->error, sizeof n->graph->error, "%s", tw_error(n->graph->world));
    return status;
}

static tw_status no_memory(tw_network *n) {
    tw_status status = refuse(n, TW_ERR_MEMORY, "out of memory");
    if (!n->for_host) tw_fail_with(n->graph->writer, status, "%s", n->graph->error);
    return status;
}

static tw_status check_ends(tw_network *n, Pairs pairs) {
    const Graph *g = n->graph;
    if (pairs.count < 0 || (pairs.count && (!pairs.sources || !pairs.targets)))
        return refuse(n, TW_ERR_INVALID, "give a count of 0 or more, and that many sources and targets");
    for (int64_t i = 0; i < 2 * pairs.count; i++) {
        tw_entity end = (i % 2 ? pairs.targets : pairs.sources)[i / 2];
        if (n->for_host ? tw_current_table(g->world, end, NULL).id != 0 : tw_batch_alive(g->writer, end)) continue;
        char text[128];
        tw_format_value(g->world, TW_ENTITY, &end, text, sizeof text);
        return refuse(n, tw_is_null(end) ? TW_ERR_NULL : TW_ERR_STALE, "the %s is %s%s%s; give a living entity",
                      i % 2 ? "target" : "source", text, tw_is_null(end) ? "" : ", which is dead",
                      tw_explain_death(g->world, end).text);
    }
    return TW_OK;
}

static bool reserve_edits(Graph *g, int64_t more) {
    Edit *edits = tw_network_grow(g->world, g->edits, &g->edit_room, g->edit_count + more, sizeof *edits);
    if (edits) g->edits = edits;
    return edits != NULL;
}

/* ---- Linking ---- */

static const void *values_for(const Graph *g, int32_t column, Pairs pairs, const void *const *columns) {
    if (column == g->source_column) return pairs.sources;
    if (column == g->target_column) return pairs.targets;
    return columns ? columns[column] : NULL;
}

static tw_status link_between_ticks(tw_network *n, Pairs pairs, const void *const *columns, tw_entity *edges) {
    const Graph *g = n->graph;
    size_t size = (size_t)g->column_count * sizeof(void *);
    const void **all = (const void **)tw_world_resize(g->world, NULL, 0, size);
    if (!all) return no_memory(n);
    for (int32_t i = 0; i < g->column_count; i++) all[i] = values_for(g, i, pairs, columns);
    tw_status status = tw_add_rows(g->world, g->info.edges, pairs.count, all, edges);
    tw_world_resize(g->world, (void *)all, size, 0);
    return pass_on(n, status);
}

static void fill(tw_batch *rows, const tw_column_info *column, const void *values) {
    if (column->list) {
        tw_batch_set_lists(rows, column->name, values);
        return;
    }
    void *cells = tw_batch_column(rows, tw_name_of(column->name), TW_WRITES, column->type);
    memcpy(cells, values, (size_t)rows->count * (size_t)column->length * tw_type_size(column->type));
}

static tw_status link_in_system(tw_network *n, Pairs pairs, const void *const *columns, tw_entity *edges) {
    Graph *g = n->graph;
    if (!reserve_edits(g, pairs.count)) return no_memory(n);
    tw_batch *rows = tw_batch_spawn_many(g->writer, g->name, pairs.count);
    for (int32_t i = 0; i < g->column_count; i++) {
        const void *values = values_for(g, i, pairs, columns);
        if (values) fill(rows, tw_column_at(g->world, g->info.edges, i), values);
    }
    const tw_entity *handles = tw_entities(rows);
    if (tw_batch_failure(g->writer)) return refuse(n, tw_batch_status(g->writer), "%s", tw_batch_failure(g->writer));
    /* The ends may lie in the pool, which adding moves, so all are copied first. */
    const Edit *added = g->edits + g->edit_count;
    for (int64_t i = 0; i < pairs.count; i++)
        g->edits[g->edit_count++] = (Edit){{handles[i], pairs.sources[i], pairs.targets[i]}, true};
    for (int64_t i = 0; i < pairs.count; i++) {
        if (edges) edges[i] = handles[i];
        if (tw_graph_add(g, added[i].edge)) continue;
        g->sound = false;
        return no_memory(n);
    }
    return TW_OK;
}

tw_status tw_network_link_many(tw_network *n, int64_t count, const tw_entity *sources, const tw_entity *targets,
                               const void *const *columns, tw_entity *edges) {
    if (!n) return TW_ERR_INVALID;
    Pairs pairs = {count, sources, targets};
    tw_status status = check_ends(n, pairs);
    if (status != TW_OK || !count) return status;
    if (columns && (columns[n->graph->source_column] || columns[n->graph->target_column]))
        return refuse(n, TW_ERR_INVALID, "the ends are given twice; leave `edge` out of the values");
    while (tw_column_at(n->graph->world, n->graph->info.edges, n->graph->column_count))
        n->graph->column_count++; /* the table has been extended */
    return n->for_host ? link_between_ticks(n, pairs, columns, edges) : link_in_system(n, pairs, columns, edges);
}

tw_status tw_network_link(tw_network *n, tw_entity source, tw_entity target, tw_entity *edge) {
    return tw_network_link_many(n, 1, &source, &target, NULL, edge);
}

/* ---- Unlinking ---- */

static tw_status refuse_pair(tw_network *n, tw_entity source, tw_entity target) {
    char from[128], to[128];
    tw_format_value(n->graph->world, TW_ENTITY, &source, from, sizeof from);
    tw_format_value(n->graph->world, TW_ENTITY, &target, to, sizeof to);
    return refuse(n, TW_ERR_NOT_FOUND, "there is no edge from %s to %s to unlink; ask for the edge first", from, to);
}

/* Lists the edges past the last edit, without counting them among the edits. */
static tw_status list_edges(tw_network *n, Pairs pairs, int64_t *count) {
    Graph *g = n->graph;
    for (int64_t i = 0; i < pairs.count; i++) {
        tw_adjacent found = tw_adjacency_between(&g->forward, pairs.sources[i], pairs.targets[i]);
        if (!found.count) return refuse_pair(n, pairs.sources[i], pairs.targets[i]);
        if (!reserve_edits(g, *count + found.count)) return no_memory(n);
        for (int64_t k = 0; k < found.count; k++)
            g->edits[g->edit_count + (*count)++] = (Edit){{found.edges[k], pairs.sources[i], pairs.targets[i]}, false};
    }
    return TW_OK;
}

static tw_status destroy_between_ticks(tw_network *n, int64_t count) {
    const Graph *g = n->graph;
    size_t size = (size_t)count * sizeof(tw_entity);
    tw_entity *edges = tw_world_resize(g->world, NULL, 0, size);
    if (!edges) return no_memory(n);
    for (int64_t i = 0; i < count; i++) edges[i] = g->edits[g->edit_count + i].edge.handle;
    tw_status status = tw_destroy_many(g->world, count, edges);
    tw_world_resize(g->world, edges, size, 0);
    return pass_on(n, status);
}

/* An undirected edge may have been named from either end, and an edit is compared with its row. */
static Edge as_in_its_row(const Graph *g, Edge edge) {
    tw_row row = row_in(g, g->info.edges, edge.handle);
    return row == TW_NO_ROW ? edge : g->seen[row];
}

tw_status tw_network_unlink_many(tw_network *n, int64_t count, const tw_entity *sources, const tw_entity *targets) {
    if (!n) return TW_ERR_INVALID;
    Graph *g = n->graph;
    Pairs pairs = {count, sources, targets};
    int64_t found = 0;
    tw_status status = pass_on(n, ready(n));
    if (status == TW_OK) status = check_ends(n, pairs);
    if (status == TW_OK) status = list_edges(n, pairs, &found);
    if (status != TW_OK || !found) return status;
    if (n->for_host) return destroy_between_ticks(n, found);
    for (int64_t i = 0; i < found; i++) {
        Edge *edge = &g->edits[g->edit_count++].edge;
        *edge = as_in_its_row(g, *edge);
        tw_batch_destroy(g->writer, edge->handle);
        tw_graph_remove(g, *edge);
    }
    return TW_OK;
}

tw_status tw_network_unlink(tw_network *n, tw_entity source, tw_entity target) {
    return tw_network_unlink_many(n, 1, &source, &target);
}
