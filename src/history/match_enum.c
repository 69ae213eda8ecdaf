/* Matching the values of a file's enum, symbol or integer field to the names of a world's enum. */
#include "history/match.h"

#include <stdio.h>

static int16_t value_named(const EnumMatch *names, const char *name) {
    const tw_column_info *info = &names->column->info;
    Word renamed;
    if (tw_find_renamed_value(names->match, names->old, name, &renamed)) name = renamed.text;
    for (int32_t i = 0; i < info->name_count; i++)
        if (strcmp(info->names[i], name) == 0) return (int16_t)i;
    return NO_NAME;
}

void tw_match_enum(EnumMatch *out, const Match *match, const Column *old, const Column *column) {
    *out = (EnumMatch){.match = match, .old = old, .column = column};
    for (int32_t i = 0; i < TW_MAX_ENUM; i++) {
        out->values[i] = (uint8_t)i;
        out->by_number[i] = NO_NAME;
        if (i < old->info.name_count) out->by_number[i] = value_named(out, old->info.names[i]);
        else if (i < column->info.name_count) out->by_number[i] = (int16_t)i;
    }
}

/* `name` is NULL for a value that has only a number. */
static tw_status lose_value(const EnumMatch *names, const char *name, int64_t number) {
    const Match *match = names->match;
    const Column *old = names->old;
    tw_world *w = match->file->disk.world;
    Word key;
    if (tw_allows_loss_of_column(match, old)) return TW_OK;
    if (!name)
        return FAIL(w, TW_ERR_MISMATCH,
                    "%.400s has the value %lld in \"%s:%s\", and the world's enum has %d names; add more, or to take "
                    "the default, allow the loss of \"%s\"",
                    match->file->disk.path, (long long)number, old->table->info.name, old->info.name,
                    (int)names->column->info.name_count, old->info.name);
    (void)snprintf(key.text, sizeof key.text, "%s:%.300s", old->info.name, name);
    if (tw_allows_loss(match, key.text)) return TW_OK;
    return FAIL(
        w, TW_ERR_MISMATCH,
        "%.300s has \"%.80s\" in \"%s:%s\", which is no name of the world's enum; add it, declare a rename like "
        "%.200s=%s, or to take the default, allow the loss of \"%.200s\"",
        match->file->disk.path, name, old->table->info.name, old->info.name, key.text, names->column->info.names[0],
        key.text);
}

static tw_status convert_symbol(EnumMatch *names, tw_symbol symbol, bool in_use, uint8_t *out) {
    const tw_file *file = names->match->file;
    const uint8_t *known = map_get(&names->by_symbol, symbol.id);
    if (!known) {
        const char *text = tw_symbol_text(file->bare, symbol);
        int32_t found = text ? value_named(names, text) : NO_NAME;
        /* The id is the hash of the text, so a name is found even if its text was never interned. */
        for (int32_t i = 0; !text && i < names->column->info.name_count; i++)
            if (tw_symbol_of(names->column->info.names[i]).id == symbol.id) found = i;
        if (found == NO_NAME) return in_use ? lose_value(names, text, (int64_t)symbol.id) : TW_OK;
        known = &names->values[found];
        if (!tw_map_add(&names->match->world->memory, &names->by_symbol, symbol.id, &names->values[found]))
            return tw_out_of_memory(file->disk.world, "loading", file->disk.path);
    }
    *out = *known;
    return TW_OK;
}

tw_status tw_convert_to_enum(EnumMatch *names, const char *value, uint8_t fallback, bool in_use, uint8_t *out) {
    const tw_column_info *from = &names->old->info;
    *out = fallback;
    if (from->type == TW_SYMBOL) {
        tw_symbol symbol;
        memcpy(&symbol, value, sizeof symbol);
        return convert_symbol(names, symbol, in_use, out);
    }
    int64_t number = (uint8_t)*value;
    if (from->type != TW_U8) tw_convert(from->type, value, TW_I64, (char *)&number);
    int32_t found = number >= 0 && number < TW_MAX_ENUM ? names->by_number[number] : NO_NAME;
    if (found != NO_NAME) *out = (uint8_t)found;
    if (found != NO_NAME || !in_use) return TW_OK;
    return lose_value(names, from->name_count ? from->names[number] : NULL, number);
}
