/* A file is named by its part, so that a sweep can move to another folder or machine: "0" is the scenario, "1" the
 * first --load, "./herd.lua" a file that is found from the scenario's folder, and anything else an absolute path. */
#include "inputs.h"

#include "output.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *given_file(const options *given, size_t number) {
    if (!number) return given->file;
    const char *equals = number <= given->loads.count ? strchr(given->loads.words[number - 1], '=') : NULL;
    return equals ? equals + 1 : "";
}

outcome tw_cli_check_inputs(const options *given) {
    for (size_t i = 0; i <= given->loads.count; i++) {
        const char *path = given_file(given, i);
        struct stat about;
        if (stat(path, &about) != 0) continue; /* the set-up says why */
        if (!S_ISREG(about.st_mode))
            return tw_cli_fail(BAD_INPUT, "%s is not a regular file, and each run must read it; save it in one", path);
        if (tw_cli_same_file(given->out, path))
            return tw_cli_fail(BAD_INPUT, "--out would replace the %s %s; name another file", i ? "input" : "scenario",
                               path);
    }
    return DONE;
}

static const char *past_dots(const char *path) {
    while (strncmp(path, "./", 2) == 0) path += 2;
    return path;
}

static char *path_of(const options *given, const char *name) {
    if (strncmp(name, "./", 2) == 0)
        return tw_cli_format("%.*s%s", (int)tw_cli_folder_length(given->file), given->file, name + 2);
    return tw_cli_format("%s", *name == '/' ? name : given_file(given, strtoul(name, NULL, 10)));
}

static const char *noted_digest(record r, const char *name) {
    fact f;
    for (size_t at = 0; tw_cli_next_fact(r, &at, &f);)
        if (f.kind == FACT_INPUT && strcmp(f.name, name) == 0) return f.value;
    return NULL;
}

static void note(record *r, const options *given, const char *name) {
    if (noted_digest(*r, name)) return;
    char *path = path_of(given, name);
    tw_cli_add_fact(r, FACT_INPUT, name, "%" PRIx64, tw_cli_digest_file(path));
    free(path);
}

/* Links are not followed, so one that leads elsewhere later counts as a change. */
static void note_model_file(record *r, const options *given, const char *path) {
    if (!path || tw_cli_same_file(path, given->file)) return;
    const char *scenario = past_dots(given->file), *file = past_dots(path);
    size_t length = tw_cli_folder_length(scenario);
    bool beside = length ? strncmp(file, scenario, length) == 0 : *file != '/';
    char *name = beside ? tw_cli_format("./%s", file + length) : tw_cli_format("%s", path);
    note(r, given, name);
    free(name);
}

void tw_cli_note_inputs(record *r, const options *given, const simulation *sim) {
    for (size_t i = 0; i <= given->loads.count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        note(r, given, number);
    }
    note_model_file(r, given, sim->model_file);
    const char *required;
    for (int32_t i = 0; (required = tw_scenario_required(sim, i)); i++) note_model_file(r, given, required);
}

bool tw_cli_lacked_input(record run) {
    fact f;
    for (size_t at = 0; tw_cli_next_fact(run, &at, &f);)
        if (f.kind == FACT_INPUT && strcmp(f.value, "0") == 0) return true;
    return false;
}

char *tw_cli_changed_input(record *seen, const options *given, record run) {
    fact f;
    for (size_t at = 0; tw_cli_next_fact(run, &at, &f);) {
        if (f.kind != FACT_INPUT) continue;
        note(seen, given, f.name);
        const char *digest = noted_digest(*seen, f.name);
        if (!digest || strcmp(digest, f.value) != 0) return path_of(given, f.name);
    }
    return NULL;
}

/* The bytes at `text` that spell the folder of `path`. Lua shortens a long path to "..." and its end. */
static size_t folder_at(const char *text, const char *path) {
    const char *folder = past_dots(path);
    size_t length = tw_cli_folder_length(folder);
    if (strncmp(text, folder, length) == 0) return length;
    for (size_t kept = length - 1; kept && strncmp(text, "...", 3) == 0; kept--)
        if (strncmp(text + 3, folder + length - kept, kept) == 0) return 3 + kept;
    return 0;
}

char *tw_cli_without_folders(const options *given, const char *message) {
    char *plain = tw_cli_must(malloc(strlen(message) + 1)), *end = plain;
    for (const char *at = message; *at;) {
        if (at == message || strchr(" \t\n'\"(", at[-1])) {
            size_t longest = 0;
            at = past_dots(at);
            for (size_t i = 0; i <= given->loads.count; i++) {
                size_t length = folder_at(at, given_file(given, i));
                if (length > longest) longest = length;
            }
            at += longest;
        }
        if (*at) *end++ = *at++;
    }
    *end = '\0';
    return plain;
}
