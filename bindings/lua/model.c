/* Turns a Lua file into a tw_model. model.lua decides what the script can see.
 *
 * The file is read once, and run in a new Lua state for each world. The state that told us the model's name is kept for
 * the first world. The open file lasts until both the host and its last world have let go of it. */
#include "model.h"
#include "variables.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static const unsigned char repeatable_lua[] = {
#include <repeatable_lua.inc>
};
static const unsigned char model_settings_lua[] = {
#include <model_settings_lua.inc>
};
static const unsigned char model_powers_lua[] = {
#include <model_powers_lua.inc>
};
static const unsigned char model_patch_lua[] = {
#include <model_patch_lua.inc>
};
static const unsigned char flatten_lua[] = {
#include <flatten_lua.inc>
};
static const unsigned char model_lua[] = {
#include <model_lua.inc>
};

#define LOAD(L, name) load_part(L, name##_lua, sizeof name##_lua, "=" #name)
/* Where a state's registry holds the function that sets a world up, and a mod's that gives its patch. */
#define SET_UP_KEY "tickwork.set_up"
#define PATCH_KEY "tickwork.patch"

typedef struct tw_lua_model_file {
    tw_lua_model about; /* first, since the host has a pointer to it */
    tw_model model;
    tw_lua_model_desc desc;
    char *path, *text, *name, *plot;
    char **required;
    int32_t required_count;
    tw_lua_script *spare;   /* has no world yet */
    tw_lua_script *scripts; /* those that have */
    bool patches, freed;
    char error[1024];
} model_file;

