/* Reading a frame: its description, where every number is checked against the others, and then its blocks. */
#include "history/format.h"

#define BLOCKS_AT_ONCE 16
#define SMALLEST_BLOCK 9 /* a zstd frame */

tw_status tw_read_description(tw_file *file, const Frame *frame, Bytes *out) {
    int64_t size = frame->header.description_bytes;
    if (!VEC_RESERVE(&file->disk.world->memory, out, size + 1))
        return tw_out_of_memory(file->disk.world, "reading", file->disk.path);
    TRY(tw_disk_read(&file->disk, end_of_frame(frame) - size, out->items, size));
    out->count = size;
    if (tw_hash_bytes(out->items, (size_t)size) == frame->header.description_checksum) return TW_OK;
    return tw_damaged_at(file, frame->header.tick, "the description of a frame fails its checksum");
}

typedef struct Parser {
    Reader reader;
    Contents *contents;
    Memory *memory;
    int64_t at, end; /* of the blocks that are left */
    bool no_memory;
} Parser;

#define PARSER_PUSH(p, vec, ...)                                                                                       \
    ((p)->reader.failed |= (p)->no_memory = (p)->no_memory || !VEC_PUSH((p)->memory, vec, __VA_ARGS__))

static Array get_array(Parser *p, int64_t count, size_t width, tw_type type) {
    Array array = {count, p->contents->blocks.count, width, type};
    int64_t most = (int64_t)tw_compressed_bound(BLOCK_BYTES);
    for (int64_t done = 0; done < count && !p->reader.failed; done += rows_per_block(width)) {
        Block block = {p->at, tw_get_number(&p->reader, SMALLEST_BLOCK, MIN(most, p->end - p->at)), 0};
        block.checksum = tw_get_bits(&p->reader);
        p->at += block.size;
        PARSER_PUSH(p, &p->contents->blocks, block);
    }
    return array;
}

static Array get_bytes(Parser *p) { return get_array(p, tw_get_number(&p->reader, 0, MAX_LOG_ROWS), 1, TW_U8); }

static void get_columns(Parser *p, const Table *table, StoredTable *stored) {
    stored->columns = p->contents->arrays.count;
    EACH (const Column, column, &table->columns) {
        Array array = get_array(p, stored->count - stored->base, column->width, column->info.type);
        PARSER_PUSH(p, &p->contents->arrays, array);
    }
}

static void get_table(Parser *p, const Table *table, StoredTable *stored) {
    Reader *reader = &p->reader;
    tw_policy policy = table->info.policy;
    int64_t count = stored->count = tw_get_number(reader, policy == TW_RESOURCE,
                                                  policy == TW_RESOURCE ? 1
                                                  : policy == TW_APPEND ? MAX_LOG_ROWS
                                                                        : TW_MAX_ROWS);
    for (int i = 0; i < TOTALS; i++) stored->totals[i] = tw_get_number(reader, 0, MAX_LOG_ROWS);
    if (policy == TW_SCRATCH) stored->last_tick_rows = tw_get_number(reader, 0, count);
    if (policy == TW_RECYCLE) {
        stored->slots = tw_get_number(reader, count, TW_MAX_ROWS);
        int64_t free = tw_get_number(reader, 0, stored->slots - count), retired = stored->totals[1];
        reader->failed |= count + free + retired != stored->slots;
        stored->handles = get_array(p, count, sizeof(tw_entity), TW_ENTITY);
        stored->free = get_array(p, free, sizeof(tw_entity), TW_ENTITY);
    }
    if (policy == TW_APPEND) {
        stored->first = tw_get_number(reader, 0, count);
        stored->base = stored->first & -PAGE_ROWS;
        stored->sealed_pages = tw_get_number(reader, stored->first >> PAGE_SHIFT, count >> PAGE_SHIFT);
        stored->ticks_ended = tw_get_number(reader, 0, MAX_TICK);
        stored->tick_ends = get_array(p, MIN(stored->ticks_ended, table->info.keep), sizeof(int64_t), TW_I64);
        stored->sealed = tw_get_bytes(reader, table->columns.count, sizeof(uint64_t));
    }
    get_columns(p, table, stored);
}

