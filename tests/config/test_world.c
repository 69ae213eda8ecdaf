/* A model's config as part of its world: named prototypes, reloads, and history. */
#include "allocator.h"
#include "configurations.h"
#include "expect.h"

#include <stdio.h>

#define SHOP_KEYS(K)                                                                                                   \
    TW_KEY(K, int, pace, "pace", TW_BETWEEN(0, 99), TW_OR(1))                                                          \
    TW_KEY_1(K, name, item, "items.*")                                                                                 \
    TW_KEY_1(K, int, price, "items.*.price")                                                                           \
    TW_KEY(K, count, recipes, "recipes.*")                                                                             \
    TW_KEY_1(K, name, recipe, "recipes.*")                                                                             \
    TW_KEY_1(K, string, verb, "recipes.*.verb", TW_OR_TEXT("make"))                                                    \
    TW_KEY_1(K, count, needs, "recipes.*.needs.#", TW_BETWEEN(1, 4))                                                   \
    TW_KEY_2(K, member, need, "recipes.*.needs.#", TW_ONE_OF("items.*"))
TW_CONFIG_KEYS(shop, SHOP_KEYS)

#define NUMBER(name, value) ((tw_setting){.key = (name), .number = (value)})
#define STRING(name, value) ((tw_setting){.key = (name), .kind = TW_SETTING_STRING, .string = (value)})
#define TABLE(name) ((tw_setting){.key = (name), .kind = TW_SETTING_TABLE})
#define WITH(...) (const tw_setting[]){__VA_ARGS__}, LENGTH(((const tw_setting[]){__VA_ARGS__}))
#define AS_AT_FIRST NULL, 0

static void work(tw_batch *b) {
    const tw_config *shop = tw_read_config(b, "shop");
    const int32_t *recipe = tw_read_i32(b, "machine.recipe");
    int32_t *spent = tw_write_i32(b, "machine.spent");
    for (int64_t i = 0; i < b->count; i++)
        for (int32_t n = 1; n <= shop_needs(shop, recipe[i]); n++)
            spent[i] += shop_pace(shop) * shop_price(shop, shop_need(shop, recipe[i], n)) + *shop_verb(shop, recipe[i]);
}

static void set_up(tw_world *w, tw_settings *s) {
    const tw_config *shop = tw_live_config(s, shop_keys());
    int64_t count = tw_need_integer(s, "machines", 0, 1000000);
    for (int64_t i = 0; i < tw_list_length(s, "doors", 0, 9); i++)
        tw_need_number(tw_list_item(s, "doors", i), "", 0, 9);
    if (shop_pace(shop) == 13) tw_reject(s, "pace", "is unlucky");
    if (tw_settings_done(s) != TW_OK) return;
    tw_layout machine = tw_component(w, "machine", "recipe:i32 spent:i32");
    tw_table machines = TW_TABLE(w, .name = "machines", .components = "machine");
    TW_SYSTEM(w, .name = "work", .run = work, .reads = "machine.recipe shop", .writes = "machine.spent");
    for (int32_t i = 0; i < count; i++)
        tw_spawn(w, machines, machine, (int32_t[]){1 + i % shop_recipes(shop), 0}, NULL);
}

typedef tw_status loader(tw_world *w, const tw_load_model_desc *desc);

static tw_status give(loader *load, tw_world *w, const tw_setting *changes, int count) {
    static const tw_model model = TW_MODEL(.name = "shop", .set_up = set_up);
    tw_setting settings[16] = {NUMBER("machines", 10),
                               NUMBER("doors.1", 4),
                               NUMBER("items.iron.price", 2),
                               NUMBER("items.copper.price", 5),
                               STRING("recipes.wire.needs.1", "copper"),
                               STRING("recipes.wire.verb", "draw"),
                               STRING("recipes.motor.needs.1", "iron"),
                               STRING("recipes.motor.needs.2", "copper")};
    for (int i = 0; i < count; i++) settings[8 + i] = changes[i];
    return load(w, TW_DESC(tw_load_model_desc, .model = &model, .settings = settings, .count = 8 + count,
                           .source = "shop.lua", .host_keys = "ticks"));
}

static tw_world *new_shop(void) {
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, give(tw_load_model, w, AS_AT_FIRST));
    return w;
}

