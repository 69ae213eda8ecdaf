/* Tickwork, through its public API. Every status is checked. */
#include "branching_workloads.h"
#include "colony_workloads.h"
#include "config_workloads.h"
#include "cost_workloads.h"
#include "ecosystem_workloads.h"
#include "group_workloads.h"
#include "history_workloads.h"
#include "lattice_workloads.h"
#include "list_workloads.h"
#include "network_workloads.h"
#include "pipe_workloads.h"
#include "reload_workloads.h"
#include "search_workloads.h"
#include "still_workloads.h"
#include "timer_workloads.h"
#include "tree_workloads.h"

#include <stdio.h>

typedef struct Scene {
    tw_world *w;
    tw_table table;
    tw_layout layout; /* of the table's required components */
    size_t bytes;     /* in a struct of that layout: a Motion or a Body */
} Scene;

/* ---- Systems ---- */

TW_INLINE void advance(tw_batch *b, float *x, float *y, const float *dx, const float *dy) {
    TW_FOR_ROWS (i, b->count) {
        x[i] = advanced(x[i], dx[i]);
        y[i] = advanced(y[i], dy[i]);
    }
}

static void accelerate(tw_batch *b) {
    advance(b, tw_write_f32(b, "vel.x"), tw_write_f32(b, "vel.y"), tw_read_f32(b, "acc.x"), tw_read_f32(b, "acc.y"));
}

static void drag(tw_batch *b) {
    float *vx = tw_write_f32(b, "vel.x"), *vy = tw_write_f32(b, "vel.y");
    TW_FOR_ROWS (i, b->count) {
        vx[i] = dragged(vx[i]);
        vy[i] = dragged(vy[i]);
    }
}

static void move(tw_batch *b) {
    advance(b, tw_write_f32(b, "pos.x"), tw_write_f32(b, "pos.y"), tw_read_f32(b, "vel.x"), tw_read_f32(b, "vel.y"));
}

static void wrap(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    TW_FOR_ROWS (i, b->count) {
        x[i] = wrapped(x[i]);
        y[i] = wrapped(y[i]);
    }
}

static void drain(tw_batch *b) {
    float *energy = tw_write_f32(b, "energy.value");
    const float *vx = tw_read_f32(b, "vel.x"), *vy = tw_read_f32(b, "vel.y");
    TW_FOR_ROWS (i, b->count) energy[i] = drained(energy[i], vx[i], vy[i]);
}

static void grow_old(tw_batch *b) {
    float *age = tw_write_f32(b, "age.value");
    TW_FOR_ROWS (i, b->count) age[i] = aged(age[i]);
}

static void replace_doomed(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x");
    int64_t round = b->tick;
    bool doomed[TW_MAX_BATCH];
    tw_row rows[TW_MAX_BATCH];
    TW_FOR_ROWS (i, b->count) doomed[i] = is_doomed(x[i], round);
    int64_t count = tw_select(b, b->count, doomed, rows);
    tw_batch_destroy_at(b, count, rows);

    tw_batch *young = tw_batch_spawn_many(b, "bodies", count);
    float *px = tw_write_f32(young, "pos.x"), *py = tw_write_f32(young, "pos.y");
    float *vx = tw_write_f32(young, "vel.x"), *vy = tw_write_f32(young, "vel.y");
    TW_FOR_ROWS (i, young->count) {
        Motion heir = heir_of(x[rows[i]], round);
        px[i] = heir.pos.x, py[i] = heir.pos.y, vx[i] = heir.vel.x, vy[i] = heir.vel.y;
    }
}

static const struct {
    tw_system_fn *run;
    const char *writes, *reads;
} FRAME[] = {{accelerate, "vel", "acc"}, {drag, "vel", NULL},      {move, "pos", "vel"},
             {wrap, "pos", NULL},        {drain, "energy", "vel"}, {grow_old, "age", NULL}};

/* Defines the system "s<number>", which takes over from "s<owner>" unless that is negative. */
static void define_frame_system(tw_world *w, int kind, int number, int owner, const char *tables) {
    char name[16], owner_name[16];
    snprintf(name, sizeof name, "s%d", number);
    snprintf(owner_name, sizeof owner_name, "s%d", owner);
    TW_SYSTEM(w, .name = name, .run = FRAME[kind].run, .writes = FRAME[kind].writes, .reads = FRAME[kind].reads,
              .tables = tables, .takes_over = owner < 0 ? NULL : owner_name);
}

