/* How a network joins a world: a table of edges, and a module derived from it that is lent to systems and the host. */
#include "graph.h"

#include <stdio.h>
#include <tickwork/file.h>
#include <tickwork/reflect.h>

static void free_graph(void *state) {
    Graph *g = state;
    tw_adjacency_clear(&g->forward);
    tw_adjacency_clear(&g->backward);
    if (g->seen) tw_world_resize(g->world, g->seen, (size_t)g->seen_room * sizeof *g->seen, 0);
    if (g->edits) tw_world_resize(g->world, g->edits, (size_t)g->edit_room * sizeof *g->edits, 0);
    tw_world_resize(g->world, g, sizeof *g, 0);
}

static bool is_end(const tw_field_info *field, const char *name) {
    return field && strcmp(field->name, name) == 0 && field->on_death == TW_DESTROY_HOLDER;
}

/* All networks share the component. */
static void define_ends(tw_world *w, const char *network) {
    const tw_component_info *component;
    for (int32_t i = 0; (component = tw_component_at(w, i)); i++) {
        if (strcmp(component->name, "edge") != 0) continue;
        if (component->field_count != 2 || !is_end(tw_field_at(w, i, 0), "source") ||
            !is_end(tw_field_at(w, i, 1), "target"))
            tw_setup_error(w, TW_ERR_INVALID,
                           "network \"%.63s\" keeps its ends in a component \"edge\", but the world has another of "
                           "that name; rename it",
                           network);
        return;
    }
    tw_component(w, "edge", "source:entity@destroy target:entity@destroy");
}

static tw_status check_definition(tw_world *w, const tw_network_desc *desc) {
    if (!desc->name || !desc->table)
        return tw_setup_error(w, TW_ERR_INVALID, "a network has no `%s`; give it one", desc->name ? "table" : "name");
    const tw_table_info *nodes = tw_table_about(w, tw_find_table(w, desc->table));
    if (!nodes)
        return tw_setup_error(w, TW_ERR_NOT_FOUND, "network \"%.63s\": there is no table \"%.63s\"; define it first",
                              desc->name, desc->table);
    if (nodes->policy != TW_RECYCLE)
        return tw_setup_error(w, TW_ERR_INVALID, "network \"%.63s\": \"%s\" has no entities; give a recycle table",
                              desc->name, nodes->name);
    bool taken = tw_find_layout(w, desc->name).id || strcmp(desc->name, "edge") == 0;
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++) taken |= strcmp(module->name, desc->name) == 0;
    if (taken)
        return tw_setup_error(w, TW_ERR_INVALID, "network \"%.63s\": a component or module has that name; give another",
                              desc->name);
    return TW_OK;
}

static tw_table define_edges(tw_world *w, const tw_network_desc *desc) {
    const char *others = desc->components ? desc->components : "";
    size_t size = sizeof "edge " + strlen(others);
    char *components = tw_world_alloc(w, size);
    if (!components) return (tw_table){0};
    (void)snprintf(components, size, "edge %s", others);
    define_ends(w, desc->name);
    return TW_TABLE(w, .name = desc->name, .components = components);
}

static void set_up(Graph *g, const tw_network_desc *desc) {
    (void)snprintf(g->name, sizeof g->name, "%s", desc->name);
    (void)snprintf(g->nodes_name, sizeof g->nodes_name, "%s", desc->table);
    g->forward = g->backward = (Adjacency){.world = g->world, .home = g->info.nodes};
    for (int way = 0; way < 2; way++) {
        const Adjacency *adjacency = way && desc->directed ? &g->backward : &g->forward;
        g->for_host[way] = (tw_network){g, adjacency, &g->for_host[!way], true};
        g->for_systems[way] = (tw_network){g, adjacency, &g->for_systems[!way], false};
    }
    for (const tw_column_info *column; (column = tw_column_at(g->world, g->info.edges, g->column_count));
         g->column_count++) {
        if (strcmp(column->name, SOURCE_FIELD) == 0) g->source_column = g->column_count;
        if (strcmp(column->name, TARGET_FIELD) == 0) g->target_column = g->column_count;
    }
}

/* So that a file can be drawn without its model. */
static tw_status note_nodes(const Graph *g) {
    char key[TW_MAX_NAME + sizeof "map.network."], note[TW_MAX_NAME + sizeof " directed"];
    (void)snprintf(key, sizeof key, "map.network.%s", g->name);
    (void)snprintf(note, sizeof note, "%s%s", g->nodes_name, g->info.directed ? " directed" : "");
    tw_status status = tw_set_note(g->world, key, note);
    return status == TW_OK ? TW_OK : tw_setup_error(g->world, status, "network \"%s\": out of memory", g->name);
}

static tw_network *define_network(tw_world *w, const tw_network_desc *desc) {
    tw_network_desc own;
    if (tw_copy_definition(w, "network", desc, &own, sizeof own) != TW_OK || check_definition(w, &own) != TW_OK)
        return NULL;
    tw_table edges = define_edges(w, &own);
    if (!edges.id) return NULL;
    Graph *g = tw_world_resize(w, NULL, 0, sizeof *g);
    if (!g) {
        tw_setup_error(w, TW_ERR_MEMORY, "network \"%.63s\": out of memory", own.name);
        return NULL;
    }
    *g = (Graph){.world = w, .info = {tw_find_table(w, own.table), edges, own.directed}};
    set_up(g, &own);
    tw_status status = TW_MODULE(w, .name = own.name, .kind = TW_NETWORK_KIND, .state = g, .free = free_graph,
                                 .table = own.name, .columns = "edge", .refresh = tw_graph_refresh, .edits_rows = true);
    return status == TW_OK && note_nodes(g) == TW_OK ? g->for_host : NULL;
}

tw_network *tw_define_network(tw_world *w, const tw_network_desc *desc) {
    tw_begin_transaction(w);
    tw_network *made = define_network(w, desc);
    return tw_end_transaction(w) == TW_OK ? made : NULL;
}

const tw_network *tw_read_network(tw_batch *b, const char *name) {
    const Graph *g = tw_read_module(b, name, TW_NETWORK_KIND);
    return g ? g->for_systems : NULL;
}

/* A module has one writer at a time, so there is one batch to remember. */
tw_network *tw_write_network(tw_batch *b, const char *name) {
    Graph *g = tw_write_module(b, name, TW_NETWORK_KIND);
    if (!g) return NULL;
    g->writer = b;
    g->error[0] = 0; /* it is not state, so no system may see an earlier one's */
    return g->for_systems;
}

tw_network *tw_find_network(tw_world *w, const char *name) {
    Graph *g = tw_find_module(w, name, TW_NETWORK_KIND);
    return g ? g->for_host : NULL;
}

tw_status tw_graph_catch_up(Graph *g) {
    return tw_find_module(g->world, g->name, TW_NETWORK_KIND) ? TW_OK : tw_error_status(g->world);
}

const tw_network *tw_network_reversed(const tw_network *n) { return n ? n->reversed : NULL; }

const tw_network_info *tw_network_about(const tw_network *n) {
    static const tw_network_info none = {0};
    return n ? &n->graph->info : &none;
}