static void names_are_numbered_in_order_and_keep_their_numbers(void **state) {
    tw_world *w = *state;
    const tw_config *shop = tw_find_config(w, "shop");
    assert_null(tw_find_config(w, "shops"));
    assert_string_equal(shop_recipe(shop, 1), "motor");
    assert_string_equal(shop_verb(shop, 1), "make");
    assert_string_equal(shop_item(shop, shop_need(shop, 1, 1)), "iron");
    assert_true(shop_recipes(shop) == 2 && shop_needs(shop, 1) == 2 && shop_need(shop, 2, 1) == 1);

    expect_ok(w,
              give(tw_reload_model, w,
                   WITH(NUMBER("items.clay.price", 7), STRING("recipes.brick.needs.1", "clay"), NUMBER("ticks", 5))));
    assert_string_equal(shop_recipe(shop, 1), "motor");
    assert_string_equal(shop_recipe(shop, 3), "brick");
    assert_true(shop_need(shop, 3, 1) == 3 && shop_price(shop, 3) == 7 && shop_price(shop, 1) == 5);
    expect_error(w, give(tw_reload_model, w, AS_AT_FIRST), TW_ERR_INVALID, "shop.lua: items.clay is gone");
}

static void expect_refusal(tw_world *w, const char *words, bool at_set_up_too, const tw_setting *changes, int count) {
    uint64_t hash = tw_hash(w);
    expect_error(w, give(tw_reload_model, w, changes, count), TW_ERR_INVALID, "shop.lua: ", words);
    assert_int_equal(tw_hash(w), hash);
    expect_ok(w, tw_step(w, 1));
    if (!at_set_up_too) return;
    tw_world *fresh = tw_world_new(NULL);
    expect_error(fresh, give(tw_load_model, fresh, changes, count), TW_ERR_INVALID, "shop.lua: ", words);
    tw_world_free(fresh);
}

static void a_reload_has_the_checks_of_set_up_and_fails_whole(void **state) {
    tw_world *w = *state;
    const tw_setting pace = NUMBER("pace", 2);
    expect_refusal(w, "pace must be an integer from 0 to 99, not 100", true, WITH(NUMBER("pace", 100)));
    expect_refusal(w, "pace is unlucky", true, WITH(NUMBER("pace", 13)));
    expect_refusal(w, "did you mean \"recipes.motor.verb\"?", true, WITH(pace, STRING("recipes.motor.vreb", "wind")));
    expect_refusal(w, "did you mean \"items.tin.price\"?", true, WITH(pace, NUMBER("items.tin.prize", 1)));
    expect_refusal(w, "recipes.wire.needs.1 is \"coper\", which is not one of items.*; did you mean \"copper\"?", true,
                   WITH(pace, STRING("recipes.wire.needs.1", "coper")));
    expect_refusal(w, "recipes.wire.needs must have from 1 to 4 items", true, WITH(pace, TABLE("recipes.wire.needs")));
    expect_refusal(w, "items must be a table of names", true, WITH(pace, NUMBER("items.1.price", 1)));
    expect_refusal(w, "items must be a table of names", true, WITH(pace, NUMBER("items", 1)));
    expect_refusal(w, "machines is read only at set-up", false, WITH(pace, NUMBER("machines", 11)));
    expect_refusal(w, "doors is read only at set-up", false, WITH(pace, TABLE("doors")));
}

static void reload_midway(tw_world *w, const void *context) {
    expect_ok(w, give(tw_load_model, w, WITH(NUMBER("machines", 9000))));
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, give(tw_reload_model, w, WITH(NUMBER("machines", 9000), NUMBER("pace", 3))));
    expect_ok(w, tw_step(w, 1));
    (void)context;
    tw_entity last;
    int32_t machine[2];
    expect_ok(w, tw_copy_entities(w, tw_find_table(w, "machines"), 8999, 1, &last));
    expect_ok(w, tw_get(w, last, tw_find_layout(w, "machine"), machine));
    assert_int_equal(machine[1], (1 + 1 + 3) * 5 + 3 * 'd');
}

static void parallel_systems_see_a_reload(void **state) {
    (void)state;
    expect_one_hash(reload_midway, NULL);
}

static void a_missing_prototype_fails_the_tick(void **state) {
    tw_world *w = *state;
    tw_spawn(w, tw_find_table(w, "machines"), tw_find_layout(w, "machine"), (int32_t[]){17, 0}, NULL);
    expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "work", "recipes.17.needs");
}

