/* The commit: the only place where a tick adds and removes rows.
 *
 * The newborn fill the holes of the dead, both in their order. Whichever there are more of are thinned out evenly:
 * spare newborn are appended, and spare holes take the last living rows. So a birth that matches a death moves nothing,
 * and newborn that come in the order of a sorted table land near their places in it. All tables are prepared, which can
 * fail, before any is changed, which cannot. */
#include "store/references.h"

#define NS_PER_CELL 2 /* to move one, at a random row */
#define HOLES_A_BLOCK 128

static int64_t births_of(const Table *table) { return table->newborn_handles.count - table->cancelled; }
static bool is_touched(const Table *table) { return table->doomed_count || table->newborn_handles.count; }

static bool is_cancelled(const Table *table, int64_t index) {
    return table->row_of_slot.items[tw_slot_of(table->newborn_handles.items[index])] == NOWHERE;
}

static const DraftColumn *drafted(const Column *column) {
    static const DraftColumn nothing;
    const Draft *draft = &column->table->newborn;
    return draft->columns.count ? &draft->columns.items[column->index] : &nothing;
}

static bool reserve_optional(Table *table, Column *presence) {
    const DraftColumn *present = drafted(presence);
    for (int64_t i = 0, kept = 0; i < present->filled; i++) {
        if (table->cancelled && is_cancelled(table, i)) continue;
        if (present->bytes.items[i] && !presence_reserve(presence, table->cradles.items[kept])) return false;
        kept++;
    }
    for (int64_t i = 0; i < table->movers.count; i++)
        if (bit_get(bits_of(presence), table->movers.items[i]) &&
            !presence_reserve(presence, table->destinations.items[i]))
            return false;
    return true;
}

/* Gives each newborn and each mover its row. The lists have room for one more than they need. */
static void assign_rows(Table *table, int64_t births, int64_t final) {
    const tw_row *holes = table->holes.items;
    tw_row *cradles = table->cradles.items, *movers = table->movers.items, *destinations = table->destinations.items;
    int64_t moving = 0, hole = 0;
    for (int64_t row = final; row < table->count; row++) {
        movers[moving] = (tw_row)row;
        moving += !bit_get(table->doomed.items, row);
    }
    table->movers.count = moving;
    if (final >= table->count) {
        for (int64_t i = 0, debt = 0; i < births; i++) {
            bool in_hole = (debt += table->holes.count) >= births;
            debt -= in_hole ? births : 0;
            cradles[i] = in_hole ? holes[hole] : (tw_row)(table->count + i - hole);
            hole += in_hole;
        }
        return;
    }
    for (int64_t usable = births + moving, born = 0, debt = 0; hole < usable; hole++) {
        bool for_newborn = (debt += births) >= usable;
        debt -= for_newborn ? usable : 0;
        cradles[born] = destinations[hole - born] = holes[hole];
        born += for_newborn;
    }
}

static tw_status prepare(Table *table) {
    Memory *memory = &table->world->memory;
    int64_t births = births_of(table), deaths = table->doomed_count, most_moving = MAX(deaths - births, 0);
    TRY(tw_table_reserve(table, MAX(births - deaths, 0)));
    TRY(tw_observers_reserve(table, TW_SPAWNED, births));
    TRY(tw_observers_reserve(table, TW_DIED, deaths));
    if (!VEC_RESERVE(memory, &table->holes, deaths) || !VEC_RESERVE(memory, &table->cradles, births + 1) ||
        !VEC_RESERVE(memory, &table->movers, most_moving + 1) ||
        !VEC_RESERVE(memory, &table->destinations, most_moving + 1) ||
        !VEC_RESERVE(memory, &table->free, table->free.count + deaths + table->cancelled))
        return TW_ERR_MEMORY;
    table->holes.count = deaths;
    if (deaths) {
        int64_t word = table->doomed_first / 64;
        table->world->kernels.list_bits(table->holes.items, table->doomed.items + word,
                                        words_for(table->doomed_end) - word, (tw_row)(word * 64));
    }
    assign_rows(table, births, table->count + births - deaths);
    EACH (Column, column, &table->columns)
        if (column->storage == BITS && column->component->info.field_count && !reserve_optional(table, column))
            return TW_ERR_MEMORY;
    return TW_OK;
}

