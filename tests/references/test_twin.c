/* Seeded random operations, from the host and from a system, against a twin that settles deaths by scanning. */
#include "configurations.h"
#include "disk.h"
#include "fixture.h"

enum { MOST = 2500, CAPACITY = 40, ROUNDS = 120 };
enum { AIM, OWNER, NOTE, FIELDS };
static const char *const components[FIELDS] = {"aim", "owner", "note"};
static const char *const fields[FIELDS] = {"aim.to", "owner.to", "note.to"};

typedef struct Thing {
    tw_entity self, to[FIELDS];
    bool alive, dying, newborn, owned;
    int heard;
} Thing;

typedef struct Twin {
    Thing things[MOST]; /* by id */
    int32_t count;
    tw_entity focus;
} Twin;

typedef struct Game {
    Twin twin, kept;
    tw_world *w;
    tw_table tables[2]; /* "crowd" is sorted, and "cache" evicts */
    uint64_t random, order_heard;
    int cascaded, cleared, evicted;
} Game;

static int32_t roll(Game *g, int32_t sides) { return (int32_t)(tw_mix(++g->random) % (uint64_t)sides); }

/* Mostly a recent one, living or not. */
static Thing *pick(Game *g) {
    int32_t count = g->twin.count;
    return &g->twin.things[count - 1 - roll(g, count < 200 || !roll(g, 8) ? count : 200)];
}

static Thing *find(Twin *twin, tw_entity entity) {
    for (int32_t id = twin->count; id-- > 0;)
        if (tw_same(twin->things[id].self, entity)) return &twin->things[id];
    return NULL;
}

static tw_entity any_target(Game *g) { return g->twin.count && roll(g, 6) ? pick(g)->self : TW_NULL; }
static bool in_cache(const Game *g, const Thing *thing) { return tw_table_of(thing->self).id == g->tables[1].id; }
static bool stays(const Thing *thing) { return thing && thing->alive && !thing->dying; }
static bool is_lost(Twin *twin, tw_entity target) { return !tw_is_null(target) && !stays(find(twin, target)); }

/* The module's rule: every third in the cache takes what it has a note about. */
static Thing *taken_along(Game *g, const Thing *thing) {
    return in_cache(g, thing) && (thing - g->twin.things) % 3 == 0 ? find(&g->twin, thing->to[NOTE]) : NULL;
}

static void hear(tw_batch *b, int64_t count, const tw_entity *dying) {
    Game *g = b->context;
    for (int64_t i = 0; i < count; i++) {
        Thing *thing = find(&g->twin, dying[i]), *along = taken_along(g, thing);
        thing->heard++;
        g->order_heard = tw_mix(g->order_heard ^ dying[i].bits);
        if (along) tw_batch_destroy(b, along->self);
    }
}

static void spread(Game *g) {
    for (bool more = true; more;) {
        more = false;
        for (Thing *thing = g->twin.things; thing < g->twin.things + g->twin.count; thing++) {
            Thing *along = thing->alive && thing->dying ? taken_along(g, thing) : NULL;
            if (stays(along)) more = along->dying = true;
            if (!stays(thing) || !is_lost(&g->twin, thing->to[OWNER])) continue;
            more = thing->dying = true;
            g->cascaded++;
        }
    }
}

static void evict_down_to(Game *g, int room) {
    Thing *end = g->twin.things + g->twin.count;
    for (Thing *thing = g->twin.things; thing < end; thing++) room -= stays(thing) && in_cache(g, thing);
    for (Thing *thing = g->twin.things; thing < end && room < 0; thing++) {
        if (!stays(thing) || !in_cache(g, thing) || thing->newborn) continue;
        thing->dying = true;
        room++;
        g->evicted++;
    }
}

static void commit(Game *g) {
    spread(g);
    evict_down_to(g, CAPACITY);
    spread(g);
    for (Thing *thing = g->twin.things; thing < g->twin.things + g->twin.count; thing++) {
        thing->alive = stays(thing);
        thing->newborn = false;
        if (!thing->alive || !is_lost(&g->twin, thing->to[AIM])) continue;
        thing->to[AIM] = TW_NULL;
        g->cleared++;
    }
    if (is_lost(&g->twin, g->twin.focus)) g->twin.focus = TW_NULL;
}

static Thing invent(Game *g) {
    Thing thing = {.alive = true, .owned = !roll(g, 3)};
    for (int field = 0; field < FIELDS; field++) thing.to[field] = any_target(g);
    if (!thing.owned) thing.to[OWNER] = TW_NULL;
    return thing;
}

