/* /api/map: each layer's cells, edges or points in view, or a density image if the points are too many. All layers are
 * of one tick. */
#include "map.h"
#include "columns.h"

#include <math.h>
#include <string.h>

enum { MOST_LAYERS = 32, MOST_CELLS = 2048, MOST_POINTS = 200000, PLACES = UINT16_MAX };

typedef struct Drawn {
    Layer layer;
    const char *coloured_by; /* or NULL */
    Colouring colouring;
    Window window; /* of cells */
    Lines lines;   /* of edges */
    /* The rest is for points, and NULL for a density image. */
    int32_t *rows; /* those in view */
    int64_t count;
    tw_entity *entities; /* for each of them, if the table has any */
    double *velocities;  /* x and y for each of them, if the table has any */
} Drawn;

typedef struct Picture {
    int64_t tick, width, height, limit, sample;
    View view;
    double selected[2]; /* NaN if it is not on the map */
    int32_t count;
    Drawn drawn[MOST_LAYERS];
} Picture;

/* ---- While the world is borrowed ---- */

/* `list` is "table,table:column,...". */
static bool find_layers(Request *r, tw_world *w, const char *list, Picture *p) {
    char *next = tw_in_alloc(r, (int64_t)strlen(list) + 1, 1);
    if (next) memcpy(next, list, strlen(list) + 1);
    while (next) {
        if (p->count == MOST_LAYERS) {
            tw_in_refuse(r, HTTP_BAD_REQUEST, "layers lists more than %d; ask for fewer", MOST_LAYERS);
            return false;
        }
        char *table = next;
        next = strchr(table, ',');
        if (next) *next++ = '\0';
        char *column = strchr(table, ':');
        if (column) *column++ = '\0';
        Drawn *d = &p->drawn[p->count++];
        d->coloured_by = column;
        if (!tw_map_find_layer(r, w, table, &d->layer)) return false;
    }
    return !tw_in_refused(r);
}

/* An id that is dead, or of no layer, is simply not on the map. */
static void locate(Request *r, tw_world *w, const char *id, Picture *p) {
    char birthplace[TW_MAX_NAME + 1];
    tw_entity entity;
    if (!tw_in_parse_handle(id, birthplace, &entity)) return;
    tw_row row;
    tw_table table = tw_current_table(w, born_in(tw_find_table(w, birthplace), entity), &row);
    for (const Drawn *d = p->drawn; d < p->drawn + p->count; d++) {
        if (d->layer.table.id != table.id || d->layer.drawing.form == EDGES) continue;
        const int32_t only = (int32_t)row;
        Layer one = d->layer;
        one.chosen = &only;
        one.rows = 1;
        if (!tw_map_copy_positions(r, w, &one)) return;
        double x = tw_map_value(&one.x, 0), y = tw_map_value(&one.y, 0);
        if (fabs(x) <= FARTHEST && fabs(y) <= FARTHEST) p->selected[0] = x, p->selected[1] = y;
    }
}

static void copy_velocities(Request *r, tw_world *w, Drawn *d) {
    static const char *const names[][2] = {{"vel.x", "velocity.x"}, {"vel.y", "velocity.y"}};
    tw_table table = d->layer.table;
    double *velocities = tw_in_alloc(r, d->count, 2 * sizeof(double));
    for (int axis = 0; axis < 2; axis++) {
        int32_t column = tw_in_column_named(w, table, names[axis][0]);
        if (column == NO_COLUMN) column = tw_in_column_named(w, table, names[axis][1]);
        if (column == NO_COLUMN || !velocities) return;
        tw_column_info info = *tw_column_at(w, table, column);
        if (!is_one_number(&info)) return;
        for (int64_t i = 0; i < d->count; i++) {
            uint64_t value = 0;
            if (tw_copy_column(w, table, column, row_of(&d->layer, d->rows[i]), 1, &value) != TW_OK) return;
            tw_in_widen(info.type, &value, 1, &velocities[2 * i + axis]);
        }
    }
    d->velocities = velocities;
}

/* Finding the rows in view prolongs the loan less than copying every row's handle and velocity would. */
static void copy_points(Request *r, tw_world *w, const Picture *p, Drawn *d) {
    int32_t *rows = tw_in_alloc(r, p->limit + 1, sizeof *rows);
    if (!rows) return;
    d->count = tw_map_rows_inside(&d->layer, &p->view, p->limit, rows);
    if (d->count > p->limit) return;
    d->rows = rows;
    if (d->layer.policy != TW_RECYCLE || d->layer.one_in > 1) return;
    d->entities = tw_in_alloc(r, d->count, sizeof *d->entities);
    for (int64_t i = 0; d->entities && i < d->count; i++)
        tw_copy_entities(w, d->layer.table, row_of(&d->layer, rows[i]), 1, &d->entities[i]);
    copy_velocities(r, w, d);
}

