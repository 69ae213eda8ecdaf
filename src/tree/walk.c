/* Reading a tree by row: its links, walks, and the order of rows that suits them. */
#include "forest.h"

#define ROWS_A_TASK 8192

tw_tree_links tw_links_of(tw_batch *b, const char *tree) {
    const Levels *levels = tw_current_levels(b, tree);
    return levels ? levels->links : (tw_tree_links){0};
}

typedef struct Visit {
    tw_visit_fn *visit;
    void *context;
    const tw_tree_links *links;
    const tw_row *rows;
    int64_t count;
    int32_t parts;
} Visit;

static void visit_part(void *context, int32_t part) {
    const Visit *v = context;
    int64_t first = v->count * part / v->parts, end = v->count * (part + 1) / v->parts;
    v->visit(v->context, v->links, v->rows + first, end - first);
}

void tw_walk_tree(tw_batch *b, const char *tree, tw_tree_order order, tw_visit_fn *visit, void *context) {
    if (!visit || (order != TW_PARENTS_FIRST && order != TW_CHILDREN_FIRST)) {
        tw_fail(b, "tw_walk_tree needs a function, and TW_PARENTS_FIRST or TW_CHILDREN_FIRST");
        return;
    }
    const Levels *l = tw_current_levels(b, tree);
    bool has_threads = tw_parallel_width(b) > 1;
    for (int64_t i = 0; l && i < l->level_count; i++) {
        const Level *level = &l->levels[order == TW_CHILDREN_FIRST ? i : l->level_count - 1 - i];
        Visit v = {visit, context, &l->links, l->pool + level->start, level->count, level->count / ROWS_A_TASK};
        if (has_threads && v.parts > 1) tw_parallel(b, visit_part, &v, v.parts);
        else if (v.count) visit(context, v.links, v.rows, v.count);
    }
}

static void list_breadth_first(const tw_tree_links *links, tw_row *list) {
    int64_t end = 0;
    for (tw_row row = 0; row < links->count; row++)
        if (links->parent[row] == TW_NO_ROW) list[end++] = row;
    for (int64_t i = 0; i < end; i++)
        for (tw_row child = links->first_child[list[i]]; child != TW_NO_ROW; child = links->next_sibling[child])
            list[end++] = child;
}

/* The highest first, and breadth first among equals. Keys are state, so they cannot come from the levels, which depend
 * on when they were last built. */
void tw_tree_keys(tw_batch *b, const char *tree, uint32_t *keys) {
    tw_tree_links links = tw_links_of(b, tree);
    if (!links.count) return;
    if (!keys || b->table.id != links.table.id || b->count != links.count) {
        tw_fail(b, "tree \"%s\": tw_tree_keys needs a column to write, in a table system on the tree's table", tree);
        return;
    }
    size_t bytes = (size_t)links.count * sizeof(tw_row);
    tw_row *list = tw_scratch(b, bytes);
    uint32_t *next_key = tw_scratch(b, bytes), *height = keys;
    if (!list || !next_key) return;
    list_breadth_first(&links, list);
    memset(height, 0, bytes);
    memset(next_key, 0, bytes);
    for (int64_t i = links.count; i-- > 0;) {
        tw_row row = list[i], parent = links.parent[row];
        if (parent != TW_NO_ROW && height[parent] <= height[row]) height[parent] = height[row] + 1;
        next_key[height[row]]++;
    }
    for (int64_t h = links.count, higher = 0; h-- > 0;) {
        uint32_t count = next_key[h];
        next_key[h] = (uint32_t)higher;
        higher += count;
    }
    for (int64_t i = 0; i < links.count; i++) keys[list[i]] = next_key[height[list[i]]]++;
}
