/* No run may depend on those before it. A built-in model has no globals, a Lua model gets a new state, and a Python
 * model's files are run anew. A shared library's globals cannot be put back, so its worker does only one run. */
#include "trial.h"

#include "axis.h"
#include "clock.h"
#include "inputs.h"
#include "measures.h"
#include "recording.h"
#include "resume.h"
#include "samples.h"
#include "text.h"
#include "wire.h"

#include <tickwork/measures.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct trial {
    const options *given;
    simulation sim;
    record facts;
    bool starved;
} trial;

static void note_error(trial *t, const char *message) {
    t->starved = t->sim.world && tw_error_status(t->sim.world) == TW_ERR_MEMORY;
    if (t->starved || !t->sim.model || tw_cli_lacked_input(t->facts))
        tw_cli_add_text_fact(&t->facts, FACT_RETRY, "", "");
    char *plain = tw_cli_without_folders(t->given, message);
    bool shared = t->starved && !t->given->memory_limit;
    tw_cli_add_fact(&t->facts, FACT_ERROR, "", "%s%s", plain, shared ? "; fewer --jobs leave more for each run" : "");
    free(plain);
}

static void step_and_note(trial *t, measures *m) {
    tw_world *w = t->sim.world;
    tw_status status = tw_step(w, 0); /* which measures the starting state */
    samples s;
    tw_cli_start_samples(&s, &t->sim, t->given->series != NULL);
    int64_t ticks = 0;
    bool fits = s.lines.size <= MAX_SERIES_BYTES;
    for (; status == TW_OK && fits && ticks < t->sim.ticks && !tw_stopped(w); ticks++) {
        if ((status = tw_step(w, 1)) != TW_OK) break;
        tw_cli_follow_logs(m);
        fits = tw_cli_take_samples(&s);
    }
    uint64_t hash = status == TW_OK ? tw_hash(w) : 0;
    tw_cli_note_inputs(&t->facts, t->given, &t->sim); /* a system may have required more */
    tw_cli_add_fact(&t->facts, FACT_TICKS, "", "%" PRId64, ticks);
    if (!fits) {
        tw_cli_add_text_fact(&t->facts, FACT_RETRY, "", "");
        tw_cli_add_fact(&t->facts, FACT_ERROR, "", "its series is past the limit of %d MiB; measure less often",
                        MAX_SERIES_BYTES >> 20);
    } else if (hash) {
        tw_cli_note_measures(&t->facts, m);
        tw_cli_note_samples(&t->facts, &s);
        tw_cli_add_fact(&t->facts, FACT_HASH, "", "#%016" PRIx64, hash);
    } else {
        note_error(t, tw_error(w));
    }
    tw_cli_free_samples(&s);
}

static bool is_given(word_list sets, const char *key) {
    bool found = strcmp(key, "model") == 0 || strcmp(key, "seed") == 0 || strcmp(key, "ticks") == 0;
    for (size_t i = 0; i < sets.count && !found; i++) {
        char *outer = tw_cli_key_of(sets.words[i]);
        found = tw_cli_covers(outer, key);
        free(outer);
    }
    return found;
}

/* The runs take the model's settings, not the snapshot's. One that differs, and was not given, may be forgotten. */
static void note_other_settings(trial *t, word_list sets) {
    tw_settings *then = tw_cli_must(tw_settings_new(NULL)), *now = tw_cli_must(tw_settings_new(NULL));
    char *keys = NULL;
    recording r;
    if (tw_cli_open_recording(t->given->from, t->given, &r) == DONE &&
        tw_settings_put_noted(then, tw_file_world(r.file)) == TW_OK &&
        tw_settings_put_noted(now, t->sim.world) == TW_OK)
        for (const tw_setting *s = NULL; (s = tw_settings_next(then, s)) && (!keys || strlen(keys) < 200);)
            if (!is_given(sets, s->key) && !tw_same_setting(s, tw_settings_find(now, s->key)))
                tw_cli_append(&keys, ", ", "%s", s->key);
    if (keys)
        tw_cli_add_fact(&t->facts, FACT_REMARK, "",
                        "note: --from was made with other values of %s than the runs have; give them with --set if "
                        "they should hold",
                        keys);
    free(keys);
    tw_cli_close_recording(&r);
    tw_settings_free(then);
    tw_settings_free(now);
}

