/* What the files of the Lua module share.
 *
 * Three rules keep a script from crashing the process:
 * - A Lua error never unwinds through the engine: callbacks enter Lua through lua_pcall.
 * - No script runs in the middle of a function here, unless that function calls it. Tables are read raw, and
 *   tw_lua_check_world and tw_lua_check_call refuse a caller that is a finalizer. So a pointer stays good across an
 *   allocation.
 * - Every metatable is hidden, so a metamethod such as __index can trust its first argument. A method cannot. */
#ifndef TW_LUA_BINDING_H
#define TW_LUA_BINDING_H

#include <tickwork/binding.h>
#include <tickwork/lua.h>
#include <tickwork/tickwork.h>

#include <lauxlib.h>
#include <lua.h>

/* The names of metatables in the registry, which messages show too. */
#define TW_LUA_WORLD "tickwork.world"
#define TW_LUA_BATCH "tickwork.batch"
#define TW_LUA_ENTITY "tickwork.entity"

/* What takes draws that a script has not numbered. */
typedef enum tw_lua_draws { TW_LUA_COLUMN_DRAWS, TW_LUA_SHUFFLE_DRAWS, TW_LUA_SINGLE_DRAWS } tw_lua_draws;
/* How many such draws have been taken since that tick was reached, outside systems. */
typedef struct tw_lua_drawn {
    int64_t tick, count;
} tw_lua_drawn;

/* Spreads a costly check over time: it is made on the first few occasions, and then as often as they pay for. */
typedef struct tw_lua_sampler {
    int64_t occasions;
    int64_t debt; /* the caller adds the cost of each check */
} tw_lua_sampler;

TW_INLINE bool tw_lua_sample_is_due(tw_lua_sampler *sampler, int64_t payment) {
    if (++sampler->occasions <= 4) sampler->debt = 0;
    sampler->debt = sampler->debt > payment ? sampler->debt - payment : 0;
    return !sampler->debt;
}

/* See variables.h. */
typedef struct tw_lua_variables {
    int64_t systems, searched; /* how many there are, and of how many the variables have been found */
    int64_t tick;              /* the last in which one ran */
    int64_t rewinds;           /* the times that they have run after going back */
    bool went_back;            /* since they last ran */
    bool unsettled;            /* a system may have been replaced, removed or withdrawn, or may yet be */
    bool has_strays;           /* one has gone whose variables had been found */
    bool stepping;             /* in w:step, which measures variables once for all of its calls */
    /* Only in a model. `restore` takes the world as a light userdata, and puts a loaded state to use. */
    lua_CFunction restore;
    uint64_t set_up_seed;
    bool set_up_drew;
} tw_lua_variables;

/* See held_changes.c. */
typedef struct tw_lua_changes {
    bool tracking;           /* `hash` and the tables of changes are in use */
    bool collecting;         /* for kept ticks */
    bool checked;            /* the module's `check` has just brought them up to date */
    bool has_undo;           /* steps back are waiting to be taken */
    bool has_names;          /* a value holds the table of a variable */
    bool detached;           /* a load, or an assigned column of presences, may have left values without a component */
    uint64_t hash, old_hash; /* at the last update, and at the last `save_undo` */
    int64_t idle_bytes; /* encoded for values that nobody had asked for, since the last search for unreachable ones */
} tw_lua_changes;

/* The userdata behind `w`. */
typedef struct tw_lua_world {
    tw_world *w;              /* NULL once it is closed */
    struct tw_lua_call *call; /* the Lua system or query that is running, if any */
    struct tw_lua_link *link; /* how the engine's callbacks find this */
    lua_State *main;
    lua_State *L;  /* where callbacks run: the thread that is waiting in the engine, or else `main` */
    int64_t epoch; /* counts the times that a script took the world back */
    int64_t loads; /* of those, the ones by w:load */
    int64_t calls; /* of systems and queries, so far */
    tw_lua_drawn drawn, drawn_when_kept; /* now, and at w:keep_ticks */
    tw_lua_variables variables;
    tw_lua_changes changes;
    tw_lua_sampler query_sampler; /* for readers.c */
    int64_t bytes;                /* of the engine's, as weight.c last saw them */
    bool owned;                   /* by Lua, and not by a C host */
    bool has_lua_fields, follows_moves;
    const char *mod; /* the name of the mod whose Lua state this is, or NULL; see tw_lua_own_name */
} tw_lua_world;