/* ---- Scenes ---- */

static const char *components_of(const Scene *s) {
    return s->bytes == sizeof(Body) ? "pos vel acc energy age" : "pos vel";
}

static Scene new_scene(const Job *job, size_t bytes) {
    Scene s = {.w = TW_WORLD(.hz = HZ, .threads = job->threads), .bytes = bytes};
    tw_component(s.w, "pos", "x:f32 y:f32");
    tw_component(s.w, "vel", "x:f32 y:f32");
    tw_component(s.w, "acc", "x:f32 y:f32");
    tw_component(s.w, "energy", "value:f32");
    tw_component(s.w, "age", "value:f32");
    tw_component(s.w, "shield", "value:f32");
    tw_component(s.w, "tag", NULL);
    s.layout = TW_LAYOUT(s.w, .fields = components_of(&s));
    return s;
}

static void define_bodies(Scene *s, int64_t count, const char *optional) {
    s->table = TW_TABLE(s->w, .name = "bodies", .components = components_of(s), .capacity = count, .optional = optional,
                        .sort_by = optional);
}

static void fill(const Scene *s, int64_t first, int64_t end) {
    static char values[CHUNK * sizeof(Body)];
    for (; first < end; first += CHUNK) {
        int64_t count = at_most(end - first, CHUNK);
        for (int64_t i = 0; i < count; i++) {
            Body body = body_at(first + i);
            memcpy(values + (size_t)i * s->bytes, &body, s->bytes);
        }
        check(s->w, tw_spawn_many(s->w, s->table, count, s->layout, values, NULL));
    }
}

static Scene filled_scene(const Job *job, size_t bytes, const char *optional) {
    Scene s = new_scene(job, bytes);
    define_bodies(&s, job->count, optional);
    fill(&s, 0, job->count);
    return s;
}

/* Each entity is the second in its slot, as in any table that has been in use for a while. */
static Scene reused_scene(const Job *job, const char *optional) {
    Scene s = filled_scene(job, sizeof(Motion), optional);
    tw_entity *first = allocate(job->count, sizeof *first);
    check(s.w, tw_copy_entities(s.w, s.table, 0, job->count, first));
    check(s.w, tw_destroy_many(s.w, job->count, first));
    fill(&s, 0, job->count);
    require(tw_table_at(s.w, (int32_t)s.table.id - 1)->slots == job->count, "the slots were not reused");
    return s;
}

static const tw_entity *shuffled_handles(const Scene *s, int64_t count) {
    const int32_t *order = shuffled(count);
    tw_entity *handles = allocate(count, sizeof *handles);
    for (int64_t i = 0; i < count; i++) check(s->w, tw_copy_entities(s->w, s->table, order[i], 1, &handles[i]));
    return handles;
}

static void answer_with_rows(Job *job, const Scene *s) {
    static char values[CHUNK * sizeof(Body)];
    for (int64_t first = 0, end = tw_rows(s->w, s->table); first < end; first += CHUNK) {
        int64_t count = at_most(end - first, CHUNK);
        check(s->w, tw_copy_out(s->w, s->table, first, count, s->layout, values));
        for (int64_t i = 0; i < count; i++) answer_with(job, values + (size_t)i * s->bytes, s->bytes);
    }
}

static void step_rounds(Job *job, const Scene *s) {
    check(s->w, tw_build(s->w));
    while (next_round(job)) check(s->w, tw_step(s->w, 1));
}

/* ---- Workloads ---- */

static void run_move(Job *job) {
    Scene s = filled_scene(job, sizeof(Motion), NULL);
    TW_SYSTEM(s.w, .name = "move", .run = move, .writes = "pos", .reads = "vel");
    step_rounds(job, &s);
    answer_with_rows(job, &s);
}

static void run_frame(Job *job) {
    Scene s = filled_scene(job, sizeof(Body), NULL);
    for (int kind = 0; kind < 6; kind++)
        define_frame_system(s.w, kind, kind, kind == 1 || kind == 3 ? kind - 1 : -1, NULL);
    step_rounds(job, &s);
    answer_with_rows(job, &s);
}

