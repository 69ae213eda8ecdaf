/* Finds the variables of a world's systems, and names what they hold. The order is that of the systems, their upvalues
 * and ordered keys, so a program gives the same names in every process. */
#include "variables.h"

#include <tickwork/binding.h>

/* A name is a path, such as STATES.work; one that grows past this starts again from its variable. */
#define LONGEST_NAME 120

/* The stack of a search. What waits is an object, followed by the name of the variable that led to it. */
enum { WORLD = 1, VARIABLES, NAMES, NAMED, MARKS, KNOWN, UNSAVED, SYSTEM, WAITING, OBJECT, ROOT, OBJECT_NAME };

/* What the world's TW_LUA_SYSTEMS has for each. */
enum { ENTRY_NAME = 1, ENTRY_FUNCTION, ENTRY_CHANGES, ENTRY_CONTEXT, ENTRY_SIZE = ENTRY_CONTEXT };

typedef struct Search {
    lua_State *L;
    lua_Integer waiting_count;
} Search;

/* Whether the table has the key at the top of the stack, which stays. */
static bool has_key(lua_State *L, int table) {
    lua_pushvalue(L, -1);
    bool has = lua_rawget(L, table) != LUA_TNIL;
    lua_pop(L, 1);
    return has;
}

/* Numbers the name at the top of the stack if it has been given before. `kind` keeps sets of names apart. */
static void make_unique(lua_State *L, const char *kind) {
    lua_pushstring(L, kind);
    lua_pushvalue(L, -2);
    lua_concat(L, 2);
    lua_pushvalue(L, -1);
    lua_rawget(L, KNOWN);
    lua_Integer uses = lua_tointeger(L, -1) + 1;
    lua_pop(L, 1);
    lua_pushinteger(L, uses);
    lua_rawset(L, KNOWN);
    if (uses == 1) return;
    lua_pushfstring(L, "#%I", uses);
    lua_concat(L, 2);
}

bool tw_lua_is_settings(lua_State *L, int table) {
    if (!lua_getmetatable(L, table)) return false;
    bool is = tw_lua_get_key(L, -1, "__name") == LUA_TSTRING && strcmp(lua_tostring(L, -1), "tickwork.settings") == 0;
    lua_pop(L, 2);
    return is;
}

/* Whether the value at the top of the stack needs a name. An entity has its handle. */
static bool lacks_name(lua_State *L) {
    return lua_type(L, -1) >= LUA_TTABLE && !luaL_testudata(L, -1, TW_LUA_ENTITY) && !has_key(L, NAMES);
}

/* Pops a name, and gives it to the object below it. */
static void give_name(Search *search, int root, bool in_settings) {
    lua_State *L = search->L;
    int object = lua_gettop(L) - 1;
    make_unique(L, "object ");
    lua_pushvalue(L, object);
    lua_pushvalue(L, -2);
    lua_rawset(L, NAMES);
    if (lua_istable(L, object)) {
        lua_pushvalue(L, object);
        lua_rawset(L, NAMED);
        lua_pushvalue(L, object);
        lua_pushinteger(L, MARK_SETTINGS);
        if (in_settings || tw_lua_is_settings(L, object)) lua_rawset(L, MARKS);
    }
    lua_settop(L, object);
    if (!lua_istable(L, object) && (!lua_isfunction(L, object) || lua_iscfunction(L, object))) return;
    lua_pushvalue(L, object);
    lua_rawseti(L, WAITING, ++search->waiting_count);
    lua_pushvalue(L, root);
    lua_rawseti(L, WAITING, ++search->waiting_count);
}

