/* The host's calls on a split world, whether or not it has looked first, against the world that is not split. */
#include "fixture.h"

#include <tickwork/binding.h>

enum { DOTS = 40, SIDE = 40 };

typedef struct Scene {
    tw_world *w;
    tw_table dots, rocks, notes;
    tw_entity first[DOTS];
    tw_ref hp, bag;
} Scene;

static void drift(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) {
        x[i] = tw_wrap_f32(x[i] + 3, SIDE);
        hp[i] = (hp[i] * 3 + 1) % 1009;
    }
}

static void breed(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++) {
        if (id[i] != 30 || b->tick < 2) continue;
        const float x = tw_read_f32(b, "pos.x")[i];
        *tw_write_f32(tw_batch_spawn(b, "chick"), "pos.x") = x;
    }
}

static Scene set_up(int32_t along) {
    tw_world *w = with_components(TW_WORLD(.seed = 1));
    tw_component(w, "pos", "x:f32");
    tw_component(w, "bag", "items:i32[] owner:entity");
    Scene s = {w, TW_TABLE(w, .name = "dots", .components = "pos id hp bag", .optional = "shield", .sort_by = "id.v"),
               .rocks = TW_TABLE(w, .name = "rocks", .components = "pos id hp bag", .optional = "shield")};
    TW_TEMPLATE(w, .name = "chick", .table = "dots", .values = "pos.x=25 id.v=100");
    TW_TEMPLATE(w, .name = "hen", .table = "rocks", .values = "pos.x=15 id.v=200", .child_count = 1,
                .children = &(tw_template_child){"chick", "bag.owner", 2});
    TW_REGIONS(w, .along = {along}, .extent = {SIDE}, .wrap = true, .reach = 3);
    TW_SYSTEM(w, .name = "breed", .run = breed, .reads = "id pos", .spawns = "chick");
    TW_SYSTEM(w, .name = "drift", .run = drift, .tables = "dots", .writes = "pos hp");
    spawn_numbered(w, s.dots, DOTS, s.first);
    for (int i = 0; i < DOTS; i++) expect_ok(w, tw_set(w, s.first[i], layout_of(w, "pos"), &(float){(float)i}));
    s.hp = tw_ref_to(w, "hp");
    s.bag = tw_ref_to(w, "bag.items");
    return s;
}

/* The next entity is used at each turn, so that a change can be made again. */
static tw_status change(Scene *s, int which, int32_t turn) {
    tw_world *w = s->w;
    const tw_entity *e = &s->first[turn * 7];
    const tw_layout hp = layout_of(w, "hp"), shield = layout_of(w, "shield");
    tw_row row;
    switch (which) {
    case 0: return tw_spawn(w, s->dots, hp, &turn, NULL);
    case 1: return tw_spawn_from(w, tw_find_template(w, "chick"), 3, TW_NO_LAYOUT, NULL, NULL);
    case 2: return tw_spawn_from(w, tw_find_template(w, "hen"), 2, TW_NO_LAYOUT, NULL, NULL);
    case 3: return tw_add_rows(w, s->rocks, 2, NULL, NULL);
    case 4: return tw_clone(w, *e, NULL);
    case 5: return tw_destroy(w, *e);
    case 6: return tw_destroy_many(w, 3, e);
    case 7: return tw_move(w, *e, s->rocks);
    case 8: return tw_move_many(w, 3, e, s->rocks);
    case 9: return tw_set(w, *e, hp, &turn);
    case 10: return tw_set(w, *e, layout_of(w, "pos"), &(float){(float)turn * 9});
    case 11: return tw_attach(w, *e, shield, &turn);
    case 12: return turn % 2 ? tw_detach(w, s->first[0], shield) : tw_attach(w, s->first[0], shield, &turn);
    case 13: return tw_ref_set(s->hp, *e, &turn);
    case 14: return tw_ref_push(s->bag, *e, &turn);
    case 15: return turn ? tw_ref_put(s->bag, s->first[0], 0, &turn) : tw_ref_push(s->bag, *e, &turn);
    case 16: return tw_current_table(w, *e, &row).id ? tw_copy_in(w, s->dots, row, 1, hp, &turn) : TW_ERR_STALE;
    case 17: return tw_clear(w, s->dots);
    case 18: return tw_sort(w, s->dots);
    case 19: return tw_extend(w, s->dots, NULL, "hungry");
    case 20: return turn ? tw_enable_system(w, "drift") : tw_disable_system(w, "drift");
    case 21:
        TW_TEMPLATE(w, .name = "chick", .values = turn % 2 ? "id.v=101" : "id.v=102", .replace = true);
        return tw_world_status(w);
    case 22:
        if (!turn) TW_OBSERVER(w, .name = "hurt", .table = "dots", .event = TW_CHANGED, .column = "hp.v", .keep = 99);
        return tw_set(w, *e, hp, &turn);
    default:
        if (!turn) s->notes = TW_TABLE(w, .name = "notes", .components = "pos id hp bag", .optional = "shield");
        return tw_spawn(w, s->notes, hp, &turn, NULL);
    }
}
enum { CHANGES = 24 };

