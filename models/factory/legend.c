/* Checks what the key lists cannot, and works out the boxes and ports that each symbol stands for. */
#include "plan.h"
#include "text.h"

#include <stdio.h>

/* A box this far below the pipes fills before them, and one this far above empties into them. */
#define LIFT (100 * TW_PIPE_UNIT)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char *const kinds[] = {"pipe", "pump", "well", "machine", NULL};
static const char *const side_names[] = {"north", "east", "south", "west", NULL};

typedef struct Key {
    char text[TW_MAX_KEY + 1];
} Key;

static Key key_of(const char *table, const char *name, const char *rest) {
    Key key;
    (void)snprintf(key.text, sizeof key.text, "%s.%s%s%s", table, name, *rest ? "." : "", rest);
    return key;
}

int tw_factory_choose(tw_settings *s, const char *key, const char *word, const char *const *choices) {
    char list[128] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0) return i;
        const char *joint = !i ? "" : choices[i + 1] ? ", " : " or ";
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), "%s\"%s\"", joint, choices[i]);
    }
    tw_reject(s, key, "must be %s, not \"%.60s\"", list, word);
    return 0;
}

/* The two configs may number names differently in a reload, so this asks the settings by name. */
void tw_factory_check_speeds(const Plan *plan) {
    const tw_config *c = plan->config;
    double hz = tw_world_about(plan->w)->hz;
    for (int32_t i = 1; is_sound(plan) && i <= plan_symbols(c); i++) {
        if (!plan_symbol_recipe(c, i)) continue;
        const char *machine = plan_prototype(c, plan_symbol_prototype(c, i));
        Key key = key_of("recipes", plan_recipe(c, plan_symbol_recipe(c, i)), "seconds");
        double speed = tw_number_or(plan->settings, key_of("prototypes", machine, "speed").text, 1, 0, INFINITY);
        double seconds = tw_need_number(plan->settings, key.text, 0, INFINITY);
        if ((float)(seconds * hz / speed) < 1)
            tw_reject(plan->settings, key.text,
                      "is %g, which \"%s\" does in less than a tick; make the batch larger, or raise hz", seconds,
                      machine);
    }
}

static bool is_fluid(const tw_config *c, int32_t good) { return strcmp(plan_good_kind(c, good), "fluid") == 0; }

static void check_goods(const Plan *plan) {
    for (int32_t i = 1; i <= plan_goods(plan->config); i++) {
        const char *name = plan_good(plan->config, i);
        Key key = key_of("goods", name, "");
        if (!strchr(LETTERS, *name) || name[strspn(name, LETTERS "0123456789")] || strlen(name) > TW_MAX_NAME)
            tw_reject(plan->settings, key.text, "names a column, so use up to %d letters, digits and _, a letter first",
                      TW_MAX_NAME);
        tw_factory_choose(plan->settings, key.text, plan_good_kind(plan->config, i),
                          (const char *const[]){"fluid", "item", NULL});
    }
}

static Kind kind_of(const Plan *plan, int32_t prototype) {
    Key key = key_of("prototypes", plan_prototype(plan->config, prototype), "kind");
    return (Kind)tw_factory_choose(plan->settings, key.text, plan_kind(plan->config, prototype), kinds);
}

/* A key of another kind would do nothing, in silence. */
static void keep_for(Kind owner, Kind kind, tw_settings *s, const char *key) {
    if (kind != owner && tw_is_set(s, key))
        tw_reject(s, key, "is for a %s, but this is a %s; leave it out", kinds[owner], kinds[kind]);
}

static void check_prototypes(const Plan *plan) {
    for (int32_t i = 1; i <= plan_prototypes(plan->config); i++) {
        const char *name = plan_prototype(plan->config, i);
        Kind kind = kind_of(plan, i);
        Key rate = key_of("prototypes", name, "rate");
        keep_for(PUMP, kind, plan->settings, rate.text);
        keep_for(WELL, kind, plan->settings, key_of("prototypes", name, "yield").text);
        keep_for(MACHINE, kind, plan->settings, key_of("prototypes", name, "speed").text);
        double hz = plan->site->hz, least = hz / TW_PIPE_UNIT, most = least * TW_MAX_PIPE_AMOUNT;
        if (kind == PUMP && (plan_rate(plan->config, i) < least || plan_rate(plan->config, i) > most))
            tw_reject(plan->settings, rate.text, "must be from %g to %g at %g ticks a second, not %g", least, most, hz,
                      plan_rate(plan->config, i));
    }
}

static void list_goods(const tw_config *c, int32_t recipe, uint8_t *goods) {
    for (int32_t k = 0; k < plan_inputs(c, recipe); k++) goods[k] = (uint8_t)plan_input(c, recipe, k + 1);
    for (int32_t k = 0; k < plan_outputs(c, recipe); k++) goods[MAX_PARTS + k] = (uint8_t)plan_output(c, recipe, k + 1);
}

static void check_recipes(const Plan *plan) {
    const tw_config *c = plan->config;
    for (int32_t i = 1; i <= plan_recipes(c); i++) {
        Key key = key_of("recipes", plan_recipe(c, i), "");
        uint8_t goods[SLOTS] = {0};
        list_goods(c, i, goods);
        for (size_t k = 0; k < SLOTS; k++) {
            if (!goods[k]) continue;
            if (k < MAX_PARTS && !is_fluid(c, goods[k]))
                tw_reject(plan->settings, key.text, "needs the item \"%s\", but only fluids reach a machine",
                          plan_good(c, goods[k]));
            if (memchr(goods, goods[k], k))
                tw_reject(plan->settings, key.text, "has \"%s\" twice; list each good once, in or out",
                          plan_good(c, goods[k]));
        }
    }
}

