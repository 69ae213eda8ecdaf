/* A tick of a split world, as the stepping thread sees it: stretches that the regions go through, and between them what
 * the whole world does. Every rank does the latter alike, once a meeting has told it of the others' regions. */
#include "regions/regions.h"

#include "schedule/fold.h"
#include "store/symbols.h"

/* ---- Meetings ---- */

static int64_t taken(int64_t *total) {
    const int64_t value = *total;
    *total = 0;
    return value;
}

static void report_tables(const Regions *s, Writer *report) {
    EACH (Table *const, table, &s->world->tables) {
        if (!is_scattered(*table)) continue;
        int64_t totals[4] = {0};
        EACH_REGION (region, s) {
            Table *part = table_in(*region, *table);
            totals[0] += part->count;
            totals[1] += taken(&part->info.spawned);
            totals[2] += taken(&part->info.destroyed);
            totals[3] += taken(&part->info.dropped_adds);
        }
        tw_put_bytes(report, totals, sizeof totals);
    }
}

static void total_tables(const Regions *s) {
    EACH (Table *const, each, &s->world->tables) {
        Table *table = *each;
        if (!is_scattered(table)) continue;
        table->rows_apart = 0;
        EACH (Reader, report, &s->reports) {
            table->rows_apart += (int64_t)tw_get_bits(report);
            table->info.spawned += (int64_t)tw_get_bits(report);
            table->info.destroyed += (int64_t)tw_get_bits(report);
            table->info.dropped_adds += (int64_t)tw_get_bits(report);
        }
        table->info.high_water = MAX(table->info.high_water, table->rows_apart);
    }
}

static void report_sums(const Regions *s, Writer *report) {
    EACH_REGION (region, s) {
        Bytes *partials = &(*region)->partials.bytes;
        tw_put_bytes(report, partials->items, (size_t)partials->count);
        partials->count = 0;
    }
}

/* Each region has a Partial for each of the `count` sums, and this is the one at `offset`. */
static tw_status total_sum(const Regions *s, const Sum *sum, int64_t offset, int64_t count) {
    tw_world *w = s->world;
    const System *system = w->schedule->plan.order.items[sum->position];
    const Use *use = system->plan.channels.items[sum->channel];
    w->schedule->remainders.count = 0;
    will_change(use->column, 0, 1);
    use->column->version++;
    for (int32_t rank = 0; rank < w->ranks.count; rank++)
        for (int64_t i = 0; i < s->firsts.items[rank + 1] - s->firsts.items[rank]; i++) {
            Partial partial;
            memcpy(&partial, s->reports.items[rank].at + (size_t)(i * count + offset) * sizeof partial, sizeof partial);
            if (!tw_fold_partial(use, &partial)) return tw_no_room(&w->last, use->table, TW_ERR_MEMORY);
        }
    if (!w->schedule->remainders.count || tw_finish_sums(w, use->column) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "system \"%s\": ", system->desc.name);
}

/* The sums from `*done` on whose systems have run. */
static tw_status total_sums(const Regions *s, int64_t *done) {
    const Plan *plan = &s->world->schedule->plan;
    int32_t folded = -1;
    for (int32_t i = 0; i < s->at; i++)
        if (s->actions.items[i].op == FOLD) folded = s->actions.items[i].wave;
    int64_t count = 0;
    while (*done + count < s->sums.count &&
           plan->order.items[s->sums.items[*done + count].position]->info.wave <= folded)
        count++;
    for (int64_t i = 0; i < count; i++) TRY(total_sum(s, &s->sums.items[*done + i], i, count));
    for (int32_t rank = 0; rank < s->world->ranks.count; rank++)
        tw_get_bytes(&s->reports.items[rank], (s->firsts.items[rank + 1] - s->firsts.items[rank]) * count,
                     sizeof(Partial));
    *done += count;
    return TW_OK;
}

static Writer *begin_meeting(Regions *s) {
    Writer *report = tw_begin_report(s);
    report_tables(s, report);
    report_sums(s, report);
    return report;
}

static tw_status hold_meeting(Regions *s, int64_t *sums_done) {
    TRY(tw_meet(s));
    total_tables(s);
    return total_sums(s, sums_done);
}

/* ---- The end of the tick ---- */

/* Whether the world stops, whether symbols are due to be swept, and the texts that this rank has interned since it had
 * `old` of them. */
static void report_news(const Regions *s, Writer *report, int64_t old) {
    const tw_world *w = s->world;
    bool stops = false;
    EACH_REGION (region, s) stops |= (*region)->world->stopped;
    put_number(report, stops);
    put_number(report, is_spread(w) && symbols_are_due(w));
    for (int64_t i = old; w->ranks.count > 1 && i < w->symbol_texts.count; i++)
        tw_put_text(report, w->symbol_texts.items[i]);
}

static tw_status take_news(Regions *s) {
    tw_world *w = s->world;
    s->symbols_are_due = false;
    EACH (Reader, report, &s->reports) {
        w->stopped |= tw_get_bits(report) != 0;
        s->symbols_are_due |= tw_get_bits(report) != 0;
        w->schedule->symbols_unordered |= report->at < report->end;
        while (!report->failed && report->at < report->end) TRY(tw_intern_text(w, tw_get_text(report)));
    }
    return TW_OK;
}

static void close_region(Region *region, void *unused) {
    (void)unused;
    tw_hand_in_logs(region);
    tw_apply_notices(region);
}

