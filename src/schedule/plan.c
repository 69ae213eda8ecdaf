/* Building the plan, step by step; withdrawing the changes that spoil it; and freeing it. */
#include "schedule/schedule.h"

#define MOST_PARTS 256

static void free_outputs(tw_world *w, const Job *job) {
    int64_t count = job->system->plan.channels.count;
    for (int32_t part = 0; job->outputs && part < w->schedule->plan.max_parts; part++) {
        Channel *channels = job->outputs[part];
        for (int64_t i = 0; channels && i < count; i++) {
            VEC_FREE(&w->memory, &channels[i].rows);
            VEC_FREE(&w->memory, &channels[i].entities);
            VEC_FREE(&w->memory, &channels[i].values);
            VEC_FREE(&w->memory, &channels[i].negative);
            VEC_FREE(&w->memory, &channels[i].clones);
            VEC_FREE(&w->memory, &channels[i].moves);
            tw_draft_free(&w->memory, &channels[i].draft);
        }
        memory_free(&w->memory, channels, (size_t)count * sizeof *channels);
    }
}

void tw_plan_free(tw_world *w) {
    Schedule *schedule = w->schedule;
    EACH (System *, system, &schedule->known) {
        EACH (const Job, job, &(*system)->plan.jobs) free_outputs(w, job);
        EACH (Use *, use, &(*system)->plan.uses) VEC_FREE(&w->memory, &(*use)->as_it_was);
        tw_map_free(&w->memory, &(*system)->plan.by_key);
        (*system)->plan = (Resolved){0};
    }
    EACH (Wave, wave, &schedule->plan.waves)
        EACH (Chain, chain, &wave->chains) {
            VEC_FREE(&w->memory, &chain->matches.rows);
            VEC_FREE(&w->memory, &chain->matches.starts);
            VEC_FREE(&w->memory, &chain->matches.counts);
        }
    tw_arena_free(&w->memory, &schedule->plan.arena);
    schedule->plan = (Plan){0};
}

static tw_status equip_job(tw_world *w, Job *job) {
    Plan *plan = &w->schedule->plan;
    if (job->system->plan.channels.count) NEED(w, job->outputs = PLAN_NEW(w, Channel *, plan->max_parts));
    if (job->table && job->table->info.policy == TW_APPEND)
        NEED(w, (job->cursor = tw_cursor_of(w, job->system, job->table)) && PLAN_PUSH(w, &plan->cursors, job->cursor));
    return TW_OK;
}

static bool is_source(const tw_world *w, const Column *column) {
    EACH (Module *, module, &w->schedule->modules)
        if (tw_lists_column(&(*module)->sources, column) || tw_lists_column(&(*module)->followed, column)) return true;
    return false;
}

/* Notes what has to follow when the system changes the column. */
static tw_status note_change(tw_world *w, Resolved *plan, tw_access access, Column *column) {
    /* Any system may read a key without declaring it, so nothing could order those reads against a write. */
    if (column == column->table->schema.random_key)
        return FAIL(w, TW_ERR_INVALID,
                    "%s is the random_key of \"%s\", which no system may change; take it out of `writes` and `adds`, "
                    "and give it to new rows when they are spawned",
                    column->info.name, column->table->info.name);
    if (column->storage == BITS || column == column->table->schema.evict_by || is_source(w, column))
        NEED(w, PLAN_PUSH(w, &plan->versioned, column));
    if (column->observed) NEED(w, PLAN_PUSH(w, &plan->observed, column->table));
    ColumnList *resets = &w->schedule->plan.resets;
    if (access == TW_CLAIMS && !column->info.reset && !tw_lists_column(resets, column))
        NEED(w, PLAN_PUSH(w, resets, column));
    return TW_OK;
}

static bool lists_table(const TableList *list, const Table *table) {
    EACH (Table *const, each, list)
        if (*each == table) return true;
    return false;
}

