/* The layout of saves and recordings (docs/reference/files.md), and the two ends that write and read it. */
#ifndef TW_FORMAT_H
#define TW_FORMAT_H

#include "base/bytes.h"
#include "history/codec.h"
#include "history/disk.h"

#define MAGIC "\x89TWK\r\n\x1A\n"
#define MAX_LOG_ROWS ((int64_t)1 << 60)
#define MAX_TICK ((int64_t)1 << 60)
/* A list column is stored in groups of this many rows, whose lengths fill one block. */
#define GROUP_ROWS (BLOCK_BYTES / (int64_t)sizeof(int32_t))

typedef enum FileKind { SAVE = 1, RECORDING = 2 } FileKind;

typedef struct FileHeader {
    char magic[8];
    uint32_t format, kind, numerics, zero;
    uint64_t checksum;
} FileHeader;

typedef enum FrameKind { SCHEMA = 1, SYMBOLS = 2, STATE = 3, TICK = 4, END = 5 } FrameKind;

/* It is followed by compressed blocks, and then by their description. */
typedef struct FrameHeader {
    int64_t kind, tick;
    uint64_t state_hash;
    int64_t block_bytes, description_bytes;
    uint64_t description_checksum;
    uint64_t checksum;
} FrameHeader;

/* The top bit tells a header that was written to its end from one that was not. */
TW_INLINE uint64_t checksum_of(const FrameHeader *header) {
    return tw_hash_bytes(header, offsetof(FrameHeader, checksum)) | (uint64_t)1 << 63;
}

/* The totals of tw_table_info that a file has, in its order. */
#define TOTALS 7
#define RETIRED_TOTAL 1
#define TOTALS_OF(info)                                                                                                \
    {                                                                                                                  \
        &(info).high_water, &(info).retired, &(info).spawned, &(info).destroyed, &(info).refused, &(info).evicted,     \
            &(info).dropped_adds                                                                                       \
    }

/* ---- frames.c. A failure sticks until the frame ends, which returns it. ---- */

#define QUEUED_BLOCKS 16
#define MAX_PATCHES 32 /* to one block; together they are no larger than a block can be */

typedef struct Block {
    int64_t at, size; /* in the file */
    uint64_t checksum;
} Block;

/* A block that a keyframe of a recording has written. Later ones borrow it, and patch it where it changes. */
typedef struct WrittenBlock {
    Block block;          /* its `at` is zero while the file has none */
    int64_t first, count; /* of the items in it */
    uint64_t values_hash; /* zero once it has a patch */
    VEC(Block) patches;
    int64_t patched_bytes; /* expanded */
    uint64_t epoch;        /* the last in which it was known to be right */
    struct WrittenBlock *next;
} WrittenBlock;

typedef struct QueuedBlock {
    const Column *column; /* or NULL for `values` */
    const char *values;
    int64_t first, count;
    bool is_fetched; /* from other ranks, to this place in the output's `fetched` */
    int64_t fetched_at;
    size_t width, element;
    int64_t entry, at; /* its places in the description and in the unwritten bytes */
    Block made;
    WrittenBlock *earlier;  /* in the same place of an earlier keyframe; NULL if it cannot borrow */
    bool borrowed, patched; /* `made` is then nothing, or a patch of `pieces` */
    Pieces pieces;
} QueuedBlock;

typedef struct Output {
    Disk disk;
    Codec codec;
    int64_t end; /* of the whole frames */
    tw_status status;
    FrameHeader frame;
    Writer description, unwritten;
    int64_t written; /* of this frame */
    QueuedBlock queue[QUEUED_BLOCKS];
    int32_t queued;
    Bytes gathered; /* the lengths and elements of some lists */
    Bytes fetched;

    bool recording;
    Map places; /* to WrittenBlocks, which are in the arena and in the list */
    Arena arena;
    WrittenBlock *written_blocks;
} Output;

/* Starts a draft, which tw_disk_finish ends, with this release's versions or those of the file that it is a copy of.
 * Free the output whatever this returns. */
tw_status tw_frames_start(Output *out, tw_world *w, const tw_file_system *files, const char *path, FileKind kind,
                          const tw_file_info *like);
void tw_frames_free(Output *out);
Writer *tw_begin_frame(Output *out, FrameKind kind, int64_t tick, uint64_t state_hash);
/* The values must stay until the frame ends. Unless it is NULL, `owner` tells the array from a keyframe's others. */
void tw_put_array(Output *out, const void *owner, const void *values, int64_t count, size_t width);
void tw_put_column(Output *out, const Column *column, int64_t first, int64_t count);
/* Adds a block that is already compressed, and returns its place in the file. The caller describes it. */
int64_t tw_put_compressed(Output *out, const char *bytes, int64_t size);
tw_status tw_end_frame(Output *out);

