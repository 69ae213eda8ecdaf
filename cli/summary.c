/* Prints the result of a run. Names in a world are letters, digits and '_', so only the model's needs escaping. */
#include "summary.h"

#include "access.h"
#include "job.h"
#include "last_measures.h"
#include "sheet.h"
#include "text.h"
#include "words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#if defined(__APPLE__)
#define RSS_UNIT 1
#else
#define RSS_UNIT 1024
#endif

static int64_t over_ranks(void (*fold)(int64_t *values, size_t count), int64_t value) {
    fold(&value, 1);
    return value;
}

/* With its parts in every region of every rank. */
static int64_t bytes_of(tw_world *w, const tw_table_info *table) {
    const tw_regions_info regions = *tw_regions_about(w);
    int64_t bytes = table->bytes;
    for (int32_t i = regions.first; table->split && i < regions.end; i++) {
        const tw_table_info *part = tw_table_about(tw_region_world(w, i), table->table);
        bytes += part ? part->bytes : 0;
    }
    return over_ranks(tw_cli_sum_over_ranks, bytes);
}

/* Each is the most of any rank. */
typedef struct rank_figures {
    int64_t bytes, messages; /* sent in a tick */
    int64_t peak;            /* of the process's resident memory */
} rank_figures;

static rank_figures figures_of(const run_result *result) {
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    int64_t most[] = {result->bytes_per_tick, result->messages_per_tick, (int64_t)used.ru_maxrss * RSS_UNIT};
    tw_cli_max_over_ranks(most, sizeof most / sizeof *most);
    return (rank_figures){most[0], most[1], most[2]};
}

static void print_regions(tw_world *w, const run_result *result) {
    const tw_regions_info *regions = tw_regions_about(w);
    if (regions->count == 1) return;
    printf("  regions %s", tw_cli_count(regions->count).text);
    const rank_figures most = figures_of(result);
    if (regions->ranks > 1)
        printf(" on %d ranks; a rank sent at most %s in %s messages a tick, and peaked at %s", (int)regions->ranks,
               tw_cli_bytes((double)most.bytes).text, tw_cli_count(most.messages).text,
               tw_cli_bytes((double)most.peak).text);
    putchar('\n');
}

static void print_json_regions(tw_world *w, const run_result *result) {
    const tw_regions_info *regions = tw_regions_about(w);
    const rank_figures most = figures_of(result);
    printf(", \"regions\": %d, \"ranks\": %d, \"sent_bytes\": %" PRId64 ", \"sent_messages\": %" PRId64
           ", \"peak_bytes\": %" PRId64,
           (int)regions->count, (int)regions->ranks, most.bytes, most.messages, most.peak);
}

static void print_tables(tw_world *w) {
    sheet rows = {.align = "llrrl"};
    tw_cli_sheet_add(&rows, "table\tpolicy\trows\tmemory");
    const tw_table_info *t;
    for (int32_t i = 0; (t = tw_table_at(w, i)); i++) {
        if (t->policy == TW_RESOURCE) continue;
        char *notes = NULL;
        if (t->policy == TW_RECYCLE) tw_cli_append(&notes, ", ", "peak %s", tw_cli_count(t->high_water).text);
        if (t->first_row) tw_cli_append(&notes, ", ", "%s in memory", tw_cli_count(t->rows - t->first_row).text);
        if (t->refused) tw_cli_append(&notes, ", ", "%s refused", tw_cli_count(t->refused).text);
        if (t->evicted) tw_cli_append(&notes, ", ", "%s evicted", tw_cli_count(t->evicted).text);
        if (t->dropped_adds)
            tw_cli_append(&notes, ", ", "%s adds to the dead or dying", tw_cli_count(t->dropped_adds).text);
        tw_cli_sheet_add(&rows, "%s\t%s\t%s\t%s\t%s", t->name, tw_cli_policy_name(t->policy),
                         tw_cli_count(t->rows).text, tw_cli_bytes((double)bytes_of(w, t)).text, notes ? notes : "");
        free(notes);
    }
    tw_cli_sheet_print(&rows, "  ");
}

/* The system of a line of the profile, or NULL. The systems follow "(tick start)". */
static const tw_system_info *profiled_system(tw_world *w, int32_t index) { return tw_system_at(w, index - 1); }

static void print_profile(tw_world *w) {
    const tw_profile_info *p = tw_profile_at(w, 0);
    double total = 0, ticks = p && p->runs ? (double)p->runs : 1; /* since the last reload */
    for (int32_t i = 0; (p = tw_profile_at(w, i)); i++) total += (double)p->nanoseconds;

    sheet rows = {.align = "lrrrrr"};
    tw_cli_sheet_add(&rows, "system\ttime/tick\tshare\trows/tick\tns/row\tbytes/tick");
    for (int32_t i = 0; (p = tw_profile_at(w, i)); i++) {
        double ns = (double)p->nanoseconds;
        char per_row[32] = "-";
        if (p->rows) snprintf(per_row, sizeof per_row, "%.1f", ns / (double)p->rows);
        const tw_system_info *system = profiled_system(w, i);
        tw_cli_sheet_add(&rows, "%s%s\t%s\t%.1f%%\t%s\t%s\t%s", p->name, system && system->rule ? " (rule)" : "",
                         tw_cli_duration(ns * 1e-9 / ticks).text, total > 0 ? 100 * ns / total : 0,
                         tw_cli_count((int64_t)((double)p->rows / ticks + 0.5)).text, per_row,
                         tw_cli_bytes((double)p->bytes / ticks).text);
    }
    puts("\nProfile, with time summed over threads:\n");
    tw_cli_sheet_print(&rows, "  ");
    tw_cli_print_rules(w);
}

