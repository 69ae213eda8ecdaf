/* The values as a module's saved state. Keys go by path and type, so that a save outlives the list that wrote it.
 *
 * For each key: its path and a zero byte, its type in 1 byte, and a count of entries in 4. For each entry: i and j in 4
 * bytes each, then a text and a zero byte, or the bits in 8. Numbers are little-endian. */
#include "store.h"

static void put_number(Values *values, uint64_t number, size_t size) {
    unsigned char bytes[sizeof number];
    for (size_t k = 0; k < size; k++) bytes[k] = (unsigned char)(number >> 8 * k);
    tw_values_append(values, &values->saved, bytes, size);
}

static void put_text(Values *values, const char *text) {
    tw_values_append(values, &values->saved, text, strlen(text) + 1);
}

void tw_values_encode(Values *values) {
    for (int32_t id = 0; id < values->list->count && !values->out_of_memory; id++) {
        const tw_config_key *key = &values->list->keys[id];
        const Span *span = span_of(values, id);
        put_text(values, key->path);
        put_number(values, key->type, 1);
        put_number(values, span->count, 4);
        for (size_t k = 0; k < span->count; k++) {
            const Entry *entry = entry_at(values, span->first + k);
            put_number(values, entry->i, 4);
            put_number(values, entry->j, 4);
            if (is_text(key->type)) put_text(values, text_of(values, entry));
            else put_number(values, entry->bits, 8);
        }
    }
}

typedef struct Reader {
    const unsigned char *at, *end;
    bool failed;
} Reader;

static Reader reader_of(const void *bytes, size_t size) {
    return (Reader){bytes, (const unsigned char *)bytes + size, false};
}

static uint64_t get_number(Reader *reader, size_t size) {
    uint64_t number = 0;
    reader->failed |= (size_t)(reader->end - reader->at) < size;
    for (size_t k = 0; k < size && !reader->failed; k++) number |= (uint64_t)*reader->at++ << 8 * k;
    return number;
}

static const char *get_text(Reader *reader) {
    const unsigned char *text = reader->at, *zero = memchr(text, 0, (size_t)(reader->end - text));
    reader->failed |= !zero;
    if (!zero) return "";
    reader->at = zero + 1;
    return (const char *)text;
}

/* The first such key that has no entries yet, or -1. */
static int32_t key_for(const Values *values, const char *path, tw_config_type type) {
    for (int32_t id = 0; id < values->list->count; id++) {
        const tw_config_key *key = &values->list->keys[id];
        if (key->type == type && strcmp(key->path, path) == 0 && !span_of(values, id)->count) return id;
    }
    return -1;
}

static void get_key(Values *values, Reader *reader) {
    const char *path = get_text(reader);
    tw_config_type type = (tw_config_type)get_number(reader, 1);
    int32_t id = key_for(values, path, type);
    for (uint64_t count = get_number(reader, 4), next = 0; count && !reader->failed; count--) {
        uint64_t i = get_number(reader, 4), j = get_number(reader, 4);
        uint64_t bits = is_text(type) ? (uintptr_t)get_text(reader) : get_number(reader, 8);
        reader->failed |= (i << 32 | j) < next;
        next = (i << 32 | j) + 1;
        if (id < 0) continue;
        reader->failed |= !is_text(type) && !tw_config_allows(&values->list->keys[id], bits);
        tw_values_add(values, id, (uint32_t)i, (uint32_t)j, bits);
    }
}

bool tw_values_decode(Values *values, const Values *old, const void *bytes, size_t size) {
    Reader reader = reader_of(bytes, size);
    while (reader.at < reader.end && !reader.failed && !values->out_of_memory) get_key(values, &reader);
    /* A new key of a prototype is left empty, since the save may number its prototypes otherwise. */
    for (int32_t id = 0; id < values->list->count && !values->out_of_memory; id++) {
        const Entry *kept = tw_values_find(old, id, 0, 0);
        if (kept && !span_of(values, id)->count) tw_values_add(values, id, 0, 0, tw_values_bits(old, id, kept));
    }
    tw_values_encode(values);
    tw_values_index_names(values);
    return !reader.failed && !values->out_of_memory;
}

