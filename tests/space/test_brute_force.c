/* Seeded scenes of many shapes: every search gives exactly what brute force does, however the world is run. */
#include "scene.h"

#define MAX_PROBES 600
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

typedef enum shape {
    UNIFORM,
    OUTSIDE,  /* over five times the bounds */
    LATTICE,  /* whole numbers: ties, duplicates, and points on the seam and exactly at the radius */
    CLUSTERS, /* of sizes that differ by powers of ten */
    SEAM_PATCH,
    PATCH_AND_OUTLIERS,
    ONE_PLACE,
    DIAGONAL,
    FLAT,
    GEOMETRIC, /* ever closer to zero, which nests nodes deeply */
    SHAPES
} shape;

static float coordinate(const scene *s, shape kind, uint64_t seed, uint64_t i, int axis) {
    float u = tw_random_f32(seed, i, (uint32_t)axis), origin = s->origin[axis], extent = s->extent[axis];
    uint32_t group = tw_random_below(seed, i, 3, 4);
    switch (kind) {
    case OUTSIDE: return origin + (5 * u - 2) * extent;
    case LATTICE: return origin + floorf(u * 13);
    case CLUSTERS:
        return origin + extent * (tw_random_f32(7, group, (uint32_t)axis) + u * powf(0.1f, (float)group + 1));
    case SEAM_PATCH: return origin + (u - 0.5f) * extent / 500;
    case PATCH_AND_OUTLIERS: return origin + extent * (i % 97 ? 0.4f + u / 1000 : u);
    case ONE_PLACE: return origin + extent / 3;
    case DIAGONAL: return origin + extent * tw_random_f32(seed, i, 0);
    case FLAT: return origin + extent * (axis == 1 ? 0.5f : u);
    case GEOMETRIC: return ldexpf(u, -(int)tw_random_below(seed, i, 3, 90));
    default: return origin + u * extent;
    }
}

static scene make_scene(shape kind, uint64_t seed, int dims, bool wrap, int count) {
    static const float origins[] = {0, 0, -37.3f, 1000.1f}, extents[] = {12, 100, 0.37f, 63.7f, 1e6f};
    scene s = {.dims = dims, .wrap = wrap, .count = count, .points = calloc((size_t)count + 1, sizeof(point))};
    assert_non_null(s.points);
    float extent = kind == LATTICE ? 12 : extents[tw_random_below(seed, 0, 10, LENGTH(extents))];
    for (int axis = 0; axis < dims; axis++) {
        s.origin[axis] = origins[tw_random_below(seed, (uint64_t)axis, 11, LENGTH(origins))];
        s.extent[axis] = extent * (float)(1 + tw_random_below(seed, (uint64_t)axis, 12, 2));
        for (int i = 0; i < count; i++) s.points[i].at[axis] = coordinate(&s, kind, seed, (uint64_t)i, axis);
    }
    if (tw_random_below(seed, 0, 13, 4) == 0) s.cell = extent * tw_random_f32(seed, 0, 14);
    return s;
}

/* Probes, and what brute force finds from them. */
typedef struct trial {
    int dims, count;
    float radius;
    float at[3][MAX_PROBES];
    int start[MAX_PROBES + 1];
    neighbour *expected;
} trial;

static void make_trial(trial *t, const scene *s, shape kind, uint64_t seed, int probes, float radius) {
    *t = (trial){.dims = s->dims, .count = probes, .radius = radius};
    t->expected = malloc(((size_t)probes * (size_t)s->count + 1) * sizeof(neighbour));
    assert_non_null(t->expected);
    for (int i = 0; i < probes; i++) {
        shape from[] = {kind, kind, UNIFORM, OUTSIDE};
        point p = s->points[tw_random_below(seed, (uint64_t)i, 20, (uint32_t)s->count)];
        for (int axis = 0; axis < s->dims; axis++) {
            /* Some lie a radius from a point, where rounding decides. */
            if (i % 5 < 4) p.at[axis] = coordinate(s, from[i % 5], ~seed, (uint64_t)i, axis);
            else if (axis == i % s->dims && radius < INFINITY) p.at[axis] += i & 8 ? radius : -radius;
            t->at[axis][i] = p.at[axis];
        }
        t->start[i + 1] = t->start[i] + brute_force(s, p, radius, TW_NO_ROW, t->expected + t->start[i]);
    }
}

