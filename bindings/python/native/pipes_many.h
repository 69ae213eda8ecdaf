/* The calls of pipes.h over arrays. Those that change anything work in order, stop at the first refusal and set `at` to
 * its index. All of them look for a missing box before they change anything. */
#ifndef TICKWORK_PYTHON_PIPES_MANY_H
#define TICKWORK_PYTHON_PIPES_MANY_H

#include <tickwork/pipes.h>

/* All or none. Each amount fits its capacity, and is 0 unless there is a fluid. */
tw_status tw_py_pipes_add(tw_pipes *p, int64_t count, const tw_entity *entities, const int32_t *capacity,
                          const int32_t *height, const int32_t *base, const int32_t *amount, tw_symbol fluid,
                          int64_t *at);
tw_status tw_py_pipes_remove(tw_pipes *p, int64_t count, const tw_entity *boxes, int64_t *at);
/* A link that would mix two fluids is no refusal: it is left out, and false in `linked`. */
tw_status tw_py_pipes_link(tw_pipes *p, int64_t count, const tw_entity *from, const tw_entity *to, const bool *one_way,
                           const int32_t *rate, const bool *off, bool *linked, int64_t *at);
tw_status tw_py_pipes_unlink(tw_pipes *p, int64_t count, const tw_entity *a, const tw_entity *b, int64_t *at);
tw_status tw_py_pipes_switch(tw_pipes *p, int64_t count, const tw_entity *a, const tw_entity *b, const bool *on,
                             int64_t *at);
/* These two are all or none, given amounts that are not negative. */
tw_status tw_py_pipes_put(tw_pipes *p, int64_t count, const tw_entity *boxes, const int32_t *amounts, tw_symbol fluid,
                          int32_t *moved, int64_t *at);
tw_status tw_py_pipes_take(tw_pipes *p, int64_t count, const tw_entity *boxes, const int32_t *amounts, int32_t *moved,
                           int64_t *at);

/* For a system that has the module in either `reads` or `writes`; otherwise as tw_read_pipes. */
const tw_pipes *tw_py_look_at_pipes(tw_batch *b, const char *name);
void tw_py_pipes_amounts(const tw_pipes *p, int64_t count, const tw_entity *boxes, int32_t *amounts);
void tw_py_pipes_flows(const tw_pipes *p, int64_t count, const tw_entity *from, const tw_entity *to, int32_t *flows);

#endif
