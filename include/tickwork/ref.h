/* Refs: the fastest way to one entity's values, and the way to its lists.
 *
 * A ref is a field, a component or a layout that has been resolved once. Its calls are inline, and check the handle as
 * every other call does. The same calls serve between ticks and inside a system:
 *
 *     tw_ref pos = tw_ref_to(w, "pos");        lasts as long as the world, and is for use between ticks
 *     tw_ref pos = tw_batch_ref(b, "pos");     lasts until the callback returns; see batch.h
 *
 * A pointer to values must have the type of the layout's struct, or of a list's element: its size is checked, and it is
 * not NULL. Between
 * ticks, failures are those of the plain calls in host.h. */
#ifndef TICKWORK_REF_H
#define TICKWORK_REF_H

#include "base.h"

#include <string.h>

TW_BEGIN_C

#define TW_REF_FIELDS 12 /* the most that the inline code handles; a larger layout takes a call */

/* How the inline code reaches one table. Only the engine writes these two structs, and no program needs them. */
typedef struct tw_ref_table {
    uint64_t readable, writable; /* it may act on the slots below these, and leaves the others to a call */
    const uint64_t *records;     /* by slot: the top half of the living handle, if the entity is here, and its row */
    uint64_t *present;           /* NULL if every row has the layout; otherwise `columns` are tables of pages */
    void *columns[TW_REF_FIELDS];
} tw_ref_table;

typedef struct tw_ref_state {
    uint64_t table_count;
    tw_ref_table *tables; /* by id */
    const struct tw_ref_calls *calls;
} tw_ref_state;

/* Pass it by value. One that could not be made is all zero, and every call on it fails. */
typedef struct tw_ref {
    tw_ref_state *state;
    uint32_t shape; /* TW_REF_SHAPE of its struct, if all of its fields have one width */
    uint32_t whole; /* whether it is all of one component. */
} tw_ref;

/* A ref to components and fields, listed as in a layout: "pos", "hp.value", "pos vel.x", "hungry", "path.steps". Asking
 * again gives the same one. A failure is a set-up error. */
TW_API tw_ref tw_ref_to(tw_world *w, const char *fields);
/* The same for a layout that has been defined. */
TW_API tw_ref tw_ref_to_layout(tw_world *w, tw_layout layout);

/* ---- Values ----
 *
 *     tw_status tw_ref_get(ref, entity, T *out)          as tw_get
 *     tw_status tw_ref_set(ref, entity, const T *value)  as tw_set
 *     bool      tw_ref_has(ref, entity)                  as tw_has
 *     tw_status tw_ref_attach(ref, entity, const T *value)   as tw_attach; tw_ref_attach_default takes no value
 *     tw_status tw_ref_detach(ref, entity)               as tw_detach
 *
 * The `_many` forms take a count and arrays, and overlap their cache misses. Those that change anything do so for all
 * of the entities or for none. With `found`, tw_ref_get_many skips and marks what it would refuse, as tw_get_many does.
 * `size` is that of one value, or 0 with no values; the macros fill it in. */
TW_API tw_status tw_ref_read(tw_ref ref, int64_t count, const tw_entity *entities, void *out, size_t size, bool *found);
TW_API tw_status tw_ref_write(tw_ref ref, int64_t count, const tw_entity *entities, const void *values, size_t size,
                              bool attach);
TW_API tw_status tw_ref_has_many(tw_ref ref, int64_t count, const tw_entity *entities, bool *out);
TW_API tw_status tw_ref_detach_many(tw_ref ref, int64_t count, const tw_entity *entities);

#define tw_ref_get(ref, entity, out) tw_ref_get_sized(ref, entity, out, sizeof *(out))
#define tw_ref_set(ref, entity, ...) tw_ref_set_sized(ref, entity, (__VA_ARGS__), sizeof *(__VA_ARGS__), false)
#define tw_ref_attach(ref, entity, ...) tw_ref_set_sized(ref, entity, (__VA_ARGS__), sizeof *(__VA_ARGS__), true)
#define tw_ref_attach_default(ref, entity) tw_ref_set_sized(ref, entity, NULL, 0, true)
#define tw_ref_get_many(ref, count, entities, out, found) tw_ref_read(ref, count, entities, out, sizeof *(out), found)
#define tw_ref_set_many(ref, count, entities, values)                                                                  \
    tw_ref_write(ref, count, entities, values, sizeof *(values), false)
#define tw_ref_attach_many(ref, count, entities, values)                                                               \
    tw_ref_write(ref, count, entities, values, sizeof *(values), true)
