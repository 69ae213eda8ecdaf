/* Save, load and hash. All three go in the order of `precedes`, so equal networks give equal bytes however they were
 * built. A box's place in the bytes is its entity's slot; guests follow the last of those.
 *
 * The bytes are little-endian 32-bit words; a handle, a symbol or a total takes two, the low one first.
 *
 *     version, spilled, count of spills, count of slots
 *     from version 2 on: the table, count of guests
 *     each spill   box, fluid, amount
 *     each slot    the high word of its handle, which is 0 and ends it if there is no box; and its box
 *     each guest   its handle, and its box
 *     a box        fluid, amount, capacity, height, base, count of links to earlier places
 *     each link    the earlier place, flags, rate, flow into the later
 *
 * An empty slot takes a word, so that a short file cannot ask for much memory. */
#include "plumbing.h"

#include <tickwork/reflect.h>

#define VERSION 2
#define MOST_SPILLED (INT64_MAX / 2)

enum { ONE_WAY = 1, OFF = 2, FROM_HIGHER = 4, ALL_FLAGS = 7 };

/* `port` is the end at the later box. */
static uint32_t flags_of(const Plumbing *p, uint32_t port) {
    const Gate *gate = &p->gates[port / 2];
    return (gate->one_way ? ONE_WAY : 0) | (gate->off ? OFF : 0) | (is_from_end(port) ? FROM_HIGHER : 0);
}

/* ---- Save ---- */

typedef struct Writer {
    tw_sink_fn *write;
    void *sink;
    size_t used;
    unsigned char bytes[4096];
} Writer;

TW_INLINE void put(Writer *out, uint32_t word) {
    if (out->used == sizeof out->bytes) {
        out->write(out->sink, out->bytes, out->used);
        out->used = 0;
    }
    unsigned char bytes[] = {word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24};
    memcpy(out->bytes + out->used, bytes, sizeof bytes);
    out->used += sizeof bytes;
}

TW_INLINE void put_wide(Writer *out, uint64_t value) {
    put(out, (uint32_t)value);
    put(out, (uint32_t)(value >> 32));
}

/* `slots` is how many of the table's the bytes hold. */
static void save_box(const Plumbing *p, uint32_t slot, uint32_t slots, Writer *out) {
    put_wide(out, p->labels[slot].fluid.id);
    put(out, (uint32_t)p->amounts[slot]);
    put(out, (uint32_t)p->boxes[slot].capacity);
    put(out, (uint32_t)p->labels[slot].height);
    put(out, (uint32_t)p->boxes[slot].base);
    uint32_t lower = 0;
    EACH_PORT (port, p, slot) lower += precedes(p, p->ports[port].other, slot);
    put(out, lower);
    EACH_PORT (port, p, slot) {
        uint32_t other = p->ports[port].other;
        if (precedes(p, slot, other)) break;
        put(out, other < p->home ? slots + tw_guest_rank(&p->guests, p->guests.count, p->labels[other].entity)
                                 : other - p->home);
        put(out, flags_of(p, port));
        put(out, (uint32_t)p->gates[port / 2].rate);
        put(out, (uint32_t)p->ports[port].flow);
    }
}

void tw_plumbing_save(const Plumbing *p, tw_sink_fn *write, void *sink) {
    Writer out = {.write = write, .sink = sink};
    uint32_t slots = p->slots - p->home, guests = 0;
    while (slots && is_empty_slot(p, p->home + slots - 1)) slots--;
    for (uint32_t slot = 0; slot < p->home; slot++)
        if (!is_empty_slot(p, slot)) p->guests.sorted[guests++] = p->labels[slot].entity;
    tw_guests_sort(&p->guests, guests);
    put(&out, VERSION);
    put_wide(&out, (uint64_t)p->info.spilled);
    put_wide(&out, (uint64_t)p->info.spill_count);
    put(&out, slots);
    put(&out, p->info.table.id);
    put(&out, guests);
    for (int64_t i = 0; i < p->info.spill_count; i++) {
        put_wide(&out, p->spills[i].box.bits);
        put_wide(&out, p->spills[i].fluid.id);
        put(&out, (uint32_t)p->spills[i].amount);
    }
    for (uint32_t slot = p->home; slot < p->home + slots; slot++) {
        put(&out, (uint32_t)(p->labels[slot].entity.bits >> 32));
        if (!is_empty_slot(p, slot)) save_box(p, slot, slots, &out);
    }
    for (uint32_t i = 0; i < guests; i++) {
        put_wide(&out, p->guests.sorted[i].bits);
        save_box(p, slot_for(p, p->guests.sorted[i]), slots, &out);
    }
    write(sink, out.bytes, out.used);
}

/* ---- Load. The bytes are not trusted. ---- */

typedef struct Reader {
    const unsigned char *at;
    size_t words;
    bool overran;   /* reads past the end give 0 */
    uint32_t slots; /* of the table, that the bytes hold */
} Reader;

