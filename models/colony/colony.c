/* The colony's tables, its map and the phases of its tick. The first tick brings everything else. */
#include "colony.h"

#include "rules.h"

#define MARSH 3 /* the cost of such a tile */

static void define_tables(tw_world *w, int32_t side) {
    tw_component(w, "ground", "cost:i32=1");
    TW_LATTICE(w, .name = "map", .width = side, .height = side, .neighbourhood = TW_VON_NEUMANN,
               .components = "ground");

    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "side", "faction:enum(red,blue)");
    tw_component(w, "life", "health:f32=100");
    tw_component(w, "pace", "speed:f32");
    tw_component(w, "bag", "items:member(items)[]");
    tw_component(w, "wish", "target:entity@reset");
    tw_component(w, "job", "task:enum(idle,fetch,deliver,build) site:entity stack:entity goal:i32=-1");
    tw_component(w, "route", "goal:i32=-1 next:i32=-1 taken:i32 blocked:bool steps:i32[]");
    TW_TABLE(w, .name = "colonists", .components = "pos side life pace bag wish job route");
    TW_TABLE(w, .name = "corpses", .components = "pos side bag");

    tw_component(w, "claim", "by:entity key:f32");
    tw_component(w, "item", "kind:member(items)");
    tw_component(w, "plan", "kind:member(plans) cost:i32");
    tw_component(w, "progress", "delivered:i32 work:f32");
    tw_component(w, "wants", "item:member(items)");
    TW_TABLE(w, .name = "stacks", .components = "pos item claim");
    TW_TABLE(w, .name = "sites", .components = "pos side plan progress wants claim");
    TW_TABLE(w, .name = "buildings", .components = "pos side plan");

    TW_GRID(w, .name = "colonist_grid", .table = "colonists");
    TW_GRID(w, .name = "stack_grid", .table = "stacks");
    TW_GRID(w, .name = "site_grid", .table = "sites");
}

static void define_looks(tw_world *w) {
    TW_LOOK(w, .table = "map", .by = "ground.cost >= 1000", .colour = "#22382a #596069");
    TW_LOOK(w, .table = "colonists", .shape = "person", .by = "side.faction", .colour = "#ff7a6b #7cc4ff",
            .width = 1.6);
    TW_LOOK(w, .table = "corpses", .shape = "person", .colour = "white", .width = 1.2);
    TW_LOOK(w, .table = "stacks", .shape = "square", .colour = "brown", .width = 0.45);
    TW_LOOK(w, .table = "sites", .shape = "triangle", .colour = "#a89a4a", .width = 0.7);
    TW_LOOK(w, .table = "buildings", .shape = "house", .by = "side.faction", .colour = "#b8433a #3d74c4", .width = 1.2);
}

static void shape_map(tw_world *w, int32_t side, double rock, double marsh) {
    tw_table map = tw_find_table(w, "map");
    tw_layout ground = tw_find_layout(w, "ground");
    uint64_t stream = tw_random_stream(tw_world_about(w)->seed, 0, "map");
    for (int64_t tile = 0; tile < (int64_t)side * side && tw_error_status(w) == TW_OK; tile++) {
        double draw = tw_random_f64(stream, (uint64_t)tile, 0);
        if (draw < rock + marsh) tw_copy_in(w, map, tile, 1, ground, &(int32_t){draw < rock ? WALL : MARSH});
    }
}

static void set_up(tw_world *w, tw_settings *s) {
    int32_t side = (int32_t)tw_need_integer(s, "map.side", 2, 4096);
    double rock = tw_need_number(s, "map.rock", 0, 0.4), marsh = tw_need_number(s, "map.marsh", 0, 0.6);
    tw_live_config(s, rules_keys());
    if (tw_settings_done(s) != TW_OK) return;
    define_tables(w, side);
    define_looks(w);
    if (tw_world_status(w) == TW_OK) shape_map(w, side, rock, marsh);
    tw_colony_define_upkeep(w);
    tw_colony_define_jobs(w);
    tw_colony_define_bodies(w);
}

const tw_model *tw_colony_model(void) {
    static const tw_model model =
        TW_MODEL(.name = "colony", .set_up = set_up, .plot = "buildings corpses colonists:job.task");
    return &model;
}
