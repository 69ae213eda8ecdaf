/* A request's answer and its memory. */
#include "server.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t most_bytes = (int64_t)4 << 30; /* for one request */

void tw_in_refuse(Request *r, int http_status, const char *format, ...) {
    if (r->refusal) return;
    r->refusal = http_status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->message, sizeof r->message, format, arguments);
    va_end(arguments);
}

bool tw_in_refused(const Request *r) { return r->refusal != 0; }
bool tw_in_live(const Request *r) { return !r->in->file; }
Json *tw_in_json(Request *r) { return &r->body; }

const tw_file *tw_in_need_recording(Request *r) {
    if (r->in->file && tw_file_about(r->in->file)->recording) return r->in->file;
    tw_in_refuse(r, HTTP_CONFLICT, "only a recording has a past to search; make one with --record, and view that");
    return NULL;
}

const tw_world *tw_in_symbols(const Request *r, const tw_world *w) {
    return r->in->history.replays ? tw_file_world(r->in->file) : w;
}

void tw_in_write(Request *r, const void *bytes, size_t size) {
    r->binary = true;
    tw_json_raw(&r->body, bytes, size);
}

static void *add_block(Request *r, Block **list, size_t size, void (*release)(void *kept)) {
    Block *block = calloc(1, sizeof *block + size);
    if (!block) {
        tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory");
        return NULL;
    }
    block->next = *list;
    block->release = release;
    *list = block;
    return block->bytes;
}

void *tw_in_alloc(Request *r, int64_t count, size_t size) {
    if (count < 0 || (size && (uint64_t)count > (uint64_t)(most_bytes - r->allocated) / size)) {
        tw_in_refuse(r, HTTP_UNAVAILABLE, "this would take more than %d GiB of memory; ask for less",
                     (int)(most_bytes >> 30));
        return NULL;
    }
    r->allocated += count * (int64_t)size;
    return add_block(r, &r->blocks, (size_t)count * size, NULL);
}

void *tw_in_kept(Request *r, size_t size, void (*release)(void *kept)) {
    for (Block *block = r->in->kept; block; block = block->next)
        if (block->release == release) return block->bytes;
    return add_block(r, &r->in->kept, size, release);
}

void tw_in_free_blocks(Block *first) {
    for (Block *next; first; first = next) {
        next = first->next;
        if (first->release) first->release(first->bytes);
        free(first);
    }
}
