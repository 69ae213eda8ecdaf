/* flecs 4.1, through its C API. Where it has several layouts for a job, each is an idiom, and the driver takes the
 * fastest. */
#include "harness.h"
#include "interleaved.h"

#include <flecs.h>

enum { POS, VEL, ACC, ENERGY, AGE, FRAME_COMPONENTS, MOTION_COMPONENTS = ACC, NONE = -1 };

static const size_t SIZES[] = {sizeof(Vec2), sizeof(Vec2), sizeof(Vec2), sizeof(float), sizeof(float)};

typedef struct Scene {
    ecs_world_t *w;
    int components; /* how many of `ids` an entity has */
    ecs_entity_t ids[FRAME_COMPONENTS];
    ecs_entity_t *entities; /* in the order of their data, if they were kept */
} Scene;

/* ---- Systems ---- */

RULE float *pairs(const ecs_iter_t *it, int8_t term) { return ecs_field_w_size(it, sizeof(Vec2), term); }

static void advance(ecs_iter_t *it) { advance_all(it->count, pairs(it, 0), pairs(it, 1)); }
static void drag(ecs_iter_t *it) { drag_all(it->count, pairs(it, 0)); }
static void wrap(ecs_iter_t *it) { wrap_all(it->count, pairs(it, 0)); }
static void drain(ecs_iter_t *it) { drain_all(it->count, ecs_field(it, float, 0), pairs(it, 1)); }
static void grow_old(ecs_iter_t *it) { age_all(it->count, ecs_field(it, float, 0)); }

static const struct {
    ecs_iter_action_t run;
    int writes, reads;
} FRAME[] = {{advance, VEL, ACC}, {drag, VEL, NONE},    {advance, POS, VEL},
             {wrap, POS, NONE},   {drain, ENERGY, VEL}, {grow_old, AGE, NONE}};

static ecs_query_desc_t query_of(const Scene *s, int writes, int reads, ecs_entity_t tag) {
    ecs_query_desc_t query = {.terms = {{.id = s->ids[writes]}}, .cache_kind = EcsQueryCacheAuto};
    int terms = 1;
    if (reads != NONE) query.terms[terms++] = (ecs_term_t){.id = s->ids[reads], .inout = EcsIn};
    if (tag) query.terms[terms] = (ecs_term_t){.id = tag};
    return query;
}

static void define_frame_system(const Scene *s, int kind, ecs_entity_t tag, bool threaded) {
    /* Systems run in the order of their ids, which a recycled id would upset. */
    ecs_entity_t id = ecs_new(s->w);
    while (ECS_GENERATION(id)) id = ecs_new(s->w);
    ecs_system(s->w, {.entity = id,
                      .query = query_of(s, FRAME[kind].writes, FRAME[kind].reads, tag),
                      .phase = EcsOnUpdate,
                      .callback = FRAME[kind].run,
                      .multi_threaded = threaded});
}

/* ---- Scenes ---- */

/* The id is a low one, for which flecs has faster paths. */
static ecs_entity_t new_component(ecs_world_t *w, size_t size) {
    return ecs_component(w, {.entity = ecs_new_low_id(w), .type = {.size = (ecs_size_t)size, .alignment = 4}});
}

static Scene new_scene(int components) {
    Scene s = {.w = ecs_init(), .components = components};
    for (int c = 0; c < components; c++) s.ids[c] = new_component(s.w, SIZES[c]);
    return s;
}

/* `columns` has room for one more than the scene's components. */
static const ecs_entity_t *spawn_many(const Scene *s, int64_t count, void **columns, ecs_entity_t tag) {
    ecs_bulk_desc_t bulk = {.count = (int32_t)count, .data = columns};
    memcpy(bulk.ids, s->ids, sizeof s->ids);
    bulk.ids[s->components] = tag;
    columns[s->components] = NULL;
    return ecs_bulk_init(s->w, &bulk);
}

static void fill(const Scene *s, int64_t first, int64_t end, ecs_entity_t tag) {
    static Vec2 pos[CHUNK], vel[CHUNK], acc[CHUNK];
    static float energy[CHUNK], age[CHUNK];
    for (; first < end; first += CHUNK) {
        int64_t count = at_most(end - first, CHUNK);
        for (int64_t i = 0; i < count; i++) {
            Body body = body_at(first + i);
            pos[i] = body.pos, vel[i] = body.vel, acc[i] = body.acc, energy[i] = body.energy, age[i] = body.age;
        }
        const ecs_entity_t *made = spawn_many(s, count, (void *[]){pos, vel, acc, energy, age, NULL}, tag);
        if (s->entities) memcpy(s->entities + first, made, (size_t)count * sizeof *made);
    }
}

