/* Keeping the runs: their order, their edits and their pool. */
#include "adjacency.h"

#include <tickwork/random.h>

#define FEW_ENTRIES 32 /* an insertion sort is faster up to here */

void *tw_network_grow(tw_world *w, void *items, int64_t *room, int64_t wanted, size_t size) {
    if (items && wanted <= *room) return items;
    int64_t grown = (wanted > *room + *room / 2 ? wanted : *room + *room / 2) + 16;
    if ((uint64_t)grown > SIZE_MAX / size) return NULL;
    char *block = tw_world_resize(w, items, (size_t)*room * size, (size_t)grown * size);
    if (!block) return NULL;
    memset(block + (size_t)*room * size, 0, (size_t)(grown - *room) * size);
    *room = grown;
    return block;
}

/* ---- Order ---- */

/* It goes by the table's name, since ids depend on what else is defined. */
static uint64_t rank_of_table(const Adjacency *a, tw_entity entity) {
    if (tw_table_of(entity).id == a->home.id) return 0;
    return tw_entity_key(a->world, (tw_entity){(uint64_t)tw_table_of(entity).id << 52}) | 1;
}

TW_INLINE bool is_before(const Adjacency *a, tw_entity x, tw_entity y) {
    if (TW_UNLIKELY(tw_table_of(x).id != tw_table_of(y).id)) return rank_of_table(a, x) < rank_of_table(a, y);
    return (x.bits << 32 | x.bits >> 32) < (y.bits << 32 | y.bits >> 32);
}

/* Whether the pool's entry comes before that neighbour and edge. A null edge is before all others. */
TW_INLINE bool precedes(const Adjacency *a, int64_t at, tw_entity other, tw_entity edge) {
    if (!tw_same(a->nodes[at], other)) return is_before(a, a->nodes[at], other);
    return !tw_is_null(edge) && is_before(a, a->edges[at], edge);
}

/* Where in the pool the entry is, or belongs. */
static int64_t place_of(const Adjacency *a, const Run *run, tw_entity other, tw_entity edge) {
    int64_t low = run->first, high = low + run->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (precedes(a, middle, other, edge)) low = middle + 1;
        else high = middle;
    }
    return low;
}

static bool is_at(const Adjacency *a, const Run *run, int64_t at, tw_entity other, tw_entity edge) {
    return at < run->first + run->count && tw_same(a->nodes[at], other) && tw_same(a->edges[at], edge);
}

tw_adjacent tw_adjacency_between(const Adjacency *a, tw_entity node, tw_entity other) {
    const Run *run = run_of(a, node);
    if (!run) return (tw_adjacent){0};
    int64_t first = place_of(a, run, other, (tw_entity){0}), end = first;
    while (end < run->first + run->count && tw_same(a->nodes[end], other)) end++;
    return (tw_adjacent){end - first, a->nodes + first, a->edges + first};
}

/* ---- The pool ---- */

static size_t pool_bytes(int64_t room) { return (size_t)(room + LOOK_AHEAD) * 2 * sizeof(tw_entity); }
static int64_t run_count(const Adjacency *a) { return a->by_slot.count + a->by_guest.count; }
static Run *run_at(const Adjacency *a, int64_t i) {
    return i < a->by_slot.count ? &a->by_slot.items[i] : &a->by_guest.items[i - a->by_slot.count];
}
static uint32_t roomy(uint32_t count) { return count + count / 2 + 2; }

static void copy_entries(Adjacency *to, int64_t at, const Adjacency *from, int64_t first, int64_t count) {
    if (!count || !from->nodes) return;
    memmove(to->nodes + at, from->nodes + first, (size_t)count * sizeof(tw_entity));
    memmove(to->edges + at, from->edges + first, (size_t)count * sizeof(tw_entity));
}

/* Moves the runs, in order, to a new pool with room for `more`. The spare room pays for the next move. */
static bool repack(Adjacency *a, int64_t more) {
    int64_t kept = 0;
    for (int64_t i = 0; i < run_count(a); i++) kept += run_at(a, i)->room;
    const Adjacency old = *a;
    int64_t room = kept + kept / 4 + run_count(a) / 4 + more;
    if ((uint64_t)room > SIZE_MAX / 32) return false;
    tw_entity *pool = tw_world_resize(a->world, NULL, 0, pool_bytes(room));
    if (!pool) return false;
    a->nodes = memset(pool, 0, pool_bytes(room));
    a->edges = pool + room + LOOK_AHEAD;
    a->room = room;
    a->used = 0;
    for (int64_t i = 0; i < run_count(a); i++) {
        Run *run = run_at(a, i);
        copy_entries(a, a->used, &old, run->first, run->count);
        run->first = a->used;
        if (old.nodes && run->room > roomy(run->count)) run->room = roomy(run->count);
        a->used += run->room;
    }
    if (old.nodes) tw_world_resize(a->world, old.nodes, pool_bytes(old.room), 0);
    return true;
}

