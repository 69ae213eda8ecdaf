#define _POSIX_C_SOURCE 200809L
#include "client.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int read_answer(int connection, char *body, size_t size) {
    char spill[1 << 16];
    size_t used = 0;
    for (ssize_t got = 1; got > 0;) {
        bool fits = used + 1 < size;
        got = read(connection, fits ? body + used : spill, fits ? size - 1 - used : sizeof spill);
        if (fits && got > 0) used += (size_t)got;
    }
    body[used] = 0;
    const char *gap = strstr(body, "\r\n\r\n");
    if (!gap) return -1;
    int status = (int)strtol(body + strcspn(body, " "), NULL, 10);
    memmove(body, gap + 4, strlen(gap + 4) + 1);
    return status;
}

int ask_inspector(const tw_inspector *in, const char *request, char *body, size_t size) {
    long port = strtol(strrchr(tw_inspector_address(in), ':') + 1, NULL, 10);
    struct sockaddr_in at = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    char text[1024];
    const char *token = strchr(strrchr(tw_inspector_address(in), ':'), '/'), *path = strchr(request, '/');
    int length = snprintf(text, sizeof text, "%.*s%s%s HTTP/1.0\r\nHost: 127.0.0.1:%ld\r\n\r\n", (int)(path - request),
                          request, token, path + 1, port);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connection < 0) return -1;
    bool sent = connect(connection, (struct sockaddr *)&at, sizeof at) == 0 &&
                send(connection, text, (size_t)length, MSG_NOSIGNAL) == length;
    int status = sent ? read_answer(connection, body, size) : -1;
    close(connection);
    return status;
}
