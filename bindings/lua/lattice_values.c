/* A lattice's methods that take a field: the value of one cell, and counts and sums over the entities around one. */
#include "lattice.h"

#include <stdio.h>
#include <tickwork/cells.h>

/* A field's name, resolved once. */
typedef struct Named {
    Component *component;
    const Field *field;
    tw_table table; /* from "table:", or zero */

    /* What the call of that number has been lent: a column of the cells, or a ref to entities. */
    int64_t call;
    char *readable, *writable;
    bool in_region; /* so a cell is not its row */
    tw_ref ref;
} Named;

/* Of the name at 2. The object keeps it. */
static Named *check_named(lua_State *L, const LuaLattice *self) {
    lua_getiuservalue(L, 1, LATTICE_NAMES);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        const int names = lua_gettop(L) - 1;
        const char *name = tw_lua_check_text(L, 2, "the field"), *colon = strchr(name, ':');
        Named fresh = {.call = -1};
        Field *field;
        if (colon) {
            lua_pushlstring(L, name, (size_t)(colon - name));
            fresh.table = tw_lua_check_lattice_table(L, self, -1);
        }
        fresh.component = tw_lua_check_path(L, self->world, colon ? colon + 1 : name, &field);
        if (!field || field->length != 1 || field->holds_lua || fresh.component->resource.id)
            tw_lua_error(L, "\"%.200s\" must be a component's field with one plain value, such as \"grass.height\"",
                         name);
        fresh.field = field;
        lua_settop(L, names);
        *(Named *)lua_newuserdatauv(L, sizeof fresh, 0) = fresh;
        lua_pushvalue(L, 2);
        lua_pushvalue(L, -2);
        lua_rawset(L, names);
    }
    Named *named = lua_touserdata(L, -1);
    lua_pop(L, 2);
    if (named->call != self->world->calls)
        *named = (Named){
            .component = named->component, .field = named->field, .table = named->table, .call = self->world->calls};
    return named;
}

/* ---- The cells' own values ---- */

static void need_cell_field(lua_State *L, const LuaLattice *self, const Named *named) {
    const tw_table cells = self->shape->cell_table;
    if (named->table.id || !cells.id || tw_lua_membership(self->world, named->component, cells) == NOT_LISTED)
        tw_lua_error(L, "lattice \"%s\": its cells have no %s; list the component in its `components`",
                     self->shape->name, lua_tostring(L, 2));
}

static char *lend_cells(lua_State *L, const LuaLattice *self, Named *named, tw_access access) {
    need_cell_field(L, self, named);
    tw_lua_call *call = self->world->call;
    char qualified[LONGEST_PATH];
    (void)snprintf(qualified, sizeof qualified, "%s:%s", self->shape->cell_table_name, named->field->path.text);
    bool plain = !call->query && call->batch->table.id == self->shape->cell_table.id &&
                 tw_batch_may(call->batch, named->field->path, access);
    Loan loan = tw_lua_lend(L, call, plain ? named->field->path.text : qualified, access);
    named->in_region = tw_lua_in_region(call);
    if (!named->in_region && loan.count != self->shape->cells)
        tw_lua_error(L, "lattice \"%s\": its table needs one row for each cell", self->shape->name);
    return loan.values;
}

static size_t offset_of_cell(lua_State *L, const LuaLattice *self, const Named *named, tw_cell cell) {
    if (!named->in_region) return (size_t)cell * named->field->width;
    const tw_row row = tw_lattice_row(self->for_host, self->world->call->batch, cell);
    tw_lua_check_batch(L, self->world->call);
    return (size_t)row * named->field->width;
}

static Place place_of_cell(lua_State *L, const LuaLattice *self, const Named *named, tw_cell cell) {
    need_cell_field(L, self, named);
    Place place = {.world = self->world, .table = self->shape->cell_table, .row = -1};
    tw_lua_check_status(L, self->world, tw_copy_entities(self->world->w, place.table, cell, 1, &place.entity));
    return place;
}

static int lattice_get(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, 3);
    const tw_cell cell = tw_lua_check_cell(L, 3);
    Named *named = check_named(L, self);
    if (self->world->call) {
        if (!named->readable) named->readable = lend_cells(L, self, named, TW_READS);
        tw_lua_push_element(L, self->world, named->field, named->readable + offset_of_cell(L, self, named, cell));
    } else {
        Place place = place_of_cell(L, self, named, cell);
        tw_lua_read(L, &place, named->component, named->field, -1);
    }
    return 1;
}

