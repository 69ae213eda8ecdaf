/* The kernels of neighbour sums. A neighbourhood is a span of x in each of some rows. For a tile of one row, each span
 * is copied to a line, with its wrapped or missing ends filled in, and the line is added to the sums once for each
 * offset. Away from the ends of a row, bools and floats need no line: they are added where they lie, several offsets at
 * a time. Either way a cell's terms are added in one order, whatever the tiles and vectors are. */
#include "stencil.h"

enum {
    TILE = 1024,
    BYTE_TILE = 8 * TILE,
    MAX_SHIFTS = 64,
    MAX_TERMS = 8,
    VECTOR = 32,
    PIECE = 256,
    CACHE_LINE = 64,
    AHEAD_BYTES = 4096
};

/* What the sums are kept in. Integers of 64 bits are summed as two halves, neither of which can overflow. */
typedef enum Lane { BYTES, INTS, LONGS, LOW_HALVES, HIGH_HALVES, DOUBLES } Lane;

typedef union Line {
    uint8_t u8[BYTE_TILE + MAX_SHIFTS];
    int32_t i32[TILE + MAX_SHIFTS];
    int64_t i64[TILE + MAX_SHIFTS];
    double f64[TILE + MAX_SHIFTS];
} Line;

typedef struct Tile {
    int64_t first, count; /* cells */
    int64_t x, y, z;
    void *out;   /* for its first cell */
    bool direct; /* it needs no line */
    int32_t term_count;
    int64_t terms[MAX_TERMS]; /* if so, the first cells of the runs that wait to be added */
    Line sums, line;
    int32_t shared, neighbours[TILE]; /* for diffusion, the two parts of how many neighbours each cell has */
} Tile;

/* Offsets along one axis, with both ends. */
typedef struct Span {
    int64_t low, high;
} Span;

TW_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
TW_INLINE int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
/* No offset is as large as the size. */
TW_INLINE int64_t modulo(int64_t at, int64_t size) { return at < 0 ? at + size : at < size ? at : at - size; }

/* Leaves out the offsets that reach no cell, or on a wrapped axis one that a smaller offset reaches. */
TW_INLINE Span clip(Span span, int64_t size, bool wraps) {
    if (!wraps) return (Span){greatest(span.low, 1 - size), least(span.high, size - 1)};
    return span.high - span.low < size ? span : (Span){-((size - 1) / 2), size / 2};
}

TW_INLINE Span span_of_row(const Stencil *s, int64_t y, int64_t dy, int64_t dz) {
    int64_t away = greatest(dy, -dy) + greatest(dz, -dz), reach = s->radius;
    if (s->shape->neighbourhood == TW_MOORE) return (Span){-reach, reach};
    if (s->shape->neighbourhood == TW_VON_NEUMANN) return (Span){away - reach, reach - away};
    int64_t half_cells = 2 * reach - away, shift = away % 2 == 0 ? 0 : y % 2 ? -1 : 1;
    return (Span){(-half_cells - shift) / 2, (half_cells - shift) / 2};
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse,cert-str34-c): T is a type; i8 a number */
#define LOAD(member, T, expression)                                                                                    \
    TW_FOR_ROWS (i, count) {                                                                                           \
        T v = ((const T *)s->values)[from + i];                                                                        \
        line->member[to + i] = expression;                                                                             \
    }                                                                                                                  \
    return

#define LOAD_SMALL(member)                                                                                             \
    switch (s->type) {                                                                                                 \
    case TW_I8: LOAD(member, int8_t, v);                                                                               \
    case TW_U8: LOAD(member, uint8_t, v);                                                                              \
    case TW_I16: LOAD(member, int16_t, v);                                                                             \
    case TW_U16: LOAD(member, uint16_t, v);                                                                            \
    default: LOAD(member, uint8_t, v != 0);                                                                            \
    }