static void small_tables(Job *job, bool shared) {
    Scene s = new_scene(job, sizeof(Body));
    tw_table tables[SMALL_TABLES];
    char names[SMALL_TABLES][16];
    for (int t = 0; t < SMALL_TABLES; t++) {
        snprintf(names[t], sizeof names[t], "t%d", t);
        s.table = tables[t] = TW_TABLE(s.w, .name = names[t], .components = components_of(&s));
        fill(&s, job->count * t / SMALL_TABLES, job->count * (t + 1) / SMALL_TABLES);
    }
    for (int n = 0; n < SMALL_SYSTEMS; n++) {
        int owner = n % 2 ? n - 1 : shared ? n - 3 : -1;
        define_frame_system(s.w, n % SMALL_KINDS, n, owner, shared ? NULL : names[n / SMALL_KINDS]);
    }
    step_rounds(job, &s);
    for (int t = 0; t < SMALL_TABLES; t++) {
        s.table = tables[t];
        answer_with_rows(job, &s);
    }
}
static void run_small_tables(Job *job) { small_tables(job, false); }
static void run_small_shared(Job *job) { small_tables(job, true); }

static void spawn(Job *job, bool bulk) {
    Scene s = new_scene(job, sizeof(Motion));
    Motion *values = allocate(job->count, sizeof *values);
    for (int64_t i = 0; i < job->count; i++) values[i] = motion_at(i);
    while (next_round(job)) {
        define_bodies(&s, job->count, NULL);
        tw_entity handle;
        if (bulk) check(s.w, tw_spawn_many(s.w, s.table, job->count, s.layout, values, NULL));
        else
            for (int64_t i = 0; i < job->count; i++) check(s.w, tw_spawn(s.w, s.table, s.layout, &values[i], &handle));
    }
    answer_with_rows(job, &s);
}
static void run_spawn(Job *job) { spawn(job, false); }
static void run_spawn_bulk(Job *job) { spawn(job, true); }

static void run_memory(Job *job) {
    Scene s = new_scene(job, sizeof(Motion));
    while (next_round(job)) {
        define_bodies(&s, job->count, NULL);
        fill(&s, 0, job->count);
    }
    answer_with_rows(job, &s);
}

static void destroy(Job *job, bool batch) {
    Scene s = reused_scene(job, NULL);
    const tw_entity *handles = shuffled_handles(&s, job->count);
    while (next_round(job)) {
        if (batch) check(s.w, tw_destroy_many(s.w, job->count, handles));
        else
            for (int64_t i = 0; i < job->count; i++) check(s.w, tw_destroy(s.w, handles[i]));
    }
    for (int64_t i = 0; i < job->count; i++)
        if (!tw_alive(s.w, handles[i])) answer_with(job, &i, sizeof i);
    answer_with_rows(job, &s);
}
static void run_destroy_batch(Job *job) { destroy(job, true); }
static void run_destroy_each(Job *job) { destroy(job, false); }

static void run_churn(Job *job) {
    Scene s = filled_scene(job, sizeof(Motion), NULL);
    TW_SYSTEM(s.w, .name = "churn", .run = replace_doomed, .reads = "pos.x", .destroys = "bodies", .spawns = "bodies");
    step_rounds(job, &s);
    answer_with_rows(job, &s);
}

typedef enum Calls { BY_REF, PLAIN, BATCH } Calls;

TW_INLINE void lookup(Job *job, Calls calls) {
    Scene s = reused_scene(job, NULL);
    const tw_entity *handles = shuffled_handles(&s, job->count);
    tw_world *w = s.w;
    tw_layout pos = tw_find_layout(w, "pos");
    tw_ref ref = tw_ref_to(w, "pos");
    int64_t count = job->count;
    Vec2 *found = allocate(count, sizeof *found);
    while (next_round(job)) {
        if (calls == BATCH) check(w, tw_ref_get_many(ref, count, handles, found, NULL));
        else
            for (int64_t i = 0; i < count; i++)
                check(w,
                      calls == BY_REF ? tw_ref_get(ref, handles[i], &found[i]) : tw_get(w, handles[i], pos, &found[i]));
    }
    answer_with(job, found, (size_t)count * sizeof *found);
}
static void run_lookup_ref(Job *job) { lookup(job, BY_REF); }
static void run_lookup_plain(Job *job) { lookup(job, PLAIN); }
static void run_lookup_batch(Job *job) { lookup(job, BATCH); }

