/* From the name of a column of the nodes or the edges to all of its rows, as far as the system's declaration allows. */
#include "graph.h"

#include <stdio.h>
#include <tickwork/binding.h>
#include <tickwork/reflect.h>

static const tw_column_info *column_named(tw_world *w, tw_table table, const char *name) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (strcmp(column->name, name) == 0) break;
    return column;
}

/* NULL if the system has declared it in no way that gives every row. */
static const void *whole_column(tw_batch *b, const tw_table_info *table, const tw_column_info *column, bool ambiguous) {
    char text[3 * TW_MAX_NAME + 8];
    (void)snprintf(text, sizeof text, "%s:%s", table->name, column->name);
    tw_name full = tw_name_of(text), bare = tw_name_of(column->name);
    if (tw_batch_may(b, full, TW_LOOKS_UP)) return tw_batch_column(b, full, TW_LOOKS_UP, column->type);
    bool own = b->table.id == table->table.id, all = !own || b->count == tw_batch_rows(b, table->name);
    if (all && tw_batch_may(b, full, TW_READS)) return tw_batch_column(b, full, TW_READS, column->type);
    if (all && own && tw_batch_may(b, bare, TW_READS)) return tw_batch_column(b, bare, TW_READS, column->type);
    /* From another table that has the component, the bare name would stand for that table's column. */
    if (ambiguous || !tw_batch_may(b, bare, TW_LOOKS_UP)) return NULL;
    return tw_batch_column(b, bare, TW_LOOKS_UP, column->type);
}

static tw_status find(const Graph *g, tw_batch *b, tw_table id, const char *name, const void **values, tw_type *type) {
    const tw_table_info *table = tw_table_about(g->world, id);
    const tw_column_info *column = column_named(g->world, id, name);
    if (!column) {
        tw_fail_with(b, TW_ERR_NOT_FOUND, "network \"%s\": \"%s\" has no column \"%.200s\"; name one of its fields",
                     g->name, table->name, name);
        return TW_ERR_NOT_FOUND;
    }
    if (column->type > TW_BOOL || column->length != 1 || column->name_count) {
        tw_fail_with(b, TW_ERR_INVALID, "network \"%s\": %s is not one number or bool; give a column that is", g->name,
                     name);
        return TW_ERR_INVALID;
    }
    *type = column->type;
    bool ambiguous = b->table.id != id.id && tw_table_lists(g->world, b->table, column->component);
    if ((*values = whole_column(b, table, column, ambiguous))) return tw_batch_status(b);
    tw_fail_with(b, TW_ERR_ACCESS, "network \"%s\": it needs every row of %s; put \"%s:%s\" in looks_up", g->name, name,
                 table->name, name);
    return TW_ERR_ACCESS;
}

tw_status tw_graph_find_terms(const Graph *g, tw_batch *b, tw_network_terms *terms) {
    tw_status status = TW_OK;
    if (terms->value_name) status = find(g, b, g->info.nodes, terms->value_name, &terms->values, &terms->value_type);
    if (terms->weight_name && status == TW_OK)
        status = find(g, b, g->info.edges, terms->weight_name, &terms->weights, &terms->weight_type);
    terms->value_name = terms->weight_name = NULL;
    return status;
}