static void reload_inside(tw_batch *b) {
    tw_world *w = b->context;
    require(b, give(tw_reload_model, w, AS_AT_FIRST) == TW_ERR_STATE);
    require(b, tw_config_reload((tw_config *)tw_read_config(b, "shop"), NULL) == TW_ERR_STATE);
}

static void there_is_no_reload_inside_a_tick(void **state) {
    tw_world *w = *state;
    TW_SYSTEM(w, .name = "meddle", .run = reload_inside, .context = w, .kind = TW_INSPECTOR);
    expect_ok(w, tw_step(w, 1));
}

static void a_reload_is_recorded_and_rolled_back(void **state) {
    tw_world *w = *state, *again = new_shop();
    const tw_config *shop = tw_find_config(w, "shop");
    uint64_t hashes[9];
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, TW_RECORD(w, .path = "config.twr", .keyframe_every = 4));
    expect_ok(w, tw_step(w, 2));
    hashes[2] = tw_hash(w);
    expect_ok(w, give(tw_reload_model, w, WITH(NUMBER("pace", 7), NUMBER("items.tin.price", 1))));
    assert_true(tw_hash(w) != hashes[2] && shop_pace(shop) == 7);
    expect_ok(w, tw_step(w, 3));
    expect_ok(w, tw_rollback(w, 3));
    assert_int_equal(shop_pace(shop), 7);
    expect_ok(w, tw_rollback(w, 2));
    assert_true(tw_hash(w) == hashes[2] && shop_pace(shop) == 1);
    for (int tick = 3; tick <= 8; tick++) {
        if (tick == 4) expect_ok(w, give(tw_reload_model, w, WITH(STRING("recipes.wire.verb", "pull"))));
        if (tick == 7) expect_ok(w, give(tw_reload_model, w, WITH(NUMBER("pace", 9))));
        expect_ok(w, tw_step(w, 1));
        hashes[tick] = tw_hash(w);
    }
    expect_ok(w, tw_stop_recording(w));

    tw_file *file;
    expect_ok(w, tw_file_open(w, "config.twr", &file));
    for (int tick = 8; tick >= 2; tick--) {
        expect_ok(again, tw_replay(again, file, tick % 2 ? tick : 0, tick));
        assert_int_equal(tw_hash(again), hashes[tick]);
        assert_string_equal(shop_verb(tw_find_config(again, "shop"), 2), tick >= 4 && tick < 7 ? "pull" : "draw");
    }
    tw_file_close(file);
    tw_world_free(again);
    remove("config.twr");
}

static const tw_config_keys *next_keys;
static void set_up_next_version(tw_world *w, tw_settings *s) {
    (void)w;
    tw_live_config(s, next_keys);
}

static tw_world *next_version(const tw_config_key *keys, int count) {
    static const tw_model model = TW_MODEL(.name = "shop", .set_up = set_up_next_version);
    static tw_config_keys list;
    list = (tw_config_keys){sizeof *keys, "shop", count, keys};
    next_keys = &list;
    tw_world *w = tw_world_new(NULL);
    TW_LOAD_MODEL(w, .model = &model);
    return w;
}

static void a_save_outlives_its_key_list(void **state) {
    tw_world *w = *state;
    expect_ok(w, give(tw_reload_model, w, WITH(NUMBER("pace", 50))));
    expect_ok(w, tw_save(w, "config.tws"));
    for (int most = 99; most > 0; most -= 90) {
        const tw_config_key keys[] = {{TW_CONFIG_INT, 0, "new", TW_OR(4)},
                                      {TW_CONFIG_INT, 0, "pace", TW_BETWEEN(0, most), TW_OR(1)}};
        tw_world *next = next_version(keys, LENGTH(keys));
        tw_status status = TW_LOAD_STATE(next, .path = "config.tws", .allow_loss = "machines");
        if (most >= 50) expect_ok(next, status);
        else expect_error(next, status, TW_ERR_FAILED, "shop");
        const tw_config *c = tw_find_config(next, "shop");
        assert_int_equal(tw_config_miss(c, c->list, 0, 0, 0), 4);
        assert_int_equal(tw_config_miss(c, c->list, 1, 0, 0), most >= 50 ? 50 : 1);
        tw_world_free(next);
    }
    remove("config.tws");
}

