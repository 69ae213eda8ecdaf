/* Writes a table as CSV, a block of rows at a time. */
#include "spelling.h"

#include <tickwork/csv.h>

#define BLOCK_BYTES ((int64_t)1 << 22) /* of values that are fetched at once */
#define FLUSH_BYTES ((int64_t)1 << 16)
#define LONGEST_VALUE 160 /* other than a symbol's text */

typedef struct Writer {
    tw_world *w;
    tw_write_csv_desc desc;
    const Table *table; /* of the world, or of the file's */
    int64_t block_rows;
    Bytes block; /* the handles, then each column, with room for block_rows of each */
    Bytes text;
    bool out_of_memory;
} Writer;

static char *room(Writer *writer, size_t size) {
    Bytes *text = &writer->text;
    if (VEC_RESERVE(&writer->w->memory, text, text->count + (int64_t)size)) return text->items + text->count;
    writer->out_of_memory = true;
    return NULL;
}

static void put(Writer *writer, const char *bytes, size_t size) {
    char *at = room(writer, size);
    if (!at) return;
    memcpy(at, bytes, size);
    writer->text.count += (int64_t)size;
}

static void put_symbol(Writer *writer, const char *text) {
    size_t size = 2 * strlen(text) + sizeof "\"'\"";
    char *at = room(writer, size);
    if (at) writer->text.count += (int64_t)tw_format_csv_text(text, at, size);
}

static void put_value(Writer *writer, tw_type type, const void *value) {
    const tw_world *names = writer->table->world;
    const char *symbol = type == TW_SYMBOL ? tw_symbol_text(names, *(const tw_symbol *)value) : NULL;
    char *at = room(writer, LONGEST_VALUE);
    if (symbol) put_symbol(writer, symbol);
    else if (at) writer->text.count += (int64_t)tw_format_value(names, type, value, at, LONGEST_VALUE);
}

static tw_status flush(Writer *writer) {
    if (writer->out_of_memory) return tw_out_of_memory(writer->w, "writing as CSV", writer->table->info.name);
    int error = writer->text.count
                    ? writer->desc.write(writer->desc.context, writer->text.items, (size_t)writer->text.count)
                    : 0;
    writer->text.count = 0;
    if (!error) return TW_OK;
    return FAIL(writer->w, TW_ERR_IO, "cannot write \"%s\" as CSV: its destination gave error %d",
                writer->table->info.name, error);
}

static void put_header(Writer *writer) {
    const char *label = label_heading(writer->table);
    put(writer, label, strlen(label));
    EACH (const Column, column, &writer->table->columns)
        for (int32_t element = 0; element < column->info.length; element++) {
            char heading[LONGEST_HEADING];
            tw_csv_heading(column, element, heading);
            put(writer, ",", 1);
            put(writer, heading, strlen(heading));
        }
    put(writer, "\n", 1);
}

static tw_status fetch(Writer *writer, int32_t column, int64_t first, int64_t count, void *out) {
    tw_table id = writer->table->info.table;
    if (writer->desc.file) return tw_file_read(writer->desc.file, writer->desc.tick, id, column, first, count, out);
    if (column == TW_HANDLES_COLUMN) return tw_copy_entities(writer->w, id, first, count, out);
    return tw_copy_column(writer->w, id, column, first, count, out);
}

static tw_status fetch_block(Writer *writer, int64_t first, int64_t count) {
    char *values = writer->block.items;
    if (writer->table->handles) TRY(fetch(writer, TW_HANDLES_COLUMN, first, count, values));
    values += (size_t)writer->block_rows * sizeof(tw_entity);
    EACH (const Column, column, &writer->table->columns) {
        TRY(fetch(writer, column->index, first, count, values));
        values += (size_t)writer->block_rows * column->width;
    }
    return TW_OK;
}

static void put_row(Writer *writer, int64_t number, size_t in_block) {
    const char *values = writer->block.items;
    if (writer->table->handles) put_value(writer, TW_ENTITY, values + in_block * sizeof(tw_entity));
    else put_value(writer, TW_I64, &number);
    values += (size_t)writer->block_rows * sizeof(tw_entity);
    bool present = true;
    EACH (const Column, column, &writer->table->columns) {
        const char *value = values + in_block * column->width;
        size_t size = tw_type_size(column->info.type);
        if (column->storage == BITS) present = *value;
        for (size_t at = 0; at < column->width; at += size) {
            put(writer, ",", 1);
            if (present || !column->presence) put_value(writer, column->info.type, value + at);
        }
        values += (size_t)writer->block_rows * column->width;
    }
    put(writer, "\n", 1);
}

static tw_status write_rows(Writer *writer, int64_t first, int64_t end) {
    int64_t row_bytes = sizeof(tw_entity);
    EACH (const Column, column, &writer->table->columns) row_bytes += (int64_t)column->width;
    /* A multiple of 8 rows keeps every column of the block aligned. */
    writer->block_rows = round_up(MIN(end - first, BLOCK_BYTES / row_bytes) + 1, 8);
    if (!VEC_RESERVE(&writer->w->memory, &writer->block, writer->block_rows * row_bytes))
        return tw_out_of_memory(writer->w, "writing as CSV", writer->table->info.name);
    put_header(writer);
    for (int64_t count; first < end; first += count) {
        count = MIN(end - first, writer->block_rows);
        TRY(fetch_block(writer, first, count));
        for (int64_t i = 0; i < count; i++) {
            put_row(writer, first + i, (size_t)i);
            if (writer->text.count >= FLUSH_BYTES || writer->out_of_memory) TRY(flush(writer));
        }
    }
    return flush(writer);
}

tw_status tw_write_csv(tw_world *w, const tw_write_csv_desc *given) {
    Writer writer = {.w = w};
    tw_write_csv_desc *desc = &writer.desc;
    TRY(tw_world_enter(w));
    TRY(tw_read_desc(w, "CSV", given, desc, sizeof *desc));
    if (!desc->table || !desc->write) return FAIL(w, TW_ERR_INVALID, "tw_write_csv needs a table and a write function");
    if (!desc->file) TRY(tw_check_whole(w, "write it as CSV"));

    Table *table;
    tw_world *holder = desc->file ? tw_file_world(desc->file) : w;
    tw_status status = tw_need_table(holder, desc->table, &table);
    if (status != TW_OK) return FAIL(w, status, "%s", holder->last.message);
    writer.table = table;
    int64_t first = table->log.first, end = table->count;
    if (desc->file) TRY(tw_file_rows(desc->file, desc->tick, table->info.table, &first, &end));

    status = write_rows(&writer, first, end);
    VEC_FREE(&w->memory, &writer.block);
    VEC_FREE(&w->memory, &writer.text);
    return status;
}
