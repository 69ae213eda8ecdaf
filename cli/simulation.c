#include "simulation.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

outcome tw_cli_scenario_outcome(const simulation *sim, tw_status status) {
    return status == TW_OK ? DONE : tw_cli_fail(status == TW_ERR_MEMORY ? FAILED : BAD_INPUT, "%s", sim->error);
}

outcome tw_cli_set_up(const request *given, simulation *out) {
    return tw_cli_scenario_outcome(out, tw_scenario_set_up(given, out));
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
