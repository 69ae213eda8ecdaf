/* What the store does with its data. Nothing here knows of systems. Functions that change a table either succeed or
 * leave it as it was. */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "store/data.h"

/* ---- world.c ---- */

/* TW_OK if the host may call now. */
tw_status tw_world_enter(tw_world *w);
/* Copies a descriptor of any release into this one's. */
tw_status tw_read_desc(tw_world *w, const char *what, const void *desc, void *out, size_t size);
/* Bracket a definition; the end makes its failure sticky and returns whether it succeeded. */
tw_status tw_begin_definition(tw_world *w);
bool tw_end_definition(tw_world *w, tw_status status);
tw_status tw_refuse_if_recording(tw_world *w);
COLD tw_status tw_out_of_memory(tw_world *w, const char *doing, const char *name);
/* symbols.c. The first keeps the text while the state holds its symbol, and the second for the world's life. */
tw_status tw_intern_text(tw_world *w, const char *text);
tw_status tw_intern_for_good(tw_world *w, const char *text);

/* Whether the host's changes to the table go the long way: something has to hear of them, or they are refused. */
TW_INLINE bool is_followed(const Table *table) {
    return table->followed || table->world->recording || table->world->failed;
}
TW_INLINE void tell_change(tw_world *w, Change change) {
    if (UNLIKELY(w->recording)) w->hooks.on_change(w, &change);
}

#define FAIL(w, status, ...) (tw_error_set(&(w)->last, status, __VA_ARGS__), (status))
#define WORLD_NEW(w, T, count) ((T *)tw_arena_new(&(w)->memory, &(w)->arena, sizeof(T) * (size_t)(count)))
#define WORLD_PRINT(w, ...) tw_arena_print(&(w)->memory, &(w)->arena, __VA_ARGS__)

/* ---- component.c, table_define.c and layout.c: names. A failure leaves a message with a suggestion. ---- */

typedef struct Path {
    const Component *component;
    int32_t field; /* or one of the two below */
} Path;
#define WHOLE_COMPONENT (-1)
#define PRESENCE (-2) /* a tag, or "has(component)" */

Component *tw_component_named(const tw_world *w, const char *name);
Table *tw_table_named(const tw_world *w, const char *name);
tw_status tw_need_component(tw_world *w, const char *name, const Component **out);
tw_status tw_need_table(tw_world *w, const char *name, Table **out);
tw_status tw_parse_path(tw_world *w, const char *text, Path *out);
/* A field, or the presence of an optional component. */
tw_status tw_need_column(tw_world *w, Table *table, const char *name, Column **out);
tw_status tw_check_shared_name(tw_world *w, const char *what, const char *name);
tw_status tw_check_table_name(tw_world *w, const char *what, const char *name);
const Member *tw_member_of(const Table *table, const Component *component);
const char *tw_policy_name(tw_policy policy);

/* Fills `value` with the field's every element. */
tw_status tw_parse_field_value(tw_world *w, const tw_field_info *field, const char *text, char *value);
tw_status tw_add_component(tw_world *w, const char *name, const char *fields, bool resource);
tw_status tw_add_table(tw_world *w, const tw_table_desc *desc, Table **out);
tw_status tw_add_layout(tw_world *w, const Component *component);
void tw_table_free(Table *table);

TW_INLINE Table *table_by_id(const tw_world *w, uint32_t id) {
    return id - 1 < (uint64_t)w->tables.count ? w->tables.items[id - 1] : NULL;
}
TW_INLINE Column *column_named(const Table *table, const char *name) {
    return map_get(&table->by_name, tw_name_of(name).hash);
}
TW_INLINE Column *column_of(const Table *table, const Member *member, int32_t field) {
    return &table->columns.items[member->first_column + (field < 0 ? 0 : member->optional + field)];
}

tw_status tw_bind_layout(tw_world *w, tw_layout id, Table *table, const Binding **out);
/* NULL unless it has been bound. */
TW_INLINE const Binding *binding_of(const tw_world *w, tw_layout layout, uint32_t table) {
    if (UNLIKELY(layout.id >= (uint64_t)w->layouts.count)) return NULL;
    const Layout *found = &w->layouts.items[layout.id];
    return LIKELY(table < (uint64_t)found->bindings.count) ? found->bindings.items[table] : NULL;
}

/* ---- column.c. False means that memory ran out. ---- */

