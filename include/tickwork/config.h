/* A config: typed, cached reads of values that live elsewhere, such as in Lua tables. See docs/concepts/config.md.
 *
 * One header lists the keys, a line each:
 *
 *     #define GAME_KEYS(K)                                                    \
 *         TW_KEY(K, float, gravity, "world.gravity")                          \
 *         TW_KEY(K, int, lives, "player.lives", TW_BETWEEN(1, 9), TW_OR(3))   \
 *         TW_KEY_1(K, float, max_speed, "prototypes.#.max_speed")
 *     TW_CONFIG_KEYS(game, GAME_KEYS)
 *
 * That defines game_keys(), the getters game_gravity(c), game_lives(c) and game_max_speed(c, 17), and the constants
 * game_gravity_id and so on, which count from 0 in every file. */
#ifndef TICKWORK_CONFIG_H
#define TICKWORK_CONFIG_H

#include "batch.h"
#include "world.h"

#define TW_MAX_CONFIG_KEYS 1023      /* in a list */
#define TW_MAX_CONFIG_PATH 255       /* bytes, with the numbers and names filled in */
#define TW_MAX_CONFIG_VALUES 4000000 /* in a frozen config */
#define TW_MAX_CONFIG_SLOTS (1 << 24)

TW_BEGIN_C

/* ---- Keys ----
 *
 * In a path, "#" stands for an item of a list and "*" for a member of a table of names. The getter takes a number for
 * each, counted from 1: TW_KEY has none, TW_KEY_1 one and TW_KEY_2 two. Names are numbered in the order of their bytes.
 * A table of names needs a `name` key, and a frozen config. */

typedef enum tw_config_type {
    TW_CONFIG_INT = 1, /* int32_t; it may be written 3.0 */
    TW_CONFIG_FLOAT = 2,
    TW_CONFIG_BOOL = 3,
    TW_CONFIG_STRING = 4, /* valid until the config's values are replaced, or it is freed */
    TW_CONFIG_DOUBLE = 5,
    TW_CONFIG_COUNT = 6, /* how many the path's last "#" or "*" has, which takes no number; 0 if the table is missing */
    TW_CONFIG_NAME = 7,  /* the name that the path's last "*" stands for */
    TW_CONFIG_MEMBER = 8 /* a string that is one of the names of TW_ONE_OF, as its number; 0 if TW_OR(0) and missing */
} tw_config_type;

typedef struct tw_config_key {
    tw_config_type type;
    int32_t depth; /* how many numbers its getter takes */
    const char *path;
    bool ranged;
    double min, max;
    bool optional;
    double fallback;
    const char *fallback_text;
    const char *one_of;
} tw_config_key;

/* What may follow the path in a line. */
#define TW_BETWEEN(least, most) .ranged = true, .min = (least), .max = (most)
#define TW_OR(value) .optional = true, .fallback = (value)
#define TW_OR_TEXT(text) .optional = true, .fallback_text = (text)
#define TW_ONE_OF(names) .one_of = (names)

/* What TW_CONFIG_KEYS makes. A config keeps the pointer. */
typedef struct tw_config_keys {
    size_t key_size;
    const char *name;
    int32_t count;
    const tw_config_key *keys;
} tw_config_keys;

/* ---- Sources: where a miss goes. lua.h has one for Lua, and model.h reads a model's settings. ---- */

typedef enum tw_found_kind {
    TW_FOUND_NOTHING = 0,
    TW_FOUND_NUMBER = 1,
    TW_FOUND_BOOL = 2, /* `number` is 0 or 1 */
    TW_FOUND_STRING = 3,
    TW_FOUND_OTHER = 4, /* `text` is like "a function" */
    TW_FOUND_FAULT = 5  /* `text` says why it could not be read */
} tw_found_kind;

typedef struct tw_found {
    tw_found_kind kind;
    double number;
    const char *text; /* a string lasts until the source is released, and any other text until its next call */
} tw_found;

typedef void tw_take_name_fn(void *taker, const char *name);

typedef struct tw_config_source tw_config_source;
struct tw_config_source {
    size_t size;
    /* The value at a path such as "prototypes.17.max_speed". For a key that is a count, the length of the list. */
    tw_found (*read)(tw_config_source *source, const tw_config_key *key, const char *path);
    /* Gives `take` each name of the table at the path, in any order, and finds a number if there is such a table. */
    tw_found (*names)(tw_config_source *source, const char *path, tw_take_name_fn *take, void *taker);
    void (*release)(tw_config_source *source); /* may be NULL */
    const char *fault;                         /* if it is not NULL, why the source is of no use */
};

/* ---- Configs ----
 *
 * A config reads its source when a getter misses, so one thread uses it at a time. A frozen one has read and checked
 * every listed key, and let the source go: any number of threads may call its getters at once.
 *
 * A getter that fails returns 0, false or "", and caches nothing. */

