/* The handlers. Signals belong to the process, and so does this state. */
#include "interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* A tick gets this long to end by itself, or as long as that many of the slowest so far. */
enum { GRACE_SECONDS = 2, GRACE_TICKS = 4 };

/* When the first request to stop came, in seconds; 0 if none has. */
static atomic_llong interrupted_at;
static atomic_llong slowest_tick_ns;
static tw_lua_model *_Atomic script;
static pthread_t stepping_thread;

/* A later request ends the process, for a tick that never returns. Tools such as timeout send two at once. */
static void on_interrupt(int number) {
    long long now = (long long)time(NULL), first = 0;
    if (atomic_compare_exchange_strong(&interrupted_at, &first, now)) {
        long long seconds = atomic_load(&slowest_tick_ns) * GRACE_TICKS / 1000000000;
        if (atomic_load(&script)) alarm(seconds > GRACE_SECONDS ? (unsigned)seconds : GRACE_SECONDS);
    } else if (now - first >= GRACE_SECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void on_alarm(int number) {
    if (pthread_equal(pthread_self(), stepping_thread)) tw_lua_model_interrupt(atomic_load(&script));
    else pthread_kill(stepping_thread, number);
}

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void tw_cli_catch_interrupts(void) {
    handle(SIGINT, on_interrupt);
    handle(SIGTERM, on_interrupt);
}

bool tw_cli_interrupted(void) { return atomic_load(&interrupted_at) != 0; }

void tw_cli_watch_script(tw_lua_model *model) {
    if (model) {
        stepping_thread = pthread_self();
        handle(SIGALRM, on_alarm);
    }
    atomic_store(&script, model);
}

void tw_cli_note_tick(int64_t ns) {
    if (ns > atomic_load(&slowest_tick_ns)) atomic_store(&slowest_tick_ns, ns);
}
