/* Bringing a grid up to date with its table, and the messages for positions that it cannot hold. */
#include "grid.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwork/reflect.h>

/* ---- Bad positions ---- */

void tw_fail_for_place(tw_batch *b, const tw_grid_state *g, const char *who, const char *field, double value) {
    char text[32] = "NaN";
    if (isinf(value)) (void)snprintf(text, sizeof text, "%sinfinity", value < 0 ? "-" : "");
    else if (!isnan(value)) (void)snprintf(text, sizeof text, "%g", value);
    tw_fail(b, "grid \"%s\": %s has %s = %s; a position must be finite and within %g of 0, so check what writes it",
            g->name, who, field, text, (double)TW_MAX_COORDINATE);
}

void tw_fail_for_row(tw_batch *b, const tw_grid_state *g, int64_t row, int axis, double value) {
    const tw_table_info *table = tw_table_about(g->index.world, b->table);
    char who[3 * TW_COLUMN_NAME];
    if (table->policy == TW_RECYCLE) {
        tw_entity entity = tw_entities(b)[row];
        char birth[TW_COLUMN_NAME] = ""; /* a slot means something only in the table of birth */
        if (tw_table_of(entity).id != b->table.id)
            (void)snprintf(birth, sizeof birth, " born in \"%s\"",
                           tw_table_about(g->index.world, tw_table_of(entity))->name);
        (void)snprintf(who, sizeof who, "the entity of \"%s\"%s in slot %" PRIu32 ", generation %" PRIu32, table->name,
                       birth, tw_slot_of(entity), tw_generation_of(entity));
    } else {
        (void)snprintf(who, sizeof who, "row %" PRId64 " of \"%s\"", b->first + row, table->name);
    }
    tw_fail_for_place(b, g, who, g->column[axis], value);
}

/* Some rows of the table. Without `row`, they are all of them. */
typedef struct members {
    const void *column[3];
    const tw_row *row;
    int32_t count;
} members;

static bool check_positions(tw_batch *b, const tw_grid_state *g, const members *m) {
    for (int32_t i = 0; i < m->count; i++)
        for (int axis = 0; axis < g->info.dims; axis++) {
            tw_row row = m->row ? m->row[i] : i;
            double value = tw_real_at(g->kd.narrow, m->column[axis], row);
            if (tw_is_place(value)) continue;
            tw_fail_for_row(b, g, row, axis, value);
            return false;
        }
    return true;
}

/* ---- Rebuilding ---- */

static bool choose_members(tw_batch *b, const tw_grid_state *g, members *m) {
    size_t count = (size_t)m->count;
    bool *chosen = tw_scratch(b, count + 1);
    tw_row *rows = tw_scratch(b, (count + 1) * sizeof *rows);
    if (!chosen || !rows) return false;
    memset(chosen, true, count);
    for (const tw_condition *c = g->conditions; c < g->conditions + g->condition_count; c++) {
        const bool *has = tw_read_bool(b, c->column), wanted = c->wanted;
        for (int64_t i = 0, end = b->count; i < end; i++) chosen[i] &= has[i] == wanted;
    }
    m->count = (int32_t)tw_select(b, m->count, chosen, rows);
    m->row = rows;
    return true;
}

static bool copy_layers(tw_batch *b, tw_grid_state *g) {
    if (!tw_index_reserve(&g->index, &g->layers_by_row, ((uint64_t)b->count + 1) * sizeof(uint32_t))) return false;
    const void *from = tw_batch_column(b, tw_name_of(g->layer_column), TW_READS, g->layer_type);
    uint32_t *to = g->layers_by_row.data, used = 0;
    const tw_type type = g->layer_type;
    for (int64_t i = 0, end = b->count; i < end; i++) {
        to[i] = type == TW_U8    ? ((const uint8_t *)from)[i]
                : type == TW_U16 ? ((const uint16_t *)from)[i]
                                 : ((const uint32_t *)from)[i];
        used |= to[i];
    }
    g->layers_used = used;
    return true;
}

