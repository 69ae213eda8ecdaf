/* Workers are forked from a process that has one thread and has run no model. Each does one run at a time, so a crash
 * costs one row; and only a crash in a new worker counts, so no earlier run can be its cause. */
#include "workers.h"

#include "clock.h"
#include "interrupt.h"
#include "text.h"
#include "wire.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MS = 100 };

static _Noreturn void work(const workers *pool, pid_t parent, int socket) {
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (pool->relay >= 0) close(pool->relay);
    for (int i = 0; i < pool->count; i++) close(pool->all[i].socket);
    if (pool->given->json) dup2(STDERR_FILENO, STDOUT_FILENO); /* a library's printf must not get into that */
    if (!tw_cli_watch_worker((long)parent, pool->given->time_limit_ns > 0)) raise(SIGKILL);
    tw_cli_do_runs(pool->given, socket);
    _exit(DONE);
}

static worker *cannot_start(int error) {
    tw_cli_fail(FAILED, "cannot start a worker process: %s; try fewer --jobs", strerror(error));
    return NULL;
}

static worker *new_worker(workers *pool) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return cannot_start(errno);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, a worker's status would be lost */
    fflush(NULL);
    pid_t parent = getpid(), process = fork();
    int error = errno;
    if (process <= 0) close(ends[0]);
    if (process == 0) work(pool, parent, ends[1]);
    close(ends[1]);
    if (process < 0) return cannot_start(error);
    pool->all[pool->count] = (worker){.process = process, .socket = ends[0]};
    return &pool->all[pool->count++];
}

/* That a worker has died shows when it is next heard. */
static outcome give(worker *w, task t) {
    if (!w) {
        free(t.settings.bytes);
        return FAILED;
    }
    w->busy = true;
    w->task = t;
    send_both(w->socket, &t, sizeof t, t.settings.bytes, t.settings.size);
    return DONE;
}

outcome tw_cli_start_run(workers *pool, task t) {
    t.memory_limit = pool->memory_limit;
    for (int i = 0; i < pool->count; i++)
        if (!pool->all[i].busy) return give(&pool->all[i], t);
    return give(new_worker(pool), t);
}

/* Takes the worker out of the pool, and returns its wait status. The kill does not change that of one that is ending.
 */
static int reap(workers *pool, worker *w) {
    int status = 0;
    kill(w->process, SIGKILL);
    while (waitpid(w->process, &status, 0) < 0 && errno == EINTR) continue;
    close(w->socket);
    *w = pool->all[--pool->count];
    return status;
}

static bool was_killed(int status) {
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

static bool was_late(const workers *pool, int status) {
    return pool->given->time_limit_ns && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
}

static void note_death(const workers *pool, record *r, int status) {
    if (was_killed(status) || was_late(pool, status)) tw_cli_add_text_fact(r, FACT_RETRY, "", "");
    if (!WIFSIGNALED(status))
        tw_cli_add_fact(r, FACT_ERROR, "", "the run's process exited with status %d", WEXITSTATUS(status));
    else if (was_late(pool, status))
        tw_cli_add_fact(r, FACT_ERROR, "", "the run passed its time limit of %s s",
                        tw_cli_exact((double)pool->given->time_limit_ns / 1e9).text);
    else if (was_killed(status))
        tw_cli_add_fact(r, FACT_ERROR, "", "the run was killed twice by signal %d; it may need more memory",
                        WTERMSIG(status));
    else
        tw_cli_add_fact(r, FACT_ERROR, "", "the run crashed with signal %d (%s)", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
}

static news end_run(worker *w, int64_t *run, record *result) {
    *run = w->task.run;
    *result = w->heard;
    free(w->task.settings.bytes);
    *w = (worker){.process = w->process, .socket = w->socket, .used = true};
    return RUN_ENDED;
}

static news bury(workers *pool, worker *w, int64_t *run, record *result) {
    worker dead = *w;
    int status = reap(pool, w);
    if (!dead.busy) return NO_NEWS;
    /* What kills a whole sweep may reach a worker first, and that is no result of the run's. */
    bool killed = was_killed(status), abandoned = killed && tw_cli_interrupted();
    if (!abandoned && (killed ? dead.killed_before : !dead.used || was_late(pool, status))) {
        note_death(pool, &dead.heard, status);
        return end_run(&dead, run, result);
    }
    free(dead.heard.bytes);
    w = abandoned ? NULL : new_worker(pool);
    if (w) w->killed_before = killed;
    return give(w, dead.task) == DONE || abandoned ? NO_NEWS : CANNOT_WORK;
}

static news hear(workers *pool, worker *w, int64_t *run, record *result) {
    piece head;
    if (!w->busy || !receive_all(w->socket, &head, sizeof head) || w->heard.size + head.size > MAX_RECORD_BYTES)
        return bury(pool, w, run, result);
    w->heard.bytes = tw_cli_must(realloc(w->heard.bytes, w->heard.size + head.size + 1));
    if (!receive_all(w->socket, w->heard.bytes + w->heard.size, head.size)) return bury(pool, w, run, result);
    w->heard.size += head.size;
    if (head.kind == MORE_FOLLOWS) return NO_NEWS;
    end_run(w, run, result);
    if (head.kind == WORKER_IS_SPENT) reap(pool, w);
    return RUN_ENDED;
}

news tw_cli_await_news(workers *pool, int64_t *run, record *result) {
    struct pollfd sockets[MAX_SWEEP_JOBS + 1] = {{.fd = pool->deaf ? -1 : pool->relay, .events = POLLIN}};
    int count = pool->count;
    for (int i = 0; i < count; i++) sockets[i + 1] = (struct pollfd){.fd = pool->all[i].socket, .events = POLLIN};
    if (poll(sockets, (nfds_t)count + 1, WAIT_MS) <= 0) return NO_NEWS;
    if (sockets[0].revents) return RELAY_SPOKE;
    /* Each has its turn, however quick the others' runs are. */
    for (int i = 0; i < count; i++) {
        pool->last_heard = (pool->last_heard + 1) % count;
        if (sockets[pool->last_heard + 1].revents) return hear(pool, &pool->all[pool->last_heard], run, result);
    }
    return NO_NEWS;
}

void tw_cli_stop_workers(workers *pool) {
    for (int i = 0; i < pool->count; i++) kill(pool->all[i].process, SIGKILL);
    while (pool->count) {
        worker *last = &pool->all[pool->count - 1];
        free(last->heard.bytes);
        free(last->task.settings.bytes);
        reap(pool, last);
    }
}
