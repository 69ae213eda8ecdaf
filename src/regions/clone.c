/* A region's world: the definitions of the whole world again, with the same ids, and so the same plan.
 *
 * It shares what never changes: names, fields, templates' values, and every component that is no resource. Its tables
 * that are not split have no memory of their own, and point into the whole world's. */
#include "regions/regions.h"

#include <tickwork/binding.h>

static const Component *component_in(const tw_world *w, const Component *component) {
    return component->resource ? tw_component_named(w, component->info.name) : component;
}

static Table *same_table(const tw_world *w, const Table *table) { return w->tables.items[index_of(table)]; }

static Column *same_column(const tw_world *w, const Column *column) {
    return column ? &same_table(w, column->table)->arrays.items[column->index] : NULL;
}

static void *copy_of(tw_world *w, const void *items, int64_t count, size_t size) {
    void *copy = tw_arena_new(&w->memory, &w->arena, (size_t)count * size);
    return copy && count ? memcpy(copy, items, (size_t)count * size) : copy;
}

static bool clone_components(tw_world *w) {
    EACH (Component *, each, &w->whole->components) {
        Component *component = (*each)->resource ? copy_of(w, *each, 1, sizeof **each) : *each;
        if (!component || !VEC_PUSH(&w->memory, &w->components, component)) return false;
    }
    for (int64_t id = 1; id < w->whole->layouts.count; id++) {
        const Layout *of = w->whole->layouts.items[id];
        Layout *layout = tw_keep_layout(w, &(Layout){.fields = of->fields, .stride = of->stride, .hash = of->hash});
        if (!layout) return false;
        EACH (LayoutField, entry, &layout->fields) entry->component = component_in(w, entry->component);
    }
    return true;
}

static bool clone_table(tw_world *w, const Table *of) {
    const tw_table_info *info = &of->info;
    Table *table = WORLD_NEW(w, Table, 1);
    Member *members = copy_of(w, of->schema.members.items, of->schema.members.count, sizeof *members);
    if (!table || !members || !VEC_PUSH(&w->memory, &w->tables, table)) return false;
    *table =
        (Table){.version = 1,
                .world = w,
                .identity = {.first_handle = of->identity.first_handle, .in_region = of->handles != NULL},
                .pending.first_death = INT64_MAX,
                .log.pinned = INT64_MAX,
                .schema = {.members = {members, of->schema.members.count}, .has_optional = of->schema.has_optional},
                .info = {.table = info->table,
                         .name = info->name,
                         .policy = info->policy,
                         .columns = info->columns,
                         .sort_by = info->sort_by,
                         .sort_every = info->sort_every,
                         .never_reuse = info->never_reuse,
                         .observes = info->observes,
                         .event = info->event,
                         .split = info->split}};
    EACH (Member, member, &table->schema.members) member->component = component_in(w, member->component);
    if (info->policy == TW_RESOURCE) tw_component_named(w, info->name)->resource = table;
    if (tw_make_columns(table) != TW_OK) return false;
    memcpy(table->schema.shape, of->schema.shape, sizeof of->schema.shape);
    table->schema.sort_by = same_column(w, of->schema.sort_by);
    table->schema.random_key = same_column(w, of->schema.random_key);
    return !is_scattered(table) || tw_table_reserve(table, 1) == TW_OK;
}

static bool clone_observer(tw_world *w, Table *table, const Observer *of) {
    Observer observer = {of->event, same_column(w, of->column), same_table(w, of->log),
                         WORLD_NEW(w, Column *, of->log->columns.count)};
    if (!observer.sources || !VEC_PUSH(&w->memory, &table->followers.observers, observer) ||
        (observer.column && !VEC_EXTEND(&w->memory, &observer.column->unreported, words_for(table->room))))
        return false;
    for (int64_t i = 0; i < of->log->columns.count; i++) observer.sources[i] = same_column(w, of->sources[i]);
    tw_mark_observed(&observer);
    tw_update_followers(table);
    return true;
}

