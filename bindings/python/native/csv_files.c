#include "csv_files.h"

#include <errno.h>

typedef struct Sink {
    tw_output *output;
    bool failed;
} Sink;

static int write_bytes(void *context, const void *bytes, size_t size) {
    Sink *sink = context;
    sink->failed = tw_output_write(sink->output, bytes, size) != TW_OK;
    return sink->failed ? EIO : 0;
}

tw_status tw_py_write_csv(tw_world *w, const char *table, const char *path, const char *where) {
    Sink sink = {0};
    tw_status status = tw_output_open(w, path, &sink.output);
    if (status != TW_OK) return status;
    status = TW_WRITE_CSV(w, .table = table, .write = write_bytes, .context = &sink, .where = where);
    /* An output that has failed gives its own error again, which names the file and the cause. */
    if (status == TW_OK || sink.failed) return tw_output_finish(sink.output);
    tw_output_abandon(sink.output);
    return status;
}
