/* The scenario gives the model and its settings, and the file gives the state. A live config is both, and the scenario
 * wins, as if it were reloaded after the file's last tick. */
#include "resume.h"

#include "job.h"
#include "output.h"
#include "recording.h"
#include "settings_diff.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static outcome load_keyframe(const recording *r, tw_world *w) {
    char *renames = tw_cli_joined(r->given->renames), *losses = tw_cli_joined(r->given->losses);
    tw_status status = TW_LOAD_STATE(w, .file = r->file, .tick = tw_file_keyframe(r->file, TW_LAST_TICK),
                                     .renames = renames, .allow_loss = losses);
    free(renames);
    free(losses);
    if (status != TW_ERR_MISMATCH) return tw_cli_file_outcome(r, w, status);
    return tw_cli_fail(BAD_INPUT, "--from: %s (the flags are --rename OLD=NEW and --allow-loss NAME)", tw_error(w));
}

static outcome replay_to_the_end(const recording *r, tw_world *w) {
    tw_status status = tw_replay_on(w, r->file, TW_LAST_TICK);
    if (status != TW_ERR_MISMATCH && status != TW_ERR_DIFFERENT) return tw_cli_file_outcome(r, w, status);
    return tw_cli_fail(BAD_INPUT,
                       "--from: this scenario cannot replay the end of %s: %s; go on from the snapshot that tickwork "
                       "replay --save makes",
                       r->path, tw_error(w));
}

static bool has_config(tw_world *w) {
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++)
        if (tw_find_config(w, module->name)) return true;
    return false;
}

static outcome reload_settings(const recording *r, const simulation *sim) {
    tw_world *w = sim->world;
    if (!has_config(w)) return DONE;
    return tw_cli_file_outcome(r, w,
                               TW_RELOAD_MODEL(w, .model = sim->model, .tree = sim->settings, .allow_unknown = true,
                                               .mods = sim->mods, .mod_count = sim->mod_count, .patched = true));
}

/* Other settings may be just what the user wants, or a --set that was forgotten. */
static void mention_settings(const recording *r, const tw_world *w) {
    char *changes = tw_cli_settings_diff(tw_file_world(r->file), w);
    if (changes)
        tw_cli_fail(DONE,
                    "note: %s was made with other settings than this run's; those that only shape the start have no "
                    "effect now: %s",
                    r->path, changes);
    free(changes);
}

/* A snapshot may be saved over the one that it went on from; a recording holds what no snapshot does. */
static outcome check_flags(const recording *r) {
    const options *given = r->given;
    if (given->loads.count)
        return tw_cli_fail(BAD_INPUT, "--load gives starting rows, which --from would replace; leave out one");
    if (r->about->recording && tw_cli_same_file(given->save, r->path))
        return tw_cli_fail(BAD_INPUT, "--save would replace the recording %s; name another file", r->path);
    return DONE;
}

static bool asks_for_a_seed(const options *given) {
    for (size_t i = 0; i < given->sets.count; i++) {
        const char *key = given->sets.words[i] + strspn(given->sets.words[i], " ");
        if (strcspn(key, " =") == 4 && strncmp(key, "seed", 4) == 0) return true;
    }
    return given->seed >= 0;
}

/* The file's seed holds against the scenario's, but not against the command line's. */
static outcome settle_seed(const recording *r, simulation *sim, uint64_t set_up_seed) {
    tw_world *w = sim->world;
    tw_status status = asks_for_a_seed(r->given) ? tw_reseed(w, sim->seed) : TW_OK;
    sim->seed = tw_world_about(w)->seed;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, set_up_seed);
    if (status == TW_OK && sim->seed != set_up_seed) status = tw_set_note(w, SET_UP_SEED_NOTE, digits);
    return tw_cli_file_outcome(r, w, status);
}

outcome tw_cli_resume(const options *given, request wanted, simulation *out) {
    recording r;
    uint64_t set_up_seed = 0;
    *out = (simulation){0};
    outcome result = tw_cli_open_recording(given->from, given, &r);
    if (result == DONE) result = check_flags(&r);
    result = tw_cli_agree(result);
    if (result == DONE) {
        set_up_seed = tw_cli_set_up_seed(r.file);
        wanted.saved_seed = &set_up_seed;
        result = tw_cli_set_up(&wanted, out);
    }
    if (result == DONE) result = load_keyframe(&r, out->world);
    if (result == DONE && r.about->recording) result = replay_to_the_end(&r, out->world);
    if (result == DONE) result = settle_seed(&r, out, set_up_seed);
    if (result == DONE) result = reload_settings(&r, out);
    if (result == DONE) mention_settings(&r, out->world);
    tw_cli_close_recording(&r);
    return result;
}