/* ---- borrow.c ---- */

TW_INLINE bool can_borrow(const Output *out) { return out->recording && out->frame.kind == STATE; }
/* What is remembered under that hash, which is zeros at first. NULL if memory runs out. */
WrittenBlock *tw_written_block(Output *out, uint64_t place);
/* Decides whether the block is borrowed, patched or written, and makes room to describe it. `place` is a hash that it
 * has in every keyframe, or 0. */
void tw_plan_block(Output *out, QueuedBlock *block, uint64_t place);
/* Borrows it after all if it has the values that it had. From any thread. */
bool tw_borrow_by_hash(QueuedBlock *block, const char *values);
/* Once it has its place in the file. */
void tw_describe_block(Output *out, const QueuedBlock *block);
/* Cuts the file back to the end of one of its frames, and forgets the blocks after that. */
tw_status tw_frames_truncate(Output *out, int64_t end);

/* ---- save.c ---- */

/* The world's, or with `past`, what it was when that was taken. */
tw_status tw_write_schema(Output *out, const tw_world *w, const tw_snapshot *past);
/* Those that the world has interned since its `symbols_interned` was `since`, if there are any. */
tw_status tw_write_symbols(Output *out, const tw_world *w, int64_t since);
tw_status tw_write_state(Output *out, tw_world *w, uint64_t hash);

/* ---- Reading ---- */

typedef struct Frame {
    FrameHeader header;
    int64_t at; /* zero if there is no such frame */
} Frame;
typedef VEC(Frame) Frames;

TW_INLINE int64_t end_of_frame(const Frame *frame) {
    return frame->at + (int64_t)sizeof frame->header + frame->header.block_bytes + frame->header.description_bytes;
}

typedef struct StoredBlock {
    int64_t at, size; /* a keyframe may borrow one that lies before its own frame */
    uint64_t checksum;
    int64_t entry_end; /* in the description */
    int32_t patches;   /* they follow it */
} StoredBlock;

/* That of a list column has no items, and `first_group` instead. */
typedef struct Array {
    int64_t count, first_block, first_group;
    size_t width;
    tw_type type;
    int32_t name_count; /* of an enum */
    /* One of a living world has no blocks. Its items are these, or else the rows of a column from `base` on. */
    const char *values;
    const Column *column;
    int64_t base;
} Array;

/* The lists of up to GROUP_ROWS rows. */
typedef struct ListGroup {
    Array lengths, elements;
} ListGroup;

/* A table's part of a frame. Of a tick it has only `count`; and for a log, `first`, `base` and `columns`. */
typedef struct StoredTable {
    int64_t first, count;
    int64_t base;    /* the row that its columns start with */
    int64_t columns; /* where they start in the contents' arrays */
    int64_t last_tick_rows, sealed_pages, ticks_ended, slots, totals[TOTALS];
    bool has_guests;
    Array handles, free, tick_ends;
    const char *sealed; /* a hash for each column */
} StoredTable;

typedef struct StoredCursor {
    const char *system;
    int64_t table, next; /* an index, and a row */
} StoredCursor;

/* A frame's description, checked and taken apart. */
typedef struct Contents {
    int64_t at; /* of the frame, or zero */
    int64_t tick;
    uint64_t seed; /* of a keyframe */
    bool stopped;  /* likewise */
    Bytes description;
    VEC(StoredBlock) blocks;
    VEC(int64_t) bases; /* the places in `blocks` of those that are no patches, by which arrays count */
    VEC(Array) arrays;
    VEC(ListGroup) groups;
    VEC(StoredTable) tables;
    VEC(StoredCursor) cursors;
    int64_t modules; /* where they start in `arrays` */
    Array input;
} Contents;

struct tw_file {
    Disk disk;
    Codec codec;
    tw_file_info info;
    tw_world *bare;
    bool is_world; /* there is no file, and `bare` is a living world; see world_file.c */
    Frame schema, end;
    Frames keyframes, ticks; /* ticks[i] made tw_tick first_tick + i + 1; its `at` is zero if it is lost */
    Contents state, tick;    /* the last of each that was read */
    Bytes compressed;
    VEC(int32_t) lengths; /* of the group of lists that was last read */
    struct {
        int64_t tick, last_tick; /* the first stretch of frames that are lost */
        int64_t end;             /* where the last one ends in the file */
        bool advising;           /* a search for a whole keyframe is under way, to name in a message */
    } damage;
};

/* ---- damage.c ---- */

