/* Running Lua as data: with no way out of the process, and within limits of time and memory. */
#ifndef TICKWORK_CLI_SANDBOX_H
#define TICKWORK_CLI_SANDBOX_H

#include "scenario.h"

/* Runs `text` and adds what it returns to the scenario, under `key`; for a key of "", that must be a table. `source`
 * names the text in messages, and must live as long as the scenario. */
outcome tw_cli_evaluate(const char *text, const char *source, const char *key, scenario *into);

#endif
