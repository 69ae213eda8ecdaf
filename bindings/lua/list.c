/* List objects. One holds no elements: each use goes to the world, through a ref. It stays with its entity, even if it
 * came from the moving row of a select.
 *
 * An assignment to the field leaves the objects that were read from it with the old elements, as it would a Lua table.
 * The first of those objects is their leader, which the world knows, and which is given the copy. */
#include "column.h"

#define LIST_CLASS "tickwork.list"

/* Its user values. The owner is the entity's object if it was made between ticks, and otherwise the world. */
enum { LIST_OWNER = 1, LIST_LEADER, LIST_OLD };

typedef struct OldElements {
    int64_t length, epoch;
    char bytes[];
} OldElements;

typedef struct List {
    Place place; /* when it was made */
    Component *component;
    const Field *field;
    int64_t call;  /* the world's count of calls, if it was made in one; otherwise 0 */
    int64_t epoch; /* the world's */
    const struct List *leader;
    const OldElements *old; /* a leader's, once the field has been assigned */
} List;

/* The rows of a constant table have no handles, so no ref reaches them. */
static bool is_numbered(const Place *place) { return tw_is_null(place->entity) && place->row >= 0; }

static void check_outcome(lua_State *L, tw_lua_world *world, tw_status status) {
    if (!world->call) {
        tw_lua_check_status(L, world, status);
        return;
    }
    tw_lua_check_batch(L, world->call);
    if (status != TW_OK) tw_lua_error(L, "the entity was spawned in this tick, and has no row until the next commit");
}

static tw_ref ref_to(lua_State *L, const Place *place, const Field *field, bool to_write) {
    tw_lua_call *call = place->world->call;
    if (!call) return tw_lua_field_ref(L, place->world, field);
    char text[LONGEST_PATH];
    tw_ref ref = tw_batch_ref(call->batch, tw_lua_declared_name(place, field, to_write, text));
    tw_lua_check_batch(L, call);
    return ref;
}

static int32_t column_of(const Place *place, const Field *field) {
    int32_t index = 0;
    while (strcmp(tw_column_at(place->world->w, place->table, index)->name, field->path.text) != 0) index++;
    return index;
}

/* The list of a numbered row. Between ticks it is a copy, which this pushes. */
static tw_lists numbered_list(lua_State *L, const Place *place, const Field *field) {
    tw_lua_world *world = place->world;
    if (world->call) {
        if (field->lent.call != world->calls || field->lent.table.id != place->table.id) {
            char text[LONGEST_PATH];
            Field *known = (Field *)field;
            known->lent.lists =
                tw_batch_lists(world->call->batch, tw_lua_declared_name(place, field, false, text), TW_READS);
            tw_lua_check_batch(L, world->call);
            known->lent.call = world->calls;
            known->lent.table = place->table;
        }
        return (tw_lists){field->lent.lists.offsets + place->row, field->lent.lists.elements};
    }
    int64_t ends[2];
    int32_t column = column_of(place, field);
    tw_lua_check_status(L, world, tw_copy_lists(world->w, place->table, column, place->row, 1, ends, NULL));
    int64_t *copy = lua_newuserdatauv(L, sizeof ends + (size_t)ends[1] * tw_type_size(field->type), 0);
    tw_lua_check_status(L, world, tw_copy_lists(world->w, place->table, column, place->row, 1, copy, copy + 2));
    return (tw_lists){copy, copy + 2};
}

static int64_t length_of(lua_State *L, const Place *place, const Field *field) {
    if (is_numbered(place)) {
        int top = lua_gettop(L);
        const int64_t *offsets = numbered_list(L, place, field).offsets;
        int64_t length = offsets[1] - offsets[0];
        lua_settop(L, top);
        return length;
    }
    int64_t length = tw_ref_length(ref_to(L, place, field, false), place->entity);
    if (length < 0)
        check_outcome(L, place->world, place->world->call ? TW_ERR_STALE : tw_error_status(place->world->w));
    return length;
}

