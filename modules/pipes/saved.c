/* Save, load and hash. All three go by slot, so equal networks give equal bytes however they were built.
 *
 * The bytes are little-endian 32-bit words; a handle, a symbol or a total takes two, the low one first.
 *
 *     version, spilled, count of spills, count of slots
 *     each spill   box, fluid, amount
 *     each slot    the high word of its handle, which is 0 and ends it if there is no box;
 *                  fluid, amount, capacity, height, base, count of links to lower slots
 *     each link    the lower slot, flags, rate, flow into the higher
 *
 * An empty slot takes a word, so that a short file cannot ask for much memory. */
#include "plumbing.h"

#include <tickwork/reflect.h>

#define VERSION 1
#define MOST_SPILLED (INT64_MAX / 2)

enum { ONE_WAY = 1, OFF = 2, FROM_HIGHER = 4, ALL_FLAGS = 7 };

/* `port` is the end at the higher slot. */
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

static void save_box(const Plumbing *p, uint32_t slot, Writer *out) {
    put_wide(out, p->labels[slot].fluid.id);
    put(out, (uint32_t)p->amounts[slot]);
    put(out, (uint32_t)p->boxes[slot].capacity);
    put(out, (uint32_t)p->labels[slot].height);
    put(out, (uint32_t)p->boxes[slot].base);
    uint32_t lower = 0;
    EACH_PORT (port, p, slot) lower += p->ports[port].other < slot;
    put(out, lower);
    EACH_PORT (port, p, slot) {
        if (p->ports[port].other > slot) break;
        put(out, p->ports[port].other);
        put(out, flags_of(p, port));
        put(out, (uint32_t)p->gates[port / 2].rate);
        put(out, (uint32_t)p->ports[port].flow);
    }
}

void tw_plumbing_save(const Plumbing *p, tw_sink_fn *write, void *sink) {
    Writer out = {.write = write, .sink = sink};
    uint32_t slots = p->slots;
    while (slots && is_empty_slot(p, slots - 1)) slots--;
    put(&out, VERSION);
    put_wide(&out, (uint64_t)p->info.spilled);
    put_wide(&out, (uint64_t)p->info.spill_count);
    put(&out, slots);
    for (int64_t i = 0; i < p->info.spill_count; i++) {
        put_wide(&out, p->spills[i].box.bits);
        put_wide(&out, p->spills[i].fluid.id);
        put(&out, (uint32_t)p->spills[i].amount);
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        put(&out, (uint32_t)(p->labels[slot].entity.bits >> 32));
        if (!is_empty_slot(p, slot)) save_box(p, slot, &out);
    }
    write(sink, out.bytes, out.used);
}

/* ---- Load. The bytes are not trusted. ---- */

typedef struct Reader {
    const unsigned char *at;
    size_t words;
    bool overran; /* reads past the end give 0 */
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
    return tw_table_of(spill.box).id == p->info.table.id && spill.fluid.id && spill.amount > 0 &&
           spill.amount <= TW_MAX_PIPE_AMOUNT;
}

/* The links of a box come by rising slot, `least` or more. */
static bool load_link(Plumbing *p, uint32_t slot, uint32_t *least, Reader *in) {
    uint32_t other = get(in), flags = get(in), rate = get(in);
    int32_t flow = (int32_t)get(in);
    if (other < *least || other >= slot || is_empty_slot(p, other)) return false;
    *least = other + 1;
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

static bool load_slot(Plumbing *p, uint32_t slot, Reader *in) {
    uint64_t high = get(in);
    if (!high) return true;
    tw_entity entity = {high << 32 | slot};
    tw_pipe_box box = {.fluid = {get_wide(in)}};
    box.amount = (int32_t)get(in);
    box.capacity = (int32_t)get(in);
    box.height = (int32_t)get(in);
    box.base = (int32_t)get(in);
    uint32_t links = get(in), least = 0;
    if (tw_table_of(entity).id != p->info.table.id || tw_plumbing_box_fault(&box) || links > TW_MAX_PIPE_LINKS)
        return false;
    if (!tw_plumbing_add(p, entity, &box)) return false;
    for (uint32_t i = 0; i < links; i++)
        if (!load_link(p, slot, &least, in)) return false;
    return true;
}

static bool load_all(Plumbing *p, Reader *in) {
    uint32_t version = get(in);
    uint64_t spilled = get_wide(in), spills = get_wide(in);
    uint32_t slots = get(in);
    if (version != VERSION || spilled > MOST_SPILLED || spills > in->words) return false;
    if (slots > in->words || slots > TW_MAX_PIPE_SLOTS) return false;
    if (!tw_plumbing_reserve(p, slots) || !tw_plumbing_reserve_spills(p, (int64_t)spills)) return false;
    p->info.spilled = (int64_t)spilled;
    for (uint64_t i = 0; i < spills; i++)
        if (!load_spill(p, in)) return false;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (!load_slot(p, slot, in)) return false;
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

/* ---- Migrate. A handle keeps its slot, so only the table in it can change. ---- */

/* The first in the bytes, or null. Of a box it lacks the slot. */
static tw_entity first_handle(Reader in) {
    get(&in);
    get_wide(&in);
    uint64_t spills = get_wide(&in);
    uint32_t slots = get(&in), high = 0;
    if (spills) return (tw_entity){get_wide(&in)};
    for (; slots && !high && in.words; slots--) high = get(&in);
    return (tw_entity){(uint64_t)high << 32};
}

bool tw_plumbing_migrate(const Plumbing *p, const void *bytes, size_t size, tw_migration *m) {
    tw_entity saved = first_handle((Reader){.at = bytes, .words = size / 4}), now = tw_migrate_handle(m, saved);
    bool same_table = tw_table_of(now).id == p->info.table.id;
    if (tw_is_null(saved) || (same_table && tw_same(saved, now))) {
        tw_migration_write(m, bytes, size);
        return true;
    }
    Plumbing old = {.world = p->world, .info.table = tw_table_of(saved)};
    if (!tw_plumbing_load(&old, bytes, size)) return false;
    if (!same_table && !tw_is_null(now))
        tw_migration_lose(m, "its boxes are of the table \"%s\", and the world's of \"%s\"",
                          tw_table_about(p->world, tw_table_of(now))->name,
                          tw_table_about(p->world, p->info.table)->name);
    for (uint32_t slot = 0; slot < old.slots; slot++)
        old.labels[slot].entity = tw_migrate_handle(m, old.labels[slot].entity);
    for (int64_t i = 0; i < old.info.spill_count; i++) old.spills[i].box = tw_migrate_handle(m, old.spills[i].box);
    tw_plumbing_save(same_table ? &old : &(Plumbing){.info.spilled = old.info.spilled}, tw_migration_write, m);
    tw_plumbing_free(&old);
    return true;
}

/* ---- Hash. A recording asks for it twice a tick, so it skips the bytes. Terms are summed, and so run side by side. */

TW_INLINE uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93u;
    return hash ^ hash >> 32;
}

TW_INLINE uint64_t pair(int64_t high, int64_t low) { return (uint64_t)high << 32 | (uint32_t)low; }

uint64_t tw_plumbing_hash(const Plumbing *p) {
    uint64_t hash = mix(VERSION, (uint64_t)p->info.spilled);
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
            if (end->other > slot) break;
            uint64_t gate = end->gated ? pair(flags_of(p, port), p->gates[port / 2].rate) : 0;
            hash += mix(mix(seed, pair(end->other, end->flow)), gate);
        }
    }
    return hash;
}