/* All that is left to copy once the view is known. */
static void copy_layer(Request *r, tw_world *w, const Picture *p, Drawn *d) {
    Form form = d->layer.drawing.form;
    int64_t cells = p->sample ? least(p->width * p->height, 4 * p->sample) : p->width * p->height;
    if (form == CELLS) tw_map_choose_cells(r, &d->layer, &p->view, cells, &d->window);
    else if (form == EDGES) tw_map_copy_edges(r, w, &d->layer, &d->lines);
    else copy_points(r, w, p, d);
    if (d->coloured_by && !tw_in_refused(r)) tw_map_copy_colouring(r, w, &d->layer, d->coloured_by, &d->colouring);
}

static void fit(Picture *p) {
    const Layer *layers[MOST_LAYERS] = {0};
    for (int32_t i = 0; i < p->count; i++) layers[i] = &p->drawn[i].layer;
    p->view = tw_map_fit(layers, p->count, (double)p->width, (double)p->height);
}

static void centre_on(View *view, const double at[2]) {
    double across = (view->right - view->left) / 2, down = (view->bottom - view->top) / 2;
    View moved = {at[0] - across, at[1] - down, at[0] + across, at[1] + down};
    if (moved.left < moved.right && moved.top < moved.bottom) *view = moved;
}

/* ---- After it is returned ---- */

static void write_points(Request *r, Body *body, const View *view, const Drawn *d, const uint8_t *row_shades) {
    uint16_t *x = tw_in_alloc(r, d->count, sizeof *x), *y = tw_in_alloc(r, d->count, sizeof *y);
    uint8_t *shades = tw_in_alloc(r, d->count, 1), *headings = d->velocities ? tw_in_alloc(r, d->count, 1) : NULL;
    if (!x || !y || !shades) return;
    double across = PLACES / (view->right - view->left), down = PLACES / (view->bottom - view->top);
    for (int64_t i = 0; i < d->count; i++) {
        x[i] = (uint16_t)lrint((tw_map_value(&d->layer.x, d->rows[i]) - view->left) * across);
        y[i] = (uint16_t)lrint((tw_map_value(&d->layer.y, d->rows[i]) - view->top) * down);
        shades[i] = row_shades[d->rows[i]];
        if (!headings) continue;
        double angle = atan2(d->velocities[2 * i + 1], d->velocities[2 * i]);
        headings[i] = isnan(angle) ? 0 : (uint8_t)lrint(angle * 128 / acos(-1));
    }
    tw_json_object(&body->header, "points");
    tw_map_add_array(body, "entities", d->entities, d->count, sizeof *d->entities);
    tw_map_add_array(body, "x", x, d->count, sizeof *x);
    tw_map_add_array(body, "y", y, d->count, sizeof *y);
    tw_map_add_array(body, "shades", shades, d->count, 1);
    tw_map_add_array(body, "headings", headings, d->count, 1);
    tw_json_end_object(&body->header);
}

static void write_cells(Body *body, const Drawn *d, const uint8_t *shades) {
    Json *j = &body->header;
    tw_json_object(j, "cells");
    tw_json_integer(j, "left", d->window.left);
    tw_json_integer(j, "top", d->window.top);
    tw_json_integer(j, "columns", d->window.columns);
    tw_json_integer(j, "rows", d->window.rows);
    tw_json_integer(j, "step", d->window.step);
    tw_map_add_array(body, "shades", shades, d->layer.rows, 1);
    tw_json_end_object(j);
    tw_json_integer(j, "inside", d->layer.rows);
    tw_json_integer(j, "unplaced", 0);
}

static int64_t count_unplaced(const Layer *layer) {
    double x[BLOCK_ROWS], y[BLOCK_ROWS];
    int64_t placed = 0;
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &layer->x, first, x);
        tw_map_widen(layer, &layer->y, first, y);
        for (int64_t i = 0; i < count; i++) placed += (fabs(x[i]) <= FARTHEST) & (fabs(y[i]) <= FARTHEST);
    }
    return layer->rows - placed;
}

static void write_scale(Json *j, const Colouring *c) {
    if (!c->values.bytes) {
        tw_json_null(j, "scale");
        return;
    }
    tw_json_object(j, "scale");
    if (!is_graded(c)) {
        tw_map_write_categories(j, "categories", &c->categories);
        if (c->is_few) tw_json_bool(j, "integers", true);
    } else if (c->low <= c->high) {
        tw_json_number(j, "low", c->low);
        tw_json_number(j, "high", c->high);
    }
    tw_json_end_object(j);
}

