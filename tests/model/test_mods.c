/* Mods as a host in C loads them. */
#include "expect.h"

#define RULE_KEYS(K) TW_KEY(K, int, price, "price")
TW_CONFIG_KEYS(rules, RULE_KEYS)

static void set_up_shop(tw_world *w, tw_settings *s) {
    tw_live_config(s, rules_keys());
    if (tw_settings_done(s) == TW_OK) tw_component(w, "good", "price:i32");
}

static const char *double_price(tw_settings *s, void *context) {
    (void)context;
    const tw_setting *price = tw_settings_find(s, "price");
    if (!price) return "there is no price to double";
    tw_settings_put(s, &(tw_setting){.key = "price", .number = 2 * price->number});
    return NULL;
}

static void set_up_tax(tw_world *w, tw_settings *s) {
    int64_t rate = tw_integer_or(s, "tax.rate", 1, 0, 9);
    if (tw_settings_done(s) != TW_OK) return;
    *(int64_t *)tw_model_context(s) = rate * rules_price(tw_find_config(w, "rules"));
    TW_TABLE(w, .name = "taxed", .components = "good");
}

static int64_t due;
static const tw_model shop = TW_MODEL(.name = "shop", .set_up = set_up_shop);
static const tw_model tax = TW_MODEL(.name = "tax", .set_up = set_up_tax, .patch = double_price, .context = &due);
static const tw_model *const mods[] = {&tax, NULL};

static void a_patch_is_applied_once_and_leaves_the_tree(void **unused) {
    (void)unused;
    tw_settings *tree = tw_settings_new("shop.ini"), *noted = tw_settings_new(NULL);
    tw_settings_put(tree, &(tw_setting){.key = "price", .number = 5});
    tw_settings_put(tree, &(tw_setting){.key = "tax.rate", .number = 3});
    tw_world *w = tw_world_new(NULL), *again = tw_world_new(NULL);
    assert_int_equal(TW_LOAD_MODEL(w, .model = &shop, .tree = tree, .mods = mods, .mod_count = 1), TW_OK);
    assert_int_equal(due, 30);
    assert_true(tw_settings_find(tree, "price")->number == 5);
    assert_string_equal(tw_note(w, "mods"), "tax");

    due = 0;
    tw_settings_put_noted(noted, w);
    assert_int_equal(TW_LOAD_MODEL(again, .model = &shop, .tree = noted, .mods = mods, .mod_count = 1, .patched = true),
                     TW_OK);
    assert_int_equal(due, 30);
    tw_world_free(again);
    tw_world_free(w);
    tw_settings_free(noted);
    tw_settings_free(tree);
}

static void a_reload_patches_and_refuses_what_a_mod_has_read(void **unused) {
    (void)unused;
    tw_setting given[] = {{.key = "price", .number = 5}, {.key = "tax.rate", .number = 3}};
    const tw_load_model_desc *desc =
        TW_DESC(tw_load_model_desc, .model = &shop, .settings = given, .count = 2, .mods = mods, .mod_count = 1);
    tw_world *w = tw_world_new(NULL);
    assert_int_equal(tw_load_model(w, desc), TW_OK);
    given[0].number = 7;
    assert_int_equal(tw_reload_model(w, desc), TW_OK);
    assert_int_equal(rules_price(tw_find_config(w, "rules")), 14);
    given[1].number = 4;
    assert_int_equal(tw_reload_model(w, desc), TW_ERR_INVALID);
    assert_non_null(strstr(tw_error(w), "tax.rate is read only at set-up"));
    tw_world_free(w);
}

static void bad_lists_of_mods_are_refused(void **unused) {
    (void)unused;
    const struct {
        int32_t count;
        const char *phrase;
    } cases[] = {{1, "no price to double"}, {2, "mod 2 is missing"}, {-1, "not -1"}, {TW_MAX_MODS + 1, "to 64 mods"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tw_world *w = tw_world_new(NULL);
        assert_int_not_equal(TW_LOAD_MODEL(w, .model = &shop, .mods = mods, .mod_count = cases[i].count), TW_OK);
        assert_non_null(strstr(tw_error(w), cases[i].phrase));
        tw_world_free(w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patch_is_applied_once_and_leaves_the_tree),
        cmocka_unit_test(a_reload_patches_and_refuses_what_a_mod_has_read),
        cmocka_unit_test(bad_lists_of_mods_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
