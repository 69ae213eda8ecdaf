/* Defining systems and commit points, and putting them in order. */
#include "schedule/schedule.h"

#include <stdio.h>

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
        return FAIL(w, TW_ERR_INVALID, "a row system runs in parallel, so not alone; make it a TW_TABLE_SYSTEM");
    const char *lists[] = {desc->reads, desc->writes, desc->looks_up, desc->adds,      desc->claims,
                           desc->emits, desc->spawns, desc->destroys, desc->takes_over};
    for (int i = 0; desc->kind == TW_INSPECTOR && i < COUNT_OF(lists); i++)
        if (tw_word_count(lists[i]))
            return FAIL(w, TW_ERR_INVALID, "an inspector declares no access: it may read anything, and writes nothing");
    return TW_OK;
}

static tw_status add_system(tw_world *w, const tw_system_desc *desc) {
    Schedule *schedule = w->schedule;
    TRY(tw_refuse_if_recording(w));
    if (system_named(schedule, desc->name) || strcmp(desc->name, schedule->last_commit.desc.name) == 0)
        return FAIL(w, TW_ERR_INVALID, "there is already a system or commit point named \"%s\"", desc->name);
    System *system = WORLD_NEW(w, System, 1);
    if (!system) return tw_out_of_memory(w, "defining", desc->name);
    tw_system_desc *own = memcpy(&system->desc, desc, sizeof *desc);
    const char **strings[] = {&own->name,   &own->tables,   &own->with,  &own->without,   &own->reads,
                              &own->writes, &own->looks_up, &own->adds,  &own->claims,    &own->emits,
                              &own->spawns, &own->destroys, &own->after, &own->takes_over};
    for (int i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i] && !(*strings[i] = WORLD_PRINT(w, "%s", *strings[i])))
            return tw_out_of_memory(w, "defining", desc->name);
    own->every = MAX(own->every, 1);
    system->noun = desc->kind == TW_INSPECTOR ? "inspector" : "system";
    system->reads_anything = system->may_refresh = desc->kind == TW_INSPECTOR;
    system->name_hash = tw_symbol_of(own->name).id;
    system->info.system.id = (uint32_t)schedule->systems.count + 1;
    w->replan = true;
    return WORLD_PUSH(w, &schedule->systems, system) ? TW_OK : tw_out_of_memory(w, "defining", desc->name);
}

static tw_status define_system(tw_world *w, const tw_system_desc *given) {
    tw_system_desc desc;
    TRY(tw_read_desc(w, "system", given, &desc, sizeof desc));
    TRY(tw_check_name(&w->last, "system", desc.name));
    if (check_options(w, &desc) != TW_OK) return tw_error_prefix(&w->last, "system \"%s\": ", desc.name);
    return add_system(w, &desc);
}

static tw_status define_commit_point(tw_world *w, const char *name) {
    TRY(tw_check_name(&w->last, "commit point", name));
    return add_system(w, &(tw_system_desc){.name = name, .kind = TW_COMMIT_POINT});
}

static tw_system newest(tw_world *w, tw_status status) {
    return (tw_system){tw_end_definition(w, status) ? (uint32_t)w->schedule->systems.count : 0};
}

tw_system tw_define_system(tw_world *w, const tw_system_desc *desc) {
    return tw_begin_definition(w) == TW_OK ? newest(w, define_system(w, desc)) : (tw_system){0};
}

tw_system tw_commit_point(tw_world *w, const char *name) {
    return tw_begin_definition(w) == TW_OK ? newest(w, define_commit_point(w, name)) : (tw_system){0};
}

#define UNPLACED (-1)

/* Finds a system that must run before this one and has no place yet, if there is one. */
static tw_status find_blocker(tw_world *w, const System *system, System **out) {
    const char *lists[] = {system->desc.after, system->desc.takes_over};
    *out = NULL;
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (Word word; tw_next_word(&lists[i], &word);) {
            System *earlier = system_named(w->schedule, word.text);
            if (earlier && earlier->plan.position == UNPLACED) *out = earlier;
            if (earlier) continue;
            Suggestion suggestion = {.typed = word.text};
            EACH (System *, known, &w->schedule->systems) tw_suggest(&suggestion, (*known)->desc.name);
            return FAIL(w, TW_ERR_NOT_FOUND, "system \"%s\" %s \"%.80s\", which is not defined%s", system->desc.name,
                        i ? "takes over from" : "runs after", word.text, suggestion.hint);
        }
    return TW_OK;
}

static tw_status refuse_cycle(tw_world *w, System *at) {
    /* Every unplaced system waits for another, so this many steps end inside a cycle. */
    for (int64_t i = 0; i < w->schedule->systems.count; i++) TRY(find_blocker(w, at, &at));
    const System *start = at;
    tw_error_set(&w->last, TW_ERR_INVALID, "the order of systems is a cycle: \"%s\"", start->desc.name);
    do {
        TRY(find_blocker(w, at, &at));
        tw_error_set(&w->last, TW_ERR_INVALID, "%s after \"%s\"", w->last.message, at->desc.name);
    } while (at != start);
    return TW_ERR_INVALID;
}

static tw_status place(tw_world *w, System *system) {
    system->plan.position = (int32_t)w->schedule->plan.order.count;
    NEED(w, PLAN_PUSH(w, &w->schedule->plan.order, system));
    return TW_OK;
}

/* Each place goes to the earliest defined of the systems that wait for nothing. */
tw_status tw_order_systems(tw_world *w) {
    Schedule *schedule = w->schedule;
    System **systems = schedule->systems.items;
    int64_t count = schedule->systems.count;
    for (int64_t i = 0; i < count; i++) systems[i]->plan.position = UNPLACED;
    for (int64_t first = 0; first < count;) {
        System *ready = NULL, *blocker;
        for (int64_t i = first; i < count && !ready; i++) {
            if (systems[i]->plan.position != UNPLACED) continue;
            TRY(find_blocker(w, systems[i], &blocker));
            if (!blocker) ready = systems[i];
        }
        TRY(ready ? place(w, ready) : refuse_cycle(w, systems[first]));
        while (first < count && systems[first]->plan.position != UNPLACED) first++;
    }
    schedule->last_commit.info.system.id = (uint32_t)count + 1;
    return place(w, &schedule->last_commit);
}
