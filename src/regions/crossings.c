/* Entities that have left their region move to the one that they are in, after a commit. The last rows fill their
 * places, and those that come are appended, neighbour by neighbour. No observer hears of it. */
#include "regions/regions.h"

#include "store/host.h"
#include "store/list.h"

/* Leaves the rows that go in the region's list, and in each neighbour's. */
static tw_status choose_rows(Region *region, const Table *table) {
    tw_world *w = region->world;
    const Places places = tw_places_of(region->all, table);
    int64_t leaving = 0;
    if (!tw_list_border(&w->region, table, places, 0, &region->rows)) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
    EACH (Neighbour, neighbour, &region->neighbours) neighbour->rows.count = 0;
    EACH (const tw_row, row, &region->rows) {
        const int32_t home = tw_region_of_row(&w->region, places, *row);
        if (home == region->index) continue;
        Neighbour *to = region->neighbours.items, *last = to + region->neighbours.count - 1;
        while (to < last && to->region != home) to++;
        if (to->region != home || !tw_directions_of(&w->region, places, *row))
            return tw_refuse_place(table, places, *row);
        if (!VEC_PUSH(&w->memory, &to->rows, *row)) return tw_no_room(&w->last, table, TW_ERR_MEMORY);
        region->rows.items[leaving++] = *row;
    }
    region->rows.count = leaving;
    return TW_OK;
}

static bool remove_rows(Table *table, const RowList *rows) {
    if (table->schema.has_lists) tw_abandon_lists(table, rows->items, rows->count);
    for (int64_t i = rows->count; i-- > 0;) {
        const tw_entity entity = handles_of(table)[rows->items[i]];
        if (!can_remove_row(table, rows->items[i])) return false;
        remove_row(table, rows->items[i]);
        tw_record_departure(home_of(table, entity), entity);
    }
    return true;
}

static bool is_wanted(const Region *region, const Action *action, const Table *table) {
    return action->wanted[split_of(region->all, table)->first_flag];
}

tw_status tw_send_crossings(Region *region, const Action *action) {
    EACH (Table *, table, &region->world->tables) {
        if (!is_wanted(region, action, *table)) continue;
        TRY(choose_rows(region, *table));
        EACH (Neighbour, neighbour, &region->neighbours)
            tw_put_rows(&neighbour->out, *table, neighbour->rows.items, 0, neighbour->rows.count, NULL);
        if (!remove_rows(*table, &region->rows)) return tw_no_room(&region->world->last, *table, TW_ERR_MEMORY);
    }
    return TW_OK;
}

tw_status tw_take_crossings(Region *region, const Action *action) {
    EACH (Table *, each, &region->world->tables) {
        Table *table = *each;
        if (!is_wanted(region, action, table)) continue;
        EACH (Neighbour, neighbour, &region->neighbours) {
            const int64_t count = tw_get_rows(&neighbour->letter, table, table->count, NULL);
            if (count < 0 || !tw_admit_rows(table, count))
                return tw_no_room(&region->world->last, table, TW_ERR_MEMORY);
        }
        if (table->schema.has_lists && !tw_tidy_lists(table))
            return tw_no_room(&region->world->last, table, TW_ERR_MEMORY);
    }
    return TW_OK;
}
