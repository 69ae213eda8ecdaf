/* The one way of writing a file, on the real disk. Each test runs in a folder of its own. */
#define _GNU_SOURCE
#include "past.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_nameless_files;

#if defined(__linux__)
/* Takes the place of the C library's, to act as a file system without nameless files, such as NFS. */
int openat64(int fd, const char *file, int oflag, ...) {
    bool nameless = (oflag & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, oflag);
    int mode = nameless || oflag & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    if (!nameless || has_nameless_files) return (int)syscall(SYS_openat, fd, file, oflag, mode);
    errno = EOPNOTSUPP;
    return -1;
}
#endif

static char scratch[32];

static int enter_scratch(void **state) {
    memset(&((stage *)*state)->worlds, 0, sizeof((stage *)*state)->worlds);
    return !mkdtemp(strcpy(scratch, "outputs-XXXXXX")) || chdir(scratch);
}

static int count_entries(bool removes) {
    int count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; (entry = readdir(folder));) { /* NOLINT(concurrency-mt-unsafe): one thread */
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        count++;
        if (removes) assert_int_equal(remove(entry->d_name), 0);
    }
    closedir(folder);
    return count;
}

static int leave_scratch(void **state) {
    stage_tear_down(state);
    count_entries(true);
    return chdir("..") || rmdir(scratch);
}

static tw_world *on_real_disk(stage *s) {
    tw_world *w = new_village(s, 20);
    expect_ok(w, tw_set_file_system(w, NULL));
    return w;
}

static tw_status put(tw_world *w, const char *path, const char *text) {
    tw_output *out;
    tw_status status = tw_output_open(w, path, &out);
    if (status != TW_OK) return status;
    tw_output_write(out, text, strlen(text));
    return tw_output_finish(out);
}

static void expect_text(const char *path, const char *text) {
    char found[64] = "";
    int file = open(path, O_RDONLY);
    assert_true(read(file, found, sizeof found - 1) >= 0 && close(file) == 0);
    assert_string_equal(found, text);
}

static mode_t mode_of(const char *path) {
    struct stat about;
    assert_int_equal(lstat(path, &about), 0);
    return about.st_mode;
}

static int wait_for(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void the_old_file_stays_until_the_new_one_is_finished(stage *s) {
    tw_world *w = on_real_disk(s);
    tw_output *first, *second;
    expect_ok(w, put(w, "file", "old"));
    expect_ok(w, tw_output_open(w, "file", &first));
    expect_ok(w, tw_output_open(w, "file", &second));
    expect_ok(w, tw_output_write(first, "dropped", 7));
    expect_ok(w, tw_output_write(second, "ne", 2));
    expect_ok(w, tw_output_write(second, "w", 1));
    tw_output_abandon(first);
    expect_ok(w, tw_output_check(w, "file", NULL));
    expect_text("file", "old");
    assert_true(mkdir("inner", 0700) == 0 && chdir("inner") == 0);
    expect_ok(w, tw_output_finish(second));
    assert_true(chdir("..") == 0 && rmdir("inner") == 0);
    expect_text("file", "new");
    assert_int_equal(count_entries(false), 1);
}

static void links_are_followed_and_modes_are_kept(stage *s) {
    tw_world *w = on_real_disk(s);
    char target[TW_MAX_PATH + 1];
    assert_true(mkdir("inner", 0700) == 0 && symlink("../real", "inner/near") == 0 &&
                symlink("inner/near", "far") == 0);
    expect_ok(w, put(w, "far", "made"));
    expect_text("real", "made");
    assert_int_equal(chmod("real", 0640), 0);
    expect_ok(w, tw_save(w, "far"));
    expect_ok(w, tw_load(w, "real"));
    assert_true(S_ISLNK(mode_of("far")) && S_ISLNK(mode_of("inner/near")));
    assert_int_equal(mode_of("real") & 0777, 0640);
    expect_ok(w, tw_output_check(w, "far", target));
    assert_string_equal(target, "inner/../real");
    assert_true(remove("inner/near") == 0 && symlink("loop", "loop") == 0);
    expect_error(w, put(w, "loop", ""), TW_ERR_IO, "loop", "link");
}

static void a_read_only_file_is_refused(stage *s) {
    tw_world *w = on_real_disk(s);
    tw_output *out;
    expect_ok(w, put(w, "file", "old"));
    expect_ok(w, tw_output_open(w, "file", &out));
    assert_int_equal(chmod("file", 0444), 0);
    expect_error(w, tw_output_finish(out), TW_ERR_IO, "file", "read-only");
    expect_error(w, tw_save(w, "file"), TW_ERR_IO, "file", "read-only");
    expect_error(w, TW_RECORD(w, .path = "file"), TW_ERR_IO, "file", "read-only");
    expect_text("file", "old");
    assert_int_equal(count_entries(false), 1);
}

static void a_name_may_have_255_bytes(stage *s) {
    tw_world *w = on_real_disk(s);
    char name[257] = "";
    memset(name, 'n', 255);
    for (int i = 0; i < 2; i++) expect_ok(w, tw_save(w, name));
    expect_ok(w, tw_load(w, name));
    name[255] = 'n';
    expect_error(w, tw_save(w, name), TW_ERR_IO, "too long");
}

static void a_descriptor_is_added_to(stage *s) {
    tw_world *w = on_real_disk(s);
    for (int appends = 0; appends < 2; appends++) {
        char path[32];
        int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | (appends ? O_APPEND : 0), 0600);
        snprintf(path, sizeof path, "/dev/fd/%d", log);
        assert_true(write(log, "before ", 7) == 7 && symlink(path, "stdout") == 0);
        expect_ok(w, put(w, "stdout", "output"));
        assert_true(write(log, " after", 6) == 6 && close(log) == 0 && remove("stdout") == 0);
        expect_text("log", "before output after");
    }
}

