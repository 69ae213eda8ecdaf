/* The calls that only read the pipes. */
#include "plumbing.h"

static const Plumbing *holder_of(const tw_pipes *p, tw_entity box) {
    return p && has_box(&p->module->plumbing, box) ? &p->module->plumbing : NULL;
}

typedef struct Reading {
    const tw_entity *entities; /* of the batch */
    uint64_t version;          /* of the table */
    bool whole_table;
    const tw_entity *all; /* of the table, once they have been needed; checked mode copies them */
} Reading;

/* Whether each of the table's ROWS_A_RUN rows from `first` holds the entity that was born in the slot of its number.
 * The answer is remembered with the table's version. Readers on other threads can only store the same. */
static bool is_in_order(const Module *module, tw_batch *b, Reading *r, uint32_t first) {
    const Plumbing *p = &module->plumbing;
    _Atomic uint64_t *run = &p->runs[first / ROWS_A_RUN];
    uint64_t known = atomic_load_explicit(run, memory_order_relaxed);
    if (known >> 1 == r->version) return known & 1;
    uint64_t differences = (int64_t)first + ROWS_A_RUN > tw_batch_rows(b, module->table_name);
    if (!r->all) r->all = r->whole_table ? r->entities : tw_lookup_entities(b, module->table_name);
    const tw_entity *entities = differences ? NULL : r->all + first;
    for (uint32_t i = 0; entities && i < ROWS_A_RUN; i++)
        differences |= (tw_slot_of(entities[i]) ^ (first + i)) | (tw_table_of(entities[i]).id ^ p->info.table.id);
    atomic_store_explicit(run, r->version << 1 | !differences, memory_order_relaxed);
    return !differences;
}

/* A batch's rows rise, so if it has both ends of a run that far apart, it has all between. */
static bool has_run(const Plumbing *p, const tw_entity *entities, uint32_t slot) {
    tw_entity first = entities[0], last = entities[ROWS_A_RUN - 1];
    return slot % ROWS_A_RUN == 0 && !is_guest(p, first) && !is_guest(p, last) && tw_slot_of(first) == slot &&
           tw_slot_of(last) == slot + ROWS_A_RUN - 1;
}

/* A row's entity lives, so whatever is in its slot is its own. Slot 0 is empty if there are guests. */
static void gather(const Plumbing *p, const tw_entity *entities, int64_t count, int32_t *restrict out) {
    for (int64_t i = 0; i < count; i++) {
        uint32_t slot = slot_for(p, entities[i]);
        out[i] = slot < p->slots && (p->home || !is_guest(p, entities[i])) ? p->amounts[slot] : 0;
    }
}

/* How many of the batch's rows from `i` on are whole runs that follow each other. Of a whole table, the rows' numbers
 * are enough to tell, and no handle is read. */
static int64_t rows_in_order(const Module *module, tw_batch *b, Reading *r, int64_t i) {
    const Plumbing *p = &module->plumbing;
    int64_t count = 0, first = r->whole_table ? i : tw_slot_of(r->entities[i]);
    for (; i + count + ROWS_A_RUN <= b->count && first + count + ROWS_A_RUN <= p->slots - p->home;
         count += ROWS_A_RUN) {
        uint32_t slot = (uint32_t)(first + count);
        if (!r->whole_table && !has_run(p, r->entities + i + count, slot)) break;
        if (!is_in_order(module, b, r, slot)) break;
    }
    return count;
}

static void copy_levels(const Module *module, tw_batch *b, int32_t *out) {
    const Plumbing *p = &module->plumbing;
    Reading r = {tw_entities(b), tw_table_version(b, module->table_name),
                 b->count == tw_batch_rows(b, module->table_name), NULL};
    for (int64_t i = 0, count; i < b->count; i += count) {
        int64_t past_start = (b->first + i) % ROWS_A_RUN;
        if (!past_start && (count = rows_in_order(module, b, &r, i))) {
            memcpy(out + i, p->amounts + p->home + tw_slot_of(r.entities[i]), (size_t)count * sizeof *out);
            continue;
        }
        count = ROWS_A_RUN - past_start < b->count - i ? ROWS_A_RUN - past_start : b->count - i;
        gather(p, r.entities + i, count, out + i);
    }
}

void tw_pipes_read_levels(const tw_pipes *p, tw_batch *b, int32_t *amounts) {
    if (!p || !b->count) return;
    const Plumbing *plumbing = &p->module->plumbing;
    if (b->table.id != plumbing->info.table.id || !amounts) {
        tw_fail(b, "pipes \"%s\": levels need an array to go to, and a system on the table that has the boxes",
                p->module->name);
        return;
    }
    copy_levels(p->module, b, amounts);
}

const tw_pipes_info *tw_pipes_about(const tw_pipes *p) {
    static const tw_pipes_info none = {0};
    return p ? &p->module->plumbing.info : &none;
}

tw_pipe_box tw_pipes_box(const tw_pipes *p, tw_entity box) {
    const Plumbing *plumbing = holder_of(p, box);
    if (!plumbing) return (tw_pipe_box){0};
    uint32_t slot = slot_for(plumbing, box);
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
    EACH_PORT (port, plumbing, slot_for(plumbing, box)) {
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
    uint32_t port = plumbing && has_box(plumbing, target)
                        ? tw_plumbing_port(plumbing, slot_for(plumbing, target), slot_for(plumbing, source))
                        : 0;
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
