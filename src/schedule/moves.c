/* Asking for moves. All of a system's wait in one channel, whatever their tables, so that they keep their order. */
#include "schedule/call.h"

/* False if it has raised a failure. */
static bool may_move(Call *call, const Table *from, const Table *to) {
    Error error;
    if (declared_use(call->job->system, TW_MOVES, from, -1))
        return tw_check_move(&error, from, to) == TW_OK || tw_raise_error(&call->batch, &error) == TW_OK;
    tw_raise(&call->batch, TW_ERR_ACCESS, " moves an entity out of \"%s\", which is not in its moves", from->info.name);
    return false;
}

void tw_batch_move_many(tw_batch *b, int64_t count, const tw_entity *entities, const char *table) {
    Call *call = call_of(b);
    tw_world *w = call->runner->world;
    const Grant *grant = need_grant(b, tw_name_of(table), TW_MOVES);
    if (!grant || !check_list(b, count, entities) || !count) return;
    Channel *channel = channel_of(call, call->job->system->plan.first_move);
    if (!channel) return;
    if (!VEC_RESERVE(&w->memory, &channel->moves, channel->moves.count + count)) {
        tw_raise_no_memory(b);
        return;
    }
    Table *to = grant->uses.items[0]->table, *allowed = NULL;
    for (int64_t i = 0; i < count; i++) {
        if (has_ended(w, entities[i])) continue;
        Table *from = table_now(w, entities[i]);
        if (UNLIKELY(from->ghosts) && row_of(from, entities[i]) >= from->count) {
            tw_raise_across_border(b, "moves", from);
            return;
        }
        if (from != allowed && !may_move(call, from, to)) return;
        allowed = from;
        channel->moves.items[channel->moves.count++] = (Move){entities[i], from, to};
    }
}
