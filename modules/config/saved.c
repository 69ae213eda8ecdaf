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
    Reader reader = {bytes, (const unsigned char *)bytes + size, false};
    while (reader.at < reader.end && !reader.failed && !values->out_of_memory) get_key(values, &reader);
    /* A new key of a prototype is left empty, since the save may number its prototypes otherwise. */
    for (int32_t id = 0; id < values->list->count && !values->out_of_memory; id++) {
        const Entry *kept = tw_values_find(old, id, 0, 0);
        if (kept && !span_of(values, id)->count) tw_values_add(values, id, 0, 0, tw_values_bits(old, id, kept));
    }
    tw_values_encode(values);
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

void tw_values_check_types(const tw_config_keys *list, const void *bytes, size_t size, tw_migration *m) {
    for (Reader reader = {bytes, (const unsigned char *)bytes + size, false};
         reader.at < reader.end && !reader.failed;) {
        const char *path = get_text(&reader);
        tw_config_type type = (tw_config_type)get_number(&reader, 1);
        uint64_t count = get_number(&reader, 4);
        if (count && has_another_type(list, path, type))
            tw_migration_lose(m, "its key %.255s has another type in the world, which would keep its own value", path);
        for (; count && !reader.failed; count--) {
            get_number(&reader, 8);
            if (is_text(type)) get_text(&reader);
            else get_number(&reader, 8);
        }
    }
}
