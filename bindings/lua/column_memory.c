/* Where the values of columns live.
 *
 * Every buffer is a Lua userdata, so the collector counts it, and none needs a finalizer. The first large ones of a
 * call come from a pool that its world keeps from tick to tick; past the pool's limits they are ordinary garbage. */
#include "column.h"

#define POOLS "tickwork.column pools"
#define POOL_SLOTS 64
#define POOL_BYTES ((size_t)512 << 20)
#define LEAST_POOLED_BYTES 4096

/* The user values of a column. Before these come its operands, or its buffer. */
enum { COLUMN_BUFFER = 1, COLUMN_CALL = MAX_OPERANDS + 1 };

/* User value i + 1 is the buffer of slot i. */
typedef struct Pool {
    struct {
        size_t size;
        const tw_lua_call *user;
    } slots[POOL_SLOTS];
    size_t bytes;
} Pool;

/* What call->columns points to. While it is set, the registry maps the call's address to its userdata. */
typedef struct Work {
    Pool *pool;
    Column *views;
} Work;

enum { CALL_TABLE_WORK = 1, CALL_TABLE_POOL };

/* Pushes the pool of the world of the batch at 1. */
static Pool *push_pool(lua_State *L) {
    if (!luaL_getsubtable(L, LUA_REGISTRYINDEX, POOLS) || !lua_getmetatable(L, -1)) {
        lua_newtable(L);
        lua_pushliteral(L, "k");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
    } else {
        lua_pop(L, 1);
    }
    lua_getiuservalue(L, 1, TW_LUA_CALL_WORLD);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_pop(L, 1);
        memset(lua_newuserdatauv(L, sizeof(Pool), POOL_SLOTS), 0, sizeof(Pool));
        lua_getiuservalue(L, 1, TW_LUA_CALL_WORLD);
        lua_pushvalue(L, -2);
        lua_rawset(L, -4);
    }
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

tw_lua_call *tw_lua_columns_call(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    if (call->columns) return call;
    lua_createtable(L, CALL_TABLE_POOL, 8);
    Work *work = lua_newuserdatauv(L, sizeof *work, 0);
    lua_rawseti(L, -2, CALL_TABLE_WORK);
    *work = (Work){.pool = push_pool(L)};
    lua_rawseti(L, -2, CALL_TABLE_POOL);
    lua_setiuservalue(L, 1, TW_LUA_CALL_COLUMNS);
    lua_pushvalue(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, call);
    call->columns = work;
    return call;
}

void tw_lua_push_call_table(lua_State *L, tw_lua_call *call) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, call);
    lua_getiuservalue(L, -1, TW_LUA_CALL_COLUMNS);
    lua_remove(L, -2);
}

void tw_lua_end_columns(lua_State *L, tw_lua_call *call) {
    Work *work = call->columns;
    if (!work) return;
    for (int i = 0; i < POOL_SLOTS; i++)
        if (work->pool->slots[i].user == call) work->pool->slots[i].user = NULL;
    call->columns = NULL;
    if (!lua_checkstack(L, 2)) return;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, call);
}

/* The free slot that fits best; or else the largest, to be replaced; or -1. */
static int choose_slot(const Pool *pool, size_t size) {
    int fitting = -1, largest = -1;
    for (int i = 0; i < POOL_SLOTS; i++) {
        size_t room = pool->slots[i].size;
        if (pool->slots[i].user) continue;
        if (room >= size && (fitting < 0 || room < pool->slots[fitting].size)) fitting = i;
        if (largest < 0 || room > pool->slots[largest].size) largest = i;
    }
    return fitting >= 0 ? fitting : largest;
}

/* Pushes a buffer from the pool and returns true, if the pool has or may make one. */
static bool push_pooled(lua_State *L, tw_lua_call *call, size_t size) {
    Pool *pool = ((Work *)call->columns)->pool;
    int slot = choose_slot(pool, size);
    if (slot < 0) return false;
    size_t room = pool->slots[slot].size, grown = size + size / 4;
    if (room < size && pool->bytes - room + grown > POOL_BYTES) return false;
    pool->slots[slot].user = call;
    tw_lua_push_call_table(L, call);
    lua_rawgeti(L, -1, CALL_TABLE_POOL);
    if (room < size) {
        lua_newuserdatauv(L, grown, 0);
        lua_setiuservalue(L, -2, slot + 1);
        pool->slots[slot].size = grown;
        pool->bytes += grown - room;
    }
    lua_getiuservalue(L, -1, slot + 1);
    lua_replace(L, -3);
    lua_pop(L, 1);
    return true;
}

/* Pushes a buffer for the column's values, and returns where they go. */
static char *push_buffer(lua_State *L, const Column *column) {
    luaL_checkstack(L, LUA_MINSTACK, "columns");
    size_t width = tw_type_size(column->expression.type);
    if ((uint64_t)column->expression.count > SIZE_MAX / 2 / width) tw_lua_error(L, "not enough memory for a column");
    size_t size = (size_t)column->expression.count * width + TW_ALIGNMENT;
    if (!column->call || size < LEAST_POOLED_BYTES || !push_pooled(L, column->call, size))
        lua_newuserdatauv(L, size, 0);
    char *block = lua_touserdata(L, -1);
    return block + (-(uintptr_t)block & (TW_ALIGNMENT - 1));
}

