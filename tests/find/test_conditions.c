/* Conditions: what each form finds, what is refused, and files. tests/python/test_find.py has the random ones. */
#include "allocator.h"
#include "disk.h"
#include "expect.h"
#include "town.h"

#include <stdio.h>

static const struct {
    const char *where, *found; /* a hex digit for each person */
} searches[] = {
    {"hungry and life.age >= 40 and wood in bag.items", "6a"},
    {"not hungry and life.age < 40 or shield and life.age > 50", "1369"},
    {"not (hungry or has(shield))", "157b"},
    {"hungry == false and life.awake == false and not life.awake and life.age <= 10", "1"},
    {"life.age in (10, 30 + 10) or life.stage not in (young, old)", "14ab"},
    {"life.stage == null or old > life.stage and life.age > 30", "4ab"},
    {"life.name == 'Zoë O''Hara' and life.name != Bob", "5"},
    {"'Iron Ore' not in bag.items", "048"},
    {"len(bag.items) == 3 or bag.items[1] == wood and hungry", "2367ab"},
    {"-3 in wide.pair or wide.pair[0] == 1", "13"},
    {"life.age in law.banned or life.age < law.adult", "013"},
    {"life.age % 30 == 0 and -life.age % 7 == 3 or life.age / 4 == 2.5", "16"},
    {"abs(life.age - 45) * 2 <= 10", "45"},
    /* Absent components. */
    {"shield.power != 0", "0369"},
    {"not shield.power == 7", "124578ab"},
    {"not has(60 % life.age)", "0"},
    /* References. */
    {"job.target == null", "0"},
    {"not alive(job.target)", "01"},
    {"job.target.pile.kind == wood and job.target.still", "23"},
    {"job.target.hungry", "579b"},
    {"not has(job.target.life.age)", "0123"},
    {"job.target.job.target.shield.power == 7", "58b"},
    {"wood in job.target.bag.items and len(job.target.bag.items) < 3", "7b"},
    {"job.target == 'piles:0:1' or self == 'people:4:1'", "14"},
    {"self in bag.friends", "9"},
    {"life.age - 80 in bag.friends.life.age and true in bag.friends.hungry", "a"},
    {"-3 in bag.friends.wide.pair[1]", "b"},
    /* Floats, and the ends of the integers. */
    {"life.weight == 0.1 or life.weight != life.weight", "01"},
    {"not life.weight > -inf", "0"},
    {"life.age < 256 and life.age > -1 and life.age < 10.5 and life.weight < 1e300", "1"},
    {"wide.id == 18446744073709551614 and wide.id > wide.debt", "1"},
    {"wide.id % 10 == 5 and wide.id < 18446744073709551616.0", "0a"},
    {"wide.debt == 9007199254740992.0 or wide.debt == -9223372036854775808", "01"},
    {"wide.debt > 0 and wide.debt - 1 == 9007199254740993", "3"},
};

static void expect_found(tw_world *w, const tw_condition_desc *desc, const char *wanted) {
    tw_entity found[PEOPLE];
    char digits[PEOPLE + 1] = "";
    int64_t count;
    expect_ok(w, tw_find(w, desc, PEOPLE, found, &count));
    for (int64_t i = 0; i < count; i++) digits[i] = "0123456789ab"[tw_slot_of(found[i])];
    if (strcmp(digits, wanted) != 0) fail_msg("%s finds \"%s\", not \"%s\"", desc->where, digits, wanted);
}

static tw_world *town(tw_isa isa) {
    tw_entity people[PEOPLE];
    tw_world *w = TW_WORLD(.isa = isa);
    expect_ok(w, build_town(w, people));
    return w;
}