static void get_state(Parser *p, const tw_world *bare) {
    Contents *contents = p->contents;
    for (int64_t i = 0; i < contents->tables.count; i++)
        get_table(p, bare->tables.items[i], &contents->tables.items[i]);
    contents->modules = contents->arrays.count;
    for (int64_t i = 0; i < bare->schedule->modules.count; i++) {
        Array array = get_bytes(p);
        PARSER_PUSH(p, &contents->arrays, array);
    }
    for (int64_t i = get_count(&p->reader, INT32_MAX); i > 0; i--) {
        StoredCursor cursor = {.system = tw_get_text(&p->reader)};
        cursor.table = tw_get_number(&p->reader, 1, contents->tables.count) - 1;
        if (p->reader.failed) return;
        const StoredTable *log = &contents->tables.items[cursor.table];
        cursor.next = tw_get_number(&p->reader, log->first, log->count);
        PARSER_PUSH(p, &contents->cursors, cursor);
    }
}

static void get_tick(Parser *p, const tw_world *bare) {
    p->contents->input = get_bytes(p);
    for (int64_t i = 0; i < p->contents->tables.count; i++) {
        StoredTable *stored = &p->contents->tables.items[i];
        if (bare->tables.items[i]->info.policy != TW_APPEND) {
            stored->count = tw_get_number(&p->reader, 0, TW_MAX_ROWS);
            continue;
        }
        stored->first = stored->base = tw_get_number(&p->reader, 0, MAX_LOG_ROWS);
        stored->count = tw_get_number(&p->reader, stored->first, MAX_LOG_ROWS);
        get_columns(p, bare->tables.items[i], stored);
    }
}

tw_status tw_read_contents(tw_file *file, const Frame *frame) {
    Contents *contents = frame->header.kind == STATE ? &file->state : &file->tick;
    if (!frame->at) return tw_frames_are_lost(file, frame->header.tick);
    if (contents->at == frame->at) return TW_OK;
    contents->at = contents->blocks.count = contents->arrays.count = contents->tables.count = contents->cursors.count =
        0;
    TRY(tw_read_description(file, frame, &contents->description));
    int64_t start = frame->at + (int64_t)sizeof frame->header;
    Parser p = {reader_of(&contents->description), contents, &file->disk.world->memory, start,
                start + frame->header.block_bytes, false};
    contents->tick = frame->header.tick;
    /* In format 1 the seed never changes. */
    contents->seed = frame->header.kind == STATE && file->info.format > 1 ? tw_get_bits(&p.reader) : file->info.seed;
    p.no_memory = !VEC_EXTEND(p.memory, &contents->tables, file->bare->tables.count);
    if (!p.no_memory) (frame->header.kind == STATE ? get_state : get_tick)(&p, file->bare);
    if (p.no_memory) return tw_out_of_memory(file->disk.world, "reading", file->disk.path);
    if (p.reader.failed || p.reader.at != p.reader.end || p.at != p.end)
        return tw_damaged(file, "the description of a frame makes no sense");
    contents->at = frame->at;
    return TW_OK;
}

void tw_contents_free(Contents *contents, Memory *memory) {
    VEC_FREE(memory, &contents->description);
    VEC_FREE(memory, &contents->blocks);
    VEC_FREE(memory, &contents->arrays);
    VEC_FREE(memory, &contents->tables);
    VEC_FREE(memory, &contents->cursors);
}

bool tw_are_values(tw_type type, const char *values, int64_t bytes) {
    unsigned char any = 0;
    for (int64_t i = 0; type == TW_BOOL && i < bytes; i++) any |= (unsigned char)values[i];
    return any <= 1;
}

/* Blocks that were read from the disk together. */
typedef struct Round {
    Array array;
    const Block *blocks;
    const char *bytes;
    int64_t block, first, end; /* the number of the first block, and the items that are wanted */
    TakeFn *take;
    void *context;
    const tw_world *texts; /* of a damaged file: it must know each symbol */
    atomic_bool damaged, no_memory, text_is_lost;
} Round;

static bool have_texts(const tw_world *texts, const char *symbols, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += (int64_t)sizeof(tw_symbol)) {
        tw_symbol symbol;
        memcpy(&symbol, symbols + at, sizeof symbol);
        if (!tw_symbol_text(texts, symbol)) return false;
    }
    return true;
}