static void search_table(Search *search) {
    lua_State *L = search->L;
    lua_pushvalue(L, OBJECT);
    lua_rawget(L, MARKS);
    bool in_settings = lua_tointeger(L, -1) == MARK_SETTINGS;
    const char *path = lua_tostring(L, lua_rawlen(L, OBJECT_NAME) > LONGEST_NAME ? ROOT : OBJECT_NAME);
    lua_Integer count = tw_lua_push_ordered_keys(L, OBJECT);
    int keys = lua_gettop(L);
    for (lua_Integer i = 1; i <= count; i++, lua_settop(L, keys)) {
        int type = lua_rawgeti(L, keys, i);
        /* Such a key has no place in the order. */
        if (lacks_name(L)) continue;
        lua_pushvalue(L, -1);
        lua_rawget(L, OBJECT);
        if (!lacks_name(L)) continue;
        if (type == LUA_TSTRING) lua_pushfstring(L, "%s.%s", path, lua_tostring(L, -2));
        else if (lua_isinteger(L, -2)) lua_pushfstring(L, "%s[%I]", path, lua_tointeger(L, -2));
        else lua_pushfstring(L, "%s[]", path);
        give_name(search, ROOT, in_settings);
    }
    if (in_settings || !lua_getmetatable(L, OBJECT) || !lacks_name(L)) return;
    lua_pushfstring(L, "%s's metatable", path);
    give_name(search, ROOT, false);
}

/* Whether the value at the top of the stack is one of Lua's libraries, or this module, which no system changes. */
static bool is_constant_library(lua_State *L) {
    static const char names[][10] = {"tickwork", "coroutine", "io", "math", "os", "string", "table", "utf8"};
    if (!lua_istable(L, -1)) return false;
    bool found = false;
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++, lua_pop(L, 1)) {
        tw_lua_get_key(L, -1, names[i]);
        found |= lua_rawequal(L, -1, -3);
    }
    lua_pop(L, 1);
    return found;
}

/* A load ends entity objects, so a model's variable that set-up has given some is saved even if it is `unsaved`. */
static bool is_left_out(lua_State *L, int variable) {
    const tw_lua_world *world = lua_touserdata(L, WORLD);
    lua_getiuservalue(L, variable, VARIABLE_NAME);
    bool unsaved = lua_rawget(L, UNSAVED) != LUA_TNIL;
    lua_pop(L, 1);
    return unsaved && !(world->variables.restore && tw_lua_summarise_variable(L, world, variable).has_entities);
}

/* Pops the holder, the name and what tells the variable from all others. */
static void add_variable(Search *search, int upvalue) {
    lua_State *L = search->L;
    int holder = lua_gettop(L) - 2, name = holder + 1, variable = holder + 2;
    bool known = has_key(L, KNOWN);
    lua_pushboolean(L, true);
    lua_rawset(L, KNOWN);
    if (!known) {
        *(Variable *)lua_newuserdatauv(L, sizeof(Variable), VARIABLE_START) = (Variable){upvalue, .changed_at = -1};
        const int values[] = {holder, name, name, SYSTEM};
        for (int which = VARIABLE_HOLDER; which <= VARIABLE_SYSTEM; which++) {
            lua_pushvalue(L, values[which - 1]);
            lua_setiuservalue(L, variable, which);
        }
        if (is_left_out(L, variable)) {
            lua_settop(L, holder - 1);
            return;
        }
        lua_pushvalue(L, name);
        make_unique(L, "variable ");
        lua_setiuservalue(L, variable, VARIABLE_KEY);
        tw_lua_get_variable(L, variable);
        if (is_constant_library(L)) {
            lua_settop(L, holder - 1);
            return;
        }
        lua_pushvalue(L, variable);
        lua_rawseti(L, VARIABLES, (lua_Integer)lua_rawlen(L, VARIABLES) + 1);
        if (tw_lua_replace_stock_pairs(L)) {
            lua_pushvalue(L, -1);
            tw_lua_set_variable(L, variable);
        }
        if (lacks_name(L)) {
            lua_pushvalue(L, name);
            give_name(search, name, false);
        }
    }
    lua_settop(L, holder - 1);
}

typedef struct Dump {
    luaL_Buffer buffer;
    bool started;
} Dump;

static int add_to_dump(lua_State *L, const void *bytes, size_t size, void *context) {
    Dump *dump = context;
    if (!dump->started) luaL_buffinit(L, &dump->buffer);
    dump->started = true;
    luaL_addlstring(&dump->buffer, bytes, size);
    return 0;
}

/* Lua does not say which globals a function uses, but their names are among its constants. In a dump each short string
 * is a byte for its type, a byte for its size, and its text. Other names are found too, and do no harm. */
