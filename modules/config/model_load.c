/* Loads a model into a world. Of a model from another ABI, nothing is read but `size` and `abi`. */
#include "settings.h"

#include <tickwork/maths.h>

#include <stdio.h>
#include <string.h>

static void leave_to_host(tw_settings *node) {
    node->asked = node->reloadable = true;
    for (tw_settings *child = node->first_child; child; child = child->next_sibling) leave_to_host(child);
}

static void ask_host_keys(Tree *tree) {
    for (const char *rest = tree->load.desc.host_keys; rest && *rest;) {
        char key[TW_MAX_KEY + 2];
        size_t length = strcspn(rest, " ,");
        (void)snprintf(key, sizeof key, "%.*s", (int)length, rest);
        leave_to_host(tw_settings_ask(&tree->root, key));
        rest += length + strspn(rest + length, " ,");
    }
}

static tw_status check(tw_world *w, const tw_load_model_desc *desc) {
    if (!desc->model)
        return tw_setup_error(w, TW_ERR_INVALID, "tw_load_model needs a descriptor with its size and a model");
    if (desc->count < 0 || desc->count > INT32_MAX / 16 || (desc->count && !desc->settings))
        return tw_setup_error(w, TW_ERR_INVALID, "tw_load_model was given %lld settings%s", (long long)desc->count,
                              desc->settings ? "" : " at NULL");
    if (desc->tree && desc->count)
        return tw_setup_error(w, TW_ERR_INVALID, "tw_load_model takes a tree or a list of settings, not both");
    if (desc->tree && desc->tree->tree->load.world)
        return tw_setup_error(w, TW_ERR_STATE, "tw_load_model was given a tree that a set_up is still reading");
    if (desc->tree && tw_settings_error(desc->tree))
        return tw_setup_error(w, tw_settings_status(desc->tree->tree), "%s", tw_settings_error(desc->tree));
    if (desc->rows_count < 0 || (desc->rows_count && !desc->rows))
        return tw_setup_error(w, TW_ERR_INVALID, "tw_load_model was given %d files of rows%s", (int)desc->rows_count,
                              desc->rows ? "" : " at NULL");
    return tw_model_check(w, desc->model) == TW_OK ? tw_mods_check(w, desc) : tw_world_status(w);
}

tw_status tw_model_check(tw_world *w, const tw_model *model) {
    if (model->abi != TW_ABI_VERSION)
        return tw_setup_error(w, TW_ERR_UNSUPPORTED,
                              "the model was built for ABI version %d, and this is version %d; build it again with "
                              "the headers of Tickwork " TW_VERSION,
                              (int)model->abi, TW_ABI_VERSION);
    if (model->size < sizeof *model || !model->name || !model->set_up)
        return tw_setup_error(w, TW_ERR_INVALID, "a model needs its size, a name and a set_up function; see TW_MODEL");
    return tw_world_status(w);
}

static void attach_live_configs(Tree *tree) {
    for (LentConfig *lent = tree->configs; lent < tree->configs + tree->config_count; lent++) {
        if (!lent->live || !lent->config || tw_settings_status(tree) != TW_OK) continue;
        if (lent->config->store && !tree->load.running->context)
            lent->config->store->set_up = tree->load.running->set_up;
        tw_attach_config(tree->load.world, lent->config);
        lent->config = NULL;
    }
}

static void run_set_up(Tree *tree, const tw_model *model) {
    tw_world *w = tree->load.world;
    tree->load.running = model;
    if (tw_world_status(w) == TW_OK) {
        tw_clear_error(w);
        model->set_up(w, &tree->root);
        if (tw_error_status(w) != TW_OK) tw_setup_error(w, tw_error_status(w), "%s", tw_error(w));
    }
    tw_settings_done(&tree->root);
    if (!tree->load.reloading) attach_live_configs(tree);
}

/* In a reload, each `set_up` is stopped once it has read its settings, and the next one goes on. */
static void run_mods(Tree *tree) {
    Load *load = &tree->load;
    for (int32_t i = 0; i < load->desc.mod_count; i++) {
        if (load->stopped) tw_clear_error(load->world);
        load->stopped = false;
        if (tw_mods_release_settings(tree, load->desc.mods[i]) == TW_OK) run_set_up(tree, load->desc.mods[i]);
    }
}

Tree *tw_model_start_load(Tree *own, tw_world *w, const tw_load_model_desc *given, tw_world *reloading) {
    tw_load_model_desc desc;
    (void)tw_copy_desc(given, &desc, sizeof desc); /* a failure leaves no model */
    tw_settings_init(own, (Allocator){tw_resize_in_world, w}, desc.source);
    own->fault.status = check(w, &desc);
    if (own->fault.status != TW_OK || !desc.model) return own;

    /* The caller's tree keeps its values, so patches go to a copy. */
    bool copies = desc.tree && tw_mods_will_patch(&desc);
    Tree *tree = desc.tree && !copies ? desc.tree->tree : own;
    tw_settings_forget_reading(tree);
    tree->load = (Load){.world = w, .desc = desc, .reloading = reloading};
    for (int64_t i = 0; i < desc.count && tw_world_status(w) == TW_OK; i++)
        tw_settings_put(&tree->root, &desc.settings[i]);
    if (copies) own->root.value.source = desc.tree->tree->root.value.source;
    for (const tw_setting *s = NULL; copies && (s = tw_settings_next(desc.tree, s));) tw_settings_put(&own->root, s);
    if (tw_mods_prepare(tree) == TW_OK) ask_host_keys(tree);
    run_set_up(tree, desc.model);
    run_mods(tree);
    return tree;
}

void tw_model_end_load(Tree *own, Tree *used) {
    if (used != own) tw_settings_forget_reading(used);
    tw_settings_release(own);
}

tw_status tw_load_model(tw_world *w, const tw_load_model_desc *desc) {
    uint64_t mode = tw_float_mode_enter();
    Tree own, *tree = tw_model_start_load(&own, w, desc, NULL);
    tw_status status = tw_settings_status(tree);
    if (status == TW_OK) status = tw_load_given_rows(&tree->root);
    if (status == TW_OK) status = tw_settings_note(tree);
    if (status == TW_OK) status = tw_mods_note(tree);
    tw_model_end_load(&own, tree);
    if (status == TW_OK) status = tw_build(w);
    if (status == TW_OK) tw_mark_model_systems(w);
    tw_float_mode_leave(mode);
    return status;
}

void *tw_model_context(const tw_settings *s) { return s->tree->load.running ? s->tree->load.running->context : NULL; }
