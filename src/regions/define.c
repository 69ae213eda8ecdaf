/* Splitting a world, freeing its regions, and what hosts ask about them. */
#include "regions/regions.h"

#include <math.h>

#define NS_PER_ROW 2

static int64_t bytes_in_regions(const Table *table) {
    const Regions *s = table->world->regions;
    int64_t bytes = 0;
    EACH_REGION (region, s) {
        const tw_table_info *part = *region ? tw_table_about((*region)->world, table->info.table) : NULL;
        if (part)
            bytes += part->bytes + table_in(*region, table)->identity.natives.capacity * (int64_t)sizeof(uint64_t);
    }
    return bytes;
}

/* Within a tick, the other regions may be running. After going back, they remember what has been undone. */
static tw_death_note explain_death(const tw_world *w, tw_entity entity) {
    const Regions *s = w->regions;
    const Region *acting = tw_acting_region(s);
    if (acting) return tw_explain_death(acting->world, entity);
    if (is_spread(w) && w->apart && !w->busy)
        return (tw_death_note){", or is spread over the ranks, where the host cannot reach it; give its values with "
                               "the spawn, or use a system"};
    tw_death_note note = {""};
    EACH_REGION (region, s) {
        if (*region && !*note.text && s->rewinds == w->info.rewinds) note = tw_explain_death((*region)->world, entity);
    }
    return note;
}

static const RegionHooks hooks = {tw_join,        tw_record_apart, bytes_in_regions,    tw_begin_adding,
                                  tw_deal_added,  explain_death,   tw_check_split_plan, tw_collect_symbols_together,
                                  tw_run_regions, tw_hash_regions, tw_note_miss,        tw_refuse_hosts_pointer};

int32_t tw_rank_of(const Regions *s, int32_t region) {
    int32_t low = 0;
    for (int32_t high = s->world->ranks.count; high - low > 1;) {
        const int32_t middle = (low + high) / 2;
        if (s->firsts.items[middle] <= region) low = middle;
        else high = middle;
    }
    return low;
}

typedef struct Visit {
    Region **regions;
    RegionFn *function;
    void *context;
} Visit;

static void visit(void *context, int32_t index) {
    const Visit *v = context;
    v->function(v->regions[index], v->context);
}

void tw_for_regions(Regions *s, RegionFn *function, void *context) {
    tw_world *w = s->world;
    const int32_t count = end_here(s) - first_here(s);
    int64_t ns = (int64_t)count * NS_PER_REGION;
    EACH (Table *, table, &w->tables) ns += is_scattered(*table) ? rows_in(*table) * NS_PER_ROW : 0;
    tw_tasks_run(&w->tasks, tasks_split(&w->tasks, ns), visit,
                 &(Visit){s->regions.items + first_here(s), function, context}, count);
}

static void free_regions(void *state) {
    Regions *s = state;
    tw_world *w = s->world;
    Memory *memory = &w->memory;
    EACH (Region *, region, &s->regions) tw_free_region(*region);
    EACH (SplitTable, table, &s->tables) {
        VEC_FREE(memory, &table->marks);
        VEC_FREE(memory, &table->runs);
        VEC_FREE(memory, &table->held);
        VEC_FREE(memory, &table->starts);
    }
    tw_free_shares(memory, &s->shares);
    EACH (Writer, mailbag, &s->mailbags) VEC_FREE(memory, &mailbag->bytes);
    VEC_FREE(memory, &s->tables);
    VEC_FREE(memory, &s->firsts);
    VEC_FREE(memory, &s->regions);
    VEC_FREE(memory, &s->sources);
    VEC_FREE(memory, &s->actions);
    VEC_FREE(memory, &s->sums);
    VEC_FREE(memory, &s->report.bytes);
    VEC_FREE(memory, &s->parcel.bytes);
    VEC_FREE(memory, &s->reports);
    VEC_FREE(memory, &s->mailbags);
    VEC_FREE(memory, &s->incoming);
    tw_arena_free(memory, &s->arena);
    /* The world goes on if a transaction withdraws the regions. */
    EACH (Table *, table, &w->tables) (*table)->info.split = (*table)->followers.apart = false;
    if (w->dealing)
        tw_error_set(&w->sticky, TW_ERR_STATE, "the regions were withdrawn after their rows had gone to the ranks");
    w->apart = w->dealing = false;
    w->regions = NULL;
    w->region_hooks = NULL;
    w->region.axes = 0;
}

