/* Defining a table: checking its descriptor and laying out its columns. */
#include "store/list.h"
#include "store/references.h"

const char *tw_policy_name(tw_policy policy) {
    static const char names[][16] = {"recycle table", "log", "scratch table", "constant table", "resource"};
    return names[policy];
}

Table *tw_table_named(const tw_world *w, const char *name) {
    EACH (Table *, table, &w->tables)
        if (strcmp((*table)->info.name, name) == 0) return *table;
    return NULL;
}

tw_status tw_need_table(tw_world *w, const char *name, Table **out) {
    if (!name) return FAIL(w, TW_ERR_INVALID, "it names no table");
    if ((*out = tw_table_named(w, name))) return TW_OK;
    Suggestion suggestion = {.typed = name};
    EACH (Table *, table, &w->tables) tw_suggest(&suggestion, (*table)->info.name);
    return FAIL(w, TW_ERR_NOT_FOUND, "there is no table \"%.80s\"%s", name, suggestion.hint);
}

const Member *tw_member_of(const Table *table, const Component *component) {
    EACH (const Member, member, &table->schema.members)
        if (member->component == component) return member;
    return NULL;
}

tw_status tw_need_column(tw_world *w, Table *table, const char *name, Column **out) {
    Path path;
    if (!name) return FAIL(w, TW_ERR_INVALID, "it names no column");
    TRY(tw_parse_path(w, name, &path));
    const Member *member = tw_member_of(table, path.component);
    if (!member)
        return FAIL(w, TW_ERR_ABSENT, "table \"%s\" does not list \"%s\"", table->info.name, path.component->info.name);
    if (path.field < 0 && !member->optional)
        return FAIL(w, TW_ERR_INVALID, "every row of \"%s\" has \"%s\"; name a field or an optional component",
                    table->info.name, path.component->info.name);
    *out = column_of(table, member, path.field);
    return TW_OK;
}

tw_status tw_check_table_name(tw_world *w, const char *what, const char *name) {
    TRY(tw_check_name(&w->last, what, name));
    const Table *table = tw_table_named(w, name);
    if (!table && !tw_find_template(w, name).id) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "there is already a %s named \"%s\"",
                table ? tw_policy_name(table->info.policy) : "template", name);
}

static tw_status check_options(tw_world *w, const tw_table_desc *desc) {
    if ((unsigned)desc->when_full > TW_EVICT) return FAIL(w, TW_ERR_INVALID, "when_full is not a tw_when_full");
    if (desc->keep < TW_KEEP_ALL || desc->capacity < 0 || desc->sort_every < 0)
        return FAIL(w, TW_ERR_INVALID, "keep, capacity and sort_every cannot be negative");
    if (desc->capacity > TW_MAX_ROWS) return FAIL(w, TW_ERR_LIMIT, "its capacity is over %d rows", TW_MAX_ROWS);
    if (desc->keep > TW_MAX_KEEP)
        return FAIL(w, TW_ERR_LIMIT, "keep is over %d ticks; to lose nothing, keep \"all\"", TW_MAX_KEEP);
    if (desc->keep && desc->policy != TW_APPEND) return FAIL(w, TW_ERR_INVALID, "only a log has keep");
    if (desc->policy != TW_RECYCLE && desc->policy != TW_RESOURCE &&
        (tw_word_count(desc->optional) || desc->capacity || desc->when_full || desc->evict_by || desc->never_reuse ||
         desc->sort_by || desc->sort_every))
        return FAIL(
            w, TW_ERR_INVALID,
            "only a recycle table has optional, capacity, when_full, evict_by, never_reuse, sort_by or sort_every");
    if (desc->when_full != TW_GROW && !desc->capacity)
        return FAIL(w, TW_ERR_INVALID, "it needs a capacity to refuse or evict at");
    if ((desc->when_full == TW_EVICT) != (desc->evict_by != NULL))
        return FAIL(w, TW_ERR_INVALID, "when_full \"evict\" and evict_by go together");
    if (desc->sort_every && !desc->sort_by) return FAIL(w, TW_ERR_INVALID, "sort_every needs sort_by");
    return TW_OK;
}

