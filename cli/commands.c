/* The tickwork command: picks a subcommand, and makes sure that what it printed was written. */
#include "commands.h"

#include "job.h"
#include "options.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define A_SCENARIO "a scenario file or a model, such as scenarios/meadow.lua"

static const command commands[] = {
    {"run", "FILE", A_SCENARIO, "Runs a scenario or a model in Lua or Python, and prints a summary.",
     "--ticks --seed --threads --isa --set --mod --load --ignore --from --rename --allow-loss --save --record "
     "--save-every --keyframe-every --plot --alone "
     "--checked --profile --trace --serve --paused --controls --watch --json --memory-limit",
     tw_cli_run},
    {"sweep", "FILE", A_SCENARIO,
     "Runs every combination of settings and seeds, and writes a table of them; resumes if stopped.",
     "--vary --design --series --time-limit --from --rename --allow-loss --json "
     "--seeds --jobs --finished --ticks --seed --set --mod --load --ignore --out --memory-limit",
     tw_cli_sweep},
    {"explain", "FILE", A_SCENARIO,
     "Shows a scenario's tables, who writes and reads each column, and the plan of a tick.",
     "--set --mod --dot --json --memory-limit", tw_cli_explain},
    {"replay", "RECORDING", "a recording, which run --record makes",
     "Runs a recording again and checks each tick's hash.",
     "--to --save --alone --model --mod --threads --isa --checked --json --memory-limit", tw_cli_replay},
    {"view", "FILE", "a snapshot or a recording", "Shows a snapshot or a recording in the browser.",
     "--serve --model --mod --threads --isa --memory-limit", tw_cli_view},
    {"diff", "A B", "two files, each a snapshot or a recording",
     "Names the first difference of two snapshots or recordings.",
     "--model --mod --threads --isa --json --memory-limit", tw_cli_diff},
    {"export", "FILE TABLE", "a snapshot or a recording, and one of its tables", "Writes a table or a log as CSV.",
     "--tick --where --model --mod --threads --isa --memory-limit", tw_cli_export},
    {"cut", "RECORDING", "a recording, which run --record makes", "Copies a recording from a later keyframe on.",
     "--start --out --memory-limit", tw_cli_cut},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_help(void) {
    for (const command *cmd = commands; cmd < commands + COMMAND_COUNT; cmd++) {
        tw_cli_print_usage(cmd);
        putchar('\n');
    }
    puts("tickwork --help, tickwork --version\n\n"
         "run, sweep and explain take Lua or Python files. Exit status: 0 done, 1 failed or different, 2 bad usage or "
         "input.");
}

/* It is asked before the words are parsed, so that only one rank complains of them. */
static bool joins_other_ranks(const command *cmd, char **words) {
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--alone") == 0) return false;
    return strstr(cmd->flags, "--alone") != NULL;
}

/* Of the words, less those that only say how a rank uses its machine. */
static uint64_t digest_of(const command *cmd, char **words) {
    uint64_t digest = (uint64_t)(cmd - commands);
    for (; *words; words++) {
        const char *word = *words;
        const bool is_local =
            !strncmp(word, "--threads", 9) || !strncmp(word, "--isa", 5) || !strncmp(word, "--memory-limit", 14);
        words += is_local && !strchr(word, '=') && words[1];
        for (size_t i = 0; !is_local && i <= strlen(word); i++) digest = tw_mix(digest + (unsigned char)word[i] + 1);
    }
    return digest;
}

static outcome perform(const command *cmd, char **words, const host *from) {
    options given;
    outcome result = joins_other_ranks(cmd, words) ? tw_cli_join_job(from) : DONE;
    if (result != DONE) return result;
    result = tw_cli_agree(tw_cli_parse_options(cmd, words, &given));
    given.host = from;
    if (result == DONE) result = tw_cli_check_alike(digest_of(cmd, words), "their flags");
    if (result == DONE) result = tw_cli_settle_job(&given);
    if (result == DONE && given.help) tw_cli_print_usage(cmd);
    else if (result == DONE) result = cmd->run(&given);
    tw_cli_free_options(&given);
    return result;
}

static outcome dispatch(char **words, const host *from) {
    const char *name = words[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help();
        return DONE;
    }
    if (strcmp(name, "--version") == 0) {
        printf("tickwork %s (ABI %d, numerics %d)\n", TW_VERSION, TW_ABI_VERSION, TW_NUMERICS_VERSION);
        return DONE;
    }
    for (const command *cmd = commands; cmd < commands + COMMAND_COUNT; cmd++)
        if (strcmp(name, cmd->name) == 0) return perform(cmd, words + 1, from);
    for (const command *cmd = commands; cmd < commands + COMMAND_COUNT; cmd++)
        if (tw_name_distance(name, cmd->name) <= 2)
            return tw_cli_fail(BAD_INPUT, "unknown command \"%s\"; did you mean %s?", name, cmd->name);
    return tw_cli_fail(BAD_INPUT, "unknown command \"%s\"; try tickwork run FILE, or see tickwork --help", name);
}

int tw_cli_main(int argc, char **argv, const host *from) {
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is a failed write, with a message */
    if (argc < 2) return tw_cli_fail(BAD_INPUT, "no command; try tickwork run FILE, or see tickwork --help");
    outcome result = dispatch(argv + 1, from);
    if (fflush(stdout) != 0 || ferror(stdout))
        result = tw_cli_fail(FAILED, "cannot write to standard output: %s", strerror(errno));
    return tw_cli_leave_job(result);
}
