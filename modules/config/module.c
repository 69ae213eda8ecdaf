/* A frozen config as a module of a world. */
#include "store.h"

#include <tickwork/reflect.h>
#include <tickwork/system.h>

#define KIND "config"

static void free_store(void *state) { tw_config_destroy(state); }

static void save(const void *state, tw_sink_fn *write, void *sink) {
    const Buffer *saved = &((const Store *)state)->values.saved;
    write(sink, saved->bytes, saved->size);
}

/* Most restores find the values that they left, and then keep the cache and the strings. */
static bool load(void *state, const void *bytes, size_t size) {
    Store *store = state;
    if (size == store->values.saved.size && memcmp(bytes, store->values.saved.bytes, size) == 0) return true;
    Values values = tw_values_new(store->list, store->allocator);
    bool sound = tw_values_decode(&values, &store->values, bytes, size) && tw_config_install(store, &values);
    if (!sound) tw_values_free(&values);
    return sound;
}

static bool migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    const Store *store = state;
    if (!tw_migration_is_replay(m) && tw_values_are_patched(store, bytes, size, m)) {
        save(store, tw_migration_write, m);
        return true;
    }
    tw_values_check_types(store->list, bytes, size, m);
    tw_migration_write(m, bytes, size);
    return true;
}

tw_status tw_attach_config(tw_world *w, tw_config *c) {
    tw_status status = tw_config_status(c);
    if (status != TW_OK) status = tw_setup_error(w, status, "%s", tw_config_error(c));
    else if (c->store->world || !c->store->values.list)
        status = tw_setup_error(w, TW_ERR_INVALID, "the config \"%s\" %s", c->store->list->name,
                                c->store->world ? "is attached already" : "must be frozen for a world to have it");
    else status = tw_config_lend_members(c, w);
    if (status != TW_OK) {
        tw_config_free(c);
        return status;
    }
    c->store->world = w;
    return TW_MODULE(w, .name = c->store->list->name, .kind = KIND, .state = c->store, .free = free_store, .save = save,
                     .load = load, .migrate = migrate, .saved_member = tw_values_saved_member);
}

tw_config *tw_find_config(tw_world *w, const char *name) {
    Store *store = NULL;
    const tw_module_info *module;
    for (int32_t i = 0; name && (module = tw_module_at(w, i)); i++)
        if (strcmp(module->name, name) == 0 && strcmp(module->kind, KIND) == 0) store = tw_find_module(w, name, KIND);
    return store ? &store->config : NULL;
}

const tw_config *tw_read_config(tw_batch *b, const char *name) {
    const Store *store = tw_read_module(b, name, KIND);
    tw_config *lent = store ? tw_scratch(b, sizeof *lent) : NULL;
    if (!lent) return tw_config_none();
    *lent = store->config;
    lent->batch = b;
    return lent;
}
