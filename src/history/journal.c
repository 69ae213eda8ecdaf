/* The journal of the host's changes between two ticks. It holds what each call left in the world, column by column, so
 * a replay needs none of the host's layouts or templates. Values are padded to keep all that follows aligned. */
#include "history/format.h"

#include "store/list.h"

static void put_padding(Writer *journal) { tw_put_bytes(journal, &(uint64_t){0}, (size_t)(-journal->bytes.count & 7)); }

static void put_lists(Writer *journal, const Column *column, const Change *change) {
    int64_t total = 0;
    put_number(journal, 0);
    for (int64_t row = change->first; row < change->first + change->count; row++)
        put_number(journal, total += is_present(column, row) ? list_at(column, row)->count : 0);
    for (int64_t row = change->first; row < change->first + change->count; row++) {
        const List *list = is_present(column, row) ? list_at(column, row) : &(List){0};
        tw_put_bytes(journal, elements_of(column, list), (size_t)list->count * column->elements->width);
    }
}

static void put_column(Writer *journal, const Column *column, const Change *change) {
    put_number(journal, column->index);
    char *room = column->elements ? NULL : tw_put_room(journal, (size_t)change->count * column->width);
    if (room) tw_column_read(column, change->first, change->count, room, column->width);
    if (column->elements) put_lists(journal, column, change);
    put_padding(journal);
}

/* The elements come from the list, since the call may have overwritten the host's with those that it removed. */
static void put_splice(Writer *journal, const Change *change) {
    const Column *column = change->binding->list;
    const Splice *splice = change->splice;
    const int64_t numbers[] = {column->index, change->first, splice->at, splice->removed, splice->count};
    size_t width = column->elements->width;
    tw_put_bytes(journal, numbers, sizeof numbers);
    if (splice->count)
        tw_put_bytes(journal, elements_of(column, list_at(column, change->first)) + (size_t)splice->at * width,
                     (size_t)splice->count * width);
    put_padding(journal);
}

static void put_columns(Writer *journal, const Change *change) {
    if (change->binding) {
        EACH (const Part, part, &change->binding->presences) put_column(journal, part->column, change);
        EACH (const Part, part, &change->binding->parts) put_column(journal, part->column, change);
    } else if (change->table) {
        EACH (const Column, column, &change->table->columns)
            if (change->kind == ROWS_ADDED || change->columns[column->index]) put_column(journal, column, change);
    }
    put_number(journal, -1);
}

void tw_journal_change(Writer *journal, const Change *change, bool modules_hear) {
    ChangeKind kind = change->kind;
    put_number(journal, kind);
    if (change->table) put_number(journal, change->table->info.table.id);
    if (kind == ROWS_WRITTEN) put_number(journal, change->first);
    if (kind == ENTITIES_MOVED) put_number(journal, modules_hear);
    if (kind == ROWS_ADDED || kind == ROWS_WRITTEN) {
        put_number(journal, change->count);
        put_columns(journal, change);
    } else if (kind == ENTITIES_DESTROYED || kind == ENTITIES_MOVED) {
        put_number(journal, change->count);
        tw_put_bytes(journal, change->entities, (size_t)change->count * sizeof(tw_entity));
    } else if (kind == LIST_SPLICED) {
        put_splice(journal, change);
    }
}

void tw_journal_module(Writer *journal, tw_world *w, const Module *module) {
    put_number(journal, MODULE_CHANGED);
    put_bits(journal, tw_symbol_of(module->desc.name).id);
    put_number(journal, 0);
    int64_t start = journal->bytes.count;
    if (journal->failed || (journal->failed = !tw_save_module(w, module, &journal->bytes))) return;
    memcpy(journal->bytes.items + start - sizeof start, &(int64_t){journal->bytes.count - start}, sizeof start);
    put_padding(journal);
}

void tw_journal_seed(Writer *journal, uint64_t seed) {
    put_number(journal, RESEEDED);
    put_bits(journal, seed);
}

void tw_journal_deaths(Writer *journal, const tw_world *w) {
    int64_t count = 0;
    EACH (Table *const, table, &w->tables) count += (*table)->pending.death_count;
    put_number(journal, DEATHS_LISTED);
    put_number(journal, count);
    EACH (Table *const, each, &w->tables) {
        const Table *table = *each;
        for (int64_t row = table->pending.first_death; row < table->pending.end_of_deaths; row++) {
            if (!table->pending.deaths.items[row / 64]) row |= 63;
            else if (bit_get(table->pending.deaths.items, row)) put_bits(journal, handles_of(table)[row].bits);
        }
    }
}
