#include "publish.h"

#include "inputs.h"
#include "results.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_parquet(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcasecmp(ending, ".parquet") == 0;
}

static outcome check_result(const options *given, output *file, const char *flag, const char *path) {
    if (!path) return DONE;
    const tw_sweep_host *python = given->host->sweeps;
    if (is_parquet(path) && !(python && python->has_parquet))
        return tw_cli_fail(BAD_INPUT, "%s: Parquet needs %s; or end the name with .csv", flag,
                           python ? "pyarrow, so  pip install pyarrow" : "the tickwork that pip installs");
    outcome result = tw_cli_spare_inputs(given, flag, path);
    return result == DONE ? tw_cli_check_regular_output(file, flag, path) : result;
}

outcome tw_cli_check_results(const options *given, output files[RESULT_COUNT]) {
    if (check_result(given, &files[RUNS], "--out", given->out) != DONE ||
        check_result(given, &files[SERIES], "--series", given->series) != DONE)
        return BAD_INPUT;
    char *journal_path = tw_cli_format("%s" JOURNAL_ENDING, files[RUNS].target);
    const char *series = files[SERIES].target;
    bool taken = tw_cli_same_file(series, files[RUNS].target) || tw_cli_same_file(series, journal_path);
    free(journal_path);
    return taken ? tw_cli_fail(BAD_INPUT, "--series names --out or its journal; give it a file of its own") : DONE;
}

static outcome check_room(const journal *j, const output *file, outcome failure) {
    struct stat about;
    if (!file->target || stat(file->target, &about) != 0 || about.st_size == 0) return DONE;
    if (tw_cli_made_result(j, tw_cli_digest_file(file->target))) return DONE;
    return tw_cli_fail(failure, "%s: %s %s; move it, or name another file", file->flag, file->path,
                       j->results.size ? "has changed since this sweep wrote it" : "is not this sweep's result");
}

outcome tw_cli_check_room(const journal *j, const output files[RESULT_COUNT]) {
    return check_room(j, &files[RUNS], BAD_INPUT) == DONE ? check_room(j, &files[SERIES], BAD_INPUT) : BAD_INPUT;
}

static outcome replace(journal *j, output *file, tw_sweep_table table, bool ran) {
    const options *given = j->grid->given;
    const char *fault = given->host->sweeps ? given->host->sweeps->take_table(&table) : NULL;
    if (fault) return tw_cli_fail(FAILED, "%s: cannot make %s: %s", file->flag, file->path, fault);
    uint64_t digest = tw_cli_digest_as_file(table.bytes, table.size);
    if (digest == tw_cli_digest_file(file->target))
        return given->json ? DONE : tw_cli_fail(DONE, "%s is up to date", file->path);
    outcome result = check_room(j, file, ran ? FAILED : BAD_INPUT);
    if (result == DONE) result = tw_cli_note_result(j, digest);
    return result == DONE ? tw_cli_write_output(file, table.bytes, table.size, given->json) : result;
}

static outcome publish(journal *j, output *file, bool is_series, bool ran) {
    char *text = NULL;
    size_t size = 0;
    record types = {0};
    FILE *stream = tw_cli_must(open_memstream(&text, &size));
    outcome result = (is_series ? tw_cli_write_series : tw_cli_write_runs)(stream, j, &types);
    bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole) result = tw_cli_fail(FAILED, "out of memory while writing %s", file->path);
    tw_cli_extend_record(&types, "", 1);
    if (result == DONE)
        result = replace(j, file, (tw_sweep_table){is_series, is_parquet(file->path), text, size, types.bytes}, ran);
    free(types.bytes);
    free(text);
    return result;
}

/* The runs come last, so whoever sees them finds the series too. */
outcome tw_cli_publish(journal *j, output files[RESULT_COUNT], bool ran) {
    outcome result = files[SERIES].target ? publish(j, &files[SERIES], true, ran) : DONE;
    return result == DONE ? publish(j, &files[RUNS], false, ran) : result;
}
