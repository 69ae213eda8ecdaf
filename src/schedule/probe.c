/* The probe, and what only it can ask. A probed tick follows the usual plan, but takes each wave a system at a time. */
#include "schedule/call.h"
#include "store/host.h"
#include "store/list.h"

void tw_set_probe(tw_world *w, tw_probe_fn *probe, void *context) {
    if (tw_world_enter(w) != TW_OK) return;
    w->replan |= w->regions && !probe != !w->schedule->probe; /* regions stop for it only between waves */
    w->schedule->probe = probe;
    w->schedule->probe_context = context;
}

const char *tw_stage_name(tw_stage_kind kind) {
    static const char names[][8] = {"input", "reset", "system", "commit", "module", "end"};
    return (size_t)kind < sizeof names / sizeof *names ? names[kind] : NULL;
}

void tw_call_probe(tw_world *w, tw_stage stage) {
    Schedule *schedule = w->schedule;
    if (!w->stepping || w->in_probe) return;
    const bool was_busy = w->busy;
    w->busy = false;
    w->in_probe = true;
    schedule->probe(schedule->probe_context, w, &stage);
    w->in_probe = false;
    if (was_busy) set_busy(w);
}

void tw_run_alone(tw_world *w, const Wave *wave, System *system) {
    EACH (Chain, chain, &wave->chains)
        EACH (Step, step, &chain->steps) {
            if (step->system != system) continue;
            /* Its batches are cut as they would be in a chain of its own, which is as they are in this one. */
            Chain unfused = *chain;
            unfused.steps.items = step;
            unfused.steps.count = 1;
            unfused.buffers = system->plan.channels.count > 0;
            Wave alone = {.systems = {.items = &system, .count = 1},
                          .chains = {.items = chain->kind == TILED ? &unfused : chain, .count = 1},
                          .unmeasured = INT32_MAX};
            tw_run_wave(w, &alone);
            if (chain->kind != TILED) break;
        }
}

tw_fate tw_fate_of(tw_world *w, tw_entity entity) {
    if (!w || w->busy) return TW_UNBORN;
    tw_row row;
    const Table *table = locate(w, entity, &row);
    if (table) return table->pending.death_count && bit_get(table->pending.deaths.items, row) ? TW_DYING : TW_LIVING;
    Table *home = table_by_id(w, tw_table_of(entity).id);
    if (home && home->handles && home->pending.newborn.count && newborn_index_of(home, entity) >= 0) return TW_NEWBORN;
    return tw_issued(w, entity) ? TW_DEAD : TW_UNBORN;
}

static uint64_t join_values(uint64_t hash, const Column *column, const void *values, size_t size) {
    const tw_world *w = column->table->world;
    for (size_t at = 0; at < size; at += HASHED_BYTES)
        hash = hash_join(hash, w->kernels.hash_block(column->info.type, (const char *)values + at,
                                                     MIN(size - at, (size_t)HASHED_BYTES)));
    return hash_join(hash, size);
}

/* False if memory runs out. */
static bool hash_column(const Column *column, int64_t first, uint64_t *hash) {
    tw_world *w = column->table->world;
    const int64_t end = column->table->count, most = column->elements ? 1 : PAGE_ROWS;
    for (int64_t row = first; row < end; row += most) {
        int64_t count = MIN(end - row, most), offsets[2] = {0, 0};
        if (column->elements) tw_read_lists(column, NULL, row, 1, offsets, NULL);
        size_t size =
            column->elements ? (size_t)offsets[1] * tw_type_size(column->info.type) : (size_t)count * column->width;
        if (!VEC_RESERVE(&w->memory, &w->workspace, (int64_t)size + 1)) return false;
        if (column->elements) tw_read_lists(column, NULL, row, 1, offsets, w->workspace.items);
        else tw_column_read(column, row, count, w->workspace.items, column->width);
        *hash = join_values(*hash, column, w->workspace.items, size);
    }
    return true;
}

/* Where a newborn's list lies is not state, so only its length counts until the commit. */
static uint64_t join_newborn(uint64_t hash, const Column *column) {
    const Draft *draft = &column->table->pending.newborn;
    const DraftColumn *cells = draft->columns.count ? &draft->columns.items[column->index] : NULL;
    for (int64_t i = 0; i < draft->count; i++) {
        const void *cell =
            cells && i < cells->filled ? cells->bytes.items + (size_t)i * column->width : column->info.default_value;
        List list;
        if (column->elements) memcpy(&list, cell, sizeof list);
        hash =
            column->elements ? hash_join(hash, (uint64_t)list.count) : join_values(hash, column, cell, column->width);
    }
    return hash;
}

static uint64_t join_pending(uint64_t hash, const Table *table) {
    const Pending *pending = &table->pending;
    hash = hash_join(hash_join(hash, (uint64_t)pending->newborn.count), (uint64_t)pending->cancelled);
    EACH (const Column, column, &table->columns) hash = join_newborn(hash, column);
    for (int64_t row = 0; pending->death_count && row < table->count; row++)
        if (bit_get(pending->deaths.items, row)) hash = hash_join(hash, (uint64_t)row);
    EACH (const Move, move, &table->world->moves)
        if (move->to == table) hash = hash_join(hash, move->entity.bits);
    return hash;
}

uint64_t tw_hash_rows(tw_world *w, tw_table id, int64_t first) {
    Table *table;
    if (tw_host_table(w, id, &table) != TW_OK) return 0;
    first = MAX(first, table->log.first);
    uint64_t hash = join_pending((uint64_t)table->count, table);
    bool hashed = !table->handles || hash_column(table->handles, first, &hash);
    EACH (const Column, column, &table->columns) hashed = hashed && hash_column(column, first, &hash);
    if (hashed) return hash ? hash : 1;
    tw_out_of_memory(w, "hashing", table->info.name);
    return 0;
}
