// examples/first.c in C++20.
#include <tickwork/tickwork.h>

#include <cstdio>

static void motion(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    const float *vx = tw_read_f32(b, "vel.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += vx[i] * b->dt;
}

int main() {
    tw_world *w = TW_WORLD(.hz = 64);
    tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    tw_layout vel = tw_component(w, "vel", "x:f32 y:f32");
    TW_SYSTEM(w, .name = "motion", .run = motion, .reads = "vel.x", .writes = "pos.x");

    // The form for older C++.
    tw_table_desc table{};
    table.size = sizeof table;
    table.name = "creatures";
    table.components = "pos vel";
    tw_table creatures = tw_define_table(w, &table);

    tw_entity hare;
    float speed[2] = {3, 0}, place[2];
    bool failed = tw_spawn(w, creatures, vel, speed, &hare) || tw_step(w, 64) || tw_get(w, hare, pos, place);
    if (failed) std::fprintf(stderr, "%s\n", tw_error(w));
    else std::printf("after one second the hare is at x = %g\n", place[0]);
    tw_world_free(w);
    return failed;
}
