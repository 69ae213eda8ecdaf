/* Which systems run for each region, and the refusal of what cannot be split. Whatever passes runs on any ranks. */
#include "regions/regions.h"

#define REFUSE(w, ...) FAIL(w, TW_ERR_UNSUPPORTED, __VA_ARGS__)

static tw_status check_table(const Regions *s, const Table *table) {
    tw_world *w = s->world;
    const char *name = table->info.name;
    EACH (const Column, column, &table->columns)
        if (column->info.indexed)
            return REFUSE(w,
                          "%s of \"%s\" is marked @clear, @destroy or @index, but a reference can lead to any region; "
                          "take the mark off, and ask whether its entity lives",
                          column->info.name, name);
    if (!table->handles) return TW_OK;
    if (table->info.when_full != TW_GROW)
        return REFUSE(w, "table \"%s\" has one capacity, which regions cannot share; let it grow", name);
    if (is_placed(table)) return tw_check_placed(s, table);
    if (!s->position[0].component)
        return REFUSE(w, "the rows of \"%s\" have no place; put them on the lattice, or give the regions a `position`",
                      name);
    for (int axis = 0; axis < s->space.axes; axis++) {
        const Member *member = tw_member_of(table, s->position[axis].component);
        if (!member || member->optional)
            return REFUSE(w, "the rows of \"%s\" have no %s to give them a region; list it in `components`", name,
                          s->space.position[axis]);
    }
    return TW_OK;
}

static bool follows_rows(const Module *module) {
    const tw_module_desc *desc = &module->desc;
    return module->watches.count || (module->table && module->table->info.split) || desc->on_clone || desc->on_tick_end;
}

static tw_status check_module(tw_world *w, const Module *module) {
    if (module->table && module->table->info.split && !module->table->handles)
        return REFUSE(w, "module \"%s\" indexes \"%s\", whose rows no other region sees; index a recycle table",
                      module->desc.name, module->table->info.name);
    if (!follows_rows(module) || module->desc.in_region) return TW_OK;
    return REFUSE(w, "module \"%s\" (%s) has one state for all of its entities, so it cannot be split; do without it",
                  module->desc.name, module->desc.kind);
}

static tw_status check_whole_use(tw_world *w, const Use *use) {
    const bool is_split = use->module ? follows_rows(use->module) : use->table->info.split;
    if (!is_split || use->info.access == TW_LOOKS_UP) return TW_OK;
    return REFUSE(w, "it runs once for the whole world, but \"%s\" is split; set `in_regions`, to run for each region",
                  use->module ? use->module->desc.name : use->table->info.name);
}

static tw_status check_regional_use(tw_world *w, const Use *use) {
    const tw_access access = use->info.access;
    if (use->module) {
        const char *name = use->module->desc.name;
        if (access == TW_WRITES && !(use->module->desc.in_region && use->module->followed.count))
            return REFUSE(w, "it runs for each region, so it cannot write the module \"%s\"", name);
        if (use->module->desc.in_region || !use->module->table) return TW_OK;
        return REFUSE(w, "it runs for each region, and the module \"%s\" cannot be defined there", name);
    }
    const tw_table_info *table = &use->table->info;
    if (table->split && access == TW_LOOKS_UP && (!use->table->handles || (use->column && use->column->elements)))
        return REFUSE(w, "it looks up %s of \"%s\", which no other region sees; run on those rows instead",
                      use->table->handles ? use->column->info.name : "the rows", table->name);
    if (table->split || access == TW_ADDS) return TW_OK;
    if (table->policy == TW_APPEND || access == TW_EMITS)
        return REFUSE(w,
                      "it runs for each region, but \"%s\" is one for the whole world; list it in the regions' `logs`",
                      table->name);
    if (access != TW_WRITES) return TW_OK;
    return REFUSE(w, "it runs for each region, so it cannot write %s, which all of them share; add to it",
                  use->column->info.name);
}

