/* Split logs. A region's own holds a tick's rows, and those that its readers have yet to see. When the tick ends they
 * are copied to the whole world's, by system and then by region, so a reader's place in the one log says where it is in
 * all.
 *
 * On several ranks each has the rows of its regions, under their numbers in the whole log, and pages only for those;
 * they stay there if the region moves. Rows from the set-up or a load are dealt round. So the hash of a column is a
 * sum, over pieces that end at pages, and each rank's `sealed` has its share. */
#include "regions/regions.h"

static int64_t end_of_page(int64_t row, int64_t end) { return MIN(end, round_up(row + 1, PAGE_ROWS)); }

void tw_copy_log_rows(Table *to, int64_t at, const Table *from, int64_t first, int64_t count) {
    EACH (const Column, column, &to->columns)
        for (int64_t row = at, end; row < at + count; row = end) {
            end = end_of_page(row, at + count);
            tw_column_read(&from->columns.items[column->index], first + row - at, end - row, cell_of(column, row),
                           column->width);
        }
}

uint64_t tw_hash_log_rows(const Column *column, int64_t first, int64_t end) {
    const Kernels *kernels = &column->table->world->kernels;
    uint64_t sum = 0;
    for (int64_t stop; first < end; first = stop) {
        stop = end_of_page(first, end);
        sum += hash_join((uint64_t)first, hash_values(kernels, column->info.type, cell_of(column, first),
                                                      (stop - first) * column->info.length));
    }
    return sum;
}

int64_t tw_first_unread(const Table *log) {
    int64_t first = -1;
    EACH (Cursor *const, cursor, &log->world->schedule->plan.cursors)
        if ((*cursor)->log == log && (first < 0 || (*cursor)->next < first))
            first = MAX((*cursor)->next, log->log.first);
    return first;
}

void tw_visit_held_rows(const Column *column, int64_t first, int64_t end, RowsFn *function, void *context) {
    const tw_world *w = column->table->world;
    const SplitTable *split = split_of(w->regions, column->table);
    const bool has_ticked = is_spread(w) && w->apart && !w->regions->has_shares;
    const int64_t dealt_end = has_ticked ? MIN(split->dealt_end, end) : end;
    for (int64_t row = first, stop; row < dealt_end; row = stop) {
        stop = MIN(round_up(row + 1, DEALT_ROWS), dealt_end);
        if (holder_of(w, row) == w->ranks.rank) function(column, row, stop, context);
    }
    if (!has_ticked || first >= end) return;
    const RowRange *held = split->held.items;
    int64_t low = 0;
    for (int64_t high = split->held.count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (held[middle].end <= first) low = middle + 1;
        else high = middle;
    }
    for (; low < split->held.count && held[low].first < end; low++)
        function(column, MAX(held[low].first, first), MIN(held[low].end, end), context);
}

static void add_hash(const Column *column, int64_t first, int64_t end, void *sum) {
    *(uint64_t *)sum += tw_hash_log_rows(column, first, end);
}

uint64_t tw_hash_hosts_rows(const Column *column) {
    const Table *log = column->table;
    const int64_t first = MAX(split_of(log->world->regions, log)->settled, log->log.first);
    uint64_t sum = 0;
    tw_visit_held_rows(column, first, log->count, add_hash, &sum);
    return sum;
}

void tw_seal_hosts_rows(Regions *s) {
    EACH (Table *, each, &s->world->tables) {
        Table *log = *each;
        if (!is_split_log(log)) continue;
        EACH (Column, column, &log->columns) column->sealed += tw_hash_hosts_rows(column);
        split_of(s, log)->settled = log->count;
    }
}

bool tw_add_log_pages(Table *log, int64_t first, int64_t end) {
    EACH (Column, column, &log->columns)
        for (int64_t row = first; row < end; row = end_of_page(row, end))
            if (!*page_of(column, row) && !tw_column_add_page(column, row)) return false;
    return true;
}

/* They have one holder. */
static bool pass_rows(Regions *s, Table *log, int64_t first, int64_t end, int32_t to) {
    tw_world *w = s->world;
    const int32_t from = holder_of(w, first);
    if (from == to || (w->ranks.rank != from && w->ranks.rank != to)) return true;
    if (w->ranks.rank == from) {
        s->parcel.bytes.count = 0;
        tw_put_rows(&s->parcel, log, NULL, first, end - first, NULL);
        return tw_send_to(w, to, LOG_TAG, &s->parcel);
    }
    if (tw_receive_from(w, from, LOG_TAG, &s->incoming) != TW_OK || !tw_add_log_pages(log, first, end)) return false;
    Reader in = reader_of(&s->incoming);
    return tw_get_rows(&in, log, first, NULL) >= 0;
}

static bool pass_unread_rows(Regions *s, Table *log) {
    const SplitTable *split = split_of(s, log);
    for (int64_t first = tw_first_unread(log), at = 0, end; first >= 0 && first < log->count; first = end) {
        while (at < split->runs.count && split->runs.items[at].first + split->runs.items[at].count <= first) at++;
        const Run run = at < split->runs.count ? split->runs.items[at] : (Run){.first = log->count};
        const bool is_in_run = run.first <= first;
        end = MIN(MIN(is_in_run ? run.first + run.count : run.first, log->count), round_up(first + 1, DEALT_ROWS));
        if (!pass_rows(s, log, first, end, tw_rank_of(s, is_in_run ? (int32_t)run.region : 0))) return false;
    }
    return true;
}

