#include "history/match.h"

#include "store/members.h"

#include <stdio.h>

#define LACKED "which the world lacks; declare a rename, or"

bool tw_find_rename(const Match *match, const char *name, Word *out) {
    const char *list = match->renames;
    for (Pair pair; tw_next_pair(&list, &pair);) {
        if (strcmp(pair.key.text, name) != 0) continue;
        *out = pair.value;
        return true;
    }
    return false;
}

Word tw_renamed(const Match *match, const char *name) {
    Word word = {0};
    if (!tw_find_rename(match, name, &word)) (void)snprintf(word.text, sizeof word.text, "%s", name);
    return word;
}

bool tw_find_renamed_value(const Match *match, const Column *old, const char *name, Word *out) {
    Word key;
    (void)snprintf(key.text, sizeof key.text, "%s:%.300s", old->info.name, name);
    return tw_find_rename(match, key.text, out);
}

static bool offer(Suggestion *suggestion, const char *known) {
    tw_suggest(suggestion, known);
    return strcmp(suggestion->typed, known) == 0;
}

/* A mistyped new name would pass for a thing that the world lacks, which `allow_loss` might then drop. */
static tw_status check_new_name(tw_world *w, const char *old, const char *name) {
    Suggestion suggestion = {.typed = name};
    bool found = false;
    EACH (Table *, table, &w->tables) {
        found |= offer(&suggestion, (*table)->info.name);
        EACH (const Column, column, &(*table)->columns) found |= offer(&suggestion, column->info.name);
    }
    EACH (Component *, component, &w->components) found |= offer(&suggestion, (*component)->info.name);
    EACH (Module *, module, &w->schedule->modules) found |= offer(&suggestion, (*module)->desc.name);
    EACH (System *, system, &w->schedule->systems) found |= offer(&suggestion, (*system)->desc.name);
    if (found) return TW_OK;
    return FAIL(w, TW_ERR_NOT_FOUND, "\"%.200s\" is renamed to \"%.200s\", which the world lacks%s", old, name,
                suggestion.hint);
}

static tw_status check_new_enum_name(tw_world *w, const char *old, const char *name) {
    Suggestion suggestion = {.typed = name};
    EACH (Component *, component, &w->components)
        for (int32_t i = 0; i < (*component)->info.field_count; i++) {
            const tw_field_info *field = &(*component)->fields[i];
            for (int32_t k = 0; k < field->name_count; k++)
                if (offer(&suggestion, field->names[k])) return TW_OK;
            if (field->members && is_member(field->members, tw_symbol_of(name).id)) return TW_OK;
        }
    return FAIL(w, TW_ERR_NOT_FOUND, "\"%.200s\" is renamed to \"%.200s\", which no enum of the world has%s", old, name,
                suggestion.hint);
}

/* The list that starts a key such as "items:wood", or NULL. */
static const tw_members_info *list_of(const tw_world *w, Word key) {
    return tw_split_at(key.text, ':') ? tw_find_members(w, key.text) : NULL;
}

static tw_status check_rename(tw_world *w, const Pair *pair) {
    const char *from = pair->key.text, *to = pair->value.text;
    const tw_members_info *list = list_of(w, pair->key);
    size_t dot = strcspn(from, ".");
    bool of_value = list || (strchr(from, ':') && dot < strcspn(from, ":"));
    if (!*to || !*from || pair->open || (!of_value && !from[dot] != !strchr(to, '.')))
        return FAIL(w, TW_ERR_INVALID,
                    "the rename of \"%.200s\" must be written like hp=health or pos.h=pos.y, with no spaces; for a "
                    "name of an enum, like ill.stage:sick=infectious; or for a member, like items:ore=\"Iron Ore\"",
                    from);
    if (!list) return (of_value ? check_new_enum_name : check_new_name)(w, from, to);
    if (tw_check_member(&w->last, list, "a field", to) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "the rename of \"%.200s\": ", from);
}

/* Whether the world has the old name of a rename, and lacks the new. */
static bool is_yet_to_come(tw_world *w, const Pair *pair) {
    Pair unchanged = *pair;
    const char *colon = strchr(pair->key.text, ':');
    (void)snprintf(unchanged.value.text, sizeof unchanged.value.text, "%s", colon ? colon + 1 : pair->key.text);
    Error before = w->last;
    bool waits = pair->has_value && check_rename(w, pair) != TW_OK && check_rename(w, &unchanged) == TW_OK;
    w->last = before;
    return waits;
}

/* One list serves all the reloads of a run, those before the edit that it is meant for too. */
static tw_status skip_renames_to_come(Match *match) {
    tw_world *w = match->world;
    char *due = tw_arena_print(&w->memory, &match->arena, "%s", match->renames);
    if (!due) return tw_out_of_memory(w, "loading", match->file->disk.path);
    const char *list = match->renames, *start = list;
    for (Pair pair; tw_next_pair(&list, &pair); start = list)
        if (is_yet_to_come(w, &pair)) memset(due + (start - match->renames), ' ', (size_t)(list - start));
    match->renames = due;
    return TW_OK;
}

