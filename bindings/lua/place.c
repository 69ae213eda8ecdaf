/* Reading and writing one row. Between ticks that is a field's ref, or a copy of the component's struct. In a
 * call it is the batch's columns, by whichever name the system has declared. */
#include "objects.h"

static const char *table_name(const Place *place) { return tw_table_about(place->world->w, place->table)->name; }

/* "table:name", in `text`. */
static tw_name qualify(char *text, const char *table, tw_name name) {
    size_t length = strlen(table);
    memcpy(text, table, length + 1);
    text[length] = ':';
    memcpy(text + length + 1, name.text, strlen(name.text) + 1);
    return tw_name_of(text);
}

const char *tw_lua_declared_name(const Place *place, const Field *field, bool to_write, char text[LONGEST_PATH]) {
    tw_batch *b = place->world->call->batch;
    tw_name qualified = qualify(text, table_name(place), field->path);
    tw_access access = to_write ? TW_WRITES : TW_READS;
    bool own = place->table.id == b->table.id, resource = tw_is_null(place->entity) && place->row < 0;
    if (resource || (own && tw_batch_may(b, field->path, access))) return field->path.text;
    if (tw_batch_may(b, qualified, access) || (!to_write && tw_batch_may(b, qualified, TW_LOOKS_UP))) return text;
    return own || !to_write ? field->path.text : text;
}

/* Where the running call has the place's value of one column. A value that is looked up is copied to `spare`. */
static char *lend(lua_State *L, const Place *place, tw_name name, tw_type type, size_t width, tw_access access,
                  char *spare) {
    tw_lua_call *call = place->world->call;
    tw_batch *b = call->batch;
    char text[LONGEST_PATH];
    bool own = place->table.id == b->table.id && !call->query, resource = tw_is_null(place->entity) && place->row < 0;
    if (resource) {
        if (access == TW_READS && tw_batch_may(b, name, TW_LOOKS_UP)) access = TW_LOOKS_UP;
    } else if (!(own || place->row >= 0) || !tw_batch_may(b, name, access)) {
        tw_name qualified = qualify(text, table_name(place), name);
        bool direct = !call->query && tw_batch_may(b, qualified, access);
        if (!direct && access == TW_READS && !tw_is_null(place->entity)) {
            if (!tw_batch_may(b, name, TW_LOOKS_UP) && tw_batch_may(b, qualified, TW_LOOKS_UP)) name = qualified;
            if (place->row < 0 || tw_batch_may(b, name, TW_LOOKS_UP)) {
                bool found = tw_batch_gather(b, name, type, 1, &place->entity, spare);
                tw_lua_check_batch(L, call);
                return found ? spare : NULL;
            }
        }
        if (direct || !(own || place->row >= 0)) name = qualified;
    }
    if (access == TW_WRITES && place->row < 0 && !resource && tw_lua_is_across_border(call, place->entity))
        tw_lua_error(L,
                     "it writes %s of an entity of \"%s\" that is in another region; across a border it can only read "
                     "fields, add, claim and destroy",
                     name.text, table_name(place));
    char *values = tw_batch_column(b, name, access, type);
    tw_lua_check_batch(L, call);
    int64_t row = resource ? 0 : place->row >= 0 ? place->row : tw_row_of(b, table_name(place), place->entity);
    tw_lua_check_batch(L, call);
    if (access == TW_WRITES) tw_lua_before_write(L, call, values);
    return row == TW_NO_ROW ? NULL : values + (size_t)row * width;
}

static char *need_row(lua_State *L, char *cell) {
    if (!cell) tw_lua_error(L, "the entity was spawned in this tick, and has no row until the next commit");
    return cell;
}

static char *lend_field(lua_State *L, const Place *place, Component *component, const Field *field, tw_access access) {
    return need_row(L, lend(L, place, field->path, field->type, field->width, access, component->buffer));
}

bool tw_lua_has(lua_State *L, const Place *place, Component *component) {
    Membership membership = tw_lua_membership(place->world, component, place->table);
    if (membership != OPTIONAL) return membership == REQUIRED;
    if (!place->world->call) return tw_has(place->world->w, place->entity, component->layout);
    char spare;
    return *need_row(L, lend(L, place, component->presence, TW_BOOL, 1, TW_READS, &spare));
}

