/* Telling a Lua model from a scenario, without running either: they run under different rules. */
#ifndef TICKWORK_CLI_FILE_KIND_H
#define TICKWORK_CLI_FILE_KIND_H

#include <stdbool.h>

/* Whether the Lua source has the name set_up, or requires "tickwork", outside its comments and strings. */
bool tw_cli_is_lua_model(const char *text);

#endif
