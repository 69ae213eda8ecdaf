/* Sums, minima and maxima over groups. Both ways to them take a group's values in row order, so they agree. */
#include "index.h"

#include <math.h>
#include <tickwork/reflect.h>

#define ROWS_AT_ONCE 256

typedef struct Reduction {
    tw_fold fold;
    tw_type type;
    const void *values;
} Reduction;

/* A double, or an integer of 128 bits, so that only the result has to fit. */
typedef union Total {
    double real;
    struct {
        uint64_t low;
        int64_t high;
    } whole;
} Total;

static bool is_real(tw_type type) { return type == TW_F32 || type == TW_F64; }

static Total identity(Reduction r) {
    if (is_real(r.type)) return (Total){.real = r.fold == TW_SUM ? 0 : r.fold == TW_MIN ? INFINITY : -INFINITY};
    return (Total){.whole.high = r.fold == TW_SUM ? 0 : r.fold == TW_MIN ? INT64_MAX : INT64_MIN};
}

TW_INLINE void take(Reduction r, Total *total, int64_t row) {
    if (is_real(r.type)) {
        double value = r.type == TW_F32 ? (double)((const float *)r.values)[row] : ((const double *)r.values)[row];
        if (r.fold == TW_SUM) total->real += value;
        else if (isnan(value) || (r.fold == TW_MIN ? value < total->real : value > total->real)) total->real = value;
        return;
    }
    uint64_t low = key_at(r.type, r.values, row);
    int64_t high = r.type != TW_U64 && low >> 63 ? -1 : 0;
    if (r.fold == TW_SUM) {
        total->whole.low += low;
        total->whole.high += high + (total->whole.low < low);
    } else if ((high == total->whole.high ? low < total->whole.low : high < total->whole.high) == (r.fold == TW_MIN)) {
        *total = (Total){.whole = {low, high}};
    }
}

/* False if the total does not fit. Processors differ in the NaN that a sum gives, so there is one for all. */
static bool put(Reduction r, const Group *group, Total total, void *out, int64_t i) {
    if (!group->root && r.fold != TW_SUM) return true;
    if (is_real(r.type)) {
        ((double *)out)[i] = isnan(total.real) ? (double)NAN : total.real;
        return true;
    }
    ((int64_t *)out)[i] = (int64_t)total.whole.low;
    return total.whole.high == (total.whole.low >> 63 ? -1 : 0);
}

static bool reduce_group(const Index *x, Reduction r, uint64_t key, void *out, int64_t i) {
    const Group *group = group_of(x, key);
    Total total = identity(r);
    for (uint32_t node = group->first; node; node = x->nodes[node].next) take(r, &total, node - 1);
    return put(r, group, total, out, i);
}

/* Finds the buckets of some keys in loops of their own, so that the cache misses overlap. Returns how many. */
static int64_t find_buckets(const Index *x, const void *keys, int64_t first, int64_t end, const Total *totals,
                            size_t *buckets) {
    int64_t count = end - first < ROWS_AT_ONCE ? end - first : ROWS_AT_ONCE;
    for (int64_t i = 0; i < count; i++) {
        size_t home = home_of(x, key_at(x->info.type, keys, first + i));
        TW_REF_PREFETCH(&x->buckets[home]);
        TW_REF_PREFETCH(&totals[home]);
    }
    for (int64_t i = 0; i < count; i++)
        buckets[i] = (size_t)(group_of(x, key_at(x->info.type, keys, first + i)) - x->buckets);
    return count;
}

static tw_status reduce_in_one_pass(const Index *x, Reduction r, int64_t count, const void *groups, void *out) {
    Total *totals = tw_world_resize(x->world, NULL, 0, x->bucket_count * sizeof *totals);
    if (!totals) return TW_ERR_MEMORY;
    for (size_t i = 0; i < x->bucket_count; i++) totals[i] = identity(r);
    size_t buckets[ROWS_AT_ONCE];
    for (int64_t first = 0; first < x->info.rows; first += ROWS_AT_ONCE)
        for (int64_t i = 0, found = find_buckets(x, x->keys, first, x->info.rows, totals, buckets); i < found; i++)
            if (x->present[first + i] && x->buckets[buckets[i]].root) take(r, &totals[buckets[i]], first + i);
    bool fits = true;
    for (int64_t first = 0; first < count; first += ROWS_AT_ONCE)
        for (int64_t i = 0, found = find_buckets(x, groups, first, count, totals, buckets); i < found; i++)
            fits &= put(r, &x->buckets[buckets[i]], totals[buckets[i]], out, first + i);
    tw_world_resize(x->world, totals, x->bucket_count * sizeof *totals, 0);
    return fits ? TW_OK : TW_ERR_LIMIT;
}

static bool has_arithmetic(tw_type type) { return type >= TW_I8 && type <= TW_BOOL; }

static tw_status reduce(const tw_groups *g, uint64_t group, Reduction r, void *out) {
    const Index *x = tw_groups_index(g);
    if (!x || !has_arithmetic(r.type)) return TW_ERR_INVALID;
    return reduce_group(x, r, group, out, 0) ? TW_OK : TW_ERR_LIMIT;
}

/* It walks group after group until that has cost about as much as a pass would. */
static tw_status reduce_many(const tw_groups *g, int64_t count, const void *groups, Reduction r, void *out) {
    const Index *x = tw_groups_index(g);
    if (!x || !has_arithmetic(r.type)) return TW_ERR_INVALID;
    int64_t budget = x->info.rows / 4 - count;
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = key_at(x->info.type, groups, i);
        if ((budget -= size_of(x, group_of(x, key))) < 0) return reduce_in_one_pass(x, r, count, groups, out);
        if (!reduce_group(x, r, key, out, i)) return TW_ERR_LIMIT;
    }
    return TW_OK;
}

tw_status tw_groups_sum(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out) {
    return reduce(g, group, (Reduction){TW_SUM, type, values}, out);
}
tw_status tw_groups_min(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out) {
    return reduce(g, group, (Reduction){TW_MIN, type, values}, out);
}
tw_status tw_groups_max(const tw_groups *g, uint64_t group, tw_type type, const void *values, void *out) {
    return reduce(g, group, (Reduction){TW_MAX, type, values}, out);
}
tw_status tw_groups_sum_many(const tw_groups *g, int64_t count, const void *groups, tw_type type, const void *values,
                             void *out) {
    return reduce_many(g, count, groups, (Reduction){TW_SUM, type, values}, out);
}
tw_status tw_groups_min_many(const tw_groups *g, int64_t count, const void *groups, tw_type type, const void *values,
                             void *out) {
    return reduce_many(g, count, groups, (Reduction){TW_MIN, type, values}, out);
}
tw_status tw_groups_max_many(const tw_groups *g, int64_t count, const void *groups, tw_type type, const void *values,
                             void *out) {
    return reduce_many(g, count, groups, (Reduction){TW_MAX, type, values}, out);
}
