/* Seeded random moves, clones and changes to lists, by the host and by systems, leave the world as they leave the
 * roster. So does going back, and the hash that the world keeps up to date is the one that it would work out afresh. */
#include "fixture.h"
#include "roster.h"

enum { REMEMBERED = 32, KEPT = 4, TICKS = 40 };

static const char *const NAMES[PLACES] = {"units", "corpses", "pens"};

typedef struct trial {
    tw_world *w;
    roster now, past[TICKS + 1];
    uint64_t hashes[TICKS + 1];
    uint64_t seed, draws;
    tw_entity remembered[REMEMBERED]; /* living, dead and null */
    tw_entity clones[ROSTER_ROOM];    /* that a system made of each unit in this tick */
} trial;

static int draw(trial *t, int bound) { return (int)tw_random_below(t->seed, t->draws++, 0, (uint32_t)bound); }
static tw_table table_at(place where) { return (tw_table){where + 1}; }

static tw_entity pick(trial *t) {
    tw_entity *chosen = &t->remembered[draw(t, REMEMBERED)];
    if (t->now.count && draw(t, 8)) *chosen = t->now.members[draw(t, t->now.count)].entity;
    return *chosen;
}

static tw_status status_of(trial *t, tw_entity entity) {
    return tw_is_null(entity) ? TW_ERR_NULL : roster_find(&t->now, entity) ? TW_OK : TW_ERR_STALE;
}

/* ---- The host ---- */

static void host_spawn(trial *t) {
    member it = {.place = draw(t, 4) ? UNITS : (place)draw(t, PLACES), .id = draw(t, 30)};
    bool fits = roster_admits(&t->now, it.place, 1);
    assert_int_equal(tw_spawn(t->w, table_at(it.place), TW_LAYOUT(t->w, .fields = "id.v"), &it.id, &it.entity),
                     fits ? TW_OK : TW_ERR_FULL);
    if (!fits) return;
    roster_make_room(&t->now, it.place, 1);
    roster_add(&t->now, it);
}

static void host_move(trial *t) {
    tw_entity pair[2] = {pick(t), pick(t)};
    int count = 1 + draw(t, 2), arrivals = 0;
    place to = (place)draw(t, PLACES);
    bool arrives[2] = {false, false};
    tw_status wanted = TW_OK;
    for (int i = 0; i < count && !wanted; i++) {
        wanted = status_of(t, pair[i]);
        arrivals += arrives[i] =
            !wanted && roster_find(&t->now, pair[i])->place != to && !(i && tw_same(pair[0], pair[1]));
    }
    if (!wanted && !roster_admits(&t->now, to, arrivals)) wanted = TW_ERR_FULL;
    assert_int_equal(tw_move_many(t->w, count, pair, table_at(to)), wanted);
    if (wanted) return;
    roster_make_room(&t->now, to, arrivals);
    for (int i = 0; i < count; i++)
        if (arrives[i]) roster_move(&t->now, pair[i], to);
}

static void host_clone(trial *t, tw_entity entity, const member *original) {
    member clone = *original;
    bool fits = roster_admits(&t->now, clone.place, 1);
    if (clone.place == CORPSES && !tw_is_null(clone.pal)) return; /* its pal might be the one that is evicted */
    assert_int_equal(tw_clone(t->w, entity, &clone.entity), fits ? TW_OK : TW_ERR_FULL);
    if (!fits) return;
    roster_make_room(&t->now, clone.place, 1);
    roster_add(&t->now, clone);
}

static void host_splice(trial *t, member *it) {
    int16_t elements[LONGEST_PATH], out[LONGEST_PATH];
    int at = draw(t, it->length + 1), removed = draw(t, 2) ? 0 : draw(t, it->length - at + 1);
    int count = draw(t, draw(t, 4) ? 3 : LONGEST_PATH) % (LONGEST_PATH - it->length + removed + 1);
    for (int i = 0; i < count; i++) elements[i] = (int16_t)draw(t, 1000);
    assert_int_equal(
        tw_ref_splice(tw_ref_to(t->w, "path.steps"), it->entity, at, removed, out, count, elements, sizeof *out),
        it->has_path ? TW_OK : TW_ERR_ABSENT);
    if (!it->has_path) return;
    if (removed) assert_memory_equal(out, it->path + at, (size_t)removed * sizeof *out);
    roster_splice(it, at, removed, count, elements);
}

