/* The time of a tick is the mean over the second half of a run, when it has warmed up. */
#include "stopwatch.h"

void tw_cli_start_traffic(stopwatch *watch, tw_world *w) {
    const tw_regions_info *sent = tw_regions_about(w);
    watch->now.bytes -= sent->bytes;
    watch->now.messages -= sent->messages;
}

void tw_cli_stop_traffic(stopwatch *watch, tw_world *w) {
    const tw_regions_info *sent = tw_regions_about(w);
    watch->now.bytes += sent->bytes;
    watch->now.messages += sent->messages;
}

void tw_cli_count_tick(stopwatch *watch, int64_t ns, int64_t planned) {
    int64_t ticks = ++watch->now.ticks;
    watch->now.ns += ns;
    if (ticks == planned / 2) watch->middle = watch->now;
    if (ticks & (ticks - 1)) return;
    if (ticks < planned / 2) watch->middle = watch->last_power;
    watch->last_power = watch->now;
}

run_result tw_cli_read_stopwatch(const stopwatch *watch) {
    const lap to = watch->now, from = to.ticks > watch->middle.ticks ? watch->middle : (lap){0};
    const lap span = {to.ticks - from.ticks, to.ns - from.ns, to.bytes - from.bytes, to.messages - from.messages};
    return (run_result){.ticks = watch->now.ticks,
                        .seconds = (double)watch->now.ns * 1e-9,
                        .bytes_per_tick = span.ticks ? span.bytes / span.ticks : 0,
                        .messages_per_tick = span.ticks ? (span.messages + span.ticks / 2) / span.ticks : 0,
                        .ms_per_tick = span.ticks ? (double)span.ns * 1e-6 / (double)span.ticks : 0};
}
