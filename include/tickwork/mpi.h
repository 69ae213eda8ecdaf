/* The ranks of a split world, from an MPI communicator. docs/tools/ranks.md is the guide.
 *
 * All of it is in this header and is compiled with the host's own MPI, of version 3 or later, so the library links
 * none. tickwork.h leaves it out. Only tw_mpi_open and tw_mpi_close are for hosts. */
#ifndef TICKWORK_MPI_H
#define TICKWORK_MPI_H

#include "regions.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts in an int, so a longer message goes as one value of a type that is made of pieces of this many bytes. */
#ifndef TW_MPI_PIECE
#define TW_MPI_PIECE (1 << 30)
#endif

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that a test ends a request */

typedef struct tw_mpi_link {
    MPI_Comm comm;
    int pending, room; /* sends that are under way, each with a request and a copy */
    MPI_Request *requests;
    void **copies;
    int *done;
} tw_mpi_link;

/* The caller frees a type other than MPI_BYTE. */
static inline bool tw_mpi_describe(size_t size, MPI_Datatype *type, int *count) {
    *type = MPI_BYTE;
    *count = size > TW_MPI_PIECE ? 1 : (int)size;
    if (size <= TW_MPI_PIECE) return true;
    int lengths[2] = {(int)(size / TW_MPI_PIECE), (int)(size % TW_MPI_PIECE)};
    MPI_Aint starts[2] = {0, (MPI_Aint)(size - size % TW_MPI_PIECE)};
    MPI_Datatype parts[2] = {MPI_BYTE, MPI_BYTE};
    if (MPI_Type_contiguous(TW_MPI_PIECE, MPI_BYTE, &parts[0]) != MPI_SUCCESS) return false;
    const int made = MPI_Type_create_struct(2, lengths, starts, parts, type);
    MPI_Type_free(&parts[0]);
    return made == MPI_SUCCESS && MPI_Type_commit(type) == MPI_SUCCESS;
}

/* Frees the copies that have gone. */
static inline bool tw_mpi_reap(tw_mpi_link *link) {
    int count = 0, kept = 0;
    MPI_Status *const no_statuses = MPI_STATUSES_IGNORE;
    if (!link->pending) return true;
    if (MPI_Testsome(link->pending, link->requests, &count, link->done, no_statuses) != MPI_SUCCESS) return false;
    for (int i = 0; i < link->pending; i++) {
        if (link->requests[i] == MPI_REQUEST_NULL) {
            free(link->copies[i]);
            continue;
        }
        link->requests[kept] = link->requests[i];
        link->copies[kept++] = link->copies[i];
    }
    link->pending = kept;
    return true;
}

static inline bool tw_mpi_make_room(tw_mpi_link *link) {
    if (link->pending < link->room) return true;
    const size_t room = 2 * (size_t)link->room + 16;
    MPI_Request *requests = (MPI_Request *)realloc((void *)link->requests, room * sizeof(MPI_Request));
    if (requests) link->requests = requests;
    void **copies = (void **)realloc((void *)link->copies, room * sizeof *copies);
    if (copies) link->copies = copies;
    int *done = (int *)realloc(link->done, room * sizeof *done);
    if (done) link->done = done;
    if (!requests || !copies || !done) return false;
    link->room = (int)room;
    return true;
}

static inline bool tw_mpi_send(void *context, int32_t to, int32_t tag, const void *bytes, size_t size) {
    tw_mpi_link *link = (tw_mpi_link *)context;
    MPI_Datatype type;
    int count;
    if (!tw_mpi_reap(link) || !tw_mpi_make_room(link) || !tw_mpi_describe(size, &type, &count)) return false;
    void *copy = malloc(size + 1);
    if (copy && size) memcpy(copy, bytes, size);
    const bool sent =
        copy && MPI_Isend(copy, count, type, to, tag, link->comm, &link->requests[link->pending]) == MPI_SUCCESS;
    if (type != MPI_BYTE) MPI_Type_free(&type);
    if (sent) link->copies[link->pending++] = copy;
    else free(copy);
    return sent;
}

static inline int64_t tw_mpi_probe(tw_mpi_link *link, int source, int tag, MPI_Status *status) {
    int found = 0;
    MPI_Count size = 0;
    if (MPI_Iprobe(source, tag, link->comm, &found, status) != MPI_SUCCESS) return TW_LOST_CONTACT;
    if (!found) return tw_mpi_reap(link) ? TW_NO_MESSAGE : TW_LOST_CONTACT;
    return MPI_Get_elements_x(status, MPI_BYTE, &size) == MPI_SUCCESS && size >= 0 ? (int64_t)size : TW_LOST_CONTACT;
}