/* `index` counts from 0, and is within the list. */
static void push_element(lua_State *L, const Place *place, const Field *field, int64_t index) {
    uint64_t value;
    size_t size = tw_type_size(field->type);
    if (is_numbered(place)) {
        int top = lua_gettop(L);
        tw_lists list = numbered_list(L, place, field);
        memcpy(&value, (const char *)list.elements + (size_t)(list.offsets[0] + index) * size, size);
        lua_settop(L, top);
    } else {
        check_outcome(L, place->world,
                      tw_ref_read_list(ref_to(L, place, field, false), place->entity, index, 1, &value, size));
    }
    tw_lua_push_element(L, place->world, field, &value);
}

static void splice(lua_State *L, const Place *place, const Field *field, int64_t at, int64_t removed, int64_t count,
                   const void *elements) {
    if (place->read_only) tw_lua_error(L, "%s is read-only in this select; ask for it with :update", field->path.text);
    if (is_numbered(place))
        tw_lua_error(L, "%s is in a constant table, whose lists are given when its rows are emitted", field->path.text);
    check_outcome(L, place->world,
                  tw_ref_splice(ref_to(L, place, field, true), place->entity, at, removed, NULL, count, elements,
                                tw_type_size(field->type)));
}

/* ---- Sequences ---- */

int64_t tw_lua_sequence_length(lua_State *L, int index) {
    index = lua_absindex(L, index);
    if (luaL_testudata(L, index, LIST_CLASS) || luaL_testudata(L, index, TW_LUA_COLUMN)) return luaL_len(L, index);
    if (!lua_istable(L, index)) return -1;
    int64_t length = (int64_t)lua_rawlen(L, index), keys = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1), keys++) {
        if (lua_isinteger(L, -2) && lua_tointeger(L, -2) >= 1 && lua_tointeger(L, -2) <= length) continue;
        lua_pop(L, 2);
        return -1;
    }
    return keys == length ? length : -1;
}

void tw_lua_push_item(lua_State *L, int sequence, int64_t place) {
    if (lua_istable(L, sequence)) lua_rawgeti(L, sequence, place);
    else lua_geti(L, sequence, place);
}

void tw_lua_copy_sequence(lua_State *L) {
    if (!luaL_testudata(L, -1, LIST_CLASS)) return;
    lua_Integer length = luaL_len(L, -1);
    lua_createtable(L, (int)length, 0);
    for (lua_Integer i = 1; i <= length; i++) {
        lua_geti(L, -2, i);
        lua_rawseti(L, -2, i);
    }
    lua_remove(L, -2);
}

static int64_t check_sequence(lua_State *L, int index, const Field *field) {
    int64_t length = tw_lua_sequence_length(L, index);
    if (length < 0)
        tw_lua_error(L, "%s is a list, and takes a sequence such as { a, b }, not %s", field->path.text,
                     lua_istable(L, index) ? "a table with holes or named keys" : luaL_typename(L, index));
    return length;
}

static void convert_elements(lua_State *L, int sequence, tw_lua_world *world, const Field *field, int64_t count,
                             char *out) {
    for (int64_t i = 0; i < count; i++, lua_pop(L, 1)) {
        tw_lua_push_item(L, sequence, i + 1);
        tw_lua_check_element(L, -1, world, field, out + (size_t)i * tw_type_size(field->type));
    }
}

static bool has_list_for_each(lua_State *L, int index) {
    if (!lua_istable(L, index)) return false;
    bool nested = lua_rawgeti(L, index, 1) == LUA_TTABLE || luaL_testudata(L, -1, LIST_CLASS);
    lua_pop(L, 1);
    return nested;
}

