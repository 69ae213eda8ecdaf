/* What the routes share about columns: names, a table's position, and values as numbers. Those that take a world need
 * it borrowed. */
#ifndef TICKWORK_INSPECTOR_COLUMNS_H
#define TICKWORK_INSPECTOR_COLUMNS_H

#include <tickwork/reflect.h>

enum { NO_COLUMN = -1, LONGEST_COLUMN = 2 * (TW_MAX_NAME + 1) };

/* The index of the column of that name, or NO_COLUMN. */
int32_t tw_in_column_named(tw_world *w, tw_table table, const char *name);
/* The column that says which rows have this one, or NO_COLUMN if all do. A presence itself has none. */
int32_t tw_in_presence_of(tw_world *w, tw_table table, int32_t column);

/* Reads table:slot:generation, and says whether it is that. `table` gets the name, and `out` all but the table. */
bool tw_in_parse_handle(const char *text, char table[TW_MAX_NAME + 1], tw_entity *out);
static inline tw_entity born_in(tw_table table, tw_entity rest) {
    return (tw_entity){(uint64_t)table.id << 52 | rest.bits};
}

typedef struct Position {
    int32_t x, y; /* columns of one number each, perhaps optional; NO_COLUMN if the table has no position */
} Position;

/* The first that fits of: pos.x and pos.y; position.x and position.y; a grid's columns; any component's x and y. */
Position tw_in_position_of(tw_world *w, tw_table table);

static inline bool is_number_type(tw_type type) { return type >= TW_I8 && type <= TW_F64; }
static inline bool is_one_number(const tw_column_info *column) {
    return column->length == 1 && is_number_type(column->type) && !column->name_count;
}
/* Packed numbers or bools as doubles. Other types give NaN. */
void tw_in_widen(tw_type type, const void *values, int64_t count, double *out);

#endif