static void count_dropped_adds(Table *table) {
    if (table->doomed_count || table->cancelled)
        EACH (const tw_row, row, &table->added)
            table->info.dropped_adds += *row < 0 ? is_cancelled(table, ~*row) : bit_get(table->doomed.items, *row);
    table->added.count = 0;
}

static void drop_cancelled(Table *table) {
    EACH (Column, column, &table->columns) {
        if (!drafted(column)->filled) continue;
        DraftColumn *cells = &table->newborn.columns.items[column->index];
        size_t kept = 0;
        for (int64_t i = 0; i < cells->filled; i++)
            if (!is_cancelled(table, i))
                memmove(cells->bytes.items + kept++ * column->width, cells->bytes.items + (size_t)i * column->width,
                        column->width);
        cells->filled = (int64_t)kept;
    }
    EntityList *handles = &table->newborn_handles;
    int64_t kept = 0;
    for (int64_t i = 0; i < handles->count; i++) {
        if (is_cancelled(table, i)) release_handle(table, handles->items[i]);
        else handles->items[kept++] = handles->items[i];
    }
    handles->count = table->newborn.count = kept;
    table->cancelled = 0;
}

/* `values` holds the first `filled` newborn. */
static void place_dense(Table *table, Column *column, const char *values, int64_t filled) {
    const tw_row *cradles = table->cradles.items;
    const void *initial = column->info.default_value;
    int64_t births = births_of(table);
    if (!table->holes.count) {
        tw_column_write(column, table->count, filled, values, column->width);
        tw_column_fill(column, table->count + filled, births - filled, initial);
        return;
    }
    tw_scatter_values(column->data, values, column->width, cradles, filled, column->width);
    tw_scatter_values(column->data, initial, 0, cradles + filled, births - filled, column->width);
    tw_move_values(column->data, table->destinations.items, table->movers.items, table->movers.count, column->width);
}

static void place_optional(Table *table, Column *presence) {
    uint64_t *bits = bits_of(presence);
    const DraftColumn *present = drafted(presence);
    for (int64_t k = table->doomed_first / 64; k < words_for(table->doomed_end); k++)
        bits[k] &= ~table->doomed.items[k];
    for (int64_t i = 0; i < present->filled; i++) {
        if (!present->bytes.items[i]) continue;
        int64_t row = table->cradles.items[i];
        tw_presence_attach(presence, row);
        EACH_FIELD (field, presence)
            if (i < drafted(field)->filled)
                copy_value(cell_of(field, row), drafted(field)->bytes.items + (size_t)i * field->width, field->width);
    }
    for (int64_t i = 0; i < table->movers.count; i++) {
        int64_t from = table->movers.items[i], to = table->destinations.items[i];
        if (!bit_get(bits, from)) continue;
        bit_clear(bits, from);
        bit_set(bits, to);
        EACH_FIELD (field, presence) copy_value(cell_of(field, to), cell_of(field, from), field->width);
    }
}

/* The cradles among the holes rise, so each block of holes is refilled while its handles are still in the cache. */
static void replace_handles(Table *table, tw_entity *handles) {
    const tw_entity *newborn = table->newborn_handles.items;
    const tw_row *holes = table->holes.items, *cradles = table->cradles.items;
    const int64_t deaths = table->holes.count, births = births_of(table), rows = table->count;
    int64_t born = 0;
    for (int64_t hole = 0; hole < deaths;) {
        for (int64_t end = MIN(hole + HOLES_A_BLOCK, deaths); hole < end; hole++) {
            if (hole + AHEAD < deaths) PREFETCH(&handles[holes[hole + AHEAD]]);
            release_handle(table, handles[holes[hole]]);
        }
        for (; born < births && (cradles[born] <= holes[hole - 1] || cradles[born] >= rows); born++)
            handles[cradles[born]] = newborn[born];
    }
    for (; born < births; born++) handles[cradles[born]] = newborn[born];
}