tw_lists *tw_lua_check_lists(lua_State *L, int index, tw_lua_world *world, const Field *field, int64_t count,
                             bool many) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    index = lua_absindex(L, index);
    if (many && luaL_testudata(L, index, TW_LUA_COLUMN))
        tw_lua_error(L, "%s is a list; give one sequence for all rows, or a table with one for each", field->path.text);
    int64_t length = check_sequence(L, index, field);
    bool each = many && has_list_for_each(L, index);
    if (each && length != count)
        tw_lua_error(L, "%s has %lld lists for %lld rows", field->path.text, (long long)length, (long long)count);
    size_t size = tw_type_size(field->type);
    uint64_t total = each ? 0 : (uint64_t)length * (uint64_t)count;
    for (int64_t row = 0; each && row < count; row++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, row + 1);
        total += (uint64_t)check_sequence(L, -1, field);
    }
    if (total > SIZE_MAX / 2 / size) tw_lua_error(L, "not enough memory for the lists of %s", field->path.text);
    tw_lists *lists = lua_newuserdatauv(L, sizeof *lists + (size_t)(count + 1) * sizeof(int64_t) + total * size, 0);
    int64_t *offsets = (int64_t *)(lists + 1);
    char *elements = (char *)(offsets + count + 1);
    *lists = (tw_lists){offsets, elements};
    offsets[0] = 0;
    for (int64_t row = 0; row < count; row++) {
        char *out = elements + (size_t)offsets[row] * size;
        if (each) {
            lua_rawgeti(L, index, row + 1);
            length = check_sequence(L, -1, field);
            /* Only a finalizer could have done that. */
            if ((uint64_t)(offsets[row] + length) > total)
                tw_lua_error(L, "the lists for %s changed", field->path.text);
            convert_elements(L, lua_gettop(L), world, field, length, out);
            lua_pop(L, 1);
        } else if (row) {
            memcpy(out, elements, (size_t)length * size);
        } else {
            convert_elements(L, index, world, field, length, out);
        }
        offsets[row + 1] = offsets[row] + length;
    }
    return lists;
}

/* Pushes the field's table of leaders, and then the place's leader or nil. */
static List *push_leader(lua_State *L, const Place *place, const Field *field) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    tw_lua_push_world_value(L, place->world, TW_LUA_LISTS);
    if (lua_rawgetp(L, -1, field) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "v");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, -3, field);
    }
    lua_remove(L, -2);
    lua_rawgeti(L, -1, (lua_Integer)place->entity.bits);
    return lua_touserdata(L, -1);
}

static const OldElements *push_old_elements(lua_State *L, const Place *place, const Field *field) {
    int64_t length = length_of(L, place, field);
    size_t size = tw_type_size(field->type);
    OldElements *old = lua_newuserdatauv(L, sizeof *old + (size_t)length * size, 0);
    old->length = length;
    old->epoch = place->world->epoch;
    if (length)
        check_outcome(L, place->world,
                      tw_ref_read_list(ref_to(L, place, field, false), place->entity, 0, length, old->bytes, size));
    return old;
}

void tw_lua_assign_list(lua_State *L, const Place *place, const Field *field, int value, bool is_new) {
    int top = lua_gettop(L), leaders = top + 1;
    value = lua_absindex(L, value);
    List *leader = push_leader(L, place, field);
    const List *source = luaL_testudata(L, value, LIST_CLASS);
    const tw_lists *list = lua_isnil(L, value) ? NULL : tw_lua_check_lists(L, value, place->world, field, 1, false);
    bool parts = leader && !is_new && !is_numbered(place) && !(source && source->leader == leader);
    const OldElements *old = parts ? push_old_elements(L, place, field) : NULL;
    splice(L, place, field, 0, TW_LIST_END, list ? list->offsets[1] : 0, list ? list->elements : NULL);
    if (parts) {
        leader->old = old;
        lua_setiuservalue(L, leaders + 1, LIST_OLD);
        lua_pushnil(L);
        lua_rawseti(L, leaders, (lua_Integer)place->entity.bits);
    }
    lua_settop(L, top);
}

