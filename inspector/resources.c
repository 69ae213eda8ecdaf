#include "resources.h"

#include <tickwork/tickwork.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

int32_t tw_in_field_named(const ResourceFields *fields, const char *name) {
    int32_t i = 0;
    while (i < fields->count && strcmp(fields->items[i].name, name) != 0) i++;
    return i;
}

void tw_in_find_fields(ResourceFields *fields, tw_world *w) {
    for (int32_t i = 0; i < fields->count; i++) fields->items[i].table = (tw_table){0};
    const tw_table_info *table;
    const tw_column_info *column;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++) {
        for (int32_t c = 0; table->policy == TW_RESOURCE && (column = tw_column_at(w, table->table, c)); c++) {
            if (column->length != 1 || !(is_number_type(column->type) || column->type == TW_BOOL)) continue;
            int32_t index = tw_in_field_named(fields, column->name);
            if (index == MOST_FIELDS) continue;
            fields->count += index == fields->count;
            ResourceField *field = &fields->items[index];
            *field = (ResourceField){.table = table->table, .column = c, .type = column->type};
            (void)snprintf(field->name, sizeof field->name, "%s", column->name);
        }
    }
}

void tw_in_read_fields(const ResourceFields *fields, tw_world *w, double out[MOST_FIELDS]) {
    for (int32_t i = 0; i < MOST_FIELDS; i++) out[i] = NAN;
    for (int32_t i = 0; i < fields->count; i++) {
        const ResourceField *field = &fields->items[i];
        union {
            double number;
            char bytes[sizeof(double)];
        } raw;
        if (field->table.id && tw_copy_column(w, field->table, field->column, 0, 1, &raw) == TW_OK)
            tw_in_widen(field->type, &raw, 1, &out[i]);
    }
}
