#include "branching_workloads.h"

#include "ecosystem_workloads.h"

enum { WELL, EXPOSED, INFECTIOUS, IMMUNE, STAGES };

typedef struct Person {
    double load;
    int32_t days;
    uint8_t stage, age;
} Person;

/* The stages are mixed, so a branch would often be mispredicted. Both loops vectorise, and only the infectious draw. */
static void progress(tw_batch *b) {
    uint8_t *stage = tw_write_u8(b, "ill.stage");
    int32_t *days = tw_write_i32(b, "ill.days");
    double *load = tw_write_f64(b, "ill.load");
    const uint8_t *age = tw_read_u8(b, "body.age");
    const uint64_t *keys = tw_random_keys(b), stream = b->random;
    bool infectious[TW_MAX_BATCH];
    uint8_t recovers[TW_MAX_BATCH];
    tw_row rows[TW_MAX_BATCH];
    TW_FOR_ROWS (i, b->count) infectious[i] = stage[i] == INFECTIOUS, recovers[i] = 0;
    for (int64_t k = 0, count = tw_select(b, b->count, infectious, rows); k < count; k++) {
        static const double chance[] = {0.25, 0.1};
        recovers[rows[k]] = tw_random_f64(stream, keys[rows[k]], 0) < chance[age[rows[k]] >= 65];
    }
    TW_FOR_ROWS (i, b->count) {
        int32_t now = stage[i], years = age[i], day = days[i] + 1;
        double grown = load[i] * 1.5 + 0.125, faded = load[i] * (years >= 65 ? 0.9 : 0.75);
        double next = now == EXPOSED ? grown : load[i];
        next = now == INFECTIOUS ? faded : next;
        int32_t moves_on = ((now == EXPOSED) & (grown > 4)) | recovers[i] |
                           ((now == IMMUNE) & (day > 12 - years / 16)) | ((now == WELL) & (day > 3 + years / 8));
        load[i] = recovers[i] ? 0 : next;
        stage[i] = (uint8_t)((now + moves_on) & (STAGES - 1));
        days[i] = moves_on ? 0 : day;
    }
}

void run_branching(Job *job) {
    tw_world *w = TW_WORLD(.seed = 1, .threads = job->threads);
    tw_component(w, "ill", "stage:enum(well,exposed,infectious,immune) days:i32 load:f64");
    tw_component(w, "body", "age:u8");
    tw_table table = TW_TABLE(w, .name = "people", .components = "ill body", .capacity = job->count);
    tw_layout layout = TW_LAYOUT(w, .fields = "ill.load ill.days ill.stage body.age");
    TW_SYSTEM(w, .name = "progress", .run = progress, .tables = "people", .reads = "body", .writes = "ill");
    Person *people = allocate(job->count, sizeof *people);
    tw_entity *entities = allocate(job->count, sizeof *entities);
    for (uint32_t i = 0; i < job->count; i++)
        people[i] = (Person){scramble(i, 1) % 32 / 8.0, (int32_t)(scramble(i, 2) % 8),
                             (uint8_t)(scramble(i, 3) % STAGES), (uint8_t)(scramble(i, 4) % 90)};
    check(w, tw_spawn_many(w, table, job->count, layout, people, entities));
    while (next_round(job)) check(w, tw_step(w, 1));
    for (int64_t i = 0; i < job->count; i++) {
        Person person;
        check(w, tw_get(w, entities[i], layout, &person));
        uint32_t words[4] = {person.stage, (uint32_t)person.days};
        memcpy(words + 2, &person.load, sizeof person.load);
        answer_with(job, words, sizeof words);
    }
}
