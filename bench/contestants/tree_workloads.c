#include "tree_workloads.h"

#include "ecosystem_workloads.h"

#define ONLY_AT_FIRST INT32_MAX /* as `every` */

typedef struct Scene {
    tw_world *w;
    tw_table table;
    tw_entity *nodes; /* in the order of their data */
} Scene;

/* Each is one field of two floats, so a parent costs one load. */
typedef struct Places {
    const Vec2 *local;
    Vec2 *world;
} Places;

static void place_rows(void *context, const tw_family_rows *links, tw_row first, tw_row end) {
    const Places p = *(const Places *)context;
    const tw_row *parents = links->parent;
    for (int64_t row = first; row < end; row++) {
        Vec2 above = parents[row] == TW_NO_ROW ? (Vec2){0} : p.world[parents[row]];
        p.world[row] = (Vec2){above.x + p.local[row].x, above.y + p.local[row].y};
    }
}

static void place(tw_batch *b) {
    Places p = {(const Vec2 *)tw_read_f32(b, "local.xy"), (Vec2 *)tw_write_f32(b, "world.xy")};
    tw_walk_tree(b, "scene", TW_PARENTS_FIRST, place_rows, &p);
}

static void write_keys(tw_batch *b) { tw_tree_keys(b, "scene", tw_write_u32(b, "order.key")); }

/* The table is sorted once, by the first tick. */
static Scene plant(const Job *job, tw_world *w, const char *components, const char *offset) {
    tw_component(w, "order", "key:u32");
    Scene s = {.w = w, .nodes = allocate(job->count, sizeof *s.nodes)};
    s.table =
        TW_TABLE(w, .name = "nodes", .components = components, .sort_by = "order.key", .sort_every = ONLY_AT_FIRST);
    TW_TREE(w, .name = "scene", .table = "nodes");
    TW_SYSTEM(w, .name = "keys", .kind = TW_TABLE_SYSTEM, .run = write_keys, .reads = "scene", .writes = "order",
              .every = ONLY_AT_FIRST);
    tw_layout layout = TW_LAYOUT(w, .fields = offset);
    for (int64_t i = 0; i < job->count; i++) {
        Vec2 local = offset_at(i);
        check(w, tw_spawn(w, s.table, layout, &local, &s.nodes[i]));
        if (i) check(w, tw_set_parent(w, "scene", s.nodes[i], s.nodes[parent_at(i)]));
    }
    check(w, tw_step(w, 1));
    return s;
}

static void walk_rounds(Job *job, int64_t moves) {
    tw_world *w = TW_WORLD(.threads = job->threads);
    tw_component(w, "local", "xy:f32[2]");
    tw_layout world = tw_component(w, "world", "xy:f32[2]");
    Scene s = plant(job, w, "local world order", "local");
    TW_SYSTEM(w, .name = "place", .kind = TW_TABLE_SYSTEM, .run = place, .reads = "scene local", .writes = "world");
    tw_entity *children = allocate(moves, sizeof *children), *parents = allocate(moves, sizeof *parents);
    while (next_round(job)) {
        for (int64_t i = 0; i < moves; i++) {
            Move move = move_at(job->count, job->round, i);
            children[i] = s.nodes[move.leaf], parents[i] = s.nodes[move.parent];
        }
        check(w, tw_set_parent_many(w, "scene", moves, children, parents));
        check(w, tw_step(w, 1));
    }
    for (int64_t row = 0; row < job->count; row++) {
        Vec2 value;
        check(w, tw_copy_out(w, s.table, row, 1, world, &value));
        answer_with(job, &value, sizeof value);
    }
}

void run_tree(Job *job) { walk_rounds(job, 0); }
void run_reparent(Job *job) { walk_rounds(job, moves_of(job->count)); }

static void nudge(tw_batch *b) {
    tw_write_f32(b, "local3d.x")[tw_row_of(b, "nodes", *(const tw_entity *)b->context)] += 1;
}

static void transform_rounds(Job *job, int64_t moving) {
    tw_world *w = TW_WORLD(.threads = job->threads);
    tw_transform_components(w, 3);
    Scene s = plant(job, w, "local3d world3d order", "local3d.x local3d.y");
    TW_SYSTEM(w, .name = "nudge", .kind = TW_TABLE_SYSTEM, .run = nudge, .context = &s.nodes[moving],
              .writes = "local3d");
    TW_TRANSFORMS(w, .name = "place", .tree = "scene", .table = "nodes");
    while (next_round(job)) check(w, tw_step(w, 1));
    answer_with_hash(job, w);
}

void run_transforms_root(Job *job) { transform_rounds(job, 0); }
void run_transforms_leaf(Job *job) { transform_rounds(job, job->count - 1); }
