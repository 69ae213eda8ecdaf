/* The settings of one tw_load_model, as a tree.
 *
 * There is a node for every key that was given and for every key that was asked for, with the tables above both. So an
 * unknown key is a node that is given but not asked, and what to suggest for it is among the nodes that are asked. */
#ifndef TICKWORK_MODEL_TREE_H
#define TICKWORK_MODEL_TREE_H

#include <tickwork/model.h>
#include <tickwork/world.h>

typedef struct settings_tree settings_tree;

struct tw_settings {
    settings_tree *tree;
    tw_settings *parent;                   /* NULL for the root */
    tw_settings *older;                    /* the node made before this one */
    tw_settings *youngest, *older_sibling; /* the list of its children */
    tw_settings *next_in_bucket;
    const char *key;         /* whole, and spelled with dots alone */
    const char *name;        /* its last part */
    const tw_setting *value; /* NULL for a table that is only implied */
    const char *source;
    int64_t children; /* that are given */
    bool given, asked;
    bool counted;    /* it was read as a list */
    bool reloadable; /* a live config reads it, or it is the host's */
};

/* The tree frees it, unless it has gone to a world. */
typedef struct lent_config {
    tw_config *config;
    bool live;
    tw_config *replaces; /* in a reload */
} lent_config;

struct settings_tree {
    tw_world *world;
    tw_load_model_desc desc;
    void *model_context;
    struct noted_default *defaults, *last_default; /* a chain, from tw_note_default */
    tw_settings root;
    tw_settings void_node; /* stands in for a node that could not be made; never given */
    tw_settings *newest;
    tw_settings **buckets;
    size_t bucket_count;  /* a power of two */
    tw_settings *missing; /* set while the world's error is that this key was not given */
    bool rows_loaded;
    lent_config configs[TW_MAX_CONFIGS];
    int32_t config_count;
    tw_world *reloading; /* the world that a reload is for; `world` is then one to throw away */
    bool stopped;        /* its error is only there to end `set_up` once the settings are read */
};

/* Plants the descriptor's settings. Failures are set-up errors; the tree is freed either way. */
void tw_settings_plant(settings_tree *tree, tw_world *w, const tw_load_model_desc *desc);
void tw_settings_fell(settings_tree *tree);

/* The node at `key` below `from`, made if need be, and marked as asked. Never NULL. */
tw_settings *tw_settings_ask(tw_settings *from, const char *key);

/* Checks the descriptor, plants its settings, and runs `set_up`. The caller fells the tree. Returns the sticky status.
 */
tw_status tw_settings_set_up(settings_tree *tree, tw_world *w, const tw_load_model_desc *given, tw_world *reloading);

/* Gives the live configs to the world. Returns the sticky status. */
tw_status tw_settings_attach(settings_tree *tree);
/* A tw_resize_fn whose context is a world. */
void *tw_settings_resize(void *world, void *block, size_t old_size, size_t new_size);

/* Notes the model and the settings that were not replaced. Returns the sticky status. */
tw_status tw_settings_note(const settings_tree *tree);

/* Raises a set-up error that starts with where the node came from. */
void tw_settings_error(const tw_settings *node, const char *format, ...) TW_PRINTF(2, 3);

#endif
