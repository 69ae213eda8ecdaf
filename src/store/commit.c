/* The commit: the only place where a tick adds and removes rows.
 *
 * The newborn fill the freed rows, both in their order. Whichever there are more of are thinned out evenly: spare
 * newborn are appended, and spare freed rows take the last living rows. So a birth that matches a death moves nothing,
 * and newborn that come in the order of a sorted table land near their places in it. All tables are prepared, which can
 * fail, before any is changed, which cannot. */
#include "store/list.h"
#include "store/references.h"

#define NS_PER_CELL 2 /* to move one, at a random row */
#define ROWS_A_BLOCK 128

static int64_t births_of(const Table *table) { return table->pending.newborn_handles.count - table->pending.cancelled; }
static bool is_touched(const Table *table) {
    return table->pending.death_count || table->pending.newborn_handles.count;
}

static bool is_cancelled(const Table *table, int64_t index) {
    return (uint32_t)*record_of(table->world, table->pending.newborn_handles.items[index]) == NOWHERE;
}

static const DraftColumn *drafted(const Column *column) {
    static const DraftColumn nothing;
    const Draft *draft = &column->table->pending.newborn;
    return draft->columns.count ? &draft->columns.items[column->index] : &nothing;
}

static bool reserve_optional(Table *table, Column *presence) {
    const Pending *pending = &table->pending;
    const DraftColumn *present = drafted(presence);
    for (int64_t i = 0, kept = 0; i < present->filled; i++) {
        if (pending->cancelled && is_cancelled(table, i)) continue;
        if (present->bytes.items[i] && !presence_reserve(presence, pending->spawn_rows.items[kept])) return false;
        kept++;
    }
    for (int64_t i = 0; i < pending->rows_to_move.count; i++)
        if (bit_get(bits_of(presence), pending->rows_to_move.items[i]) &&
            !presence_reserve(presence, pending->destinations.items[i]))
            return false;
    return true;
}

/* Gives a row to each newborn, and to each living row past the `final` count. Births are spread evenly over the freed
 * rows, as Bresenham's line spreads its steps. That defines the order of rows, and so the hash. The lists have room for
 * one more than they need. */
static void assign_rows(Table *table, int64_t births, int64_t final) {
    Pending *pending = &table->pending;
    const tw_row *freed = pending->freed_rows.items;
    tw_row *spawn_rows = pending->spawn_rows.items, *to_move = pending->rows_to_move.items;
    tw_row *destinations = pending->destinations.items;
    int64_t moving = 0, used = 0;
    for (int64_t row = final; row < table->count; row++) {
        to_move[moving] = (tw_row)row;
        moving += !bit_get(pending->deaths.items, row);
    }
    pending->rows_to_move.count = moving;
    if (final >= table->count) {
        for (int64_t i = 0, error = 0; i < births; i++) {
            bool refills = (error += pending->freed_rows.count) >= births;
            error -= refills ? births : 0;
            spawn_rows[i] = refills ? freed[used] : (tw_row)(table->count + i - used);
            used += refills;
        }
        return;
    }
    for (int64_t usable = births + moving, born = 0, error = 0; used < usable; used++) {
        bool for_newborn = (error += births) >= usable;
        error -= for_newborn ? usable : 0;
        spawn_rows[born] = destinations[used - born] = freed[used];
        born += for_newborn;
    }
}

