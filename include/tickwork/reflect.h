/* Reflection: a world's schema, its plan and where its time goes, so that tools work on any model.
 *
 * Each tw_..._at returns NULL past the end. What it returns belongs to the world, and holds until the next call that
 * defines, changes or steps anything. Members may be appended to these structs. */
#ifndef TICKWORK_REFLECT_H
#define TICKWORK_REFLECT_H

#include "schema.h"
#include "system.h"
#include "world.h"

TW_BEGIN_C

typedef struct tw_world_info {
    uint64_t seed;
    double hz;
    int32_t threads; /* 1 in checked mode */
    tw_isa isa;      /* never TW_ISA_AUTO */
    bool checked;
    int64_t bytes;        /* held from the allocator */
    int64_t memory_limit; /* as it was given; 0 for the default */
    int64_t allocations;  /* calls so far that asked it for more */
    bool profiling;
    int64_t rewinds;    /* rollbacks, restores and loads so far */
    int64_t rewound_to; /* by the last of them: the past is as it was up to this tick, or -1 if none is known to be */
    bool recording;
    uint64_t first_seed;            /* that it was made with */
    int64_t kept_ticks;             /* as tw_keep_ticks asked */
    const struct tw_region *region; /* the part of space that this world has: see regions.h */
} tw_world_info;

typedef struct tw_table_info {
    tw_table table;
    const char *name;
    tw_policy policy;
    int32_t columns;
    int64_t rows;       /* for a log, every row ever appended */
    int64_t first_row;  /* of a log: the oldest that memory holds */
    int64_t high_water; /* the most rows that it has held */
    int64_t bytes;
    int64_t keep;
    int64_t capacity;
    tw_when_full when_full;
    const char *evict_by; /* or NULL */
    const char *sort_by;  /* or NULL */
    int64_t sort_every;
    bool never_reuse;
    int64_t slots; /* ever issued; then the totals of: */
    int64_t retired, spawned, destroyed, refused, evicted, dropped_adds;
    tw_table observes; /* for an observer's log: the table watched */
    tw_event event;    /* and what it logs; otherwise 0 */
    bool split;        /* each region has a part of it */
} tw_table_info;

/* A list of members; see members.h. */
typedef struct tw_members_info {
    const char *name;
    int32_t count;
    const char *const *names;
    bool has_fields; /* some field holds its members */
} tw_members_info;

typedef struct tw_column_info {
    const char *name; /* as a system spells it: "pos.x", "hungry", "has(shield)" */
    const char *component;
    const char *field; /* NULL for the presence of an optional component */
    tw_type type;
    int32_t length; /* elements a row */
    bool optional;
    bool reset;
    const void *default_value;
    tw_on_death on_death; /* the field's; but an observer's copy is left stale, and has no index */
    bool indexed;
    bool has_default;               /* the field declares one; true for a presence */
    bool list;                      /* each row has a list of `type`, and `length` is 0 */
    int32_t name_count;             /* of an enum, whose type is TW_U8; otherwise 0 */
    const char *const *names;       /* by value */
    const tw_members_info *members; /* of a member field, whose type is TW_SYMBOL; otherwise NULL */
} tw_column_info;

typedef struct tw_field_info {
    const char *name;
    tw_type type;
    int32_t length;
    size_t offset; /* in the component's struct */
    bool reset;
    const void *default_value;
    tw_on_death on_death;
    bool indexed;                   /* it is marked @clear, @destroy or @index */
    bool has_default;               /* it declares one, with '=' */
    bool list;                      /* each row has a list of `type`, and `length` is 0 */
    int32_t name_count;             /* of an enum, whose type is TW_U8; otherwise 0 */
    const char *const *names;       /* by value */
    const tw_members_info *members; /* of a member field, whose type is TW_SYMBOL; otherwise NULL */
} tw_field_info;

typedef struct tw_component_info {
    const char *name;
    tw_layout layout;
    size_t stride;
    bool resource;
    int32_t field_count;
} tw_component_info;

typedef struct tw_template_info {
    const char *name;
    tw_table table;
    const char *values; /* those that it was given as text */
    const char *base;   /* or NULL */
} tw_template_info;

typedef struct tw_module_info {
    const char *name;
    const char *kind;
    tw_table derived_from; /* zero for a module with state */
    const char *columns;   /* what it is derived from, or NULL */
} tw_module_info;

TW_API const tw_world_info *tw_world_about(tw_world *w);
/* Resources are among the tables. Index i is the table of id i + 1. */
TW_API const tw_table_info *tw_table_at(tw_world *w, int32_t index);
/* A callback may call this one too, for the table's name and definition; the counts are then not current. */
TW_API const tw_table_info *tw_table_about(tw_world *w, tw_table table);
TW_API const tw_column_info *tw_column_at(tw_world *w, tw_table table, int32_t index);
TW_API const tw_component_info *tw_component_at(tw_world *w, int32_t index);
TW_API const tw_field_info *tw_field_at(tw_world *w, int32_t component, int32_t index);
TW_API const tw_template_info *tw_template_at(tw_world *w, int32_t index);
TW_API const tw_module_info *tw_module_at(tw_world *w, int32_t index);
/* Whether rows of the table have, or may have, the component: tags that every row has have no column. */
TW_API bool tw_table_lists(const tw_world *w, tw_table table, const char *component);
/* How often a table has gained components. What a tool has read of a table holds while this stays the same. */
TW_API int64_t tw_extension_count(const tw_world *w);
/* Whether the handle has been given out: its entity lives or has died, and is not of a later tick. Never an error. */
TW_API bool tw_issued(const tw_world *w, tw_entity entity);

