/* A process inherits the variables of every launcher above it, so the innermost are tried first: mpirun may be started
 * inside srun, but not the other way round. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for sched_setaffinity */
#include "launcher.h"

#include "text.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 if it is not set. */
static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* `srun --pty bash` gives task 0 a terminal, and what is typed there runs once, however many tasks the step has. An
 * srun that is typed there passes SLURM_PTY_PORT on to tasks with no terminal, so that variable is only a last resort.
 */
static bool is_typed_under_srun(void) {
    long task = number_in("SLURM_TASK_PID");
    if (!getenv("SLURM_STEP_NUM_TASKS") || number_in("SLURM_PROCID") > 0 || task == (long)getpid()) return false;
    char path[64], input[16] = "";
    snprintf(path, sizeof path, "/proc/%ld/fd/0", task);
    if (readlink(path, input, sizeof input - 1) > 0) return strncmp(input, "/dev/pts/", 9) == 0;
    return !task || getenv("SLURM_PTY_PORT");
}

static launch exactly(long ranks) { return (launch){.ranks = ranks > 1 ? ranks : 1}; }

launch tw_cli_read_launch(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE")) return exactly(number_in("OMPI_COMM_WORLD_SIZE"));
    long here = number_in("MPI_LOCALNRANKS"), own = number_in("PMI_ID"); /* from MPICH's launcher */
    /* With -pmi-port, that launcher gives no size. */
    if (getenv("PMI_PORT")) return (launch){.ranks = here > own ? here : own + 1, .or_more = true};
    if (!here && is_typed_under_srun()) return exactly(1);
    return exactly(number_in(getenv("PMI_SIZE") ? "PMI_SIZE" : "SLURM_STEP_NUM_TASKS"));
}

#ifdef __linux__
/* Open MPI gives each rank a process group, so the parent of its leader is the launcher, even behind a script. 0 if it
 * cannot be found. */
static pid_t launcher_process(void) {
    char path[64], line[512] = "";
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)getpgrp());
    FILE *file = fopen(path, "r");
    if (!file) return 0;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* The launcher's own processors are those that the user or the batch system has granted. */
void tw_cli_unbind(int jobs) {
    if (!getenv("OMPI_COMM_WORLD_SIZE") || getenv("OMPI_MCA_hwloc_base_binding_policy")) return;
    cpu_set_t own, granted;
    if (sched_getaffinity(0, sizeof own, &own) != 0 || CPU_COUNT(&own) >= jobs) return;
    if (sched_getaffinity(launcher_process(), sizeof granted, &granted) == 0 && CPU_COUNT(&granted) > CPU_COUNT(&own))
        sched_setaffinity(0, sizeof granted, &granted);
}

int tw_cli_first_processor(void) {
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0) return 0;
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(i, &own)) return (int)i;
    return 0;
}
#else
void tw_cli_unbind(int jobs) { (void)jobs; }

int tw_cli_first_processor(void) { return 0; }
#endif

char *tw_cli_mpi_path(const char *given, const char *ending) {
    if (given) return tw_cli_format("%s%s", given, ending);
    char own[PATH_MAX] = "";
    size_t folder = readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? tw_cli_folder_length(own) : 0;
    return tw_cli_format("%.*stickwork-mpi%s", (int)folder, own, ending);
}

outcome tw_cli_lack_mpi(launch launched, const char *path) {
    if (launched.ranks == 1) return DONE;
    return tw_cli_fail(BAD_INPUT,
                       "started as one of %ld ranks, but without MPI: there is no %s; build with MPI and run "
                       "cmake --install build --component mpi, or leave out mpirun",
                       launched.ranks, path);
}

outcome tw_cli_check_launch(launch launched, int32_t seen, const char *path) {
    if (launched.or_more ? seen >= launched.ranks : seen == launched.ranks) return DONE;
    return tw_cli_fail(BAD_INPUT, "%ld ranks were started, but MPI sees %d; build %s with the MPI that launches it",
                       launched.ranks, (int)seen, path);
}
