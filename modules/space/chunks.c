/* Sharing a batch of probes among threads. Each probe's result is its own, so the cuts never show.
 *
 * A task cannot get scratch memory. One whose chunk has no room for a probe's hits stops there; the calling thread
 * gives it more, and it goes on in the next round. */
#include "search.h"

#define MIN_CHUNK 512
#define CHUNKS_A_THREAD 8
#define FIRST_ROOM 4096 /* hits */

typedef struct chunk {
    int64_t first, next, end; /* probes */
    void *hits;               /* places in the cells, or tw_neighbour from the tree */
    int64_t count, room, needed;
    bool failed;
} chunk;

typedef struct run {
    const tw_search *search;
    tw_results *out;
    chunk *chunks;
    int32_t chunk_count;
} run;

/* Never NULL for a count of 0. A size that does not fit is asked for as one that cannot be had. */
static void *scratch_array(tw_batch *b, int64_t count, size_t size) {
    return tw_scratch(b, (uint64_t)count < SIZE_MAX / size ? ((size_t)count + 1) * size : SIZE_MAX);
}

static tw_probe probe_at(const tw_search *s, int64_t i) {
    tw_probe probe = s->shape;
    for (int axis = 0; axis < s->grid->info.dims; axis++)
        probe.at[axis] = tw_real_at(s->grid->kd.narrow, s->places[axis], i);
    probe.skip_self = s->skip != NULL;
    probe.self = s->skip ? s->skip[i] : TW_NO_ROW;
    probe.mask = s->masks ? s->masks[i] : 0;
    return probe;
}

/* ---- Tasks ---- */

static void find_nearest(void *context, int32_t number) {
    const run *r = context;
    const tw_search *s = r->search;
    chunk *c = &r->chunks[number];
    if (s->index) {
        c->failed = !tw_cells_nearest(s, c->first, c->end, r->out->row, r->out->distance2);
        return;
    }
    for (int64_t i = c->first; i < c->end; i++) {
        tw_probe probe = probe_at(s, i);
        tw_neighbour nearest = {.row = TW_NO_ROW, .distance2 = INFINITY};
        probe.k = 1;
        tw_kd_search(&s->grid->kd, s->isa, &probe, 1, &nearest);
        r->out->row[i] = nearest.row;
        tw_set_real(s->grid->kd.narrow, r->out->distance2, i, nearest.distance2);
    }
}

/* These two return how many hits the chunk's next probe has, unless they set `needed`. */
static int32_t find_in_cells(const run *r, chunk *c) {
    tw_hits hits = {c->hits, c->count, c->room, 0};
    tw_cells_find(r->search, c->next, &hits);
    int32_t count = (int32_t)(hits.count - c->count);
    c->needed = hits.needed;
    if (r->out->job != TW_FIND_SUMS || c->needed) return count;
    if (2 * (int64_t)count > c->room) {
        c->needed = 2 * (int64_t)count;
        return count;
    }
    tw_row *rows = hits.point + count;
    tw_cells_rows(r->search, hits.point, count, rows);
    double sum = 0;
    for (int32_t k = 0; k < count; k++) sum += tw_real_at(r->out->narrow_values, r->out->values, rows[k]);
    r->out->sums[c->next] = sum;
    return count;
}

static int32_t find_in_tree(const run *r, chunk *c) {
    const tw_search *s = r->search;
    tw_probe probe = probe_at(s, c->next);
    if (r->out->job == TW_FIND_COUNTS) return tw_kd_search(&s->grid->kd, s->isa, &probe, 0, NULL);
    tw_neighbour *found = (tw_neighbour *)c->hits + c->count;
    int32_t room = c->room - c->count < INT32_MAX ? (int32_t)(c->room - c->count) : INT32_MAX;
    int32_t count = tw_kd_search(&s->grid->kd, s->isa, &probe, room, found);
    if (count > room) {
        c->needed = c->count + count;
    } else if (r->out->job == TW_FIND_SUMS) {
        double sum = 0;
        for (int32_t k = 0; k < count; k++) sum += tw_real_at(r->out->narrow_values, r->out->values, found[k].row);
        r->out->sums[c->next] = sum;
    }
    return count;
}

static void find_hits(void *context, int32_t number) {
    const run *r = context;
    chunk c = r->chunks[number]; /* a copy, since neighbouring chunks share cache lines */
    for (; c.next < c.end; c.next++) {
        int32_t count = r->search->index ? find_in_cells(r, &c) : find_in_tree(r, &c);
        if (c.needed) break;
        r->out->start[c.next + 1] = count;
        if (r->out->job == TW_FIND_LISTS) c.count += count;
    }
    r->chunks[number] = c;
}

