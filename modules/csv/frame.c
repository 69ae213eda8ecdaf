/* Reads a frame of Arrow batches, a column at a time. Missing values are settled last, since what they mean depends on
 * which optional components a row has, and any of its columns may say that. */
#include "arrow_values.h"
#include "columns.h"
#include "values.h"

typedef struct Frame {
    Job *job;
    Sheet *sheet;
    const ArrowSchema *schema;
    struct {
        const ArrowArray *items;
        int64_t count;
    } batches;
    Elements *elements; /* for each of its columns */
} Frame;

static const char *name_at(const ArrowSchema *schema, int64_t column) {
    return schema->children[column]->name ? schema->children[column]->name : "";
}

/* A negative row stands for the whole column. */
tw_status tw_csv_in_frame(Job *job, const Sheet *sheet, const Heading *heading, int64_t row) {
    const char *name = name_at(sheet->file->frame.schema, heading - sheet->header.items);
    if (strcmp(name, heading->name) == 0) tw_csv_prefix(job, "column \"%s\": ", name);
    else tw_csv_prefix(job, "column \"%.80s\" (%s): ", name, heading->name);
    return row < 0 ? job->status : tw_csv_prefix(job, "row %lld, ", (long long)row);
}

static tw_status at_cell(const Frame *frame, int64_t column, int64_t row) {
    return tw_csv_in_frame(frame->job, frame->sheet, &frame->sheet->header.items[column], row);
}

static tw_status read_names(const Frame *frame) {
    Job *job = frame->job;
    int64_t count = frame->schema->child_count, faulty;
    if (strcmp(frame->schema->format, "+s") != 0)
        return tw_csv_fail(job, TW_ERR_INVALID, "it is one column, and not a frame of named columns");
    if (count > TW_MAX_CSV_COLUMNS)
        return tw_csv_fail(job, TW_ERR_LIMIT, "it is over the limit of %d columns", TW_MAX_CSV_COLUMNS);
    const char **texts = (const char **)tw_csv_alloc(job, count, sizeof *texts);
    if (!texts) return tw_csv_no_room(job, frame->sheet);
    for (int64_t i = 0; i < count; i++) texts[i] = name_at(frame->schema, i);
    Names names;
    TRY(tw_csv_list_names(job, &frame->sheet->table, frame->sheet->file, &names));
    if (tw_csv_match_names(&names, texts, count, &frame->sheet->header, &faulty) == TW_OK) return TW_OK;
    return faulty < 0 ? job->status : tw_csv_prefix(job, "column %lld: ", (long long)faulty + 1);
}

static tw_status count_rows(const Frame *frame) {
    EACH (const ArrowArray, batch, &frame->batches) {
        if (batch->child_count != frame->schema->child_count || batch->length < 0)
            return tw_csv_fail(frame->job, TW_ERR_INVALID, "a batch of its rows does not match its schema");
        if (batch->length > TW_MAX_ROWS - frame->sheet->rows)
            return tw_csv_fail(frame->job, TW_ERR_LIMIT, "it is over the limit of %lld rows", (long long)TW_MAX_ROWS);
        for (int64_t row = 0; validity_of(batch) && row < batch->length; row++)
            if (!bit_at(batch->buffers[0], batch->offset + row))
                return tw_csv_fail(frame->job, TW_ERR_INVALID, "row %lld is null as a whole; drop it",
                                   (long long)frame->sheet->rows + row);
        frame->sheet->rows += batch->length;
    }
    return TW_OK;
}

static tw_status start(const Frame *frame, int64_t column, const ArrowSchema *schema, int64_t count) {
    const Column *field = frame->sheet->header.items[column].column;
    Elements *to = &frame->elements[column];
    *to = (Elements){.job = frame->job,
                     .column = field,
                     .type = field ? field->info.type : TW_ENTITY,
                     .schema = schema,
                     .capacity = count};
    if (tw_csv_start_elements(to) != TW_OK) return at_cell(frame, column, -1);
    if ((uint64_t)count < SIZE_MAX / 16)
        to->values = tw_csv_room(frame->job, &(Bytes){0}, (size_t)count * tw_type_size(to->type));
    return to->values ? TW_OK : tw_csv_no_room(frame->job, frame->sheet);
}