static tw_status read_position(tw_world *w, const char *list, tw_region *space, Path *position) {
    static const char *const letters[] = {"x", "y", "z"};
    for (; !*list && space->axes < 3; space->axes++) space->position[space->axes] = letters[space->axes];
    for (Word word; tw_next_word(&list, &word);) {
        Path path;
        TRY(tw_parse_path(w, word.text, &path));
        const int32_t count = path.field == WHOLE_COMPONENT ? path.component->info.field_count : path.field >= 0;
        if (!count || path.component->resource || space->axes + count > 3)
            return FAIL(w, TW_ERR_INVALID, "`position` takes one to three fields of components, as in \"pos.x pos.y\"");
        for (int32_t i = 0; i < count; i++, space->axes++) {
            const Path own = position[space->axes] = (Path){path.component, path.field >= 0 ? path.field : i};
            const tw_field_info *field = &own.component->fields[own.field];
            const char *name = WORLD_PRINT(w, "%s.%s", own.component->info.name, field->name);
            if (!(space->position[space->axes] = name)) return tw_out_of_memory(w, "defining them", NULL);
            if (field->length != 1 || field->reset ||
                (field->type != TW_F32 && field->type != TW_F64 && field->type != TW_I32))
                return FAIL(w, TW_ERR_INVALID, "%s is no coordinate; give it one f32, f64 or i32, with no @reset",
                            name);
        }
    }
    return space->axes ? TW_OK : FAIL(w, TW_ERR_INVALID, "`position` names no field");
}

static tw_status read_axis(tw_world *w, const tw_regions_desc *desc, int axis, tw_region *space) {
    const int32_t along = desc->along[axis] ? desc->along[axis] : 1;
    const char letter = "xyz"[axis];
    if (along < 1) return FAIL(w, TW_ERR_INVALID, "there are %d along %c; give 1 or more on each axis", along, letter);
    if (along > TW_MAX_REGIONS / space->count)
        return FAIL(w, TW_ERR_LIMIT, "%d along %c make %lld in all; give at most %d", along, letter,
                    (long long)along * space->count, TW_MAX_REGIONS);
    space->count *= space->along[axis] = along;
    if (axis >= space->axes && along > 1)
        return FAIL(w, TW_ERR_INVALID, "there are %d along %c, but the position has no %c; give 1, or add that field",
                    along, letter, letter);
    if (axis >= space->axes) return TW_OK;
    const double origin = desc->origin[axis], extent = desc->extent[axis];
    if (!(fabs(origin) <= 1e18 && extent <= 1e18 && (along > 1 ? origin + extent > origin : extent >= 0)))
        return FAIL(w, TW_ERR_INVALID, "%s has origin %g and extent %g; give finite ones, and an extent above 0",
                    space->position[axis], origin, extent);
    if (along > 1 && extent / along < 2 * desc->reach)
        return FAIL(w, TW_ERR_INVALID,
                    "%d along %c are %g wide, which is less than twice the reach of %g; give at most %.0f", along,
                    letter, extent / along, desc->reach, fmax(floor(extent / (2 * desc->reach)), 1));
    space->low[axis] = space->origin[axis] = origin;
    space->high[axis] = origin + extent;
    space->extent[axis] = extent;
    space->wraps[axis] = desc->wrap || desc->wrap_axes[axis];
    return TW_OK;
}

static tw_status check_logs(tw_world *w, const char *list) {
    for (Word word; tw_next_word(&list, &word);) {
        Table *table;
        TRY(tw_need_table(w, word.text, &table));
        if (table->info.policy != TW_APPEND && table->info.policy != TW_SCRATCH)
            return FAIL(w, TW_ERR_INVALID, "`logs` takes logs and scratch tables, but \"%s\" is a %s", word.text,
                        tw_policy_name(table->info.policy));
    }
    return TW_OK;
}

static uint64_t no_hash(const void *state) {
    (void)state;
    return 0;
}