static void write_lists(void *context, int32_t number) {
    const run *r = context;
    const chunk *c = &r->chunks[number];
    if (r->search->index) {
        tw_cells_list(r->search, c->first, c->end, c->hits, r->out);
        return;
    }
    const tw_results out = *r->out;
    const bool narrow = r->search->grid->kd.narrow;
    const tw_neighbour *n = c->hits;
    for (int64_t k = out.start[c->first]; k < out.start[c->end]; k++, n++) {
        out.row[k] = n->row;
        tw_set_real(narrow, out.distance2, k, n->distance2);
        tw_set_real(narrow, out.offset[0], k, n->dx);
        tw_set_real(narrow, out.offset[1], k, n->dy);
        if (out.offset[2]) tw_set_real(narrow, out.offset[2], k, n->dz);
    }
}

/* ---- The calling thread ---- */

static void for_each_chunk(run *r, tw_task_fn *task) {
    if (r->chunk_count == 1) task(r, 0);
    else if (r->chunk_count > 1) tw_parallel(r->search->batch, task, r, r->chunk_count);
}

/* A row system's batch is never cut: the threads are sharing its batches. */
static bool cut_chunks(run *r) {
    const tw_search *s = r->search;
    int64_t threads = s->count > TW_MAX_BATCH ? tw_parallel_width(s->batch) : 1, most = threads * CHUNKS_A_THREAD;
    r->chunk_count = (int32_t)(threads == 1 ? s->count > 0 : s->count / MIN_CHUNK < most ? s->count / MIN_CHUNK : most);
    r->chunks = scratch_array(s->batch, r->chunk_count, sizeof *r->chunks);
    for (int32_t i = 0; r->chunks && i < r->chunk_count; i++) {
        int64_t first = s->count * i / r->chunk_count;
        r->chunks[i] = (chunk){.first = first, .next = first, .end = s->count * (i + 1) / r->chunk_count, .needed = 1};
    }
    return r->chunks != NULL;
}

static bool give_room(const tw_search *s, chunk *c) {
    size_t size = s->index ? sizeof(int32_t) : sizeof(tw_neighbour);
    c->room = 2 * c->needed < FIRST_ROOM ? FIRST_ROOM : 2 * c->needed;
    void *hits = scratch_array(s->batch, c->room, size);
    if (hits && c->count > 0) memcpy(hits, c->hits, (size_t)c->count * size);
    c->hits = hits;
    c->needed = 0;
    return hits != NULL;
}

static bool find_all_hits(run *r) {
    for (;;) {
        bool done = true;
        for (chunk *c = r->chunks; c < r->chunks + r->chunk_count; c++) {
            if (!c->needed) continue;
            if (!give_room(r->search, c)) return false;
            done = false;
        }
        if (done) return true;
        for_each_chunk(r, find_hits);
    }
}

/* Rows and distances, and the offsets on `axes` axes. */
static bool make_entries(const tw_search *s, int64_t count, int axes, tw_results *out) {
    size_t size = s->grid->kd.narrow ? sizeof(float) : sizeof(double);
    out->row = scratch_array(s->batch, count, sizeof *out->row);
    out->distance2 = scratch_array(s->batch, count, size);
    bool made = out->row && out->distance2;
    for (int axis = 0; axis < axes && made; axis++) {
        out->offset[axis] = scratch_array(s->batch, count, size);
        made = out->offset[axis] != NULL;
    }
    return made;
}

static bool find_all_nearest(run *r) {
    if (!make_entries(r->search, r->search->count, 0, r->out)) return false;
    for_each_chunk(r, find_nearest);
    for (int32_t i = 0; i < r->chunk_count; i++) {
        if (!r->chunks[i].failed) continue;
        tw_fail_with(r->search->batch, TW_ERR_MEMORY, "out of memory for a search far from a grid's points");
        return false;
    }
    return true;
}

bool tw_run_search(const tw_search *search, tw_results *results) {
    run r = {search, results, NULL, 0};
    results->count = search->count;
    if (!cut_chunks(&r)) return false;
    if (results->job == TW_FIND_NEAREST) return find_all_nearest(&r);

    int64_t *start = results->start = scratch_array(search->batch, search->count, sizeof *start);
    if (results->job == TW_FIND_SUMS) results->sums = scratch_array(search->batch, search->count, sizeof(double));
    if (!start || (results->job == TW_FIND_SUMS && !results->sums) || !find_all_hits(&r)) return false;
    if (results->job != TW_FIND_LISTS) return true;

    start[0] = 0;
    for (int64_t i = 0; i < search->count; i++) start[i + 1] += start[i];
    if (!make_entries(search, start[search->count], search->grid->info.dims, results)) return false;
    for_each_chunk(&r, write_lists);
    return true;
}
