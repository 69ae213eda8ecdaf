/* The ecosystem at full speed: alone, with an inspector that nobody visits, and with the requests of an open page. */
#include "client.h"
#include "ecosystem_workloads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* One part of the page. It asks again once it has its answer and has rested. */
typedef struct View {
    const char *request;
    long rest_ms;
    tw_inspector *in;
    const atomic_bool *ending;
    atomic_bool ended;
    int64_t answers;
    pthread_t thread;
} View;

static void *keep_asking(void *context) {
    View *view = context;
    char body[4096];
    while (!atomic_load(view->ending)) {
        require(ask_inspector(view->in, view->request, body, sizeof body) == 200, body);
        view->answers += !atomic_load(view->ending);
        nanosleep(&(struct timespec){.tv_nsec = view->rest_ms * 1000000}, NULL);
    }
    atomic_store(&view->ended, true);
    return NULL;
}

static void step_all(Job *job, tw_world *w, tw_inspector *in) {
    while (next_round(job)) {
        require(!in || tw_inspector_poll(in), "the inspector has paused the run");
        check(w, tw_step(w, 1));
    }
    answer_with_hash(job, w);
}

static tw_inspector *inspect(tw_world *w) {
    tw_inspector *in = tw_inspector_open(w, NULL);
    require(in != NULL, tw_error(w));
    return in;
}

static void run_alone(Job *job) { step_all(job, new_meadow(job), NULL); }

static void run_unvisited(Job *job) {
    tw_world *w = new_meadow(job);
    tw_inspector *in = inspect(w);
    step_all(job, w, in);
    tw_inspector_free(in);
}

/* The page shows one tab at a time, and this asks for three at once. */
static void run_watched(Job *job) {
    View views[] = {{.request = "GET /api/map?layers=food,creatures:energy.value&width=480&height=400&sample=40000"},
                    {.request = "GET /api/rows?table=creatures&count=100"},
                    {.request = "GET /api/series?table=creatures"},
                    {.request = "GET /api/systems"},
                    {.request = "GET /api/status", .rest_ms = 100}};
    View *end = views + sizeof views / sizeof *views;
    atomic_bool ending = false;
    tw_world *w = new_meadow(job);
    tw_inspector *in = inspect(w);
    for (View *view = views; view < end; view++) {
        view->in = in;
        view->ending = &ending;
        require(pthread_create(&view->thread, NULL, keep_asking, view) == 0, "cannot start a thread");
    }
    int64_t start = now_ns();
    step_all(job, w, in);
    double seconds = (double)(now_ns() - start) * 1e-9;
    atomic_store(&ending, true);
    tw_inspector_finish(in);
    for (View *view = views; view < end; view++) {
        while (!atomic_load(&view->ended)) tw_inspector_wait(in);
        pthread_join(view->thread, NULL);
    }
    report(job, "maps_a_second", (double)views[0].answers / seconds);
    tw_inspector_free(in);
}

int main(int argc, char **argv) {
    static const Entry entries[] = {{"ecosystem", run_alone},
                                    {"ecosystem:unvisited", run_unvisited},
                                    {"ecosystem:watched", run_watched},
                                    {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
