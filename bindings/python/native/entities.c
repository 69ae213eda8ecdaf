#include "entities.h"

#include <tickwork/binding.h>

void tw_py_alive(const tw_world *w, tw_batch *b, int64_t count, const tw_entity *entities, bool *out) {
    for (int64_t i = 0; i < count; i++) out[i] = b ? tw_batch_alive(b, entities[i]) : tw_alive(w, entities[i]);
}

bool tw_py_weaken(tw_world *w, int64_t count, uint64_t *bits) {
    bool whole = true;
    for (int64_t i = 0; i < count; i++) {
        if (!bits[i]) continue;
        bits[i] = whole ? tw_weak_to_handle(w, (tw_entity){bits[i]}).bits : 0;
        whole = bits[i] != 0;
    }
    return whole;
}

void tw_py_strengthen(tw_world *w, int64_t count, uint64_t *bits) {
    for (int64_t i = 0; i < count; i++) {
        tw_weak weak = {bits[i]};
        bits[i] = tw_weak_handle(w, weak).bits;
        tw_weak_free(w, weak);
    }
}

void tw_py_rows_of(tw_batch *b, const char *table, int64_t count, const tw_entity *entities, tw_row *out) {
    tw_name name = tw_name_of(table);
    for (int64_t i = 0; i < count && (i != 1 || !tw_batch_failure(b)); i++)
        out[i] = tw_batch_row_of(b, name, entities[i]);
}

static bool is_zero(const char *bytes, size_t size) { return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0; }

void tw_py_gather(tw_batch *b, tw_name name, tw_type type, size_t width, int64_t count, const tw_entity *entities,
                  void *out, bool *found) {
    int64_t missing = count - tw_batch_gather(b, name, type, count, entities, out);
    if (tw_batch_failure(b)) return;
    /* A miss gives zero, so only the zeros need a second look. */
    for (int64_t i = 0; i < count; i++) {
        char *value = (char *)out + (size_t)i * width;
        found[i] = !missing || !is_zero(value, width) ||
                   (!tw_is_null(entities[i]) && tw_batch_gather(b, name, type, 1, entities + i, value) == 1);
        missing -= !found[i];
    }
}

void *tw_py_new_column(tw_batch *rows, const char *name, tw_type type) {
    return tw_batch_column(rows, tw_name_of(name), TW_WRITES, type);
}

void tw_py_set_presence(tw_batch *b, const char *component, int64_t count, const tw_entity *entities, bool present) {
    tw_name name = tw_name_of(component);
    for (int64_t i = 0; i < count && (i != 1 || !tw_batch_failure(b)); i++)
        tw_batch_set_presence(b, name, entities[i], present, NULL);
}

void tw_py_claim_many(tw_batch *b, tw_name name, int64_t count, const tw_entity *targets, const tw_entity *claimants,
                      const float *keys) {
    for (int64_t i = 0; i < count; i++) tw_batch_claim(b, name, targets[i], claimants[i], keys[i]);
}