#define tw_ref_attach_default_many(ref, count, entities) tw_ref_write(ref, count, entities, NULL, 0, true)

/* ---- Lists, through a ref to one list field. For a resource's list the entity is ignored. ----
 *
 *     int64_t   tw_ref_length(ref, entity)                       -1 where tw_ref_get would fail
 *     tw_status tw_ref_elements(ref, entity, first, count, T *out)   copies those elements out
 *     tw_status tw_ref_push(ref, entity, const T *element)
 *     tw_status tw_ref_pop(ref, entity, T *out)                  takes the last
 *     tw_status tw_ref_insert(ref, entity, index, const T *element)
 *     tw_status tw_ref_remove(ref, entity, index)                later elements move up
 *     tw_status tw_ref_put(ref, entity, index, const T *element)     replaces one
 *     tw_status tw_ref_assign(ref, entity, count, const T *elements) replaces all
 *
 * An index that the list lacks is TW_ERR_INVALID, and so is popping an empty one. Pushing and popping take constant
 * time on average. All of the changes are forms of tw_ref_splice, which takes `removed` elements out at `at`, copies
 * them to `out` unless that is NULL, and puts `count` others there. With `at` of TW_LIST_END the removed ones are the
 * last, and `removed` of TW_LIST_END takes all from `at` on. */
#define TW_LIST_END INT64_MIN
TW_API int64_t tw_ref_length(tw_ref ref, tw_entity entity);
TW_API tw_status tw_ref_read_list(tw_ref ref, tw_entity entity, int64_t first, int64_t count, void *out, size_t size);
TW_API tw_status tw_ref_splice(tw_ref ref, tw_entity entity, int64_t at, int64_t removed, void *out, int64_t count,
                               const void *elements, size_t size);
TW_API tw_status tw_ref_push_sized(tw_ref ref, tw_entity entity, const void *element, size_t size);
TW_API tw_status tw_ref_pop_sized(tw_ref ref, tw_entity entity, void *out, size_t size);

#define tw_ref_elements(ref, entity, first, count, out) tw_ref_read_list(ref, entity, first, count, out, sizeof *(out))
#define tw_ref_push(ref, entity, element) tw_ref_push_sized(ref, entity, element, sizeof *(element))
#define tw_ref_pop(ref, entity, out) tw_ref_pop_sized(ref, entity, out, sizeof *(out))
#define tw_ref_insert(ref, entity, index, element)                                                                     \
    tw_ref_splice(ref, entity, index, 0, NULL, 1, element, sizeof *(element))
#define tw_ref_remove(ref, entity, index) tw_ref_splice(ref, entity, index, 1, NULL, 0, NULL, 0)
#define tw_ref_put(ref, entity, index, element)                                                                        \
    tw_ref_splice(ref, entity, index, 1, NULL, 1, element, sizeof *(element))
#define tw_ref_assign(ref, entity, count, elements)                                                                    \
    tw_ref_splice(ref, entity, 0, TW_LIST_END, NULL, count, elements, sizeof *(elements))

/* ---- The inline code. `size` is a constant there, so all but one of its ways fall away. ---- */

#define TW_REF_SHAPE(size, width) ((uint32_t)(size) << 4 | (width))
#define TW_REF_PAGE_ROWS 2048
#if defined(__GNUC__)
#define TW_REF_PREFETCH(address) __builtin_prefetch(address)
#else
#define TW_REF_PREFETCH(address) ((void)(address))
#endif

/* The entity's table and row, if it lives in the table of its birth and the inline code may act there. */
TW_INLINE const tw_ref_table *tw_ref_find(const tw_ref_state *state, tw_entity entity, bool to_write, size_t *row) {
    if (TW_UNLIKELY(!state || tw_table_of(entity).id >= state->table_count)) return NULL;
    const tw_ref_table *table = &state->tables[tw_table_of(entity).id];
    if (TW_UNLIKELY(tw_slot_of(entity) >= (to_write ? table->writable : table->readable))) return NULL;
    uint64_t found = table->records[tw_slot_of(entity)];
    *row = (uint32_t)found;
    return TW_UNLIKELY((found ^ entity.bits) >> 32) ? NULL : table;
}

