/* Measures in a split world. Each rank scans its regions, and all merge the results in the order of regions.
 *
 * Ranks talk in rounds. A rank's letter says how its own work went, so that one which has failed still takes part, and
 * then all leave with the first failure. */
#include "measure.h"

#include <math.h>

#define GROUPS_AT_ONCE 64 /* whose quantiles share their rounds */

/* A letter starts with this. Its `size` bytes are Parts, or else the message of a failure. */
typedef struct Heading {
    int64_t status, size;
} Heading;

/* What one region has of a group; or, in a quantile's round, one rank of a byte. */
typedef struct Part {
    uint64_t key;
    int64_t count;
    double sum;
} Part;

typedef struct Round {
    Tally *tally;
    tw_status status;
    size_t size; /* of this rank's letter, after its heading */
    /* The letters of all ranks, of which the one at `at` ends at `stop`. */
    const char *at, *stop, *end;
    int32_t from;
} Round;

static void put(Round *r, const void *bytes, size_t size) {
    Buffer *letter = &r->tally->letter;
    if (tw_measure_reserve(r->tally->world, letter, sizeof(Heading) + r->size + size)) {
        memcpy((char *)letter->items + sizeof(Heading) + r->size, bytes, size);
        r->size += size;
    } else if (r->status == TW_OK) {
        r->status = TW_ERR_MEMORY;
    }
}

static tw_status exchange(Round *r) {
    tw_world *w = r->tally->world;
    if (r->status != TW_OK) {
        r->size = 0;
        put(r, tw_error(w), strlen(tw_error(w)));
    }
    Heading heading = {r->status, (int64_t)r->size};
    const void *own = r->size ? memcpy(r->tally->letter.items, &heading, sizeof heading) : &heading, *all;
    size_t total;
    const tw_status status = tw_share(w, own, sizeof heading + r->size, &all, &total);
    if (status != TW_OK) return status;
    r->at = r->stop = all;
    r->end = r->at + total;
    r->from = -1;
    for (const char *at = r->at; at < r->end; at += sizeof heading + (size_t)heading.size) {
        memcpy(&heading, at, sizeof heading);
        if (heading.status != TW_OK)
            return tw_call_error(w, (tw_status)heading.status, "%.*s", (int)heading.size, at + sizeof heading);
    }
    return TW_OK;
}

/* False after the last rank's last. */
static bool next_part(Round *r, Part *out) {
    for (Heading heading; r->at == r->stop; r->from++) {
        if (r->at == r->end) return false;
        memcpy(&heading, r->at, sizeof heading);
        r->at += sizeof heading;
        r->stop = r->at + heading.size;
    }
    memcpy(out, r->at, sizeof *out);
    r->at += sizeof *out;
    return true;
}

tw_status tw_measure_agree(Tally *t, tw_status status) { return exchange(&(Round){.tally = t, .status = status}); }

/* ---- Counts and sums ---- */

typedef tw_status ScanFn(Tally *t, Rows rows);

/* With NULL it only finds whether a region can test the measure's condition. */
static tw_status scan_region(Tally *t, const Measure *m, int32_t index, ScanFn *scan) {
    tw_world *region = tw_region_world(t->world, index);
    if (!region) return tw_error_status(t->world);
    tw_condition *where = NULL;
    const char *table = tw_table_about(region, m->table)->name;
    tw_status status = m->where ? tw_condition_new(region, TW_WHERE(m->condition, .table = table), &where) : TW_OK;
    if (status == TW_OK && scan) status = scan(t, tw_measure_rows(m, region, where));
    tw_condition_free(where);
    return status == TW_OK ? TW_OK : tw_call_error(t->world, status, "%s", tw_error(region));
}

static void count_regions(Round *r, const Measure *m) {
    Tally *t = r->tally;
    const tw_regions_info *about = tw_regions_about(t->world);
    for (int32_t index = about->first; index < about->end && r->status == TW_OK; index++) {
        if ((r->status = tw_measure_start(t, m)) == TW_OK) r->status = scan_region(t, m, index, tw_measure_count);
        for (int64_t i = 1; i < t->group_count && r->status == TW_OK; i++) {
            const Group *group = (const Group *)t->groups.items + i;
            const Part part = {has_found_groups(&m->by) ? group->key : (uint64_t)i, group->count, sum_of(group)};
            put(r, &part, sizeof part);
        }
    }
}

static tw_status merge_regions(Round *r, const Measure *m) {
    Tally *t = r->tally;
    const int32_t rank = tw_regions_about(t->world)->rank;
    tw_status status = tw_measure_start(t, m);
    for (Part part; status == TW_OK && next_part(r, &part);) {
        GroupIndex index = (GroupIndex)part.key;
        if (has_found_groups(&m->by) && (status = tw_tally_find(t, part.key, &index)) != TW_OK) break;
        Group *group = (Group *)t->groups.items + index;
        group->count += part.count;
        group->own += r->from == rank ? part.count : 0;
        group->sums[0] += part.sum;
    }
    return status;
}

/* ---- Quantiles. The ranks settle the sought number a byte a round, from how many of theirs have each byte. ---- */

typedef struct Search {
    uint64_t *values; /* this rank's that start with the bytes that are settled, */
    int64_t own, all; /* and how many they are, here and everywhere */
    int64_t place;    /* of the sought one among those */
    uint64_t settled, least_above;
    bool has_nan;
} Search;

