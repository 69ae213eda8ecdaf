/* Keys for random numbers. A handle holds the id of the table of its birth, which any earlier definition changes, so an
 * entity's key is its handle with that id taken out and the hash of the table's name mixed in. A
 * table's `random_key` field, where it is not 0, takes the place of that. */
#include "schedule/call.h"

#include <tickwork/binding.h>

/* What turns a handle of this table into its key, by exclusive or. */
static uint64_t key_mask(const Table *table, uint64_t name_hash) {
    return table ? (table->identity.first_handle - ONE_GENERATION) ^ name_hash : 0;
}

/* The entity's `random_key` field; 0 if it has none, or no row. */
static uint64_t stored_key(const tw_world *w, tw_entity entity) {
    tw_row row;
    const Table *table = w->has_random_keys ? locate(w, entity, &row) : NULL;
    return table && table->schema.random_key ? *(const uint64_t *)(const void *)cell_of(table->schema.random_key, row)
                                             : 0;
}

uint64_t tw_entity_key(const tw_world *w, tw_entity entity) {
    uint64_t stored = w ? stored_key(w, entity) : 0;
    if (stored) return stored;
    const Table *table = w ? table_by_id(w, tw_table_of(entity).id) : NULL;
    return entity.bits ^ key_mask(table, name_hash_of(table));
}

static uint64_t key_mask_in(const Call *call, tw_entity entity) {
    const Table *table = table_by_id(call->runner->world, tw_table_of(entity).id);
    return key_mask(table, table == call->job->table ? call->job->table_hash : name_hash_of(table));
}

/* The field of a row that waits for the commit may not have been filled yet. */
static void refuse_if_unborn(tw_batch *b, tw_entity entity) {
    const tw_world *w = call_of(b)->runner->world;
    const Table *home = table_by_id(w, tw_table_of(entity).id);
    if (!home || !home->schema.random_key || locate(w, entity, &(tw_row){0}) || has_ended(w, entity)) return;
    tw_raise(b, TW_ERR_ACCESS,
             " asked for the random key of a new row of \"%s\", which has none until the commit; draw with the key "
             "that you gave it in %s",
             home->info.name, home->schema.random_key->info.name);
}

uint64_t tw_random_key(tw_batch *b, tw_entity entity) {
    const tw_world *w = call_of(b)->runner->world;
    if (UNLIKELY(w->has_random_keys)) {
        uint64_t stored = stored_key(w, entity);
        if (stored) return stored;
        refuse_if_unborn(b, entity);
    }
    return entity.bits ^ key_mask_in(call_of(b), entity);
}

void tw_random_keys_of(tw_batch *b, int64_t count, const tw_entity *entities, uint64_t *out) {
    if (!check_list(b, count, entities && out) || !count) return;
    /* Nearly always all are of one table, and a loop that assumes so vectorises. */
    uint64_t first = entities[0].bits, mask = key_mask_in(call_of(b), entities[0]), differences = 0;
    for (int64_t i = 0; i < count; i++) {
        differences |= entities[i].bits ^ first;
        out[i] = entities[i].bits ^ mask;
    }
    if (LIKELY(!tw_table_of((tw_entity){differences}).id && !call_of(b)->runner->world->has_random_keys)) return;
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

/* Of a batch whose table has a `random_key`, with no handle to look up. */
static void read_own_keys(Call *call, const tw_entity *entities, uint64_t *keys) {
    const uint64_t *stored = (const uint64_t *)(const void *)call->job->table->schema.random_key->data;
    const tw_row *rows = tw_list_rows(call->runner, &call->view);
    for (int64_t i = 0; i < call->view.count; i++) {
        uint64_t key = stored[rows ? rows[i] : call->view.first + i];
        keys[i] = key ? key : entities[i].bits ^ key_mask_in(call, entities[i]);
    }
}

const uint64_t *tw_random_keys(tw_batch *b) {
    Call *call = (Call *)b;
    if (call->keys) return call->keys;
    int64_t count = call->job ? call->view.count : call->asked;
    uint64_t *keys = has_keys(call) ? tw_scratch(b, (size_t)count * sizeof *keys) : NULL;
    if (!keys) return tw_decoy(b, false);
    if (!call->job || call->job->table->handles) {
        const tw_entity *entities = tw_entities(b);
        if (call->job && call->job->table->schema.random_key) read_own_keys(call, entities, keys);
        else tw_random_keys_of(b, count, entities, keys);
    } else {
        const tw_row *rows = tw_list_rows(call->runner, &call->view);
        for (int64_t i = 0; i < count; i++) keys[i] = (uint64_t)(rows ? rows[i] : call->view.first + i);
    }
    return call->keys = keys;
}

const uint64_t *tw_rule_keys(tw_batch *b, uint64_t *mask) {
    const Job *job = call_of(b)->job;
    const Table *table = job->table;
    const bool from_handles = table && table->handles && !table->identity.has_guests && !table->schema.random_key;
    *mask = from_handles ? key_mask(table, job->table_hash) : 0;
    return from_handles ? (const uint64_t *)(const void *)tw_entities(b) : tw_random_keys(b);
}