COLD tw_status tw_damaged(const tw_file *file, const char *what);
/* The same for a frame of that tick. The message says how to read the rest of a recording. */
COLD tw_status tw_damaged_at(tw_file *file, int64_t tick, const char *what);
COLD tw_status tw_frames_are_lost(tw_file *file, int64_t tick);
/* For a header that fails its checksum: whether a kill could have left it, and where the next sound one is, or zero. */
tw_status tw_judge_bad_header(tw_file *file, const Frame *frame, int64_t length, bool *killed, int64_t *next);

/* ---- file.c ---- */

tw_status tw_file_enter(tw_file *file);
/* Turns TW_LAST_TICK into a number, and refuses a tick that the file does not have. */
tw_status tw_file_need_tick(tw_file *file, int64_t *tick);
/* The last up to that tick, which the file has. */
const Frame *tw_keyframe_before(const tw_file *file, int64_t tick);
/* On several ranks: agrees on `status`, and that all have opened the same file. */
tw_status tw_agree_on(tw_world *w, const tw_file *file, tw_status status);
/* Gives `w` the message of a call on the file that failed. */
tw_status tw_relay(tw_world *w, const tw_file *file, tw_status status);

/* ---- contents.c ---- */

tw_status tw_read_description(tw_file *file, const Frame *frame, Bytes *out);
tw_status tw_parse_contents(tw_file *file, const Frame *frame, Contents *contents);
/* Of a STATE frame into file->state, and of a TICK or END frame into file->tick. */
tw_status tw_read_contents(tw_file *file, const Frame *frame);
void tw_contents_free(Contents *contents, Memory *memory);
/* False if a bool or an enum is out of its range. */
bool tw_are_values(tw_type type, int32_t name_count, const char *values, int64_t bytes);

/* ---- arrays.c ---- */

/* Takes the items from `first` of an array, and may change them. False if memory runs out. */
typedef bool TakeFn(void *context, int64_t first, int64_t count, char *values);
/* Reads the blocks that hold the items [first, end). With `tasks`, several are taken at once. Without `take`, the items
 * are the whole array, and go straight to `context`. */
tw_status tw_read_array(tw_file *file, const Contents *contents, Array array, int64_t first, int64_t end, Tasks *tasks,
                        TakeFn *take, void *context);
tw_status tw_copy_array(tw_file *file, const Contents *contents, Array array, int64_t first, int64_t end, Tasks *tasks,
                        void *out);
/* All of an array of bytes. */
tw_status tw_read_bytes(tw_file *file, const Contents *contents, Array array, Memory *memory, Bytes *out);
/* Into file->lengths, once they are known to add up to the group's elements. */
tw_status tw_read_lengths(tw_file *file, const ListGroup *group);

/* ---- verify.c ---- */

/* Reads it into file->compressed, and checks it. */
tw_status tw_read_block(tw_file *file, const StoredBlock *block, int64_t tick);
/* The first keyframe from `next` on that borrows no damaged block, or NULL. It leaves a message of its own. */
const Frame *tw_find_sound_keyframe(tw_file *file, const Frame *next);
/* Those from that keyframe on. `end` gets the end of the last. */
tw_status tw_check_frames(tw_file *file, const Frame *keyframe, int64_t *end);

/* ---- schema.c ---- */

/* The world's, or with `past`, what it was when that was taken. */
void tw_put_schema(Writer *writer, const tw_world *w, const tw_snapshot *past, int32_t format);
void tw_put_table_schema(Writer *writer, const Table *table, int32_t format);
/* Makes file->bare from the description of a SCHEMA frame. */
tw_status tw_read_schema(tw_file *file, const Bytes *description);
/* Modules that save a state; only those are in a file. */
TW_INLINE bool has_state(const Module *module) { return module->desc.save != NULL; }

/* ---- journal.c and journal_apply.c: the host's changes between two ticks ---- */

/* Beside the kinds of Change. */
enum { MODULE_CHANGED = 6, RESEEDED = 7, DEATHS_LISTED = 8, STOPPED = 9, RESUMED = 10 };

/* `modules_hear`: whether a replay tells the modules of a move. */
void tw_journal_change(Writer *journal, const Change *change, bool modules_hear);
void tw_journal_module(Writer *journal, tw_world *w, const Module *module);
void tw_journal_seed(Writer *journal, uint64_t seed);
/* Every entity that is about to die by the change that comes next. */
void tw_journal_deaths(Writer *journal, const tw_world *w);
tw_status tw_apply_journal(tw_world *w, tw_file *file, const Bytes *journal);

/* ---- load.c ---- */

/* `desc` is NULL for a replay. */
tw_status tw_load_keyframe(tw_world *w, tw_file *file, const Frame *keyframe, const tw_load_state_desc *desc);

/* ---- world_file.c ---- */

/* Loads the descriptor's `world`. */
tw_status tw_load_world(tw_world *w, const tw_load_state_desc *desc);

#endif
