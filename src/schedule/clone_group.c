/* Cloning entities together, so that their references to each other lead to the clones. */
#include "schedule/call.h"
#include "store/host.h"
#include "store/list.h"

typedef struct Group {
    tw_world *world;
    int64_t count;
    const tw_entity *originals;
    tw_entity *clones;
    Map clone_of;        /* from an original, to its place in `clones` */
    VEC(int64_t) wanted; /* rows, by table id */
    Error error;
} Group;

static bool has_room(const Table *table, int64_t rows) {
    const Pending *pending = &table->pending;
    int64_t staying = table->count - pending->death_count + pending->newborn.count - pending->cancelled;
    return table->info.when_full == TW_GROW || staying + rows <= table->info.capacity;
}

/* An entity that has no row is left to the call that clones it, which words the refusal. */
static tw_status begin_group(Group *g) {
    tw_world *w = g->world;
    if (g->count < 0 || (g->count && !(g->originals && g->clones)))
        return tw_error_set(&g->error, TW_ERR_INVALID, "a group to clone needs a count of 0 or more, and two arrays");
    bool has_memory = VEC_EXTEND(&w->memory, &g->wanted, w->tables.count + 1);
    for (int64_t i = 0; has_memory && i < g->count; i++) {
        tw_row row;
        const Table *table = locate(w, g->originals[i], &row);
        uint64_t key = tw_mix(g->originals[i].bits);
        if (map_get(&g->clone_of, key))
            return tw_error_set(&g->error, TW_ERR_INVALID, "entity %lld of the group to clone is in it twice",
                                (long long)i);
        if (table && !has_room(table, ++g->wanted.items[table->info.table.id]))
            return tw_error_set(&g->error, TW_ERR_FULL,
                                "table \"%s\" has no room for all of the clones; destroy some, or raise its capacity",
                                table->info.name);
        has_memory = tw_map_add(&w->memory, &g->clone_of, key, &g->clones[i]);
    }
    return has_memory ? TW_OK : tw_error_set(&g->error, TW_ERR_MEMORY, "out of memory for a group to clone");
}

static void end_group(Group *g) {
    tw_map_free(&g->world->memory, &g->clone_of);
    VEC_FREE(&g->world->memory, &g->wanted);
}

/* Returns whether any changed. */
static bool redirect(const Group *g, void *values, int64_t count) {
    bool changed = false;
    for (tw_entity *target = values; count > 0; count--, target++) {
        const tw_entity *clone = map_get(&g->clone_of, tw_mix(target->bits));
        if (clone) *target = *clone;
        changed |= clone != NULL;
    }
    return changed;
}

/* Through tw_write_rows, so that observers, indexes and a recording hear of it. */
static tw_status redirect_row(const Group *g, Table *table, tw_row row, Arena *arena) {
    tw_world *w = g->world;
    const void **columns = tw_arena_new(&w->memory, arena, (size_t)table->columns.count * sizeof *columns);
    bool changed = false;
    if (!columns) return tw_out_of_memory(w, "cloning entities of", table->info.name);
    EACH (const Column, column, &table->columns) {
        if (column->info.type != TW_ENTITY || !is_present(column, row)) continue;
        const List *list = column->elements ? list_at(column, row) : NULL;
        int64_t count = list ? list->count : column->info.length;
        if (!count) continue;
        struct {
            tw_lists lists;
            int64_t offsets[2];
        } *one = tw_arena_new(&w->memory, arena, sizeof *one);
        tw_entity *values = tw_arena_new(&w->memory, arena, (size_t)count * sizeof *values);
        if (!one || !values) return tw_out_of_memory(w, "cloning entities of", table->info.name);
        memcpy(values, list ? elements_of(column, list) : cell_of(column, row), (size_t)count * sizeof *values);
        if (!redirect(g, values, count)) continue;
        one->offsets[1] = count;
        one->lists = (tw_lists){one->offsets, values};
        columns[column->index] = list ? (void *)&one->lists : values;
        changed = true;
    }
    return changed ? tw_write_rows(w, table->info.table, row, 1, columns) : TW_OK;
}

static tw_status clone_as_host(const Group *g, int64_t *made, Arena *arena) {
    Table *table;
    tw_row row;
    for (int64_t i = 0; i < g->count; i++)
        if (tw_host_entity(g->world, g->originals[i], &table, &row) != TW_OK)
            return tw_name_entity(g->world, g->count, i);
    for (; *made < g->count; ++*made) TRY(tw_clone(g->world, g->originals[*made], &g->clones[*made]));
    for (int64_t i = 0; i < g->count; i++) {
        arena_reset(arena);
        TRY(tw_host_entity(g->world, g->clones[i], &table, &row));
        TRY(redirect_row(g, table, row, arena));
    }
    return TW_OK;
}

tw_status tw_clone_group(tw_world *w, int64_t count, const tw_entity *originals, tw_entity *clones) {
    TRY(tw_check_whole(w, "clone"));
    Group g = {.world = w, .count = count, .originals = originals, .clones = clones};
    Arena arena = {0};
    int64_t made = 0;
    tw_status status = begin_group(&g);
    if (status == TW_OK && (status = clone_as_host(&g, &made, &arena)) != TW_OK) g.error = w->last;
    tw_arena_free(&w->memory, &arena);
    end_group(&g);
    if (status == TW_OK) return TW_OK;
    if (made && !w->failed && tw_destroy_many(w, made, clones) != TW_OK) tw_fail_world(w);
    w->last = g.error;
    return status;
}

static void redirect_newborn(const Group *g, tw_entity clone) {
    Table *table = table_by_id(g->world, tw_table_of(clone).id);
    const Draft *draft = &table->pending.newborn;
    int64_t index = newborn_index_of(table, clone);
    EACH (const Column, column, &table->columns) {
        if (column->info.type != TW_ENTITY || index >= draft->columns.items[column->index].filled) continue;
        char *cell = draft->columns.items[column->index].bytes.items + (size_t)index * column->width;
        const List *list = column->elements ? (const List *)(void *)cell : NULL;
        redirect(g, list ? elements_of(column, list) : cell, list ? list->count : column->info.length);
    }
}

static tw_status clone_in_system(tw_batch *b, const Group *g) {
    for (int64_t i = 0; i < g->count; i++) {
        tw_batch *clone = tw_batch_clone(b, g->originals[i]);
        if (!clone->count || has_failure(g->world->schedule)) return TW_ERR_FAILED;
        g->clones[i] = *tw_entities(clone);
    }
    for (int64_t i = 0; i < g->count; i++) redirect_newborn(g, g->clones[i]);
    return TW_OK;
}

tw_status tw_batch_clone_group(tw_batch *b, int64_t count, const tw_entity *originals, tw_entity *clones) {
    const Call *call = call_of(b);
    if (call->job->system->desc.kind != TW_TABLE_SYSTEM) {
        tw_raise(b, TW_ERR_ACCESS, " clones a group, which only a table system can");
        return TW_ERR_ACCESS;
    }
    Group g = {.world = call->runner->world, .count = count, .originals = originals, .clones = clones};
    tw_status status = begin_group(&g);
    if (status == TW_OK) status = clone_in_system(b, &g);
    else if (status != TW_ERR_FULL) tw_raise(b, status, ": %s", g.error.message);
    end_group(&g);
    return status;
}
