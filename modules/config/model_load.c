/* Loads a model into a world. Of a model from another ABI, nothing is read but `size` and `abi`. */
#include "settings.h"

#include <tickwork/maths.h>

#include <stdio.h>
#include <string.h>

static void ask_host_keys(Tree *tree) {
    for (const char *rest = tree->load.desc.host_keys; rest && *rest;) {
        char key[TW_MAX_KEY + 2];
        size_t length = strcspn(rest, " ,");
        (void)snprintf(key, sizeof key, "%.*s", (int)length, rest);
        tw_settings_ask(&tree->root, key)->reloadable = true;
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
    const tw_model *model = desc->model;
    if (model->abi != TW_ABI_VERSION)
        return tw_setup_error(w, TW_ERR_UNSUPPORTED,
                              "the model was built for ABI version %d, and this is version %d; build it again with "
                              "the headers of Tickwork " TW_VERSION,
                              (int)model->abi, TW_ABI_VERSION);
    if (model->size < sizeof *model || !model->name || !model->set_up)
        return tw_setup_error(w, TW_ERR_INVALID, "a model needs its size, a name and a set_up function; see TW_MODEL");
    return tw_world_status(w);
}

Tree *tw_model_start_load(Tree *own, tw_world *w, const tw_load_model_desc *given, tw_world *reloading) {
    tw_load_model_desc desc;
    (void)tw_copy_desc(given, &desc, sizeof desc); /* a failure leaves no model */
    tw_settings_init(own, (Allocator){tw_resize_in_world, w}, desc.source);
    own->fault.status = check(w, &desc);
    if (own->fault.status != TW_OK || !desc.model) return own;

    Tree *tree = desc.tree ? desc.tree->tree : own;
    tw_settings_forget_reading(tree);
    tree->load = (Load){.world = w, .desc = desc, .reloading = reloading};
    for (int64_t i = 0; i < desc.count && tw_world_status(w) == TW_OK; i++)
        tw_settings_put(&tree->root, &desc.settings[i]);
    if (tw_world_status(w) == TW_OK) ask_host_keys(tree);
    if (tw_world_status(w) == TW_OK) {
        tw_clear_error(w);
        desc.model->set_up(w, &tree->root);
        if (tw_error_status(w) != TW_OK) tw_setup_error(w, tw_error_status(w), "%s", tw_error(w));
    }
    tw_settings_done(&tree->root);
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
    for (LentConfig *lent = tree->configs; status == TW_OK && lent < tree->configs + tree->config_count; lent++) {
        if (!lent->live) continue;
        status = tw_attach_config(w, lent->config);
        lent->config = NULL;
    }
    if (status == TW_OK) status = tw_load_given_rows(&tree->root);
    if (status == TW_OK) status = tw_settings_note(tree);
    tw_model_end_load(&own, tree);
    if (status == TW_OK) status = tw_build(w);
    tw_float_mode_leave(mode);
    return status;
}

void *tw_model_context(const tw_settings *s) { return s->tree->load.world ? s->tree->load.desc.model->context : NULL; }
