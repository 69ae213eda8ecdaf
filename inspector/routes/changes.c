/* /api/mark and /api/changes: what differs between two ticks. */
#include "reading.h"
#include "state_copy.h"

#include <math.h>
#include <string.h>

enum { EXAMPLES = 5, NO_TWIN = -1 };

/* Live, `before` is the mark. */
typedef struct Sides {
    StateCopy before, after;
} Sides;

static void free_sides(void *kept) {
    Sides *sides = kept;
    tw_in_free_state(&sides->before);
    tw_in_free_state(&sides->after);
}

/* A recording has the text of every symbol, so only a live run's are copied. */
static bool copy_side(Request *r, tw_world *w, StateCopy *side) {
    return tw_in_copy_state(r, w, side) && (!tw_in_live(r) || tw_in_copy_symbols(r, w, side));
}

int64_t tw_in_mark(Request *r) {
    if (!tw_in_live(r)) tw_in_refuse(r, HTTP_CONFLICT, "only a live run has a mark; give /api/changes `from` and `to`");
    Sides *sides = tw_in_kept(r, sizeof *sides, free_sides);
    tw_world *w = sides ? tw_in_borrow(r, TW_IN_NOW) : NULL;
    if (!w) return -1;
    int64_t tick = copy_side(r, w, &sides->before) ? sides->before.tick : -1;
    tw_in_set_mark(r, tick);
    tw_in_return(r);
    return tick;
}

void tw_in_route_mark(Request *r) {
    if (tw_in_mark(r) >= 0) tw_in_route_status(r);
}

/* ---- Comparing ---- */

typedef struct ColumnChange {
    int64_t count;
    int32_t rows[EXAMPLES];
} ColumnChange;

typedef struct Move {
    tw_entity entity;
    tw_table from;
} Move;

typedef struct TableChange {
    const TableCopy *before, *after;
    int32_t *twins; /* for each row after, its row before or NO_TWIN */
    int64_t shared, moved_in, moved_out;
    Move moves[EXAMPLES]; /* of those that moved in */
    ColumnChange *columns;
    struct Place *places; /* by slot: where the entities that were born here lived before */
} TableChange;

typedef struct Place {
    tw_table table; /* zero if the slot was free */
    int32_t row;
} Place;

/* `tables` has them all, by id. NULL for a slot that had not been issued. */
static Place *place_of(const TableChange *tables, tw_entity entity) {
    const TableChange *birthplace = &tables[tw_table_of(entity).id - 1];
    return tw_slot_of(entity) < birthplace->before->slots ? &birthplace->places[tw_slot_of(entity)] : NULL;
}

static bool note_places(Request *r, TableChange *tables, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (!(tables[i].places = tw_in_alloc(r, tables[i].before->slots, sizeof(Place)))) return false;
    for (int32_t i = 0; i < count; i++)
        for (int32_t row = 0; tables[i].before->handles && row < tables[i].before->rows; row++) {
            Place *place = place_of(tables, tables[i].before->handles[row]);
            if (place) *place = (Place){{(uint32_t)i + 1}, row};
        }
    return true;
}

static void match_entities(TableChange *tables, TableChange *t) {
    for (int64_t row = 0; row < t->after->rows; row++) {
        tw_entity entity = t->after->handles[row];
        const Place *place = place_of(tables, entity);
        TableChange *origin = place && place->table.id ? &tables[place->table.id - 1] : NULL;
        t->twins[row] = NO_TWIN;
        if (!origin || !tw_same(origin->before->handles[place->row], entity)) continue;
        if (origin == t) {
            t->twins[row] = place->row;
            t->shared++;
            continue;
        }
        if (t->moved_in < EXAMPLES) t->moves[t->moved_in] = (Move){entity, place->table};
        t->moved_in++;
        origin->moved_out++;
    }
}

static inline bool same_element(tw_type type, size_t size, const void *a, const void *b) {
    switch (size) {
    case 4: return memcmp(a, b, 4) == 0 || (type == TW_F32 && isnan(*(const float *)a) && isnan(*(const float *)b));
    case 8: return memcmp(a, b, 8) == 0 || (type == TW_F64 && isnan(*(const double *)a) && isnan(*(const double *)b));
    case 2: return memcmp(a, b, 2) == 0;
    default: return memcmp(a, b, 1) == 0;
    }
}

