/* Several definitions that stand or fall together. Set-up errors are sticky, so the status at the end tells which. */
#include "schedule/module.h"

void tw_begin_transaction(tw_world *w) {
    if (tw_world_enter(w) != TW_OK) return;
    Schedule *schedule = w->schedule;
    if (schedule->open_transactions < TW_MAX_TRANSACTIONS)
        schedule->transactions[schedule->open_transactions] =
            (Transaction){tw_mark_store(w), schedule->modules.count, schedule->phases.count, schedule->last_id};
    else tw_setup_error(w, TW_ERR_LIMIT, "transactions nest over %d deep; end one first", TW_MAX_TRANSACTIONS);
    schedule->open_transactions++;
}

static void withdraw(tw_world *w, const Transaction *begun) {
    Schedule *schedule = w->schedule;
    const StoreMark now = tw_mark_store(w);
    if (memcmp(&now, &begun->store, sizeof now) == 0 && schedule->modules.count == begun->modules &&
        schedule->phases.count == begun->phases && schedule->last_id == begun->last_id)
        return;
    tw_plan_free(w);
    w->replan = true;
    schedule->plans_made += now.tables - begun->store.tables + 1; /* see tw_batch_ref */
    tw_withdraw_systems_since(w, begun);
    tw_withdraw_phases(w, begun->phases);
    tw_withdraw_modules(w, begun->modules);
    tw_withdraw_from_store(w, begun->store);
}

tw_status tw_end_transaction(tw_world *w) {
    TRY(tw_world_enter(w));
    Schedule *schedule = w->schedule;
    if (!schedule->open_transactions)
        return tw_setup_error(w, TW_ERR_STATE, "no transaction has begun, so none can end");
    if (--schedule->open_transactions < TW_MAX_TRANSACTIONS && w->sticky.status != TW_OK)
        withdraw(w, &schedule->transactions[schedule->open_transactions]);
    for (int64_t i = 0; i < schedule->modules.count; i++) {
        const tw_module_desc *desc = &schedule->modules.items[i]->desc;
        if (desc->after_transaction)
            desc->after_transaction(desc->state, (int32_t)schedule->open_transactions, w->sticky.status != TW_OK);
    }
    return w->sticky.status;
}

tw_status tw_refuse_in_transaction(tw_world *w) {
    if (LIKELY(!w->schedule->open_transactions)) return TW_OK;
    return FAIL(w, TW_ERR_STATE, "a transaction is open, in which things can only be added; end it first");
}
