/* One open file of a world's file system. Every failure leaves its message in the world. */
#ifndef TW_DISK_H
#define TW_DISK_H

#include "history/system_files.h"

typedef struct Disk {
    tw_world *world;
    tw_file_system files;
    DiskFile file;
    int64_t process;            /* that opened it */
    char path[TW_MAX_PATH + 1]; /* as it was given, for messages */
} Disk;

tw_status tw_disk_open(Disk *disk, tw_world *w, const char *path, int64_t *length);
/* Starts a draft for `path`, or opens it if it is written in place. With `exclusive`, nothing else may replace the file
 * until it is closed. Abandon the disk in the end, whatever this returns. */
tw_status tw_disk_create(Disk *disk, tw_world *w, const tw_file_system *files, const char *path, bool exclusive);
/* As tw_output_check. */
tw_status tw_disk_check(tw_world *w, const char *path, char *target);
tw_status tw_disk_read(Disk *disk, int64_t offset, void *bytes, int64_t size);
/* A file that is written in place takes its bytes in order, whatever `offset` says. */
tw_status tw_disk_write(Disk *disk, int64_t offset, const void *bytes, int64_t size);
tw_status tw_disk_truncate(Disk *disk, int64_t size);
tw_status tw_disk_sync(Disk *disk);
/* Syncs the draft and gives it the place of `path`. It stays open. */
tw_status tw_disk_publish(Disk *disk);
/* Syncs the file, publishes it if it is still a draft, and closes it. */
tw_status tw_disk_finish(Disk *disk);
/* Closes the file if it is open, and removes it if it is a draft, without a word. */
void tw_disk_abandon(Disk *disk);

#endif
