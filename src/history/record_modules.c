/* Recording what the host does to modules. It reaches their state by itself, so only a hash shows that it did, and the
 * journal then gets the whole state.
 *
 * Modules also hear of the host's deaths and moves, and may cause deaths. For a replay to repeat that, they must be
 * hashed before and after each such call, which keeps the file small but takes time in proportion to their size. So
 * that is done only for the first few calls between two ticks. For the rest, the journal lists every entity that died,
 * a replay tells the modules nothing, and their states follow once, at the end. */
#include "history/record.h"

#define HASHED_DEATH_CALLS 8

static void hash_modules(tw_world *w, bool journals) {
    Recorder *recorder = w->history->recorder;
    EACH (Module *, module, &w->schedule->modules) {
        uint64_t hash = 0, *known = &recorder->module_hashes.items[(*module)->index];
        if (!has_state(*module)) continue;
        if (!tw_hash_module(w, *module, &hash)) recorder->journal.failed = true;
        if (journals && hash != *known) tw_journal_module(&recorder->journal, w, *module);
        *known = hash;
    }
}

static tw_status tell_and_list_deaths(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    TRY(recorder->tell_deaths(w));
    tw_journal_deaths(&recorder->journal, w);
    return TW_OK;
}

static void stop_listing(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    if (recorder->tell_deaths) w->tell_deaths = recorder->tell_deaths;
    recorder->tell_deaths = NULL;
    recorder->death_calls = 0;
    recorder->deaths_told = false;
}

void tw_settle_modules(tw_world *w, bool journals) {
    stop_listing(w);
    hash_modules(w, journals);
}

void tw_before_hosts_deaths(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    if (!w->tell_deaths || recorder->tell_deaths) return;
    recorder->deaths_told = recorder->death_calls++ < HASHED_DEATH_CALLS;
    if (recorder->deaths_told) {
        hash_modules(w, true);
        return;
    }
    recorder->first_list_at = recorder->journal.bytes.count;
    recorder->tell_deaths = w->tell_deaths;
    w->tell_deaths = tell_and_list_deaths;
}

void tw_after_hosts_change(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    if (recorder->deaths_told) hash_modules(w, false);
    recorder->deaths_told = false;
}

void tw_drop_listed_deaths(tw_world *w) {
    Recorder *recorder = w->history->recorder;
    if (recorder->tell_deaths) recorder->journal.bytes.count = recorder->first_list_at;
    stop_listing(w);
}
