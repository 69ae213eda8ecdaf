/* See reference.h. */
#include "reference.h"

#include <stdlib.h>

static unit *find(unit *units, int64_t count, tw_entity entity) {
    for (int64_t i = 0; i < count; i++)
        if (tw_same(units[i].entity, entity)) return &units[i];
    return NULL;
}

static int64_t living(const unit *units, int64_t count) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) total += !units[i].doomed;
    return total;
}

unit *reference_row(reference *r, tw_entity entity) { return find(r->rows, r->count, entity); }

unit *reference_row_or_newborn(reference *r, tw_entity entity) {
    unit *row = reference_row(r, entity);
    return row ? row : find(r->newborn, r->newborn_count, entity);
}

tw_entity reference_spawn(reference *r, unit values) {
    int64_t staying = r->when_full == TW_REFUSE ? living(r->rows, r->count) : 0;
    if (r->when_full != TW_GROW && staying + living(r->newborn, r->newborn_count) >= r->capacity) {
        r->refused++;
        return TW_NULL;
    }
    if (r->free_count) values.entity = r->free[--r->free_count];
    else values.entity.bits = (uint64_t)r->table.id << 52 | (uint64_t)r->slots++;
    values.entity.bits += (uint64_t)1 << 32;
    r->newborn[r->newborn_count++] = values;
    return values.entity;
}

bool reference_destroy(reference *r, tw_entity entity) {
    unit *it = reference_row_or_newborn(r, entity);
    if (!it || it->doomed) return false;
    it->doomed = true;
    return true;
}

void reference_evict(reference *r, int64_t count) {
    for (; count > 0; count--, r->evicted++) {
        unit *lowest = NULL;
        for (unit *it = r->rows; it < r->rows + r->count; it++)
            if (!it->doomed &&
                (!lowest || it->hp < lowest->hp || (it->hp == lowest->hp && it->entity.bits < lowest->entity.bits)))
                lowest = it;
        lowest->doomed = true;
    }
}

static void bury(reference *r, unit *units, int64_t count) {
    for (unit *it = units; it < units + count; it++) {
        if (it->doomed) r->free[r->free_count++] = it->entity;
        if (it->doomed) r->dropped_adds += it->parts;
        it->parts = 0;
    }
}

void reference_commit(reference *r) {
    int64_t final = living(r->rows, r->count) + living(r->newborn, r->newborn_count);
    if (r->when_full == TW_EVICT && final > r->capacity) {
        reference_evict(r, final - r->capacity);
        final = r->capacity;
    }
    bury(r, r->newborn, r->newborn_count);
    bury(r, r->rows, r->count);
    int64_t births = living(r->newborn, r->newborn_count), holes = 0;
    for (int64_t row = 0; row < r->count && row < final; row++) holes += r->rows[row].doomed;
    const unit *young = r->newborn, *last = r->rows + final;
    unit *hole = r->rows, *end = r->rows + r->count;
    /* Of the more numerous, an evenly spread few go without: newborn to the end, and holes to the last living rows. */
    int64_t most = births > holes ? births : holes, least = births + holes - most;
    for (int64_t i = 0; i < most; i++) {
        bool paired = (i + 1) * least / most > i * least / most;
        const unit **from = paired || births > holes ? &young : &last;
        while ((*from)->doomed) ++*from;
        while ((paired || holes > births) && !hole->doomed) hole++;
        *(paired || holes > births ? hole++ : end++) = *(*from)++;
    }
    r->count = final;
    r->newborn_count = 0;
}

/* `parts` is free between commits, and holds the old row here. */
static int by_hp(const void *left, const void *right) {
    const unit *a = left, *b = right;
    return a->hp != b->hp ? (a->hp > b->hp) - (a->hp < b->hp) : a->parts - b->parts;
}

void reference_sort(reference *r) {
    for (int32_t i = 0; i < r->count; i++) r->rows[i].parts = i;
    qsort(r->rows, (size_t)r->count, sizeof *r->rows, by_hp);
    for (int32_t i = 0; i < r->count; i++) r->rows[i].parts = 0;
}
