/* Ghosts: copies of the neighbours' rows within reach. They follow a table's own rows, neighbour by neighbour, and have
 * only the columns that were asked for. A commit drops them. */
#include "regions/regions.h"

void tw_drop_ghosts(Table *table) {
    if (!table->ghosts) return;
    Pending *pending = &table->pending;
    const int64_t first = table->count, end = first + table->ghosts;
    EACH (Column, column, &table->columns)
        if (column->storage == BITS) bits_fill(bits_of(column), first, end, false);
    if (pending->end_of_deaths > first) {
        for (int64_t row = first; row < end; row++) pending->death_count -= bit_get(pending->deaths.items, row);
        bits_fill(pending->deaths.items, first, end, false);
        pending->end_of_deaths = pending->death_count ? first : 0;
        if (!pending->death_count) pending->first_death = INT64_MAX;
    }
    table->ghosts = 0;
    table->version++;
    tw_unmap_ghosts(table->world);
}

Neighbour *tw_owner_of(const Region *region, const Table *table, tw_row ghost) {
    const tw_row *ends = region->tables[index_of(table)].ghost_ends.items;
    int32_t at = 0;
    while (ends[at] <= ghost) at++;
    return &region->neighbours.items[at];
}

static tw_status choose_rows(Region *region, const Table *table) {
    tw_world *w = region->world;
    const Places places = tw_places_of(region->all, table);
    if (!tw_list_border(&w->region, table, places, w->region.reach, &region->rows))
        return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    EACH (Neighbour, neighbour, &region->neighbours) {
        neighbour->rows.count = 0;
        if (!VEC_RESERVE(&w->memory, &neighbour->rows, region->rows.count + 1))
            return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    }
    EACH (const tw_row, row, &region->rows) {
        const uint32_t directions = tw_directions_of(&w->region, places, *row);
        if (!directions) return tw_refuse_place(table, places, *row);
        EACH (Neighbour, neighbour, &region->neighbours) {
            neighbour->rows.items[neighbour->rows.count] = *row;
            neighbour->rows.count += (directions & neighbour->directions) != 0;
        }
    }
    return TW_OK;
}

/* Which of the rows are about to die, as their places in the list, and then -1. */
static void put_deaths(Writer *out, const Table *table, const RowList *rows) {
    for (int64_t i = 0; table->pending.death_count && i < rows->count; i++)
        if (bit_get(table->pending.deaths.items, rows->items[i])) put_number(out, i);
    put_number(out, -1);
}

tw_status tw_send_ghosts(Region *region, const Action *action) {
    EACH (Table *, table, &region->world->tables) {
        const bool *wanted = action->wanted + split_of(region->all, *table)->first_flag;
        if (!*wanted) continue;
        if (!is_placed(*table)) TRY(choose_rows(region, *table));
        else if (!tw_choose_placed_rows(region, *table, wanted))
            return tw_no_room(&region->world->last, *table, TW_ERR_MEMORY);
        EACH (Neighbour, neighbour, &region->neighbours) {
            tw_put_rows(&neighbour->out, *table, neighbour->rows.items, 0, neighbour->rows.count, wanted);
            put_deaths(&neighbour->out, *table, &neighbour->rows);
        }
    }
    return TW_OK;
}

static bool take_ghosts(Region *region, Table *table, const bool *wanted) {
    Memory *memory = &region->world->memory;
    RegionTable *own = &region->tables[index_of(table)];
    tw_drop_ghosts(table);
    own->ghost_ends.count = own->known_dead.count = 0;
    EACH (Neighbour, neighbour, &region->neighbours) {
        const int64_t first = table->count + table->ghosts,
                      count = tw_get_rows(&neighbour->letter, table, first, wanted);
        if (count < 0 || !VEC_PUSH(memory, &own->ghost_ends, (tw_row)(first + count)) ||
            !VEC_EXTEND(memory, &own->known_dead, words_for(table->ghosts + count)))
            return false;
        for (int64_t dead; (dead = (int64_t)tw_get_bits(&neighbour->letter)) >= 0;) {
            mark_for_removal(table, (tw_row)(first + dead));
            bit_set(own->known_dead.items, table->ghosts + dead);
        }
        table->ghosts += count;
    }
    table->version++;
    return true;
}

tw_status tw_take_ghosts(Region *region, const Action *action) {
    tw_world *w = region->world;
    RecordMap *map = &region->records.ghosts;
    int64_t total = 0;
    EACH (Table *, table, &w->tables) {
        const bool *wanted = action->wanted + split_of(region->all, *table)->first_flag;
        if (*wanted && !take_ghosts(region, *table, wanted)) return tw_no_room(&w->last, *table, TW_ERR_MEMORY);
        total += (*table)->ghosts;
    }
    tw_unmap_ghosts(w);
    return tw_reserve_record_map(&w->memory, map, total) ? TW_OK
                                                         : tw_out_of_memory(w, "taking a neighbour's rows", NULL);
}

static uint64_t hash_ghosts(const Column *column) {
    const Table *table = column->table;
    if (column->storage == DENSE)
        return tw_hash_bytes(cell_of(column, table->count), (size_t)table->ghosts * column->width);
    uint64_t hash = 0;
    for (int64_t row = table->count; row < table->count + table->ghosts; row++)
        hash = hash_join(hash, column->storage == BITS   ? bit_get(bits_of(column), row)
                               : is_present(column, row) ? tw_hash_bytes(cell_of(column, row), column->width)
                                                         : 0);
    return hash;
}

tw_status tw_guard_ghosts(Region *region, const Wave *wave, bool after) {
    tw_world *w = region->world;
    int64_t at = 0;
    EACH (System *const, system, &wave->systems) {
        if ((*system)->desc.kind == TW_ROW_SYSTEM) continue;
        EACH (Use *const, use, &(*system)->plan.uses) {
            const Column *column = (*use)->column;
            if ((*use)->info.access != TW_WRITES || !column || !column->table->ghosts || column->elements) continue;
            if (!after && !VEC_EXTEND(&w->memory, &region->guards, at + 1))
                return tw_no_room(&w->last, column->table, TW_ERR_MEMORY);
            const uint64_t hash = hash_ghosts(column);
            if (!after) region->guards.items[at] = hash;
            if (region->guards.items[at++] == hash) continue;
            return FAIL(w, TW_ERR_UNSUPPORTED,
                        "system \"%s\" wrote %s of an entity of \"%s\" that is in another region; across a border it "
                        "can only read fields, add, claim and destroy",
                        (*system)->name, column->info.name, column->table->info.name);
        }
    }
    return TW_OK;
}