TW_INLINE void load(const Stencil *s, Lane lane, int64_t from, int64_t count, Line *line, int64_t to) {
    switch (lane) {
    case BYTES: LOAD(u8, uint8_t, v != 0);
    case INTS: LOAD_SMALL(i32)
    case LONGS:
        if (s->type == TW_I32) {
            LOAD(i64, int32_t, v);
        }
        if (s->type == TW_U32) {
            LOAD(i64, uint32_t, v);
        }
        LOAD_SMALL(i64)
    case LOW_HALVES: LOAD(i64, uint64_t, (uint32_t)v);
    case HIGH_HALVES:
        if (s->type == TW_I64) {
            LOAD(i64, uint64_t, (int32_t)(v >> 32));
        }
        LOAD(i64, uint64_t, (int64_t)(v >> 32));
    case DOUBLES:
        if (s->type == TW_F32) {
            LOAD(f64, float, v);
        }
        LOAD(f64, double, v);
    }
}

#define ADD(member, T)                                                                                                 \
    for (; k + 3 <= shifts; k += 3) {                                                                                  \
        const T *from = t->line.member + k;                                                                            \
        TW_FOR_ROWS (i, t->count) t->sums.member[i] = (T)(t->sums.member[i] + from[i] + from[i + 1] + from[i + 2]);    \
    }                                                                                                                  \
    for (; k < shifts; k++) {                                                                                          \
        TW_FOR_ROWS (i, t->count) t->sums.member[i] = (T)(t->sums.member[i] + t->line.member[i + k]);                  \
    }                                                                                                                  \
    return

TW_INLINE void add_line(Tile *t, Lane lane, int64_t shifts) {
    int64_t k = 0;
    switch (lane) {
    case BYTES: ADD(u8, uint8_t);
    case INTS: ADD(i32, int32_t);
    case DOUBLES: ADD(f64, double);
    default: ADD(i64, int64_t);
    }
}

/* The last term lies in the one row that no earlier tile has read. Asks for the piece that comes some way after it. */
TW_INLINE void fetch_ahead(const Stencil *s, int64_t cell, size_t width) {
    size_t at = (size_t)cell * width + AHEAD_BYTES;
    if (at + PIECE * width <= (size_t)s->shape->cells * width)
        for (size_t line = 0; line < PIECE * width; line += CACHE_LINE)
            TW_REF_PREFETCH((const char *)s->values + at + line);
}

#define AS_BIT(v) (uint8_t)((v) < 1 ? (v) : 1)
#define AS_DOUBLE(v) (double)(v)
#define TERM(AS, k) AS(at[k][done + i])
#define FOUR(AS, k) TERM(AS, k) + TERM(AS, (k) + 1) + TERM(AS, (k) + 2) + TERM(AS, (k) + 3)
#define ADD_TERMS(member, S, T, AS)                                                                                    \
    const T *at[MAX_TERMS];                                                                                            \
    S *sums = t->sums.member;                                                                                          \
    for (int k = 0; k < MAX_TERMS; k++) at[k] = (const T *)s->values + t->terms[k < count ? k : 0];                    \
    for (int64_t done = 0; count >= 4 && done < t->count; done += PIECE) {                                             \
        int64_t cells = least(PIECE, t->count - done);                                                                 \
        fetch_ahead(s, t->terms[count - 1] + done, sizeof(T));                                                         \
        if (count == 8)                                                                                                \
            TW_FOR_ROWS (i, cells) sums[done + i] = (S)(sums[done + i] + FOUR(AS, 0) + FOUR(AS, 4));                   \
        else                                                                                                           \
            TW_FOR_ROWS (i, cells) sums[done + i] = (S)(sums[done + i] + FOUR(AS, 0));                                 \
    }                                                                                                                  \
    for (int k = count / 4 * 4; k < count; k++) {                                                                      \
        const T *from = (const T *)s->values + t->terms[k];                                                            \
        TW_FOR_ROWS (i, t->count) sums[i] = (S)(sums[i] + AS(from[i]));                                                \
    }

