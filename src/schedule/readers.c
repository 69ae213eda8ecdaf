/* Refusing a plan in which a system's output is gone before its readers run.
 *
 * @reset fields, claims and the rows of scratch tables last until the next tick starts. If no system reads such a
 * thing, it is for the host. If one does, then in each tick in which it is produced, one must read it afterwards. */
#include "schedule/schedule.h"

/* Rates that leave none of a producer's first so many runs unread are taken to leave none at all. */
#define MOST_RUNS 1000000

/* What a use produces: the rows of a scratch table if there is no column, and two columns for a claim. */
typedef struct Output {
    const System *producer;
    const Use *use;
    Column *columns[2];
} Output;

static bool has_column(const Output *output, const Column *column) {
    return column && (column == output->columns[0] || column == output->columns[1]);
}

static bool reaches(const Use *use, const Output *output) {
    const Table *table = use->module ? use->module->table : use->table;
    if (table != output->use->table) return false;
    if (!output->columns[0]) return true;
    if (!use->module) return has_column(output, use->column);
    EACH (Column *, source, &use->module->sources)
        if (has_column(output, *source)) return true;
    return false;
}

/* A system that writes may read what it finds, or only set it up for those that add. */
typedef enum Reading { READS_NOT, MAY_READ, READS } Reading;

static Reading reading_of(const System *system, const Output *output) {
    Reading reading = READS_NOT;
    EACH (const Job, job, &system->plan.jobs)
        if (!output->columns[0] && job->table == output->use->table) return READS;
    EACH (Use *const, use, &system->plan.uses) {
        tw_access access = (*use)->info.access;
        if (access > TW_LOOKS_UP || !reaches(*use, output)) continue;
        if (access != TW_WRITES) return READS;
        reading = MAY_READ;
    }
    return reading;
}

/* Observers of changes, eviction and sorting all look after the last system has. */
static bool is_read_by_engine(const Column *column) {
    return column &&
           (column->observed || column == column->table->schema.evict_by || column == column->table->schema.sort_by);
}

static bool runs_at(const System *system, int64_t tick) { return tick % system->desc.every == system->desc.phase; }

/* The least common multiple, or INT64_MAX if that is less. */
static int64_t common_period(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b, next; rest; rest = next) {
        next = divisor % rest;
        divisor = rest;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a system's `every` is at least 1 */
    return a / divisor > INT64_MAX / b ? INT64_MAX : a / divisor * b;
}

/* The first tick in which the producer runs and none of the readers does, or -1. */
static int64_t first_missed_tick(const System *producer, const SystemList *readers) {
    int64_t every = producer->desc.every, phase = producer->desc.phase, period = every;
    EACH (System *const, reader, readers) {
        if (every % (*reader)->desc.every == 0 && runs_at(*reader, phase)) return -1;
        period = common_period(period, (*reader)->desc.every);
    }
    for (int64_t run = 0; run < MIN(period / every, MOST_RUNS); run++) {
        bool read = false;
        EACH (System *const, reader, readers) read = read || runs_at(*reader, phase + run * every);
        if (!read) return phase + run * every;
    }
    return -1;
}

/* The last system that reads the output, of those that run at `tick`, or if that is negative of all. */
static const System *last_reader(const Plan *plan, const Output *output, int64_t tick) {
    for (int64_t i = plan->order.count; i-- > 0;) {
        const System *system = plan->order.items[i];
        bool reads_own_writes = system == output->producer && output->use->info.access == TW_WRITES;
        if (!reads_own_writes && (tick < 0 || runs_at(system, tick)) && reading_of(system, output) == READS)
            return system;
    }
    return NULL;
}

static tw_status refuse(tw_world *w, const Output *output, const System *reader, int64_t tick) {
    suspect(w, output->producer);
    suspect(w, reader);
    const Use *use = output->use;
    const char *name = output->producer->desc.name, *table = use->table->info.name, *other = reader->desc.name;
    tw_access access = use->info.access;
    const char *verb = access == TW_ADDS ? "adds to" : access == TW_CLAIMS ? "claims" : "writes";
    if (!use->column)
        tw_error_set(&w->last, TW_ERR_INVALID, "system \"%s\" emits to \"%s\", which each tick empties,", name, table);
    else
        tw_error_set(&w->last, TW_ERR_INVALID, "system \"%s\" %s %s of \"%s\", which each tick resets,", name, verb,
                     access == TW_CLAIMS ? use->column->info.component : use->column->info.name, table);
    if (reader == output->producer)
        return FAIL(w, TW_ERR_INVALID,
                    "%s and is its last reader, but a system does not see its own output; read it in a later system, "
                    "and here only if an earlier one fills it",
                    w->last.message);
    if (runs_at(reader, tick))
        return FAIL(w, TW_ERR_INVALID, "%s after its last reader, so that is lost; give \"%s\" before = \"%s\"",
                    w->last.message, name, other);
    return FAIL(w, TW_ERR_INVALID,
                "%s in ticks that its reader \"%s\" skips, such as %lld, so that is lost; give both the same every and "
                "phase",
                w->last.message, other, (long long)tick);
}

/* `later` is room for a list of systems. */
static tw_status check_output(tw_world *w, const Output *output, SystemList *later) {
    const Plan *plan = &w->schedule->plan;
    const System *reader = last_reader(plan, output, -1);
    if (!reader || is_read_by_engine(output->columns[0]) || is_read_by_engine(output->columns[1])) return TW_OK;
    later->count = 0;
    for (int64_t i = output->producer->plan.position + 1; i < plan->order.count; i++)
        if (reading_of(plan->order.items[i], output) != READS_NOT) NEED(w, PLAN_PUSH(w, later, plan->order.items[i]));
    int64_t tick = first_missed_tick(output->producer, later);
    if (tick < 0) return TW_OK;
    const System *too_early = last_reader(plan, output, tick);
    return refuse(w, output, too_early ? too_early : reader, tick);
}

static bool lasts_one_tick(const Plan *plan, const Use *use) {
    tw_access access = use->info.access;
    if (access == TW_EMITS) return use->table->info.policy == TW_SCRATCH;
    return (access == TW_WRITES || access == TW_ADDS || access == TW_CLAIMS) &&
           tw_lists_column(&plan->resets, use->column);
}

tw_status tw_check_readers(tw_world *w) {
    const Plan *plan = &w->schedule->plan;
    SystemList later = {0};
    EACH (System *const, system, &plan->order)
        EACH (Use *, each, &(*system)->plan.uses) {
            const Use *use = *each;
            if (!lasts_one_tick(plan, use)) continue;
            Column *key = use->info.access == TW_CLAIMS ? claim_key_of(use->column) : NULL;
            TRY(check_output(w, &(Output){*system, use, {use->column, key}}, &later));
        }
    return TW_OK;
}
