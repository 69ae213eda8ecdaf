/* Writes a table as CSV, a block of rows at a time. */
#include "spelling.h"

#include <tickwork/csv.h>
#include <tickwork/find.h>
#include <tickwork/host.h>

#include <stdio.h>

#define BLOCK_BYTES ((int64_t)1 << 22) /* of values that are fetched at once, and of one column's list elements */
#define FLUSH_BYTES ((size_t)1 << 16)
#define LONGEST_VALUE 160 /* other than a symbol's text */

/* One column's part of a block. */
typedef struct Fetched {
    Bytes values;
    int64_t *offsets; /* of a list */
} Fetched;

typedef struct Writer {
    Job job;
    tw_write_csv_desc desc;
    tw_world *holder; /* of the table and the symbols: the job's world, or the file's */
    Table table;
    tw_condition *where; /* or NULL */
    bool *chosen;        /* by it, of a block */
    tw_entity *handles;
    Fetched *columns;
    Bytes text, list; /* what waits to be written; and one list, before it is quoted as a cell */
    bool out_of_memory;
} Writer;

static char *room(Writer *writer, Bytes *to, size_t size) {
    char *at = tw_csv_room(&writer->job, to, size);
    writer->out_of_memory |= !at;
    return at;
}

static void put(Writer *writer, Bytes *to, const char *bytes, size_t size) {
    char *at = room(writer, to, size);
    if (!at) return;
    memcpy(at, bytes, size);
    to->count += size;
}

static void put_text(Writer *writer, const char *text) {
    size_t size = 2 * strlen(text) + sizeof "\"'\"";
    char *at = room(writer, &writer->text, size);
    if (at) writer->text.count += tw_format_csv_text(text, at, size);
}

static void put_value(Writer *writer, tw_type type, const void *value) {
    char *at = room(writer, &writer->text, LONGEST_VALUE);
    if (at) writer->text.count += tw_format_value(writer->holder, type, value, at, LONGEST_VALUE);
}

/* An enum's name or a symbol's text; otherwise NULL. */
static const char *text_of(const Writer *writer, const tw_column_info *column, const void *value) {
    if (column->type == TW_SYMBOL) return tw_symbol_text(writer->holder, *(const tw_symbol *)value);
    return *(const uint8_t *)value < column->name_count ? column->names[*(const uint8_t *)value] : NULL;
}

/* A text that could pass for raw bits has its '#' escaped. */
static void put_json_string(Writer *writer, const char *text) {
    uint64_t bits;
    put(writer, &writer->list, "\"", 1);
    for (bool escaped = tw_csv_raw_bits(text, &bits); *text; text++, escaped = false) {
        char spelt[8] = {*text};
        if (escaped || (uint8_t)*text < ' ') (void)snprintf(spelt, sizeof spelt, "\\u%04x", (uint8_t)*text);
        else if (*text == '"' || *text == '\\') (void)snprintf(spelt, sizeof spelt, "\\%c", *text);
        put(writer, &writer->list, spelt, strlen(spelt));
    }
    put(writer, &writer->list, "\"", 1);
}

/* As Python's json module writes and reads it, which has NaN and Infinity. */
static void put_json_element(Writer *writer, const tw_column_info *column, const void *value) {
    const char *text = text_of(writer, column, value);
    if (text) {
        put_json_string(writer, text);
        return;
    }
    char plain[LONGEST_VALUE];
    size_t length = tw_format_value(writer->holder, column->type, value, plain, sizeof plain);
    bool quoted = column->type == TW_SYMBOL || (column->type == TW_ENTITY && !tw_is_null(*(const tw_entity *)value));
    put(writer, &writer->list, "\"", quoted);
    put(writer, &writer->list, plain, length);
    put(writer, &writer->list, "\"", quoted);
    if (is_float(column->type) && plain[length - 1] == 'f') put(writer, &writer->list, "inity", 5);
}

