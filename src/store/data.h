/* The data of a world: components, tables and columns.
 *
 * Identity is apart from location. A handle names a slot of the table where its entity was born, for good. That slot's
 * record says where the entity is now, so one load checks a handle and finds its row.
 *
 * Every array that is state is a Column: the fields, and also the handles, the records, the free slots, a log's window
 * and the elements of lists. So one piece of code copies, hashes and rolls back all of them. */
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
#include <tickwork/module.h>
#include <tickwork/ref.h>
#include <tickwork/reflect.h>
#include <tickwork/regions.h>

#define PAGE_SHIFT 11
#define PAGE_ROWS ((int64_t)1 << PAGE_SHIFT)
#define PAGE_WORDS (PAGE_ROWS / 64)

typedef struct Table Table;

typedef struct Component {
    tw_component_info info;
    tw_field_info *fields;
    char *defaults;  /* one struct, which has no member for a list */
    Table *resource; /* the table behind a resource */
} Component;

typedef enum Storage {
    DENSE, /* one array, with a cell for each row */
    ARRAY, /* one array, with a count of its own */
    PAGED, /* logs, which shed whole pages; and optional fields, which have pages only where they are used */
    BITS   /* the presence of an optional component. Bits past the last row are zero. */
} Storage;

/* When each block of a column's cells last changed; see changes.h. Not state. */
typedef struct Changes {
    bool tracked;
    int shift;             /* a block is 2 to this power of cells */
    Words epochs;          /* of each block */
    uint64_t latest;       /* the highest of them */
    Words hashes;          /* of each stretch that is hashed at once, as far as those were whole; */
    uint64_t hashed_until; /* they have the changes up to this epoch, */
    int64_t hashed_extent; /* and the column's `hash` is of this much of it */
} Changes;