static void test_each_form_on_each_instruction_set_and_in_a_file(void **state) {
    (void)state;
    for (tw_isa isa = TW_ISA_SCALAR; isa <= TW_ISA_NEON; isa++) {
        if (!tw_isa_supported(isa)) continue;
        test_disk disk = {0};
        tw_world *w = town(isa);
        tw_file *file;
        use_disk(w, &disk);
        expect_ok(w, tw_save(w, "town"));
        expect_ok(w, tw_file_open(w, "town", &file));
        const uint64_t hash = tw_hash(w);
        for (int i = 0; i < LENGTH(searches); i++) {
            expect_found(w, TW_WHERE(searches[i].where, .table = "people"), searches[i].found);
            expect_found(w, TW_WHERE(searches[i].where, .table = "people", .file = file, .tick = TW_LAST_TICK),
                         searches[i].found);
        }
        assert_int_equal(tw_hash(w), hash);
        tw_file_close(file);
        tw_world_free(w);
        disk_wipe(&disk);
    }
}

static int64_t count_of(tw_world *w, const char *where) {
    int64_t count;
    expect_ok(w, tw_find(w, TW_WHERE(where), 0, NULL, &count));
    return count;
}

static void test_without_a_table_it_searches_those_that_list_a_component(void **state) {
    (void)state;
    tw_world *w = town(TW_ISA_AUTO);
    assert_int_equal(count_of(w, "not hungry"), PEOPLE / 2);
    assert_int_equal(count_of(w, "hungry or still"), PEOPLE / 2 + 1);
    assert_int_equal(count_of(w, "not hungry and not still"), PEOPLE / 2);
    assert_int_equal(count_of(w, "law.adult == 18"), PEOPLE + 1);
    tw_entity two[3] = {{0}};
    int64_t count;
    expect_ok(w, tw_find(w, TW_WHERE("life.age > 10"), 2, two, &count));
    assert_true(count == PEOPLE - 2 && tw_slot_of(two[1]) == 3 && tw_is_null(two[2]));
    tw_world_free(w);
}

static void find_in_a_callback(tw_batch *b) {
    int64_t count;
    require(b, tw_find(b->context, TW_WHERE("hungry"), 0, NULL, &count) == TW_ERR_STATE);
}

static void test_a_condition_follows_the_world_and_takes_logs(void **state) {
    (void)state;
    tw_world *w = town(TW_ISA_AUTO);
    tw_condition *condition;
    tw_entity pile;
    bool met[2];
    int64_t count;
    expect_ok(
        w, tw_condition_new(w, TW_WHERE("pile.kind == wood and not alive(event.entity)", .table = "gone"), &condition));
    expect_error(w, tw_condition_test(condition, 0, 2, met), TW_ERR_INVALID, "\"gone\" end at 1");
    expect_ok(w, tw_find(w, TW_WHERE("still"), 1, &pile, &count));
    expect_ok(w, tw_destroy(w, pile));
    expect_ok(w, tw_condition_test(condition, 0, 2, met));
    assert_true(!met[0] && met[1]);
    tw_condition_free(condition);
    expect_error(w, tw_find(w, TW_WHERE("true", .table = "gone"), 0, NULL, &count), TW_ERR_INVALID, "no entities");
    expect_error(w, tw_condition_new(w, TW_WHERE("self == null", .table = "gone"), &condition), TW_ERR_INVALID, "self");
    expect_error(w, tw_condition_new(w, TW_WHERE("true"), &condition), TW_ERR_INVALID, "needs a table");
    expect_error(w, tw_find(w, TW_WHERE("true", .table = "pile"), 0, NULL, &count), TW_ERR_NOT_FOUND, "\"piles\"?");
    expect_error(w, tw_find(w, NULL, 0, NULL, &count), TW_ERR_INVALID, "needs `where`");
    expect_ok(w, TW_QUERY(w, .run = find_in_a_callback, .context = w));
    tw_world_free(w);
}

