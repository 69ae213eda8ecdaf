/* Freezing: reads every key of a list, for every prototype. Names go first, since other paths are spelled with them. */
#include "store.h"

#include <stdlib.h>
#include <tickwork/maths.h>
#include <tickwork/members.h>

/* Its text is the source's, which lasts through a capture. */
typedef struct Name {
    const char *text;
    uint32_t number; /* 0 until it has one */
} Name;

typedef struct Capture {
    Values *values;
    const Store *old;
    tw_config_source *source;
    Fault *fault;
    int32_t id;   /* of the key that is being read */
    Buffer names; /* sorted: of the table that is being numbered, or those that a member may be */
} Capture;

static Name *names_of(const Capture *c) { return (Name *)(void *)c->names.bytes; }
static size_t name_count(const Capture *c) { return c->names.size / sizeof(Name); }
static int by_text(const void *a, const void *b) { return strcmp(((const Name *)a)->text, ((const Name *)b)->text); }

static void take_name(void *taker, const char *text) {
    Capture *c = taker;
    tw_values_append(c->values, &c->names, &(Name){text, 0}, sizeof(Name));
}

static Name *find_name(const Capture *c, const char *text) {
    return c->names.size ? bsearch(&(Name){text, 0}, names_of(c), name_count(c), sizeof(Name), by_text) : NULL;
}

static void sort_names(Capture *c) {
    if (!c->names.size) return;
    Name *names = names_of(c);
    qsort(names, name_count(c), sizeof *names, by_text);
    size_t kept = 1;
    for (size_t k = 1; k < name_count(c); k++)
        if (by_text(&names[k], &names[kept - 1]) != 0) names[kept++] = names[k];
    c->names.size = kept * sizeof *names;
}

static bool add(Capture *c, uint32_t i, uint32_t j, uint64_t bits) {
    if (c->values->entries.size / sizeof(Entry) >= TW_MAX_CONFIG_VALUES)
        return tw_config_fault(c->fault, TW_ERR_LIMIT, "with %s, the config has more than the limit of %d values",
                               c->values->list->keys[c->id].path, TW_MAX_CONFIG_VALUES);
    tw_values_add(c->values, c->id, i, j, bits);
    return !c->values->out_of_memory;
}

static bool list_names(Capture *c, const char *path) {
    c->names.size = 0;
    tw_found found = c->source->names(c->source, path, take_name, c);
    if (found.kind == TW_FOUND_FAULT)
        return tw_config_fault(c->fault, TW_ERR_FAILED, "%s cannot be read: %.400s", path, found.text);
    if (found.kind != TW_FOUND_NUMBER && found.kind != TW_FOUND_NOTHING)
        return tw_config_fault(c->fault, TW_ERR_INVALID, "%s must be a table of names, such as { iron = ... }", path);
    sort_names(c);
    for (size_t k = 0; k < name_count(c); k++) {
        const char *text = names_of(c)[k].text;
        if (strpbrk(text, ".[]") || !text[strspn(text, "-0123456789")])
            return tw_config_fault(c->fault, TW_ERR_INVALID,
                                   "%s must be a table of names, but it has \"%.80s\"; a name is no number, and has no "
                                   "dot or bracket",
                                   path, text);
    }
    return true;
}

/* The table is that of prototype `i`, or with `i` of 0 the only one. */
static bool number_names(Capture *c, uint32_t i) {
    Path path;
    if (!tw_config_fill_path(c->values, c->values->list->keys[c->id].path, i > 0, i, 0, &path, c->fault) ||
        !list_names(c, path.text))
        return false;
    uint32_t count = 0;
    bool keeps_numbers = !i && c->old && !tw_config_goes_by_name(c->old->world, &c->values->list->keys[c->id]);
    for (const Entry *old; keeps_numbers && (old = tw_values_find(&c->old->values, c->id, count + 1, 0));) {
        const char *text = text_of(&c->old->values, old);
        Name *name = find_name(c, text);
        if (!name)
            return tw_config_fault(
                c->fault, TW_ERR_MISMATCH,
                "%s.%.255s is gone, but its number may be in use; keep it, hold it in member fields, or start afresh",
                path.text, text);
        name->number = ++count;
        if (!add(c, count, 0, (uintptr_t)name->text)) return false;
    }
    for (size_t k = 0; k < name_count(c); k++) {
        if (names_of(c)[k].number) continue;
        count++;
        if (!add(c, i ? i : count, i ? count : 0, (uintptr_t)names_of(c)[k].text)) return false;
    }
    return true;
}

