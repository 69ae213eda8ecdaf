#include "trial.h"

#include "inputs.h"
#include "series.h"
#include "text.h"
#include "wire.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct measurer {
    tw_world *world;
    record *into;
} measurer;

/* The value in the newest row, if one is in memory. Row counts are noted anyway. */
static void measure(void *context, tw_table table, int32_t index) {
    const measurer *m = context;
    tw_world *w = m->world;
    if (index < 0) return;
    const tw_table_info *info = tw_table_about(w, table);
    const tw_column_info *column = tw_column_at(w, table, index);
    char *name = info->policy == TW_RESOURCE ? tw_cli_format("%s", column->name)
                                             : tw_cli_format("%s:%s", info->name, column->name);
    char figures[64] = "", *cell = NULL;
    tw_symbol value = {0}; /* as wide as any type */
    if (tw_copy_column(w, table, index, tw_rows(w, table) - 1, 1, &value) == TW_OK) {
        const char *text = column->type == TW_SYMBOL ? tw_symbol_text(w, value) : NULL;
        if (text) cell = tw_cli_text_cell(text);
        else tw_format_value(w, column->type, &value, figures, sizeof figures);
    }
    tw_cli_add_fact(m->into, FACT_MEASURE, name, "%s", cell ? cell : figures);
    free(cell);
    free(name);
}

static void note_state(record *r, const simulation *sim) {
    tw_world *w = sim->world;
    measurer m = {w, r};
    char entry[LONGEST_LABEL];
    /* An entry that names nothing is passed over: these settings may leave its table out. */
    for (const char *list = sim->model->plot; tw_cli_next_name(&list, entry, sizeof entry);)
        tw_cli_visit_plot_entry(w, entry, measure, &m);
    const tw_table_info *table;
    const tw_column_info *column;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++) {
        if (table->policy != TW_RESOURCE) {
            snprintf(entry, sizeof entry, "rows(%s)", table->name);
            tw_cli_add_fact(r, FACT_ROWS, entry, "%" PRId64, table->rows);
            continue;
        }
        for (int32_t c = 0; (column = tw_column_at(w, table->table, c)); c++)
            if (column->length == 1 && column->type != TW_ENTITY) measure(&m, table->table, c);
    }
}

static void note_error(record *r, const options *given, const simulation *sim, const char *message) {
    if (!sim->model || tw_cli_lacked_input(*r)) tw_cli_add_fact(r, FACT_RETRY, "", "%s", "");
    char *plain = tw_cli_without_folders(given, message);
    tw_cli_add_fact(r, FACT_ERROR, "", "%s", plain);
    free(plain);
}

static void step_and_note(record *r, const options *given, const simulation *sim) {
    tw_world *w = sim->world;
    tw_status status = TW_OK;
    int64_t ticks = 0;
    while (ticks < sim->ticks && (status = tw_step(w, 1)) == TW_OK) ticks++;
    uint64_t hash = status == TW_OK ? tw_hash(w) : 0;
    tw_cli_note_inputs(r, given, sim); /* a system may have required more */
    tw_cli_add_fact(r, FACT_TICKS, "", "%" PRId64, ticks);
    if (!hash) {
        note_error(r, given, sim, tw_error(w));
        return;
    }
    note_state(r, sim);
    tw_cli_add_fact(r, FACT_HASH, "", "#%016" PRIx64, hash);
}

void tw_cli_try(const grid *g, task t, int socket) {
    request wanted = tw_cli_request_of(g->given);
    const char **sets = (const char **)tw_cli_must(calloc(wanted.sets.count + g->axis_count + 1, sizeof *sets));
    size_t count = 0;
    for (; count < wanted.sets.count; count++) sets[count] = wanted.sets.words[count];
    for (size_t i = 0; i < g->axis_count; i++) sets[count++] = choice_of(&g->axes[i], t.run)->assignment;
    if (g->axis_count) wanted.sets_flag = wanted.sets.count ? "--set and --vary" : "--vary";
    wanted.sets = (word_list){sets, count};
    wanted.seed = t.seed;
    wanted.threads = 1;

    simulation sim;
    record r = {0};
    char *fault = NULL;
    outcome result = tw_cli_set_up_quietly(&wanted, &sim, &fault);
    tw_cli_note_inputs(&r, g->given, &sim);
    tw_cli_add_fact(&r, FACT_SEED, "", "%" PRIu64, sim.seed);
    size_t sent = r.size;
    send_all(socket, r.bytes, sent);
    if (t.set_up_only) sim.ticks = 0;
    if (result == DONE) step_and_note(&r, g->given, &sim);
    else note_error(&r, g->given, &sim, fault);
    fflush(NULL); /* what a model printed: the process may be ended as soon as its record is whole */
    send_all(socket, r.bytes + sent, r.size - sent);
    tw_cli_free_simulation(&sim);
    free(r.bytes);
    free(fault);
    free((void *)sets);
}