tw_status tw_add_member(Table *table, const char *component, bool optional) {
    tw_world *w = table->world;
    const Component *found;
    TRY(tw_need_component(w, component, &found));
    if (found->info.resource && table->info.policy != TW_RESOURCE)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a resource, not a component", component);
    if (tw_member_of(table, found)) return FAIL(w, TW_ERR_INVALID, "it lists \"%s\" twice", component);
    table->schema.members.items[table->schema.members.count++] = (Member){found, optional, table->info.columns};
    table->info.columns += optional + found->info.field_count;
    table->schema.has_optional |= optional;
    if (table->info.columns <= TW_MAX_COLUMNS) return TW_OK;
    return FAIL(w, TW_ERR_LIMIT, "it has over %d columns", TW_MAX_COLUMNS);
}

static tw_status add_members(tw_world *w, Table *table, const tw_table_desc *desc, const char *order) {
    const char *lists[] = {desc->components, desc->optional};
    const int64_t required = tw_word_count(desc->components), count = required + tw_word_count(desc->optional);
    if (!(table->schema.members.items = WORLD_NEW(w, Member, count))) return tw_out_of_memory(w, "defining it", NULL);
    for (int64_t i = 0; i < count; i++) {
        Word word;
        bool optional = order ? order[i] != 0 : i >= required;
        if (tw_next_word(&lists[optional], &word)) TRY(tw_add_member(table, word.text, optional));
    }
    return TW_OK;
}

static Column *next_column(Table *table, Storage storage, tw_column_info info) {
    Column *column = &table->arrays.items[table->arrays.count];
    *column = (Column){.table = table, .storage = storage, .index = (int32_t)table->arrays.count++, .info = info};
    column->width = info.list ? sizeof(List) : tw_type_size(info.type) * (size_t)info.length;
    return column;
}

static Column *next_array(Table *table, Storage storage, const char *name, tw_type type) {
    return next_column(table, storage, (tw_column_info){.name = name, .type = type, .length = 1});
}

static bool name_column(tw_world *w, Column *column, const char *name) {
    column->info.name = name;
    return name && tw_map_add(&w->memory, &column->table->schema.by_name, tw_name_of(name).hash, column);
}

static bool add_columns(tw_world *w, Table *table, const Member *member) {
    const Component *component = member->component;
    const char *name = component->info.name;
    Column *presence = NULL;
    if (member->optional) {
        tw_column_info info = {.component = name,
                               .type = TW_BOOL,
                               .length = 1,
                               .optional = true,
                               .default_value = "",
                               .has_default = true};
        presence = next_column(table, BITS, info);
        presence->component = component;
        if (!name_column(w, presence, WORLD_PRINT(w, "has(%s)", name))) return false;
        if (!component->info.field_count && !name_column(w, presence, name)) return false;
    }
    for (int32_t i = 0; i < component->info.field_count; i++) {
        const tw_field_info *field = &component->fields[i];
        bool indexed = field->indexed && table->info.policy != TW_APPEND;
        tw_column_info info = {NULL,
                               name,
                               field->name,
                               field->type,
                               field->length,
                               member->optional,
                               field->reset,
                               field->default_value,
                               indexed ? field->on_death : TW_LEAVE_STALE,
                               indexed,
                               field->has_default,
                               field->list,
                               field->name_count,
                               field->names,
                               field->members};
        Column *column = next_column(table, presence || table->info.policy == TW_APPEND ? PAGED : DENSE, info);
        column->component = component;
        column->field = field;
        column->presence = presence;
        table->schema.has_lists |= field->list;
        table->schema.has_enums |= takes_names(column);
        if (!name_column(w, column, WORLD_PRINT(w, "%s.%s", name, field->name))) return false;
    }
    return true;
}

