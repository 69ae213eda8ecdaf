/* Seeded random operations, by the host and by systems, leave the world exactly as they leave the reference. */
#include "fixture.h"
#include "reference.h"

enum { REMEMBERED = 64, MOST_ACTS = 40 };

typedef enum verb { SPAWN, DESTROY, ADD, ATTACH, DETACH, VERBS } verb;

typedef struct act {
    verb verb;
    tw_entity entity;
    int32_t value;
} act;

typedef struct trial {
    tw_world *w;
    reference twin;
    uint64_t seed, draws;
    tw_entity remembered[REMEMBERED]; /* living, newborn, dead and null */
    act acts[MOST_ACTS];              /* what the table system did in this tick, and what it was told */
    int act_count;
} trial;

static uint32_t draw(trial *t, int64_t bound) { return tw_random_below(t->seed, t->draws++, 0, (uint32_t)bound); }
static void remember(trial *t, tw_entity entity) { t->remembered[draw(t, REMEMBERED)] = entity; }

static tw_entity pick(trial *t) {
    if (t->twin.count && draw(t, 2)) remember(t, t->twin.rows[draw(t, t->twin.count)].entity);
    return t->remembered[draw(t, REMEMBERED)];
}

/* ---- The host ---- */

static void host_spawn(trial *t, int64_t count) {
    reference *r = &t->twin;
    bool shielded = draw(t, 2);
    int32_t *values = test_malloc((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (int32_t)draw(t, 50);
    tw_layout layout = layout_of(t->w, shielded ? "shield" : "hp");
    tw_status status = count == 1 ? tw_spawn(t->w, r->table, layout, values, NULL)
                                  : tw_spawn_many(t->w, r->table, count, layout, values, NULL);
    bool full = r->when_full != TW_GROW && count + (r->when_full == TW_REFUSE ? r->count : 0) > r->capacity;
    assert_int_equal(status, full ? TW_ERR_FULL : TW_OK);
    if (full) r->refused += count;
    if (!full && r->when_full == TW_EVICT) reference_evict(r, r->count + count - r->capacity);
    reference_commit(r);
    for (int64_t i = 0; i < count && !full; i++)
        remember(t,
                 reference_spawn(r, (unit){.hp = shielded ? 0 : values[i], .shield = values[i], .shielded = shielded}));
    reference_commit(r);
    test_free(values);
}

static tw_status status_of(trial *t, tw_entity entity) {
    return tw_is_null(entity) ? TW_ERR_NULL : reference_row(&t->twin, entity) ? TW_OK : TW_ERR_STALE;
}

static void host_destroy_two(trial *t) {
    tw_entity pair[2];
    for (int i = 0; i < 2; i++) pair[i] = pick(t);
    tw_status wanted = status_of(t, pair[0]) ? status_of(t, pair[0]) : status_of(t, pair[1]);
    assert_int_equal(tw_destroy_many(t->w, 2, pair), wanted);
    for (int i = 0; i < 2 && !wanted; i++) reference_destroy(&t->twin, pair[i]);
    reference_commit(&t->twin);
}

static void host_act(trial *t) {
    tw_entity entity = pick(t);
    tw_layout shield = layout_of(t->w, "shield");
    tw_status wanted = status_of(t, entity);
    unit nobody = {0}, *it = wanted ? &nobody : reference_row(&t->twin, entity);
    int32_t value = (int32_t)draw(t, 50);
    assert_int_equal(tw_alive(t->w, entity), wanted == TW_OK);
    switch (draw(t, 9)) {
    case 0: host_spawn(t, 1); break;
    case 1: host_spawn(t, 2 + draw(t, 5)); break;
    case 2: host_destroy_two(t); break;
    case 3:
        assert_int_equal(tw_destroy(t->w, entity), wanted);
        it->doomed = true;
        reference_commit(&t->twin);
        break;
    case 4:
        assert_int_equal(tw_set(t->w, entity, layout_of(t->w, "id"), &value), wanted);
        it->id = value;
        break;
    case 5:
        assert_int_equal(tw_attach(t->w, entity, shield, &value), wanted);
        it->shielded = true;
        it->shield = value;
        break;
    case 6:
        assert_int_equal(tw_detach(t->w, entity, shield), wanted);
        it->shielded = false;
        break;
    case 7:
        assert_int_equal(tw_get(t->w, entity, shield, &value), wanted || it->shielded ? wanted : TW_ERR_ABSENT);
        if (it->shielded) assert_int_equal(value, it->shield);
        break;
    default:
        if (draw(t, 8)) break;
        expect_ok(t->w, tw_sort(t->w, t->twin.table));
        reference_sort(&t->twin);
    }
}

/* ---- Systems, each followed by its twin ---- */

static uint32_t fate_of(tw_entity entity, int64_t tick) { return tw_random_below((uint64_t)tick, entity.bits, 0, 24); }

static void live(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    int32_t *hp = tw_write_i32(b, "hp.v"), *shield = tw_write_i32(b, "shield.v");
    for (tw_row i = 0; i < b->count; i++) {
        uint32_t fate = fate_of(entities[i], b->tick);
        hp[i] += shield[i]-- % 3;
        if (fate < 2) tw_batch_destroy_at(b, 1, &i);
        if (fate == 1 || fate == 2) *tw_write_i32(tw_batch_spawn(b, "units"), "shield.v") = hp[i];
    }
}

static void twin_live(reference *r, int64_t tick) {
    for (unit *it = r->rows; it < r->rows + r->count; it++) {
        if (!it->shielded) continue;
        it->hp += it->shield-- % 3;
        it->doomed |= fate_of(it->entity, tick) < 2;
    }
    /* A row system's deaths are all known before any of its births is admitted. */
    for (const unit *it = r->rows; it < r->rows + r->count; it++) {
        uint32_t fate = fate_of(it->entity, tick);
        if (it->shielded && (fate == 1 || fate == 2)) reference_spawn(r, (unit){.shielded = true, .shield = it->hp});
    }
}

static void meddle(tw_batch *b) {
    trial *t = b->context;
    t->act_count = (int)draw(t, MOST_ACTS);
    for (act *a = t->acts; a < t->acts + t->act_count; a++) {
        a->verb = draw(t, VERBS);
        a->entity = pick(t);
        a->value = (int32_t)draw(t, 50);
        if (a->verb == DESTROY) a->value = tw_batch_destroy(b, a->entity);
        if (a->verb == ADD) tw_add_i32(b, "hp.v", a->entity, a->value);
        if (a->verb == ATTACH) tw_batch_attach(b, "has(shield)", a->entity, &a->value);
        if (a->verb == DETACH) tw_batch_detach(b, "has(shield)", a->entity);
        if (a->verb != SPAWN) continue;
        tw_batch *young = tw_batch_spawn(b, "units");
        if (young->count) *tw_write_i32(young, "id.v") = a->value;
        a->entity = young->count ? tw_entities(young)[0] : TW_NULL;
        remember(t, a->entity);
    }
}

static void twin_meddle(trial *t) {
    reference *r = &t->twin;
    for (const act *a = t->acts; a < t->acts + t->act_count; a++) {
        if (a->verb == SPAWN) assert_int_equal(reference_spawn(r, (unit){.id = a->value}).bits, a->entity.bits);
        if (a->verb == DESTROY) assert_int_equal(reference_destroy(r, a->entity), a->value);
    }
    for (const act *a = t->acts; a < t->acts + t->act_count; a++) {
        if (a->verb == SPAWN || a->verb == DESTROY || tw_is_null(a->entity)) continue;
        unit *it = reference_row_or_newborn(r, a->entity);
        r->dropped_adds += !it;
        if (!it) continue;
        it->parts++;
        if (a->verb == ADD) it->hp += a->value;
        if (a->verb == ATTACH && !it->shielded) it->shield = a->value;
        if (a->verb != ADD) it->shielded = a->verb == ATTACH;
    }
}

/* ---- The comparison ---- */

static void expect_same(trial *t) {
    static unit got[REFERENCE_ROOM];
    static tw_entity entities[REFERENCE_ROOM];
    static bool shielded[REFERENCE_ROOM];
    const reference *r = &t->twin;
    tw_table_info info = *tw_table_about(t->w, r->table);
    assert_int_equal(info.rows, r->count);
    assert_int_equal(info.slots, r->slots);
    assert_int_equal(info.refused, r->refused);
    assert_int_equal(info.evicted, r->evicted);
    assert_int_equal(info.dropped_adds, r->dropped_adds);
    assert_int_equal(info.spawned - info.destroyed, r->count);
    expect_ok(t->w, tw_copy_entities(t->w, r->table, 0, r->count, entities));
    expect_ok(t->w, tw_copy_column(t->w, r->table, column_named(t->w, r->table, "has(shield)"), 0, r->count, shielded));
    tw_layout layout = TW_LAYOUT(t->w, .fields = "id hp shield", .stride = sizeof(unit),
                                 .offsets = (size_t[]){offsetof(unit, id), offsetof(unit, hp), offsetof(unit, shield)});
    expect_ok(t->w, tw_copy_out(t->w, r->table, 0, r->count, layout, got));
    for (int i = 0; i < r->count; i++) {
        const unit *it = &r->rows[i];
        if (!tw_same(entities[i], it->entity) || !tw_alive(t->w, it->entity) || got[i].id != it->id ||
            got[i].hp != it->hp || shielded[i] != it->shielded || got[i].shield != (it->shielded ? it->shield : 7))
            fail_msg("seed %d, tick %d: row %d differs", (int)t->seed, (int)tw_tick(t->w), i);
    }
}

/* The seed also picks the mode, the size, the answer to a full table and whether there is a commit point. */
static void run_trial(trial *t) {
    reference *r = &t->twin;
    bool large = t->seed % 5 == 4, commit_point = t->seed % 2;
    t->w = with_components(
        TW_WORLD(.checked = t->seed % 4 == 1, .threads = t->seed % 4 < 2 ? 1 : 3, .always_split = true));
    r->when_full = t->seed % 3;
    r->capacity = large ? PAGE + 30 : 5 + draw(t, 100);
    r->table = TW_TABLE(t->w, .name = "units", .components = "id hp", .optional = "shield", .sort_by = "hp.v",
                        .sort_every = 7, .capacity = r->capacity, .when_full = r->when_full,
                        .evict_by = r->when_full == TW_EVICT ? "hp.v" : NULL);
    TW_SYSTEM(t->w, .name = "live", .run = live, .writes = "hp shield", .spawns = "units", .destroys = "units");
    if (commit_point) tw_commit_point(t->w, "midday");
    TW_SYSTEM(t->w, .name = "meddle", .run = meddle, .kind = TW_TABLE_SYSTEM, .context = t, .adds = "hp.v has(shield)",
              .spawns = "units", .destroys = "units");
    for (int i = 0; large && i < 4; i++) host_spawn(t, PAGE / 4);
    for (int64_t tick = 0; tick < (large ? 15 : 60); tick++) {
        for (uint32_t acts = draw(t, 20); acts > 0; acts--) host_act(t);
        expect_same(t);
        expect_ok(t->w, tw_step(t->w, 1));
        twin_live(r, tick);
        if (commit_point) reference_commit(r);
        twin_meddle(t);
        reference_commit(r);
        if (tick % 7 == 0) reference_sort(r);
        expect_same(t);
    }
    tw_world_free(t->w);
}

static void the_world_agrees_with_the_reference(void **state) {
    static trial t;
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        memset(&t, 0, sizeof t);
        t.seed = seed;
        run_trial(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_world_agrees_with_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
