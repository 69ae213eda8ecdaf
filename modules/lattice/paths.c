/* Shortest paths and distance fields: Dijkstra's search, outwards from the goals.
 *
 * A step costs what the cell that it enters does, so a cell offers all of its neighbours the same total. The heap is
 * ordered by that offer, then by steps, then by cell. The first offer that a cell gets is therefore its best, with ties
 * as cells.h defines them, and each cell enters the heap once.
 *
 * A search for one path keeps its cells in a hash table, so that nothing is as large as the lattice. It allocates
 * nothing, so that tasks can run it: one that runs out of room stops, and is begun again with four times as much. */
#include <math.h>
#include <tickwork/cells.h>
#include <tickwork/module.h>
#include <tickwork/regions.h>

enum { MAX_ADJACENT = 26, FIRST_ROOM = 256 };

typedef struct Offer {
    double cost;
    int32_t steps;
    tw_cell cell;
} Offer;

typedef struct Heap {
    Offer *offers;
    int64_t count;
} Heap;

typedef struct Visit {
    uint64_t search; /* the slot is empty unless this is the present one */
    tw_cell cell, next;
} Visit;

typedef enum Outcome { DONE, NO_ROOM, NO_ROOM_FOR_PATH, BAD_COST } Outcome;

/* The memory of one thread's searches. */
typedef struct Searcher {
    int64_t room; /* cells that a search may visit: a power of two */
    uint64_t search;
    Visit *visits; /* twice `room` */
    Offer *offers;
    tw_cell *cells; /* the paths found, one after another */
    int64_t cell_count, cell_room;
    int64_t at, end; /* the requests that it has left */
    Outcome outcome;
    tw_cell bad_cell;
} Searcher;

struct tw_pathfinder {
    const tw_lattice *lattice;
    tw_batch *batch;
    int32_t searcher_count;
    Searcher searchers[];
};

typedef struct Requests {
    tw_pathfinder *finder;
    const tw_terrain *terrain;
    const tw_cell *starts, *goals;
    int64_t *lengths;
    double *costs;
} Requests;

TW_INLINE bool comes_first(Offer a, Offer b) {
    if (a.cost != b.cost) return a.cost < b.cost;
    return ((uint64_t)a.steps << 32 | (uint32_t)a.cell) < ((uint64_t)b.steps << 32 | (uint32_t)b.cell);
}

static void sift_up(Heap *heap, int64_t at, Offer offer) {
    for (; at > 0 && comes_first(offer, heap->offers[(at - 1) / 2]); at = (at - 1) / 2)
        heap->offers[at] = heap->offers[(at - 1) / 2];
    heap->offers[at] = offer;
}

static Offer pop(Heap *heap) {
    Offer first = heap->offers[0], last = heap->offers[--heap->count];
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && comes_first(heap->offers[child + 1], heap->offers[child]);
        heap->offers[at] = heap->offers[child];
    }
    sift_up(heap, at, last);
    return first;
}

/* Infinity for a cell that is impassable. */
static double cost_of(const tw_terrain *terrain, tw_cell cell) {
    if (terrain->walls && terrain->walls[cell]) return INFINITY;
    if (!terrain->costs) return 1;
#define COST(suffix, T, type)                                                                                          \
    case type: return (double)((const T *)terrain->costs)[cell];
    switch (terrain->type) {
        TW_NUMBER_TYPES(COST)
    default: return NAN;
    }
#undef COST
}

/* Adds the offer of a passable cell, which has been reached by `taken`. False if its cost is refused. */
static bool offer_cell(Heap *heap, Offer taken, tw_cell cell, double cost) {
    if (!(cost >= 0) || isinf(taken.cost + cost)) return false;
    sift_up(heap, heap->count++, (Offer){taken.cost + cost, taken.steps + 1, cell});
    return true;
}

