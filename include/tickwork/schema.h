/* Defining what a world holds. Every failure here is a set-up error (see tw_world_status) and returns a zero id.
 *
 * A name is letters, digits and '_', and does not start with a digit. Components, resources and modules share one set
 * of names; tables and resources share another. */
#ifndef TICKWORK_SCHEMA_H
#define TICKWORK_SCHEMA_H

#include "base.h"
#include "settings.h"

TW_BEGIN_C

/* Defines a component. Each field is  name:type[length]=default@mark , where all after the type is optional:
 *
 *     "x:f32 y:f32"   "hp:i32=100 slots:u16[4] kind:symbol=wolf"   "taken:f32@reset"
 *
 * The types are i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 bool entity symbol. A field marked @reset returns to its default
 * when a tick starts. NULL or "" makes a tag. Returns the layout of a C struct with those members in that order.
 *
 *     "stage:enum(well,ill)=well"   is a u8 that only takes the numbers of those names, from 0; see tw_enum_value
 *     "kind:member(items)"          is a symbol that only takes the names of that list; see members.h
 *     "steps:i32[] bag:entity[]"    are lists, which start empty; see ref.h. A struct has no member for one.
 *
 * Logs and scratch tables take no lists.
 *
 * An entity field that is no array may also have one of @clear, @destroy and @index. Each lets tw_referrers ask who
 * holds a handle there, and the first two are a tw_on_death. Only recycle tables take them, and resources @clear. */
TW_API tw_layout tw_component(tw_world *w, const char *name, const char *fields);

/* What the commit in which an entity dies does to a field that refers to it. A handle that was dead when it was written
 * gets the same at the next commit. */
typedef enum tw_on_death {
    TW_LEAVE_STALE = 0,   /* nothing: every use of the handle fails */
    TW_CLEAR_FIELD = 1,   /* @clear: it becomes null */
    TW_DESTROY_HOLDER = 2 /* @destroy: the entity that has the field dies in that commit too */
} tw_on_death;

/* Defines a resource: one set of values, with fields as for tw_component. Returns its layout. */
TW_API tw_layout tw_resource(tw_world *w, const char *name, const char *fields);

typedef enum tw_policy {
    TW_RECYCLE = 0,  /* entities with handles; rows are dense and move */
    TW_APPEND = 1,   /* a log: a row never changes, nor does its number */
    TW_SCRATCH = 2,  /* a tick starts by dropping the last tick's rows; those that the host added since stay */
    TW_CONSTANT = 3, /* fixed from the first tick on */
    TW_RESOURCE = 4  /* the one-row table behind a resource; only tw_resource makes it */
} tw_policy;

typedef enum tw_when_full {
    TW_GROW = 0,   /* `capacity` is only the room reserved at the start */
    TW_REFUSE = 1, /* the new row is refused, and counted */
    TW_EVICT = 2   /* the old row with the lowest `evict_by` dies; a tie goes to the lower handle */
} tw_when_full;

/* As the `keep` of a log or an observer: every row stays in memory. */
#define TW_KEEP_ALL (-1)

typedef struct tw_table_desc {
    size_t size;
    const char *name;
    const char *components; /* what every row has */
    tw_policy policy;
    int64_t keep; /* a log keeps in memory its last `keep` ticks, and all that a reader has yet to see. Default: all. */

    /* The rest is for recycle tables. */
    const char *optional; /* what a row may have */
    int64_t capacity;
    tw_when_full when_full;
    const char *evict_by; /* a required number field, such as "life.left" */
    bool never_reuse;     /* every entity gets a fresh slot */
    /* A required number field, lowest first; or an optional component, whose rows come first. The sort is stable. */
    const char *sort_by;
    int64_t sort_every; /* sort at the last commit of ticks 0, N, 2N, ...; 0: only when tw_sort is called */
    /* A required u64 field that, unless it is 0, is the entity's key for random numbers: see tw_child_key. Systems fill
     * it in new rows, and cannot change it. A clone's is 0. */
    const char *random_key;
} tw_table_desc;

TW_API tw_table tw_define_table(tw_world *w, const tw_table_desc *desc);
#define TW_TABLE(w, ...) tw_define_table(w, TW_DESC(tw_table_desc, __VA_ARGS__))

/* Gives a table more components, between ticks, at the cost of the new columns alone. Its rows get the defaults of
 * `components`, and lack those of `optional`. Either list may be NULL, and one that it already lists in that way is
 * skipped. The new columns come after the old ones, which keep their numbers. Systems that now match the table run on
 * it from the next tick.
 *
 * A failure leaves the table as it was: a log, a resource, a world that is recording or in a transaction, or systems
 * that could not run together on the new columns. Snapshots and kept ticks from before can no longer be restored. */
TW_API tw_status tw_extend(tw_world *w, tw_table table, const char *components, const char *optional);