static void put_list(Writer *writer, const Column *column, size_t row) {
    const Fetched *fetched = &writer->columns[column->index];
    writer->list.count = 0;
    put(writer, &writer->list, "[", 1);
    for (int64_t i = fetched->offsets[row]; i < fetched->offsets[row + 1]; i++) {
        if (i > fetched->offsets[row]) put(writer, &writer->list, ", ", 2);
        put_json_element(writer, &column->info, fetched->values.items + (size_t)i * tw_type_size(column->info.type));
    }
    put(writer, &writer->list, "]", sizeof "]");
    if (!writer->out_of_memory) put_text(writer, writer->list.items);
}

static void put_cell(Writer *writer, const Column *column, size_t row, size_t element) {
    if (column->info.list) {
        put_list(writer, column, row);
        return;
    }
    const char *value =
        writer->columns[column->index].values.items + row * column->width + element * tw_type_size(column->info.type);
    const char *text = text_of(writer, &column->info, value);
    if (text) put_text(writer, text);
    else put_value(writer, column->info.type, value);
}

static void put_row(Writer *writer, int64_t number, size_t in_block) {
    if (writer->table.handles) put_value(writer, TW_ENTITY, &writer->handles[in_block]);
    else put_value(writer, TW_I64, &number);
    EACH (const Column, column, &writer->table.columns) {
        bool present = !column->presence || writer->columns[column->presence->index].values.items[in_block];
        for (size_t element = 0; element < (size_t)column->cells; element++) {
            put(writer, &writer->text, ",", 1);
            if (present) put_cell(writer, column, in_block, element);
        }
    }
    put(writer, &writer->text, "\n", 1);
}

static void put_header(Writer *writer) {
    put_text(writer, label_heading(&writer->table));
    EACH (const Column, column, &writer->table.columns)
        for (int32_t element = 0; element < column->cells; element++) {
            char heading[LONGEST_HEADING];
            tw_csv_heading(&writer->table, column, element, heading);
            put(writer, &writer->text, ",", 1);
            put_text(writer, heading);
        }
    put(writer, &writer->text, "\n", 1);
}

static tw_status no_memory(Writer *writer) {
    return tw_csv_fail(&writer->job, TW_ERR_MEMORY, "out of memory while writing \"%s\" as CSV",
                       writer->table.info.name);
}

static tw_status flush(Writer *writer) {
    if (writer->out_of_memory) return no_memory(writer);
    int error =
        writer->text.count ? writer->desc.write(writer->desc.context, writer->text.items, writer->text.count) : 0;
    writer->text.count = 0;
    if (!error) return TW_OK;
    return tw_csv_fail(&writer->job, TW_ERR_IO, "cannot write \"%s\" as CSV: its destination gave error %d",
                       writer->table.info.name, error);
}

/* `offsets` is NULL unless the column is a list. */
static tw_status fetch(Writer *writer, int32_t column, int64_t first, int64_t count, int64_t *offsets, void *out) {
    const tw_write_csv_desc *desc = &writer->desc;
    tw_table id = writer->table.info.table;
    tw_status status;
    if (desc->file && offsets)
        status = tw_file_read_lists(desc->file, desc->tick, id, column, first, count, offsets, out);
    else if (desc->file) status = tw_file_read(desc->file, desc->tick, id, column, first, count, out);
    else if (offsets) status = tw_copy_lists(writer->holder, id, column, first, count, offsets, out);
    else if (column == TW_HANDLES_COLUMN) status = tw_copy_entities(writer->holder, id, first, count, out);
    else status = tw_copy_column(writer->holder, id, column, first, count, out);
    return tw_csv_check(&writer->job, status);
}

