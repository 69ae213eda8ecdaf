/* A handle means something only in the world that issued it: in any other, the same bits are somebody else. So none is
 * stored as it was written, unless its heading says that it is of this world.
 *
 * The new handles are known beforehand. That lets each row go in whole, so that observers see its final values. */
#include "references.h"

#include <tickwork/host.h>

typedef struct Renaming {
    tw_entity label, handle; /* the handle is null if two rows have the label */
} Renaming;

typedef struct Labels {
    Job *job;
    Renaming *items; /* from 1 */
    int64_t count;
    Index index;
    /* By table id: */
    bool *labelled;                 /* its file gives handles */
    bool *movable;                  /* systems move entities in or out; NULL until that matters */
    const char *unlabelled_movable; /* the name of such a table that no file gives handles for, or NULL */
} Labels;

static Renaming *renaming_of(const Labels *labels, tw_entity label) {
    for (int64_t i = *bucket_of(&labels->index, label.bits); i; i = labels->index.next[i])
        if (tw_same(labels->items[i].label, label)) return &labels->items[i];
    return NULL;
}

static tw_status note_labels(Labels *labels, const Sheet *sheet) {
    Job *job = labels->job;
    tw_table table = sheet->table.info.table;
    tw_entity *handles = tw_csv_alloc(job, sheet->rows, sizeof *handles);
    if (!handles) return tw_csv_no_memory(job, "matching handles");
    TRY(tw_csv_check(job, tw_next_entities(job->w, table, sheet->rows, handles)));
    labels->labelled[table.id] = !sheet->rows;
    for (int64_t row = 0; row < sheet->rows; row++) {
        tw_entity label = sheet->labels[row];
        if (tw_is_null(label)) continue;
        /* A frame has a table's number and not its name, and another world may number its tables otherwise. */
        if (!sheet->file->frame.schema || tw_table_of(label).id == table.id) labels->labelled[table.id] = true;
        Renaming *taken = renaming_of(labels, label);
        if (taken) {
            taken->handle = TW_NULL;
            continue;
        }
        labels->items[++labels->count] = (Renaming){label, handles[row]};
        index_item(&labels->index, label.bits, labels->count);
    }
    return TW_OK;
}

/* A model that is half defined may have no plan yet, which is no fault of the load. */
static tw_status find_movable(Labels *labels) {
    tw_world *w = labels->job->w;
    labels->movable = tw_csv_alloc(labels->job, TW_MAX_TABLES + 1, sizeof(bool));
    if (!labels->movable) return tw_csv_no_memory(labels->job, "matching handles");
    bool sound = tw_world_status(w) == TW_OK;
    const tw_system_info *system;
    const tw_access_info *access;
    for (int32_t position = 0; (system = tw_system_at(w, position)); position++)
        for (int32_t i = 0; (access = tw_access_at(w, system->system, i)); i++) {
            if (access->access != TW_MOVES) continue;
            labels->movable[access->table.id] = true;
            if (!labels->labelled[access->table.id])
                labels->unlabelled_movable = tw_table_about(w, access->table)->name;
        }
    tw_status status = tw_csv_check(labels->job, sound ? tw_world_status(w) : TW_OK);
    if (status != TW_OK) tw_clear_error(w);
    return status == TW_ERR_MEMORY ? status : TW_OK;
}

/* The name of a table where the entity may have lived, and whose handles no file gives. With none, it was dead. */
static tw_status find_missing_table(Labels *labels, tw_entity entity, const char **out) {
    tw_table birthplace = tw_table_of(entity);
    *out = tw_table_about(labels->job->w, birthplace)->name;
    if (!labels->labelled[birthplace.id]) return TW_OK;
    if (!labels->movable) TRY(find_movable(labels));
    *out = labels->movable[birthplace.id] ? labels->unlabelled_movable : NULL;
    return TW_OK;
}

/* A frame's numbers may be of any making, and so are shown as they are. */
static tw_status refuse_number(Job *job, tw_entity reference, bool repeated) {
    unsigned long long number = reference.bits == LABEL_ZERO ? 0 : reference.bits;
    if (repeated) return tw_csv_fail(job, TW_ERR_INVALID, "%llu is the handle of several rows", number);
    return tw_csv_fail(job, TW_ERR_INVALID,
                       "no row has the handle %llu, and here it may be somebody else's; load that row too, with its "
                       "handle column, or if the handles are of this very world, mark them as existing",
                       number);
}

