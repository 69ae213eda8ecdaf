/* A tick, from its start to its last commit. */
#include "schedule/call.h"
#include "schedule/module.h"
#include "store/list.h"
#include "store/references.h"
#include "store/symbols.h"

void tw_start_tick(tw_world *w) {
    Plan *plan = &w->schedule->plan;
    int64_t start = span_begin(w);
    EACH (Table *, table, &plan->scratch) tw_scratch_start_tick(*table);
    EACH (Column *, each, &plan->resets) {
        Column *column = *each;
        tw_column_fill(column, 0, column->table->count, column->info.default_value);
        if (column->elements) column->elements->count = 0; /* no list is left */
        column->version++;
        if (UNLIKELY(column->indexed)) tw_mark_column(column, 0, column->table->count);
        if (w->info.profiling)
            tw_profile_add(&w->schedule->tick_start, 0, column->table->count * (int64_t)column->width, 0);
    }
    if (UNLIKELY(start)) tw_span_end(w, &w->schedule->tick_start, start);
    w->schedule->tick_start.profile.runs += w->info.profiling;
}

tw_status tw_end_tick(tw_world *w) {
    Plan *plan = &w->schedule->plan;
    EACH (Module *, module, &w->schedule->modules) {
        if (!(*module)->desc.on_tick_end) continue;
        TRY(tw_tell_tick_end(w, *module));
        end_stage(w, TW_STAGE_MODULE, (*module)->desc.name);
    }
    EACH (Table *, table, &plan->sorted)
        if (!w->tick || (w->tick + w->region.index) % (*table)->info.sort_every == 0) TRY(tw_sort_table(*table));
    EACH (Table *, table, &plan->scratch) (*table)->log.last_tick_rows = (*table)->count;
    EACH (Table *, log, &plan->logs) {
        int64_t unread = (*log)->count;
        EACH (Cursor *, cursor, &plan->cursors)
            if ((*cursor)->log == *log) unread = MIN(unread, (*cursor)->next);
        if (!tw_log_end_tick(*log, unread)) return tw_no_room(&w->last, *log, TW_ERR_MEMORY);
    }
    if (LIKELY(!w->info.checked)) return TW_OK;
    tw_inspect_quarantine(w);
    return tw_take_failure(w);
}

static COLD void tell_probe_of(tw_world *w, tw_stage_kind kind, const System *system) {
    if (w->schedule->probe) tw_call_probe(w, (tw_stage){kind, system->desc.name, system->info.system});
}

tw_status tw_commit_wave(tw_world *w, const Wave *wave) {
    const System *point = wave->systems.items[0];
    w->schedule->has_guests |= w->moves.count > 0;
    if (UNLIKELY(w->has_following)) TRY(tw_update_following(w, TW_FOLLOW_BEFORE_COMMIT));
    if (wave->commits) TRY(tw_commit(w));
    if (UNLIKELY(w->schedule->probe)) tell_probe_of(w, TW_STAGE_COMMIT, point);
    return UNLIKELY(w->has_following) ? tw_update_following(w, TW_FOLLOW_AFTER_COMMIT) : TW_OK;
}

static tw_status commit(tw_world *w, const Wave *wave) {
    System *point = wave->systems.items[0];
    int64_t start = span_begin(w);
    TRY(tw_commit_wave(w, wave));
    if (point == &w->schedule->last_commit) TRY(tw_end_tick(w));
    if (UNLIKELY(start)) tw_span_end(w, point, start);
    return TW_OK;
}

TW_INLINE tw_status finish(tw_world *w, System *system) {
    Resolved *plan = &system->plan;
    int64_t start = plan->channels.count ? span_begin(w) : 0;
    if (plan->channels.count) TRY(tw_fold_system(w, system));
    EACH (Column *, column, &plan->versioned) (*column)->version++;
    EACH (Table *, table, &plan->observed) {
        tw_status status = tw_observe_changes(*table, 0, (*table)->count);
        if (status != TW_OK) return tw_no_room(&w->last, *table, status);
    }
    if (UNLIKELY(start)) tw_span_end(w, system, start);
    return TW_OK;
}

tw_status tw_finish_system(tw_world *w, System *system) {
    return finish(w, system) == TW_OK ? TW_OK : tw_error_prefix(&w->last, "system \"%s\": ", system->desc.name);
}

