#include "ranks.h"

#include "launcher.h"
#include "wire.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static outcome start_relay(ranks *r, const char *path) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || (r->relay = fork()) < 0)
        return tw_cli_fail(FAILED, "cannot start %s: %s", path, strerror(errno));
    if (r->relay == 0) {
        close(ends[0]);
        if (dup2(ends[1], STDIN_FILENO) >= 0) execlp(path, path, (char *)NULL);
        _exit((int)tw_cli_fail(FAILED, "cannot start %s: %s", path, strerror(errno)));
    }
    close(ends[1]);
    r->socket = ends[0];
    greeting first;
    r->lost = !receive_all(r->socket, &first, sizeof first);
    if (r->lost) return tw_cli_fail(FAILED, "%s could not start MPI; build it with the MPI that launches it", path);
    r->own = first.rank;
    r->count = first.count;
    r->here = first.here;
    return DONE;
}

outcome tw_cli_join_ranks(const host *from, ranks *out) {
    *out = (ranks){.count = 1, .here = 1, .socket = -1};
    tw_sweep_role role = from->sweeps ? from->sweeps->role : TW_SWEEP_LAUNCHED;
    if (role != TW_SWEEP_LAUNCHED) {
        out->own = role == TW_SWEEP_FOLLOWS;
        out->count = role == TW_SWEEP_ALONE ? 1 : 2;
        out->socket = from->sweeps->channel;
        return DONE;
    }
    launch launched = tw_cli_read_launch();
    if (launched.ranks == 1 && !launched.or_more) return DONE;
    char *path = tw_cli_mpi_path(from->mpi_relay, "");
    outcome result = *path != '/' || access(path, X_OK) == 0 ? start_relay(out, path) : tw_cli_lack_mpi(launched, path);
    if (result == DONE) result = tw_cli_check_launch(launched, out->count, path);
    free(path);
    return result;
}

void tw_cli_send(ranks *r, int32_t to, message m, record body) {
    envelope e = {to, (int32_t)(sizeof m + body.size)};
    if (!send_all(r->socket, &e, sizeof e) || !send_all(r->socket, &m, sizeof m) ||
        !send_all(r->socket, body.bytes, body.size))
        r->lost = true;
}

outcome tw_cli_receive(ranks *r, int32_t *from, message *m, record *body) {
    envelope e;
    *body = (record){0};
    if (receive_all(r->socket, &e, sizeof e) && e.size >= (int32_t)sizeof *m && receive_all(r->socket, m, sizeof *m)) {
        *from = e.peer;
        body->size = (size_t)e.size - sizeof *m;
        body->bytes = tw_cli_must(malloc(body->size + 1));
        if (receive_all(r->socket, body->bytes, body->size)) return DONE;
    }
    r->lost = true;
    return r->own ? FAILED
                  : tw_cli_fail(FAILED, "%s has stopped", r->relay ? "MPI" : "the program that started the sweep");
}

void tw_cli_leave_ranks(ranks *r) {
    if (!r->relay || r->socket < 0) return;
    for (int32_t rank = 1; r->own == 0 && rank < r->count; rank++)
        tw_cli_send(r, rank, (message){.kind = STOP}, (record){0});
    if (!r->lost) send_all(r->socket, &(envelope){.peer = GOODBYE}, sizeof(envelope));
    close(r->socket);
    while (waitpid(r->relay, NULL, 0) < 0 && errno == EINTR) continue;
}