static void run_trial(tw_batch *b) {
    const trial *t = b->context;
    const tw_probes *probes =
        TW_PROBES(.count = t->count, .x = t->at[0], .y = t->at[1], .z = t->dims == 3 ? t->at[2] : NULL);
    tw_nearest_rows nearest = tw_nearest(b, "grid", t->radius, probes);
    tw_neighbours within = tw_within(b, "grid", t->radius, probes);
    if (nearest.count != t->count || within.count != t->count) {
        tw_fail(b, "a wrong count of probes");
        return;
    }
    for (int i = 0; i < t->count; i++) {
        const neighbour *expected = t->expected + t->start[i];
        int count = t->start[i + 1] - t->start[i];
        if (!nearest_agrees(&nearest, i, expected, count)) tw_fail(b, "nearest differs at probe %d", i);
        if (!within_agrees(&within, i, expected, count)) tw_fail(b, "within differs at probe %d", i);
    }
}

static void check_scene(shape kind, uint64_t seed, int count, int probes, const tw_world_desc *runs, int run_count) {
    scene s = make_scene(kind, seed, seed & 1 ? 3 : 2, seed & 2, count);
    float side = s.extent[0], spacing = side / powf((float)count + 1, 1 / (float)s.dims);
    float radii[] = {0,        side / 5000, spacing / 4, spacing * 1.5f, kind == LATTICE ? 5 : side * 0.6f,
                     side * 3, INFINITY};
    static trial trials[LENGTH(radii)];
    for (int k = 0; k < LENGTH(radii); k++)
        make_trial(&trials[k], &s, kind, seed, k < 4 ? probes : probes / 8, radii[k]);

    for (int run = 0; run < run_count; run++) {
        if (!tw_isa_supported(runs[run].isa)) continue;
        tw_world *w = tw_world_new(&runs[run]);
        assert_ok(w, load_scene(w, &s, NULL));
        for (int k = 0; k < LENGTH(radii); k++) {
            char name[] = {'r', (char)('0' + k), 0};
            TW_SYSTEM(w, .name = name, .kind = TW_TABLE_SYSTEM, .reads = "grid", .run = run_trial,
                      .context = &trials[k]);
        }
        if (tw_step(w, 1) != TW_OK)
            fail_msg("shape %d, seed %d, %d points, run %d: %s", (int)kind, (int)seed, count, run, tw_error(w));
        tw_world_free(w);
    }
    for (int k = 0; k < LENGTH(radii); k++) free(trials[k].expected);
    free(s.points);
}

#define RUN(...)                                                                                                       \
    { .size = sizeof(tw_world_desc), __VA_ARGS__ }

static const tw_world_desc every_isa[] = {RUN(.isa = TW_ISA_SCALAR), RUN(.isa = TW_ISA_AVX2), RUN(.isa = TW_ISA_AVX512),
                                          RUN(.isa = TW_ISA_NEON), RUN(.checked = true)};

static void small_scenes_agree_on_every_isa(void **state) {
    (void)state;
    static const int counts[] = {0, 1, 2, 17, 140, 900};
    uint64_t seed = 0;
    for (shape kind = 0; kind < SHAPES; kind++)
        for (int size = 0; size < LENGTH(counts); size++)
            for (int form = 0; form < 4; form++)
                check_scene(kind, seed++, counts[size], 40, every_isa, LENGTH(every_isa));
}

static void many_probes_agree(void **state) {
    (void)state;
    check_scene(UNIFORM, 1000, 1500, MAX_PROBES, every_isa, LENGTH(every_isa));
    check_scene(UNIFORM, 1002, 1500, MAX_PROBES, every_isa, LENGTH(every_isa));
}

static void run_in_reverse(void *context, tw_task_fn *task, void *task_context, int32_t count) {
    (void)context;
    while (count-- > 0) task(task_context, count);
}

static void a_rebuild_in_tasks_agrees(void **state) {
    (void)state;
    const tw_world_desc runs[] = {RUN(.threads = 2, .always_split = true),
                                  RUN(.threads = 3, .always_split = true, .isa = TW_ISA_SCALAR),
                                  RUN(.threads = 8, .always_split = true, .run_tasks = run_in_reverse)};
    for (shape kind = 0; kind < SHAPES; kind++) check_scene(kind, 2001 + (uint64_t)kind, 9000, 16, runs, LENGTH(runs));
}

static void a_large_table_agrees(void **state) {
    (void)state;
    const tw_world_desc runs[] = {RUN(.threads = 1), RUN(.threads = 2)};
    check_scene(UNIFORM, 3002, 150000, 15, runs, LENGTH(runs));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_scenes_agree_on_every_isa),
        cmocka_unit_test(many_probes_agree),
        cmocka_unit_test(a_rebuild_in_tasks_agrees),
        cmocka_unit_test(a_large_table_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
