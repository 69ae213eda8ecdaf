/* What a system can do with its batch.
 *
 * Names are spelled as in the system's declaration, down to a field: "pos.x", "food:pos.x", "has(shield)". A lookup by
 * a literal name costs a few instructions. Pointers are lent until the callback returns.
 *
 * A name that was not declared, or a wrong type, fails the tick with TW_ERR_ACCESS. The call then sets `count` to 0
 * and returns zeroed memory, so a body needs no checks. */
#ifndef TICKWORK_BATCH_H
#define TICKWORK_BATCH_H

#include "base.h"
#include "isa.h"
#include "ref.h"

#include <string.h>

TW_BEGIN_C

/* A row system is never given more rows than this. */
#define TW_MAX_BATCH 2048

/* The engine makes batches; a system only reads these members. */
typedef struct tw_batch {
    int64_t count; /* rows */
    int64_t first; /* the row number of the first, in its table or log */
    int64_t tick;
    double time;     /* tick / hz: when this tick starts, in seconds */
    double dt64;     /* every / hz */
    float dt;        /* dt64, rounded */
    tw_isa isa;      /* never TW_ISA_AUTO */
    uint64_t random; /* the stream of this seed, tick, system and table: see random.h */
    void *context;   /* from the descriptor */
    tw_table table;  /* zero if the system runs on none */
} tw_batch;

typedef void tw_system_fn(tw_batch *b);

typedef enum tw_access {
    TW_READS = 1,
    TW_WRITES = 2,
    TW_LOOKS_UP = 3,
    TW_ADDS = 4,
    TW_CLAIMS = 5,
    TW_EMITS = 6,
    TW_SPAWNS = 7,
    TW_DESTROYS = 8,
    TW_FILTERS = 9,
    TW_MOVES = 10,
    TW_CLONES = 11
} tw_access;

/* A name with its hash, which the compiler works out when the name is a literal. */
typedef struct tw_name {
    const char *text;
    uint64_t hash;
} tw_name;

/* Byte by byte: gcc does not fold a memcpy of part of a word, and the processor then stalls on it. */
TW_INLINE uint64_t tw_name_step(uint64_t hash, const char *text, size_t length, size_t at) {
#define TW_BYTE(k) (at + (k) < length ? (uint64_t)(unsigned char)text[at + (k)] << 8 * (k) : 0)
    if (at >= length) return hash;
    hash ^= TW_BYTE(0) | TW_BYTE(1) | TW_BYTE(2) | TW_BYTE(3) | TW_BYTE(4) | TW_BYTE(5) | TW_BYTE(6) | TW_BYTE(7);
#undef TW_BYTE
    hash *= 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 29);
}

TW_INLINE tw_name tw_name_of(const char *text) {
    size_t length = text ? strlen(text) : 0;
    tw_name name = {text, 0};
    name.hash = tw_name_step(tw_name_step(length, text, length, 0), text, length, 8);
    name.hash = tw_name_step(tw_name_step(name.hash, text, length, 16), text, length, 24);
    for (size_t at = 32; at < length; at += 8) name.hash = tw_name_step(name.hash, text, length, at);
    return name;
}

/* ---- Columns ----
 *
 * For each type T of i8 ... u64, f32, f64, bool, entity and symbol:
 *
 *     const T *tw_read_T(b, name)     the batch's rows; for a resource, its one row
 *     T *tw_write_T(b, name)          the same, holding the current values, to change
 *     const T *tw_lookup_T(b, name)   the whole of a column that is looked up, to index by tw_row
 *     bool tw_peek_T(b, name, entity, T *out)   one looked-up value; false if the entity or its component is gone
 *     int64_t tw_gather_T(b, name, count, entities, T *out)   many; a miss gives zero. Returns how many were found.
 *
 * An array field has `length` elements a row. A tag, or "has(component)", is a bool column of presence. In a whole
 * column, rows without an optional component read as its default; to write anything else there fails the tick, unless
 * the system also writes their presence true. The whole of a log is the rows that memory holds, except that a system's
 * own log is the rows that it has not yet seen. An enum is a u8 column; to leave a value there that stands for no name
 * fails the tick. A list is no column: see tw_batch_lists and tw_batch_ref. */

