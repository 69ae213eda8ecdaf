/* Extending a table, which the modules and the systems have to be able to follow. */
#include "store/extend.h"
#include "schedule/schedule.h"
#include "store/host.h"

static void repoint_modules(Table *table, int64_t old_count) {
    EACH (Module *, module, &table->world->schedule->modules) {
        EACH (Column *, source, &(*module)->sources) repoint(source, table, old_count);
        EACH (Column *, followed, &(*module)->followed) repoint(followed, table, old_count);
    }
}

/* A module settles in which of its tables it follows fields when it is defined. */
static tw_status check_modules(const Extension *extension) {
    const Table *table = extension->table;
    tw_world *w = table->world;
    EACH (Module *, module, &w->schedule->modules) {
        if (!(*module)->desc.on_values || !tw_module_watches(*module, table)) continue;
        const Layout *layout = w->layouts.items[(*module)->desc.follows.id];
        if (binding_of(layout, table)->missing) continue;
        EACH (const LayoutField, entry, &layout->fields)
            if (!tw_member_of(&extension->before, entry->component))
                return FAIL(w, TW_ERR_UNSUPPORTED,
                            "module \"%s\" watches it and follows \"%s\"; extend the table before defining the module",
                            (*module)->desc.name, entry->component->info.name);
    }
    return TW_OK;
}

static tw_status extend(tw_world *w, tw_table id, const char *components, const char *optional) {
    Table *table;
    Extension extension;
    TRY(tw_host_table(w, id, &table));
    if (w->schedule->open_transactions)
        return FAIL(w, TW_ERR_STATE,
                    "extending \"%s\": a transaction is open, which could not withdraw this; end it first",
                    table->info.name);
    /* Systems that have no plan as it is may be waiting for more definitions, and then only the last plan counts. */
    tw_status status = tw_probe_plan(w);
    if (status == TW_ERR_MEMORY) return status;
    const bool had_plan = status == TW_OK;
    TRY(tw_begin_extension(table, components, optional, &extension));
    if (!extension.table) return TW_OK;
    repoint_modules(table, extension.before.columns.count);
    status = check_modules(&extension);
    if (status == TW_OK) status = had_plan ? tw_probe_plan(w) : w->check_plan ? w->check_plan(w) : TW_OK;
    if (status == TW_OK) {
        tw_keep_extension(&extension);
        return TW_OK;
    }
    const int64_t count = table->columns.count;
    tw_undo_extension(&extension);
    repoint_modules(table, count);
    return tw_error_prefix(&w->last, "extending \"%s\": ", table->info.name);
}

tw_status tw_extend(tw_world *w, tw_table table, const char *components, const char *optional) {
    tw_status status = tw_begin_definition(w);
    if (status == TW_OK) tw_end_definition(w, status = extend(w, table, components, optional));
    return status;
}
