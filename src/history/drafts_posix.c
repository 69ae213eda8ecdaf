/* Putting a new file in the place of an old one, through POSIX.
 *
 * A draft has no name where the file system allows that. Elsewhere its name follows from the target's, so the next
 * draft for that target finds one that a killed process left, and removes it. Locks, which end with their process, tell
 * the living from the dead: every draft has one, and that of a recording is exclusive, and stays once it is published.
 */
#define _GNU_SOURCE          /* NOLINT(bugprone-reserved-identifier) */
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "history/system_files.h"

#if !defined(_WIN32)
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

typedef struct PathText {
    char text[TW_MAX_PATH + 2];
} PathText;

static const char *name_in(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static PathText folder_of(const char *path) {
    PathText folder = {"."};
    int length = (int)(name_in(path) - path);
    if (length) (void)snprintf(folder.text, sizeof folder.text, "%.*s", length, path);
    return folder;
}

/* Whether the descriptor is open on the file that has this name now. */
static bool has_name(int descriptor, int folder, const char *name) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && fstatat(folder, name, &named, 0) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

/* False only if another holds it: a file system that has no locks must still take files. */
static bool try_lock(int descriptor, bool exclusive) {
    return flock(descriptor, (exclusive ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* NFS gives an exclusive lock only to a writer, and a shared one only to a reader. */
static int open_to_lock(int folder, const char *name, bool exclusive) {
    return openat(folder, name, (exclusive ? O_WRONLY : O_RDONLY) | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
}

/* ---- Where a path leads ---- */

/* Such as /dev/fd/1 or /proc/self/fd/1. It may look like a link to a log, which must not be replaced. */
static bool names_a_descriptor(const char *path) {
    PathText folder = folder_of(path), real;
    const char *name = name_in(path);
    if (!*name || name[strspn(name, "0123456789")] || !realpath(folder.text, real.text)) return false;
    return strcmp(real.text, "/dev/fd") == 0 ||
           (strncmp(real.text, "/proc/", strlen("/proc/")) == 0 && strcmp(name_in(real.text), "fd") == 0);
}

/* The last link may lead to a file that does not exist yet. It stops at the name of a descriptor. */
static int follow_links(const char *path, char *target) {
    memcpy(target, path, strlen(path) + 1);
    for (int links = 0; links < MOST_LINKS; links++) {
        PathText next;
        ssize_t length = names_a_descriptor(target) ? -1 : readlink(target, next.text, sizeof next.text);
        if (length <= 0) return 0;
        ssize_t kept = next.text[0] == '/' ? 0 : name_in(target) - target;
        if (kept + length > TW_MAX_PATH) return ENAMETOOLONG;
        memcpy(target + kept, next.text, (size_t)length);
        target[kept + length] = '\0';
    }
    return ELOOP;
}

/* The mode counts for itself, since root may write to anything. */
static int check_replaceable(int folder, const char *name, const struct stat *old) {
    if (!S_ISREG(old->st_mode)) return S_ISDIR(old->st_mode) ? EISDIR : ESPIPE;
    bool denied = faccessat(folder, name, W_OK, 0) != 0 && errno == EACCES;
    return denied || !(old->st_mode & 0222) ? IS_READ_ONLY : 0;
}

int tw_system_find_target(const char *path, char *target) {
    struct stat old;
    int code = follow_links(path, target);
    if (code) return code;
    bool inherited = names_a_descriptor(target);
    if (stat(target, &old) != 0) return errno == ENOENT && !inherited && *name_in(target) ? 0 : errno;
    if (S_ISDIR(old.st_mode)) return EISDIR;
    if (inherited || !S_ISREG(old.st_mode)) {
        target[0] = '\0';
        return 0;
    }
    code = check_replaceable(AT_FDCWD, target, &old);
    int descriptor = code ? -1 : open_to_lock(AT_FDCWD, target, false);
    if (descriptor < 0) return code;
    if (!try_lock(descriptor, false)) code = IS_BEING_RECORDED;
    close(descriptor);
    return code;
}

int tw_system_open_in_place(const char *path, void **handle) {
    PathText target;
    int code = follow_links(path, target.text);
    if (code) return code;
    int own = names_a_descriptor(target.text) ? (int)strtol(name_in(target.text), NULL, 10) : -1;
    /* A copy of the descriptor shares its position, so what the process prints later comes after this output. */
    int descriptor = own >= 0 && has_name(own, AT_FDCWD, target.text)
                         ? fcntl(own, F_DUPFD_CLOEXEC, 0)
                         : open(target.text, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0) return errno;
    *handle = handle_for(descriptor);
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY) return 0;
    close(descriptor);
    return IS_READ_ONLY;
}

/* ---- Drafts ---- */

static void remove_if_abandoned(int folder, const char *name) {
    int descriptor = open_to_lock(folder, name, true);
    if (descriptor < 0) return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && has_name(descriptor, folder, name)) unlinkat(folder, name, 0);
    close(descriptor);
}

/* Calls `make` with one temporary name after another, until it gives something other than EEXIST. */
static int take_temporary_name(DiskFile *file, int (*make)(DiskFile *file, const char *name)) {
    unsigned long long stem = tw_hash_bytes(file->target, strlen(file->target));
    int code = EEXIST;
    for (int i = 0; i < DRAFT_NAMES_TO_TRY && code == EEXIST; i++) {
        (void)snprintf(file->temporary, sizeof file->temporary, ".tickwork-%016llx-%d.tmp", stem, i);
        remove_if_abandoned(file->folder, file->temporary);
        code = make(file, file->temporary);
    }
    if (code) file->temporary[0] = '\0';
    return code;
}

/* A draft is never open to more readers than the file that it will replace. */
static mode_t first_mode(const DiskFile *file) {
    struct stat old;
    return fstatat(file->folder, file->target, &old, 0) == 0 ? 0600 : 0666;
}

static int create_named(DiskFile *file, const char *name) {
    int descriptor = openat(file->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, first_mode(file));
    if (descriptor < 0) return errno;
    file->handle = handle_for(descriptor);
    /* Until it was locked, another writer could take it for abandoned. */
    if (try_lock(descriptor, file->exclusive) && has_name(descriptor, file->folder, name)) return 0;
    close(descriptor);
    return EEXIST;
}

/* A nameless file can be reached only through /proc. */
typedef struct ProcPath {
    char text[32];
} ProcPath;

static ProcPath proc_path(int descriptor) {
    ProcPath path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static bool create_nameless(DiskFile *file) {
#if defined(__linux__) && defined(O_TMPFILE)
    int descriptor = openat(file->folder, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, first_mode(file));
    if (descriptor < 0) return false;
    ProcPath path = proc_path(descriptor);
    file->handle = handle_for(descriptor);
    if (has_name(descriptor, AT_FDCWD, path.text) && try_lock(descriptor, file->exclusive)) return true;
    close(descriptor);
#endif
    (void)file;
    return false;
}

static int link_nameless(DiskFile *file, const char *name) {
    ProcPath path = proc_path(descriptor_of(file->handle));
    return linkat(AT_FDCWD, path.text, file->folder, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

int tw_system_start_draft(DiskFile *file) {
    PathText folder = folder_of(file->target);
    const char *name = name_in(file->target);
    memmove(file->target, name, strlen(name) + 1);
    file->folder = open(folder.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
#if defined(O_PATH)
    if (file->folder < 0 && errno == EACCES) file->folder = open(folder.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
#endif
    if (file->folder < 0) return errno;
    int code = create_nameless(file) ? 0 : take_temporary_name(file, create_named);
    if (code) close(file->folder);
    return code;
}

static int rename_over_target(DiskFile *file) {
    int code = file->temporary[0] ? 0 : take_temporary_name(file, link_nameless);
    if (code) return code;
    if (!has_name(descriptor_of(file->handle), file->folder, file->temporary)) code = ENOENT;
    else if (renameat(file->folder, file->temporary, file->folder, file->target) != 0) return errno;
    file->temporary[0] = '\0';
    return code;
}

/* A link, unlike a rename, gives EEXIST if another writer came first. Not every file system has links. */
static int create_target(DiskFile *file) {
    if (!file->temporary[0]) return link_nameless(file, file->target);
    if (!has_name(descriptor_of(file->handle), file->folder, file->temporary)) return ENOENT;
    if (linkat(file->folder, file->temporary, file->folder, file->target, 0) == 0) return 0;
    return errno == EEXIST ? EEXIST : rename_over_target(file);
}

/* Only root may give a file away, and some file systems have no owners or modes: none of that is a reason to fail. */
static void copy_permissions(int descriptor, const struct stat *old) {
    const uid_t owners[] = {old->st_uid, (uid_t)-1};
    fchmod(descriptor, old->st_mode & 0777);
    for (int i = 0; i < COUNT_OF(owners); i++)
        if (fchown(descriptor, owners[i], old->st_gid) == 0) break;
}

/* EEXIST if another writer replaced it meanwhile. Saves share the lock on the old file, so none refuses another. */
static int replace_target(DiskFile *file, const struct stat *old) {
    int code = check_replaceable(file->folder, file->target, old);
    if (code) return code;
    copy_permissions(descriptor_of(file->handle), old);
    int locked = open_to_lock(file->folder, file->target, file->exclusive);
    if (locked >= 0 && !try_lock(locked, file->exclusive)) code = IS_BEING_RECORDED;
    else if (locked >= 0 && !has_name(locked, file->folder, file->target)) code = EEXIST;
    else code = rename_over_target(file);
    if (locked >= 0) close(locked);
    return code;
}

void tw_system_unlock(DiskFile *file) { flock(descriptor_of(file->handle), LOCK_UN); }

int tw_system_publish(DiskFile *file) {
    int code = EEXIST;
    for (int i = 0; i < DRAFT_NAMES_TO_TRY && code == EEXIST; i++) {
        struct stat old;
        if (fstatat(file->folder, file->target, &old, 0) == 0) code = replace_target(file, &old);
        else code = errno == ENOENT ? create_target(file) : errno;
    }
    if (code) return code;
    if (!file->exclusive) tw_system_unlock(file);
    fsync(file->folder); /* the file is in its place, so a folder that cannot be synced is no failure */
    return 0;
}

void tw_system_end_draft(DiskFile *file) {
    if (file->temporary[0] && has_name(descriptor_of(file->handle), file->folder, file->temporary))
        unlinkat(file->folder, file->temporary, 0);
    close(file->folder);
}
#endif
