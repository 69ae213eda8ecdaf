/* A system's access lists, turned into its uses and the names by which it reaches them. */
#include "schedule/schedule.h"

typedef struct Granting {
    tw_world *world;
    System *system;
    tw_access access;
} Granting;

static bool is_column_access(tw_access access) { return access <= TW_LOOKS_UP; }

static Grant *granted(const System *system, const char *name, tw_access access) {
    return map_get(&system->plan.by_key, grant_key(tw_name_of(name).hash, access));
}

static bool add_name(const Granting *g, Grant *grant, const char *name, tw_access access) {
    return name && (granted(g->system, name, access) || tw_map_add(&g->world->memory, &g->system->plan.by_key,
                                                                   grant_key(tw_name_of(name).hash, access), grant));
}

/* What may be written may be read. */
static bool add_spelling(const Granting *g, Grant *grant, const char *name) {
    return add_name(g, grant, name, grant->access) &&
           (grant->access != TW_WRITES || add_name(g, grant, name, TW_READS));
}

static Grant *new_grant(const Granting *g, const char *name, tw_access access) {
    Grant *grant = PLAN_NEW(g->world, Grant, 1);
    if (!grant) return NULL;
    *grant = (Grant){.name = name, .access = access, .direct = -1};
    return add_spelling(g, grant, name) && PLAN_PUSH(g->world, &g->system->plan.grants, grant) ? grant : NULL;
}

/* Grants a table, a template or a module. */
static tw_status grant_one(const Granting *g, const char *name, tw_access access, Use *use, const Template *from) {
    if (granted(g->system, name, access)) return TW_OK;
    Grant *grant = new_grant(g, name, access);
    NEED(g->world, grant && PLAN_PUSH(g->world, &grant->uses, use));
    grant->from = from;
    return TW_OK;
}

static tw_status add_use(const Granting *g, Use use, Use **out) {
    tw_world *w = g->world;
    Resolved *plan = &g->system->plan;
    use.info.access = g->access;
    use.info.table = use.table ? use.table->info.table : (tw_table){0};
    use.info.column = use.column ? use.column->index : -1;
    use.info.module = use.module ? use.module->desc.name : NULL;
    uint64_t key = use_key(g->access, use.info.table, use.module ? use.module->index : use.info.column);
    if ((*out = map_get(&plan->by_key, key))) {
        if (!use.column || (*out)->info.fold == use.info.fold) return TW_OK;
        return FAIL(w, TW_ERR_INVALID, "it adds to %s in two ways; choose one of %s", use.column->info.name,
                    use.column->field ? "sum, min, max and wrap" : "has() and replace()");
    }
    NEED(w, *out = PLAN_NEW(w, Use, 1));
    **out = use;
    NEED(w, tw_map_add(&w->memory, &plan->by_key, key, *out) && PLAN_PUSH(w, &plan->uses, *out));
    if (!is_column_access(g->access) && g->access != TW_FILTERS) {
        (*out)->channel = (int32_t)plan->channels.count;
        NEED(w, PLAN_PUSH(w, &plan->channels, *out));
    }
    return use.table ? grant_one(g, use.table->info.name, KNOWS_TABLE, *out, NULL) : TW_OK;
}

static tw_status grant_tables(tw_world *w, System *system, tw_access access, const char *list);

static tw_status grant_module(const Granting *g, Module *module) {
    const char *name = module->desc.name;
    if (g->access != TW_READS && g->access != TW_WRITES)
        return FAIL(g->world, TW_ERR_INVALID, "\"%s\" is a module; put it in reads or writes", name);
    if (g->access == TW_WRITES && module->table && !module->desc.edits_rows && !module->desc.shares_columns)
        return FAIL(g->world, TW_ERR_OWNERSHIP, "module \"%s\" is derived, and has no writer", name);
    if (g->access == TW_WRITES && g->system->desc.kind == TW_ROW_SYSTEM)
        return FAIL(g->world, TW_ERR_OWNERSHIP,
                    "only a table system, or a rule with an order, can write the module \"%s\"", name);
    if (g->access == TW_WRITES && module->desc.edits_rows) {
        g->system->desc.alone = true;
        TRY(grant_tables(g->world, g->system, TW_DESTROYS, module->desc.table));
        TRY(grant_tables(g->world, g->system, TW_SPAWNS, module->desc.table));
    }
    Use *use;
    TRY(add_use(g, (Use){.module = module}, &use));
    return grant_one(g, name, g->access, use, NULL);
}

