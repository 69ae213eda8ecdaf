/* Builds and searches the tree of settings. Nodes are found by a hash of their whole key, so long lists stay cheap. */
#include "settings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Errors and memory ---- */

tw_status tw_settings_status(const Tree *tree) {
    return tree->load.world ? tw_world_status(tree->load.world) : tree->fault.status;
}

const char *tw_settings_error(const tw_settings *s) {
    if (!s) return "out of memory while reading the settings";
    if (tw_settings_status(s->tree) == TW_OK) return NULL;
    return s->tree->load.world ? tw_error(s->tree->load.world) : s->tree->fault.message;
}

void tw_settings_fail(const tw_settings *node, tw_status status, const char *format, ...) {
    Tree *tree = node->tree;
    if (tw_settings_status(tree) != TW_OK) return;
    char cause[sizeof tree->fault.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *source = node->given && node->value.source ? node->value.source : tree->root.value.source;
    Fault fault;
    tw_config_fault(&fault, status, "%s%s%s", source ? source : "", source ? ": " : "", cause);
    if (tree->load.world) tw_setup_error(tree->load.world, status, "%s", fault.message);
    else tree->fault = fault;
}

/* The head of each allocation. */
typedef struct Block {
    struct Block *older;
    size_t size;
} Block;

void *tw_settings_alloc(Tree *tree, size_t size) {
    Block *block = tw_config_resize(tree->allocator, NULL, 0, sizeof *block + size);
    if (!block) {
        tw_settings_fail(&tree->root, TW_ERR_MEMORY, "out of memory while reading the settings");
        return NULL;
    }
    *block = (Block){tree->blocks, sizeof *block + size};
    tree->blocks = block;
    return memset(block + 1, 0, size);
}

static const char *copy_of(Tree *tree, const char *text) {
    char *copy = text ? tw_settings_alloc(tree, strlen(text) + 1) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* ---- Nodes ---- */

static tw_settings **bucket_of(const Tree *tree, const char *key) {
    return &tree->buckets[tw_symbol_of(key).id & (tree->bucket_count - 1)];
}

static void add_to_bucket(tw_settings *node) {
    tw_settings **bucket = bucket_of(node->tree, node->value.key);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static bool make_room(Tree *tree) {
    if (tree->node_count < tree->bucket_count) return true;
    size_t count = tree->bucket_count ? 2 * tree->bucket_count : 64;
    tw_settings **buckets = (tw_settings **)tw_settings_alloc(tree, count * sizeof(tw_settings *));
    if (!buckets) return false;
    tree->buckets = buckets;
    tree->bucket_count = count;
    for (tw_settings *node = tree->root.newer; node; node = node->newer) add_to_bucket(node);
    return true;
}

static tw_settings *child_of(tw_settings *parent, const char *name, size_t length) {
    Tree *tree = parent->tree;
    char key[TW_MAX_KEY + 1];
    size_t start = parent->parent ? strlen(parent->value.key) + 1 : 0;
    if (start + length > TW_MAX_KEY) {
        tw_settings_fail(parent, TW_ERR_INVALID, "a key that starts \"%.40s\" is longer than the limit of %d bytes",
                         start ? parent->value.key : name, TW_MAX_KEY);
        return &tree->void_node;
    }
    (void)snprintf(key, sizeof key, "%s%s%.*s", parent->value.key, start ? "." : "", (int)length, name);
    for (tw_settings *node = tree->buckets ? *bucket_of(tree, key) : NULL; node; node = node->next_in_bucket)
        if (strcmp(node->value.key, key) == 0) return node;

    tw_settings *node = make_room(tree) ? tw_settings_alloc(tree, sizeof *node + start + length + 1) : NULL;
    if (!node) return &tree->void_node;
    const char *kept = memcpy(node + 1, key, start + length + 1);
    *node = (tw_settings){
        .value.key = kept, .name = kept + start, .tree = tree, .parent = parent, .next_sibling = parent->first_child};
    add_to_bucket(node);
    tree->node_count++;
    tree->newest->newer = node;
    tree->newest = parent->first_child = node;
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
    tw_settings *void_node = &from->tree->void_node, *node = key ? from : void_node;
    if (!key) tw_settings_fail(from, TW_ERR_INVALID, "a setting was asked for whose key is NULL");
    for (const char *rest = key; node != void_node && *rest;) {
        const char *name = NULL;
        size_t length = take_part(&rest, rest == key, &name);
        if (!length)
            tw_settings_fail(from, TW_ERR_INVALID,
                             "\"%.255s\" is not a key; write it like creature.speed or spawners.1.rate", key);
        node = length ? child_of(node, name, length) : void_node;
    }
    return node;
}

tw_settings *tw_settings_ask(tw_settings *from, const char *key) {
    tw_settings *node = walk(from, key);
    for (tw_settings *above = node; above; above = above->parent) above->asked = true;
    return node;
}

/* ---- Values ---- */

static void drop_value(tw_settings *node) {
    if (!node->later) return;
    node->earlier->later = node->later;
    node->later->earlier = node->earlier;
    node->earlier = node->later = NULL;
}

static void drop_all_below(tw_settings *node) {
    for (tw_settings *child = node->first_child; node->children; child = child->next_sibling) {
        if (!child->given) continue;
        drop_all_below(child);
        drop_value(child);
        child->given = false;
        node->children--;
    }
}

/* The node that is to take the setting; or NULL, with an error that starts with the setting's source. */
static tw_settings *node_for(Tree *tree, const tw_setting *setting) {
    const char *own_source = tree->root.value.source;
    if (setting && setting->source) tree->root.value.source = setting->source;
    tw_settings *node = NULL;
    if (!setting || !setting->key || !*setting->key)
        tw_settings_fail(&tree->root, TW_ERR_INVALID, "a setting has no key; write it like creature.speed=4");
    else if ((unsigned)setting->kind > TW_SETTING_TABLE || (setting->kind == TW_SETTING_STRING && !setting->string))
        tw_settings_fail(&tree->root, TW_ERR_INVALID, "%.255s has an unknown kind or a NULL string", setting->key);
    else node = walk(&tree->root, setting->key);
    tree->root.value.source = own_source;
    return tw_settings_status(tree) == TW_OK ? node : NULL;
}

/* Copies the value, and makes it the last of the ring. */
static bool set_value(tw_settings *node, tw_setting value) {
    Tree *tree = node->tree;
    if (value.source && (!tree->last_source || strcmp(value.source, tree->last_source) != 0))
        tree->last_source = copy_of(tree, value.source);
    value.key = node->value.key;
    value.source = value.source ? tree->last_source : NULL;
    value.string = value.kind == TW_SETTING_STRING ? copy_of(tree, value.string) : NULL;
    if (tw_settings_status(tree) != TW_OK) return false;
    drop_value(node);
    node->value = value;
    node->earlier = tree->root.earlier;
    node->later = &tree->root;
    node->earlier->later = tree->root.earlier = node;
    return true;
}

tw_status tw_settings_put(tw_settings *s, const tw_setting *setting) {
    if (!s) return TW_ERR_MEMORY;
    tw_settings *node = node_for(s->tree, setting);
    if (!node || !set_value(node, *setting)) return tw_settings_status(s->tree);
    drop_all_below(node);
    const char *source = node->value.source;
    for (; !node->given; node = node->parent) {
        node->given = true;
        node->value.source = source;
        node->parent->children++;
        if (is_table(node->parent)) continue;
        drop_value(node->parent);
        node->parent->value.source = source;
    }
    return TW_OK;
}

void tw_note_default(tw_settings *s, const tw_setting *setting) {
    tw_settings *node = s && s->tree->load.world ? node_for(s->tree, setting) : NULL;
    if (node && !node->given) set_value(node, *setting);
}

const tw_setting *tw_settings_find(tw_settings *s, const char *key) { return value_of(walk(s, key)); }

const tw_setting *tw_settings_next(const tw_settings *s, const tw_setting *previous) {
    const tw_settings *node = previous ? (const tw_settings *)previous : &s->tree->root;
    return node->later->parent ? &node->later->value : NULL;
}

/* ---- Trees ---- */

void tw_settings_init(Tree *tree, Allocator allocator, const char *source) {
    const tw_settings blank = {.value.key = "", .name = "", .tree = tree};
    *tree = (Tree){.root = blank, .void_node = blank, .newest = &tree->root, .allocator = allocator};
    tree->root.value.source = source;
    tree->root.earlier = tree->root.later = &tree->root;
    tree->root.given = tree->root.asked = true;
}

void tw_settings_forget_reading(Tree *tree) {
    while (tree->config_count) tw_config_free(tree->configs[--tree->config_count].config);
    for (tw_settings *node = tree->root.newer; node; node = node->newer) {
        node->asked = node->counted = node->reserved = node->reloadable = false;
        if (!node->given) drop_value(node);
    }
    tree->missing = NULL;
    tree->load = (Load){0};
}

void tw_settings_release(Tree *tree) {
    tw_settings_forget_reading(tree);
    for (Block *block = tree->blocks, *older; block; block = older) {
        older = block->older;
        tw_config_resize(tree->allocator, block, block->size, 0);
    }
}

tw_settings *tw_settings_new(const char *source) {
    size_t size = source ? strlen(source) + 1 : 0;
    Tree *tree = malloc(sizeof *tree + size);
    if (!tree) return NULL;
    tw_settings_init(tree, (Allocator){0}, source ? memcpy(tree + 1, source, size) : NULL);
    return &tree->root;
}

void tw_settings_free(tw_settings *s) {
    if (!s) return;
    tw_settings_release(s->tree);
    free(s->tree);
}
