/* Bringing a loaded column of members in line with the world's list: each value is kept, renamed, dropped or refused. */
#include "history/match.h"

#include "store/list.h"
#include "store/members.h"

#include <stdio.h>

typedef struct Patch {
    const Match *match;
    const Column *old;
    const tw_members_info *list;
    Map heirs; /* by each symbol of the file that has been met: the world's */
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

static tw_status find_heir(const Patch *patch, uint64_t symbol, uint64_t *heir) {
    const Match *match = patch->match;
    const char *name = tw_symbol_text(match->file->bare, (tw_symbol){symbol});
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
    uint64_t *heir = map_get(&patch->heirs, symbol);
    if (!heir) {
        heir = tw_arena_new(memory, &patch->arena, sizeof *heir);
        if (!heir || !tw_map_add(memory, &patch->heirs, symbol, heir))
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

static tw_status patch_rows(Patch *patch, Column *column, int64_t first) {
    for (int64_t row = first; row < column->table->count; row++) {
        if (!is_present(column, row)) continue;
        if (column->elements) TRY(patch_list(patch, column, list_at(column, row)));
        for (int32_t i = 0; i < column->info.length; i++)
            TRY(patch_value(patch, cell_of(column, row) + (size_t)i * sizeof(tw_symbol)));
    }
    return TW_OK;
}

tw_status tw_match_members(const Match *match, const Column *old, Column *column, int64_t first, bool *changed) {
    Patch patch = {.match = match, .old = old, .list = column->info.members};
    tw_status status = patch_rows(&patch, column, first);
    tw_map_free(&match->world->memory, &patch.heirs);
    tw_arena_free(&match->world->memory, &patch.arena);
    *changed = patch.changed;
    return status;
}
