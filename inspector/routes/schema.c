/* /api/schema: the tables, their columns and the modules. */
#include "cells.h"
#include "map.h"
#include "reading.h"

static void put_position(Json *j, tw_world *w, tw_table table) {
    Position position = tw_in_position_of(w, table);
    if (position.x == NO_COLUMN) {
        tw_json_null(j, "position");
        return;
    }
    tw_json_object(j, "position");
    tw_json_text(j, "x", tw_column_at(w, table, position.x)->name);
    tw_json_text(j, "y", tw_column_at(w, table, position.y)->name);
    tw_json_end_object(j);
}

static void put_table(Request *r, tw_world *w, const tw_table_info *table) {
    static const char *const policies[] = {[TW_RECYCLE] = "recycle",
                                           [TW_APPEND] = "append",
                                           [TW_SCRATCH] = "scratch",
                                           [TW_CONSTANT] = "constant",
                                           [TW_RESOURCE] = "resource"};
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_text(j, "name", table->name);
    tw_json_text(j, "policy", policies[table->policy]);
    tw_json_integer(j, "rows", table->rows);
    tw_json_integer(j, "first_row", tw_in_readable_rows(r, w, table->table).first);
    tw_json_integer(j, "bytes", table->bytes);
    put_position(j, w, table->table);
    tw_map_write_drawing(r, w, table->table);
    tw_json_list(j, "columns");
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table->table, i)); i++) {
        tw_json_object(j, NULL);
        tw_json_text(j, "name", column->name);
        tw_json_text(j, "type", column->name_count ? "enum" : tw_type_name(column->type));
        tw_json_integer(j, "length", column->length);
        tw_json_bool(j, "optional", column->optional);
        tw_json_bool(j, "list", column->list);
        tw_json_list(j, "names");
        for (int32_t k = 0; k < column->name_count; k++) tw_json_text(j, NULL, column->names[k]);
        tw_json_end_list(j);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    tw_json_end_object(j);
}

static void put_module(Json *j, tw_world *w, const tw_module_info *module) {
    const tw_table_info *origin = tw_table_about(w, module->derived_from);
    tw_json_object(j, NULL);
    tw_json_text(j, "name", module->name);
    tw_json_text(j, "kind", module->kind);
    tw_json_text(j, "table", origin ? origin->name : NULL);
    tw_json_end_object(j);
}

void tw_in_route_schema(Request *r) {
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    if (!w) return;
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_text(j, "plot", tw_note(w, "plot"));
    tw_json_list(j, "tables");
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) put_table(r, w, table);
    tw_json_end_list(j);
    tw_json_list(j, "modules");
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++) put_module(j, w, module);
    tw_json_end_list(j);
    tw_json_end_object(j);
}
