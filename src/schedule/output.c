/* What a callback does to other rows: adds, attachments, claims and deaths. Handles are looked up here, where threads
 * share the cache misses, so that the serial fold has only rows to apply. */
#include "schedule/call.h"

#include <math.h>

static Memory *memory_of(const Call *call) { return &call->runner->world->memory; }

/* Enough to overlap their cache misses, and few enough to stay in the cache. */
#define SETTLE_AT 512

void tw_settle_channel(Channel *channel, Table *table) {
    if (!channel->entities.count) return;
    tw_row *rows = channel->rows.items + channel->rows.count;
    tw_find_rows(table, channel->entities.items, channel->entities.count, rows);
    for (int64_t i = 0; i < channel->entities.count; i++) {
        if (LIKELY(rows[i] != TW_NO_ROW)) continue;
        int64_t index = newborn_index_of(table, channel->entities.items[i]);
        rows[i] = index < 0 ? GONE : (tw_row)~index;
    }
    channel->rows.count += channel->entities.count;
    channel->entities.count = 0;
}

/* The channel, with room for this much more. NULL, with a failure raised, if there is none. */
static Channel *reserve(Call *call, const Use *use, int64_t rows, int64_t bytes) {
    Channel *channel = channel_of(call, use);
    if (!channel) return NULL;
    if (channel->entities.count >= SETTLE_AT) tw_settle_channel(channel, use->table);
    if (VEC_RESERVE(memory_of(call), &channel->entities, channel->entities.count + rows) &&
        VEC_RESERVE(memory_of(call), &channel->rows, channel->rows.count + channel->entities.count + rows) &&
        VEC_RESERVE(memory_of(call), &channel->values, channel->values.count + bytes))
        return channel;
    tw_raise_no_memory(&call->batch);
    return NULL;
}

/* The id of the table where the entity has a row, or else of its birth. Its record is read only if some entity may have
 * moved, because that is a cache miss which tw_settle_channel would overlap with others. */
TW_INLINE uint32_t table_id_now(const Call *call, tw_entity entity) {
    const tw_world *w = call->runner->world;
    if (LIKELY(!w->schedule->has_guests && !call->job->system->destroys_anything)) return tw_table_of(entity).id;
    const Table *table = table_now(w, entity);
    return table ? table->info.table.id : 0;
}

void tw_count_dropped(Table *table) {
    lock_take(&table->world->error_lock);
    table->info.dropped_adds++;
    lock_release(&table->world->error_lock);
}

/* The use for the entity's table. If there is none, the part is dropped, or is an error if only the declaration lacks.
 */
static const Use *use_for_entity(Call *call, const Grant *grant, tw_entity entity) {
    uint32_t id = table_id_now(call, entity);
    const Use *use = tw_use_in(grant, id);
    tw_world *w = call->runner->world;
    Table *table = use ? NULL : table_by_id(w, id);
    if (!table || !table->handles) return use;
    const Column *like = grant->uses.items[0]->column;
    if (!tw_member_of(table, like->component) || has_ended(w, entity)) tw_count_dropped(table);
    else
        tw_raise(&call->batch, TW_ERR_ACCESS,
                 " changes %s of an entity of \"%s\", which its declaration does not reach", like->info.name,
                 table->info.name);
    return NULL;
}

/* Buffers the parts at the start of the list that are for the use's table. Returns how many, or 0 on failure. */
TW_INLINE int64_t add_run(Call *call, const Use *use, int64_t count, const tw_entity *entities, const char *values,
                          size_t stride) {
    const Table *table = use->table;
    size_t width = use->column->width;
    Channel *channel = reserve(call, use, count, count * (int64_t)width);
    if (!channel) return 0;
    const bool has_guests = call->runner->world->schedule->has_guests;
    int64_t i = 0;
    for (; i < count; i++) {
        if (!table->handles) channel->rows.items[channel->rows.count++] = 0;
        else if (tw_is_null(entities[i])) continue;
        else if ((UNLIKELY(has_guests) ? table_id_now(call, entities[i]) : tw_table_of(entities[i]).id) !=
                 table->info.table.id)
            break;
        else channel->entities.items[channel->entities.count++] = entities[i];
        copy_value(channel->values.items + channel->values.count, values + (size_t)i * stride, width);
        channel->values.count += (int64_t)width;
    }
    return i;
}