TW_INLINE void add_terms(const Stencil *s, Tile *t) {
    int count = t->term_count;
    t->term_count = 0;
    if (s->type == TW_BOOL) {
        ADD_TERMS(u8, uint8_t, uint8_t, AS_BIT)
    } else if (s->type == TW_F32) {
        ADD_TERMS(f64, double, float, AS_DOUBLE)
    } else {
        ADD_TERMS(f64, double, double, AS_DOUBLE)
    }
}
/* NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse,cert-str34-c) */

TW_INLINE size_t width_of(Lane lane) { return lane == BYTES ? 1 : lane == INTS ? 4 : 8; }

/* `row` is the first cell of the span's row. */
TW_INLINE void add_span(const Stencil *s, Tile *t, Lane lane, int64_t row, Span span) {
    for (int64_t dx = span.low; t->direct && dx <= span.high; dx++) {
        t->terms[t->term_count++] = row + t->x + dx;
        if (t->term_count == MAX_TERMS) add_terms(s, t);
    }
    int64_t width = s->shape->width;
    for (int64_t low = span.low; !t->direct && low <= span.high; low += MAX_SHIFTS) {
        int64_t shifts = least(span.high - low + 1, MAX_SHIFTS), length = t->count + shifts - 1;
        for (int64_t at = 0, run; at < length; at += run) {
            int64_t x = s->shape->wrap_x ? modulo(t->x + low + at, width) : t->x + low + at;
            run = least(length - at, x < 0 ? -x : x < width ? width - x : length);
            if (x >= 0 && x < width) load(s, lane, row + x, run, &t->line, at);
            else memset(t->line.u8 + (size_t)at * width_of(lane), 0, (size_t)run * width_of(lane));
        }
        add_line(t, lane, shifts);
    }
}

TW_INLINE void count_span(const Stencil *s, Tile *t, Span span) {
    if (t->direct) {
        t->shared += (int32_t)(span.high - span.low + 1);
        return;
    }
    int32_t first = (int32_t)(t->x + span.low), last = (int32_t)(t->x + span.high);
    int32_t start = s->shape->wrap_x ? INT32_MIN : 0, end = s->shape->wrap_x ? INT32_MAX : s->shape->width - 1;
    for (int32_t i = 0, count = (int32_t)t->count; i < count; i++) {
        int32_t inside = (last + i < end ? last + i : end) - (first + i > start ? first + i : start) + 1;
        t->neighbours[i] += inside > 0 ? inside : 0;
    }
}

