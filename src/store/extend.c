/* See extend.h. */
#include "store/extend.h"

#include "store/references.h"

static tw_status check_policy(const Table *table, const char *optional) {
    tw_world *w = table->world;
    if (table->info.policy == TW_APPEND)
        return FAIL(w, TW_ERR_INVALID, "it is a log, whose rows never change; define another log");
    if (table->info.policy == TW_RESOURCE) return FAIL(w, TW_ERR_INVALID, "it is a resource; define another resource");
    if (table->handles || !tw_word_count(optional)) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "it is a %s, and only a recycle table has optional components",
                tw_policy_name(table->info.policy));
}

static tw_status add_members(Table *table, const Table *before, const char *list, bool optional) {
    for (Word word; tw_next_word(&list, &word);) {
        const Member *old = tw_member_of(before, tw_component_named(table->world, word.text));
        if (!old) TRY(tw_add_member(table, word.text, optional));
        else if (old->optional != optional)
            return FAIL(table->world, TW_ERR_INVALID,
                        "it already lists \"%s\" as %s, and that cannot change; leave it out", word.text,
                        old->optional ? "optional" : "required");
    }
    return TW_OK;
}

static tw_status list_members(Table *table, const Table *before, const char *components, const char *optional) {
    int64_t count = before->schema.members.count;
    Member *members = WORLD_NEW(table->world, Member, count + tw_word_count(components) + tw_word_count(optional));
    if (!members) return tw_out_of_memory(table->world, "listing its components", NULL);
    table->schema.members.items = memcpy(members, before->schema.members.items, (size_t)count * sizeof *members);
    TRY(add_members(table, before, components, false));
    return add_members(table, before, optional, true);
}

/* Whether the array holds nothing that the table had before. The elements of new lists come last. */
static bool is_new(const Column *column, const Table *before) {
    int64_t added = column->table->columns.count - before->columns.count;
    return column->index >= before->columns.count &&
           (column->index < column->table->columns.count || column->index >= before->arrays.count + added);
}

static bool fill_new_column(Column *column) {
    const Table *table = column->table;
    if (column->storage != ARRAY && !tw_column_reserve(column, table->room)) return false;
    if (column->storage == DENSE) tw_column_fill(column, 0, table->count, column->info.default_value);
    return tw_track_new_column(column);
}

static void free_new_columns(Table *table, const Table *before) {
    EACH (Column, column, &table->arrays)
        if (is_new(column, before)) tw_column_free(column);
}

/* The new struct keeps its links to the table's other new structs. */
static void carry_over(Column *to, const Column *from) {
    const Column links = *to;
    *to = *from;
    to->index = links.index;
    to->presence = links.presence;
    to->elements = links.elements;
    if (!(to->referrers = links.referrers)) return;
    *to->referrers = *from->referrers;
    to->referrers->column = to;
}

static tw_status lay_out(Table *table, const Table *before) {
    TRY(tw_make_columns(table));
    bool roomy = tw_make_room_to_rebind(table);
    EACH (Column, column, &table->arrays) roomy = roomy && (!is_new(column, before) || fill_new_column(column));
    if (!roomy) {
        free_new_columns(table, before);
        return tw_out_of_memory(table->world, "filling its new columns", NULL);
    }
    EACH (Column, old, &before->arrays) {
        Column *column = old;
        repoint(&column, table, before->columns.count);
        carry_over(column, old);
    }
    repoint(&table->schema.evict_by, table, before->columns.count);
    repoint(&table->schema.sort_by, table, before->columns.count);
    repoint(&table->schema.random_key, table, before->columns.count);
    return TW_OK;
}

/* All else in the store that points at the table's columns. Kept ticks that have ended are never undone again. */
static void repoint_holders(Table *table, int64_t old_count) {
    tw_world *w = table->world;
    EACH (Observer, observer, &table->followers.observers) {
        repoint(&observer->column, table, old_count);
        for (int64_t i = 0; i < observer->log->columns.count; i++) repoint(&observer->sources[i], table, old_count);
    }
    EACH (Template *, each, &w->templates)
        EACH (Preset, preset, &(*each)->presets) repoint(&preset->column, table, old_count);
    if (w->undo)
        EACH (OldBlocks, old, &w->undo->blocks) repoint(&old->column, table, old_count);
    tw_rebind_layouts(table);
    tw_enforce_rules(w);
    w->replan = true;
}

static tw_status extend(Table *table, const Table *before, const char *components, const char *optional) {
    TRY(check_policy(table, optional));
    TRY(list_members(table, before, components, optional));
    if (table->schema.members.count == before->schema.members.count) return TW_OK;
    TRY(tw_refuse_if_recording(table->world));
    table->schema.by_name = (Map){0};
    table->arrays.count = table->followers.indexes.count = 0;
    tw_status status = lay_out(table, before);
    if (status != TW_OK) tw_map_free(&table->world->memory, &table->schema.by_name);
    return status;
}

tw_status tw_begin_extension(Table *table, const char *components, const char *optional, Extension *out) {
    const tw_table_desc added = {.name = table->info.name, .components = components, .policy = table->info.policy};
    if (!table->handles) TRY(tw_refuse_references(table->world, &added));
    close_refs(table->world);
    tw_draft_free(&table->world->memory, &table->pending.newborn); /* it is empty, and sized for the old columns */
    *out = (Extension){.before = *table};
    tw_status status = extend(table, &out->before, components, optional);
    if (status != TW_OK || table->schema.members.count == out->before.schema.members.count) {
        *table = out->before;
        return status == TW_OK ? TW_OK : tw_error_prefix(&table->world->last, "extending \"%s\": ", table->info.name);
    }
    repoint_holders(out->table = table, out->before.columns.count);
    return TW_OK;
}

void tw_keep_extension(Extension *extension) {
    tw_world *w = extension->table->world;
    tw_map_free(&w->memory, &extension->before.schema.by_name);
    w->extensions++;
}

void tw_undo_extension(Extension *extension) {
    Table *table = extension->table;
    int64_t count = table->columns.count;
    free_new_columns(table, &extension->before);
    tw_map_free(&table->world->memory, &table->schema.by_name);
    *table = extension->before;
    repoint_holders(table, count);
}