TW_INLINE uint64_t *bits_of(const Column *column) { return (uint64_t *)(void *)column->data; }
TW_INLINE int64_t pages_up_to(int64_t row) { return (row + PAGE_ROWS - 1) >> PAGE_SHIFT; }
TW_INLINE char **page_of(const Column *column, int64_t row) {
    return &column->pages.items[(row >> PAGE_SHIFT) - column->table->first_page];
}
/* Of a DENSE column, or of a PAGED one where it has a page. */
TW_INLINE char *cell_of(const Column *column, int64_t row) {
    if (LIKELY(column->storage == DENSE)) return column->data + (size_t)row * column->width;
    return *page_of(column, row) + (size_t)(row & (PAGE_ROWS - 1)) * column->width;
}
TW_INLINE bool is_present(const Column *column, int64_t row) {
    return !column->presence || bit_get(bits_of(column->presence), row);
}
TW_INLINE uint64_t column_version(const Column *column) { return column->version + column->table->version; }
TW_INLINE void mark_changed(Column *column, int64_t row) {
    if (UNLIKELY(column->observed)) bit_set(column->changed.items, row);
}
/* Visits the columns of the fields of an optional component, given its presence. */
#define EACH_FIELD(name, of) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                          \
    for (Column *name = (of) + 1, *end_##name = name + (of)->component->info.field_count; name != end_##name; name++)

bool tw_column_reserve(Column *column, int64_t room);
bool tw_column_add_page(Column *column, int64_t row);
/* Keeps a page for later. */
TW_INLINE void spare_page(Column *column, char *page) {
    memcpy(page, &column->spare_pages, sizeof(void *));
    column->spare_pages = page;
}
/* Makes sure that `row` could have the optional component. */
TW_INLINE bool presence_reserve(Column *presence, int64_t row) {
    EACH_FIELD (field, presence)
        if (UNLIKELY(!*page_of(field, row)) && !tw_column_add_page(field, row)) return false;
    return true;
}
/* Attaches it with its defaults, unless it is there. The row is reserved. */
void tw_presence_attach(Column *presence, int64_t row);
/* Any storage to an array of `stride` bytes a row, and back. Absent rows read as the default and are not written. A
 * presence that is written true starts from its defaults; only that can fail. */
void tw_column_read(const Column *column, int64_t first, int64_t count, void *out, size_t stride);
bool tw_column_write(Column *column, int64_t first, int64_t count, const void *values, size_t stride);
void tw_column_fill(Column *column, int64_t first, int64_t count, const void *value);
/* Brings first_word and end_word up to date. */
void tw_presence_bound(Column *presence);
int64_t tw_column_bytes(const Column *column);
void tw_column_free(Column *column);

/* ---- table.c ---- */

/* Its columns, with the handles after them. */
TW_INLINE int64_t stored_columns(const Table *table) { return table->columns.count + (table->handles != NULL); }
TW_INLINE const tw_entity *handles_of(const Table *table) { return (const tw_entity *)(void *)table->handles->data; }

TW_INLINE bool is_at_home(const Table *table, tw_entity entity) {
    uint64_t row = entity.bits - table->first_handle;
    return row < (uint64_t)table->at_home.count * 64 && bit_get(table->at_home.items, (int64_t)row);
}

/* TW_NO_ROW unless the entity has a row in this recycle table. */
TW_INLINE tw_row row_of(const Table *table, tw_entity entity) {
    if (is_at_home(table, entity)) return (tw_row)tw_slot_of(entity);
    if (UNLIKELY(tw_slot_of(entity) >= (uint64_t)table->row_of_slot.count)) return TW_NO_ROW;
    uint32_t row = table->row_of_slot.items[tw_slot_of(entity)];
    return LIKELY(row < (uint64_t)table->count && handles_of(table)[row].bits == entity.bits) ? (tw_row)row : TW_NO_ROW;
}

/* Points the slots of the newborn at them. That is a cache miss each, and the commit maps them again, so it waits until
 * somebody looks for one. Threads may look only once this has been called. */
void tw_map_newborn(Table *table);

/* Its index among those that the next commit adds, or -1. */
TW_INLINE int64_t newborn_index_of(Table *table, tw_entity entity) {
    if (UNLIKELY(table->unmapped)) tw_map_newborn(table);
    if (tw_slot_of(entity) >= (uint64_t)table->row_of_slot.count) return -1;
    uint32_t index = table->row_of_slot.items[tw_slot_of(entity)] ^ NEWBORN;
    return index < (uint64_t)table->newborn_handles.count && tw_same(table->newborn_handles.items[index], entity)
               ? (int64_t)index
               : -1;
}

/* A slot is reserved. */
TW_INLINE tw_entity issue_handle(Table *table) {
    if (table->free.count) return table->free.items[--table->free.count];
    return (tw_entity){table->first_handle + (uint64_t)table->row_of_slot.count++};
}

/* The free list has room. */
TW_INLINE void release_handle(Table *table, tw_entity entity) {
    if (UNLIKELY(table->info.never_reuse || tw_generation_of(entity) == TW_MAX_GENERATION)) table->info.retired++;
    else table->free.items[table->free.count++] = (tw_entity){entity.bits + ONE_GENERATION};
}

TW_INLINE void set_row_count(Table *table, int64_t count) {
    table->count = count;
    table->version++;
    table->info.high_water = MAX(table->info.high_water, count - table->first);
}

/* These give TW_ERR_MEMORY or TW_ERR_LIMIT and no message, so that tasks can call them; tw_no_room words it. */
tw_status tw_table_reserve(Table *table, int64_t extra_rows);
tw_status tw_table_reserve_slots(Table *table, int64_t extra);
COLD tw_status tw_no_room(Error *error, const Table *table, tw_status status);

/* row_of for many, with their cache misses overlapped. */
void tw_find_rows(const Table *table, const tw_entity *entities, int64_t count, tw_row *rows);
/* Points the slot of each entity at rows[i], or if `rows` is NULL at first + i. */
void tw_map_slots(Table *table, const tw_entity *entities, int64_t count, const tw_row *rows, uint32_t first);

void tw_scratch_start_tick(Table *table);
/* Hashes a log's full pages, and drops what is both out of its window and before `unread`. */
bool tw_log_end_tick(Table *table, int64_t unread);

/* ---- table_copy.c: twins, which have a table's columns and rows of their own ---- */

/* An empty one, which tw_table_free frees. NULL if memory runs out. */
Table *tw_twin_new(const Table *table, Arena *arena);
/* Without `log_rows`, a log is copied as its marks alone, for one that still has the rows. Once the first has returned
 * true, the second cannot fail. */
bool tw_table_make_room_for(Table *to, const Table *from, bool log_rows);
void tw_table_copy(Table *to, const Table *from, bool log_rows);
/* The same two steps for a twin that is no longer needed, which gives up its memory and gets the table's. */
bool tw_table_make_room_to_swap(Table *to, Table *from);
void tw_table_swap(Table *to, Table *from);
/* Makes a log empty, with `first` as the number of its next row's page. */
void tw_log_restart(Table *log, int64_t first_page);
/* Forgets the births, deaths and changes that half a tick left behind. */
void tw_drop_pending(Table *table);

/* ---- draft.c ---- */

/* The column's cells from row `first` to the end of the draft, holding defaults where not yet written. NULL if memory
 * runs out. For an optional field, also marks those rows present. */
char *tw_draft_cells(Draft *draft, Column *column, int64_t first, int64_t count);
bool tw_draft_apply(Draft *draft, const Template *from, int64_t first);
/* Appends the first `count` rows of another. */
bool tw_draft_append(Draft *draft, Table *table, const Draft *from, int64_t count);
/* Appends the rows to a log or a scratch table. */
tw_status tw_draft_emit(const Draft *draft, Table *table);
void tw_draft_clear(Draft *draft);
void tw_draft_free(Memory *memory, Draft *draft);

/* ---- pending.c: what the next commit will do ---- */

/* How many of `count` new rows the table takes; the rest count as refused. */
int64_t tw_admit(Table *table, int64_t count);
/* Gives handles to the rows that were added to table->newborn. */
tw_status tw_name_newborn(Table *table);

typedef enum Doom { ALREADY_GONE, KILLED, DOOM_NO_MEMORY } Doom;
Doom tw_doom(Table *table, tw_entity entity);
TW_INLINE Doom doom_row(Table *table, tw_row row) {
    if (bit_get(table->doomed.items, row)) return ALREADY_GONE;
    if (UNLIKELY(table->watched) && !VEC_PUSH(&table->world->memory, &table->dying, handles_of(table)[row]))
        return DOOM_NO_MEMORY;
    bit_set(table->doomed.items, row);
    table->doomed_count++;
    table->doomed_first = MIN(table->doomed_first, row);
    table->doomed_end = MAX(table->doomed_end, row + 1);
    return KILLED;
}
/* Dooms those of the first 64 * `words` rows whose mask is true, in a table that is not watched. */
void tw_doom_words(Table *table, const bool *mask, int64_t words);
void tw_clear_doomed(Table *table);

/* ---- evict.c ---- */

/* Dooms the `count` living rows that are lowest in `evict_by`. If the deaths are called off, drop the queue. */
bool tw_doom_lowest(Table *table, int64_t count);
/* For a table with a queue: rows that are new or may have a new key. Those of a list, or if it is NULL from `first`. */
void tw_queue_for_eviction(Table *table, const tw_row *rows, int64_t first, int64_t count);
void tw_drop_eviction_queue(Table *table);

/* ---- commit.c, sort.c, observer.c, state_hash.c ---- */

/* Applies the pending changes of every table. If it fails before anything has heard of them, the deaths are called off;
 * otherwise the world has failed. */
tw_status tw_commit(tw_world *w);
tw_status tw_sort_table(Table *table);

/* Room in the table's observers of `event` for `count` more rows. */
tw_status tw_observers_reserve(Table *table, tw_event event, int64_t count);
/* Logs births or deaths, for which there is room: the rows of a list, or if that is NULL those from `first`. */
void tw_observe_rows(Table *table, tw_event event, const tw_row *rows, int64_t first, int64_t count);
/* Logs and clears the marks of change among the rows [first, end). */
tw_status tw_observe_changes(Table *table, int64_t first, int64_t end);

/* False if memory runs out. */
bool tw_hash_tables(tw_world *w, const TableList *tables, uint64_t *hash);

#endif
