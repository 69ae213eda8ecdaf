/* /api/why: what last changed a cell of an entity, or spawned or destroyed it. Some ticks are replayed under a probe,
 * which looks at the entity after every stage. It runs on the host's thread, while the route waits for the world. */
#include "cells.h"
#include "reading.h"

#include <string.h>

enum { USUAL_TICKS = 64, MOST_TICKS = 1024, MOST_EVENTS = 64 };

typedef struct Event {
    const char *what, *note;
    tw_stage stage;
    Cells before, after; /* without `values` if the entity had no such cell */
} Event;

/* A cell's bytes, to compare. */
typedef struct Reading {
    bool present;
    size_t size;
    Lists memory;
} Reading;

typedef struct Search {
    Request *r;
    tw_entity entity;
    const char *column; /* or NULL */
    int64_t tick;       /* the first that shows what is happening now */

    tw_fate fate;
    Source source; /* in the table that the entity was last seen in */
    Reading last, spare;
    Cells shown;

    int64_t found_tick, count; /* of the events, which are those of the latest tick with any */
    Event events[MOST_EVENTS];
} Search;

static bool read_bytes(Search *s, tw_world *w, int64_t row, Reading *out) {
    const Source *source = &s->source;
    Lists *memory = &out->memory;
    out->present = true;
    if (source->presence != NO_COLUMN && !tw_in_read_presence(s->r, w, source, row, 1, &out->present)) return false;
    if (source->list) {
        if (!tw_in_read_lists(s->r, w, source, row, 1, memory)) return false;
        out->size = (size_t)memory->offsets[1] * tw_type_size(source->type);
        return true;
    }
    out->size = source->width;
    if (!memory->elements) memory->elements = tw_in_alloc(s->r, 1, out->size);
    return memory->elements && tw_in_read_values(s->r, w, source, row, 1, memory->elements);
}

/* Brings `shown` up to date, and says whether the cell has changed. */
static bool read_cell(Search *s, tw_world *w) {
    tw_row found;
    const tw_table table = tw_current_table(w, s->entity, &found);
    const int64_t row = found;
    if (!s->column || !table.id) return false;
    if (table.id != s->source.table.id) {
        int32_t index = tw_in_column_named(w, table, s->column);
        s->source = index == NO_COLUMN ? (Source){.table = table, .index = NO_COLUMN} : tw_in_source(w, table, index);
    }
    Reading now = s->spare, last = s->last;
    now.present = false;
    if (s->source.index != NO_COLUMN && !read_bytes(s, w, row, &now)) return false;
    s->last = now;
    s->spare = last;
    if (now.present == last.present &&
        (!now.present || (now.size == last.size && memcmp(now.memory.elements, last.memory.elements, now.size) == 0)))
        return false;
    s->shown = (Cells){0};
    return !now.present || tw_in_gather(s->r, w, &s->source, &row, 1, LIST_ELEMENTS_OF_A_CELL, &s->shown);
}

/* How a system has changed the cell, by what it declares. */
static const char *manner_of(const Search *s, tw_world *w, const tw_stage *stage) {
    const tw_column_info *own = tw_column_at(w, s->source.table, s->source.index);
    const char *manner = "change";
    const tw_access_info *access;
    for (int32_t i = 0; own && stage->kind == TW_STAGE_SYSTEM && (access = tw_access_at(w, stage->system, i)); i++) {
        const tw_column_info *column = tw_column_at(w, access->table, access->column);
        if (access->table.id != s->source.table.id || !column || strcmp(column->component, own->component) != 0)
            continue;
        bool reaches = column == own || !column->field;
        if (access->access == TW_WRITES && reaches) return "change";
        if (access->access == TW_ADDS && reaches) manner = "add";
        if (access->access == TW_CLAIMS) manner = "claim";
    }
    return manner;
}