static tw_status check_renames(Match *match) {
    if (match->file->is_world && match->renames) TRY(skip_renames_to_come(match));
    const char *list = match->renames;
    for (Pair pair; tw_next_pair(&list, &pair);) TRY(check_rename(match->world, &pair));
    return TW_OK;
}

bool tw_allows_loss(const Match *match, const char *name) {
    const char *list = match->allow_loss;
    for (Pair pair; tw_next_pair(&list, &pair);)
        if (!pair.has_value && (strcmp(pair.key.text, "*") == 0 || strcmp(pair.key.text, name) == 0)) return true;
    return false;
}

tw_status tw_lose(const Match *match, const char *what, const char *name, const char *why) {
    if (tw_allows_loss(match, name)) return TW_OK;
    return FAIL(match->world, TW_ERR_MISMATCH, "%.500s has %s \"%s\", %s allow the loss of \"%s\"",
                match->file->disk.path, what, name, why, name);
}

bool tw_allows_loss_of_column(const Match *match, const Column *old) {
    const char *table = old->table->info.name, *names[] = {old->info.component, old->info.name};
    char whole[4 * TW_MAX_NAME];
    for (int i = 0; i < COUNT_OF(names); i++) {
        (void)snprintf(whole, sizeof whole, "%s:%s", table, names[i]);
        if (tw_allows_loss(match, names[i]) || tw_allows_loss(match, whole)) return true;
    }
    return tw_allows_loss(match, table);
}

static tw_status lose_column(const Match *match, const Column *old, const char *why) {
    char whole[4 * TW_MAX_NAME];
    (void)snprintf(whole, sizeof whole, "%s:%s", old->table->info.name, old->info.name);
    return tw_allows_loss_of_column(match, old) ? TW_OK : tw_lose(match, "the column", whole, why);
}

tw_status tw_collide(const Match *match, const char *a, const char *b, const char *target) {
    return FAIL(match->world, TW_ERR_MISMATCH,
                "%.500s has \"%s\" and \"%s\", which would both become \"%s\"; rename one", match->file->disk.path, a,
                b, target);
}

/* Gives the optional component of `column` its presence from the file's, unless it has one. */
static void inherit_presence(TableMatch *to, const Column *presence, const Column *old) {
    Source *source = &to->sources[presence->index];
    if (!source->column && !source->always) *source = (Source){old, !old};
}

/* An enum takes symbols by their texts and integers by their numbers, which are checked one by one as they load. */
static bool becomes_enum(const tw_column_info *from, const tw_column_info *to) {
    return to->name_count && (from->type == TW_SYMBOL || from->type == TW_U64 || tw_widens(from->type, TW_I64));
}

static bool becomes_symbol(const tw_column_info *from, const tw_column_info *to) {
    return (from->name_count && to->type == TW_SYMBOL) || numbers_members(from, to);
}

static tw_status check_field(const Match *match, const Column *old, const tw_column_info *to) {
    const tw_column_info *from = &old->info;
    char why[200];
    if (to->name_count && !becomes_enum(from, to)) {
        (void)snprintf(why, sizeof why, "whose %s values cannot become the world's enum; keep the type, or",
                       tw_type_name(from->type));
        TRY(lose_column(match, old, why));
    } else if (!to->name_count && !becomes_symbol(from, to) && !tw_widens(from->type, to->type)) {
        (void)snprintf(why, sizeof why,
                       "whose %s values do not fit the world's %s; widen the field, or to take the nearest that fit,",
                       tw_type_name(from->type), tw_type_name(to->type));
        TRY(lose_column(match, old, why));
    }
    if (from->list && !to->list)
        return lose_column(match, old,
                           "which is a list, and is none in the world; make it one, or to take its first elements,");
    if (to->list || from->length <= to->length) return TW_OK;
    (void)snprintf(why, sizeof why, "whose %d elements do not fit the world's %d; lengthen the field, or",
                   (int)from->length, (int)to->length);
    return lose_column(match, old, why);
}

static bool converts(const tw_column_info *from, const tw_column_info *to) {
    return to->name_count ? becomes_enum(from, to) : becomes_symbol(from, to) || tw_converts(from->type, to->type);
}

static tw_status match_field(const Match *match, const Table *table, TableMatch *to, const Column *old) {
    Word name;
    if (!tw_find_rename(match, old->info.name, &name))
        (void)snprintf(name.text, sizeof name.text, "%.200s.%s", tw_renamed(match, old->info.component).text,
                       old->info.field);
    const Column *column = column_named(table, name.text);
    if (!column || !column->field) return lose_column(match, old, LACKED);
    if (to->sources[column->index].column)
        return tw_collide(match, to->sources[column->index].column->info.name, old->info.name, name.text);
    TRY(check_field(match, old, &column->info));
    if (!converts(&old->info, &column->info)) return TW_OK;
    for (int32_t i = 0; becomes_symbol(&old->info, &column->info) && i < old->info.name_count; i++)
        TRY(tw_intern_text(match->world, old->info.names[i]));
    to->sources[column->index].column = old;
    if (column->presence) inherit_presence(to, column->presence, old->presence);
    return TW_OK;
}