/* The component's entity field, if it has the shape of a claim; else -1. */
static int32_t claimant_field(const Component *component) {
    const tw_field_info *fields = component->fields;
    if (component->info.field_count != 2 || fields[0].length != 1 || fields[1].length != 1) return -1;
    int32_t at = fields[0].type != TW_ENTITY;
    return fields[at].type == TW_ENTITY && fields[!at].type == TW_F32 ? at : -1;
}

/* Whether the access makes sense for this table, if nobody named the table. */
static bool is_reachable(tw_access access, const Table *table, Path path) {
    const Member *member = tw_member_of(table, path.component);
    if (!member || access == TW_LOOKS_UP) return member != NULL;
    return table->handles && (path.field != PRESENCE || member->optional);
}

static tw_status check_change(const Granting *g, const Table *table, const Column *column, const char *name) {
    tw_world *w = g->world;
    tw_policy policy = table->info.policy;
    if (!column)
        return FAIL(w, TW_ERR_INVALID, "every row of \"%s\" has %s; list it as optional there to change that",
                    table->info.name, name);
    bool allowed = policy == TW_RECYCLE || (policy == TW_RESOURCE && g->access != TW_CLAIMS) ||
                   (policy == TW_SCRATCH && g->access == TW_WRITES);
    if (!allowed)
        return FAIL(w, TW_ERR_INVALID, "it cannot change %s that way, because \"%s\" is a %s", name, table->info.name,
                    tw_policy_name(policy));
    if (g->access == TW_WRITES && policy == TW_RESOURCE && g->system->desc.kind == TW_ROW_SYSTEM)
        return FAIL(w, TW_ERR_OWNERSHIP, "the batches of a row system would race to write the resource %s; add to it",
                    name);
    if (g->access == TW_ADDS && (column->elements || column->info.name_count))
        return FAIL(w, TW_ERR_INVALID, "it adds to %s, which is %s; only the system that writes it can change it", name,
                    column->elements ? "a list" : "an enum");
    if (g->access == TW_ADDS && column->field && (!is_number(column->info.type) || column->info.length > 1))
        return FAIL(w, TW_ERR_INVALID, "it adds to %s, which is not one number", name);
    if (g->access == TW_CLAIMS && column->presence)
        return FAIL(w, TW_ERR_INVALID, "the claim %s must be a required component of \"%s\"", name, table->info.name);
    return TW_OK;
}

static tw_status reach(const Granting *g, Grant *grant, const Entry *entry, Table *table, Job *job) {
    const Member *member = tw_member_of(table, entry->path.component);
    Column *column = entry->path.field >= 0 || member->optional ? column_of(table, member, entry->path.field) : NULL;
    if (g->access != TW_READS && g->access != TW_LOOKS_UP) TRY(check_change(g, table, column, grant->name));
    int64_t known = g->system->plan.uses.count;
    Use *use;
    TRY(add_use(g, (Use){.info.fold = entry->fold, .table = table, .column = column, .job = job}, &use));
    if (job && column && g->system->plan.uses.count > known) job->row_bytes += (int64_t)column->width;
    NEED(g->world, PLAN_PUSH(g->world, &grant->uses, use));
    return TW_OK;
}

static tw_status reach_named_table(const Granting *g, Grant *grant, const Entry *entry) {
    Resolved *plan = &g->system->plan;
    bool of_rows = g->access == TW_READS || g->access == TW_WRITES;
    Job *own = NULL;
    EACH (Job, job, &plan->jobs)
        if (of_rows && job->table == entry->table) own = job;
    if (of_rows && g->system->desc.kind == TW_ROW_SYSTEM && !entry->path.component->resource &&
        (!own || plan->jobs.count > 1))
        return FAIL(g->world, TW_ERR_OWNERSHIP, "a row system reads and writes only its own rows; for %s use %s",
                    grant->name, g->access == TW_READS ? "looks_up" : "adds or claims");
    return reach(g, grant, entry, entry->table, own);
}

