/* A network's edges, as lines between the places of their ends. */
#include "map.h"

#include <math.h>

enum { MOST_EDGES = 200000, MOST_NODE_TABLES = 8 };

typedef struct Ends {
    int32_t count;
    Layer layers[MOST_NODE_TABLES];
} Ends;

/* NaN if it has none. */
static void place_of(Request *r, tw_world *w, Ends *ends, tw_entity entity, double *out) {
    tw_row row;
    tw_table table = tw_current_table(w, entity, &row);
    Layer *layer = ends->layers;
    while (layer < ends->layers + ends->count && layer->table.id != table.id) layer++;
    out[0] = out[1] = NAN;
    if (!table.id || layer == ends->layers + MOST_NODE_TABLES) return;
    if (layer == ends->layers + ends->count) {
        ends->count++;
        layer->table = table;
        Form form = tw_map_drawing(r, w, table).form;
        if (form != NOT_DRAWN && form != EDGES) tw_map_copy_layer(r, w, tw_table_about(w, table)->name, layer);
    }
    if (layer->y.bytes && !tw_in_refused(r))
        out[0] = tw_map_value(&layer->x, row), out[1] = tw_map_value(&layer->y, row);
}

bool tw_map_copy_edges(Request *r, tw_world *w, Layer *layer, Lines *lines) {
    Layer nodes = {0};
    if (!tw_map_find_layer(r, w, tw_table_about(w, layer->drawing.other)->name, &nodes)) return false;
    /* Between nodes that stand in the order of their rows, they would be noise. */
    lines->too_many = layer->all_rows > MOST_EDGES || (nodes.drawing.form == NODES && !tw_map_is_laid_out(w, &nodes));
    if (lines->too_many) layer->rows = 0;
    Values ends[2];
    Ends *tables = tw_in_alloc(r, 1, sizeof *tables);
    lines->places = tw_in_alloc(r, layer->rows, 4 * sizeof(double));
    if (!tables || !lines->places || !tw_map_copy_values(r, w, layer, layer->drawing.columns.x, 0, &ends[0]) ||
        !tw_map_copy_values(r, w, layer, layer->drawing.columns.y, 0, &ends[1]))
        return false;
    for (int64_t i = 0; i < 2 * layer->rows; i++)
        place_of(r, w, tables, ((const tw_entity *)(const void *)ends[i % 2].bytes)[i / 2], lines->places + 2 * i);
    return !tw_in_refused(r);
}

void tw_map_write_edges(Request *r, Body *body, const View *v, const Layer *layer, const Lines *lines,
                        const uint8_t *row_shades, int64_t limit) {
    float *ends = tw_in_alloc(r, layer->rows, 4 * sizeof *ends);
    uint8_t *shades = tw_in_alloc(r, layer->rows, 1);
    if (!ends || !shades) return;
    const View anywhere = {-FARTHEST, -FARTHEST, FARTHEST, FARTHEST};
    int64_t inside = 0, unplaced = 0;
    for (int64_t i = 0; i < layer->rows; i++) {
        const double *p = lines->places + 4 * i;
        bool placed = in_view(&anywhere, p[0], p[1]) && in_view(&anywhere, p[2], p[3]);
        unplaced += !placed;
        if (!placed || fmax(p[0], p[2]) < v->left || fmin(p[0], p[2]) > v->right || fmax(p[1], p[3]) < v->top ||
            fmin(p[1], p[3]) > v->bottom)
            continue;
        for (int k = 0; k < 4; k++) {
            double share = k % 2 ? (p[k] - v->top) / (v->bottom - v->top) : (p[k] - v->left) / (v->right - v->left);
            ends[4 * inside + k] = (float)fmax(-1e30, fmin(share, 1e30));
        }
        shades[inside++] = row_shades[i];
    }
    Json *j = &body->header;
    if (lines->too_many || inside > limit) {
        tw_json_null(j, "edges");
    } else {
        tw_json_object(j, "edges");
        tw_map_add_array(body, "ends", ends, inside, 4 * sizeof *ends);
        tw_map_add_array(body, "shades", shades, inside, 1);
        tw_json_end_object(j);
    }
    tw_json_integer(j, "inside", lines->too_many ? layer->all_rows : inside);
    tw_json_integer(j, "unplaced", unplaced);
}