/* Its user values. */
enum {
    TW_LUA_COMPONENTS = 1, /* by name: what component.c knows of each */
    TW_LUA_FUNCTIONS,      /* a list of the systems'; and by a system's name, where it was defined, and its scripts */
    TW_LUA_ENTITIES,       /* by handle, weakly: the entity objects */
    TW_LUA_LAYOUTS,        /* by their fields; and by address, the lattices' objects */
    TW_LUA_HELD,           /* the values of `lua` fields: see held.c */
    TW_LUA_WATCHED,        /* by table id: true if held.c hears of its deaths */
    TW_LUA_CHANGES,        /* see held_changes.c */
    /* These are for variables.h. */
    TW_LUA_SYSTEMS,   /* a list of each one's name, its function, whether it can change the world, and its context */
    TW_LUA_UNSAVED,   /* the set of the names in any system's `unsaved` */
    TW_LUA_VARIABLES, /* a list of them */
    TW_LUA_KNOWN,     /* the variables that have been met, and how often each name has been given */
    TW_LUA_NAMES,     /* by object, weakly */
    TW_LUA_NAMED,     /* the tables, by name */
    TW_LUA_MARKS,     /* by table, weakly */
    TW_LUA_LISTS,     /* by field and then weakly by handle: the leader of the list objects; see list.c */
    /* These start as nil. */
    TW_LUA_GARBAGE,         /* the first of a chain of collected snapshots */
    TW_LUA_SAVED_VARIABLES, /* what a load has said of them, until a system runs */
    TW_LUA_REFUSAL,         /* why no system can run on from the state that was loaded */
    TW_LUA_WORLD_VALUES = TW_LUA_REFUSAL
};

/* The userdata behind `b`: one call of a system or query. */
typedef struct tw_lua_call {
    tw_batch *batch; /* NULL once the call is over */
    tw_lua_world *world;
    int64_t count; /* batch->count, which a failure zeroes */
    bool query;
    int64_t counted[TW_LUA_SINGLE_DRAWS]; /* the draws taken, by kind */
    uint64_t draws;                       /* of a model's math.random */
    bool drew_by_count;                   /* b:randoms has had `count` as its draw */
    bool located;                         /* the engine's failure has been given its file and line */
    bool watching;                        /* readers.c checks this call */
    int64_t watched;                      /* the entries that it has measured */
    void *columns;                        /* for column*.c; starts NULL */
} tw_lua_call;

/* Its user values: the world, one for column*.c, and by key how many single draws it has taken. */
enum { TW_LUA_CALL_WORLD = 1, TW_LUA_CALL_COLUMNS, TW_LUA_CALL_DRAWS, TW_LUA_CALL_VALUES = TW_LUA_CALL_DRAWS };

/* ---- arguments.c ---- */

/* luaL_error, with every format of printf. */
_Noreturn void tw_lua_error(lua_State *L, const char *format, ...) TW_PRINTF(2, 3);
/* Pushes the hidden metatable `name`, which is made with these functions if it is new. Returns whether it was. */
bool tw_lua_new_class(lua_State *L, const char *name, const luaL_Reg *metamethods);
/* A string, not a number, without a zero byte. `what` starts the message. */
const char *tw_lua_check_text(lua_State *L, int index, const char *what);
int64_t tw_lua_check_integer(lua_State *L, int index, const char *what, int64_t least, int64_t most);
/* Raises unless the value is a table whose keys are all among `keys`, which are separated by single spaces. A copy
 * takes its place on the stack, which no finalizer can change. */
void tw_lua_check_keys(lua_State *L, int index, const char *what, const char *keys);
/* lua_next in the order of the names, which is the same in every process, so symbols are interned in one order. A key
 * that is no string comes at once, and the caller must refuse it. */
bool tw_lua_next_by_name(lua_State *L, int index);
/* luaL_checkudata, whose message says how to call a method if `index` is 1. */
void *tw_lua_check_object(lua_State *L, int index, const char *name);
/* Raises for a method that was not called on a `name`. */
_Noreturn void tw_lua_refuse_self(lua_State *L, const char *name);
/* Pushes table[key], raw, and returns its type. */
int tw_lua_get_key(lua_State *L, int index, const char *key);
/* Members of a descriptor that has passed tw_lua_check_keys. A missing one gives NULL, or zero. A text belongs to the
 * table. A choice is 0 for the first of `choices`, which are separated by single spaces. */
