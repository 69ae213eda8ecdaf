/* Bringing a loaded column of members in line with the world's list: each value is kept, renamed, dropped or refused.
 */
#include "history/match.h"

#include "store/list.h"
#include "store/members.h"

#include <stdio.h>

typedef struct Patch {
    const Match *match;
    const tw_snapshot *snapshot; /* with the file's states of the modules */
    bool numbered;               /* the values are a saved config's numbers, and not yet symbols */
    const Column *old;
    const tw_members_info *list;
    Map heirs; /* by each value of the file that has been met: the world's */
    Arena arena;
    bool changed;
} Patch;

static tw_status lose_member(const Patch *patch, const char *name) {
    const tw_file *file = patch->match->file;
    const char *list = patch->list->name, *quote = strpbrk(name, " ,=\t\r\n\"") ? "\"" : "";
    char spelled[2 * 80 + 1] = "";
    for (size_t from = 0, to = 0; name[from] && from < 80; from++) {
        if (name[from] == '"') spelled[to++] = '"';
        spelled[to++] = name[from];
    }
    return FAIL(file->disk.world, TW_ERR_MISMATCH,
                "%.200s has \"%.80s\" in \"%s:%s\", which is no member of %.60s; add it, declare a rename like "
                "%.60s:%s%s%s=other, or to drop it, allow the loss of %.60s:%s%s%s",
                file->disk.path, name, patch->old->table->info.name, patch->old->info.name, list, list, quote, spelled,
                quote, list, quote, spelled, quote);
}

static const char *name_of_number(const Patch *patch, int64_t number) {
    const char *name = NULL;
    EACH (Module *const, module, &patch->match->world->schedule->modules) {
        const Bytes *state = &patch->snapshot->modules.items[(*module)->index];
        if (!name && (*module)->desc.saved_member && state->count > 0)
            name = (*module)->desc.saved_member(state->items, (size_t)state->count, patch->list->name, number);
    }
    return name;
}

static tw_status lose_number(const Patch *patch, int64_t number) {
    const tw_file *file = patch->match->file;
    const Column *old = patch->old;
    if (tw_allows_loss_of_column(patch->match, old)) return TW_OK;
    return FAIL(file->disk.world, TW_ERR_MISMATCH,
                "%.300s has %lld in \"%s:%s\", and no config there gives that number to a member of %.60s; keep the "
                "type, or to drop such values, allow the loss of \"%s\"",
                file->disk.path, (long long)number, old->table->info.name, old->info.name, patch->list->name,
                old->info.name);
}

static tw_status find_heir(const Patch *patch, uint64_t value, uint64_t *heir) {
    const Match *match = patch->match;
    const char *name =
        patch->numbered ? name_of_number(patch, (int64_t)value) : tw_symbol_text(match->file->bare, (tw_symbol){value});
    if (patch->numbered && !name) return lose_number(patch, (int64_t)value);
    uint64_t symbol = patch->numbered ? tw_symbol_of(name).id : value;
    char key[2 * TW_MAX_MEMBER_NAME + 3];
    Word renamed;
    (void)snprintf(key, sizeof key, "%s:%s", patch->list->name, name ? name : "");
    if (name && (tw_find_renamed_value(match, patch->old, name, &renamed) || tw_find_rename(match, key, &renamed))) {
        symbol = tw_symbol_of(renamed.text).id;
        name = renamed.text;
    }
    *heir = is_member(patch->list, symbol) ? symbol : 0;
    if (*heir || tw_allows_loss(match, key) || tw_allows_loss_of_column(match, patch->old)) return TW_OK;
    return lose_member(patch, name ? name : "");
}

static tw_status patch_value(Patch *patch, char *value) {
    Memory *memory = &patch->match->world->memory;
    uint64_t symbol;
    memcpy(&symbol, value, sizeof symbol);
    if (!symbol) return TW_OK;
    uint64_t *heir = map_get(&patch->heirs, tw_mix(symbol));
    if (!heir) {
        heir = tw_arena_new(memory, &patch->arena, sizeof *heir);
        if (!heir || !tw_map_add(memory, &patch->heirs, tw_mix(symbol), heir))
            return tw_out_of_memory(patch->match->file->disk.world, "loading", patch->match->file->disk.path);
        TRY(find_heir(patch, symbol, heir));
        patch->changed |= *heir != symbol;
    }
    memcpy(value, heir, sizeof *heir);
    return TW_OK;
}

/* An element whose member is dropped leaves the list. */
static tw_status patch_list(Patch *patch, const Column *column, List *list) {
    tw_symbol *elements = (tw_symbol *)(void *)elements_of(column, list);
    int32_t kept = 0;
    for (int32_t i = 0; i < list->count; i++) {
        tw_symbol element = elements[i];
        TRY(patch_value(patch, (char *)&element));
        if (element.id || !elements[i].id) elements[kept++] = element;
    }
    list->count = kept;
    return TW_OK;
}

static tw_status patch_rows(Patch *patch, Column *column, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; row++) {
        if (!is_present(column, row)) continue;
        if (column->elements) TRY(patch_list(patch, column, list_at(column, row)));
        for (int32_t i = 0; i < column->info.length; i++)
            TRY(patch_value(patch, cell_of(column, row) + (size_t)i * sizeof(tw_symbol)));
    }
    return TW_OK;
}

tw_status tw_match_members(const Load *load, const Column *old, Column *column, int64_t first, int64_t end,
                           bool *changed) {
    const Match *match = load->match;
    Patch patch = {.match = match,
                   .snapshot = load->snapshot,
                   .numbered = numbers_members(&old->info, &column->info),
                   .old = old,
                   .list = column->info.members};
    tw_status status = patch_rows(&patch, column, first, end);
    tw_map_free(&match->world->memory, &patch.heirs);
    tw_arena_free(&match->world->memory, &patch.arena);
    *changed = patch.changed;
    return status;
}
