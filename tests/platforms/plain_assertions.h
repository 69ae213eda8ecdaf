/* The few of cmocka's assertions that the shared scenes use, for targets that have no cmocka. A failure exits. */
#ifndef TESTS_PLAIN_ASSERTIONS_H
#define TESTS_PLAIN_ASSERTIONS_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define fail() (print_error("%s:%d: failed\n", __FILE__, __LINE__), exit(1)) /* NOLINT(concurrency-mt-unsafe) */
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), fail())

static inline void assert_equal_at(uint64_t got, uint64_t wanted, const char *what, const char *file, int line) {
    if (got != wanted) fail_msg("%s:%d: %s is 0x%" PRIX64 ", not 0x%" PRIX64, file, line, what, got, wanted);
}

#define assert_int_equal(a, b) assert_equal_at((uint64_t)(a), (uint64_t)(b), #a, __FILE__, __LINE__)
#define assert_true(condition) assert_equal_at(!!(condition), 1, #condition, __FILE__, __LINE__)
#define assert_int_not_equal(a, b) assert_true((a) != (b))

#endif