static uint32_t get(Reader *in) {
    if (!in->words) {
        in->overran = true;
        return 0;
    }
    const unsigned char *at = in->at;
    in->at += 4;
    in->words--;
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static uint64_t get_wide(Reader *in) {
    uint64_t low = get(in);
    return low | (uint64_t)get(in) << 32;
}

static bool load_spill(Plumbing *p, Reader *in) {
    tw_pipe_spill spill;
    spill.box.bits = get_wide(in);
    spill.fluid.id = get_wide(in);
    spill.amount = (int32_t)get(in);
    p->spills[p->info.spill_count++] = spill;
    return tw_table_of(spill.box).id && spill.fluid.id && spill.amount > 0 && spill.amount <= TW_MAX_PIPE_AMOUNT;
}

/* Guests are numbered as they are loaded. */
static uint32_t slot_at(const Plumbing *p, const Reader *in, uint32_t place) {
    return place < in->slots ? p->home + place : place - in->slots + 1;
}

/* The links of the box at `place` come by rising place, `least` or more. */
static bool load_link(Plumbing *p, uint32_t place, uint32_t *least, Reader *in) {
    uint32_t earlier = get(in), flags = get(in), rate = get(in);
    int32_t flow = (int32_t)get(in);
    uint32_t slot = slot_at(p, in, place), other = slot_at(p, in, earlier);
    if (earlier < *least || earlier >= place || is_empty_slot(p, other)) return false;
    *least = earlier + 1;
    if (p->labels[other].links == TW_MAX_PIPE_LINKS || p->labels[other].fluid.id != p->labels[slot].fluid.id)
        return false;
    if (flags > ALL_FLAGS || rate > TW_MAX_PIPE_AMOUNT || flow < -TW_MAX_PIPE_AMOUNT || flow > TW_MAX_PIPE_AMOUNT)
        return false;
    Gate gate = {(int32_t)rate, flags & ONE_WAY, flags & OFF};
    bool from_higher = flags & FROM_HIGHER, backwards = from_higher ? flow > 0 : flow < 0;
    if (gate.one_way ? backwards : (rate || from_higher)) return false;
    if (!tw_plumbing_link(p, from_higher ? slot : other, from_higher ? other : slot, gate)) return false;
    set_flow(p->ports, tw_plumbing_port(p, slot, other), flow);
    return true;
}

static bool load_box(Plumbing *p, uint32_t place, tw_entity entity, Reader *in) {
    tw_pipe_box box = {.fluid = {get_wide(in)}};
    box.amount = (int32_t)get(in);
    box.capacity = (int32_t)get(in);
    box.height = (int32_t)get(in);
    box.base = (int32_t)get(in);
    uint32_t links = get(in), least = 0;
    if (is_guest(p, entity) != (place >= in->slots) || tw_plumbing_box_fault(&box) || links > TW_MAX_PIPE_LINKS)
        return false;
    if (!tw_plumbing_add(p, entity, &box)) return false;
    for (uint32_t i = 0; i < links; i++)
        if (!load_link(p, place, &least, in)) return false;
    return true;
}

static bool load_all(Plumbing *p, Reader *in) {
    uint32_t version = get(in);
    uint64_t spilled = get_wide(in), spills = get_wide(in);
    uint32_t slots = in->slots = get(in);
    if (version > 1 && get(in) != p->info.table.id) return false;
    uint32_t guests = version > 1 ? get(in) : 0;
    if (!version || version > VERSION || guests > TW_MAX_PIPE_SLOTS || spilled > MOST_SPILLED || spills > in->words)
        return false;
    if (slots > in->words || slots > TW_MAX_PIPE_SLOTS) return false;
    if (!tw_plumbing_reserve(p, 0, slots) || !tw_plumbing_reserve_spills(p, (int64_t)spills)) return false;
    p->info.spilled = (int64_t)spilled;
    for (uint64_t i = 0; i < spills; i++)
        if (!load_spill(p, in)) return false;
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint64_t high = get(in);
        if (high && !load_box(p, slot, (tw_entity){high << 32 | slot}, in)) return false;
    }
    for (uint64_t i = 0, last = 0; i < guests; i++) {
        tw_entity guest = {get_wide(in)};
        if (guest.bits <= last || !tw_table_of(guest).id || !load_box(p, slots + (uint32_t)i, guest, in)) return false;
        last = guest.bits;
    }
    return !in->overran && !in->words;
}

/* Builds a second state, so that a refusal leaves the first alone. Linking wakes all of it. */
bool tw_plumbing_load(Plumbing *p, const void *bytes, size_t size) {
    Plumbing loaded = {.world = p->world, .info.table = p->info.table};
    bool sound = size % 4 == 0 && load_all(&loaded, &(Reader){.at = bytes, .words = size / 4});
    tw_plumbing_free(sound ? p : &loaded);
    if (sound) *p = loaded;
    return sound;
}

/* ---- Migrate ---- */

/* Version 1 shows it only in its handles, and gives zero if it has none. */
static tw_table saved_table(Reader in) {
    uint32_t version = get(&in);
    get_wide(&in);
    uint64_t spills = get_wide(&in);
    uint32_t slots = get(&in), high = 0;
    if (version > 1) return (tw_table){get(&in)};
    if (spills) return tw_table_of((tw_entity){get_wide(&in)});
    for (; slots && !high && in.words; slots--) high = get(&in);
    return tw_table_of((tw_entity){(uint64_t)high << 32});
}