static tw_status settle_byte(Tally *t, Search *searches, int64_t count, int shift) {
    Round r = {.tally = t};
    for (int64_t i = 0; i < count; i++) {
        int64_t counts[256] = {0};
        for (int64_t k = 0; k < searches[i].own; k++) counts[searches[i].values[k] >> shift & 255]++;
        for (int64_t byte = 0; byte < 256; byte++)
            if (counts[byte]) put(&r, &(Part){(uint64_t)(i * 256 + byte), counts[byte], 0}, sizeof(Part));
    }
    const tw_status status = exchange(&r);
    if (status != TW_OK) return status;
    int64_t *totals = memset(t->totals.items, 0, (size_t)count * 256 * sizeof *totals);
    for (Part part; next_part(&r, &part);) totals[part.key] += part.count;
    for (Search *s = searches; s < searches + count; s++, totals += 256) {
        if (!s->all) continue;
        uint64_t byte = 0;
        while (s->place >= totals[byte]) s->place -= totals[byte++];
        s->settled |= byte << shift;
        if (totals[byte] < s->all) s->own = tw_measure_narrow(s->values, s->own, shift, byte, &s->least_above);
        s->all = totals[byte];
    }
    return TW_OK;
}

/* Makes each search's `least_above` and `has_nan` those of all ranks. */
static tw_status settle_the_rest(Tally *t, Search *searches, int64_t count) {
    Round r = {.tally = t};
    for (const Search *s = searches; s < searches + count; s++)
        put(&r, &(Part){s->least_above, s->has_nan, 0}, sizeof(Part));
    const tw_status status = exchange(&r);
    Part part;
    for (int64_t i = 0; status == TW_OK && next_part(&r, &part); i++) {
        Search *s = &searches[i % count];
        s->least_above = part.key < s->least_above ? part.key : s->least_above;
        s->has_nan |= part.count != 0;
    }
    return status;
}

static tw_status search_groups(Tally *t, double q, Group *groups, int64_t count) {
    Search searches[GROUPS_AT_ONCE];
    for (int64_t i = 0; i < count; i++) {
        const Group *group = &groups[i];
        Search *s = &searches[i];
        *s = (Search){values_of(t, group),
                      group->own,
                      group->count,
                      (int64_t)(q * (double)(group->count - 1)),
                      .least_above = UINT64_MAX,
                      .has_nan = !group->count};
        for (int64_t k = 0; k < s->own; k++) s->has_nan |= s->values[k] == UINT64_MAX;
    }
    tw_status status = TW_OK;
    for (int shift = 56; shift >= 0 && status == TW_OK; shift -= 8) status = settle_byte(t, searches, count, shift);
    if (status == TW_OK) status = settle_the_rest(t, searches, count);
    for (int64_t i = 0; i < count; i++) {
        const Search *s = &searches[i];
        const double position = q * (double)(groups[i].count - 1), part = position - (double)(int64_t)position;
        const uint64_t following = s->place + 1 < s->all ? s->settled : s->least_above;
        groups[i].value = s->has_nan ? (double)NAN : tw_measure_between(s->settled, following, part);
    }
    return status;
}

static tw_status collect_regions(Tally *t, const Measure *m) {
    const tw_regions_info *about = tw_regions_about(t->world);
    if (!tw_measure_reserve(t->world, &t->totals, sizeof(int64_t) * GROUPS_AT_ONCE * 256)) return TW_ERR_MEMORY;
    tw_status status = tw_measure_make_room(t);
    for (int32_t index = about->first; index < about->end && status == TW_OK; index++)
        status = scan_region(t, m, index, tw_measure_collect);
    return status;
}

static tw_status find_quantiles(Tally *t, double q) {
    tw_status status = TW_OK;
    for (int64_t first = 1; first < t->group_count && status == TW_OK; first += GROUPS_AT_ONCE) {
        const int64_t left = t->group_count - first;
        status = search_groups(t, q, (Group *)t->groups.items + first, left < GROUPS_AT_ONCE ? left : GROUPS_AT_ONCE);
    }
    return status;
}

/* ---- One measure ---- */

/* The rows may have to be dealt out, which takes every rank, even one that then has no regions. */
static tw_status deal_rows(tw_world *w) {
    if (tw_region_world(w, tw_regions_about(w)->first)) return TW_OK;
    if (tw_error_status(w) != TW_ERR_NOT_FOUND) return tw_error_status(w);
    tw_clear_error(w);
    return TW_OK;
}

/* Every rank has all of its rows. */
static tw_status scan_shared(Tally *t, const Measure *m) {
    const bool has_region_0 = !tw_regions_about(t->world)->rank;
    tw_status status = m->where ? deal_rows(t->world) : TW_OK;
    if (status != TW_OK) return status;
    if (m->where && (status = tw_measure_agree(t, has_region_0 ? scan_region(t, m, 0, NULL) : TW_OK)) != TW_OK)
        return status;
    return tw_measure_agree(t, tw_measure_scan(t, m));
}

tw_status tw_measure_regions(Tally *t, const Measure *m) {
    const tw_table_info *table = tw_table_about(t->world, m->table);
    if (!table->split || (table->policy == TW_APPEND && only_counts(m))) return scan_shared(t, m);
    if (table->policy == TW_APPEND)
        return tw_call_error(t->world, TW_ERR_UNSUPPORTED,
                             "the log \"%s\" is split into regions, so it can only be counted whole; have a reader of "
                             "it add to a resource, and measure that",
                             table->name);
    tw_status status = deal_rows(t->world);
    if (status != TW_OK) return status;
    Round r = {.tally = t};
    count_regions(&r, m);
    if ((status = exchange(&r)) != TW_OK) return status;
    status = merge_regions(&r, m);
    if (status == TW_OK && m->kind == QUANTILE) status = collect_regions(t, m);
    if ((status = tw_measure_agree(t, status)) == TW_OK && m->kind == QUANTILE) status = find_quantiles(t, m->q);
    if (status == TW_OK) tw_measure_finish(t, m);
    return status;
}
