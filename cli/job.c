/* Ranks vote on how things stand, over a channel of their own beside the world's. MPI belongs to the process, and so
 * does this state.
 *
 * A rank that fails alone, as on a file that its machine lacks, may leave the others waiting for it inside the library,
 * where they cannot vote. So it also sends its message to rank 0, which looks for such notices whenever it waits, and
 * aborts the job if no vote has ended soon after one. */
#include "job.h"

#include "interrupt.h"
#include "launcher.h"
#include "mpi/module.h"
#include "text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOTICE_TAG = 15, PEEKS_BETWEEN_LOOKS = 256, LONGEST_NOTICE = 1024 };
#define PATIENCE_NS INT64_C(5000000000)

typedef struct notice {
    outcome result;
    char message[LONGEST_NOTICE];
} notice;

static struct {
    const mpi_module *mpi; /* NULL until it has started */
    int32_t machine;
    tw_ranks for_votes, for_world; /* as MPI gave them */
    tw_ranks watched;              /* the latter, with this file's `peek` */
    tw_world *voter;               /* NULL in a process that is alone */
    char *message;                 /* the latest of a rank other than 0 */
    int own_stderr;                /* which such a rank keeps for an abort */
    /* Of rank 0. */
    outcome reported;
    int64_t deadline_ns;
    unsigned idle_peeks;
} job;

int32_t tw_cli_rank(void) { return job.for_votes.rank; }

bool tw_cli_has_other_ranks(void) { return job.voter != NULL; }

const tw_ranks *tw_cli_job_ranks(void) { return job.watched.count ? &job.watched : NULL; }

/* ---- Failures ---- */

static _Noreturn void abort_job(outcome result) {
    job.mpi->abort((int)result);
    _Exit((int)result);
}

/* For when rank 0 may be out of reach. */
static _Noreturn void abort_saying(const char *message) {
    if (tw_cli_rank() > 0) dup2(job.own_stderr, STDERR_FILENO);
    tw_cli_keep_messages(NULL);
    abort_job(tw_cli_fail(FAILED, "%s", message));
}

static void send_notice(outcome result) {
    notice n = {.result = result};
    snprintf(n.message, sizeof n.message, "%s", job.message ? job.message : "failed");
    if (!job.for_votes.send(job.for_votes.context, 0, NOTICE_TAG, &n, sizeof n)) abort_saying(n.message);
}

/* Waits for it, and prints it unless a failure has been reported. */
static void take_notice(int32_t from) {
    const tw_ranks *r = &job.for_votes;
    notice n;
    int64_t size;
    while ((size = r->peek(r->context, &from, NOTICE_TAG)) == TW_NO_MESSAGE) continue;
    if (size != (int64_t)sizeof n || !r->receive(r->context, from, NOTICE_TAG, &n, sizeof n))
        abort_saying("rank 0 has lost contact with the others");
    if (job.reported == DONE) job.reported = tw_cli_fail(n.result, "rank %d: %s", (int)from, n.message);
}

static void look_for_notices(void) {
    int32_t from = TW_ANY_RANK;
    if (job.reported == DONE && job.for_votes.peek(job.for_votes.context, &from, NOTICE_TAG) < 0) return;
    if (!job.deadline_ns) job.deadline_ns = tw_now_ns() + PATIENCE_NS;
    if (tw_now_ns() < job.deadline_ns) return;
    if (job.reported == DONE) take_notice(from);
    abort_job(job.reported);
}

static int64_t peek_and_watch(void *context, int32_t *from, int32_t tag) {
    const int64_t size = job.for_votes.peek(context, from, tag);
    if (size == TW_NO_MESSAGE && tw_cli_rank() == 0 && ++job.idle_peeks % PEEKS_BETWEEN_LOOKS == 0) look_for_notices();
    return size;
}

static tw_ranks watched(tw_ranks ranks) {
    ranks.peek = peek_and_watch;
    return ranks;
}

/* ---- Votes ---- */

/* Every vote has this form, so that a rank which has skipped some can still be understood. */
typedef struct ballot {
    int64_t result, leaving, count;
    int64_t values[];
} ballot;

typedef struct tally {
    outcome result;
    int32_t failed, leaving; /* ranks */
    const ballot *first;     /* the others follow it, until the next vote */
} tally;

static const ballot *after(const ballot *b) { return (const ballot *)(const void *)(b->values + b->count); }

static tally vote(outcome own, bool leaving, const int64_t *values, size_t count) {
    const size_t size = sizeof(ballot) + count * sizeof *values;
    ballot *mine = tw_cli_must(malloc(size));
    *mine = (ballot){own, leaving, (int64_t)count};
    if (count) memcpy(mine->values, values, count * sizeof *values);
    if (tw_cli_rank() == 0) job.reported = own;
    else if (own != DONE) send_notice(own);
    const void *all;
    size_t total;
    if (tw_share(job.voter, mine, size, &all, &total) != TW_OK) abort_saying(tw_error(job.voter));
    free(mine);
    tally t = {.first = all};
    const ballot *b = all;
    for (int32_t rank = 0; rank < job.for_votes.count; rank++, b = after(b)) {
        t.leaving += b->leaving != 0;
        if (b->result == DONE) continue;
        if (!t.failed++) t.result = (outcome)b->result;
        if (rank > 0 && tw_cli_rank() == 0) take_notice(rank);
    }
    job.reported = DONE;
    job.deadline_ns = 0;
    return t;
}

