/* The way from cffi into cli/. */
#ifndef TICKWORK_PY_COMMAND_H
#define TICKWORK_PY_COMMAND_H

#include <tickwork/base.h>

struct tw_python_model;
struct tw_sweep_host;

/* tw_cli_main, for Python's main thread. Ctrl-C first goes back to what the process started with. */
int tw_py_run_command(int argc, char **argv, struct tw_python_model *(*open_python)(void *context, const char *path),
                      void *python_context, const char *mpi_relay, bool ignores_interrupts,
                      const struct tw_sweep_host *sweeps);
/* Stops compiled rules, and raises KeyboardInterrupt at Python's next line. A signal handler may call it. */
void tw_py_interrupt(void);
/* tw_cli_set_time_left. */
int64_t tw_py_set_time_left(int64_t ns);
bool tw_py_is_built_in(const char *model);

#endif
