/* Live settings that a model names one by one, as a script does. They are gathered into a key list, and from then on
 * are a live config like any other, which also keeps a copy of each value where the model can read it. */
#include "settings.h"

#include <tickwork/world.h>

#include <stdio.h>

typedef struct LiveSetting {
    tw_setting value;
    tw_config_key key;
    Path path;
    struct LiveSetting *earlier;
} LiveSetting;

static void put(tw_setting *copy, double number) {
    copy->number = number;
    if (copy->kind != TW_SETTING_NUMBER) copy->integer = (int64_t)number;
}

void tw_config_update_copies(const Store *store) {
    for (int32_t id = 0; store->copies && id < store->list->count; id++) {
        const Entry *entry = tw_values_find(&store->values, id, 0, 0);
        if (entry) put(store->copies[id], tw_config_number(store->list->keys[id].type, entry->bits));
    }
}

const tw_setting *tw_live_setting(tw_settings *s, const tw_setting *fallback, double min, double max) {
    static const tw_setting none = {.key = ""};
    Load *load = &s->tree->load;
    if (!load->world) tw_settings_fail(s, TW_ERR_STATE, "a live setting needs a world; read it in a model's set_up");
    if (!fallback || !fallback->key || (unsigned)fallback->kind > TW_SETTING_BOOL) {
        tw_settings_fail(s, TW_ERR_INVALID, "a live setting needs a key, and a number or a boolean as its default");
        return &none;
    }
    const char *whole = tw_settings_ask(s, fallback->key)->value.key;
    if (strpbrk(whole, "#*")) tw_settings_fail(s, TW_ERR_INVALID, "%s cannot be live with # or * in its key", whole);
    LiveSetting *live = load->world ? tw_world_alloc(load->world, sizeof *live) : NULL;
    if (!live) return &none;
    tw_setting_kind kind = fallback->kind;
    *live = (LiveSetting){.value = {.key = live->path.text, .kind = kind},
                          .key = {.type = kind == TW_SETTING_NUMBER    ? TW_CONFIG_DOUBLE
                                          : kind == TW_SETTING_INTEGER ? TW_CONFIG_INT
                                                                       : TW_CONFIG_BOOL,
                                  .path = live->path.text,
                                  .ranged = kind != TW_SETTING_BOOL,
                                  .min = min,
                                  .max = max,
                                  TW_OR(kind == TW_SETTING_NUMBER ? fallback->number : (double)fallback->integer)},
                          .earlier = load->live};
    (void)snprintf(live->path.text, sizeof live->path.text, "%s", whole);
    tw_setting value = tw_settings_read(s, fallback->key, tw_config_wanted(&live->key), false, *fallback);
    live->value.number = kind == TW_SETTING_NUMBER ? value.number : (double)value.integer;
    live->value.integer = kind == TW_SETTING_NUMBER ? 0 : value.integer;
    load->live = live;
    return &live->value;
}

void tw_settings_gather_live(Tree *tree) {
    enum { NAME_BYTES = TW_MAX_MOD_NAME + sizeof "_live_settings" };
    Load *load = &tree->load;
    LiveSetting *last = load->live;
    load->live = NULL;
    if (!last || tw_settings_status(tree) != TW_OK) return;
    int32_t count = 0;
    for (const LiveSetting *live = last; live; live = live->earlier) count++;
    if (count > TW_MAX_CONFIG_KEYS) {
        tw_settings_fail(&tree->root, TW_ERR_LIMIT, "%d settings are live, and the limit is %d", (int)count,
                         TW_MAX_CONFIG_KEYS);
        return;
    }
    tw_config_keys *list = tw_world_alloc(load->world, sizeof *list);
    tw_config_key *keys = tw_world_alloc(load->world, (size_t)count * sizeof *keys);
    tw_setting **copies = (tw_setting **)tw_world_alloc(load->world, (size_t)count * sizeof(tw_setting *));
    char *name = tw_world_alloc(load->world, NAME_BYTES);
    if (!list || !keys || !copies || !name) return;
    bool is_mod = load->running != load->desc.model;
    (void)snprintf(name, NAME_BYTES, "%s%slive_settings", is_mod ? load->running->name : "", is_mod ? "_" : "");
    *list = (tw_config_keys){sizeof *keys, name, count, keys};
    for (LiveSetting *live = last; live; live = live->earlier) {
        keys[--count] = live->key;
        copies[count] = &live->value;
    }
    const tw_config *c = tw_live_config(&tree->root, list);
    if (c->store) c->store->copies = copies;
}
