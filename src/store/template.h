/* Templates. Each keeps what it was given, and works out from that and its base what a spawn needs. A template is
 * replaced in place, so whatever points at it follows. */
#ifndef TW_STORE_TEMPLATE_H
#define TW_STORE_TEMPLATE_H

#include "store/store.h"

/* template_values.c: fills `made->own` from the descriptor. `made` has its table. */
tw_status tw_read_template_values(tw_world *w, const tw_template_desc *desc, Template *made);

/* template.c */
/* The entities in `table` that one spawn makes, with all their children. */
int64_t tw_template_rows(const Template *from, const Table *table);

#endif
