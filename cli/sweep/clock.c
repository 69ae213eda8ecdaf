/* A thread keeps the time, so a model can neither block nor catch its end. The process dies holding the lock, so once a
 * limit has been lifted it cannot strike the next run. */
#include "clock.h"

#include "fail.h"

#include <tickwork/reflect.h>

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t deadline_ns; /* 0 for none */
static long first_parent, interval_ns;

static void *watch(void *unused) {
    (void)unused;
    while ((long)getppid() == first_parent) {
        nanosleep(&(struct timespec){.tv_nsec = interval_ns}, NULL);
        pthread_mutex_lock(&lock);
        if (deadline_ns && tw_now_ns() >= deadline_ns) {
            sigset_t none;
            sigemptyset(&none);
            pthread_sigmask(SIG_SETMASK, &none, NULL);
            signal(SIGALRM, SIG_DFL);
            raise(SIGALRM);
        }
        pthread_mutex_unlock(&lock);
    }
    _exit(FAILED);
}

bool tw_cli_watch_worker(long parent, bool has_limit) {
    first_parent = parent;
    interval_ns = has_limit ? 10000000 : 50000000;
    pthread_t watcher;
    return pthread_create(&watcher, NULL, watch, NULL) == 0 && pthread_detach(watcher) == 0;
}

int64_t tw_cli_set_time_left(int64_t ns) {
    if (!interval_ns) return 0; /* it is no worker */
    pthread_mutex_lock(&lock);
    int64_t now = tw_now_ns(), left = !deadline_ns ? 0 : deadline_ns > now ? deadline_ns - now : 1;
    deadline_ns = ns ? now + ns : 0;
    pthread_mutex_unlock(&lock);
    return left;
}
