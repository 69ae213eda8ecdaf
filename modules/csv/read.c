/* Reads files into their tables, and points the references in them at the entities that their rows become.
 *
 * A handle means something only in the world that issued it: in any other, the same bits are somebody else. So none is
 * stored as it was written, unless its heading says that it is of this world. */
#include "sheet.h"

typedef struct Load {
    tw_world *w;
    const tw_csv *files;
    struct {
        Sheet *items;
        int64_t count;
    } sheets;
    Arena arena;
    Map renamed;      /* from the mix of a label to the row's new handle, which is null if two rows have the label */
    bool *relabelled; /* by table id: its entities have labels, so a handle that is none of them is of the dead */
} Load;

static tw_status in_file(const Load *load, const Sheet *sheet) {
    const char *source = load->files[sheet - load->sheets.items].source;
    return source ? tw_error_prefix(&load->w->last, "%.300s: ", source) : load->w->last.status;
}

static tw_status read_sheet(Load *load, Sheet *sheet) {
    tw_world *w = load->w;
    const tw_csv *file = &load->files[sheet - load->sheets.items];
    if (!file->table || (!file->bytes && file->size))
        return FAIL(w, TW_ERR_INVALID, "a tw_csv needs a table and its bytes");
    TRY(tw_need_table(w, file->table, &sheet->table));
    const tw_table_info *info = &sheet->table->info;
    for (const Sheet *earlier = load->sheets.items; earlier < sheet; earlier++)
        if (earlier->table == sheet->table)
            return FAIL(w, TW_ERR_INVALID, "table \"%s\" is given two files; join them", info->name);
    if (info->observes.id) return FAIL(w, TW_ERR_INVALID, "\"%s\" is an observer, which the engine fills", info->name);
    if (info->policy == TW_CONSTANT && w->tick > 0)
        return FAIL(w, TW_ERR_STATE, "table \"%s\" is constant; fill it before the first tick", info->name);
    return tw_csv_read_sheet(file, &load->arena, sheet);
}

/* Knowing the handles beforehand lets each row go in whole, so that observers see its final values. */
static tw_entity coming_handle(const Table *table, int64_t row) {
    int64_t reused = table->identity.free->count;
    if (row < reused) return free_handles_of(table)[reused - 1 - row];
    return (tw_entity){table->identity.first_handle + (uint64_t)(slots_of(table) + row - reused)};
}

static bool note_labels(Load *load, Sheet *sheet) {
    if (sheet->labels && !sheet->rows) load->relabelled[sheet->table->info.table.id] = true;
    for (int64_t row = 0; sheet->labels && row < sheet->rows; row++) {
        tw_entity *label = &sheet->labels[row], *taken = map_get(&load->renamed, tw_mix(label->bits));
        if (tw_is_null(*label)) continue;
        load->relabelled[sheet->table->info.table.id] = true;
        if (taken) *taken = TW_NULL;
        else if (!tw_map_add(&load->w->memory, &load->renamed, tw_mix(label->bits), label)) return false;
        *label = coming_handle(sheet->table, row);
    }
    return true;
}

static tw_status redirect(const Load *load, const Heading *heading, tw_entity *reference) {
    if (tw_is_null(*reference)) return TW_OK;
    const tw_entity *renamed = map_get(&load->renamed, tw_mix(reference->bits));
    if (renamed && !tw_is_null(*renamed)) {
        *reference = *renamed;
        return TW_OK;
    }
    tw_table table = tw_table_of(*reference);
    if (!renamed && (heading->existing || load->relabelled[table.id])) {
        if (!heading->existing || !tw_alive(load->w, *reference)) *reference = TW_NULL;
        return TW_OK;
    }
    char text[2 * TW_MAX_NAME];
    tw_format_value(load->w, TW_ENTITY, reference, text, sizeof text);
    if (renamed)
        return FAIL(load->w, TW_ERR_INVALID, "%s is the handle of several rows; empty that cell in all but one", text);
    return FAIL(load->w, TW_ERR_INVALID,
                "no file says who %s was, and here it may be somebody else; load this file together with one for "
                "\"%s\" that has its handle column, or if the handles are of this very world, head the column "
                "existing(%s)",
                text, tw_table_about(load->w, table)->name, heading->name);
}

static tw_status redirect_sheet(const Load *load, const Sheet *sheet) {
    EACH (const Heading, heading, &sheet->header)
        for (int64_t row = 0; is_reference(heading) && row < sheet->rows; row++)
            if (redirect(load, heading, value_at(sheet, heading, row)) != TW_OK)
                return tw_error_prefix(&load->w->last, "line %lld, column %lld (%s): ", (long long)sheet->lines[row],
                                       (long long)(heading - sheet->header.items) + 1, heading->name);
    return TW_OK;
}

static tw_status redirect_all(Load *load) {
    bool any = false;
    EACH (const Sheet, sheet, &load->sheets) any |= sheet->lines != NULL;
    if (!any) return TW_OK;
    load->relabelled = tw_arena_new(&load->w->memory, &load->arena, TW_MAX_TABLES + 1);
    EACH (Sheet, sheet, &load->sheets)
        if (!load->relabelled || !note_labels(load, sheet)) return tw_out_of_memory(load->w, "matching handles", NULL);
    EACH (const Sheet, sheet, &load->sheets)
        if (redirect_sheet(load, sheet) != TW_OK) return in_file(load, sheet);
    return TW_OK;
}

static tw_status store(const Sheet *sheet) {
    const Table *table = sheet->table;
    const void *const *columns = (const void *const *)sheet->columns;
    if (table->info.policy == TW_RESOURCE) return tw_write_rows(table->world, table->info.table, 0, 1, columns);
    return tw_add_rows(table->world, table->info.table, sheet->rows, columns, NULL);
}

static tw_status load_all(Load *load) {
    load->sheets.items = tw_arena_new(&load->w->memory, &load->arena, (size_t)load->sheets.count * sizeof(Sheet));
    if (!load->sheets.items) return tw_out_of_memory(load->w, "reading CSV", NULL);
    EACH (Sheet, sheet, &load->sheets)
        if (read_sheet(load, sheet) != TW_OK) return in_file(load, sheet);
    TRY(redirect_all(load));
    EACH (const Sheet, sheet, &load->sheets)
        if (store(sheet) != TW_OK) return in_file(load, sheet);
    return TW_OK;
}

tw_status tw_read_csv(tw_world *w, int32_t count, const tw_csv *files) {
    TRY(tw_world_enter(w));
    TRY(tw_check_whole(w, "read CSV into it"));
    if (count < 0 || (count && !files))
        return FAIL(w, TW_ERR_INVALID, "tw_read_csv was given %d files%s", (int)count, files ? "" : " at NULL");
    if (!count) return TW_OK;
    Load load = {.w = w, .files = files, .sheets.count = count};
    Error before = w->last; /* the search for a header leaves messages that are no failure */
    tw_status status = load_all(&load);
    if (status == TW_OK) w->last = before;
    tw_map_free(&w->memory, &load.renamed);
    tw_arena_free(&w->memory, &load.arena);
    return status;
}
