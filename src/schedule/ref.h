/* What lies behind tw_batch_ref. */
#ifndef TW_SCHEDULE_REF_H
#define TW_SCHEDULE_REF_H

#include "schedule/call.h"

/* In which of a table's rows a system may do something. */
typedef enum Scope { NO_ROWS, BATCH_ROWS, ALL_ROWS } Scope;

/* A ref in one table, and what the system's declaration allows there. */
typedef struct RefTable {
    Table *table;
    Parts parts, presences;
    Column *list;                        /* if the ref is to one list field */
    const Component *missing, *required; /* one that the table does not list; one that all of its rows have */
    Scope has, get, set, attach;
    bool adds; /* it may attach and detach through a channel */
} RefTable;

/* A runner keeps one for each system and name, for as long as the plan lasts. */
typedef struct BatchRef {
    tw_ref_state state; /* first, so that a tw_ref leads back here */
    tw_ref handle;
    Runner *runner;
    const char *name;
    VEC(LayoutField) fields;
    size_t size;       /* of its struct */
    const Table *only; /* if the name has a table, or is of a resource */
    RefTable **tables; /* by id, made on first use */
    bool lent;         /* to the call that is running */
    struct BatchRef *next_lent;
    VEC(uint32_t) open; /* the ids of the tables that the inline code reaches */
} BatchRef;

/* NULL, with a failure raised, if memory runs out. */
const RefTable *tw_ref_table_for(BatchRef *ref, Table *table);
/* Lets the inline code reach the table, as far as it can without missing anything that a call would do. */
void tw_open_ref(BatchRef *ref, const RefTable *in);
const struct tw_ref_calls *tw_batch_ref_calls(void);

#endif
