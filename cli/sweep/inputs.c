/* A file is named by its part, so that a sweep can move to another folder or machine: "0" is the scenario, "1" the
 * first --load or the --from, "./herd.lua" a file that is found from the scenario's folder, and anything else a path as
 * it was given. */
#include "inputs.h"

#include "output.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A sweep has a --from or --loads, never both. */
static size_t file_count(const options *given) { return given->from ? 2 : given->loads.count + 1; }

static const char *given_file(const options *given, size_t number) {
    if (!number) return given->file;
    if (given->from) return given->from;
    const char *equals = number <= given->loads.count ? strchr(given->loads.words[number - 1], '=') : NULL;
    return equals ? equals + 1 : "";
}

outcome tw_cli_check_inputs(const options *given) {
    if (given->from && given->loads.count)
        return tw_cli_fail(BAD_INPUT, "--load gives starting rows, which --from would replace; leave out one");
    for (size_t i = tw_cli_request_of(given).built_in; i < file_count(given); i++) {
        const char *path = given_file(given, i);
        struct stat about;
        if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) /* of a missing one, the set-up says why */
            return tw_cli_fail(BAD_INPUT, "%s is not a regular file, and each run must read it; save it in one", path);
    }
    return DONE;
}

outcome tw_cli_spare_inputs(const options *given, const char *flag, const char *result) {
    for (size_t i = 0; i <= file_count(given); i++) {
        const char *path = i < file_count(given) ? given_file(given, i) : given->design;
        if (tw_cli_same_file(result, path))
            return tw_cli_fail(BAD_INPUT, "%s would replace the %s %s; name another file", flag,
                               i ? "input" : "scenario", path);
    }
    for (size_t i = 0; i < given->mods.count; i++)
        if (tw_cli_same_file(result, given->mods.words[i]))
            return tw_cli_fail(BAD_INPUT, "%s would replace the mod %s; name another file", flag, given->mods.words[i]);
    return DONE;
}

static const char *past_dots(const char *path) {
    while (strncmp(path, "./", 2) == 0) path += 2;
    return path;
}

static char *path_of(const options *given, const char *name) {
    if (strncmp(name, "./", 2) == 0)
        return tw_cli_format("%.*s%s", (int)tw_cli_folder_length(given->file), given->file, name + 2);
    return tw_cli_format("%s", name[strspn(name, "0123456789")] ? name : given_file(given, strtoul(name, NULL, 10)));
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
    bool built_in = strcmp(name, "0") == 0 && tw_cli_request_of(given).built_in;
    tw_cli_add_fact(r, FACT_INPUT, name, "%" PRIx64, built_in ? tw_cli_digest_text(0, path) : tw_cli_digest_file(path));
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
    for (size_t i = 0; i < file_count(given); i++) {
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
            for (size_t i = 0; i < file_count(given); i++) {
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
