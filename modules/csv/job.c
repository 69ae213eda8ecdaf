#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Comes before the bytes of each allocation. `link` is the pointer to it, which must follow if it moves. */
typedef struct Block {
    _Alignas(uint64_t) struct Block *next;
    struct Block **link;
    size_t size;
} Block;

static void *resize(Job *job, void *bytes, size_t size) {
    Block *old = bytes ? (Block *)bytes - 1 : NULL;
    Block *block = tw_world_resize(job->w, old, old ? old->size : 0, sizeof *block + size);
    if (!block) return NULL;
    if (!old) *block = (Block){job->blocks, &job->blocks, 0};
    block->size = sizeof *block + size;
    *block->link = block;
    if (block->next) block->next->link = &block->next;
    return block + 1;
}

void *tw_csv_alloc(Job *job, int64_t count, size_t size) {
    if (size && (uint64_t)count > SIZE_MAX / 2 / size) return NULL;
    void *items = resize(job, NULL, (size_t)count * size);
    return items ? memset(items, 0, (size_t)count * size) : NULL;
}

char *tw_csv_room(Job *job, Bytes *bytes, size_t size) {
    if (bytes->items && size <= bytes->capacity - bytes->count) return bytes->items + bytes->count;
    if (size > SIZE_MAX / 2 - bytes->count) return NULL;
    size_t capacity = bytes->count + size + bytes->capacity / 2 + 256;
    char *grown = resize(job, bytes->items, capacity);
    if (!grown) return NULL;
    bytes->items = grown;
    bytes->capacity = capacity;
    return grown + bytes->count;
}

bool tw_csv_new_index(Job *job, int64_t most_items, Index *out) {
    int bits = 1;
    while (((int64_t)1 << bits) < most_items) bits++;
    *out = (Index){tw_csv_alloc(job, (int64_t)1 << bits, sizeof(int64_t)),
                   tw_csv_alloc(job, most_items + 1, sizeof(int64_t)), 64 - bits};
    return out->buckets && out->next;
}

tw_status tw_csv_finish(Job *job, tw_status status) {
    while (job->blocks) {
        Block *block = job->blocks;
        job->blocks = block->next;
        tw_world_resize(job->w, block, block->size, 0);
    }
    return status == TW_OK ? TW_OK : tw_call_error(job->w, status, "%s", job->message);
}

tw_status tw_csv_fail(Job *job, tw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(job->message, sizeof job->message, format, arguments);
    va_end(arguments);
    return job->status = status;
}

tw_status tw_csv_prefix(Job *job, const char *format, ...) {
    char prefix[sizeof job->message], rest[sizeof job->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    memcpy(rest, job->message, sizeof rest);
    return tw_csv_fail(job, job->status, "%s%s", prefix, rest);
}

tw_status tw_csv_check(Job *job, tw_status status) {
    return status == TW_OK ? TW_OK : tw_csv_fail(job, status, "%s", tw_error(job->w));
}