typedef struct Column {
    char *data;   /* unless it is PAGED */
    size_t width; /* bytes a cell, as lent: 1 for BITS */
    Storage storage;
    int32_t index;
    Table *table;
    struct Column *presence; /* of an optional field; the cells of absent rows hold nothing */
    int64_t count;           /* of an ARRAY */
    size_t allocated;        /* bytes of `data` */
    uint64_t version;        /* counts changes by systems, if something keeps a cache of the column */
    Changes changes;

    bool observed;
    bool copied_as_it_goes; /* of a presence: an observer reads its fields' cells in a row that has just lost it */
    bool indexed;           /* it has `referrers`, or is the presence of a field that has */
    Words unreported;       /* if observed: a bit for each row that changed since the observers last heard */
    struct Referrers *referrers;
    struct Column *elements; /* of a list field, whose own cells are Lists; see list.h */
    struct ListWork *list_work;

    VEC(char *) pages; /* from the table's first_page on */
    char *spare_pages; /* linked through their first bytes */
    uint64_t sealed;   /* of a log: the hash of its full pages */
    uint64_t hash;     /* as of the world's last hash */

    /* Of BITS: the words that hold all set bits, as of version `bounds_of`. */
    int64_t first_word, end_word;
    uint64_t bounds_of;

    const Component *component;
    const tw_field_info *field; /* NULL unless it holds a field. An optional's fields follow its BITS column. */
    tw_column_info info;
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

typedef struct Member {
    const Component *component;
    bool optional;
    int32_t first_column; /* for an optional component, its presence */
} Member;

/* What a table was defined with, and has gained since. */
typedef struct Schema {
    struct {
        Member *items;
        int64_t count;
    } members;
    Map by_name; /* columns, by the hash of tw_name_of */
    Column *evict_by, *sort_by, *random_key;
    bool has_optional, has_lists, has_enums;
    int32_t shape[3]; /* see tw_place_by_rows; otherwise zeros */
} Schema;

/* The slots that a recycle table has issued, wherever their entities live by now; see records.h. */
typedef struct Identity {
    uint64_t first_handle; /* that of slot 0 in its first generation */
    Column *records;       /* one for each slot */
    Column *free;          /* the next handle of each free slot; last in, first out */
    bool has_guests;       /* it may hold entities that were born elsewhere */
    bool in_region;        /* it then has `natives` in place of `records`; see region_records.h */
    bool ghosts_mapped;
    Words natives;
} Identity;

/* What the next commit will do to a table. */
typedef struct Pending {
    Words deaths;                                    /* a bit for each row */
    int64_t death_count, first_death, end_of_deaths; /* those rows lie in [first, end) */
    EntityList dying;     /* if the table lists its deaths: those that rules and modules have yet to hear of */
    int64_t dying_queued; /* in a commit: how many of those the rules have been applied to */

    Draft newborn;
    EntityList newborn_handles;
    int64_t unrecorded; /* the last newborn, whose records may not yet say so; 0 once any is cancelled */
    int64_t cancelled;  /* newborn that were destroyed */
    int64_t arrivals;   /* in a commit: the entities that will move here */
    RowList added_rows; /* the row of each part folded since the last commit; ~index for a newborn */

    /* Worked out by the commit. */
    RowList freed_rows;                 /* those of the dead */
    RowList spawn_rows;                 /* one for each newborn */
    RowList rows_to_move, destinations; /* living rows at the end, and the freed rows that they fill */
} Pending;

/* Which rows a log or a scratch table still has. Memory holds a log's rows from the start of first_page. */
typedef struct Log {
    int64_t first; /* the oldest row that can be read; 0 in any other table */
    int64_t first_page, sealed_pages;
    Column *tick_ends; /* the count after each of the last `keep` ticks, as a ring */
    int64_t ticks_ended;
    int64_t pinned;         /* rollback needs the rows from here on, though they may be out of the window */
    int64_t last_tick_rows; /* of a scratch table: how many rows the next tick drops */
} Log;

typedef struct Observer {
    tw_event event;
    Column *column; /* for TW_CHANGED */
    Table *log;
    Column **sources; /* for each column of the log; NULL for the stamp */
} Observer;

typedef struct Victim {
    uint64_t key;
    tw_entity entity;
} Victim;

/* What spares a table that evicts from scanning its keys each time. */
typedef struct Eviction {
    VEC(Victim) queue;     /* a heap, lowest first; empty while there is none */
    int64_t scans;         /* since the keys last changed */
    uint64_t keys_version; /* of the column, when they did */
} Eviction;

/* What has to hear of a table's changes. None of it is state. */
typedef struct Followers {
    bool any;     /* of the six below: the host's changes then take the long way */
    bool apart;   /* its rows are in the regions, and it is empty until they are joined */
    bool tracked; /* its columns know when their blocks changed */
    VEC(Observer) observers;
    struct {
        struct Referrers *items;
        int64_t count;
    } indexes;
    Eviction eviction;
    bool notes_values; /* a module follows some of its fields */

    bool all_noted;   /* any row may be new or written, and `noted` is not whole */
    EntityList noted; /* new here, or written by the host, since such modules were last told */

    bool lists_deaths;       /* for a module, or because the world has rules for them */
    bool has_death_callback; /* a module watches it */
    const char *fixed_by;    /* the name of such a module that cannot follow a move, or NULL */
    int64_t since_hash;      /* rows that were born, killed or written singly while only the hash asked for tracking */
} Followers;

/* Rows in columns. A table that is split is one of these in the whole world, and one more in each region's. */
struct Table {
    int64_t count;    /* of a log: every row ever appended */
    int64_t room;     /* rows that DENSE and BITS columns have space for: a multiple of 64 */
    uint64_t version; /* counts changes to the rows, and the host's writes */
    struct {
        Column *items;
        int64_t count;
    } columns, arrays; /* those that users see; and the same followed by the store's own */
    Column *handles;   /* of a recycle table */
    tw_world *world;
    int64_t ghosts;     /* in a region: copies of the neighbours' rows, which follow its own until the next commit */
    int64_t rows_apart; /* in the whole world: those of all regions */

    Identity identity;
    Followers followers;
    Pending pending;
    Log log;
    Schema schema;
    tw_table_info info; /* the definition and the totals; tw_table_about fills in the rest */
};

typedef VEC(Table *) TableList;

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
    Column *list;             /* if the layout is one list field */
    const Component *missing; /* one that the table does not list; nothing else is then filled in */
    const Component *required;
    bool dense;     /* the table is of entities, and has all of the layout in DENSE columns */
    bool has_enums; /* whose values have to be checked */
    bool open;      /* the layout's ref reaches the table inline; see ref.c */
    struct Layout *layout;
    struct Binding *next_open;
} Binding;

typedef struct Layout {
    tw_ref_state ref; /* first, so that a tw_ref leads back here */
    tw_ref handle;
    tw_world *world;
    tw_layout id;
    VEC(Binding *) bindings; /* by table id, made on first use */
    struct {
        LayoutField *items;
        int64_t count;
    } fields;
    size_t stride;
    size_t words;  /* how many fields it has, if they are packed and all of four bytes; otherwise 0 */
    uint64_t hash; /* of the fields and the stride */
} Layout;

/* What a template itself says of a column. A presence may be false. */
typedef struct OwnValue {
    int32_t column;
    const char *value; /* a cell, or the elements of a list */
    int64_t size;
} OwnValue;

