/* The file is one line that identifies the family of grids, then an entry and a record for each run, in the order in
 * which they ended, and for each note. It is only appended to. Bytes that fail their checksum are passed over, so
 * damage costs only the runs it hit. */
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

static void count_run(journal *j, int64_t run, int64_t offset, record r) {
    if (j->offsets[run]) return;
    j->offsets[run] = offset;
    j->finished++;
    j->failed += tw_cli_find_fact(r, FACT_ERROR) != NULL;
}

typedef struct keyed_run {
    uint64_t key;
    int64_t run;
} keyed_run;

static int by_key(const void *a, const void *b) {
    uint64_t one = ((const keyed_run *)a)->key, other = ((const keyed_run *)b)->key;
    return (one > other) - (one < other);
}

/* The state of one pass over a journal that is being opened. */
typedef struct reading {
    keyed_run *runs; /* the grid's, by key */
    uint64_t csv;    /* the digest of the file at the target */
    bool has_runs;
    char *flags;   /* the last that were noted */
    char *changed; /* the first input that is not as a run found it */
} reading;

static void take_note(journal *j, reading *so_far, record note) {
    const char *flags = tw_cli_find_fact(note, FACT_FLAGS), *csv = tw_cli_find_fact(note, FACT_CSV);
    if (flags) {
        free(so_far->flags);
        so_far->flags = tw_cli_format("%s", flags);
    }
    j->made_csv |= csv != NULL;
    if (csv && strtoull(csv, NULL, 16) == so_far->csv) j->own_csv = so_far->csv;
}

static void take_run(journal *j, reading *so_far, uint64_t key, int64_t offset, record r) {
    so_far->has_runs = true;
    if (tw_cli_find_fact(r, FACT_RETRY)) return;
    if (!so_far->changed) so_far->changed = tw_cli_changed_input(&j->inputs, j->grid->given, r);
    const keyed_run *found =
        bsearch(&(keyed_run){.key = key}, so_far->runs, (size_t)j->grid->runs, sizeof *found, by_key);
    if (found) count_run(j, found->run, offset, r);
    else j->others++;
}

static void read_entries(journal *j, reading *so_far, int64_t size) {
    size_t count = (size_t)j->grid->runs;
    so_far->runs = tw_cli_must(calloc(count, sizeof *so_far->runs));
    for (int64_t run = 0; run < j->grid->runs; run++)
        so_far->runs[run] = (keyed_run){tw_cli_run_key(j->grid, run), run};
    qsort(so_far->runs, count, sizeof *so_far->runs, by_key);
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
    free(r.bytes);
    free(so_far->runs);
}

/* Whether the runs that are there may stand beside new ones. */
static outcome check_runs(const journal *j, const reading *whole, const char *found, const char *head) {
    if (memcmp(found, head, HEAD_SIZE) != 0)
        return tw_cli_fail(
            BAD_INPUT,
            "%s is of a sweep with other settings or numerics: %.2000s; only its seeds and the values of "
            "--vary may change, so " WAY_OUT,
            j->path, whole->flags ? whole->flags : "its flags are lost");
    if (!whole->changed) return DONE;
    return tw_cli_fail(BAD_INPUT, "%s has changed since the runs in %s; put it back, " WAY_OUT, whole->changed,
                       j->path);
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
    *out = (journal){.grid = g, .path = tw_cli_format("%s.journal", target), .synced_ns = tw_now_ns()};
    out->offsets = tw_cli_must(calloc((size_t)g->runs, sizeof *out->offsets));
    struct stat about = {0};
    if (lock(out, &about) != DONE) return BAD_INPUT;
    free(tw_cli_changed_input(&out->inputs, g->given, rehearsal));

    char head[HEAD_SIZE + 1], found[HEAD_SIZE] = "";
    snprintf(head, sizeof head, TITLE "%016" PRIx64 "\n", g->family);
    ssize_t size = S_ISREG(about.st_mode) ? pread(out->file, found, sizeof found, 0) : -1;
    if (size < 0 || memcmp(found, head, size < TITLE_SIZE ? (size_t)size : TITLE_SIZE) != 0)
        return tw_cli_fail(BAD_INPUT, "%s is not a sweep's journal; move it, or name another --out", out->path);

    reading whole = {.csv = tw_cli_digest_file(target)};
    read_entries(out, &whole, about.st_size);
    outcome result = whole.has_runs ? check_runs(out, &whole, found, head) : DONE;
    free(whole.flags);
    free(whole.changed);
    if (result != DONE) return result;
    if (!whole.has_runs) out->end = 0;
    bool ready = ftruncate(out->file, out->end) == 0 && (whole.has_runs || append(out, head, HEAD_SIZE));
    return ready ? DONE : cannot(out, "write", FAILED);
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
    if (!append_entry(j, tw_cli_run_key(j->grid, run), result)) return cannot(j, "write", FAILED);
    count_run(j, run, offset, result);
    /* Only a power cut needs this, so short runs share one. */
    if (tw_now_ns() - j->synced_ns < SYNC_NS) return DONE;
    j->synced_ns = tw_now_ns();
    return fsync(j->file) == 0 ? DONE : cannot(j, "write", FAILED);
}

outcome tw_cli_note_csv(journal *j, uint64_t digest) {
    char hex[17];
    snprintf(hex, sizeof hex, "%016" PRIx64, digest);
    return append_note(j, FACT_CSV, hex) && fsync(j->file) == 0 ? DONE : cannot(j, "write", FAILED);
}

outcome tw_cli_read_journal(const journal *j, int64_t run, record *out) {
    uint64_t key = 0;
    if (read_entry(j, j->offsets[run], &key, out) && key == tw_cli_run_key(j->grid, run)) return DONE;
    return tw_cli_fail(FAILED, "%s was damaged during the sweep; run the same command again", j->path);
}

void tw_cli_close_journal(journal *j) {
    if (!j->path) return;
    if (j->end == HEAD_SIZE) unlink(j->path);
    if (j->file >= 0) close(j->file);
    free(j->path);
    free(j->offsets);
    free(j->inputs.bytes);
}
