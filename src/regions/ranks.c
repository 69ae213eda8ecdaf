/* Messages between ranks, and the meetings in which each hears from all. One process is a meeting of one. */
#include "regions/regions.h"

tw_status tw_lose_contact(tw_world *w) {
    if (w->regions) w->regions->has_lost_contact = true;
    return FAIL(w, TW_ERR_IO, "rank %d has lost contact with the others, or has no memory for their messages",
                w->ranks.rank);
}

tw_status tw_fail_alone(tw_world *w, const char *doing) {
    return w->ranks.count > 1 ? tw_lose_contact(w) : tw_out_of_memory(w, doing, NULL);
}

bool tw_send_to(tw_world *w, int32_t rank, int32_t tag, const Writer *message) {
    w->regions_info.messages++;
    w->regions_info.bytes += message->bytes.count;
    return !message->failed &&
           w->ranks.send(w->ranks.context, rank, tag, message->bytes.items, (size_t)message->bytes.count);
}

int64_t tw_try_receive(tw_world *w, int32_t from, int32_t tag, Bytes *out) {
    const int64_t size = w->ranks.peek(w->ranks.context, &from, tag);
    if (size < 0) return size;
    if (!VEC_RESERVE(&w->memory, out, size + 1) ||
        !w->ranks.receive(w->ranks.context, from, tag, out->items, (size_t)size))
        return TW_LOST_CONTACT;
    return out->count = size;
}

tw_status tw_receive_from(tw_world *w, int32_t from, int32_t tag, Bytes *out) {
    int64_t size;
    while ((size = tw_try_receive(w, from, tag, out)) == TW_NO_MESSAGE) tw_yield();
    return size < 0 ? tw_lose_contact(w) : TW_OK;
}

/* The bytes of the first `count` blocks. Each is its size, and then its bytes with their padding. */
static int64_t size_of_blocks(const Bytes *blocks, int32_t count) {
    Reader in = reader_of(blocks);
    while (count-- > 0) tw_get_padded(&in, get_count(&in, INT64_MAX), 1);
    return in.at - blocks->items;
}

/* Bruck's method: in each round a rank passes on all that it has, and so gets twice as many. The world's `shared` ends
 * up with a block of each rank, starting from this one. */
static tw_status gather_blocks(tw_world *w, const void *bytes, size_t size) {
    const int32_t rank = w->ranks.rank, ranks = w->ranks.count;
    Writer all = {.memory = &w->memory, .bytes = w->shared};
    Bytes more = {0};
    bool heard = true;
    all.bytes.count = 0;
    put_number(&all, (int64_t)size);
    tw_put_bytes(&all, bytes, size);
    tw_pad(&all);
    for (int32_t had = 1; had < ranks && heard && !all.failed; had *= 2) {
        Writer part = all;
        part.bytes.count = size_of_blocks(&all.bytes, MIN(had, ranks - had));
        heard = tw_send_to(w, (rank + ranks - had) % ranks, SHARE_TAG, &part) &&
                tw_receive_from(w, (rank + had) % ranks, SHARE_TAG, &more) == TW_OK;
        if (heard) tw_put_bytes(&all, more.items, (size_t)more.count);
    }
    VEC_FREE(&w->memory, &more);
    w->shared = all.bytes;
    if (heard && !all.failed) return TW_OK;
    return tw_fail_alone(w, "joining the regions' results");
}

tw_status tw_share(tw_world *w, const void *bytes, size_t size, const void **all, size_t *total) {
    TRY(tw_world_enter(w));
    if ((size && !bytes) || !all || !total) return FAIL(w, TW_ERR_INVALID, "tw_share was given NULL");
    TRY(gather_blocks(w, bytes, size));
    Writer joined = {.memory = &w->memory};
    const int32_t later = w->ranks.count - w->ranks.rank;
    Reader in = reader_of(&w->shared);
    in.at += size_of_blocks(&w->shared, later);
    tw_put_room(&joined, 0);
    for (int32_t rank = 0; rank < w->ranks.count; rank++) {
        if (rank == w->ranks.rank) in = reader_of(&w->shared);
        const int64_t own = get_count(&in, INT64_MAX);
        tw_put_bytes(&joined, tw_get_padded(&in, own, 1), (size_t)own);
    }
    VEC_FREE(&w->memory, &w->shared);
    w->shared = joined.bytes;
    *all = joined.bytes.items;
    *total = (size_t)joined.bytes.count;
    return joined.failed ? tw_out_of_memory(w, "sharing", NULL) : TW_OK;
}

/* ---- Meetings ---- */

static bool is_earlier(Fault a, Fault b) { return a.action != b.action ? a.action < b.action : a.region < b.region; }

void tw_set_whole_fault(Regions *s) {
    if (s->fault.action != NO_FAULT) return;
    s->fault = (Fault){s->at, -1};
    EACH_REGION (region, s)
        if (*region) (*region)->halted = true;
}

Writer *tw_begin_report(Regions *s) {
    Fault fault = s->fault;
    const Error *error = &s->world->last;
    EACH_REGION (region, s) {
        if (!*region || (*region)->fault.action == NO_FAULT || !is_earlier((*region)->fault, fault)) continue;
        fault = (*region)->fault;
        error = &(*region)->world->last;
    }
    s->fault.action = NO_FAULT;
    Writer *report = &s->report;
    report->bytes.count = 0;
    report->failed = false;
    tw_put_bytes(report, &fault, sizeof fault);
    if (fault.action == NO_FAULT) return report;
    put_number(report, error->status);
    tw_put_text(report, error->message);
    return report;
}

tw_status tw_meet(Regions *s) {
    tw_world *w = s->world;
    if (s->report.failed) return tw_fail_alone(w, "ending a tick");
    TRY(gather_blocks(w, s->report.bytes.items, (size_t)s->report.bytes.count));
    Reader all = reader_of(&w->shared), *failed = NULL;
    Fault earliest = {NO_FAULT, 0};
    for (int32_t i = 0; i < w->ranks.count; i++) {
        const int64_t size = get_count(&all, INT64_MAX);
        const char *bytes = tw_get_padded(&all, size, 1);
        Reader *report = &s->reports.items[(w->ranks.rank + i) % w->ranks.count];
        Fault fault;
        if (all.failed || size < (int64_t)sizeof fault) return tw_lose_contact(w);
        memcpy(&fault, bytes, sizeof fault);
        *report = (Reader){bytes + sizeof fault, bytes + size, false};
        if (fault.action == NO_FAULT ||
            (failed && !is_earlier(fault, earliest) && (is_earlier(earliest, fault) || failed < report)))
            continue;
        earliest = fault;
        failed = report;
    }
    if (!failed) return TW_OK;
    const tw_status status = (tw_status)tw_get_number(failed, TW_ERR_INVALID, TW_ERR_DIFFERENT);
    return FAIL(w, status, "%s", tw_get_text(failed));
}
