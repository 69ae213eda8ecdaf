#include "arrow_streams.h"

#include "../../../modules/csv/arrow_structs.h"

#include <stdlib.h>
#include <string.h>

static const char *failure(ArrowStream *stream, int code) {
    const char *message = stream->get_last_error(stream);
    return message ? message : strerror(code); /* NOLINT(concurrency-mt-unsafe) */
}

const char *tw_py_read_stream(void *stream, tw_arrow *out) {
    ArrowStream *source = stream;
    ArrowSchema *schema = calloc(1, sizeof *schema);
    *out = (tw_arrow){.schema = schema};
    if (!schema) return "out of memory";
    if (!source->release) return "it has been read already";
    int code = source->get_schema(source, schema);
    ArrowArray *batches = NULL;
    for (int64_t room = 0; !code; out->count++) {
        if (!batches || out->count == room) {
            room = 2 * room + 16;
            if (!(batches = realloc(batches, (size_t)room * sizeof *batches))) return "out of memory";
            out->batches = batches;
        }
        code = source->get_next(source, &batches[out->count]);
        if (code || !batches[out->count].release) break;
    }
    return code ? failure(source, code) : NULL;
}

void tw_py_free_batches(tw_arrow *frame) {
    ArrowSchema *schema = (ArrowSchema *)frame->schema;
    ArrowArray *batches = (ArrowArray *)frame->batches;
    for (int64_t i = 0; i < frame->count; i++) batches[i].release(&batches[i]);
    if (schema && schema->release) schema->release(schema);
    free(schema);
    free(batches);
    *frame = (tw_arrow){0};
}
