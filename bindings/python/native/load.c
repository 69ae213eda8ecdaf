/* The way from cffi into cli/setup, whose headers are not for it to read. */
#include "load.h"

#include <simulation.h>
#include <stdio.h>
#include <stdlib.h>

void tw_py_load(const tw_py_load_desc *desc, tw_py_loaded *out) {
    const request wanted = {.file = desc->model,
                            .built_in = desc->built_in,
                            .settings = desc->settings,
                            .settings_count = desc->count,
                            .ticks = -1,
                            .seed = -1,
                            .threads = desc->threads,
                            .isa = desc->isa,
                            .checked = desc->checked,
                            .memory_limit = desc->memory_limit,
                            .print = desc->print};
    simulation sim;
    char *fault = NULL;
    if (tw_cli_set_up_quietly(&wanted, &sim, &fault) == DONE) {
        *out = (tw_py_loaded){.world = sim.world, .lua = sim.lua};
        sim.world = NULL;
        sim.lua = NULL;
    } else {
        tw_status status = sim.world ? tw_error_status(sim.world) : TW_OK;
        *out = (tw_py_loaded){.status = status == TW_OK ? TW_ERR_INVALID : status};
        (void)snprintf(out->message, sizeof out->message, "%s", fault);
    }
    free(fault);
    tw_cli_free_simulation(&sim);
}
