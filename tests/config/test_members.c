/* Fields that hold a config's members, and saves across patches of its content. */
#include "allocator.h"
#include "expect.h"

#include <stdio.h>

#define SHOP_KEYS(K)                                                                                                   \
    TW_KEY_1(K, name, item, "items.*")                                                                                 \
    TW_KEY_1(K, int, price, "items.*.price")
TW_CONFIG_KEYS(shop, SHOP_KEYS)

#define ITEMS(...) ((const char *[]){__VA_ARGS__, NULL})
#define SAVE "members.tws"
#define MOST_ITEMS 700

static void appraise(tw_batch *b) {
    const tw_config *shop = tw_read_config(b, "shop");
    const tw_symbol *kind = tw_read_symbol(b, "stack.kind");
    int32_t *worth = tw_write_i32(b, "worth.coins");
    for (int64_t i = 0; i < b->count; i++)
        worth[i] = kind[i].id ? shop_price(shop, tw_member_number(shop, shop_item_id, kind[i])) : 0;
}

static void by_name(tw_world *w, tw_settings *s) {
    tw_live_config(s, shop_keys());
    if (tw_settings_done(s) != TW_OK) return;
    tw_component(w, "stack", "kind:member(items)");
    tw_component(w, "bag", "items:member(items)[]");
    tw_component(w, "worth", "coins:i32");
    TW_TABLE(w, .name = "stacks", .components = "stack worth", .optional = "bag");
    TW_TEMPLATE(w, .name = "log", .table = "stacks", .values = "stack.kind=wood");
    TW_SYSTEM(w, .name = "appraise", .run = appraise, .reads = "stack.kind shop", .writes = "worth.coins");
}

static void by_number(tw_world *w, tw_settings *s) {
    const tw_config *shop = tw_live_config(s, shop_keys());
    if (tw_settings_done(s) != TW_OK) return;
    char values[40];
    snprintf(values, sizeof values, "stack.kind=%d", (int)tw_member_number(shop, shop_item_id, tw_symbol_of("wood")));
    tw_component(w, "stack", "kind:i32");
    TW_TABLE(w, .name = "stacks", .components = "stack");
    TW_TEMPLATE(w, .name = "log", .table = "stacks", .values = values);
}

typedef tw_status loader(tw_world *w, const tw_load_model_desc *desc);

/* An item's price is the length of its name. */
static tw_status give(loader *load, tw_world *w, tw_set_up_fn *set_up, const char *const *items) {
    static char keys[MOST_ITEMS][40];
    static tw_setting settings[MOST_ITEMS];
    const tw_model model = TW_MODEL(.name = "shop", .set_up = set_up);
    int count = 0;
    for (; items[count]; count++) {
        snprintf(keys[count], sizeof keys[count], "items.%s.price", items[count]);
        settings[count] = (tw_setting){.key = keys[count], .number = (double)strlen(items[count])};
    }
    return load(w, TW_DESC(tw_load_model_desc, .model = &model, .settings = settings, .count = count));
}

static tw_world *shop_of(tw_set_up_fn *set_up, const char *const *items) {
    tw_world *w = tw_world_new(NULL);
    expect_ok(w, give(tw_load_model, w, set_up, items));
    return w;
}

static tw_entity stack_of(tw_world *w, const char *item) {
    tw_entity stack = TW_NULL;
    tw_symbol kind = tw_symbol_of(item);
    expect_ok(w, tw_spawn(w, tw_find_table(w, "stacks"), tw_find_layout(w, "stack"), &kind, &stack));
    return stack;
}

static void expect_stack(tw_world *w, tw_entity stack, const char *item) {
    tw_symbol kind;
    int32_t worth;
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, tw_get(w, stack, tw_find_layout(w, "stack"), &kind));
    expect_ok(w, tw_get(w, stack, tw_find_layout(w, "worth"), &worth));
    assert_string_equal(tw_symbol_text(w, kind), item);
    assert_int_equal(worth, strlen(item));
}

