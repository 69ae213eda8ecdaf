/* From a name to a system's ref, and what the system's declaration lets it do in each table.
 *
 * The inline code of tickwork/ref.h reaches a table only while the ref is open there. A call that takes the long way
 * opens it, and all are closed when what they hold could go out of date: when a column is lent as a copy, when a spawn
 * may have moved the records, and when the callback returns. */
#include "schedule/ref.h"
#include "store/records.h"

#define REF_NEW(runner, T, count)                                                                                      \
    ((T *)tw_arena_new(&(runner)->world->memory, &(runner)->refs.arena, sizeof(T) * (size_t)(count)))
#define REF_PUSH(runner, vec, ...) ARENA_PUSH(&(runner)->world->memory, &(runner)->refs.arena, vec, __VA_ARGS__)

/* NULL for a presence or a list, for which the struct has no member. */
static const tw_field_info *member_of(const LayoutField *entry) {
    const tw_field_info *field = entry->field >= 0 ? &entry->component->fields[entry->field] : NULL;
    return field && !field->list ? field : NULL;
}

/* Places the members as a layout does by default. */
static void lay_out(BatchRef *ref) {
    const Component *first = ref->fields.items->component;
    size_t end = 0, alignment = 1, width = 0, members = 0;
    bool packed = true, whole = true;
    EACH (LayoutField, entry, &ref->fields) {
        const tw_field_info *field = member_of(entry);
        whole &= entry->component == first;
        if (!field) continue;
        alignment = MAX(alignment, tw_type_size(field->type));
        entry->offset = (size_t)round_up((int64_t)end, (int64_t)tw_type_size(field->type));
        end = entry->offset + tw_field_width(field);
        if (!members++) width = end;
        packed &= tw_field_width(field) == width;
    }
    ref->size = (size_t)round_up((int64_t)end, (int64_t)alignment);
    packed &= width <= 8 && members <= TW_REF_FIELDS && ref->size == members * width;
    ref->handle = (tw_ref){&ref->state, packed ? TW_REF_SHAPE(ref->size, members ? width : 4) : 0,
                           whole && members == (size_t)first->info.field_count};
}

static tw_status add_fields(BatchRef *ref, Path path) {
    tw_world *w = ref->runner->world;
    bool all = path.field == WHOLE_COMPONENT;
    for (int32_t i = 0; i < (all ? path.component->info.field_count : 1); i++) {
        LayoutField field = {path.component, all ? i : MAX(path.field, -1), 0};
        EACH (const LayoutField, other, &ref->fields)
            if (other->component == field.component && other->field == field.field)
                return FAIL(w, TW_ERR_ACCESS, "it names part of \"%s\" twice", field.component->info.name);
        if (!REF_PUSH(ref->runner, &ref->fields, field)) return FAIL(w, TW_ERR_MEMORY, "out of memory");
    }
    return TW_OK;
}

static tw_status parse(BatchRef *ref, const char *list) {
    tw_world *w = ref->runner->world;
    for (Word word; tw_next_word(&list, &word);) {
        Entry entry;
        TRY(tw_parse_entry(w, word, TW_READS, &entry));
        if (entry.module) return FAIL(w, TW_ERR_ACCESS, "\"%s\" is a module, which has no fields", word.text);
        if (entry.table && ref->only && entry.table != ref->only)
            return FAIL(w, TW_ERR_ACCESS, "it names two tables; make a ref for each");
        if (entry.table) ref->only = entry.table;
        TRY(add_fields(ref, entry.path));
    }
    return ref->fields.count ? TW_OK : FAIL(w, TW_ERR_ACCESS, "it names no field");
}

