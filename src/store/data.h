/* The data of a world: components, tables and columns.
 *
 * A handle is alive exactly when  handles[row_of_slot[slot]] == handle  for a row below the count. The handle of each
 * row is the one source of truth, so a death need not touch the slot map, and a stale entry there is harmless. That
 * costs 12 bytes an entity, and hands systems their rows' handles without a gather.
 *
 * An entity that the host spawned into a fresh slot, and that has never moved, is "at home": its row is its slot. One
 * bit says so, and spares a lookup both of those cache misses. */
#ifndef TW_STORE_DATA_H
#define TW_STORE_DATA_H

#include "base/bits.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/kernels.h"
#include "base/memory.h"
#include "base/tasks.h"
#include "base/text.h"
#include "base/value.h"

#include <tickwork/host.h>
#include <tickwork/reflect.h>

#define PAGE_SHIFT 11
#define PAGE_ROWS ((int64_t)1 << PAGE_SHIFT)
#define PAGE_WORDS (PAGE_ROWS / 64)

#define TICK_ENDS_A_BLOCK 1024 /* as many as Kernels.hash_values takes at a time */

#define ONE_GENERATION ((uint64_t)1 << 32)
/* In the slot map: this bit, plus an index into the table's newborn. */
#define NEWBORN 0x80000000u
#define NOWHERE 0xFFFFFFFFu

typedef struct Table Table;

typedef struct Component {
    tw_component_info info;
    tw_field_info *fields;
    char *defaults;  /* one struct */
    Table *resource; /* the table behind a resource */
} Component;

typedef enum Storage {
    DENSE, /* one array */
    PAGED, /* logs, which shed whole pages; and optional fields, which have pages only where they are used */
    BITS   /* the presence of an optional component. Bits past the last row are zero. */
} Storage;

typedef struct Column {
    char *data;   /* DENSE and BITS */
    size_t width; /* bytes a row, as lent: 1 for BITS */
    Storage storage;
    int32_t index;
    Table *table;
    struct Column *presence; /* of an optional field; the cells of absent rows hold nothing */
    uint64_t version;        /* counts changes by systems */
    Words changed;           /* if observed: a bit for each row that changed since the last report */
    bool observed;
    bool indexed;     /* it has `referrers`, or is the presence of a field that has */
    size_t allocated; /* bytes of `data` */

    VEC(char *) pages; /* from the table's first_page on */
    char *spare_pages; /* linked through their first bytes */
    uint64_t sealed;   /* of a log: the hash of its full pages */

    uint64_t hash; /* while the world is being hashed */

    /* Of BITS: the words that hold all set bits, as of version `bounds_of`. */
    int64_t first_word, end_word;
    uint64_t bounds_of;

    const Component *component;
    const tw_field_info *field; /* NULL for BITS and handles. An optional's fields follow its BITS column. */
    tw_column_info info;
    struct Referrers *referrers;
} Column;

typedef struct DraftColumn {
    Bytes bytes;
    int64_t filled; /* later rows hold their default, so a column that nobody writes costs nothing */
} DraftColumn;

/* Rows on their way into a table, column by column, with presence as bools. */
typedef struct Draft {
    int64_t count;
    VEC(DraftColumn) columns;
} Draft;

typedef struct Observer {
    tw_event event;
    Column *column; /* for TW_CHANGED */
    Table *log;
    Column **sources; /* for each column of the log; NULL for the stamp */
} Observer;

typedef struct Member {
    const Component *component;
    bool optional;
    int32_t first_column; /* for an optional component, its presence */
} Member;

typedef struct Victim {
    uint64_t key;
    tw_entity entity;
} Victim;

/* What spares a table that evicts from scanning its keys each time. Not state. */
typedef struct Eviction {
    VEC(Victim) queue;     /* a heap, lowest first; empty while there is none */
    int64_t scans;         /* since the keys last changed */
    uint64_t keys_version; /* of the column, when they did */
} Eviction;

struct Table {
    int64_t count;         /* of a log: every row ever appended */
    uint64_t first_handle; /* that of slot 0 in its first generation */
    Words at_home;         /* a bit for each row, which if set says that it holds first_handle + row. Not state. */
    VEC(uint32_t) row_of_slot;
    Column *handles; /* of a recycle table: the column after the last of `columns` */
    struct {
        Column *items;
        int64_t count;
    } columns;
    int64_t room;     /* rows that DENSE and BITS columns have space for: a multiple of 64 */
    uint64_t version; /* counts changes to the rows, and the host's writes */
    EntityList free;  /* the next handle of each free slot; last in, first out */
    bool has_optional;
    bool watched;  /* its deaths are listed: for a module, or because the world has rules for them */
    bool heard;    /* a module watches it */
    bool followed; /* it has observers, indexes or a queue for eviction */
    VEC(Observer) observers;
    tw_world *world;

    /* What the next commit will do. */
    Words doomed;
    int64_t doomed_count, doomed_first, doomed_end; /* the rows lie in [first, end) */
    Draft newborn;
    EntityList newborn_handles;
    int64_t unmapped;             /* the last newborn, whose slots may not yet say so; 0 once any is cancelled */
    int64_t cancelled;            /* newborn that were destroyed; their slots map to NOWHERE */
    EntityList dying;             /* if watched: deaths that modules have yet to hear of */
    int64_t dying_queued;         /* in a commit: how many of those the rules have been applied to */
    RowList added;                /* the row of each part folded since the last commit; ~index for a newborn */
    RowList holes;                /* the rows of the dead */
    RowList cradles;              /* the row of each newborn */
    RowList movers, destinations; /* living rows at the end, and the holes that they fill */

