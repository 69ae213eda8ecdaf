/* Parses the command line. One table of flags drives the parser and the help, so the two cannot disagree. */
#include "options.h"

#include "job.h"
#include "sheet.h"
#include "text.h"

#include <tickwork/world.h>

#include <tickwork/text.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef enum flag_kind { SWITCH, INTEGER, SIZE, SECONDS, PATH, TEXT, ISA, REPEATED } flag_kind;

typedef struct flag {
    const char *name, *value;
    flag_kind kind;
    size_t offset; /* of its member of `options` */
    int64_t min, max;
    const char *help;
} flag;

#define AT(member) offsetof(options, member)
static const flag flags[] = {
    {"--vary", "KEY=A,B,...", REPEATED, AT(varies), 0, 0, "try these values, or a range as 0..1:0.1; may be repeated"},
    {"--design", "FILE.csv", PATH, AT(design), 0, 0, "try the settings in each row of this table"},
    {"--series", "FILE", PATH, AT(series), 0, 0, "write each run's measures against time too"},
    {"--time-limit", "SECONDS", SECONDS, AT(time_limit_ns), 0, 0, "fail a run that takes longer"},
    {"--seeds", "N", INTEGER, AT(seeds), 1, MAX_SWEEP_RUNS, "run each combination with N seeds, from --seed up"},
    {"--jobs", "N", INTEGER, AT(jobs), 1, MAX_SWEEP_JOBS, "runs at once; default: one for each processor or MPI rank"},
    {"--finished", "", SWITCH, AT(finished), 0, 0, "run nothing, and write the runs that the journal holds"},
    {"--ticks", "N", INTEGER, AT(ticks), 0, INT64_MAX, "run N ticks, not the scenario's number"},
    {"--seed", "N", INTEGER, AT(seed), 0, INT64_MAX, "use this seed, not the scenario's"},
    {"--threads", "N", INTEGER, AT(threads), 1, TW_MAX_THREADS,
     "threads for one world; default: one for each processor"},
    {"--isa", "NAME", ISA, AT(isa), 0, 0, "auto (the default), scalar, avx2, avx512 or neon"},
    {"--memory-limit", "SIZE", SIZE, AT(memory_limit), 0, 0, "the most that one world may take, such as 500M or 8G"},
    {"--set", "KEY=VALUE", REPEATED, AT(sets), 0, 0, "change a setting, such as creature.speed=4; may be repeated"},
    {"--mod", "FILE.lua", REPEATED, AT(mods), 0, 0, "add a mod, after any of the scenario's; may be repeated"},
    {"--load", "TABLE=FILE", REPEATED, AT(loads), 0, 0,
     "start with the rows of a CSV or Parquet file; may be repeated"},
    {"--ignore", "TABLE=A,B,...", REPEATED, AT(ignores), 0, 0, "with --load: leave out these columns of the file"},
    {"--from", "SNAPSHOT", PATH, AT(from), 0, 0, "go on from a snapshot, or from the end of a recording"},
    {"--rename", "OLD=NEW", REPEATED, AT(renames), 0, 0, "with --from or --watch: a changed name; may be repeated"},
    {"--allow-loss", "NAME", REPEATED, AT(losses), 0, 0, "with --from or --watch: let it be lost; may be repeated"},
    {"--to", "TICK", INTEGER, AT(tick), 0, INT64_MAX, "stop at this tick, and start from the keyframe before it"},
    {"--tick", "TICK", INTEGER, AT(tick), 0, INT64_MAX, "the tick of a recording; default: its last"},
    {"--where", "CONDITION", TEXT, AT(where), 0, 0, "only the rows that meet it, such as 'life.age > 2 and hungry'"},
    {"--start", "TICK", INTEGER, AT(tick), 0, INT64_MAX, "start at the last keyframe up to this tick"},
    {"--out", "FILE", PATH, AT(out), 0, 0, "the file to write; required"},
    {"--model", "PATH", REPEATED, AT(models), 0, 0, "the model to replay with, unless it is built in"},
    {"--save", "SNAPSHOT", PATH, AT(save), 0, 0, "write the last state"},
    {"--save-every", "N", INTEGER, AT(save_every), 1, INT64_MAX, "with --save: replace that file every N ticks too"},
    {"--record", "FILE", PATH, AT(record), 0, 0, "write a recording of every tick"},
    {"--keyframe-every", "N", INTEGER, AT(keyframe_every), 1, INT64_MAX, "with --record: ticks; default 600"},
    {"--plot", "FILE.svg", PATH, AT(plot), 0, 0, "draw the run against time"},
    {"--checked", "", SWITCH, AT(checked), 0, 0, "run slowly on guarded copies, and fail on a stray write"},
    {"--profile", "", SWITCH, AT(profile), 0, 0, "report each system's time and bytes"},
    {"--trace", "FILE", PATH, AT(trace), 0, 0, "write every task's time as JSON that Perfetto opens"},
    {"--serve", "PORT", INTEGER, AT(port), 0, UINT16_MAX, "serve the inspector on this port; 0 picks a free one"},
    {"--paused", "", SWITCH, AT(paused), 0, 0, "with --serve: wait for the page to start the run"},
    {"--controls", "", SWITCH, AT(controls), 0, 0, "with --serve: let the page change live settings"},
    {"--watch", "", SWITCH, AT(watch), 0, 0, "run in real time, and reload the model when its files change"},
    {"--alone", "", SWITCH, AT(alone), 0, 0, "under mpirun or srun: run a world of its own"},
    {"--json", "", SWITCH, AT(json), 0, 0, "print the result as one JSON object"},
    {"--dot", "", SWITCH, AT(dot), 0, 0, "print a Graphviz graph"},
};
enum { FLAG_COUNT = sizeof flags / sizeof *flags, LONGEST_FLAG = 32 };