/* Whatever the order of rows. */
static uint64_t digest(const Scene *s) {
    tw_world *w = s->w;
    uint64_t sum = (uint64_t)tw_rows(w, tw_find_table(w, "hurt"));
    const tw_table tables[] = {s->dots, s->rocks, s->notes};
    for (int t = 0; t < LENGTH(tables); t++)
        for (int64_t row = 0; row < tw_rows(w, tables[t]); row++) {
            const tw_entity e = entity_at(w, tables[t], row);
            int32_t item = 0, shield = -1;
            float x;
            expect_ok(w, tw_get(w, e, layout_of(w, "pos"), &x));
            if (tw_has(w, e, layout_of(w, "shield"))) shield = value_of(w, e, "shield");
            if (tw_ref_length(s->bag, e)) expect_ok(w, tw_ref_elements(s->bag, e, 0, 1, &item));
            const int64_t values[] = {
                value_of(w, e, "id"), value_of(w, e, "hp"), (int64_t)x, shield, tw_ref_length(s->bag, e), item};
            uint64_t hash = (uint64_t)t;
            for (int i = 0; i < LENGTH(values); i++) hash = tw_mix(hash + (uint64_t)values[i] + 1);
            sum += hash;
        }
    return sum;
}

static uint64_t run(int32_t along, int which, bool looks) {
    Scene s = set_up(along);
    for (int32_t turn = 0; turn < 4; turn++) {
        /* The hash deals the rows out and leaves them joined too, so the next change alone says that they differ. */
        if (turn % 2) assert_int_not_equal(tw_hash(s.w), 0);
        else expect_ok(s.w, tw_step(s.w, 2));
        if (looks) digest(&s);
        expect_ok(s.w, change(&s, which, turn));
    }
    expect_ok(s.w, tw_step(s.w, 2));
    const uint64_t result = digest(&s);
    tw_world_free(s.w);
    return result;
}

static void every_change_reaches_the_regions(void **state) {
    (void)state;
    for (int which = 0; which < CHANGES; which++)
        for (int looks = 0; looks < 2; looks++)
            if (run(4, which, looks) != run(1, which, looks)) fail_msg("change %d, looks %d", which, looks);
}

static void cull(tw_batch *b) {
    if (b->count) tw_batch_destroy(b, tw_entities(b)[0]);
}

static void a_death_in_a_region_is_explained(void **state) {
    (void)state;
    Scene s = set_up(4);
    TW_SYSTEM(s.w, .name = "cull", .run = cull, .kind = TW_TABLE_SYSTEM, .tables = "dots", .destroys = "dots");
    expect_ok(s.w, tw_step(s.w, 1));
    assert_string_equal(tw_explain_death(s.w, s.first[10]).text, " (system \"cull\" destroyed it at tick 0)");
    assert_string_equal(tw_explain_death(s.w, s.first[11]).text, "");
    expect_error(s.w, tw_destroy(s.w, s.first[20]), TW_ERR_STALE, "system \"cull\" destroyed it");
    tw_world_free(s.w);
}

static void search(tw_batch *b) { tw_count_within(b, "grid", 2, NULL); }

/* It has the handle from the host, and from no column. */
static void watch(tw_batch *b) {
    if (tw_batch_region(b)->index) return;
    const tw_row row = tw_row_of(b, "dots", *(const tw_entity *)b->context);
    require(b, row >= b->count && tw_read_i32(b, "hp.v")[row] == 77);
}

static void a_table_system_has_the_ghosts_of_what_it_reads(void **state) {
    (void)state;
    tw_world *w = with_components(TW_WORLD(.seed = 1));
    tw_entity other;
    const tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    const tw_table dots = TW_TABLE(w, .name = "dots", .components = "pos hp");
    TW_GRID(w, .name = "grid", .table = "dots");
    TW_REGIONS(w, .along = {2}, .extent = {SIDE}, .reach = 3);
    TW_SYSTEM(w, .name = "search", .run = search, .reads = "pos grid");
    TW_SYSTEM(w, .name = "watch", .run = watch, .context = &other, .kind = TW_TABLE_SYSTEM, .reads = "hp");
    expect_ok(w, tw_spawn(w, dots, pos, (float[]){21, 0}, &other));
    set_value(w, other, "hp", 77);
    expect_ok(w, tw_step(w, 1));
    tw_world_free(w);
}

typedef struct Kept {
    tw_table table;
    const int32_t *block;
    size_t size;
} Kept;

static void keep(tw_batch *b) {
    Kept *kept = b->context;
    const int32_t *rate = tw_read_i32(b, "rate.v");
    require(b, *rate == 5);
    if (kept->block) return;
    kept->block = rate;
    kept->size = tw_batch_give_up(b, kept->table, 0);
}

static void a_script_in_a_region_can_be_left_a_shared_column(void **state) {
    (void)state;
    Scene s = set_up(4);
    const tw_layout rate = tw_resource(s.w, "rate", "v:i32=5");
    Kept kept = {.table = tw_find_table(s.w, "rate")};
    TW_SYSTEM(s.w, .name = "keep", .run = keep, .context = &kept, .kind = TW_TABLE_SYSTEM, .reads = "rate",
              .alone = true, .in_regions = true);
    expect_ok(s.w, tw_step(s.w, 2));
    expect_ok(s.w, tw_set_resource(s.w, rate, &(int32_t){6}));
    assert_true(kept.size && *kept.block == 5);
    tw_world_resize(s.w, (void *)kept.block, kept.size, 0);
    tw_world_free(s.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_death_in_a_region_is_explained),
                                       cmocka_unit_test(a_table_system_has_the_ghosts_of_what_it_reads),
                                       cmocka_unit_test(a_script_in_a_region_can_be_left_a_shared_column),
                                       cmocka_unit_test(every_change_reaches_the_regions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
