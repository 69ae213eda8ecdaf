#include "trial.h"

#include "inputs.h"
#include "measures.h"
#include "text.h"
#include "wire.h"

#include <inttypes.h>
#include <stdlib.h>

static void note_error(record *r, const options *given, const simulation *sim, const char *message) {
    bool starved = sim->world && tw_error_status(sim->world) == TW_ERR_MEMORY;
    if (starved || !sim->model || tw_cli_lacked_input(*r)) tw_cli_add_fact(r, FACT_RETRY, "", "%s", "");
    char *plain = tw_cli_without_folders(given, message);
    bool shared = starved && !given->memory_limit;
    tw_cli_add_fact(r, FACT_ERROR, "", "%s%s", plain, shared ? "; fewer --jobs leave more for each run" : "");
    free(plain);
}

static void step_and_note(record *r, const options *given, const simulation *sim) {
    tw_world *w = sim->world;
    measures m = tw_cli_choose_measures(sim);
    if (m.fault) {
        note_error(r, given, sim, m.fault);
        free(m.fault);
        free(m.all);
        return;
    }
    tw_status status = TW_OK;
    int64_t ticks = 0;
    for (; ticks < sim->ticks && (status = tw_step(w, 1)) == TW_OK; ticks++) tw_cli_follow_logs(&m);
    uint64_t hash = status == TW_OK ? tw_hash(w) : 0;
    tw_cli_note_inputs(r, given, sim); /* a system may have required more */
    tw_cli_add_fact(r, FACT_TICKS, "", "%" PRId64, ticks);
    if (hash) {
        tw_cli_note_measures(r, &m);
        tw_cli_add_fact(r, FACT_HASH, "", "#%016" PRIx64, hash);
    } else {
        note_error(r, given, sim, tw_error(w));
    }
    free(m.all);
}

void tw_cli_try(const grid *g, task t, int64_t memory_limit, int socket) {
    request wanted = tw_cli_request_of(g->given);
    const char **sets = (const char **)tw_cli_must(calloc(wanted.sets.count + g->axis_count + 1, sizeof *sets));
    size_t count = 0;
    for (; count < wanted.sets.count; count++) sets[count] = wanted.sets.words[count];
    for (size_t i = 0; i < g->axis_count; i++) sets[count++] = choice_of(&g->axes[i], t.run)->assignment;
    if (g->axis_count) wanted.sets_flag = wanted.sets.count ? "--set and --vary" : "--vary";
    wanted.sets = (word_list){sets, count};
    wanted.seed = t.seed;
    wanted.threads = 1;
    wanted.memory_limit = memory_limit;

    simulation sim;
    record r = {0};
    tw_status status = tw_scenario_set_up(&wanted, &sim);
    tw_cli_note_inputs(&r, g->given, &sim);
    tw_cli_add_fact(&r, FACT_SEED, "", "%" PRIu64, sim.seed);
    size_t sent = r.size;
    send_all(socket, r.bytes, sent);
    if (t.set_up_only) sim.ticks = 0;
    if (status == TW_OK) step_and_note(&r, g->given, &sim);
    else note_error(&r, g->given, &sim, sim.error);
    fflush(NULL); /* what a model printed: the process may be ended as soon as its record is whole */
    send_all(socket, r.bytes + sent, r.size - sent);
    tw_scenario_free(&sim);
    free(r.bytes);
    free((void *)sets);
}