/* Notes what has to follow when the system makes rows, moves them or changes lists. */
static tw_status note_rows(tw_world *w, System *system, const Use *use) {
    Resolved *plan = &system->plan;
    tw_access access = use->info.access;
    bool births = access == TW_SPAWNS || access == TW_CLONES;
    if (access == TW_MOVES && !plan->first_move) plan->first_move = use;
    plan->clones |= access == TW_CLONES;
    plan->changes_records |= system->desc.kind != TW_ROW_SYSTEM && (births || access == TW_DESTROYS);
    bool spills = births ? use->table->schema.has_lists : access == TW_WRITES && use->column && use->column->elements;
    if (spills && !lists_table(&plan->with_lists, use->table)) NEED(w, PLAN_PUSH(w, &plan->with_lists, use->table));
    return TW_OK;
}

static tw_status resolve(tw_world *w, System *system) {
    Resolved *plan = &system->plan;
    TRY(tw_match_tables(w, system, &w->schedule->plan.arena));
    TRY(tw_grant_access(w, system));
    TRY(tw_make_slots(w, system));
    EACH (Job, job, &plan->jobs) TRY(equip_job(w, job));
    w->schedule->plan.buffers |= plan->channels.count > 0;
    EACH (Use *, each, &plan->uses) {
        TRY(note_rows(w, system, *each));
        tw_access access = (*each)->info.access;
        Column *column = (*each)->column;
        if (!column || (access != TW_WRITES && access != TW_ADDS && access != TW_CLAIMS)) continue;
        TRY(note_change(w, plan, access, column));
        if (access == TW_CLAIMS) TRY(note_change(w, plan, access, claim_key_of(column)));
        if ((*each)->info.fold == TW_REPLACE)
            EACH_FIELD (field, column) TRY(note_change(w, plan, access, field));
    }
    return TW_OK;
}

static tw_status list_chores(tw_world *w, Table *table) {
    Plan *plan = &w->schedule->plan;
    tw_policy policy = table->info.policy;
    if (policy == TW_SCRATCH) NEED(w, PLAN_PUSH(w, &plan->scratch, table));
    if (policy == TW_APPEND) NEED(w, PLAN_PUSH(w, &plan->logs, table));
    if (table->info.sort_every) NEED(w, PLAN_PUSH(w, &plan->sorted, table));
    EACH (Column, column, &table->columns)
        if (column->info.reset && (policy == TW_RECYCLE || policy == TW_RESOURCE))
            NEED(w, PLAN_PUSH(w, &plan->resets, column));
    return TW_OK;
}

static tw_status describe(tw_world *w, System *system) {
    tw_system_info *info = &system->info;
    tw_table *tables = PLAN_NEW(w, tw_table, system->plan.jobs.count);
    tw_system *leaders = PLAN_NEW(w, tw_system, system->plan.jobs.count);
    NEED(w, tables && leaders);
    *info = (tw_system_info){.system = info->system,
                             .name = system->desc.name,
                             .kind = system->desc.kind,
                             .every = system->desc.every,
                             .phase = system->desc.phase,
                             .wave = system->wanted.disabled ? -1 : info->wave,
                             .tables = tables,
                             .fused_with = leaders,
                             .rule = system->is_rule,
                             .disabled = system->wanted.disabled,
                             .in_phase = system->desc.in_phase,
                             .in_regions = system->plan.in_regions};
    EACH (const Job, job, &system->plan.jobs) {
        if (!job->table) continue;
        tables[info->table_count] = job->table->info.table;
        leaders[info->table_count++] = (job->leader ? job->leader : system)->info.system;
        info->filtered |= is_filtered(job);
    }
    return TW_OK;
}

static tw_status make_plan(tw_world *w, bool as_planned) {
    Plan *plan = &w->schedule->plan;
    tw_plan_free(w);
    tw_list_systems(w, as_planned);
    w->schedule->suspect = NULL;
    w->schedule->plans_made++;
    plan->max_parts = w->tasks.threads > 1 ? MIN(w->tasks.threads * TASKS_PER_THREAD, MOST_PARTS) : 1;
    TRY(tw_order_systems(w));
    EACH (System *, system, &plan->order) {
        if ((*system)->desc.kind == TW_COMMIT_POINT || resolve(w, *system) == TW_OK) continue;
        suspect(w, *system);
        return tw_error_prefix(&w->last, "%s \"%s\": ", (*system)->noun, (*system)->desc.name);
    }
    TRY(tw_check_ownership(w));
    if (w->region_hooks) TRY(w->region_hooks->check_plan(w));
    TRY(tw_form_waves(w));
    EACH (Table *, table, &w->tables) TRY(list_chores(w, *table));
    TRY(tw_check_readers(w));
    EACH (System *, system, &plan->order) TRY(describe(w, *system));
    return TW_OK;
}