static bool make_room(Adjacency *a, Run *run) {
    if (run->count < run->room) return true;
    uint32_t room = roomy(run->count);
    if (a->used + room > a->room && !repack(a, room)) return false;
    copy_entries(a, a->used, a, run->first, run->count);
    run->first = a->used;
    run->room = room;
    a->used += room;
    return true;
}

/* The node's run, which is made if need be. NULL if memory runs out. */
static Run *claim_run(Adjacency *a, tw_entity node) {
    Runs *runs = &a->by_slot;
    int64_t index = tw_slot_of(node);
    if (tw_table_of(node).id != a->home.id) {
        runs = &a->by_guest;
        index = tw_guest_number(&a->guests, node);
        if (!index && !tw_guests_reserve(a->world, &a->guests)) return NULL;
    }
    int64_t wanted = runs == &a->by_slot ? index + 1 : a->guests.room;
    if (wanted > runs->count) {
        Run *items = tw_network_grow(a->world, runs->items, &runs->count, wanted, sizeof *items);
        if (!items) return NULL;
        runs->items = items;
    }
    if (runs == &a->by_guest && !index) index = tw_guests_add(&a->guests, node);
    runs->items[index].node = node;
    return &runs->items[index];
}

void tw_adjacency_clear(Adjacency *a) {
    if (a->nodes) tw_world_resize(a->world, a->nodes, pool_bytes(a->room), 0);
    if (a->by_slot.items) tw_world_resize(a->world, a->by_slot.items, (size_t)a->by_slot.count * sizeof(Run), 0);
    if (a->by_guest.items) tw_world_resize(a->world, a->by_guest.items, (size_t)a->by_guest.count * sizeof(Run), 0);
    tw_guests_free(a->world, &a->guests);
    *a = (Adjacency){.world = a->world, .home = a->home};
}

/* ---- Edits ---- */

bool tw_adjacency_add(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge) {
    Run *run = claim_run(a, node);
    if (!run) return false;
    int64_t at = place_of(a, run, other, edge), before = at - run->first;
    if (is_at(a, run, at, other, edge)) return true;
    if (!make_room(a, run)) return false;
    at = run->first + before;
    copy_entries(a, at + 1, a, at, run->count - before);
    a->shifted += run->count++ - before;
    a->nodes[at] = other;
    a->edges[at] = edge;
    return true;
}

void tw_adjacency_remove(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge) {
    Run *run = run_of(a, node);
    if (!run) return;
    int64_t at = place_of(a, run, other, edge);
    if (!is_at(a, run, at, other, edge)) return;
    int64_t after = run->first + --run->count - at;
    copy_entries(a, at, a, at + 1, after);
    a->shifted += after;
    if (!run->count && tw_table_of(node).id != a->home.id)
        tw_guests_remove(&a->guests, (uint32_t)(run - a->by_guest.items));
}

/* ---- Filling it at once ---- */

bool tw_adjacency_expect(Adjacency *a, tw_entity node) {
    Run *run = claim_run(a, node);
    if (run) run->room++;
    return run != NULL;
}

bool tw_adjacency_lay_out(Adjacency *a) { return repack(a, 0); }

void tw_adjacency_put(Adjacency *a, tw_entity node, tw_entity other, tw_entity edge) {
    Run *run = claim_run(a, node);
    int64_t at = run->first + run->count++;
    a->nodes[at] = other;
    a->edges[at] = edge;
}

static void swap(Adjacency *a, int64_t i, int64_t k) {
    tw_entity node = a->nodes[i], edge = a->edges[i];
    a->nodes[i] = a->nodes[k], a->edges[i] = a->edges[k];
    a->nodes[k] = node, a->edges[k] = edge;
}

TW_INLINE bool is_less(const Adjacency *a, int64_t i, int64_t k) { return precedes(a, i, a->nodes[k], a->edges[k]); }

static void sift_down(Adjacency *a, int64_t first, int64_t at, int64_t count) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_less(a, first + child, first + child + 1);
        if (!is_less(a, first + at, first + child)) return;
        swap(a, first + at, first + child);
    }
}

static void heap_sort(Adjacency *a, int64_t first, int64_t count) {
    for (int64_t at = count / 2; at-- > 0;) sift_down(a, first, at, count);
    while (--count > 0) {
        swap(a, first, first + count);
        sift_down(a, first, 0, count);
    }
}

static void insertion_sort(Adjacency *a, int64_t first, int64_t count) {
    for (int64_t next = first + 1; next < first + count; next++)
        for (int64_t at = next; at > first && is_less(a, at, at - 1); at--) swap(a, at, at - 1);
}

void tw_adjacency_sort(Adjacency *a) {
    for (int64_t i = 0; i < run_count(a); i++) {
        const Run *run = run_at(a, i);
        if (run->count > FEW_ENTRIES) heap_sort(a, run->first, run->count);
        else insertion_sort(a, run->first, run->count);
    }
}
