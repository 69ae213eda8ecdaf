/* A lattice's methods for whole columns of its cells. They are for systems and queries, which is where columns are. */
#include "lattice.h"

#include <tickwork/cells.h>

#define PATHFINDERS "tickwork.pathfinders"

enum { MAX_COUNTS = 1024 };

typedef struct Cells {
    const tw_lattice *lattice;
    tw_lua_call *call;
    int64_t count;  /* of results */
    bool in_region; /* where the engine checks that values are a whole column, whatever their count */
} Cells;

/* Kept for a lattice, so that all the searches of one call share their memory. */
typedef struct Pathfinder {
    int64_t call;
    tw_pathfinder *finder;
} Pathfinder;

/* `last` becomes the top of the stack. With `keys`, it is a table of options, which may be left out. */
static Cells check_cells(lua_State *L, const char *method, int last, const char *keys) {
    tw_lua_world *world;
    const tw_lattice *lattice = tw_lua_check_lattice(L, &world);
    if (!world->call) tw_lua_error(L, "%s is for a system; between ticks, call it inside w:query", method);
    lua_settop(L, last);
    if (keys && lua_isnil(L, last)) {
        lua_newtable(L);
        lua_replace(L, last);
    }
    if (keys) tw_lua_check_keys(L, last, method, keys);
    const tw_lattice_info *shape = tw_lattice_about(lattice);
    const bool in_region = tw_lua_in_region(world->call);
    return (Cells){lattice, world->call, in_region ? tw_own_rows(world->call->batch, shape->cell_table) : shape->cells,
                   in_region};
}

/* The column that the value at `index` names. */
static Loan lend_cells(lua_State *L, const Cells *cells, int index, tw_access access) {
    const char *name = tw_lua_check_text(L, index, "the name of a column");
    Loan loan = tw_lua_lend(L, cells->call, name, access);
    if ((loan.count != cells->count && !cells->in_region) || loan.field->length != 1 || loan.field->name_count)
        tw_lua_error(L, "%s is not one number or boolean for each cell of lattice \"%s\"", name,
                     tw_lattice_about(cells->lattice)->name);
    if (access == TW_WRITES) tw_lua_before_write(L, cells->call, loan.values);
    return loan;
}

/* From a column, or the name of one. */
static const void *check_values(lua_State *L, const Cells *cells, int index, const char *what, tw_type *type) {
    if (lua_type(L, index) == LUA_TSTRING) {
        Loan loan = lend_cells(L, cells, index, TW_READS);
        *type = loan.field->type;
        return loan.values;
    }
    Term term = tw_lua_check_column(L, index, what, cells->in_region ? -1 : cells->count);
    *type = term.type;
    return tw_lua_stored(L, term);
}

/* Takes a number or a column of them. Rows and cells both count from 1. */
static int convert(lua_State *L, const char *method, bool to_row) {
    const Cells cells = check_cells(L, method, 2, NULL);
    tw_batch *b = cells.call->batch;
    const Term given = tw_lua_term(L, 2);
    if (!given.column) {
        const int64_t number = to_row ? tw_lua_check_cell(L, 2) : tw_lua_check_integer(L, 2, "a row", 1, INT64_MAX) - 1;
        const int32_t other = to_row ? tw_lattice_row(cells.lattice, b, (tw_cell)number)
                                     : tw_lattice_cell_in_row(cells.lattice, b, number);
        tw_lua_check_batch(L, cells.call);
        return tw_lua_push_cell(L, other);
    }
    const int64_t count = rows_of(given);
    const int64_t *numbers =
        tw_lua_stored(L, tw_lua_fit(L, 2, cells.call, TW_I64, count, to_row ? "the cells" : "the rows"));
    void *others;
    const Term result = tw_lua_new_stored(L, cells.call, TW_I64, count, &others);
    for (int64_t i = 0; i < count; i++) {
        const tw_cell number = numbers[i] < 1 || numbers[i] > TW_MAX_CELLS ? TW_NO_CELL : (tw_cell)numbers[i] - 1;
        ((int64_t *)others)[i] =
            1 + (to_row ? tw_lattice_row(cells.lattice, b, number) : tw_lattice_cell_in_row(cells.lattice, b, number));
    }
    tw_lua_check_batch(L, cells.call);
    return tw_lua_push_term(L, result);
}