static void a_key_of_another_type_is_a_loss(void **state) {
    tw_world *w = *state;
    expect_ok(w, tw_save(w, "retyped.tws"));
    const tw_config_key keys[] = {{TW_CONFIG_FLOAT, 0, "pace", TW_OR(1)}};
    tw_world *next = next_version(keys, LENGTH(keys));
    expect_error(next, TW_LOAD_STATE(next, .path = "retyped.tws", .allow_loss = "machines"), TW_ERR_MISMATCH, "pace",
                 "another type");
    expect_ok(next, TW_LOAD_STATE(next, .path = "retyped.tws", .allow_loss = "machines shop"));
    tw_world_free(next);
    remove("retyped.tws");
}

static void give_up(tw_batch *b) { tw_fail(b, "no more"); }

static void there_is_no_reload_after_a_failed_tick(void **state) {
    tw_world *w = *state;
    TW_SYSTEM(w, .name = "quit", .run = give_up, .kind = TW_TABLE_SYSTEM);
    assert_int_equal(tw_step(w, 1), TW_ERR_FAILED);
    tw_config *shop = tw_find_config(w, "shop");
    assert_int_equal(tw_config_reload(shop, NULL), TW_ERR_STATE);
    assert_non_null(strstr(tw_config_error(shop), "failed tick"));
}

static void a_flawed_key_is_named(void **state) {
    (void)state;
    static const struct {
        tw_config_key key;
        const char *words;
    } cases[] = {{{.type = TW_CONFIG_INT, .path = "a..b"}, "not a path"},
                 {{.type = TW_CONFIG_INT, .path = "a#"}, "not a path"},
                 {{.type = TW_CONFIG_INT, .path = "a.#"}, "does not fit its line"},
                 {{.type = TW_CONFIG_COUNT, .path = "a"}, "must end with"},
                 {{.type = TW_CONFIG_INT, .depth = 1, .path = "a.*.b"}, "no key of type name"},
                 {{.type = TW_CONFIG_MEMBER, .path = "a", TW_ONE_OF("b.*")}, "needs in TW_ONE_OF"},
                 {{.type = TW_CONFIG_INT, .path = "a", TW_BETWEEN(2, 1)}, "empty range"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        tw_world *w = next_version(&cases[i].key, 1);
        expect_error(w, tw_world_status(w), TW_ERR_INVALID, cases[i].key.path, cases[i].words);
        tw_world_free(w);
    }
}

static void memory_may_run_out_anywhere(void **state) {
    (void)state;
    for (int64_t at = 1, refusals = 1; refusals; at++) {
        test_allocator memory = {.refuse_at = at};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &memory);
        tw_status status = give(tw_load_model, w, AS_AT_FIRST);
        if (status == TW_OK) {
            status = give(tw_reload_model, w, WITH(NUMBER("pace", 2)));
            memory.paused = true;
            assert_int_equal(shop_pace(tw_find_config(w, "shop")), status == TW_OK ? 2 : 1);
            expect_ok(w, tw_step(w, 1));
        }
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        tw_world_free(w);
        expect_all_freed(&memory);
        refusals = memory.refusals;
    }
}

static int open_shop(void **state) { return !(*state = new_shop()); }
static int close_shop(void **state) {
    tw_world_free(*state);
    return 0;
}
#define SHOP_TEST(test) cmocka_unit_test_setup_teardown(test, open_shop, close_shop)

int main(void) {
    const struct CMUnitTest tests[] = {SHOP_TEST(names_are_numbered_in_order_and_keep_their_numbers),
                                       SHOP_TEST(a_reload_has_the_checks_of_set_up_and_fails_whole),
                                       cmocka_unit_test(parallel_systems_see_a_reload),
                                       SHOP_TEST(a_missing_prototype_fails_the_tick),
                                       SHOP_TEST(there_is_no_reload_inside_a_tick),
                                       SHOP_TEST(a_reload_is_recorded_and_rolled_back),
                                       SHOP_TEST(a_save_outlives_its_key_list),
                                       SHOP_TEST(a_key_of_another_type_is_a_loss),
                                       SHOP_TEST(there_is_no_reload_after_a_failed_tick),
                                       cmocka_unit_test(a_flawed_key_is_named),
                                       cmocka_unit_test(memory_may_run_out_anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
