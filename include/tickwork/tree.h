/* Trees: parents and ordered children among the entities of one table, and transforms that follow them.
 *
 * Every entity of the table is in the tree, at first as a root. One that moves to another table keeps its parent and
 * its children, and is in the tree for as long as it has either. A tree is a module: a system names it in `reads`, or a
 * table system in `writes` to change it. Changes take effect at once. Nothing here recurses, so depth has no limit.
 * Naming a tree that was not declared fails the tick. */
#ifndef TICKWORK_TREE_H
#define TICKWORK_TREE_H

#include "batch.h"

TW_BEGIN_C

typedef enum tw_tree_death {
    TW_TREE_CASCADE = 0, /* an entity's descendants die in the same commit */
    TW_TREE_ORPHAN = 1   /* its children become roots */
} tw_tree_death;

typedef struct tw_tree_desc {
    size_t size;
    const char *name;
    const char *table; /* a recycle table that exists */
    tw_tree_death on_death;
} tw_tree_desc;

/* Failures are set-up errors. */
TW_API tw_status tw_define_tree(tw_world *w, const tw_tree_desc *desc);
#define TW_TREE(w, ...) tw_define_tree(w, TW_DESC(tw_tree_desc, __VA_ARGS__))

/* ---- Changing it ----
 *
 * A change that is refused changes nothing: TW_ERR_NULL, TW_ERR_STALE, TW_ERR_ABSENT for an entity that is not in the
 * tree, or TW_ERR_INVALID if an entity would be its own ancestor. The host's forms leave a message for tw_error. */

/* Makes `child`, with its subtree, the last child of `parent`, or a root if that is null. If it has that parent
 * already, it keeps its place. */
TW_API tw_status tw_set_parent(tw_world *w, const char *tree, tw_entity child, tw_entity parent);
/* The same for many, in order, and faster: all or none. */
TW_API tw_status tw_set_parent_many(tw_world *w, const char *tree, int64_t count, const tw_entity *children,
                                    const tw_entity *parents);
/* Puts `child` just before `sibling`, under its parent. TW_ERR_INVALID if `sibling` is a root. */
TW_API tw_status tw_move_before(tw_world *w, const char *tree, tw_entity child, tw_entity sibling);

/* The same in a table system that writes the tree, and runs on its table or declares anything of it. They take entities
 * that are not yet committed too. A refusal does not fail the tick; running out of memory does. */
TW_API tw_status tw_batch_set_parent(tw_batch *b, const char *tree, tw_entity child, tw_entity parent);
TW_API tw_status tw_batch_set_parent_many(tw_batch *b, const char *tree, int64_t count, const tw_entity *children,
                                          const tw_entity *parents);
TW_API tw_status tw_batch_move_before(tw_batch *b, const char *tree, tw_entity child, tw_entity sibling);

/* Clones `top` and its descendants as tw_clone_group does, each in the table where it lives, and links the clones as
 * the originals are. The clone of `top` is a root; `out` gets it, and may be NULL. */
TW_API tw_status tw_clone_subtree(tw_world *w, const char *tree, tw_entity top, tw_entity *out);
/* The same in a table system that may change the tree, and whose `clones` lists those tables. */
TW_API tw_status tw_batch_clone_subtree(tw_batch *b, const char *tree, tw_entity top, tw_entity *out);

/* ---- Reading it ---- */

/* Each is null if there is none. Roots are not siblings. */
typedef struct tw_family {
    tw_entity parent, first_child, last_child, previous_sibling, next_sibling;
} tw_family;

/* Between ticks. It refuses the entities that a change would. */
TW_API tw_status tw_get_family(tw_world *w, const char *tree, tw_entity entity, tw_family *out);
/* In a system that declares the tree, or a query. An entity that is null, gone or not in the tree has no family. */
TW_API tw_family tw_batch_get_family(tw_batch *b, const char *tree, tw_entity entity);

/* The links by row of the tree's table, with TW_NO_ROW for none. What is not yet committed or lives in another table
 * has no row: it is left out, and its children count as roots. */
typedef struct tw_family_rows {
    int64_t count;
    const tw_row *parent, *first_child, *next_sibling;
    tw_table table;
    uint64_t version; /* differs when the arrays may. It is not state. */
    /* Whether the row's parent lives in another table. It may be NULL if none does. */
    const bool *parent_elsewhere;
} tw_family_rows;

/* For a query, or a system that runs on the tree's table or declares anything of it. The arrays are lent until the
 * callback returns or changes the tree. If this fails the tick, it returns all zeros. */
TW_API tw_family_rows tw_tree_links(tw_batch *b, const char *tree);

typedef enum tw_tree_order { TW_PARENTS_FIRST = 0, TW_CHILDREN_FIRST = 1 } tw_tree_order;

/* Gets the rows [first, end), of which none is another's ancestor, perhaps on several threads at once, so it must not
 * use the batch. It may write those rows, and read their ancestors (parents first) or descendants (children first),
 * which are done. Which rows come together is not state, and no result may depend on it. */
typedef void tw_visit_fn(void *context, const tw_family_rows *links, tw_row first, tw_row end);

/* Visits each row once, level by level, and returns when all are done. For table systems; otherwise as tw_tree_links.
 */
TW_API void tw_walk_tree(tw_batch *b, const char *tree, tw_tree_order order, tw_visit_fn *visit, void *context);

/* Writes a key for each row, for the table's `sort_by`, after which a walk reads memory in order. It costs tens of
 * walks, so give its table system the table's `sort_every` as `every`. */
TW_API void tw_tree_keys(tw_batch *b, const char *tree, uint32_t *keys);

/* ---- Transforms ----
 *
 * A row's local transform scales, then rotates, then moves. Its world transform is its parent's times that, as a matrix
 * whose columns are the axes (`xy` is the y of the x axis) and the position. All fields are f32, and start as identity.
 * A row whose parent lives in another table has nothing to follow, so it keeps the world transform that it has.
 *
 *     local2d   x y angle sx sy                  world2d   xx xy yx yy x y
 *     local3d   x y z qx qy qz qw sx sy sz       world3d   xx xy xz yx yy yz zx zy zz x y z
 *
 * `angle` is in radians, from x towards y. q is a quaternion, which need not have length 1; zero does not rotate. */

/* Defines the two components for 2 or 3 dimensions. Failures are set-up errors. */
TW_API tw_status tw_transform_components(tw_world *w, int32_t dimensions);

typedef struct tw_transforms_desc {
    size_t size;
    const char *name; /* of the system, and of a module that remembers its last run */
    const char *tree;
    const char *table; /* the tree's, with both components of one dimension in `components` */
    const char *after; /* as for a system */
} tw_transforms_desc;

/* Defines the system that owns the world transforms. It computes only the subtrees in which something changed, and
 * always leaves the bits that computing all would. Failures are set-up errors. */
TW_API tw_status tw_define_transforms(tw_world *w, const tw_transforms_desc *desc);
#define TW_TRANSFORMS(w, ...) tw_define_transforms(w, TW_DESC(tw_transforms_desc, __VA_ARGS__))

TW_END_C
#endif
