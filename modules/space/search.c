/* Batches of probes in the cells of a grid of f32: which path each takes, and results in their defined order. */
#include "search.h"
#include "far.h"

#define WIDE 8 /* cells, in a radius that may have a walk cross many */
#define FEW_LAYERS 2

static tw_seeker probe_at(const tw_search *s, int64_t i) {
    tw_seeker probe = {.limit2 = s->radius * s->radius, .best = TW_NO_ROW, .skip = s->skip ? s->skip[i] : TW_NO_ROW};
    for (int axis = 0; axis < s->index->dims; axis++) probe.at[axis] = s->probes.at[axis][i];
    return probe;
}

/* ---- Nearest ---- */

static void nearest_by_walk(const tw_search *s, int64_t i, tw_row *row, float *distance2) {
    tw_seeker probe = probe_at(s, i);
    if (s->index->count > 0) tw_walk(s->index, tw_space_kernels_for(s->isa), &probe, NULL);
    row[i] = probe.best;
    distance2[i] = probe.best == TW_NO_ROW ? INFINITY : probe.limit2;
}

static bool nearest_from_afar(const tw_search *s, int64_t i, tw_row *row, float *distance2) {
    tw_seeker probe = probe_at(s, i);
    if (!tw_nearest_far(s->index, tw_space_kernels_for(s->isa), &probe)) return false;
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
        int32_t left[TW_CLOSE_BLOCK];
        int32_t left_count = tw_space_kernels_for(s->isa)->nearest_close(s->index, &block, left);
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

static bool nearest_in_index(const tw_search *s, tw_row *row, float *distance2) {
    if (s->index->dims == 2 && s->index->count > 0) return nearest_in_plane(s, row, distance2);
    bool wide = is_wide(s);
    for (int64_t i = 0; i < s->count; i++) {
        if (!wide) nearest_by_walk(s, i, row, distance2);
        else if (!nearest_from_afar(s, i, row, distance2)) return false;
    }
    return true;
}

/* The probes [first, end), as a search of their own. */
static tw_search part_of(const tw_search *s, int64_t first, int64_t end) {
    tw_search part = *s;
    part.count = end - first;
    for (int axis = 0; axis < s->index->dims; axis++) part.probes.at[axis] += first;
    if (part.skip) part.skip += first;
    if (part.masks) part.masks += first;
    return part;
}

/* Some of a block's probes, and what they found. */
typedef struct selection {
    int32_t count;
    int32_t probe[TW_CLOSE_BLOCK];
    tw_row row[TW_CLOSE_BLOCK];
    float distance2[TW_CLOSE_BLOCK];
} selection;

static bool nearest_for_some(const tw_search *block, const tw_index *index, selection *some) {
    tw_search s = *block;
    s.index = index;
    s.count = some->count;
    float at[3][TW_CLOSE_BLOCK];
    tw_row skip[TW_CLOSE_BLOCK];
    if (some->count < block->count) {
        for (int axis = 0; axis < index->dims; axis++) {
            for (int32_t k = 0; k < some->count; k++) at[axis][k] = block->probes.at[axis][some->probe[k]];
            s.probes.at[axis] = at[axis];
        }
        for (int32_t k = 0; block->skip && k < some->count; k++) skip[k] = block->skip[some->probe[k]];
        s.skip = block->skip ? skip : NULL;
    }
    return nearest_in_index(&s, some->row, some->distance2);
}

static bool has_many_layers(uint32_t mask) {
    for (int i = 0; i < FEW_LAYERS; i++) mask &= mask - 1;
    return mask != 0;
}

/* For a mask of many layers, the nearest of all points is often the answer. Clears the masks for which it is. */
static bool try_all_layers(const tw_search *s, uint32_t *masks, tw_row *row, float *distance2) {
    selection some;
    some.count = 0;
    for (int32_t i = 0; i < s->count; i++) {
        some.probe[some.count] = i;
        some.count += has_many_layers(masks[i]);
    }
    if (!nearest_for_some(s, s->index, &some)) return false;
    const uint32_t *layers = s->grid->layers_by_row.data;
    for (int32_t k = 0; k < some.count; k++) {
        int32_t i = some.probe[k];
        if (some.row[k] != TW_NO_ROW && !(layers[some.row[k]] & masks[i])) continue;
        row[i] = some.row[k];
        distance2[i] = some.distance2[k];
        masks[i] = 0;
    }
    return true;
}

/* Each layer has an index of its own, so a search in it never meets the other points. */
static bool nearest_in_layers(const tw_search *s, tw_row *row, float *distance2) {
    uint32_t masks[TW_CLOSE_BLOCK], any = 0, all = UINT32_MAX, used = s->grid->layers_used;
    const int32_t count = (int32_t)s->count;
    for (int32_t i = 0; i < count; i++) {
        masks[i] = s->masks[i] & used;
        any |= masks[i];
        all &= masks[i];
    }
    selection some;
    bool one_layer = any && any == all && !(any & (any - 1));
    for (int32_t i = 0; i < count; i++) row[i] = TW_NO_ROW;
    for (int32_t i = 0; i < count; i++) distance2[i] = INFINITY;
    if (has_many_layers(any) && !try_all_layers(s, masks, row, distance2)) return false;
    for (int layer = 0; layer < TW_LAYERS && any >> layer; layer++) {
        if (!(any >> layer & 1)) continue;
        if (one_layer) {
            tw_search whole = *s;
            whole.index = &s->grid->by_layer[layer];
            return nearest_in_index(&whole, row, distance2);
        }
        some.count = 0;
        for (int32_t i = 0; i < count; i++) {
            some.probe[some.count] = i;
            some.count += (int32_t)(masks[i] >> layer & 1);
        }
        if (!nearest_for_some(s, &s->grid->by_layer[layer], &some)) return false;
        for (int32_t k = 0; k < some.count; k++) {
            int32_t i = some.probe[k];
            bool wins =
                (some.distance2[k] < distance2[i]) | ((some.distance2[k] == distance2[i]) & (some.row[k] < row[i]));
            row[i] = wins ? some.row[k] : row[i];
            distance2[i] = wins ? some.distance2[k] : distance2[i];
        }
    }
    return true;
}

bool tw_cells_nearest(const tw_search *s, int64_t first, int64_t end, tw_row *row, float *distance2) {
    for (int64_t step = s->masks ? TW_CLOSE_BLOCK : end - first; first < end; first += step) {
        tw_search part = part_of(s, first, end - first < step ? end : first + step);
        if (!(s->masks ? nearest_in_layers : nearest_in_index)(&part, row + first, distance2 + first)) return false;
    }
    return true;
}

/* ---- Within ---- */

/* The arrays of a result, which hold direct offsets until `finish_axis`. */
typedef struct entries {
    tw_row *row;
    float *offset[3];
} entries;

TW_INLINE void put_entry(const tw_index *index, const tw_seeker *probe, int32_t point, const entries *to, int64_t k) {
    to->row[k] = index->points.row[point];
    to->offset[0][k] = index->points.at[0][point] - probe->at[0];
    to->offset[1][k] = index->points.at[1][point] - probe->at[1];
    if (to->offset[2]) to->offset[2][k] = index->points.at[2][point] - probe->at[2];
}

static void sort_by_radix(const tw_search *s, int32_t *points, int32_t count, int32_t *spare) {
    const tw_row *rows = s->index->points.row;
    for (int shift = 0; shift < 32 && (s->grid->info.rows - 1) >> shift; shift += 8) {
        int32_t next[257] = {0};
        for (int32_t i = 0; i < count; i++) next[(rows[points[i]] >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++) next[digit + 1] += next[digit];
        for (int32_t i = 0; i < count; i++) spare[next[rows[points[i]] >> shift & 255]++] = points[i];
        memcpy(points, spare, (size_t)count * sizeof *points);
    }
}

static void rank_points(const tw_search *s, const int32_t *points, int32_t count, int32_t *ranks) {
    tw_row rows[TW_MAX_RANKED + TW_SPACE_LANES];
    memset(rows + count, 0, TW_SPACE_LANES * sizeof *rows);
    for (int32_t k = 0; k < count; k++) rows[k] = s->index->points.row[points[k]];
    tw_space_kernels_for(s->isa)->rank(rows, count, ranks);
}

/* Writes the points that probe i found, by rising row, as the entries from `first`. */
static void put_in_order(const tw_search *s, int64_t i, int32_t *points, int32_t count, entries to, int64_t first) {
    const tw_seeker probe = probe_at(s, i);
    if (count > TW_MAX_RANKED) {
        sort_by_radix(s, points, count, to.row + first);
        for (int32_t k = 0; k < count; k++) put_entry(s->index, &probe, points[k], &to, first + k);
        return;
    }
    int32_t ranks[TW_MAX_RANKED + TW_SPACE_LANES];
    rank_points(s, points, count, ranks);
    for (int32_t k = 0; k < count; k++) put_entry(s->index, &probe, points[k], &to, first + ranks[k]);
}

void tw_cells_find(const tw_search *s, int64_t i, tw_hits *hits) {
    tw_seeker probe = probe_at(s, i);
    int64_t first = hits->count, kept = first;
    if (s->index->count > 0) tw_walk(s->index, tw_space_kernels_for(s->isa), &probe, hits);
    if (probe.skip == TW_NO_ROW && !s->masks) return;
    const uint32_t *layers = s->grid->layers_by_row.data;
    for (int64_t k = first; k < hits->count; k++) {
        tw_row row = s->index->points.row[hits->point[k]];
        hits->point[kept] = hits->point[k];
        kept += (row != probe.skip) & (!s->masks || (layers[row] & s->masks[i]));
    }
    hits->count = kept;
}

void tw_cells_rows(const tw_search *s, int32_t *points, int32_t count, tw_row *rows) {
    if (count > TW_MAX_RANKED) {
        sort_by_radix(s, points, count, rows);
        for (int32_t k = 0; k < count; k++) rows[k] = s->index->points.row[points[k]];
        return;
    }
    int32_t ranks[TW_MAX_RANKED + TW_SPACE_LANES];
    rank_points(s, points, count, ranks);
    for (int32_t k = 0; k < count; k++) rows[ranks[k]] = s->index->points.row[points[k]];
}

/* Turns the offsets the short way, and adds their squares to `distance2`. */
static void finish_axis(float *restrict offset, float *restrict distance2, int64_t count, float extent) {
    for (int64_t k = 0; k < count; k++) {
        offset[k] = tw_short_way_f32(offset[k], extent);
        distance2[k] += offset[k] * offset[k];
    }
}

void tw_cells_list(const tw_search *s, int64_t first, int64_t end, int32_t *points, const tw_results *out) {
    const int64_t *start = out->start;
    entries to = {out->row, {out->offset[0], out->offset[1], out->offset[2]}};
    for (int64_t i = first; i < end; i++) {
        int32_t count = (int32_t)(start[i + 1] - start[i]);
        if (count > 0) put_in_order(s, i, points + (start[i] - start[first]), count, to, start[i]);
    }
    int64_t count = start[end] - start[first];
    float *distance2 = (float *)out->distance2 + start[first];
    memset(distance2, 0, (size_t)count * sizeof *distance2);
    for (int axis = 0; axis < 3 && to.offset[axis]; axis++)
        finish_axis(to.offset[axis] + start[first], distance2, count, s->index->extent[axis]);
}
