/* The first tick at which two files differ. Runs can part and meet again, so every hash is read: none is bisected. */
#include <tickwork/diff.h>

tw_status tw_diff_files(tw_file *a, tw_file *b, int64_t *tick) {
    if (!a || !b || !tick) return TW_ERR_INVALID;
    const tw_file_info *one = tw_file_about(a), *other = tw_file_about(b);
    int64_t first = one->first_tick > other->first_tick ? one->first_tick : other->first_tick;
    int64_t last = one->last_tick < other->last_tick ? one->last_tick : other->last_tick;
    if (first > last) return TW_ERR_NOT_FOUND;
    for (*tick = first;; ++*tick) {
        uint64_t hashes[2] = {0};
        tw_status status = tw_file_hash(a, *tick, &hashes[0]);
        if (status == TW_OK) status = tw_file_hash(b, *tick, &hashes[1]);
        if (status == TW_OK && hashes[0] != hashes[1]) status = TW_ERR_DIFFERENT;
        if (status != TW_OK || *tick == last) return status;
    }
}