static inline int64_t tw_mpi_peek(void *context, int32_t *from, int32_t tag) {
    MPI_Status status;
    const int source = *from == TW_ANY_RANK ? MPI_ANY_SOURCE : *from;
    const int64_t size = tw_mpi_probe((tw_mpi_link *)context, source, tag, &status);
    if (size >= 0) *from = status.MPI_SOURCE;
    return size;
}

static inline bool tw_mpi_receive(void *context, int32_t from, int32_t tag, void *bytes, size_t size) {
    MPI_Datatype type;
    int count;
    if (!tw_mpi_describe(size, &type, &count)) return false;
    const int received = MPI_Recv(bytes, count, type, from, tag, ((tw_mpi_link *)context)->comm, MPI_STATUS_IGNORE);
    if (type != MPI_BYTE) MPI_Type_free(&type);
    return received == MPI_SUCCESS;
}

/* Takes a message that no world will read, so that its sender can finish. */
static inline bool tw_mpi_discard(tw_mpi_link *link) {
    MPI_Status status;
    const int64_t size = tw_mpi_probe(link, MPI_ANY_SOURCE, MPI_ANY_TAG, &status);
    if (size < 0) return size == TW_NO_MESSAGE;
    void *bytes = malloc((size_t)size + 1);
    const bool taken = bytes && tw_mpi_receive(link, status.MPI_SOURCE, status.MPI_TAG, bytes, (size_t)size);
    free(bytes);
    return taken;
}

/* Fills `out` for the descriptor of a world that has `threads` threads. Every rank of `comm` calls it. The world's
 * messages go over a duplicate, so they never meet the host's; two worlds that are stepped at once each need their own.
 * More than one thread needs MPI_THREAD_SERIALIZED, and the host's other threads must keep to MPI's level too.
 *
 * Returns NULL, or why it cannot, which is then so on every rank. */
static inline const char *tw_mpi_open(MPI_Comm comm, int32_t threads, tw_ranks *out) {
    int started = 0, ended = 0, joins_two = 0, level = 0, is_main = 0, rank = 0, count = 0;
    memset(out, 0, sizeof *out);
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended) return "MPI is not running; call MPI_Init_thread first";
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &joins_two) != MPI_SUCCESS || joins_two)
        return "the communicator is null, or joins two groups; give one that has this rank and the world's others";
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    tw_mpi_link *link = (tw_mpi_link *)calloc(1, sizeof *link);
    int own[2] = {level < MPI_THREAD_SERIALIZED && (threads > 1 || !is_main), !link}, any[2] = {0, 0};
    const bool heard = MPI_Allreduce(own, any, 2, MPI_INT, MPI_MAX, comm) == MPI_SUCCESS;
    if (!link || !heard || any[0] || any[1] || MPI_Comm_dup(comm, &link->comm) != MPI_SUCCESS) {
        free(link);
        return any[0] ? "MPI's thread level is too low for the world's threads; ask MPI_Init_thread for "
                        "MPI_THREAD_SERIALIZED, or run the world on the main thread alone"
                      : "the communicator could not be duplicated, or memory ran out";
    }
    MPI_Comm_set_errhandler(link->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(link->comm, &rank);
    MPI_Comm_size(link->comm, &count);
    const tw_ranks ranks = {sizeof ranks, link, rank, count, tw_mpi_send, tw_mpi_peek, tw_mpi_receive};
    *out = ranks;
    return NULL;
}

/* Every rank calls this after its world's last call and before MPI_Finalize, and it waits for the others. Ranks that
 * were refused or are closed are fine. After lost contact, call MPI_Abort instead. */
static inline void tw_mpi_close(tw_ranks *ranks) {
    tw_mpi_link *link = (tw_mpi_link *)ranks->context;
    MPI_Request barrier;
    if (!link) return;
    bool heard = true;
    while (heard && link->pending) heard = tw_mpi_discard(link);
    heard = heard && MPI_Ibarrier(link->comm, &barrier) == MPI_SUCCESS;
    for (int passed = 0; heard && !passed;)
        heard = tw_mpi_discard(link) && MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    MPI_Comm_free(&link->comm);
    free((void *)link->requests);
    free((void *)link->copies);
    free(link->done);
    free(link);
    memset(ranks, 0, sizeof *ranks);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
#endif