/* Rank 0 has the message, so the others leave the abort to it. */
static tally unanimous(tally t) {
    if (!t.failed || t.failed == job.for_votes.count) return t;
    if (tw_cli_rank() == 0) abort_job(t.result);
    signal(SIGTERM, SIG_DFL);
    for (int32_t from = 0; job.for_votes.peek(job.for_votes.context, &from, NOTICE_TAG) == TW_NO_MESSAGE;) continue;
    abort_job(t.result);
}

outcome tw_cli_agree(outcome own) { return job.voter ? vote(own, false, NULL, 0).result : own; }

outcome tw_cli_agree_on_call(const tw_world *w, outcome own) {
    if (!job.voter) return own;
    if (own != DONE && tw_error_status(w) == TW_ERR_IO && strstr(tw_error(w), "has lost contact")) {
        if (tw_cli_rank() == 0) abort_job(FAILED);
        abort_saying(tw_error(w));
    }
    return unanimous(vote(own, false, NULL, 0)).result;
}

static void fold(int64_t *values, size_t count, bool sums) {
    if (!job.voter) return;
    const ballot *b = unanimous(vote(DONE, false, values, count)).first;
    for (int32_t rank = 0; rank < job.for_votes.count; rank++, b = after(b))
        for (size_t i = 0; i < count && i < (size_t)b->count; i++) {
            if (!rank || (!sums && b->values[i] > values[i])) values[i] = b->values[i];
            else if (sums) values[i] += b->values[i];
        }
}

void tw_cli_sum_over_ranks(int64_t *values, size_t count) { fold(values, count, true); }

void tw_cli_max_over_ranks(int64_t *values, size_t count) { fold(values, count, false); }

bool tw_cli_job_interrupted(void) {
    int64_t interrupted = tw_cli_interrupted();
    tw_cli_max_over_ranks(&interrupted, 1);
    return interrupted;
}

/* How many ranks have the same key, this one among them. */
static int32_t count_alike(int64_t key) {
    const ballot *b = unanimous(vote(DONE, false, &key, 1)).first;
    int32_t alike = 0;
    for (int32_t rank = 0; rank < job.for_votes.count; rank++, b = after(b)) alike += b->count && b->values[0] == key;
    return alike ? alike : 1;
}

outcome tw_cli_check_alike(uint64_t digest, const char *what) {
    if (!job.voter || count_alike((int64_t)digest) == job.for_votes.count) return DONE;
    return tw_cli_fail(BAD_INPUT, "the ranks differ in %s; they run one world, so give each the same, or add --alone",
                       what);
}

/* ---- Joining and leaving ---- */

static outcome start_mpi(const char *path) {
    /* Open MPI's plug-ins look for its functions among the global ones. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) return tw_cli_fail(BAD_INPUT, "cannot load MPI: %s; build it with this machine's MPI", dlerror());
    const mpi_module *mpi = dlsym(library, MPI_MODULE_SYMBOL);
    if (!mpi || strcmp(mpi->version, TW_VERSION) != 0)
        return tw_cli_fail(BAD_INPUT, "%s is not of tickwork " TW_VERSION "; build it from the same source", path);
    job.mpi = mpi;
    job.machine = mpi->start();
    const char *fault = mpi->open(1, &job.for_votes);
    return fault ? tw_cli_fail(FAILED, "%s", fault) : DONE;
}

static void fall_silent(void) {
    const int nowhere = open("/dev/null", O_WRONLY);
    job.own_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    tw_cli_keep_messages(&job.message);
    if (nowhere < 0) return;
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

outcome tw_cli_join_job(const host *from) {
    const launch launched = tw_cli_read_launch();
    if (launched.ranks == 1 && !launched.or_more) return DONE;
    char *path = tw_cli_mpi_path(from->mpi_relay, ".so");
    outcome result = *path != '/' || access(path, F_OK) == 0 ? start_mpi(path) : tw_cli_lack_mpi(launched, path);
    if (result == DONE && job.mpi) result = tw_cli_check_launch(launched, job.for_votes.count, path);
    free(path);
    if (result != DONE || job.for_votes.count <= 1) return result;
    const tw_ranks ranks = watched(job.for_votes);
    job.voter = tw_cli_must(TW_WORLD(.ranks = &ranks));
    if (tw_cli_rank() > 0) fall_silent();
    return DONE;
}

outcome tw_cli_settle_job(options *given) {
    int32_t sharers = 1; /* of this rank's processors */
    if (job.voter) {
        const int32_t here = count_alike(job.machine);
        tw_cli_unbind(given->threads ? (int)given->threads : (int)(sysconf(_SC_NPROCESSORS_ONLN) / here));
        sharers = count_alike((int64_t)job.machine << 32 | tw_cli_first_processor());
        if (!given->memory_limit) given->memory_limit = tw_default_memory_limit() / here;
    }
    const int32_t share = tw_processor_count() / sharers;
    if (!given->threads) given->threads = share < 1 ? 1 : share < TW_MAX_THREADS ? share : TW_MAX_THREADS;
    if (!job.voter) return DONE;
    if (job.mpi->open((int32_t)given->threads, &job.for_world))
        return tw_cli_fail(BAD_INPUT, "this MPI cannot be called from several threads; give --threads 1");
    job.watched = watched(job.for_world);
    return DONE;
}

outcome tw_cli_leave_job(outcome own) {
    for (tally t = {0}; job.voter && t.leaving < job.for_votes.count; own = t.result) t = vote(own, true, NULL, 0);
    if (!job.mpi) return own;
    tw_world_free(job.voter);
    job.mpi->close(&job.for_world);
    job.mpi->close(&job.for_votes);
    job.mpi->finish();
    return own;
}
