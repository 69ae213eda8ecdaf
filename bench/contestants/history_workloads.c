#define _POSIX_C_SOURCE 200809L
#include "history_workloads.h"

#include "ecosystem_workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define WARM_TICKS 16 /* after which rows are sorted, slots reused and logs in use */
#define ROLLBACK_TICKS 8
#define ROLLBACK_FROM 120 /* a tick by which the logs' windows are full */
#define HANDLES (-1)

Path scratch_file(void) {
    Path path;
    const char *folder = getenv("TMPDIR");
    snprintf(path.text, sizeof path.text, "%s/tickwork-bench-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(path.text);
    require(descriptor >= 0, "cannot make a scratch file; set TMPDIR to a folder with room");
    close(descriptor);
    return path;
}

double file_bytes(const Path *path) {
    struct stat about;
    require(stat(path->text, &about) == 0, "the scratch file is gone");
    return (double)about.st_size;
}

static tw_world *warm_meadow(const Job *job) {
    tw_world *w = new_meadow(job);
    check(w, tw_step(w, WARM_TICKS));
    return w;
}

/* One column of the rows that a table holds, or its handles. */
typedef struct Cells {
    const tw_table_info *table;
    int32_t column;
    const char *name;
    tw_type type;
    size_t bytes;
} Cells;

/* Starts from all zero, and is false after the last. */
static bool next_cells(tw_world *w, Cells *c) {
    while (!c->table || ++c->column == c->table->columns) {
        c->table = tw_table_at(w, c->table ? (int32_t)c->table->table.id : 0);
        if (!c->table) return false;
        c->column = (c->table->policy == TW_RECYCLE ? HANDLES : 0) - 1;
    }
    const tw_column_info *column = c->column == HANDLES ? NULL : tw_column_at(w, c->table->table, c->column);
    c->name = column ? column->name : "handles";
    c->type = column ? column->type : TW_ENTITY;
    c->bytes = (size_t)((c->table->rows - c->table->first_row) * (column ? column->length : 1)) * tw_type_size(c->type);
    return true;
}

static unsigned char *copy_cells(tw_world *w, const Cells *c) {
    const tw_table_info *t = c->table;
    void *out = allocate(1, c->bytes);
    check(w, c->column == HANDLES ? tw_copy_entities(w, t->table, 0, t->rows, out)
                                  : tw_copy_column(w, t->table, c->column, t->first_row, t->rows - t->first_row, out));
    return out;
}

/* The least that a snapshot must copy: values, a bit for a presence, handles, a row for each slot, and free slots. */
static size_t state_bytes(tw_world *w) {
    size_t bytes = 0;
    for (Cells c = {0}; next_cells(w, &c);) {
        bool presence = c.column != HANDLES && !tw_column_at(w, c.table->table, c.column)->field;
        bytes += presence ? c.bytes / 8 : c.bytes;
        if (c.column == HANDLES)
            bytes +=
                (size_t)c.table->slots * sizeof(tw_row) + (size_t)(c.table->slots - c.table->rows) * sizeof(tw_entity);
    }
    return bytes;
}

void run_snapshot_take(Job *job) {
    tw_world *w = warm_meadow(job);
    tw_snapshot *snapshot = NULL;
    while (next_round(job)) check(w, tw_snapshot_take(w, &snapshot));
    check(w, tw_step(w, 1));
    check(w, tw_restore(w, snapshot));
    answer_with_hash(job, w);
}

void run_snapshot_restore(Job *job) {
    tw_world *w = warm_meadow(job);
    tw_snapshot *snapshots[2] = {NULL, NULL};
    check(w, tw_snapshot_take(w, &snapshots[1]));
    check(w, tw_step(w, 1));
    check(w, tw_snapshot_take(w, &snapshots[0]));
    /* They take turns, so that every restore has something to change. */
    while (next_round(job)) check(w, tw_restore(w, snapshots[(job->rounds - job->round) % 2]));
    answer_with_hash(job, w);
}

void run_snapshot_memcpy(Job *job) {
    tw_world *w = warm_meadow(job);
    size_t bytes = state_bytes(w);
    /* From the world's allocator, for the same huge pages. */
    char *from = tw_world_alloc(w, bytes), *to = tw_world_alloc(w, bytes);
    require(from && to, "out of memory; try fewer entities");
    memset(from, 1, bytes);
    while (next_round(job)) {
        memcpy(to, from, bytes);
        __asm__ volatile("" : : "r"(to) : "memory");
    }
    report(job, "bytes", (double)bytes);
    answer_with_hash(job, w);
}

void run_rollback(Job *job) {
    tw_world *w = new_meadow(job);
    check(w, tw_keep_ticks(w, ROLLBACK_TICKS));
    check(w, tw_step(w, ROLLBACK_FROM));
    uint64_t hash = tw_hash(w);
    while (next_round(job)) {
        check(w, tw_rollback(w, ROLLBACK_FROM - ROLLBACK_TICKS));
        check(w, tw_step(w, ROLLBACK_TICKS));
    }
    require(tw_hash(w) == hash, "the same ticks gave another hash after a rollback");
    answer_with_hash(job, w);
}

void run_recorded(Job *job) {
    tw_world *w = new_meadow(job);
    Path path = scratch_file();
    check(w, TW_RECORD(w, .path = path.text));
    while (next_round(job)) {
        check(w, tw_step(w, 1));
        if (job->round == job->rounds - 1) check(w, tw_stop_recording(w));
    }
    tw_file *file = NULL;
    uint64_t hash = 0;
    check(w, tw_file_open(w, path.text, &file));
    check(w, tw_file_hash(file, job->rounds, &hash));
    answer_with(job, &hash, sizeof hash);
    unlink(path.text);
}

/* What NumPy can work out too: the sum of each column's bytes. */
static void answer_with_columns(Job *job, tw_world *w) {
    for (Cells c = {0}; next_cells(w, &c);) {
        const unsigned char *bytes = copy_cells(w, &c);
        uint64_t sum = 0;
        for (size_t i = 0; i < c.bytes; i++) sum += bytes[i];
        answer_with(job, &sum, sizeof sum);
    }
}

static void save_or_load(Job *job, bool saving) {
    tw_world *w = warm_meadow(job), *other = new_meadow(job);
    Path path = scratch_file();
    if (!saving) check(w, tw_save(w, path.text));
    while (next_round(job)) check(saving ? w : other, saving ? tw_save(w, path.text) : tw_load(other, path.text));
    if (saving) check(other, tw_load(other, path.text));
    report(job, "file_bytes", file_bytes(&path));
    unlink(path.text);
    answer_with_columns(job, other);
}

void run_save(Job *job) { save_or_load(job, true); }
void run_load(Job *job) { save_or_load(job, false); }

void run_columns(Job *job) {
    tw_world *w = warm_meadow(job);
    while (next_round(job)) {
        for (Cells c = {0}; next_cells(w, &c);) {
            Path path;
            snprintf(path.text, sizeof path.text, "%s-%s.%s", c.table->name, c.name, tw_type_name(c.type));
            FILE *file = fopen(path.text, "wbx");
            require(file && fwrite(copy_cells(w, &c), 1, c.bytes, file) == c.bytes && fclose(file) == 0,
                    "cannot write the columns; run this in an empty folder with room");
        }
    }
}