static bool takes(const command *cmd, const flag *f) {
    char name[LONGEST_FLAG];
    for (const char *list = cmd->flags; tw_cli_next_name(&list, name, sizeof name);)
        if (strcmp(name, f->name) == 0) return true;
    return false;
}

void tw_cli_print_usage(const command *cmd) {
    printf("tickwork %s %s [flags]\n  %s\n\n", cmd->name, cmd->operands, cmd->purpose);
    sheet lines = {.align = "ll"};
    for (const flag *f = flags; f < flags + FLAG_COUNT; f++)
        if (takes(cmd, f)) tw_cli_sheet_add(&lines, "%s %s\t%s", f->name, f->value, f->help);
    tw_cli_sheet_print(&lines, "  ");
}

/* The command's own flag for what another command calls `theirs`, as --to is for --tick; or NULL. */
static const flag *counterpart(const command *cmd, const flag *theirs) {
    for (const flag *f = flags; f < flags + FLAG_COUNT; f++)
        if (f->offset == theirs->offset && takes(cmd, f)) return f;
    return NULL;
}

static const flag *find_flag(const command *cmd, const char *name) {
    const flag *nearest = NULL;
    int32_t fewest_edits = 3;
    for (const flag *f = flags; f < flags + FLAG_COUNT; f++) {
        bool named = strcmp(name, f->name) == 0;
        if (named && takes(cmd, f)) return f;
        if (named && counterpart(cmd, f)) {
            nearest = counterpart(cmd, f);
            break;
        }
        if (named && fewest_edits > 1) {
            /* It is another command's, and so only a slip of one letter can be a typo. */
            nearest = NULL;
            fewest_edits = 2;
        }
        if (!takes(cmd, f)) continue;
        int32_t edits = tw_name_distance(name, f->name);
        if (edits >= fewest_edits) continue;
        fewest_edits = edits;
        nearest = f;
    }
    if (nearest) tw_cli_fail(BAD_INPUT, "%s has no flag %s; did you mean %s?", cmd->name, name, nearest->name);
    else tw_cli_fail(BAD_INPUT, "%s has no flag %s; see tickwork %s --help", cmd->name, name, cmd->name);
    return NULL;
}

static outcome parse_integer(const flag *f, const char *value, int64_t *out) {
    char *end = NULL;
    errno = 0;
    *out = strtoll(value, &end, 10);
    if (isdigit((unsigned char)*value) && !*end && !errno && *out >= f->min && *out <= f->max) return DONE;
    return tw_cli_fail(BAD_INPUT, "%s must be an integer from %" PRId64 " to %" PRId64 ", not \"%s\"", f->name, f->min,
                       f->max, value);
}

