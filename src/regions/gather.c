/* Writing a file of a world that is spread over ranks. Rank 0 writes what one process would after a join, and asks the
 * others for each block as it comes to it. They only answer, until it says that it has done, so it can fail anywhere.
 */
#include "regions/regions.h"

#include "store/list.h"
#include "store/symbols.h"

#include <stdlib.h>

/* A table has two sections, each in the order of regions. The second is the free slots of a recycle table, or the rows
 * of a scratch table that the host has emitted since the last tick. */
static void find_section(const Table *part, int64_t section, int64_t *first, int64_t *count) {
    *first = section && !part->handles ? part->log.last_tick_rows : 0;
    if (part->handles) *count = section ? part->identity.free->count : part->count;
    else *count = (section ? part->count : part->log.last_tick_rows) - *first;
}

/* Where each rank's part of a section starts, and then its total. */
static int64_t *starts_of(const Regions *s, const Table *table, int64_t section) {
    return split_of(s, table)->starts.items + section * (s->world->ranks.count + 1);
}

/* ---- Outlines ---- */

static int64_t count_living(const Table *part) {
    int64_t living = 0;
    EACH (const uint64_t, record, &part->identity.natives) living += (uint32_t)*record != NOWHERE;
    return living;
}

static void report_table(const Regions *s, const Table *table, Writer *report) {
    int64_t counts[2] = {0}, living = 0, first, count;
    bool has_guests = table->identity.has_guests;
    EACH_REGION (region, s) {
        const Table *part = table_in(*region, table);
        for (int section = 0; section < 2; counts[section++] += count) find_section(part, section, &first, &count);
        living += count_living(part);
        has_guests |= part->identity.has_guests;
        put_number(report, part->handles ? part->identity.natives.count : part->log.last_tick_rows);
    }
    tw_put_bytes(report, counts, sizeof counts);
    put_number(report, living);
    put_number(report, has_guests);
}

static void take_table(const Regions *s, const Table *table, int32_t rank, Reader *report) {
    SplitTable *split = split_of(s, table);
    Outline *outline = &split->outline;
    if (!rank) *outline = (Outline){0};
    for (int64_t region = s->firsts.items[rank]; region < s->firsts.items[rank + 1]; region++) {
        const int64_t mark = split->marks.items[region] = (int64_t)tw_get_bits(report);
        if (table->handles && mark) outline->slots = MAX(outline->slots, (mark - 1) * s->space.count + region + 1);
    }
    int64_t *early = starts_of(s, table, 0) + rank, *late = starts_of(s, table, 1) + rank;
    early[1] = early[0] + (int64_t)tw_get_bits(report);
    late[1] = late[0] + (int64_t)tw_get_bits(report);
    outline->retired -= (int64_t)tw_get_bits(report);
    outline->has_guests |= tw_get_bits(report) != 0;
    if (rank < s->world->ranks.count - 1) return;
    outline->rows = early[1] + (table->handles ? 0 : late[1]);
    outline->last_tick_rows = early[1];
    if (!table->handles) return;
    outline->free = late[1];
    outline->retired += outline->slots - outline->free;
    split->settled = outline->slots;
}

static void report_log(const Regions *s, const Table *log, Writer *report) {
    const SplitTable *split = split_of(s, log);
    const int64_t unread = tw_first_unread(log);
    /* A mark is as of the last tick, so without the host's rows since. */
    const int64_t hosts_rows = unread < 0 ? 0 : MAX(log->count - MAX(split->settled, unread), 0);
    EACH_REGION (region, s) put_number(report, table_in(*region, log)->count - ((*region)->index ? 0 : hosts_rows));
    EACH (const Column, column, &log->columns) put_bits(report, column->sealed);
    put_number(report, split->runs.count);
    tw_put_bytes(report, split->runs.items, (size_t)split->runs.count * sizeof(Run));
}

