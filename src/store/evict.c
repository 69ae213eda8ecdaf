/* Choosing the rows that a full table evicts: those with the lowest key, and of equal keys the lowest handle.
 *
 * While systems keep writing the keys, nothing beats a scan. Once several evictions have found them unchanged, the
 * table keeps a queue, in which every living row has an entry with its present key. Entries are only added: one whose
 * entity has died or has another key by now is skipped when it comes up. */
#include "store/store.h"

#define SCANS_BEFORE_QUEUE 4 /* which together cost about as much as building it */
#define KEY_BLOCK 256

static bool outlasts(const Victim *a, const Victim *b) {
    return a->key != b->key ? a->key > b->key : a->entity.bits > b->entity.bits;
}

/* Puts `victim` at `at` or below, in a heap whose top is the highest if `highest_first`, and otherwise the lowest. */
TW_INLINE void sift_down(Victim *heap, int64_t count, int64_t at, Victim victim, bool highest_first) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && outlasts(&heap[child + 1], &heap[child]) == highest_first;
        if (outlasts(&heap[child], &victim) != highest_first) break;
        heap[at] = heap[child];
    }
    heap[at] = victim;
}

static Victim victim_at(const Table *table, int64_t row) {
    Victim victim = {.entity = handles_of(table)[row]};
    tw_order_keys(table->schema.evict_by->info.type, cell_of(table->schema.evict_by, row), 1, &victim.key);
    return victim;
}

/* Leaves the lowest `count` in `victims`, in no order. */
static void scan(const Table *table, Victim *victims, int64_t count) {
    for (int64_t i = 0; i < count; i++) victims[i] = (Victim){UINT64_MAX, {UINT64_MAX}};
    for (int64_t first = 0; first < table->count; first += KEY_BLOCK) {
        uint64_t keys[KEY_BLOCK];
        int64_t rows = MIN(table->count - first, KEY_BLOCK);
        tw_order_keys(table->schema.evict_by->info.type, cell_of(table->schema.evict_by, first), rows, keys);
        for (int64_t i = 0; i < rows; i++) {
            if (keys[i] > victims->key || bit_get(table->pending.deaths.items, first + i)) continue;
            Victim victim = {keys[i], handles_of(table)[first + i]};
            if (outlasts(victims, &victim)) sift_down(victims, count, 0, victim, true);
        }
    }
}

static bool kill_by_scan(Table *table, int64_t count) {
    tw_world *w = table->world;
    if (!VEC_RESERVE(&w->memory, &w->workspace, count * (int64_t)sizeof(Victim))) return false;
    Victim *victims = (Victim *)(void *)w->workspace.items;
    scan(table, victims, count);
    /* Modules and rules hear of deaths in this order, which must not depend on whether there was a queue. */
    for (int64_t end = count - 1; table->followers.lists_deaths && end > 0; end--) {
        Victim last = victims[end];
        victims[end] = *victims;
        sift_down(victims, end, 0, last, true);
    }
    for (int64_t i = 0; i < count; i++)
        if (tw_kill(table, victims[i].entity, (Killer){BY_EVICTION, table->info.name}) == KILL_NO_MEMORY) return false;
    return true;
}

void tw_drop_eviction_queue(Table *table) {
    table->followers.eviction.queue.count = table->followers.eviction.scans = 0;
    tw_update_followers(table);
}

static void build_queue(Table *table) {
    Eviction *eviction = &table->followers.eviction;
    if (!VEC_RESERVE(&table->world->memory, &eviction->queue, table->count)) return;
    Victim *queue = eviction->queue.items;
    for (int64_t row = 0; row < table->count; row++) queue[row] = victim_at(table, row);
    for (int64_t at = table->count / 2; at-- > 0;) sift_down(queue, table->count, at, queue[at], false);
    eviction->queue.count = table->count;
    tw_update_followers(table);
}

void tw_queue_for_eviction(Table *table, const tw_row *rows, int64_t first, int64_t count) {
    Eviction *eviction = &table->followers.eviction;
    int64_t total = eviction->queue.count + count;
    if (total > 2 * table->info.capacity || !VEC_RESERVE(&table->world->memory, &eviction->queue, total)) {
        tw_drop_eviction_queue(table);
        return;
    }
    Victim *queue = eviction->queue.items;
    for (int64_t i = 0; i < count; i++) {
        Victim victim = victim_at(table, rows ? rows[i] : first + i);
        int64_t at = eviction->queue.count++;
        for (; at > 0 && outlasts(&queue[(at - 1) / 2], &victim); at = (at - 1) / 2) queue[at] = queue[(at - 1) / 2];
        queue[at] = victim;
    }
}

static bool kill_lowest(Table *table, int64_t count) {
    Eviction *eviction = &table->followers.eviction;
    if (eviction->keys_version != table->schema.evict_by->version) tw_drop_eviction_queue(table);
    eviction->keys_version = table->schema.evict_by->version;
    if (!eviction->queue.count && ++eviction->scans > SCANS_BEFORE_QUEUE) build_queue(table);
    if (!eviction->queue.count) return kill_by_scan(table, count);
    for (Victim *queue = eviction->queue.items; count > 0;) {
        Victim lowest = *queue;
        eviction->queue.count--;
        sift_down(queue, eviction->queue.count, 0, queue[eviction->queue.count], false);
        tw_row row = row_of(table, lowest.entity);
        if (row == TW_NO_ROW || victim_at(table, row).key != lowest.key) continue;
        Kill doom = kill_row(table, row, (Killer){BY_EVICTION, table->info.name});
        if (doom == KILL_NO_MEMORY) return false;
        count -= doom == KILLED;
    }
    return true;
}

tw_status tw_evict(Table *table, int64_t count) {
    if (kill_lowest(table, count)) {
        table->info.evicted += count;
        return TW_OK;
    }
    tw_drop_eviction_queue(table);
    return tw_no_room(&table->world->last, table, TW_ERR_MEMORY);
}