static Scene filled_scene(const Job *job, int components) {
    Scene s = new_scene(components);
    s.entities = allocate(job->count, sizeof *s.entities);
    fill(&s, 0, job->count, 0);
    return s;
}

/* Each entity is the second in its slot. */
static Scene reused_scene(const Job *job) {
    Scene s = filled_scene(job, MOTION_COMPONENTS);
    for (int64_t i = job->count; i-- > 0;) ecs_delete(s.w, s.entities[i]);
    fill(&s, 0, job->count, 0);
    for (int64_t i = 0; i < job->count; i++) require(ECS_GENERATION(s.entities[i]) > 0, "the slots were not reused");
    return s;
}

static const ecs_entity_t *shuffled_handles(const Scene *s, int64_t count) {
    const int32_t *order = shuffled(count);
    ecs_entity_t *handles = allocate(count, sizeof *handles);
    for (int64_t i = 0; i < count; i++) handles[i] = s->entities[order[i]];
    return handles;
}

static void answer_with_rows(Job *job, const Scene *s) {
    for (ecs_iter_t it = ecs_each_id(s->w, s->ids[POS]); ecs_each_next(&it);) {
        const char *columns[FRAME_COMPONENTS];
        for (int c = 0; c < s->components; c++) columns[c] = ecs_table_get_id(s->w, it.table, s->ids[c], 0);
        for (size_t i = 0; i < (size_t)it.count; i++) {
            char values[sizeof(Body)];
            size_t bytes = 0;
            for (int c = 0; c < s->components; bytes += SIZES[c++])
                memcpy(values + bytes, columns[c] + i * SIZES[c], SIZES[c]);
            answer_with(job, values, bytes);
        }
    }
}

/* ---- Workloads ---- */

/* A cached query, which spares a lone system the cost of the pipeline. */
static void move_rounds(Job *job, const Scene *s, ecs_entity_t tag) {
    ecs_query_desc_t desc = query_of(s, POS, VEL, tag);
    ecs_query_t *query = ecs_query_init(s->w, &desc);
    while (next_round(job))
        for (ecs_iter_t it = ecs_query_iter(s->w, query); ecs_query_next(&it);) advance(&it);
    answer_with_rows(job, s);
}

static void run_move(Job *job) {
    Scene s = filled_scene(job, MOTION_COMPONENTS);
    move_rounds(job, &s, 0);
}

static void run_frame(Job *job) {
    Scene s = filled_scene(job, FRAME_COMPONENTS);
    if (job->threads > 1) ecs_set_threads(s.w, job->threads);
    for (int kind = 0; kind < 6; kind++) define_frame_system(&s, kind, 0, job->threads > 1);
    while (next_round(job)) ecs_progress(s.w, DT);
    answer_with_rows(job, &s);
}

static void small_tables(Job *job, bool shared) {
    Scene s = new_scene(FRAME_COMPONENTS);
    ecs_entity_t tags[SMALL_TABLES];
    for (int t = 0; t < SMALL_TABLES; t++) {
        tags[t] = ecs_new_low_id(s.w);
        fill(&s, job->count * t / SMALL_TABLES, job->count * (t + 1) / SMALL_TABLES, tags[t]);
    }
    for (int n = 0; n < SMALL_SYSTEMS; n++)
        define_frame_system(&s, n % SMALL_KINDS, shared ? 0 : tags[n / SMALL_KINDS], false);
    while (next_round(job)) ecs_progress(s.w, DT);
    answer_with_rows(job, &s);
}
static void run_small_tables(Job *job) { small_tables(job, false); }
static void run_small_shared(Job *job) { small_tables(job, true); }

static void spawn(Job *job, bool bulk) {
    Scene s = new_scene(MOTION_COMPONENTS);
    Vec2 *pos = allocate(job->count, sizeof *pos), *vel = allocate(job->count, sizeof *vel);
    for (int64_t i = 0; i < job->count; i++) pos[i] = motion_at(i).pos, vel[i] = motion_at(i).vel;
    ecs_table_t *table = ecs_table_find(s.w, s.ids, MOTION_COMPONENTS);
    while (next_round(job)) {
        ecs_dim(s.w, (int32_t)job->count);
        if (bulk) spawn_many(&s, job->count, (void *[]){pos, vel, NULL}, 0);
        else
            for (int64_t i = 0; i < job->count; i++) {
                ecs_entity_t entity = ecs_new_w_table(s.w, table);
                *(Vec2 *)ecs_get_mut_id(s.w, entity, s.ids[POS]) = pos[i];
                *(Vec2 *)ecs_get_mut_id(s.w, entity, s.ids[VEL]) = vel[i];
            }
    }
    answer_with_rows(job, &s);
}
static void run_spawn(Job *job) { spawn(job, false); }
static void run_spawn_bulk(Job *job) { spawn(job, true); }

