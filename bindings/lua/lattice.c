/* Lattices: the object, its cells, moves, and who is where. */
#include "lattice.h"

#define LATTICE "tickwork.lattice"

/* Its address starts each object, which is quicker to test than a metatable. No script can learn or forge it. */
static const char lattice_mark = 0;

LuaLattice *tw_lua_check_lattice_object(lua_State *L) {
    LuaLattice *self = lua_touserdata(L, 1);
    if (!self || lua_rawlen(L, 1) != sizeof *self || self->mark != &lattice_mark) tw_lua_refuse_self(L, LATTICE);
    tw_lua_check_open(L, self->world);
    if (self->world->call) tw_lua_check_batch(L, self->world->call);
    return self;
}

const tw_lattice *tw_lua_check_lattice(lua_State *L, tw_lua_world **world) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    *world = self->world;
    return self->for_host;
}

const tw_lattice *tw_lua_lattice_to_read(lua_State *L, LuaLattice *self) {
    tw_lua_call *call = self->world->call;
    if (!call) return self->for_host;
    if (self->call == self->world->calls) return self->for_reader;
    const char *name = self->shape->name;
    bool writes = tw_batch_may(call->batch, tw_name_of(name), TW_WRITES);
    self->for_writer = writes ? tw_write_lattice(call->batch, name) : NULL;
    self->for_reader = writes ? self->for_writer : tw_read_lattice(call->batch, name);
    tw_lua_check_batch(L, call);
    self->call = self->world->calls;
    return self->for_reader;
}

static tw_lattice *to_write(lua_State *L, LuaLattice *self) {
    tw_lua_call *call = self->world->call;
    if (!call) return self->for_host;
    if (self->call == self->world->calls && self->for_writer) return self->for_writer;
    tw_lattice *lattice = tw_write_lattice(call->batch, self->shape->name);
    tw_lua_check_batch(L, call);
    tw_lua_lattice_to_read(L, self);
    return lattice;
}

static tw_entity check_entity(lua_State *L, const LuaLattice *self, int index) {
    Place row;
    if (tw_lua_test_row(L, index, &row) && row.world == self->world && !tw_is_null(row.entity)) return row.entity;
    return tw_lua_check_handle(L, index, self->world, "what stands on a lattice");
}

static tw_cell check_cell_number(lua_State *L, const LuaLattice *self, lua_Integer number) {
    if (number < 1 || number > self->shape->cells)
        tw_lua_error(L, "lattice \"%s\": cell %lld is outside the lattice, whose cells are 1 to %d", self->shape->name,
                     number, self->shape->cells);
    return (tw_cell)number - 1;
}

tw_cell tw_lua_check_lattice_place(lua_State *L, LuaLattice *self, int index, tw_entity *entity) {
    *entity = TW_NULL;
    if (lua_isinteger(L, index)) return check_cell_number(L, self, lua_tointeger(L, index));
    if (lua_isnoneornil(L, index))
        tw_lua_error(
            L, "lattice \"%s\": the cell is nil, as it is outside the lattice or when none is empty; test it first",
            self->shape->name);
    if (!lua_isuserdata(L, index))
        return check_cell_number(L, self, tw_lua_check_integer(L, index, "a cell", INT64_MIN, INT64_MAX));
    *entity = check_entity(L, self, index);
    return tw_lattice_cell_of(tw_lua_lattice_to_read(L, self), *entity);
}

tw_cell tw_lua_check_cell(lua_State *L, int index) {
    LuaLattice *self = lua_touserdata(L, 1);
    tw_entity entity;
    tw_cell cell = tw_lua_check_lattice_place(L, self, index, &entity);
    if (cell == TW_NO_CELL)
        tw_lua_error(L, "lattice \"%s\": the entity is dead or in no cell; ask cell_of first", self->shape->name);
    return cell;
}

int tw_lua_push_cell(lua_State *L, tw_cell cell) {
    if (cell == TW_NO_CELL) lua_pushnil(L);
    else lua_pushinteger(L, cell + 1);
    return 1;
}

