/* Cutting the order of systems into waves, and a wave's jobs into chains. A system joins the current wave unless that
 * could give another result than running it after the others. */
#include "schedule/schedule.h"

/* How a system touches something. The first two are of the tile at hand, where the chain's order is the serial one. */
typedef enum Mode { TILE_READ = 1, TILE_WRITE = 2, ANY_READ = 4, ANY_WRITE = 8, FOLD = 16 } Mode;

/* The earlier modes that a mode cannot share a wave with. Folds come after the wave and in order, so they wait for
 * none. */
static int conflicts_of(Mode mode) {
    switch (mode) {
    case TILE_READ: return ANY_WRITE | FOLD;
    case TILE_WRITE: return ANY_READ | ANY_WRITE | FOLD;
    case ANY_READ: return TILE_WRITE | ANY_WRITE | FOLD;
    case ANY_WRITE: return TILE_READ | TILE_WRITE | ANY_READ | ANY_WRITE | FOLD;
    default: return 0;
    }
}

typedef struct Mark {
    int64_t wave;
    int modes;
} Mark;

typedef struct TableMarks {
    Mark rows;    /* their number, and the records */
    Mark pending; /* the births and deaths of the next commit */
    Mark *columns;
    int64_t chain, chain_wave; /* its tiled chain */
    int64_t fusable;           /* its jobs that could be in one */
} TableMarks;

typedef struct Ledger {
    tw_world *world;
    TableMarks *tables;
    Mark *modules;
    int64_t wave; /* counted from 1 */
    bool marking, conflict;
} Ledger;

static void touch(Ledger *ledger, Mark *mark, Mode mode) {
    if (mark->wave != ledger->wave) *mark = (Mark){ledger->wave, 0};
    if (ledger->marking) mark->modes |= (int)mode;
    else ledger->conflict |= (mark->modes & conflicts_of(mode)) != 0;
}

static TableMarks *marks_of(const Ledger *ledger, const Table *table) { return &ledger->tables[table->info.table.id]; }

static void touch_column(Ledger *ledger, Column *column, Mode mode) {
    Mark *marks = marks_of(ledger, column->table)->columns;
    bool changes = mode != TILE_READ && mode != ANY_READ;
    touch(ledger, &marks[column->index], mode);
    if (column->presence)
        touch(ledger, &marks[column->presence->index], mode == FOLD ? FOLD : mode <= TILE_WRITE ? TILE_READ : ANY_READ);
    if (column->storage == BITS && changes)
        EACH_FIELD (field, column) touch(ledger, &marks[field->index], mode);
}

static ChainKind kind_of(const Job *job) {
    return job->system->desc.kind != TW_ROW_SYSTEM ? WHOLE : is_filtered(job) ? FILTERED : TILED;
}

/* Each reader of a log is at another row. */
static bool can_fuse(const Job *job) { return job && kind_of(job) == TILED && !job->cursor; }

static void touch_module(Ledger *ledger, const Use *use) {
    touch(ledger, &ledger->modules[use->module->index], use->info.access == TW_WRITES ? ANY_WRITE : ANY_READ);
    if (use->module->table) touch(ledger, &marks_of(ledger, use->module->table)->rows, ANY_READ);
    EACH (Column *, source, &use->module->sources) touch_column(ledger, *source, ANY_READ);
    /* Its calls may ask whether an entity there is alive. */
    EACH (Table *, table, &use->module->watches) touch(ledger, &marks_of(ledger, *table)->pending, ANY_READ);
}

static void touch_use(Ledger *ledger, const System *system, const Use *use) {
    TableMarks *marks = marks_of(ledger, use->table);
    touch(ledger, &marks->rows, ANY_READ);
    switch (use->info.access) {
    case TW_WRITES: touch_column(ledger, use->column, can_fuse(use->job) ? TILE_WRITE : ANY_WRITE); break;
    case TW_ADDS: touch_column(ledger, use->column, FOLD); break;
    case TW_CLAIMS:
        touch_column(ledger, use->column, FOLD);
        touch_column(ledger, claim_key_of(use->column), FOLD);
        break;
    case TW_EMITS: touch(ledger, &marks->rows, FOLD); break;
    case TW_SPAWNS:
    case TW_CLONES:
    case TW_DESTROYS:
        if (use->info.access == TW_CLONES)
            EACH (Column, column, &use->table->columns) touch_column(ledger, column, ANY_READ);
        touch(ledger, &marks->pending, system->desc.kind == TW_ROW_SYSTEM ? FOLD : ANY_WRITE);
        if (system->desc.kind != TW_ROW_SYSTEM) touch(ledger, &marks->rows, ANY_WRITE);
        break;
    default:
        if (use->column) touch_column(ledger, use->column, can_fuse(use->job) ? TILE_READ : ANY_READ);
    }
}

