/* Reading a tree by row: its links, walks, and the order of rows that suits them. */
#include "forest.h"

#define ROWS_A_TASK 8192
#define RANGE_STEP 32

tw_family_rows tw_tree_links(tw_batch *b, const char *tree) {
    const Levels *levels = tw_current_levels(b, tree);
    return levels ? levels->links : (tw_family_rows){0};
}

typedef struct Visit {
    tw_visit_fn *visit;
    void *context;
    const tw_family_rows *links;
    const tw_row *rows;
    const Level *level;
    int32_t parts;
} Visit;

static bool is_range(const tw_row *rows) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < RANGE_STEP; i++) differences |= ((uint32_t)rows[i] - i) ^ (uint32_t)rows[0];
    return !differences;
}

/* How many of the rows, from the first on, are consecutive. */
static int32_t range_length(const tw_row *rows, int32_t count) {
    int32_t length = 1;
    while (length < count && rows[length] - length == rows[0]) {
        bool leaps = length % RANGE_STEP == 0 && count - length >= RANGE_STEP && is_range(rows + length);
        length += leaps ? RANGE_STEP : 1;
    }
    return length;
}

static void visit_part(void *context, int32_t part) {
    const Visit *v = context;
    int64_t count = v->level->count;
    for (int32_t at = (int32_t)(count * part / v->parts), end = (int32_t)(count * (part + 1) / v->parts); at < end;) {
        int32_t length = v->level->is_range ? end - at : range_length(v->rows + at, end - at);
        v->visit(v->context, v->links, v->rows[at], v->rows[at] + length);
        at += length;
    }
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
        int32_t parts = has_threads && level->count >= 2 * ROWS_A_TASK ? level->count / ROWS_A_TASK : 1;
        Visit v = {visit, context, &l->links, l->pool + level->start, level, parts};
        if (parts > 1) tw_parallel(b, visit_part, &v, parts);
        else visit_part(&v, 0);
    }
}

static void list_breadth_first(const tw_family_rows *links, tw_row *list) {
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
    tw_family_rows links = tw_tree_links(b, tree);
    if (!links.count) return;
    if (!keys || b->table.id != links.table.id || b->count != links.count) {
        tw_fail(b, "tree \"%s\": its keys need a column to write, in a table system on the tree's table", tree);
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
