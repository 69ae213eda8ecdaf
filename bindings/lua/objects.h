/* The objects that reach one entity or row at a time, and the parts of the module that define and keep a world. */
#ifndef TW_LUA_OBJECTS_H
#define TW_LUA_OBJECTS_H

#include "binding.h"

#include <math.h>

/* "table:component.field", and "has()" is shorter. */
#define LONGEST_PATH (3 * (TW_MAX_NAME + 1))

/* ---- world.c ---- */

/* It lies in the world's own memory, so a callback can tell that the Lua state has gone. */
typedef struct tw_lua_link {
    tw_lua_world *world;
    void (*at_end)(void *context); /* see tw_lua_at_world_end */
    void *end_context;
} Link;

void tw_lua_push_world_object(lua_State *L, const tw_lua_world *world);
/* Pushes one of the world's user values, and returns its type. */
int tw_lua_push_world_value(lua_State *L, const tw_lua_world *world, int which);
/* Raises if the world is closed, or the caller is a finalizer. */
void tw_lua_check_open(lua_State *L, const tw_lua_world *world);
/* Raises the engine's message unless the definition succeeded. */
void tw_lua_check_defined(lua_State *L, tw_lua_world *world);
tw_table tw_lua_check_table(lua_State *L, tw_lua_world *world, const char *name);

typedef struct Outcome {
    tw_status status;
    char message[900];
} Outcome;
/* How a callback of the engine enters Lua: `function` gets `argument` as a light userdata. False if it raised. */
bool tw_lua_enter(const Link *link, lua_CFunction function, void *argument, Outcome *outcome);

int tw_lua_new_world(lua_State *L);

/* Each file's methods of the world and of the batch. */
extern const luaL_Reg tw_lua_world_methods[], tw_lua_schema_methods[], tw_lua_system_methods[],
    tw_lua_history_methods[], tw_lua_entity_methods[], tw_lua_spawn_methods[], tw_lua_select_methods[];
extern const luaL_Reg tw_lua_batch_methods[], tw_lua_batch_spawn_methods[], tw_lua_batch_select_methods[];
extern const luaL_Reg tw_lua_reference_methods[], tw_lua_batch_reference_methods[];
extern const luaL_Reg tw_lua_pipes_methods[];
/* These make the classes from the table of methods at the top of the stack. */
void tw_lua_open_world(lua_State *L);
void tw_lua_open_batch(lua_State *L);

/* ---- draws.c ---- */

extern const luaL_Reg tw_lua_draw_methods[], tw_lua_batch_draw_methods[];
typedef struct Draw {
    uint64_t stream;
    uint32_t number;
} Draw;
/* A draw that nothing has taken in the running call, or else since the last tick. Not for a call's single draws. */
Draw tw_lua_next_draw(lua_State *L, tw_lua_world *world, uint64_t stream, tw_lua_draws kind);
/* The stream of that name between ticks. */
uint64_t tw_lua_host_stream(tw_lua_world *world, const char *name);

/* ---- weight.c ---- */

void tw_lua_open_scale(lua_State *L);
/* Call it when a world that Lua owns may have grown, or has been freed. It may run the collector. */
void tw_lua_weigh(lua_State *L, tw_lua_world *world);

/* ---- order.c ---- */

/* Pushes a list of the table's keys, and returns how many: numbers, strings, booleans and entities, each kind in its
 * order, and then any others. */
lua_Integer tw_lua_push_ordered_keys(lua_State *L, int table);
/* Gives that order to the global `pairs`, unless a script has put a function of its own there. */
void tw_lua_order_pairs(lua_State *L);
/* If the top of the stack is the `pairs` from before that, replaces it with the ordered one. */
bool tw_lua_replace_stock_pairs(lua_State *L);

/* ---- component.c: a copy of what reflection says, which lives as long as the world's object ---- */

typedef struct Field {
    const void *key; /* the address of Lua's string of its name */
    const char *name;
    tw_name path; /* "pos.x" */
    tw_type type;
    int32_t length;
    size_t width, offset;
    bool holds_lua; /* its column says only whether there is a value */
} Field;

typedef enum Membership { NOT_ASKED, NOT_LISTED, REQUIRED, OPTIONAL } Membership;

typedef struct Component {
    const char *name;
    tw_name presence; /* "has(pos)" */
    tw_layout layout;
    tw_table resource; /* zero if it is none */
    size_t stride;
    char *defaults, *buffer; /* two of its structs; the second is for any function to use */
    uint8_t membership[TW_MAX_TABLES + 1];
    int32_t field_count;
    Field fields[];
} Component;

/* NULL if there is none. */
Component *tw_lua_find_component(lua_State *L, tw_lua_world *world, const char *name);
Component *tw_lua_check_component(lua_State *L, tw_lua_world *world, const char *name);
Field *tw_lua_check_field(lua_State *L, Component *component, const char *name);
/* Raises if the table of the component's fields is a list. */
void tw_lua_check_named(lua_State *L, int index, const Component *component);
/* "pos.x", or "pos" with NULL for the field. */
Component *tw_lua_check_path(lua_State *L, tw_lua_world *world, const char *path, Field **field);
Membership tw_lua_membership(tw_lua_world *world, Component *component, tw_table table);

/* ---- value.c ---- */