static void place_handles(Table *table) {
    tw_entity *handles = (tw_entity *)(void *)table->handles->data;
    const tw_row *movers = table->movers.items;
    uint32_t *row_of_slot = table->row_of_slot.items;
    replace_handles(table, handles);
    for (int64_t i = 0, count = table->movers.count; i < count; i++) {
        if (i + AHEAD < count) PREFETCH(&row_of_slot[tw_slot_of(handles[movers[i + AHEAD]])]);
        row_of_slot[tw_slot_of(handles[movers[i]])] = (uint32_t)table->destinations.items[i];
    }
    tw_move_values(handles, table->destinations.items, movers, table->movers.count, sizeof *handles);
}

static void map_cradles(Table *table) {
    tw_map_slots(table, table->newborn_handles.items, births_of(table), table->cradles.items, 0);
}

/* The first task is the handles and the last is the slot map: the two longest start on different threads. */
static void place_column(void *context, int32_t index) {
    Table *table = context;
    Column *column = index > 0 && index <= table->columns.count ? &table->columns.items[index - 1] : NULL;
    if (!column) (index ? map_cradles : place_handles)(table);
    else if (column->storage == DENSE)
        place_dense(table, column, drafted(column)->bytes.items, drafted(column)->filled);
    else if (column->storage == BITS) place_optional(table, column);
}

static void apply(Table *table) {
    tw_world *w = table->world;
    table->info.spawned += table->newborn_handles.count;
    table->info.destroyed += table->doomed_count + table->cancelled;
    if (table->cancelled) drop_cancelled(table);
    int64_t births = births_of(table), deaths = table->holes.count, before = table->count;
    int32_t tasks = (int32_t)table->columns.count + 2;
    if (table->indexes.count) {
        EACH (const tw_row, hole, &table->holes) tw_mark_rows(table, *hole, *hole + 1);
        tw_mark_rows(table, MIN(before, before + births - deaths), INT64_MAX);
    }
    tw_observe_rows(table, TW_DIED, table->holes.items, 0, deaths);
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, MAX(births, deaths) * tasks * NS_PER_CELL), place_column, table,
                 tasks);
    for (int64_t k = table->doomed_first / 64; k < words_for(table->doomed_end); k++)
        table->at_home.items[k] &= ~table->doomed.items[k];
    bits_fill(table->at_home.items, before + births - deaths, before, false);
    set_row_count(table, before + births - deaths);
    tw_observe_rows(table, TW_SPAWNED, table->cradles.items, 0, births);
    if (table->eviction.queue.count) tw_queue_for_eviction(table, table->cradles.items, 0, births);
    tw_clear_doomed(table);
    tw_draft_clear(&table->newborn);
    table->newborn_handles.count = table->unmapped = 0;
}

/* Rules and modules hear of the deaths first, because those that they add may make room; then of the evictions. */
static tw_status settle_deaths(tw_world *w, bool *told) {
    if (w->rules.count) TRY(tw_begin_following(w));
    for (int round = 0; round < 2; round++) {
        bool untold = false;
        EACH (Table *, each, &w->tables) {
            Table *table = *each;
            int64_t over = table->count - table->doomed_count + births_of(table) - table->info.capacity;
            if (round == 1 && table->evict_by && over > 0) {
                if (!tw_doom_lowest(table, over)) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
                table->info.evicted += over;
                if (w->rules.count) TRY(tw_follow_deaths(w));
                untold |= w->rules.count && w->tell_deaths; /* the rules may have reached an earlier table */
            }
            untold |= table->dying.count > 0;
        }
        *told |= untold;
        if (untold) TRY(w->tell_deaths(w));
    }
    return TW_OK;
}

tw_status tw_commit(tw_world *w) {
    bool told = false;
    tw_status status = settle_deaths(w, &told);
    EACH (Table *, table, &w->tables)
        if (status == TW_OK && is_touched(*table) && (status = prepare(*table)) != TW_OK)
            tw_no_room(&w->last, *table, status);
    if (status == TW_OK && w->rules.count && (status = tw_prepare_clearing(w)) == TW_OK) tw_clear_references(w);
    EACH (Table *, table, &w->tables) {
        if (status != TW_OK) {
            tw_clear_doomed(*table);
            tw_drop_eviction_queue(*table);
            continue;
        }
        count_dropped_adds(*table);
        if (is_touched(*table)) apply(*table);
    }
    if (status != TW_OK && told) {
        w->failed = true;
        w->sticky = w->last;
    }
    return status;
}
