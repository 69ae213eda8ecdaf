/* The hash of a split world: that of what every rank has, joined with a sum over the regions and the logs' pieces. */
#include "regions/regions.h"

static void hash_region(Region *region, void *unused) {
    tw_world *w = region->world;
    uint64_t hash = (uint64_t)region->index;
    (void)unused;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        if (is_split_log(table)) hash = hash_join(hash, (uint64_t)table->count);
        if (!is_scattered(table)) continue;
        hash = hash_join(hash, (uint64_t)table->identity.natives.count);
        if (tw_hash_tables(w, &(TableList){each, 1, 1}, &hash)) continue;
        tw_out_of_memory(w, "hashing the world", NULL);
        region->fault = (Fault){0, region->index};
    }
    EACH (Cursor *, cursor, &w->schedule->plan.cursors)
        if ((*cursor)->log->info.split) hash = hash_join(hash, (uint64_t)(*cursor)->next);
    region->hash = tw_mix(hash);
}

static void report_logs(const Regions *s, Writer *report) {
    EACH (Table *const, log, &s->world->tables) {
        if (!is_split_log(*log)) continue;
        EACH (const Column, column, &(*log)->columns) put_bits(report, column->sealed + tw_hash_hosts_rows(column));
    }
}

static uint64_t next_sum(const Regions *s) {
    uint64_t sum = 0;
    EACH (Reader, report, &s->reports) sum += tw_get_bits(report);
    return sum;
}

static uint64_t join_logs(const Regions *s, uint64_t hash) {
    EACH (Table *const, each, &s->world->tables) {
        const Table *log = *each;
        if (!is_split_log(log)) continue;
        const Column *window = log->log.tick_ends;
        hash = hash_join(hash_join(hash, (uint64_t)log->count), (uint64_t)log->log.first);
        hash = hash_join(hash, hash_values(&s->world->kernels, TW_I64, window->data, window->count));
        for (int64_t i = 0; i < log->columns.count; i++) hash = hash_join(hash, next_sum(s));
    }
    return hash;
}

tw_status tw_hash_regions(tw_world *w, uint64_t *out) {
    Regions *s = w->regions;
    uint64_t shared = 0, sum = 0;
    TRY(tw_ensure_plan(w));
    TRY(tw_scatter(s));
    tw_for_regions(s, hash_region, NULL);
    if (!tw_hash_shared(w, &shared)) {
        tw_not_saved(w, "hashing the world", NULL);
        s->fault = (Fault){0, -1};
    }
    Writer *report = tw_begin_report(s);
    EACH_REGION (region, s) {
        sum += (*region)->hash;
        (*region)->fault.action = NO_FAULT;
    }
    put_bits(report, shared);
    put_bits(report, sum);
    report_logs(s, report);
    TRY(tw_meet(s));
    EACH (Reader, other, &s->reports)
        if (tw_get_bits(other) != shared)
            return FAIL(w, TW_ERR_DIFFERENT,
                        "the ranks differ in what they share: a resource, a table that is not split, or a module; give "
                        "each the same model and the same calls");
    *out = join_logs(s, hash_join(shared, next_sum(s)));
    return TW_OK;
}