/* Copies rows [first, first + count) of one column that is no list into a packed array; otherwise as tw_copy_out. */
TW_API tw_status tw_copy_column(tw_world *w, tw_table table, int32_t column, int64_t first, int64_t count, void *out);
/* Those rows where they lie, to be read until the next call that changes anything. NULL wherever they are not one
 * packed array, as in a log, an optional component or a list, or tw_copy_column would fail: then copy them. Never an
 * error. */
TW_API const void *tw_peek_column(const tw_world *w, tw_table table, int32_t column, int64_t first, int64_t count);

/* tw_copy_column for a list column. It writes count + 1 offsets, from 0, and unless `elements` is NULL the elements. A
 * row without the component has an empty list. */
TW_API tw_status tw_copy_lists(tw_world *w, tw_table table, int32_t column, int64_t first, int64_t count,
                               int64_t *offsets, void *elements);

/* Writes one element as text, in any locale: a float in the fewest digits that read back exactly, or NaN, Inf or -Inf;
 * true or false; a symbol's text; a handle as null or table:slot:generation. A symbol or table that `w` does not know
 * gives '#' and 16 hex digits. As snprintf does, it cuts the text to `size` and returns the whole length. Never fails;
 * `w` may be NULL, and systems may call it. */
TW_API size_t tw_format_value(const tw_world *w, tw_type type, const void *value, char *out, size_t size);

/* ---- The plan. These build it if need be, and return NULL if that fails, but withdraw nothing. ---- */

typedef struct tw_system_info {
    tw_system system;
    const char *name;
    tw_system_kind kind;
    int64_t every, phase;
    int32_t wave; /* systems of one wave run at the same time, fused or side by side; waves run in order */
    int32_t table_count;
    const tw_table *tables;
    /* For each of `tables`: the first system of the group that shares each tile of it, which may be this one. */
    const tw_system *fused_with;
    bool filtered;        /* on some table, its rows are packed */
    bool rule;            /* tw_define_rule made it */
    bool disabled;        /* it is then in no wave, and `wave` is -1 */
    const char *in_phase; /* or NULL */
    bool in_regions;      /* the world is split, and it runs for each region */
} tw_system_info;

typedef enum tw_fold { TW_SUM = 0, TW_MIN = 1, TW_MAX = 2, TW_WRAP = 3, TW_REPLACE = 4 } tw_fold;

/* One thing that a system declared, resolved to a column, a table or a module. */
typedef struct tw_access_info {
    tw_access access;
    tw_table table;     /* zero for a module */
    int32_t column;     /* an index for tw_column_at, or -1 for the table's rows */
    const char *module; /* or NULL */
    tw_fold fold;       /* for TW_ADDS */
} tw_access_info;

/* In the order that they run; the last is the commit point "commit" that ends each tick. */
TW_API const tw_system_info *tw_system_at(tw_world *w, int32_t position);
TW_API const tw_access_info *tw_access_at(tw_world *w, tw_system system, int32_t index);
/* The names of the phases in order, and then NULL. This needs no plan. */
TW_API const char *tw_phase_at(const tw_world *w, int32_t index);

/* ---- Time. Measuring reads the clock around each batch, which slows the lightest systems. ---- */

typedef struct tw_profile_info {
    const char *name; /* a system, a commit point, a derived module, or "(tick start)" */
    int64_t runs;     /* ticks in which it ran */
    int64_t rows;
    int64_t nanoseconds; /* summed over threads, with its fold */
    int64_t bytes;       /* rows times the widths of the columns that it reads and writes, plus what it buffered */
} tw_profile_info;

/* Starts a profile from zero, or stops it and keeps the totals. */
TW_API void tw_set_profiling(tw_world *w, bool on);
/* "(tick start)", then the systems in order, then the derived modules. */
TW_API const tw_profile_info *tw_profile_at(tw_world *w, int32_t index);

typedef struct tw_span {
    const char *name; /* fused systems are joined by '+' */
    int64_t tick;
    uint64_t thread;  /* differs between threads that run at once */
    int64_t start_ns; /* on the clock of tw_now_ns */
    int64_t end_ns;
} tw_span;

/* Reports each task that a tick runs, on the thread that called tw_step. The span is lent for the call. NULL stops it.
 */
typedef void tw_trace_fn(void *context, const tw_span *span);
TW_API void tw_set_trace(tw_world *w, tw_trace_fn *trace, void *context);
/* A steady clock. Any thread. */
TW_API int64_t tw_now_ns(void);

TW_END_C
#endif