/* A layout describes one of the host's structs, so that values can be copied in and out of it. */
typedef struct tw_layout_desc {
    size_t size;
    const char *fields;    /* components and fields, in the struct's order: "pos vel.x hungry". A tag takes no room. */
    const size_t *offsets; /* one for each field, components spelled out. Default: where a C compiler puts them. */
    size_t stride;         /* sizeof the struct. Default: as a C compiler pads it. */
} tw_layout_desc;

/* Returns the id that an equal layout already has, so it may be written where it is used. */
TW_API tw_layout tw_define_layout(tw_world *w, const tw_layout_desc *desc);
#define TW_LAYOUT(w, ...) tw_define_layout(w, TW_DESC(tw_layout_desc, __VA_ARGS__))

#define TW_MAX_TEMPLATE_DEPTH 16     /* of bases behind a template, and of children below it */
#define TW_MAX_TEMPLATE_ROWS 65536   /* entities that one spawn of it makes */
#define TW_MAX_TEMPLATE_LIST 1000000 /* elements that it gives a list */

/* Entities that are spawned along with each of a template's. */
typedef struct tw_template_child {
    const char *name; /* of their template */
    const char *link; /* their entity field that gets the parent, such as "held.by" */
    int32_t count;    /* default 1 */
} tw_template_child;

/* A template is a kind of row for one table: other defaults, optional components that it starts with, and children. */
typedef struct tw_template_desc {
    size_t size;
    const char *name;  /* any text that is no table's name: a system spawns either by name */
    const char *table; /* default: that of its base, or of the one that it replaces */
    /* Like  energy.value=5 label.text="Mad Pyro" bag.items.1=wood hungry . Naming an optional component attaches it,
     * and hungry=false takes away a base's. Within quotes, "" is a quote. The elements of a list or array count from 1.
     */
    const char *values;
    const char
        *base; /* a template whose values it has, but for those that it gives; and its children, if it has none */
    int64_t setting_count;
    const tw_setting *settings; /* more values, with the same keys. An empty table is an empty list. */
    int32_t child_count;
    /* A table system that may spawn the parent may spawn these. That ends its pointers into new rows of their tables.
     */
    const tw_template_child *children;
    /* Takes the place of the template of this name, with its id, for those that have it as a base or child too.
     * Entities keep what they have. A change is refused while recording, and so is a rollback to a tick before it. */
    bool replace;
} tw_template_desc;

TW_API tw_template tw_define_template(tw_world *w, const tw_template_desc *desc);
#define TW_TEMPLATE(w, ...) tw_define_template(w, TW_DESC(tw_template_desc, __VA_ARGS__))

/* Templates as data: a table of settings that has for each name its `table`, `base`, `values` and `children`.
 * The first checks the table at `key`, which may be missing, makes its keys known for tw_settings_done, and returns it.
 * The second defines or replaces each, in any order of bases and children, and stops at the first that fails. */
TW_API tw_settings *tw_read_templates(tw_settings *s, const char *key);
TW_API tw_status tw_define_templates(tw_world *w, tw_settings *templates);

typedef enum tw_event {
    TW_SPAWNED = 1,  /* at the commit that adds a new entity */
    TW_DIED = 2,     /* at the commit that destroys it, with its last values */
    TW_CHANGED = 3,  /* when a system that left other bits in `column` ends, in row order */
    TW_MOVED_IN = 4, /* at the commit that moves an entity here from another table */
    TW_MOVED_OUT = 5 /* at the commit that moves it away, with its last values here */
} tw_event;

/* An observer is a log that the engine fills, from the host's calls too. Systems read it like any log, so each sees
 * each event once, without a scan. A row has the field "event.entity", then the components of `copy`. An entity that
 * is spawned and destroyed before one commit never had a row, and is in neither log. */
typedef struct tw_observer_desc {
    size_t size;
    const char *name;  /* of the new log */
    const char *table; /* the recycle table to watch */
    tw_event event;
    const char *column; /* for TW_CHANGED: a field, or an optional component for its coming and going */
    /* Components of the table, copied as they are after the event. An optional one, "shield", also gives the bool field
     * "has_shield.value". Where that is false the copy has its last values if the event is its going, or else its
     * defaults. */
    const char *copy;
    int64_t keep; /* as for a log, but the default is 1: a game that runs for days has no end of events */
    bool stamp;   /* adds the i64 field "stamp.tick": the tick of the event, or between ticks the next one */
} tw_observer_desc;

TW_API tw_table tw_define_observer(tw_world *w, const tw_observer_desc *desc);
#define TW_OBSERVER(w, ...) tw_define_observer(w, TW_DESC(tw_observer_desc, __VA_ARGS__))

/* The number that stands for `name` in an enum field, such as "ill.stage". A wrong name is a set-up error. */
TW_API uint8_t tw_enum_value(tw_world *w, const char *field, const char *name);

/* Ids by name; zero, and no error, if there is none. tw_find_layout takes a component or resource. */
TW_API tw_table tw_find_table(const tw_world *w, const char *name);
TW_API tw_layout tw_find_layout(const tw_world *w, const char *name);
TW_API tw_template tw_find_template(const tw_world *w, const char *name);

TW_END_C
#endif
