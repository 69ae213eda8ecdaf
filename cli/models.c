/* Finds a model. A name with a dot or a slash is a file; any other is built in. */
#include "models.h"

#include "text.h"

#include <dlfcn.h>
#include <ecosystem/ecosystem.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static tw_model_entry_fn *const built_in[] = {tw_ecosystem_model};
enum { BUILT_IN_COUNT = sizeof built_in / sizeof *built_in };

static const tw_model *find_built_in(tw_settings *s, const char *name) {
    for (int i = 0; i < BUILT_IN_COUNT; i++)
        if (strcmp(name, built_in[i]()->name) == 0) return built_in[i]();
    char *names = NULL;
    for (int i = 0; i < BUILT_IN_COUNT; i++) {
        const char *known = built_in[i]()->name;
        tw_cli_append(&names, ", ", "\"%s\"", known);
        if (tw_name_distance(name, known) <= 2)
            tw_reject(s, "model", "\"%s\" is not built in; did you mean \"%s\"?", name, known);
    }
    tw_reject(s, "model", "\"%.80s\" is not built in; use %s, or the path of a shared library such as \"herd.so\"",
              name, names);
    free(names);
    return NULL;
}

static const tw_model *open_library(tw_settings *s, const char *path) {
    struct stat about;
    int error = stat(path, &about) == 0 ? 0 : errno;
    if (error || !S_ISREG(about.st_mode)) {
        tw_reject(s, "model", "%s cannot be read: %s (a model's path is relative to the scenario file)", path,
                  error ? strerror(error) : "it is not a file");
        return NULL;
    }
    /* Binding every symbol now turns a missing one into a message, not a crash in the middle of a run. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        tw_reject(s, "model", "cannot be loaded as a shared library: %s", dlerror());
        return NULL;
    }
    void *symbol = dlsym(library, TW_MODEL_ENTRY);
    tw_model_entry_fn *entry = NULL;
    memcpy((void *)&entry, (const void *)&symbol, sizeof entry); /* ISO C has no cast between the two */
    const tw_model *model = entry ? entry() : NULL;
    if (!model) tw_reject(s, "model", "%s exports no model; end its source with TW_EXPORT_MODEL(...)", path);
    return model;
}

const tw_model *tw_cli_find_model(tw_settings *s, const char *name, const char *scenario_path) {
    if (!strpbrk(name, "./")) return find_built_in(s, name);
    if (*name == '/') return open_library(s, name);
    /* The path always has a slash, or dlopen would search the system's folders. */
    const char *slash = strrchr(scenario_path, '/');
    char *path = slash ? tw_cli_format("%.*s/%s", (int)(slash - scenario_path), scenario_path, name)
                       : tw_cli_format("./%s", name);
    const tw_model *model = open_library(s, path);
    free(path);
    return model;
}
