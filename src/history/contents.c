/* Reading a frame's description, where every number is checked against the others. */
#include "history/format.h"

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
    int64_t frame_at;
    int32_t format;
    bool can_borrow, no_memory;
} Parser;

#define PARSER_PUSH(p, vec, ...)                                                                                       \
    ((p)->reader.failed |= (p)->no_memory = (p)->no_memory || !VEC_PUSH((p)->memory, vec, __VA_ARGS__))

static StoredBlock get_block(Parser *p) {
    StoredBlock block = {.size = tw_get_number(&p->reader, SMALLEST_BLOCK, (int64_t)tw_compressed_bound(BLOCK_BYTES))};
    block.checksum = tw_get_bits(&p->reader);
    if (p->can_borrow) block.at = tw_get_number(&p->reader, 0, MAX(p->frame_at - block.size, 0));
    if (!block.at) {
        block.at = p->at;
        p->at += block.size;
        p->reader.failed |= p->at > p->end;
    }
    block.entry_end = p->reader.at - p->contents->description.items;
    return block;
}

static void get_patched_block(Parser *p) {
    StoredBlock block = get_block(p);
    int64_t patch_bytes = 0;
    if (p->can_borrow) block.patches = (int32_t)tw_get_number(&p->reader, 0, MAX_PATCHES);
    PARSER_PUSH(p, &p->contents->bases, p->contents->blocks.count);
    PARSER_PUSH(p, &p->contents->blocks, block);
    for (int32_t i = 0; i < block.patches; i++) {
        StoredBlock patch = get_block(p);
        PARSER_PUSH(p, &p->contents->blocks, patch);
        patch_bytes += patch.size;
    }
    p->reader.failed |= patch_bytes > 2 * BLOCK_BYTES;
}

static Array get_array(Parser *p, int64_t count, size_t width, tw_type type) {
    Array array = {.count = count, .first_block = p->contents->bases.count, .width = width, .type = type};
    for (int64_t done = 0; done < count && !p->reader.failed; done += rows_per_block(width)) get_patched_block(p);
    return array;
}

static Array get_lists(Parser *p, const Column *column, int64_t rows) {
    Array array = {.first_group = p->contents->groups.count, .width = column->elements->width};
    for (int64_t done = 0; done < rows && !p->reader.failed; done += GROUP_ROWS) {
        int64_t count = MIN(rows - done, GROUP_ROWS), total = tw_get_number(&p->reader, 0, count * TW_MAX_LIST);
        ListGroup group = {.lengths = get_array(p, count, sizeof(int32_t), TW_I32)};
        group.elements = get_array(p, total, array.width, column->info.type);
        group.elements.name_count = column->info.name_count;
        PARSER_PUSH(p, &p->contents->groups, group);
    }
    return array;
}

static Array get_bytes(Parser *p) { return get_array(p, tw_get_number(&p->reader, 0, MAX_LOG_ROWS), 1, TW_U8); }

static void get_columns(Parser *p, const Table *table, StoredTable *stored) {
    stored->columns = p->contents->arrays.count;
    EACH (const Column, column, &table->columns) {
        int64_t rows = stored->count - stored->base;
        Array array =
            column->elements ? get_lists(p, column, rows) : get_array(p, rows, column->width, column->info.type);
        array.name_count = column->info.name_count;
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
        stored->slots = tw_get_number(reader, stored->totals[RETIRED_TOTAL], TW_MAX_ROWS);
        int64_t free = tw_get_number(reader, 0, stored->slots - stored->totals[RETIRED_TOTAL]);
        if (p->format > 1) stored->has_guests = tw_get_number(reader, 0, 1);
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
    /* Each slot is free, retired, or that of a row in some table. */
    int64_t unclaimed = 0;
    for (int64_t i = 0; i < contents->tables.count; i++) {
        StoredTable *stored = &contents->tables.items[i];
        get_table(p, bare->tables.items[i], stored);
        if (bare->tables.items[i]->handles && !p->reader.failed)
            unclaimed += stored->slots - stored->free.count - stored->totals[RETIRED_TOTAL] - stored->count;
    }
    p->reader.failed |= unclaimed != 0;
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
    contents->stopped = p->format > 1 && p->reader.at != p->reader.end && tw_get_number(&p->reader, 1, 1);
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

tw_status tw_parse_contents(tw_file *file, const Frame *frame, Contents *contents) {
    contents->at = contents->blocks.count = contents->bases.count = contents->arrays.count = contents->groups.count =
        contents->tables.count = contents->cursors.count = 0;
    TRY(tw_read_description(file, frame, &contents->description));
    int64_t start = frame->at + (int64_t)sizeof frame->header;
    Parser p = {.reader = reader_of(&contents->description),
                .contents = contents,
                .memory = &file->disk.world->memory,
                .at = start,
                .end = start + frame->header.block_bytes,
                .frame_at = frame->at,
                .format = file->info.format,
                .can_borrow = file->info.recording && file->info.format > 1 && frame->header.kind == STATE};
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

tw_status tw_read_contents(tw_file *file, const Frame *frame) {
    Contents *contents = frame->header.kind == STATE ? &file->state : &file->tick;
    if (!frame->at) return tw_frames_are_lost(file, frame->header.tick);
    return contents->at == frame->at ? TW_OK : tw_parse_contents(file, frame, contents);
}

void tw_contents_free(Contents *contents, Memory *memory) {
    VEC_FREE(memory, &contents->description);
    VEC_FREE(memory, &contents->blocks);
    VEC_FREE(memory, &contents->bases);
    VEC_FREE(memory, &contents->arrays);
    VEC_FREE(memory, &contents->groups);
    VEC_FREE(memory, &contents->tables);
    VEC_FREE(memory, &contents->cursors);
}

bool tw_are_values(tw_type type, int32_t name_count, const char *values, int64_t bytes) {
    int32_t kinds = type == TW_BOOL ? 2 : name_count;
    uint8_t highest = 0;
    for (int64_t i = 0; kinds && i < bytes; i++) highest = MAX(highest, (uint8_t)values[i]);
    return !kinds || highest < kinds;
}