/* The untyped forms behind those, for bindings. */
TW_API void *tw_batch_column(tw_batch *b, tw_name name, tw_access access, tw_type type);
TW_API int64_t tw_batch_gather(tw_batch *b, tw_name name, tw_type type, int64_t count, const tw_entity *entities,
                               void *out);

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define TW_COLUMN_ACCESSORS(suffix, T, type)                                                                           \
    TW_INLINE const T *tw_read_##suffix(tw_batch *b, const char *name) {                                               \
        return (const T *)tw_batch_column(b, tw_name_of(name), TW_READS, type);                                        \
    }                                                                                                                  \
    TW_INLINE T *tw_write_##suffix(tw_batch *b, const char *name) {                                                    \
        return (T *)tw_batch_column(b, tw_name_of(name), TW_WRITES, type);                                             \
    }                                                                                                                  \
    TW_INLINE const T *tw_lookup_##suffix(tw_batch *b, const char *name) {                                             \
        return (const T *)tw_batch_column(b, tw_name_of(name), TW_LOOKS_UP, type);                                     \
    }                                                                                                                  \
    TW_INLINE bool tw_peek_##suffix(tw_batch *b, const char *name, tw_entity entity, T *out) {                         \
        return tw_batch_gather(b, tw_name_of(name), type, 1, &entity, out) == 1;                                       \
    }                                                                                                                  \
    TW_INLINE int64_t tw_gather_##suffix(tw_batch *b, const char *name, int64_t count, const tw_entity *entities,      \
                                         T *out) {                                                                     \
        return tw_batch_gather(b, tw_name_of(name), type, count, entities, out);                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
TW_VALUE_TYPES(TW_COLUMN_ACCESSORS)

/* The handles of the batch's rows, which are of a recycle table. */
TW_API const tw_entity *tw_entities(tw_batch *b);

/* A key for the functions of random.h, for each of the batch's rows: its entity's key, or in a table without entities
 * its row number. Of new rows, only the spawns of a table system have keys; in others this fails the tick. */
TW_API const uint64_t *tw_random_keys(tw_batch *b);
/* The key of any entity, living or not. Unlike the bits of its handle, it depends on the name of the table of its
 * birth, and not on what else is defined. The null handle's is 0. In a table with a `random_key`, that field holds
 * for as long as the entity has a row, and asking before it has one fails the tick. */
TW_API uint64_t tw_random_key(tw_batch *b, tw_entity entity);

/* These take a table of which the system declares anything. */
/* Its number of rows. A region cannot know that of a split table, and is refused. */
TW_API int64_t tw_batch_rows(tw_batch *b, const char *table);
/* The length of its whole columns. That is the same, but a region has its own rows and copies of its neighbours'. */
TW_API int64_t tw_lookup_count(tw_batch *b, const char *table);
/* The handles of all of its rows. */
TW_API const tw_entity *tw_lookup_entities(tw_batch *b, const char *table);
/* The entity's row there; TW_NO_ROW if it is null, gone, not yet committed, or of another table. */
TW_API tw_row tw_batch_row_of(tw_batch *b, tw_name table, tw_entity entity);
TW_INLINE tw_row tw_row_of(tw_batch *b, const char *table, tw_entity entity) {
    return tw_batch_row_of(b, tw_name_of(table), entity);
}

/* The other way: the entity in that row, such as one that a search found. Null for TW_NO_ROW, or any other row that the
 * table lacks. */
TW_API tw_entity tw_batch_entity_at(tw_batch *b, tw_name table, tw_row row);
TW_INLINE tw_entity tw_entity_at(tw_batch *b, const char *table, tw_row row) {
    return tw_batch_entity_at(b, tw_name_of(table), row);
}

/* ---- One entity at a time ---- */

/* A ref to components and fields, named as for tw_ref_to, until the callback returns. The calls of ref.h work on it as
 * far as the system's declaration goes:
 *
 *     get, has, length, elements   any entity under `looks_up`; under `reads` or `writes`, the system's own rows
 *     set, and changes to a list   its own rows, under `writes`
 *     attach, detach               at once if it writes the presence; under `adds`, as tw_batch_attach does. Values
 *                                  replace those of a component that is there only if it writes those fields too.
 *
 * A row system's own rows are those of its batch, and a table system's are all. For a resource the entity is ignored.
 * Refs and arrays of one column see each other's writes.
 *
 * Reading an entity that has no row, or that lacks a component, gives the status that it would between ticks, and the
 * tick goes on. Every other failure also fails the tick. */
TW_API tw_ref tw_batch_ref(tw_batch *b, const char *name);

/* ---- Lists, many rows at a time ---- */

/* A copy of a list field, until the callback returns: with TW_READS or TW_WRITES the lists of the batch's rows, and
 * with TW_LOOKS_UP those of the whole column. A row without the component has an empty one. */
TW_API tw_lists tw_batch_lists(tw_batch *b, const char *name, tw_access access);
/* Replaces the list of each row that tw_batch_lists gives for TW_WRITES. It also fills a batch of new rows. */
TW_API void tw_batch_set_lists(tw_batch *b, const char *name, const tw_lists *lists);

/* ---- Adding to what another system owns ----
 *
 *     void tw_add_T(b, name, entity, T value)                    for each number type
 *     void tw_add_many_T(b, name, count, entities, const T *values)
 *
 * Parts are folded when the system ends, in batch and call order, by the declared sum, min or max. For a resource the
 * entity is ignored, and `entities` may be NULL. A part for an entity that is gone, that lacks the component or that
 * dies at the next commit is dropped and counted. A null handle is skipped.
 *
 * If the total of a system's parts does not fit the field, the tick fails; their order makes no difference to that.
 * Declare "wrap(field)" for an integer sum that should wrap. A part has the field's type, but an unsigned field also
 * takes tw_add_i64, whose parts may be negative. Small float parts are not lost on a large total, and those of a
 * resource are rounded once. */
TW_API void tw_batch_add(tw_batch *b, tw_name name, tw_type type, int64_t count, const tw_entity *entities,
                         const void *values);

#define TW_ADD_ACCESSORS(suffix, T, type)                                                                              \
    TW_INLINE void tw_add_##suffix(tw_batch *b, const char *name, tw_entity entity, T value) {                         \
        tw_batch_add(b, tw_name_of(name), type, 1, &entity, &value);                                                   \
    }                                                                                                                  \
    TW_INLINE void tw_add_many_##suffix(tw_batch *b, const char *name, int64_t count, const tw_entity *entities,       \
                                        const T *values) {                                                             \
        tw_batch_add(b, tw_name_of(name), type, count, entities, values);                                              \
    }
