/* Emptying the whole world's tables for a tick, and joining the regions' rows in them again when the host looks. */
#include "regions/regions.h"

#include "store/host.h"

#define ROWS_AT_ONCE 4096

/* For a world whose host may never look, and so need not hold every row twice. */
static void give_up_memory(Table *table) {
    tw_untrack(table);
    EACH (Column, column, &table->arrays) {
        tw_column_free(column);
        column->data = NULL;
        column->allocated = 0;
    }
    VEC_FREE(&table->world->memory, &table->pending.deaths);
    table->room = 0;
}

void tw_empty_table(Table *table, bool frees_memory) {
    tw_clear_deaths(table);
    if (frees_memory) give_up_memory(table);
    EACH (Column, column, &table->arrays) {
        if (column->storage == BITS && table->world->dealing && column->data)
            memset(column->data, 0, column->allocated);
        column->count = 0;
    }
    table->log.last_tick_rows = 0;
    set_row_count(table, 0);
}

void tw_go_apart(Regions *s) {
    tw_world *w = s->world;
    if (w->apart && !s->has_shares) return;
    tw_free_shares(&w->memory, &s->shares);
    s->has_shares = w->dealing = false;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        if (is_split_log(table)) split_of(s, table)->dealt_end = table->count;
        if (is_split_log(table)) split_of(s, table)->held.count = 0;
        if (!is_scattered(table)) continue;
        table->rows_apart = rows_in(table);
        tw_empty_table(table, !s->was_joined && !needs_tracking(w));
        table->followers.apart = true;
        tw_update_followers(table);
    }
    w->apart = true;
}

/* ---- Joining one table ---- */

typedef struct Joining {
    Table *table;
    int64_t *first_row, *first_free; /* by region, and then their totals */
    int64_t slots;
} Joining;

static bool is_flat(const Column *column) { return column->storage == DENSE && !column->elements; }

/* Where a region's row goes. Of the `*count` from there, it leaves those that go after it. */
static int64_t joined_row(const Joining *j, const Region *region, int64_t row, int64_t *count) {
    if (!is_placed(j->table)) return j->first_row[region->index] + row;
    const Box *box = &region->tables[index_of(j->table)].placed.box;
    *count = MIN(*count, box->size[0] - row % box->size[0]);
    return tw_number_in_box(box, j->table, row);
}

static void copy_flat_columns(Region *region, void *context) {
    const Joining *j = context;
    const Table *from = table_in(region, j->table);
    EACH (const Column, column, &from->arrays) {
        const bool is_free = column == from->identity.free;
        for (int64_t row = 0, count; (is_flat(column) || is_free) && (count = cells_in(column) - row); row += count) {
            const int64_t first = is_free ? j->first_free[region->index] : joined_row(j, region, row, &count);
            memcpy(cell_of(&j->table->arrays.items[column->index], first), cell_of(column, row),
                   bytes_for(column, count));
        }
    }
}

/* Regions would share their words, pages and elements, so these go one region at a time. */
static bool copy_other_columns(const Regions *s, const Joining *j) {
    Table *table = j->table;
    bool wanted[1 + TW_MAX_COLUMNS], copied = true;
    wanted[0] = false;
    EACH (Column, column, &table->columns) {
        wanted[1 + column->index] = !is_flat(column);
        if (column->storage != BITS) continue;
        will_change(column, 0, table->room);
        memset(column->data, 0, column->allocated);
    }
    Writer packed = {.memory = &s->world->memory};
    EACH_REGION (region, s) {
        const Table *from = table_in(*region, table);
        for (int64_t first = 0, count; copied && first < from->count; first += count) {
            count = MIN(from->count - first, ROWS_AT_ONCE);
            const int64_t to = joined_row(j, *region, first, &count);
            packed.bytes.count = 0;
            tw_put_rows(&packed, from, NULL, first, count, wanted);
            Reader in = reader_of(&packed.bytes);
            copied = !packed.failed && tw_get_rows(&in, table, to, wanted) >= 0;
        }
    }
    VEC_FREE(packed.memory, &packed.bytes);
    return copied;
}

static void measure(const Regions *s, Joining *j) {
    const int32_t regions = s->space.count;
    for (int32_t i = 0; i < regions; i++) {
        const Table *part = table_in(s->regions.items[i], j->table);
        const int64_t issued = part->identity.natives.count;
        j->first_row[i + 1] = j->first_row[i] + part->count;
        j->first_free[i + 1] = j->first_free[i] + (part->handles ? part->identity.free->count : 0);
        if (issued) j->slots = MAX(j->slots, (issued - 1) * regions + i + 1);
    }
}

static bool fill_table(Regions *s, Joining *j) {
    Table *table = j->table;
    Identity *identity = &table->identity;
    const int64_t rows = j->first_row[s->space.count], free = j->first_free[s->space.count];
    if (tw_table_reserve(table, MAX(rows, 1)) != TW_OK ||
        (table->handles &&
         !(reserve_cells(identity->records, j->slots + 1) && reserve_cells(identity->free, free + 1))))
        return false;
    EACH (Column, column, &table->arrays) {
        column->count = 0;
        if (is_flat(column)) will_change(column, 0, rows);
    }
    if ((table->schema.has_optional || table->schema.has_lists) && !copy_other_columns(s, j)) return false;
    if (table->handles) will_change(identity->records, 0, j->slots);
    if (table->handles) will_change(identity->free, 0, free);
    tw_for_regions(s, copy_flat_columns, j);
    return true;
}