static void search_globals(Search *search, int globals) {
    enum { SHORT_STRING = 4, SIZE_OF_EMPTY = 0x81 };
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    lua_State *L = search->L;
    Dump dump = {.started = false};
    lua_pushvalue(L, OBJECT);
    lua_dump(L, add_to_dump, &dump, true);
    luaL_pushresult(&dump.buffer);
    const char *code = lua_tostring(L, -1), *end = code + lua_rawlen(L, -1);
    for (const char *at = code; at + 2 < end; at++) {
        int length = (unsigned char)at[1] - SIZE_OF_EMPTY;
        if (*at != SHORT_STRING || length <= 0 || strspn(at + 2, letters) < (size_t)length) continue;
        lua_pushvalue(L, globals);
        const char *name = lua_pushlstring(L, at + 2, (size_t)length);
        lua_pushfstring(L, "global %p %s", lua_topointer(L, globals), name);
        add_variable(search, 0);
    }
}

/* The library that a model is given is partly written in Lua, and its variables are not the model's. */
bool tw_lua_is_library(lua_State *L) {
    lua_Debug function;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &function);
    return strncmp(function.source, "=model", strlen("=model")) == 0 || strcmp(function.source, "=repeatable") == 0;
}

static void search_function(Search *search) {
    lua_State *L = search->L;
    lua_pushvalue(L, OBJECT);
    bool library = tw_lua_is_library(L);
    lua_pop(L, 1);
    const char *name;
    for (int i = 1; (name = lua_getupvalue(L, OBJECT, i)); i++, lua_settop(L, OBJECT_NAME)) {
        if (library && strcmp(name, "required_files") != 0) continue;
        if (strcmp(name, "_ENV") == 0 && lua_istable(L, -1)) {
            search_globals(search, lua_gettop(L));
            continue;
        }
        lua_pushvalue(L, OBJECT);
        lua_pushstring(L, name);
        lua_pushlightuserdata(L, lua_upvalueid(L, OBJECT, i));
        add_variable(search, i);
    }
}

/* Its arguments are the world, the list to add to, a system's name and its function. Its upvalue, if it has one, is a
 * table with what to fill in place of the world's tables. */
static int search_system(lua_State *L) {
    static const int tables[] = {TW_LUA_NAMES, TW_LUA_NAMED, TW_LUA_MARKS, TW_LUA_KNOWN, TW_LUA_UNSAVED};
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        if (lua_istable(L, lua_upvalueindex(1))) lua_rawgeti(L, lua_upvalueindex(1), tables[i]);
        else lua_getiuservalue(L, WORLD, tables[i]);
    }
    lua_rotate(L, NAMES, -2);
    lua_newtable(L);
    lua_insert(L, WAITING);
    Search search = {L, 0};
    if (lacks_name(L)) {
        lua_pushvalue(L, SYSTEM);
        give_name(&search, SYSTEM, false);
    }
    for (lua_Integer next = 1; next < search.waiting_count; next += 2) {
        lua_settop(L, WAITING);
        lua_rawgeti(L, WAITING, next);
        lua_rawgeti(L, WAITING, next + 1);
        lua_pushvalue(L, OBJECT);
        lua_rawget(L, NAMES);
        if (lua_istable(L, OBJECT)) search_table(&search);
        else search_function(&search);
    }
    return 0;
}

static bool has_context(const tw_system_desc *desc, const void *context) { return desc && desc->context == context; }

/* Drops the systems that can no longer run, and the one whose context is being `reused`. */
static void drop_gone_systems(lua_State *L, tw_lua_world *world, const void *reused) {
    tw_lua_variables *variables = &world->variables;
    tw_lua_push_world_value(L, world, TW_LUA_SYSTEMS);
    const int systems = lua_gettop(L);
    const int64_t searched = variables->searched;
    int64_t kept = 0;
    variables->unsettled = false;
    for (int64_t i = 0; i < variables->systems; i++, lua_settop(L, systems)) {
        for (int part = 1; part <= ENTRY_SIZE; part++) {
            lua_rawgeti(L, systems, ENTRY_SIZE * i + part);
            lua_pushboolean(L, false);
            lua_rawseti(L, systems, ENTRY_SIZE * i + part);
        }
        const char *name = lua_tostring(L, systems + ENTRY_NAME);
        const void *context = lua_touserdata(L, systems + ENTRY_CONTEXT);
        const bool wanted = has_context(tw_system_definition(world->w, name, false), context),
                   planned = has_context(tw_system_definition(world->w, name, true), context);
        if (context == reused || (!wanted && !planned)) {
            variables->has_strays |= i < searched;
            variables->searched -= i < searched;
            continue;
        }
        variables->unsettled |= wanted != planned;
        for (int part = ENTRY_SIZE; part > 0; part--) lua_rawseti(L, systems, ENTRY_SIZE * kept + part);
        kept++;
    }
    variables->systems = kept;
    lua_pop(L, 1);
}