typedef void Toggle(tw_world *w, const tw_entity *handles, int64_t added, int64_t removed);

static void toggle_by_ref(tw_world *w, const tw_entity *handles, int64_t added, int64_t removed) {
    tw_ref shield = tw_ref_to(w, "shield");
    for (int64_t i = 0; i < added; i++) check(w, tw_ref_attach(shield, handles[i], &(float){(float)i}));
    for (int64_t i = 0; i < removed; i++) check(w, tw_ref_detach(shield, handles[i]));
}

static void toggle_plainly(tw_world *w, const tw_entity *handles, int64_t added, int64_t removed) {
    tw_layout shield = tw_find_layout(w, "shield");
    for (int64_t i = 0; i < added; i++) check(w, tw_attach(w, handles[i], shield, &(float){(float)i}));
    for (int64_t i = 0; i < removed; i++) check(w, tw_detach(w, handles[i], shield));
}

static void toggles(Job *job, Toggle *toggle) {
    Scene s = reused_scene(job, "shield");
    const tw_entity *handles = shuffled_handles(&s, job->count);
    tw_layout shield = tw_find_layout(s.w, "shield");
    int64_t count = toggled_of(job->count);
    while (next_round(job)) toggle(s.w, handles, count, count);
    toggle(s.w, handles, count, count / 2);
    for (int64_t i = 0; i < job->count; i++) {
        float value;
        if (!tw_has(s.w, handles[i], shield)) continue;
        check(s.w, tw_get(s.w, handles[i], shield, &value));
        answer_with(job, &value, sizeof value);
    }
}
static void run_toggle_ref(Job *job) { toggles(job, toggle_by_ref); }
static void run_toggle_plain(Job *job) { toggles(job, toggle_plainly); }

static void change_table(Job *job, bool batch) {
    Scene s = reused_scene(job, NULL);
    const tw_entity *handles = shuffled_handles(&s, job->count);
    tw_table there_and_back[] = {TW_TABLE(s.w, .name = "corpses", .components = "pos"), s.table};
    int64_t count = toggled_of(job->count);
    while (next_round(job))
        for (int leg = 0; leg < 2; leg++) {
            if (batch) check(s.w, tw_move_many(s.w, count, handles, there_and_back[leg]));
            else
                for (int64_t i = 0; i < count; i++) check(s.w, tw_move(s.w, handles[i], there_and_back[leg]));
        }
    answer_with_rows(job, &s);
}
static void run_change_table_each(Job *job) { change_table(job, false); }
static void run_change_table_batch(Job *job) { change_table(job, true); }

static void filter(Job *job, bool sorted) {
    Scene s = filled_scene(job, sizeof(Motion), "tag");
    tw_layout tag = tw_find_layout(s.w, "tag");
    for (int64_t i = 0; i < job->count; i++) {
        tw_entity handle;
        if (!is_tagged(i, job->percent)) continue;
        check(s.w, tw_copy_entities(s.w, s.table, i, 1, &handle));
        check(s.w, tw_attach(s.w, handle, tag, NULL));
    }
    if (sorted) check(s.w, tw_sort(s.w, s.table));
    TW_SYSTEM(s.w, .name = "move", .run = move, .writes = "pos", .reads = "vel", .with = "tag");
    step_rounds(job, &s);
    answer_with_rows(job, &s);
}
static void run_filter(Job *job) { filter(job, false); }
static void run_filter_sorted(Job *job) { filter(job, true); }

