/* What /api/map, /api/pick and /api/pipes share: a view, a table's copied positions, and the binary body. */
#ifndef TICKWORK_INSPECTOR_MAP_H
#define TICKWORK_INSPECTOR_MAP_H

#include "cells.h"

#define FARTHEST 1e15 /* a row beyond this, on either axis, is not placed */
enum { BLOCK_ROWS = 1024, MOST_CATEGORIES = 12, LAST_SHADE = 254, NO_SHADE = 255 };

/* ---- map_view.c ---- */

typedef struct View {
    double left, top, right, bottom;
} View;

/* False for NaN. */
static inline bool in_view(const View *v, double x, double y) {
    return (x >= v->left) & (x <= v->right) & (y >= v->top) & (y <= v->bottom);
}

/* The parameters left, top, right and bottom: all or none. False if none is given or the request is refused. */
bool tw_map_read_view(Request *r, View *view);

/* ---- map_drawing.c. These need the world borrowed. ---- */

/* NODES are those of a network that have no position. */
typedef enum Form { NOT_DRAWN, POINTS, NODES, CELLS, EDGES } Form;

/* A lattice, seen from above. The middle of a square cell is at its coordinates. */
typedef struct Board {
    int32_t width, height; /* zero for none */
    bool hexagonal;
} Board;

static inline double row_height(Board b) { return b.hexagonal ? 0.8660254037844386 : 1; }

typedef struct Drawing {
    Form form;
    Position columns; /* of POINTS, x and y; of NODES and EDGES, the edges' source and target */
    Board lattice;    /* that it stands on, or is the cells of */
    tw_table other;   /* of NODES, the edges that lay them out; of EDGES, the nodes */
    bool directed;
} Drawing;

Drawing tw_map_drawing(Request *r, tw_world *w, tw_table table);
/* The `by` of the table's look, or NULL. */
const char *tw_map_look_by(Request *r, tw_world *w, tw_table table);
/* The member `drawing` of a table in /api/schema. */
void tw_map_write_drawing(Request *r, tw_world *w, tw_table table);

/* ---- map_layer.c. Those that take a world need it borrowed, and refuse the request when they fail. ---- */

/* One element of a column, or a list's length, for each row of a layer. */
typedef struct Values {
    tw_type type;
    const char *bytes;   /* NULL if there is no such column */
    const bool *present; /* NULL if every row has it */
} Values;

typedef struct Layer {
    char name[TW_MAX_NAME + 1];
    tw_table table;
    tw_policy policy;
    Drawing drawing;
    int64_t first, all_rows; /* of a log, the newest that can be read */
    const int32_t *chosen;   /* the rising rows that the layer is of, or NULL for all */
    int64_t rows, one_in;    /* how many those are, and how many each stands for */
    Values x, y;
} Layer;

static inline int64_t row_of(const Layer *layer, int64_t index) { return layer->chosen ? layer->chosen[index] : index; }

/* Finds the table. Rows may then be chosen, before anything is copied. */
bool tw_map_find_layer(Request *r, tw_world *w, const char *table, Layer *layer);
/* Not for EDGES. */
bool tw_map_copy_positions(Request *r, tw_world *w, Layer *layer);
/* The positions of up to BLOCK_ROWS rows of the table, chosen or not, NaN where absent. Not for a laid out layer. */
bool tw_map_read_positions(Request *r, tw_world *w, const Layer *layer, int64_t first, int64_t count, double *x,
                           double *y);
/* Of an item for every row of the table, moves those of the chosen rows to the front. */
void tw_map_keep_chosen(const Layer *layer, void *items, size_t size);
/* Finds a table that has positions, and copies them all. */
bool tw_map_copy_layer(Request *r, tw_world *w, const char *table, Layer *layer);
bool tw_map_copy_values(Request *r, tw_world *w, const Layer *layer, int32_t column, int32_t element, Values *out);
/* The handle of each row. */
tw_entity *tw_map_copy_entities(Request *r, tw_world *w, const Layer *layer);
/* Up to BLOCK_ROWS rows from `first` as doubles, NaN where absent. Returns how many. */
int64_t tw_map_widen(const Layer *layer, const Values *values, int64_t first, double *out);
/* NaN if absent. */
double tw_map_value(const Values *values, int64_t row);
/* Lists the rows in view, but stops at `most` + 1, for which `rows` has room. Returns how many it listed. */
int64_t tw_map_rows_inside(const Layer *layer, const View *view, int64_t most, int32_t *rows);

