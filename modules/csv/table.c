#include "table.h"

#include <stdio.h>
#include <string.h>

void tw_csv_suggest(Suggestion *suggestion, const char *known) {
    int32_t distance = tw_name_distance(suggestion->typed, known);
    if (distance > 1 + (int32_t)strlen(known) / 4 || (suggestion->hint[0] && distance >= suggestion->distance)) return;
    suggestion->distance = distance;
    (void)snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean \"%s\"?", known);
}

tw_status tw_csv_find_table(Job *job, tw_world *holder, const char *name, tw_table *out) {
    *out = tw_find_table(holder, name);
    if (out->id) return TW_OK;
    Suggestion suggestion = {.typed = name};
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(holder, i)); i++) tw_csv_suggest(&suggestion, table->name);
    return tw_csv_fail(job, TW_ERR_NOT_FOUND, "there is no table \"%.80s\"%s", name, suggestion.hint);
}

static bool is_field_of(const tw_column_info *column, const char *component) {
    return column && column->field && strcmp(column->component, component) == 0;
}

/* A component's columns are next to each other, and its presence comes first. */
tw_status tw_csv_describe_table(Job *job, tw_world *holder, const char *name, Table *out) {
    tw_table id;
    TRY(tw_csv_find_table(job, holder, name, &id));
    out->info = *tw_table_about(holder, id);
    out->handles = out->info.policy == TW_RECYCLE;
    out->columns.count = out->info.columns;
    out->columns.items = tw_csv_alloc(job, out->columns.count, sizeof(Column));
    if (!out->columns.items) return tw_csv_no_memory(job, "listing a table's columns");
    const Column *presence = NULL;
    for (int32_t i = 0; i < out->columns.count; i++) {
        Column *column = &out->columns.items[i];
        const tw_column_info info = *tw_column_at(holder, id, i);
        *column = (Column){.info = info,
                           .index = i,
                           .cells = info.list ? 1 : info.length,
                           .width = (size_t)info.length * tw_type_size(info.type),
                           .presence = info.optional && info.field ? presence : NULL};
        column->only_field = info.field && !(i && is_field_of(&column[-1].info, info.component)) &&
                             !is_field_of(tw_column_at(holder, id, i + 1), info.component);
        if (!info.field) presence = column;
    }
    return TW_OK;
}
