/* `select`, whose row is one object that moves. Each select gives its row a metatable of its own, in which the
 * components that every row has are plain entries: `e.pos` then costs no call, and `e.pos.x` one. */
#include "selection.h"

/* Its address marks those metatables. */
static const char row_mark = 0;

typedef struct Slot {
    const void *key; /* as in Field */
    const void *readable;
    void *writable;
} Slot;

/* What `e.pos` gives. A slot is filled when its field is first used, if the batch has that as a plain column. */
typedef struct Cursor {
    Part part;
    const Term *term;
    Slot slots[];
} Cursor;

static Selection *test_selection(lua_State *L, int index) {
    Selection *selection = lua_touserdata(L, index);
    if (!selection || !lua_getmetatable(L, index)) return NULL;
    bool marked = lua_rawgetp(L, -1, &row_mark) != LUA_TNIL;
    lua_pop(L, 2);
    return marked ? selection : NULL;
}

bool tw_lua_test_row(lua_State *L, int index, Place *place) {
    const Selection *selection = test_selection(L, index);
    if (selection) *place = tw_lua_current_place(L, selection);
    return selection;
}

static void need_writable(lua_State *L, const Term *term) {
    const char *name = term->component->name;
    if (!is_written(term)) tw_lua_error(L, "%s is read-only in this select; ask for %s:update", name, name);
}

static Place locate_row(lua_State *L, const Part *part, bool writing) {
    const Selection *selection = part->owner;
    Place place = tw_lua_current_place(L, selection);
    const Term *term = selection->terms;
    while (term->component != part->component) term++;
    if (writing) need_writable(L, term);
    place.read_only = !is_written(term);
    return place;
}

/* The place of the key at 2 among the fields, if the row is there to be used; otherwise -1. */
TW_INLINE int32_t find_slot(lua_State *L, const Cursor *cursor) {
    const Selection *selection = cursor->part.owner;
    if (selection->row < 0 || !selection->call || !selection->call->batch) return -1;
    const void *key = lua_topointer(L, 2);
    for (int32_t i = 0; i < cursor->part.component->field_count; i++)
        if (cursor->slots[i].key == key) return i;
    return -1;
}

static void *direct_column(lua_State *L, const Cursor *cursor, int32_t slot, tw_access access) {
    const Selection *selection = cursor->part.owner;
    tw_lua_check_running(L, selection->call, "a row");
    return tw_lua_direct_column(L, selection, cursor->term, &cursor->part.component->fields[slot], access);
}

static int cursor_index(lua_State *L) {
    Cursor *cursor = lua_touserdata(L, 1);
    int32_t i = find_slot(L, cursor);
    if (i < 0 || (!cursor->slots[i].readable && !(cursor->slots[i].readable = direct_column(L, cursor, i, TW_READS))))
        return tw_lua_part_index(L);
    push_direct(L, &cursor->part.component->fields[i], cursor->slots[i].readable,
                ((const Selection *)cursor->part.owner)->row);
    return 1;
}

static int cursor_newindex(lua_State *L) {
    Cursor *cursor = lua_touserdata(L, 1);
    int32_t i = is_written(cursor->term) ? find_slot(L, cursor) : -1;
    if (i < 0 || (!cursor->slots[i].writable && !(cursor->slots[i].writable = direct_column(L, cursor, i, TW_WRITES))))
        return tw_lua_part_newindex(L);
    store_direct(L, 3, lua_type(L, 3), &cursor->part.component->fields[i], cursor->slots[i].writable,
                 cursor->part.owner);
    return 0;
}

static void push_cursor(lua_State *L, int row, const Term *term) {
    static const luaL_Reg metamethods[] = {{"__index", cursor_index}, {"__newindex", cursor_newindex}, {NULL, NULL}};
    Selection *selection = lua_touserdata(L, row);
    Component *component = term->component;
    Cursor *cursor = lua_newuserdatauv(L, sizeof *cursor + (size_t)component->field_count * sizeof(Slot), 1);
    cursor->part = (Part){selection->world, component, NULL, locate_row, selection};
    cursor->term = term;
    for (int32_t i = 0; i < component->field_count; i++) cursor->slots[i] = (Slot){.key = component->fields[i].key};
    lua_pushvalue(L, row);
    lua_setiuservalue(L, -2, 1);
    tw_lua_new_class(L, "tickwork.cursor", metamethods);
    lua_setmetatable(L, -2);
}

static Place check_row(lua_State *L) {
    Place place;
    if (!tw_lua_test_row(L, 1, &place)) tw_lua_refuse_self(L, "tickwork.row");
    return place;
}

static tw_entity check_own_entity(lua_State *L, const Place *place) {
    return tw_lua_check_handle(L, 1, place->world, "this");
}

static int row_entity(lua_State *L) {
    Place place = check_row(L);
    tw_lua_push_entity(L, place.world, check_own_entity(L, &place));
    return 1;
}

static int row_alive(lua_State *L) {
    Place place = check_row(L);
    lua_pushboolean(L, tw_lua_is_alive(place.world, check_own_entity(L, &place)));
    return 1;
}

static int row_destroy(lua_State *L) {
    Place place = check_row(L);
    tw_lua_destroy(L, place.world, check_own_entity(L, &place));
    return 0;
}

static int row_number(lua_State *L) {
    Place place = check_row(L);
    lua_pushinteger(L, (place.row < 0 ? test_selection(L, 1)->row : place.row) + 1);
    return 1;
}

/* The term for the key at 2, or NULL. */
static const Term *find_term(lua_State *L, const Selection *selection) {
    const char *name = tw_lua_check_text(L, 2, "a component's name");
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++)
        if (strcmp(term->component->name, name) == 0) return term;
    return NULL;
}

