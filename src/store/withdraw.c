/* Taking back the newest components, layouts, tables and templates, when the definition that made them has failed. No
 * tick has run since, and no snapshot or plan knows of them. */
#include "store/references.h"

StoreMark tw_mark_store(const tw_world *w) {
    return (StoreMark){w->components.count, w->layouts.count, w->tables.count, w->templates.count, w->rules.count};
}

static void forget_observers(Table *table, int64_t tables) {
    Followers *followers = &table->followers;
    EACH (Observer, observer, &followers->observers)
        if (observer->column) observer->column->observed = observer->column->copied_as_it_goes = false;
    while (followers->observers.count &&
           followers->observers.items[followers->observers.count - 1].log->info.table.id > tables)
        followers->observers.count--;
    EACH (Observer, observer, &followers->observers) tw_mark_observed(observer);
    tw_update_followers(table);
}

void tw_withdraw_from_store(tw_world *w, StoreMark mark) {
    close_refs(w);
    w->templates.count = mark.templates;
    w->rules.count = mark.rules;
    while (w->layouts.count > mark.layouts) {
        Layout *layout = w->layouts.items[--w->layouts.count];
        VEC_FREE(&w->memory, &layout->bindings);
    }
    EACH (Layout *, layout, &w->layouts)
        for (int64_t id = mark.tables + 1; id < (*layout)->bindings.count; id++) (*layout)->bindings.items[id] = NULL;
    while (w->tables.count > mark.tables) tw_table_free(w->tables.items[--w->tables.count]);
    while (w->components.count > mark.components)
        tw_map_remove(&w->shared_names, tw_symbol_of(w->components.items[--w->components.count]->info.name).id);
    w->has_random_keys = false;
    EACH (Table *, table, &w->tables) {
        Followers *followers = &(*table)->followers;
        followers->lists_deaths = followers->has_death_callback || (w->rules.count && (*table)->handles);
        w->has_random_keys |= (*table)->schema.random_key != NULL;
        forget_observers(*table, mark.tables);
    }
}
