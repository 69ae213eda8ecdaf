/* What systems do to ghosts, on its way to the regions that own them: kills, and the parts of adds and claims. A letter
 * names each entity by its handle. The owner folds a system's parts after its own, neighbour by neighbour. */
#include "regions/regions.h"

/* ---- Kills: a table's index and a handle for each, and then -1 ---- */

void tw_send_kills(Region *region) {
    EACH (Table *, each, &region->world->tables) {
        const Table *table = *each;
        uint64_t *known = region->tables[index_of(table)].known_dead.items;
        const int64_t end = MIN(table->pending.end_of_deaths, table->count + table->ghosts);
        for (int64_t row = table->count; row < end; row++) {
            if (!bit_get(table->pending.deaths.items, row) || bit_get(known, row - table->count)) continue;
            bit_set(known, row - table->count);
            Writer *out = &tw_owner_of(region, table, (tw_row)row)->out;
            put_number(out, index_of(table));
            put_bits(out, handles_of(table)[row].bits);
        }
    }
    EACH (Neighbour, neighbour, &region->neighbours) put_number(&neighbour->out, -1);
}

tw_status tw_take_kills(Region *region) {
    tw_world *w = region->world;
    EACH (Neighbour, neighbour, &region->neighbours)
        for (int64_t index; (index = (int64_t)tw_get_bits(&neighbour->letter)) >= 0;) {
            Table *table = w->tables.items[index];
            const tw_entity entity = {tw_get_bits(&neighbour->letter)};
            if (tw_kill(table, entity, (Killer){BY_SYSTEM, region->tables[index].killer}) == KILL_NO_MEMORY)
                return tw_no_room(&w->last, table, TW_ERR_MEMORY);
        }
    return TW_OK;
}

/* ---- Parts: for each channel, a handle, a sign and the part's bytes for each, and then the null handle ---- */

static bool has_parts(const Use *use) { return use->column && use->table->handles; }

static size_t size_of_part(const Use *use) {
    if (use->info.access == TW_CLAIMS) return sizeof(Claim);
    return use->column->field ? use->column->width : 1 + use->column->component->info.stride;
}

static tw_row row_of_part(const Use *use, const Channel *channel, int64_t i) {
    return use->info.access == TW_CLAIMS ? ((const Claim *)(const void *)channel->values.items)[i].row
                                         : channel->rows.items[i];
}

/* Moves those that are for ghosts into the letters, and closes the gaps. */
static void send_channel(const Region *region, const Use *use, Channel *channel) {
    const Table *table = use->table;
    const size_t size = size_of_part(use);
    const int64_t count = channel->values.count / (int64_t)size;
    Bytes *negative = &channel->negative;
    int64_t kept = 0;
    while (kept < count && row_of_part(use, channel, kept) < table->count) kept++;
    for (int64_t i = kept; i < count; i++) {
        const tw_row row = row_of_part(use, channel, i);
        const char *part = channel->values.items + (size_t)i * size;
        const bool is_negative = i < negative->count && negative->items[i];
        if (row >= table->count) {
            Writer *out = &tw_owner_of(region, table, row)->out;
            put_bits(out, handles_of(table)[row].bits);
            tw_put_bytes(out, &is_negative, 1);
            tw_put_bytes(out, part, size);
            tw_pad(out);
            continue;
        }
        if (size == sizeof(Claim)) memcpy(channel->values.items + (size_t)kept * size, part, sizeof(Claim));
        else copy_value(channel->values.items + (size_t)kept * size, part, size);
        if (channel->rows.count) channel->rows.items[kept] = row;
        if (kept < negative->count) negative->items[kept] = (char)is_negative;
        kept++;
    }
    channel->values.count = kept * (int64_t)size;
    channel->rows.count = MIN(channel->rows.count, kept);
    negative->count = MIN(negative->count, kept);
}

tw_status tw_send_parts(Region *region, const Action *action) {
    EACH (System *, system, &region->world->schedule->plan.waves.items[action->wave].finishers) {
        region->folding = *system;
        EACH (Use *, use, &(*system)->plan.channels) {
            if (!has_parts(*use)) continue;
            EACH (const Job, job, &(*system)->plan.jobs) {
                if (!job->outputs[0]) continue;
                tw_settle_channel(&job->outputs[0][(*use)->channel], (*use)->table);
                if ((*use)->table->ghosts) send_channel(region, *use, &job->outputs[0][(*use)->channel]);
            }
            EACH (Neighbour, neighbour, &region->neighbours) put_bits(&neighbour->out, 0);
        }
    }
    return TW_OK;
}

/* `part` starts with its sign. */
static bool take_part(Memory *memory, const Use *use, Channel *channel, tw_row row, const char *part) {
    const size_t size = size_of_part(use);
    if (!VEC_RESERVE(memory, &channel->values, channel->values.count + (int64_t)size)) return false;
    char *own = memcpy(channel->values.items + channel->values.count, part + 1, size);
    channel->values.count += (int64_t)size;
    if (use->info.access == TW_CLAIMS) {
        ((Claim *)(void *)own)->row = row;
        return true;
    }
    if (!VEC_PUSH(memory, &channel->rows, row) ||
        (*part && !VEC_EXTEND(memory, &channel->negative, channel->rows.count)))
        return false;
    if (*part) channel->negative.items[channel->rows.count - 1] = 1;
    return true;
}

static bool take_channel(Region *region, const System *system, const Use *use) {
    tw_world *w = region->world;
    EACH (Neighbour, neighbour, &region->neighbours)
        for (tw_entity entity; (entity.bits = tw_get_bits(&neighbour->letter));) {
            Channel *channels = tw_channels_of(w, &system->plan.jobs.items[system->plan.jobs.count - 1], 0);
            const char *part = tw_get_padded(&neighbour->letter, 1, 1 + size_of_part(use));
            if (!channels || !take_part(&w->memory, use, &channels[use->channel], row_of(use->table, entity), part))
                return false;
        }
    return true;
}

tw_status tw_take_parts(Region *region, const Action *action) {
    EACH (System *, system, &region->world->schedule->plan.waves.items[action->wave].finishers)
        EACH (Use *, use, &(*system)->plan.channels)
            if (has_parts(*use) && !take_channel(region, *system, *use))
                return tw_no_room(&region->world->last, (*use)->table, TW_ERR_MEMORY);
    return TW_OK;
}
