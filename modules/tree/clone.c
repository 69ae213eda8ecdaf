/* Cloning an entity with its descendants. */
#include "forest.h"

#include <tickwork/binding.h>

/* The entities of the subtree, parents first. With NULL it only counts them. */
static int64_t list_subtree(const Forest *f, tw_entity top, tw_entity *out) {
    NodeId first = node_of(f, top);
    int64_t count = 1;
    if (out) out[0] = top;
    for (NodeId id = next_below(f->nodes, first, first); id; id = next_below(f->nodes, first, id), count++)
        if (out) out[count] = entity_of(f, id);
    return count;
}

/* False if memory runs out, and then nothing is linked. */
static bool link_clones(Forest *f, int64_t count, const tw_entity *originals, const tw_entity *clones) {
    for (int64_t i = 0; count > 1 && i < count; i++)
        if (!tw_enter_node(f, clones[i])) return false;
    for (int64_t i = 1; i < count; i++) {
        /* The parent is the one before, or an ancestor of that. The clones climb in step with the originals. */
        NodeId parent = f->nodes[node_of(f, originals[i])].parent, cloned = node_of(f, clones[i - 1]);
        for (NodeId id = node_of(f, originals[i - 1]); id != parent; id = f->nodes[id].parent)
            cloned = f->nodes[cloned].parent;
        tw_move_node(f, node_of(f, clones[i]), cloned, 0);
    }
    return true;
}

#define NO_MEMORY "tree \"%s\": out of memory to clone a subtree"

tw_status tw_clone_subtree(tw_world *w, const char *tree, tw_entity top, tw_entity *out) {
    Forest *f;
    if (out) *out = TW_NULL;
    tw_status status = tw_forest_with(w, tree, top, &f);
    if (status != TW_OK) return status;
    int64_t count = list_subtree(f, top, NULL);
    size_t bytes = 2 * (size_t)count * sizeof top;
    tw_entity *originals = tw_world_resize(w, NULL, 0, bytes);
    if (!originals) return tw_call_error(w, TW_ERR_MEMORY, NO_MEMORY, f->name);
    tw_entity *clones = originals + list_subtree(f, top, originals);
    status = tw_clone_group(w, count, originals, clones);
    if (status == TW_OK && !link_clones(f, count, originals, clones)) {
        tw_destroy_many(w, count, clones);
        status = tw_call_error(w, TW_ERR_MEMORY, NO_MEMORY, f->name);
    }
    if (status == TW_OK && out) *out = clones[0];
    tw_world_resize(w, originals, bytes, 0);
    return status;
}

tw_status tw_batch_clone_subtree(tw_batch *b, const char *tree, tw_entity top, tw_entity *out) {
    Forest *f;
    if (out) *out = TW_NULL;
    tw_status status = tw_batch_forest_with(b, tree, top, &f);
    if (status != TW_OK) return status;
    int64_t count = list_subtree(f, top, NULL);
    tw_entity *originals = tw_scratch(b, 2 * (size_t)count * sizeof top);
    if (!originals) return TW_ERR_MEMORY;
    tw_entity *clones = originals + list_subtree(f, top, originals);
    status = tw_batch_clone_group(b, count, originals, clones);
    if (status != TW_OK) return status;
    if (!link_clones(f, count, originals, clones)) {
        tw_fail_with(b, TW_ERR_MEMORY, NO_MEMORY, f->name);
        return TW_ERR_MEMORY;
    }
    if (out) *out = clones[0];
    return TW_OK;
}
