/* How a callback reaches columns, handles and the rows of other entities. */
#include "schedule/call.h"

#include <tickwork/binding.h>

/* The presence of a component that every row has. */
static void *all_true(tw_batch *b, int64_t count) {
    void *values = tw_scratch(b, (size_t)count);
    return values ? memset(values, 1, (size_t)count) : NULL;
}

bool tw_sees_whole(const System *system, const Table *table) {
    if (LIKELY(!table->info.split) || (system->is_rule && table->handles)) return true;
    if (table->identity.in_region && table->schema.shape[0]) return true;
    if (!system->info.system.id) return system != table->world->schedule->query_in_step;
    EACH (Use *const, use, &system->plan.uses)
        if ((*use)->module && ((*use)->module->table == table || tw_module_watches((*use)->module, table))) return true;
    return false;
}

bool tw_need_whole_table(tw_batch *b, const Table *table) {
    const System *system = call_of(b)->job->system;
    if (tw_sees_whole(system, table)) return true;
    tw_raise(b, TW_ERR_UNSUPPORTED, " asks for the whole of \"%s\", which is split into regions; %s", table->info.name,
             system->info.system.id
                 ? "run on its rows and add to a resource, gather by handle, or search a grid over it"
                 : "have a system on its rows add to a resource, and read that");
    return false;
}

void tw_raise_across_border(tw_batch *b, const char *verb, const Table *table) {
    tw_raise(b, TW_ERR_UNSUPPORTED,
             " %s an entity of \"%s\" that is in another region; across a border it can only read fields, add, claim "
             "and destroy",
             verb, table->info.name);
}

static void *lend(Call *call, const Table *table, Column *column, tw_access access) {
    bool whole = access == TW_LOOKS_UP || table != call->job->table;
    if (whole && table && !tw_need_whole_table(&call->batch, table)) return NULL;
    const System *system = call->job->system;
    const Use *use = column && system->is_rule && table ? declared_use(system, access, table, column->index) : NULL;
    if (use && use->copied) return use->as_it_was.items;
    if (column) return tw_lend(call, column, whole, access == TW_WRITES);
    return all_true(&call->batch, whole && table ? whole_of(table).count : call->view.count);
}

/* False if the table lacks the component. The column is NULL as in a Use. */
static bool find_column(const Table *table, Path path, Column **out) {
    const Member *member = table ? tw_member_of(table, path.component) : NULL;
    *out = member && (member->optional || path.field >= 0) ? column_of(table, member, path.field) : NULL;
    return member != NULL;
}

/* The one table that lists the component, or NULL. */
static Table *only_table_with(const tw_world *w, const Component *component) {
    Table *found = NULL;
    EACH (Table *, table, &w->tables) {
        if (!tw_member_of(*table, component)) continue;
        if (found) return NULL;
        found = *table;
    }
    return found;
}

static bool find_by_free_name(Call *call, tw_name name, tw_access access, tw_type type, const Table **out,
                              Column **column) {
    Entry entry;
    if (!tw_parse_free_name(&call->batch, name, type, &entry)) return false;
    const Table *table = entry.table ? entry.table : call->job->table;
    if (!find_column(table, entry.path, column) && (access == TW_LOOKS_UP || !table))
        table = only_table_with(call->runner->world, entry.path.component);
    if (find_column(*out = table, entry.path, column)) return true;
    if (table)
        tw_raise(&call->batch, TW_ERR_ACCESS, " reads %s, which table \"%s\" lacks", name.text, table->info.name);
    else tw_raise(&call->batch, TW_ERR_ACCESS, " reads %s; say of which table, as \"table:%s\"", name.text, name.text);
    return false;
}

bool tw_need_column_named(Call *call, tw_name name, tw_access access, tw_type type, const Table **table,
                          Column **column) {
    tw_batch *b = &call->batch;
    if (access < TW_READS || access > TW_LOOKS_UP) {
        tw_raise(b, TW_ERR_ACCESS, " asked for a column with an access other than reading, writing or looking up");
        return false;
    }
    if (call->job->system->reads_anything && access != TW_WRITES)
        return find_by_free_name(call, name, access, type, table, column);
    const Grant *grant = need_grant(b, name, access);
    const Use *use = grant && tw_check_type(b, name, grant->type, type) ? tw_need_use(b, grant) : NULL;
    if (!use) return false;
    *table = use->table;
    *column = use->column;
    return true;
}

static COLD void raise_list(tw_batch *b, const char *name) {
    tw_raise(b, TW_ERR_ACCESS, " uses %s as a column, but it is a list; ask for it as lists, or use a ref", name);
}

bool tw_refuse_list(tw_batch *b, const Column *column) {
    if (LIKELY(!column || !column->elements)) return true;
    raise_list(b, column->info.name);
    return false;
}