static void refuse_cost(const tw_lattice *l, tw_batch *b, const tw_terrain *terrain, tw_cell cell) {
    tw_coordinates at = tw_lattice_coordinates(l, cell);
    double cost = cost_of(terrain, cell);
    tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": the cost of (%d, %d, %d) is %g%s", tw_lattice_about(l)->name, at.x,
                 at.y, at.z, cost,
                 cost >= 0 ? ", and a path's total overflows; scale the costs down"
                           : "; give 0 or more, or infinity for a cell that is impassable");
}

static bool check_cells(const tw_lattice *l, tw_batch *b, const char *what, int64_t count, const tw_cell *cells) {
    const tw_lattice_info *shape = tw_lattice_about(l);
    if (count < 0 || (count > 0 && !cells)) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": the %ss are NULL, or fewer than none", shape->name, what);
        return false;
    }
    for (int64_t i = 0; i < count; i++) {
        if (cells[i] >= 0 && cells[i] < shape->cells) continue;
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": the %s %d is no cell; give 0 to %d", shape->name, what,
                     cells[i], shape->cells - 1);
        return false;
    }
    return true;
}

TW_INLINE bool is_past_limit(const tw_terrain *terrain, Offer offer) {
    return terrain->limit > 0 && offer.cost > terrain->limit;
}

static bool check_terrain(const tw_lattice *l, tw_batch *b, const tw_terrain *terrain) {
    if (tw_batch_region(b)->count > 1) {
        tw_fail_with(
            b, TW_ERR_UNSUPPORTED,
            "lattice \"%s\" is split into regions, and a path may lead through any; find it in a query between "
            "ticks, or keep distances in a column of the cells",
            tw_lattice_about(l)->name);
        return false;
    }
    if (terrain && !(terrain->limit >= 0)) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": the limit of a path's cost is %g; give one above 0, or none",
                     tw_lattice_about(l)->name, terrain->limit);
        return false;
    }
    if (terrain && (!terrain->costs || (terrain->type >= TW_I8 && terrain->type <= TW_F64))) return true;
    tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": costs must be numbers, not %s; give a mask as `walls`",
                 tw_lattice_about(l)->name, terrain ? tw_type_name(terrain->type) : "NULL");
    return false;
}

/* ---- Distance fields ---- */

/* Gives those cells that have no distance yet the offer `taken`. Returns one whose cost is refused, or TW_NO_CELL. */
static tw_cell spread(const tw_terrain *terrain, Heap *heap, Offer taken, int64_t count, const tw_cell *cells,
                      double *distances, tw_cell *next) {
    for (int64_t i = 0; i < count; i++) {
        tw_cell cell = cells[i];
        if (distances[cell] != INFINITY) continue;
        double cost = cost_of(terrain, cell);
        if (cost == INFINITY) continue;
        if (!offer_cell(heap, taken, cell, cost)) return cell;
        distances[cell] = taken.cost;
        if (next) next[cell] = taken.cell;
    }
    return TW_NO_CELL;
}

void tw_lattice_distances(const tw_lattice *l, tw_batch *b, const tw_terrain *terrain, int64_t goal_count,
                          const tw_cell *goals, double *distances, tw_cell *next) {
    if (!l || !check_terrain(l, b, terrain) || !check_cells(l, b, "goal", goal_count, goals)) return;
    const tw_lattice_info *shape = tw_lattice_about(l);
    if (!distances || distances == terrain->costs || (next && (next == terrain->costs || next == goals))) {
        tw_fail_with(b, TW_ERR_INVALID, "lattice \"%s\": give the distances an array of their own", shape->name);
        return;
    }
    Heap heap = {.offers = tw_scratch(b, (size_t)shape->cells * sizeof(Offer))};
    if (!heap.offers) return;
    tw_cell bad = TW_NO_CELL, around[MAX_ADJACENT];
    for (tw_cell cell = 0; cell < shape->cells && bad == TW_NO_CELL; cell++) {
        if (!(cost_of(terrain, cell) >= 0)) bad = cell;
        distances[cell] = INFINITY;
        if (next) next[cell] = TW_NO_CELL;
    }
    if (bad == TW_NO_CELL)
        bad = spread(terrain, &heap, (Offer){.cell = TW_NO_CELL}, goal_count, goals, distances, next);
    while (heap.count > 0 && bad == TW_NO_CELL && !is_past_limit(terrain, heap.offers[0])) {
        Offer taken = pop(&heap);
        int64_t count = tw_lattice_around(l, taken.cell, 1, MAX_ADJACENT, around);
        bad = spread(terrain, &heap, taken, count, around, distances, next);
    }
    if (bad != TW_NO_CELL) refuse_cost(l, b, terrain, bad);
}

