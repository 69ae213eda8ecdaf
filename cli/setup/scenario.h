/* A scenario: the settings of a file and of the command line, as the flat list that tw_load_model takes. */
#ifndef TICKWORK_CLI_SCENARIO_H
#define TICKWORK_CLI_SCENARIO_H

#include "request.h"

#include <tickwork/model.h>

typedef struct scenario {
    const char *path;
    bool is_model;        /* the file is a Lua model, and so gives no settings */
    char *overridden;     /* the source of a setting that came from --set */
    tw_setting *settings; /* their keys and strings are owned */
    size_t count, capacity;
    void (*print)(void *unused, const char *line);
} scenario;

/* Reads the file, then all that overrides it. The caller frees the scenario, whatever the outcome. */
outcome tw_cli_read_scenario(const request *given, scenario *out);
/* Appends a setting, with copies of its key and string. */
void tw_cli_add_setting(scenario *s, tw_setting setting);
void tw_cli_free_scenario(scenario *s);

#endif
