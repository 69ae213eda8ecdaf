/* Births and deaths before the commit: callbacks see those of the serial order, however they were made. */
#include "fixture.h"

#include <tickwork/binding.h>

enum { BROOD = 3 };

typedef struct family {
    tw_entity elder, young[BROOD];
    int asked;
} family;

static void hear(tw_batch *b, int64_t count, const tw_entity *dying) {
    for (int64_t i = 0; i < count; i++) require(b, !tw_batch_alive(b, dying[i]));
}

static void define_register(tw_world *w) {
    expect_ok(w, TW_MODULE(w, .name = "register", .kind = "register", .watches = "units", .on_deaths = hear));
}

static void kill_elder(tw_batch *b) { tw_batch_destroy(b, ((const family *)b->context)->elder); }

static void miss_elder(tw_batch *b) {
    family *f = b->context;
    require(b, !tw_batch_alive(b, f->elder));
    f->asked++;
}

static void expect_the_death_is_seen(tw_world *w, tw_system_kind killer) {
    family f = {.elder = spawn_one(w, define_units(w), 1)};
    define_register(w);
    TW_SYSTEM(w, .name = "kill", .run = kill_elder, .kind = killer, .tables = "units", .destroys = "units",
              .context = &f);
    TW_SYSTEM(w, .name = "miss", .run = miss_elder, .kind = TW_TABLE_SYSTEM, .writes = "register", .context = &f);
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(f.asked, 1);
    assert_int_not_equal(tw_system_at(w, 0)->wave, tw_system_at(w, 1)->wave);
}

static void a_module_s_user_waits_for_a_row_system_s_kills(tw_world *w) { expect_the_death_is_seen(w, TW_ROW_SYSTEM); }
static void a_module_s_user_waits_for_a_table_system_s_kills(tw_world *w) {
    expect_the_death_is_seen(w, TW_TABLE_SYSTEM);
}

static void a_system_that_others_could_race_may_not_ask(tw_world *w) {
    family f = {.elder = spawn_one(w, define_units(w), 1)};
    TW_SYSTEM(w, .name = "miss", .run = miss_elder, .reads = "hp", .context = &f);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "miss", "\"units\"", "alone");
}

static tw_entity bear_one(tw_batch *b) { return tw_entities(tw_batch_spawn(b, "units"))[0]; }

static void bear(tw_batch *b) {
    family *f = b->context;
    for (int i = 0; i < BROOD; i++) f->young[i] = bear_one(b);
}

static void greet(tw_batch *b) {
    const family *f = b->context;
    for (int i = 0; i < BROOD; i++) require(b, tw_batch_alive(b, f->young[i]));
}

static void bear_and_greet(tw_batch *b) {
    bear(b);
    greet(b);
}

static void feed(tw_batch *b) {
    const family *f = b->context;
    for (int64_t i = 0; i < b->count; i++)
        for (int k = 0; k < BROOD; k++) tw_add_i32(b, "hp.v", f->young[k], 1);
}

/* Leaves BROOD slots free, and enough rows to split among threads. */
static tw_table define_used_units(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 5 * PAGE + BROOD, NULL);
    for (int i = 0; i < BROOD; i++) expect_ok(w, tw_destroy(w, entity_at(w, units, i)));
    return units;
}

static void a_newborn_in_a_used_slot_is_found_by_its_own_system(tw_world *w) {
    family f = {0};
    define_used_units(w);
    TW_SYSTEM(w, .name = "bear", .run = bear_and_greet, .kind = TW_TABLE_SYSTEM, .alone = true, .spawns = "units",
              .context = &f);
    expect_ok(w, tw_step(w, 2));
    assert_true(tw_alive(w, f.young[0]));
}