/* What a new row gets. */
typedef struct Preset {
    Column *column;
    const char *value;
    int64_t count; /* of elements */
} Preset;

typedef struct Child {
    struct Template *from;
    int32_t link;          /* its column that gets the parent, */
    tw_layout link_layout; /* and a layout of that alone */
    int32_t count;
} Child;

typedef struct Children {
    Child *items;
    int64_t count;
} Children;

typedef struct Template {
    Table *table;
    struct Template *base;
    struct {
        OwnValue *items;
        int64_t count;
    } own;
    Children own_children;

    /* With those of its bases. */
    VEC(Preset) presets; /* in the world's arena; a presence comes before its fields */
    Children children;
    tw_template_info info;
} Template;

typedef struct Move {
    tw_entity entity;
    Table *from, *to; /* the commit finds `from` */
} Move;

typedef struct Clone {
    tw_entity original, copy; /* a row system's copy has no handle until the fold */
} Clone;

typedef enum Cause { BY_HOST, BY_SYSTEM, BY_MODULE, BY_EVICTION, BY_REFERENCE, CAUSES = 8 } Cause;
typedef struct Killer {
    Cause cause;
    const char *name; /* of the system, the module, the full table or the field; it lasts as long as the world */
} Killer;

typedef struct Death {
    tw_entity entity;
    const char *name;
    uint64_t tick_and_cause;
} Death;

/* The latest deaths, for messages; see recent_deaths.c. Not state. */
typedef struct RecentDeaths {
    Death *ring;        /* there is one as soon as there is a recycle table */
    int64_t first, end; /* it holds those from `first`, as far as later ones have left them */
} RecentDeaths;

/* Recordings hold these numbers, and number kinds of their own from 6 to 15. */
typedef enum ChangeKind {
    ROWS_ADDED = 1,
    ROWS_WRITTEN,
    ENTITIES_DESTROYED,
    TABLE_SORTED,
    TABLE_CLEARED,
    ENTITIES_MOVED = 16,
    LIST_SPLICED,
    DEATHS_COMING = -1
} ChangeKind;

/* Takes `removed` elements out of a list at `at`, and puts `count` others there. */
typedef struct Splice {
    int64_t at, removed, count;
    const void *elements;
} Splice;

/* What the calls on a system's ref do in place of the host's. They are those of ref.h. */
struct tw_ref_calls {
    tw_status (*read)(tw_ref ref, int64_t count, const tw_entity *entities, void *out, size_t size, bool *found);
    tw_status (*has)(tw_ref ref, int64_t count, const tw_entity *entities, bool *out);
    tw_status (*write)(tw_ref ref, int64_t count, const tw_entity *entities, const void *values, size_t size,
                       bool attach);
    tw_status (*detach)(tw_ref ref, int64_t count, const tw_entity *entities);
    int64_t (*length)(tw_ref ref, tw_entity entity);
    tw_status (*read_list)(tw_ref ref, tw_entity entity, int64_t first, int64_t count, void *out, size_t size);
    tw_status (*splice)(tw_ref ref, tw_entity entity, Splice splice, void *out, size_t size);
};

/* What a call of the host has done, told when it has succeeded; DEATHS_COMING is told before modules hear of them. */
typedef struct Change {
    ChangeKind kind;
    Table *table; /* for a move, the destination */
    int64_t first, count;
    const Binding *binding;     /* the columns written: those of a layout, */
    const void *const *columns; /* or those that are not NULL */
    const tw_entity *entities;
    const Splice *splice; /* of the binding's list in the row `first` */
} Change;

/* How the history, which is built on the store and the schedule, hears from them. */
typedef struct HistoryHooks {
    void (*on_change)(tw_world *w, const Change *change);
    void (*before_tick)(tw_world *w);
    tw_status (*after_tick)(tw_world *w);
    void (*on_stopped)(tw_world *w); /* `stopped` has changed between ticks, while recording */
    void (*free)(tw_world *w);
    int64_t (*mark_symbols)(tw_world *w); /* those that snapshots hold */
} HistoryHooks;

