/* What @clear and @destroy do in a commit.
 *
 * Deaths go through one queue, and a holder that is killed joins its end. An entity is killed once, so a cycle ends and
 * a chain takes time in proportion to its length. Nothing is written until every table is ready to be changed, so the
 * deaths can still be called off. */
#include "store/references.h"

bool tw_make_indexes(Table *table) {
    tw_world *w = table->world;
    int64_t count = 0;
    EACH (const Column, column, &table->columns) count += column->info.indexed;
    if (!count) return true;
    if (!(table->followers.indexes.items = WORLD_NEW(w, Referrers, count))) return false;
    EACH (Column, column, &table->columns) {
        if (!column->info.indexed) continue;
        column->referrers = &table->followers.indexes.items[table->followers.indexes.count++];
        column->referrers->column = column;
        column->indexed = table->followers.any = true;
        if (column->presence) column->presence->indexed = true;
    }
    return VEC_RESERVE(&w->memory, &w->rules, w->rules.count + count);
}

/* Those of required components come first, so that their order does not show whether a table was extended. */
void tw_enforce_rules(tw_world *w) {
    w->rules.count = 0;
    EACH (Table *, table, &w->tables)
        for (int optional = 0; optional < 2; optional++)
            EACH (Referrers, index, &(*table)->followers.indexes)
                if (index->column->info.on_death != TW_LEAVE_STALE && index->column->info.optional == optional)
                    w->rules.items[w->rules.count++] = index;
    /* A field can refer to any table. */
    EACH (Table *, table, &w->tables)
        (*table)->followers.lists_deaths =
            (*table)->followers.has_death_callback || (w->rules.count && (*table)->handles);
}

static tw_status no_memory(tw_world *w) { return tw_out_of_memory(w, "following the references to the dead", NULL); }
static bool destroys(const Referrers *index) { return index->column->info.on_death == TW_DESTROY_HOLDER; }

/* Takes the table's new deaths into the queue. */
static bool enqueue(Table *table) {
    tw_world *w = table->world;
    int64_t count = table->pending.dying.count - table->pending.dying_queued;
    if (!count) return true;
    if (!VEC_RESERVE(&w->memory, &w->deaths, w->deaths.count + count)) return false;
    memcpy(w->deaths.items + w->deaths.count, table->pending.dying.items + table->pending.dying_queued,
           (size_t)count * sizeof(tw_entity));
    w->deaths.count += count;
    if (!table->followers.has_death_callback) table->pending.dying.count = 0;
    table->pending.dying_queued = table->pending.dying.count;
    return true;
}

static bool kill_holders(const Column *column, RowList *rows) {
    Table *table = column->table;
    const Killer killer = {BY_REFERENCE, column->info.name};
    if (!tw_sort_rows(&table->world->memory, rows)) return false;
    EACH (const tw_row, row, rows) {
        int64_t newborn = *row - table->count;
        Kill kill = newborn < 0 ? kill_row(table, *row, killer)
                                : tw_kill(table, table->pending.newborn_handles.items[newborn], killer);
        if (kill == KILL_NO_MEMORY) return false;
    }
    return true;
}

/* A killed row becomes a suspect too: another with the same dead target may take its place before the next update. */
static bool follow(Referrers *index, tw_entity dead, RowList *rows) {
    rows->count = 0;
    if (!tw_referrers_collect(index, dead, rows)) return false;
    EACH (const tw_row, row, rows)
        if (!tw_add_suspect(index, *row)) return false;
    Table *table = index->column->table;
    return !rows->count || !destroys(index) || (kill_holders(index->column, rows) && enqueue(table));
}

tw_status tw_follow_deaths(tw_world *w) {
    w->deaths.count = 0;
    EACH (Table *, table, &w->tables)
        if (!enqueue(*table)) return no_memory(w);
    for (int64_t i = 0; i < w->deaths.count; i++)
        EACH (Referrers *, index, &w->rules)
            if (!follow(*index, w->deaths.items[i], &w->holders)) return no_memory(w);
    return TW_OK;
}

static void drop_cleared_suspects(Referrers *index) {
    int64_t kept = 0;
    EACH (const tw_row, row, &index->suspects) {
        tw_entity target = index->seen.items[*row];
        if (!tw_is_null(target) && is_gone(index->column->table->world, target)) index->suspects.items[kept++] = *row;
        else bit_clear(index->is_suspect.items, *row);
    }
    index->suspects.count = kept;
}

tw_status tw_begin_following(tw_world *w) {
    bool dangling = false;
    EACH (Table *, table, &w->tables) (*table)->pending.dying_queued = 0;
    EACH (Referrers *, each, &w->rules) {
        Referrers *index = *each;
        tw_mark_column(index->column, index->column->table->count, INT64_MAX);
        if (!tw_referrers_update(index)) return no_memory(w);
        drop_cleared_suspects(index);
        dangling |= destroys(index) && index->suspects.count;
    }
    /* These go first: whether the holder of a killed newborn is a suspect by now depends on when the index saw it. */
    TRY(tw_follow_deaths(w));
    if (!dangling) return TW_OK;
    EACH (Referrers *, index, &w->rules)
        if (destroys(*index) && !kill_holders((*index)->column, &(*index)->suspects)) return no_memory(w);
    return tw_follow_deaths(w);
}

tw_status tw_prepare_clearing(tw_world *w) {
    EACH (Referrers *, each, &w->rules) {
        Referrers *index = *each;
        if (destroys(index) || !index->column->observed || !index->suspects.count) continue;
        if (!tw_sort_rows(&w->memory, &index->suspects)) return no_memory(w);
        tw_status status = tw_observers_reserve(index->column->table, TW_CHANGED, index->suspects.count);
        if (status != TW_OK) return tw_no_room(&w->last, index->column->table, status);
    }
    return TW_OK;
}

/* A holder that dies keeps its last value, for the observers of its death. */
static bool survives(const Table *table, tw_row row) {
    return row < table->count && !(table->handles && bit_get(table->pending.deaths.items, row));
}

static void clear(const Referrers *index) {
    Column *column = index->column;
    const Table *table = column->table;
    EACH (const tw_row, row, &index->suspects) {
        int64_t newborn = *row - table->count;
        if (newborn >= 0)
            memset(table->pending.newborn.columns.items[column->index].bytes.items + (size_t)newborn * column->width, 0,
                   column->width);
        else if (survives(table, *row)) tw_column_fill(column, *row, 1, &TW_NULL);
        tw_mark_column(column, *row, *row + 1);
    }
    column->version += index->suspects.count > 0;
}

static void report_clearing(const Referrers *index) {
    Column *column = index->column;
    EACH (const tw_row, row, &index->suspects) {
        if (!survives(column->table, *row)) continue;
        mark_changed(column, *row);
        tw_observe_changes(column->table, *row, *row + 1); /* there is room */
    }
}

void tw_clear_references(tw_world *w) {
    EACH (Referrers *, index, &w->rules)
        if (!destroys(*index)) clear(*index);
    EACH (Referrers *, index, &w->rules)
        if (!destroys(*index) && (*index)->column->observed) report_clearing(*index);
}
