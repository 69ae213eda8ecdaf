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
    int64_t first, rows; /* of a log, the newest that can be read */
    Values x, y;
} Layer;

/* Finds the table and copies its positions. */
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
    bool is_enum;
} Colouring;

/* Whether its shades are places in a range, and not categories. */
static inline bool is_graded(const Colouring *c) { return is_number_type(c->values.type) && !c->is_enum; }

/* `name` is a column, or column[element]. */
bool tw_map_copy_colouring(Request *r, tw_world *w, const Layer *layer, const char *name, Colouring *out);
/* A shade for each row. It sets the range, and needs no world. NULL on failure. */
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

tw_route_fn tw_in_route_map, tw_in_route_pick, tw_in_route_pipes;

#endif
