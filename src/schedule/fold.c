/* Applying what a system buffered, in the order of its tables, batches and calls. */
#include "schedule/fold.h"
#include "store/list.h"
#include "store/references.h"

/* The struct has no member for a list, which starts empty. */
static const void *value_in(const char *record, const Column *field) {
    return UNLIKELY(field->elements) ? field->info.default_value : record + 1 + field->field->offset;
}

static bool set_newborn_presence(Column *presence, int64_t index, const char *record, bool replaces) {
    Draft *draft = &presence->table->pending.newborn;
    if (newborn_has(presence->table, presence, index) == record[0] && !replaces) return true;
    if (record[0])
        EACH_FIELD (field, presence) {
            char *cell = tw_draft_cells(draft, field, index, 1);
            if (!cell) return false;
            memcpy(cell, value_in(record, field), field->width);
        }
    char *present = tw_draft_cells(draft, presence, index, 1);
    if (present) *present = record[0];
    return present != NULL;
}

static bool set_presence(Column *presence, tw_row row, const char *record, bool replaces) {
    if (bit_get(bits_of(presence), row) == record[0] && !replaces) return true;
    if (record[0] && !presence_reserve(presence, row)) return false;
    will_change(presence, row, 1);
    bit_put(bits_of(presence), row, record[0]);
    if (UNLIKELY(presence->indexed)) tw_mark_column(presence, row, row + 1);
    if (record[0])
        EACH_FIELD (field, presence) {
            will_change(field, row, 1);
            copy_value(cell_of(field, row), value_in(record, field), field->width);
        }
    return true;
}

static bool fold_presence(Column *presence, const Channel *channel, bool replacing) {
    const char *record = channel->values.items;
    for (int64_t i = 0; i < channel->rows.count; i++, record += 1 + presence->component->info.stride) {
        tw_row row = channel->rows.items[i];
        if (row == GONE) {
            presence->table->info.dropped_adds++;
            continue;
        }
        note_part(presence->table, row);
        bool replaces = replacing && record[0];
        if (!(row < 0 ? set_newborn_presence(presence, ~row, record, replaces)
                      : set_presence(presence, row, record, replaces)))
            return false;
    }
    return true;
}

/* Tables are compared by name, so that the order in which they were defined makes no difference. */
static bool wins_tie(const tw_world *w, tw_entity claimant, tw_entity holder) {
    const Table *ours = table_by_id(w, tw_table_of(claimant).id), *theirs = table_by_id(w, tw_table_of(holder).id);
    return ours && theirs && ours != theirs ? strcmp(ours->info.name, theirs->info.name) < 0
                                            : claimant.bits < holder.bits;
}

/* The reset at the start of the tick has announced a change to all of both columns. */
static void fold_claims(Column *column, const Channel *channel) {
    tw_entity *holders = (tw_entity *)(void *)column->data;
    float *keys = (float *)(void *)claim_key_of(column)->data;
    const Claim *claims = (const Claim *)(const void *)channel->values.items;
    const int64_t count = channel->values.count / (int64_t)sizeof *claims;
    for (int64_t i = 0; i < count; i++) {
        Claim claim = claims[i];
        tw_row later = MAX(claims[MIN(i + AHEAD, count - 1)].row, 0);
        PREFETCH(&holders[later]);
        PREFETCH(&keys[later]);
        if (UNLIKELY(claim.row == TW_NO_ROW)) {
            column->table->info.dropped_adds++;
            continue;
        }
        tw_entity holder = holders[claim.row];
        float key = keys[claim.row];
        if (!tw_is_null(holder) &&
            !(claim.key < key || (claim.key == key && wins_tie(column->table->world, claim.claimant, holder))))
            continue;
        holders[claim.row] = claim.claimant;
        keys[claim.row] = claim.key;
    }
}

static bool fold_deaths(Table *table, const Channel *channel, Killer killer) {
    EACH (const tw_row, row, &channel->rows)
        if (*row != GONE &&
            (*row >= 0 ? kill_row(table, *row, killer)
                       : tw_kill(table, table->pending.newborn_handles.items[~*row], killer)) == KILL_NO_MEMORY)
            return false;
    return true;
}

static tw_status fold_births(Table *table, const Draft *draft) {
    int64_t admitted = tw_admit(table, draft->count);
    if (admitted > TW_MAX_ROWS - table->pending.newborn.count) return TW_ERR_LIMIT;
    return tw_draft_append(&table->pending.newborn, table, draft, admitted) ? tw_name_newborn(table) : TW_ERR_MEMORY;
}

/* A row system's clones get their handles here, as far as the table admits them. */
static tw_status fold_clones(Table *table, Channel *channel) {
    const EntityList *handles = &table->pending.newborn_handles;
    int64_t first = handles->count;
    if (!channel->draft.count) return TW_OK;
    TRY(fold_births(table, &channel->draft));
    channel->clones.count = handles->count - first;
    EACH (Clone, clone, &channel->clones) clone->copy = handles->items[first++];
    return TW_OK;
}

/* Of those that have not been destroyed since. */
static tw_status tell_clones(Table *table, Channel *channel) {
    tw_world *w = table->world;
    if (!w->tell_clones) return TW_OK;
    int64_t count = 0;
    EACH (const Clone, clone, &channel->clones)
        if (!table->pending.cancelled || newborn_index_of(table, clone->copy) >= 0)
            channel->clones.items[count++] = *clone;
    return count ? w->tell_clones(w, count, channel->clones.items) : TW_OK;
}

