/* Taking the regions through a stretch of actions, with no barrier: a region goes on as soon as its neighbours' letters
 * are in.
 *
 * Each thread has a queue of the regions that are ready, and takes the newest. So it follows a few neighbouring regions
 * through all of the stretch while their rows are in its cache. A thread with none takes the oldest of another's.
 * Regions on the border with another rank come first, so that their letters travel while the inner ones work. */
#include "regions/regions.h"

#define NS_PER_ROW 5

typedef struct Flow {
    Regions *all;
    int32_t end;
    atomic_int unfinished; /* regions */
    atomic_int ready;
    atomic_bool lost_contact;
} Flow;

/* ---- Under the flow's lock ---- */

static void enqueue(Flow *flow, Worker *worker, Region *region) {
    region->earlier = worker->newest;
    region->later = NULL;
    *(worker->newest ? &worker->newest->later : &worker->oldest) = region;
    worker->newest = region;
    atomic_fetch_add_explicit(&flow->ready, 1, memory_order_relaxed);
}

static Region *dequeue(Flow *flow, Worker *worker, Region *region) {
    if (!region) return NULL;
    *(region->earlier ? &region->earlier->later : &worker->oldest) = region->later;
    *(region->later ? &region->later->earlier : &worker->newest) = region->earlier;
    atomic_fetch_sub_explicit(&flow->ready, 1, memory_order_relaxed);
    return region;
}

static void wake_if_ready(Flow *flow, Worker *worker, Region *region) {
    int32_t *arrived = region->waits ? &region->arrived[flow->all->actions.items[region->next].turn] : NULL;
    if (!arrived || *arrived < region->neighbours.count) return;
    *arrived = 0;
    region->waits = false;
    enqueue(flow, worker, region);
}

/* ---- Between ranks. A parcel has a turn, and then a region, a place among its neighbours and a letter for each. ----
 */

static bool send_parcel(Regions *s, const Region *region, int32_t rank, int32_t turn) {
    Writer *parcel = &s->parcel;
    parcel->bytes.count = 0;
    put_number(parcel, turn);
    EACH (const Neighbour, neighbour, &region->neighbours) {
        if (tw_rank_of(s, neighbour->region) != rank) continue;
        put_number(parcel, neighbour->region);
        put_number(parcel, neighbour->back);
        put_number(parcel, neighbour->out.bytes.count);
        tw_put_bytes(parcel, neighbour->out.bytes.items, (size_t)neighbour->out.bytes.count);
    }
    return tw_send_to(s->world, rank, LETTER_TAG, parcel);
}

static void send_parcels(Flow *flow, const Region *region, int32_t turn) {
    Regions *s = flow->all;
    int32_t last = -1;
    EACH (const Neighbour, neighbour, &region->neighbours) {
        const int32_t rank = s->regions.items[neighbour->region] ? last : tw_rank_of(s, neighbour->region);
        if (rank == last) continue;
        lock_take(&s->post_lock);
        if (!send_parcel(s, region, last = rank, turn)) flow->lost_contact = true;
        lock_release(&s->post_lock);
    }
}

static bool open_parcel(Flow *flow, Worker *worker) {
    Regions *s = flow->all;
    Reader in = reader_of(&s->incoming);
    const int64_t turn = tw_get_number(&in, 0, 1);
    while (!in.failed && in.at < in.end) {
        Region *region = s->regions.items[tw_get_number(&in, 0, s->space.count - 1)];
        if (!region) return false;
        Bytes *letter = &region->neighbours.items[tw_get_number(&in, 0, region->neighbours.count - 1)].in[turn];
        const int64_t size = get_count(&in, INT64_MAX);
        if (in.failed || !VEC_RESERVE(&s->world->memory, letter, size)) return false;
        memcpy(letter->items, tw_get_bytes(&in, size, 1), (size_t)size);
        letter->count = size;
        lock_take(&s->flow_lock);
        region->arrived[turn]++;
        wake_if_ready(flow, worker, region);
        lock_release(&s->flow_lock);
    }
    return !in.failed;
}

static void collect_parcels(Flow *flow, Worker *worker) {
    Regions *s = flow->all;
    if (s->world->ranks.count == 1 || atomic_exchange_explicit(&s->post_lock.held, true, memory_order_acquire)) return;
    for (int64_t size; !flow->lost_contact &&
                       (size = tw_try_receive(s->world, TW_ANY_RANK, LETTER_TAG, &s->incoming)) != TW_NO_MESSAGE;)
        if (size < 0 || !open_parcel(flow, worker)) flow->lost_contact = true;
    lock_release(&s->post_lock);
}

/* ---- Workers ---- */

static void post_letters(Flow *flow, Worker *worker, Region *region, int32_t turn) {
    Regions *s = flow->all;
    if (s->world->ranks.count > 1) send_parcels(flow, region, turn);
    EACH (Neighbour, neighbour, &region->neighbours) {
        const Region *other = s->regions.items[neighbour->region];
        if (!other) continue;
        Bytes *box = &other->neighbours.items[neighbour->back].in[turn], spare = *box;
        *box = neighbour->out.bytes;
        neighbour->out.bytes = spare;
    }
    lock_take(&s->flow_lock);
    region->waits = true;
    wake_if_ready(flow, worker, region);
    EACH (const Neighbour, neighbour, &region->neighbours) {
        Region *other = s->regions.items[neighbour->region];
        if (!other) continue;
        other->arrived[turn]++;
        wake_if_ready(flow, worker, other);
    }
    lock_release(&s->flow_lock);
}

