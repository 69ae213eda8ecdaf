/* The command line, parsed. Its strings are those of argv. */
#ifndef TICKWORK_CLI_OPTIONS_H
#define TICKWORK_CLI_OPTIONS_H

#include "commands.h"
#include "simulation.h"

enum { MAX_SWEEP_RUNS = 1000000, MAX_SWEEP_JOBS = 256 };

typedef struct options {
    const char *file, *second; /* the operands: the second is diff's other file, or export's table */
    int64_t ticks, seed;       /* negative: as the scenario says */
    int64_t tick;              /* --to, --tick or --start; TW_LAST_TICK if there is none */
    int64_t threads;           /* 0 until the job is settled, if it was not given */
    int64_t save_every, keyframe_every;
    int64_t memory_limit;  /* bytes; 0 for the default */
    int64_t port;          /* negative without --serve */
    int64_t time_limit_ns; /* 0 for none */
    int64_t seeds, jobs;   /* 0 if not given */
    tw_isa isa;
    word_list sets, varies, loads, ignores, renames, losses, models, mods;
    const char *from, *save, *record, *out, *plot, *trace;
    const char *design, *series, *where;
    bool checked, profile, paused, controls, watch, json, dot, finished, alone, help;
    const host *host;
} options;

typedef struct command {
    const char *name;
    const char *operands; /* one or two words, as the help shows them */
    const char *needs;    /* the same for an error: "a scenario file" */
    const char *purpose;
    const char *flags; /* a list of those that it takes */
    outcome (*run)(const options *given);
} command;

/* Parses the NULL-ended words after the command's name. The caller frees the options, whatever the outcome. */
outcome tw_cli_parse_options(const command *cmd, char **words, options *out);
void tw_cli_free_options(options *given);
/* What the options ask to have set up. It points into them. */
request tw_cli_request_of(const options *given);
/* Prints the command's usage and flags on standard output. */
void tw_cli_print_usage(const command *cmd);

outcome tw_cli_run(const options *given);
outcome tw_cli_sweep(const options *given);
outcome tw_cli_explain(const options *given);
outcome tw_cli_replay(const options *given);
outcome tw_cli_view(const options *given);
outcome tw_cli_diff(const options *given);
outcome tw_cli_export(const options *given);
outcome tw_cli_cut(const options *given);

#endif
