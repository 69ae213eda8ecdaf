/* Key lists: what makes one sound, and the paths that its keys stand for. */
#include "store.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool tw_config_fault(Fault *fault, tw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    fault->status = status;
    return false;
}

const char *tw_config_wildcard(const char *path, int32_t rank) {
    const char *at = strpbrk(path, "#*");
    while (at && rank-- > 0) at = strpbrk(at + 1, "#*");
    return at;
}

int32_t tw_config_name_key(const tw_config_keys *list, const char *path, const char *wildcard) {
    size_t length = (size_t)(wildcard - path) + 1;
    for (int32_t id = 0; id < list->count; id++) {
        const tw_config_key *key = &list->keys[id];
        if (key->type == TW_CONFIG_NAME && strncmp(key->path, path, length) == 0 && !key->path[length]) return id;
    }
    return -1;
}

static bool is_path(const char *path) {
    for (const char *part = path; part; part++) {
        size_t length = strcspn(part, ".");
        if (!length || strcspn(part, "[]") < length || (length > 1 && strcspn(part, "#*") < length)) return false;
        part += length;
        if (!*part) return part - path <= TW_MAX_CONFIG_PATH;
    }
    return false;
}

static const char *flaw_of(const tw_config_keys *list, const tw_config_key *key) {
    int32_t wildcards = 0;
    for (const char *at; (at = tw_config_wildcard(key->path, wildcards)); wildcards++)
        if (*at == '*' && tw_config_name_key(list, key->path, at) < 0)
            return "has a table of names with no key of type name; add one whose path ends at that *";
    char last = key->path[strlen(key->path) - 1];
    if (key->type < TW_CONFIG_INT || key->type > TW_CONFIG_MEMBER) return "has an unknown type";
    if (key->type == TW_CONFIG_COUNT && last != '#' && last != '*') return "is a count, so it must end with # or *";
    if (key->type == TW_CONFIG_NAME && last != '*') return "is a name, so it must end with *";
    if (key->depth < 0 || key->depth > 2 || key->depth != wildcards - (key->type == TW_CONFIG_COUNT))
        return "does not fit its line: TW_KEY, TW_KEY_1 and TW_KEY_2 have 0, 1 and 2 of # and *, and a count one more";
    if (key->ranged && !(key->min <= key->max)) return "has an empty range";
    if ((key->type == TW_CONFIG_MEMBER) != (key->one_of != NULL)) return "needs both the type member and TW_ONE_OF";
    const char *names = key->one_of ? tw_config_wildcard(key->one_of, 0) : NULL;
    if (key->one_of && (!names || names[1] || tw_config_name_key(list, key->one_of, names) < 0))
        return "needs in TW_ONE_OF the path of a TW_KEY_1 of type name, such as \"items.*\"";
    return NULL;
}

bool tw_config_check_keys(const tw_config_keys *list, Fault *fault) {
    if (!list || list->key_size != sizeof(tw_config_key) || !list->name || !list->keys || list->count < 1)
        return tw_config_fault(fault, TW_ERR_INVALID, "a config needs the keys that TW_CONFIG_KEYS defines");
    if (list->count > TW_MAX_CONFIG_KEYS)
        return tw_config_fault(fault, TW_ERR_LIMIT, "the list \"%.80s\" has %d keys, and the limit is %d; split it",
                               list->name, (int)list->count, TW_MAX_CONFIG_KEYS);
    for (const tw_config_key *key = list->keys; key < list->keys + list->count; key++)
        if (!is_path(key->path))
            return tw_config_fault(fault, TW_ERR_INVALID,
                                   "\"%.255s\" is not a path of at most %d bytes like units.#.speed",
                                   key->path ? key->path : "", TW_MAX_CONFIG_PATH);
    for (const tw_config_key *key = list->keys; key < list->keys + list->count; key++) {
        const char *flaw = flaw_of(list, key);
        if (flaw) return tw_config_fault(fault, TW_ERR_INVALID, "the key %s %s", key->path, flaw);
    }
    return true;
}

bool tw_config_fill_path(const Values *values, const char *path, int32_t depth, int64_t i, int64_t j, Path *out,
                         Fault *fault) {
    size_t used = 0;
    const char *rest = path;
    for (int32_t rank = 0; used < sizeof out->text; rank++) {
        const char *wildcard = tw_config_wildcard(rest, 0);
        int length = wildcard ? (int)(wildcard - rest) : (int)strlen(rest);
        char number[24] = "";
        const char *filling = number;
        if (wildcard && rank < depth) {
            int32_t id = *wildcard == '*' && values->list ? tw_config_name_key(values->list, path, wildcard) : -1;
            const Entry *name = id < 0 ? NULL : tw_values_find(values, id, i, rank ? j : 0);
            if (name) filling = text_of(values, name);
            else (void)snprintf(number, sizeof number, "%" PRId64, rank ? j : i);
        } else if (wildcard && length) length--; /* the dot before it */
        used += (size_t)snprintf(out->text + used, sizeof out->text - used, "%.*s%s", length, rest, filling);
        if (!wildcard || rank == depth) break;
        rest = wildcard + 1;
    }
    return used < sizeof out->text ||
           tw_config_fault(fault, TW_ERR_LIMIT, "a path that starts \"%.40s\" is longer than the limit of %d bytes",
                           out->text, TW_MAX_CONFIG_PATH);
}
