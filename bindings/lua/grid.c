/* b:use_grid(name): searching from one place at a time, and moving points. */
#include "search.h"

#define GRID_CLASS "tickwork.grid"
#define FEW 128 /* neighbours, which one search finds on the stack */

/* Its user value is the batch. */
typedef struct Grid {
    tw_lua_call *call;
    const tw_grid_info *info;
    const tw_grid *reader;
    tw_grid *writer; /* NULL unless the system writes it */
    char *position[3];
} Grid;

/* The state of a loop over neighbours. */
typedef struct Found {
    int32_t next, count, dims;
    tw_neighbour items[];
} Found;

enum { FROM = 2, RADIUS, OPTIONS };

const tw_grid_info *tw_lua_check_grid(lua_State *L, tw_lua_call *call) {
    const char *name = tw_lua_check_text(L, 2, "the name of a grid");
    tw_lua_check_declared(L, call, name, TW_READS);
    const tw_grid_info *info = tw_grid_about(call->batch, name);
    tw_lua_check_batch(L, call);
    return info;
}

void tw_lua_check_axes(lua_State *L, int index, const tw_grid_info *grid, const char *what, double out[3]) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) != (size_t)grid->dims)
        tw_lua_error(L, "%s must be a list of %d numbers, one for each axis", what, (int)grid->dims);
    for (int axis = 0; axis < grid->dims; axis++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, axis + 1);
        tw_lua_check_value(L, -1, NULL, TW_F64, what, &out[axis]);
    }
}

const double *tw_lua_box_key(lua_State *L, int index, const tw_grid_info *grid, double room[3]) {
    bool given = tw_lua_get_key(L, index, "box") != LUA_TNIL;
    if (given) tw_lua_check_axes(L, lua_gettop(L), grid, "box", room);
    lua_pop(L, 1);
    return given ? room : NULL;
}

static int batch_grid(lua_State *L) {
    tw_lua_call *call = tw_lua_columns_call(L);
    Grid grid = {.call = call, .info = tw_lua_check_grid(L, call)};
    if (tw_batch_may(call->batch, tw_name_of(grid.info->name), TW_WRITES)) {
        for (int axis = 0; axis < grid.info->dims; axis++)
            grid.position[axis] = tw_lua_lend(L, call, grid.info->position[axis], TW_WRITES).values;
        grid.reader = grid.writer = tw_write_grid(call->batch, grid.info->name);
    } else {
        grid.reader = tw_read_grid(call->batch, grid.info->name);
    }
    tw_lua_check_batch(L, call);
    *(Grid *)lua_newuserdatauv(L, sizeof grid, 1) = grid;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, GRID_CLASS);
    return 1;
}

static const Grid *check_self(lua_State *L) {
    const Grid *grid = tw_lua_check_object(L, 1, GRID_CLASS);
    tw_lua_check_running(L, grid->call, "a result of b:use_grid");
    return grid;
}

static tw_row check_row(lua_State *L, const Grid *grid) {
    return (tw_row)tw_lua_check_integer(L, FROM, "the row", 1, grid->info->rows) - 1;
}

static tw_probe check_probe(lua_State *L, const Grid *grid, double box[3]) {
    lua_settop(L, OPTIONS);
    tw_probe probe = {0};
    tw_lua_check_value(L, RADIUS, NULL, TW_F64, "the radius", &probe.radius);
    if (lua_istable(L, FROM)) tw_lua_check_axes(L, FROM, grid->info, "the place", probe.at);
    else probe = tw_grid_probe(grid->reader, check_row(L, grid), probe.radius);
    if (lua_isnil(L, OPTIONS)) return probe;
    tw_lua_check_keys(L, OPTIONS, "a search", "mask k box");
    probe.k = (int32_t)tw_lua_integer_key(L, OPTIONS, "k", 1, INT32_MAX);
    probe.box = tw_lua_box_key(L, OPTIONS, grid->info, box);
    probe.masked = tw_lua_get_key(L, OPTIONS, "mask") != LUA_TNIL;
    if (probe.masked) tw_lua_check_value(L, -1, NULL, TW_U32, "mask", &probe.mask);
    return probe;
}

