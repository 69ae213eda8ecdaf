/* State outside the tables: its access, its hash, what it hears of deaths, and when it is derived afresh. */
#include "fixture.h"

typedef struct counter {
    int64_t value;
    int frees;
} counter;

static void free_counter(void *state) { ((counter *)state)->frees++; }

static void save_counter(const void *state, tw_sink_fn *write, void *sink) {
    write(sink, &((const counter *)state)->value, sizeof(int64_t));
}

static bool load_counter(void *state, const void *bytes, size_t size) {
    return size == sizeof(int64_t) && memcpy(&((counter *)state)->value, bytes, size);
}

static void bump(tw_batch *b) {
    counter *state = tw_write_module(b, "counter", b->context);
    if (state) state->value++;
}

static void copy_counter(tw_batch *b) {
    const counter *state = tw_read_module(b, "counter", "counter");
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i] = (int32_t)state->value;
}

static void a_module_is_written_read_and_hashed_like_a_column(tw_world *w) {
    counter *state = tw_world_alloc(w, sizeof *state);
    char kind[] = "counter";
    tw_table units = define_units(w);
    spawn_numbered(w, units, 2, NULL);
    TW_MODULE(w, .name = "counter", .kind = "counter", .state = state, .save = save_counter, .load = load_counter);
    TW_SYSTEM(w, .name = "bump", .run = bump, .kind = TW_TABLE_SYSTEM, .writes = "counter", .context = kind);
    TW_SYSTEM(w, .name = "copy", .run = copy_counter, .reads = "counter", .writes = "hp");
    expect_ok(w, tw_step(w, 3));
    expect_column(w, units, "hp.v", 3, 3);
    uint64_t hash = tw_hash(w);
    state->value++;
    assert_int_not_equal(tw_hash(w), hash);
    state->value--;
    assert_int_equal(tw_hash(w), hash);
    kind[0] = 'm';
    expect_error(w, tw_step(w, 1), TW_ERR_ACCESS, "bump", "mounter");
}

static void a_module_is_freed_once_even_if_refused(void **unused) {
    counter kept = {0}, refused = {0};
    tw_world *w = with_components(tw_world_new(NULL));
    (void)unused;
    define_units(w);
    expect_ok(w, TW_MODULE(w, .name = "kept", .kind = "counter", .state = &kept, .free = free_counter));
    const tw_module_desc faulty[] = {
        {.name = "kept"},
        {.name = "hp"},
        {.name = "m", .watches = "nothing", .on_deaths = NULL},
        {.name = "m", .table = "units", .columns = "hp"},
        {.name = "m", .table = "units", .columns = "hp.w", .refresh = idle},
    };
    for (int i = 0; i < LENGTH(faulty); i++) {
        tw_module_desc desc = faulty[i];
        desc.size = sizeof desc;
        desc.kind = "counter";
        desc.state = &refused;
        desc.free = free_counter;
        assert_int_not_equal(tw_define_module(w, &desc), TW_OK);
        assert_int_equal(refused.frees, i + 1);
        tw_clear_error(w);
    }
    expect_error(w, TW_MODULE(w, .name = "m"), TW_ERR_INVALID, "tw_read_module");
    assert_int_equal(kept.frees, 0);
    tw_world_free(w);
    assert_true(kept.frees == 1 && refused.frees == LENGTH(faulty));
}

/* Unit n takes unit n + 2 with it, as a parent does its child. */
typedef struct chain {
    tw_entity units[8];
    int told[8];
} chain;

static void destroy_successors(tw_batch *b, int64_t count, const tw_entity *dying) {
    chain *self = b->context;
    for (int64_t i = 0; i < count; i++) {
        int32_t id = -1;
        require(b, tw_peek_i32(b, "units:id.v", dying[i], &id));
        self->told[id]++;
        if (id + 2 < LENGTH(self->units)) tw_batch_destroy(b, self->units[id + 2]);
    }
}

static void destroy_two(tw_batch *b) {
    const chain *self = b->context;
    tw_batch_destroy_many(b, 3, (tw_entity[]){self->units[3], self->units[7], self->units[3]});
}