static bool has_another_type(const tw_config_keys *list, const char *path, tw_config_type type) {
    bool other = false;
    for (const tw_config_key *key = list->keys; key < list->keys + list->count; key++) {
        if (strcmp(key->path, path) != 0) continue;
        if (key->type == type) return false;
        /* A count or a name shares its path with the values that it tells of. */
        other |= key->type != TW_CONFIG_COUNT && key->type != TW_CONFIG_NAME;
    }
    return other && type != TW_CONFIG_COUNT && type != TW_CONFIG_NAME;
}

typedef struct SavedKey {
    const char *path;
    tw_config_type type;
    uint64_t count;
    Reader entries;
} SavedKey;

static bool next_key(Reader *reader, SavedKey *key) {
    if (reader->at == reader->end) return false;
    key->path = get_text(reader);
    key->type = (tw_config_type)get_number(reader, 1);
    key->count = get_number(reader, 4);
    key->entries = *reader;
    for (uint64_t left = key->count; left && !reader->failed; left--) {
        get_number(reader, 8);
        if (is_text(key->type)) get_text(reader);
        else get_number(reader, 8);
    }
    return !reader->failed;
}

void tw_values_check_types(const tw_config_keys *list, const void *bytes, size_t size, tw_migration *m) {
    Reader reader = reader_of(bytes, size);
    for (SavedKey key; next_key(&reader, &key);)
        if (key.count && has_another_type(list, key.path, key.type))
            tw_migration_lose(m, "its key %.255s has another type in the world, which would keep its own value",
                              key.path);
}

/* With no entries if the bytes lack it. */
static SavedKey saved_names(Reader reader, const char *list) {
    size_t length = strlen(list);
    for (SavedKey key; next_key(&reader, &key);)
        if (key.type == TW_CONFIG_NAME && strncmp(key.path, list, length) == 0 && strcmp(key.path + length, ".*") == 0)
            return key;
    return (SavedKey){0};
}

static const char *next_name(SavedKey *key) {
    if (!key->count) return NULL;
    key->count--;
    get_number(&key->entries, 8);
    return get_text(&key->entries);
}

const char *tw_values_saved_member(const void *bytes, size_t size, const char *list, int64_t number) {
    SavedKey key = saved_names(reader_of(bytes, size), list);
    const char *name = NULL;
    if (number > (int64_t)key.count) return NULL;
    for (; number > 0; number--) name = next_name(&key);
    return name;
}

/* Where a saved table of names and the world's part. Either name is NULL if that table has ended, so both are if the
 * tables are the same. */
typedef struct Parting {
    size_t number;
    const char *saved, *own;
} Parting;

static Parting compare_names(const Values *values, int32_t id, SavedKey saved) {
    const Span *span = span_of(values, id);
    for (size_t k = 0;; k++) {
        Parting at = {k + 1, next_name(&saved),
                      k < span->count ? text_of(values, entry_at(values, span->first + k)) : NULL};
        if (!at.saved || !at.own || strcmp(at.saved, at.own) != 0) return at;
    }
}

static void lose_number(tw_migration *m, const char *list, Parting at) {
    tw_migration_lose(m,
                      "number %zu of %.60s is \"%.60s\" there and \"%.60s\" in the world, so rows and templates would "
                      "disagree on it, unless their fields are of the type member(%.60s)",
                      at.number, list, at.saved, at.own ? at.own : "", list);
}

bool tw_values_are_patched(const Store *store, const void *bytes, size_t size, tw_migration *m) {
    bool members_differ = false, has_new_names = false, clashes = false;
    Path list, shortened;
    Parting lacked = {0};
    for (int32_t id = 0; id < store->list->count; id++) {
        if (!tw_config_list_name(&store->list->keys[id], &list)) continue;
        Parting at = compare_names(&store->values, id, saved_names(reader_of(bytes, size), list.text));
        if (tw_config_goes_by_name(store->world, &store->list->keys[id])) {
            members_differ |= at.saved || at.own;
        } else if (at.saved && at.own) {
            lose_number(m, list.text, at);
            clashes = true;
        } else if (at.saved) {
            lacked = at;
            shortened = list;
        } else {
            has_new_names |= at.own != NULL;
        }
    }
    /* The save's values bring the names that only it has. */
    if (lacked.saved && (members_differ || has_new_names)) lose_number(m, shortened.text, lacked);
    return members_differ || (has_new_names && !clashes && !lacked.saved);
}
