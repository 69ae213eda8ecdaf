/* What modules hear of moves and clones. */
#include "fixture.h"

typedef struct Heard {
    int64_t moves, deaths, clones;
    tw_moved move;
    tw_entity original, clone;
    bool objects;
} Heard;

static void hear_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    (void)dying;
    ((Heard *)b->context)->deaths += count;
}

static void hear_moves(tw_batch *b, int64_t count, const tw_moved *moves) {
    Heard *heard = b->context;
    heard->moves += count;
    heard->move = moves[count - 1];
    if (heard->objects) tw_fail(b, "stay here");
}

static void hear_clone(tw_batch *b, tw_entity original, tw_entity clone) {
    Heard *heard = b->context;
    heard->clones++;
    heard->original = original;
    heard->clone = clone;
}

static void a_module_without_on_moves_keeps_its_table_fixed(tw_world *w) {
    Heard heard = {0};
    tw_entity e;
    tw_table units = TW_TABLE(w, .name = "units"), corpses = TW_TABLE(w, .name = "corpses");
    TW_MODULE(w, .name = "roll", .kind = "roll", .state = &heard, .watches = "units", .on_deaths = hear_deaths);
    expect_ok(w, tw_spawn(w, units, TW_NO_LAYOUT, NULL, &e));
    expect_error(w, tw_move(w, e, corpses), TW_ERR_UNSUPPORTED, "roll", "units", "on_moves");
    expect_error(w, TW_MODULE(w, .name = "deaf", .kind = "roll", .on_moves = hear_moves), TW_ERR_INVALID, "on_deaths");
}

static void a_module_with_on_moves_hears_of_deaths_where_entities_have_gone(tw_world *w) {
    Heard heard = {0};
    tw_entity e[600], stone;
    tw_table units = TW_TABLE(w, .name = "units"), corpses = TW_TABLE(w, .name = "corpses");
    TW_MODULE(w, .name = "roll", .kind = "roll", .state = &heard, .watches = "units", .on_deaths = hear_deaths,
              .on_moves = hear_moves);
    expect_ok(w, tw_spawn_many(w, units, LENGTH(e), TW_NO_LAYOUT, NULL, e));
    expect_ok(w, tw_spawn(w, TW_TABLE(w, .name = "stones"), TW_NO_LAYOUT, NULL, &stone));
    expect_ok(w, tw_move_many(w, LENGTH(e), e, corpses));
    assert_true(heard.moves == LENGTH(e) && heard.deaths == 0 && tw_same(heard.move.entity, e[LENGTH(e) - 1]));
    assert_true(heard.move.from.id == units.id && heard.move.to.id == corpses.id);
    expect_ok(w, tw_destroy(w, stone));
    expect_ok(w, tw_destroy(w, e[0]));
    assert_int_equal(heard.deaths, 1);
    heard.objects = true;
    expect_error(w, tw_move(w, e[1], units), TW_ERR_FAILED, "roll", "stay here");
}

static void divide(tw_batch *b) {
    tw_batch_clone(b, *tw_entities(b));
    tw_batch_destroy(b, *tw_entities(b));
}

static void a_module_hears_of_clones_by_the_host_and_by_systems(tw_world *w) {
    Heard heard = {0};
    tw_entity e, clone;
    tw_table cells = TW_TABLE(w, .name = "cells");
    TW_MODULE(w, .name = "roll", .kind = "roll", .state = &heard, .on_clone = hear_clone);
    TW_SYSTEM(w, .name = "divide", .run = divide, .tables = "cells", .clones = "cells", .destroys = "cells");
    expect_ok(w, tw_spawn(w, cells, TW_NO_LAYOUT, NULL, &e));
    expect_ok(w, tw_clone(w, e, &clone));
    assert_true(heard.clones == 1 && tw_same(heard.original, e) && tw_same(heard.clone, clone));
    expect_ok(w, tw_step(w, 1));
    assert_true(heard.clones == 2 && tw_same(heard.original, e) && !tw_same(heard.clone, clone));
    assert_true(tw_alive(w, heard.clone) && !tw_alive(w, e));
}

static void a_clone_does_not_evict_the_original_that_a_module_copies_from(tw_world *w) {
    Heard heard = {0};
    tw_entity e[2];
    tw_component(w, "rank", "value:i32");
    tw_table cache = TW_TABLE(w, .name = "cache", .components = "rank", .capacity = 2, .when_full = TW_EVICT,
                              .evict_by = "rank.value");
    TW_MODULE(w, .name = "roll", .kind = "roll", .state = &heard, .on_clone = hear_clone);
    expect_ok(w, tw_spawn_many(w, cache, 2, tw_find_layout(w, "rank"), (int32_t[]){1, 2}, e));
    expect_error(w, tw_clone(w, e[0], NULL), TW_ERR_FULL, "cache", "evict");
    assert_true(heard.clones == 0 && tw_alive(w, e[0]));
    expect_ok(w, tw_clone(w, e[1], NULL));
    assert_true(heard.clones == 1 && !tw_alive(w, e[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {WORLD_TEST(a_module_without_on_moves_keeps_its_table_fixed),
                                       WORLD_TEST(a_module_with_on_moves_hears_of_deaths_where_entities_have_gone),
                                       WORLD_TEST(a_module_hears_of_clones_by_the_host_and_by_systems),
                                       WORLD_TEST(a_clone_does_not_evict_the_original_that_a_module_copies_from)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
