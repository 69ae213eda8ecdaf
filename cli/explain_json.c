/* Names in a world are letters, digits and '_', so only other text needs escaping. */
#include "explain_json.h"

#include "access.h"
#include "text.h"
#include "words.h"

#include <inttypes.h>

static const char *truth(bool value) { return value ? "true" : "false"; }

static void print_owners(tw_world *w, tw_table table, int32_t column) {
    const char *comma = "";
    const tw_system_info *system;
    const tw_access_info *a;
    fputs(", \"owners\": [", stdout);
    for (int32_t position = 0; (system = tw_system_at(w, position)); position++)
        for (int32_t i = 0; (a = tw_access_at(w, system->system, i)); i++) {
            if (a->access != TW_WRITES || a->table.id != table.id || a->column != column) continue;
            printf("%s\"%s\"", comma, system->name);
            comma = ", ";
        }
    putchar(']');
}

static void print_column(tw_world *w, tw_table table, int32_t index) {
    const tw_column_info *column = tw_column_at(w, table, index);
    usage u = tw_cli_column_usage(w, table, index);
    printf("\"%s\": {\"type\": \"%s\", \"length\": %d, \"list\": %s, \"optional\": %s, \"reset\": %s, \"hot\": %s",
           column->name, tw_cli_type_name(column), (int)column->length, truth(column->list), truth(column->optional),
           truth(column->reset), truth(u.hot));
    tw_cli_free_usage(&u);
    for (int32_t i = 0; i < column->name_count; i++) {
        fputs(i ? ", " : ", \"names\": [", stdout);
        tw_cli_print_json_text(column->names[i]);
    }
    if (column->name_count) putchar(']');
    if (column->members) {
        fputs(", \"members\": ", stdout);
        tw_cli_print_json_text(column->members->name);
    }
    print_owners(w, table, index);
    putchar('}');
}

static void print_tables(tw_world *w) {
    const tw_table_info *table;
    fputs(", \"tables\": {", stdout);
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) {
        printf("%s\"%s\": {\"policy\": \"%s\", \"split\": %s, \"rows\": %" PRId64 ", \"columns\": {", i ? ", " : "",
               table->name, tw_cli_policy_name(table->policy), truth(table->split), table->rows);
        for (int32_t column = 0; column < table->columns; column++) {
            if (column) fputs(", ", stdout);
            print_column(w, table->table, column);
        }
        fputs("}}", stdout);
    }
    putchar('}');
}

static void print_modules(tw_world *w) {
    const char *comma = "";
    const tw_module_info *module;
    fputs(", \"modules\": {", stdout);
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++) {
        if (tw_cli_is_empty_module(module)) continue;
        printf("%s\"%s\": {\"kind\": ", comma, module->name);
        tw_cli_print_json_text(module->kind);
        fputs(", \"derived_from\": ", stdout);
        tw_cli_print_json_text(module->derived_from.id ? tw_table_about(w, module->derived_from)->name : NULL);
        putchar('}');
        comma = ", ";
    }
    putchar('}');
}

static void print_systems(tw_world *w) {
    static const char *const kinds[] = {[TW_ROW_SYSTEM] = "row",
                                        [TW_TABLE_SYSTEM] = "table",
                                        [TW_INSPECTOR] = "inspector",
                                        [TW_COMMIT_POINT] = "commit"};
    const tw_system_info *system;
    fputs(", \"phases\": [", stdout);
    for (int32_t i = 0; tw_phase_at(w, i); i++) printf("%s\"%s\"", i ? ", " : "", tw_phase_at(w, i));
    fputs("], \"systems\": [", stdout);
    for (int32_t i = 0; (system = tw_system_at(w, i)); i++) {
        printf("%s{\"name\": \"%s\", \"kind\": \"%s\", \"wave\": %d, \"every\": %" PRId64 ", \"phase\": %" PRId64
               ", \"tables\": [",
               i ? ", " : "", system->name, kinds[system->kind], (int)system->wave + 1,
               system->every > 1 ? system->every : 1, system->phase);
        for (int32_t k = 0; k < system->table_count; k++)
            printf("%s\"%s\"", k ? ", " : "", tw_table_about(w, system->tables[k])->name);
        printf("], \"disabled\": %s, \"in_regions\": %s, \"in_phase\": ", truth(system->disabled),
               truth(system->in_regions));
        tw_cli_print_json_text(system->in_phase);
        tw_cli_print_json_access(w, system);
        putchar('}');
    }
    putchar(']');
}

static void print_regions(tw_world *w) {
    const tw_region *r = tw_cli_first_region(w);
    if (!r) fputs(", \"regions\": null", stdout);
    else
        printf(", \"regions\": {\"count\": %d, \"along\": [%d, %d, %d], \"reach\": %s}", (int)r->count,
               (int)r->along[0], (int)r->along[1], (int)r->along[2], tw_cli_exact(r->reach).text);
}

void tw_cli_print_explanation(tw_world *w, const char *title) {
    fputs("{\"model\": ", stdout);
    tw_cli_print_json_text(title);
    print_tables(w);
    print_modules(w);
    print_regions(w);
    print_systems(w);
    puts("}");
}
