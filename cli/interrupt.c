/* The handlers. Signals belong to the process, and so does this state. */
#include "interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* Signals closer than this are one request: tools such as timeout send two at once. */
enum { SAME_REQUEST_MS = 500 };

static atomic_int requests;
static atomic_llong latest_request_ms;
static const simulation *_Atomic script;
static pthread_t stepping_thread;

static bool is_new_request(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = (long long)time.tv_sec * 1000 + time.tv_nsec / 1000000 + SAME_REQUEST_MS;
    long long latest = atomic_load(&latest_request_ms);
    return now - latest >= SAME_REQUEST_MS && atomic_compare_exchange_strong(&latest_request_ms, &latest, now);
}

/* The first request waits for the tick. The second fails a script's tick, and what is left is to end the process. */
static void on_interrupt(int number) {
    if (!is_new_request()) return;
    int count = atomic_fetch_add(&requests, 1) + 1;
    if (count == 1) {
        if (atomic_load(&script)) alarm(1);
    } else if (count == 2 && atomic_load(&script)) {
        pthread_kill(stepping_thread, SIGALRM);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void on_alarm(int number) {
    static const char waiting[] = "tickwork: waiting for this tick to end; interrupt again to give it up\n";
    const simulation *sim = atomic_load(&script);
    if (!sim) return;
    if (atomic_load(&requests) < 2) (void)!write(STDERR_FILENO, waiting, sizeof waiting - 1);
    else if (pthread_equal(pthread_self(), stepping_thread)) tw_scenario_interrupt(sim);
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

bool tw_cli_interrupted(void) { return atomic_load(&requests) != 0; }

void tw_cli_watch_script(const simulation *sim) {
    const bool is_script = sim && (sim->lua || sim->python || sim->mod_count);
    if (is_script) {
        stepping_thread = pthread_self();
        handle(SIGALRM, on_alarm);
    }
    atomic_store(&script, is_script ? sim : NULL);
}
