/* Finding the model that a scenario names. */
#ifndef TICKWORK_CLI_MODELS_H
#define TICKWORK_CLI_MODELS_H

#include <tickwork/model.h>

/* The built-in model or shared library that the setting "model" names. A path is relative to the folder of
 * `scenario_path`. Returns NULL after rejecting the setting. A library stays loaded until the process ends. */
const tw_model *tw_cli_find_model(tw_settings *s, const char *name, const char *scenario_path);

#endif
