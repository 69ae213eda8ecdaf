/* Rebuilding the index: a stable counting sort by cell, in two levels so that each works within the cache.
 *
 * First each chunk of rows is sorted by strip, a strip being 2^shift consecutive cells, into its own part of `spare`.
 * Then each strip collects its piece of every chunk and sorts those by cell into `points`. The tasks of a level write
 * to disjoint memory, and a stable sort has one outcome, so how the work is cut never shows. A small table is one chunk
 * and one strip, and skips the first level. Last, crowded cells get nodes of their own. */
#include "kernels.h"

#define BLOCK 512            /* points whose keys are worked out at a time */
#define ONE_LEVEL 131072     /* up to so many points, a single thread is faster with one level */
#define ONE_LEVEL_SPLIT 8192 /* and up to so many, faster than several threads */
#define MAX_CHUNK 32768
#define MIN_TASKS 8
#define STRIP_SHIFT 13
#define MAX_STRIPS 1024
#define AHEAD 2 /* pieces of a strip that are fetched before their turn */
#define MAX_DEPTH 12
/* Points whose keys are read before any is written: on some processors a load waits for the addresses of all the stores
 * before it. */
#define GROUP 8

/* Points to sort. Without `row`, their rows count up from `first_row`. */
typedef struct source {
    tw_coordinates points;
    const tw_row *row;
    tw_row first_row;
    int32_t count;
} source;

/* Sorts by (cell >> shift); cursor[key] is a count at first, and then where the key's next point goes. */
typedef struct sorter {
    const tw_space_kernels *kernels;
    const tw_frame *frame;
    int32_t dims, shift;
    int32_t *cursor;
    tw_points to;
} sorter;

typedef struct rebuild {
    tw_index *index;
    tw_isa isa;
    tw_node root;
    tw_coordinates input;
    int32_t chunk_size, chunks, shift, strips;
    tw_box *boxes;   /* of each chunk */
    int32_t *pieces; /* for each chunk, where each strip starts in `spare`, and where the last ends */
    int32_t strip_start[MAX_STRIPS];
    bool crowded[MAX_STRIPS];
} rebuild;

static int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }

/* ---- Memory ---- */

void tw_index_release(tw_index *index, tw_buffer *buffer) {
    if (buffer->data) tw_world_resize(index->world, buffer->data, buffer->bytes, 0);
    *buffer = (tw_buffer){0};
}

bool tw_index_reserve(tw_index *index, tw_buffer *buffer, uint64_t bytes) {
    if (bytes <= buffer->bytes) return true;
    bytes += bytes / 2;
    void *data = bytes < SIZE_MAX ? tw_world_resize(index->world, buffer->data, buffer->bytes, (size_t)bytes) : NULL;
    if (data) *buffer = (tw_buffer){data, (size_t)bytes};
    return data != NULL;
}

static bool reserve_points(tw_index *index, int32_t count) {
    size_t arrays = 2 * ((size_t)index->dims + 1) + (index->dims == 2);
    /* An odd number of cache lines, so that the arrays do not compete for the same sets of the cache. */
    size_t length = (((size_t)count / TW_SPACE_LANES + 2) | 1) * TW_SPACE_LANES;
    uint64_t bytes = (uint64_t)arrays * length * sizeof(float);
    if (bytes > index->point_memory.bytes) tw_index_release(index, &index->point_memory); /* not worth copying */
    if (!tw_index_reserve(index, &index->point_memory, bytes)) return false;
    float *next = index->point_memory.data;
    for (int axis = 0; axis < index->dims; axis++, next += 2 * length) {
        index->points.at[axis] = next;
        index->spare.at[axis] = next + length;
        for (int i = 0; i < TW_SPACE_LANES; i++) next[count + i] = INFINITY;
    }
    index->points.row = (tw_row *)(void *)next;
    index->spare.row = index->points.row + length;
    memset(index->points.row + count, 0, TW_SPACE_LANES * sizeof *index->points.row);
    if (index->dims == 2) {
        index->rough = (uint32_t *)(index->spare.row + length);
        memset(index->rough + count, 0, TW_SPACE_LANES * sizeof *index->rough);
    }
    return true;
}

void tw_index_free(tw_index *index) {
    tw_index_release(index, &index->point_memory);
    tw_index_release(index, &index->starts);
    tw_index_release(index, &index->nodes);
    tw_index_release(index, &index->pieces);
    tw_index_release(index, &index->tree);
}

/* ---- The counting sort ---- */

static tw_coordinates advance(tw_coordinates points, int32_t by) {
    for (int axis = 0; axis < 3; axis++)
        if (points.at[axis]) points.at[axis] += by;
    return points;
}

static source part_of(const tw_points *points, int32_t first, int32_t end) {
    tw_coordinates all = {{points->at[0], points->at[1], points->at[2]}};
    return (source){advance(all, first), points->row + first, 0, end - first};
}

