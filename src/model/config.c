/* A model's settings as the source of a config. The readers of read.c do the checks, so the messages are theirs; after
 * an error they return a value that passes, so that every key is still asked for. */
#include "../../modules/config/successor.h"
#include "model/tree.h"

#include <math.h>

typedef struct settings_source {
    tw_config_source source;
    tw_settings *from;
    bool live;
} settings_source;

static tw_settings *node_at(tw_config_source *base, const char *path) {
    const settings_source *source = (const settings_source *)base;
    tw_settings *node = tw_settings_ask(source->from, path);
    node->reloadable |= source->live;
    return node;
}

static double within(const tw_config_key *key, double bound, double least, double most, double otherwise) {
    return !key->ranged ? otherwise : bound < least ? least : bound > most ? most : bound;
}

static tw_found read_value(tw_config_source *source, const tw_config_key *key, const char *path) {
    tw_settings *node = node_at(source, path);
    tw_found found = {.kind = TW_FOUND_NUMBER};
    double least = key->type == TW_CONFIG_COUNT ? 0 : INT32_MIN;
    int64_t min = (int64_t)ceil(within(key, key->min, least, INT32_MAX, least));
    int64_t max = (int64_t)floor(within(key, key->max, least, INT32_MAX, INT32_MAX));
    if (key->type == TW_CONFIG_COUNT) {
        found.number = (double)tw_list_length(node, "", min, max);
        if (found.number < (double)min) found.number = (double)min;
    } else if (key->optional && !node->given) {
        tw_bool_or(node, "", false); /* refuses a value where a table should be above it */
        found.kind = TW_FOUND_NOTHING;
    } else if (key->type == TW_CONFIG_INT) found.number = (double)tw_need_integer(node, "", min, max);
    else if (key->type == TW_CONFIG_FLOAT || key->type == TW_CONFIG_DOUBLE)
        found.number = tw_need_number(node, "", key->ranged ? key->min : -INFINITY, key->ranged ? key->max : INFINITY);
    else if (key->type == TW_CONFIG_BOOL) found = (tw_found){.kind = TW_FOUND_BOOL, .number = tw_need_bool(node, "")};
    else found = (tw_found){.kind = TW_FOUND_STRING, .text = tw_need_string(node, "")};
    return found;
}

static tw_found read_names(tw_config_source *source, const char *path, tw_take_name_fn *take, void *taker) {
    const tw_settings *table = node_at(source, path);
    if (table->value && table->value->kind != TW_SETTING_TABLE) return (tw_found){.kind = TW_FOUND_OTHER};
    for (tw_settings *member = table->youngest; member; member = member->older_sibling) {
        if (!member->given) continue;
        member->asked = true;
        member->reloadable |= table->reloadable;
        take(taker, member->name);
    }
    return (tw_found){.kind = TW_FOUND_NUMBER};
}

void *tw_settings_resize(void *world, void *block, size_t old_size, size_t new_size) {
    return tw_world_resize(world, block, old_size, new_size);
}

static lent_config *read_config(tw_settings *s, const tw_config_keys *keys, bool live, tw_config *replaces) {
    settings_tree *tree = s->tree;
    if (tree->config_count == TW_MAX_CONFIGS) {
        tw_setup_error(tree->world, TW_ERR_LIMIT, "a model reads at most %d key lists; join some", TW_MAX_CONFIGS);
        return tree->configs;
    }
    settings_source source = {{sizeof source.source, read_value, read_names, NULL, NULL}, s, live};
    tw_world *lender = tree->reloading ? tree->reloading : tree->world;
    tw_config *c =
        tw_config_successor(replaces, TW_DESC(tw_config_desc, .keys = keys, .source = &source.source, .frozen = true,
                                              .resize = tw_settings_resize, .resize_context = lender));
    if (tw_config_status(c) == TW_ERR_MEMORY) tw_setup_error(tree->world, TW_ERR_MEMORY, "%s", tw_config_error(c));
    else if (tw_config_status(c) != TW_OK) tw_settings_error(&tree->root, "%s", tw_config_error(c));
    tree->configs[tree->config_count] = (lent_config){.config = c, .live = live, .replaces = replaces};
    return &tree->configs[tree->config_count++];
}

const tw_config *tw_set_up_config(tw_settings *s, const tw_config_keys *keys) {
    return read_config(s, keys, false, NULL)->config;
}

const tw_config *tw_live_config(tw_settings *s, const tw_config_keys *keys) {
    settings_tree *tree = s->tree;
    tw_config *replaces = tree->reloading && keys ? tw_find_config(tree->reloading, keys->name) : NULL;
    if (tree->reloading && !replaces)
        tw_setup_error(tree->world, TW_ERR_MISMATCH,
                       "the world lacks a config that model \"%.80s\" reads; reload the "
                       "model that set it up",
                       tree->desc.model->name);
    return read_config(s, keys, true, replaces)->config;
}

tw_status tw_settings_attach(settings_tree *tree) {
    for (lent_config *lent = tree->configs; lent < tree->configs + tree->config_count; lent++) {
        if (!lent->live || tw_world_status(tree->world) != TW_OK) continue;
        tw_attach_config(tree->world, lent->config);
        lent->config = NULL;
    }
    return tw_world_status(tree->world);
}
