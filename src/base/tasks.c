/* The thread pool. The caller works too, and never waits for a worker that has not joined in, so a sleeping or
 * descheduled worker costs no time. Each thread starts on a range of its own, which keeps the same rows in the same
 * core's cache from one wave to the next, and then takes from the others' ranges.
 *
 * A worker counts itself into `inside` and then checks that the job is open; the caller closes the job and then waits
 * for `inside` to reach zero. Both are sequentially consistent, so no worker sees a job's members while they change. */
#include "base/tasks.h"

#include "base/system.h"

#include <tickwork/reflect.h>

/* A worker looks for more work this long before it sleeps: across the gaps in a tick, but not between frames. */
#define SPIN_NS 100000
#define SPINS_PER_YIELD 64

typedef struct Worker {
    _Alignas(TW_ALIGNMENT) atomic_int next;
    int32_t end;
    struct Pool *pool;
    Thread thread;
} Worker;

typedef struct Pool {
    _Alignas(TW_ALIGNMENT) atomic_uint job; /* odd while one is open */
    atomic_bool stopping;
    tw_task_fn *task;
    void *context;
    int32_t size, started;
    int64_t process;
    _Alignas(TW_ALIGNMENT) atomic_int inside;
    atomic_int sleeping;
    Monitor news;
    Worker workers[]; /* the first stands for the caller */
} Pool;

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD == 0) tw_yield();
#if TW_X86
    else __builtin_ia32_pause();
#endif
}

/* A forked child has none of the workers, and the mutex and counts as they were caught, so its caller works alone. */
static bool has_workers(const Pool *pool) { return pool->process == tw_process_id(); }

static void drain(Pool *pool, int32_t self) {
    for (int32_t k = 0; k < pool->size; k++) {
        Worker *from = &pool->workers[(self + k) % pool->size];
        for (int32_t i; (i = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed)) < from->end;)
            pool->task(pool->context, i);
    }
}

static bool has_news(Pool *pool, unsigned done) {
    unsigned job = atomic_load(&pool->job);
    return (job % 2 && job != done) || atomic_load(&pool->stopping);
}

static void wait_for_news(Pool *pool, unsigned done) {
    int64_t deadline = tw_now_ns() + SPIN_NS;
    for (unsigned spins = 1; !has_news(pool, done); spins++) {
        relax(spins);
        if (spins % SPINS_PER_YIELD != 0 || tw_now_ns() < deadline) continue;
        tw_monitor_enter(&pool->news);
        atomic_fetch_add(&pool->sleeping, 1);
        if (!has_news(pool, done)) tw_monitor_wait(&pool->news);
        atomic_fetch_sub(&pool->sleeping, 1);
        tw_monitor_leave(&pool->news);
        deadline = tw_now_ns() + SPIN_NS;
    }
}

static void work(void *argument) {
    Worker *self = argument;
    Pool *pool = self->pool;
    for (unsigned done = 0;;) {
        wait_for_news(pool, done);
        if (atomic_load(&pool->stopping)) return;
        atomic_fetch_add(&pool->inside, 1);
        done = atomic_load(&pool->job);
        if (done % 2) drain(pool, (int32_t)(self - pool->workers));
        atomic_fetch_sub(&pool->inside, 1);
    }
}

static void wake_all(Pool *pool) {
    tw_monitor_enter(&pool->news);
    tw_monitor_leave(&pool->news);
    tw_monitor_wake_all(&pool->news);
}

static void run_on_pool(void *context, tw_task_fn *task, void *task_context, int32_t count) {
    Pool *pool = context;
    pool->task = task;
    pool->context = task_context;
    for (int32_t k = 0; k < pool->size; k++) {
        Worker *worker = &pool->workers[k];
        atomic_store_explicit(&worker->next, (int32_t)((int64_t)count * k / pool->size), memory_order_relaxed);
        worker->end = (int32_t)((int64_t)count * (k + 1) / pool->size);
    }
    atomic_fetch_add(&pool->job, 1);
    if (atomic_load(&pool->sleeping) && has_workers(pool)) wake_all(pool);
    drain(pool, 0);
    atomic_fetch_add(&pool->job, 1);
    for (unsigned spins = 1; atomic_load(&pool->inside) && (spins % SPINS_PER_YIELD || has_workers(pool)); spins++)
        relax(spins);
}

static size_t pool_bytes(int32_t size) { return sizeof(Pool) + (size_t)size * sizeof(Worker); }

tw_status tw_tasks_start(Tasks *tasks, Memory *memory) {
    if (tasks->run || tasks->threads < 2) return TW_OK;
    Pool *pool = memory_alloc(memory, pool_bytes(tasks->threads));
    if (!pool) return TW_ERR_MEMORY;
    memset(pool, 0, pool_bytes(tasks->threads));
    pool->size = tasks->threads;
    pool->process = tw_process_id();
    tw_monitor_init(&pool->news);
    tasks->pool = tasks->context = pool;
    tasks->run = run_on_pool;
    for (pool->started = 1; pool->started < pool->size; pool->started++) {
        Worker *worker = &pool->workers[pool->started];
        worker->pool = pool;
        worker->thread = (Thread){.run = work, .context = worker};
        if (!tw_thread_start(&worker->thread)) return TW_ERR_UNSUPPORTED;
    }
    return TW_OK;
}

void tw_tasks_stop(Tasks *tasks, Memory *memory) {
    Pool *pool = tasks->pool;
    if (!pool) return;
    if (has_workers(pool)) {
        atomic_store(&pool->stopping, true);
        wake_all(pool);
        for (int32_t k = 1; k < pool->started; k++) tw_thread_join(&pool->workers[k].thread);
        tw_monitor_destroy(&pool->news);
    }
    memory_free(memory, pool, pool_bytes(pool->size));
    tasks->pool = NULL;
}

typedef struct Handout {
    tw_task_fn *task;
    void *context;
} Handout;

static void run_in_float_mode(void *context, int32_t index) {
    const Handout *handout = context;
    uint64_t mode = float_mode_enter();
    handout->task(handout->context, index);
    float_mode_leave(mode);
}

void tw_tasks_run(Tasks *tasks, bool split, tw_task_fn *task, void *context, int32_t count) {
    if (!split || count < 2) {
        for (int32_t i = 0; i < count; i++) task(context, i);
        return;
    }
    tasks->running = true;
    tasks->run(tasks->context, run_in_float_mode, &(Handout){task, context}, count);
    tasks->running = false;
}