void tw_lua_refuse_coordinates(lua_State *L, int last) {
    if (lua_type(L, last + 1) == LUA_TNUMBER)
        tw_lua_error(L, "there are too many numbers: a cell is one number, so give it as lattice:cell(x, y)");
}

int32_t tw_lua_optional_radius(lua_State *L, int index, int32_t otherwise) {
    return lua_isnoneornil(L, index) ? otherwise : (int32_t)tw_lua_check_integer(L, index, "the radius", 0, INT32_MAX);
}

/* ---- Cells ---- */

static int lattice_cell(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    int64_t at[3] = {0};
    const int32_t sizes[] = {2, self->shape->height, self->shape->depth};
    for (int i = 0; i < 3; i++)
        if (sizes[i] > 1 || !lua_isnoneornil(L, 2 + i))
            at[i] = tw_lua_check_integer(L, 2 + i, "a coordinate", INT64_MIN, INT64_MAX);
    return tw_lua_push_cell(L, tw_lattice_cell(self->for_host, at[0], at[1], at[2]));
}

static int lattice_coordinates(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_coordinates at = tw_lattice_coordinates(self->for_host, tw_lua_check_cell(L, 2));
    lua_pushinteger(L, at.x);
    lua_pushinteger(L, at.y);
    if (self->shape->depth == 1) return 2;
    lua_pushinteger(L, at.z);
    return 3;
}

static int lattice_distance(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, 3);
    tw_cell from = tw_lua_check_cell(L, 2);
    lua_pushinteger(L, tw_lattice_distance(self->for_host, from, tw_lua_check_cell(L, 3)));
    return 1;
}

