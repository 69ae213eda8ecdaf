/* The limits on a scenario. sandbox.lua decides what the scenario can see, and flattens what it returns.
 *
 * Memory is limited in the allocator, so catching the error gains nothing. Once time is up, a hook raises an error at
 * every instruction, so no loop around pcall outlives it. Lua runs no hook inside a C function such as string.find;
 * there the watchdog abandons the scenario's thread. So that thread touches only its sandbox, from which the settings
 * and the printed lines are taken once it has ended. */
#include "sandbox.h"

#include "../../bindings/lua/model.h"
#include "tokens.h"
#include "watchdog.h"

#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SECONDS = 2, MAX_MEMORY_MIB = 128, INSTRUCTIONS_A_POLL = 1000 };

/* What Lua calls the scenario. It would shorten a long path, so the real name is put in afterwards. */
#define CHUNK "scenario"

static const unsigned char repeatable_lua[] = {
#include <repeatable_lua.inc>
};
static const unsigned char sandbox_lua[] = {
#include <sandbox_lua.inc>
};

typedef struct sandbox {
    char *text, *key;
    scenario values, lines; /* what it returns; and what it prints, as settings with only a key */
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

/* emit(key, value) adds one setting. */
static int emit(lua_State *lua) {
    sandbox *box = sandbox_of(lua);
    tw_setting setting = {.key = luaL_checkstring(lua, 1), .kind = TW_SETTING_TABLE};
    if (lua_isinteger(lua, 2)) {
        setting.kind = TW_SETTING_INTEGER;
        setting.integer = lua_tointeger(lua, 2);
    } else if (lua_type(lua, 2) == LUA_TNUMBER) {
        setting.kind = TW_SETTING_NUMBER;
        setting.number = lua_tonumber(lua, 2);
    } else if (lua_isboolean(lua, 2)) {
        setting.kind = TW_SETTING_BOOL;
        setting.integer = lua_toboolean(lua, 2);
    } else if (lua_isstring(lua, 2)) {
        setting.kind = TW_SETTING_STRING;
        setting.string = lua_tostring(lua, 2);
    }
    /* One string that many keys share is small in Lua, and large once copied. */
    size_t copied = strlen(setting.key) + (setting.string ? strlen(setting.string) : 0);
    if (!fits(box, copied)) {
        lua_pushliteral(lua, "not enough memory"); /* Lua raises this string as LUA_ERRMEM */
        return lua_error(lua);
    }
    box->bytes += copied;
    tw_cli_add_setting(&box->values, setting);
    return 0;
}

static int say(lua_State *lua) {
    tw_cli_add_setting(&sandbox_of(lua)->lines, (tw_setting){.key = luaL_checkstring(lua, 1)});
    return 0;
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
    if (luaL_loadbufferx(lua, (const char *)sandbox_lua, sizeof sandbox_lua, "=sandbox", "t") != LUA_OK ||
        luaL_loadbufferx(lua, (const char *)repeatable_lua, sizeof repeatable_lua, "=repeatable", "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 1);
    lua_pushstring(lua, box->text);
    lua_pushliteral(lua, CHUNK);
    lua_pushstring(lua, box->key);
    lua_pushinteger(lua, TW_MAX_KEY);
    lua_pushcfunction(lua, emit);
    lua_pushcfunction(lua, say);
    tw_lua_push_model_maths(lua);
    lua_call(lua, 8, 0);
    return 0;
}

static void run(void *context) {
    sandbox *box = context;
    lua_sethook(box->lua, poll_time, LUA_MASKCOUNT, INSTRUCTIONS_A_POLL);
    lua_pushcfunction(box->lua, evaluate);
    /* Lua orders text and spells numbers by the locale, which a Python host may have set. */
    locale_t plain = tw_cli_must(newlocale(LC_ALL_MASK, "C", (locale_t)0)), host = uselocale(plain);
    box->status = lua_pcall(box->lua, 0, 0, 0);
    uselocale(host);
    freelocale(plain);
}

static void discard(void *context) {
    sandbox *box = context;
    lua_close(box->lua);
    tw_cli_free_scenario(&box->values);
    tw_cli_free_scenario(&box->lines);
    free(box->text);
    free(box->key);
    free(box);
}

#define TOO_SLOW "ran past the time limit of %d seconds; look for a loop or a pattern that does not end"

static outcome too_slow(const char *source, int line) {
    return line ? tw_cli_fail(BAD_INPUT, "%s:%d: " TOO_SLOW, source, line, MAX_SECONDS)
                : tw_cli_fail(BAD_INPUT, "%s: " TOO_SLOW, source, MAX_SECONDS);
}

static outcome report(const sandbox *box, const char *source) {
    if (atomic_load(&box->dog.expired)) return too_slow(source, box->line);
    if (box->status == LUA_ERRMEM)
        return tw_cli_fail(BAD_INPUT, "%s: needs more than the memory limit of %d MiB", source, MAX_MEMORY_MIB);
    const char *message =
        lua_type(box->lua, -1) == LUA_TSTRING ? lua_tostring(box->lua, -1) : "raised an error with no message";
    if (strncmp(message, CHUNK ":", sizeof CHUNK) == 0)
        return tw_cli_fail(BAD_INPUT, "%s%s", source, message + strlen(CHUNK));
    return tw_cli_fail(BAD_INPUT, "%s: %s", source, message);
}

static outcome take_results(const sandbox *box, const char *source, scenario *into) {
    for (size_t i = 0; into->print && i < box->lines.count; i++) into->print(NULL, box->lines.settings[i].key);
    if (box->status != LUA_OK) return report(box, source);
    if (tw_cli_refuse_repeated_keys(box->text, source) != DONE) return BAD_INPUT;
    for (size_t i = 0; i < box->values.count; i++) {
        tw_setting setting = box->values.settings[i];
        setting.source = source;
        tw_cli_add_setting(into, setting);
    }
    return DONE;
}

outcome tw_cli_evaluate(const char *text, const char *source, const char *key, scenario *into) {
    sandbox *box = tw_cli_must(malloc(sizeof *box));
    *box = (sandbox){.text = tw_cli_must(strdup(text)),
                     .key = tw_cli_must(strdup(key)),
                     .dog = {.work = run, .discard = discard, .context = box}};
    box->lua = tw_cli_must(lua_newstate(allocate, box));
    watched end = tw_cli_run_watched(&box->dog, MAX_SECONDS);
    if (end == WORK_ABANDONED) return too_slow(source, 0);
    outcome result = end == WORK_ENDED ? take_results(box, source, into)
                                       : tw_cli_fail(FAILED, "%s: cannot start the thread that runs it", source);
    discard(box);
    return result;
}
