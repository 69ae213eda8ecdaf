/* A symbol's text lasts while something holds it, and no longer. */
#include "fixture.h"

#include <stdio.h>

enum { MANY = 30000 };

static tw_entity spawn_named(tw_world *w, const char *text) {
    tw_symbol symbol = tw_intern_while_used(w, text);
    tw_entity entity;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "people"), layout_of(w, "name"), &symbol, &entity));
    return entity;
}

static void define_people(tw_world *w) {
    tw_component(w, "name", "text:symbol=nobody");
    tw_component(w, "title", "text:symbol[2]");
    TW_TABLE(w, .name = "people", .components = "name", .optional = "title");
}

static void come_and_go(tw_world *w, int first) {
    for (int i = first; i < first + MANY; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, "visitor %d", i);
        expect_ok(w, tw_destroy(w, spawn_named(w, text)));
    }
}

static bool knows(const tw_world *w, const char *text) {
    const char *known = tw_symbol_text(w, tw_symbol_of(text));
    return known && strcmp(known, text) == 0;
}

static void memory_follows_the_symbols_in_use(tw_world *w) {
    define_people(w);
    come_and_go(w, 0);
    int64_t bytes = tw_world_about(w)->bytes;
    for (int round = 1; round < 4; round++) come_and_go(w, round * MANY);
    assert_true(tw_world_about(w)->bytes < bytes + 400000);
    assert_false(knows(w, "visitor 0"));
}

static void save_symbol(const void *state, tw_sink_fn *write, void *sink) {
    write(sink, "odd", 3);
    write(sink, state, sizeof(tw_symbol));
}

static bool load_symbol(void *state, const void *bytes, size_t size) {
    memcpy(state, (const char *)bytes + 3, size - 3);
    return true;
}

static void whatever_holds_a_symbol_keeps_its_text(tw_world *w) {
    define_people(w);
    tw_table log = TW_TABLE(w, .name = "log", .components = "name", .policy = TW_APPEND);
    tw_symbol *in_module = tw_world_alloc(w, sizeof *in_module);
    TW_MODULE(w, .name = "m", .kind = "k", .state = in_module, .save = save_symbol, .load = load_symbol);
    *in_module = tw_intern_while_used(w, "in a module");
    tw_intern(w, "for good");
    tw_symbol logged = tw_intern_while_used(w, "in a log");
    expect_ok(w, tw_emit(w, log, layout_of(w, "name"), &logged));
    tw_symbol titles[2] = {{0}, tw_intern_while_used(w, "in an optional array")};
    expect_ok(w, tw_attach(w, spawn_named(w, "in a column"), layout_of(w, "title"), titles));

    tw_snapshot *snapshot = NULL;
    tw_entity gone = spawn_named(w, "in a snapshot");
    expect_ok(w, tw_snapshot_take(w, &snapshot));
    expect_ok(w, tw_destroy(w, gone));
    gone = spawn_named(w, "in a kept tick");
    expect_ok(w, tw_keep_ticks(w, 2));
    expect_ok(w, tw_destroy(w, gone));
    expect_ok(w, tw_destroy(w, spawn_named(w, "nowhere")));

    come_and_go(w, 0);
    const char *held[] = {"nobody",      "in a module",          "for good",      "in a log",
                          "in a column", "in an optional array", "in a snapshot", "in a kept tick"};
    for (int i = 0; i < LENGTH(held); i++) assert_true(knows(w, held[i]));
    assert_false(knows(w, "nowhere"));
}

static void one_large_write_loses_none_of_its_symbols(tw_world *w) {
    define_people(w);
    come_and_go(w, 0);
    tw_symbol *names = tw_world_alloc(w, MANY * sizeof *names);
    for (int i = 0; i < MANY; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, "settler %d", i);
        names[i] = tw_intern_while_used(w, text);
    }
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "people"), MANY, layout_of(w, "name"), names, NULL));
    for (int i = 0; i < MANY; i++) assert_non_null(tw_symbol_text(w, names[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(memory_follows_the_symbols_in_use),
        WORLD_TEST(whatever_holds_a_symbol_keeps_its_text),
        WORLD_TEST(one_large_write_loses_none_of_its_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
