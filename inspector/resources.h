/* The fields of resources that a timeline follows: the first that hold one number, bool or enum each. */
#ifndef TICKWORK_INSPECTOR_RESOURCES_H
#define TICKWORK_INSPECTOR_RESOURCES_H

#include "routes/columns.h"

enum { MOST_FIELDS = 64 };

typedef struct ResourceField {
    char name[LONGEST_COLUMN];
    tw_table table; /* zero if a reloaded world lacks it */
    int32_t column;
    tw_type type;
} ResourceField;

/* All zero is empty. */
typedef struct ResourceFields {
    ResourceField items[MOST_FIELDS];
    int32_t count;
} ResourceFields;

/* Call it when the world is new or has new tables. A field that is known by name keeps its index. */
void tw_in_find_fields(ResourceFields *fields, tw_world *w);
/* `count` if it is not among them. */
int32_t tw_in_field_named(const ResourceFields *fields, const char *name);
/* NaN where there is no field. */
void tw_in_read_fields(const ResourceFields *fields, tw_world *w, double out[MOST_FIELDS]);

#endif
