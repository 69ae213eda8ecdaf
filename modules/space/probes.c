/* The public searches for a batch of probes: checking what callers give. Each step returns false once it has failed the
 * tick. */
#include "search.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwork/reflect.h>

const tw_grid_info *tw_grid_about(tw_batch *b, const char *grid_name) {
    const tw_grid_state *g = tw_read_module(b, grid_name, TW_GRID_KIND);
    return g ? &g->info : NULL;
}

bool tw_check_shape(tw_batch *b, const tw_grid_state *g, const tw_probe *probe) {
    for (int axis = 0; probe->box && axis < g->info.dims; axis++) {
        if (probe->box[axis] >= 0) continue;
        tw_fail(b, "grid \"%s\": the box reaches %g along %c; give 0 or more", g->name, probe->box[axis], "xyz"[axis]);
        return false;
    }
    if (!(probe->radius >= 0))
        tw_fail(b, "grid \"%s\": the radius is %g; give 0 or more, or INFINITY for no limit", g->name, probe->radius);
    else if (probe->k < 0)
        tw_fail(b, "grid \"%s\": k is %" PRId32 "; give 1 or more, or 0 for no limit", g->name, probe->k);
    else if (probe->masked && !g->layer_type)
        tw_fail(b, "grid \"%s\" is searched with a mask, but has no layers; name a field in its `layers`", g->name);
    else return true;
    return false;
}

static bool take_probes(tw_search *s, const tw_probes *probes, bool are_rows) {
    tw_batch *b = s->batch;
    const tw_grid_state *g = s->grid;
    if (are_rows) {
        for (int axis = 0; axis < g->info.dims; axis++)
            s->places[axis] = tw_batch_column(b, tw_name_of(g->column[axis]), TW_READS, g->info.type);
        s->count = b->count;
        return true;
    }
    const void *given[2][3] = {{probes->x64, probes->y64, probes->z64}, {probes->x, probes->y, probes->z}};
    const void *const *other = given[!g->kd.narrow];
    for (int axis = 0; axis < 3; axis++) s->places[axis] = given[g->kd.narrow][axis];
    s->count = probes->count;
    if (other[0] || other[1] || other[2])
        tw_fail(b, "grid \"%s\" is of %s: give its probes as %s", g->name, tw_type_name(g->info.type),
                g->kd.narrow ? "x, y and z" : "x64, y64 and z64");
    else if (!s->places[0] || !s->places[1] || (s->places[2] != NULL) != (g->info.dims == 3))
        tw_fail(b, "grid \"%s\" is %dD: give its probes %s", g->name, (int)g->info.dims,
                g->info.dims == 3 ? "x, y and z" : "x and y, and no z");
    else if (s->count < 0 || s->count > TW_MAX_ROWS)
        tw_fail(b, "grid \"%s\": the count of probes is %" PRId64 "; give 0 to %d", g->name, s->count, TW_MAX_ROWS);
    else if (probes->skip_self && s->count != b->count)
        tw_fail(b, "grid \"%s\": skip_self needs a probe for each of the batch's %" PRId64 " rows, and got %" PRId64,
                g->name, b->count, s->count);
    else return true;
    return false;
}

static bool check_places(const tw_search *s, bool are_rows) {
    static const char axes[][2] = {"x", "y", "z"};
    for (int64_t i = 0; i < s->count; i++)
        for (int axis = 0; axis < s->grid->info.dims; axis++) {
            double value = tw_real_at(s->grid->kd.narrow, s->places[axis], i);
            if (tw_is_place(value)) continue;
            char who[64];
            (void)snprintf(who, sizeof who, "probe %" PRId64, i);
            if (are_rows) tw_fail_for_row(s->batch, s->grid, i, axis, value);
            else tw_fail_for_place(s->batch, s->grid, who, axes[axis], value);
            return false;
        }
    return true;
}

static bool wrap_probes(tw_search *s, bool are_rows) {
    s->probes = (tw_coordinates){{s->places[0], s->places[1], s->places[2]}};
    tw_box box = tw_box_around(s->index, s->isa, s->probes, s->count);
    if (!tw_box_is_valid(s->index, &box)) return check_places(s, are_rows);
    if (!tw_box_needs_wrap(s->index, &box)) return true;
    float *to[3] = {0};
    for (int axis = 0; axis < s->index->dims; axis++) {
        to[axis] = tw_scratch(s->batch, (size_t)s->count * sizeof(float));
        if (!to[axis]) return false;
    }
    s->probes = tw_wrap_points(s->index, s->probes, s->count, to);
    return true;
}

static bool find_own_rows(tw_search *s, const tw_grid_state *g) {
    tw_batch *b = s->batch;
    tw_row *rows = tw_scratch(b, (size_t)s->count * sizeof *rows);
    if (!rows) return false;
    s->skip = rows;
    tw_row first = (tw_row)(b->first - g->first_row);
    if (g->has_entities) {
        /* A filter leaves gaps between the batch's rows. */
        const tw_entity *entities = tw_entities(b);
        first = tw_row_of(b, g->table_name, entities[0]);
        if (tw_row_of(b, g->table_name, entities[s->count - 1]) - first != s->count - 1) {
            for (int64_t i = 0; i < s->count; i++) rows[i] = tw_row_of(b, g->table_name, entities[i]);
            return true;
        }
    }
    for (int64_t i = 0; i < s->count; i++) rows[i] = first + (tw_row)i;
    return true;
}

