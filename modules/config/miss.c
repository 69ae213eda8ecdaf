/* A getter's slow way. Of a frozen config it may run on many threads at once. */
#include "store.h"

#include <tickwork/maths.h>

static bool from_source(Store *store, const tw_config_key *key, int64_t i, int64_t j, uint64_t *bits, Fault *fault) {
    Path path;
    if (key->one_of || strchr(key->path, '*'))
        return tw_config_fault(fault, TW_ERR_STATE, "%s goes by names, which only a frozen config numbers", key->path);
    if (!tw_config_fill_path(&store->values, key->path, key->depth, i, j, &path, fault)) return false;
    uint64_t mode = tw_float_mode_enter();
    store->reading++;
    tw_found found = store->source->read(store->source, key, path.text);
    store->reading--;
    bool sound = tw_config_check(key, path.text, found, bits, fault);
    tw_float_mode_leave(mode);
    return sound;
}

static bool from_values(const Store *store, int32_t id, int64_t i, int64_t j, uint64_t *bits, Fault *fault) {
    const Entry *entry = tw_values_find(&store->values, id, i, j);
    if (entry) {
        *bits = tw_values_bits(&store->values, id, entry);
        return true;
    }
    const tw_config_key *key = &store->list->keys[id];
    Path path;
    return tw_config_fill_path(&store->values, key->path, key->depth, i, j, &path, fault) &&
           tw_config_fault(fault, TW_ERR_NOT_FOUND, "%s is not in the config \"%s\", whose prototypes count from 1",
                           path.text, store->list->name);
}

static void cache(const tw_config *c, const tw_config_key *key, uint32_t id, int64_t i, int64_t j, uint64_t bits) {
    uint32_t tag = tw_config_tag(id, key->depth, i, j);
    if (!tag) return;
    uint64_t *slot = tw_config_slot(c, id, tag, is_wide(key->type));
    TW_SLOT_STORE(slot, bits << 32 | tag);
    if (is_wide(key->type)) TW_SLOT_STORE(slot + 1, bits >> 32 << 32 | tag);
}

void tw_config_raise(const tw_config *c, const Fault *fault) {
    if (c->batch) tw_fail_with(c->batch, fault->status, "%s", fault->message);
    else if (!atomic_exchange(&c->store->fault_taken, true)) c->store->fault = *fault;
}

uint64_t tw_config_miss(const tw_config *c, uint64_t list, uint32_t id, int64_t i, int64_t j) {
    Store *store = c->store;
    if (!store || !store->list) return 0;
    Fault fault;
    uint64_t bits = 0;
    if (list != c->list || id >= (uint32_t)store->list->count) {
        tw_config_fault(&fault, TW_ERR_INVALID, "the config \"%s\" was given to a getter of another key list",
                        store->list->name);
    } else if (store->frozen ? from_values(store, (int32_t)id, i, j, &bits, &fault)
                             : from_source(store, &store->list->keys[id], i, j, &bits, &fault)) {
        cache(c, &store->list->keys[id], id, i, j, bits);
        return bits;
    }
    tw_config_raise(c, &fault);
    return 0;
}
