/* What the files of this folder share. */
#ifndef TICKWORK_SCENARIO_PARTS_H
#define TICKWORK_SCENARIO_PARTS_H

#include "scenario.h"

/* scenario.c */
/* Sets the simulation's error, which the arguments may quote, and returns `status`. */
tw_status tw_scenario_fail(simulation *sim, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
#define OUT_OF_MEMORY(sim) tw_scenario_fail(sim, TW_ERR_MEMORY, "out of memory")
#define REFUSE(sim, ...) tw_scenario_fail(sim, TW_ERR_INVALID, __VA_ARGS__)

/* models.c */
/* Whether the name ends in .py. */
bool tw_scenario_is_python(const char *path);
/* Gives the simulation the Python model in such a file, or the Lua model in a file of any other name. */
tw_status tw_scenario_open_script(const request *given, simulation *sim, const char *path);

/* A new string: the name as seen from the folder of the file `beside`, or from here for NULL. It always has a slash. */
char *tw_scenario_path_beside(const char *name, const char *beside);

/* mods.c */
/* Opens the scenario's mods and the request's, and applies their patches. */
tw_status tw_scenario_open_mods(const request *given, simulation *sim);
/* Notes their files in the world. A failure is a set-up error of that world. */
void tw_scenario_note_mods(const simulation *sim);
void tw_scenario_free_mods(simulation *sim);

/* settings.c */
/* Puts all that the request has in place of the file's settings. */
tw_status tw_scenario_override(const request *given, simulation *sim);

/* Tells the host's `watch`, if there is one, of that file; or of those that the model has taken in. */
void tw_scenario_watch(const request *given, const char *path);
void tw_scenario_watch_required(const request *given, const simulation *sim);

/* library.c */
tw_status tw_scenario_open_library(const request *given, simulation *sim, const char *path, const tw_model **model);
/* Once nothing of its code is in use. */
void tw_scenario_close_library(simulation *sim);

/* files.c */
/* Refuses a path at which there is no file, with a message that starts with the path. */
tw_status tw_scenario_check_file(simulation *sim, const char *path, bool from_scenario);
/* Reads the simulation's file as UTF-8 with no byte-order mark and no NUL. The caller frees `*text`, even on failure.
 */
tw_status tw_scenario_read_text(simulation *sim, char **text);
/* Refuses an --ignore that is not about a file to be loaded. */
tw_status tw_scenario_check_ignores(const request *given, simulation *sim);
/* Reads one TABLE=FILE into `out`, which starts as zero. The caller frees it, even on failure. */
tw_status tw_scenario_read_rows(const request *given, simulation *sim, const char *assignment, tw_csv *out);
void tw_scenario_free_rows(const request *given, tw_csv *rows);

/* sandbox.c */
/* Runs Lua as data, within limits of time and memory, and puts what it returns in the settings under `key`; for a key
 * of "", that must be a table. `source` names the text in messages. A failure may leave the settings NULL. */
tw_status tw_scenario_evaluate(const request *given, simulation *sim, const char *text, const char *source,
                               const char *key);

/* tokens.c */
/* Whether the source has the name set_up, or requires "tickwork", outside its comments and strings. A model runs under
 * other rules than a scenario. */
bool tw_scenario_is_lua_model(const char *text);
/* Refuses a name that is given twice in one pair of braces, of which Lua would keep one in silence. The source must
 * have compiled. */
tw_status tw_scenario_refuse_repeated_keys(simulation *sim, const char *text, const char *source);

#endif
