/* What the store does with its data. Nothing here knows of systems. Functions that change a table either succeed or
 * leave it as it was. */
#ifndef TW_STORE_H
#define TW_STORE_H

#include "store/records.h"

/* ---- world.c ---- */

/* TW_OK if the host may call now. */
tw_status tw_world_enter(tw_world *w);
/* Copies a descriptor of any release into this one's. */
tw_status tw_read_desc(tw_world *w, const char *what, const void *desc, void *out, size_t size);
/* Bracket a definition; the end makes its failure sticky and returns whether it succeeded. */
tw_status tw_begin_definition(tw_world *w);
bool tw_end_definition(tw_world *w, tw_status status);
tw_status tw_refuse_if_recording(tw_world *w);
/* Makes the last error sticky, when something has heard of a change that then could not be made. */
void tw_fail_world(tw_world *w);
COLD tw_status tw_out_of_memory(tw_world *w, const char *doing, const char *name);
/* symbols.c. The first keeps the text while the state holds its symbol, and the second for the world's life. */
tw_status tw_intern_text(tw_world *w, const char *text);
tw_status tw_intern_for_good(tw_world *w, const char *text);

/* withdraw.c. The mark is how many there are of each. */
typedef struct StoreMark {
    int64_t components, layouts, tables, templates, rules;
} StoreMark;
StoreMark tw_mark_store(const tw_world *w);
void tw_withdraw_from_store(tw_world *w, StoreMark mark);

/* ref.c */
void tw_close_open_refs(tw_world *w);
TW_INLINE void close_refs(tw_world *w) {
    if (UNLIKELY(w->open_bindings)) tw_close_open_refs(w);
}
/* Comes before any callback. */
TW_INLINE void set_busy(tw_world *w) {
    close_refs(w);
    w->busy = true;
}

/* Its regions are on several ranks. */
TW_INLINE bool is_spread(const tw_world *w) { return w->regions && w->ranks.count > 1; }
/* For the host's calls: makes sure that a split world has its rows. */
TW_INLINE tw_status need_rows(tw_world *w) { return UNLIKELY(w->apart) ? w->region_hooks->join(w, NULL) : TW_OK; }
TW_INLINE tw_status need_rows_of(tw_world *w, const Table *table) {
    return UNLIKELY(table->info.split && w->regions) ? w->region_hooks->join(w, table) : TW_OK;
}
/* With those that are in regions. */
TW_INLINE int64_t rows_in(const Table *table) { return table->followers.apart ? table->rows_apart : table->count; }

/* Call this when a table gains or loses a follower. */
void tw_update_followers(Table *table);
/* For a table that notes values: rows that are new or written. Those of a list, or if it is NULL from `first`. */
void tw_note_values(Table *table, const tw_row *rows, int64_t first, int64_t count);
/* Whether the host's changes to the table go the long way: something has to hear of them, or they are refused. */
TW_INLINE bool is_followed(const Table *table) {
    return table->followers.any || table->world->recording || table->world->failed;
}
TW_INLINE void tell_change(tw_world *w, Change change) {
    if (UNLIKELY(w->recording)) w->hooks.on_change(w, &change);
}

#define FAIL(w, status, ...) (tw_error_set(&(w)->last, status, __VA_ARGS__), (status))
#define WORLD_NEW(w, T, count) ((T *)tw_arena_new(&(w)->memory, &(w)->arena, sizeof(T) * (size_t)(count)))
#define WORLD_PRINT(w, ...) tw_arena_print(&(w)->memory, &(w)->arena, __VA_ARGS__)

/* ---- component.c, field.c, table_define.c and layout.c: names. A failure leaves a message with a suggestion. ---- */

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

/* The next field of a definition, which may have spaces and commas within brackets. NULL at the end. */
const char *tw_next_field(const char **list, size_t *length);
tw_status tw_parse_field(tw_world *w, const char *given, size_t length, tw_field_info *field);
/* The bytes of its cell. */
size_t tw_field_width(const tw_field_info *field);
tw_status tw_parse_enum(Error *error, const tw_field_info *field, const char *name, uint8_t *out);
/* An enum or a member field, whose values are checked wherever they are written. */
TW_INLINE bool takes_names(const Column *column) { return column->info.name_count || column->info.members; }
/* If the column takes names, refuses any of the `count` elements, `stride` bytes apart, that stands for none. */
tw_status tw_check_enum(Error *error, const Column *column, const void *values, int64_t count, size_t stride);
/* Fills `value` with the field's every element. */
tw_status tw_parse_field_value(tw_world *w, const tw_field_info *field, const char *text, char *value);
tw_status tw_add_component(tw_world *w, const char *name, const char *fields, bool resource);
tw_status tw_add_table(tw_world *w, const tw_table_desc *desc, Table **out);
/* The same for a file's table, which may have been extended: `order` says of each member whether it is optional. */
tw_status tw_add_stored_table(tw_world *w, const tw_table_desc *desc, const char *order, Table **out);
/* For a table whose rows are no entities. */
tw_status tw_refuse_references(tw_world *w, const tw_table_desc *desc);
/* Appends a member, for which there is room. */
tw_status tw_add_member(Table *table, const char *component, bool optional);
/* Gives a table that has its members new, empty columns and indexes for all of them. */
tw_status tw_make_columns(Table *table);
/* Adds a copy of a layout that has no bindings. NULL if memory runs out. */
Layout *tw_keep_layout(tw_world *w, const Layout *made);
tw_status tw_add_layout(tw_world *w, const Component *component);
void tw_table_free(Table *table);

