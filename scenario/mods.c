/* Finds a simulation's mods. Their patches come after the scenario's file, and before what the request overrides. */
#include "parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tw_status open_mod(const request *given, simulation *sim, const char *path, bool from_scenario) {
    tw_scenario_watch(given, path);
    tw_status status = tw_scenario_check_file(sim, path, from_scenario);
    if (status != TW_OK) return tw_scenario_fail(sim, status, "the mod %s", sim->error);
    int32_t m = sim->mod_count;
    if (!(sim->mod_files[m] = strdup(path))) return OUT_OF_MEMORY(sim);
    sim->mod_count++;
    tw_lua_model *script = sim->mod_scripts[m] = TW_LUA_MODEL_OPEN(.path = path, .print = given->print, .mod = true);
    if (!script) return OUT_OF_MEMORY(sim);
    sim->mods[m] = script->model;
    return script->error ? REFUSE(sim, "%s", script->error) : TW_OK;
}

tw_status tw_scenario_add_mod(const request *given, simulation *sim, const char *name, const char *beside) {
    if (sim->mod_count == TW_MAX_MODS)
        return tw_scenario_fail(sim, TW_ERR_LIMIT, "%s is past the limit of %d mods", name, TW_MAX_MODS);
    char *path = tw_scenario_path_beside(name, beside);
    if (!path) return OUT_OF_MEMORY(sim);
    tw_status status = open_mod(given, sim, strncmp(path, "./", 2) == 0 ? path + 2 : path, beside != NULL);
    free(path);
    return status;
}

static tw_status open_listed(const request *given, simulation *sim) {
    tw_settings *s = sim->settings;
    tw_status status = TW_OK;
    int64_t count = tw_list_length(s, "mods", 0, TW_MAX_MODS);
    for (int64_t i = 0; i < count && status == TW_OK; i++) {
        const char *name = tw_need_string(tw_list_item(s, "mods", i), "");
        if (!tw_settings_error(s)) status = tw_scenario_add_mod(given, sim, name, sim->path);
    }
    return tw_settings_error(s) ? REFUSE(sim, "%s", tw_settings_error(s)) : status;
}

tw_status tw_scenario_open_mods(const request *given, simulation *sim) {
    tw_status status = open_listed(given, sim);
    for (size_t i = 0; i < given->mods.count && status == TW_OK; i++)
        status = tw_scenario_add_mod(given, sim, given->mods.words[i], NULL);
    bool patched = false;
    for (int32_t m = 0; m < sim->mod_count && status == TW_OK; m++) {
        const tw_model *mod = sim->mods[m];
        const char *error = mod->patch ? mod->patch(sim->settings, mod->context) : NULL;
        if (error) status = REFUSE(sim, "%s", error);
        patched |= mod->patch != NULL;
    }
    return status == TW_OK && patched ? tw_scenario_override(given, sim) : status;
}

void tw_scenario_note_mods(const simulation *sim) {
    char files[sizeof sim->error] = "";
    for (int32_t m = 0; m < sim->mod_count; m++)
        (void)snprintf(files + strlen(files), sizeof files - strlen(files), "%s%s", m ? ", " : "", sim->mod_files[m]);
    if (tw_set_note(sim->world, MOD_FILES_NOTE, *files ? files : NULL) != TW_OK)
        tw_setup_error(sim->world, tw_error_status(sim->world), "%s", tw_error(sim->world));
}

void tw_scenario_free_mods(simulation *sim) {
    for (int32_t m = 0; m < sim->mod_count; m++) {
        tw_lua_model_free(sim->mod_scripts[m]);
        free(sim->mod_files[m]);
    }
}
