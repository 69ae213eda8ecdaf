#include "access.h"

#include "sheet.h"
#include "text.h"
#include "words.h"

#include <stdlib.h>

/* As a system declares them. */
static const char *const access_keys[] = {
    [TW_READS] = "reads",     [TW_WRITES] = "writes", [TW_LOOKS_UP] = "looks_up", [TW_ADDS] = "adds",
    [TW_CLAIMS] = "claims",   [TW_EMITS] = "emits",   [TW_SPAWNS] = "spawns",     [TW_DESTROYS] = "destroys",
    [TW_FILTERS] = "filters", [TW_MOVES] = "moves",   [TW_CLONES] = "clones"};
static const char *const folds[] = {
    [TW_SUM] = "sum", [TW_MIN] = "min", [TW_MAX] = "max", [TW_WRAP] = "wrap", [TW_REPLACE] = "replace"};

static const char *table_of(tw_world *w, const tw_access_info *a) {
    return a->module ? NULL : tw_table_about(w, a->table)->name;
}

static const char *column_of(tw_world *w, const tw_access_info *a) {
    return a->module || a->column < 0 ? NULL : tw_column_at(w, a->table, a->column)->name;
}

/* What the system has that access to, or NULL. */
static char *things_of(tw_world *w, tw_system system, tw_access access) {
    char *things = NULL;
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system, i)); i++) {
        if (a->access != access) continue;
        tw_cli_append(&things, ", ", "%s", a->module ? a->module : table_of(w, a));
        if (column_of(w, a)) tw_cli_append(&things, ":", "%s", column_of(w, a));
        if (access == TW_ADDS && a->fold != TW_SUM) tw_cli_append(&things, " ", "(%s)", folds[a->fold]);
    }
    return things;
}

void tw_cli_print_rules(tw_world *w) {
    sheet rows = {.align = "lll"};
    const tw_system_info *system;
    for (int32_t position = 0; (system = tw_system_at(w, position)); position++) {
        const char *name = system->name;
        for (size_t access = 0; system->rule && access < sizeof access_keys / sizeof *access_keys; access++) {
            char *things = things_of(w, system->system, (tw_access)access);
            if (!things) continue;
            tw_cli_sheet_add(&rows, "%s\t%s\t%s", name, tw_cli_access_name((tw_access)access), things);
            name = "";
            free(things);
        }
    }
    if (rows.count) puts("\nrules: their access is inferred from their code");
    tw_cli_sheet_print(&rows, "  ");
}

void tw_cli_print_json_access(tw_world *w, const tw_system_info *system) {
    printf(", \"rule\": %s, \"access\": [", system->rule ? "true" : "false");
    const tw_access_info *a;
    for (int32_t i = 0; (a = tw_access_at(w, system->system, i)); i++) {
        printf("%s{\"kind\": \"%s\", \"table\": ", i ? ", " : "", access_keys[a->access]);
        tw_cli_print_json_text(table_of(w, a));
        fputs(", \"column\": ", stdout);
        tw_cli_print_json_text(column_of(w, a));
        fputs(", \"module\": ", stdout);
        tw_cli_print_json_text(a->module);
        if (a->access == TW_ADDS) printf(", \"fold\": \"%s\"", folds[a->fold]);
        putchar('}');
    }
    putchar(']');
}
