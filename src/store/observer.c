/* Observers: logs that the store fills with a table's births, deaths, moves and changes. */
#include "store/store.h"

/* Observers share a component of one field, which the first of them defines. */
static tw_status need_own_component(tw_world *w, const char *name, const char *field, tw_type type) {
    const Component *found = tw_component_named(w, name);
    if (!found) {
        const char *fields = WORLD_PRINT(w, "%s:%s", field, tw_type_name(type));
        return fields ? tw_add_component(w, name, fields, false) : tw_out_of_memory(w, "defining it", NULL);
    }
    if (!found->info.resource && found->info.field_count == 1 && found->fields->type == type &&
        found->fields->length == 1 && strcmp(found->fields->name, field) == 0)
        return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "it needs the name \"%s\" for a component of its own; rename yours", name);
}

static tw_status check_observer(tw_world *w, const tw_observer_desc *desc, Table *table, Observer *observer) {
    if (!table->handles)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s; only a recycle table can be observed", table->info.name,
                    tw_policy_name(table->info.policy));
    if (desc->event < TW_SPAWNED || desc->event > TW_MOVED_OUT)
        return FAIL(w, TW_ERR_INVALID,
                    "its event must be TW_SPAWNED, TW_DIED, TW_CHANGED, TW_MOVED_IN or TW_MOVED_OUT");
    if ((desc->event == TW_CHANGED) != (desc->column != NULL))
        return FAIL(w, TW_ERR_INVALID, "the event \"changed\" and a column go together");
    if (desc->column) TRY(tw_need_column(w, table, desc->column, &observer->column));
    const char *list = desc->copy;
    for (Word word; tw_next_word(&list, &word);) {
        const Component *component;
        if (strchr(word.text, '.'))
            return FAIL(w, TW_ERR_INVALID, "copy takes whole components, which \"%.80s\" is not", word.text);
        TRY(tw_need_component(w, word.text, &component));
        if (!tw_member_of(table, component))
            return FAIL(w, TW_ERR_ABSENT, "it copies \"%s\", which \"%s\" does not list", word.text, table->info.name);
    }
    if (desc->stamp) TRY(need_own_component(w, "stamp", "tick", TW_I64));
    return need_own_component(w, "event", "entity", TW_ENTITY);
}

/* The log's components. Its rows all have the same ones, so a bool beside an optional one says who has it. */
static tw_status list_components(tw_world *w, const tw_observer_desc *desc, const Table *table, const char **out) {
    *out = WORLD_PRINT(w, "event %s %s", desc->stamp ? "stamp" : "", desc->copy ? desc->copy : "");
    const char *list = desc->copy;
    for (Word word; *out && tw_next_word(&list, &word);) {
        if (!tw_member_of(table, tw_component_named(w, word.text))->optional) continue;
        const char *flag = WORLD_PRINT(w, "has_%s", word.text);
        if (flag) TRY(need_own_component(w, flag, "value", TW_BOOL));
        *out = flag ? WORLD_PRINT(w, "%s %s", *out, flag) : NULL;
    }
    return *out ? TW_OK : tw_out_of_memory(w, "defining it", NULL);
}

static void find_sources(const tw_observer_desc *desc, Table *table, Observer *observer) {
    int64_t flag = observer->log->columns.count;
    EACH (const Column, column, &observer->log->columns)
        observer->sources[column->index] = column->index ? column_named(table, column->info.name) : table->handles;
    if (desc->stamp) observer->sources[1] = NULL;
    /* The flags come last, in the order of their components. */
    for (int64_t i = observer->log->schema.members.count - 1, own = 1 + desc->stamp; i >= own; i--) {
        const Member *member = tw_member_of(table, observer->log->schema.members.items[i].component);
        if (i >= own + tw_word_count(desc->copy) || !member->optional) continue;
        observer->sources[--flag] = column_of(table, member, PRESENCE);
    }
}

void tw_mark_observed(const Observer *observer) {
    Column *column = observer->column;
    if (!column) return;
    column->observed = true;
    for (int64_t i = 0; column->storage == BITS && i < observer->log->columns.count; i++)
        column->copied_as_it_goes |= observer->sources[i] == column;
}