static int push_neighbour(lua_State *L, const tw_neighbour *n, int32_t dims) {
    lua_pushinteger(L, n->row + 1);
    lua_pushnumber(L, n->distance2);
    lua_pushnumber(L, n->dx);
    lua_pushnumber(L, n->dy);
    if (dims == 3) lua_pushnumber(L, n->dz);
    return 2 + dims;
}

static int grid_nearest(lua_State *L) {
    const Grid *grid = check_self(L);
    double box[3];
    tw_probe probe = check_probe(L, grid, box);
    tw_neighbour nearest = tw_grid_nearest(grid->reader, &probe);
    tw_lua_check_batch(L, grid->call);
    if (nearest.row != TW_NO_ROW) return push_neighbour(L, &nearest, grid->info->dims);
    lua_pushnil(L);
    return 1;
}

static int grid_count(lua_State *L) {
    const Grid *grid = check_self(L);
    double box[3];
    tw_probe probe = check_probe(L, grid, box);
    lua_pushinteger(L, tw_grid_count(grid->reader, &probe));
    tw_lua_check_batch(L, grid->call);
    return 1;
}

static int next_neighbour(lua_State *L) {
    Found *found = lua_touserdata(L, lua_upvalueindex(1));
    return found->next < found->count ? push_neighbour(L, &found->items[found->next++], found->dims) : 0;
}

static int grid_neighbours(lua_State *L) {
    const Grid *grid = check_self(L);
    double box[3];
    tw_probe probe = check_probe(L, grid, box);
    tw_neighbour few[FEW];
    int32_t count = tw_grid_neighbours(grid->reader, &probe, FEW, few);
    tw_lua_check_batch(L, grid->call);
    if ((uint64_t)count + 1 > SIZE_MAX / sizeof *few) tw_lua_error(L, "out of memory for %d neighbours", (int)count);
    Found *found = lua_newuserdatauv(L, sizeof *found + (size_t)count * sizeof *few, 0);
    *found = (Found){.count = count, .dims = grid->info->dims};
    if (count <= FEW) memcpy(found->items, few, (size_t)count * sizeof *few);
    else tw_grid_neighbours(grid->reader, &probe, count, found->items);
    lua_pushcclosure(L, next_neighbour, 1);
    return 1;
}

static int grid_move(lua_State *L) {
    const Grid *grid = check_self(L);
    if (!grid->writer) tw_lua_check_declared(L, grid->call, grid->info->name, TW_WRITES);
    tw_row row = check_row(L, grid);
    double at[3] = {0};
    if (lua_gettop(L) != FROM + grid->info->dims)
        tw_lua_error(L, "move takes a row and then %d numbers, one for each axis", (int)grid->info->dims);
    for (int axis = 0; axis < 3 && axis < grid->info->dims; axis++) {
        tw_lua_check_value(L, FROM + 1 + axis, NULL, TW_F64, "a coordinate", &at[axis]);
        tw_lua_before_write(L, grid->call, grid->position[axis] + (size_t)row * tw_type_size(grid->info->type));
    }
    tw_grid_move(grid->writer, row, at[0], at[1], at[2]);
    tw_lua_check_batch(L, grid->call);
    return 0;
}

void tw_lua_add_batch_grids(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"nearest", grid_nearest}, {"count", grid_count}, {"neighbours", grid_neighbours}, {"move", grid_move}, {0}};
    tw_lua_new_class(L, GRID_CLASS, (const luaL_Reg[]){{0}});
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    luaL_setfuncs(L, (const luaL_Reg[]){{"use_grid", batch_grid}, {0}}, 0);
}