const char *tw_lua_text_key(lua_State *L, int index, const char *key);
int64_t tw_lua_integer_key(lua_State *L, int index, const char *key, int64_t least, int64_t most);
double tw_lua_number_key(lua_State *L, int index, const char *key);
bool tw_lua_boolean_key(lua_State *L, int index, const char *key);
int tw_lua_choice_key(lua_State *L, int index, const char *key, const char *choices);
/* Pushes the next word of a list of names and moves past it; or returns NULL, and pushes nothing. */
const char *tw_lua_push_word(lua_State *L, const char **list);

/* Collects the nearest of some names to `typed`. `hint` is then "" or `; did you mean "name"?`. */
typedef struct tw_lua_guess {
    const char *typed;
    int32_t distance;
    char hint[TW_MAX_NAME * 2 + 32];
} tw_lua_guess;
void tw_lua_consider(tw_lua_guess *guess, const char *name);

/* ---- locale.c ---- */

/* lua_pcall with no results, during which this thread has the C locale. */
int tw_lua_pcall_in_c_locale(lua_State *L, int arguments, int handler);

/* ---- world.c ---- */

/* An open world. */
tw_lua_world *tw_lua_check_world(lua_State *L, int index);
/* An open world that is not in a tick or a query. */
tw_lua_world *tw_lua_check_idle_world(lua_State *L, int index);
/* Has tw_world_free of a host's world call this, once Lua has let go of the world. It may close the Lua state. */
void tw_lua_at_world_end(tw_lua_world *world, void (*at_end)(void *context), void *context);
/* Raises the engine's message, unless the status is TW_OK. */
void tw_lua_check_status(lua_State *L, tw_lua_world *world, tw_status status);

/* ---- system.c, which has w:query too ---- */

/* Pops a function and keeps it for the life of the world, which is at index 1. Gives the callback and the context that
 * call it as a query. */
tw_system_fn *tw_lua_keep_query(lua_State *L, tw_lua_world *world, void **context);
/* A batch whose call is running, and has not failed. */
tw_lua_call *tw_lua_check_call(lua_State *L, int index);
/* Pushes the `b` of the call that is running. */
void tw_lua_push_batch(lua_State *L, const tw_lua_call *call);
/* tw_lua_check_call for the call that a row or column belongs to, which `what` names: "a column". Keep its userdata
 * alive. */
void tw_lua_check_running(lua_State *L, tw_lua_call *call, const char *what);
/* Call it after any function of batch.h or space.h, before using the result: if that failed the tick, this raises the
 * failure as a Lua error. To ask without failing, there is tw_batch_may. */
void tw_lua_check_batch(lua_State *L, tw_lua_call *call);

/* ---- value.c ---- */

/* One element of any type. A symbol is a string, and a handle an entity object or nil. */
void tw_lua_push_value(lua_State *L, tw_lua_world *world, tw_type type, const void *value);
/* Raises, naming `what`, if the type cannot hold the value. A row of a select stands for its entity. */
void tw_lua_check_value(lua_State *L, int index, tw_lua_world *world, tw_type type, const char *what, void *out);

/* ---- column*.c ---- */

/* Adds functions to the module's table at -3, the world's methods at -2 and the batch's methods at -1. */
void tw_lua_open_columns(lua_State *L);
/* b[key] and b[key] = value, with those at 1, 2 and 3, for a key that is no method or property of a running batch. */
int tw_lua_batch_index(lua_State *L);
int tw_lua_batch_newindex(lua_State *L);
/* The call is ending, well or not, and call->batch is still good. It must not raise. */
void tw_lua_end_columns(lua_State *L, tw_lua_call *call);
/* For w:spawn_many and w:emit_many. If the value is a column, writes its `count` values as `type`; else false. */
bool tw_lua_copy_column(lua_State *L, int index, tw_lua_world *world, tw_type type, int64_t count, const char *what,
                        void *out);
/* Call it before writing a cell of the batch's columns: those that a script holds keep their old values. */
void tw_lua_before_write(lua_State *L, tw_lua_call *call, const void *cell);

#endif
