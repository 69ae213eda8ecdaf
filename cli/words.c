/* Turns reflection into the phrases that the text and the graph of `explain` share. */
#include "words.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

const tw_region *tw_cli_first_region(tw_world *w) {
    tw_world *first = tw_regions_about(w)->count > 1 ? tw_region_world(w, 0) : NULL;
    return first ? tw_world_about(first)->region : NULL;
}

const char *tw_cli_policy_name(tw_policy policy) {
    static const char *const names[] = {[TW_RECYCLE] = "recycle",
                                        [TW_APPEND] = "append",
                                        [TW_SCRATCH] = "scratch",
                                        [TW_CONSTANT] = "constant",
                                        [TW_RESOURCE] = "resource"};
    return names[policy];
}

const char *tw_cli_access_name(tw_access access) {
    static const char *const names[] = {
        [TW_READS] = "reads",        [TW_WRITES] = "writes", [TW_LOOKS_UP] = "looks up", [TW_ADDS] = "adds to",
        [TW_CLAIMS] = "claims",      [TW_EMITS] = "emits",   [TW_SPAWNS] = "spawns",     [TW_DESTROYS] = "destroys",
        [TW_FILTERS] = "filters on", [TW_MOVES] = "moves",   [TW_CLONES] = "clones"};
    return names[access];
}

const char *tw_cli_type_name(const tw_column_info *column) {
    if (column->members) return "member";
    return !column->field ? "presence" : column->name_count ? "enum" : tw_type_name(column->type);
}

static void describe_recycling(char **words, const tw_table_info *t) {
    figure capacity = tw_cli_count(t->capacity);
    if (t->when_full == TW_GROW) tw_cli_append(words, "; ", "grows");
    if (t->when_full == TW_REFUSE) tw_cli_append(words, "; ", "refuses rows past %s", capacity.text);
    if (t->when_full == TW_EVICT)
        tw_cli_append(words, "; ", "evicts the lowest %s past %s", t->evict_by, capacity.text);
    if (t->never_reuse) tw_cli_append(words, "; ", "never reuses a slot");
    if (!t->sort_by) return;
    tw_cli_append(words, "; ", "sorted by %s", t->sort_by);
    if (t->sort_every > 1) tw_cli_append(words, " ", "every %s ticks", tw_cli_count(t->sort_every).text);
    else tw_cli_append(words, " ", "%s", t->sort_every ? "every tick" : "on request");
}

char *tw_cli_describe_table(tw_world *w, const tw_table_info *table) {
    char *words = tw_cli_format("%s", tw_cli_policy_name(table->policy));
    if (table->policy == TW_RECYCLE) describe_recycling(&words, table);
    if (table->policy != TW_APPEND) return words;
    if (!table->keep) tw_cli_append(&words, "; ", "keeps every row");
    else tw_cli_append(&words, "; ", "keeps %s tick%s", tw_cli_count(table->keep).text, table->keep == 1 ? "" : "s");
    if (table->observes.id) tw_cli_append(&words, "; ", "observes %s", tw_table_about(w, table->observes)->name);
    return words;
}

/* The other systems that share the tiles of the system's `index`th table. */
static char *fused_partners(tw_world *w, const tw_system_info *system, int32_t index) {
    char *partners = NULL;
    const tw_system_info *other;
    for (int32_t position = 0; (other = tw_system_at(w, position)); position++)
        for (int32_t i = 0; i < other->table_count && other->system.id != system->system.id; i++)
            if (other->tables[i].id == system->tables[index].id &&
                other->fused_with[i].id == system->fused_with[index].id)
                tw_cli_append(&partners, " + ", "%s", other->name);
    return partners;
}

char *tw_cli_describe_system(tw_world *w, const tw_system_info *system) {
    static const char *const kinds[] = {[TW_ROW_SYSTEM] = "parallel rows",
                                        [TW_TABLE_SYSTEM] = "one call",
                                        [TW_INSPECTOR] = "inspector",
                                        [TW_COMMIT_POINT] = "rows appear and disappear"};
    bool in_turn = system->rule && system->kind == TW_TABLE_SYSTEM;
    char *words = tw_cli_format("%s%s", system->rule ? "rule; " : "", in_turn ? "in turn" : kinds[system->kind]);
    for (int32_t i = 0; i < system->table_count; i++) {
        const char *joint = i ? ", " : system->kind == TW_ROW_SYSTEM ? " of " : " on ";
        tw_cli_append(&words, joint, "%s", tw_table_about(w, system->tables[i])->name);
        char *partners = fused_partners(w, system, i);
        if (partners) tw_cli_append(&words, " ", "(fused with %s)", partners);
        free(partners);
    }
    if (tw_regions_about(w)->count > 1)
        tw_cli_append(&words, "; ", system->in_regions ? "in each region" : "for the whole world");
    if (system->in_phase) tw_cli_append(&words, "; ", "in phase %s", system->in_phase);
    if (system->disabled) tw_cli_append(&words, "; ", "disabled");
    if (system->filtered) tw_cli_append(&words, "; ", "packed under a filter");
    if (system->every > 1)
        tw_cli_append(&words, "; ", "every %s ticks from tick %s", tw_cli_count(system->every).text,
                      tw_cli_count(system->phase).text);
    return words;
}

