#include "column_expression.h"

#include <tickwork/module.h>

/* Enough work to be worth handing to a thread. */
#define MIN_CHUNK_ROWS 16384
#define TILES_AHEAD 2

typedef struct Step Step;

/* A tile's loops touch memory in short bursts, which the processor's own prefetching does not keep ahead of. */
static void prefetch_ahead(const char *values, size_t width, int64_t first, int64_t count) {
    first += TILES_AHEAD * TILE_ROWS;
    if (count - first < TILE_ROWS) return;
    for (size_t at = 0; at < TILE_ROWS * width; at += TW_ALIGNMENT) __builtin_prefetch(values + first * width + at);
}

static const void *constant_tile(Reader *reader, const Operand *operand, int64_t rows) {
    char *tile = (char *)reader->tiles[reader->tile_count++];
    size_t filled = tw_type_size(operand->type), size = filled * (size_t)rows;
    memcpy(tile, &operand->constant, filled);
    for (; filled < size; filled *= 2) memcpy(tile + filled, tile, filled);
    return tile;
}

/* Adds the step after those of its operands, unless it is shared and there already. */
static const Step *add_step(Reader *reader, const Expression *expression) {
    for (int32_t i = 0; i < reader->step_count; i++)
        if (reader->steps[i].expression == expression) return &reader->steps[i];
    Step step = {.expression = expression, .width = tw_type_size(expression->type)};
    for (int32_t k = 0; k < expression->operand_count; k++) {
        const Operand *operand = &expression->operands[k];
        if (operand->expression) step.sources[k] = add_step(reader, operand->expression);
        else step.operands[k] = constant_tile(reader, operand, tile_rows(0, expression->count));
    }
    if (expression->operation != OP_STORED) step.result = step.tile = reader->tiles[reader->tile_count++];
    reader->steps[reader->step_count] = step;
    return &reader->steps[reader->step_count++];
}

void tw_lua_open_reader(Reader *reader, const tw_batch *b, const Expression *expression) {
    reader->step_count = reader->tile_count = 0;
    reader->isa = isa_of(b);
    add_step(reader, expression);
}

const void *tw_lua_read_tile(Reader *reader, int64_t first, int64_t count) {
    for (Step *step = reader->steps; step < reader->steps + reader->step_count; step++) {
        const Expression *expression = step->expression;
        if (expression->operation == OP_STORED) {
            step->result = expression->values + (size_t)first * step->width;
            prefetch_ahead(expression->values, step->width, first, expression->count);
        } else if (expression->operation == OP_INDEX) {
            int64_t *numbers = step->tile;
            for (int64_t i = 0; i < count; i++) numbers[i] = first + i + 1;
        } else {
            for (int32_t k = 0; k < MAX_OPERANDS; k++)
                if (step->sources[k]) step->operands[k] = step->sources[k]->result;
            tw_lua_run_kernel(reader->isa, expression->operation, expression->operands[0].type, count, step->operands,
                              step->tile);
        }
    }
    return reader->steps[reader->step_count - 1].result;
}

typedef struct Chunks {
    ChunkTask *task;
    void *context;
    int64_t count, rows_each;
} Chunks;

static void run_chunk(void *context, int32_t chunk) {
    const Chunks *chunks = context;
    int64_t first = chunk * chunks->rows_each, end = first + chunks->rows_each;
    chunks->task(chunks->context, chunk, first, end < chunks->count ? end : chunks->count);
}

int32_t tw_lua_for_chunks(tw_batch *b, int64_t count, ChunkTask *task, void *context) {
    Chunks chunks = {task, context, count, MIN_CHUNK_ROWS};
    while (chunks.rows_each * MAX_CHUNKS < count) chunks.rows_each *= 2;
    int32_t chunk_count = (int32_t)((count + chunks.rows_each - 1) / chunks.rows_each);
    if (b && chunk_count > 1) tw_parallel(b, run_chunk, &chunks, chunk_count);
    else
        for (int32_t chunk = 0; chunk < chunk_count; chunk++) run_chunk(&chunks, chunk);
    return chunk_count;
}

typedef struct Store {
    const tw_batch *batch;
    const Expression *expression;
    char *out, *kept;
} Store;

