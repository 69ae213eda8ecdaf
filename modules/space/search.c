/* Searches for a batch of probes: which path each takes, and results in their defined order. */
#include "far.h"
#include "walk.h"

#define WIDE 8         /* cells, in a radius that may have a walk cross many */
#define MAX_RANKED 256 /* up to so many neighbours, comparing all pairs in vectors beats a radix sort */

/* Never NULL for a count of 0. A size that does not fit is asked for as one that cannot be had. */
static void *scratch_array(tw_batch *b, int64_t count, size_t size) {
    return tw_scratch(b, (uint64_t)count < SIZE_MAX / size ? ((size_t)count + 1) * size : SIZE_MAX);
}

static tw_probe probe_at(const tw_search *s, int64_t i) {
    tw_probe probe = {.limit2 = s->radius * s->radius, .best = TW_NO_ROW, .skip = s->skip ? s->skip[i] : TW_NO_ROW};
    for (int axis = 0; axis < s->index->dims; axis++) probe.at[axis] = s->probes.at[axis][i];
    return probe;
}

/* ---- Nearest ---- */

static void nearest_by_walk(const tw_search *s, int64_t i, tw_row *row, float *distance2) {
    tw_probe probe = probe_at(s, i);
    if (s->index->count > 0) tw_walk(s->index, tw_space_kernels_for(s->batch->isa), &probe, NULL);
    row[i] = probe.best;
    distance2[i] = probe.best == TW_NO_ROW ? INFINITY : probe.limit2;
}

static bool nearest_from_afar(const tw_search *s, int64_t i, tw_row *row, float *distance2) {
    tw_probe probe = probe_at(s, i);
    if (!tw_nearest_far(s->index, tw_space_kernels_for(s->batch->isa), &probe)) {
        tw_fail_with(s->batch, TW_ERR_MEMORY, "out of memory for a search far from a grid's points");
        return false;
    }
    row[i] = probe.best;
    distance2[i] = probe.best == TW_NO_ROW ? INFINITY : probe.limit2;
    return true;
}

static bool is_wide(const tw_search *s) {
    const tw_node *root = s->index->nodes.data;
    return s->index->count > 0 && s->radius >= WIDE * fmin(root->side[0], fmin(root->side[1], root->side[2]));
}

/* What is nearest within a smaller radius is nearest within the whole, so even a wide search starts with the kernel. */
static bool nearest_in_plane(const tw_search *s, tw_row *row, float *distance2) {
    bool wide = is_wide(s);
    const tw_node *root = s->index->nodes.data;
    float radius = (float)fmin(fmin(s->radius, 0.499 * root->side[1]), TW_MAX_COORDINATE);
    for (int64_t first = 0; first < s->count; first += TW_CLOSE_BLOCK) {
        tw_close_search block = {.count =
                                     (int32_t)(s->count - first < TW_CLOSE_BLOCK ? s->count - first : TW_CLOSE_BLOCK),
                                 .x = s->probes.at[0] + first,
                                 .y = s->probes.at[1] + first,
                                 .skip = s->skip ? s->skip + first : NULL,
                                 .radius = radius,
                                 .row = row + first,
                                 .distance2 = distance2 + first};
        int32_t left[2 * TW_CLOSE_BLOCK];
        int32_t left_count = tw_space_kernels_for(s->batch->isa)->nearest_close(s->index, &block, left);
        if (radius < s->radius) {
            left_count = 0;
            for (int32_t i = 0; i < block.count; i++) {
                left[left_count] = i;
                left_count += block.row[i] == TW_NO_ROW;
            }
        }
        for (int32_t k = 0; k < left_count; k++) {
            if (!wide) nearest_by_walk(s, first + left[k], row, distance2);
            else if (!nearest_from_afar(s, first + left[k], row, distance2)) return false;
        }
    }
    return true;
}

bool tw_search_nearest(const tw_search *search, tw_nearest_rows *out) {
    tw_row *row = scratch_array(search->batch, search->count, sizeof *row);
    float *distance2 = scratch_array(search->batch, search->count, sizeof *distance2);
    if (!row || !distance2) return false;
    if (search->index->dims == 2 && search->index->count > 0) {
        if (!nearest_in_plane(search, row, distance2)) return false;
    } else if (is_wide(search)) {
        for (int64_t i = 0; i < search->count; i++)
            if (!nearest_from_afar(search, i, row, distance2)) return false;
    } else {
        for (int64_t i = 0; i < search->count; i++) nearest_by_walk(search, i, row, distance2);
    }
    *out = (tw_nearest_rows){search->count, row, distance2};
    return true;
}

/* ---- Within ---- */