/* As in Slurm, Docker and systemd, K is 1024. */
static outcome parse_size(const flag *f, const char *value, int64_t *out) {
    static const char units[] = "KMGT";
    const char *end = value + strspn(value, "0123456789.eE+");
    char *number = tw_cli_must(strndup(value, (size_t)(end - value)));
    double bytes = 0; /* and so refused, unless it is read */
    tw_parse_number(number, &bytes);
    free(number);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) bytes *= (double)((int64_t)1 << 10 * (unit - units + 1));
    end += unit != NULL;
    bool ends = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!isdigit((unsigned char)*value) || !ends || bytes < 0x1p20 || bytes >= 0x1p63)
        return tw_cli_fail(BAD_INPUT, "%s must be a size of 1M or more, such as 500M or 1.5G, not \"%s\"", f->name,
                           value);
    *out = (int64_t)bytes;
    return DONE;
}

static outcome parse_seconds(const flag *f, const char *value, int64_t *ns) {
    double seconds = 0;
    if (!tw_parse_number(value, &seconds) || !(seconds >= 0.001 && seconds <= 1e9))
        return tw_cli_fail(BAD_INPUT, "%s must be a number of seconds from 0.001 to 1e9, not \"%s\"", f->name, value);
    *ns = (int64_t)(seconds * 1e9 + 0.5);
    return DONE;
}

static outcome parse_isa(const char *value, tw_isa *out) {
    static const tw_isa all[] = {TW_ISA_AUTO, TW_ISA_SCALAR, TW_ISA_AVX2, TW_ISA_AVX512, TW_ISA_NEON};
    char *usable = NULL;
    const char *fault = "is not an instruction set";
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        bool supported = all[i] == TW_ISA_AUTO || tw_isa_supported(all[i]);
        if (supported) tw_cli_append(&usable, ", ", "%s", tw_isa_name(all[i]));
        if (strcmp(value, tw_isa_name(all[i])) != 0) continue;
        *out = all[i];
        fault = supported ? NULL : "is not on this processor";
    }
    outcome result = fault ? tw_cli_fail(BAD_INPUT, "--isa \"%s\" %s; use one of %s", value, fault, usable) : DONE;
    free(usable);
    return result;
}

static outcome store(const flag *f, const char *value, options *out) {
    void *member = (char *)out + f->offset;
    if (f->kind == SWITCH) {
        *(bool *)member = true;
        return value ? tw_cli_fail(BAD_INPUT, "%s takes no value", f->name) : DONE;
    }
    if (!value || !*value) return tw_cli_fail(BAD_INPUT, "%s needs a value: %s %s", f->name, f->name, f->value);
    if (f->kind == INTEGER) return parse_integer(f, value, member);
    if (f->kind == SIZE) return parse_size(f, value, member);
    if (f->kind == SECONDS) return parse_seconds(f, value, member);
    if (f->kind == ISA) return parse_isa(value, member);
    if (f->kind == PATH || f->kind == TEXT) {
        *(const char **)member = value;
        return DONE;
    }
    word_list *list = member;
    list->words = (const char **)tw_cli_must(realloc((void *)list->words, (list->count + 1) * sizeof *list->words));
    list->words[list->count++] = value;
    return DONE;
}

/* Parses the flag at `**words`, and steps over its value if that is a word of its own. */
static outcome parse_flag(const command *cmd, char ***words, options *out) {
    const char *word = **words, *equals = strchr(word, '='), *next = (*words)[1];
    char name[LONGEST_FLAG];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const flag *f = find_flag(cmd, name);
    if (!f) return BAD_INPUT;
    if (equals) return store(f, equals + 1, out);
    /* "--plot --json" lacks a value: it does not ask for a file named --json. */
    if (f->kind == SWITCH || !next || strncmp(next, "--", 2) == 0) return store(f, NULL, out);
    ++*words;
    return store(f, next, out);
}

static bool takes_two(const command *cmd) { return strchr(cmd->operands, ' ') != NULL; }

