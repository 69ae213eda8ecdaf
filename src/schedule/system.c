/* Defining, replacing, removing and disabling systems.
 *
 * A name has one System for the world's life, with two definitions: the one that is wanted, and the one that the last
 * good plan had. They differ from a change until the next plan, which accepts the change or withdraws it. */
#include "schedule/schedule.h"

#include <tickwork/binding.h>
#include <tickwork/model.h>

System *tw_known_system(const tw_world *w, const char *name) {
    System *system = map_get(&w->schedule->known_by_name, tw_symbol_of(name).id);
    return system && strcmp(system->name, name) == 0 ? system : NULL;
}

System *tw_system_named(const tw_world *w, const char *name) {
    System *system = tw_known_system(w, name);
    return system && system->wanted.id ? system : NULL;
}

/* ---- Changes that wait for a plan ---- */

/* A cursor counts while the system that began it is defined, and has its log among its tables. */
static void choose_cursors(System *system, const Definition *definition) {
    system->cursors.count = 0;
    EACH (Cursor *, cursor, &system->all_cursors)
        if (definition->id && (*cursor)->reader == definition->id &&
            tw_list_has(definition->desc.tables, (*cursor)->log->info.name))
            system->cursors.items[system->cursors.count++] = *cursor;
}

static void take_on(System *system, const Definition *definition) {
    system->desc = definition->desc;
    system->desc.name = system->name;
    system->info.system.id = definition->id;
    system->is_rule = definition->is_rule;
    system->reads_anything = system->may_refresh = system->desc.kind == TW_INSPECTOR;
    system->noun = system->is_rule ? "rule" : system->reads_anything ? "inspector" : "system";
    choose_cursors(system, definition);
}

void tw_list_systems(tw_world *w, bool as_planned) {
    SystemList *systems = &w->schedule->systems;
    systems->count = 0;
    EACH (System *, each, &w->schedule->known) {
        System *system = *each;
        take_on(system, as_planned ? &system->planned : &system->wanted);
        if (!system->info.system.id) continue;
        int64_t at = systems->count++;
        for (; at && systems->items[at - 1]->info.system.id > system->info.system.id; at--)
            systems->items[at] = systems->items[at - 1];
        systems->items[at] = system;
    }
}

static void let_go(tw_world *w, const Definition *old, const Definition *other) {
    if (old->texts != other->texts) memory_free(&w->memory, old->texts, old->text_bytes);
}

static void want(tw_world *w, System *system, Definition definition) {
    Schedule *schedule = w->schedule;
    const uint32_t old_id = system->wanted.id;
    let_go(w, &system->wanted, &system->planned);
    system->wanted = definition;
    system->changed = definition.id || system->planned.id ? ++schedule->changes : 0;
    w->replan = true;
    take_on(system, &definition);
    if (old_id == definition.id) return;
    if (!old_id && definition.id == schedule->last_id) schedule->systems.items[schedule->systems.count++] = system;
    else tw_list_systems(w, false);
}

void tw_withdraw_change(tw_world *w, System *system) {
    Definition earlier = system->planned;
    if (earlier.id == system->wanted.id) earlier.disabled = system->wanted.disabled;
    want(w, system, earlier);
    system->changed = 0;
}

void tw_withdraw_systems_since(tw_world *w, const Transaction *begun) {
    EACH (System *, each, &w->schedule->known) {
        System *system = *each;
        if (system->wanted.id > begun->last_id) want(w, system, (Definition){0});
        int64_t kept = 0;
        EACH (Cursor *, cursor, &system->all_cursors)
            if ((*cursor)->log->info.table.id <= begun->store.tables) system->all_cursors.items[kept++] = *cursor;
        system->all_cursors.count = kept;
        choose_cursors(system, &system->wanted);
    }
}

/* A rule that only declares its access anew does what it did. */
static bool acts_otherwise(const System *system) {
    const Definition *now = &system->wanted, *before = &system->planned;
    if (now->id != before->id || now->disabled != before->disabled) return true;
    return system->changed && !(now->is_rule && !now->desc.replace && now->desc.context == before->desc.context);
}