static char *copy_of(const char *text) {
    char *copy = malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static void keep(lua_State *L, char **place, const char *text) {
    if (*place || !text) return;
    *place = copy_of(text);
    if (!*place) tw_lua_error(L, "not enough memory");
}

/* ---- The `host` of model.lua ---- */

static int say(lua_State *L) {
    const tw_lua_model_desc *desc = &tw_lua_script_of(L)->file->desc;
    if (desc->print) desc->print(desc->print_context, luaL_checkstring(L, 1));
    return 0;
}

static int64_t count_key(lua_State *L, const char *key) {
    return tw_lua_get_key(L, 1, key) == LUA_TNIL ? -1 : tw_lua_integer_key(L, 1, key, 0, INT64_MAX);
}

static bool has_function(lua_State *L, const char *key) {
    int type = tw_lua_get_key(L, 1, key);
    if (type != LUA_TNIL && type != LUA_TFUNCTION)
        tw_lua_error(L, "%s must be a function, not %s", key, luaL_typename(L, -1));
    return type == LUA_TFUNCTION;
}

static void check_mod(lua_State *L, model_file *file) {
    tw_lua_check_keys(L, 1, "a mod", "name settings patch set_up");
    file->patches = has_function(L, "patch");
    if (!has_function(L, "set_up") && !file->patches)
        tw_lua_error(L, "a mod needs  patch = function(data) ... end  or  set_up = function(w, settings) ... end");
}

static void check_model(lua_State *L) {
    if (tw_lua_get_key(L, 1, "patch") == LUA_TFUNCTION)
        tw_lua_error(L, "has a patch, so it is a mod; list it in a scenario's mods, or give it to --mod");
    tw_lua_check_keys(L, 1, "a model", "name settings set_up plot seed ticks hz");
    if (tw_lua_get_key(L, 1, "set_up") != LUA_TFUNCTION)
        tw_lua_error(L, "a model needs  set_up = function(w, settings) ... end");
}

static int describe(lua_State *L) {
    model_file *file = tw_lua_script_of(L)->file;
    if (file->desc.mod) check_mod(L, file);
    else check_model(L);
    if (tw_lua_get_key(L, 1, "settings") != LUA_TNIL && !lua_istable(L, -1))
        tw_lua_error(L, "settings must be a table of defaults, not %s", luaL_typename(L, -1));
    const char *name = tw_lua_text_key(L, 1, "name");
    if (!name || !*name)
        tw_lua_error(L, "a %s needs a name, such as  name = \"herd\"", file->desc.mod ? "mod" : "model");
    keep(L, &file->name, name);
    keep(L, &file->plot, tw_lua_text_key(L, 1, "plot"));
    file->about.seed = count_key(L, "seed");
    file->about.ticks = count_key(L, "ticks");
    if (tw_lua_get_key(L, 1, "hz") == LUA_TNIL) return 0;
    file->about.hz = tw_lua_number_key(L, 1, "hz");
    if (!(file->about.hz >= 1e-6 && file->about.hz <= 1e9)) tw_lua_error(L, "hz must be a number from 1e-06 to 1e9");
    return 0;
}

static int settings_done(lua_State *L) {
    lua_pushboolean(L, tw_settings_done(tw_lua_script_of(L)->settings) == TW_OK);
    return 1;
}

static int read_required(lua_State *L) {
    model_file *file = tw_lua_script_of(L)->file;
    const char *path = luaL_checkstring(L, 1);
    for (int32_t i = 0; i < file->required_count; i++)
        if (strcmp(file->required[i], path) == 0) return tw_lua_read_source(L);
    char **longer = (char **)realloc((void *)file->required, ((size_t)file->required_count + 1) * sizeof *longer);
    if (!longer) tw_lua_error(L, "not enough memory");
    file->required = longer;
    longer[file->required_count] = NULL;
    keep(L, &longer[file->required_count], path);
    file->required_count++;
    return tw_lua_read_source(L);
}

/* hint(typed, names) */
static int hint(lua_State *L) {
    tw_lua_guess guess = {.typed = luaL_checkstring(L, 1)};
    for (lua_Integer i = 1; lua_rawgeti(L, 2, i) == LUA_TSTRING; i++, lua_pop(L, 1))
        tw_lua_consider(&guess, lua_tostring(L, -1));
    lua_pushstring(L, guess.hint);
    return 1;
}

static void push_host(lua_State *L) {
    static const luaL_Reg functions[] = {{"say", say},
                                         {"describe", describe},
                                         {"read", read_required},
                                         {"hint", hint},
                                         {"ask", tw_lua_ask_setting},
                                         {"settings_done", settings_done},
                                         {"live", tw_lua_live_setting},
                                         {NULL, NULL}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    tw_lua_push_model_maths(L);
    lua_setfield(L, -2, "maths");
    lua_pushcfunction(L, tw_lua_power_base);
    lua_setfield(L, -2, "power_base");
    lua_pushboolean(L, tw_lua_script_of(L)->file->desc.mod);
    lua_setfield(L, -2, "is_mod");
}

/* ---- A script ---- */

static void load_part(lua_State *L, const unsigned char *text, size_t size, const char *name) {
    if (luaL_loadbufferx(L, (const char *)text, size, name, "t") != LUA_OK) lua_error(L);
}

static void read_text(lua_State *L, model_file *file) {
    lua_pushcfunction(L, tw_lua_read_source);
    lua_pushstring(L, file->path);
    lua_call(L, 1, 2);
    if (lua_isnil(L, -2)) tw_lua_error(L, "%s: %s", file->path, lua_tostring(L, -1));
    keep(L, &file->text, lua_tostring(L, -2));
    lua_pop(L, 2);
}

static int run_file(lua_State *L) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    model_file *file = tw_lua_script_of(L)->file;
    if (!file->text) read_text(L, file);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        luaL_requiref(L, libraries[i].name, libraries[i].func, true);
    LOAD(L, model);
    LOAD(L, repeatable);
    lua_call(L, 0, 1);
    LOAD(L, model_settings);
    LOAD(L, model_powers);
    lua_call(L, 0, 1);
    push_host(L);
    luaL_requiref(L, "tickwork", luaopen_tickwork, false);
    lua_pushstring(L, file->path);
    lua_pushstring(L, file->text);
    lua_call(L, 7, 2);
    lua_setfield(L, LUA_REGISTRYINDEX, PATCH_KEY);
    lua_setfield(L, LUA_REGISTRYINDEX, SET_UP_KEY);
    return 0;
}

/* Pushes the file and line of the innermost code that is the model's own, as the start of a message. */
static void push_place(lua_State *L) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        if (!lua_getinfo(L, "S", &frame) || *frame.source != '@') continue;
        luaL_where(L, level);
        return;
    }
    lua_pushfstring(L, "%s: ", tw_lua_script_of(L)->file->path);
}

/* Gives a place to an error that has none, such as that of assert(false, "text") or error({}). */
static int locate(lua_State *L) {
    const char *path = tw_lua_script_of(L)->file->path;
    const char *message = lua_isstring(L, 1) ? lua_tostring(L, 1) : "raised an error with no message";
    bool located = strncmp(message, path, strlen(path)) == 0;
    for (const char *at = message; !located && (at = strchr(at, ':')); at++) {
        size_t digits = strspn(at + 1, "0123456789");
        located = digits && at[1 + digits] == ':';
    }
    if (located) return 1;
    push_place(L);
    lua_pushstring(L, message);
    lua_concat(L, 2);
    return 1;
}