int main(int argc, char **argv) {
    static const Entry entries[] = {{"move", run_move},
                                    {"frame", run_frame},
                                    {"idle", run_frame},
                                    {"small-tables", run_small_tables},
                                    {"small-shared", run_small_shared},
                                    {"spawn", run_spawn},
                                    {"spawn-bulk", run_spawn_bulk},
                                    {"memory", run_memory},
                                    {"destroy:batch", run_destroy_batch},
                                    {"destroy:each", run_destroy_each},
                                    {"churn", run_churn},
                                    {"lookup:batch", run_lookup_batch},
                                    {"lookup:ref", run_lookup_ref},
                                    {"lookup:plain", run_lookup_plain},
                                    {"toggle:ref", run_toggle_ref},
                                    {"toggle:plain", run_toggle_plain},
                                    {"change-table:each", run_change_table_each},
                                    {"change-table:batch", run_change_table_batch},
                                    {"list-push-pop", run_list_push_pop},
                                    {"list-memory", run_list_memory},
                                    {"lattice-step", run_lattice_step},
                                    {"lattice-pick", run_lattice_pick},
                                    {"lattice-empty", run_lattice_empty},
                                    {"lua-wolf-sheep", run_lua_wolf_sheep},
                                    {"lua-schelling", run_lua_schelling},
                                    {"rule-branching", run_branching},
                                    {"network-sum", run_network_sum},
                                    {"network-edit", run_network_edit},
                                    {"network-build", run_network_build},
                                    {"filter-50", run_filter},
                                    {"filter-50:sorted", run_filter_sorted},
                                    {"filter-1", run_filter},
                                    {"filter-1:sorted", run_filter_sorted},
                                    {"tree", run_tree},
                                    {"reparent", run_reparent},
                                    {"transforms-root", run_transforms_root},
                                    {"transforms-leaf", run_transforms_leaf},
                                    {"ecosystem", run_ecosystem},
                                    {"ecosystem-split", run_ecosystem_split},
                                    {"ecosystem-patch", run_ecosystem_patch},
                                    {"ecosystem:recorded", run_recorded},
                                    {"colony", run_colony},
                                    {"colony:rollback", run_colony_rollback},
                                    {"snapshot:take", run_snapshot_take},
                                    {"snapshot:restore", run_snapshot_restore},
                                    {"snapshot:memcpy", run_snapshot_memcpy},
                                    {"rollback", run_rollback},
                                    {"still-keep:ticks", run_still_kept_ticks},
                                    {"still-keep:snapshots", run_still_snapshots},
                                    {"still-hash", run_still_hashes},
                                    {"still-keyframe", run_still_keyframes},
                                    {"still-lua-keep:ticks", run_still_lua_kept_ticks},
                                    {"still-lua-keep:snapshots", run_still_lua_snapshots},
                                    {"still-lua-hash", run_still_lua_hashes},
                                    {"save", run_save},
                                    {"load", run_load},
                                    {"columns", run_columns},
                                    {"group-sums", run_group_sums},
                                    {"group-changes", run_group_changes},
                                    {"timers-tick:alone", run_timers_alone},
                                    {"timers-tick:waiting", run_timers_waiting},
                                    {"timers-kept:alone", run_timers_kept_alone},
                                    {"timers-kept:waiting", run_timers_kept_waiting},
                                    {"timers-due", run_timers_due},
                                    {"reload-lua", run_reload_lua},
                                    {"pipes-line", run_pipes_line},
                                    {"pipes-grid", run_pipes_grid},
                                    {"pipes-lines", run_pipes_lines},
                                    {"pipes-rest", run_pipes_rest},
                                    {"pipes-edit:line", run_pipes_edit_line},
                                    {"pipes-edit:grid", run_pipes_edit_grid},
                                    {"pipes-reversal:line", run_pipes_reversal_line},
                                    {"pipes-reversal:grid", run_pipes_reversal_grid},
                                    {"pipes-levels:read", run_pipes_levels_read},
                                    {"pipes-levels:copy", run_pipes_levels_copy},
                                    {"config-read:cached", run_config_cached},
                                    {"config-read:getfield", run_config_getfield},
                                    {"config-prototype:cached", run_prototype_cached},
                                    {"config-prototype:getfield", run_prototype_getfield},
                                    {"destroys-recorded:pipes", run_recorded_destroys_pipes},
                                    {"destroys-recorded:lua", run_recorded_destroys_lua},
                                    {"nearest-diagonal", run_nearest_diagonal},
                                    {"nearest-ring", run_nearest_ring},
                                    {"search-all", run_search_all},
                                    {"search-tenth", run_search_tenth},
                                    {"search-hundredth", run_search_hundredth},
                                    {"forget-ticks", run_forget_ticks},
                                    {"evicting-spawns", run_evicting_spawns},
                                    {"log-hashes", run_log_hashes},
                                    {"extend-narrow", run_extend_narrow},
                                    {"extend-wide", run_extend_wide},
                                    {"layouts", run_repeated_layouts},
                                    {"notes", run_repeated_notes},
                                    {"symbols", run_passing_symbols},
                                    {NULL, NULL}};
    return run_contestant(argc, argv, entries);
}
