/* A config's tables of names, as a world's lists of members. */
#include "store.h"

#include <stdio.h>
#include <tickwork/members.h>

bool tw_config_list_name(const tw_config_key *key, Path *out) {
    if (key->type != TW_CONFIG_NAME || key->depth != 1 || strlen(key->path) < 3) return false;
    (void)snprintf(out->text, sizeof out->text, "%.*s", (int)strlen(key->path) - 2, key->path);
    return true;
}

bool tw_config_goes_by_name(const tw_world *w, const tw_config_key *key) {
    Path name;
    const tw_members_info *list = tw_config_list_name(key, &name) ? tw_find_members(w, name.text) : NULL;
    return list && list->has_fields;
}

tw_status tw_values_each_list(const Values *values, tw_world *w, MembersFn *take) {
    tw_status status = TW_OK;
    for (int32_t id = 0; values->list && id < values->list->count && status == TW_OK; id++) {
        Path name;
        if (!tw_config_list_name(&values->list->keys[id], &name)) continue;
        const Span *span = span_of(values, id);
        size_t size = (span->count + 1) * sizeof(const char *);
        const char **names = (const char **)tw_config_resize(values->allocator, NULL, 0, size);
        if (!names) return tw_call_error(w, TW_ERR_MEMORY, "out of memory while listing the members of %s", name.text);
        for (size_t k = 0; k < span->count; k++) names[k] = text_of(values, entry_at(values, span->first + k));
        status = take(w, name.text, (int32_t)span->count, names);
        tw_config_resize(values->allocator, (void *)names, size, 0);
    }
    return status;
}

tw_status tw_config_lend_members(const tw_config *c, tw_world *w) {
    tw_status status = tw_world_status(w);
    if (status == TW_OK) status = tw_values_each_list(&c->store->values, w, tw_lend_members);
    if (status == TW_OK) return TW_OK;
    Fault cause;
    tw_config_fault(&cause, status, "%s", tw_error(w));
    return tw_setup_error(w, status, "%s", cause.message);
}

/* ---- From a symbol to its number: one open hash table for all lists, at most half full ---- */

typedef struct Numbered {
    uint64_t symbol; /* 0 in an empty place */
    int32_t id, number;
} Numbered;

static Numbered *place_of(const Values *values, int32_t id, uint64_t symbol) {
    Numbered *places = (Numbered *)(void *)values->numbers.bytes;
    size_t mask = values->numbers.size / sizeof *places - 1, at = (size_t)(symbol + (uint64_t)id) & mask;
    while (places[at].symbol && (places[at].symbol != symbol || places[at].id != id)) at = (at + 1) & mask;
    return &places[at];
}

static bool is_list(const tw_config_key *key) { return key->type == TW_CONFIG_NAME && key->depth == 1; }

void tw_values_index_names(Values *values) {
    size_t count = 0, room = 1;
    for (int32_t id = 0; id < values->list->count && !values->out_of_memory; id++)
        if (is_list(&values->list->keys[id])) count += span_of(values, id)->count;
    while (room < 2 * count) room *= 2;
    tw_values_append(values, &values->numbers, NULL, room * sizeof(Numbered));
    for (int32_t id = 0; id < values->list->count && !values->out_of_memory; id++)
        for (size_t k = 0; is_list(&values->list->keys[id]) && k < span_of(values, id)->count; k++) {
            const Entry *entry = entry_at(values, span_of(values, id)->first + k);
            uint64_t symbol = tw_symbol_of(text_of(values, entry)).id;
            if (symbol) *place_of(values, id, symbol) = (Numbered){symbol, id, (int32_t)entry->i};
        }
}

static void refuse(const tw_config *c, int32_t id, tw_symbol member) {
    const Store *store = c->store;
    const char *text = tw_symbol_text(store->world, member);
    Fault fault;
    if (id < 0 || id >= store->list->count || !is_list(&store->list->keys[id]) || !store->values.numbers.size)
        tw_config_fault(&fault, TW_ERR_INVALID,
                        "members have numbers only under a name key of a frozen config, and key %d of \"%s\" is none",
                        (int)id, store->list->name);
    else
        tw_config_fault(&fault, TW_ERR_NOT_FOUND, "%s%.255s%s is not one of %s in the config \"%s\"", text ? "\"" : "",
                        text ? text : "the symbol", text ? "\"" : "", store->list->keys[id].path, store->list->name);
    tw_config_raise(c, &fault);
}

int32_t tw_member_number(const tw_config *c, int32_t key, tw_symbol member) {
    const Store *store = c->store;
    if (!store || !store->list || !member.id) return 0;
    int32_t number = store->values.numbers.size ? place_of(&store->values, key, member.id)->number : 0;
    if (!number) refuse(c, key, member);
    return number;
}
