/* /api/systems: the plan, who owns each column, and where the time goes. */
#include "cells.h"
#include "reading.h"

#include <string.h>

static const char *table_name(tw_world *w, tw_table table) {
    const tw_table_info *info = tw_table_about(w, table);
    return info ? info->name : NULL;
}

static const char *column_name(tw_world *w, tw_table table, int32_t column) {
    const tw_column_info *info = tw_column_at(w, table, column);
    return info ? info->name : NULL;
}

static const char *system_name(tw_world *w, tw_system id) {
    const tw_system_info *system;
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++)
        if (system->system.id == id.id) return system->name;
    return NULL;
}

static void put_access(Json *j, tw_world *w, tw_system system) {
    static const char *const words[] = {
        [TW_READS] = "reads",     [TW_WRITES] = "writes", [TW_LOOKS_UP] = "looks_up", [TW_ADDS] = "adds",
        [TW_CLAIMS] = "claims",   [TW_EMITS] = "emits",   [TW_SPAWNS] = "spawns",     [TW_DESTROYS] = "destroys",
        [TW_FILTERS] = "filters", [TW_MOVES] = "moves",   [TW_CLONES] = "clones"};
    static const char *const folds[] = {
        [TW_SUM] = "sum", [TW_MIN] = "min", [TW_MAX] = "max", [TW_WRAP] = "wrap", [TW_REPLACE] = "replace"};
    tw_json_list(j, "access");
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system, i)); i++) {
        tw_json_object(j, NULL);
        tw_json_text(j, "access", words[a->access]);
        tw_json_text(j, "table", table_name(w, a->table));
        tw_json_text(j, "column", column_name(w, a->table, a->column));
        tw_json_text(j, "module", a->module);
        tw_json_text(j, "fold", a->access == TW_ADDS ? folds[a->fold] : NULL);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
}

static void put_system(Json *j, tw_world *w, const tw_system_info *system, const tw_profile_info *time) {
    static const char *const kinds[] = {[TW_ROW_SYSTEM] = "row",
                                        [TW_TABLE_SYSTEM] = "table",
                                        [TW_INSPECTOR] = "inspector",
                                        [TW_COMMIT_POINT] = "commit"};
    tw_json_object(j, NULL);
    tw_json_text(j, "name", system->name);
    tw_json_text(j, "kind", kinds[system->kind]);
    tw_json_integer(j, "wave", system->wave);
    tw_json_integer(j, "every", system->every);
    tw_json_integer(j, "phase", system->phase);
    tw_json_text(j, "in_phase", system->in_phase);
    tw_json_bool(j, "disabled", system->disabled);
    tw_json_list(j, "tables");
    for (int32_t i = 0; i < system->table_count; i++) {
        tw_json_object(j, NULL);
        tw_json_text(j, "name", table_name(w, system->tables[i]));
        tw_json_text(j, "fused_with", system_name(w, system->fused_with[i]));
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    put_access(j, w, system->system);
    tw_json_integer(j, "nanoseconds", time->nanoseconds);
    tw_json_integer(j, "runs", time->runs);
    tw_json_integer(j, "rows", time->rows);
    tw_json_end_object(j);
}

/* The profile has the start of the tick, then the systems, then the derived modules. */
static void put_other_times(Request *r, int32_t system_count) {
    Json *j = tw_in_json(r);
    tw_profile_info time;
    int64_t ticks = 0;
    tw_json_list(j, "other");
    for (int32_t i = 0; tw_in_profile_at(r, i, &time, &ticks); i = i ? i + 1 : system_count + 1) {
        tw_json_object(j, NULL);
        tw_json_text(j, "name", time.name);
        tw_json_integer(j, "nanoseconds", time.nanoseconds);
        tw_json_integer(j, "runs", time.runs);
        tw_json_end_object(j);
    }
    tw_json_end_list(j);
    tw_json_integer(j, "profiled_ticks", tw_in_profile_at(r, 0, &time, &ticks) ? ticks : 0);
}

/* A claim is listed under its entity field, but sets its key too. */
static bool changes(tw_world *w, const tw_access_info *a, tw_table table, int32_t column) {
    if (a->table.id != table.id || a->column < 0) return false;
    if (a->access != TW_CLAIMS) return a->column == column && (a->access == TW_WRITES || a->access == TW_ADDS);
    return strcmp(tw_column_at(w, table, a->column)->component, tw_column_at(w, table, column)->component) == 0;
}

/* `others` has room for every system. */
static void put_owner(Json *j, tw_world *w, tw_table table, int32_t column, const char **others) {
    const char *owner = NULL;
    int32_t count = 0;
    const tw_system_info *system;
    const tw_access_info *a;
    for (int32_t position = 0; (system = tw_system_at(w, position)); position++) {
        bool writes = false, touches = false;
        for (int32_t i = 0; (a = tw_access_at(w, system->system, i)); i++) {
            if (!changes(w, a, table, column)) continue;
            touches = true;
            writes |= a->access == TW_WRITES;
        }
        if (writes && !owner) owner = system->name;
        else if (touches) others[count++] = system->name;
    }
    if (!owner && !count) return;
    tw_json_object(j, NULL);
    tw_json_text(j, "table", table_name(w, table));
    tw_json_text(j, "column", column_name(w, table, column));
    tw_json_text(j, "owner", owner);
    tw_json_list(j, "others");
    for (int32_t i = 0; i < count; i++) tw_json_text(j, NULL, others[i]);
    tw_json_end_list(j);
    tw_json_end_object(j);
}

/* Asking for a system makes the plan. A host may be part of the way through its definitions, and must not be left with
 * an error that only looking caused. */
static bool can_plan(Request *r, tw_world *w) {
    if (tw_world_status(w) != TW_OK || tw_system_at(w, 0) || tw_world_status(w) == TW_OK) return true;
    tw_in_refuse(r, HTTP_CONFLICT, "the systems cannot run as they stand: %s", tw_error(w));
    tw_clear_error(w);
    return false;
}

void tw_in_route_systems(Request *r) {
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    if (!w || !can_plan(r, w)) return;
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_list(j, "phases");
    for (int32_t i = 0; tw_phase_at(w, i); i++) tw_json_text(j, NULL, tw_phase_at(w, i));
    tw_json_end_list(j);
    tw_json_list(j, "systems");
    int32_t count = 0;
    for (const tw_system_info *system; (system = tw_system_at(w, count)); count++) {
        tw_profile_info time;
        int64_t ticks;
        if (!tw_in_profile_at(r, count + 1, &time, &ticks)) time = (tw_profile_info){0};
        put_system(j, w, system, &time);
    }
    tw_json_end_list(j);
    put_other_times(r, count);

    const char **others = tw_in_alloc(r, count, sizeof *others);
    if (!others) return;
    tw_json_list(j, "owners");
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++)
        for (int32_t i = 0; i < table->columns; i++) put_owner(j, w, table->table, i, others);
    tw_json_end_list(j);
    tw_json_end_object(j);
}