static NOINLINE BatchRef *make_ref(Call *call, const char *name, uint64_t key) {
    Runner *runner = call->runner;
    tw_world *w = runner->world;
    int64_t tables = w->tables.count + 1;
    BatchRef *ref = REF_NEW(runner, BatchRef, 1);
    if (!ref || !(ref->state.tables = REF_NEW(runner, tw_ref_table, tables)) ||
        !(ref->tables = REF_NEW(runner, RefTable *, tables)) ||
        !(ref->open.items = REF_NEW(runner, uint32_t, tables)) ||
        !(ref->name = tw_arena_print(&w->memory, &runner->refs.arena, "%.200s", name)) ||
        !tw_map_reserve(&w->memory, &runner->refs.by_key)) {
        tw_raise_no_memory(&call->batch);
        return NULL;
    }
    ref->runner = runner;
    ref->state.table_count = (uint64_t)tables;
    ref->state.calls = tw_batch_ref_calls();
    lock_take(&w->error_lock); /* a wrong name is reported through the world's last error */
    tw_status status = parse(ref, name);
    Error error = w->last;
    lock_release(&w->error_lock);
    if (status != TW_OK) {
        tw_raise(&call->batch, status == TW_ERR_MEMORY ? status : TW_ERR_ACCESS, " asks for a ref to \"%s\": %s",
                 ref->name, error.message);
        return NULL;
    }
    lay_out(ref);
    tw_map_add(&w->memory, &runner->refs.by_key, key, ref);
    return ref;
}

void tw_forget_refs(Runner *runner) {
    tw_map_free(&runner->world->memory, &runner->refs.by_key);
    tw_arena_free(&runner->world->memory, &runner->refs.arena);
    runner->refs = (Refs){0};
}

tw_ref tw_batch_ref(tw_batch *b, const char *name) {
    Call *call = call_of(b);
    Runner *runner = call->runner;
    Refs *refs = &runner->refs;
    const tw_world *w = runner->world;
    const System *system = call->job->system;
    /* A query can run after a new table is defined and before the next plan. Both counts only rise. */
    int64_t definitions = w->schedule->plans_made + w->tables.count;
    if (UNLIKELY(refs->definitions != definitions)) {
        tw_forget_refs(runner);
        refs->definitions = definitions;
    }
    uint64_t key = hash_join(tw_name_of(name).hash, system->reads_anything ? 0 : system->info.system.id);
    BatchRef *ref = map_get(&refs->by_key, key);
    if (UNLIKELY(!ref) && !(ref = make_ref(call, name ? name : "", key))) return (tw_ref){0};
    if (!ref->lent) {
        ref->lent = runner->dirty = true;
        ref->next_lent = refs->lent;
        refs->lent = ref;
    }
    return ref->handle;
}

static Scope scope_of(const System *system, const Column *column, tw_access access) {
    if (!declared_use(system, access, column->table, column->index)) return NO_ROWS;
    bool by_rows = system->desc.kind == TW_ROW_SYSTEM && access != TW_LOOKS_UP && column->table->handles;
    return by_rows ? BATCH_ROWS : ALL_ROWS;
}

static Scope read_scope(const System *system, const Column *column) {
    if (system->reads_anything || scope_of(system, column, TW_LOOKS_UP)) return ALL_ROWS;
    Scope scope = scope_of(system, column, TW_READS);
    return scope ? scope : scope_of(system, column, TW_WRITES);
}

/* To read a field is to read its presence, and so is to filter by it. */
static Scope presence_scope(const System *system, Column *presence) {
    Scope scope = read_scope(system, presence);
    if (!scope) scope = scope_of(system, presence, TW_FILTERS);
    EACH_FIELD (field, presence) scope = MAX(scope, read_scope(system, field));
    return scope;
}

static void add_presence(RefTable *in, const System *system, Column *presence) {
    EACH (const Part, part, &in->presences)
        if (part->column == presence) return;
    in->presences.items[in->presences.count++] = (Part){presence, 0, 1};
    in->has = MIN(in->has, presence_scope(system, presence));
    in->attach = MIN(in->attach, scope_of(system, presence, TW_WRITES));
    in->adds &= declared_use(system, TW_ADDS, in->table, presence->index) != NULL;
}

