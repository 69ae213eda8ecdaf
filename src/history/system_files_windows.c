/* The operating system's files, through Win32. Paths are UTF-8. */
#include "history/system_files.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <windows.h>

/* So that an open file can be read, renamed and replaced, as elsewhere. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define MOST_AT_ONCE ((size_t)1 << 30)

int tw_system_last_code(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH: return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_FILE_TOO_LARGE: return EFBIG;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_INVALID_NAME: return EINVAL;
    default: return EIO;
    }
}

static int code_of(BOOL done) { return done ? 0 : tw_system_last_code(); }

bool tw_system_widen(const char *path, wchar_t wide[PATH_UNITS]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_UNITS) > 0;
}

static bool has_attribute(const wchar_t *path, DWORD attribute) {
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & attribute;
}

/* Only to read: files to write come from drafts_windows.c. */
static int open_file(void *context, const char *path, bool create, void **file) {
    wchar_t wide[PATH_UNITS];
    (void)context, (void)create;
    if (!tw_system_widen(path, wide)) return tw_system_last_code();
    if (has_attribute(wide, FILE_ATTRIBUTE_DIRECTORY)) return EISDIR;
    *file = CreateFileW(wide, GENERIC_READ, SHARE_ALL, NULL, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    return code_of(*file != INVALID_HANDLE_VALUE);
}

static int measure_file(void *context, void *file, int64_t *bytes) {
    LARGE_INTEGER size;
    (void)context;
    if (GetFileType(file) != FILE_TYPE_DISK) return ESPIPE;
    if (!GetFileSizeEx(file, &size)) return tw_system_last_code();
    *bytes = size.QuadPart;
    return 0;
}

static OVERLAPPED place_at(int64_t offset) {
    OVERLAPPED place = {0};
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)(offset >> 32);
    return place;
}

static int read_file(void *context, void *file, int64_t offset, void *bytes, size_t size) {
    DWORD count;
    (void)context;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + (int64_t)done);
        if (!ReadFile(file, (char *)bytes + done, (DWORD)MIN(size - done, MOST_AT_ONCE), &count, &place))
            return tw_system_last_code();
        if (count == 0) return EIO;
    }
    return 0;
}

/* With a negative offset, at the handle's own position. */
static int write_file(void *context, void *file, int64_t offset, const void *bytes, size_t size) {
    DWORD count;
    (void)context;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + (int64_t)done);
        if (!WriteFile(file, (const char *)bytes + done, (DWORD)MIN(size - done, MOST_AT_ONCE), &count,
                       offset < 0 ? NULL : &place))
            return tw_system_last_code();
        if (count == 0) return ENOSPC;
    }
    return 0;
}

int tw_system_append(void *handle, const void *bytes, size_t size) { return write_file(NULL, handle, -1, bytes, size); }

static int truncate_file(void *context, void *file, int64_t bytes) {
    (void)context;
    return code_of(SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = bytes}, NULL, FILE_BEGIN) && SetEndOfFile(file));
}

static int sync_file(void *context, void *file) {
    (void)context;
    return code_of(GetFileType(file) != FILE_TYPE_DISK || FlushFileBuffers(file));
}

static int close_file(void *context, void *file) {
    (void)context;
    return code_of(CloseHandle(file));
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
