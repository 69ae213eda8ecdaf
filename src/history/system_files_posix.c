/* The operating system's files, through POSIX. */
#define _GNU_SOURCE          /* NOLINT(bugprone-reserved-identifier) */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "history/system_files.h"

#if !defined(_WIN32)
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static int code_of(int result) { return result == 0 ? 0 : errno; }

/* Only to read: files to write come from drafts_posix.c. */
static int open_file(void *context, const char *path, bool create, void **file) {
    (void)context, (void)create;
    /* Opening a pipe would otherwise wait for its writer. */
    int descriptor = open(path, O_CLOEXEC | O_RDONLY | O_NONBLOCK);
    *file = handle_for(descriptor);
    return descriptor < 0 ? errno : 0;
}

static int measure_file(void *context, void *file, int64_t *bytes) {
    struct stat about;
    (void)context;
    if (fstat(descriptor_of(file), &about) != 0) return errno;
    *bytes = about.st_size;
    return S_ISREG(about.st_mode) ? 0 : S_ISDIR(about.st_mode) ? EISDIR : ESPIPE;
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

/* With a negative offset, at the descriptor's own position. */
static int write_all(int descriptor, int64_t offset, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = offset < 0 ? write(descriptor, bytes + done, size - done)
                                   : pwrite(descriptor, bytes + done, size - done, offset + (int64_t)done);
        if (count == 0) return ENOSPC;
        if (count < 0 && errno == EAGAIN) poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (count < 0 && errno != EINTR) return errno;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

/* A write past the limit on file size, or to a closed pipe, raises a signal that would end the process without a word.
 * The handlers are the host's, so this thread blocks both signals, and takes back the one that it caused. */
static int write_without_signals(int descriptor, int64_t offset, const char *bytes, size_t size) {
#if defined(__EMSCRIPTEN__)
    return write_all(descriptor, offset, bytes, size);
#else
    sigset_t both, before, pending;
    sigemptyset(&both);
    sigaddset(&both, SIGXFSZ);
    sigaddset(&both, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &both, &before);
    int code = write_all(descriptor, offset, bytes, size);
    int caused = code == EFBIG ? SIGXFSZ : code == EPIPE ? SIGPIPE : 0;
    if (caused && sigpending(&pending) == 0 && sigismember(&pending, caused)) {
        sigemptyset(&pending);
        sigaddset(&pending, caused);
        sigwait(&pending, &caused);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
#endif
}

static int write_file(void *context, void *file, int64_t offset, const void *bytes, size_t size) {
    (void)context;
    return write_without_signals(descriptor_of(file), offset, bytes, size);
}

int tw_system_append(void *handle, const void *bytes, size_t size) {
    return write_without_signals(descriptor_of(handle), -1, bytes, size);
}

static int truncate_file(void *context, void *file, int64_t bytes) {
    (void)context;
    return code_of(ftruncate(descriptor_of(file), bytes));
}

static int sync_file(void *context, void *file) {
    struct stat about;
    (void)context;
    if (fstat(descriptor_of(file), &about) == 0 && !S_ISREG(about.st_mode) && !S_ISBLK(about.st_mode)) return 0;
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

tw_file_system tw_system_files(void) {
    return (tw_file_system){.size = sizeof(tw_file_system),
                            .open = open_file,
                            .length = measure_file,
                            .read = read_file,
                            .write = write_file,
                            .truncate = truncate_file,
                            .sync = sync_file,
                            .close = close_file};
}
#endif
