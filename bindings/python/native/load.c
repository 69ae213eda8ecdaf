/* The way from cffi into scenario/, whose header is not for it to read. */
#include "load.h"

#include <scenario.h>
#include <stdio.h>

void tw_py_load(const tw_py_load_desc *desc, tw_py_loaded *out) {
    const request wanted = {.file = desc->model,
                            .built_in = desc->built_in,
                            .settings = desc->settings,
                            .settings_count = desc->count,
                            .mods = {desc->mods, desc->mod_count},
                            .ticks = -1,
                            .seed = -1,
                            .threads = desc->threads,
                            .isa = desc->isa,
                            .checked = desc->checked,
                            .memory_limit = desc->memory_limit,
                            .print = desc->print,
                            .python = desc->python,
                            .open_python = desc->open_python,
                            .python_context = desc->python_context,
                            .replaces = desc->replaces};
    simulation sim;
    *out = (tw_py_loaded){.status = tw_scenario_set_up(&wanted, &sim)};
    if (out->status == TW_OK && desc->replaces)
        out->status = tw_scenario_finish_reload(&sim, desc->replaces, desc->migration);
    if (out->status == TW_OK) {
        out->world = sim.world;
        sim.world = NULL;
        for (int32_t m = 0; m < sim.mod_count; m++) out->scripts[m] = sim.mod_scripts[m];
        out->scripts[sim.mod_count] = sim.lua;
    } else (void)snprintf(out->message, sizeof out->message, "%s", sim.error);
    tw_scenario_free(&sim);
}
