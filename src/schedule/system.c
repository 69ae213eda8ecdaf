/* Defining systems and commit points, and putting them in order. */
#include "schedule/schedule.h"

#include <stdio.h>
#include <tickwork/binding.h>

static System *system_named(const Schedule *schedule, const char *name) {
    uint64_t hash = tw_symbol_of(name).id;
    EACH (System *, system, &schedule->systems)
        if ((*system)->name_hash == hash && strcmp((*system)->desc.name, name) == 0) return *system;
    return NULL;
}

static tw_status check_options(tw_world *w, const tw_system_desc *desc) {
    if ((unsigned)desc->kind > TW_INSPECTOR)
        return FAIL(w, TW_ERR_INVALID, "its kind must be TW_ROW_SYSTEM, TW_TABLE_SYSTEM or TW_INSPECTOR");
    if (!desc->run) return FAIL(w, TW_ERR_INVALID, "it has no run function");
    if (desc->every < 0) return FAIL(w, TW_ERR_INVALID, "every cannot be negative");
    if (desc->phase < 0 || desc->phase >= MAX(desc->every, 1))
        return FAIL(w, TW_ERR_INVALID, "its phase must be at least 0, and less than every");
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

static bool copy_strings(tw_world *w, tw_system_desc *desc) {
    const char **strings[] = {&desc->name,   &desc->tables,   &desc->with,  &desc->without, &desc->reads,
                              &desc->writes, &desc->looks_up, &desc->adds,  &desc->claims,  &desc->emits,
                              &desc->spawns, &desc->destroys, &desc->after, &desc->before,  &desc->takes_over,
                              &desc->moves,  &desc->clones};
    for (int i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i] && !(*strings[i] = WORLD_PRINT(w, "%s", *strings[i]))) return false;
    return true;
}

static tw_status add_system(tw_world *w, tw_system_desc desc, bool is_rule, tw_system *out) {
    Schedule *schedule = w->schedule;
    TRY(tw_refuse_if_recording(w));
    System *system = system_named(schedule, desc.name);
    if ((system && !(is_rule && system->is_rule)) || strcmp(desc.name, schedule->last_commit.desc.name) == 0)
        return FAIL(w, TW_ERR_INVALID, "there is already a system or commit point named \"%s\"", desc.name);
    const char *name = desc.name;
    if (!copy_strings(w, &desc)) return tw_out_of_memory(w, "defining", name);
    if (!system) {
        if (!(system = WORLD_NEW(w, System, 1)) || !WORLD_PUSH(w, &schedule->systems, system))
            return tw_out_of_memory(w, "defining", name);
        system->info.system.id = (uint32_t)schedule->systems.count;
    }
    desc.every = MAX(desc.every, 1);
    system->desc = desc;
    system->noun = is_rule ? "rule" : desc.kind == TW_INSPECTOR ? "inspector" : "system";
    system->reads_anything = system->may_refresh = desc.kind == TW_INSPECTOR;
    system->is_rule = is_rule;
    system->name_hash = tw_symbol_of(name).id;
    w->replan = true;
    *out = system->info.system;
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

#define UNPLACED (-1)

static tw_status need_system(tw_world *w, const System *by, const char *relation, const char *name, System **out) {
    if ((*out = system_named(w->schedule, name))) return TW_OK;
    Suggestion suggestion = {.typed = name};
    EACH (System *, known, &w->schedule->systems) tw_suggest(&suggestion, (*known)->desc.name);
    return FAIL(w, TW_ERR_NOT_FOUND, "system \"%s\" %s \"%.80s\", which is not defined%s", by->desc.name, relation,
                name, suggestion.hint);
}

static tw_status link_system(tw_world *w, System *system) {
    const char *earlier[] = {system->desc.after, system->desc.takes_over}, *later = system->desc.before;
    System *other;
    Word word;
    for (int i = 0; i < COUNT_OF(earlier); i++)
        while (tw_next_word(&earlier[i], &word)) {
            TRY(need_system(w, system, i ? "takes over from" : "runs after", word.text, &other));
            NEED(w, PLAN_PUSH(w, &system->plan.after, other));
        }
    while (tw_next_word(&later, &word)) {
        TRY(need_system(w, system, "runs before", word.text, &other));
        NEED(w, PLAN_PUSH(w, &other->plan.preceded, system));
    }
    return TW_OK;
}

static System *first_unplaced(const SystemList *list) {
    EACH (System *const, system, list)
        if ((*system)->plan.position == UNPLACED) return *system;
    return NULL;
}

static const System *blocker_of(const System *system) {
    const System *blocker = first_unplaced(&system->plan.after);
    return blocker ? blocker : first_unplaced(&system->plan.preceded);
}

static tw_status refuse_cycle(tw_world *w, const System *at) {
    /* Every unplaced system waits for another, so this many steps end inside a cycle. */
    for (int64_t i = 0; i < w->schedule->systems.count; i++) at = blocker_of(at);
    const System *start = at;
    tw_error_set(&w->last, TW_ERR_INVALID, "the order of systems is a cycle: \"%s\"", start->desc.name);
    do {
        at = blocker_of(at);
        tw_error_set(&w->last, TW_ERR_INVALID, "%s after \"%s\"", w->last.message, at->desc.name);
    } while (at != start);
    return TW_ERR_INVALID;
}

static tw_status place(tw_world *w, System *system) {
    system->plan.position = (int32_t)w->schedule->plan.order.count;
    NEED(w, PLAN_PUSH(w, &w->schedule->plan.order, system));
    return TW_OK;
}

/* Who gets a position that is offered to this system: itself, one that asked to run before it, or nobody if it has to
 * wait. So `after` delays the system that says it, `before` advances that system, and the others keep their order. */
static System *taker_of(System *system, int32_t position) {
    while (system->plan.visited <= position && !first_unplaced(&system->plan.after)) {
        system->plan.visited = position + 1;
        System *earlier = first_unplaced(&system->plan.preceded);
        if (!earlier) return system;
        system = earlier;
    }
    return NULL;
}

/* Each position is offered to the systems that have none, in the order of definition. */
tw_status tw_order_systems(tw_world *w) {
    Schedule *schedule = w->schedule;
    System **systems = schedule->systems.items;
    int64_t count = schedule->systems.count;
    for (int64_t i = 0; i < count; i++) {
        systems[i]->plan.position = UNPLACED;
        TRY(link_system(w, systems[i]));
    }
    for (int64_t first = 0; first < count;) {
        System *taker = NULL;
        for (int64_t i = first; i < count && !taker; i++)
            if (systems[i]->plan.position == UNPLACED)
                taker = taker_of(systems[i], (int32_t)schedule->plan.order.count);
        TRY(taker ? place(w, taker) : refuse_cycle(w, systems[first]));
        while (first < count && systems[first]->plan.position != UNPLACED) first++;
    }
    schedule->last_commit.info.system.id = (uint32_t)count + 1;
    return place(w, &schedule->last_commit);
}
