/* Reading the values of an array that a frame describes: its blocks are checked, expanded and handed on. */
#include "history/format.h"

#define BLOCKS_AT_ONCE 16

/* Blocks that were read from the disk together. */
typedef struct Round {
    Array array;
    const StoredBlock *blocks[BLOCKS_AT_ONCE];
    const char *bytes[BLOCKS_AT_ONCE]; /* each is followed by those of its patches */
    int64_t block, first, end;         /* the number of the first block, and the items that are wanted */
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

static bool expand_with_patches(Lane *lane, const StoredBlock *block, const char *bytes, size_t size, size_t element,
                                char *values) {
    for (int32_t i = 0; i <= block->patches; bytes += block[i++].size)
        if (tw_hash_bytes(bytes, (size_t)block[i].size) != block[i].checksum ||
            !(i ? tw_apply_patch : tw_expand)(lane, bytes, (size_t)block[i].size, size, element, values))
            return false;
    return true;
}

static void expand_block(void *context, Lane *lane, int32_t index) {
    Round *round = context;
    size_t width = round->array.width;
    int64_t base = (round->block + index) * rows_per_block(width),
            count = MIN(round->array.count - base, rows_per_block(width));
    int64_t first = MAX(base, round->first), end = MIN(base + count, round->end);
    char *values = round->take ? lane->values : (char *)round->context + (size_t)base * width;
    if (!expand_with_patches(lane, round->blocks[index], round->bytes[index], (size_t)count * width,
                             tw_type_size(round->array.type), values) ||
        !tw_are_values(round->array.type, round->array.name_count, values, count * (int64_t)width))
        atomic_store(&round->damaged, true);
    else if (round->texts && !have_texts(round->texts, values, count * (int64_t)width))
        atomic_store(&round->text_is_lost, true);
    else if (round->take && !round->take(round->context, first, end - first, values + (size_t)(first - base) * width))
        atomic_store(&round->no_memory, true);
}

/* Into file->compressed. */
static tw_status read_round(tw_file *file, const Contents *contents, Round *round, int32_t count) {
    int64_t size = 0;
    for (int32_t i = 0; i < count; i++) {
        round->blocks[i] = &contents->blocks.items[contents->bases.items[round->array.first_block + round->block + i]];
        for (int32_t k = 0; k <= round->blocks[i]->patches; k++) size += round->blocks[i][k].size;
    }
    if (!VEC_RESERVE(&file->disk.world->memory, &file->compressed, size))
        return tw_out_of_memory(file->disk.world, "reading", file->disk.path);
    char *to = file->compressed.items;
    for (int32_t i = 0; i < count; i++) {
        const StoredBlock *block = round->blocks[i];
        round->bytes[i] = to;
        for (int32_t k = 0; k <= block->patches; to += block[k++].size)
            TRY(tw_disk_read(&file->disk, block[k].at, to, block[k].size));
    }
    return TW_OK;
}

static void copy_living(Array array, int64_t first, int64_t count, void *out) {
    if (array.values) memcpy(out, array.values + (size_t)first * array.width, (size_t)count * array.width);
    else tw_column_read(array.column, array.base + first, count, out, array.width);
}

/* `take` may change what it is given, so it gets a copy. */
static tw_status read_living(tw_file *file, Array array, int64_t first, int64_t end, TakeFn *take, void *context) {
    if (!take) {
        copy_living(array, first, end - first, context);
        return TW_OK;
    }
    int64_t rows = MIN(rows_per_block(array.width), end - first);
    bool taken = VEC_RESERVE(&file->disk.world->memory, &file->compressed, rows * (int64_t)array.width);
    for (; taken && first < end; first += rows) {
        copy_living(array, first, MIN(rows, end - first), file->compressed.items);
        taken = take(context, first, MIN(rows, end - first), file->compressed.items);
    }
    return taken ? TW_OK : tw_out_of_memory(file->disk.world, "reading", file->disk.path);
}

tw_status tw_read_array(tw_file *file, const Contents *contents, Array array, int64_t first, int64_t end, Tasks *tasks,
                        TakeFn *take, void *context) {
    tw_world *w = file->disk.world;
    if (first == end) return TW_OK;
    if (file->is_world) return read_living(file, array, first, end, take, context);
    int64_t rows = rows_per_block(array.width), last = (end - 1) / rows;
    const tw_world *texts = file->info.damaged && array.type == TW_SYMBOL ? file->bare : NULL;
    for (int64_t block = first / rows; block <= last; block += BLOCKS_AT_ONCE) {
        int32_t count = (int32_t)MIN(last + 1 - block, BLOCKS_AT_ONCE);
        int32_t lanes = tasks ? MIN(MIN(tasks->threads, MAX_LANES), count) : 1;
        Round round = {.array = array,
                       .block = block,
                       .first = first,
                       .end = end,
                       .take = take,
                       .context = context,
                       .texts = texts};
        if (!tw_codec_reserve(&file->codec, &w->memory, lanes, false))
            return tw_out_of_memory(w, "reading", file->disk.path);
        TRY(read_round(file, contents, &round, count));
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

tw_status tw_read_lengths(tw_file *file, const ListGroup *group) {
    int64_t count = group->lengths.count, total = 0;
    bool sound = true;
    if (!VEC_RESERVE(&file->disk.world->memory, &file->lengths, count))
        return tw_out_of_memory(file->disk.world, "reading", file->disk.path);
    TRY(tw_copy_array(file, &file->state, group->lengths, 0, count, NULL, file->lengths.items));
    file->lengths.count = count;
    EACH (const int32_t, length, &file->lengths) {
        sound &= *length >= 0 && *length <= TW_MAX_LIST;
        total += *length;
    }
    if (sound && total == group->elements.count) return TW_OK;
    return tw_damaged_at(file, file->state.tick, "the lengths of some lists make no sense");
}