static void resolve(RefTable *in, const BatchRef *ref, const System *system) {
    in->has = in->get = in->set = in->attach = ALL_ROWS;
    in->adds = true;
    EACH (const LayoutField, entry, &ref->fields) {
        const Member *member = tw_member_of(in->table, entry->component);
        if (!member) {
            in->missing = entry->component;
            return;
        }
        if (member->optional) add_presence(in, system, column_of(in->table, member, PRESENCE));
        else in->required = entry->component;
        if (entry->field < 0) continue;
        Column *column = column_of(in->table, member, entry->field);
        if (!column->elements)
            in->parts.items[in->parts.count++] = (Part){column, (uint32_t)entry->offset, (uint32_t)column->width};
        else if (ref->fields.count == 1) in->list = column;
        else continue;
        in->get = MIN(in->get, read_scope(system, column));
        in->set = MIN(in->set, scope_of(system, column, TW_WRITES));
    }
    in->get = MIN(in->get, in->has);
    in->set = MIN(in->set, in->has);
}

const RefTable *tw_ref_table_for(BatchRef *ref, Table *table) {
    Runner *runner = ref->runner;
    RefTable *in = ref->tables[table->info.table.id];
    if (LIKELY(in)) return in;
    if (!(in = REF_NEW(runner, RefTable, 1)) || !(in->parts.items = REF_NEW(runner, Part, ref->fields.count)) ||
        !(in->presences.items = REF_NEW(runner, Part, ref->fields.count))) {
        tw_raise_no_memory(&runner->call.batch);
        return NULL;
    }
    in->table = table;
    resolve(in, ref, runner->call.job->system);
    return ref->tables[table->info.table.id] = in;
}

/* Narrows what the inline code may do, to what needs no more than a load or a store of the parts' own cells. */
static void narrow(const Runner *runner, const Parts *parts, bool *readable, bool *writable) {
    EACH (const Part, part, parts) {
        const Column *column = part->column;
        *writable &= !column->changes.tracked && !column->observed && !column->indexed && !takes_names(column);
        EACH (const Loan, loan, &runner->loans) {
            if (loan->drafted || (loan->column != column && loan->column->presence != column)) continue;
            *writable = false;
            *readable &= !loan->written;
        }
    }
}

void tw_open_ref(BatchRef *ref, const RefTable *in) {
    const Table *table = in->table;
    tw_ref_table *entry = &ref->state.tables[table->info.table.id];
    bool optional = in->presences.count == 1 && !in->required;
    if (entry->readable || in->get != ALL_ROWS || !table->handles || (in->presences.count && !optional)) return;
    bool readable = slots_of(table), writable = in->set == ALL_ROWS && (!optional || in->attach == ALL_ROWS);
    narrow(ref->runner, &in->parts, &readable, &writable);
    narrow(ref->runner, &in->presences, &readable, &writable);
    if (!readable) return;
    entry->readable = (uint64_t)slots_of(table);
    entry->writable = writable ? entry->readable : 0;
    entry->records = records_of(table);
    entry->present = optional ? bits_of(in->presences.items->column) : NULL;
    for (int64_t i = 0; i < MIN(in->parts.count, TW_REF_FIELDS); i++) {
        const Column *column = in->parts.items[i].column;
        entry->columns[i] = optional ? (void *)column->pages.items : column->data;
    }
    ref->open.items[ref->open.count++] = table->info.table.id;
}

void tw_close_batch_refs(Runner *runner) {
    for (BatchRef *ref = runner->refs.lent; ref; ref = ref->next_lent) {
        EACH (const uint32_t, id, &ref->open) ref->state.tables[*id].readable = ref->state.tables[*id].writable = 0;
        ref->open.count = 0;
    }
}

void tw_take_back_refs(Runner *runner) {
    tw_close_batch_refs(runner);
    for (; runner->refs.lent; runner->refs.lent = runner->refs.lent->next_lent) runner->refs.lent->lent = false;
}
