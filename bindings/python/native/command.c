#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include "arrow_streams.h"
#include "command.h"
#include "script.h"

#include <commands.h>
#include <scenario.h>
#include <signal.h>
#include <sweep/clock.h>

tw_read_parquet_fn tw_py_read_parquet; /* in _sources.py */
static const tw_parquet_reader parquet = {tw_py_read_parquet, tw_py_free_batches};

int tw_py_run_command(int argc, char **argv, tw_open_python_fn *open_python, void *python_context,
                      const char *mpi_relay, bool ignores_interrupts, const tw_sweep_host *sweeps) {
    /* Python keeps its handler in its own table, which is all that PyErr_SetInterrupt needs. */
    signal(SIGINT, ignores_interrupts ? SIG_IGN : SIG_DFL);
#if defined(SIGPIPE)
    signal(SIGPIPE, SIG_DFL);
#endif
    return tw_cli_main(argc, argv, &(const host){open_python, python_context, mpi_relay, sweeps, &parquet});
}

int64_t tw_py_set_time_left(int64_t ns) { return tw_cli_set_time_left(ns); }

bool tw_py_is_built_in(const char *model) { return tw_scenario_built_in_model(model) != NULL; }

void tw_py_interrupt(void) {
    tw_py_interrupt_rules();
    PyErr_SetInterrupt();
}
