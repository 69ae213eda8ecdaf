/* Opens a snapshot or a recording, and rebuilds its model when a tick has to be replayed. */
#include "recording.h"

#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

outcome tw_cli_file_outcome(const recording *r, const tw_world *w, tw_status status) {
    if (status == TW_OK) return DONE;
    bool ran = status == TW_ERR_DIFFERENT || status == TW_ERR_FAILED || status == TW_ERR_ACCESS;
    outcome result = ran || status == TW_ERR_MEMORY ? FAILED : BAD_INPUT;
    const char *message = tw_error(w);
    return strstr(message, r->path) ? tw_cli_fail(result, "%s", message)
                                    : tw_cli_fail(result, "%s: %s", r->path, message);
}

outcome tw_cli_open_recording(const char *path, const options *given, recording *out) {
    *out = (recording){.path = path, .given = given};
    if (given->models.count) out->model = given->models.words[given->models.count - 1];
    out->lender = tw_cli_must(
        TW_WORLD(.threads = (int32_t)given->threads, .isa = given->isa, .memory_limit = given->memory_limit));
    outcome result = tw_cli_file_outcome(out, out->lender, tw_file_open(out->lender, path, &out->file));
    if (result == DONE) out->about = tw_file_about(out->file);
    if (result == DONE && out->about->damaged)
        tw_cli_fail(DONE, "note: %s is damaged, so some of its ticks cannot be read", path);
    else if (result == DONE && !out->about->finished)
        tw_cli_fail(DONE, "note: %s was never finished; its last whole tick is %" PRId64, path, out->about->last_tick);
    return result;
}

outcome tw_cli_verify(recording *r) { return tw_cli_file_outcome(r, r->lender, tw_file_verify(r->file)); }

void tw_cli_close_recording(recording *r) {
    tw_scenario_free(&r->sim);
    tw_file_close(r->file);
    tw_world_free(r->lender);
    *r = (recording){0};
}

outcome tw_cli_check_tick(const recording *r, const char *flag, int64_t tick) {
    int64_t first = r->about->first_tick, last = r->about->last_tick;
    if (tick >= first && tick <= last) return DONE;
    if (first == last)
        return tw_cli_fail(BAD_INPUT, "%s %" PRId64 ": %s has only tick %" PRId64, flag, tick, r->path, first);
    return tw_cli_fail(BAD_INPUT, "%s %" PRId64 ": %s has ticks %" PRId64 " to %" PRId64, flag, tick, r->path, first,
                       last);
}

static outcome find_named_model(recording *r) {
    request wanted = tw_cli_request_of(r->given);
    if (tw_scenario_find_model(&wanted, &r->sim, r->model, NULL) == TW_OK) return DONE;
    return tw_cli_fail(BAD_INPUT, "--model %s", r->sim.error);
}

static outcome find_model(recording *r) {
    const tw_world *noted = tw_file_world(r->file);
    const char *name = tw_note(noted, "model"), *file = tw_note(noted, MODEL_FILE_NOTE);
    if (!name)
        return tw_cli_fail(BAD_INPUT, "%s names no model, so only the program that made it can replay it", r->path);
    if (r->model) return find_named_model(r);
    if (file)
        return tw_cli_fail(BAD_INPUT,
                           "replaying %s runs the code of its model \"%.80s\", which was in %.1024s; name a copy that "
                           "you trust with --model PATH",
                           r->path, name, file);
    r->sim.model = tw_scenario_built_in_model(name);
    if (r->sim.model) return DONE;
    return tw_cli_fail(BAD_INPUT,
                       "%s is of the model \"%.80s\", which is not built in; name its file with --model PATH", r->path,
                       name);
}

/* The file's mods are picked from those that were given, in its own order: two files to compare may differ in them. */
static outcome find_mods(recording *r) {
    const tw_world *noted = tw_file_world(r->file);
    request wanted = tw_cli_request_of(r->given);
    simulation *offered = tw_cli_must(calloc(1, sizeof *offered));
    outcome result = DONE;
    for (size_t i = 0; i < wanted.mods.count && result == DONE; i++)
        result = tw_cli_scenario_outcome(offered, tw_scenario_add_mod(&wanted, offered, wanted.mods.words[i], NULL));
    const char *names = tw_note(noted, "mods"), *files = tw_note(noted, MOD_FILES_NOTE);
    for (char name[TW_MAX_MOD_NAME + 1]; result == DONE && names && tw_cli_next_name(&names, name, sizeof name);) {
        int32_t m = 0;
        while (m < offered->mod_count && strcmp(offered->mods[m]->name, name) != 0) m++;
        if (m < offered->mod_count)
            result =
                tw_cli_scenario_outcome(&r->sim, tw_scenario_add_mod(&wanted, &r->sim, offered->mod_files[m], NULL));
        else
            result =
                tw_cli_fail(BAD_INPUT,
                            "replaying %s runs the code of its mod \"%s\"%s%.1024s%s; name a copy of each mod that "
                            "you trust with --mod FILE",
                            r->path, name, files ? " (its mods were " : "", files ? files : "", files ? ")" : "");
    }
    tw_scenario_free(offered);
    free(offered);
    return result;
}

static outcome load_model(recording *r) {
    simulation *sim = &r->sim;
    const tw_world *noted = tw_file_world(r->file);
    /* tw_replay would say this too, but the other model's complaint about these settings would come first. */
    if (sim->model->abi == TW_ABI_VERSION && sim->model->name && strcmp(sim->model->name, tw_note(noted, "model")) != 0)
        return tw_cli_fail(BAD_INPUT, "%s is of the model \"%.80s\", but --model %s is \"%s\"", r->path,
                           tw_note(noted, "model"), r->model, sim->model->name);
    request wanted = tw_cli_request_of(r->given);
    tw_scenario_make_world(&wanted, sim);
    sim->settings = tw_cli_must(tw_settings_new(NULL));
    tw_settings_put_noted(sim->settings, noted);
    tw_status status = TW_LOAD_MODEL(sim->world, .model = sim->model, .tree = sim->settings, .allow_unknown = true,
                                     .mods = sim->mods, .mod_count = sim->mod_count, .patched = true);
    if (status == TW_OK) return tw_cli_scenario_outcome(sim, tw_scenario_finish_python(sim));
    return tw_cli_file_outcome(r, sim->world, status);
}

outcome tw_cli_rebuild_model(recording *r) {
    if (r->sim.world) return DONE;
    r->sim = (simulation){.path = r->path, .seed = tw_cli_set_up_seed(r->file), .hz = r->about->hz};
    outcome result = find_model(r);
    if (r->sim.model) result = find_mods(r);
    if (r->sim.model && result == DONE) result = load_model(r);
    if (result != DONE) tw_scenario_free(&r->sim);
    return result;
}

outcome tw_cli_world_at(recording *r, int64_t tick, tw_world **out) {
    if (tw_file_keyframe(r->file, tick) == tick) {
        *out = tw_file_world(r->file);
        return tw_cli_file_outcome(r, *out, TW_LOAD_STATE(*out, .file = r->file, .tick = tick));
    }
    outcome result = tw_cli_rebuild_model(r);
    *out = r->sim.world;
    return result == DONE ? tw_cli_file_outcome(r, *out, tw_replay(*out, r->file, tick, tick)) : result;
}
