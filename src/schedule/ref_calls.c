/* The calls of tickwork/ref.h on a system's ref, where the inline code does not reach. */
#include "schedule/ref.h"
#include "store/list.h"

#include <tickwork/binding.h>

/* The row that a call is about. */
typedef struct Target {
    BatchRef *ref;
    Call *call;
    const RefTable *in;
    tw_row row;
} Target;

static tw_status begin(tw_ref ref, int64_t count, bool has_arrays, Target *out) {
    BatchRef *own = (BatchRef *)(void *)ref.state;
    *out = (Target){.ref = own, .call = &own->runner->call};
    if (!own->lent) return TW_ERR_STATE; /* its callback has returned, so there is no batch to fail */
    return check_list(&out->call->batch, count, has_arrays) ? TW_OK : TW_ERR_INVALID;
}

static tw_status check_size(const Target *target, size_t size) {
    if (LIKELY(size == target->ref->size)) return TW_OK;
    tw_raise(&target->call->batch, TW_ERR_ACCESS, " uses \"%s\" with a struct of %zu bytes, but it has %zu",
             target->ref->name, size, target->ref->size);
    return TW_ERR_ACCESS;
}

static bool is_resource(const BatchRef *ref) { return ref->fields.items->component->resource != NULL; }

/* TW_ERR_NULL, TW_ERR_STALE and TW_ERR_ABSENT are not raised. */
static tw_status find(Target *target, tw_entity entity) {
    BatchRef *ref = target->ref;
    target->row = 0;
    Table *table =
        is_resource(ref) ? ref->fields.items->component->resource : locate(ref->runner->world, entity, &target->row);
    if (!table) return tw_is_null(entity) ? TW_ERR_NULL : TW_ERR_STALE;
    if (ref->only && ref->only != table) return TW_ERR_ABSENT;
    if (!(target->in = tw_ref_table_for(ref, table))) return TW_ERR_MEMORY;
    return target->in->missing ? TW_ERR_ABSENT : TW_OK;
}

static bool covers(const Target *target, Scope scope) {
    return scope == ALL_ROWS || (scope == BATCH_ROWS && is_in_batch(target->call, target->in->table, target->row));
}

static tw_status need_scope(const Target *target, Scope scope, bool changes) {
    tw_batch *b = &target->call->batch;
    if (UNLIKELY(target->row >= target->in->table->count) && (changes || target->in->list)) {
        tw_raise_across_border(b, changes ? "changes" : "reads a list of", target->in->table);
        return TW_ERR_UNSUPPORTED;
    }
    if (LIKELY(covers(target, scope))) return TW_OK;
    const char *name = target->ref->name, *table = target->in->table->info.name, *verb = changes ? "changes" : "reads";
    if (target->call->job->system->reads_anything) tw_raise(b, TW_ERR_ACCESS, " changes %s, but may only read", name);
    else if (scope == BATCH_ROWS)
        tw_raise(b, TW_ERR_ACCESS, " %s %s of an entity of \"%s\" that is not in its batch; use %s", verb, name, table,
                 changes ? "adds or claims, or make it a table system, or a rule with an order" : "looks_up");
    else
        tw_raise(b, TW_ERR_ACCESS, " %s %s of an entity of \"%s\", which is not in its %s", verb, name, table,
                 changes ? "writes" : "looks_up");
    return TW_ERR_ACCESS;
}

static tw_status need_components(const Target *target) {
    EACH (const Part, part, &target->in->presences)
        if (!tw_call_has(target->call, part->column, target->row)) return TW_ERR_ABSENT;
    return TW_OK;
}

static bool is_miss(tw_status status) {
    return status == TW_ERR_NULL || status == TW_ERR_STALE || status == TW_ERR_ABSENT;
}

static void raise_miss(const Target *target, tw_entity entity, tw_status status) {
    tw_raise(&target->call->batch, status, " changes %s of %s%s; ask first whether the entity has it",
             target->ref->name,
             status == TW_ERR_NULL    ? "the null handle"
             : status == TW_ERR_STALE ? "an entity that is gone or not yet committed"
                                      : "an entity that lacks it",
             tw_explain_death(target->ref->runner->world, status == TW_ERR_STALE ? entity : TW_NULL).text);
}

/* A change that has nowhere to go fails the tick. */
static tw_status refuse_miss(const Target *target, tw_entity entity, tw_status status) {
    if (UNLIKELY(is_miss(status))) raise_miss(target, entity, status);
    return status;
}

static tw_status find_to_read(Target *target, tw_entity entity, bool values) {
    TRY(find(target, entity));
    TRY(need_scope(target, values ? target->in->get : target->in->has, false));
    tw_open_ref(target->ref, target->in);
    return need_components(target);
}

static tw_status find_to_set(Target *target, tw_entity entity) {
    TRY(refuse_miss(target, entity, find(target, entity)));
    TRY(need_scope(target, target->in->set, true));
    tw_open_ref(target->ref, target->in);
    return refuse_miss(target, entity, need_components(target));
}