bool tw_lua_is_old_list(lua_State *L, int index) {
    const List *list = luaL_testudata(L, index, LIST_CLASS);
    return list && list->leader->old;
}

/* ---- The class ---- */

/* The list at 1, as things are now. */
typedef struct OpenList {
    Place place;
    const Field *field;
    int64_t length;
    const OldElements *old; /* or NULL */
} OpenList;

static OpenList open_list(lua_State *L) {
    const List *list = tw_lua_check_object(L, 1, LIST_CLASS);
    Place place = list->place;
    tw_lua_world *world = place.world;
    const char *path = list->field->path.text;
    tw_lua_check_open(L, world);
    if (list->call && (!world->call || world->calls != list->call))
        tw_lua_error(L, "the list %s was kept past the call that it belongs to; keep its entity instead", path);
    if (world->call) tw_lua_check_batch(L, world->call);
    if (is_numbered(&place) && !list->call && (world->call || world->epoch != list->epoch))
        tw_lua_error(L, "the list %s is from a row of w:select, and cannot be used in a call or after going back",
                     path);
    if (!tw_is_null(place.entity) && !list->call) {
        lua_getiuservalue(L, 1, LIST_OWNER);
        place = tw_lua_check_place(L, -1, world, "its owner");
        place.read_only = list->place.read_only;
        lua_pop(L, 1);
    } else if (!tw_is_null(place.entity)) {
        tw_lua_place_of(L, world, place.entity);
    }
    tw_lua_need_component(L, &place, list->component);
    const OldElements *old = list->leader->old;
    if (old && old->epoch != world->epoch)
        tw_lua_error(L, "this list has old elements of %s, from before the world went back; read the field again",
                     path);
    return (OpenList){place, list->field, old ? old->length : length_of(L, &place, list->field), old};
}

static void push_at(lua_State *L, const OpenList *list, int64_t index) {
    if (!list->old) {
        push_element(L, &list->place, list->field, index);
        return;
    }
    uint64_t value;
    size_t size = tw_type_size(list->field->type);
    memcpy(&value, list->old->bytes + (size_t)index * size, size);
    tw_lua_push_element(L, list->place.world, list->field, &value);
}

static void check_current(lua_State *L, const OpenList *list) {
    if (list->old)
        tw_lua_error(L, "%s has been assigned since this list was read from it; to change it, read the field again",
                     list->field->path.text);
}

/* From 0, for the index at 2, which may be up to `most`. */
static int64_t check_index(lua_State *L, const OpenList *list, int64_t most) {
    int64_t index = tw_lua_check_integer(L, 2, "an index of a list", INT64_MIN, INT64_MAX);
    if (index < 1 || index > most)
        tw_lua_error(L, "%s has %lld elements, so the index %lld is out of range", list->field->path.text,
                     (long long)list->length, (long long)index);
    return index - 1;
}

/* Puts the value at that place on the stack where `removed` elements were. */
static int put(lua_State *L, const OpenList *list, int64_t at, int64_t removed, int value) {
    uint64_t element;
    check_current(L, list);
    if (lua_isnoneornil(L, value))
        tw_lua_error(L, "%s cannot hold nil; take an element out with :remove", list->field->path.text);
    tw_lua_check_element(L, value, list->place.world, list->field, &element);
    splice(L, &list->place, list->field, at, removed, 1, &element);
    return 0;
}

static int take(lua_State *L, const OpenList *list, int64_t at) {
    check_current(L, list);
    push_at(L, list, at);
    splice(L, &list->place, list->field, at, 1, 0, NULL);
    return 1;
}

static int list_push(lua_State *L) {
    OpenList list = open_list(L);
    if (lua_gettop(L) > 2) tw_lua_error(L, "push takes one element, not %d", lua_gettop(L) - 1);
    return put(L, &list, list.length, 0, 2);
}

