/* Live, the timeline is sampled between ticks, under the lock. A file's is read from it when first asked for. */
#include "server.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 8192, FEWEST_SAMPLES = 256, MOST_CELLS = 1 << 20 };
enum { REPLAYED_SAMPLES = 2000, REPLAY_NS = 200 * MILLISECOND_NS };

void tw_in_free_timeline(Timeline *t) {
    free(t->ticks);
    free(t->rows);
    free(t->numbers);
}

static int64_t *rows_of(const Timeline *t, int32_t sample) { return t->rows + (size_t)sample * (size_t)t->tables; }

static void move_sample(Timeline *t, int32_t to, int32_t from) {
    t->ticks[to] = t->ticks[from];
    memmove(rows_of(t, to), rows_of(t, from), (size_t)t->tables * sizeof *t->rows);
    if (t->numbers) memmove(t->numbers[to], t->numbers[from], sizeof *t->numbers);
}

/* Keeps the newer half whole, and at most half of the older, evenly spaced. */
static void thin(Timeline *t) {
    int32_t old = t->count / 2, kept = old;
    for (t->stride = t->stride ? t->stride : 2;; t->stride *= 2) {
        int32_t before = kept;
        kept = 1;
        for (int32_t i = 1; i < before; i++)
            if (t->ticks[i] - t->ticks[kept - 1] >= t->stride) move_sample(t, kept++, i);
        if (kept <= old / 2) break;
    }
    for (int32_t i = old; i < t->count; i++) move_sample(t, kept++, i);
    t->count = kept;
}

/* Makes room for every table of the world. A new one had no rows before. */
static bool widen(Timeline *t, tw_world *w) {
    int32_t tables = t->tables;
    while (tw_table_at(w, tables)) tables++;
    if (t->ticks && tables == t->tables) return true;
    int32_t capacity = MOST_CELLS / (tables + 1);
    capacity = capacity > MOST_SAMPLES ? MOST_SAMPLES : capacity < FEWEST_SAMPLES ? FEWEST_SAMPLES : capacity;
    if (!t->ticks) t->ticks = calloc(MOST_SAMPLES, sizeof *t->ticks);
    int64_t *rows = t->ticks ? calloc((size_t)capacity * (size_t)tables + 1, sizeof *rows) : NULL;
    if (!rows) return false;
    while (t->count >= capacity) thin(t);
    for (int32_t i = 0; i < t->count; i++)
        memcpy(rows + (size_t)i * (size_t)tables, rows_of(t, i), (size_t)t->tables * sizeof *rows);
    free(t->rows);
    t->rows = rows;
    t->tables = tables;
    t->capacity = capacity;
    tw_in_find_fields(&t->fields, w);
    return true;
}

void tw_in_rewind_timeline(Timeline *t, int64_t tick) {
    while (t->count && t->ticks[t->count - 1] > tick) t->count--;
    if (!t->count) t->stride = 0;
}

static void sample_resources(Timeline *t, tw_world *w) {
    if (!t->numbers && t->fields.count && (t->numbers = calloc(MOST_SAMPLES, sizeof *t->numbers)))
        for (int32_t i = 0; i < t->count; i++) tw_in_read_fields(&(ResourceFields){0}, w, t->numbers[i]);
    if (t->numbers) tw_in_read_fields(&t->fields, w, t->numbers[t->count]);
}

void tw_in_sample(Timeline *t, tw_world *w) {
    int64_t tick = tw_tick(w);
    if (!widen(t, w) || (t->count && t->ticks[t->count - 1] >= tick)) return;
    if (t->count == t->capacity) thin(t);
    int64_t *rows = rows_of(t, t->count);
    for (int32_t i = 0; i < t->tables; i++) rows[i] = tw_rows(w, (tw_table){(uint32_t)i + 1});
    sample_resources(t, w);
    t->ticks[t->count++] = tick;
}

/* ---- For routes ---- */

static void refuse_file(Request *r) { tw_in_refuse(r, HTTP_FAULT, "the file cannot be read: it is damaged, or gone"); }

static bool read_from_file(Timeline *t, tw_file *file) {
    const tw_file_info *about = tw_file_about(file);
    int64_t span = about->last_tick - about->first_tick, stride = span / (t->capacity - 1) + 1;
    for (int64_t offset = 0;; offset = span - offset > stride ? offset + stride : span) {
        int64_t tick = t->ticks[t->count] = about->first_tick + offset;
        if (tw_file_row_counts(file, tick, rows_of(t, t->count)) == TW_OK) t->count++;
        if (offset == span) return t->count > 0;
    }
}

static bool prepare(Request *r) {
    Timeline *t = &r->in->timeline;
    tw_file *file = r->in->file;
    if (!file || t->count) return true;
    if (!widen(t, tw_file_world(file))) tw_in_refuse(r, HTTP_FAULT, "out of memory");
    else if (!read_from_file(t, file)) refuse_file(r);
    return t->count > 0;
}

static int64_t rows_at(const Timeline *t, int32_t sample, tw_table table) {
    return table.id && table.id <= (uint32_t)t->tables ? rows_of(t, sample)[table.id - 1] : 0;
}

RowCounts tw_in_row_counts(Request *r, tw_table table) {
    int64_t *ticks = tw_in_alloc(r, MOST_SAMPLES, sizeof *ticks), *rows = tw_in_alloc(r, MOST_SAMPLES, sizeof *rows);
    if (!ticks || !rows || !prepare(r)) return (RowCounts){0};
    const Timeline *t = &r->in->timeline;
    pthread_mutex_lock(&r->in->lock);
    int32_t count = t->count;
    for (int32_t i = 0; i < count; i++) {
        ticks[i] = t->ticks[i];
        rows[i] = rows_at(t, i, table);
    }
    pthread_mutex_unlock(&r->in->lock);
    return (RowCounts){count, ticks, rows};
}

