/* The operating system's files, through POSIX. */
#define _GNU_SOURCE          /* NOLINT(bugprone-reserved-identifier) */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "history/disk.h"

#if !defined(_WIN32)
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int descriptor_of(void *file) { return (int)(intptr_t)file; }
static int code_of(int result) { return result == 0 ? 0 : errno; }
static int check_regular(const struct stat *about) {
    return S_ISREG(about->st_mode) ? 0 : S_ISDIR(about->st_mode) ? EISDIR : ESPIPE;
}

static int open_file(void *context, const char *path, bool create, void **file) {
    (void)context;
    /* Opening a pipe would otherwise wait for its writer. */
    int descriptor = open(path, O_CLOEXEC | (create ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY | O_NONBLOCK), 0666);
    *file = (void *)(intptr_t)descriptor; /* NOLINT(performance-no-int-to-ptr) */
    return descriptor < 0 ? errno : 0;
}

static int measure_file(void *context, void *file, int64_t *bytes) {
    struct stat about;
    (void)context;
    if (fstat(descriptor_of(file), &about) != 0) return errno;
    *bytes = about.st_size;
    return check_regular(&about);
}

static int read_file(void *context, void *file, int64_t offset, void *bytes, size_t size) {
    (void)context;
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor_of(file), (char *)bytes + done, size - done, offset + (int64_t)done);
        if (count == 0) return EIO;
        if (count < 0 && errno != EINTR) return errno;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

static int write_file(void *context, void *file, int64_t offset, const void *bytes, size_t size) {
    (void)context;
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor_of(file), (const char *)bytes + done, size - done, offset + (int64_t)done);
        if (count == 0) return ENOSPC;
        if (count < 0 && errno != EINTR) return errno;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

static int truncate_file(void *context, void *file, int64_t bytes) {
    (void)context;
    return code_of(ftruncate(descriptor_of(file), bytes));
}

static int sync_file(void *context, void *file) {
    (void)context;
#if defined(F_FULLFSYNC)
    /* On macOS, fsync leaves the bytes in the drive's cache. Not every file system has this. */
    if (fcntl(descriptor_of(file), F_FULLFSYNC) == 0) return 0;
#endif
    return code_of(fsync(descriptor_of(file)));
}

static int close_file(void *context, void *file) {
    (void)context;
    return code_of(close(descriptor_of(file)));
}

/* The rename has happened, so a folder that cannot be synced is no failure. */
static void sync_folder_of(const char *path) {
    char folder[MAX_PATH_BYTES + 1] = ".";
    const char *slash = strrchr(path, '/');
    if (slash) (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash + 1 - path), path);
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

static int rename_file(void *context, const char *from, const char *to) {
    struct stat old;
    (void)context;
    if (stat(to, &old) == 0) {
        if (check_regular(&old)) return check_regular(&old);
        chmod(from, old.st_mode & 0777);
    }
    if (rename(from, to) != 0) return errno;
    sync_folder_of(to);
    return 0;
}

static int remove_file(void *context, const char *path) {
    (void)context;
    return code_of(unlink(path));
}

tw_file_system tw_system_files(void) {
    return (tw_file_system){sizeof(tw_file_system), NULL,      open_file,  measure_file, read_file,  write_file,
                            truncate_file,          sync_file, close_file, rename_file,  remove_file};
}
#endif
