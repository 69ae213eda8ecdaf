/* Random keys that pass from parent to child. */
#include "configurations.h"
#include "expect.h"

enum { FAMILIES = 40, TICKS = 25 };

typedef struct Study {
    const char *random_key;
    bool treats; /* the founder of family 0 does not die in the first tick */
    uint64_t histories[FAMILIES];
} Study;

static void live(tw_batch *b) {
    const Study *study = b->context;
    const int32_t *family = tw_read_i32(b, "kin.family");
    double *luck = tw_write_f64(b, "life.luck");
    const uint64_t *key = tw_random_keys(b);
    const tw_entity *entity = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, key[i] == tw_random_key(b, entity[i]));
        luck[i] += tw_random_f64(b->random, key[i], 0);
        if (tw_random_f64(b->random, key[i], 1) < 0.25) {
            tw_batch *child = tw_batch_spawn(b, "people");
            *tw_write_i32(child, "kin.family") = family[i];
            *tw_write_u64(child, "kin.key") = tw_child_key(b->random, key[i], 2);
        }
        bool dies = tw_random_f64(b->random, key[i], 3) < 0.15 || (family[i] == 0 && b->tick == 0);
        if (dies && !(study->treats && family[i] == 0 && b->tick == 0)) tw_batch_destroy(b, entity[i]);
    }
}

static void note_histories(tw_batch *b) {
    Study *study = b->context;
    const int32_t *family = tw_read_i32(b, "kin.family");
    const double *luck = tw_read_f64(b, "life.luck");
    for (int64_t i = 0; i < b->count; i++) study->histories[family[i]] += tw_mix((uint64_t)(luck[i] * 1e15));
}

static tw_table define_people(tw_world *w, const char *random_key) {
    tw_component(w, "kin", "family:i32 key:u64");
    tw_component(w, "life", "luck:f64");
    return TW_TABLE(w, .name = "people", .components = "kin life", .random_key = random_key);
}

static void run_study(tw_world *w, Study *study) {
    tw_table people = define_people(w, study->random_key);
    tw_layout layout = TW_LAYOUT(w, .fields = "kin.family");
    for (int32_t family = 0; family < FAMILIES; family++) expect_ok(w, tw_spawn(w, people, layout, &family, NULL));
    TW_SYSTEM(w, .name = "live", .reads = "kin.family", .writes = "life", .spawns = "people", .destroys = "people",
              .run = live, .context = study);
    TW_SYSTEM(w, .name = "note", .kind = TW_TABLE_SYSTEM, .reads = "kin.family life", .run = note_histories,
              .context = study);
    expect_ok(w, tw_step(w, TICKS));
}

static int other_families_changed(const char *random_key) {
    Study arms[2] = {{.random_key = random_key}, {.random_key = random_key, .treats = true}};
    for (int arm = 0; arm < 2; arm++) {
        tw_world *w = TW_WORLD(.seed = 3);
        run_study(w, &arms[arm]);
        tw_world_free(w);
    }
    assert_true(arms[0].histories[0] != arms[1].histories[0]);
    int changed = 0;
    for (int family = 1; family < FAMILIES; family++) changed += arms[0].histories[family] != arms[1].histories[family];
    return changed;
}

static void an_averted_death_leaves_other_families_alone(void **state) {
    (void)state;
    assert_int_equal(other_families_changed("kin.key"), 0);
    assert_true(other_families_changed(NULL) > FAMILIES / 4);
}

static void studying(tw_world *w, const void *context) {
    (void)context;
    run_study(w, &(Study){.random_key = "kin.key"});
}

static void it_gives_one_hash(void **state) {
    (void)state;
    expect_one_hash(studying, NULL);
}

static void clone_all(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) tw_batch_clone(b, tw_entities(b)[i]);
}

static void expect_one_seven(tw_batch *b) {
    int sevens = 0;
    for (int64_t i = 0; i < b->count; i++) sevens += tw_random_keys(b)[i] == 7;
    require(b, sevens == 1 && b->count == 2 << b->tick);
}

static void a_clone_has_its_own_key(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 3);
    tw_table people = define_people(w, "kin.key");
    tw_entity original, clone;
    expect_ok(w, tw_spawn(w, people, TW_LAYOUT(w, .fields = "kin.key"), &(uint64_t){7}, &original));
    expect_ok(w, tw_clone(w, original, &clone));
    assert_int_equal(tw_entity_key(w, original), 7);
    assert_int_not_equal(tw_entity_key(w, clone), 7);
    TW_SYSTEM(w, .name = "check", .kind = TW_TABLE_SYSTEM, .reads = "life", .run = expect_one_seven);
    TW_SYSTEM(w, .name = "clone", .reads = "life", .clones = "people", .run = clone_all);
    expect_ok(w, tw_step(w, 3));
    tw_world_free(w);
}

static void ask_too_early(tw_batch *b) { tw_random_keys(tw_batch_spawn(b, "people")); }

static void misuse_is_refused(void **state) {
    (void)state;
    tw_world *w = TW_WORLD(.seed = 3);
    expect_refused(w, define_people(w, "life.luck"), TW_ERR_INVALID, "life.luck", "u64");
    tw_component(w, "same", "key:u64=1");
    expect_refused(w, TW_TABLE(w, .name = "alike", .components = "same", .random_key = "same.key"), TW_ERR_INVALID,
                   "no default");
    tw_world_free(w);

    w = TW_WORLD(.seed = 3);
    define_people(w, "kin.key");
    TW_SYSTEM(w, .name = "rekey", .writes = "kin", .run = clone_all);
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "kin.key", "random_key", "`writes`");
    tw_world_free(w);

    w = TW_WORLD(.seed = 3);
    define_people(w, "kin.key");
    TW_SYSTEM(w, .name = "early", .kind = TW_TABLE_SYSTEM, .spawns = "people", .run = ask_too_early);
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "early", "until the commit", "kin.key");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_averted_death_leaves_other_families_alone),
        cmocka_unit_test(it_gives_one_hash),
        cmocka_unit_test(a_clone_has_its_own_key),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