/* Asks for the places [first, end) to be brought to the cache. */
TW_INLINE void warm(const tw_points *points, int32_t dims, int32_t first, int32_t end) {
    for (int32_t i = first; i < end; i += TW_SPACE_LANES) {
        for (int axis = 0; axis < dims; axis++) TW_PREFETCH(points->at[axis] + i);
        TW_PREFETCH(points->row + i);
    }
}

/* Meanwhile it fetches as many places from `place` on: the move writes them in an order that hardware cannot guess. */
static void count_keys(const sorter *s, const source *from, int32_t place) {
    int32_t keys[BLOCK], *cursor = s->cursor;
    for (int32_t done = 0; done < from->count; done += BLOCK) {
        int32_t count = lesser(BLOCK, from->count - done), i = 0;
        s->kernels->cells(s->frame, s->dims, advance(from->points, done), count, s->shift, keys);
        for (; i + GROUP <= count; i += GROUP) {
            if (i % TW_SPACE_LANES == 0) warm(&s->to, s->dims, place + done + i, place + done + i + 1);
            int32_t key[GROUP];
            for (int k = 0; k < GROUP; k++) key[k] = keys[i + k];
            for (int k = 0; k < GROUP; k++) cursor[key[k]]++;
        }
        for (; i < count; i++) cursor[keys[i]]++;
    }
}

/* Moves the points from `first`, at most GROUP. */
TW_INLINE void move_group(const sorter *s, const int32_t *keys, const source *from, int32_t first, int count,
                          bool has_z, bool has_rows) {
    int32_t place[GROUP];
    for (int k = 0; k < count; k++) place[k] = keys[first + k];
    for (int k = 0; k < count; k++) place[k] = s->cursor[place[k]]++;
    for (int k = 0; k < count; k++) {
        int32_t i = first + k;
        s->to.at[0][place[k]] = from->points.at[0][i];
        s->to.at[1][place[k]] = from->points.at[1][i];
        if (has_z) s->to.at[2][place[k]] = from->points.at[2][i];
        s->to.row[place[k]] = has_rows ? from->row[i] : from->first_row + i;
    }
}

TW_INLINE void move_block(sorter s, const int32_t *keys, source from, bool has_z, bool has_rows) {
    int32_t i = 0;
    for (; i + GROUP <= from.count; i += GROUP) move_group(&s, keys, &from, i, GROUP, has_z, has_rows);
    for (; i < from.count; i++) move_group(&s, keys, &from, i, 1, has_z, has_rows);
}

static void move_points(const sorter *s, const source *from) {
    int32_t keys[BLOCK];
    for (int32_t done = 0; done < from->count; done += BLOCK) {
        source block = {advance(from->points, done), from->row ? from->row + done : NULL, from->first_row + done,
                        lesser(BLOCK, from->count - done)};
        s->kernels->cells(s->frame, s->dims, block.points, block.count, s->shift, keys);
        if (s->dims == 3) move_block(*s, keys, block, true, block.row != NULL);
        else if (block.row) move_block(*s, keys, block, false, true);
        else move_block(*s, keys, block, false, false);
    }
}

/* Sorts into the places from `first`, and fills starts[0 ... keys]. Returns whether some key is crowded. */
static bool sort_points(sorter s, const source *from, int32_t *starts, int32_t keys, int32_t first) {
    /* Each cursor ends up at the start of the next key. */
    s.cursor = starts + 1;
    starts[0] = first;
    memset(s.cursor, 0, (size_t)keys * sizeof *starts);
    count_keys(&s, from, first);
    int32_t most = s.kernels->offsets(s.cursor, keys, first);
    move_points(&s, from);
    return most > TW_CROWD;
}

static sorter sorter_for(const rebuild *r, const tw_node *node, int32_t shift, tw_points to) {
    return (sorter){tw_space_kernels_for(r->isa), &node->frame, r->index->dims, shift, NULL, to};
}

/* ---- The two levels ---- */

/* A chunk of the input, with its box noted. If it has to be wrapped, the copy goes to the same rows of `room`. */
static source admit_chunk(rebuild *r, int32_t chunk, const tw_points *room) {
    int32_t first = chunk * r->chunk_size;
    source from = {advance(r->input, first), NULL, first, lesser(r->chunk_size, r->index->count - first)};
    tw_box *box = &r->boxes[chunk];
    *box = tw_box_around(r->index, r->isa, from.points, from.count);
    if (tw_box_is_valid(r->index, box) && tw_box_needs_wrap(r->index, box)) {
        float *to[3] = {0};
        for (int axis = 0; axis < r->index->dims; axis++) to[axis] = room->at[axis] + first;
        from.points = tw_wrap_points(r->index, from.points, from.count, to);
        *box = tw_box_around(r->index, r->isa, from.points, from.count);
    }
    return from;
}

