/* Live settings that are read, listed and changed one by one. */
#include "expect.h"

#include <math.h>

#define FARM_KEYS(K)                                                                                                   \
    TW_KEY(K, string, title, "title", TW_OR_TEXT("farm"))                                                              \
    TW_KEY_1(K, name, crop, "crops.*")                                                                                 \
    TW_KEY_1(K, float, price, "crops.*.price", TW_BETWEEN(0.1, 9))
TW_CONFIG_KEYS(farm, FARM_KEYS)

static const tw_setting *cows;

static void set_up(tw_world *w, tw_settings *s) {
    (void)w;
    tw_live_config(s, farm_keys());
    const tw_setting *read =
        tw_live_setting(s, &(tw_setting){.key = "cows", .kind = TW_SETTING_INTEGER, .integer = 3}, 0, 50);
    if (read->integer == 13) tw_reject(s, "cows", "is unlucky");
    if (tw_settings_done(s) == TW_OK) cows = read;
}

static tw_world *load_farm(void) {
    const tw_model model = TW_MODEL(.name = "farm", .set_up = set_up);
    const tw_setting settings[] = {{.key = "crops.oats.price", .number = 0.1}, {.key = "crops.rye.price", .number = 2}};
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, TW_LOAD_MODEL(w, .model = &model, .settings = settings, .count = 2));
    return w;
}

static void a_change_touches_one_value_and_is_rolled_back(void **state) {
    (void)state;
    tw_world *w = load_farm();
    tw_live_info info;
    assert_true(tw_live_setting_at(w, 1, &info));
    assert_string_equal(info.key, "crops.rye.price");
    assert_true(info.type == TW_CONFIG_FLOAT && info.value == 2 && info.max == 9);
    assert_true(tw_live_setting_at(w, 2, &info) && !tw_live_setting_at(w, 3, &info) &&
                !tw_live_setting_at(w, -1, &info));

    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_set_live_setting(w, "crops.rye.price", 5));
    expect_ok(w, tw_set_live_setting(w, "cows", 40));
    const tw_config *farm = tw_find_config(w, "farm");
    assert_true(farm_price(farm, 1) < 1 && farm_price(farm, 2) == 5 && cows->integer == 40);
    assert_string_equal(farm_title(farm), "farm");
    expect_ok(w, tw_rollback(w, 1));
    assert_true(farm_price(farm, 2) == 2 && cows->integer == 3);
    tw_world_free(w);
}

static void a_refusal_changes_nothing(void **state) {
    (void)state;
    tw_world *w = load_farm();
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_set_live_setting(w, "cows", 51), TW_ERR_INVALID, "from 0 to 50, not 51");
    expect_error(w, tw_set_live_setting(w, "cows", 13), TW_ERR_INVALID, "cows is unlucky");
    expect_error(w, tw_set_live_setting(w, "crops.rye.price", NAN), TW_ERR_INVALID, "must be a number");
    expect_error(w, tw_set_live_setting(w, "title", 1), TW_ERR_NOT_FOUND, "not a live number");
    expect_error(w, tw_set_live_setting(w, NULL, 1), TW_ERR_INVALID, "key");
    assert_true(tw_hash(w) == hash && cows->integer == 3);
    expect_ok(w, tw_step(w, 1));
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_touches_one_value_and_is_rolled_back),
        cmocka_unit_test(a_refusal_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
