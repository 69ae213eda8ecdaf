/* Systems say what they change, and no more: a missed change would spoil a rollback or the kept hash. */
#include "configurations.h"
#include "fixture.h"

enum { UNITS = 2 * PAGE + 500, TICKS = 10 };

/* Rarely true, so that most blocks of a column stay as they are. */
static bool is_picked(const tw_batch *b, int64_t i) {
    return tw_random_u64(b->random, (uint64_t)(b->first + i), 0) % 900 == 0;
}

static tw_entity anyone(tw_batch *b, uint64_t draw) {
    uint64_t rows = (uint64_t)tw_batch_rows(b, "units");
    return tw_entity_at(b, "units", (tw_row)(tw_random_u64(b->random, (uint64_t)b->first, draw) % rows));
}

static void write_rarely(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++)
        if (is_picked(b, i)) tw_write_i32(b, "id.v")[i]++;
}

static void write_all(tw_batch *b) {
    int32_t *values = tw_write_i32(b, b->context);
    for (int64_t i = 0; i < b->count; i++) values[i]++;
}

static void reach_others(tw_batch *b) {
    tw_add_i32(b, "score.v", anyone(b, 1), 3);
    tw_add_i32(b, "total.v", TW_NULL, 1);
    tw_batch_attach(b, "shield", anyone(b, 2), &(int32_t){(int32_t)b->tick});
    tw_batch_attach(b, "hungry", anyone(b, 3), NULL);
    tw_ref_detach(tw_batch_ref(b, "hungry"), anyone(b, 4));
    tw_claim(b, "claim", anyone(b, 5), anyone(b, 6), 1);
}

static void change_singly(tw_batch *b) {
    tw_ref mark = tw_batch_ref(b, "mark"), bag = tw_batch_ref(b, "bag"), items = tw_batch_ref(b, "bag.items");
    for (uint64_t draw = 1; draw < 4; draw++) {
        tw_ref_set(mark, anyone(b, draw), &(int32_t){(int32_t)b->tick + 1});
        tw_ref_attach(bag, anyone(b, draw + 10), &(int32_t){2});
        tw_ref_push(items, anyone(b, draw + 10), &(int32_t){(int32_t)draw});
    }
    tw_ref_detach(bag, anyone(b, 11));
}

static void come_and_go(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    tw_ref path = tw_batch_ref(b, "path.steps");
    for (int64_t i = 0; i < b->count; i++) {
        if (i % 700 == 0) tw_ref_insert(path, entities[i], 0, &(int32_t){(int32_t)b->tick});
        if (!is_picked(b, i)) continue;
        tw_ref_push(path, entities[i], &(int32_t){1});
        if (i % 3 == 0) tw_batch_clone(b, entities[i]);
        if (i % 4 == 0) tw_batch_destroy(b, entities[i]);
        else tw_batch_move(b, entities[i], "corpses");
    }
}

static void define_model(tw_world *w) {
    tw_component(w, "score", "v:i32");
    tw_component(w, "mark", "v:i32");
    tw_component(w, "food", "v:i32");
    tw_component(w, "claim", "by:entity key:f32");
    tw_component(w, "path", "steps:i32[]");
    tw_component(w, "bag", "coins:i32 items:i32[]");
    tw_component(w, "early", NULL);
    tw_resource(w, "total", "v:i32");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp score mark food claim path",
                              .optional = "shield hungry bag early");
    TW_TABLE(w, .name = "corpses", .components = "id path", .optional = "bag");
    spawn_numbered(w, units, UNITS, NULL);
    for (int i = 0; i < 900; i += 2) expect_ok(w, tw_attach(w, entity_at(w, units, i), layout_of(w, "early"), NULL));
    TW_SYSTEM(w, .name = "rarely", .run = write_rarely, .writes = "id");
    TW_SYSTEM(w, .name = "listed", .run = write_all, .writes = "hp", .with = "hungry", .context = "hp.v");
    TW_SYSTEM(w, .name = "packed", .run = write_all, .writes = "food", .with = "early", .context = "food.v");
    TW_SYSTEM(w, .name = "optional", .run = write_all, .writes = "shield", .context = "shield.v");
    TW_SYSTEM(w, .name = "others", .run = reach_others, .tables = "units",
              .adds = "score total has(shield) has(hungry)", .claims = "claim");
    TW_SYSTEM(w, .name = "singly", .run = change_singly, .kind = TW_TABLE_SYSTEM, .writes = "mark bag has(bag)");
    TW_SYSTEM(w, .name = "turnover", .run = come_and_go, .tables = "units", .writes = "path", .clones = "units",
              .destroys = "units", .moves = "units corpses", .every = 2);
}

/* A restore forgets the kept hashes, so the first run hashes each tick afresh. */
static void run_and_go_back(tw_world *w, const void *seed) {
    define_model(with_components(w));
    expect_ok(w, tw_reseed(w, *(const uint64_t *)seed));
    uint64_t fresh[TICKS + 1];
    tw_snapshot *start = NULL, *now = NULL;
    expect_ok(w, tw_snapshot_take(w, &start));
    for (int tick = 0; tick <= TICKS; tick++) {
        expect_ok(w, tw_snapshot_take(w, &now));
        expect_ok(w, tw_restore(w, now));
        fresh[tick] = tw_hash(w);
        expect_ok(w, tw_step(w, 1));
    }
    expect_ok(w, tw_restore(w, start));
    expect_ok(w, tw_keep_ticks(w, TICKS));
    for (int tick = 1; tick <= TICKS; tick++) {
        expect_ok(w, tw_step(w, 1));
        assert_int_equal(tw_hash(w), fresh[tick]);
    }
    assert_true(tw_rows(w, tw_find_table(w, "corpses")) > 0);
    for (int tick = TICKS - 1; tick >= 0; tick -= 3) {
        expect_ok(w, tw_rollback(w, tick));
        assert_int_equal(tw_hash(w), fresh[tick]);
    }
    expect_ok(w, tw_snapshot_take(w, &now));
    expect_ok(w, tw_restore(w, now));
    assert_int_equal(tw_hash(w), fresh[0]);
    expect_ok(w, tw_step(w, TICKS));
    assert_int_equal(tw_hash(w), fresh[TICKS]);
}