static void test_a_condition_outlasts_new_rows_columns_and_tables(void **state) {
    (void)state;
    tw_world *w = town(TW_ISA_AUTO);
    const tw_table people = tw_find_table(w, "people");
    tw_condition *condition;
    tw_entity pile;
    int64_t count;
    bool met[PEOPLE];
    const char *where = "life.age < 40 and job.target.shield.power == 7";
    expect_ok(w, tw_condition_new(w, TW_WHERE(where, .table = "people"), &condition));
    expect_ok(w, tw_condition_test(condition, 0, PEOPLE, met));
    assert_null(memchr(met, true, sizeof met));
    expect_ok(w, tw_spawn_many(w, people, 10000, TW_NO_LAYOUT, NULL, NULL));
    expect_ok(w, tw_find(w, TW_WHERE("still"), 1, &pile, &count));
    expect_ok(w, tw_extend(w, tw_find_table(w, "piles"), "shield", NULL));
    expect_ok(w, tw_condition_test(condition, 0, PEOPLE, met));
    assert_true(!met[1] && met[2] && met[3] && !met[4]);
    expect_ok(w, tw_move(w, pile, TW_TABLE(w, .name = "ash", .components = "pile")));
    expect_ok(w, tw_condition_test(condition, 0, PEOPLE, met));
    assert_null(memchr(met, true, sizeof met));
    tw_condition_free(condition);
    tw_world_free(w);
}

static void test_only_packed_rows_can_be_peeked_at(void **state) {
    (void)state;
    tw_world *w = town(TW_ISA_AUTO);
    const tw_table people = tw_find_table(w, "people");
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, people, i)); i++) {
        const void *cells = tw_peek_column(w, people, i, 2, 3);
        uint64_t copy[3];
        assert_int_equal(cells == NULL, column->optional || column->list);
        if (!cells) continue;
        expect_ok(w, tw_copy_column(w, people, i, 2, 3, copy));
        assert_memory_equal(cells, copy, 3 * (size_t)column->length * tw_type_size(column->type));
    }
    assert_null(tw_peek_column(w, people, 0, 1, PEOPLE));
    assert_null(tw_peek_column(w, people, -1, 0, 1));
    assert_null(tw_peek_column(w, tw_find_table(w, "gone"), 0, 0, 1));
    tw_world_free(w);
}

static void test_mistakes_have_a_place_and_a_way_out(void **state) {
    (void)state;
    static const struct {
        const char *where;
        int at;
        const char *message;
    } cases[] = {
        {"", 1, "it ends where a name or a value should be"},
        {"hungy", 1, "did you mean \"hungry\"?"},
        {"age > 3", 1, "did you mean \"life.age\"?"},
        {"life.name == 'ë' or life.aeg > 1", 26, "did you mean \"life.age\"?"},
        {"life.stage == yuong", 15, "did you mean \"young\"?"},
        {"wod in bag.items", 1, "did you mean \"wood\"?"},
        {"hungry AND shield", 8, "did you mean \"and\"?"},
        {"hungry && shield", 8, "write \"and\""},
        {"life.age = 3", 10, "write \"==\""},
        {"life.age ~= 3", 10, "write \"!=\""},
        {"life.age >", 11, "it ends where"},
        {"(hungry", 8, "where \")\" should be"},
        {"hungry)", 7, "or the end"},
        {"life.name == 'a", 14, "not closed"},
        {"life.name == ë", 14, "within quotes"},
        {"hungry \xFF", 8, "not text"},
        {"life.age", 1, "compare it"},
        {"job.target", 1, "alive(job.target)"},
        {"shield > 2", 1, "such as \"shield.power\""},
        {"law", 1, "such as \"law.adult\""},
        {"still", 1, "the table \"people\" has no \"still\""},
        {"1 < life.age < 5", 1, "join conditions with"},
        {"has(60 % life.age) == true", 1, "is a condition, and not a value"},
        {"life.stage == 1", 15, "life.stage is an enum, but 1 is a number"},
        {"life.stage == job.target.pile.mood", 15, "different names"},
        {"life.name < 'a'", 1, "only == and !="},
        {"life.name + 1 > 0", 1, "only numbers"},
        {"life.weight == nan", 16, "x != x"},
        {"bag.items == wood", 1, "\"x in bag.items\""},
        {"1 in life.age", 6, "is not a list"},
        {"wood in bag.friends.bag.items", 9, "a list within a list"},
        {"wide.pair[2] > 0", 11, "from 0 to 1"},
        {"life.age.x", 10, "not an entity"},
        {"job.target.law.adult > 1", 12, "a resource"},
        {"job.target == 'people:1'", 15, "not a handle"},
        {"sqrt(life.age) > 1", 1, "has, alive, len and abs"},
        {"life.age > 12abc", 12, "not a number"},
        {"wide.id > 18446744073709551616", 11, "64 bits"},
        {"hungry and wide.debt - 1 < 0", 12, "wide.debt - 1 does not fit a signed 64-bit integer in row 0"},
        {"wide.id + 0 > 0", 1, "wide.id does not fit"},
    };
    tw_world *w = town(TW_ISA_AUTO);
    for (int i = 0; i < LENGTH(cases); i++) {
        char place[32];
        int64_t count = 1;
        (void)snprintf(place, sizeof place, "at character %d of", cases[i].at);
        tw_status status = tw_find(w, TW_WHERE(cases[i].where, .table = "people"), 0, NULL, &count);
        assert_true((status == TW_ERR_INVALID || status == TW_ERR_NOT_FOUND) && count == 0);
        expect_error(w, status, status, place, cases[i].message);
    }
    assert_int_equal(tw_world_status(w), TW_OK);
    tw_world_free(w);
}

