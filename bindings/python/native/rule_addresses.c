#include "rule_calls.h"

#define ENTRY(function)                                                                                                \
    { #function, (void (*)(void))(function) }

static const struct {
    const char *name;
    void (*function)(void);
} called_often[] = {
    ENTRY(tw_batch_clone),          ENTRY(tw_grid_move),
    ENTRY(tw_lattice_cell_of),      ENTRY(tw_lattice_count),
    ENTRY(tw_lattice_move),         ENTRY(tw_lattice_pick),
    ENTRY(tw_lattice_random_empty), ENTRY(tw_lattice_step_randomly),
    ENTRY(tw_py_rule_add),          ENTRY(tw_py_rule_born),
    ENTRY(tw_py_rule_destroy),      ENTRY(tw_py_rule_linked),
    ENTRY(tw_py_rule_make_gap),     ENTRY(tw_py_rule_members),
    ENTRY(tw_py_rule_search),       ENTRY(tw_py_rule_standing),
    ENTRY(tw_random_integer),       ENTRY(tw_random_normal),
    ENTRY(tw_random_poisson),       ENTRY(tw_py_rule_place),
    ENTRY(tw_placed_row),           ENTRY(tw_placed_number),
};

intptr_t tw_py_rule_address(const char *name) {
    for (size_t i = 0; i < sizeof called_often / sizeof *called_often; i++)
        if (strcmp(called_often[i].name, name) == 0) return (intptr_t)called_often[i].function;
    return 0;
}