/* Pops a buffer, which from now on has the values of the column at `index`. */
static void keep_buffer(lua_State *L, int index, const char *values) {
    Column *column = lua_touserdata(L, index);
    column->expression = (Expression){
        .operation = OP_STORED, .type = column->expression.type, .count = column->expression.count, .values = values};
    column->costly = false;
    lua_setiuservalue(L, index, COLUMN_BUFFER);
    for (int operand = COLUMN_BUFFER + 1; operand <= MAX_OPERANDS; operand++) {
        lua_pushnil(L);
        lua_setiuservalue(L, index, operand);
    }
}

Term tw_lua_new_column(lua_State *L, tw_lua_call *call, tw_type type, int64_t count) {
    luaL_checkstack(L, LUA_MINSTACK, "columns");
    Column *column = lua_newuserdatauv(L, sizeof *column, COLUMN_CALL);
    *column = (Column){.expression = {.type = type, .count = count}, .call = call};
    if (call) {
        lua_rawgetp(L, LUA_REGISTRYINDEX, call);
        lua_setiuservalue(L, -2, COLUMN_CALL);
    }
    luaL_setmetatable(L, TW_LUA_COLUMN);
    return (Term){.column = column, .index = lua_gettop(L), .type = type};
}

Term tw_lua_borrow(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, const void *values) {
    Term term = tw_lua_new_column(L, call, type, count);
    /* To the engine, a NULL array is one that was left out. */
    term.column->expression.values = values ? values : (const void *)term.column;
    return term;
}

Term tw_lua_new_stored(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, void **values) {
    Term term = tw_lua_new_column(L, call, type, count);
    *values = push_buffer(L, term.column);
    keep_buffer(L, term.index, *values);
    return term;
}

const void *tw_lua_stored(lua_State *L, Term term) {
    Expression *expression = &term.column->expression;
    if (expression->operation == OP_STORED) return expression->values;
    char *values = push_buffer(L, term.column);
    tw_lua_store(batch_of(term.column->call), expression, values, NULL);
    keep_buffer(L, term.index, values);
    return values;
}

/* Pushes a view, which the call's table holds under its address. */
static Term push_view(lua_State *L, Column *view) {
    tw_lua_push_call_table(L, view->call);
    lua_rawgetp(L, -1, view);
    lua_remove(L, -2);
    return (Term){.column = view, .index = lua_gettop(L), .type = view->expression.type};
}

Term tw_lua_view(lua_State *L, tw_lua_call *call, tw_type type, int64_t count, const void *values) {
    Work *work = call->columns;
    if (count == 0) return tw_lua_borrow(L, call, type, count, values);
    for (Column *view = work->views; view; view = view->next_view)
        if (view->expression.values == values && view->expression.count == count) return push_view(L, view);
    Term term = tw_lua_borrow(L, call, type, count, values);
    tw_lua_push_call_table(L, call);
    lua_pushvalue(L, term.index);
    lua_rawsetp(L, -2, term.column);
    lua_pop(L, 1);
    term.column->next_view = work->views;
    work->views = term.column;
    return term;
}

/* The link to the view that shows this cell. There is at most one, as what can be written is always lent whole. */
static Column **find_view(const tw_lua_call *call, const void *cell) {
    for (Column **link = &((Work *)call->columns)->views; *link; link = &(*link)->next_view) {
        const Expression *view = &(*link)->expression;
        if ((uintptr_t)cell - (uintptr_t)view->values < (uint64_t)view->count * tw_type_size(view->type)) return link;
    }
    return NULL;
}

/* Pushes the view, having turned it to a buffer of its own. The caller fills that before anything else can happen. */
static char *detach_view(lua_State *L, Column **link) {
    luaL_checkstack(L, LUA_MINSTACK, "columns");
    Term view = push_view(L, *link);
    char *kept = push_buffer(L, view.column);
    keep_buffer(L, view.index, kept);
    *link = view.column->next_view;
    tw_lua_push_call_table(L, view.column->call);
    lua_pushnil(L);
    lua_rawsetp(L, -2, view.column);
    lua_pop(L, 1);
    return kept;
}

void tw_lua_before_write(lua_State *L, tw_lua_call *call, const void *cell) {
    Column **link = call->columns ? find_view(call, cell) : NULL;
    if (!link) return;
    const Expression view = (*link)->expression;
    memcpy(detach_view(L, link), view.values, (size_t)view.count * tw_type_size(view.type));
    lua_pop(L, 1);
}

void tw_lua_overwrite(lua_State *L, tw_lua_call *call, Term term, void *values) {
    Column **link = rows_of(term) > 0 ? find_view(call, values) : NULL;
    tw_lua_store(call->batch, &term.column->expression, values, link ? detach_view(L, link) : NULL);
}