/* How the regions, which are built on the store and the schedule too, hear from them. */
typedef struct RegionHooks {
    /* Of the whole world. The first gives the host the rows of a split table, or with NULL of all. */
    tw_status (*join)(tw_world *w, const Table *table);
    const uint64_t *(*record)(tw_world *w, tw_entity entity); /* record_of, while the rows are apart */
    int64_t (*bytes)(const Table *table);                     /* of its parts in this rank's regions */
    /* Bracket the host's adding of rows to a split table. The second is only for a world that is `dealing`. */
    tw_status (*begin_adding)(Table *table, int64_t count, bool has_places);
    tw_status (*deal_added)(Table *table, int64_t count);
    tw_death_note (*explain)(const tw_world *w, tw_entity entity);
    tw_status (*check_plan)(tw_world *w);
    tw_status (*collect_symbols)(tw_world *w); /* before a tick on several ranks */
    tw_status (*run_waves)(tw_world *w);
    tw_status (*hash)(tw_world *w, uint64_t *out);
    /* Of a region: it was asked for an entity of which it has neither the row nor a ghost. */
    void (*missed)(tw_world *w, tw_entity entity);
    /* Of the whole world: fails the running system, which has asked a module through the host's pointer. */
    void (*refuse_hosts_pointer)(tw_world *w);
} RegionHooks;

struct tw_world {
    TableList tables;
    VEC(Layout *) layouts; /* by id: the first is TW_NO_LAYOUT */
    bool recording;        /* so every change by the host goes the long way, and is told */
    bool failed;           /* the sticky error is a failed tick. Beside `recording`, so that one load tests both. */
    bool busy;             /* a callback is running */
    bool misconfigured;    /* its descriptor was refused */
    bool refused_since_failing; /* tw_error then gives the last error, and not the sticky one */
    bool has_random_keys;       /* some table has a `random_key` */
    bool replan;                /* a definition has changed */
    bool stopped;               /* state; see tw_stop */
    bool stepping;              /* in tw_step */
    bool in_probe;              /* which only looks */
    bool ending_tick;           /* in a module's `after_tick`, whose calls are not the host's input */
    bool applying_journal;      /* its rows may hold members of a config whose new state comes later in it */
    Binding *open_bindings;
    int64_t tick;
    Memory memory;
    Tasks tasks;
    Kernels kernels;
    tw_world_info info;

    Arena arena; /* the schema */
    VEC(Component *) components;
    VEC(Template *) templates;
    const Template *last_replaced; /* since the oldest kept tick, or NULL; */
    int64_t replaced_at;           /* and the tick */
    VEC(struct MemberList *) member_lists;
    int64_t shortenings;            /* the times that a list which is not state has lost members; */
    const char *last_shortened;     /* and the name of the last */
    int64_t extensions;             /* of tables, so far */
    Map shared_names;               /* of components, resources and modules, to the word for their kind */
    Map symbols;                    /* by id */
    VEC(const char *) symbol_texts; /* in the order they were interned */
    int64_t symbols_interned;       /* ever */
    int64_t symbols_due;            /* the count at which the unused ones are looked for */
    uint64_t changes_at_sweep;
    Bytes workspace; /* for one job at a time */
    Bytes targets;   /* of a write through a ref */

    uint64_t epoch;    /* see changes.h */
    struct Undo *undo; /* where the old contents of what changes go, while ticks are kept */
    Lock change_lock;

    VEC(Move) moves;               /* that wait for the commit */
    VEC(struct Referrers *) rules; /* the columns marked @clear or @destroy */
    EntityList deaths;             /* the queue of those that the rules are being applied to */
    RowList holders;               /* of one target */
    RecentDeaths recent_deaths;

    struct Schedule *schedule;
    struct History *history; /* NULL until it is first used */
    HistoryHooks hooks;
    /* For modules that follow fields: whether there is any, has any to hear, and must start again. */
    bool has_following, has_noted, follow_anew;
    int64_t followed_rewinds;
    tw_death_count listed_deaths; /* all that were ever put in a table's `dying` */
    /* Tells modules of the tables' `dying` until none is left. Set once a module watches a table. */
    tw_status (*tell_deaths)(tw_world *w);
    /* Tells modules of `moves`, once those have been made; and of clones, once they have handles. Either may be NULL.
     */
    tw_status (*tell_moves)(tw_world *w);
    tw_status (*tell_clones)(tw_world *w, int64_t count, const Clone *clones);

    /* Whether the systems can still be planned, now that the tables have changed. NULL until a plan has had one. */
    tw_status (*check_plan)(tw_world *w);

    const RegionHooks *region_hooks; /* NULL unless the world is split, or is a region's */
    struct Regions *regions;         /* of a split world */
    bool apart;                      /* only the regions have the rows of its split tables, logs aside */
    bool dealing;                    /* apart, at set-up: a rank keeps its share of new rows; row i has slot i */
    tw_world *whole;                 /* of a region's world, which shares its symbols */
    struct RegionRecords *region_records;
    tw_region region;
    tw_regions_info regions_info;
    tw_ranks ranks;
    Bytes shared; /* what tw_share lends */

    Lock error_lock;
    Error sticky, last;
};

#endif
