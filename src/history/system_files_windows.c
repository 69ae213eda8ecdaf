/* The operating system's files, through Win32. Paths are UTF-8. */
#include "history/disk.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <wchar.h>
#include <windows.h>

/* So that an open file can be read, renamed and replaced, as elsewhere. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define MOST_AT_ONCE ((size_t)1 << 30)
/* UTF-16 has no more units than UTF-8 has bytes. The rest is for the endings of temporary names. */
#define PATH_UNITS (MAX_PATH_BYTES + 64)
#define ASIDE L".old"

static int last_code(void) {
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

static int code_of(BOOL done) { return done ? 0 : last_code(); }

/* Leaves room for ASIDE. */
static bool widen(const char *path, wchar_t wide[PATH_UNITS]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_UNITS - COUNT_OF(ASIDE)) > 0;
}

static bool has_attribute(const wchar_t *path, DWORD attribute) {
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & attribute;
}

static int open_file(void *context, const char *path, bool create, void **file) {
    wchar_t wide[PATH_UNITS];
    (void)context;
    if (!widen(path, wide)) return last_code();
    if (!create && has_attribute(wide, FILE_ATTRIBUTE_DIRECTORY)) return EISDIR;
    *file = CreateFileW(wide, create ? GENERIC_WRITE : GENERIC_READ, SHARE_ALL, NULL,
                        create ? CREATE_NEW : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
    return code_of(*file != INVALID_HANDLE_VALUE);
}

static int measure_file(void *context, void *file, int64_t *bytes) {
    LARGE_INTEGER size;
    (void)context;
    if (GetFileType(file) != FILE_TYPE_DISK) return ESPIPE;
    if (!GetFileSizeEx(file, &size)) return last_code();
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
            return last_code();
        if (count == 0) return EIO;
    }
    return 0;
}

static int write_file(void *context, void *file, int64_t offset, const void *bytes, size_t size) {
    DWORD count;
    (void)context;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + (int64_t)done);
        if (!WriteFile(file, (const char *)bytes + done, (DWORD)MIN(size - done, MOST_AT_ONCE), &count, &place))
            return last_code();
        if (count == 0) return ENOSPC;
    }
    return 0;
}

static int truncate_file(void *context, void *file, int64_t bytes) {
    (void)context;
    return code_of(SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = bytes}, NULL, FILE_BEGIN) && SetEndOfFile(file));
}

static int sync_file(void *context, void *file) {
    (void)context;
    return code_of(FlushFileBuffers(file));
}

static int close_file(void *context, void *file) {
    (void)context;
    return code_of(CloseHandle(file));
}

/* MoveFileEx cannot replace a file that is open, but it can move one, so this takes two steps. A crash between them
 * leaves both files whole, under their temporary names. */
static int replace_open_file(const wchar_t *from, const wchar_t *to) {
    wchar_t aside[PATH_UNITS];
    size_t length = wcslen(from);
    wmemcpy(aside, from, length);
    wmemcpy(aside + length, ASIDE, COUNT_OF(ASIDE));
    if (!MoveFileExW(to, aside, 0)) return last_code();
    int code = code_of(MoveFileExW(from, to, MOVEFILE_WRITE_THROUGH));
    if (code) MoveFileExW(aside, to, 0);
    else DeleteFileW(aside); /* it goes when its last reader closes it */
    return code;
}

static int rename_file(void *context, const char *from, const char *to) {
    wchar_t wide_from[PATH_UNITS], wide_to[PATH_UNITS];
    (void)context;
    if (!widen(from, wide_from) || !widen(to, wide_to)) return last_code();
    if (has_attribute(wide_to, FILE_ATTRIBUTE_DIRECTORY)) return EISDIR;
    if (has_attribute(wide_to, FILE_ATTRIBUTE_READONLY)) return EACCES;
    int code = code_of(MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    bool in_the_way = (code == EACCES || code == EBUSY) && GetFileAttributesW(wide_to) != INVALID_FILE_ATTRIBUTES;
    return in_the_way ? replace_open_file(wide_from, wide_to) : code;
}

static int remove_file(void *context, const char *path) {
    wchar_t wide[PATH_UNITS];
    (void)context;
    return code_of(widen(path, wide) && DeleteFileW(wide));
}

tw_file_system tw_system_files(void) {
    return (tw_file_system){sizeof(tw_file_system), NULL,      open_file,  measure_file, read_file,  write_file,
                            truncate_file,          sync_file, close_file, rename_file,  remove_file};
}
#endif
