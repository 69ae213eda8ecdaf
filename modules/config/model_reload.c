/* Reloading settings. The model's own set-up reads the new settings, in a world that is thrown away, so they get all of
 * its checks; it is stopped at tw_settings_done. Only then does the real world change, by steps that cannot fail. */
#include "settings.h"

#include <tickwork/maths.h>
#include <tickwork/reflect.h>
#include <tickwork/regions.h>
#include <tickwork/system.h>

/* Set-up has used what no live config reads, and would not use it again. An item that is gone shows in its list. */
static void refuse_fixed_changes(Tree *tree) {
    Tree before;
    tw_settings_init(&before, (Allocator){tw_resize_in_world, tree->load.reloading}, NULL);
    tw_settings_put_noted(&before.root, tree->load.reloading);
    for (const tw_settings *node = tree->root.newer; node; node = node->newer) {
        if (!node->asked || node->reloadable) continue;
        const tw_settings *old = tw_settings_ask(&before.root, node->value.key);
        if (before.fault.status != TW_OK) break;
        if (!tw_same_setting(node->later ? &node->value : NULL, value_of(old)) ||
            (node->counted && node->children != old->children))
            tw_settings_fail(node, TW_ERR_INVALID,
                             "%s is read only at set-up, so a reload cannot change it; start afresh", node->value.key);
    }
    if (before.fault.status != TW_OK) tw_setup_error(tree->load.world, before.fault.status, "%s", before.fault.message);
    tw_settings_release(&before);
}

tw_world *tw_model_scratch_world(tw_world *w) {
    const tw_world_info *about = tw_world_about(w);
    return TW_WORLD(.seed = about->seed, .hz = about->hz, .memory_limit = about->memory_limit,
                    .resize = tw_resize_in_world, .resize_context = w);
}

static void do_nothing(tw_batch *b) { (void)b; }

/* A query is refused inside a tick, and takes the memory that finding a config will need. On several ranks it would ask
 * for every row, and a config is found without one. */
static tw_status begin_reloading(tw_world *w) {
    if (!w || tw_regions_about(w)->ranks <= 1) return TW_QUERY(w, .run = do_nothing);
    return tw_world_about(w) ? TW_OK : TW_ERR_STATE;
}

tw_status tw_reload_model(tw_world *w, const tw_load_model_desc *desc) {
    tw_load_model_desc whole;
    if (tw_copy_desc(desc, &whole, sizeof whole) == TW_OK && whole.new_world) return tw_model_replace(w, &whole);
    tw_status status = begin_reloading(w);
    if (status != TW_OK) return status;
    uint64_t mode = tw_float_mode_enter();
    tw_world *scratch = tw_model_scratch_world(w);
    Tree own, *tree = tw_model_start_load(&own, scratch, desc, w);
    if (tree->load.stopped) {
        tw_clear_error(scratch);
        refuse_fixed_changes(tree);
    }
    status = tw_settings_status(tree);
    if (status != TW_OK) tw_call_error(w, status, "%s", tw_error(scratch));
    for (LentConfig *lent = tree->configs; status == TW_OK && lent < tree->configs + tree->config_count; lent++) {
        if (!lent->live) continue;
        status = tw_config_adopt(lent->replaces, lent->config);
        if (status != TW_OK) tw_call_error(w, status, "%s", tw_config_error(lent->replaces));
    }
    tw_model_end_load(&own, tree);
    tw_world_free(scratch);
    tw_float_mode_leave(mode);
    return status;
}