static void spawn_in_tick(Game *g, tw_batch *b) {
    Thing thing = invent(g);
    tw_batch *row = tw_batch_spawn(b, roll(g, 3) ? "crowd" : "cache");
    *tw_write_i32(row, "id.v") = g->twin.count;
    *tw_write_i32(row, "hp.v") = roll(g, 100);
    for (int field = 0; field < FIELDS; field++)
        if (field != OWNER || thing.owned) *tw_write_entity(row, fields[field]) = thing.to[field];
    thing.self = *tw_entities(row);
    thing.newborn = true;
    g->twin.things[g->twin.count++] = thing;
}

static void act(tw_batch *b) {
    static const char *const columns[FIELDS] = {"crowd:aim.to", "crowd:owner.to", "crowd:note.to"};
    Game *g = b->context;
    for (int left = roll(g, 25); left > 0; left--) {
        Thing *thing = pick(g);
        tw_row row = tw_row_of(b, "crowd", thing->self);
        int choice = roll(g, 10), field = roll(g, FIELDS);
        if (choice < 5) {
            spawn_in_tick(g, b);
        } else if (choice == 5) {
            thing->dying |= tw_batch_destroy(b, thing->self);
        } else if (row != TW_NO_ROW && (field != OWNER || thing->owned)) {
            tw_write_entity(b, columns[field])[row] = thing->to[field] = any_target(g);
        }
    }
}

static void adopt(tw_batch *b) {
    Game *g = b->context;
    Thing *thing = pick(g);
    if (!thing->alive) return;
    thing->to[OWNER] = (thing->owned = !thing->owned) ? any_target(g) : TW_NULL;
    if (thing->owned) tw_batch_attach(b, "owner", thing->self, &thing->to[OWNER]);
    else tw_batch_detach(b, "owner", thing->self);
}

static void spawn_as_host(Game *g) {
    Thing thing = invent(g);
    int32_t table = !roll(g, 3);
    bool evicts = table && tw_rows(g->w, g->tables[1]) == CAPACITY;
    expect_ok(g->w, tw_spawn(g->w, g->tables[table], layout_of(g->w, "id"), &g->twin.count, &thing.self));
    if (evicts) {
        evict_down_to(g, CAPACITY - 1);
        commit(g);
    }
    for (int field = 0; field < FIELDS; field++)
        if (field != OWNER || thing.owned)
            expect_ok(g->w, tw_attach(g->w, thing.self, layout_of(g->w, components[field]), &thing.to[field]));
    g->twin.things[g->twin.count++] = thing;
}

static void act_as_host(Game *g) {
    tw_world *w = g->w;
    Thing *thing = pick(g);
    int choice = roll(g, 12), field = roll(g, FIELDS);
    if (choice < 5 || !thing->alive) {
        spawn_as_host(g);
    } else if (choice == 5) {
        expect_ok(w, tw_destroy(w, thing->self));
        thing->dying = true;
        commit(g);
    } else if (choice == 6) {
        expect_ok(w, tw_detach(w, thing->self, layout_of(w, "owner")));
        thing->owned = false;
        thing->to[OWNER] = TW_NULL;
    } else if (choice == 7) {
        g->twin.focus = any_target(g);
        expect_ok(w, tw_set_resource(w, layout_of(w, "focus"), &g->twin.focus));
    } else if (choice == 8) {
        expect_ok(w, tw_sort(w, g->tables[0]));
    } else if (field != OWNER || thing->owned) {
        thing->to[field] = any_target(g);
        expect_ok(w, tw_set(w, thing->self, layout_of(w, components[field]), &thing->to[field]));
    }
}

static void expect_same(Game *g) {
    tw_entity to;
    for (Thing *thing = g->twin.things; thing < g->twin.things + g->twin.count; thing++) {
        assert_int_equal(tw_alive(g->w, thing->self), thing->alive);
        assert_int_equal(thing->heard, !thing->alive && in_cache(g, thing));
        for (int field = 0; field < FIELDS && thing->alive; field++) {
            if (tw_get(g->w, thing->self, layout_of(g->w, components[field]), &to) != TW_OK) to = TW_NULL;
            assert_int_equal(to.bits, thing->to[field].bits);
        }
    }
    expect_ok(g->w, tw_get_resource(g->w, layout_of(g->w, "focus"), &to));
    assert_int_equal(to.bits, g->twin.focus.bits);
}

