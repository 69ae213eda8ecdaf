/* A world's notes. Each has a block of its own, which is freed when the note is replaced. */
#include "history/history.h"

static Note *note_of(const tw_world *w, const char *key) {
    if (!w || !w->history || !key) return NULL;
    EACH (Note, note, &w->history->notes)
        if (strcmp(note->key, key) == 0) return note;
    return NULL;
}

static bool make_note(tw_world *w, const char *key, const char *value, Note *out) {
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    char *block = memory_alloc(&w->memory, key_size + value_size);
    if (block) *out = (Note){memcpy(block, key, key_size), memcpy(block + key_size, value, value_size)};
    return block != NULL;
}

static void free_note(tw_world *w, Note note) {
    memory_free(&w->memory, note.key, strlen(note.key) + strlen(note.value) + 2);
}

bool tw_add_note(tw_world *w, const char *key, const char *value) {
    History *history = w->history;
    if (!VEC_RESERVE(&w->memory, &history->notes, history->notes.count + 1) ||
        !make_note(w, key, value, &history->notes.items[history->notes.count]))
        return false;
    history->notes.count++;
    return true;
}

void tw_free_notes(tw_world *w) {
    EACH (Note, note, &w->history->notes) free_note(w, *note);
    VEC_FREE(&w->memory, &w->history->notes);
}

tw_status tw_set_note(tw_world *w, const char *key, const char *value) {
    TRY(tw_history_enter(w));
    if (!key) return FAIL(w, TW_ERR_INVALID, "a note needs a key");
    Note *note = note_of(w, key);
    if (!note) return !value || tw_add_note(w, key, value) ? TW_OK : tw_out_of_memory(w, "noting", key);
    Note old = *note; /* freed last, since the caller's texts may be its own */
    if (value && !make_note(w, key, value, note)) return tw_out_of_memory(w, "noting", key);
    if (!value)
        memmove(note, note + 1, (size_t)(w->history->notes.items + --w->history->notes.count - note) * sizeof old);
    free_note(w, old);
    return TW_OK;
}

const char *tw_note(const tw_world *w, const char *key) {
    const Note *note = note_of(w, key);
    return note ? note->value : NULL;
}

const char *tw_note_key_at(const tw_world *w, int32_t index) {
    return w && w->history && index >= 0 && index < w->history->notes.count ? w->history->notes.items[index].key : NULL;
}
