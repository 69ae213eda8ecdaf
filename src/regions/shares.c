/* On several ranks, a set-up or a load leaves each with only its share of the rows. The world is then `apart`, and the
 * regions are dealt from the shares, as often as the plan changes, until the next tick. Scratch tables stay whole. */
#include "regions/regions.h"

#include "base/zero.h"
#include "store/list.h"

/* A table that has taken more rows than this in one call gives the memory back. */
#define KEPT_ROOM ((int64_t)1 << 16)

/* ---- Shares ---- */

/* A transaction may have withdrawn the table that a twin was made for. */
Table *tw_find_share(const Shares *shares, const Table *table) {
    Table *share = index_of(table) < shares->twins.count ? shares->twins.items[index_of(table)] : NULL;
    return share && share->info.name == table->info.name ? share : NULL;
}

Table *tw_share_of(Shares *shares, const Table *table) {
    Table *share = tw_find_share(shares, table);
    if (share) return share;
    if (!VEC_EXTEND(&table->world->memory, &shares->twins, index_of(table) + 1) ||
        !(share = tw_twin_new(table, &shares->arena)))
        return NULL;
    Table **place = &shares->twins.items[index_of(table)];
    if (*place) tw_table_free(*place);
    share->info.slots = 0; /* it has copied the table's */
    return *place = share;
}

void tw_free_shares(Memory *memory, Shares *shares) {
    EACH (Table *, twin, &shares->twins)
        if (*twin) tw_table_free(*twin);
    VEC_FREE(memory, &shares->twins);
    tw_arena_free(memory, &shares->arena);
    *shares = (Shares){0};
}

bool tw_is_position(const Column *column) {
    if (is_placed(column->table)) return false;
    const Regions *s = column->table->world->regions;
    const Places places = tw_places_of(s, column->table);
    return column == places.axes[0] || column == places.axes[1] || column == places.axes[2];
}

/* A row with no place goes to region 0, where it is refused. */
bool tw_list_own_rows(const Table *from, int64_t number, RowList *out) {
    const Regions *s = from->world->regions;
    const Places places = is_placed(from) ? (Places){{0}} : tw_places_of(s, from);
    const int32_t first = first_here(s), end = end_here(s);
    out->count = 0;
    if (!VEC_RESERVE(&from->world->memory, out, from->count)) return false;
    for (int64_t row = 0; row < from->count; row++) {
        const int32_t found = is_placed(from) ? tw_region_of_number(s, from, number + row, &(int64_t){1})
                                              : tw_region_of_row(&s->space, places, row);
        const int32_t region = MAX(found, 0);
        if (region >= first && region < end) out->items[out->count++] = (tw_row)row;
    }
    return true;
}

static bool keep_list(Column *to, int64_t at, const Column *from, int64_t row) {
    const List *list = list_at(from, row);
    Column *elements = to->elements;
    if (!reserve_cells(elements, elements->count + list->count)) return false;
    *list_at(to, at) = (List){.first = elements->count, .count = list->count, .room = list->count};
    if (list->count)
        memcpy(cell_of(elements, elements->count), elements_of(from, list), bytes_for(elements, list->count));
    elements->count += list->count;
    return true;
}

static bool keep_cells(Column *to, const Column *from, const RowList *rows) {
    int64_t at = to->table->count;
    if (to->storage == DENSE && !to->elements) {
        tw_gather_values(cell_of(to, at), from->data, rows->items, rows->count, to->width);
        return true;
    }
    for (const tw_row *row = rows->items; row < rows->items + rows->count; row++, at++) {
        if (!is_present(from, *row)) continue;
        if (to->storage == BITS) {
            if (bit_get(bits_of(from), *row) && !tw_column_write(to, at, 1, "\1", 0)) return false;
        } else if (!to->elements) {
            memcpy(cell_of(to, at), cell_of(from, *row), to->width);
        } else if (!keep_list(to, at, from, *row)) {
            return false;
        }
    }
    return true;
}

bool tw_keep_rows(Table *share, const Table *from, const RowList *rows) {
    if (!rows->count) return true;
    if (tw_table_reserve(share, rows->count) != TW_OK) return false;
    EACH (Column, column, &share->columns)
        if (!keep_cells(column, &from->columns.items[column->index], rows)) return false;
    keep_cells(share->handles, from->handles, rows);
    share->count += rows->count;
    return true;
}

/* ---- Slots ---- */

/* NULL if the slot is another rank's. */
static uint64_t *own_record(const Table *share, int64_t slot) {
    const Regions *s = share->world->regions;
    const int64_t region = slot % s->space.count, first = first_here(s), end = end_here(s);
    if (region < first || region >= end) return NULL;
    return &records_of(share)[slot / s->space.count * (end - first) + region - first];
}

uint64_t tw_shared_record(const Table *share, int64_t slot) {
    return slots_of(share) ? *own_record(share, slot) : share->identity.first_handle;
}

bool tw_start_slots(Table *share, int64_t slots) {
    const Regions *s = share->world->regions;
    Column *records = share->identity.records;
    const int64_t count = (slots + s->space.count - 1) / s->space.count * (end_here(s) - first_here(s));
    if (!reserve_cells(records, count + 1)) return false;
    tw_memory_zero(&share->world->memory, records->data, bytes_for(records, count));
    records->count = count;
    share->info.slots = slots;
    return true;
}