TW_INLINE Column *column_named(const Table *table, const char *name) {
    return map_get(&table->schema.by_name, tw_name_of(name).hash);
}
TW_INLINE Column *column_of(const Table *table, const Member *member, int32_t field) {
    return &table->columns.items[member->first_column + (field < 0 ? 0 : member->optional + field)];
}

/* NULL if memory runs out. */
Binding *tw_binding_for(Layout *layout, Table *table);
/* The same with a message, and it refuses a table that lacks a component. */
tw_status tw_bind_layout(Layout *layout, Table *table, Binding **out);
/* NULL unless it has been bound. */
TW_INLINE Binding *binding_of(const Layout *layout, const Table *table) {
    return LIKELY(table->info.table.id < (uint64_t)layout->bindings.count)
               ? layout->bindings.items[table->info.table.id]
               : NULL;
}
/* For a table whose columns are replaced. Once the first has returned true, the second cannot fail. */
bool tw_make_room_to_rebind(Table *table);
void tw_rebind_layouts(Table *table);
/* tw_check_enum for `count` of the layout's structs. */
tw_status tw_check_enums(const Binding *binding, const char *values, int64_t count);
/* tw_define_layout with a plain error. Only while no other thread uses the world. */
tw_status tw_need_layout(tw_world *w, const tw_layout_desc *given, Layout **out);
/* Gives a new world TW_NO_LAYOUT. False if memory runs out. */
bool tw_start_layouts(tw_world *w);
void tw_free_layouts(tw_world *w);

/* ---- table.c ---- */

TW_INLINE void set_row_count(Table *table, int64_t count) {
    table->count = count;
    table->version++;
    table->info.high_water = MAX(table->info.high_water, count - table->log.first);
}

/* Gives TW_ERR_MEMORY or TW_ERR_LIMIT and no message, so that tasks can call it; tw_no_room words those. */
tw_status tw_table_reserve(Table *table, int64_t extra_rows);
COLD tw_status tw_no_room(Error *error, const Table *table, tw_status status);

void tw_scratch_start_tick(Table *table);
/* Hashes a log's full pages, and drops what is both out of its window and before `unread`. */
bool tw_log_end_tick(Table *table, int64_t unread);
/* Drops the pages before its first row, unless they are pinned. */
void tw_log_drop_pages(Table *log);

/* ---- table_copy.c: twins, which have a table's columns and rows of their own ---- */

/* An empty one, which tw_table_free frees. NULL if memory runs out. */
Table *tw_twin_new(const Table *table, Arena *arena);
/* Once the first has returned true, the second cannot fail. */
bool tw_table_make_room_for(Table *to, const Table *from);
void tw_table_copy(Table *to, const Table *from);
/* All but what the arrays hold: for a kept tick, whose arrays an Undo brings back. */
void tw_table_copy_counts(Table *to, const Table *from);
/* The same two steps for a twin that is no longer needed, which gives up its memory and gets the table's. */
bool tw_table_make_room_to_swap(Table *to, Table *from);
void tw_table_swap(Table *to, Table *from);
/* Makes a log empty, with `first` as the number of its next row's page. */
void tw_log_restart(Table *log, int64_t first_page);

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

/* ---- recent_deaths.c ---- */

#define RECENT_DEATHS 2048
#define DEATHS_NOTED_AT_ONCE 256 /* of one table in one commit, so that mass deaths cost nothing more */

TW_INLINE Death death_of(const tw_world *w, tw_entity entity, Killer killer) {
    return (Death){entity, killer.name, (uint64_t)w->tick * CAUSES + killer.cause};
}
TW_INLINE void note_death(tw_world *w, tw_entity entity, Killer killer) {
    w->recent_deaths.ring[w->recent_deaths.end++ & (RECENT_DEATHS - 1)] = death_of(w, entity, killer);
}
/* False if memory runs out. */
bool tw_start_noting_deaths(tw_world *w);
void tw_stop_noting_deaths(tw_world *w);
/* After deaths were called off, or the world went back along its own past. */
void tw_forget_undone_deaths(tw_world *w);
TW_INLINE void forget_deaths(tw_world *w) { w->recent_deaths.first = w->recent_deaths.end; }