static void read_symbol(Plan *plan, tw_settings *entry, int32_t i) {
    const char *text = plan_symbol(plan->config, i);
    Cursor at = {.rest = text, .line = 1};
    if (!tw_factory_next_symbol(&at) || (size_t)at.length != strlen(text) || at.code == NOT_UTF8 || is_control(at.code))
        tw_reject(entry, "symbol", "must be one visible character other than \".\", which is bare ground");
    plan->legend[i - 1].code = at.code;
    for (int32_t other = 1; other < i; other++)
        if (plan->legend[other - 1].code == at.code)
            tw_reject(entry, "symbol", "is \"%s\", which legend.%d has too; choose another", text, (int)other);
}

static void open_pipe(tw_settings *entry, const char *sides, Building *pipe) {
    static const char letters[] = "nesw";
    if (!*sides || sides[strspn(sides, letters)])
        tw_reject(entry, "sides", "must be some of the letters \"%s\", not \"%.60s\"", letters, sides);
    for (int side = 0; side < SIDES; side++)
        if (strchr(sides, letters[side])) pipe->ports[side].way = BOTH_WAYS;
}

static void open_pump(const Plan *plan, tw_settings *entry, int32_t i, Building *pump) {
    int front = tw_factory_choose(entry, "facing", plan_facing(plan->config, i), side_names);
    pump->ports[front].way = OUT;
    pump->ports[opposite(front)].way = IN;
    pump->box[0].base = -LIFT;
    pump->rate = fixed_point(plan_rate(plan->config, pump->prototype) / plan->site->hz);
}

static void open_well(const tw_config *c, tw_settings *entry, int32_t good, Building *well) {
    if (!good || !is_fluid(c, good)) tw_reject(entry, "fluid", "must name the fluid of `goods` that this well draws");
    for (int side = 0; side < SIDES; side++) well->ports[side].way = OUT;
    well->box[0].base = LIFT;
    well->box[0].good = (uint8_t)good;
}

/* Each fluid of the recipe gets a box, which every side that names the fluid opens onto. */
static void open_machine(const tw_config *c, tw_settings *entry, int32_t i, Building *machine) {
    machine->recipe = plan_symbol_recipe(c, i);
    if (!machine->recipe) {
        tw_reject(entry, "recipe", "is missing; set it to the one of `recipes` that this machine follows");
        return;
    }
    list_goods(c, machine->recipe, machine->goods);
    const int32_t named[SIDES] = {plan_north(c, i), plan_east(c, i), plan_south(c, i), plan_west(c, i)};
    for (int side = 0; side < SIDES; side++)
        if (named[side] && !(is_fluid(c, named[side]) && memchr(machine->goods, named[side], SLOTS)))
            tw_reject(entry, side_names[side], "is \"%s\", which is not a fluid of the recipe \"%s\"",
                      plan_good(c, named[side]), plan_recipe(c, machine->recipe));

    machine->boxes = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        uint8_t good = machine->goods[slot];
        if (!good || !is_fluid(c, good)) continue;
        bool open = false, inlet = slot < MAX_PARTS;
        for (int side = 0; side < SIDES; side++) {
            if (named[side] != good) continue;
            machine->ports[side] = (Port){inlet ? IN : OUT, (uint8_t)machine->boxes};
            open = true;
        }
        if (!open) {
            tw_reject(entry, "", "has no side for the fluid \"%s\" of its recipe; add one, such as west = \"%s\"",
                      plan_good(c, good), plan_good(c, good));
            return;
        }
        machine->box[machine->boxes].base = inlet ? -LIFT : LIFT;
        machine->box[machine->boxes].good = good;
        machine->box[machine->boxes++].slot = (uint8_t)slot;
    }
}

static void read_entry(Plan *plan, int32_t i) {
    const tw_config *c = plan->config;
    tw_settings *entry = tw_list_item(plan->settings, "legend", i - 1);
    int32_t prototype = plan_symbol_prototype(c, i);
    Building *building = &plan->legend[i - 1];
    *building = (Building){.kind = kind_of(plan, prototype),
                           .prototype = prototype,
                           .name = tw_intern(plan->w, plan_prototype(c, prototype)),
                           .capacity = fixed_point(plan_capacity(c, prototype)),
                           .boxes = 1};
    read_symbol(plan, entry, i);
    keep_for(PIPE, building->kind, entry, "sides");
    keep_for(PUMP, building->kind, entry, "facing");
    keep_for(WELL, building->kind, entry, "fluid");
    keep_for(MACHINE, building->kind, entry, "recipe");
    for (int side = 0; side < SIDES; side++) keep_for(MACHINE, building->kind, entry, side_names[side]);
    switch (building->kind) {
    case PIPE: open_pipe(entry, plan_sides(c, i), building); break;
    case PUMP: open_pump(plan, entry, i, building); break;
    case WELL: open_well(c, entry, plan_fluid(c, i), building); break;
    case MACHINE: open_machine(c, entry, i, building); break;
    }
}

void tw_factory_read_legend(Plan *plan) {
    check_goods(plan);
    check_prototypes(plan);
    check_recipes(plan);
    plan->symbols = plan_symbols(plan->config);
    for (int32_t i = 1; i <= plan->symbols && is_sound(plan); i++) read_entry(plan, i);
}
