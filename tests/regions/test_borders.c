/* What a system sees across a border, and what is refused there. */
#include "fixture.h"

#include <tickwork/turns.h>

enum { POINTS = 600, SIDE = 24 };
#define REACH 3.0f

typedef struct point {
    float at[3];
    int32_t id;
} point;

typedef struct cloud {
    point points[POINTS];
    bool wraps[3];
} cloud;

/* Many lie exactly on borders, corners and the seam, or exactly the radius from them. */
static float coordinate(uint64_t id, uint32_t axis) {
    const float v = SIDE * tw_random_f32(5, id, axis);
    return id % 2 ? v : id % 4 ? floorf(v) : floorf(v / REACH) * REACH;
}

static void compare_with_all(tw_batch *b) {
    const cloud *all = b->context;
    const int32_t *id = tw_read_i32(b, "id.v"), *ids = tw_lookup_i32(b, "dots:id.v");
    const tw_neighbours near = tw_within(b, "grid", REACH, TW_PROBES(.skip_self = true));
    const tw_nearest_rows nearest = tw_nearest(b, "grid", REACH, TW_PROBES(.skip_self = true));
    const tw_grid *grid = tw_read_grid(b, "grid");
    for (int64_t i = 0; i < b->count; i++) {
        int64_t count = 0, sum = 0;
        float least = INFINITY;
        for (int32_t other = 0; other < POINTS; other++) {
            float distance2 = 0;
            for (int axis = 0; axis < 3; axis++) {
                float d = all->points[other].at[axis] - all->points[id[i]].at[axis];
                if (all->wraps[axis]) d = tw_short_way_f32(d, SIDE);
                distance2 += d * d;
            }
            if (other == id[i] || distance2 > REACH * REACH) continue;
            count++;
            sum += (int64_t)other * other;
            least = fminf(least, distance2);
        }
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++) sum -= (int64_t)ids[near.row[k]] * ids[near.row[k]];
        const tw_probe probe = tw_grid_probe(grid, (tw_row)(b->first + i), REACH);
        require(b, near.start[i + 1] - near.start[i] == count && sum == 0);
        require(b, nearest.distance2[i] == least && tw_grid_count(grid, &probe) == count);
        tw_add_i64(b, "found.v", TW_NULL, count);
    }
}

static void searches_agree_with_brute_force(void **state) {
    (void)state;
    const int32_t shapes[][3] = {{2, 1, 1}, {1, 4, 1}, {3, 2, 1}, {4, 4, 4}, {2, 3, 4}};
    static cloud all;
    for (int round = 0; round < 3 * LENGTH(shapes); round++) {
        const int32_t *along = shapes[round / 3];
        const bool x = all.wraps[0] = round % 3 > 0, yz = all.wraps[1] = all.wraps[2] = round % 3 > 1;
        for (int32_t id = 0; id < POINTS; id++)
            all.points[id] = (point){{coordinate(id, 0), coordinate(id, 1), coordinate(id, 2)}, id};
        tw_world *w = with_components(TW_WORLD(.seed = 1));
        tw_component(w, "pos", "x:f32 y:f32 z:f32");
        const tw_layout found = tw_resource(w, "found", "v:i64");
        const tw_table dots = TW_TABLE(w, .name = "dots", .components = "pos id");
        TW_GRID(w, .name = "grid", .table = "dots", .wrap_axes = {x, yz, yz}, .extent = {SIDE, SIDE, SIDE});
        TW_REGIONS(w, .along = {along[0], along[1], along[2]}, .wrap_axes = {x, yz, yz}, .extent = {SIDE, SIDE, SIDE},
                   .reach = REACH);
        TW_SYSTEM(w, .name = "compare", .run = compare_with_all, .context = &all, .reads = "pos id grid",
                  .looks_up = "dots:id", .adds = "found");
        expect_ok(w, tw_spawn_many(w, dots, POINTS, TW_LAYOUT(w, .fields = "pos id"), all.points, NULL));
        expect_ok(w, tw_step(w, 1));
        int64_t pairs;
        expect_ok(w, tw_get_resource(w, found, &pairs));
        assert_true(pairs > POINTS);
        tw_world_free(w);
    }
}

/* ---- A line of four regions, each 10 long, with a reach of 2 ---- */

static tw_table define_line(tw_world *w) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "other", "v:entity");
    tw_resource(w, "total", "v:u8");
    const tw_table units = TW_TABLE(w, .name = "units", .components = "pos hp other", .optional = "shield");
    TW_TABLE(w, .name = "news", .components = "hp", .policy = TW_APPEND);
    TW_REGIONS(w, .along = {4}, .extent = {40}, .reach = 2);
    return units;
}

