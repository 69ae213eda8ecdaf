/* The actions of one tick: the plan's waves that are due, with the trades and meetings that they need between them.
 *
 * It follows what is out of date. Ghosts are sent before a wave that may see them, with what later waves will look at
 * too. Kills wait for the next letter, unless a commit or a system that could tell comes first. Sums for a resource
 * wait until it is used. No result depends on where waves are cut. */
#include "regions/regions.h"

/* What is known of one recycle table at this point of the tick. */
typedef struct Knowledge {
    bool has_ghosts;
    bool deaths_known; /* the ghosts are dead where their entities are */
    bool kills_unsent;
    bool strays; /* some rows may lie outside their regions */
} Knowledge;

typedef struct Planner {
    Regions *all;
    Knowledge *tables;
    bool *current; /* the flags of what the ghosts have as it is now */
    int32_t trades;
    int64_t sums_met;
    bool failed; /* memory ran out */
} Planner;

static void *new_zeros(Planner *p, size_t size) {
    void *block = tw_arena_new(&p->all->world->memory, &p->all->arena, size + 1);
    p->failed |= !block;
    return block;
}

static void add(Planner *p, Action action) {
    p->failed |= !VEC_PUSH(&p->all->world->memory, &p->all->actions, action);
    if (action.op == MEET) p->sums_met = p->all->sums.count;
}

static void add_trade(Planner *p, Trade trade, int32_t wave, const bool *wanted) {
    const Action send = {.op = SEND, .trade = trade, .wave = wave, .turn = p->trades++ % 2, .wanted = wanted};
    Action take = send;
    take.op = TAKE;
    add(p, send);
    add(p, take);
    for (int64_t i = 0; i < p->all->table_count; i++) p->tables[i].kills_unsent = false;
}

static bool *flags_of(const Planner *p, bool *flags, const Table *table) {
    return flags + split_of(p->all, table)->first_flag;
}
static Knowledge *knowledge_of(const Planner *p, const Table *table) { return &p->tables[index_of(table)]; }

/* ---- What a system needs ---- */

/* If not, a handle from elsewhere is a miss, and so still right or refused. */
static bool can_name_others(const System *system) {
    EACH (Use *const, each, &system->plan.uses) {
        const Use *use = *each;
        if (use->module ? use->module->desc.in_region != NULL
                        : use->column && use->column->info.type == TW_ENTITY && use->info.access <= TW_LOOKS_UP)
            return true;
    }
    return system->reads_anything || system->desc.alone; /* a script keeps handles in its variables */
}

static bool asks_who_lives(const System *system) {
    return system->is_rule || system->desc.alone || system->reads_anything;
}

static void want(const Planner *p, bool *wanted, const Table *table, const Column *column) {
    if (!table->handles) return;
    bool *flags = flags_of(p, wanted, table);
    flags[0] = true;
    if (table->schema.random_key) flags[1 + table->schema.random_key->index] = true;
    if (!column || column->elements) return;
    flags[1 + column->index] = true;
    if (column->presence) flags[1 + column->presence->index] = true;
}

static void want_module(const Planner *p, bool *wanted, const Module *module) {
    EACH (Table *const, table, &module->watches) want(p, wanted, *table, NULL);
    EACH (Column *const, column, &module->followed) want(p, wanted, (*column)->table, *column);
    EACH (Column *const, column, &module->sources) want(p, wanted, (*column)->table, *column);
}

static void want_for(const Planner *p, bool *wanted, const System *system) {
    const bool names_any = can_name_others(system);
    EACH (Use *const, each, &system->plan.uses) {
        const Use *use = *each;
        const tw_access access = use->info.access;
        const bool names_others = names_any || (use->table && is_placed(use->table));
        if (use->module) want_module(p, wanted, use->module);
        else if (access == TW_LOOKS_UP || (access <= TW_WRITES && system->desc.kind != TW_ROW_SYSTEM))
            want(p, wanted, use->table, use->column);
        else if (names_others && (access == TW_ADDS || access == TW_CLAIMS || access == TW_DESTROYS))
            want(p, wanted, use->table, NULL);
    }
    if (!names_any || !asks_who_lives(system)) return;
    EACH (Table *const, table, &p->all->world->tables) {
        want(p, wanted, *table, NULL);
        if (system->reads_anything)
            EACH (const Column, column, &(*table)->columns) want(p, wanted, *table, column);
    }
}

/* Whether the wave can tell which of the table's entities have been destroyed since the last commit. A table system
 * that destroys is told so of its region's own. */
static bool wave_sees_deaths(const Wave *wave, const Table *table, bool of_ghosts) {
    EACH (System *const, each, &wave->systems) {
        const System *system = *each;
        if (asks_who_lives(system)) return true;
        if (!of_ghosts && system->desc.kind != TW_ROW_SYSTEM && declared_use(system, TW_DESTROYS, table, -1))
            return true;
        EACH (Use *const, use, &system->plan.uses)
            if ((*use)->module && tw_module_watches((*use)->module, table)) return true;
    }
    return false;
}

