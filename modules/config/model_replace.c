/* Reloading a model whose code may have changed. The old world is only read, so a failure at any step leaves it as it
 * was. The new one runs a tick on trial, which is rolled back. */
#include "settings.h"

#include <tickwork/file.h>
#include <tickwork/reflect.h>

#include <string.h>

static bool has_live_config(tw_world *w) {
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++)
        if (tw_find_config(w, module->name)) return true;
    return false;
}

/* A live config is state, so the load brings the old values, and the new settings then win. */
static tw_status take_state(tw_world *next, tw_world *old, const tw_load_model_desc *desc, tw_entity *handles) {
    tw_status status = TW_LOAD_STATE(next, .world = old, .renames = desc->renames, .allow_loss = desc->allow_loss,
                                     .handles = handles, .handle_count = desc->handle_count);
    if (status != TW_OK || !has_live_config(next)) return status;
    tw_load_model_desc in_place = *desc;
    in_place.new_world = NULL;
    in_place.allow_unknown = true; /* the set-up has judged that */
    return tw_reload_model(next, &in_place);
}

static tw_status try_out(tw_world *next, tw_world *old, const tw_load_model_desc *desc, tw_entity *handles) {
    const tw_world_info about = *tw_world_about(old);
    tw_status status = tw_build(next);
    if (status == TW_OK) status = tw_repeat_system_changes(next, old);
    if (status == TW_OK && (status = tw_build(next)) != TW_OK)
        return tw_call_error(old, status, "the new code needs a system that the host has removed: %s", tw_error(next));
    if (status == TW_OK) status = take_state(next, old, desc, handles);
    if (status == TW_OK) status = tw_keep_ticks(next, 1);
    if (status == TW_OK && (status = tw_step(next, 1)) != TW_OK)
        return tw_call_error(old, status, "the new code fails in its first tick: %s", tw_error(next));
    if (status == TW_OK) status = tw_rollback(next, tw_tick(old));
    if (status == TW_OK) status = tw_keep_ticks(next, about.kept_ticks);
    if (status != TW_OK) return tw_call_error(old, status, "%s", tw_error(next));
    tw_set_profiling(next, about.profiling);
    return TW_OK;
}

tw_status tw_finish_reload(tw_world *next, tw_world *old, const tw_load_model_desc *given) {
    tw_load_model_desc desc;
    if (!old || tw_copy_desc(given, &desc, sizeof desc) != TW_OK || !tw_reloading(next))
        return tw_call_error(old, TW_ERR_INVALID,
                             "tw_finish_reload needs a descriptor with its size, and a world from tw_begin_reload");
    if (desc.handle_count < 0 || desc.handle_count > TW_MAX_ROWS || (desc.handle_count && !desc.handles))
        return tw_call_error(old, TW_ERR_INVALID, "the reload was given %lld handles%s", (long long)desc.handle_count,
                             desc.handles ? "" : " at NULL");
    size_t size = (size_t)desc.handle_count * sizeof *desc.handles;
    tw_entity *handles = size ? tw_world_resize(old, NULL, 0, size) : NULL;
    if (size && !handles) return tw_call_error(old, TW_ERR_MEMORY, "out of memory while reloading");
    if (size) memcpy(handles, desc.handles, size);
    tw_status status = try_out(next, old, &desc, handles);
    if (size && status == TW_OK) memcpy(desc.handles, handles, size);
    if (size) tw_world_resize(old, handles, size, 0);
    return status;
}

tw_status tw_model_replace(tw_world *old, const tw_load_model_desc *desc) {
    tw_world *next = tw_begin_reload(old, 0);
    if (!next) return tw_error_status(old);
    tw_status status = tw_load_model(next, desc);
    status = status == TW_OK ? tw_finish_reload(next, old, desc) : tw_call_error(old, status, "%s", tw_error(next));
    tw_world_free(status == TW_OK ? old : next);
    if (status == TW_OK) *desc->new_world = next;
    return status;
}
