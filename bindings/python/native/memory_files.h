/* Saves as bytes in memory. */
#ifndef TW_PY_MEMORY_FILES_H
#define TW_PY_MEMORY_FILES_H

#include <tickwork/tickwork.h>

/* Starts as zero, and is freed by tw_py_bytes_free even if what filled it failed. */
typedef struct tw_py_bytes {
    char *bytes;
    size_t size, capacity;
} tw_py_bytes;

void tw_py_bytes_free(tw_py_bytes *bytes);
/* As tw_save_snapshot and tw_file_open, whose `bytes` must outlive the file. They leave the world with the default file
 * system. */
tw_status tw_py_save_to_bytes(tw_world *w, const tw_snapshot *snapshot, tw_py_bytes *out);
tw_status tw_py_open_bytes(tw_world *w, tw_py_bytes *bytes, tw_file **file);

#endif
