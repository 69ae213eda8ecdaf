/* /api/values: one entity's numbers through a recording. An answer has what a short while of replaying gives, and says
 * where to go on, so that other requests get their turns. */
#include "cells.h"
#include "reading.h"

enum { WHILE_NS = 100000000, MOST_POINTS = 1000 };

/* The last keyframe at which the entity is unborn, or else the first. */
static int64_t keyframe_before_birth(Request *r, const tw_file *file, tw_entity entity) {
    int64_t unborn = tw_file_about(file)->first_tick, low = unborn, high = tw_file_about(file)->last_tick;
    while (low < high) {
        int64_t middle = high - (high - low) / 2, keyframe = tw_file_keyframe(file, middle);
        tw_world *w = keyframe > unborn ? tw_in_borrow(r, keyframe) : NULL;
        if (w && tw_fate_of(w, entity) == TW_UNBORN) unborn = keyframe;
        if (keyframe <= unborn) low = middle;
        else high = keyframe - 1;
    }
    return unborn;
}

static void put_point(Request *r, tw_world *w, tw_entity entity) {
    Json *j = tw_in_json(r);
    tw_row found;
    tw_table table = tw_current_table(w, entity, &found);
    const int64_t row = found;
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_object(j, "values");
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
        if (column->length != 1 || !(is_number_type(column->type) || column->type == TW_BOOL)) continue;
        Source source = tw_in_source(w, table, i);
        Cells cells;
        if (!tw_in_gather(r, w, &source, &row, 1, 0, &cells)) return;
        tw_in_put_cell(j, source.name, &cells, 0);
    }
    tw_json_end_object(j);
    tw_json_end_object(j);
}

void tw_in_route_values(Request *r) {
    const tw_file *file = tw_in_need_recording(r);
    const char *id = tw_in_needed_text(r, "id");
    int64_t every = tw_in_integer(r, "every", 1, 1, INT32_MAX), tick = tw_in_tick(r, "from");
    tw_world *w = tw_in_borrow(r, tick);
    tw_entity entity;
    if (!w || !tw_in_need_entity(r, w, id, &entity)) return;
    if (!tw_in_text(r, "from") && tw_fate_of(w, entity) == TW_UNBORN) tick = keyframe_before_birth(r, file, entity);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_list(j, "points");
    const int64_t last = tw_file_about(file)->last_tick, deadline = tw_now_ns() + WHILE_NS;
    for (int64_t points = 0; tick >= 0 && points < MOST_POINTS && (!points || tw_now_ns() < deadline); points++) {
        if (!(w = tw_in_borrow(r, tick))) return;
        tw_fate fate = tw_fate_of(w, entity);
        /* Without the model, many ticks show the same keyframe. */
        if (fate == TW_LIVING && tw_tick(w) > tick - every) put_point(r, w, entity);
        tick = fate == TW_DEAD || tick == last ? -1 : least(tick + every, last);
    }
    tw_json_end_list(j);
    tw_in_put_tick(j, "next", tick);
    tw_json_end_object(j);
}