static tw_entity place(tw_world *w, float x, tw_entity other) {
    const struct {
        float x, y;
        tw_entity other;
    } unit = {x, 0, other};
    tw_entity made;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "units"), TW_LAYOUT(w, .fields = "pos other"), &unit, &made));
    return made;
}

static void walk(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += *(const float *)b->context;
}

static void an_entity_keeps_its_handle_and_its_slot_comes_home(tw_world *w) {
    const tw_table units = define_line(w);
    const tw_entity walker = place(w, 1, TW_NULL);
    attach_value(w, walker, "shield", 3);
    TW_SYSTEM(w, .name = "walk", .run = walk, .context = &(float){2}, .writes = "pos");
    expect_ok(w, tw_step(w, 25));
    assert_int_equal(tw_rows(tw_region_world(w, 3), units), 1);
    assert_int_equal(tw_rows(tw_region_world(w, 0), units), 0);
    expect_error(tw_region_world(w, 3), tw_destroy(tw_region_world(w, 3), walker), TW_ERR_STATE, "only be read");
    assert_int_equal(value_of(w, walker, "shield"), 3);
    expect_ok(w, tw_destroy(w, walker));
    expect_ok(w, tw_step(w, 1));
    const tw_entity next = place(w, 35, TW_NULL);
    assert_int_equal(tw_slot_of(next), tw_slot_of(walker));
    assert_false(tw_alive(w, walker));
}

static void a_jump_past_the_reach_fails(tw_world *w) {
    define_line(w);
    place(w, 9, TW_NULL);
    TW_SYSTEM(w, .name = "walk", .run = walk, .context = &(float){3.5f}, .writes = "pos");
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "units:0:1", "pos.x = 12.5", "reach of 2");
}

static void a_place_that_is_no_number_fails(tw_world *w) {
    define_line(w);
    const tw_entity lost = place(w, NAN, TW_NULL);
    assert_int_equal(tw_hash(w), 0);
    expect_error(w, tw_error_status(w), TW_ERR_FAILED, "pos.x = NaN", "no region");
    expect_ok(w, tw_set(w, lost, layout_of(w, "pos"), (float[]){1, 0}));
    TW_SYSTEM(w, .name = "walk", .run = walk, .context = &(float){INFINITY}, .writes = "pos");
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "pos.x = Inf", "no region");
}

static void heal_other(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) tw_add_i32(b, "hp.v", tw_read_entity(b, "other.v")[i], 1);
}

static void die_at_tick_2(tw_batch *b) {
    for (tw_row i = 0; i < b->count; i++)
        if (b->tick == 2 && tw_read_f32(b, "pos.x")[i] > 30) tw_batch_destroy_at(b, 1, &i);
}

/* The far entity dies in the very tick in which it is asked for: before that, or after. */
static void ask_for_a_far_entity(tw_world *w, bool dies_first) {
    define_line(w);
    const tw_entity far = place(w, 35, TW_NULL), near = place(w, 11, TW_NULL);
    place(w, 9, near);
    TW_SYSTEM(w, .name = "die", .run = die_at_tick_2, .reads = "pos", .destroys = "units");
    if (dies_first) tw_commit_point(w, "deaths");
    TW_SYSTEM(w, .name = "heal", .run = heal_other, .reads = "other", .adds = "hp");
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(value_of(w, near, "hp"), 2);
    place(w, 5, far);
}

static void a_handle_past_the_reach_fails(tw_world *w) {
    ask_for_a_far_entity(w, false);
    expect_error(w, tw_step(w, 1), TW_ERR_UNSUPPORTED, "\"heal\"", "units:0:1", "reach of 2");
}

static void a_stale_handle_is_stale_however_far_it_was(tw_world *w) {
    ask_for_a_far_entity(w, true);
    expect_ok(w, tw_step(w, 3));
    assert_int_equal(tw_table_about(w, tw_find_table(w, "units"))->dropped_adds, 3);
}

static void give_and_take(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        for (int k = 0; k < 3; k++) tw_add_i64(b, "total.v", TW_NULL, tw_read_f32(b, "pos.x")[i] < 20 ? 100 : -70);
}

static void a_resources_total_has_to_fit_only_in_the_end(tw_world *w) {
    define_line(w);
    place(w, 5, TW_NULL);
    place(w, 35, TW_NULL);
    TW_SYSTEM(w, .name = "add", .run = give_and_take, .reads = "pos", .adds = "total");
    uint8_t total;
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_get_resource(w, layout_of(w, "total"), &total));
    assert_int_equal(total, 180);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "\"add\"", "above the range of u8");
}

