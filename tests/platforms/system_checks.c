/* See checks.h. */
#include "checks.h"

#include "../pipes/works.h"

#include <string.h>
#include <time.h>

static void files_are_replaced_and_shortened_while_open(const char *platform) {
    char path[256];
    assert_true(snprintf(path, sizeof path, "%s.žluťoučký 草.recording", platform) < (int)sizeof path);
    tw_world *w = build_works(TW_WORLD(.seed = 1)).w, *again = define_works(TW_WORLD(.seed = 1)).w;
    tw_file *file;
    expect_error(w, tw_load(w, "no/such"), TW_ERR_IO, "no/such", "No such file");
    expect_error(w, tw_save(w, "no/such"), TW_ERR_IO, "no/such", "No such file");
    expect_error(w, tw_load(w, "."), TW_ERR_IO, "directory");
    expect_ok(w, tw_save(w, path));
    expect_ok(w, tw_keep_ticks(w, 3));
    expect_ok(w, TW_RECORD(w, .path = path, .keyframe_every = 4));
    expect_ok(w, tw_step(w, 12));
    expect_ok(w, tw_rollback(w, 10));
    expect_ok(again, tw_file_open(again, path, &file));
    assert_int_equal(tw_file_about(file)->last_tick, 10);
    expect_ok(w, tw_stop_recording(w));
    expect_ok(again, tw_file_cut(file, 9, path));
    tw_file_close(file);

    expect_ok(again, tw_file_open(again, path, &file));
    assert_int_equal(tw_file_about(file)->first_tick, 8);
    expect_ok(again, tw_replay(again, file, 0, TW_LAST_TICK));
    assert_int_equal(tw_hash(again), tw_hash(w));
    tw_file_close(file);
    tw_world_free(again);
    tw_world_free(w);
}

static void messages_have_the_formats_of_c99(void) {
    tw_world *w = tw_world_new(NULL);
    tw_setup_error(w, TW_ERR_INVALID, "%lld %zu %g %.17g", -5000000000LL, (size_t)7, 1e20, 0.1);
    expect_error(w, tw_world_status(w), TW_ERR_INVALID, "-5000000000 7 1e+20 0.10000000000000001");
    tw_world_free(w);
}

static void utf16_is_converted(void) {
    char out[32];
    size_t length = 0;
    tw_status status = tw_wide_to_utf8("\xFF\xFE\x3D\xD8\x3A\xDC", 6, out, &length);
#if defined(__aarch64__)
    if (status == TW_ERR_UNSUPPORTED) return; /* Debian's C library for cross builds comes without iconv's modules */
#endif
    assert_int_equal(status, TW_OK);
    assert_true(length == 7 && memcmp(out + 3, "\xF0\x9F\x90\xBA", 4) == 0);
    assert_int_equal(tw_wide_to_utf8("\xFE\xFF\x20\xAC", 4, out, &length), TW_OK);
    assert_true(length == 6 && memcmp(out + 3, "\xE2\x82\xAC", 3) == 0);
    assert_int_equal(tw_wide_to_utf8("\xFF\xFE\x3D\xD8x\0", 6, out, &length), TW_ERR_INVALID);
}

static void floats_are_read_and_printed(void) {
    char out[32];
    double number = 0;
    assert_true(tw_parse_number("9007199254740993.0000000000000001", &number) && number == 0x1p53 + 2);
    tw_format_value(NULL, TW_F64, &(double){0x1p-44}, out, sizeof out);
    assert_true(strcmp(out, "5.684341886080802e-14") == 0);
}

/* Two changes of the calendar's second are at least a second apart. No machine is too slow for this. */
static void the_clock_counts_nanoseconds(void) {
    int64_t start = tw_now_ns();
    time_t first = time(NULL), last = first;
    while (last < first + 2) last = time(NULL);
    int64_t passed = tw_now_ns() - start;
    assert_true(passed > 900000000 && passed < (int64_t)(time(NULL) - first + 100) * 1000000000);
}

void check_system(const char *platform) {
    files_are_replaced_and_shortened_while_open(platform);
    messages_have_the_formats_of_c99();
    utf16_is_converted();
    floats_are_read_and_printed();
    the_clock_counts_nanoseconds();
    assert_true(tw_processor_count() >= 1);
    assert_true(tw_default_memory_limit() > 100000000);
}
