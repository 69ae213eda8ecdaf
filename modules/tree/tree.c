/* The public face of a tree: defining it, changing it and asking it by handle, from systems and from the host. */
#include "forest.h"

#include <tickwork/binding.h>

#include <stdio.h>

#define AHEAD 8

/* ---- Definition ---- */

static void free_forest(void *state) {
    Forest *f = state;
    tw_free_levels(f);
    tw_free_nodes(f);
    tw_world_resize(f->world, f, sizeof *f, 0);
}

static uint64_t hash_forest(const void *state) { return ((const Forest *)state)->hash; }
static uint64_t version_of_forest(const void *state) { return ((const Forest *)state)->version; }

tw_status tw_define_tree(tw_world *w, const tw_tree_desc *given) {
    tw_tree_desc desc;
    tw_status status = tw_copy_definition(w, "tree", given, &desc, sizeof desc);
    if (status != TW_OK) return status;
    if (!desc.name || !desc.table)
        return tw_setup_error(w, TW_ERR_INVALID, "a tree has no `%s`; give it one", desc.name ? "table" : "name");
    tw_table table = tw_find_table(w, desc.table);
    if (!table.id)
        return tw_setup_error(w, TW_ERR_NOT_FOUND,
                              "tree \"%.63s\": there is no table \"%.63s\"; define it before the tree", desc.name,
                              desc.table);
    if (desc.on_death != TW_TREE_CASCADE && desc.on_death != TW_TREE_ORPHAN)
        return tw_setup_error(w, TW_ERR_INVALID,
                              "tree \"%.63s\": `on_death` is %d; give TW_TREE_CASCADE or TW_TREE_ORPHAN", desc.name,
                              (int)desc.on_death);
    Forest *f = tw_world_resize(w, NULL, 0, sizeof *f);
    if (f) *f = (Forest){.world = w, .table = table, .on_death = desc.on_death};
    if (!f || !tw_reserve_nodes(f, 1, 0)) {
        if (f) free_forest(f);
        return tw_setup_error(w, TW_ERR_MEMORY, "tree \"%.63s\": out of memory", desc.name);
    }
    (void)snprintf(f->name, sizeof f->name, "%s", desc.name);
    (void)snprintf(f->table_name, sizeof f->table_name, "%s", desc.table);
    return TW_MODULE(w, .name = desc.name, .kind = TREE_KIND, .state = f, .free = free_forest, .save = tw_forest_save,
                     .load = tw_forest_load, .hash = hash_forest, .watches = desc.table,
                     .on_deaths = tw_forest_on_deaths, .on_moves = tw_forest_on_moves, .migrate = tw_forest_migrate,
                     .version = version_of_forest);
}

/* ---- Changes ---- */

typedef struct Request {
    const char *tree;
    int64_t count;
    const tw_entity *children, *targets;
    bool before;       /* the targets are siblings, and not parents */
    tw_family *family; /* if set, the host asks for that of the one child */
    bool by_host;
    Forest *forest; /* that the host has reached */

    tw_status status;
    tw_entity culprit; /* of a refusal, which `cause` is said of */
    const char *cause;
} Request;

/* Where a child was. */
typedef struct Undo {
    NodeId parent, next;
} Undo;

static bool refuse(Request *r, tw_status status, tw_entity culprit, const char *cause) {
    r->status = status;
    r->culprit = culprit;
    r->cause = cause;
    return false;
}

static bool is_member(tw_batch *b, const Forest *f, Request *r, tw_entity entity) {
    if (tw_is_null(entity)) return refuse(r, TW_ERR_NULL, entity, "is no entity; only a parent may be null");
    NodeId id = node_of(f, entity);
    if (is_linked(&f->nodes[id]))
        return tw_same(entity_of(f, id), entity) || refuse(r, TW_ERR_STALE, entity, "is gone");
    if (tw_row_of(b, f->table_name, entity) != TW_NO_ROW) return true;
    bool born_here = tw_table_of(entity).id == f->table.id;
    /* A system cannot tell the dead of another table from its newborn. */
    if ((!born_here && !r->by_host) || tw_current_table(f->world, entity, NULL).id)
        return refuse(r, TW_ERR_ABSENT, entity, "is not of the tree's table, and has no link; move it there first");
    return (born_here && tw_batch_alive(b, entity)) || refuse(r, TW_ERR_STALE, entity, "is gone");
}