static void take_profile(System *to, System *from) {
    tw_profile_add(to, from->rows, from->bytes, from->nanoseconds);
    from->rows = from->bytes = from->nanoseconds = 0;
}

static void take_times(const Regions *s, Region *region) {
    Schedule *whole = s->world->schedule, *own = region->world->schedule;
    if (whole->trace)
        EACH (const tw_span, span, &region->spans) whole->trace(whole->trace_context, span);
    region->spans.count = 0;
    if (!s->world->info.profiling) return;
    take_profile(&whole->tick_start, &own->tick_start);
    for (int64_t i = 0; i < whole->plan.order.count; i++)
        take_profile(whole->plan.order.items[i], own->plan.order.items[i]);
    EACH (Module *, module, &whole->modules) {
        System *caller = &own->modules.items[(*module)->index]->caller;
        if (region->index == first_here(s)) (*module)->caller.profile.runs += caller->profile.runs;
        caller->profile.runs = 0;
        take_profile(&(*module)->caller, caller);
    }
}

static tw_status end_tick(Regions *s, int64_t *sums_done, int64_t old_symbols) {
    tw_world *w = s->world;
    bool any_miss = false;
    Writer *report = begin_meeting(s);
    tw_report_logs(s, report);
    tw_report_notices(s, report);
    report_news(s, report, old_symbols);
    TRY(hold_meeting(s, sums_done));
    if (!tw_place_logs(s)) return tw_fail_alone(w, "joining the logs");
    TRY(tw_deliver_notices(s, &any_miss));
    TRY(take_news(s));
    const int64_t start = tw_now_ns();
    tw_for_regions(s, close_region, NULL);
    w->regions_info.parallel_ns += tw_now_ns() - start;
    EACH_REGION (region, s) take_times(s, *region);
    /* Other than by a miss, a rank can have failed here only for lack of memory. */
    bool has_failed = false;
    EACH_REGION (region, s) has_failed |= (*region)->halted;
    if (has_failed && !any_miss && w->ranks.count > 1) return tw_lose_contact(w);
    if (has_failed || any_miss) {
        tw_begin_report(s);
        TRY(tw_meet(s));
    }
    TRY(tw_end_tick(w));
    EACH (Table *, table, &w->tables)
        if (is_split_log(*table)) split_of(s, *table)->seen = (*table)->version;
    return tw_balance(s);
}

/* ---- The actions ---- */

static void probe(tw_world *w, const Action *action) {
    const System *system = action->wave < 0 ? NULL : w->schedule->plan.waves.items[action->wave].systems.items[0];
    if (!w->schedule->probe) return;
    tw_call_probe(w, !system ? (tw_stage){.kind = TW_STAGE_RESET}
                             : (tw_stage){system->desc.kind == TW_COMMIT_POINT ? TW_STAGE_COMMIT : TW_STAGE_SYSTEM,
                                          system->desc.name, system->info.system});
}

/* Its failure waits for the next meeting, in case another rank has not had it and needs this one's letters. */
static void run_whole(Regions *s, Wave *wave) {
    if (s->fault.action == NO_FAULT && tw_run_systems(s->world, wave) != TW_OK) tw_set_whole_fault(s);
    EACH (System *, system, &wave->systems)
        EACH (Use *, use, &(*system)->plan.uses)
            if ((*use)->info.access == TW_WRITES && (*use)->column) (*use)->column->version++;
}

static int32_t end_of_stretch(const Regions *s) {
    int32_t end = s->at;
    while (end < s->actions.count && s->actions.items[end].op < MEET && !s->actions.items[end].alone) end++;
    return end;
}

static tw_status run_actions(Regions *s, int64_t *sums_done) {
    tw_world *w = s->world;
    for (int32_t end; s->at < s->actions.count; s->at = MAX(end, s->at + 1)) {
        const Action *action = &s->actions.items[s->at];
        if ((end = end_of_stretch(s)) > s->at) TRY(tw_flow(s, end));
        else if (action->alone) tw_act_in_order(s);
        else if (action->op == RUN_WHOLE) run_whole(s, &w->schedule->plan.waves.items[action->wave]);
        else if (action->op == PROBE) probe(w, action);
        else if (begin_meeting(s)) TRY(hold_meeting(s, sums_done));
        tw_go_apart(s); /* a probe may have looked */
    }
    s->at--;
    return TW_OK;
}

static void note_plan(tw_world *w) {
    EACH (const Wave, wave, &w->schedule->plan.waves)
        EACH (System *const, system, &wave->systems) {
            (*system)->profile.runs += w->info.profiling && is_due(w, wave);
            w->schedule->has_guests |= (*system)->plan.first_move != NULL;
        }
}

tw_status tw_run_regions(tw_world *w) {
    Regions *s = w->regions;
    const int64_t old_symbols = w->symbol_texts.count;
    int64_t sums_done = 0;
    TRY(tw_scatter(s));
    if (!tw_make_program(s)) return tw_fail_alone(w, "starting a tick");
    tw_go_apart(s);
    tw_seal_hosts_rows(s);
    note_plan(w);
    tw_start_tick(w);
    s->at = 0;
    s->in_tick = true;
    tw_status status = run_actions(s, &sums_done);
    if (status == TW_OK) status = end_tick(s, &sums_done, old_symbols);
    s->in_tick = false;
    if (status != TW_OK) s->plan = 0; /* they hold half of a tick, and are made anew for the next */
    return status;
}
