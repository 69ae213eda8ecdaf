/* Regions: one world on every core and over many machines, with the same hash. docs/concepts/regions.md is the guide.
 *
 * A model cuts its space into a fixed grid of regions, and says how far an entity reaches. Each region has its own part
 * of every recycle table, and read-only copies of its neighbours' rows within that reach. Threads and ranks only take
 * regions, so they never change a bit. The split itself is part of the model: another split gives another run.
 *
 * In one process the host's calls, files and tools see one whole world, whose rows are in the order of regions. */
#ifndef TICKWORK_REGIONS_H
#define TICKWORK_REGIONS_H

#include "batch.h"
#include "world.h"

#define TW_MAX_REGIONS 65536
#define TW_REGIONS_MODULE "regions" /* the name and the kind of the module that a split world has */

TW_BEGIN_C

typedef struct tw_regions_desc {
    size_t size;
    int32_t along[3]; /* regions on each axis; 0 is 1. With one region in all, the world is not split. */
    double origin[3];
    double extent[3]; /* where an axis does not wrap, its first and last regions also have all beyond it */
    bool wrap;
    bool wrap_axes[3]; /* wraps only these */
    /* How far past its region's border an entity may be before the next commit, and a search or a handle may lead: for
     * most models, a tick's step plus the widest search. A region is at least twice as wide. */
    double reach;
    const char *position; /* up to three fields of f32, f64 or i32, or a component of them. Default "pos". It is
                             "" in a world whose only recycle tables are the cells of lattices. */
    const char *logs;     /* the logs and scratch tables that regions fill; those of observers need no mention */
} tw_regions_desc;

/* Splits the world. The position and the logs must exist; systems, other tables and rows may come later. tw_build
 * refuses by name what cannot be split. Failures are set-up errors. */
TW_API tw_status tw_define_regions(tw_world *w, const tw_regions_desc *desc);
#define TW_REGIONS(w, ...) tw_define_regions(w, TW_DESC(tw_regions_desc, __VA_ARGS__))

/* ---- Inside systems ---- */

/* The part of space that a callback is running for. In a world that is not split, and for a system that runs once for
 * the whole world, it is all of space: the only region of one. */
typedef struct tw_region {
    int32_t index, count; /* regions are numbered along x first */
    int32_t axes;         /* 0 in a world without tw_define_regions, whose bounds are infinite */
    double low[3], high[3];
    double reach; /* INFINITY for all of space */
    int32_t at[3], along[3];
    double origin[3], extent[3];
    bool wraps[3];
    const char *position[3]; /* the columns */
} tw_region;

/* Never NULL. The world owns it. Members may be appended. */
TW_API const tw_region *tw_batch_region(tw_batch *b);

/* ---- For modules; see `in_region` in module.h ---- */

/* How many of the table's rows are the region's own. The rest of a whole column is the copies. */
TW_API int64_t tw_own_rows(tw_batch *b, tw_table table);
/* Fails the tick, and returns false, unless the region has all that lies within `radius` of each of these places on one
 * axis. They are of TW_F32, TW_F64 or TW_I32. */
TW_API bool tw_check_reach(tw_batch *b, int32_t axis, tw_type type, int64_t count, const void *places, double radius);

/* Places a recycle table that has no position: its row x + shape[0] * (y + shape[1] * z) lies at (x, y, z). No system
 * of a split world can then add or remove a row. A region has a box of them, in that order, and copies of those within
 * the whole steps of its reach. Failures are set-up errors. */
TW_API tw_status tw_place_by_rows(tw_world *w, tw_table table, const int32_t shape[3]);
/* From the number that a row of such a table has in the whole world to its row in this callback's whole columns, and
 * back. Outside a region they are the same. The first fails the tick, and gives 0, past the reach. */
TW_API int64_t tw_placed_row(tw_batch *b, tw_table table, int64_t number);
TW_API int64_t tw_placed_number(tw_batch *b, tw_table table, int64_t row);
/* In a region, fails the tick and returns false unless `values` is a whole column of such a table that was lent to this
 * callback, and still holds what the neighbours have copies of. */
TW_API bool tw_check_copies(tw_batch *b, tw_table table, tw_type type, const void *values);

/* ---- Ranks: the processes that share a world ----
 *
 * Each rank makes the same world, with its own tw_ranks in the descriptor, and then makes the same calls in the same
 * order. tickwork/mpi.h makes one from an MPI communicator. No two of its functions are called at once, but any of the
 * world's threads may call them. Messages from one rank with one tag arrive in order.
 *
 * A failed tick gives the same error on every rank. If one of these functions fails, or memory runs out for a message,
 * the call gives TW_ERR_IO on that rank alone, and the host has to end the job. */

#define TW_ANY_RANK (-1)
#define TW_NO_MESSAGE (-1)
#define TW_LOST_CONTACT (-2)

typedef struct tw_ranks {
    size_t size;
    void *context;
    int32_t rank, count;
    /* Sends a copy of the bytes, and does not wait for them to arrive. Tags are from 0 to 15. */
    bool (*send)(void *context, int32_t to, int32_t tag, const void *bytes, size_t size);
    /* The size of the next message with that tag from *from, TW_NO_MESSAGE or TW_LOST_CONTACT. It does not wait. With
     * TW_ANY_RANK, it sets *from. */
    int64_t (*peek)(void *context, int32_t *from, int32_t tag);
    /* Takes the message that `peek` has just found. */
    bool (*receive)(void *context, int32_t from, int32_t tag, void *bytes, size_t size);
} tw_ranks;

/* ---- For hosts and tools, between ticks ---- */

typedef struct tw_regions_info {
    int32_t count; /* 1 if the world is not split */
    int32_t along[3];
    int32_t rank, ranks;
    int32_t first, end;      /* the regions that this rank has now */
    int64_t messages, bytes; /* that this rank has sent to others */
    int64_t parallel_ns;     /* of this rank's time in ticks, what went to work that every thread could share */
} tw_regions_info;

/* NULL only for a NULL world. The world owns it. Members may be appended. */
TW_API const tw_regions_info *tw_regions_about(tw_world *w);
/* One region's rows of the recycle and scratch tables, as a world that can only be read, until the next call that
 * changes or steps `w`. Unlike a look at `w` itself, it copies nothing and works on any number of ranks. Its tables
 * have the same ids, and layouts from before the last plan too. A world that is not split is its own region 0. NULL,
 * with a message, for a region that this rank does not have. After a change it deals the rows out, so every rank
 * calls it then, even one with no regions. */
TW_API tw_world *tw_region_world(tw_world *w, int32_t index);
/* Every rank calls this with bytes of its own, and gets those of all, joined in the order of ranks and so of regions.
 * The world owns them, until its next call. Ranks that run no split world may use it too. */
TW_API tw_status tw_share(tw_world *w, const void *bytes, size_t size, const void **all, size_t *total);

TW_END_C
#endif
