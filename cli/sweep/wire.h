/* The local sockets between a sweep, its workers and its MPI relay. */
#ifndef TICKWORK_CLI_SWEEP_WIRE_H
#define TICKWORK_CLI_SWEEP_WIRE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* The first thing that the relay sends. */
typedef struct greeting {
    int32_t rank, count;
    int32_t here; /* the ranks on this machine */
} greeting;

/* Comes before each message to or from the relay. The last one to the relay has the peer GOODBYE, and no message. */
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
