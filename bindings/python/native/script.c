/* Python acts on a signal only once C has returned, so a handler in C goes in front of its own for the length of the
 * call. Signals belong to the process, and so does this state. */
#include "script.h"

#include <signal.h>
#include <stdatomic.h>
#include <tickwork/reflect.h>
#if !defined(_WIN32)
#include <pthread.h>
#endif

/* How long other threads wait for the world, and a progress bar for its next move. */
#define STRETCH_NS 20000000

static const tw_world *_Atomic stepping;
static tw_lua_model *const *_Atomic scripts;
static atomic_int interrupts;
static atomic_bool given_up;

static void count_interrupt(void) {
    if (atomic_fetch_add(&interrupts, 1) == 0) return;
    for (tw_lua_model *const *script = atomic_load(&scripts); script && *script; script++)
        tw_lua_model_interrupt(*script);
}

#if defined(_WIN32)
static void (*usual)(int);

/* It runs on a thread of the system's. Python's handler puts itself back in front. */
static void on_interrupt(int number) {
    count_interrupt();
    usual(number);
    signal(number, on_interrupt);
}

static bool find_usual(void) {
    usual = signal(SIGINT, SIG_GET);
    return usual != SIG_DFL && usual != SIG_IGN && usual != SIG_ERR;
}

static void go_in_front(void) { signal(SIGINT, on_interrupt); }
static void restore_usual(void) { signal(SIGINT, usual); }
#else
static pthread_t stepping_thread;
static struct sigaction usual;

static void on_interrupt(int number) {
    if (!pthread_equal(pthread_self(), stepping_thread)) {
        pthread_kill(stepping_thread, number);
        return;
    }
    count_interrupt();
    usual.sa_handler(number);
}

static bool find_usual(void) {
    if (sigaction(SIGINT, NULL, &usual) != 0) return false;
    return !(usual.sa_flags & SA_SIGINFO) && usual.sa_handler != SIG_DFL && usual.sa_handler != SIG_IGN;
}

static void go_in_front(void) {
    stepping_thread = pthread_self();
    struct sigaction ours = usual;
    ours.sa_handler = on_interrupt;
    sigaction(SIGINT, &ours, NULL);
}

static void restore_usual(void) { sigaction(SIGINT, &usual, NULL); }
#endif

static int interrupts_of(const tw_world *w) { return atomic_load(&stepping) == w ? atomic_load(&interrupts) : 0; }

bool tw_py_is_interrupted(const tw_world *w) { return interrupts_of(w) > 1 || atomic_load(&given_up); }

bool tw_py_may_wait(const tw_world *w) { return !interrupts_of(w); }

void tw_py_interrupt_rules(void) { atomic_store(&given_up, true); }

/* The page never lets a failed or stopped world step, but the caller must hear of that. */
static bool may_step(const tw_world *w, struct tw_inspector *page) {
    return !page || tw_world_status(w) != TW_OK || tw_stopped(w) || tw_py_tick_is_due(page);
}

static tw_status step_a_while(tw_world *w, int64_t ticks, struct tw_inspector *page) {
    const int64_t end = tw_now_ns() + STRETCH_NS;
    tw_status status = TW_OK;
    while (!ticks || may_step(w, page)) {
        status = tw_step(w, ticks > 0);
        if (status != TW_OK || --ticks <= 0 || tw_stopped(w) || interrupts_of(w) || tw_now_ns() >= end) break;
    }
    if (page) tw_py_let_page_look(page, false);
    return status;
}

tw_status tw_py_step(tw_world *w, int64_t ticks, tw_lua_model *const *models, struct tw_inspector *page,
                     bool on_main_thread) {
    if (!on_main_thread || atomic_load(&stepping) || !find_usual()) return step_a_while(w, ticks, page);
    atomic_store(&interrupts, 0);
    atomic_store(&scripts, models);
    atomic_store(&stepping, w);
    go_in_front();
    tw_status status = step_a_while(w, ticks, page);
    restore_usual();
    atomic_store(&stepping, NULL);
    return status;
}