bool tw_claim_own_slots(Shares *shares, Table *share, const tw_entity *handles, int64_t count, bool living) {
    for (const tw_entity *entity = handles; entity < handles + count; entity++) {
        const Table *born_in = table_by_id(share->world, tw_table_of(*entity).id);
        const Table *home = born_in ? tw_find_share(shares, born_in) : NULL;
        if (!home || tw_slot_of(*entity) >= home->info.slots || !tw_generation_of(*entity) ||
            (!living && home != share))
            return false;
        share->identity.has_guests |= home != share;
        uint64_t *record = own_record(home, tw_slot_of(*entity));
        if (!record) continue;
        if (*record) return false;
        *record = living ? make_record(*entity, share->info.table.id, 0)
                         : make_record((tw_entity){entity->bits - ONE_GENERATION}, 0, NOWHERE);
        if (!living) free_handles_of(share)[share->identity.free->count++] = *entity;
    }
    return true;
}

/* Makes the whole world's table, which is empty, show the counts of all ranks. */
static void show_counts(const Regions *s, Table *table) {
    const Table *share = tw_find_share(&s->shares, table);
    table->rows_apart = share ? share->rows_apart : 0;
    table->info.slots = share ? share->info.slots : 0;
    table->info.high_water = MAX(table->info.high_water, table->rows_apart);
    table->followers.apart = table->handles != NULL;
    tw_update_followers(table);
}

void tw_adopt_shares(tw_world *w, Shares *shares) {
    Regions *s = w->regions;
    tw_free_shares(&w->memory, &s->shares);
    s->shares = *shares;
    *shares = (Shares){0};
    EACH (Table *, table, &w->tables)
        if (is_scattered(*table)) show_counts(s, *table);
    s->has_shares = w->apart = true;
    s->has_lost_rows = s->scattered = w->dealing = false;
    s->dealt_digest = 0;
}

void tw_end_set_up(tw_world *w) {
    if (is_spread(w)) tw_go_apart(w->regions);
}

/* ---- The host's rows at set-up ---- */

static bool can_deal(const Regions *s, const Table *table) {
    if (is_placed(table)) return false;
    for (int axis = 0; table->handles && axis < s->space.axes; axis++) {
        const Member *member = tw_member_of(table, s->position[axis].component);
        if (!member || member->optional) return false;
    }
    return !table->handles || table->info.when_full == TW_GROW;
}

/* Entities that every rank has already stay with every rank until the first tick, and so do all later ones. */
static bool can_start_dealing(const tw_world *w) {
    EACH (Table *const, table, &w->tables)
        if ((*table)->handles && ((*table)->count || slots_of(*table))) return false;
    return is_spread(w) && !w->apart;
}

tw_status tw_begin_adding(Table *table, int64_t count, bool has_places) {
    tw_world *w = table->world;
    Regions *s = w->regions;
    if (!can_deal(s, table) || !(w->dealing || (has_places && count && table->handles && can_start_dealing(w))))
        return tw_join(w, table);
    if (!VEC_EXTEND(&w->memory, &s->tables, w->tables.count) || (table->handles && !tw_share_of(&s->shares, table)))
        return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    if (!w->dealing)
        EACH (Table *, each, &w->tables)
            if ((*each)->handles) show_counts(s, *each);
    s->has_shares = w->apart = w->dealing = true;
    if (!table->handles) return TW_OK;
    show_counts(s, table);
    return count > TW_MAX_ROWS - table->info.slots ? tw_no_room(&w->last, table, TW_ERR_LIMIT) : TW_OK;
}

/* Lets go of the full pages that other ranks hold, from that of `first` on. */
static void shed_pages(Table *log, int64_t first) {
    for (int64_t row = first & -PAGE_ROWS; row + PAGE_ROWS <= log->count; row += PAGE_ROWS)
        EACH (Column, column, &log->columns) {
            char **page = page_of(column, row);
            if (holder_of(log->world, row) == log->world->ranks.rank) continue;
            memory_free(&log->world->memory, *page, bytes_for(column, PAGE_ROWS));
            *page = NULL;
        }
}

uint64_t tw_digest_entities(const Table *table, uint64_t digest) {
    if (!table->handles || !table->count) return digest;
    EACH (const Column, column, &table->columns)
        if (column->storage == DENSE && !column->presence && !column->elements)
            digest = hash_join(digest, hash_values(&table->world->kernels, column->info.type, column->data,
                                                   table->count * column->info.length));
    return digest;
}

tw_status tw_deal_added(Table *table, int64_t count) {
    tw_world *w = table->world;
    Regions *s = w->regions;
    s->scattered = false;
    if (is_split_log(table)) shed_pages(table, table->count - count);
    if (!table->handles) return TW_OK;
    EACH (const Observer, observer, &table->followers.observers)
        if (observer->event == TW_SPAWNED) shed_pages(observer->log, observer->log->count - count);
    Table *share = tw_find_share(&s->shares, table);
    s->dealt_digest = tw_digest_entities(table, s->dealt_digest);
    RowList own = {0};
    const bool kept = tw_list_own_rows(table, 0, &own) && tw_keep_rows(share, table, &own);
    VEC_FREE(&w->memory, &own);
    share->info.slots = share->rows_apart += count;
    tw_empty_table(table, table->room > KEPT_ROOM);
    show_counts(s, table);
    s->has_lost_rows |= !kept;
    return kept ? TW_OK : tw_no_room(&w->last, table, TW_ERR_MEMORY);
}