TW_NUMBER_TYPES(TW_ADD_ACCESSORS)

/* Attach or detach an optional component, folded like a sum. `name` is the component; `adds` lists "has(name)".
 * `value` is the component's struct, or NULL for its defaults. Attaching what is already there changes nothing, unless
 * `adds` lists "replace(name)" instead: the last attachment, in batch and call order, then sets all of its fields. */
TW_API void tw_batch_set_presence(tw_batch *b, tw_name name, tw_entity entity, bool present, const void *value);
TW_INLINE void tw_batch_attach(tw_batch *b, const char *name, tw_entity entity, const void *value) {
    tw_batch_set_presence(b, tw_name_of(name), entity, true, value);
}
TW_INLINE void tw_batch_detach(tw_batch *b, const char *name, tw_entity entity) {
    tw_batch_set_presence(b, tw_name_of(name), entity, false, NULL);
}

/* ---- Claims ----
 *
 * A claim component has one entity field and one f32 field, and is reset when a tick starts. When the system ends, each
 * row holds the claim with the lowest key so far in this tick; a tie goes to the lower handle, or between tables to the
 * one whose name sorts first. A NaN key fails the tick. */

/* Claims `target` for `claimant`. A target that is gone is dropped and counted. */
TW_API void tw_batch_claim(tw_batch *b, tw_name name, tw_entity target, tw_entity claimant, float key);
TW_INLINE void tw_claim(tw_batch *b, const char *name, tw_entity target, tw_entity claimant, float key) {
    tw_batch_claim(b, tw_name_of(name), target, claimant, key);
}
/* The batch's entity i claims rows[i] with keys[i], unless that is TW_NO_ROW. `name` stands for one table. */
TW_API void tw_claim_rows(tw_batch *b, const char *name, const tw_row *rows, const float *keys);

/* ---- New rows ----
 *
 * Each returns a batch of `count` new rows that hold their defaults; fill it through tw_write_T, which reaches every
 * column of that table. It lasts until the next such call for the same table. Writing a field of an optional component
 * attaches the component. */

