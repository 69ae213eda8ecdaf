/* Making, hashing and freeing a world. */
#include "schedule/call.h"
#include "store/members.h"
#include "store/symbols.h"

#include <math.h>

static tw_status take_ranks(tw_world *w, const tw_ranks *given) {
    tw_ranks ranks;
    TRY(tw_read_desc(w, "ranks", given, &ranks, sizeof ranks));
    if (ranks.rank < 0 || ranks.rank >= ranks.count || !ranks.send || !ranks.peek || !ranks.receive)
        return FAIL(w, TW_ERR_INVALID, "the ranks need all three functions, and a rank from 0 up to their count");
    w->ranks = ranks;
    return TW_OK;
}

static tw_status configure(tw_world *w, const tw_world_desc *desc) {
    if (!(desc->hz >= 0 && desc->hz <= 1e12) || (desc->hz > 0 && desc->hz < 1e-12))
        return FAIL(w, TW_ERR_INVALID, "hz is %g; give ticks a second, from 1e-12 to 1e12", desc->hz);
    if (desc->threads < 0 || desc->threads > TW_MAX_THREADS)
        return FAIL(w, desc->threads < 0 ? TW_ERR_INVALID : TW_ERR_LIMIT, "threads is %d; give 1 to %d", desc->threads,
                    TW_MAX_THREADS);
    if (desc->memory_limit < 0)
        return FAIL(w, TW_ERR_INVALID, "memory_limit is %lld; give a number of bytes, or 0 for the default",
                    (long long)desc->memory_limit);
    if (!tw_isa_supported(desc->isa))
        return FAIL(w, TW_ERR_UNSUPPORTED, "this processor cannot run the instruction set \"%s\"; its best is \"%s\"",
                    tw_isa_name(desc->isa), tw_isa_name(tw_isa_best()));
    if (desc->ranks) TRY(take_ranks(w, desc->ranks));
    w->info.seed = w->info.first_seed = desc->seed;
    w->info.checked = desc->checked;
    if (desc->hz > 0) w->info.hz = desc->hz;
    if (desc->isa != TW_ISA_AUTO) w->info.isa = desc->isa;
    if (desc->threads && !desc->checked) w->info.threads = desc->threads;
    w->tasks = (Tasks){.threads = w->info.threads,
                       .always_split = desc->always_split,
                       .run = desc->run_tasks,
                       .context = desc->run_tasks_context};
    tw_status status = tw_tasks_start(&w->tasks, &w->memory);
    if (status == TW_OK || status == TW_ERR_MEMORY) return status;
    return FAIL(w, status, "the system would not start %d threads; ask for fewer", desc->threads);
}

tw_world *tw_world_new(const tw_world_desc *given) {
    tw_world start = {
        .replan = true, .epoch = 1, .tasks.threads = 1, .info = {.hz = 60, .threads = 1, .isa = tw_isa_best()}};
    start.ranks.count = 1;
    start.region = (tw_region){.count = 1,
                               .low = {-INFINITY, -INFINITY, -INFINITY},
                               .high = {INFINITY, INFINITY, INFINITY},
                               .reach = INFINITY,
                               .along = {1, 1, 1}};
    tw_world_desc desc = {0};
    tw_status status = given ? tw_read_desc(&start, "world", given, &desc, sizeof desc) : TW_OK;
    start.memory = (Memory){.resize = desc.resize, .context = desc.resize_context};
    tw_world *w = memory_alloc(&start.memory, sizeof *w);
    if (!w) return NULL;
    memcpy(w, &start, sizeof *w);
    w->info.region = &w->region;
    if (status == TW_OK) status = configure(w, &desc);
    if (status == TW_ERR_MEMORY || !(w->schedule = WORLD_NEW(w, Schedule, 1)) || !tw_start_layouts(w) ||
        !(w->schedule->own_runner = tw_runner_take(w))) {
        tw_world_free(w);
        return NULL;
    }
    /* Last, so that a limit too small for an empty world gives a message and not NULL. */
    if (status == TW_OK) w->memory.limit = w->info.memory_limit = desc.memory_limit;
    w->kernels = tw_kernels_for(w->info.isa);
    w->schedule->tick_start.desc.name = "(tick start)";
    w->schedule->last_commit.desc = (tw_system_desc){.name = "commit", .kind = TW_COMMIT_POINT, .every = 1};
    /* A world that did not get what was asked for must not run as something else. */
    w->failed = w->misconfigured = !tw_end_definition(w, status);
    return w;
}

