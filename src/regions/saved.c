/* The state of the module "regions": what the joined rows of a split world do not say of its regions.
 * docs/reference/files.md has the bytes. Any values are safe, since scatter.c holds them to the rows that there are. */
#include "regions/regions.h"

#define MOST_ROWS ((int64_t)1 << 60)

static void write_number(tw_sink_fn *write, void *sink, int64_t number) { write(sink, &number, sizeof number); }

void tw_save_regions(const void *state, tw_sink_fn *write, void *sink) {
    const Regions *s = state;
    for (int axis = 0; axis < 3; axis++) write_number(write, sink, s->space.along[axis]);
    for (int64_t i = 0; i < s->tables.count; i++) {
        const SplitTable *split = &s->tables.items[i];
        const char *name = s->world->tables.items[i]->info.name;
        if (!split->marks.count) continue;
        write(sink, name, strlen(name) + 1);
        write_number(write, sink, split->settled);
        write(sink, split->marks.items, (size_t)split->marks.count * sizeof *split->marks.items);
        write_number(write, sink, split->runs.count);
        EACH (const Run, run, &split->runs) write(sink, run, sizeof *run);
    }
}

static bool read_table(Regions *s, Reader *in) {
    Memory *memory = &s->world->memory;
    const Table *table = tw_table_named(s->world, tw_get_text(in));
    SplitTable *split = table && table->info.split ? split_of(s, table) : NULL;
    const int64_t settled = tw_get_number(in, 0, MOST_ROWS);
    if (split && (split->marks.count || !VEC_EXTEND(memory, &split->marks, s->space.count))) return false;
    if (split) split->settled = settled;
    for (int32_t region = 0; region < s->space.count; region++) {
        const int64_t mark = tw_get_number(in, 0, MOST_ROWS);
        if (split) split->marks.items[region] = mark;
    }
    for (int64_t left = get_count(in, INT64_MAX), end = 0; left > 0 && !in->failed; left--) {
        Run run = {.first = tw_get_number(in, end, MOST_ROWS)};
        run.count = tw_get_number(in, 1, TW_MAX_ROWS);
        run.region = tw_get_number(in, 0, s->space.count - 1);
        end = run.first + run.count;
        if (split && !VEC_PUSH(memory, &split->runs, run)) return false;
    }
    return !in->failed;
}

/* With no bytes, or those of another split, the rows are dealt afresh. */
bool tw_load_regions(void *state, const void *bytes, size_t size) {
    Regions *s = state;
    if (!VEC_EXTEND(&s->world->memory, &s->tables, s->world->tables.count)) return false;
    EACH (SplitTable, split, &s->tables) split->marks.count = split->runs.count = split->settled = 0;
    s->scattered &= s->world->apart; /* on several ranks, a load that has failed gives the state back */
    if (!size) return true;
    Reader in = {bytes, (const char *)bytes + size, false};
    for (int axis = 0; axis < 3; axis++)
        if (tw_get_number(&in, 1, TW_MAX_REGIONS) != s->space.along[axis]) return !in.failed;
    while (!in.failed && in.at < in.end)
        if (!read_table(s, &in)) return false;
    return !in.failed;
}
