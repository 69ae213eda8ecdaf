/* Defining measures, taking those that are due, and reading their log.
 *
 * Whether the starting state has been measured is read from the log, and is kept nowhere else. So it is right after a
 * load, a rollback or a replay, and for a measure that is defined in the middle of a run. */
#include "measure.h"

#include <math.h>

#define COMPONENT "measure"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define QUERY "the query" /* how the failure of one begins */

typedef struct Module {
    tw_table log;
    tw_layout layout;
    Measure *first;
    Buffer rows; /* for the log, of the tick that is being measured */
    int64_t row_count;
    bool is_asking; /* a measure's function is running */
    /* The log's rows and the world's rewinds when every measure that was due had a row, which spares looking again. */
    int64_t whole_at, whole_rows, whole_rewinds;
    Tally tally;
} Module;

static void free_module(void *state) {
    Module *module = state;
    tw_world *w = module->tally.world;
    for (Measure *m = module->first; m; m = m->next) tw_condition_free(m->where);
    tw_tally_free(&module->tally);
    if (module->rows.items) tw_world_resize(w, module->rows.items, module->rows.size, 0);
    tw_world_resize(w, module, sizeof *module, 0);
}

void tw_report(tw_batch *b, const char *group, double value) {
    Module *module = (Module *)tw_read_module(b, TW_MEASURES, TW_MEASURES);
    if (!module) return;
    if (!module->is_asking) {
        tw_fail_with(b, TW_ERR_STATE, "only the function of a measure can report a value");
        return;
    }
    Tally *t = &module->tally;
    GroupIndex index = 0;
    tw_status status = tw_tally_find(t, group && *group ? tw_batch_intern(b, group).id : 0, &index);
    Group *found = (Group *)t->groups.items + index;
    if (status == TW_ERR_LIMIT) tw_fail_with(b, status, "it has more than %d groups", TW_MAX_MEASURE_GROUPS);
    else if (status != TW_OK) tw_fail_with(b, status, "out of memory");
    else if (found->count++) tw_fail(b, "it gives two values for the group \"%.200s\"", group ? group : "");
    else found->value = value;
}

static tw_status fail(tw_world *w, const Measure *m, tw_status status) {
    const char *name = tw_symbol_text(w, m->name);
    if (status == TW_ERR_MEMORY) return tw_call_error(w, status, "measure \"%s\": out of memory", name);
    if (status != TW_ERR_LIMIT) return tw_call_error(w, status, "measure \"%s\": %s", name, tw_error(w));
    return tw_call_error(w, status, "measure \"%s\": it has more than %d groups", name, TW_MAX_MEASURE_GROUPS);
}

static tw_status ask_function(Module *module, const Measure *m) {
    tw_world *w = module->tally.world;
    if (tw_tally_start(&module->tally, 0) != TW_OK) return fail(w, m, TW_ERR_MEMORY);
    module->is_asking = true;
    tw_status status = TW_QUERY(w, .run = m->run, .context = m->context);
    module->is_asking = false;
    if (status == TW_OK) return TW_OK;
    const char *cause = tw_error(w);
    bool has_subject = strncmp(cause, QUERY, strlen(QUERY)) == 0;
    return tw_call_error(w, status, "measure \"%s\"%s%s", tw_symbol_text(w, m->name), has_subject ? "" : ": ",
                         has_subject ? cause + strlen(QUERY) : cause);
}

/* False if memory runs out. */
static bool name_group(tw_world *w, const Measure *m, int64_t index, uint64_t key, tw_symbol *out) {
    char digits[24];
    const char *text = digits;
    const Field *by = &m->by;
    *out = (tw_symbol){key};
    if (!by->type || by->type == TW_SYMBOL) return true;
    if (by->name_count) text = by->names[index];
    else if (by->type == TW_BOOL) text = index ? "true" : "false";
    else if (is_signed(by->type)) tw_format_value(w, TW_I64, &(uint64_t){key ^ TOP_BIT}, digits, sizeof digits);
    else tw_format_value(w, TW_U64, &key, digits, sizeof digits);
    return (*out = tw_intern(w, text)).id != 0;
}

