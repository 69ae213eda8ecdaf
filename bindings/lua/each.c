/* `each`: a function gets a row's values as arguments and returns the new ones, so a row costs one call. */
#include "selection.h"

#define MOST_VALUES 200

/* A field, or a tag's presence. */
typedef struct Value {
    const Term *term;
    const Field *field;
    void *column; /* from tw_lua_direct_column */
    int list;     /* for an array that is updated: where on the stack the list that the function got is kept */
} Value;

typedef struct Values {
    int count;
    Value items[MOST_VALUES];
} Values;

static void add_value(lua_State *L, Values *values, const Selection *selection, Value value, tw_access access) {
    if (values->count == MOST_VALUES) tw_lua_error(L, "each takes at most %d values", MOST_VALUES);
    if (value.field && selection->count)
        value.column = tw_lua_direct_column(L, selection, value.term, value.field, access);
    values->items[values->count++] = value;
}

static void list_values(lua_State *L, Values *values, const Selection *selection, tw_access access) {
    values->count = 0;
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++) {
        if (term->mode != UPDATE && term->mode != (access == TW_READS ? IN : OUT)) continue;
        const Component *component = term->component;
        if (term->field || !component->field_count)
            add_value(L, values, selection, (Value){term, term->field, NULL, 0}, access);
        for (int32_t i = 0; !term->field && i < component->field_count; i++)
            add_value(L, values, selection, (Value){term, &component->fields[i], NULL, 0}, access);
    }
}

static void push_slowly(lua_State *L, const Selection *selection, const Value *value) {
    Place place = tw_lua_current_place(L, selection);
    place.read_only = !is_written(value->term);
    bool present = tw_lua_has(L, &place, value->term->component);
    if (!value->field) lua_pushboolean(L, present);
    else if (present) tw_lua_read(L, &place, value->term->component, value->field, -1);
    else lua_pushnil(L);
    if (value->list) lua_copy(L, -1, value->list);
}

static void store_slowly(lua_State *L, const Selection *selection, const Value *value, int index) {
    Place place = tw_lua_current_place(L, selection);
    if (value->field) tw_lua_write(L, &place, value->term->component, value->field, -1, index);
    else tw_lua_assign(L, &place, value->term->component, index);
}

/* Gives the arrays that are updated their places on the stack, from `first` on, and returns how many there are. */
static int pair_lists(Values *arguments, Values *results, int first) {
    int count = 0;
    for (Value *result = results->items; result < results->items + results->count; result++)
        for (Value *argument = arguments->items; argument < arguments->items + arguments->count; argument++)
            if (argument->term == result->term && argument->field == result->field && result->field &&
                result->field->length > 1)
                argument->list = result->list = first + count++;
    return count;
}

/* The function may change such a list in place, so where it returns nil, the list is what is stored. */
static int return_lists(lua_State *L, const Values *results, int base) {
    lua_settop(L, base + results->count);
    for (int i = 0; i < results->count; i++)
        if (results->items[i].list && lua_isnil(L, base + 1 + i)) lua_copy(L, results->items[i].list, base + 1 + i);
    return results->count;
}

int tw_lua_each(lua_State *L, tw_lua_world *world, tw_lua_call *call) {
    enum { FUNCTION = 3, OPTIONS, SELECTION };
    luaL_checktype(L, FUNCTION, LUA_TFUNCTION);
    lua_settop(L, OPTIONS);
    Selection *selection = tw_lua_push_selection(L, world, call, OPTIONS);
    /* Not on the C stack: the function may call `each` again, as deeply as Lua allows. */
    Values *arguments = lua_newuserdatauv(L, 2 * sizeof *arguments, 0), *results = arguments + 1;
    list_values(L, arguments, selection, TW_READS);
    list_values(L, results, selection, TW_WRITES);
    luaL_checkstack(L, arguments->count + 2 * results->count + LUA_MINSTACK, NULL);
    int lists = lua_gettop(L) + 1;
    lua_settop(L, lists + pair_lists(arguments, results, lists) - 1);
    for (int base = lua_gettop(L); advance(L, selection); lua_settop(L, base)) {
        int64_t row = selection->row;
        lua_pushvalue(L, FUNCTION);
        for (const Value *value = arguments->items; value < arguments->items + arguments->count; value++) {
            if (value->column) push_direct(L, value->field, value->column, row);
            else push_slowly(L, selection, value);
        }
        lua_call(L, arguments->count, LUA_MULTRET);
        int returned = lua_gettop(L) - base;
        if (returned > results->count) {
            lua_settop(L, base);
            tw_lua_error(L, "the function returned %d values, but the pattern has %d to write; the rest is read-only",
                         returned, results->count);
        }
        if (base >= lists) returned = return_lists(L, results, base);
        for (int i = 0; i < returned; i++) {
            const Value *value = &results->items[i];
            int index = base + 1 + i, type = lua_type(L, index);
            if (type == LUA_TNIL) continue;
            if (value->column) store_direct(L, index, type, value->field, value->column, selection);
            else store_slowly(L, selection, value, index);
        }
    }
    return 0;
}
