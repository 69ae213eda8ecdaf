/* A game loop with the inspector in it. `inspect SECONDS` runs for that long, or by default for a moment. */
#include <tickwork/inspector.h>
#include <tickwork/tickwork.h>

#include <stdio.h>
#include <stdlib.h>

enum { PLANETS = 500 };

static void orbit(tw_batch *b) {
    float *restrict x = tw_write_f32(b, "pos.x"), *restrict y = tw_write_f32(b, "pos.y");
    const float *restrict rate = tw_read_f32(b, "spin.rate");
    for (int64_t i = 0; i < b->count; i++) {
        x[i] -= y[i] * rate[i] * b->dt;
        y[i] += x[i] * rate[i] * b->dt;
    }
}

static tw_status set_up(tw_world *w) {
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "spin", "rate:f32");
    tw_table planets = TW_TABLE(w, .name = "planets", .components = "pos spin");
    TW_SYSTEM(w, .name = "orbit", .writes = "pos", .reads = "spin", .run = orbit);
    float x[PLANETS], rate[PLANETS];
    for (int i = 0; i < PLANETS; i++) {
        x[i] = (float)(50 + i);
        rate[i] = 200 / x[i];
    }
    return tw_add_rows(w, planets, PLANETS, (const void *[]){x, NULL, rate}, NULL);
}

static tw_status play(tw_world *w, double seconds) {
    int64_t start = tw_now_ns();
    tw_status status = TW_OK;

    tw_inspector *in = TW_INSPECTOR_OPEN(w, .title = "Planets");
    if (!in) return tw_error_status(w);
    printf("open %s\n", tw_inspector_address(in));
    fflush(stdout);
    while (status == TW_OK && (double)(tw_now_ns() - start) < seconds * 1e9)
        if (tw_inspector_wait(in)) status = tw_step(w, 1);
    tw_inspector_free(in);

    return status;
}

int main(int argc, char **argv) {
    tw_world *w = TW_WORLD(.hz = 60);
    bool failed = set_up(w) || play(w, argc > 1 ? strtod(argv[1], NULL) : 0.1);
    if (failed) fprintf(stderr, "%s\n", tw_error(w));
    tw_world_free(w);
    return failed;
}
