/* Builds and searches the tree of settings. Nodes are found by a hash of their whole key, so long lists stay cheap. */
#include "model/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tw_settings_error(const tw_settings *node, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *source = node->source ? node->source : node->tree->desc.source;
    tw_setup_error(node->tree->world, TW_ERR_INVALID, "%s%s%s", source ? source : "", source ? ": " : "", message);
}

static void *allocate(tw_world *w, size_t bytes) {
    void *block = tw_world_resize(w, NULL, 0, bytes);
    if (block) return memset(block, 0, bytes);
    tw_setup_error(w, TW_ERR_MEMORY, "out of memory while reading the settings");
    return NULL;
}

/* A node's key is stored right after it. */
static size_t node_bytes(const char *key) { return sizeof(tw_settings) + strlen(key) + 1; }

static tw_settings *child_of(tw_settings *parent, const char *name, size_t length) {
    settings_tree *tree = parent->tree;
    char key[TW_MAX_KEY + 1];
    size_t start = parent->parent ? strlen(parent->key) + 1 : 0;
    if (start + length > TW_MAX_KEY) {
        tw_settings_error(parent, "a key that starts \"%.40s\" is longer than the limit of %d bytes",
                          start ? parent->key : name, TW_MAX_KEY);
        return &tree->void_node;
    }
    (void)snprintf(key, sizeof key, "%s%s%.*s", parent->key, start ? "." : "", (int)length, name);

    tw_settings **bucket = &tree->buckets[tw_symbol_of(key).id & (tree->bucket_count - 1)];
    for (tw_settings *node = *bucket; node; node = node->next_in_bucket)
        if (strcmp(node->key, key) == 0) return node;

    tw_settings *node = allocate(tree->world, node_bytes(key));
    if (!node) return &tree->void_node;
    const char *kept = memcpy(node + 1, key, start + length + 1);
    *node = (tw_settings){.tree = tree,
                          .parent = parent,
                          .older = tree->newest,
                          .older_sibling = parent->youngest,
                          .next_in_bucket = *bucket,
                          .key = kept,
                          .name = kept + start};
    *bucket = tree->newest = parent->youngest = node;
    return node;
}

/* Takes "name", ".name" or "[name]" off the front of `*rest`. Returns the name's length, or 0 if it is malformed. */
static size_t take_part(const char **rest, bool first, const char **name) {
    char opener = **rest;
    if (!first && opener != '.' && opener != '[') return 0;
    *name = *rest + (!first || opener == '[');
    size_t length = strcspn(*name, ".[]");
    *rest = *name + length;
    if (opener != '[') return length;
    if (**rest != ']') return 0;
    ++*rest;
    return length;
}

static tw_settings *walk(tw_settings *from, const char *key) {
    tw_settings *void_node = &from->tree->void_node, *node = from;
    for (const char *rest = key; *rest && node != void_node;) {
        const char *name = NULL;
        size_t length = take_part(&rest, rest == key, &name);
        if (!length) {
            tw_settings_error(from, "\"%.255s\" is not a key; write it like creature.speed or spawners.1.rate", key);
            return void_node;
        }
        node = child_of(node, name, length);
    }
    return node;
}

tw_settings *tw_settings_ask(tw_settings *from, const char *key) {
    if (!key) {
        tw_settings_error(from, "the model asked for a setting whose key is NULL");
        return &from->tree->void_node;
    }
    tw_settings *node = walk(from, key);
    for (tw_settings *above = node; above; above = above->parent) above->asked = true;
    return node;
}

/* Settings are planted last first, so one that meets another at, above or below its key has been replaced. */
static void give(settings_tree *tree, const tw_setting *setting) {
    tree->root.source = setting->source;
    if (!setting->key || !*setting->key) {
        tw_settings_error(&tree->root, "a setting has no key; write it like creature.speed=4");
        return;
    }
    if ((unsigned)setting->kind > TW_SETTING_TABLE || (setting->kind == TW_SETTING_STRING && !setting->string)) {
        tw_settings_error(&tree->root, "%.255s has an unknown kind or a NULL string", setting->key);
        return;
    }
    tw_settings *node = walk(&tree->root, setting->key);
    if (node == &tree->void_node || (node->given && setting->kind != TW_SETTING_TABLE)) return;
    for (const tw_settings *above = node; above; above = above->parent)
        if (above->value) return;

    node->value = setting;
    for (; node->parent; node = node->parent) {
        if (!node->given) node->parent->children++;
        node->given = true;
        node->source = setting->source;
    }
}

void tw_settings_plant(settings_tree *tree, tw_world *w, const tw_load_model_desc *desc) {
    *tree = (settings_tree){.world = w, .desc = *desc, .bucket_count = 64};
    tree->root = (tw_settings){.tree = tree, .key = "", .name = "", .given = true, .asked = true};
    tree->void_node = (tw_settings){.tree = tree, .key = "", .name = ""};
    while (tree->bucket_count < (size_t)desc->count) tree->bucket_count *= 2;
    tree->buckets = (tw_settings **)allocate(w, tree->bucket_count * sizeof(tw_settings *));
    for (int64_t i = desc->count; i-- > 0 && tree->buckets && tw_world_status(w) == TW_OK;)
        give(tree, &desc->settings[i]);
    tree->root.source = NULL;
}

void tw_settings_fell(settings_tree *tree) {
    for (int32_t i = 0; i < tree->config_count; i++) tw_config_free(tree->configs[i].config);
    for (tw_settings *node = tree->newest, *older; node; node = older) {
        older = node->older;
        tw_world_resize(tree->world, node, node_bytes(node->key), 0);
    }
    if (tree->buckets)
        tw_world_resize(tree->world, (void *)tree->buckets, tree->bucket_count * sizeof(tw_settings *), 0);
}
