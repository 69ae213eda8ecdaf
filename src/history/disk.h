/* One open file of a world's file system. Every failure leaves its message in the world. */
#ifndef TW_DISK_H
#define TW_DISK_H

#include "history/history.h"

#define MAX_PATH_BYTES 4095

typedef struct Disk {
    tw_world *world;
    tw_file_system files;
    void *handle;
    bool open;
    char path[MAX_PATH_BYTES + 1];
    char temporary[MAX_PATH_BYTES + 32]; /* its name until it is published; otherwise empty */
} Disk;

tw_status tw_disk_open(Disk *disk, tw_world *w, const char *path, int64_t *length);
/* Makes a temporary file beside `path`. */
tw_status tw_disk_create(Disk *disk, tw_world *w, const tw_file_system *files, const char *path);
tw_status tw_disk_read(Disk *disk, int64_t offset, void *bytes, int64_t size);
tw_status tw_disk_write(Disk *disk, int64_t offset, const void *bytes, int64_t size);
tw_status tw_disk_truncate(Disk *disk, int64_t size);
tw_status tw_disk_sync(Disk *disk);
tw_status tw_disk_close(Disk *disk);
/* Gives the temporary file, which has been synced, the place of `path`. */
tw_status tw_disk_publish(Disk *disk);
/* Closes the file if it is open, and removes it if it is temporary, without a word. */
void tw_disk_abandon(Disk *disk);

#endif
