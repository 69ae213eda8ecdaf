/* Dealing the whole world's rows out to the regions. What they get follows from those rows and the module's state
 * alone: an entity goes by its place, a free slot to the region that issues it, and the order of both is kept. Rows of
 * logs and scratch tables go back to the regions that emitted them, and the host's to region 0. */
#include "regions/regions.h"

#define ROWS_AT_ONCE 4096

/* Items by region: those of region r are order[starts[r]] up to the next start. */
typedef struct Deal {
    RowList order, starts;
} Deal;

typedef struct Dealing {
    const Table *table; /* the whole world's, or this rank's share of it */
    Deal rows, free;
    RowList homes; /* the region of each item */
} Dealing;

static bool sort_by_home(Memory *memory, const RowList *homes, int32_t regions, Deal *deal) {
    deal->starts.count = 0;
    if (!VEC_EXTEND(memory, &deal->starts, regions + 2) || !VEC_RESERVE(memory, &deal->order, homes->count + 1))
        return false;
    tw_row *next = deal->starts.items + 1;
    EACH (const tw_row, home, homes) next[*home + 1]++;
    for (int32_t region = 0; region < regions; region++) next[region + 1] += next[region];
    for (int64_t i = 0; i < homes->count; i++) deal->order.items[next[homes->items[i]]++] = (tw_row)i;
    return true;
}

static bool is_share(const Table *table) { return table != table->world->tables.items[index_of(table)]; }

static tw_status find_homes(const Regions *s, const Table *table, RowList *homes) {
    homes->count = table->count;
    if (is_placed(table)) return tw_find_placed_homes(s, table, is_share(table), homes->items);
    if (table->handles) {
        const Places places = tw_places_of(s, table);
        for (int64_t row = 0; row < table->count; row++)
            if ((homes->items[row] = tw_region_of_row(&s->space, places, row)) < 0)
                return tw_refuse_place(table, places, row);
        return TW_OK;
    }
    const SplitTable *split = split_of(s, table);
    int64_t row = 0;
    for (int32_t region = 0; region < split->marks.count; region++)
        for (int64_t left = split->marks.items[region]; left > 0 && row < table->log.last_tick_rows; left--)
            homes->items[row++] = region;
    while (row < table->count) homes->items[row++] = 0;
    return TW_OK;
}

static tw_status deal(const Regions *s, Dealing *d) {
    tw_world *w = s->world;
    const Table *table = d->table;
    const int64_t free = table->handles ? table->identity.free->count : 0;
    if (!VEC_RESERVE(&w->memory, &d->homes, MAX(table->count, free) + 1))
        return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    TRY(find_homes(s, table, &d->homes));
    bool dealt = sort_by_home(&w->memory, &d->homes, s->space.count, &d->rows);
    for (d->homes.count = 0; d->homes.count < free; d->homes.count++)
        d->homes.items[d->homes.count] =
            (tw_row)(tw_slot_of(free_handles_of(table)[d->homes.count]) % (uint32_t)s->space.count);
    dealt = dealt && sort_by_home(&w->memory, &d->homes, s->space.count, &d->free);
    return dealt ? TW_OK : tw_no_room(&w->last, table, TW_ERR_MEMORY);
}

static uint64_t record_at(const Table *table, int64_t slot) {
    return is_share(table) ? tw_shared_record(table, slot) : records_of(table)[slot];
}

/* How many slots the region has issued. Joining leaves holes where it had fewer than another; it goes on to issue
 * those, unless the host has since been given a later slot of its. */
static int64_t issued_by(const Region *region, const Table *table) {
    const SplitTable *split = split_of(region->all, table);
    const int64_t regions = region->all->space.count, index = region->index;
    int64_t issued = ((is_share(table) ? table->info.slots : slots_of(table)) - index + regions - 1) / regions;
    const int64_t least = split->marks.count ? split->marks.items[index] : issued;
    for (; issued > least; issued--) {
        const int64_t slot = (issued - 1) * regions + index;
        if (slot >= split->settled || record_at(table, slot)) break;
    }
    return issued;
}

/* Until its row is admitted, every living entity is away. */
static bool take_slots(const Region *region, const Dealing *d) {
    const Table *of = d->table;
    Table *table = table_in(region, of);
    Words *natives = &table->identity.natives;
    const int64_t issued = issued_by(region, of);
    const tw_row *starts = d->free.starts.items + region->index;
    if (!VEC_RESERVE(&region->world->memory, natives, issued) ||
        !reserve_cells(table->identity.free, starts[1] - starts[0]))
        return false;
    for (natives->count = 0; natives->count < issued; natives->count++) {
        const uint64_t record = record_at(of, natives->count * region->all->space.count + region->index);
        natives->items[natives->count] = record >> TABLE_SHIFT ? (record & GENERATION_BITS) | AWAY
                                         : record              ? record
                                                               : GENERATION_BITS | NOWHERE;
    }
    table->identity.free->count = starts[1] - starts[0];
    tw_gather_values(table->identity.free->data, of->identity.free->data, d->free.order.items + starts[0],
                     starts[1] - starts[0], sizeof(tw_entity));
    table->identity.has_guests = of->identity.has_guests;
    return true;
}

