/* A model that tells of its runs. Its first tick appends "n seed process" to the file "ran", and then waits while there
 * is a file "hold-n". With `fate` it ends badly. */
#include <tickwork/tickwork.h>

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { LIVE, FAIL, CRASH, EXIT, BE_KILLED };

typedef struct witness {
    int64_t n, fate;
    uint64_t seed;
} witness;

/* It is in the state, so a run that shared a process with an earlier one would have another hash. */
static int64_t calls;

static void testify(const witness *p) {
    FILE *log = fopen("ran", "a");
    if (!log) return;
    fprintf(log, "%" PRId64 " %" PRIu64 " %ld\n", p->n, p->seed, (long)getpid());
    fclose(log);
    char hold[32];
    snprintf(hold, sizeof hold, "hold-%" PRId64, p->n);
    while (access(hold, F_OK) == 0) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

static void count(tw_batch *b) {
    const witness *p = b->context;
    if (b->tick == 0) testify(p);
    *tw_write_i64(tw_batch_emit(b, "sums"), "sum.value") = p->n * 1000 + ++calls;
    if (b->tick != 1) return;
    if (p->fate == FAIL) tw_fail(b, "asked, \"politely\", to fail");
    if (p->fate == CRASH) raise(SIGUSR1); /* as fatal as a fault, but with no core file and no sanitizer's report */
    if (p->fate == EXIT) _exit(0);
    if (p->fate == BE_KILLED) raise(SIGKILL);
}

static void set_up(tw_world *w, tw_settings *s) {
    witness *p = tw_world_alloc(w, sizeof *p);
    if (!p) return;
    p->n = tw_integer_or(s, "n", 0, -100, 100);
    p->fate = tw_integer_or(s, "fate", LIVE, LIVE, BE_KILLED);
    p->seed = tw_world_about(w)->seed;
    tw_string_or(s, "label", "");
    bool tell_limit = tw_bool_or(s, "tell_limit", false);
    if (tw_settings_done(s) != TW_OK) return;
    if (tell_limit) {
        char field[64];
        snprintf(field, sizeof field, "bytes:i64=%" PRId64, tw_world_about(w)->memory_limit);
        tw_resource(w, "limit", field);
    }
    tw_component(w, "sum", "value:i64");
    TW_TABLE(w, .name = "sums", .components = "sum", .policy = TW_APPEND);
    TW_SYSTEM(w, .name = "count", .kind = TW_TABLE_SYSTEM, .emits = "sums", .run = count, .context = p);
}

TW_EXPORT_MODEL(.name = "witness", .set_up = set_up, .plot = "sums:sum")