typedef struct Cell {
    const char *elements; /* NULL if the component is absent */
    int64_t length;
} Cell;

static inline Cell cell_of(const TableCopy *table, int32_t column, int64_t row, size_t size) {
    const ColumnCopy *copy = &table->columns[column];
    if (copy->source.presence != NO_COLUMN && !table->columns[copy->source.presence].values[row]) return (Cell){0};
    int64_t first = first_element(copy, row);
    return (Cell){copy->values + (size_t)first * size, first_element(copy, row + 1) - first};
}

static ColumnChange compare_column(const TableChange *t, int32_t column) {
    const Source *source = &t->after->columns[column].source;
    size_t size = tw_type_size(source->type);
    ColumnChange change = {0};
    for (int64_t row = 0; row < t->after->rows; row++) {
        if (t->twins[row] == NO_TWIN) continue;
        Cell a = cell_of(t->before, column, t->twins[row], size), b = cell_of(t->after, column, row, size);
        bool same = !a.elements == !b.elements && a.length == b.length;
        for (size_t at = 0; same && a.elements && at < (size_t)a.length * size; at += size)
            same = same_element(source->type, size, a.elements + at, b.elements + at);
        if (same) continue;
        if (change.count < EXAMPLES) change.rows[change.count] = (int32_t)row;
        change.count++;
    }
    return change;
}

static bool compare_table(Request *r, TableChange *tables, TableChange *t) {
    const TableCopy *after = t->after;
    if (!after->handles) t->shared = least(t->before->rows, after->rows);
    if (!after->columns) return true;
    t->twins = tw_in_alloc(r, after->rows, sizeof *t->twins);
    t->columns = tw_in_alloc(r, after->column_count, sizeof *t->columns);
    if (!t->twins || !t->columns) return false;
    if (after->handles) match_entities(tables, t);
    for (int64_t row = 0; !after->handles && row < after->rows; row++)
        t->twins[row] = row < t->shared ? (int32_t)row : NO_TWIN;
    for (int32_t i = 0; i < after->column_count; i++) t->columns[i] = compare_column(t, i);
    return true;
}

/* ---- Answering ---- */

static void put_element(Json *j, const char *key, const tw_world *w, const tw_column_info *column, const char *value) {
    if (column->name_count) tw_json_text(j, key, column->names[(uint8_t)*value]);
    else tw_json_value(j, key, w, column->type, value);
}

static void put_cell(Json *j, const char *key, const tw_world *w, const tw_column_info *column, Cell cell) {
    if (!cell.elements) {
        tw_json_null(j, key);
    } else if (column->length == 1) {
        put_element(j, key, w, column, cell.elements);
    } else {
        int64_t shown = column->list ? least(cell.length, LIST_ELEMENTS_OF_A_CELL) : cell.length;
        tw_in_begin_elements(j, key, shown, cell.length);
        for (size_t i = 0; i < (size_t)shown; i++)
            put_element(j, NULL, w, column, cell.elements + i * tw_type_size(column->type));
        tw_in_end_elements(j, shown, cell.length);
    }
}

/* The worlds that can spell handles and enums, and each side's symbols. */
typedef struct Spellers {
    tw_world *handles;
    const tw_world *before, *after;
} Spellers;

