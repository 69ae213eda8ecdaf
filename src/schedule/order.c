/* Phases, and putting the systems in order.
 *
 * Systems queue in the order of definition, those of a phase where that was defined. Each position then goes to the
 * first in the queue that waits for no other. */
#include "schedule/schedule.h"

#define UNPLACED (-1)

/* ---- Phases ---- */

int32_t tw_phase_named(const tw_world *w, const char *name) {
    for (int32_t i = 0; i < w->schedule->phases.count; i++)
        if (strcmp(w->schedule->phases.items[i].name, name) == 0) return i;
    return -1;
}

static tw_status need_phase(tw_world *w, const char *name, int32_t *out) {
    if ((*out = tw_phase_named(w, name)) >= 0) return TW_OK;
    Suggestion suggestion = {.typed = name};
    EACH (const Phase, phase, &w->schedule->phases) tw_suggest(&suggestion, phase->name);
    return FAIL(w, TW_ERR_NOT_FOUND, "no phase is defined as \"%.80s\"%s", name, suggestion.hint);
}

static tw_status add_phase(tw_world *w, const tw_phase_desc *desc) {
    Schedule *schedule = w->schedule;
    if (tw_phase_named(w, desc->name) >= 0 || tw_system_named(w, desc->name) ||
        strcmp(desc->name, schedule->last_commit.desc.name) == 0)
        return FAIL(w, TW_ERR_INVALID, "a phase, system or commit point already has that name; give another");
    if (desc->after && desc->before) return FAIL(w, TW_ERR_INVALID, "give it `after` or `before`, and not both");
    int32_t at = (int32_t)schedule->phases.count;
    Phase phase = {.follows_id = schedule->last_id, .serial = at};
    if (desc->after || desc->before) {
        TRY(need_phase(w, desc->after ? desc->after : desc->before, &at));
        phase.follows_id = schedule->phases.items[at].follows_id;
        at += desc->after != NULL;
    }
    if (!(phase.name = WORLD_PRINT(w, "%s", desc->name)) || !WORLD_PUSH(w, &schedule->phases, phase))
        return tw_out_of_memory(w, "defining it", NULL);
    Phase *phases = schedule->phases.items;
    memmove(phases + at + 1, phases + at, (size_t)(phase.serial - at) * sizeof phase);
    phases[at] = phase;
    w->replan = true;
    return TW_OK;
}

static tw_status define_phase(tw_world *w, const tw_phase_desc *given) {
    tw_phase_desc desc;
    TRY(tw_read_desc(w, "phase", given, &desc, sizeof desc));
    TRY(tw_check_name(&w->last, "phase", desc.name));
    return add_phase(w, &desc) == TW_OK ? TW_OK : tw_error_prefix(&w->last, "phase \"%s\": ", desc.name);
}

tw_status tw_define_phase(tw_world *w, const tw_phase_desc *desc) {
    TRY(tw_begin_definition(w));
    tw_end_definition(w, define_phase(w, desc));
    return w->sticky.status;
}

void tw_withdraw_phases(tw_world *w, int64_t count) {
    int64_t kept = 0;
    EACH (const Phase, phase, &w->schedule->phases)
        if (phase->serial < count) w->schedule->phases.items[kept++] = *phase;
    w->schedule->phases.count = kept;
}

const char *tw_phase_at(const tw_world *w, int32_t index) {
    return w && index >= 0 && index < w->schedule->phases.count ? w->schedule->phases.items[index].name : NULL;
}

/* ---- Who waits for whom ---- */

typedef enum Relation { AFTER, TAKES_OVER, BEFORE } Relation;

static const char *words_of(Relation relation) {
    return relation == AFTER ? "runs after" : relation == BEFORE ? "runs before" : "takes over from";
}

static tw_status link_to(tw_world *w, System *system, Relation relation, System *other) {
    NEED(w,
         relation == BEFORE ? PLAN_PUSH(w, &other->plan.preceded, system) : PLAN_PUSH(w, &system->plan.after, other));
    return TW_OK;
}

static tw_status refuse_missing(tw_world *w, System *system, Relation relation, const char *name) {
    System *gone = tw_known_system(w, name);
    suspect(w, system);
    if (gone && gone->planned.id) {
        suspect(w, gone);
        return FAIL(w, TW_ERR_NOT_FOUND,
                    "system \"%s\" %s \"%s\", which was removed; replace or remove \"%s\" too, or only disable \"%s\"",
                    system->name, words_of(relation), name, system->name, name);
    }
    Suggestion suggestion = {.typed = name};
    EACH (System *, known, &w->schedule->systems) tw_suggest(&suggestion, (*known)->name);
    if (relation != TAKES_OVER)
        EACH (const Phase, phase, &w->schedule->phases) tw_suggest(&suggestion, phase->name);
    return FAIL(w, TW_ERR_NOT_FOUND, "system \"%s\" %s \"%.80s\", which is not defined%s", system->name,
                words_of(relation), name, suggestion.hint);
}

