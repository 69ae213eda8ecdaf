/* The factory through the library: threads, going back and running out of memory. cli/test_factory.py has its rules. */
#include "allocator.h"
#include "configurations.h"
#include "expect.h"

#include <factory/factory.h>

#define TEXT(name, text)                                                                                               \
    { .key = (name), .kind = TW_SETTING_STRING, .string = (text) }
#define NUMBER(name, value)                                                                                            \
    { .key = (name), .number = (value) }

enum { CUT = 60, REJOIN = 120, END = 200 };

static const tw_setting settings[] = {
    TEXT("map", "W++>+M\n"
                " ++\n"
                "\n"
                "W+>++M\n"
                "   +M"),
    TEXT("legend.1.symbol", "+"),
    TEXT("legend.1.prototype", "pipe"),
    TEXT("legend.2.symbol", ">"),
    TEXT("legend.2.prototype", "pump"),
    TEXT("legend.3.symbol", "W"),
    TEXT("legend.3.prototype", "well"),
    TEXT("legend.3.fluid", "water"),
    TEXT("legend.4.symbol", "M"),
    TEXT("legend.4.prototype", "mill"),
    TEXT("legend.4.recipe", "grind"),
    TEXT("legend.4.west", "water"),
    TEXT("goods.water", "fluid"),
    TEXT("goods.flour", "item"),
    TEXT("prototypes.pipe.kind", "pipe"),
    TEXT("prototypes.pump.kind", "pump"),
    TEXT("prototypes.well.kind", "well"),
    TEXT("prototypes.mill.kind", "machine"),
    NUMBER("recipes.grind.seconds", 0.07),
    TEXT("recipes.grind.inputs.1.good", "water"),
    NUMBER("recipes.grind.inputs.1.amount", 50),
    TEXT("recipes.grind.outputs.1.good", "flour"),
    NUMBER("recipes.grind.outputs.1.amount", 1),
    NUMBER("edits.1.at", CUT / 60.0),
    TEXT("edits.1.action", "cut"),
    NUMBER("edits.1.line", 1),
    NUMBER("edits.1.column", 4),
    NUMBER("edits.2.at", REJOIN / 60.0),
    TEXT("edits.2.action", "rejoin"),
    NUMBER("edits.2.line", 1),
    NUMBER("edits.2.column", 4),
};

static tw_status load(tw_world *w) {
    return TW_LOAD_MODEL(w, .model = tw_factory_model(), .settings = settings, .count = LENGTH(settings));
}

static void step_to(tw_world *w, int64_t tick) { expect_ok(w, tw_step(w, tick - tw_tick(w))); }

static void run_straight(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, load(w));
    step_to(w, END);
    int64_t crafts[3];
    expect_ok(w, tw_copy_out(w, tw_find_table(w, "machines"), 0, 3, TW_LAYOUT(w, .fields = "work.crafts"), crafts));
    for (int i = 0; i < LENGTH(crafts); i++) assert_true(crafts[i] > 0);
}

static void run_with_snapshots(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, load(w));
    const int64_t ticks[] = {0, CUT, CUT + 1, REJOIN + 1};
    tw_snapshot *snapshot = NULL;
    for (int i = 0; i < LENGTH(ticks); i++) {
        step_to(w, ticks[i]);
        expect_ok(w, tw_snapshot_take(w, &snapshot));
        step_to(w, END);
        expect_ok(w, tw_restore(w, snapshot));
    }
    step_to(w, END);
}

static void run_with_rollbacks(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, load(w));
    expect_ok(w, tw_keep_ticks(w, END));
    const int64_t ticks[] = {CUT - 5, CUT + 1, REJOIN};
    for (int i = 0; i < LENGTH(ticks); i++) {
        step_to(w, END);
        expect_ok(w, tw_rollback(w, ticks[i]));
    }
    step_to(w, END);
}

static void going_back_over_the_edits_gives_one_hash_in_every_configuration(void **state) {
    (void)state;
    uint64_t straight = expect_one_hash(run_straight, NULL);
    assert_int_equal(expect_one_hash(run_with_snapshots, NULL), straight);
    assert_int_equal(expect_one_hash(run_with_rollbacks, NULL), straight);
}

static void set_up_survives_each_refused_allocation(void **state) {
    (void)state;
    for (int64_t refuse_at = 1;; refuse_at++) {
        test_allocator allocator = {.refuse_at = refuse_at};
        tw_world *w = TW_WORLD(.resize = test_resize, .resize_context = &allocator);
        tw_status status = load(w);
        if (status != TW_OK) expect_error(w, status, TW_ERR_MEMORY, "memory");
        tw_world_free(w);
        expect_all_freed(&allocator);
        if (allocator.refusals) continue;
        assert_int_equal(status, TW_OK);
        return;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(going_back_over_the_edits_gives_one_hash_in_every_configuration),
        cmocka_unit_test(set_up_survives_each_refused_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