static void write_rows(Request *r, Body *body, const Picture *p, const Drawn *d, const uint8_t *shades) {
    Json *j = &body->header;
    int64_t inside = d->count;
    if (d->rows) {
        write_points(r, body, &p->view, d, shades);
    } else {
        Density density = {.view = p->view, .width = (int32_t)p->width, .height = (int32_t)p->height};
        if (!tw_map_bin(r, &d->layer, &d->colouring, shades, &density)) return;
        inside = density.inside;
        tw_json_object(j, "density");
        tw_map_add_array(body, "counts", density.counts, p->width * p->height, sizeof *density.counts);
        tw_map_add_array(body, "shades", density.shades, p->width * p->height, 1);
        tw_json_end_object(j);
    }
    tw_json_integer(j, "inside", inside);
    tw_json_integer(j, "unplaced", inside == d->layer.rows ? 0 : count_unplaced(&d->layer));
}

static void write_layer(Request *r, Body *body, const Picture *p, Drawn *d) {
    Json *j = &body->header;
    const uint8_t *shades = tw_map_shades(r, &d->layer, &d->colouring);
    if (!shades) return;
    const Form form = d->layer.drawing.form;
    tw_json_object(j, NULL);
    tw_json_text(j, "table", d->layer.name);
    tw_json_integer(j, "rows", d->layer.all_rows);
    tw_json_integer(j, "first_row", d->layer.first);
    tw_json_integer(j, "one_in", d->layer.one_in);
    tw_json_integer(j, "absent", d->colouring.absent);
    write_scale(j, &d->colouring);
    if (form == CELLS) write_cells(body, d, shades);
    else if (form == EDGES) tw_map_write_edges(r, body, &p->view, &d->layer, &d->lines, shades, p->limit);
    else write_rows(r, body, p, d, shades);
    if (form != CELLS) tw_json_null(j, "cells");
    if (form != EDGES) tw_json_null(j, "edges");
    if (!d->rows) tw_json_null(j, "points");
    if (d->rows || form == CELLS || form == EDGES) tw_json_null(j, "density");
    tw_json_end_object(j);
}

static void write_picture(Request *r, Picture *p) {
    Body body = {0};
    Json *j = &body.header;
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", p->tick);
    tw_map_add_view(&body, &p->view);
    tw_json_integer(j, "width", p->width);
    tw_json_integer(j, "height", p->height);
    if (isnan(p->selected[0])) {
        tw_json_null(j, "selected");
    } else {
        tw_json_list(j, "selected");
        for (int axis = 0; axis < 2; axis++) tw_json_number(j, NULL, p->selected[axis]);
        tw_json_end_list(j);
    }
    tw_json_list(j, "layers");
    for (int32_t i = 0; i < p->count && !tw_in_refused(r) && !body.arrays.fault; i++)
        write_layer(r, &body, p, &p->drawn[i]);
    tw_json_end_list(j);
    tw_json_end_object(j);
    tw_map_send(r, &body);
}

void tw_in_route_map(Request *r) {
    Picture *p = tw_in_alloc(r, 1, sizeof *p);
    if (!p) return;
    const char *layers = tw_in_needed_text(r, "layers"), *selected = tw_in_text(r, "selected");
    p->width = tw_in_integer(r, "width", 512, 1, MOST_CELLS);
    p->height = tw_in_integer(r, "height", 512, 1, MOST_CELLS);
    p->limit = tw_in_integer(r, "limit", 40000, 0, MOST_POINTS);
    p->sample = tw_in_integer(r, "sample", 0, 0, MOST_POINTS);
    p->selected[0] = p->selected[1] = NAN;
    bool follow = tw_in_integer(r, "follow", 0, 0, 1), has_view = tw_map_read_view(r, &p->view);

    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    if (!w || !find_layers(r, w, layers, p)) return;
    p->tick = tw_tick(w);
    if (selected) locate(r, w, selected, p);
    if (has_view && follow) centre_on(&p->view, p->selected);
    for (int32_t i = 0; i < p->count; i++) {
        Layer *layer = &p->drawn[i].layer;
        if (layer->drawing.form == CELLS || layer->drawing.form == EDGES) continue;
        if (!tw_map_sample(r, w, layer, has_view ? &p->view : NULL, p->sample) || !tw_map_copy_positions(r, w, layer))
            return;
    }
    if (!has_view) fit(p);
    for (int32_t i = 0; i < p->count && !tw_in_refused(r); i++) copy_layer(r, w, p, &p->drawn[i]);
    tw_in_return(r);

    if (!tw_in_refused(r)) write_picture(r, p);
}