/* A probe sees who is about to die. */
static void show_deaths(const Region *region, const Joining *j) {
    const Table *part = table_in(region, j->table);
    for (int64_t row = 0; part->pending.death_count && row < part->count; row++)
        if (bit_get(part->pending.deaths.items, row))
            mark_for_removal(j->table, (tw_row)(j->first_row[region->index] + row));
}

static void finish_table(const Regions *s, const Joining *j) {
    Table *table = j->table;
    SplitTable *split = split_of(s, table);
    EACH_REGION (region, s) {
        const Table *part = table_in(*region, table);
        split->marks.items[(*region)->index] = part->handles ? part->identity.natives.count : part->log.last_tick_rows;
        table->log.last_tick_rows += part->log.last_tick_rows;
        table->identity.has_guests |= part->identity.has_guests;
        if (s->world->in_probe) show_deaths(*region, j);
    }
    set_row_count(table, j->first_row[s->space.count]);
    if (table->handles) {
        split->settled = table->identity.records->count = j->slots;
        table->identity.free->count = j->first_free[s->space.count];
    }
    split->seen = table->version;
    table->followers.apart = false;
    tw_update_followers(table);
}

/* ---- The whole world ---- */

/* Nothing shows until every table has its rows. */
static tw_status join_tables(Regions *s, Arena *arena) {
    tw_world *w = s->world;
    const size_t size = ((size_t)s->space.count + 1) * sizeof(int64_t);
    Joining *joinings = tw_arena_new(&w->memory, arena, (size_t)s->table_count * sizeof *joinings);
    if (!joinings) return tw_out_of_memory(w, "joining the regions", NULL);
    for (Joining *j = joinings; j < joinings + s->table_count; j++) {
        Table *table = j->table = w->tables.items[j - joinings];
        if (!table->info.split) continue;
        if (!VEC_EXTEND(&w->memory, &split_of(s, table)->marks, s->space.count) ||
            !(j->first_row = tw_arena_new(&w->memory, arena, size)) ||
            !(j->first_free = tw_arena_new(&w->memory, arena, size)))
            return tw_no_room(&w->last, table, TW_ERR_MEMORY);
        if (!is_scattered(table)) continue;
        measure(s, j);
        if (j->first_row[s->space.count] > TW_MAX_ROWS) return tw_no_room(&w->last, table, TW_ERR_LIMIT);
        if (!fill_table(s, j)) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    }
    for (Joining *j = joinings; j < joinings + s->table_count; j++) {
        if (is_scattered(j->table)) finish_table(s, j);
        if (!is_split_log(j->table)) continue;
        EACH_REGION (region, s)
            split_of(s, j->table)->marks.items[(*region)->index] = table_in(*region, j->table)->count;
    }
    /* Half of a failed tick may not add up, and is only there to be looked at. */
    (void)tw_rebuild_records(&w->tables);
    return TW_OK;
}

tw_status tw_join(tw_world *w, const Table *table) {
    Regions *s = w->regions;
    if (!w->apart || (table && !is_scattered(table) && w->ranks.count == 1)) return TW_OK;
    if (w->ranks.count > 1)
        return FAIL(w, TW_ERR_UNSUPPORTED, "the world is spread over %d ranks, and none has %s%s%s; %s", w->ranks.count,
                    table ? "all of \"" : "all of its rows", table ? table->info.name : "", table ? "\"" : "",
                    w->dealing ? "give positions and all other values with the spawn, or spawn before defining the "
                                 "regions, which costs every rank the memory of the whole world"
                               : "read a region at a time, or save it and open that in one process");
    Arena arena = {0};
    const tw_status status = join_tables(s, &arena);
    tw_arena_free(&w->memory, &arena);
    if (status != TW_OK) return status;
    w->apart = false;
    w->follow_anew = w->has_following;
    s->was_joined = true;
    return TW_OK;
}

static void refuse_in_whole(tw_world *w, const char *message) {
    const Action *action = w->regions->in_tick ? &w->regions->actions.items[w->regions->at] : NULL;
    const System *asker = action && action->op == RUN_WHOLE
                              ? w->schedule->plan.waves.items[action->wave].systems.items[0]
                              : w->schedule->query_in_step;
    if (asker) tw_raise_in(w, asker->plan.jobs.items, 0, TW_ERR_UNSUPPORTED, message);
}

void tw_refuse_hosts_pointer(tw_world *w) {
    const char *message = " asks a module through the host's pointer, which is blind while regions run; declare the "
                          "module, and get it from the batch";
    const Region *region = tw_acting_region(w->regions);
    if (region) tw_raise(&region->world->schedule->own_runner->call.batch, TW_ERR_ACCESS, "%s", message);
    else refuse_in_whole(w, message);
}

/* Its callers cannot fail, and must not take an entity for dead that is only out of sight. So they fail the world. */
const uint64_t *tw_record_apart(tw_world *w, tw_entity entity) {
    if (!w->busy) {
        if (tw_join(w, NULL) == TW_OK) return record_of(w, entity);
        tw_end_definition(w, w->last.status);
        return NULL;
    }
    const Region *region = tw_acting_region(w->regions);
    if (region) return record_of(region->world, entity);
    refuse_in_whole(w, " runs once for the whole world, and so cannot reach an entity in its region");
    return NULL;
}
