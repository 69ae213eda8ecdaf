/* The texts of a world's symbols. A column holds only the hash of a text, so the texts that are in use are found by
 * marking: through tables by their types, and through a module's bytes by trying every offset. */
#ifndef TW_STORE_SYMBOLS_H
#define TW_STORE_SYMBOLS_H

#include "store/store.h"

#define LEAST_NEW_SYMBOLS 4096 /* between two sweeps */

typedef struct Symbol {
    uint64_t id;
    int64_t serial; /* how many were interned before it */
    bool permanent; /* a definition or the host may hold it */
    bool recent;    /* interned since the last sweep, so perhaps not yet stored */
    bool marked;    /* false, but between marking and a sweep or tw_unmark_symbols */
    char text[];
} Symbol;

/* The symbol behind one of the world's `symbol_texts`. */
TW_INLINE Symbol *symbol_with(const char *text) { return (Symbol *)(void *)(text - offsetof(Symbol, text)); }

/* Each returns how many places it looked at. The tables are the world's, or twins of them. */
int64_t tw_mark_symbols(tw_world *w, const TableList *tables);
int64_t tw_mark_symbols_in(tw_world *w, const void *bytes, int64_t size);
int64_t tw_mark_undone_symbols(tw_world *w, const Undo *undo);
void tw_unmark_symbols(tw_world *w);
/* Frees those that are not marked, recent or permanent. */
void tw_sweep_symbols(tw_world *w);
void tw_free_symbols(tw_world *w);

/* Marks and sweeps, with nothing waiting in a system's buffers. It is part of the schedule, which knows the modules.
 * Ranks that share a world do nothing here, and take the two steps together. */
void tw_collect_symbols(tw_world *w);
/* Returns how many places it searched, or -1 if it could not search all; nothing is then swept. */
int64_t tw_mark_whole_symbols(tw_world *w);
void tw_finish_collecting(tw_world *w, int64_t places);
TW_INLINE bool symbols_are_due(const tw_world *w) {
    return w->symbol_texts.count >= MAX(w->symbols_due, LEAST_NEW_SYMBOLS);
}
/* The history's `mark_symbols`. */
int64_t tw_mark_past_symbols(tw_world *w);

#endif