/* Searches again from the systems that are left, into tables of its own. Pushes a table of those, by their places. */
static void push_reached(lua_State *L, tw_lua_world *world) {
    lua_newtable(L);
    const int reached = lua_gettop(L), systems = reached + 1;
    for (int which = TW_LUA_UNSAVED; which <= TW_LUA_MARKS; which++) {
        lua_newtable(L);
        lua_rawseti(L, reached, which);
    }
    tw_lua_push_world_value(L, world, TW_LUA_UNSAVED);
    lua_rawseti(L, reached, TW_LUA_UNSAVED);
    tw_lua_push_world_value(L, world, TW_LUA_SYSTEMS);
    for (int64_t i = 0; i < world->variables.systems; i++) {
        lua_pushvalue(L, reached);
        lua_pushcclosure(L, search_system, 1);
        tw_lua_push_world_object(L, world);
        lua_rawgeti(L, reached, TW_LUA_VARIABLES);
        lua_rawgeti(L, systems, ENTRY_SIZE * i + ENTRY_NAME);
        lua_rawgeti(L, systems, ENTRY_SIZE * i + ENTRY_FUNCTION);
        lua_call(L, 4, 0);
    }
    lua_pop(L, 1);
}

/* Pushes what tells the variable at the top of the stack from all others, as add_variable was given it. */
static void push_identity(lua_State *L) {
    const int variable = lua_gettop(L), holder = variable + 1;
    const int upvalue = ((const Variable *)lua_touserdata(L, variable))->upvalue;
    lua_getiuservalue(L, variable, VARIABLE_HOLDER);
    lua_getiuservalue(L, variable, VARIABLE_NAME);
    if (upvalue) lua_pushlightuserdata(L, lua_upvalueid(L, holder, upvalue));
    else lua_pushfstring(L, "global %p %s", lua_topointer(L, holder), lua_tostring(L, -1));
    lua_replace(L, holder);
    lua_pop(L, 1);
}

static void clear_key(lua_State *L, int table, int key) {
    lua_pushvalue(L, key);
    lua_pushnil(L);
    lua_rawset(L, table);
}

/* Forgets the variables and the objects that only systems which are gone could reach. A table keeps its name if a saved
 * state may know it by that. */
static void forget_strays(lua_State *L, tw_lua_world *world) {
    const int reached = lua_gettop(L) + 1, met = reached + 1, seen = reached + 2, list = reached + 3,
              known = reached + 4, names = reached + 5, named = reached + 6, key = reached + 7;
    push_reached(L, world);
    lua_rawgeti(L, reached, TW_LUA_KNOWN);
    lua_rawgeti(L, reached, TW_LUA_NAMES);
    for (int which = TW_LUA_VARIABLES; which <= TW_LUA_NAMED; which++) tw_lua_push_world_value(L, world, which);
    /* Only a listed variable keeps its holder alive. Any other's identity may by now be a new one's. */
    for (lua_pushnil(L); lua_next(L, known); lua_settop(L, key))
        if (lua_isboolean(L, -1)) clear_key(L, known, key);
    lua_Integer kept = 0, count = (lua_Integer)lua_rawlen(L, list);
    for (lua_Integer place = 1; place <= count; place++, lua_settop(L, named)) {
        lua_rawgeti(L, list, place);
        push_identity(L);
        if (!has_key(L, met)) continue;
        lua_pushboolean(L, true);
        lua_rawset(L, known);
        lua_rawseti(L, list, ++kept);
    }
    for (; count > kept; count--) {
        lua_pushnil(L);
        lua_rawseti(L, list, count);
    }
    const bool names_are_saved = world->has_lua_fields || world->variables.restore;
    for (lua_pushnil(L); lua_next(L, names); lua_settop(L, key)) {
        lua_pushvalue(L, key);
        if (has_key(L, seen) || (lua_istable(L, key) && names_are_saved)) continue;
        clear_key(L, named, key + 1);
        clear_key(L, names, key);
    }
    lua_settop(L, reached - 1);
    world->variables.has_strays = false;
}

