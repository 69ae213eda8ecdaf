/* Sets a simulation up in two steps. The command's own keys are needed to make the world, so they are read first, by a
 * model that defines nothing in a world that is thrown away. That gives them the checks of any other key. */
#include "simulation.h"

#include "rows.h"
#include "scenario.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RUN_KEYS "seed ticks hz"

void tw_cli_take_model(simulation *sim, found_model found) {
    sim->model = found.model;
    sim->lua = found.lua;
    sim->model_file = found.file;
}

typedef struct key_reader {
    const request *given;
    simulation *sim;
} key_reader;

static void read_model_key(tw_world *w, tw_settings *s, const request *given, simulation *sim) {
    const char *name = tw_need_string(s, "model");
    if (tw_world_status(w) != TW_OK) return;
    found_model found = tw_cli_find_model(name, sim->path, given);
    tw_cli_take_model(sim, found);
    if (!found.model) tw_reject(s, "model", "%s", found.fault);
    free(found.fault);
}

static void read_command_keys(tw_world *w, tw_settings *s) {
    const key_reader *reader = tw_model_context(s);
    simulation *sim = reader->sim;
    if (!sim->model) read_model_key(w, s, reader->given, sim);
    const tw_lua_model *lua = sim->lua;
    sim->seed = (uint64_t)tw_integer_or(s, "seed", lua && lua->seed >= 0 ? lua->seed : 0, 0, INT64_MAX);
    sim->ticks = tw_integer_or(s, "ticks", lua && lua->ticks >= 0 ? lua->ticks : 600, 0, INT64_MAX);
    sim->hz = tw_number_or(s, "hz", lua && lua->hz > 0 ? lua->hz : 60, 1e-6, 1e9);
}

static outcome open_own_model(const request *given, simulation *sim) {
    struct stat about;
    if (stat(sim->path, &about) == 0 && !S_ISREG(about.st_mode))
        return tw_cli_fail(BAD_INPUT, "%s: a model cannot come from a pipe; save it in a file", sim->path);
    found_model found = tw_cli_open_lua_model(sim->path, given);
    tw_cli_take_model(sim, found);
    outcome result = found.model ? DONE : tw_cli_fail(BAD_INPUT, "%s", found.fault);
    free(found.fault);
    return result;
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static outcome load(tw_world *w, const tw_model *model, const scenario *from, given_rows rows, bool allow_unknown) {
    tw_status status = TW_LOAD_MODEL(w, .model = model, .settings = from->settings, .count = (int64_t)from->count,
                                     .source = from->path, .host_keys = from->is_model ? RUN_KEYS : "model " RUN_KEYS,
                                     .allow_unknown = allow_unknown, .rows = rows.files, .rows_count = rows.count);
    if (status == TW_OK) return DONE;
    outcome result = status == TW_ERR_MEMORY ? FAILED : BAD_INPUT;
    const char *message = tw_error(w);
    bool names_file = starts_with(message, from->path);
    for (int32_t i = 0; i < rows.count; i++) names_file |= starts_with(message, rows.files[i].source);
    return names_file ? tw_cli_fail(result, "%s", message) : tw_cli_fail(result, "%s: %s", from->path, message);
}

void tw_cli_make_world(const request *given, simulation *sim) {
    sim->world = tw_cli_must(TW_WORLD(.seed = given->saved_seed ? *given->saved_seed : sim->seed, .hz = sim->hz,
                                      .threads = given->threads, .isa = given->isa, .checked = given->checked,
                                      .memory_limit = given->memory_limit));
    if (!sim->model_file) return;
    char *absolute = realpath(sim->model_file, NULL);
    if (tw_set_note(sim->world, MODEL_FILE_NOTE, absolute ? absolute : sim->model_file) != TW_OK)
        tw_setup_error(sim->world, tw_error_status(sim->world), "%s", tw_error(sim->world));
    free(absolute);
}

uint64_t tw_cli_set_up_seed(tw_file *file) {
    const char *noted = tw_note(tw_file_world(file), SET_UP_SEED_NOTE);
    return noted ? strtoull(noted, NULL, 10) : tw_file_about(file)->seed;
}

static outcome read_keys(const request *given, const scenario *from, simulation *sim) {
    key_reader context = {given, sim};
    const tw_model reader = TW_MODEL(.name = "command", .set_up = read_command_keys, .context = &context);
    tw_world *scratch = tw_cli_must(tw_world_new(NULL));
    outcome result = load(scratch, &reader, from, (given_rows){0}, true);
    tw_world_free(scratch);
    return result;
}

outcome tw_cli_set_up(const request *given, simulation *out) {
    *out = (simulation){.path = given->file};
    scenario settings;
    given_rows rows = {0};
    outcome result = tw_cli_read_scenario(given, &settings);
    if (result == DONE && settings.is_model) result = open_own_model(given, out);
    if (result == DONE) result = read_keys(given, &settings, out);
    if (result == DONE) result = tw_cli_read_rows(&given->loads, &rows);
    if (result == DONE) {
        tw_cli_make_world(given, out);
        result = load(out->world, out->model, &settings, rows, false);
    }
    tw_cli_free_rows(&rows);
    tw_cli_free_scenario(&settings);
    return result;
}

outcome tw_cli_set_up_quietly(const request *given, simulation *out, char **fault) {
    char *message = NULL;
    char **outer = tw_cli_keep_messages(&message);
    outcome result = tw_cli_set_up(given, out);
    tw_cli_keep_messages(outer);
    *fault = message;
    return result;
}

void tw_cli_free_simulation(simulation *sim) {
    tw_world_free(sim->world);
    tw_lua_model_free(sim->lua);
    free(sim->model_file);
    *sim = (simulation){0};
}
