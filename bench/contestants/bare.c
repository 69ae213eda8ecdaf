/* Plain C, with no library: what each workload costs when the program is written for it alone. */
#define _DEFAULT_SOURCE
#include "harness.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

typedef struct Handle {
    uint32_t slot, generation;
} Handle;

typedef struct Slot {
    uint32_t row; /* of a free slot: the next free one */
    uint32_t generation;
} Slot;

/* Dense columns behind a slot map. */
typedef struct Store {
    float *x, *y, *vx, *vy;
    uint32_t *slot_of;
    Slot *slots;
    uint32_t rows, issued, first_free;
} Store;

/* Four-byte values on huge pages, as Tickwork's are. Each column starts further in, to use other cache sets. */
static void *column(int64_t count) {
    static size_t made;
    size_t offset = made++ % 16 * (4096 + 576), bytes = ((size_t)count * 4 + offset + HUGE_PAGE) & ~(HUGE_PAGE - 1);
    char *block = aligned_alloc(HUGE_PAGE, bytes);
    require(block != NULL, "out of memory; try fewer entities");
#ifdef MADV_HUGEPAGE
    madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block + offset;
}

static Store new_store(int64_t count) {
    return (Store){.x = column(count),
                   .y = column(count),
                   .vx = column(count),
                   .vy = column(count),
                   .slot_of = column(count),
                   .slots = column(2 * count)};
}

RULE void set_row(const Store *s, int64_t row, Motion m) {
    s->x[row] = m.pos.x, s->y[row] = m.pos.y, s->vx[row] = m.vel.x, s->vy[row] = m.vel.y;
}
RULE Motion row_of(const Store *s, int64_t row) { return (Motion){{s->x[row], s->y[row]}, {s->vx[row], s->vy[row]}}; }

RULE void spawn(Store *s, Motion motion) {
    uint32_t slot = s->first_free;
    if (s->rows < s->issued) s->first_free = s->slots[slot].row;
    else s->slots[slot = s->issued++].generation = 0;
    s->slots[slot].row = s->rows;
    s->slot_of[s->rows] = slot;
    set_row(s, s->rows++, motion);
}

RULE bool is_alive(const Store *s, Handle h) {
    return h.slot < s->issued && s->slots[h.slot].generation == h.generation;
}

RULE uint32_t checked_row(const Store *s, Handle h) {
    if (!is_alive(s, h)) fail("a handle is stale");
    return s->slots[h.slot].row;
}

RULE void destroy(Store *s, Handle h) {
    uint32_t row = checked_row(s, h), last = --s->rows;
    set_row(s, row, row_of(s, last));
    s->slots[s->slot_of[row] = s->slot_of[last]].row = row;
    s->slots[h.slot] = (Slot){s->first_free, h.generation + 1};
    s->first_free = h.slot;
}

static Store filled_store(int64_t count) {
    Store s = new_store(count);
    for (int64_t i = 0; i < count; i++) spawn(&s, motion_at(i));
    return s;
}

RULE Handle handle_at(const Store *s, int64_t row) {
    return (Handle){s->slot_of[row], s->slots[s->slot_of[row]].generation};
}

/* Each entity is the second in its slot. */
static Store reused_store(int64_t count) {
    Store s = filled_store(count);
    while (s.rows) destroy(&s, handle_at(&s, s.rows - 1));
    for (int64_t i = 0; i < count; i++) spawn(&s, motion_at(i));
    return s;
}

static const Handle *shuffled_handles(const Store *s) {
    const int32_t *order = shuffled(s->rows);
    Handle *handles = allocate(s->rows, sizeof *handles);
    for (int64_t i = 0; i < s->rows; i++) handles[i] = handle_at(s, order[i]);
    return handles;
}

static void answer_with_rows(Job *job, const Store *s) {
    for (int64_t i = 0; i < s->rows; i++) {
        Motion motion = row_of(s, i);
        answer_with(job, &motion, sizeof motion);
    }
}

static void advance(int64_t count, float *restrict x, float *restrict y, const float *restrict dx,
                    const float *restrict dy) {
    for (int64_t i = 0; i < count; i++) {
        x[i] = advanced(x[i], dx[i]);
        y[i] = advanced(y[i], dy[i]);
    }
}

static void run_move(Job *job) {
    Store s = filled_store(job->count);
    while (next_round(job)) advance(s.rows, s.x, s.y, s.vx, s.vy);
    answer_with_rows(job, &s);
}

static void run_move_structs(Job *job) {
    struct {
        Body body;
        Handle handle;
    } *all = column(10 * job->count);
    _Static_assert(sizeof *all == 40, "the row is named for 40-byte structs");
    int64_t count = job->count;
    for (int64_t i = 0; i < count; i++) all[i].body = body_at(i);
    while (next_round(job))
        for (int64_t i = 0; i < count; i++) {
            Body *body = &all[i].body;
            body->pos = (Vec2){advanced(body->pos.x, body->vel.x), advanced(body->pos.y, body->vel.y)};
        }
    for (int64_t i = 0; i < count; i++) answer_with(job, &all[i].body, sizeof(Motion));
}

/* All six systems in one loop, which no library can do for systems that are compiled apart. */
static void whole_frame(int64_t count, float *restrict x, float *restrict y, float *restrict vx, float *restrict vy,
                        const float *restrict ax, const float *restrict ay, float *restrict energy,
                        float *restrict age) {
    for (int64_t i = 0; i < count; i++) {
        vx[i] = dragged(advanced(vx[i], ax[i]));
        vy[i] = dragged(advanced(vy[i], ay[i]));
        x[i] = wrapped(advanced(x[i], vx[i]));
        y[i] = wrapped(advanced(y[i], vy[i]));
        energy[i] = drained(energy[i], vx[i], vy[i]);
        age[i] = aged(age[i]);
    }
}

