/* Which tables a system runs on, and which of their rows. */
#include "schedule/schedule.h"

static tw_status parse_fold(tw_world *w, char **text, tw_access access, tw_fold *fold) {
    char *inner;
    if ((inner = tw_unwrap(*text, "min"))) *fold = TW_MIN;
    else if ((inner = tw_unwrap(*text, "max"))) *fold = TW_MAX;
    else if ((inner = tw_unwrap(*text, "wrap"))) *fold = TW_WRAP;
    else if ((inner = tw_unwrap(*text, "replace"))) *fold = TW_REPLACE;
    else return TW_OK;
    *text = inner;
    return access == TW_ADDS ? TW_OK : FAIL(w, TW_ERR_INVALID, "min(), max(), wrap() and replace() belong in adds");
}

tw_status tw_parse_entry(tw_world *w, Word word, tw_access access, Entry *out) {
    char *text = word.text;
    *out = (Entry){0};
    TRY(parse_fold(w, &text, access, &out->fold));
    char *rest = tw_split_at(text, ':');
    if (rest) TRY(tw_need_table(w, text, &out->table));
    out->qualified = rest != NULL;
    if (!rest && (out->module = tw_module_named(w, text))) return TW_OK;
    if (tw_parse_path(w, rest ? rest : text, &out->path) != TW_OK) {
        Suggestion suggestion = {.typed = text};
        EACH (Module *, module, &w->schedule->modules) tw_suggest(&suggestion, (*module)->desc.name);
        if (rest || !*suggestion.hint || strchr(w->last.message, '?')) return w->last.status;
        return FAIL(w, TW_ERR_NOT_FOUND, "%s%s", w->last.message, suggestion.hint);
    }
    const Component *component = out->path.component;
    if (rest && !tw_member_of(out->table, component))
        return FAIL(w, TW_ERR_ABSENT, "table \"%s\" does not list \"%s\"", text, component->info.name);
    if (out->fold == TW_REPLACE && (out->path.field >= 0 || component->resource))
        return FAIL(w, TW_ERR_INVALID, "replace() takes an optional component, which %s is not", rest ? rest : text);
    if (out->fold == TW_REPLACE) out->path.field = PRESENCE;
    if (component->resource) out->table = component->resource;
    return TW_OK;
}

bool tw_lists_column(const ColumnList *list, const Column *column) {
    EACH (Column *const, each, list)
        if (*each == column) return true;
    return false;
}

/* What a system asks of a component in the tables that it runs on. */
typedef enum Demand { LISTED, WITH, WITHOUT } Demand;

typedef struct Term {
    const Component *component;
    Demand demand;
    const Table *only; /* if it is asked of one table */
} Term;

typedef struct Match {
    tw_world *world;
    System *system;
    Arena *arena;
    VEC(Term) terms;
    bool has_own_terms;
} Match;

#define MATCH_PUSH(match, vec, ...) ARENA_PUSH(&(match)->world->memory, (match)->arena, vec, __VA_ARGS__)

static tw_status add_terms(Match *match, const char *list, Demand demand) {
    tw_world *w = match->world;
    for (Word word; tw_next_word(&list, &word);) {
        Entry entry;
        TRY(tw_parse_entry(w, word, TW_READS, &entry));
        if (demand != LISTED && (entry.module || entry.table || entry.path.field >= 0))
            return FAIL(w, TW_ERR_INVALID, "with and without take components, which \"%.80s\" is not", word.text);
        if (entry.module || entry.path.component->resource) continue;
        bool implied = demand == LISTED && entry.path.field != PRESENCE && match->system->desc.kind == TW_ROW_SYSTEM &&
                       !match->system->is_rule;
        NEED(w, MATCH_PUSH(match, &match->terms, (Term){entry.path.component, implied ? WITH : demand, entry.table}));
        match->has_own_terms |= !entry.table;
    }
    return TW_OK;
}

