/* Searching a grid from Lua, and reducing each probe's neighbours. */
#include "search.h"

#define NEIGHBOURS_CLASS "tickwork.neighbours"

/* The userdata behind `near`. Its arrays are the call's scratch memory. */
typedef struct Neighbours {
    tw_lua_call *call;
    tw_type type; /* of `reals` */
    struct {
        int64_t count;
        const int64_t *start;
        const tw_row *row;
    } found;
    const void *reals[4]; /* distance2, dx, dy and dz */
    int64_t entries;
} Neighbours;

/* Its user values. The column `probe` is made when it is first asked for. */
enum { NEIGHBOURS_BATCH = 1, NEIGHBOURS_PROBES };

/* The arguments of a search. b:sum_within has its values before the probes. */
enum { GRID = 2, RADIUS, PROBES, VALUES };

typedef struct Search {
    tw_lua_call *call;
    const tw_grid_info *grid;
    double radius, box[3];
    tw_probes probes;
} Search;

/* Leaves the coordinates on the stack. A number stands for every probe, and only numbers make one probe. */
static void check_places(lua_State *L, Search *search) {
    static const char axes[][2] = {"x", "y", "z"};
    int first = lua_gettop(L) + 1;
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (tw_lua_get_key(L, PROBES, axes[axis]) == LUA_TTABLE) count = (int64_t)lua_rawlen(L, -1);
        Term term = tw_lua_term(L, -1);
        if (term.column) count = rows_of(term);
    }
    const void *at[3] = {0};
    tw_type type = search->grid->type;
    for (int axis = 0; axis < 3; axis++)
        if (!lua_isnil(L, first + axis))
            at[axis] = tw_lua_stored(L, tw_lua_fit(L, first + axis, search->call, type, count, axes[axis]));
    if (type == TW_F32) search->probes = (tw_probes){.count = count, .x = at[0], .y = at[1], .z = at[2]};
    else search->probes = (tw_probes){.count = count, .x64 = at[0], .y64 = at[1], .z64 = at[2]};
    if (!at[0] && !at[1] && !at[2]) search->probes.count = search->call->count;
}

static void check_search(lua_State *L, Search *search) {
    lua_settop(L, VALUES);
    *search = (Search){.call = tw_lua_columns_call(L), .probes.size = sizeof(tw_probes)};
    search->grid = tw_lua_check_grid(L, search->call);
    tw_lua_check_value(L, RADIUS, search->call->world, TW_F64, "the radius", &search->radius);
    if (lua_isnil(L, PROBES)) return;
    tw_lua_check_keys(L, PROBES, "a search", "x y z skip_self mask k box");
    check_places(L, search);
    tw_probes *probes = &search->probes;
    probes->size = sizeof *probes;
    probes->skip_self = tw_lua_boolean_key(L, PROBES, "skip_self");
    probes->k = (int32_t)tw_lua_integer_key(L, PROBES, "k", 1, INT32_MAX);
    probes->box = tw_lua_box_key(L, PROBES, search->grid, search->box);
    if (tw_lua_get_key(L, PROBES, "mask") != LUA_TNIL)
        probes->masks = tw_lua_stored(L, tw_lua_fit(L, lua_gettop(L), search->call, TW_U32, probes->count, "mask"));
}

/* The engine's rows as Lua's, which makes TW_NO_ROW 0. */
static int push_rows(lua_State *L, tw_lua_call *call, int64_t count, const tw_row *rows) {
    Term wide = tw_lua_convert(L, tw_lua_borrow(L, call, TW_I32, count, rows), TW_I64);
    return tw_lua_push_term(L, tw_lua_apply(L, OP_ADD, TW_I64, wide, integer_term(1), NO_TERM));
}

static int push_nearest(lua_State *L, const Search *s, int64_t count, const tw_row *rows, const void *distance2) {
    tw_lua_check_batch(L, s->call);
    push_rows(L, s->call, count, rows);
    tw_lua_borrow(L, s->call, s->grid->type, count, distance2);
    return 2;
}

