/* Loads a model into a world. Of a model from another ABI, nothing is read but `size` and `abi`. */
#include "model/tree.h"

#include <tickwork/maths.h>

#include <stdio.h>
#include <string.h>

static void ask_host_keys(settings_tree *tree) {
    for (const char *rest = tree->desc.host_keys; rest && *rest;) {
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

tw_status tw_settings_set_up(settings_tree *tree, tw_world *w, const tw_load_model_desc *given, tw_world *reloading) {
    *tree = (settings_tree){0};
    tw_load_model_desc desc;
    (void)tw_copy_desc(given, &desc, sizeof desc); /* a failure leaves no model */
    tw_status status = check(w, &desc);
    if (status != TW_OK || !desc.model) return status;

    tw_settings_plant(tree, w, &desc);
    tree->model_context = desc.model->context;
    tree->reloading = reloading;
    if (tw_world_status(w) == TW_OK) ask_host_keys(tree);
    if (tw_world_status(w) == TW_OK) {
        tw_clear_error(w);
        desc.model->set_up(w, &tree->root);
        if (tw_error_status(w) != TW_OK) tw_setup_error(w, tw_error_status(w), "%s", tw_error(w));
    }
    return tw_settings_done(&tree->root);
}

tw_status tw_load_model(tw_world *w, const tw_load_model_desc *desc) {
    uint64_t mode = tw_float_mode_enter();
    settings_tree tree;
    tw_status status = tw_settings_set_up(&tree, w, desc, NULL);
    if (status == TW_OK) status = tw_settings_attach(&tree);
    if (status == TW_OK) status = tw_load_given_rows(&tree.root);
    if (status == TW_OK) status = tw_settings_note(&tree);
    tw_settings_fell(&tree);
    if (status == TW_OK) status = tw_build(w);
    tw_float_mode_leave(mode);
    return status;
}
