/* tickwork export: one table of a snapshot or a recording, as CSV on standard output. */
#include "recording.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int write_out(void *context, const void *bytes, size_t size) {
    (void)context;
    return fwrite(bytes, 1, size, stdout) == size ? 0 : EIO;
}

static outcome refuse_table(const recording *r, const char *name) {
    const tw_table_info *table;
    char *names = NULL;
    for (int32_t i = 0; (table = tw_table_at(tw_file_world(r->file), i)); i++)
        tw_cli_append(&names, ", ", "%s", table->name);
    tw_cli_fail(BAD_INPUT, "%s: has no table \"%s\"; it has %s", r->path, name, names ? names : "none");
    free(names);
    return BAD_INPUT;
}

/* `file` is NULL to write from the world. */
static outcome write_table(const recording *r, tw_world *w, tw_file *file, const char *name, int64_t tick) {
    tw_status status =
        TW_WRITE_CSV(w, .table = name, .write = write_out, .file = file, .tick = tick, .where = r->given->where);
    return ferror(stdout) ? FAILED : tw_cli_file_outcome(r, w, status); /* main says why it could not be written */
}

static outcome export_table(recording *r, const char *name, int64_t asked) {
    tw_world *schema = tw_file_world(r->file);
    const tw_table_info *table = tw_table_about(schema, tw_find_table(schema, name));
    if (!table) return refuse_table(r, name);
    int64_t tick = asked == TW_LAST_TICK ? r->about->last_tick : asked;
    outcome result = tw_cli_check_tick(r, "--tick", tick);
    if (result != DONE) return result;

    int64_t keyframe = tw_file_keyframe(r->file, tick);
    if (table->policy == TW_APPEND || keyframe == tick) return write_table(r, r->lender, r->file, name, asked);
    tw_world *replayed;
    result = tw_cli_world_at(r, tick, &replayed);
    if (result == DONE) return write_table(r, replayed, NULL, name, tick);
    return tw_cli_fail(
        result, "\"%s\" at tick %" PRId64 " takes a replay; the keyframe at --tick %" PRId64 " and the logs need none",
        name, tick, keyframe);
}

outcome tw_cli_export(const options *given) {
    recording r;
    outcome result = tw_cli_open_recording(given->file, given, &r);
    if (result == DONE) result = export_table(&r, given->second, given->tick);
    tw_cli_close_recording(&r);
    return result;
}
