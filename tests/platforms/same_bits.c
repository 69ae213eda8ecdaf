/* The program that run.sh builds for every platform. Its files are in the current folder.
 *
 *     same_bits save NAME       checks the golden hashes, and leaves a save of each scene and a recording of its future
 *     same_bits resume NAME...  loads the saves of those platforms, and must have the same future, tick by tick */
#include "../base/maths_samples.h"
#include "../models/meadow.h"
#include "../pipes/works.h"
#include "../random/variates.h"
#include "../tree/thicket.h"
#include "checks.h"
#include "colony.h"
#include "configurations.h"

enum { FUTURE_TICKS = 6, PATH_BYTES = 256 };

typedef struct scene {
    const char *name;
    test_scenario_fn *run;
    test_scenario_fn *define; /* the model alone, to load into; NULL if it is not saved */
    const void *context;
    uint64_t hash;
} scene;

static void thicket_model(tw_world *w, const void *context) { (void)context, define_thicket(w); }
static void works_model(tw_world *w, const void *context) { (void)context, define_works(w); }
static void colony_model(tw_world *w, const void *context) {
    (void)context;
    expect_ok(w, colony_set_up(w, GOLDEN_ANTS));
}

static void run_colony(tw_world *w, const void *context) {
    colony_model(w, context);
    expect_ok(w, tw_step(w, GOLDEN_COLONY_TICKS));
}

static const scene scenes[] = {
    {"meadow", run_meadow, define_meadow, &long_meadow, LONG_MEADOW_HASH},
    {"large-meadow", run_meadow, NULL, &large_meadow, LARGE_MEADOW_HASH},
    {"split-meadow", run_meadow, define_meadow, &split_meadow, SPLIT_MEADOW_HASH},
    {"tree", run_wide, thicket_model, NULL, WIDE_THICKET_HASH},
    {"pipes", run_works, works_model, NULL, WORKS_HASH},
    {"colony", run_colony, colony_model, NULL, COLONY_HASH},
};

static const char *path_of(char path[PATH_BYTES], const char *platform, const scene *s, const char *kind) {
    assert_true(snprintf(path, PATH_BYTES, "%s.%s.%s", platform, s->name, kind) < PATH_BYTES);
    return path;
}

static void save(const scene *s, const char *platform) {
    char path[PATH_BYTES];
    tw_world *w = TW_WORLD(.seed = CONFIGURATIONS_SEED);
    s->run(w, s->context);
    expect_ok(w, tw_save(w, path_of(path, platform, s, "save")));
    expect_ok(w, TW_RECORD(w, .path = path_of(path, platform, s, "recording")));
    expect_ok(w, tw_step(w, FUTURE_TICKS));
    expect_ok(w, tw_stop_recording(w));
    tw_world_free(w);
}

static void resume(const scene *s, const char *platform) {
    char path[PATH_BYTES];
    tw_world *w = TW_WORLD(.threads = 2, .always_split = true);
    tw_file *future;
    s->define(w, s->context);
    expect_ok(w, tw_load(w, path_of(path, platform, s, "save")));
    if (tw_hash(w) != s->hash) fail_msg("%s loads with another hash", path);
    expect_ok(w, tw_file_open(w, path_of(path, platform, s, "recording"), &future));
    for (int i = 0; i < FUTURE_TICKS; i++) {
        uint64_t theirs;
        expect_ok(w, tw_step(w, 1));
        expect_ok(w, tw_file_hash(future, tw_tick(w), &theirs));
        if (tw_hash(w) != theirs) fail_msg("%s has another hash at tick %" PRId64, path, tw_tick(w));
    }
    tw_file_close(future);
    tw_world_free(w);
}

static void check_and_save(const char *platform) {
    for (const scene *s = scenes; s < scenes + LENGTH(scenes); s++) {
        uint64_t hash = expect_one_hash(s->run, s->context);
        if (hash != s->hash) fail_msg("%s has the hash 0x%" PRIX64 ", not 0x%" PRIX64, s->name, hash, s->hash);
        if (s->define) save(s, platform);
    }
    assert_int_equal(hash_of_samples(), MATHS_HASH);
    assert_int_equal(hash_of_variates(), VARIATES_HASH);
    check_system(platform);
#ifdef STATIC_LIBRARY
    check_kernels();
#endif
    printf("%s: %d scenes and the maths are golden, with %d-bit pointers, on", platform, LENGTH(scenes),
           (int)sizeof(void *) * 8);
    for (tw_isa isa = TW_ISA_SCALAR; isa <= TW_ISA_NEON; isa++)
        if (tw_isa_supported(isa)) printf(" %s", tw_isa_name(isa));
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "save") == 0) {
        check_and_save(argv[2]);
    } else if (argc >= 3 && strcmp(argv[1], "resume") == 0) {
        for (int i = 2; i < argc; i++)
            for (const scene *s = scenes; s < scenes + LENGTH(scenes); s++)
                if (s->define) resume(s, argv[i]);
        printf("resumed the saves of %d platforms\n", argc - 2);
    } else {
        print_error("usage: same_bits save NAME | resume NAME...\n");
        return 2;
    }
    return 0;
}