/* If no system that is involved has changed, the fault is what another no longer does. */
static System *culprit(const Schedule *schedule) {
    System *found = schedule->suspect;
    if (found) return found;
    EACH (System *const, each, &schedule->known) {
        if (!(*each)->changed) continue;
        const bool is_old = (*each)->planned.id != 0, beats_old = found && found->planned.id;
        if (!found || (is_old != beats_old ? is_old : (*each)->changed > found->changed)) found = *each;
    }
    return found;
}

/* The systems that wait for a plan may name what is yet to be defined, or may be what makes room for the change. So it
 * is enough that either they or those of the last plan can run. */
static tw_status check_plan(tw_world *w) {
    const Error earlier = w->last;
    tw_status status = make_plan(w, true);
    if (status != TW_OK && status != TW_ERR_MEMORY) {
        const Error cause = w->last;
        if (make_plan(w, false) == TW_OK) status = TW_OK;
        w->last = cause;
    }
    if (status == TW_OK) w->last = earlier;
    tw_plan_free(w);
    tw_list_systems(w, false);
    w->replan = true;
    return status;
}

tw_status tw_probe_plan(tw_world *w) {
    if (!w->replan) return TW_OK;
    tw_status status = make_plan(w, false);
    tw_plan_free(w);
    return status;
}

static tw_status try_plan(tw_world *w) {
    TRY(make_plan(w, false));
    tw_accept_changes(w);
    if (w->schedule->systems.count) w->check_plan = check_plan;
    w->replan = w->schedule->look_failed = false;
    return TW_OK;
}

/* Withdraws changes until there is a plan again. The error stays the first, and gains their names. */
static void withdraw_faults(tw_world *w) {
    Error *error = &w->sticky;
    tw_status status = error->status;
    int64_t count = 0;
    for (System *system; status != TW_OK && status != TW_ERR_MEMORY && (system = culprit(w->schedule)); count++) {
        const char *change = !system->wanted.id ? "the removal of " : system->planned.id ? "the new " : "";
        tw_error_set(error, error->status, "%s%s%s\"%s\"", error->message, count ? ", " : " (withdrawn: ", change,
                     system->name);
        tw_withdraw_change(w, system);
        status = try_plan(w);
    }
    if (count) tw_error_set(error, error->status, "%s)", error->message);
    w->last = *error;
}

tw_status tw_ensure_plan(tw_world *w) {
    TRY(tw_world_enter(w));
    if (!w->replan) return TW_OK;
    TRY(w->sticky.status);
    TRY(tw_refuse_in_transaction(w));
    w->schedule->look_failed = !tw_end_definition(w, try_plan(w));
    return w->sticky.status;
}

/* An inspector may look before every step, and so be the first to meet each fault. */
static tw_status give_sticky_error(tw_world *w, tw_status status) {
    if (!w || w->busy || w->failed || !w->schedule->look_failed || w->schedule->open_transactions) return status;
    w->schedule->look_failed = false;
    if (try_plan(w) != TW_OK && strcmp(w->last.message, w->sticky.message) == 0) withdraw_faults(w);
    return status;
}

tw_status tw_build(tw_world *w) {
    const tw_status earlier = tw_begin_definition(w);
    if (UNLIKELY(earlier != TW_OK)) return give_sticky_error(w, earlier);
    if (LIKELY(!w->replan && !w->schedule->open_transactions)) return TW_OK;
    TRY(tw_refuse_in_transaction(w));
    if (!tw_end_definition(w, try_plan(w))) withdraw_faults(w);
    return w->sticky.status;
}