TW_INLINE void sum_tile(const Stencil *s, Tile *t, Lane lane) {
    const tw_lattice_info *shape = s->shape;
    memset(&t->sums, 0, (size_t)t->count * width_of(lane));
    if (s->job == STENCIL_DIFFUSE) memset(t->neighbours, 0, (size_t)t->count * sizeof *t->neighbours);
    t->shared = t->term_count = 0;
    Span all = {-s->radius, s->radius};
    Span ys = clip(all, shape->height, shape->wrap_y), zs = clip(all, shape->depth, shape->wrap_z);
    for (int64_t dz = zs.low; dz <= zs.high; dz++) {
        int64_t z = shape->wrap_z ? modulo(t->z + dz, shape->depth) : t->z + dz;
        for (int64_t dy = ys.low; dy <= ys.high && z >= 0 && z < shape->depth; dy++) {
            int64_t y = shape->wrap_y ? modulo(t->y + dy, shape->height) : t->y + dy;
            if (y < 0 || y >= shape->height) continue;
            Span span = clip(span_of_row(s, t->y, dy, dz), shape->width, shape->wrap_x);
            bool own_row = dy == 0 && dz == 0;
            Span parts[] = {{span.low, own_row ? -1 : span.high}, {1, span.high}};
            for (int part = 0; part <= own_row; part++) {
                add_span(s, t, lane, (z * shape->height + y) * shape->width, parts[part]);
                if (s->job == STENCIL_DIFFUSE && parts[part].low <= parts[part].high) count_span(s, t, parts[part]);
            }
        }
    }
    if (t->term_count) add_terms(s, t);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define NARROW(T, low, high)                                                                                           \
    for (int64_t i = 0; i < count; i++) outside |= (sums[i] < (low)) | (sums[i] > (high));                             \
    for (int64_t i = 0; outside && i < count; i++)                                                                     \
        if (sums[i] < (low) || sums[i] > (high)) return i;                                                             \
    TW_FOR_ROWS (i, count) ((T *)out)[i] = (T)sums[i];                                                                 \
    return -1

/* Returns the index of the first sum that does not fit, or -1. */
TW_INLINE int64_t store_integers(const Stencil *s, void *out, int64_t count, const int64_t *sums) {
    int64_t outside = 0;
    switch (s->out_type) {
    case TW_I8: NARROW(int8_t, INT8_MIN, INT8_MAX);
    case TW_U8: NARROW(uint8_t, 0, UINT8_MAX);
    case TW_I16: NARROW(int16_t, INT16_MIN, INT16_MAX);
    case TW_U16: NARROW(uint16_t, 0, UINT16_MAX);
    case TW_I32: NARROW(int32_t, INT32_MIN, INT32_MAX);
    case TW_U32: NARROW(uint32_t, 0, UINT32_MAX);
    case TW_U64: NARROW(uint64_t, 0, INT64_MAX);
    default: memcpy(out, sums, (size_t)count * sizeof *sums); return -1;
    }
}

#define DIFFUSE(T)                                                                                                     \
    TW_FOR_ROWS (i, t->count) {                                                                                        \
        double kept = 1 - s->rate + share * (most - (t->shared + t->neighbours[i]));                                   \
        ((T *)out)[i] = (T)(((const T *)s->values)[first + i] * kept + share * t->sums.f64[i]);                        \
    }

#define EVOLVE(member, T)                                                                                              \
    T born0 = (T)born[0], born1 = (T)born[1], kept0 = (T)kept[0], kept1 = (T)kept[1];                                  \
    TW_FOR_ROWS (i, t->count) {                                                                                        \
        T sum = t->sums.member[i], first = values[i] ? kept0 : born0, second = values[i] ? kept1 : born1;              \
        out[i] = (uint8_t)((out[i] & keep) | (sum == first) | (sum == second));                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TW_INLINE void store_floats(const Stencil *s, const Tile *t) {
    void *out = t->out;
    int64_t first = t->first;
    double most = (double)s->most, share = s->job == STENCIL_DIFFUSE ? s->rate / most : 0;
    if (s->job == STENCIL_DIFFUSE && s->type == TW_F32) {
        DIFFUSE(float)
    } else if (s->job == STENCIL_DIFFUSE) {
        DIFFUSE(double)
    } else if (s->out_type == TW_F32) {
        TW_FOR_ROWS (i, t->count) ((float *)out)[i] = (float)t->sums.f64[i];
    } else {
        memcpy(out, t->sums.f64, (size_t)t->count * sizeof(double));
    }
}

/* Past the end of the list, or for more than any cell has, this is -1, which no sum equals. */
TW_INLINE int32_t count_at(const Stencil *s, int32_t count, const int32_t *counts, int64_t at) {
    return at < count && counts[at] <= s->most ? counts[at] : -1;
}

/* Each pass tests two counts of each list. */
TW_INLINE void store_generation(const Stencil *s, const Tile *t, Lane lane) {
    const tw_life_rule *rule = s->rule;
    const uint8_t *values = (const uint8_t *)s->values + t->first;
    uint8_t *out = t->out;
    for (int64_t k = 0; k == 0 || k < greatest(rule->born_count, rule->survives_count); k += 2) {
        int32_t born[2], kept[2];
        for (int j = 0; j < 2; j++) {
            born[j] = count_at(s, rule->born_count, rule->born, k + j);
            kept[j] = count_at(s, rule->survives_count, rule->survives, k + j);
        }
        uint8_t keep = k > 0;
        if (lane == BYTES) {
            EVOLVE(u8, uint8_t)
        } else {
            EVOLVE(i32, int32_t)
        }
    }
}

/* Joins the tile's high halves with the low ones, and returns as store_integers does. */
TW_INLINE int64_t store_halves(const Stencil *s, Tile *t, const int64_t *lows) {
    bool is_unsigned = s->out_type == TW_U64;
    int64_t count = 0;
    for (; count < t->count; count++) {
        int64_t high = t->sums.i64[count] + (lows[count] >> 32);
        if (high < (is_unsigned ? 0 : INT32_MIN) || high > (is_unsigned ? (int64_t)UINT32_MAX : INT32_MAX)) break;
        t->sums.i64[count] = (int64_t)((uint64_t)high << 32 | (uint32_t)lows[count]);
    }
    if (is_unsigned) memcpy(t->out, t->sums.i64, (size_t)count * sizeof(uint64_t));
    int64_t misfit = is_unsigned ? -1 : store_integers(s, t->out, count, t->sums.i64);
    return misfit < 0 && count < t->count ? count : misfit;
}

static Lane lane_for(const Stencil *s) {
    size_t width = tw_type_size(s->type);
    if (s->type == TW_F32 || s->type == TW_F64) return DOUBLES;
    if (s->type == TW_BOOL) return s->most <= INT8_MAX && tw_type_size(s->out_type) == 1 ? BYTES : INTS;
    return width == 8 ? LOW_HALVES : width <= 2 && s->most <= INT16_MAX ? INTS : LONGS;
}

TW_INLINE tw_cell run(const Stencil *s, tw_cell first, tw_cell end, void *out) {
    Tile t;
    int64_t wide[TILE], width = s->shape->width;
    Lane lane = lane_for(s);
    size_t out_width = tw_type_size(s->out_type);
    /* The cells of a row that need no line, in whole vectors, since a loop's remainder is slow. */
    int64_t inner = ((int64_t)s->radius + VECTOR - 1) / VECTOR * VECTOR,
            inner_end = (width - s->radius) / VECTOR * VECTOR;
    if ((lane != BYTES && lane != DOUBLES) || inner_end <= inner) inner_end = 0;
    for (t.first = first; t.first < end; t.first += t.count) {
        tw_cell row = (tw_cell)t.first / s->shape->width;
        t.x = t.first - row * width, t.y = row % s->shape->height, t.z = row / s->shape->height;
        t.count = least(least(end - t.first, width - t.x), lane == BYTES ? BYTE_TILE : TILE);
        t.out = (char *)out + (size_t)(t.first - first) * out_width;
        t.direct = t.x >= inner && t.x < inner_end;
        if (t.x < inner_end) t.count = least(t.count, (t.direct ? inner_end : inner) - t.x);
        for (int half = 0; half <= (lane == LOW_HALVES); half++) {
            if (half) memcpy(wide, t.sums.i64, (size_t)t.count * sizeof *wide);
            sum_tile(s, &t, half ? HIGH_HALVES : lane);
        }
        int64_t misfit = -1;
        if (s->job == STENCIL_EVOLVE) store_generation(s, &t, lane);
        else if (lane == DOUBLES) store_floats(s, &t);
        else if (lane == BYTES) memcpy(t.out, t.sums.u8, (size_t)t.count);
        else if (lane == LOW_HALVES) misfit = store_halves(s, &t, wide);
        else {
            for (int64_t i = 0; lane == INTS && i < t.count; i++) wide[i] = t.sums.i32[i];
            misfit = store_integers(s, t.out, t.count, lane == INTS ? wide : t.sums.i64);
        }
        if (misfit >= 0) return (tw_cell)(t.first + misfit);
    }
    return TW_NO_CELL;
}

#if TW_X86
TW_TARGET_AVX2 static tw_cell run_avx2(const Stencil *s, tw_cell first, tw_cell end, void *out) {
    return run(s, first, end, out);
}
#endif

/* Memory sets the pace, so AVX-512 has no form of its own. */
tw_cell tw_stencil_run(const Stencil *s, tw_isa isa, tw_cell first, tw_cell end, void *out) {
#if TW_X86
    if (isa == TW_ISA_AVX2 || isa == TW_ISA_AVX512) return run_avx2(s, first, end, out);
#endif
    (void)isa;
    return run(s, first, end, out);
}