static void host_toggle_path(trial *t, member *it) {
    tw_ref path = tw_ref_to(t->w, "path");
    if (it->place != CORPSES) return;
    expect_ok(t->w, it->has_path ? tw_ref_detach(path, it->entity) : tw_ref_attach_default(path, it->entity));
    it->has_path = !it->has_path;
    it->length = 0;
}

static void host_write(trial *t, member *it, tw_entity other) {
    tw_world *w = t->w;
    int32_t value = draw(t, 30);
    switch (draw(t, 4)) {
    case 0:
        expect_ok(w, tw_ref_set(tw_ref_to(w, "id.v"), it->entity, &value));
        it->id = value;
        break;
    case 1:
        expect_ok(w, tw_ref_attach(tw_ref_to(w, "shield"), it->entity, &value));
        it->shield = value;
        it->has_shield = true;
        break;
    case 2:
        expect_ok(w, tw_ref_detach(tw_ref_to(w, "shield"), it->entity));
        it->has_shield = false;
        break;
    default:
        it->pal = status_of(t, other) ? TW_NULL : other;
        expect_ok(w, tw_ref_set(tw_ref_to(w, "id.pal"), it->entity, &it->pal));
    }
}

static void host_destroy(trial *t, tw_entity entity) {
    assert_int_equal(tw_destroy(t->w, entity), status_of(t, entity));
    roster_remove(&t->now, entity);
}

static void host_act(trial *t) {
    tw_entity entity = pick(t), other = pick(t);
    member *it = roster_find(&t->now, entity);
    int action = draw(t, 16);
    bool roomy = t->now.count < ROSTER_ROOM / 4;
    if (action < 2 && roomy) host_spawn(t);
    else if (action < 5) host_move(t);
    else if (action == 5 || !it) host_destroy(t, entity);
    else if (action == 6 && roomy) host_clone(t, entity, it);
    else if (action < 11) host_write(t, it, other);
    else if (action == 11) host_toggle_path(t, it);
    else host_splice(t, it);
}

/* ---- Systems, each followed by its twin. What they do to an entity follows from its handle and the tick. ---- */

static uint32_t fate_of(tw_entity entity, int64_t tick) { return tw_random_below((uint64_t)tick, entity.bits, 0, 30); }

enum { DIES, FALLS, IS_PENNED, SPLITS, STEPS_BACK, WALKS };

/* A row system, so its lists change on several threads. */
static void live(tw_batch *b) {
    const tw_entity *entities = tw_entities(b);
    int32_t *hp = tw_write_i32(b, "hp.v");
    tw_ref path = tw_batch_ref(b, "path.steps");
    for (tw_row i = 0; i < b->count; i++) {
        uint32_t fate = fate_of(entities[i], b->tick);
        int64_t length = tw_ref_length(path, entities[i]);
        hp[i] -= (int32_t)fate % 2;
        if (fate >= WALKS && length < LONGEST_PATH)
            tw_ref_insert(path, entities[i], length / 2, &(int16_t){(int16_t)fate});
        if (fate == STEPS_BACK && length) tw_ref_remove(path, entities[i], 0);
        if (fate == DIES) tw_batch_destroy_at(b, 1, &i);
        if (fate == DIES || fate == FALLS) tw_batch_move(b, entities[i], NAMES[CORPSES]);
        if (fate == FALLS || fate == IS_PENNED) tw_batch_move(b, entities[i], NAMES[PENS]);
    }
}

static void split(tw_batch *b) {
    trial *t = b->context;
    const tw_entity *entities = tw_entities(b);
    for (int64_t i = 0; i < b->count; i++)
        if (fate_of(entities[i], b->tick) == SPLITS && b->count < ROSTER_ROOM / 4)
            t->clones[i] = tw_entities(tw_batch_clone(b, entities[i]))[0];
        else t->clones[i] = TW_NULL;
}