/* The members are here for the getters' sake. Only the library makes or changes one. */
typedef struct tw_config {
    uint64_t *slots; /* each has a 32-bit key below a 32-bit value; 0 is empty */
    uint64_t list;   /* the hash of the key list's name */
    uint32_t mask;   /* the number of slots, less one */
    struct tw_config_store *store;
    tw_batch *batch; /* whose tick an error fails, or NULL */
} tw_config;

typedef struct tw_config_desc {
    size_t size;
    const tw_config_keys *keys;
    tw_config_source *source; /* the config releases it, whatever happens; NULL means that memory ran out */
    int32_t slots;            /* a power of two, at least 2. Default 4096. */
    bool frozen;
    tw_resize_fn *resize; /* default: the C library's */
    void *resize_context;
} tw_config_desc;

/* Makes a config, which the caller frees. It is never NULL: see tw_config_status. */
TW_API tw_config *tw_config_new(const tw_config_desc *desc);
#define TW_CONFIG(...) tw_config_new(TW_DESC(tw_config_desc, __VA_ARGS__))
/* NULL is fine. A config that is attached to a world is left to that. */
TW_API void tw_config_free(tw_config *c);

/* The first error since the config was made, reloaded or cleared, and its message, which has the whole path. Call them
 * while no other thread uses the config. */
TW_API tw_status tw_config_status(const tw_config *c);
TW_API const char *tw_config_error(const tw_config *c);
TW_API void tw_config_clear_error(tw_config *c);

/* Drops every value, for those of a new source, which it releases as tw_config_new does. A frozen config reads them all
 * first, and if one is wrong, nothing changes. Its names keep their numbers, so none may go, and new ones come last;
 * those behind a second "#" or "*" are numbered afresh. So are those of a table that member fields hold, of which any
 * may go that nothing holds. No getter or tick may be running. */
TW_API tw_status tw_config_reload(tw_config *c, tw_config_source *source);

/* ---- In a world ---- */

/* Makes a frozen config the world's: a module with the key list's name, which systems declare in `reads`. Its values
 * are state, so they are hashed, saved and rolled back, and a reload is recorded. The world frees it, at once if this
 * fails. Failures, and an error that the config has, are set-up errors. */
TW_API tw_status tw_attach_config(tw_world *w, tw_config *c);
/* The attached config of that name, or NULL. */
TW_API tw_config *tw_find_config(tw_world *w, const char *name);
/* The same inside a system, until it returns, and never NULL. A getter that fails on this fails the tick. */
TW_API const tw_config *tw_read_config(tw_batch *b, const char *name);

/* The number that getters take for the value of a member field (see members.h), until the next reload or restore. `key`
 * is the id of the table's name key, such as shop_item_id. The empty symbol gives 0. It fails as a getter does. */
TW_API int32_t tw_member_number(const tw_config *c, int32_t key, tw_symbol member);

/* ---- What the macros are made of ---- */

/* Reads, checks and caches a value, and returns its bits. */
TW_API uint64_t tw_config_miss(const tw_config *c, uint64_t list, uint32_t id, int64_t i, int64_t j);

/* Threads need no order among themselves: a slot is read whole, and a key has one value until the next reload. */
#if defined(__GNUC__)
#define TW_SLOT_LOAD(slot) __atomic_load_n(slot, __ATOMIC_RELAXED)
#define TW_SLOT_STORE(slot, bits) __atomic_store_n(slot, bits, __ATOMIC_RELAXED)
#define TW_SLOT_HIT(condition) __builtin_expect(condition, 1)
#else
#define TW_SLOT_LOAD(slot) (*(const volatile uint64_t *)(slot))
#define TW_SLOT_STORE(slot, bits) (*(volatile uint64_t *)(slot) = (bits))
#define TW_SLOT_HIT(condition) (condition)
#endif

/* A slot's key: 10 bits of id, and 22 for one number or 14 and 8 for two. 0 if they do not fit, and are not cached. */
TW_INLINE uint32_t tw_config_tag(uint32_t id, int32_t depth, int64_t i, int64_t j) {
    bool fits = depth < 2 ? (uint64_t)i < 1u << 22 : (uint64_t)i < 1u << 14 && (uint64_t)j < 1u << 8;
    return fits ? (id + 1) | (uint32_t)i << 10 | (uint32_t)j << 24 : 0;
}

/* Prototypes are spread evenly, and the keys of each lie side by side. A wide value starts on an even slot. */
TW_INLINE uint64_t *tw_config_slot(const tw_config *c, uint32_t id, uint32_t tag, bool wide) {
    uint32_t start = (uint32_t)((uint64_t)((tag >> 10) * 0x9E3779B1u) * (c->mask + 1) >> 32);
    return c->slots + ((start + 2 * id) & c->mask & ~(uint32_t)wide);
}

