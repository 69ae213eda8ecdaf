/* The inspector's state, and what its parts ask of each other.
 *
 * Two kinds of thread meet here: the host's, inside poll, wait and idle, and the server's, one for each connection.
 * `lock` is only ever held for a moment, and never around a route, a seek or a socket. The world, the file, `history`,
 * `profile` and `deaths` belong to whoever has the world: the host, or during a loan the route. A route may also use
 * the file while it is not asking for a loan, since the host touches that only to seek. */
#ifndef TICKWORK_INSPECTOR_SERVER_H
#define TICKWORK_INSPECTOR_SERVER_H

#include "breaks.h"
#include "clock.h"
#include "deaths.h"
#include "guard.h"
#include "handler.h"
#include "history.h"
#include "profile.h"
#include "timeline.h"

#include <tickwork/inspector.h>

#include <pthread.h>

enum { LONGEST_MESSAGE = 2048, MOST_PARAMETERS = 32 };

typedef enum Loan { LOAN_NONE, LOAN_ASKED, LOAN_SEEKING, LOAN_LENT, LOAN_FAILED } Loan;

/* A block of tw_in_alloc or tw_in_kept. */
typedef struct Block {
    struct Block *next;
    void (*release)(void *kept);
    max_align_t bytes[];
} Block;

struct tw_inspector {
    /* Fixed before the first request. */
    tw_world *world; /* but for tw_inspector_set_world, which changes it and `clock.hz` under the lock */
    tw_file *file;   /* NULL when live */
    char *title, *model;
    char token[TOKEN_DIGITS + 1], address[32 + TOKEN_DIGITS];
    char instance[48]; /* tells this inspector from any other that has had the port */
    bool framed, controls;
    struct MHD_Daemon *daemon;
    int64_t *keyframes; /* of a recording; otherwise NULL */
    int64_t keyframe_count;
    int64_t whole_until; /* a file has every tick up to this one, which is its last unless it is damaged */

    History history;
    Profile profile;
    Deaths deaths;
    Block *kept; /* belongs to the route whose turn it is, and so does a file's timeline */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* The rest is under `lock`. */
    bool stopping;
    int64_t reloads, kept_since;   /* how many worlds came before this one, and before that of `kept` */
    uint64_t table_names;          /* a hash of this one's, from when it came */
    uint64_t next_ticket, serving; /* routes take turns in the order that they came */
    Loan loan;
    int64_t wanted_tick;
    int64_t ration_ends_ns; /* no loan before this, unless the host has time to spare */
    Clock clock;
    PauseWhen pause_when;
    Hold hold;
    Timeline timeline;
    uint64_t seed;
    int64_t tick, first_tick, last_tick, mark, rewinds, edits;
    int64_t idle_since_ns; /* when the host began to have no tick to run; 0 while it has */
    bool failed;
    bool stopped; /* by the model: the live run is finished until the host resumes it */
    char failure[LONGEST_MESSAGE], seek_failure[LONGEST_MESSAGE];
};

/* False for a file that is shown without its model, which has no systems and only its keyframes. */
bool tw_in_has_model(const tw_inspector *in);

typedef struct Parameter {
    const char *name, *value;
} Parameter;

struct Request {
    tw_inspector *in;
    Parameter parameters[MOST_PARAMETERS];
    int32_t parameter_count;
    Json body;
    bool binary;
    bool has_token;
    int refusal; /* an HTTP status, or 0 */
    char message[LONGEST_MESSAGE];
    const char *allowed_methods; /* if it came with another */
    Block *blocks;
    int64_t allocated;
    tw_world *world;   /* while it is borrowed */
    int64_t reloads;   /* the inspector's, when the route began */
    bool outdated;     /* the world has been replaced since, so the route starts again */
    bool has_borrowed; /* only the first loan waits for the ration */
    int64_t waited_ns; /* for loans and for the host: time that cost the simulation nothing */
};

/* http.c. Failure leaves a message in the world. */
tw_status tw_in_listen(tw_inspector *in, int32_t port);
void tw_in_stop_listening(tw_inspector *in);

/* query.c */
void tw_in_add_parameter(Request *r, const Route *route, const char *name, const char *value);

/* request.c */
void tw_in_free_blocks(Block *first);

/* lending.c: runs the route, in its turn. */
void tw_in_answer(Request *r, const Route *route);
/* Grants the loan that has been asked for, and waits for its end, with the lock held. */
void tw_in_lend(tw_inspector *in);
/* Initialises `changed`, for tw_in_sleep. */
bool tw_in_make_condition(tw_inspector *in);
/* Waits on `changed`, with the lock held, until tw_now_ns is `deadline_ns` at the latest. */
void tw_in_sleep(tw_inspector *in, int64_t deadline_ns);
/* Whether the host has had no tick to run for a while, with the lock held. */
bool tw_in_is_idle(const tw_inspector *in, int64_t now_ns);
/* Copies what the status tells of a live world, with the lock held. */
void tw_in_observe(tw_inspector *in, int64_t now_ns);

#endif
