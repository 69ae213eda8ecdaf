/* Cloning an entity between ticks: a spawn of the values that it has. */
#include "store/host.h"
#include "store/list.h"

/* The row as tw_add_rows takes it. They are copies, since the spawn may move or evict the original. */
static const void **copy_row(const Table *table, tw_row row, Arena *arena) {
    Memory *memory = &table->world->memory;
    const void **columns = tw_arena_new(memory, arena, (size_t)table->columns.count * sizeof *columns);
    if (!columns) return NULL;
    EACH (const Column, column, &table->columns) {
        if (column == table->schema.random_key) continue; /* or the two would draw the same numbers */
        if (!column->elements) {
            void *cell = tw_arena_new(memory, arena, column->width);
            if (!(columns[column->index] = cell)) return NULL;
            tw_column_read(column, row, 1, cell, column->width);
        } else if (is_present(column, row)) {
            tw_lists *lists = tw_arena_new(memory, arena, sizeof *lists);
            int64_t *offsets = tw_arena_new(memory, arena, 2 * sizeof *offsets);
            void *elements = tw_arena_new(memory, arena, (size_t)list_at(column, row)->count * column->elements->width);
            if (!lists || !offsets || !elements) return NULL;
            tw_read_lists(column, NULL, row, 1, offsets, elements);
            *lists = (tw_lists){offsets, elements};
            columns[column->index] = lists;
        }
    }
    return columns;
}

/* Modules copy what they hold of the original once the clone exists, so the original has to outlive the spawn. */
static tw_status check_room(Table *table, tw_row row) {
    if (!table->world->tell_clones || !table->schema.evict_by || table->count < table->info.capacity) return TW_OK;
    TRY(tw_evict(table, 1));
    bool is_victim = bit_get(table->pending.deaths.items, row);
    table->info.evicted--;
    tw_call_off_deaths(table);
    tw_drop_eviction_queue(table);
    if (!is_victim) return TW_OK;
    return FAIL(table->world, TW_ERR_FULL,
                "table \"%s\" is full, and would evict the entity to make room for its own clone", table->info.name);
}

static tw_status tell_modules(tw_world *w, tw_entity original, tw_entity clone) {
    tw_status status = tw_alive(w, original)
                           ? w->tell_clones(w, 1, &(Clone){original, clone})
                           : FAIL(w, TW_ERR_FAILED, "the eviction for a clone took its original along");
    if (status != TW_OK) tw_fail_world(w);
    return status;
}

tw_status tw_clone(tw_world *w, tw_entity entity, tw_entity *out) {
    Table *table;
    tw_row row;
    tw_entity clone = TW_NULL;
    Arena arena = {0};
    if (out) *out = TW_NULL;
    TRY(tw_host_entity(w, entity, &table, &row));
    TRY(tw_check_whole(w, "clone"));
    TRY(check_room(table, row));
    const void **columns = copy_row(table, row, &arena);
    tw_status status = columns ? tw_add_rows(w, table->info.table, 1, columns, &clone)
                               : tw_out_of_memory(w, "cloning an entity of", table->info.name);
    tw_arena_free(&w->memory, &arena);
    if (status == TW_OK && w->tell_clones) status = tell_modules(w, entity, clone);
    if (out) *out = clone;
    return status;
}
