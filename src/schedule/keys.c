/* Keys for random numbers. A handle holds the id of the table of its birth, which any earlier definition changes, so an
 * entity's key is its handle with that id taken out and the hash of the table's name mixed in. */
#include "schedule/call.h"

#include <tickwork/binding.h>

/* What turns a handle of this table into its key, by exclusive or. */
static uint64_t key_mask(const Table *table, uint64_t name_hash) {
    return table ? (table->identity.first_handle - ONE_GENERATION) ^ name_hash : 0;
}

uint64_t tw_entity_key(const tw_world *w, tw_entity entity) {
    const Table *table = w ? table_by_id(w, tw_table_of(entity).id) : NULL;
    return entity.bits ^ key_mask(table, name_hash_of(table));
}

static uint64_t key_mask_in(const Call *call, tw_entity entity) {
    const Table *table = table_by_id(call->runner->world, tw_table_of(entity).id);
    return key_mask(table, table == call->job->table ? call->job->table_hash : name_hash_of(table));
}

uint64_t tw_random_key(tw_batch *b, tw_entity entity) { return entity.bits ^ key_mask_in(call_of(b), entity); }

void tw_random_keys_of(tw_batch *b, int64_t count, const tw_entity *entities, uint64_t *out) {
    if (!check_list(b, count, entities && out) || !count) return;
    /* Nearly always all are of one table, and a loop that assumes so vectorises. */
    uint64_t first = entities[0].bits, mask = key_mask_in(call_of(b), entities[0]), differences = 0;
    for (int64_t i = 0; i < count; i++) {
        differences |= entities[i].bits ^ first;
        out[i] = entities[i].bits ^ mask;
    }
    if (LIKELY(!tw_table_of((tw_entity){differences}).id)) return;
    for (int64_t i = 0; i < count; i++) out[i] = tw_random_key(b, entities[i]);
}

static bool has_keys(Call *call) {
    if (call->job) {
        if (!call->job->table) tw_raise(&call->batch, TW_ERR_ACCESS, " asked for random keys, but runs on no table");
        return call->job->table != NULL;
    }
    if (!call->draft) return false; /* the tick has failed */
    if (call->draft == &call->target->pending.newborn) return true;
    tw_raise(
        &call->batch, TW_ERR_ACCESS,
        " asked for the random keys of new rows of \"%s\", which have none yet; use the keys of the rows that make "
        "them",
        call->target->info.name);
    return false;
}

const uint64_t *tw_random_keys(tw_batch *b) {
    Call *call = (Call *)b;
    if (call->keys) return call->keys;
    int64_t count = call->job ? call->view.count : call->asked;
    uint64_t *keys = has_keys(call) ? tw_scratch(b, (size_t)count * sizeof *keys) : NULL;
    if (!keys) return tw_decoy(b, false);
    if (!call->job || call->job->table->handles) {
        const tw_entity *entities = tw_entities(b);
        tw_random_keys_of(b, count, entities, keys);
    } else {
        const tw_row *rows = tw_list_rows(call->runner, &call->view);
        for (int64_t i = 0; i < count; i++) keys[i] = (uint64_t)(rows ? rows[i] : call->view.first + i);
    }
    return call->keys = keys;
}
