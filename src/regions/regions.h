/* A split world, and the world of each of its regions.
 *
 * The whole world has the definitions, all that is not split, and the logs. Each region that this rank has is a small
 * world of its own with the same definitions (clone.c), so systems, commits and indexes run there as they do anywhere.
 *
 * The rows of the other split tables are in the whole world, in the regions, or in both. A tick needs them in the
 * regions (scatter.c), and leaves them there alone: the world is then `apart`. A call of the host that needs them joins
 * them again (join.c). Scattering what was joined gives the same regions, so history and tools know only whole worlds.
 *
 * A tick is a list of actions (program.c), which every region goes through. Neighbours trade letters between some of
 * them, and a region goes on as soon as it has its letters (flow.c). All meet only where the whole world has to act
 * (tick.c). What a region does follows from its rows and its letters, so neither threads nor ranks can change it. */
#ifndef TW_REGIONS_H
#define TW_REGIONS_H

#include "base/bytes.h"
#include "regions/spread.h"
#include "schedule/call.h"

#define NS_PER_REGION 5000 /* what an empty one is taken to cost, in choosing whether to use threads */

typedef struct Regions Regions;

/* ---- The program ---- */

typedef enum Op {
    /* For each region. */
    START,
    RUN,
    FOLD,
    COMMIT,
    FINISH,
    SEND, /* the next action is its TAKE */
    TAKE,
    /* For the whole world. */
    MEET, /* ranks agree on failures, counts of rows and sums for resources */
    RUN_WHOLE,
    PROBE
} Op;

/* What a letter carries, besides the kills that have yet to reach their owners. */
typedef enum Trade { ONLY_KILLS, GHOSTS, PARTS, CROSSINGS } Trade;

typedef struct Action {
    Op op;
    Trade trade;
    int32_t wave; /* an index, or -1 */
    int32_t turn; /* of a trade: 0 or 1, in turn */
    bool alone;   /* it runs on the stepping thread */
    /* For GHOSTS and CROSSINGS. A table's flags start at its `first_flag`: one for its handles, and one for each
     * column.
     */
    const bool *wanted;
} Action;

/* A system or commit point that may add rows to a split log. They are listed by log, and then by position. */
typedef struct Source {
    int32_t table; /* an index */
    int32_t position;
} Source;

/* Adds to a resource, by their places in the plan. */
typedef struct Sum {
    int32_t position, channel;
} Sum;

/* ---- A region ---- */

typedef struct Neighbour {
    int32_t region;
    int32_t back;        /* this region's place among that one's neighbours */
    uint32_t directions; /* in which it lies, as bits numbered x + 3 y + 9 z with each from 0 to 2 */
    Writer out;
    Bytes in[2]; /* by turn. It can be only one trade ahead, since it needs this region's letter for the next. */
    Reader letter;
    RowList rows; /* that are on their way to it */
} Neighbour;

typedef struct Box {
    int32_t low[3], size[3];
} Box;

/* A region's part of a table that is placed by its rows. */
typedef struct Placed {
    Box box;
    RowList border;       /* the rows that it sends, neighbour by neighbour, */
    int64_t *border_ends; /* and where those of each start */
    RowList numbers;      /* of its ghosts */
    uint64_t *hashes;     /* by column: of the border as it was last sent */
} Placed;

/* What a region keeps beside one of its tables. */
typedef struct RegionTable {
    RowList ghost_ends; /* for each neighbour: the row after its ghosts */
    Words known_dead;   /* a bit for each ghost whose owner knows of its death */
    const char *killer; /* the last system that may have destroyed one */
    int64_t counted;    /* of a log: the rows that a source has been credited with, */
    int64_t copied;     /* and those that the whole world has */
    Placed placed;
} RegionTable;

/* For the region that issued a handle: its entity has died, or a system could not find it. */
typedef struct Notice {
    tw_entity entity;
    int32_t action;
    int32_t asker; /* the position of that system, or HAS_ENDED */
    int32_t from;  /* a region */
    int32_t unused;
} Notice;
#define HAS_ENDED (-1)

