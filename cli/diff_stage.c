/* Each run is replayed under a probe that hashes its tables after every stage, with the births and deaths that wait.
 * The two lists are then lined up by name, since one model may have systems that the other lacks. */
#include "diff_stage.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

typedef struct mark {
    tw_stage stage;
    uint64_t hash;
} mark;

typedef struct trail {
    int64_t *first_rows; /* for each table; a log's older rows cannot change */
    uint64_t start;
    mark *marks;
    size_t count;
    bool failed;
} trail;

static uint64_t hash_tables(trail *t, tw_world *w) {
    uint64_t hash = 0;
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) {
        uint64_t rows = tw_hash_rows(w, table->table, t->first_rows[i]);
        t->failed |= !rows;
        hash = tw_mix(hash + rows);
    }
    return hash;
}

static void add_mark(void *context, tw_world *w, const tw_stage *stage) {
    trail *t = context;
    t->marks = tw_cli_must(realloc(t->marks, (t->count + 1) * sizeof *t->marks));
    t->marks[t->count++] = (mark){*stage, hash_tables(t, w)};
}

static bool follow(recording *r, int64_t tick, trail *t) {
    if (!r->about->recording || tick <= r->about->first_tick || tw_cli_rebuild_model(r) != DONE) return false;
    tw_world *w = r->sim.world;
    if (tw_replay(w, r->file, tick - 1, tick - 1) != TW_OK) return false;
    int32_t tables = 0;
    while (tw_table_at(w, tables)) tables++;
    t->first_rows = tw_cli_must(calloc((size_t)tables + 1, sizeof *t->first_rows));
    for (int32_t i = 0; i < tables; i++)
        if (tw_table_at(w, i)->policy == TW_APPEND) t->first_rows[i] = tw_table_at(w, i)->rows;
    t->start = hash_tables(t, w);
    tw_set_probe(w, add_mark, t);
    tw_status status = tw_replay_on(w, r->file, tick);
    tw_set_probe(w, NULL, NULL);
    return status == TW_OK && !t->failed;
}

static bool same_stage(const tw_stage *a, const tw_stage *b) {
    return a->kind == b->kind && (!a->name || strcmp(a->name, b->name) == 0);
}

static bool comes_from(const trail *t, size_t first, const tw_stage *stage) {
    for (size_t i = first; i < t->count; i++)
        if (same_stage(&t->marks[i].stage, stage)) return true;
    return false;
}

static parting line_up(const trail trails[2]) {
    uint64_t shared = trails[0].start;
    /* Both lists end with the end of the tick. */
    for (size_t at[2] = {0, 0}; at[0] < trails[0].count && at[1] < trails[1].count;) {
        const mark *a = &trails[0].marks[at[0]], *b = &trails[1].marks[at[1]];
        if (same_stage(&a->stage, &b->stage)) {
            if (a->hash != b->hash) return (parting){true, a->stage, -1};
            shared = a->hash;
            at[0]++, at[1]++;
            continue;
        }
        int side = comes_from(&trails[1], at[1], &a->stage);
        const mark *extra = &trails[side].marks[at[side]++];
        if (extra->hash != shared) return (parting){true, extra->stage, side};
    }
    return (parting){0};
}

parting tw_cli_find_parting(recording pair[2], int64_t tick) {
    char *unsaid = NULL;
    char **outer = tw_cli_keep_messages(&unsaid);
    trail trails[2] = {{0}, {0}};
    bool followed = follow(&pair[0], tick, &trails[0]) && follow(&pair[1], tick, &trails[1]);
    parting found = followed && trails[0].start == trails[1].start ? line_up(trails) : (parting){0};
    tw_cli_keep_messages(outer);
    free(unsaid);
    for (int side = 0; side < 2; side++) {
        free(trails[side].first_rows);
        free(trails[side].marks);
    }
    return found;
}

char *tw_cli_describe_parting(const recording pair[2], const parting *p) {
    static const char *const places[] = {[TW_STAGE_INPUT] = "in the host's input before the tick",
                                         [TW_STAGE_RESET] = "in the resets that start the tick",
                                         [TW_STAGE_SYSTEM] = "in system",
                                         [TW_STAGE_COMMIT] = "at the commit point",
                                         [TW_STAGE_MODULE] = "in module",
                                         [TW_STAGE_END] = "in the sorting that ends the tick"};
    char *text = NULL;
    tw_cli_append(&text, "", "%s", places[p->stage.kind]);
    if (p->stage.name) tw_cli_append(&text, " ", "\"%s\"", p->stage.name);
    if (p->only_in >= 0) tw_cli_append(&text, ", ", "which only %s runs there", pair[p->only_in].path);
    return text;
}