/* Calls the function. A failure leaves its message in file->error. */
static tw_status protect(tw_lua_script *script, lua_CFunction function, void *argument) {
    lua_State *L = script->L;
    lua_pushcfunction(L, locate);
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, argument);
    int status = tw_lua_pcall_in_c_locale(L, 1, 1);
    model_file *file = script->file;
    if (status == LUA_ERRRUN) (void)snprintf(file->error, sizeof file->error, "%s", lua_tostring(L, -1));
    else if (status != LUA_OK)
        (void)snprintf(file->error, sizeof file->error, "%s: %s", file->path, lua_tostring(L, -1));
    lua_settop(L, 0);
    return status == LUA_OK ? TW_OK : status == LUA_ERRMEM ? TW_ERR_MEMORY : TW_ERR_INVALID;
}

static void close_script(tw_lua_script *script) {
    if (script && script->L) lua_close(script->L);
    free(script);
}

static tw_status start_script(model_file *file, tw_lua_script **out) {
    tw_lua_script *script = malloc(sizeof *script);
    if (script) *script = (tw_lua_script){.L = luaL_newstate(), .file = file};
    tw_status status = TW_ERR_MEMORY;
    if (script && script->L) {
        *(tw_lua_script **)lua_getextraspace(script->L) = script;
        status = protect(script, run_file, NULL);
    } else (void)snprintf(file->error, sizeof file->error, "%s: not enough memory", file->path);
    if (status == TW_OK) *out = script;
    else close_script(script);
    return status;
}

/* ---- Worlds ---- */

static void free_if_unused(model_file *file) {
    if (!file->freed || file->scripts) return;
    close_script(file->spare);
    free(file->path);
    for (int32_t i = 0; i < file->required_count; i++) free(file->required[i]);
    free((void *)file->required);
    free(file->text);
    free(file->name);
    free(file->plot);
    free(file);
}

static void end_with_world(void *context) {
    tw_lua_script *script = context;
    model_file *file = script->file;
    tw_lua_script **place = &file->scripts;
    while (*place != script) place = &(*place)->next;
    *place = script->next;
    close_script(script);
    free_if_unused(file);
}

static int run_set_up(lua_State *L) {
    tw_lua_script *script = tw_lua_script_of(L);
    lua_getfield(L, LUA_REGISTRYINDEX, SET_UP_KEY);
    tw_lua_push_world_of(L, lua_touserdata(L, 1), script->file->desc.mod ? script->file->name : NULL);
    script->world = lua_touserdata(L, -1);
    script->stream =
        tw_random_stream(tw_world_about(script->world->w)->seed, 0, tw_lua_own_name(script->world, "math.random").text);
    script->next = script->file->scripts;
    script->file->scripts = script;
    tw_lua_at_world_end(script->world, end_with_world, script);
    lua_getmetatable(L, -1);
    lua_getfield(L, -1, "__index");
    lua_remove(L, -2);
    lua_call(L, 2, 0);
    if (tw_error_status(script->world->w) != TW_OK) return 0;
    tw_lua_save_variables(L, script->world, script->draws > 0);
    /* Here a second writer can still be given its line. */
    tw_lua_check_status(L, script->world, tw_build(script->world->w));
    return 0;
}

static void set_up(tw_world *w, tw_settings *settings) {
    model_file *file = tw_model_context(settings);
    tw_lua_script *script = file->spare;
    file->spare = NULL;
    tw_status status = script ? TW_OK : start_script(file, &script);
    if (status == TW_OK) {
        script->settings = settings;
        status = protect(script, run_set_up, w);
        script->settings = NULL;
        if (!script->world) close_script(script);
    }
    if (status == TW_OK) return;
    /* Lua's message says the same as the engine's, and where. */
    tw_clear_error(w);
    tw_setup_error(w, status, "%s", file->error);
}

static int run_patch(lua_State *L) {
    tw_lua_script *script = tw_lua_script_of(L);
    LOAD(L, model_patch);
    lua_getfield(L, LUA_REGISTRYINDEX, PATCH_KEY);
    tw_lua_push_settings(L, script->settings);
    LOAD(L, flatten);
    LOAD(L, repeatable);
    lua_call(L, 0, 1);
    lua_pushinteger(L, TW_MAX_KEY);
    lua_call(L, 2, 1);
    lua_pushstring(L, script->file->path);
    lua_pushcclosure(L, tw_lua_put_setting, 1);
    lua_call(L, 4, 0);
    return 0;
}

