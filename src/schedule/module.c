/* Modules: defining them, lending their state, refreshing the derived ones and telling the others of events. */
#include "schedule/module.h"
#include "schedule/call.h"
#include "store/references.h"

#define MOVES_AT_ONCE 256

Module *tw_module_named(const tw_world *w, const char *name) {
    EACH (Module *, module, &w->schedule->modules)
        if (strcmp((*module)->desc.name, name) == 0) return *module;
    return NULL;
}

static void call_on_deaths(tw_batch *b) {
    const Module *module = b->context;
    const EntityList *dying = &call_of(b)->runner->world->schedule->dying;
    b->context = module->desc.state;
    module->desc.on_deaths(b, dying->count, dying->items);
}

bool tw_module_watches(const Module *module, const Table *table) {
    EACH (Table *const, each, &module->watches)
        if (*each == table) return true;
    return false;
}

/* An entity that a module knows may have moved to any table that has guests. */
static bool hears_deaths(const Module *module, const Table *table) {
    return (module->desc.on_moves && table->identity.has_guests) || tw_module_watches(module, table);
}

void tw_update_watches(tw_world *w) {
    if (!w->tell_moves) return;
    EACH (Table *, table, &w->tables) {
        Followers *followers = &(*table)->followers;
        followers->has_death_callback = false;
        EACH (Module *, module, &w->schedule->modules) followers->has_death_callback |= hears_deaths(*module, *table);
        followers->lists_deaths = followers->has_death_callback || (w->rules.count && (*table)->handles);
    }
}

static tw_status tell_deaths(tw_world *w) {
    Schedule *schedule = w->schedule;
    bool was_busy = w->busy;
    uint64_t mode = float_mode_enter();
    set_busy(w);
    tw_status status = TW_OK;
    for (bool told = true; told && status == TW_OK && !has_failure(schedule);) {
        told = false;
        EACH (Table *, table, &w->tables) {
            if (!(*table)->pending.dying.count || status != TW_OK) continue;
            /* The modules read one list while the deaths that they cause fill the other. */
            EntityList dying = (*table)->pending.dying;
            (*table)->pending.dying = schedule->dying;
            (*table)->pending.dying.count = (*table)->pending.dying_queued = 0;
            schedule->dying = dying;
            told = true;
            EACH (Module *, module, &schedule->modules)
                if (hears_deaths(*module, *table)) tw_call_alone(w, &(*module)->caller, NULL);
            if (w->rules.count) status = tw_follow_deaths(w);
        }
    }
    w->busy = was_busy;
    float_mode_leave(mode);
    TRY(tw_take_failure(w));
    return status;
}

/* Some moves, or else some clones, for one module. */
typedef struct Event {
    const tw_module_desc *module;
    int64_t count;
    const tw_moved *moves;
    const Clone *clones;
} Event;

static void call_on_event(tw_batch *b) {
    const Event *event = b->context;
    b->context = event->module->state;
    if (event->moves) event->module->on_moves(b, event->count, event->moves);
    const Schedule *schedule = call_of(b)->runner->world->schedule;
    for (int64_t i = 0; event->clones && i < event->count && !has_failure(schedule); i++)
        event->module->on_clone(b, event->clones[i].original, event->clones[i].copy);
}

static tw_status tell_event(tw_world *w, Event event) {
    bool was_busy = w->busy;
    uint64_t mode = float_mode_enter();
    set_busy(w);
    EACH (Module *, module, &w->schedule->modules) {
        event.module = &(*module)->desc;
        if (event.moves ? !event.module->on_moves : !event.module->on_clone) continue;
        System caller = (*module)->caller;
        caller.desc.run = call_on_event;
        caller.desc.context = &event;
        caller.destroys_anything = false;
        tw_call_alone(w, &caller, NULL);
    }
    w->busy = was_busy;
    float_mode_leave(mode);
    return tw_take_failure(w);
}

static tw_status tell_moves(tw_world *w) {
    tw_moved moves[MOVES_AT_ONCE];
    tw_update_watches(w);
    for (int64_t first = 0; first < w->moves.count; first += MOVES_AT_ONCE) {
        int64_t count = MIN(w->moves.count - first, MOVES_AT_ONCE);
        for (int64_t i = 0; i < count; i++) {
            const Move *move = &w->moves.items[first + i];
            moves[i] = (tw_moved){move->entity, move->from->info.table, move->to->info.table};
        }
        TRY(tell_event(w, (Event){.count = count, .moves = moves}));
    }
    return TW_OK;
}

