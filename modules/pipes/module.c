/* How the pipes join a world: a module that is saved, hashed and told of deaths, and lent to systems and the host. */
#include "plumbing.h"

#include <stdio.h>
#include <tickwork/schema.h>
#include <tickwork/system.h>

static void free_module(void *state) {
    Module *module = state;
    tw_plumbing_free(&module->plumbing);
    tw_world_resize(module->plumbing.world, module, sizeof *module, 0);
}

static void save(const void *state, tw_sink_fn *write, void *sink) {
    tw_plumbing_save(&((const Module *)state)->plumbing, write, sink);
}
static bool load(void *state, const void *bytes, size_t size) {
    return tw_plumbing_load(&((Module *)state)->plumbing, bytes, size);
}
static bool migrate(const void *state, const void *bytes, size_t size, tw_migration *m) {
    return tw_plumbing_migrate(&((const Module *)state)->plumbing, bytes, size, m);
}
static uint64_t hash(const void *state) { return tw_plumbing_hash(&((const Module *)state)->plumbing); }

static uint64_t version(const void *state) { return ((const Module *)state)->plumbing.version; }

/* A box goes by its entity's handle, which a move leaves as it is. */
static void on_moves(tw_batch *b, int64_t count, const tw_moved *moves) { (void)b, (void)count, (void)moves; }

static void on_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    Module *module = b->context;
    Plumbing *p = &module->plumbing;
    int64_t spills = 0;
    for (int64_t i = 0; i < count; i++) spills += has_box(p, dying[i]) && p->amounts[slot_for(p, dying[i])] > 0;
    /* All or none: the host's tw_destroy_many may fail here, and then the entities stay. */
    if (!tw_plumbing_reserve_spills(p, spills)) {
        tw_fail_with(b, TW_ERR_MEMORY, "pipes \"%s\": out of memory for the spills", module->name);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (has_box(p, dying[i])) tw_plumbing_remove(p, slot_for(p, dying[i]));
}

static tw_status check_definition(tw_world *w, const tw_pipes_desc *given, tw_pipes_desc *desc) {
    if (tw_world_status(w) != TW_OK) return tw_world_status(w);
    if (!given || tw_copy_desc(given, desc, sizeof *desc) != TW_OK)
        return tw_setup_error(w, TW_ERR_INVALID, "the descriptor of pipes is NULL or has a wrong `size`; use TW_PIPES");
    if (!desc->name || !desc->table)
        return tw_setup_error(w, TW_ERR_INVALID, "pipes have no `%s`; give them one", desc->name ? "table" : "name");
    if (!tw_find_table(w, desc->table).id)
        return tw_setup_error(w, TW_ERR_NOT_FOUND, "pipes \"%.63s\": there is no table \"%.63s\"; define it first",
                              desc->name, desc->table);
    return TW_OK;
}

tw_pipes *tw_define_pipes(tw_world *w, const tw_pipes_desc *desc) {
    tw_pipes_desc own = {0};
    if (check_definition(w, desc, &own) != TW_OK) return NULL;
    Module *module = tw_world_resize(w, NULL, 0, sizeof *module);
    if (!module) {
        tw_setup_error(w, TW_ERR_MEMORY, "pipes \"%.63s\": out of memory", own.name);
        return NULL;
    }
    *module = (Module){.plumbing = {.world = w, .info.table = tw_find_table(w, own.table)},
                       .for_host.module = module,
                       .for_writer.module = module};
    (void)snprintf(module->name, sizeof module->name, "%s", own.name);
    (void)snprintf(module->table_name, sizeof module->table_name, "%s", own.table);
    tw_status status = TW_MODULE(w, .name = own.name, .kind = TW_PIPES_KIND, .state = module, .free = free_module,
                                 .save = save, .load = load, .migrate = migrate, .hash = hash, .watches = own.table,
                                 .on_deaths = on_deaths, .on_moves = on_moves, .version = version);
    return status == TW_OK ? &module->for_host : NULL;
}

const tw_pipes *tw_read_pipes(tw_batch *b, const char *name) {
    const Module *module = tw_read_module(b, name, TW_PIPES_KIND);
    return module ? &module->for_host : NULL;
}

/* A module has one writer at a time, so there is one batch to remember. */
tw_pipes *tw_write_pipes(tw_batch *b, const char *name) {
    Module *module = tw_write_module(b, name, TW_PIPES_KIND);
    if (!module) return NULL;
    module->for_writer.batch = b;
    module->error[0] = 0; /* it is not state, so no system may see an earlier one's */
    return &module->for_writer;
}

tw_pipes *tw_find_pipes(tw_world *w, const char *name) {
    Module *module = tw_find_module(w, name, TW_PIPES_KIND);
    return module ? &module->for_host : NULL;
}