static tw_status match_columns(Match *match, const Table *table, TableMatch *to) {
    const Table *old = to->table;
    to->sources =
        tw_arena_new(&match->world->memory, &match->arena, (size_t)table->columns.count * sizeof *to->sources);
    if (!to->sources) return tw_out_of_memory(match->world, "loading", match->file->disk.path);
    EACH (const Member, was, &old->schema.members) {
        const Member *member =
            tw_member_of(table, tw_component_named(match->world, tw_renamed(match, was->component->info.name).text));
        if (member && member->optional)
            inherit_presence(to, column_of(table, member, PRESENCE),
                             was->optional ? column_of(old, was, PRESENCE) : NULL);
    }
    EACH (const Column, column, &old->columns)
        if (column->field) TRY(match_field(match, table, to, column));
    EACH (const Column, column, &old->columns) {
        bool kept = column->field != NULL;
        for (int64_t i = 0; i < table->columns.count && !kept; i++) kept = to->sources[i].column == column;
        if (!kept) TRY(lose_column(match, column, "which is not optional in the world; list it as optional, or"));
    }
    return TW_OK;
}

static tw_status match_table(Match *match, const Table *old) {
    const Table *table = tw_table_named(match->world, tw_renamed(match, old->info.name).text);
    char why[100];
    if (!table || table->info.policy != old->info.policy) {
        (void)snprintf(why, sizeof why, table ? "which the world has as a %s; change that, or" : LACKED "%s",
                       table ? tw_policy_name(table->info.policy) : "");
        match->renumbers |= old->handles != NULL;
        return tw_lose(match, old->info.policy == TW_RESOURCE ? "the resource" : "the table", old->info.name, why);
    }
    TableMatch *to = &match->tables[table->info.table.id - 1];
    if (to->table) return tw_collide(match, to->table->info.name, old->info.name, table->info.name);
    to->table = old;
    match->ids[old->info.table.id] = table->info.table.id;
    match->renumbers |= old->handles && old->info.table.id != table->info.table.id;
    return match_columns(match, table, to);
}

static tw_status match_module(Match *match, const Module *old) {
    const Module *module = tw_module_named(match->world, tw_renamed(match, old->desc.name).text);
    /* A Lua model's variables mean nothing to any other program. */
    if (!module && strcmp(old->desc.kind, "lua_variables") == 0) return TW_OK;
    if (!module && strcmp(old->desc.kind, TW_REGIONS_MODULE) == 0) return TW_OK; /* it only says how rows were dealt */
    if (!module && strcmp(old->desc.kind, "lua_values") == 0) {
        match->lua_values = old;
        return TW_OK;
    }
    if (!module || !has_state(module) || strcmp(module->desc.kind, old->desc.kind) != 0)
        return tw_lose(match, "the module", old->desc.name,
                       module ? "which is of another kind in the world; change that, or" : LACKED);
    if (match->modules[module->index])
        return tw_collide(match, match->modules[module->index]->desc.name, old->desc.name, module->desc.name);
    match->modules[module->index] = old;
    return TW_OK;
}

tw_status tw_match_schema(Match *match) {
    tw_world *w = match->world;
    const tw_world *bare = match->file->bare;
    TRY(check_renames(match));
    if (!(match->tables = tw_arena_new(&w->memory, &match->arena, (size_t)w->tables.count * sizeof *match->tables)) ||
        !(match->modules = (const Module **)tw_arena_new(&w->memory, &match->arena,
                                                         (size_t)w->schedule->modules.count * sizeof(void *))) ||
        !(match->ids = tw_arena_new(&w->memory, &match->arena, (TW_MAX_TABLES + 1) * sizeof *match->ids)))
        return tw_out_of_memory(w, "loading", match->file->disk.path);
    EACH (Table *const, table, &bare->tables) TRY(match_table(match, *table));
    EACH (Module *const, module, &bare->schedule->modules)
        if (has_state(*module)) TRY(match_module(match, *module));
    /* The time of a tick is its number over hz, so all times in the state would be wrong. */
    if (match->file->info.hz != w->info.hz && !tw_allows_loss(match, "hz"))
        return FAIL(w, TW_ERR_MISMATCH,
                    "%.500s ran at %g Hz, and this world runs at %g, so its clock would jump; use the same, or allow "
                    "the loss of \"hz\"",
                    match->file->disk.path, match->file->info.hz, w->info.hz);
    return TW_OK;
}