/* The store's own arrays, which follow the columns that users see. */
static tw_status add_arrays(tw_world *w, Table *table) {
    table->columns = table->arrays;
    if (table->info.policy == TW_RECYCLE) {
        table->handles = next_array(table, DENSE, "(handles)", TW_ENTITY);
        table->identity.records = next_array(table, ARRAY, "(records)", TW_U64);
        table->identity.free = next_array(table, ARRAY, "(free slots)", TW_ENTITY);
    }
    if (table->info.policy == TW_APPEND) table->log.tick_ends = next_array(table, ARRAY, "(window)", TW_I64);
    EACH (Column, column, &table->columns) {
        if (!column->info.list) continue;
        if (table->info.policy == TW_APPEND || table->info.policy == TW_SCRATCH)
            return FAIL(w, TW_ERR_INVALID, "%s is a list, which a %s cannot hold; emit a row for each element",
                        column->info.name, tw_policy_name(table->info.policy));
        column->elements = next_array(table, ARRAY, column->info.name, column->info.type);
        if (!(column->list_work = WORLD_NEW(w, ListWork, 1))) return tw_out_of_memory(w, "defining it", NULL);
    }
    return TW_OK;
}

static tw_status find_key(tw_world *w, Table *table, const char *name, bool presence_too, Column **out) {
    if (!name) return TW_OK;
    TRY(tw_need_column(w, table, name, out));
    const tw_column_info *info = &(*out)->info;
    if ((is_number(info->type) && info->length == 1 && !info->optional) || (presence_too && !info->field)) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "rows cannot be ordered by %s; name a required field that holds one number", name);
}

static tw_status find_random_key(tw_world *w, Table *table, const char *name) {
    if (!name) return TW_OK;
    if (!table->handles) return FAIL(w, TW_ERR_INVALID, "only a recycle table has a random_key");
    TRY(tw_need_column(w, table, name, &table->schema.random_key));
    const tw_column_info *info = &table->schema.random_key->info;
    if (info->type != TW_U64 || info->length != 1 || info->list || info->optional || info->reset ||
        memcmp(info->default_value, &(uint64_t){0}, sizeof(uint64_t)) != 0)
        return FAIL(w, TW_ERR_INVALID,
                    "%s cannot be its random_key; name a required field of one u64, with no default and no @reset",
                    name);
    w->has_random_keys = true;
    return TW_OK;
}

tw_status tw_make_columns(Table *table) {
    tw_world *w = table->world;
    int64_t arrays = table->info.columns + 3;
    EACH (const Member, member, &table->schema.members)
        for (int32_t i = 0; i < member->component->info.field_count; i++) arrays += member->component->fields[i].list;
    if (!(table->arrays.items = WORLD_NEW(w, Column, arrays))) return tw_out_of_memory(w, "defining it", NULL);
    EACH (const Member, member, &table->schema.members)
        if (!add_columns(w, table, member)) return tw_out_of_memory(w, "defining it", NULL);
    TRY(add_arrays(w, table));
    return tw_make_indexes(table) ? TW_OK : tw_out_of_memory(w, "defining it", NULL);
}

static tw_status lay_out(tw_world *w, Table *table, const tw_table_desc *desc, const char *order) {
    TRY(check_options(w, desc));
    TRY(add_members(w, table, desc, order));
    TRY(tw_make_columns(table));
    TRY(find_key(w, table, desc->evict_by, false, &table->schema.evict_by));
    TRY(find_key(w, table, desc->sort_by, true, &table->schema.sort_by));
    TRY(find_random_key(w, table, desc->random_key));
    table->info.evict_by = table->schema.evict_by ? table->schema.evict_by->info.name : NULL;
    table->info.sort_by = table->schema.sort_by ? table->schema.sort_by->info.name : NULL;
    /* Room for some rows from the start, so that an empty table has columns to lend. */
    if (tw_table_reserve(table, desc->policy == TW_APPEND ? 0 : MAX(desc->capacity, 1)) != TW_OK ||
        (table->handles && (tw_reserve_slots(table, desc->capacity) != TW_OK || !tw_start_noting_deaths(w))) ||
        !VEC_PUSH(&w->memory, &w->tables, table))
        return tw_out_of_memory(w, "reserving its rows", NULL);
    return TW_OK;
}

tw_status tw_add_table(tw_world *w, const tw_table_desc *desc, Table **out) {
    return tw_add_stored_table(w, desc, NULL, out);
}

