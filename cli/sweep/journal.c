/* The file is one line that identifies the family of grids, then an entry and a record for each run, in the order in
 * which they ended, and for each note. It is only appended to. Bytes that fail their checksum are passed over, so
 * damage costs only the runs it hit.
 *
 * The family covers the numerics, so a journal of older ones is known by trying each. Its runs can be written out, but
 * none may join them. */
#include "journal.h"

#include "inputs.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TITLE "tickwork sweep journal 1 "
#define WAY_OUT "name another --out, or delete the journal and any CSV of it to start again"

/* After the title come the 16 digits of the family, and a line break. */
enum { TITLE_SIZE = sizeof TITLE - 1, HEAD_SIZE = TITLE_SIZE + 17, SYNC_NS = 1000000000 };

typedef struct entry {
    char mark[8];
    uint64_t key; /* the run's, or 0 for a note */
    uint64_t size, checksum;
} entry;

static entry entry_for(uint64_t key, record r) {
    return (entry){"\nrecord", key, r.size, tw_cli_digest(key, r.bytes, r.size)};
}

static uint64_t key_of(const journal *j, int64_t run) { return tw_cli_run_key(j->grid, j->family, run); }

static outcome cannot(const journal *j, const char *verb, outcome result) {
    return tw_cli_fail(result, "cannot %s the journal %s: %s", verb, j->path, strerror(errno));
}

static bool append(journal *j, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(j->file, (const char *)bytes + done, size - done, j->end);
        if (count <= 0) return false;
        done += (size_t)count;
        j->end += count;
    }
    return true;
}

static bool append_entry(journal *j, uint64_t key, record r) {
    entry e = entry_for(key, r);
    return append(j, &e, sizeof e) && append(j, r.bytes, r.size);
}

static bool append_note(journal *j, fact_kind kind, const char *text) {
    record note = {0};
    tw_cli_add_fact(&note, kind, "", "%s", text);
    bool written = append_entry(j, 0, note);
    free(note.bytes);
    return written;
}

/* Whether a sound entry starts at `offset`. */
static bool read_entry(const journal *j, int64_t offset, uint64_t *key, record *out) {
    entry e;
    if (pread(j->file, &e, sizeof e, offset) != sizeof e || memcmp(e.mark, "\nrecord", sizeof e.mark) != 0)
        return false;
    if (!e.size || e.size > MAX_RECORD_BYTES) return false;
    *key = e.key;
    *out = (record){tw_cli_must(realloc(out->bytes, e.size)), e.size};
    if (pread(j->file, out->bytes, e.size, offset + (int64_t)sizeof e) != (ssize_t)e.size) return false;
    return entry_for(e.key, *out).checksum == e.checksum;
}

static void count_run(journal *j, int64_t run, int64_t offset, bool failed) {
    if (j->offsets[run]) return;
    j->offsets[run] = offset;
    j->finished++;
    j->failed += failed;
}

/* The state of one pass over a journal that is being opened. */
typedef struct reading {
    keyed *runs;             /* the grid's, by key */
    int64_t *retries;        /* for each, the offset of its last entry that asks to be tried again; or 0 */
    int64_t *without_series; /* and of one that lacks the series that is now wanted */
    bool has_runs;
    char *flags;   /* the last that were noted */
    char *changed; /* the first input that is not as a run found it */
} reading;

static void take_note(journal *j, reading *so_far, record note) {
    const char *flags = tw_cli_find_fact(note, FACT_FLAGS), *result = tw_cli_find_fact(note, FACT_RESULT);
    if (flags) {
        free(so_far->flags);
        so_far->flags = tw_cli_format("%s", flags);
    }
    if (result) tw_cli_extend_record(&j->results, &(uint64_t){strtoull(result, NULL, 16)}, sizeof(uint64_t));
}

static void take_run(journal *j, reading *so_far, uint64_t key, int64_t offset, record r) {
    so_far->has_runs = true;
    bool retry = tw_cli_find_fact(r, FACT_RETRY) != NULL;
    if (!retry && !so_far->changed) so_far->changed = tw_cli_changed_input(&j->inputs, j->grid->given, r);
    const keyed *found =
        bsearch(&(keyed){.key = key}, so_far->runs, (size_t)j->grid->runs, sizeof *found, tw_cli_by_key);
    bool failed = tw_cli_find_fact(r, FACT_ERROR) != NULL;
    bool lacks_series = j->grid->given->series && !failed && !tw_cli_find_fact(r, FACT_SERIES);
    if (!found) j->others += !retry;
    else if (retry) so_far->retries[found->index] = offset;
    else if (lacks_series) so_far->without_series[found->index] = offset;
    else count_run(j, found->index, offset, failed);
}