/* The view that shows all of the layers but their strays, with the proportions given. In map_view.c. */
View tw_map_fit(const Layer *const *layers, int32_t count, double width, double height);

/* ---- map_sample.c ---- */

/* If the layer has many times `sample` rows, chooses about that many, of those in the view if there is one. */
bool tw_map_sample(Request *r, tw_world *w, Layer *layer, const View *view, int64_t sample);

/* Each `step`th cell of a lattice, across and down, from that one. */
typedef struct Window {
    int32_t left, top, columns, rows, step;
} Window;

/* Chooses at most `most` cells that cover the view. */
bool tw_map_choose_cells(Request *r, Layer *layer, const View *view, int64_t most, Window *window);

/* ---- map_layout.c ---- */

/* Whether it is NODES that are few enough for a layout. More stand in a square, in the order of their rows. */
bool tw_map_is_laid_out(tw_world *w, const Layer *layer);
/* Writes the place of each of the layer's rows. */
bool tw_map_lay_out(Request *r, tw_world *w, const Layer *layer, double *x, double *y);

/* ---- map_shades.c ---- */

/* Symbols or an enum's values, numbered as they are met. The last number stands for all that came too late. */
typedef struct Categories {
    int32_t count;
    tw_symbol symbols[MOST_CATEGORIES];
    const char *texts[MOST_CATEGORIES]; /* these last until the request ends */
} Categories;

int32_t tw_map_category(Request *r, const tw_world *w, Categories *known, tw_symbol symbol);
void tw_map_write_categories(Json *j, const char *key, const Categories *categories);

/* What a layer is coloured by. */
typedef struct Colouring {
    Values values;
    Categories categories; /* none for numbers */
    double low, high;      /* of the finite numbers; low > high if there are none */
    bool is_enum, is_length;
    bool is_few;    /* of integers: so few differ that each is a category */
    int64_t absent; /* rows with no shade */
} Colouring;

/* Whether its shades are places in a range, and not categories. */
static inline bool is_graded(const Colouring *c) { return is_number_type(c->values.type) && !c->is_enum && !c->is_few; }

/* `name` is a column, column[element], or "?" for the condition of the table's look. */
bool tw_map_copy_colouring(Request *r, tw_world *w, const Layer *layer, const char *name, Colouring *out);
/* A shade for each row. It sets the range and the categories of integers, and needs no world. NULL on failure. */
uint8_t *tw_map_shades(Request *r, const Layer *layer, Colouring *colouring);

/* ---- map_density.c ---- */

typedef struct Density {
    View view;
    int32_t width, height; /* in cells */
    int64_t inside;
    uint16_t *counts; /* row by row from the top; they stop at UINT16_MAX */
    uint8_t *shades;  /* the mean for numbers, and the commonest category, of the rows that have one */
} Density;

/* Fills in a density that has its view and size. */
bool tw_map_bin(Request *r, const Layer *layer, const Colouring *colouring, const uint8_t *shades, Density *density);

/* ---- map_body.c: a JSON header, then arrays ---- */

typedef struct Body {
    Json header, arrays;
} Body;

/* Adds an array, and under `key` its offset to the header; null if `items` is NULL. */
void tw_map_add_array(Body *body, const char *key, const void *items, int64_t count, size_t size);
void tw_map_add_view(Body *body, const View *view);
/* Frees the body too. */
void tw_map_send(Request *r, Body *body);

/* ---- map_edges.c ---- */

typedef struct Lines {
    double *places; /* for each edge, x and y of its source and of its target */
    bool too_many;  /* to be read, so the layer is left with no rows */
} Lines;

/* In place of tw_map_copy_positions. */
bool tw_map_copy_edges(Request *r, tw_world *w, Layer *layer, Lines *lines);
void tw_map_write_edges(Request *r, Body *body, const View *view, const Layer *layer, const Lines *lines,
                        const uint8_t *row_shades, int64_t limit);

tw_route_fn tw_in_route_map, tw_in_route_pick, tw_in_route_pipes;

#endif
