/* What every other header shares: statuses, value types and ids.
 *
 * Conventions of the whole API:
 * - A descriptor is passed by pointer and copied, its strings too. Zero means the default. Its `size` member is
 *   sizeof the struct, so that members can be appended; the TW_... macros fill it in.
 * - A struct that the library lends by pointer may gain members at its end too. Any other struct has no `size`, and is
 *   frozen: one that is returned by value, passed in an array, or filled for the caller.
 * - A list of names is one string, separated by spaces or commas.
 * - A count comes before the arrays that it counts. Only a buffer of bytes has its size after it, as in the C library.
 *   `_many` is the form for `count` of what the plain name does once.
 * - A function that takes a tw_world is called between ticks, by one thread at a time. A function that takes a
 *   tw_batch is called inside the callback that received the batch, on its thread.
 * - The second kind starts with tw_batch_ exactly when the host has a call of the same verb (tw_destroy and
 *   tw_batch_destroy), or when it is the form for bindings, which takes a tw_name or is in binding.h.
 * - tw_find_ looks something up by its name. The calls of an object are noun_verb: tw_file_open, tw_world_free.
 * - The library never aborts or prints, and has no global state. */
#ifndef TICKWORK_BASE_H
#define TICKWORK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_VERSION "0.1.0"
/* Raised when a compiled caller would stop working. */
#define TW_ABI_VERSION 2
/* Raised when the same model and input would give other bits. */
#define TW_NUMERICS_VERSION 2

/* A caller on Windows needs no dllimport, since the API has no variables, so one header serves both libraries. */
#if defined(_WIN32) && defined(TW_BUILDING_LIBRARY)
#define TW_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TW_API __attribute__((visibility("default")))
#else
#define TW_API
#endif

#if defined(__GNUC__)
#define TW_INLINE static inline __attribute__((always_inline, unused))
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#else
#define TW_INLINE static inline
#define TW_UNLIKELY(condition) (condition)
#endif

/* To MinGW's gcc, "printf" means Microsoft's old formats. The library formats as C99 does. */
#if defined(__MINGW32__) && !defined(__clang__)
#define TW_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define TW_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define TW_PRINTF(string, first)
#endif

#ifdef __cplusplus
#define TW_BEGIN_C extern "C" {
#define TW_END_C }
#else
#define TW_BEGIN_C
#define TW_END_C
#endif

/* A pointer to a descriptor with its size filled in. In C++20 the members go in the struct's order, and the pointer
 * lasts to the end of the statement. In older C++, declare the struct and set `size`. */
#ifdef __cplusplus
#define TW_DESC(type, ...) (&static_cast<const type &>(type{.size = sizeof(type), __VA_ARGS__}))
#else
#define TW_DESC(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#endif

/* Limits. Going past one is TW_ERR_LIMIT. */
#define TW_MAX_NAME 63            /* bytes in a name */
#define TW_MAX_TABLES 4095        /* tables and resources in a world */
#define TW_MAX_COLUMNS 4096       /* columns in a table, and fields in a component */
#define TW_MAX_ARRAY 4096         /* elements in an array field */
#define TW_MAX_LIST 1000000000    /* elements in one list */
#define TW_MAX_ENUM 256           /* names in an enum */
#define TW_MAX_ROWS 2000000000    /* rows in a table other than a log, and slots that it ever issues */
#define TW_MAX_GENERATION 1048575 /* a slot whose entity of this generation dies is retired */
#define TW_MAX_THREADS 256
#define TW_MAX_KEEP 10000000 /* ticks in the window of a log */

TW_BEGIN_C

typedef enum tw_status {
    TW_OK = 0,
    TW_ERR_INVALID = 1,      /* a malformed argument or declaration */
    TW_ERR_NOT_FOUND = 2,    /* nothing has that name or id */
    TW_ERR_MEMORY = 3,       /* the allocator, or the world's memory limit, refused */
    TW_ERR_LIMIT = 4,        /* past a TW_MAX_ limit */
    TW_ERR_NULL = 5,         /* the null handle */
    TW_ERR_STALE = 6,        /* the handle's entity is gone, or never was */
    TW_ERR_ABSENT = 7,       /* the entity or table lacks the component */
    TW_ERR_FULL = 8,         /* the table is at its capacity and refuses rows */
    TW_ERR_OWNERSHIP = 9,    /* a second writer, or access that could race */
    TW_ERR_ACCESS = 10,      /* a system used what it did not declare, or checked mode caught a stray write */
    TW_ERR_STATE = 11,       /* not at this moment: during a tick, or on a constant table of a running world */
    TW_ERR_FAILED = 12,      /* a system or module failed the tick */
    TW_ERR_UNSUPPORTED = 13, /* this processor or build cannot do it */
    TW_ERR_IO = 14,          /* the system would not read or write a file */
    TW_ERR_DAMAGED = 15,     /* a file is cut short, corrupt, or of another kind */
    TW_ERR_MISMATCH = 16,    /* a file is sound, but does not fit this world */
    TW_ERR_DIFFERENT = 17    /* a replay or a comparison found a difference */
} tw_status;