static void free_schedule(tw_world *w) {
    Schedule *schedule = w->schedule;
    for (int64_t i = schedule->modules.count; i-- > 0;) {
        const tw_module_desc *desc = &schedule->modules.items[i]->desc;
        if (desc->free) desc->free(desc->state);
    }
    tw_quarantine_free(w);
    tw_plan_free(w);
    tw_free_systems(w);
    tw_runners_free(w);
    tw_arena_free(&w->memory, &schedule->query_arena);
    VEC_FREE(&w->memory, &schedule->tasks);
    VEC_FREE(&w->memory, &schedule->dying);
    VEC_FREE(&w->memory, &schedule->remainders);
    VEC_FREE(&w->memory, &schedule->remainder_of_row);
}

void tw_world_free(tw_world *w) {
    if (tw_world_enter(w) != TW_OK) return;
    Memory *memory = &w->memory;
    if (w->history) w->hooks.free(w);
    tw_tasks_stop(&w->tasks, memory);
    if (w->schedule) free_schedule(w);
    EACH (Table *, table, &w->tables) tw_table_free(*table);
    tw_free_layouts(w);
    tw_stop_noting_deaths(w);
    VEC_FREE(memory, &w->tables);
    VEC_FREE(memory, &w->targets);
    VEC_FREE(memory, &w->moves);
    VEC_FREE(memory, &w->components);
    VEC_FREE(memory, &w->templates);
    tw_free_members(w);
    VEC_FREE(memory, &w->workspace);
    VEC_FREE(memory, &w->rules);
    VEC_FREE(memory, &w->deaths);
    VEC_FREE(memory, &w->holders);
    VEC_FREE(memory, &w->shared);
    tw_map_free(memory, &w->shared_names);
    tw_free_symbols(w);
    tw_arena_free(memory, &w->arena);
    Memory last = {.resize = memory->resize, .context = memory->context};
    memory_free(&last, w, sizeof *w);
}

bool tw_hash_shared(tw_world *w, uint64_t *out) {
    uint64_t hash = hash_clock(w->info.seed, w->tick, w->stopped);
    bool whole = tw_hash_tables(w, &w->tables, &hash);
    /* A reader that has seen nothing has the same state as one that no plan has given a cursor yet. */
    EACH (System *, system, &w->schedule->systems)
        EACH (Cursor *, cursor, &(*system)->cursors)
            if ((*cursor)->next > (*cursor)->log->log.first)
                hash = hash_join(hash_join(hash, (*system)->name_hash), (uint64_t)(*cursor)->next);
    EACH (Module *, module, &w->schedule->modules) {
        uint64_t own;
        if ((*module)->desc.hash || (*module)->desc.save) {
            whole = whole && tw_hash_module(w, *module, &own);
            /* A module's own hash of 0 leaves it out. */
            if (whole && (own || !(*module)->desc.hash)) hash = hash_join(hash, own);
        }
    }
    *out = whole ? hash : 0;
    return whole;
}

tw_status tw_hash_state(tw_world *w, uint64_t *hash) {
    if (UNLIKELY(w->regions)) return w->region_hooks->hash(w, hash);
    return tw_hash_shared(w, hash) ? TW_OK : tw_not_saved(w, "hashing the world", NULL);
}

uint64_t tw_hash(tw_world *w) {
    uint64_t hash;
    const bool hashed =
        tw_check_whole(w, "hash") == TW_OK && tw_refuse_in_transaction(w) == TW_OK && tw_hash_state(w, &hash) == TW_OK;
    return hashed ? hash : 0;
}
