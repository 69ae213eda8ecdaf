/* The pipes rows for fluidflow.c of ejoy/vaststars. Its ids count from 1. */
#include "pipe_shapes.h"

#include <core/fluidflow.h>

#define UNIT 100 /* its amounts are integers, and its own example counts in hundredths */

static void refill(struct fluidflow_network *net, int count) {
    fluidflow_set(net, 1, 200 * UNIT, 1);
    fluidflow_set(net, count, 0, 1);
    fluidflow_update(net);
}

static void flow(Job *job, int width) {
    int count = (int)job->count;
    struct fluidflow_network *net = fluidflow_new();
    for (int i = 0; i < count; i++) {
        struct fluid_box box = {.capacity = 200 * UNIT, .height = 100 * UNIT};
        if (width == count) box.base_level = line_base(i, count) * UNIT;
        require(!fluidflow_build(net, i + 1, &box), "fluidflow refused a pipe; it holds 32,768 at most");
    }
    for (int i = 0; i < count; i++) {
        require(i % width == 0 || !fluidflow_connect(net, i, i + 1, 0), "fluidflow refused a link");
        require(i < width || !fluidflow_connect(net, i + 1 - width, i + 1, 0), "fluidflow refused a link");
        fluidflow_set(net, i + 1, 100 * UNIT, 1);
    }
    for (int i = 0; i < pipe_warm_up(count); i++) refill(net, count);
    while (next_round(job)) refill(net, count);

    /* Its arithmetic is another, so only the size can be compared. */
    int64_t pipes = fluidflow_size(net), flowing = 0;
    struct fluid_state state;
    for (int i = 0; i < count; i++) flowing += fluidflow_index(net, i, &state)->flow != 0;
    report(job, "flowing", (double)flowing / count);
    answer_with(job, &pipes, sizeof pipes);
    fluidflow_delete(net);
}

static void run_line(Job *job) { flow(job, (int)job->count); }
static void run_grid(Job *job) { flow(job, (int)grid_width(job->count)); }

int main(int argc, char **argv) {
    static const Entry entries[] = {{"pipes-line", run_line}, {"pipes-grid", run_grid}, {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