static bool fold_moves(tw_world *w, const Channel *channel) {
    if (!VEC_RESERVE(&w->memory, &w->moves, w->moves.count + channel->moves.count)) return false;
    EACH (const Move, move, &channel->moves) w->moves.items[w->moves.count++] = *move;
    return true;
}

static bool fold_adds(const Use *use, const Channel *channel) {
    Table *table = use->table;
    if (!VEC_RESERVE(&table->world->memory, &table->pending.added_rows,
                     table->handles ? table->pending.added_rows.count + channel->rows.count : 0))
        return false;
    if (!use->column->field) return fold_presence(use->column, channel, use->info.fold == TW_REPLACE);
    if (UNLIKELY(use->column->changes.tracked))
        EACH (const tw_row, row, &channel->rows) will_change(use->column, *row, *row >= 0);
    return tw_fold_numbers(use, channel);
}

static tw_status fold_channel(const System *system, const Use *use, Channel *channel) {
    Table *table = use->table;
    bool done = true;
    switch (use->info.access) {
    case TW_SPAWNS: return channel->draft.count ? fold_births(table, &channel->draft) : TW_OK;
    case TW_CLONES: return fold_clones(table, channel);
    case TW_MOVES: done = fold_moves(table->world, channel); break;
    case TW_EMITS: return channel->draft.count ? tw_draft_emit(&channel->draft, table) : TW_OK;
    case TW_DESTROYS: done = fold_deaths(table, channel, killer_of(system)); break;
    case TW_CLAIMS:
        fold_claims(use->column, channel);
        if (use->column->indexed && channel->values.count) tw_mark_column(use->column, 0, table->count);
        break;
    default: done = fold_adds(use, channel);
    }
    return done ? TW_OK : TW_ERR_MEMORY;
}

static int64_t buffered_bytes(const Use *use, const Channel *channel) {
    int64_t bytes = channel->rows.count * (int64_t)sizeof(tw_row) + channel->values.count;
    EACH (const Column, column, &use->table->columns) bytes += channel->draft.count * (int64_t)column->width;
    return bytes;
}

static tw_status fold_use(tw_world *w, System *system, const Use *use) {
    w->schedule->remainders.count = 0;
    EACH (const Job, job, &system->plan.jobs)
        for (int32_t part = 0; part < MAX(job->parts, 1); part++) {
            if (!job->outputs[part]) continue;
            Channel *channel = &job->outputs[part][use->channel];
            tw_settle_channel(channel, use->table);
            tw_status status = fold_channel(system, use, channel);
            if (status != TW_OK) return tw_no_room(&w->last, use->table, status);
            if (w->info.profiling) tw_profile_add(system, 0, buffered_bytes(use, channel), 0);
            TRY(tell_clones(use->table, channel));
            channel->rows.count = channel->values.count = channel->negative.count = 0;
            channel->clones.count = channel->moves.count = 0;
            tw_draft_clear(&channel->draft);
        }
    return w->schedule->remainders.count ? tw_finish_sums(w, use->column) : TW_OK;
}

/* A fold can only empty a list, and where that lies is not state. */
static bool differs(const Column *column, int64_t row, const char *before) {
    if (column->storage == BITS) return bit_get(bits_of(column), row) != (*before != 0);
    if (!is_present(column, row)) return false;
    if (!column->elements) return memcmp(before, cell_of(column, row), column->width) != 0;
    List old;
    memcpy(&old, before, sizeof old);
    return old.count != list_at(column, row)->count;
}

/* The columns that a use's fold writes. They lie side by side. */
typedef struct Folded {
    Column *items;
    int64_t count;
} Folded;

static Folded folded_by(const Use *use) {
    Column *column = use->column;
    if (use->info.access == TW_CLAIMS) return (Folded){MIN(column, claim_key_of(column)), 2};
    return (Folded){column, use->info.fold == TW_REPLACE ? 1 + column->component->info.field_count : 1};
}

/* The bytes of a row that observers watch. */
static int64_t observed_width(const Use *use) {
    if (!use->column) return 0;
    const Folded folded = folded_by(use);
    int64_t width = 0;
    EACH (const Column, column, &folded) width += column->observed ? (int64_t)column->width : 0;
    return width;
}

/* An observer hears of the rows that the whole fold left different, so parts that cancel out are no change. */
static tw_status fold_observed(tw_world *w, System *system, const Use *use) {
    const Folded folded = folded_by(use);
    const int64_t rows = use->table->count;
    if (!VEC_RESERVE(&w->memory, &w->workspace, rows * observed_width(use) + 1))
        return tw_no_room(&w->last, use->table, TW_ERR_MEMORY);
    char *before = w->workspace.items;
    EACH (const Column, column, &folded) {
        if (!column->observed) continue;
        tw_column_read(column, 0, rows, before, column->width);
        before += (size_t)rows * column->width;
    }
    TRY(fold_use(w, system, use));
    before = w->workspace.items;
    EACH (Column, column, &folded)
        for (int64_t row = 0; column->observed && row < rows; row++, before += column->width)
            if (differs(column, row, before)) mark_changed(column, row);
    return TW_OK;
}

tw_status tw_fold_system(tw_world *w, System *system) {
    /* Presence goes first, so that a system can attach a component and add to its fields. */
    for (int presences = 1; presences >= 0; presences--)
        EACH (Use *, use, &system->plan.channels)
            if (((*use)->column && !(*use)->column->field) == presences)
                TRY((observed_width(*use) ? fold_observed : fold_use)(w, system, *use));
    return TW_OK;
}
