/* Rows as bytes, for letters and for scattering: their count, their handles, and then a packed array for each column. A
 * list column has offsets and then elements. Both ends have the same definitions, so nothing is checked. */
#include "regions/regions.h"

#include "store/list.h"

void tw_pad(Writer *out) { tw_put_bytes(out, "\0\0\0\0\0\0\0", (size_t)(-out->bytes.count & 7)); }

const char *tw_get_padded(Reader *in, int64_t count, size_t width) {
    return tw_get_bytes(in, round_up(count * (int64_t)width, 8), 1);
}

static void put_lists(Writer *out, const Column *column, const tw_row *rows, int64_t first, int64_t count) {
    const int64_t at = out->bytes.count;
    int64_t *offsets = (int64_t *)(void *)tw_put_room(out, (size_t)(count + 1) * sizeof *offsets);
    if (!offsets) return;
    tw_read_lists(column, rows, first, count, offsets, NULL);
    char *elements = tw_put_room(out, (size_t)offsets[count] * column->elements->width);
    if (elements) tw_read_lists(column, rows, first, count, (int64_t *)(void *)(out->bytes.items + at), elements);
}

static void put_cells(Writer *out, const Column *column, const tw_row *rows, int64_t first, int64_t count) {
    const size_t width = column->width;
    char *cells = tw_put_room(out, (size_t)count * width);
    if (!cells) return;
    if (!rows) tw_column_read(column, first, count, cells, width);
    else if (column->storage == DENSE) tw_gather_values(cells, column->data, rows, count, width);
    else
        for (int64_t i = 0; i < count; i++) tw_column_read(column, rows[i], 1, cells + (size_t)i * width, width);
}

void tw_put_rows(Writer *out, const Table *table, const tw_row *rows, int64_t first, int64_t count,
                 const bool *wanted) {
    put_number(out, count);
    if (!count) return;
    if (table->handles && (!wanted || wanted[0])) put_cells(out, table->handles, rows, first, count);
    EACH (const Column, column, &table->columns) {
        if (wanted && !wanted[1 + column->index]) continue;
        (column->elements ? put_lists : put_cells)(out, column, rows, first, count);
        tw_pad(out);
    }
}

static bool get_lists(Reader *in, Column *column, int64_t first, int64_t count) {
    tw_lists lists = {(const int64_t *)(const void *)tw_get_padded(in, count + 1, sizeof(int64_t)), NULL};
    lists.elements = tw_get_padded(in, lists.offsets[count], column->elements->width);
    if (!tw_reserve_lists(column, &lists, count)) return false;
    tw_column_fill(column, first, count, column->info.default_value);
    tw_write_lists(column, first, count, &lists, false);
    return true;
}

static bool get_cells(Reader *in, Column *column, int64_t first, int64_t count) {
    return tw_column_write(column, first, count, tw_get_padded(in, count, column->width), column->width);
}

int64_t tw_get_rows(Reader *in, Table *table, int64_t first, const bool *wanted) {
    const int64_t count = (int64_t)tw_get_bits(in);
    if (!count) return 0;
    if (tw_table_reserve(table, first + count - table->count) != TW_OK) return -1;
    if (table->handles && (!wanted || wanted[0])) get_cells(in, table->handles, first, count);
    EACH (Column, column, &table->columns)
        if ((!wanted || wanted[1 + column->index]) &&
            !(column->elements ? get_lists : get_cells)(in, column, first, count))
            return -1;
    return count;
}

bool tw_admit_rows(Table *table, int64_t count) {
    tw_world *w = table->world;
    if (!count) return true;
    if (table->handles) {
        const tw_entity *entities = handles_of(table) + table->count;
        if (!tw_reserve_record_map(&w->memory, &w->region_records->visitors, count)) return false;
        tw_record_rows(table, entities, count, NULL, table->count);
        for (int64_t i = 0; i < count; i++)
            table->identity.has_guests |= tw_table_of(entities[i]).id != table->info.table.id;
    }
    set_row_count(table, table->count + count);
    return true;
}
