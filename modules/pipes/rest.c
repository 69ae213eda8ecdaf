/* Which networks are awake. Only those are listed, so one at rest costs nothing, however large.
 *
 * After an update without a flow there is no momentum. If the next has no flow either, it has changed nothing, and
 * nor will any other: skipping them is exact. */
#include "plumbing.h"

#define QUIET_AT_REST 2
/* In `network_of`, while regrouping: listed in `spare`, but not yet reached. */
#define UNSORTED UINT32_MAX

void tw_plumbing_wake(Plumbing *p, uint32_t slot, bool relinked) {
    p->version++;
    if (p->network_of[slot]) {
        Network *network = &p->networks[p->network_of[slot] - 1];
        network->quiet = 0;
        network->stale |= relinked;
        return;
    }
    /* The next update finds what it is linked to. */
    p->networks[p->network_count++] = (Network){.first = p->awake, .count = 1, .stale = true};
    p->network_of[slot] = p->network_count;
    p->order[p->awake++] = slot;
}

static void assign(Plumbing *p, Network network, uint32_t value) {
    for (uint32_t i = 0; i < network.count; i++) p->network_of[p->order[network.first + i]] = value;
}

/* Closes up the networks that go on as they are. Lists the boxes of the stale ones in `spare`, and returns how many. */
static uint32_t sift(Plumbing *p) {
    uint32_t loose = 0, count = p->network_count;
    p->awake = p->network_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Network network = p->networks[i];
        size_t bytes = network.count * sizeof *p->order;
        if (network.stale) {
            assign(p, network, UNSORTED);
            memcpy(p->spare + loose, p->order + network.first, bytes);
            loose += network.count;
        } else if (network.quiet >= QUIET_AT_REST) {
            assign(p, network, 0);
        } else {
            if (p->network_count != i) {
                assign(p, network, p->network_count + 1);
                memmove(p->order + p->awake, p->order + network.first, bytes);
            }
            network.first = p->awake;
            p->networks[p->network_count++] = network;
            p->awake += network.count;
        }
    }
    return loose;
}

/* Makes a network, as yet unfilled, of all that is linked to `slot`. Boxes that were at rest join the `loose` ones in
 * `spare`; returns how many are there then. */
static uint32_t flood(Plumbing *p, uint32_t slot, uint32_t loose) {
    uint32_t *queue = p->order + p->awake, count = 0, id = p->network_count + 1;
    queue[count++] = slot;
    p->network_of[slot] = id;
    for (uint32_t i = 0; i < count; i++) {
        p->boxes[queue[i]].mark = 0;
        EACH_PORT (port, p, queue[i]) {
            uint32_t other = p->ports[port].other;
            if (p->network_of[other] == id) continue;
            if (!p->network_of[other]) p->spare[loose++] = other;
            p->network_of[other] = id;
            queue[count++] = other;
        }
    }
    p->networks[p->network_count++] = (Network){.first = p->awake};
    p->awake += count;
    return loose;
}

void tw_plumbing_regroup(Plumbing *p) {
    uint32_t loose = sift(p);
    for (uint32_t i = 0; i < loose; i++) {
        uint32_t slot = p->spare[i];
        if (p->network_of[slot] != UNSORTED) continue;
        if (p->boxes[slot].first_port) loose = flood(p, slot, loose);
        else p->network_of[slot] = 0; /* removed, or linked to nothing */
    }
    /* Each network takes its boxes in their old order, which the solver will find nearly right. */
    for (uint32_t i = 0; i < loose; i++) {
        uint32_t slot = p->spare[i];
        if (!p->network_of[slot]) continue;
        Network *network = &p->networks[p->network_of[slot] - 1];
        p->order[network->first + network->count++] = slot;
    }
}