void tw_lua_add_system(lua_State *L, tw_lua_world *world, int function, const tw_system_desc *desc,
                       const char *unsaved) {
    function = lua_absindex(L, function);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    drop_gone_systems(L, world, desc->context);
    world->variables.unsettled = true;
    tw_lua_push_world_value(L, world, TW_LUA_UNSAVED);
    while (unsaved && tw_lua_push_word(L, &unsaved)) {
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
    }
    tw_lua_push_world_value(L, world, TW_LUA_SYSTEMS);
    lua_pushstring(L, desc->name);
    lua_pushvalue(L, function);
    lua_pushboolean(L, desc->writes || desc->adds || desc->claims || desc->emits || desc->spawns || desc->destroys ||
                           desc->moves || desc->clones);
    lua_pushlightuserdata(L, desc->context);
    for (int i = ENTRY_SIZE; i > 0; i--) lua_rawseti(L, -1 - i, ENTRY_SIZE * world->variables.systems + i);
    world->variables.systems++;
    lua_pop(L, 2);
}

/* A variable is listed or not when it is first met, so those that are to be listed go first. */
static void search_new_systems(lua_State *L, tw_lua_world *world, bool listed) {
    tw_lua_push_world_value(L, world, TW_LUA_SYSTEMS);
    int systems = lua_gettop(L);
    for (int64_t i = world->variables.searched; i < world->variables.systems; i++, lua_settop(L, systems)) {
        lua_rawgeti(L, systems, ENTRY_SIZE * i + ENTRY_CHANGES);
        if (listed != (lua_toboolean(L, -1) || world->variables.restore)) continue;
        lua_pushcfunction(L, search_system);
        tw_lua_push_world_object(L, world);
        if (listed) tw_lua_push_world_value(L, world, TW_LUA_VARIABLES);
        else lua_newtable(L);
        lua_rawgeti(L, systems, ENTRY_SIZE * i + ENTRY_NAME);
        lua_rawgeti(L, systems, ENTRY_SIZE * i + ENTRY_FUNCTION);
        lua_call(L, 4, 0);
    }
    lua_pop(L, 1);
}

void tw_lua_push_variables(lua_State *L, tw_lua_world *world) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (world->variables.unsettled) drop_gone_systems(L, world, NULL);
    if (world->variables.has_strays) forget_strays(L, world);
    if (world->variables.searched < world->variables.systems) {
        search_new_systems(L, world, true);
        search_new_systems(L, world, false);
        world->variables.searched = world->variables.systems;
    }
    tw_lua_push_world_value(L, world, TW_LUA_VARIABLES);
}

Variable *tw_lua_next_variable(lua_State *L, int list, lua_Integer *place) {
    if (lua_rawgeti(L, list, ++*place) != LUA_TNIL) return lua_touserdata(L, -1);
    lua_pop(L, 1);
    return NULL;
}

void tw_lua_get_variable(lua_State *L, int variable) {
    int upvalue = ((const Variable *)lua_touserdata(L, variable))->upvalue;
    lua_getiuservalue(L, variable, VARIABLE_HOLDER);
    if (upvalue) {
        lua_getupvalue(L, -1, upvalue);
    } else {
        lua_getiuservalue(L, variable, VARIABLE_NAME);
        lua_rawget(L, -2);
    }
    lua_remove(L, -2);
}

void tw_lua_set_variable(lua_State *L, int variable) {
    int upvalue = ((const Variable *)lua_touserdata(L, variable))->upvalue;
    lua_getiuservalue(L, variable, VARIABLE_HOLDER);
    if (!upvalue) lua_getiuservalue(L, variable, VARIABLE_NAME);
    lua_rotate(L, upvalue ? -2 : -3, -1);
    if (upvalue) lua_setupvalue(L, -2, upvalue);
    else lua_rawset(L, -3);
    lua_pop(L, 1);
}

