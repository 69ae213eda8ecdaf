/* What `explain` shows, as one JSON object. */
#ifndef TICKWORK_CLI_EXPLAIN_JSON_H
#define TICKWORK_CLI_EXPLAIN_JSON_H

#include <tickwork/base.h>

void tw_cli_print_explanation(tw_world *w, const char *title);

#endif