/* Which of a region's `ended` died in one commit. */
typedef struct Burial {
    int32_t action;
    int64_t end;
} Burial;

/* Of several failures, the one with the lowest action counts, and then that with the lowest region. */
typedef struct Fault {
    int32_t action; /* NO_FAULT if there is none */
    int32_t region; /* -1 for the whole world */
} Fault;
#define NO_FAULT INT32_MAX

typedef struct Region {
    RegionRecords records; /* first, so that its world leads back here */
    tw_world *world;
    Regions *all;
    int32_t index;
    struct {
        Neighbour *items;
        int64_t count;
    } neighbours;        /* by rising index */
    RegionTable *tables; /* by index */
    RowList rows;
    Words guards;

    int32_t next; /* action */
    bool halted;  /* it has failed, or heard that a neighbour has, and so only passes that on */
    Fault fault;  /* the message is its world's last error */
    const System *folding;
    int64_t *emitted, *places; /* for each source: its rows in this tick, and the first's number in the whole log */
    Writer partials;           /* a Partial for each sum since the last meeting */
    VEC(Notice) notices, received;
    VEC(Burial) burials;
    bool lost_notice; /* memory ran out */
    VEC(tw_span) spans;
    int64_t nanoseconds; /* that its actions have taken */
    uint64_t hash;

    /* Under the flow's lock. */
    int32_t arrived[2]; /* letters, by turn */
    bool waits;
    struct Region *earlier, *later; /* in a worker's queue */
} Region;

TW_INLINE Region *region_of(const tw_world *w) { return (Region *)(void *)w->region_records; }

/* ---- The whole world ---- */

/* Some rows of a split log that one region has emitted, and some reader has yet to see. */
typedef struct Run {
    int64_t first, count, region;
} Run;

typedef struct RowRange {
    int64_t first, end;
} RowRange;

/* What the whole world keeps beside a split table. */
typedef struct SplitTable {
    /* State: what the joined rows do not say of the regions. saved.c stores it. */
    VEC(int64_t) marks; /* for each region, as of the last join: its slots, or its rows of a scratch table or a log */
    int64_t settled;    /* the table's slots as of that join; of a log, the rows that its `sealed` hashes cover */
    VEC(Run) runs;      /* rising; on several ranks, each is known to one at least */

    /* On several ranks. Of a log: the end of the rows that were dealt round, and which later ones this rank has. */
    int64_t dealt_end;
    VEC(RowRange) held;
    Outline outline; /* of another table, while a file is written */
    VEC(int64_t) starts;

    uint64_t seen; /* the table's version when the regions last had the same */
    int32_t first_flag;
} SplitTable;

typedef struct Worker {
    _Alignas(TW_ALIGNMENT) _Atomic uint64_t thread;
    Region *acting;
    Region *oldest, *newest; /* those that are ready */
} Worker;

struct Regions {
    tw_world *world;
    tw_region space; /* all of it, with the model's `along` and `reach` */
    Path position[3];
    VEC(SplitTable) tables; /* by index */
    VEC(int32_t) firsts;    /* the first region of each rank, and then their count */
    VEC(Region *) regions;  /* by index; NULL for another rank's, and before the first scatter */

    /* As of the plan for which the regions were made. */
    int64_t plan; /* 0 if they have not been */
    int64_t table_count;
    int32_t flag_count;
    VEC(Source) sources;

    bool scattered;  /* the regions have the rows, unless the host has changed them since */
    int64_t rewinds; /* the world's, when they got them */
    bool was_joined; /* so the whole world's columns are worth keeping */

    /* On several ranks. */
    Shares shares;
    bool has_shares;    /* the world is apart, but its regions are still dealt from those */
    bool has_lost_rows; /* memory ran out for some */
    bool has_lost_contact;
    uint64_t dealt_digest; /* of all the rows that the set-up has given, whichever rank kept them */
    int64_t ticks_since_scatter;
    bool symbols_are_due; /* on any rank, at the last meeting */