static void *lend_by_name(Call *call, tw_name name, tw_access access, tw_type type) {
    const Table *table;
    Column *column;
    bool found = tw_need_column_named(call, name, access, type, &table, &column);
    return found && tw_refuse_list(&call->batch, column) ? lend(call, table, column, access) : NULL;
}

static NOINLINE void *find_by_name(Call *call, tw_name name, tw_access access, tw_type type) {
    void *values = call->job ? lend_by_name(call, name, access, type) : tw_new_rows_column(call, name, type);
    return LIKELY(values) ? values : tw_decoy(&call->batch, access == TW_WRITES);
}

void *tw_batch_column(tw_batch *b, tw_name name, tw_access access, tw_type type) {
    Call *call = (Call *)b;
    uint64_t key = slot_key(name.hash, access, type);
    const Slot *slot = &call->slots.items[key >> call->slots.shift & call->slots.mask];
    const Column *column = LIKELY(slot->key == key) ? call->direct[slot->direct] : NULL;
    if (UNLIKELY(!column || (column->changes.tracked && access == TW_WRITES)))
        return find_by_name(call, name, access, type);
    return column->data + (size_t)(call->view.first & slot->row_mask) * column->width;
}

static const tw_entity *lend_handles(tw_batch *b, const Table *table, bool whole) {
    const tw_entity *handles = NULL;
    if (!table) tw_raise(b, TW_ERR_ACCESS, " asked for its entities, but runs on no table");
    else if (table->handles) handles = tw_lend(call_of(b), table->handles, whole, false);
    else
        tw_raise(b, TW_ERR_ACCESS, " asked for the entities of \"%s\", but a %s has none", table->info.name,
                 tw_policy_name(table->info.policy));
    return handles ? handles : tw_decoy(b, false);
}

const tw_entity *tw_entities(tw_batch *b) {
    Call *call = (Call *)b;
    if (call->job) return lend_handles(b, call->job->table, false);
    const tw_entity *handles = tw_new_rows_entities(call);
    return handles ? handles : tw_decoy(b, false);
}

const tw_entity *tw_lookup_entities(tw_batch *b, const char *name) {
    const Table *table = tw_need_known_table(b, tw_name_of(name));
    return table && tw_need_whole_table(b, table) ? lend_handles(b, table, true) : tw_decoy(b, false);
}

static int64_t length_of(tw_batch *b, const Table *table) {
    if (table && (table->followers.apart || table->world->schedule->query_in_step))
        return rows_in(table) - table->log.first;
    return table && tw_need_whole_table(b, table) ? whole_of(table).count : 0;
}

int64_t tw_lookup_count(tw_batch *b, const char *name) {
    return length_of(b, tw_need_known_table(b, tw_name_of(name)));
}

int64_t tw_batch_rows(tw_batch *b, const char *name) {
    const Table *table = tw_need_known_table(b, tw_name_of(name));
    if (!table || !table->info.split || !table->world->whole || !call_of(b)->job->system->info.system.id)
        return length_of(b, table);
    tw_raise(b, TW_ERR_UNSUPPORTED,
             " asks how many rows \"%s\" has, which one region cannot know; have a system on no split table write that "
             "to a resource, and read it there",
             table->info.name);
    return 0;
}

tw_row tw_batch_row_of(tw_batch *b, tw_name name, tw_entity entity) {
    const Table *table = tw_need_known_table(b, name);
    return table ? row_of(table, entity) : TW_NO_ROW;
}

tw_entity tw_batch_entity_at(tw_batch *b, tw_name name, tw_row row) {
    const Table *table = tw_need_known_table(b, name);
    if (table && table->followers.apart && !tw_need_whole_table(b, table)) return TW_NULL;
    return table && table->handles && row >= 0 && row < table->count + table->ghosts ? handles_of(table)[row] : TW_NULL;
}

/* Where a gather finds the values of one table. */
typedef struct Source {
    const Table *table; /* NULL if it has none */
    const Column *column;
    const char *values; /* if they are one array */
} Source;

static Source source_in(const Call *call, const Grant *grant, const Entry *entry, uint32_t id) {
    const Use *use = grant ? tw_use_in(grant, id) : NULL;
    const Table *table = use ? use->table : NULL;
    Column *column = use ? use->column : NULL;
    if (!grant) {
        table = table_by_id(call->runner->world, id);
        if ((entry->table && entry->table != table) || !find_column(table, entry->path, &column)) table = NULL;
    }
    const Loan *loan = column ? tw_whole_loan(call->runner, column) : NULL;
    return (Source){table, column, loan ? loan->values : column && column->storage == DENSE ? column->data : NULL};
}