/* Rank 0 gets all of `sealed`, which leaves the sum as it was. */
static void take_log(const Regions *s, const Table *log, int32_t rank, Reader *report, Writer *runs) {
    for (int64_t region = s->firsts.items[rank]; region < s->firsts.items[rank + 1]; region++)
        split_of(s, log)->marks.items[region] = (int64_t)tw_get_bits(report);
    EACH (Column, column, &log->columns) {
        const uint64_t sealed = tw_get_bits(report);
        column->sealed = s->world->ranks.rank ? 0 : sealed + (rank ? column->sealed : 0);
    }
    const int64_t count = get_count(report, INT64_MAX);
    const char *bytes = tw_get_bytes(report, count, sizeof(Run));
    if (!s->world->ranks.rank) tw_put_bytes(runs, bytes, (size_t)count * sizeof(Run));
}

static int compare_runs(const void *a, const void *b) {
    const int64_t one = ((const Run *)a)->first, other = ((const Run *)b)->first;
    return (one > other) - (one < other);
}

/* Several ranks may know of one run. */
static bool merge_runs(const Regions *s, const Table *log, const Writer *all) {
    SplitTable *split = split_of(s, log);
    Run *runs = (Run *)(void *)all->bytes.items;
    const int64_t count = all->bytes.count / (int64_t)sizeof *runs;
    if (all->failed || !VEC_RESERVE(&s->world->memory, &split->runs, count)) return false;
    if (!count) return true;
    qsort(runs, (size_t)count, sizeof *runs, compare_runs);
    split->runs.count = 0;
    for (int64_t i = 0; i < count; i++)
        if (!i || runs[i].first != runs[i - 1].first) split->runs.items[split->runs.count++] = runs[i];
    return true;
}

static void report_symbols(const Regions *s, Writer *report) {
    tw_world *w = s->world;
    if (!w->symbol_texts.count) return;
    tw_mark_split_symbols(s);
    tw_report_marked_symbols(w, report);
    tw_unmark_symbols(w);
}

static tw_status report_state(Regions *s) {
    tw_world *w = s->world;
    Writer *report = tw_begin_report(s);
    EACH (Table *const, table, &w->tables) {
        if (!(*table)->info.split) continue;
        SplitTable *split = split_of(s, *table);
        report->failed |= !VEC_EXTEND(&w->memory, &split->marks, s->space.count) ||
                          !VEC_EXTEND(&w->memory, &split->starts, 2 * ((int64_t)w->ranks.count + 1));
        (is_split_log(*table) ? report_log : report_table)(s, *table, report);
    }
    report_symbols(s, report);
    return report->failed ? tw_out_of_memory(w, "gathering the regions' state", NULL) : TW_OK;
}

static tw_status take_state(const Regions *s) {
    tw_world *w = s->world;
    bool merged = true;
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        Writer runs = {.memory = &w->memory};
        for (int32_t rank = 0; table->info.split && rank < w->ranks.count; rank++) {
            if (is_split_log(table)) take_log(s, table, rank, &s->reports.items[rank], &runs);
            else take_table(s, table, rank, &s->reports.items[rank]);
        }
        if (is_split_log(table)) merged &= merge_runs(s, table, &runs);
        VEC_FREE(&w->memory, &runs.bytes);
        if (is_scattered(table) && split_of(s, table)->outline.rows > TW_MAX_ROWS)
            return tw_no_room(&w->last, table, TW_ERR_LIMIT);
    }
    EACH (const Reader, report, &s->reports)
        for (const char *id = report->at; id < report->end && !w->ranks.rank; id += sizeof(tw_symbol))
            tw_mark_symbols_in(w, id, sizeof(tw_symbol));
    return merged ? TW_OK : tw_out_of_memory(w, "gathering the regions' state", NULL);
}

Outline tw_outline_of(const Table *table) {
    if (is_spread_table(table) && is_scattered(table)) return split_of(table->world->regions, table)->outline;
    return (Outline){.rows = table->count,
                     .last_tick_rows = table->log.last_tick_rows,
                     .slots = table->handles ? slots_of(table) : 0,
                     .free = table->handles ? table->identity.free->count : 0,
                     .retired = table->info.retired,
                     .has_guests = table->identity.has_guests};
}

/* ---- Answering ---- */

/* For a log, and for the rows of a table that is placed by them, rows of the whole. For another table, rows of the
 * rank's own part of a section. */
typedef struct Question {
    int64_t table; /* an index, or -1 for the end */
    int64_t column, section, first, end;
    int64_t wants_elements;
} Question;