/* A wave gives the same result as its systems would in turn, each with its fold. */
static COLD tw_status run_one_by_one(tw_world *w, const Wave *wave) {
    EACH (System *const, each, &wave->systems) {
        System *system = *each;
        if (!has_failure(w->schedule)) tw_run_alone(w, wave, system);
        if (has_failure(w->schedule)) return tw_take_failure(w);
        EACH (Cursor *, cursor, &system->cursors) (*cursor)->next = (*cursor)->log->count;
        TRY(tw_finish_system(w, system));
        EACH (Table *, table, &system->plan.with_lists)
            if (!tw_tidy_lists(*table)) return tw_no_room(&w->last, *table, TW_ERR_MEMORY);
        tell_probe_of(w, TW_STAGE_SYSTEM, system);
    }
    return TW_OK;
}

TW_INLINE tw_status prepare_wave(tw_world *w, const Wave *wave) {
    EACH (Column *, column, &wave->indexed)
        if (!tw_referrers_update((*column)->referrers)) return tw_out_of_memory(w, "indexing", (*column)->info.name);
    EACH (Table *, table, &wave->searched) tw_record_newborn(*table);
    if (UNLIKELY(wave->copied.count) && !tw_copy_looked_up(w, wave))
        return tw_out_of_memory(w, "copying what a rule looks up", NULL);
    EACH (Module *, module, &wave->derived) tw_refresh_module(w, *module);
    return TW_OK;
}

TW_INLINE tw_status call_systems(tw_world *w, Wave *wave) {
    if (LIKELY(!has_failure(w->schedule))) tw_run_wave(w, wave);
    if (UNLIKELY(has_failure(w->schedule))) return tw_take_failure(w);
    /* Every cursor moves before any fold adds rows that its reader has not seen. */
    EACH (System *, system, &wave->finishers)
        EACH (Cursor *, cursor, &(*system)->cursors) (*cursor)->next = (*cursor)->log->count;
    return TW_OK;
}

tw_status tw_begin_wave(tw_world *w, Wave *wave) {
    TRY(prepare_wave(w, wave));
    return call_systems(w, wave);
}

tw_status tw_tidy_wave(tw_world *w, const Wave *wave) {
    EACH (System *, system, &wave->finishers)
        EACH (Table *, table, &(*system)->plan.with_lists)
            if (!tw_tidy_lists(*table)) return tw_no_room(&w->last, *table, TW_ERR_MEMORY);
    return TW_OK;
}

TW_INLINE tw_status run_systems(tw_world *w, Wave *wave) {
    TRY(prepare_wave(w, wave));
    if (UNLIKELY(w->schedule->probe)) return run_one_by_one(w, wave);
    TRY(call_systems(w, wave));
    if (!wave->finishers.count) return TW_OK;
    EACH (System *, system, &wave->finishers) TRY(tw_finish_system(w, *system));
    return tw_tidy_wave(w, wave);
}

tw_status tw_run_systems(tw_world *w, Wave *wave) { return run_systems(w, wave); }

static tw_status run_waves(tw_world *w) {
    tw_start_tick(w);
    end_stage(w, TW_STAGE_RESET, NULL);
    EACH (Wave, wave, &w->schedule->plan.waves) {
        if (!is_due(w, wave)) continue;
        if (UNLIKELY(w->info.profiling))
            EACH (System *, system, &wave->systems) (*system)->profile.runs++;
        TRY(wave->systems.items[0]->desc.kind == TW_COMMIT_POINT ? commit(w, wave) : run_systems(w, wave));
    }
    return TW_OK;
}

static tw_status tell_after_tick(tw_world *w) {
    tw_status status = TW_OK;
    w->busy = false;
    w->ending_tick = true;
    EACH (Module *, module, &w->schedule->modules) {
        if (status != TW_OK || !(*module)->desc.after_tick) continue;
        status = (*module)->desc.after_tick((*module)->desc.state);
        if (status == TW_OK) end_stage(w, TW_STAGE_MODULE, (*module)->desc.name);
    }
    w->ending_tick = false;
    set_busy(w);
    if (status != TW_OK) w->tick--; /* it is this tick that has failed */
    return status;
}