static bool move_one(tw_batch *b, Forest *f, Request *r, int64_t i, Undo *undo) {
    tw_entity child = r->children[i], target = r->targets[i];
    bool to_root = !r->before && tw_is_null(target);
    if (!is_member(b, f, r, child) || (!to_root && !is_member(b, f, r, target))) return false;
    NodeId id = tw_enter_node(f, child), other = to_root ? 0 : tw_enter_node(f, target);
    if (!id || (!to_root && !other)) return refuse(r, TW_ERR_MEMORY, child, "cannot be linked: out of memory");
    NodeId parent = r->before ? f->nodes[other].parent : other, next = r->before ? other : 0;
    if (r->before && !parent)
        return refuse(r, TW_ERR_INVALID, target, "is a root, and roots have no order; give it a parent first");
    *undo = (Undo){f->nodes[id].parent, f->nodes[id].next};
    if (r->before ? next == id : parent == undo->parent) return true;
    if (tw_is_below(f->nodes, parent, id))
        return refuse(r, TW_ERR_INVALID, child, "would be its own ancestor; move its new parent out from under it");
    tw_move_node(f, id, parent, next);
    return true;
}

/* A move reaches nodes that lie up to three links apart, each a cache miss. Inline, or gcc drops the call as idle. */
TW_INLINE void fetch_ahead(const Forest *f, const Request *r, int64_t i) {
    const Node *nodes = f->nodes;
    if (i + 3 * AHEAD >= r->count) return;
    FETCH(&nodes[node_of(f, r->children[i + 3 * AHEAD])]), FETCH(&nodes[node_of(f, r->targets[i + 3 * AHEAD])]);
    const Node *child = &nodes[node_of(f, r->children[i + 2 * AHEAD])];
    FETCH(&nodes[child->parent]), FETCH(&nodes[child->previous]), FETCH(&nodes[child->next]);
    FETCH(&nodes[nodes[node_of(f, r->targets[i + 2 * AHEAD])].first_child]);
    FETCH(&nodes[nodes[nodes[node_of(f, r->targets[i + AHEAD])].first_child].previous]);
}

static void move_all(tw_batch *b, Forest *f, Request *r) {
    Undo only, *undo = r->count > 1 ? tw_scratch(b, (size_t)r->count * sizeof *undo) : &only;
    r->status = undo ? TW_OK : TW_ERR_MEMORY;
    int64_t done = 0;
    for (; undo && done < r->count && move_one(b, f, r, done, &undo[done]); done++) fetch_ahead(f, r, done);
    while (r->status != TW_OK && done-- > 0)
        tw_move_node(f, node_of(f, r->children[done]), undo[done].parent, undo[done].next);
}

static bool is_list(const Request *r) {
    return r->count == 0 || (r->count > 0 && r->count <= TW_MAX_ROWS && r->children && r->targets);
}

#define NO_LIST "tw_set_parent_many takes a count from 0 to %d, and two lists that are not NULL"

static tw_status change_in_system(tw_batch *b, Request r) {
    Forest *f = tw_write_module(b, r.tree, TREE_KIND);
    if (!f || !tw_table_version(b, f->table_name)) return TW_ERR_ACCESS;
    if (!is_list(&r)) {
        tw_fail(b, NO_LIST, TW_MAX_ROWS);
        return TW_ERR_FAILED;
    }
    move_all(b, f, &r);
    if (r.status == TW_ERR_MEMORY) tw_fail_with(b, r.status, "tree \"%s\": out of memory", f->name);
    return r.status;
}

tw_status tw_batch_set_parent_many(tw_batch *b, const char *tree, int64_t count, const tw_entity *children,
                                   const tw_entity *parents) {
    return change_in_system(b, (Request){.tree = tree, .count = count, .children = children, .targets = parents});
}

