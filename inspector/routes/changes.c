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

typedef struct TableChange {
    const TableCopy *before, *after;
    int32_t *twins; /* for each row after, its row before or NO_TWIN */
    int64_t shared;
    ColumnChange *columns;
} TableChange;

static bool match_entities(Request *r, TableChange *t) {
    const TableCopy *before = t->before, *after = t->after;
    int32_t *row_of_slot = tw_in_alloc(r, before->slots, sizeof *row_of_slot);
    if (!row_of_slot) return false;
    for (int64_t row = 0; row < before->rows; row++) row_of_slot[tw_slot_of(before->handles[row])] = (int32_t)row;
    t->shared = 0;
    for (int64_t row = 0; row < after->rows; row++) {
        tw_entity entity = after->handles[row];
        int32_t twin = tw_slot_of(entity) < before->slots ? row_of_slot[tw_slot_of(entity)] : NO_TWIN;
        t->twins[row] = twin != NO_TWIN && tw_same(before->handles[twin], entity) ? twin : NO_TWIN;
        t->shared += t->twins[row] != NO_TWIN;
    }
    return true;
}

static inline bool same_element(tw_type type, size_t size, const void *a, const void *b) {
    switch (size) {
    case 4: return memcmp(a, b, 4) == 0 || (type == TW_F32 && isnan(*(const float *)a) && isnan(*(const float *)b));
    case 8: return memcmp(a, b, 8) == 0 || (type == TW_F64 && isnan(*(const double *)a) && isnan(*(const double *)b));
    case 2: return memcmp(a, b, 2) == 0;
    default: return memcmp(a, b, 1) == 0;
    }
}

static inline const char *cell_of(const TableCopy *table, int32_t column, int64_t row) {
    const ColumnCopy *copy = &table->columns[column];
    if (copy->source.presence != NO_COLUMN && !table->columns[copy->source.presence].values[row]) return NULL;
    return copy->values + (size_t)row * copy->source.width;
}

static ColumnChange compare_column(const TableChange *t, int32_t column) {
    const Source *source = &t->after->columns[column].source;
    size_t size = tw_type_size(source->type);
    ColumnChange change = {0};
    for (int64_t row = 0; row < t->after->rows; row++) {
        if (t->twins[row] == NO_TWIN) continue;
        const char *a = cell_of(t->before, column, t->twins[row]), *b = cell_of(t->after, column, row);
        bool same = !a == !b;
        for (size_t at = 0; same && a && b && at < source->width; at += size)
            same = same_element(source->type, size, a + at, b + at);
        if (same) continue;
        if (change.count < EXAMPLES) change.rows[change.count] = (int32_t)row;
        change.count++;
    }
    return change;
}

static bool compare_table(Request *r, TableChange *t) {
    const TableCopy *after = t->after;
    t->shared = least(t->before->rows, after->rows);
    if (!t->shared || !after->columns) return true;
    t->twins = tw_in_alloc(r, after->rows, sizeof *t->twins);
    t->columns = tw_in_alloc(r, after->column_count, sizeof *t->columns);
    if (!t->twins || !t->columns || (after->handles && !match_entities(r, t))) return false;
    for (int64_t row = 0; !after->handles && row < after->rows; row++)
        t->twins[row] = row < t->shared ? (int32_t)row : NO_TWIN;
    for (int32_t i = 0; i < after->column_count; i++) t->columns[i] = compare_column(t, i);
    return true;
}

/* ---- Answering ---- */

static void put_cell(Json *j, const char *key, const tw_world *w, const Source *source, const char *cell) {
    if (!cell) {
        tw_json_null(j, key);
    } else if (source->length == 1) {
        tw_json_value(j, key, w, source->type, cell);
    } else {
        tw_json_list(j, key);
        for (size_t at = 0; at < source->width; at += tw_type_size(source->type))
            tw_json_value(j, NULL, w, source->type, cell + at);
        tw_json_end_list(j);
    }
}

/* The worlds that can spell handles, and each side's symbols. */
typedef struct Spellers {
    const tw_world *handles, *before, *after;
} Spellers;

static void put_column(Json *j, const Spellers *by, const TableChange *t, int32_t column) {
    const Source *source = &t->after->columns[column].source;
    const ColumnChange *change = &t->columns[column];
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
        put_cell(j, "before", symbols ? by->before : by->handles, source, cell_of(t->before, column, t->twins[row]));
        put_cell(j, "after", symbols ? by->after : by->handles, source, cell_of(t->after, column, row));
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
    tw_json_integer(j, "born", t->after->rows - t->shared);
    tw_json_integer(j, "died", t->before->rows - t->shared);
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
        if (!compare_table(r, &tables[i])) return;
    }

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
