/* Putting a new file in the place of an old one, through Win32. A draft is marked for deletion until it is published,
 * so it goes with a process that is killed. A recording locks one byte far past its end, which hinders no reader. */
#include "history/system_files.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

#define LOCKED_BYTE_HIGH 0x40000000
#define ASIDE L".old"

static int code_of(BOOL done) { return done ? 0 : tw_system_last_code(); }

/* Shared, so that an open file can be read, renamed and replaced, as elsewhere. */
static HANDLE open_wide(const wchar_t *path, DWORD access, DWORD disposition) {
    return CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, disposition,
                       FILE_ATTRIBUTE_NORMAL, NULL);
}

static BOOL mark_for_deletion(HANDLE file, BOOLEAN marked) {
    FILE_DISPOSITION_INFO disposition = {marked};
    return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition);
}

/* False only if another holds it: a file system that has no locks must still take files. */
static bool try_lock(HANDLE file, bool exclusive) {
    OVERLAPPED place = {0};
    place.OffsetHigh = LOCKED_BYTE_HIGH;
    return LockFileEx(file, LOCKFILE_FAIL_IMMEDIATELY | (exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0), 0, 1, 0, &place) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

/* ---- Where a path leads ---- */

/* The names that POSIX has for them work here too. Zero for any other path. */
static DWORD standard_stream(const char *path) {
    return strcmp(path, "/dev/stdout") == 0   ? STD_OUTPUT_HANDLE
           : strcmp(path, "/dev/stderr") == 0 ? STD_ERROR_HANDLE
                                              : 0;
}

static int check_replaceable(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES) return 0;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? EISDIR : attributes & FILE_ATTRIBUTE_READONLY ? IS_READ_ONLY : 0;
}

/* Replaces the path of a link by that of its file, which is made for a moment if there is none yet. */
static int follow_links(wchar_t path[PATH_UNITS]) {
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_REPARSE_POINT)) return 0;
    HANDLE file = open_wide(path, 0, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE) {
        if ((file = open_wide(path, DELETE, OPEN_ALWAYS)) == INVALID_HANDLE_VALUE) return tw_system_last_code();
        if (GetLastError() != ERROR_ALREADY_EXISTS) mark_for_deletion(file, TRUE);
    }
    DWORD length = GetFinalPathNameByHandleW(file, path, PATH_UNITS, 0);
    int code = length >= PATH_UNITS ? ENAMETOOLONG : code_of(length > 0);
    CloseHandle(file);
    return code;
}

int tw_system_find_target(const char *path, char *target) {
    wchar_t given[PATH_UNITS], full[PATH_UNITS];
    target[0] = '\0';
    if (standard_stream(path)) return 0;
    if (!tw_system_widen(path, given)) return tw_system_last_code();
    DWORD length = GetFullPathNameW(given, PATH_UNITS, full, NULL);
    if (!length || length >= PATH_UNITS) return length ? ENAMETOOLONG : tw_system_last_code();
    if (wcsncmp(full, L"\\\\.\\", 4) == 0) return 0; /* a device such as NUL, or a pipe */
    int code = follow_links(full);
    if (!code) code = check_replaceable(full);
    if (code) return code;
    HANDLE old = open_wide(full, GENERIC_READ, OPEN_EXISTING);
    if (old != INVALID_HANDLE_VALUE) {
        if (!try_lock(old, false)) code = IS_BEING_RECORDED;
        CloseHandle(old);
    }
    return code ? code : code_of(WideCharToMultiByte(CP_UTF8, 0, full, -1, target, TW_MAX_PATH + 1, NULL, NULL) > 0);
}

int tw_system_open_in_place(const char *path, void **handle) {
    wchar_t wide[PATH_UNITS];
    HANDLE self = GetCurrentProcess();
    if (standard_stream(path))
        return code_of(
            DuplicateHandle(self, GetStdHandle(standard_stream(path)), self, handle, 0, FALSE, DUPLICATE_SAME_ACCESS));
    if (!tw_system_widen(path, wide)) return tw_system_last_code();
    *handle = open_wide(wide, GENERIC_WRITE, OPEN_EXISTING);
    return code_of(*handle != INVALID_HANDLE_VALUE);
}

/* ---- Drafts ---- */

int tw_system_start_draft(DiskFile *file) {
    wchar_t wide[PATH_UNITS];
    const char *slash = strrchr(file->target, '\\');
    int code = EEXIST, folder = slash ? (int)(slash + 1 - file->target) : 0;
    for (unsigned i = 0; i < DRAFT_NAMES_TO_TRY && code == EEXIST; i++) {
        (void)snprintf(file->temporary, sizeof file->temporary, "%.*s%lx-%x.tmp", folder, file->target,
                       GetCurrentThreadId(), (unsigned)tw_now_ns() + i);
        if (!tw_system_widen(file->temporary, wide)) return tw_system_last_code();
        file->handle = open_wide(wide, GENERIC_WRITE | DELETE, CREATE_NEW);
        code = code_of(file->handle != INVALID_HANDLE_VALUE);
    }
    if (code) return code;
    mark_for_deletion(file->handle, TRUE);
    if (file->exclusive) try_lock(file->handle, true);
    return 0;
}

/* MoveFileEx cannot replace a file that is open, but it can move one, so this takes two steps. A crash between them
 * leaves both files whole, under their temporary names. */
static int replace_open_file(const wchar_t *from, const wchar_t *to) {
    wchar_t aside[PATH_UNITS + COUNT_OF(ASIDE)];
    size_t length = wcslen(from);
    wmemcpy(aside, from, length);
    wmemcpy(aside + length, ASIDE, COUNT_OF(ASIDE));
    if (!MoveFileExW(to, aside, 0)) return tw_system_last_code();
    int code = code_of(MoveFileExW(from, to, MOVEFILE_WRITE_THROUGH));
    if (code) MoveFileExW(aside, to, 0);
    else DeleteFileW(aside); /* it goes when its last reader closes it */
    return code;
}

/* A recording keeps its file open, so only a file that cannot be replaced in one step can be one. */
static int move_over(const wchar_t *from, const wchar_t *to, bool exclusive) {
    int code = code_of(MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    HANDLE old = code == EACCES || code == EBUSY ? open_wide(to, GENERIC_READ, OPEN_EXISTING) : INVALID_HANDLE_VALUE;
    if (old == INVALID_HANDLE_VALUE) return code;
    code = try_lock(old, exclusive) ? replace_open_file(from, to) : IS_BEING_RECORDED;
    CloseHandle(old);
    return code;
}

void tw_system_unlock(DiskFile *file) { UnlockFile(file->handle, 0, LOCKED_BYTE_HIGH, 1, 0); }

int tw_system_publish(DiskFile *file) {
    wchar_t from[PATH_UNITS], to[PATH_UNITS];
    if (!tw_system_widen(file->temporary, from) || !tw_system_widen(file->target, to)) return tw_system_last_code();
    int code = check_replaceable(to);
    if (code) return code;
    if (!mark_for_deletion(file->handle, FALSE)) return tw_system_last_code();
    code = move_over(from, to, file->exclusive);
    if (!code) file->temporary[0] = '\0';
    return code;
}

void tw_system_end_draft(DiskFile *file) {
    if (file->temporary[0]) mark_for_deletion(file->handle, TRUE);
}
#endif