static tw_status read_scalars(const Frame *frame, int64_t column) {
    Elements *to = &frame->elements[column];
    TRY(start(frame, column, frame->schema->children[column], frame->sheet->rows));
    EACH (const ArrowArray, batch, &frame->batches)
        if (tw_csv_read_elements(to, batch->children[column], (Span){batch->offset, batch->length}) != TW_OK)
            return at_cell(frame, column, to->count);
    return TW_OK;
}

/* ---- Columns with a list in each cell, for list fields and whole arrays ---- */

static const Span NO_LIST = {-1, 0};

static Span list_in(ArrowType type, const ArrowArray *batch, int64_t column, int64_t row) {
    const ArrowArray *array = batch->children[column];
    int64_t index = array->offset + batch->offset + row;
    if (type.kind < ARROW_LIST || (validity_of(array) && !bit_at(array->buffers[0], index))) return NO_LIST;
    return list_at(type, array, index);
}

/* A value gives its row the field's optional component. */
static void note_value(const Frame *frame, const Column *field, int64_t row) {
    if (field->presence) frame->sheet->columns[field->presence->index][row] = true;
}

/* Checks the lengths of an array's cells, or works out the offsets of a list's. */
static tw_status measure_lists(const Frame *frame, int64_t column, ArrowType type, int64_t *offsets) {
    const Column *field = frame->sheet->header.items[column].column;
    int64_t row = 0;
    EACH (const ArrowArray, batch, &frame->batches)
        for (int64_t i = 0; i < batch->length; i++, row++) {
            Span list = list_in(type, batch, column, i);
            if (list.first < 0 && offsets) offsets[row + 1] = offsets[row];
            if (list.first < 0) continue;
            if (list.count < 0 || (!offsets && list.count != field->cells)) {
                tw_csv_fail(frame->job, TW_ERR_INVALID, "it has %lld elements, and the array has %d",
                            (long long)list.count, (int)field->cells);
                return at_cell(frame, column, row);
            }
            if (!offsets) continue;
            offsets[row + 1] = offsets[row] + list.count;
            note_value(frame, field, row);
        }
    return TW_OK;
}

/* Lists that lie end to end are read as one. A null cell is `gap` missing elements. */
static tw_status read_batch_of_lists(Elements *to, ArrowType type, const ArrowArray *batch, int64_t column,
                                     int64_t gap) {
    if (type.kind < ARROW_LIST) return gap ? tw_csv_skip_elements(to, gap * batch->length) : TW_OK;
    const ArrowArray *child = batch->children[column]->children[0];
    Span pending = {0, 0};
    for (int64_t i = 0; i < batch->length; i++) {
        Span list = list_in(type, batch, column, i);
        if (list.first == pending.first + pending.count) {
            pending.count += list.count;
            continue;
        }
        TRY(tw_csv_read_elements(to, child, pending));
        pending = list.first < 0 ? (Span){0, 0} : list;
        if (list.first < 0 && gap) TRY(tw_csv_skip_elements(to, gap));
    }
    return tw_csv_read_elements(to, child, pending);
}

static tw_status at_element(const Frame *frame, int64_t column, int64_t element) {
    const Heading *heading = &frame->sheet->header.items[column];
    int64_t row = element / heading->elements, first = row * heading->elements;
    if (heading->column->info.list) {
        const int64_t *offsets = frame->sheet->lists[heading->column->index].offsets;
        for (row = 0; offsets[row + 1] <= element;) row++;
        first = offsets[row];
    }
    if (heading->column->info.length != 1 && heading->elements == heading->column->cells)
        tw_csv_prefix(frame->job, "element %lld: ", (long long)(element - first));
    return at_cell(frame, column, row);
}