static tw_status take(Module *module, Measure *m) {
    Tally *t = &module->tally;
    tw_world *w = t->world;
    const bool is_split = tw_regions_about(w)->count > 1;
    tw_status status = m->kind == FUNCTION ? ask_function(module, m)
                       : is_split          ? tw_measure_regions(t, m)
                                           : tw_measure_scan(t, m);
    if (status != TW_OK && m->kind != FUNCTION) return fail(w, m, status);
    if (is_split && m->kind == FUNCTION) status = tw_measure_agree(t, status);
    if (status != TW_OK) return status;
    if (!tw_measure_reserve(w, &module->rows, (size_t)(module->row_count + t->group_count) * sizeof(tw_measure_row)))
        return fail(w, m, TW_ERR_MEMORY);
    for (int64_t i = 1; i < t->group_count; i++) {
        const Group *group = (const Group *)t->groups.items + i;
        tw_measure_row *row = (tw_measure_row *)module->rows.items + module->row_count++;
        /* Processors differ in the NaN that a sum gives, so there is one for all. */
        *row = (tw_measure_row){tw_tick(w), m->name, .value = isnan(group->value) ? (double)NAN : group->value};
        if (!name_group(w, m, i - 1, group->key, &row->group)) return fail(w, m, TW_ERR_MEMORY);
    }
    m->taken = true;
    if (t->group_count == 1) module->whole_at = -1;
    return TW_OK;
}

/* Takes those that are due and not yet taken, and adds all of their rows or none. */
static tw_status take_the_rest(Module *module) {
    tw_world *w = module->tally.world;
    const int64_t tick = module->whole_at = tw_tick(w);
    tw_status status = TW_OK;
    module->row_count = 0;
    for (Measure *m = module->first; m && status == TW_OK;) {
        bool was_stopped = tw_stopped(w);
        if (!m->taken && (was_stopped || tick % m->every == 0)) status = take(module, m);
        /* A function that stops the world makes those before it due too. */
        m = tw_stopped(w) == was_stopped ? m->next : module->first;
    }
    if (status == TW_OK && module->row_count)
        status = tw_emit_many(w, module->log, module->row_count, module->layout, module->rows.items);
    if (status != TW_OK) module->whole_at = -1;
    module->whole_rows = tw_rows(w, module->log);
    module->whole_rewinds = tw_world_about(w)->rewinds;
    return status;
}

static tw_status after_tick(void *state) {
    Module *module = state;
    for (Measure *m = module->first; m; m = m->next) m->taken = false;
    return take_the_rest(module);
}

static tw_status before_step(void *state) {
    Module *module = state;
    tw_world *w = module->tally.world;
    int64_t end = tw_rows(w, module->log);
    if (module->whole_at == tw_tick(w) && module->whole_rows == end &&
        module->whole_rewinds == tw_world_about(w)->rewinds)
        return TW_OK;
    for (Measure *m = module->first; m; m = m->next) m->taken = false;
    for (tw_measure_row row; end > tw_table_about(w, module->log)->first_row;) {
        tw_status status = tw_copy_out(w, module->log, --end, 1, module->layout, &row);
        if (status != TW_OK) return status;
        if (row.tick != tw_tick(w)) break;
        for (Measure *m = module->first; m; m = m->next) m->taken |= m->name.id == row.name.id;
    }
    return take_the_rest(module);
}

static void after_transaction(void *state, int32_t open, bool withdrawn) {
    Module *module = state;
    for (Measure **link = &module->first, *m; (m = *link);) {
        if (m->depth > open && withdrawn) {
            *link = m->next;
            tw_condition_free(m->where);
            continue;
        }
        if (m->depth > open) m->depth = open;
        link = &m->next;
    }
}

static bool has_module(tw_world *w) {
    const tw_module_info *info;
    for (int32_t i = 0; (info = tw_module_at(w, i)); i++)
        if (strcmp(info->kind, TW_MEASURES) == 0) return true;
    return false;
}

static Module *define_module(tw_world *w) {
    if (tw_find_table(w, TW_MEASURES).id || tw_find_layout(w, TW_MEASURES).id || tw_find_layout(w, COMPONENT).id) {
        tw_setup_error(w, TW_ERR_INVALID,
                       "measures need the names \"" TW_MEASURES "\" and \"" COMPONENT "\" for their log; rename the "
                       "table, resource or component that has one");
        return NULL;
    }
    tw_layout layout = tw_component(w, COMPONENT, "tick:i64 name:symbol group:symbol value:f64");
    tw_table log = TW_TABLE(w, .name = TW_MEASURES, .components = COMPONENT, .policy = TW_APPEND);
    Module *module = log.id ? tw_world_resize(w, NULL, 0, sizeof *module) : NULL;
    if (!module) {
        tw_setup_error(w, TW_ERR_MEMORY, "out of memory while defining a measure");
        return NULL;
    }
    memset(module, 0, offsetof(Module, tally.cells));
    module->log = log;
    module->layout = layout;
    module->tally.world = w;
    tw_status status =
        TW_MODULE(w, .name = TW_MEASURES, .kind = TW_MEASURES, .state = module, .free = free_module,
                  .before_step = before_step, .after_tick = after_tick, .after_transaction = after_transaction);
    return status == TW_OK ? module : NULL;
}

