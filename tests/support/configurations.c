/* See configurations.h. */
#include "configurations.h"

#include "expect.h"

void run_tasks_in_reverse(void *context, tw_task_fn *task, void *task_context, int32_t count) {
    if (context) *(int64_t *)context += count;
    for (int32_t i = count - 1; i >= 0; i--) task(task_context, i);
}

static const struct {
    const char *name;
    tw_world_desc desc;
} configurations[] = {
    {"checked mode", {.checked = true}},
    {"1 thread, scalar", {.isa = TW_ISA_SCALAR}},
    {"1 thread, avx2", {.isa = TW_ISA_AVX2}},
    {"1 thread, avx512", {.isa = TW_ISA_AVX512}},
    {"1 thread, neon", {.isa = TW_ISA_NEON}},
    {"2 threads", {.threads = 2, .always_split = true}},
    {"3 threads", {.threads = 3, .always_split = true}},
    {"8 threads", {.threads = 8, .always_split = true}},
    {"tasks in reverse", {.threads = 4, .always_split = true, .run_tasks = run_tasks_in_reverse}},
};

uint64_t expect_one_hash(test_scenario_fn *scenario, const void *context) {
    uint64_t first = 0;
    for (int i = 0; i < LENGTH(configurations); i++) {
        tw_world_desc desc = configurations[i].desc;
        if (desc.isa != TW_ISA_AUTO && !tw_isa_supported(desc.isa)) continue;
        desc.size = sizeof desc;
        desc.seed = CONFIGURATIONS_SEED;
        tw_world *w = tw_world_new(&desc);
        expect_ok(w, tw_world_status(w));
        scenario(w, context);
        expect_ok(w, tw_world_status(w));
        uint64_t hash = tw_hash(w);
        tw_world_free(w);
        assert_int_not_equal(hash, 0);
        if (i == 0) first = hash;
        if (hash != first) fail_msg("%s gives another hash than %s", configurations[i].name, configurations[0].name);
    }
    return first;
}
