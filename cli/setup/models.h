/* Finding a model by its name or its file. */
#ifndef TICKWORK_CLI_MODELS_H
#define TICKWORK_CLI_MODELS_H

#include "request.h"

#include <tickwork/lua_model.h>

/* The note that holds the path of a model that is not built in. It is only ever shown, never opened. */
#define MODEL_FILE_NOTE "model_file"

/* The caller frees `lua` and both strings. */
typedef struct found_model {
    const tw_model *model; /* native code stays loaded until the process ends */
    tw_lua_model *lua;     /* what holds `model`, if that is in Lua */
    char *file;            /* the path that was opened; NULL if it is built in */
    char *fault;           /* why there is no model: the rest of a sentence that starts with "model" */
} found_model;

/* A name with a dot or a slash is a file, relative to the folder of `scenario_path` unless that is NULL. Finding one
 * runs its code, so the name must be the user's own. */
found_model tw_cli_find_model(const char *name, const char *scenario_path, const request *given);
/* The Lua model in a file of any name. Its `fault` is a whole message. */
found_model tw_cli_open_lua_model(const char *path, const request *given);
/* NULL if there is none. Safe for a name from anywhere. */
const tw_model *tw_cli_built_in_model(const char *name);

#endif
