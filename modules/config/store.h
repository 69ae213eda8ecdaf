/* What is behind a tw_config.
 *
 * The slots are only a cache: a miss goes to the source, or in a frozen config to its values, which no getter changes.
 * So threads share nothing but the slots and the first error. */
#ifndef TICKWORK_CONFIG_STORE_H
#define TICKWORK_CONFIG_STORE_H

#include <tickwork/config.h>
#include <tickwork/module.h>
#include <tickwork/settings.h>

#include <stdatomic.h>

typedef struct Allocator {
    tw_resize_fn *resize; /* NULL for the C library's */
    void *context;
} Allocator;

typedef struct Buffer {
    char *bytes;
    size_t size, capacity;
} Buffer;

typedef struct Fault {
    tw_status status;
    char message[1024];
} Fault;

/* What a reader wants a value to be. */
typedef struct Wanted {
    tw_setting_kind kind;
    double min, max;     /* of a number */
    int64_t least, most; /* of an integer, or of a list's length */
    bool list;           /* the table is a list, whose value has its length in `integer` */
    bool narrow;         /* the number must fit a float */
} Wanted;

typedef struct Path {
    char text[TW_MAX_CONFIG_PATH + 1];
} Path;

typedef struct Entry {
    uint32_t i, j;
    uint64_t bits; /* of a string, its offset in the texts */
} Entry;

/* The entries of one key, in order of i and then j. */
typedef struct Span {
    size_t first, count;
} Span;

/* The values of every listed key. */
typedef struct Values {
    const tw_config_keys *list;
    Allocator allocator;
    Buffer spans; /* by id */
    Buffer entries, texts;
    Buffer saved;   /* all of it, as a save has it */
    Buffer numbers; /* of the names, by symbol; see members.c */
    bool out_of_memory;
} Values;

typedef struct tw_config_store {
    tw_config config;
    const tw_config_keys *list; /* NULL if the config could not be made */
    Allocator allocator;
    bool frozen;
    tw_config_source *source; /* NULL if it is frozen */
    Values values;
    tw_setting **copies; /* NULL, or by id where tw_live_setting said that each value would be */
    void (*set_up)(tw_world *w, tw_settings *s); /* of the model that read it, if that needs no context; or NULL */
    tw_world *world;                             /* that it is attached to */
    int32_t reading; /* calls of the source that have not returned: a metamethod can call back */
    atomic_bool fault_taken;
    Fault fault;
} Store;

static inline bool is_text(tw_config_type type) { return type == TW_CONFIG_STRING || type == TW_CONFIG_NAME; }
static inline bool is_wide(tw_config_type type) { return is_text(type) || type == TW_CONFIG_DOUBLE; }
static inline Span *span_of(const Values *values, int32_t id) { return (Span *)(void *)values->spans.bytes + id; }
static inline Entry *entry_at(const Values *values, size_t at) { return (Entry *)(void *)values->entries.bytes + at; }
static inline const char *text_of(const Values *values, const Entry *e) { return values->texts.bytes + e->bits; }

/* config.c */
/* What stands in for a config that could not be made or lent. Its getters return zero. */
tw_config *tw_config_none(void);
void tw_config_destroy(Store *store);
/* tw_config_new, as the first step of a reload that may yet be called off. `follows` is NULL, or a frozen config of the
 * same keys, whose names keep their numbers in this one. */
tw_config *tw_config_successor(const tw_config *follows, const tw_config_desc *given);
/* The second step: takes the values of a successor that has no error. It fails only if `c` cannot be reloaded now,
 * or memory runs out. */
tw_status tw_config_adopt(tw_config *c, tw_config *successor);
/* Frees the store's values, takes these, empties the slots, and gives its world their lists of members. If memory runs
 * out, it changes nothing and returns false. */
bool tw_config_install(Store *store, const Values *values);

/* live.c */
/* The value of a key that is a number, an integer or a bool. */
double tw_config_number(tw_config_type type, uint64_t bits);

/* model_live.c */
void tw_config_update_copies(const Store *store);