    /* Logs. Memory holds the rows from the start of first_page, though only those from `first` can be read. */
    int64_t first, first_page, sealed_pages;
    VEC(int64_t) tick_ends; /* the count after each of the last `keep` ticks, as a ring */
    Words tick_end_hashes;  /* of each block of that ring; 0 where it is not known. Not state. */
    int64_t ticks_ended;
    int64_t pinned;         /* rollback needs the rows from here on, though they may be out of the window */
    int64_t last_tick_rows; /* of a scratch table: how many rows the next tick drops */

    Column *evict_by, *sort_by;
    Eviction eviction;
    struct {
        struct Referrers *items;
        int64_t count;
    } indexes;
    struct {
        Member *items;
        int64_t count;
    } members;
    Map by_name;        /* columns, by the hash of tw_name_of */
    tw_table_info info; /* the definition and the totals; tw_table_about fills in the rest */
};

typedef struct LayoutField {
    const Component *component;
    int32_t field; /* -1: only the component's presence */
    size_t offset;
} LayoutField;

typedef struct Part {
    Column *column;
    uint32_t offset, width;
} Part;

typedef struct Parts {
    Part *items;
    int64_t count;
} Parts;

/* A layout, resolved for one table. */
typedef struct Binding {
    Table *table;
    Parts parts;
    Parts presences;          /* of its optional components */
    Parts others;             /* the table's required columns that it leaves out */
    const Component *missing; /* one that the table does not list; nothing else is then filled in */
    const Component *required;
    bool spawns_densely; /* `dense`, or the empty layout */
    bool dense;          /* the table has all of it, in DENSE columns */
    bool words;          /* `dense`, and every field is of four bytes */
    bool one_word;       /* it is one optional component that is a tag, or one field of four bytes */
    bool covers;         /* it has every field of its optional components */
} Binding;

typedef struct Layout {
    VEC(Binding *) bindings; /* by table id, made on first use */
    struct {
        LayoutField *items;
        int64_t count;
    } fields;
    size_t stride;
    uint64_t hash; /* of the fields and the stride */
} Layout;

typedef struct Preset {
    Column *column;
    const char *value;
} Preset;

typedef struct Template {
    Table *table;
    struct {
        Preset *items; /* a presence comes before its fields */
        int64_t count;
    } presets;
    tw_template_info info;
} Template;

/* Recordings hold these numbers. */
typedef enum ChangeKind {
    ROWS_ADDED = 1,
    ROWS_WRITTEN,
    ENTITIES_DESTROYED,
    TABLE_SORTED,
    TABLE_CLEARED,
    DEATHS_COMING = -1
} ChangeKind;

/* What a call of the host has done, told when it has succeeded; DEATHS_COMING is told before modules hear of them. */
typedef struct Change {
    ChangeKind kind;
    Table *table;
    int64_t first, count;
    const Binding *binding;     /* the columns written: those of a layout, */
    const void *const *columns; /* or those that are not NULL */
    const tw_entity *entities;
} Change;

/* How the history, which is built on the store and the schedule, hears from them. */
typedef struct HistoryHooks {
    void (*on_change)(tw_world *w, const Change *change);
    void (*before_tick)(tw_world *w);
    tw_status (*after_tick)(tw_world *w);
    void (*free)(tw_world *w);
} HistoryHooks;

typedef VEC(Table *) TableList;

struct tw_world {
    TableList tables;
    VEC(Layout) layouts; /* by id: the first is TW_NO_LAYOUT */
    bool recording;      /* so every change by the host goes the long way, and is told */
    bool failed;         /* the sticky error is a failed tick. Beside `recording`, so that one load tests both. */
    bool busy;           /* a callback is running */
    bool misconfigured;  /* its descriptor was refused */
    bool refused_since_failing; /* tw_error then gives the last error, and not the sticky one */
    bool replan;                /* a definition has changed */
    int64_t tick;
    Memory memory;
    Tasks tasks;
    Kernels kernels;
    tw_world_info info;

    Arena arena; /* the schema */
    VEC(Component *) components;
    VEC(Template *) templates;
    Map shared_names;               /* of components, resources and modules, to the word for their kind */
    Map symbols;                    /* by id */
    VEC(const char *) symbol_texts; /* in the order they were interned */
    int64_t symbols_interned;       /* ever */
    int64_t symbols_due;            /* the count at which the unused ones are looked for */
    uint64_t changes_at_sweep;
    Bytes workspace; /* for sorting and eviction */

    VEC(struct Referrers *) rules; /* the columns marked @clear or @destroy */
    EntityList deaths;             /* the queue of those that the rules are being applied to */
    RowList holders;               /* of one target */

    struct Schedule *schedule;
    struct History *history; /* NULL until it is first used */
    HistoryHooks hooks;
    /* Tells modules of the tables' `dying` until none is left. Set once a module watches a table. */
    tw_status (*tell_deaths)(tw_world *w);
    /* Marks the symbols that snapshots hold. Set with `history`. */
    int64_t (*mark_past_symbols)(tw_world *w);

    Lock error_lock;
    Error sticky, last;
};

#endif
