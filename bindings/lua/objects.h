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

/* A world has a Lua state for each mod. This gives what one calls a module or a random stream, so that they differ. */
typedef struct OwnName {
    char text[TW_MAX_NAME + 1];
} OwnName;
OwnName tw_lua_own_name(const tw_lua_world *world, const char *name);

typedef struct Outcome {
    tw_status status;
    char message[900];
} Outcome;
/* How a callback of the engine enters Lua: `function` gets `argument` as a light userdata. False if it raised. */
bool tw_lua_enter(const Link *link, lua_CFunction function, void *argument, Outcome *outcome);

/* The arguments of any of a module's callbacks. `sink` may be a migration, and `items` may be bytes. */
typedef struct Errand {
    const Link *link;
    tw_sink_fn *write;
    void *sink;
    const void *items;
    size_t count;
} Errand;
/* A module's `save`, `load` and `migrate`, done by a `function` that gets an Errand and raises if it fails. */
void tw_lua_save_with(lua_CFunction function, const Link *link, tw_sink_fn *write, void *sink);
bool tw_lua_load_with(lua_CFunction function, const Link *link, const void *bytes, size_t size);
bool tw_lua_migrate_with(lua_CFunction function, const Link *link, const void *bytes, size_t size, tw_migration *m);

int tw_lua_new_world(lua_State *L);
/* tw_lua_push_world, for the state of that mod, or NULL for none. The name must outlast the state. */
void tw_lua_push_world_of(lua_State *L, tw_world *w, const char *mod);

/* Each file's methods of the world and of the batch. */
extern const luaL_Reg tw_lua_world_methods[], tw_lua_schema_methods[], tw_lua_template_methods[],
    tw_lua_system_methods[], tw_lua_history_methods[], tw_lua_entity_methods[], tw_lua_spawn_methods[],
    tw_lua_select_methods[];
extern const luaL_Reg tw_lua_batch_methods[], tw_lua_batch_spawn_methods[], tw_lua_batch_select_methods[];
extern const luaL_Reg tw_lua_reference_methods[], tw_lua_batch_reference_methods[];
extern const luaL_Reg tw_lua_ref_methods[], tw_lua_batch_ref_methods[];
extern const luaL_Reg tw_lua_move_methods[], tw_lua_batch_move_methods[];
extern const luaL_Reg tw_lua_groups_methods[], tw_lua_timers_methods[];
extern const luaL_Reg tw_lua_find_methods[];
extern const luaL_Reg tw_lua_look_methods[];
extern const luaL_Reg tw_lua_region_methods[];
extern const luaL_Reg tw_lua_measure_methods[], tw_lua_batch_measure_methods[];
extern const luaL_Reg tw_lua_pipes_methods[];
extern const luaL_Reg tw_lua_lattice_methods[];
extern const luaL_Reg tw_lua_network_methods[];
/* These make the classes from the table of methods at the top of the stack. */
void tw_lua_open_world(lua_State *L);
void tw_lua_open_batch(lua_State *L);

/* ---- draws.c ---- */

extern const luaL_Reg tw_lua_draw_methods[], tw_lua_batch_draw_methods[];
extern const luaL_Reg tw_lua_distribution_methods[], tw_lua_batch_distribution_methods[];
typedef struct Draw {
    uint64_t stream;
    uint32_t number;
} Draw;
/* A draw that nothing has taken in the running call, or else since the last tick. Not for a call's single draws. */
Draw tw_lua_next_draw(lua_State *L, tw_lua_world *world, uint64_t stream, tw_lua_draws kind);
/* The stream of that name between ticks. */
uint64_t tw_lua_host_stream(tw_lua_world *world, const char *name);

/* ---- schema.c: members of the descriptor at 2, with a value for at least so many axes ---- */

void tw_lua_read_point(lua_State *L, int axes, const char *key, double *point);
void tw_lua_read_wrap(lua_State *L, int axes, bool *all, bool *each);

