/* What a load does for mods, beside running them. They share the model's tree of settings, where each has the table
 * of its own name. */
#include "settings.h"

#include <tickwork/file.h>

#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_mod_name(const char *name) {
    return strspn(name, LETTERS) && !name[strspn(name, LETTERS "0123456789_")] && strlen(name) <= TW_MAX_MOD_NAME;
}

tw_status tw_mods_check(tw_world *w, const tw_load_model_desc *desc) {
    if (desc->mod_count < 0 || desc->mod_count > TW_MAX_MODS)
        return tw_setup_error(w, TW_ERR_LIMIT, "a world takes from 0 to %d mods, not %d", TW_MAX_MODS,
                              (int)desc->mod_count);
    for (int32_t i = 0; i < desc->mod_count; i++) {
        const tw_model *mod = desc->mods ? desc->mods[i] : NULL;
        if (!mod) return tw_setup_error(w, TW_ERR_INVALID, "mod %d is missing; did it fail to open?", (int)i + 1);
        if (tw_model_check(w, mod) != TW_OK) break;
        if (!is_mod_name(mod->name))
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "\"%.80s\" cannot be a mod's name; start with a letter, and use up to %d letters, "
                                  "digits and underscores",
                                  mod->name, TW_MAX_MOD_NAME);
        for (int32_t earlier = 0; earlier < i; earlier++)
            if (strcmp(desc->mods[earlier]->name, mod->name) == 0)
                return tw_setup_error(w, TW_ERR_INVALID, "two mods are named \"%s\"; leave out one, or rename it",
                                      mod->name);
    }
    return tw_world_status(w);
}

bool tw_mods_will_patch(const tw_load_model_desc *desc) {
    for (int32_t i = 0; i < desc->mod_count; i++)
        if (desc->mods[i]->patch) return !desc->patched;
    return false;
}

tw_status tw_mods_prepare(Tree *tree) {
    const tw_load_model_desc *desc = &tree->load.desc;
    for (int32_t i = 0; i < desc->mod_count && tw_settings_status(tree) == TW_OK; i++) {
        const tw_model *mod = desc->mods[i];
        const char *error = mod->patch && !desc->patched ? mod->patch(&tree->root, mod->context) : NULL;
        if (error) tw_setup_error(tree->load.world, TW_ERR_INVALID, "%s", error);
        tw_settings *own = tw_settings_ask(&tree->root, mod->name);
        own->asked = false;
        own->reserved = true;
    }
    return tw_settings_status(tree);
}

tw_status tw_mods_release_settings(Tree *tree, const tw_model *mod) {
    for (tw_settings *node = tree->root.first_child; node; node = node->next_sibling) {
        if (strcmp(node->name, mod->name) != 0) continue;
        node->reserved = false;
        if (node->asked)
            tw_settings_fail(&tree->root, TW_ERR_INVALID,
                             "the mod \"%s\" has the name of one of the model's settings; rename the mod", mod->name);
    }
    return tw_settings_status(tree);
}

tw_status tw_mods_note(Tree *tree) {
    const tw_load_model_desc *desc = &tree->load.desc;
    char names[TW_MAX_MODS * (TW_MAX_MOD_NAME + 1)] = "";
    for (int32_t i = 0; i < desc->mod_count; i++)
        (void)snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " " : "", desc->mods[i]->name);
    tw_world *w = tree->load.world;
    tw_status status = tw_set_note(w, "mods", *names ? names : NULL);
    return status == TW_OK ? TW_OK : tw_setup_error(w, status, "%s", tw_error(w));
}
