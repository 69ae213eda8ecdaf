/* Hashes of definitions, under which Python keeps what it has worked out from them for other worlds. They leave out
 * sizes, defaults, values and systems, and are the same in every process. Call them between ticks. */
#ifndef TICKWORK_PY_FINGERPRINT_H
#define TICKWORK_PY_FINGERPRINT_H

#include <tickwork/world.h>

/* Of a table's name, id, policy and columns. `index` is as for tw_table_at, and past the end this is 0. */
uint64_t tw_py_table_fingerprint(tw_world *w, int32_t index);
/* The same of a component and its fields. */
uint64_t tw_py_component_fingerprint(tw_world *w, int32_t index);
/* Of all tables, components, templates and modules; or 0, with a message. Only the order of the tables counts. */
uint64_t tw_py_fingerprint(tw_world *w);

#endif
