/* The public calls for one probe at a time, and for moving a point. */
#include "grid.h"

#include <inttypes.h>

static const char axis_names[][2] = {"x", "y", "z"};

const tw_grid *tw_read_grid(tw_batch *b, const char *grid_name) {
    tw_grid_state *g = (tw_grid_state *)tw_read_module(b, grid_name, TW_GRID_KIND);
    tw_grid *grid = g && tw_need_points(b, g) ? tw_scratch(b, sizeof *grid) : NULL;
    if (grid) *grid = (tw_grid){.state = g, .batch = b};
    else b->count = 0;
    return grid;
}

tw_grid *tw_write_grid(tw_batch *b, const char *grid_name) {
    tw_grid_state *g = tw_write_module(b, grid_name, TW_GRID_KIND);
    if (!g || !tw_need_points(b, g)) {
        b->count = 0;
        return NULL;
    }
    tw_grid *grid = &g->writer;
    *grid = (tw_grid){.state = g, .batch = b};
    if (b->table.id != g->info.table.id || b->count != g->info.rows) {
        tw_fail(b,
                "grid \"%s\": only a system on all the rows of \"%s\" can move its points; name just that in `tables`",
                g->name, g->table_name);
        b->count = 0;
        return NULL;
    }
    for (int axis = 0; axis < g->info.dims; axis++)
        grid->position[axis] = tw_batch_column(b, tw_name_of(g->column[axis]), TW_WRITES, g->info.type);
    return b->count == g->info.rows ? grid : NULL;
}

static bool check_row(const tw_grid *grid, tw_row row) {
    const tw_grid_state *g = grid->state;
    if (row >= 0 && row < g->info.rows) return true;
    tw_fail(grid->batch, "grid \"%s\": \"%s\" has no row %" PRId32 "; it has %" PRId64, g->name, g->table_name, row,
            g->info.rows);
    return false;
}

static bool check_place(const tw_grid *grid, const char *who, const double at[3]) {
    for (int axis = 0; axis < 3 && axis < grid->state->info.dims; axis++) {
        if (tw_is_place(at[axis])) continue;
        tw_fail_for_place(grid->batch, grid->state, who, axis_names[axis], at[axis]);
        return false;
    }
    return true;
}

tw_probe tw_grid_probe(const tw_grid *grid, tw_row row, double radius) {
    tw_probe probe = {.radius = radius, .skip_self = true, .self = row};
    if (!grid || !check_row(grid, row)) return probe;
    const tw_bins *points = &grid->state->bins;
    if (!isnan(points->at[0][row]))
        for (int axis = 0; axis < grid->state->info.dims; axis++) probe.at[axis] = points->at[axis][row];
    else
        tw_fail(grid->batch,
                "grid \"%s\": its `with` or `without` leaves out the row that is searched from; give a place",
                grid->state->name);
    return probe;
}

int32_t tw_grid_neighbours(const tw_grid *grid, const tw_probe *probe, int32_t room, tw_neighbour *out) {
    if (!grid) return 0;
    if (!probe || room < 0 || (room > 0 && !out)) {
        tw_fail(grid->batch, "grid \"%s\": the probe or `out` is NULL, or `room` is negative", grid->state->name);
        return 0;
    }
    if (!tw_check_shape(grid->batch, grid->state, probe) || !check_place(grid, "the probe", probe->at)) return 0;
    const tw_grid_state *g = grid->state;
    tw_batch *b = grid->batch;
    for (int axis = 0; g->is_split && axis < g->info.dims; axis++)
        if (!tw_check_reach(b, axis, TW_F64, 1, &probe->at[axis], tw_span_of(probe, axis))) return 0;
    if (!probe->k && g->bins.rows <= TW_FEW_POINTS) return tw_scan_all(&g->bins, b->isa, probe, room, out);
    if (tw_suits_bins(&g->bins, probe)) {
        if (!tw_need_bins(b, g, probe->radius)) return 0;
        const int32_t count = tw_bins_search(&g->bins, b->isa, probe, room, out);
        if (count >= 0) return count;
    }
    return tw_need_tree(b, g) ? tw_kd_search(&g->kd, b->isa, probe, room, out) : 0;
}

int32_t tw_grid_count(const tw_grid *grid, const tw_probe *probe) { return tw_grid_neighbours(grid, probe, 0, NULL); }

tw_neighbour tw_grid_nearest(const tw_grid *grid, const tw_probe *probe) {
    tw_neighbour nearest = {.row = TW_NO_ROW, .distance2 = INFINITY};
    tw_probe one = probe ? *probe : (tw_probe){0};
    one.k = 1;
    tw_grid_neighbours(grid, probe ? &one : NULL, 1, &nearest);
    return nearest;
}

void tw_grid_move(tw_grid *grid, tw_row row, double x, double y, double z) {
    if (!grid) return;
    tw_grid_state *g = grid->state;
    double at[3] = {x, y, g->info.dims == 3 ? z : 0};
    if (!check_row(grid, row) || !check_place(grid, "a move", at)) return;
    if (!grid->position[0]) {
        tw_fail(grid->batch, "grid \"%s\" is only being read; to move its points, ask for it to write", g->name);
        return;
    }
    for (int axis = 0; axis < 3 && axis < g->info.dims; axis++) {
        at[axis] = tw_kd_wrapped(&g->kd, axis, at[axis]);
        tw_set_real(g->kd.narrow, grid->position[axis], row, at[axis]);
    }
    g->has_cells = false;
    if (isnan(g->bins.at[0][row])) return;
    if (tw_is_ready(&g->lazy_tree)) tw_kd_move(&g->kd, row, at);
    if (tw_is_ready(&g->lazy_bins)) tw_bins_move(&g->bins, row, at);
    for (int axis = 0; axis < 3 && axis < g->info.dims; axis++) g->bins.at[axis][row] = at[axis];
}
