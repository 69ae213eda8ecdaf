/* The example game, without its window. */
#include "rules.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static tw_entity put(Game *game, const char *table, Point pos) {
    tw_entity entity;
    assert_int_equal(tw_spawn(game->w, tw_find_table(game->w, table), game->pos, &pos, &entity), TW_OK);
    return entity;
}

static void damage_from_three_systems_adds_up(void **state) {
    (void)state;
    Game game;
    assert_int_equal(game_open(&game, 1), TW_OK);
    assert_true(tw_is_null(game_nearest_enemy(&game)));
    Point beside = {ARENA_WIDTH / 2.0f + BODY_RADIUS, ARENA_HEIGHT / 2.0f};
    put(&game, "enemies", (Point){0, 0});
    tw_entity enemy = put(&game, "enemies", beside), bullet = put(&game, "bullets", beside);
    put(&game, "blasts", beside);
    assert_int_equal(game_step(&game, (Input){0}), TW_OK);

    int32_t left = 0;
    assert_int_equal(tw_get(game.w, enemy, game.health, &left), TW_OK);
    assert_int_equal(left, ENEMY_HEALTH - BULLET_DAMAGE - BLAST_DAMAGE - RAM_DAMAGE);
    assert_int_equal(game_health(&game), SHIP_HEALTH - 1);
    assert_false(tw_alive(game.w, bullet));
    assert_true(tw_same(game_nearest_enemy(&game), enemy));
    tw_world_free(game.w);
}

static uint64_t play_to(Game *game, int64_t tick, bool fire) {
    while (tw_tick(game->w) < tick) {
        Input input = {.move = {tw_tick(game->w) / 30 % 2 ? 1 : -1, 0}};
        tw_entity target = game_nearest_enemy(game);
        input.fire = fire && !tw_is_null(target) && tw_get(game->w, target, game->pos, &input.aim) == TW_OK;
        assert_int_equal(game_step(game, input), TW_OK);
    }
    return tw_hash(game->w);
}

static void rewind_all(Game *game) {
    for (int i = 0; i < REWIND_TICKS + 10; i++) assert_int_equal(game_rewind(game), TW_OK);
}

static void after_a_rewind_only_other_input_gives_another_game(void **state) {
    (void)state;
    Game game;
    assert_int_equal(game_open(&game, 1), TW_OK);
    uint64_t first = play_to(&game, 600, true);
    assert_true(game_score(&game) > 0);
    rewind_all(&game);
    assert_int_equal(tw_tick(game.w), 600 - REWIND_TICKS);
    assert_int_equal(play_to(&game, 600, true), first);
    rewind_all(&game);
    assert_int_not_equal(play_to(&game, 600, false), first);
    assert_int_equal(tw_restore(game.w, game.start), TW_OK);
    assert_int_equal(play_to(&game, 600, true), first);
    tw_world_free(game.w);
}

static void a_rewind_brings_the_ship_back(void **state) {
    (void)state;
    Game game;
    assert_int_equal(game_open(&game, 1), TW_OK);
    while (game_health(&game) && tw_tick(game.w) < 5000) play_to(&game, tw_tick(game.w) + 1, false);
    assert_false(tw_alive(game.w, game.ship));
    assert_int_equal(game_rewind(&game), TW_OK);
    assert_true(game_health(&game) > 0);
    tw_world_free(game.w);
}

static void ask_for_rows(tw_batch *b) {
    tw_entity *found = b->context;
    found[0] = tw_entity_at(b, "ship", 0);
    found[1] = tw_entity_at(b, "ship", TW_NO_ROW);
    found[2] = tw_entity_at(b, "ship", 1);
}

static void a_row_outside_the_table_has_no_entity(void **state) {
    (void)state;
    Game game;
    tw_entity found[3];
    assert_int_equal(game_open(&game, 1), TW_OK);
    assert_int_equal(TW_QUERY(game.w, .run = ask_for_rows, .context = found), TW_OK);
    assert_true(tw_same(found[0], game.ship) && tw_is_null(found[1]) && tw_is_null(found[2]));
    tw_world_free(game.w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damage_from_three_systems_adds_up),
        cmocka_unit_test(after_a_rewind_only_other_input_gives_another_game),
        cmocka_unit_test(a_rewind_brings_the_ship_back),
        cmocka_unit_test(a_row_outside_the_table_has_no_entity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