static void run_out_of_memory(Region *region, const Table *table) {
    tw_no_room(&region->world->last, table, TW_ERR_MEMORY);
    tw_set_fault(region, 0, region->index);
}

static void take_slots_of(Region *region, void *dealing) {
    if (!take_slots(region, dealing)) run_out_of_memory(region, ((Dealing *)dealing)->table);
}

static void take_rows(Region *region, void *dealing) {
    const Dealing *d = dealing;
    Table *table = table_in(region, d->table);
    const tw_row *starts = d->rows.starts.items + region->index, *rows = d->rows.order.items;
    Writer packed = {.memory = &region->world->memory};
    bool taken = !region->halted && tw_table_reserve(table, starts[1] - starts[0]) == TW_OK;
    for (int64_t first = starts[0]; taken && first < starts[1]; first += ROWS_AT_ONCE) {
        packed.bytes.count = 0;
        tw_put_rows(&packed, d->table, rows + first, 0, MIN(starts[1] - first, ROWS_AT_ONCE), NULL);
        Reader in = reader_of(&packed.bytes);
        const int64_t count = packed.failed ? -1 : tw_get_rows(&in, table, table->count, NULL);
        taken = count >= 0 && tw_admit_rows(table, count);
    }
    for (int64_t i = starts[0]; i < starts[1] && rows[i] < d->table->log.last_tick_rows; i++)
        table->log.last_tick_rows++;
    VEC_FREE(packed.memory, &packed.bytes);
    if (!taken && !region->halted) run_out_of_memory(region, d->table);
}

/* The next rows of the log from `*first` that are this region's. False if there are none. */
static bool next_run(const Region *region, const Table *log, int64_t *at, int64_t *first, int64_t *end) {
    const SplitTable *split = split_of(region->all, log);
    while (*first < log->count) {
        const Run *run = *at < split->runs.count ? &split->runs.items[*at] : NULL;
        const bool is_in_run = run && run->first <= *first;
        *end = MAX(*first, MIN(log->count, is_in_run ? run->first + run->count : run ? run->first : log->count));
        *at += is_in_run;
        if (*first < *end && (is_in_run ? run->region : 0) == region->index) return true;
        *first = *end;
    }
    return false;
}

/* How many of the rows from `first` up to `limit` are the region's. */
static int64_t count_own(const Region *region, const Table *log, int64_t first, int64_t limit) {
    int64_t count = 0;
    for (int64_t at = 0, end; next_run(region, log, &at, &first, &end) && first < limit; first = end)
        count += MIN(end, limit) - first;
    return count;
}

/* A region's log has only what its readers have yet to see, under the numbers that those rows had there. */
static bool take_unread(Region *region, const Table *of) {
    const SplitTable *split = split_of(region->all, of);
    Table *log = table_in(region, of);
    const int64_t unread = tw_first_unread(of);
    const int64_t mark = unread >= 0 && split->marks.count ? split->marks.items[region->index] : 0;
    const int64_t start = unread < 0 ? 0 : MAX(mark - count_own(region, of, unread, split->settled), 0);
    tw_log_restart(log, start >> PAGE_SHIFT);
    log->count = log->log.first = start;
    for (int64_t at = 0, first = unread, end; unread >= 0 && next_run(region, of, &at, &first, &end); first = end) {
        if (tw_table_reserve(log, end - first) != TW_OK) return false;
        tw_copy_log_rows(log, log->count, of, first, end - first);
        log->count += end - first;
    }
    region->tables[index_of(log)].counted = region->tables[index_of(log)].copied = log->count;
    const Plan *own = &region->world->schedule->plan, *whole = &of->world->schedule->plan;
    for (int64_t i = 0; i < whole->cursors.count; i++)
        if (whole->cursors.items[i]->log == of)
            own->cursors.items[i]->next = start + count_own(region, of, unread, whole->cursors.items[i]->next);
    return true;
}

static void take_logs(Region *region, void *unused) {
    (void)unused;
    EACH (Table *, log, &region->all->world->tables)
        if (is_split_log(*log) && !region->halted && !take_unread(region, *log)) run_out_of_memory(region, *log);
}

static void empty_region(Region *region, void *unused) {
    tw_world *w = region->world;
    (void)unused;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        if (!is_scattered(table)) continue;
        EACH (Column, column, &table->arrays) {
            if (column->storage == BITS) memset(column->data, 0, column->allocated);
            column->count = 0;
        }
        table->log.last_tick_rows = 0;
        set_row_count(table, 0);
    }
    tw_clear_record_map(&region->records.visitors);
    forget_deaths(w);
    w->follow_anew = w->has_following;
}

typedef struct Making {
    Regions *all;
    Lock lock;
} Making;

static void make_region(void *context, int32_t offset) {
    Making *making = context;
    Regions *s = making->all;
    const int32_t index = first_here(s) + offset;
    Error error;
    if (tw_make_region(s, index, &s->regions.items[index], &error) == TW_OK) return;
    lock_take(&making->lock);
    s->world->last = error;
    s->plan = 0;
    lock_release(&making->lock);
}

