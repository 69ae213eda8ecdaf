/* See bins.h. */
#include "bins.h"

#define FURTHEST_CELL 0x1p40
#define MOST_ACROSS 6 /* cells that a search may reach along an axis */
#define MOST_BLOCKS 128

/* ---- Cells and bins ---- */

/* It never falls as v rises. On an axis that wraps, it may be outside the cells. */
TW_INLINE int64_t cell_on(const tw_bins *bins, int axis, double v) {
    double cell = (v - bins->space->origin[axis]) * bins->scale[axis];
    cell = cell < -FURTHEST_CELL ? -FURTHEST_CELL : cell > FURTHEST_CELL ? FURTHEST_CELL : cell;
    return (int64_t)cell - (cell < (double)(int64_t)cell);
}

/* A cell's key is the sum of these. */
TW_INLINE uint64_t key_on(int axis, int64_t cell) {
    static const uint64_t factors[] = {0x9E3779B97F4A7C15u, 0xC2B2AE3D27D4EB4Fu, 0xD1B54A32D192ED03u};
    return (uint64_t)cell * factors[axis];
}

TW_INLINE struct tw_bin *bin_for(const tw_bins *bins, uint64_t key) {
    return &bins->bins[(key ^ key >> 32) * 0xBF58476D1CE4E5B9u >> (64 - bins->bits)];
}

static struct tw_bin *bin_at(const tw_bins *bins, const double at[3]) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3 && axis < bins->space->dims; axis++) {
        const int64_t cell = cell_on(bins, axis, at[axis]), cells = bins->cells[axis];
        key += key_on(axis, cells && cell >= cells ? cells - 1 : cell);
    }
    return bin_for(bins, key);
}

static int bits_for(int32_t rows) {
    int bits = 1;
    while ((int64_t)4 << bits < rows) bits++;
    return bits;
}

/* Each bin has at most one that is not full, and block 0 is none. */
static size_t most_blocks(int32_t rows) { return ((size_t)1 << bits_for(rows)) + (size_t)rows / TW_BLOCK_LANES + 1; }

uint64_t tw_bins_bytes(const tw_bins *bins) {
    const uint64_t a_lane = (uint64_t)bins->space->dims * sizeof(double) + sizeof(tw_row);
    return most_blocks(bins->rows) * (TW_BLOCK_LANES * a_lane + sizeof(int32_t)) +
           ((uint64_t)sizeof(struct tw_bin) << bits_for(bins->rows)) + (uint64_t)bins->rows * sizeof(int32_t);
}

static void insert(tw_bins *bins, struct tw_bin *bin, tw_row row, const double at[3]) {
    const int dims = bins->space->dims;
    if (!bin->block || bin->used == TW_BLOCK_LANES) {
        const int32_t block = bins->first_free ? bins->first_free : ++bins->blocks_made;
        if (bins->first_free) bins->first_free = bins->next[block];
        for (int axis = 0; axis < dims; axis++)
            for (int i = 0; i < TW_BLOCK_LANES; i++) bins->lanes[axis][block * TW_BLOCK_LANES + i] = NAN;
        bins->next[block] = bin->block;
        *bin = (struct tw_bin){block, 0};
    }
    const int32_t lane = bins->lane_of[row] = bin->block * TW_BLOCK_LANES + bin->used++;
    bins->row_in[lane] = row;
    for (int axis = 0; axis < dims; axis++) bins->lanes[axis][lane] = at[axis];
}

/* The bin's last point takes its lane. */
static void take_out(tw_bins *bins, struct tw_bin *bin, tw_row row) {
    const int32_t block = bin->block, lane = bins->lane_of[row], last = block * TW_BLOCK_LANES + --bin->used;
    for (int axis = 0; axis < bins->space->dims; axis++) {
        bins->lanes[axis][lane] = bins->lanes[axis][last];
        bins->lanes[axis][last] = NAN;
    }
    bins->lane_of[bins->row_in[lane] = bins->row_in[last]] = lane;
    if (bin->used) return;
    *bin = (struct tw_bin){bins->next[block], TW_BLOCK_LANES};
    bins->next[block] = bins->first_free;
    bins->first_free = block;
}

static void place_of(const tw_bins *bins, tw_row row, double at[3]) {
    for (int axis = 0; axis < 3; axis++) at[axis] = axis < bins->space->dims ? bins->at[axis][row] : 0;
}