static void name_and_stop(tw_batch *b) {
    if (b->tick == 3 && tw_batch_intern(b, "said in a region").id) tw_stop(b);
}

static void a_region_can_make_a_symbol_and_stop_the_world(tw_world *w) {
    define_line(w);
    place(w, 25, TW_NULL);
    TW_SYSTEM(w, .name = "stop", .run = name_and_stop, .tables = "units");
    expect_ok(w, tw_step(w, 9));
    assert_int_equal(tw_tick(w), 4);
    assert_string_equal(tw_symbol_text(w, tw_symbol_of("said in a region")), "said in a region");
}

/* ---- Refusals ---- */

static tw_entity other_of(tw_batch *b) { return b->count ? *tw_read_entity(b, "other.v") : TW_NULL; }
static void search_far(tw_batch *b) { tw_nearest(b, "grid", 2.5f, NULL); }
static void search_from_afar(tw_batch *b) {
    tw_within(b, "grid", 2, TW_PROBES(.count = 1, .x = &(float){11}, .y = &(float){0}));
}
static void look_up_all(tw_batch *b) { tw_lookup_i32(b, "units:hp.v"); }
static void measure_all(tw_batch *b) { tw_lookup_count(b, "units"); }
static void count_all(tw_batch *b) { tw_batch_rows(b, "units"); }
static void take_turns(tw_batch *b) { tw_batch_turns(b, "row"); }
static void destroy_other(tw_batch *b) { tw_batch_destroy(b, other_of(b)); }
static void move_other(tw_batch *b) { tw_batch_move(b, other_of(b), "units"); }
static void peek_from_outside(tw_batch *b) { tw_peek_i32(b, "units:hp.v", *(tw_entity *)b->context, &(int32_t){0}); }
static void clone_other(tw_batch *b) {
    if (!tw_is_null(other_of(b))) tw_batch_clone(b, other_of(b));
}
static void set_other(tw_batch *b) {
    if (!tw_is_null(other_of(b))) tw_ref_set(tw_batch_ref(b, "hp.v"), other_of(b), &(int32_t){1});
}
static void write_other(tw_batch *b) {
    if (!tw_is_null(other_of(b))) tw_write_i32(b, "hp.v")[tw_row_of(b, "units", other_of(b))] = 1;
}