/* A component that the table would have to list, or NULL. */
static const Component *lacking(const Match *match, const Table *table) {
    EACH (const Term, term, &match->terms)
        if (!term->only && term->demand != WITHOUT && !tw_member_of(table, term->component)) return term->component;
    return NULL;
}

static tw_status add_job(Match *match, Table *table) {
    System *system = match->system;
    Job job = {
        .system = system, .table = table, .index = (int32_t)system->plan.jobs.count, .table_hash = name_hash_of(table)};
    EACH (const Term, term, &match->terms) {
        const Member *member = table ? tw_member_of(table, term->component) : NULL;
        if (!member || term->demand == LISTED || (term->only && term->only != table)) continue;
        if (!member->optional && term->demand == WITHOUT) return TW_OK; /* no row can match */
        if (!member->optional) continue;
        ColumnList *filter = term->demand == WITH ? &job.with : &job.without;
        Column *presence = column_of(table, member, PRESENCE);
        if (!tw_lists_column(filter, presence)) NEED(match->world, MATCH_PUSH(match, filter, presence));
    }
    EACH (Column *, presence, &job.with)
        if (tw_lists_column(&job.without, *presence))
            return FAIL(match->world, TW_ERR_INVALID, "it needs \"%s\" and runs without it, so no row could match",
                        (*presence)->info.component);
    NEED(match->world, MATCH_PUSH(match, &system->plan.jobs, job));
    return TW_OK;
}

static tw_status match_named(Match *match, const char *list) {
    tw_world *w = match->world;
    for (Word word; tw_next_word(&list, &word);) {
        Table *table;
        TRY(tw_need_table(w, word.text, &table));
        const Component *missing = lacking(match, table);
        if (missing) return FAIL(w, TW_ERR_ABSENT, "table \"%s\" does not list \"%s\"", word.text, missing->info.name);
        if (table->info.policy == TW_RESOURCE)
            return FAIL(w, TW_ERR_INVALID, "\"%s\" is a resource; put it in reads or writes, not in tables", word.text);
        if (tw_list_has(list, word.text)) return FAIL(w, TW_ERR_INVALID, "it lists the table \"%s\" twice", word.text);
        TRY(add_job(match, table));
    }
    return TW_OK;
}

static tw_status match_by_components(Match *match) {
    const Table *other = NULL;
    bool found = false;
    EACH (Table *, table, &match->world->tables) {
        if (lacking(match, *table) || (*table)->info.policy == TW_RESOURCE) continue;
        if ((*table)->handles) TRY(add_job(match, *table));
        else other = *table;
        found |= (*table)->handles != NULL;
    }
    if (found || (!other && match->system->reads_anything)) return TW_OK;
    if (!other)
        return FAIL(match->world, TW_ERR_INVALID,
                    "no table lists all the components of its reads, writes and with, so it would never run; reach "
                    "another table's through looks_up or adds");
    return FAIL(match->world, TW_ERR_INVALID,
                "no recycle table lists its components; to run on the %s \"%s\", name it in tables",
                tw_policy_name(other->info.policy), other->info.name);
}

tw_status tw_match_tables(tw_world *w, System *system, Arena *arena) {
    const tw_system_desc *desc = &system->desc;
    Match match = {.world = w, .system = system, .arena = arena};
    TRY(add_terms(&match, desc->writes, LISTED));
    TRY(add_terms(&match, desc->reads, LISTED));
    TRY(add_terms(&match, desc->with, WITH));
    TRY(add_terms(&match, desc->without, WITHOUT));
    if (tw_word_count(desc->tables)) return match_named(&match, desc->tables);
    if (match.has_own_terms) return match_by_components(&match);
    if (desc->kind != TW_ROW_SYSTEM || system->reads_anything) return add_job(&match, NULL);
    return FAIL(w, TW_ERR_INVALID,
                "a row system needs rows: give it tables, or a component in reads, writes or with; or make it a "
                "table system");
}
