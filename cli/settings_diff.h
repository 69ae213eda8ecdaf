/* How the settings of two runs differ, from their notes. */
#ifndef TICKWORK_CLI_SETTINGS_DIFF_H
#define TICKWORK_CLI_SETTINGS_DIFF_H

#include <tickwork/base.h>

/* "creature.speed: 8 against 4", for the first few that differ; the caller frees it. NULL if none does, or if either
 * world has none noted. The command's `model`, `seed` and `ticks` are left out. */
char *tw_cli_settings_diff(const tw_world *a, const tw_world *b);
/* Prints them all as a JSON object: for each key, its two values as text, or null. */
void tw_cli_print_settings_diff(const tw_world *a, const tw_world *b);

#endif
