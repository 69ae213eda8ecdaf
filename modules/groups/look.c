/* Listing, counting and picking groups and their members. */
#include "index.h"

#include <tickwork/host.h>
#include <tickwork/ref.h>

#define PREFETCH_BLOCK 32

const tw_groups_info *tw_groups_about(const tw_groups *g) {
    const Index *x = tw_groups_index(g);
    return x ? &x->info : NULL;
}

int64_t tw_groups_list(const tw_groups *g, int64_t room, void *out) {
    const Index *x = tw_groups_index(g);
    if (!x) return 0;
    for (int64_t row = 0, found = 0; found < room && found < x->info.groups; row++) {
        uint64_t key = key_at(x->info.type, x->keys, row);
        if (group_of(x, key)->first == row + 1) put_key(x->width, out, found++, key);
    }
    return x->info.groups;
}

int64_t tw_groups_count(const tw_groups *g, uint64_t group) {
    const Index *x = tw_groups_index(g);
    return x ? size_of(x, group_of(x, group)) : 0;
}

void tw_groups_count_many(const tw_groups *g, int64_t count, const void *groups, int64_t *out) {
    const Index *x = tw_groups_index(g);
    for (int64_t i = 0; i < count; i++) out[i] = x ? size_of(x, group_of(x, key_at(x->info.type, groups, i))) : 0;
}

int64_t tw_groups_members(const tw_groups *g, uint64_t group, int64_t room, tw_entity *out) {
    const Index *x = tw_groups_index(g);
    if (!x) return 0;
    const Group *found = group_of(x, group);
    for (uint32_t node = found->first; node && room-- > 0; node = x->nodes[node].next) *out++ = x->entities[node - 1];
    return size_of(x, found);
}

void tw_groups_prefetch(const tw_groups *g, int64_t count, const tw_entity *entities) {
    const Index *x = tw_groups_index(g);
    for (int64_t first = 0; x && first < count; first += PREFETCH_BLOCK) {
        /* Each loop's misses overlap, since none waits for another of the same loop. */
        tw_row rows[PREFETCH_BLOCK];
        int64_t found = 0;
        for (int64_t i = first; i < count && i < first + PREFETCH_BLOCK; i++)
            found += tw_current_table(x->world, entities[i], &rows[found]).id == x->info.table.id &&
                     rows[found] < x->info.rows;
        for (int64_t i = 0; i < found; i++)
            TW_REF_PREFETCH(&x->buckets[home_of(x, key_at(x->info.type, x->keys, rows[i]))]);
        for (int64_t i = 0; i < found; i++) {
            const Group *group = group_of(x, key_at(x->info.type, x->keys, rows[i]));
            TW_REF_PREFETCH(&x->nodes[group->first]);
            TW_REF_PREFETCH(&x->nodes[group->root]);
            TW_REF_PREFETCH(&x->nodes[rows[i] + 1]);
            TW_REF_PREFETCH(&x->entities[rows[i]]);
        }
    }
}

static tw_entity pick(const Index *x, uint64_t key, tw_entity other_than, uint64_t bits) {
    tw_row row = TW_NO_ROW;
    bool skips = !tw_is_null(other_than) && tw_current_table(x->world, other_than, &row).id == x->info.table.id &&
                 x->nodes[row + 1].size && key_at(x->info.type, x->keys, row) == key;
    const Group *group = group_of(x, key);
    uint64_t choices = size_of(x, group) - skips;
    if (!choices) return TW_NULL;
    uint64_t rank = ((bits >> 32) * choices + ((bits & UINT32_MAX) * choices >> 32)) >> 32;
    uint32_t node = tw_members_select(x, group, (uint32_t)rank);
    if (skips && node > (uint32_t)row) node = x->nodes[node].next;
    return x->entities[node - 1];
}

tw_entity tw_groups_pick(const tw_groups *g, uint64_t group, tw_entity other_than, uint64_t bits) {
    const Index *x = tw_groups_index(g);
    return x ? pick(x, group, other_than, bits) : TW_NULL;
}

void tw_groups_pick_many(const tw_groups *g, int64_t count, const void *groups, const tw_entity *other_than,
                         const uint64_t *bits, tw_entity *out) {
    const Index *x = tw_groups_index(g);
    for (int64_t i = 0; i < count; i++)
        out[i] = x ? pick(x, key_at(x->info.type, groups, i), other_than ? other_than[i] : TW_NULL, bits[i]) : TW_NULL;
}
