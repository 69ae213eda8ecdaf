/* A definition that fails leaves nothing behind, and the world goes on. */
#include "fixture.h"

#include <tickwork/measures.h>

static void heal(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i]++;
}

static tw_entity start(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 0);
    TW_SYSTEM(w, .name = "heal", .run = heal, .writes = "hp");
    expect_ok(w, tw_step(w, 1));
    return unit;
}

static void a_late_typo_stops_nothing_once_it_is_heard(tw_world *w) {
    tw_entity unit = start(w);
    tw_snapshot *snapshot = NULL;
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    int64_t rows = 0;
    TW_SYSTEM(w, .name = "typo", .run = idle, .reads = "hpp");
    TW_SYSTEM(w, .name = "rival", .run = idle, .writes = "hp", .before = "heal");
    TW_SYSTEM(w, .name = "follower", .run = idle, .reads = "hp", .after = "typo");
    TW_SYSTEM(w, .name = "sound", .run = count_rows, .context = &rows, .reads = "hp");
    /* Code that checks once hears of it, and nothing runs until it has. */
    for (int i = 0; i < 2; i++)
        expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "hpp", "(withdrawn: \"typo\", \"follower\", \"rival\")");
    assert_int_equal(tw_tick(w), 1);
    tw_clear_error(w);
    expect_ok(w, tw_step(w, 1));
    assert_true(value_of(w, unit, "hp") == 2 && rows == 1);
    expect_ok(w, tw_restore(w, snapshot));
    TW_SYSTEM(w, .name = "typo", .run = idle, .reads = "hp");
    expect_ok(w, tw_step(w, 1));
}

static void looking_withdraws_nothing(tw_world *w) {
    start(w);
    TW_SYSTEM(w, .name = "early", .run = idle, .reads = "mana");
    assert_null(tw_system_at(w, 0));
    tw_clear_error(w);
    TW_TABLE(w, .name = "walls", .components = "id");
    tw_component(w, "mana", "v:i32");
    TW_TABLE(w, .name = "mages", .components = "mana");
    expect_ok(w, tw_step(w, 1));
    assert_string_equal(tw_system_at(w, 1)->name, "early");
    TW_SYSTEM(w, .name = "typo", .run = idle, .reads = "hpp");
    assert_null(tw_system_at(w, 0));
    expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "(withdrawn: \"typo\")");
    tw_clear_error(w);
    assert_non_null(tw_system_at(w, 0));
}

static void a_table_that_would_spoil_the_plan_is_refused(tw_world *w) {
    start(w);
    tw_component(w, "stone", NULL);
    TW_TABLE(w, .name = "walls", .components = "hp stone");
    TW_SYSTEM(w, .name = "heal", .run = heal, .writes = "hp", .reads = "id", .replace = true);
    TW_SYSTEM(w, .name = "crumble", .run = idle, .writes = "hp", .with = "stone");
    expect_ok(w, tw_step(w, 1));
    expect_refused(w, TW_TABLE(w, .name = "golems", .components = "id hp stone"), TW_ERR_OWNERSHIP, "golems", "heal");
    expect_ok(w, tw_step(w, 1));
    TW_SYSTEM(w, .name = "crumble", .run = idle, .writes = "hp", .with = "stone", .takes_over = "heal",
              .replace = true);
    TW_TABLE(w, .name = "golems", .components = "id hp stone");
    expect_ok(w, tw_step(w, 1));
}

static void count_frees(void *state) { ++*(int *)state; }
static void refuse_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    (void)count, (void)dying;
    tw_fail(b, "a module that was withdrawn has heard of a death");
}

static void define_a_mod(tw_world *w, int *frees, const char *fields) {
    tw_begin_transaction(w);
    tw_component(w, "pet", "owner:entity@destroy");
    tw_resource(w, "kennel", "size:i32");
    tw_table pets = TW_TABLE(w, .name = "pets", .components = "pet hp");
    if (pets.id) tw_spawn(w, pets, tw_find_layout(w, "hp"), &(int32_t){5}, NULL);
    TW_TEMPLATE(w, .name = "dog", .table = "pets", .values = "hp.v=3");
    TW_OBSERVER(w, .name = "hurt", .table = "units", .event = TW_CHANGED, .column = "hp.v");
    TW_MODULE(w, .name = "vet", .kind = "vet", .state = frees, .free = count_frees, .watches = "units",
              .on_deaths = refuse_deaths);
    TW_PHASE(w, .name = "play");
    TW_SYSTEM(w, .name = "bark", .run = idle, .tables = "hurt", .in_phase = "play");
    tw_component(w, "collar", fields);
    tw_end_transaction(w);
}