static void save_and_free(tw_world *w) {
    expect_ok(w, tw_save(w, SAVE));
    tw_world_free(w);
}

static const char *numbered_log(tw_world *w) {
    tw_entity log;
    int32_t kind;
    expect_ok(w, tw_spawn_from(w, tw_find_template(w, "log"), 1, TW_NO_LAYOUT, NULL, &log));
    expect_ok(w, tw_get(w, log, tw_find_layout(w, "stack"), &kind));
    return shop_item(tw_find_config(w, "shop"), kind);
}

static void numbers_are_right_or_refused(void **state) {
    (void)state;
    save_and_free(shop_of(by_number, ITEMS("stone", "wood")));
    tw_world *w = shop_of(by_number, ITEMS("apple", "stone", "wood"));
    expect_error(w, tw_load(w, SAVE), TW_ERR_MISMATCH, "number 1 of items is \"stone\" there and \"apple\"",
                 "member(items)");
    assert_string_equal(numbered_log(w), "wood");
    expect_ok(w, TW_LOAD_STATE(w, .path = SAVE, .allow_loss = "shop"));
    assert_string_equal(shop_item(tw_find_config(w, "shop"), 1), "stone");
    tw_world_free(w);

    w = shop_of(by_number, ITEMS("stone", "wood", "zinc"));
    expect_ok(w, tw_load(w, SAVE));
    assert_string_equal(numbered_log(w), "wood");
    assert_string_equal(shop_item(tw_find_config(w, "shop"), 3), "zinc");
    tw_world_free(w);
}

static void saved_numbers_become_members(void **state) {
    (void)state;
    tw_world *w = shop_of(by_number, ITEMS("stone", "wood"));
    tw_entity stacks[4];
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "stacks"), 4, tw_find_layout(w, "stack"), (int32_t[]){2, 1, 0, 3},
                               stacks));
    save_and_free(w);
    w = shop_of(by_name, ITEMS("apple", "rock", "wood"));
    expect_error(w, TW_LOAD_STATE(w, .path = SAVE, .renames = "items:stone=rock"), TW_ERR_MISMATCH, "has 3 in",
                 "no config there gives that number");
    expect_ok(w, TW_LOAD_STATE(w, .path = SAVE, .renames = "items:stone=rock", .allow_loss = "stack.kind"));
    for (int i = 0; i < 4; i++) expect_stack(w, stacks[i], ITEMS("wood", "rock", "", "")[i]);
    tw_world_free(w);
}

static void a_new_member_changes_no_row_or_template(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("stone", "wood"));
    tw_entity stone = stack_of(w, "stone"), log;
    save_and_free(w);

    static char names[MOST_ITEMS][24];
    const char *items[MOST_ITEMS] = {"stone", "wood", "Green Apple"};
    for (int i = 3; i < MOST_ITEMS - 1; i++) {
        snprintf(names[i], sizeof names[i], "item %d", i);
        items[i] = names[i];
    }
    w = shop_of(by_name, items);
    expect_ok(w, tw_load(w, SAVE));
    expect_ok(w, tw_spawn_from(w, tw_find_template(w, "log"), 1, TW_NO_LAYOUT, NULL, &log));
    expect_stack(w, stone, "stone");
    expect_stack(w, log, "wood");
    expect_stack(w, stack_of(w, "Green Apple"), "Green Apple");
    const tw_config *shop = tw_find_config(w, "shop");
    for (int i = 0; items[i]; i++)
        assert_string_equal(shop_item(shop, tw_member_number(shop, shop_item_id, tw_symbol_of(items[i]))), items[i]);
    assert_int_equal(tw_member_number(shop, shop_item_id, tw_intern(w, "plum")), 0);
    assert_non_null(strstr(tw_config_error(shop), "\"plum\" is not one of items.*"));
    tw_world_free(w);
}

