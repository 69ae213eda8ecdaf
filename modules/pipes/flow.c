/* The solver.
 *
 * A link's direction comes from the state at the start of the update. Boxes are solved downstream first. Each drains,
 * sending what its downstream neighbours granted it, and then grants its free space to those upstream. Shares are in
 * proportion and round down, so a remainder stays where it was. A box depends only on those downstream, so every such
 * order gives one result.
 *
 * The last update's order is tried first. Where a link has turned, a depth-first search (Tarjan's) solves what lies
 * downstream, and finds any cycle on the way. So even a full reversal takes linear time.
 *
 * Nothing reaches a box until it is solved, so an unsolved box and its links to others like it still hold the state of
 * the start. A solved box has left its grant in the `flow` of each link to an unsolved one. */
#include "plumbing.h"

#define MOMENTUM RATIO(59, 100)    /* of the link's last flow */
#define MOST_MOMENTUM RATIO(1, 10) /* of the capacity of that flow's target */

/* A box's mark is `done`, which is 1 and 2 by turns, once it is solved; and WAITING + its index while it is in the
 * search's `waiting`. */
#define WAITING 3

/* Handing out tasks costs about as much as solving some hundreds of boxes. */
#define BOXES_PER_TASK 2048

/* The solving of one network. It touches only that network's boxes, links, and range of the lists. */
typedef struct Sweep {
    Box *boxes;
    Port *ports;
    const Gate *gates;
    int32_t *amounts;
    uint32_t done;
    uint32_t *next_order;
    bool moved;
} Sweep;

/* What a link would bring to a box at a given pressure: push - gain * pressure, times ONE. */
typedef struct Inlet {
    int64_t push;
    int32_t gain;
    uint32_t port;
} Inlet;

TW_INLINE int64_t pressure_at(const Box *box, int32_t amount) {
    return box->base + (box->slope * amount >> FRACTION_BITS);
}

TW_INLINE int64_t drive_of(Inlet inlet, int64_t pressure) { return inlet.push - inlet.gain * pressure; }

/* The link of `port` as an inlet of `box`, whose `pressure` is that of the start. Its drive there is negative if it is
 * really an outlet, and exactly the opposite from the other end. An idle link has no drive at any pressure. */
TW_INLINE Inlet inlet_at(const Sweep *s, const Box *box, int64_t pressure, uint32_t port) {
    const Port *end = &s->ports[port];
    const Box *other = &s->boxes[end->other];
    int64_t momentum = end->flow * MOMENTUM;
    int64_t most_in = box->capacity * MOST_MOMENTUM, most_out = other->capacity * -MOST_MOMENTUM;
    momentum = momentum > most_in ? most_in : momentum;
    momentum = momentum < most_out ? most_out : momentum;
    int32_t gain = (int32_t)end->gain;
    Inlet inlet = {gain * pressure_at(other, s->amounts[end->other]) + momentum, gain, port}, idle = {.port = port};
    if (end->gated) {
        const Gate *gate = &s->gates[port / 2];
        if (gate->rate) inlet.push = (is_from_end(port) ? -ONE : ONE) * gate->rate;
        if (gate->off || (drive_of(inlet, pressure) > 0) == is_from_end(port)) return idle;
    }
    return drive_of(inlet, pressure) ? inlet : idle;
}

/* `part`, scaled by available / wanted. Most boxes have one inlet and one outlet, and need no division. */
TW_INLINE int64_t share_of(int64_t part, int64_t available, int64_t wanted) {
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): wanted > available >= 0 */
    return part == wanted ? available : part * available / wanted;
}

/* Sends what was granted on the outlets, `wanted` in all, out of `held`. Returns how much went. */
TW_INLINE int32_t drain(Sweep *s, int32_t held, const uint32_t *outlets, int count, int64_t wanted) {
    int32_t sent = 0;
    for (int i = 0; i < count; i++) {
        const Port *end = &s->ports[outlets[i]];
        int32_t amount = -end->flow;
        if (wanted > held) {
            amount = (int32_t)share_of(amount, held, wanted);
            set_flow(s->ports, outlets[i], -amount);
        }
        s->amounts[end->other] += amount;
        sent += amount;
    }
    s->moved |= sent != 0;
    return sent;
}

/* Leaves a grant in the box's own end of the link, and if `told`, in the other too. */
TW_INLINE void leave_grant(const Sweep *s, uint32_t port, int64_t amount, bool told) {
    s->ports[port].flow = (int32_t)amount;
    if (told) s->ports[port ^ 1].flow = (int32_t)-amount;
}

