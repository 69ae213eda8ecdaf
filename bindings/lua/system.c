/* Systems and queries written in Lua: defining them, calling them, and the batch's own properties. */
#include "variables.h"

/* The entries of tables that a call may have watched, on average, besides a quarter for each row. */
#define WATCHED_A_CALL 256

typedef struct Script {
    const Link *link;
    lua_Integer function; /* its place in the world's list */
    bool query;
    tw_lua_sampler sampler;           /* for readers.c */
    tw_lua_sampler variables_sampler; /* for regions.c */
    /* Its first call in the last tick in which it ran. Another for that table and region, in no later tick, shows a
     * rewind. */
    struct {
        int64_t tick, rewinds;
        tw_table table;
        int32_t region;
    } last;
} Script;

void tw_lua_check_batch(lua_State *L, tw_lua_call *call) {
    const char *failure = tw_batch_failure(call->batch);
    if (!failure) return;
    if (!call->located) {
        luaL_where(L, 1);
        tw_batch_locate_failure(call->batch, lua_tostring(L, -1));
        call->located = true;
    }
    lua_pushstring(L, tw_batch_failure(call->batch));
    lua_error(L);
}

void tw_lua_check_running(lua_State *L, tw_lua_call *call, const char *what) {
    if (!call->batch) tw_lua_error(L, "%s was kept past the call that it belongs to", what);
    tw_lua_check_open(L, call->world);
    tw_lua_check_batch(L, call);
}

tw_lua_call *tw_lua_check_call(lua_State *L, int index) {
    tw_lua_call *call = tw_lua_check_object(L, index, TW_LUA_BATCH);
    tw_lua_check_running(L, call, "the batch");
    return call;
}

void tw_lua_push_batch(lua_State *L, const tw_lua_call *call) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, (const void *)&call->world->call);
}

static bool names_a_line(const char *message) {
    for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[1 + digits] == ':') return true;
    }
    return false;
}

/* Makes any error a string with a file and a line. */
static int describe_error(lua_State *L) {
    if (!lua_isstring(L, 1) && !(luaL_callmeta(L, 1, "__tostring") && lua_isstring(L, -1)))
        lua_pushfstring(L, "an error that is a %s", luaL_typename(L, 1));
    const char *message = lua_tostring(L, -1);
    lua_Debug frame;
    for (int level = 1; !names_a_line(message) && lua_getstack(L, level, &frame); level++)
        if (lua_getinfo(L, "Sl", &frame) && frame.currentline > 0)
            message = lua_pushfstring(L, "%s:%d: %s", frame.short_src, frame.currentline, message);
    return 1;
}

/* A C host steps and rewinds the world without telling Lua. */
static void look_for_rewind(tw_lua_variables *variables, const Script *script, tw_batch *b) {
    variables->went_back |= script->last.rewinds == variables->rewinds && script->last.table.id == b->table.id &&
                            script->last.region == tw_batch_region(b)->index && b->tick <= script->last.tick;
}

static void note_call(const tw_lua_variables *variables, Script *script, tw_batch *b) {
    if (script->last.tick == b->tick && script->last.rewinds == variables->rewinds) return;
    script->last.tick = b->tick;
    script->last.rewinds = variables->rewinds;
    script->last.table = b->table;
    script->last.region = tw_batch_region(b)->index;
}

static void refuse_change(tw_batch *b, const Field *field) {
    const char *path = field->path.text;
    if (field->holds_lua)
        tw_fail_with(b, TW_ERR_ACCESS,
                     "it changed a table in the lua field %s, which it only reads; change a copy, or in a system list "
                     "the field in `writes`",
                     path);
    else
        tw_fail_with(b, TW_ERR_ACCESS,
                     "it changed the list from b.%s, which is only a copy; assign the list to b.%s, or change a copy "
                     "of your own",
                     path, path);
}

