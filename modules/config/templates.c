/* Templates from a table of settings. They are defined in the order of their names, each after its base and children,
 * so the order in which the settings were put makes no difference. */
#include "settings.h"

#include <stdlib.h>
#include <tickwork/schema.h>

static void ask_all_below(tw_settings *node) {
    node->asked = true;
    node->counted = is_table(node); /* so that a reload sees a value go */
    for (tw_settings *child = node->first_child; child; child = child->next_sibling)
        if (child->given) ask_all_below(child);
}

static tw_settings *table_at(tw_settings *s, const char *key) {
    tw_settings_read(s, key, (Wanted){.kind = TW_SETTING_TABLE}, false, (tw_setting){0});
    tw_settings *table = tw_settings_ask(s, key);
    table->counted = true;
    return table;
}

static tw_template_child child_at(tw_settings *node, int64_t index) {
    tw_settings *child = tw_list_item(node, "children", index);
    const char *name = tw_need_string(child, "name"), *link = tw_need_string(child, "link");
    return (tw_template_child){name, link, (int32_t)tw_integer_or(child, "count", 1, 1, TW_MAX_TEMPLATE_ROWS)};
}

static tw_template_desc read_head(tw_settings *node) {
    tw_template_desc desc = {.size = sizeof desc, .name = node->name, .base = tw_string_or(node, "base", NULL)};
    desc.table = desc.base ? tw_string_or(node, "table", NULL) : tw_need_string(node, "table");
    desc.child_count = (int32_t)tw_list_length(node, "children", 0, TW_MAX_TEMPLATE_ROWS);
    return desc;
}

tw_settings *tw_read_templates(tw_settings *s, const char *key) {
    tw_settings *all = table_at(s, key);
    for (tw_settings *node = all->first_child; node; node = node->next_sibling) {
        if (!node->given) continue;
        for (int32_t i = 0, count = read_head(node).child_count; i < count; i++) child_at(node, i);
        ask_all_below(table_at(node, "values"));
    }
    return all;
}

typedef struct Listed {
    tw_settings *node;
    enum { WAITING, BEGUN, DEFINED } stage;
} Listed;

typedef struct Defining {
    tw_world *world;
    Listed *listed; /* by name */
    size_t count;
} Defining;

static int by_name(const void *a, const void *b) {
    return strcmp(((const Listed *)a)->node->name, ((const Listed *)b)->node->name);
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const tw_setting *)a)->key, ((const tw_setting *)b)->key);
}

/* Lists the values below the node, with their keys less `lead` bytes; or if `out` is NULL only counts them. */
static int64_t list_values(const tw_settings *node, size_t lead, tw_setting *out) {
    int64_t count = 0;
    for (const tw_settings *child = node->first_child; child; child = child->next_sibling) {
        if (!child->given) continue;
        if (out && value_of(child)) {
            out[count] = child->value;
            out[count].key += lead;
        }
        count += value_of(child) != NULL;
        count += list_values(child, lead, out ? out + count : NULL);
    }
    return count;
}

static tw_status define_named(Defining *d, const char *name, int32_t depth);

static tw_status define_one(Defining *d, tw_settings *node, int32_t depth) {
    tw_template_desc desc = read_head(node);
    const tw_settings *values = tw_settings_ask(node, "values");
    desc.setting_count = list_values(values, 0, NULL);
    tw_setting *settings = tw_settings_alloc(node->tree, (size_t)desc.setting_count * sizeof *settings);
    tw_template_child *children = tw_settings_alloc(node->tree, (size_t)desc.child_count * sizeof *children);
    if (!settings || !children) return TW_ERR_MEMORY;
    tw_status status = desc.base ? define_named(d, desc.base, depth + 1) : TW_OK;
    for (int32_t i = 0; i < desc.child_count && status == TW_OK; i++)
        status = define_named(d, (children[i] = child_at(node, i)).name, depth + 1);
    if (status != TW_OK) return status;
    list_values(values, strlen(values->value.key) + 1, settings);
    qsort(settings, (size_t)desc.setting_count, sizeof *settings, by_key);
    desc.settings = settings;
    desc.children = children;
    desc.replace = tw_find_template(d->world, desc.name).id != 0;
    return tw_define_template(d->world, &desc).id ? TW_OK : tw_error_status(d->world);
}

/* One that the settings lack is left for the world to find. */
static tw_status define_named(Defining *d, const char *name, int32_t depth) {
    Listed *found =
        bsearch(&(Listed){.node = &(tw_settings){.name = name}}, d->listed, d->count, sizeof *found, by_name);
    if (!found || found->stage == DEFINED) return TW_OK;
    if (found->stage == BEGUN || depth > TW_MAX_TEMPLATE_DEPTH * TW_MAX_TEMPLATE_DEPTH)
        return tw_setup_error(d->world, TW_ERR_LIMIT,
                              "%s: its bases and children go over %d deep or lead back to themselves",
                              found->node->value.key, TW_MAX_TEMPLATE_DEPTH);
    found->stage = BEGUN;
    tw_status status = define_one(d, found->node, depth);
    found->stage = DEFINED;
    return status;
}

tw_status tw_define_templates(tw_world *w, tw_settings *templates) {
    if (tw_world_status(w) != TW_OK) return tw_world_status(w);
    if (!templates) return tw_setup_error(w, TW_ERR_MEMORY, "the templates have no settings: memory ran out");
    tw_read_templates(templates, "");
    Tree *tree = templates->tree;
    Defining d = {w, tw_settings_alloc(tree, (size_t)templates->children * sizeof *d.listed), 0};
    tw_status status = tw_settings_status(tree);
    for (tw_settings *node = templates->first_child; node && d.listed; node = node->next_sibling)
        if (node->given) d.listed[d.count++].node = node;
    if (d.listed) qsort(d.listed, d.count, sizeof *d.listed, by_name);
    for (size_t i = 0; i < d.count && status == TW_OK; i++) status = define_named(&d, d.listed[i].node->name, 0);
    if (tree->load.world == w || !tw_settings_error(templates)) return status;
    return tw_setup_error(w, status, "%s", tw_settings_error(templates));
}