/* The same for i64 parts of an unsigned field. Each is buffered wrapped, and the negative ones are marked. */
static int64_t add_signed_run(Call *call, const Use *use, int64_t count, const tw_entity *entities,
                              const char *values) {
    const Column *column = use->column;
    tw_fold fold = use->info.fold;
    int64_t most = column->width == 8 ? INT64_MAX : (int64_t)low_bits(8 * (int64_t)column->width);
    int64_t least = fold != TW_SUM ? 0 : column->width == 8 ? INT64_MIN : -most;
    int64_t run = add_run(call, use, count, entities, values, sizeof(int64_t));
    if (!run || fold == TW_WRAP) return run;
    Channel *channel = channel_of(call, use);
    int64_t at = channel->values.count / (int64_t)column->width;
    for (int64_t i = run, part; i-- > 0;) {
        if (entities && tw_is_null(entities[i])) continue;
        memcpy(&part, values + (size_t)i * sizeof part, sizeof part);
        if (part < least || part > most) {
            tw_raise(&call->batch, TW_ERR_FAILED, " adds %lld to %s, which is a %s; use a type that holds it",
                     (long long)part, column->info.name, tw_type_name(column->info.type));
            return 0;
        }
        if (part < 0 && !VEC_EXTEND(memory_of(call), &channel->negative, at)) {
            tw_raise_no_memory(&call->batch);
            return 0;
        }
        at--;
        if (part < 0) channel->negative.items[at] = 1;
    }
    return run;
}

TW_INLINE int64_t add_parts(Call *call, const Use *use, bool with_signs, int64_t count, const tw_entity *entities,
                            const char *values, int64_t first) {
    size_t width = use->column->width;
    if (entities) entities += first;
    if (UNLIKELY(with_signs))
        return add_signed_run(call, use, count - first, entities, values + (size_t)first * sizeof(int64_t));
    return add_run(call, use, count - first, entities, values + (size_t)first * width, width);
}

void tw_batch_add(tw_batch *b, tw_name name, tw_type type, int64_t count, const tw_entity *entities,
                  const void *values) {
    Call *call = call_of(b);
    const Grant *grant = need_grant(b, name, TW_ADDS);
    if (!grant) return;
    bool with_signs = grant->type != type && type == TW_I64 && grant->type >= TW_U8 && grant->type <= TW_U64;
    if (grant->type != type && !with_signs && !tw_check_type(b, name, grant->type, type)) return;
    const Use *first = grant->uses.items[0];
    bool resource = !first->table->handles;
    if (!check_list(b, count, values && (entities || resource))) return;
    if (!first->column->field) tw_raise(b, TW_ERR_ACCESS, " adds a value to %s; attach or detach it", name.text);
    else if (!count) return;
    else if (resource) add_parts(call, first, with_signs, count, NULL, values, 0);
    else
        for (int64_t i = 0, run = 1; i < count && run; i += run) {
            const Use *use = use_for_entity(call, grant, entities[i]);
            run = use ? add_parts(call, use, with_signs, count, entities, values, i) : 1;
        }
}

/* The record is a byte that says whether to attach, and then the component's struct. */
char *tw_buffer_presence(Call *call, const Use *use, tw_entity entity, bool present) {
    const Component *component = use->column->component;
    Channel *channel = reserve(call, use, 1, 1 + (int64_t)component->info.stride);
    if (!channel) return NULL;
    char *record = channel->values.items + channel->values.count;
    record[0] = (char)present;
    if (present) memcpy(record + 1, component->defaults, component->info.stride);
    channel->values.count += 1 + (int64_t)component->info.stride;
    channel->entities.items[channel->entities.count++] = entity;
    return record + 1;
}

void tw_batch_set_presence(tw_batch *b, tw_name name, tw_entity entity, bool present, const void *value) {
    Call *call = call_of(b);
    const Grant *grant = map_get(&call->job->system->plan.by_key, grant_key(name.hash, TW_ADDS));
    if (!grant || grant->uses.items[0]->column->field) {
        tw_raise(b, TW_ERR_ACCESS,
                 " attaches or detaches %.200s, whose presence is not in its adds; declare that as has(component)",
                 name.text ? name.text : "(null)");
        return;
    }
    const Use *use = use_for_entity(call, grant, entity);
    char *record = use ? tw_buffer_presence(call, use, entity, present) : NULL;
    if (!record || !present || !value) return;
    memcpy(record, value, use->column->component->info.stride);
    if (UNLIKELY(use->table->schema.has_enums))
        EACH_FIELD (field, use->column)
            if (takes_names(field) && !field->elements)
                tw_call_check_enum(call, field, record + field->field->offset, 1);
}