static void what_cannot_cross_a_border_is_refused_by_name(void **state) {
    (void)state;
    const tw_system_kind table = TW_TABLE_SYSTEM;
    const struct {
        tw_system_desc system;
        const char *words;
    } cases[] = {
        {{.run = search_far, .reads = "pos grid"}, "looks 2.5 around"},
        {{.run = search_from_afar, .reads = "pos grid"}, "around pos.x = 11"},
        {{.run = look_up_all, .tables = "units", .looks_up = "units:hp"}, "the whole of \"units\""},
        {{.run = look_up_all, .kind = table, .looks_up = "units:hp"}, "the whole of \"units\""},
        {{.run = measure_all, .kind = table, .tables = "units"}, "the whole of \"units\""},
        {{.run = count_all, .kind = table, .tables = "units"}, "how many rows \"units\""},
        {{.run = take_turns, .kind = table, .tables = "units"}, "turns"},
        {{.run = destroy_other, .kind = table, .reads = "other", .destroys = "units"}, "which it cannot know"},
        {{.run = move_other, .reads = "other", .moves = "units", .looks_up = "units:hp"}, "moves an entity"},
        {{.run = clone_other, .reads = "other", .clones = "units", .looks_up = "units:hp"}, "clones an entity"},
        {{.run = set_other, .kind = table, .reads = "other", .writes = "hp"}, "changes an entity"},
        {{.run = write_other, .kind = table, .reads = "other", .writes = "hp"}, "wrote hp.v"},
        {{.run = peek_from_outside, .kind = table, .looks_up = "units:hp"}, "cannot reach an entity"},
        {{.run = idle, .kind = table, .spawns = "units"}, "set `in_regions`"},
        {{.run = idle, .kind = table, .tables = "units", .writes = "total"}, "cannot write total.v"},
        {{.run = idle, .tables = "units", .emits = "news"}, "list it in the regions' `logs`"},
        {{.run = idle, .tables = "units news", .reads = "hp"}, "make it two"},
        {{.run = idle, .kind = table, .tables = "units", .writes = "grid pos"}, "cannot write the module"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = with_components(TW_WORLD(.seed = 1));
        define_line(w);
        TW_GRID(w, .name = "grid", .table = "units");
        tw_entity across = place(w, 11, TW_NULL);
        place(w, 9, across);
        tw_system_desc desc = cases[i].system;
        desc.size = sizeof desc;
        desc.name = "culprit";
        desc.context = &across;
        tw_define_system(w, &desc);
        expect_error(w, tw_step(w, 1), TW_ERR_UNSUPPORTED, cases[i].words);
        tw_world_free(w);
    }
}

static void define_capacity(tw_world *w) {
    TW_TABLE(w, .name = "few", .components = "pos", .capacity = 3, .when_full = TW_REFUSE);
}
static void define_placeless(tw_world *w) { TW_TABLE(w, .name = "ideas", .components = "hp"); }
static void define_reference(tw_world *w) {
    tw_component(w, "owner", "v:entity@destroy");
    TW_TABLE(w, .name = "pets", .components = "pos owner");
}
static void define_timers(tw_world *w) { TW_TIMERS(w, .name = "alarms", .table = "units"); }
static void define_torus(tw_world *w) { TW_GRID(w, .name = "grid", .table = "units", .wrap = true, .extent = {40, 9}); }
static void define_swapped(tw_world *w) { TW_GRID(w, .name = "grid", .table = "units", .position = "pos.y pos.x"); }

static void what_cannot_be_split_is_refused_by_name(void **state) {
    (void)state;
    const struct {
        void (*define)(tw_world *w);
        const char *words;
    } cases[] = {{define_capacity, "\"few\" has one capacity"}, {define_placeless, "\"ideas\" have no pos.x"},
                 {define_reference, "owner.v of \"pets\""},     {define_timers, "module \"alarms\""},
                 {define_torus, "wraps pos.x otherwise"},       {define_swapped, "is not over pos.x"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = with_components(TW_WORLD(.seed = 1));
        define_line(w);
        cases[i].define(w);
        expect_error(w, tw_build(w), TW_ERR_UNSUPPORTED, "regions: ", cases[i].words);
        tw_world_free(w);
    }
}

static void a_bad_split_is_refused(tw_world *w) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "small", "x:u8");
    define_units(w);
    const struct {
        tw_regions_desc desc;
        tw_status status;
        const char *words;
    } cases[] = {{{.along = {-1}}, TW_ERR_INVALID, "-1 along x"},
                 {{.along = {300, 300}, .extent = {1, 1}}, TW_ERR_LIMIT, "at most 65536"},
                 {{.along = {2}}, TW_ERR_INVALID, "extent above 0"},
                 {{.along = {1, 1, 2}}, TW_ERR_INVALID, "has no z"},
                 {{.along = {6}, .extent = {10}, .reach = 1}, TW_ERR_INVALID, "give at most 5"},
                 {{.reach = NAN}, TW_ERR_INVALID, "the reach is"},
                 {{.position = "small"}, TW_ERR_INVALID, "small.x is no coordinate"},
                 {{.position = "poss"}, TW_ERR_NOT_FOUND, "poss"},
                 {{.logs = "units"}, TW_ERR_INVALID, "\"units\" is a recycle table"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_regions_desc desc = cases[i].desc;
        desc.size = sizeof desc;
        expect_error(w, tw_define_regions(w, &desc), cases[i].status, "regions: ", cases[i].words);
        tw_clear_error(w);
    }
    const uint64_t hash = tw_hash(w);
    expect_ok(w, TW_REGIONS(w, .extent = {5, 5}));
    assert_int_equal(tw_hash(w), hash);
    expect_error(w, TW_REGIONS(w, .extent = {5, 5}), TW_ERR_STATE, "already");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(searches_agree_with_brute_force),
                                       EVERY_MODE_TEST(an_entity_keeps_its_handle_and_its_slot_comes_home),
                                       WORLD_TEST(a_jump_past_the_reach_fails),
                                       WORLD_TEST(a_place_that_is_no_number_fails),
                                       EVERY_MODE_TEST(a_handle_past_the_reach_fails),
                                       EVERY_MODE_TEST(a_stale_handle_is_stale_however_far_it_was),
                                       WORLD_TEST(a_resources_total_has_to_fit_only_in_the_end),
                                       THREADED_TEST(a_region_can_make_a_symbol_and_stop_the_world),
                                       cmocka_unit_test(what_cannot_cross_a_border_is_refused_by_name),
                                       cmocka_unit_test(what_cannot_be_split_is_refused_by_name),
                                       WORLD_TEST(a_bad_split_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
