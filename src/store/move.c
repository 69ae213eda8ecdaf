/* Moving an entity to another table. To the rows it is a death in one table and a birth in the other, so the commit's
 * code does it, in a round of its own after the real ones. The handle stays, and only its record changes. */
#include "store/host.h"
#include "store/list.h"

#define BLOCK 512 /* entities whose cache misses overlap */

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
        if (w->moves.items + w->moves.count - move > AHEAD) prefetch_record(w, move[AHEAD].entity);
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

static bool has_member(const Table *table, const Member *member, int64_t row) {
    return member && (!member->optional || bit_get(bits_of(column_of(table, member, PRESENCE)), row));
}

/* Gives the last `count` of the destination's newborn what those rows have of one component. */
static bool draft_member(Table *to, const Member *member, const Table *from, const tw_row *rows, int64_t count) {
    Draft *draft = &to->pending.newborn;
    const Member *old = tw_member_of(from, member->component);
    int64_t first = draft->count - count;
    for (int64_t i = 0; member->optional && i < count; i++) {
        if (!has_member(from, old, rows[i])) continue;
        char *present = tw_draft_cells(draft, column_of(to, member, PRESENCE), first + i, 1);
        if (!present) return false;
        *present = true;
    }
    for (int32_t field = 0; old && field < member->component->info.field_count; field++) {
        Column *column = column_of(to, member, field);
        const Column *source = column_of(from, old, field);
        if (old->optional || column->elements) {
            for (int64_t i = 0; i < count; i++)
                if (is_present(source, rows[i]) && !draft_field(column, first + i, source, rows[i])) return false;
        } else {
            char *cells = tw_draft_cells(draft, column, first, count);
            if (!cells) return false;
            tw_gather_values(cells, source->data, rows, count, column->width);
        }
    }
    return true;
}

/* Makes the entities in those rows the destination's newborn, with the handles that they have. */
static bool draft_arrivals(Table *to, const Table *from, const tw_entity *entities, const tw_row *rows, int64_t count) {
    EntityList *handles = &to->pending.newborn_handles;
    if (!VEC_RESERVE(&to->world->memory, handles, handles->count + count)) return false;
    memcpy(handles->items + handles->count, entities, (size_t)count * sizeof *entities);
    handles->count += count;
    to->pending.newborn.count += count;
    to->identity.has_guests = true;
    EACH (const Member, member, &to->schema.members)
        if (!draft_member(to, member, from, rows, count)) return false;
    return true;
}

/* Takes the moves in blocks that go from one table to one other. */
static tw_status make_moves(tw_world *w) {
    admit_moves(w);
    TRY(make_room(w));
    Move *moves = w->moves.items;
    int64_t kept = 0;
    for (int64_t next = 0; next < w->moves.count;) {
        Table *from = moves[next].from, *to = moves[next].to;
        tw_entity entities[BLOCK];
        tw_row rows[BLOCK];
        int64_t count = 0, living = 0;
        do entities[count++] = moves[next++].entity;
        while (count < BLOCK && next < w->moves.count && moves[next].from == from && moves[next].to == to);
        tw_find_rows(from, entities, count, rows);
        for (int64_t i = 0; i < count; i++) {
            if (rows[i] == TW_NO_ROW) continue; /* an eviction took it */
            mark_for_removal(from, rows[i]);
            moves[kept++] = (Move){entities[i], from, to};
            entities[living] = entities[i];
            rows[living++] = rows[i];
        }
        if (living && !draft_arrivals(to, from, entities, rows, living)) return tw_no_room(&w->last, to, TW_ERR_MEMORY);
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
        if (i + AHEAD < count) prefetch_record(w, entities[i + AHEAD]);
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

/* Whether a row can come or go with nobody to tell, and no list to take along. */
static bool is_plain(const Table *table) {
    return table && table->handles && !is_followed(table) && !table->followers.fixed_by && !table->schema.has_lists;
}

/* Fills the row after the last. False if memory runs out, which changes nothing that can be seen. */
static bool append_copy(Table *to, const Table *from, int64_t row) {
    const int64_t end = to->count;
    if (to->schema.has_optional)
        EACH (const Member, member, &to->schema.members)
            if (member->optional && has_member(from, tw_member_of(from, member->component), row) &&
                !presence_reserve(column_of(to, member, PRESENCE), end))
                return false;
    EACH (const Member, member, &to->schema.members) {
        const Member *old = tw_member_of(from, member->component);
        bool shared = has_member(from, old, row);
        if (member->optional && !shared) continue;
        if (member->optional) bit_set(bits_of(column_of(to, member, PRESENCE)), end);
        for (int32_t field = 0; field < member->component->info.field_count; field++) {
            const Column *column = column_of(to, member, field);
            const void *value = shared ? cell_of(column_of(from, old, field), row) : column->info.default_value;
            copy_value(cell_of(column, end), value, column->width);
        }
    }
    return true;
}

/* What a commit would do, without its visit to every table. */
tw_status tw_move(tw_world *w, tw_entity entity, tw_table table) {
    if (UNLIKELY(!w)) return tw_world_enter(w);
    tw_row row;
    Table *from = LIKELY(!w->busy && !w->tell_moves) ? locate(w, entity, &row) : NULL;
    Table *to = from ? table_by_id(w, table.id) : NULL;
    if (UNLIKELY(!is_plain(from) || !is_plain(to) || from == to || to->count >= to->room ||
                 (to->info.when_full != TW_GROW && to->count >= to->info.capacity) || !can_remove_row(from, row) ||
                 !append_copy(to, from, row)))
        return tw_move_many(w, 1, &entity, table);
    remove_row(from, row);
    memcpy(cell_of(to->handles, to->count), &entity, sizeof entity);
    set_record(home_of(to, entity), entity, table.id, (uint32_t)to->count);
    to->identity.has_guests = true;
    set_row_count(to, to->count + 1);
    return TW_OK;
}
