/* Threads, fusion, instruction sets and the host's floating-point mode never change a result, nor which failure wins.
 */
#include "colony.h"
#include "configurations.h"
#include "fixture.h"

#include <fenv.h>
#include <float.h>
#if TW_X86
#include <xmmintrin.h>
#endif

typedef struct colony_run {
    int64_t ants, ticks;
} colony_run;

static void run_colony(tw_world *w, const void *context) {
    const colony_run *run = context;
    expect_ok(w, colony_set_up(w, run->ants));
    expect_ok(w, tw_step(w, run->ticks));
    const tw_table_info *ants = tw_table_about(w, tw_find_table(w, "ants"));
    assert_true(ants->destroyed > 0 && ants->refused > 0 && ants->rows == ants->spawned - ants->destroyed);
    assert_true(tw_rows(w, tw_find_table(w, "history")) > 0);
}

static void a_model_with_everything_has_one_hash(void **state) {
    (void)state;
    assert_int_equal(expect_one_hash(run_colony, &(colony_run){GOLDEN_ANTS, GOLDEN_COLONY_TICKS}), COLONY_HASH);
    expect_one_hash(run_colony, &(colony_run){3 * PAGE + 5, 9});
    expect_one_hash(run_colony, &(colony_run){LARGE + PAGE, 3});
}

/* Schedules drawn at random, over few columns so that they collide: each system mixes a source into a target. */
enum { FIELDS = 4, SYSTEMS = 10 };
typedef enum way { READ, LOOK_UP, ADD, TAG, WHOLE, WAYS } way;

typedef struct mixer {
    way way;
    char name[8], source[8], target[8], adds[16];
} mixer;

static void mix(tw_batch *b) {
    const mixer *self = b->context;
    const tw_entity *all = tw_lookup_entities(b, "cells");
    const uint32_t *source = self->way == LOOK_UP ? tw_lookup_u32(b, self->source) : tw_read_u32(b, self->source);
    uint32_t *target = self->way == ADD || self->way == TAG ? NULL : tw_write_u32(b, self->target);
    bool *tag = self->way == TAG ? tw_write_bool(b, "hungry") : NULL;
    uint32_t rows = (uint32_t)tw_batch_rows(b, "cells");
    for (int64_t i = 0; i < b->count; i++) {
        uint32_t other = tw_random_below(b->random, tw_random_keys(b)[i], 0, rows);
        uint32_t value = source[self->way == LOOK_UP || self->way == WHOLE ? other : i] + other;
        if (target) target[i] = target[i] * 31 + value;
        else if (tag) tag[i] = value % 3 == 0;
        else tw_add_u32(b, self->target, all[other], value);
    }
}

static void run_random_schedule(tw_world *w, const void *context) {
    uint64_t seed = *(const uint64_t *)context;
    mixer mixers[SYSTEMS];
    const char *owners[FIELDS + 1] = {0}; /* the last is the tag's */
    tw_component(with_components(w), "c", "a:u32=1 b:u32=2 c:u32=3 d:u32=4");
    tw_table cells = TW_TABLE(w, .name = "cells", .components = "c", .optional = "hungry");
    expect_ok(w, tw_spawn_many(w, cells, 2 * PAGE + 77, TW_NO_LAYOUT, NULL, NULL));
    for (uint32_t i = 0; i < SYSTEMS; i++) {
        uint32_t source = tw_random_below(seed, i, 0, FIELDS), filter = tw_random_below(seed, i, 1, 6);
        uint32_t target = (source + 1 + tw_random_below(seed, i, 2, FIELDS - 1)) % FIELDS;
        uint32_t draw = tw_random_below(seed, i, 3, 2 * WAYS);
        mixer *m = &mixers[i];
        *m = (mixer){
            draw < WAYS ? draw : READ, {'s', '0' + i}, {'c', '.', 'a' + source}, {'c', '.', 'a' + target}, "wrap(c.?)"};
        *strchr(m->adds, '?') = m->target[2];
        const char **owner = m->way == ADD ? &(const char *){NULL} : &owners[m->way == TAG ? FIELDS : target];
        if (m->way == WHOLE) filter = 2;
        TW_SYSTEM(w, .name = m->name, .run = mix, .context = m, .tables = "cells", .takes_over = *owner,
                  .kind = m->way == WHOLE ? TW_TABLE_SYSTEM : TW_ROW_SYSTEM, .every = 1 + (filter == 5),
                  .with = filter == 0 ? "hungry" : NULL, .without = filter == 1 ? "hungry" : NULL,
                  .reads = m->way == LOOK_UP ? NULL : m->source, .looks_up = m->way == LOOK_UP ? m->source : NULL,
                  .writes = m->way == ADD   ? NULL
                            : m->way == TAG ? "hungry"
                                            : m->target,
                  .adds = m->way == ADD ? m->adds : NULL);
        *owner = m->name;
    }
    expect_ok(w, tw_step(w, 3));
}

