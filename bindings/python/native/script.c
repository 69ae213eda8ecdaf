/* Python acts on a signal only once C has returned, so a handler in C goes in front of its own for the length of the
 * call. Signals belong to the process, and so does this state. */
#include "script.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static tw_lua_model *_Atomic script;
static atomic_int interrupts;
static pthread_t stepping_thread;
static struct sigaction usual;

static void on_interrupt(int number) {
    if (!pthread_equal(pthread_self(), stepping_thread)) {
        pthread_kill(stepping_thread, number);
        return;
    }
    if (atomic_fetch_add(&interrupts, 1) > 0) tw_lua_model_interrupt(atomic_load(&script));
    usual.sa_handler(number);
}

static bool can_go_in_front(void) {
    if (atomic_load(&script) || sigaction(SIGINT, NULL, &usual) != 0) return false;
    return !(usual.sa_flags & SA_SIGINFO) && usual.sa_handler != SIG_DFL && usual.sa_handler != SIG_IGN;
}

tw_status tw_py_step_script(tw_world *w, int64_t ticks, tw_lua_model *model) {
    if (!can_go_in_front()) return tw_step(w, ticks);
    stepping_thread = pthread_self();
    atomic_store(&interrupts, 0);
    atomic_store(&script, model);
    struct sigaction ours = usual;
    ours.sa_handler = on_interrupt;
    sigaction(SIGINT, &ours, NULL);
    tw_status status = tw_step(w, ticks);
    sigaction(SIGINT, &usual, NULL);
    atomic_store(&script, NULL);
    return status;
}