TW_INLINE uint64_t tw_config_bits(const tw_config *c, uint64_t list, uint32_t id, int32_t depth, int64_t i, int64_t j,
                                  bool wide) {
    uint32_t tag = tw_config_tag(id, depth, i, j);
    const uint64_t *slot = tw_config_slot(c, id, tag, wide);
    uint64_t low = TW_SLOT_LOAD(slot), high = wide ? TW_SLOT_LOAD(slot + 1) : low;
    if (TW_SLOT_HIT(tag && (uint32_t)low == tag && (uint32_t)high == tag && c->list == list))
        return wide ? low >> 32 | high >> 32 << 32 : low >> 32;
    return tw_config_miss(c, list, id, i, j);
}

TW_INLINE int32_t tw_config_int(uint64_t bits) { return (int32_t)(uint32_t)bits; }
TW_INLINE bool tw_config_bool(uint64_t bits) { return bits != 0; }
TW_INLINE float tw_config_float(uint64_t bits) {
    uint32_t half = (uint32_t)bits;
    float value;
    memcpy(&value, &half, sizeof value);
    return value;
}
TW_INLINE double tw_config_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
TW_INLINE const char *tw_config_string(uint64_t bits) {
    return bits ? (const char *)(uintptr_t)bits : ""; /* NOLINT(performance-no-int-to-ptr) */
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists */
/* For each type of a line: its enum, its C type, how its bits are read, and whether it takes two slots. */
#define TW_KEY_TYPE_int TW_CONFIG_INT, int32_t, tw_config_int, false
#define TW_KEY_TYPE_float TW_CONFIG_FLOAT, float, tw_config_float, false
#define TW_KEY_TYPE_bool TW_CONFIG_BOOL, bool, tw_config_bool, false
#define TW_KEY_TYPE_string TW_CONFIG_STRING, const char *, tw_config_string, true
#define TW_KEY_TYPE_double TW_CONFIG_DOUBLE, double, tw_config_double, true
#define TW_KEY_TYPE_count TW_CONFIG_COUNT, int32_t, tw_config_int, false
#define TW_KEY_TYPE_name TW_CONFIG_NAME, const char *, tw_config_string, true
#define TW_KEY_TYPE_member TW_CONFIG_MEMBER, int32_t, tw_config_int, false

/* The list is expanded three times. K is (what to make of a line, the list's name). */
#define TW_KEY(K, type, ...) TW_KEY_LINE(TW_KEY_OPEN K, 0, TW_KEY_TYPE_##type, __VA_ARGS__)
#define TW_KEY_1(K, type, ...) TW_KEY_LINE(TW_KEY_OPEN K, 1, TW_KEY_TYPE_##type, __VA_ARGS__)
#define TW_KEY_2(K, type, ...) TW_KEY_LINE(TW_KEY_OPEN K, 2, TW_KEY_TYPE_##type, __VA_ARGS__)
#define TW_KEY_OPEN(make, list) make, list
#define TW_KEY_LINE(...) TW_KEY_MAKE(__VA_ARGS__)
#define TW_KEY_MAKE(make, ...) make(__VA_ARGS__)

#define TW_KEY_ID(list, numbers, kind, T, as, wide, name, ...) list##_##name##_id = __COUNTER__ - list##_counted - 1,
#define TW_KEY_ENTRY(list, numbers, kind, T, as, wide, name, ...) {.type = kind, .depth = numbers, .path = __VA_ARGS__},
#define TW_KEY_GETTER(list, numbers, kind, T, as, wide, name, ...)                                                     \
    TW_INLINE T list##_##name(TW_KEY_PARAMETERS_##numbers) {                                                           \
        return as(tw_config_bits(c, tw_name_of(#list).hash, list##_##name##_id, TW_KEY_NUMBERS_##numbers, wide));      \
    }
#define TW_KEY_PARAMETERS_0 const tw_config *c
#define TW_KEY_PARAMETERS_1 const tw_config *c, int64_t i
#define TW_KEY_PARAMETERS_2 const tw_config *c, int64_t i, int64_t j
#define TW_KEY_NUMBERS_0 0, 0, 0
#define TW_KEY_NUMBERS_1 1, i, 0
#define TW_KEY_NUMBERS_2 2, i, j

/* C, or C++20. Ids are counted from the list's start, so what a file did with __COUNTER__ before does not matter. */
#define TW_CONFIG_KEYS(list, LINES)                                                                                    \
    enum { list##_counted = __COUNTER__, LINES((TW_KEY_ID, list)) };                                                   \
    LINES((TW_KEY_GETTER, list))                                                                                       \
    TW_INLINE const tw_config_keys *list##_keys(void) {                                                                \
        static const tw_config_key keys[] = {LINES((TW_KEY_ENTRY, list))};                                             \
        static const tw_config_keys all = {sizeof *keys, #list, (int32_t)(sizeof keys / sizeof *keys), keys};          \
        return &all;                                                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TW_END_C
#endif
