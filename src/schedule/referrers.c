/* Asking who refers to an entity, from the host and from a callback. */
#include "schedule/call.h"
#include "store/references.h"

#include <tickwork/references.h>

#define NO_INDEX "%.200s has no index; name an entity field that is marked @clear, @destroy or @index"

typedef struct Answer {
    tw_entity target;
    tw_entity *out;
    int64_t room, count;
    RowList *rows; /* of one table at a time */
} Answer;

/* Adds the table's holders: in one column, or if that is NULL in any. False if memory runs out. */
static bool answer_from(Answer *answer, const Table *table, const Column *column) {
    if (!table->handles) return true;
    if (column && answer->count >= answer->room && column->referrers->rows == table->count) {
        const Head *head = tw_referrers_head(column->referrers, answer->target);
        answer->count += head ? head->count : 0;
        return true;
    }
    RowList *rows = answer->rows;
    rows->count = 0;
    EACH (const Referrers, index, &table->followers.indexes)
        if ((!column || index->column == column) && !tw_referrers_collect(index, answer->target, rows)) return false;
    if (!tw_sort_rows(&table->world->memory, rows)) return false;
    for (int64_t i = 0; i < rows->count && rows->items[i] < table->count; i++) {
        if (i > 0 && rows->items[i] == rows->items[i - 1]) continue;
        if (answer->out && answer->count < answer->room) answer->out[answer->count] = handles_of(table)[rows->items[i]];
        answer->count++;
    }
    return true;
}

static tw_status find_field(tw_world *w, const char *field, Entry *entry) {
    Word word = {0}, more;
    const char *list = field;
    if (!tw_next_word(&list, &word) || tw_next_word(&list, &more)) return FAIL(w, TW_ERR_INVALID, NO_INDEX, field);
    TRY(tw_parse_entry(w, word, TW_LOOKS_UP, entry));
    if (entry->module || entry->path.field < 0 || !entry->path.component->fields[entry->path.field].indexed)
        return FAIL(w, TW_ERR_INVALID, NO_INDEX, field);
    return TW_OK;
}

/* For a caller that has the world to itself, and so may update the indexes. */
static tw_status answer_alone(tw_world *w, const char *field, Answer *answer) {
    Entry entry = {0};
    if (field) TRY(find_field(w, field, &entry));
    EACH (Table *, each, &w->tables) {
        Table *table = *each;
        if (!table->followers.indexes.count || (entry.table && entry.table != table)) continue;
        const Member *member = field ? tw_member_of(table, entry.path.component) : NULL;
        if (field && !member) continue;
        const Column *column = member ? column_of(table, member, entry.path.field) : NULL;
        bool updated = true;
        EACH (Referrers, index, &table->followers.indexes)
            if (!column || index->column == column) updated = updated && tw_referrers_update(index);
        if (!updated || !answer_from(answer, table, column)) return tw_out_of_memory(w, "listing referrers", NULL);
    }
    return TW_OK;
}

tw_status tw_referrers(tw_world *w, const char *field, tw_entity target, int64_t room, tw_entity *out, int64_t *count) {
    if (count) *count = 0;
    TRY(tw_world_enter(w));
    if (!count || room < 0 || (room && !out))
        return FAIL(w, TW_ERR_INVALID, "tw_referrers needs a place for the count, and an array unless its room is 0");
    Answer answer = {.target = target, .room = room, .rows = &w->holders};
    answer.out = out;
    TRY(answer_alone(w, field, &answer));
    *count = answer.count;
    return TW_OK;
}

/* The wave has updated the indexes of what its systems look up. */
static bool answer_as_declared(tw_batch *b, const char *field, Answer *answer) {
    const Grant *grant = need_grant(b, tw_name_of(field), TW_LOOKS_UP);
    if (!grant) return false;
    EACH (Use *const, use, &grant->uses) {
        const Column *column = (*use)->column;
        if (!column || !column->field || !column->field->indexed) {
            tw_raise(b, TW_ERR_ACCESS, " asks for referrers, but " NO_INDEX, field);
            return false;
        }
        if (answer_from(answer, (*use)->table, column)) continue;
        tw_raise_no_memory(b);
        return false;
    }
    return true;
}

int64_t tw_batch_referrers(tw_batch *b, const char *field, tw_entity target, int64_t room, tw_entity *out) {
    Call *call = call_of(b);
    tw_world *w = call->runner->world;
    Answer answer = {.target = target, .room = room, .rows = &call->runner->holders};
    answer.out = out;
    if (!check_list(b, room, out != NULL)) return 0;
    if (!call->job->system->reads_anything) return answer_as_declared(b, field, &answer) ? answer.count : 0;
    tw_status status = answer_alone(w, field, &answer);
    if (status == TW_OK) return answer.count;
    tw_raise(b, status == TW_ERR_MEMORY ? status : TW_ERR_ACCESS, " asks for referrers: %s", w->last.message);
    return 0;
}

tw_stamps tw_field_stamps(tw_batch *b, const char *field) {
    const Job *job = call_of(b)->job;
    bool alone = job && job->table && job->system->reads_anything;
    const Column *column = alone ? map_get(&job->table->schema.by_name, tw_name_of(field).hash) : NULL;
    if (!alone) tw_raise(b, TW_ERR_ACCESS, " asks for stamps, which are for the `refresh` of a module");
    else if (!column || !column->referrers)
        tw_raise(b, TW_ERR_ACCESS, " asks for stamps, but " NO_INDEX, field ? field : "(null)");
    else if (!tw_referrers_update(column->referrers)) tw_raise_no_memory(b);
    else return (tw_stamps){column->referrers->latest, column->referrers->stamps.items};
    return (tw_stamps){0};
}