tw_status tw_tell_tick_end(tw_world *w, const Module *module) {
    System caller = module->caller;
    caller.desc.run = module->desc.on_tick_end;
    caller.desc.context = module->desc.state;
    caller.destroys_anything = false;
    tw_call_alone(w, &caller, NULL);
    return tw_take_failure(w);
}

static tw_status tell_clones(tw_world *w, int64_t count, const Clone *clones) {
    return tell_event(w, (Event){.count = count, .clones = clones});
}

void tw_refresh_module(tw_world *w, Module *module) {
    uint64_t version = module->table->version;
    EACH (Column *, source, &module->sources)
        version += (*source)->version + ((*source)->presence ? (*source)->presence->version : 0);
    if (version == module->derived_at && !module->desc.edits_rows) return;
    int64_t start = w->schedule->trace ? tw_now_ns() : 0;
    tw_call_alone(w, &module->caller, module->table);
    module->derived_at = has_failure(w->schedule) ? 0 : version;
    if (start) tw_trace_span(w, module->desc.name, start, tw_now_ns());
    if (!w->info.profiling) return;
    module->caller.profile.runs++;
    EACH (Column *, source, &module->sources)
        tw_profile_add(&module->caller, 0, whole_of(module->table).count * (int64_t)(*source)->width, 0);
}

static tw_status check_options(tw_world *w, const tw_module_desc *desc) {
    if (!desc->kind)
        return FAIL(w, TW_ERR_INVALID, "it has no kind; give a word for its state, as tw_read_module will");
    TRY(tw_check_name(&w->last, "kind", desc->kind));
    if (!desc->save != !desc->load) return FAIL(w, TW_ERR_INVALID, "save and load go together");
    if (desc->migrate && !desc->save) return FAIL(w, TW_ERR_INVALID, "migrate needs save and load");
    if (!tw_word_count(desc->watches) != !desc->on_deaths)
        return FAIL(w, TW_ERR_INVALID, "watches and on_deaths go together");
    if (desc->on_moves && !desc->on_deaths) return FAIL(w, TW_ERR_INVALID, "on_moves needs watches and on_deaths");
    if (!desc->follows.id != !desc->on_values || (desc->on_values && !desc->on_stage) ||
        (desc->on_stage && !desc->on_deaths))
        return FAIL(w, TW_ERR_INVALID, "follows and on_values go together and need on_stage, which needs watches");
    if (!desc->save_undo != !desc->undo) return FAIL(w, TW_ERR_INVALID, "save_undo and undo go together");
    if ((desc->undo || desc->version) && !desc->save)
        return FAIL(w, TW_ERR_INVALID, "%s needs save and load", desc->undo ? "undo" : "version");
    if (!desc->table != !desc->refresh || (desc->columns && !desc->table))
        return FAIL(w, TW_ERR_INVALID, "table, columns and refresh go together");
    if (desc->edits_rows && !desc->refresh) return FAIL(w, TW_ERR_INVALID, "edits_rows needs table and refresh");
    if (desc->refresh && (desc->save || desc->hash || desc->on_deaths || desc->on_clone))
        return FAIL(w, TW_ERR_INVALID,
                    "a derived module is not state, so it has no save, load, hash, on_deaths or on_clone");
    return TW_OK;
}

static tw_status find_sources(tw_world *w, Module *module) {
    TRY(tw_need_table(w, module->desc.table, &module->table));
    const char *list = module->desc.columns;
    for (Word word; tw_next_word(&list, &word);) {
        Path path;
        Column *column;
        TRY(tw_parse_path(w, word.text, &path));
        const Member *member = tw_member_of(module->table, path.component);
        bool whole = member && path.field == WHOLE_COMPONENT;
        if (whole) column = column_of(module->table, member, 0);
        else TRY(tw_need_column(w, module->table, word.text, &column));
        for (int32_t i = 0; i < (whole ? path.component->info.field_count : 1); i++)
            if (!WORLD_PUSH(w, &module->sources, column + i)) return tw_out_of_memory(w, "defining it", NULL);
    }
    return TW_OK;
}

static tw_status find_watched(tw_world *w, Module *module) {
    const char *list = module->desc.watches;
    for (Word word; tw_next_word(&list, &word);) {
        Table *table;
        TRY(tw_need_table(w, word.text, &table));
        if (!table->handles)
            return FAIL(w, TW_ERR_INVALID, "it watches \"%s\", a %s, in which nothing dies", word.text,
                        tw_policy_name(table->info.policy));
        if (!WORLD_PUSH(w, &module->watches, table)) return tw_out_of_memory(w, "defining it", NULL);
    }
    return TW_OK;
}

