/* /api/pick: the entity of a table that is nearest to a place. */
#include "map.h"

#include <math.h>

/* The nearest row within the radius, the first of equals, or -1. */
static int64_t nearest(const Layer *layer, double at_x, double at_y, double radius) {
    double x[BLOCK_ROWS], y[BLOCK_ROWS], least = nextafter(radius * radius, INFINITY);
    int64_t best = -1;
    for (int64_t first = 0; first < layer->rows; first += BLOCK_ROWS) {
        int64_t count = tw_map_widen(layer, &layer->x, first, x);
        tw_map_widen(layer, &layer->y, first, y);
        for (int64_t i = 0; i < count; i++) {
            double distance2 = (x[i] - at_x) * (x[i] - at_x) + (y[i] - at_y) * (y[i] - at_y);
            if (distance2 < least) least = distance2, best = first + i;
        }
    }
    return best;
}

void tw_in_route_pick(Request *r) {
    const char *table = tw_in_needed_text(r, "table");
    tw_in_needed_text(r, "x");
    tw_in_needed_text(r, "y");
    double x = tw_in_number(r, "x", 0, -FARTHEST, FARTHEST), y = tw_in_number(r, "y", 0, -FARTHEST, FARTHEST);
    double radius = tw_in_number(r, "radius", FARTHEST, 0, FARTHEST);
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    Layer layer = {0};
    if (!w || !tw_map_copy_layer(r, w, table, &layer)) return;
    if (layer.policy != TW_RECYCLE) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "the rows of \"%s\" are not entities; pick from a recycle table", table);
        return;
    }
    /* One pass, which is quicker than copying every handle in order to search after the loan. */
    int64_t row = nearest(&layer, x, y, radius);
    tw_entity entity = {0};
    if (row >= 0) tw_copy_entities(w, layer.table, row, 1, &entity);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_value(j, "entity", w, TW_ENTITY, &entity);
    tw_in_return(r);
    if (row < 0) {
        tw_json_null(j, "position");
    } else {
        tw_json_list(j, "position");
        tw_json_number(j, NULL, tw_map_value(&layer.x, row));
        tw_json_number(j, NULL, tw_map_value(&layer.y, row));
        tw_json_end_list(j);
    }
    tw_json_end_object(j);
}
