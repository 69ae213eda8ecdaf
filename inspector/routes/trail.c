#include "trail.h"

#include <stdlib.h>
#include <string.h>

enum { TRAILS = 8, REMEMBERED = 256, SHOWN = 20, UNASKED = -2 };
enum { USUAL_LIST = 64 }; /* elements: a guess, which only sets how many rows are read at once */

/* ---- Searching ---- */

static bool holds_handles(const tw_column_info *column, int32_t index, int32_t only) {
    return column->type == TW_ENTITY && (only == NO_COLUMN || only == index);
}

typedef struct Scan {
    tw_entity *handles;
    Lists *lists;
    int16_t *named_by; /* for each row of the chunk: one more than its first column that matched, or 0 */
    bool matched;
} Scan;

/* An absent component reads as its defaults, which for a handle is null. */
static bool scan_chunk(Request *r, tw_world *w, const Source *source, Span rows, tw_entity entity, Scan *scan) {
    int64_t count = rows.end - rows.first;
    const tw_entity *handles = scan->handles;
    const int64_t *offsets = NULL;
    if (source->list) {
        if (!tw_in_read_lists(r, w, source, rows.first, count, scan->lists)) return false;
        handles = (const void *)scan->lists->elements;
        offsets = scan->lists->offsets;
    } else if (!tw_in_read_values(r, w, source, rows.first, count, scan->handles)) {
        return false;
    }
    for (int64_t i = 0, row = 0, end = offsets ? offsets[count] : count * source->length; i < end; i++) {
        if (!tw_same(handles[i], entity)) continue;
        while (i >= (offsets ? offsets[row + 1] : (row + 1) * source->length)) row++;
        if (!scan->named_by[row]) scan->named_by[row] = (int16_t)(source->index + 1);
        scan->matched = true;
    }
    return true;
}

bool tw_in_find_handle(Request *r, tw_world *w, tw_table table, int32_t only, Span rows, tw_entity entity,
                       tw_found_fn *found, void *context) {
    const tw_column_info *column;
    int64_t longest = 0;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
        int64_t length = column->list ? USUAL_LIST : column->length;
        if (holds_handles(column, i, only) && length > longest) longest = length;
    }
    if (!longest || rows.first >= rows.end) return true;
    int64_t chunk = least(rows.end - rows.first, SCAN_BYTES / (int64_t)sizeof entity / longest);
    Scan scan = {.lists = &(Lists){0},
                 .handles = tw_in_alloc(r, chunk * longest, sizeof entity),
                 .named_by = tw_in_alloc(r, chunk, sizeof *scan.named_by)};
    if (!scan.handles || !scan.named_by) return false;
    for (int64_t first = rows.first; first < rows.end; first += chunk) {
        Span part = {first, least(first + chunk, rows.end)};
        for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
            if (!holds_handles(column, i, only)) continue;
            Source source = tw_in_source(w, table, i);
            if (!scan_chunk(r, w, &source, part, entity, &scan)) return false;
        }
        for (int64_t i = 0; scan.matched && i < part.end - first; i++) {
            if (scan.named_by[i]) found(context, first + i, scan.named_by[i] - 1);
            scan.named_by[i] = 0;
        }
        scan.matched = false;
    }
    return true;
}

/* ---- Remembering ---- */

typedef struct Mention {
    int64_t row, tick; /* the tick is UNASKED until it is shown */
    int32_t column;
} Mention;

typedef struct LogTrail {
    int64_t searched; /* the rows before this one */
    int64_t count;
    Mention *newest; /* mention i is at i % REMEMBERED */
    bool skipped;    /* the log dropped some of the rows before they were searched */
    bool lost;       /* there was no memory for them */
} LogTrail;

typedef struct Trail {
    tw_entity entity;
    int64_t used_at;
    int32_t table_count;
    LogTrail *logs; /* by table */
} Trail;

typedef struct Trails {
    Trail items[TRAILS];
    int64_t requests, rewinds;
} Trails;

static void forget_log(LogTrail *log) {
    free(log->newest);
    memset(log, 0, sizeof *log);
}

static void forget_trail(Trail *trail) {
    for (int32_t i = 0; i < trail->table_count; i++) forget_log(&trail->logs[i]);
    free(trail->logs);
    *trail = (Trail){0};
}

static void forget_trails(void *kept) {
    Trails *trails = kept;
    for (int i = 0; i < TRAILS; i++) forget_trail(&trails->items[i]);
}