typedef enum tw_type {
    TW_I8 = 1,
    TW_I16 = 2,
    TW_I32 = 3,
    TW_I64 = 4,
    TW_U8 = 5,
    TW_U16 = 6,
    TW_U32 = 7,
    TW_U64 = 8,
    TW_F32 = 9,
    TW_F64 = 10,
    TW_BOOL = 11,
    TW_ENTITY = 12,
    TW_SYMBOL = 13
} tw_type;

/* A handle: 12 bits for the table of its entity's birth, 20 of generation and 32 of slot, from the top. It never
 * changes. All zero is null. */
typedef struct tw_entity {
    uint64_t bits;
} tw_entity;

/* An interned string. Its id is a hash of its text; the empty string is zero. */
typedef struct tw_symbol {
    uint64_t id;
} tw_symbol;

/* Ids count from 1 in the order of definition. Zero means none, and is what a failed definition returns. */
typedef struct tw_table {
    uint32_t id;
} tw_table;
typedef struct tw_layout {
    uint32_t id;
} tw_layout;
typedef struct tw_template {
    uint32_t id;
} tw_template;
typedef struct tw_system {
    uint32_t id;
} tw_system;

/* A position in whole columns. It holds until the next commit; keep a tw_entity instead. */
typedef int32_t tw_row;
#define TW_NO_ROW (-1)

/* The lists of some rows, as in Arrow: that of row i is the elements [offsets[i], offsets[i + 1]). */
typedef struct tw_lists {
    const int64_t *offsets;
    const void *elements;
} tw_lists;

typedef struct tw_world tw_world;

/* X(suffix, C type, tw_type), for the types that have arithmetic and then for all. */
#define TW_NUMBER_TYPES(X)                                                                                             \
    X(i8, int8_t, TW_I8)                                                                                               \
    X(i16, int16_t, TW_I16)                                                                                            \
    X(i32, int32_t, TW_I32)                                                                                            \
    X(i64, int64_t, TW_I64)                                                                                            \
    X(u8, uint8_t, TW_U8)                                                                                              \
    X(u16, uint16_t, TW_U16)                                                                                           \
    X(u32, uint32_t, TW_U32)                                                                                           \
    X(u64, uint64_t, TW_U64)                                                                                           \
    X(f32, float, TW_F32)                                                                                              \
    X(f64, double, TW_F64)
#define TW_VALUE_TYPES(X)                                                                                              \
    TW_NUMBER_TYPES(X)                                                                                                 \
    X(bool, bool, TW_BOOL)                                                                                             \
    X(entity, tw_entity, TW_ENTITY)                                                                                    \
    X(symbol, tw_symbol, TW_SYMBOL)

/* These never fail and may be called from any thread. The names are static; an unknown value gives "unknown". */
TW_API const char *tw_type_name(tw_type type);
/* Bytes in one element; 0 for an unknown type. */
TW_API size_t tw_type_size(tw_type type);
/* The symbol that tw_intern gives for this text, without recording the text. */
TW_API tw_symbol tw_symbol_of(const char *text);
/* The single-character edits between two names, ignoring case: for "did you mean". Reads 127 bytes of each. */
TW_API int32_t tw_name_distance(const char *a, const char *b);

/* For a module's own calls: copies a descriptor of any version to `out`, which has `size` bytes, with zeros for members
 * that it lacks; NULL gives all zeros. So does a failure: TW_ERR_INVALID if its `size` is not set, and
 * TW_ERR_UNSUPPORTED if it sets members that `out` lacks. Any thread. */
TW_API tw_status tw_copy_desc(const void *desc, void *out, size_t size);

TW_INLINE bool tw_is_null(tw_entity e) { return e.bits == 0; }
TW_INLINE bool tw_same(tw_entity a, tw_entity b) { return a.bits == b.bits; }
/* A small index that no other living entity has which was born in the same table. */
TW_INLINE uint32_t tw_slot_of(tw_entity e) { return (uint32_t)e.bits; }
TW_INLINE uint32_t tw_generation_of(tw_entity e) { return (uint32_t)(e.bits >> 32) & TW_MAX_GENERATION; }
/* The table where the entity was born. If it may have moved since, ask tw_current_table. */
TW_INLINE tw_table tw_table_of(tw_entity e) {
    tw_table table = {(uint32_t)(e.bits >> 52)};
    return table;
}

TW_END_C
#endif
