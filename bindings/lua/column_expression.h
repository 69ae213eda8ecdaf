/* Expressions over columns, and their evaluation. Nothing here knows of Lua, allocates or fails.
 *
 * An expression is worked out a tile at a time, so that its intermediate values stay in the first-level cache. Rows are
 * shared among threads in chunks whose bounds depend on the count alone, which fixes the order of every reduction. */
#ifndef TICKWORK_LUA_COLUMN_EXPRESSION_H
#define TICKWORK_LUA_COLUMN_EXPRESSION_H

#include "column_kernels.h"

#include <tickwork/batch.h>

#define TILE_ROWS 256
#define MAX_CHUNKS TILE_ROWS /* so that their partial results fit a tile */
/* The most tiles that an expression may need. Whoever builds a larger one stores a part of it first. */
#define MAX_TILES 32

/* One element of any type, at the start of the union. */
typedef union Value {
    bool mask;
    int64_t i64;
    float f32;
    double f64;
} Value;

typedef struct Expression {
    Operation operation;
    tw_type type;
    int64_t count;
    const char *values; /* for OP_STORED */
    int32_t tiles;      /* at least what evaluating it needs */
    int32_t operand_count;
    struct Operand {
        const struct Expression *expression; /* or NULL for `constant` */
        tw_type type;
        Value constant;
    } operands[MAX_OPERANDS];
} Expression;

typedef struct Operand Operand;

/* Evaluates one expression on one thread. It lives on the stack. */
typedef struct Reader {
    _Alignas(64) Value tiles[MAX_TILES][TILE_ROWS];
    struct Step {
        const Expression *expression;
        const struct Step *sources[MAX_OPERANDS]; /* NULL for a constant */
        const void *operands[MAX_OPERANDS];
        void *tile;
        const void *result;
        size_t width;
    } steps[MAX_TILES * (MAX_OPERANDS + 1) + 1];
    int32_t step_count, tile_count;
    tw_isa isa;
} Reader;

/* `b` lends its threads and its instruction set, here and below. It may be NULL. */
void tw_lua_open_reader(Reader *reader, const tw_batch *b, const Expression *expression);
/* The values of up to TILE_ROWS rows, which last until the next call. */
const void *tw_lua_read_tile(Reader *reader, int64_t first, int64_t count);

/* The rows of the tile that starts at `first`. */
static inline int64_t tile_rows(int64_t first, int64_t end) {
    return end - first < TILE_ROWS ? end - first : TILE_ROWS;
}
static inline tw_isa isa_of(const tw_batch *b) { return b ? b->isa : tw_isa_best(); }

typedef void ChunkTask(void *context, int32_t chunk, int64_t first, int64_t end);
/* Calls `task` for each chunk of [0, count), perhaps in parallel, and returns how many there are. */
int32_t tw_lua_for_chunks(tw_batch *b, int64_t count, ChunkTask *task, void *context);

/* Writes every value to `out`. If `kept` is not NULL, what `out` held is moved there, each tile before it is
 * evaluated: so the expression may read `kept`, but never `out`. */
void tw_lua_store(tw_batch *b, const Expression *expression, void *out, void *kept);
/* Folds an i64 or f64 expression of at least one row by OP_ADD, OP_MIN or OP_MAX. */
Value tw_lua_reduce(tw_batch *b, const Expression *expression, Operation operation);
/* The first true row of a mask, from 0; or -1. */
int64_t tw_lua_first_true(tw_batch *b, const Expression *mask);
/* The value of one row, from 0. */
Value tw_lua_value_at(const tw_batch *b, const Expression *expression, int64_t row);

#endif