static int cells_row(lua_State *L) { return convert(L, "row", true); }
static int cells_cell_in_row(lua_State *L) { return convert(L, "cell_in_row", false); }

static int cells_neighbour_sums(lua_State *L) {
    Cells cells = check_cells(L, "neighbour_sums", 3, NULL);
    tw_type type;
    const void *values = check_values(L, &cells, 2, "what is summed", &type);
    int32_t radius = tw_lua_optional_radius(L, 3, 1);
    tw_type sum_type = type == TW_BOOL ? TW_I32 : type == TW_F32 || type == TW_F64 ? TW_F64 : TW_I64;
    void *sums;
    Term term = tw_lua_new_stored(L, NULL, sum_type, cells.count, &sums);
    tw_lattice_neighbour_sums(cells.lattice, cells.call->batch, radius, type, values, sum_type, sums);
    tw_lua_check_batch(L, cells.call);
    return tw_lua_push_term(L, term);
}

static int cells_diffuse(lua_State *L) {
    Cells cells = check_cells(L, "diffuse", 4, NULL);
    double rate;
    tw_lua_check_value(L, 3, cells.call->world, TW_F64, "the rate", &rate);
    int32_t radius = tw_lua_optional_radius(L, 4, 1);
    Loan loan = lend_cells(L, &cells, 2, TW_WRITES);
    tw_lattice_diffuse(cells.lattice, cells.call->batch, radius, loan.field->type, loan.values, rate);
    tw_lua_check_batch(L, cells.call);
    return 0;
}

static int32_t counts_key(lua_State *L, const char *key, int32_t *counts) {
    if (tw_lua_get_key(L, 3, key) != LUA_TTABLE || lua_rawlen(L, -1) > MAX_COUNTS)
        tw_lua_error(L, "`%s` must be a list of at most %d numbers of neighbours", key, MAX_COUNTS);
    int32_t count = (int32_t)lua_rawlen(L, -1);
    for (int32_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, i + 1);
        counts[i] = (int32_t)tw_lua_check_integer(L, lua_gettop(L), "a number of neighbours", 0, INT32_MAX);
        lua_pop(L, 1);
    }
    return count;
}

static int cells_evolve(lua_State *L) {
    Cells cells = check_cells(L, "evolve", 3, "born survives radius");
    tw_lua_get_key(L, 3, "radius");
    int32_t born[MAX_COUNTS], survives[MAX_COUNTS], radius = tw_lua_optional_radius(L, lua_gettop(L), 1);
    tw_life_rule rule = {.born_count = counts_key(L, "born", born), .born = born, .survives = survives};
    rule.survives_count = counts_key(L, "survives", survives);
    Loan loan = lend_cells(L, &cells, 2, TW_WRITES);
    if (loan.field->type != TW_BOOL || !loan.field->name)
        tw_lua_error(L, "evolve needs a bool field, which %s is not", lua_tostring(L, 2));
    tw_lattice_evolve(cells.lattice, cells.call->batch, radius, (bool *)loan.values, &rule);
    tw_lua_check_batch(L, cells.call);
    return 0;
}

/* Leaves its columns on the stack. */
static tw_terrain check_terrain(lua_State *L, const Cells *cells, int index) {
    tw_terrain terrain = {0};
    tw_type type = TW_BOOL;
    if (tw_lua_get_key(L, index, "costs") != LUA_TNIL)
        terrain.costs = check_values(L, cells, lua_gettop(L), "`costs`", &terrain.type);
    if (tw_lua_get_key(L, index, "walls") != LUA_TNIL)
        terrain.walls = check_values(L, cells, lua_gettop(L), "`walls`", &type);
    if (type != TW_BOOL) tw_lua_error(L, "`walls` must be a mask, not %s", tw_type_name(type));
    if (tw_lua_get_key(L, index, "limit") == LUA_TNIL) return terrain;
    terrain.limit = tw_lua_number_key(L, index, "limit");
    if (!(terrain.limit > 0)) tw_lua_error(L, "`limit` must be above 0, not %g", terrain.limit);
    return terrain;
}

