/* The operating system's files: system_files_*.c read and write them, and drafts_*.c put new ones in their places.
 * Each function returns 0, an errno value or a Refusal. */
#ifndef TW_SYSTEM_FILES_H
#define TW_SYSTEM_FILES_H

#include "history/history.h"

#include <tickwork/output.h>

typedef enum Refusal { IS_READ_ONLY = -1, IS_BEING_RECORDED = -2, IS_INHERITED = -3 } Refusal;

#define DRAFT_NAMES_TO_TRY 100

typedef struct DiskFile {
    void *handle;
    bool open;
    bool draft;     /* it has yet to take the place of its target */
    bool in_place;  /* a device, a pipe or an inherited descriptor, which can only be added to */
    bool exclusive; /* it is locked against being replaced */
    int folder;     /* on POSIX, a draft's: both names are relative to it, so a change of directory does no harm */
    char target[TW_MAX_PATH + 1];
    char temporary[TW_MAX_PATH + 64]; /* the draft's name, if it has one */
} DiskFile;

/* Gives `target` the path with its links followed, or "" if it is written in place. Refuses what may not be replaced.
 */
int tw_system_find_target(const char *path, char *target);
int tw_system_open_in_place(const char *path, void **handle);
int tw_system_append(void *handle, const void *bytes, size_t size);

/* For the file's `target` and `exclusive`. After a failure there is nothing to undo. */
int tw_system_start_draft(DiskFile *file);
int tw_system_publish(DiskFile *file);
/* Removes the draft unless it was published. The handle stays open. */
void tw_system_end_draft(DiskFile *file);
/* Ends the lock of an exclusive file. Closing it is not enough while a forked process has a copy of the handle. */
void tw_system_unlock(DiskFile *file);

#if defined(_WIN32)
/* The errno value for GetLastError. */
int tw_system_last_code(void);
/* UTF-16 has no more units than UTF-8 has bytes. The rest is for the names of drafts. */
#define PATH_UNITS (TW_MAX_PATH + 80)
bool tw_system_widen(const char *path, wchar_t wide[PATH_UNITS]);
#else
TW_INLINE int descriptor_of(void *handle) { return (int)(intptr_t)handle; }
TW_INLINE void *handle_for(int descriptor) {
    return (void *)(intptr_t)descriptor; /* NOLINT(performance-no-int-to-ptr) */
}
#endif

#endif