const System *tw_last_change(const tw_world *w, int64_t *tick) {
    *tick = w->tick;
    if (w->replan)
        EACH (System *const, system, &w->schedule->known)
            if (acts_otherwise(*system)) return *system;
    *tick = w->schedule->changed_at;
    return w->schedule->last_changed;
}

void tw_accept_changes(tw_world *w) {
    Schedule *schedule = w->schedule;
    bool any = false;
    EACH (System *, each, &schedule->known) {
        System *system = *each;
        any |= system->changed || acts_otherwise(system);
        if (acts_otherwise(system)) {
            schedule->last_changed = system;
            schedule->changed_at = w->tick;
        }
        let_go(w, &system->planned, &system->wanted);
        system->planned = system->wanted;
        system->changed = 0;
        EACH (Cursor *, cursor, &system->all_cursors) (*cursor)->reader = 0;
        EACH (Cursor *, cursor, &system->cursors) (*cursor)->reader = system->wanted.id;
    }
    /* What relies on tw_writers_of has not seen the last writes of a system that is now gone. */
    if (any)
        EACH (Table *, table, &w->tables) (*table)->version++;
}

void tw_free_systems(tw_world *w) {
    EACH (System *, system, &w->schedule->known) {
        let_go(w, &(*system)->wanted, &(*system)->planned);
        let_go(w, &(*system)->planned, &(Definition){0});
    }
    VEC_FREE(&w->memory, &w->schedule->systems);
    tw_map_free(&w->memory, &w->schedule->known_by_name);
}

Cursor *tw_cursor_of(tw_world *w, System *system, Table *log) {
    EACH (Cursor *, cursor, &system->cursors)
        if ((*cursor)->log == log) return *cursor;
    Cursor *cursor = NULL;
    EACH (Cursor *, spare, &system->all_cursors)
        if ((*spare)->log == log && !(*spare)->reader) cursor = *spare;
    if (!cursor) {
        /* Both lists have room for all. */
        if (!(cursor = WORLD_NEW(w, Cursor, 1)) ||
            (system->cursors.capacity == system->all_cursors.count &&
             !tw_arena_grow(&w->memory, &w->arena, &system->cursors, sizeof(Cursor *))) ||
            !WORLD_PUSH(w, &system->all_cursors, cursor))
            return NULL;
    }
    *cursor = (Cursor){log, log->log.first, system->info.system.id};
    choose_cursors(system, &(Definition){.desc = system->desc, .id = cursor->reader});
    return cursor;
}

/* ---- Defining ---- */

static tw_status check_options(tw_world *w, const tw_system_desc *desc) {
    if ((unsigned)desc->kind > TW_INSPECTOR)
        return FAIL(w, TW_ERR_INVALID, "its kind must be TW_ROW_SYSTEM, TW_TABLE_SYSTEM or TW_INSPECTOR");
    if (!desc->run) return FAIL(w, TW_ERR_INVALID, "it has no run function");
    if (desc->every < 0) return FAIL(w, TW_ERR_INVALID, "every cannot be negative");
    if (desc->phase < 0 || desc->phase >= MAX(desc->every, 1))
        return FAIL(w, TW_ERR_INVALID, "its phase must be at least 0, and less than every");
    if (desc->in_phase) TRY(tw_check_name(&w->last, "phase", desc->in_phase));
    if (desc->kind != TW_ROW_SYSTEM && tw_word_count(desc->with) + tw_word_count(desc->without))
        return FAIL(w, TW_ERR_INVALID, "only a row system has with and without; read the presence as a column instead");
    if (desc->alone && desc->kind == TW_ROW_SYSTEM)
        return FAIL(w, TW_ERR_INVALID, "a row system runs in parallel, so not alone; make it a table system");
    const char *lists[] = {desc->reads,  desc->writes,   desc->looks_up,   desc->adds,  desc->claims, desc->emits,
                           desc->spawns, desc->destroys, desc->takes_over, desc->moves, desc->clones};
    for (int i = 0; desc->kind == TW_INSPECTOR && i < COUNT_OF(lists); i++)
        if (tw_word_count(lists[i]))
            return FAIL(w, TW_ERR_INVALID, "an inspector declares no access: it may read anything, and writes nothing");
    return TW_OK;
}