static tw_status split(tw_world *w, const tw_region *space, const Path *position, const char *logs) {
    const int32_t ranks = w->ranks.count;
    Regions *s = WORLD_NEW(w, Regions, 1);
    Worker *workers = tw_arena_take(&w->memory, &w->arena, (size_t)w->tasks.threads * sizeof *workers, TW_ALIGNMENT);
    if (!s || !workers) return tw_out_of_memory(w, "defining them", NULL);
    *s = (Regions){.world = w,
                   .space = *space,
                   .fault.action = NO_FAULT,
                   .workers = {memset(workers, 0, (size_t)w->tasks.threads * sizeof *workers), w->tasks.threads},
                   .report.memory = &w->memory,
                   .parcel.memory = &w->memory};
    memcpy(s->position, position, sizeof s->position);
    if (!VEC_EXTEND(&w->memory, &s->firsts, ranks + 1) || !VEC_EXTEND(&w->memory, &s->regions, space->count) ||
        !VEC_EXTEND(&w->memory, &s->reports, ranks) || !VEC_EXTEND(&w->memory, &s->mailbags, ranks)) {
        free_regions(s);
        return tw_out_of_memory(w, "defining them", NULL);
    }
    for (int32_t rank = 0; rank <= ranks; rank++)
        s->firsts.items[rank] = (int32_t)(((int64_t)space->count * rank + ranks - 1) / ranks);
    EACH (Writer, mailbag, &s->mailbags) mailbag->memory = &w->memory;
    TRY(TW_MODULE(w, .name = TW_REGIONS_MODULE, .kind = TW_REGIONS_MODULE, .state = s, .free = free_regions,
                  .save = tw_save_regions, .load = tw_load_regions, .hash = no_hash, .no_handles = true));
    EACH (Table *, each, &w->tables) {
        tw_table_info *info = &(*each)->info;
        info->split = info->policy == TW_RECYCLE || info->observes.id || tw_list_has(logs, info->name);
    }
    w->memory.packs = true;
    w->regions = s;
    w->region_hooks = &hooks;
    return TW_OK;
}

static tw_status define(tw_world *w, const tw_regions_desc *given) {
    tw_regions_desc desc;
    Path position[3] = {{0}};
    tw_region space = w->region;
    TRY(tw_read_desc(w, "regions", given, &desc, sizeof desc));
    if (space.axes) return FAIL(w, TW_ERR_STATE, "the world has them already; define them once");
    if (!(desc.reach >= 0)) return FAIL(w, TW_ERR_INVALID, "the reach is %g; give 0 or more", desc.reach);
    TRY(read_position(w, desc.position ? desc.position : "pos", &space, position));
    for (int axis = 0; axis < 3; axis++) TRY(read_axis(w, &desc, axis, &space));
    TRY(check_logs(w, desc.logs));
    space.reach = desc.reach;
    if (space.count > 1) TRY(split(w, &space, position, desc.logs));
    w->region = space;
    w->region.reach = INFINITY;
    w->region.count = w->region.along[0] = w->region.along[1] = w->region.along[2] = 1;
    return TW_OK;
}

tw_status tw_define_regions(tw_world *w, const tw_regions_desc *desc) {
    TRY(tw_begin_definition(w));
    tw_end_definition(w, define(w, desc) == TW_OK ? TW_OK : tw_error_prefix(&w->last, "regions: "));
    return w->sticky.status;
}

const tw_regions_info *tw_regions_about(tw_world *w) {
    if (!w) return NULL;
    const Regions *s = w->regions;
    tw_regions_info *info = &w->regions_info;
    if (w->busy) return info;
    const tw_region *space = s ? &s->space : &w->region;
    info->count = space->count;
    memcpy(info->along, space->along, sizeof info->along);
    info->rank = w->ranks.rank;
    info->ranks = w->ranks.count;
    info->first = s ? first_here(s) : 0;
    info->end = s ? end_here(s) : 1;
    return info;
}

tw_world *tw_region_world(tw_world *w, int32_t index) {
    if (tw_world_enter(w) != TW_OK) return NULL;
    /* Before the index is looked at, so that a rank with no regions takes part too. */
    if (w->regions && !w->regions->in_tick && !w->ending_tick &&
        ((!w->stepping && tw_ensure_plan(w) != TW_OK) || tw_scatter(w->regions) != TW_OK))
        return NULL;
    const tw_regions_info *about = tw_regions_about(w);
    if (index < about->first || index >= about->end) {
        (void)FAIL(w, TW_ERR_NOT_FOUND, "this rank has the regions from %d up to %d, so not region %d", about->first,
                   about->end, index);
        return NULL;
    }
    if (!w->regions) return w;
    const Region *region = w->regions->regions.items[index];
    tw_lend_shared(region);
    return region->world;
}
