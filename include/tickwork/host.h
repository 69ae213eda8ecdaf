/* What the host does to a world between ticks. Each call takes effect at once, and values always travel by copy.
 *
 * A call that fails changes nothing and leaves a message for tw_error; these errors are not sticky. During a tick or a
 * query, every call here fails with TW_ERR_STATE. `values` points at `count` structs of `layout`. */
#ifndef TICKWORK_HOST_H
#define TICKWORK_HOST_H

#include "base.h"

/* No fields, with NULL for the values: new rows take their defaults. Every other call refuses it. */
#ifdef __cplusplus
#define TW_NO_LAYOUT (tw_layout{0})
#define TW_NULL (tw_entity{0})
#else
#define TW_NO_LAYOUT ((tw_layout){0})
#define TW_NULL ((tw_entity){0})
#endif

TW_BEGIN_C

/* Adds entities to a recycle table. Fields outside the layout take their defaults, and the layout's optional components
 * are attached. `out` gets the handles, and may be NULL. A table that refuses takes all of the rows or none:
 * TW_ERR_FULL, and they count as refused. */
TW_API tw_status tw_spawn(tw_world *w, tw_table table, tw_layout layout, const void *values, tw_entity *out);
TW_API tw_status tw_spawn_many(tw_world *w, tw_table table, int64_t count, tw_layout layout, const void *values,
                               tw_entity *out);
/* The same, with the template's table and values in place of the defaults. Each entity's children come with it, or
 * nothing does; `out` gets only the parents. */
TW_API tw_status tw_spawn_from(tw_world *w, tw_template from, int64_t count, tw_layout layout, const void *values,
                               tw_entity *out);
/* Adds rows to a log, to a scratch table, or before the first tick to a constant table. */
TW_API tw_status tw_emit_many(tw_world *w, tw_table table, int64_t count, tw_layout layout, const void *values);
TW_INLINE tw_status tw_emit(tw_world *w, tw_table table, tw_layout layout, const void *values) {
    return tw_emit_many(w, table, 1, layout, values);
}

/* Adds rows to any of those tables, column by column. columns[i] is a packed array for the column of index i (see
 * tw_column_at), or NULL for its default; so may `columns` be, for all. A row has an optional component where its
 * presence column is true. For a list column it points at a tw_lists. */
TW_API tw_status tw_add_rows(tw_world *w, tw_table table, int64_t count, const void *const *columns, tw_entity *out);
/* The handles that the table's next `count` entities will get, unless an entity dies first. With them, rows that refer
 * to each other can be added whole. */
TW_API tw_status tw_next_entities(tw_world *w, tw_table table, int64_t count, tw_entity *out);
/* Removes every row. Entities die as in tw_destroy_many. A log or a constant table can be cleared only before the first
 * tick, and a log not while the world records or keeps ticks. */
TW_API tw_status tw_clear(tw_world *w, tw_table table);

/* Destroys an entity; the table's last row takes its place. Fails with TW_ERR_NULL or TW_ERR_STALE. */
TW_API tw_status tw_destroy(tw_world *w, tw_entity entity);
/* Destroys all or none, as one commit. A handle given twice is one death. */
TW_API tw_status tw_destroy_many(tw_world *w, int64_t count, const tw_entity *entities);
/* Never an error. */
TW_API bool tw_alive(const tw_world *w, tw_entity entity);
/* The words that end a stale handle's error, as in ` (system "hunt" destroyed it at tick 12)`. They are empty unless
 * the world remembers the death: it does the last 2,048, with at most 256 from a table in one commit. A callback may
 * ask too. */
typedef struct tw_death_note {
    char text[3 * TW_MAX_NAME + 64];
} tw_death_note;
TW_API tw_death_note tw_explain_death(const tw_world *w, tw_entity entity);
/* The table that the entity lives in, and its row there if `row` is not NULL; or zero and TW_NO_ROW. Never an error. A
 * callback may ask too, and hears how things stood at the last commit. */
TW_API tw_table tw_current_table(const tw_world *w, tw_entity entity, tw_row *row);

/* Moves an entity to another recycle table. It keeps its handle, so every reference to it holds, and the components
 * that both tables list. It loses the others, and gains those that the new table requires, with their defaults. To a
 * full table it is a new row, which is refused or evicts one. Moving it to where it is does nothing. */
TW_API tw_status tw_move(tw_world *w, tw_entity entity, tw_table table);
/* Moves all or none, as one commit. */
TW_API tw_status tw_move_many(tw_world *w, int64_t count, const tw_entity *entities, tw_table table);
/* Spawns a copy of the entity in its table, with its optional components and lists. `out` may be NULL. */
TW_API tw_status tw_clone(tw_world *w, tw_entity entity, tw_entity *out);

/* Copy an entity's values out or in; a ref is faster still. Fail with TW_ERR_NULL, TW_ERR_STALE or TW_ERR_ABSENT. */
TW_API tw_status tw_get(tw_world *w, tw_entity entity, tw_layout layout, void *out);
TW_API tw_status tw_set(tw_world *w, tw_entity entity, tw_layout layout, const void *values);
/* tw_get for many, and faster. With `found`, a handle that tw_get would refuse is marked false there and its struct is
 * left alone. Without it, the first such handle is the error, and `out` is partly written. */
TW_API tw_status tw_get_many(tw_world *w, int64_t count, const tw_entity *entities, tw_layout layout, void *out,
                             bool *found);

/* Gives the entity the layout's optional components, and sets the layout's fields unless `values` is NULL. A component
 * that it did not have starts from its defaults. No row moves. TW_ERR_ABSENT if the table does not list one. */
TW_API tw_status tw_attach(tw_world *w, tw_entity entity, tw_layout layout, const void *values);
/* Takes them away; not having them is fine. TW_ERR_INVALID for a required component. */
TW_API tw_status tw_detach(tw_world *w, tw_entity entity, tw_layout layout);
/* Whether the entity lives and has all of the layout's components. Never an error. */
TW_API bool tw_has(tw_world *w, tw_entity entity, tw_layout layout);

/* Copy the rows [first, first + count) out or in; a log's rows go by their permanent numbers. An absent optional
 * component reads as its defaults; to write anything else there is TW_ERR_ABSENT. TW_ERR_INVALID for rows that the
 * table does not hold. A log cannot be written, nor a constant table after the first tick. */
TW_API tw_status tw_copy_out(tw_world *w, tw_table table, int64_t first, int64_t count, tw_layout layout, void *out);
TW_API tw_status tw_copy_in(tw_world *w, tw_table table, int64_t first, int64_t count, tw_layout layout,
                            const void *values);
/* tw_copy_in for `columns` as in tw_add_rows, where NULL leaves a column alone. A presence attaches and detaches. */
TW_API tw_status tw_write_rows(tw_world *w, tw_table table, int64_t first, int64_t count, const void *const *columns);
/* The handles of those rows of a recycle table. */
TW_API tw_status tw_copy_entities(tw_world *w, tw_table table, int64_t first, int64_t count, tw_entity *out);

/* Copy out or in the fields of one resource. */
TW_API tw_status tw_get_resource(tw_world *w, tw_layout layout, void *out);
TW_API tw_status tw_set_resource(tw_world *w, tw_layout layout, const void *values);

/* Sorts a table now by its `sort_by`. TW_ERR_INVALID if it has none. */
TW_API tw_status tw_sort(tw_world *w, tw_table table);
/* The rows of a table; for a log, every row ever appended. 0 for an unknown table. */
TW_API int64_t tw_rows(const tw_world *w, tw_table table);

TW_END_C
#endif