static tw_status reach_tables(const Granting *g, Grant *grant, const Entry *entry) {
    if (entry->table) return reach_named_table(g, grant, entry);
    if (g->access == TW_READS || g->access == TW_WRITES) {
        grant->per_job = true;
        EACH (Job, job, &g->system->plan.jobs) TRY(reach(g, grant, entry, job->table, job));
        return TW_OK;
    }
    EACH (Table *, table, &g->world->tables)
        if (is_reachable(g->access, *table, entry->path)) TRY(reach(g, grant, entry, *table, NULL));
    if (grant->uses.count || !g->system->plan.jobs.count) return TW_OK;
    return FAIL(g->world, TW_ERR_ABSENT, "no table has %s %s", grant->name,
                g->access == TW_LOOKS_UP ? "to look up" : "in a form that it could change");
}

/* The entry's path is one field or a presence. */
static tw_status grant_column(const Granting *g, const Entry *entry) {
    tw_world *w = g->world;
    const Component *component = entry->path.component;
    const tw_field_info *field = entry->path.field >= 0 ? &component->fields[entry->path.field] : NULL;
    const char *table = entry->qualified ? entry->table->info.name : "", *colon = entry->qualified ? ":" : "";
    const char *bare = PLAN_PRINT(w, "%s%s%s", table, colon, component->info.name), *name = bare;
    NEED(w, bare);
    if (!field) NEED(w, name = PLAN_PRINT(w, "%s%shas(%s)", table, colon, component->info.name));
    else if (g->access != TW_CLAIMS) NEED(w, name = PLAN_PRINT(w, "%s.%s", bare, field->name));
    if (!field && entry->fold != TW_SUM && entry->fold != TW_REPLACE)
        return FAIL(w, TW_ERR_INVALID, "%s has no min, max or wrap", name);
    if (entry->fold == TW_WRAP && (field->type == TW_F32 || field->type == TW_F64))
        return FAIL(w, TW_ERR_INVALID, "%s is a float, and only sums of integers wrap; take it out of wrap()", name);
    /* A repeated name is still resolved, so that what contradicts the first is refused. */
    Grant repeated = {.name = name}, *grant = granted(g->system, name, g->access) ? &repeated : NULL;
    if (!grant) {
        NEED(w, grant = new_grant(g, name, g->access));
        NEED(w, (component->info.field_count && (field || g->access != TW_ADDS)) || add_spelling(g, grant, bare));
        grant->type = field ? field->type : TW_BOOL;
        if (field && is_column_access(g->access)) grant->direct = g->system->plan.direct_count++;
    }
    return reach_tables(g, grant, entry);
}

/* For the writer of a module that edits its columns. No access list can spell their names, and no script. */
static tw_status grant_editor(const Granting *g, Module *module) {
    if (g->system->desc.kind == TW_ROW_SYSTEM)
        return FAIL(g->world, TW_ERR_OWNERSHIP,
                    "only a table system, or a rule with an order, can write the module \"%s\"", module->desc.name);
    Job *own = NULL;
    EACH (Job, job, &g->system->plan.jobs)
        if (job->table == module->table) own = job;
    Use *use;
    EACH (Column *, source, &module->sources) {
        const char *name = PLAN_PRINT(g->world, "%s(%s)", module->desc.name, (*source)->info.name);
        NEED(g->world, name);
        TRY(add_use(g, (Use){.table = module->table, .column = *source, .job = own}, &use));
        TRY(grant_one(g, name, TW_WRITES, use, NULL));
        granted(g->system, name, TW_WRITES)->type = (*source)->info.type;
    }
    TRY(add_use(g, (Use){.module = module}, &use));
    return grant_one(g, module->desc.name, TW_WRITES, use, NULL);
}

static tw_status grant_entries(tw_world *w, System *system, tw_access access, const char *list) {
    const Granting g = {w, system, access};
    for (Word word; tw_next_word(&list, &word);) {
        Entry entry;
        TRY(tw_parse_entry(w, word, access, &entry));
        const Component *component = entry.path.component;
        if (entry.module) {
            TRY((access == TW_WRITES && entry.module->desc.edits_columns ? grant_editor : grant_module)(&g,
                                                                                                        entry.module));
        } else if (access == TW_CLAIMS) {
            if (entry.path.field != WHOLE_COMPONENT || (entry.path.field = claimant_field(component)) < 0)
                return FAIL(w, TW_ERR_INVALID, "it claims %.80s, but a claim is a component of one entity and one f32",
                            word.text);
            TRY(grant_column(&g, &entry));
        } else if (entry.path.field == WHOLE_COMPONENT) {
            for (entry.path.field = 0; entry.path.field < component->info.field_count; entry.path.field++)
                TRY(grant_column(&g, &entry));
        } else {
            TRY(grant_column(&g, &entry));
        }
    }
    return TW_OK;
}

