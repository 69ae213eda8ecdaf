/* See list.h. */
#include "store/list.h"
#include "store/store.h"

#define TICKS_TO_RECOUNT 256 /* for what systems pop and detach, which is not counted as it happens */

static int64_t room_of(const List *list) { return list->room < 0 ? -(int64_t)list->room : list->room; }

tw_status tw_check_splice(Error *error, const Column *column, const List *list, Splice *splice, size_t size) {
    const char *name = column->info.name;
    if (size ? size != column->elements->width : splice->count != 0)
        return tw_error_set(error, TW_ERR_INVALID, "%s is a list of %s, but the element given has %zu bytes", name,
                            tw_type_name(column->info.type), size);
    if (splice->count < 0 || (splice->count && !splice->elements))
        return tw_error_set(error, TW_ERR_INVALID, "%s: the count is negative, or the elements are NULL", name);
    if (splice->at == TW_LIST_END && splice->removed > list->count)
        return tw_error_set(error, TW_ERR_INVALID, "%s has %d elements, so none to pop", name, list->count);
    if (splice->at == TW_LIST_END) splice->at = list->count - MAX(splice->removed, 0);
    if (splice->removed == TW_LIST_END && splice->at >= 0) splice->removed = MAX(list->count - splice->at, 0);
    if (splice->at < 0 || splice->removed < 0 || splice->removed > list->count - splice->at)
        return tw_error_set(error, TW_ERR_INVALID, "%s has %d elements, so the index %lld is out of range", name,
                            list->count,
                            (long long)(splice->at >= 0 && splice->at < list->count ? list->count : splice->at));
    if (splice->count > TW_MAX_LIST - (list->count - splice->removed))
        return tw_error_set(error, TW_ERR_LIMIT, "%s would have over %d elements", name, TW_MAX_LIST);
    return tw_check_enum(error, column, splice->elements, splice->count, column->elements->width);
}

tw_status tw_read_elements(Error *error, const Column *column, const List *list, int64_t first, int64_t count,
                           void *out, size_t size) {
    if (first < 0 || count < 0 || (count && (!out || !size)))
        return tw_error_set(error, TW_ERR_INVALID, "%s: an index or count is negative, or there is nowhere to copy to",
                            column->info.name);
    TRY(tw_check_splice(error, column, list, &(Splice){.at = first, .removed = count}, size));
    if (count) memcpy(out, elements_of(column, list) + (size_t)first * size, (size_t)count * size);
    return TW_OK;
}

/* A place for `room` elements at the end of the array, which has been reserved. */
static List take_place(Column *column, int64_t count, int64_t room) {
    List place = {.first = column->elements->count, .count = (int32_t)count, .room = (int32_t)room};
    will_change(column->elements, place.first, room);
    column->elements->count += room;
    if (column->list_work) column->list_work->credit += room; /* a twin has none */
    return place;
}

static bool spill(Column *column, const List *list, int64_t row, int64_t room, List *out) {
    Memory *memory = &column->table->world->memory;
    ListWork *work = column->list_work;
    lock_take(&work->lock);
    char *place = tw_arena_take(memory, &work->spills, (size_t)room * column->elements->width, 8);
    bool made = place && (row == TW_NO_ROW || list->room < 0 || VEC_PUSH(memory, &work->spilled_rows, (tw_row)row));
    work->spilled += room;
    lock_release(&work->lock);
    *out = (List){.spilled = place, .count = list->count, .room = (int32_t)-room};
    return made;
}

static bool grow(Column *column, List *list, int64_t row, int64_t count, bool exactly) {
    int64_t room = exactly ? count : MIN(count + count / 2 + 3, TW_MAX_LIST);
    List grown;
    if (column->table->world->busy) {
        if (!spill(column, list, row, room, &grown)) return false;
    } else {
        if (!reserve_cells(column->elements, column->elements->count + room)) return false;
        grown = take_place(column, list->count, room);
    }
    if (list->count)
        memcpy(elements_of(column, &grown), elements_of(column, list), (size_t)list->count * column->elements->width);
    *list = grown;
    return true;
}

bool tw_splice_list(Column *column, List *list, int64_t row, Splice splice, void *out) {
    size_t width = column->elements->width;
    int64_t count = list->count - splice.removed + splice.count, after = list->count - splice.at - splice.removed;
    if (!splice.removed && !splice.count) return true;
    if (row != TW_NO_ROW) will_change(column, row, 1);
    if (count > room_of(list) && !grow(column, list, row, count, count == splice.count && count > 1)) return false;
    if (list->room > 0) will_change(column->elements, list->first + splice.at, count - splice.at);
    char *at = elements_of(column, list) + (size_t)splice.at * width;
    bool same = column->observed && count == list->count && splice.elements &&
                memcmp(at, splice.elements, (size_t)splice.count * width) == 0;
    if (out) memcpy(out, at, (size_t)splice.removed * width);
    if (after && count != list->count)
        memmove(at + (size_t)splice.count * width, at + (size_t)splice.removed * width, (size_t)after * width);
    if (splice.count) memcpy(at, splice.elements, (size_t)splice.count * width);
    if (count < list->count && !column->table->world->busy) column->list_work->credit += list->count - count;
    list->count = (int32_t)count;
    if (row != TW_NO_ROW && !same) mark_changed(column, row);
    return true;
}

