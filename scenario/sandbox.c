/* The limits on a scenario. sandbox.lua decides what the scenario can see, and puts what it returns in the settings.
 *
 * Memory is limited in the allocator, so catching the error gains nothing. Once time is up, a hook raises an error at
 * every instruction, so no loop around pcall outlives it. Lua runs no hook inside a C function such as string.find;
 * there the watchdog abandons the scenario's thread. So that thread touches only its sandbox, which owns the settings
 * and the printed lines until the thread has ended. */
#include "../bindings/lua/model.h"
#include "parts.h"
#include "watchdog.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SECONDS = 2, MAX_MEMORY_MIB = 128, MAX_PRINTED = 65536, INSTRUCTIONS_A_POLL = 1000 };

/* What Lua calls the scenario. It would shorten a long path, so the real name is put in afterwards. */
#define CHUNK "scenario"

static const unsigned char repeatable_lua[] = {
#include <repeatable_lua.inc>
};
static const unsigned char model_powers_lua[] = {
#include <model_powers_lua.inc>
};
static const unsigned char flatten_lua[] = {
#include <flatten_lua.inc>
};
static const unsigned char sandbox_lua[] = {
#include <sandbox_lua.inc>
};

typedef struct sandbox {
    char *text, *key, *source;
    tw_settings *settings;
    char printed[MAX_PRINTED]; /* lines, each ended by a NUL */
    size_t printed_size;
    lua_State *lua;
    int status;
    size_t bytes; /* in Lua's heap, and in the settings copied out of it */
    int line;     /* where the scenario was when time ran out */
    watchdog dog;
} sandbox;

static sandbox *sandbox_of(lua_State *lua) {
    void *box = NULL;
    lua_getallocf(lua, &box);
    return box;
}

static bool fits(const sandbox *box, size_t more) { return more <= ((size_t)MAX_MEMORY_MIB << 20) - box->bytes; }

static void *allocate(void *context, void *block, size_t old_size, size_t new_size) {
    sandbox *box = context;
    if (!block) old_size = 0; /* Lua passes a type there */
    if (!new_size) {
        free(block);
        box->bytes -= old_size;
        return NULL;
    }
    if (new_size > old_size && !fits(box, new_size - old_size)) return NULL;
    block = realloc(block, new_size);
    if (block) box->bytes += new_size - old_size;
    return block;
}

static void poll_time(lua_State *lua, lua_Debug *event) {
    (void)event;
    sandbox *box = sandbox_of(lua);
    if (!atomic_load(&box->dog.expired)) return;
    lua_Debug frame;
    for (int level = 0; !box->line && lua_getstack(lua, level, &frame); level++)
        if (lua_getinfo(lua, "Sl", &frame) && strcmp(frame.short_src, CHUNK) == 0) box->line = frame.currentline;
    lua_sethook(lua, poll_time, LUA_MASKCOUNT, 1);
    lua_pushnil(lua);
    lua_error(lua);
}

/* emit(key, value) puts one setting. */
static int emit(lua_State *lua) {
    sandbox *box = sandbox_of(lua);
    tw_setting setting = tw_lua_to_setting(lua, 2, luaL_checkstring(lua, 1));
    setting.source = box->source;
    /* One string that many keys share is small in Lua, and large once copied. */
    size_t copied = strlen(setting.key) + (setting.string ? strlen(setting.string) : 0);
    if (!fits(box, copied)) {
        lua_pushliteral(lua, "not enough memory"); /* Lua raises this string as LUA_ERRMEM */
        return lua_error(lua);
    }
    box->bytes += copied;
    return tw_settings_put(box->settings, &setting) == TW_OK ? 0 : lua_error(lua);
}

/* say(line) keeps a line to be printed, or returns why it cannot. */
static int say(lua_State *lua) {
    sandbox *box = sandbox_of(lua);
    const char *line = luaL_checkstring(lua, 1);
    size_t size = strlen(line) + 1;
    if (size > MAX_PRINTED - box->printed_size) {
        lua_pushfstring(lua, "printed more than the limit of %d bytes", (int)MAX_PRINTED);
        return 1;
    }
    memcpy(box->printed + box->printed_size, line, size);
    box->printed_size += size;
    return 0;
}

#define LOAD(lua, name) load_part(lua, name##_lua, sizeof name##_lua, "=" #name)