static Claim *next_claim(const Channel *channel) {
    return (Claim *)(void *)(channel->values.items + channel->values.count);
}

void tw_batch_claim(tw_batch *b, tw_name name, tw_entity target, tw_entity claimant, float key) {
    Call *call = call_of(b);
    const Grant *grant = need_grant(b, name, TW_CLAIMS);
    const Use *use = grant ? use_for_entity(call, grant, target) : NULL;
    Channel *channel = use ? reserve(call, use, 0, sizeof(Claim)) : NULL;
    if (!channel) return;
    if (isnan(key)) tw_raise(b, TW_ERR_FAILED, " claims %s with a key that is NaN", name.text);
    if (tw_is_null(claimant)) tw_raise(b, TW_ERR_NULL, " claims %s for the null handle", name.text);
    *next_claim(channel) = (Claim){claimant, key, row_of(use->table, target)};
    channel->values.count += sizeof(Claim);
}

static bool is_own_batch(tw_batch *b, const char *function) {
    if (!((Call *)b)->job) tw_raise(b, TW_ERR_ACCESS, " gave %s a batch of new rows, not its own", function);
    return ((Call *)b)->job != NULL;
}

void tw_claim_rows(tw_batch *b, const char *name, const tw_row *rows, const float *keys) {
    Call *call = call_of(b);
    const Grant *grant = is_own_batch(b, "tw_claim_rows") ? need_grant(b, tw_name_of(name), TW_CLAIMS) : NULL;
    const Use *use = grant ? tw_need_use(b, grant) : NULL;
    const tw_entity *claimants = use ? tw_entities(b) : NULL;
    int64_t count = MIN(b->count, call->view.count);
    if (!use || !check_list(b, count, rows && keys) || !count) return;
    tw_row *claiming = tw_scratch(b, (size_t)count * (sizeof *claiming + sizeof(bool)));
    if (!claiming) return;
    bool *found = (bool *)(claiming + count);
    TW_FOR_ROWS (i, count) found[i] = rows[i] != TW_NO_ROW;
    int64_t made = tw_select(b, count, found, claiming);
    for (int64_t i = 0; i < made; i++) PREFETCH(&claimants[claiming[i]]);
    Channel *channel = made ? reserve(call, use, 0, made * (int64_t)sizeof(Claim)) : NULL;
    if (!channel) return;
    Claim *claims = next_claim(channel);
    for (int64_t i = 0; i < made; i++)
        claims[i] = (Claim){claimants[claiming[i]], keys[claiming[i]], rows[claiming[i]]};
    for (int64_t i = 0; i < made; i++) {
        if (LIKELY((uint32_t)claims[i].row < (uint64_t)whole_of(use->table).count && !isnan(claims[i].key))) continue;
        if (isnan(claims[i].key)) tw_raise(b, TW_ERR_FAILED, " claims %s with a key that is NaN", name);
        else
            tw_raise(b, TW_ERR_ACCESS, " claims row %d, which \"%s\" does not have", claims[i].row,
                     use->table->info.name);
        return;
    }
    channel->values.count += made * (int64_t)sizeof(Claim);
}

/* Whether the callback may destroy there. `use` is set if the deaths have to wait in a channel. */
static bool may_destroy(Call *call, const Table *table, const Use **use) {
    const System *system = call->job->system;
    const Use *found = declared_use(system, TW_DESTROYS, table, -1);
    *use = is_row_system(call) ? found : NULL;
    if (found || system->destroys_anything) return true;
    tw_raise_undeclared(&call->batch, tw_name_of(table->info.name), TW_DESTROYS);
    return false;
}

static bool killed(Call *call, Kill kill) {
    if (UNLIKELY(kill == KILL_NO_MEMORY)) tw_raise_no_memory(&call->batch);
    return kill == KILLED;
}

static int64_t destroy_now(Call *call, Table *table, int64_t count, const tw_entity *entities) {
    const Killer killer = killer_of(call->job->system);
    int64_t kills = 0;
    for (int64_t first = 0; first < count; first += SETTLE_AT) {
        tw_row rows[SETTLE_AT];
        int64_t block = MIN(count - first, SETTLE_AT);
        tw_find_rows(table, entities + first, block, rows);
        for (int64_t i = 0; i < block; i++)
            kills += killed(call, rows[i] != TW_NO_ROW ? kill_row(table, rows[i], killer)
                                                       : tw_kill(table, entities[first + i], killer));
    }
    return kills;
}