static int lattice_set(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, 4);
    lua_settop(L, 4);
    const tw_cell cell = tw_lua_check_cell(L, 3);
    Named *named = check_named(L, self);
    if (self->world->call) {
        if (!named->writable) named->readable = named->writable = lend_cells(L, self, named, TW_WRITES);
        tw_lua_before_write(L, self->world->call, named->writable);
        tw_lua_check_element(L, 4, self->world, named->field, named->writable + offset_of_cell(L, self, named, cell));
    } else {
        Place place = place_of_cell(L, self, named, cell);
        tw_lua_write(L, &place, named->component, named->field, -1, 4);
    }
    return 0;
}

/* ---- The values of the entities around a cell ---- */

/* The arguments (field, ..., at [, radius]). */
typedef struct Area {
    tw_lua_world *world;
    const tw_lattice *lattice;
    const Named *named;
    tw_cell cell;
    int32_t radius;
    tw_entity except;
} Area;

static bool may_stand_with(const LuaLattice *self, const Named *named) {
    for (int32_t i = 0; i < self->shape->table_count; i++)
        if ((!named->table.id || named->table.id == self->shape->tables[i].id) &&
            tw_lua_membership(self->world, named->component, self->shape->tables[i]) != NOT_LISTED)
            return true;
    return false;
}

static Area check_area(lua_State *L, int at) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, at + 1);
    Area area = {.world = self->world, .lattice = tw_lua_lattice_to_read(L, self)};
    area.cell = tw_lua_check_lattice_place(L, self, at, &area.except);
    area.radius = tw_lua_optional_radius(L, at + 1, 0);
    Named *named = check_named(L, self);
    area.named = named;
    tw_lua_call *call = self->world->call;
    if (call && named->ref.state) return area;
    if (!may_stand_with(self, named))
        tw_lua_error(L, "lattice \"%s\": none of the entities on it can have %s", self->shape->name,
                     lua_tostring(L, 2));
    named->ref = call ? tw_batch_ref(call->batch, lua_tostring(L, 2)) : tw_lua_field_ref(L, self->world, named->field);
    if (call) tw_lua_check_batch(L, call);
    return area;
}

static int lattice_count_equal(lua_State *L) {
    const Area a = check_area(L, 4);
    const Field *field = a.named->field;
    uint64_t value;
    tw_lua_check_element(L, 3, a.world, field, &value);
    lua_pushinteger(L, tw_lattice_count_equal(a.lattice, a.named->table, a.cell, a.radius, a.except, a.named->ref,
                                              field->type, &value));
    if (a.world->call) tw_lua_check_batch(L, a.world->call);
    return 1;
}

typedef int64_t Reducer(const tw_lattice *, tw_table, tw_cell, int32_t, tw_entity, tw_ref, tw_type, void *);

static int reduce(lua_State *L, Reducer *reducer) {
    const Area a = check_area(L, 3);
    const Field *field = a.named->field;
    if (field->type > TW_BOOL || field->name_count)
        tw_lua_error(L, "%s is no number; count its values with count_equal", field->path.text);
    uint64_t result;
    int64_t count = reducer(a.lattice, a.named->table, a.cell, a.radius, a.except, a.named->ref, field->type, &result);
    if (a.world->call) tw_lua_check_batch(L, a.world->call);
    if (count < 0)
        tw_lua_error(L, "the result for %s does not fit an integer; make the field an f64", field->path.text);
    if (!count && reducer != tw_lattice_sum) lua_pushnil(L);
    else tw_lua_push_value(L, a.world, field->type == TW_F32 || field->type == TW_F64 ? TW_F64 : TW_I64, &result);
    return 1;
}

static int lattice_sum(lua_State *L) { return reduce(L, tw_lattice_sum); }
static int lattice_min(lua_State *L) { return reduce(L, tw_lattice_min); }
static int lattice_max(lua_State *L) { return reduce(L, tw_lattice_max); }

const luaL_Reg tw_lua_lattice_value_methods[] = {
    {"get", lattice_get}, {"set", lattice_set}, {"count_equal", lattice_count_equal},
    {"sum", lattice_sum}, {"min", lattice_min}, {"max", lattice_max},
    {NULL, NULL}};
