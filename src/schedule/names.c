/* The long way from a name in a callback to what it stands for, and the messages when it stands for nothing. */
#include "schedule/call.h"

#include <tickwork/binding.h>

static const char *text_of(tw_name name) { return name.text ? name.text : "(null)"; }

void tw_raise_undeclared(tw_batch *b, tw_name name, tw_access access) {
    static const char verbs[][12] = {"uses",     "reads",  "writes",   "looks up", "adds to",  "claims",
                                     "emits to", "spawns", "destroys", "uses",     "moves to", "clones"};
    static const char lists[][12] = {"lists", "reads",  "writes",   "looks_up", "adds",  "claims",
                                     "emits", "spawns", "destroys", "lists",    "moves", "clones"};
    const System *system = call_of(b)->job->system;
    int at = (unsigned)access <= TW_CLONES ? (int)access : 0;
    if (system->reads_anything) {
        tw_raise(b, TW_ERR_ACCESS, " %s %.200s, but may only read", verbs[at], text_of(name));
        return;
    }
    Suggestion suggestion = {.typed = text_of(name)};
    EACH (Grant *, grant, &system->plan.grants)
        if ((*grant)->access == access || ((*grant)->access == TW_WRITES && access == TW_READS))
            tw_suggest(&suggestion, (*grant)->name);
    tw_raise(b, TW_ERR_ACCESS, " %s %.200s, which is not in its %s%s", verbs[at], text_of(name), lists[at],
             suggestion.hint);
}

bool tw_batch_may(tw_batch *b, tw_name name, tw_access access) {
    const System *system = call_of(b)->job->system;
    if (system->reads_anything) return access == TW_READS || access == TW_LOOKS_UP;
    return map_get(&system->plan.by_key, grant_key(name.hash, access)) != NULL;
}

const Use *tw_need_use(tw_batch *b, const Grant *grant) {
    const Use *use = tw_use_for(grant, call_of(b)->job);
    if (!use)
        tw_raise(b, TW_ERR_ACCESS, " uses the rows of %s, which several tables have; declare and use it as \"%s:%s\"",
                 grant->name, grant->uses.items[0]->table->info.name, grant->name);
    return use;
}

bool tw_check_type(tw_batch *b, tw_name name, tw_type is, tw_type asked) {
    if (is && (is == asked || !asked)) return true;
    if (is)
        tw_raise(b, TW_ERR_ACCESS, " uses %s as %s, but it is %s", name.text, tw_type_name(asked), tw_type_name(is));
    else tw_raise(b, TW_ERR_ACCESS, " uses %s as a column, but it is a module", name.text);
    return false;
}

Table *tw_need_known_table(tw_batch *b, tw_name name) {
    Call *call = call_of(b);
    if (!call->job->system->reads_anything) {
        const Grant *grant = need_grant(b, name, KNOWS_TABLE);
        return grant ? grant->uses.items[0]->table : NULL;
    }
    /* Such a callback runs alone, so the world's last error is free. */
    tw_world *w = call->runner->world;
    Table *table = NULL;
    if (tw_need_table(w, name.text, &table) != TW_OK) tw_raise(b, TW_ERR_ACCESS, ": %s", w->last.message);
    return table;
}

bool tw_parse_free_name(tw_batch *b, tw_name name, tw_type type, Entry *out) {
    tw_world *w = call_of(b)->runner->world;
    const char *text = text_of(name);
    Word word = {0};
    tw_next_word(&text, &word);
    if (tw_parse_entry(w, word, TW_READS, out) != TW_OK) {
        tw_raise(b, TW_ERR_ACCESS, " reads %.200s: %s", text_of(name), w->last.message);
        return false;
    }
    if (out->module) return tw_check_type(b, name, 0, type);
    const Component *component = out->path.component;
    if (out->path.field != WHOLE_COMPONENT)
        return tw_check_type(b, name, out->path.field < 0 ? TW_BOOL : component->fields[out->path.field].type, type);
    tw_raise(b, TW_ERR_ACCESS, " reads %s; name a field, such as %s.%s", name.text, name.text, component->fields->name);
    return false;
}
