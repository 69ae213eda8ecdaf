/* All of a world's memory comes through one Memory: as blocks, growing arrays or arenas. */
#ifndef TW_MEMORY_H
#define TW_MEMORY_H

#include "base/platform.h"

#include <tickwork/world.h>

typedef struct Memory {
    tw_resize_fn *resize; /* NULL: the system's allocator */
    void *context;
    Lock lock;
    int64_t bytes, allocations;
    int64_t limit;            /* on `bytes`. 0 is the default, which is looked up when a world first grows large. */
    const char *limit_source; /* what the default follows; NULL if the limit was given */
    struct {
        int64_t asked, held; /* `asked` is 0 unless the latest refusal was the limit's */
    } refusal;
    bool packs; /* the default allocator may put middling blocks together, in `slabs` */
    struct Slab *slabs;
} Memory;

/* Whether `bytes` more are within the limit. Ask before making several blocks that are of use only together, so that
 * none is filled in vain. From any thread. */
bool tw_memory_admits(Memory *memory, int64_t bytes);
/* If the limit is what refused last, adds to the message what was asked, the limit, and how to raise it; once. */
void tw_memory_explain(Memory *memory, char *message, size_t size);

/* As tw_resize_fn, from any thread. It refuses to pass the limit. */
void *tw_memory_resize(Memory *memory, void *block, size_t old_size, size_t new_size);
TW_INLINE void *memory_alloc(Memory *memory, size_t size) { return tw_memory_resize(memory, NULL, 0, size); }
TW_INLINE void memory_free(Memory *memory, void *block, size_t size) { tw_memory_resize(memory, block, size, 0); }

/* The default allocator, under the memory's lock. */
void *tw_system_resize(Memory *memory, void *block, size_t old_size, size_t new_size);

/* A growing array. Zero is empty. The macros evaluate their arguments more than once, and return false if memory runs
 * out, leaving the array as it was. */
#define VEC(T)                                                                                                         \
    struct {                                                                                                           \
        T *items; /* NOLINT(bugprone-macro-parentheses) */                                                             \
        int64_t count, capacity;                                                                                       \
    }
/* NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers */
#define VEC_RESERVE(memory, vec, total)                                                                                \
    (LIKELY((total) <= (vec)->capacity) || tw_vec_grow(memory, vec, total, sizeof *(vec)->items))
#define VEC_FREE(memory, vec) tw_vec_free(memory, vec, sizeof *(vec)->items)
/* Raises the count to at least `total` with zeroed items. */
#define VEC_EXTEND(memory, vec, total) tw_vec_extend(memory, vec, total, sizeof *(vec)->items)
/* NOLINTEND(bugprone-sizeof-expression) */
#define VEC_PUSH(memory, vec, ...)                                                                                     \
    (VEC_RESERVE(memory, vec, (vec)->count + 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))
/* Visits a VEC, or anything with `items` and `count`, through a pointer to each item. */
#define EACH(T, item, vec) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                            \
    for (T *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)

bool tw_vec_grow(Memory *memory, void *vec, int64_t total, size_t item_size);
bool tw_vec_extend(Memory *memory, void *vec, int64_t total, size_t item_size);
void tw_vec_free(Memory *memory, void *vec, size_t item_size);

typedef VEC(char) Bytes;
typedef VEC(uint64_t) Words;
typedef VEC(tw_row) RowList;
typedef VEC(tw_entity) EntityList;

/* Blocks that never move and are freed together. Zero is empty. */
typedef struct Arena {
    struct Chunk *first, *current;
    size_t used; /* of `current` */
} Arena;

/* Uninitialised, and aligned to `alignment`, at most TW_ALIGNMENT. */
void *tw_arena_take(Memory *memory, Arena *arena, size_t size, size_t alignment);
/* Zeroed, and aligned for any of the engine's structs. */
void *tw_arena_new(Memory *memory, Arena *arena, size_t size);
char *tw_arena_print(Memory *memory, Arena *arena, const char *format, ...) TW_PRINTF(3, 4);
/* VEC_PUSH for an array that lives in an arena, and is freed with it. */
#define ARENA_PUSH(memory, arena, vec, ...) /* NOLINTNEXTLINE(bugprone-sizeof-expression) */                           \
    (((vec)->count < (vec)->capacity || tw_arena_grow(memory, arena, vec, sizeof *(vec)->items)) &&                    \
     ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))
bool tw_arena_grow(Memory *memory, Arena *arena, void *vec, size_t item_size);
/* Forgets the blocks and keeps the memory. */
TW_INLINE void arena_reset(Arena *arena) {
    arena->current = NULL;
    arena->used = 0;
}
void tw_arena_free(Memory *memory, Arena *arena);

#endif
