/* Evening out the ranks' rows. Now and then, at the end of a tick, all learn each region's load and choose the same new
 * ranges. A region travels whole, with all that scatter.c would give it, so nothing that it does can change. */
#include "regions/regions.h"

#define TICKS_BETWEEN 32
#define LOAD_OF_A_REGION 16 /* in rows: what an empty one costs */
/* Regions move only if that takes this part off the busiest rank. */
#define LEAST_GAIN 0.1

/* ---- A region as bytes ---- */

static void put_slots(Writer *out, const Table *table) {
    const Identity *identity = &table->identity;
    put_number(out, identity->has_guests);
    put_number(out, identity->natives.count);
    tw_put_bytes(out, identity->natives.items, (size_t)identity->natives.count * sizeof(uint64_t));
    put_number(out, identity->free->count);
    tw_put_bytes(out, identity->free->data, bytes_for(identity->free, identity->free->count));
}

/* Until its row is admitted, every living entity is away. */
static bool get_slots(Reader *in, Table *table) {
    Identity *identity = &table->identity;
    identity->has_guests = tw_get_bits(in);
    if (!VEC_EXTEND(&table->world->memory, &identity->natives, (int64_t)tw_get_bits(in))) return false;
    EACH (uint64_t, record, &identity->natives)
        if ((*record = tw_get_bits(in)) >> TABLE_SHIFT) *record = (*record & GENERATION_BITS) | AWAY;
    const int64_t free = (int64_t)tw_get_bits(in);
    if (!reserve_cells(identity->free, free)) return false;
    identity->free->count = free;
    if (free) memcpy(identity->free->data, tw_get_bytes(in, free, sizeof(tw_entity)), (size_t)free * sizeof(tw_entity));
    return true;
}

/* An entity's record may be in any table's slots, so all slots come before any rows. */
static void put_region(Writer *out, const Region *region) {
    const tw_world *w = region->world;
    EACH (Table *const, table, &w->tables)
        if ((*table)->handles) put_slots(out, *table);
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        if (!table->info.split) continue;
        put_number(out, table->log.first);
        put_number(out, table->log.last_tick_rows);
        tw_put_rows(out, table, NULL, table->log.first, table->count - table->log.first, NULL);
    }
    EACH (Cursor *const, cursor, &w->schedule->plan.cursors) put_number(out, (*cursor)->next);
}

static bool get_region(Reader *in, Region *region) {
    tw_world *w = region->world;
    EACH (Table *, table, &w->tables)
        if ((*table)->handles && !get_slots(in, *table)) return false;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        if (!table->info.split) continue;
        const int64_t first = (int64_t)tw_get_bits(in), last_tick_rows = (int64_t)tw_get_bits(in);
        if (is_split_log(table)) tw_log_restart(table, first >> PAGE_SHIFT);
        table->count = table->log.first = first;
        table->log.last_tick_rows = last_tick_rows;
        const int64_t count = tw_get_rows(in, table, first, NULL);
        if (count < 0 || !tw_admit_rows(table, count)) return false;
        if (is_split_log(table))
            region->tables[index_of(table)].counted = region->tables[index_of(table)].copied = table->count;
    }
    EACH (Cursor *, cursor, &w->schedule->plan.cursors) (*cursor)->next = (int64_t)tw_get_bits(in);
    w->follow_anew = w->has_following;
    return true;
}

/* ---- Moving ---- */

/* An empty message says that memory has run out. */
static tw_status send_regions(Regions *s, const int32_t *firsts) {
    tw_world *w = s->world;
    Writer out = {.memory = &w->memory};
    bool sent = true;
    for (int32_t index = first_here(s), rank = 0; sent && index < end_here(s); index++) {
        while (firsts[rank + 1] <= index) rank++;
        if (rank == w->ranks.rank) continue;
        out.bytes.count = 0;
        put_region(&out, s->regions.items[index]);
        if (out.failed) out.bytes.count = 0;
        out.failed = false;
        sent = tw_send_to(w, rank, REGION_TAG, &out);
    }
    VEC_FREE(&w->memory, &out.bytes);
    return sent ? TW_OK : tw_lose_contact(w);
}

