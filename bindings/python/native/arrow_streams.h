/* Reads another library's Arrow stream to its end. That may run any code, so no world should be locked. */
#ifndef TW_PY_ARROW_STREAMS_H
#define TW_PY_ARROW_STREAMS_H

#include <tickwork/csv.h>

/* `stream` is a struct ArrowArrayStream, and stays the caller's. Returns NULL, or why it failed, which lasts as long as
 * the stream. The caller frees `out` either way. */
const char *tw_py_read_stream(void *stream, tw_arrow *out);
void tw_py_free_batches(tw_arrow *frame);

#endif