static int nearest(lua_State *L) {
    Search s;
    check_search(L, &s);
    if (s.probes.k > 1) tw_lua_error(L, "b:nearest finds one point; for the k nearest, give k to b:within");
    if (s.grid->type == TW_F32) {
        tw_nearest_rows found = tw_nearest(s.call->batch, s.grid->name, (float)s.radius, &s.probes);
        return push_nearest(L, &s, found.count, found.row, found.distance2);
    }
    tw_nearest_rows_f64 found = tw_nearest_f64(s.call->batch, s.grid->name, s.radius, &s.probes);
    return push_nearest(L, &s, found.count, found.row, found.distance2);
}

static int push_totals(lua_State *L, const Search *s, tw_type type, const void *totals) {
    tw_lua_check_batch(L, s->call);
    int64_t count = lua_isnil(L, PROBES) ? s->call->count : s->probes.count;
    return tw_lua_push_term(L, tw_lua_borrow(L, s->call, type, count, totals));
}

static int count_within(lua_State *L) {
    Search s;
    check_search(L, &s);
    return push_totals(L, &s, TW_I64, tw_count_within(s.call->batch, s.grid->name, s.radius, &s.probes));
}

static int sum_within(lua_State *L) {
    lua_settop(L, VALUES);
    lua_insert(L, PROBES);
    Search s;
    check_search(L, &s);
    const Term given = tw_lua_term(L, VALUES);
    if (tw_lua_in_region(s.call) && given.column && rows_of(given) < s.grid->rows)
        tw_lua_error(L, "the values of b:sum_within are too few; " NEIGHBOURS_ROWS);
    Term values = tw_lua_check_numbers(L, VALUES, "the values of b:sum_within", s.grid->rows);
    if (values.type != TW_F32) values = tw_lua_convert(L, values, TW_F64);
    const void *stored = tw_lua_stored(L, values);
    return push_totals(L, &s, TW_F64,
                       tw_sum_within(s.call->batch, s.grid->name, s.radius, &s.probes, values.type, stored));
}

static int within(lua_State *L) {
    Search s;
    check_search(L, &s);
    Neighbours near;
    if (s.grid->type == TW_F32) {
        tw_neighbours n = tw_within(s.call->batch, s.grid->name, (float)s.radius, &s.probes);
        near = (Neighbours){s.call, TW_F32, {n.count, n.start, n.row}, {n.distance2, n.dx, n.dy, n.dz}, 0};
    } else {
        tw_neighbours_f64 n = tw_within_f64(s.call->batch, s.grid->name, s.radius, &s.probes);
        near = (Neighbours){s.call, TW_F64, {n.count, n.start, n.row}, {n.distance2, n.dx, n.dy, n.dz}, 0};
    }
    tw_lua_check_batch(L, s.call);
    near.entries = near.found.start[near.found.count];
    *(Neighbours *)lua_newuserdatauv(L, sizeof near, NEIGHBOURS_PROBES) = near;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, NEIGHBOURS_BATCH);
    luaL_setmetatable(L, NEIGHBOURS_CLASS);
    return 1;
}

static Neighbours *check_neighbours(lua_State *L, int index) {
    Neighbours *near = tw_lua_check_object(L, index, NEIGHBOURS_CLASS);
    tw_lua_check_running(L, near->call, "a result of b:within");
    return near;
}

static int push_probes(lua_State *L, const Neighbours *near) {
    if (lua_getiuservalue(L, 1, NEIGHBOURS_PROBES) != LUA_TNIL) return 1;
    void *probes;
    tw_lua_new_stored(L, near->call, TW_I32, near->entries, &probes);
    for (int64_t probe = 0; probe < near->found.count; probe++)
        for (int64_t k = near->found.start[probe]; k < near->found.start[probe + 1]; k++)
            ((tw_row *)probes)[k] = (tw_row)probe + 1;
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, NEIGHBOURS_PROBES);
    return 1;
}

