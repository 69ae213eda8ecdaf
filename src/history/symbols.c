/* The symbols that snapshots and kept ticks hold. */
#include "store/symbols.h"
#include "history/history.h"

int64_t tw_mark_past_symbols(tw_world *w) {
    int64_t places = w->undo ? tw_mark_undone_symbols(w, w->undo) : 0;
    for (const tw_snapshot *snapshot = w->history->snapshots; snapshot; snapshot = snapshot->next) {
        if (!snapshot->whole) continue;
        places +=
            snapshot->has_rows ? tw_mark_symbols(w, &snapshot->tables) : tw_mark_undone_symbols(w, &snapshot->undo);
        EACH (const Bytes, bytes, &snapshot->modules) places += tw_mark_symbols_in(w, bytes->items, bytes->count);
    }
    return places;
}
