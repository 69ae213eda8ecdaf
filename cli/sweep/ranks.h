/* Messages between the ranks that mpirun has started. The command has no MPI in it: relay/relay.c carries them. */
#ifndef TICKWORK_CLI_SWEEP_RANKS_H
#define TICKWORK_CLI_SWEEP_RANKS_H

#include "commands.h"
#include "record.h"

#include <sys/types.h>

typedef struct ranks {
    int32_t own, count; /* 0 and 1 outside mpirun */
    int32_t here;       /* the ranks that share this machine's memory, with this one */
    int socket;         /* to the relay; -1 outside mpirun */
    pid_t relay;        /* 0 if the host stands in for it */
    bool lost;          /* the relay has ended before its time */
} ranks;

typedef enum message_kind {
    READY,   /* to rank 0, with the digest of the flags and the number of jobs */
    DO_RUN,  /* from it, with the run, its seed and its settings */
    DID_RUN, /* to it, with the run and its record */
    GAVE_UP, /* to it; the sender has said why */
    STOP     /* from it */
} message_kind;

/* Python's _sweeping/channel.py reads these too. */
typedef struct message {
    int32_t kind, jobs;
    int64_t run, seed;
    uint64_t digest;
} message;

/* Starts the relay if a launcher has started several ranks. The caller leaves in the end, whatever the outcome. */
outcome tw_cli_join_ranks(const host *from, ranks *out);
/* A failure shows at the next receive. */
void tw_cli_send(ranks *r, int32_t to, message m, record body);
/* Waits for a message. The caller frees the body, whatever the outcome. */
outcome tw_cli_receive(ranks *r, int32_t *from, message *m, record *body);
/* Waits until every rank leaves. Rank 0 tells the others to. */
void tw_cli_leave_ranks(ranks *r);

#endif