static tw_status add_module(tw_world *w, const tw_module_desc *given) {
    TRY(tw_refuse_if_recording(w));
    TRY(check_options(w, given));
    TrackedModule *tracked = WORLD_NEW(w, TrackedModule, 1);
    if (!tracked) return tw_out_of_memory(w, "defining it", NULL);
    tracked->changes.stamp = 1;
    Module *module = &tracked->module;
    tw_module_desc *desc = memcpy(&module->desc, given, sizeof *given);
    const char **strings[] = {&desc->name, &desc->kind, &desc->watches, &desc->table, &desc->columns};
    for (int i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i] && !(*strings[i] = WORLD_PRINT(w, "%s", *strings[i])))
            return tw_out_of_memory(w, "defining it", NULL);
    if (desc->table) TRY(find_sources(w, module));
    TRY(find_watched(w, module));
    if (desc->on_values) TRY(tw_begin_module_following(w, module));
    module->index = (int32_t)w->schedule->modules.count;
    if (!tw_map_reserve(&w->memory, &w->shared_names) || !WORLD_PUSH(w, &w->schedule->modules, module))
        return tw_out_of_memory(w, "defining it", NULL);
    tw_map_add(&w->memory, &w->shared_names, tw_symbol_of(desc->name).id, "module");
    module->info = (tw_module_info){desc->name, desc->kind, module->table ? module->table->info.table : (tw_table){0},
                                    desc->columns};
    module->caller = (System){.desc = {.name = desc->name,
                                       .kind = TW_TABLE_SYSTEM,
                                       .run = desc->refresh ? desc->refresh : call_on_deaths,
                                       .context = desc->refresh ? desc->state : module},
                              .plan.slots = tw_no_slots,
                              .noun = "module",
                              .reads_anything = true,
                              .destroys_anything = !desc->refresh,
                              .name_hash = tw_symbol_of(desc->name).id};
    EACH (Table *, table, &module->watches) {
        (*table)->followers.lists_deaths = (*table)->followers.has_death_callback = true;
        if (!desc->on_moves) (*table)->followers.fixed_by = module->desc.name;
    }
    w->tell_deaths = tell_deaths;
    if (desc->on_stage) w->has_following = w->follow_anew = true;
    w->schedule->has_step_hooks |= desc->before_step || desc->after_tick;
    if (desc->on_moves) w->tell_moves = tell_moves;
    if (desc->on_clone) w->tell_clones = tell_clones;
    tw_update_watches(w);
    w->replan = true;
    return TW_OK;
}

/* What the table has to tell the modules, worked out anew. */
static void refit_followers(tw_world *w, Table *table) {
    Followers *followers = &table->followers;
    followers->has_death_callback = followers->notes_values = false;
    followers->fixed_by = NULL;
    EACH (Module *, each, &w->schedule->modules) {
        const Module *module = *each;
        followers->has_death_callback |= hears_deaths(module, table);
        if (!module->desc.on_moves && tw_module_watches(module, table)) followers->fixed_by = module->desc.name;
        EACH (Column *const, column, &module->followed) followers->notes_values |= (*column)->table == table;
    }
    followers->lists_deaths = followers->has_death_callback || (w->rules.count && table->handles);
    tw_update_followers(table);
}

void tw_withdraw_modules(tw_world *w, int64_t count) {
    Schedule *schedule = w->schedule;
    while (schedule->modules.count > count) {
        const tw_module_desc *desc = &schedule->modules.items[--schedule->modules.count]->desc;
        tw_map_remove(&w->shared_names, tw_symbol_of(desc->name).id);
        if (desc->free) desc->free(desc->state);
    }
    close_refs(w);
    EACH (Table *, table, &w->tables) refit_followers(w, *table);
}

static tw_status define(tw_world *w, const tw_module_desc *given) {
    tw_module_desc desc;
    TRY(tw_read_desc(w, "module", given, &desc, sizeof desc));
    TRY(tw_check_shared_name(w, "module", desc.name));
    if (add_module(w, &desc) == TW_OK) return TW_OK;
    tw_withdraw_modules(w, w->schedule->modules.count); /* tables may have begun to note values for it */
    return tw_error_prefix(&w->last, "module \"%s\": ", desc.name);
}

tw_status tw_define_module(tw_world *w, const tw_module_desc *desc) {
    tw_status status = tw_begin_definition(w);
    if (status == TW_OK) tw_end_definition(w, status = define(w, desc));
    if (status != TW_OK && desc && desc->size >= offsetof(tw_module_desc, save) && desc->free) desc->free(desc->state);
    return status;
}

