/* Putting a node in the list of its cell, and taking it out. Whether a cell has others in it is a toss-up, so nothing
 * here branches on that: node 0 takes the writes that are meant for no node. */
#ifndef TW_LATTICE_PLACES_H
#define TW_LATTICE_PLACES_H

#include "state.h"

TW_INLINE int shift_of(int level) { return LEVEL_BITS * (level + 1); }

TW_INLINE void count_taken(Lattice *s, tw_cell cell, int32_t change) {
    s->taken_cells += change;
    s->taken[0][cell >> shift_of(0)] += change;
    for (int level = 1; level < s->levels; level++) s->taken[level][cell >> shift_of(level)] += change;
}

/* These two change only the list. They return whether the cell was empty, or is now. */
TW_INLINE bool join_cell(Node *nodes, Cell *cell, uint32_t node) {
    const uint32_t first = cell->first;
    nodes[node].next = first;
    nodes[node].previous = 0;
    nodes[first].previous = cell->first = node;
    return !cell->count++;
}

TW_INLINE bool leave_cell(Node *nodes, Cell *cell, uint32_t node) {
    const uint32_t next = nodes[node].next, previous = nodes[node].previous;
    cell->first ^= (node ^ next) & (0 - (uint32_t)!previous);
    nodes[previous].next = next;
    nodes[next].previous = previous;
    return !--cell->count;
}

/* Takes a node that is not linked. */
TW_INLINE void link_node(Lattice *s, uint32_t node, tw_cell cell) {
    s->nodes[node].flags |= LINKED;
    s->nodes[node].cell = cell;
    if (s->occupants) s->occupants[cell] = s->nodes[node].entity;
    count_taken(s, cell, join_cell(s->nodes, &s->cells[cell], node));
}

/* Takes it out, if it is linked, and makes it not misplaced. It keeps its `cell`. */
TW_INLINE void unlink_node(Lattice *s, uint32_t node) {
    const uint32_t flags = s->nodes[node].flags;
    const tw_cell cell = s->nodes[node].cell;
    s->nodes[node].flags = flags & ~(uint32_t)(LINKED | MISPLACED);
    if (flags & MISPLACED) s->misplaced--;
    if (!(flags & LINKED)) return;
    if (s->occupants) s->occupants[cell] = (tw_entity){0};
    count_taken(s, cell, -leave_cell(s->nodes, &s->cells[cell], node));
}

/* Both of those at once, for a linked node where cells are not single. */
TW_INLINE void relink_node(Lattice *s, uint32_t node, tw_cell to) {
    Node *nodes = s->nodes;
    Cell *cells = s->cells;
    const tw_cell from = nodes[node].cell;
    nodes[node].cell = to;
    const int32_t emptied = leave_cell(nodes, &cells[from], node), filled = join_cell(nodes, &cells[to], node);
    s->taken_cells += filled - emptied;
    for (int level = 0; level == 0 || TW_UNLIKELY(level < s->levels); level++) {
        s->taken[level][from >> shift_of(level)] -= emptied;
        s->taken[level][to >> shift_of(level)] += filled;
    }
}

/* Adds it to the list that `flag` stands for, unless it is there. */
TW_INLINE void enlist(Lattice *s, NodeList *list, uint32_t flag, uint32_t node) {
    if (TW_UNLIKELY(s->nodes[node].flags & flag)) return;
    s->nodes[node].flags |= flag;
    list->items[list->count++] = node;
}

TW_INLINE void note_move(Lattice *s, uint32_t node) { enlist(s, &s->moved, QUEUED, node); }
TW_INLINE void make_wait(Lattice *s, uint32_t node) { enlist(s, &s->waiting, WAITING, node); }

#endif