static int call_script(lua_State *L) {
    tw_batch *b = lua_touserdata(L, 1);
    Script *script = b->context;
    tw_lua_world *world = script->link->world;
    bool measures = !script->query && !world->variables.stepping;
    if (measures) look_for_rewind(&world->variables, script, b);
    if (measures) tw_lua_before_systems(L, world, b->tick);
    else if (script->query) tw_lua_settle_held(L, world);
    note_call(&world->variables, script, b);
    tw_lua_sampler *sampler = script->query ? &world->query_sampler : &script->sampler;
    tw_lua_call *call = lua_newuserdatauv(L, sizeof *call, TW_LUA_CALL_VALUES);
    *call = (tw_lua_call){.world = world, .count = b->count, .query = script->query};
    call->watching = tw_lua_sample_is_due(sampler, WATCHED_A_CALL + b->count / 4);
    luaL_setmetatable(L, TW_LUA_BATCH);
    tw_lua_push_world_object(L, world);
    lua_setiuservalue(L, 2, TW_LUA_CALL_WORLD);
    tw_lua_push_world_value(L, world, TW_LUA_FUNCTIONS);
    lua_pushcfunction(L, describe_error);
    const bool in_region = tw_batch_region(b)->count > 1;
    if (in_region) tw_lua_note_variables(L, world, &script->variables_sampler, b->count);
    lua_pushvalue(L, 2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, (const void *)&world->call);
    lua_rawgeti(L, 3, script->function);
    lua_pushvalue(L, 2);
    call->batch = b;
    world->call = call;
    world->calls++;
    int result = lua_pcall(L, 1, 0, 4);
    tw_lua_end_columns(L, call);
    call->batch = NULL;
    world->call = NULL;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, (const void *)&world->call);
    if (result != LUA_OK)
        tw_fail_with(b, result == LUA_ERRMEM ? TW_ERR_MEMORY : TW_ERR_FAILED, "%s",
                     lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error without a message");
    sampler->debt += call->watched;
    const Field *changed = tw_lua_end_watching(L, call);
    if (changed && result == LUA_OK) refuse_change(b, changed);
    if (measures) tw_lua_after_systems(L, world, b->tick);
    if (in_region && result == LUA_OK) tw_lua_refuse_changed_variables(L, world, 5);
    return 0;
}

static void run_script(tw_batch *b) {
    Outcome outcome;
    if (!tw_lua_enter(((const Script *)b->context)->link, call_script, b, &outcome))
        tw_fail_with(b, outcome.status, "%s", outcome.message);
}

static void push_function(lua_State *L) {
    if (tw_lua_get_key(L, 2, "run") != LUA_TFUNCTION)
        tw_lua_error(L, "run must be a function, not %s", luaL_typename(L, -1));
}

/* Puts the descriptor's `run` at that place in the world's list. */
static void keep_function(lua_State *L, lua_Integer place) {
    lua_getiuservalue(L, 1, TW_LUA_FUNCTIONS);
    push_function(L);
    lua_rawseti(L, -2, place);
    lua_pop(L, 1);
}

/* A row has to know whether it has an optional component before it gives the fields. For each such component in the
 * list, this adds its presence to the string at the top of the stack. */
static void add_presences(lua_State *L, tw_lua_world *world, const char *list) {
    for (const char *word; list && (word = tw_lua_push_word(L, &list));) {
        const char *colon = strchr(word, ':'), *name = colon ? colon + 1 : word;
        Component *component = tw_lua_find_component(L, world, lua_pushlstring(L, name, strcspn(name, ".")));
        if (component && component->field_count && tw_lua_is_optional_anywhere(world, component)) {
            const char *table = lua_pushlstring(L, word, (size_t)(name - word));
            lua_pushfstring(L, "%s %s%s", lua_tostring(L, -4), table, component->presence.text);
            lua_replace(L, -5);
            lua_pop(L, 1);
        }
        lua_pop(L, 2);
    }
}

/* Pushes `list` with the presences that it and `also` need. */
static const char *push_with_presences(lua_State *L, tw_lua_world *world, const char *list, const char *also) {
    lua_pushstring(L, list ? list : "");
    add_presences(L, world, list);
    add_presences(L, world, also);
    return lua_rawlen(L, -1) ? lua_tostring(L, -1) : NULL;
}

/* A name has two scripts, so that a replacement which is withdrawn leaves the old one whole. Returns the one that the
 * plan does not have. */
