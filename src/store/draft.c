/* Drafts: new rows that wait for a fold or a commit. A draft keeps its memory from tick to tick. */
#include "store/list.h"
#include "store/store.h"

/* Brings the column to `filled` rows with defaults, with room for `room`. */
static DraftColumn *extend(Draft *draft, const Column *column, int64_t filled, int64_t room) {
    Memory *memory = &column->table->world->memory;
    if (UNLIKELY(!draft->columns.count) && !VEC_EXTEND(memory, &draft->columns, column->table->columns.count))
        return NULL;
    DraftColumn *cells = &draft->columns.items[column->index];
    if (!VEC_RESERVE(memory, &cells->bytes, MAX(room, 1) * (int64_t)column->width)) return NULL;
    if (cells->filled < filled) {
        tw_fill_values(cells->bytes.items + (size_t)cells->filled * column->width, column->info.default_value,
                       filled - cells->filled, column->width);
        cells->filled = filled;
    }
    return cells;
}

char *tw_draft_cells(Draft *draft, Column *column, int64_t first, int64_t count) {
    if (column->presence) {
        char *present = tw_draft_cells(draft, column->presence, first, count);
        if (!present) return NULL;
        memset(present, 1, (size_t)count);
    }
    DraftColumn *cells = extend(draft, column, first + count, draft->count);
    return cells ? cells->bytes.items + (size_t)first * column->width : NULL;
}

bool tw_draft_apply(Draft *draft, const Template *from, int64_t first) {
    EACH (const Preset, preset, &from->presets) {
        char *cells = tw_draft_cells(draft, preset->column, first, draft->count - first);
        if (!cells) return false;
        if (!preset->column->elements)
            tw_fill_values(cells, preset->value, draft->count - first, preset->column->width);
        const Splice all = {.count = preset->count, .elements = preset->value};
        for (int64_t i = 0; preset->column->elements && i < draft->count - first; i++)
            if (!tw_splice_list(preset->column, (List *)(void *)cells + i, TW_NO_ROW, all, NULL)) return false;
    }
    return true;
}

bool tw_draft_append(Draft *draft, Table *table, const Draft *from, int64_t count) {
    for (int64_t i = 0; i < from->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        int64_t rows = MIN(from->columns.items[i].filled, count);
        if (!rows) continue;
        DraftColumn *cells = extend(draft, column, draft->count, draft->count + rows);
        if (!cells) return false;
        memcpy(cells->bytes.items + (size_t)draft->count * column->width, from->columns.items[i].bytes.items,
               (size_t)rows * column->width);
        cells->filled += rows;
    }
    draft->count += count;
    return true;
}

tw_status tw_draft_emit(const Draft *draft, Table *table) {
    TRY(tw_table_reserve(table, draft->count));
    EACH (Column, column, &table->columns) {
        const DraftColumn *cells = draft->columns.count ? &draft->columns.items[column->index] : NULL;
        int64_t filled = cells ? cells->filled : 0;
        if (filled) tw_column_write(column, table->count, filled, cells->bytes.items, column->width);
        tw_column_fill(column, table->count + filled, draft->count - filled, column->info.default_value);
    }
    set_row_count(table, table->count + draft->count);
    return TW_OK;
}

void tw_draft_clear(Draft *draft) {
    draft->count = 0;
    EACH (DraftColumn, cells, &draft->columns) cells->filled = 0;
}

void tw_draft_free(Memory *memory, Draft *draft) {
    EACH (DraftColumn, cells, &draft->columns) VEC_FREE(memory, &cells->bytes);
    VEC_FREE(memory, &draft->columns);
}