static void put_column(Json *j, const Spellers *by, const TableChange *t, int32_t column) {
    const Source *source = &t->after->columns[column].source;
    const ColumnChange *change = &t->columns[column];
    const tw_column_info *info = tw_column_at(by->handles, source->table, column);
    size_t size = tw_type_size(source->type);
    bool symbols = source->type == TW_SYMBOL;
    tw_json_object(j, NULL);
    tw_json_text(j, "name", source->name);
    tw_json_integer(j, "changed", change->count);
    tw_json_list(j, "examples");
    for (int64_t i = 0; i < least(change->count, EXAMPLES); i++) {
        int32_t row = change->rows[i];
        tw_entity entity = t->after->handles ? t->after->handles[row] : TW_NULL;
        tw_json_object(j, NULL);
        tw_json_value(j, "entity", by->handles, TW_ENTITY, &entity);
        tw_json_integer(j, "row", row);
        put_cell(j, "before", symbols ? by->before : by->handles, info,
                 cell_of(t->before, column, t->twins[row], size));
        put_cell(j, "after", symbols ? by->after : by->handles, info, cell_of(t->after, column, row, size));
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    tw_json_end_object(j);
}

static void put_table(Json *j, const Spellers *by, const char *name, const TableChange *t) {
    tw_json_object(j, NULL);
    tw_json_text(j, "name", name);
    tw_json_integer(j, "rows_before", t->before->rows);
    tw_json_integer(j, "rows_after", t->after->rows);
    tw_json_integer(j, "born", t->after->rows - t->shared - t->moved_in);
    tw_json_integer(j, "died", t->before->rows - t->shared - t->moved_out);
    tw_json_integer(j, "moved_in", t->moved_in);
    tw_json_integer(j, "moved_out", t->moved_out);
    tw_json_list(j, "moves");
    for (int64_t i = 0; i < least(t->moved_in, EXAMPLES); i++) {
        tw_json_object(j, NULL);
        tw_json_value(j, "entity", by->handles, TW_ENTITY, &t->moves[i].entity);
        tw_json_text(j, "from", tw_table_about(by->handles, t->moves[i].from)->name);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    tw_json_list(j, "columns");
    for (int32_t i = 0; t->columns && i < t->after->column_count; i++)
        if (t->columns[i].count) put_column(j, by, t, i);
    tw_json_end_list(j);
    tw_json_end_object(j);
}

static bool copy_at(Request *r, int64_t tick, StateCopy *copy) {
    tw_world *w = tw_in_borrow(r, tick);
    bool copied = w && copy_side(r, w, copy);
    tw_in_return(r);
    return copied;
}

static bool copy_sides(Request *r, int64_t from, int64_t to, Sides *sides) {
    if (!tw_in_live(r)) return copy_at(r, from, &sides->before) && copy_at(r, to, &sides->after);
    tw_world *w = tw_in_borrow(r, TW_IN_NOW);
    if (!tw_in_has_mark(r))
        tw_in_refuse(r, HTTP_CONFLICT, "there is no mark to compare with; POST /api/mark or /api/step first");
    bool copied = !tw_in_refused(r) && copy_side(r, w, &sides->after);
    tw_in_return(r);
    return copied;
}

void tw_in_route_changes(Request *r) {
    static const TableCopy undefined_yet;
    int64_t from = tw_in_tick(r, "from"), shown = tw_in_tick(r, "tick");
    int64_t to = tw_in_text(r, "to") ? tw_in_tick(r, "to") : shown;
    tw_in_need_exact_tick(r, "from", from);
    tw_in_need_exact_tick(r, tw_in_text(r, "to") ? "to" : "tick", to);
    Sides *sides = tw_in_kept(r, sizeof *sides, free_sides);
    if (!sides || !copy_sides(r, from, to, sides)) return;
    int32_t count = sides->after.table_count;
    TableChange *tables = tw_in_alloc(r, count, sizeof *tables);
    if (!tables) return;
    for (int32_t i = 0; i < count; i++) {
        tables[i].before = i < sides->before.table_count ? &sides->before.tables[i] : &undefined_yet;
        tables[i].after = &sides->after.tables[i];
    }
    if (!note_places(r, tables, count)) return;
    for (int32_t i = 0; i < count; i++)
        if (!compare_table(r, tables, &tables[i])) return;

    tw_world *w = tw_in_borrow(r, to); /* only to spell the examples */
    if (!w) return;
    Spellers by = {w, sides->before.symbols, sides->after.symbols};
    if (!tw_in_live(r)) by.before = by.after = tw_in_symbols(r, w);
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "from", sides->before.tick);
    tw_json_integer(j, "to", sides->after.tick);
    tw_json_list(j, "tables");
    for (int32_t i = 0; i < count; i++) put_table(j, &by, tw_table_at(w, i)->name, &tables[i]);
    tw_json_end_list(j);
    tw_json_end_object(j);
}