static Script *spare_script(lua_State *L, tw_lua_world *world, const char *name) {
    lua_getiuservalue(L, 1, TW_LUA_FUNCTIONS);
    const int functions = lua_gettop(L);
    const char *key = lua_pushfstring(L, "scripts of %s", name ? name : "");
    tw_lua_get_key(L, functions, key);
    Script *pair = lua_touserdata(L, -1);
    if (!pair) {
        pair = tw_world_alloc(world->w, 2 * sizeof *pair);
        tw_lua_check_defined(L, world);
        for (int i = 0; i < 2; i++) {
            pair[i] = (Script){.link = world->link, .function = (lua_Integer)lua_rawlen(L, functions) + 1};
            lua_pushboolean(L, false);
            lua_rawseti(L, functions, pair[i].function);
        }
        lua_pushlightuserdata(L, pair);
        lua_setfield(L, functions, key);
    }
    lua_settop(L, functions - 1);
    const tw_system_desc *planned = tw_system_definition(world->w, name, true);
    return planned && planned->context == pair ? pair + 1 : pair;
}

static int define_system(lua_State *L, tw_system_kind kind) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    if (kind == TW_INSPECTOR)
        tw_lua_check_keys(L, 2, "inspector",
                          "name run tables after before in_phase replace every phase unsaved in_regions");
    else
        tw_lua_check_keys(
            L, 2, "system",
            "name run tables reads writes looks_up adds claims emits spawns destroys moves clones after before "
            "takes_over in_phase replace every phase unsaved in_regions");
    if (tw_lua_get_key(L, 2, "phase") == LUA_TSTRING)
        tw_lua_error(L, "phase is a number, which goes with every; for a named phase, give in_phase");
    tw_system_desc desc = {.size = sizeof desc,
                           .name = tw_lua_text_key(L, 2, "name"),
                           .run = run_script,
                           .kind = kind,
                           .tables = tw_lua_text_key(L, 2, "tables"),
                           .writes = tw_lua_text_key(L, 2, "writes"),
                           .adds = tw_lua_text_key(L, 2, "adds"),
                           .claims = tw_lua_text_key(L, 2, "claims"),
                           .emits = tw_lua_text_key(L, 2, "emits"),
                           .spawns = tw_lua_text_key(L, 2, "spawns"),
                           .destroys = tw_lua_text_key(L, 2, "destroys"),
                           .moves = tw_lua_text_key(L, 2, "moves"),
                           .clones = tw_lua_text_key(L, 2, "clones"),
                           .after = tw_lua_text_key(L, 2, "after"),
                           .before = tw_lua_text_key(L, 2, "before"),
                           .takes_over = tw_lua_text_key(L, 2, "takes_over"),
                           .every = tw_lua_integer_key(L, 2, "every", 1, INT64_MAX),
                           .phase = tw_lua_integer_key(L, 2, "phase", 0, INT64_MAX),
                           .alone = true,
                           .in_regions = tw_lua_boolean_key(L, 2, "in_regions"),
                           .in_phase = tw_lua_text_key(L, 2, "in_phase"),
                           .replace = tw_lua_boolean_key(L, 2, "replace")};
    const char *unsaved = tw_lua_text_key(L, 2, "unsaved");
    desc.reads = push_with_presences(L, world, tw_lua_text_key(L, 2, "reads"), desc.writes);
    desc.looks_up = push_with_presences(L, world, tw_lua_text_key(L, 2, "looks_up"), NULL);
    push_function(L);
    Script *script = desc.context = spare_script(L, world, desc.name);
    tw_define_system(world->w, &desc);
    tw_lua_check_defined(L, world);
    *script = (Script){.link = world->link, .function = script->function, .last.tick = -1};
    keep_function(L, script->function);
    lua_getiuservalue(L, 1, TW_LUA_FUNCTIONS);
    luaL_where(L, 1);
    lua_setfield(L, -2, desc.name);
    lua_rawgeti(L, -1, script->function);
    tw_lua_add_system(L, world, -1, &desc, unsaved);
    return 0;
}

tw_system_fn *tw_lua_keep_query(lua_State *L, tw_lua_world *world, void **context) {
    lua_getiuservalue(L, 1, TW_LUA_FUNCTIONS);
    Script script = {.link = world->link, .function = (lua_Integer)lua_rawlen(L, -1) + 1, .query = true};
    lua_insert(L, -2);
    lua_rawseti(L, -2, script.function);
    lua_pop(L, 1);
    *context = tw_world_alloc(world->w, sizeof script);
    if (*context) memcpy(*context, &script, sizeof script);
    return run_script;
}

static int world_system(lua_State *L) { return define_system(L, TW_TABLE_SYSTEM); }
static int world_inspector(lua_State *L) { return define_system(L, TW_INSPECTOR); }

