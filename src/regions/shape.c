/* Where regions lie, and which of them a place is in or near. All of it is exact arithmetic on doubles, since it
 * decides what a region has. An integer coordinate stands for the middle of its cell. */
#include "regions/regions.h"

#include <math.h>
#include <stdio.h>

/* Ghosts go this share of the coordinates' size past the reach: more than a search's arithmetic in f32 can be off. */
#define SLACK 1e-6
#define CENTRE (1u << 13) /* among the directions */

static double edge_of(const tw_region *space, int axis, int32_t at) {
    return space->origin[axis] + space->extent[axis] * at / space->along[axis];
}

static double slack_of(const tw_region *space, int axis) {
    return SLACK * (fabs(space->origin[axis]) + space->extent[axis]);
}

tw_region tw_region_at(const tw_region *space, int32_t index) {
    tw_region region = *space;
    region.index = index;
    for (int axis = 0; axis < space->axes; index /= space->along[axis++]) {
        region.at[axis] = index % space->along[axis];
        region.low[axis] = edge_of(space, axis, region.at[axis]);
        region.high[axis] = edge_of(space, axis, region.at[axis] + 1);
    }
    return region;
}

/* The region in that direction, or -1. */
static int32_t region_towards(const tw_region *region, int direction) {
    int32_t index = 0, stride = 1;
    for (int axis = 0; axis < 3; stride *= region->along[axis++], direction /= 3) {
        const int32_t step = direction % 3 - 1, along = region->along[axis], at = region->at[axis] + step;
        if (step && (along == 1 || (!region->wraps[axis] && (at < 0 || at == along)))) return -1;
        index += (at + along) % along * stride;
    }
    return index;
}

int32_t tw_list_neighbours(const tw_region *space, int32_t index, Neighbour *out) {
    const tw_region region = tw_region_at(space, index);
    int32_t count = 0;
    for (int direction = 0; direction < 27; direction++) {
        const int32_t other = region_towards(&region, direction);
        if (other < 0 || other == index) continue;
        int32_t at = 0;
        while (at < count && out[at].region < other) at++;
        if (at == count || out[at].region != other) {
            memmove(out + at + 1, out + at, (size_t)(count++ - at) * sizeof *out);
            out[at] = (Neighbour){.region = other};
        }
        out[at].directions |= 1u << direction;
    }
    return count;
}

/* ---- Places ---- */

Places tw_places_of(const Regions *s, const Table *table) {
    Places places = {{0}};
    for (int axis = 0; axis < s->space.axes; axis++)
        places.axes[axis] = column_of(table, tw_member_of(table, s->position[axis].component), s->position[axis].field);
    return places;
}

TW_INLINE double coordinate(tw_type type, const void *values, int64_t i) {
    return type == TW_F32   ? ((const float *)values)[i]
           : type == TW_F64 ? ((const double *)values)[i]
                            : ((const int32_t *)values)[i] + 0.5;
}

TW_INLINE double coordinate_of(Places places, int axis, int64_t row) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each axis that is cut has a column */
    return coordinate(places.axes[axis]->info.type, places.axes[axis]->data, row);
}

int32_t tw_region_of_row(const tw_region *space, Places places, int64_t row) {
    int32_t index = 0, stride = 1;
    for (int axis = 0; axis < 3; stride *= space->along[axis++]) {
        const int32_t along = space->along[axis];
        if (along == 1) continue;
        const double origin = space->origin[axis], extent = space->extent[axis];
        double v = coordinate_of(places, axis, row);
        if (!isfinite(v)) return -1;
        if (space->wraps[axis] && (v < origin || v >= origin + extent)) v -= extent * floor((v - origin) / extent);
        const double guess = (v - origin) * along / extent;
        int32_t at = guess < 1 ? 0 : guess >= along ? along - 1 : (int32_t)guess;
        if (at > 0 && v < edge_of(space, axis, at)) at--;
        else if (at < along - 1 && v >= edge_of(space, axis, at + 1)) at++;
        index += at * stride;
    }
    return index;
}

/* How far a place is past the region's low border and its high one, the short way: negative inside, and -INFINITY on a
 * side that has no border. */
typedef struct Past {
    double low, high;
} Past;

TW_INLINE Past past_borders(const tw_region *region, int axis, double v) {
    const double half = (region->high[axis] - region->low[axis]) / 2, extent = region->extent[axis];
    double offset = v - (region->low[axis] + half);
    if (!region->wraps[axis])
        return (Past){region->at[axis] ? -offset - half : -INFINITY,
                      region->at[axis] < region->along[axis] - 1 ? offset - half : -INFINITY};
    if (fabs(offset) > extent / 2) offset -= extent * floor(offset / extent + 0.5);
    return (Past){-offset - half, offset - half};
}

uint32_t tw_directions_of(const tw_region *region, Places places, int64_t row) {
    uint32_t directions = 1;
    for (int axis = 0, shift = 1; axis < 3; axis++, shift *= 3) {
        bool low = false, high = false;
        if (region->along[axis] > 1) {
            const double v = coordinate_of(places, axis, row), reach = region->reach + slack_of(region, axis);
            const Past past = past_borders(region, axis, v);
            if (!(isfinite(v) && past.low <= reach && past.high <= reach)) return 0;
            low = past.low >= -reach;
            high = past.high >= -reach;
        }
        directions = (low ? directions : 0) | directions << shift | (high ? directions << 2 * shift : 0);
    }
    return directions | CENTRE;
}