/* Shares the free space of a box that holds `held` among its inlets. */
TW_INLINE void grant(const Sweep *s, const Box *box, int32_t held, const Inlet *inlets, int count, bool told) {
    int64_t pressure = pressure_at(box, held), space = box->capacity - held, wanted = 0;
    for (int i = 0; i < count; i++) {
        int64_t drive = drive_of(inlets[i], pressure), ask = drive > 0 ? drive >> FRACTION_BITS : 0;
        leave_grant(s, inlets[i].port, ask, told);
        wanted += ask;
    }
    for (int i = 0; wanted > space && i < count; i++)
        leave_grant(s, inlets[i].port, share_of(s->ports[inlets[i].port].flow, space, wanted), told);
}

TW_INLINE void finish(Sweep *s, uint32_t slot) {
    s->boxes[slot].mark = s->done;
    *s->next_order++ = slot;
}

/* `solved` and `unsolved` are the box's ports, by what is at their other ends. */
TW_INLINE bool drain_and_grant(Sweep *s, uint32_t slot, const uint32_t *solved, int solved_count,
                               const uint32_t *unsolved, int unsolved_count) {
    const Box *box = &s->boxes[slot];
    int32_t held = s->amounts[slot];
    int64_t pressure = pressure_at(box, held), wanted = 0;
    Inlet inlets[TW_MAX_PIPE_LINKS];
    for (int i = 0; i < unsolved_count; i++) {
        inlets[i] = inlet_at(s, box, pressure, unsolved[i]);
        if (drive_of(inlets[i], pressure) < 0) return false;
    }
    for (int i = 0; i < solved_count; i++) wanted -= s->ports[solved[i]].flow;
    s->amounts[slot] = held -= drain(s, held, solved, solved_count, wanted);
    grant(s, box, held, inlets, unsolved_count, true);
    finish(s, slot);
    return true;
}

/* Solves a box that is on no cycle. False, with nothing changed, if something downstream is not solved yet. */
TW_INLINE bool solve_box(Sweep *s, uint32_t slot) {
    uint32_t solved[TW_MAX_PIPE_LINKS], unsolved[TW_MAX_PIPE_LINKS];
    int solved_count = 0, unsolved_count = 0;
    EACH_PORT (port, s, slot) {
        if (s->boxes[s->ports[port].other].mark == s->done) solved[solved_count++] = port;
        else unsolved[unsolved_count++] = port;
    }
    /* With constant counts the compiler unrolls the loops: for a pipe in a line, and for one in a grid. */
    if (solved_count == 1 && unsolved_count == 1) return drain_and_grant(s, slot, solved, 1, unsolved, 1);
    if (solved_count == 2 && unsolved_count == 2) return drain_and_grant(s, slot, solved, 2, unsolved, 2);
    return drain_and_grant(s, slot, solved, solved_count, unsolved, unsolved_count);
}

/* ---- Cycles: boxes that are all downstream of each other. Their marks are `least` and up. ---- */

/* Grants to the box's inlets that come from inside the cycle, or to those from outside. */
static void grant_side(const Sweep *s, Waiting member, uint32_t least, bool inside) {
    const Box *box = &s->boxes[member.slot];
    int64_t pressure = pressure_at(box, member.amount);
    Inlet inlets[TW_MAX_PIPE_LINKS];
    int count = 0;
    EACH_PORT (port, s, member.slot) {
        uint32_t mark = s->boxes[s->ports[port].other].mark;
        if (mark != s->done && (mark >= least) == inside) inlets[count++] = inlet_at(s, box, pressure, port);
    }
    /* Inside, the other end has yet to read its own last flow. */
    grant(s, box, s->amounts[member.slot], inlets, count, !inside);
}

static void drain_member(Sweep *s, Waiting member, uint32_t least) {
    uint32_t outlets[TW_MAX_PIPE_LINKS];
    int count = 0;
    int64_t wanted = 0;
    EACH_PORT (port, s, member.slot) {
        uint32_t mark = s->boxes[s->ports[port].other].mark;
        int32_t granted = s->ports[port ^ 1].flow;
        if ((mark != s->done && mark < least) || granted <= 0) continue;
        set_flow(s->ports, port, -granted);
        outlets[count++] = port;
        wanted += granted;
    }
    int32_t sent = drain(s, member.amount, outlets, count, wanted);
    s->amounts[member.slot] -= sent;
}

/* None of them can go first, so they grant to each other the space that was free at the start, and send from what they
 * held then. What is upstream of the cycle gets the space that is left. */