static void a_removed_member_is_refused_renamed_or_dropped(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("Iron Ore", "unheld", "wood"));
    tw_entity ore = stack_of(w, "Iron Ore"), sack = stack_of(w, "wood");
    const tw_symbol inside[] = {tw_symbol_of("Iron Ore"), tw_symbol_of("wood")};
    expect_ok(w, tw_attach(w, sack, tw_find_layout(w, "bag"), NULL));
    for (int i = 0; i < 2; i++) expect_ok(w, tw_ref_push(tw_ref_to(w, "bag.items"), sack, &inside[i]));
    save_and_free(w);

    w = shop_of(by_name, ITEMS("iron", "wood"));
    tw_ref bag = tw_ref_to(w, "bag.items");
    uint64_t hash = tw_hash(w);
    expect_error(w, tw_load(w, SAVE), TW_ERR_MISMATCH, "stacks:stack.kind", "allow the loss of items:\"Iron Ore\"");
    expect_error(w, TW_LOAD_STATE(w, .path = SAVE, .allow_loss = "items items:Iron"), TW_ERR_MISMATCH, "Iron Ore");
    expect_error(w, TW_LOAD_STATE(w, .path = SAVE, .renames = "items:\"Iron Ore\"=iorn", .allow_loss = "*"),
                 TW_ERR_NOT_FOUND, "did you mean \"iron\"");
    assert_int_equal(tw_hash(w), hash);

    expect_ok(w, TW_LOAD_STATE(w, .path = SAVE, .renames = "items:\"Iron Ore\"=iron"));
    expect_stack(w, ore, "iron");
    assert_int_equal(tw_ref_length(bag, sack), 2);

    tw_symbol left;
    expect_ok(w, TW_LOAD_STATE(w, .path = SAVE, .allow_loss = "items:\"Iron Ore\""));
    expect_stack(w, ore, "");
    expect_ok(w, tw_ref_pop(bag, sack, &left));
    assert_true(left.id == inside[1].id && tw_ref_length(bag, sack) == 0);
    tw_world_free(w);
}

static void a_reload_drops_only_what_nothing_holds(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("clay", "stone", "wood"));
    tw_entity stone = stack_of(w, "stone");
    expect_error(w, give(tw_reload_model, w, by_name, ITEMS("clay", "wood")), TW_ERR_INVALID,
                 "\"stone\" is gone from items", "a row of \"stacks\"");
    expect_error(w, give(tw_reload_model, w, by_name, ITEMS("stone")), TW_ERR_INVALID, "the template \"log\"");
    expect_ok(w, give(tw_reload_model, w, by_name, ITEMS("stone", "wood")));
    expect_stack(w, stone, "stone");
    expect_error(w, tw_ref_set(tw_ref_to(w, "stack.kind"), stone, &(tw_symbol){tw_symbol_of("clay").id}),
                 TW_ERR_NOT_FOUND, "\"clay\", which is no member of items");
    expect_error(w, tw_define_members(w, "items", 0, NULL), TW_ERR_INVALID, "come from a config");
    tw_world_free(w);
}

static void new_members_are_recorded_and_rolled_back(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("wood")), *again = shop_of(by_name, ITEMS("wood"));
    expect_ok(w, tw_keep_ticks(w, 8));
    expect_ok(w, TW_RECORD(w, .path = "members.twr", .keyframe_every = 2));
    tw_entity wood = stack_of(w, "wood");
    expect_ok(w, tw_step(w, 1));
    expect_ok(w, give(tw_reload_model, w, by_name, ITEMS("apple", "pear", "wood")));
    tw_entity apple = stack_of(w, "apple");
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_stop_recording(w));

    tw_file *file;
    expect_ok(w, tw_file_open(w, "members.twr", &file));
    for (int from = 2; from >= 0; from -= 2) {
        expect_ok(again, tw_replay(again, file, from, TW_LAST_TICK));
        assert_int_equal(tw_hash(again), tw_hash(w));
    }
    expect_stack(again, apple, "apple");
    expect_stack(again, stack_of(again, "pear"), "pear");
    tw_file_close(file);

    expect_ok(w, tw_rollback(w, 1));
    assert_int_equal(tw_find_members(w, "items")->count, 1);
    expect_stack(w, wood, "wood");
    tw_world_free(w);
    tw_world_free(again);
    remove("members.twr");
}

