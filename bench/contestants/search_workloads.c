#include "search_workloads.h"

#include "ecosystem_workloads.h"

#define HOSTILE 1u
#define FRIENDLY 2u

/* Counts as a change to every position, so that each tick pays for a rebuild. */
static void drift(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += 0.125f;
}

static void find_nearest(tw_batch *b) {
    const uint32_t *masks = *(const bool *)b->context ? tw_read_u32(b, "team.hunts") : NULL;
    tw_nearest_rows found = tw_nearest(b, "grid", INFINITY, TW_PROBES(.skip_self = true, .masks = masks));
    tw_row *rows = tw_write_i32(b, "found.row");
    for (int64_t i = 0; i < b->count; i++) rows[i] = found.row[i];
}

/* With a `share` of 1, the grid has no layers. */
static void search(Job *job, float share) {
    bool filtered = share < 1;
    tw_world *w = TW_WORLD(.threads = job->threads);
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "team", "is:u32 hunts:u32");
    tw_component(w, "found", "row:i32");
    tw_table units = TW_TABLE(w, .name = "units", .components = "pos team found");
    TW_GRID(w, .name = "grid", .table = "units", .layers = filtered ? "team.is" : NULL);
    TW_SYSTEM(w, .name = "drift", .run = drift, .writes = "pos.x");
    TW_SYSTEM(w, .name = "find", .run = find_nearest, .reads = "pos team grid", .writes = "found",
              .context = &filtered);
    tw_layout layout = TW_LAYOUT(w, .fields = "pos team");
    float side = sqrtf((float)job->count);
    for (uint64_t i = 0; i < (uint64_t)job->count; i++) {
        struct {
            float x, y;
            uint32_t is, hunts;
        } unit = {tw_random_f32(1, i, 0) * side, tw_random_f32(1, i, 1) * side,
                  tw_random_f32(1, i, 2) < share ? HOSTILE : FRIENDLY, HOSTILE};
        check(w, tw_spawn(w, units, layout, &unit, NULL));
    }
    while (next_round(job)) check(w, tw_step(w, 1));
    answer_with_hash(job, w);
}

void run_search_all(Job *job) { search(job, 1); }
void run_search_tenth(Job *job) { search(job, 0.1f); }
void run_search_hundredth(Job *job) { search(job, 0.01f); }