static tw_status receive_regions(Regions *s, const int32_t *firsts, Bytes *bytes, bool *has_all) {
    tw_world *w = s->world;
    for (int32_t index = firsts[w->ranks.rank]; index < firsts[w->ranks.rank + 1]; index++) {
        Region **region = &s->regions.items[index];
        Error unused;
        if (*region) continue;
        TRY(tw_receive_from(w, tw_rank_of(s, index), REGION_TAG, bytes));
        Reader in = reader_of(bytes);
        *has_all =
            *has_all && bytes->count && tw_make_region(s, index, region, &unused) == TW_OK && get_region(&in, *region);
    }
    return TW_OK;
}

/* The old ranks keep their regions until all have arrived. So if one lacks the memory, all stay as they were. */
static tw_status move_regions(Regions *s, const int32_t *firsts) {
    tw_world *w = s->world;
    Bytes bytes = {0};
    bool has_all = true;
    TRY(send_regions(s, firsts));
    tw_status status = receive_regions(s, firsts, &bytes, &has_all);
    VEC_FREE(&w->memory, &bytes);
    put_number(tw_begin_report(s), has_all);
    if (status == TW_OK) status = tw_meet(s);
    EACH (Reader, report, &s->reports) has_all = has_all && status == TW_OK && tw_get_bits(report);
    if (has_all) memcpy(s->firsts.items, firsts, (size_t)s->firsts.count * sizeof *firsts);
    for (int32_t index = 0; index < s->space.count; index++) {
        if (index >= first_here(s) && index < end_here(s)) continue;
        tw_free_region(s->regions.items[index]);
        s->regions.items[index] = NULL;
    }
    return status;
}

/* ---- Choosing ---- */

/* `before` has the load of all regions before each, and then the total. */
static int64_t highest_load(const int64_t *before, const int32_t *firsts, int32_t ranks) {
    int64_t highest = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        highest = MAX(highest, before[firsts[rank + 1]] - before[firsts[rank]]);
    return highest;
}

/* Each rank in turn takes what comes nearest to an equal part of the rest, and at least one region. */
static void choose_ranges(const int64_t *before, int32_t regions, int32_t ranks, int32_t *firsts) {
    for (int32_t rank = 0; rank < ranks; rank++) {
        const int64_t passed = before[firsts[rank]], goal = passed + (before[regions] - passed) / (ranks - rank);
        int32_t end = MIN(firsts[rank] + 1, regions);
        while (end < regions && before[end + 1] - goal < goal - before[end]) end++;
        firsts[rank + 1] = end;
    }
}

static tw_status share_loads(Regions *s, int64_t *before) {
    Writer *report = tw_begin_report(s);
    EACH_REGION (region, s) {
        int64_t load = LOAD_OF_A_REGION;
        EACH (Table *const, table, &(*region)->world->tables) load += (*table)->handles ? (*table)->count : 0;
        put_number(report, load);
    }
    TRY(tw_meet(s));
    for (int32_t rank = 0; rank < s->world->ranks.count; rank++)
        for (int32_t index = s->firsts.items[rank]; index < s->firsts.items[rank + 1]; index++)
            before[index + 1] = before[index] + (int64_t)tw_get_bits(&s->reports.items[rank]);
    return TW_OK;
}

tw_status tw_balance(Regions *s) {
    tw_world *w = s->world;
    const int32_t ranks = w->ranks.count, regions = s->space.count;
    if (ranks == 1 || s->ticks_since_scatter++ % TICKS_BETWEEN) return TW_OK;
    int64_t *before = tw_arena_new(&w->memory, &s->arena, ((size_t)regions + 1) * sizeof *before);
    int32_t *firsts = tw_arena_new(&w->memory, &s->arena, ((size_t)ranks + 1) * sizeof *firsts);
    if (!before || !firsts) return tw_lose_contact(w);
    TRY(share_loads(s, before));
    choose_ranges(before, regions, ranks, firsts);
    const double now = (double)highest_load(before, s->firsts.items, ranks);
    return (double)highest_load(before, firsts, ranks) < now * (1 - LEAST_GAIN) ? move_regions(s, firsts) : TW_OK;
}