static tw_status add_observer(tw_world *w, const tw_observer_desc *desc, Observer *observer) {
    Table *table;
    TRY(tw_need_table(w, desc->table, &table));
    TRY(check_observer(w, desc, table, observer));
    tw_table_desc log = {.name = desc->name, .policy = TW_APPEND, .keep = desc->keep ? desc->keep : 1};
    TRY(list_components(w, desc, table, &log.components));
    if (!(observer->sources = WORLD_NEW(w, Column *, table->columns.count + 2)) ||
        !VEC_RESERVE(&w->memory, &table->followers.observers, table->followers.observers.count + 1) ||
        (observer->column && !VEC_EXTEND(&w->memory, &observer->column->unreported, words_for(table->room))))
        return tw_out_of_memory(w, "defining it", NULL);
    TRY(tw_add_table(w, &log, &observer->log));
    find_sources(desc, table, observer);
    tw_mark_observed(observer);
    observer->log->info.observes = table->info.table;
    observer->log->info.event = desc->event;
    observer->log->info.split = table->info.split;
    table->followers.observers.items[table->followers.observers.count++] = *observer;
    tw_update_followers(table);
    return TW_OK;
}

static tw_status define(tw_world *w, const tw_observer_desc *given, Observer *observer) {
    tw_observer_desc desc;
    TRY(tw_read_desc(w, "observer", given, &desc, sizeof desc));
    TRY(tw_check_table_name(w, "observer", desc.name));
    observer->event = desc.event;
    const StoreMark mark = tw_mark_store(w);
    if (add_observer(w, &desc, observer) == TW_OK) return TW_OK;
    tw_withdraw_from_store(w, mark);
    return tw_error_prefix(&w->last, "observer \"%s\": ", desc.name);
}

tw_table tw_define_observer(tw_world *w, const tw_observer_desc *desc) {
    Observer observer = {0};
    if (tw_begin_definition(w) == TW_OK) tw_end_definition(w, define(w, desc, &observer));
    return observer.log ? observer.log->info.table : (tw_table){0};
}

tw_status tw_observers_reserve(Table *table, tw_event event, int64_t count) {
    EACH (const Observer, observer, &table->followers.observers)
        if (observer->event == event) TRY(tw_table_reserve(observer->log, count));
    return TW_OK;
}

/* A row whose presence is being reported has the component, or has just lost it and still has its cells. */
static const void *optional_value(const Observer *observer, const Column *source, int64_t row) {
    if (source->storage == BITS) return bit_get(bits_of(source), row) ? "\1" : "";
    bool has_cell = source->presence == observer->column || is_present(source, row);
    return has_cell ? cell_of(source, row) : source->info.default_value;
}

static void record(const Observer *observer, const tw_row *rows, int64_t first, int64_t count) {
    Table *log = observer->log;
    EACH (Column, column, &log->columns) {
        const Column *source = observer->sources[column->index];
        if (!source) tw_column_fill(column, log->count, count, &log->world->tick);
        for (int64_t i = 0; source && i < count; i++) {
            int64_t row = rows ? rows[i] : first + i;
            copy_value(cell_of(column, log->count + i),
                       LIKELY(source->storage == DENSE) ? cell_of(source, row) : optional_value(observer, source, row),
                       column->width);
        }
    }
    set_row_count(log, log->count + count);
}

void tw_observe_rows(Table *table, tw_event event, const tw_row *rows, int64_t first, int64_t count) {
    EACH (const Observer, observer, &table->followers.observers)
        if (observer->event == event && count) record(observer, rows, first, count);
}

tw_status tw_observe_changes(Table *table, int64_t first, int64_t end) {
    EACH (const Observer, observer, &table->followers.observers)
        for (int64_t word = first / 64; observer->column && word < words_for(end); word++) {
            if (!observer->column->unreported.items[word]) continue;
            tw_row rows[64];
            int64_t count = table->world->kernels.list_bits(rows, &observer->column->unreported.items[word], 1,
                                                            (tw_row)(word * 64));
            TRY(tw_table_reserve(observer->log, count));
            record(observer, rows, 0, count);
        }
    EACH (const Observer, observer, &table->followers.observers)
        for (int64_t word = first / 64; observer->column && word < words_for(end); word++)
            observer->column->unreported.items[word] = 0;
    return TW_OK;
}