static tw_status link_name(tw_world *w, System *system, Relation relation, const char *name) {
    System *other = tw_known_system(w, name);
    if (other && !other->info.system.id) other = NULL;
    const int32_t own = system->plan.phase;
    const int32_t phase = other ? other->plan.phase : relation == TAKES_OVER ? NO_PHASE : tw_phase_named(w, name);
    if (!other && phase == NO_PHASE) return refuse_missing(w, system, relation, name);
    if (own != NO_PHASE && phase != NO_PHASE && (relation == BEFORE ? own > phase : own < phase)) {
        suspect(w, system);
        if (other) suspect(w, other);
        return FAIL(w, TW_ERR_INVALID,
                    "system \"%s\" %s \"%s\", but its phase \"%s\" comes %s \"%s\"; put it in another phase",
                    system->name, words_of(relation), name, system->desc.in_phase, own < phase ? "before" : "after",
                    w->schedule->phases.items[phase].name);
    }
    if (other) return link_to(w, system, relation, other);
    /* A phase may be empty, so those beyond it count too. */
    EACH (System *, member, &w->schedule->systems) {
        const int32_t its = (*member)->plan.phase;
        if (*member != system && its != NO_PHASE && (relation == BEFORE ? its >= phase : its <= phase))
            TRY(link_to(w, system, relation, *member));
    }
    return TW_OK;
}

static tw_status link_system(tw_world *w, System *system) {
    const char *lists[] = {system->desc.after, system->desc.takes_over, system->desc.before};
    for (int i = AFTER; i <= BEFORE; i++)
        for (Word word; tw_next_word(&lists[i], &word);) TRY(link_name(w, system, (Relation)i, word.text));
    return TW_OK;
}

/* Queues the systems of a phase. Each waits for those of the last phase that had any, which are then replaced. */
static tw_status queue_phase(tw_world *w, SystemList *queue, int32_t phase, SystemList *previous) {
    SystemList members = {0};
    EACH (System *, system, &w->schedule->systems) {
        if ((*system)->plan.phase != phase) continue;
        (*system)->plan.earlier_phase = *previous;
        NEED(w, PLAN_PUSH(w, queue, *system) && PLAN_PUSH(w, &members, *system));
    }
    if (members.count) *previous = members;
    return TW_OK;
}

static tw_status queue_systems(tw_world *w, SystemList *queue) {
    const Schedule *schedule = w->schedule;
    SystemList previous = {0};
    int32_t phase = 0;
    EACH (System *const, system, &schedule->systems) {
        while (phase < schedule->phases.count && schedule->phases.items[phase].follows_id < (*system)->info.system.id)
            TRY(queue_phase(w, queue, phase++, &previous));
        if ((*system)->plan.phase == NO_PHASE) NEED(w, PLAN_PUSH(w, queue, *system));
    }
    while (phase < schedule->phases.count) TRY(queue_phase(w, queue, phase++, &previous));
    return TW_OK;
}

/* ---- Positions ---- */

static System *first_unplaced(const SystemList *list) {
    EACH (System *const, system, list)
        if ((*system)->plan.position == UNPLACED) return *system;
    return NULL;
}

static System *first_awaited(const System *system) {
    System *awaited = first_unplaced(&system->plan.after);
    return awaited ? awaited : first_unplaced(&system->plan.earlier_phase);
}

static System *blocker_of(const System *system) {
    System *blocker = first_awaited(system);
    return blocker ? blocker : first_unplaced(&system->plan.preceded);
}

static tw_status refuse_cycle(tw_world *w, System *at) {
    /* Every unplaced system waits for another, so this many steps end inside a cycle. */
    for (int64_t i = 0; i < w->schedule->systems.count; i++) at = blocker_of(at);
    const System *start = at;
    tw_error_set(&w->last, TW_ERR_INVALID, "the order of systems is a cycle: \"%s\"", start->name);
    do {
        const bool by_phase = first_awaited(at) && !first_unplaced(&at->plan.after);
        suspect(w, at);
        at = blocker_of(at);
        tw_error_set(&w->last, TW_ERR_INVALID, "%s after \"%s\"%s", w->last.message, at->name,
                     by_phase ? " (of an earlier phase)" : "");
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
    while (system->plan.visited <= position && !first_awaited(system)) {
        system->plan.visited = position + 1;
        System *earlier = first_unplaced(&system->plan.preceded);
        if (!earlier) return system;
        system = earlier;
    }
    return NULL;
}

tw_status tw_order_systems(tw_world *w) {
    Schedule *schedule = w->schedule;
    EACH (System *, each, &schedule->systems) {
        System *system = *each;
        system->plan.position = UNPLACED;
        system->plan.phase = NO_PHASE;
        if (!system->desc.in_phase || need_phase(w, system->desc.in_phase, &system->plan.phase) == TW_OK) continue;
        suspect(w, system);
        return tw_error_prefix(&w->last, "%s \"%s\": ", system->noun, system->name);
    }
    EACH (System *, system, &schedule->systems) TRY(link_system(w, *system));
    SystemList queue = {0};
    TRY(queue_systems(w, &queue));
    for (int64_t first = 0; first < queue.count;) {
        System *taker = NULL;
        for (int64_t i = first; i < queue.count && !taker; i++)
            if (queue.items[i]->plan.position == UNPLACED)
                taker = taker_of(queue.items[i], (int32_t)schedule->plan.order.count);
        TRY(taker ? place(w, taker) : refuse_cycle(w, queue.items[first]));
        while (first < queue.count && queue.items[first]->plan.position != UNPLACED) first++;
    }
    schedule->last_commit.info.system.id = schedule->last_id + 1;
    schedule->last_commit.plan.phase = NO_PHASE;
    return place(w, &schedule->last_commit);
}
