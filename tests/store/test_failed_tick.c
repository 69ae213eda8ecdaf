/* Half of a failed tick can be looked at, and nothing else, until a restore. */
#include "fixture.h"

static void write_then_fail(tw_batch *b) {
    tw_write_i32(b, "hp.v")[0] = 99;
    if (b->tick == 0 && *(const bool *)b->context) tw_fail(b, "on purpose");
}

#define expect_half(w, call) expect_error(w, call, TW_ERR_STATE, "half of a failed tick", "restore", "on purpose")

static void every_change_is_refused_until_a_restore(tw_world *w) {
    bool fails = true;
    tw_layout clock = tw_resource(w, "clock", "t:i32"), hp = layout_of(w, "hp"), shield = layout_of(w, "shield");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id hp", .optional = "shield", .sort_by = "id.v");
    tw_table log = TW_TABLE(w, .name = "log", .components = "id", .policy = TW_APPEND);
    TW_SYSTEM(w, .name = "s", .run = write_then_fail, .writes = "hp", .context = &fails);
    /* Each call is made once beforehand, so that its short path is ready. */
    int32_t one = 1;
    tw_entity e, spare;
    expect_ok(w, tw_spawn(w, units, hp, &one, &e));
    expect_ok(w, tw_spawn(w, units, hp, &one, &spare));
    expect_ok(w, tw_destroy(w, spare));
    expect_ok(w, tw_attach(w, e, shield, &one));
    tw_snapshot *before = NULL;
    expect_ok(w, tw_snapshot_take(w, &before));
    uint64_t hash = tw_hash(w);

    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "on purpose");
    expect_half(w, tw_spawn(w, units, hp, &one, NULL));
    expect_half(w, tw_add_rows(w, units, 1, NULL, NULL));
    expect_half(w, tw_emit(w, log, layout_of(w, "id"), &one));
    expect_half(w, tw_destroy(w, e));
    expect_half(w, tw_set(w, e, hp, &one));
    expect_half(w, tw_attach(w, e, shield, &one));
    expect_half(w, tw_detach(w, e, shield));
    expect_half(w, tw_copy_in(w, units, 0, 1, hp, &one));
    expect_half(w, tw_write_rows(w, units, 0, 1, (const void *[]){&one, NULL, NULL, NULL}));
    expect_half(w, tw_set_resource(w, clock, &one));
    expect_half(w, tw_sort(w, units));
    expect_half(w, tw_clear(w, units));
    expect_half(w, tw_check_whole(w, "export"));
    assert_int_equal(tw_hash(w), 0);
    expect_half(w, tw_error_status(w));

    int32_t seen[2];
    expect_ok(w, tw_get(w, e, TW_LAYOUT(w, .fields = "shield hp"), seen));
    assert_true(seen[0] == 1 && seen[1] == 99);
    expect_error(w, tw_step(w, 1), TW_ERR_FAILED, "on purpose");
    assert_int_equal(tw_error_status(w), TW_ERR_FAILED);

    fails = false;
    expect_ok(w, tw_restore(w, before));
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_set(w, e, hp, &one));
    expect_ok(w, tw_step(w, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {WORLD_TEST(every_change_is_refused_until_a_restore)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
