/* Saves and recordings. docs/reference/files.md has their format.
 *
 * A call that fails leaves a message in the world that it was given, or that the file was opened with; none is sticky.
 * TW_ERR_IO is the system's refusal, and TW_ERR_DAMAGED a file that is not whole or not Tickwork's. */
#ifndef TICKWORK_FILE_H
#define TICKWORK_FILE_H

#include "snapshot.h"

/* Raised when an older release could not read what is written. Every later release reads every earlier format. */
#define TW_FORMAT_VERSION 2
/* For a tick: the last that a file has. */
#define TW_LAST_TICK (-1)
/* For a `tick` whose 0 means the default: tick 0 itself, and no other. */
#define TW_TICK_ZERO (-2)

TW_BEGIN_C

/* ---- Where files live ---- */

/* The host's own storage. Each function returns 0, or an errno value; none is called from two threads at once. */
typedef struct tw_file_system {
    size_t size;
    void *context;
    /* To read; or with `create`, a new empty file to write, which fails with EEXIST if there is one. */
    int (*open)(void *context, const char *path, bool create, void **file);
    int (*length)(void *context, void *file, int64_t *bytes);
    /* All of the bytes, or an error. A write may start past the end; the gap reads as zeros. */
    int (*read)(void *context, void *file, int64_t offset, void *bytes, size_t size);
    int (*write)(void *context, void *file, int64_t offset, const void *bytes, size_t size);
    int (*truncate)(void *context, void *file, int64_t bytes);
    /* Returns once what was written would survive a loss of power. */
    int (*sync)(void *context, void *file);
    /* Releases the file even if it fails. */
    int (*close)(void *context, void *file);
    /* Replaces `to` in one step. The file may be open. */
    int (*rename)(void *context, const char *from, const char *to);
    int (*remove)(void *context, const char *path);
    /* Claims an open file until this handle is closed, or gives EBUSY if another handle has. A recording claims its
     * file, so that nothing replaces it. NULL is for storage that has only one writer. */
    int (*lock)(void *context, void *file);
} tw_file_system;

/* For the files that the world opens from now on. NULL restores the operating system's. */
TW_API tw_status tw_set_file_system(tw_world *w, const tw_file_system *files);

/* ---- Notes: text that goes into every file, and is not state. tw_load_model notes the model and its settings. ---- */

/* Replaces any note of that key; a NULL value removes it. */
TW_API tw_status tw_set_note(tw_world *w, const char *key, const char *value);
/* NULL if there is none, or past the end. The world owns the text, until that note is replaced or removed. */
TW_API const char *tw_note(const tw_world *w, const char *key);
TW_API const char *tw_note_key_at(const tw_world *w, int32_t index);

/* ---- Saving and loading ---- */

/* Writes the whole state, in the way of output.h: if that fails, `path` is as it was. */
TW_API tw_status tw_save(tw_world *w, const char *path);
/* The same for the state in one of the world's snapshots, with the notes of now. The world does not change: it may be
 * recording, have failed a tick, or have more tables than it had. */
TW_API tw_status tw_save_snapshot(tw_world *w, const tw_snapshot *snapshot, const char *path);

typedef struct tw_file tw_file;

typedef struct tw_load_state_desc {
    size_t size;
    const char *path; /* a save, or a recording; */
    tw_file *file;    /* or one that is open */
    /* Of a recording: this tick, TW_LAST_TICK or TW_TICK_ZERO. The default is its first. A tick that is no keyframe is
     * replayed to, as by tw_replay, which takes the recording's model; tw_file_keyframe gives one that needs none. If
     * the replay fails midway, the state is put back, but weak references and kept ticks are gone. */
    int64_t tick;
    /* "old=new ...", for tables, components, resources, modules, fields and the systems that read a log: "mobs=units
     * hp=health pos.h=pos.y". A field goes by its old component on the left. The new name must exist. One whose old
     * name the file lacks does nothing, so one list serves all saves. A name of an enum follows its old field:
     * "ill.stage:sick=infectious". */
    const char *renames;
    /* What may be dropped or narrowed, by its names in the file: tables, modules, components, "pos.z" or
     * "units:pos.z"; "has(shield)" for a component that is no longer optional; "hz" for another rate; a system that
     * read a log, if a new reader is not the same one; or "*" for anything. A narrowed number saturates, and NaN
     * becomes 0 in an integer. "ill.stage:sick" is a name that an enum lacks, and becomes the field's default.
     * "items:stone" is a member that the list lacks, which becomes the empty symbol or leaves its list; in `renames` it
     * is items:stone=rock. In both, any text may stand between double quotes, with "" for a quote. */
    const char *allow_loss;
    /* In place of a file: another world, as if it were saved now. It does not change. A rename then also does nothing
     * if this world has its old name and lacks the new, so that one list serves all the reloads of a run. */
    tw_world *world;
    /* Handles of the saved state that the host holds. A load that succeeds rewrites them for this world, in which they
     * have other bits if their table has another place among the definitions, and are null if it is dropped. */
    tw_entity *handles;
    int64_t handle_count;
} tw_load_state_desc;

/* Replaces the state of a world whose model is set up, as tw_restore does. Tables and columns match by name. A field
 * that the file lacks takes its default, and a narrower type is widened. A table that the file lacks is emptied, unless
 * it is constant; that, and a resource that the file lacks, keep their values, but their handles become null. For
 * modules, see `migrate` in module.h. What the world has no room for is TW_ERR_MISMATCH, unless `allow_loss` names it.
 * docs/reference/files.md has the rules for lists, enums and entities that have moved. */