static int list_pop(lua_State *L) {
    OpenList list = open_list(L);
    if (lua_gettop(L) > 1) tw_lua_error(L, "pop takes the last element; for another, use :remove(index)");
    if (!list.length) tw_lua_error(L, "%s is empty, so there is nothing to pop", list.field->path.text);
    return take(L, &list, list.length - 1);
}

static int list_insert(lua_State *L) {
    OpenList list = open_list(L);
    if (lua_gettop(L) != 3) tw_lua_error(L, "insert takes an index and an element; to add at the end, use :push");
    return put(L, &list, check_index(L, &list, list.length + 1), 0, 3);
}

static int list_remove(lua_State *L) {
    OpenList list = open_list(L);
    return take(L, &list, check_index(L, &list, list.length));
}

static int list_length(lua_State *L) {
    lua_pushinteger(L, open_list(L).length);
    return 1;
}

static int list_index(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"push", list_push}, {"pop", list_pop}, {"insert", list_insert}, {"remove", list_remove}};
    if (lua_type(L, 2) == LUA_TSTRING) {
        for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
            if (strcmp(lua_tostring(L, 2), methods[i].name) != 0) continue;
            lua_pushcfunction(L, methods[i].func);
            return 1;
        }
        tw_lua_error(L, "a list has no method \"%.80s\"; it has push, pop, insert and remove", lua_tostring(L, 2));
    }
    OpenList list = open_list(L);
    int64_t index = tw_lua_check_integer(L, 2, "an index of a list", INT64_MIN, INT64_MAX);
    if (index < 1 || index > list.length) return 0;
    push_at(L, &list, index - 1);
    return 1;
}

/* As in a table, the place after the last takes a new element, and nil removes the last. So `table` works on a list. */
static int list_newindex(lua_State *L) {
    OpenList list = open_list(L);
    if (lua_isnil(L, 3) && !list.length && lua_isinteger(L, 2)) return 0;
    int64_t at = check_index(L, &list, list.length + 1);
    if (lua_isnil(L, 3) && at >= list.length - 1) return at < list.length ? take(L, &list, at) : 0;
    return put(L, &list, at, at < list.length, 3);
}

static int list_next(lua_State *L) {
    OpenList list = open_list(L);
    int64_t done = tw_lua_check_integer(L, 2, "an index of a list", 0, INT64_MAX);
    if (done >= list.length) return 0;
    lua_pushinteger(L, done + 1);
    push_at(L, &list, done);
    return 2;
}

static int list_pairs(lua_State *L) {
    lua_pushcfunction(L, list_next);
    lua_pushvalue(L, 1);
    lua_pushinteger(L, 0);
    return 3;
}

void tw_lua_push_list(lua_State *L, const Place *place, Component *component, const Field *field) {
    static const luaL_Reg metamethods[] = {{"__index", list_index},
                                           {"__newindex", list_newindex},
                                           {"__len", list_length},
                                           {"__pairs", list_pairs},
                                           {NULL, NULL}};
    tw_lua_world *world = place->world;
    List *list = lua_newuserdatauv(L, sizeof *list, LIST_OLD);
    const List *leader = push_leader(L, place, field);
    *list =
        (List){*place, component, field, world->call ? world->calls : 0, world->epoch, leader ? leader : list, NULL};
    lua_setiuservalue(L, -3, LIST_LEADER);
    if (!leader) {
        lua_pushvalue(L, -2);
        lua_rawseti(L, -2, (lua_Integer)place->entity.bits);
    }
    lua_pop(L, 1);
    if (world->call || tw_is_null(place->entity)) tw_lua_push_world_object(L, world);
    else tw_lua_push_entity_object(L, world, place->entity);
    lua_setiuservalue(L, -2, LIST_OWNER);
    tw_lua_new_class(L, LIST_CLASS, metamethods);
    lua_setmetatable(L, -2);
}
