#define _POSIX_C_SOURCE 200809L
#include "cost_workloads.h"

#include "ecosystem_workloads.h"
#include "history_workloads.h"

#include <lauxlib.h>
#include <stdio.h>
#include <string.h>
#include <tickwork/lua.h>
#include <unistd.h>

static void destroy_while_recording(Job *job, tw_world *w, tw_table table) {
    tw_entity *entities = allocate(job->count, sizeof *entities);
    check(w, tw_copy_entities(w, table, 0, job->count, entities));
    Path path = scratch_file();
    check(w, TW_RECORD(w, .path = path.text));
    while (next_round(job)) {
        for (int64_t i = 0; i < job->count; i++) check(w, tw_destroy(w, entities[i]));
        check(w, tw_step(w, 1));
    }
    check(w, tw_stop_recording(w));
    unlink(path.text);
    int64_t left = tw_rows(w, table);
    answer_with(job, &left, sizeof left);
}

void run_recorded_destroys_pipes(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "box", NULL);
    tw_table boxes = TW_TABLE(w, .name = "boxes", .components = "box");
    tw_pipes *pipes = TW_PIPES(w, .name = "pipes", .table = "boxes");
    tw_entity box, last = TW_NULL;
    for (int64_t i = 0; i < job->count; i++, last = box) {
        check(w, tw_spawn(w, boxes, TW_NO_LAYOUT, NULL, &box));
        check(w, TW_PIPES_ADD(pipes, box, .capacity = 2 * TW_PIPE_UNIT, .height = TW_PIPE_UNIT));
        if (i) check(w, tw_pipes_link(pipes, last, box, NULL));
    }
    destroy_while_recording(job, w, boxes);
}

void run_recorded_destroys_lua(Job *job) {
    static const char script[] = "local w, count = ...\n"
                                 "w:component('brain', 'state:lua')\n"
                                 "w:table { name = 'mobs', components = 'brain' }\n"
                                 "for i = 1, count do w:spawn('mobs', { brain = { state = { gold = i } } }) end";
    tw_world *w = tw_world_new(NULL);
    lua_State *L = luaL_newstate();
    require(L && luaL_loadstring(L, script) == LUA_OK, "cannot start Lua");
    luaL_requiref(L, "tickwork", luaopen_tickwork, 0);
    lua_pop(L, 1);
    tw_lua_push_world(L, w);
    lua_pushinteger(L, job->count);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) fail(lua_tostring(L, -1));
    destroy_while_recording(job, w, tw_find_table(w, "mobs"));
}

static void find_nearest(tw_batch *b) {
    tw_nearest_rows found = tw_nearest(b, "grid", INFINITY, NULL);
    memcpy(tw_write_i32(b, "found.row"), found.row, (size_t)b->count * sizeof(tw_row));
}

static float anywhere(int64_t i, uint32_t draw) { return tw_random_f32(1, (uint64_t)i, draw) * SIDE; }

/* As many probes, all over the square, as there are points on a line through it. */
static void nearest(Job *job, bool ring) {
    tw_world *w = tw_world_new(NULL);
    tw_layout pos = tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "found", "row:i32");
    tw_table points = TW_TABLE(w, .name = "points", .components = "pos");
    tw_table probes = TW_TABLE(w, .name = "probes", .components = "pos found");
    TW_GRID(w, .name = "grid", .table = "points");
    TW_SYSTEM(w, .name = "find", .run = find_nearest, .tables = "probes", .reads = "pos grid", .writes = "found");
    for (int64_t i = 0; i < job->count; i++) {
        float along = anywhere(i, 0), angle = along / SIDE * 6.2831853f;
        Vec2 on_ring = {SIDE / 2 * (1 + tw_cos_f32(angle)), SIDE / 2 * (1 + tw_sin_f32(angle))};
        check(w, tw_spawn(w, points, pos, ring ? &on_ring : &(Vec2){along, along}, NULL));
        check(w, tw_spawn(w, probes, pos, &(Vec2){anywhere(i, 1), anywhere(i, 2)}, NULL));
    }
    while (next_round(job)) check(w, tw_step(w, 1));
    answer_with_hash(job, w);
}
void run_nearest_diagonal(Job *job) { nearest(job, false); }
void run_nearest_ring(Job *job) { nearest(job, true); }