/* Returns NULL, or why it failed, which the caller frees. */
static char *set_up(trial *t, task asked) {
    options own = *t->given;
    const char **sets = (const char **)tw_cli_must(calloc(own.sets.count + asked.settings.size + 1, sizeof *sets));
    size_t count = 0;
    for (; count < own.sets.count; count++) sets[count] = own.sets.words[count];
    fact f;
    for (size_t at = 0; tw_cli_next_fact(asked.settings, &at, &f);) sets[count++] = f.value;
    const char *sets_flag = own.design ? "--design" : own.sets.count ? "--set and --vary" : "--vary";
    own.sets = (word_list){sets, count};
    own.seed = asked.seed;
    own.threads = 1;
    own.memory_limit = asked.memory_limit;
    request wanted = tw_cli_request_of(&own);
    if (asked.settings.size) wanted.sets_flag = sets_flag;

    char *message = NULL, **outer = tw_cli_keep_messages(&message);
    outcome result = own.from ? tw_cli_resume(&own, wanted, &t->sim) : tw_cli_set_up(&wanted, &t->sim);
    if (result == DONE && own.from && asked.set_up_only && tw_stopped(t->sim.world))
        tw_cli_add_text_fact(&t->facts, FACT_REMARK, "", "note: the model had stopped in --from, so no run has a tick");
    if (result == DONE && own.from && asked.set_up_only) note_other_settings(t, own.sets);
    tw_cli_keep_messages(outer);
    free((void *)sets);
    if (result != DONE) return message;
    free(message);
    return NULL;
}

static bool send_piece(int socket, piece head, const char *bytes) {
    return send_both(socket, &head, sizeof head, bytes, head.size);
}

/* Frees the simulation, unless the process can do no more anyway. */
static bool is_fit_for_more(trial *t) {
    const tw_sweep_host *python = t->given->host->sweeps;
    const simulation *sim = &t->sim;
    bool is_library = sim->model_file && !sim->lua && !sim->python;
    if (!sim->model || is_library || t->starved) return false;
    tw_scenario_free(&t->sim);
    return !python || python->end_run();
}

static bool do_run(const options *given, task asked, int socket) {
    trial t = {.given = given};
    tw_cli_set_time_left(given->time_limit_ns);
    char *error = set_up(&t, asked);
    tw_cli_note_inputs(&t.facts, given, &t.sim);
    tw_cli_add_fact(&t.facts, FACT_SEED, "", "%" PRIu64, t.sim.seed);
    size_t sent = t.facts.size;
    send_piece(socket, (piece){MORE_FOLLOWS, (uint32_t)sent}, t.facts.bytes);
    if (asked.set_up_only) t.sim.ticks = 0;
    measures m = error ? (measures){0} : tw_cli_choose_measures(&t.sim);
    if (error || m.fault) note_error(&t, error ? error : m.fault);
    else step_and_note(&t, &m);
    tw_cli_set_time_left(0);
    if (t.facts.size > MAX_RECORD_BYTES) {
        t.facts.size = sent;
        tw_cli_add_fact(&t.facts, FACT_ERROR, "", "its results are past the limit of %d MiB", MAX_RECORD_BYTES >> 20);
    }
    free(error);
    free(m.fault);
    free(m.all);
    bool fit = is_fit_for_more(&t);
    fflush(NULL); /* what a model printed: the process may be ended as soon as its record is whole */
    piece last = {fit ? RUN_IS_OVER : WORKER_IS_SPENT, (uint32_t)(t.facts.size - sent)};
    fit &= send_piece(socket, last, t.facts.bytes + sent);
    free(t.facts.bytes);
    return fit;
}

void tw_cli_do_runs(const options *given, int socket) {
    task t;
    for (bool fit = true; fit && receive_all(socket, &t, sizeof t);) {
        t.settings.bytes = tw_cli_must(malloc(t.settings.size + 1));
        fit = receive_all(socket, t.settings.bytes, t.settings.size) && do_run(given, t, socket);
        free(t.settings.bytes);
    }
}