static const char *name_of(const Regions *s, int32_t first, int32_t end) {
    const Schedule *schedule = s->world->schedule;
    for (const Action *action = s->actions.items + first; action < s->actions.items + end; action++)
        if (action->op == RUN || action->op == COMMIT)
            return schedule->plan.waves.items[action->wave].systems.items[0]->desc.name;
    return "(borders)";
}

/* Up to the end of its next SEND, or to `end`. */
static void advance(Regions *s, Worker *worker, Region *region, int32_t end) {
    const int32_t first = region->next;
    const int64_t start = tw_now_ns();
    worker->acting = region;
    do tw_act(region);
    while (region->next < end && s->actions.items[region->next].op != TAKE);
    worker->acting = NULL;
    const int64_t stop = tw_now_ns();
    region->nanoseconds += stop - start;
    /* A span is not worth failing a tick for. */
    if (s->world->schedule->trace)
        (void)VEC_PUSH(&region->world->memory, &region->spans,
                       (tw_span){name_of(s, first, region->next), s->world->tick, tw_thread_id(), start, stop});
}

static Region *take_region(Flow *flow, Worker *own) {
    Regions *s = flow->all;
    if (!atomic_load_explicit(&flow->ready, memory_order_relaxed)) return NULL;
    lock_take(&s->flow_lock);
    Region *region = dequeue(flow, own, own->newest);
    for (int64_t i = 1; !region && i < s->workers.count; i++) {
        Worker *other = &s->workers.items[(own - s->workers.items + i) % s->workers.count];
        region = dequeue(flow, other, other->oldest);
    }
    lock_release(&s->flow_lock);
    return region;
}

/* Any one worker can do all of the work, so they may also run one after another. */
static void work(void *context, int32_t index) {
    Flow *flow = context;
    Regions *s = flow->all;
    Worker *worker = &s->workers.items[index];
    worker->thread = tw_thread_id();
    while (flow->unfinished && !flow->lost_contact) {
        collect_parcels(flow, worker);
        Region *region = take_region(flow, worker);
        if (!region) {
            tw_yield();
            continue;
        }
        if (region->next == s->at) tw_lend_shared(region);
        advance(s, worker, region, flow->end);
        if (region->next == flow->end) flow->unfinished--;
        else post_letters(flow, worker, region, s->actions.items[region->next].turn);
    }
    worker->thread = 0;
}

/* How many of this rank's last regions the letters of a stretch can reach from the next rank. */
static int32_t regions_near_the_end(const Flow *flow, int32_t count) {
    const Regions *s = flow->all;
    const int32_t *along = s->space.along;
    const int64_t layer = along[2] > 1 ? along[0] * along[1] : along[1] > 1 ? along[0] : 1;
    int64_t trades = 0;
    for (int32_t i = s->at; i < flow->end; i++) trades += s->actions.items[i].op == SEND;
    return s->world->ranks.count > 1 ? (int32_t)MIN(trades * layer, count / 2) : 0;
}

tw_status tw_flow(Regions *s, int32_t end) {
    tw_world *w = s->world;
    const int32_t count = end_here(s) - first_here(s);
    Flow flow = {.all = s, .end = end, .unfinished = count};
    int64_t ns = (int64_t)count * NS_PER_REGION;
    EACH (Table *, table, &w->tables) ns += (*table)->rows_apart * NS_PER_ROW / w->ranks.count;
    const int32_t workers = tasks_split(&w->tasks, ns) ? MIN(w->tasks.threads, count) : MIN(1, count);
    const int32_t shift = count - regions_near_the_end(&flow, count);
    for (int32_t i = count; i-- > 0;) {
        Region *region = s->regions.items[first_here(s) + (i + shift) % count];
        region->next = s->at;
        enqueue(&flow, &s->workers.items[(int64_t)i * workers / count], region);
    }
    const int64_t start = tw_now_ns();
    tw_tasks_run(&w->tasks, workers > 1, work, &flow, workers);
    w->regions_info.parallel_ns += tw_now_ns() - start;
    EACH (Worker, worker, &s->workers) worker->oldest = worker->newest = NULL;
    return flow.lost_contact ? tw_lose_contact(w) : TW_OK;
}

void tw_act_in_order(Regions *s) {
    bool failed = false;
    s->workers.items->thread = tw_thread_id();
    EACH_REGION (each, s) {
        Region *region = *each;
        region->next = s->at;
        region->halted |= failed; /* a script keeps only its latest error */
        tw_lend_shared(region);
        advance(s, s->workers.items, region, s->at + 1);
        failed |= region->fault.action != NO_FAULT;
    }
    s->workers.items->thread = 0;
}

Region *tw_acting_region(const Regions *s) {
    const uint64_t thread = tw_thread_id();
    EACH (Worker, worker, &s->workers)
        if (worker->thread == thread) return worker->acting;
    return NULL;
}
