/* Each run has a process of its own, forked from one that has one thread and has run no model. So a crash costs one
 * row, and a library's static variables start as they do in `tickwork run`. */
#include "workers.h"

#include "interrupt.h"
#include "wire.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MS = 100 };

/* The parent never writes, so the read ends only when the parent does, however that comes about. */
static void *end_with_parent(void *socket) {
    char byte;
    receive_all(*(const int *)socket, &byte, 1);
    _exit(FAILED);
}

static _Noreturn void work(const workers *pool, task t, int socket) {
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (pool->relay >= 0) close(pool->relay);
    for (int i = 0; i < pool->count; i++) close(pool->busy[i].socket);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, end_with_parent, &socket) != 0) raise(SIGKILL);
    pthread_detach(watcher);
    tw_cli_try(pool->grid, t, pool->memory_limit, socket);
    _exit(DONE);
}

static outcome cannot_start(int error) {
    return tw_cli_fail(FAILED, "cannot start a worker process: %s; try fewer --jobs", strerror(error));
}

outcome tw_cli_start_worker(workers *pool, task t) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return cannot_start(errno);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, a worker's status would be lost */
    fflush(NULL);
    pid_t process = fork();
    int error = errno;
    if (process <= 0) close(ends[0]);
    if (process == 0) work(pool, t, ends[1]);
    close(ends[1]);
    if (process < 0) return cannot_start(error);
    pool->busy[pool->count++] = (worker){.process = process, .socket = ends[0], .task = t};
    return DONE;
}

/* Takes the worker out of the pool, and returns its wait status. The kill does not change that of one that is ending.
 */
static int reap(workers *pool, worker *w) {
    int status = 0;
    kill(w->process, SIGKILL);
    while (waitpid(w->process, &status, 0) < 0 && errno == EINTR) continue;
    close(w->socket);
    *w = pool->busy[--pool->count];
    return status;
}

static bool is_from_outside(int signal) {
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

static void note_death(record *r, int status) {
    size_t whole = 0;
    for (fact f; tw_cli_next_fact(*r, &whole, &f);) continue;
    r->size = whole;
    if (WIFSIGNALED(status) && is_from_outside(WTERMSIG(status))) tw_cli_add_fact(r, FACT_RETRY, "", "%s", "");
    if (!WIFSIGNALED(status))
        tw_cli_add_fact(r, FACT_ERROR, "", "the run's process exited with status %d", WEXITSTATUS(status));
    else if (is_from_outside(WTERMSIG(status)))
        tw_cli_add_fact(r, FACT_ERROR, "", "the run was killed twice by signal %d; it may need more memory",
                        WTERMSIG(status));
    else
        tw_cli_add_fact(r, FACT_ERROR, "", "the run crashed with signal %d (%s)", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
}

static news hear(workers *pool, worker *w, int64_t *run, record *result) {
    char block[1 << 16];
    ssize_t size = recv(w->socket, block, sizeof block, 0);
    if (size < 0 && errno == EINTR) return NO_NEWS;
    if (size > 0) tw_cli_extend_record(&w->heard, block, (size_t)size);
    bool whole = tw_cli_find_fact(w->heard, FACT_HASH) || tw_cli_find_fact(w->heard, FACT_ERROR);
    if (size > 0 && !whole) return NO_NEWS;

    worker ended = *w;
    int status = reap(pool, w);
    /* What kills a whole sweep may reach a worker first, and that is no result of the run's. */
    if (!whole && WIFSIGNALED(status) && is_from_outside(WTERMSIG(status)) &&
        (!ended.retried || tw_cli_interrupted())) {
        free(ended.heard.bytes);
        if (tw_cli_interrupted()) return NO_NEWS;
        if (tw_cli_start_worker(pool, ended.task) != DONE) return CANNOT_WORK;
        pool->busy[pool->count - 1].retried = true;
        return NO_NEWS;
    }
    if (!whole) note_death(&ended.heard, status);
    *run = ended.task.run;
    *result = ended.heard;
    return RUN_ENDED;
}

news tw_cli_await_news(workers *pool, int64_t *run, record *result) {
    struct pollfd sockets[MAX_SWEEP_JOBS + 1] = {{.fd = pool->relay, .events = POLLIN}};
    int count = pool->count;
    for (int i = 0; i < count; i++) sockets[i + 1] = (struct pollfd){.fd = pool->busy[i].socket, .events = POLLIN};
    if (poll(sockets, (nfds_t)count + 1, WAIT_MS) <= 0) return NO_NEWS;
    if (sockets[0].revents) return RELAY_SPOKE;
    for (int i = 0; i < count; i++)
        if (sockets[i + 1].revents) return hear(pool, &pool->busy[i], run, result);
    return NO_NEWS;
}

void tw_cli_stop_workers(workers *pool) {
    while (pool->count) {
        worker *last = &pool->busy[pool->count - 1];
        free(last->heard.bytes);
        reap(pool, last);
    }
}