static bool clone_templates(tw_world *w) {
    EACH (Template *, of, &w->whole->templates) {
        Template *from = copy_of(w, *of, 1, sizeof **of);
        if (!from || !VEC_PUSH(&w->memory, &w->templates, from)) return false;
    }
    EACH (Template *, each, &w->templates) {
        Template *from = *each;
        from->table = same_table(w, from->table);
        from->presets.items = copy_of(w, from->presets.items, from->presets.count, sizeof(Preset));
        from->children.items = copy_of(w, from->children.items, from->children.count, sizeof(Child));
        if (!from->presets.items || !from->children.items) return false;
        EACH (Preset, preset, &from->presets) preset->column = same_column(w, preset->column);
        EACH (Child, child, &from->children)
            child->from = w->templates.items[tw_find_template(w->whole, child->from->info.name).id - 1];
    }
    return true;
}

static bool clone_store(tw_world *w) {
    if (!clone_components(w) || !tw_start_noting_deaths(w)) return false;
    EACH (Table *, table, &w->whole->tables)
        if (!clone_table(w, *table)) return false;
    EACH (Table *, table, &w->whole->tables)
        EACH (const Observer, observer, &(*table)->followers.observers)
            if (!clone_observer(w, same_table(w, *table), observer)) return false;
    w->has_random_keys = w->whole->has_random_keys;
    return clone_templates(w);
}

static tw_status clone_modules(tw_world *w) {
    EACH (Module *, module, &w->whole->schedule->modules) {
        const tw_module_desc *desc = &(*module)->desc;
        TRY(desc->in_region ? desc->in_region(desc->state, w)
                            : TW_MODULE(w, .name = desc->name, .kind = desc->kind, .state = desc->state));
    }
    return TW_OK;
}

static tw_status clone_systems(tw_world *w) {
    Schedule *schedule = w->schedule;
    const Schedule *of = w->whole->schedule;
    EACH (const Phase, phase, &of->phases)
        if (!WORLD_PUSH(w, &schedule->phases, *phase)) return tw_out_of_memory(w, "making a region", NULL);
    EACH (System *const, system, &of->systems) {
        const Definition *definition = &(*system)->planned;
        schedule->last_id = definition->id - 1;
        if (definition->desc.kind == TW_COMMIT_POINT) tw_commit_point(w, (*system)->name);
        else (definition->is_rule ? tw_define_rule : tw_define_system)(w, &definition->desc);
        if (definition->disabled) tw_disable_system(w, (*system)->name);
    }
    TRY(tw_build(w));
    /* The whole world looks after its own tables, and after the logs. */
    Plan *plan = &schedule->plan;
    int64_t resets = 0, scratch = 0;
    EACH (Column *, column, &plan->resets)
        if ((*column)->table->info.split) plan->resets.items[resets++] = *column;
    EACH (Table *, table, &plan->scratch)
        if ((*table)->info.split) plan->scratch.items[scratch++] = *table;
    plan->resets.count = resets;
    plan->scratch.count = scratch;
    plan->logs.count = 0;
    return TW_OK;
}

static bool meet_neighbours(Region *region) {
    tw_world *w = region->world;
    Memory *memory = &w->whole->memory; /* letters change hands */
    Neighbour own[MOST_NEIGHBOURS], others[MOST_NEIGHBOURS];
    const int32_t count = tw_list_neighbours(&region->all->space, region->index, own);
    if (!(region->neighbours.items = copy_of(w, own, count, sizeof *own))) return false;
    region->neighbours.count = count;
    EACH (Neighbour, neighbour, &region->neighbours) {
        tw_list_neighbours(&region->all->space, neighbour->region, others);
        while (others[neighbour->back].region != region->index) neighbour->back++;
        /* So that there is always room to say that memory has run out. */
        neighbour->out.memory = memory;
        if (!VEC_RESERVE(memory, &neighbour->out.bytes, 16) || !VEC_RESERVE(memory, &neighbour->in[0], 16) ||
            !VEC_RESERVE(memory, &neighbour->in[1], 16))
            return false;
    }
    return true;
}

static void *resize_in_whole(void *memory, void *block, size_t old_size, size_t new_size) {
    return tw_memory_resize(memory, block, old_size, new_size);
}