static NOINLINE int64_t destroy_all(Call *call, int64_t count, const tw_entity *entities) {
    int64_t kills = 0;
    for (int64_t i = 0, end; i < count; i = end) {
        uint32_t id = table_id_now(call, entities[i]);
        Table *table = table_by_id(call->runner->world, id);
        const Use *use;
        end = i + 1;
        if (!table || !table->handles) continue;
        /* One that is gone may have died in another table than that of its birth. */
        if (!declared_use(call->job->system, TW_DESTROYS, table, -1) && has_ended(table->world, entities[i])) continue;
        if (!may_destroy(call, table, &use)) break;
        while (end < count && table_id_now(call, entities[end]) == id) end++;
        Channel *channel = use ? reserve(call, use, end - i, 0) : NULL;
        if (!use) kills += destroy_now(call, table, end - i, entities + i);
        for (; channel && i < end; i++) channel->entities.items[channel->entities.count++] = entities[i];
    }
    return kills;
}

bool tw_batch_destroy(tw_batch *b, tw_entity entity) {
    Call *call = call_of(b);
    tw_row row;
    Table *table = is_row_system(call) ? NULL : locate(call->runner->world, entity, &row);
    if (UNLIKELY(table && row >= table->count)) {
        tw_raise(b, TW_ERR_UNSUPPORTED,
                 " asks whether it was the one to destroy an entity of \"%s\" in another region, which it cannot know; "
                 "claim the entity, or destroy it as one of many, which gives no answer",
                 table->info.name);
        return false;
    }
    if (table && declared_use(call->job->system, TW_DESTROYS, table, -1))
        return killed(call, kill_row(table, row, killer_of(call->job->system)));
    return destroy_all(call, 1, &entity) > 0;
}

void tw_batch_destroy_many(tw_batch *b, int64_t count, const tw_entity *entities) {
    if (check_list(b, count, entities)) destroy_all(call_of(b), count, entities);
}

static bool may_destroy_own_rows(Call *call, const Use **use) {
    const Table *table = call->job->table;
    if (table && table->handles) return may_destroy(call, table, use);
    tw_raise(&call->batch, TW_ERR_ACCESS, " destroys its own rows, but does not run on a recycle table");
    return false;
}

void tw_batch_destroy_at(tw_batch *b, int64_t count, const tw_row *indices) {
    Call *call = call_of(b);
    Table *table = call->job->table;
    const Use *use;
    if (!is_own_batch(b, "tw_batch_destroy_at") || !check_list(b, count, indices) || !count) return;
    if (!may_destroy_own_rows(call, &use)) return;
    Channel *channel = use ? reserve(call, use, count, 0) : NULL;
    if (channel) tw_settle_channel(channel, table);
    const tw_row *list = tw_list_rows(call->runner, &call->view);
    for (int64_t i = 0; i < count; i++) {
        if (UNLIKELY((uint32_t)indices[i] >= (uint64_t)call->view.count)) {
            tw_raise(b, TW_ERR_ACCESS, " destroys index %d of a batch of %lld rows", indices[i],
                     (long long)call->view.count);
            return;
        }
        tw_row row = list ? list[indices[i]] : (tw_row)call->view.first + indices[i];
        if (channel) channel->rows.items[channel->rows.count++] = row;
        else if (!use) killed(call, kill_row(table, row, killer_of(call->job->system)));
    }
}

void tw_batch_destroy_where(tw_batch *b, const bool *mask) {
    Call *call = call_of(b);
    Table *table = call->job->table;
    const Use *use;
    int64_t count = MIN(b->count, call->view.count), first = 0;
    if (!is_own_batch(b, "tw_batch_destroy_where") || !check_list(b, count, mask)) return;
    if (!may_destroy_own_rows(call, &use)) return;
    if (!use && !table->followers.lists_deaths) {
        tw_kill_words(table, mask, count / 64, killer_of(call->job->system));
        first = count / 64 * 64;
    }
    for (; first < count; first += PAGE_ROWS) {
        tw_row indices[PAGE_ROWS];
        int64_t found = tw_select(b, MIN(count - first, PAGE_ROWS), mask + first, indices);
        for (int64_t i = 0; i < found; i++) indices[i] += (tw_row)first;
        tw_batch_destroy_at(b, found, indices);
    }
}
