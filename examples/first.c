/* A first program: two components, a table, a system, and one second of motion. */
#include <tickwork/tickwork.h>

#include <stdio.h>

static void motion(tw_batch *b) {
    float *restrict x = tw_write_f32(b, "pos.x");
    const float *restrict vx = tw_read_f32(b, "vel.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += vx[i] * b->dt;
}

int main(void) {
    tw_world *w = TW_WORLD(.hz = 64);
    tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    tw_layout vel = tw_component(w, "vel", "x:f32 y:f32");
    tw_table creatures = TW_TABLE(w, .name = "creatures", .components = "pos vel");
    TW_SYSTEM(w, .name = "motion", .writes = "pos.x", .reads = "vel.x", .run = motion);

    tw_entity hare;
    float speed[2] = {3, 0}, place[2];
    bool failed = tw_spawn(w, creatures, vel, speed, &hare) || tw_step(w, 64) || tw_get(w, hare, pos, place);
    if (failed) fprintf(stderr, "%s\n", tw_error(w));
    else printf("after one second the hare is at x = %g\n", place[0]);

    tw_world_free(w);
    return failed;
}