/* ---- pending.c: what the next commit will do ---- */

/* How many of `count` new rows the table takes; the rest count as refused. */
int64_t tw_admit(Table *table, int64_t count);
/* Gives handles to the rows that were added to table->newborn. */
tw_status tw_name_newborn(Table *table);

/* Gives a row to the commit to remove. False if it already has it. */
TW_INLINE bool mark_for_removal(Table *table, tw_row row) {
    Pending *pending = &table->pending;
    if (bit_get(pending->deaths.items, row)) return false;
    bit_set(pending->deaths.items, row);
    pending->death_count++;
    pending->first_death = MIN(pending->first_death, row);
    pending->end_of_deaths = MAX(pending->end_of_deaths, row + 1);
    return true;
}

TW_INLINE bool list_death(Table *table, tw_entity entity) {
    if (!VEC_PUSH(&table->world->memory, &table->pending.dying, entity)) return false;
    table->world->listed_deaths.count++;
    table->world->listed_deaths.last = entity;
    return true;
}

typedef enum Kill { ALREADY_GONE, KILLED, KILL_NO_MEMORY } Kill;
/* The entity has a row in this table, or is among its newborn, or is gone. */
Kill tw_kill(Table *table, tw_entity entity, Killer killer);
TW_INLINE Kill kill_row(Table *table, tw_row row, Killer killer) {
    if (UNLIKELY(table->followers.lists_deaths) && !bit_get(table->pending.deaths.items, row) &&
        !list_death(table, handles_of(table)[row]))
        return KILL_NO_MEMORY;
    if (!mark_for_removal(table, row)) return ALREADY_GONE;
    if (table->pending.death_count <= DEATHS_NOTED_AT_ONCE) note_death(table->world, handles_of(table)[row], killer);
    return KILLED;
}
/* Kills those of the first 64 * `words` rows whose mask is true, in a table that does not list its deaths. */
void tw_kill_words(Table *table, const bool *mask, int64_t words, Killer killer);
/* Both unmark the table's rows: the first once they have been removed, and the second when they will not be. */
void tw_clear_deaths(Table *table);
void tw_call_off_deaths(Table *table);
/* Forgets the births, deaths, moves and changes that half a tick left behind. */
void tw_drop_pending(Table *table);
void tw_free_pending(Memory *memory, Pending *pending);

/* ---- evict.c ---- */

/* Kills the `count` living rows that are lowest in `evict_by`. If the deaths are called off, drop the queue. */
tw_status tw_evict(Table *table, int64_t count);
/* For a table with a queue: rows that are new or may have a new key. Those of a list, or if it is NULL from `first`. */
void tw_queue_for_eviction(Table *table, const tw_row *rows, int64_t first, int64_t count);
void tw_drop_eviction_queue(Table *table);

/* ---- commit.c, move.c, sort.c, observer.c, state_hash.c ---- */

/* Applies the pending births and deaths of every table, and then the world's moves. If it fails before anything has
 * heard of them, they are called off; otherwise the world has failed. */
tw_status tw_commit(tw_world *w);
/* Its two rounds, and the step that they share: preparing every table, and then changing every table. */
tw_status tw_commit_rows(tw_world *w);
tw_status tw_commit_moves(tw_world *w);
tw_status tw_exchange_rows(tw_world *w, bool moving);
/* Every way in which rows go or come tells the table's followers and totals through these. Observers have room. The
 * rows that have come are those of a list, or if that is NULL those from `first`. */
void tw_rows_will_go(Table *table, tw_event event, const tw_row *rows, int64_t count);
void tw_rows_have_come(Table *table, tw_event event, const tw_row *rows, int64_t first, int64_t count);
/* Refuses a move that can never be made. One that passes can be pushed on the world's `moves`. */
tw_status tw_check_move(Error *error, const Table *from, const Table *to);
tw_status tw_sort_table(Table *table);
/* Lists the table's rows by rising key, and equal keys by row, on this thread. `work` has tw_ordering_bytes. */
void tw_order_rows(Table *table, const uint64_t *keys, void *work, tw_row *order);
size_t tw_ordering_bytes(int64_t rows);

/* Tells the column whose changes it logs, if it has one. */
void tw_mark_observed(const Observer *observer);
/* Room in the table's observers of `event` for `count` more rows. */
tw_status tw_observers_reserve(Table *table, tw_event event, int64_t count);
/* Logs births or deaths, for which there is room: the rows of a list, or if that is NULL those from `first`. */
void tw_observe_rows(Table *table, tw_event event, const tw_row *rows, int64_t first, int64_t count);
/* Logs and clears the marks of change among the rows [first, end). */
tw_status tw_observe_changes(Table *table, int64_t first, int64_t end);

/* False if memory runs out. A whole world's split tables are left to its regions. */
bool tw_hash_tables(tw_world *w, const TableList *tables, uint64_t *hash);

#endif