/* `type` is that of the caller's results, or 0 if they suit any grid. */
static bool prepare(tw_search *s, tw_batch *b, const char *name, double radius, const tw_probes *given, tw_type type) {
    const tw_grid_state *g = tw_read_module(b, name, TW_GRID_KIND);
    if (!g) return false;
    tw_probes probes;
    if (tw_copy_desc(given, &probes, sizeof probes) != TW_OK) {
        tw_fail(b, "grid \"%s\": the descriptor of the probes has a wrong `size`; use TW_PROBES", g->name);
        return false;
    }
    if (type && type != g->info.type) {
        tw_fail(b, "grid \"%s\" is of %s; search it with %s", g->name, tw_type_name(g->info.type),
                g->kd.narrow ? "tw_nearest or tw_within" : "tw_nearest_f64 or tw_within_f64");
        return false;
    }
    *s = (tw_search){.grid = g,
                     .batch = b,
                     .isa = b->isa,
                     .shape = {.radius = radius, .box = probes.box, .k = probes.k, .masked = probes.masks != NULL},
                     .masks = probes.masks,
                     .index = g->has_cells && !probes.box && !probes.k ? &g->index : NULL,
                     .radius = (float)radius};
    bool are_rows = !probes.x && !probes.y && !probes.z && !probes.x64 && !probes.y64 && !probes.z64;
    if (!tw_check_shape(b, g, &s->shape) || !take_probes(s, &probes, are_rows)) return false;
    if (s->count == 0) return true;
    if (s->index ? !wrap_probes(s, are_rows) : !check_places(s, are_rows) || !tw_need_tree(b, g)) return false;
    for (int axis = 0; g->is_split && axis < g->info.dims; axis++)
        if (!tw_check_reach(b, axis, g->info.type, s->count, s->places[axis], tw_span_of(&s->shape, axis)))
            return false;
    return !probes.skip_self || b->table.id != g->info.table.id || find_own_rows(s, g);
}

static tw_results search(tw_batch *b, const char *name, double radius, const tw_probes *probes, tw_type type,
                         tw_results wanted) {
    tw_search s;
    if (prepare(&s, b, name, radius, probes, type) && tw_run_search(&s, &wanted)) return wanted;
    b->count = 0;
    return (tw_results){0};
}

tw_nearest_rows tw_nearest(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes) {
    tw_results r = search(b, grid_name, radius, probes, TW_F32, (tw_results){.job = TW_FIND_NEAREST});
    return (tw_nearest_rows){r.count, r.row, r.distance2};
}

tw_nearest_rows_f64 tw_nearest_f64(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes) {
    tw_results r = search(b, grid_name, radius, probes, TW_F64, (tw_results){.job = TW_FIND_NEAREST});
    return (tw_nearest_rows_f64){r.count, r.row, r.distance2};
}

tw_neighbours tw_within(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes) {
    tw_results r = search(b, grid_name, radius, probes, TW_F32, (tw_results){.job = TW_FIND_LISTS});
    return (tw_neighbours){r.count, r.start, r.row, r.distance2, r.offset[0], r.offset[1], r.offset[2]};
}

tw_neighbours_f64 tw_within_f64(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes) {
    tw_results r = search(b, grid_name, radius, probes, TW_F64, (tw_results){.job = TW_FIND_LISTS});
    return (tw_neighbours_f64){r.count, r.start, r.row, r.distance2, r.offset[0], r.offset[1], r.offset[2]};
}

const int64_t *tw_count_within(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes) {
    tw_results r = search(b, grid_name, radius, probes, 0, (tw_results){.job = TW_FIND_COUNTS});
    return r.start ? r.start + 1 : NULL;
}

const double *tw_sum_within(tw_batch *b, const char *grid_name, double radius, const tw_probes *probes, tw_type type,
                            const void *values) {
    const tw_grid_info *info = tw_grid_about(b, grid_name);
    if (!info) return NULL;
    if ((type != TW_F32 && type != TW_F64) || (!values && info->rows > 0)) {
        tw_fail(b, "grid \"%s\": tw_sum_within takes a TW_F32 or TW_F64 for each row of the grid's table", info->name);
        b->count = 0;
        return NULL;
    }
    tw_results wanted = {.job = TW_FIND_SUMS, .values = values, .narrow_values = type == TW_F32};
    return search(b, grid_name, radius, probes, 0, wanted).sums;
}

void tw_locality_keys(tw_batch *b, const float *x, const float *y, const float *z, float side, uint32_t *keys) {
    if (!(side > 0)) tw_fail(b, "locality keys: the side is %g; give a length above 0", (double)side);
    else if (b->count > 0 && (!x || !y || !keys)) tw_fail(b, "tw_locality_keys: x, y or keys is NULL; only z may be");
    else tw_space_kernels_for(b->isa)->locality((tw_coordinates){{x, y, z}}, b->count, 1 / side, keys);
}
