/* Symbols that callbacks make; when to forget unused ones, and where to look for the used ones outside the tables. */
#include "store/symbols.h"
#include "schedule/call.h"

#include <stdlib.h>

/* A sweep waits for as many new symbols as the last one found in use, and for one in every so many places that
 * it searched. So each new symbol pays for a bounded share of the search. */
#define PLACES_A_SYMBOL 64

/* How many places it searched, or -1 if a module keeps state that it cannot show. */
static int64_t mark_modules(tw_world *w) {
    int64_t places = 0;
    EACH (Module *, module, &w->schedule->modules) {
        w->workspace.count = 0;
        if (((*module)->desc.hash && !(*module)->desc.save) || !tw_save_module(w, *module, &w->workspace)) return -1;
        places += tw_mark_symbols_in(w, w->workspace.items, w->workspace.count);
    }
    return places;
}

static uint64_t changes_so_far(const tw_world *w) {
    uint64_t changes = (uint64_t)w->tick;
    EACH (Table *, table, &w->tables) changes += (*table)->version;
    return changes;
}

int64_t tw_mark_whole_symbols(tw_world *w) {
    bool busy = w->busy;
    const Error earlier = w->last;
    const int64_t places = is_spread(w) || need_rows(w) == TW_OK ? mark_modules(w) : -1;
    w->last = earlier;
    w->busy = busy;
    w->schedule->refusal.status = TW_OK;
    return places < 0 ? -1 : places + tw_mark_symbols(w, &w->tables) + (w->history ? w->hooks.mark_symbols(w) : 0);
}

void tw_finish_collecting(tw_world *w, int64_t places) {
    if (places >= 0) {
        int64_t in_use = 0;
        EACH (const char *, text, &w->symbol_texts)
            in_use += symbol_with(*text)->marked || symbol_with(*text)->permanent;
        tw_sweep_symbols(w);
        w->symbols_due = w->symbol_texts.count + in_use + LEAST_NEW_SYMBOLS + places / PLACES_A_SYMBOL;
    } else {
        tw_unmark_symbols(w);
        w->symbols_due = 2 * w->symbol_texts.count + LEAST_NEW_SYMBOLS;
    }
    w->changes_at_sweep = changes_so_far(w);
}

void tw_collect_symbols(tw_world *w) {
    if (!is_spread(w)) tw_finish_collecting(w, tw_mark_whole_symbols(w));
}

tw_symbol tw_intern_while_used(tw_world *w, const char *text) {
    if (tw_world_enter(w) != TW_OK) return (tw_symbol){0};
    if (UNLIKELY(symbols_are_due(w))) {
        /* While nothing changes, a caller may be gathering the symbols of one large write. */
        close_refs(w); /* so that the next write through one is counted */
        if (changes_so_far(w) != w->changes_at_sweep) tw_collect_symbols(w);
        else w->symbols_due += LEAST_NEW_SYMBOLS;
    }
    return tw_intern_text(w, text) == TW_OK ? tw_symbol_of(text) : (tw_symbol){0};
}

tw_symbol tw_batch_intern(tw_batch *b, const char *text) {
    const System *system = call_of(b)->job->system;
    tw_world *w = call_of(b)->runner->world;
    const bool in_region = w->whole != NULL;
    if (in_region) w = w->whole;
    Error error;
    lock_take(&w->error_lock);
    tw_status status = tw_intern_text(w, text);
    if (status != TW_OK) error = w->last;
    w->schedule->symbols_unordered |= in_region || (!system->desc.alone && !system->reads_anything);
    lock_release(&w->error_lock);
    if (status == TW_OK) return tw_symbol_of(text);
    tw_raise_error(b, &error);
    return (tw_symbol){0};
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Their order reaches files. */
void tw_order_symbols(tw_world *w, int64_t first) {
    const char **texts = w->symbol_texts.items;
    int64_t end = w->symbol_texts.count;
    w->schedule->symbols_unordered = false;
    if (first >= end) return;
    qsort(texts + first, (size_t)(end - first), sizeof *texts, compare_texts);
    for (int64_t i = first; i < end; i++) symbol_with(texts[i])->serial = w->symbols_interned - (end - i);
}