static void put_cells(Writer *out, const Column *column, int64_t first, int64_t count) {
    char *cells = tw_put_room(out, (size_t)count * column->width);
    if (cells) tw_column_read(column, first, count, cells, column->width);
}

static void put_lists(Writer *out, const Column *column, int64_t first, int64_t count, bool wants_elements) {
    for (int64_t row = first; row < first + count; row++) {
        const List *list = is_present(column, row) ? list_at(column, row) : &(List){0};
        if (!wants_elements) tw_put_bytes(out, &list->count, sizeof list->count);
        else if (list->count)
            tw_put_bytes(out, elements_of(column, list), (size_t)list->count * column->elements->width);
    }
}

static void put_log_rows(const Column *column, int64_t first, int64_t end, void *out) {
    put_number(out, first);
    put_number(out, end - first);
    put_cells(out, column, first, end - first);
}

static void put_placed_rows(const Regions *s, const Table *table, const Question *q, Writer *out) {
    for (int64_t number = q->first, count; (count = q->end - number); number += count) {
        const Region *region = s->regions.items[tw_region_of_number(s, table, number, &count)];
        const Column *column = &table_in(region, table)->arrays.items[q->column];
        const int64_t row = tw_row_in_box(&region->tables[q->table].placed.box, table, number);
        if (column->elements) put_lists(out, column, row, count, q->wants_elements);
        else put_cells(out, column, row, count);
    }
}

/* Into the parcel. It is empty if memory has run out, and otherwise starts with a word of padding. */
static void answer(Regions *s, const Question *q) {
    const Table *table = s->world->tables.items[q->table];
    Writer *out = &s->parcel;
    int64_t passed = 0, first, count;
    out->bytes.count = 0;
    out->failed = false;
    put_number(out, 0);
    if (is_split_log(table)) tw_visit_held_rows(&table->columns.items[q->column], q->first, q->end, put_log_rows, out);
    const bool by_numbers = is_placed(table) && !q->section, by_regions = is_scattered(table) && !by_numbers;
    if (by_numbers) put_placed_rows(s, table, q, out);
    for (int32_t i = first_here(s); by_regions && i < end_here(s) && passed < q->end; i++, passed += count) {
        const Table *part = table_in(s->regions.items[i], table);
        const Column *column = &part->arrays.items[q->column];
        find_section(part, q->section, &first, &count);
        const int64_t from = MAX(q->first - passed, 0), to = MIN(q->end - passed, count);
        if (from >= to) continue;
        if (column->elements) put_lists(out, column, first + from, to - from, q->wants_elements);
        else put_cells(out, column, first + from, to - from);
    }
    if (out->failed) out->bytes.count = 0;
    out->failed = false;
}

static tw_status serve(Regions *s) {
    tw_world *w = s->world;
    for (Question q;;) {
        TRY(tw_receive_from(w, 0, FILE_TAG, &s->incoming));
        memcpy(&q, s->incoming.items, sizeof q);
        if (q.table < 0) return TW_OK;
        answer(s, &q);
        if (!tw_send_to(w, 0, FILE_TAG, &s->parcel)) return tw_lose_contact(w);
    }
}

/* ---- Asking ---- */

static tw_status ask(Regions *s, int32_t rank, Question q) {
    const Writer message = {.bytes = {(char *)&q, sizeof q, sizeof q}};
    return !rank || tw_send_to(s->world, rank, FILE_TAG, &message) ? TW_OK : tw_lose_contact(s->world);
}

static tw_status hear(Regions *s, int32_t rank, Question q, Reader *out) {
    if (rank) TRY(tw_receive_from(s->world, rank, FILE_TAG, &s->incoming));
    else answer(s, &q);
    const Bytes *bytes = rank ? &s->incoming : &s->parcel.bytes;
    if (!bytes->count) return FAIL(s->world, TW_ERR_MEMORY, "rank %d is out of memory for the rows of a file", rank);
    *out = reader_of(bytes);
    tw_get_bits(out);
    return TW_OK;
}