/* Asks for the record of a later entity, and for the cells of one whose record has had time to come. */
static void fetch_ahead(const Target *target, int64_t left, const tw_entity *entities) {
    const tw_world *w = target->ref->runner->world;
    if (left <= AHEAD / 2) return;
    prefetch_record(w, entities[AHEAD / 2]);
    tw_row row = target->in && !target->in->presences.count ? row_of(target->in->table, entities[AHEAD / 4]) : -1;
    if (row >= 0)
        EACH (const Part, part, &target->in->parts) PREFETCH(cell_of(part->column, row));
}

static tw_status read_many(tw_ref ref, int64_t count, const tw_entity *entities, void *out, size_t size, bool *found) {
    Target target;
    TRY(begin(ref, count, entities && (out || !size), &target));
    TRY(check_size(&target, size));
    for (int64_t i = 0; i < count; i++) {
        fetch_ahead(&target, count - i, entities + i);
        tw_status status = find_to_read(&target, entities[i], true);
        if (found) found[i] = status == TW_OK;
        if (found && is_miss(status)) continue;
        TRY(status);
        EACH (const Part, part, &target.in->parts)
            copy_value((char *)out + (size_t)i * size + part->offset,
                       tw_call_cell(target.call, part->column, target.row), part->width);
    }
    return TW_OK;
}

static tw_status has_many(tw_ref ref, int64_t count, const tw_entity *entities, bool *out) {
    Target target;
    TRY(begin(ref, count, entities && out, &target));
    for (int64_t i = 0; i < count; i++) {
        tw_status status = find_to_read(&target, entities[i], false);
        out[i] = status == TW_OK;
        if (!is_miss(status)) TRY(status);
    }
    return TW_OK;
}

static tw_status set_part(const Target *target, const Part *part, const char *values) {
    if (takes_names(part->column) && !tw_call_check_enum(target->call, part->column, values + part->offset, 1))
        return TW_ERR_INVALID;
    tw_call_set_cell(target->call, part->column, target->row, values + part->offset);
    return TW_OK;
}

static tw_status set_one(Target *target, tw_entity entity, const char *values) {
    TRY(find_to_set(target, entity));
    EACH (const Part, part, &target->in->parts) TRY(set_part(target, part, values));
    return TW_OK;
}

/* Buffers one attachment or detachment for each of the ref's components, as tw_batch_attach does. */
static tw_status add_presences(const Target *target, tw_entity entity, bool present, const char *values) {
    const RefTable *in = target->in;
    EACH (const Part, presence, &in->presences) {
        const Use *use = declared_use(target->call->job->system, TW_ADDS, in->table, presence->column->index);
        char *record = tw_buffer_presence(target->call, use, entity, present);
        if (!record) return TW_ERR_MEMORY;
        EACH (const Part, part, &in->parts) {
            if (!values || part->column->presence != presence->column) continue;
            if (takes_names(part->column) && !tw_call_check_enum(target->call, part->column, values + part->offset, 1))
                return TW_ERR_INVALID;
            memcpy(record + part->column->field->offset, values + part->offset, part->width);
        }
    }
    return TW_OK;
}

static tw_status write_presences(const Target *target, bool present, const char *values) {
    const RefTable *in = target->in;
    bool replaces = covers(target, in->set);
    tw_open_ref(target->ref, in);
    EACH (const Part, presence, &in->presences) {
        bool had = tw_call_has(target->call, presence->column, target->row);
        if (!tw_call_set_presence(target->call, presence->column, target->row, present)) return TW_ERR_MEMORY;
        EACH (const Part, part, &in->parts)
            if (values && part->column->presence == presence->column && (replaces || !had))
                TRY(set_part(target, part, values));
    }
    return TW_OK;
}

/* An entity that has no row may be a newborn, which a channel can reach. So can it count one that is gone. */
static tw_status add_without_row(Target *target, tw_entity entity, bool present, const char *values, tw_status miss) {
    Table *home = table_by_id(target->ref->runner->world, tw_table_of(entity).id);
    if (home && home->handles && !(target->in = tw_ref_table_for(target->ref, home))) return TW_ERR_MEMORY;
    if (home && home->handles && target->in->adds && !target->in->missing && !target->in->required)
        return add_presences(target, entity, present, values);
    /* `adds` skips the null handle, and drops what is for an entity that is gone. */
    EACH (Use *const, use, &target->call->job->system->plan.channels) {
        const Column *column = (*use)->column;
        if (!column || column->field || column->component != target->ref->fields.items->component) continue;
        if (home && !has_ended(home->world, entity)) break;
        if (home) tw_count_dropped(home);
        return TW_OK;
    }
    return refuse_miss(target, entity, miss);
}