static void touch_all(Ledger *ledger, const System *system, bool marking) {
    ledger->marking = marking;
    ledger->conflict = false;
    /* Any system may ask for any entity's random key, which then reads that entity's record. */
    if (ledger->world->has_random_keys || system->is_rule)
        EACH (Table *, table, &ledger->world->tables) {
            if ((*table)->handles) touch(ledger, &marks_of(ledger, *table)->rows, ANY_READ);
            if ((*table)->handles && system->is_rule) touch(ledger, &marks_of(ledger, *table)->pending, ANY_READ);
        }
    EACH (const Job, job, &system->plan.jobs) {
        if (job->table) touch(ledger, &marks_of(ledger, job->table)->rows, ANY_READ);
        /* It may take turns, which pass over the dead. */
        if (job->table && kind_of(job) == WHOLE) touch(ledger, &marks_of(ledger, job->table)->pending, ANY_READ);
    }
    EACH (Use *, use, &system->plan.uses) {
        if ((*use)->module) touch_module(ledger, *use);
        else touch_use(ledger, system, *use);
    }
}

static bool runs_alone(const System *system) { return system->desc.kind >= TW_INSPECTOR || system->desc.alone; }

static bool lists_system(const SystemList *list, const System *system) {
    EACH (System *const, each, list)
        if (*each == system) return true;
    return false;
}

/* Between row systems, `after`, `before` and phases hold row by row. Any other may act through its context, which no
 * list declares. */
static bool waits_for(const Wave *wave, const System *system) {
    const Resolved *plan = &system->plan;
    EACH (System *const, earlier, &wave->systems)
        if (((*earlier)->desc.kind != TW_ROW_SYSTEM || system->desc.kind != TW_ROW_SYSTEM) &&
            (lists_system(&plan->after, *earlier) || lists_system(&plan->preceded, *earlier) ||
             ((*earlier)->plan.phase != NO_PHASE && (*earlier)->plan.phase < plan->phase)))
            return true;
    return false;
}

static bool can_follow(Ledger *ledger, const Wave *wave, const System *system) {
    const System *last = wave->systems.items[wave->systems.count - 1];
    /* An observer copies other columns as they are when the system that changed its column ends. */
    if (ledger->world->info.checked || runs_alone(last) || runs_alone(system) || last->plan.observed.count)
        return false;
    const tw_world *whole = ledger->world->whole ? ledger->world->whole : ledger->world;
    if (last->plan.in_regions != system->plan.in_regions || (whole->regions && whole->schedule->probe)) return false;
    if (last->plan.clones) return false; /* modules hear of its clones when it ends */
    if (last->desc.every != system->desc.every || last->desc.phase != system->desc.phase) return false;
    touch_all(ledger, system, false);
    return !ledger->conflict && !waits_for(wave, system);
}

static tw_status add_step(Ledger *ledger, Wave *wave, Job *job) {
    tw_world *w = ledger->world;
    TableMarks *marks = can_fuse(job) ? marks_of(ledger, job->table) : NULL;
    if (marks) marks->fusable++;
    bool fused = marks && marks->chain_wave == ledger->wave;
    if (!fused && (kind_of(job) != WHOLE || job->index == 0))
        NEED(w, PLAN_PUSH(w, &wave->chains, (Chain){.kind = kind_of(job), .table = job->table, .nanoseconds = -1}));
    if (marks && !fused) {
        marks->chain = wave->chains.count - 1;
        marks->chain_wave = ledger->wave;
    }
    Chain *chain = &wave->chains.items[marks ? marks->chain : wave->chains.count - 1];
    NEED(w, PLAN_PUSH(w, &chain->steps, (Step){.system = job->system, .job = job}));
    chain->buffers |= job->system->plan.channels.count > 0;
    EACH (Use *, use, &job->system->plan.uses)
        chain->adds_pages |= (*use)->job == job && (*use)->info.access == TW_WRITES &&
                             (*use)->column->storage == BITS && (*use)->column->component->info.field_count;
    return TW_OK;
}

