#include "history/disk.h"

#include <errno.h>
#include <stdio.h>

#define NAMES_TO_TRY 100

tw_status tw_set_file_system(tw_world *w, const tw_file_system *given) {
    TRY(tw_history_enter(w));
    tw_file_system files = tw_system_files();
    if (given) TRY(tw_read_desc(w, "file system", given, &files, sizeof files));
    if (!files.open || !files.length || !files.read || !files.write || !files.truncate || !files.sync || !files.close ||
        !files.rename || !files.remove)
        return FAIL(w, TW_ERR_INVALID, "the file system lacks a function; give it all of them");
    w->history->files = files;
    return TW_OK;
}

static tw_status check(const Disk *disk, const char *verb, int code) {
    if (!code) return TW_OK;
    return FAIL(disk->world, TW_ERR_IO, "cannot %s %.600s: %s", verb, disk->path,
                code == ESPIPE ? "it is not a regular file" : strerror(code)); /* NOLINT(concurrency-mt-unsafe) */
}

static tw_status name(Disk *disk, tw_world *w, const tw_file_system *files, const char *path) {
    *disk = (Disk){.world = w, .files = *files};
    if (!path || !*path) return FAIL(w, TW_ERR_INVALID, "the file has no path");
    if (strlen(path) > MAX_PATH_BYTES) return FAIL(w, TW_ERR_LIMIT, "a path has at most %d bytes", MAX_PATH_BYTES);
    memcpy(disk->path, path, strlen(path) + 1);
    return TW_OK;
}

tw_status tw_disk_open(Disk *disk, tw_world *w, const char *path, int64_t *length) {
    TRY(name(disk, w, &w->history->files, path));
    TRY(check(disk, "open", disk->files.open(disk->files.context, path, false, &disk->handle)));
    disk->open = true;
    return check(disk, "read", disk->files.length(disk->files.context, disk->handle, length));
}

tw_status tw_disk_create(Disk *disk, tw_world *w, const tw_file_system *files, const char *path) {
    TRY(name(disk, w, files, path));
    int code = EEXIST;
    for (unsigned i = 0; i < NAMES_TO_TRY && code == EEXIST; i++) {
        (void)snprintf(disk->temporary, sizeof disk->temporary, "%s.%06x.tmp", disk->path,
                       ((unsigned)tw_now_ns() + i) & 0xFFFFFF);
        code = disk->files.open(disk->files.context, disk->temporary, true, &disk->handle);
    }
    disk->open = !code;
    if (code) disk->temporary[0] = '\0';
    return check(disk, "write", code);
}

tw_status tw_disk_read(Disk *disk, int64_t offset, void *bytes, int64_t size) {
    return size ? check(disk, "read", disk->files.read(disk->files.context, disk->handle, offset, bytes, (size_t)size))
                : TW_OK;
}

tw_status tw_disk_write(Disk *disk, int64_t offset, const void *bytes, int64_t size) {
    return size
               ? check(disk, "write", disk->files.write(disk->files.context, disk->handle, offset, bytes, (size_t)size))
               : TW_OK;
}

tw_status tw_disk_truncate(Disk *disk, int64_t size) {
    return check(disk, "shorten", disk->files.truncate(disk->files.context, disk->handle, size));
}

tw_status tw_disk_sync(Disk *disk) { return check(disk, "write", disk->files.sync(disk->files.context, disk->handle)); }

tw_status tw_disk_close(Disk *disk) {
    disk->open = false;
    return check(disk, "write", disk->files.close(disk->files.context, disk->handle));
}

tw_status tw_disk_publish(Disk *disk) {
    TRY(check(disk, "replace", disk->files.rename(disk->files.context, disk->temporary, disk->path)));
    disk->temporary[0] = '\0';
    return TW_OK;
}

void tw_disk_abandon(Disk *disk) {
    if (disk->open) disk->files.close(disk->files.context, disk->handle);
    if (disk->temporary[0]) disk->files.remove(disk->files.context, disk->temporary);
    disk->open = false;
    disk->temporary[0] = '\0';
}
