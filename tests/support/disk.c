/* See disk.h. As on POSIX, a file that is open outlives its name. */
#include "disk.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH_FILE(disk) for (size_t i = 0; i < sizeof(disk)->files / sizeof *(disk)->files; i++)

static bool fails(test_disk *disk) {
    disk->calls++;
    bool due = disk->fail_at && (disk->keep_failing ? disk->calls >= disk->fail_at : disk->calls == disk->fail_at);
    disk->faults += due;
    return due;
}

static void set_size(disk_file *file, int64_t size) {
    if (size >= file->capacity) {
        file->capacity += size + 1;
        unsigned char *bytes = realloc(file->bytes, (size_t)file->capacity);
        if (!bytes) abort();
        file->bytes = bytes;
    }
    if (size > file->size) memset(file->bytes + file->size, 0, (size_t)(size - file->size));
    file->size = size;
    file->synced = false;
}

static void free_if_unreachable(disk_file *file) {
    if (file->path[0] || file->opened) return;
    free(file->bytes);
    *file = (disk_file){0};
}

void disk_remove(disk_file *file) {
    if (!file) return;
    file->path[0] = 0;
    free_if_unreachable(file);
}

disk_file *disk_find(test_disk *disk, const char *path) {
    EACH_FILE(disk) {
        if (path[0] && strcmp(disk->files[i].path, path) == 0) return &disk->files[i];
    }
    return NULL;
}

disk_file *disk_put(test_disk *disk, const char *path, const void *bytes, int64_t size) {
    EACH_FILE(disk) {
        disk_file *file = &disk->files[i];
        if (file->bytes) continue;
        set_size(file, size);
        if (size) memcpy(file->bytes, bytes, (size_t)size);
        disk_remove(disk_find(disk, path));
        snprintf(file->path, sizeof file->path, "%s", path);
        return file;
    }
    abort();
}

static int open_file(void *context, const char *path, bool create, void **out) {
    if (fails(context)) return EIO;
    disk_file *file = disk_find(context, path);
    if (create == (file != NULL)) return create ? EEXIST : ENOENT;
    if (create) file = disk_put(context, path, NULL, 0);
    file->opened++;
    *out = file;
    return 0;
}

static int file_length(void *context, void *file, int64_t *bytes) {
    if (fails(context)) return EIO;
    *bytes = ((disk_file *)file)->size;
    return 0;
}

static int read_file(void *context, void *handle, int64_t offset, void *bytes, size_t size) {
    test_disk *disk = context;
    const disk_file *file = handle;
    if (fails(disk) || offset < 0 || offset > file->size || size > (size_t)(file->size - offset)) return EIO;
    if (size) memcpy(bytes, file->bytes + offset, size);
    disk->bytes_read += (int64_t)size;
    return 0;
}

static int write_file(void *context, void *handle, int64_t offset, const void *bytes, size_t size) {
    test_disk *disk = context;
    disk_file *file = handle;
    int error = fails(disk) ? EIO : 0;
    int64_t end = offset + (int64_t)(!error ? size : disk->calls == disk->fail_at ? size / 2 : 0);
    int64_t longest = file->size + disk->room;
    EACH_FILE(disk) { longest -= disk->files[i].size; }
    if (disk->room && end > file->size && end > longest) {
        disk->faults++;
        error = ENOSPC;
        end = longest;
    }
    if (end <= offset) return error;
    set_size(file, end > file->size ? end : file->size);
    memcpy(file->bytes + offset, bytes, (size_t)(end - offset));
    return error;
}

static int truncate_file(void *context, void *file, int64_t bytes) {
    if (fails(context)) return EIO;
    set_size(file, bytes);
    return 0;
}

static int sync_file(void *context, void *file) {
    if (fails(context)) return EIO;
    ((disk_file *)file)->synced = true;
    return 0;
}

static int close_file(void *context, void *handle) {
    disk_file *file = handle;
    if (file->opened-- == file->locked_at) file->locked_at = 0;
    free_if_unreachable(file);
    return fails(context) ? EIO : 0;
}

static int rename_file(void *context, const char *from, const char *to) {
    test_disk *disk = context;
    if (fails(disk)) return EIO;
    disk_file *file = disk_find(disk, from);
    if (!file) return ENOENT;
    disk->unsynced_renames += !file->synced;
    disk_remove(disk_find(disk, to));
    snprintf(file->path, sizeof file->path, "%s", to);
    return 0;
}

static int remove_file(void *context, const char *path) {
    if (fails(context)) return EIO;
    disk_file *file = disk_find(context, path);
    disk_remove(file);
    return file ? 0 : ENOENT;
}

static int lock_file(void *context, void *handle) {
    disk_file *file = handle;
    if (fails(context)) return EIO;
    if (file->locked_at) return EBUSY;
    file->locked_at = file->opened;
    return 0;
}

tw_status use_disk(tw_world *w, test_disk *disk) {
    return tw_set_file_system(w, TW_DESC(tw_file_system, .context = disk, .open = open_file, .length = file_length,
                                         .read = read_file, .write = write_file, .truncate = truncate_file,
                                         .sync = sync_file, .close = close_file, .rename = rename_file,
                                         .remove = remove_file, .lock = lock_file));
}

int disk_file_count(const test_disk *disk) {
    int count = 0;
    EACH_FILE(disk) { count += disk->files[i].path[0] != 0; }
    return count;
}

int disk_wipe(test_disk *disk) {
    int opened = 0;
    EACH_FILE(disk) {
        opened += disk->files[i].opened;
        free(disk->files[i].bytes);
    }
    *disk = (test_disk){0};
    return opened;
}
