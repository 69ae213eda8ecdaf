/* The command's outputs, as C streams over the library's way of writing a file. */
#undef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fopencookie */
#include "output.h"

#include "job.h"
#include "text.h"

#include <tickwork/file.h>
#include <tickwork/world.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* realpath for a file that may not exist yet, though its folder must. NULL, with errno, on failure. */
static char *absolute(const char *path) {
    char *whole = realpath(path, NULL);
    if (whole || errno != ENOENT) return whole;
    const char *name = path + tw_cli_folder_length(path);
    char *given = tw_cli_format("%.*s.", (int)(name - path), path), *folder = realpath(given, NULL);
    if (folder) whole = tw_cli_format("%s/%s", folder, name);
    free(given);
    free(folder);
    errno = ENOENT;
    return whole;
}

static outcome outcome_of(const output *out, tw_status status, outcome failure) {
    return status == TW_OK ? DONE : tw_cli_fail(failure, "%s: %s", out->flag, tw_error(out->lender));
}

static outcome check_output(output *out, const char *flag, const char *path, bool needs_regular) {
    char target[TW_MAX_PATH + 1];
    *out = (output){.flag = flag, .path = path};
    if (!path) return DONE;
    if (tw_cli_rank() > 0) {
        out->target = tw_cli_format("%s", path);
        return DONE;
    }
    if (strcmp(path, "-") == 0) return tw_cli_fail(BAD_INPUT, "%s: - is not standard output here; name a file", flag);
    out->lender = tw_cli_must(TW_WORLD(.threads = 1));
    if (outcome_of(out, tw_output_check(out->lender, path, target), BAD_INPUT) != DONE) return BAD_INPUT;
    if (needs_regular && !*target)
        return tw_cli_fail(BAD_INPUT, "%s: cannot write %s: it is not a regular file", flag, path);
    if (*target) out->target = absolute(target);
    if (!out->target) out->target = tw_cli_format("%s", path);
    return DONE;
}

outcome tw_cli_check_output(output *out, const char *flag, const char *path) {
    return check_output(out, flag, path, false);
}

outcome tw_cli_check_regular_output(output *out, const char *flag, const char *path) {
    return check_output(out, flag, path, true);
}

/* A failure stays in the draft, and is reported when that is finished. */
static ssize_t write_to_draft(void *cookie, const char *bytes, size_t size) {
    tw_output_write(((output *)cookie)->draft, bytes, size);
    return (ssize_t)size;
}

#if defined(__APPLE__)
static int write_some(void *cookie, const char *bytes, int size) {
    return (int)write_to_draft(cookie, bytes, (size_t)size);
}
static FILE *stream_to_draft(output *out) { return fwopen(out, write_some); }
#else
static FILE *stream_to_draft(output *out) {
    return fopencookie(out, "w", (cookie_io_functions_t){.write = write_to_draft});
}
#endif

outcome tw_cli_open_output(output *out, const char *flag, const char *path) {
    outcome result = check_output(out, flag, path, false);
    if (result != DONE || !out->lender) return result;
    result = outcome_of(out, tw_output_open(out->lender, path, &out->draft), BAD_INPUT);
    if (result == DONE) out->file = tw_cli_must(stream_to_draft(out));
    return result;
}

bool tw_cli_same_file(const char *a, const char *b) {
    struct stat about;
    if (!a || !b || (stat(a, &about) == 0 && S_ISCHR(about.st_mode))) return false;
    char *one = absolute(a), *other = absolute(b);
    bool same = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return same;
}

static outcome announce(const output *out, bool quiet) {
    if (quiet) return DONE;
    fputs("Wrote ", stderr);
    tw_cli_write_text(stderr, out->path, AS_PLAIN);
    fputc('\n', stderr);
    return DONE;
}

outcome tw_cli_finish_output(output *out, bool quiet) {
    if (!out->draft) return DONE;
    if (out->file) fflush(out->file);
    tw_status status = tw_output_finish(out->draft);
    out->draft = NULL;
    return outcome_of(out, status, FAILED) == DONE ? announce(out, quiet) : FAILED;
}

outcome tw_cli_write_output(output *out, const void *bytes, size_t size, bool quiet) {
    if (outcome_of(out, tw_output_open(out->lender, out->target, &out->draft), FAILED) != DONE) return FAILED;
    write_to_draft(out, bytes, size);
    return tw_cli_finish_output(out, quiet);
}

static outcome written(const tw_world *w, tw_status status, const output *out, bool quiet) {
    return tw_cli_agree_on_call(w, status == TW_OK ? announce(out, quiet)
                                                   : tw_cli_fail(FAILED, "%s: %s", out->flag, tw_error(w)));
}

outcome tw_cli_save(const simulation *sim, const output *out, bool quiet) {
    if (!out->target) return DONE;
    outcome result = written(sim->world, tw_save(sim->world, out->target), out, quiet);
    const char *why = result == DONE ? tw_scenario_why_no_resume(sim) : NULL;
    if (!why) return result;
    fputs("tickwork: this save can be read, but a run cannot go on from it: ", stderr);
    tw_cli_write_text(stderr, why, AS_PLAIN);
    fputc('\n', stderr);
    return result;
}

outcome tw_cli_finish_recording(tw_world *w, const output *out, bool quiet) {
    return out->target ? written(w, tw_stop_recording(w), out, quiet) : DONE;
}

void tw_cli_close_output(output *out) {
    if (out->file) fclose(out->file);
    tw_output_abandon(out->draft);
    tw_world_free(out->lender);
    free(out->target);
    *out = (output){0};
}
