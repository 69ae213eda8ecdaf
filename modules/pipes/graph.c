/* Boxes and links: their memory, and the edits. An edit touches only the boxes around it. */
#include "plumbing.h"

/* ---- Memory ---- */

/* By falling alignment: those that a slot indexes, and X(list, how many of its elements must survive growth). */
#define SLOT_ARRAYS(X) X(boxes) X(labels) X(amounts) X(network_of)
#define LISTS(X) X(order, p->awake) X(networks, p->network_count) X(spare, 0) X(visits, 0) X(waiting, 0)

static size_t run_bytes(uint32_t slots) { return slots / ROWS_A_RUN * sizeof(uint64_t); }

static size_t slot_bytes(const Plumbing *p, uint32_t slots) {
    size_t each = 0;
#define ADD_SIZE(array) each += sizeof *p->array;
#define ADD_LIST_SIZE(list, kept) ADD_SIZE(list)
    SLOT_ARRAYS(ADD_SIZE)
    LISTS(ADD_LIST_SIZE)
    return each * slots + run_bytes(slots);
}

static size_t link_bytes(uint32_t links) { return links * (2 * sizeof(Port) + sizeof(Gate)); }

static void release(const Plumbing *p, void *block, size_t size) {
    if (block) tw_world_resize(p->world, block, size, 0);
}

static void *copy_to(char *to, const void *from, size_t size) { return size ? memcpy(to, from, size) : to; }

/* Copies an array that a slot indexes into one of `slots`, with the table's own from `home` on and zeros between. */
static void *spread(const Plumbing *p, char *to, const char *from, size_t width, uint32_t home, uint32_t slots) {
    memset(to, 0, slots * width);
    if (!from) return to;
    memcpy(to, from, p->home * width);
    memcpy(to + home * width, from + p->home * width, (p->slots - p->home) * width);
    return to;
}

static void shift_own_slots(Plumbing *p, uint32_t by) {
    for (uint32_t i = 0; i < p->awake; i++) p->order[i] += p->order[i] < p->home ? 0 : by;
    for (size_t port = 2; port < 2 * ((size_t)p->links_used + 1); port++)
        p->ports[port].other += p->ports[port].other < p->home ? 0 : by;
}

bool tw_plumbing_reserve(Plumbing *p, uint32_t guests, uint32_t own) {
    uint32_t home = guests > p->home ? guests : p->home, own_room = p->slots - p->home;
    if (home == p->home && own <= own_room) return true;
    while (own_room < own) own_room = own_room ? 2 * own_room : 64;
    uint32_t room = home + own_room;
    char *block = tw_world_resize(p->world, NULL, 0, slot_bytes(p, room));
    if (!block) return false;
    void *old = p->boxes;
#define SPREAD(array)                                                                                                  \
    p->array = spread(p, block, (const char *)p->array, sizeof *p->array, home, room);                                 \
    block += room * sizeof *p->array;
#define MOVE(list, kept)                                                                                               \
    p->list = copy_to(block, p->list, (kept) * sizeof *p->list);                                                       \
    block += room * sizeof *p->list;
    SLOT_ARRAYS(SPREAD)
    LISTS(MOVE)
    p->runs = memset(block, 0, run_bytes(room));
    release(p, old, slot_bytes(p, p->slots));
    if (home != p->home && p->slots) shift_own_slots(p, home - p->home);
    p->slots = room;
    p->home = home;
    return true;
}

/* 0 if there is no memory. */
static uint32_t new_link(Plumbing *p) {
    uint32_t link = p->free_link;
    if (link) {
        p->free_link = p->ports[(size_t)link * 2].next;
        return link;
    }
    if (p->links_used + 1 >= p->link_room) {
        uint32_t room = p->link_room ? 2 * p->link_room : 64;
        char *block = tw_world_resize(p->world, NULL, 0, link_bytes(room));
        if (!block) return 0;
        void *old = p->ports;
        p->ports = copy_to(block, p->ports, 2 * sizeof(Port) * p->link_room);
        p->gates = copy_to(block + 2 * sizeof(Port) * room, p->gates, sizeof(Gate) * p->link_room);
        release(p, old, link_bytes(p->link_room));
        p->link_room = room;
    }
    return ++p->links_used;
}

bool tw_plumbing_reserve_spills(Plumbing *p, int64_t more) {
    if (p->info.spill_count + more <= p->spill_room) return true;
    int64_t room = 2 * (p->info.spill_count + more);
    tw_pipe_spill *spills =
        tw_world_resize(p->world, p->spills, (size_t)p->spill_room * sizeof *spills, (size_t)room * sizeof *spills);
    if (!spills) return false;
    p->info.spills = p->spills = spills;
    p->spill_room = room;
    return true;
}

void tw_plumbing_free(Plumbing *p) {
    release(p, p->boxes, slot_bytes(p, p->slots));
    release(p, p->ports, link_bytes(p->link_room));
    release(p, p->spills, (size_t)p->spill_room * sizeof *p->spills);
    tw_guests_free(p->world, &p->guests);
}

/* ---- Boxes ---- */

const char *tw_plumbing_box_fault(const tw_pipe_box *box) {
    if (box->capacity < 1 || box->capacity > TW_MAX_PIPE_AMOUNT) return "`capacity` must be from 1 to 1000000000";
    if (box->height < 1 || box->height > TW_MAX_PIPE_AMOUNT) return "`height` must be from 1 to 1000000000";
    if (box->base < -TW_MAX_PIPE_AMOUNT || box->base > TW_MAX_PIPE_AMOUNT)
        return "`base` must be within 1000000000 of 0";
    if (box->amount < 0 || box->amount > box->capacity) return "`amount` must be from 0 to its `capacity`";
    if (box->amount && !box->fluid.id) return "`amount` needs a `fluid`";
    return NULL;
}