static void store_chunk(void *context, int32_t chunk, int64_t first, int64_t end) {
    (void)chunk;
    const Store *store = context;
    tw_type type = store->expression->type;
    size_t width = tw_type_size(type);
    Reader reader;
    tw_lua_open_reader(&reader, store->batch, store->expression);
    for (; first < end; first += TILE_ROWS) {
        int64_t rows = tile_rows(first, end);
        size_t offset = (size_t)first * width;
        prefetch_ahead(store->out, width, first, store->expression->count);
        if (store->kept) memcpy(store->kept + offset, store->out + offset, (size_t)rows * width);
        const void *operands[MAX_OPERANDS] = {tw_lua_read_tile(&reader, first, rows)};
        tw_lua_run_kernel(reader.isa, OP_COPY, type, rows, operands, store->out + offset);
    }
}

void tw_lua_store(tw_batch *b, const Expression *expression, void *out, void *kept) {
    tw_lua_for_chunks(b, expression->count, store_chunk, &(Store){b, expression, out, kept});
}

typedef struct Reduction {
    const tw_batch *batch;
    const Expression *expression;
    Operation operation;
    Value partials[MAX_CHUNKS];
} Reduction;

static void fold_into(const Reduction *reduction, Value *totals, const void *values, int64_t count) {
    const void *operands[MAX_OPERANDS] = {totals, values};
    tw_lua_run_kernel(isa_of(reduction->batch), reduction->operation, reduction->expression->type, count, operands,
                      totals);
}

static Value fold_in_halves(const Reduction *reduction, Value *values, int64_t count) {
    for (; count > 1; count -= count / 2) fold_into(reduction, values, values + count - count / 2, count / 2);
    return values[0];
}

/* Each row of a tile has a total of its own, so no vector's width matters. */
static void reduce_chunk(void *context, int32_t chunk, int64_t first, int64_t end) {
    Reduction *reduction = context;
    Reader reader;
    Value totals[TILE_ROWS];
    int64_t total_count = tile_rows(first, end);
    tw_lua_open_reader(&reader, reduction->batch, reduction->expression);
    memcpy(totals, tw_lua_read_tile(&reader, first, total_count), (size_t)total_count * sizeof *totals);
    for (first += TILE_ROWS; first < end; first += TILE_ROWS)
        fold_into(reduction, totals, tw_lua_read_tile(&reader, first, tile_rows(first, end)), tile_rows(first, end));
    reduction->partials[chunk] = fold_in_halves(reduction, totals, total_count);
}

Value tw_lua_reduce(tw_batch *b, const Expression *expression, Operation operation) {
    Reduction reduction = {.batch = b, .expression = expression, .operation = operation};
    int32_t chunks = tw_lua_for_chunks(b, expression->count, reduce_chunk, &reduction);
    Value total = fold_in_halves(&reduction, reduction.partials, chunks);
    const void *operands[MAX_OPERANDS] = {&total};
    tw_lua_run_kernel(TW_ISA_SCALAR, OP_COPY, expression->type, 1, operands, &total);
    return total;
}

typedef struct Search {
    const tw_batch *batch;
    const Expression *mask;
    int64_t found[MAX_CHUNKS];
} Search;

static void search_chunk(void *context, int32_t chunk, int64_t first, int64_t end) {
    Search *search = context;
    Reader reader;
    int64_t found = -1;
    tw_lua_open_reader(&reader, search->batch, search->mask);
    for (; first < end && found < 0; first += TILE_ROWS) {
        const char *tile = tw_lua_read_tile(&reader, first, tile_rows(first, end));
        const char *hit = memchr(tile, true, (size_t)tile_rows(first, end));
        if (hit) found = first + (hit - tile);
    }
    search->found[chunk] = found;
}

int64_t tw_lua_first_true(tw_batch *b, const Expression *mask) {
    Search search = {.batch = b, .mask = mask};
    int32_t chunks = tw_lua_for_chunks(b, mask->count, search_chunk, &search);
    for (int32_t chunk = 0; chunk < chunks; chunk++)
        if (search.found[chunk] >= 0) return search.found[chunk];
    return -1;
}

Value tw_lua_value_at(const tw_batch *b, const Expression *expression, int64_t row) {
    Reader reader;
    Value value = {.i64 = 0};
    tw_lua_open_reader(&reader, b, expression);
    memcpy(&value, tw_lua_read_tile(&reader, row, 1), tw_type_size(expression->type));
    return value;
}
