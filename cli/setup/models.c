/* Finds a model. Each kind of model file has a function here, and the rest of the command sees only a tw_model. */
#include "models.h"

#include "fail.h"
#include "text.h"

#include <dlfcn.h>
#include <ecosystem/ecosystem.h>
#include <errno.h>
#include <factory/factory.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define REFUSED(...) ((found_model){.fault = tw_cli_format(__VA_ARGS__)})

static tw_model_entry_fn *const built_in[] = {tw_ecosystem_model, tw_factory_model};
enum { BUILT_IN_COUNT = sizeof built_in / sizeof *built_in };

const tw_model *tw_cli_built_in_model(const char *name) {
    for (int i = 0; i < BUILT_IN_COUNT; i++)
        if (strcmp(name, built_in[i]()->name) == 0) return built_in[i]();
    return NULL;
}

static found_model find_built_in(const char *name) {
    found_model found = {.model = tw_cli_built_in_model(name)};
    if (found.model) return found;
    for (int i = 0; i < BUILT_IN_COUNT; i++)
        if (tw_name_distance(name, built_in[i]()->name) <= 2)
            return REFUSED("\"%s\" is not built in; did you mean \"%s\"?", name, built_in[i]()->name);
    char *names = NULL;
    for (int i = 0; i < BUILT_IN_COUNT; i++) tw_cli_append(&names, ", ", "\"%s\"", built_in[i]()->name);
    found = REFUSED("\"%.80s\" is not built in; use %s, or the path of a file such as \"herd.lua\" or \"herd.so\"",
                    name, names);
    free(names);
    return found;
}

found_model tw_cli_open_lua_model(const char *path, const request *given) {
    tw_lua_model *lua = tw_cli_must(TW_LUA_MODEL_OPEN(.path = path, .print = given->print));
    if (!lua->error) return (found_model){.model = lua->model, .lua = lua, .file = tw_cli_format("%s", path)};
    found_model found = REFUSED("%s", lua->error);
    tw_lua_model_free(lua);
    return found;
}

static found_model open_script(const char *path, const request *given) {
    found_model found = tw_cli_open_lua_model(strncmp(path, "./", 2) == 0 ? path + 2 : path, given);
    char *message = found.fault;
    if (message) found = REFUSED("cannot be loaded: %s", message);
    free(message);
    return found;
}

static found_model open_library(const char *path) {
    /* Binding every symbol now turns a missing one into a message, not a crash in the middle of a run. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *cause = dlerror();
        return REFUSED(
            "cannot be loaded as a shared library: %s%s", cause,
            strstr(cause, "symbol: tw_") ? "; it is for another Tickwork, so build it again with these headers" : "");
    }
    void *symbol = dlsym(library, TW_MODEL_ENTRY);
    tw_model_entry_fn *entry = NULL;
    memcpy((void *)&entry, (const void *)&symbol, sizeof entry); /* ISO C has no cast between the two */
    found_model found = {.model = entry ? entry() : NULL};
    return found.model ? found : REFUSED("%s exports no model; end its source with TW_EXPORT_MODEL(...)", path);
}

static found_model open_file(const char *path, bool from_scenario, const request *given) {
    struct stat about;
    int error = stat(path, &about) == 0 ? 0 : errno;
    if (error || !S_ISREG(about.st_mode))
        return REFUSED("%s cannot be read: %s%s", path, error ? strerror(error) : "it is not a file",
                       from_scenario ? " (a model's path is relative to the scenario file)" : "");
    const char *extension = strrchr(path, '.');
    if (extension && strcasecmp(extension, ".lua") == 0) return open_script(path, given);
    if (!given->exports_api)
        return REFUSED("%s is taken for a shared library, which only the tickwork command loads", path);
    found_model found = open_library(path);
    if (found.model) found.file = tw_cli_format("%s", path);
    return found;
}

found_model tw_cli_find_model(const char *name, const char *scenario_path, const request *given) {
    if (!strpbrk(name, "./")) return find_built_in(name);
    if (*name == '/') return open_file(name, scenario_path != NULL, given);
    /* The path always has a slash, or dlopen would search the system's folders. */
    int folder = scenario_path ? (int)tw_cli_folder_length(scenario_path) : 0;
    char *path = folder ? tw_cli_format("%.*s%s", folder, scenario_path, name) : tw_cli_format("./%s", name);
    found_model found = open_file(path, scenario_path != NULL, given);
    free(path);
    return found;
}
