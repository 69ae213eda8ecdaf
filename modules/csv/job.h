/* One call's failure, and the memory that it needs until it returns. The memory comes from the world's allocator. */
#ifndef TW_CSV_JOB_H
#define TW_CSV_JOB_H

#include <tickwork/world.h>

/* Start it with only `w` set. */
typedef struct Job {
    tw_world *w;
    struct Block *blocks;
    /* Of the latest failure. It reaches the world only at the end, since some readings are tried and given up. */
    tw_status status;
    char message[1000];
} Job;

/* Frees the job's memory, and unless `status` is TW_OK gives the world its message. Returns `status`. */
tw_status tw_csv_finish(Job *job, tw_status status);

/* Each of these returns the status of the failure. */
tw_status tw_csv_fail(Job *job, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
/* Puts words before the message, to say where it arose. */
tw_status tw_csv_prefix(Job *job, const char *format, ...) TW_PRINTF(2, 3);
/* `doing` completes "out of memory while ...". */
TW_INLINE tw_status tw_csv_no_memory(Job *job, const char *doing) {
    tw_csv_fail(job, TW_ERR_MEMORY, "out of memory while %s", doing);
    return TW_ERR_MEMORY;
}
/* Passes on the status of a call on the world, with its message. */
tw_status tw_csv_check(Job *job, tw_status status);

/* Returns a status other than TW_OK to the caller. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        tw_status tried = (call);                                                                                      \
        if (tried != TW_OK) return tried;                                                                              \
    } while (0)

/* Visits anything that has `items` and `count`, through a pointer to each item. */
#define EACH(T, item, array) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                          \
    for (T *item = (array)->items; item && item != (array)->items + (array)->count; item++)

TW_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Zeroed items. NULL only if memory runs out, even for none. */
void *tw_csv_alloc(Job *job, int64_t count, size_t size);

/* Bytes that grow, and may move when they do. Zero is empty. */
typedef struct Bytes {
    char *items;
    size_t count, capacity;
} Bytes;

/* Makes room for `size` more, and returns where that starts, or NULL. The caller adds what it used to `count`. */
char *tw_csv_room(Job *job, Bytes *bytes, size_t size);

/* A hash index of the items 1 to N of some array. Items whose keys share a bucket form a chain, which ends at 0. */
typedef struct Index {
    int64_t *buckets, *next;
    int shift;
} Index;

bool tw_csv_new_index(Job *job, int64_t most_items, Index *out);

TW_INLINE int64_t *bucket_of(const Index *index, uint64_t key) {
    return &index->buckets[(key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> index->shift];
}

TW_INLINE void index_item(Index *index, uint64_t key, int64_t item) {
    index->next[item] = *bucket_of(index, key);
    *bucket_of(index, key) = item;
}

#endif