static void print_text(const simulation *sim, const run_result *result, const options *given) {
    const tw_world_info world = *tw_world_about(sim->world);
    tw_cli_write_text(stdout, sim->model->name, AS_PLAIN);
    printf(": %s tick%s (%g s at %g Hz)", tw_cli_count(result->ticks).text, result->ticks == 1 ? "" : "s",
           (double)result->ticks / sim->hz, sim->hz);
    int64_t last = tw_tick(sim->world);
    if (last != result->ticks)
        printf(" from tick %s to %s", tw_cli_count(last - result->ticks).text, tw_cli_count(last).text);
    printf(", seed %" PRIu64 "%s%s%s\n\n", world.seed, result->interrupted ? ", interrupted" : "",
           tw_stopped(sim->world) ? ", stopped by the model" : "",
           !result->replayed ? ""
           : result->ticks   ? ", as recorded"
                             : ", read from a keyframe");
    print_tables(sim->world);
    tw_cli_print_last_measures(sim->world);
    printf("\n  speed   %.3g ms a tick%s on %d thread%s, %s%s; %s in all\n", result->ms_per_tick,
           result->ticks > 1 ? " in the second half," : "", (int)world.threads, world.threads == 1 ? "" : "s",
           tw_isa_name(world.isa), world.checked ? ", checked" : "", tw_cli_duration(result->seconds).text);
    print_regions(sim->world, result);
    printf("  memory  %s\n  hash    %016" PRIx64 "\n",
           tw_cli_bytes((double)over_ranks(tw_cli_sum_over_ranks, world.bytes)).text, result->hash);
    if (given->profile) print_profile(sim->world);
}

static void print_json_tables(tw_world *w) {
    const tw_table_info *t;
    const char *comma = "";
    fputs(", \"tables\": {", stdout);
    for (int32_t i = 0; (t = tw_table_at(w, i)); i++) {
        if (t->policy == TW_RESOURCE) continue;
        printf("%s\"%s\": {\"rows\": %" PRId64 ", \"policy\": \"%s\", \"bytes\": %" PRId64, comma, t->name, t->rows,
               tw_cli_policy_name(t->policy), bytes_of(w, t));
        if (t->policy == TW_APPEND) printf(", \"first_row\": %" PRId64, t->first_row);
        if (t->policy == TW_RECYCLE)
            printf(", \"high_water\": %" PRId64 ", \"spawned\": %" PRId64 ", \"destroyed\": %" PRId64
                   ", \"refused\": %" PRId64 ", \"evicted\": %" PRId64 ", \"dropped_adds\": %" PRId64,
                   t->high_water, t->spawned, t->destroyed, t->refused, t->evicted, t->dropped_adds);
        putchar('}');
        comma = ", ";
    }
    putchar('}');
}

static void print_json_profile(tw_world *w) {
    const tw_profile_info *p;
    fputs(", \"profile\": [", stdout);
    for (int32_t i = 0; (p = tw_profile_at(w, i)); i++) {
        printf("%s{\"name\": \"%s\", \"runs\": %" PRId64 ", \"rows\": %" PRId64 ", \"nanoseconds\": %" PRId64
               ", \"bytes\": %" PRId64,
               i ? ", " : "", p->name, p->runs, p->rows, p->nanoseconds, p->bytes);
        if (profiled_system(w, i)) tw_cli_print_json_access(w, profiled_system(w, i));
        putchar('}');
    }
    putchar(']');
}

static void print_json(const simulation *sim, const run_result *result, const options *given) {
    const tw_world_info world = *tw_world_about(sim->world);
    fputs("{\"model\": \"", stdout);
    tw_cli_write_text(stdout, sim->model->name, AS_JSON);
    printf("\", \"seed\": %" PRIu64 ", \"hz\": %s, \"tick\": %" PRId64 ", \"hash\": \"%016" PRIx64 "\"", world.seed,
           tw_cli_exact(sim->hz).text, tw_tick(sim->world), result->hash);
    printf(", \"first_tick\": %" PRId64, tw_tick(sim->world) - result->ticks);
    printf(", \"threads\": %d, \"isa\": \"%s\", \"checked\": %s, \"interrupted\": %s", (int)world.threads,
           tw_isa_name(world.isa), world.checked ? "true" : "false", result->interrupted ? "true" : "false");
    printf(", \"ms_per_tick\": %.6g, \"seconds\": %.6g, \"bytes\": %" PRId64, result->ms_per_tick, result->seconds,
           over_ranks(tw_cli_sum_over_ranks, world.bytes));
    print_json_regions(sim->world, result);
    printf(", \"stopped\": %s, \"measures\": ", tw_stopped(sim->world) ? "true" : "false");
    tw_cli_print_last_measures_json(sim->world);
    print_json_tables(sim->world);
    if (given->profile) print_json_profile(sim->world);
    puts("}");
}

void tw_cli_print_summary(const simulation *sim, const run_result *result, const options *given) {
    (given->json ? print_json : print_text)(sim, result, given);
}
