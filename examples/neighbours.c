/* Wolves on a torus find the nearest sheep, in another table, and count their own pack. */
#include <stdio.h>
#include <tickwork/tickwork.h>

typedef struct pos {
    float x, y;
} pos;

static void hunt(tw_batch *b) {
    const tw_entity *sheep = tw_lookup_entities(b, "sheep");
    tw_entity *prey = tw_write_entity(b, "wolf.prey");
    tw_nearest_rows nearest = tw_nearest(b, "sheep_grid", 15, NULL);
    for (int64_t i = 0; i < b->count; i++) prey[i] = nearest.row[i] == TW_NO_ROW ? TW_NULL : sheep[nearest.row[i]];
}

static void count_pack(tw_batch *b) {
    int32_t *pack = tw_write_i32(b, "wolf.pack");
    tw_neighbours near = tw_within(b, "wolf_grid", 10, TW_PROBES(.skip_self = true));
    for (int64_t i = 0; i < b->count; i++) pack[i] = (int32_t)(near.start[i + 1] - near.start[i]);
}

static void report(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    const tw_entity *prey = tw_read_entity(b, "wolf.prey");
    const int32_t *pack = tw_read_i32(b, "wolf.pack");
    for (int64_t i = 0; i < b->count; i++) {
        printf("the wolf at (%g, %g) has %d near it", x[i], y[i], (int)pack[i]);
        pos at;
        if (tw_peek_f32(b, "sheep:pos.x", prey[i], &at.x) && tw_peek_f32(b, "sheep:pos.y", prey[i], &at.y))
            printf(" and hunts the sheep at (%g, %g)", at.x, at.y);
        printf("\n");
    }
}

int main(void) {
    tw_world *w = tw_world_new(NULL);
    tw_layout position = tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "wolf", "prey:entity pack:i32");
    tw_table wolves = TW_TABLE(w, .name = "wolves", .components = "pos wolf");
    tw_table sheep = TW_TABLE(w, .name = "sheep", .components = "pos");

    TW_GRID(w, .name = "sheep_grid", .table = "sheep", .wrap = true, .extent = {100, 100});
    TW_GRID(w, .name = "wolf_grid", .table = "wolves", .wrap = true, .extent = {100, 100});
    TW_SYSTEM(w, .name = "hunt", .reads = "pos sheep_grid", .looks_up = "sheep:pos", .writes = "wolf.prey",
              .run = hunt);
    TW_SYSTEM(w, .name = "count_pack", .reads = "pos wolf_grid", .writes = "wolf.pack", .run = count_pack);

    tw_status status = tw_spawn_many(w, wolves, 3, position, (pos[]){{2, 50}, {8, 52}, {50, 10}}, NULL);
    if (status == TW_OK) status = tw_spawn_many(w, sheep, 3, position, (pos[]){{97, 50}, {14, 55}, {60, 70}}, NULL);
    if (status == TW_OK) status = tw_step(w, 1);
    if (status == TW_OK) status = TW_QUERY(w, .tables = "wolves", .run = report);
    if (status != TW_OK) (void)fprintf(stderr, "%s\n", tw_error(w));
    tw_world_free(w);
    return status != TW_OK;
}
