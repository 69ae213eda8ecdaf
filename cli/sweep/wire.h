/* The local sockets between a sweep, its workers and its MPI relay. */
#ifndef TICKWORK_CLI_SWEEP_WIRE_H
#define TICKWORK_CLI_SWEEP_WIRE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/uio.h>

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

/* These wait, and are false if the other end has gone. */
static inline bool send_all(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count > 0) done += (size_t)count;
        else if (errno != EINTR) return false;
    }
    return true;
}

/* Wakes the other end once, if the socket has room for both. */
static inline bool send_both(int socket, const void *head, size_t head_size, const void *body, size_t body_size) {
    struct iovec parts[] = {{(void *)head, head_size}, {(void *)body, body_size}};
    ssize_t count = sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    size_t done = count < 0 ? 0 : (size_t)count, of_head = done < head_size ? done : head_size;
    return send_all(socket, (const char *)head + of_head, head_size - of_head) &&
           (!body_size || send_all(socket, (const char *)body + (done - of_head), body_size - (done - of_head)));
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
