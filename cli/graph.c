/* A world as a Graphviz graph. Systems stand in a box for each wave. There is one arrow for each way that a system uses
 * a table, and the table's own box lists the columns: an arrow for each column would bury the picture.
 *
 * Tables are the nodes t<id>, systems s<id> and modules m_<name>. Names are letters, digits and '_'. */
#include "graph.h"

#include "text.h"
#include "words.h"

#include <stdlib.h>

static void print_column(tw_world *w, tw_table table, int32_t index) {
    usage u = tw_cli_column_usage(w, table, index);
    const char *cells[] = {tw_column_at(w, table, index)->name, u.hot ? "hot" : "cold", u.owners, u.adders, u.readers};
    fputs("    <tr>", stdout);
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        printf("<td align=\"left\" bgcolor=\"%s\">%s</td>", u.hot ? "#fde3cf" : "#e3eefa", cells[i] ? cells[i] : "-");
    puts("</tr>");
    tw_cli_free_usage(&u);
}

static void print_table(tw_world *w, const tw_table_info *table) {
    char *policy = tw_cli_describe_table(w, table);
    printf("  t%u [shape=plain, label=<<table border=\"1\" color=\"#8b929b\" cellborder=\"0\" cellspacing=\"0\" "
           "cellpadding=\"3\">\n    <tr><td colspan=\"5\"><b>%s</b><br/>%s</td></tr>\n",
           (unsigned)table->table.id, table->name, policy);
    free(policy);
    fputs("    <tr>", stdout);
    static const char *const headings[] = {"column", "use", "owner", "adders", "readers"};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        printf("<td align=\"left\"><i>%s</i></td>", headings[i]);
    puts("</tr>");
    for (int32_t i = 0; i < table->columns; i++) print_column(w, table->table, i);
    puts("  </table>>];");
    if (table->observes.id)
        printf("  t%u -> t%u [style=dashed, label=\"observed\"];\n", (unsigned)table->observes.id,
               (unsigned)table->table.id);
}

static void print_module(const tw_module_info *module) {
    printf("  m_%s [shape=component, label=<<b>%s</b><br/>module: ", module->name, module->name);
    tw_cli_write_text(stdout, module->kind ? module->kind : "", AS_XML);
    puts(">];");
    if (module->derived_from.id)
        printf("  t%u -> m_%s [style=dashed, label=\"derived\", constraint=false];\n",
               (unsigned)module->derived_from.id, module->name);
}

static bool repeats_earlier(tw_world *w, tw_system system, int32_t index, tw_access_info a) {
    for (int32_t i = 0; i < index && !a.module; i++) {
        const tw_access_info *earlier = tw_access_at(w, system, i);
        if (earlier->table.id == a.table.id && earlier->access == a.access) return true;
    }
    return false;
}

/* Every edge runs from the system, which keeps data to one side of the plan; a read has its arrow drawn backwards. */
static void print_arrows(tw_world *w, tw_system system) {
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system, i)); i++) {
        if (repeats_earlier(w, system, i, *a)) continue;
        bool reads = a->access == TW_READS || a->access == TW_LOOKS_UP || a->access == TW_FILTERS;
        const char *colour = reads ? "#8b929b" : a->access == TW_WRITES ? "#c2402f" : "#1f66b3";
        if (a->module) printf("  s%u -> m_%s", (unsigned)system.id, a->module);
        else printf("  s%u -> t%u", (unsigned)system.id, (unsigned)a->table.id);
        printf(" [label=\"%s\", color=\"%s\", fontcolor=\"%s\"%s];\n", tw_cli_access_name(a->access), colour, colour,
               reads ? ", dir=back" : "");
    }
}

static void print_system(tw_world *w, const tw_system_info *system) {
    char *how = tw_cli_describe_system(w, system);
    printf("  subgraph cluster_wave%d { label=\"wave %d\"; fontsize=11; color=\"#c5cad1\"; style=rounded;\n"
           "    s%u [shape=box, style=\"rounded,filled\", fillcolor=\"#f1f2f4\", label=<<b>%s</b><br/>%s>] }\n",
           (int)system->wave, (int)system->wave + 1, (unsigned)system->system.id, system->name, how);
    free(how);
    print_arrows(w, system->system);
}

void tw_cli_print_graph(tw_world *w, const char *title) {
    fputs("digraph tickwork {\n  graph [rankdir=LR, fontname=Helvetica, fontsize=20, labelloc=t, label=< ", stdout);
    tw_cli_write_text(stdout, title, AS_XML);
    puts(" >];\n  node [fontname=Helvetica, fontsize=11];\n  edge [fontname=Helvetica, fontsize=10];");
    const tw_table_info *table;
    const tw_module_info *module;
    const tw_system_info *system;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) print_table(w, table);
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++) print_module(module);
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++) print_system(w, system);
    puts("}");
}