/* Raises, naming `what`, if a finite number would become infinite. */
TW_INLINE float to_f32(lua_State *L, double number, const char *what) {
    float narrow = (float)number;
    if (isinf(narrow) && !isinf(number)) tw_lua_error(L, "%s is an f32, which cannot hold %g", what, number);
    return narrow;
}
/* A negative part for such a field goes to the engine as an i64. */
TW_INLINE bool is_unsigned_type(tw_type type) { return type >= TW_U8 && type <= TW_U64; }
/* A field's value, with an array as a list. Not for a `lua` field. */
void tw_lua_push_field(lua_State *L, tw_lua_world *world, const Field *field, const char *cell);
void tw_lua_check_field_value(lua_State *L, int index, tw_lua_world *world, const Field *field, char *cell);

/* ---- entity.c ---- */

/* Pushes nil for the null handle. */
void tw_lua_push_entity(lua_State *L, tw_lua_world *world, tw_entity entity);
/* The same, but the null handle gives an object that is dead. */
void tw_lua_push_entity_object(lua_State *L, tw_lua_world *world, tw_entity handle);
/* Whether the value is an entity object of this world, or with NULL of any. */
bool tw_lua_test_entity(lua_State *L, int index, const tw_lua_world *world, tw_entity *handle);
/* The handle of an entity object, dead or alive, or of a row. Null if a rollback has undone its birth. */
tw_entity tw_lua_check_handle(lua_State *L, int index, tw_lua_world *world, const char *what);
bool tw_lua_is_alive(const tw_lua_world *world, tw_entity entity);
/* Returns whether it was the kill. */
bool tw_lua_destroy(lua_State *L, tw_lua_world *world, tw_entity entity);
/* Pushes the object through which a resource's fields are reached. */
void tw_lua_push_resource(lua_State *L, tw_lua_world *world, Component *resource);

/* ---- place.c: the values of one row, between ticks or under the running system's declarations ---- */

typedef struct Place {
    tw_lua_world *world;
    tw_table table;
    tw_entity entity; /* null in a table without handles */
    int64_t row;      /* in the running batch; between ticks, in a table without handles; otherwise -1 */
} Place;

bool tw_lua_has(lua_State *L, const Place *place, Component *component);
/* `element` counts from 0 in an array; -1 is the whole field. */
void tw_lua_read(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element);
void tw_lua_write(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element,
                  int value);
/* e.component = value: a table of fields or true attaches it, and nil or false detaches it. */
void tw_lua_assign(lua_State *L, const Place *place, Component *component, int value);
/* Changes the struct in the component's buffer by a table of fields. */
void tw_lua_fill_buffer(lua_State *L, tw_lua_world *world, Component *component, int values);

/* ---- part.c: what `e.pos` gives ---- */

typedef struct Part {
    tw_lua_world *world;
    Component *component;
    const Field *array; /* set in what `e.bag.slots` gives */
    /* Where its owner is now. It raises if that is gone, or may not be written. */
    Place (*locate)(lua_State *L, const struct Part *part, bool writing);
    void *owner;
} Part;

/* Pushes a copy, which keeps alive the value at `owner`. */
void tw_lua_push_part(lua_State *L, const Part *part, int owner);
/* Indexing and assigning, for any userdata at 1 that starts with a Part. */
int tw_lua_part_index(lua_State *L);
int tw_lua_part_newindex(lua_State *L);

/* ---- row.c ---- */

/* If the value is a row of a select, gives its place. It raises if the row has been kept too long. */
bool tw_lua_test_row(lua_State *L, int index, Place *place);

/* ---- tree.c ---- */

extern const luaL_Reg tw_lua_tree_methods[], tw_lua_batch_tree_methods[];
/* Pushes a userdata that lists the call's rows in that order of the tree. */
const tw_row *tw_lua_push_tree_order(lua_State *L, tw_lua_call *call, const char *tree, tw_tree_order order);

/* ---- readers.c ---- */

/* The value at the top of the stack is that field's, and the call must not change it. */
void tw_lua_watch_value(lua_State *L, tw_lua_call *call, const Field *field);
/* The list at that index is being assigned to a field, so if it is a copy of an array, it may have changed. */
void tw_lua_stop_watching(lua_State *L, tw_lua_call *call, int index);
/* For a call that is over: a field whose value it has changed, or NULL. */
const Field *tw_lua_end_watching(lua_State *L, tw_lua_call *call);

/* ---- held.c: the values of `lua` fields ---- */

/* Call these before defining a component with such a field, and after defining any table or resource. */
void tw_lua_start_holding(lua_State *L, tw_lua_world *world);
void tw_lua_watch_table(lua_State *L, tw_lua_world *world, tw_table table);
/* Raises unless the table's rows can hold Lua values. */
void tw_lua_check_watched(lua_State *L, tw_lua_world *world, tw_table table, const Field *field);
/* Puts to use what a load has left as bytes: the first does a model's variables too. */
void tw_lua_settle_held(lua_State *L, tw_lua_world *world);
void tw_lua_decode_held(lua_State *L, tw_lua_world *world);
void tw_lua_push_held(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity);
void tw_lua_hold(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity, int value);

/* ---- plain.c: those values as bytes ---- */

#define DEEPEST_DATA 100

/* Writes the table at the top of the stack, which has values by field and then by handle. It raises for anything but
 * plain data. */
void tw_lua_encode(lua_State *L, tw_lua_world *world, tw_sink_fn *write, void *sink);
/* Pushes such a table, or raises. With no world it only checks the bytes, and makes no entity objects. */
void tw_lua_decode(lua_State *L, tw_lua_world *world, const char *bytes, size_t size);

#endif