static tw_status prepare(Table *table, bool moving) {
    Memory *memory = &table->world->memory;
    Pending *pending = &table->pending;
    int64_t births = births_of(table), deaths = pending->death_count, most_moving = MAX(deaths - births, 0);
    TRY(tw_table_reserve(table, MAX(births - deaths, 0)));
    TRY(tw_observers_reserve(table, moving ? TW_MOVED_IN : TW_SPAWNED, births));
    TRY(tw_observers_reserve(table, moving ? TW_MOVED_OUT : TW_DIED, deaths));
    if (!VEC_RESERVE(memory, &pending->freed_rows, deaths) || !VEC_RESERVE(memory, &pending->spawn_rows, births + 1) ||
        !VEC_RESERVE(memory, &pending->rows_to_move, most_moving + 1) ||
        !VEC_RESERVE(memory, &pending->destinations, most_moving + 1) ||
        !(moving || tw_reserve_releases(table, deaths + pending->cancelled)))
        return TW_ERR_MEMORY;
    pending->freed_rows.count = deaths;
    if (deaths) {
        int64_t word = pending->first_death / 64;
        table->world->kernels.list_bits(pending->freed_rows.items, pending->deaths.items + word,
                                        words_for(pending->end_of_deaths) - word, (tw_row)(word * 64));
    }
    assign_rows(table, births, table->count + births - deaths);
    EACH (Column, column, &table->columns)
        if (column->storage == BITS && column->component->info.field_count && !reserve_optional(table, column))
            return TW_ERR_MEMORY;
    return TW_OK;
}

static void count_dropped_adds(Table *table) {
    Pending *pending = &table->pending;
    if (pending->death_count || pending->cancelled)
        EACH (const tw_row, row, &pending->added_rows)
            table->info.dropped_adds += *row < 0 ? is_cancelled(table, ~*row) : bit_get(pending->deaths.items, *row);
    pending->added_rows.count = 0;
}

static void drop_cancelled(Table *table) {
    Pending *pending = &table->pending;
    EACH (Column, column, &table->columns) {
        if (!drafted(column)->filled) continue;
        DraftColumn *cells = &pending->newborn.columns.items[column->index];
        size_t kept = 0;
        for (int64_t i = 0; i < cells->filled; i++)
            if (!is_cancelled(table, i))
                memmove(cells->bytes.items + kept++ * column->width, cells->bytes.items + (size_t)i * column->width,
                        column->width);
        cells->filled = (int64_t)kept;
    }
    EntityList *handles = &pending->newborn_handles;
    int64_t kept = 0;
    for (int64_t i = 0; i < handles->count; i++) {
        if (!is_cancelled(table, i)) handles->items[kept++] = handles->items[i];
        else if (table->identity.in_region) tw_release_in_region(table, handles->items, &(tw_row){(tw_row)i}, 1);
        else release_handle(table, handles->items[i]);
    }
    handles->count = pending->newborn.count = kept;
    pending->cancelled = 0;
}

/* Says that the rows of the newborn, and those that others move to, will be written. */
static void announce(Column *column) {
    const Pending *pending = &column->table->pending;
    will_change_rows(column, pending->spawn_rows.items, births_of(column->table));
    will_change_rows(column, pending->destinations.items, pending->rows_to_move.count);
}

/* `values` holds the first `filled` newborn. */
static void place_dense(Table *table, Column *column, const char *values, int64_t filled) {
    const Pending *pending = &table->pending;
    const tw_row *rows = pending->spawn_rows.items;
    const void *initial = column->info.default_value;
    int64_t births = births_of(table);
    if (!pending->freed_rows.count) {
        tw_column_write(column, table->count, filled, values, column->width);
        tw_column_fill(column, table->count + filled, births - filled, initial);
        return;
    }
    announce(column);
    tw_scatter_values(column->data, values, column->width, rows, filled, column->width);
    tw_scatter_values(column->data, initial, 0, rows + filled, births - filled, column->width);
    tw_move_values(column->data, pending->destinations.items, pending->rows_to_move.items, pending->rows_to_move.count,
                   column->width);
}

static void place_optional(Table *table, Column *presence) {
    const Pending *pending = &table->pending;
    uint64_t *bits = bits_of(presence);
    const DraftColumn *present = drafted(presence);
    will_change_rows(presence, pending->freed_rows.items, pending->freed_rows.count);
    for (int64_t k = pending->first_death / 64; k < words_for(pending->end_of_deaths); k++)
        bits[k] &= ~pending->deaths.items[k];
    for (int64_t i = 0; i < present->filled; i++) {
        if (!present->bytes.items[i]) continue;
        int64_t row = pending->spawn_rows.items[i];
        tw_presence_attach(presence, row);
        EACH_FIELD (field, presence)
            if (i < drafted(field)->filled)
                copy_value(cell_of(field, row), drafted(field)->bytes.items + (size_t)i * field->width, field->width);
    }
    for (int64_t i = 0; i < pending->rows_to_move.count; i++)
        if (bit_get(bits, pending->rows_to_move.items[i]))
            tw_column_move_cell(presence, pending->destinations.items[i], pending->rows_to_move.items[i]);
}

