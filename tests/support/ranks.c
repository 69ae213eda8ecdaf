/* See ranks.h. */
#include "ranks.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct message {
    struct message *next;
    int32_t from, tag;
    size_t size;
    char bytes[];
} message;

typedef struct rank {
    tw_ranks ranks;
    struct rank *all;
    pthread_t thread;
    pthread_mutex_t lock;
    message *inbox; /* oldest first */
    rank_fn *run;
    void *context;
} rank;

static bool send_message(void *context, int32_t to, int32_t tag, const void *bytes, size_t size) {
    const rank *self = context;
    rank *other = &self->all[to];
    message *sent = malloc(sizeof *sent + size), **end = &other->inbox;
    if (!sent) return false;
    *sent = (message){NULL, self->ranks.rank, tag, size};
    if (size) memcpy(sent->bytes, bytes, size);
    pthread_mutex_lock(&other->lock);
    while (*end) end = &(*end)->next;
    *end = sent;
    pthread_mutex_unlock(&other->lock);
    return true;
}

static message **find_message(rank *self, int32_t from, int32_t tag) {
    message **at = &self->inbox;
    while (*at && ((*at)->tag != tag || (from != TW_ANY_RANK && (*at)->from != from))) at = &(*at)->next;
    return at;
}

static int64_t peek_message(void *context, int32_t *from, int32_t tag) {
    rank *self = context;
    pthread_mutex_lock(&self->lock);
    const message *found = *find_message(self, *from, tag);
    pthread_mutex_unlock(&self->lock);
    if (found) *from = found->from;
    return found ? (int64_t)found->size : TW_NO_MESSAGE;
}

static bool receive_message(void *context, int32_t from, int32_t tag, void *bytes, size_t size) {
    rank *self = context;
    pthread_mutex_lock(&self->lock);
    message **at = find_message(self, from, tag), *found = *at;
    if (found) *at = found->next;
    pthread_mutex_unlock(&self->lock);
    const bool fits = found && found->size == size;
    if (fits && size) memcpy(bytes, found->bytes, size);
    free(found);
    return fits;
}

static void *start_rank(void *context) {
    rank *self = context;
    self->run(&self->ranks, self->context);
    return NULL;
}

int run_on_ranks(int32_t count, rank_fn *run, void *context) {
    rank all[MOST_TEST_RANKS];
    int left = 0;
    for (int32_t i = 0; i < count; i++) {
        all[i] = (rank){.ranks = {sizeof(tw_ranks), &all[i], i, count, send_message, peek_message, receive_message},
                        .all = all,
                        .run = run,
                        .context = context};
        pthread_mutex_init(&all[i].lock, NULL);
    }
    for (int32_t i = 0; i < count; i++)
        if (pthread_create(&all[i].thread, NULL, start_rank, &all[i]) != 0) abort();
    for (int32_t i = 0; i < count; i++) pthread_join(all[i].thread, NULL);
    for (int32_t i = 0; i < count; i++) {
        for (message *next; all[i].inbox; all[i].inbox = next, left++) {
            next = all[i].inbox->next;
            free(all[i].inbox);
        }
        pthread_mutex_destroy(&all[i].lock);
    }
    return left;
}
