/* The time of a tick is the mean over the second half of a run, when it has warmed up. */
#include "stopwatch.h"

void tw_cli_count_tick(stopwatch *watch, int64_t ns, int64_t planned) {
    int64_t ticks = ++watch->now.ticks;
    watch->now.ns += ns;
    if (ticks == planned / 2) watch->middle = watch->now;
    if (ticks & (ticks - 1)) return;
    if (ticks < planned / 2) watch->middle = watch->last_power;
    watch->last_power = watch->now;
}

run_result tw_cli_read_stopwatch(const stopwatch *watch) {
    int64_t ticks = watch->now.ticks - watch->middle.ticks, ns = watch->now.ns - watch->middle.ns;
    lap span = ticks ? (lap){ticks, ns} : watch->now;
    return (run_result){.ticks = watch->now.ticks,
                        .seconds = (double)watch->now.ns * 1e-9,
                        .ms_per_tick = span.ticks ? (double)span.ns * 1e-6 / (double)span.ticks : 0};
}