static tw_status run_tick(tw_world *w) {
    if (UNLIKELY(is_spread(w))) TRY(w->region_hooks->collect_symbols(w));
    else if (UNLIKELY(symbols_are_due(w))) tw_collect_symbols(w);
    const int64_t old_symbols = w->symbol_texts.count;
    TRY(UNLIKELY(w->regions) ? w->region_hooks->run_waves(w) : run_waves(w));
    if (UNLIKELY(w->schedule->symbols_unordered)) tw_order_symbols(w, old_symbols);
    w->tick++;
    if (UNLIKELY(w->schedule->has_step_hooks)) TRY(tell_after_tick(w));
    end_stage(w, TW_STAGE_END, NULL);
    return TW_OK;
}

static tw_status run_ticks(tw_world *w, int64_t ticks) {
    tw_status status = TW_OK;
    uint64_t mode = float_mode_enter();
    set_busy(w);
    if (w->schedule->plan.buffers && !w->schedule->has_guests)
        EACH (Table *, table, &w->tables) w->schedule->has_guests |= (*table)->identity.has_guests;
    for (int64_t i = 0; i < ticks && status == TW_OK && !w->stopped; i++) status = run_tick(w);
    w->busy = false;
    float_mode_leave(mode);
    if (LIKELY(status == TW_OK)) return TW_OK;
    w->failed = true;
    /* The failed wave's writes were never counted, and the world can still be read. */
    EACH (Table *, table, &w->tables) {
        (*table)->version++;
        tw_record_newborn(*table);
    }
    return tw_error_set(&w->sticky, status, "tick %lld: %s", (long long)w->tick, w->last.message);
}

static tw_status tell_before_step(tw_world *w) {
    tw_status status = TW_OK;
    uint64_t mode = float_mode_enter();
    EACH (Module *, module, &w->schedule->modules) {
        if (status != TW_OK || !(*module)->desc.before_step) continue;
        status = (*module)->desc.before_step((*module)->desc.state);
        if (status == TW_OK) end_stage(w, TW_STAGE_MODULE, (*module)->desc.name);
    }
    float_mode_leave(mode);
    if (status != TW_OK) w->stopped = false;
    if (w->stopped && w->recording) w->hooks.on_stopped(w);
    return status;
}

static tw_status step(tw_world *w, int64_t ticks) {
    end_stage(w, TW_STAGE_INPUT, NULL);
    if (UNLIKELY(w->has_following) && !w->apart) TRY(tw_update_following(w, TW_FOLLOW_BEFORE_STEP));
    if (UNLIKELY(w->schedule->has_step_hooks)) TRY(tell_before_step(w));
    if (LIKELY(!w->history)) return run_ticks(w, ticks);
    for (int64_t i = 0; i < ticks && !w->stopped; i++) {
        w->hooks.before_tick(w);
        TRY(run_ticks(w, 1));
        TRY(w->hooks.after_tick(w));
    }
    return TW_OK;
}

tw_status tw_step(tw_world *w, int64_t ticks) {
    TRY(tw_build(w));
    if (ticks < 0) return FAIL(w, TW_ERR_INVALID, "cannot step %lld ticks", (long long)ticks);
    if (UNLIKELY(w->in_probe)) return FAIL(w, TW_ERR_STATE, "a probe cannot step the world that it is looking at");
    if (UNLIKELY(w->stopped)) return TW_OK;
    w->stepping = true;
    tw_status status = step(w, ticks);
    w->stepping = false;
    return status;
}

void tw_stop(tw_batch *b) {
    tw_world *w = call_of(b)->runner->world;
    if (!w->stepping) {
        tw_raise(b, TW_ERR_STATE, " stops the world between ticks; only a system or a measure can stop it");
        return;
    }
    lock_take(&w->error_lock);
    w->stopped = true;
    lock_release(&w->error_lock);
}

bool tw_stopped(const tw_world *w) { return w && w->stopped && !w->failed; }

tw_status tw_resume(tw_world *w) {
    TRY(tw_check_whole(w, "resume"));
    if (!w->stopped) return TW_OK;
    w->stopped = false;
    if (w->recording) w->hooks.on_stopped(w);
    return TW_OK;
}
