/* Streams a trace: each event is written as it arrives, so memory does not grow with the run. Track 1 has the ticks,
 * and each thread has one after it. Times are microseconds from the start of the run. */
#include "trace.h"

#include "text.h"

#include <inttypes.h>

enum { TICK_TRACK = 1, FIRST_THREAD_TRACK = 2 };

/* Leaves the event open, inside the quotes of its value. */
static void begin_name(const trace *t, const char *what, int track) {
    fprintf(t->file, "{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"%s_name\",\"args\":{\"name\":\"", track, what);
}

static int track_of(trace *t, uint64_t thread) {
    for (int i = 0; i < t->thread_count; i++)
        if (t->threads[i] == thread) return FIRST_THREAD_TRACK + i;
    if (t->thread_count < TW_MAX_THREADS) t->threads[t->thread_count++] = thread;
    return FIRST_THREAD_TRACK + t->thread_count - 1;
}

static void write_slice(const trace *t, int track, const tw_span *span) {
    fputs("{\"ph\":\"X\",\"name\":\"", t->file);
    tw_cli_write_text(t->file, span->name, AS_JSON);
    fprintf(t->file, "\",\"pid\":1,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,\"args\":{\"tick\":%" PRId64 "}},\n", track,
            (double)(span->start_ns - t->origin_ns) / 1e3, (double)(span->end_ns - span->start_ns) / 1e3, span->tick);
}

static void on_span(void *context, const tw_span *span) { write_slice(context, track_of(context, span->thread), span); }

void tw_cli_trace_start(trace *t, FILE *file, const simulation *sim) {
    *t = (trace){.file = file, .origin_ns = tw_now_ns()};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", file);
    begin_name(t, "process", TICK_TRACK);
    tw_cli_write_text(file, sim->model->name, AS_JSON);
    fputs("\"}},\n", file);
    tw_set_trace(sim->world, on_span, t);
}

void tw_cli_trace_tick(trace *t, int64_t tick, int64_t start_ns, int64_t end_ns) {
    write_slice(t, TICK_TRACK, &(tw_span){.name = "tick", .tick = tick, .start_ns = start_ns, .end_ns = end_ns});
}

void tw_cli_trace_end(trace *t, tw_world *w) {
    tw_set_trace(w, NULL, NULL);
    for (int i = 0; i < t->thread_count; i++) {
        begin_name(t, "thread", FIRST_THREAD_TRACK + i);
        fprintf(t->file, "thread %d\"}},\n", i + 1);
    }
    begin_name(t, "thread", TICK_TRACK);
    fputs("ticks\"}}\n]}\n", t->file);
}
