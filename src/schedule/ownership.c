/* One writer for each column and module, and no access by which a system could race with itself. */
#include "schedule/schedule.h"

static bool writes(const System *system, const Column *column) {
    return column && map_get(&system->plan.by_key, use_key(TW_WRITES, column->table->info.table, column->index));
}

/* Whether the system can write a column of a derived module other than through that module. */
static bool writes_behind(const System *system, const Module *module, const Column *source) {
    if (!writes(system, source)) return false;
    if (!map_get(&system->plan.by_key, use_key(TW_WRITES, (tw_table){0}, module->index))) return true;
    if (module->desc.shares_columns) return false;
    int32_t names = 0;
    EACH (Grant *const, grant, &system->plan.grants)
        EACH (Use *const, use, &(*grant)->uses) names += (*grant)->access == TW_WRITES && (*use)->column == source;
    return names > 1;
}

static tw_status check_races(tw_world *w, const System *system, Use *use) {
    const Column *column = use->column;
    use->copied = use->info.access == TW_LOOKS_UP && system->desc.kind == TW_ROW_SYSTEM && column &&
                  (writes(system, column) || writes(system, column->presence));
    if (use->copied && (!system->is_rule || column->elements))
        return FAIL(
            w, TW_ERR_OWNERSHIP,
            "system \"%s\" looks up %s of \"%s\", which it also writes, so its batches would race; write another "
            "column, or make it a table system, or a rule with an order",
            system->desc.name, column->info.name, use->table->info.name);
    if (use->module)
        EACH (Column *, source, &use->module->sources)
            if (writes_behind(system, use->module, *source))
                return FAIL(w, TW_ERR_OWNERSHIP,
                            "system \"%s\" reads \"%s\" and writes %s, from which that is derived; split it in two%s",
                            system->desc.name, use->module->desc.name, (*source)->info.name,
                            use->module->desc.shares_columns ? ", or have both in `writes`" : "");
    return TW_OK;
}

/* The writers of one column so far, from the last back to the first. */
typedef struct Owner {
    const System *system;
    const struct Owner *previous;
} Owner;

/* A system may name any earlier owner, so that two can take over from one without knowing each other. */
static tw_status take_ownership(tw_world *w, const System *system, const Use *use, const Owner **last) {
    const Owner *named = *last, *first = *last;
    while (named && !tw_list_has(system->desc.takes_over, named->system->desc.name)) named = named->previous;
    if (!*last || named) {
        Owner *next = PLAN_NEW(w, Owner, 1);
        NEED(w, next);
        *next = (Owner){system, *last};
        *last = next;
        return TW_OK;
    }
    while (first->previous) first = first->previous;
    suspect(w, first->system);
    const char *name = system->desc.name, *other = first->system->desc.name;
    if (use->module)
        return FAIL(w, TW_ERR_OWNERSHIP, "system \"%s\" writes the module %s, which \"%s\" owns; take over from \"%s\"",
                    name, use->module->desc.name, other, other);
    return FAIL(w, TW_ERR_OWNERSHIP,
                "system \"%s\" writes %s, which \"%s\" owns in \"%s\"; add to it, or take over from \"%s\"", name,
                use->column->info.name, other, use->table->info.name, other);
}

/* A module's changes reach the columns that it follows at the commit. A direct write to those before then would start
 * from old values, and one of the two changes would be lost. */
static tw_status check_followed(tw_world *w, int64_t at, const Module *module) {
    System *const *order = w->schedule->plan.order.items;
    int64_t first = at;
    while (first && order[first - 1]->desc.kind != TW_COMMIT_POINT) first--;
    for (int64_t i = first; i < w->schedule->plan.order.count && order[i]->desc.kind != TW_COMMIT_POINT; i++)
        EACH (Column *const, column, &module->followed)
            if (writes(order[i], *column)) {
                suspect(w, order[i]);
                return FAIL(w, TW_ERR_OWNERSHIP,
                            "system \"%s\" writes \"%s\", which stores %s at the commit, and \"%s\" writes that column "
                            "itself; do each in a system of its own, with a commit point between them",
                            order[at]->desc.name, module->desc.name, (*column)->info.name, order[i]->desc.name);
            }
    return TW_OK;
}

/* A module stores its changes in the columns that it follows, so its writer owns those too. */
static tw_status take_followed(tw_world *w, const System *system, const Module *module, const Owner ***owners) {
    EACH (Column *const, each, &module->followed) {
        const Owner **owner = &owners[(*each)->table->info.table.id][(*each)->index];
        if (!*owner || (*owner)->system != system)
            TRY(take_ownership(w, system, &(Use){.table = (*each)->table, .column = *each}, owner));
    }
    return TW_OK;
}

static tw_status check_use(tw_world *w, const System *system, Use *use, const Owner ***owners) {
    TRY(check_races(w, system, use));
    if (use->info.access != TW_WRITES) return TW_OK;
    if (use->module && use->module->followed.count) TRY(check_followed(w, system->plan.position, use->module));
    int32_t index = use->module ? use->module->index : use->info.column;
    TRY(take_ownership(w, system, use, &owners[use->info.table.id][index]));
    return use->module ? take_followed(w, system, use->module, owners) : TW_OK;
}

tw_status tw_check_ownership(tw_world *w) {
    /* By table id and column, with the modules as table 0. */
    const Owner ***owners = PLAN_NEW(w, const Owner **, w->tables.count + 1);
    NEED(w, owners && (owners[0] = PLAN_NEW(w, const Owner *, w->schedule->modules.count)));
    EACH (Table *, table, &w->tables)
        NEED(w, owners[(*table)->info.table.id] = PLAN_NEW(w, const Owner *, (*table)->columns.count));
    EACH (System *, system, &w->schedule->plan.order)
        EACH (Use *, use, &(*system)->plan.uses) {
            tw_status status = check_use(w, *system, *use, owners);
            if (status == TW_OK) continue;
            suspect(w, *system);
            return status;
        }
    return TW_OK;
}
