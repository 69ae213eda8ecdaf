/* Any bytes are either refused, with the world left as it was, or read as rows that survive writing and reading. */
#include "../csv/sheets.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void insist(const tw_world *w, bool condition, const char *claim) {
    if (condition) return;
    fprintf(stderr, "not so: %s (%s)\n", claim, tw_error(w));
    abort();
}

static text written(tw_world *w) {
    text out = {0};
    insist(w, TW_WRITE_CSV(w, .table = "units", .write = append_text, .context = &out) == TW_OK, "it can be written");
    return out;
}

static tw_world *copy_through_csv(tw_world *from) {
    text csv = written(from);
    tw_world *to = with_tables(tw_world_new(NULL));
    insist(to, read_text(to, "units", csv.bytes) == TW_OK, "what was written can be read");
    free(csv.bytes);
    return to;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    tw_world *w = with_tables(tw_world_new(NULL));
    uint64_t before = tw_hash(w);
    if (tw_read_csv(w, 1, &(tw_csv){.table = "units", .bytes = bytes, .size = size}) != TW_OK) {
        insist(w, *tw_error(w) && tw_hash(w) == before, "a refusal has a message and changes nothing");
    } else {
        /* The first copy may differ: a file without handles can refer to units that it lacks, and those become null. */
        tw_world *first = copy_through_csv(w), *second = copy_through_csv(first);
        insist(w, tw_rows(first, tw_find_table(w, "units")) == tw_rows(w, tw_find_table(w, "units")), "no row is lost");
        insist(w, tw_hash(first) == tw_hash(second), "a copy is exact");
        tw_world_free(first);
        tw_world_free(second);
    }
    tw_world_free(w);
    return 0;
}
