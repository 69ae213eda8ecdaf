/* Reading the limits of control groups, from mock files. */
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include "../../src/base/cgroup.h"

#include "expect.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int make_root(void **state) {
    *state = strdup("cgroup.XXXXXX");
    return mkdtemp(*state) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    int result = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS); /* NOLINT(concurrency-mt-unsafe) */
    free(*state);
    return result;
}

static void put(const char *root, const char *name, const char *text) {
    char path[300];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void without_files_there_is_no_limit(void **state) {
    assert_int_equal(tw_cgroup_memory(*state), INT64_MAX);
    assert_int_equal(tw_cgroup_processors(*state), INT64_MAX);
}

static void version_2_takes_the_least_of_the_parents(void **state) {
    put(*state, "proc/self/cgroup", "0::/jobs/7/step\n");
    put(*state, "proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 20 0:26 / /my\\040groups rw shared:4 - cgroup2 cgroup2 rw\n");
    put(*state, "my groups/jobs/7/step/memory.max", "max\n");
    put(*state, "my groups/jobs/7/step/cpu.max", "max 100000\n");
    assert_int_equal(tw_cgroup_memory(*state), INT64_MAX);
    assert_int_equal(tw_cgroup_processors(*state), INT64_MAX);

    put(*state, "my groups/jobs/7/memory.max", "8000000000\n");
    put(*state, "my groups/jobs/memory.max", "5000000000\n");
    put(*state, "my groups/jobs/7/cpu.max", "250000 100000\n");
    put(*state, "my groups/jobs/cpu.max", "400000 50000\n");
    put(*state, "memory.max", "1\n"); /* above the mount */
    assert_int_equal(tw_cgroup_memory(*state), 5000000000);
    assert_int_equal(tw_cgroup_processors(*state), 3);
}

static void a_container_sees_its_own_group_as_the_root(void **state) {
    put(*state, "proc/self/cgroup", "0::/\n");
    put(*state, "proc/self/mountinfo", "30 20 0:26 / /groups ro - cgroup2 cgroup rw\n");
    put(*state, "groups/memory.max", "536870912\n");
    put(*state, "groups/cpu.max", "50000 100000\n");
    assert_int_equal(tw_cgroup_memory(*state), 536870912);
    assert_int_equal(tw_cgroup_processors(*state), 1);

    put(*state, "proc/self/cgroup", "0::/../other\n");
    assert_int_equal(tw_cgroup_memory(*state), INT64_MAX);
}

static void version_1_has_a_mount_for_each_controller(void **state) {
    put(*state, "proc/self/cgroup", "0::/\n5:cpuset:/\n4:memory:/box/a/b\n3:cpu,cpuacct:/box/a\n");
    put(*state, "proc/self/mountinfo",
        "30 20 0:26 / /unified rw - cgroup2 cgroup2 rw\n"
        "31 20 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
        "32 20 0:28 /bo /elsewhere rw - cgroup cgroup rw,memory\n"
        "33 20 0:28 /box /memory rw - cgroup cgroup rw,memory\n"
        "34 20 0:29 /box /cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put(*state, "memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    put(*state, "memory/a/memory.limit_in_bytes", "3000000\n");
    put(*state, "cpu/a/cpu.cfs_quota_us", "-1\n");
    put(*state, "cpu/a/cpu.cfs_period_us", "100000\n");
    put(*state, "cpu/cpu.cfs_quota_us", "200000\n");
    put(*state, "cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(tw_cgroup_memory(*state), 3000000);
    assert_int_equal(tw_cgroup_processors(*state), 2);

    put(*state, "memory/memory.stat", "cache 5\nhierarchical_memory_limit 2000000\n");
    assert_int_equal(tw_cgroup_memory(*state), 2000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(without_files_there_is_no_limit, make_root, remove_root),
        cmocka_unit_test_setup_teardown(version_2_takes_the_least_of_the_parents, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_container_sees_its_own_group_as_the_root, make_root, remove_root),
        cmocka_unit_test_setup_teardown(version_1_has_a_mount_for_each_controller, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