/* Its frame is large enough to be written in pieces, were it not for the pipe. */
static void a_save_goes_through_a_pipe(stage *s) {
    enum { ROWS = 180000 };
    static uint64_t noise[ROWS];
    tw_world *w = on_real_disk(s);
    for (int i = 0; i < ROWS; i++) noise[i] = tw_mix((uint64_t)i);
    tw_layout number = tw_component(w, "number", "v:u64");
    expect_ok(w, tw_spawn_many(w, TW_TABLE(w, .name = "noise", .components = "number"), ROWS, number, noise, NULL));
    assert_int_equal(mkfifo("pipe", 0600), 0);
    pid_t reader = fork();
    if (!reader) _exit(execlp("sh", "sh", "-c", "cat pipe > copy", (char *)NULL));
    expect_ok(w, tw_save(w, "pipe"));
    assert_int_equal(wait_for(reader), 0);
    assert_true(S_ISFIFO(mode_of("pipe")));
    uint64_t hash = tw_hash(w);
    expect_ok(w, tw_load(w, "copy"));
    assert_int_equal(tw_hash(w), hash);
}

static void a_closed_pipe_and_a_size_limit_are_errors_and_no_signals(stage *s) {
    tw_world *w = on_real_disk(s);
    tw_output *out;
    struct rlimit before;
    assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR && signal(SIGXFSZ, SIG_DFL) != SIG_ERR);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    expect_ok(w, tw_output_open(w, "pipe", &out));
    close(reader);
    expect_error(w, tw_output_write(out, "x", 1), TW_ERR_IO, "pipe");
    expect_error(w, tw_output_finish(out), TW_ERR_IO, "pipe");

    expect_ok(w, put(w, "file", "old"));
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}), 0);
    tw_status status = tw_save(w, "file");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    expect_error(w, status, TW_ERR_IO, "file", "ulimit -f");
    expect_text("file", "old");
    assert_int_equal(count_entries(false), 2);
}

static void a_kill_leaves_nothing_that_outlasts_the_next_write(stage *s) {
    tw_world *w = on_real_disk(s);
    int probe = -1;
#if defined(O_TMPFILE)
    probe = openat64(AT_FDCWD, ".", O_RDWR | O_TMPFILE, 0600);
#endif
    expect_ok(w, put(w, "file", "old"));
    pid_t writer = fork();
    if (!writer) {
        tw_output *out;
        if (tw_output_open(w, "file", &out) == TW_OK && tw_output_write(out, "new", 3) == TW_OK) raise(SIGKILL);
        _exit(1);
    }
    assert_int_equal(wait_for(writer), SIGKILL);
    expect_text("file", "old");
    assert_int_equal(count_entries(false), probe >= 0 && close(probe) == 0 ? 1 : 2);
    expect_ok(w, put(w, "file", "next"));
    assert_int_equal(count_entries(false), 1);
}