/* How many the key's wildcard of that rank stands for, checked against `limits`. */
static bool count_of(Capture *c, int32_t rank, uint32_t i, uint32_t j, const tw_config_key *limits, uint64_t *count) {
    const char *pattern = c->values->list->keys[c->id].path, *wildcard = tw_config_wildcard(pattern, rank);
    Path path;
    if (!tw_config_fill_path(c->values, pattern, rank, i, j, &path, c->fault)) return false;
    tw_found found = {.kind = TW_FOUND_NUMBER};
    if (*wildcard == '#') found = c->source->read(c->source, limits, path.text);
    else {
        int32_t id = tw_config_name_key(c->values->list, pattern, wildcard);
        int64_t names = 0;
        while (tw_values_find(c->values, id, rank ? i : names + 1, rank ? names + 1 : 0)) names++;
        found.number = (double)names;
    }
    return tw_config_check(limits, path.text, found, count, c->fault);
}

static bool number_member(const Capture *c, const tw_config_key *key, const char *path, uint64_t *bits) {
    const char *text = tw_config_string(*bits);
    const Name *name = find_name(c, text), *nearest = NULL;
    *bits = name ? name->number : 0;
    if (name || (key->optional && !*text)) return true;
    int32_t least = (int32_t)strlen(text) / 2 + 1;
    for (size_t k = 0; k < name_count(c); k++) {
        int32_t edits = tw_name_distance(text, names_of(c)[k].text);
        if (edits >= least) continue;
        least = edits;
        nearest = &names_of(c)[k];
    }
    return tw_config_fault(c->fault, TW_ERR_NOT_FOUND, "%s is \"%.80s\", which is not one of %s%s%.80s%s", path, text,
                           key->one_of, nearest ? "; did you mean \"" : "", nearest ? nearest->text : "",
                           nearest ? "\"?" : "");
}

static bool read_value(Capture *c, const tw_config_key *key, uint32_t i, uint32_t j) {
    uint64_t bits = 0;
    Path path;
    if (key->type == TW_CONFIG_COUNT) return count_of(c, key->depth, i, j, key, &bits) && add(c, i, j, bits);
    return tw_config_fill_path(c->values, key->path, key->depth, i, j, &path, c->fault) &&
           tw_config_check(key, path.text, c->source->read(c->source, key, path.text), &bits, c->fault) &&
           (key->type != TW_CONFIG_MEMBER || number_member(c, key, path.text, &bits)) && add(c, i, j, bits);
}

static bool read_from(Capture *c, const tw_config_key *key, int32_t rank, uint32_t i, uint32_t j) {
    static const tw_config_key any_list = {.type = TW_CONFIG_COUNT, TW_BETWEEN(0, TW_MAX_CONFIG_VALUES)};
    if (key->type == TW_CONFIG_NAME && rank == key->depth - 1) return number_names(c, i);
    if (rank == key->depth) return read_value(c, key, i, j);
    uint64_t count = 0;
    if (!count_of(c, rank, i, j, &any_list, &count)) return false;
    for (uint32_t n = 1; n <= count; n++)
        if (!read_from(c, key, rank + 1, rank ? i : n, rank ? n : 0)) return false;
    return true;
}

/* A member adds no text, so the names stay where they are while it is read. */
static void gather_members(Capture *c, const char *one_of) {
    int32_t id = tw_config_name_key(c->values->list, one_of, tw_config_wildcard(one_of, 0));
    c->names.size = 0;
    const Entry *entry;
    for (uint32_t n = 1; (entry = tw_values_find(c->values, id, n, 0)); n++)
        tw_values_append(c->values, &c->names, &(Name){text_of(c->values, entry), n}, sizeof(Name));
    sort_names(c);
}

static bool drops_nothing_held(const Capture *c) {
    tw_world *w = c->old ? c->old->world : NULL;
    tw_status status = w ? tw_values_each_list(c->values, w, tw_check_members) : TW_OK;
    return status == TW_OK || tw_config_fault(c->fault, status, "%s", tw_error(w));
}

bool tw_values_capture(Values *values, tw_config_source *source, const Store *old, Fault *fault) {
    Capture c = {.values = values, .old = old, .source = source, .fault = fault};
    bool sound = !values->out_of_memory;
    uint64_t mode = tw_float_mode_enter();
    /* Outer names, inner names, and the rest. */
    for (int32_t pass = 1; pass <= 3; pass++)
        for (c.id = 0; sound && c.id < values->list->count; c.id++) {
            const tw_config_key *key = &values->list->keys[c.id];
            if (pass != (key->type == TW_CONFIG_NAME ? key->depth : 3)) continue;
            if (key->one_of) gather_members(&c, key->one_of);
            sound = read_from(&c, key, 0, 0, 0);
        }
    tw_float_mode_leave(mode);
    tw_values_free_buffer(values, &c.names);
    if (sound) tw_values_encode(values);
    if (sound) tw_values_index_names(values);
    return values->out_of_memory ? tw_config_fault(fault, TW_ERR_MEMORY, "out of memory while reading a config")
                                 : sound && drops_nothing_held(&c);
}
