/* What the Python package adds to a sweep. cffi reads this header. */
#ifndef TICKWORK_CLI_SWEEP_HOST_H
#define TICKWORK_CLI_SWEEP_HOST_H

#include <tickwork/base.h>

/* One of a sweep's two results. */
typedef struct tw_sweep_table {
    bool is_series;
    bool as_parquet;   /* its file is to be that */
    const char *bytes; /* CSV */
    size_t size;
    const char *types; /* a cell_type of record.h for each column */
} tw_sweep_table;

typedef enum tw_sweep_role {
    TW_SWEEP_LAUNCHED,  /* alone, or a rank of mpirun's */
    TW_SWEEP_ALONE,     /* for as long as `channel` is open */
    TW_SWEEP_HANDS_OUT, /* it sends each run to `channel`, as to another rank, and does none */
    TW_SWEEP_FOLLOWS    /* it does the runs that come from `channel` */
} tw_sweep_role;

typedef struct tw_sweep_host {
    tw_sweep_role role;
    int channel; /* a socket, which carries what a relay's does, but no greeting */
    bool has_parquet;
    /* Sees each result before it is written, and for Parquet replaces its bytes. Returns NULL, or why it cannot. */
    const char *(*take_table)(tw_sweep_table *table);
    /* In a worker: frees a run's models. False if the run has left something that the next would find. */
    bool (*end_run)(void);
} tw_sweep_host;

#endif