static int32_t *pieces_of(const rebuild *r, int32_t chunk) {
    return r->pieces + (size_t)chunk * (size_t)(r->strips + 1);
}

static void sort_chunk(void *context, int32_t chunk) {
    rebuild *r = context;
    source from = admit_chunk(r, chunk, &r->index->points);
    int32_t starts[MAX_STRIPS + 1]; /* here, since neighbouring chunks' pieces share cache lines */
    sort_points(sorter_for(r, &r->root, r->shift, r->index->spare), &from, starts, r->strips, from.first_row);
    memcpy(pieces_of(r, chunk), starts, (size_t)(r->strips + 1) * sizeof *starts);
}

static source piece_of(const rebuild *r, int32_t chunk, int32_t strip) {
    const int32_t *piece = pieces_of(r, chunk) + strip;
    return part_of(&r->index->spare, piece[0], piece[1]);
}

static int32_t cells_in_strip(const rebuild *r, int32_t strip) {
    return lesser(1 << r->shift, tw_cell_count(&r->root.frame) - (strip << r->shift));
}

/* A crowded cell's points are put in another order later, but nobody reads their rough places. */
static void roughen(const rebuild *r, int32_t first, int32_t end) {
    const tw_index *index = r->index;
    if (index->dims != 2) return;
    source sorted = part_of(&index->points, first, end);
    tw_space_kernels_for(r->isa)->roughen(&r->root.frame, sorted.points, sorted.count, index->rough + first);
}

static void sort_strip(void *context, int32_t strip) {
    rebuild *r = context;
    sorter s = sorter_for(r, &r->root, 0, r->index->points);
    s.cursor = (int32_t *)r->index->starts.data + 1;
    int32_t *own = s.cursor + (strip << r->shift), cells = cells_in_strip(r, strip);
    memset(own, 0, (size_t)cells * sizeof *own);
    for (int32_t chunk = 0, place = r->strip_start[strip]; chunk < r->chunks; chunk++) {
        if (chunk + AHEAD < r->chunks) {
            const int32_t *later = pieces_of(r, chunk + AHEAD) + strip;
            warm(&r->index->spare, s.dims, later[0], lesser(later[1], later[0] + BLOCK) + TW_SPACE_LANES - 1);
        }
        source piece = piece_of(r, chunk, strip);
        count_keys(&s, &piece, place);
        place += piece.count;
    }
    r->crowded[strip] = s.kernels->offsets(own, cells, r->strip_start[strip]) > TW_CROWD;
    for (int32_t chunk = 0; chunk < r->chunks; chunk++) {
        source piece = piece_of(r, chunk, strip);
        move_points(&s, &piece);
    }
    roughen(r, r->strip_start[strip], own[cells - 1]);
}

static void sort_in_two_levels(rebuild *r, tw_batch *b) {
    tw_parallel(b, sort_chunk, r, r->chunks);
    memset(r->strip_start, 0, (size_t)r->strips * sizeof *r->strip_start);
    for (int32_t chunk = 0; chunk < r->chunks; chunk++) {
        const int32_t *pieces = pieces_of(r, chunk);
        for (int32_t strip = 0; strip < r->strips; strip++) r->strip_start[strip] += pieces[strip] - pieces[0];
    }
    *(int32_t *)r->index->starts.data = 0;
    tw_parallel(b, sort_strip, r, r->strips);
}

static void sort_in_one_level(rebuild *r) {
    source from = admit_chunk(r, 0, &r->index->spare);
    sorter s = sorter_for(r, &r->root, 0, r->index->points);
    r->crowded[0] = sort_points(s, &from, r->index->starts.data, tw_cell_count(&r->root.frame), 0);
    roughen(r, 0, from.count);
}

static void cut_work(rebuild *r, int32_t threads) {
    int32_t count = r->index->count, last_cell = tw_cell_count(&r->root.frame) - 1;
    if (count <= (threads > 1 ? ONE_LEVEL_SPLIT : ONE_LEVEL)) {
        r->chunk_size = count;
        r->shift = 30;
    } else {
        r->chunk_size = lesser(MAX_CHUNK, count / MIN_TASKS + 1);
        r->shift = STRIP_SHIFT;
        while (r->shift > 0 && last_cell >> r->shift < MIN_TASKS) r->shift--;
        if (last_cell >> r->shift >= MAX_STRIPS / 4) r->shift++; /* or the pieces get too short to stream */
        while (last_cell >> r->shift >= MAX_STRIPS) r->shift++;
    }
    r->chunks = (count - 1) / r->chunk_size + 1;
    r->strips = (last_cell >> r->shift) + 1;
}

/* ---- Crowded cells ---- */

static tw_node *node_at(const tw_index *index, int32_t id) { return (tw_node *)index->nodes.data + id; }

