// examples/first.c in C++, which has no compound literals: a descriptor is a variable with its size set.
#include <tickwork/tickwork.h>

#include <cstdio>

int main() {
    tw_world_desc world{};
    world.size = sizeof world;
    world.hz = 64;
    tw_world *w = tw_world_new(&world);
    tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    tw_layout vel = tw_component(w, "vel", "x:f32 y:f32");

    tw_table_desc table{};
    table.size = sizeof table;
    table.name = "creatures";
    table.components = "pos vel";
    tw_table creatures = tw_define_table(w, &table);

    tw_system_desc motion{};
    motion.size = sizeof motion;
    motion.name = "motion";
    motion.writes = "pos.x";
    motion.reads = "vel.x";
    motion.run = [](tw_batch *b) {
        float *x = tw_write_f32(b, "pos.x");
        const float *vx = tw_read_f32(b, "vel.x");
        for (int64_t i = 0; i < b->count; i++) x[i] += vx[i] * b->dt;
    };
    tw_define_system(w, &motion);

    tw_entity hare;
    float speed[2] = {3, 0}, place[2];
    bool failed = tw_spawn(w, creatures, vel, speed, &hare) || tw_step(w, 64) || tw_get(w, hare, pos, place);
    if (failed) std::fprintf(stderr, "%s\n", tw_error(w));
    else std::printf("after one second the hare is at x = %g\n", place[0]);
    tw_world_free(w);
    return failed;
}