/* ---- Paths ---- */

/* The cell's slot, or the empty one that it would take. */
static Visit *slot_for(const Searcher *s, tw_cell cell) {
    uint64_t mask = 2 * (uint64_t)s->room - 1, at = (uint64_t)cell * 0x9E3779B97F4A7C15u >> 32 & mask;
    while (s->visits[at].search == s->search && s->visits[at].cell != cell) at = (at + 1) & mask;
    return &s->visits[at];
}

/* Keeps the path that begins with the offer `taken`. */
static Outcome keep_path(Searcher *s, const Requests *requests, Offer taken) {
    if (s->cell_count + taken.steps > s->cell_room) return NO_ROOM_FOR_PATH;
    for (tw_cell cell = taken.cell; cell != TW_NO_CELL; cell = slot_for(s, cell)->next)
        s->cells[s->cell_count++] = cell;
    requests->lengths[s->at] = taken.steps;
    if (requests->costs) requests->costs[s->at] = taken.cost;
    return DONE;
}

static Outcome search(Searcher *s, const Requests *requests) {
    tw_cell start = requests->starts[s->at], around[MAX_ADJACENT] = {requests->goals[s->at]};
    requests->lengths[s->at] = 0;
    if (requests->costs) requests->costs[s->at] = INFINITY;
    if (cost_of(requests->terrain, start) == INFINITY) return DONE;
    s->search++;
    Heap heap = {.offers = s->offers};
    Offer taken = {.cell = TW_NO_CELL};
    for (int64_t count = 1, visited = 0;;) {
        if (visited + count > s->room) return NO_ROOM;
        for (int64_t i = 0; i < count; i++) {
            Visit *visit = slot_for(s, around[i]);
            double cost = visit->search == s->search ? INFINITY : cost_of(requests->terrain, around[i]);
            if (cost == INFINITY) continue;
            s->bad_cell = around[i];
            if (!offer_cell(&heap, taken, around[i], cost)) return BAD_COST;
            if (around[i] == start) return keep_path(s, requests, taken);
            *visit = (Visit){s->search, around[i], taken.cell};
            visited++;
        }
        if (heap.count == 0 || is_past_limit(requests->terrain, heap.offers[0])) return DONE;
        taken = pop(&heap);
        count = tw_lattice_around(requests->finder->lattice, taken.cell, 1, MAX_ADJACENT, around);
    }
}

static void search_task(void *context, int32_t index) {
    const Requests *requests = context;
    Searcher s = requests->finder->searchers[index]; /* a copy, so that threads share no cache line */
    if (s.outcome == BAD_COST) return;
    while (s.at < s.end && (s.outcome = search(&s, requests)) == DONE) s.at++;
    requests->finder->searchers[index] = s;
}