TW_API tw_status tw_load_state(tw_world *w, const tw_load_state_desc *desc);
#define TW_LOAD_STATE(w, ...) tw_load_state(w, TW_DESC(tw_load_state_desc, __VA_ARGS__))
/* Loads a save into the world. Given a recording, loads its first keyframe. */
TW_API tw_status tw_load(tw_world *w, const char *path);

/* ---- Recording ---- */

typedef struct tw_record_desc {
    size_t size;
    const char *path;
    int64_t keyframe_every; /* ticks; default 600 */
} tw_record_desc;

/* From now on, writes each tick to a file: the host's changes before it, the rows that logs gained, and the hash after
 * it. The file takes the place of `path` once its first keyframe is whole. Meanwhile the world refuses tw_restore,
 * tw_load and new tables, systems and modules.
 *
 * If a write fails, the recording ends at its last whole tick. tw_step then stops and returns the error, after a tick
 * that is complete; the world is sound, and can step on without recording. */
TW_API tw_status tw_record(tw_world *w, const tw_record_desc *desc);
#define TW_RECORD(w, ...) tw_record(w, TW_DESC(tw_record_desc, __VA_ARGS__))
/* Adds the host's changes since the last tick, or if there are none a last keyframe, and syncs and closes the file. Not
 * recording is fine. tw_world_free does this too, but cannot report a failure. */
TW_API tw_status tw_stop_recording(tw_world *w);

/* ---- Reading a file without its model ---- */

/* Reads the schema and finds the frames; rows are read when they are asked for. `w` can be any world: it lends its
 * allocator and its file system, gets the messages, and must outlive the file. */
TW_API tw_status tw_file_open(tw_world *w, const char *path, tw_file **out);
/* NULL is fine. */
TW_API void tw_file_close(tw_file *file);

typedef struct tw_file_info {
    bool recording;
    bool finished; /* false for a recording that was killed, or is still being written */
    int32_t format, numerics;
    uint64_t seed; /* at first_tick; each keyframe has its own */
    double hz;
    int64_t first_tick, last_tick; /* the same for a save */
    /* Some frames of a recording are lost, which no kill does. A call that needs one gives TW_ERR_DAMAGED, and says
     * which ticks can be read. If the end is lost, last_tick is the first tick that is. Only tw_file_verify finds all
     * damage. */
    bool damaged;
    bool failed; /* the recording ends because the tick after last_tick failed */
} tw_file_info;

/* Reads the whole file and checks every checksum. Other calls check only what they read. */
TW_API tw_status tw_file_verify(tw_file *file);

/* Belongs to the file. Members may be appended. */
TW_API const tw_file_info *tw_file_about(const tw_file *file);
/* A world with the file's tables, modules and notes, and no systems or rows. Define nothing in it. Reflect over it, or
 * tw_load_state into it to read a keyframe through any call that takes a world. It belongs to the file. */
TW_API tw_world *tw_file_world(tw_file *file);
/* The last keyframe up to `tick`, or -1. A save is one keyframe. */
TW_API int64_t tw_file_keyframe(const tw_file *file, int64_t tick);
/* What tw_hash gave when tw_tick became `tick`. */
TW_API tw_status tw_file_hash(tw_file *file, int64_t tick, uint64_t *hash);

/* The rows [*first, *end) that the file has of a table of tw_file_world. For a log in a recording they are all from its
 * first keyframe up to any `tick`, by their permanent numbers. Otherwise `tick` must be that of a keyframe. */
TW_API tw_status tw_file_rows(tw_file *file, int64_t tick, tw_table table, int64_t *first, int64_t *end);
/* What tw_rows gave for each table of tw_file_world, in order, when tw_tick became `tick`, which may be any. */
TW_API tw_status tw_file_row_counts(tw_file *file, int64_t tick, int64_t *rows);
/* Copies some of those rows of one column, as tw_copy_column does, and reads nothing else. The column
 * TW_HANDLES_COLUMN is the handles of a recycle table. */
#define TW_HANDLES_COLUMN (-1)
TW_API tw_status tw_file_read(tw_file *file, int64_t tick, tw_table table, int32_t column, int64_t first, int64_t count,
                              void *out);
/* The same for a list column, as tw_copy_lists does: count + 1 offsets from 0, and unless `elements` is NULL the
 * elements. */
TW_API tw_status tw_file_read_lists(tw_file *file, int64_t tick, tw_table table, int32_t column, int64_t first,
                                    int64_t count, int64_t *offsets, void *elements);

/* Writes a recording that starts at the last keyframe up to `tick`, as safely as tw_save. `path` may be the file's own.
 */
TW_API tw_status tw_file_cut(tw_file *file, int64_t tick, const char *path);

/* ---- Replaying ---- */

/* Loads the last keyframe up to `start` (0: the first) into a world with the recording's model, and does tw_replay_on.
 * TW_ERR_MISMATCH says why a recording cannot be replayed: other numerics, another model, or other tables. */
TW_API tw_status tw_replay(tw_world *w, tw_file *file, int64_t start, int64_t to);
/* Steps a world that is at a tick of the recording on to `to`, with the recorded input. TW_LAST_TICK also applies the
 * input after the last tick. It stops with TW_ERR_DIFFERENT after the first tick whose hash is not the recorded one. */
TW_API tw_status tw_replay_on(tw_world *w, tw_file *file, int64_t to);

TW_END_C
#endif
