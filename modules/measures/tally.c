/* The groups of the measure that is being taken. */
#include "measure.h"

#include <stdlib.h>
#include <tickwork/random.h>

#define FEWEST_BUCKETS 64

bool tw_measure_reserve(tw_world *w, Buffer *buffer, size_t size) {
    if (size <= buffer->size) return true;
    if (size < 2 * buffer->size) size = 2 * buffer->size;
    void *items = tw_world_resize(w, buffer->items, buffer->size, size);
    if (items) *buffer = (Buffer){items, size};
    return items != NULL;
}

tw_status tw_tally_start(Tally *t, int64_t count) {
    size_t size = (size_t)(count + 1) * sizeof(Group);
    if (!tw_measure_reserve(t->world, &t->groups, size)) return TW_ERR_MEMORY;
    memset(t->groups.items, 0, size);
    t->group_count = count + 1;
    t->bucket_count = 0;
    return TW_OK;
}

static GroupIndex *bucket_of(const Tally *t, uint64_t key) {
    GroupIndex *buckets = t->buckets.items;
    const Group *groups = t->groups.items;
    size_t mask = t->bucket_count - 1, at = (size_t)tw_mix(key) & mask;
    while (buckets[at] && groups[buckets[at]].key != key) at = (at + 1) & mask;
    return &buckets[at];
}

static bool add_buckets(Tally *t) {
    size_t count = t->bucket_count ? 2 * t->bucket_count : FEWEST_BUCKETS;
    if (!tw_measure_reserve(t->world, &t->buckets, count * sizeof(GroupIndex))) return false;
    memset(t->buckets.items, 0, count * sizeof(GroupIndex));
    t->bucket_count = count;
    const Group *groups = t->groups.items;
    for (int64_t i = 1; i < t->group_count; i++) *bucket_of(t, groups[i].key) = (GroupIndex)i;
    return true;
}

tw_status tw_tally_find(Tally *t, uint64_t key, GroupIndex *out) {
    if (t->bucket_count < 2 * (size_t)t->group_count && !add_buckets(t)) return TW_ERR_MEMORY;
    GroupIndex *bucket = bucket_of(t, key);
    if (!*bucket) {
        if (t->group_count > TW_MAX_MEASURE_GROUPS) return TW_ERR_LIMIT;
        if (!tw_measure_reserve(t->world, &t->groups, (size_t)(t->group_count + 1) * sizeof(Group)))
            return TW_ERR_MEMORY;
        ((Group *)t->groups.items)[t->group_count] = (Group){.key = key};
        *bucket = (GroupIndex)t->group_count++;
    }
    *out = *bucket;
    return TW_OK;
}

static int compare_groups(const void *first, const void *second) {
    const Group *a = first, *b = second;
    int order = strcmp(a->text, b->text);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

void tw_tally_sort(Tally *t, tw_type by) {
    Group *groups = t->groups.items;
    for (int64_t i = 1; i < t->group_count; i++) {
        const char *text = by == TW_SYMBOL ? tw_symbol_text(t->world, (tw_symbol){groups[i].key}) : NULL;
        groups[i].text = text ? text : "";
    }
    qsort(groups + 1, (size_t)t->group_count - 1, sizeof *groups, compare_groups);
}

void tw_tally_free(Tally *t) {
    const Buffer buffers[] = {t->groups, t->buckets, t->ranked, t->letter, t->totals};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        if (buffers[i].items) tw_world_resize(t->world, buffers[i].items, buffers[i].size, 0);
}