/* `room` takes the coordinates of the members, if they are not all of the rows. */
static tw_status build_cells(tw_batch *b, tw_index *index, const members *m, float *const room[3]) {
    tw_coordinates points = {{m->column[0], m->column[1], m->column[2]}};
    for (int axis = 0; m->row && axis < index->dims; axis++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each of a grid's axes has an array */
        for (int32_t i = 0; i < m->count; i++) room[axis][i] = points.at[axis][m->row[i]];
        points.at[axis] = room[axis];
    }
    const int64_t own_rows = tw_own_rows(b, b->table);
    int32_t own = m->row || m->count < own_rows ? m->count : (int32_t)own_rows;
    while (m->row && own > 0 && m->row[own - 1] >= own_rows) own--;
    tw_status status = tw_index_build(index, b, points, m->count, own);
    for (int32_t i = 0; m->row && i < index->count; i++) index->points.row[i] = m->row[index->points.row[i]];
    return status;
}

static tw_status build_all_cells(tw_batch *b, tw_grid_state *g, const members *m) {
    float *room[3] = {0};
    for (int axis = 0; (m->row || g->layers_used) && axis < g->info.dims; axis++) {
        room[axis] = tw_scratch(b, ((size_t)m->count + 1) * sizeof(float));
        if (!room[axis]) return TW_ERR_MEMORY;
    }
    tw_status status = build_cells(b, &g->index, m, room);
    if (status != TW_OK || !g->layers_used) return status;
    tw_row *rows = tw_scratch(b, ((size_t)m->count + 1) * sizeof *rows);
    if (!rows) return TW_ERR_MEMORY;
    const uint32_t *layers = g->layers_by_row.data;
    for (int layer = 0; layer < TW_LAYERS && status == TW_OK; layer++) {
        if (!(g->layers_used >> layer & 1)) continue;
        members some = {{m->column[0], m->column[1], m->column[2]}, rows, 0};
        for (int32_t i = 0; i < m->count; i++) {
            tw_row row = m->row ? m->row[i] : i;
            rows[some.count] = row;
            some.count += (int32_t)(layers[row] >> layer & 1);
        }
        status = build_cells(b, &g->by_layer[layer], &some, room);
    }
    return status;
}

/* Point i is at column[axis][row[i]] if `by_row`, and otherwise at column[axis][i]. */
static bool list_points(tw_grid_state *g, const members *m, bool by_row) {
    const size_t room = (size_t)g->info.rows + TW_SPACE_LANES;
    if (!tw_index_reserve(&g->index, &g->lazy_points.memory, (uint64_t)room * (uint64_t)g->info.dims * sizeof(double)))
        return false;
    g->bins.rows = (int32_t)g->info.rows;
    g->bins.layers = g->layers_by_row.data;
    for (int axis = 0; axis < g->info.dims; axis++) {
        double *at = g->bins.at[axis] = (double *)g->lazy_points.memory.data + (size_t)axis * room;
        for (size_t row = m->count < g->info.rows ? 0 : (size_t)m->count; row < room; row++) at[row] = NAN;
        for (int32_t i = 0; i < m->count; i++) {
            tw_row row = m->row ? m->row[i] : i;
            at[row] = tw_kd_wrapped(&g->kd, axis, tw_real_at(g->kd.narrow, m->column[axis], by_row ? row : i));
        }
    }
    return true;
}

static bool build_tree(tw_grid_state *g) {
    const tw_bins *all = &g->bins;
    int32_t count = 0;
    for (tw_row row = 0; row < all->rows; row++) count += !isnan(all->at[0][row]);
    if (!tw_index_reserve(&g->index, &g->lazy_tree.memory, tw_kd_bytes(count, all->rows))) return false;
    tw_kd_point *point = tw_kd_begin(&g->kd, g->lazy_tree.memory.data, count, all->rows);
    for (tw_row row = 0; row < all->rows; row++) {
        if (isnan(all->at[0][row])) continue;
        *point = (tw_kd_point){.row = row, .layers = all->layers ? all->layers[row] : 0};
        for (int axis = 0; axis < g->info.dims; axis++) point->at[axis] = all->at[axis][row];
        point++;
    }
    tw_kd_build(&g->kd, count);
    return true;
}

static void fail_for_memory(tw_batch *b, const tw_grid_state *g) {
    tw_fail_with(b, TW_ERR_MEMORY, "grid \"%s\": out of memory for %" PRId64 " points", g->name, g->info.rows);
}

