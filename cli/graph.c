/* A world as a Graphviz graph. The systems are listed in order. There is one arrow for each way that a system uses
 * a table, and the table's own box lists the columns: an arrow for each column would bury the picture.
 *
 * Tables are the nodes t<id> and modules m_<name>; systems are the ports s<id>. Names are letters, digits and '_'. */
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
    printf("  t%u [shape=plain, label=<<table border=\"1\" color=\"#8b929b\" cellborder=\"0\" "
           "cellspacing=\"0\" "
           "cellpadding=\"3\">\n    <tr><td colspan=\"5\" port=\"name\" width=\"520\"><b>%s</b><br/>%s</td></tr>\n",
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
        printf("  t%u -> t%u [style=dashed, xlabel=\"observed\"];\n", (unsigned)table->observes.id,
               (unsigned)table->table.id);
}

static void print_module(const tw_module_info *module) {
    printf("  m_%s [shape=component, label=<<b>%s</b><br/>module: ", module->name, module->name);
    tw_cli_write_text(stdout, module->kind ? module->kind : "", AS_XML);
    puts(">];");
    if (module->derived_from.id)
        printf("  t%u -> m_%s [style=dashed, xlabel=\"derived\", constraint=false];\n",
               (unsigned)module->derived_from.id, module->name);
}

static bool repeats_earlier(tw_world *w, tw_system system, int32_t index, tw_access_info a) {
    for (int32_t i = 0; i < index && !a.module; i++) {
        const tw_access_info *earlier = tw_access_at(w, system, i);
        if (earlier->table.id == a.table.id && earlier->access == a.access) return true;
    }
    return false;
}

static bool only_reads(tw_access access) { return access == TW_READS || access == TW_LOOKS_UP || access == TW_FILTERS; }

static const char *colour_of(tw_access access) {
    return only_reads(access) ? "#6b727b" : access == TW_WRITES ? "#c2402f" : "#1f66b3";
}

/* The words for a system's arrows, in their colours. On the arrows themselves they would tangle the layout. */
static void print_uses(tw_world *w, tw_system system) {
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system, i)); i++)
        if (!repeats_earlier(w, system, i, *a))
            printf("<font color=\"%s\">%s %s</font><br align=\"left\"/>", colour_of(a->access),
                   tw_cli_access_name(a->access), a->module ? a->module : tw_table_about(w, a->table)->name);
}

/* Every edge runs from the system, which keeps data to one side of the plan; a read has its arrow drawn backwards. */
static void print_arrows(tw_world *w, tw_system system) {
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system, i)); i++) {
        if (repeats_earlier(w, system, i, *a)) continue;
        if (a->module) printf("  plan:s%u:e -> m_%s:w", (unsigned)system.id, a->module);
        else printf("  plan:s%u:e -> t%u:name:w", (unsigned)system.id, (unsigned)a->table.id);
        printf(" [color=\"%s\"%s];\n", colour_of(a->access), only_reads(a->access) ? ", dir=back" : "");
    }
}

/* One node, since Graphviz would reorder the systems if each had its own. */
static void print_plan(tw_world *w) {
    puts("  plan [shape=plain, label=<<table border=\"0\" color=\"#8b929b\" cellborder=\"1\" cellspacing=\"0\" "
         "cellpadding=\"12\">");
    const tw_system_info *system;
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++) {
        const char *shade = system->wave % 2 ? "#ffffff" : "#f1f2f4";
        char *how = tw_cli_describe_system(w, system);
        printf("    <tr><td bgcolor=\"%s\">", shade);
        if (!system->disabled) printf("wave %d", (int)system->wave + 1);
        printf("</td><td bgcolor=\"%s\"><b>%s</b><br/>%s</td>", shade, system->name, how);
        printf("<td bgcolor=\"%s\" align=\"left\" port=\"s%u\">", shade, (unsigned)system->system.id);
        print_uses(w, system->system);
        puts("</td></tr>");
        free(how);
    }
    puts("  </table>>];");
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++) print_arrows(w, system->system);
}

void tw_cli_print_graph(tw_world *w, const char *title) {
    fputs("digraph tickwork {\n  graph [rankdir=LR, ranksep=3, splines=line, fontname=Helvetica, fontsize=20, "
          "labelloc=t, label=< ",
          stdout);
    tw_cli_write_text(stdout, title, AS_XML);
    puts(" >];\n  node [fontname=Helvetica, fontsize=11];\n  edge [fontname=Helvetica, fontsize=10];");
    const tw_table_info *table;
    const tw_module_info *module;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) print_table(w, table);
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++)
        if (!tw_cli_is_empty_module(module)) print_module(module);
    print_plan(w);
    puts("}");
}