#define GATHER_BLOCK 512

typedef struct Gather {
    const Call *call;
    const Grant *grant; /* NULL if it may read anything, and has the entry instead */
    Entry entry;
    size_t width;
    int64_t found;
} Gather;

TW_INLINE bool gather_row(Source from, tw_row row, char *out, size_t width) {
    bool hit = row != TW_NO_ROW && (!from.column || is_present(from.column, row));
    if (!hit) memset(out, 0, width);
    else if (LIKELY(from.values)) copy_value(out, from.values + (size_t)row * width, width);
    else if (from.column) tw_column_read(from.column, row, 1, out, width);
    else *out = 1;
    return hit;
}

/* For an entity that is not where its handle suggests: it is gone, or has moved. */
static NOINLINE bool gather_elsewhere(const Gather *gather, tw_entity entity, char *out) {
    tw_row row;
    const Table *table = locate(gather->call->runner->world, entity, &row);
    Source from = table ? source_in(gather->call, gather->grant, &gather->entry, table->info.table.id) : (Source){0};
    return gather_row(from, from.table ? row : TW_NO_ROW, out, gather->width);
}

/* Gathers a block of the entities at the start of the list that were born in one table. Returns how many. */
static int64_t gather_run(Gather *gather, int64_t most, const tw_entity *entities, char *out) {
    const Source from = source_in(gather->call, gather->grant, &gather->entry, tw_table_of(entities[0]).id);
    const size_t width = gather->width;
    tw_row rows[GATHER_BLOCK];
    int64_t count = 1, hits = 0;
    while (count < MIN(most, GATHER_BLOCK) &&
           (tw_table_of(entities[count]).id == tw_table_of(entities[0]).id || tw_is_null(entities[count])))
        count++;
    if (from.table) tw_find_rows(from.table, entities, count, rows);
    else memset(rows, 0xFF, (size_t)count * sizeof *rows);
    for (int64_t i = 0; i < count; i++, out += width) {
        if (from.values && i + AHEAD < count) PREFETCH(from.values + (size_t)MAX(rows[i + AHEAD], 0) * width);
        if (LIKELY(rows[i] != TW_NO_ROW) || tw_is_null(entities[i])) hits += gather_row(from, rows[i], out, width);
        else hits += gather_elsewhere(gather, entities[i], out);
    }
    gather->found += hits;
    return count;
}

int64_t tw_batch_gather(tw_batch *b, tw_name name, tw_type type, int64_t count, const tw_entity *entities, void *out) {
    const Call *call = call_of(b);
    const Grant *grant = NULL;
    Entry entry = {0};
    size_t width = tw_type_size(type);
    if (!check_list(b, count, entities && out) || !count) return 0;
    bool known = call->job->system->reads_anything
                     ? tw_parse_free_name(b, name, type, &entry)
                     : (grant = need_grant(b, name, TW_LOOKS_UP)) && tw_check_type(b, name, grant->type, type);
    const Column *any = known && grant ? grant->uses.items[0]->column : NULL;
    const tw_field_info *field = any ? any->field : NULL;
    if (known && !grant && entry.path.field >= 0) field = &entry.path.component->fields[entry.path.field];
    if (field && field->list) raise_list(b, name.text);
    if (!known || (field && field->list)) {
        memset(out, 0, (size_t)count * width);
        return 0;
    }
    Gather gather = {call, grant, entry, field ? width * (size_t)field->length : width, 0};
    for (int64_t i = 0; i < count;)
        i += gather_run(&gather, count - i, entities + i, (char *)out + (size_t)i * gather.width);
    return gather.found;
}

/* Whether the plan keeps every system that spawns or destroys there from running beside this one. */
static bool sees_pending(const System *system, const Table *table) {
    if (system->desc.alone || system->reads_anything || system->is_rule) return true;
    EACH (Use *const, use, &system->plan.uses)
        if ((*use)->module && tw_module_watches((*use)->module, table)) return true;
    return false;
}

bool tw_batch_alive(tw_batch *b, tw_entity entity) {
    const Call *call = call_of(b);
    tw_row row;
    Table *own = locate(call->runner->world, entity, &row);
    Table *table = own ? own : table_by_id(call->runner->world, tw_table_of(entity).id);
    if (!table || !table->handles) return false;
    if (UNLIKELY(!sees_pending(call->job->system, table))) {
        if (has_ended(table->world, entity)) return false;
        tw_raise(b, TW_ERR_ACCESS,
                 " asks whether an entity of \"%s\" is alive, but neither runs alone nor uses a module that watches it",
                 table->info.name);
        return false;
    }
    return own ? !bit_get(table->pending.deaths.items, row) : newborn_index_of(table, entity) >= 0;
}
