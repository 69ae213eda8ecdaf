/* The split ecosystem, as one of the ranks that bench_ranks starts. Rank 0 has the clock and prints. */
#include "ecosystem_workloads.h"

#include <stdio.h>
#include <tickwork/mpi.h>

static void run_on_ranks(Job *job) {
    tw_ranks ranks;
    const char *fault = tw_mpi_open(MPI_COMM_WORLD, job->threads, &ranks);
    require(!fault, fault);
    require(ranks.count > 1, "MPI sees one rank; build this with the MPI that launches it");
    run_ecosystem_on_ranks(job, &ranks);
    tw_mpi_close(&ranks);
}

int main(int argc, char **argv) {
    static const Entry entries[] = {{"ecosystem-split", run_on_ranks}, {NULL, NULL}};
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    require(rank == 0 || freopen("/dev/null", "w", stdout), "cannot open /dev/null");
    const int status = run_contestant(argc, argv, entries);
    MPI_Finalize();
    return status;
}
