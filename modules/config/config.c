/* Making, reloading and freeing a config. */
#include "store.h"

#include <tickwork/members.h>
#include <tickwork/world.h>

enum { DEFAULT_SLOTS = 4096 };

tw_config *tw_config_none(void) {
    static const uint64_t empty[2] = {0};
    static const tw_config none = {.slots = (uint64_t *)empty, .mask = 1};
    return (tw_config *)&none;
}

static size_t slot_bytes(const Store *store) { return ((size_t)store->config.mask + 1) * sizeof(uint64_t); }

static void release(tw_config_source *source) {
    if (source && source->size >= sizeof *source && source->release) source->release(source);
}

static bool check_source(const tw_config_source *source, Fault *fault) {
    if (!source)
        return tw_config_fault(fault, TW_ERR_MEMORY, "the config has no source: memory ran out, or none is given");
    if (source->size < sizeof *source || !source->read || !source->names)
        return tw_config_fault(fault, TW_ERR_INVALID, "a config's source needs its size, read and names");
    return !source->fault || tw_config_fault(fault, TW_ERR_INVALID, "%.600s", source->fault);
}

bool tw_config_install(Store *store, const Values *values) {
    if (store->world && tw_values_each_list(values, store->world, tw_set_members) != TW_OK) {
        (void)tw_values_each_list(&store->values, store->world, tw_set_members);
        return false;
    }
    tw_values_free(&store->values);
    store->values = *values;
    tw_config_update_copies(store);
    memset(store->config.slots, 0, slot_bytes(store));
    return true;
}

static bool install(Store *store, const Values *values, Fault *fault) {
    return tw_config_install(store, values) ||
           tw_config_fault(fault, TW_ERR_MEMORY, "out of memory while reading a config");
}

static bool freeze(Store *store, tw_config_source *source, const Store *old, Fault *fault) {
    Values values = tw_values_new(store->list, store->allocator);
    store->reading++;
    bool sound = tw_values_capture(&values, source, old, fault);
    store->reading--;
    sound = sound && install(store, &values, fault);
    if (!sound) tw_values_free(&values);
    return sound;
}

/* Returns the source that is no longer needed. */
static tw_config_source *take_source(Store *store, tw_config_source *source, const Store *old, Fault *fault) {
    if (!check_source(source, fault)) return source;
    if (store->frozen) {
        freeze(store, source, old, fault);
        return source;
    }
    tw_config_source *previous = store->source;
    store->source = source;
    memset(store->config.slots, 0, slot_bytes(store));
    return previous;
}

static tw_status settle(Store *store, const Fault *fault) {
    store->fault = *fault;
    atomic_store(&store->fault_taken, fault->status != TW_OK);
    return fault->status;
}

static bool are_alike(const Store *a, const Store *b) {
    if (!a || !b || !a->list || !b->list || !a->frozen || !b->frozen || a->config.list != b->config.list ||
        a->list->count != b->list->count)
        return false;
    for (int32_t id = 0; id < a->list->count; id++) {
        const tw_config_key *one = &a->list->keys[id], *other = &b->list->keys[id];
        if (one->type != other->type || strcmp(one->path, other->path) != 0) return false;
    }
    return true;
}

static bool open_store(Store *store, const tw_config_desc *desc, const tw_config *follows, Fault *fault) {
    int32_t count = desc->slots ? desc->slots : DEFAULT_SLOTS;
    if (!tw_config_check_keys(desc->keys, fault) || !desc->keys) return false;
    if (count < 2 || count > TW_MAX_CONFIG_SLOTS || (count & (count - 1)))
        return tw_config_fault(fault, TW_ERR_INVALID, "slots must be a power of two from 2 to %d, not %d",
                               TW_MAX_CONFIG_SLOTS, (int)count);
    uint64_t *slots = tw_config_resize(store->allocator, NULL, 0, (size_t)count * sizeof *slots);
    if (!slots) return tw_config_fault(fault, TW_ERR_MEMORY, "out of memory while making a config");
    store->config = (tw_config){slots, tw_name_of(desc->keys->name).hash, (uint32_t)count - 1, store, NULL};
    memset(slots, 0, slot_bytes(store));
    store->list = desc->keys;
    store->frozen = desc->frozen;
    return !follows || are_alike(store, follows->store) ||
           tw_config_fault(fault, TW_ERR_INVALID,
                           "one config follows another only if both are frozen, with the same keys");
}

tw_config *tw_config_successor(const tw_config *follows, const tw_config_desc *given) {
    tw_config_desc desc;
    (void)tw_copy_desc(given, &desc, sizeof desc); /* a failure leaves no keys */
    Allocator allocator = {desc.resize, desc.resize_context};
    Store *store = tw_config_resize(allocator, NULL, 0, sizeof *store);
    if (store) {
        Fault fault = {0};
        *store = (Store){.config = *tw_config_none(), .allocator = allocator};
        store->config.store = store;
        if (open_store(store, &desc, follows, &fault))
            desc.source = take_source(store, desc.source, follows ? follows->store : NULL, &fault);
        /* With no source, it is like a frozen one that has no values. */
        store->frozen = !store->source;
        settle(store, &fault);
    }
    release(desc.source);
    return store ? &store->config : tw_config_none();
}

tw_config *tw_config_new(const tw_config_desc *desc) { return tw_config_successor(NULL, desc); }

void tw_config_destroy(Store *store) {
    release(store->source);
    tw_values_free(&store->values);
    if (store->list) tw_config_resize(store->allocator, store->config.slots, slot_bytes(store), 0);
    tw_config_resize(store->allocator, store, sizeof *store, 0);
}

void tw_config_free(tw_config *c) {
    if (c && c->store && !c->store->world) tw_config_destroy(c->store);
}

tw_status tw_config_status(const tw_config *c) { return c && c->store ? c->store->fault.status : TW_ERR_MEMORY; }

const char *tw_config_error(const tw_config *c) {
    return c && c->store ? c->store->fault.message : "out of memory while making a config";
}

void tw_config_clear_error(tw_config *c) {
    if (c && c->store && c->store->list) settle(c->store, &(Fault){0});
}

static bool is_idle(const Store *store, Fault *fault) {
    tw_status status = store->world ? tw_check_whole(store->world, "reload a config") : TW_OK;
    if (status != TW_OK && tw_world_status(store->world) != TW_OK)
        return tw_config_fault(fault, status, "%s", tw_error(store->world));
    return (!store->reading && status == TW_OK) ||
           tw_config_fault(fault, TW_ERR_STATE, "the config \"%s\" is being read; reload it between ticks and getters",
                           store->list->name);
}

tw_status tw_config_reload(tw_config *c, tw_config_source *source) {
    Store *store = c ? c->store : NULL;
    Fault fault = {0};
    bool usable = store && store->list;
    if (usable && is_idle(store, &fault)) source = take_source(store, source, store, &fault);
    release(source);
    return usable ? settle(store, &fault) : tw_config_status(c);
}

tw_status tw_config_adopt(tw_config *c, tw_config *successor) {
    Fault fault = {0};
    if (is_idle(c->store, &fault)) {
        successor->store->values.list = c->store->list;
        if (install(c->store, &successor->store->values, &fault)) successor->store->values = (Values){0};
    }
    return settle(c->store, &fault);
}
