/* What a load or a check of a whole file must not let pass. */
#include "expect.h"

#include <stdio.h>

#define PATH "vouching.tws"

static tw_world *units_at(double hz) {
    tw_world *w = TW_WORLD(.hz = hz);
    tw_component(w, "hp", "v:i32=7");
    expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "units", .components = "hp"), 3000, TW_NO_LAYOUT, NULL, NULL));
    return w;
}

static void another_rate_is_refused_unless_it_is_allowed(void **state) {
    (void)state;
    tw_world *slow = units_at(30), *fast = units_at(60);
    expect_ok(slow, tw_step(slow, 5));
    expect_ok(slow, tw_save(slow, PATH));
    expect_error(fast, tw_load(fast, PATH), TW_ERR_MISMATCH, "30 Hz", "60");
    assert_int_equal(tw_tick(fast), 0);
    expect_ok(fast, TW_LOAD_STATE(fast, .path = PATH, .allow_loss = "hz"));
    assert_int_equal(tw_tick(fast), 5);
    tw_world_free(slow);
    tw_world_free(fast);
}

static tw_status verify(tw_world *w) {
    tw_file *file;
    tw_status status = tw_file_open(w, PATH, &file);
    if (status == TW_OK) status = tw_file_verify(file);
    tw_file_close(file);
    return status;
}

static void flip(FILE *file, long at) {
    assert_int_equal(fseek(file, at, SEEK_SET), 0);
    int byte = fgetc(file);
    assert_true(fseek(file, at, SEEK_SET) == 0 && fputc(byte ^ 1, file) != EOF && fflush(file) == 0);
}

static void verifying_finds_a_change_to_any_byte(void **state) {
    (void)state;
    tw_world *w = units_at(30);
    expect_ok(w, tw_save(w, PATH));
    FILE *file = fopen(PATH, "r+b");
    assert_true(file && fseek(file, 0, SEEK_END) == 0);
    for (long at = ftell(file) - 1; at >= 0; at--) {
        flip(file, at);
        assert_int_equal(verify(w), TW_ERR_DAMAGED);
        flip(file, at);
    }
    expect_ok(w, verify(w));
    assert_true(fclose(file) == 0 && remove(PATH) == 0);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(another_rate_is_refused_unless_it_is_allowed),
                                       cmocka_unit_test(verifying_finds_a_change_to_any_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