static Trail *trail_of(Request *r, tw_world *w, tw_entity entity) {
    Trails *trails = tw_in_kept(r, sizeof *trails, forget_trails);
    if (!trails) return NULL;
    if (trails->rewinds != tw_in_rewinds(r, w)) forget_trails(trails);
    trails->rewinds = tw_in_rewinds(r, w);
    Trail *trail = trails->items;
    for (Trail *other = trail; other < trails->items + TRAILS && !tw_same(trail->entity, entity); other++)
        if (tw_same(other->entity, entity) || other->used_at < trail->used_at) trail = other;
    int32_t table_count = 1; /* the entity's own */
    while (tw_table_at(w, table_count)) table_count++;
    if (!tw_same(trail->entity, entity) || trail->table_count != table_count) {
        forget_trail(trail);
        if (!(trail->logs = calloc((size_t)table_count, sizeof *trail->logs))) {
            tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory while following an entity");
            return NULL;
        }
        trail->entity = entity;
        trail->table_count = table_count;
    }
    trail->used_at = ++trails->requests;
    return trail;
}

static void remember(void *context, int64_t row, int32_t column) {
    LogTrail *log = context;
    if (!log->newest) log->newest = calloc(REMEMBERED, sizeof *log->newest);
    if (log->newest) log->newest[log->count++ % REMEMBERED] = (Mention){row, UNASKED, column};
    else log->lost = true;
}

static int64_t oldest_remembered(const LogTrail *log) { return log->count > REMEMBERED ? log->count - REMEMBERED : 0; }

static int64_t mentions_before(const LogTrail *log, int64_t row) {
    int64_t count = log->count;
    while (count > oldest_remembered(log) && log->newest[(count - 1) % REMEMBERED].row >= row) count--;
    return count;
}

/* Gives how many of `rows` and the earlier ones name the entity, or -1. A recording's past never changes, so what was
 * found at a later tick serves an earlier one, for as long as enough of it is remembered. */
static int64_t catch_up(Request *r, tw_world *w, tw_table table, Span rows, tw_entity entity, LogTrail *log) {
    if (rows.end < log->searched) {
        int64_t count = mentions_before(log, rows.end), oldest = oldest_remembered(log);
        if (!tw_in_live(r) && !log->skipped && (!oldest || count - oldest >= SHOWN)) return count;
        forget_log(log);
    }
    log->skipped |= rows.first > log->searched;
    if (rows.first < log->searched) rows.first = log->searched;
    bool searched = tw_in_find_handle(r, w, table, NO_COLUMN, rows, entity, remember, log);
    log->searched = rows.end;
    if (searched && !log->lost) return log->count;
    forget_log(log);
    tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory while following an entity");
    return -1;
}

/* ---- Answering ---- */

static bool put_log(Request *r, tw_world *w, const tw_table_info *table, tw_entity entity, LogTrail *log,
                    LoggedDeath *death) {
    Span rows = tw_in_readable_rows(r, w, table->table);
    int64_t count = catch_up(r, w, table->table, rows, entity, log);
    if (count <= 0 || !log->newest) return count == 0;
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_text(j, "table", table->name);
    tw_json_integer(j, "count", count);
    tw_json_bool(j, "complete", !log->skipped);
    tw_json_list(j, "rows");
    for (int64_t i = count - 1; i >= 0 && i >= count - SHOWN; i--) {
        Mention *mention = &log->newest[i % REMEMBERED];
        if (mention->tick == UNASKED) mention->tick = tw_in_tick_of_row(r, table->table, mention->row);
        if (table->event == TW_DIED && mention->column == 0) /* event.entity */
            *death = (LoggedDeath){table->name, mention->tick};
        tw_json_object(j, NULL);
        tw_json_integer(j, "row", mention->row);
        tw_in_put_tick(j, "tick", mention->tick);
        tw_json_text(j, "column", tw_column_at(w, table->table, mention->column)->name);
        tw_in_put_row(r, w, "values", table->table, mention->row < rows.first ? -1 : mention->row);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    tw_json_end_object(j);
    return true;
}

LoggedDeath tw_in_put_trail(Request *r, tw_world *w, tw_entity entity) {
    LoggedDeath death = {NULL, -1};
    Trail *trail = trail_of(r, w, entity);
    if (!trail) return death;
    Json *j = tw_in_json(r);
    tw_json_list(j, "logs");
    for (int32_t i = 0; i < trail->table_count; i++) {
        const tw_table_info *table = tw_table_at(w, i);
        if (table->policy == TW_APPEND && !put_log(r, w, table, entity, &trail->logs[i], &death)) break;
    }
    tw_json_end_list(j);
    return death;
}