/* Any rank may have some. All are heard even after a failure, so that no answer is left on its way. */
static tw_status fetch_from_log(Regions *s, Question q, char *out, size_t width) {
    tw_status status = TW_OK;
    for (int32_t rank = 0; rank < s->world->ranks.count; rank++) TRY(ask(s, rank, q));
    for (int32_t rank = 0; rank < s->world->ranks.count && !s->has_lost_contact; rank++) {
        Reader in = {0};
        const tw_status heard = hear(s, rank, q, &in);
        if (heard != TW_OK) status = heard;
        while (in.at != in.end) {
            const int64_t first = (int64_t)tw_get_bits(&in), count = (int64_t)tw_get_bits(&in);
            memcpy(out + (size_t)(first - q.first) * width, tw_get_bytes(&in, count, width), (size_t)count * width);
        }
    }
    return status;
}

/* Moves past the `*size` bytes of room at `*out` that the answer takes. */
static tw_status fetch_from_rank(Regions *s, int32_t rank, Question q, char **out, int64_t *size) {
    Reader in;
    TRY(ask(s, rank, q));
    TRY(hear(s, rank, q, &in));
    const int64_t got = in.end - in.at;
    if (got > *size) return tw_lose_contact(s->world);
    memcpy(*out, in.at, (size_t)got);
    *out += got;
    *size -= got;
    return TW_OK;
}

/* One question for each stretch of rows that a rank has. */
static tw_status fetch_placed_rows(Regions *s, const Table *table, Question wanted, char *out, int64_t size) {
    for (Question q = wanted; q.first < wanted.end; q.first = q.end) {
        const int32_t rank = tw_rank_of(s, tw_region_of_number(s, table, q.first, &(int64_t){1}));
        q.end = q.first;
        for (int64_t count; (count = wanted.end - q.end); q.end += count)
            if (tw_rank_of(s, tw_region_of_number(s, table, q.end, &count)) != rank) break;
        TRY(fetch_from_rank(s, rank, q, &out, &size));
    }
    return TW_OK;
}

static tw_status fetch(const Column *column, Question wanted, char *out, int64_t size) {
    const Table *table = column->table;
    Regions *s = table->world->regions;
    wanted.table = index_of(table);
    wanted.column = column->index;
    if (is_split_log(table)) return fetch_from_log(s, wanted, out, column->width);
    if (is_placed(table) && column != table->identity.free) return fetch_placed_rows(s, table, wanted, out, size);
    const int64_t first_section = column == table->identity.free, last_section = table->handles ? first_section : 1;
    for (int64_t section = first_section, passed = 0; section <= last_section; section++) {
        const int64_t *starts = starts_of(s, table, section);
        for (int32_t rank = 0; rank < s->world->ranks.count; rank++) {
            Question q = wanted;
            q.section = section;
            q.first = MAX(wanted.first - passed - starts[rank], 0);
            q.end = MIN(wanted.end - passed, starts[rank + 1]) - starts[rank];
            if (q.first < q.end) TRY(fetch_from_rank(s, rank, q, &out, &size));
        }
        passed = starts[s->world->ranks.count];
    }
    return TW_OK;
}

tw_status tw_fetch_cells(const Column *column, int64_t first, int64_t count, void *out) {
    const size_t width = column->elements ? sizeof(int32_t) : column->width;
    return fetch(column, (Question){.first = first, .end = first + count}, out, count * (int64_t)width);
}

tw_status tw_fetch_elements(const Column *column, int64_t first, int64_t count, void *out, int64_t size) {
    return fetch(column, (Question){.first = first, .end = first + count, .wants_elements = true}, out, size);
}

tw_status tw_write_together(tw_world *w, bool has_state, WriteFn *write, const void *context) {
    Regions *s = w->regions;
    if (!is_spread(w)) return write(w, context);
    if (s->has_lost_contact) return tw_lose_contact(w);
    tw_status status = TW_OK;
    if (has_state) {
        TRY(tw_agree(w, report_state(s)));
        TRY(tw_meet(s));
        status = take_state(s);
    }
    if (w->ranks.rank) {
        TRY(serve(s));
        return tw_agree(w, status);
    }
    if (status == TW_OK) status = write(w, context);
    if (has_state) tw_unmark_symbols(w);
    for (int32_t rank = 1; rank < w->ranks.count; rank++) TRY(ask(s, rank, (Question){.table = -1}));
    return tw_agree(w, status);
}