static void expand_block(void *context, Lane *lane, int32_t index) {
    Round *round = context;
    const Block *block = &round->blocks[index];
    const char *bytes = round->bytes + (block->at - round->blocks->at);
    size_t width = round->array.width;
    int64_t base = (round->block + index) * rows_per_block(width),
            count = MIN(round->array.count - base, rows_per_block(width));
    int64_t first = MAX(base, round->first), end = MIN(base + count, round->end);
    char *values = round->take ? lane->values : (char *)round->context + (size_t)base * width;
    if (tw_hash_bytes(bytes, (size_t)block->size) != block->checksum ||
        !tw_expand(lane, bytes, (size_t)block->size, (size_t)count * width, tw_type_size(round->array.type), values) ||
        !tw_are_values(round->array.type, values, count * (int64_t)width))
        atomic_store(&round->damaged, true);
    else if (round->texts && !have_texts(round->texts, values, count * (int64_t)width))
        atomic_store(&round->text_is_lost, true);
    else if (round->take && !round->take(round->context, first, end - first, values + (size_t)(first - base) * width))
        atomic_store(&round->no_memory, true);
}

tw_status tw_read_array(tw_file *file, const Contents *contents, Array array, int64_t first, int64_t end, Tasks *tasks,
                        TakeFn *take, void *context) {
    tw_world *w = file->disk.world;
    if (first == end) return TW_OK;
    int64_t rows = rows_per_block(array.width), last = (end - 1) / rows;
    for (int64_t block = first / rows; block <= last; block += BLOCKS_AT_ONCE) {
        const Block *blocks = contents->blocks.items + array.first_block + block;
        int32_t count = (int32_t)MIN(last + 1 - block, BLOCKS_AT_ONCE);
        int32_t lanes = tasks ? MIN(MIN(tasks->threads, MAX_LANES), count) : 1;
        int64_t size = blocks[count - 1].at + blocks[count - 1].size - blocks->at;
        if (!VEC_RESERVE(&w->memory, &file->compressed, size) ||
            !tw_codec_reserve(&file->codec, &w->memory, lanes, false))
            return tw_out_of_memory(w, "reading", file->disk.path);
        TRY(tw_disk_read(&file->disk, blocks->at, file->compressed.items, size));
        const tw_world *texts = file->info.damaged && array.type == TW_SYMBOL ? file->bare : NULL;
        Round round = {array, blocks, file->compressed.items, block, first, end, take, context, texts, false,
                       false, false};
        tw_codec_run(&file->codec, tasks, lanes, expand_block, &round, count);
        if (round.damaged)
            return tw_damaged_at(file, contents->tick, "a block of values fails its checksum, or makes no sense");
        if (round.text_is_lost)
            return tw_damaged_at(file, file->damage.tick, "the texts of some symbols have been overwritten");
        if (round.no_memory) return tw_out_of_memory(w, "reading", file->disk.path);
    }
    return TW_OK;
}

typedef struct Copy {
    char *out;
    int64_t first;
    size_t width;
} Copy;

static bool copy_out(void *context, int64_t first, int64_t count, char *values) {
    const Copy *copy = context;
    memcpy(copy->out + (size_t)(first - copy->first) * copy->width, values, (size_t)count * copy->width);
    return true;
}

tw_status tw_copy_array(tw_file *file, const Contents *contents, Array array, int64_t first, int64_t end, Tasks *tasks,
                        void *out) {
    if (first == 0 && end == array.count) return tw_read_array(file, contents, array, 0, end, tasks, NULL, out);
    return tw_read_array(file, contents, array, first, end, tasks, copy_out, &(Copy){out, first, array.width});
}

tw_status tw_read_bytes(tw_file *file, const Contents *contents, Array array, Memory *memory, Bytes *out) {
    if (!VEC_RESERVE(memory, out, array.count + 1))
        return tw_out_of_memory(file->disk.world, "reading", file->disk.path);
    out->count = array.count;
    return tw_copy_array(file, contents, array, 0, array.count, NULL, out->items);
}
