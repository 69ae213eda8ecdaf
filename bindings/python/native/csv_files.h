/* Writing a table to a CSV file. */
#ifndef TICKWORK_PYTHON_CSV_FILES_H
#define TICKWORK_PYTHON_CSV_FILES_H

#include <tickwork/tickwork.h>

/* tw_write_csv into a tw_output. */
tw_status tw_py_write_csv(tw_world *w, const char *table, const char *path, const char *where);

#endif
