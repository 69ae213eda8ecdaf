#include "store/members.h"

#include "store/list.h"

static MemberList *list_named(const tw_world *w, const char *name) {
    EACH (MemberList *const, list, &w->member_lists)
        if (strcmp((*list)->info.name, name) == 0) return *list;
    return NULL;
}

const tw_members_info *tw_find_members(const tw_world *w, const char *list) {
    const MemberList *found = w && list ? list_named(w, list) : NULL;
    return found ? &found->info : NULL;
}

static tw_status intern_names(tw_world *w, const tw_members_info *list) {
    for (int32_t i = 0; i < list->count; i++) TRY(tw_intern_for_good(w, list->names[i]));
    return TW_OK;
}

static tw_status refuse_dispute(tw_world *w, const char *list) {
    return FAIL(w, TW_ERR_MISMATCH,
                "two lists are named %s and have different members, so member(%s) could mean either; give one another "
                "name or path",
                list, list);
}

tw_status tw_use_members(tw_world *w, const char *name, const tw_members_info **out) {
    MemberList *list = list_named(w, name);
    if (!list) {
        Suggestion suggestion = {.typed = name};
        EACH (MemberList *, each, &w->member_lists) tw_suggest(&suggestion, (*each)->info.name);
        return FAIL(w, TW_ERR_NOT_FOUND, "there is no list of members \"%.80s\"%s", name,
                    suggestion.hint[0] ? suggestion.hint : "; define it first");
    }
    if (list->disputed) return refuse_dispute(w, name);
    if (!list->info.has_fields) TRY(intern_names(w, &list->info));
    list->info.has_fields = true;
    *out = &list->info;
    return TW_OK;
}

tw_status tw_check_member(Error *error, const tw_members_info *list, const char *field, const char *text) {
    if (is_member(list, tw_symbol_of(text).id)) return TW_OK;
    Suggestion suggestion = {.typed = text};
    for (int32_t i = 0; i < list->count; i++) tw_suggest(&suggestion, list->names[i]);
    return tw_error_set(error, TW_ERR_NOT_FOUND, "%s cannot hold \"%.200s\", which is no member of %s%s", field, text,
                        list->name, suggestion.hint);
}

tw_status tw_check_member_cells(Error *error, const Column *column, const char *values, int64_t count, size_t stride) {
    const tw_world *w = column->table->world;
    const tw_members_info *list = column->info.members;
    for (int64_t i = 0; i < count && !w->applying_journal; i++) {
        tw_symbol symbol;
        memcpy(&symbol, values + (size_t)i * stride, sizeof symbol);
        if (LIKELY(is_member(list, symbol.id))) continue;
        const char *text = tw_symbol_text(w, symbol);
        if (text) return tw_check_member(error, list, column->info.name, text);
        return tw_error_set(error, TW_ERR_NOT_FOUND, "%s cannot hold the symbol %016llx, which is no member of %s",
                            column->info.name, (unsigned long long)symbol.id, list->name);
    }
    return TW_OK;
}

/* ---- Giving a list other members ---- */

static void release(tw_world *w, MemberList *list) {
    tw_map_free(&w->memory, &list->by_symbol);
    tw_arena_free(&w->memory, &list->texts);
}

void tw_free_members(tw_world *w) {
    EACH (MemberList *, list, &w->member_lists) release(w, *list);
    VEC_FREE(&w->memory, &w->member_lists);
}

/* The caller releases `out` whatever this returns. */
static tw_status copy_names(tw_world *w, const char *list, int32_t count, const char *const *names, MemberList *out) {
    if (!list || !*list || strlen(list) > TW_MAX_MEMBER_NAME)
        return FAIL(w, TW_ERR_INVALID, "a list of members needs a name of 1 to %d bytes", TW_MAX_MEMBER_NAME);
    if (count < 0 || count > TW_MAX_MEMBERS || (count && !names))
        return FAIL(w, TW_ERR_LIMIT, "%s needs the names of 0 to %d members", list, TW_MAX_MEMBERS);
    const char **copies = (const char **)tw_arena_new(&w->memory, &out->texts, (size_t)count * sizeof *copies);
    if (!copies) return tw_out_of_memory(w, "defining", list);
    for (int32_t i = 0; i < count; i++) {
        if (!names[i] || !*names[i] || strlen(names[i]) > TW_MAX_MEMBER_NAME)
            return FAIL(w, TW_ERR_INVALID, "each member of %s needs a name of 1 to %d bytes", list, TW_MAX_MEMBER_NAME);
        uint64_t symbol = tw_symbol_of(names[i]).id;
        if (map_get(&out->by_symbol, symbol)) return FAIL(w, TW_ERR_INVALID, "%s has \"%s\" twice", list, names[i]);
        char *copy = tw_arena_print(&w->memory, &out->texts, "%s", names[i]);
        if (!copy || !tw_map_add(&w->memory, &out->by_symbol, symbol, copy))
            return tw_out_of_memory(w, "defining", list);
        copies[i] = copy;
    }
    out->info = (tw_members_info){.name = list, .count = count, .names = copies};
    return TW_OK;
}

static bool has_these(const MemberList *list, int32_t count, const char *const *names) {
    bool same = list && list->info.count == count && (names || !count);
    for (int32_t i = 0; same && i < count; i++) same = names[i] && strcmp(list->info.names[i], names[i]) == 0;
    return same;
}

static bool has_all(const MemberList *list, int32_t count, const char *const *names) {
    for (int32_t i = 0; i < count; i++)
        if (!names || !names[i] || !is_member(&list->info, tw_symbol_of(names[i]).id)) return false;
    return true;
}

