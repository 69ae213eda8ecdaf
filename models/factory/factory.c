/* The factory's tables, and the order of its set-up. */
#include "factory.h"

#include "plan.h"

#include <stdio.h>

_Static_assert(SIDES == 4 && SLOTS == 8 && MAX_GOODS == 64, "the array fields below have these lengths");

static void survey(tw_world *w, const tw_config *config, Site *site) {
    site->hz = tw_world_about(w)->hz;
    site->log_every = llround(fmax(plan_log_seconds(config) * site->hz, 1));
    site->goods = plan_goods(config);
    for (int32_t i = 0; i < site->goods; i++) {
        const char *name = plan_good(config, i + 1);
        site->good[i].name = tw_intern(w, name);
        (void)snprintf(site->good[i].rate_field, sizeof site->good[i].rate_field, "rate.%s", name);
    }
}

static void define_buildings(tw_world *w) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "box", "prototype:symbol fluid:symbol capacity:i32 base:i32 rate:i32 cuttable:bool cut:bool");
    tw_component(w, "sides", "neighbour:entity[4] way:u8[4]");
    tw_component(w, "level", "amount:i32");
    tw_component(w, "flow", "x:f32 y:f32");
    TW_TABLE(w, .name = "boxes", .components = "pos box sides level flow");

    tw_component(w, "well", "box:entity prototype:i32 good:u8");
    TW_TABLE(w, .name = "wells", .components = "pos well");

    tw_component(w, "machine", "prototype:i32 recipe:i32");
    tw_component(w, "slots", "box:entity[8] good:u8[8]");
    tw_component(w, "work", "stock:i32[8] left:f64 busy:bool crafts:i64");
    TW_TABLE(w, .name = "machines", .components = "pos machine slots work");

    TW_LOOK(w, .table = "wells", .colour = "turquoise");
    TW_LOOK(w, .table = "machines", .shape = "square", .colour = "orange");

    tw_component(w, "edit", "tick:i64 box:entity cuts:bool");
    TW_TABLE(w, .name = "edits", .components = "edit", .policy = TW_CONSTANT);
}

static void define_books(tw_world *w, const tw_config *config, const Site *site) {
    tw_symbol goods[MAX_GOODS] = {{0}};
    char rates[MAX_GOODS * (TW_MAX_NAME + sizeof ":f64 ")] = "";
    for (int32_t i = 0; i < site->goods; i++) {
        goods[i] = site->good[i].name;
        (void)snprintf(rates + strlen(rates), sizeof rates - strlen(rates), "%s:f64 ", plan_good(config, i + 1));
    }
    tw_resource(w, "totals", "good:symbol[64] drawn:i64[64] made:i64[64] used:i64[64] spilled:i64[64] logged:i64[64]");
    tw_set_resource(w, TW_LAYOUT(w, .fields = "totals.good"), goods);

    tw_component(w, "time", "seconds:f64");
    tw_component(w, "rate", rates);
    tw_component(w, "account", "good:symbol drawn:i64 made:i64 used:i64 spilled:i64 held:i64");
    TW_TABLE(w, .name = "production", .components = "time rate", .policy = TW_APPEND);
    TW_TABLE(w, .name = "ledger", .components = "time account", .policy = TW_APPEND);
}

/* Rows from outside would have no boxes in the network, and would not balance. */
static void refuse_given_rows(tw_world *w, const tw_settings *s) {
    static const char tables[][16] = {"boxes", "wells", "machines", "edits", "totals"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (tw_rows_are_given(s, tables[i]))
            tw_setup_error(w, TW_ERR_INVALID, "the factory fills \"%s\" from its scenario; change that instead",
                           tables[i]);
}

static void set_up(tw_world *w, tw_settings *s) {
    Site *site = tw_world_alloc(w, sizeof *site);
    Plan plan = {.w = w, .settings = s, .config = tw_set_up_config(s, plan_keys()), .site = site};
    tw_live_config(s, rules_keys());
    tw_factory_check_speeds(&plan);
    if (tw_settings_done(s) != TW_OK || !site) return;
    survey(w, plan.config, site);
    refuse_given_rows(w, s);
    tw_factory_read_legend(&plan);
    if (!is_sound(&plan)) return;
    define_buildings(w);
    define_books(w, plan.config, site);
    tw_pipes *pipes = TW_PIPES(w, .name = "pipes", .table = "boxes");
    tw_factory_define_systems(w, site);
    tw_factory_build(&plan, pipes);
}

const tw_model *tw_factory_model(void) {
    static const tw_model model = TW_MODEL(.name = "factory", .set_up = set_up, .plot = "production:rate");
    return &model;
}