void tw_lua_need_component(lua_State *L, const Place *place, Component *component) {
    if (!tw_lua_has(L, place, component))
        tw_lua_error(L, "this row of \"%s\" has no %s", table_name(place), component->name);
}

static void get_struct(lua_State *L, const Place *place, const Component *component) {
    tw_world *w = place->world->w;
    tw_lua_check_status(L, place->world,
                        component->resource.id ? tw_get_resource(w, component->layout, component->buffer)
                        : tw_is_null(place->entity)
                            ? tw_copy_out(w, place->table, place->row, 1, component->layout, component->buffer)
                            : tw_get(w, place->entity, component->layout, component->buffer));
}

static void set_struct(lua_State *L, const Place *place, const Component *component) {
    tw_world *w = place->world->w;
    tw_lua_check_status(L, place->world,
                        component->resource.id ? tw_set_resource(w, component->layout, component->buffer)
                        : tw_is_null(place->entity)
                            ? tw_copy_in(w, place->table, place->row, 1, component->layout, component->buffer)
                            : tw_set(w, place->entity, component->layout, component->buffer));
}

/* Between ticks: copies the field's value to its place in the component's buffer. */
static void get_field(lua_State *L, const Place *place, const Component *component, const Field *field) {
    if (tw_is_null(place->entity)) {
        get_struct(L, place, component);
        return;
    }
    tw_ref ref = tw_lua_field_ref(L, place->world, field);
    tw_status status = tw_ref_get_sized(ref, place->entity, component->buffer + field->offset, field->width);
    if (status != TW_OK) tw_lua_check_status(L, place->world, status);
}

/* The reverse, after get_field. */
static void set_field(lua_State *L, const Place *place, const Component *component, const Field *field) {
    if (tw_is_null(place->entity)) {
        set_struct(L, place, component);
        return;
    }
    tw_lua_check_status(
        L, place->world,
        tw_ref_set_sized(field->ref, place->entity, component->buffer + field->offset, field->width, false));
}

static bool may_write(const Place *place, const Field *field) {
    tw_batch *b = place->world->call->batch;
    char text[LONGEST_PATH];
    bool unqualified = place->table.id == b->table.id || tw_is_null(place->entity);
    return (unqualified && tw_batch_may(b, field->path, TW_WRITES)) ||
           tw_batch_may(b, qualify(text, table_name(place), field->path), TW_WRITES);
}

static void push_lua_value(lua_State *L, const Place *place, const Field *field) {
    tw_lua_call *call = place->world->call;
    tw_lua_push_held(L, place->world, field, place->entity);
    if (call && call->watching && lua_istable(L, -1) && !may_write(place, field)) tw_lua_watch_value(L, call, field);
}

void tw_lua_read(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element) {
    tw_lua_need_component(L, place, component);
    if (field->is_list) {
        tw_lua_push_list(L, place, component, field);
        return;
    }
    if (!place->world->call) get_field(L, place, component, field);
    const char *cell =
        place->world->call ? lend_field(L, place, component, field, TW_READS) : component->buffer + field->offset;
    if (element >= 0) tw_lua_push_element(L, place->world, field, cell + (size_t)element * tw_type_size(field->type));
    else if (!field->holds_lua) tw_lua_push_field(L, place->world, field, cell);
    else if (*cell) push_lua_value(L, place, field);
    else lua_pushnil(L);
}

void tw_lua_write(lua_State *L, const Place *place, Component *component, const Field *field, int32_t element,
                  int value) {
    tw_lua_world *world = place->world;
    value = lua_absindex(L, value);
    tw_lua_need_component(L, place, component);
    if (field->is_list) {
        if (lua_isnil(L, value)) tw_lua_error(L, "%s is a list; to empty it, assign {}", field->path.text);
        tw_lua_assign_list(L, place, field, value, false);
        return;
    }
    if (field->holds_lua) tw_lua_check_watched(L, world, place->table, field);
    char *lent = world->call ? lend_field(L, place, component, field, TW_WRITES) : NULL;
    if (!lent) get_field(L, place, component, field);
    /* Through the buffer, so that a bad element of a list leaves the whole field as it was. */
    size_t width = element < 0 ? field->width : tw_type_size(field->type), start = element < 0 ? 0 : element * width;
    char *cell = component->buffer + field->offset + start;
    if (element < 0) tw_lua_check_field_value(L, value, world, field, cell);
    else tw_lua_check_element(L, value, world, field, cell);
    if (lent) memcpy(lent + start, cell, width);
    else set_field(L, place, component, field);
    if (field->holds_lua) tw_lua_hold(L, world, field, place->entity, value);
}

