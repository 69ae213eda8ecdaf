/* Turns the timed edits into rows, and plays them through once, so that none can fail in the middle of a run. */
#include "plan.h"

#include <stdlib.h>

typedef struct Edit {
    int64_t tick;
    tw_entity box;
    bool cuts;
    int32_t number; /* in the scenario's list; not a column */
} Edit;

static int by_time(const void *left, const void *right) {
    const Edit *a = left, *b = right;
    return a->tick != b->tick ? (a->tick > b->tick) - (a->tick < b->tick) : a->number - b->number;
}

static int by_place(const void *left, const void *right) {
    const Box *a = left, *b = right;
    return (int)(a->y != b->y ? a->y - b->y : a->x - b->x);
}

static void read_edit(const Plan *plan, Edit *edit, Box *boxes, const tw_entity *handles, int32_t count) {
    const tw_config *c = plan->config;
    tw_settings *entry = tw_list_item(plan->settings, "edits", edit->number - 1);
    int line = plan_edit_line(c, edit->number), column = plan_edit_column(c, edit->number);
    edit->cuts = tw_factory_choose(entry, "action", plan_edit_action(c, edit->number),
                                   (const char *const[]){"cut", "rejoin", NULL}) == 0;
    Box *box = bsearch(&(Box){.x = (float)column, .y = (float)line}, boxes, (size_t)count, sizeof *boxes, by_place);
    if (!box || !box->cuttable) {
        tw_reject(entry, "", "is at line %d, column %d of the map, where there is no pipe or pump", line, column);
        return;
    }
    if (box->cut == edit->cuts)
        tw_reject(entry, "", "%s line %d, column %d, which is %s at that time", edit->cuts ? "cuts" : "rejoins", line,
                  column, edit->cuts ? "already cut" : "not cut");
    box->cut = edit->cuts;
    edit->box = handles[box - boxes];
}

void tw_factory_schedule_edits(const Plan *plan, Box *boxes, const tw_entity *handles, int32_t count) {
    tw_world *w = plan->w;
    int32_t edit_count = plan_edits(plan->config);
    if (!edit_count) return;
    size_t bytes = (size_t)edit_count * sizeof(Edit);
    Edit *edits = tw_world_resize(w, NULL, 0, bytes);
    if (!edits) {
        tw_setup_error(w, TW_ERR_MEMORY, "out of memory for %d edits", (int)edit_count);
        return;
    }
    for (int32_t i = 1; i <= edit_count; i++)
        edits[i - 1] = (Edit){.tick = llround(plan_edit_at(plan->config, i) * plan->site->hz), .number = i};
    qsort(edits, (size_t)edit_count, sizeof *edits, by_time);
    for (int32_t i = 0; i < edit_count; i++) read_edit(plan, &edits[i], boxes, handles, count);
    if (is_sound(plan))
        tw_emit_many(w, tw_find_table(w, "edits"), edit_count, TW_LAYOUT(w, .fields = "edit", .stride = sizeof(Edit)),
                     edits);
    tw_world_resize(w, edits, bytes, 0);
}