static void random_schedules_give_the_serial_result(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 25; seed++) expect_one_hash(run_random_schedule, &seed);
}

static void the_hosts_runner_is_given_the_work(void **state) {
    int64_t tasks = 0;
    tw_world *w =
        TW_WORLD(.threads = 4, .always_split = true, .run_tasks = run_tasks_in_reverse, .run_tasks_context = &tasks);
    (void)state;
    run_colony(w, &(colony_run){3 * PAGE, 3});
    assert_true(tasks > 3);
    tw_world_free(w);
}

/* Rounds differently in every other mode, and gives a denormal. */
static void divide(tw_batch *b) {
    float *third = tw_write_f32(b, "ratio.third"), *tiny = tw_write_f32(b, "ratio.tiny");
    for (int64_t i = 0; i < b->count; i++) {
        third[i] /= 3;
        tiny[i] /= 4;
    }
}

static void divide_in_a_strange_mode(tw_world *w, const void *context) {
    static const float start[] = {1, FLT_MIN}, wanted[] = {1.0f / 3, FLT_MIN / 4};
    enum { ROWS = 4 * PAGE };
    tw_layout ratio = tw_component(w, "ratio", "third:f32 tiny:f32");
    tw_table table = TW_TABLE(w, .name = "ratios", .components = "ratio");
    float(*got)[2] = tw_world_alloc(w, ROWS * sizeof *got);
    fenv_t before;
    (void)context;
    for (int i = 0; i < ROWS; i++) expect_ok(w, tw_spawn(w, table, ratio, start, NULL));
    TW_SYSTEM(w, .name = "divide", .run = divide, .writes = "ratio");
    fegetenv(&before);
    fesetround(FE_DOWNWARD);
#if TW_X86
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    tw_status status = tw_step(w, 1);
    bool restored = fegetround() == FE_DOWNWARD;
#if TW_X86
    restored &= _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON && _MM_GET_ROUNDING_MODE() == _MM_ROUND_DOWN;
#endif
    fesetenv(&before);
    expect_ok(w, status);
    assert_true(restored);
    expect_ok(w, tw_copy_out(w, table, 0, ROWS, ratio, got));
    for (int i = 0; i < ROWS; i++) assert_memory_equal(got[i], wanted, sizeof wanted);
}

static void the_hosts_floating_point_mode_is_set_aside_and_restored(void **state) {
    (void)state;
    expect_one_hash(divide_in_a_strange_mode, NULL);
}

/* Fails at each row from the one that is its context. */
static void fail_from(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    for (int64_t i = 0; i < b->count; i++)
        if (id[i] >= *(const int32_t *)b->context) tw_fail(b, "row %d.", id[i]);
}

static void the_first_failure_in_serial_order_wins(tw_world *w) {
    tw_table units = define_units(w);
    spawn_numbered(w, units, 5 * PAGE, NULL);
    spawn_numbered(w, TW_TABLE(w, .name = "others", .components = "id"), 4 * PAGE, NULL);
    TW_SYSTEM(w, .name = "early", .run = fail_from, .reads = "id", .context = &(int32_t){7000});
    TW_SYSTEM(w, .name = "fused", .run = fail_from, .reads = "id", .context = &(int32_t){0});
    TW_SYSTEM(w, .name = "beside", .run = fail_from, .reads = "id", .context = &(int32_t){0}, .kind = TW_TABLE_SYSTEM);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "early", "row 7000.");
    assert_int_equal(tw_tick(w), 0);
}

static void the_first_failure_wins_across_waves(tw_world *w) {
    spawn_numbered(w, define_units(w), 1, NULL);
    TW_SYSTEM(w, .name = "write", .run = idle, .writes = "id");
    TW_SYSTEM(w, .name = "waits", .run = fail_from, .reads = "id", .context = &(int32_t){0}, .kind = TW_TABLE_SYSTEM);
    TW_SYSTEM(w, .name = "free", .run = fail_from, .reads = "hp", .context = &(int32_t){0}, .kind = TW_TABLE_SYSTEM);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "waits");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_with_everything_has_one_hash),
        cmocka_unit_test(random_schedules_give_the_serial_result),
        cmocka_unit_test(the_hosts_runner_is_given_the_work),
        cmocka_unit_test(the_hosts_floating_point_mode_is_set_aside_and_restored),
        EVERY_MODE_TEST(the_first_failure_in_serial_order_wins),
        WORLD_TEST_WITH(the_first_failure_in_serial_order_wins, " (reverse)", .threads = 4, .always_split = true,
                        .run_tasks = run_tasks_in_reverse),
        EVERY_MODE_TEST(the_first_failure_wins_across_waves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
