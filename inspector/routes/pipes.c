/* /api/pipes: the boxes of a pipes module that are in view, and their links. */
#include "map.h"

#include <stdio.h>
#include <tickwork/pipes.h>

enum { MOST_BOXES = 50000, MOST_LINKS = 200000, TWO_WAY = 0, ONE_WAY = 1, PUMP = 2 };

/* As they are sent. Places are from the view's corner, so that a float holds them wherever the view is. */
typedef struct Box {
    float x, y, amount, capacity, fluid;
} Box;
typedef struct Link {
    float from_x, from_y, to_x, to_y, flow, kind, off, fluid;
} Link;

typedef struct Network {
    Layer layer;
    View view;
    bool too_many;
    Categories fluids;
    tw_entity *entities; /* of every row */
    int32_t *rows;       /* of the boxes in view */
    tw_entity *owners;
    tw_pipe_box *boxes;
    int64_t box_count, link_count;
    tw_pipe_link *links; /* box by box, so one with both ends in view comes twice */
    tw_row (*ends)[2];   /* for each link, the rows of its source and its target */
    int32_t *fluid_numbers;
} Network;

static tw_row row_in(const tw_world *w, tw_table table, tw_entity entity) {
    tw_row row;
    return tw_current_table(w, entity, &row).id == table.id ? row : TW_NO_ROW;
}

static void copy_network(Request *r, tw_world *w, const tw_pipes *pipes, int64_t limit, Network *n) {
    n->rows = tw_in_alloc(r, limit + 1, sizeof *n->rows);
    if (!n->rows) return;
    int64_t inside = tw_map_rows_inside(&n->layer, &n->view, limit, n->rows), links = 0;
    n->too_many = inside > limit;
    if (n->too_many) inside = 0;
    n->entities = tw_map_copy_entities(r, w, &n->layer);
    n->owners = tw_in_alloc(r, inside, sizeof *n->owners);
    n->boxes = tw_in_alloc(r, inside, sizeof *n->boxes);
    n->fluid_numbers = tw_in_alloc(r, inside, sizeof *n->fluid_numbers);
    if (tw_in_refused(r)) return;
    for (int64_t i = 0; i < inside; i++) {
        tw_pipe_box box = tw_pipes_box(pipes, n->entities[n->rows[i]]);
        if (!box.capacity) continue;
        n->owners[n->box_count] = n->entities[n->rows[i]];
        n->rows[n->box_count] = n->rows[i];
        n->fluid_numbers[n->box_count] = tw_map_category(r, w, &n->fluids, box.fluid);
        n->boxes[n->box_count++] = box;
        links += box.links;
    }
    if (links > MOST_LINKS) n->too_many = true, n->box_count = links = 0;
    n->links = tw_in_alloc(r, links, sizeof *n->links);
    n->ends = tw_in_alloc(r, links, sizeof *n->ends);
    for (int64_t i = 0; n->links && n->ends && i < n->box_count; i++)
        for (int32_t k = 0; k < n->boxes[i].links; k++, n->link_count++) {
            tw_pipe_link link = n->links[n->link_count] = tw_pipes_link_at(pipes, n->owners[i], k);
            n->ends[n->link_count][0] = row_in(w, n->layer.table, link.source);
            n->ends[n->link_count][1] = row_in(w, n->layer.table, link.target);
        }
}

static float units(int32_t fixed) { return (float)((double)fixed / TW_PIPE_UNIT); }

/* Each link once, unless an end has no place. Returns how many. */
static int64_t place_links(const Network *n, Link *out) {
    const View *view = &n->view, all = {-FARTHEST, -FARTHEST, FARTHEST, FARTHEST};
    const tw_pipe_link *link = n->links;
    int64_t count = 0;
    for (int64_t i = 0; link && i < n->box_count; i++)
        for (int32_t k = 0; k < n->boxes[i].links; k++, link++) {
            tw_row from = n->ends[link - n->links][0], to = n->ends[link - n->links][1];
            if (from == TW_NO_ROW || to == TW_NO_ROW) continue;
            double x0 = tw_map_value(&n->layer.x, from), y0 = tw_map_value(&n->layer.y, from);
            double x1 = tw_map_value(&n->layer.x, to), y1 = tw_map_value(&n->layer.y, to);
            if (!in_view(&all, x0, y0) || !in_view(&all, x1, y1)) continue;
            if (from != n->rows[i] && in_view(view, x0, y0)) continue;
            out[count++] = (Link){.from_x = (float)(x0 - view->left),
                                  .from_y = (float)(y0 - view->top),
                                  .to_x = (float)(x1 - view->left),
                                  .to_y = (float)(y1 - view->top),
                                  .flow = units(link->flow),
                                  .kind = (float)(link->rate > 0  ? PUMP
                                                  : link->one_way ? ONE_WAY
                                                                  : TWO_WAY),
                                  .off = link->off,
                                  .fluid = (float)n->fluid_numbers[i]};
        }
    return count;
}

static void write_network(Request *r, int64_t tick, const Network *n) {
    Box *boxes = tw_in_alloc(r, n->box_count, sizeof *boxes);
    Link *links = tw_in_alloc(r, n->link_count, sizeof *links);
    if (!boxes || !links) return;
    for (int64_t i = 0; i < n->box_count; i++)
        boxes[i] = (Box){(float)(tw_map_value(&n->layer.x, n->rows[i]) - n->view.left),
                         (float)(tw_map_value(&n->layer.y, n->rows[i]) - n->view.top), units(n->boxes[i].amount),
                         units(n->boxes[i].capacity), (float)n->fluid_numbers[i]};
    int64_t link_count = place_links(n, links);

    Body body = {0};
    Json *j = &body.header;
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tick);
    tw_json_text(j, "table", n->layer.name);
    tw_map_add_view(&body, &n->view);
    tw_json_bool(j, "too_many", n->too_many);
    tw_map_write_categories(j, "fluids", &n->fluids);
    tw_json_integer(j, "box_count", n->box_count);
    tw_json_integer(j, "link_count", link_count);
    tw_map_add_array(&body, "entities", n->owners, n->box_count, sizeof *n->owners);
    tw_map_add_array(&body, "boxes", boxes, n->box_count, sizeof *boxes);
    tw_map_add_array(&body, "links", links, link_count, sizeof *links);
    tw_json_end_object(j);
    tw_map_send(r, &body);
}

void tw_in_route_pipes(Request *r) {
    Network n = {0};
    const char *module = tw_in_needed_text(r, "module");
    int64_t limit = tw_in_integer(r, "limit", 10000, 0, MOST_BOXES);
    if (!tw_map_read_view(r, &n.view)) tw_in_refuse(r, HTTP_BAD_REQUEST, "give a view: left, top, right and bottom");
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    if (!w) return;
    const tw_pipes *pipes = tw_find_pipes(w, module);
    if (!pipes) {
        tw_in_refuse(r, HTTP_NOT_FOUND, "there is no pipes module \"%s\"; /api/schema lists the modules", module);
        return;
    }
    char table[TW_MAX_NAME + 1];
    (void)snprintf(table, sizeof table, "%s", tw_table_about(w, tw_pipes_about(pipes)->table)->name);
    if (!tw_map_copy_layer(r, w, table, &n.layer)) return;
    copy_network(r, w, pipes, limit, &n);
    int64_t tick = tw_tick(w);
    tw_in_return(r);
    if (!tw_in_refused(r)) write_network(r, tick, &n);
}
