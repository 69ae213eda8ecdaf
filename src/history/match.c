#include "history/match.h"

#include <stdio.h>

#define LACKED "which the world lacks; declare a rename, or"

static bool find_rename(const Match *match, const char *name, Word *out) {
    const char *list = match->renames;
    for (Word word; tw_next_word(&list, &word);) {
        const char *to = tw_split_at(word.text, '=');
        if (strcmp(word.text, name) != 0) continue;
        (void)snprintf(out->text, sizeof out->text, "%s", to);
        return true;
    }
    return false;
}

Word tw_renamed(const Match *match, const char *name) {
    Word word = {0};
    if (!find_rename(match, name, &word)) (void)snprintf(word.text, sizeof word.text, "%s", name);
    return word;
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

static tw_status check_renames(const Match *match) {
    const char *list = match->renames;
    for (Word word; tw_next_word(&list, &word);) {
        const char *to = tw_split_at(word.text, '=');
        if (!to || !*to || !word.text[0] || !strchr(word.text, '.') != !strchr(to, '.'))
            return FAIL(match->world, TW_ERR_INVALID,
                        "the rename of \"%.200s\" must be written like hp=health or pos.h=pos.y, with no spaces",
                        word.text);
        TRY(check_new_name(match->world, word.text, to));
    }
    return TW_OK;
}

bool tw_allows_loss(const Match *match, const char *name) {
    return tw_list_has(match->allow_loss, "*") || tw_list_has(match->allow_loss, name);
}

tw_status tw_lose(const Match *match, const char *what, const char *name, const char *why) {
    if (tw_allows_loss(match, name)) return TW_OK;
    return FAIL(match->world, TW_ERR_MISMATCH, "%.500s has %s \"%s\", %s allow the loss of \"%s\"",
                match->file->disk.path, what, name, why, name);
}

static tw_status lose_column(const Match *match, const Column *column, const char *why) {
    const char *table = column->table->info.name, *names[] = {column->info.component, column->info.name};
    char whole[4 * TW_MAX_NAME];
    for (int i = 0; i < COUNT_OF(names); i++) {
        (void)snprintf(whole, sizeof whole, "%s:%s", table, names[i]);
        if (tw_allows_loss(match, names[i]) || tw_allows_loss(match, whole)) return TW_OK;
    }
    return tw_allows_loss(match, table) ? TW_OK : tw_lose(match, "the column", whole, why);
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

static tw_status match_field(const Match *match, const Table *table, TableMatch *to, const Column *old) {
    char why[200];
    Word name;
    if (!find_rename(match, old->info.name, &name))
        (void)snprintf(name.text, sizeof name.text, "%.200s.%s", tw_renamed(match, old->info.component).text,
                       old->info.field);
    const Column *column = column_named(table, name.text);
    if (!column || !column->field) return lose_column(match, old, LACKED);
    if (to->sources[column->index].column)
        return tw_collide(match, to->sources[column->index].column->info.name, old->info.name, name.text);
    if (!tw_widens(old->info.type, column->info.type)) {
        (void)snprintf(why, sizeof why,
                       "whose %s values do not fit the world's %s; widen the field, or to take the nearest that fit,",
                       tw_type_name(old->info.type), tw_type_name(column->info.type));
        TRY(lose_column(match, old, why));
    }
    if (old->info.length > column->info.length) {
        (void)snprintf(why, sizeof why, "whose %d elements do not fit the world's %d; lengthen the field, or",
                       (int)old->info.length, (int)column->info.length);
        TRY(lose_column(match, old, why));
    }
    if (!tw_converts(old->info.type, column->info.type)) return TW_OK;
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
    EACH (Module *const, module, &bare->schedule->modules) TRY(match_module(match, *module));
    /* The time of a tick is its number over hz, so all times in the state would be wrong. */
    if (match->file->info.hz != w->info.hz && !tw_allows_loss(match, "hz"))
        return FAIL(w, TW_ERR_MISMATCH,
                    "%.500s ran at %g Hz, and this world runs at %g, so its clock would jump; use the same, or allow "
                    "the loss of \"hz\"",
                    match->file->disk.path, match->file->info.hz, w->info.hz);
    return TW_OK;
}