static Module *find_freely(Call *call, const char *name) {
    tw_world *w = call->runner->world;
    Module *module = name ? tw_module_named(w, name) : NULL;
    if (!module)
        tw_raise(&call->batch, TW_ERR_ACCESS, " reads \"%.80s\", which is not a module", name ? name : "(null)");
    if (module && w->apart && module->watches.count && !tw_need_whole_table(&call->batch, module->watches.items[0]))
        return NULL;
    if (module && w->whole && module->followed.count) {
        tw_raise(&call->batch, TW_ERR_UNSUPPORTED,
                 " reads \"%s\" in one region, which has it ready only for systems that declare it; use one of those",
                 name);
        return NULL;
    }
    if (!module || !module->table) return module;
    if (w->regions && !tw_need_whole_table(&call->batch, module->table)) return NULL;
    if (call->job->system->may_refresh) tw_refresh_module(w, module);
    else
        tw_raise(&call->batch, TW_ERR_ACCESS, " reads \"%s\", but one module cannot read another that is derived",
                 name);
    if (!has_failure(w->schedule)) return module;
    call->batch.count = 0;
    return NULL;
}

static void *lend_module(tw_batch *b, const char *name, const char *kind, tw_access access) {
    Call *call = call_of(b);
    Module *module;
    if (call->job->system->reads_anything && access == TW_READS) {
        module = find_freely(call, name);
    } else {
        const Grant *grant = need_grant(b, tw_name_of(name), access);
        module = grant ? grant->uses.items[0]->module : NULL;
        if (grant && !module) tw_raise(b, TW_ERR_ACCESS, " uses %s as a module, but it is a column", name);
    }
    if (!module) return NULL;
    if (access == TW_WRITES && module->desc.shares_columns) module->derived_at = 0;
    if (kind && strcmp(kind, module->desc.kind) == 0) return module->desc.state;
    tw_raise(b, TW_ERR_ACCESS, " uses \"%s\" as a %.80s, but it is a %s", name, kind ? kind : "(null)",
             module->desc.kind);
    return NULL;
}

const void *tw_read_module(tw_batch *b, const char *name, const char *kind) {
    return lend_module(b, name, kind, TW_READS);
}
void *tw_write_module(tw_batch *b, const char *name, const char *kind) { return lend_module(b, name, kind, TW_WRITES); }

typedef struct Search {
    const char *name, *kind;
    void *found;
} Search;

static void look(tw_batch *b) {
    Search *search = b->context;
    search->found = lend_module(b, search->name, search->kind, TW_READS);
}

void *tw_find_module(tw_world *w, const char *name, const char *kind) {
    /* A query would bring the rows of a split world together, for a module that has nothing to do with them, or
     * that catches up when it is asked. */
    const Module *module = w && w->apart && !w->busy && name && kind ? tw_module_named(w, name) : NULL;
    if (module && !module->table && (!module->watches.count || module->desc.on_stage) &&
        strcmp(kind, module->desc.kind) == 0)
        return module->desc.state;
    Search search = {name, kind, NULL};
    TW_QUERY(w, .run = look, .context = &search);
    return search.found;
}

uint64_t tw_table_version(tw_batch *b, const char *name) {
    const Table *table = tw_need_known_table(b, tw_name_of(name));
    return table ? table->version : 0;
}

int32_t tw_writers_of(tw_batch *b, const char *name, tw_access access) {
    const Grant *grant = need_grant(b, tw_name_of(name), access);
    const Use *use = grant ? tw_need_use(b, grant) : NULL;
    if (!use || !use->column) return 0;
    int32_t writers = 0;
    EACH (System *, system, &call_of(b)->runner->world->schedule->plan.order) {
        bool writes = false;
        EACH (Use *, other, &(*system)->plan.uses) {
            tw_access how = (*other)->info.access;
            if (how == TW_CLAIMS)
                writes |= (*other)->table == use->table && (*other)->column->component == use->column->component;
            else writes |= (*other)->column == use->column && (how == TW_WRITES || how == TW_ADDS);
        }
        writers += writes;
    }
    return writers;
}

tw_status tw_copy_definition(tw_world *w, const char *what, const void *desc, void *out, size_t size) {
    tw_status status = tw_begin_definition(w);
    if (status == TW_OK) tw_end_definition(w, status = tw_read_desc(w, what, desc, out, size));
    return status;
}