static void kept_ticks_and_hashes_miss_no_change(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) expect_one_hash(run_and_go_back, &seed);
}

static void touch_a_few(tw_batch *b) {
    tw_ref id = tw_batch_ref(b, "id");
    for (uint64_t draw = 0; draw < 10; draw++) {
        tw_ref_set(id, anyone(b, draw), &(int32_t){-1});
        tw_add_i32(b, "score.v", anyone(b, draw), 1);
    }
}

/* The old bytes of what is announced are held at least until the tick ends, so memory shows what was. */
static void a_kept_tick_costs_what_is_written(tw_world *w) {
    enum { TILES = 200000 };
    tw_component(w, "score", "v:i32");
    tw_component(w, "mark", "v:i32");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp score mark", .optional = "hungry");
    spawn_numbered(w, units, TILES, NULL);
    for (int i = 0; i < TILES; i += TILES / 10)
        expect_ok(w, tw_attach(w, entity_at(w, units, i), layout_of(w, "hungry"), NULL));
    TW_SYSTEM(w, .name = "listed", .run = write_all, .writes = "hp", .with = "hungry", .context = "hp.v");
    TW_SYSTEM(w, .name = "few", .run = touch_a_few, .kind = TW_TABLE_SYSTEM, .writes = "id", .adds = "score");
    TW_SYSTEM(w, .name = "never", .run = idle, .writes = "mark");
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_keep_ticks(w, 2));
    int64_t before = tw_world_about(w)->bytes;
    expect_ok(w, tw_step(w, 4));
    assert_in_range(tw_world_about(w)->bytes - before, 1, TILES * sizeof(int32_t) / 2);
}

static void expect_matches(tw_world *w, int64_t *seen, int64_t matches) {
    for (int tick = 0; tick < 3; tick++) {
        *seen = 0;
        expect_ok(w, tw_step(w, 1));
        assert_int_equal(*seen, matches);
    }
}

static void count_hungry(tw_batch *b) {
    const bool *hungry = tw_read_bool(b, "hungry");
    for (int64_t i = 0; i < b->count; i++) require(b, hungry[i]);
    count_rows(b);
}

/* The engine keeps a filter's matches once they have lasted for two ticks. */
static void kept_matches_follow_every_change(tw_world *w) {
    int64_t seen, dense = 300, matches = dense + 3;
    tw_table units = define_units(w);
    tw_ref hungry = tw_ref_to(w, "hungry");
    spawn_numbered(w, units, 4 * PAGE, NULL);
    for (int i = 0; i < dense; i++) expect_ok(w, tw_ref_attach_default(hungry, entity_at(w, units, PAGE + 2 * i)));
    for (int i = 0; i < 3; i++) expect_ok(w, tw_ref_attach_default(hungry, entity_at(w, units, 5 + i * 3000)));
    TW_SYSTEM(w, .name = "count", .run = count_hungry, .reads = "hungry", .with = "hungry", .without = "shield",
              .context = &seen);
    tw_snapshot *start = NULL;
    expect_ok(w, tw_snapshot_take(w, &start));
    expect_matches(w, &seen, matches);
    expect_ok(w, tw_ref_attach_default(hungry, entity_at(w, units, 4 * PAGE - 1)));
    expect_matches(w, &seen, matches + 1);
    expect_ok(w, tw_keep_ticks(w, 20));
    attach_value(w, entity_at(w, units, 5), "shield", 1);
    expect_matches(w, &seen, matches);
    expect_ok(w, tw_destroy(w, entity_at(w, units, 6005)));
    expect_matches(w, &seen, matches - 1);
    expect_ok(w, tw_rollback(w, tw_oldest_tick(w)));
    expect_matches(w, &seen, matches + 1);
    expect_ok(w, tw_restore(w, start));
    expect_matches(w, &seen, matches);
}

static void feed_in_tick_5(tw_batch *b) {
    if (b->tick == 5) tw_ref_detach(tw_batch_ref(b, "hungry"), tw_entity_at(b, "units", 0));
}

static void kept_matches_follow_a_system(tw_world *w) {
    int64_t seen = 0;
    tw_table units = define_units(w);
    spawn_numbered(w, units, 4 * PAGE, NULL);
    for (int i = 0; i < 3; i++) expect_ok(w, tw_attach(w, entity_at(w, units, i * 3000), layout_of(w, "hungry"), NULL));
    TW_SYSTEM(w, .name = "feed", .run = feed_in_tick_5, .kind = TW_TABLE_SYSTEM, .writes = "hungry");
    TW_SYSTEM(w, .name = "count", .run = count_rows, .with = "hungry", .context = &seen);
    expect_ok(w, tw_step(w, 8));
    assert_int_equal(seen, 5 * 3 + 3 * 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_ticks_and_hashes_miss_no_change),
        WORLD_TEST(kept_matches_follow_every_change),
        WORLD_TEST(kept_matches_follow_a_system),
        WORLD_TEST(a_kept_tick_costs_what_is_written),
        THREADED_TEST(a_kept_tick_costs_what_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
