/* A file is drafted under no name, so a run that crashes or is killed leaves nothing behind. Once whole, the draft is
 * copied beside the target and renamed over it, so an older file is never half replaced. */
#include "output.h"

#include "text.h"

#include <tickwork/file.h>
#include <tickwork/world.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static outcome cannot_write(const output *out, outcome result) {
    return tw_cli_fail(result, "%s: cannot write %s: %s", out->flag, out->path, strerror(errno));
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* A new file in the target's folder; NULL, with errno, on failure. The caller frees `*name` either way. */
static FILE *create_beside(const char *target, char **name) {
    *name = tw_cli_format("%.*s.tickwork-XXXXXX", (int)tw_cli_folder_length(target), target);
    int descriptor = mkstemp(*name);
    return descriptor < 0 ? NULL : tw_cli_must(fdopen(descriptor, "w+"));
}

static outcome open_draft(output *out, mode_t mode) {
    char *name = NULL;
    out->mode = mode;
    out->target = absolute(out->path);
    if (out->target) out->file = create_beside(out->target, &name);
    outcome result = out->file && remove(name) == 0 ? DONE : cannot_write(out, BAD_INPUT);
    free(name);
    return result;
}

outcome tw_cli_open_output(output *out, const char *flag, const char *path) {
    *out = (output){.flag = flag, .path = path};
    if (!path) return DONE;
    if (strcmp(path, "-") == 0) return tw_cli_fail(BAD_INPUT, "%s: - is not standard output here; name a file", flag);
    struct stat old;
    if (stat(path, &old) != 0) return open_draft(out, usual_mode());
    if (S_ISREG(old.st_mode))
        return access(path, W_OK) == 0 ? open_draft(out, old.st_mode & 0777) : cannot_write(out, BAD_INPUT);
    out->file = fopen(path, "w");
    return out->file ? DONE : cannot_write(out, BAD_INPUT);
}

outcome tw_cli_reserve_output(output *out, const char *flag, const char *path) {
    struct stat old;
    *out = (output){0};
    if (path && stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return tw_cli_fail(BAD_INPUT, "%s: cannot write %s: it is not a regular file", flag, path);
    return tw_cli_open_output(out, flag, path);
}

bool tw_cli_same_file(const char *a, const char *b) {
    if (!a || !b) return false;
    char *one = absolute(a), *other = absolute(b);
    bool same = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return same;
}

static bool copy_all(FILE *from, FILE *to) {
    char block[1 << 16];
    if (fseek(from, 0, SEEK_SET) != 0) return false;
    for (size_t size; (size = fread(block, 1, sizeof block, from));)
        if (fwrite(block, 1, size, to) != size) return false;
    return !ferror(from);
}

static outcome publish(const output *out) {
    char *name = NULL;
    FILE *copy = create_beside(out->target, &name);
    bool whole = copy != NULL;
    if (copy) {
        fchmod(fileno(copy), out->mode); /* some file systems have no modes, which is no reason to fail */
        whole = copy_all(out->file, copy);
        whole &= fclose(copy) == 0;
    }
    outcome result = whole && rename(name, out->target) == 0 ? DONE : cannot_write(out, FAILED);
    if (copy && result != DONE) remove(name);
    free(name);
    return result;
}

static outcome announce(const output *out, bool quiet) {
    if (quiet) return DONE;
    fputs("Wrote ", stderr);
    tw_cli_write_text(stderr, out->path, AS_PLAIN);
    fputc('\n', stderr);
    return DONE;
}

outcome tw_cli_finish_output(output *out, bool quiet) {
    if (!out->file) return DONE;
    if (fflush(out->file) != 0 || ferror(out->file)) return cannot_write(out, FAILED);
    return out->target && publish(out) != DONE ? FAILED : announce(out, quiet);
}

static outcome written(const tw_world *w, tw_status status, const output *out, bool quiet) {
    return status == TW_OK ? announce(out, quiet) : tw_cli_fail(FAILED, "%s: %s", out->flag, tw_error(w));
}

outcome tw_cli_save(tw_world *w, const output *out, bool quiet) {
    return out->target ? written(w, tw_save(w, out->target), out, quiet) : DONE;
}

outcome tw_cli_finish_recording(tw_world *w, const output *out, bool quiet) {
    return out->target ? written(w, tw_stop_recording(w), out, quiet) : DONE;
}

void tw_cli_close_output(output *out) {
    if (out->file) fclose(out->file);
    free(out->target);
    *out = (output){0};
}
