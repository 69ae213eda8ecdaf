/* The numbers and booleans of a world's configs, one at a time, for a control panel. */
#include "settings.h"

#include <tickwork/maths.h>
#include <tickwork/reflect.h>

#include <math.h>
#include <stdio.h>

static bool is_plain(tw_config_type type) {
    return type == TW_CONFIG_INT || type == TW_CONFIG_FLOAT || type == TW_CONFIG_DOUBLE || type == TW_CONFIG_BOOL;
}

double tw_config_number(tw_config_type type, uint64_t bits) {
    if (type == TW_CONFIG_DOUBLE) return tw_config_double(bits);
    return type == TW_CONFIG_FLOAT ? (double)tw_config_float(bits) : (double)tw_config_int(bits);
}

typedef struct Place {
    Store *store;
    int32_t id;
    const Entry *entry;
} Place;

static bool find_place(tw_world *w, int64_t index, Place *out) {
    const tw_module_info *module;
    for (int32_t m = 0; index >= 0 && (module = tw_module_at(w, m)); m++) {
        const tw_config *c = tw_find_config(w, module->name);
        for (int32_t id = 0; c && id < c->store->list->count; id++) {
            if (!is_plain(c->store->list->keys[id].type)) continue;
            const Span *span = span_of(&c->store->values, id);
            if ((uint64_t)index < span->count) {
                *out = (Place){c->store, id, entry_at(&c->store->values, span->first + (size_t)index)};
                return true;
            }
            index -= (int64_t)span->count;
        }
    }
    return false;
}

static Path path_of(Place at) {
    const tw_config_key *key = &at.store->list->keys[at.id];
    Path path;
    Fault fault; /* the path was spelled once already, to read the value */
    tw_config_fill_path(&at.store->values, key->path, key->depth, at.entry->i, at.entry->j, &path, &fault);
    return path;
}

bool tw_live_setting_at(tw_world *w, int64_t index, tw_live_info *out) {
    Place at;
    if (!out || !find_place(w, index, &at)) return false;
    const tw_config_key *key = &at.store->list->keys[at.id];
    Wanted wanted = tw_config_wanted(key);
    bool is_whole = wanted.kind != TW_SETTING_NUMBER;
    *out = (tw_live_info){.type = key->type,
                          .value = tw_config_number(key->type, at.entry->bits),
                          .min = is_whole ? (double)wanted.least : wanted.min,
                          .max = is_whole ? (double)wanted.most : wanted.max};
    (void)snprintf(out->key, sizeof out->key, "%s", path_of(at).text);
    return true;
}

static bool replace(Place at, uint64_t bits) {
    const Values *old = &at.store->values;
    Values values = tw_values_new(old->list, old->allocator);
    for (int32_t id = 0; id < old->list->count; id++)
        for (size_t k = 0; k < span_of(old, id)->count; k++) {
            const Entry *entry = entry_at(old, span_of(old, id)->first + k);
            tw_values_add(&values, id, entry->i, entry->j, entry == at.entry ? bits : tw_values_bits(old, id, entry));
        }
    tw_values_encode(&values);
    tw_values_index_names(&values);
    bool whole = !values.out_of_memory && tw_config_install(at.store, &values);
    if (!whole) tw_values_free(&values);
    return whole;
}

/* A default stays unspoken, since a model may object to a key that does not apply. */
static void put_value(tw_settings *tree, Place at, uint64_t bits) {
    const tw_config_key *key = &at.store->list->keys[at.id];
    Path path = path_of(at);
    double value = tw_config_number(key->type, bits);
    double fallback = key->type == TW_CONFIG_FLOAT ? (double)(float)key->fallback : key->fallback;
    if (key->optional && value == fallback && !tw_settings_find(tree, path.text)) return;
    if (key->ranged) value = fmin(fmax(value, key->min), key->max); /* a float may have been rounded past its bound */
    tw_settings_put(tree, &(tw_setting){.key = path.text,
                                        .kind = key->type == TW_CONFIG_BOOL ? TW_SETTING_BOOL : TW_SETTING_NUMBER,
                                        .number = value,
                                        .integer = value != 0});
}

/* Lets the model's `set_up` read the present settings, with these bits at that place, as in a reload. */
static bool model_accepts(tw_world *w, Place changed, uint64_t bits, Fault *fault) {
    Tree given, own;
    tw_settings_init(&given, (Allocator){tw_resize_in_world, w}, NULL);
    tw_settings_put_noted(&given.root, w);
    Place at;
    for (int64_t i = 0; find_place(w, i, &at); i++)
        put_value(&given.root, at, at.entry == changed.entry ? bits : at.entry->bits);
    const tw_model model = TW_MODEL(.name = changed.store->list->name, .set_up = changed.store->set_up);
    tw_world *scratch = tw_model_scratch_world(w);
    Tree *tree = tw_model_start_load(
        &own, scratch, TW_DESC(tw_load_model_desc, .model = &model, .tree = &given.root, .allow_unknown = true), w);
    if (tree->load.stopped) tw_clear_error(scratch);
    tw_status status = tw_settings_status(tree);
    if (status != TW_OK) tw_config_fault(fault, status, "%s", tw_error(scratch));
    tw_model_end_load(&own, tree);
    tw_world_free(scratch);
    tw_settings_release(&given);
    return status == TW_OK;
}

/* The notes have the first settings. If a reload has since added content, the model refuses them with or without the
 * change, which then says nothing about that. */
static bool model_objects(tw_world *w, Place at, uint64_t bits, Fault *fault) {
    if (!at.store->set_up || model_accepts(w, at, bits, fault)) return false;
    return fault->status == TW_ERR_MEMORY || model_accepts(w, at, at.entry->bits, &(Fault){0});
}

static tw_status set_at(tw_world *w, Place at, const char *path, double value) {
    const tw_config_key *key = &at.store->list->keys[at.id];
    bool is_truth = key->type == TW_CONFIG_BOOL && (value == 0 || value == 1);
    tw_found found = {.kind = is_truth ? TW_FOUND_BOOL : TW_FOUND_NUMBER, .number = value};
    uint64_t bits = 0, mode = tw_float_mode_enter();
    Fault fault;
    bool allowed = tw_config_check(key, path, found, &bits, &fault) && !model_objects(w, at, bits, &fault);
    tw_float_mode_leave(mode);
    if (!allowed) return tw_call_error(w, fault.status, "%s", fault.message);
    return replace(at, bits) ? TW_OK : tw_call_error(w, TW_ERR_MEMORY, "out of memory while changing %s", path);
}

tw_status tw_set_live_setting(tw_world *w, const char *key, double value) {
    tw_status status = tw_check_whole(w, "change a setting");
    if (status != TW_OK) return status;
    if (!key) return tw_call_error(w, TW_ERR_INVALID, "a live setting is changed by its key, and none is given");
    Place at, found = {0};
    for (int64_t i = 0; find_place(w, i, &at); i++) {
        if (strcmp(path_of(at).text, key) != 0) continue;
        if (found.store)
            return tw_call_error(w, TW_ERR_UNSUPPORTED,
                                 "%s is read as two live settings, which would disagree; reload the settings instead",
                                 key);
        found = at;
    }
    if (found.store) return set_at(w, found, key, value);
    return tw_call_error(w, TW_ERR_NOT_FOUND,
                         "\"%.255s\" is not a live number or boolean of this world; mark it as live in the model", key);
}
