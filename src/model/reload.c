/* Reloading. The model's own set-up reads the new settings, in a world that is thrown away, so they get all of its
 * checks; it is stopped at tw_settings_done. Only then does the real world change, by steps that cannot fail. */
#include "../../modules/config/successor.h"
#include "model/tree.h"

#include <tickwork/maths.h>
#include <tickwork/reflect.h>
#include <tickwork/system.h>

static double number_of(const tw_setting *s) { return s->kind == TW_SETTING_NUMBER ? s->number : (double)s->integer; }

static bool is_value(const tw_setting *s) { return s && s->kind != TW_SETTING_TABLE; }

/* A model reads 8 and 8.0 alike, and an empty table as none. */
static bool are_same(const tw_setting *a, const tw_setting *b) {
    if (!is_value(a) || !is_value(b)) return is_value(a) == is_value(b);
    if (a->kind != b->kind)
        return a->kind <= TW_SETTING_INTEGER && b->kind <= TW_SETTING_INTEGER && number_of(a) == number_of(b);
    if (a->kind == TW_SETTING_STRING) return strcmp(a->string, b->string) == 0;
    if (a->kind == TW_SETTING_BOOL) return !a->integer == !b->integer;
    return a->kind == TW_SETTING_INTEGER ? a->integer == b->integer : a->number == b->number;
}

/* Set-up has used what no live config reads, and would not use it again. An item that is gone shows in its list. */
static void refuse_fixed_changes(settings_tree *tree) {
    tw_load_model_desc noted = {0};
    settings_tree before;
    noted.settings = tw_noted_settings(tree->world, tree->reloading, &noted.count);
    tw_settings_plant(&before, tree->world, &noted);
    for (const tw_settings *node = tree->newest; node && tw_world_status(tree->world) == TW_OK; node = node->older) {
        if (!node->asked || node->reloadable) continue;
        const tw_settings *old = tw_settings_ask(&before.root, node->key);
        if (!are_same(node->value, old->value) || (node->counted && node->children != old->children))
            tw_settings_error(node, "%s is read only at set-up, so a reload cannot change it; start afresh", node->key);
    }
    tw_settings_fell(&before);
}

static void do_nothing(tw_batch *b) { (void)b; }

tw_status tw_reload_model(tw_world *w, const tw_load_model_desc *desc) {
    tw_status status = TW_QUERY(w, .run = do_nothing); /* refused inside a tick */
    if (status != TW_OK) return status;
    uint64_t mode = tw_float_mode_enter();
    const tw_world_info *about = tw_world_about(w);
    tw_world *scratch = TW_WORLD(.seed = about->seed, .hz = about->hz, .memory_limit = about->memory_limit,
                                 .resize = tw_settings_resize, .resize_context = w);
    settings_tree tree;
    status = tw_settings_set_up(&tree, scratch, desc, w);
    if (tree.stopped) {
        tw_clear_error(scratch);
        refuse_fixed_changes(&tree);
        status = tw_world_status(scratch);
    }
    if (status != TW_OK) tw_call_error(w, status, "%s", tw_error(scratch));
    for (lent_config *lent = tree.configs; status == TW_OK && lent < tree.configs + tree.config_count; lent++) {
        if (!lent->live) continue;
        status = tw_config_adopt(lent->replaces, lent->config);
        lent->config = NULL;
        if (status != TW_OK) tw_call_error(w, status, "%s", tw_config_error(lent->replaces));
    }
    tw_settings_fell(&tree);
    tw_world_free(scratch);
    tw_float_mode_leave(mode);
    return status;
}