/* Frees the slots of some of the dead. It writes two records at random, so both are asked for ahead. */
static void release_rows(Table *table, const tw_entity *handles, int64_t first, int64_t end) {
    const tw_row *freed = table->pending.freed_rows.items;
    const int64_t deaths = table->pending.freed_rows.count, slots = slots_of(table);
    const uint64_t *records = records_of(table);
    for (int64_t i = first; i < end; i++) {
        if (i + AHEAD < deaths) {
            PREFETCH(&handles[freed[i + AHEAD]]);
            uint32_t slot = tw_slot_of(handles[freed[i + AHEAD / 2]]);
            if (slot < slots) PREFETCH(&records[slot]);
        }
        release_handle(table, handles[freed[i]]);
    }
}

/* The rows of the newborn rise among the freed ones, so each block is refilled while its handles are in the cache. */
static void place_handles(Table *table, bool moving) {
    const Pending *pending = &table->pending;
    tw_entity *handles = (tw_entity *)(void *)table->handles->data;
    const tw_entity *newborn = pending->newborn_handles.items;
    const tw_row *freed = pending->freed_rows.items, *rows = pending->spawn_rows.items;
    const int64_t deaths = moving ? 0 : pending->freed_rows.count, births = births_of(table), count = table->count;
    int64_t born = 0;
    announce(table->handles);
    for (int64_t first = 0; first < deaths; first += ROWS_A_BLOCK) {
        int64_t end = MIN(first + ROWS_A_BLOCK, deaths);
        if (UNLIKELY(table->identity.in_region)) tw_release_in_region(table, handles, freed + first, end - first);
        else release_rows(table, handles, first, end);
        for (; born < births && (rows[born] <= freed[end - 1] || rows[born] >= count); born++)
            handles[rows[born]] = newborn[born];
    }
    for (; born < births; born++) handles[rows[born]] = newborn[born];
    for (int64_t first = 0; first < pending->rows_to_move.count; first += ROWS_A_BLOCK) {
        tw_entity moved[ROWS_A_BLOCK];
        const tw_row *to = pending->destinations.items + first;
        int64_t block = MIN(pending->rows_to_move.count - first, ROWS_A_BLOCK);
        tw_gather_values(moved, handles, pending->rows_to_move.items + first, block, sizeof *handles);
        tw_scatter_values(handles, moved, sizeof *moved, to, block, sizeof *handles);
        tw_record_rows(table, moved, block, to, 0);
    }
}

typedef struct Placing {
    Table *table;
    bool moving;
} Placing;

/* The first task is the handles and the last is the records of the newborn: the two longest start on different threads.
 */
static void place_column(void *context, int32_t index) {
    const Placing *placing = context;
    Table *table = placing->table;
    Column *column = index > 0 && index <= table->columns.count ? &table->columns.items[index - 1] : NULL;
    if (!index) place_handles(table, placing->moving);
    else if (!column)
        tw_record_rows(table, table->pending.newborn_handles.items, births_of(table), table->pending.spawn_rows.items,
                       0);
    else if (column->storage == DENSE)
        place_dense(table, column, drafted(column)->bytes.items, drafted(column)->filled);
    else if (column->storage == BITS) place_optional(table, column);
}

