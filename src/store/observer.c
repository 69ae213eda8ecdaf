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
        const Member *member = tw_member_of(table, component);
        if (!member || member->optional)
            return FAIL(w, member ? TW_ERR_INVALID : TW_ERR_ABSENT,
                        "it copies \"%s\", which is not a required component of \"%s\"", word.text, table->info.name);
    }
    if (desc->stamp) TRY(need_own_component(w, "stamp", "tick", TW_I64));
    return need_own_component(w, "event", "entity", TW_ENTITY);
}

static tw_status add_observer(tw_world *w, const tw_observer_desc *desc, Observer *observer) {
    Table *table;
    TRY(tw_need_table(w, desc->table, &table));
    TRY(check_observer(w, desc, table, observer));
    tw_table_desc log = {.name = desc->name, .policy = TW_APPEND, .keep = desc->keep ? desc->keep : 1};
    if (!(log.components = WORLD_PRINT(w, "event %s %s", desc->stamp ? "stamp" : "", desc->copy ? desc->copy : "")) ||
        !(observer->sources = WORLD_NEW(w, Column *, table->columns.count + 2)) ||
        !VEC_RESERVE(&w->memory, &table->followers.observers, table->followers.observers.count + 1) ||
        (observer->column && !VEC_EXTEND(&w->memory, &observer->column->unreported, words_for(table->room))))
        return tw_out_of_memory(w, "defining it", NULL);
    TRY(tw_add_table(w, &log, &observer->log));
    EACH (const Column, column, &observer->log->columns)
        observer->sources[column->index] = column->index ? column_named(table, column->info.name) : table->handles;
    if (desc->stamp) observer->sources[1] = NULL;
    if (observer->column) observer->column->observed = true;
    observer->log->info.observes = table->info.table;
    observer->log->info.event = desc->event;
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

static void record(const Observer *observer, const tw_row *rows, int64_t first, int64_t count) {
    Table *log = observer->log;
    EACH (Column, column, &log->columns) {
        const Column *source = observer->sources[column->index];
        if (!source) tw_column_fill(column, log->count, count, &log->world->tick);
        for (int64_t i = 0; source && i < count; i++)
            copy_value(cell_of(column, log->count + i), cell_of(source, rows ? rows[i] : first + i), column->width);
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