/* The form behind the rest, with TW_SPAWNS or TW_EMITS. */
TW_API tw_batch *tw_batch_new_rows(tw_batch *b, tw_name name, tw_access access, int64_t count);
/* `name` is a recycle table or a template. The rows appear at the commit. In a table system, tw_entities of the result
 * gives the final handles, and its `count` is lower if a full table refused some. */
TW_INLINE tw_batch *tw_batch_spawn_many(tw_batch *b, const char *name, int64_t count) {
    return tw_batch_new_rows(b, tw_name_of(name), TW_SPAWNS, count);
}
TW_INLINE tw_batch *tw_batch_spawn(tw_batch *b, const char *name) { return tw_batch_spawn_many(b, name, 1); }
/* tw_batch_spawn_many, with the rows filled from `count` structs of a layout, as tw_spawn_many does. */
TW_API tw_batch *tw_batch_spawn_values(tw_batch *b, const char *name, int64_t count, tw_layout layout,
                                       const void *values);
/* Spawns one row that holds what the entity holds now, lists included. `clones` lists its table, and it has a row
 * there. A row system that writes any of that table's columns can clone only the entities of its batch. */
TW_API tw_batch *tw_batch_clone(tw_batch *b, tw_entity entity);
/* `name` is a log or a scratch table. Later systems of this tick see the rows. */
TW_INLINE tw_batch *tw_batch_emit_many(tw_batch *b, const char *name, int64_t count) {
    return tw_batch_new_rows(b, tw_name_of(name), TW_EMITS, count);
}
TW_INLINE tw_batch *tw_batch_emit(tw_batch *b, const char *name) { return tw_batch_emit_many(b, name, 1); }

/* ---- Deaths, which happen at the commit. Twice is once; a handle that is null or gone is ignored. ---- */

/* In a table system, returns whether this call was the kill. A row system cannot know, and gets false. */
TW_API bool tw_batch_destroy(tw_batch *b, tw_entity entity);
TW_API void tw_batch_destroy_many(tw_batch *b, int64_t count, const tw_entity *entities);
/* Destroys the batch's own rows at these indices, with no handle to look up. */
TW_API void tw_batch_destroy_at(tw_batch *b, int64_t count, const tw_row *indices);
/* Destroys each of its own rows i whose mask[i] is true. */
TW_API void tw_batch_destroy_where(tw_batch *b, const bool *mask);

/* ---- Moves, which happen at the commit, after its births and deaths ----
 *
 * As tw_move. `moves` lists both the table that the entity is in and the one that it goes to. Of several moves of one
 * entity before a commit, the first in serial order counts. A handle that is null, or gone by then, is ignored. */
TW_API void tw_batch_move_many(tw_batch *b, int64_t count, const tw_entity *entities, const char *table);
TW_INLINE void tw_batch_move(tw_batch *b, tw_entity entity, const char *table) {
    tw_batch_move_many(b, 1, &entity, table);
}

/* ---- Tools ---- */

/* The symbol of a text, which the world keeps for as long as something holds the symbol. From any callback. */
TW_API tw_symbol tw_batch_intern(tw_batch *b, const char *text);

/* Uninitialised memory, aligned to 64 bytes, until the callback returns. If there is none, the tick fails and this
 * returns NULL. */
TW_API void *tw_scratch(tw_batch *b, size_t bytes);
/* Writes to `indices` each i below `count` whose mask[i] is true, without a branch for each, and returns how many.
 * `indices` has room for `count`. */
TW_API int64_t tw_select(const tw_batch *b, int64_t count, const bool *mask, tw_row *indices);
/* Ends the run once this tick is whole: see tw_stopped. Any system or measure may call it, and declares nothing. It
 * fails a callback that is not part of a tw_step, such as the host's query. */
TW_API void tw_stop(tw_batch *b);
/* Fails the tick with TW_ERR_FAILED and this message. The callback should return. Of several failures, the first in
 * serial order is reported. */
TW_API void tw_fail(tw_batch *b, const char *format, ...) TW_PRINTF(2, 3);
/* The same with another status, such as TW_ERR_MEMORY. */
TW_API void tw_fail_with(tw_batch *b, tw_status status, const char *format, ...) TW_PRINTF(3, 4);

TW_END_C
#endif