bool tw_plumbing_add(Plumbing *p, tw_entity entity, const tw_pipe_box *box) {
    bool guest = is_guest(p, entity);
    if (guest && !tw_guests_reserve(p->world, &p->guests)) return false;
    if (!tw_plumbing_reserve(p, p->guests.room, guest ? 0 : tw_slot_of(entity) + 1)) return false;
    uint32_t slot = guest ? tw_guests_add(&p->guests, entity) : slot_for(p, entity);
    /* Only a loaded state can hold a box whose entity is gone. */
    if (!is_empty_slot(p, slot) && !tw_plumbing_remove(p, slot)) return false;
    p->boxes[slot] = (Box){.slope = RATIO(box->height, box->capacity), .base = box->base, .capacity = box->capacity};
    p->labels[slot] = (Label){.entity = entity, .fluid = box->fluid, .height = box->height};
    p->amounts[slot] = box->amount;
    p->info.boxes++;
    p->version++;
    return true;
}

bool tw_plumbing_remove(Plumbing *p, uint32_t slot) {
    int32_t amount = p->amounts[slot];
    if (amount) {
        if (!tw_plumbing_reserve_spills(p, 1)) return false;
        p->spills[p->info.spill_count++] = (tw_pipe_spill){p->labels[slot].entity, p->labels[slot].fluid, amount};
        p->info.spilled += amount;
    }
    while (p->boxes[slot].first_port) tw_plumbing_unlink(p, p->boxes[slot].first_port);
    tw_plumbing_wake(p, slot, true);
    if (slot < p->home) tw_guests_remove(&p->guests, slot);
    p->labels[slot] = (Label){0};
    p->amounts[slot] = 0;
    p->info.boxes--;
    return true;
}

void tw_plumbing_fill_in(Plumbing *p, uint32_t slot, tw_symbol fluid) {
    uint32_t *queue = p->spare, count = 0;
    queue[count++] = slot;
    p->labels[slot].fluid = fluid;
    p->version++;
    for (uint32_t i = 0; i < count; i++)
        EACH_PORT (port, p, queue[i]) {
            uint32_t other = p->ports[port].other;
            if (p->labels[other].fluid.id) continue;
            p->labels[other].fluid = fluid;
            queue[count++] = other;
        }
}

/* ---- Links ---- */

/* The most that a link of this box may have for k. With more, a junction or a narrow box would overshoot the level of
 * its neighbours and slosh for ever. */
static uint32_t stable_gain(const Plumbing *p, uint32_t slot) {
    const Label *label = &p->labels[slot];
    int64_t gain = RATIO(4, 10), capacity = p->boxes[slot].capacity;
    if (label->links > 2) gain = gain * 2 / label->links;
    if (label->height > capacity) gain = gain * capacity / label->height;
    return (uint32_t)gain;
}

static void tune_links(Plumbing *p, uint32_t slot) {
    uint32_t own = stable_gain(p, slot);
    EACH_PORT (port, p, slot) {
        uint32_t other = stable_gain(p, p->ports[port].other);
        uint32_t gain = other < own ? other : own;
        p->ports[port].gain = p->ports[port ^ 1].gain = p->gates[port / 2].rate ? 0 : gain;
    }
}

/* Where in the list of `slot` a port to `other` is, or belongs. */
static uint32_t *place_of(const Plumbing *p, uint32_t slot, uint32_t other) {
    uint32_t *place = &p->boxes[slot].first_port;
    while (*place && precedes(p, p->ports[*place].other, other)) place = &p->ports[*place].next;
    return place;
}

uint32_t tw_plumbing_port(const Plumbing *p, uint32_t slot, uint32_t other) {
    uint32_t port = *place_of(p, slot, other);
    return port && p->ports[port].other == other ? port : 0;
}

static void attach(Plumbing *p, uint32_t port, uint32_t slot, uint32_t other) {
    uint32_t *place = place_of(p, slot, other);
    p->ports[port] = (Port){.other = other, .next = *place};
    *place = port;
    p->labels[slot].links++;
}

static void detach(Plumbing *p, uint32_t slot, uint32_t other) {
    uint32_t *place = place_of(p, slot, other);
    *place = p->ports[*place].next;
    p->labels[slot].links--;
    tw_plumbing_wake(p, slot, true);
}

void tw_plumbing_set_gate(Plumbing *p, uint32_t port, Gate gate) {
    p->gates[port / 2] = gate;
    p->ports[port].gated = p->ports[port ^ 1].gated = gate.one_way || gate.off;
    tw_plumbing_wake(p, p->ports[port].other, false);
}

bool tw_plumbing_link(Plumbing *p, uint32_t from, uint32_t to, Gate gate) {
    uint32_t link = new_link(p);
    if (!link) return false;
    /* Which way a two-way link was built is not state. */
    uint32_t port = 2 * link + (!gate.one_way && precedes(p, to, from));
    attach(p, port, from, to);
    attach(p, port ^ 1, to, from);
    bool joins = p->network_of[from] != p->network_of[to];
    tw_plumbing_wake(p, from, joins);
    tw_plumbing_wake(p, to, joins);
    tw_plumbing_set_gate(p, port, gate);
    tune_links(p, from);
    tune_links(p, to);
    p->info.links++;
    return true;
}

void tw_plumbing_unlink(Plumbing *p, uint32_t port) {
    uint32_t near = p->ports[port ^ 1].other, far = p->ports[port].other;
    detach(p, near, far);
    detach(p, far, near);
    tune_links(p, near);
    tune_links(p, far);
    p->ports[port & ~1u].next = p->free_link;
    p->free_link = port / 2;
    p->info.links--;
}
