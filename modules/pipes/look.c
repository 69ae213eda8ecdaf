/* The calls that only read the pipes. */
#include "plumbing.h"

static const Plumbing *holder_of(const tw_pipes *p, tw_entity box) {
    return p && has_box(&p->module->plumbing, box) ? &p->module->plumbing : NULL;
}

/* A row's entity lives, so whatever is in its slot is its own: no handle needs comparing. */
static void gather(const Plumbing *p, tw_batch *b, int32_t *restrict out) {
    const tw_entity *entities = tw_entities(b);
    const int32_t *amounts = p->amounts;
    for (int64_t i = 0, count = b->count, slots = p->slots; i < count; i++)
        out[i] = tw_slot_of(entities[i]) < slots ? amounts[tw_slot_of(entities[i])] : 0;
}

void tw_pipes_read_levels(const tw_pipes *p, tw_batch *b, int32_t *amounts) {
    if (!p || !b->count) return;
    const Plumbing *plumbing = &p->module->plumbing;
    if (b->table.id != plumbing->info.table.id || !amounts) {
        tw_fail(b, "pipes \"%s\": levels need an array to go to, and a system on the table that has the boxes",
                p->module->name);
        return;
    }
    gather(plumbing, b, amounts);
}

const tw_pipes_info *tw_pipes_about(const tw_pipes *p) {
    static const tw_pipes_info none = {0};
    return p ? &p->module->plumbing.info : &none;
}

tw_pipe_box tw_pipes_box(const tw_pipes *p, tw_entity box) {
    const Plumbing *plumbing = holder_of(p, box);
    if (!plumbing) return (tw_pipe_box){0};
    uint32_t slot = tw_slot_of(box);
    const Label *label = &plumbing->labels[slot];
    return (tw_pipe_box){.amount = plumbing->amounts[slot],
                         .capacity = plumbing->boxes[slot].capacity,
                         .height = label->height,
                         .base = plumbing->boxes[slot].base,
                         .links = label->links,
                         .fluid = label->fluid};
}

tw_pipe_link tw_pipes_link_at(const tw_pipes *p, tw_entity box, int32_t index) {
    const Plumbing *plumbing = holder_of(p, box);
    if (!plumbing || index < 0) return (tw_pipe_link){0};
    EACH_PORT (port, plumbing, tw_slot_of(box)) {
        if (index--) continue;
        const Port *at_from = &plumbing->ports[port & ~1u], *at_to = at_from + 1;
        const Gate *gate = &plumbing->gates[port / 2];
        return (tw_pipe_link){.source = plumbing->labels[at_to->other].entity,
                              .target = plumbing->labels[at_from->other].entity,
                              .flow = at_to->flow,
                              .rate = gate->rate,
                              .one_way = gate->one_way,
                              .off = gate->off};
    }
    return (tw_pipe_link){0};
}

int32_t tw_pipes_flow(const tw_pipes *p, tw_entity source, tw_entity target) {
    const Plumbing *plumbing = holder_of(p, source);
    uint32_t port =
        plumbing && has_box(plumbing, target) ? tw_plumbing_port(plumbing, tw_slot_of(target), tw_slot_of(source)) : 0;
    return port ? plumbing->ports[port].flow : 0;
}

int64_t tw_pipes_held(const tw_pipes *p, tw_symbol fluid) {
    if (!p) return 0;
    const Plumbing *plumbing = &p->module->plumbing;
    int64_t sum = 0;
    for (uint32_t slot = 0; slot < plumbing->slots; slot++)
        if (!fluid.id || plumbing->labels[slot].fluid.id == fluid.id) sum += plumbing->amounts[slot];
    return sum;
}