/* The upvalue is the methods. */
static int neighbours_index(lua_State *L) {
    const Neighbours *near = check_neighbours(L, 1);
    const char *key = tw_lua_check_text(L, 2, "a key");
    if (lua_getfield(L, lua_upvalueindex(1), key) != LUA_TNIL) return 1;
    if (strcmp(key, "row") == 0) return push_rows(L, near->call, near->entries, near->found.row);
    if (strcmp(key, "probe") == 0) return push_probes(L, near);
    static const char names[][10] = {"distance2", "dx", "dy", "dz"};
    const void *const *arrays = near->reals;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(key, names[i]) == 0)
            return arrays[i] ? tw_lua_push_term(L, tw_lua_borrow(L, near->call, near->type, near->entries, arrays[i]))
                             : 0;
    tw_lua_error(L, "neighbours have no \"%.80s\", only: row probe dx dy dz distance2 count sum mean min max each",
                 key);
}

typedef struct Fold {
    const Neighbours *near;
    const Expression *entries; /* i64 or f64 */
    Operation operation;
    Value empty;
    Value *out;
} Fold;

TW_INLINE Value fold_value(Operation operation, bool integers, Value total, Value value) {
    if (operation == OP_ADD && integers) return (Value){.i64 = (int64_t)((uint64_t)total.i64 + (uint64_t)value.i64)};
    if (operation == OP_ADD) return (Value){.f64 = total.f64 + value.f64};
    if (integers) return (operation == OP_MIN) == (value.i64 < total.i64) ? value : total;
    return isnan(value.f64) || (operation == OP_MIN ? value.f64 < total.f64 : value.f64 > total.f64) ? value : total;
}

/* Folds each probe's entries in their order. Inlining fixes the last two. */
TW_INLINE void fold_probes(const Fold *fold, int64_t first, int64_t end, Operation operation, bool integers) {
    const int64_t *start = fold->near->found.start;
    Reader reader;
    tw_lua_open_reader(&reader, fold->near->call->batch, fold->entries);
    const char *tile = NULL;
    int64_t tile_first = 0, tile_end = -1;
    for (int64_t probe = first; probe < end; probe++) {
        Value total = fold->empty, value;
        for (int64_t k = start[probe]; k < start[probe + 1]; k++) {
            if (!tile || k == tile_end) {
                tile_first = k;
                tile_end = k + tile_rows(k, start[end]);
                tile = tw_lua_read_tile(&reader, k, tile_end - k);
            }
            memcpy(&value, tile + (k - tile_first) * sizeof value, sizeof value);
            total = k == start[probe] ? value : fold_value(operation, integers, total, value);
        }
        fold->out[probe] = total;
    }
}

static void fold_chunk(void *context, int32_t chunk, int64_t first, int64_t end) {
    (void)chunk;
    const Fold *fold = context;
    bool integers = fold->entries->type == TW_I64;
    if (fold->operation == OP_ADD && !integers) fold_probes(fold, first, end, OP_ADD, false);
    else fold_probes(fold, first, end, fold->operation, integers);
}

static Term fold(lua_State *L, const Neighbours *near, Term entries, Operation operation, Value empty) {
    void *out;
    tw_lua_call *call = tw_lua_shared_call(L, near->call, entries.column->call);
    Term totals = tw_lua_new_stored(L, call, entries.type, near->found.count, &out);
    tw_lua_for_chunks(call->batch, near->found.count, fold_chunk,
                      &(Fold){near, &entries.column->expression, operation, empty, out});
    return tw_lua_apply(L, OP_COPY, totals.type, totals, NO_TERM, NO_TERM);
}

static Term counts_of(lua_State *L, const Neighbours *near) {
    Term starts = tw_lua_borrow(L, near->call, TW_I64, near->found.count, near->found.start);
    Term ends = tw_lua_borrow(L, near->call, TW_I64, near->found.count, near->found.start + 1);
    return tw_lua_apply(L, OP_SUBTRACT, TW_I64, ends, starts, NO_TERM);
}

static int neighbours_count(lua_State *L) {
    const Neighbours *near = check_neighbours(L, 1);
    if (lua_isnoneornil(L, 2)) return tw_lua_push_term(L, counts_of(L, near));
    Term mask = tw_lua_check_column_of(L, 2, "the mask of :count", near->entries, TW_BOOL);
    return tw_lua_push_term(L, fold(L, near, tw_lua_convert(L, mask, TW_I64), OP_ADD, (Value){.i64 = 0}));
}

