/* Running tasks: on the caller's thread, on the world's own threads, or through the host's runner. */
#ifndef TW_TASKS_H
#define TW_TASKS_H

#include "base/memory.h"

/* Handing work to another core costs about this much in wake-ups and moved cache lines. */
#define WORTH_SPLITTING_NS 40000
/* Tasks for each thread, so that one that starts late or runs slowly is made up for by the others. */
#define TASKS_PER_THREAD 4

typedef struct Tasks {
    int32_t threads;
    bool always_split;
    bool running; /* tasks are out, so what they ask to run in turn runs on their own thread */
    tw_run_tasks_fn *run;
    void *context;
    struct Pool *pool;
} Tasks;

/* Starts threads - 1 workers, unless the host runs the tasks. */
tw_status tw_tasks_start(Tasks *tasks, Memory *memory);
void tw_tasks_stop(Tasks *tasks, Memory *memory);

/* Whether work that takes one thread about `ns` should be handed out. */
TW_INLINE bool tasks_split(const Tasks *tasks, int64_t ns) {
    return tasks->threads > 1 && !tasks->running && (ns >= WORTH_SPLITTING_NS || tasks->always_split);
}

/* Calls task(context, i) for each i below `count`, in the engine's floating-point mode if on another thread. */
void tw_tasks_run(Tasks *tasks, bool split, tw_task_fn *task, void *context, int32_t count);

#endif
