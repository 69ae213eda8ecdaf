/* tickwork-mpi: carries one rank's messages between MPI and the socket on its standard input.
 *
 * It is a program of its own so that the command neither links MPI nor forks with MPI's threads and pinned memory in
 * it. MPI's blocking calls spin, so this asks and sleeps. It never waits in one direction, which could stall the other.
 */
#include "../wire.h"

#include <mpi.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SOCKET = 0, TAG = 0, LONGEST_NAP_MS = 10 };

typedef struct relay {
    MPI_Request pending; /* the send of `outgoing`, or the last barrier */
    char *outgoing;
    char *incoming; /* an envelope and its message, of which `delivered` bytes have gone to the socket */
    size_t incoming_size, delivered;
    bool leaving;
} relay;

/* Ending without MPI_Finalize makes the launcher stop every rank. */
static void need(bool holds) {
    if (!holds) _Exit(1);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request */
static bool is_idle(relay *r) {
    int done = 0;
    MPI_Test(&r->pending, &done, MPI_STATUS_IGNORE);
    return done;
}

static void pass_out(relay *r) {
    envelope e;
    need(receive_all(SOCKET, &e, sizeof e));
    if (e.peer == GOODBYE) {
        r->leaving = true;
        MPI_Ibarrier(MPI_COMM_WORLD, &r->pending);
        return;
    }
    free(r->outgoing);
    char *bytes = malloc((size_t)e.size);
    need(bytes && receive_all(SOCKET, bytes, (size_t)e.size));
    MPI_Isend(bytes, e.size, MPI_BYTE, e.peer, TAG, MPI_COMM_WORLD, &r->pending);
    r->outgoing = bytes;
}

static bool fetch(relay *r) {
    int waiting = 0, size = 0;
    MPI_Status status;
    /* A probe that finds nothing makes the progress that lets the next one find something. */
    for (int i = 0; i < 2 && !waiting; i++) MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &waiting, &status);
    if (!waiting) return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    envelope e = {status.MPI_SOURCE, size};
    free(r->incoming);
    r->delivered = 0;
    r->incoming_size = sizeof e + (size_t)size;
    r->incoming = malloc(r->incoming_size);
    need(r->incoming != NULL);
    memcpy(r->incoming, &e, sizeof e);
    MPI_Recv(r->incoming + sizeof e, size, MPI_BYTE, e.peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return true;
}

/* Whether anything moved. What comes for a command that has left is dropped. */
static bool pass_in(relay *r) {
    if (r->delivered == r->incoming_size && !fetch(r)) return false;
    size_t left = r->incoming_size - r->delivered;
    ssize_t count = send(SOCKET, r->incoming + r->delivered, left, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
    r->delivered += count < 0 ? left : (size_t)count;
    return true;
}

int main(int argc, char **argv) {
    struct stat input;
    if (argc > 1 || fstat(SOCKET, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        fputs("tickwork-mpi: only tickwork starts this; try mpirun tickwork sweep\n", stderr);
        return 2;
    }
    int rank = 0, count = 0, here = 0;
    MPI_Comm machine;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &here);
    MPI_Comm_free(&machine);
    need(send_all(SOCKET, &(greeting){rank, count, here}, sizeof(greeting)));

    relay r = {.pending = MPI_REQUEST_NULL};
    for (int nap = 0;;) {
        bool idle = is_idle(&r);
        if (idle && r.leaving) break;
        nap = pass_in(&r) ? 0 : nap + (nap < LONGEST_NAP_MS);
        struct pollfd command = {.fd = idle ? SOCKET : -1, .events = POLLIN};
        if (poll(&command, 1, nap) <= 0) continue;
        pass_out(&r);
        nap = 0;
    }
    free(r.outgoing);
    free(r.incoming);
    MPI_Finalize();
    return 0;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