/* FIELDS stands for all of them. */
static void expect_referrers(Game *g, int field, tw_entity target) {
    static tw_entity got[MOST];
    static int32_t ids[MOST];
    int64_t count, only_counted, found = 0;
    expect_ok(g->w, tw_referrers(g->w, field < FIELDS ? fields[field] : NULL, target, MOST, got, &count));
    expect_ok(g->w, tw_referrers(g->w, field < FIELDS ? fields[field] : NULL, target, 0, NULL, &only_counted));
    for (int table = 0; table < 2; table++) {
        int64_t rows = tw_rows(g->w, g->tables[table]);
        expect_ok(g->w, tw_copy_out(g->w, g->tables[table], 0, rows, layout_of(g->w, "id"), ids));
        for (int64_t row = 0; row < rows; row++) {
            const Thing *thing = &g->twin.things[ids[row]];
            bool refers = false;
            for (int k = 0; k < FIELDS; k++) refers |= (field == k || field == FIELDS) && tw_same(thing->to[k], target);
            if (refers) assert_int_equal(got[found++].bits, thing->self.bits);
        }
    }
    assert_int_equal(count, found);
    assert_int_equal(only_counted, found);
}

static void set_up(Game *g) {
    tw_world *w = with_components(g->w);
    tw_component(w, "aim", "to:entity@clear");
    tw_component(w, "owner", "to:entity@destroy");
    tw_component(w, "note", "to:entity@index");
    tw_resource(w, "focus", "to:entity@clear");
    g->tables[0] = TW_TABLE(w, .name = "crowd", .components = "id hp aim note", .optional = "owner", .sort_by = "hp.v",
                            .sort_every = 7);
    g->tables[1] = TW_TABLE(w, .name = "cache", .components = "id hp note", .optional = "aim owner",
                            .capacity = CAPACITY, .when_full = TW_EVICT, .evict_by = "id.v");
    TW_OBSERVER(w, .name = "aimed", .table = "crowd", .event = TW_CHANGED, .column = "aim.to", .copy = "aim");
    TW_MODULE(w, .name = "ear", .kind = "game", .state = g, .watches = "cache", .on_deaths = hear);
    TW_SYSTEM(w, .name = "act", .run = act, .context = g, .kind = TW_TABLE_SYSTEM, .tables = "crowd",
              .writes = "crowd:aim crowd:owner crowd:note", .spawns = "crowd cache", .destroys = "crowd cache");
    TW_SYSTEM(w, .name = "adopt", .run = adopt, .context = g, .kind = TW_TABLE_SYSTEM, .adds = "has(owner)",
              .after = "act");
    expect_ok(w, tw_build(w));
}

typedef struct Play {
    uint64_t seed;
    bool asks; /* which updates the indexes at other moments, and must change nothing */
    uint64_t *order_heard;
} Play;

static void play(tw_world *w, const void *context) {
    const Play *how = context;
    static Game game;
    Game *g = memset(&game, 0, sizeof game);
    test_disk disk = {0};
    tw_snapshot *snapshot = NULL;
    g->w = w;
    g->random = how->seed << 32;
    set_up(g);
    expect_ok(w, use_disk(w, &disk));
    spawn_as_host(g);
    for (int round = 0; round < ROUNDS; round++) {
        for (int left = roll(g, 12); left > 0; left--) {
            act_as_host(g);
            tw_entity target = pick(g)->self;
            if (how->asks) expect_referrers(g, left % (FIELDS + 1), target);
        }
        if (round % 10 == 3) {
            expect_ok(w, round % 20 == 3 ? tw_snapshot_take(w, &snapshot) : tw_save(w, "kept"));
            g->kept = g->twin;
        } else if (round % 10 == 6) {
            expect_ok(w, round % 20 == 6 ? tw_restore(w, snapshot) : tw_load(w, "kept"));
            g->twin = g->kept;
        }
        expect_same(g);
        expect_ok(w, tw_step(w, 1));
        commit(g);
        expect_same(g);
    }
    assert_true(g->cascaded > 50 && g->cleared > 50 && g->evicted > 5);
    if (*how->order_heard) assert_int_equal(g->order_heard, *how->order_heard);
    *how->order_heard = g->order_heard;
    disk_wipe(&disk);
}

static void the_world_matches_its_twin_whenever_it_is_asked(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        uint64_t hashes[2], order_heard = 0;
        for (int asks = 0; asks < 2; asks++) {
            tw_world *w = TW_WORLD(.seed = seed);
            play(w, &(Play){seed, asks, &order_heard});
            hashes[asks] = tw_hash(w);
            tw_world_free(w);
        }
        assert_int_equal(hashes[0], hashes[1]);
    }
}

static void every_configuration_gives_one_hash(void **state) {
    (void)state;
    expect_one_hash(play, &(Play){7, true, &(uint64_t){0}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_world_matches_its_twin_whenever_it_is_asked),
        cmocka_unit_test(every_configuration_gives_one_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