/* ---- regions.c ---- */

/* Whether the call, which may be NULL, is for one region of several; and whether the entity is a neighbour's. */
bool tw_lua_in_region(const tw_lua_call *call);
bool tw_lua_is_across_border(const tw_lua_call *call, tw_entity entity);
void tw_lua_push_region(lua_State *L, const tw_lua_call *call);
/* For a descriptor at 2 that splits the world: its numbers of regions, and the refusal of any `lua` field. */
void tw_lua_read_along(lua_State *L, const char *key, int32_t *along);
void tw_lua_refuse_lua_fields(lua_State *L, tw_lua_world *world);
/* `field` may go on with its type. */
_Noreturn void tw_lua_refuse_split_field(lua_State *L, const char *component, const char *field);
/* Around such a call. The first pushes two values, and the second takes the place of the lower and raises if a variable
 * has changed. Large tables are looked into at a sample of the calls. */
void tw_lua_note_variables(lua_State *L, tw_lua_world *world, tw_lua_sampler *sampler, int64_t rows);
void tw_lua_refuse_changed_variables(lua_State *L, tw_lua_world *world, int list);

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
    int32_t length;       /* 0 for a list */
    size_t width, offset; /* in the component's struct, which has no room for a list */
    bool holds_lua;       /* its column says only whether there is a value */
    bool is_list;
    int32_t name_count; /* of an enum; otherwise 0 */
    const char *const *names;
    tw_ref ref; /* see tw_lua_field_ref */
    struct {
        int64_t call;
        tw_table table;
        tw_lists lists;
    } lent; /* of a list in a constant table: the copy that this call has been given */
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
    int64_t extensions; /* the world's, for which a NOT_LISTED there holds */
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
/* For use between ticks. It is made when it is first needed. */
tw_ref tw_lua_field_ref(lua_State *L, tw_lua_world *world, const Field *field);
bool tw_lua_is_optional_anywhere(tw_lua_world *world, Component *component);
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
/* One element of a field: as tw_lua_push_value and tw_lua_check_value, but an enum is a string. */
void tw_lua_push_element(lua_State *L, tw_lua_world *world, const Field *field, const void *value);
void tw_lua_check_element(lua_State *L, int index, tw_lua_world *world, const Field *field, void *out);
/* The number of one of an enum's names. For any other text it raises, and lists them. */
uint8_t tw_lua_enum_value(lua_State *L, const Field *field, const char *name);
/* A field's value, with an array as a table. Not for a `lua` field or a list. */
void tw_lua_push_field(lua_State *L, tw_lua_world *world, const Field *field, const char *cell);
/* For a list this only checks the value, and writes nothing. */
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
/* Pushes an array of the handles in a table, a list or a column. */
const tw_entity *tw_lua_check_handles(lua_State *L, int index, tw_lua_world *world, int64_t *count);
/* Returns whether it was the kill. Only the second, which does not say, works across a border. */
bool tw_lua_destroy(lua_State *L, tw_lua_world *world, tw_entity entity);
void tw_lua_destroy_anywhere(lua_State *L, tw_lua_world *world, tw_entity entity);
/* Pushes what `e.pos` gives for the entity object at that index, or with an array field `e.bag.slots`. */
void tw_lua_push_entity_part(lua_State *L, int index, Component *component, const Field *array);
/* Pushes the object through which a resource's fields are reached. */
void tw_lua_push_resource(lua_State *L, tw_lua_world *world, Component *resource);

/* ---- place.c: the values of one row, between ticks or under the running system's declarations ---- */

typedef struct Place {
    tw_lua_world *world;
    tw_table table;
    tw_entity entity; /* null in a table without handles */
    int64_t row;      /* in the running batch; between ticks, in a table without handles; otherwise -1 */
    bool read_only;   /* a select gave it only to be read */
} Place;