/* Leaves `next` with what the list had. */
static tw_status install(tw_world *w, MemberList *next) {
    MemberList *list = list_named(w, next->info.name);
    if (!list) {
        list = WORLD_NEW(w, MemberList, 1);
        if (!list || !(list->info.name = WORLD_PRINT(w, "%s", next->info.name)) ||
            !VEC_PUSH(&w->memory, &w->member_lists, list))
            return tw_out_of_memory(w, "defining", next->info.name);
    }
    if (list->info.has_fields) TRY(intern_names(w, &next->info));
    const MemberList old = *list;
    *list = *next;
    list->info.name = old.info.name;
    list->info.has_fields = old.info.has_fields;
    list->disputed = old.disputed;
    *next = old;
    return TW_OK;
}

/* Refuses the first of the symbols that `next` lacks. */
static tw_status check_held(tw_world *w, const MemberList *next, const char *symbols, int64_t count, const char *kind,
                            const char *holder, const char *field) {
    for (int64_t i = 0; i < count; i++) {
        tw_symbol symbol;
        memcpy(&symbol, symbols + (size_t)i * sizeof symbol, sizeof symbol);
        if (is_member(&next->info, symbol.id)) continue;
        const char *text = tw_symbol_text(w, symbol);
        return FAIL(w, TW_ERR_MISMATCH,
                    "\"%.255s\" is gone from %s, but %s \"%s\" still holds it in %s; keep it or change that first, or "
                    "save, and load with a rename or allow its loss",
                    text ? text : "", next->info.name, kind, holder, field);
    }
    return TW_OK;
}

static tw_status check_rows(tw_world *w, const MemberList *next, const Column *column) {
    const Table *table = column->table;
    for (int64_t row = table->log.first; row < table->count; row++) {
        if (!is_present(column, row)) continue;
        const List *list = column->elements ? list_at(column, row) : NULL;
        TRY(check_held(w, next, list ? elements_of(column, list) : cell_of(column, row),
                       list ? list->count : column->info.length, "a row of", table->info.name, column->info.name));
    }
    return TW_OK;
}

static tw_status check_holders(tw_world *w, const MemberList *next) {
    const tw_members_info *list = tw_find_members(w, next->info.name);
    if (!list || !list->has_fields) return TW_OK;
    EACH (Component *, each, &w->components)
        for (int32_t i = 0; i < (*each)->info.field_count; i++) {
            const tw_field_info *field = &(*each)->fields[i];
            if (field->members == list)
                TRY(check_held(w, next, field->default_value, field->length, "the default of", (*each)->info.name,
                               field->name));
        }
    EACH (Template *, each, &w->templates)
        EACH (const Preset, preset, &(*each)->presets)
            if (preset->column->info.members == list)
                TRY(check_held(w, next, preset->value, preset->count, "the template", (*each)->info.name,
                               preset->column->info.name));
    EACH (Table *, table, &w->tables)
        EACH (const Column, column, &(*table)->columns) {
            if (column->info.members != list) continue;
            TRY(need_rows_of(w, *table));
            TRY(check_rows(w, next, column));
        }
    return TW_OK;
}

tw_status tw_check_members(tw_world *w, const char *list, int32_t count, const char *const *names) {
    TRY(tw_world_enter(w));
    if (list && has_these(list_named(w, list), count, names)) return TW_OK;
    MemberList next = {0};
    tw_status status = copy_names(w, list, count, names, &next);
    if (status == TW_OK) status = check_holders(w, &next);
    release(w, &next);
    return status;
}

static tw_status replace(tw_world *w, const char *list, int32_t count, const char *const *names, bool of_module) {
    MemberList next = {.of_module = of_module};
    tw_status status = copy_names(w, list, count, names, &next);
    if (status == TW_OK && !of_module) status = check_holders(w, &next);
    const MemberList *old = status == TW_OK ? list_named(w, list) : NULL;
    const bool shortens =
        old && !of_module && old->info.has_fields && !has_all(&next, old->info.count, old->info.names);
    if (status == TW_OK) status = install(w, &next);
    if (status == TW_OK && shortens) {
        w->shortenings++;
        w->last_shortened = old->info.name;
    }
    release(w, &next);
    return status;
}

tw_status tw_set_members(tw_world *w, const char *list, int32_t count, const char *const *names) {
    if (!w) return TW_ERR_MEMORY;
    if (w->stepping) TRY(tw_world_enter(w));
    MemberList *old = list ? list_named(w, list) : NULL;
    if (!old || !has_these(old, count, names)) return replace(w, list, count, names, true);
    old->of_module = true;
    return TW_OK;
}

tw_status tw_lend_members(tw_world *w, const char *list, int32_t count, const char *const *names) {
    if (!w) return TW_ERR_MEMORY;
    MemberList *old = list ? list_named(w, list) : NULL;
    const bool differs = old && (old->info.count != count || !has_all(old, count, names));
    if (differs && old->info.has_fields) return refuse_dispute(w, list);
    TRY(tw_set_members(w, list, count, names));
    if (differs) old->disputed = true;
    return TW_OK;
}

static tw_status define(tw_world *w, const char *list, int32_t count, const char *const *names) {
    const MemberList *old = list ? list_named(w, list) : NULL;
    if (has_these(old, count, names)) return TW_OK;
    if (old && old->of_module)
        return FAIL(w, TW_ERR_INVALID, "the members of %s come from a config; reload that instead", list);
    if (old && tw_refuse_if_recording(w) != TW_OK) return tw_error_prefix(&w->last, "the members of %s: ", list);
    return replace(w, list, count, names, false);
}

tw_status tw_define_members(tw_world *w, const char *list, int32_t count, const char *const *names) {
    TRY(tw_begin_definition(w));
    tw_status status = define(w, list, count, names);
    tw_end_definition(w, status);
    return status;
}
