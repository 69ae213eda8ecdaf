#include "pipes_many.h"

#include <tickwork/binding.h>

/* Returns from the function if `call`, an expression of `i`, is refused for any i below `count`. */
#define FOR_EACH(call)                                                                                                 \
    for (int64_t i = 0; i < count; i++) {                                                                              \
        tw_status outcome = (call);                                                                                    \
        if (outcome == TW_OK) continue;                                                                                \
        *at = i;                                                                                                       \
        return outcome;                                                                                                \
    }

/* Taking nothing changes nothing, and has the engine say why there is no box. */
static tw_status need_box(tw_pipes *p, tw_entity box) { return tw_pipes_take(p, box, 0, NULL); }

static tw_status need_boxes(tw_pipes *p, tw_entity a, tw_entity b) {
    tw_status status = need_box(p, a);
    return status == TW_OK ? need_box(p, b) : status;
}

/* It asks the engine only when that will refuse, since a put that succeeds gives the network its fluid. */
static tw_status need_box_for(tw_pipes *p, tw_entity entity, tw_symbol fluid) {
    tw_pipe_box box = tw_pipes_box(p, entity);
    bool suits = box.fluid.id ? !fluid.id || fluid.id == box.fluid.id : fluid.id != 0;
    return box.capacity && suits ? TW_OK : tw_pipes_put(p, entity, 0, fluid, NULL);
}

tw_status tw_py_pipes_add(tw_pipes *p, int64_t count, const tw_entity *entities, const int32_t *capacity,
                          const int32_t *height, const int32_t *base, const int32_t *amount, tw_symbol fluid,
                          int64_t *at) {
    /* The boxes stay empty until all are there, so that taking them back spills nothing. */
    for (*at = 0; *at < count; ++*at) {
        int64_t i = *at;
        tw_status status =
            TW_PIPES_ADD(p, entities[i], .capacity = capacity[i], .height = height[i], .base = base[i], .fluid = fluid);
        if (status == TW_OK) continue;
        while (i-- > 0) tw_pipes_remove(p, entities[i]);
        return status;
    }
    FOR_EACH(amount[i] ? tw_pipes_put(p, entities[i], amount[i], fluid, NULL) : TW_OK)
    return TW_OK;
}

tw_status tw_py_pipes_remove(tw_pipes *p, int64_t count, const tw_entity *boxes, int64_t *at) {
    FOR_EACH(need_box(p, boxes[i]))
    FOR_EACH(tw_pipes_remove(p, boxes[i]))
    return TW_OK;
}

static tw_status link_unless_mixing(tw_pipes *p, tw_entity from, tw_entity to, const tw_pipe_link_desc *desc,
                                    bool *linked) {
    tw_status status = tw_pipes_link(p, from, to, desc);
    *linked = status == TW_OK;
    return status == TW_ERR_MISMATCH ? TW_OK : status;
}

tw_status tw_py_pipes_link(tw_pipes *p, int64_t count, const tw_entity *from, const tw_entity *to, const bool *one_way,
                           const int32_t *rate, const bool *off, bool *linked, int64_t *at) {
    FOR_EACH(need_boxes(p, from[i], to[i]))
    FOR_EACH(link_unless_mixing(p, from[i], to[i],
                                TW_DESC(tw_pipe_link_desc, .one_way = one_way[i], .rate = rate[i], .off = off[i]),
                                &linked[i]))
    return TW_OK;
}

tw_status tw_py_pipes_unlink(tw_pipes *p, int64_t count, const tw_entity *a, const tw_entity *b, int64_t *at) {
    FOR_EACH(need_boxes(p, a[i], b[i]))
    FOR_EACH(tw_pipes_unlink(p, a[i], b[i]))
    return TW_OK;
}

tw_status tw_py_pipes_switch(tw_pipes *p, int64_t count, const tw_entity *a, const tw_entity *b, const bool *on,
                             int64_t *at) {
    FOR_EACH(need_boxes(p, a[i], b[i]))
    FOR_EACH(tw_pipes_switch(p, a[i], b[i], on[i]))
    return TW_OK;
}

tw_status tw_py_pipes_put(tw_pipes *p, int64_t count, const tw_entity *boxes, const int32_t *amounts, tw_symbol fluid,
                          int32_t *moved, int64_t *at) {
    FOR_EACH(need_box_for(p, boxes[i], fluid))
    FOR_EACH(tw_pipes_put(p, boxes[i], amounts[i], fluid, &moved[i]))
    return TW_OK;
}

tw_status tw_py_pipes_take(tw_pipes *p, int64_t count, const tw_entity *boxes, const int32_t *amounts, int32_t *moved,
                           int64_t *at) {
    FOR_EACH(need_box(p, boxes[i]))
    FOR_EACH(tw_pipes_take(p, boxes[i], amounts[i], &moved[i]))
    return TW_OK;
}

const tw_pipes *tw_py_look_at_pipes(tw_batch *b, const char *name) {
    return tw_batch_may(b, tw_name_of(name), TW_WRITES) ? tw_write_pipes(b, name) : tw_read_pipes(b, name);
}

void tw_py_pipes_amounts(const tw_pipes *p, int64_t count, const tw_entity *boxes, int32_t *amounts) {
    for (int64_t i = 0; i < count; i++) amounts[i] = tw_pipes_box(p, boxes[i]).amount;
}

void tw_py_pipes_flows(const tw_pipes *p, int64_t count, const tw_entity *from, const tw_entity *to, int32_t *flows) {
    for (int64_t i = 0; i < count; i++) flows[i] = tw_pipes_flow(p, from[i], to[i]);
}