static void forget_regions(Regions *s) {
    EACH (Region *, region, &s->regions) {
        tw_free_region(*region);
        *region = NULL;
    }
    s->plan = 0;
}

static tw_status make_regions(Regions *s) {
    tw_world *w = s->world;
    forget_regions(s);
    if (!VEC_EXTEND(&w->memory, &s->tables, w->tables.count) || !tw_list_sources(s))
        return tw_out_of_memory(w, "making the regions", NULL);
    s->plan = w->schedule->plans_made;
    s->table_count = w->tables.count;
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, INT64_MAX), make_region, &(Making){.all = s},
                 end_here(s) - first_here(s));
    if (s->plan) return TW_OK;
    forget_regions(s);
    return w->last.status;
}

/* An entity's record may be in any table's slots, so all slots come before any rows. */
static tw_status deal_tables(Regions *s, Dealing *dealings) {
    const TableList *tables = &s->world->tables;
    for (int64_t i = 0; i < tables->count; i++) {
        const Table *share = tw_find_share(&s->shares, tables->items[i]);
        if (!is_scattered(dealings[i].table = share ? share : tables->items[i])) continue;
        TRY(deal(s, &dealings[i]));
        VEC_FREE(&s->world->memory, &dealings[i].homes);
        if (tables->items[i]->handles) tw_for_regions(s, take_slots_of, &dealings[i]);
    }
    for (int64_t i = 0; i < tables->count; i++)
        if (is_scattered(tables->items[i])) tw_for_regions(s, take_rows, &dealings[i]);
    tw_for_regions(s, take_logs, NULL);
    return TW_OK;
}

static tw_status scatter(Regions *s) {
    tw_world *w = s->world;
    if (s->has_lost_rows) return FAIL(w, TW_ERR_MEMORY, "a rank had no memory for some rows of the set-up");
    if (s->plan != w->schedule->plans_made) TRY(make_regions(s));
    else tw_for_regions(s, empty_region, NULL);
    arena_reset(&s->arena);
    Dealing *dealings = tw_arena_new(&w->memory, &s->arena, (size_t)w->tables.count * sizeof *dealings);
    if (!dealings) return tw_out_of_memory(w, "dealing rows to the regions", NULL);
    const tw_status status = deal_tables(s, dealings);
    for (Dealing *d = dealings; d < dealings + w->tables.count; d++) {
        VEC_FREE(&w->memory, &d->homes);
        VEC_FREE(&w->memory, &d->rows.order);
        VEC_FREE(&w->memory, &d->rows.starts);
        VEC_FREE(&w->memory, &d->free.order);
        VEC_FREE(&w->memory, &d->free.starts);
    }
    return status;
}

static bool is_behind(const Regions *s) {
    const tw_world *w = s->world;
    if (!s->scattered || s->plan != w->schedule->plans_made || s->rewinds != w->info.rewinds) return true;
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        const bool matters = is_split_log(table) ? tw_first_unread(table) >= 0 : table->info.split && !w->apart;
        if (matters && split_of(s, table)->seen != table->version) return true;
    }
    return false;
}

/* A spawn that has failed on one rank alone would leave it with other handles. Ranks that were given other positions
 * would keep an entity twice, or not at all. */
static tw_status meet_with_counts(Regions *s) {
    uint64_t counts = 0, values = s->dealt_digest;
    EACH (Table *const, table, &s->world->tables) {
        if (!(*table)->info.split) continue;
        counts = hash_join(counts, (uint64_t)rows_in(*table));
        if (is_spread(s->world)) values = tw_digest_entities(*table, values);
    }
    Writer *own = tw_begin_report(s);
    put_bits(own, counts);
    put_bits(own, values);
    TRY(tw_meet(s));
    EACH (Reader, report, &s->reports)
        if (tw_get_bits(report) != counts)
            return FAIL(s->world, TW_ERR_DIFFERENT,
                        "the ranks differ in their numbers of rows; give each the same model and the same calls");
    EACH (Reader, report, &s->reports)
        if (tw_get_bits(report) != values)
            return FAIL(s->world, TW_ERR_DIFFERENT,
                        "the ranks were given different starting rows; give each the same, and draw random values "
                        "from the world or with a fixed seed");
    return TW_OK;
}

tw_status tw_scatter(Regions *s) {
    tw_world *w = s->world;
    close_refs(w); /* so that the next write through one is counted */
    if (!is_behind(s)) return TW_OK;
    TRY(s->has_shares ? tw_pass_unread_rows(s) : need_rows(w));
    s->scattered = false;
    s->ticks_since_scatter = 0;
    s->at = 0;
    const uint64_t mode = float_mode_enter();
    if (scatter(s) != TW_OK) tw_set_whole_fault(s);
    float_mode_leave(mode);
    const tw_status status = meet_with_counts(s);
    if (status != TW_OK) {
        forget_regions(s);
        return status;
    }
    EACH (Table *, table, &w->tables) split_of(s, *table)->seen = (*table)->version;
    s->rewinds = w->info.rewinds;
    s->scattered = true;
    return TW_OK;
}