tw_status tw_pass_unread_rows(Regions *s) {
    tw_world *w = s->world;
    if (!VEC_EXTEND(&w->memory, &s->tables, w->tables.count)) return tw_lose_contact(w);
    EACH (Table *, log, &w->tables)
        if (is_split_log(*log) && !pass_unread_rows(s, *log)) return tw_lose_contact(w);
    return TW_OK;
}

void tw_credit_rows(Region *region, int32_t position) {
    const Regions *s = region->all;
    for (int64_t i = 0; i < s->sources.count; i++) {
        const Source *source = &s->sources.items[i];
        if (source->position != position) continue;
        const int64_t count = region->world->tables.items[source->table]->count;
        region->emitted[i] = count - region->tables[source->table].counted;
        region->tables[source->table].counted = count;
    }
}

void tw_report_logs(const Regions *s, Writer *report) {
    for (int64_t i = 0; i < s->sources.count; i++) {
        int64_t rows = 0;
        EACH_REGION (region, s) rows += (*region)->emitted[i];
        put_number(report, rows);
    }
}

/* Gives the log those rows, with pages for the ones from `first` up to `end` and for its last. */
static bool extend_log(Table *log, int64_t count, int64_t first, int64_t end) {
    EACH (Column, column, &log->columns)
        if (!tw_column_reserve(column, count)) return false;
    if (!tw_add_log_pages(log, first, end) || !tw_add_log_pages(log, count - 1, count)) return false;
    log->room = MAX(log->room, round_up(count, PAGE_ROWS));
    set_row_count(log, count);
    return true;
}

static bool place_source(Regions *s, int64_t index) {
    tw_world *w = s->world;
    Table *log = w->tables.items[s->sources.items[index].table];
    SplitTable *split = split_of(s, log);
    int64_t count = log->count, first = 0;
    for (int32_t rank = 0; rank < w->ranks.count; rank++) {
        if (rank == w->ranks.rank) first = count;
        count += (int64_t)tw_get_bits(&s->reports.items[rank]);
    }
    const bool is_read = tw_first_unread(log) >= 0;
    int64_t end = first;
    EACH_REGION (region, s) {
        const Run run = {end, (*region)->emitted[index], (*region)->index};
        if (is_read && run.count && !VEC_PUSH(&w->memory, &split->runs, run)) return false;
        (*region)->places[index] = end;
        end += run.count;
    }
    if (is_spread(w) && first < end && !VEC_PUSH(&w->memory, &split->held, (RowRange){first, end})) return false;
    split->settled = count;
    return count == log->count || extend_log(log, count, first, end);
}

static void forget_read_runs(const Regions *s, const Table *log) {
    SplitTable *split = split_of(s, log);
    const int64_t unread = tw_first_unread(log);
    int64_t kept = 0;
    EACH (const Run, run, &split->runs)
        if (unread >= 0 && run->first + run->count > unread) split->runs.items[kept++] = *run;
    split->runs.count = kept;
}

static void forget_dropped_rows(const Regions *s, const Table *log) {
    SplitTable *split = split_of(s, log);
    RowRange *held = split->held.items;
    int64_t dropped = 0;
    while (dropped < split->held.count && held[dropped].end <= (log->log.first & -PAGE_ROWS)) dropped++;
    split->held.count -= dropped;
    if (dropped) memmove(held, held + dropped, (size_t)split->held.count * sizeof *held);
}

/* Moves those of the log's readers that have run in this tick, and stand from `first` up to `end` in the order. */
static void move_readers(const Regions *s, Table *log, int32_t first, int32_t end) {
    const Plan *plan = &s->world->schedule->plan;
    EACH (const Action, action, &s->actions) {
        if (action->op != RUN) continue;
        EACH (System *const, system, &plan->waves.items[action->wave].finishers)
            EACH (Cursor *, cursor, &(*system)->cursors)
                if ((*cursor)->log == log && (*system)->plan.position >= first && (*system)->plan.position < end)
                    (*cursor)->next = log->count;
    }
}

bool tw_place_logs(Regions *s) {
    int64_t index = 0;
    EACH (Table *, each, &s->world->tables) {
        Table *log = *each;
        if (!is_split_log(log)) continue;
        int32_t first = 0;
        for (; index < s->sources.count && s->sources.items[index].table == index_of(log); index++) {
            move_readers(s, log, first, s->sources.items[index].position + 1);
            first = s->sources.items[index].position + 1;
            if (!place_source(s, index)) return false;
        }
        move_readers(s, log, first, INT32_MAX);
        forget_read_runs(s, log);
        forget_dropped_rows(s, log);
    }
    return true;
}

void tw_hand_in_logs(Region *region) {
    const Regions *s = region->all;
    for (int64_t i = 0; i < s->sources.count; i++) {
        const int32_t table = s->sources.items[i].table;
        Table *whole = s->world->tables.items[table];
        const int64_t first = region->places[i], count = region->emitted[i];
        if (!count) continue;
        tw_copy_log_rows(whole, first, region->world->tables.items[table], region->tables[table].copied, count);
        region->tables[table].copied += count;
        EACH (Column, column, &whole->columns)
            atomic_fetch_add_explicit((_Atomic uint64_t *)&column->sealed,
                                      tw_hash_log_rows(column, first, first + count), memory_order_relaxed);
    }
    EACH (Table *, each, &region->world->tables) {
        Table *log = *each;
        if (!is_split_log(log)) continue;
        const int64_t unread = tw_first_unread(log);
        if (unread < 0) tw_log_restart(log, 0);
        else log->log.first = unread;
        tw_log_drop_pages(log);
        region->tables[index_of(log)].counted = region->tables[index_of(log)].copied = log->count;
    }
}
