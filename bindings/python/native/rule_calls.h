/* What a rule's code calls besides the public API: the forms of its calls that take only numbers and addresses.
 * One that fails raises that in the batch, and returns something harmless. */
#ifndef TICKWORK_PY_RULE_CALLS_H
#define TICKWORK_PY_RULE_CALLS_H

#include "rules.h"

#include <tickwork/tickwork.h>

/* The address of a function that inner loops call, or 0 for any other. The one that cffi gives is of a wrapper. */
intptr_t tw_py_rule_address(const char *name);

/* ---- Entities ---- */

/* Whether it lives. If not, the tick fails. */
bool tw_py_rule_need_alive(tw_py_frame *frame, tw_entity entity);
/* The cell of an entity that has no row where the code looked: a newborn's, or NULL. */
void *tw_py_rule_elsewhere(tw_py_frame *frame, const tw_py_need *field, tw_entity entity);
/* The prelude's `place_of` for a split world, whose views have no records. */
int64_t tw_py_rule_place(tw_py_frame *frame, tw_entity entity);
/* The id of the table where it lives, or will; 0 if it does not live. */
int64_t tw_py_rule_table_of(tw_py_frame *frame, tw_entity entity);
/* Fails the tick after a second Ctrl-C. */
void tw_py_rule_heed_interrupt(tw_py_frame *frame);
void tw_py_rule_destroy(tw_py_frame *frame, tw_entity entity);
/* A batch of one new row, which is then filled through the next two calls, and in an ordered rule ended by the last. */
tw_batch *tw_py_rule_new_row(tw_py_frame *frame, const tw_py_need *table);
void *tw_py_rule_new_cell(tw_batch *row, const tw_py_need *field);
void tw_py_rule_new_list(tw_batch *row, const tw_py_need *field, const tw_py_list *elements);
tw_entity tw_py_rule_born(tw_py_frame *frame, tw_batch *row);
/* Adds the frame's `cell`. */
void tw_py_rule_add(tw_py_frame *frame, const tw_py_need *field, tw_entity entity);
void tw_py_rule_claim(tw_py_frame *frame, const tw_py_need *claim, tw_entity target, tw_entity claimant, double key);
void tw_py_rule_set_presence(tw_py_frame *frame, const tw_py_need *component, tw_entity entity, bool present,
                             const void *values);
/* A struct for those `values`, of the component with that index, which lasts until the next; and a field's place in it.
 */
void *tw_py_rule_defaults(tw_py_frame *frame, int64_t component);
void *tw_py_rule_member(tw_py_frame *frame, int64_t component, int64_t field);

/* ---- List fields. An element goes through the frame's `cell`, and has `size` bytes. ---- */

int64_t tw_py_rule_length(tw_py_frame *frame, const tw_ref *ref, const char *name, tw_entity entity);
void tw_py_rule_element(tw_py_frame *frame, const tw_ref *ref, tw_entity entity, int64_t index, size_t size);
void tw_py_rule_splice(tw_py_frame *frame, const tw_ref *ref, tw_entity entity, int64_t at, int64_t removed,
                       int64_t count, size_t size);

/* ---- Lists that last for a turn. None of these gives NULL, or a list without `items`. ---- */

/* An empty list with room for `room` items of `size` bytes. */
tw_py_list *tw_py_rule_list(tw_py_frame *frame, int64_t room, size_t size);
/* Takes `removed` items out at a place, and leaves a gap there for `count`. */
void tw_py_rule_make_gap(tw_py_frame *frame, tw_py_list *list, int64_t at, int64_t removed, int64_t count, size_t size);

/* For a list of doubles: pairs of one and its index, by rising value and then index. A NaN fails the tick. */
const void *tw_py_rule_ranks(tw_py_frame *frame, const tw_py_list *scores);

/* These list the living, as handles. */
const tw_py_list *tw_py_rule_entities(tw_py_frame *frame, tw_table table);
const tw_py_list *tw_py_rule_standing(tw_py_frame *frame, const tw_lattice *l, tw_table table, tw_cell cell,
                                      int32_t radius, tw_entity except);
/* With `copy`, the list outlasts a change to the network. */
const tw_py_list *tw_py_rule_linked(tw_py_frame *frame, const tw_network *n, tw_entity node, bool edges, bool copy);
const tw_py_list *tw_py_rule_members(tw_py_frame *frame, const tw_groups *g, uint64_t group, tw_entity except);
/* Of tw_cell. */
const tw_py_list *tw_py_rule_around(tw_py_frame *frame, const tw_lattice *l, tw_cell cell, int32_t radius);
/* Of tw_neighbour: what the frame's probe finds in a grid of that table. */
const tw_py_list *tw_py_rule_search(tw_py_frame *frame, const tw_grid *grid, tw_table table);

/* ---- The modules' other calls, which pass over the dead ---- */

tw_entity tw_py_rule_pick(tw_py_frame *frame, tw_table table, tw_entity except, uint64_t bits);
tw_entity tw_py_rule_pick_member(tw_py_frame *frame, const tw_groups *g, uint64_t group, tw_entity except,
                                 uint64_t bits);
int64_t tw_py_rule_count_members(tw_py_frame *frame, const tw_groups *g, uint64_t group);
int64_t tw_py_rule_count_within(tw_py_frame *frame, const tw_grid *grid, tw_table table);
tw_entity tw_py_rule_edge(tw_py_frame *frame, const tw_network *n, tw_entity source, tw_entity target);
tw_entity tw_py_rule_link(tw_py_frame *frame, tw_network *n, tw_entity source, tw_entity target);
void tw_py_rule_unlink(tw_py_frame *frame, tw_network *n, tw_entity source, tw_entity target);
/* The row of the next entity of the rule's table whose timer is due, or TW_NO_ROW. */
int64_t tw_py_rule_next_due(tw_py_frame *frame, tw_timers *timers);
/* One coordinate of a cell; and of an entity, whose column holds `shown`. */
int64_t tw_py_rule_coordinate(const tw_lattice *l, tw_cell cell, int32_t axis);
int64_t tw_py_rule_position(const tw_lattice *l, tw_entity entity, int32_t axis, int64_t shown);
/* Fails the tick with a module's refusal. */
void tw_py_rule_refuse(tw_py_frame *frame, tw_status status, const char *message);

/* The remainder of Python's `%` on floats, before its sign is mended: C's fmod, which is exact. */
double tw_py_rule_fmod(double x, double y);

#endif
