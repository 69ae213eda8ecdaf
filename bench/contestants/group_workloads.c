#include "group_workloads.h"

#include "ecosystem_workloads.h"

#define HOUSEHOLD 4 /* people, who are scattered over the table */
#define CHANGES 100 /* in a round */

typedef struct Person {
    int32_t house, income;
} Person;

static tw_world *new_town(int64_t count, tw_entity *entities) {
    tw_world *w = TW_WORLD(.threads = 1);
    tw_layout person = tw_component(w, "person", "house:i32 income:i32");
    tw_component(w, "means", "total:i64");
    tw_table table = TW_TABLE(w, .name = "people", .components = "person means", .capacity = count);
    Person *people = allocate(count, sizeof *people);
    const int32_t *order = shuffled(count);
    for (int64_t i = 0; i < count; i++) people[i] = (Person){order[i] / HOUSEHOLD, order[i] % 1000};
    check(w, tw_spawn_many(w, table, count, person, people, entities));
    return w;
}

static void add_up(tw_batch *b) {
    const int32_t *house = tw_read_i32(b, "person.house"), *income = tw_read_i32(b, "person.income");
    int64_t *total = tw_write_i64(b, "means.total");
    if (tw_groups_sum_many(tw_read_groups(b, "households"), b->count, house, TW_I32, income, total) != TW_OK)
        tw_fail(b, "the sums were refused");
}

void run_group_sums(Job *job) {
    tw_entity *entities = allocate(job->count, sizeof *entities);
    tw_world *w = new_town(job->count, entities);
    TW_GROUPS(w, .name = "households", .table = "people", .by = "person.house");
    TW_SYSTEM(w, .name = "add_up", .run = add_up, .kind = TW_TABLE_SYSTEM, .reads = "households person",
              .writes = "means");
    while (next_round(job)) check(w, tw_step(w, 1));
    int64_t total;
    check(w, tw_get(w, entities[0], tw_find_layout(w, "means"), &total));
    answer_with(job, &total, sizeof total);
}

/* The host changes the field behind the groups' back, which is their slower way to hear of it. */
void run_group_changes(Job *job) {
    tw_entity *entities = allocate(job->count, sizeof *entities);
    tw_world *w = new_town(job->count, entities);
    tw_ref house = tw_ref_to(w, "person.house");
    int64_t start = now_ns();
    const tw_groups *households = TW_GROUPS(w, .name = "households", .table = "people", .by = "person.house");
    int64_t size = tw_groups_count(households, 0);
    report(job, "first", (double)(now_ns() - start));
    while (next_round(job)) {
        for (int32_t i = 0; i < CHANGES; i++)
            check(w, tw_ref_set(house, entities[scramble((uint32_t)(job->round * CHANGES + i), 1) % job->count], &i));
        size = tw_groups_count(households, 0);
    }
    answer_with(job, &size, sizeof size);
}