/* Until the commit such a module has the values from before a change, but ghosts go by those after it. */
static tw_status check_followed(tw_world *w, const System *system, const Module *module) {
    System *const *order = w->schedule->plan.order.items;
    for (int64_t at = system->plan.position; at-- > 0 && order[at]->desc.kind != TW_COMMIT_POINT;)
        EACH (Column *const, column, &module->followed) {
            const System *earlier = order[at];
            if (declared_use(earlier, TW_WRITES, (*column)->table, (*column)->index) ||
                declared_use(earlier, TW_ADDS, (*column)->table, (*column)->index) ||
                map_get(&earlier->plan.by_key, use_key(TW_WRITES, (tw_table){0}, module->index)))
                return REFUSE(w,
                              "it uses \"%s\" after \"%s\" has changed %s, which regions hear of at the commit; put a "
                              "commit point between them",
                              module->desc.name, earlier->desc.name, (*column)->info.name);
        }
    return TW_OK;
}

/* Nothing can tell whether a body takes a row for a cell's number, so it has to say that it does not. A rule's compiler
 * sees to that itself. */
static tw_status check_cells(tw_world *w, const System *system, const Table *table, tw_access access) {
    if (!table || !is_placed(table)) return TW_OK;
    if (access == TW_SPAWNS || access == TW_DESTROYS || access == TW_MOVES || access == TW_CLONES)
        return REFUSE(w, "the rows of \"%s\" are cells, which cannot come or go; mark them instead", table->info.name);
    if (system->desc.in_regions || system->is_rule) return TW_OK;
    return REFUSE(w,
                  "it uses the cells of \"%s\", whose rows in a region are not their numbers; ask the lattice for a "
                  "cell's row where it needs one, and set `in_regions`",
                  table->info.name);
}

static tw_status check_cells_and_modules(tw_world *w, const System *system) {
    EACH (Use *const, use, &system->plan.uses)
        TRY((*use)->module ? check_followed(w, system, (*use)->module)
                           : check_cells(w, system, (*use)->table, (*use)->info.access));
    EACH (const Job, job, &system->plan.jobs) TRY(check_cells(w, system, job->table, TW_READS));
    return TW_OK;
}

static tw_status check_system(tw_world *w, System *system) {
    const Table *split = NULL, *shared = NULL;
    EACH (const Job, job, &system->plan.jobs)
        if (job->table) *(job->table->info.split ? &split : &shared) = job->table;
    const bool is_commit = system->desc.kind == TW_COMMIT_POINT;
    system->plan.in_regions = split || system->desc.in_regions || is_commit;
    if (w->whole || is_commit) return TW_OK;
    if (split && shared && !system->desc.in_regions)
        return REFUSE(w, "it runs on \"%s\", which is split, and on \"%s\", which is not; make it two",
                      split->info.name, shared->info.name);
    if (system->plan.in_regions && shared && system->cursors.count && shared->info.policy == TW_APPEND)
        return REFUSE(w,
                      "it runs for each region, but \"%s\" is one for the whole world; list it in the regions' `logs`",
                      shared->info.name);
    if (system->plan.in_regions && system->is_rule && system->desc.kind != TW_ROW_SYSTEM)
        return REFUSE(w, "its entities act in turn, which regions cannot do in one order; take its order away, and let "
                         "them add and claim");
    EACH (Use *, use, &system->plan.uses)
        TRY((system->plan.in_regions ? check_regional_use : check_whole_use)(w, *use));
    return system->plan.in_regions ? check_cells_and_modules(w, system) : TW_OK;
}

static tw_status check_definitions(Regions *s) {
    tw_world *w = s->world;
    /* Modules first, since the model cannot mend a table that one of them has made. */
    EACH (Module *, module, &w->schedule->modules) TRY(check_module(w, *module));
    EACH (Table *, table, &w->tables) TRY(check_table(s, *table));
    return tw_try_modules(s);
}

tw_status tw_check_split_plan(tw_world *w) {
    if (w->regions && check_definitions(w->regions) != TW_OK) return tw_error_prefix(&w->last, "regions: ");
    EACH (System *, system, &w->schedule->plan.order) {
        if (check_system(w, *system) == TW_OK) continue;
        suspect(w, *system);
        return tw_error_prefix(&w->last, "%s \"%s\": ", (*system)->noun, (*system)->desc.name);
    }
    return TW_OK;
}
