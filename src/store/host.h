/* The checks that the host's calls share. Each leaves its message in the world. */
#ifndef TW_STORE_HOST_H
#define TW_STORE_HOST_H

#include "store/store.h"

tw_status tw_host_table(tw_world *w, tw_table id, Table **out);
tw_status tw_host_entity(tw_world *w, tw_entity entity, Table **table, tw_row *row);
/* Refuses a negative count, and a NULL array that is needed. */
tw_status tw_host_array(tw_world *w, const void *array, bool needed, int64_t count);

#endif
