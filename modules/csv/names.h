/* Says which column of a table each name in a file or a frame stands for. */
#ifndef TW_CSV_NAMES_H
#define TW_CSV_NAMES_H

#include "spelling.h"

#include <tickwork/csv.h>

typedef enum Role {
    FIELD,   /* a column of the table, or an element of one */
    HANDLE,  /* what the row's entity was called */
    INDEX,   /* a row's number or name, which is not kept */
    IGNORED, /* the caller has left it out */
    UNNAMED, /* must be empty */
} Role;

typedef struct Heading {
    Role role;
    const Column *column;
    int32_t element, elements; /* the first, and how many: only a frame can have a whole array in a cell */
    const char *name;
    bool existing; /* it is written existing(name): its handles are of this world, and not of another */
} Heading;

typedef struct Header {
    Heading *items; /* for each column of the file, with room for one more */
    int64_t count;
    int64_t named; /* columns up to the last that has a name */
} Header;

/* Every way to spell a table's columns. */
typedef struct Names {
    Job *job;
    const Table *table;
    const tw_csv *file;
    Heading *known; /* the label, then for each column its elements, and for a frame then its whole array */
    int64_t known_count;
    struct Alias *aliases; /* from 1 */
    int64_t alias_count;
    Index index; /* of the aliases, by their loose keys */
} Names;

tw_status tw_csv_list_names(Job *job, const Table *table, const tw_csv *file, Names *out);
/* Whether the table or the caller knows a column by this name. */
bool tw_csv_knows(const Names *names, const char *text);
/* On failure, `faulty` gets the index of the text at fault, or -1. */
tw_status tw_csv_match_names(const Names *names, const char *const *texts, int64_t count, Header *out, int64_t *faulty);

#endif
