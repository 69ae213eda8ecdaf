/* Reflection over the plan, and where its time goes. */
#include "schedule/schedule.h"

const tw_module_info *tw_module_at(tw_world *w, int32_t index) {
    return w && index >= 0 && index < w->schedule->modules.count ? &w->schedule->modules.items[index]->info : NULL;
}

const tw_system_info *tw_system_at(tw_world *w, int32_t position) {
    if (tw_ensure_plan(w) != TW_OK || position < 0 || position >= w->schedule->plan.order.count) return NULL;
    return &w->schedule->plan.order.items[position]->info;
}

static const System *system_by_id(const SystemList *systems, tw_system id) {
    for (int64_t low = 0, high = systems->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        const System *system = systems->items[middle];
        if (system->info.system.id == id.id) return system;
        if (system->info.system.id < id.id) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

const tw_access_info *tw_access_at(tw_world *w, tw_system id, int32_t index) {
    const System *system = tw_ensure_plan(w) == TW_OK ? system_by_id(&w->schedule->systems, id) : NULL;
    if (!system) return NULL;
    const Resolved *plan = &system->plan;
    return index >= 0 && index < plan->uses.count ? &plan->uses.items[index]->info : NULL;
}

void tw_profile_add(System *system, int64_t rows, int64_t bytes, int64_t nanoseconds) {
    atomic_fetch_add_explicit(&system->rows, rows, memory_order_relaxed);
    atomic_fetch_add_explicit(&system->bytes, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&system->nanoseconds, nanoseconds, memory_order_relaxed);
}

void tw_trace_span(tw_world *w, const char *name, int64_t start, int64_t end) {
    w->schedule->trace(w->schedule->trace_context, &(tw_span){name, w->tick, tw_thread_id(), start, end});
}

void tw_span_end(tw_world *w, System *system, int64_t start) {
    int64_t end = tw_now_ns();
    if (w->info.profiling) tw_profile_add(system, 0, 0, end - start);
    if (w->schedule->trace) tw_trace_span(w, system->desc.name, start, end);
}

static void clear_profile(System *system) {
    system->rows = system->bytes = system->nanoseconds = system->profile.runs = 0;
}

void tw_set_profiling(tw_world *w, bool on) {
    if (tw_world_enter(w) != TW_OK) return;
    Schedule *schedule = w->schedule;
    w->info.profiling = on;
    if (!on) return;
    clear_profile(&schedule->tick_start);
    clear_profile(&schedule->last_commit);
    EACH (System *, system, &schedule->known) clear_profile(*system);
    EACH (Module *, module, &schedule->modules) clear_profile(&(*module)->caller);
}

static System *profiled_at(Schedule *schedule, int64_t index) {
    if (index <= 0) return index ? NULL : &schedule->tick_start;
    if (index <= schedule->plan.order.count) return schedule->plan.order.items[index - 1];
    index -= schedule->plan.order.count;
    EACH (Module *, module, &schedule->modules)
        if ((*module)->table && --index == 0) return &(*module)->caller;
    return NULL;
}

const tw_profile_info *tw_profile_at(tw_world *w, int32_t index) {
    System *system = tw_ensure_plan(w) == TW_OK ? profiled_at(w->schedule, index) : NULL;
    if (!system) return NULL;
    system->profile =
        (tw_profile_info){system->desc.name, system->profile.runs, system->rows, system->nanoseconds, system->bytes};
    return &system->profile;
}

void tw_set_trace(tw_world *w, tw_trace_fn *trace, void *context) {
    if (tw_world_enter(w) != TW_OK) return;
    w->schedule->trace = trace;
    w->schedule->trace_context = context;
}