/* Where the entity is now. It raises if that is dead. */
Place tw_lua_place_of(lua_State *L, tw_lua_world *world, tw_entity entity);
/* The same for an entity object or a row. */
Place tw_lua_check_place(lua_State *L, int index, tw_lua_world *world, const char *what);
/* The name by which the running system reaches that column of the place's table. It may lie in `text`. */
const char *tw_lua_declared_name(const Place *place, const Field *field, bool to_write, char text[LONGEST_PATH]);
/* Raises unless the row has the component. */
void tw_lua_need_component(lua_State *L, const Place *place, Component *component);

bool tw_lua_has(lua_State *L, const Place *place, Component *component);
/* `element` counts from 0 in an array; -1 is the whole field. */
void tw_lua_read(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element);
void tw_lua_write(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element,
                  int value);
/* e.component = value: a table of fields or true attaches it, and nil or false detaches it. */
void tw_lua_assign(lua_State *L, const Place *place, Component *component, int value);
/* Raises wherever tw_lua_assign would for the value or the table, and changes nothing. */
void tw_lua_check_assignment(lua_State *L, const Place *place, Component *component, int value);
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

/* ---- list.c: what `e.path.steps` gives ---- */

void tw_lua_push_list(lua_State *L, const Place *place, Component *component, const Field *field);
/* Replaces all elements with those of a sequence. With nil there are none. The list objects that have been read from
 * the field keep the old elements, unless its component `is_new`. */
void tw_lua_assign_list(lua_State *L, const Place *place, const Field *field, int value, bool is_new);
/* Whether the value is a list object whose field has been assigned since it was read. */
bool tw_lua_is_old_list(lua_State *L, int index);
/* Sequences are tables without holes or other keys, lists and columns. The length of any other value is -1. */
int64_t tw_lua_sequence_length(lua_State *L, int index);
/* `place` counts from 1. */
void tw_lua_push_item(lua_State *L, int sequence, int64_t place);
/* If the top of the stack is a list object, replaces it with a table of its elements. */
void tw_lua_copy_sequence(lua_State *L);
/* Pushes the lists of `count` new rows: one sequence for them all or, if `many`, perhaps a table with one for each. */
tw_lists *tw_lua_check_lists(lua_State *L, int index, tw_lua_world *world, const Field *field, int64_t count,
                             bool many);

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
void tw_lua_start_holding(tw_lua_world *world); /* its failure is a set-up error */
void tw_lua_watch_table(lua_State *L, tw_lua_world *world, tw_table table);
/* Raises unless the table's rows can hold Lua values. */
void tw_lua_check_watched(lua_State *L, tw_lua_world *world, tw_table table, const Field *field);
/* Puts to use what a load has left as bytes: the first does a model's variables too. */
void tw_lua_settle_held(lua_State *L, tw_lua_world *world);
void tw_lua_decode_held(lua_State *L, tw_lua_world *world);
void tw_lua_push_held(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity);
void tw_lua_hold(lua_State *L, tw_lua_world *world, const Field *field, tw_entity entity, int value);
/* Gives the clone a deep copy of each of the original's values, where it has none yet. */
void tw_lua_clone_held(lua_State *L, tw_lua_world *world, tw_entity original, tw_entity clone);

/* ---- copy.c ---- */

/* Replaces the value at the top of the stack with a deep copy. The table at `copies` has each table's copy, so what is
 * shared among the originals is shared among the copies. */
void tw_lua_copy_deeply(lua_State *L, int copies);

/* ---- plain.c: those values as bytes ---- */

#define DEEPEST_DATA 100

/* Writes the table at the top of the stack, which has values by field and then by handle. It raises for anything but
 * plain data. */
void tw_lua_encode(lua_State *L, tw_lua_world *world, tw_sink_fn *write, void *sink);
/* Pushes such a table, or raises. With no world it only checks the bytes, and makes no entity objects. */
void tw_lua_decode(lua_State *L, tw_lua_world *world, const char *bytes, size_t size);

#endif