/* OP_DIVIDE stands for the mean. Floats are folded as f64, and keep their type. */
static int reduce(lua_State *L, Operation operation) {
    lua_settop(L, operation == OP_ADD ? 2 : 3);
    const Neighbours *near = check_neighbours(L, 1);
    bool has_default = !lua_isnoneornil(L, 3);
    Term entries = tw_lua_check_numbers(L, 2, "a column of the neighbours", near->entries);
    Term empty = has_default ? tw_lua_term(L, 3) : integer_term(0);
    if (empty.column || !is_number_type(empty.type)) tw_lua_refuse(L, empty, "the default", "a number");
    tw_type type = is_integer_type(entries.type) && empty.type == TW_I64 && operation != OP_DIVIDE ? TW_I64 : TW_F64;
    Term totals = fold(L, near, tw_lua_convert(L, entries, type), operation == OP_DIVIDE ? OP_ADD : operation,
                       tw_lua_convert(L, empty, type).constant);
    if (operation == OP_ADD && type == TW_I64 && tw_lua_bits_of(entries) > 32)
        tw_lua_check_sums(
            L, totals,
            fold(L, near, tw_lua_convert(L, tw_lua_convert(L, entries, TW_I64), TW_F64), OP_ADD, (Value){.f64 = 0}));
    if (operation == OP_DIVIDE) {
        Term divisors = tw_lua_apply(L, OP_MAX, TW_I64, counts_of(L, near), integer_term(1), NO_TERM);
        totals = tw_lua_apply(L, OP_DIVIDE, TW_F64, totals, tw_lua_convert(L, divisors, TW_F64), NO_TERM);
    }
    return tw_lua_push_term(L, entries.type == TW_F32 ? tw_lua_convert(L, totals, TW_F32) : totals);
}

static int neighbours_sum(lua_State *L) { return reduce(L, OP_ADD); }
static int neighbours_mean(lua_State *L) { return reduce(L, OP_DIVIDE); }
static int neighbours_min(lua_State *L) { return reduce(L, OP_MIN); }
static int neighbours_max(lua_State *L) { return reduce(L, OP_MAX); }

/* The upvalues are the neighbours, the next entry and the end. */
static int next_neighbour(lua_State *L) {
    const Neighbours *near = lua_touserdata(L, lua_upvalueindex(1));
    tw_lua_check_running(L, near->call, "a result of b:within");
    int64_t k = lua_tointeger(L, lua_upvalueindex(2));
    if (k == lua_tointeger(L, lua_upvalueindex(3))) return 0;
    lua_pushinteger(L, k + 1);
    lua_replace(L, lua_upvalueindex(2));
    lua_pushinteger(L, near->found.row[k] + 1);
    int count = near->reals[3] ? 4 : 3;
    for (int i = 0; i < count; i++)
        lua_pushnumber(L,
                       near->type == TW_F32 ? ((const float *)near->reals[i])[k] : ((const double *)near->reals[i])[k]);
    return 1 + count;
}

static int neighbours_each(lua_State *L) {
    const Neighbours *near = check_neighbours(L, 1);
    int64_t probe = tw_lua_check_integer(L, 2, "the probe", 1, near->found.count);
    lua_pushvalue(L, 1);
    lua_pushinteger(L, near->found.start[probe - 1]);
    lua_pushinteger(L, near->found.start[probe]);
    lua_pushcclosure(L, next_neighbour, 3);
    return 1;
}

void tw_lua_add_batch_searches(lua_State *L) {
    static const luaL_Reg searches[] = {
        {"nearest", nearest}, {"within", within}, {"count_within", count_within}, {"sum_within", sum_within}, {0}};
    static const luaL_Reg methods[] = {{"count", neighbours_count},
                                       {"sum", neighbours_sum},
                                       {"mean", neighbours_mean},
                                       {"min", neighbours_min},
                                       {"max", neighbours_max},
                                       {"each", neighbours_each},
                                       {0}};
    tw_lua_new_class(L, NEIGHBOURS_CLASS, (const luaL_Reg[]){{0}});
    luaL_newlib(L, methods);
    lua_pushcclosure(L, neighbours_index, 1);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    luaL_setfuncs(L, searches, 0);
    tw_lua_add_batch_grids(L);
}
