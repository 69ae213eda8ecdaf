/* Finds a model. Each kind of model file has a function here, and all else sees only a tw_model. */
#include "parts.h"

#include <colony/colony.h>
#include <ecosystem/ecosystem.h>
#include <factory/factory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static tw_model_entry_fn *const built_in[] = {tw_ecosystem_model, tw_factory_model, tw_colony_model};
enum { BUILT_IN_COUNT = sizeof built_in / sizeof *built_in };

const tw_model *tw_scenario_built_in_model(const char *name) {
    for (int i = 0; i < BUILT_IN_COUNT; i++)
        if (strcmp(name, built_in[i]()->name) == 0) return built_in[i]();
    return NULL;
}

static tw_status find_built_in(simulation *sim, const char *name) {
    sim->model = tw_scenario_built_in_model(name);
    if (sim->model) return TW_OK;
    char names[256] = "";
    for (int i = 0; i < BUILT_IN_COUNT; i++) {
        const char *known = built_in[i]()->name;
        if (tw_name_distance(name, known) <= 2)
            return REFUSE(sim, "\"%s\" is not built in; did you mean \"%s\"?", name, known);
        (void)snprintf(names + strlen(names), sizeof names - strlen(names), "\"%s\", ", known);
    }
    return REFUSE(
        sim, "\"%.80s\" is not built in; use %sor the path of a file such as \"herd.lua\", \"herd.py\" or \"herd.so\"",
        name, names);
}

static tw_status take_model(simulation *sim, const tw_model *model, const char *path) {
    sim->model_file = strdup(path);
    if (!sim->model_file) return OUT_OF_MEMORY(sim);
    sim->model = model;
    return TW_OK;
}

static tw_status open_lua(const request *given, simulation *sim, const char *path) {
    tw_lua_model *lua = TW_LUA_MODEL_OPEN(.path = path, .print = given->print);
    if (!lua) return OUT_OF_MEMORY(sim);
    tw_status status = lua->error ? REFUSE(sim, "%s", lua->error) : take_model(sim, lua->model, path);
    for (int32_t i = 0; tw_lua_model_required(lua, i); i++) tw_scenario_watch(given, tw_lua_model_required(lua, i));
    if (status == TW_OK) sim->lua = lua;
    else tw_lua_model_free(lua);
    return status;
}

static tw_status open_python(const request *given, simulation *sim, const char *path) {
    if (!given->python && !given->open_python)
        return REFUSE(sim,
                      "%s is in Python, and this build of the command has none; run  pip install .  in Tickwork's "
                      "source, and use the tickwork that it installs, or python -m tickwork",
                      path);
    sim->python = given->python ? given->python : given->open_python(given->python_context, path);
    if (!sim->python) return OUT_OF_MEMORY(sim);
    return sim->python->error ? REFUSE(sim, "%s", sim->python->error) : take_model(sim, &sim->python->model, path);
}

tw_status tw_scenario_finish_python(simulation *sim) {
    const char *error = sim->python && sim->mod_count ? sim->python->after_mods(sim->python) : NULL;
    return error ? REFUSE(sim, "%s", error) : TW_OK;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool tw_scenario_is_python(const char *path) { return has_extension(path, ".py"); }

tw_status tw_scenario_open_script(const request *given, simulation *sim, const char *path) {
    return given->python || tw_scenario_is_python(path) ? open_python(given, sim, path) : open_lua(given, sim, path);
}

static tw_status open_library(const request *given, simulation *sim, const char *path) {
    const tw_model *model = NULL;
    tw_status status = tw_scenario_open_library(given, sim, path, &model);
    return status == TW_OK ? take_model(sim, model, path) : status;
}

static tw_status open_file(const request *given, simulation *sim, const char *path, bool from_scenario) {
    tw_scenario_watch(given, strncmp(path, "./", 2) == 0 ? path + 2 : path);
    tw_status status = tw_scenario_check_file(sim, path, from_scenario);
    if (status != TW_OK) return status;
    if (has_extension(path, ".lua") || tw_scenario_is_python(path)) {
        status = tw_scenario_open_script(given, sim, strncmp(path, "./", 2) == 0 ? path + 2 : path);
        return status == TW_OK ? TW_OK : tw_scenario_fail(sim, status, "cannot be loaded: %s", sim->error);
    }
    if (given->exports_api) return open_library(given, sim, path);
    return REFUSE(sim, "%s is taken for a shared library, which only the tickwork command loads", path);
}

char *tw_scenario_path_beside(const char *name, const char *beside) {
    if (*name == '/') return strdup(name);
    const char *folder = beside && strchr(beside, '/') ? beside : "./";
    size_t size = strlen(folder) + strlen(name) + 1;
    char *path = malloc(size);
    if (path) (void)snprintf(path, size, "%.*s%s", (int)(strrchr(folder, '/') + 1 - folder), folder, name);
    return path;
}

tw_status tw_scenario_find_model(const request *given, simulation *sim, const char *name, const char *beside) {
    if (!strpbrk(name, "./")) return find_built_in(sim, name);
    /* Without a slash in the path, dlopen would search the system's folders. */
    char *path = tw_scenario_path_beside(name, beside);
    if (!path) return OUT_OF_MEMORY(sim);
    tw_status status = open_file(given, sim, path, beside != NULL);
    free(path);
    return status;
}

const char *tw_scenario_required(const simulation *sim, int32_t index) {
    for (int32_t m = 0; m < sim->mod_count; m++) {
        const char *path = sim->mod_files[m];
        for (int32_t next = 0; path; path = tw_lua_model_required(sim->mod_scripts[m], next++))
            if (index-- == 0) return path;
    }
    if (sim->python && sim->python->imported) return sim->python->imported(sim->python, index);
    return tw_lua_model_required(sim->lua, index);
}

const char *tw_scenario_why_no_resume(const simulation *sim) {
    const char *why = tw_lua_model_why_no_resume(sim->lua, sim->world);
    for (int32_t m = 0; m < sim->mod_count && !why; m++)
        why = tw_lua_model_why_no_resume(sim->mod_scripts[m], sim->world);
    return why;
}

void tw_scenario_watch(const request *given, const char *path) {
    if (given->watch) given->watch(given->watch_context, path);
}

void tw_scenario_watch_required(const request *given, const simulation *sim) {
    const char *path;
    for (int32_t i = 0; given->watch && (path = tw_scenario_required(sim, i)); i++) tw_scenario_watch(given, path);
}

void tw_scenario_interrupt(const simulation *sim) {
    if (sim->python && sim->python->interrupt) sim->python->interrupt();
    tw_lua_model_interrupt(sim->lua);
    for (int32_t m = 0; m < sim->mod_count; m++) tw_lua_model_interrupt(sim->mod_scripts[m]);
}
