/* Assertions about statuses and messages. Including this brings in cmocka and the whole public API. */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef WITHOUT_CMOCKA
#include "plain_assertions.h"
#else
#include <cmocka.h>
#endif
#include <tickwork/tickwork.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails the test unless `got` is `wanted` and tw_error holds each of `words`, a list that ends with NULL. */
void expect_status_at(const tw_world *w, tw_status got, tw_status wanted, const char *const *words, const char *file,
                      int line);

#define expect_ok(w, call) expect_status_at(w, call, TW_OK, (const char *const[]){NULL}, __FILE__, __LINE__)
/* The call gives that status, with a message that holds each of the strings that follow. */
#define expect_error(w, call, status, ...)                                                                             \
    expect_status_at(w, call, status, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
/* The definition gives a zero id and that set-up error, which is then cleared. */
#define expect_refused(w, definition, status, ...)                                                                     \
    do {                                                                                                               \
        assert_int_equal((definition).id, 0);                                                                          \
        expect_error(w, tw_world_status(w), status, __VA_ARGS__);                                                      \
        tw_clear_error(w);                                                                                             \
    } while (0)

/* The assertion for callbacks: cmocka's would jump through the engine's frames, perhaps on another thread. */
#define require(b, condition)                                                                                          \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            tw_fail(b, "line %d: %s", __LINE__, #condition);                                                           \
            return;                                                                                                    \
        }                                                                                                              \
    } while (0)

#endif