Summary tw_lua_summarise_variable(lua_State *L, const tw_lua_world *world, int variable) {
    tw_lua_get_variable(L, variable);
    Summary summary = tw_lua_summarise(L, world);
    lua_pop(L, 1);
    return summary;
}

static void push_refusal(lua_State *L, int variable, const char *is, const char *way_out, bool offer_unsaved) {
    lua_getiuservalue(L, variable, VARIABLE_NAME);
    lua_getiuservalue(L, variable, VARIABLE_SYSTEM);
    const char *name = lua_tostring(L, -2);
    lua_pushfstring(L, "the Lua variable \"%s\", which system \"%s\" uses, %s%s", name, lua_tostring(L, -1), is,
                    way_out);
    if (offer_unsaved) {
        lua_pushfstring(L, ", or if the run does not depend on its old value, give the system  unsaved = \"%s\"", name);
        lua_concat(L, 2);
    }
    lua_replace(L, -3);
    lua_pop(L, 1);
}

void tw_lua_push_out_of_step(lua_State *L, int variable, const char *is) {
    push_refusal(L, variable, is, "; keep it in a resource", true);
}

void tw_lua_push_lost_progress(lua_State *L, int variable) {
    push_refusal(L, variable,
                 "has an iterator, a coroutine or a file that a system may have advanced, and that cannot go back",
                 "; keep its items in a table and its position in a resource", true);
}

void tw_lua_push_lost_entities(lua_State *L, int variable, const char *why_and_way_out) {
    push_refusal(L, variable, "holds entity objects, which a load ends", why_and_way_out, false);
}

bool tw_lua_push_name(lua_State *L, const tw_lua_world *world) {
    tw_lua_push_world_value(L, world, TW_LUA_NAMES);
    lua_pushvalue(L, -2);
    bool named = lua_rawget(L, -2) != LUA_TNIL;
    lua_remove(L, -2);
    if (!named) lua_pop(L, 1);
    return named;
}

/* No variable holds the table of that name, so a system might compare it with one that has been renamed. */
static void refuse_lost_name(lua_State *L, tw_lua_world *world, const char *name) {
    tw_lua_push_world_object(L, world);
    lua_getiuservalue(L, -1, TW_LUA_UNSAVED);
    const char *root = lua_pushlstring(L, name, strcspn(name, ".[#'"));
    if (!has_key(L, lua_gettop(L) - 1)) {
        lua_pushfstring(
            L,
            "the saved world holds the table in the Lua variable \"%s\", which no system uses here; give it "
            "that name again, or to go on with a copy, give a system  unsaved = \"%s\"",
            name, root);
        lua_setiuservalue(L, -4, TW_LUA_REFUSAL);
    }
    lua_pop(L, 3);
}

void tw_lua_claim_name(lua_State *L, tw_lua_world *world, bool copy) {
    int name = lua_gettop(L), marks = name + 1, named = name + 2, table = name + 3;
    tw_lua_push_world_value(L, world, TW_LUA_MARKS);
    tw_lua_push_world_value(L, world, TW_LUA_NAMED);
    lua_pushvalue(L, name);
    if (lua_rawget(L, named) == LUA_TNIL || copy) {
        if (!copy) refuse_lost_name(L, world, lua_tostring(L, name));
        lua_newtable(L);
        lua_replace(L, table);
        tw_lua_push_world_value(L, world, TW_LUA_NAMES);
        lua_pushvalue(L, table);
        lua_pushvalue(L, name);
        lua_rawset(L, -3);
    }
    lua_pushvalue(L, table);
    lua_rawget(L, marks);
    if (lua_tointeger(L, -1) == MARK_SETTINGS) {
        lua_newtable(L);
    } else {
        lua_pushvalue(L, table);
        lua_pushinteger(L, MARK_REFILLED);
        lua_rawset(L, marks);
        for (lua_pushnil(L); lua_next(L, table); lua_rawset(L, table)) {
            lua_copy(L, -2, -1);
            lua_pushnil(L);
        }
        lua_pushvalue(L, table);
    }
    lua_replace(L, name);
    lua_copy(L, table, name + 1);
    lua_settop(L, name + 1);
}