static tw_status check_definition(tw_world *w, const tw_measure_desc *desc) {
    const char *name = desc->name ? desc->name : "", *fault = NULL;
    if (!*name || name[strspn(name, NAME_BYTES)] || (*name >= '0' && *name <= '9') || strlen(name) > TW_MAX_NAME)
        return tw_setup_error(
            w, TW_ERR_INVALID,
            "\"%.80s\" cannot name a measure: use up to %d letters, digits and '_', and no digit first", name,
            TW_MAX_NAME);
    if (!!desc->count + !!desc->sum + !!desc->mean + !!desc->quantile + !!desc->run != 1)
        fault = "give it one of count, sum, mean, quantile or a function";
    else if (desc->run && (desc->where || desc->by))
        fault = "a function takes no `where` or `by`; it chooses its own rows, and may give a value for each group";
    else if (desc->q != 0 && !desc->quantile) fault = "only a quantile has a q";
    else if (!(desc->q >= 0 && desc->q <= 1)) fault = "q must be from 0 to 1";
    else if (desc->every < 0) fault = "every cannot be negative";
    if (fault) return tw_setup_error(w, TW_ERR_INVALID, "measure \"%s\": %s", name, fault);
    if (!tw_world_about(w)->recording) return TW_OK;
    return tw_setup_error(w, TW_ERR_STATE,
                          "measure \"%s\": the world is recording, and a replay could not repeat this; define it first",
                          name);
}

static tw_status add_measure(tw_world *w, const char *name, Measure *m) {
    if (!(m->name = tw_intern(w, name)).id) return tw_setup_error(w, tw_error_status(w), "%s", tw_error(w));
    Module *module = has_module(w) ? tw_find_module(w, TW_MEASURES, TW_MEASURES) : define_module(w);
    if (!module) return tw_setup_error(w, tw_error_status(w), "%s", tw_error(w));
    Measure **end = &module->first;
    for (; *end; end = &(*end)->next)
        if ((*end)->name.id == m->name.id)
            return tw_setup_error(w, TW_ERR_INVALID, "there is already a measure named \"%s\"", name);
    if (!(*end = tw_world_alloc(w, sizeof *m))) return tw_world_status(w);
    **end = *m;
    module->whole_at = -1;
    return TW_OK;
}

static tw_status define_measure(tw_world *w, const tw_measure_desc *desc) {
    tw_measure_desc own;
    tw_status status = tw_copy_definition(w, "measure", desc, &own, sizeof own);
    if (status != TW_OK || (status = check_definition(w, &own)) != TW_OK) return status;
    Measure m = {.kind = own.count      ? COUNT
                         : own.sum      ? SUM
                         : own.mean     ? MEAN
                         : own.quantile ? QUANTILE
                                        : FUNCTION,
                 .every = own.every ? own.every : 1,
                 .q = own.q,
                 .depth = INT32_MAX,
                 .run = own.run,
                 .context = own.context};
    if (!own.run && (status = tw_measure_resolve(w, &own, &m)) != TW_OK) return status;
    if ((status = add_measure(w, own.name, &m)) != TW_OK) tw_condition_free(m.where);
    return status;
}

tw_status tw_define_measure(tw_world *w, const tw_measure_desc *desc) {
    tw_begin_transaction(w);
    define_measure(w, desc);
    return tw_end_transaction(w);
}

/* A model with no measures may have a table of its own by that name. */
tw_table tw_measures_log(tw_world *w) {
    static const struct {
        char name[16];
        tw_type type;
    } fields[] = {{COMPONENT ".tick", TW_I64},
                  {COMPONENT ".name", TW_SYMBOL},
                  {COMPONENT ".group", TW_SYMBOL},
                  {COMPONENT ".value", TW_F64}};
    const tw_table_info *log = tw_table_about(w, tw_find_table(w, TW_MEASURES));
    bool fits = log && log->policy == TW_APPEND && log->columns == sizeof fields / sizeof *fields;
    for (int32_t i = 0; fits && i < log->columns; i++) {
        const tw_column_info *column = tw_column_at(w, log->table, i);
        fits = strcmp(column->name, fields[i].name) == 0 && column->type == fields[i].type && column->length == 1;
    }
    return fits ? log->table : (tw_table){0};
}

int64_t tw_measures_count(tw_world *w) { return tw_rows(w, tw_measures_log(w)); }

tw_status tw_measures_read(tw_world *w, int64_t first, int64_t count, tw_measure_row *out) {
    tw_table log = tw_measures_log(w);
    if (log.id) return tw_copy_out(w, log, first, count, tw_find_layout(w, COMPONENT), out);
    return first || count ? tw_call_error(w, TW_ERR_NOT_FOUND, "the world has no measures") : TW_OK;
}
