#include "watch.h"

#include "fail.h"

#include <tickwork/reflect.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* Half of a Lua file is an error, so little is lost by trying it early. Half of a Python file may well run, a linker
 * writes in steps, and an editor empties or removes a file before it writes. */
enum { LOOK_NS = 1000000, LUA_SETTLES_NS = 4000000, OTHERS_SETTLE_NS = 100000000, SECOND_NS = 1000000000 };

/* Zero for a file that is not there. */
typedef struct stamp {
    int64_t size, inode, written_ns, changed_ns;
} stamp;

typedef struct watched_file {
    char *path;
    stamp stamp;
    bool wanted;
} watched_file;

static int64_t ns_of(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec);
}

static stamp stamp_of(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0) return (stamp){0};
#if defined(__APPLE__)
    return (stamp){about.st_size, (int64_t)about.st_ino, ns_of(about.st_mtimespec), ns_of(about.st_ctimespec)};
#else
    return (stamp){about.st_size, (int64_t)about.st_ino, ns_of(about.st_mtim), ns_of(about.st_ctim)};
#endif
}

void tw_cli_sleep(int64_t ns) {
    if (ns > 0) nanosleep(&(struct timespec){.tv_sec = ns / SECOND_NS, .tv_nsec = ns % SECOND_NS}, NULL);
}

void tw_cli_begin_round(watchlist *w) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    w->round_began_ns = ns_of(now);
    w->changed = NULL;
    for (size_t i = 0; i < w->count; i++) w->files[i].wanted = false;
}

static void note_change(watchlist *w, const watched_file *file) {
    const char *ending = strrchr(file->path, '.');
    bool is_quick = ending && strcmp(ending, ".lua") == 0 && file->stamp.size;
    int64_t settled = tw_now_ns() + (is_quick ? LUA_SETTLES_NS : OTHERS_SETTLE_NS);
    if (!w->changed || w->changed == file->path || settled > w->settled_ns) {
        w->settled_ns = settled;
        w->changed = file->path;
    }
}

void tw_cli_watch_file(void *context, const char *path) {
    watchlist *w = context;
    for (size_t i = 0; i < w->count; i++) {
        if (strcmp(w->files[i].path, path) != 0) continue;
        w->files[i].wanted = true;
        return;
    }
    w->files = tw_cli_must(realloc(w->files, (w->count + 1) * sizeof *w->files));
    watched_file *file = &w->files[w->count++];
    *file = (watched_file){tw_cli_must(strdup(path)), stamp_of(path), true};
    if (file->stamp.changed_ns >= w->round_began_ns) note_change(w, file);
}

void tw_cli_drop_unwanted(watchlist *w) {
    size_t kept = 0;
    for (size_t i = 0; i < w->count; i++) {
        if (w->files[i].wanted || w->files[i].path == w->changed) w->files[kept++] = w->files[i];
        else free(w->files[i].path);
    }
    w->count = kept;
}

bool tw_cli_has_changed(watchlist *w) {
    for (size_t i = 0; i < w->count; i++) {
        watched_file *file = &w->files[i];
        stamp now = stamp_of(file->path);
        if (memcmp(&now, &file->stamp, sizeof now) == 0) continue;
        file->stamp = now;
        note_change(w, file);
    }
    w->looked_ns = tw_now_ns();
    return w->changed != NULL;
}

bool tw_cli_has_settled(watchlist *w) {
    if (tw_now_ns() - w->looked_ns < LOOK_NS || !tw_cli_has_changed(w)) return false;
    int64_t left = w->settled_ns - w->looked_ns;
    if (left > LUA_SETTLES_NS) return false;
    tw_cli_sleep(left);
    return tw_cli_has_changed(w) && w->looked_ns >= w->settled_ns;
}

void tw_cli_free_watch(watchlist *w) {
    for (size_t i = 0; i < w->count; i++) free(w->files[i].path);
    free(w->files);
}
