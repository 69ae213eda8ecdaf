/* Files of the operating system or of the host. A host's file system has no links, modes or nameless files, so its
 * drafts are made here, from the functions that it has. */
#include "history/disk.h"

#include "base/system.h"

#include <errno.h>
#include <stdio.h>

#define LONGEST_DRAFT_STEM 240 /* bytes, which leaves room for the ending in a name of 255 */

static bool is_the_systems(const tw_file_system *files) { return files->open == tw_system_files().open; }

tw_status tw_set_file_system(tw_world *w, const tw_file_system *given) {
    TRY(tw_history_enter(w));
    tw_file_system files = tw_system_files();
    if (given) TRY(tw_read_desc(w, "file system", given, &files, sizeof files));
    if (given && (!files.open || !files.length || !files.read || !files.write || !files.truncate || !files.sync ||
                  !files.close || !files.rename || !files.remove))
        return FAIL(w, TW_ERR_INVALID, "the file system lacks a function; only `lock` may be NULL");
    w->history->files = files;
    return TW_OK;
}

static const char *reason_for(int code) {
    switch (code) {
    case IS_READ_ONLY: return "it is read-only; make it writable, or name another file";
    case IS_BEING_RECORDED: return "a recording is being written to it; stop that first, or name another file";
    case IS_INHERITED: return "the process that this one was forked from is writing it; name another file";
    case ESPIPE: return "it is not a regular file";
    case EFBIG: return "File too large; raise the limit on file size (ulimit -f), or write to another disk";
    default: return strerror(code); /* NOLINT(concurrency-mt-unsafe) */
    }
}

static tw_status check(const Disk *disk, const char *verb, int code) {
    return code ? FAIL(disk->world, TW_ERR_IO, "cannot %s %.600s: %s", verb, disk->path, reason_for(code)) : TW_OK;
}

static tw_status name(Disk *disk, tw_world *w, const tw_file_system *files, const char *path) {
    *disk = (Disk){.world = w, .files = *files, .process = tw_process_id()};
    if (!path || !*path) return FAIL(w, TW_ERR_INVALID, "the file has no path");
    if (strlen(path) > TW_MAX_PATH) return FAIL(w, TW_ERR_LIMIT, "a path has at most %d bytes", TW_MAX_PATH);
    memcpy(disk->path, path, strlen(path) + 1);
    return TW_OK;
}

tw_status tw_disk_open(Disk *disk, tw_world *w, const char *path, int64_t *length) {
    TRY(name(disk, w, &w->history->files, path));
    TRY(check(disk, "open", disk->files.open(disk->files.context, path, false, &disk->file.handle)));
    disk->file.open = true;
    return check(disk, "read", disk->files.length(disk->files.context, disk->file.handle, length));
}

/* ---- Drafts on a host's file system ---- */

static int check_hosts_lock(const tw_file_system *files, const char *path) {
    void *old;
    int code = files->lock ? files->open(files->context, path, false, &old) : ENOENT;
    if (code) return code == ENOENT ? 0 : code;
    code = files->lock(files->context, old);
    files->close(files->context, old);
    return code == EBUSY ? IS_BEING_RECORDED : code;
}

static int start_hosts_draft(const tw_file_system *files, DiskFile *file) {
    const char *slash = strrchr(file->target, '/'), *stem = slash ? slash + 1 : file->target;
    size_t length = MIN(strlen(stem), LONGEST_DRAFT_STEM);
    while (length && (stem[length] & 0xC0) == 0x80) length--; /* not inside a UTF-8 character */
    int code = EEXIST;
    for (unsigned i = 0; i < DRAFT_NAMES_TO_TRY && code == EEXIST; i++) {
        (void)snprintf(file->temporary, sizeof file->temporary, "%.*s.%06x.tmp", (int)(stem + length - file->target),
                       file->target, ((unsigned)tw_now_ns() + i) & 0xFFFFFF);
        code = files->open(files->context, file->temporary, true, &file->handle);
    }
    return code;
}

static int publish_hosts_draft(const tw_file_system *files, const DiskFile *file) {
    int code = file->exclusive && files->lock ? files->lock(files->context, file->handle) : 0;
    if (!code) code = check_hosts_lock(files, file->target);
    return code ? code : files->rename(files->context, file->temporary, file->target);
}

/* ---- Writing ---- */

static bool is_inherited(const Disk *disk) { return disk->process != tw_process_id(); }