static void a_module_hears_of_each_death_once_and_may_add_more(tw_world *w) {
    chain state = {0};
    tw_table units = define_units(w);
    spawn_numbered(w, units, 8, state.units);
    TW_MODULE(w, .name = "chain", .kind = "chain", .state = &state, .watches = "units",
              .on_deaths = destroy_successors);
    expect_ok(w, tw_destroy(w, state.units[2]));
    assert_memory_equal(state.told, ((int[]){0, 0, 1, 0, 1, 0, 1, 0}), sizeof state.told);
    assert_int_equal(tw_rows(w, units), 5);
    TW_SYSTEM(w, .name = "s", .run = destroy_two, .kind = TW_TABLE_SYSTEM, .destroys = "units", .context = &state);
    expect_ok(w, tw_step(w, 2));
    assert_memory_equal(state.told, ((int[]){0, 0, 1, 1, 1, 1, 1, 1}), sizeof state.told);
    expect_column(w, units, "id.v", 0, 1);
}

static void object(tw_batch *b, int64_t count, const tw_entity *dying) {
    tw_fail(b, "slot %u and %d more", tw_slot_of(dying[0]), (int)count - 1);
}

static void a_module_can_fail_a_death(tw_world *w) {
    tw_entity unit = spawn_one(w, define_units(w), 0);
    TW_MODULE(w, .name = "objector", .kind = "objector", .watches = "units", .on_deaths = object);
    expect_error(w, tw_destroy(w, unit), TW_ERR_FAILED, "objector", "slot 0 and 0 more");
    assert_true(tw_alive(w, unit));
}

typedef struct total {
    int64_t sum, refreshes;
} total;

static void refresh_total(tw_batch *b) {
    total *self = b->context;
    const int32_t *hp = tw_read_i32(b, "hp.v");
    self->refreshes++;
    self->sum = 0;
    for (int64_t i = 0; i < b->count; i++) self->sum += hp[i];
}

static void read_total(tw_batch *b) {
    const total *state = tw_read_module(b, "total", "total");
    if (state) *(int64_t *)b->context = state->sum;
}

static void grow(tw_batch *b) {
    int32_t *hp = tw_write_i32(b, "hp.v");
    for (int64_t i = 0; i < b->count; i++) hp[i]++;
}

static void a_derived_module_is_refreshed_for_a_reader_after_a_change(tw_world *w) {
    total state = {0};
    int64_t before = -1, after = -1;
    tw_table units = define_units(w);
    spawn_numbered(w, units, 3, NULL);
    TW_MODULE(w, .name = "total", .kind = "total", .state = &state, .table = "units", .columns = "hp",
              .refresh = refresh_total);
    TW_SYSTEM(w, .name = "before", .run = read_total, .kind = TW_TABLE_SYSTEM, .reads = "total", .context = &before);
    TW_SYSTEM(w, .name = "grow", .run = grow, .writes = "hp", .every = 100, .phase = 1);
    TW_SYSTEM(w, .name = "other", .run = idle, .writes = "id");
    TW_SYSTEM(w, .name = "after", .run = read_total, .tables = "units", .reads = "total", .context = &after);
    expect_ok(w, tw_step(w, 2));
    assert_true(before == 0 && after == 3 && state.refreshes == 2);
    expect_ok(w, tw_step(w, 5));
    assert_true(before == 3 && state.refreshes == 2);
    set_value(w, entity_at(w, units, 0), "hp", 10);
    expect_ok(w, TW_QUERY(w, .run = read_total, .context = &before));
    assert_true(before == 12 && state.refreshes == 3);
    expect_ok(w, tw_destroy(w, entity_at(w, units, 0)));
    expect_ok(w, tw_step(w, 1));
    assert_true(before == 2 && state.refreshes == 4);
    TW_SYSTEM(w, .name = "both", .run = idle, .reads = "total", .writes = "hp", .takes_over = "grow");
    expect_error(w, tw_build(w), TW_ERR_OWNERSHIP, "both", "total", "hp.v");
}

static void mark_task(void *context, int32_t index) { ((uint8_t *)context)[index]++; }

