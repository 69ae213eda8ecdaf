/* Reads files into their tables. All are read and checked before any row is added. */
#include "references.h"

#include <tickwork/host.h>

static tw_status read_sheet(Job *job, const Sheets *sheets, Sheet *sheet) {
    const tw_csv *file = sheet->file;
    if (!file->table || (!file->bytes && file->size))
        return tw_csv_fail(job, TW_ERR_INVALID, "a tw_csv needs a table and its bytes");
    TRY(tw_csv_describe_table(job, job->w, file->table, &sheet->table));
    const tw_table_info *info = &sheet->table.info;
    for (const Sheet *earlier = sheets->items; earlier < sheet; earlier++)
        if (earlier->table.info.table.id == info->table.id)
            return tw_csv_fail(job, TW_ERR_INVALID, "table \"%s\" is given two files; join them", info->name);
    if (info->observes.id)
        return tw_csv_fail(job, TW_ERR_INVALID, "\"%s\" is an observer, which the engine fills", info->name);
    if (info->policy == TW_CONSTANT && tw_tick(job->w) > 0)
        return tw_csv_fail(job, TW_ERR_STATE, "table \"%s\" is constant; fill it before the first tick", info->name);
    return file->frame.schema ? tw_csv_read_frame(job, sheet) : tw_csv_read_sheet(job, sheet);
}

static tw_status store(tw_world *w, const Sheet *sheet) {
    const tw_table_info *info = &sheet->table.info;
    const void *const *columns = (const void *const *)sheet->columns;
    if (info->policy == TW_RESOURCE) return tw_write_rows(w, info->table, 0, 1, columns);
    return tw_add_rows(w, info->table, sheet->rows, columns, NULL);
}

static tw_status load_all(Job *job, int32_t count, const tw_csv *files) {
    Sheets sheets = {tw_csv_alloc(job, count, sizeof(Sheet)), count};
    if (!sheets.items) return tw_csv_no_memory(job, "reading CSV");
    EACH (Sheet, sheet, &sheets) {
        sheet->file = files++;
        if (read_sheet(job, &sheets, sheet) != TW_OK) return in_file(job, sheet);
    }
    TRY(tw_csv_redirect(job, &sheets));
    EACH (const Sheet, sheet, &sheets)
        if (tw_csv_check(job, store(job->w, sheet)) != TW_OK) return in_file(job, sheet);
    return TW_OK;
}

tw_status tw_read_csv(tw_world *w, int32_t count, const tw_csv *files) {
    TRY(tw_check_whole(w, "read CSV into it"));
    if (count < 0 || (count && !files))
        return tw_call_error(w, TW_ERR_INVALID, "tw_read_csv was given %d files%s", (int)count,
                             files ? "" : " at NULL");
    Job job = {.w = w};
    return count ? tw_csv_finish(&job, load_all(&job, count, files)) : TW_OK;
}