#define DEPOT_KEYS(K) TW_KEY_1(K, name, item, "items.*")
TW_CONFIG_KEYS(depot, DEPOT_KEYS)

/* The second config has the path "items.*" too, below "depots.1". */
static void with_depot(tw_world *w, tw_settings *s) {
    const bool *field_comes_first = tw_model_context(s);
    tw_live_config(s, shop_keys());
    if (*field_comes_first) tw_component(w, "stack", "kind:member(items)");
    tw_live_config(tw_list_item(s, "depots", 0), depot_keys());
}

static void two_configs_share_a_list_only_if_they_agree(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        bool field_comes_first = i & 1, agree = i & 2;
        const tw_model model = TW_MODEL(.name = "shop", .set_up = with_depot, .context = &field_comes_first);
        const tw_setting settings[] = {{.key = "items.wood.price"},
                                       {.key = agree ? "depots.1.items.wood" : "depots.1.items.ore"}};
        tw_world *w = tw_world_new(NULL);
        tw_status status = TW_LOAD_MODEL(w, .model = &model, .settings = settings, .count = 2);
        if (agree || !field_comes_first) expect_ok(w, status);
        tw_component(w, "bag", "items:member(items)[]");
        if (agree) expect_ok(w, tw_world_status(w));
        else expect_error(w, tw_world_status(w), TW_ERR_MISMATCH, "two lists are named items");
        tw_world_free(w);
    }
}

static void spoil(tw_batch *b) {
    tw_symbol *kind = tw_write_symbol(b, "stack.kind");
    for (int64_t i = 0; i < b->count; i++) kind[i] = tw_symbol_of("plum");
}

static void a_system_cannot_leave_another_name(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("wood"));
    tw_entity stack = stack_of(w, "wood");
    tw_symbol kind = tw_intern(w, "plum");
    TW_SYSTEM(w, .name = "spoil", .run = spoil, .writes = "stack.kind");
    expect_error(w, tw_step(w, 1), TW_ERR_NOT_FOUND, "spoil", "\"plum\", which is no member of items");
    expect_ok(w, tw_get(w, stack, tw_find_layout(w, "stack"), &kind));
    assert_int_equal(kind.id, 0);
    tw_world_free(w);
}

static void memory_may_run_out_anywhere(void **state) {
    (void)state;
    tw_world *w = shop_of(by_name, ITEMS("stone", "wood"));
    stack_of(w, "stone");
    save_and_free(w);
    for (int64_t at = 1, refusals = 1; refusals; at++) {
        test_allocator memory = {.refuse_at = at};
        w = TW_WORLD(.resize = test_resize, .resize_context = &memory);
        tw_status status = give(tw_load_model, w, by_name, ITEMS("rock", "wood"));
        if (status == TW_OK) status = TW_LOAD_STATE(w, .path = SAVE, .renames = "items:stone=rock");
        if (status == TW_OK) status = give(tw_reload_model, w, by_name, ITEMS("apple", "rock", "wood"));
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        tw_world_free(w);
        expect_all_freed(&memory);
        refusals = memory.refusals;
    }
    remove(SAVE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_are_right_or_refused),
                                       cmocka_unit_test(saved_numbers_become_members),
                                       cmocka_unit_test(a_new_member_changes_no_row_or_template),
                                       cmocka_unit_test(a_removed_member_is_refused_renamed_or_dropped),
                                       cmocka_unit_test(a_reload_drops_only_what_nothing_holds),
                                       cmocka_unit_test(new_members_are_recorded_and_rolled_back),
                                       cmocka_unit_test(two_configs_share_a_list_only_if_they_agree),
                                       cmocka_unit_test(a_system_cannot_leave_another_name),
                                       cmocka_unit_test(memory_may_run_out_anywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