static _Noreturn void raise_not_selected(lua_State *L, const Selection *selection) {
    const char *name = tw_lua_check_component(L, selection->world, lua_tostring(L, 2))->name;
    tw_lua_error(L, "the pattern does not give the row's %s; ask for %s:in or %s:update", name, name, name);
}

/* What the plain entries lack: tags, components that a row may not have, and methods. Its upvalues are the row, and a
 * list of the terms' cursors. */
static int row_index(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"entity", row_entity}, {"alive", row_alive}, {"destroy", row_destroy}, {"row", row_number}};
    const Selection *selection = lua_touserdata(L, lua_upvalueindex(1));
    Place place = tw_lua_current_place(L, selection);
    const Term *term = find_term(L, selection);
    for (size_t i = 0; !term && i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(lua_tostring(L, 2), methods[i].name) != 0) continue;
        lua_pushcfunction(L, methods[i].func);
        return 1;
    }
    if (!term || (term->mode == EXIST && term->component->field_count)) raise_not_selected(L, selection);
    bool present = term->presence ? term->presence[selection->row] : tw_lua_has(L, &place, term->component);
    if (!term->component->field_count) lua_pushboolean(L, present);
    else if (present && term->mode != ABSENT) lua_rawgeti(L, lua_upvalueindex(2), term - selection->terms + 1);
    else lua_pushnil(L);
    return 1;
}

static int row_newindex(lua_State *L) {
    const Selection *selection = lua_touserdata(L, 1);
    Place place = tw_lua_current_place(L, selection);
    const Term *term = find_term(L, selection);
    if (!term) raise_not_selected(L, selection);
    need_writable(L, term);
    tw_lua_assign(L, &place, term->component, 3);
    return 0;
}

/* False if the value is neither a row nor an entity object of that world. */
static bool test_place(lua_State *L, int index, tw_lua_world *world, Place *place) {
    *place = (Place){.world = world};
    return tw_lua_test_row(L, index, place) ? place->world == world
                                            : tw_lua_test_entity(L, index, world, &place->entity);
}

/* Either operand may be the row. */
static int row_equal(lua_State *L) {
    int row = test_selection(L, 1) ? 1 : 2;
    Place own = tw_lua_current_place(L, lua_touserdata(L, row)), other;
    bool same = test_place(L, 3 - row, own.world, &other) && own.entity.bits == other.entity.bits;
    lua_pushboolean(L, same && (!tw_is_null(own.entity) || (own.table.id == other.table.id && own.row == other.row)));
    return 1;
}

/* Ends the loop. Without the plain entries, every use of the row comes to row_index. */
static int row_close(lua_State *L) {
    Selection *selection = lua_touserdata(L, 1);
    selection->row = -1;
    selection->next = selection->count;
    lua_getmetatable(L, 1);
    lua_rawgetp(L, -1, &row_mark);
    lua_setfield(L, -2, "__index");
    return 0;
}

static int next_row(lua_State *L) {
    if (!advance(L, lua_touserdata(L, lua_upvalueindex(1)))) return 0;
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

static void check_terms(lua_State *L, const Selection *selection) {
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++) {
        if (term->field) tw_lua_error(L, "select takes whole components, and %s is a field", term->field->path.text);
        for (const Term *earlier = selection->terms; earlier < term; earlier++)
            if (earlier->component == term->component)
                tw_lua_error(L, "the pattern has %s twice", term->component->name);
    }
}

/* Whether the component may be missing from a row that matched. */
static bool may_be_missing(const Selection *selection, const Term *term) {
    if (!selection->call) return term->optional || is_written(term);
    return !term->listed || (term->presence && (term->optional || is_written(term)));
}

int tw_lua_select(lua_State *L, tw_lua_world *world, tw_lua_call *call) {
    static const luaL_Reg metamethods[] = {
        {"__newindex", row_newindex}, {"__close", row_close}, {"__eq", row_equal}, {NULL, NULL}};
    enum { ROW = 4, CURSORS, ENTRIES, FALLBACK };
    lua_settop(L, ROW - 1);
    const Selection *selection = tw_lua_push_selection(L, world, call, 3);
    check_terms(L, selection);
    lua_createtable(L, selection->term_count, 0);
    lua_createtable(L, 0, selection->term_count);
    for (const Term *term = selection->terms; term < selection->terms + selection->term_count; term++) {
        if (!term->component->field_count || term->mode == EXIST || term->mode == ABSENT) continue;
        push_cursor(L, ROW, term);
        if (!may_be_missing(selection, term)) {
            lua_pushvalue(L, -1);
            lua_setfield(L, ENTRIES, term->component->name);
        }
        lua_rawseti(L, CURSORS, term - selection->terms + 1);
    }
    lua_pushvalue(L, ROW);
    lua_pushvalue(L, CURSORS);
    lua_pushcclosure(L, row_index, 2);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, FALLBACK);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, ENTRIES);

    lua_createtable(L, 0, 6);
    lua_pushvalue(L, ENTRIES);
    lua_setfield(L, -2, "__index");
    luaL_setfuncs(L, metamethods, 0);
    lua_pushvalue(L, FALLBACK);
    lua_rawsetp(L, -2, &row_mark);
    lua_pushliteral(L, "tickwork.row");
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__name");
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, ROW);

    lua_pushvalue(L, ROW);
    lua_pushcclosure(L, next_row, 1);
    lua_pushnil(L);
    lua_pushnil(L);
    lua_pushvalue(L, ROW);
    return 4;
}
