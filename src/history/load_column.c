/* Loading one column of a keyframe, as it is or converted to the world's type, length and names. */
#include "history/match.h"

#include "store/list.h"

void tw_renumber(const Match *match, char *handles, int64_t count) {
    for (int64_t i = 0; i < count && match->renumbers; i++) {
        tw_entity entity;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the callers have reserved the room */
        memcpy(&entity, handles + i * 8, sizeof entity);
        entity = renumbered(match, entity);
        memcpy(handles + i * 8, &entity, sizeof entity);
    }
}

typedef struct Target {
    const Load *load;
    const StoredTable *stored;
    Window window;
    Column *column;
    const Column *old;
    bool same_elements; /* but for handles, an element keeps its bytes */
    EnumMatch names;
    tw_status status; /* of a conversion that one thread does */
} Target;

static bool has_same_elements(const Target *target) {
    const tw_column_info *from = &target->old->info, *to = &target->column->info;
    bool same = from->type == to->type && (!to->name_count || from->name_count);
    for (int32_t i = 0; to->name_count && i < from->name_count; i++) same &= target->names.by_number[i] == i;
    return same;
}

/* `out` holds defaults, unless it is a list. */
static tw_status convert_elements(Target *target, int64_t row, const char *values, int64_t count, char *out) {
    const tw_column_info *from = &target->old->info, *to = &target->column->info;
    size_t from_size = tw_type_size(from->type), to_size = tw_type_size(to->type);
    if (target->same_elements) {
        memcpy(out, values, (size_t)count * to_size);
        return TW_OK;
    }
    for (int64_t i = 0; i < count; i++, values += from_size, out += to_size) {
        if (to->name_count) {
            /* A log's first page has rows that have left its window. */
            TRY(tw_convert_to_enum(&target->names, values, to->list ? 0 : (uint8_t)*out, row >= target->stored->first,
                                   (uint8_t *)out));
        } else if (numbers_members(from, to)) {
            tw_convert(from->type, values, TW_I64, out);
        } else if (to->type == TW_SYMBOL) {
            tw_symbol symbol = tw_symbol_of(from->names[(uint8_t)*values]);
            memcpy(out, &symbol, sizeof symbol);
        } else {
            tw_convert(from->type, values, to->type, out);
        }
    }
    return TW_OK;
}

/* Gives a row the `count` elements that it has in the file, or as many as fit. */
static tw_status store_row(Target *target, int64_t row, const char *values, int64_t count) {
    Column *column = target->column, *elements = column->elements;
    if (!is_present(column, row)) return TW_OK;
    char *cell = memcpy(cell_of(column, row), column->info.default_value, column->width);
    if (!count) return TW_OK;
    if (!elements) return convert_elements(target, row, values, MIN(count, column->info.length), cell);
    if (!reserve_cells(elements, elements->count + count)) return no_memory_to_load(target->load);
    List *list = list_at(column, row);
    *list = (List){.first = elements->count, .count = (int32_t)count, .room = (int32_t)count};
    elements->count += count;
    return convert_elements(target, row, values, count, cell_of(elements, list->first));
}

static bool take_rows(void *context, int64_t first, int64_t count, char *values) {
    Target *target = context;
    const tw_column_info *from = &target->old->info;
    first += target->stored->base + target->window.at - target->window.first;
    if (from->type == TW_ENTITY) tw_renumber(target->load->match, values, count * from->length);
    if (target->same_elements && from->length == target->column->info.length)
        return tw_column_write(target->column, first, count, values, target->column->width);
    for (int64_t row = first; row < first + count && target->status == TW_OK; row++, values += target->old->width) {
        tw_status status = store_row(target, row, values, from->length);
        if (status != TW_OK) target->status = status;
    }
    return true;
}