static void run_memory(Job *job) {
    Scene s = new_scene(MOTION_COMPONENTS);
    while (next_round(job)) {
        ecs_dim(s.w, (int32_t)job->count);
        fill(&s, 0, job->count, 0);
    }
    answer_with_rows(job, &s);
}

static void run_destroy(Job *job) {
    Scene s = reused_scene(job);
    const ecs_entity_t *handles = shuffled_handles(&s, job->count);
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) ecs_delete(s.w, handles[i]);
    for (int64_t i = 0; i < job->count; i++)
        if (!ecs_is_alive(s.w, handles[i])) answer_with(job, &i, sizeof i);
    answer_with_rows(job, &s);
}

/* Deleting after the scan spares the command queue. */
static void run_churn(Job *job) {
    Scene s = filled_scene(job, MOTION_COMPONENTS);
    int32_t *rows = allocate(job->count, sizeof *rows);
    ecs_entity_t *dead = allocate(job->count, sizeof *dead);
    Vec2 *pos = allocate(job->count, sizeof *pos), *vel = allocate(job->count, sizeof *vel);
    while (next_round(job)) {
        int64_t count = 0;
        for (ecs_iter_t it = ecs_each_id(s.w, s.ids[POS]); ecs_each_next(&it);) {
            const float *places = pairs(&it, 0);
            for (int64_t i = 0, found = list_doomed(places, 2, it.count, job->round, rows); i < found; i++, count++) {
                Motion heir = heir_of(places[2 * rows[i]], job->round);
                dead[count] = it.entities[rows[i]], pos[count] = heir.pos, vel[count] = heir.vel;
            }
        }
        for (int64_t i = count; i-- > 0;) ecs_delete(s.w, dead[i]);
        if (count) spawn_many(&s, count, (void *[]){pos, vel, NULL}, 0);
    }
    answer_with_rows(job, &s);
}

RULE Vec2 checked(const Vec2 *pos) {
    if (!pos) fail("a handle is stale");
    return *pos;
}

static void lookup(Job *job, bool by_ref) {
    int64_t count = job->count;
    Scene s = reused_scene(job);
    const ecs_entity_t *handles = shuffled_handles(&s, count), pos = s.ids[POS];
    ecs_ref_t *refs = allocate(count, sizeof *refs);
    for (int64_t i = 0; by_ref && i < count; i++) refs[i] = ecs_ref_init_id(s.w, handles[i], pos);
    Vec2 *found = allocate(count, sizeof *found);
    while (next_round(job)) {
        if (by_ref)
            for (int64_t i = 0; i < count; i++) found[i] = checked(ecs_ref_get_id(s.w, &refs[i], pos));
        else
            for (int64_t i = 0; i < count; i++)
                found[i] = checked(ecs_is_alive(s.w, handles[i]) ? ecs_get_id(s.w, handles[i], pos) : NULL);
    }
    answer_with(job, found, (size_t)count * sizeof *found);
}
static void run_lookup_get(Job *job) { lookup(job, false); }
static void run_lookup_ref(Job *job) { lookup(job, true); }

/* Every entity gets `id`, switched off. */
static void make_toggled(const Scene *s, int64_t count, ecs_entity_t id) {
    ecs_add_id(s->w, id, EcsCanToggle);
    for (int64_t i = 0; i < count; i++) {
        ecs_add_id(s->w, s->entities[i], id);
        ecs_enable_id(s->w, s->entities[i], id, false);
    }
}

static void toggle(ecs_world_t *w, ecs_entity_t shield, const ecs_entity_t *handles, int64_t added, int64_t removed) {
    for (int64_t i = 0; i < added; i++) {
        ecs_enable_id(w, handles[i], shield, true);
        *(float *)ecs_get_mut_id(w, handles[i], shield) = (float)i;
    }
    for (int64_t i = 0; i < removed; i++) ecs_enable_id(w, handles[i], shield, false);
}

static void run_toggle(Job *job) {
    Scene s = reused_scene(job);
    const ecs_entity_t *handles = shuffled_handles(&s, job->count), shield = new_component(s.w, sizeof(float));
    make_toggled(&s, job->count, shield);
    int64_t count = toggled_of(job->count);
    while (next_round(job)) toggle(s.w, shield, handles, count, count);
    toggle(s.w, shield, handles, count, count / 2);
    for (int64_t i = 0; i < job->count; i++)
        if (ecs_is_enabled_id(s.w, handles[i], shield))
            answer_with(job, ecs_get_id(s.w, handles[i], shield), sizeof(float));
}