void tw_lua_fill_buffer(lua_State *L, tw_lua_world *world, Component *component, int values) {
    if (!lua_istable(L, values))
        tw_lua_error(L, "%s must be a table of fields, not %s", component->name, luaL_typename(L, values));
    tw_lua_check_named(L, values, component);
    for (lua_pushnil(L); tw_lua_next_by_name(L, values); lua_pop(L, 1)) {
        const Field *field = tw_lua_check_field(L, component, tw_lua_check_text(L, -2, "a field's name"));
        tw_lua_check_field_value(L, lua_gettop(L), world, field, component->buffer + field->offset);
    }
}

/* Pushes the field's value in the table at `values`, which may be true for none. */
static bool push_given(lua_State *L, int values, const Field *field) {
    if (lua_istable(L, values)) return tw_lua_get_key(L, values, field->name) != LUA_TNIL;
    lua_pushnil(L);
    return false;
}

static void set_presence(lua_State *L, const Place *place, const Component *component, bool present) {
    tw_lua_world *world = place->world;
    if (world->call) *need_row(L, lend(L, place, component->presence, TW_BOOL, 1, TW_WRITES, NULL)) = (char)present;
    else if (!present) tw_lua_check_status(L, world, tw_detach(world->w, place->entity, component->layout));
    else tw_lua_check_status(L, world, tw_attach(world->w, place->entity, component->layout, component->buffer));
}

static void check_attachable(lua_State *L, const Place *place, Component *component, int value) {
    Membership membership = tw_lua_membership(place->world, component, place->table);
    bool present = lua_toboolean(L, value);
    if (!lua_isnil(L, value) && !lua_isboolean(L, value) && !lua_istable(L, value))
        tw_lua_error(L, "%s takes a table of fields, true, false or nil, not %s", component->name,
                     luaL_typename(L, value));
    if (membership == (present ? NOT_LISTED : REQUIRED))
        tw_lua_error(L, "%s is not an optional component of \"%s\"", component->name, table_name(place));
    for (const Field *field = component->fields; present && field < component->fields + component->field_count; field++)
        if (field->holds_lua) tw_lua_check_watched(L, place->world, place->table, field);
}

void tw_lua_check_assignment(lua_State *L, const Place *place, Component *component, int value) {
    check_attachable(L, place, component, value);
    if (lua_istable(L, value)) tw_lua_fill_buffer(L, place->world, component, value);
}

void tw_lua_assign(lua_State *L, const Place *place, Component *component, int value) {
    tw_lua_world *world = place->world;
    check_attachable(L, place, component, value);
    bool present = lua_toboolean(L, value), had = tw_lua_has(L, place, component), changes = had != present;
    if (!had && !present) return;
    const Field *end = component->fields + component->field_count;
    if (had && !world->call) get_struct(L, place, component);
    else memcpy(component->buffer, component->defaults, component->stride);
    if (lua_istable(L, value)) tw_lua_fill_buffer(L, world, component, value);
    if (changes) set_presence(L, place, component, present);
    else if (!world->call) set_struct(L, place, component);
    for (const Field *field = component->fields; field < end; field++, lua_pop(L, 1)) {
        if (!push_given(L, value, field) && !changes) continue;
        if (field->is_list && present) tw_lua_assign_list(L, place, field, lua_gettop(L), changes);
        else if (world->call && present)
            memcpy(lend_field(L, place, component, field, TW_WRITES), component->buffer + field->offset, field->width);
        if (field->holds_lua) tw_lua_hold(L, world, field, place->entity, -1);
    }
}