/* A recording holds its resources only at keyframes, so it is replayed for them, a while for each request. */
typedef struct Replayed {
    Timeline timeline;
    int64_t next; /* counted from the first tick */
    bool complete;
} Replayed;

static void free_replayed(void *kept) { tw_in_free_timeline(&((Replayed *)kept)->timeline); }

static const Timeline *replay_on(Request *r, bool *complete) {
    Replayed *p = tw_in_kept(r, sizeof *p, free_replayed);
    if (!p) return NULL;
    int64_t first = tw_file_about(r->in->file)->first_tick, span = r->in->whole_until - first;
    for (int64_t deadline = tw_now_ns() + REPLAY_NS; !p->complete && tw_now_ns() < deadline;) {
        tw_world *w = tw_in_borrow(r, first + p->next);
        if (!w) return NULL;
        tw_in_sample(&p->timeline, w);
        p->complete = p->next >= span;
        p->next += span / REPLAYED_SAMPLES + 1;
        if (p->next > span) p->next = span;
    }
    *complete = p->complete;
    return &p->timeline;
}

FieldHistory tw_in_field_history(Request *r, const char *field) {
    FieldHistory out = {.complete = true};
    int64_t *ticks = tw_in_alloc(r, MOST_SAMPLES, sizeof *ticks);
    double *values = tw_in_alloc(r, MOST_SAMPLES, sizeof *values);
    const Timeline *t = r->in->file ? replay_on(r, &out.complete) : &r->in->timeline;
    if (!ticks || !values || !t) return out;
    pthread_mutex_lock(&r->in->lock);
    int32_t index = tw_in_field_named(&t->fields, field);
    for (; t->numbers && index < t->fields.count && out.count < t->count; out.count++) {
        ticks[out.count] = t->ticks[out.count];
        values[out.count] = t->numbers[out.count][index];
    }
    pthread_mutex_unlock(&r->in->lock);
    if (index == MOST_FIELDS)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "only the first %d fields of resources are followed; to plot %s, measure it",
                     MOST_FIELDS, field);
    out.ticks = ticks;
    out.values = values;
    return out;
}

static int64_t tick_in_samples(const Timeline *t, tw_table log, int64_t row) {
    int32_t low = 0, high = t->count;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (rows_at(t, middle, log) > row) high = middle;
        else low = middle + 1;
    }
    if (low == t->count) return -1;
    return t->ticks[low] == (low ? t->ticks[low - 1] + 1 : 0) ? t->ticks[low] : -1;
}

static int64_t tick_in_file(tw_file *file, int64_t last, tw_table log, int64_t row) {
    int64_t start = tw_file_about(file)->first_tick, low = start, high = last + 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2, first, end;
        if (tw_file_rows(file, middle, log, &first, &end) != TW_OK) return -1;
        if (end > row) high = middle;
        else low = middle + 1;
    }
    return low > last || (low == start && low > 0) ? -1 : low;
}

int64_t tw_in_tick_of_row(Request *r, tw_table log, int64_t row) {
    if (r->in->file) return tick_in_file(r->in->file, r->in->whole_until, log, row);
    pthread_mutex_lock(&r->in->lock);
    int64_t tick = tick_in_samples(&r->in->timeline, log, row);
    pthread_mutex_unlock(&r->in->lock);
    return tick;
}

/* NULL if they are read from memory: live, and past the damage in a recording, whose rows have a gap there. */
static tw_file *file_of_logs(const Request *r) { return tw_tick(r->world) <= r->in->whole_until ? r->in->file : NULL; }

bool tw_in_log_rows(Request *r, tw_table log, int64_t *first, int64_t *end) {
    tw_file *file = file_of_logs(r);
    const tw_table_info *about = tw_table_about(r->world, log);
    *first = about ? about->first_row : 0;
    *end = about ? about->rows : 0;
    if (!file || tw_file_rows(file, r->in->whole_until, log, first, end) == TW_OK) return true;
    refuse_file(r);
    return false;
}

bool tw_in_read_log(Request *r, tw_table log, int32_t column, int64_t first, int64_t count, void *out) {
    tw_file *file = file_of_logs(r);
    if (!count) return true;
    if (file) {
        if (tw_file_read(file, r->in->whole_until, log, column, first, count, out) == TW_OK) return true;
        refuse_file(r);
    } else {
        if (tw_copy_column(r->world, log, column, first, count, out) == TW_OK) return true;
        tw_in_refuse(r, HTTP_FAULT, "%s", tw_error(r->world));
    }
    return false;
}

bool tw_in_test_rows(Request *r, tw_table table, const char *where, int64_t first, int64_t count, bool *out) {
    const tw_table_info *about = tw_table_about(r->world, table);
    tw_file *file = about->policy == TW_APPEND ? file_of_logs(r) : NULL;
    tw_condition *condition;
    tw_status status = tw_condition_new(
        r->world, TW_WHERE(where, .table = about->name, .file = file, .tick = r->in->whole_until, .state = r->world),
        &condition);
    if (status == TW_OK) status = tw_condition_test(condition, first, count, out);
    tw_condition_free(condition);
    if (status == TW_ERR_IO || status == TW_ERR_DAMAGED) refuse_file(r);
    else if (status != TW_OK)
        tw_in_refuse(r, status == TW_ERR_MEMORY ? HTTP_UNAVAILABLE : HTTP_BAD_REQUEST, "%s", tw_error(r->world));
    return status == TW_OK;
}
