/* The checks that the host's calls share. Each leaves its message in the world. */
#ifndef TW_STORE_HOST_H
#define TW_STORE_HOST_H

#include "store/store.h"

tw_status tw_host_table(tw_world *w, tw_table id, Table **out);
tw_status tw_host_entity(tw_world *w, tw_entity entity, Table **table, tw_row *row);
/* Refuses TW_NO_LAYOUT, which is also what a failed definition or search for a name returns. */
tw_status tw_host_layout(tw_world *w, tw_layout layout);
/* Refuses a negative count, and a NULL array that is needed. */
tw_status tw_host_array(tw_world *w, const void *array, bool needed, int64_t count);

#endif