static void run_frame(Job *job) {
    int64_t count = job->count;
    Store s = filled_store(count);
    float *ax = column(count), *ay = column(count), *energy = column(count), *age = column(count);
    for (int64_t i = 0; i < count; i++) {
        Body body = body_at(i);
        ax[i] = body.acc.x, ay[i] = body.acc.y, energy[i] = body.energy, age[i] = body.age;
    }
    while (next_round(job)) whole_frame(count, s.x, s.y, s.vx, s.vy, ax, ay, energy, age);
    for (int64_t i = 0; i < count; i++) {
        Body body = {{s.x[i], s.y[i]}, {s.vx[i], s.vy[i]}, {ax[i], ay[i]}, energy[i], age[i]};
        answer_with(job, &body, sizeof body);
    }
}

static void run_spawn(Job *job) {
    Motion *values = allocate(job->count, sizeof *values);
    for (int64_t i = 0; i < job->count; i++) values[i] = motion_at(i);
    Store s = new_store(job->count);
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) spawn(&s, values[i]);
    answer_with_rows(job, &s);
}

static void run_memory(Job *job) {
    Store s = {0};
    while (next_round(job)) s = filled_store(job->count);
    answer_with_rows(job, &s);
}

static void run_destroy(Job *job) {
    Store s = reused_store(job->count);
    const Handle *handles = shuffled_handles(&s);
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) destroy(&s, handles[i]);
    for (int64_t i = 0; i < job->count; i++)
        if (!is_alive(&s, handles[i])) answer_with(job, &i, sizeof i);
    answer_with_rows(job, &s);
}

/* An heir takes the row and the slot of the dead. */
static void run_churn(Job *job) {
    Store s = filled_store(job->count);
    int32_t *rows = column(job->count);
    while (next_round(job))
        for (int64_t i = 0, count = list_doomed(s.x, 1, s.rows, job->round, rows); i < count; i++) {
            s.slots[s.slot_of[rows[i]]].generation++;
            set_row(&s, rows[i], heir_of(s.x[rows[i]], job->round));
        }
    answer_with_rows(job, &s);
}

static void run_lookup(Job *job) {
    int64_t count = job->count;
    Store s = reused_store(count);
    const Handle *handles = shuffled_handles(&s);
    Vec2 *found = allocate(count, sizeof *found);
    while (next_round(job))
        for (int64_t i = 0; i < count; i++) found[i] = row_of(&s, checked_row(&s, handles[i])).pos;
    answer_with(job, found, (size_t)count * sizeof *found);
}

static void toggle(const Store *s, float *shield, bool *has, const Handle *handles, int64_t added, int64_t removed) {
    for (int64_t i = 0; i < added; i++) {
        uint32_t row = checked_row(s, handles[i]);
        shield[row] = (float)i, has[row] = true;
    }
    for (int64_t i = 0; i < removed; i++) has[checked_row(s, handles[i])] = false;
}

static void run_toggle(Job *job) {
    Store s = reused_store(job->count);
    const Handle *handles = shuffled_handles(&s);
    float *shield = column(job->count);
    bool *has = allocate(job->count, sizeof *has);
    int64_t count = toggled_of(job->count);
    while (next_round(job)) toggle(&s, shield, has, handles, count, count);
    toggle(&s, shield, has, handles, count, count / 2);
    for (int64_t i = 0; i < job->count; i++)
        if (has[i]) answer_with(job, &shield[i], sizeof *shield);
}

static void run_filter(Job *job) {
    Store s = filled_store(job->count);
    int32_t *rows = column(job->count);
    int64_t count = 0;
    for (int32_t i = 0; i < job->count; i++)
        if (is_tagged(i, job->percent)) rows[count++] = i;
    while (next_round(job))
        for (int64_t i = 0; i < count; i++) {
            int32_t row = rows[i];
            s.x[row] = advanced(s.x[row], s.vx[row]);
            s.y[row] = advanced(s.y[row], s.vy[row]);
        }
    answer_with_rows(job, &s);
}

static void run_filter_sorted(Job *job) {
    Store s = new_store(job->count);
    for (int64_t i = 0; i < job->count; i++)
        if (is_tagged(i, job->percent)) spawn(&s, motion_at(i));
    int64_t count = s.rows;
    for (int64_t i = 0; i < job->count; i++)
        if (!is_tagged(i, job->percent)) spawn(&s, motion_at(i));
    while (next_round(job)) advance(count, s.x, s.y, s.vx, s.vy);
    answer_with_rows(job, &s);
}

int main(int argc, char **argv) {
    static const Entry entries[] = {{"move", run_move},
                                    {"move:structs", run_move_structs},
                                    {"frame", run_frame},
                                    {"spawn", run_spawn},
                                    {"memory", run_memory},
                                    {"destroy", run_destroy},
                                    {"churn", run_churn},
                                    {"lookup", run_lookup},
                                    {"toggle", run_toggle},
                                    {"filter-50", run_filter},
                                    {"filter-50:sorted", run_filter_sorted},
                                    {"filter-1", run_filter},
                                    {"filter-1:sorted", run_filter_sorted},
                                    {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