tw_status tw_batch_set_parent(tw_batch *b, const char *tree, tw_entity child, tw_entity parent) {
    return tw_batch_set_parent_many(b, tree, 1, &child, &parent);
}

tw_status tw_batch_move_before(tw_batch *b, const char *tree, tw_entity child, tw_entity sibling) {
    Request r = {.tree = tree, .count = 1, .children = &child, .targets = &sibling, .before = true};
    return change_in_system(b, r);
}

tw_status tw_batch_forest_with(tw_batch *b, const char *tree, tw_entity entity, Forest **out) {
    Forest *f = *out = tw_write_module(b, tree, TREE_KIND);
    if (!f || !tw_table_version(b, f->table_name)) return TW_ERR_ACCESS;
    Request r = {0};
    return is_member(b, f, &r, entity) ? TW_OK : r.status;
}

tw_family tw_batch_get_family(tw_batch *b, const char *tree, tw_entity entity) {
    const Forest *f = tw_read_module(b, tree, TREE_KIND);
    NodeId id = f ? node_of(f, entity) : 0;
    if (!id || !tw_same(entity_of(f, id), entity)) return (tw_family){0};
    const Node *node = &f->nodes[id];
    return (tw_family){entity_of(f, node->parent), entity_of(f, node->first_child),
                       entity_of(f, f->nodes[node->first_child].previous), entity_of(f, previous_of(f->nodes, id)),
                       entity_of(f, node->next)};
}

/* ---- The host, which reaches the module through a query ---- */

static void serve_host(tw_batch *b) {
    Request *r = b->context;
    Forest *f = r->forest = (Forest *)tw_read_module(b, r->tree, TREE_KIND);
    if (f && !r->family) move_all(b, f, r);
    else if (f && is_member(b, f, r, *r->children)) *r->family = tw_batch_get_family(b, r->tree, *r->children);
}

static tw_status ask_as_host(tw_world *w, Request *r) {
    r->by_host = true;
    tw_status status = r->family ? TW_OK : tw_check_whole(w, "change a tree");
    if (status == TW_OK) status = TW_QUERY(w, .run = serve_host, .context = r);
    if (status == TW_ERR_ACCESS)
        return tw_call_error(w, TW_ERR_NOT_FOUND, "there is no tree \"%.63s\"; define it first",
                             r->tree ? r->tree : "");
    if (status != TW_OK || r->status == TW_OK) return status;
    char who[2 * TW_MAX_NAME];
    tw_format_value(w, TW_ENTITY, &r->culprit, who, sizeof who);
    return tw_call_error(w, r->status, "tree \"%s\": %s %s%s", r->tree, who, r->cause,
                         tw_explain_death(w, r->culprit).text);
}

tw_status tw_set_parent_many(tw_world *w, const char *tree, int64_t count, const tw_entity *children,
                             const tw_entity *parents) {
    Request r = {.tree = tree, .count = count, .children = children, .targets = parents};
    return is_list(&r) ? ask_as_host(w, &r) : tw_call_error(w, TW_ERR_INVALID, NO_LIST, TW_MAX_ROWS);
}

tw_status tw_set_parent(tw_world *w, const char *tree, tw_entity child, tw_entity parent) {
    return tw_set_parent_many(w, tree, 1, &child, &parent);
}

tw_status tw_move_before(tw_world *w, const char *tree, tw_entity child, tw_entity sibling) {
    return ask_as_host(w,
                       &(Request){.tree = tree, .count = 1, .children = &child, .targets = &sibling, .before = true});
}

tw_status tw_get_family(tw_world *w, const char *tree, tw_entity entity, tw_family *out) {
    if (!out) return tw_call_error(w, TW_ERR_INVALID, "tw_get_family has nowhere to write: `out` is NULL");
    return ask_as_host(w, &(Request){.tree = tree, .children = &entity, .family = out});
}

tw_status tw_forest_with(tw_world *w, const char *tree, tw_entity entity, Forest **out) {
    tw_family family;
    Request r = {.tree = tree, .children = &entity, .family = &family};
    tw_status status = ask_as_host(w, &r);
    *out = r.forest;
    return status;
}