/* pandas gives a column with no values at all the type of floats. */
static bool is_all_null(const Frame *frame, int64_t column) {
    EACH (const ArrowArray, batch, &frame->batches)
        if (batch->children[column]->nulls != batch->children[column]->length) return false;
    return true;
}

static tw_status read_lists(const Frame *frame, int64_t column) {
    const Column *field = frame->sheet->header.items[column].column;
    const ArrowSchema *schema = frame->schema->children[column];
    ArrowType type = tw_csv_arrow_type(schema);
    if (type.kind < ARROW_LIST && type.kind != ARROW_NULL && !is_all_null(frame, column)) {
        tw_csv_fail(frame->job, TW_ERR_INVALID, "it holds %s, and the field needs a list in each row",
                    tw_csv_arrow_words(schema->dictionary ? schema->dictionary : schema));
        return at_cell(frame, column, -1);
    }
    int64_t *offsets = frame->sheet->lists[field->index].offsets, rows = frame->sheet->rows;
    TRY(measure_lists(frame, column, type, offsets));
    static const ArrowSchema none = {.format = "n"};
    Elements *to = &frame->elements[column];
    TRY(start(frame, column, type.kind < ARROW_LIST ? &none : schema->children[0],
              offsets ? offsets[rows] : rows * field->cells));
    EACH (const ArrowArray, batch, &frame->batches)
        if (read_batch_of_lists(to, type, batch, column, offsets ? 0 : field->cells) != TW_OK)
            return at_element(frame, column, to->count);
    return TW_OK;
}

/* ---- From elements to the sheet ---- */

static bool is_missing(const Elements *elements, int64_t index) {
    return elements->missing && elements->missing[index];
}

/* Until the end, the sheet's presences say only which rows have a value. */
static tw_status read_column(const Frame *frame, int64_t column) {
    Sheet *sheet = frame->sheet;
    const Heading *heading = &sheet->header.items[column];
    const Column *field = heading->column;
    if (heading->role == HANDLE) return read_scalars(frame, column);
    if (heading->role != FIELD) return TW_OK;
    bool in_part = field->info.list || heading->elements < field->cells || is_presence(heading);
    const Column *needed = in_part ? field : field->presence;
    if (needed && !tw_csv_need_column(frame->job, sheet, needed)) return tw_csv_no_room(frame->job, sheet);
    TRY(field->info.list || heading->elements > 1 ? read_lists(frame, column) : read_scalars(frame, column));
    const Elements *elements = &frame->elements[column];
    for (int64_t i = 0; field->presence && !field->info.list && i < elements->count; i++)
        if (!is_missing(elements, i)) note_value(frame, field, i / heading->elements);
    return TW_OK;
}

static bool is_default(const Column *field, int32_t element, const char *value) {
    size_t size = tw_type_size(field->info.type);
    if (field->info.type == TW_ENTITY && memcmp(value, &(uint64_t){LABEL_ZERO}, size) == 0) return true;
    return memcmp(value, (const char *)field->info.default_value + (size_t)element * size, size) == 0;
}

/* A row that lacks a component may still have its defaults. */
static tw_status check_absent(const Frame *frame, const Column *presence, int64_t row) {
    const Sheet *sheet = frame->sheet;
    for (int64_t column = 0; column < sheet->header.count; column++) {
        const Heading *heading = &sheet->header.items[column];
        if (heading->role != FIELD || heading->column->presence != presence) continue;
        const Column *field = heading->column;
        const Elements *elements = &frame->elements[column];
        const int64_t *offsets = sheet->lists[field->index].offsets;
        bool empty = !offsets || offsets[row + 1] == offsets[row];
        for (int32_t i = 0; !offsets && i < heading->elements; i++) {
            int64_t index = row * heading->elements + i;
            empty &= is_missing(elements, index) ||
                     is_default(field, heading->element + i,
                                elements->values + (size_t)index * tw_type_size(field->info.type));
        }
        if (empty) continue;
        tw_csv_refuse_denied(frame->job, presence);
        return at_cell(frame, column, row);
    }
    return TW_OK;
}

