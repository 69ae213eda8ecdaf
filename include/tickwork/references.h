/* Who refers to an entity.
 *
 * A field marked @clear, @destroy or @index (see tw_component) has an index, so asking takes time in proportion to the
 * answer. `field` is spelled "aim.target", or "towers:aim.target" for one table. The answer is the entities whose field
 * holds `target`, by table and then by row, as a scan would find them. The first `room` go to `out`, which may be NULL
 * if that is 0. The target may be dead. Nothing refers to null, and a resource is no entity and is never listed. */
#ifndef TICKWORK_REFERENCES_H
#define TICKWORK_REFERENCES_H

#include "batch.h"

TW_BEGIN_C

/* Between ticks. `count` gets how many there are, which may be more than `room`. With NULL for `field` it asks every
 * indexed field, and lists a holder once. TW_ERR_INVALID for a field without an index. */
TW_API tw_status tw_referrers(tw_world *w, const char *field, tw_entity target, int64_t room, tw_entity *out,
                              int64_t *count);

/* In a system that has `field` in its `looks_up`, or a callback that may read anything. Returns how many there are, or
 * 0 if it fails the tick. It sees the field as it was when the system began. Rows come and go at the commit, so the
 * newborn are not listed, and the killed still are. */
TW_API int64_t tw_batch_referrers(tw_batch *b, const char *field, tw_entity target, int64_t room, tw_entity *out);

#define TW_STAMP_ROWS 64

/* Where an indexed field may have changed, for a module that keeps something worked out from it. `blocks` has a stamp
 * for each TW_STAMP_ROWS rows. If any of them has been written, filled or emptied since `latest` was some number, the
 * stamp is above that number. Stamps are not state, so no result may depend on them. */
typedef struct tw_stamps {
    uint64_t latest;
    const uint64_t *blocks;
} tw_stamps;

/* In a module's `refresh`, for a field of its table, until it returns. All zeros if this fails the tick. */
TW_API tw_stamps tw_field_stamps(tw_batch *b, const char *field);

TW_END_C
#endif
