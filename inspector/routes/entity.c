/* /api/entity: one entity, what it refers to, and what refers to it. The answer is small, and is written as it is read.
 */
#include "reading.h"
#include "trail.h"

#include <stdio.h>

enum { LISTED = 20 };

static bool read_coordinate(Request *r, tw_world *w, tw_table table, int32_t column, int64_t row, Cells *out) {
    Source source = tw_in_source(w, table, column);
    return tw_in_gather(r, w, &source, &row, 1, 0, out) && (!out->present || *out->present);
}

/* Always as numbers, even from 64-bit columns. */
static void put_position(Request *r, tw_world *w, tw_table table, int64_t row) {
    Json *j = tw_in_json(r);
    Position position = tw_in_position_of(w, table);
    Cells xy[2];
    if (row < 0 || position.x == NO_COLUMN || !read_coordinate(r, w, table, position.x, row, &xy[0]) ||
        !read_coordinate(r, w, table, position.y, row, &xy[1])) {
        tw_json_null(j, "position");
        return;
    }
    tw_json_list(j, "position");
    for (int i = 0; i < 2; i++) {
        double wide;
        tw_in_widen(xy[i].source.type, xy[i].values, 1, &wide);
        if (xy[i].source.type == TW_F32) tw_in_put_cell(j, NULL, &xy[i], 0);
        else tw_json_number(j, NULL, wide);
    }
    tw_json_end_list(j);
}

static void put_held(Json *j, const tw_world *w, const Cells *cells) {
    const tw_entity *handles = (const void *)cells->values;
    for (int64_t i = 0; i < start_of(cells, 1); i++) {
        if (tw_is_null(handles[i])) continue;
        char element[LONGEST_COLUMN + 16];
        (void)snprintf(element, sizeof element, "%s[%d]", cells->source.name, (int)i);
        tw_json_object(j, NULL);
        tw_json_text(j, "column", cells->source.length != 1 ? element : cells->source.name);
        tw_json_text(j, "entity", cells->texts[i]);
        tw_json_bool(j, "alive", tw_alive(w, handles[i]));
        tw_json_end_object(j);
    }
}

static void put_references(Request *r, tw_world *w, tw_table table, int64_t row) {
    Json *j = tw_in_json(r);
    tw_json_list(j, "references");
    const tw_column_info *column;
    for (int32_t i = 0; row >= 0 && (column = tw_column_at(w, table, i)); i++) {
        if (column->type != TW_ENTITY) continue;
        Source source = tw_in_source(w, table, i);
        Cells cells;
        if (!tw_in_gather(r, w, &source, &row, 1, LIST_ELEMENTS_OF_A_ROW, &cells)) return;
        put_held(j, w, &cells);
    }
    tw_json_end_list(j);
}

typedef struct Holders {
    int64_t count, rows[LISTED];
} Holders;

static void add_holder(void *context, int64_t row, int32_t column) {
    (void)column;
    Holders *holders = context;
    if (holders->count < LISTED) holders->rows[holders->count] = row;
    holders->count++;
}

static void put_holders(Request *r, tw_world *w, const tw_table_info *table, int32_t column, tw_entity entity) {
    Holders holders = {0};
    Span all = {0, table->rows};
    if (!tw_in_find_handle(r, w, table->table, column, all, entity, add_holder, &holders) || !holders.count) return;
    int64_t listed = table->policy == TW_RECYCLE ? least(holders.count, LISTED) : 0;
    Cells entities;
    if (!tw_in_gather_entities(r, w, table->table, holders.rows, listed, &entities)) return;
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_text(j, "table", table->name);
    tw_json_text(j, "column", tw_column_at(w, table->table, column)->name);
    tw_json_integer(j, "count", holders.count);
    tw_json_list(j, "entities");
    for (int64_t i = 0; i < listed; i++) tw_in_put_cell(j, NULL, &entities, i);
    tw_json_end_list(j);
    tw_json_end_object(j);
}

static void put_referrers(Request *r, tw_world *w, tw_entity entity) {
    tw_json_list(tw_in_json(r), "referrers");
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++)
        for (int32_t i = 0; table->policy != TW_APPEND && i < table->columns; i++)
            if (tw_column_at(w, table->table, i)->type == TW_ENTITY) put_holders(r, w, table, i, entity);
    tw_json_end_list(tw_in_json(r));
}

/* It comes last, since a search of a recording leaves the world at another tick. */
static void put_death(Request *r, tw_entity entity, bool dead, LoggedDeath logged) {
    Json *j = tw_in_json(r);
    if (!dead) {
        tw_in_death(r, entity); /* so that it is watched */
        tw_json_null(j, "died");
        return;
    }
    tw_json_object(j, "died");
    tw_json_text(j, "log", logged.log);
    Death death = logged.tick >= 0 ? (Death){logged.tick - 1, logged.tick} : tw_in_death(r, entity);
    bool exact = death.by == 0 || (death.after >= 0 && death.by - death.after <= 1);
    tw_json_bool(j, "exact", exact);
    tw_in_put_tick(j, "tick", exact ? death.by : -1);
    tw_in_put_tick(j, "after", death.after);
    tw_in_put_tick(j, "by", death.by);
    tw_json_end_object(j);
}

void tw_in_route_entity(Request *r) {
    const char *id = tw_in_needed_text(r, "id");
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    tw_entity entity;
    if (!w || !tw_in_need_entity(r, w, id, &entity)) return;
    tw_row row;
    tw_table table = tw_current_table(w, entity, &row);
    bool alive = table.id != 0, born = tw_fate_of(w, entity) >= TW_LIVING;
    if (!alive) table = tw_table_of(entity);

    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_value(j, "id", w, TW_ENTITY, &entity);
    tw_json_text(j, "table", tw_table_about(w, table)->name);
    tw_json_bool(j, "alive", alive);
    tw_json_bool(j, "born", born);
    if (alive) tw_json_integer(j, "row", row);
    else tw_json_null(j, "row");
    put_position(r, w, table, row);
    tw_in_put_row(r, w, "values", table, row);
    put_references(r, w, table, row);
    put_referrers(r, w, entity);
    put_death(r, entity, born && !alive, tw_in_put_trail(r, w, entity));
    tw_json_end_object(j);
}