/* A replay has the patched settings, and does not run this. So its state is thrown away, with all that it changed. */
static const char *patch(tw_settings *settings, void *context) {
    model_file *file = context;
    tw_lua_script *script = file->spare;
    file->spare = NULL;
    if (!script && start_script(file, &script) != TW_OK) return file->error;
    script->settings = settings;
    tw_status status = protect(script, run_patch, NULL);
    close_script(script);
    return status == TW_OK ? NULL : file->error;
}

tw_lua_model *tw_lua_model_open(const tw_lua_model_desc *given) {
    tw_lua_model_desc desc;
    if (tw_copy_desc(given, &desc, sizeof desc) != TW_OK || !desc.path) return NULL;
    model_file *file = malloc(sizeof *file);
    if (!file) return NULL;
    *file = (model_file){.about = {.seed = -1, .ticks = -1, .hz = -1}, .desc = desc, .path = copy_of(desc.path)};
    if (!file->path) {
        free(file);
        return NULL;
    }
    if (start_script(file, &file->spare) != TW_OK) file->about.error = file->error;
    else {
        file->model = (tw_model)TW_MODEL(.name = file->name, .set_up = set_up, .context = file, .plot = file->plot,
                                         .patch = file->patches ? patch : NULL);
        file->about.model = &file->model;
    }
    return &file->about;
}

void tw_lua_model_free(tw_lua_model *model) {
    model_file *file = (model_file *)model;
    if (!file) return;
    file->freed = true;
    free_if_unused(file);
}

tw_status tw_lua_model_reload(tw_lua_model **model, tw_world **w, const tw_load_model_desc *given) {
    tw_load_model_desc desc = {0};
    if (!w || !model || !*model || (given && tw_copy_desc(given, &desc, sizeof desc) != TW_OK))
        return tw_call_error(w ? *w : NULL, TW_ERR_INVALID,
                             "tw_lua_model_reload needs a model, a world, and a descriptor with its size or none");
    const model_file *old = (const model_file *)*model;
    if (old->desc.mod)
        return tw_call_error(*w, TW_ERR_INVALID, "%s is a mod; open it again, and reload the model with it", old->path);
    tw_lua_model_desc again = old->desc;
    again.size = sizeof again;
    again.path = old->path;
    tw_lua_model *next = tw_lua_model_open(&again);
    if (!next) return tw_call_error(*w, TW_ERR_MEMORY, "%s: not enough memory", old->path);
    desc.size = sizeof desc;
    desc.model = next->model;
    desc.new_world = w;
    tw_status status = next->error ? tw_call_error(*w, TW_ERR_INVALID, "%s", next->error) : tw_reload_model(*w, &desc);
    tw_lua_model_free(status == TW_OK ? *model : next);
    if (status == TW_OK) *model = next;
    return status;
}

const char *tw_lua_model_required(const tw_lua_model *model, int32_t index) {
    const model_file *file = (const model_file *)model;
    return file && index >= 0 && index < file->required_count ? file->required[index] : NULL;
}

static int describe_obstacle(lua_State *L) {
    model_file *file = tw_lua_script_of(L)->file;
    lua_pushcfunction(L, tw_lua_find_obstacle);
    lua_insert(L, 1);
    lua_call(L, 1, 1);
    (void)snprintf(file->error, sizeof file->error, "%s", lua_isstring(L, -1) ? lua_tostring(L, -1) : "");
    return 0;
}

const char *tw_lua_model_why_no_resume(tw_lua_model *model, const tw_world *w) {
    model_file *file = (model_file *)model;
    tw_lua_script *script = file ? file->scripts : NULL;
    while (script && script->world->w != w) script = script->next;
    if (!script || !script->world->variables.restore) return NULL;
    protect(script, describe_obstacle, script->world);
    return *file->error ? file->error : NULL;
}

/* The hook stays, so a loop around pcall is interrupted too. Until then there is none, which would slow every line. */
static void raise_interrupt(lua_State *L, lua_Debug *event) {
    (void)event;
    push_place(L);
    lua_pushliteral(L, "interrupted; look here for a loop that does not end");
    lua_concat(L, 2);
    lua_error(L);
}

void tw_lua_model_interrupt(tw_lua_model *model) {
    for (const tw_lua_script *script = model ? ((model_file *)model)->scripts : NULL; script; script = script->next)
        lua_sethook(script->L, raise_interrupt, LUA_MASKCOUNT, 1);
}