/* Sets the bit of each place that is not strictly between the two, whatever their type's rounding. */
static void mark_outside(const Kernels *kernels, tw_type type, const void *values, int64_t count, double low,
                         double high, uint64_t *bits) {
    int64_t i = type == TW_F32 ? count / 64 * 64 : 0;
    if (i) kernels->mark_outside(bits, values, count / 64, (float)low, (float)high);
    for (; i < count; i++) {
        const double v = coordinate(type, values, i);
        bits[i / 64] |= (uint64_t) !(v > low && v < high) << i % 64;
    }
}

bool tw_list_border(const tw_region *region, const Table *table, Places places, double depth, RowList *out) {
    tw_world *w = table->world;
    out->count = 0;
    for (int64_t first = 0; first < table->count; first += PAGE_ROWS) {
        const int64_t count = MIN(table->count - first, PAGE_ROWS);
        uint64_t marks[PAGE_WORDS] = {0};
        for (int axis = 0; axis < 3; axis++) {
            if (region->along[axis] == 1) continue;
            const double margin = depth + 2 * slack_of(region, axis);
            mark_outside(&w->kernels, places.axes[axis]->info.type, cell_of(places.axes[axis], first), count,
                         region->low[axis] + margin, region->high[axis] - margin, marks);
        }
        if (!VEC_RESERVE(&w->memory, out, out->count + count)) return false;
        out->count += w->kernels.list_bits(out->items + out->count, marks, words_for(count), (tw_row)first);
    }
    return true;
}

tw_status tw_refuse_place(const Table *table, Places places, int64_t row) {
    tw_world *w = table->world;
    char who[2 * TW_MAX_NAME], where[3 * (2 * TW_MAX_NAME + 40)] = "";
    bool is_finite = true;
    tw_format_value(w, TW_ENTITY, &handles_of(table)[row], who, sizeof who);
    for (int axis = 0; axis < 3 && places.axes[axis]; axis++) {
        const Column *column = places.axes[axis];
        char value[32];
        tw_format_value(w, column->info.type, cell_of(column, row), value, sizeof value);
        const size_t used = strlen(where);
        (void)snprintf(where + used, sizeof where - used, "%s%s = %s", axis ? ", " : "", column->info.name, value);
        is_finite &= isfinite(coordinate_of(places, axis, row)) != 0;
    }
    if (!is_finite)
        return FAIL(w, TW_ERR_FAILED, "the entity %s has %s, which is in no region; check what writes it", who, where);
    return FAIL(w, TW_ERR_FAILED,
                "the entity %s has %s, which is over the reach of %g from its region; raise the reach, or let it move "
                "or be born nearer",
                who, where, w->region.reach);
}

/* ---- For systems and modules ---- */

const tw_region *tw_batch_region(tw_batch *b) { return &call_of(b)->runner->world->region; }

int64_t tw_own_rows(tw_batch *b, tw_table id) {
    const Table *table = table_by_id(call_of(b)->runner->world, id.id);
    return table ? own_rows_of(table).count : 0;
}

bool tw_check_reach(tw_batch *b, int32_t axis, tw_type type, int64_t count, const void *places, double radius) {
    const tw_world *w = call_of(b)->runner->world;
    const tw_region *region = &w->region;
    if (axis < 0 || axis >= region->axes || region->along[axis] == 1) return true;
    if (!check_list(b, count, places && (type == TW_F32 || type == TW_F64 || type == TW_I32))) return false;
    const double slack = slack_of(region, axis), spare = region->reach + slack / 2 - radius;
    if (count && !(spare >= 0)) {
        tw_raise(b, TW_ERR_UNSUPPORTED,
                 " looks %g around, which is over the regions' reach of %g; raise that, or look less far", radius,
                 region->reach);
        return false;
    }
    for (int64_t first = 0; first < count; first += PAGE_ROWS) {
        tw_row doubtful[PAGE_ROWS];
        int64_t left = MIN(count - first, PAGE_ROWS);
        if (left == 1) {
            doubtful[0] = (tw_row)first;
        } else {
            uint64_t marks[PAGE_WORDS] = {0};
            mark_outside(&w->kernels, type, (const char *)places + (size_t)first * tw_type_size(type), left,
                         region->low[axis] - spare + slack, region->high[axis] + spare - slack, marks);
            left = w->kernels.list_bits(doubtful, marks, words_for(left), (tw_row)first);
        }
        for (int64_t i = 0; i < left; i++) {
            const double v = coordinate(type, places, doubtful[i]);
            const Past past = past_borders(region, axis, v);
            if (past.low <= spare && past.high <= spare) continue;
            tw_raise(b, TW_ERR_UNSUPPORTED,
                     " looks %g around %s = %g, which leads over the reach of %g from its region; raise the reach to a "
                     "step plus that radius",
                     radius, region->position[axis], type == TW_I32 ? v - 0.5 : v, region->reach);
            return false;
        }
    }
    return true;
}
