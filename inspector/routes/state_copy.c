#include "state_copy.h"

#include <stdlib.h>

static size_t padded(int64_t count, size_t size) { return ((size_t)count * size + 15) & ~(size_t)15; }

static void *take(char **next, int64_t count, size_t size) {
    char *start = *next;
    *next += padded(count, size);
    return start;
}

static int64_t count_elements(tw_world *w, const Source *source, int64_t rows) {
    enum { AT_ONCE = 2048 };
    int64_t offsets[AT_ONCE + 1], total = 0;
    for (int64_t first = 0; first < rows; first += AT_ONCE) {
        int64_t count = least(AT_ONCE, rows - first);
        if (tw_copy_lists(w, source->table, source->index, first, count, offsets, NULL) == TW_OK)
            total += offsets[count];
    }
    return total;
}

static size_t bytes_of(tw_world *w, const tw_table_info *table) {
    if (table->policy == TW_APPEND) return 0;
    size_t bytes = padded(table->columns, sizeof(ColumnCopy));
    if (table->policy == TW_RECYCLE) bytes += padded(table->rows, sizeof(tw_entity));
    for (int32_t i = 0; i < table->columns; i++) {
        Source source = tw_in_source(w, table->table, i);
        if (!source.list) bytes += padded(table->rows, source.width);
        else
            bytes += padded(table->rows + 1, sizeof(int64_t)) +
                     padded(count_elements(w, &source, table->rows), tw_type_size(source.type));
    }
    return bytes;
}

static bool copy_column(Request *r, tw_world *w, Source source, int64_t rows, char **next, ColumnCopy *copy) {
    *copy = (ColumnCopy){.source = source, .offsets = source.list ? take(next, rows + 1, sizeof(int64_t)) : NULL};
    copy->values = *next;
    if (source.list
            ? !tw_in_worked(r, w, tw_copy_lists(w, source.table, source.index, 0, rows, copy->offsets, copy->values))
            : !tw_in_read_values(r, w, &source, 0, rows, copy->values))
        return false;
    take(next, first_element(copy, rows), tw_type_size(source.type));
    return true;
}

static bool copy_table(Request *r, tw_world *w, const tw_table_info *table, char **next, TableCopy *copy) {
    *copy = (TableCopy){.rows = table->rows, .slots = table->slots};
    if (table->policy == TW_APPEND) return true;
    copy->column_count = table->columns;
    copy->columns = take(next, table->columns, sizeof *copy->columns);
    for (int32_t i = 0; i < copy->column_count; i++)
        if (!copy_column(r, w, tw_in_source(w, table->table, i), copy->rows, next, &copy->columns[i])) return false;
    if (table->policy != TW_RECYCLE) return true;
    copy->handles = take(next, copy->rows, sizeof *copy->handles);
    return tw_in_worked(r, w, tw_copy_entities(w, table->table, 0, copy->rows, copy->handles));
}

bool tw_in_copy_state(Request *r, tw_world *w, StateCopy *copy) {
    int32_t count = 0;
    size_t size = 0;
    for (const tw_table_info *table; (table = tw_table_at(w, count)); count++) size += bytes_of(w, table);
    size += padded(count, sizeof(TableCopy));
    copy->tables = NULL;
    if (size >= copy->size) {
        tw_in_free_state(copy);
        size += size / 8 + 1; /* room to grow */
        if (!(copy->block = malloc(size))) {
            tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory: a copy of the tables takes %zu bytes", size);
            return false;
        }
        copy->size = size;
    }
    char *next = copy->block;
    TableCopy *tables = take(&next, count, sizeof *tables);
    for (int32_t i = 0; i < count; i++)
        if (!copy_table(r, w, tw_table_at(w, i), &next, &tables[i])) return false;
    copy->tick = tw_tick(w);
    copy->table_count = count;
    copy->tables = tables;
    return true;
}

static bool copy_texts(const tw_world *w, const ColumnCopy *column, int64_t rows, tw_world *into) {
    const tw_symbol *symbols = (const void *)column->values;
    for (int64_t i = 0; i < first_element(column, rows); i++) {
        if ((i && symbols[i].id == symbols[i - 1].id) || tw_symbol_text(into, symbols[i])) continue;
        const char *text = tw_symbol_text(w, symbols[i]);
        if (text && !tw_intern(into, text).id) return false;
    }
    return true;
}

bool tw_in_copy_symbols(Request *r, const tw_world *w, StateCopy *copy) {
    tw_world_free(copy->symbols);
    bool copied = (copy->symbols = TW_WORLD(.threads = 1)) != NULL;
    for (const TableCopy *table = copy->tables; table < copy->tables + copy->table_count; table++)
        for (int32_t i = 0; copied && i < table->column_count; i++)
            if (table->columns[i].source.type == TW_SYMBOL)
                copied = copy_texts(w, &table->columns[i], table->rows, copy->symbols);
    if (!copied) tw_in_refuse(r, HTTP_UNAVAILABLE, "out of memory while copying the texts of symbols");
    return copied;
}

void tw_in_free_state(StateCopy *copy) {
    tw_world_free(copy->symbols);
    free(copy->block);
    *copy = (StateCopy){0};
}
