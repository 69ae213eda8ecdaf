/* A world's schema and plan, put into words. Each `char *` is new, and the caller frees it. */
#ifndef TICKWORK_CLI_WORDS_H
#define TICKWORK_CLI_WORDS_H

#include <tickwork/reflect.h>
#include <tickwork/regions.h>

enum { LONGEST_COLUMN = 2 * (TW_MAX_NAME + 1) };

/* The first region of a split world, which tells how all are cut; otherwise NULL. */
const tw_region *tw_cli_first_region(tw_world *w);

const char *tw_cli_policy_name(tw_policy policy);
const char *tw_cli_access_name(tw_access access);
/* Of one element: "f32", "enum" or "presence". */
const char *tw_cli_type_name(const tw_column_info *column);

/* The policy with its settings: "recycle; grows; sorted by cell.index every 8 ticks". */
char *tw_cli_describe_table(tw_world *w, const tw_table_info *table);
/* Its kind, rate and tables, and what it is fused with. */
char *tw_cli_describe_system(tw_world *w, const tw_system_info *system);

/* Who touches a column, a table's rows or a module. Each list is in the order of the plan, and NULL if it is empty. */
typedef struct usage {
    char *owners;   /* more than one where a system takes over */
    char *adders;   /* those that add or claim; for rows, that emit or spawn */
    char *removers; /* those that destroy rows */
    char *movers;   /* those that move entities in or out */
    char *cloners;
    char *readers;
    bool hot; /* something streams through it on every tick */
} usage;

/* `column` is -1 for the table's rows. */
usage tw_cli_column_usage(tw_world *w, tw_table table, int32_t column);
usage tw_cli_module_usage(tw_world *w, const char *module);
void tw_cli_free_usage(usage *u);

/* The module by which Lua hears of the world's end. It holds nothing, so it is not shown. */
bool tw_cli_is_empty_module(const tw_module_info *module);

#endif