/* From a mask, a list of cells or one cell. */
static int64_t check_goals(lua_State *L, const Cells *cells, const tw_cell **goals) {
    if (tw_lua_term(L, 2).column) {
        Term rows = tw_lua_true_rows(L, tw_lua_check_column_of(L, 2, "the goals", cells->count, TW_BOOL));
        *goals = tw_lua_stored(L, rows);
        return rows_of(rows);
    }
    bool is_list = lua_istable(L, 2);
    int64_t count = is_list ? (int64_t)lua_rawlen(L, 2) : 1;
    tw_cell *listed = lua_newuserdatauv(L, (size_t)count * sizeof *listed, 0);
    for (int64_t i = 0; i < count; i++) {
        if (is_list) lua_rawgeti(L, 2, i + 1);
        else lua_pushvalue(L, 2);
        int top = lua_gettop(L);
        listed[i] = tw_lua_check_cell(L, top);
        lua_settop(L, top - 1);
    }
    *goals = listed;
    return count;
}

static int cells_distances(lua_State *L) {
    Cells cells = check_cells(L, "distances", 3, "costs walls limit");
    const tw_cell *goals;
    int64_t goal_count = check_goals(L, &cells, &goals);
    tw_terrain terrain = check_terrain(L, &cells, 3);
    void *distances, *next;
    Term first = tw_lua_new_stored(L, NULL, TW_F64, cells.count, &distances);
    Term second = tw_lua_new_stored(L, NULL, TW_I32, cells.count, &next);
    tw_lattice_distances(cells.lattice, cells.call->batch, &terrain, goal_count, goals, distances, next);
    tw_lua_check_batch(L, cells.call);
    for (int64_t i = 0; i < cells.count; i++) ((tw_cell *)next)[i]++;
    tw_lua_push_term(L, first);
    return 1 + tw_lua_push_term(L, second);
}

static tw_pathfinder *pathfinder_for(lua_State *L, const Cells *cells) {
    if (!luaL_getsubtable(L, LUA_REGISTRYINDEX, PATHFINDERS)) {
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
    }
    lua_pushvalue(L, 1);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        *(Pathfinder *)lua_newuserdatauv(L, sizeof(Pathfinder), 0) = (Pathfinder){0};
        lua_pushvalue(L, 1);
        lua_pushvalue(L, -2);
        lua_rawset(L, -5);
    }
    Pathfinder *kept = lua_touserdata(L, -1);
    int64_t call = cells->call->world->calls;
    if (!kept->finder || kept->call != call)
        *kept = (Pathfinder){call, tw_lattice_pathfinder(cells->lattice, cells->call->batch)};
    return kept->finder;
}

static int cells_path(lua_State *L) {
    Cells cells = check_cells(L, "path", 4, "costs walls limit");
    tw_cell start = tw_lua_check_cell(L, 2), goal = tw_lua_check_cell(L, 3);
    tw_terrain terrain = check_terrain(L, &cells, 4);
    tw_path path = tw_lattice_path(pathfinder_for(L, &cells), &terrain, start, goal);
    tw_lua_check_batch(L, cells.call);
    if (path.found) lua_createtable(L, path.length, 0);
    else lua_pushnil(L);
    for (int32_t i = 0; i < path.length; i++) {
        lua_pushinteger(L, path.cells[i] + 1);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushnumber(L, path.cost);
    return 2;
}

const luaL_Reg tw_lua_cells_methods[] = {{"neighbour_sums", cells_neighbour_sums},
                                         {"diffuse", cells_diffuse},
                                         {"evolve", cells_evolve},
                                         {"distances", cells_distances},
                                         {"path", cells_path},
                                         {"row", cells_row},
                                         {"cell_in_row", cells_cell_in_row},
                                         {NULL, NULL}};
