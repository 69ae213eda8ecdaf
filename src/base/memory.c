/* Counted and limited allocation, growing arrays and arenas. */
#include "base/memory.h"

#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_BLOCK (SIZE_MAX / 4) /* leaves room to round a size up */
#define SMALLEST_CHUNK 16384
/* A world this small fits wherever the process does, so it is spared the system calls that find the default limit. */
#define ALWAYS_FITS ((int64_t)8 << 20)
#define DEFAULT_PERCENT 90 /* of what the process can have; the rest is for the host */

static int64_t share_of(MemoryCeiling ceiling) { return MAX(ceiling.bytes / 100 * DEFAULT_PERCENT, ALWAYS_FITS); }

int64_t tw_default_memory_limit(void) { return share_of(tw_memory_ceiling()); }

static COLD void find_default_limit(Memory *memory) {
    MemoryCeiling ceiling = tw_memory_ceiling();
    memory->limit = share_of(ceiling);
    memory->limit_source = ceiling.source;
}

/* Under the lock. */
static bool admits(Memory *memory, int64_t more) {
    if (more <= 0 || more <= (memory->limit ? memory->limit : ALWAYS_FITS) - memory->bytes) return true;
    if (!memory->limit) find_default_limit(memory);
    if (more <= memory->limit - memory->bytes) return true;
    memory->refusal.asked = more;
    memory->refusal.held = memory->bytes;
    return false;
}

bool tw_memory_admits(Memory *memory, int64_t bytes) {
    lock_take(&memory->lock);
    bool admitted = admits(memory, bytes);
    lock_release(&memory->lock);
    return admitted;
}

typedef struct Amount {
    char text[32];
} Amount;

/* With one decimal, in integers so that the locale has no say. */
static Amount amount_of(int64_t bytes) {
    Amount out;
    int64_t unit = bytes < 1000000 ? 1000 : bytes < 1000000000 ? 1000000 : 1000000000;
    int64_t tenths = (bytes / (unit / 20) + 1) / 2;
    if (bytes < 1000) (void)snprintf(out.text, sizeof out.text, "%d bytes", (int)bytes);
    else
        (void)snprintf(out.text, sizeof out.text, "%lld.%d %cB", (long long)(tenths / 10), (int)(tenths % 10),
                       "kMG"[(unit > 1000) + (unit > 1000000)]);
    return out;
}

void tw_memory_explain(Memory *memory, char *message, size_t size) {
    static const char words[] = "the world's memory limit";
    lock_take(&memory->lock);
    if (memory->refusal.asked && !strstr(message, words)) {
        char source[100] = "";
        if (memory->limit_source)
            (void)snprintf(source, sizeof source, ", which is %d%% of %s", DEFAULT_PERCENT, memory->limit_source);
        size_t length = strlen(message);
        (void)snprintf(message + length, size - length,
                       ": %s more, with %s in use, would pass %s of %s%s; ask for less, or raise memory_limit "
                       "(--memory-limit in the command)",
                       amount_of(memory->refusal.asked).text, amount_of(memory->refusal.held).text, words,
                       amount_of(memory->limit).text, source);
    }
    lock_release(&memory->lock);
}

void *tw_memory_resize(Memory *memory, void *block, size_t old_size, size_t new_size) {
    if ((!block && !new_size) || new_size > LARGEST_BLOCK) return NULL;
    if (!block) old_size = 0;
    int64_t more = (int64_t)new_size - (int64_t)old_size;
    void *result = NULL;
    lock_take(&memory->lock);
    if (admits(memory, more)) {
        memory->allocations += more > 0;
        result = memory->resize ? memory->resize(memory->context, block, old_size, new_size)
                                : tw_system_resize(memory, block, old_size, new_size);
        if (result || !new_size) memory->bytes += more;
        else memory->refusal.asked = 0;
    }
    lock_release(&memory->lock);
    return new_size ? result : NULL;
}

/* Every VEC has this shape. It is copied in and out, because their pointer types differ. */
typedef VEC(char) AnyVec;