static int close_file(Disk *disk) {
    DiskFile *file = &disk->file;
    if (file->exclusive && !file->in_place && is_the_systems(&disk->files) && !is_inherited(disk))
        tw_system_unlock(file);
    file->open = false;
    return disk->files.close(disk->files.context, file->handle);
}

static tw_status find_target(Disk *disk) {
    DiskFile *file = &disk->file;
    if (is_the_systems(&disk->files)) TRY(check(disk, "write", tw_system_find_target(disk->path, file->target)));
    else memcpy(file->target, disk->path, sizeof file->target);
    file->in_place = !file->target[0];
    return TW_OK;
}

static tw_status start(Disk *disk) {
    DiskFile *file = &disk->file;
    int code = file->in_place                 ? tw_system_open_in_place(disk->path, &file->handle)
               : is_the_systems(&disk->files) ? tw_system_start_draft(file)
                                              : start_hosts_draft(&disk->files, file);
    file->open = !code;
    file->draft = !code && !file->in_place;
    return check(disk, "write", code);
}

tw_status tw_disk_create(Disk *disk, tw_world *w, const tw_file_system *files, const char *path, bool exclusive) {
    TRY(name(disk, w, files, path));
    disk->file.exclusive = exclusive;
    TRY(find_target(disk));
    return start(disk);
}

tw_status tw_disk_check(tw_world *w, const char *path, char *target) {
    Disk disk;
    TRY(name(&disk, w, &w->history->files, path));
    TRY(find_target(&disk));
    memcpy(target, disk.file.target, strlen(disk.file.target) + 1);
    if (disk.file.in_place) return TW_OK; /* opening a pipe would wait for its reader, and closing it end the reading */
    if (!is_the_systems(&disk.files)) TRY(check(&disk, "write", check_hosts_lock(&disk.files, path)));
    TRY(start(&disk));
    tw_disk_abandon(&disk);
    return TW_OK;
}

tw_status tw_disk_read(Disk *disk, int64_t offset, void *bytes, int64_t size) {
    if (!size) return TW_OK;
    return check(disk, "read", disk->files.read(disk->files.context, disk->file.handle, offset, bytes, (size_t)size));
}

tw_status tw_disk_write(Disk *disk, int64_t offset, const void *bytes, int64_t size) {
    void *handle = disk->file.handle;
    if (!size) return TW_OK;
    if (is_inherited(disk)) return check(disk, "write", IS_INHERITED);
    return check(disk, "write",
                 disk->file.in_place ? tw_system_append(handle, bytes, (size_t)size)
                                     : disk->files.write(disk->files.context, handle, offset, bytes, (size_t)size));
}

tw_status tw_disk_truncate(Disk *disk, int64_t size) {
    if (is_inherited(disk)) return check(disk, "shorten", IS_INHERITED);
    return check(disk, "shorten",
                 disk->file.in_place ? ESPIPE : disk->files.truncate(disk->files.context, disk->file.handle, size));
}

tw_status tw_disk_sync(Disk *disk) {
    return check(disk, "write", disk->files.sync(disk->files.context, disk->file.handle));
}

static tw_status take_place(Disk *disk) {
    DiskFile *file = &disk->file;
    if (!file->draft) return TW_OK;
    if (!is_the_systems(&disk->files)) TRY(check(disk, "replace", publish_hosts_draft(&disk->files, file)));
    else {
        TRY(check(disk, "replace", tw_system_publish(file)));
        tw_system_end_draft(file);
    }
    file->draft = false;
    return TW_OK;
}

tw_status tw_disk_publish(Disk *disk) {
    TRY(tw_disk_sync(disk));
    return take_place(disk);
}

tw_status tw_disk_finish(Disk *disk) {
    TRY(tw_disk_sync(disk));
    /* A nameless draft would go with its handle. A host's may fail as it is closed, so that must come first. */
    if (is_the_systems(&disk->files)) TRY(take_place(disk));
    TRY(check(disk, "write", close_file(disk)));
    return take_place(disk);
}

void tw_disk_abandon(Disk *disk) {
    DiskFile *file = &disk->file;
    bool the_systems = is_the_systems(&disk->files);
    if (file->draft && is_inherited(disk)) file->temporary[0] = '\0'; /* the draft is the other process's to remove */
    if (file->draft && the_systems) tw_system_end_draft(file);
    if (file->open) close_file(disk);
    if (file->draft && !the_systems && file->temporary[0]) disk->files.remove(disk->files.context, file->temporary);
    file->open = file->draft = false;
}
