/* Tables that are placed by their rows' numbers, such as the cells of a lattice. Their rows never move, so all of this
 * follows from the shapes: a region has a box of them, in the order of their numbers, and its ghosts are those within
 * the whole steps of the reach. */
#include "regions/regions.h"

#include <math.h>

static Box box_of(const tw_region *region, const Table *table) {
    Box box;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_cut = region->along[axis] > 1;
        box.low[axis] = is_cut ? (int32_t)ceil(region->low[axis] - 0.5) : 0;
        box.size[axis] = is_cut ? (int32_t)ceil(region->high[axis] - 0.5) - box.low[axis] : table->schema.shape[axis];
    }
    return box;
}

static Box box_at(const tw_region *space, int32_t index, const Table *table) {
    const tw_region region = tw_region_at(space, index);
    return box_of(&region, table);
}

int64_t tw_number_in_box(const Box *box, const Table *table, int64_t row) {
    const int32_t *shape = table->schema.shape;
    const uint32_t line = (uint32_t)row / (uint32_t)box->size[0], z = line / (uint32_t)box->size[1];
    const int64_t x = row - (int64_t)line * box->size[0], y = line - z * (uint32_t)box->size[1];
    return box->low[0] + x + shape[0] * (box->low[1] + y + shape[1] * (int64_t)(box->low[2] + z));
}

int64_t tw_row_in_box(const Box *box, const Table *table, int64_t number) {
    const uint32_t width = (uint32_t)table->schema.shape[0], height = (uint32_t)table->schema.shape[1];
    const uint32_t line = (uint32_t)number / width, layer = line / height;
    const uint32_t x = (uint32_t)number - line * width - (uint32_t)box->low[0];
    const uint32_t y = line - layer * height - (uint32_t)box->low[1], z = layer - (uint32_t)box->low[2];
    const bool is_inside = number == (uint32_t)number && x < (uint32_t)box->size[0] && y < (uint32_t)box->size[1] &&
                           z < (uint32_t)box->size[2];
    return is_inside ? x + box->size[0] * (y + box->size[1] * (int64_t)z) : TW_NO_ROW;
}

tw_status tw_check_placed(const Regions *s, const Table *table) {
    const tw_region *space = &s->space;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t size = table->schema.shape[axis], along = space->along[axis];
        if (along == 1 || (space->origin[axis] == 0 && space->extent[axis] == size && along <= size)) continue;
        return FAIL(s->world, TW_ERR_UNSUPPORTED,
                    "\"%s\" has %d cells along %c; give the regions that extent from origin 0, and a cell or more each",
                    table->info.name, size, "xyz"[axis]);
    }
    return TW_OK;
}

/* In whole numbers, which agree with the regions' edges, since those are never within rounding of a cell's middle. */
int32_t tw_region_of_number(const Regions *s, const Table *table, int64_t number, int64_t *count) {
    int64_t index = 0, stride = 1;
    for (int axis = 0; axis < 3; number /= table->schema.shape[axis], stride *= s->space.along[axis++]) {
        const int64_t size = table->schema.shape[axis], along = s->space.along[axis], place = number % size;
        const int64_t at = (2 * place + 1) * along / (2 * size);
        if (!axis) *count = MIN(*count, (2 * size * (at + 1) + along - 1) / (2 * along) - place);
        index += at * stride;
    }
    return (int32_t)index;
}

tw_status tw_find_placed_homes(const Regions *s, const Table *table, bool is_share, tw_row *homes) {
    const int32_t *shape = table->schema.shape;
    const int64_t cells = (int64_t)shape[0] * shape[1] * shape[2], rows = is_share ? table->rows_apart : table->count;
    if (rows != cells)
        return FAIL(s->world, TW_ERR_MISMATCH, "table \"%s\" has %lld rows, and needs one for each of the %lld cells",
                    table->info.name, (long long)rows, (long long)cells);
    for (int64_t number = 0, count; (count = cells - number); number += count) {
        const int32_t region = tw_region_of_number(s, table, number, &count);
        if (is_share && (region < first_here(s) || region >= end_here(s))) continue;
        for (int64_t i = 0; i < count; i++) *homes++ = region;
    }
    return TW_OK;
}

/* ---- Borders ---- */