    /* Of this tick. */
    bool in_tick;
    Arena arena;
    VEC(Action) actions;
    VEC(Sum) sums;
    int32_t at; /* the action that the whole world is at */
    Fault fault;

    struct {
        Worker *items;
        int64_t count;
    } workers;
    Lock flow_lock, post_lock;
    Writer report, parcel;
    VEC(Reader) reports;  /* by rank, as of the last meeting */
    VEC(Writer) mailbags; /* by rank */
    Bytes incoming;
};

TW_INLINE int32_t first_here(const Regions *s) { return s->firsts.items[s->world->ranks.rank]; }
TW_INLINE int32_t end_here(const Regions *s) { return s->firsts.items[s->world->ranks.rank + 1]; }
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_REGION(each, s)                                                                                           \
    for (Region **each = (s)->regions.items + first_here(s); each != (s)->regions.items + end_here(s); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

TW_INLINE int64_t index_of(const Table *table) { return (int64_t)table->info.table.id - 1; }
TW_INLINE Table *table_in(const Region *region, const Table *table) {
    return region->world->tables.items[index_of(table)];
}
TW_INLINE SplitTable *split_of(const Regions *s, const Table *table) { return &s->tables.items[index_of(table)]; }
TW_INLINE bool is_split_log(const Table *table) { return table->info.split && table->info.policy == TW_APPEND; }
/* A split table whose rows may be in the regions alone. */
TW_INLINE bool is_scattered(const Table *table) { return table->info.split && table->info.policy != TW_APPEND; }
TW_INLINE bool is_placed(const Table *table) { return table->schema.shape[0] != 0; }

/* ---- define.c ---- */

int32_t tw_rank_of(const Regions *s, int32_t region);
/* Calls the function for each region of this rank, on the world's threads. */
typedef void RegionFn(Region *region, void *context);
void tw_for_regions(Regions *s, RegionFn *function, void *context);

/* ---- saved.c: the module's state ---- */

void tw_save_regions(const void *state, tw_sink_fn *write, void *sink);
bool tw_load_regions(void *state, const void *bytes, size_t size);

/* ---- check.c ---- */

tw_status tw_check_split_plan(tw_world *w);

/* ---- shape.c ---- */

tw_region tw_region_at(const tw_region *space, int32_t index);
/* Fills `index` and `directions` for each, and returns how many. There are at most MOST_NEIGHBOURS. */
#define MOST_NEIGHBOURS 26
int32_t tw_list_neighbours(const tw_region *space, int32_t index, Neighbour *out);

/* The columns of a table's positions. */
typedef struct Places {
    const Column *axes[3];
} Places;
Places tw_places_of(const Regions *s, const Table *table);
/* -1 if a coordinate is not finite. */
int32_t tw_region_of_row(const tw_region *space, Places places, int64_t row);
/* Lists the table's own rows that may be less than `depth` inside the region, or outside it. */
bool tw_list_border(const tw_region *region, const Table *table, Places places, double depth, RowList *out);
/* The directions in which a neighbour would see the row; or 0 if it is farther outside than the reach. */
uint32_t tw_directions_of(const tw_region *region, Places places, int64_t row);
/* The error for such a row, or one that has no place. */
COLD tw_status tw_refuse_place(const Table *table, Places places, int64_t row);

/* ---- placed.c. False means that memory has run out. ---- */

/* The row in the whole world of one in the box. The rest of its line follows it. */
int64_t tw_number_in_box(const Box *box, const Table *table, int64_t row);
/* The other way, or TW_NO_ROW. */
int64_t tw_row_in_box(const Box *box, const Table *table, int64_t number);
/* Of the `*count` rows from that one, it leaves those that follow it in its region. */
int32_t tw_region_of_number(const Regions *s, const Table *table, int64_t number, int64_t *count);
tw_status tw_check_placed(const Regions *s, const Table *table);
/* The region of each of the rows of the whole world's table, or of a share. */
tw_status tw_find_placed_homes(const Regions *s, const Table *table, bool is_share, tw_row *homes);
/* The first is for a new region. The second fills each neighbour's `rows` with those that it sees. */
bool tw_list_placed_borders(Region *region);
bool tw_choose_placed_rows(Region *region, const Table *table, const bool *wanted);

/* ---- clone.c ---- */

/* Makes the region with its world, which has no rows. A failure leaves its message in `error`. From any thread. */
tw_status tw_make_region(Regions *s, int32_t index, Region **out, Error *error);
void tw_free_region(Region *region);
/* Whether every module can be defined in a region. */
tw_status tw_try_modules(Regions *s);
/* Shows the region the whole world's constant tables, resources and other scratch tables, and its clock. */
void tw_lend_shared(const Region *region);

/* ---- rows.c: rows as bytes. `wanted` is a table's flags, as in an Action, or NULL for all. ---- */

/* Those of a list, or if that is NULL those from `first`. */
void tw_put_rows(Writer *out, const Table *table, const tw_row *rows, int64_t first, int64_t count, const bool *wanted);
/* Writes them to the rows from `first`, which are past the table's own, and returns how many; or -1 if memory runs out.
 */
int64_t tw_get_rows(Reader *in, Table *table, int64_t first, const bool *wanted);
/* Makes the `count` rows after the table's last its own, and gives their entities records. */
bool tw_admit_rows(Table *table, int64_t count);
/* Both keep every part of a letter aligned. */
void tw_pad(Writer *out);
const char *tw_get_padded(Reader *in, int64_t count, size_t width);

/* ---- scatter.c and join.c ---- */

/* Makes sure that the regions have the world's rows and definitions. Every rank calls it at once. */
tw_status tw_scatter(Regions *s);
/* Empties the whole world's scattered tables. */
void tw_go_apart(Regions *s);
void tw_empty_table(Table *table, bool frees_memory);
tw_status tw_join(tw_world *w, const Table *table);
const uint64_t *tw_record_apart(tw_world *w, tw_entity entity);
void tw_refuse_hosts_pointer(tw_world *w);

/* ---- symbols.c ---- */

/* In this rank's regions and its share of the logs. Returns how many places it searched. */
int64_t tw_mark_split_symbols(const Regions *s);
void tw_report_marked_symbols(const tw_world *w, Writer *report);
tw_status tw_collect_symbols_together(tw_world *w);

/* ---- shares.c and balance.c ---- */

/* NULL if it has none. */
Table *tw_find_share(const Shares *shares, const Table *table);
/* For a slot of this rank. */
uint64_t tw_shared_record(const Table *share, int64_t slot);
tw_status tw_begin_adding(Table *table, int64_t count, bool has_places);
tw_status tw_deal_added(Table *table, int64_t count);
/* Joins to the digest the required fields, lists apart, of the entities that the whole world's table holds now. */
uint64_t tw_digest_entities(const Table *table, uint64_t digest);
/* Every rank calls it as each tick ends. It fails only if contact is lost. */
tw_status tw_balance(Regions *s);

/* ---- program.c ---- */

/* These give false if memory runs out. The first is for a new plan, and the second for each tick. */
bool tw_list_sources(Regions *s);
bool tw_make_program(Regions *s);

/* ---- actions.c ---- */

/* Does a region's next action, other than passing its letters on. */
void tw_act(Region *region);
void tw_set_fault(Region *region, int32_t action, int32_t culprit);

/* ---- ghosts.c, parts.c and crossings.c: what letters carry. A failure leaves its message in the region's world. ----
 */

void tw_drop_ghosts(Table *table);
tw_status tw_send_ghosts(Region *region, const Action *action);
tw_status tw_take_ghosts(Region *region, const Action *action);
/* Bracket a wave, and fail it if a table system has written to a ghost. */
tw_status tw_guard_ghosts(Region *region, const Wave *wave, bool after);
/* The neighbour that a ghost is from. */
Neighbour *tw_owner_of(const Region *region, const Table *table, tw_row ghost);

void tw_send_kills(Region *region);
tw_status tw_take_kills(Region *region);
tw_status tw_send_parts(Region *region, const Action *action);
tw_status tw_take_parts(Region *region, const Action *action);

tw_status tw_send_crossings(Region *region, const Action *action);
tw_status tw_take_crossings(Region *region, const Action *action);

/* ---- flow.c ---- */

/* Takes each region of this rank through the actions up to `end`. It fails only if contact is lost. */
tw_status tw_flow(Regions *s, int32_t end);
/* Takes them through one action that is `alone`, in order. */
void tw_act_in_order(Regions *s);
/* The region whose action this thread is doing, or NULL. */
Region *tw_acting_region(const Regions *s);

/* ---- ranks.c. A failure here is TW_ERR_IO, of this rank alone. ---- */

enum { LETTER_TAG, SHARE_TAG, NOTICE_TAG, FILE_TAG, LOG_TAG, REGION_TAG, FIRST_FREE_TAG };
tw_status tw_lose_contact(tw_world *w);
/* For a lack of memory that other ranks cannot be told of. */
COLD tw_status tw_fail_alone(tw_world *w, const char *doing);
bool tw_send_to(tw_world *w, int32_t rank, int32_t tag, const Writer *message);
/* Takes a message that has come into `out`, and gives its size, or what `peek` gave. */
int64_t tw_try_receive(tw_world *w, int32_t from, int32_t tag, Bytes *out);
/* Waits for one. */
tw_status tw_receive_from(tw_world *w, int32_t from, int32_t tag, Bytes *out);

/* A meeting of all ranks. The first starts this one's report with its earliest failure, and the caller adds the rest.
 * The second gives each rank's in `reports`, or else the earliest failure of any. */
Writer *tw_begin_report(Regions *s);
tw_status tw_meet(Regions *s);
/* Takes the world's last error as a failure of the whole world, for the next meeting. */
void tw_set_whole_fault(Regions *s);

/* ---- notices.c ---- */

void tw_note_miss(tw_world *w, tw_entity entity);
/* In a region, after each commit. False if memory runs out. */
bool tw_note_burial(Region *region);
/* The first adds to the report. The second follows the meeting, and says whether any system has missed an entity. */
void tw_report_notices(Regions *s, Writer *report);
tw_status tw_deliver_notices(Regions *s, bool *any_miss);
void tw_apply_notices(Region *region);

/* ---- logs.c ---- */

/* Copies rows from one log to another, which has room. */
void tw_copy_log_rows(Table *to, int64_t at, const Table *from, int64_t first, int64_t count);
/* What those rows add to the column's `sealed`. */
uint64_t tw_hash_log_rows(const Column *column, int64_t first, int64_t end);
/* The first row that some reader has yet to see, or -1 if the log has no reader. */
int64_t tw_first_unread(const Table *log);
/* This rank's share of the hash of the rows that the host has added since the last tick. */
uint64_t tw_hash_hosts_rows(const Column *column);
void tw_seal_hosts_rows(Regions *s);
/* Calls the function for the rows from `first` up to `end` that this rank answers for. Each row has one such rank. */
typedef void RowsFn(const Column *column, int64_t first, int64_t end, void *context);
void tw_visit_held_rows(const Column *column, int64_t first, int64_t end, RowsFn *function, void *context);
/* Of the rows that were dealt round, gives each rank those that its regions have yet to read. */
tw_status tw_pass_unread_rows(Regions *s);
/* In a region: the rows that its logs have gained are of the system at that position. */
void tw_credit_rows(Region *region, int32_t position);
/* The first adds to the report, and the second follows the meeting. False if memory runs out. */
void tw_report_logs(const Regions *s, Writer *report);
bool tw_place_logs(Regions *s);
void tw_hand_in_logs(Region *region);

/* ---- tick.c and hash.c ---- */

tw_status tw_run_regions(tw_world *w);
tw_status tw_hash_regions(tw_world *w, uint64_t *out);

#endif
