/* Settings as the source of a config. The tree takes the errors, and the config then gets a value that passes, so that
 * every key is still asked for. */
#include "settings.h"

typedef struct Source {
    tw_config_source source;
    tw_settings *from;
    bool live;
} Source;

static tw_settings *node_at(tw_config_source *base, const char *path) {
    const Source *source = (const Source *)base;
    tw_settings *node = tw_settings_ask(source->from, path);
    node->reloadable |= source->live;
    return node;
}

static tw_found read_value(tw_config_source *source, const tw_config_key *key, const char *path) {
    tw_settings *node = node_at(source, path);
    Wanted wanted = tw_config_wanted(key);
    if (wanted.list) {
        int64_t length = tw_list_length(node, "", wanted.least, wanted.most);
        return (tw_found){.kind = TW_FOUND_NUMBER, .number = (double)(length ? length : wanted.least)};
    }
    const tw_setting passing = {.number = wanted.min, .integer = wanted.least, .string = ""};
    tw_setting value = tw_settings_read(node, "", wanted, !key->optional, passing);
    if (key->optional && !node->given) return (tw_found){.kind = TW_FOUND_NOTHING};
    if (wanted.kind == TW_SETTING_STRING) return (tw_found){.kind = TW_FOUND_STRING, .text = value.string};
    return (tw_found){.kind = wanted.kind == TW_SETTING_BOOL ? TW_FOUND_BOOL : TW_FOUND_NUMBER,
                      .number = wanted.kind == TW_SETTING_NUMBER ? value.number : (double)value.integer};
}

static tw_found read_names(tw_config_source *source, const char *path, tw_take_name_fn *take, void *taker) {
    const tw_settings *table = node_at(source, path);
    if (!is_table(table)) return (tw_found){.kind = TW_FOUND_OTHER};
    for (tw_settings *member = table->first_child; member; member = member->next_sibling) {
        if (!member->given) continue;
        member->asked = true;
        member->reloadable |= table->reloadable;
        take(taker, member->name);
    }
    return (tw_found){.kind = TW_FOUND_NUMBER};
}

void *tw_resize_in_world(void *world, void *block, size_t old_size, size_t new_size) {
    return tw_world_resize(world, block, old_size, new_size);
}

static const tw_config *read_config(tw_settings *s, const tw_config_keys *keys, bool live, tw_config *replaces) {
    Tree *tree = s->tree;
    if (tree->config_count == TW_MAX_CONFIGS) {
        tw_settings_fail(s, TW_ERR_LIMIT, "a model reads at most %d key lists; join some", TW_MAX_CONFIGS);
        return tw_config_none();
    }
    Source source = {{sizeof source.source, read_value, read_names, NULL, NULL}, s, live};
    tw_world *owner = tree->load.reloading ? tree->load.reloading : tree->load.world;
    tw_config *c =
        tw_config_successor(replaces, TW_DESC(tw_config_desc, .keys = keys, .source = &source.source, .frozen = true,
                                              .resize = owner ? tw_resize_in_world : NULL, .resize_context = owner));
    tw_status status = tw_config_status(c);
    if (status != TW_OK)
        tw_settings_fail(&tree->root, status == TW_ERR_MEMORY ? status : TW_ERR_INVALID, "%s", tw_config_error(c));
    else if (tree->load.world) tw_config_lend_members(c, tree->load.world);
    tree->configs[tree->config_count++] = (LentConfig){.config = c, .live = live, .replaces = replaces};
    return c;
}

const tw_config *tw_set_up_config(tw_settings *s, const tw_config_keys *keys) {
    return read_config(s, keys, false, NULL);
}

const tw_config *tw_live_config(tw_settings *s, const tw_config_keys *keys) {
    const Load *load = &s->tree->load;
    tw_config *replaces = load->reloading && keys ? tw_find_config(load->reloading, keys->name) : NULL;
    if (!load->world) tw_settings_fail(s, TW_ERR_STATE, "a live config needs a world; read it in a model's set_up");
    if (load->reloading && !replaces)
        tw_setup_error(load->world, TW_ERR_MISMATCH,
                       "the world lacks a config that model \"%.80s\" reads; reload the model that set it up",
                       load->desc.model->name);
    return read_config(s, keys, true, replaces);
}
