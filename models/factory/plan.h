/* What the parts of the factory's set-up share. Each refuses bad settings with a set-up error. */
#ifndef FACTORY_PLAN_H
#define FACTORY_PLAN_H

#include "rules.h"

typedef enum Kind { PIPE, PUMP, WELL, MACHINE } Kind;

typedef struct Port {
    uint8_t way; /* 0 for a closed side */
    uint8_t box; /* which of the building's */
} Port;

/* What a symbol of the legend stands for. */
typedef struct Building {
    uint32_t code;
    Kind kind;
    int32_t prototype, recipe;
    tw_symbol name; /* of the prototype */
    int32_t capacity, rate;
    Port ports[SIDES];
    int32_t boxes;
    struct {
        int32_t base;
        uint8_t good; /* 0 if it takes what it is linked to */
        uint8_t slot; /* of a machine */
    } box[SIDES];
    uint8_t goods[SLOTS];
} Building;

typedef struct Plan {
    tw_world *w;
    tw_settings *settings;
    const tw_config *config;
    const Site *site;
    int32_t symbols;
    Building legend[MAX_SYMBOLS];
} Plan;

/* A row of `boxes`. */
#define BOX_FIELDS "pos box sides"
typedef struct Box {
    float x, y; /* its column and line */
    tw_symbol prototype, fluid;
    int32_t capacity, base, rate;
    bool cuttable, cut;
    tw_entity neighbour[SIDES];
    uint8_t way[SIDES];
} Box;

static inline bool is_sound(const Plan *plan) { return tw_error_status(plan->w) == TW_OK; }

/* The place of `word` in `choices`, which ends with NULL. If it is not there, refuses the key and returns 0. */
int tw_factory_choose(tw_settings *s, const char *key, const char *word, const char *const *choices);

/* Refuses a recipe that a machine would finish in under a tick. A reload runs this too. */
void tw_factory_check_speeds(const Plan *plan);
/* Checks the goods, prototypes and recipes, and fills the legend. */
void tw_factory_read_legend(Plan *plan);
/* Fills the tables and the network from the map and the edits. */
void tw_factory_build(const Plan *plan, tw_pipes *pipes);
/* `boxes` are in reading order. Their `cut` is used as scratch. */
void tw_factory_schedule_edits(const Plan *plan, Box *boxes, const tw_entity *handles, int32_t count);

#endif