static void lay_out(tw_bins *bins, void *memory) {
    const size_t blocks = most_blocks(bins->rows), lanes = blocks * TW_BLOCK_LANES;
    double *free = memory;
    for (int axis = 0; axis < bins->space->dims; axis++, free += lanes) bins->lanes[axis] = free;
    bins->bits = bits_for(bins->rows);
    bins->bins = memset(free, 0, sizeof *bins->bins << bins->bits);
    bins->row_in = (tw_row *)(void *)(bins->bins + ((size_t)1 << bins->bits));
    bins->next = bins->row_in + lanes;
    bins->lane_of = bins->next + blocks;
    bins->blocks_made = bins->first_free = 0;
}

void tw_bins_build(tw_bins *bins, void *memory, double radius) {
    const tw_kd *space = bins->space;
    const double side = radius * 1.001; /* so that the margins of a search seldom reach a fourth cell */
    lay_out(bins, memory);
    bins->radius = 0;
    for (int axis = 0; axis < space->dims; axis++) {
        const bool wraps = space->extent[axis] < INFINITY;
        if (wraps && space->extent[axis] / side > FURTHEST_CELL) return;
        bins->cells[axis] = !wraps ? 0 : space->extent[axis] < side ? 1 : (int64_t)(space->extent[axis] / side);
        bins->scale[axis] = wraps ? (double)bins->cells[axis] / space->extent[axis] : 1 / side;
    }
    for (tw_row row = 0; row < bins->rows; row++) {
        double at[3];
        place_of(bins, row, at);
        if (isnan(at[0])) continue;
        for (int axis = 0; axis < space->dims; axis++)
            if (fabs(at[axis] - space->origin[axis]) * bins->scale[axis] >= FURTHEST_CELL) return;
        insert(bins, bin_at(bins, at), row, at);
    }
    bins->radius = radius;
}

void tw_bins_move(tw_bins *bins, tw_row row, const double at[3]) {
    if (bins->radius == 0) return;
    double was[3];
    place_of(bins, row, was);
    struct tw_bin *from = bin_at(bins, was), *to = bin_at(bins, at);
    if (from == to) {
        for (int axis = 0; axis < bins->space->dims; axis++) bins->lanes[axis][bins->lane_of[row]] = at[axis];
        return;
    }
    take_out(bins, from, row);
    insert(bins, to, row, at);
}

/* ---- Searching ---- */

/* Kernels work in f64. For a grid of f32 their limit has margins for its rounding. */
TW_INLINE tw_reach reach_of(const tw_kd *space, const tw_probe *probe) {
    tw_reach reach = {.dims = space->dims};
    double radius = space->narrow ? probe->radius * (1 + 1e-6) + 1e-18 : probe->radius;
    for (int axis = 0; axis < space->dims; axis++) {
        reach.at[axis] = tw_kd_wrapped(space, axis, probe->at[axis]);
        reach.extent[axis] = space->extent[axis];
        if (space->narrow && space->extent[axis] < INFINITY) radius += space->extent[axis] * 4e-7;
    }
    reach.limit2 = radius * radius;
    return reach;
}

/* Keeps those of the rows that the probe finds. Inlining fixes the last three. */
TW_INLINE int32_t measure(const tw_bins *bins, const tw_probe *probe, const tw_reach reach, const tw_row *rows,
                          int32_t count, int32_t room, tw_neighbour *out, bool narrow, int dims, bool filters) {
    const double radius = tw_rounded(narrow, probe->radius), limit2 = tw_rounded(narrow, radius * radius);
    const double *const at[3] = {bins->at[0], bins->at[1], bins->at[2]};
    const tw_row skip = probe->skip_self ? probe->self : TW_NO_ROW;
    int32_t found = 0;
    for (int32_t i = 0; i < count; i++) {
        const tw_row row = rows[i];
        bool counts = row != skip && (!filters || !probe->masked || bins->layers[row] & probe->mask);
        double d[3] = {0}, sum = 0;
        for (int axis = 0; axis < dims; axis++) {
            d[axis] = tw_rounded(narrow, at[axis][row] - reach.at[axis]);
            if (TW_UNLIKELY(fabs(d[axis]) > reach.extent[axis] / 2))
                d[axis] = tw_rounded(narrow, d[axis] - copysign(reach.extent[axis], d[axis]));
            sum = axis ? tw_rounded(narrow, sum + tw_rounded(narrow, d[axis] * d[axis]))
                       : tw_rounded(narrow, d[axis] * d[axis]);
            if (filters && probe->box) counts &= fabs(d[axis]) <= tw_rounded(narrow, probe->box[axis]);
        }
        if (found < room) out[found] = (tw_neighbour){row, sum, d[0], d[1], d[2]};
        found += counts & (!narrow || sum <= limit2);
    }
    return found;
}

