/* tickwork explain: sets a scenario up and, without running it, prints its tables, modules and plan. */
#include "access.h"
#include "explain_json.h"
#include "graph.h"
#include "options.h"
#include "sheet.h"
#include "simulation.h"
#include "text.h"
#include "words.h"

#include <stdlib.h>

static const char *or_dash(const char *list) { return list ? list : "-"; }

static void add_column(sheet *rows, tw_world *w, tw_table table, int32_t index) {
    const tw_column_info *column = tw_column_at(w, table, index);
    char *type = tw_cli_format("%s", tw_cli_type_name(column));
    for (int32_t i = 0; i < column->name_count; i++)
        tw_cli_append(&type, i ? "," : "(", "%s%s", column->names[i], i == column->name_count - 1 ? ")" : "");
    if (column->members) tw_cli_append(&type, "", "(%s)", column->members->name);
    if (column->list) tw_cli_append(&type, "", "[]");
    if (column->length > 1) tw_cli_append(&type, "", "[%d]", (int)column->length);
    if (column->optional && column->field) tw_cli_append(&type, ", ", "optional");
    if (column->reset) tw_cli_append(&type, ", ", "reset");
    if (column->on_death == TW_CLEAR_FIELD) tw_cli_append(&type, ", ", "cleared when its target dies");
    else if (column->on_death == TW_DESTROY_HOLDER) tw_cli_append(&type, ", ", "dies with its target");
    else if (column->indexed) tw_cli_append(&type, ", ", "indexed");
    usage u = tw_cli_column_usage(w, table, index);
    tw_cli_sheet_add(rows, "%s\t%s\t%s\t%s\t%s\t%s", column->name, type, u.hot ? "hot" : "cold", or_dash(u.owners),
                     or_dash(u.adders), or_dash(u.readers));
    tw_cli_free_usage(&u);
    free(type);
}

static void print_table(tw_world *w, const tw_table_info *table) {
    char *policy = tw_cli_describe_table(w, table);
    printf("\ntable %s: %s%s\n", table->name, policy, table->split ? "; split" : "");
    free(policy);
    if (table->policy != TW_RESOURCE) {
        usage u = tw_cli_column_usage(w, table->table, -1);
        printf("  rows: %s at the start", tw_cli_count(table->rows).text);
        if (u.adders) printf("; %s by %s", table->policy == TW_RECYCLE ? "spawned" : "emitted", u.adders);
        if (u.cloners) printf("; cloned by %s", u.cloners);
        if (u.movers) printf("; moved in or out by %s", u.movers);
        if (u.removers) printf("; destroyed by %s", u.removers);
        putchar('\n');
        tw_cli_free_usage(&u);
    }
    sheet rows = {.align = "llllll"};
    if (table->columns) tw_cli_sheet_add(&rows, "column\ttype\tuse\towner\tadders\treaders");
    for (int32_t i = 0; i < table->columns; i++) add_column(&rows, w, table->table, i);
    tw_cli_sheet_print(&rows, "  ");
}

static void print_origin(tw_world *w, const tw_module_info *module) {
    printf("; derived from %s", tw_table_about(w, module->derived_from)->name);
    char name[LONGEST_COLUMN];
    const char *joint = ": ";
    for (const char *list = module->columns; tw_cli_next_name(&list, name, sizeof name); joint = ", ")
        printf("%s%s", joint, name);
    putchar('\n');
}

static void print_module(tw_world *w, const tw_module_info *module) {
    printf("\nmodule %s: ", module->name);
    tw_cli_write_text(stdout, or_dash(module->kind), AS_PLAIN);
    usage u = tw_cli_module_usage(w, module->name);
    if (module->derived_from.id) print_origin(w, module);
    else printf("\n  owner: %s\n", or_dash(u.owners));
    printf("  readers: %s\n", or_dash(u.readers));
    tw_cli_free_usage(&u);
}

static void print_regions(tw_world *w) {
    const tw_region *space = tw_cli_first_region(w);
    if (!space) return;
    printf("\nregions: %s, with a reach of %g\n", tw_cli_count(space->count).text, space->reach);
    for (int32_t axis = 0; axis < space->axes; axis++)
        printf("  %d along %s, each %g wide%s\n", (int)space->along[axis], space->position[axis],
               space->extent[axis] / space->along[axis], space->wraps[axis] ? "; it wraps" : "");
}

static void print_plan(tw_world *w) {
    puts("\nplan: waves run in order; the systems of one wave run in parallel, fused or side by side");
    for (int32_t i = 0; tw_phase_at(w, i); i++)
        printf("%s%s%s", i ? ", " : "  phases: ", tw_phase_at(w, i), tw_phase_at(w, i + 1) ? "" : "\n");
    sheet rows = {.align = "rll"};
    tw_cli_sheet_add(&rows, "wave\tsystem\thow it runs");
    const tw_system_info *system;
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++) {
        char *how = tw_cli_describe_system(w, system);
        if (system->disabled) tw_cli_sheet_add(&rows, "-\t%s\t%s", system->name, how);
        else tw_cli_sheet_add(&rows, "%d\t%s\t%s", (int)system->wave + 1, system->name, how);
        free(how);
    }
    tw_cli_sheet_print(&rows, "  ");
}

static void print_text(tw_world *w, const char *title) {
    fputs("model ", stdout);
    tw_cli_write_text(stdout, title, AS_PLAIN);
    puts("\nA column is hot if some system streams through it on every tick, and otherwise cold.");
    const tw_table_info *table;
    const tw_module_info *module;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) print_table(w, table);
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++)
        if (!tw_cli_is_empty_module(module)) print_module(w, module);
    print_regions(w);
    print_plan(w);
    tw_cli_print_rules(w);
}

outcome tw_cli_explain(const options *given) {
    simulation sim;
    request wanted = tw_cli_request_of(given);
    outcome result = tw_cli_set_up(&wanted, &sim);
    if (result == DONE)
        (given->dot    ? tw_cli_print_graph
         : given->json ? tw_cli_print_explanation
                       : print_text)(sim.world, sim.model->name);
    tw_scenario_free(&sim);
    return result;
}