/* The arrays of a result, which hold direct offsets until `finish_axis`. */
typedef struct entries {
    tw_row *row;
    float *offset[3];
} entries;

TW_INLINE void put_entry(const tw_index *index, const tw_probe *probe, int32_t point, const entries *to, int64_t k) {
    to->row[k] = index->points.row[point];
    to->offset[0][k] = index->points.at[0][point] - probe->at[0];
    to->offset[1][k] = index->points.at[1][point] - probe->at[1];
    if (to->offset[2]) to->offset[2][k] = index->points.at[2][point] - probe->at[2];
}

static void sort_by_radix(const tw_index *index, int32_t *points, int32_t count, int32_t *spare) {
    const tw_row *rows = index->points.row;
    for (int shift = 0; shift < 32 && (index->count - 1) >> shift; shift += 8) {
        int32_t next[257] = {0};
        for (int32_t i = 0; i < count; i++) next[(rows[points[i]] >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++) next[digit + 1] += next[digit];
        for (int32_t i = 0; i < count; i++) spare[next[rows[points[i]] >> shift & 255]++] = points[i];
        memcpy(points, spare, (size_t)count * sizeof *points);
    }
}

/* Writes the points that probe i found, by rising row, as the entries from `first`. */
static void put_in_order(const tw_search *s, int64_t i, int32_t *points, int32_t count, entries to, int64_t first) {
    const tw_probe probe = probe_at(s, i);
    if (count > MAX_RANKED) {
        sort_by_radix(s->index, points, count, to.row + first);
        for (int32_t k = 0; k < count; k++) put_entry(s->index, &probe, points[k], &to, first + k);
        return;
    }
    int32_t ranks[MAX_RANKED + TW_SPACE_LANES];
    tw_row rows[MAX_RANKED + TW_SPACE_LANES];
    memset(rows + count, 0, TW_SPACE_LANES * sizeof *rows);
    for (int32_t k = 0; k < count; k++) rows[k] = s->index->points.row[points[k]];
    tw_space_kernels_for(s->batch->isa)->rank(rows, count, ranks);
    for (int32_t k = 0; k < count; k++) put_entry(s->index, &probe, points[k], &to, first + ranks[k]);
}

static void drop_row(const tw_index *index, tw_hits *hits, int64_t first, tw_row row) {
    int64_t kept = first;
    for (int64_t i = first; i < hits->count; i++) {
        hits->point[kept] = hits->point[i];
        kept += index->points.row[hits->point[i]] != row;
    }
    hits->count = kept;
}

static bool collect_hits(const tw_search *s, tw_hits *hits, int64_t *start) {
    start[0] = 0;
    for (int64_t i = 0; i < s->count && !hits->failed; i++) {
        tw_probe probe = probe_at(s, i);
        if (s->index->count > 0) tw_walk(s->index, tw_space_kernels_for(s->batch->isa), &probe, hits);
        if (probe.skip != TW_NO_ROW) drop_row(s->index, hits, start[i], probe.skip);
        start[i + 1] = hits->count;
    }
    return !hits->failed;
}

/* Turns the offsets the short way, and adds their squares to `distance2`. */
static void finish_axis(float *restrict offset, float *restrict distance2, int64_t count, float extent) {
    for (int64_t k = 0; k < count; k++) {
        offset[k] = tw_short_way_f32(offset[k], extent);
        distance2[k] += offset[k] * offset[k];
    }
}

bool tw_search_within(const tw_search *search, tw_neighbours *out) {
    tw_batch *b = search->batch;
    const tw_index *index = search->index;
    tw_hits hits = {.batch = b};
    int64_t *start = scratch_array(b, search->count + 1, sizeof *start);
    if (!start || !collect_hits(search, &hits, start)) return false;
    float *distance2 = scratch_array(b, hits.count, sizeof *distance2);
    entries to = {.row = scratch_array(b, hits.count, sizeof *to.row)};
    for (int axis = 0; axis < index->dims; axis++) to.offset[axis] = scratch_array(b, hits.count, sizeof(float));
    if (!distance2 || !to.row || !to.offset[0] || !to.offset[1] || (index->dims == 3 && !to.offset[2])) return false;

    for (int64_t i = 0; i < search->count; i++) {
        int32_t count = (int32_t)(start[i + 1] - start[i]);
        if (count > 0) put_in_order(search, i, hits.point + start[i], count, to, start[i]);
    }
    memset(distance2, 0, (size_t)hits.count * sizeof *distance2);
    for (int axis = 0; axis < index->dims; axis++)
        finish_axis(to.offset[axis], distance2, hits.count, index->extent[axis]);
    *out = (tw_neighbours){search->count, start, to.row, distance2, to.offset[0], to.offset[1], to.offset[2]};
    return true;
}
