/* A look is a note, and a wrong one is refused. */
#include "expect.h"

#include <math.h>

static tw_world *new_herd(void) {
    tw_world *w = TW_WORLD(.seed = 1);
    tw_component(w, "life", "age:i32 mood:enum(calm,angry) weight:f32 pair:u8[2]");
    tw_spawn_many(w, TW_TABLE(w, .name = "herd", .components = "life"), 3, TW_NO_LAYOUT, NULL, NULL);
    return w;
}

static void a_look_replaces_the_last_and_changes_no_hash(void **state) {
    (void)state;
    tw_world *w = new_herd();
    uint64_t before = tw_hash(w);
    expect_ok(w, TW_LOOK(w, .table = "herd", .shape = "sheep", .by = "life.mood", .colour = " angry=red  #00FF00",
                         .width = 1.5));
    assert_string_equal(tw_note(w, "map.look.herd"), "sheep;angry=#e0403a #00FF00;1.5;life.mood");
    expect_ok(w, TW_LOOK(w, .table = "herd", .colour = "pink"));
    assert_string_equal(tw_note(w, "map.look.herd"), ";#e88ba1;0;");
    assert_int_equal(tw_hash(w), before);

    tw_world *next = tw_begin_reload(w, 0);
    assert_non_null(next);
    assert_null(tw_note(next, "map.look.herd"));
    tw_world_free(next);
    tw_world_free(w);
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const struct {
        tw_look_desc desc;
        tw_status status;
        const char *words;
    } cases[] = {
        {{.shape = "wolf"}, TW_ERR_INVALID, "no `table`"},
        {{.table = "hurd"}, TW_ERR_NOT_FOUND, "no such table"},
        {{.table = "herd", .shape = "circle square"}, TW_ERR_INVALID, "is no shape; give one of: circle"},
        {{.table = "herd", .colour = "#12345"}, TW_ERR_INVALID, "\"#12345\" is no colour"},
        {{.table = "herd", .colour = "red blue"}, TW_ERR_INVALID, "nothing chooses"},
        {{.table = "herd", .width = -1}, TW_ERR_INVALID, "width"},
        {{.table = "herd", .width = (double)NAN}, TW_ERR_INVALID, "width"},
        {{.table = "herd", .by = "life.aeg"}, TW_ERR_NOT_FOUND, "did you mean \"life.age\""},
        {{.table = "herd", .by = "life.pair"}, TW_ERR_INVALID, "is an array"},
        {{.table = "herd", .by = "life.mood", .colour = "cross=red"}, TW_ERR_INVALID, "\"cross\" is no name"},
        {{.table = "herd", .by = "life.age", .colour = "01=red"}, TW_ERR_INVALID, "\"01\" is no name"},
        {{.table = "herd", .by = "life.weight", .colour = "1=red"}, TW_ERR_INVALID, "\"1\" is no name"},
        {{.table = "herd", .by = "life.age", .colour = "red red red red red red red red red red red red red"},
         TW_ERR_LIMIT,
         "at most 12"},
    };
    tw_world *w = new_herd();
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_look_desc desc = cases[i].desc;
        desc.size = sizeof desc;
        expect_error(w, tw_define_look(w, &desc), cases[i].status, cases[i].words);
        tw_clear_error(w);
        assert_null(tw_note(w, "map.look.herd"));
    }
    tw_world_free(w);
}

static void a_condition_follows_the_tick(void **state) {
    (void)state;
    tw_world *w = new_herd();
    tw_condition *condition;
    expect_ok(w, tw_condition_new(w, TW_WHERE("life.age + 2 <= tick", .table = "herd"), &condition));
    for (int tick = 0; tick < 4; tick++) {
        bool meets[3];
        expect_ok(w, tw_condition_test(condition, 0, 3, meets));
        assert_int_equal(meets[2], tick >= 2);
        expect_ok(w, tw_step(w, 1));
    }
    tw_condition_free(condition);
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_look_replaces_the_last_and_changes_no_hash),
                                       cmocka_unit_test(mistakes_are_named),
                                       cmocka_unit_test(a_condition_follows_the_tick)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
