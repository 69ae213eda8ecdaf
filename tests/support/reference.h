/* A slow, obvious twin of one recycle table: an array of structs, searched from the start. It predicts handles and the
 * order of rows as well as values. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <tickwork/tickwork.h>

enum { REFERENCE_ROOM = 16384 };

typedef struct unit {
    tw_entity entity;
    int32_t id, hp, shield;
    bool shielded, doomed;
    int32_t parts; /* added since the last commit */
} unit;

typedef struct reference {
    tw_table table;
    tw_when_full when_full; /* eviction is by hp */
    int64_t capacity;
    unit rows[REFERENCE_ROOM], newborn[REFERENCE_ROOM];
    tw_entity free[REFERENCE_ROOM];
    int64_t count, newborn_count, free_count, slots;
    int64_t refused, evicted, dropped_adds;
} reference;

/* NULL unless the entity has a row; or, for the second, will get one at the commit. */
unit *reference_row(reference *r, tw_entity entity);
unit *reference_row_or_newborn(reference *r, tw_entity entity);
/* These wait for the commit. A refused spawn gives the null handle; a destroy says whether it was the kill. */
tw_entity reference_spawn(reference *r, unit values);
bool reference_destroy(reference *r, tw_entity entity);
void reference_evict(reference *r, int64_t count);
void reference_commit(reference *r);
/* Stably, by hp. */
void reference_sort(reference *r);

#endif