static tw_status redirect(Labels *labels, const Sheet *sheet, const Heading *heading, tw_entity *reference) {
    Job *job = labels->job;
    if (tw_is_null(*reference)) return TW_OK;
    const Renaming *renamed = renaming_of(labels, *reference);
    if (renamed && !tw_is_null(renamed->handle)) {
        *reference = renamed->handle;
        return TW_OK;
    }
    if (!renamed && reference->bits == LABEL_ZERO) {
        *reference = TW_NULL;
        return TW_OK;
    }
    if (!tw_table_about(job->w, tw_table_of(*reference))) return refuse_number(job, *reference, renamed);
    const char *missing = NULL;
    if (!renamed && !heading->existing) TRY(find_missing_table(labels, *reference, &missing));
    if (!renamed && !missing) {
        if (!heading->existing || !tw_alive(job->w, *reference)) *reference = TW_NULL;
        return TW_OK;
    }
    if (sheet->file->frame.schema) return refuse_number(job, *reference, renamed);
    char text[2 * TW_MAX_NAME];
    tw_format_value(job->w, TW_ENTITY, reference, text, sizeof text);
    if (renamed)
        return tw_csv_fail(job, TW_ERR_INVALID, "%s is the handle of several rows; empty that cell in all but one",
                           text);
    return tw_csv_fail(job, TW_ERR_INVALID,
                       "no file says who %s was, and here it may be somebody else; load this file together with one "
                       "for \"%s\" that has its handle column, or if the handles are of this very world, head the "
                       "column existing(%s)",
                       text, missing, heading->name);
}

static tw_status redirect_cell(Labels *labels, const Sheet *sheet, const Heading *heading, int64_t row) {
    if (!heading->column->info.list) {
        for (int32_t i = 0; i < heading->elements; i++)
            TRY(redirect(labels, sheet, heading, (tw_entity *)value_at(sheet, heading, row) + i));
        return TW_OK;
    }
    const ListColumn *lists = &sheet->lists[heading->column->index];
    for (int64_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++)
        TRY(redirect(labels, sheet, heading, (tw_entity *)(void *)lists->elements.items + i));
    return TW_OK;
}

static tw_status redirect_sheet(Labels *labels, const Sheet *sheet) {
    EACH (const Heading, heading, &sheet->header)
        for (int64_t row = 0; is_reference(heading) && row < sheet->rows; row++) {
            if (redirect_cell(labels, sheet, heading, row) == TW_OK) continue;
            if (sheet->file->frame.schema) return tw_csv_in_frame(labels->job, sheet, heading, row);
            return tw_csv_prefix(labels->job, "line %lld, column %lld (%s): ", (long long)sheet->lines[row],
                                 (long long)(heading - sheet->header.items) + 1, heading->name);
        }
    return TW_OK;
}

tw_status tw_csv_redirect(Job *job, const Sheets *sheets) {
    bool any = false;
    int64_t most = 0;
    EACH (const Sheet, sheet, sheets) {
        EACH (const Heading, heading, &sheet->header) any |= is_reference(heading);
        most += sheet->labels ? sheet->rows : 0;
    }
    if (!any) return TW_OK;
    Labels labels = {.job = job,
                     .items = tw_csv_alloc(job, most + 1, sizeof(Renaming)),
                     .labelled = tw_csv_alloc(job, TW_MAX_TABLES + 1, sizeof(bool))};
    if (!labels.items || !labels.labelled || !tw_csv_new_index(job, most, &labels.index))
        return tw_csv_no_memory(job, "matching handles");
    EACH (const Sheet, sheet, sheets)
        if (sheet->labels && note_labels(&labels, sheet) != TW_OK) return in_file(job, sheet);
    EACH (const Sheet, sheet, sheets)
        if (redirect_sheet(&labels, sheet) != TW_OK) return in_file(job, sheet);
    return TW_OK;
}
