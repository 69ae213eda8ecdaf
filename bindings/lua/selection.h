/* A walk over the rows that match a pattern: what `select` and `each` share. */
#ifndef TW_LUA_SELECTION_H
#define TW_LUA_SELECTION_H

#include "objects.h"

#define MOST_TERMS 64

typedef enum Mode { EXIST, IN, OUT, UPDATE, ABSENT } Mode;

typedef struct Term {
    Component *component;
    const Field *field; /* NULL for all of them */
    Mode mode;
    bool optional;
    /* In a call: which of the batch's rows have the component. NULL if all or none do, as `listed` says. */
    const bool *presence;
    bool listed;
} Term;

typedef struct Selection {
    tw_lua_world *world;
    tw_lua_call *call; /* NULL between ticks */
    int64_t epoch;
    int64_t row; /* the current one, of the `count`; -1 before the first and after the last */
    int64_t next, count;
    const int32_t *order;      /* NULL for the order of the rows */
    const uint64_t *dead;      /* with turns: a bit for each row */
    const tw_entity *entities; /* NULL for a table without them, whose rows start at `first` */
    tw_table table;
    int64_t first;
    bool plain; /* in a call, and every row matches */
    bool skips_killed;
    int32_t term_count;
    Term terms[];
} Selection;

/* Its user values: the world or the batch, and the memory of `order` and `entities`. */
enum { SELECTION_OWNER = 1, SELECTION_ORDER, SELECTION_ENTITIES, SELECTION_VALUES = SELECTION_ENTITIES };

TW_INLINE bool is_written(const Term *term) { return term->mode == OUT || term->mode == UPDATE; }

/* Pushes a selection, from the world or batch at 1, the pattern at 2 and the options at `options`. */
Selection *tw_lua_push_selection(lua_State *L, tw_lua_world *world, tw_lua_call *call, int options);
bool tw_lua_advance_slowly(lua_State *L, Selection *selection);
/* Moves to the next row that matches. */
TW_INLINE bool advance(lua_State *L, Selection *selection) {
    if (!selection->plain || !selection->call->batch || selection->next == selection->count)
        return tw_lua_advance_slowly(L, selection);
    selection->row = selection->next++;
    return true;
}
/* Where the current row is. It raises if there is none. */
Place tw_lua_current_place(lua_State *L, const Selection *selection);
/* The batch's column of a field that is one number, if every row that the term gives has it and the system may use it
 * so. Otherwise NULL, and place.c has to do the work or say why not. */
void *tw_lua_direct_column(lua_State *L, const Selection *selection, const Term *term, const Field *field,
                           tw_access access);

/* For such a column. */
TW_INLINE void push_direct(lua_State *L, const Field *field, const void *column, int64_t row) {
    if (field->type == TW_F32) lua_pushnumber(L, ((const float *)column)[row]);
    else if (field->type == TW_F64) lua_pushnumber(L, ((const double *)column)[row]);
    else tw_lua_push_element(L, NULL, field, (const char *)column + (size_t)row * field->width);
}
TW_INLINE void store_direct(lua_State *L, int index, int type, const Field *field, void *column,
                            const Selection *selection) {
    int64_t row = selection->row;
    if (selection->call->columns) tw_lua_before_write(L, selection->call, column);
    if (type == LUA_TNUMBER && field->type == TW_F32)
        ((float *)column)[row] = to_f32(L, lua_tonumber(L, index), field->path.text);
    else if (type == LUA_TNUMBER && field->type == TW_F64) ((double *)column)[row] = lua_tonumber(L, index);
    else tw_lua_check_element(L, index, NULL, field, (char *)column + (size_t)row * field->width);
}

/* row.c and each.c: the two ways to walk. The arguments are those of the methods. */
int tw_lua_select(lua_State *L, tw_lua_world *world, tw_lua_call *call);
int tw_lua_each(lua_State *L, tw_lua_world *world, tw_lua_call *call);

#endif