/* Appends a node for each crowded one of the parent's cells [first, end), and sorts its points again. */
static bool divide_cells(const rebuild *r, int32_t parent, int32_t first, int32_t end, int32_t *node_count) {
    tw_index *index = r->index;
    for (int32_t cell = first; cell < end; cell++) {
        const int32_t *start = tw_starts_of(index, node_at(index, parent)) + cell;
        if (start[1] - start[0] <= TW_CROWD) continue;
        const tw_node *last = node_at(index, *node_count - 1);
        tw_node node = {.starts = last->starts + (size_t)tw_cell_count(&last->frame) + 1,
                        .first = start[0],
                        .end = start[1],
                        .parent_cell = cell,
                        .depth = node_at(index, parent)->depth + 1};
        size_t bytes = (size_t)(node.end - node.first) * sizeof(float);
        for (int axis = 0; axis < index->dims; axis++)
            memcpy(index->spare.at[axis] + node.first, index->points.at[axis] + node.first, bytes);
        memcpy(index->spare.row + node.first, index->points.row + node.first, bytes);
        source from = part_of(&index->spare, node.first, node.end);
        node.box = tw_box_around(index, r->isa, from.points, from.count);
        tw_fit_frame(&node, index->dims, &node.box, 0);

        int32_t cells = tw_cell_count(&node.frame);
        if (!tw_index_reserve(index, &index->starts, ((uint64_t)node.starts + (uint64_t)cells + 1) * sizeof(int32_t)) ||
            !tw_index_reserve(index, &index->nodes, ((uint64_t)*node_count + 1) * sizeof node))
            return false;
        int32_t *starts = (int32_t *)index->starts.data + node.starts;
        sort_points(sorter_for(r, &node, 0, index->points), &from, starts, cells, node.first);
        if (node_at(index, parent)->children++ == 0) node_at(index, parent)->first_child = *node_count;
        *node_at(index, (*node_count)++) = node;
    }
    return true;
}

static bool divide_crowds(const rebuild *r) {
    int32_t node_count = 1;
    for (int32_t strip = 0; strip < r->strips; strip++) {
        int32_t first = strip << r->shift;
        if (r->crowded[strip] && !divide_cells(r, 0, first, first + cells_in_strip(r, strip), &node_count))
            return false;
    }
    for (int32_t id = 1; id < node_count; id++) {
        const tw_node *node = node_at(r->index, id);
        int32_t cells = tw_cell_count(&node->frame); /* one if its points cannot be told apart */
        if (cells > 1 && node->depth < MAX_DEPTH && !divide_cells(r, id, 0, cells, &node_count)) return false;
    }
    return true;
}

static tw_status build(tw_index *index, tw_batch *b, tw_coordinates points, int32_t typical) {
    rebuild r = {.index = index, .isa = b->isa, .root = {.end = index->count}, .input = points};
    tw_box guess = tw_box_guess(index, points, typical ? typical : index->count);
    tw_fit_frame(&r.root, index->dims, &guess, index->least_side);
    cut_work(&r, tw_parallel_width(b));

    uint64_t chunk_bytes = sizeof *r.boxes + (uint64_t)(r.strips + 1) * sizeof *r.pieces;
    if (!reserve_points(index, index->count) || !tw_index_reserve(index, &index->nodes, sizeof r.root) ||
        !tw_index_reserve(index, &index->starts, ((uint64_t)tw_cell_count(&r.root.frame) + 1) * sizeof(int32_t)) ||
        !tw_index_reserve(index, &index->pieces, (uint64_t)r.chunks * chunk_bytes))
        return TW_ERR_MEMORY;
    r.boxes = index->pieces.data;
    r.pieces = (int32_t *)(void *)(r.boxes + r.chunks);

    /* Even a NaN has a cell, so the sort need not wait for the check. */
    if (r.chunks == 1) sort_in_one_level(&r);
    else sort_in_two_levels(&r, b);
    r.root.box = r.boxes[0];
    for (int32_t chunk = 0; chunk < r.chunks; chunk++) {
        if (!tw_box_is_valid(index, &r.boxes[chunk])) return TW_ERR_INVALID;
        tw_box_join(&r.root.box, &r.boxes[chunk]);
    }
    *node_at(index, 0) = r.root;
    return divide_crowds(&r) ? TW_OK : TW_ERR_MEMORY;
}

tw_status tw_index_build(tw_index *index, tw_batch *b, tw_coordinates points, int32_t count, int32_t typical) {
    index->count = count;
    atomic_store_explicit(&index->has_tree, false, memory_order_relaxed);
    atomic_store_explicit(&index->excess_work, 0, memory_order_relaxed);
    tw_status status = count > 0 ? build(index, b, points, typical) : TW_OK;
    if (status != TW_OK) index->count = 0;
    return status;
}
