/* The operating system's own files. */
#define _POSIX_C_SOURCE 200809L
#include "past.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void files_on_the_real_disk_replace_each_other_and_leave_nothing_behind(stage *s) {
    char folder[] = "history-XXXXXX", path[64], missing[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/a run", folder);
    snprintf(missing, sizeof missing, "%s/no/such", folder);
    tw_world *w = new_village(s, 100), *again = new_village(s, 100);
    expect_ok(w, tw_set_file_system(w, NULL));
    expect_ok(again, tw_set_file_system(again, NULL));
    expect_error(w, tw_save(w, missing), TW_ERR_IO, missing, "No such file");
    expect_error(w, tw_load(w, missing), TW_ERR_IO, missing, "No such file");
    expect_error(w, tw_load(w, folder), TW_ERR_IO, folder, "directory");
    assert_int_equal(mkdir(path, 0700), 0);
    expect_error(w, tw_save(w, path), TW_ERR_IO, path, "directory");
    assert_int_equal(rmdir(path), 0);

    play_until(w, 3, 1, NULL);
    expect_ok(w, tw_save(w, path));
    expect_ok(again, tw_load(again, path));
    assert_int_equal(tw_hash(again), tw_hash(w));

    expect_ok(w, tw_keep_ticks(w, 3));
    expect_ok(w, TW_RECORD(w, .path = path, .keyframe_every = 4));
    play_until(w, 12, 1, NULL);
    expect_ok(w, tw_rollback(w, 10));
    tw_file *file = open_file(again, path);
    assert_true(!tw_file_about(file)->finished && tw_file_about(file)->last_tick == 10);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(again, tw_file_cut(file, 9, path));
    tw_file_close(file);
    file = open_file(again, path);
    expect_ok(again, tw_replay(again, file, tw_file_about(file)->first_tick, TW_LAST_TICK));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);
    assert_int_equal(remove(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

static void a_file_system_needs_all_of_its_functions(stage *s) {
    tw_world *w = new_world(s);
    tw_file_system files = {.size = sizeof files};
    expect_error(w, tw_set_file_system(w, &files), TW_ERR_INVALID, "function");
    expect_ok(w, tw_save(w, "save"));
    assert_non_null(disk_find(&s->disk, "save"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(files_on_the_real_disk_replace_each_other_and_leave_nothing_behind),
        STAGE_TEST(a_file_system_needs_all_of_its_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