static void read_entries(journal *j, reading *so_far, int64_t size) {
    size_t count = (size_t)j->grid->runs;
    so_far->runs = tw_cli_must(calloc(count, sizeof *so_far->runs));
    so_far->retries = tw_cli_must(calloc(count, sizeof *so_far->retries));
    so_far->without_series = tw_cli_must(calloc(count, sizeof *so_far->without_series));
    for (int64_t run = 0; run < j->grid->runs; run++) so_far->runs[run] = (keyed){key_of(j, run), run};
    qsort(so_far->runs, count, sizeof *so_far->runs, tw_cli_by_key);
    record r = {0};
    for (int64_t at = HEAD_SIZE; at < size;) {
        uint64_t key = 0;
        if (!read_entry(j, at, &key, &r)) {
            at++;
            continue;
        }
        if (key) take_run(j, so_far, key, at, r);
        else take_note(j, so_far, r);
        j->end = at += (int64_t)(sizeof(entry) + r.size);
    }
    /* What cannot be done again is the run's result. */
    for (int64_t run = 0; j->closed && run < j->grid->runs; run++) {
        j->lacking_series += so_far->without_series[run] && !j->offsets[run];
        if (so_far->without_series[run]) count_run(j, run, so_far->without_series[run], false);
        if (so_far->retries[run]) count_run(j, run, so_far->retries[run], true);
    }
    free(so_far->without_series);
    free(r.bytes);
    free(so_far->retries);
    free(so_far->runs);
}

/* Takes the journal to be of those numerics, and gives its first line. */
static void assume_numerics(journal *j, int numerics, char head[HEAD_SIZE + 1]) {
    j->numerics = numerics;
    j->family = tw_cli_family(j->grid, numerics);
    j->closed = numerics != TW_NUMERICS_VERSION || j->grid->given->finished;
    snprintf(head, HEAD_SIZE + 1, TITLE "%016" PRIx64 "\n", j->family);
}

/* Whether the runs that are there may go into the CSV that was asked for. */
static outcome check_runs(const journal *j, const reading *whole, bool same_family) {
    const char *flags = whole->flags ? whole->flags : "its flags are lost";
    if (!same_family)
        return tw_cli_fail(BAD_INPUT,
                           "%s is of a sweep with other settings, or of a later Tickwork: %.2000s; only its seeds and "
                           "the values of --vary may change, so " WAY_OUT,
                           j->path, flags);
    if (j->closed && !j->finished)
        return tw_cli_fail(BAD_INPUT,
                           "%s holds none of these runs, and %s; give the flags that it had, %.2000s, or name another "
                           "--out",
                           j->path, j->grid->given->finished ? "--finished starts none" : "is of older numerics",
                           flags);
    if (j->grid->given->finished) return DONE;
    if (j->closed && j->finished < j->grid->runs)
        return tw_cli_fail(BAD_INPUT,
                           "%s holds %s of these %s runs, made with numerics %d, and no run of numerics %d may join "
                           "them; add --finished to write those out, name another --out to do all runs anew, or go on "
                           "with the Tickwork that began it",
                           j->path, tw_cli_count(j->finished).text, tw_cli_count(j->grid->runs).text, j->numerics,
                           TW_NUMERICS_VERSION);
    if (!whole->changed) return DONE;
    return tw_cli_fail(BAD_INPUT,
                       "%s has changed since the runs in %s; put it back, add --finished to write out those runs as "
                       "they were, " WAY_OUT,
                       whole->changed, j->path);
}