static int32_t list_found(const tw_bins *bins, const tw_probe *probe, const tw_reach *reach, const tw_row *rows,
                          int32_t count, int32_t room, tw_neighbour *out) {
    const bool narrow = bins->space->narrow, filters = probe->box || probe->masked;
    if (filters || reach->dims == 3)
        return measure(bins, probe, *reach, rows, count, room, out, narrow, reach->dims == 3 ? 3 : 2, filters);
    if (narrow) return measure(bins, probe, *reach, rows, count, room, out, true, 2, false);
    return measure(bins, probe, *reach, rows, count, room, out, false, 2, false);
}

int32_t tw_scan_all(const tw_bins *bins, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out) {
    const tw_reach reach = reach_of(bins->space, probe);
    tw_row rows[TW_FEW_POINTS + TW_SPACE_LANES];
    const int32_t count = tw_space_kernels_for(isa)->reach_points(bins->at, bins->rows, &reach, rows);
    return list_found(bins, probe, &reach, rows, count, room, out);
}

/* The keys of the cells in reach along an axis. Returns how many, or 0 for too many. */
static int keys_on(const tw_bins *bins, int axis, const tw_reach *reach, uint64_t keys[MOST_ACROSS]) {
    const int64_t cells = bins->cells[axis];
    const double at = reach->at[axis],
                 size = fabs(at) + fabs(bins->space->origin[axis]) + (cells ? reach->extent[axis] : 0);
    const double radius = sqrt(reach->limit2) * (1 + 1e-9) + size * (bins->space->narrow && cells ? 4e-7 : 1e-15);
    const int64_t low = cell_on(bins, axis, at - radius);
    int64_t count = cell_on(bins, axis, at + radius) - low + 1;
    if (cells && count > cells) count = cells;
    if (count > MOST_ACROSS) return 0;
    for (int64_t i = 0, cell = cells && (low < 0 || low >= cells) ? (low % cells + cells) % cells : low; i < count;
         i++) {
        keys[i] = key_on(axis, cell);
        if (++cell == cells) cell = 0;
    }
    return (int)count;
}

typedef struct block_list {
    int32_t count, blocks[MOST_BLOCKS];
    uint64_t seen[8]; /* a bit for the first block of each bin, which other blocks share */
} block_list;

/* Two cells may have one bin, which is listed once. False if there is no room. */
TW_INLINE bool list_bin(const tw_bins *bins, uint64_t key, block_list *list) {
    int32_t block = bin_for(bins, key)->block;
    uint64_t *word = &list->seen[(uint32_t)block / 64 % 8], bit = (uint64_t)(block != 0) << (uint32_t)block % 64;
    for (int32_t i = 0; *word & bit && i < list->count; i++)
        if (list->blocks[i] == block) return true;
    *word |= bit;
    for (; block && list->count < MOST_BLOCKS; block = bins->next[block]) list->blocks[list->count++] = block;
    return !block;
}

static bool list_blocks(const tw_bins *bins, const tw_reach *reach, block_list *list) {
    uint64_t keys[3][MOST_ACROSS] = {{0}};
    int counts[3] = {1, 1, 1};
    list->count = 0;
    memset(list->seen, 0, sizeof list->seen);
    for (int axis = 0; axis < reach->dims; axis++)
        if (!(counts[axis] = keys_on(bins, axis, reach, keys[axis]))) return false;
    for (int z = 0; z < counts[2]; z++)
        for (int y = 0; y < counts[1]; y++)
            for (int x = 0; x < counts[0]; x++)
                if (!list_bin(bins, keys[0][x] + keys[1][y] + keys[2][z], list)) return false;
    return true;
}

int32_t tw_bins_search(const tw_bins *bins, tw_isa isa, const tw_probe *probe, int32_t room, tw_neighbour *out) {
    const tw_space_kernels *kernels = tw_space_kernels_for(isa);
    const tw_reach reach = reach_of(bins->space, probe);
    block_list list;
    if (bins->radius == 0 || probe->radius < bins->radius / 4 || !list_blocks(bins, &reach, &list)) return -1;
    int32_t found[MOST_BLOCKS * TW_BLOCK_LANES + TW_SPACE_LANES], ranks[TW_MAX_RANKED + TW_SPACE_LANES];
    const int32_t count = kernels->reach_blocks(bins->lanes, list.blocks, list.count, &reach, found);
    if (count > TW_MAX_RANKED) return -1;
    tw_row rows[TW_MAX_RANKED];
    for (int32_t i = 0; i < count; i++) found[i] = bins->row_in[found[i]];
    memset(found + count, 0, TW_SPACE_LANES * sizeof *found);
    kernels->rank(found, count, ranks);
    for (int32_t i = 0; i < count; i++) rows[ranks[i]] = found[i];
    return list_found(bins, probe, &reach, rows, count, room, out);
}