void run_forget_ticks(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_resource(w, "clock", "t:i64");
    check(w, tw_keep_ticks(w, job->count));
    check(w, tw_step(w, job->count));
    while (next_round(job)) check(w, tw_keep_ticks(w, 0));
    answer_with_hash(job, w);
}

void run_evicting_spawns(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_layout life = tw_component(w, "life", "left:f32");
    tw_table sparks = TW_TABLE(w, .name = "sparks", .components = "life", .capacity = job->count, .when_full = TW_EVICT,
                               .evict_by = "life.left");
    for (int64_t i = 0; i < job->count; i++) check(w, tw_spawn(w, sparks, life, &(float){anywhere(i, 0)}, NULL));
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) check(w, tw_spawn(w, sparks, life, &(float){anywhere(i, 1)}, NULL));
    answer_with_hash(job, w);
}

static void note_the_tick(tw_batch *b) { *tw_write_i64(tw_batch_emit(b, "log"), "entry.tick") = b->tick; }

void run_log_hashes(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "entry", "tick:i64");
    TW_TABLE(w, .name = "log", .components = "entry", .policy = TW_APPEND, .keep = job->count);
    TW_SYSTEM(w, .name = "note", .run = note_the_tick, .kind = TW_TABLE_SYSTEM, .emits = "log");
    while (next_round(job))
        for (int64_t i = 0; i < 2 * job->count; i++) {
            check(w, tw_step(w, 1));
            answer_with_hash(job, w);
        }
}

static void extend(Job *job, int old_columns) {
    tw_world *w = tw_world_new(NULL);
    char fields[64 * sizeof "f00:f32 "] = "";
    for (int i = 0; i < old_columns; i++)
        snprintf(fields + strlen(fields), sizeof fields - strlen(fields), "f%d:f32 ", i);
    tw_component(w, "old", fields);
    tw_layout mana = tw_component(w, "mana", "v:i32=30");
    tw_table units = TW_TABLE(w, .name = "units", .components = "old");
    check(w, tw_spawn_many(w, units, job->count, TW_NO_LAYOUT, NULL, NULL));
    check(w, tw_step(w, 1));
    while (next_round(job)) check(w, tw_extend(w, units, "mana", NULL));
    int32_t *values = allocate(job->count, sizeof *values);
    check(w, tw_copy_out(w, units, 0, job->count, mana, values));
    answer_with(job, values, (size_t)job->count * sizeof *values);
}
void run_extend_narrow(Job *job) { extend(job, 2); }
void run_extend_wide(Job *job) { extend(job, 64); }

static void report_held(Job *job, tw_world *w) {
    report(job, "held", (double)tw_world_about(w)->bytes);
    answer_with_hash(job, w);
}

void run_repeated_layouts(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_component(w, "pos", "x:f32 y:f32");
    tw_entity entity;
    check(w, tw_spawn(w, TW_TABLE(w, .name = "units", .components = "pos"), TW_NO_LAYOUT, NULL, &entity));
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++)
            check(w, tw_set(w, entity, TW_LAYOUT(w, .fields = "pos.y"), &(float){(float)i}));
    report_held(job, w);
}

void run_repeated_notes(Job *job) {
    tw_world *w = tw_world_new(NULL);
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) {
            char text[32];
            snprintf(text, sizeof text, "day %lld", (long long)i);
            check(w, tw_set_note(w, "status", text));
        }
    report_held(job, w);
}

void run_passing_symbols(Job *job) {
    tw_world *w = tw_world_new(NULL);
    tw_layout visitor = tw_resource(w, "visitor", "name:symbol");
    while (next_round(job))
        for (int64_t i = 0; i < job->count; i++) {
            char text[32];
            snprintf(text, sizeof text, "visitor %lld", (long long)i);
            tw_symbol name = tw_intern_while_used(w, text);
            check(w, tw_set_resource(w, visitor, &name));
        }
    report_held(job, w);
    Path path = scratch_file();
    check(w, tw_save(w, path.text));
    report(job, "saved", file_bytes(&path));
    unlink(path.text);
}