static void expect_replay(tw_world *again, tw_world *w, const char *path) {
    tw_file *file = open_file(again, path);
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);
}

static void nothing_replaces_a_live_recording(stage *s) {
    for (int real = 0; real < 2; real++) {
        tw_world *w = real ? on_real_disk(s) : new_village(s, 20), *other = real ? on_real_disk(s) : new_village(s, 20);
        expect_ok(w, TW_RECORD(w, .path = "run"));
        expect_error(other, TW_RECORD(other, .path = "run"), TW_ERR_IO, "run", "recording is being written");
        expect_error(w, tw_save(w, "run"), TW_ERR_IO, "run", "recording is being written");
        expect_error(other, tw_output_check(other, "run", NULL), TW_ERR_IO, "recording is being written");
        play_until(w, 3, 1, NULL);
        expect_ok(w, tw_stop_recording(w));
        expect_replay(other, w, "run");
        expect_ok(other, TW_RECORD(other, .path = "run"));
    }
    assert_int_equal(count_entries(false), 1);
    assert_int_equal(disk_file_count(&s->disk), 1);
}

static void an_output_that_began_first_does_not_replace_a_recording(stage *s) {
    tw_world *w = on_real_disk(s);
    tw_output *out;
    expect_ok(w, tw_output_open(w, "run", &out));
    expect_ok(w, TW_RECORD(w, .path = "run"));
    expect_error(w, tw_output_finish(out), TW_ERR_IO, "recording is being written");
}

static void a_recording_keeps_its_file(stage *s) {
    tw_world *w = on_real_disk(s), *again = on_real_disk(s);
    expect_ok(w, tw_keep_ticks(w, 8));
    play_until(w, 2, 1, NULL);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    assert_int_equal(rename("run", "moved"), 0);
    expect_ok(w, put(w, "run", "another file"));
    expect_error(w, put(w, "moved", ""), TW_ERR_IO, "recording is being written");
    assert_true(mkdir("inner", 0700) == 0 && chdir("inner") == 0);
    for (int64_t tick = 2; tick >= 0; tick--) {
        play_until(w, 5, 1, NULL);
        expect_ok(w, tw_rollback(w, tick));
    }
    play_until(w, 4, 2, NULL);
    expect_ok(w, tw_stop_recording(w));
    assert_true(chdir("..") == 0 && rmdir("inner") == 0);
    expect_text("run", "another file");
    expect_replay(again, w, "moved");
}

static void a_forked_process_does_not_write_to_the_recording(stage *s) {
    tw_world *w = on_real_disk(s), *again = on_real_disk(s);
    expect_ok(w, TW_RECORD(w, .path = "run"));
    pid_t child = fork();
    if (!child) _exit(tw_step(w, 9) != TW_ERR_IO || !strstr(tw_error(w), "forked"));
    assert_int_equal(wait_for(child), 0);
    expect_error(w, tw_save(w, "run"), TW_ERR_IO, "recording is being written");
    play_until(w, 2, 1, NULL);
    expect_ok(w, tw_stop_recording(w));
    expect_replay(again, w, "run");
}

int main(void) {
    struct CMUnitTest tests[] = {
        STAGE_TEST(the_old_file_stays_until_the_new_one_is_finished),
        STAGE_TEST(links_are_followed_and_modes_are_kept),
        STAGE_TEST(a_read_only_file_is_refused),
        STAGE_TEST(a_name_may_have_255_bytes),
        STAGE_TEST(a_descriptor_is_added_to),
        STAGE_TEST(a_save_goes_through_a_pipe),
        STAGE_TEST(a_closed_pipe_and_a_size_limit_are_errors_and_no_signals),
        STAGE_TEST(a_kill_leaves_nothing_that_outlasts_the_next_write),
        STAGE_TEST(nothing_replaces_a_live_recording),
        STAGE_TEST(an_output_that_began_first_does_not_replace_a_recording),
        STAGE_TEST(a_recording_keeps_its_file),
        STAGE_TEST(a_forked_process_does_not_write_to_the_recording),
    };
    for (int i = 0; i < LENGTH(tests); i++) {
        tests[i].setup_func = enter_scratch;
        tests[i].teardown_func = leave_scratch;
    }
    int failures = cmocka_run_group_tests_name("named drafts", tests, NULL, NULL);
    has_nameless_files = true;
    return failures + cmocka_run_group_tests_name("nameless drafts", tests, NULL, NULL);
}
