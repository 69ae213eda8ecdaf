#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include "command.h"
#include "script.h"

#include <commands.h>
#include <signal.h>

int tw_py_run_command(int argc, char **argv, tw_open_python_fn *open_python, void *python_context,
                      const char *mpi_relay, bool ignores_interrupts) {
    /* Python keeps its handler in its own table, which is all that PyErr_SetInterrupt needs. */
    signal(SIGINT, ignores_interrupts ? SIG_IGN : SIG_DFL);
#if defined(SIGPIPE)
    signal(SIGPIPE, SIG_DFL);
#endif
    return tw_cli_main(argc, argv, &(const host){open_python, python_context, mpi_relay});
}

void tw_py_interrupt(void) {
    tw_py_interrupt_rules();
    PyErr_SetInterrupt();
}
