/* The walk over the entities around a cell, which every question about them shares. */
#ifndef TW_LATTICE_LOOK_H
#define TW_LATTICE_LOOK_H

#include "state.h"

/* The first member of each question's context. */
typedef struct Look {
    const Lattice *state; /* NULL if there is nobody to find */
    uint32_t table;       /* 0 for any */
    tw_entity except;
    tw_batch *asks_alive; /* NULL unless the index may hold the dead */
    tw_cell shift;        /* from the cell that was asked about to that of `state`, which in a region is a window */
} Look;

Look tw_look_in_region(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except);

TW_INLINE Look begin_look(const tw_lattice *l, tw_table table, tw_cell cell, int32_t radius, tw_entity except) {
    const Freshness freshness = tw_lattice_freshen(l);
    if (freshness == BLIND) return in_region(l) ? tw_look_in_region(l, table, cell, radius, except) : (Look){0};
    const Lattice *s = l->state;
    const bool is_all = s->info.table_count == 1 && s->info.tables[0].id == table.id;
    return (Look){s, is_all ? 0 : table.id, except, freshness == MAY_HOLD_DEAD ? l->batch : NULL, 0};
}

TW_INLINE bool is_wanted(const Look *look, const Node *node) {
    return (!look->table || node->table == look->table) && !tw_same(node->entity, look->except) &&
           (!look->asks_alive || tw_batch_alive(look->asks_alive, node->entity));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared */
#define EACH_WANTED(node, look, cell)                                                                                  \
    for (const Node *nodes = (look)->state->nodes, *node = nodes + (look)->state->cells[cell].first; node != nodes;    \
         node = nodes + node->next)                                                                                    \
        if (is_wanted(look, node))
/* NOLINTEND(bugprone-macro-parentheses) */

TW_INLINE void look_around(Look *look, tw_cell cell, int32_t radius, void (*visit)(void *, tw_cell)) {
    if (look->state) visit_area(&look->state->info, cell + look->shift, radius, visit, look);
}

#endif
