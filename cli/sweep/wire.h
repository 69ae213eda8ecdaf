/* The local sockets between a sweep, its workers and its MPI relay. */
#ifndef TICKWORK_CLI_SWEEP_WIRE_H
#define TICKWORK_CLI_SWEEP_WIRE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* Comes before each message to or from the relay. The relay's first has no message: it holds the rank and the number of
 * ranks. The last one to the relay has the peer GOODBYE. */
typedef struct envelope {
    int32_t peer, size;
} envelope;

enum { GOODBYE = -1 };

/* Both wait, and are false if the other end has gone. */
static inline bool send_all(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count > 0) done += (size_t)count;
        else if (errno != EINTR) return false;
    }
    return true;
}

static inline bool receive_all(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(socket, (char *)bytes + done, size - done, 0);
        if (count > 0) done += (size_t)count;
        else if (!count || errno != EINTR) return false;
    }
    return true;
}

#endif