static void a_newborn_in_a_used_slot_is_found_by_every_thread(tw_world *w) {
    family f = {0};
    define_used_units(w);
    define_register(w);
    TW_SYSTEM(w, .name = "bear", .run = bear, .kind = TW_TABLE_SYSTEM, .spawns = "units", .context = &f);
    TW_SYSTEM(w, .name = "feed", .run = feed, .tables = "units", .adds = "hp.v", .context = &f);
    TW_SYSTEM(w, .name = "again", .run = bear, .kind = TW_TABLE_SYSTEM, .spawns = "units", .context = &f, .every = 2,
              .phase = 1);
    TW_SYSTEM(w, .name = "greet", .run = greet, .tables = "units", .reads = "register", .context = &f);
    expect_ok(w, tw_step(w, 1));
    for (int i = 0; i < BROOD; i++) assert_int_equal(value_of(w, f.young[i], "hp"), 5 * PAGE);
    for (int i = 0; i < 2 * BROOD; i++) expect_ok(w, tw_destroy(w, entity_at(w, tw_find_table(w, "units"), i)));
    expect_ok(w, tw_step(w, 1));
}

/* The first tick leaves slots whose last tenants died unborn. In the second, one dies so and then the rest are born. */
static void bear_after_stillbirths(tw_batch *b) {
    for (int i = 0; i < (b->tick ? 1 : BROOD + 1); i++) tw_batch_destroy(b, bear_one(b));
    if (b->tick) bear(b);
}

static void a_newborn_does_not_inherit_the_death_of_the_last_in_its_slot(tw_world *w) {
    family f = {0};
    tw_table units = define_units(w);
    TW_SYSTEM(w, .name = "bear", .run = bear_after_stillbirths, .kind = TW_TABLE_SYSTEM, .spawns = "units",
              .destroys = "units", .context = &f);
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(tw_table_about(w, units)->slots, BROOD + 1);
    assert_int_equal(tw_rows(w, units), BROOD);
    for (int i = 0; i < BROOD; i++) assert_true(tw_alive(w, f.young[i]));
}

typedef struct cull {
    bool by_mask;
    int32_t divisor;
} cull;

static void cull_multiples(tw_batch *b) {
    const cull *how = b->context;
    const int32_t *id = tw_read_i32(b, "id.v");
    bool *mask = tw_scratch(b, (size_t)b->count);
    for (tw_row i = 0; i < b->count; i++) {
        mask[i] = id[i] > PAGE && id[i] % how->divisor == b->tick;
        if (mask[i] && !how->by_mask) tw_batch_destroy_at(b, 1, &i);
    }
    if (how->by_mask) tw_batch_destroy_where(b, mask);
}

/* Two systems whose kills overlap, over rows that end inside a word. */
static uint64_t hash_after_culls(tw_world *w, tw_system_kind kind, bool watched, bool by_mask) {
    tw_table units = define_units(w);
    cull culls[] = {{by_mask, 3}, {by_mask, 5}};
    spawn_numbered(w, units, 3 * PAGE + 77, NULL);
    if (watched) define_register(w);
    for (int i = 0; i < LENGTH(culls); i++)
        TW_SYSTEM(w, .name = i ? "fifths" : "thirds", .run = cull_multiples, .kind = kind, .reads = "id",
                  .destroys = "units", .context = &culls[i]);
    expect_ok(w, tw_step(w, 2));
    assert_in_range(tw_rows(w, units), PAGE + 1, 2 * PAGE);
    uint64_t hash = tw_hash(w);
    tw_world_free(w);
    return hash;
}

static void a_mask_destroys_what_its_indices_would(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        tw_system_kind kind = i % 2 ? TW_TABLE_SYSTEM : TW_ROW_SYSTEM;
        assert_int_equal(hash_after_culls(with_components(tw_world_new(NULL)), kind, i / 2, true),
                         hash_after_culls(with_components(tw_world_new(NULL)), kind, i / 2, false));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(a_module_s_user_waits_for_a_row_system_s_kills),
        EVERY_MODE_TEST(a_module_s_user_waits_for_a_table_system_s_kills),
        EVERY_MODE_TEST(a_system_that_others_could_race_may_not_ask),
        EVERY_MODE_TEST(a_newborn_in_a_used_slot_is_found_by_its_own_system),
        EVERY_MODE_TEST(a_newborn_in_a_used_slot_is_found_by_every_thread),
        EVERY_MODE_TEST(a_newborn_does_not_inherit_the_death_of_the_last_in_its_slot),
        cmocka_unit_test(a_mask_destroys_what_its_indices_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