static int world_commit_point(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_commit_point(world->w, tw_lua_check_text(L, 2, "the name"));
    tw_lua_check_defined(L, world);
    return 0;
}

static int world_phase(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "phase", "name after before");
    TW_PHASE(world->w, .name = tw_lua_text_key(L, 2, "name"), .after = tw_lua_text_key(L, 2, "after"),
             .before = tw_lua_text_key(L, 2, "before"));
    tw_lua_check_defined(L, world);
    return 0;
}

static int change_system(lua_State *L, tw_status (*change)(tw_world *, const char *)) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_status(L, world, change(world->w, tw_lua_check_text(L, 2, "the system's name")));
    world->variables.unsettled = true;
    return 0;
}

static int world_remove_system(lua_State *L) { return change_system(L, tw_remove_system); }
static int world_disable_system(lua_State *L) { return change_system(L, tw_disable_system); }
static int world_enable_system(lua_State *L) { return change_system(L, tw_enable_system); }

static int world_query(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    if (lua_isfunction(L, 2)) {
        lua_createtable(L, 0, 1);
        lua_pushvalue(L, 2);
        lua_setfield(L, -2, "run");
        lua_replace(L, 2);
    }
    tw_lua_check_keys(L, 2, "query", "run tables with without");
    Script script = {.link = world->link, .function = 0, .query = true};
    tw_query_desc desc = {.size = sizeof desc,
                          .run = run_script,
                          .context = &script,
                          .tables = tw_lua_text_key(L, 2, "tables"),
                          .with = tw_lua_text_key(L, 2, "with"),
                          .without = tw_lua_text_key(L, 2, "without")};
    keep_function(L, script.function);
    world->L = L;
    tw_status status = tw_query(world->w, &desc);
    world->L = world->main;
    lua_getiuservalue(L, 1, TW_LUA_FUNCTIONS);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, script.function);
    tw_lua_check_status(L, world, status);
    return 0;
}

const luaL_Reg tw_lua_system_methods[] = {{"system", world_system},
                                          {"inspector", world_inspector},
                                          {"commit_point", world_commit_point},
                                          {"phase", world_phase},
                                          {"remove_system", world_remove_system},
                                          {"disable_system", world_disable_system},
                                          {"enable_system", world_enable_system},
                                          {"query", world_query},
                                          {NULL, NULL}};

enum { DT = 1, TICK, TIME, COUNT, REGION, TABLE };

/* Its upvalue has the methods, and the number of each property. */
static int batch_index(lua_State *L) {
    tw_lua_call *call = lua_touserdata(L, 1);
    lua_pushvalue(L, 2);
    int found = lua_rawget(L, lua_upvalueindex(1));
    if (found == LUA_TFUNCTION) return 1;
    const tw_batch *b = call->batch;
    /* A component by the name of "region" comes first. */
    if (found == LUA_TNIL || !b || (lua_tointeger(L, -1) == REGION && tw_find_layout(call->world->w, "region").id)) {
        tw_lua_check_running(L, call, "the batch");
        lua_settop(L, 2);
        return tw_lua_batch_index(L);
    }
    switch (lua_tointeger(L, -1)) {
    case DT: lua_pushnumber(L, b->dt64); break;
    case TICK: lua_pushinteger(L, b->tick); break;
    case TIME: lua_pushnumber(L, b->time); break;
    case COUNT: lua_pushinteger(L, call->count); break;
    case REGION: tw_lua_push_region(L, call); break;
    default: lua_pushstring(L, b->table.id ? tw_table_about(call->world->w, b->table)->name : NULL);
    }
    return 1;
}

static int batch_newindex(lua_State *L) {
    tw_lua_check_running(L, lua_touserdata(L, 1), "the batch");
    return tw_lua_batch_newindex(L);
}

void tw_lua_open_batch(lua_State *L) {
    static const char *const properties[] = {"dt", "tick", "time", "count", "region", "table"};
    static const luaL_Reg metamethods[] = {{"__newindex", batch_newindex}, {NULL, NULL}};
    for (int i = DT; i <= TABLE; i++) {
        lua_pushinteger(L, i);
        lua_setfield(L, -2, properties[i - DT]);
    }
    tw_lua_new_class(L, TW_LUA_BATCH, metamethods);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, batch_index, 1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}