static void note_access(usage *u, const tw_system_info *system, const tw_access_info *a, bool *has_read) {
    static const char *const folds[] = {
        [TW_SUM] = "", [TW_MIN] = " (min)", [TW_MAX] = " (max)", [TW_WRAP] = " (wrap)", [TW_REPLACE] = " (replace)"};
    if (system->every <= 1 && !system->disabled &&
        (a->access == TW_READS || a->access == TW_WRITES || a->access == TW_FILTERS))
        u->hot = true;
    switch (a->access) {
    case TW_WRITES: tw_cli_append(&u->owners, ", then ", "%s", system->name); break;
    case TW_ADDS: tw_cli_append(&u->adders, ", ", "%s%s", system->name, folds[a->fold]); break;
    case TW_CLAIMS: tw_cli_append(&u->adders, ", ", "%s (claims)", system->name); break;
    case TW_EMITS:
    case TW_SPAWNS: tw_cli_append(&u->adders, ", ", "%s", system->name); break;
    case TW_MOVES: tw_cli_append(&u->movers, ", ", "%s", system->name); break;
    case TW_CLONES: tw_cli_append(&u->cloners, ", ", "%s", system->name); break;
    case TW_DESTROYS: tw_cli_append(&u->removers, ", ", "%s", system->name); break;
    case TW_READS:
    case TW_LOOKS_UP:
    case TW_FILTERS:
        if (!*has_read) tw_cli_append(&u->readers, ", ", "%s", system->name);
        *has_read = true;
        break;
    }
}

/* A claim is listed under its entity field, but sets its key too. */
static bool touches(tw_world *w, const tw_access_info *a, tw_table table, int32_t column) {
    if (a->table.id != table.id) return false;
    if (a->access != TW_CLAIMS || column < 0) return a->column == column;
    return strcmp(tw_column_at(w, table, a->column)->component, tw_column_at(w, table, column)->component) == 0;
}

static usage usage_of(tw_world *w, tw_table table, int32_t column, const char *module) {
    usage u = {0};
    const tw_system_info *system;
    const tw_access_info *a;
    for (int32_t position = 0; (system = tw_system_at(w, position)); position++) {
        bool has_read = false;
        for (int32_t i = 0; (a = tw_access_at(w, system->system, i)); i++)
            if (module ? a->module && strcmp(a->module, module) == 0 : touches(w, a, table, column))
                note_access(&u, system, a, &has_read);
    }
    return u;
}

usage tw_cli_module_usage(tw_world *w, const char *module) { return usage_of(w, (tw_table){0}, -1, module); }

static bool is_derived_from(const tw_module_info *module, tw_table table, const tw_column_info *column) {
    char name[LONGEST_COLUMN];
    if (module->derived_from.id != table.id) return false;
    for (const char *list = module->columns; tw_cli_next_name(&list, name, sizeof name);)
        if (strcmp(name, column->name) == 0 || strcmp(name, column->component) == 0) return true;
    return false;
}

usage tw_cli_column_usage(tw_world *w, tw_table table, int32_t column) {
    usage u = usage_of(w, table, column, NULL);
    const tw_module_info *module;
    for (int32_t i = 0; column >= 0 && (module = tw_module_at(w, i)); i++) {
        if (!is_derived_from(module, table, tw_column_at(w, table, column))) continue;
        tw_cli_append(&u.readers, ", ", "%s (module)", module->name);
        usage derived = tw_cli_module_usage(w, module->name);
        u.hot |= derived.hot;
        tw_cli_free_usage(&derived);
    }
    return u;
}

void tw_cli_free_usage(usage *u) {
    free(u->owners);
    free(u->adders);
    free(u->removers);
    free(u->movers);
    free(u->cloners);
    free(u->readers);
}

bool tw_cli_is_empty_module(const tw_module_info *module) {
    return module->kind && (strcmp(module->kind, "lua") == 0 || strcmp(module->kind, "lua_variables") == 0 ||
                            strcmp(module->kind, TW_REGIONS_MODULE) == 0);
}