static void load_part(lua_State *lua, const unsigned char *text, size_t size, const char *name) {
    if (luaL_loadbufferx(lua, (const char *)text, size, name, "t") != LUA_OK) lua_error(lua);
}

static int evaluate(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    const sandbox *box = sandbox_of(lua);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    LOAD(lua, sandbox);
    LOAD(lua, repeatable);
    lua_call(lua, 0, 1);
    LOAD(lua, model_powers);
    lua_call(lua, 0, 1);
    lua_pushstring(lua, box->text);
    lua_pushliteral(lua, CHUNK);
    lua_pushstring(lua, box->key);
    LOAD(lua, flatten);
    lua_pushinteger(lua, TW_MAX_KEY);
    lua_pushcfunction(lua, emit);
    lua_pushcfunction(lua, say);
    tw_lua_push_model_maths(lua);
    lua_pushcfunction(lua, tw_lua_power_base);
    lua_call(lua, 11, 0);
    return 0;
}

static void run(void *context) {
    sandbox *box = context;
    lua_sethook(box->lua, poll_time, LUA_MASKCOUNT, INSTRUCTIONS_A_POLL);
    lua_pushcfunction(box->lua, evaluate);
    box->status = tw_lua_pcall_in_c_locale(box->lua, 0, 0);
}

static void discard(void *context) {
    sandbox *box = context;
    if (box->lua) lua_close(box->lua);
    tw_settings_free(box->settings);
    free(box->text);
    free(box->key);
    free(box->source);
    free(box);
}

#define TOO_SLOW "ran past the time limit of %d seconds; look for a loop or a pattern that does not end"

static tw_status too_slow(simulation *sim, const char *source, int line) {
    return line ? REFUSE(sim, "%s:%d: " TOO_SLOW, source, line, MAX_SECONDS)
                : REFUSE(sim, "%s: " TOO_SLOW, source, MAX_SECONDS);
}

static tw_status result_of(const sandbox *box, simulation *sim) {
    const char *source = box->source;
    if (box->status == LUA_OK) return tw_scenario_refuse_repeated_keys(sim, box->text, source);
    if (tw_settings_error(box->settings))
        return tw_scenario_fail(sim, tw_settings_done(box->settings), "%s", tw_settings_error(box->settings));
    if (atomic_load(&box->dog.expired)) return too_slow(sim, source, box->line);
    if (box->status == LUA_ERRMEM)
        return REFUSE(sim, "%s: needs more than the memory limit of %d MiB", source, MAX_MEMORY_MIB);
    const char *message =
        lua_type(box->lua, -1) == LUA_TSTRING ? lua_tostring(box->lua, -1) : "raised an error with no message";
    if (strncmp(message, CHUNK ":", sizeof CHUNK) == 0) return REFUSE(sim, "%s%s", source, message + strlen(CHUNK));
    return REFUSE(sim, "%s: %s", source, message);
}

/* Making the powers portable takes a pass over the text, which is not the scenario's own time. */
static double seconds_for(const char *text) {
    const double bytes_a_second = 250000;
    return MAX_SECONDS + (strchr(text, '^') ? (double)strlen(text) / bytes_a_second : 0);
}

tw_status tw_scenario_evaluate(const request *given, simulation *sim, const char *text, const char *source,
                               const char *key) {
    sandbox *box = calloc(1, sizeof *box);
    if (!box) return OUT_OF_MEMORY(sim);
    box->text = strdup(text);
    box->key = strdup(key);
    box->source = strdup(source);
    box->settings = sim->settings;
    box->dog = (watchdog){.work = run, .discard = discard, .context = box};
    box->lua = lua_newstate(allocate, box);
    bool whole = box->text && box->key && box->source && box->settings && box->lua;
    watched end = whole ? tw_watchdog_run(&box->dog, seconds_for(text)) : WORK_NOT_STARTED;
    if (end == WORK_ABANDONED) {
        sim->settings = NULL;
        return too_slow(sim, source, 0);
    }
    for (size_t at = 0; given->print && at < box->printed_size; at += strlen(box->printed + at) + 1)
        given->print(NULL, box->printed + at);
    tw_status status = end == WORK_ENDED ? result_of(box, sim)
                       : whole
                           ? tw_scenario_fail(sim, TW_ERR_MEMORY, "%s: cannot start the thread that runs it", source)
                           : OUT_OF_MEMORY(sim);
    box->settings = NULL;
    discard(box);
    return status;
}
