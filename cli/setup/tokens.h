/* What can be told of Lua source without running it. */
#ifndef TICKWORK_CLI_TOKENS_H
#define TICKWORK_CLI_TOKENS_H

#include "fail.h"

/* Whether the source has the name set_up, or requires "tickwork", outside its comments and strings. A model runs under
 * other rules than a scenario. */
bool tw_cli_is_lua_model(const char *text);
/* Refuses a name that is given twice in one pair of braces, of which Lua would keep one in silence. The source must
 * have compiled. */
outcome tw_cli_refuse_repeated_keys(const char *text, const char *source);

#endif
