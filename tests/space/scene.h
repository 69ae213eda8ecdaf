/* What the tests of the grid share: a set of points, a world that holds them, and brute force to compare it with. */
#ifndef TESTS_SPACE_SCENE_H
#define TESTS_SPACE_SCENE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <tickwork/tickwork.h>

typedef struct point {
    float at[3];
} point;

typedef struct scene {
    int dims;
    bool wrap;
    float origin[3], extent[3], cell;
    int count;
    point *points;
} scene;

static inline void assert_ok(tw_world *w, tw_status status) {
    if (status != TW_OK) fail_msg("status %d: %s", (int)status, tw_error(w));
}

static inline void assert_error_says(tw_world *w, const char *text) {
    if (!strstr(tw_error(w), text)) fail_msg("expected \"%s\" in: %s", text, tw_error(w));
}

/* Defines the table "points", which holds the scene, and "grid" over it. */
static inline tw_status load_scene(tw_world *w, const scene *s, tw_entity *entities) {
    tw_layout pos = tw_component(w, "pos", "x:f32 y:f32 z:f32");
    tw_component(w, "marked", NULL);
    tw_table table = TW_TABLE(w, .name = "points", .components = "pos", .optional = "marked");
    tw_status status = TW_GRID(w, .name = "grid", .table = "points", .position = s->dims == 2 ? "pos.x, pos.y" : "pos",
                               .wrap = s->wrap, .origin = {s->origin[0], s->origin[1], s->origin[2]},
                               .extent = {s->extent[0], s->extent[1], s->extent[2]}, .cell = s->cell);
    return status != TW_OK || s->count == 0 ? status : tw_spawn_many(w, table, s->count, pos, s->points, entities);
}

static inline point wrap_point(const scene *s, point p) {
    for (int axis = 0; axis < s->dims && s->wrap; axis++) {
        float origin = s->origin[axis], top = origin + s->extent[axis];
        if (p.at[axis] >= origin && p.at[axis] < top) continue;
        p.at[axis] = origin + tw_wrap_f32(p.at[axis] - origin, s->extent[axis]);
        if (p.at[axis] >= top) p.at[axis] = origin;
    }
    return p;
}

typedef struct neighbour {
    tw_row row;
    float distance2, offset[3];
} neighbour;

/* Lists the points within the radius, in row order, and returns how many. */
static inline int brute_force(const scene *s, point probe, float radius, tw_row skip, neighbour *out) {
    int count = 0;
    probe = wrap_point(s, probe);
    for (tw_row row = 0; row < s->count; row++) {
        point p = wrap_point(s, s->points[row]);
        neighbour n = {.row = row};
        for (int axis = 0; axis < s->dims; axis++) {
            float d = p.at[axis] - probe.at[axis], extent = s->extent[axis];
            if (s->wrap && 2 * fabsf(d) > extent) d -= copysignf(extent, d);
            n.offset[axis] = d;
            n.distance2 += d * d;
        }
        if (row != skip && n.distance2 <= radius * radius) out[count++] = n;
    }
    return count;
}

static inline bool nearest_agrees(const tw_nearest_rows *got, int64_t i, const neighbour *expected, int count) {
    neighbour best = {TW_NO_ROW, INFINITY, {0}};
    for (int k = 0; k < count; k++)
        if (expected[k].distance2 < best.distance2) best = expected[k];
    return got->row[i] == best.row && got->distance2[i] == best.distance2;
}

static inline bool within_agrees(const tw_neighbours *got, int64_t i, const neighbour *expected, int count) {
    if (got->start[i + 1] - got->start[i] != count) return false;
    for (int64_t k = got->start[i]; k < got->start[i + 1]; k++, expected++) {
        if (got->row[k] != expected->row || got->distance2[k] != expected->distance2) return false;
        if (got->dx[k] != expected->offset[0] || got->dy[k] != expected->offset[1]) return false;
        if ((got->dz ? got->dz[k] : 0) != expected->offset[2]) return false;
    }
    return true;
}

#endif