/* A new file's name is on the disk only once its folder is. Some file systems cannot sync one. */
static void sync_folder(const char *path) {
    char *name = tw_cli_format("%.*s.", (int)tw_cli_folder_length(path), path);
    int folder = open(name, O_RDONLY | O_CLOEXEC);
    free(name);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

static outcome start_afresh(journal *j) {
    char head[HEAD_SIZE + 1];
    assume_numerics(j, TW_NUMERICS_VERSION, head);
    j->end = 0;
    if (ftruncate(j->file, 0) != 0 || !append(j, head, HEAD_SIZE)) return cannot(j, "write", FAILED);
    if (j->closed) return tw_cli_fail(BAD_INPUT, "--finished: there is no run in %s; leave it out to start", j->path);
    sync_folder(j->path);
    return DONE;
}

/* A lock of fcntl's works over NFS, is not inherited by workers, and ends with its process. */
static outcome lock(journal *j, struct stat *about) {
    j->file = open(j->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (j->file < 0) return cannot(j, "open", BAD_INPUT);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool locked = fcntl(j->file, F_SETLK, &whole) == 0;
    if (!locked && errno != EACCES && errno != EAGAIN) return cannot(j, "lock", BAD_INPUT);
    if (fstat(j->file, about) != 0) return cannot(j, "read", BAD_INPUT);
    /* With no link, another sweep removed it between the open and the lock. */
    if (locked && about->st_nlink) return DONE;
    return tw_cli_fail(BAD_INPUT, "another sweep is writing %s; wait for it, or name another --out",
                       j->grid->given->out);
}

outcome tw_cli_open_journal(const grid *g, const char *target, record rehearsal, journal *out) {
    *out = (journal){.grid = g, .path = tw_cli_format("%s" JOURNAL_ENDING, target), .synced_ns = tw_now_ns()};
    out->offsets = tw_cli_must(calloc((size_t)g->runs, sizeof *out->offsets));
    struct stat about = {0};
    if (lock(out, &about) != DONE) return BAD_INPUT;
    free(tw_cli_changed_input(&out->inputs, g->given, rehearsal));

    char head[HEAD_SIZE + 1], found[HEAD_SIZE] = "";
    ssize_t size = S_ISREG(about.st_mode) ? pread(out->file, found, sizeof found, 0) : -1;
    if (size < 0 || memcmp(found, TITLE, size < TITLE_SIZE ? (size_t)size : TITLE_SIZE) != 0)
        return tw_cli_fail(BAD_INPUT, "%s is not a sweep's journal; move it, or name another --out", out->path);
    bool same_family = false;
    for (int numerics = 1; numerics <= TW_NUMERICS_VERSION && !same_family; numerics++) {
        assume_numerics(out, numerics, head);
        same_family = memcmp(found, head, HEAD_SIZE) == 0;
    }

    reading whole = {0};
    read_entries(out, &whole, about.st_size);
    outcome result = whole.has_runs ? check_runs(out, &whole, same_family) : start_afresh(out);
    free(whole.flags);
    free(whole.changed);
    out->synced_end = out->end;
    if (result != DONE) return result;
    return ftruncate(out->file, out->end) == 0 ? DONE : cannot(out, "write", FAILED);
}

static bool note_flags(journal *j) {
    char *flags = tw_cli_describe_grid(j->grid);
    j->flags_noted = append_note(j, FACT_FLAGS, flags);
    free(flags);
    return j->flags_noted;
}

outcome tw_cli_write_journal(journal *j, int64_t run, record result) {
    char *changed = tw_cli_changed_input(&j->inputs, j->grid->given, result);
    if (changed) {
        tw_cli_fail(FAILED, "%s changed during the sweep, or differs between machines; put it back, " WAY_OUT, changed);
        free(changed);
        return FAILED;
    }
    if (!j->flags_noted && !note_flags(j)) return cannot(j, "write", FAILED);
    int64_t offset = j->end;
    if (!append_entry(j, key_of(j, run), result)) return cannot(j, "write", FAILED);
    count_run(j, run, offset, tw_cli_find_fact(result, FACT_ERROR) != NULL);
    return DONE;
}

outcome tw_cli_sync_journal(journal *j, bool now) {
    if (j->end == j->synced_end || (!now && tw_now_ns() - j->synced_ns < SYNC_NS)) return DONE;
    j->synced_ns = tw_now_ns();
    j->synced_end = j->end;
    return fsync(j->file) == 0 ? DONE : cannot(j, "write", FAILED);
}

bool tw_cli_made_result(const journal *j, uint64_t digest) {
    for (size_t at = 0; at < j->results.size; at += sizeof digest)
        if (memcmp(j->results.bytes + at, &digest, sizeof digest) == 0) return true;
    return false;
}

outcome tw_cli_note_result(journal *j, uint64_t digest) {
    char hex[17];
    snprintf(hex, sizeof hex, "%016" PRIx64, digest);
    return append_note(j, FACT_RESULT, hex) ? tw_cli_sync_journal(j, true) : cannot(j, "write", FAILED);
}

outcome tw_cli_read_journal(const journal *j, int64_t run, record *out) {
    uint64_t key = 0;
    if (read_entry(j, j->offsets[run], &key, out) && key == key_of(j, run)) return DONE;
    return tw_cli_fail(FAILED, "%s was damaged during the sweep; run the same command again", j->path);
}

void tw_cli_close_journal(journal *j) {
    if (!j->path) return;
    if (j->end == HEAD_SIZE) unlink(j->path);
    if (j->file >= 0) close(j->file);
    free(j->path);
    free(j->offsets);
    free(j->results.bytes);
    free(j->inputs.bytes);
}