static void a_transaction_is_withdrawn_whole(tw_world *w) {
    static int frees;
    tw_entity unit = start(w);
    expect_ok(w, tw_keep_ticks(w, 4));
    const uint64_t hash = tw_hash(w);
    define_a_mod(w, &frees, "size:i33");
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "i33");
    tw_clear_error(w);
    assert_true(frees == 1 && tw_hash(w) == hash && !tw_phase_at(w, 0) && !tw_find_layout(w, "event").id);
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_destroy(w, unit));
    expect_ok(w, tw_rollback(w, 1));
    assert_int_equal(tw_hash(w), hash);
    /* Another table gets the id, and the layout must not lead to the old one. */
    tw_table walls = TW_TABLE(w, .name = "walls", .components = "hp");
    TW_TABLE(w, .name = "doors", .components = "id hp");
    expect_ok(w, tw_spawn(w, tw_find_table(w, "doors"), layout_of(w, "hp"), &(int32_t){9}, NULL));
    expect_column(w, tw_find_table(w, "doors"), "hp.v", 9);
    assert_int_equal(tw_rows(w, walls), 0);
    define_a_mod(w, &frees, "size:i32");
    expect_ok(w, tw_step(w, 1));
}

static void a_transaction_only_adds(tw_world *w) {
    start(w);
    tw_begin_transaction(w);
    expect_error(w, tw_step(w, 1), TW_ERR_STATE, "transaction");
    assert_int_equal(tw_hash(w), 0);
    expect_error(w, tw_remove_system(w, "heal"), TW_ERR_STATE, "\"heal\"", "transaction");
    expect_error(w, tw_end_transaction(w), TW_ERR_STATE, "\"heal\"");
    tw_clear_error(w);
    expect_error(w, tw_end_transaction(w), TW_ERR_STATE, "no transaction");
    tw_clear_error(w);
    for (int i = 0; i <= TW_MAX_TRANSACTIONS; i++) tw_begin_transaction(w);
    for (int i = 0; i <= TW_MAX_TRANSACTIONS; i++) expect_error(w, tw_end_transaction(w), TW_ERR_LIMIT, "nest");
    tw_clear_error(w);
    expect_ok(w, tw_step(w, 1));
}

enum { OBSERVER, MEASURE, LATTICE, NETWORK, TIMERS, TRANSFORMS, SYSTEM, KINDS };

static void define_kind(tw_world *w, int kind) {
    switch (kind) {
    case OBSERVER: TW_OBSERVER(w, .name = "late", .table = "units", .event = TW_DIED, .stamp = true); break;
    case MEASURE: TW_MEASURE(w, .name = "late", .count = "units"); break;
    case LATTICE: TW_LATTICE(w, .name = "late", .width = 4, .height = 4, .tables = "props", .components = "hp"); break;
    case NETWORK: TW_NETWORK(w, .name = "late", .table = "units"); break;
    case TIMERS: TW_TIMERS(w, .name = "late", .table = "units"); break;
    case TRANSFORMS: TW_TRANSFORMS(w, .name = "late", .tree = "family", .table = "props"); break;
    default: TW_SYSTEM(w, .name = "heal", .run = heal, .writes = "hp", .every = 2, .replace = true);
    }
}

/* Each request for memory is refused in turn, which fails the definition at each of its steps. */
static void every_kind_is_withdrawn_wherever_it_fails(void **state) {
    (void)state;
    for (int kind = 0; kind < KINDS; kind++)
        for (int64_t request = 1, refused = 1; refused; request++) {
            test_allocator allocator = {0};
            tw_world *w = with_components(TW_WORLD(.resize = test_resize, .resize_context = &allocator));
            tw_component(w, "pos", "x:i32=-1 y:i32=-1");
            tw_transform_components(w, 2);
            TW_TABLE(w, .name = "props", .components = "pos local2d world2d");
            TW_TREE(w, .name = "family", .table = "props");
            start(w);
            tw_snapshot *snapshot = NULL;
            expect_ok(w, tw_snapshot_take(w, &snapshot));
            const uint64_t hash = tw_hash(w);
            allocator.refuse_at = allocator.requests + request;
            define_kind(w, kind);
            allocator.refuse_at = 0;
            refused = allocator.refusals;
            if (tw_world_status(w) != TW_OK) {
                expect_error(w, tw_world_status(w), TW_ERR_MEMORY, "memory");
                tw_clear_error(w);
                assert_int_equal(tw_hash(w), hash);
                assert_false(tw_find_layout(w, "event").id || tw_find_layout(w, "edge").id);
                expect_ok(w, tw_step(w, 1));
                expect_ok(w, tw_restore(w, snapshot));
                define_kind(w, kind);
            }
            expect_ok(w, tw_step(w, 1));
            tw_world_free(w);
            expect_all_freed(&allocator);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_late_typo_stops_nothing_once_it_is_heard),
        WORLD_TEST(looking_withdraws_nothing),
        WORLD_TEST(a_table_that_would_spoil_the_plan_is_refused),
        WORLD_TEST(a_transaction_is_withdrawn_whole),
        WORLD_TEST(a_transaction_only_adds),
        cmocka_unit_test(every_kind_is_withdrawn_wherever_it_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
