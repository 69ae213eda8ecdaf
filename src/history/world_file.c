/* A living world, seen as a save of itself, so that one piece of code migrates from both. The world stands in for the
 * file's bare one, and each array points at its column, so nothing is compressed and each value is copied once. This
 * describes what save.c would write. */
#include "history/format.h"

#include "store/list.h"
#include "store/symbols.h"

typedef struct View {
    Contents *contents;
    Memory *memory;
    Arena *arena;
} View;

static Array array_of(const Column *column, int64_t base, int64_t count) {
    bool is_flat = column->storage == DENSE || column->storage == ARRAY;
    return (Array){.count = count,
                   .width = column->width,
                   .type = column->info.type,
                   .values = is_flat ? column->data : NULL,
                   .column = is_flat ? NULL : column,
                   .base = base};
}

static bool add_list_group(const View *view, const Column *column, int64_t first, int64_t count) {
    int32_t *lengths = tw_arena_new(view->memory, view->arena, (size_t)count * sizeof *lengths);
    size_t width = column->elements->width;
    int64_t total = 0;
    if (!lengths) return false;
    for (int64_t i = 0; i < count; total += lengths[i++])
        if (is_present(column, first + i)) lengths[i] = list_at(column, first + i)->count;
    char *elements = tw_arena_take(view->memory, view->arena, (size_t)total * width + 1, 1), *to = elements;
    if (!elements) return false;
    for (int64_t i = 0; i < count; to += (size_t)lengths[i++] * width)
        if (lengths[i]) memcpy(to, elements_of(column, list_at(column, first + i)), (size_t)lengths[i] * width);
    ListGroup group = {{.count = count, .width = sizeof *lengths, .type = TW_I32, .values = (const char *)lengths},
                       {.count = total, .width = width, .type = column->info.type, .values = elements}};
    return VEC_PUSH(view->memory, &view->contents->groups, group);
}

static bool add_column(const View *view, const Column *column, int64_t base) {
    int64_t rows = column->table->count - base;
    Array array =
        column->elements ? (Array){.first_group = view->contents->groups.count} : array_of(column, base, rows);
    for (int64_t done = 0; column->elements && done < rows; done += GROUP_ROWS)
        if (!add_list_group(view, column, base + done, MIN(rows - done, GROUP_ROWS))) return false;
    return VEC_PUSH(view->memory, &view->contents->arrays, array);
}

static bool describe_log(const View *view, const Table *log, StoredTable *stored) {
    uint64_t *sealed = tw_arena_new(view->memory, view->arena, (size_t)(log->columns.count + 1) * sizeof *sealed);
    if (!sealed) return false;
    EACH (const Column, column, &log->columns) sealed[column->index] = column->sealed;
    stored->sealed = (const char *)sealed;
    stored->first = log->log.first;
    stored->base = log->log.first & -PAGE_ROWS;
    stored->sealed_pages = log->log.sealed_pages;
    stored->ticks_ended = log->log.ticks_ended;
    stored->tick_ends = array_of(log->log.tick_ends, 0, log->log.tick_ends->count);
    return true;
}

static bool add_table(const View *view, const Table *table) {
    const int64_t *totals[TOTALS] = TOTALS_OF(table->info);
    StoredTable stored = {.count = table->count, .columns = view->contents->arrays.count};
    for (int i = 0; i < TOTALS; i++) stored.totals[i] = *totals[i];
    if (table->info.policy == TW_SCRATCH) stored.last_tick_rows = table->log.last_tick_rows;
    if (table->handles) {
        stored.slots = slots_of(table);
        stored.has_guests = table->identity.has_guests;
        stored.handles = array_of(table->handles, 0, table->count);
        stored.free = array_of(table->identity.free, 0, table->identity.free->count);
    }
    if (table->info.policy == TW_APPEND && !describe_log(view, table, &stored)) return false;
    EACH (const Column, column, &table->columns)
        if (!add_column(view, column, stored.base)) return false;
    return VEC_PUSH(view->memory, &view->contents->tables, stored);
}

static bool add_state(const View *view, const tw_world *from) {
    Contents *contents = view->contents;
    contents->tick = from->tick;
    contents->seed = from->info.seed;
    contents->stopped = from->stopped;
    EACH (Table *const, table, &from->tables)
        if (!add_table(view, *table)) return false;
    contents->modules = contents->arrays.count;
    for (int64_t i = 0; i < from->schedule->modules.count; i++) {
        const Bytes *saved = &from->history->saved.items[i];
        Array array = {.count = saved->count, .width = 1, .type = TW_U8, .values = saved->items};
        if (!VEC_PUSH(view->memory, &contents->arrays, array)) return false;
    }
    EACH (System *const, system, &from->schedule->systems)
        EACH (Cursor *const, cursor, &(*system)->cursors) {
            const Table *log = (*cursor)->log;
            StoredCursor stored = {(*system)->desc.name, log->info.table.id - 1, MAX((*cursor)->next, log->log.first)};
            if (!VEC_PUSH(view->memory, &contents->cursors, stored)) return false;
        }
    return true;
}

static void mark_used_symbols(tw_world *from) {
    if (!from->symbol_texts.count) return;
    tw_mark_symbols(from, &from->tables);
    for (int64_t i = 0; i < from->schedule->modules.count; i++)
        tw_mark_symbols_in(from, from->history->saved.items[i].items, from->history->saved.items[i].count);
}

static tw_status load_through(tw_file *file, Arena *arena, const tw_load_state_desc *desc) {
    tw_world *w = file->disk.world;
    if (!add_state(&(View){&file->state, &w->memory, arena}, file->bare))
        return tw_out_of_memory(w, "loading", file->disk.path);
    /* The contents say that they are of this frame, so it is never read. */
    const Frame keyframe = {.header = {.kind = STATE, .tick = file->state.tick}, .at = file->state.at = 1};
    mark_used_symbols(file->bare);
    tw_status status = tw_load_keyframe(w, file, &keyframe, desc);
    tw_unmark_symbols(file->bare);
    return status;
}

tw_status tw_load_world(tw_world *w, const tw_load_state_desc *desc) {
    tw_world *from = desc->world;
    if (from == w) return FAIL(w, TW_ERR_INVALID, "a world cannot load its own state; take a snapshot instead");
    if (is_spread(w)) return tw_history_enter_to_replace(w);
    tw_status status = tw_history_enter_whole(from);
    if (status == TW_OK) status = tw_save_modules(from);
    if (status != TW_OK) return FAIL(w, status, "%s", tw_error(from));
    tw_file *file = memory_alloc(&w->memory, sizeof *file);
    if (!file) return tw_out_of_memory(w, "loading", NULL);
    *file = (tw_file){.disk = {.world = w, .path = "the old world"},
                      .info = {.format = TW_FORMAT_VERSION, .hz = from->info.hz},
                      .bare = from,
                      .is_world = true};
    Arena arena = {0};
    status = load_through(file, &arena, desc);
    tw_arena_free(&w->memory, &arena);
    file->bare = NULL;
    tw_file_close(file);
    if (status == TW_OK) w->history->reloading = false;
    return status;
}