/* A commit destroys for several reasons, which the world knows. Its words come in brackets, and end with a tick. */
static const char *reason_for_death(Search *s, tw_world *w) {
    tw_death_note note = tw_explain_death(w, s->entity);
    char *tail = NULL;
    for (char *at = note.text; (at = strstr(at, " at tick ")); at++) tail = at;
    if (!tail) return NULL;
    *tail = '\0';
    return tw_in_keep_text(s->r, note.text + strlen(" ("));
}

static void add_event(Search *s, Event event) {
    if (s->found_tick != s->tick) s->count = 0;
    if (s->count == MOST_EVENTS) memmove(s->events, s->events + 1, (size_t)--s->count * sizeof event);
    s->found_tick = s->tick;
    s->events[s->count++] = event;
}

static void look(void *context, tw_world *w, const tw_stage *stage) {
    Search *s = context;
    const tw_fate was = s->fate, fate = s->fate = tw_fate_of(w, s->entity);
    const Cells before = s->shown;
    const bool changed = !tw_in_refused(s->r) && read_cell(s, w);
    if (was == TW_UNBORN && fate != TW_UNBORN) add_event(s, (Event){"birth", .stage = *stage, .after = s->shown});
    else if (changed && was == TW_NEWBORN && s->count) s->events[s->count - 1].after = s->shown;
    else if (changed)
        add_event(s, (Event){manner_of(s, w, stage), .stage = *stage, .before = before, .after = s->shown});
    if (was < TW_DYING && fate >= TW_DYING) {
        const char *note = stage->kind == TW_STAGE_COMMIT ? reason_for_death(s, w) : NULL;
        add_event(s, (Event){"death", note, *stage, .before = s->shown});
    }
    s->tick += stage->kind == TW_STAGE_END;
}

static void put_value(Json *j, const char *key, const Cells *cells) {
    if (cells->values) tw_in_put_cell(j, key, cells, 0);
    else tw_json_null(j, key);
}

static void put_events(Json *j, const Search *s) {
    tw_json_list(j, "events");
    for (const Event *event = s->events; event < s->events + s->count; event++) {
        tw_json_object(j, NULL);
        tw_json_text(j, "what", event->what);
        tw_json_text(j, "stage", tw_stage_name(event->stage.kind));
        tw_json_text(j, "name", event->stage.name);
        tw_json_text(j, "note", event->note);
        put_value(j, "before", &event->before);
        put_value(j, "after", &event->after);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
}

static bool is_a_column(tw_world *w, const char *name) {
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++)
        if (table->policy == TW_RECYCLE && tw_in_column_named(w, table->table, name) != NO_COLUMN) return true;
    return false;
}

void tw_in_route_why(Request *r) {
    const tw_file *file = tw_in_need_recording(r);
    const char *id = tw_in_needed_text(r, "id"), *column = tw_in_text(r, "column");
    const int64_t tick = tw_in_tick(r, "tick"), ticks = tw_in_integer(r, "ticks", USUAL_TICKS, 1, MOST_TICKS);
    Search *s = tw_in_alloc(r, 1, sizeof *s);
    if (tw_in_refused(r)) return;
    const int64_t first = tw_file_about(file)->first_tick, from = tick - least(ticks, tick - first);
    *s = (Search){.r = r, .column = column, .tick = from + 1, .found_tick = -1};
    tw_world *w = tw_in_borrow(r, from);
    if (!w || !tw_in_need_entity(r, w, id, &s->entity)) return;
    if (column && !is_a_column(w, column))
        tw_in_refuse(r, HTTP_BAD_REQUEST, "no entity has a column \"%.200s\"; /api/schema lists them", column);
    const tw_fate at_first = s->fate = tw_fate_of(w, s->entity);
    read_cell(s, w);
    if (!tw_in_replay_probed(r, tick, look, s)) return;

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_in_put_tick(j, "tick", s->found_tick);
    put_events(j, s);
    tw_in_put_tick(j, "next", s->count || from == first || at_first == TW_UNBORN ? -1 : from);
    tw_json_end_object(j);
}