/* Moves the descriptor's strings into one block. */
static bool copy_texts(tw_world *w, Definition *definition) {
    tw_system_desc *desc = &definition->desc;
    const char **strings[] = {&desc->name,   &desc->tables,   &desc->with,    &desc->without, &desc->reads,
                              &desc->writes, &desc->looks_up, &desc->adds,    &desc->claims,  &desc->emits,
                              &desc->spawns, &desc->destroys, &desc->after,   &desc->before,  &desc->takes_over,
                              &desc->moves,  &desc->clones,   &desc->in_phase};
    for (int i = 0; i < COUNT_OF(strings); i++) definition->text_bytes += *strings[i] ? strlen(*strings[i]) + 1 : 0;
    char *next = definition->texts = memory_alloc(&w->memory, definition->text_bytes);
    for (int i = 0; next && i < COUNT_OF(strings); i++) {
        if (!*strings[i]) continue;
        size_t size = strlen(*strings[i]) + 1;
        *strings[i] = memcpy(next, *strings[i], size);
        next += size;
    }
    return next != NULL;
}

/* NULL if memory runs out. */
static System *system_for(tw_world *w, const char *name) {
    Schedule *schedule = w->schedule;
    System *system = tw_known_system(w, name);
    if (system) return system;
    if (!(system = WORLD_NEW(w, System, 1)) || !(system->name = WORLD_PRINT(w, "%s", name)) ||
        !VEC_RESERVE(&w->memory, &schedule->systems, schedule->known.count + 1) ||
        !tw_map_reserve(&w->memory, &schedule->known_by_name) || !WORLD_PUSH(w, &schedule->known, system))
        return NULL;
    system->name_hash = tw_symbol_of(name).id;
    tw_map_add(&w->memory, &schedule->known_by_name, system->name_hash, system);
    return system;
}

static tw_status check_change(tw_world *w, const char *name, const char *change, bool exists) {
    if (tw_refuse_if_recording(w) == TW_OK && (!exists || tw_refuse_in_transaction(w) == TW_OK)) return TW_OK;
    return tw_error_prefix(&w->last, "\"%s\" cannot be %s: ", name, change);
}

static tw_status add_system(tw_world *w, tw_system_desc desc, bool is_rule, tw_system *out) {
    Schedule *schedule = w->schedule;
    const System *old = tw_system_named(w, desc.name);
    if ((old && (old->desc.kind == TW_COMMIT_POINT || desc.kind == TW_COMMIT_POINT)) ||
        strcmp(desc.name, schedule->last_commit.desc.name) == 0)
        return FAIL(w, TW_ERR_INVALID, "there is already a system or commit point named \"%s\"", desc.name);
    if (old && !desc.replace && !(is_rule && old->is_rule))
        return FAIL(w, TW_ERR_INVALID, "there is already a system named \"%s\"; to take its place, set `replace`",
                    desc.name);
    if (tw_phase_named(w, desc.name) >= 0)
        return FAIL(w, TW_ERR_INVALID, "there is already a phase named \"%s\"; `after` could mean either", desc.name);
    TRY(check_change(w, desc.name, old ? "replaced" : "defined", old != NULL));
    desc.every = MAX(desc.every, 1);
    Definition definition = {.desc = desc, .is_rule = is_rule, .disabled = old && old->wanted.disabled};
    System *system = system_for(w, desc.name);
    if (!system || !copy_texts(w, &definition)) return tw_out_of_memory(w, "defining", desc.name);
    out->id = definition.id = old ? old->wanted.id : ++schedule->last_id;
    want(w, system, definition);
    return TW_OK;
}

static tw_status check_and_add(tw_world *w, const tw_system_desc *given, bool is_rule, tw_system *out) {
    const char *noun = is_rule ? "rule" : "system";
    tw_system_desc desc;
    TRY(tw_read_desc(w, noun, given, &desc, sizeof desc));
    TRY(tw_check_name(&w->last, noun, desc.name));
    if (check_options(w, &desc) != TW_OK) return tw_error_prefix(&w->last, "%s \"%s\": ", noun, desc.name);
    return add_system(w, desc, is_rule, out);
}

static tw_system define_system(tw_world *w, const tw_system_desc *desc, bool is_rule) {
    tw_system defined = {0};
    if (tw_begin_definition(w) == TW_OK) tw_end_definition(w, check_and_add(w, desc, is_rule, &defined));
    return defined;
}