static void run_change_table(Job *job) {
    Scene s = reused_scene(job);
    const ecs_entity_t *handles = shuffled_handles(&s, job->count), vel = s.ids[VEL];
    int64_t count = toggled_of(job->count);
    while (next_round(job)) {
        for (int64_t i = 0; i < count; i++) ecs_remove_id(s.w, handles[i], vel);
        for (int64_t i = 0; i < count; i++) *(Vec2 *)ecs_ensure_id(s.w, handles[i], vel, sizeof(Vec2)) = (Vec2){0};
    }
    answer_with_rows(job, &s);
}

static void filter(Job *job, bool toggled) {
    Scene s = filled_scene(job, MOTION_COMPONENTS);
    ecs_entity_t tag = ecs_new_low_id(s.w);
    if (toggled) make_toggled(&s, job->count, tag);
    for (int64_t i = 0; i < job->count; i++) {
        if (!is_tagged(i, job->percent)) continue;
        if (toggled) ecs_enable_id(s.w, s.entities[i], tag, true);
        else ecs_add_id(s.w, s.entities[i], tag);
    }
    move_rounds(job, &s, tag);
}
static void run_filter_table(Job *job) { filter(job, false); }
static void run_filter_can_toggle(Job *job) { filter(job, true); }

/* ---- Trees, by the Parent component, which keeps the nodes of one depth in one table ---- */

static void place_children(ecs_world_t *w, ecs_query_t *query, ecs_entity_t world) {
    for (ecs_iter_t it = ecs_query_iter(w, query); ecs_query_next(&it);) {
        const EcsParent *parent = ecs_field(&it, EcsParent, 0);
        const Vec2 *local = ecs_field(&it, Vec2, 1);
        Vec2 *place = ecs_field(&it, Vec2, 2), above = {0};
        for (int32_t i = 0; i < it.count; i++) {
            if (!i || parent[i].value != parent[i - 1].value)
                above = *(const Vec2 *)ecs_get_id(w, parent[i].value, world);
            place[i] = (Vec2){above.x + local[i].x, above.y + local[i].y};
        }
    }
}

static void tree(Job *job, int64_t moves) {
    ecs_world_t *w = ecs_init();
    ecs_entity_t local = new_component(w, sizeof(Vec2)), world = new_component(w, sizeof(Vec2));
    ecs_entity_t *nodes = allocate(job->count, sizeof *nodes);
    for (int64_t i = 0; i < job->count; i++) {
        Vec2 offset = offset_at(i);
        nodes[i] = i ? ecs_new_w_parent(w, nodes[parent_at(i)], NULL) : ecs_new(w);
        ecs_set_id(w, nodes[i], local, sizeof offset, &offset);
        ecs_set_id(w, nodes[i], world, sizeof offset, &offset);
    }
    ecs_query_t *query = ecs_query(
        w, {.terms = {{.id = ecs_id(EcsParent), .inout = EcsIn}, {.id = local, .inout = EcsIn}, {.id = world}},
            .group_by = EcsParentDepth,
            .flags = EcsQueryGroupByOrdered,
            .cache_kind = EcsQueryCacheAuto});
    while (next_round(job)) {
        for (int64_t i = 0; i < moves; i++) {
            Move move = move_at(job->count, job->round, i);
            ecs_set(w, nodes[move.leaf], EcsParent, {nodes[move.parent]});
        }
        place_children(w, query, world);
    }
    for (int64_t i = 0; i < job->count; i++) answer_with(job, ecs_get_id(w, nodes[i], world), sizeof(Vec2));
}
static void run_tree(Job *job) { tree(job, 0); }
static void run_reparent(Job *job) { tree(job, moves_of(job->count)); }

int main(int argc, char **argv) {
    static const Entry entries[] = {{"move", run_move},
                                    {"frame", run_frame},
                                    {"idle", run_frame},
                                    {"small-tables", run_small_tables},
                                    {"small-shared", run_small_shared},
                                    {"spawn", run_spawn},
                                    {"spawn-bulk", run_spawn_bulk},
                                    {"memory", run_memory},
                                    {"destroy", run_destroy},
                                    {"churn", run_churn},
                                    {"lookup:get", run_lookup_get},
                                    {"lookup:ref", run_lookup_ref},
                                    {"toggle:can-toggle", run_toggle},
                                    {"change-table", run_change_table},
                                    {"filter-50:table", run_filter_table},
                                    {"filter-50:can-toggle", run_filter_can_toggle},
                                    {"filter-1:table", run_filter_table},
                                    {"filter-1:can-toggle", run_filter_can_toggle},
                                    {"tree", run_tree},
                                    {"reparent", run_reparent},
                                    {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