/* Finds by `before` so many times, then "true", and then `after` as often. */
static tw_status find_repeated(tw_world *w, const char *before, int times, const char *after) {
    static char text[2 * TW_MAX_CONDITION_BYTES];
    int64_t count;
    int length = 0;
    for (int i = 0; i <= 2 * times; i++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s",
                           i < times   ? before
                           : i > times ? after
                                       : "true");
    return tw_find(w, TW_WHERE(text), 0, NULL, &count);
}

static void test_the_limits(void **state) {
    (void)state;
    tw_world *w = town(TW_ISA_AUTO);
    expect_ok(w, find_repeated(w, "(", TW_MAX_CONDITION_DEPTH, ")"));
    expect_error(w, find_repeated(w, "(", TW_MAX_CONDITION_DEPTH + 1, ")"), TW_ERR_LIMIT, "character 33", "32 deep");
    expect_error(w, find_repeated(w, "not ", 1000, ""), TW_ERR_LIMIT, "32 deep");
    expect_error(w, find_repeated(w, "-", 4000, ""), TW_ERR_LIMIT, "32 deep");
    expect_ok(w, find_repeated(w, "hungry or ", TW_MAX_CONDITION_WORDS / 2 - 1, ""));
    expect_error(w, find_repeated(w, "hungry or ", TW_MAX_CONDITION_WORDS / 2, ""), TW_ERR_LIMIT, "512 words");
    expect_ok(w, find_repeated(w, " ", TW_MAX_CONDITION_BYTES - 4, ""));
    expect_error(w, find_repeated(w, " ", TW_MAX_CONDITION_BYTES - 3, ""), TW_ERR_LIMIT, "4096 bytes");
    tw_world_free(w);
}

static void test_each_allocation_may_fail(void **state) {
    (void)state;
    test_allocator allocator = {0};
    tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
    tw_entity people[PEOPLE];
    const char *where = "-life.age < 0 and wood in job.target.bag.items or self in bag.friends or life.age in (1, 2.5)";
    expect_ok(w, build_town(w, people));
    for (int64_t at = 1, blocks = allocator.blocks;; at++) {
        int64_t count;
        allocator.refuse_at = allocator.requests + at;
        tw_status status = tw_find(w, TW_WHERE(where), PEOPLE, people, &count);
        assert_int_equal(allocator.blocks, blocks);
        if (allocator.refusals < at) {
            assert_true(status == TW_OK && count == 5 && at > 10);
            break;
        }
        expect_error(w, status, TW_ERR_MEMORY, "out of memory");
    }
    tw_world_free(w);
    expect_all_freed(&allocator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_form_on_each_instruction_set_and_in_a_file),
        cmocka_unit_test(test_without_a_table_it_searches_those_that_list_a_component),
        cmocka_unit_test(test_a_condition_follows_the_world_and_takes_logs),
        cmocka_unit_test(test_a_condition_outlasts_new_rows_columns_and_tables),
        cmocka_unit_test(test_only_packed_rows_can_be_peeked_at),
        cmocka_unit_test(test_mistakes_have_a_place_and_a_way_out),
        cmocka_unit_test(test_the_limits),
        cmocka_unit_test(test_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
