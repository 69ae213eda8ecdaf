/* The file is one line that identifies the sweep, then an entry and a record for each run, in the order in which they
 * ended. It is only appended to. Bytes that fail their checksum are passed over, so damage costs only the runs it hit.
 */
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

/* After the title come the digests of the flags and of the files, each of 16 digits and one more byte. */
enum { TITLE_SIZE = sizeof TITLE - 1, FLAGS_END = TITLE_SIZE + 17, HEAD_SIZE = FLAGS_END + 17, SYNC_NS = 1000000000 };

typedef struct entry {
    char mark[8];
    uint32_t run, size;
    uint64_t checksum;
} entry;

static entry entry_for(const journal *j, int64_t run, record r) {
    uint64_t checksum = tw_cli_digest(j->grid->digest + (uint64_t)run, r.bytes, r.size);
    return (entry){"\nrecord", (uint32_t)run, (uint32_t)r.size, checksum};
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

/* The run whose sound entry starts at `offset`, or -1. */
static int64_t read_entry(const journal *j, int64_t offset, record *out) {
    entry e;
    if (pread(j->file, &e, sizeof e, offset) != sizeof e || memcmp(e.mark, "\nrecord", sizeof e.mark) != 0) return -1;
    if (e.run >= j->grid->runs || !e.size || e.size > MAX_RECORD_BYTES) return -1;
    *out = (record){tw_cli_must(realloc(out->bytes, e.size)), e.size};
    if (pread(j->file, out->bytes, e.size, offset + (int64_t)sizeof e) != (ssize_t)e.size) return -1;
    return entry_for(j, e.run, *out).checksum == e.checksum ? (int64_t)e.run : -1;
}

static void count_run(journal *j, int64_t run, int64_t offset, record r) {
    if (j->offsets[run]) return;
    j->offsets[run] = offset;
    j->finished++;
    j->failed += tw_cli_find_fact(r, FACT_ERROR) != NULL;
}

static outcome read_entries(journal *j, int64_t size) {
    record r = {0};
    char *changed = NULL;
    j->end = HEAD_SIZE;
    for (int64_t at = j->end; at < size && !changed;) {
        int64_t run = read_entry(j, at, &r);
        if (run < 0) {
            at++;
            continue;
        }
        changed = tw_cli_changed_input(&j->inputs, j->grid->given, r);
        count_run(j, run, at, r);
        j->end = at += (int64_t)(sizeof(entry) + r.size);
    }
    outcome result =
        changed ? tw_cli_fail(BAD_INPUT, "%s has changed since the runs in %s; put it back, " WAY_OUT, changed, j->path)
                : DONE;
    free(changed);
    free(r.bytes);
    return result;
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

static uint64_t digest_inputs(record r) {
    uint64_t digest = 0;
    fact f;
    for (size_t at = 0; tw_cli_next_fact(r, &at, &f);)
        if (f.kind == FACT_INPUT) digest = tw_cli_digest(digest, f.value, strlen(f.value));
    return digest;
}

outcome tw_cli_open_journal(const grid *g, const char *target, record rehearsal, journal *out) {
    *out = (journal){.grid = g, .path = tw_cli_format("%s.journal", target), .synced_ns = tw_now_ns()};
    out->offsets = tw_cli_must(calloc((size_t)g->runs, sizeof *out->offsets));
    struct stat about = {0};
    if (lock(out, &about) != DONE) return BAD_INPUT;
    free(tw_cli_changed_input(&out->inputs, g->given, rehearsal));

    char head[HEAD_SIZE + 1], found[HEAD_SIZE] = "";
    snprintf(head, sizeof head, TITLE "%016" PRIx64 " %016" PRIx64 "\n", g->digest, digest_inputs(rehearsal));
    ssize_t size = S_ISREG(about.st_mode) ? pread(out->file, found, sizeof found, 0) : -1;
    if (size < 0 || memcmp(found, head, size < TITLE_SIZE ? (size_t)size : TITLE_SIZE) != 0)
        return tw_cli_fail(BAD_INPUT, "%s is not a sweep's journal; move it, or name another --out", out->path);
    if (about.st_size <= HEAD_SIZE) return append(out, head, HEAD_SIZE) ? DONE : cannot(out, "write", FAILED);
    if (memcmp(found, head, FLAGS_END) != 0)
        return tw_cli_fail(BAD_INPUT,
                           "%s is of a sweep with other settings, or of another version of tickwork; repeat that "
                           "command, " WAY_OUT,
                           out->path);
    if (read_entries(out, about.st_size) != DONE) return BAD_INPUT;
    if (out->finished && memcmp(found, head, HEAD_SIZE) != 0)
        return tw_cli_fail(BAD_INPUT, "the model has changed since the runs in %s; put it back, " WAY_OUT, out->path);
    if (out->finished) return ftruncate(out->file, out->end) == 0 ? DONE : cannot(out, "write", FAILED);
    out->end = 0;
    return ftruncate(out->file, 0) == 0 && append(out, head, HEAD_SIZE) ? DONE : cannot(out, "write", FAILED);
}

outcome tw_cli_write_journal(journal *j, int64_t run, record result) {
    char *changed = tw_cli_changed_input(&j->inputs, j->grid->given, result);
    if (changed) {
        tw_cli_fail(FAILED, "%s changed during the sweep, or differs between machines; put it back, " WAY_OUT, changed);
        free(changed);
        return FAILED;
    }
    entry e = entry_for(j, run, result);
    int64_t offset = j->end;
    if (!append(j, &e, sizeof e) || !append(j, result.bytes, result.size)) return cannot(j, "write", FAILED);
    count_run(j, run, offset, result);
    /* Only a power cut needs this, so short runs share one. */
    if (tw_now_ns() - j->synced_ns < SYNC_NS) return DONE;
    j->synced_ns = tw_now_ns();
    return fsync(j->file) == 0 ? DONE : cannot(j, "write", FAILED);
}

outcome tw_cli_read_journal(const journal *j, int64_t run, record *out) {
    if (read_entry(j, j->offsets[run], out) == run) return DONE;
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