static tw_status load_cells(Target *target, Array array) {
    const Load *load = target->load;
    const Contents *contents = &load->file->state;
    Column *column = target->column;
    const int64_t first = target->window.first - target->stored->base, end = target->window.end - target->stored->base;
    if (column->storage == DENSE && target->same_elements && target->old->info.length == column->info.length &&
        array.type != TW_ENTITY)
        return tw_copy_array(load->file, contents, array, first, end, load->tasks, column->data);
    /* A presence adds pages as it goes, a list elements, and an enum may refuse a value, so one thread does those. */
    bool alone = column->storage == BITS || column->elements || (column->info.name_count && !target->same_elements);
    TRY(tw_read_array(load->file, contents, array, first, end, alone ? NULL : load->tasks, take_rows, target));
    return target->status;
}

static tw_status load_group(Target *target, const ListGroup *group, int64_t row, Bytes *buffer) {
    const Load *load = target->load;
    tw_file *file = load->file;
    Array array = group->elements;
    TRY(tw_read_lengths(file, group));
    if (!VEC_RESERVE(&load->match->world->memory, buffer, array.count * (int64_t)array.width + 1))
        return no_memory_to_load(load);
    char *values = buffer->items;
    TRY(tw_copy_array(file, &file->state, array, 0, array.count, load->tasks, values));
    if (array.type == TW_ENTITY) tw_renumber(load->match, values, array.count);
    EACH (const int32_t, length, &file->lengths) {
        TRY(store_row(target, row++, values, *length));
        values += (size_t)*length * array.width;
    }
    return TW_OK;
}

static tw_status load_lists(Target *target, Array array) {
    const Contents *contents = &target->load->file->state;
    Bytes buffer = {0};
    tw_status status = TW_OK;
    const Window window = target->window;
    for (int64_t row = window.first; row < window.end && status == TW_OK; row += GROUP_ROWS)
        status = load_group(target, &contents->groups.items[array.first_group + row / GROUP_ROWS], row - window.first,
                            &buffer);
    VEC_FREE(&target->load->match->world->memory, &buffer);
    return status;
}

/* A log's running hash is of its values as they were saved. Where they have changed and the log still has them all, it
 * is worked out again, so that the state hashes as if the world had written it. Otherwise it stands for the past, as
 * that of a split log always does. */
static void seal_again(Column *column) {
    const Table *log = column->table;
    if (log->info.policy != TW_APPEND || log->log.first_page || log->info.split) return;
    column->sealed = 0;
    for (int64_t page = 0; page < log->log.sealed_pages; page++)
        column->sealed = hash_join(column->sealed,
                                   hash_values(&log->world->kernels, column->info.type,
                                               cell_of(column, page << PAGE_SHIFT), PAGE_ROWS * column->info.length));
}

tw_status tw_load_column(const Load *load, const StoredTable *stored, Column *column, Source source, Window window) {
    const Column *old = source.column;
    int64_t rows = window.end - window.first;
    if (source.always) return tw_column_write(column, window.at, rows, "\1", 0) ? TW_OK : no_memory_to_load(load);
    if (!old) {
        if (column->storage != BITS) tw_column_fill(column, window.at, rows, column->info.default_value);
        seal_again(column);
        return TW_OK;
    }
    if (stored->sealed)
        memcpy(&column->sealed, stored->sealed + (size_t)old->index * sizeof column->sealed, sizeof column->sealed);
    Target target = {.load = load, .stored = stored, .window = window, .column = column, .old = old};
    if (column->info.name_count) tw_match_enum(&target.names, load->match, old, column);
    target.same_elements = has_same_elements(&target);
    Array array = load->file->state.arrays.items[stored->columns + old->index];
    tw_status status = old->elements ? load_lists(&target, array) : load_cells(&target, array);
    tw_map_free(&load->match->world->memory, &target.names.by_symbol);
    bool patched = false;
    if (status == TW_OK && column->info.members && !load->match->is_replay)
        status = tw_match_members(load, old, column, MAX(stored->first, window.at), window.at + rows, &patched);
    if (status == TW_OK && (patched || !target.same_elements || old->width != column->width ||
                            (old->info.type == TW_ENTITY && load->match->renumbers)))
        seal_again(column);
    return status;
}
