/* Builds what the map shows. One pass checks and counts; a second places each building and links it north and west. */
#include "plan.h"
#include "text.h"

/* The side of a building that is placed, for the next one south or east of it to meet. */
typedef struct Edge {
    int32_t line, column; /* of the cell that it faces */
    int32_t row;          /* of its box */
    uint8_t way;
} Edge;

typedef struct Builder {
    const Plan *plan;
    tw_pipes *pipes;
    tw_layout well, machine;
    int32_t placed;
    Box *boxes;
    tw_entity *handles;
    Edge east, south[MAX_SIDE];
} Builder;

static const Building *building_at(const Plan *plan, const Cursor *at) {
    for (int32_t i = 0; i < plan->symbols; i++)
        if (plan->legend[i].code == at->code) return &plan->legend[i];
    return NULL;
}

#define REFUSE_AT(plan, at, format, ...)                                                                               \
    tw_reject((plan)->settings, "map", "line %d, column %d: " format, (int)(at)->line, (int)(at)->column, __VA_ARGS__)

static void refuse_symbol(const Plan *plan, const Cursor *at) {
    const char *text = at->rest - at->length;
    if (at->code == '\t') REFUSE_AT(plan, at, "%s", "a tab has no fixed width; use spaces");
    else if (at->code == NOT_UTF8) REFUSE_AT(plan, at, "the byte 0x%02X is not UTF-8", (unsigned char)*text);
    else if (is_control(at->code)) REFUSE_AT(plan, at, "remove the control character U+%04X", (unsigned)at->code);
    else if (at->length == 1) REFUSE_AT(plan, at, "\"%c\" is not in the legend", *text);
    else REFUSE_AT(plan, at, "\"%.*s\" (U+%04X) is not in the legend", (int)at->length, text, (unsigned)at->code);
}

static int32_t count_boxes(const Plan *plan) {
    int32_t count = 0;
    bool bare = true;
    for (Cursor at = {.rest = plan_map(plan->config), .line = 1}; is_sound(plan) && tw_factory_next_symbol(&at);) {
        const Building *building = building_at(plan, &at);
        bare = false;
        count += building ? building->boxes : 0;
        if (!building) refuse_symbol(plan, &at);
        else if (at.line > MAX_SIDE || at.column > MAX_SIDE)
            REFUSE_AT(plan, &at, "a map has at most %d lines and %d columns", MAX_SIDE, MAX_SIDE);
        else if (count > MAX_BOXES) REFUSE_AT(plan, &at, "a map has at most %d boxes of fluid", MAX_BOXES);
    }
    if (bare && is_sound(plan)) tw_reject(plan->settings, "map", "is empty; draw it with the symbols of the legend");
    return count;
}

static const char *fluid_in(const Builder *b, int32_t row) {
    return tw_symbol_text(b->plan->w, tw_pipes_box(b->pipes, b->handles[row]).fluid);
}

static void meet(Builder *b, const Cursor *at, int side, Port port, Edge edge) {
    int way = (port.way & IN && edge.way & OUT ? IN : 0) | (port.way & OUT && edge.way & IN ? OUT : 0);
    if (!way || edge.line != at->line || edge.column != at->column || !is_sound(b->plan)) return;
    int32_t row = b->placed + port.box;
    Box *box = &b->boxes[row], *other = &b->boxes[edge.row];
    box->neighbour[side] = b->handles[edge.row];
    box->way[side] = (uint8_t)way;
    other->neighbour[opposite(side)] = b->handles[row];
    other->way[opposite(side)] = (uint8_t)(way == BOTH_WAYS ? way : way ^ BOTH_WAYS);
    if (tw_factory_link(b->pipes, b->handles[row], b->handles[edge.row], way, box->rate, other->rate) ==
        TW_ERR_MISMATCH)
        REFUSE_AT(b->plan, at, "%s would mix with the %s at line %d, column %d; keep their pipes apart",
                  fluid_in(b, row), fluid_in(b, edge.row), (int)other->y, (int)other->x);
}