static tw_status change_presences(Target *target, tw_entity entity, bool present, const char *values) {
    tw_status status = find(target, entity);
    if (status == TW_ERR_NULL || status == TW_ERR_STALE)
        return add_without_row(target, entity, present, values, status);
    TRY(refuse_miss(target, entity, status));
    const RefTable *in = target->in;
    if (in->required && !present) {
        tw_raise(&target->call->batch, TW_ERR_ACCESS,
                 " detaches \"%s\", which table \"%s\" requires; list it as optional", in->required->info.name,
                 in->table->info.name);
        return TW_ERR_ACCESS;
    }
    EACH (const Part, part, &in->parts) {
        if (!values || part->column->presence) continue;
        TRY(need_scope(target, in->set, true));
        TRY(set_part(target, part, values));
    }
    /* A row system that also adds buffers all, so that where its batches are cut makes no difference. */
    if (in->adds && in->attach != ALL_ROWS) return add_presences(target, entity, present, values);
    if (in->attach == NO_ROWS && !target->call->job->system->reads_anything) {
        tw_raise(&target->call->batch, TW_ERR_ACCESS,
                 " attaches or detaches %s in \"%s\"; declare has(%s) in its adds or writes", target->ref->name,
                 in->table->info.name, in->presences.items->column->info.component);
        return TW_ERR_ACCESS;
    }
    TRY(need_scope(target, in->attach, true));
    return write_presences(target, present, values);
}

static tw_status write_many(tw_ref ref, int64_t count, const tw_entity *entities, const void *values, size_t size,
                            bool attach) {
    Target target;
    TRY(begin(ref, count, entities && (values || !size || attach), &target));
    if (values || !attach) TRY(check_size(&target, size));
    for (int64_t i = 0; i < count; i++) {
        const char *own = values ? (const char *)values + (size_t)i * size : NULL;
        fetch_ahead(&target, count - i, entities + i);
        TRY(attach ? change_presences(&target, entities[i], true, own) : set_one(&target, entities[i], own));
    }
    return TW_OK;
}

static tw_status detach_many(tw_ref ref, int64_t count, const tw_entity *entities) {
    Target target;
    TRY(begin(ref, count, entities, &target));
    for (int64_t i = 0; i < count; i++) TRY(change_presences(&target, entities[i], false, NULL));
    return TW_OK;
}

/* A rule reaches the lists of the newborn too. False if the entity is not one, or lacks the list. */
static bool find_newborn_list(Target *target, tw_entity entity, bool to_change, List **list) {
    tw_batch *b = &target->call->batch;
    Table *home = table_by_id(target->ref->runner->world, tw_table_of(entity).id);
    if (!home || !home->handles || newborn_index_of(home, entity) < 0) return false;
    target->row = TW_NO_ROW;
    target->in = tw_ref_table_for(target->ref, home);
    const Column *column = target->in && !target->in->missing ? target->in->list : NULL;
    if (!column) return false;
    if (column->presence && !*(bool *)tw_rule_newborn_cell(b, entity, column->presence->index, false)) return false;
    return (*list = tw_rule_newborn_cell(b, entity, column->index, to_change)) != NULL;
}

static tw_status find_list(tw_ref ref, tw_entity entity, bool to_change, Target *out, List **list) {
    TRY(begin(ref, 0, true, out));
    const LayoutField *first = out->ref->fields.items;
    if (out->ref->fields.count != 1 || first->field < 0 || !first->component->fields[first->field].list) {
        tw_raise(&out->call->batch, TW_ERR_ACCESS, " uses \"%s\" as a list, but it is not one list field",
                 out->ref->name);
        return TW_ERR_ACCESS;
    }
    if (out->call->job->system->is_rule && find_newborn_list(out, entity, to_change, list)) return TW_OK;
    TRY(to_change ? find_to_set(out, entity) : find_to_read(out, entity, true));
    *list = list_at(out->in->list, out->row);
    return TW_OK;
}

static int64_t length_of(tw_ref ref, tw_entity entity) {
    Target target;
    List *list;
    return find_list(ref, entity, false, &target, &list) == TW_OK ? list->count : -1;
}

static tw_status read_list(tw_ref ref, tw_entity entity, int64_t first, int64_t count, void *out, size_t size) {
    Target target;
    Error error;
    List *list;
    TRY(find_list(ref, entity, false, &target, &list));
    if (tw_read_elements(&error, target.in->list, list, first, count, out, size) == TW_OK) return TW_OK;
    return tw_raise_error(&target.call->batch, &error);
}

static tw_status splice_list(tw_ref ref, tw_entity entity, Splice splice, void *out, size_t size) {
    Target target;
    Error error;
    List *list;
    TRY(find_list(ref, entity, true, &target, &list));
    Column *column = target.in->list;
    if (tw_check_splice(&error, column, list, &splice, size) != TW_OK)
        return tw_raise_error(&target.call->batch, &error);
    if (tw_splice_list(column, list, target.row, splice, size ? out : NULL)) return TW_OK;
    tw_raise_no_memory(&target.call->batch);
    return TW_ERR_MEMORY;
}

const struct tw_ref_calls *tw_batch_ref_calls(void) {
    static const struct tw_ref_calls calls = {read_many, has_many,  write_many, detach_many,
                                              length_of, read_list, splice_list};
    return &calls;
}