/* With the store and the modules. NULL if there is no memory even for a message. */
static Region *begin_region(Regions *s, int32_t index) {
    tw_world *whole = s->world;
    tw_world *w = TW_WORLD(.hz = whole->info.hz, .isa = whole->info.isa, .checked = whole->info.checked,
                           .resize = resize_in_whole, .resize_context = &whole->memory, .memory_limit = INT64_MAX);
    Region *region = w ? WORLD_NEW(w, Region, 1) : NULL;
    if (!region) {
        tw_world_free(w);
        return NULL;
    }
    *region = (Region){.world = w, .all = s, .index = index, .fault.action = NO_FAULT, .partials.memory = &w->memory};
    tw_start_region_records(&region->records, index, s->space.count);
    w->whole = whole;
    w->region_hooks = whole->region_hooks;
    w->region_records = &region->records;
    w->region = tw_region_at(&s->space, index);
    if ((region->tables = WORLD_NEW(w, RegionTable, whole->tables.count)) && clone_store(w)) clone_modules(w);
    else tw_end_definition(w, tw_out_of_memory(w, "making a region", NULL));
    return region;
}

static tw_status status_of(const Region *region, Error *error) {
    if (!region) return tw_error_set(error, TW_ERR_MEMORY, "out of memory while making a region");
    if (region->world->sticky.status != TW_OK) *error = region->world->sticky;
    return region->world->sticky.status;
}

tw_status tw_try_modules(Regions *s) {
    Region *region = begin_region(s, 0);
    const tw_status status = status_of(region, &s->world->last);
    tw_free_region(region);
    return status;
}

tw_status tw_make_region(Regions *s, int32_t index, Region **out, Error *error) {
    Region *region = *out = begin_region(s, index);
    const tw_status begun = status_of(region, error);
    if (!region || begun != TW_OK) return begun;
    tw_world *w = region->world;
    region->emitted = WORLD_NEW(w, int64_t, s->sources.count);
    region->places = WORLD_NEW(w, int64_t, s->sources.count);
    tw_end_definition(w, region->emitted && region->places && meet_neighbours(region) && tw_list_placed_borders(region)
                             ? clone_systems(w)
                             : tw_out_of_memory(w, "making a region", NULL));
    w->failed = true; /* like a world whose tick has failed, it lets the host look and not change */
    return status_of(region, error);
}

void tw_lend_shared(const Region *region) {
    tw_world *w = region->world;
    const tw_world *whole = w->whole;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        const Table *of = same_table(whole, table);
        if (table->info.split || table->info.policy == TW_APPEND || table->arrays.count != of->arrays.count) continue;
        table->count = of->count;
        table->version = of->version;
        EACH (Column, column, &table->arrays) {
            const Column *source = &of->arrays.items[column->index];
            column->data = source->data;
            column->count = source->count;
            column->version = source->version;
        }
    }
    w->tick = whole->tick;
    /* So that a draw which goes by a row's number differs between regions. */
    w->info.seed = hash_join(whole->info.seed, (uint64_t)region->index);
    w->info.profiling = whole->info.profiling;
}

void tw_free_region(Region *region) {
    if (!region) return;
    tw_world *w = region->world;
    Memory *memory = &w->memory;
    EACH (Table *, table, &w->tables) {
        if (!(*table)->info.split)
            EACH (Column, column, &(*table)->arrays) column->data = NULL;
        VEC_FREE(memory, &region->tables[index_of(*table)].ghost_ends);
        VEC_FREE(memory, &region->tables[index_of(*table)].known_dead);
        VEC_FREE(memory, &region->tables[index_of(*table)].placed.border);
        VEC_FREE(memory, &region->tables[index_of(*table)].placed.numbers);
    }
    EACH (Neighbour, neighbour, &region->neighbours) {
        VEC_FREE(&w->whole->memory, &neighbour->out.bytes);
        VEC_FREE(&w->whole->memory, &neighbour->in[0]);
        VEC_FREE(&w->whole->memory, &neighbour->in[1]);
        VEC_FREE(memory, &neighbour->rows);
    }
    VEC_FREE(memory, &region->rows);
    VEC_FREE(memory, &region->guards);
    VEC_FREE(memory, &region->partials.bytes);
    VEC_FREE(memory, &region->notices);
    VEC_FREE(memory, &region->received);
    VEC_FREE(memory, &region->burials);
    VEC_FREE(memory, &region->spans);
    tw_free_region_records(memory, &region->records);
    w->busy = false;
    tw_world_free(w);
}
