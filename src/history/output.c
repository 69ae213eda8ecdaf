/* The public form of disk.c's way of writing a file. */
#include "history/disk.h"

struct tw_output {
    Disk disk;
    int64_t length;
    Error failure;
};

tw_status tw_output_open(tw_world *w, const char *path, tw_output **out) {
    if (out) *out = NULL;
    TRY(tw_history_enter(w));
    if (!out) return FAIL(w, TW_ERR_INVALID, "tw_output_open needs somewhere to put the output");
    tw_output *made = memory_alloc(&w->memory, sizeof *made);
    if (!made) return tw_out_of_memory(w, "writing", path);
    memset(made, 0, sizeof *made);
    tw_status status = tw_disk_create(&made->disk, w, &w->history->files, path, false);
    if (status == TW_OK) *out = made;
    else tw_output_abandon(made);
    return status;
}

tw_status tw_output_write(tw_output *out, const void *bytes, size_t size) {
    if (!out) return TW_ERR_INVALID;
    tw_world *w = out->disk.world;
    if (out->failure.status != TW_OK) return (w->last = out->failure).status;
    tw_status status = tw_host_array(w, bytes, true, (int64_t)size);
    if (status == TW_OK) status = tw_disk_write(&out->disk, out->length, bytes, (int64_t)size);
    if (status == TW_OK) out->length += (int64_t)size;
    else out->failure = w->last;
    return status;
}

tw_status tw_output_finish(tw_output *out) {
    if (!out) return TW_ERR_INVALID;
    tw_status status = out->failure.status;
    if (status == TW_OK) status = tw_disk_finish(&out->disk);
    else out->disk.world->last = out->failure;
    tw_output_abandon(out);
    return status;
}

void tw_output_abandon(tw_output *out) {
    if (!out) return;
    tw_disk_abandon(&out->disk);
    memory_free(&out->disk.world->memory, out, sizeof *out);
}

tw_status tw_output_check(tw_world *w, const char *path, char *target) {
    char found[TW_MAX_PATH + 1];
    TRY(tw_history_enter(w));
    return tw_disk_check(w, path, target ? target : found);
}