static tw_status use_tables_of_children(const Granting *g, const Template *from) {
    EACH (const Child, child, &from->children) {
        Use *use;
        TRY(add_use(g, (Use){.table = child->from->table}, &use));
        TRY(use_tables_of_children(g, child->from));
    }
    return TW_OK;
}

static tw_status grant_tables(tw_world *w, System *system, tw_access access, const char *list) {
    const Granting g = {w, system, access};
    for (Word word; tw_next_word(&list, &word);) {
        Table *table;
        Use *use;
        uint32_t from = access == TW_SPAWNS ? tw_find_template(w, word.text).id : 0;
        if (from) table = w->templates.items[from - 1]->table;
        else TRY(tw_need_table(w, word.text, &table));
        tw_policy policy = table->info.policy;
        if (table->info.observes.id)
            return FAIL(w, TW_ERR_INVALID, "\"%s\" is an observer, which the engine fills", word.text);
        if (access == TW_EMITS ? policy != TW_APPEND && policy != TW_SCRATCH : policy != TW_RECYCLE)
            return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s, but %s", word.text, tw_policy_name(policy),
                        access == TW_EMITS ? "emits takes logs and scratch tables"
                                           : "spawns and destroys take recycle tables, as do moves and clones");
        TRY(add_use(&g, (Use){.table = table}, &use));
        TRY(grant_one(&g, table->info.name, access, use, NULL));
        EACH (Template *, each, &w->templates) {
            if (access != TW_SPAWNS || (*each)->table != table) continue;
            TRY(grant_one(&g, (*each)->info.name, access, use, *each));
            if (system->desc.kind != TW_ROW_SYSTEM) TRY(use_tables_of_children(&g, *each));
        }
    }
    return TW_OK;
}

static tw_status grant_job(const Granting *g, const Job *job) {
    Use *use;
    const ColumnList filters[] = {job->with, job->without};
    for (int i = 0; i < COUNT_OF(filters); i++)
        EACH (Column *const, presence, &filters[i])
            TRY(add_use(g, (Use){.table = job->table, .column = *presence, .job = job}, &use));
    if (!job->table) return TW_OK;
    NEED(g->world, use = PLAN_NEW(g->world, Use, 1));
    use->table = job->table;
    return grant_one(g, job->table->info.name, KNOWS_TABLE, use, NULL);
}

tw_status tw_grant_access(tw_world *w, System *system) {
    const tw_system_desc *desc = &system->desc;
    TRY(grant_entries(w, system, TW_WRITES, desc->writes));
    TRY(grant_entries(w, system, TW_READS, desc->reads));
    TRY(grant_entries(w, system, TW_LOOKS_UP, desc->looks_up));
    /* Channels are folded in this order: deaths make room before births ask for it. */
    TRY(grant_entries(w, system, TW_ADDS, desc->adds));
    TRY(grant_entries(w, system, TW_CLAIMS, desc->claims));
    TRY(grant_tables(w, system, TW_DESTROYS, desc->destroys));
    TRY(grant_tables(w, system, TW_SPAWNS, desc->spawns));
    TRY(grant_tables(w, system, TW_CLONES, desc->clones));
    TRY(grant_tables(w, system, TW_MOVES, desc->moves));
    TRY(grant_tables(w, system, TW_EMITS, desc->emits));
    EACH (const Job, job, &system->plan.jobs) TRY(grant_job(&(Granting){w, system, TW_FILTERS}, job));
    return TW_OK;
}

Use *tw_use_in(const Grant *grant, uint32_t table) {
    for (int64_t low = 0, high = grant->uses.count; low < high;) {
        int64_t middle = (low + high) / 2;
        Use *use = grant->uses.items[middle];
        if (use->info.table.id == table) return use;
        if (use->info.table.id < table) low = middle + 1;
        else high = middle;
    }
    return NULL;
}

Use *tw_use_for(const Grant *grant, const Job *job) {
    if (grant->per_job) return grant->uses.items[job->index];
    if (grant->uses.count == 1) return grant->uses.items[0];
    return job->table ? tw_use_in(grant, job->table->info.table.id) : NULL;
}