/* Where lists are long, it lowers `count`. */
static tw_status fetch_block(Writer *writer, int64_t first, int64_t *count) {
    EACH (const Column, column, &writer->table.columns) {
        int64_t *offsets = writer->columns[column->index].offsets;
        if (!offsets) continue;
        TRY(fetch(writer, column->index, first, *count, offsets, NULL));
        while (*count > 1 && offsets[*count] * (int64_t)tw_type_size(column->info.type) > BLOCK_BYTES) --*count;
    }
    if (writer->where) TRY(tw_csv_check(&writer->job, tw_condition_test(writer->where, first, *count, writer->chosen)));
    if (writer->table.handles) TRY(fetch(writer, TW_HANDLES_COLUMN, first, *count, NULL, writer->handles));
    EACH (const Column, column, &writer->table.columns) {
        Fetched *fetched = &writer->columns[column->index];
        int64_t elements = fetched->offsets ? fetched->offsets[*count] : *count * column->info.length;
        char *values = room(writer, &fetched->values, (size_t)elements * tw_type_size(column->info.type));
        if (!values) return no_memory(writer);
        TRY(fetch(writer, column->index, first, *count, fetched->offsets, values));
    }
    return TW_OK;
}

static bool make_block(Writer *writer, int64_t rows) {
    writer->handles = tw_csv_alloc(&writer->job, rows, sizeof *writer->handles);
    writer->columns = tw_csv_alloc(&writer->job, writer->table.columns.count, sizeof *writer->columns);
    writer->chosen = tw_csv_alloc(&writer->job, rows, sizeof *writer->chosen);
    if (!writer->handles || !writer->columns || !writer->chosen) return false;
    EACH (const Column, column, &writer->table.columns)
        if (column->info.list &&
            !(writer->columns[column->index].offsets = tw_csv_alloc(&writer->job, rows + 1, sizeof(int64_t))))
            return false;
    return true;
}

static tw_status write_table(Writer *writer) {
    const tw_write_csv_desc *desc = &writer->desc;
    const tw_table_info *info = &writer->table.info;
    TRY(tw_csv_describe_table(&writer->job, writer->holder, desc->table, &writer->table));
    int64_t first = info->first_row, end = info->rows, row_bytes = sizeof(tw_entity);
    if (desc->file) TRY(tw_csv_check(&writer->job, tw_file_rows(desc->file, desc->tick, info->table, &first, &end)));
    EACH (const Column, column, &writer->table.columns)
        row_bytes += (int64_t)(column->info.list ? sizeof(int64_t) : column->width);
    int64_t block_rows = least(end - first, BLOCK_BYTES / row_bytes + 1);
    if (!make_block(writer, block_rows)) return no_memory(writer);
    put_header(writer);
    for (int64_t count; first < end; first += count) {
        count = least(end - first, block_rows);
        TRY(fetch_block(writer, first, &count));
        for (int64_t i = 0; i < count; i++) {
            if (!writer->where || writer->chosen[i]) put_row(writer, first + i, (size_t)i);
            if (writer->text.count >= FLUSH_BYTES || writer->out_of_memory) TRY(flush(writer));
        }
    }
    return flush(writer);
}

tw_status tw_write_csv(tw_world *w, const tw_write_csv_desc *given) {
    Writer writer = {.job.w = w};
    tw_write_csv_desc *desc = &writer.desc;
    if (!w) return TW_ERR_MEMORY;
    tw_status status = given ? tw_copy_desc(given, desc, sizeof *desc) : TW_ERR_INVALID;
    if (status != TW_OK)
        return tw_call_error(w, status, "the CSV descriptor %s",
                             status == TW_ERR_INVALID ? "is missing, or its size is not set to its sizeof"
                                                      : "uses members newer than Tickwork " TW_VERSION);
    if (!desc->table || !desc->write)
        return tw_call_error(w, TW_ERR_INVALID, "tw_write_csv needs a table and a write function");
    if (!desc->file) TRY(tw_check_whole(w, "write it as CSV"));
    writer.holder = desc->file ? tw_file_world(desc->file) : w;
    if (desc->where)
        TRY(tw_condition_new(w, TW_WHERE(desc->where, .table = desc->table, .file = desc->file, .tick = desc->tick),
                             &writer.where));
    status = write_table(&writer);
    tw_condition_free(writer.where);
    return tw_csv_finish(&writer.job, status);
}