/* miss.c */
/* The failure of a getter. */
void tw_config_raise(const tw_config *c, const Fault *fault);

/* members.c */
/* Whether the key names a list of members, which "items.*" calls "items". */
bool tw_config_list_name(const tw_config_key *key, Path *out);
/* Whether fields of the world, which may be NULL, hold those members. Nothing then keeps their numbers. */
bool tw_config_goes_by_name(const tw_world *w, const tw_config_key *key);
typedef tw_status MembersFn(tw_world *w, const char *list, int32_t count, const char *const *names);
/* Calls `take` for each list, until it fails. */
tw_status tw_values_each_list(const Values *values, tw_world *w, MembersFn *take);
/* Defines the lists of a sound, frozen config in the world. Failures are set-up errors. */
tw_status tw_config_lend_members(const tw_config *c, tw_world *w);
/* Once all values have been added. */
void tw_values_index_names(Values *values);

/* keys.c */
/* Always false. */
bool tw_config_fault(Fault *fault, tw_status status, const char *format, ...) TW_PRINTF(3, 4);
bool tw_config_check_keys(const tw_config_keys *list, Fault *fault);
/* The path's wildcard of that rank, from 0, or NULL. */
const char *tw_config_wildcard(const char *path, int32_t rank);
/* The id of the name key whose path is `path` up to and with `wildcard`, or -1. */
int32_t tw_config_name_key(const tw_config_keys *list, const char *path, const char *wildcard);
/* Fills in the path's first `depth` wildcards, and ends it before any other. Names come from `values`. */
bool tw_config_fill_path(const Values *values, const char *path, int32_t depth, int64_t i, int64_t j, Path *out,
                         Fault *fault);

/* check.c */
/* Checks a value, which is NULL if it is missing, and converts it to the kind that is wanted. */
bool tw_check_value(Wanted wanted, const char *key, tw_setting *value, Fault *fault);
Wanted tw_config_wanted(const tw_config_key *key);
/* Checks what a source found against the key, and gives its bits; those of a string or a member are a pointer. */
bool tw_config_check(const tw_config_key *key, const char *path, tw_found found, uint64_t *bits, Fault *fault);
/* Whether a key that is no string could have these bits. */
bool tw_config_allows(const tw_config_key *key, uint64_t bits);

/* values.c */
void *tw_config_resize(Allocator allocator, void *block, size_t old_size, size_t new_size);
/* If memory runs out, it sets out_of_memory and does nothing more. NULL `bytes` are zeros. */
void tw_values_append(Values *values, Buffer *buffer, const void *bytes, size_t size);
void tw_values_free_buffer(const Values *values, Buffer *buffer);
Values tw_values_new(const tw_config_keys *list, Allocator allocator);
void tw_values_free(Values *values);
/* A key's entries are added in order, with no other key's between. The bits of a string are a pointer. */
void tw_values_add(Values *values, int32_t id, uint32_t i, uint32_t j, uint64_t bits);
const Entry *tw_values_find(const Values *values, int32_t id, int64_t i, int64_t j);
/* With a pointer for a string. */
uint64_t tw_values_bits(const Values *values, int32_t id, const Entry *entry);

/* capture.c */
/* Reads every key into the empty `values`. `old`, whose values they follow, may be NULL. */
bool tw_values_capture(Values *values, tw_config_source *source, const Store *old, Fault *fault);

/* saved.c */
void tw_values_encode(Values *values);
/* Fills the empty `values`. A key with no numbers that the bytes lack is as in `old`. */
bool tw_values_decode(Values *values, const Values *old, const void *bytes, size_t size);
/* Tells the migration of each saved key whose path the list has with another type. */
void tw_values_check_types(const tw_config_keys *list, const void *bytes, size_t size, tw_migration *m);

/* A module's `saved_member`. */
const char *tw_values_saved_member(const void *bytes, size_t size, const char *list, int64_t number);
/* Whether the bytes are of other content than the store's, so that its own values should stay. Tells the migration if
 * a number would then, or otherwise, come to mean another name. */
bool tw_values_are_patched(const Store *store, const void *bytes, size_t size, tw_migration *m);

#endif
