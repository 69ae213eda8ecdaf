/* Matching the readers of a file's logs to the world's. One that is new starts at the oldest row, and one that is gone
 * is forgotten. Both at once on one log look just like a rename, after which the whole log would be read again. */
#include "history/match.h"

#include <stdio.h>

static Cursor *cursor_on(const Match *match, const System *system, const StoredCursor *stored) {
    EACH (Cursor *const, cursor, &system->cursors)
        if ((*cursor)->log->info.table.id == match->ids[stored->table + 1]) return *cursor;
    return NULL;
}

/* The world's cursor for one of the file's, or NULL. A rename may be meant for a table of the system's name. */
static Cursor *heir_of(const Match *match, const StoredCursor *stored) {
    const System *system = tw_system_named(match->world, tw_renamed(match, stored->system).text);
    if (!system) system = tw_system_named(match->world, stored->system);
    return system ? cursor_on(match, system, stored) : NULL;
}

/* The first of the file's cursors that becomes this one, or NULL. */
static const StoredCursor *source_of(const Match *match, const Cursor *cursor) {
    EACH (const StoredCursor, stored, &match->file->state.cursors)
        if (match->ids[stored->table + 1] == cursor->log->info.table.id && heir_of(match, stored) == cursor)
            return stored;
    return NULL;
}

static tw_status forget_reader(const Match *match, const StoredCursor *gone) {
    if (gone->next == match->file->state.tables.items[gone->table].first) return TW_OK;
    EACH (System *const, system, &match->world->schedule->systems) {
        const Cursor *cursor = cursor_on(match, *system, gone);
        if (!cursor || source_of(match, cursor)) continue;
        char why[5 * TW_MAX_NAME + 150];
        (void)snprintf(why, sizeof why,
                       "which is gone, and the new reader \"%s\" would read the log \"%s\" from its start; declare the "
                       "rename %.63s=%s, or if that is meant,",
                       (*system)->desc.name, cursor->log->info.name, gone->system, (*system)->desc.name);
        return tw_lose(match, "the reader", gone->system, why);
    }
    return TW_OK;
}

tw_status tw_match_readers(const Match *match, tw_snapshot *snapshot) {
    EACH (const StoredCursor, stored, &match->file->state.cursors) {
        Cursor *cursor = heir_of(match, stored);
        if (!cursor) {
            TRY(forget_reader(match, stored));
            continue;
        }
        const StoredCursor *first = source_of(match, cursor);
        if (first != stored)
            return tw_collide(match, first->system, stored->system, tw_renamed(match, stored->system).text);
        if (!tw_snapshot_add_cursor(snapshot, cursor, stored->next))
            return tw_out_of_memory(match->world, "loading", match->file->disk.path);
    }
    return TW_OK;
}
