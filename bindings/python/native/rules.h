/* Running a rule that Python has translated: what its code is given, and how it fails. */
#ifndef TICKWORK_PY_RULES_H
#define TICKWORK_PY_RULES_H

#include <tickwork/binding.h>
#include <tickwork/space.h>

typedef enum tw_py_need_kind {
    TW_PY_COLUMN,
    TW_PY_NAME, /* the need itself, for a call that takes a name */
    TW_PY_REF,
    TW_PY_ENTITIES,
    TW_PY_KEYS,
    TW_PY_DESTROYED, /* a bool for each row, which destroys it when the batch ends */
    TW_PY_LATTICE,
    TW_PY_NETWORK,
    TW_PY_GROUPS,
    TW_PY_GRID,
    TW_PY_TIMERS
} tw_py_need_kind;

/* In a need's `columns`: the table has no such column, and its rows lack the component or all have it. */
#define TW_PY_LACKS (-1)
#define TW_PY_ALWAYS (-2)

/* Something of which the code gets the address before it starts. */
typedef struct tw_py_need {
    tw_py_need_kind kind;
    tw_name name;
    tw_access access;
    tw_type type;
    const int32_t *columns, *presences; /* of a field of any entity, by table id: its column, and its component's */
} tw_py_need;

/* A place where the code can fail. */
typedef struct tw_py_site {
    const char *where;
    tw_status status;
    const char *text; /* NULL if a call has already failed the tick */
    const char *rest; /* unless NULL, the frame's `value` and then this follow the text */
} tw_py_site;

typedef struct tw_py_frame tw_py_frame;
/* In Numba's calling convention. `site` gets 0, or 1 more than the index of the site that failed. */
typedef int32_t tw_py_code(int64_t *site, void *unused, tw_py_frame *frame);

/* A rule's code for one table. */
typedef struct tw_py_program {
    tw_py_code *code;
    int32_t table_count; /* of the world, and 1 more */
    bool has_entities, needs_views;
    bool in_turn;
    bool has_guard;    /* its code can fill the frame's `passes`, and takes its rows from `turns` */
    const char *order; /* of the turns; NULL if the code finds them itself */
    int32_t need_count;
    const tw_py_need *needs;
    const tw_py_site *sites;
} tw_py_program;

/* The context of tw_py_run_rule is an array of these, one for each of the rule's tables. */
typedef struct tw_py_rule {
    tw_table table;
    const tw_py_program *program; /* NULL while the function names something that is yet to be defined */
    const void *values;           /* what the function has captured, 8 bytes each */
    void *python;                 /* the rule, for code that is not compiled */
    const tw_world *world;        /* the whole one, where a batch may be of a region's */
} tw_py_rule;

typedef struct tw_py_list {
    void *items;
    int64_t count, room;
} tw_py_list;

/* How many members of a group were `dead` when its table had had that many `deaths`. */
typedef struct tw_py_losses {
    const void *groups;
    uint64_t group;
    int64_t deaths, dead;
} tw_py_losses;
#define TW_PY_LOSSES 16

/* One batch. */
struct tw_py_frame {
    tw_batch *batch;
    const tw_py_rule *rule;
    const void *values;
    void **addresses;     /* of the needs */
    tw_table_view *views; /* by table id */
    int64_t table_count;
    int64_t first, end; /* the rows to act on; with an order or a guard, places in `turns` */
    bool *passes;       /* unless NULL, the code only notes here which rows pass its guard */
    const tw_row *turns;
    const uint64_t *dead;
    uint64_t key_mask;
    int64_t row, value; /* of a failure */
    int64_t cell;       /* one value on its way to or from a call */
    bool any_dead;      /* since the last commit, in any table */
    /* Memory for lists. The code sets `free` back to `start` at each turn. */
    char *start, *free, *limit;
    tw_py_list refused; /* stands in for a list that there was no memory for */
    tw_probe probe;     /* of the next search in a grid */
    double box[3];
    tw_py_losses losses[TW_PY_LOSSES];
    char *attached; /* the values of a component on their way to an entity */
    size_t attached_room;
};

void tw_py_run_rule(tw_batch *b);

/* Whether the row's entity has been destroyed since the last commit. */
TW_INLINE bool tw_py_is_dead_row(const tw_table_view *view, int64_t row) {
    return view->dead[(uint64_t)row / 64] >> (uint64_t)row % 64 & 1;
}

#endif