static tw_status settle_presence(const Frame *frame, int64_t column) {
    const Column *presence = frame->sheet->header.items[column].column;
    const Elements *stated = &frame->elements[column];
    char *present = frame->sheet->columns[presence->index];
    for (int64_t row = 0; row < stated->count; row++) {
        if (is_missing(stated, row)) continue;
        if (present[row] && !stated->values[row]) TRY(check_absent(frame, presence, row));
        present[row] = stated->values[row];
    }
    return TW_OK;
}

static tw_status settle_list(const Frame *frame, int64_t column) {
    const Elements *elements = &frame->elements[column];
    tw_type type = elements->type;
    ListColumn *lists = &frame->sheet->lists[elements->column->index];
    lists->whole.elements = lists->elements.items = elements->values;
    for (int64_t i = 0; elements->missing && i < elements->count; i++) {
        if (!elements->missing[i]) continue;
        char *value = memset(elements->values + (size_t)i * tw_type_size(type), 0, tw_type_size(type));
        if (is_float(type)) TRY(tw_csv_parse(frame->job, type, "NaN", (Marks){0}, value));
        if (is_float(type) || type == TW_SYMBOL || type == TW_ENTITY) continue;
        tw_csv_fail(frame->job, TW_ERR_INVALID, "it is missing; fill it in, or take it out of the list");
        return at_element(frame, column, i);
    }
    return TW_OK;
}

static tw_status settle_field(const Frame *frame, int64_t column) {
    Sheet *sheet = frame->sheet;
    const Heading *heading = &sheet->header.items[column];
    const Column *field = heading->column;
    const Elements *elements = &frame->elements[column];
    size_t size = tw_type_size(field->info.type);
    for (int64_t i = 0; elements->missing && i < elements->count; i++) {
        if (!elements->missing[i]) continue;
        size_t element = (size_t)(heading->element + i % heading->elements);
        char *value =
            memcpy(elements->values + (size_t)i * size, (const char *)field->info.default_value + element * size, size);
        if (tw_csv_fill_missing(frame->job, sheet, field, i / heading->elements, value) != TW_OK)
            return at_element(frame, column, i);
    }
    if (heading->elements == field->cells) sheet->columns[field->index] = elements->values;
    else
        for (int64_t row = 0; row < sheet->rows; row++)
            memcpy(value_at(sheet, heading, row), elements->values + (size_t)row * size, size);
    return TW_OK;
}

static void settle_labels(const Frame *frame, const Elements *labels) {
    frame->sheet->labels = (tw_entity *)(void *)labels->values;
    for (int64_t row = 0; labels->missing && row < labels->count; row++)
        if (labels->missing[row]) frame->sheet->labels[row].bits = 0;
}

tw_status tw_csv_read_frame(Job *job, Sheet *sheet) {
    const tw_arrow *given = &sheet->file->frame;
    if (given->count < 0 || (given->count && !given->batches))
        return tw_csv_fail(job, TW_ERR_INVALID, "its batches are NULL, or their count is negative");
    Frame frame = {job, sheet, given->schema, {given->batches, given->count}, NULL};
    TRY(read_names(&frame));
    TRY(count_rows(&frame));
    TRY(tw_csv_start_columns(job, sheet));
    int64_t count = sheet->header.count;
    const Heading *headings = sheet->header.items;
    if (!(frame.elements = tw_csv_alloc(job, count, sizeof *frame.elements))) return tw_csv_no_room(job, sheet);
    for (int64_t i = 0; i < count; i++) TRY(read_column(&frame, i));
    for (int64_t i = 0; i < count; i++)
        if (is_presence(&headings[i])) TRY(settle_presence(&frame, i));
    for (int64_t i = 0; i < count; i++) {
        if (headings[i].role == HANDLE) settle_labels(&frame, &frame.elements[i]);
        if (headings[i].role == FIELD && !is_presence(&headings[i]))
            TRY(headings[i].column->info.list ? settle_list(&frame, i) : settle_field(&frame, i));
    }
    return TW_OK;
}
