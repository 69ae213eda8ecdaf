/* Tests that take a fresh world, and short ways to fill it and look at it.
 *
 * The world is freed after the test, which fails if anything leaked. It comes with the components "id", "hp" and
 * "shield", each the one field v:i32 (shield's default is 7), and the tag "hungry". */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "allocator.h"
#include "expect.h"

/* Logs and optional components are stored in pages of PAGE rows; batches grow in tables above LARGE rows. */
enum { PAGE = 2048, LARGE = 65536 };

typedef struct world_test {
    void (*run)(tw_world *w);
    tw_world_desc desc;
    test_allocator allocator;
    tw_world *world;
} world_test;

int world_test_set_up(void **state);
void world_test_run(void **state);
int world_test_tear_down(void **state);

/* Entries for a list of cmocka tests, from a `void test(tw_world *w)`. */
#define WORLD_TEST_WITH(test, suffix, ...)                                                                             \
    {                                                                                                                  \
#test suffix, world_test_run, world_test_set_up, world_test_tear_down, &(world_test) {                         \
            .run = (test), .desc = { __VA_ARGS__ }                                                                     \
        }                                                                                                              \
    }
#define WORLD_TEST(test) WORLD_TEST_WITH(test, "", .threads = 1)
#define CHECKED_TEST(test) WORLD_TEST_WITH(test, " (checked)", .checked = true)
#define THREADED_TEST(test) WORLD_TEST_WITH(test, " (threads)", .threads = 3, .always_split = true)
#define EVERY_MODE_TEST(test) WORLD_TEST(test), CHECKED_TEST(test), THREADED_TEST(test)

/* Defines the four components in a world that the test made itself, and returns it. */
tw_world *with_components(tw_world *w);
/* Defines the recycle table "units": id and hp, with shield and hungry optional. */
tw_table define_units(tw_world *w);
/* A system that does nothing, for tests of declarations. */
void idle(tw_batch *b);
/* A system that adds its rows to the int64_t that is its context. Not for several batches at once. */
void count_rows(tw_batch *b);

/* The layout of a component that must exist. */
tw_layout layout_of(tw_world *w, const char *component);
/* Spawns, or emits, `count` rows whose id.v counts up from the table's number of rows. `out` may be NULL. */
void spawn_numbered(tw_world *w, tw_table table, int64_t count, tw_entity *out);
void emit_numbered(tw_world *w, tw_table table, int64_t count);
tw_entity spawn_one(tw_world *w, tw_table table, int32_t id);
tw_entity entity_at(tw_world *w, tw_table table, int64_t row);
/* For components of one i32 field. */
int32_t value_of(tw_world *w, tw_entity entity, const char *component);
void set_value(tw_world *w, tw_entity entity, const char *component, int32_t value);
void attach_value(tw_world *w, tw_entity entity, const char *component, int32_t value);

/* The index of a column that must exist. */
int32_t column_named(tw_world *w, tw_table table, const char *name);
/* A copy of the rows of a column that memory holds, which lives as long as the world. */
const void *column_copy(tw_world *w, tw_table table, const char *name);

void expect_column_at(tw_world *w, tw_table table, const char *name, const int32_t *values, int count, int line);
/* The rows that memory holds of an i32 column are exactly the values that follow. */
#define expect_column(w, table, name, ...)                                                                             \
    expect_column_at(w, table, name, (const int32_t[]){__VA_ARGS__}, LENGTH(((const int32_t[]){__VA_ARGS__})), __LINE__)

#endif