tw_status tw_check_lists(Error *error, const Column *column, const tw_lists *lists, int64_t count) {
    const int64_t *offsets = lists->offsets;
    if (!count) return TW_OK;
    for (int64_t i = 0; i < count; i++) {
        if (!offsets || offsets[i] < 0 || offsets[i + 1] < offsets[i] ||
            (offsets[i + 1] > offsets[i] && !lists->elements))
            return tw_error_set(error, TW_ERR_INVALID, "%s: the offsets or elements of list %lld make no sense",
                                column->info.name, (long long)i);
        if (offsets[i + 1] - offsets[i] > TW_MAX_LIST)
            return tw_error_set(error, TW_ERR_LIMIT, "%s would have over %d elements", column->info.name, TW_MAX_LIST);
    }
    if (!takes_names(column) || offsets[count] == offsets[0]) return TW_OK;
    size_t size = column->elements->width;
    return tw_check_enum(error, column, (const char *)lists->elements + (size_t)offsets[0] * size,
                         offsets[count] - offsets[0], size);
}

bool tw_reserve_lists(Column *column, const tw_lists *lists, int64_t count) {
    return !count ||
           reserve_cells(column->elements, column->elements->count + lists->offsets[count] - lists->offsets[0]);
}

void tw_write_lists(Column *column, int64_t first, int64_t count, const tw_lists *lists, bool reported) {
    size_t width = column->elements->width;
    will_change(column, first, count);
    for (int64_t i = 0; i < count; i++) {
        if (!is_present(column, first + i)) continue;
        List *list = list_at(column, first + i);
        int64_t length = lists->offsets[i + 1] - lists->offsets[i];
        const char *elements = length ? (const char *)lists->elements + (size_t)lists->offsets[i] * width : NULL;
        if (length > list->room) *list = take_place(column, 0, length);
        tw_splice_list(column, list, reported ? first + i : TW_NO_ROW, (Splice){0, list->count, length, elements},
                       NULL);
    }
}

void tw_read_lists(const Column *column, const tw_row *rows, int64_t first, int64_t count, int64_t *offsets,
                   void *elements) {
    size_t width = column->elements->width;
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = rows ? rows[i] : first + i;
        List list = is_present(column, row) ? *list_at(column, row) : (List){0};
        if (elements && list.count)
            memcpy((char *)elements + (size_t)offsets[i] * width, elements_of(column, &list),
                   (size_t)list.count * width);
        offsets[i + 1] = offsets[i] + list.count;
    }
}

/* The table's rows and then its newborn, as one sequence. NULL where there is no list. */
static int64_t holders_of(const Column *column) {
    const Draft *draft = &column->table->pending.newborn;
    return column->table->count + (draft->columns.count ? draft->columns.items[column->index].filled : 0);
}

static List *held_list(const Column *column, int64_t holder) {
    const Table *table = column->table;
    if (holder < table->count) return is_present(column, holder) ? list_at(column, holder) : NULL;
    return (List *)(void *)table->pending.newborn.columns.items[column->index].bytes.items + (holder - table->count);
}

static void bring_back(Column *column, List *list) {
    if (!list || list->room >= 0) return;
    List place = take_place(column, list->count, room_of(list));
    memcpy(elements_of(column, &place), list->spilled, (size_t)list->count * column->elements->width);
    *list = place;
}

void tw_drop_spills(Column *column) {
    Memory *memory = &column->table->world->memory;
    column->list_work->spilled = 0;
    VEC_FREE(memory, &column->list_work->spilled_rows);
    tw_arena_free(memory, &column->list_work->spills);
}

void tw_abandon_lists(Table *table, const tw_row *rows, int64_t count) {
    EACH (Column, column, &table->columns)
        for (int64_t i = 0; column->elements && i < count; i++)
            if (is_present(column, rows[i])) column->list_work->credit += room_of(list_at(column, rows[i]));
}

static bool bring_all_back(Column *column) {
    ListWork *work = column->list_work;
    if (!work->spilled) return true;
    if (!reserve_cells(column->elements, column->elements->count + work->spilled)) return false;
    EACH (const tw_row, row, &work->spilled_rows) bring_back(column, held_list(column, *row));
    for (int64_t i = column->table->count, end = holders_of(column); i < end; i++)
        bring_back(column, held_list(column, i));
    tw_drop_spills(column);
    return true;
}

/* A list keeps room to grow by half, so that packing does not make each one move again. */
static int64_t packed_room(const List *list) { return list ? MIN(list->room, list->count + list->count / 2) : 0; }

/* Without the memory for it, the elements stay as they are. */
static void pack(Column *column) {
    Column *elements = column->elements;
    Memory *memory = &column->table->world->memory;
    int64_t holders = holders_of(column), used = 0;
    column->list_work->credit = 0;
    for (int64_t i = 0; i < holders; i++) used += packed_room(held_list(column, i));
    if (elements->count <= 2 * used + 1024) return;
    size_t size = (size_t)(used + used / 4 + 16) * elements->width;
    char *packed = memory_alloc(memory, size);
    if (!packed) return;
    will_change(column, 0, column->table->count);
    will_change(elements, 0, room_in(elements));
    elements->count = 0;
    for (int64_t i = 0; i < holders; i++) {
        List *list = held_list(column, i);
        if (!list) continue;
        if (list->count)
            memcpy(packed + (size_t)elements->count * elements->width, elements_of(column, list),
                   (size_t)list->count * elements->width);
        *list = (List){.first = elements->count, .count = list->count, .room = (int32_t)packed_room(list)};
        elements->count += list->room;
    }
    memory_free(memory, elements->data, elements->allocated);
    elements->data = packed;
    elements->allocated = size;
}

bool tw_tidy_lists(Table *table) {
    EACH (Column, column, &table->columns) {
        if (!column->elements) continue;
        if (!bring_all_back(column)) return false;
        if (table->world->busy) column->list_work->credit += cost_of_packing(column) / TICKS_TO_RECOUNT + 1;
        if (is_due_for_packing(column)) pack(column);
    }
    return true;
}
