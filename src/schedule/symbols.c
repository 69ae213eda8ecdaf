/* When to forget unused symbols, and where to look for the used ones outside the tables. */
#include "store/symbols.h"
#include "schedule/schedule.h"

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

void tw_collect_symbols(tw_world *w) {
    bool busy = w->busy;
    int64_t places = mark_modules(w);
    w->busy = busy;
    w->schedule->refusal.status = TW_OK;
    if (places >= 0) {
        places += tw_mark_symbols(w, &w->tables) + (w->history ? w->hooks.mark_symbols(w) : 0);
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