static void fan_out(tw_batch *b) {
    require(b, tw_parallel_width(b) >= 1 && tw_parallel_width(b) <= 3);
    for (int32_t count = 0; count <= 100; count += 50) tw_parallel(b, mark_task, b->context, count);
}

static void parallel_runs_each_task_once_even_beside_another_system(tw_world *w) {
    uint8_t marks[2][101] = {0};
    TW_SYSTEM(w, .name = "a", .run = fan_out, .kind = TW_TABLE_SYSTEM, .context = marks[0]);
    TW_SYSTEM(w, .name = "b", .run = fan_out, .kind = TW_TABLE_SYSTEM, .context = marks[1], .every = 2);
    expect_ok(w, tw_step(w, 2));
    for (int i = 0; i <= 100; i++) assert_true(marks[1][i] == (i < 50) + (i < 100) && marks[0][i] == 2 * marks[1][i]);
}

static void a_module_derived_from_a_log_follows_its_window(tw_world *w) {
    total state = {0};
    int64_t sum = -1;
    tw_table log = TW_TABLE(w, .name = "log", .components = "hp", .policy = TW_APPEND, .keep = 2);
    expect_ok(w, tw_emit(w, log, layout_of(w, "hp"), &(int32_t){5}));
    TW_MODULE(w, .name = "total", .kind = "total", .state = &state, .table = "log", .columns = "hp",
              .refresh = refresh_total);
    TW_SYSTEM(w, .name = "read", .run = read_total, .kind = TW_TABLE_SYSTEM, .reads = "total", .context = &sum);
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(sum, 5);
    expect_ok(w, tw_step(w, 3));
    assert_true(tw_table_about(w, log)->first_row == 1 && sum == 0);
}

static void change_and_fail(tw_batch *b) {
    tw_write_i32(b, "hp.v")[0] = 9;
    tw_write_bool(b, "hungry")[0] = true;
    tw_batch_destroy(b, tw_entities(b)[0]);
    tw_fail(b, "too late");
}

static void what_a_failed_tick_left_is_what_readers_see(tw_world *w) {
    total state = {0};
    int64_t sum = -1, hungry = 0;
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp", .optional = "hungry", .capacity = 2,
                              .when_full = TW_EVICT, .evict_by = "hp.v");
    spawn_numbered(w, units, 2, NULL);
    TW_MODULE(w, .name = "total", .kind = "total", .state = &state, .table = "units", .columns = "hp",
              .refresh = refresh_total);
    TW_SYSTEM(w, .name = "read", .run = read_total, .with = "hungry", .reads = "total", .context = &sum);
    TW_SYSTEM(w, .name = "fail", .run = change_and_fail, .kind = TW_TABLE_SYSTEM, .writes = "hp hungry",
              .destroys = "units");
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "too late");
    expect_ok(w, TW_QUERY(w, .run = read_total, .context = &sum));
    expect_ok(w, TW_QUERY(w, .run = count_rows, .with = "hungry", .context = &hungry));
    assert_true(sum == 9 && hungry == 1);
    /* Either would commit half a tick. */
    assert_int_equal(tw_destroy(w, entity_at(w, units, 1)), TW_ERR_STATE);
    assert_int_equal(tw_spawn(w, units, TW_NO_LAYOUT, NULL, NULL), TW_ERR_STATE);
    expect_column(w, units, "hp.v", 9, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERY_MODE_TEST(a_module_is_written_read_and_hashed_like_a_column),
        cmocka_unit_test(a_module_is_freed_once_even_if_refused),
        EVERY_MODE_TEST(a_module_hears_of_each_death_once_and_may_add_more),
        WORLD_TEST(a_module_can_fail_a_death),
        EVERY_MODE_TEST(a_derived_module_is_refreshed_for_a_reader_after_a_change),
        EVERY_MODE_TEST(parallel_runs_each_task_once_even_beside_another_system),
        WORLD_TEST(a_module_derived_from_a_log_follows_its_window),
        WORLD_TEST(what_a_failed_tick_left_is_what_readers_see),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
