#include "enums.h"

#include <tickwork/base.h>

/* The hash table is so sparse that a name is nearly always in its own slot, which keeps the branches predictable. */
#define SLOT_BITS 11
#define SLOTS (1u << SLOT_BITS)

TW_INLINE uint32_t slot_for(const uint32_t *text, size_t width) {
    uint32_t hash = 0;
    for (size_t i = 0; i < width; i++) hash = hash * 33 + text[i];
    return hash * 0x9E3779B1u >> (32 - SLOT_BITS);
}

TW_INLINE bool differ(const uint32_t *a, const uint32_t *b, size_t width) {
    uint32_t bits = 0;
    for (size_t i = 0; i < width; i++) bits |= a[i] ^ b[i];
    return bits != 0;
}

/* A slot holds a name's place plus one, or 0. */
TW_INLINE int64_t match(size_t width, int64_t count, const uint32_t *strings, const uint16_t *slots,
                        const uint32_t *names, uint8_t *codes) {
    for (int64_t i = 0; i < count; i++, strings += width) {
        uint32_t at = slot_for(strings, width);
        while (slots[at] && TW_UNLIKELY(differ(strings, names + (slots[at] - 1u) * width, width)))
            at = (at + 1) % SLOTS;
        if (!slots[at]) return i;
        codes[i] = (uint8_t)(slots[at] - 1);
    }
    return count;
}

int64_t tw_py_match_names(size_t width, int64_t count, const uint32_t *strings, int32_t name_count,
                          const uint32_t *names, uint8_t *codes) {
    uint16_t slots[SLOTS] = {0};
    for (int32_t code = 0; code < name_count; code++) {
        uint32_t at = slot_for(names + (size_t)code * width, width);
        while (slots[at]) at = (at + 1) % SLOTS;
        slots[at] = (uint16_t)(code + 1);
    }
    return width == 1 ? match(1, count, strings, slots, names, codes)
                      : match(width, count, strings, slots, names, codes);
}