tw_status tw_add_stored_table(tw_world *w, const tw_table_desc *desc, const char *order, Table **out) {
    TRY(tw_refuse_if_recording(w));
    TRY(tw_check_table_name(w, "table", desc->name));
    if (w->tables.count == TW_MAX_TABLES)
        return FAIL(w, TW_ERR_LIMIT, "table \"%s\": a world has at most %d tables", desc->name, TW_MAX_TABLES);
    Table *table = WORLD_NEW(w, Table, 1);
    const char *name = WORLD_PRINT(w, "%s", desc->name);
    if (!table || !name) return tw_out_of_memory(w, "defining", desc->name);
    table->world = w;
    table->version = 1;
    table->pending.first_death = table->log.pinned = INT64_MAX;
    table->identity.first_handle = (uint64_t)(w->tables.count + 1) << TABLE_SHIFT | ONE_GENERATION;
    table->info = (tw_table_info){.table = {(uint32_t)w->tables.count + 1},
                                  .name = name,
                                  .policy = desc->policy,
                                  .keep = MAX(desc->keep, 0),
                                  .capacity = desc->capacity,
                                  .when_full = desc->when_full,
                                  .sort_every = desc->sort_every,
                                  .never_reuse = desc->never_reuse,
                                  .split = w->regions && desc->policy == TW_RECYCLE};
    if (lay_out(w, table, desc, order) != TW_OK) {
        tw_table_free(table);
        return tw_error_prefix(&w->last, "table \"%s\": ", name);
    }
    tw_enforce_rules(w);
    w->replan = true;
    *out = table;
    return TW_OK;
}

/* An observer's log is not held to this: it keeps copies, as they were. */
tw_status tw_refuse_references(tw_world *w, const tw_table_desc *desc) {
    const char *list = desc->components;
    for (Word word; tw_next_word(&list, &word);) {
        const Component *component = tw_component_named(w, word.text);
        for (int32_t i = 0; component && i < component->info.field_count; i++)
            if (component->fields[i].indexed)
                return FAIL(w, TW_ERR_INVALID,
                            "table \"%.80s\": %s.%s is marked @clear, @destroy or @index, but the rows of a %s are no "
                            "entities; give it a component with a plain entity field",
                            desc->name ? desc->name : "", component->info.name, component->fields[i].name,
                            tw_policy_name(desc->policy));
    }
    return TW_OK;
}

static tw_status define(tw_world *w, const tw_table_desc *given, Table **out) {
    tw_table_desc desc;
    TRY(tw_read_desc(w, "table", given, &desc, sizeof desc));
    if ((unsigned)desc.policy > TW_CONSTANT)
        return FAIL(w, TW_ERR_INVALID,
                    "table \"%.80s\": its policy must be TW_RECYCLE, TW_APPEND, TW_SCRATCH or TW_CONSTANT",
                    desc.name ? desc.name : "");
    if (desc.policy != TW_RECYCLE) TRY(tw_refuse_references(w, &desc));
    const StoreMark mark = tw_mark_store(w);
    TRY(tw_add_table(w, &desc, out));
    /* By the next plan it may hold rows, so a table that would spoil that plan is refused now. */
    if (!w->check_plan || w->check_plan(w) == TW_OK) return TW_OK;
    tw_withdraw_from_store(w, mark);
    *out = NULL;
    return tw_error_prefix(&w->last, "table \"%s\": with it, ", desc.name);
}

tw_table tw_define_table(tw_world *w, const tw_table_desc *desc) {
    Table *table = NULL;
    if (tw_begin_definition(w) == TW_OK) tw_end_definition(w, define(w, desc, &table));
    return table ? table->info.table : (tw_table){0};
}

tw_table tw_find_table(const tw_world *w, const char *name) {
    const Table *table = w && name ? tw_table_named(w, name) : NULL;
    return table ? table->info.table : (tw_table){0};
}

void tw_table_free(Table *table) {
    Memory *memory = &table->world->memory;
    EACH (Column, column, &table->arrays) tw_column_free(column);
    EACH (Referrers, index, &table->followers.indexes) tw_referrers_free(index);
    tw_free_pending(memory, &table->pending);
    tw_map_free(memory, &table->schema.by_name);
    VEC_FREE(memory, &table->followers.observers);
    VEC_FREE(memory, &table->followers.noted);
    VEC_FREE(memory, &table->identity.natives);
    VEC_FREE(memory, &table->followers.eviction.queue);
}
