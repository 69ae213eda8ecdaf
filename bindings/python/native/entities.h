/* Loops over arrays of entities, for calls that the API has for one at a time. */
#ifndef TICKWORK_PYTHON_ENTITIES_H
#define TICKWORK_PYTHON_ENTITIES_H

#include <tickwork/tickwork.h>

/* As tw_batch_alive, or as tw_alive if `b` is NULL. */
void tw_py_alive(const tw_world *w, tw_batch *b, int64_t count, const tw_entity *entities, bool *out);

/* Turns handles into weak references in place. If memory runs out, the rest become zero and this returns false. */
bool tw_py_weaken(tw_world *w, int64_t count, uint64_t *bits);
/* Turns them back, and frees them. */
void tw_py_strengthen(tw_world *w, int64_t count, uint64_t *bits);

void tw_py_rows_of(tw_batch *b, const char *table, int64_t count, const tw_entity *entities, tw_row *out);
/* tw_batch_gather, and which were found. `width` is the bytes of one value. */
void tw_py_gather(tw_batch *b, tw_name name, tw_type type, size_t width, int64_t count, const tw_entity *entities,
                  void *out, bool *found);
/* A column of a batch of new rows, to fill. */
void *tw_py_new_column(tw_batch *rows, const char *name, tw_type type);
void tw_py_set_presence(tw_batch *b, const char *component, int64_t count, const tw_entity *entities, bool present);
void tw_py_claim_many(tw_batch *b, tw_name name, int64_t count, const tw_entity *targets, const tw_entity *claimants,
                      const float *keys);

#endif