static tw_status list_searched(tw_world *w, Wave *wave, const Use *use) {
    if (use->module) {
        EACH (Table *, table, &use->module->watches) NEED(w, PLAN_PUSH(w, &wave->searched, *table));
    } else if (use->info.access == TW_ADDS || use->info.access == TW_DESTROYS) {
        NEED(w, PLAN_PUSH(w, &wave->searched, use->table));
    }
    return TW_OK;
}

static tw_status join(Ledger *ledger, Wave *wave, System *system) {
    tw_world *w = ledger->world;
    Resolved *plan = &system->plan;
    touch_all(ledger, system, true);
    system->info.wave = (int32_t)ledger->wave - 1;
    NEED(w, PLAN_PUSH(w, &wave->systems, system));
    if (plan->channels.count || plan->versioned.count || plan->observed.count || plan->with_lists.count ||
        system->cursors.count)
        NEED(w, PLAN_PUSH(w, &wave->finishers, system));
    EACH (Use *, use, &plan->uses)
        if ((*use)->module && (*use)->module->table) NEED(w, PLAN_PUSH(w, &wave->derived, (*use)->module));
    EACH (Use *, use, &plan->uses)
        if ((*use)->info.access == TW_LOOKS_UP && (*use)->column && (*use)->column->referrers)
            NEED(w, PLAN_PUSH(w, &wave->indexed, (*use)->column));
    EACH (Use *, use, &plan->uses) TRY(list_searched(w, wave, *use));
    EACH (Table *, table, &w->tables)
        if (system->is_rule && !system->desc.alone && (*table)->handles) NEED(w, PLAN_PUSH(w, &wave->searched, *table));
    EACH (Use *, use, &plan->uses)
        if ((*use)->copied) NEED(w, PLAN_PUSH(w, &wave->copied, *use));
    EACH (Job, job, &plan->jobs) TRY(add_step(ledger, wave, job));
    return TW_OK;
}

static tw_status list_fetched(tw_world *w, Chain *chain, const Step *step) {
    EACH (Use *, use, &step->system->plan.uses) {
        Column *column = (*use)->job == step->job ? (*use)->column : NULL;
        if (column && column->storage == DENSE && !tw_lists_column(&chain->fetched, column))
            NEED(w, PLAN_PUSH(w, &chain->fetched, column));
    }
    return TW_OK;
}

#define LONGEST_CHAIN_NAME 200

static tw_status finish_chain(tw_world *w, Chain *chain) {
    const System *first = chain->steps.items->system;
    chain->name = first->desc.name;
    EACH (Step, step, &chain->steps) TRY(tw_bind_step(w, step));
    EACH (const Step, step, &chain->steps) TRY(list_fetched(w, chain, step));
    EACH (Step, step, &chain->steps) {
        step->job->leader = first;
        if (step->system != first && strlen(chain->name) < LONGEST_CHAIN_NAME)
            NEED(w, chain->name = PLAN_PRINT(w, "%s+%s", chain->name, step->system->desc.name));
    }
    return TW_OK;
}

tw_status tw_form_waves(tw_world *w) {
    Plan *plan = &w->schedule->plan;
    Ledger ledger = {.world = w};
    NEED(w, (ledger.tables = PLAN_NEW(w, TableMarks, w->tables.count + 1)) &&
                (ledger.modules = PLAN_NEW(w, Mark, w->schedule->modules.count)));
    EACH (Table *, table, &w->tables)
        NEED(w, marks_of(&ledger, *table)->columns = PLAN_NEW(w, Mark, (*table)->columns.count));
    bool pending = false, open = false;
    for (int64_t i = 0; i < plan->order.count; i++) {
        System *system = plan->order.items[i];
        bool is_commit = system->desc.kind == TW_COMMIT_POINT;
        if (system->wanted.disabled) {
            /* Those that wait for it still wait for what it would have. */
            open = open && !waits_for(&plan->waves.items[ledger.wave - 1], system);
            continue;
        }
        if (!open || !can_follow(&ledger, &plan->waves.items[ledger.wave - 1], system)) {
            NEED(w, PLAN_PUSH(w, &plan->waves, (Wave){.commits = is_commit && (pending || w->rules.count)}));
            ledger.wave++;
        }
        TRY(join(&ledger, &plan->waves.items[ledger.wave - 1], system));
        open = true;
        pending = !is_commit && (pending || system->plan.channels.count);
    }
    EACH (Wave, wave, &plan->waves)
        EACH (Chain, chain, &wave->chains) {
            chain->shares_table = chain->table && marks_of(&ledger, chain->table)->fusable > 1;
            TRY(finish_chain(w, chain));
        }
    return TW_OK;
}