static outcome add_operand(const command *cmd, const char *word, options *out) {
    if (!out->file) out->file = word;
    else if (!takes_two(cmd))
        return tw_cli_fail(BAD_INPUT, "%s takes one file, not both \"%s\" and \"%s\"", cmd->name, out->file, word);
    else if (!out->second) out->second = word;
    else return tw_cli_fail(BAD_INPUT, "%s takes %s, and \"%s\" is one too many", cmd->name, cmd->operands, word);
    return DONE;
}

/* A flag that would do nothing is refused. */
static outcome check_companions(const command *cmd, const options *given) {
    if (!given->from && !given->watch && (given->renames.count || given->losses.count))
        return tw_cli_fail(BAD_INPUT, "%s needs --from SNAPSHOT%s", given->renames.count ? "--rename" : "--allow-loss",
                           strstr(cmd->flags, "--watch") ? " or --watch" : "");
    if (given->watch && given->record)
        return tw_cli_fail(BAD_INPUT, "--watch cannot go with --record, since a replay has one model; use --save, and "
                                      "then record with --from");
    if (given->ignores.count && !given->loads.count) return tw_cli_fail(BAD_INPUT, "--ignore needs --load TABLE=FILE");
    if (given->dot && given->json) return tw_cli_fail(BAD_INPUT, "give --dot or --json, not both");
    if (!given->record && given->keyframe_every) return tw_cli_fail(BAD_INPUT, "--keyframe-every needs --record FILE");
    if (!given->save && given->save_every) return tw_cli_fail(BAD_INPUT, "--save-every needs --save SNAPSHOT");
    if (tw_cli_has_other_ranks() && (given->watch || given->port >= 0))
        return tw_cli_fail(BAD_INPUT,
                           "%s needs the whole world in one process; leave out mpirun, or --save the run and "
                           "open that with tickwork view",
                           given->watch ? "--watch" : "--serve");
    if (given->controls && given->port < 0) return tw_cli_fail(BAD_INPUT, "--controls needs --serve PORT");
    if (given->paused && given->port < 0) return tw_cli_fail(BAD_INPUT, "--paused needs --serve PORT");
    return DONE;
}

outcome tw_cli_parse_options(const command *cmd, char **words, options *out) {
    *out = (options){.ticks = -1, .seed = -1, .tick = -1, .port = -1};
    for (bool flags_ended = false; *words; words++) {
        const char *word = *words;
        if (flags_ended || word[0] != '-') {
            if (add_operand(cmd, word, out) != DONE) return BAD_INPUT;
        } else if (strcmp(word, "--") == 0) flags_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) out->help = true;
        else if (parse_flag(cmd, &words, out) != DONE) return BAD_INPUT;
    }
    if (out->help) return DONE;
    if (takes_two(cmd) ? out->second : out->file) return check_companions(cmd, out);
    return tw_cli_fail(BAD_INPUT, "%s needs %s", cmd->name, cmd->needs);
}

void tw_cli_free_options(options *given) {
    for (const flag *f = flags; f < flags + FLAG_COUNT; f++)
        if (f->kind == REPEATED) free((void *)((word_list *)((char *)given + f->offset))->words);
}

/* Standard output is kept for results. */
static void print_for_script(void *unused, const char *line) {
    (void)unused;
    tw_cli_write_text(stderr, line, AS_PLAIN);
    fputc('\n', stderr);
}

/* A file of that name comes first. */
static bool names_built_in_model(const char *word) {
    struct stat about;
    return tw_scenario_built_in_model(word) && (stat(word, &about) != 0 || S_ISDIR(about.st_mode));
}

request tw_cli_request_of(const options *given) {
    return (request){.file = given->file,
                     .built_in = names_built_in_model(given->file),
                     .sets = given->sets,
                     .mods = given->mods,
                     .loads = given->loads,
                     .ignores = given->ignores,
                     .parquet = given->host->parquet,
                     .ticks = given->ticks,
                     .seed = given->seed,
                     .threads = (int32_t)given->threads,
                     .isa = given->isa,
                     .memory_limit = given->memory_limit,
                     .checked = given->checked,
                     .ranks = tw_cli_job_ranks(),
                     .exports_api = true,
                     .print = print_for_script,
                     .open_python = given->host->open_python,
                     .python_context = given->host->python_context};
}
