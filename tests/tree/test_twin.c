/* Seeded random changes, by the host and by a system, against a slow and obvious twin. */
#include "grove.h"

#define MOST 160
#define NONE (-1)

typedef struct Twin {
    tw_world *w;
    tw_table table;
    tw_tree_death on_death;
    uint64_t random;
    tw_entity entity[MOST]; /* stale while not alive */
    bool alive[MOST], newborn[MOST], doomed[MOST];
    int parent[MOST], child_count[MOST], children[MOST][MOST];
    Counts wanted[MOST]; /* of the walks of this tick; size 0 for what they did not see */
    int wrong_statuses, cycles;
} Twin;

static void cut(Twin *t, int node) {
    int parent = t->parent[node], kept = 0;
    if (parent == NONE) return;
    for (int i = 0; i < t->child_count[parent]; i++)
        if (t->children[parent][i] != node) t->children[parent][kept++] = t->children[parent][i];
    t->child_count[parent] = kept;
    t->parent[node] = NONE;
}

static tw_status move(Twin *t, int node, int parent, int before) {
    if (!t->alive[node] || (before != NONE ? !t->alive[before] : parent != NONE && !t->alive[parent]))
        return TW_ERR_STALE;
    if (before != NONE && (parent = t->parent[before]) == NONE) return TW_ERR_INVALID;
    if (before != NONE ? before == node : parent == t->parent[node]) return TW_OK;
    for (int above = parent; above != NONE; above = t->parent[above])
        if (above == node) return t->cycles++, TW_ERR_INVALID;
    cut(t, node);
    if ((t->parent[node] = parent) == NONE) return TW_OK;
    int *list = t->children[parent], at = t->child_count[parent]++;
    for (bool placed = before == NONE; !placed; at--) placed = (list[at] = list[at - 1]) == before;
    list[at] = node;
    return TW_OK;
}

static void die(Twin *t, int node) {
    cut(t, node);
    t->alive[node] = false;
    while (t->child_count[node]) (t->on_death == TW_TREE_CASCADE ? die : cut)(t, t->children[node][0]);
}

static Counts count_below(Twin *t, int node, int depth) {
    Counts counts = {depth, 1, 1};
    for (int i = 0; i < t->child_count[node]; i++) {
        if (t->newborn[t->children[node][i]]) continue;
        Counts child = count_below(t, t->children[node][i], depth + 1);
        counts.size += child.size;
        counts.print = print_after(counts.print, child.print);
    }
    return t->wanted[node] = counts;
}

/* `b` is NULL for the host. */
static void change(Twin *t, tw_batch *b) {
    int node = (int)draw_below(&t->random, MOST), other = (int)draw_below(&t->random, MOST);
    uint32_t kind = draw_below(&t->random, 40);
    tw_entity e = t->entity[node], target = kind == 3 ? TW_NULL : t->entity[other];
    if (!t->alive[node] && kind >= 10) {
        if (b) t->entity[node] = *tw_entities(tw_batch_spawn(b, "nodes"));
        else expect_ok(t->w, tw_spawn(t->w, t->table, TW_NO_LAYOUT, NULL, &t->entity[node]));
        t->alive[node] = true;
        t->newborn[node] = b;
    } else if (kind < 3 && t->alive[node]) {
        if (b) t->doomed[node] = true;
        else expect_ok(t->w, tw_destroy(t->w, e)), die(t, node);
    } else if (kind >= 4 && kind < 14) {
        tw_status got = b ? tw_batch_move_before(b, SCENE, e, target) : tw_move_before(t->w, SCENE, e, target);
        t->wrong_statuses += got != move(t, node, NONE, other);
    } else {
        tw_status got = b ? tw_batch_set_parent(b, SCENE, e, target) : tw_set_parent(t->w, SCENE, e, target);
        t->wrong_statuses += got != move(t, node, kind == 3 ? NONE : other, NONE);
    }
}

static void change_in_tick(tw_batch *b) {
    Twin *t = b->context;
    for (uint32_t i = draw_below(&t->random, b->tick % 16 ? 6 : 200); i > 0; i--) change(t, b);
    memset(t->wanted, 0, sizeof t->wanted);
    for (int i = 0; i < MOST; i++) {
        if (t->alive[i] && !t->newborn[i] && (t->parent[i] == NONE || t->newborn[t->parent[i]])) count_below(t, i, 0);
        if (t->doomed[i]) tw_batch_destroy(b, t->entity[i]);
    }
}

static void compare(Twin *t) {
    for (int i = 0; i < MOST; i++) {
        assert_int_equal(tw_alive(t->w, t->entity[i]), t->alive[i]);
        if (!t->alive[i]) continue;
        tw_family family = family_of(t->w, t->entity[i]);
        assert_same(family.parent, t->parent[i] == NONE ? TW_NULL : t->entity[t->parent[i]]);
        tw_entity child = family.first_child;
        for (int k = 0; k < t->child_count[i]; k++, child = family_of(t->w, child).next_sibling)
            assert_same(child, t->entity[t->children[i][k]]);
        assert_true(tw_is_null(child));
        Counts counts = counts_of(t->w, t->entity[i]);
        if (t->wanted[i].size) assert_memory_equal(&counts, &t->wanted[i], sizeof counts);
    }
}

static void run(uint64_t seed) {
    int64_t sort_every = seed & 2 ? 23 : 0;
    Twin *t = calloc(1, sizeof *t);
    tw_world *w = t->w = TW_WORLD(.threads = seed & 4 ? 2 : 1, .always_split = true, .checked = seed % 8 == 3);
    t->on_death = (tw_tree_death)(seed & 1);
    t->random = seed;
    t->table = define_grove(w, t->on_death, sort_every);
    TW_SYSTEM(w, .name = "change", .kind = TW_TABLE_SYSTEM, .run = change_in_tick, .context = t, .writes = SCENE,
              .spawns = "nodes", .destroys = "nodes");
    define_walks(w, sort_every);
    expect_ok(w, tw_spawn_many(w, t->table, MOST, TW_NO_LAYOUT, NULL, t->entity));
    for (int i = 0; i < MOST; i++) t->parent[i] = NONE, t->alive[i] = true;
    tw_snapshot *snapshot = NULL;
    for (int tick = 0; tick < 400; tick++) {
        for (uint32_t i = draw_below(&t->random, 5); i > 0; i--) change(t, NULL);
        if (tick % 97 == 50) {
            uint64_t hash = tw_hash(w);
            expect_ok(w, tw_snapshot_take(w, &snapshot));
            expect_ok(w, tw_restore(w, snapshot));
            assert_int_equal(tw_hash(w), hash);
        }
        expect_ok(w, tw_step(w, 1));
        for (int i = 0; i < MOST; i++) {
            if (t->doomed[i] && t->alive[i]) die(t, i);
            t->doomed[i] = t->newborn[i] = false;
        }
        assert_int_equal(t->wrong_statuses, 0);
        compare(t);
    }
    assert_true(t->cycles > 0);
    tw_snapshot_free(w, snapshot);
    tw_world_free(w);
    free(t);
}

static void random_changes_match_the_twin(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) run(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_changes_match_the_twin)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