static bool is_near(const tw_region *space, const Table *table, const Box *box, int axis, int32_t at) {
    const int64_t size = table->schema.shape[axis], before = box->low[axis] - at;
    const int64_t after = at - (box->low[axis] + box->size[axis] - 1), gap = MAX(before, after);
    return (double)(space->wraps[axis] ? MIN(gap, size + MIN(before, after)) : gap) <= space->reach;
}

/* Appends the rows of one box that the region of another sees. */
static bool list_seen(const Region *region, const Table *table, const Box *box, const Box *seer, RowList *out) {
    const tw_region *space = &region->all->space;
    for (int32_t line = 0; line < box->size[1] * box->size[2]; line++) {
        if (!is_near(space, table, seer, 1, box->low[1] + line % box->size[1]) ||
            !is_near(space, table, seer, 2, box->low[2] + line / box->size[1]))
            continue;
        for (int32_t x = 0; x < box->size[0]; x++)
            if (is_near(space, table, seer, 0, box->low[0] + x) &&
                !VEC_PUSH(&region->world->memory, out, line * box->size[0] + x))
                return false;
    }
    return true;
}

bool tw_list_placed_borders(Region *region) {
    tw_world *w = region->world;
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        if (!is_placed(table)) continue;
        Placed *placed = &region->tables[index_of(table)].placed;
        placed->box = box_of(&w->region, table);
        placed->border_ends = WORLD_NEW(w, int64_t, region->neighbours.count + 1);
        if (!placed->border_ends || !(placed->hashes = WORLD_NEW(w, uint64_t, table->columns.count + 1))) return false;
        for (int64_t i = 0; i < region->neighbours.count; i++) {
            const Box other = box_at(&region->all->space, region->neighbours.items[i].region, table);
            int64_t ghost = placed->numbers.count;
            if (!list_seen(region, table, &placed->box, &other, &placed->border) ||
                !list_seen(region, table, &other, &placed->box, &placed->numbers))
                return false;
            placed->border_ends[i + 1] = placed->border.count;
            for (tw_row *numbers = placed->numbers.items; ghost < placed->numbers.count; ghost++)
                numbers[ghost] = (tw_row)tw_number_in_box(&other, table, numbers[ghost]);
        }
    }
    return true;
}

static bool is_one_value(const Column *column) { return !column->elements && column->width <= sizeof(uint64_t); }

/* Of `values`, or with NULL of the column's own. */
static uint64_t hash_border(const Placed *placed, const Column *column, const char *values) {
    uint64_t hash = 0;
    if (!values && column->storage == DENSE) values = column->data;
    EACH (const tw_row, row, &placed->border) {
        uint64_t value = 0;
        if (values) copy_value((char *)&value, values + (size_t)*row * column->width, column->width);
        else tw_column_read(column, *row, 1, (char *)&value, column->width);
        hash = hash_join(hash, value);
    }
    return hash;
}

bool tw_choose_placed_rows(Region *region, const Table *table, const bool *wanted) {
    Placed *placed = &region->tables[index_of(table)].placed;
    for (int64_t i = 0; i < region->neighbours.count; i++) {
        RowList *rows = &region->neighbours.items[i].rows;
        const int64_t first = placed->border_ends[i], count = placed->border_ends[i + 1] - first;
        if (!VEC_RESERVE(&region->world->memory, rows, count + 1)) return false;
        if (count) memcpy(rows->items, placed->border.items + first, (size_t)count * sizeof *rows->items);
        rows->count = count;
    }
    EACH (const Column, column, &table->columns)
        if (wanted[1 + column->index] && is_one_value(column))
            placed->hashes[column->index] = hash_border(placed, column, NULL);
    return true;
}

/* ---- For modules ---- */

tw_status tw_place_by_rows(tw_world *w, tw_table id, const int32_t shape[3]) {
    TRY(tw_begin_definition(w));
    Table *table = table_by_id(w, id.id);
    const bool fits =
        shape && shape[0] > 0 && shape[1] > 0 && shape[2] > 0 && (int64_t)shape[0] * shape[1] <= TW_MAX_ROWS / shape[2];
    const bool is_valid = fits && table && table->handles && !table->schema.sort_by;
    if (is_valid) memcpy(table->schema.shape, shape, sizeof table->schema.shape);
    w->replan = true;
    tw_end_definition(w, is_valid ? TW_OK
                                  : FAIL(w, TW_ERR_INVALID,
                                         "only a recycle table that is not sorted can be placed by its rows; give it "
                                         "three sizes of 1 or more, for at most %d rows",
                                         TW_MAX_ROWS));
    return w->sticky.status;
}