static void apply(Table *table, bool moving) {
    tw_world *w = table->world;
    Pending *pending = &table->pending;
    if (!moving) table->info.destroyed += pending->cancelled;
    if (!moving) table->info.spawned += pending->cancelled;
    if (pending->cancelled) drop_cancelled(table);
    int64_t births = births_of(table), deaths = pending->freed_rows.count, final = table->count + births - deaths;
    int32_t tasks = (int32_t)table->columns.count + 2;
    tw_rows_will_go(table, moving ? TW_MOVED_OUT : TW_DIED, pending->freed_rows.items, deaths);
    tw_mark_rows(table, MIN(table->count, final), INT64_MAX);
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, MAX(births, deaths) * tasks * NS_PER_CELL), place_column,
                 &(Placing){table, moving}, tasks);
    set_row_count(table, final);
    tw_rows_have_come(table, moving ? TW_MOVED_IN : TW_SPAWNED, pending->spawn_rows.items, 0, births);
    tw_clear_deaths(table);
    tw_draft_clear(&pending->newborn);
    pending->newborn_handles.count = pending->unrecorded = 0;
    if (table->schema.has_lists) tw_tidy_lists(table); /* nothing has spilled, so this cannot fail */
}

void tw_rows_will_go(Table *table, tw_event event, const tw_row *rows, int64_t count) {
    if (event == TW_DIED) table->info.destroyed += count;
    if (table->schema.has_lists) tw_abandon_lists(table, rows, count);
    if (LIKELY(!table->followers.any)) return;
    for (int64_t i = 0; table->followers.indexes.count && i < count; i++) tw_mark_rows(table, rows[i], rows[i] + 1);
    tw_observe_rows(table, event, rows, 0, count);
    charge_tracking(table, count);
}

void tw_rows_have_come(Table *table, tw_event event, const tw_row *rows, int64_t first, int64_t count) {
    if (event == TW_SPAWNED && table->handles) table->info.spawned += count;
    if (LIKELY(!table->followers.any)) return;
    tw_observe_rows(table, event, rows, first, count);
    if (table->followers.notes_values) tw_note_values(table, rows, first, count);
    if (table->followers.eviction.queue.count) tw_queue_for_eviction(table, rows, first, count);
    charge_tracking(table, count);
}

tw_status tw_exchange_rows(tw_world *w, bool moving) {
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        tw_status status = !is_touched(table)                                 ? TW_OK
                           : table->schema.has_lists && !tw_tidy_lists(table) ? TW_ERR_MEMORY
                                                                              : prepare(table, moving);
        if (status != TW_OK) return tw_no_room(&w->last, table, status);
    }
    if (w->rules.count && !moving) {
        TRY(tw_prepare_clearing(w));
        tw_clear_references(w);
    }
    EACH (Table *, table, &w->tables) {
        count_dropped_adds(*table);
        if (is_touched(*table)) apply(*table, moving);
    }
    return TW_OK;
}

/* Rules and modules hear of the deaths first, because those that they add may make room; then of the evictions. */
static tw_status settle_deaths(tw_world *w, bool *told) {
    if (w->rules.count) TRY(tw_begin_following(w));
    for (int round = 0; round < 2; round++) {
        bool untold = false;
        EACH (Table *, each, &w->tables) {
            Table *table = *each;
            int64_t over = table->count - table->pending.death_count + births_of(table) - table->info.capacity;
            if (round == 1 && table->schema.evict_by && over > 0) {
                TRY(tw_evict(table, over));
                if (w->rules.count) TRY(tw_follow_deaths(w));
                untold |= w->rules.count && w->tell_deaths; /* the rules may have reached an earlier table */
            }
            untold |= table->pending.dying.count > 0;
        }
        *told |= untold;
        if (untold) TRY(w->tell_deaths(w));
    }
    return TW_OK;
}

tw_status tw_commit_rows(tw_world *w) {
    bool told = false;
    tw_status status = settle_deaths(w, &told);
    if (status == TW_OK) status = tw_exchange_rows(w, false);
    if (status == TW_OK) return TW_OK;
    EACH (Table *, table, &w->tables) {
        tw_call_off_deaths(*table);
        tw_drop_eviction_queue(*table);
    }
    if (told) tw_fail_world(w);
    return status;
}

tw_status tw_commit(tw_world *w) {
    TRY(tw_commit_rows(w));
    return UNLIKELY(w->moves.count) ? tw_commit_moves(w) : TW_OK;
}
