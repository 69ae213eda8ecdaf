/* tickwork explain --dot. */
#ifndef TICKWORK_CLI_GRAPH_H
#define TICKWORK_CLI_GRAPH_H

#include <tickwork/base.h>

/* Prints the world's tables, modules and plan on standard output, in the language of Graphviz. */
void tw_cli_print_graph(tw_world *w, const char *title);

#endif