static void solve_cycle(Sweep *s, const Waiting *members, uint32_t count, uint32_t least) {
    for (uint32_t i = 0; i < count; i++) grant_side(s, members[i], least, true);
    for (uint32_t i = 0; i < count; i++) drain_member(s, members[i], least);
    for (uint32_t i = 0; i < count; i++) grant_side(s, members[i], least, false);
    for (uint32_t i = 0; i < count; i++) finish(s, members[i].slot);
}

/* ---- Repairing the order ---- */

/* Moves on to the visit's next outlet that leads to an unsolved box, and returns that port; or 0. */
TW_INLINE uint32_t next_outlet(const Sweep *s, Visit *visit) {
    const Box *box = &s->boxes[visit->slot];
    int64_t pressure = pressure_at(box, s->amounts[visit->slot]);
    for (uint32_t port = visit->port; port; port = visit->port) {
        visit->port = s->ports[port].next;
        if (s->boxes[s->ports[port].other].mark == s->done) continue;
        if (drive_of(inlet_at(s, box, pressure, port), pressure) < 0) return port;
    }
    return 0;
}

/* Solves all that is downstream of `slot`, and then `slot`. A visit's `lowest` is the least mark that it leads to. */
static void solve_downstream(Sweep *s, uint32_t slot, Visit *visits, Waiting *waiting) {
    uint32_t depth = 0, count = 0;
    for (bool entering = true; entering || depth;) {
        if (entering) {
            s->boxes[slot].mark = WAITING + count;
            waiting[count++] = (Waiting){slot, s->amounts[slot]};
            visits[depth++] = (Visit){slot, s->boxes[slot].first_port, s->boxes[slot].mark};
            entering = false;
        }
        Visit *visit = &visits[depth - 1];
        uint32_t port = next_outlet(s, visit), own = s->boxes[visit->slot].mark;
        if (port) {
            slot = s->ports[port].other;
            uint32_t mark = s->boxes[slot].mark;
            entering = mark < WAITING;
            if (!entering && mark < visit->lowest) visit->lowest = mark;
            continue;
        }
        depth--;
        if (visit->lowest < own) {
            if (visit->lowest < visits[depth - 1].lowest) visits[depth - 1].lowest = visit->lowest;
            continue;
        }
        uint32_t first = own - WAITING;
        if (count - first == 1) solve_box(s, visit->slot);
        else solve_cycle(s, waiting + first, count - first, own);
        count = first;
    }
}

/* ---- Networks ---- */

static void solve_network(const Plumbing *p, Network *network) {
    uint32_t first = network->first;
    Sweep s = {p->boxes, p->ports, p->gates, p->amounts, p->done, p->spare + first, false};
    for (const uint32_t *slot = p->order + first, *end = slot + network->count; slot < end; slot++) {
        if (s.boxes[*slot].mark == s.done || solve_box(&s, *slot)) continue;
        /* A copy, so that `s` can stay in registers. */
        Sweep search = s;
        solve_downstream(&search, *slot, p->visits + first, p->waiting + first);
        s = search;
    }
    network->quiet = s.moved ? 0 : network->quiet + 1;
}

typedef struct Job {
    const Plumbing *plumbing;
    uint32_t boxes_per_task;
} Job;

/* A task takes the networks that start in its stretch of the order. */
static void solve_stretch(void *context, int32_t index) {
    const Job *job = context;
    const Plumbing *p = job->plumbing;
    uint32_t start = (uint32_t)index * job->boxes_per_task, low = 0, high = p->network_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (p->networks[middle].first < start) low = middle + 1;
        else high = middle;
    }
    for (uint32_t i = low; i < p->network_count && p->networks[i].first < start + job->boxes_per_task; i++)
        solve_network(p, &p->networks[i]);
}

void tw_plumbing_update(Plumbing *p, tw_batch *b) {
    tw_plumbing_regroup(p);
    p->done = p->done == 1 ? 2 : 1;
    Job job = {p, p->awake};
    if (b && p->network_count > 1 && p->awake > BOXES_PER_TASK) {
        job.boxes_per_task = BOXES_PER_TASK + p->awake / (8 * (uint32_t)tw_parallel_width(b));
        tw_parallel(b, solve_stretch, &job, (int32_t)((p->awake - 1) / job.boxes_per_task + 1));
    } else {
        solve_stretch(&job, 0);
    }
    uint32_t *next_order = p->spare;
    p->spare = p->order;
    p->order = next_order;
    p->version += p->awake || p->info.spill_count;
    p->info.solved = p->awake;
    p->info.spill_count = 0;
}