/* NULL unless the callback runs for a region, and the table is placed by its rows. */
static const Placed *placed_in(tw_batch *b, tw_table id, const Table **table) {
    const tw_world *w = call_of(b)->runner->world;
    *table = w->whole ? table_by_id(w, id.id) : NULL;
    return *table && is_placed(*table) ? &region_of(w)->tables[index_of(*table)].placed : NULL;
}

int64_t tw_placed_number(tw_batch *b, tw_table id, int64_t row) {
    const Table *table;
    const Placed *placed = placed_in(b, id, &table);
    if (!placed) return row;
    if (row < 0 || row >= table->count + table->ghosts) return -1;
    return row < table->count ? tw_number_in_box(&placed->box, table, row) : placed->numbers.items[row - table->count];
}

/* The numbers of each neighbour's ghosts rise. */
static tw_row find_ghost(const Placed *placed, const Table *table, int64_t number) {
    const tw_row *numbers = placed->numbers.items;
    int64_t first = 0;
    EACH (const tw_row, end, &region_of(table->world)->tables[index_of(table)].ghost_ends) {
        const int64_t limit = MIN(*end - table->count, table->ghosts);
        for (int64_t last = limit; first < last;) {
            const int64_t middle = (first + last) / 2;
            if (numbers[middle] == number) return (tw_row)(table->count + middle);
            if (numbers[middle] < number) first = middle + 1;
            else last = middle;
        }
        first = limit;
    }
    return TW_NO_ROW;
}

int64_t tw_placed_row(tw_batch *b, tw_table id, int64_t number) {
    const Table *table;
    const Placed *placed = placed_in(b, id, &table);
    if (!placed) {
        const Table *whole = table_by_id(call_of(b)->runner->world, id.id);
        if (LIKELY(!whole || !whole->followers.apart)) return number;
        tw_raise(b, TW_ERR_UNSUPPORTED,
                 " runs once for the whole world, but the cells of \"%s\" are in its regions; set `in_regions`",
                 whole->info.name);
        return 0;
    }
    const int32_t *shape = table->schema.shape;
    int64_t row = tw_row_in_box(&placed->box, table, number);
    if (LIKELY(row != TW_NO_ROW) || (row = find_ghost(placed, table, number)) != TW_NO_ROW) return row;
    if (table->ghosts < placed->numbers.count)
        tw_raise(b, TW_ERR_ACCESS, " uses a cell of \"%s\" in another region; declare what it looks up there",
                 table->info.name);
    else
        tw_raise(
            b, TW_ERR_UNSUPPORTED,
            " uses the cell (%d, %d, %d) of \"%s\", which is over the reach of %g from its region; raise the reach",
            (int)(number % shape[0]), (int)(number / shape[0] % shape[1]), (int)(number / shape[0] / shape[1]),
            table->info.name, table->world->region.reach);
    return 0;
}

static bool is_lent(const Runner *runner, const Column *column, const void *values) {
    const Loans *lists[] = {&runner->loans, &runner->lookups};
    for (int i = 0; i < 2; i++)
        EACH (const Loan, loan, lists[i])
            if (loan->column == column && loan->whole && loan->values == values) return true;
    return column->storage == DENSE && column->data == values;
}

bool tw_check_copies(tw_batch *b, tw_table id, tw_type type, const void *values) {
    const Call *call = call_of(b);
    const Table *table;
    const Placed *placed = placed_in(b, id, &table);
    if (!call->runner->world->whole) return true;
    EACH (Use *const, use, &call->job->system->plan.uses) {
        const Column *column = (*use)->column;
        const tw_access access = (*use)->info.access;
        const bool is_whole = access == TW_LOOKS_UP || (access <= TW_WRITES && !is_row_system(call));
        if (!placed || !column || column->table != table || !is_whole || !is_one_value(column) ||
            column->width != tw_type_size(type) || !is_lent(call->runner, column, values))
            continue;
        if (hash_border(placed, column, values) == placed->hashes[column->index]) return true;
        tw_raise(b, TW_ERR_UNSUPPORTED,
                 " has changed %s of \"%s\", which other regions see only once it ends, and then reads it across a "
                 "border; do the two in separate systems",
                 column->info.name, table->info.name);
        return false;
    }
    tw_raise(b, TW_ERR_UNSUPPORTED,
             " reads values of its own across a border, where other regions have none; have an earlier system write "
             "them to a column of the cells, and give that");
    return false;
}