/* `rows` are the units, in the order that they had when the tick began. */
static void twin_tick(trial *t, int64_t tick, int count, const tw_entity *rows) {
    roster *r = &t->now;
    int arrivals[PLACES] = {0};
    place moves[ROSTER_ROOM];
    for (int i = 0; i < count; i++) {
        member *it = roster_find(r, rows[i]);
        uint32_t fate = fate_of(it->entity, tick);
        it->hp -= (int32_t)fate % 2;
        if (fate >= WALKS && it->length < LONGEST_PATH)
            roster_splice(it, it->length / 2, 0, 1, &(int16_t){(int16_t)fate});
        if (fate == STEPS_BACK && it->length) roster_splice(it, 0, 1, 0, NULL);
        member clone = *it;
        clone.entity = t->clones[i];
        assert_int_equal(!tw_is_null(clone.entity), fate == SPLITS && count < ROSTER_ROOM / 4);
        if (!tw_is_null(clone.entity)) roster_add(r, clone);
        moves[i] = fate == FALLS ? CORPSES : fate == IS_PENNED ? PENS : UNITS;
        if (!roster_admits(r, moves[i], arrivals[moves[i]] + 1)) moves[i] = UNITS;
        arrivals[moves[i]]++;
    }
    for (int i = 0; i < count; i++)
        if (fate_of(rows[i], tick) == DIES) roster_remove(r, rows[i]);
    roster_make_room(r, CORPSES, arrivals[CORPSES]);
    for (int i = 0; i < count; i++) roster_move(r, rows[i], moves[i]);
}

static void step_both(trial *t) {
    tw_entity rows[ROSTER_ROOM];
    int count = (int)tw_rows(t->w, table_at(UNITS));
    expect_ok(t->w, tw_copy_entities(t->w, table_at(UNITS), 0, count, rows));
    expect_ok(t->w, tw_step(t->w, 1));
    twin_tick(t, tw_tick(t->w) - 1, count, rows);
}

/* ---- The trial ---- */

/* A restore forgets every hash that the world kept. */
static uint64_t fresh_hash(tw_world *w) {
    tw_snapshot *now = NULL;
    expect_ok(w, tw_snapshot_take(w, &now));
    expect_ok(w, tw_restore(w, now));
    tw_snapshot_free(w, now);
    return tw_hash(w);
}

static void go_back(trial *t) {
    int64_t tick = tw_oldest_tick(t->w) + draw(t, (int)(tw_tick(t->w) - tw_oldest_tick(t->w)) + 1);
    expect_ok(t->w, tw_rollback(t->w, tick));
    t->now = t->past[tick];
    memset(t->remembered, 0, sizeof t->remembered); /* the handles of the abandoned future will be issued again */
    assert_int_equal(tw_hash(t->w), t->hashes[tick]);
    roster_expect(&t->now, t->w);
}

static void run_trial(trial *t) {
    bool keeps = t->seed % 3;
    tw_world *w = t->w =
        TW_WORLD(.checked = t->seed % 4 == 1, .threads = t->seed % 4 < 2 ? 1 : 3, .always_split = true);
    roster_define(w);
    TW_SYSTEM(w, .name = "live", .run = live, .tables = "units", .writes = "hp path", .destroys = "units",
              .moves = "units corpses pens");
    TW_SYSTEM(w, .name = "split", .run = split, .kind = TW_TABLE_SYSTEM, .tables = "units", .clones = "units",
              .context = t);
    for (int i = 0; i < 40; i++) host_spawn(t);
    if (keeps) expect_ok(w, tw_keep_ticks(w, KEPT));
    while (tw_tick(w) < TICKS) {
        t->past[tw_tick(w)] = t->now;
        t->hashes[tw_tick(w)] = tw_hash(w);
        for (int acts = draw(t, 60); acts > 0; acts--) host_act(t);
        roster_expect(&t->now, w);
        if (keeps && !draw(t, 8)) go_back(t);
        step_both(t);
        roster_expect(&t->now, w);
        if (draw(t, 10)) continue;
        uint64_t kept = tw_hash(w);
        assert_int_equal(fresh_hash(w), kept);
    }
    tw_world_free(w);
}

static void the_world_agrees_with_the_roster(void **state) {
    static trial t;
    (void)state;
    for (uint64_t seed = 0; seed < 36; seed++) {
        t.now.count = 0;
        t.draws = 0;
        t.seed = seed;
        memset(t.remembered, 0, sizeof t.remembered);
        run_trial(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_world_agrees_with_the_roster)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