static void add_well(const Builder *b, const Cursor *at, const Building *building) {
    struct {
        float x, y;
        tw_entity box;
        int32_t prototype;
        uint8_t good;
    } well = {(float)at->column, (float)at->line, b->handles[b->placed], building->prototype, building->box[0].good};
    tw_spawn(b->plan->w, tw_find_table(b->plan->w, "wells"), b->well, &well, NULL);
}

static void add_machine(const Builder *b, const Cursor *at, const Building *building) {
    struct {
        float x, y;
        int32_t prototype, recipe;
        tw_entity box[SLOTS];
        uint8_t good[SLOTS];
    } machine = {(float)at->column, (float)at->line, building->prototype, building->recipe, {{0}}, {0}};
    memcpy(machine.good, building->goods, sizeof machine.good);
    for (int32_t k = 0; k < building->boxes; k++) machine.box[building->box[k].slot] = b->handles[b->placed + k];
    tw_spawn(b->plan->w, tw_find_table(b->plan->w, "machines"), b->machine, &machine, NULL);
}

static void place(Builder *b, const Cursor *at, const Building *building) {
    for (int32_t k = 0; k < building->boxes; k++) {
        uint8_t good = building->box[k].good;
        Box *box = &b->boxes[b->placed + k];
        *box = (Box){.x = (float)at->column,
                     .y = (float)at->line,
                     .prototype = building->name,
                     .fluid = good ? b->plan->site->good[good - 1].name : (tw_symbol){0},
                     .capacity = building->capacity,
                     .base = building->box[k].base,
                     .rate = building->rate,
                     .cuttable = building->kind == PIPE || building->kind == PUMP};
        TW_PIPES_ADD(b->pipes, b->handles[b->placed + k], .capacity = box->capacity, .base = box->base,
                     .fluid = box->fluid);
    }
    if (building->kind == WELL) add_well(b, at, building);
    if (building->kind == MACHINE) add_machine(b, at, building);

    const Port *ports = building->ports;
    Edge *south = &b->south[at->column - 1];
    meet(b, at, WEST, ports[WEST], b->east);
    meet(b, at, NORTH, ports[NORTH], *south);
    b->east = (Edge){at->line, at->column + 1, b->placed + ports[EAST].box, ports[EAST].way};
    *south = (Edge){at->line + 1, at->column, b->placed + ports[SOUTH].box, ports[SOUTH].way};
    b->placed += building->boxes;
}

static void fill(Builder *b, int32_t count) {
    const Plan *plan = b->plan;
    tw_table boxes = tw_find_table(plan->w, "boxes");
    tw_spawn_many(plan->w, boxes, count, TW_NO_LAYOUT, NULL, b->handles);
    for (Cursor at = {.rest = plan_map(plan->config), .line = 1}; is_sound(plan) && tw_factory_next_symbol(&at);) {
        const Building *building = building_at(plan, &at);
        if (building) place(b, &at, building);
    }
    if (!is_sound(plan)) return;
    /* A pipe knows its fluid only once the whole network is linked. */
    for (int32_t i = 0; i < count; i++) b->boxes[i].fluid = tw_pipes_box(b->pipes, b->handles[i]).fluid;
    tw_copy_in(plan->w, boxes, 0, count, TW_LAYOUT(plan->w, .fields = BOX_FIELDS), b->boxes);
    tw_factory_schedule_edits(plan, b->boxes, b->handles, count);
}

void tw_factory_build(const Plan *plan, tw_pipes *pipes) {
    tw_world *w = plan->w;
    int32_t count = count_boxes(plan);
    if (!is_sound(plan)) return;
    size_t bytes = sizeof(Builder) + (size_t)count * (sizeof(Box) + sizeof(tw_entity));
    Builder *b = tw_world_resize(w, NULL, 0, bytes);
    if (!b) {
        tw_setup_error(w, TW_ERR_MEMORY, "out of memory for a map of %d boxes", (int)count);
        return;
    }
    memset(b, 0, sizeof *b);
    b->plan = plan;
    b->pipes = pipes;
    b->well = TW_LAYOUT(w, .fields = "pos well");
    b->machine = TW_LAYOUT(w, .fields = "pos machine slots");
    b->boxes = (Box *)(void *)(b + 1);
    b->handles = (tw_entity *)(void *)(b->boxes + count);
    fill(b, count);
    tw_world_resize(w, b, bytes, 0);
}