tw_system tw_define_system(tw_world *w, const tw_system_desc *desc) { return define_system(w, desc, false); }

tw_system tw_define_rule(tw_world *w, const tw_system_desc *desc) { return define_system(w, desc, true); }

tw_system tw_commit_point(tw_world *w, const char *name) {
    tw_system defined = {0};
    if (tw_begin_definition(w) != TW_OK) return defined;
    tw_status status = tw_check_name(&w->last, "commit point", name);
    if (status == TW_OK)
        status = add_system(w, (tw_system_desc){.name = name, .kind = TW_COMMIT_POINT}, false, &defined);
    tw_end_definition(w, status);
    return defined;
}

/* ---- Removing, disabling and enabling ---- */

typedef enum Verb { REMOVE, DISABLE, ENABLE } Verb;

static tw_status apply(tw_world *w, const char *name, Verb verb) {
    static const char done[][9] = {"removed", "disabled", "enabled"};
    System *system = tw_system_named(w, name);
    if (strcmp(name, w->schedule->last_commit.desc.name) == 0)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" cannot be %s: every tick ends with it", name, done[verb]);
    if (!system) {
        Suggestion suggestion = {.typed = name};
        EACH (System *, known, &w->schedule->systems) tw_suggest(&suggestion, (*known)->name);
        return FAIL(w, TW_ERR_NOT_FOUND, "there is no system \"%.80s\" to be %s%s", name, done[verb], suggestion.hint);
    }
    if (verb != REMOVE && system->desc.kind == TW_COMMIT_POINT)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a commit point, which cannot be %s, only removed", name, done[verb]);
    if (verb != REMOVE && system->wanted.disabled == (verb == DISABLE)) return TW_OK;
    TRY(check_change(w, name, done[verb], true));
    if (verb == REMOVE) want(w, system, (Definition){0});
    else system->wanted.disabled = verb == DISABLE;
    w->replan = true;
    return TW_OK;
}

static tw_status change(tw_world *w, const char *name, Verb verb) {
    TRY(tw_begin_definition(w));
    tw_end_definition(w, apply(w, name ? name : "", verb));
    return w->sticky.status;
}

tw_status tw_remove_system(tw_world *w, const char *name) { return change(w, name, REMOVE); }
tw_status tw_disable_system(tw_world *w, const char *name) { return change(w, name, DISABLE); }
tw_status tw_enable_system(tw_world *w, const char *name) { return change(w, name, ENABLE); }

/* ---- What the host has changed, which outlasts a reload ---- */

void tw_mark_model_systems(tw_world *w) {
    if (tw_world_enter(w) != TW_OK) return;
    EACH (System *, system, &w->schedule->known) {
        (*system)->in_model = (*system)->wanted.id != 0;
        (*system)->disabled_in_model = (*system)->wanted.disabled;
    }
}

tw_status tw_repeat_system_changes(tw_world *next, const tw_world *old) {
    TRY(tw_world_enter(next));
    if (!old) return FAIL(next, TW_ERR_INVALID, "the world whose changes are to be repeated is NULL");
    EACH (System *const, each, &old->schedule->known) {
        const System *was = *each, *now = tw_system_named(next, was->name);
        if (!now) continue;
        if (!was->wanted.id && was->in_model) TRY(change(next, was->name, REMOVE));
        if (was->wanted.id && was->wanted.disabled != was->disabled_in_model && now->desc.kind != TW_COMMIT_POINT)
            TRY(change(next, was->name, was->wanted.disabled ? DISABLE : ENABLE));
    }
    return TW_OK;
}

/* ---- For bindings ---- */

const tw_system_desc *tw_system_definition(const tw_world *w, const char *name, bool planned) {
    const System *system = w && name ? tw_known_system(w, name) : NULL;
    const Definition *definition = !system ? NULL : planned ? &system->planned : &system->wanted;
    return definition && definition->id ? &definition->desc : NULL;
}

void tw_withdraw_system(tw_world *w, const char *name) {
    System *system = name && tw_world_enter(w) == TW_OK ? tw_known_system(w, name) : NULL;
    if (system && system->changed) tw_withdraw_change(w, system);
}
