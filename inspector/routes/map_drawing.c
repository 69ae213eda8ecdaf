/* How a table is drawn. Looks, lattices and networks leave notes that say so, which a file has without its model too.
 * A file's notes can be anything, so one that does not fit its table is passed over. */
#include "map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *note_of(Request *r, tw_world *w, const char *kind, tw_table table) {
    char key[TW_MAX_NAME + 32];
    (void)snprintf(key, sizeof key, "map.%s.%s", kind, tw_table_about(w, table)->name);
    const char *own = tw_note(w, key);
    return own ? own : tw_note(tw_in_symbols(r, w), key);
}

static int32_t column_of(tw_world *w, tw_table table, const char *component, const char *field, tw_type type) {
    char name[LONGEST_COLUMN];
    (void)snprintf(name, sizeof name, "%.63s.%s", component, field);
    int32_t index = tw_in_column_named(w, table, name);
    const tw_column_info *column = tw_column_at(w, table, index);
    return column && column->type == type && column->length == 1 && !column->optional ? index : NO_COLUMN;
}

static void read_lattice(tw_world *w, tw_table table, const char *note, Drawing *d) {
    char *rest;
    long long width = strtoll(note, &rest, 10), height = strtoll(rest, &rest, 10), sides = strtoll(rest, &rest, 10);
    if (width < 1 || height < 1 || width > TW_MAX_CELLS / height || *rest++ != ' ') return;
    Position columns = {column_of(w, table, rest, "x", TW_I32), column_of(w, table, rest, "y", TW_I32)};
    if (strcmp(rest, "-") == 0 && tw_rows(w, table) >= width * height) d->form = CELLS;
    else if (columns.x != NO_COLUMN && columns.y != NO_COLUMN) *d = (Drawing){.form = POINTS, .columns = columns};
    else return;
    d->lattice = (Board){(int32_t)width, (int32_t)height, sides == 6};
}

/* The nodes of the network whose edges are that table, or zero. */
static tw_table nodes_of(Request *r, tw_world *w, tw_table edges, bool *directed) {
    const char *note = note_of(r, w, "network", edges);
    if (!note) return (tw_table){0};
    char name[TW_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(note, " "), note);
    *directed = strchr(note, ' ') != NULL;
    const tw_table_info *nodes = tw_table_about(w, tw_find_table(w, name));
    return nodes && nodes->policy == TW_RECYCLE ? nodes->table : (tw_table){0};
}

static Position ends_of(tw_world *w, tw_table edges) {
    Position ends = {column_of(w, edges, "edge", "source", TW_ENTITY),
                     column_of(w, edges, "edge", "target", TW_ENTITY)};
    bool whole = ends.x != NO_COLUMN && ends.y != NO_COLUMN && tw_table_about(w, edges)->policy == TW_RECYCLE;
    return whole ? ends : (Position){NO_COLUMN, NO_COLUMN};
}

Drawing tw_map_drawing(Request *r, tw_world *w, tw_table table) {
    Drawing d = {.columns = tw_in_position_of(w, table)};
    if (d.columns.x != NO_COLUMN) d.form = POINTS;
    if (tw_table_about(w, table)->policy != TW_RECYCLE) return d;
    const char *lattice = note_of(r, w, "lattice", table);
    if (lattice) read_lattice(w, table, lattice, &d);
    bool directed = false;
    tw_table nodes = nodes_of(r, w, table, &directed);
    if (nodes.id && ends_of(w, table).x != NO_COLUMN)
        return (Drawing){.form = EDGES, .columns = ends_of(w, table), .other = nodes, .directed = directed};
    const char *key;
    for (int32_t i = 0; d.form == NOT_DRAWN && (key = tw_note_key_at(w, i)); i++) {
        static const char prefix[] = "map.network.";
        if (strncmp(key, prefix, sizeof prefix - 1) != 0) continue;
        tw_table edges = tw_find_table(w, key + sizeof prefix - 1);
        if (edges.id && nodes_of(r, w, edges, &directed).id == table.id && ends_of(w, edges).x != NO_COLUMN)
            d = (Drawing){.form = NODES, .other = edges, .columns = ends_of(w, edges)};
    }
    return d;
}

/* The parts of a look's note are shape, colours, width and by. NULL if that one is empty. */
static const char *part_of_look(Request *r, const char *note, int index) {
    for (int i = 0; note && i < index; i++) note = strchr(note, ';') ? strchr(note, ';') + 1 : NULL;
    size_t length = !note ? 0 : index == 3 ? strlen(note) : strcspn(note, ";");
    char *part = length ? tw_in_alloc(r, (int64_t)length + 1, 1) : NULL;
    if (part) (void)snprintf(part, length + 1, "%.*s", (int)length, note);
    return part;
}

const char *tw_map_look_by(Request *r, tw_world *w, tw_table table) {
    return part_of_look(r, note_of(r, w, "look", table), 3);
}

void tw_map_write_drawing(Request *r, tw_world *w, tw_table table) {
    static const char *const forms[] = {[POINTS] = "points", [NODES] = "nodes", [CELLS] = "cells", [EDGES] = "edges"};
    Json *j = tw_in_json(r);
    Drawing d = tw_map_drawing(r, w, table);
    if (d.form == NOT_DRAWN) {
        tw_json_null(j, "drawing");
        return;
    }
    const char *look = note_of(r, w, "look", table), *digits = part_of_look(r, look, 2);
    double width = 0;
    tw_json_object(j, "drawing");
    tw_json_text(j, "form", forms[d.form]);
    tw_json_text(j, "shape", part_of_look(r, look, 0));
    tw_json_text(j, "colour", part_of_look(r, look, 1));
    tw_json_text(j, "by", part_of_look(r, look, 3));
    if (digits && tw_parse_number_as(TW_F64, digits, &width) && width > 0 && width <= FARTHEST)
        tw_json_number(j, "width", width);
    else tw_json_null(j, "width");
    tw_json_bool(j, "directed", d.directed);
    if (d.lattice.width) {
        tw_json_object(j, "lattice");
        tw_json_integer(j, "width", d.lattice.width);
        tw_json_integer(j, "height", d.lattice.height);
        tw_json_bool(j, "hexagonal", d.lattice.hexagonal);
        tw_json_end_object(j);
    } else {
        tw_json_null(j, "lattice");
    }
    tw_json_end_object(j);
}