static int lattice_around(lua_State *L) {
    const LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, 3);
    tw_cell cell = tw_lua_check_cell(L, 2), few[64], *cells = few;
    int32_t radius = tw_lua_optional_radius(L, 3, 1);
    int64_t count = tw_lattice_around(self->for_host, cell, radius, 64, few);
    if (count > 64) {
        cells = lua_newuserdatauv(L, (size_t)count * sizeof *cells, 0);
        tw_lattice_around(self->for_host, cell, radius, count, cells);
    }
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_cell(L, cells[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int lattice_random_around(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lua_refuse_coordinates(L, 3);
    tw_entity entity;
    tw_cell cell = tw_lua_check_lattice_place(L, self, 2, &entity);
    int32_t radius = tw_lua_optional_radius(L, 3, 1);
    return tw_lua_push_cell(
        L, tw_lattice_random_around(self->for_host, cell, radius, tw_lua_lattice_draw(L, self, entity)));
}

static uint64_t optional_entity_draw(lua_State *L, LuaLattice *self) {
    return tw_lua_lattice_draw(L, self, lua_isnoneornil(L, 2) ? TW_NULL : check_entity(L, self, 2));
}

static int lattice_random_cell(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    return tw_lua_push_cell(L, tw_lattice_random_cell(self->for_host, optional_entity_draw(L, self)));
}

static int lattice_random_empty(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    const tw_lattice *lattice = tw_lua_lattice_to_read(L, self);
    return tw_lua_push_cell(L, tw_lattice_random_empty(lattice, optional_entity_draw(L, self)));
}

/* ---- Columns of entities, in place of one ---- */

typedef struct Many {
    tw_lua_call *call;
    int64_t count;
    const tw_entity *entities;
} Many;

/* The metatable's name is looked at last, since rows are what a rule gives. */
static bool test_many(lua_State *L, int index, Many *many) {
    if (lua_rawlen(L, index) != sizeof(Column) || !luaL_testudata(L, index, TW_LUA_COLUMN)) return false;
    Term term = tw_lua_check_column_of(L, index, "what stands on a lattice", -1, TW_ENTITY);
    if (world_of(term.column->call) != ((LuaLattice *)lua_touserdata(L, 1))->world)
        tw_lua_error(L, "the column has the entities of another world");
    *many = (Many){term.column->call, rows_of(term), tw_lua_stored(L, term)};
    return true;
}

static const uint64_t *draw_many(lua_State *L, LuaLattice *self, Many many) {
    uint64_t *bits = lua_newuserdatauv(L, (size_t)many.count * sizeof *bits, 0);
    for (int64_t i = 0; i < many.count; i++) bits[i] = tw_lua_lattice_draw(L, self, many.entities[i]);
    return bits;
}

static int push_cells_of(lua_State *L, const tw_lattice *lattice, Many many) {
    void *values;
    Term cells = tw_lua_new_stored(L, many.call, TW_I64, many.count, &values);
    for (int64_t i = 0; i < many.count; i++) ((int64_t *)values)[i] = tw_lattice_cell_of(lattice, many.entities[i]) + 1;
    return tw_lua_push_term(L, cells);
}

/* ---- Moves ---- */

static int outcome(lua_State *L, const LuaLattice *self, tw_status status) {
    if (status == TW_OK) return 0;
    if (!self->world->call) tw_lua_check_status(L, self->world, status);
    tw_lua_check_batch(L, self->world->call);
    tw_lua_error(L, "%s", tw_lattice_error(self->for_writer));
}

static int lattice_move(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lattice *lattice = to_write(L, self);
    Many many;
    tw_lua_refuse_coordinates(L, 3);
    lua_settop(L, 3);
    if (!test_many(L, 2, &many)) {
        tw_entity entity = check_entity(L, self, 2);
        return outcome(L, self, tw_lattice_move(lattice, entity, tw_lua_check_cell(L, 3)));
    }
    const int64_t *numbers = tw_lua_stored(L, tw_lua_fit(L, 3, many.call, TW_I64, many.count, "the cells"));
    tw_cell *cells = lua_newuserdatauv(L, (size_t)many.count * sizeof *cells, 0);
    for (int64_t i = 0; i < many.count; i++) cells[i] = check_cell_number(L, self, numbers[i]);
    return outcome(L, self, tw_lattice_move_many(lattice, many.count, many.entities, cells));
}

static int lattice_remove(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_entity entity = check_entity(L, self, 2);
    return outcome(L, self, tw_lattice_remove(to_write(L, self), entity));
}

static int lattice_step_randomly(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lattice *lattice = to_write(L, self);
    Many many;
    if (test_many(L, 2, &many)) {
        outcome(L, self, tw_lattice_step_randomly_many(lattice, many.count, many.entities, draw_many(L, self, many)));
        return push_cells_of(L, lattice, many);
    }
    tw_entity entity = check_entity(L, self, 2);
    outcome(L, self, tw_lattice_step_randomly(lattice, entity, tw_lua_lattice_draw(L, self, entity)));
    return tw_lua_push_cell(L, tw_lattice_cell_of(lattice, entity));
}

static Many entities_of_table(lua_State *L, const LuaLattice *self) {
    const tw_table table = tw_lua_check_lattice_table(L, self, 2);
    if (self->world->call) tw_lua_error(L, "in a system, scatter takes an entity or a column of them, not a table");
    const int64_t count = tw_rows(self->world->w, table);
    tw_entity *entities = lua_newuserdatauv(L, (size_t)count * sizeof *entities, 0);
    tw_lua_check_status(L, self->world, tw_copy_entities(self->world->w, table, 0, count, entities));
    return (Many){NULL, count, entities};
}

static int lattice_scatter(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    tw_lattice *lattice = to_write(L, self);
    tw_entity one;
    Many many = {NULL, 1, &one};
    if (lua_type(L, 2) == LUA_TSTRING) many = entities_of_table(L, self);
    else if (!test_many(L, 2, &many)) one = check_entity(L, self, 2);
    const uint64_t bits = tw_lua_lattice_draw(L, self, (tw_entity){0});
    return outcome(L, self, tw_lattice_scatter(lattice, many.count, many.entities, bits));
}

/* ---- Who is where ---- */

static int lattice_cell_of(lua_State *L) {
    LuaLattice *self = tw_lua_check_lattice_object(L);
    const tw_lattice *lattice = tw_lua_lattice_to_read(L, self);
    Many many;
    if (test_many(L, 2, &many)) return push_cells_of(L, lattice, many);
    return tw_lua_push_cell(L, tw_lattice_cell_of(lattice, check_entity(L, self, 2)));
}

/* The arguments ([table,] at [, radius]). */
typedef struct Question {
    LuaLattice *self;
    const tw_lattice *lattice;
    tw_table table;
    int at;
    int32_t radius;
} Question;

static Question check_question(lua_State *L, int32_t radius) {
    Question q = {.self = tw_lua_check_lattice_object(L), .at = 2};
    q.lattice = tw_lua_lattice_to_read(L, q.self);
    if (lua_type(L, 2) == LUA_TSTRING) {
        q.table = tw_lua_check_lattice_table(L, q.self, 2);
        q.at++;
    }
    tw_lua_refuse_coordinates(L, q.at + 1);
    q.radius = tw_lua_optional_radius(L, q.at + 1, radius);
    return q;
}

tw_table tw_lua_check_lattice_table(lua_State *L, const LuaLattice *self, int index) {
    const char *name = tw_lua_check_text(L, index, "the table's name");
    for (int32_t i = 0; i < self->shape->table_count; i++)
        if (strcmp(tw_table_about(self->world->w, self->shape->tables[i])->name, name) == 0)
            return self->shape->tables[i];
    tw_lua_error(L, "lattice \"%s\": \"%.80s\" is not one of its tables", self->shape->name, name);
}

static int lattice_count(lua_State *L) {
    const Question q = check_question(L, 0);
    Many many;
    if (test_many(L, q.at, &many)) {
        void *counts;
        Term result = tw_lua_new_stored(L, many.call, TW_I64, many.count, &counts);
        tw_lattice_count_many(q.lattice, q.table, many.count, many.entities, q.radius, counts);
        return tw_lua_push_term(L, result);
    }
    tw_entity entity;
    tw_cell cell = tw_lua_check_lattice_place(L, q.self, q.at, &entity);
    lua_pushinteger(L, tw_lattice_count(q.lattice, q.table, cell, q.radius, entity));
    return 1;
}

static int lattice_pick(lua_State *L) {
    const Question q = check_question(L, 0);
    Many many;
    if (test_many(L, q.at, &many)) {
        void *picked;
        Term result = tw_lua_new_stored(L, many.call, TW_ENTITY, many.count, &picked);
        tw_lattice_pick_many(q.lattice, q.table, many.count, many.entities, q.radius, draw_many(L, q.self, many),
                             picked);
        return tw_lua_push_term(L, result);
    }
    tw_entity entity;
    tw_cell cell = tw_lua_check_lattice_place(L, q.self, q.at, &entity);
    uint64_t bits = tw_lua_lattice_draw(L, q.self, entity);
    tw_lua_push_entity(L, q.self->world, tw_lattice_pick(q.lattice, q.table, cell, q.radius, entity, bits));
    return 1;
}

static int push_members(lua_State *L, Question q) {
    tw_entity entity, few[64], *members = few;
    tw_cell cell = tw_lua_check_lattice_place(L, q.self, q.at, &entity);
    int64_t count = tw_lattice_members(q.lattice, q.table, cell, q.radius, entity, 64, few);
    if (count > 64) {
        members = lua_newuserdatauv(L, (size_t)count * sizeof *members, 0);
        tw_lattice_members(q.lattice, q.table, cell, q.radius, entity, count, members);
    }
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        tw_lua_push_entity(L, q.self->world, members[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int lattice_members(lua_State *L) { return push_members(L, check_question(L, 0)); }
static int lattice_neighbours(lua_State *L) { return push_members(L, check_question(L, 1)); }

/* ---- The object ---- */

static void push_class(lua_State *L) {
    static const luaL_Reg methods[] = {{"cell", lattice_cell},
                                       {"coordinates", lattice_coordinates},
                                       {"distance", lattice_distance},
                                       {"around", lattice_around},
                                       {"random_around", lattice_random_around},
                                       {"random_cell", lattice_random_cell},
                                       {"random_empty", lattice_random_empty},
                                       {"move", lattice_move},
                                       {"remove", lattice_remove},
                                       {"step_randomly", lattice_step_randomly},
                                       {"scatter", lattice_scatter},
                                       {"cell_of", lattice_cell_of},
                                       {"count", lattice_count},
                                       {"pick", lattice_pick},
                                       {"members", lattice_members},
                                       {"neighbours", lattice_neighbours},
                                       {NULL, NULL}};
    if (!tw_lua_new_class(L, LATTICE, (const luaL_Reg[]){{NULL, NULL}})) return;
    luaL_newlib(L, methods);
    luaL_setfuncs(L, tw_lua_lattice_value_methods, 0);
    luaL_setfuncs(L, tw_lua_cells_methods, 0);
    lua_setfield(L, -2, "__index");
}

static tw_lattice *define(lua_State *L, tw_lua_world *world) {
    tw_lua_check_keys(
        L, 2, "a lattice",
        "name width height depth neighbourhood wrap tables position single components cell_table regions reach");
    tw_lattice_desc desc = {.size = sizeof desc, .name = tw_lua_text_key(L, 2, "name")};
    desc.width = (int32_t)tw_lua_integer_key(L, 2, "width", 1, TW_MAX_CELLS);
    desc.height = (int32_t)tw_lua_integer_key(L, 2, "height", 1, TW_MAX_CELLS);
    desc.depth = (int32_t)tw_lua_integer_key(L, 2, "depth", 1, TW_MAX_CELLS);
    desc.neighbourhood = (tw_neighbourhood)tw_lua_choice_key(L, 2, "neighbourhood", "moore von_neumann hexagonal");
    desc.wrap = tw_lua_text_key(L, 2, "wrap");
    desc.tables = tw_lua_text_key(L, 2, "tables");
    desc.position = tw_lua_text_key(L, 2, "position");
    desc.single = tw_lua_boolean_key(L, 2, "single");
    desc.components = tw_lua_text_key(L, 2, "components");
    desc.cell_table = tw_lua_text_key(L, 2, "cell_table");
    desc.reach = (int32_t)tw_lua_integer_key(L, 2, "reach", 1, TW_MAX_CELLS);
    if (tw_lua_get_key(L, 2, "regions") != LUA_TNIL) tw_lua_read_along(L, "regions", desc.regions);
    if (desc.regions[0] > 1 || desc.regions[1] > 1 || desc.regions[2] > 1) tw_lua_refuse_lua_fields(L, world);
    return tw_define_lattice(world->w, &desc);
}

/* A descriptor defines the lattice, and a name finds one. A second object would repeat the first one's draws. */
static int world_lattice(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    bool finds = lua_type(L, 2) == LUA_TSTRING;
    tw_lattice *lattice = finds ? tw_find_lattice(world->w, tw_lua_check_text(L, 2, "the name")) : define(L, world);
    if (!lattice) tw_lua_check_status(L, world, tw_error_status(world->w));
    const tw_lattice_info *shape = tw_lattice_about(lattice);
    if (!finds && shape->cell_table.id && world->has_lua_fields) tw_lua_watch_table(L, world, shape->cell_table);
    lua_getiuservalue(L, 1, TW_LUA_LAYOUTS);
    if (lua_rawgetp(L, -1, lattice) != LUA_TNIL) return 1;
    lua_pop(L, 1);
    *(LuaLattice *)lua_newuserdatauv(L, sizeof(LuaLattice), LATTICE_VALUES) = (LuaLattice){
        .mark = &lattice_mark, .world = world, .for_host = lattice, .shape = shape, .call = -1, .tally_call = -1};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, LATTICE_WORLD);
    lua_newtable(L);
    lua_setiuservalue(L, -2, LATTICE_NAMES);
    push_class(L);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, lattice);
    return 1;
}

const luaL_Reg tw_lua_lattice_methods[] = {{"lattice", world_lattice}, {NULL, NULL}};