/* The width of every field, or 0 if they differ or the struct has another size. */
TW_INLINE size_t tw_ref_width(tw_ref ref, size_t size) {
    if (!TW_UNLIKELY(size % 4 || ref.shape != TW_REF_SHAPE(size, 4))) return 4;
    if (size % 8 == 0 && ref.shape == TW_REF_SHAPE(size, 8)) return 8;
    if (size % 2 == 0 && ref.shape == TW_REF_SHAPE(size, 2)) return 2;
    return ref.shape == TW_REF_SHAPE(size, 1);
}

/* Copies `values` in or out. False, with nothing done, if the row has no page for its cells yet. */
TW_INLINE bool tw_ref_copy_fields(const tw_ref_table *table, size_t row, char *values, bool in, size_t size,
                                  size_t width) {
    size_t fields = size / width < TW_REF_FIELDS ? size / width : TW_REF_FIELDS;
    char *cells[TW_REF_FIELDS];
    if (!TW_UNLIKELY(table->present)) {
        for (size_t i = 0; i < fields; i++) cells[i] = (char *)table->columns[i] + row * width;
    } else {
        for (size_t i = 0; i < fields; i++) {
            char *page = ((char *const *)table->columns[i])[row / TW_REF_PAGE_ROWS];
            if (TW_UNLIKELY(!page)) return false;
            cells[i] = page + row % TW_REF_PAGE_ROWS * width;
        }
    }
    for (size_t i = 0; i < fields; i++) {
        if (in) TW_REF_PREFETCH(cells[i]); /* stores take their cache misses one at a time */
        memcpy(in ? cells[i] : values + i * width, in ? values + i * width : cells[i], width);
    }
    return true;
}

TW_INLINE bool tw_ref_copy(tw_ref ref, const tw_ref_table *table, size_t row, char *values, bool in, size_t size) {
    switch (tw_ref_width(ref, size)) {
    case 4: return tw_ref_copy_fields(table, row, values, in, size, 4);
    case 8: return tw_ref_copy_fields(table, row, values, in, size, 8);
    case 2: return tw_ref_copy_fields(table, row, values, in, size, 2);
    case 1: return tw_ref_copy_fields(table, row, values, in, size, 1);
    default: return false;
    }
}

TW_INLINE bool tw_ref_is_present(const tw_ref_table *table, size_t row) {
    return !TW_UNLIKELY(table->present) || (table->present[row / 64] >> row % 64 & 1);
}

/* A call needs only the state. Passing more would keep registers busy in the caller's loop. */
TW_INLINE tw_ref tw_ref_for_call(tw_ref ref) {
    tw_ref bare = {ref.state, 0, 0};
    return bare;
}

TW_INLINE tw_status tw_ref_get_sized(tw_ref ref, tw_entity entity, void *out, size_t size) {
    size_t row;
    const tw_ref_table *table = tw_ref_find(ref.state, entity, false, &row);
    if (table && tw_ref_is_present(table, row) && tw_ref_copy(ref, table, row, (char *)out, false, size)) return TW_OK;
    tw_entity one = entity;
    return tw_ref_read(tw_ref_for_call(ref), 1, &one, out, size, NULL);
}

TW_INLINE tw_status tw_ref_set_sized(tw_ref ref, tw_entity entity, const void *value, size_t size, bool attach) {
    size_t row;
    const tw_ref_table *table = tw_ref_find(ref.state, entity, true, &row);
    if (table && (attach ? ref.whole : tw_ref_is_present(table, row)) &&
        tw_ref_copy(ref, table, row, (char *)value, true, size)) {
        if (attach && table->present) table->present[row / 64] |= (uint64_t)1 << row % 64;
        return TW_OK;
    }
    tw_entity one = entity;
    return tw_ref_write(tw_ref_for_call(ref), 1, &one, value, size, attach);
}

TW_INLINE bool tw_ref_has(tw_ref ref, tw_entity entity) {
    size_t row;
    const tw_ref_table *table = tw_ref_find(ref.state, entity, false, &row);
    if (table) return tw_ref_is_present(table, row);
    tw_entity one = entity;
    bool has;
    return tw_ref_has_many(tw_ref_for_call(ref), 1, &one, &has) == TW_OK && has;
}

TW_INLINE tw_status tw_ref_detach(tw_ref ref, tw_entity entity) {
    size_t row;
    const tw_ref_table *table = tw_ref_find(ref.state, entity, true, &row);
    if (table && table->present) {
        table->present[row / 64] &= ~((uint64_t)1 << row % 64);
        return TW_OK;
    }
    tw_entity one = entity;
    return tw_ref_detach_many(tw_ref_for_call(ref), 1, &one);
}

TW_END_C
#endif
