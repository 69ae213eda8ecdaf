/* A file system of one file, whatever its name. */
#include "memory_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NAME "the snapshot" /* in messages */

void tw_py_bytes_free(tw_py_bytes *bytes) {
    free(bytes->bytes);
    *bytes = (tw_py_bytes){0};
}

static int open_file(void *context, const char *path, bool create, void **file) {
    (void)path, (void)create;
    *file = context;
    return 0;
}

static int length_of(void *context, void *file, int64_t *bytes) {
    (void)context;
    *bytes = (int64_t)((tw_py_bytes *)file)->size;
    return 0;
}

static int read_at(void *context, void *file, int64_t offset, void *bytes, size_t size) {
    (void)context;
    const tw_py_bytes *from = file;
    if ((size_t)offset > from->size || size > from->size - (size_t)offset) return EIO;
    memcpy(bytes, from->bytes + offset, size);
    return 0;
}

static int set_length(void *context, void *file, int64_t length) {
    (void)context;
    tw_py_bytes *to = file;
    size_t size = (size_t)length;
    if (size > to->capacity) {
        char *grown = realloc(to->bytes, size + size / 2);
        if (!grown) return ENOMEM;
        to->bytes = grown;
        to->capacity = size + size / 2;
    }
    if (size > to->size) memset(to->bytes + to->size, 0, size - to->size);
    to->size = size;
    return 0;
}

static int write_at(void *context, void *file, int64_t offset, const void *bytes, size_t size) {
    tw_py_bytes *to = file;
    int error = (size_t)offset + size > to->size ? set_length(context, file, offset + (int64_t)size) : 0;
    if (!error) memcpy(to->bytes + offset, bytes, size);
    return error;
}

static int sync_or_close(void *context, void *file) {
    (void)context, (void)file;
    return 0;
}

static int rename_file(void *context, const char *from, const char *to) {
    (void)context, (void)from, (void)to;
    return 0;
}

static int remove_file(void *context, const char *path) {
    (void)path;
    return set_length(context, context, 0);
}

static tw_status use(tw_world *w, tw_py_bytes *file) {
    return tw_set_file_system(w,
                              TW_DESC(tw_file_system, .context = file, .open = open_file, .length = length_of,
                                      .read = read_at, .write = write_at, .truncate = set_length, .sync = sync_or_close,
                                      .close = sync_or_close, .rename = rename_file, .remove = remove_file));
}

tw_status tw_py_save_to_bytes(tw_world *w, const tw_snapshot *snapshot, tw_py_bytes *out) {
    tw_status status = use(w, out);
    if (status == TW_OK) status = tw_save_snapshot(w, snapshot, NAME);
    tw_set_file_system(w, NULL);
    return status;
}

tw_status tw_py_open_bytes(tw_world *w, tw_py_bytes *bytes, tw_file **file) {
    tw_status status = use(w, bytes);
    if (status == TW_OK) status = tw_file_open(w, NAME, file);
    tw_set_file_system(w, NULL);
    return status;
}