static bool carry_links(Plumbing *now, const Plumbing *old, uint32_t slot, const tw_migration *m) {
    tw_entity source = tw_migrate_handle(m, old->labels[slot].entity);
    EACH_PORT (port, old, slot) {
        tw_entity target = tw_migrate_handle(m, old->labels[old->ports[port].other].entity);
        if (!is_from_end(port) || tw_is_null(source) || tw_is_null(target)) continue;
        uint32_t from = slot_for(now, source), to = slot_for(now, target);
        if (!tw_plumbing_link(now, from, to, old->gates[port / 2])) return false;
        set_flow(now->ports, tw_plumbing_port(now, from, to), old->ports[port].flow);
    }
    return true;
}

/* Builds it again with the world's handles, whose order may be another. False if memory runs out. */
static bool carry_boxes(Plumbing *now, const Plumbing *old, tw_migration *m) {
    if (!tw_plumbing_reserve_spills(now, old->info.spill_count)) return false;
    for (int64_t i = 0; i < old->info.spill_count; i++) {
        tw_pipe_spill spill = old->spills[i];
        spill.box = tw_migrate_handle(m, spill.box);
        if (!tw_is_null(spill.box)) now->spills[now->info.spill_count++] = spill;
    }
    for (uint32_t slot = 0; slot < old->slots; slot++) {
        if (is_empty_slot(old, slot)) continue;
        const Label *label = &old->labels[slot];
        tw_entity entity = tw_migrate_handle(m, label->entity);
        tw_pipe_box box = {.amount = old->amounts[slot],
                           .capacity = old->boxes[slot].capacity,
                           .height = label->height,
                           .base = old->boxes[slot].base,
                           .fluid = label->fluid};
        if (tw_is_null(entity)) tw_migration_lose(m, "it has boxes for entities of a table that is not loaded");
        else if (!tw_plumbing_add(now, entity, &box)) return false;
    }
    for (uint32_t slot = 0; slot < old->slots; slot++)
        if (!is_empty_slot(old, slot) && !carry_links(now, old, slot, m)) return false;
    return true;
}

bool tw_plumbing_migrate(const Plumbing *p, const void *bytes, size_t size, tw_migration *m) {
    Plumbing old = {.world = p->world, .info.table = saved_table((Reader){.at = bytes, .words = size / 4})};
    if (old.info.table.id > TW_MAX_TABLES || !tw_plumbing_load(&old, bytes, size)) return false;
    Plumbing now = {.world = p->world, .info = {.table = p->info.table, .spilled = old.info.spilled}};
    tw_table table = migrated_table(m, old.info.table);
    bool sound = table.id != p->info.table.id || carry_boxes(&now, &old, m);
    if (table.id && table.id != p->info.table.id && (old.info.boxes || old.info.spill_count))
        tw_migration_lose(m, "its boxes are of the table \"%s\", and the world's of \"%s\"",
                          tw_table_about(p->world, table)->name, tw_table_about(p->world, p->info.table)->name);
    if (!table.id && old.guests.count) tw_migration_lose(m, "its boxes were given in a table that is not loaded");
    if (sound) tw_plumbing_save(&now, tw_migration_write, m);
    tw_plumbing_free(&old);
    tw_plumbing_free(&now);
    return sound;
}

/* ---- Hash. A recording asks for it twice a tick, so it skips the bytes. Terms are summed, and so run side by side. */

TW_INLINE uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93u;
    return hash ^ hash >> 32;
}

TW_INLINE uint64_t pair(int64_t high, int64_t low) { return (uint64_t)high << 32 | (uint32_t)low; }

uint64_t tw_plumbing_hash(const Plumbing *p) {
    uint64_t hash = mix(1, (uint64_t)p->info.spilled);
    for (int64_t i = 0; i < p->info.spill_count; i++)
        hash = mix(mix(mix(hash, p->spills[i].box.bits), p->spills[i].fluid.id), (uint64_t)p->spills[i].amount);
    for (uint32_t slot = 0; slot < p->slots; slot++) {
        if (is_empty_slot(p, slot)) continue;
        const Label *label = &p->labels[slot];
        uint64_t seed = mix(0, label->entity.bits);
        hash += mix(mix(mix(seed, label->fluid.id), pair(label->height, p->boxes[slot].base)),
                    pair(p->boxes[slot].capacity, p->amounts[slot]));
        EACH_PORT (port, p, slot) {
            const Port *end = &p->ports[port];
            if (precedes(p, slot, end->other)) break;
            uint64_t gate = end->gated ? pair(flags_of(p, port), p->gates[port / 2].rate) : 0;
            bool to_guest = end->other < p->home;
            uint64_t ends = to_guest ? mix(seed, p->labels[end->other].entity.bits) : seed;
            hash += mix(mix(ends, pair(to_guest ? 0 : end->other - p->home, end->flow)), gate);
        }
    }
    return hash;
}