static bool is_commit(const Wave *wave) { return wave->systems.items[0]->desc.kind == TW_COMMIT_POINT; }
static bool is_regional(const Wave *wave) { return wave->systems.items[0]->plan.in_regions; }

static bool is_position(const Regions *s, const Column *column) {
    if (!column || is_placed(column->table) || !s->position[0].component) return false;
    for (int axis = 0; column->field && axis < s->space.axes; axis++)
        if (column->field == &s->position[axis].component->fields[s->position[axis].field]) return true;
    return false;
}

static bool changes(const Use *use) {
    const tw_access access = use->info.access;
    return use->column && (access == TW_WRITES || access == TW_ADDS || access == TW_CLAIMS);
}

/* Adds what the waves up to the next commit will need, so that one letter serves them all. */
static void want_ahead(Planner *p, bool *wanted, int32_t first) {
    const tw_world *w = p->all->world;
    const Plan *plan = &w->schedule->plan;
    for (const Wave *wave = plan->waves.items + first; !is_commit(wave); wave++) {
        if (!is_due(w, wave) || !is_regional(wave)) continue;
        bool moves = false;
        EACH (System *const, system, &wave->systems) {
            want_for(p, wanted, *system);
            EACH (Use *const, use, &(*system)->plan.uses) moves |= changes(*use) && is_position(p->all, (*use)->column);
        }
        if (moves) return;
    }
}

static void bring_ghosts(Planner *p, const Wave *wave, int32_t index) {
    const TableList *tables = &p->all->world->tables;
    bool *wanted = new_zeros(p, (size_t)p->all->flag_count), kills_first = false, behind = false;
    if (!wanted) return;
    EACH (System *const, system, &wave->systems) want_for(p, wanted, *system);
    for (int32_t i = 0; i < p->all->flag_count; i++) behind |= wanted[i] && !p->current[i];
    EACH (Table *const, table, tables) {
        const Knowledge *known = knowledge_of(p, *table);
        kills_first |= known->kills_unsent && wave_sees_deaths(wave, *table, false);
        behind |= *flags_of(p, wanted, *table) && !known->deaths_known && wave_sees_deaths(wave, *table, true);
    }
    if (kills_first) add_trade(p, ONLY_KILLS, index, NULL);
    if (!behind) return;
    want_ahead(p, wanted, index);
    EACH (Table *const, table, tables) {
        if (!(*table)->handles) continue;
        Knowledge *known = knowledge_of(p, *table);
        bool *own = flags_of(p, wanted, *table), *current = flags_of(p, p->current, *table), is_new = false;
        for (int64_t i = 0; i <= (*table)->columns.count; i++) is_new |= own[i] && !current[i];
        own[0] &= is_new || (!known->deaths_known && wave_sees_deaths(wave, *table, true));
        if (!own[0]) continue;
        memcpy(current, own, (size_t)(*table)->columns.count + 1);
        known->has_ghosts = true;
        known->deaths_known = !known->kills_unsent;
    }
    add_trade(p, GHOSTS, index, wanted);
}

/* ---- What a system leaves behind ---- */

static bool is_in_a_module(const tw_world *w, const Column *column) {
    EACH (Module *const, module, &w->schedule->modules)
        EACH (Column *const, each, &(*module)->followed)
            if (*each == column) return true;
    return false;
}

/* A module checks the fields that it follows when crossings end, so any change to those calls for that trade. */
static void note_change(const Planner *p, const Use *use) {
    const Table *table = use->table;
    bool *current = flags_of(p, p->current, table);
    current[1 + use->column->index] = false;
    if (use->info.access == TW_CLAIMS) current[1 + claim_key_of(use->column)->index] = false;
    if (use->column->storage == BITS)
        EACH_FIELD (field, use->column) current[1 + field->index] = false;
    if (table->followers.notes_values && !is_placed(table))
        knowledge_of(p, table)->strays |= is_in_a_module(p->all->world, use->column);
    if (!is_position(p->all, use->column)) return;
    current[0] = false;
    knowledge_of(p, table)->strays = true;
}

static void note_effects(Planner *p, const System *system) {
    EACH (Use *const, each, &system->plan.uses) {
        const Use *use = *each;
        const tw_access access = use->info.access;
        if (access == TW_ADDS && !use->table->handles)
            p->failed |= !VEC_PUSH(&p->all->world->memory, &p->all->sums, (Sum){system->plan.position, use->channel});
        if (use->module && access == TW_WRITES)
            EACH (Column *const, column, &use->module->followed)
                knowledge_of(p, (*column)->table)->strays |= !is_placed((*column)->table);
        if (use->module || !use->table->handles) continue;
        Knowledge *known = knowledge_of(p, use->table);
        if (changes(use)) note_change(p, use);
        known->strays |= access == TW_SPAWNS || access == TW_CLONES || access == TW_MOVES;
        known->deaths_known &= access != TW_DESTROYS;
        known->kills_unsent |= access == TW_DESTROYS && known->has_ghosts;
    }
}

