/* Sets a simulation up. The keys that every scenario has are read first, since the world is made with them. */
#include "parts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RUN_KEYS "mods seed ticks hz"

tw_status tw_scenario_fail(simulation *sim, tw_status status, const char *format, ...) {
    char message[sizeof sim->error] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(sim->error, message, sizeof message);
    return status;
}

static tw_status open_own_model(const request *given, simulation *sim) {
    struct stat about;
    if (!given->python && stat(sim->path, &about) == 0 && !S_ISREG(about.st_mode))
        return REFUSE(sim, "%s: a model cannot come from a pipe; save it in a file", sim->path);
    return tw_scenario_open_script(given, sim, sim->path);
}

/* Each is negative if the model does not say. */
typedef struct suggestions {
    int64_t seed, ticks;
    double hz;
} suggestions;

static suggestions suggestions_of(const simulation *sim) {
    if (sim->lua) return (suggestions){sim->lua->seed, sim->lua->ticks, sim->lua->hz};
    if (sim->python) return (suggestions){sim->python->seed, sim->python->ticks, sim->python->hz};
    return (suggestions){-1, -1, -1};
}

static tw_status read_run_keys(const request *given, simulation *sim) {
    tw_settings *s = sim->settings;
    const char *name = sim->is_model ? NULL : tw_need_string(s, "model");
    tw_status found = name && !tw_settings_error(s) ? tw_scenario_find_model(given, sim, name, sim->path) : TW_OK;
    if (found != TW_OK) tw_reject(s, "model", "%s", sim->error);
    const suggestions own = suggestions_of(sim);
    sim->seed = (uint64_t)tw_integer_or(s, "seed", own.seed >= 0 ? own.seed : 0, 0, INT64_MAX);
    sim->ticks = tw_integer_or(s, "ticks", own.ticks >= 0 ? own.ticks : 600, 0, INT64_MAX);
    sim->hz = tw_number_or(s, "hz", own.hz > 0 ? own.hz : 60, 1e-6, 1e9);
    if (!tw_settings_error(s)) return TW_OK;
    tw_status status = tw_settings_done(s); /* which tells a mistyped key from a missing one */
    return tw_scenario_fail(sim, found == TW_OK ? status : found, "%s", tw_settings_error(s));
}

/* A new string, or NULL. */
static char *absolute_path(const char *path) {
#if defined(_WIN32)
    return _fullpath(NULL, path, 0);
#else
    return realpath(path, NULL);
#endif
}

void tw_scenario_make_world(const request *given, simulation *sim) {
    sim->world = given->replaces ? tw_begin_reload(given->replaces, sim->hz)
                                 : TW_WORLD(.seed = given->saved_seed ? *given->saved_seed : sim->seed, .hz = sim->hz,
                                            .threads = given->threads, .isa = given->isa, .checked = given->checked,
                                            .memory_limit = given->memory_limit, .ranks = given->ranks);
    if (sim->world) tw_scenario_note_mods(sim);
    if (given->replaces) tw_set_note(sim->world, MODEL_FILE_NOTE, NULL);
    if (!sim->world || !sim->model_file) return;
    char *absolute = sim->python ? NULL : absolute_path(sim->model_file);
    const char *path = sim->python ? sim->python->real_path : absolute;
    if (tw_set_note(sim->world, MODEL_FILE_NOTE, path ? path : sim->model_file) != TW_OK)
        tw_setup_error(sim->world, tw_error_status(sim->world), "%s", tw_error(sim->world));
    free(absolute);
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static tw_status load_model(const request *given, simulation *sim, const tw_csv *rows, int32_t count) {
    tw_scenario_make_world(given, sim);
    if (!sim->world && given->replaces)
        return tw_scenario_fail(sim, tw_error_status(given->replaces), "%s", tw_error(given->replaces));
    tw_status status = TW_LOAD_MODEL(sim->world, .model = sim->model, .tree = sim->settings, .rows = rows,
                                     .rows_count = count, .host_keys = sim->is_model ? RUN_KEYS : "model " RUN_KEYS,
                                     .mods = sim->mods, .mod_count = sim->mod_count, .patched = true);
    if (status == TW_OK) return tw_scenario_finish_python(sim);
    const char *message = tw_error(sim->world);
    bool names_file = starts_with(message, sim->path);
    for (int32_t i = 0; i < count; i++) names_file |= starts_with(message, rows[i].source);
    for (int32_t m = 0; m < sim->mod_count; m++) names_file |= starts_with(message, sim->mod_files[m]);
    return tw_scenario_fail(sim, status, "%s%s%s", names_file ? "" : sim->path, names_file ? "" : ": ", message);
}

static tw_status load_with_rows(const request *given, simulation *sim) {
    tw_csv *rows = calloc(given->loads.count + 1, sizeof *rows);
    if (!rows) return OUT_OF_MEMORY(sim);
    tw_status status = tw_scenario_check_ignores(given, sim);
    int32_t count = 0;
    for (; (size_t)count < given->loads.count && status == TW_OK; count++)
        status = tw_scenario_read_rows(given, sim, given->loads.words[count], &rows[count]);
    if (status == TW_OK) status = load_model(given, sim, rows, count);
    for (int32_t i = 0; i < count; i++) tw_scenario_free_rows(given, &rows[i]);
    free(rows);
    return status;
}

tw_status tw_scenario_set_up(const request *given, simulation *out) {
    if (!given->built_in) tw_scenario_watch(given, given->file);
    tw_status status = tw_scenario_read(given, out);
    if (status == TW_OK && out->is_model) status = open_own_model(given, out);
    if (status == TW_OK) status = read_run_keys(given, out);
    if (status == TW_OK) status = tw_scenario_open_mods(given, out);
    if (status == TW_OK) status = load_with_rows(given, out);
    tw_scenario_watch_required(given, out);
    return status;
}

tw_status tw_scenario_finish_reload(simulation *sim, tw_world *old, tw_load_model_desc migration) {
    migration.size = sizeof migration;
    migration.model = sim->model;
    migration.tree = sim->settings;
    migration.mods = sim->mods;
    migration.mod_count = sim->mod_count;
    migration.patched = true;
    tw_status status = tw_finish_reload(sim->world, old, &migration);
    if (status != TW_OK) return tw_scenario_fail(sim, status, "%s", tw_error(old));
    /* The trial may have changed a Lua variable that cannot be put back, which would fail the next tick. */
    const char *obstacle = tw_scenario_why_no_resume(sim);
    if (obstacle) return tw_scenario_fail(sim, TW_ERR_UNSUPPORTED, "%s", obstacle);
    sim->seed = tw_world_about(sim->world)->seed;
    return TW_OK;
}

void tw_scenario_free(simulation *sim) {
    if (!sim->python || sim->python->world != sim->world) tw_world_free(sim->world);
    tw_lua_model_free(sim->lua);
    tw_scenario_free_mods(sim);
    tw_settings_free(sim->settings);
    tw_scenario_close_library(sim);
    free(sim->model_file);
    *sim = (simulation){0};
}
