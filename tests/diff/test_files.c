/* tw_diff_files, on runs whose input differs for a while. */
#include "expect.h"

#include <stdio.h>

/* Records the ticks from `first` to `last`. The dial is 1 during tick `turned` alone. */
static tw_file *recorded(tw_world *reader, int64_t first, int64_t last, int64_t turned) {
    const char *path = "diff_files.twr";
    tw_world *w = tw_world_new(NULL);
    tw_layout dial = tw_resource(w, "dial", "value:i32");
    expect_ok(w, tw_step(w, first));
    expect_ok(w, TW_RECORD(w, .path = path));
    while (tw_tick(w) < last) {
        expect_ok(w, tw_set_resource(w, dial, &(int32_t){tw_tick(w) == turned}));
        expect_ok(w, tw_step(w, 1));
    }
    expect_ok(w, tw_stop_recording(w));
    tw_world_free(w);
    tw_file *file = NULL;
    expect_ok(reader, tw_file_open(reader, path, &file));
    assert_int_equal(remove(path), 0);
    return file;
}

static void runs_that_part_and_meet_again(void **state) {
    (void)state;
    tw_world *w = tw_world_new(NULL);
    tw_file *plain = recorded(w, 0, 20, -1), *turned = recorded(w, 2, 30, 6), *later = recorded(w, 21, 40, -1);
    int64_t tick = -1;
    assert_int_equal(tw_diff_files(plain, turned, &tick), TW_ERR_DIFFERENT);
    assert_int_equal(tick, 7);
    assert_int_equal(tw_diff_files(later, turned, &tick), TW_OK);
    assert_int_equal(tick, 30);
    assert_int_equal(tw_diff_files(plain, later, &tick), TW_ERR_NOT_FOUND);
    tw_file_close(plain);
    tw_file_close(turned);
    tw_file_close(later);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_that_part_and_meet_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