void tw_refresh_grid(tw_batch *b) {
    tw_grid_state *g = b->context;
    if (b->count > TW_MAX_ROWS) {
        tw_fail(b, "grid \"%s\": \"%s\" holds over %d rows; lower its `keep`", g->name, g->table_name, TW_MAX_ROWS);
        return;
    }
    members m = {.count = (int32_t)b->count};
    for (int axis = 0; axis < g->info.dims; axis++)
        m.column[axis] = tw_batch_column(b, tw_name_of(g->column[axis]), TW_READS, g->info.type);
    if (b->count != m.count) return;
    g->first_row = b->first;
    g->info.rows = b->count;
    g->has_cells = g->kd.narrow;
    atomic_store_explicit(&g->lazy_points.state, TW_STALE, memory_order_relaxed);
    atomic_store_explicit(&g->lazy_bins.state, TW_STALE, memory_order_relaxed);
    atomic_store_explicit(&g->lazy_tree.state, TW_STALE, memory_order_relaxed);
    tw_status status = TW_OK;
    if ((g->condition_count && !choose_members(b, g, &m)) || (g->layer_type && !copy_layers(b, g))) {
        status = TW_ERR_MEMORY;
    } else if (g->has_cells) {
        status = build_all_cells(b, g, &m);
        if (status == TW_ERR_INVALID) check_positions(b, g, &m);
    } else if (check_positions(b, g, &m)) {
        if (!list_points(g, &m, true)) status = TW_ERR_MEMORY;
        else atomic_store_explicit(&g->lazy_points.state, TW_READY, memory_order_relaxed);
    }
    if (status == TW_ERR_MEMORY) fail_for_memory(b, g);
}

/* Readers on several threads may get here at once. The first gets true and has to build it, and the others wait. */
static bool begin_building(tw_lazy *lazy) {
    for (;;) {
        int state = atomic_load_explicit(&lazy->state, memory_order_acquire);
        if (state == TW_READY) return false;
        if (state == TW_STALE && atomic_compare_exchange_weak(&lazy->state, &state, TW_BUILDING)) return true;
    }
}

static bool end_building(tw_batch *b, const tw_grid_state *g, tw_lazy *lazy, bool built) {
    atomic_store_explicit(&lazy->state, built ? TW_READY : TW_STALE, memory_order_release);
    if (!built) fail_for_memory(b, g);
    return built;
}

bool tw_need_points(tw_batch *b, const tw_grid_state *grid) {
    tw_grid_state *g = (tw_grid_state *)grid;
    if (!begin_building(&g->lazy_points)) return true;
    const tw_points *points = &g->index.points;
    const members sorted = {{points->at[0], points->at[1], points->at[2]}, points->row, g->index.count};
    return end_building(b, g, &g->lazy_points, list_points(g, &sorted, false));
}

bool tw_need_bins(tw_batch *b, const tw_grid_state *grid, double radius) {
    tw_grid_state *g = (tw_grid_state *)grid;
    if (!begin_building(&g->lazy_bins)) return true;
    const bool has_memory = tw_index_reserve(&g->index, &g->lazy_bins.memory, tw_bins_bytes(&g->bins));
    if (has_memory) tw_bins_build(&g->bins, g->lazy_bins.memory.data, radius);
    return end_building(b, g, &g->lazy_bins, has_memory);
}

bool tw_need_tree(tw_batch *b, const tw_grid_state *grid) {
    tw_grid_state *g = (tw_grid_state *)grid;
    if (!tw_need_points(b, g)) return false;
    return !begin_building(&g->lazy_tree) || end_building(b, g, &g->lazy_tree, build_tree(g));
}

void tw_free_grid(void *state) {
    tw_grid_state *g = state;
    tw_index_free(&g->index);
    for (int layer = 0; layer < TW_LAYERS; layer++) tw_index_free(&g->by_layer[layer]);
    tw_index_release(&g->index, &g->layers_by_row);
    tw_index_release(&g->index, &g->lazy_points.memory);
    tw_index_release(&g->index, &g->lazy_bins.memory);
    tw_index_release(&g->index, &g->lazy_tree.memory);
    tw_world_resize(g->index.world, g, sizeof *g, 0);
}
