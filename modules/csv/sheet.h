/* One file or frame, read into columns that are ready for tw_add_rows. */
#ifndef TW_CSV_SHEET_H
#define TW_CSV_SHEET_H

#include "header.h"

#include <tickwork/csv.h>

/* A frame's 0 among entities, until references are redirected: it is the null handle, unless it is some row's label. */
#define LABEL_ZERO UINT64_MAX

typedef struct ListColumn {
    int64_t *offsets;
    Bytes elements;
    tw_lists whole; /* points at both */
} ListColumn;

typedef struct Sheet {
    const tw_csv *file;
    Table table;
    Header header;
    int64_t rows;
    char **columns;    /* for each of the table's; NULL where the file has nothing */
    ListColumn *lists; /* likewise; a list's entry in `columns` points at its `whole` */
    tw_entity *labels; /* the column "handle", or NULL */
    int64_t *lines;    /* on which each row starts; NULL unless a file has references */
} Sheet;

typedef struct Sheets {
    Sheet *items;
    int32_t count;
} Sheets;

/* Says in which file the job's failure arose. */
TW_INLINE tw_status in_file(Job *job, const Sheet *sheet) {
    return sheet->file->source ? tw_csv_prefix(job, "%.300s: ", sheet->file->source) : job->status;
}

TW_INLINE bool is_reference(const Heading *heading) {
    return heading->role == FIELD && heading->column->info.type == TW_ENTITY;
}

TW_INLINE bool is_presence(const Heading *heading) { return heading->role == FIELD && !heading->column->info.field; }

TW_INLINE bool is_one_number(const Heading *heading) {
    return heading->role == FIELD && holds_numbers(heading->column) && !heading->column->info.list;
}

/* Where the value of a FIELD's cell goes, unless it is a list. */
TW_INLINE void *value_at(const Sheet *sheet, const Heading *heading, int64_t row) {
    const Column *column = heading->column;
    return sheet->columns[column->index] + (size_t)row * column->width +
           (size_t)heading->element * tw_type_size(column->info.type);
}

/* Fills a sheet that has its file and its table. This interns symbols, and changes no state. */
tw_status tw_csv_read_sheet(Job *job, Sheet *sheet);
/* The same from its frame. */
tw_status tw_csv_read_frame(Job *job, Sheet *sheet);
/* Says in which cell of a frame the failure arose. */
tw_status tw_csv_in_frame(Job *job, const Sheet *sheet, const Heading *heading, int64_t row);

#endif