/* ---- Waves ---- */

static bool needs_sums(const Planner *p, const Wave *wave) {
    const Plan *plan = &p->all->world->schedule->plan;
    for (int64_t i = p->sums_met; i < p->all->sums.count; i++) {
        const Sum *sum = &p->all->sums.items[i];
        const Table *resource = plan->order.items[sum->position]->plan.channels.items[sum->channel]->table;
        EACH (System *const, system, &wave->systems) {
            if ((*system)->reads_anything) return true;
            EACH (Use *const, use, &(*system)->plan.uses)
                if ((*use)->table == resource && (*use)->info.access != TW_ADDS) return true;
        }
    }
    return false;
}

static void add_systems(Planner *p, const Wave *wave, int32_t index) {
    bool has_parts = false, alone = false;
    if (needs_sums(p, wave)) add(p, (Action){.op = MEET});
    bring_ghosts(p, wave, index);
    EACH (System *const, system, &wave->systems) {
        alone |= (*system)->desc.alone || (*system)->reads_anything;
        EACH (Use *const, use, &(*system)->plan.channels)
            has_parts |= (*use)->column && knowledge_of(p, (*use)->table)->has_ghosts;
    }
    add(p, (Action){.op = RUN, .wave = index, .alone = alone});
    if (has_parts) add_trade(p, PARTS, index, NULL);
    add(p, (Action){.op = FOLD, .wave = index});
    EACH (System *const, system, &wave->systems) note_effects(p, *system);
}

static void add_commit(Planner *p, int32_t index) {
    bool *wanted = new_zeros(p, (size_t)p->all->flag_count), kills_first = false, any_strays = false;
    if (!wanted) return;
    EACH (Table *const, table, &p->all->world->tables) {
        Knowledge *known = knowledge_of(p, *table);
        kills_first |= known->kills_unsent;
        any_strays |= *flags_of(p, wanted, *table) = known->strays;
        *known = (Knowledge){0};
    }
    memset(p->current, 0, (size_t)p->all->flag_count);
    if (kills_first) add_trade(p, ONLY_KILLS, index, NULL);
    add(p, (Action){.op = COMMIT, .wave = index});
    if (any_strays) add_trade(p, CROSSINGS, index, wanted);
}

/* A probe sees the world as one, with no kill on its way. */
static void add_probe(Planner *p, int32_t wave) {
    bool kills_first = false;
    for (int64_t i = 0; i < p->all->table_count; i++) kills_first |= p->tables[i].kills_unsent;
    if (kills_first) add_trade(p, ONLY_KILLS, wave, NULL);
    add(p, (Action){.op = MEET});
    add(p, (Action){.op = PROBE, .wave = wave});
}

bool tw_make_program(Regions *s) {
    const tw_world *w = s->world;
    const Plan *plan = &w->schedule->plan;
    Planner p = {.all = s};
    arena_reset(&s->arena);
    s->actions.count = s->sums.count = 0;
    p.tables = new_zeros(&p, (size_t)s->table_count * sizeof *p.tables);
    p.current = new_zeros(&p, (size_t)s->flag_count);
    if (p.failed) return false;
    add(&p, (Action){.op = START, .wave = -1});
    if (w->schedule->probe) add_probe(&p, -1);
    for (int32_t index = 0; index < plan->waves.count && !p.failed; index++) {
        const Wave *wave = &plan->waves.items[index];
        if (!is_due(w, wave)) continue;
        if (!is_regional(wave)) {
            if (s->actions.items[s->actions.count - 1].op < MEET) add(&p, (Action){.op = MEET});
            add(&p, (Action){.op = RUN_WHOLE, .wave = index});
            continue;
        }
        if (is_commit(wave)) add_commit(&p, index);
        else add_systems(&p, wave, index);
        if (w->schedule->probe) add_probe(&p, index);
    }
    add(&p, (Action){.op = FINISH, .wave = -1});
    return !p.failed;
}

/* ---- For a new plan ---- */

static bool is_source(const System *system, const Table *log) {
    if (system->desc.kind == TW_COMMIT_POINT) return log->info.observes.id != 0;
    EACH (Table *const, table, &system->plan.observed)
        if ((*table)->info.table.id == log->info.observes.id) return true;
    return declared_use(system, TW_EMITS, log, -1) != NULL;
}

bool tw_list_sources(Regions *s) {
    tw_world *w = s->world;
    s->sources.count = s->flag_count = 0;
    EACH (Table *, table, &w->tables) {
        split_of(s, *table)->first_flag = s->flag_count;
        s->flag_count += 1 + ((*table)->handles ? (int32_t)(*table)->columns.count : 0);
        if (!is_split_log(*table)) continue;
        EACH (System *, system, &w->schedule->plan.order)
            if (is_source(*system, *table) &&
                !VEC_PUSH(&w->memory, &s->sources, (Source){(int32_t)index_of(*table), (*system)->plan.position}))
                return false;
    }
    return true;
}
