/* Moving entities to other tables, and cloning them. A world and a batch have the same methods. */
#include "objects.h"

static int move_to_table(lua_State *L, tw_lua_world *world, int64_t count, const tw_entity *entities) {
    const char *name = tw_lua_check_text(L, 3, "the table's name");
    tw_table table = tw_lua_check_table(L, world, name);
    if (world->call) {
        tw_batch_move_many(world->call->batch, count, entities, name);
        tw_lua_check_batch(L, world->call);
    } else {
        tw_lua_check_status(L, world, tw_move_many(world->w, count, entities, table));
    }
    return 0;
}

static int move_one(lua_State *L, tw_lua_world *world) {
    tw_entity entity = world->call ? tw_lua_check_handle(L, 2, world, "what is moved")
                                   : tw_lua_check_place(L, 2, world, "what is moved").entity;
    return move_to_table(L, world, 1, &entity);
}

static int move_many(lua_State *L, tw_lua_world *world) {
    int64_t count;
    lua_settop(L, 3);
    const tw_entity *entities = tw_lua_check_handles(L, 2, world, &count);
    return move_to_table(L, world, count, entities);
}

/* Null if a full table refuses it. `tree` is NULL for the entity alone. */
static tw_entity clone_in_call(lua_State *L, tw_lua_call *call, tw_entity original, const char *tree) {
    tw_entity clone = TW_NULL;
    if (tree) {
        tw_status status = tw_batch_clone_subtree(call->batch, tree, original, &clone);
        tw_lua_check_batch(L, call);
        if (status != TW_OK && status != TW_ERR_FULL)
            tw_lua_error(L, "the entity is not in the tree \"%s\", or has no row until the next commit", tree);
        return clone;
    }
    tw_batch *rows = tw_batch_clone(call->batch, original);
    tw_lua_check_batch(L, call);
    if (!rows->count) return clone;
    const tw_entity *made = tw_entities(rows);
    tw_lua_check_batch(L, call);
    /* The module hears of it only at the commit, by when the original's values may have changed. */
    tw_lua_clone_held(L, call->world, original, *made);
    return *made;
}

static int clone_entity(lua_State *L, tw_lua_world *world) {
    tw_entity original = tw_lua_check_place(L, 2, world, "what is cloned").entity, clone = TW_NULL;
    const char *tree = NULL;
    if (!lua_isnoneornil(L, 3)) {
        tw_lua_check_keys(L, 3, "clone", "subtree");
        tree = tw_lua_text_key(L, 3, "subtree");
    }
    if (world->call) clone = clone_in_call(L, world->call, original, tree);
    else
        tw_lua_check_status(
            L, world, tree ? tw_clone_subtree(world->w, tree, original, &clone) : tw_clone(world->w, original, &clone));
    tw_lua_push_entity(L, world, clone);
    return 1;
}

static int world_move(lua_State *L) { return move_one(L, tw_lua_check_idle_world(L, 1)); }
static int world_move_many(lua_State *L) { return move_many(L, tw_lua_check_idle_world(L, 1)); }
static int world_clone(lua_State *L) { return clone_entity(L, tw_lua_check_idle_world(L, 1)); }
static int batch_move(lua_State *L) { return move_one(L, tw_lua_check_call(L, 1)->world); }
static int batch_move_many(lua_State *L) { return move_many(L, tw_lua_check_call(L, 1)->world); }
static int batch_clone(lua_State *L) { return clone_entity(L, tw_lua_check_call(L, 1)->world); }

const luaL_Reg tw_lua_move_methods[] = {
    {"move", world_move}, {"move_many", world_move_many}, {"clone", world_clone}, {NULL, NULL}};
const luaL_Reg tw_lua_batch_move_methods[] = {
    {"move", batch_move}, {"move_many", batch_move_many}, {"clone", batch_clone}, {NULL, NULL}};
