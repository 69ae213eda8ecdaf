/* Split logs. A region's own holds a tick's rows, and those that its readers have yet to see. When the tick ends they
 * are copied to the whole world's, by system and then by region, so a reader's place in the one log says where it is in
 * all.
 *
 * On several ranks each has the rows of its regions, under their numbers in the whole log, and pages only for those. So
 * the hash of a column is a sum, over pieces that end at pages, and each rank's `sealed` has its share. */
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

void tw_seal_hosts_rows(Regions *s) {
    EACH (Table *, each, &s->world->tables) {
        Table *log = *each;
        if (!is_split_log(log)) continue;
        SplitTable *split = split_of(s, log);
        EACH (Column, column, &log->columns)
            if (!s->world->ranks.rank)
                column->sealed += tw_hash_log_rows(column, MAX(split->settled, log->log.first), log->count);
        split->settled = log->count;
    }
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
        EACH_REGION(region, s) rows += (*region)->emitted[i];
        put_number(report, rows);
    }
}

/* Gives the log those rows, with pages for the ones from `first` up to `end` and for its last. */
static bool extend_log(Table *log, int64_t count, int64_t first, int64_t end) {
    EACH (Column, column, &log->columns) {
        if (!tw_column_reserve(column, count)) return false;
        for (int64_t row = first; row < end; row = end_of_page(row, end))
            if (!*page_of(column, row) && !tw_column_add_page(column, row)) return false;
        if (!*page_of(column, count - 1) && !tw_column_add_page(column, count - 1)) return false;
    }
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
    EACH_REGION(region, s) {
        const Run run = {end, (*region)->emitted[index], (*region)->index};
        if (is_read && run.count && !VEC_PUSH(&w->memory, &split->runs, run)) return false;
        (*region)->places[index] = end;
        end += run.count;
    }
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
