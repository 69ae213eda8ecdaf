/* The values of a frozen config: building them a key at a time, and finding one. */
#include "store.h"

#include <stdlib.h>

void *tw_config_resize(Allocator allocator, void *block, size_t old_size, size_t new_size) {
    if (!block && !new_size) return NULL;
    if (allocator.resize) return allocator.resize(allocator.context, block, old_size, new_size);
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

void tw_values_append(Values *values, Buffer *buffer, const void *bytes, size_t size) {
    if (values->out_of_memory || !size) return;
    if (size > buffer->capacity - buffer->size) {
        size_t capacity = 2 * buffer->size + size + 64;
        char *grown = tw_config_resize(values->allocator, buffer->bytes, buffer->capacity, capacity);
        if ((values->out_of_memory = !grown)) return;
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    if (bytes) memcpy(buffer->bytes + buffer->size, bytes, size);
    else memset(buffer->bytes + buffer->size, 0, size);
    buffer->size += size;
}

void tw_values_free_buffer(const Values *values, Buffer *buffer) {
    tw_config_resize(values->allocator, buffer->bytes, buffer->capacity, 0);
    *buffer = (Buffer){0};
}

Values tw_values_new(const tw_config_keys *list, Allocator allocator) {
    Values values = {.list = list, .allocator = allocator};
    tw_values_append(&values, &values.spans, NULL, (size_t)list->count * sizeof(Span));
    return values;
}

void tw_values_free(Values *values) {
    tw_values_free_buffer(values, &values->spans);
    tw_values_free_buffer(values, &values->entries);
    tw_values_free_buffer(values, &values->texts);
    tw_values_free_buffer(values, &values->saved);
    tw_values_free_buffer(values, &values->numbers);
}

void tw_values_add(Values *values, int32_t id, uint32_t i, uint32_t j, uint64_t bits) {
    Entry entry = {i, j, bits};
    if (is_text(values->list->keys[id].type)) {
        entry.bits = values->texts.size;
        tw_values_append(values, &values->texts, tw_config_string(bits), strlen(tw_config_string(bits)) + 1);
    }
    tw_values_append(values, &values->entries, &entry, sizeof entry);
    if (values->out_of_memory) return;
    Span *span = span_of(values, id);
    if (!span->count++) span->first = values->entries.size / sizeof entry - 1;
}

static int by_numbers(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return a->i != b->i ? (a->i > b->i) - (a->i < b->i) : (a->j > b->j) - (a->j < b->j);
}

const Entry *tw_values_find(const Values *values, int32_t id, int64_t i, int64_t j) {
    if (!values->entries.size || (uint64_t)i > UINT32_MAX || (uint64_t)j > UINT32_MAX) return NULL;
    const Span *span = span_of(values, id);
    Entry wanted = {.i = (uint32_t)i, .j = (uint32_t)j};
    return bsearch(&wanted, entry_at(values, span->first), span->count, sizeof wanted, by_numbers);
}

uint64_t tw_values_bits(const Values *values, int32_t id, const Entry *entry) {
    return is_text(values->list->keys[id].type) ? (uintptr_t)text_of(values, entry) : entry->bits;
}
