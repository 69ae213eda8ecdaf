/* Bringing the modules' states through a load. Only a module knows where its bytes hold handles and names, so it
 * rewrites them itself, before anything in the world is replaced. */
#include "history/match.h"

struct tw_migration {
    const Match *match;
    const Module *old; /* NULL if the file lacks it, and the bytes are the world's own */
    Writer out;
    tw_status status;
};

tw_entity tw_migrate_handle(const tw_migration *m, tw_entity saved) {
    return m->old ? renumbered(m->match, saved) : TW_NULL;
}

/* The world's column that takes the values of one of the file's, or NULL. */
static const Column *heir_of(const Match *match, const Column *old) {
    const Table *table = table_by_id(match->world, match->ids[old->table->info.table.id]);
    if (!table) return NULL;
    EACH (const Column, column, &table->columns)
        if (match->tables[table->info.table.id - 1].sources[column->index].column == old) return column;
    return NULL;
}

/* An entity that was born in `saved` may have moved to any table with guests. A column has one new name in all. */
const char *tw_migrate_column(const tw_migration *m, tw_table saved, const char *name) {
    const tw_file *file = m->match->file;
    if (!m->old || !name) return NULL;
    EACH (Table *const, each, &file->bare->tables) {
        uint32_t id = (*each)->info.table.id;
        bool wanted = saved.id ? id == saved.id || file->state.tables.items[id - 1].has_guests
                               : (*each)->info.policy == TW_RESOURCE;
        const Column *old = wanted ? column_named(*each, name) : NULL;
        const Column *column = old ? heir_of(m->match, old) : NULL;
        if (column) return column->info.name;
    }
    return NULL;
}

bool tw_migration_fills(const tw_migration *m, tw_table table) {
    return table_by_id(m->match->world, table.id) && m->match->tables[table.id - 1].table;
}

bool tw_migration_is_replay(const tw_migration *m) { return m->match->is_replay; }

void tw_migration_write(void *m, const void *bytes, size_t size) {
    if (size) tw_put_bytes(&((tw_migration *)m)->out, bytes, size);
}

void tw_migration_lose(tw_migration *m, const char *format, ...) {
    if (m->status != TW_OK || !m->old || tw_allows_loss(m->match, m->old->desc.name)) return;
    tw_world *w = m->match->world;
    Error cause;
    va_list arguments;
    va_start(arguments, format);
    tw_error_set_list(&cause, TW_ERR_MISMATCH, format, arguments);
    va_end(arguments);
    m->status =
        FAIL(w, TW_ERR_MISMATCH, "%.400s has the module \"%s\": %.400s; change that, or allow the loss of \"%s\"",
             m->match->file->disk.path, m->old->desc.name, cause.message, m->old->desc.name);
}

static tw_status rewrite(const Match *match, const Module *module, Bytes *state) {
    tw_world *w = match->world;
    tw_migration m = {match, match->modules[module->index], {.memory = &w->memory}, TW_OK};
    uint64_t mode = float_mode_enter();
    set_busy(w);
    bool sound = module->desc.migrate(module->desc.state, state->count ? state->items : "", (size_t)state->count, &m);
    w->busy = false;
    float_mode_leave(mode);
    VEC_FREE(&w->memory, state);
    *state = m.out.bytes;
    TRY(m.status);
    if (m.out.failed) return tw_out_of_memory(w, "loading", match->file->disk.path);
    return sound ? TW_OK : FAIL(w, TW_ERR_FAILED, "module \"%s\" refused its saved state", module->desc.name);
}

static bool was_issued(const tw_world *w, tw_entity entity) {
    const Table *table = table_by_id(w, tw_table_of(entity).id);
    return table && table->handles && tw_generation_of(entity) && tw_slot_of(entity) < slots_of(table);
}

/* It hears of the deaths in a table that has had entities, or has the bytes of a handle somewhere in its state. */
static bool knows_entities(const tw_world *w, const Module *module, const Bytes *state) {
    EACH (Table *const, table, &module->watches)
        if (state->count && slots_of(*table)) return true;
    for (int64_t at = 0; at + (int64_t)sizeof(tw_entity) <= state->count; at++) {
        tw_entity entity;
        memcpy(&entity, state->items + at, sizeof entity);
        if (was_issued(w, entity)) return true;
    }
    return false;
}

/* For a module without `migrate`. Only its own name vouches for it, since "*" says nothing about handles. */
static tw_status check_as_it_is(const Match *match, const Module *module, const Bytes *state) {
    const Module *old = match->modules[module->index];
    const char *name = (old ? old : module)->desc.name;
    if (tw_list_has(match->allow_loss, name) || !(old ? match->renumbers : knows_entities(match->world, module, state)))
        return TW_OK;
    return FAIL(match->world, TW_ERR_MISMATCH,
                "%.500s %s the module \"%s\", whose handles would reach other entities %s; give it `migrate`, or if it "
                "holds no handles, set `no_handles` or allow the loss of \"%s\", which takes it as it is",
                match->file->disk.path, old ? "has" : "lacks", name,
                old ? "in tables that are defined in another order" : "once the tables are replaced", name);
}

tw_status tw_migrate_modules(const Match *match, Bytes *states, bool *loads) {
    tw_world *w = match->world;
    EACH (Module *const, each, &w->schedule->modules) {
        const Module *module = *each;
        Bytes *state = &states[module->index];
        bool saved = match->modules[module->index] != NULL;
        loads[module->index] = saved || module->desc.migrate;
        if (!saved && strcmp(module->desc.kind, TW_REGIONS_MODULE) == 0) loads[module->index] = true; /* as empty */
        if (!has_state(module) || (module->desc.no_handles && !module->desc.migrate)) continue;
        if (!saved && !tw_save_module(w, module, state)) return tw_not_saved(w, "loading", match->file->disk.path);
        TRY(module->desc.migrate ? rewrite(match, module, state) : check_as_it_is(match, module, state));
    }
    return TW_OK;
}

static bool has_text(const Bytes *bytes, const char *text) {
    int64_t length = (int64_t)strlen(text);
    for (int64_t at = 0; at + length <= bytes->count; at++)
        if (memcmp(bytes->items + at, text, (size_t)length) == 0) return true;
    return false;
}

bool tw_names_a_kept_column(const Match *match, const Bytes *state) {
    EACH (Table *const, table, &match->file->bare->tables)
        EACH (const Column, column, &(*table)->columns)
            if (column->info.type == TW_BOOL && heir_of(match, column) && has_text(state, column->info.name))
                return true;
    return false;
}
