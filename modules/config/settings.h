/* What is behind a tw_settings.
 *
 * There is a node for every key that was given and for every key that was asked for, with the tables above both. So an
 * unknown key is a node that is given but not asked, and what to suggest for it is among the nodes that are asked. */
#ifndef TICKWORK_CONFIG_SETTINGS_H
#define TICKWORK_CONFIG_SETTINGS_H

#include "store.h"

#include <tickwork/model.h>

struct tw_settings {
    tw_setting value; /* first, so that it leads back to its node. Its key is whole, and spelled with dots alone. */
    const char *name; /* the key's last part */
    struct Tree *tree;
    tw_settings *parent; /* NULL for the root */
    tw_settings *first_child, *next_sibling;
    tw_settings *newer; /* the node made after this one */
    tw_settings *next_in_bucket;
    tw_settings *earlier, *later; /* a ring, through the root, of the nodes that have a value; otherwise NULL */
    int64_t children;             /* that are given */
    bool given;                   /* with no value, it is an implied table; a value that is not given is a default */
    bool asked;
    bool counted;    /* it was read as a list */
    bool reserved;   /* for a mod whose `set_up` is still to come, so it is not unknown */
    bool reloadable; /* a live config reads it, or it is the host's */
};

/* The tree frees it, unless it has gone to a world. */
typedef struct LentConfig {
    tw_config *config;
    bool live;
    tw_config *replaces; /* in a reload */
} LentConfig;

/* One tw_load_model or tw_reload_model. Outside them it is zero. */
typedef struct Load {
    tw_world *world; /* takes the tree's errors */
    tw_load_model_desc desc;
    const tw_model *running; /* the model or mod whose `set_up` was called last */
    tw_world *reloading;     /* the world that a reload is for; `world` is then one to throw away */
    bool stopped;            /* the error of `world` is only there to end `set_up` once the settings are read */
    bool rows_loaded;
    struct LiveSetting *live; /* the last of those that are not yet in a config */
} Load;

typedef struct Tree {
    tw_settings root;
    tw_settings void_node; /* stands in for a node that could not be made; never given */
    tw_settings *newest;
    tw_settings **buckets;
    size_t node_count, bucket_count; /* the second is 0 or a power of two */
    Allocator allocator;
    struct Block *blocks;
    const char *last_source; /* a copy, which a run of values shares */
    Fault fault;
    tw_settings *missing; /* set while the first error is that this key was not given */
    LentConfig configs[TW_MAX_CONFIGS];
    int32_t config_count;
    Load load;
} Tree;

/* The value that was given at the node, or NULL. */
static inline const tw_setting *value_of(const tw_settings *node) {
    return node->given && node->later && node->parent ? &node->value : NULL;
}
static inline bool is_table(const tw_settings *node) { return !value_of(node) || node->value.kind == TW_SETTING_TABLE; }

/* settings.c */
/* `source` is not copied. */
void tw_settings_init(Tree *tree, Allocator allocator, const char *source);
void tw_settings_release(Tree *tree);
/* Forgets the load, the lent configs, the defaults, and which keys were read. */
void tw_settings_forget_reading(Tree *tree);
tw_status tw_settings_status(const Tree *tree);
/* Zeroed memory that lasts as long as the tree; or NULL, with an error. */
void *tw_settings_alloc(Tree *tree, size_t size);
/* Raises an error that starts with where the node came from, unless there is one already. */
void tw_settings_fail(const tw_settings *node, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
/* The node at `key` below `from`, made if need be, and marked as asked. Never NULL. */
tw_settings *tw_settings_ask(tw_settings *from, const char *key);

/* settings_read.c */
/* The value at `key`, as the kind that is wanted. It is `fallback` if that is refused or missing. */
tw_setting tw_settings_read(tw_settings *s, const char *key, Wanted wanted, bool needed, tw_setting fallback);

/* settings_notes.c */
/* Notes the model and its settings in the world that is being loaded. Returns the sticky status. */
tw_status tw_settings_note(Tree *tree);

/* model_config.c */
/* A tw_resize_fn whose context is a world. */
void *tw_resize_in_world(void *world, void *block, size_t old_size, size_t new_size);

/* model_live.c */
/* Makes a live config of what tw_live_setting has read since the last call. */
void tw_settings_gather_live(Tree *tree);

/* model_mods.c */
/* Each failure here is a set-up error of the load's world, and they return its sticky status. */
tw_status tw_mods_check(tw_world *w, const tw_load_model_desc *desc);
bool tw_mods_will_patch(const tw_load_model_desc *desc);
/* Applies their patches, and reserves their settings. */
tw_status tw_mods_prepare(Tree *tree);
/* Hands a mod its settings, just before its `set_up`. */
tw_status tw_mods_release_settings(Tree *tree, const tw_model *mod);
tw_status tw_mods_note(Tree *tree);

/* model_reload.c */
/* A world to throw away, in which a model's `set_up` can read settings for `w`. */
tw_world *tw_model_scratch_world(tw_world *w);

/* model_replace.c */
/* tw_reload_model, for a whole descriptor that has `new_world`. */
tw_status tw_model_replace(tw_world *old, const tw_load_model_desc *desc);

/* model_load.c */
/* Refuses a model or a mod that cannot be run. */
tw_status tw_model_check(tw_world *w, const tw_model *model);
/* Checks the descriptor and runs `set_up` on its tree, or on `own` with its list of settings. Returns the one that it
 * used, whose status is the result, and which the caller gives to tw_model_end_load. */
Tree *tw_model_start_load(Tree *own, tw_world *w, const tw_load_model_desc *given, tw_world *reloading);
void tw_model_end_load(Tree *own, Tree *used);

#endif
