#include "simulation.h"

#include "job.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

outcome tw_cli_scenario_outcome(const simulation *sim, tw_status status) {
    return status == TW_OK ? DONE : tw_cli_fail(status == TW_ERR_MEMORY ? FAILED : BAD_INPUT, "%s", sim->error);
}

outcome tw_cli_check_split(const simulation *sim) {
    const tw_regions_info *about = tw_regions_about(sim->world);
    const uint64_t digest = tw_mix(tw_mix(tw_mix(sim->seed) + (uint64_t)sim->ticks) + (uint64_t)about->count);
    if (tw_cli_check_alike(digest, "their scenarios") != DONE) return BAD_INPUT;
    if (about->count >= about->ranks) return DONE;
    if (about->count > 1)
        return tw_cli_fail(BAD_INPUT, "%s has %d regions, too few for %d ranks; split it into more, or start fewer",
                           sim->path, (int)about->count, (int)about->ranks);
    return tw_cli_fail(BAD_INPUT,
                       "%s is not split into regions, so %d ranks cannot share it; give the model regions, leave out "
                       "mpirun, or spread many runs with tickwork sweep",
                       sim->path, (int)about->ranks);
}

outcome tw_cli_set_up(const request *given, simulation *out) {
    const outcome result = tw_cli_agree(tw_cli_scenario_outcome(out, tw_scenario_set_up(given, out)));
    return result == DONE ? tw_cli_check_split(out) : result;
}

uint64_t tw_cli_set_up_seed(tw_file *file) {
    const char *noted = tw_note(tw_file_world(file), SET_UP_SEED_NOTE);
    return noted ? strtoull(noted, NULL, 10) : tw_file_about(file)->seed;
}

/* The shell has taken the quotes from items:"Iron Ore"=ore, so each side gets them again. */
static void append_name(char **text, const char *word) {
    const char *colon = strchr(word, ':'), *equals = strchr(word, '=');
    if (!colon || colon != strrchr(word, ':') || !strpbrk(colon, " ,") || strchr(word, '"'))
        tw_cli_append(text, " ", "%s", word);
    else if (equals) tw_cli_append(text, " ", "\"%.*s\"=\"%s\"", (int)(equals - word), word, equals + 1);
    else tw_cli_append(text, " ", "\"%s\"", word);
}

char *tw_cli_joined(word_list list) {
    char *text = NULL;
    for (size_t i = 0; i < list.count; i++) append_name(&text, list.words[i]);
    return text;
}
