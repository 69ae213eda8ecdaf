/* Moving an entity to another table. To the rows it is a death in one table and a birth in the other, so the commit's
 * code does it, in a round of its own after the real ones. The handle stays, and only its record changes. */
#include "store/host.h"
#include "store/list.h"

tw_status tw_check_move(Error *error, const Table *from, const Table *to) {
    if (!to->handles)
        return tw_error_set(error, TW_ERR_INVALID, "\"%s\" is a %s; an entity can only move to a recycle table",
                            to->info.name, tw_policy_name(to->info.policy));
    const Table *fixed = from->followers.fixed_by ? from : to->followers.fixed_by ? to : NULL;
    if (!fixed || from == to) return TW_OK;
    return tw_error_set(error, TW_ERR_UNSUPPORTED,
                        "no entity can move into or out of \"%s\": module \"%s\" watches it, and has no on_moves",
                        fixed->info.name, fixed->followers.fixed_by);
}

/* Keeps the first move of each living entity, if it leads elsewhere and the table admits it. */
static void admit_moves(tw_world *w) {
    int64_t kept = 0;
    EACH (Move, move, &w->moves) {
        tw_row row;
        Table *to = move->to;
        move->from = locate(w, move->entity, &row);
        if (!move->from || !mark_for_removal(move->from, row) || move->from == to) continue;
        int64_t staying = to->info.when_full == TW_REFUSE ? to->count : 0;
        if (to->info.when_full != TW_GROW && staying + to->pending.arrivals >= to->info.capacity) {
            to->info.refused++;
            continue;
        }
        to->pending.arrivals++;
        w->moves.items[kept++] = *move;
    }
    w->moves.count = kept;
    EACH (Table *, table, &w->tables) tw_call_off_deaths(*table);
}

static tw_status make_room(tw_world *w) {
    tw_status status = TW_OK;
    bool evicts = false;
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        int64_t over = table->schema.evict_by ? table->count + table->pending.arrivals - table->info.capacity : 0;
        table->pending.arrivals = 0;
        if (over <= 0 || status != TW_OK) continue;
        status = tw_evict(table, over);
        evicts = true;
    }
    return evicts && status == TW_OK ? tw_commit_rows(w) : status;
}

static bool draft_field(Column *to, int64_t index, const Column *from, int64_t row) {
    char *cell = tw_draft_cells(&to->table->pending.newborn, to, index, 1);
    if (!cell) return false;
    if (to->elements) {
        const List *list = list_at(from, row);
        Splice all = {.count = list->count, .elements = elements_of(from, list)};
        return tw_splice_list(to, (List *)(void *)cell, TW_NO_ROW, all, NULL);
    }
    copy_value(cell, cell_of(from, row), to->width);
    return true;
}

/* Makes the entity one of the destination's newborn, with the handle that it has. */
static bool draft_arrival(const Move *move, int64_t row) {
    Table *to = move->to;
    Draft *draft = &to->pending.newborn;
    if (!VEC_PUSH(&to->world->memory, &to->pending.newborn_handles, move->entity)) return false;
    int64_t index = draft->count++;
    to->identity.has_guests = true;
    EACH (const Member, member, &to->schema.members) {
        const Member *old = tw_member_of(move->from, member->component);
        if (!old || (old->optional && !bit_get(bits_of(column_of(move->from, old, PRESENCE)), row))) continue;
        char *present = member->optional ? tw_draft_cells(draft, column_of(to, member, PRESENCE), index, 1) : NULL;
        if (present) *present = true;
        else if (member->optional) return false;
        for (int32_t field = 0; field < member->component->info.field_count; field++)
            if (!draft_field(column_of(to, member, field), index, column_of(move->from, old, field), row)) return false;
    }
    return true;
}

static tw_status make_moves(tw_world *w) {
    admit_moves(w);
    TRY(make_room(w));
    int64_t kept = 0;
    EACH (const Move, move, &w->moves) {
        tw_row row = row_of(move->from, move->entity);
        if (row == TW_NO_ROW) continue; /* an eviction took it */
        mark_for_removal(move->from, row);
        if (!draft_arrival(move, row)) return tw_no_room(&w->last, move->to, TW_ERR_MEMORY);
        w->moves.items[kept++] = *move;
    }
    w->moves.count = kept;
    return tw_exchange_rows(w, true);
}

tw_status tw_commit_moves(tw_world *w) {
    tw_status status = make_moves(w);
    if (status != TW_OK)
        EACH (Table *, table, &w->tables) tw_drop_pending(*table);
    else if (w->tell_moves && w->moves.count && (status = w->tell_moves(w)) != TW_OK) tw_fail_world(w);
    w->moves.count = 0;
    return status;
}

static tw_status ask_for_moves(tw_world *w, int64_t count, const tw_entity *entities, Table *to) {
    if (!VEC_RESERVE(&w->memory, &w->moves, count)) return tw_out_of_memory(w, "moving entities to", to->info.name);
    int64_t arrivals = 0;
    for (int64_t i = 0; i < count; i++) {
        Table *from;
        tw_row row;
        if (tw_host_entity(w, entities[i], &from, &row) != TW_OK) return tw_name_entity(w, count, i);
        TRY(tw_check_move(&w->last, from, to));
        w->moves.items[w->moves.count++] = (Move){entities[i], from, to};
        arrivals += from != to && mark_for_removal(from, row);
    }
    return tw_host_room(to, arrivals);
}

tw_status tw_move_many(tw_world *w, int64_t count, const tw_entity *entities, tw_table id) {
    Table *to;
    TRY(tw_host_table(w, id, &to));
    TRY(tw_check_whole(w, "move"));
    TRY(tw_host_array(w, entities, true, count));
    tw_status status = ask_for_moves(w, count, entities, to);
    EACH (Table *, table, &w->tables) tw_call_off_deaths(*table);
    if (status == TW_OK) status = tw_host_commit(w);
    w->moves.count = 0;
    if (status == TW_OK)
        tell_change(w, (Change){.kind = ENTITIES_MOVED, .table = to, .count = count, .entities = entities});
    return status;
}

tw_status tw_move(tw_world *w, tw_entity entity, tw_table table) { return tw_move_many(w, 1, &entity, table); }
