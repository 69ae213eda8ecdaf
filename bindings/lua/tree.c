/* Trees and transforms. A world and a batch have the same methods: only the C call behind each differs. */
#include "objects.h"

static int world_tree(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "tree", "name table on_death");
    tw_tree_desc desc = {.size = sizeof desc,
                         .name = tw_lua_text_key(L, 2, "name"),
                         .table = tw_lua_text_key(L, 2, "table"),
                         .on_death = (tw_tree_death)tw_lua_choice_key(L, 2, "on_death", "cascade orphan")};
    tw_lua_check_status(L, world, tw_define_tree(world->w, &desc));
    return 0;
}

static int world_transform_components(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    int32_t dimensions = (int32_t)tw_lua_check_integer(L, 2, "the number of dimensions", 2, 3);
    tw_lua_check_status(L, world, tw_transform_components(world->w, dimensions));
    return 0;
}

static int world_transforms(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    tw_lua_check_keys(L, 2, "transforms", "name tree table after");
    tw_transforms_desc desc = {.size = sizeof desc,
                               .name = tw_lua_text_key(L, 2, "name"),
                               .tree = tw_lua_text_key(L, 2, "tree"),
                               .table = tw_lua_text_key(L, 2, "table"),
                               .after = tw_lua_text_key(L, 2, "after")};
    tw_lua_check_status(L, world, tw_define_transforms(world->w, &desc));
    return 0;
}

typedef struct Tree {
    tw_lua_world *world;
    tw_lua_call *call; /* NULL between ticks */
    const char *name;
} Tree;

static Tree tree_of_world(lua_State *L) {
    tw_lua_world *world = tw_lua_check_idle_world(L, 1);
    return (Tree){world, NULL, tw_lua_check_text(L, 2, "the tree's name")};
}

static Tree tree_of_batch(lua_State *L) {
    tw_lua_call *call = tw_lua_check_call(L, 1);
    return (Tree){call->world, call, tw_lua_check_text(L, 2, "the tree's name")};
}

/* A rollback can leave an entity object with the null handle, which must not pass for "no parent". */
static tw_entity check_entity(lua_State *L, int index, Tree tree, const char *what) {
    tw_entity entity = tw_lua_check_handle(L, index, tree.world, what);
    if (tw_is_null(entity)) tw_lua_error(L, "%s is dead: the world has gone back to before it was known", what);
    return entity;
}

static int push_outcome(lua_State *L, tw_status status) {
    lua_pushboolean(L, status == TW_OK);
    if (status == TW_OK) return 1;
    lua_pushstring(L, status == TW_ERR_INVALID ? "invalid" : status == TW_ERR_ABSENT ? "absent" : "dead");
    return 2;
}

static int move(lua_State *L, Tree tree, bool before) {
    tw_entity child = check_entity(L, 3, tree, "the child"), target = TW_NULL;
    if (before || !lua_isnoneornil(L, 4)) target = check_entity(L, 4, tree, before ? "the sibling" : "the parent");
    if (!tree.call) {
        tw_lua_check_status(L, tree.world,
                            (before ? tw_move_before : tw_set_parent)(tree.world->w, tree.name, child, target));
        return 0;
    }
    tw_status status =
        (before ? tw_batch_move_before : tw_batch_set_parent)(tree.call->batch, tree.name, child, target);
    tw_lua_check_batch(L, tree.call);
    return push_outcome(L, status);
}

static tw_family family_of(lua_State *L, Tree tree, tw_entity entity) {
    tw_family family = {0};
    if (!tree.call) {
        tw_lua_check_status(L, tree.world, tw_get_family(tree.world->w, tree.name, entity, &family));
        return family;
    }
    family = tw_batch_get_family(tree.call->batch, tree.name, entity);
    tw_lua_check_batch(L, tree.call);
    return family;
}

static int parent_of(lua_State *L, Tree tree) {
    tw_lua_push_entity(L, tree.world, family_of(L, tree, check_entity(L, 3, tree, "the child")).parent);
    return 1;
}

static int children_of(lua_State *L, Tree tree) {
    tw_entity child = family_of(L, tree, check_entity(L, 3, tree, "the parent")).first_child;
    lua_newtable(L);
    for (lua_Integer i = 1; !tw_is_null(child); child = family_of(L, tree, child).next_sibling) {
        tw_lua_push_entity(L, tree.world, child);
        lua_rawseti(L, -2, i++);
    }
    return 1;
}

/* Depth first, and not by levels: a script can act on the order, so that must follow from the state alone. */
static void list_rows(const tw_family_rows *links, tw_tree_order order, tw_row *out) {
    for (tw_row root = 0; root < links->count; root++) {
        for (tw_row row = links->parent[root] == TW_NO_ROW ? root : TW_NO_ROW; row != TW_NO_ROW;) {
            if (order == TW_PARENTS_FIRST) *out++ = row;
            tw_row next = links->first_child[row];
            for (; next == TW_NO_ROW && row != TW_NO_ROW; row = links->parent[row]) {
                if (order == TW_CHILDREN_FIRST) *out++ = row;
                if (row != root) next = links->next_sibling[row];
            }
            row = next;
        }
    }
}

const tw_row *tw_lua_push_tree_order(lua_State *L, tw_lua_call *call, const char *tree, tw_tree_order order) {
    tw_family_rows links = tw_tree_links(call->batch, tree);
    tw_lua_check_batch(L, call);
    if (call->query || links.table.id != call->batch->table.id)
        tw_lua_error(L, "only a system that runs on the table of tree \"%s\" can select in its order", tree);
    tw_row *rows = lua_newuserdatauv(L, (size_t)links.count * sizeof *rows, 0);
    list_rows(&links, order, rows);
    return rows;
}

static int world_set_parent(lua_State *L) { return move(L, tree_of_world(L), false); }
static int world_move_before(lua_State *L) { return move(L, tree_of_world(L), true); }
static int world_parent_of(lua_State *L) { return parent_of(L, tree_of_world(L)); }
static int world_children_of(lua_State *L) { return children_of(L, tree_of_world(L)); }
static int batch_set_parent(lua_State *L) { return move(L, tree_of_batch(L), false); }
static int batch_move_before(lua_State *L) { return move(L, tree_of_batch(L), true); }
static int batch_parent_of(lua_State *L) { return parent_of(L, tree_of_batch(L)); }
static int batch_children_of(lua_State *L) { return children_of(L, tree_of_batch(L)); }

const luaL_Reg tw_lua_tree_methods[] = {{"tree", world_tree},
                                        {"transform_components", world_transform_components},
                                        {"transforms", world_transforms},
                                        {"set_parent", world_set_parent},
                                        {"move_before", world_move_before},
                                        {"parent_of", world_parent_of},
                                        {"children_of", world_children_of},
                                        {NULL, NULL}};
const luaL_Reg tw_lua_batch_tree_methods[] = {{"set_parent", batch_set_parent},
                                              {"move_before", batch_move_before},
                                              {"parent_of", batch_parent_of},
                                              {"children_of", batch_children_of},
                                              {NULL, NULL}};
