/* Between ticks: making one rank's failure that of all, so that none goes on to wait for it. */
#include "regions/regions.h"

typedef struct Verdict {
    uint64_t digest;
    int32_t status, length; /* of the message that follows, with its ending zero */
} Verdict;

tw_status tw_agree_on_file(tw_world *w, tw_status status, const char *file, uint64_t digest) {
    /* A call from a callback or a probe is refused, and other ranks need not have made it. */
    if (!w || !is_spread(w) || w->busy || w->in_probe) return status;
    if (w->regions->has_lost_contact) return status == TW_OK ? tw_lose_contact(w) : status;
    char own[sizeof(Verdict) + sizeof w->last.message];
    Verdict verdict = {digest, status, status == TW_OK ? 0 : (int32_t)strlen(w->last.message) + 1};
    memcpy(own, &verdict, sizeof verdict);
    memcpy(own + sizeof verdict, w->last.message, (size_t)verdict.length);
    const void *all;
    size_t total;
    if (tw_share(w, own, sizeof verdict + (size_t)verdict.length, &all, &total) != TW_OK) return tw_lose_contact(w);
    bool differs = false;
    for (const char *at = all; at < (const char *)all + total; at += sizeof verdict) {
        memcpy(&verdict, at, sizeof verdict);
        if (verdict.status != TW_OK) return FAIL(w, (tw_status)verdict.status, "%s", at + sizeof verdict);
        differs |= verdict.digest != digest;
    }
    if (!differs) return TW_OK;
    return FAIL(w, TW_ERR_DIFFERENT, "%.600s is not the same file on every rank; put it on a disk that they share",
                file);
}

tw_status tw_agree(tw_world *w, tw_status status) { return tw_agree_on_file(w, status, "", 0); }