bool tw_vec_grow(Memory *memory, void *vec, int64_t total, size_t item_size) {
    AnyVec v;
    memcpy(&v, vec, sizeof v);
    /* The slack keeps a count that wavers around its usual value from growing the array again. */
    int64_t capacity = MAX(total + total / 8 + 4, v.capacity + v.capacity / 2);
    if ((uint64_t)capacity > LARGEST_BLOCK / item_size) return false;
    v.items = tw_memory_resize(memory, v.items, (size_t)v.capacity * item_size, (size_t)capacity * item_size);
    if (!v.items) return false;
    v.capacity = capacity;
    memcpy(vec, &v, sizeof v);
    return true;
}

bool tw_vec_extend(Memory *memory, void *vec, int64_t total, size_t item_size) {
    AnyVec v;
    memcpy(&v, vec, sizeof v);
    if (total <= v.count) return true;
    if (total > v.capacity && !tw_vec_grow(memory, &v, total, item_size)) return false;
    memset(v.items + (size_t)v.count * item_size, 0, (size_t)(total - v.count) * item_size);
    v.count = total;
    memcpy(vec, &v, sizeof v);
    return true;
}

void tw_vec_free(Memory *memory, void *vec, size_t item_size) {
    AnyVec v;
    memcpy(&v, vec, sizeof v);
    memory_free(memory, v.items, (size_t)v.capacity * item_size);
    memset(vec, 0, sizeof v);
}

/* The header of a chunk fills its first TW_ALIGNMENT bytes. */
typedef struct Chunk {
    struct Chunk *next;
    size_t size;
} Chunk;

/* Steps to the next chunk, in place of which a larger one is put if it is too small. */
static bool next_chunk(Memory *memory, Arena *arena, size_t size) {
    Chunk **link = arena->current ? &arena->current->next : &arena->first;
    Chunk *old = *link;
    if (size > LARGEST_BLOCK) return false;
    if (!old || old->size - TW_ALIGNMENT < size) {
        size_t least = arena->current ? MIN(arena->current->size * 2, (size_t)1 << 20) : SMALLEST_CHUNK;
        size_t total = MAX(size + size / 4 + TW_ALIGNMENT, least);
        Chunk *chunk = memory_alloc(memory, total);
        if (!chunk) return false;
        *chunk = (Chunk){old ? old->next : NULL, total};
        if (old) memory_free(memory, old, old->size);
        *link = chunk;
    }
    arena->current = *link;
    return true;
}

void *tw_arena_take(Memory *memory, Arena *arena, size_t size, size_t alignment) {
    size_t at = (arena->used + alignment - 1) & ~(alignment - 1);
    if (!arena->current || at > arena->current->size || size > arena->current->size - at) {
        if (!next_chunk(memory, arena, size)) return NULL;
        at = TW_ALIGNMENT;
    }
    arena->used = at + size;
    return (char *)arena->current + at;
}

void *tw_arena_new(Memory *memory, Arena *arena, size_t size) {
    void *block = tw_arena_take(memory, arena, size, 16);
    return block ? memset(block, 0, size) : NULL;
}

bool tw_arena_grow(Memory *memory, Arena *arena, void *vec, size_t item_size) {
    AnyVec v;
    memcpy(&v, vec, sizeof v);
    v.capacity = v.capacity * 2 + 1;
    char *items = tw_arena_take(memory, arena, (size_t)v.capacity * item_size, 16);
    if (!items) return false;
    if (v.count) memcpy(items, v.items, (size_t)v.count * item_size);
    v.items = items;
    memcpy(vec, &v, sizeof v);
    return true;
}

char *tw_arena_print(Memory *memory, Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : tw_arena_take(memory, arena, (size_t)length + 1, 1);
    if (!text) return NULL;
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void tw_arena_free(Memory *memory, Arena *arena) {
    for (Chunk *chunk = arena->first, *next; chunk; chunk = next) {
        next = chunk->next;
        memory_free(memory, chunk, chunk->size);
    }
    *arena = (Arena){0};
}
