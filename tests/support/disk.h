/* A tw_file_system in memory that counts, fills up and fails on request. */
#ifndef TESTS_DISK_H
#define TESTS_DISK_H

#include <tickwork/tickwork.h>

typedef struct disk_file {
    char path[128]; /* empty once it is removed or replaced */
    unsigned char *bytes;
    int64_t size, capacity;
    int opened;
    bool synced;
    int locked_at; /* what `opened` was when it was locked, or 0. Handles are closed newest first. */
} disk_file;

typedef struct test_disk {
    disk_file files[16];
    int64_t calls;
    int64_t fail_at; /* the call that gives EIO, counted from 1; 0 for none. A write that fails does its first half. */
    bool keep_failing; /* ... and every one after it does nothing, as if the process had been killed */
    int64_t room;      /* the bytes that all files may hold together; 0 for no limit */
    int64_t faults;    /* calls that failed for one of those reasons */
    int64_t bytes_read;
    int64_t unsynced_renames;
} test_disk;

/* Makes the world keep its files on the disk. */
tw_status use_disk(tw_world *w, test_disk *disk);
/* NULL if there is none. */
disk_file *disk_find(test_disk *disk, const char *path);
/* Makes or replaces a file. */
disk_file *disk_put(test_disk *disk, const char *path, const void *bytes, int64_t size);
/* NULL is fine. */
void disk_remove(disk_file *file);
int disk_file_count(const test_disk *disk);
/* Frees every file and zeroes the disk. Returns how many were still open. */
int disk_wipe(test_disk *disk);

#endif