/* Makes the room that it stopped for. False if memory runs out. */
static bool grow(tw_batch *b, Searcher *s) {
    if (s->outcome == NO_ROOM) {
        int64_t room = s->room ? 4 * s->room : FIRST_ROOM;
        Visit *visits = tw_scratch(b, 2 * (size_t)room * sizeof *visits);
        Offer *offers = tw_scratch(b, (size_t)room * sizeof *offers);
        if (!visits || !offers) return false;
        memset(visits, 0, 2 * (size_t)room * sizeof *visits);
        s->room = room, s->visits = visits, s->offers = offers;
    }
    if (s->outcome == NO_ROOM_FOR_PATH) {
        int64_t room = 2 * s->cell_room + s->room;
        tw_cell *cells = tw_scratch(b, (size_t)room * sizeof *cells);
        if (!cells) return false;
        if (s->cell_count) memcpy(cells, s->cells, (size_t)s->cell_count * sizeof *cells);
        s->cell_room = room, s->cells = cells;
    }
    return true;
}

/* Leaves the paths in the first `lanes` searchers, in order. Of several refusals, the first request's is reported. */
static bool answer(Requests *requests, int64_t count, int32_t lanes) {
    tw_pathfinder *finder = requests->finder;
    const tw_lattice *l = finder->lattice;
    tw_batch *b = finder->batch;
    if (!check_terrain(l, b, requests->terrain) || !check_cells(l, b, "start", count, requests->starts) ||
        !check_cells(l, b, "goal", count, requests->goals))
        return false;
    for (int32_t i = 0; i < lanes; i++) {
        Searcher *s = &finder->searchers[i];
        s->at = count * i / lanes, s->end = count * (i + 1) / lanes, s->cell_count = 0, s->outcome = DONE;
    }
    for (;;) {
        if (lanes > 1) tw_parallel(b, search_task, requests, lanes);
        else search_task(requests, 0);
        Searcher *s = finder->searchers, *end = s + lanes;
        while (s < end && s->outcome == DONE) s++;
        if (s == end) return true;
        if (s->outcome == BAD_COST) {
            refuse_cost(l, b, requests->terrain, s->bad_cell);
            return false;
        }
        for (; s < end; s++)
            if (!grow(b, s)) return false;
    }
}

tw_pathfinder *tw_lattice_pathfinder(const tw_lattice *l, tw_batch *b) {
    if (!l) return NULL;
    int32_t count = tw_parallel_width(b);
    size_t size = sizeof(tw_pathfinder) + (size_t)count * sizeof(Searcher);
    tw_pathfinder *finder = tw_scratch(b, size);
    if (!finder) return NULL;
    memset(finder, 0, size);
    finder->lattice = l, finder->batch = b, finder->searcher_count = count;
    return finder;
}

tw_path tw_lattice_path(tw_pathfinder *finder, const tw_terrain *terrain, tw_cell start, tw_cell goal) {
    int64_t length = 0;
    double cost = INFINITY;
    Requests requests = {finder, terrain, &start, &goal, &length, &cost};
    if (!finder || !answer(&requests, 1, 1)) return (tw_path){.cost = INFINITY};
    return (tw_path){cost != INFINITY, (int32_t)length, finder->searchers[0].cells, cost};
}

tw_lists tw_lattice_path_many(tw_pathfinder *finder, const tw_terrain *terrain, int64_t count, const tw_cell *starts,
                              const tw_cell *goals, double *costs) {
    int64_t *offsets = finder ? tw_scratch(finder->batch, (size_t)(count > 0 ? count + 1 : 1) * sizeof *offsets) : NULL;
    if (!offsets) return (tw_lists){0};
    Requests requests = {finder, terrain, starts, goals, offsets + 1, NULL};
    requests.costs = costs;
    if (!answer(&requests, count, finder->searcher_count)) return (tw_lists){0};
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) offsets[i + 1] += offsets[i];
    tw_cell *cells = tw_scratch(finder->batch, (size_t)(offsets[count] + 1) * sizeof *cells);
    if (!cells) return (tw_lists){0};
    for (int64_t i = 0, at = 0; i < finder->searcher_count; at += finder->searchers[i++].cell_count) {
        const Searcher *s = &finder->searchers[i];
        if (s->cell_count) memcpy(cells + at, s->cells, (size_t)s->cell_count * sizeof *cells);
    }
    return (tw_lists){offsets, cells};
}
