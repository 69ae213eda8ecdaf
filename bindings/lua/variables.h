/* The Lua variables that a world's systems reach: their upvalues, and the globals that they mention.
 *
 * These are outside the world, so going back would leave them out of step with it. A model's are saved with its world
 * (model_variables.c). Any other program's belong to that program, and a system that has changed one is refused after
 * going back (variables.c). Each table that the variables hold at first gets a name, by which a `lua` field that holds
 * the same table finds it again (variables_find.c). */
#ifndef TW_LUA_VARIABLES_H
#define TW_LUA_VARIABLES_H

#include "objects.h"

/* ---- digest.c ---- */

typedef struct Summary {
    uint64_t digest;
    int64_t size;       /* the work that it took, in entries */
    bool has_entities;  /* among its keys or values */
    bool has_ended;     /* entities that a load or a rollback has ended */
    bool has_progress;  /* an iterator, a coroutine or a file that is read */
    bool is_opaque;     /* some of that progress cannot be seen, so any use may have changed it */
    bool has_addresses; /* of things without a name, so the digest means nothing to another process */
} Summary;

/* Adds what the table at the top of the stack holds, telling the tables in it apart by address. */
void tw_lua_summarise_entries(lua_State *L, Summary *summary);
/* Of the value at the top of the stack and all that it reaches. Replaces it with the set of the tables and functions
 * among those, or nil. */
Summary tw_lua_summarise(lua_State *L, const tw_lua_world *world);

/* ---- variables_find.c ---- */

/* A userdata in the world's list. */
typedef struct Variable {
    int upvalue;     /* its number in the holder, which is a function; or 0 if the holder is a table of globals */
    uint64_t digest; /* a model's after set-up; otherwise as last measured */
    /* The rest is for variables.c. */
    const void *address; /* of its value after the last tick */
    int64_t changed_at;  /* the last tick in which a system may have changed it, or -1 */
    int64_t loads;       /* the world's, when it was last found in step */
    bool measured;       /* around the last tick, so `digest` is up to date */
    bool left_behind;    /* the world has gone back since that change */
    tw_lua_sampler sampler;
} Variable;

/* Its user values. The key is the name, made unique. The start is a model's value after set-up, as bytes. */
enum { VARIABLE_HOLDER = 1, VARIABLE_NAME, VARIABLE_KEY, VARIABLE_SYSTEM, VARIABLE_START };

/* Has the variables of that function found when they are next needed. `unsaved` lists names to leave out, or is NULL.
 * Outside a model, those of a system that cannot change the world are only named. */
void tw_lua_add_system(lua_State *L, tw_lua_world *world, int function, const tw_system_desc *desc,
                       const char *unsaved);
/* Pushes the list of variables, having added those of any new systems. */
void tw_lua_push_variables(lua_State *L, tw_lua_world *world);
/* Pushes the next variable of the list at `list` and counts it in `place`, or returns NULL and pushes nothing. */
Variable *tw_lua_next_variable(lua_State *L, int list, lua_Integer *place);

/* These take the place of a variable on the stack. */
void tw_lua_get_variable(lua_State *L, int variable);
/* Pops the value. */
void tw_lua_set_variable(lua_State *L, int variable);
Summary tw_lua_summarise_variable(lua_State *L, const tw_lua_world *world, int variable);
/* Pushes the message which says that the variable is out of step, because it `is` something. */
void tw_lua_push_out_of_step(lua_State *L, int variable, const char *is);
/* The same, with a way out that suits an iterator or the like, or entities that cannot be saved. */
void tw_lua_push_lost_progress(lua_State *L, int variable);
void tw_lua_push_lost_entities(lua_State *L, int variable, const char *why_and_way_out);

/* Whether the Lua function at the top of the stack is part of the library that a model is given. */
bool tw_lua_is_library(lua_State *L);

/* Whether the table is a group of a model's settings, whose metatable only reports slips. */
bool tw_lua_is_settings(lua_State *L, int table);
/* Pushes the name of the table at the top of the stack, or returns false and pushes nothing. */
bool tw_lua_push_name(lua_State *L, const tw_lua_world *world);
/* Replaces the name at the top of the stack with the table to fill for it, and pushes the table that stands for it:
 * the same, but for a model's settings. With `copy` it is a new table, which only bears the name. */
void tw_lua_claim_name(lua_State *L, tw_lua_world *world, bool copy);

/* What the world's TW_LUA_MARKS says of a named table. */
enum { MARK_SETTINGS = 1, MARK_REFILLED };

/* ---- model_variables.c ---- */

/* A Lua function of a world, as a light userdata. Gives why a run could not go on from a save made now, or nothing. */
int tw_lua_find_obstacle(lua_State *L);

/* ---- variables.c ---- */

/* Call these around the running of systems, from and up to that tick. The first raises if a variable is out of step. */
void tw_lua_before_systems(lua_State *L, tw_lua_world *world, int64_t tick);
void tw_lua_after_systems(lua_State *L, tw_lua_world *world, int64_t tick);
/* Pushes a text that lists the variables which systems have changed, for a save; or returns NULL. */
const char *tw_lua_push_changed_variables(lua_State *L, tw_lua_world *world);
/* Takes such a text from the save that has just been loaded. NULL is for none, and for any other way of going back. */
void tw_lua_expect_variables(lua_State *L, tw_lua_world *world, const char *text);

#endif
